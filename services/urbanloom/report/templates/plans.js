// The optimiser's section: a curve, a map and tables, all showing the plan that is picked.
const COLOURS = {
  ramp: "#7b3fa0", escalator: "#c2410c", lift: "#b0125b", inclined_lift: "#d81e05", path: "#6b4f1d",
  noise_panel: "#d99a00", air_panel: "#0f9488", shade: "#3f8f29",
};
const SCREENS = ["noise_panel", "air_panel", "shade"];

const optional = (value, format) => (value === null || value === undefined ? "" : format(value));
const euros = (value) => `€${number(value)}`;
const minutes = (seconds) => `${number(seconds / 60, 1)} min`;
const percent = (value) => `${number(value, Math.abs(value) < 1 ? 2 : 1)}%`;
const words = (name) => (name === "ramp" ? "Moving ramp" : name[0].toUpperCase() + name.slice(1).replace("_", " "));

function drawCurve(element, front, picked) {
  // With several objectives, a dearer plan may do better on one and worse on the whole.
  let most = -1;
  const ladder = front.filter((plan) => plan.benefit_pct > most && ((most = plan.benefit_pct), true));
  const at = (plans) => ({ x: plans.map((plan) => plan.cost_eur), y: plans.map((plan) => plan.benefit_pct) });
  const isEffortAlone = !["noise", "air", "heat"].some((name) => name in front[0]);
  return Plotly.react(element, [
    { ...at(ladder), mode: "lines", line: { shape: "hv", color: "#9fb3c4" }, hoverinfo: "skip" },
    {
      ...at(front), mode: "markers", marker: { size: 8, color: "#0b5cad" }, hoverinfo: "text",
      text: front.map((plan) => `Plan ${plan.plan}: ${euros(plan.cost_eur)}, ${percent(plan.benefit_pct)}`),
    },
    { ...at([front[picked]]), mode: "markers", marker: { size: 17, symbol: "circle-open", color: "#c2410c", line: { width: 3 } }, hoverinfo: "skip" },
  ], {
    font: FONT, showlegend: false, hovermode: "closest", margin: { l: 60, r: 10, t: 10, b: 45 }, uirevision: 1,
    xaxis: { title: { text: "Cost" }, tickprefix: "€" },
    yaxis: { title: { text: isEffortAlone ? "Effort saved" : "Benefit" }, ticksuffix: "%" },
  }, { displayModeBar: false, responsive: true });
}

function drawMap(element, data, assets, moved) {
  const route = (id) => data.routes[id];
  const today = data.trips.today.filter((trip) => trip.route !== null);
  const ends = [
    ...today.map((trip) => [trip.route, trip.origin, trip.destination]),
    ...moved.map(([, after, origin, destination]) => [after, origin, destination]),
  ];
  const kinds = [...new Set(assets.map((asset) => asset.asset))].sort();
  const drawn = (kind) => assets.filter((asset) => asset.asset === kind).map((asset) => asset.line);
  const middle = ({ line }) => [(line[0] + line.at(-2)) / 2, (line[1] + line.at(-1)) / 2];
  const links = assets.filter((asset) => !SCREENS.includes(asset.asset));
  const axis = (first) => {
    const values = Object.values(data.routes).flatMap((flat) => flat.filter((_, index) => index % 2 === first)).sort((a, b) => a - b);
    return { visible: false, ...(values.length && { range: [values[0] - 80, values.at(-1) + 80] }) };
  };
  element.axes ??= [axis(0), { ...axis(1), scaleanchor: "x" }];
  return Plotly.react(element, [
    lines("Routes today", today.map((trip) => route(trip.route)), { color: "#8496a6", width: 1.6 }),
    lines("Before", moved.filter(([before]) => before !== null).map(([before]) => route(before)), { color: "#1d2730", width: 1.8, dash: "dot" }),
    lines("After", moved.map(([, after]) => route(after)), { color: "#1479d6", width: 2.6 }),
    ...kinds.map((kind) => lines(words(kind), drawn(kind), { color: COLOURS[kind], width: { noise_panel: 7, air_panel: 3.5, shade: 2 }[kind] ?? 7 }))
      .sort((a, b) => b.line.width - a.line.width),
    markers("Origins", ends.map(([id, origin]) => [...route(id).slice(0, 2), origin]), { size: ends.length > 150 ? 5 : 9, color: "white", line: { color: "#1d2730", width: 1.5 } }),
    markers("Destinations", ends.map(([id, , destination]) => [...route(id).slice(-2), destination]), { size: 9, symbol: "square", color: "#1d2730" }),
    {
      ...markers("", links.map((asset) => [...middle(asset), `${words(asset.asset)}, ${asset.street || "unnamed"}: ${euros(asset.cost_eur)}`]),
        { size: 26, symbol: "circle-open", color: links.map((asset) => COLOURS[asset.asset]), line: { width: 2 } }),
      showlegend: false,
    },
  ], {
    font: FONT, margin: { l: 0, r: 0, t: 0, b: 0 }, dragmode: "pan", hovermode: "closest", uirevision: 1, plot_bgcolor: "#fbfaf7",
    legend: { orientation: "h", x: 0, y: 0, yanchor: "bottom", bgcolor: "rgba(255,255,255,0.85)" },
    xaxis: element.axes[0], yaxis: element.axes[1],
    shapes: [backdrop(data.streets, "#d3d6d8", 0.8), backdrop(data.steps, "#c9a27a", 1.8)].filter((shape) => shape.path),
  }, MAP_CONTROLS);
}

function fillTables(section, data, plan, assets) {
  const table = (name) => section.querySelector(`table.${name}`);
  fillTable(table("assets"),
    ["What", "Where", "Length", "Rise", "Price", "Benefit on its own", "Benefit in this plan", "Firmness"],
    assets.map((asset) => [
      words(asset.asset), `${asset.street || "Unnamed"} (${asset.lat.toFixed(5)}, ${asset.lon.toFixed(5)})`,
      `${number(asset.length_m)} m`,
      optional(asset.rise_m, (rise) => `${number(Math.abs(rise))} m${asset.rise_from === "estimated" ? ", estimated" : ""}`),
      euros(asset.cost_eur), percent(asset.alone_benefit_pct), optional(asset.inPlan, percent),
      optional(asset.firmness, (share) => `${number(100 * share)}%`),
    ]), 2, "Nothing is built.");
  const measures = [
    ["Effort", "effort_s", minutes], ["Time", "walk_s", minutes], ["Steps and steep slopes", "barrier_m", (m) => `${number(m)} m`],
    ["Noise", "noise_db", (db) => `${number(db, 1)} dB`], ["Air pollution", "air_ugm3", (level) => `${number(level, 1)} µg/m³`],
    ["Temperature", "heat_c", (c) => `${number(c, 1)} °C`], ["Trips with no route", "unreachable_share", (share) => percent(100 * share)],
  ];
  fillTable(table("walk"), ["", "Today", `Plan ${plan.plan}`],
    measures.filter(([, name]) => data.front[0][name]).map(([label, name, format]) => [label, format(data.front[0][name]), optional(plan[name], format)]),
    1, "Every trip starts where it ends.");
  fillTable(table("gainers"), ["", "Effort today", "With the plan", "Saved"],
    (data.gainers[plan.plan] ?? []).map(([name, effort, saved, share]) => [name, minutes(effort + saved), minutes(effort), percent(share)]),
    1, "Nobody's effort changes.");
}

for (const section of document.querySelectorAll('[data-chart="plans"]')) {
  const data = JSON.parse(section.querySelector("script").textContent);
  const [curve, map, select] = [".curve", ".map", "select.plan"].map((selector) => section.querySelector(selector));
  const buttons = section.querySelectorAll("button[data-plan]");

  async function pick(id) {
    const plan = data.front[id];
    const assets = (data.built[id] ?? []).map(([asset, firmness, inPlan]) => ({ ...data.assets[asset], firmness, inPlan }));
    select.value = id;
    buttons.forEach((button) => button.setAttribute("aria-pressed", Number(button.dataset.plan) === id));
    section.querySelector(".plan-title").textContent = id ? `What plan ${id} builds for ${euros(plan.cost_eur)}` : "Today";
    fillTables(section, data, plan, assets);
    await Promise.all([drawCurve(curve, data.front, id), drawMap(map, data, assets, data.trips.moved[id] ?? [])]);
    section.dataset.plan = id;
  }

  data.front.forEach((plan) => select.add(new Option(`Plan ${plan.plan}: ${euros(plan.cost_eur)}`, plan.plan)));
  select.onchange = () => pick(Number(select.value));
  buttons.forEach((button) => (button.onclick = () => pick(Number(button.dataset.plan))));
  pick(data.knee).then(() => curve.on("plotly_click", ({ points }) => pick(points[0].pointIndex)));
}
