// One case's result and history, in a drawer that the query's `suite` and `case` open.
import { ApiError, get } from "../lib/api.js";
import { h, update } from "../lib/dom.js";
import { duration, plural } from "../lib/format.js";
import { errorState } from "../lib/live.js";
import { navigate } from "../lib/router.js";
import { statusBadge, statusIcon, statusLabel, statusTone } from "../lib/status.js";
import { currentQuery, here, path } from "../lib/urls.js";
import { heading, section, table, testTotals, timeAgo } from "../lib/widgets.js";
import { plainText } from "../log/ansi.js";
import { subject } from "../run/facts.js";

/** @param {string} outcome */
export const outcomeStatus = (outcome) => ({ passed: "success", failed: "failure" })[outcome] ?? outcome;

/** @param {PastResult[]} history Newest first. */
function durations(history) {
  const longest = Math.max(1, ...history.map((past) => past.milliseconds));
  const bars = history.slice(0, 30).map(({ outcome, milliseconds, run }) => {
    const status = outcomeStatus(outcome);
    return h(
      "span",
      { class: statusTone(status), title: `Run ${run}: ${statusLabel(status)} in ${duration(milliseconds)}` },
      h("i", { style: `height: ${2 + (milliseconds / longest) * 46}px` }),
      statusIcon(status, ""),
    );
  });
  return h(
    "div",
    { class: "durations", role: "img", "aria-label": "Time taken in each run, oldest first" },
    bars.reverse(),
  );
}

/** @type {(result: CaseResult, onMore: () => void) => import("../lib/dom.js").Content} */
function details(result, onMore) {
  const { name, outcome, device, operator, milliseconds, tries, reason, output, reproduce, job, history, next } =
    result;
  const facts = [
    `On ${device}`,
    operator,
    duration(milliseconds),
    tries > 1 && `${tries} tries`,
    h("a", { href: path`/jobs/${job}` }, "Job log"),
  ];
  const totals = Object.fromEntries(
    [...Map.groupBy(history, (past) => past.outcome)].map(([key, some]) => [key, some.length]),
  );
  const rows = history.map((past) => {
    const where = past.pull ? `#${past.pull}` : past.ref.replace(/^refs\/\w+\//, "");
    const title = `Run ${past.run} · ${where} · ${past.sha.slice(0, 7)}`;
    const cells = [
      subject(outcomeStatus(past.outcome), path`/jobs/${past.job}`, title, past.reason),
      duration(past.milliseconds),
      timeAgo(past.at),
    ];
    return { key: past.suite, cells };
  });
  return [
    heading([statusBadge(outcomeStatus(outcome)), h("span", {}, name)], facts),
    reason && h("p", { class: "notice bad prose" }, reason),
    output &&
      section(
        "output",
        "Output",
        h("pre", { class: "panel", tabindex: 0 }, output.split("\n").map(plainText).join("\n")),
      ),
    reproduce && section("reproduce", "Reproduce", h("pre", { class: "panel", tabindex: 0 }, reproduce)),
    section(
      "past",
      ["History", h("small", {}, `${plural(history.length, "run")}: ${testTotals(totals)}`)],
      durations(history),
      table(
        [
          ["Run", "wide"],
          ["Took", "number"],
          ["When", "number"],
        ],
        rows,
      ),
      next !== null && h("div", { class: "pager" }, h("button", { onclick: onMore }, "Older runs")),
    ),
  ];
}

/** @param {Page} page */
export function caseDrawer({ me, signal }) {
  const body = h("div");
  const close = h("button", { class: "close", onclick: () => void drawer.close() }, "Close");
  const drawer = h("dialog", { class: "drawer", "aria-label": "Test case", closedby: "any" }, close, body);
  drawer.onclose = () => !drawer.open && currentQuery().case && navigate(here({ suite: null, case: null }));
  document.body.append(drawer);

  /** @param {CaseResult} [before] The pages that are on show. */
  const load = async (before) => {
    const { suite, case: key } = currentQuery();
    if (!suite || !key) return drawer.close();
    const search = location.search;
    if (!before) update(body, h("p", { class: "loading" }, "Loading…"));
    if (!drawer.open) drawer.showModal();
    try {
      /** @type {CaseResult} */
      const result = await get(path`/suites/${suite}/cases/${key}`, { after: before?.next, limit: 20 });
      result.history.unshift(...(before?.history ?? []));
      if (search === location.search)
        update(
          body,
          details(result, () => load(result)),
        );
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      update(
        body,
        errorState(error, me, () => load()),
      );
    }
  };
  addEventListener("querychange", () => load(), { signal });
  signal.addEventListener("abort", () => drawer.remove());
  void load();
}
