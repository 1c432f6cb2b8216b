// The page of an open search, with the actions on it.

import { about } from "../api.js";
import { ARROWS, counted, fill, h, shortcuts } from "../dom.js";
import { acceptFiles } from "../files.js";
import { icon } from "../icons.js";
import { announce, blank, clearNotices, reporting } from "../notices.js";
import { offerLessons } from "../teach/lessons.js";
import { field, key } from "../widgets.js";
import { MARK_KEYS } from "./card.js";
import { Grid } from "./grid.js";
import { askForName, offerExports } from "./keeping.js";
import { queryBar } from "./query.js";
import { sidebar } from "./sidebar.js";
import { cardSize, setCardSize } from "./sizes.js";
import { follow, search } from "./store.js";

export const undo = reporting(async () => {
  if (!search.can_undo) return;
  await search.undo();
  announce("Undone");
});

export function workScreen(signal) {
  const grid = new Grid("Results", signal);
  const page = h("div.page");
  const title = h("h1");
  const hint = h("span.muted.hint");
  const turn = (mark) => reporting(() => search.page.items.length && (clearNotices(), search.next(mark)));
  const undoButton = h("button", { onclick: undo }, icon("undo"), h("span.wide", "Undo"), key("Z"));
  undoButton.ariaLabel = "Undo";
  const turns = [
    h("button", { onclick: turn(null) }, "Next page", key("N")),
    h("button", { onclick: turn("relevant") }, "Rest is right", key("A")),
    h("button.primary", { onclick: turn("irrelevant") }, "Rest is wrong", key("X")),
  ];
  const oninput = (event) => setCardSize(event.target.value);
  const size = field("Size", h("input", { type: "range", min: 90, max: 320, step: 10, value: cardSize(), oninput }));
  const screen = h(
    "div.split",
    { onshown: () => grid.focus() },
    h(
      "div.work",
      h(
        "div.row.bar.head",
        title,
        keptStatus(signal),
        h("a.button.quiet", { href: "#/search" }, "New search"),
        h("button.quiet", { onclick: offerLessons }, "Teach"),
        h("button.quiet", { onclick: askForName }, "Save"),
        h("button.quiet", { onclick: offerExports }, "Export"),
      ),
      queryBar(signal),
      page,
      h("div.row.bar.foot", undoButton, size, hint, turns),
    ),
    sidebar(signal),
  );

  function showPage() {
    const { number, items } = search.page;
    fill(title, search.name ?? (search.query.text ? `“${search.query.text}”` : "Search"), h("span.muted", ` · page ${number}`));
    if (!grid.show(items) && page.firstChild && items.length) return;
    const end = search.query.keywords.length
      ? blank("Nothing more passes the filter", h("p", "Remove a keyword, or save or export what you found."))
      : blank("Every item has been shown", h("p", "Save or export what you found, or undo to go back."));
    fill(page, items.length ? grid.element : end);
    for (const button of turns) button.disabled = !items.length;
    grid.focus();
    for (const scroller of [page, document.documentElement]) scroller.scrollTop = 0;
    announce(`Page ${number}, ${counted(items.length, "item")}`);
  }

  function showStatus() {
    undoButton.ariaDisabled = !search.can_undo;
    page.ariaBusy = search.busy;
    hint.textContent = advice();
  }

  follow("page", showPage, signal);
  follow("status", showStatus, signal);
  shortcuts({ n: turn(null), a: turn("relevant"), x: turn("irrelevant"), z: undo, s: askForName, t: offerLessons }, signal);
  // After a click on empty space, the keys for marking lead back to the grid.
  const regain = ({ target, key }) => target === document.body && (key in ARROWS || key in MARK_KEYS) && grid.focus();
  document.addEventListener("keydown", regain, { signal });
  if (about.collection.takes_pictures) acceptFiles(reporting((file) => search.addExample(file)), signal);
  return screen;
}

function advice() {
  if (search.text_is_unmatched && !search.has("relevant")) return "Nothing is much like these words, so these are guesses.";
  if (!search.hasLead) return "This is a tour. Shift-click what comes close.";
  if (search.isNearing) return "Shift-click what comes closer still.";
  return "Click what is right, or press 1, 2 or 3.";
}

/** Says where the marks are. */
export function keptStatus(signal) {
  const element = h("span.kept", { role: "status" });
  const update = () => {
    const { stuck, batches } = search.outbox ?? {};
    const waiting = stuck && `No connection. ${counted(batches.length, "mark")} kept in this browser.`;
    const text = waiting || (search.saved ? "Saved" : "Draft, kept as you go");
    element.hidden = !search.key;
    element.classList.toggle("stuck", Boolean(stuck));
    if (element.textContent !== text) element.textContent = text;
  };
  follow("status", update, signal);
  return element;
}
