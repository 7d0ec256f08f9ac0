// The surrogate: predicted against simulated, and the recommended policies on a map.
eachSection("model", (find, { policies, kpis }) => {
  const select = find("select");
  const draw = () => {
    const { name, simulated, predicted, low, high } = kpis[select.value];
    const error_y = {
      array: high.map((end, row) => end - predicted[row]), arrayminus: low.map((end, row) => predicted[row] - end),
      color: "#b9c2ca", thickness: 1, width: 0,
    };
    const points = markers("Policies", policies.map((policy, row) => [simulated[row], predicted[row], policy]), { color: "#1479d6" });
    drawChart(find(".curve"), [diagonal(simulated), { ...points, error_y, showlegend: false }], `Simulated: ${name}`, "Predicted when held out");
  };
  select.append(...Object.entries(kpis).map(([kpi, { name }]) => new Option(name, kpi, false, kpi === "co2_local_kg")));
  select.onchange = draw;
  draw();
});

eachSection("best", (find, { axes, points, best, map }, section) => {
  const styles = [{ color: "#c5ced6", size: 5 }, { color: "#1d2730", size: 7 }, { color: "#c2410c", size: 11 }];
  const traces = Object.entries(points).map(([name, [x, y, text]], index) =>
    markers(name, x.map((_, row) => [x[row], y[row], text[row]]), styles[index]));
  drawChart(find(".curve"), traces, ...axes);
  if (!map) return;
  const buttons = [...section.querySelectorAll("button")];
  const pick = (picked) => {
    buttons.forEach((button, index) => button.setAttribute("aria-pressed", index === picked));
    const isClosed = (area) => best[picked].areas.includes(area.name);
    const outline = (name, areas, color) => lines(name, areas.flatMap((area) => area.rings), { color, width: 1.5 });
    const names = markers("", map.areas.map((area) => [...area.middle, area.name]), {});
    drawPlainMap(find(".map"), [
      outline("Open", map.areas.filter((area) => !isClosed(area)), "#8496a6"),
      { ...outline("Closed", map.areas.filter(isClosed), "#c2410c"), fill: "toself", fillcolor: "rgba(194,65,12,0.25)" },
      { ...names, mode: "text", textfont: { size: 18 }, showlegend: false },
    ], [backdrop(map.streets[0], "#d3d6d8", 0.8), backdrop(map.streets[1], "#8496a6", 1.8)].filter((shape) => shape.path), map.box);
  };
  buttons.forEach((button, index) => (button.onclick = () => pick(index)));
  pick(0);
});
