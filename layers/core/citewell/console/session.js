// The key, and what it may do. It is kept in sessionStorage, so it ends with the tab.

export const remembered = (name) => sessionStorage.getItem(`citewell.${name}`);
export const remember = (name, value) => sessionStorage.setItem(`citewell.${name}`, value);

const RANKS = { read: 1, manage: 2, admin: 3 };

/** `info` is the reply of /info. */
export const session = { secret: remembered("key"), info: null };

/** The page that was open goes too: the next key may not be allowed to see it. */
function forgetAll() {
  for (const name of Object.keys(sessionStorage)) if (name.startsWith("citewell.")) sessionStorage.removeItem(name);
  history.replaceState(null, "", location.pathname);
}

export function signIn(secret, info) {
  if (session.secret && session.secret !== secret) forgetAll();
  remember("key", secret);
  remember("farewell", "");
  Object.assign(session, { secret, info });
}

/** Clears the screen and reloads, so that nothing which this key saw stays in sight or in memory. */
export function signOut(farewell = "") {
  if (!session.secret) return;
  session.secret = null;
  document.body.hidden = true;
  document.title = "Citewell";
  forgetAll();
  remember("farewell", farewell);
  location.reload();
}

export const modeOf = (run) => session.info.query.mode_details.find((mode) => mode.name === run.mode) ?? {};

export const DEFAULT_MODE = "auto";

/** The default one first. */
export const askingModes = () =>
  session.info.query.mode_details
    .filter((mode) => mode.allowed && !mode.takes_columns)
    .sort((a, b) => (b.name === DEFAULT_MODE) - (a.name === DEFAULT_MODE));

/** The mode that takes columns, if this key may use it. */
export const tableMode = () => session.info.query.mode_details.find((mode) => mode.takes_columns && mode.allowed);

export const may = (permission) => session.info.key.permissions.some((held) => RANKS[held] >= RANKS[permission]);
