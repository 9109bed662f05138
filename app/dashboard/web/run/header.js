// The top of a run's pages.
import { h } from "../lib/dom.js";
import { statusBadge, statusLabel } from "../lib/status.js";
import { onGitHub, path, pullPage, repositoryPage, withQuery } from "../lib/urls.js";
import { crumbs, heading, progress, tabs, timeAgo } from "../lib/widgets.js";
import { runControls } from "./controls.js";
import { runKind, runTime, runTitle } from "./facts.js";

/** @param {Run} run */
export const runCrumbs = (run) =>
  crumbs([
    { label: run.repository, href: repositoryPage(run.repository) },
    run.pull !== null && { label: `#${run.pull}`, href: pullPage(run.repository, run.pull) },
    { label: `Run ${run.id}`, href: path`/runs/${run.id}` },
  ]);

/** @param {Run} run */
export const runTabTitle = (run) => `${statusLabel(run.status)}: ${runTitle(run)}`;

/** @param {FullRun} run */
function notice(run) {
  if (run.problem) {
    return h(
      "div",
      { class: "notice bad" },
      h("b", {}, run.problem),
      run.problem_detail && h("pre", {}, run.problem_detail),
    );
  }
  if (run.status === "held") {
    return h(
      "div",
      { class: "notice warn" },
      "This run waits for a writer to comment ",
      h("code", {}, "/ok-to-test"),
      ".",
    );
  }
  if (run.current) return null;
  const [why, href] = run.pull
    ? ["A newer run has taken this one's place, or its pull request has closed. ", pullPage(run.repository, run.pull)]
    : [
        "A newer run has taken this one's place. ",
        withQuery(repositoryPage(run.repository), { view: "runs", branch: run.branch }),
      ];
  return h("div", { class: "notice" }, why, h("a", { href }, "See the newest"));
}

/**
 * @param {Me} me
 * @param {FullRun} run
 * @param {string} view
 */
export function runHeader(me, run, view) {
  const commit = h("code", {}, run.sha.slice(0, 7));
  const page = path`/runs/${run.id}`;
  const facts = [
    [runKind(run), run.fork && " from a fork", run.actor && ` by ${run.actor}`],
    run.branch && [h("code", {}, run.branch), run.pull && run.base && [" into ", h("code", {}, run.base)]],
    me.local ? commit : h("a", { href: onGitHub(me, run.repository, path`/commit/${run.sha}`) }, commit),
    ["Started ", timeAgo(run.created_at)],
    run.finished_at && `Took ${runTime(run)}`,
  ];
  const views = [
    { label: "Graph", href: page },
    { label: "Timeline", href: `${page}?view=timeline` },
    { label: "Jobs", href: `${page}?view=jobs` },
    { label: "Tests", href: `${page}/tests` },
  ];
  return [
    runCrumbs(run),
    heading([statusBadge(run.status), h("span", {}, runTitle(run))], facts, runControls(me, run)),
    notice(run),
    h(
      "div",
      { class: "run-bar" },
      tabs(views.map((tab) => ({ ...tab, current: tab.label.toLowerCase() === view }))),
      progress(run.counts),
    ),
  ];
}
