// One object at full size: its picture, video or text, with its keywords and its parts.

import { about, get, post } from "../api.js";
import { ARROWS, clamp, fill, h, isTyping } from "../dom.js";
import { icon } from "../icons.js";
import { isPicture, spanOf, timeRange } from "../kinds.js";
import { failure, loading, reporting } from "../notices.js";
import { MARK_KEYS, flip } from "../search/card.js";
import { MARKS, follow, search, showSearch } from "../search/store.js";
import { dialog, iconButton, key } from "../widgets.js";
import { article } from "./article.js";
import { itemFigure } from "./figure.js";
import { keywordBar } from "./keywords.js";
import { partsPanel } from "./parts.js";
import { player } from "./player.js";

/**
 * Step through `items` from `index`. `closed` gets the index at which the user stopped, and
 * `focus` is a keyword whose place is shown on each picture.
 */
export function openViewer(items, index, { closed, focus = null } = {}) {
  const open = new AbortController();
  let visit = new AbortController();
  const title = h("h1", { "aria-live": "polite" });
  const details = h("span.muted");
  const tools = h("div.row.wrap.tools");
  const keywords = h("div");
  const side = h("div.side");
  const stage = h("div.stage", { tabindex: 0, autofocus: true, role: "group", "aria-label": "Picture" });
  const buttons = Object.entries(MARKS).map(([mark, label], position) =>
    h("button", { "data-mark": mark, onclick: () => flip(items[index], mark) }, icon(mark), label, key(position + 1)),
  );
  const alone = items.length === 1;
  const previous = iconButton("previous", "Previous", () => go(index - 1), { hidden: alone });
  const next = iconButton("next", "Next", () => go(index + 1), { hidden: alone });
  const findAlike = reporting(async () => {
    await search.start({ like: [items[index].number], query: { kind: search.query.kind } });
    showSearch();
  });
  const alike = h(search.key ? "button.quiet" : "button.primary", { onclick: findAlike }, "New search like this");
  const element = dialog(
    "viewer",
    "Full-size view",
    h("header.row", title, details, tools, iconButton("close", "Close", () => element.close())),
    keywords,
    h("div.body", h("div.main", stage), side),
    h("footer.row", previous, search.key && buttons, next, alike),
  );

  function showMark() {
    for (const button of buttons) button.ariaPressed = button.dataset.mark === search.markOf(items[index]);
  }

  async function go(wanted) {
    const item = items[(index = clamp(wanted, 0, items.length - 1))];
    visit.abort();
    const { signal } = (visit = new AbortController());
    const place = !alone && `${index + 1} of ${items.length}`;
    const say = (...facts) => (details.textContent = [...facts, place].filter(Boolean).join(" · "));
    title.textContent = title.title = item.title ?? item.id;
    say();
    showMark();
    if (!stage.contains(document.activeElement) && !element.querySelector("footer:focus-within")) stage.focus();
    fill(tools);
    fill(stage, loading("Loading"));
    try {
      const described = await get(`items/${item.number}`);
      if (signal.aborted) return;
      const shown = await content(item, described, stage, signal);
      if (signal.aborted) return;
      say(shown.size, spanOf(item) && timeRange(spanOf(item)));
      fill(stage, shown.element);
      fill(tools, shown.tools, isPicture(item) && item.version !== null && denoiseButton(item));
      const focused = (keyword) => shown.showFocus((focus = keyword));
      item.keywords = described.item.keywords;
      fill(keywords, keywordBar(item, shown.showFocus && focused, focus));
      fill(side, partsPanel(item, described, shown, signal));
    } catch (error) {
      if (signal.aborted) return;
      fill(stage, failure("Cannot show this", error));
      [keywords, side].forEach((each) => fill(each));
    }
  }

  element.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
    if (isTyping(event) || event.target.closest("video")) return;
    if (ARROWS[event.key]?.[0]) {
      if (index + ARROWS[event.key][0] in items) go(index + ARROWS[event.key][0]);
    } else if (event.key in MARK_KEYS && search.key) {
      const mark = MARK_KEYS[event.key];
      if (search.markOf(items[index]) !== mark) search.mark([items[index]], mark);
      if (mark && index + 1 < items.length) go(index + 1);
    } else return;
    event.preventDefault();
  });
  element.addEventListener("close", () => (open.abort(), visit.abort(), closed?.(index)));
  for (const video of document.querySelectorAll("video")) video.pause();
  follow("marks", showMark, open.signal);
  go(index);
}

/** { element }, and as far as they apply its size, tools, showFocus(keyword) and point(part). */
async function content(item, described, stage, signal) {
  if (isPicture(item) && item.version === null) {
    return { element: h("p.blank", "This item was given as a vector, with no picture.") };
  }
  if (isPicture(item)) return itemFigure(item, described, stage, signal);
  if (item.kind === "video" || item.span) return player(item, described, signal);
  return article(item, described);
}

function denoiseButton({ number }) {
  const onclick = reporting(async () => (location.hash = `#/denoise/${(await post("jobs/item", {}, { number })).key}`));
  return about.collection.takes_pictures && h("button", { onclick }, "Denoise");
}
