// An object's keywords, to change, and to see where in the picture each one is.

import { get, post, refreshAbout } from "../api.js";
import { fill, h } from "../dom.js";
import { reporting } from "../notices.js";
import { keywordNames } from "../search/query.js";
import { search } from "../search/store.js";
import { chip, suggesting } from "../widgets.js";

/** `show`, if given, is called with the keyword that is chosen, or null. It starts at `chosen`. */
export function keywordBar(item, show, chosen) {
  const chips = h("span.chips");
  const change = reporting(async (body) => {
    await post("keywords", { items: [item.number], ...body });
    item.keywords = (await get(`items/${item.number}`)).item.keywords;
    if (chosen !== null && !item.keywords.includes(chosen)) choose(null);
    update();
    await refreshAbout();
    search.taught();
  });

  function choose(keyword) {
    chosen = keyword;
    if (show) show(keyword);
    for (const button of chips.querySelectorAll("[aria-pressed]")) button.ariaPressed = button.textContent === keyword;
  }

  function update() {
    const pressing = (keyword) => ({
      onclick: () => choose(keyword === chosen ? null : keyword),
      title: "Show where it is",
      "aria-pressed": String(keyword === chosen),
    });
    const remove = (keyword) => () => (adding.querySelector("input").focus(), change({ remove: [keyword] }));
    fill(chips, item.keywords.map((keyword) => chip(keyword, show && pressing(keyword), keyword, remove(keyword))));
  }

  const adding = suggesting("Add a keyword", keywordNames(), (keyword) => change({ add: keyword }));
  update();
  if (show && item.keywords.includes(chosen)) show(chosen);
  return h("div.row.wrap.keywords", { role: "group", "aria-label": "Keywords" }, chips, adding);
}
