// Finds the lines that hold some text, in slices short enough to keep the page responsive.
import { plainText } from "./ansi.js";

/** @import { Lines } from "./lines.js" */

const sliceMilliseconds = 12;

export class Search {
  /** @type {number[]} */
  matches = [];
  #lines;
  #next = 0;
  #onProgress;
  #timer = 0;

  /**
   * @param {Lines} lines
   * @param {string} text Letter case does not matter.
   * @param {() => void} onProgress
   */
  constructor(lines, text, onProgress) {
    this.#lines = lines;
    this.#onProgress = onProgress;
    this.pattern = new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "gi");
    this.resume();
  }

  get isDone() {
    return this.#next >= this.#lines.whole;
  }

  /** Goes on to lines that have come since. */
  resume() {
    this.stop();
    this.#timer = setTimeout(() => this.#scan());
  }

  stop() {
    clearTimeout(this.#timer);
  }

  #scan() {
    const deadline = performance.now() + sliceMilliseconds;
    // An unfinished line is searched again each time.
    if (this.matches.at(-1) === this.#next) this.matches.pop();
    for (; !this.isDone && (this.#next % 256 || performance.now() < deadline); this.#next++) this.#look(this.#next);
    if (this.isDone) this.#look(this.#next);
    else this.resume();
    this.#onProgress();
  }

  /** @param {number} line */
  #look(line) {
    if (plainText(this.#lines.text(line)).search(this.pattern) >= 0) this.matches.push(line);
  }
}
