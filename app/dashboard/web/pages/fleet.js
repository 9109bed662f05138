// Every runner and card, the queue, and use over time.
import { runnerPanel, jobOwner } from "../fleet/runner.js";
import { usageChart } from "../fleet/chart.js";
import { get, now } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, duration } from "../lib/format.js";
import { live, setTitle } from "../lib/live.js";
import { requestTable } from "../lib/requests.js";
import { currentQuery, path } from "../lib/urls.js";
import { choice, emptyState, filterBox, heading, section, table } from "../lib/widgets.js";
import { subject } from "../run/facts.js";

/** @param {Fleet} fleet */
function figures({ runners, queue, queued }) {
  const present = runners.filter((runner) => runner.state !== "revoked");
  const cards = present.flatMap((runner) => runner.cards);
  /** @type {(things: {state: string}[], ...states: string[]) => number} */
  const inState = (things, ...states) => things.filter(({ state }) => states.includes(state)).length;
  const shown = [
    ["Runners online", `${inState(present, "online")} of ${present.length}`],
    ["Cards busy", `${inState(cards, "busy")} of ${cards.length}`],
    ["Cards out of service", inState(cards, "sick", "withdrawn", "offline")],
    ["Jobs queued", count(queued)],
    ["Longest wait", queue.length ? duration(now() - Math.min(...queue.map((job) => job.queued_at))) : "–"],
  ];
  return h(
    "dl",
    { class: "figures" },
    shown.map(([name, value]) => h("div", { class: "panel" }, h("dt", {}, name), h("dd", {}, value))),
  );
}

/** @param {Fleet} fleet */
function queueTable({ queue, queued }) {
  if (queue.length === 0) return h("p", { class: "muted" }, "No job is waiting for a runner.");
  const rows = queue.map((job) => ({
    key: job.job,
    cells: [
      subject("queued", path`/jobs/${job.job}`, job.name, [jobOwner(job), job.waits_for].filter(Boolean).join(" · ")),
      h("code", {}, job.runs_on),
      duration(now() - job.queued_at),
    ],
  }));
  return [
    table(
      [
        ["Job", "wide"],
        ["Asks for", "extra"],
        ["Waited", "number"],
      ],
      rows,
    ),
    queued > queue.length && h("p", { class: "muted" }, `And ${count(queued - queue.length)} more.`),
  ];
}

/** @param {Fleet} fleet */
function runnerPanels({ runners, can }) {
  if (runners.length === 0)
    return emptyState("No runners yet", [
      "Start ",
      h("code", {}, "paddock runner"),
      " on a host, and it appears here.",
    ]);
  const wanted = (currentQuery().q ?? "").toLowerCase();
  const shown = runners.filter(({ name, group, state, labels, cards }) =>
    [name, group, state, ...labels, ...cards.flatMap((card) => [card.kind, card.state])].some((word) =>
      word.toLowerCase().includes(wanted),
    ),
  );
  return [
    h("div", { class: "toolbar" }, filterBox("Filter runners", "q")),
    shown.length
      ? shown.map((runner) => runnerPanel(runner, can.operate))
      : emptyState("No runners match", "Try a name, group, label, kind or state."),
  ];
}

/** @param {Usage} usage */
const charts = (usage) => [
  h(
    "div",
    { class: "toolbar" },
    choice("Period", "hours", [
      ["24", "Day"],
      ["1", "Hour"],
      ["168", "Week"],
      ["720", "Month"],
    ]),
    h(
      "ul",
      { class: "legend" },
      [
        ["in-use", "In use"],
        ["queued", "Jobs queued"],
        ["capacity", "Capacity"],
      ].map(([kind, label]) => h("li", {}, h("i", { class: kind }), label)),
    ),
  ),
  h(
    "div",
    { class: "charts" },
    usage.kinds.map((series) => usageChart(usage, series)),
  ),
];

/** @param {Page} page */
export function fleetPage(page) {
  /** @type {{hours: string, at: number, usage: Usage} | undefined} */
  let kept;
  // Use over time changes slowly, and costs the server more than the rest.
  const loadUsage = async () => {
    const { hours = "24" } = currentQuery();
    if (kept?.hours !== hours || now() - kept.at > 30_000)
      kept = { hours, at: now(), usage: await get("/fleet/usage", { hours }) };
    return kept.usage;
  };
  live(page, {
    /** @returns {Promise<[Fleet, Usage, {requests: Asked[]}]>} */
    load: () =>
      Promise.all([
        get("/fleet"),
        loadUsage(),
        page.me.can.operate ? get("/requests", { limit: 15 }) : { requests: [] },
      ]),
    draw([fleet, usage, { requests }]) {
      setTitle("Fleet");
      return [
        heading("Fleet"),
        figures(fleet),
        usage.kinds.length > 0 && section("usage", "Use over time", charts(usage)),
        section("runners", "Runners", runnerPanels(fleet)),
        section("queue", "Queue", queueTable(fleet)),
        requests.length > 0 && section("requests", "Latest requests", requestTable(requests)),
      ];
    },
    pause: () => 3000,
  });
}
