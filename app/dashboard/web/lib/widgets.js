// The small parts that pages share.
import { now } from "./api.js";
import { h } from "./dom.js";
import { ago, clock, count } from "./format.js";
import { navigate } from "./router.js";
import { statusLabel, urgency } from "./status.js";
import { currentQuery, here } from "./urls.js";

/** @import { Content } from "./dom.js" */
/** @typedef {{label: Content, href: string, current?: boolean}} Link */

/** @type {(title: string, text: Content, action?: Content) => HTMLElement} */
export const emptyState = (title, text, action) =>
  h("div", { class: "empty panel" }, h("h2", {}, title), h("p", { class: "muted" }, text), action);

/** @param {string} text Is cut in the middle if need be, since jobs' names often differ only at their ends. */
export function clippedName(text) {
  const cut = Math.max(0, text.search(/ [^ ]{0,3} ?[^ ]{1,8}$/));
  return h(
    "span",
    { class: "name" },
    h("span", { class: "clip" }, cut ? text.slice(0, cut) : text),
    cut > 0 && h("span", {}, text.slice(cut)),
  );
}

/** @param {Time} time */
export const timeAgo = (time) =>
  h("time", { datetime: new Date(time).toISOString(), title: clock(time) }, ago(now() - time));

/** @type {(kind: string, name: string, links: (Link | false)[]) => HTMLElement} */
const linkBar = (kind, name, links) =>
  h(
    "nav",
    { class: kind, "aria-label": name },
    links.map((link) => link && h("a", { href: link.href, "aria-current": link.current ? "page" : null }, link.label)),
  );

/** @param {(Link | false)[]} links */
export const crumbs = (links) => linkBar("crumbs", "Breadcrumbs", links);

/** @param {(Link | false)[]} links */
export const tabs = (links) => linkBar("tabs", "Views", links);

/** @type {(name: string, links: Link[]) => HTMLElement} */
export const segments = (name, links) => linkBar("segments", name, links);

/**
 * Links that set one parameter of the query. The first is its default.
 * @param {string} name
 * @param {string} parameter
 * @param {[string, Content][]} options
 */
export function choice(name, parameter, options) {
  const chosen = currentQuery()[parameter] ?? options[0][0];
  const links = options.map(([value, label], index) => ({
    label,
    href: here({ [parameter]: index ? value : null, after: null }),
    current: value === chosen,
  }));
  return segments(name, links);
}

let typing = 0;

/**
 * A field that sets one parameter of the query.
 * @param {string} label
 * @param {string} parameter
 */
export function filterBox(label, parameter) {
  /** @param {Event & {target: HTMLInputElement}} event */
  const oninput = ({ target }) => {
    const apply = () => navigate(here({ [parameter]: target.value.trim(), after: null }), { replace: true });
    clearTimeout(typing);
    typing = setTimeout(() => target.isConnected && apply(), 200);
  };
  return h("input", {
    type: "search",
    placeholder: label,
    "aria-label": label,
    value: currentQuery()[parameter],
    oninput,
  });
}

/** @param {string | number | null} next */
export function pager(next) {
  const isFirst = !currentQuery().after;
  if (isFirst && next === null) return null;
  const onclick = () => scrollTo(0, 0);
  return h(
    "nav",
    { class: "pager", "aria-label": "Pages" },
    !isFirst && h("a", { class: "button", href: here({ after: null }), onclick }, "First page"),
    next !== null && h("a", { class: "button", href: here({ after: next }), onclick }, "Next page"),
  );
}

/** @type {(title: Content, facts?: Content[], buttons?: Content) => HTMLElement} */
export const heading = (title, facts = [], buttons = null) =>
  h(
    "header",
    { class: "heading" },
    h("h1", {}, title),
    h("div", { class: "buttons" }, buttons),
    h(
      "ul",
      { class: "facts" },
      facts.filter(Boolean).map((fact) => h("li", {}, fact)),
    ),
  );

/**
 * A column whose head is [label, class] gives that class to its cells: `wide` takes the spare room, `number` aligns
 * right, and `extra` is left out on a phone.
 * @param {(string | [string, string])[]} columns
 * @param {{key: string | number, cells: Content[]}[]} rows
 */
export function table(columns, rows) {
  const heads = columns.map((column) => (Array.isArray(column) ? column : [column, null]));
  const body = rows.map(({ key, cells }) =>
    h(
      "tr",
      { "data-key": key },
      cells.map((cell, index) => h("td", { class: heads[index][1] }, cell)),
    ),
  );
  const head = h(
    "tr",
    {},
    heads.map(([label, kind]) => h("th", { class: kind, scope: "col" }, label)),
  );
  return h("div", { class: "table panel" }, h("table", {}, h("thead", {}, head), h("tbody", {}, body)));
}

/** @param {Counts} counts Of jobs, by status. */
export function progress(counts) {
  const present = urgency.filter((status) => counts[status] > 0);
  const words = present
    .map((status) => `${count(counts[status])}\u00a0${statusLabel(status).toLowerCase()}`)
    .join(", ");
  const parts = present.map((status) => h("span", { class: status, style: `flex-grow: ${counts[status]}` }));
  return h("div", { class: "progress" }, h("div", { class: "meter" }, parts), h("small", {}, words));
}

/** @param {Counts} totals Of test cases. */
export const testTotals = (totals) =>
  ["failed", "missing", "flaky", "passed", "skipped", "quarantined"]
    .filter((outcome) => totals[outcome] > 0)
    .map((outcome) => `${count(totals[outcome])} ${outcome}`)
    .join(", ");

/** @type {(kind: string, title: Content, ...content: Content[]) => HTMLElement} */
export const section = (kind, title, ...content) =>
  h("section", { class: `${kind} part` }, h("h2", {}, title), ...content);
