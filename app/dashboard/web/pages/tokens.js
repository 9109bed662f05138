// The reader's tokens, for the command line and the API.
import { act, ask, field } from "../lib/actions.js";
import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { clock } from "../lib/format.js";
import { live, setTitle } from "../lib/live.js";
import { path } from "../lib/urls.js";
import { emptyState, heading, table, timeAgo } from "../lib/widgets.js";

/** @param {Token} token */
function row({ id, name, created_at, used_at, expires_at }) {
  const onclick = async () => {
    const warning = h("p", {}, "Whatever uses it stops working at once.");
    if (await ask(`Revoke ${name}?`, "Revoke", warning)) await act(path`/tokens/${id}`, {}, "DELETE");
  };
  const revoke = h("button", { "aria-label": `Revoke ${name}`, onclick }, "Revoke");
  return {
    key: id,
    cells: [
      name,
      timeAgo(created_at),
      used_at ? timeAgo(used_at) : "never",
      expires_at ? clock(expires_at) : "never",
      revoke,
    ],
  };
}

/** @param {Page} page */
export function tokensPage(page) {
  /** @type {{id: number, token: string} | undefined} */
  let made;
  const create = async () => {
    const values = await ask(
      "New token",
      "Create",
      field("Name", { name: "name", required: true, placeholder: "laptop" }),
      field("Days until it expires", { name: "days", type: "number", min: 1, max: 366, value: 90, required: true }),
    );
    if (values) made = await act("/tokens", { name: values.name, days: Number(values.days) });
  };
  live(page, {
    /** @returns {Promise<{tokens: Token[]}>} */
    load: () => get("/tokens"),
    draw({ tokens }) {
      setTitle("Tokens");
      return [
        heading(
          "Tokens",
          ["A token has your rights, on the command line and in the API."],
          h("button", { class: "primary", onclick: create }, "New token"),
        ),
        tokens.some(({ id }) => id === made?.id) &&
          h(
            "div",
            { class: "notice good", role: "status" },
            "Copy it now. It is not shown again.",
            h("pre", { class: "secret" }, made?.token),
          ),
        tokens.length
          ? table([["Name", "wide"], ["Made", "extra"], "Used", ["Expires", "extra"], ""], tokens.map(row))
          : emptyState("No tokens", [
              "Make one for ",
              h("code", {}, "paddock status"),
              " and the other remote commands.",
            ]),
      ];
    },
  });
}
