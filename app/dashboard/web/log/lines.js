// A log's text, kept in the blocks in which it came, with an index of its lines. Lines count from 0.
import { lastAtMost } from "../lib/sorted.js";
import { parseLine, unstyled } from "./ansi.js";

/** @import { Style } from "./ansi.js" */

export class Lines {
  /** @type {{first: number, text: string, starts: Uint32Array}[]} */
  #blocks = [];
  /** @type {{line: number, style: Style}[]} Where a style carries over from the line before. */
  #styles = [{ line: 0, style: unstyled }];
  #decoder = new TextDecoder();
  #unfinished = "";
  /** How many lines have ended, and so will not change. */
  whole = 0;

  get length() {
    return this.whole + (this.#unfinished ? 1 : 0);
  }

  /**
   * @param {Uint8Array} bytes May end within a line or a character.
   * @param {(text: string, line: number) => void} onLine Is given each line that ends.
   */
  append(bytes, onLine) {
    const added = this.#decoder.decode(bytes, { stream: true });
    const cut = added.lastIndexOf("\n") + 1;
    if (cut === 0) {
      this.#unfinished += added;
      return;
    }
    const text = this.#unfinished + added.slice(0, cut);
    this.#unfinished = added.slice(cut);
    const starts = [0];
    const first = this.whole;
    for (let start = 0, end; (end = text.indexOf("\n", start)) >= 0; start = end + 1) {
      const line = text.slice(start, end);
      starts.push(end + 1);
      this.#carryStyle(line);
      onLine(line, this.whole++);
    }
    this.#blocks.push({ first, text, starts: Uint32Array.from(starts) });
  }

  /** @param {number} line */
  text(line) {
    if (line >= this.whole) return this.#unfinished;
    const { first, text, starts } = this.#blocks[lastAtMost(this.#blocks.length, (i) => this.#blocks[i].first, line)];
    return text.slice(starts[line - first], starts[line - first + 1] - 1);
  }

  /** @param {number} line */
  spans(line) {
    const { style } = this.#styles[lastAtMost(this.#styles.length, (i) => this.#styles[i].line, line)];
    return parseLine(this.text(line), style).spans;
  }

  /** @param {string} text */
  #carryStyle(text) {
    let before = this.#styles[this.#styles.length - 1].style;
    if (before !== unstyled && text.startsWith("==> "))
      this.#styles.push({ line: this.whole, style: (before = unstyled) });
    if (!text.includes("\x1b")) return;
    const reset = text.lastIndexOf("\x1b[0m"); // Most coloured lines end plain, which is quick to see.
    const style = reset >= 0 && reset === text.lastIndexOf("\x1b") ? unstyled : parseLine(text, before).style;
    if (style !== before) this.#styles.push({ line: this.whole + 1, style });
  }
}
