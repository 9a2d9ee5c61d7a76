// What was sent to one webhook, and how its receiver took it.

import { api } from "../api.js";
import { dialog } from "../ui/dialogs.js";
import { h } from "../ui/dom.js";
import { capitalized, counted, when } from "../ui/format.js";
import { button } from "../ui/forms.js";
import { badge, emptyState } from "../ui/notices.js";
import { pagedList, table } from "../ui/tables.js";

export function replyOf(attempt) {
  if (!attempt) return "Not tried yet";
  return attempt.status_code ? `HTTP ${attempt.status_code} in ${attempt.duration_ms} ms` : attempt.error;
}

async function inspect(path) {
  const { attempts, events } = await api.get(path);
  await dialog("Delivery", (close) =>
    h(
      "div.stack",
      h(
        "ul",
        attempts.map((attempt) => h("li.spread", replyOf(attempt), h("span.hint", when(attempt.attempted_at)))),
      ),
      h("pre", { tabindex: 0, "aria-label": "Body" }, JSON.stringify({ events }, null, 2)),
      h(
        "div.row.end",
        button("Close", () => close()),
      ),
    ),
  );
}

/** `changed` is called after a retry. */
export function deliveries(webhookPath, signal, changed) {
  const pathOf = (delivery) => `${webhookPath}/deliveries/${delivery.id}`;
  const options = ["pending", "succeeded", "failed"].map((value) => h("option", { value }, capitalized(value)));
  const status = h("select", { "aria-label": "Status" }, h("option", { value: "" }, "Any status"), options);

  const columns = {
    Delivery: (delivery) => [
      button(delivery.id, () => inspect(pathOf(delivery)), "link"),
      h("p.hint", `${counted(delivery.event_ids.length, "event")} · ${replyOf(delivery.attempts.at(-1))}`),
      delivery.status === "pending" &&
        delivery.next_attempt_at &&
        h("p.hint", "Next try ", when(delivery.next_attempt_at)),
    ],
    Status: (delivery) => badge(delivery.status),
    Attempts: (delivery) => delivery.attempt_count,
    Created: (delivery) => when(delivery.created_at),
    Actions: (delivery) =>
      button("Retry", () => api.post(`${pathOf(delivery)}:retry`).then(changed), "quiet", {
        "aria-label": `Retry ${delivery.id}`,
      }),
  };
  const list = pagedList({
    load: (cursor) =>
      api.get(`${webhookPath}/deliveries`, { query: { limit: 25, cursor, status: status.value }, signal }),
    show: (items) => table("Deliveries", columns, items),
    empty: () => emptyState("No deliveries", "Those of the last 7 days are shown here."),
  });

  // A dead receiver keeps deliveries pending for a day, so only those that are due soon are waited for.
  const isDue = (delivery) => delivery.status === "pending" && new Date(delivery.next_attempt_at) < Date.now() + 30_000;
  const look = async () => !(await list.refresh()).some(isDue);

  status.onchange = list.restart;
  const heading = h("div.row.filters", h("h2.grow", "Deliveries"), status);
  return { element: h("section.stack", heading, list.element), look };
}
