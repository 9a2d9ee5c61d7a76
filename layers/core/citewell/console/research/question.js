// The form that starts a run.

import { api } from "../api.js";
import { may, session } from "../session.js";
import { h } from "../ui/dom.js";
import { capitalized } from "../ui/format.js";
import { choice, field, form } from "../ui/forms.js";

// crypto.randomUUID is missing on plain HTTP.
const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

function encoded(image) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ media_type: image.type, data: reader.result.split(",")[1] });
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(image);
  });
}

function modePicker(wanted) {
  const allowed = session.info.query.mode_details.filter((mode) => mode.allowed && !mode.takes_columns);
  const modes = allowed.map((mode) => mode.name);
  const summary = (name) => allowed[modes.indexOf(name)].summary;
  const chosen = modes.includes(wanted) ? wanted : modes[0];
  const hint = h("p.hint.grow", { id: "mode-hint" }, summary(chosen));
  const radio = (value) =>
    h("input", { type: "radio", name: "mode", value, checked: value === chosen, "aria-describedby": hint.id });
  const picker = h(
    "div.segments",
    { role: "radiogroup", "aria-label": "Mode", onchange: (event) => (hint.textContent = summary(event.target.value)) },
    modes.map((mode) => h("label", radio(mode), capitalized(mode))),
  );
  return [picker, hint];
}

function options() {
  const offered = may("admin") ? session.info.query : {};
  return h(
    "details.options",
    h("summary", "Options"),
    h(
      "div.stack",
      field("Only files whose path starts with", h("input", { name: "prefix", placeholder: "/incidents/2025" })),
      offered.query_image &&
        field(
          "An image to ask about",
          h("input", { type: "file", name: "image", accept: "image/png,image/jpeg,image/webp" }),
        ),
      offered.web_search &&
        choice("Search the web if the files do not answer", { name: "web", value: "use_if_needed" }),
    ),
  );
}

/** `shown` is the run that the page opens with, if any. */
export function questionForm(collection, started, shown) {
  const question = h("textarea", {
    name: "query",
    rows: 1,
    required: true,
    enterkeyhint: "send",
    "aria-label": "Question",
    "data-start": !shown,
    placeholder: "Ask a question about these files…",
    onkeydown(event) {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      question.form.requestSubmit();
    },
  });

  async function submit(data) {
    const [prefix, image] = [data.get("prefix").trim(), data.get("image")];
    const json = { query: question.value.trim(), mode: data.get("mode"), principals: collection.principals };
    if (prefix) json.filter = { field: "path", op: "prefix", value: prefix.replace(/^\/?/, "/") };
    if (data.has("web")) json.web_search = data.get("web");
    if (image?.size) json.query_image = await encoded(image);
    const headers = { "Idempotency-Key": newKey() };
    started(await api.post(`${collection.path}/research`, { json, headers, repeatable: true }), json.query);
  }

  return form(
    submit,
    collection.principalsField("Only files that they may see are searched."),
    h(
      "div.composer.card",
      question,
      h("div.row", modePicker(shown?.mode), h("button.primary", { type: "submit" }, "Ask")),
    ),
    options(),
  );
}
