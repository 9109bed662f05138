// The record of who asked for what.
import { h } from "./dom.js";
import { path } from "./urls.js";
import { table, timeAgo } from "./widgets.js";

/** @param {Asked[]} requests */
export const requestTable = (requests) =>
  table(
    ["Who", ["Asked for", "wide"], ["Run", "extra"], ["By", "extra"], ["When", "number"]],
    requests.map(({ id, who, what, refused, answer, run, via, at }) => ({
      key: id,
      cells: [
        who,
        [
          h("code", {}, what),
          (refused || answer) && h("small", {}, refused && h("b", { class: "bad" }, "Refused. "), answer),
        ],
        run && h("a", { href: path`/runs/${run}` }, `Run ${run}`),
        via,
        timeAgo(at),
      ],
    })),
  );
