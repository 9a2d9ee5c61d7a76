// The form that starts a run.

import { askingModes, may, session } from "../session.js";
import { h } from "../ui/dom.js";
import { capitalized } from "../ui/format.js";
import { choice, field, form } from "../ui/forms.js";
import { prefixField, scopeIn } from "./scope.js";

function encoded(image) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ media_type: image.type, data: reader.result.split(",")[1] });
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(image);
  });
}

function modePicker(wanted) {
  const allowed = askingModes();
  const modes = allowed.map((mode) => mode.name);
  const summary = (name) => allowed[modes.indexOf(name)].summary;
  const chosen = modes.includes(wanted) ? wanted : modes[0];
  const hint = h("p.hint", { id: "mode-hint" }, summary(chosen));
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
      prefixField(),
      field("Use the rules in force on", h("input", { type: "date", name: "as_of" })),
      offered.query_image &&
        field(
          "An image to ask about",
          h("input", { type: "file", name: "query_image", accept: "image/png,image/jpeg,image/webp" }),
        ),
      offered.web_search &&
        choice("Search the web if the files do not answer", { name: "web_search", value: "use_if_needed" }),
    ),
  );
}

/** Enter sends it, and Shift+Enter starts a new line. */
export function questionBox(label, placeholder, attributes) {
  function onkeydown(event) {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    event.target.form.requestSubmit();
  }
  const own = { name: "query", rows: 1, required: true, enterkeyhint: "send", "aria-label": label };
  return h("textarea", { ...own, placeholder, onkeydown, ...attributes });
}

/** `shown` is the run that the page opens with, if any. */
export function questionForm(collection, start, shown) {
  async function submit(data) {
    const request = { query: data.get("query").trim(), mode: data.get("mode"), ...scopeIn(collection, data) };
    // It need not wait for a file's vectors. The answer says so if it did not have them.
    request.early = true;
    if (data.get("as_of")) request.as_of = data.get("as_of");
    if (data.has("web_search")) request.web_search = data.get("web_search");
    if (data.get("query_image")?.size) request.query_image = await encoded(data.get("query_image"));
    await start(request);
  }

  return form(
    submit,
    collection.principalsField("Only files that they may see are searched."),
    h(
      "div.composer.card",
      questionBox("Question", "Ask a question about these files…", { "data-start": !shown }),
      h("div.row", modePicker(shown?.request?.mode), h("button.primary", { type: "submit" }, "Ask")),
    ),
    options(),
  );
}
