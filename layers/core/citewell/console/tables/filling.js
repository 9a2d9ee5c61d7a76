// A table while it is being read: how far it is, and the rows as they come.

import { api } from "../api.js";
import { fill, h } from "../ui/dom.js";
import { counted, number } from "../ui/format.js";
import { progress } from "../ui/notices.js";
import { grid } from "./grid.js";

const MOST_ROWS = 100;

export function filling({ request }, { path, signal, viewer }) {
  if (!request) return null;
  const [bar, seen] = [h("div"), new Set()];
  const rows = grid("Rows read so far", request.columns, [], viewer);

  async function update(run) {
    if (!run.progress?.cells_total) return;
    const { items } = await api.get(`${path}/preview`, { signal });
    for (const row of items.filter((row) => !seen.has(row.file_id))) {
      seen.add(row.file_id);
      rows.add(row);
    }
    // The newest stay, but no row is taken from under the user's hands.
    const { tBodies } = rows.element.querySelector("table");
    const spare = [...tBodies[0].rows].slice(0, -MOST_ROWS);
    for (const row of spare) if (!row.querySelector('[tabindex="0"]')) row.remove();
    if (!rows.element.matches(":hover, :focus-within")) rows.element.scrollTop = rows.element.scrollHeight;
    // The run's own count moves only every few seconds.
    const total = run.progress.cells_total;
    const done = Math.min(total, Math.max(run.progress.cells_done, seen.size * request.columns.length));
    fill(bar, progress(`${number(done)} of ${counted(total, "cell")} read`, done / total));
  }

  return { element: h("div.stack", bar, rows.element), update };
}
