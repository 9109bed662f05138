// One attempt of a job: its log, its findings, and the run's other jobs.
import { get } from "../lib/api.js";
import { h, update } from "../lib/dom.js";
import { live, pace, setTitle } from "../lib/live.js";
import { navigate } from "../lib/router.js";
import { statusBadge, statusIcon, statusLabel } from "../lib/status.js";
import { path } from "../lib/urls.js";
import { clippedName, heading, segments, timeAgo } from "../lib/widgets.js";
import { streamLog } from "../log/stream.js";
import { LogViewer } from "../log/viewer.js";
import { jobControls } from "../run/controls.js";
import { isOver, jobStatus, jobTime, jobUrl, jobWait } from "../run/facts.js";
import { findings } from "../run/findings.js";
import { runCrumbs } from "../run/header.js";

/** @type {(run: FullRun, job: Job) => HTMLElement[]} */
const siblings = (run, job) =>
  run.jobs.map((node) => {
    const isThis = node.attempts.some(({ id }) => id === job.id);
    return h(
      "a",
      {
        class: "node",
        "data-key": node.id,
        href: jobUrl(node),
        title: node.name,
        "aria-current": isThis ? "page" : null,
      },
      statusIcon(jobStatus(node)),
      clippedName(node.name),
      h("small", {}, jobTime(node)),
    );
  });

/** @param {Job} job */
function attempts(job) {
  const links = job.attempts.map((one) => ({
    label: [statusIcon(jobStatus(one)), `Attempt ${one.attempt}`],
    href: jobUrl(one),
    current: one.id === job.id,
  }));
  return links.length > 1 && segments("Attempts", links);
}

/** @type {(me: Me, job: Job, onRerun: () => void) => import("../lib/dom.js").Content} */
function top(me, job, onRerun) {
  const facts = [
    job.runner ? [`On ${job.runner}`, job.cards && `, ${job.cards}`] : job.runs_on && `For ${job.runs_on}`,
    jobWait(job) && `Queued ${jobWait(job)}`,
    job.started_at && `Ran ${jobTime(job)}`,
    job.started_at && ["Started ", timeAgo(job.started_at)],
  ];
  const word = [job.waits_for, job.detail, job.setbacks].filter(Boolean).join("\n");
  return [
    runCrumbs(job.run),
    heading([statusBadge(jobStatus(job)), h("span", {}, job.name)], facts, [
      attempts(job),
      jobControls(me, job, onRerun),
    ]),
    word && h("p", { class: `notice prose ${job.status === "failure" ? "bad" : ""}` }, word),
    findings(job),
  ];
}

/** @param {Page} page */
export function jobPage(page) {
  const api = path`/jobs/${page.params.id}`;
  const logUrl = `/api/v1${api}/log`;
  // The viewer keeps its own nodes, so it stands outside the part that is redrawn.
  const [upper, logHolder] = [h("div"), h("div", { class: "log-holder" })];
  const sidebar = h("nav", { class: "siblings", "aria-label": "Jobs of this run" });
  page.root.className = "job";
  page.root.append(h("div", { class: "job-main" }, upper, logHolder), sidebar);
  /** @type {Job} */
  let latest;
  /** @type {AbortController | undefined} */
  let streaming;
  let awaitsRerun = false;

  const startLog = () => {
    streaming = new AbortController();
    const signal = AbortSignal.any([page.signal, streaming.signal]);
    const viewer = new LogViewer(logUrl, signal);
    logHolder.replaceChildren(viewer.element);
    streamLog(
      logUrl,
      viewer,
      () => latest,
      signal,
      () => isOver(latest) || dispatchEvent(new Event("acted")),
    );
    const current = sidebar.querySelector("[aria-current]");
    if (current instanceof HTMLElement) sidebar.scrollTop = current.offsetTop - sidebar.clientHeight / 2;
  };
  live(
    { ...page, root: upper },
    {
      /** @returns {Promise<{job: Job, run: FullRun}>} */
      async load() {
        const job = await get(api);
        return { job, run: await get(path`/runs/${job.run.id}`) };
      },
      draw({ job, run }) {
        latest = job;
        setTitle(`${statusLabel(jobStatus(job))}: ${job.name}`);
        update(sidebar, siblings(run, job));
        if (!streaming) startLog();
        const newest = job.attempts.at(-1);
        if (awaitsRerun && newest && newest.id !== job.id) navigate(jobUrl(newest));
        return top(page.me, job, () => (awaitsRerun = true));
      },
      pause: ({ run }) => (isOver(run) && !awaitsRerun ? pace.settled : pace.live),
      onGone() {
        streaming?.abort();
        streaming = undefined;
        for (const part of [logHolder, sidebar]) part.replaceChildren();
      },
    },
  );
}
