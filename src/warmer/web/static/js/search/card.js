// One object's card, and the means to mark it.

import { fill, h } from "../dom.js";
import { icon } from "../icons.js";
import { iconButton } from "../widgets.js";
import { caption, face } from "./face.js";
import { MARKS, search } from "./store.js";

export const MARK_KEYS = { 1: "relevant", 2: "partial", 3: "irrelevant", 0: null };

/** Give the item this mark or, if it has that one, none. */
export const flip = (item, mark) => search.mark([item], search.markOf(item) === mark ? null : mark);

/** The card's `refresh()` shows the item's mark and keywords anew. */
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
    h("div.picture", { onclick, oncontextmenu }, face(item, view), badge),
    h("div.actions", buttons, iconButton("view", "View at full size", view, { tabindex: -1 })),
    h("span"),
  );
  let shown;
  element.refresh = () => {
    const mark = search.markOf(item);
    const inside = !mark && search.wantsPartOf(item);
    if (shown === (shown = `${mark} ${inside} ${item.keywords}`)) return;
    element.dataset.mark = mark ?? "";
    element.ariaLabel = `${item.id}: ${MARKS[mark] ?? (inside ? "A part is marked" : "No mark")}`;
    fill(badge, mark && icon(mark), inside && icon("region"));
    badge.title = inside ? "A part of it is marked" : "";
    element.lastChild.replaceWith(caption(item));
    for (const button of buttons) button.ariaPressed = button.dataset.mark === mark;
  };
  element.refresh();
  return element;
}

/** A card that is one button, for where there is no search to take marks. */
export const plainCard = (item, label, onclick) =>
  h(
    "button.card",
    { type: "button", "aria-label": label, "data-number": item.number, onclick },
    h("span.picture", face(item)),
    caption(item),
  );
