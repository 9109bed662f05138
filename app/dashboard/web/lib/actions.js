// Asks before an action, sends it, and says how it went.
import { ApiError, send } from "./api.js";
import { h } from "./dom.js";

/** @import { Content } from "./dom.js" */

/**
 * @param {string} text
 * @param {boolean} isError An error stays until it is dismissed, or the next message comes.
 */
export function toast(text, isError) {
  const dismiss = h("button", { class: "quiet", "aria-label": "Dismiss", onclick: () => void note.remove() }, "×");
  const note = h(
    "div",
    { class: "toast" },
    h("p", {}, isError && h("b", { class: "bad" }, "Not done: "), text),
    dismiss,
  );
  document.getElementById("toasts")?.replaceChildren(note);
  if (!isError) setTimeout(() => note.remove(), 8000);
}

/** @type {Set<string>} */
const underWay = new Set();

/**
 * Gives the server's answer, or nothing if it refused. A double click sends one request.
 * @param {string} path
 * @param {object} body
 * @param {"POST" | "DELETE"} method
 */
export async function act(path, body = {}, method = "POST") {
  if (underWay.has(path)) return undefined;
  underWay.add(path);
  try {
    const answer = await send(method, path, body);
    if (answer.message) toast(answer.message, false);
    return answer;
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return toast(error.message, true);
  } finally {
    underWay.delete(path);
    // Some effects, such as a job starting, come a moment after the answer.
    for (const delay of [0, 700]) setTimeout(() => dispatchEvent(new Event("acted")), delay);
  }
}

/**
 * Gives the fields' values by name, or nothing if the reader backs out.
 * @param {string} title
 * @param {string} verb
 * @param {Content[]} content
 * @returns {Promise<Record<string, string> | undefined>}
 */
export function ask(title, verb, ...content) {
  const back = h("button", { type: "button", onclick: () => void dialog.close() }, "Back");
  const buttons = h("div", { class: "buttons" }, back, h("button", { class: "primary", value: "yes" }, verb));
  const form = h("form", { method: "dialog" }, h("h2", {}, title), ...content, buttons);
  const dialog = h("dialog", { class: "question", "aria-label": title }, form);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      const values = /** @type {Record<string, string>} */ (Object.fromEntries(new FormData(form)));
      resolve(dialog.returnValue === "yes" ? values : undefined);
      dialog.remove();
    };
  });
}

/**
 * @param {string} label
 * @param {import("./dom.js").Attributes} attributes
 */
export const field = (label, attributes) => h("label", {}, label, h("input", { autocomplete: "off", ...attributes }));
