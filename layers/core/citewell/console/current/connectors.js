// The Connectors page.

import { api } from "../api.js";
import { may } from "../session.js";
import { formDialog } from "../ui/dialogs.js";
import { h, pageOf } from "../ui/dom.js";
import { saveChanges } from "../ui/editing.js";
import { asNames, jsonField, namesIn, objectIn, partsFor, select, textField } from "../ui/fields.js";
import { counted, number, when } from "../ui/format.js";
import { button, choice, field } from "../ui/forms.js";
import { emptyState } from "../ui/notices.js";
import { adminsOnly, controls, liveList, statusOf, trouble } from "./list.js";

const TYPES = { git: "Git repository", web: "Web site", s3: "S3 prefix" };
const PERIODS = { 300: "Every 5 minutes", 3600: "Every hour", 86400: "Every day", 604800: "Every week" };
const OUTCOMES = ["added", "changed", "renamed", "deleted", "unchanged", "skipped", "failed"];

/** Adds one, or edits `existing`. */
function edit(collection, existing) {
  const now = existing ?? { type: "git", prefix: "/", every_seconds: 3600 };
  const type = select("type", existing ? { [now.type]: TYPES[now.type] } : TYPES, now.type);
  const own = now.every_seconds && { [now.every_seconds]: `Every ${counted(now.every_seconds, "second")}` };
  const kept = now.has_token ? "Leave it empty to keep the one that is stored. Another URL clears that." : null;

  function settingsIn(data) {
    const metadata = objectIn(data.get("metadata"), "Metadata");
    return {
      url: data.get("url").trim(),
      prefix: data.get("prefix").trim(),
      include: namesIn(data.get("include")),
      exclude: namesIn(data.get("exclude")),
      every_seconds: Number(data.get("every_seconds")) || null,
      branch: data.get("branch")?.trim() || null,
      folder: data.get("folder")?.trim() || null,
      max_pages: Number(data.get("max_pages")) || null,
      metadata: Object.keys(metadata).length ? metadata : null,
      principals: collection.guarded ? namesIn(data.get("principals")) : null,
      token: data.get("token")?.trim() || (data.has("forget") ? null : undefined),
    };
  }

  function submit(data, opened) {
    const path = `${collection.path}/connectors`;
    if (existing) return saveChanges(`${path}/${existing.id}`, existing, settingsIn(opened), settingsIn(data));
    return api.post(path, { json: { type: type.value, ...settingsIn(data) } });
  }

  return formDialog(
    { title: existing ? "Edit connector" : "New connector", action: existing ? "Save" : "Connect", submit },
    field("Source", type),
    textField("URL", "url", now.url, "A repository, a page or sitemap, or s3://bucket/prefix.", { required: true }),
    partsFor(type, {
      git: h(
        "div.pair",
        textField("Branch", "branch", now.branch, null, { placeholder: "The default one" }),
        textField("Folder in it", "folder", now.folder, null, { placeholder: "All of it" }),
      ),
      web: textField("Most pages", "max_pages", now.max_pages ?? 1000, null, { type: "number", min: 1 }),
      "git web": [
        textField("Token", "token", null, kept ?? "For a private source. It is never shown again.", {
          type: "password",
          autocomplete: "new-password",
        }),
        now.has_token && choice("Remove the stored token", { name: "forget" }),
      ],
    }),
    h(
      "div.pair",
      textField("Put the files in", "prefix", now.prefix, "Each connector needs a folder of its own."),
      field("Sync", select("every_seconds", { ...own, ...PERIODS, null: "Only when asked" }, now.every_seconds)),
    ),
    collection.guarded &&
      textField("Principals", "principals", asNames(now.principals), "Who may see its files. Use commas.", {
        required: true,
      }),
    h(
      "details.options",
      h("summary", "More options"),
      h(
        "div.stack",
        textField("Include", "include", asNames(now.include), "Only files that match. Use commas: *.md, *.pdf"),
        textField("Exclude", "exclude", asNames(now.exclude), "Files that it has copied and that match are deleted."),
        jsonField("Metadata", "metadata", now.metadata, "A JSON object, for every file."),
      ),
    ),
  );
}

function remove(path, connector) {
  const submit = (data) => api.delete(path, { query: { delete_files: data.has("files") } });
  return formDialog(
    { title: "Delete this connector?", action: "Delete", kind: "danger", submit },
    h("p.muted", `${connector.url} will no longer be synced.`),
    choice("Also delete the files that it made", { name: "files" }),
  );
}

function lastSync({ last_sync: last }) {
  if (!last) return "Not yet";
  const outcomes = OUTCOMES.filter((name) => last[name]).map((name) => `${number(last[name])} ${name}`);
  return [when(last.completed_at), h("p.hint", outcomes.join(" · "))];
}

function problems(last) {
  if (!last?.problems.length) return null;
  const lines = last.problems.map(({ path, message }) => h("p.hint", `${path}: ${message}`));
  return h("details", h("summary", `${counted(last.skipped + last.failed, "file")} left out`), lines);
}

export async function page({ collection, signal }) {
  if (!may("admin")) return adminsOnly();
  const path = `${collection.path}/connectors`;
  const actions = (item, changed) =>
    controls({
      item,
      label: item.url,
      path: `${path}/${item.id}`,
      start: { text: "Sync now", route: "sync" },
      edit: () => edit(collection, item),
      remove: () => remove(`${path}/${item.id}`, item),
      changed,
    });
  const list = await liveList({
    name: "Connectors",
    path,
    columns: (changed) => ({
      Source: (item) => [
        item.url,
        h("p.hint", [TYPES[item.type], item.branch, item.folder, `into ${item.prefix}`].filter(Boolean).join(" · ")),
        trouble(item, item.last_sync?.error),
        problems(item.last_sync),
        actions(item, changed),
      ],
      Status: (item) => statusOf(item, item.job_id),
      "Last sync": lastSync,
      "Next sync": (item) => (item.next_sync_at ? when(item.next_sync_at) : "When asked"),
    }),
    empty: () => emptyState("No connectors yet", "Add a git repository, a web site or an S3 prefix."),
    isBusy: (item) => item.job_id,
    signal,
  });
  const add = button("New connector", () => edit(collection).then(list.changed), "primary");
  return pageOf("Connectors", `Sources that keep ${collection.fullName} current.`, add, list.element);
}
