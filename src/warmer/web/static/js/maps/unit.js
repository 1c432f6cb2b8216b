// The items of the chosen unit, to look at and to mark.

import { coalesced, get } from "../api.js";
import { counted, fill, h } from "../dom.js";
import { announce, report } from "../notices.js";
import { Grid } from "../search/grid.js";
import { search } from "../search/store.js";

const STEP = 60;

export function unitPanel(surface, signal) {
  const element = h("aside.sidebar.unit", { "aria-label": "The chosen unit" });
  const grid = new Grid("The unit's items", signal);
  let count = STEP;

  const show = coalesced(async () => {
    const { chosen, feature } = surface;
    if (!chosen) return fill(element, introduction());
    const { level, side, row, column } = chosen;
    const { items, total } = await get("map/unit", { feature, level, unit: row * side + column, count });
    if (items.length && !search.key) await startSearch(signal);
    const markAll = (mark, label) => h("button", { onclick: () => search.mark(items, mark) }, label);
    const more = h("button.quiet", { onclick: () => ((count += STEP), show()) }, "Show more");
    const title = `Row ${row + 1}, column ${column + 1}`;
    const these = total > items.length ? `These ${items.length}` : "All";
    grid.show(items);
    fill(
      element,
      h(
        "section.panel",
        h("div.row.apart", h("h2", title), h("span.muted", counted(total, "item"))),
        total > 1 && h("div.row", markAll("relevant", `${these} relevant`), markAll("irrelevant", `${these} wrong`)),
        total ? grid.element : h("p.muted", "No item falls on this unit. Empty units lie between clusters."),
        total > items.length && more,
      ),
    );
    announce(`${title}: ${counted(total, "item")}`);
  }, report);

  surface.addEventListener("chosen", () => ((count = STEP), show()));
  surface.addEventListener("enter", () => grid.focus());
  const leave = ({ key }) => key === "Escape" && surface.canvas.focus();
  element.addEventListener("keydown", leave);
  show();
  return element;
}

/** Marks need a search to go into. */
async function startSearch(signal) {
  await search.start({});
  if (!signal.aborted) history.replaceState(null, "", `#/maps/${search.key}`);
}

const introduction = () =>
  h(
    "section.panel",
    h("h2", "Choose a unit"),
    h("p.muted", "Items that look alike to this feature lie close together. Each picture stands for the items of one unit."),
    h("p.muted", "Click a unit to see and mark its items. Drag to move, and scroll to go down to finer levels."),
  );
