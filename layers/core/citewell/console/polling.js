// Keeps what is on screen in step with the server. No failure that may pass ends it.

import { pause } from "./api.js";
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
