// One item's picture, and the means to mark it.

import { url } from "../api.js";
import { fill, h } from "../dom.js";
import { icon } from "../icons.js";
import { iconButton } from "../widgets.js";
import { MARKS, search } from "./store.js";

export const MARK_KEYS = { 1: "relevant", 2: "partial", 3: "irrelevant", 0: null };

export const fileName = (item) => item.id.slice(item.id.lastIndexOf("/") + 1);

function thumbnailUrl({ number, version }) {
  const sent = search.page?.thumbnails[number];
  return sent ? `data:image/jpeg;base64,${sent}` : url(`items/${number}/thumbnail`, { version });
}

/** A thumbnail, or words in its place if the item has none or its file is gone. */
export function thumbnail(item, loading = "eager") {
  if (item.version === null) return h("span.no-picture", item.id);
  const onerror = () => image.replaceWith(h("span.no-picture", "Cannot read the file"));
  const image = h("img", { loading, src: thumbnailUrl(item), alt: "", draggable: "false", onerror });
  return image;
}

/** Give the item this mark or, if it has that one, none. */
export const flip = (item, mark) => search.mark([item], search.markOf(item) === mark ? null : mark);

/** The card's `refresh()` shows the item's mark anew. */
export function card(item, view) {
  const buttons = Object.entries(MARKS).map(([mark, label]) =>
    iconButton(mark, label, () => flip(item, mark), { tabindex: -1, "data-mark": mark }),
  );
  const badge = h("span.badge");
  const onclick = (event) => flip(item, event.shiftKey ? "partial" : "relevant");
  const oncontextmenu = (event) => (event.preventDefault(), flip(item, "irrelevant"));
  const element = h(
    "div.card",
    { role: "group", tabindex: -1, "data-number": item.number },
    h("div.picture", { onclick, oncontextmenu }, thumbnail(item), badge),
    h("div.actions", buttons, iconButton("view", "View at full size", view, { tabindex: -1 })),
    h("div.caption", { title: item.id }, fileName(item)),
  );
  element.refresh = () => {
    const mark = search.markOf(item);
    if (element.dataset.mark === (mark ?? "")) return;
    element.dataset.mark = mark ?? "";
    element.ariaLabel = `${item.id}: ${MARKS[mark] ?? "No mark"}`;
    fill(badge, mark && icon(mark));
    for (const button of buttons) button.ariaPressed = button.dataset.mark === mark;
  };
  element.refresh();
  return element;
}
