// What the Ask and Tables pages share: the collection's state, the run that is shown, and earlier runs.

import { api } from "../api.js";
import { viewerFor } from "../library/viewer.js";
import { keepFresh } from "../polling.js";
import { may, modeOf } from "../session.js";
import { fill, h } from "../ui/dom.js";
import { capitalized, counted, number, when } from "../ui/format.js";
import { badge, emptyState } from "../ui/notices.js";
import { pagedList } from "../ui/tables.js";
import { titleOfRun } from "./run.js";
import { hasEnded, startRun } from "./start.js";

const pageFor = (run) => (modeOf(run).takes_columns ? "tables" : "ask");

function runList(collection, heading, runs) {
  const line = (run) =>
    h(
      "a",
      { href: collection.link(pageFor(run), run.id) },
      h("span.grow", titleOfRun(run.query, run.column_names)),
      run.status !== "succeeded" && badge(run.status),
      h("span.hint", `${capitalized(run.mode)} · `, when(run.created_at)),
    );
  return [
    h("h2.eyebrow", heading),
    h(
      "ul.runs.card",
      runs.map((run) => h("li", line(run))),
    ),
  ];
}

function nothingToAsk(collection) {
  const add = may("manage") && h("a.button.primary", { href: collection.link("files") }, "Add files");
  return emptyState("Nothing to ask about yet", `${collection.fullName} has no files.`, add);
}

/**
 * `compose(start, run)` gives the form, for a page that opens with `run`. `view(run, options)` draws a run.
 * `recent` has the `heading`, `mode` and `empty` of the list.
 */
export async function desk({ collection, id, signal }, { name, title, compose, view, recent }) {
  const viewer = viewerFor(collection);
  const [facts, asking, current] = [h("p.muted"), h("div"), h("div.stack")];
  const opened = id && (await api.get(`${collection.path}/research/${id}`, { signal }));
  if (opened && pageFor(opened) !== name) location.replace(collection.link(pageFor(opened), id));
  collection.suggestPrincipals(opened?.request?.principals);
  let shownId, following, wasEmpty;

  const list = pagedList({
    load: (cursor) =>
      api.get(`${collection.path}/research`, { query: { limit: 10, cursor, mode: recent.mode }, signal }),
    show: (runs) => runList(collection, recent.heading, runs),
    empty: recent.empty,
  });

  function show(run) {
    following?.abort();
    [shownId, following] = [run.id, new AbortController()];
    const options = {
      path: `${collection.path}/research/${run.id}`,
      signal: AbortSignal.any([signal, following.signal]),
      viewer: viewer.of(run),
      viewerOf: viewer.of,
      onStatus: () => lookAgain(),
      start,
    };
    fill(current, view(run, options));
  }

  async function start(request) {
    const run = await startRun(collection, request);
    if (signal.aborted || run.id === shownId) return;
    history.pushState(null, "", collection.link(name, run.id));
    viewer.close();
    show(run);
    // The control that started it may have gone with the run before.
    if (!asking.contains(document.activeElement)) current.querySelector("h2").focus();
    list.restart().then(lookAgain);
  }

  async function look() {
    const [files, runs] = await Promise.all([collection.count({}, signal), list.refresh(), viewer.refresh()]);
    const unread = files.pending + files.processing;
    const counts = [
      !collection.guarded && counted(files.ready, "file"),
      unread > 0 && `${number(unread)} still being read`,
    ];
    fill(facts, [collection.fullName, ...counts.filter(Boolean)].join(" · "));
    if (wasEmpty !== collection.isEmpty)
      fill(asking, collection.isEmpty ? nothingToAsk(collection) : compose(start, opened));
    wasEmpty = collection.isEmpty;
    list.element.hidden = wasEmpty && !runs.length;
    return !unread && runs.every(hasEnded);
  }

  const lookAgain = await keepFresh(look, signal);
  if (opened && pageFor(opened) === name) show(opened);
  return viewer.beside(h(`div.page.${name}`, h("header", h("h1", title), facts), asking, current, list.element));
}
