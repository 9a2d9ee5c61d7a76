// The collections that this key can see.

import { api, everyItem } from "../api.js";
import { may, remember, remembered, session } from "../session.js";
import { formDialog } from "../ui/dialogs.js";
import { h } from "../ui/dom.js";
import { asNames, namesIn } from "../ui/fields.js";
import { button, choice, field } from "../ui/forms.js";
import { emptyState } from "../ui/notices.js";

const NAME = "[a-z0-9][a-z0-9_\\-]{0,62}";
const NAME_RULE = "Lower-case letters, digits, - and _.";

export const collections = new Map();
/** Fires `change` when one has come or gone. */
export const collectionsChange = new EventTarget();
const changed = () => collectionsChange.dispatchEvent(new Event("change"));

const pathOf = (namespace, name) => `namespaces/${namespace}/collections/${name}`;

class Collection {
  constructor(reply) {
    Object.assign(this, reply);
    this.fullName = `${this.namespace}/${this.name}`;
    this.path = pathOf(this.namespace, this.name);
    this.guarded = this.access_control === "principals";
  }

  /** With access control, the counts may leave out files that the user's principals would see. */
  get isEmpty() {
    return (!this.guarded || may("manage")) && !Object.values(this.files).some(Boolean);
  }

  link(...parts) {
    return `#/c/${this.fullName}/${parts.join("/")}`;
  }

  get #typed() {
    return remembered(`principals.${this.fullName}`) ?? asNames(session.info.key.allowed_principals);
  }

  get principals() {
    return this.guarded ? namesIn(this.#typed) : undefined;
  }

  /** Fills the Principals field, unless the user has. */
  suggestPrincipals(names) {
    if (names && !remembered(`principals.${this.fullName}`)) remember(`principals.${this.fullName}`, asNames(names));
  }

  /** The query of a request for files. A key that can write sees them without naming anyone. */
  get audience() {
    return this.audienceOf(this.principals);
  }

  audienceOf(principals) {
    return may("manage") ? {} : { principals };
  }

  /** Reads anew how many files there are in each status. */
  async count(query, signal) {
    return (this.files = (await read(this.namespace, this.name, { query, signal })).files);
  }

  principalsField(purpose) {
    if (!this.guarded) return null;
    const input = h("input", {
      name: "principals",
      value: this.#typed,
      required: true,
      placeholder: "team:payments, user:ana",
    });
    input.addEventListener("input", () => remember(`principals.${this.fullName}`, input.value));
    return field("Principals", input, `${purpose} Separate them with commas.`);
  }
}

export function forget(fullName) {
  if (collections.delete(fullName)) changed();
}

function read(namespace, name, options) {
  return api.get(pathOf(namespace, name), options).catch((error) => {
    if (error.status === 404) forget(`${namespace}/${name}`);
    throw error;
  });
}

export async function loadCollections() {
  const namespaces = await everyItem("namespaces");
  const lists = await Promise.all(namespaces.map(({ name }) => everyItem(`namespaces/${name}/collections`)));
  const names = () => [...collections.keys()].sort().join();
  const before = names();
  collections.clear();
  for (const one of lists.flat().map((reply) => new Collection(reply))) collections.set(one.fullName, one);
  if (names() !== before) changed();
}

export async function collectionNamed(namespace, name, signal) {
  const collection = new Collection(await read(namespace, name, { signal }));
  collections.set(collection.fullName, collection);
  return collection;
}

export function usualCollection() {
  const all = [...collections.values()];
  return collections.get(remembered("collection")) ?? all.find((one) => !one.isEmpty) ?? all[0];
}

export async function newCollection() {
  const nameField = (label, name, value) =>
    field(
      label,
      h("input", { name, value, required: true, pattern: NAME, title: NAME_RULE, autocapitalize: "none" }),
      NAME_RULE,
    );

  async function submit(data) {
    const [namespace, name] = [data.get("namespace"), data.get("name")];
    // PUT would change the settings of a collection that exists.
    await loadCollections();
    if (collections.has(`${namespace}/${name}`)) throw new Error(`${namespace}/${name} exists. Choose another name.`);
    const json = { description: data.get("description") || null, access_control: data.get("access") ?? "none" };
    return new Collection(await api.put(pathOf(namespace, name), { json }));
  }

  const made = await formDialog(
    { title: "New collection", action: "Create", submit },
    h("div.pair", nameField("Namespace", "namespace", usualCollection()?.namespace), nameField("Name", "name")),
    field("Description", h("input", { name: "description", placeholder: "Optional" })),
    choice(
      "Access control",
      { name: "access", value: "principals" },
      "Each file names the people or groups who may see it.",
    ),
  );
  if (made) location.hash = made.link("files");
}

export function noCollections() {
  if (!may("manage")) return emptyState("No collections", "This key can see none yet. Ask your operator for access.");
  const start = button("Create a collection", newCollection, "primary");
  return emptyState("No collections", "A collection holds the files that you ask about.", start);
}
