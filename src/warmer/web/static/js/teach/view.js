// What the collection has been taught: its concepts, attributes and keywords.

import { about, get, refreshAbout } from "../api.js";
import { fill, h } from "../dom.js";
import { busyWith, clearNotices, notify, reporting } from "../notices.js";
import { search, showSearch } from "../search/store.js";
import { learningWhere } from "../viewer/figure.js";
import { openViewer } from "../viewer/viewer.js";
import { iconButton, panel } from "../widgets.js";
import { askForAttribute, attributeEntry } from "./attributes.js";
import { conceptEntry } from "./concepts.js";

const MOST_LISTED = 200;

export async function teachView(key, signal) {
  await (key ? search.open(key) : search.close());
  const element = h("div.split");
  const changed = reporting(async () => (await refreshAbout(), signal.aborted || show()));

  function show() {
    const { concepts, attributes } = about.collection;
    const learn = h("button", { onclick: () => askForAttribute(changed) }, "Learn an attribute");
    fill(
      element,
      h(
        "div.start.teach",
        h("h1", "What the collection has learned"),
        h("p.muted", "It counts in everyone’s searches at once. So do saved searches, as the feature “history”."),
        h("div.row.heading", h("h2", "Concepts")),
        concepts.map((name) => conceptEntry(name, changed)),
        h("p.muted", "A concept is a class that ranks or tags the collection. Mark some examples in a search, and press Teach there."),
        h("div.row.heading.apart", h("h2", "Attributes"), learn),
        attributes.map((name) => attributeEntry(name, changed)),
        h("p.muted", "An attribute, such as a face’s pose, is a feature whose map sorts pictures by their labels and not by all else."),
      ),
      keywordList(),
    );
  }

  show();
  return element;
}

function keywordList() {
  const all = Object.entries(about.collection.keywords).sort((a, b) => b[1] - a[1]);
  const input = h("input", { type: "search", placeholder: "Find a keyword", "aria-label": "Find a keyword" });
  const list = h("ul.entries.counted");
  const entry = ([keyword, count]) => {
    const find = busyWith(() => search.start({ query: { keywords: [keyword] } }).then(showSearch));
    const locate = busyWith(async () => {
      notify(learningWhere(keyword));
      const { items } = await get("focus", { keyword });
      clearNotices();
      if (list.isConnected) openViewer(items, 0, { focus: keyword });
    });
    return h(
      "li",
      h("button", { onclick: find, title: "Search among these" }, h("strong", keyword), h("span.muted", count.toLocaleString("en"))),
      about.collection.takes_pictures && iconButton("focus", `Show where ${keyword} is`, locate),
    );
  };
  const update = () => {
    const wanted = input.value.trim().toLowerCase();
    fill(list, all.filter(([keyword]) => keyword.includes(wanted)).slice(0, MOST_LISTED).map(entry));
  };
  input.addEventListener("input", update);
  update();
  const none = h("p.muted", "None yet. Add some in an item’s full-size view, or with Teach in a search.");
  return h("aside.sidebar", { "aria-label": "Keywords" }, panel("Keywords", all.length ? [input, list] : none));
}
