// What the sections' scripts share.
const FONT = { family: "system-ui, sans-serif", size: 13, color: "#1d2730" };

const number = (value, digits = 0) =>
  value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });
// Plotly reads some HTML in its labels, and names come from users' files.
const plain = (text) => String(text ?? "").replace(/&/g, "&amp;").replace(/</g, "&lt;").replace(/>/g, "&gt;");

// The first `textColumns` are words, and the rest numbers. A column with no values is left out.
function fillTable(table, headings, rows, textColumns, ifEmpty) {
  table.replaceChildren();
  if (!rows.length) return void (table.insertRow().insertCell().textContent = ifEmpty);
  const shown = headings.map((_, column) => column).filter((column) => rows.some((row) => row[column] !== ""));
  const add = (parent, tag, cells) =>
    parent.insertRow().append(...shown.map((column) => Object.assign(document.createElement(tag), {
      textContent: cells[column], className: column < textColumns ? "" : "number",
    })));
  add(table.createTHead(), "th", headings);
  const body = table.createTBody();
  rows.forEach((row) => add(body, "td", row));
}

function lines(name, flats, line) {
  const axis = (first) => flats.flatMap((flat) => [...flat.filter((_, index) => index % 2 === first), null]);
  return { name, x: axis(0), y: axis(1), mode: "lines", line, hoverinfo: "skip", showlegend: flats.length > 0 };
}

function markers(name, points, marker) {
  const [x, y, text] = [0, 1, 2].map((index) => points.map((point) => point[index]));
  return { name, x, y, text: text.map(plain), mode: "markers", marker, hoverinfo: "text" };
}

const backdrop = (path, color, width) => ({ type: "path", path, layer: "below", line: { color, width } });
const MAP_CONTROLS = { scrollZoom: true, responsive: true, displaylogo: false, modeBarButtons: [["zoomIn2d", "zoomOut2d", "resetScale2d", "toImage"]] };
const CHART_CONTROLS = { responsive: true, displayModeBar: false };

function drawChart(element, traces, xTitle, yTitle) {
  const axis = (text) => ({ title: { text: plain(text) }, automargin: true, zeroline: false });
  const legend = { orientation: "h", y: 1.12 };
  return Plotly.react(element, traces, {
    font: FONT, margin: { l: 10, r: 10, t: 10, b: 10 }, xaxis: axis(xTitle), yaxis: axis(yTitle), legend, hovermode: "closest",
  }, CHART_CONTROLS);
}

// A box is west, south, east and north.
function drawPlainMap(element, traces, shapes, [west, south, east, north]) {
  return Plotly.react(element, traces, {
    font: FONT, margin: { l: 0, r: 0, t: 0, b: 0 }, dragmode: "pan", plot_bgcolor: "#fbfaf7", shapes, showlegend: true,
    legend: { x: 0, y: 0, yanchor: "bottom", bgcolor: "rgba(255,255,255,0.85)" },
    xaxis: { visible: false, range: [west, east] }, yaxis: { visible: false, range: [south, north], scaleanchor: "x" },
  }, MAP_CONTROLS);
}

const diagonal = (values) => {
  const ends = [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
  return { x: ends, y: ends, mode: "lines", line: { color: "#9fb3c4" }, hoverinfo: "skip", showlegend: false };
};

function eachSection(kind, draw) {
  for (const section of document.querySelectorAll(`[data-chart="${kind}"]`)) {
    draw((selector) => section.querySelector(selector), JSON.parse(section.querySelector("script").textContent), section);
  }
}
