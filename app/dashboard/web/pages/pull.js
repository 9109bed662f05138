// A pull request's runs, and what was asked of them.
import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { live, setTitle } from "../lib/live.js";
import { requestTable } from "../lib/requests.js";
import { statusBadge } from "../lib/status.js";
import { currentQuery, onGitHub, path, pullPage, repositoryApi, repositoryPage } from "../lib/urls.js";
import { crumbs, emptyState, heading, pager, section } from "../lib/widgets.js";
import { runTable } from "../run/facts.js";
import { historyGrid, jobLoader } from "../run/history.js";

/** @param {Page} page */
export function pullRequestPage(page) {
  const { name, number } = page.params;
  const api = repositoryApi(name);
  const withJobs = jobLoader();
  live(page, {
    /** @returns {Promise<{pull: Pull, runs: FullRun[], next: string | null, requests: Asked[]}>} */
    async load() {
      const [pull, { runs, next }, { requests }] = await Promise.all([
        get(api + path`/pulls/${number}`),
        get(`${api}/runs`, { pull: number, after: currentQuery().after, limit: 10 }),
        get(`${api}/requests`, { pull: number }),
      ]);
      return { pull, runs: await withJobs(runs), next, requests };
    },
    draw({ pull, runs, next, requests }) {
      setTitle(`#${pull.number} ${pull.title}`);
      return [
        crumbs([
          { label: name, href: repositoryPage(name) },
          { label: `#${pull.number}`, href: pullPage(name, pull.number) },
        ]),
        heading(
          [pull.run && statusBadge(pull.run.status), h("span", {}, pull.title || `#${pull.number}`)],
          [pull.open ? "Open" : "Closed", pull.author && `By ${pull.author}`],
          h("a", { class: "button", href: onGitHub(page.me, name, path`/pull/${number}`) }, "GitHub"),
        ),
        section(
          "runs",
          "Runs",
          runs.length ? runTable(runs) : emptyState("No runs", "No workflow has run for it."),
          pager(next),
        ),
        runs.some((run) => run.jobs.length) && section("jobs", "Jobs", historyGrid(runs)),
        requests.length > 0 && section("requests", "Requests", requestTable(requests)),
      ];
    },
    pause: () => 4000,
  });
}
