// Each status has a word and a shape of its own, so none is told by colour alone.
import { h, svg } from "./dom.js";

const ring = "M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 0 0 0-12.5";

/** @type {Record<string, {label: string, tone: string, solid?: string, line: string}>} */
const statuses = {
  success: { label: "Passed", tone: "good", solid: ring, line: "M5.2 8.2l2 2l3.6-4" },
  failure: { label: "Failed", tone: "bad", solid: ring, line: "M5.7 5.7l4.6 4.6m0-4.6l-4.6 4.6" },
  tolerated: { label: "Failed, allowed", tone: "warn", line: `${ring}M6 6l4 4m0-4l-4 4` },
  flaky: { label: "Flaky", tone: "warn", solid: "M8 1.5L14.5 8L8 14.5L1.5 8z", line: "M4.8 8.6q1.6-2.6 3.2-.6t3.2-.6" },
  cancelled: { label: "Cancelled", tone: "plain", line: `${ring}M3.7 12.3l8.6-8.6` },
  skipped: { label: "Skipped", tone: "plain", line: `${ring}M5.5 8h5` },
  running: {
    label: "Running",
    tone: "busy",
    line: "M8 1.75a6.25 6.25 0 1 0 6.25 6.25M8 7a1 1 0 1 0 0 2a1 1 0 0 0 0-2",
  },
  queued: { label: "Queued", tone: "warn", line: `${ring}M8 4.8V8l2.2 1.4` },
  held: { label: "Held", tone: "warn", line: `${ring}M6.5 5.8v4.4m3-4.4v4.4` },
  waiting: { label: "Waiting", tone: "plain", line: ring },
  warning: { label: "Warning", tone: "bad", line: "M8 2l6.5 11.5h-13zM8 6.5v3m0 2v.1" },
};

/** @param {string} status */
const lookUp = (status) => statuses[status] ?? { ...statuses.waiting, label: status };

/** @param {string} status */
export const statusLabel = (status) => lookUp(status).label;

/** @param {string} status */
export const statusTone = (status) => lookUp(status).tone;

/**
 * @param {string} status
 * @param {string} label Empty if the words stand beside it.
 */
export function statusIcon(status, label = statusLabel(status)) {
  const { tone, solid, line } = lookUp(status);
  const meaning = label ? { role: "img", "aria-label": label } : { "aria-hidden": true };
  return svg(
    "svg",
    { class: `icon ${tone}${status === "running" ? " spins" : ""}`, viewBox: "0 0 16 16", ...meaning },
    solid && svg("path", { class: "solid", d: solid }),
    svg("path", { d: line }),
  );
}

/**
 * @param {string} status
 * @param {string} label
 */
export const statusBadge = (status, label = statusLabel(status)) =>
  h("span", { class: `badge ${statusTone(status)}` }, statusIcon(status, ""), label);

/** From the most pressing to the least. */
export const urgency = "failure running queued held waiting cancelled flaky tolerated success skipped".split(" ");

/** @param {string[]} some */
export const mostPressing = (some) => urgency.find((status) => some.includes(status)) ?? "waiting";
