// What a job found, beside its log: failed cases, annotations, its summary and its artifacts.
import { h } from "../lib/dom.js";
import { plural } from "../lib/format.js";
import { statusIcon } from "../lib/status.js";
import { path, withQuery } from "../lib/urls.js";
import { testTotals } from "../lib/widgets.js";
import { artifactList } from "./facts.js";

/** @import { Content } from "../lib/dom.js" */

/** @type {(key: string, title: Content, open: boolean, ...content: Content[]) => HTMLElement} */
const fold = (key, title, open, ...content) =>
  h("details", { class: "finding panel", "data-key": key, open }, h("summary", {}, title), h("div", {}, ...content));

/** @param {Job} job */
function cases({ id, run, suites, tests }) {
  if (!tests && suites.length === 0) return null;
  const grid = path`/runs/${run.id}/tests`;
  const failures = suites.flatMap(({ suite, failures }) =>
    failures.map(({ key, name, reason, verdict, evidence, quarantine }) =>
      h(
        "li",
        { class: "subject" },
        statusIcon(quarantine ? "tolerated" : "failure"),
        h(
          "div",
          {},
          h("a", { href: withQuery(grid, { suite, case: key }) }, name),
          verdict && h("span", { class: "tag" }, verdict),
          h("small", {}, [reason, evidence, quarantine].filter(Boolean).join(" · ")),
        ),
      ),
    ),
  );
  const flaky = suites.flatMap((suite) =>
    suite.flaky.map((name) =>
      h("li", { class: "subject" }, statusIcon("flaky"), h("a", { href: withQuery(grid, { q: name }) }, name)),
    ),
  );
  const notes = suites.flatMap(({ note, problem }) => [problem, note].filter(Boolean).map((text) => h("li", {}, text)));
  const all = h("li", {}, h("a", { href: withQuery(grid, { job: id }) }, "All of this job's cases"));
  const title = [h("b", {}, "Tests"), tests && h("span", { class: "muted" }, testTotals(tests))];
  return fold("tests", title, failures.length > 0, h("ul", { class: "rows" }, failures, flaky, notes, all));
}

/** @param {Annotation} annotation */
const annotation = ({ level, title, message, file, line }) =>
  h(
    "li",
    {},
    h("b", { class: level === "error" ? "bad" : level === "warning" ? "warn" : "" }, `${level}: `, title),
    file && h("code", {}, ` ${file}`, line > 0 && `:${line}`),
    h("p", { class: "prose" }, message),
  );

/** @param {Job} job */
export function findings(job) {
  const { annotations, summary, artifacts } = job;
  return h(
    "div",
    { class: "findings" },
    cases(job),
    annotations.length > 0 &&
      fold(
        "annotations",
        h("b", {}, plural(annotations.length, "annotation")),
        false,
        h("ul", { class: "rows" }, annotations.map(annotation)),
      ),
    summary && fold("summary", h("b", {}, "Summary"), false, h("pre", {}, summary)),
    artifacts.length > 0 &&
      fold("artifacts", h("b", {}, plural(artifacts.length, "artifact")), false, artifactList(artifacts)),
  );
}
