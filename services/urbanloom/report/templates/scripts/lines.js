// Maps of lines in classes, with any marks and labels over them.

// The other labels show when the pointer is over them.
const LABELS_WRITTEN = 4;

// The first labels that do not cover each other. A label's size is a share of the map's.
function labelsApart(labels, [west, south, east, north]) {
  const side = Math.max(east - west, north - south);
  const written = [];
  for (const label of labels) {
    const covers = (other) =>
      Math.abs(other.x - label.x) < 0.35 * side && Math.abs(other.y - label.y) < 0.04 * side;
    if (written.length < LABELS_WRITTEN && !written.some(covers)) {
      written.push(label);
    }
  }
  return written;
}

function drawLineMap(element, { layers, box, marks = [], labels = [] }) {
  const traces = [];
  const shapes = [];
  for (const { name, colour, width, path, fill } of layers) {
    const shape = backdrop(path, colour, width);
    shapes.push(fill ? { ...shape, fillcolor: fill } : shape);
    // A shape has no entry in the legend, so an empty trace stands for it.
    if (name && path) {
      traces.push(curveTrace(name, [null], [null], { color: colour, width }));
    }
  }
  for (const mark of marks) {
    traces.push(markerTrace(plain(mark.name), mark.labels, { color: mark.colour, size: 9 }));
  }
  if (labels.length) {
    traces.push({ ...markerTrace("", labels, { opacity: 0 }), showlegend: false });
    traces.push({ ...textTrace(labelsApart(labels, box)), textfont: { size: 11 } });
  }
  return drawMap(element, traces, shapes, box);
}

eachSection("lines", (section, data) => drawLineMap(section.querySelector(".map"), data));
