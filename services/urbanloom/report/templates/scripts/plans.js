// The optimiser's section: a curve, a map and tables, all showing the plan that is picked.

const ASSET_COLOURS = {
  ramp: "#7b3fa0",
  escalator: ACCENT,
  lift: "#b0125b",
  inclined_lift: "#d81e05",
  path: "#6b4f1d",
  noise_panel: "#d99a00",
  air_panel: "#0f9488",
  shade: "#3f8f29",
};
// Screens may share a street, so each has a width of its own. All else has the widest.
const SCREEN_WIDTHS = { noise_panel: 7, air_panel: 3.5, shade: 2 };
const WIDEST = 7;
const AROUND_ROUTES_M = 80;

const euros = (value) => `€${number(value)}`;
const metres = (value) => `${number(value)} m`;
const minutes = (seconds) => `${number(seconds / 60, 1)} min`;
const percent = (value) => `${number(value, Math.abs(value) < 1 ? 2 : 1)}%`;

const WALK_MEASURES = [
  { title: "Effort", key: "effort_s", format: minutes },
  { title: "Time", key: "walk_s", format: minutes },
  { title: "Steps and steep slopes", key: "barrier_m", format: metres },
  { title: "Noise", key: "noise_db", format: (level) => `${number(level, 1)} dB` },
  { title: "Air pollution", key: "air_ugm3", format: (level) => `${number(level, 1)} µg/m³` },
  { title: "Temperature", key: "heat_c", format: (level) => `${number(level, 1)} °C` },
  {
    title: "Trips with no route",
    key: "unreachable_share",
    format: (share) => percent(100 * share),
  },
];

function blankOr(value, format) {
  return value === null || value === undefined ? "" : format(value);
}

function assetWords(kind) {
  return kind === "ramp" ? "Moving ramp" : kind[0].toUpperCase() + kind.slice(1).replace("_", " ");
}

// With several objectives, a dearer plan may do better on one and worse on the whole.
function risingPlans(front) {
  const rising = [];
  for (const plan of front) {
    if (!rising.length || plan.benefit_pct > rising.at(-1).benefit_pct) {
      rising.push(plan);
    }
  }
  return rising;
}

function drawFront(element, front, picked) {
  function positions(plans) {
    return { x: plans.map((plan) => plan.cost_eur), y: plans.map((plan) => plan.benefit_pct) };
  }

  const labels = front.map(
    (plan) => `Plan ${plan.plan}: ${euros(plan.cost_eur)}, ${percent(plan.benefit_pct)}`,
  );
  const traces = [
    {
      ...positions(risingPlans(front)),
      mode: "lines",
      line: { shape: "hv", color: "#9fb3c4" },
      hoverinfo: "skip",
    },
    {
      ...positions(front),
      mode: "markers",
      marker: { size: 8, color: "#0b5cad" },
      hoverinfo: "text",
      text: labels,
    },
    {
      ...positions([front[picked]]),
      mode: "markers",
      marker: { size: 17, symbol: "circle-open", color: ACCENT, line: { width: 3 } },
      hoverinfo: "skip",
    },
  ];
  const hasExposures = ["noise", "air", "heat"].some((name) => name in front[0]);
  const layout = {
    font: FONT,
    showlegend: false,
    hovermode: "closest",
    margin: { l: 60, r: 10, t: 10, b: 45 },
    uirevision: 1,
    xaxis: { title: { text: "Cost" }, tickprefix: "€" },
    yaxis: { title: { text: hasExposures ? "Benefit" : "Effort saved" }, ticksuffix: "%" },
  };
  return Plotly.react(element, traces, layout, CHART_CONTROLS);
}

function routeTraces(routes, today, moved) {
  const todays = today.map((trip) => routes[trip.route]);
  const before = moved.filter((trip) => trip.before !== null).map((trip) => routes[trip.before]);
  const after = moved.map((trip) => routes[trip.route]);
  return [
    lineTrace("Routes today", todays, { color: "#8496a6", width: 1.6 }),
    lineTrace("Before", before, { color: INK, width: 1.8, dash: "dot" }),
    lineTrace("After", after, { color: BLUE, width: 2.6 }),
  ];
}

function tripEndTraces(routes, trips) {
  const origins = [];
  const destinations = [];
  for (const trip of trips) {
    const line = routes[trip.route];
    origins.push({ x: line[0], y: line[1], text: trip.origin });
    destinations.push({ x: line.at(-2), y: line.at(-1), text: trip.destination });
  }
  const size = trips.length > 150 ? 5 : 9;
  return [
    markerTrace("Origins", origins, { size, color: "white", line: { color: INK, width: 1.5 } }),
    markerTrace("Destinations", destinations, { size: 9, symbol: "square", color: INK }),
  ];
}

// The widest come first, so that they hide none of the others.
function assetTraces(assets) {
  const kinds = [...new Set(assets.map((asset) => asset.asset))].sort();
  const traces = kinds.map((kind) => {
    const lines = assets.filter((asset) => asset.asset === kind).map((asset) => asset.line);
    const style = { color: ASSET_COLOURS[kind], width: SCREEN_WIDTHS[kind] ?? WIDEST };
    return lineTrace(assetWords(kind), lines, style);
  });
  return traces.sort((first, second) => second.line.width - first.line.width);
}

// A lift is only a few metres long, so a ring shows where it is.
function ringTrace(assets) {
  const ringed = assets.filter((asset) => !(asset.asset in SCREEN_WIDTHS));
  const middles = ringed.map(({ line, asset, street, cost_eur }) => ({
    x: (line[0] + line.at(-2)) / 2,
    y: (line[1] + line.at(-1)) / 2,
    text: `${assetWords(asset)}, ${street || "unnamed"}: ${euros(cost_eur)}`,
  }));
  const colours = ringed.map((asset) => ASSET_COLOURS[asset.asset]);
  const style = { size: 26, symbol: "circle-open", color: colours, line: { width: 2 } };
  return { ...markerTrace("", middles, style), showlegend: false };
}

function boxAroundRoutes(routes) {
  const ascending = (first, second) => first - second;
  const xs = Object.values(routes).flatMap(xsOf).sort(ascending);
  const ys = Object.values(routes).flatMap(ysOf).sort(ascending);
  const margin = AROUND_ROUTES_M;
  return [xs[0] - margin, ys[0] - margin, xs.at(-1) + margin, ys.at(-1) + margin];
}

function drawPlanMap(element, data, box, assets, moved) {
  const today = data.trips.today.filter((trip) => trip.route !== null);
  const traces = [
    ...routeTraces(data.routes, today, moved),
    ...assetTraces(assets),
    ...tripEndTraces(data.routes, [...today, ...moved]),
    ringTrace(assets),
  ];
  const streets = [backdrop(data.streets, "#d3d6d8", 0.8), backdrop(data.steps, "#c9a27a", 1.8)];
  // With a constant uirevision, the reader's zoom lasts when another plan is picked.
  const layout = { uirevision: 1, legend: { ...MAP_LAYOUT.legend, orientation: "h" } };
  return drawMap(element, traces, streets, box, layout);
}

function assetRow(asset) {
  const estimated = asset.rise_from === "estimated" ? ", estimated" : "";
  return [
    assetWords(asset.asset),
    `${asset.street || "Unnamed"} (${asset.lat.toFixed(5)}, ${asset.lon.toFixed(5)})`,
    metres(asset.length_m),
    blankOr(asset.rise_m, (rise) => metres(Math.abs(rise)) + estimated),
    euros(asset.cost_eur),
    percent(asset.alone_benefit_pct),
    blankOr(asset.inPlan, percent),
    blankOr(asset.firmness, (share) => `${number(100 * share)}%`),
  ];
}

function fillPlanTables(section, data, plan, assets) {
  fillTable(section.querySelector("table.assets"), {
    headings: [
      "What",
      "Where",
      "Length",
      "Rise",
      "Price",
      "Benefit on its own",
      "Benefit in this plan",
      "Firmness",
    ],
    rows: assets.map(assetRow),
    textColumns: 2,
    ifEmpty: "Nothing is built.",
  });

  const today = data.front[0];
  const measures = WALK_MEASURES.filter(({ key }) => today[key]);
  fillTable(section.querySelector("table.walk"), {
    headings: ["", "Today", `Plan ${plan.plan}`],
    rows: measures.map(({ title, key, format }) => [
      title,
      format(today[key]),
      blankOr(plan[key], format),
    ]),
    textColumns: 1,
    ifEmpty: "Every trip starts where it ends.",
  });

  const gainers = data.gainers[plan.plan] ?? [];
  fillTable(section.querySelector("table.gainers"), {
    headings: ["", "Effort today", "With the plan", "Saved"],
    rows: gainers.map(([name, effort, saved, savedPercent]) => [
      name,
      minutes(effort + saved),
      minutes(effort),
      percent(savedPercent),
    ]),
    textColumns: 1,
    ifEmpty: "Nobody's effort changes.",
  });
}

eachSection("plans", async (section, data) => {
  const curve = section.querySelector(".curve");
  const select = section.querySelector("select.plan");
  const buttons = section.querySelectorAll("button[data-plan]");
  const box = boxAroundRoutes(data.routes);

  async function pick(id) {
    const plan = data.front[id];
    const assets = (data.built[id] ?? []).map(([asset, firmness, inPlan]) => ({
      ...data.assets[asset],
      firmness,
      inPlan,
    }));
    const moved = (data.trips.moved[id] ?? []).map(([before, route, origin, destination]) => ({
      before,
      route,
      origin,
      destination,
    }));

    select.value = id;
    for (const button of buttons) {
      button.setAttribute("aria-pressed", Number(button.dataset.plan) === id);
    }
    const title = id ? `What plan ${id} builds for ${euros(plan.cost_eur)}` : "Today";
    section.querySelector(".plan-title").textContent = title;
    fillPlanTables(section, data, plan, assets);
    await Promise.all([
      drawFront(curve, data.front, id),
      drawPlanMap(section.querySelector(".map"), data, box, assets, moved),
    ]);
    section.dataset.plan = id;
  }

  for (const plan of data.front) {
    select.add(new Option(`Plan ${plan.plan}: ${euros(plan.cost_eur)}`, plan.plan));
  }
  select.addEventListener("change", () => pick(Number(select.value)));
  for (const button of buttons) {
    button.addEventListener("click", () => pick(Number(button.dataset.plan)));
  }
  await pick(data.knee);
  curve.on("plotly_click", ({ points }) => pick(points[0].pointIndex));
});
