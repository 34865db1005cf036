// A person's moves, by pointer or keyboard. The referee judges them.
import { post } from "./server.js";

const STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

function middleOf(cells) {
  const [first, last] = [cells[0], cells.at(-1)];
  const offset = (cell) =>
    Math.hypot(...cell.map((at, axis) => at - (first[axis] + last[axis]) / 2));
  return cells.reduce((best, cell) => (offset(cell) < offset(best) ? cell : best));
}

export class Seat {
  constructor(board, address, say) {
    Object.assign(this, { board, address, say, layout: null, ply: null, cursor: null });
    board.setAttribute("tabindex", "0");
    board.setAttribute("role", "application");
    board.setAttribute("aria-label", "The board. Arrow keys choose a cell, and Enter plays it.");
    board.addEventListener("click", (event) => {
      const cell = event.target.dataset.cell;
      if (cell) this.play(cell.split(",").map(Number));
    });
    board.addEventListener("keydown", (event) => this.press(event));
  }

  /** Call it after each drawing. `ply` is null unless it is the person's turn. */
  offer(layout, ply) {
    Object.assign(this, { layout, ply });
    const cells = ply === null ? [] : layout.cells().filter((cell) => layout.offers(cell));
    const targets = cells.map((cell) => layout.square(cell, { class: "cell", "data-cell": cell }));
    this.board.append(...targets);
    const isUseful = this.cursor && layout.shows(this.cursor) && layout.offers(this.cursor);
    if (cells.length && !isUseful) this.cursor = middleOf(cells);
    this.showCursor();
  }

  showCursor() {
    this.board.querySelector(".cursor")?.remove();
    if (this.cursor) this.board.append(this.layout.square(this.cursor, { class: "cursor" }));
  }

  press(event) {
    const step = STEPS[event.key];
    if (!this.cursor || !(step || event.key === "Enter" || event.key === " ")) return;
    event.preventDefault();
    if (!step) {
      this.play(this.cursor);
      return;
    }
    const next = this.cursor.map((at, axis) => at + step[axis]);
    if (this.layout.shows(next)) this.cursor = next;
    this.showCursor();
    const note = this.layout.offers(this.cursor) ? "" : ", which cannot be played";
    this.say(`Row ${this.cursor[0]}, column ${this.cursor[1]}${note}`);
  }

  async play([row, column]) {
    const ply = this.ply;
    if (ply === null) return;
    this.ply = null;
    try {
      await post(`${this.address}/move`, new URLSearchParams({ ply, row, column }));
    } catch (refusal) {
      this.ply ??= ply;
      this.say(refusal.message);
    }
  }
}
