// Moves between pages without loading the document again. A page hears `querychange` when only its query changes.

/** @typedef {[RegExp, (page: Page) => void]} Route */

let onMove = () => {};

/**
 * @param {string} url
 * @param {{replace?: boolean}} options
 */
export function navigate(url, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", url);
  onMove();
}

/**
 * @param {Route[]} routes
 * @param {Me} me
 * @param {() => void} afterMove
 */
export function startRouter(routes, me, afterMove) {
  const main = /** @type {HTMLElement} */ (document.getElementById("page"));
  /** @param {string} pathname */
  const find = (pathname) => {
    const trimmed = pathname.replace(/(.)\/$/, "$1");
    const route = routes.find(([pattern]) => pattern.test(trimmed));
    return route && { open: route[1], params: { ...route[0].exec(trimmed)?.groups } };
  };
  let shown = { pathname: "", search: "", leaving: new AbortController() };

  onMove = () => {
    const { pathname, search } = location;
    if (pathname !== shown.pathname) {
      const isFirst = !shown.pathname;
      shown.leaving.abort();
      shown = { pathname, search, leaving: new AbortController() };
      const root = document.createElement("div");
      main.replaceChildren(root);
      const route = find(pathname);
      route?.open({ root, signal: shown.leaving.signal, me, params: route.params });
      if (!isFirst) main.focus({ preventScroll: true });
      scrollTo(0, 0);
    } else if (search !== shown.search) {
      shown.search = search;
      dispatchEvent(new Event("querychange"));
    }
    afterMove();
  };

  addEventListener("popstate", onMove);
  document.addEventListener("click", (event) => {
    const link = /** @type {Element} */ (event.target).closest("a");
    const isPlain = !(event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);
    if (!link || !isPlain || link.origin !== location.origin || link.hash || !find(link.pathname)) return;
    event.preventDefault();
    navigate(link.href, { replace: link.href === location.href });
  });
  onMove();
}
