// The Watches page.

import { api } from "../api.js";
import { DEFAULT_MODE, may, modeOf, session } from "../session.js";
import { columnList } from "../tables/columns.js";
import { confirmed, formDialog } from "../ui/dialogs.js";
import { h, pageOf } from "../ui/dom.js";
import { saveChanges } from "../ui/editing.js";
import { asNames, jsonField, namesIn, objectIn, partsFor, select, textField } from "../ui/fields.js";
import { capitalized, when } from "../ui/format.js";
import { button, field } from "../ui/forms.js";
import { emptyState } from "../ui/notices.js";
import { adminsOnly, controls, liveList, statusOf, trouble } from "./list.js";

const ON_CHANGE = "on_change";
const MORE = "More of the request";

/** Adds one, or edits `existing`. */
function edit(collection, existing) {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const now = existing ?? { request: { mode: DEFAULT_MODE }, when: ON_CHANGE, settle_seconds: 60, timezone: zone };
  const { query, mode, principals, columns, ...more } = now.request;
  const { modes } = session.info.query;
  const modeField = select("mode", Object.fromEntries(modes.map((name) => [name, capitalized(name)])), mode);
  const withColumns = modes.filter((mode) => modeOf({ mode }).takes_columns);
  const table = columnList(columns);
  const columnsBefore = table.read();
  const isCron = now.when !== ON_CHANGE;
  const timing = select("timing", { [ON_CHANGE]: "When files change", cron: "On a schedule" }, isCron && "cron");

  function settingsIn(data, columns = table.read()) {
    const request = {
      query: data.get("query") || undefined,
      mode: data.get("mode"),
      columns: withColumns.includes(data.get("mode")) ? columns : undefined,
      principals: collection.guarded ? namesIn(data.get("principals")) : principals,
      ...objectIn(data.get("request"), MORE),
    };
    const times = data.has("when")
      ? { when: data.get("when"), timezone: data.get("timezone").trim() }
      : { when: ON_CHANGE, settle_seconds: Number(data.get("settle_seconds")) };
    return { name: data.get("name"), request, ...times };
  }

  function submit(data, opened) {
    const path = `${collection.path}/watches`;
    if (existing)
      return saveChanges(`${path}/${existing.id}`, existing, settingsIn(opened, columnsBefore), settingsIn(data));
    return api.post(path, { json: settingsIn(data) });
  }

  return formDialog(
    { title: existing ? "Edit watch" : "New watch", action: existing ? "Save" : "Create", submit },
    field("Name", h("input", { name: "name", value: now.name, required: true, maxlength: 200 })),
    field(
      "Question",
      h("textarea", { name: "query", rows: 2 }, query),
      existing && "With another question, the next run only notes what is there.",
    ),
    h("div.pair", field("Mode", modeField), field("Run", timing)),
    partsFor(modeField, { [withColumns.join(" ")]: table.element }),
    partsFor(timing, {
      [ON_CHANGE]: textField(
        "Quiet seconds",
        "settle_seconds",
        now.settle_seconds,
        "It waits until changes have stopped.",
        {
          type: "number",
          min: 0,
          step: "any",
          required: true,
        },
      ),
      cron: h(
        "div.pair",
        textField("Cron line", "when", isCron ? now.when : "0 9 * * MON", "Minute, hour, day, month, weekday.", {
          required: true,
        }),
        textField("Time zone", "timezone", now.timezone, null, { required: true }),
      ),
    }),
    collection.guarded &&
      textField("Principals", "principals", asNames(principals), "Whose files it may read. Use commas.", {
        required: true,
      }),
    h(
      "details.options",
      { open: Object.keys(more).length > 0 },
      h("summary", "More options"),
      jsonField(MORE, "request", more, "A JSON object with other fields of a research body, such as a filter."),
    ),
  );
}

function nextRun(watch) {
  if (watch.next_run_at) return when(watch.next_run_at);
  return watch.status === "active" ? "When files change" : "Paused";
}

export async function page({ collection, signal }) {
  if (!may("admin")) return adminsOnly();
  const path = `${collection.path}/watches`;
  const actions = (item, changed) =>
    controls({
      item,
      label: item.name,
      path: `${path}/${item.id}`,
      start: item.status === "active" && { text: "Run now", route: "run" },
      edit: () => edit(collection, item),
      remove: () =>
        confirmed("Delete this watch?", `${item.name} will no longer run.`, "Delete", () =>
          api.delete(`${path}/${item.id}`),
        ),
      changed,
    });
  const list = await liveList({
    name: "Watches",
    path,
    columns: (changed) => ({
      Watch: (item) => [
        item.name,
        h("p.hint", item.request.query || item.request.columns?.map(({ name }) => name).join(", ")),
        item.when !== ON_CHANGE && h("p.hint", `${item.when} · ${item.timezone}`),
        trouble(item, item.error),
        actions(item, changed),
      ],
      Status: (item) => statusOf(item, item.is_running),
      "Last run": ({ last_run_id: id, last_run_at: at }) =>
        id ? h("a", { href: collection.link("ask", id) }, when(at)) : "Not yet",
      "Next run": nextRun,
    }),
    empty: () => emptyState("No watches yet", "Add a question, and hear when the files that answer it change."),
    isBusy: (item) => item.is_running,
    signal,
  });
  const lead = [
    "Standing questions. A ",
    h("a", { href: "#/webhooks" }, "webhook"),
    " for watch.changed gets the news.",
  ];
  return pageOf(
    "Watches",
    lead,
    button("New watch", () => edit(collection).then(list.changed), "primary"),
    list.element,
  );
}
