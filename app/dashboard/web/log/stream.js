// Feeds a viewer with a job's log, range by range, and then with what is added to it.
import { ApiError, request, unreachable } from "../lib/api.js";
import { bytes, percent } from "../lib/format.js";
import { isLasting, pace } from "../lib/live.js";
import { Poller } from "../lib/poll.js";
import { withQuery } from "../lib/urls.js";

/** @import { LogViewer } from "./viewer.js" */

const rangeBytes = 1 << 20;
const maxBytes = 500_000_000;

/**
 * @param {string} url
 * @param {LogViewer} viewer
 * @param {() => Job} job As it now stands.
 * @param {AbortSignal} signal
 * @param {() => void} onEnd
 */
export function streamLog(url, viewer, job, signal, onEnd) {
  let offset = 0;
  let isBehind = true;
  let hasEnded = false;

  const fetchRange = async () => {
    const query = { offset, limit: rangeBytes, wait: isBehind ? 0 : 20 };
    const response = await request(withQuery(url, query), { signal, cache: "no-store" });
    const range = new Uint8Array(await response.arrayBuffer().catch(unreachable));
    const size = Number(response.headers.get("Paddock-Log-Size"));
    const willGrow = response.headers.get("Paddock-Log-Ended") !== "true";
    if (range.length) viewer.append(range);
    offset += range.length;
    isBehind = range.length > 0 && offset < size;
    if (isBehind && offset < maxBytes) {
      if (size - offset > rangeBytes) viewer.note(`Loading the log: ${percent(offset / size)} of ${bytes(size)}`);
      return 0;
    }
    hasEnded = !willGrow || offset >= maxBytes;
    if (offset >= maxBytes) viewer.note(`This shows the first ${bytes(maxBytes)}. The raw log has the rest.`);
    else viewer.note(offset ? "" : willGrow ? "No output yet." : "This job has no log.");
    viewer.caughtUp({ isLive: !hasEnded, failed: job().status === "failure" });
    if (hasEnded) onEnd();
    return hasEnded ? Infinity : 200;
  };

  const step = async () => {
    try {
      return hasEnded ? Infinity : await fetchRange();
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      viewer.note(isLasting(error) ? error.message : `${error.message} Trying again…`);
      isBehind = true;
      return isLasting(error) ? Infinity : pace.retry;
    }
  };
  new Poller(step, signal);
}
