// A runner and its cards, with an operator's buttons.
import { act, ask, field } from "../lib/actions.js";
import { now } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { duration } from "../lib/format.js";
import { statusBadge, statusIcon, statusTone } from "../lib/status.js";
import { path } from "../lib/urls.js";
import { timeAgo } from "../lib/widgets.js";

/** @type {Record<string, string>} The icon for each state of a runner or a card. */
const icons = {
  online: "success",
  free: "success",
  busy: "running",
  checking: "queued",
  draining: "queued",
  drained: "held",
  withdrawn: "held",
  paused: "warning",
  sick: "warning",
  offline: "skipped",
  revoked: "cancelled",
};

/** @param {Omit<Holder, "started_at">} job */
export const jobOwner = ({ repository, pull }) => (pull ? `${repository} #${pull}` : repository);

/** @param {Holder} holder */
const holding = (holder) => [
  h("a", { class: "clip", href: path`/jobs/${holder.job}`, title: holder.name }, holder.name),
  h("small", { class: "clip" }, jobOwner(holder), holder.started_at && ` · ${duration(now() - holder.started_at)}`),
];

/** @type {(verb: string, order: Order) => import("../lib/dom.js").Content} */
const ordered = (verb, { by, reason, at }) => [`${verb} by ${by} `, timeAgo(at), reason && `: ${reason}`];

/** @type {(verb: string, name: string, effect: string, url: string) => HTMLElement} */
function takeOut(verb, name, effect, url) {
  const onclick = async () => {
    const values = await ask(
      `${verb} ${name}?`,
      verb,
      h("p", {}, effect),
      field("Reason (optional)", { name: "reason", maxlength: 200 }),
    );
    if (values) await act(url, values);
  };
  return h("button", { "aria-label": `${verb} ${name}`, onclick }, verb);
}

/** @type {(verb: string, name: string, url: string) => HTMLElement} */
const putBack = (verb, name, url) => h("button", { "aria-label": `${verb} ${name}`, onclick: () => act(url) }, verb);

/** @type {(runner: Runner, card: Card, canOperate: boolean) => HTMLElement} */
function cardTile(runner, { kind, index, state, reason, withdrawn, holder }, canOperate) {
  const name = `${kind} ${index} of ${runner.name}`;
  const api = path`/runners/${runner.name}/cards/${kind}/${index}`;
  const button = withdrawn
    ? putBack("Restore", name, `${api}/restore`)
    : takeOut("Withdraw", name, "A job that holds it goes on, but no other gets it.", `${api}/withdraw`);
  return h(
    "li",
    { class: `card edge-${statusTone(icons[state])}`, "data-key": `${kind} ${index}` },
    h(
      "div",
      { class: "card-top" },
      statusIcon(icons[state], ""),
      h("b", {}, `${kind} ${index}`),
      h("span", { class: "muted" }, state),
      canOperate && button,
    ),
    holder && holding(holder),
    !holder && state === "busy" && h("small", {}, "With a job that you may not see"),
    reason && h("small", {}, reason),
    withdrawn && h("small", {}, ordered("Withdrawn", withdrawn)),
  );
}

/** @type {(runner: Runner, mayOperate: boolean) => HTMLElement} */
export function runnerPanel(runner, mayOperate) {
  const { name, state, group, labels, slots, busy_slots, seen_at, paused, drained, problems, jobs, cards } = runner;
  const canOperate = mayOperate && state !== "revoked";
  const api = path`/runners/${name}`;
  const button = drained
    ? putBack("Resume", name, `${api}/resume`)
    : takeOut("Drain", name, "It finishes its jobs and takes no more.", `${api}/drain`);
  const isGone = state === "offline" || state === "revoked";
  const facts = [
    isGone ? seen_at && ["Last seen ", timeAgo(seen_at)] : `${busy_slots} of ${slots} slots busy`,
    group && `Group ${group}`,
    labels.join(", "),
  ];
  const notes = [
    paused,
    drained && ordered("Drained", drained),
    ...Object.entries(problems).map((pair) => pair.join(": ")),
  ];
  const cardless = jobs.filter(({ job }) => !cards.some((card) => card.holder?.job === job));
  return h(
    "article",
    { class: "runner panel", "data-key": name, "aria-label": name },
    h(
      "header",
      {},
      h("h3", {}, name),
      statusBadge(icons[state], state),
      h(
        "ul",
        { class: "facts" },
        facts.filter(Boolean).map((fact) => h("li", {}, fact)),
      ),
      canOperate && button,
    ),
    notes.filter(Boolean).map((note) => h("p", { class: "notice warn" }, note)),
    h(
      "ul",
      { class: "cards" },
      cards.map((card) => cardTile(runner, card, canOperate)),
      cardless.map((job) =>
        h(
          "li",
          { class: "card edge-busy", "data-key": job.job },
          h("div", { class: "card-top" }, statusIcon("running"), h("b", {}, "cpu")),
          holding(job),
        ),
      ),
    ),
  );
}
