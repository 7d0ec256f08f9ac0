// Heat: a station's measured and predicted temperatures.

eachSection("stations", (section, { times, stations }) => {
  const select = section.querySelector("select");
  // Hours are drawn side by side, so that the months between heatwaves take no room.
  const hours = times.map((time) => `${time.slice(0, 10)} · ${time.slice(11, 13)} h`);

  async function draw() {
    const station = stations[select.selectedIndex];
    const curves = [
      curveTrace("Weather alone", hours, station.baseline, { color: "#b9c2ca", width: 1 }),
      curveTrace("Measured", hours, station.observed, { color: INK, width: 1.5 }),
      curveTrace("Predicted when held out", hours, station.predicted, {
        color: ACCENT,
        width: 1.5,
      }),
    ];
    const chart = await drawChart(section.querySelector(".curve"), curves, "Time (UTC)", "°C");
    await Plotly.relayout(chart, { "xaxis.nticks": 7 });
  }

  for (const { name, rmse } of stations) {
    select.add(new Option(`${name}: RMSE ${number(rmse, 2)} K`));
  }
  select.addEventListener("change", draw);
  draw();
});
