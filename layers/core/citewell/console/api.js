// Every request that the console makes. URLs are relative to the page, so a stage or proxy prefix is kept.

import { session, signOut } from "./session.js";
import { inScreenWords, labelOfField } from "./ui/wording.js";

const ROOT = new URL("..", document.baseURI);
const MOST_TRIES = 5;
const FIELD = /[a-z][\w.[\]]*/.source;
const NEXT_PROBLEM = new RegExp(`(?<=\\.) (?=${FIELD}: )`);
const PROBLEM = new RegExp(`^(?:(?<field>${FIELD}): )?(?<cause>.*)`, "s");

export class ApiError extends Error {
  /** `problems` has a `{ field, cause }` for each thing that is wrong with the request. */
  constructor(message, status = 0, { detail, problems } = {}) {
    super(message);
    Object.assign(this, { status, detail, problems });
  }

  get mayPass() {
    return !this.status || this.status === 429 || this.status >= 500;
  }
}

export function urlOf(path, query = {}) {
  const url = new URL(path, ROOT);
  for (const [name, values] of Object.entries(query)) {
    for (const value of [values].flat()) if (value) url.searchParams.append(name, value);
  }
  return url;
}

export function pause(milliseconds, signal) {
  return new Promise((resolve, reject) => {
    setTimeout(() => (signal?.aborted ? reject(signal.reason) : resolve()), milliseconds);
  });
}

/** The Engine API's errors have `error`, and the Admin API's have `detail`. Either may say "field: cause." */
async function refusal(response) {
  const { error, detail } = await response.json().catch(() => ({}));
  const listed = Array.isArray(detail) && detail.map(({ loc, msg }) => `${loc[1] ?? loc[0]}: ${msg}.`).join(" ");
  const message =
    error?.message ?? (listed || (detail?.message ?? detail ?? `The server answered with status ${response.status}.`));
  const problems = message.split(NEXT_PROBLEM).map((problem) => PROBLEM.exec(problem).groups);
  const said = problems.map(({ field, cause }) => (field ? `${labelOfField(field)}: ` : "") + inScreenWords(cause));
  return new ApiError(said.join(" "), response.status, { detail, problems });
}

/** Gives the Response, or throws an ApiError. A request that is safe to repeat is tried again. */
export async function send(method, path, { query, json, body, headers, signal, key, repeatable } = {}) {
  // Browsers drop Authorization when a redirect leads to another host. They would send X-API-Key on to S3.
  headers = { Authorization: `Bearer ${key ?? session.secret}`, ...headers };
  if (json) [body, headers["Content-Type"]] = [JSON.stringify(json), "application/json"];
  for (let tries = 1; ; tries++) {
    const response = await fetch(urlOf(path, query), { method, headers, body, signal, cache: "no-store" }).catch(() =>
      signal?.throwIfAborted(),
    );
    if (response?.ok) return response;
    if (response?.status === 401 && !key) signOut("That key no longer works: it was revoked or deleted.");
    const passing = !response || [429, 502, 503, 504].includes(response.status);
    if (!passing || !(repeatable ?? method === "GET") || tries === MOST_TRIES) {
      throw response ? await refusal(response) : new ApiError("The server cannot be reached. Check your connection.");
    }
    await pause(Number(response?.headers.get("Retry-After")) * 1000 || 100 * 2 ** tries, signal);
  }
}

async function call(method, path, options) {
  const response = await send(method, path, options);
  return response.status === 204 ? null : response.json();
}

export const api = {
  get: (path, options) => call("GET", path, options),
  post: (path, options) => call("POST", path, options),
  put: (path, options) => call("PUT", path, options),
  patch: (path, options) => call("PATCH", path, options),
  delete: (path, options) => call("DELETE", path, options),
};

export async function everyItem(path, query) {
  const items = [];
  let cursor = null;
  do {
    const page = await api.get(path, { query: { ...query, limit: 1000, cursor } });
    items.push(...page.items);
    cursor = page.next_cursor;
  } while (cursor);
  return items;
}

export async function download(path, filename, query) {
  const response = await send("GET", path, { query });
  const link = Object.assign(document.createElement("a"), { download: filename });
  if (response.redirected) {
    // A signed URL needs no key, so the browser can stream it to disk.
    await response.body.cancel();
    link.href = response.url;
  } else {
    link.href = URL.createObjectURL(await response.blob());
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  }
  link.click();
}
