// Says what the API refused in a form's own words. For that, each control is named as its field is in the API.

import { inScreenWords, labelOfField } from "./wording.js";

const REWORDED = [
  [/^String should match pattern .*/s, "is not in the form that is asked for."],
  [/^(?:String|Input|List|Value|Dictionary|URL) should\b/, "must"],
  [/^Field required/, "is needed"],
  [/ after validation\b/, ""],
  [/\ba valid /, "a "],
  [/less than or equal to/, "at most"],
  [/greater than or equal to/, "at least"],
];

function controlFor(form, field) {
  const steps = field.split(".");
  const names = [field, steps[0].endsWith("]") && steps[0], ...steps.map((step) => step.replace(/\[.*/, "")).reverse()];
  const controls = [...form.elements].filter((control) => !control.matches(":disabled"));
  return names.map((name) => controls.find((control) => control.name === name)).find(Boolean);
}

function labelOf(control, field) {
  const legend = control?.matches("fieldset, .choice *") && control.closest("fieldset")?.querySelector("legend");
  const label = control?.ariaLabel ?? (legend || control?.labels?.[0])?.textContent;
  return label ?? labelOfField(field);
}

/** Marks the controls at fault, and gives a sentence for each problem. */
export function explain(error, form) {
  const named = (field) => labelOf(controlFor(form, field), field);
  const problems = error.problems ?? [{ cause: error.message }];
  const controls = problems.map(({ field }) => field && controlFor(form, field)).filter(Boolean);
  for (const control of controls) {
    control.ariaInvalid = "true";
    control.closest("details")?.setAttribute("open", "");
  }
  controls[0]?.focus();
  return problems.map(({ field, cause }) => {
    const reworded = inScreenWords(
      REWORDED.reduce((text, [raw, plain]) => text.replace(raw, plain), cause),
      (name) => controlFor(form, name) && named(name),
    );
    return field ? `${named(field)}: ${reworded}` : reworded;
  });
}
