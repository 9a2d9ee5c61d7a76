// Saves an edit without undoing somebody else's.

import { api } from "../api.js";

const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);

/**
 * Sends only the fields that differ between `opened` and `edited`, which are a form's values then and now.
 * `shown` is the reply that the form was filled from.
 */
export async function saveChanges(path, shown, opened, edited) {
  const changes = Object.entries(edited).filter(([name, value]) => value !== undefined && !same(value, opened[name]));
  if (!changes.length) return shown;
  const stored = await api.get(path);
  if (changes.some(([name]) => !same(stored[name], shown[name])))
    throw new Error("Nothing was saved: this was changed elsewhere meanwhile. Cancel, and edit it again.");
  return api.patch(path, { json: Object.fromEntries(changes) });
}
