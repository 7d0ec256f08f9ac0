// A simulated day: maps of volume and difference, the curves of learning, and counts.

const MODE_COLOURS = { car: ACCENT, pt: BLUE, bike: "#3f8f29", walk: "#7b3fa0" };

function drawLearning(section, iterations) {
  const score = curveTrace("Mean score", iterations.iteration, iterations.mean_score, {
    color: INK,
  });
  drawChart(section.querySelector(".score"), [score], "Iteration", "Mean score");

  const shareColumns = Object.keys(iterations).filter((column) => column.startsWith("share_"));
  const shares = shareColumns.map((column) => {
    const mode = column.replace("share_", "");
    const percentages = iterations[column].map((share) => 100 * share);
    return curveTrace(mode, iterations.iteration, percentages, { color: MODE_COLOURS[mode] });
  });
  drawChart(section.querySelector(".modes"), shares, "Iteration", "Share of trips (%)");
}

function drawCounts(element, counts) {
  const points = counts.link.map((link, row) => ({
    x: counts.counted[row],
    y: counts.simulated[row],
    text: link,
  }));
  const dots = { ...markerTrace("Counts", points, { color: BLUE }), showlegend: false };
  drawChart(element, [diagonalTrace(counts.counted), dots], "Counted", "Simulated");
}

eachSection("traffic", (section, { volume, difference, iterations, counts }) => {
  drawLineMap(section.querySelector(".volume"), volume);
  if (difference) {
    drawLineMap(section.querySelector(".difference"), difference);
  }
  if (section.querySelector(".score")) {
    drawLearning(section, iterations);
  }
  if (counts) {
    drawCounts(section.querySelector(".counts"), counts);
  }
});
