// A page of a PDF as it was printed, with the quote marked on it.

import { api } from "../api.js";
import { fill, h } from "../ui/dom.js";
import { iconButton } from "../ui/icons.js";
import { failure, progress } from "../ui/notices.js";

const WHOLE_FROM = 0.9;

function mark({ left, top, right, bottom }) {
  const box = h("span.page-mark");
  box.style.inset = [top, 1 - right, 1 - bottom, left].map((share) => `${100 * share}%`).join(" ");
  return box;
}

function noteOn({ share_marked: share }) {
  if (share >= WHOLE_FROM) return "";
  return share
    ? "Only part of the quote is marked on this page."
    : "The quote could not be marked on this page, as in a scan.";
}

/** `route` is that of the file's pages. `location` is a quote's, or null for none. */
export function pagePicture(route, audience, first, location) {
  const [label, note] = [h("span"), h("p.hint.warn.grow", { role: "note" })];
  const scroller = h("div.page-scroller", { tabindex: 0, role: "region", "aria-label": "Page" });
  const turn = (name, text, step) => iconButton(name, text, () => show(Math.min(Math.max(number + step, 1), pages)));
  const zoom = iconButton("zoom", "Zoom in", () => {
    zoom.ariaPressed = String(scroller.classList.toggle("zoomed"));
    reveal();
  });
  let [number, pages, runsOn] = [first, first, false];

  function reveal() {
    const box = scroller.querySelector(".page-mark");
    const centred = (start, length, room) => start - Math.max(16, (room - length) / 2);
    const { offsetLeft: left = 0, offsetTop: top = 0, offsetWidth: width = 0, offsetHeight: height = 0 } = box ?? {};
    scroller.scrollTo(centred(left, width, scroller.clientWidth), centred(top, height, scroller.clientHeight / 1.5));
  }

  async function show(wanted) {
    number = wanted;
    // A quote can run on to the next page. On any other, like words would be a false lead.
    const hasQuote = location && (wanted === first || (wanted === first + 1 && runsOn));
    const query = { ...audience, ...(hasQuote && { char_start: location.char_start, char_end: location.char_end }) };
    scroller.ariaBusy = "true";
    const page = await api.get(`${route}/${wanted}`, { query }).catch((error) => error);
    if (wanted !== number) return;
    scroller.ariaBusy = "false";
    fill(label, `Page ${wanted}`, page.pages && ` of ${page.pages}`);
    fill(note, hasQuote && page.pages && noteOn(page));
    if (page instanceof Error) return fill(scroller, failure(`The page cannot be shown. ${page.message}`));
    pages = page.pages;
    if (wanted === first) runsOn = page.share_marked < 1;
    const { width, height } = page;
    const alt = `Page ${wanted} of the file${page.marks.length ? ", with the quote marked" : ""}`;
    const image = h("img", { src: `data:${page.media_type};base64,${page.data}`, width, height, alt });
    fill(scroller, h("div.sheet", image, page.marks.map(mark)));
    reveal();
  }

  zoom.ariaPressed = "false";
  fill(scroller, progress("Drawing the page…"));
  show(first);
  const bar = h(
    "div.row.page-bar",
    turn("back", "Previous page", -1),
    label,
    turn("forward", "Next page", 1),
    note,
    zoom,
  );
  return h("section.page-picture", bar, scroller);
}
