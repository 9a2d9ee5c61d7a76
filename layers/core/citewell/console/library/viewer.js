// Shows a file's text with a quote highlighted: beside the page where there is room, and over it where there is not.

import { download, send } from "../api.js";
import { fill, h } from "../ui/dom.js";
import { shortPath } from "../ui/format.js";
import { button } from "../ui/forms.js";
import { iconButton } from "../ui/icons.js";
import { outward, sourceLink } from "../ui/links.js";
import { failure, progress, warning } from "../ui/notices.js";
import { Utf8Text } from "./text.js";

// Laying out megabytes of text takes a browser seconds, so only this many code points are added at a time.
const STRETCH = 20_000;
const ROOMY = matchMedia("(min-width: 1180px)");

export function placeOf({ location }) {
  const places = ["page", "slide", "sheet"].filter((name) => location[name]).map((name) => `${name} ${location[name]}`);
  return [...places, location.heading].filter(Boolean).join(" · ");
}

/** The text on one side of `position`, with a button that brings more of it. */
function side(text, position, direction, label) {
  const shown = h("span");
  const more = button(label, extend, "more-text");

  function extend() {
    const next = text.move(position, direction * STRETCH);
    const scroller = shown.closest(".viewer-body");
    const height = scroller?.scrollHeight;
    if (direction > 0) shown.append(...text.nodes(position, next));
    else shown.prepend(...text.nodes(next, position));
    position = next;
    more.hidden = position === (direction > 0 ? text.length : 0);
    if (scroller && direction < 0) scroller.scrollTop += scroller.scrollHeight - height;
    if (more.hidden) scroller?.focus();
  }

  extend();
  return direction > 0 ? [shown, more] : [more, shown];
}

function around(text, start, end) {
  const quote = end > start && h("mark", text.nodes(start, end));
  return h("div.document", side(text, start, -1, "Show earlier text"), quote, side(text, end, 1, "Show later text"));
}

const savedQuote = (why, evidence) => [warning(why), h("div.document", h("mark", evidence.text))];

function highlighted(text, evidence) {
  const { char_start, char_end } = evidence.location;
  const start = text.move(0, char_start);
  const end = text.move(start, char_end - char_start);
  if (text.between(start, end) === evidence.text) return around(text, start, end);
  return savedQuote(
    "The file has been read again since this answer, and its text has moved. This was the quote:",
    evidence,
  );
}

function fromWeb(evidence) {
  return [h("p", outward(evidence.url)), h("div.document", h("mark", evidence.text))];
}

export function viewerFor(collection) {
  const head = h("header.spread");
  const body = h("div.viewer-body.stack", { tabindex: 0, role: "region", "aria-label": "Text" });
  const panel = h("dialog.viewer", { "aria-label": "Document" }, head, body);
  let opener, latest, loaded;

  panel.addEventListener("close", () => {
    opener.removeAttribute("aria-current");
    opener.focus();
  });

  async function textOf(id, path) {
    if (loaded?.id === id) return loaded.text;
    const response = await send("GET", `${collection.path}/files/${id}/text`, { query: collection.audience });
    loaded = { id, text: new Utf8Text(await response.arrayBuffer(), path) };
    return loaded.text;
  }

  async function show({ id, title, place, home }, from, content) {
    opener?.removeAttribute("aria-current");
    opener = from;
    opener.ariaCurrent = "true";
    const save = () => download(`${collection.path}/files/${id}/content`, title.split("/").at(-1), collection.audience);
    const actions = [
      id && iconButton("download", "Download the original", save),
      iconButton("close", "Close", () => panel.close()),
    ];
    fill(head, h("div.grow", h("h2", title), place && h("p.hint", place), home), h("div.row", actions));
    fill(body, progress("Loading the text…"));
    if (!panel.open) ROOMY.matches ? panel.show() : panel.showModal();
    body.focus();
    const request = (latest = content().catch((error) => failure(error.message)));
    const shown = await request;
    if (request !== latest) return;
    fill(body, shown);
    const mark = body.querySelector("mark");
    body.scrollTop = mark ? mark.offsetTop - Math.max(24, (body.clientHeight - mark.offsetHeight) / 2) : 0;
  }

  return {
    close: () => panel.close(),

    beside(page) {
      const onkeydown = (event) => event.key === "Escape" && panel.close();
      return h("div.with-viewer", { onkeydown }, page, panel);
    },

    showFile({ id, path, source_url }, from) {
      const home = sourceLink({ path, source_url });
      return show({ id, title: shortPath(path), home }, from, async () => around(await textOf(id, path), 0, 0));
    },

    showSource({ file_id: id, path, source_url, evidence }, from) {
      if (!id) return show({ title: evidence.title || evidence.url }, from, async () => fromWeb(evidence));
      const home = sourceLink({ path, source_url });
      return show({ id, title: shortPath(path), place: placeOf(evidence), home }, from, async () => {
        try {
          return highlighted(await textOf(id, path), evidence);
        } catch (error) {
          const gone = "This file has been deleted or replaced, or is hidden from you.";
          return savedQuote(`${error.status === 404 ? gone : error.message} This was the quote:`, evidence);
        }
      });
    },
  };
}
