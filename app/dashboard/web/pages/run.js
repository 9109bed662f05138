// A run, as a graph, a timeline or a list.
import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { live, pace, setTitle } from "../lib/live.js";
import { statusIcon } from "../lib/status.js";
import { currentQuery, path } from "../lib/urls.js";
import { emptyState, filterBox, section, table, testTotals } from "../lib/widgets.js";
import { artifactList, isOver, jobStatus, jobTime, jobUrl, jobWait, subject } from "../run/facts.js";
import { Graph } from "../run/graph.js";
import { runHeader, runTabTitle } from "../run/header.js";
import { timeline } from "../run/timeline.js";

/** @param {JobNode} job */
const outcome = (job) => job.waits_for || (job.tests && testTotals(job.tests)) || job.detail;

/** @param {JobNode[]} jobs */
const jobTable = (jobs) =>
  table(
    [["Job", "wide"], "Attempts", ["Where", "extra"], ["Queued", "number extra"], ["Ran", "number"]],
    jobs.map((job) => ({
      key: job.id,
      cells: [
        subject(jobStatus(job), jobUrl(job), job.name, outcome(job)),
        job.attempts.map((one) =>
          h("a", { class: "attempt", href: jobUrl(one) }, statusIcon(jobStatus(one)), one.attempt),
        ),
        [job.runner, h("small", {}, job.cards || job.runs_on)],
        jobWait(job),
        jobTime(job),
      ],
    })),
  );

/** @param {JobNode[]} jobs */
function failures(jobs) {
  const failed = jobs.filter((job) => jobStatus(job) === "failure");
  const items = failed.map((job) =>
    h(
      "li",
      { "data-key": job.id },
      subject("failure", jobUrl(job), job.name, (job.tests?.failed && outcome(job)) || job.detail),
    ),
  );
  return failed.length > 0 && section("failures", "Failed jobs", h("ul", { class: "rows panel" }, items));
}

/** @param {Page} page */
export function runPage(page) {
  const graph = new Graph(() => redraw());
  /** @type {(run: FullRun, view: string) => import("../lib/dom.js").Content} */
  const body = (run, view) => {
    if (run.jobs.length === 0) {
      return emptyState(
        "No jobs",
        isOver(run) ? "This run started none." : "They appear once its workflows have been read.",
      );
    }
    const wanted = (currentQuery().q ?? "").toLowerCase();
    /** @param {JobNode} job */
    const matches = (job) => job.name.toLowerCase().includes(wanted);
    const filter = filterBox("Filter jobs", "q");
    if (view === "graph") return graph.draw(run.jobs, matches, page.root.clientWidth, filter);
    const jobs = run.jobs.filter(matches);
    if (jobs.length && view === "timeline") return timeline(run, jobs, filter);
    return [
      h("div", { class: "toolbar" }, filter),
      jobs.length ? jobTable(jobs) : emptyState("No jobs match", "Try a shorter filter."),
    ];
  };
  const redraw = live(page, {
    /** @returns {Promise<FullRun>} */
    load: () => get(path`/runs/${page.params.id}`),
    draw(run) {
      setTitle(runTabTitle(run));
      const view = ["timeline", "jobs"].find((one) => one === currentQuery().view) ?? "graph";
      return [
        runHeader(page.me, run, view),
        h("div", { class: "view", "data-key": view }, body(run, view)),
        view !== "jobs" && failures(run.jobs),
        run.artifacts.length > 0 && section("files", "Artifacts", artifactList(run.artifacts)),
      ];
    },
    pause: (run) => (isOver(run) ? pace.settled : pace.live),
  });
  addEventListener("resize", redraw, { signal: page.signal });
}
