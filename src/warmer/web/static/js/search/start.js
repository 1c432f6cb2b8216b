// The ways to begin a search, and the searches to go back to.

import { about, coalesced, get, remove } from "../api.js";
import { counted, fill, h } from "../dom.js";
import { acceptFiles, dropZone } from "../files.js";
import { confirming, loading, report, reporting } from "../notices.js";
import { openViewer } from "../viewer/viewer.js";
import { iconButton, panel, suggestions } from "../widgets.js";
import { plainCard } from "./card.js";
import { keywordNames, kindField } from "./query.js";
import { search } from "./store.js";

export async function startScreen(signal) {
  const { takes_pictures, takes_words } = about.collection;
  const starting = (action) =>
    reporting(async (given) => {
      const cover = screen.appendChild(h("div.cover", loading("Starting the search")));
      await action(given).finally(() => cover.remove());
      if (!signal.aborted) location.hash = `#/search/${search.key}`;
    });
  const begin = starting((origin) => search.start({ ...origin, query: { ...search.query, ...origin.query } }));
  const beginWithFile = starting((file) => search.startFromFile(file));
  if (takes_pictures) acceptFiles(beginWithFile, signal);

  const [items, earlier] = await Promise.all([picker(begin), history(begin)]);
  const chooseKind = (kind) => ((search.query = { ...search.query, kind }), items.list());
  const screen = h(
    "div.split",
    h(
      "div.start",
      h("div.row.wrap.apart", h("h1", "What are you looking for?"), kindField(null, chooseKind)),
      h("p.muted", "Start anywhere. Mark what is right and what is wrong, and each page gets warmer."),
      h(
        "div.ways",
        takes_pictures && dropZone("Start from an image", "Drop, paste or choose a file", beginWithFile),
        takes_words && words(begin),
        h(
          "button.way",
          { onclick: () => begin({}) },
          h("strong", "Start without an example"),
          h("span.muted", "Tour the collection until something comes close"),
        ),
      ),
      items.element,
    ),
    earlier,
  );
  return screen;
}

function words(begin) {
  const { maps } = about.collection;
  const keywords = keywordNames();
  const placeholder = maps.siglip ? "a long thin scratch" : maps.text ? "Words in it" : "Keywords";
  const input = h("input", { id: "words", type: "search", required: true, placeholder });
  const onsubmit = (event) => (event.preventDefault(), begin({ query: { text: input.value } }));
  const label = h("label", { for: "words" }, h("strong", "Describe it in words"));
  return h("form.way", { onsubmit }, label, h("div.row", input, h("button.primary", "Search")), suggestions(input, keywords));
}

async function picker(begin) {
  const input = h("input", { type: "search", placeholder: "Find by file name", "aria-label": "Find by file name" });
  const picks = h("div.grid.picks");
  const tally = h("span.muted", { role: "status" });
  const pick = (item, index, items) =>
    h(
      "div.pick",
      plainCard(item, `Find more like ${item.id}`, () => begin({ like: [item.number] })),
      iconButton("view", `View ${item.id}`, () => openViewer(items, index)),
    );
  const list = async () => {
    const match = input.value.trim();
    const { items, total } = await get("items", { match, kind: search.query.kind });
    const cut = total > items.length ? `The first ${items.length} of ` : "";
    tally.textContent = !match ? "" : total ? cut + counted(total, "item") : `No file name holds “${match}”.`;
    fill(picks, items.map(pick));
  };
  const relist = coalesced(list, report);
  input.addEventListener("input", relist);
  await list();
  return { list: relist, element: h("section", h("div.row.heading", h("h2", "Or pick one like it"), tally, input), picks) };
}

async function history(begin) {
  const element = h("aside.sidebar", { "aria-label": "Earlier searches" });
  const when = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
  const draft = (each) =>
    h(
      "li",
      h(
        "a",
        { href: `#/search/${each.key}` },
        h("strong", each.title),
        h("span.muted", `${each.found} found · ${when.format(each.touched * 1000)}`),
      ),
      iconButton("bin", `Discard ${each.title}`, () => discard(each)),
    );
  const saved = ([name, found]) =>
    h(
      "li",
      h("button", { onclick: () => begin({ resume: name }) }, h("strong", name), h("span.muted", `${found} found`)),
      iconButton("bin", `Delete ${name}`, () => forget(name)),
    );
  const discard = ({ key, title }) =>
    confirming("Discard this draft?", `Marks in ${title} that were not saved will be gone for good.`, "Discard", () =>
      remove(`searches/${key}`).then(list),
    );
  const forget = (name) =>
    confirming("Delete this saved search?", `“${name}” goes for everyone, and the collection forgets what it learned from it.`, "Delete", () =>
      remove("searches", { name }).then(list),
    );
  const listed = (entries, none) => (entries.length ? h("ul.entries", entries) : h("p.muted", none));
  const list = async () => {
    const searches = await get("searches");
    fill(
      element,
      panel("Your drafts", listed(searches.drafts.map(draft), "Each search that you start is kept here as you go.")),
      panel("Saved searches", listed(Object.entries(searches.saved).map(saved), "None yet. Saved searches teach the collection, and everyone can resume them.")),
    );
  };
  await list();
  return element;
}
