// Air: predicted against observed, and a sensor beside its reference.
eachSection("sites", (find, { sites, unit }) => {
  const dots = markers("", sites.map((site) => [site.observed, site.predicted, site.site]), { color: "#c2410c", size: 7 });
  const [array, arrayminus] = [(site) => site.high - site.predicted, (site) => site.predicted - site.low].map((arm) => sites.map(arm));
  const bars = { error_y: { array, arrayminus, color: "#dde2e6", thickness: 1, width: 0 }, showlegend: false };
  drawChart(find(".curve"), [diagonal(dots.x), { ...dots, ...bars }], `Measured ${unit}`, `Predicted when held out ${unit}`);
});

eachSection("sensor", (find, days) => {
  const curve = (name, key, color) => ({ name, x: days.map((day) => day.day), y: days.map((day) => day[key]), mode: "lines", line: { color, width: 1.5 } });
  drawChart(find(".curve"), [curve("Reference", "reference", "#1d2730"), curve("Corrected sensor", "value", "#c2410c")], "", "Daily mean");
});
