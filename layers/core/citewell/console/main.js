// Starts the console, and shows the page that the URL's fragment names.

import { api, ApiError } from "./api.js";
import { collectionNamed, loadCollections, noCollections, usualCollection } from "./library/collections.js";
import { keepFresh } from "./polling.js";
import { may, remember, remembered, session } from "./session.js";
import { OPERATOR_PAGES, shell } from "./shell.js";
import { signInPage } from "./sign-in.js";
import { h } from "./ui/dom.js";
import { ageTimes } from "./ui/format.js";
import { emptyState, failure, toast } from "./ui/notices.js";

const COLLECTION_PAGES = {
  ask: "./research/ask.js",
  tables: "./tables/tables.js",
  files: "./library/files.js",
  connectors: "./current/connectors.js",
  watches: "./current/watches.js",
};

const app = document.getElementById("app");
let frame, visit;

/** A page's module exports `page({ collection, id, signal })`. The signal is aborted when the user leaves. */
async function pageAt(parts, signal) {
  const operator = OPERATOR_PAGES.find((page) => page.name === parts[0]);
  if (operator) {
    frame.mark(operator.name, usualCollection());
    if (!may(operator.needs))
      return emptyState("Not for this key", `This page needs the ${operator.needs} permission.`);
    return (await import(`./operate/${operator.name}.js`)).page({ id: parts[1], signal });
  }
  if (parts[0] !== "c" || !Object.hasOwn(COLLECTION_PAGES, parts[3])) {
    const usual = usualCollection();
    frame.mark(null, usual);
    if (!usual) return noCollections();
    parts = ["c", usual.namespace, usual.name, usual.isEmpty && may("manage") ? "files" : "ask"];
    history.replaceState(null, "", `#/${parts.join("/")}`);
  }
  frame.mark(null, usualCollection());
  const [, namespace, name, pageName, id] = parts;
  const [collection, module] = await Promise.all([
    collectionNamed(namespace, name, signal),
    import(COLLECTION_PAGES[pageName]),
  ]);
  remember("collection", collection.fullName);
  frame.mark(pageName, collection);
  return module.page({ collection, id, signal });
}

async function navigate() {
  visit?.abort();
  const { signal } = (visit = new AbortController());
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  frame.main.ariaBusy = "true";
  // A link can come from anywhere, and these parts go into request paths.
  const parts = location.hash
    .split("/")
    .slice(1)
    .map((part) => part.replace(/[^\w-]/g, ""));
  const content = await pageAt(parts, signal).catch((error) =>
    emptyState("This page could not be shown", error.message, h("button", { onclick: navigate }, "Try again")),
  );
  if (signal.aborted) return;
  frame.main.replaceChildren(content);
  frame.main.ariaBusy = "false";
  document.title = `${content.querySelector("h1, h2").textContent} · Citewell`;
  scrollTo(0, 0);
  // Arrow keys change a closed select, so taking its focus would trap a keyboard on the next collection.
  if (!document.activeElement.matches(".sidebar select")) {
    (content.querySelector("[data-start]") ?? frame.main).focus({ preventScroll: true });
  }
}

async function enter() {
  session.info ??= await api.get("info");
  // This also finds out that the key has been revoked, on a page that asks for nothing else.
  await keepFresh(() => loadCollections().then(() => true), new AbortController().signal, 60_000);
  frame = shell();
  app.replaceChildren(frame.element);
  addEventListener("hashchange", navigate);
  await navigate();
}

addEventListener("unhandledrejection", (event) => {
  if (event.reason.name === "AbortError" || event.reason instanceof ApiError) event.preventDefault();
  if (event.reason.name !== "AbortError") toast(event.reason.message);
});

setInterval(ageTimes, 10_000);
addEventListener("focus", ageTimes);

function showSignIn(problem) {
  app.replaceChildren(signInPage(enter, problem && failure(problem)));
  app.querySelector("input").focus();
}

if (session.secret) enter().catch((error) => showSignIn(error.message));
else showSignIn(remembered("farewell"));
