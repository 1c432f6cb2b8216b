// A concept: what it has learned, and the collection ranked or tagged by it.

import { blob, get, post, remove } from "../api.js";
import { counted, fill, h } from "../dom.js";
import { download } from "../files.js";
import { percent } from "../kinds.js";
import { busyWith, confirming, notify, reporting } from "../notices.js";
import { plainCard } from "../search/card.js";
import { featureName } from "../search/sidebar.js";
import { search, showSearch } from "../search/store.js";
import { openViewer } from "../viewer/viewer.js";
import { dialog, field, iconButton } from "../widgets.js";
import { nameInput } from "./lessons.js";

const PREVIEW = 12;
const STEP = 120;

const cards = ({ items, chances }) =>
  items.map((item, index) => {
    const element = plainCard(item, `${item.id}: ${percent(chances[index])}`, () => openViewer(items, index));
    element.firstChild.append(h("span.note", percent(chances[index])));
    return element;
  });

export function conceptEntry(name, changed) {
  const facts = h("p.muted", "Learning…");
  const strip = h("div.grid.strip");
  const find = busyWith(() => search.start({ query: { concepts: [name] } }).then(showSearch));
  const rank = busyWith(async () => showRanking(await get("concepts", { name, count: STEP }), changed));
  const forget = () =>
    confirming("Delete this concept?", `“${name}” and its examples will be forgotten for everyone.`, "Delete", () =>
      remove("concepts", { name }).then(changed),
    );
  get("concepts", { name, count: PREVIEW }).then(
    (concept) => {
      const features = Object.keys(concept.features).map(featureName).join(", ");
      const taught = `${counted(concept.examples, "example")}, ${counted(concept.counter_examples, "counter-example")}`;
      facts.textContent = `${taught} · quality ${percent(concept.quality)} · by ${features}`;
      facts.title = "Quality: how often an example that was left out ranks above something else. Chance is 50%.";
      fill(strip, cards(concept));
    },
    (error) => (facts.textContent = error.message),
  );
  return h(
    "section.lesson",
    { "aria-label": name },
    h(
      "div.row.wrap",
      h("div.about", h("h3", name), facts),
      h("button", { onclick: find }, "Search"),
      h("button", { onclick: rank }, "Rank and tag"),
      iconButton("bin", `Delete ${name}`, forget),
    ),
    strip,
  );
}

function showRanking(ranking, changed) {
  const { name, reaching, total } = ranking;
  const grid = h("div.grid.picks");
  const tally = h("span", { role: "status" });
  const slider = h("input", { type: "range", min: 1, max: 100, value: 50, oninput: update });
  const keyword = nameInput({ value: name });
  const threshold = () => slider.value / 100;
  const more = h("button.quiet", { onclick: busyWith(extend) }, "Show more");

  function update() {
    const count = reaching[slider.value];
    tally.textContent = `${slider.value}%: ${count.toLocaleString("en")} of ${total.toLocaleString("en")}`;
    [...grid.children].forEach((card, index) => card.classList.toggle("below", index >= count));
  }

  function list() {
    fill(grid, cards(ranking));
    more.hidden = ranking.items.length >= Math.min(total, 5000);
    update();
  }

  async function extend() {
    ranking = await get("concepts", { name, count: Math.min(2 * ranking.items.length, 5000) });
    list();
  }

  const tag = reporting(async (event) => {
    event.preventDefault();
    const count = await post("concepts/tag", { name, keyword: keyword.value, threshold: threshold() });
    element.close();
    notify(`Gave ${counted(count, "item")} the keyword “${keyword.value.trim()}”`);
    await changed();
  });
  const save = busyWith(async () => download(await blob("concepts/export", { name, threshold: threshold() }), `${name}.csv`));
  const element = dialog(
    "viewer.ranking",
    `Ranked by ${name}`,
    h("header.row", h("h1", name), h("span.muted", "The likeliest first"), iconButton("close", "Close", () => element.close())),
    h("div.scrolling", grid, more),
    h(
      "div.row.wrap.bar.foot",
      field("Least chance", slider),
      tally,
      h("form.row", { onsubmit: tag }, field("Keyword", keyword), h("button.primary", "Tag these")),
      h("button", { onclick: save }, "Export CSV"),
    ),
  );
  list();
}
