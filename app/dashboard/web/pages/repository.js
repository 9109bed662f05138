// A repository's runs, pull requests, job history and record of requests.
import { act, ask, field } from "../lib/actions.js";
import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { live, setTitle } from "../lib/live.js";
import { requestTable } from "../lib/requests.js";
import { currentQuery, onGitHub, pullPage, repositoryApi, repositoryPage } from "../lib/urls.js";
import { choice, emptyState, filterBox, heading, pager, table, tabs } from "../lib/widgets.js";
import { runCells, runColumns, runTable, subject } from "../run/facts.js";
import { historyGrid, jobLoader } from "../run/history.js";

/** @import { Content } from "../lib/dom.js" */

/** @param {string} name */
async function dispatch(name) {
  const values = await ask(
    "Run a workflow",
    "Run",
    field("Workflow file", { name: "workflow", required: true, placeholder: "nightly.yml" }),
    field("Branch or tag", { name: "ref", placeholder: "The default branch" }),
    h("label", {}, "Inputs, one a line", h("textarea", { name: "inputs", rows: 3, placeholder: "name=value" })),
  );
  if (!values) return;
  const lines = values.inputs.split(/\r?\n/).filter((line) => line.trim());
  const inputs = Object.fromEntries(
    lines.map((line) => line.split("=")).map(([key, ...rest]) => [key.trim(), rest.join("=").trim()]),
  );
  await act(`${repositoryApi(name)}/dispatch`, {
    workflow: values.workflow.trim(),
    ref: values.ref.trim() || undefined,
    inputs,
  });
}

/**
 * @param {Me} me
 * @param {Repository} repository
 * @param {string} view
 */
export function repositoryHeader(me, { name, can, private: isPrivate }, view) {
  const page = repositoryPage(name);
  const buttons = !me.local && [
    can?.dispatch && h("button", { onclick: () => dispatch(name) }, "Run a workflow"),
    h("a", { class: "button", href: onGitHub(me, name, "") }, "GitHub"),
  ];
  return [
    heading([h("span", {}, name), isPrivate && !me.local && h("span", { class: "tag" }, "Private")], [], buttons),
    tabs([
      { label: "Runs", href: page, current: view === "runs" },
      !me.local && { label: "Pull requests", href: `${page}?view=pulls`, current: view === "pulls" },
      { label: "Job history", href: `${page}?view=history`, current: view === "history" },
      { label: "Flaky cases", href: `${page}/flaky`, current: view === "flaky" },
      !me.local && { label: "Requests", href: `${page}?view=requests`, current: view === "requests" },
    ]),
  ];
}

const runFilters = () =>
  h(
    "div",
    { class: "toolbar" },
    choice("Kind of run", "kind", [
      ["", "All"],
      ["pull", "Pull requests"],
      ["push", "Pushes"],
      ["schedule", "Scheduled"],
      ["dispatch", "Dispatched"],
    ]),
    filterBox("Branch", "branch"),
  );

function noRuns() {
  const { kind, branch } = currentQuery();
  if (kind || branch)
    return emptyState(
      "No runs match",
      "Give a branch's whole name, or choose another kind. Pull requests' runs have a tab of their own.",
    );
  return emptyState("No runs yet", ["Runs of the workflows in ", h("code", {}, ".paddock/workflows"), " appear here."]);
}

/** @type {(name: string, pulls: Pull[]) => HTMLElement} */
const pullTable = (name, pulls) =>
  table(
    [["Pull request", "wide"], ...runColumns],
    pulls.map(({ number, title, author, open, run }) => {
      const below = [`#${number}`, author, !open && "closed"].filter(Boolean).join(" · ");
      return {
        key: number,
        cells: [
          subject(run?.status ?? "No runs", pullPage(name, number), title || `#${number}`, below),
          ...runCells(run),
        ],
      };
    }),
  );

/** @param {Page} page */
export function runsPage(page) {
  const { name } = page.params;
  const api = repositoryApi(name);
  const withJobs = jobLoader();
  /** @type {Record<string, (query: Record<string, string | undefined>) => Promise<() => Content>>} Each loads, and gives what draws. */
  const views = {
    async runs({ kind, branch, after }) {
      const { runs, next } = await get(`${api}/runs`, { kind, branch, after });
      return () => [runFilters(), runs.length ? runTable(runs) : noRuns(), pager(next)];
    },
    async history({ kind, branch, after }) {
      const { runs, next } = await get(`${api}/runs`, { kind, branch, after, limit: 20 });
      const full = await withJobs(runs);
      return () => [runFilters(), runs.length ? historyGrid(full) : noRuns(), pager(next)];
    },
    async pulls({ state, after }) {
      const { pulls, next } = await get(`${api}/pulls`, { open: state ? null : 1, after });
      return () => [
        h(
          "div",
          { class: "toolbar" },
          choice("State", "state", [
            ["", "Open"],
            ["all", "All"],
          ]),
        ),
        pulls.length ? pullTable(name, pulls) : emptyState("No pull requests", "Those that start a run appear here."),
        pager(next),
      ];
    },
    async requests({ after }) {
      const { requests, next } = await get(`${api}/requests`, { after });
      const none = () => emptyState("No requests yet", "Reruns, cancellations and other commands are recorded here.");
      return () => [requests.length ? requestTable(requests) : none(), pager(next)];
    },
  };
  live(page, {
    async load() {
      const query = currentQuery();
      const view = Object.keys(views).find((one) => one === query.view) ?? "runs";
      const [repository, body] = await Promise.all([get(api), views[view](query)]);
      return { repository, view, body };
    },
    draw({ repository, view, body }) {
      setTitle(name);
      return [repositoryHeader(page.me, repository, view), h("div", { class: "view", "data-key": view }, body())];
    },
    pause: () => 4000,
  });
}
