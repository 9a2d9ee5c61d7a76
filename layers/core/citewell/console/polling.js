// Keeps what is on screen in step with the server. No failure that may pass ends it.

import { pause, send } from "./api.js";
import { toast } from "./ui/notices.js";

const [QUICKEST, SLOWEST, WHILE_HIDDEN, WHILE_IDLE] = [150, 2000, 5000, 30_000];

/** Calls `look` until it gives something, less often as time goes on. */
export async function poll(look, signal) {
  let stalled = null;
  try {
    for (let wait = QUICKEST; ; wait = Math.min(wait * 1.3, SLOWEST)) {
      await pause(document.hidden ? WHILE_HIDDEN : wait, signal);
      try {
        const seen = await look();
        if (seen) return seen;
        stalled = stalled?.remove();
      } catch (error) {
        if (!error.mayPass) throw error;
        stalled ??= toast(`This page may be out of date, and keeps trying. ${error.message}`);
      }
    }
  } finally {
    stalled?.remove();
  }
}

/** One reply of a stream of server-sent events, as the id of the last whole event whenever more have come. */
async function* newsIn(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let [rest, read] = ["", null];
  while (!(read = await reader.read()).done) {
    const events = (rest + read.value).split("\n\n");
    rest = events.pop();
    const id = events.map((event) => /^id: (\d+)$/m.exec(event)?.[1]).findLast(Boolean);
    if (id) yield id;
  }
}

/** As `poll`, but it looks when the stream at `path` has news. It polls once that stream fails or falls silent. */
export async function onEvents(path, look, signal) {
  try {
    // A browser has six connections to a host, so a tab in the background gives its own up.
    for (let [last, before] = ["0", null]; last !== before && !document.hidden;) {
      before = last;
      const options = { query: { eager: true, wait_seconds: 60 }, headers: { "Last-Event-ID": last }, signal };
      for await (last of newsIn(await send("GET", path, { ...options, repeatable: false }))) if (await look()) return;
    }
  } catch {
    // Polling meets any failure that lasts, and reports it.
  }
  await poll(look, signal);
}

/**
 * `look` redraws, and says whether all is at rest. It is called now, often while there is work, every `idle`
 * milliseconds otherwise, and when the user comes back to the window. Gives a function that looks again at once.
 */
export async function keepFresh(look, signal, idle = WHILE_IDLE) {
  let round;

  async function follow(atRest) {
    round?.abort();
    round = new AbortController();
    const current = AbortSignal.any([signal, round.signal]);
    for (; !current.aborted; atRest = true) {
      try {
        if (atRest) await pause(idle, current);
        if (!atRest || !document.hidden) await poll(look, current);
      } catch (error) {
        if (!current.aborted) toast(error.message);
      }
    }
  }

  async function again() {
    round?.abort();
    // Should it fail, `follow` looks again and reports it.
    follow(await look().catch(() => false));
  }

  follow(await look());
  addEventListener("focus", again, { signal });
  return again;
}
