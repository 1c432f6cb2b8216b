// Beside an object: what it is a part of, and its own parts, to look at and to mark.

import { about, get } from "../api.js";
import { counted, fill, h } from "../dom.js";
import { KINDS, nameOf, timeRange } from "../kinds.js";
import { reporting } from "../notices.js";
import { plainCard } from "../search/card.js";
import { Grid } from "../search/grid.js";
import { search } from "../search/store.js";
import { panel } from "../widgets.js";
import { openViewer } from "./viewer.js";

const STEP = 60;

/** `shown.point`, if there is one, is told which part the pointer or the focus is on. */
export function partsPanel(item, { within }, shown, signal) {
  const parts = h("section.panel", { hidden: true });
  const grid = new Grid("Parts", signal);
  let items = [];

  const list = reporting(async (count) => {
    let total;
    ({ items, total } = await get(`items/${item.number}/parts`, { count }));
    if (!total || signal.aborted) return;
    const plain = (part, index) => plainCard(part, `View ${part.id}`, () => openViewer(items, index));
    if (search.key) grid.show(items);
    fill(
      parts,
      h("h2", counted(total, "part")),
      search.key ? grid.element : h("div.grid", items.map(plain)),
      total > items.length && h("button.quiet", { onclick: () => list(count + STEP) }, "Show more"),
    );
    parts.hidden = false;
    const matched = parts.querySelector(`[data-number="${item.match?.number}"]:not(.match)`);
    matched?.classList.add("match");
    matched?.scrollIntoView({ block: "nearest" });
  });

  const point = ({ target }) => {
    const number = Number(target.closest(".card")?.dataset.number);
    shown.point?.(items.find((part) => part.number === number));
  };
  for (const type of ["pointerover", "focusin"]) parts.addEventListener(type, point);
  for (const type of ["pointerleave", "focusout"]) parts.addEventListener(type, () => shown.point?.(null));

  const parent = (whole) => {
    const name = whole.kind === "shot" ? timeRange(whole.span) : nameOf(whole);
    const onclick = () => openViewer([whole], 0);
    return h("li", h("button", { onclick }, h("strong", name), h("span.muted", KINDS[whole.kind][0])));
  };
  if (about.collection.kinds.length > 1) list(STEP);
  return [within.length > 0 && panel("Part of", h("ul.entries", within.map(parent))), parts];
}
