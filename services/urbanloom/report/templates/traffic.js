// A simulated day: maps of volume and difference, the curves of learning, and counts.
const MODE_COLOURS = { car: "#c2410c", pt: "#1479d6", bike: "#3f8f29", walk: "#7b3fa0" };

function drawLayers(element, { layers, box }) {
  const shown = layers.filter(([, , , path]) => path);
  const keys = shown.filter(([name]) => name).map(([name, color, width]) => ({ name, x: [null], y: [null], mode: "lines", line: { color, width } }));
  return drawPlainMap(element, keys, shown.map(([, color, width, path]) => backdrop(path, color, width)), box);
}

eachSection("traffic", (find, { volume, difference, iterations, counts }) => {
  drawLayers(find(".volume"), volume);
  if (difference) drawLayers(find(".difference"), difference);
  if (find(".score")) {
    const curve = (name, y, color) => ({ name: plain(name), x: iterations.iteration, y, mode: "lines", line: { color } });
    const modes = Object.keys(iterations).filter((name) => name.startsWith("share_")).map((name) => name.slice(6));
    const shares = modes.map((mode) => curve(mode, iterations[`share_${mode}`].map((share) => 100 * share), MODE_COLOURS[mode]));
    drawChart(find(".score"), [curve("Mean score", iterations.mean_score, "#1d2730")], "Iteration", "Mean score");
    drawChart(find(".modes"), shares, "Iteration", "Share of trips (%)");
  }
  if (counts) {
    const points = markers("Counts", counts.link.map((link, row) => [counts.counted[row], counts.simulated[row], link]), { color: "#1479d6" });
    drawChart(find(".counts"), [diagonal(counts.counted), { ...points, showlegend: false }], "Counted", "Simulated");
  }
});
