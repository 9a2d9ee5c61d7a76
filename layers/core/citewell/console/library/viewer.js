// Shows a file with a quote highlighted: beside the page where there is room, and over it where there is not.

import { api, download, send } from "../api.js";
import { fill, h } from "../ui/dom.js";
import { shortPath } from "../ui/format.js";
import { iconButton } from "../ui/icons.js";
import { outward, sourceLink } from "../ui/links.js";
import { announce, failure, progress } from "../ui/notices.js";
import { withRowsMarked } from "./marked-rows.js";
import { pagePicture } from "./page-picture.js";
import { around, highlighted, savedQuote } from "./quoted-text.js";
import { nameIn } from "./replacing.js";
import { Utf8Text } from "./text.js";

const ROOMY = matchMedia("(min-width: 1180px)");
const GONE = "This file has been deleted or replaced, or is hidden from you.";
const MOVED = "The file has been read again since this answer, and its text has moved.";

export function placeOf({ location }) {
  const places = ["page", "slide", "sheet"].filter((name) => location[name]).map((name) => `${name} ${location[name]}`);
  return [...places, location.heading].filter(Boolean).join(" · ");
}

export function viewerFor(collection) {
  const [head, printed] = [h("header.spread"), h("div.printed")];
  const body = h("div.viewer-body.stack", { tabindex: 0, role: "region", "aria-label": "Text" });
  const panel = h("dialog.viewer", { "aria-label": "Document" }, head, h("div.panes", printed, body));
  const routeOf = ({ id }) => `${collection.path}/files/${id}`;
  let opener, shown, loaded;

  panel.addEventListener("close", () => {
    if (history.state?.viewing) history.back();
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

  async function textOf(file, audience) {
    const key = file.id + file.updated_at;
    if (loaded?.key === key) return loaded.text;
    const response = await send("GET", `${routeOf(file)}/text`, { query: audience });
    loaded = { key, text: new Utf8Text(await response.arrayBuffer(), file.path) };
    return loaded.text;
  }

  /** Gives the `text` to show, the `file` if it is there, and the quote's `location` if that still holds. */
  async function contentOf(item) {
    const { id, evidence, audience } = item;
    if (!id) return { text: [h("p", outward(evidence.url)), h("div.document", h("mark", evidence.text))] };
    const refusal = (why) => (evidence ? savedQuote(why, evidence) : failure(why));
    try {
      const file = await current(item);
      item.version = file?.updated_at;
      if (!file) return { text: refusal(GONE) };
      const whole = await textOf(file, audience);
      if (item.rows) return { file, text: withRowsMarked(whole, item.rows) };
      const text = evidence ? highlighted(whole, evidence) : around(whole, 0, 0);
      return text ? { file, text, location: evidence?.location } : { file, text: refusal(MOVED) };
    } catch (error) {
      return { text: refusal(error.message) };
    }
  }

  /** For a table's cell that has several. */
  function quoteTurner(item) {
    const { quotes, evidence } = item;
    const at = quotes.indexOf(evidence);
    const turn = (name, label, step) =>
      iconButton(name, label, () => draw({ ...item, evidence: quotes.at((at + step) % quotes.length) }));
    return [
      turn("back", "Previous quote", -1),
      h("span.hint", `${at + 1} of ${quotes.length}`),
      turn("forward", "Next quote", 1),
    ];
  }

  function drawHead(item) {
    const { id, path, evidence } = item;
    const save = () => download(`${routeOf(item)}/content`, nameIn(path), item.audience);
    const title = h("h2", id ? shortPath(path) : evidence.title || evidence.url);
    const actions = [
      item.quotes?.length > 1 && quoteTurner(item),
      id && iconButton("download", "Download the original", save),
      iconButton("close", "Close", () => panel.close()),
    ];
    fill(
      head,
      h("div.grow", title, evidence && h("p.hint", placeOf(evidence)), sourceLink(item)),
      h("div.row", actions),
    );
  }

  async function draw(item) {
    shown = item;
    const { file, text, location } = await contentOf(item);
    if (item !== shown) return;
    // A table's rows do not say where their files came from.
    drawHead({ ...item, source_url: item.source_url ?? file?.source_url });
    const page = file?.content_type === "application/pdf" && (item.evidence ? item.evidence.location.page : 1);
    fill(printed, page && pagePicture(`${collection.path}/pages/${item.id}`, item.audience, page, location));
    fill(body, text);
    const mark = body.querySelector("mark");
    body.scrollTop = mark ? mark.offsetTop - Math.max(24, (body.clientHeight - mark.offsetHeight) / 2) : 0;
  }

  /** Over the page it looks like a page of its own, so Back closes it. */
  function cover() {
    const close = () => panel.close();
    panel.showModal();
    history.pushState({ viewing: true }, "");
    addEventListener("popstate", close);
    panel.addEventListener("close", () => removeEventListener("popstate", close), { once: true });
  }

  function show(item, from) {
    opener?.removeAttribute("aria-current");
    opener = from;
    opener.ariaCurrent = "true";
    drawHead(item);
    // Room is made for the page at once, so that the panel does not jump from one PDF to the next.
    fill(printed, item.evidence?.location.page && /\.pdf$/i.test(item.path) && h("section.page-picture"));
    fill(body, progress("Loading the text…"));
    if (!panel.open) ROOMY.matches ? panel.show() : cover();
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
        pathOf: ({ id }) => `${collection.path}/research/${id}`,
        tableOf: ({ id }) => collection.link("tables", id),
        showRows: ({ file_id: id, path, rows }, from) => show({ id, path, rows, audience }, from),
        showSource: ({ file_id: id, path, source_url, evidence, quotes }, from) =>
          show({ id, path, source_url, evidence, quotes, audience }, from),

        /** By id, of those files that can be seen. */
        async pathsOf(ids) {
          const asked = ids
            .filter((id) => /^fil_\w+$/.test(id))
            .map((id) => current({ id, audience }).catch(() => null));
          return Object.fromEntries((await Promise.all(asked)).filter(Boolean).map(({ id, path }) => [id, path]));
        },
      };
    },
  };
}
