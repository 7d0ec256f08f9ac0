// Heat: a map with a slider over its hours, hotspots, and a station's curves.
const WARMTH = [[0, "#fff8e1"], [0.35, "#fdbf6f"], [0.7, "#e2532b"], [1, "#6b0f1a"]];
const CHANGE = [[0, "#16508f"], [0.5, "#f7f7f5"], [1, "#a3180f"]];

function heatmap({ columns, size, unit, signed }, { levels, low, high }) {
  const values = Array.from(atob(levels), (level) => (level === "\xff" ? null : low + ((high - low) * level.charCodeAt(0)) / 254));
  const z = Array.from({ length: values.length / columns }, (_, row) => values.slice(row * columns, (row + 1) * columns));
  const [dx, dy, reach, label] = [size[0] / columns, size[1] / z.length, Math.max(-low, high), unit.replace("deg", "°")];
  return {
    type: "heatmap", z, x0: dx / 2, dx, y0: dy / 2, dy, colorscale: signed ? CHANGE : WARMTH, hoverongaps: false,
    zmin: signed ? -reach : low, zmax: signed ? reach : high, colorbar: { title: { text: label }, thickness: 14 },
    hovertemplate: `%{z:.2f} ${label}<extra></extra>`,
  };
}

eachSection("heat", (find, data) => {
  const outlines = [["warmer_than_around", "Warmer than around", "solid"], ["hottest", "Hottest", "dot"]].flatMap(([kind, name, dash]) => {
    const spots = (data.spots ?? []).filter((spot) => spot.kind === kind);
    const ranks = markers("", spots.map((spot) => [...spot.middle, spot.rank]), {});
    return [lines(name, spots.flatMap((spot) => spot.rings), { color: "#1d2730", width: 1.5, dash }), { ...ranks, mode: "text", showlegend: false }];
  });
  const slider = find("input");
  const draw = () => {
    const picture = data.pictures[slider ? slider.value : 0];
    if (slider) find("output").textContent = picture.name.replace(/(\d)T(\d\d:\d\d):00Z$/, "$1 $2 UTC");
    drawPlainMap(find(".map"), [heatmap(data, picture), ...outlines], [], [0, data.size[1], data.size[0], 0]);
  };
  if (slider) slider.oninput = draw;
  draw();
});

eachSection("stations", (find, { times, stations }) => {
  const select = find("select");
  // Hours are drawn side by side, so that the months between heatwaves take no room.
  const x = times.map((time) => `${time.slice(0, 10)} · ${time.slice(11, 13)} h`);
  const draw = () => {
    const station = stations[select.selectedIndex];
    const curve = (name, key, color, width) => ({ name, x, y: station[key], mode: "lines", line: { color, width } });
    const curves = [curve("Weather alone", "baseline", "#b9c2ca", 1), curve("Measured", "observed", "#1d2730", 1.5), curve("Predicted when held out", "predicted", "#c2410c", 1.5)];
    drawChart(find(".curve"), curves, "Time (UTC)", "°C").then((chart) => Plotly.relayout(chart, { "xaxis.nticks": 7 }));
  };
  select.append(...stations.map(({ name, rmse }) => new Option(`${name}: RMSE ${number(rmse, 2)} K`)));
  select.onchange = draw;
  draw();
});
