// Maps of rasters, with a slider over their bands, and any hotspots or streets over them.

const LEVEL_COLOURS = [
  [0, "#fff8e1"],
  [0.35, "#fdbf6f"],
  [0.7, "#e2532b"],
  [1, "#6b0f1a"],
];
const CHANGE_COLOURS = [
  [0, "#16508f"],
  [0.5, "#f7f7f5"],
  [1, "#a3180f"],
];
const SPOT_STYLES = [
  { kind: "warmer_than_around", name: "Warmer than around", dash: "solid" },
  { kind: "hottest", name: "Hottest", dash: "dot" },
];
// A cell is a byte from 0, for the picture's least value, to this one. The next means no data.
const TOP_LEVEL = 254;

function decodeRows({ levels, low, high }, columns) {
  const values = Array.from(atob(levels), (character) => {
    const level = character.charCodeAt(0);
    return level > TOP_LEVEL ? null : low + ((high - low) * level) / TOP_LEVEL;
  });
  const rows = [];
  for (let first = 0; first < values.length; first += columns) {
    rows.push(values.slice(first, first + columns));
  }
  return rows;
}

function heatmapTrace({ columns, size, unit, signed }, picture) {
  const rows = decodeRows(picture, columns);
  const cellWidth = size[0] / columns;
  const cellHeight = size[1] / rows.length;
  const greatestChange = Math.max(-picture.low, picture.high);
  const label = plain(unit.replace("deg", "°"));
  return {
    type: "heatmap",
    z: rows,
    x0: cellWidth / 2,
    dx: cellWidth,
    y0: cellHeight / 2,
    dy: cellHeight,
    colorscale: signed ? CHANGE_COLOURS : LEVEL_COLOURS,
    zmin: signed ? -greatestChange : picture.low,
    zmax: signed ? greatestChange : picture.high,
    colorbar: { title: { text: label }, thickness: 14 },
    hoverongaps: false,
    hovertemplate: `%{z:.2f} ${label}<extra></extra>`,
  };
}

function spotTraces(allSpots) {
  return SPOT_STYLES.flatMap(({ kind, name, dash }) => {
    const spots = allSpots.filter((spot) => spot.kind === kind);
    const rings = spots.flatMap((spot) => spot.rings);
    const ranks = spots.map(({ middle: [x, y], rank }) => ({ x, y, text: rank }));
    return [lineTrace(name, rings, { color: INK, width: 1.5, dash }), textTrace(ranks)];
  });
}

eachSection("raster", (section, data) => {
  const slider = section.querySelector("input");
  const outlines = spotTraces(data.spots ?? []);
  const streets = { ...backdrop(data.streets, "rgba(29,39,48,0.35)", 0.6), layer: "above" };
  // Rows are counted from the top.
  const box = [0, data.size[1], data.size[0], 0];

  function draw() {
    const picture = data.pictures[slider ? slider.value : 0];
    if (slider) {
      const name = picture.name.replace(/(\d)T(\d\d:\d\d):00Z$/, "$1 $2 UTC");
      section.querySelector("output").textContent = name;
    }
    const traces = [heatmapTrace(data, picture), ...outlines];
    drawMap(section.querySelector(".map"), traces, [streets], box);
  }

  slider?.addEventListener("input", draw);
  draw();
});
