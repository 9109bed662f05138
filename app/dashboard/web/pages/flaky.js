// A repository's flakiest cases, and the time that they cost.
import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, duration } from "../lib/format.js";
import { live, setTitle } from "../lib/live.js";
import { currentQuery, here, repositoryApi } from "../lib/urls.js";
import { choice, emptyState, table, timeAgo } from "../lib/widgets.js";
import { subject } from "../run/facts.js";
import { caseDrawer } from "../tests/case.js";
import { repositoryHeader } from "./repository.js";

/** @param {FlakyCase[]} cases */
function flakyTable(cases) {
  const measure = currentQuery().sort ? "card_milliseconds" : "flakes";
  const most = Math.max(1, ...cases.map((one) => one[measure]));
  return table(
    [
      ["Case", "wide"],
      ["", "extra"],
      ["Flakes", "number"],
      ["Time lost", "number extra"],
      ["Card time", "number"],
      ["Last", "number extra"],
    ],
    cases.map((one) => ({
      key: `${one.suite} ${one.key}`,
      cells: [
        subject("flaky", here({ suite: one.suite, case: one.key }), one.name, `On ${one.device}`),
        h("div", { class: "share" }, h("i", { style: `width: ${(one[measure] / most) * 100}%` })),
        count(one.flakes),
        duration(one.milliseconds),
        one.card_milliseconds ? duration(one.card_milliseconds) : "–",
        timeAgo(one.last_at),
      ],
    })),
  );
}

/** @param {Page} page */
export function flakyPage(page) {
  const api = repositoryApi(page.params.name);
  caseDrawer(page);
  live(page, {
    /** @returns {Promise<[Repository, {cases: FlakyCase[]}]>} */
    load() {
      const { days = 30, sort } = currentQuery();
      return Promise.all([get(api), get(`${api}/flaky`, { days, sort, limit: 100 })]);
    },
    draw([repository, { cases }]) {
      setTitle(`Flaky cases · ${repository.name}`);
      const toolbar = h(
        "div",
        { class: "toolbar" },
        choice("Order", "sort", [
          ["", "Most flakes"],
          ["cost", "Most card time"],
        ]),
        choice("Period", "days", [
          ["30", "30 days"],
          ["7", "7 days"],
          ["1", "1 day"],
        ]),
      );
      const none = emptyState("No flaky cases", "No case has failed and then passed on one commit in this period.");
      return [
        repositoryHeader(page.me, repository, "flaky"),
        h("div", { class: "view" }, toolbar, cases.length ? flakyTable(cases) : none),
      ];
    },
    pause: () => 30_000,
  });
}
