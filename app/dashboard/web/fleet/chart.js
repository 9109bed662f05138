// The use of one kind of device over time, with the jobs that waited for it.
import { h, svg } from "../lib/dom.js";
import { clock, count, duration, percent, plural } from "../lib/format.js";

/** @param {number} value */
const rounded = (value) => count(Number(value.toPrecision(2)));

/**
 * @param {Usage} usage
 * @param {Usage["kinds"][number]} series
 */
export function usageChart({ from, step }, { kind, capacity, busy, waiting }) {
  const unit = kind === "cpu" ? "slot" : "card";
  const top = Math.ceil(Math.max(1, capacity, ...busy, ...waiting));
  /** @param {number} value */
  const y = (value) => 100 - (value / top) * 100;
  /** @param {number[]} values */
  const stairs = (values) => `M0 100${values.map((value, index) => `V${y(value)}H${index + 1}`).join("")}`;
  const mean = busy.reduce((sum, value) => sum + value, 0) / Math.max(1, busy.length);
  const summary = capacity
    ? `${percent(mean / capacity)} of ${plural(capacity, unit)} in use on average`
    : `No ${unit}s now`;
  const readings = busy.map((value, index) =>
    svg(
      "rect",
      { x: index, width: 1, height: 100 },
      svg("title", {}, `${clock(from + index * step)}\n${rounded(value)} in use, ${rounded(waiting[index])} queued`),
    ),
  );
  const label = `${kind}: ${summary}, with at most ${rounded(Math.max(0, ...waiting))} jobs queued`;
  const span = step * busy.length;
  return h(
    "figure",
    { class: "chart panel", "data-key": kind },
    h("figcaption", {}, h("b", {}, kind), h("small", {}, summary)),
    h("div", { class: "y-axis" }, h("small", {}, top), h("small", {}, 0)),
    svg(
      "svg",
      { viewBox: `0 0 ${busy.length} 100`, preserveAspectRatio: "none", role: "img", "aria-label": label },
      svg("path", { class: "capacity", d: `M0 ${y(capacity)}H${busy.length}` }),
      svg("path", { class: "in-use", d: `${stairs(busy)}V100z` }),
      waiting.some(Boolean) && svg("path", { class: "queued", d: stairs(waiting) }),
      readings,
    ),
    h(
      "div",
      { class: "x-axis" },
      [`${duration(span)} ago`, `${duration(span / 2)} ago`, "now"].map((text) => h("small", {}, text)),
    ),
  );
}
