// The surrogate: predicted against simulated, and the recommended policies on a map.

// For all the policies, the front, and those that are recommended.
const POLICY_STYLES = [
  { color: "#c5ced6", size: 5 },
  { color: INK, size: 7 },
  { color: ACCENT, size: 11 },
];

eachSection("model", (section, { policies, kpis }) => {
  const select = section.querySelector("select");

  function draw() {
    const { name, simulated, predicted, low, high } = kpis[select.value];
    const points = policies.map((text, row) => ({
      x: simulated[row],
      y: predicted[row],
      low: low[row],
      high: high[row],
      text,
    }));
    const chart = section.querySelector(".curve");
    drawPredictions(chart, points, BLUE, `Simulated: ${name}`, "Predicted when held out");
  }

  for (const [kpi, { name }] of Object.entries(kpis)) {
    select.add(new Option(name, kpi, false, kpi === "co2_local_kg"));
  }
  select.addEventListener("change", draw);
  draw();
});

function drawPolicyMap(element, map, closedNames) {
  function outline(name, areas, color) {
    const rings = areas.flatMap((area) => area.rings);
    return lineTrace(name, rings, { color, width: 1.5 });
  }

  const open = map.areas.filter((area) => !closedNames.includes(area.name));
  const closed = map.areas.filter((area) => closedNames.includes(area.name));
  const names = map.areas.map(({ middle: [x, y], name }) => ({ x, y, text: name }));
  const traces = [
    outline("Open", open, "#8496a6"),
    { ...outline("Closed", closed, ACCENT), fill: "toself", fillcolor: "rgba(194,65,12,0.25)" },
    { ...textTrace(names), textfont: { size: 18 } },
  ];
  const streets = [
    backdrop(map.quietStreets, "#d3d6d8", 0.8),
    backdrop(map.busyStreets, "#8496a6", 1.8),
  ];
  drawMap(element, traces, streets, map.box);
}

eachSection("best", (section, { axes, points, best, map }) => {
  const traces = Object.entries(points).map(([name, { x, y, names }], group) => {
    const policies = names.map((text, row) => ({ x: x[row], y: y[row], text }));
    return markerTrace(name, policies, POLICY_STYLES[group]);
  });
  drawChart(section.querySelector(".curve"), traces, ...axes);
  if (!map) {
    return;
  }

  const buttons = [...section.querySelectorAll("button")];

  function pick(picked) {
    for (const [index, button] of buttons.entries()) {
      button.setAttribute("aria-pressed", index === picked);
    }
    drawPolicyMap(section.querySelector(".map"), map, best[picked].areas);
  }

  for (const [index, button] of buttons.entries()) {
    button.addEventListener("click", () => pick(index));
  }
  pick(0);
});
