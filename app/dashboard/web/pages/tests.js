// A run's test results, as a grid of case or operator by device.
import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, duration } from "../lib/format.js";
import { live, pace, setTitle } from "../lib/live.js";
import { statusIcon, statusTone } from "../lib/status.js";
import { currentQuery, here, path } from "../lib/urls.js";
import { choice, emptyState, filterBox, pager, testTotals } from "../lib/widgets.js";
import { isOver } from "../run/facts.js";
import { runHeader, runTabTitle } from "../run/header.js";
import { caseDrawer, outcomeStatus } from "../tests/case.js";

const outcomes = ["failed", "flaky", "passed", "skipped"];

/** @param {string} operator */
const casesOf = (operator) => here({ by: null, operator, after: null, q: null });

/** @type {(key: string, cell: CaseCell) => HTMLElement} */
function caseCell(key, { outcome, suite, milliseconds, reason }) {
  const status = outcomeStatus(outcome);
  const link = { class: `cell ${statusTone(status)}`, href: here({ suite, case: key }), title: reason || null };
  return h(
    "a",
    link,
    statusIcon(status),
    h("span", { class: "extra" }, outcome === "skipped" ? "skipped" : duration(milliseconds)),
  );
}

/** @type {(name: string, totals: Counts) => HTMLElement} */
function operatorCell(name, totals) {
  const present = outcomes.filter((outcome) => totals[outcome] > 0);
  return h(
    "a",
    { class: `cell ${statusTone(outcomeStatus(present[0]))}`, href: casesOf(name), title: testTotals(totals) },
    present.map((outcome) => [statusIcon(outcomeStatus(outcome)), count(totals[outcome])]),
  );
}

/** @param {Grid["rows"][number]} row */
function gridRow({ key, name, cells }) {
  const reason = cells.find((cell) => cell?.reason)?.reason;
  /** @param {CaseCell | Counts | null} cell */
  const content = (cell) => {
    if (!cell) return h("span", { class: "cell absent", role: "img", "aria-label": "Not run" }, "–");
    return key ? caseCell(key, /** @type {CaseCell} */ (cell)) : operatorCell(name, /** @type {Counts} */ (cell));
  };
  return h(
    "tr",
    { "data-key": key ?? name },
    h(
      "th",
      { scope: "row", class: "wide" },
      h("code", {}, name || "No operator"),
      reason && h("small", { class: "clip" }, reason),
    ),
    cells.map((cell) => h("td", {}, content(cell))),
  );
}

/** @type {(grid: Grid, subject: string) => HTMLElement} */
function gridTable({ devices, rows }, subject) {
  const heads = devices.map((totals) =>
    h("th", { scope: "col" }, h("b", {}, totals.device), h("small", {}, testTotals(totals))),
  );
  const head = h("thead", {}, h("tr", {}, h("th", { scope: "col", class: "wide" }, subject), heads));
  return h("div", { class: "grid table panel" }, h("table", {}, head, h("tbody", {}, rows.map(gridRow))));
}

/** @type {(run: FullRun, grid: Grid) => import("../lib/dom.js").Content} */
function body(run, grid) {
  const { by, operator, job, q, outcome } = currentQuery();
  if (grid.devices.length === 0 && !(operator || job || q || outcome)) {
    const how = [
      "Cases appear here as a ",
      h("code", {}, "paddock/test"),
      " or ",
      h("code", {}, "paddock/results"),
      " step reports them.",
    ];
    return emptyState(isOver(run) ? "No test results" : "No test results yet", how);
  }
  const jobName = run.jobs.find(({ attempts }) => attempts.some(({ id }) => String(id) === job))?.name ?? job;
  /** @type {(label: string, parameter: string) => HTMLElement} */
  const chip = (label, parameter) =>
    h(
      "a",
      { class: "button", href: here({ [parameter]: null, after: null }), title: "Remove this filter" },
      h("span", { class: "clip" }, label),
      "×",
    );
  const toolbar = h(
    "div",
    { class: "toolbar" },
    filterBox("Filter by name", "q"),
    operator && chip(`Operator: ${operator}`, "operator"),
    job && chip(`Job: ${jobName}`, "job"),
    choice("Outcome", "outcome", [
      ["", "All"],
      ["failed", "Failed"],
      ["flaky", "Flaky"],
      ["passed", "Passed"],
      ["skipped", "Skipped"],
    ]),
    grid.has_operators &&
      choice("Rows", "by", [
        ["", "Cases"],
        ["operator", "Operators"],
      ]),
  );
  const rows = grid.rows.length
    ? gridTable(grid, by ? "Operator" : "Case")
    : emptyState("No cases match", "Try fewer filters.");
  return [toolbar, rows, pager(grid.next)];
}

/** @param {Page} page */
export function testsPage(page) {
  const api = path`/runs/${page.params.id}`;
  caseDrawer(page);
  live(page, {
    /** @returns {Promise<[FullRun, Grid]>} */
    load() {
      const { by, operator, job, q, outcome, after } = currentQuery();
      return Promise.all([get(api), get(`${api}/tests`, { by, operator, job, q, outcome, after, limit: 100 })]);
    },
    draw([run, grid]) {
      setTitle(`Tests · ${runTabTitle(run)}`);
      return [runHeader(page.me, run, "tests"), h("div", { class: "view" }, body(run, grid))];
    },
    pause: ([run]) => (isOver(run) ? pace.settled : 2 * pace.live),
  });
}
