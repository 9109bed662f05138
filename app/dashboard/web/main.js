// Starts the dashboard: the bar at the top, and the routes, which files.cpp lists too.
import { toast } from "./lib/actions.js";
import { ApiError, get, ownPage, request } from "./lib/api.js";
import { h, update } from "./lib/dom.js";
import { errorState } from "./lib/live.js";
import { startRouter } from "./lib/router.js";
import { signInUrl } from "./lib/urls.js";
import { fleetPage } from "./pages/fleet.js";
import { flakyPage } from "./pages/flaky.js";
import { homePage } from "./pages/home.js";
import { jobPage } from "./pages/job.js";
import { pullRequestPage } from "./pages/pull.js";
import { runsPage } from "./pages/repository.js";
import { runPage } from "./pages/run.js";
import { testsPage } from "./pages/tests.js";
import { tokensPage } from "./pages/tokens.js";

/** @type {import("./lib/router.js").Route[]} */
const routes = [
  [/^\/$/, homePage],
  [/^\/r\/(?<name>[\w.-]+\/[\w.-]+)$/, runsPage],
  [/^\/r\/(?<name>[\w.-]+\/[\w.-]+)\/pull\/(?<number>\d+)$/, pullRequestPage],
  [/^\/r\/(?<name>[\w.-]+\/[\w.-]+)\/flaky$/, flakyPage],
  [/^\/runs\/(?<id>\d+)$/, runPage],
  [/^\/runs\/(?<id>\d+)\/tests$/, testsPage],
  [/^\/jobs\/(?<id>\d+)$/, jobPage],
  [/^\/fleet$/, fleetPage],
  [/^\/tokens$/, tokensPage],
];

/** @param {string} id */
const part = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

function signOut() {
  request("/auth/logout", { method: "POST", headers: ownPage }).then(
    () => location.assign("/"),
    (error) => toast(error.message, true),
  );
}

/** @param {Me} me */
function drawBar(me) {
  /** @type {(href: string, label: string) => HTMLElement} */
  const place = (href, label) => h("a", { href, "aria-current": location.pathname === href ? "page" : null }, label);
  update(
    part("places"),
    me.can.see_fleet && place("/fleet", "Fleet"),
    me.user && !me.local && place("/tokens", "Tokens"),
  );
  update(
    part("account"),
    me.user && !me.local && h("span", { class: "muted extra" }, me.user),
    me.user && !me.local && h("button", { onclick: signOut }, "Sign out"),
    !me.user && me.sign_in && h("a", { class: "button", href: signInUrl() }, "Sign in"),
  );
}

try {
  /** @type {Me} */
  const me = await get("/me");
  startRouter(routes, me, () => drawBar(me));
} catch (error) {
  if (!(error instanceof ApiError)) throw error;
  update(
    part("page"),
    errorState(error, undefined, () => location.reload()),
  );
}
