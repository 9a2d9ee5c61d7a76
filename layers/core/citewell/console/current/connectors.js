// The Connectors page.

import { api } from "../api.js";
import { may } from "../session.js";
import { formDialog } from "../ui/dialogs.js";
import { h, pageOf } from "../ui/dom.js";
import { saveChanges } from "../ui/editing.js";
import { asNames, jsonField, namesIn, objectIn, partsFor, select, textField } from "../ui/fields.js";
import { counted, number, when } from "../ui/format.js";
import { button, choice, field } from "../ui/forms.js";
import { badge, emptyState } from "../ui/notices.js";
import { adminsOnly, controls, liveList, statusOf, trouble } from "./list.js";

const TYPES = { git: "Git repository", web: "Web site", s3: "S3 prefix" };
const PERIODS = { 300: "Every 5 minutes", 3600: "Every hour", 86400: "Every day", 604800: "Every week" };
const OUTCOMES = {
  added: "added",
  changed: "changed",
  renamed: "renamed",
  deleted: "deleted",
  narrowed: "kept narrowed",
  held: "held back",
  skipped: "skipped",
  failed: "failed",
  unchanged: "unchanged",
};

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

function status(item) {
  const last = item.last_sync;
  if (item.job_id || item.status !== "active" || !last?.error) return statusOf(item, item.job_id);
  return last.held ? h("span.badge.warn", "Held") : badge("failed");
}

function lastSync({ last_sync: last }) {
  if (!last) return "Not yet";
  const outcomes = Object.entries(OUTCOMES).filter(([name]) => last[name]);
  const lines = outcomes.map(([name, words]) => h("p.hint", h("strong", number(last[name])), ` ${words}`));
  return [when(last.completed_at), lines];
}

function listed(summary, notes) {
  if (!notes?.length) return null;
  const lines = notes.map(({ path, message }) => h("p.hint", `${path}: ${message}`));
  return h("details", h("summary", summary), lines);
}

function details(last) {
  if (!last) return null;
  const kept = [
    last.held && `${counted(last.held, "file")} held back`,
    last.narrowed && `${counted(last.narrowed, "file")} kept narrowed`,
  ];
  return [
    listed(kept.filter(Boolean).join(", "), last.notices),
    listed(`${counted(last.skipped + last.failed, "file")} left out`, last.problems),
  ];
}

function confirmHeld(path, { url, last_sync: last }) {
  const submit = () => api.post(`${path}:confirm`);
  return formDialog(
    { title: `Delete ${counted(last.held, "file")}?`, action: "Delete", kind: "danger", submit },
    h("p.muted", `${url} is read once more. The files that it still does not have are deleted or replaced here.`),
  );
}

/** The files that were deleted by hand, each with a button that lets the connector copy it again. */
async function keptOut(collection, connector) {
  const decisions = [];
  let cursor;
  do {
    const page = await api.get(`${collection.path}/decisions`, { query: { limit: 1000, cursor } });
    decisions.push(...page.items.filter((one) => one.action === "deleted" && one.connector_id === connector.id));
    cursor = page.next_cursor;
  } while (cursor);

  async function submit(data) {
    for (const id of data.getAll("decision")) await api.delete(`${collection.path}/decisions/${id}`);
    return data.has("decision") && api.post(`${collection.path}/connectors/${connector.id}:sync`);
  }

  decisions.sort((a, b) => a.path.localeCompare(b.path));
  return formDialog(
    { title: "Files deleted by hand", action: "Copy again", submit },
    h("p.muted", decisions.length ? "The connector leaves these out. Choose those to bring back." : "There are none."),
    decisions.map(({ id, path }) => choice(path, { name: "decision", value: id })),
  );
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

  function decide(item, changed) {
    const action = (text, act) =>
      button(text, () => act().then(changed), "plain", { "aria-label": `${text}: ${item.url}` });
    const buttons = [
      item.last_sync?.held && !item.job_id && action("Confirm deletion", () => confirmHeld(`${path}/${item.id}`, item)),
      item.last_sync?.skipped && action("Deleted files", () => keptOut(collection, item)),
    ].filter(Boolean);
    return buttons.length ? h("div.row", buttons) : null;
  }

  const list = await liveList({
    name: "Connectors",
    path,
    columns: (changed) => ({
      Source: (item) => [
        item.url,
        h("p.hint", [TYPES[item.type], item.branch, item.folder, `into ${item.prefix}`].filter(Boolean).join(" · ")),
        trouble(item, item.last_sync?.error),
        details(item.last_sync),
        decide(item, changed),
        actions(item, changed),
      ],
      Status: status,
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
