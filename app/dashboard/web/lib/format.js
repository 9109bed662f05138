// Numbers and times as people read them. Times are milliseconds.

/** @param {number} value */
export const count = (value) => value.toLocaleString("en");

/**
 * @param {number} value
 * @param {string} noun
 */
export const plural = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

/** @param {number} span */
export function duration(span) {
  if (span < 999.5) return `${Math.max(0, Math.round(span))}ms`;
  if (span < 9950) return `${Number((span / 1000).toFixed(1))}s`;
  const seconds = Math.round(span / 1000);
  const parts = [
    [Math.floor(seconds / 86400), "d"],
    [Math.floor(seconds / 3600) % 24, "h"],
    [Math.floor(seconds / 60) % 60, "m"],
    [seconds % 60, "s"],
  ];
  const first = parts.findIndex(([amount]) => amount);
  const shown = parts.slice(first, first + 2).filter(([amount]) => amount);
  return shown.map((part) => part.join("")).join(" ");
}

/** @param {number} span */
export function ago(span) {
  if (span < 60_000) return "just now";
  return `${duration(span).split(" ")[0]} ago`;
}

/** @param {number} time */
export const clock = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** @param {number} share From 0 to 1. */
export const percent = (share) => `${Math.round(share * 100)}%`;

/** @param {number} size */
export function bytes(size) {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(1, size)) / 3));
  return `${Number((size / 1000 ** power).toFixed(1))} ${["B", "kB", "MB", "GB"][power]}`;
}
