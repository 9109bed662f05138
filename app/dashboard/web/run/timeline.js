// A run's jobs against time, with waiting apart from running.
import { now } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { duration } from "../lib/format.js";
import { statusIcon, statusLabel, statusTone } from "../lib/status.js";
import { clippedName } from "../lib/widgets.js";
import { jobStatus, jobTime, jobUrl, jobWait } from "./facts.js";
import { timescale } from "./timescale.js";

/**
 * @param {Attempt} attempt
 * @param {Time} present
 */
function phases({ queued_at, started_at, finished_at, status }, present) {
  const end = finished_at ?? present;
  /** @type {{waiting?: [Time, Time], running?: [Time, Time]}} */
  const found = {};
  if (queued_at && status !== "skipped") found.waiting = [queued_at, started_at ?? end];
  if (started_at) found.running = [started_at, end];
  return found;
}

/**
 * @param {FullRun} run
 * @param {JobNode[]} jobs
 * @param {HTMLElement} filter
 */
export function timeline(run, jobs, filter) {
  const present = now();
  const all = run.jobs.flatMap((job) => job.attempts.map((attempt) => phases(attempt, present)));
  const { place, ticks, cuts } = timescale(run.created_at, all.flatMap(Object.values));
  /** @param {[Time, Time]} span */
  const over = ([from, to]) => `left: ${place(from)}%; width: ${place(to) - place(from)}%`;
  /** @param {"waiting" | "running"} phase */
  const total = (phase) => duration(all.reduce((sum, { [phase]: span }) => sum + (span ? span[1] - span[0] : 0), 0));

  /** @type {(job: JobNode, attempt: Attempt) => HTMLElement} */
  const row = (job, attempt) => {
    const { waiting, running } = phases(attempt, present);
    const status = jobStatus(attempt);
    const isBlocked = attempt === job.attempts[0] && job.needs.length > 0 && (waiting || status === "waiting");
    return h(
      "a",
      { class: "lane", "data-key": attempt.id, href: jobUrl(attempt) },
      h(
        "span",
        { class: "lane-name", title: job.name },
        statusIcon(status),
        clippedName(job.name),
        job.attempts.length > 1 && h("span", { class: "tag" }, `attempt ${attempt.attempt}`),
      ),
      h(
        "span",
        { class: "track" },
        isBlocked && h("i", { class: "bar-blocked", style: over([run.created_at, waiting?.[0] ?? present]) }),
        waiting && h("i", { class: "bar-waiting", style: over(waiting), title: `Queued for ${jobWait(attempt)}` }),
        running &&
          h("i", {
            class: `bar-running ${statusTone(status)}`,
            style: over(running),
            title: `${statusLabel(status)}: ${jobTime(attempt)}`,
          }),
      ),
      h("small", { class: "number" }, jobWait(attempt)),
      h("small", { class: "number" }, jobTime(attempt)),
    );
  };

  const axis = h(
    "div",
    { class: "lane axis" },
    h("span", { class: "lane-name" }, "Job"),
    h(
      "span",
      { class: "track" },
      ticks.map((time) =>
        h(
          "span",
          { class: "tick", style: `left: ${place(time)}%` },
          time > run.created_at ? duration(time - run.created_at) : "0",
        ),
      ),
      cuts.map(({ from, to }) =>
        h("span", { class: "cut", style: over([from, to]), title: `Idle for ${duration(to - from)}` }),
      ),
    ),
    h("span", { class: "number" }, "Queued"),
    h("span", { class: "number" }, "Ran"),
  );
  const legend = h(
    "ul",
    { class: "legend" },
    h("li", {}, h("i", { class: "bar-blocked" }), "Needs other jobs"),
    h("li", {}, h("i", { class: "bar-waiting" }), `Queued, ${total("waiting")} in all`),
    h("li", {}, h("i", { class: "bar-running plain" }), `Running, ${total("running")} in all`),
    cuts.length > 0 && h("li", {}, h("i", { class: "cut" }), "Idle, cut short"),
  );
  return [
    h("div", { class: "toolbar" }, filter, legend),
    h(
      "div",
      { class: "timeline panel" },
      axis,
      jobs.flatMap((job) => job.attempts.map((attempt) => row(job, attempt))),
    ),
  ];
}
