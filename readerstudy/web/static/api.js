// Requests to our own API.

import { find } from "./dom.js";

const TIMEOUT_MS = 15_000;

/** The server answered, and said no. Trying again will not help. */
export class Refusal extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/**
 * GET, or POST when there is a body.
 * @param {string} url
 * @param {object | FormData} [body]
 * @returns {Promise<any>}
 */
export async function request(url, body) {
  const isUpload = body instanceof FormData;
  const response = await fetch(url, {
    method: body ? "POST" : "GET",
    // The back button would otherwise be given an old reply.
    cache: "no-store",
    headers: {
      "X-CSRFToken": csrfToken(),
      ...(!isUpload && { "Content-Type": "application/json" }),
    },
    body: isUpload ? body : JSON.stringify(body),
    signal: isUpload ? null : AbortSignal.timeout(TIMEOUT_MS),
  });
  if (response.ok) return response.json();
  if (response.status >= 500) throw new Error(`The server failed (${response.status}).`);
  const reply = await response.json().catch(() => ({}));
  throw new Refusal(response.status, reply.detail ?? `The server refused (${response.status}).`);
}

/**
 * Repeat until the server answers, with a result or a refusal.
 * @template T
 * @param {(isRetry: boolean) => Promise<T>} attempt
 * @param {() => void} [onTrouble]
 * @returns {Promise<T>}
 */
export async function persistently(attempt, onTrouble) {
  for (let failures = 0; ; failures++) {
    try {
      return await attempt(failures > 0);
    } catch (error) {
      if (error instanceof Refusal) throw error;
      onTrouble?.();
      await new Promise((resolve) => setTimeout(resolve, Math.min(500 * 2 ** failures, 4000)));
    }
  }
}

export function csrfToken() {
  return find('meta[name="csrf-token"]').getAttribute("content") ?? "";
}
