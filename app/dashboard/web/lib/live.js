// Keeps a page in step with the server, and shows its loading and error states.
import { ApiError } from "./api.js";
import { h, update } from "./dom.js";
import { Poller } from "./poll.js";
import { signInUrl } from "./urls.js";
import { emptyState } from "./widgets.js";

/** @import { Content } from "./dom.js" */

export const pace = { live: 2000, settled: 10_000, retry: 3000 };

const trouble = /** @type {HTMLElement} */ (document.getElementById("trouble"));

/** @param {string} title */
export const setTitle = (title) => void (document.title = `${title} · Paddock`);

/** @param {ApiError} error */
export const isLasting = (error) => error.status >= 400 && error.status < 500 && error.status !== 429;

/**
 * @param {ApiError} error
 * @param {Me | undefined} me
 * @param {() => void} retry
 */
export function errorState(error, me, retry) {
  if (![401, 403, 404].includes(error.status)) {
    return emptyState("This could not be loaded", error.message, h("button", { onclick: retry }, "Try again"));
  }
  if (me?.sign_in && !me.user) {
    const signIn = h("a", { class: "button primary", href: signInUrl() }, "Sign in with GitHub");
    return emptyState("Sign in to see this", "It is private, or it does not exist.", signIn);
  }
  return emptyState(error.status === 404 ? "Not found" : "Not allowed", error.message);
}

/**
 * @template Data
 * @param {Page} page
 * @param {{load: () => Promise<Data>, draw: (data: Data) => Content, pause?: (data: Data) => number, onGone?: () => void}} view
 */
export function live({ root, signal, me }, { load, draw, pause = () => pace.settled, onGone }) {
  /** @type {Data | undefined} */
  let data;
  const redraw = () => void (data && update(root, draw(data)));
  update(root, h("p", { class: "loading", role: "status" }, "Loading…"));

  const refresh = async () => {
    const search = location.search;
    try {
      const fresh = await load();
      if (signal.aborted || search !== location.search) return 0;
      data = fresh;
      trouble.textContent = "";
      redraw();
      return pause(fresh);
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (signal.aborted) return Infinity;
      if (data && !isLasting(error)) {
        update(trouble, `${error.message} This page may be out of date, and keeps trying.`);
      } else {
        data = undefined;
        setTitle("Unavailable");
        update(
          root,
          errorState(error, me, () => poller.now()),
        );
        onGone?.();
      }
      return isLasting(error) ? Infinity : pace.retry;
    }
  };
  const poller = new Poller(refresh, signal);
  for (const event of ["querychange", "acted"]) addEventListener(event, () => poller.now(), { signal });
  signal.addEventListener("abort", () => (trouble.textContent = ""));
  return redraw;
}
