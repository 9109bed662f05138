// The repositories that the reader may see.
import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { live, setTitle } from "../lib/live.js";
import { navigate } from "../lib/router.js";
import { repositoryPage, signInUrl } from "../lib/urls.js";
import { emptyState, heading, table } from "../lib/widgets.js";
import { runCells, runColumns, runTitle, subject } from "../run/facts.js";

/** @param {Me} me */
function nothingToSee(me) {
  if (me.local) return emptyState("No runs yet", ["Start one with ", h("code", {}, "paddock run"), "."]);
  if (me.user || !me.sign_in) {
    return emptyState(
      "No repositories yet",
      "One appears here once the GitHub App is installed on it and you may read it.",
    );
  }
  const signIn = h("a", { class: "button primary", href: signInUrl() }, "Sign in with GitHub");
  return emptyState("No public repositories", "Sign in to see the private ones that you may read.", signIn);
}

/** @param {Repository} repository */
function row({ name, private: isPrivate, last_run: run }) {
  const below = [isPrivate && "Private", run ? runTitle(run) : "No runs yet"].filter(Boolean).join(" · ");
  return { key: name, cells: [subject(run?.status ?? "No runs", repositoryPage(name), name, below), ...runCells(run)] };
}

/** @param {Page} page */
export function homePage(page) {
  live(page, {
    /** @returns {Promise<{repositories: Repository[]}>} */
    load: () => get("/repos"),
    draw({ repositories }) {
      setTitle("Repositories");
      if (page.me.local && repositories.length === 1) navigate(repositoryPage(repositories[0].name), { replace: true });
      const list = table([["Repository and its newest run", "wide"], ...runColumns], repositories.map(row));
      return [heading("Repositories"), repositories.length ? list : nothingToSee(page.me)];
    },
  });
}
