// Every node is made here, from text and attributes, so that no name or log line can become markup.

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | readonly (Leaf | readonly (Leaf | readonly Leaf[])[])[]} Content */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

const handlers = ["onclick", "oninput", "onchange", "onkeydown", "onfocus", "onmouseenter", "onmouseleave"];

/** @param {Content[]} content */
function nodes(content) {
  const leaves = /** @type {Leaf[]} */ (content.flat(4));
  return leaves
    .filter((leaf) => leaf || leaf === 0)
    .map((leaf) => (leaf instanceof Node ? leaf : new Text(String(leaf))));
}

/**
 * @template {HTMLElement | SVGElement} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Content[]} content
 */
function fill(element, attributes, content) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") Reflect.set(element, name, value);
    else if (value === null || value === undefined) continue;
    else if (name === "style")
      element.style.cssText = String(value); // The page's policy forbids the attribute.
    else if (name.startsWith("aria-")) element.setAttribute(name, String(value));
    else if (value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  for (const node of nodes(content)) element.append(node);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Content[]} content
 */
export function h(tag, attributes = {}, ...content) {
  return fill(document.createElement(tag), attributes, content);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {Content[]} content
 */
export function svg(tag, attributes = {}, ...content) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, content);
}

/** @param {Node} node */
const identity = (node) =>
  node instanceof Element ? `${node.nodeName} ${node.getAttribute("data-key") ?? node.classList[0] ?? ""}` : "";

/**
 * Makes `parent` hold `content`, but keeps the nodes that it can, and with them focus, selection and scrolling.
 * Siblings are matched in order, by their tag and their `data-key` or else their first class.
 * @param {Element} parent
 * @param {Content[]} content
 */
export function update(parent, ...content) {
  const focused = document.activeElement;
  updateChildren(parent, nodes(content));
  // Moving a node blurs it.
  if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
}

/**
 * @param {Element} parent
 * @param {Node[]} wanted
 */
function updateChildren(parent, wanted) {
  const spare = Map.groupBy([...parent.childNodes].reverse(), identity);
  const children = wanted.map((node) => {
    const old = spare.get(identity(node))?.pop();
    if (old instanceof Element && node instanceof Element) updateElement(old, node);
    else if (old && old.nodeValue !== node.nodeValue) old.nodeValue = node.nodeValue;
    return old ?? node;
  });
  for (const rest of spare.values()) for (const node of rest) node.remove();
  let next = parent.firstChild;
  for (const child of children) {
    if (child === next) next = next.nextSibling;
    else parent.insertBefore(child, next);
  }
}

/**
 * @param {Element} old
 * @param {Element} fresh
 */
function updateElement(old, fresh) {
  if (
    old instanceof HTMLInputElement &&
    old !== document.activeElement &&
    old.defaultValue !== (fresh.getAttribute("value") ?? "")
  ) {
    old.value = fresh.getAttribute("value") ?? ""; // As after Back.
  }
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) === value || name === "open") continue;
    if (name === "style") /** @type {HTMLElement} */ (old).style.cssText = value;
    else old.setAttribute(name, value);
  }
  for (const name of handlers) Reflect.set(old, name, Reflect.get(fresh, name));
  updateChildren(old, [...fresh.childNodes]);
}

/**
 * Whether a key is meant for a field, a dialog or the browser, and so is no shortcut of ours.
 * @param {KeyboardEvent} event
 */
export function isTyping(event) {
  const inField = event.target instanceof Element && event.target.closest("input, select, textarea, dialog") !== null;
  return inField || event.ctrlKey || event.metaKey || event.altKey;
}
