// The page at /docs: every route of openapi.json, with its fields and a form that sends it.

import { fill, h } from "../ui/dom.js";
import { exampleOf, fieldsOf, resolver, typeOf } from "./schemas.js";

const spec = await (await fetch("openapi.json")).json();
const resolve = resolver(spec);
const key = h("input", { type: "password", autocomplete: "off" });
const field = (label, control) => h("label.field", label, control);

function table(rows) {
  const row = ({ name, schema, required, description }) =>
    h(
      "tr",
      h("td", h("code", name), required && h("span.hint", " required")),
      h("td.mono", typeOf(schema, resolve)),
      h("td", description ?? schema.description),
    );
  return rows.length > 0 && h("table", h("tbody", rows.map(row)));
}

const schemaOf = (content) => Object.values(content ?? {})[0]?.schema ?? {};

function reply([status, listed]) {
  const { description, content } = resolve(listed);
  return h("details", h("summary", `${status} ${description}`), table(fieldsOf(schemaOf(content), resolve)));
}

/** The controls for a request's body, and a function that gives what they hold. */
function bodyControls(content) {
  const [type] = Object.keys(content ?? {});
  if (!type) return [[], () => undefined];
  if (type === "application/json") {
    const text = h("textarea.mono", { rows: 6 }, JSON.stringify(exampleOf(schemaOf(content), resolve), null, 2));
    return [[field("Body", text)], () => new Blob([text.value], { type })];
  }
  const names = type === "multipart/form-data" ? Object.keys(schemaOf(content).properties) : ["file"];
  const inputs = names.map((name) => h("input", { name, type: name === "file" ? "file" : "text" }));
  const read = () => {
    const form = new FormData();
    for (const input of inputs) if (input.value) form.set(input.name, input.files?.[0] ?? input.value);
    return type === "multipart/form-data" ? form : form.get("file");
  };
  return [inputs.map((input) => field(input.name, input)), read];
}

function sender(method, path, { parameters = [], requestBody }) {
  const inputs = parameters.map(({ required }) => h("input", { required }));
  const [controls, body] = bodyControls(requestBody?.content);
  const result = h("div", { role: "status" });
  async function send(event) {
    event.preventDefault();
    const query = new URLSearchParams();
    const headers = key.value ? { Authorization: `Bearer ${key.value.trim()}` } : {};
    let route = path;
    parameters.forEach(({ name, in: place }, index) => {
      const { value } = inputs[index];
      if (place === "path") route = route.replace(`{${name}}`, encodeURIComponent(value));
      else if (value && place === "header") headers[name] = value;
      else if (value) query.append(name, value);
    });
    fill(result, h("p.hint", "Sending…"));
    try {
      const response = await fetch(`.${route}?${query}`, { method, headers, body: body() });
      const content = await response.blob();
      let shown = `${content.size} bytes of ${content.type || "data"}`;
      if (content.type.includes("json")) shown = JSON.stringify(JSON.parse(await content.text()), null, 2);
      else if (content.type.startsWith("text/")) shown = await content.text();
      fill(result, h("pre", `HTTP ${response.status}\n${shown}`));
    } catch (error) {
      fill(result, h("p.hint.bad", error.message));
    }
  }
  const fields = parameters.map(({ name }, index) => field(name, inputs[index]));
  return h("form.stack", { onsubmit: send }, fields, controls, h("div", h("button.primary", "Send")), result);
}

function operation({ method, path, ...details }) {
  const { summary, description, parameters = [], requestBody, responses } = details;
  const section = (title, content) => content && h("div", h("h3.eyebrow", title), content);
  const describe = () =>
    h(
      "div.stack.padded",
      description && h("p", description),
      section("Parameters", table(parameters)),
      section("Body", table(fieldsOf(schemaOf(requestBody?.content), resolve))),
      section("Replies", Object.entries(responses).map(reply)),
      section("Try it", sender(method, path, details)),
    );
  const ontoggle = ({ target }) => target.children.length === 1 && target.append(describe());
  const line = h("summary", h("strong.mono", method), " ", h("span.mono", path), h("span.muted", ` ${summary}`));
  return h("details.card.route", { ontoggle }, line);
}

const routes = Object.entries(spec.paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, details]) => ({ method: method.toUpperCase(), path, ...details })),
);
const groups = Map.groupBy(routes, ({ tags }) => tags?.[0] ?? "Other");
fill(
  document.querySelector("main"),
  h("h1", `${spec.info.title} API`),
  h("p.muted", spec.info.summary, " ", h("a", { href: "openapi.json" }, "openapi.json")),
  field("API key", key),
  [...groups].map(([tag, some]) => h("section.stack", h("h2", tag), some.map(operation))),
);
