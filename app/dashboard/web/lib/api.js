// Calls to the server.
import { withQuery } from "./urls.js";

export class ApiError extends Error {
  /**
   * @param {number} status 0 if the server did not answer.
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

let skew = 0;

/** The server's time, since the reader's clock may be wrong. */
export const now = () => Date.now() + skew;

/** @returns {never} */
export function unreachable() {
  throw new ApiError(0, "The server does not answer.");
}

/**
 * @param {string} url
 * @param {RequestInit} options
 */
export async function request(url, options) {
  const response = await fetch(url, options).catch(unreachable);
  const time = response.headers.get("Paddock-Now");
  if (time) skew = Number(time) - Date.now();
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  throw new ApiError(response.status, body.error ?? `The server answered ${response.status}.`);
}

/**
 * @param {string} path
 * @param {import("./urls.js").Query} query
 * @returns {Promise<any>}
 */
export async function get(path, query = {}) {
  const options = { cache: /** @type {const} */ ("no-cache"), signal: AbortSignal.timeout(30_000) };
  return (await request(withQuery(`/api/v1${path}`, query), options)).json().catch(unreachable);
}

/** Shows the server that a request comes from our own page. */
export const ownPage = { "Paddock-Request": "1" };

/**
 * @param {"POST" | "DELETE"} method
 * @param {string} path
 * @param {object} body
 * @returns {Promise<any>}
 */
export async function send(method, path, body = {}) {
  const headers = { ...ownPage, "Content-Type": "application/json" };
  return (await request(`/api/v1${path}`, { method, headers, body: JSON.stringify(body) })).json().catch(unreachable);
}
