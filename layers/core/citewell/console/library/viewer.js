// Shows a file with a quote highlighted: beside the page where there is room, and over it where there is not.

import { api, download, send } from "../api.js";
import { fill, h } from "../ui/dom.js";
import { shortPath } from "../ui/format.js";
import { iconButton } from "../ui/icons.js";
import { outward, sourceLink } from "../ui/links.js";
import { announce, failure, progress } from "../ui/notices.js";
import { around, highlighted, savedQuote } from "./quoted-text.js";
import { nameIn } from "./replacing.js";
import { Utf8Text } from "./text.js";

const ROOMY = matchMedia("(min-width: 1180px)");
const GONE = "This file has been deleted or replaced, or is hidden from you.";

export function placeOf({ location }) {
  const places = ["page", "slide", "sheet"].filter((name) => location[name]).map((name) => `${name} ${location[name]}`);
  return [...places, location.heading].filter(Boolean).join(" · ");
}

export function viewerFor(collection) {
  const head = h("header.spread");
  const body = h("div.viewer-body.stack", { tabindex: 0, role: "region", "aria-label": "Text" });
  const panel = h("dialog.viewer", { "aria-label": "Document" }, head, body);
  const routeOf = ({ id }) => `${collection.path}/files/${id}`;
  let opener, shown, loaded;

  panel.addEventListener("close", () => {
    opener.removeAttribute("aria-current");
    if (document.activeElement === document.body || panel.contains(document.activeElement)) opener.focus();
  });

  /** The file as it is now, or null if it is gone. */
  function current(item) {
    return api.get(routeOf(item), { query: item.audience }).catch((error) => {
      if (error.status !== 404) throw error;
      return null;
    });
  }

  async function textOf(item) {
    const file = await current(item);
    item.version = file?.updated_at;
    if (file && loaded?.key !== file.id + file.updated_at) {
      const response = await send("GET", `${routeOf(item)}/text`, { query: item.audience });
      loaded = { key: file.id + file.updated_at, text: new Utf8Text(await response.arrayBuffer(), file.path) };
    }
    return file && loaded.text;
  }

  async function contentOf(item) {
    const { id, evidence } = item;
    if (!id) return [h("p", outward(evidence.url)), h("div.document", h("mark", evidence.text))];
    const refusal = (why) => (evidence ? savedQuote(`${why} This was the quote:`, evidence) : failure(why));
    try {
      const text = await textOf(item);
      if (!text) return refusal(GONE);
      return evidence ? highlighted(text, evidence) : around(text, 0, 0);
    } catch (error) {
      return refusal(error.message);
    }
  }

  async function draw(item) {
    const content = await contentOf(item);
    if (item !== shown) return;
    fill(body, content);
    const mark = body.querySelector("mark");
    body.scrollTop = mark ? mark.offsetTop - Math.max(24, (body.clientHeight - mark.offsetHeight) / 2) : 0;
  }

  function show(item, from) {
    const { id, path, evidence } = (shown = item);
    opener?.removeAttribute("aria-current");
    opener = from;
    opener.ariaCurrent = "true";
    const save = () => download(`${routeOf(item)}/content`, nameIn(path), item.audience);
    const title = h("h2", id ? shortPath(path) : evidence.title || evidence.url);
    const actions = [
      id && iconButton("download", "Download the original", save),
      iconButton("close", "Close", () => panel.close()),
    ];
    fill(
      head,
      h("div.grow", title, evidence && h("p.hint", placeOf(evidence)), sourceLink(item)),
      h("div.row", actions),
    );
    fill(body, progress("Loading the text…"));
    if (!panel.open) ROOMY.matches ? panel.show() : panel.showModal();
    body.focus();
    return draw(item);
  }

  return {
    close: () => panel.close(),

    beside(page) {
      const onkeydown = (event) => event.key === "Escape" && panel.close();
      return h("div.with-viewer", { onkeydown }, page, panel);
    },

    /** Follows a change to the file that is open. A quote stays, with a warning, when its file has gone. */
    async refresh() {
      const item = shown;
      if (!panel.open || !item.version) return;
      const file = await current(item);
      if (item !== shown || file?.updated_at === item.version) return;
      if (file || item.evidence) return draw(item);
      panel.close();
      announce(GONE);
    },

    showFile: ({ id, path, source_url }, from) => show({ id, path, source_url, audience: collection.audience }, from),

    /** For the sources of one run, which are read as its principals. */
    of(run) {
      const audience = collection.audienceOf(run.request?.principals);
      return {
        showSource: ({ file_id: id, path, source_url, evidence }, from) =>
          show({ id, path, source_url, evidence, audience }, from),
      };
    },
  };
}
