// What the sections' scripts share. All the scripts run in one scope, and this one runs first.

const INK = "#1d2730";
const ACCENT = "#c2410c";
const BLUE = "#1479d6";
const FONT = { family: "system-ui, sans-serif", size: 13, color: INK };
const CHART_CONTROLS = { responsive: true, displayModeBar: false };
const MAP_CONTROLS = {
  scrollZoom: true,
  responsive: true,
  displaylogo: false,
  modeBarButtons: [["zoomIn2d", "zoomOut2d", "resetScale2d", "toImage"]],
};
const MAP_LAYOUT = {
  font: FONT,
  margin: { l: 0, r: 0, t: 0, b: 0 },
  dragmode: "pan",
  hovermode: "closest",
  plot_bgcolor: "#fbfaf7",
  showlegend: true,
  legend: { x: 0, y: 0, yanchor: "bottom", bgcolor: "rgba(255,255,255,0.85)" },
};

// Calls draw(section, data) for each element of this kind, with the data that it holds.
function eachSection(kind, draw) {
  for (const section of document.querySelectorAll(`[data-chart="${kind}"]`)) {
    draw(section, JSON.parse(section.querySelector("script").textContent));
  }
}

function number(value, decimals = 0) {
  const digits = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
  return value.toLocaleString("en", digits);
}

// Plotly reads some HTML in its labels, and names come from users' files.
function plain(text) {
  return String(text ?? "")
    .replace(/&/g, "&amp;")
    .replace(/</g, "&lt;")
    .replace(/>/g, "&gt;");
}

// The first `textColumns` are words, and the rest numbers. A column with no values is left out.
function fillTable(table, { headings, rows, textColumns, ifEmpty }) {
  table.replaceChildren();
  if (!rows.length) {
    table.insertRow().insertCell().textContent = ifEmpty;
    return;
  }
  const shown = [...headings.keys()].filter((column) => rows.some((row) => row[column] !== ""));

  function addRow(parent, tag, texts) {
    const row = parent.insertRow();
    for (const column of shown) {
      const cell = document.createElement(tag);
      cell.textContent = texts[column];
      cell.className = column < textColumns ? "" : "number";
      row.append(cell);
    }
  }

  addRow(table.createTHead(), "th", headings);
  const body = table.createTBody();
  for (const row of rows) {
    addRow(body, "td", row);
  }
}

// A line on a map is a flat list: x, y, x, y and so on.
function xsOf(line) {
  return line.filter((_, index) => index % 2 === 0);
}

function ysOf(line) {
  return line.filter((_, index) => index % 2 === 1);
}

// Many lines as one trace. Plotly lifts the pen at a null.
function lineTrace(name, lines, style) {
  return {
    name,
    x: lines.flatMap((line) => [...xsOf(line), null]),
    y: lines.flatMap((line) => [...ysOf(line), null]),
    mode: "lines",
    line: style,
    hoverinfo: "skip",
    showlegend: lines.length > 0,
  };
}

// Each point has x, y and the text that hovering shows.
function markerTrace(name, points, style) {
  return {
    name,
    x: points.map((point) => point.x),
    y: points.map((point) => point.y),
    text: points.map((point) => plain(point.text)),
    mode: "markers",
    marker: style,
    hoverinfo: "text",
  };
}

function textTrace(points) {
  return { ...markerTrace("", points, {}), mode: "text", showlegend: false };
}

function curveTrace(name, x, y, style) {
  return { name: plain(name), x, y, mode: "lines", line: style };
}

// The line on which a prediction equals the truth.
function diagonalTrace(values) {
  const least = values.reduce((first, second) => Math.min(first, second));
  const greatest = values.reduce((first, second) => Math.max(first, second));
  const ends = [least, greatest];
  return {
    ...curveTrace("", ends, ends, { color: "#9fb3c4" }),
    hoverinfo: "skip",
    showlegend: false,
  };
}

// Predictions with their intervals against the truth, in a chart of their own.
function drawPredictions(element, points, colour, xTitle, yTitle) {
  const trace = markerTrace("", points, { color: colour, size: 7 });
  trace.showlegend = false;
  trace.error_y = {
    array: points.map((point) => point.high - point.y),
    arrayminus: points.map((point) => point.y - point.low),
    color: "#c9d1d8",
    thickness: 1,
    width: 0,
  };
  return drawChart(element, [diagonalTrace(trace.x), trace], xTitle, yTitle);
}

// An SVG path behind a map's traces. A browser draws it far faster than a trace.
function backdrop(path, color, width) {
  return { type: "path", path, layer: "below", line: { color, width } };
}

function drawChart(element, traces, xTitle, yTitle) {
  const axis = (title) => ({ title: { text: plain(title) }, automargin: true, zeroline: false });
  const layout = {
    font: FONT,
    margin: { l: 10, r: 10, t: 10, b: 10 },
    xaxis: axis(xTitle),
    yaxis: axis(yTitle),
    legend: { orientation: "h", y: 1.12 },
    hovermode: "closest",
  };
  return Plotly.react(element, traces, layout, CHART_CONTROLS);
}

function drawMap(element, traces, shapes, [west, south, east, north], otherLayout = {}) {
  const layout = {
    ...MAP_LAYOUT,
    shapes: shapes.filter((shape) => shape.path),
    xaxis: { visible: false, range: [west, east] },
    yaxis: { visible: false, range: [south, north], scaleanchor: "x" },
    ...otherLayout,
  };
  return Plotly.react(element, traces, layout, MAP_CONTROLS);
}
