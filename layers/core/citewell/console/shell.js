// The frame around every page: the collection picker and the navigation.

import { collections, newCollection } from "./library/collections.js";
import { may, session, signOut } from "./session.js";
import { fill, h } from "./ui/dom.js";
import { icon, iconButton } from "./ui/icons.js";

export const OPERATOR_PAGES = [
  { name: "keys", label: "Keys", needs: "admin" },
  { name: "usage", label: "Usage", needs: "admin" },
  { name: "webhooks", label: "Webhooks", needs: "admin" },
  { name: "transfer", label: "Export and import", needs: "admin" },
  { name: "status", label: "Status", needs: "manage" },
];

export function shell() {
  let current = null;
  const main = h("main", { tabindex: -1 });
  const picker = h("select", {
    "aria-label": "Collection",
    onchange: () => (location.hash = `#/c/${picker.value}/${isInCollection(current) ? current : "ask"}`),
  });
  const link = (name, label) => h("a", { href: `#/${name}`, "data-page": name }, icon(name), label);
  const tabs = [link("ask", "Ask"), link("files", "Files")];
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
        iconButton("leave", "Sign out", () => signOut()),
      ),
    ),
    main,
  );

  function mark(pageName, collection) {
    current = pageName;
    menu.ariaExpanded = "false";
    const options = [...collections.keys()].sort().map((name) => h("option", name));
    fill(picker, options.length ? options : h("option", { value: "" }, "No collections"));
    Object.assign(picker, { value: collection?.fullName ?? "", disabled: !collection });
    for (const a of inCollection) a.href = collection ? collection.link(a.dataset.page) : "#/";
    for (const a of [...inCollection, ...operating]) a.ariaCurrent = a.dataset.page === pageName ? "page" : null;
  }

  return { element, main, mark };
}
