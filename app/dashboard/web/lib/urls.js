// Addresses, with their parts escaped.

/** @typedef {Record<string, string | number | null | undefined>} Query */

/**
 * A template tag that escapes each value as one segment.
 * @param {TemplateStringsArray} fixed
 * @param {(string | number)[]} values
 */
export const path = (fixed, ...values) => String.raw({ raw: fixed }, ...values.map(encodeURIComponent));

/** @param {string} name OWNER/NAME */
const repositoryPath = (name) => name.split("/").map(encodeURIComponent).join("/");

/** @param {string} name */
export const repositoryPage = (name) => `/r/${repositoryPath(name)}`;

/** @param {string} name */
export const repositoryApi = (name) => `/repos/${repositoryPath(name)}`;

/** @type {(name: string, pull: number) => string} */
export const pullPage = (name, pull) => repositoryPage(name) + path`/pull/${pull}`;

/** @type {(me: Me, name: string, rest: string) => string} */
export const onGitHub = (me, name, rest) => `${me.github_url}/${repositoryPath(name)}${rest}`;

/**
 * @param {string} base
 * @param {Query} query Empty values are left out.
 */
export function withQuery(base, query) {
  const pairs = Object.entries(query).flatMap(([key, value]) => (value || value === 0 ? [[key, String(value)]] : []));
  return pairs.length ? `${base}?${new URLSearchParams(pairs)}` : base;
}

/** @returns {Record<string, string | undefined>} */
export const currentQuery = () => Object.fromEntries(new URLSearchParams(location.search));

/**
 * This page, with some of its query changed.
 * @param {Query} changes
 */
export const here = (changes) => withQuery(location.pathname, { ...currentQuery(), ...changes });

export const signInUrl = () => withQuery("/auth/login", { next: location.pathname + location.search });
