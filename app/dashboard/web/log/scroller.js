// Scrolls over any number of rows, of which only those in sight exist.
import { h } from "../lib/dom.js";

const rowHeight = 20; // As in log.css.
const spareRows = 30;
// Browsers cap an element's height, Firefox at under 18 million pixels. Past this, the scrollbar is to scale.
const maxHeight = 8_000_000;

export class Scroller {
  layer = h("div", { class: "log-rows" });
  #spacer = h("div", { class: "log-spacer" }, this.layer);
  element = h("div", { class: "log-scroller", tabindex: 0, role: "group", "aria-label": "Log" }, this.#spacer);
  #rows = 0;
  /** Pixels from the first row to the top of the view, were every row there. */
  #position = 0;
  #scrollTop = 0;
  #settling = 0;
  #draw;
  #onScroll;

  /**
   * @param {(first: number, end: number) => void} draw Fills the layer with those rows.
   * @param {() => void} onScroll Hears only of the reader's own scrolling.
   */
  constructor(draw, onScroll) {
    this.#draw = draw;
    this.element.addEventListener("scroll", () => this.catchUp(), { passive: true });
    this.#onScroll = onScroll;
    new ResizeObserver(() => this.#moveTo(this.#position)).observe(this.element);
  }

  get #end() {
    return Math.max(0, this.#rows * rowHeight - this.element.clientHeight);
  }

  get #scrollEnd() {
    return Math.min(this.#end, maxHeight - this.element.clientHeight);
  }

  get isAtEnd() {
    return this.#position >= this.#end - rowHeight / 2;
  }

  get topRow() {
    return Math.floor(this.#position / rowHeight);
  }

  get pageRows() {
    return Math.max(1, Math.floor(this.element.clientHeight / rowHeight) - 1);
  }

  /** Takes in scrolling whose event has yet to come, lest the next move undo it. */
  catchUp() {
    if (this.#followScrollbar()) this.#onScroll();
  }

  /**
   * @param {number} rows
   * @param {number} topRow The new number of the row that is at the top.
   */
  resize(rows, topRow) {
    this.#rows = rows;
    this.#spacer.style.height = `${Math.min(maxHeight, rows * rowHeight)}px`;
    this.#moveTo(topRow * rowHeight + (this.#position % rowHeight));
  }

  toEnd() {
    this.#moveTo(Infinity);
  }

  /**
   * @param {number} row
   * @param {boolean} withContext Leaves room around it, where otherwise the view moves as little as it can.
   */
  show(row, withContext) {
    const [top, height] = [row * rowHeight, this.element.clientHeight];
    if (withContext) this.#moveTo(top - Math.floor(this.pageRows / 3) * rowHeight);
    else this.#moveTo(Math.min(top, Math.max(this.#position, top + rowHeight - height)));
  }

  /** @param {number} position */
  #moveTo(position) {
    this.#position = Math.max(0, Math.min(position, this.#end));
    const scrollTop = this.#end && Math.round((this.#position / this.#end) * this.#scrollEnd);
    if (Math.abs(scrollTop - this.element.scrollTop) >= 1) this.element.scrollTop = scrollTop;
    this.#scrollTop = this.element.scrollTop;
    this.#render();
  }

  #followScrollbar() {
    const top = this.element.scrollTop;
    const moved = top - this.#scrollTop;
    if (moved === 0) return false;
    this.#scrollTop = top;
    if (this.#end === this.#scrollEnd || top <= 0) this.#position = Math.max(0, top);
    else if (top >= this.#scrollEnd - 1) this.#position = this.#end;
    else if (Math.abs(moved) > 3 * this.element.clientHeight) this.#position = (top / this.#scrollEnd) * this.#end;
    else {
      // A wheel or a finger keeps its usual pace, and the scrollbar is put right once it rests.
      this.#position = Math.max(0, Math.min(this.#position + moved, this.#end));
      clearTimeout(this.#settling);
      this.#settling = setTimeout(() => this.#followScrollbar() || this.#moveTo(this.#position), 250);
    }
    this.#render();
    return true;
  }

  #render() {
    const first = Math.max(0, this.topRow - spareRows);
    this.layer.style.top = `${this.#scrollTop + first * rowHeight - Math.round(this.#position)}px`;
    this.#draw(first, Math.min(this.#rows, this.topRow + this.pageRows + spareRows));
    // Never narrower than it has been, so that scrolling down does not undo scrolling sideways.
    const width = this.layer.offsetWidth;
    if (width > this.#spacer.offsetWidth) this.#spacer.style.minWidth = `${width}px`;
  }
}
