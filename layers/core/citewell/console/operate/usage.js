// The Usage page.

import { api } from "../api.js";
import { fill, h, pageOf } from "../ui/dom.js";
import { capitalized, number, when } from "../ui/format.js";
import { failure, progress } from "../ui/notices.js";
import { figures } from "../ui/tables.js";
import { dailyChart, part } from "./chart.js";

function breakdown(usage) {
  const counts = Object.entries(usage.endpoint_breakdown);
  counts.sort((a, b) => b[1] - a[1]);
  const line = ([kind, count]) => [
    h("dt", capitalized(kind)),
    h("dd", part("div.bar", "width", count / counts[0][1])),
    h("dd", number(count)),
  ];
  return (
    counts[0]?.[1] > 0 &&
    h(
      "section.card.padded.stack",
      h("h2", "By kind, all time"),
      h("dl.breakdown", counts.filter(([, count]) => count).map(line)),
    )
  );
}

function report(usage) {
  const total = (name) => number(usage[name]);
  const { last_error_at, last_error_message, history: days } = usage;
  const legend = h("p.legend.hint", h("span", "Requests"), h("span.errors", "Errors"));
  return [
    figures({
      "Requests today": total("requests_today"),
      "Requests, all time": total("total_requests"),
      "Errors, all time": total("error_count"),
      "Credits, all time": total("credits"),
    }),
    h("section.card.padded.stack", h("div.spread", h("h2", "By day (UTC)"), legend), dailyChart(days)),
    breakdown(usage),
    last_error_at && h("p.hint", "Last error, ", when(last_error_at), `: ${last_error_message}`),
  ];
}

export async function page({ id, signal }) {
  // The first cluster key is a setting: it is counted, but not listed.
  const keys = [{ id: "cluster", name: "Cluster key" }, ...(await api.get("api/admin/api-keys", { signal })).api_keys];
  if (id && !keys.some((key) => key.id === id)) keys.push({ id, name: "A key that is not listed" });
  const hasNamesake = (key) => keys.some((other) => other !== key && other.name === key.name);
  const nameOf = (key) => (key.key_prefix && hasNamesake(key) ? `${key.name} (${key.key_prefix}…)` : key.name);
  const options = keys.map((key) => h("option", { value: key.id, selected: key.id === id }, nameOf(key)));
  const which = h("select", { "aria-label": "Key" }, h("option", { value: "" }, "All keys"), options);
  const periods = [7, 30, 90].map((days) => h("option", { value: days, selected: days === 30 }, `${days} days`));
  const period = h("select", { "aria-label": "Period" }, periods);
  const body = h("div.stack.loose");
  let latest;

  async function show() {
    // One reply has the totals and the days. Two would differ, because this console's requests count too.
    const query = { key_id: which.value, days: period.value };
    const request = (latest = api.get("api/admin/stats/usage", { query, signal }));
    // The figures of the key before must not stand under this one's name, while it loads or if that fails.
    fill(body, progress("Loading…"));
    if (!signal.aborted) history.replaceState(null, "", `#/usage/${which.value}`);
    const content = await request.then(report, (error) => failure(error.message));
    if (request === latest) fill(body, content);
  }

  which.onchange = period.onchange = show;
  await show();
  return pageOf(
    "Usage",
    "Every request made with a key, this console's and deleted keys' included.",
    [which, period],
    body,
  );
}
