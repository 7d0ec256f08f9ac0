// Maps of lines in classes, with any marks and labels over them.

// The other labels show when the pointer is over them.
const LABELS_WRITTEN = 4;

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
    traces.push({ ...textTrace(labels.slice(0, LABELS_WRITTEN)), textfont: { size: 11 } });
  }
  return drawMap(element, traces, shapes, box);
}

eachSection("lines", (section, data) => drawLineMap(section.querySelector(".map"), data));
