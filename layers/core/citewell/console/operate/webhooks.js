// The Webhooks page, and the page of one webhook.

import { api } from "../api.js";
import { collections } from "../library/collections.js";
import { keepFresh } from "../polling.js";
import { confirmed, formDialog, showOnce } from "../ui/dialogs.js";
import { fill, h, pageOf } from "../ui/dom.js";
import { saveChanges } from "../ui/editing.js";
import { select, textField } from "../ui/fields.js";
import { when } from "../ui/format.js";
import { button, choice, field, group } from "../ui/forms.js";
import { badge, emptyState, failure, success, warning } from "../ui/notices.js";
import { pagedList, table } from "../ui/tables.js";
import { deliveries, replyOf } from "./deliveries.js";

// A receiver can disable its webhook at any time.
const LOOK_EVERY = 10_000;
const EVENTS = {
  "research.updated": "A run starts or ends.",
  "research.progress": "A run enters a stage.",
  "file.updated": "A file's status changes.",
  "job.updated": "A job's status changes.",
  "watch.changed": "A watch has news. It quotes your documents.",
};

const EVERYWHERE = "*/*";

const reachOf = ({ namespace, collection }) => `${namespace ?? "*"}/${collection ?? "*"}`;
const scopeOf = (hook) => `${hook.events.join(", ")} · ${reachOf(hook).replace(EVERYWHERE, "all collections")}`;

const statusOf = (hook) => badge(hook.status === "active" && hook.failing ? "failing" : hook.status);

function settingsIn(data) {
  if (!data.has("events")) throw new Error("Choose at least one event.");
  const [namespace, collection] = data
    .get("collection")
    .split("/")
    .map((name) => (name === "*" ? null : name));
  return {
    url: data.get("url"),
    events: data.getAll("events"),
    format: data.get("format") ?? "events",
    description: data.get("description"),
    namespace,
    collection,
  };
}

function fieldsOf(hook) {
  const event = ([value, hint]) => choice(value, { name: "events", value, checked: hook.events.includes(value) }, hint);
  // Its own may be a whole namespace, or a collection that is not there now.
  const names = [EVERYWHERE, ...collections.keys(), reachOf(hook)].sort();
  const sources = Object.fromEntries(names.map((name) => [name, name === EVERYWHERE ? "All collections" : name]));
  return [
    textField("URL", "url", hook.url, null, {
      type: "url",
      required: true,
      placeholder: "https://example.com/hooks/citewell",
    }),
    group("Events", Object.entries(EVENTS).map(event)),
    choice(
      "Send Slack messages",
      { name: "format", value: "slack", checked: hook.format === "slack" },
      "For the URL of a Slack incoming webhook.",
    ),
    field("From", select("collection", sources, reachOf(hook))),
    field("Description", h("input", { name: "description", value: hook.description, placeholder: "Optional" })),
  ];
}

function edit(path, hook) {
  const submit = (data, opened) => saveChanges(path, hook, settingsIn(opened), settingsIn(data));
  return formDialog({ title: "Edit webhook", action: "Save", submit }, fieldsOf(hook));
}

async function create() {
  const submit = (data) => api.post("webhooks", { json: settingsIn(data) });
  const made = await formDialog(
    { title: "New webhook", action: "Create", submit },
    fieldsOf({ events: ["research.updated"] }),
  );
  if (!made) return;
  if (made.format !== "slack") await showOnce("The webhook is ready", "Signing secret", made.secret);
  location.hash = `#/webhooks/${made.id}`;
}

async function listPage(signal) {
  const columns = {
    Webhook: (hook) => [
      h("a", { href: `#/webhooks/${hook.id}` }, hook.url),
      h("p.hint", scopeOf(hook)),
      hook.disabled_reason && h("p.hint.warn", hook.disabled_reason),
      hook.failing && h("p.hint.bad", hook.failing),
    ],
    Status: statusOf,
    Created: (hook) => when(hook.created_at),
  };
  const list = pagedList({
    load: (cursor) => api.get("webhooks", { query: { limit: 50, cursor }, signal }),
    show: (hooks) => table("Webhooks", columns, hooks),
    empty: () =>
      emptyState("No webhooks yet", "Add one, and your server is told when research ends or a file is ready."),
  });
  await keepFresh(list.refresh, signal, LOOK_EVERY);
  return pageOf(
    "Webhooks",
    "Signed events, sent to your servers.",
    button("New webhook", create, "primary"),
    list.element,
  );
}

async function webhookPage(path, signal) {
  const [about, tested] = [h("section.card.padded.stack"), h("div", { role: "status" })];
  const sent = deliveries(path, signal, () => lookAgain());
  let shown;

  async function test() {
    const delivery = await api.post(`${path}:test`);
    const reply = replyOf(delivery.attempts.at(-1));
    fill(
      tested,
      delivery.status === "succeeded"
        ? success(`The test was accepted: ${reply}`)
        : failure(`The test failed: ${reply}`),
    );
    await lookAgain();
  }

  async function rotate() {
    const rotated = await confirmed(
      "Rotate the secret?",
      "The old one also signs for the next 24 hours.",
      "Rotate",
      () => api.post(`${path}:rotate_secret`),
    );
    if (rotated) await showOnce("The new secret", "Signing secret", rotated.secret);
  }

  async function remove() {
    const gone = await confirmed(
      "Delete this webhook?",
      "Deliveries that are waiting will not be sent.",
      "Delete",
      () => api.delete(path),
    );
    if (gone) location.hash = "#/webhooks";
  }

  function show(hook) {
    if (shown === JSON.stringify(hook)) return;
    shown = JSON.stringify(hook);
    const [label, status] = hook.status === "active" ? ["Disable", "disabled"] : ["Enable", "active"];
    const toggle = () => api.patch(path, { json: { status } }).then(show);
    fill(
      about,
      h(
        "div.spread",
        h("div.grow", h("h2", hook.url), h("p.hint", scopeOf(hook)), h("p.hint", hook.description)),
        statusOf(hook),
      ),
      hook.disabled_reason && warning(hook.disabled_reason),
      hook.failing && h("p.hint.bad", `The last delivery failed. ${hook.failing}`),
      h(
        "div.row",
        button("Send a test", test),
        button("Edit", () => edit(path, hook).then(lookAgain)),
        button(label, toggle),
        button("Rotate secret", rotate),
        button("Delete", remove),
      ),
    );
  }

  /** The webhook is read after its deliveries, because one of those may have disabled it. */
  async function look() {
    const atRest = await sent.look();
    const hook = await api.get(path, { signal });
    show(hook);
    return atRest || hook.status === "disabled";
  }

  const lookAgain = await keepFresh(look, signal, LOOK_EVERY);
  return pageOf("Webhook", h("a", { href: "#/webhooks" }, "All webhooks"), null, about, tested, sent.element);
}

export const page = ({ id, signal }) => (id ? webhookPage(`webhooks/${id}`, signal) : listPage(signal));
