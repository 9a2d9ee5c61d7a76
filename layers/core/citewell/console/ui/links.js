// Links that lead out of the console.

import { h } from "./dom.js";

/** An address can come from an archive or a site, so only a web address becomes a link. Any other stays text. */
export function outward(url, label = url, attributes = {}) {
  if (!/^https?:\/\//i.test(url)) return url;
  return h("a", { href: url, target: "_blank", rel: "noopener noreferrer", ...attributes }, label);
}

/** Where a connector got the file, or nothing. */
export function sourceLink({ path, source_url: url }) {
  if (!url) return null;
  const host = url.replace(/^https?:\/\/([^/?#]*).*/i, "$1");
  return h("p.hint.home", outward(url, `Open at ${host}`, { title: url, "aria-label": `Open at ${host}: ${path}` }));
}
