// JSON Schemas as people read them: a type in words, a flat list of fields, and an example.

const LIMITS = ["default", "minimum", "exclusiveMinimum", "maximum", "maxLength", "maxItems", "pattern"];
const MAX_DEPTH = 4;
const BLANKS = { string: "", integer: 0, number: 0, boolean: false };

/** A function that follows a `$ref` within `spec`. */
export const resolver = (spec) => (node) =>
  node.$ref
    ?.split("/")
    .slice(1)
    .reduce((inner, name) => inner[name], spec) ?? node;

const choicesOf = (schema, resolve) => (schema.anyOf ?? schema.oneOf ?? [schema]).map(resolve);

export function typeOf(schema, resolve) {
  const named = (one) => {
    if (one.anyOf ?? one.oneOf) return typeOf(one, resolve);
    const values = one.enum ?? ("const" in one && [one.const]);
    if (values) return values.map((value) => JSON.stringify(value)).join(" | ");
    return one.items ? `list of ${typeOf(one.items, resolve)}` : (one.type ?? "any");
  };
  const choices = choicesOf(schema, resolve);
  const all = Object.assign({}, ...choices, schema);
  const limits = LIMITS.filter((name) => name in all).map((name) => `${name} ${JSON.stringify(all[name])}`);
  return [choices.map(named).join(" | "), ...limits].join(", ");
}

/** Nested fields have names such as `files[].path`, and a map's entries such as `sources.*.path`. */
export function fieldsOf(schema, resolve, place = "", depth = 0) {
  if (depth > MAX_DEPTH) return [];
  const within = (name) => (place ? `${place}.${name}` : name);
  return choicesOf(schema, resolve).flatMap(({ items, properties = {}, required = [], additionalProperties }) => [
    ...(items ? fieldsOf(items, resolve, `${place}[]`, depth) : []),
    ...(additionalProperties?.$ref ? fieldsOf(additionalProperties, resolve, within("*"), depth) : []),
    ...Object.entries(properties).flatMap(([name, inner]) => [
      { name: within(name), schema: inner, required: required.includes(name) },
      ...fieldsOf(inner, resolve, within(name), depth + 1),
    ]),
  ]);
}

/** With the required fields only. */
export function exampleOf(schema, resolve) {
  const [{ type, items, properties, required = [], enum: values }] = choicesOf(schema, resolve);
  if (schema.examples ?? values) return (schema.examples ?? values)[0];
  if (items) return [exampleOf(items, resolve)];
  return BLANKS[type] ?? Object.fromEntries(required.map((name) => [name, exampleOf(properties[name], resolve)]));
}
