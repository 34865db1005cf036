// Elements are made only here, and text goes in only as text.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(2).filter(Boolean));
  return node;
}

export function html(name, attributes = {}, ...children) {
  return fill(document.createElement(name), attributes, children);
}

export function svg(name, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", name), attributes, children);
}

export function mark(seat) {
  const shape = seat
    ? svg("circle", { cx: 5, cy: 5, r: 3.4 })
    : svg("path", { d: "M1.8 1.8l6.4 6.4m0-6.4l-6.4 6.4" });
  const attributes = { viewBox: "0 0 10 10", role: "img", "aria-label": "XO"[seat] };
  return svg("svg", { class: `mark ${"xo"[seat]}`, ...attributes }, shape);
}
