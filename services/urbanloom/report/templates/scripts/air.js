// Air: predicted against observed, and a sensor beside its reference.

eachSection("sites", (section, { sites, unit }) => {
  const points = sites.map(({ observed, predicted, low, high, site }) => ({
    x: observed,
    y: predicted,
    low,
    high,
    text: site,
  }));
  const chart = section.querySelector(".curve");
  drawPredictions(chart, points, ACCENT, `Measured ${unit}`, `Predicted when held out ${unit}`);
});

eachSection("sensor", (section, days) => {
  const dates = days.map((day) => day.day);
  const reference = days.map((day) => day.reference);
  const corrected = days.map((day) => day.value);
  const curves = [
    curveTrace("Reference", dates, reference, { color: INK, width: 1.5 }),
    curveTrace("Corrected sensor", dates, corrected, { color: ACCENT, width: 1.5 }),
  ];
  drawChart(section.querySelector(".curve"), curves, "", "Daily mean");
});
