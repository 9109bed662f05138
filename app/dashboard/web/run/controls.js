// The buttons that rerun and cancel.
import { act, ask } from "../lib/actions.js";
import { h } from "../lib/dom.js";
import { navigate } from "../lib/router.js";
import { path, signInUrl } from "../lib/urls.js";
import { isOver } from "./facts.js";

/** @typedef {{label: string, right: keyof Rights, action: () => unknown}} Control */

/**
 * @param {Me} me
 * @param {Rights} can
 * @param {(Control | false)[]} controls
 */
function buttons(me, can, controls) {
  // Locally there are no rights to lack, only things that cannot be done.
  const offered = controls.filter((control) => control !== false).filter(({ right }) => can[right] || !me.local);
  if (offered.every(({ right }) => !can[right]) && !me.user) {
    return (
      offered.length > 0 &&
      me.sign_in &&
      h("a", { class: "button", href: signInUrl() }, `Sign in to ${offered[0].right}`)
    );
  }
  return offered.map(({ label, right, action }) => {
    const title = can[right] ? null : `You may not ${right} this run`;
    return h("button", { "data-key": label, disabled: !can[right], title, onclick: action }, label);
  });
}

/** @type {(run: Run, title: string, verb: string, body: object) => Promise<void>} */
async function cancel(run, title, verb, body) {
  const warning = h("p", {}, "Work in progress is lost, and the checks fail until a rerun passes.");
  if (await ask(title, verb, warning)) await act(path`/runs/${run.id}/cancel`, body);
}

/**
 * @param {Me} me
 * @param {FullRun} run
 */
export function runControls(me, run) {
  const rerun = path`/runs/${run.id}/rerun`;
  const rerunAll = async () => {
    if (!(await ask("Rerun every job?", "Rerun all", h("p", {}, "Jobs and cases that passed run again too.")))) return;
    const answer = await act(rerun, { targets: "all" });
    if (answer?.run && answer.run !== run.id) navigate(path`/runs/${answer.run}`);
  };
  const hasFailures = run.counts.failure + run.counts.cancelled > 0;
  return buttons(me, run.can, [
    run.current && hasFailures && { label: "Rerun failed", right: "rerun", action: () => act(rerun) },
    run.current && isOver(run) && run.status !== "skipped" && { label: "Rerun all", right: "rerun", action: rerunAll },
    run.jobs.some((job) => !isOver(job)) && {
      label: "Cancel",
      right: "cancel",
      action: () => cancel(run, "Cancel this run?", "Cancel the run", {}),
    },
  ]);
}

/**
 * @param {Me} me
 * @param {Job} job
 * @param {() => void} onRerun
 */
export function jobControls(me, job, onRerun) {
  /** @param {boolean} full */
  const rerun = async (full) => (await act(path`/runs/${job.run.id}/rerun`, { jobs: [job.id], full })) && onRerun();
  const canRepeat = job.latest && job.run.current && isOver(job) && job.status !== "skipped";
  return buttons(me, job.can, [
    canRepeat && { label: "Rerun", right: "rerun", action: () => rerun(false) },
    canRepeat &&
      (job.tests?.failed ?? 0) > 0 && { label: "Rerun every case", right: "rerun", action: () => rerun(true) },
    !isOver(job) && {
      label: "Cancel",
      right: "cancel",
      action: () => cancel(job.run, `Cancel ${job.name}?`, "Cancel the job", { jobs: [job.id] }),
    },
  ]);
}
