// The Keys page.

import { api } from "../api.js";
import { session } from "../session.js";
import { confirmed } from "../ui/dialogs.js";
import { h, pageOf } from "../ui/dom.js";
import { asNames } from "../ui/fields.js";
import { capitalized, number, when } from "../ui/format.js";
import { button } from "../ui/forms.js";
import { iconButton } from "../ui/icons.js";
import { announce, badge, emptyState } from "../ui/notices.js";
import { pagedList, pageIn, table } from "../ui/tables.js";
import { KEYS, newKey } from "./new-key.js";

function keyTable(keys, changed) {
  const warn = (key, text) => (key.id === session.info.key.id ? `${text} You are signed in with it.` : text);
  const set = (key, verb) =>
    api.post(`${KEYS}/${key.id}/${verb}`).then((now) => announce(`${now.name} is ${now.status}.`));
  const revoke = (key) =>
    confirmed(`Revoke ${key.name}?`, warn(key, "It stops working at once, and can be activated again."), "Revoke", () =>
      set(key, "revoke"),
    );
  const remove = (key) =>
    confirmed(`Delete ${key.name}?`, warn(key, "It stops working at once, for good."), "Delete", () =>
      api.delete(`${KEYS}/${key.id}`),
    );
  const action = (label, key, act) =>
    button(label, () => act().then(changed), "quiet", { "aria-label": `${label} ${key.name}` });

  function reach(key) {
    const limits = [
      key.allowed_collections.join(", ") || "all collections",
      `as ${key.any_principal ? "any principal" : asNames(key.allowed_principals) || "no principal"}`,
      key.allow_recall && "recall and tables",
      key.rate_limit_per_minute && `${number(key.rate_limit_per_minute)} requests a minute`,
      key.max_active_runs && `${number(key.max_active_runs)} runs at once`,
    ];
    return h("p.hint", h("code", `${key.key_prefix}…`), " · ", limits.filter(Boolean).join(" · "));
  }

  const columns = {
    Key: (key) => [h("strong", key.name), reach(key)],
    Permission: (key) => key.permissions.map(capitalized).join(", "),
    Status: (key) => badge(key.status),
    "Last used": (key) => when(key.last_used_at),
    Actions: (key) => [
      h("a.button.quiet", { href: `#/usage/${key.id}`, "aria-label": `Usage of ${key.name}` }, "Usage"),
      key.is_active ? action("Revoke", key, () => revoke(key)) : action("Activate", key, () => set(key, "activate")),
      iconButton("trash", `Delete ${key.name}`, () => remove(key).then(changed)),
    ],
  };
  return table("Keys", columns, keys);
}

export async function page({ signal }) {
  const list = pagedList({
    load: async (cursor) => pageIn((await api.get(KEYS, { signal })).api_keys.reverse(), cursor),
    show: (keys) => keyTable(keys, list.refresh),
    empty: () =>
      emptyState(
        "No keys yet",
        "Give each person or program its own. The first cluster key is a setting, so it is not listed.",
      ),
  });
  await list.refresh();
  const add = button("New key", () => newKey().then(list.restart), "primary");
  return pageOf("Keys", "Who can use this cluster, and for what.", add, list.element);
}
