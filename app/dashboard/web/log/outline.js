// A log's steps, groups and failures, and which lines their folds leave as rows.
import { lastAtMost } from "../lib/sorted.js";
import { plainText } from "./ansi.js";

/** @typedef {{isStep: boolean, title: string, start: number, end: number, folded: boolean, failed: boolean, firstError: number}} Section */

const marker = /^(?:==> |##\[(?:group|endgroup|error|warning|notice|debug)\])/;

/**
 * What a line is, and how many of its first characters only say so.
 * @param {string} text Without escapes.
 */
export function classify(text) {
  const prefix = marker.exec(text)?.[0];
  if (prefix) return { kind: prefix === "==> " ? "step" : prefix.slice(3, -1), hidden: prefix.length };
  return { kind: /^(?:FAILED[ :]|Error: )/.test(text) ? "error" : "", hidden: 0 };
}

export class Outline {
  /** @type {Map<number, Section>} By first line. */
  sections = new Map();
  /** @type {Section[]} */
  steps = [];
  /** @type {number[]} */
  errors = [];
  /** Lines before this one have been on show, so a group that began there does not fold itself away. */
  watched = 0;
  /** @type {Section | undefined} */
  #group;
  /** @type {number[]} */
  #groupEnds = [];
  /** @type {{line: number, row: number}[]} Where each stretch of shown lines begins. */
  #stretches = [{ line: 0, row: 0 }];
  rows = 0;

  /**
   * @param {string} raw
   * @param {number} line
   */
  read(raw, line) {
    if (!raw || !"=#FE\x1b".includes(raw[0])) return;
    const text = plainText(raw.slice(0, 2000));
    const { kind, hidden } = classify(text);
    const step = this.steps.at(-1);
    if (kind === "error") {
      this.errors.push(line);
      for (const section of [step, this.#group]) if (section && section.firstError < 0) section.firstError = line;
      if (this.#group) this.#group.failed = true;
      if (step && (text.startsWith(`Error: ${step.title}: `) || text.startsWith("Error: the job "))) step.failed = true;
    } else if (kind === "endgroup") {
      this.#endGroup(line);
      this.#groupEnds.push(line);
    } else if (kind === "step" || kind === "group") {
      this.#endGroup(line);
      const isStep = kind === "step";
      const title = text.slice(hidden);
      const section = { isStep, title, start: line, end: Infinity, folded: false, failed: false, firstError: -1 };
      this.sections.set(line, section);
      if (isStep && step) step.end = line;
      if (isStep) this.steps.push(section);
      else this.#group = section;
    }
  }

  /** @param {number} line */
  #endGroup(line) {
    const group = this.#group;
    if (!group) return;
    group.end = line;
    if (group.start >= this.watched && !group.failed) group.folded = true;
    this.#group = undefined;
  }

  /** Steps that pass may print errors too, so one in a failed step comes first. */
  get firstFailure() {
    return this.steps.find((step) => step.failed)?.firstError ?? this.errors.at(0);
  }

  /** @param {number} line */
  unfoldAround(line) {
    for (const section of this.sections.values())
      if (section.start < line && line < section.end) section.folded = false;
  }

  /**
   * Is due after lines come or folds change.
   * @param {number} length Of the log, in lines.
   */
  layOut(length) {
    const gaps = this.#groupEnds.map((line) => [line, line + 1]);
    for (const { folded, start, end } of this.sections.values())
      if (folded) gaps.push([start + 1, Math.min(end, length)]);
    let last = { line: 0, row: 0 };
    this.#stretches = [last];
    for (const [from, to] of gaps.sort((a, b) => a[0] - b[0])) {
      if (to <= last.line) continue;
      this.#stretches.push((last = { line: to, row: last.row + Math.max(0, from - last.line) }));
    }
    this.rows = last.row + length - last.line;
  }

  /** @param {number} row */
  lineAt(row) {
    const stretch = this.#stretches[lastAtMost(this.#stretches.length, (i) => this.#stretches[i].row, row)];
    return stretch.line + row - stretch.row;
  }

  /** @param {number} line If it is hidden, this gives the row above it. */
  rowOf(line) {
    const index = lastAtMost(this.#stretches.length, (i) => this.#stretches[i].line, line);
    const stretch = this.#stretches[index];
    return Math.max(0, Math.min(stretch.row + line - stretch.line, (this.#stretches[index + 1]?.row ?? this.rows) - 1));
  }
}
