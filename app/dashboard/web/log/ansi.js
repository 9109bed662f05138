// Reads a line as a terminal would: colours apply, a carriage return starts over, and other controls are dropped.

/** @typedef {{color?: string, background?: string, bold?: boolean, dim?: boolean, italic?: boolean, underline?: boolean, strike?: boolean, inverse?: boolean}} Style */
/** @typedef {{text: string, style: Style}} Span */

/* eslint-disable no-control-regex */
const controls =
  /\x1b\[([0-?]*)[ -/]*([@-~])|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)?|\x1b[ -/]*[0-~]?|[\0-\x08\n-\x1f\x7f]/g;
const anyControl = /[\0-\x08\n-\x1f\x7f]/;
const anyReturn = /\r|\x1b\[\d*G/;
/* eslint-enable no-control-regex */

/** @type {Style} */
export const unstyled = {};

/** @type {Record<number, Style>} */
const switches = {
  1: { bold: true },
  2: { dim: true },
  3: { italic: true },
  4: { underline: true },
  7: { inverse: true },
  9: { strike: true },
  22: { bold: false, dim: false },
  23: { italic: false },
  24: { underline: false },
  27: { inverse: false },
  29: { strike: false },
  39: { color: undefined },
  49: { background: undefined },
};

/** @param {number[]} parts */
const rgb = (parts) => `rgb(${[0, 1, 2].map((i) => Math.min(255, parts[i] || 0)).join(" ")})`;

/** @param {number} index Of the 256 colours. The first 16 follow the theme. */
function paletteColor(index) {
  if (index < 16) return `var(--ansi-${index})`;
  if (index >= 232) return rgb(Array(3).fill(8 + (index - 232) * 10));
  const levels = [36, 6, 1].map((step) => Math.floor((index - 16) / step) % 6);
  return rgb(levels.map((level) => level && 55 + level * 40));
}

/**
 * @param {Style} style
 * @param {string} parameters
 */
function restyle(style, parameters) {
  const codes = parameters.replace("2::", "2:").split(/[;:]/, 64).map(Number);
  for (let code; (code = codes.shift()) !== undefined;) {
    const target = [4, 10].includes(Math.floor(code / 10)) ? "background" : "color";
    if (code === 0) style = unstyled;
    else if (code in switches) style = { ...style, ...switches[code] };
    else if (code === 38 || code === 48) {
      style = { ...style, [target]: codes.shift() === 5 ? paletteColor(codes.shift() || 0) : rgb(codes.splice(0, 3)) };
    } else if ((code >= 30 && code <= 47) || (code >= 90 && code <= 107 && code % 10 < 8)) {
      style = { ...style, [target]: paletteColor((code % 10) + (code >= 90 ? 8 : 0)) };
    }
  }
  return Object.values(style).some(Boolean) ? style : unstyled;
}

/**
 * @param {string} line
 * @param {Style} style What the lines before it left in force.
 * @returns {{spans: Span[], style: Style}}
 */
export function parseLine(line, style) {
  /** @type {Span[]} */
  let spans = [];
  let returned = false;
  let at = 0;
  /** @param {string} text */
  const write = (text) => {
    if (!text) return;
    if (returned) spans = [];
    returned = false;
    spans.push({ text, style });
  };
  for (const match of line.matchAll(controls)) {
    write(line.slice(at, match.index));
    at = match.index + match[0].length;
    if (match[2] === "m") style = restyle(style, match[1]);
    else if (match[0] === "\r" || (match[2] === "G" && Number(match[1]) <= 1)) returned = true;
  }
  write(line.slice(at));
  return { spans, style };
}

/** @param {string} line */
export function plainText(line) {
  if (!anyControl.test(line)) return line;
  if (!anyReturn.test(line)) return line.replace(controls, "");
  return parseLine(line, unstyled).spans.reduce((text, span) => text + span.text, "");
}

/** @param {string} color Programs pick theirs for one kind of terminal, and the page may be the other. */
const legible = (color) =>
  color.startsWith("var")
    ? color
    : `light-dark(oklch(from ${color} min(l, 0.56) c h), oklch(from ${color} max(l, 0.66) c h))`;

/** @param {Style} style */
export function styleCss(style) {
  const color = style.inverse ? (style.background ?? "var(--surface)") : style.color;
  const background = style.inverse ? (style.color ?? "var(--text)") : style.background;
  const lines = [style.underline && "underline", style.strike && "line-through"].filter(Boolean).join(" ");
  const rules = [
    background ? `color: ${color ?? "var(--surface)"}` : color && `color: ${legible(color)}`,
    background && `background: ${background}`,
    style.bold && "font-weight: 700",
    style.dim && "opacity: 0.7",
    style.italic && "font-style: italic",
    lines && `text-decoration: ${lines}`,
  ];
  return rules.filter(Boolean).join(";");
}
