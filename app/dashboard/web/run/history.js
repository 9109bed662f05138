// Runs against their jobs, which shows where a job began to fail.
import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { statusIcon, statusLabel } from "../lib/status.js";
import { path } from "../lib/urls.js";
import { isOver, jobStatus, jobUrl, runOrigin, runTitle, subject } from "./facts.js";

/** Gives a function that adds their jobs to runs, and asks again only for those that have changed. */
export function jobLoader() {
  /** @type {Map<string, FullRun>} */
  let known = new Map();
  /** @param {Run[]} runs */
  return async (runs) => {
    const keys = runs.map((run) => JSON.stringify(run));
    /** @type {FullRun[]} */
    const full = await Promise.all(
      runs.map((run, i) => (isOver(run) && known.get(keys[i])) || get(path`/runs/${run.id}`)),
    );
    known = new Map(full.map((run, i) => [keys[i], run]));
    return full;
  };
}

/** @param {string} status */
const meaning = (status) => (status === "flaky" ? "Passed on a rerun" : statusLabel(status));

/** @param {JobNode} job */
function cell(job) {
  const status =
    job.status === "success" && job.attempts.some((one) => one.status === "failure") ? "flaky" : jobStatus(job);
  const label = `${job.name}: ${meaning(status)}`;
  return h("a", { href: jobUrl(job), title: label }, statusIcon(status, label));
}

/** @param {FullRun[]} runs */
export function historyGrid(runs) {
  const names = [...new Set(runs.flatMap((run) => run.jobs.map((job) => job.name)))];
  const rows = runs.map((run) => {
    const byName = Map.groupBy(run.jobs, (job) => job.name);
    return h(
      "tr",
      { "data-key": run.id },
      h("th", { scope: "row" }, subject(run.status, path`/runs/${run.id}`, runTitle(run), runOrigin(run))),
      names.map((name) => h("td", {}, byName.get(name)?.map(cell))),
      h("td", { class: "rest" }),
    );
  });
  const heads = names.map((name) => h("th", { scope: "col", title: name }, h("span", { class: "clip" }, name)));
  const head = h("thead", {}, h("tr", {}, h("th", { scope: "col" }, "Run"), heads, h("td", { class: "rest" })));
  const key = ["success", "flaky", "failure", "running", "queued", "waiting", "cancelled", "skipped"].map((status) =>
    h("li", {}, statusIcon(status, ""), meaning(status)),
  );
  return [
    h("div", { class: "history table panel" }, h("table", {}, head, h("tbody", {}, rows))),
    h("ul", { class: "legend" }, key),
  ];
}
