// What is said of a run or a job wherever it appears.
import { now } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { bytes, duration } from "../lib/format.js";
import { statusIcon } from "../lib/status.js";
import { path } from "../lib/urls.js";
import { progress, table, timeAgo } from "../lib/widgets.js";

/** @type {Record<string, string>} */
const kinds = {
  pull: "Pull request",
  push: "Push",
  merge_group: "Merge queue",
  closed_pull: "Closed pull request",
  schedule: "Schedule",
  dispatch: "Dispatch",
};

/** @param {{status: string}} runOrJob */
export const isOver = ({ status }) => ["success", "failure", "cancelled", "skipped"].includes(status);

/** @param {Attempt} job */
export const jobStatus = (job) => (job.tolerated && job.status === "failure" ? "tolerated" : job.status);

/** @param {Attempt} job */
export const jobTime = (job) => (job.started_at ? duration((job.finished_at ?? now()) - job.started_at) : "");

/** @param {Attempt} job */
export const jobWait = (job) =>
  job.queued_at && job.status !== "skipped"
    ? duration((job.started_at ?? job.finished_at ?? now()) - job.queued_at)
    : "";

/** @param {Attempt} job */
export const jobUrl = (job) => path`/jobs/${job.id}`;

/** @param {Run} run */
export const runKind = (run) => kinds[run.kind] ?? run.kind;

/** @param {Run} run */
export const runTitle = (run) => run.title || `${runKind(run)} of ${run.branch || run.sha.slice(0, 7)}`;

/** @param {Run} run */
export function runTime(run) {
  const end = run.finished_at ?? (isOver(run) || run.status === "held" ? null : now());
  return end ? duration(end - run.created_at) : "";
}

/** @param {Run} run */
export const runOrigin = (run) =>
  [run.pull ? `#${run.pull}` : runKind(run), run.branch, run.sha.slice(0, 7), run.actor].filter(Boolean).join(" · ");

/** @type {(status: string, href: string, title: string, below: string) => HTMLElement} */
export const subject = (status, href, title, below) =>
  h("div", { class: "subject" }, statusIcon(status), h("div", {}, h("a", { href }, title), h("small", {}, below)));

/** @type {[string, string][]} */
export const runColumns = [
  ["Jobs", "extra"],
  ["Took", "number extra"],
  ["Started", "number"],
];

/** @param {Run | null} run */
export const runCells = (run) =>
  run
    ? [run.problem ? h("small", {}, run.problem) : progress(run.counts), runTime(run), timeAgo(run.created_at)]
    : ["", "", ""];

/** @param {Run[]} runs */
export const runTable = (runs) =>
  table(
    [["Run", "wide"], ...runColumns],
    runs.map((run) => ({
      key: run.id,
      cells: [
        subject(run.status, path`/runs/${run.id}`, runTitle(run), `Run ${run.id} · ${runOrigin(run)}`),
        ...runCells(run),
      ],
    })),
  );

/** @param {Artifact[]} artifacts */
export const artifactList = (artifacts) =>
  h(
    "ul",
    { class: "artifacts" },
    artifacts.map(({ name, url, size, expires_at }) =>
      h(
        "li",
        {},
        h("a", { href: url, download: true }, name),
        h("small", {}, bytes(size), expires_at && `, kept for ${duration(expires_at - now()).split(" ")[0]}`),
      ),
    ),
  );
