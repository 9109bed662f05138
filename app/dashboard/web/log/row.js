// One line of a log, as a row.
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { statusIcon } from "../lib/status.js";
import { styleCss } from "./ansi.js";
import { classify } from "./outline.js";

/** @import { Span } from "./ansi.js" */
/** @import { Section } from "./outline.js" */

const maxCharacters = 5000;
/** @type {Record<string, string>} */
const labels = { error: "Error: ", warning: "Warning: ", notice: "Notice: ", debug: "Debug: " };

/**
 * The characters from `from` to `to`, split wherever their style changes or a match begins or ends.
 * @param {Span[]} spans
 * @param {number} from
 * @param {number} to
 * @param {number[]} edges Of the matches, in order.
 */
function pieces(spans, from, to, edges) {
  const made = [];
  let [start, edge] = [0, 0];
  for (const { text, style } of spans) {
    const end = Math.min(start + text.length, to);
    for (let at = Math.max(start, from); at < end;) {
      while (edges[edge] <= at) edge++;
      const next = Math.min(end, edges[edge] ?? end);
      const [piece, css] = [text.slice(at - start, next - start), styleCss(style)];
      made.push(edge % 2 ? h("mark", {}, piece) : css ? h("span", { style: css }, piece) : piece);
      at = next;
    }
    start += text.length;
  }
  return made;
}

/**
 * @param {number} line
 * @param {Span[]} spans
 * @param {Section | undefined} section If the line begins one.
 * @param {RegExp | undefined} pattern What to mark.
 */
export function logRow(line, spans, section, pattern) {
  const text = spans.map((span) => span.text).join("");
  const { kind, hidden } = classify(text);
  // Of a very long line, the part with the first match is shown.
  const found = pattern ? text.search(pattern) : -1;
  const from = found > maxCharacters - 200 ? found - 200 : hidden;
  const to = from + maxCharacters;
  const matches = pattern ? [...text.slice(0, to).matchAll(pattern)] : [];
  const edges = matches.flatMap((match) => [match.index, match.index + match[0].length]);
  const content = [
    from > hidden && h("i", { class: "muted" }, `${count(from)} characters … `),
    pieces(spans, from, to, edges),
    text.length > to && h("i", { class: "muted" }, ` … ${count(text.length - to)} more characters in the raw log`),
  ];
  const size = section && section.end - section.start - 1;
  return h(
    "div",
    { class: `log-row ${kind && `is-${kind}`}`, id: `line-${line + 1}`, "data-line": line + 1 },
    h("a", { class: "log-number", href: `#L${line + 1}`, tabindex: -1 }, line + 1),
    section
      ? h(
          "button",
          { class: "log-fold", tabindex: -1, "aria-expanded": !section.folded },
          section.failed && statusIcon("failure"),
          h("span", { class: "log-text" }, content),
          section.folded && size !== Infinity && h("small", {}, `${count(size ?? 0)} ${size === 1 ? "line" : "lines"}`),
        )
      : h("span", { class: "log-text" }, hidden > 0 && h("b", {}, labels[kind]), content),
  );
}
