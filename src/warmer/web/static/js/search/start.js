// The ways to begin a search, and the searches to go back to.

import { about, coalesced, get, remove } from "../api.js";
import { counted, fill, h } from "../dom.js";
import { acceptFiles, dropZone } from "../files.js";
import { loading, report, reporting } from "../notices.js";
import { iconButton, panel, sheet } from "../widgets.js";
import { fileName, thumbnail } from "./card.js";
import { search } from "./store.js";

export async function startScreen(signal) {
  const { takes_pictures, takes_words } = about.collection;
  const starting = (action) =>
    reporting(async (given) => {
      const cover = screen.appendChild(h("div.cover", loading("Starting the search")));
      await action(given).finally(() => cover.remove());
      if (!signal.aborted) location.hash = `#/search/${search.key}`;
    });
  const begin = starting((origin) => search.start(origin));
  const beginWithFile = starting((file) => search.startFromFile(file));
  if (takes_pictures) acceptFiles(beginWithFile, signal);

  const [items, earlier] = await Promise.all([picker(begin), history(begin)]);
  const screen = h(
    "div.split",
    h(
      "div.start",
      h("h1", "What are you looking for?"),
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
      items,
    ),
    earlier,
  );
  return screen;
}

function words(begin) {
  const input = h("input", { id: "words", type: "search", required: true, placeholder: "a long thin scratch" });
  const onsubmit = (event) => (event.preventDefault(), begin({ text: input.value }));
  const label = h("label", { for: "words" }, h("strong", "Describe it in words"));
  return h("form.way", { onsubmit }, label, h("div.row", input, h("button.primary", "Search")));
}

async function picker(begin) {
  const input = h("input", { type: "search", placeholder: "Find by file name", "aria-label": "Find by file name" });
  const picks = h("div.grid.picks");
  const tally = h("span.muted", { role: "status" });
  const pick = (item) =>
    h(
      "button.card",
      { "aria-label": `Find more like ${item.id}`, onclick: () => begin({ like: [item.number] }) },
      h("span.picture", thumbnail(item)),
      h("span.caption", { title: item.id }, fileName(item)),
    );
  const list = async () => {
    const match = input.value.trim();
    const { items, total } = await get("items", { match });
    const cut = total > items.length ? `The first ${items.length} of ` : "";
    tally.textContent = !match ? "" : total ? cut + counted(total, "item") : `No file name holds “${match}”.`;
    fill(picks, items.map(pick));
  };
  input.addEventListener("input", coalesced(list, report));
  await list();
  return h("section", h("div.row.heading", h("h2", "Or pick one like it"), tally, input), picks);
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
      iconButton("bin", `Discard ${each.title}`, () => confirmDiscarding(each, list)),
    );
  const saved = (name) => h("li", h("button", { onclick: () => begin({ resume: name }) }, h("strong", name)));
  const listed = (entries, none) => (entries.length ? h("ul.entries", entries) : h("p.muted", none));
  const list = async () => {
    const searches = await get("searches");
    fill(
      element,
      panel("Your drafts", listed(searches.drafts.map(draft), "Each search that you start is kept here as you go.")),
      panel("Saved searches", listed(searches.saved.map(saved), "None yet. Everyone can resume a saved search.")),
    );
  };
  await list();
  return element;
}

function confirmDiscarding(draft, done) {
  const discard = reporting(async () => {
    asking.close();
    await remove(`searches/${draft.key}`);
    await done();
  });
  const asking = sheet(
    "Discard this draft?",
    h("p", `Marks in ${draft.title} that were not saved will be gone for good.`),
    h(
      "div.row.end",
      h("button", { onclick: () => asking.close() }, "Keep"),
      h("button.primary", { onclick: discard }, "Discard"),
    ),
  );
}
