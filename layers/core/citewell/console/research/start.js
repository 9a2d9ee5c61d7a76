// Starts runs, each once: a double click, or a second try after a lost reply, gives the same run and one bill.

import { api } from "../api.js";

const DOUBLE_CLICK_MILLISECONDS = 2000;

export const hasEnded = (run) => !["queued", "running"].includes(run.status);

// crypto.randomUUID is missing on plain HTTP.
const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

let last = {};

export async function startRun(collection, json) {
  const body = JSON.stringify([collection.path, json]);
  if (body !== last.body) last = { body, key: newKey() };
  const [attempt, sentAt] = [last, Date.now()];
  const headers = { "Idempotency-Key": attempt.key };
  const run = await api.post(`${collection.path}/research`, { json, headers, repeatable: true });
  const isOld = attempt.id === run.id && hasEnded(run);
  if (isOld && (run.status !== "succeeded" || sentAt - attempt.at > DOUBLE_CLICK_MILLISECONDS)) {
    last = {};
    return startRun(collection, json);
  }
  if (attempt.id !== run.id) Object.assign(attempt, { id: run.id, at: Date.now() });
  return run;
}
