// The log on a job's page: its rows, its tools and its keys.
import { h, isTyping, update } from "../lib/dom.js";
import { count, plural } from "../lib/format.js";
import { lastAtMost } from "../lib/sorted.js";
import { statusIcon } from "../lib/status.js";
import { Lines } from "./lines.js";
import { Outline } from "./outline.js";
import { logRow } from "./row.js";
import { Scroller } from "./scroller.js";
import { Search } from "./search.js";

export class LogViewer {
  #lines = new Lines();
  #outline = new Outline();
  #scroller = new Scroller(
    (first, end) => this.#drawRows(first, end),
    () => this.#follow(this.#isLive && this.#scroller.isAtEnd),
  );
  #tools = h("div", { class: "log-tools" });
  #note = h("p", { class: "log-note", role: "status" }, "Loading the log…");
  element = h("section", { class: "log panel" }, this.#tools, this.#note, this.#scroller.element);
  /** @type {Map<number, {look: string, element: HTMLElement}>} */
  #drawn = new Map();
  /** @type {Search | undefined} */
  #search;
  #match = -1;
  /** @type {[number, number] | undefined} The line that was chosen first, and the one that the keys move. */
  #selection;
  /** Whether the view has yet to go to its first place: the linked line, the first failure, or the end. */
  #isArriving = true;
  #isFollowing = false;
  #isLive = false;
  #rawUrl;

  /**
   * @param {string} rawUrl
   * @param {AbortSignal} signal
   */
  constructor(rawUrl, signal) {
    this.#rawUrl = rawUrl;
    this.#scroller.element.onclick = (event) => this.#onClick(event);
    this.#scroller.element.onkeydown = (event) => this.#onRowKey(event);
    document.addEventListener("keydown", (event) => this.#onShortcut(event), { signal });
    window.addEventListener("hashchange", () => this.#goToLink(), { signal });
    signal.addEventListener("abort", () => this.#search?.stop());
    this.#drawTools();
  }

  /** @param {Uint8Array} bytes */
  append(bytes) {
    this.#relayOut(() => this.#lines.append(bytes, (text, line) => this.#outline.read(text, line)));
    this.#search?.resume();
    if (this.#isArriving) this.#goToLink();
  }

  /** @param {string} text Stands above the rows. */
  note(text) {
    if (this.#note.textContent !== text) this.#note.textContent = text;
  }

  /**
   * Says that all the log has come, for now or for good.
   * @param {{isLive: boolean, failed: boolean}} job
   */
  caughtUp({ isLive, failed }) {
    this.#isLive = isLive;
    this.#outline.watched = this.#lines.whole;
    if (this.#isArriving) {
      this.#isArriving = false;
      if (failed && this.#outline.firstFailure !== undefined) this.#reveal(this.#outline.firstFailure);
      else if (isLive || failed) this.#follow(true);
    }
    this.#drawTools();
  }

  /** @param {() => void} change Adds lines or folds them, while the view stays on the same line. */
  #relayOut(change) {
    this.#scroller.catchUp();
    const top = this.#outline.lineAt(this.#scroller.topRow);
    change();
    this.#outline.layOut(this.#lines.length);
    this.element.style.setProperty("--digits", String(String(this.#lines.length).length));
    this.#scroller.resize(this.#outline.rows, this.#outline.rowOf(top));
    if (this.#isFollowing) this.#scroller.toEnd();
    this.#drawTools();
  }

  /** @param {boolean} wanted */
  #follow(wanted) {
    this.#isArriving = false;
    if (wanted === this.#isFollowing) return;
    this.#isFollowing = wanted;
    if (wanted) this.#scroller.toEnd();
    this.#drawTools();
  }

  /**
   * @param {number} line
   * @param {number} last
   */
  #reveal(line, last = line) {
    this.#follow(false);
    this.#selection = [last, line];
    this.#relayOut(() => this.#outline.unfoldAround(line));
    this.#scroller.show(this.#outline.rowOf(line), true);
  }

  #goToLink() {
    const link = /^#L([1-9]\d*)(?:-L?([1-9]\d*))?$/.exec(location.hash);
    if (link && Number(link[1]) <= this.#lines.length)
      this.#reveal(Number(link[1]) - 1, Number(link[2] ?? link[1]) - 1);
  }

  /**
   * @param {number} line
   * @param {boolean} extend
   */
  #select(line, extend) {
    this.#follow(false);
    this.#selection = [extend && this.#selection ? this.#selection[0] : line, line];
    this.#scroller.show(this.#outline.rowOf(line), false);
  }

  #linkToSelection() {
    const ends = new Set(this.#selection?.toSorted((a, b) => a - b));
    history.replaceState(history.state, "", `#${[...ends].map((line) => `L${line + 1}`).join("-")}`);
  }

  /** @param {number} line */
  #toggle(line) {
    const section = this.#outline.sections.get(line);
    this.#follow(false);
    if (section) this.#relayOut(() => (section.folded = !section.folded));
  }

  /** @param {boolean} folded */
  #foldAll(folded) {
    this.#relayOut(() => this.#outline.sections.forEach((section) => (section.folded = folded)));
  }

  /** @param {number | undefined} line */
  #jumpTo(line) {
    if (line === undefined) return;
    this.#reveal(line);
    this.#scroller.element.scrollLeft = 0;
    this.#linkToSelection();
  }

  #nextFailure() {
    const { errors, firstFailure } = this.#outline;
    const current = errors.indexOf(this.#selection?.[1] ?? -1);
    this.#jumpTo(current < 0 ? firstFailure : errors[(current + 1) % errors.length]);
  }

  /** @param {string} text */
  #find(text) {
    this.#search?.stop();
    this.#match = -1;
    this.#search = text ? new Search(this.#lines, text, () => this.#onFound()) : undefined;
    this.#relayOut(() => {});
  }

  #onFound() {
    if (this.#match < 0 && this.#search?.matches.length) this.#goToMatch(0);
    else this.#drawTools();
  }

  /** @param {number} index */
  #goToMatch(index) {
    const matches = this.#search?.matches ?? [];
    if (matches.length === 0) return;
    this.#match = (index + matches.length) % matches.length;
    this.#reveal(matches[this.#match]);
    const { element } = this.#scroller;
    const mark = element.querySelector(".selected mark");
    if (!(mark instanceof HTMLElement)) return;
    const isInFirstScreen = mark.offsetLeft + mark.offsetWidth < element.clientWidth;
    element.scrollLeft = isInFirstScreen ? 0 : mark.offsetLeft - element.clientWidth / 2;
  }

  /** @param {1 | -1} step From the chosen line. */
  #stepMatch(step) {
    const matches = this.#search?.matches ?? [];
    const line = this.#selection?.[1] ?? -1;
    const before = lastAtMost(matches.length, (i) => matches[i], step > 0 ? line : line - 1);
    this.#goToMatch(step > 0 ? before + 1 : before);
  }

  /** @param {MouseEvent} event */
  #onClick(event) {
    const control = /** @type {Element} */ (event.target).closest(".log-number, .log-fold");
    if (!control || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    this.#scroller.element.focus({ preventScroll: true });
    const line = Number(control.parentElement?.dataset.line) - 1;
    if (control.matches(".log-fold")) return this.#toggle(line);
    this.#select(line, event.shiftKey);
    this.#linkToSelection();
  }

  /** @param {KeyboardEvent} event */
  #onRowKey(event) {
    if (isTyping(event) || this.#outline.rows === 0) return;
    const { topRow, pageRows } = this.#scroller;
    const chosen = this.#selection ? this.#outline.rowOf(this.#selection[1]) : -1;
    const isInSight = chosen >= topRow && chosen <= topRow + pageRows + 1;
    /** @type {Record<string, number>} */
    const moves = { ArrowDown: 1, ArrowUp: -1, PageDown: pageRows, PageUp: -pageRows, Home: -Infinity, End: Infinity };
    if (event.key in moves) {
      const row = (isInSight ? chosen : topRow - 1) + moves[event.key];
      this.#select(this.#outline.lineAt(Math.max(0, Math.min(row, this.#outline.rows - 1))), event.shiftKey);
      if (event.key === "End") this.#follow(this.#isLive);
    } else if (event.key === "Enter" && isInSight) {
      this.#toggle(this.#outline.lineAt(chosen));
      this.#linkToSelection();
    } else return;
    event.preventDefault();
  }

  /** @param {KeyboardEvent} event */
  #onShortcut(event) {
    /** @type {Record<string, () => void>} */
    const shortcuts = {
      "/": () => this.#tools.querySelector("input")?.select(),
      n: () => this.#stepMatch(1),
      N: () => this.#stepMatch(-1),
      f: () => this.#nextFailure(),
    };
    if (isTyping(event) || !(event.key in shortcuts)) return;
    event.preventDefault();
    shortcuts[event.key]();
  }

  /**
   * Rows that look as they did are left alone, and so is the reader's selection of their text.
   * @param {number} first
   * @param {number} end
   */
  #drawRows(first, end) {
    const [from, to] = this.#selection?.toSorted((a, b) => a - b) ?? [-1, -1];
    const pattern = this.#search?.pattern;
    const before = this.#drawn;
    this.#drawn = new Map();
    for (let row = first; row < end; row++) {
      const line = this.#outline.lineAt(row);
      const section = this.#outline.sections.get(line);
      const look = [this.#lines.text(line).length, section?.folded, section?.failed, pattern].join();
      const old = before.get(line);
      const element = old?.look === look ? old.element : logRow(line, this.#lines.spans(line), section, pattern);
      element.classList.toggle("selected", line >= from && line <= to);
      this.#drawn.set(line, { look, element });
    }
    for (const [line, { element }] of before) if (this.#drawn.get(line)?.element !== element) element.remove();
    this.#scroller.element.setAttribute(
      "aria-activedescendant",
      this.#selection ? `line-${this.#selection[1] + 1}` : "",
    );
    let next = this.#scroller.layer.firstChild;
    for (const { element } of this.#drawn.values()) {
      if (element === next) next = next.nextSibling;
      else this.#scroller.layer.insertBefore(element, next);
    }
  }

  #searchTools() {
    const search = this.#search;
    const found = search?.matches.length ?? 0;
    const tally = found ? `${count(this.#match + 1)} of ${count(found)}` : search?.isDone ? "No matches" : "";
    /** @param {KeyboardEvent} event */
    const onkeydown = (event) => {
      if (event.key === "Enter") this.#stepMatch(event.shiftKey ? -1 : 1);
      if (event.key === "Escape") this.#scroller.element.focus();
    };
    /** @param {Event & {target: HTMLInputElement}} event */
    const oninput = (event) => this.#find(event.target.value);
    return h(
      "div",
      { class: "log-search", role: "search" },
      h("input", {
        type: "search",
        placeholder: "Search the log  /",
        "aria-label": "Search the log",
        oninput,
        onkeydown,
      }),
      search && [
        h("output", { class: "muted" }, tally, !search.isDone && "…"),
        h("button", { "aria-label": "Previous match", disabled: !found, onclick: () => this.#stepMatch(-1) }, "↑"),
        h("button", { "aria-label": "Next match", disabled: !found, onclick: () => this.#stepMatch(1) }, "↓"),
      ],
    );
  }

  #stepMenu() {
    /** @param {Event & {target: HTMLSelectElement}} event */
    const onchange = ({ target }) => {
      this.#jumpTo(Number(target.value));
      target.selectedIndex = 0;
    };
    const steps = this.#outline.steps.slice(0, 300);
    return h(
      "select",
      { "aria-label": "Go to a step", onchange },
      h("option", { hidden: true }, "Steps"),
      steps.map(({ start, title, failed }) => h("option", { value: start }, title.slice(0, 80), failed && " (failed)")),
    );
  }

  #drawTools() {
    const { steps, sections, firstFailure } = this.#outline;
    const isAllFolded = [...sections.values()].every((section) => section.folded);
    update(
      this.#tools,
      this.#searchTools(),
      h("span", { class: "log-size muted" }, plural(this.#lines.length, "line")),
      firstFailure !== undefined &&
        h(
          "button",
          { "data-key": "failure", onclick: () => this.#jumpTo(firstFailure) },
          statusIcon("failure", ""),
          "First failure",
        ),
      steps.length > 0 && this.#stepMenu(),
      sections.size > 0 &&
        h(
          "button",
          { "data-key": "fold", onclick: () => this.#foldAll(!isAllFolded) },
          isAllFolded ? "Unfold all" : "Fold all",
        ),
      this.#isLive &&
        h("button", { "aria-pressed": this.#isFollowing, onclick: () => this.#follow(!this.#isFollowing) }, "Follow"),
      h("a", { class: "button", href: this.#rawUrl }, "Raw"),
    );
  }
}
