// A concept: what it has learned, and the collection ranked or tagged by it.

import { blob, get, post } from "../api.js";
import { counted, fill, h } from "../dom.js";
import { download } from "../files.js";
import { percent } from "../kinds.js";
import { busyWith, notify, reporting } from "../notices.js";
import { plainCard } from "../search/card.js";
import { featureName } from "../search/sidebar.js";
import { search, showSearch } from "../search/store.js";
import { openViewer } from "../viewer/viewer.js";
import { dialog, field, iconButton } from "../widgets.js";
import { lessonEntry, nameInput } from "./lessons.js";

const PREVIEW = 12;
const STEP = 120;

const cards = ({ items, chances }) =>
  items.map((item, index) => {
    const element = plainCard(item, `${item.id}: ${percent(chances[index])}`, () => openViewer(items, index));
    element.firstChild.append(h("span.note", percent(chances[index])));
    return element;
  });

export function conceptEntry(name, changed) {
  const find = busyWith(() => search.start({ query: { concepts: [name] } }).then(showSearch));
  const rank = busyWith(async () => showRanking(await get("concepts", { name, count: STEP }), changed));
  const actions = [h("button", { onclick: find }, "Search"), h("button", { onclick: rank }, "Rank and tag")];
  const describe = async () => {
    const concept = await get("concepts", { name, count: PREVIEW });
    const features = Object.keys(concept.features).map(featureName).join(", ");
    const taught = `${counted(concept.examples, "example")}, ${counted(concept.counter_examples, "counter-example")}`;
    const title = "How often an example that was left out ranks above something else. Chance is 50%.";
    const quality = h("span", { title }, `quality ${percent(concept.quality)}`);
    return [[taught, " · ", quality, ` · by ${features}`], h("div.grid.strip", cards(concept))];
  };
  return lessonEntry("concept", name, actions, describe, changed);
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
