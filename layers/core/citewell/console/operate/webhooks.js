// The Webhooks page, and the page of one webhook.

import { api } from "../api.js";
import { collections } from "../library/collections.js";
import { keepFresh } from "../polling.js";
import { confirmed, formDialog, showOnce } from "../ui/dialogs.js";
import { fill, h, pageOf } from "../ui/dom.js";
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

function scopeOf({ events, namespace, collection }) {
  const where = namespace || collection ? `${namespace ?? "*"}/${collection ?? "*"}` : "all collections";
  return `${events.join(", ")} · ${where}`;
}

async function create() {
  function submit(data) {
    if (!data.has("events")) throw new Error("Choose at least one event.");
    const from = collections.get(data.get("collection"));
    const json = {
      url: data.get("url"),
      events: data.getAll("events"),
      format: data.get("format") ?? "events",
      namespace: from?.namespace,
      collection: from?.name,
    };
    return api.post("webhooks", { json });
  }

  const event = ([value, hint], index) => choice(value, { name: "events", value, checked: index === 0 }, hint);
  const options = [...collections.keys()].sort().map((name) => h("option", name));
  const made = await formDialog(
    { title: "New webhook", action: "Create", submit },
    field(
      "URL",
      h("input", { type: "url", name: "url", required: true, placeholder: "https://example.com/hooks/citewell" }),
    ),
    group("Events", Object.entries(EVENTS).map(event)),
    choice("Send Slack messages", { name: "format", value: "slack" }, "For the URL of a Slack incoming webhook."),
    field("From", h("select", { name: "collection" }, h("option", { value: "" }, "All collections"), options)),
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
    ],
    Status: (hook) => badge(hook.status),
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
        badge(hook.status),
      ),
      hook.disabled_reason && warning(hook.disabled_reason),
      h(
        "div.row",
        button("Send a test", test),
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
