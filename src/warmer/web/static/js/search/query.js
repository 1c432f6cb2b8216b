// What a search asks for besides by marks: words, a kind, keywords and concepts.

import { about } from "../api.js";
import { fill, h } from "../dom.js";
import { kindChoices } from "../kinds.js";
import { clearNotices, report } from "../notices.js";
import { chip, field, select, suggesting } from "../widgets.js";
import { follow, search } from "./store.js";

const bare = (term) => term.replace(/^-/, "");

export const keywordNames = () => Object.keys(about.collection.keywords);

export function kindField(kind, changed) {
  const choices = kindChoices();
  const chosen = choices.findIndex(([each]) => each === kind);
  const control = select(choices.map(([, name]) => name), chosen, (index) => changed(choices[index][0]));
  return choices.length > 1 && field("Find", control);
}

export function queryBar(signal) {
  const element = h("div.row.wrap.bar.query", { role: "search" });
  let shown;

  async function ask(change) {
    clearNotices();
    await search.ask(change).catch(report);
  }

  /** Each term as a chip, on which a click turns wanted into unwanted and back. */
  const chips = (part, noun) =>
    search.query[part].map((term, _, terms) => {
      const swap = (others) => ask({ [part]: terms.flatMap((each) => (each === term ? others : each)) });
      const wanted = term === bare(term);
      const onclick = () => swap([wanted ? `-${term}` : bare(term)]);
      const title = `${wanted ? "Wanted" : "Unwanted"} ${noun}. Click to turn it round.`;
      const text = [h("span.muted", `${noun} `), wanted ? "" : "not ", bare(term)];
      return chip(text, { onclick, title, "data-mark": wanted ? "relevant" : "irrelevant" }, bare(term), () => swap([]));
    });
  const adding = (part) => (term) =>
    ask({ [part]: [...search.query[part].filter((each) => bare(each) !== bare(term)), term] });

  function update() {
    if (shown === (shown = JSON.stringify(search.query))) return;
    const { takes_words, concepts } = about.collection;
    const { text, kind } = search.query;
    const words = h("input", { type: "search", value: text, placeholder: "Words", "aria-label": "Words" });
    const onsubmit = (event) => (event.preventDefault(), ask({ text: words.value }));
    words.addEventListener("input", () => text && !words.value && ask({ text: null }));
    const concept = select(["Add a concept", ...concepts], 0, (index) => {
      concept.selectedIndex = 0;
      adding("concepts")(concepts[index - 1]);
    });
    concept.ariaLabel = "Add a concept";
    fill(
      element,
      kindField(kind, (chosen) => ask({ kind: chosen })),
      (takes_words || text !== null) && h("form.words-form", { onsubmit }, words),
      keywordNames().length > 0 && suggesting("Filter by keyword", keywordNames(), adding("keywords")),
      concepts.length > 0 && concept,
      chips("keywords", "keyword"),
      chips("concepts", "concept"),
    );
  }

  follow("page", update, signal);
  search.addEventListener("taught", () => ((shown = null), update()), { signal });
  return element;
}
