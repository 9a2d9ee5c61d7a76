import { svg } from "./dom.js";
import { button } from "./forms.js";

const PATHS = {
  ask: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14zM16 16l4.5 4.5",
  files: "M6 3h8l5 5v13H6zM14 3v5h5M9.5 13h6M9.5 17h6",
  tables: "M4 5h16v14H4zM4 10h16M4 14.5h16M10 5v14",
  connectors: "M9 3v5M15 3v5M6 8h12v4a6 6 0 0 1-12 0zM12 18v3",
  watches: "M6 17v-6a6 6 0 0 1 12 0v6zM4 17h16M10 20.5h4",
  keys: "M8 11a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zM11.5 12.5 20 4M16.5 7.5l3 3",
  usage: "M4 20h16M7 16v-4M12 16V5M17 16V9",
  webhooks: "M13 3 5 14h6l-1 7 9-11h-6z",
  transfer: "M8 20V5M4 9l4-4 4 4M16 4v15M12 15l4 4 4-4",
  status: "M3 12h4l3-7 4 14 3-7h4",
  plus: "M12 5v14M5 12h14",
  close: "M6 6l12 12M18 6 6 18",
  menu: "M4 7h16M4 12h16M4 17h16",
  leave: "M10 4H5v16h5M10 12h10M16 8l4 4-4 4",
  upload: "M12 16V4M7 9l5-5 5 5M4 16v4h16v-4",
  download: "M12 4v12M7 11l5 5 5-5M4 16v4h16v-4",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  edit: "M4 20l1-4L16.5 4.5l3 3L8 19zM14 7l3 3",
  back: "M15 5l-7 7 7 7",
  forward: "M9 5l7 7-7 7",
  zoom: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14zM16 16l4.5 4.5M8 11h6M11 8v6",
  again: "M20 12a8 8 0 1 1-2.6-5.9M18 2.5v4h-4",
};

export const icon = (name) =>
  svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: PATHS[name] }));

export const iconButton = (name, label, act) =>
  button(icon(name), act, "icon-only", { "aria-label": label, title: label });
