// Draws a position. Which boards are won or open, and the winning line, come from the server.
import { svg } from "./dom.js";

const GAP = 0.22;
const LEAST_SIDE = 11;
const MOST_SIDE = 41;

/** With no edge, a square around the stones; or if they are far apart, around the last. */
function fitted(moves) {
  if (!moves.length) return { side: LEAST_SIDE, corner: [-5, -5] };
  const spans = [0, 1].map((axis) => {
    const places = moves.map((move) => move[axis]);
    return [Math.min(...places) - 2, Math.max(...places) + 2];
  });
  const longest = Math.max(...spans.map(([low, high]) => high - low + 1));
  const side = Math.min(Math.max(longest, LEAST_SIDE), MOST_SIDE);
  const corner = spans.map(([low, high], axis) => {
    if (high - low < side) return Math.floor((low + high + 1 - side) / 2);
    return Math.min(Math.max(moves.at(-1)[axis] - (side >> 1), low), high + 1 - side);
  });
  return { side, corner };
}

export class Layout {
  /** `boards` has two characters for each small board, and is empty in the other games. */
  constructor({ size, moves, boards }) {
    Object.assign(this, size ? { side: size, corner: [0, 0] } : fitted(moves));
    this.boards = boards;
    this.gap = boards ? GAP : 0;
    this.length = this.side + 2 * this.gap;
    this.taken = new Set(moves.map(String));
  }

  offset(index) {
    return index + Math.floor(index / 3) * this.gap;
  }

  /** The middle of a cell, as x and y. */
  middle([row, column]) {
    return [this.offset(column - this.corner[1]) + 0.5, this.offset(row - this.corner[0]) + 0.5];
  }

  shows(cell) {
    return cell.every((at, axis) => at >= this.corner[axis] && at < this.corner[axis] + this.side);
  }

  smallBoard([row, column]) {
    const at = 2 * (Math.floor(row / 3) * 3 + Math.floor(column / 3));
    return { holder: this.boards[at] ?? ".", isOpen: this.boards[at + 1] !== "-" };
  }

  offers(cell) {
    return this.smallBoard(cell).isOpen && !this.taken.has(String(cell));
  }

  cells() {
    const steps = [...Array(this.side).keys()];
    return steps.flatMap((down) =>
      steps.map((right) => [this.corner[0] + down, this.corner[1] + right]),
    );
  }

  square(cell, attributes, reach = 0.45) {
    const [x, y] = this.middle(cell);
    const size = { width: 2 * reach, height: 2 * reach, rx: 0.14 };
    return svg("rect", { x: x - reach, y: y - reach, ...size, ...attributes });
  }
}

function shape(seat, [x, y], reach) {
  const across = 2 * reach;
  if (!seat)
    return `M${x - reach} ${y - reach}l${across} ${across}m0 ${-across}l${-across} ${across}`;
  const radius = 1.12 * reach;
  const half = (way) => `a${radius} ${radius} 0 1 0 ${2 * radius * way} 0`;
  return `M${x - radius} ${y}${half(1)}${half(-1)}`;
}

function panel(x, y, side, look) {
  let lines = "";
  for (let step = 1; step < side; step++) {
    lines += `M${x + step} ${y + 0.12}v${side - 0.24}M${x + 0.12} ${y + step}h${side - 0.24}`;
  }
  const rx = Math.min(side / 16, 0.25);
  return [
    svg("rect", { class: `panel ${look}`, x, y, width: side, height: side, rx }),
    svg("path", { class: "grid", d: lines }),
  ];
}

function smallBoards(layout) {
  const under = [];
  const over = [];
  for (const centre of [1, 4, 7].flatMap((row) => [1, 4, 7].map((column) => [row, column]))) {
    const { holder, isOpen } = layout.smallBoard(centre);
    const [x, y] = layout.middle(centre);
    const tone = { X: "x", O: "o" }[holder] ?? "";
    const look = isOpen ? "open" : holder === "." ? "" : `taken ${tone}`;
    under.push(panel(x - 1.5, y - 1.5, 3, look));
    if (holder !== ".") {
      const d = tone ? shape(holder === "O", [x, y], 0.95) : `M${x - 0.8} ${y}h1.6`;
      // Where a won board stays open, its cells must stay readable.
      over.push(svg("path", { class: `claim ${tone} ${isOpen ? "faded" : ""}`, d }));
    }
  }
  return [under.flat(), over];
}

function stones(layout, moves) {
  const paths = {};
  moves.forEach((move, ply) => {
    if (!layout.shows(move)) return;
    const { holder, isOpen } = layout.smallBoard(move);
    const look = `stone ${"xo"[ply % 2]}${holder !== "." && !isOpen ? " faded" : ""}`;
    paths[look] = (paths[look] ?? "") + shape(ply % 2, layout.middle(move), 0.24);
  });
  return Object.entries(paths).map(([look, d]) => svg("path", { class: look, d }));
}

function coordinates(layout, margin) {
  const every = layout.side > 20 || layout.corner.some((at) => Math.abs(at) > 50) ? 5 : 1;
  const label = (x, y, number) =>
    number % every === 0 && svg("text", { x, y, "font-size": margin * 0.52 }, String(number));
  return [...Array(layout.side).keys()].flatMap((index) => [
    label(-margin / 2, layout.offset(index) + 0.5, layout.corner[0] + index),
    label(layout.offset(index) + 0.5, -margin / 2, layout.corner[1] + index),
  ]);
}

export function newBoard(label) {
  return svg("svg", { class: "board", role: "img", "aria-label": label });
}

/** `position` has `size`, `moves`, `boards` and `line`. */
export function drawBoard(board, position, { numbered = false } = {}) {
  const layout = new Layout(position);
  const { moves, line } = position;
  const margin = numbered ? layout.length / 22 : 0;
  const [under, over] = layout.boards ? smallBoards(layout) : [panel(0, 0, layout.side, ""), []];
  const parts = [under, moves.length && layout.square(moves.at(-1), { class: "last" })];
  parts.push(stones(layout, moves), over, numbered && coordinates(layout, margin));
  if (line.length) {
    const d = `M${layout.middle(line[0])}L${layout.middle(line.at(-1))}`;
    parts.push(svg("path", { class: "winning", d }));
  }
  const whole = layout.length + margin;
  board.setAttribute("viewBox", `${-margin} ${-margin} ${whole} ${whole}`);
  board.replaceChildren(...parts.flat().filter(Boolean));
  return layout;
}

/** A drawing of one position, as the server sends it. */
export function stillBoard(drawing, label) {
  const board = newBoard(label);
  drawBoard(board, { ...drawing, boards: drawing.boards.at(-1) });
  return board;
}
