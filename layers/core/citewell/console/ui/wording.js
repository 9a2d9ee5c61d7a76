// The screen's words for the API's field names, for a message that has no form to take its labels from.

const LABELS = {
  access_control: "Access control",
  allow_recall: "Allow recall and tables",
  allowed_collections: "Collections",
  allowed_principals: "Principals it may name",
  any_principal: "Any principal",
  every_seconds: "Sync",
  max_active_runs: "Runs at once",
  max_pages: "Most pages",
  query: "Question",
  query_image: "An image to ask about",
  rate_limit_per_minute: "Requests a minute",
  settle_seconds: "Quiet seconds",
  web_search: "Search the web",
};

const spaced = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");

export const labelOfField = (field) => LABELS[field.split(".").at(-1)] ?? spaced(field.split(".").at(-1));

/** `labelFor(name)` may know better. A name that neither knows, such as one in a file's path, stays as it is. */
export function inScreenWords(text, labelFor = () => null) {
  const quoted = (raw, name) => {
    const label = labelFor(name) ?? LABELS[name];
    return label ? `“${label}”` : raw;
  };
  return text
    .replace(/`"?([a-z_]+)(?:": \w+)?`/g, quoted)
    .replace(/(?<![\w/.“-])([a-z]+(?:_[a-z]+)+)(?![\w/-]|\.\w)/g, quoted)
    .replace(/`([^`]*)`/g, "“$1”");
}
