import { fill, h } from "./dom.js";
import { failure } from "./notices.js";
import { explain } from "./problems.js";

let fields = 0;

/** Runs `act`, unless the control's last action still runs. A disabled control would lose the keyboard's focus. */
async function oneAtATime(control, act) {
  if (control.ariaDisabled === "true") return;
  control.ariaDisabled = "true";
  try {
    await act();
  } finally {
    control.ariaDisabled = null;
  }
}

export function button(label, act, kind = "plain", attributes = {}) {
  const control = h(`button.${kind}`, { type: "button", ...attributes }, label);
  control.addEventListener("click", () => oneAtATime(control, () => act(control)));
  return control;
}

/** `submit` gets the FormData. What it throws is shown in the form. */
export function form(submit, ...content) {
  const problem = h("div");
  const element = h("form.stack", content, problem);
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    fill(problem);
    for (const control of element.elements) control.ariaInvalid = null;
    oneAtATime(element.querySelector("[type=submit]"), () => submit(new FormData(element))).catch((error) =>
      fill(problem, failure(explain(error, element).map((text) => h("p", text)))),
    );
  });
  return element;
}

export function field(label, control, hint) {
  const id = (control.id = `field-${++fields}`);
  if (hint) control.setAttribute("aria-describedby", `${id}-hint`);
  return h("div.field", h("label", { for: id }, label), control, hint && h("p.hint", { id: `${id}-hint` }, hint));
}

/** A checkbox, or with `type: "radio"` a radio button. */
export function choice(label, attributes, hint) {
  return h(
    "label.choice",
    h("input", { type: "checkbox", ...attributes }),
    h("span", label, hint && h("span.hint", hint)),
  );
}

export const group = (legend, ...content) => h("fieldset", h("legend", legend), content);

/** Opens the browser's file chooser. The input is in no part of the page that is drawn again meanwhile. */
export function chooseFiles(attributes, take) {
  const input = h("input", { type: "file", hidden: true, ...attributes, oncancel: () => input.remove() });
  input.addEventListener("change", () => {
    input.remove();
    if (input.files.length) take([...input.files]);
  });
  document.body.append(input);
  input.click();
}
