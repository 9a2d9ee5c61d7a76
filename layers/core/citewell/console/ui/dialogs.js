// Modal dialogs. The browser holds the focus inside one, and gives it back afterwards.

import { h } from "./dom.js";
import { button, field, form } from "./forms.js";
import { announce, warning } from "./notices.js";

/** `content` gets a function that closes the dialog with a result. Escape closes it with none. */
export function dialog(title, content) {
  return new Promise((resolve) => {
    let result;
    const close = (value) => {
      result = value;
      element.close();
    };
    const element = h("dialog.modal", { "aria-label": title }, h("h2", title), content(close));
    element.addEventListener("close", () => {
      element.remove();
      resolve(result);
    });
    document.body.append(element);
    element.showModal();
  });
}

/**
 * `submit` gets the form's data as it is, and as it was opened. While it fails, the dialog stays open with the cause.
 * Resolves to what `submit` gave, or to undefined.
 */
export function formDialog({ title, action, submit, kind = "primary" }, ...fields) {
  return dialog(title, (close) => {
    const buttons = [button("Cancel", () => close()), h(`button.${kind}`, { type: "submit" }, action)];
    const element = form(
      async (data) => close((await submit(data, opened)) ?? true),
      fields,
      h("div.row.end", buttons),
    );
    const opened = new FormData(element);
    return element;
  });
}

export const confirmed = (title, consequence, action, submit) =>
  formDialog({ title, action, submit, kind: "danger" }, h("p.muted", consequence));

export function showOnce(title, label, secret) {
  const input = h("input.mono", { readonly: true, value: secret, onfocus: () => input.select() });

  async function copy(control) {
    input.select();
    // Browsers offer the clipboard only over HTTPS and on localhost.
    await navigator.clipboard?.writeText(secret);
    announce((control.textContent = navigator.clipboard ? "Copied" : "Selected: copy it now"));
  }

  return dialog(title, (close) =>
    h(
      "div.stack",
      field(label, input),
      warning("Copy it now. It cannot be shown again."),
      h(
        "div.row.end",
        button("Copy", copy),
        button("Done", () => close(), "primary"),
      ),
    ),
  );
}
