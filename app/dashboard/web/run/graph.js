// A run as a graph of its jobs.
import { h, svg } from "../lib/dom.js";
import { percent } from "../lib/format.js";
import { mostPressing, statusIcon, statusTone, urgency } from "../lib/status.js";
import { clippedName } from "../lib/widgets.js";
import { boxesOf } from "./boxes.js";
import { jobStatus, jobTime, jobUrl } from "./facts.js";
import { boxWidth, layOut } from "./layout.js";

/** @import { JobBox } from "./boxes.js" */

const rowHeight = 34; // As in run.css.
const rowsWhenShut = 5;
const padding = 20;

export class Graph {
  /** @type {Set<string>} */
  #opened = new Set();
  #lit = "";
  /** @type {number | undefined} Until the reader chooses, the graph shrinks a little to fit. */
  #zoom;
  #redraw;

  /** @param {() => void} redraw */
  constructor(redraw) {
    this.#redraw = redraw;
  }

  /**
   * @param {JobNode[]} jobs
   * @param {(job: JobNode) => boolean} matches
   * @param {number} room In pixels.
   * @param {HTMLElement} filter
   */
  draw(jobs, matches, room, filter) {
    const boxes = boxesOf(jobs).map((box) => {
      const shown = this.#shownOf(box, matches);
      const canShut = box.jobs.length > rowsWhenShut + 1;
      const height = (shown.length + Number(box.title !== "") + Number(canShut)) * rowHeight + 2;
      return { ...box, shown, canShut, height };
    });
    const { width, height, places, edges } = layOut(boxes);
    const fit = Math.min(1, (room - 2 * padding - 4) / width);
    const zoom = this.#zoom ?? (fit >= 0.75 ? fit : 1);
    // The Tab key goes down each column in turn.
    const placed = boxes
      .map((box) => ({ ...box, x: 0, y: 0, ...places.get(box.id) }))
      .sort((a, b) => a.x - b.x || a.y - b.y);
    const lines = edges.map(({ from, to, path }) =>
      svg("path", { d: path, class: [from, to].includes(this.#lit) ? "edge lit" : "edge" }),
    );
    const canvas = h(
      "div",
      { class: "canvas", style: `width: ${width}px; height: ${height}px; zoom: ${zoom}` },
      svg("svg", { class: "edges", width, height, "aria-hidden": true }, lines),
      placed.map((box) => this.#box(box, matches)),
    );
    return [
      h("div", { class: "toolbar" }, filter, this.#zoomButtons(zoom, fit)),
      h("div", { class: "graph panel", role: "group", "aria-label": "Graph of jobs" }, canvas),
    ];
  }

  /**
   * The indices of the jobs that a box shows. While it is shut, they are the most pressing.
   * @param {JobBox} box
   * @param {(job: JobNode) => boolean} matches
   */
  #shownOf({ id, jobs }, matches) {
    const all = [...jobs.keys()];
    if (this.#opened.has(id) || jobs.length <= rowsWhenShut + 1) return all;
    const ranks = jobs.map((job) => urgency.indexOf(jobStatus(job)) + (matches(job) ? 0 : urgency.length));
    return all
      .sort((a, b) => ranks[a] - ranks[b])
      .slice(0, rowsWhenShut)
      .sort((a, b) => a - b);
  }

  /**
   * @param {JobBox & {shown: number[], canShut: boolean, x: number, y: number}} box
   * @param {(job: JobNode) => boolean} matches
   */
  #box({ id, title, jobs, labels, shown, canShut, x, y }, matches) {
    /** @param {string} lit */
    const light = (lit) => () => {
      if (lit === this.#lit) return;
      this.#lit = lit;
      requestAnimationFrame(this.#redraw);
    };
    const toggle = () => {
      if (!this.#opened.delete(id)) this.#opened.add(id);
      this.#redraw();
    };
    const rows = shown.map((index) => {
      const job = jobs[index];
      const hint = [job.name, job.waits_for || job.detail, job.runner].filter(Boolean).join("\n");
      return h(
        "a",
        {
          class: matches(job) ? "node" : "node faded",
          "data-key": job.name,
          href: jobUrl(job),
          title: hint,
          onfocus: light(id),
        },
        statusIcon(jobStatus(job)),
        clippedName(labels[index]),
        job.attempt > 1 &&
          h("span", { class: "tag", role: "img", "aria-label": `attempt ${job.attempt}` }, `×${job.attempt}`),
        h("small", {}, jobTime(job)),
      );
    });
    const passed = jobs.filter((job) => job.status === "success").length;
    const isOpen = this.#opened.has(id);
    return h(
      "div",
      {
        class: `box edge-${statusTone(mostPressing(jobs.map(jobStatus)))}`,
        "data-key": id,
        style: `left: ${x}px; top: ${y}px; width: ${boxWidth}px`,
        onmouseenter: light(id),
        onmouseleave: light(""),
      },
      title &&
        h(
          "div",
          { class: "box-title" },
          h("b", { class: "clip", title }, title),
          h("small", {}, `${passed}/${jobs.length} passed`),
        ),
      rows,
      canShut &&
        h(
          "button",
          { class: "box-more", "aria-expanded": isOpen, onclick: toggle },
          isOpen ? "Show fewer" : `Show all ${jobs.length}`,
        ),
    );
  }

  /**
   * @param {number} zoom
   * @param {number} fit
   */
  #zoomButtons(zoom, fit) {
    /** @param {number} wanted */
    const to = (wanted) => () => {
      this.#zoom = Math.min(1.5, Math.max(0.2, wanted));
      this.#redraw();
    };
    return h(
      "div",
      { class: "buttons" },
      h("output", { class: "muted extra" }, percent(zoom)),
      h("button", { "aria-label": "Zoom out", onclick: to(zoom / 1.25) }, "−"),
      h("button", { "aria-label": "Zoom in", onclick: to(zoom * 1.25) }, "+"),
      h("button", { onclick: to(fit) }, "Fit"),
    );
  }
}
