// The frame around every page: the collection picker and the navigation.

import { collections, collectionsChange, newCollection } from "./library/collections.js";
import { unfinishedUploads } from "./library/uploads.js";
import { may, session, signOut, tableMode } from "./session.js";
import { confirmed } from "./ui/dialogs.js";
import { fill, h } from "./ui/dom.js";
import { icon, iconButton } from "./ui/icons.js";

export const OPERATOR_PAGES = [
  { name: "keys", label: "Keys", needs: "admin" },
  { name: "usage", label: "Usage", needs: "admin" },
  { name: "webhooks", label: "Webhooks", needs: "admin" },
  { name: "transfer", label: "Export and import", needs: "admin" },
  { name: "status", label: "Status", needs: "manage" },
];

function leave() {
  const note = unfinishedUploads();
  return note ? confirmed("Sign out, and stop the upload?", note, "Sign out", () => signOut()) : signOut();
}

export function shell() {
  let current, chosen;
  const main = h("main", { tabindex: -1 });
  const picker = h("select", {
    "aria-label": "Collection",
    onchange: () => (location.hash = `#/c/${picker.value}/${isInCollection(current) ? current : "ask"}`),
  });
  const link = (name, label) => h("a", { href: `#/${name}`, "data-page": name }, icon(name), label);
  const tabs = [link("ask", "Ask"), tableMode() && link("tables", "Tables"), link("files", "Files")].filter(Boolean);
  const keeping = may("admin") ? [link("connectors", "Connectors"), link("watches", "Watches")] : [];
  const inCollection = [...tabs, ...keeping];
  const isInCollection = (name) => inCollection.some((a) => a.dataset.page === name);
  const operating = OPERATOR_PAGES.filter((page) => may(page.needs)).map((page) => link(page.name, page.label));
  const menu = iconButton("menu", "Menu", () => (menu.ariaExpanded = String(menu.ariaExpanded !== "true")));
  menu.classList.add("menu");

  const element = h(
    "div.shell",
    h("button.skip", { onclick: () => main.focus() }, "Skip to content"),
    h(
      "header.sidebar",
      h("a.brand", { href: "#/" }, h("img", { src: "icon.svg", alt: "", width: 26, height: 26 }), "Citewell"),
      h("div.picker", picker, may("manage") && iconButton("plus", "New collection", newCollection)),
      h("nav.tabs", { "aria-label": "This collection" }, tabs),
      menu,
      keeping.length > 0 && h("nav.more", { "aria-label": "Keep current" }, h("p.eyebrow", "Keep current"), keeping),
      operating.length > 0 && h("nav.more", { "aria-label": "Operate" }, h("p.eyebrow", "Operate"), operating),
      h(
        "div.account.more",
        h("div", h("strong", session.info.key.name), h("p.hint", `${session.info.cluster} · ${session.info.version}`)),
        iconButton("leave", "Sign out", leave),
      ),
    ),
    main,
  );

  function listCollections() {
    const options = [...collections.keys()].sort().map((name) => h("option", name));
    const isListed = collections.has(chosen);
    for (const a of inCollection) a.href = collections.get(chosen)?.link(a.dataset.page) ?? "#/";
    const none = h("option", { value: "", disabled: true }, options.length ? "Choose a collection" : "No collections");
    fill(picker, !isListed && none, options);
    Object.assign(picker, { value: isListed ? chosen : "", disabled: !options.length });
  }
  collectionsChange.addEventListener("change", listCollections);

  function mark(pageName, collection) {
    [current, chosen] = [pageName, collection?.fullName];
    menu.ariaExpanded = "false";
    listCollections();
    for (const a of [...inCollection, ...operating]) a.ariaCurrent = a.dataset.page === pageName ? "page" : null;
  }

  return { element, main, mark };
}
