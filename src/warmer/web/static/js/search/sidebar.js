// Beside the page: how the search stands, what counts in it, and the tray of marked items.

import { about, coalesced, get, url } from "../api.js";
import { fill, h } from "../dom.js";
import { chooseFile } from "../files.js";
import { percent } from "../kinds.js";
import { report, reporting } from "../notices.js";
import { openExample } from "../viewer/figure.js";
import { openViewer } from "../viewer/viewer.js";
import { iconButton, panel, segments } from "../widgets.js";
import { thumbnail } from "./face.js";
import { MARKS, follow, search } from "./store.js";

const TRAY_STEP = 60;
const PAUSE_MS = 150;

export const featureName = (name) => name.replaceAll("_", " ");

export const sidebar = (signal) =>
  h(
    "aside.sidebar",
    { "aria-label": "How the search stands" },
    outlook(signal),
    tray(signal),
    about.collection.takes_pictures && examples(signal),
  );

/** Run `update` when the server has the marks. It waits a little, so that pictures come first. */
export function whenSynced(update, signal) {
  const run = coalesced(async () => signal.aborted || update(), (error) => error.status === 0 || report(error));
  let timer;
  search.addEventListener("synced", () => (clearTimeout(timer), (timer = setTimeout(run, PAUSE_MS))), { signal });
  run();
}

function outlook(signal) {
  const found = h("strong");
  const left = h("strong", "…");
  const advice = h("p.muted.advice");
  const bars = h("div.weights");
  follow("marks", () => (found.textContent = search.having("relevant").length.toLocaleString("en")), signal);
  whenSynced(async () => {
    const { weights, expected, probability } = await get(`${search.path}/outlook`);
    const judged = search.hasLead && !search.isNearing && search.having("irrelevant").length > 0;
    left.textContent = judged ? roughly(expected) : "?";
    advice.textContent = judged ? verdict(probability) : "Mark some right and some wrong for an estimate.";
    const largest = Math.max(...Object.values(weights));
    const bar = ([name, share]) => [
      h("span", { title: name }, featureName(name)),
      h("meter", { value: share, max: largest, "aria-label": featureName(name) }),
      h("span.muted", percent(share)),
    ];
    fill(bars, Object.entries(weights).sort((a, b) => b[1] - a[1]).map(bar));
  }, signal);
  const figures = h("div.figures", h("p.found", found, " found"), h("p.left", left, " likely unseen"));
  return [h("section.panel", figures, advice), panel("What counts now", bars)];
}

const roughly = (count) => (count < 0.5 ? "0" : `≈ ${Math.round(Number(count.toPrecision(2))).toLocaleString("en")}`);

function verdict(chance) {
  if (chance > 0.95) return "More is very likely to be left.";
  const odds = `${Math.max(1, Math.round(100 * chance))}% chance of any more`;
  return `${chance > 0.5 ? "More is likely" : "Probably all found"}: ${odds}.`;
}

function tray(signal) {
  const kinds = Object.keys(MARKS);
  const counts = kinds.map(() => h("span.muted"));
  const shelf = h("div.shelf");
  const more = h("button.quiet", { onclick: () => ((limit += TRAY_STEP), update()) }, "Show more");
  const pictures = new Map(); // Kept, so that a new mark does not make the others flicker.
  let kind = kinds[0];
  let limit = TRAY_STEP;
  let items = [];

  function picture(item) {
    const onclick = () => openViewer(items, items.findIndex((other) => other.number === item.number));
    const made = () => h("button.picture", { "aria-label": item.id, title: item.id, onclick }, thumbnail(item, "lazy"));
    return pictures.get(item.number) ?? pictures.set(item.number, made()).get(item.number);
  }

  function update() {
    kinds.forEach((each, index) => (counts[index].textContent = ` ${search.having(each).length}`));
    items = search.having(kind).reverse();
    const none = h("p.muted", `Nothing is marked ${MARKS[kind].toLowerCase()} yet.`);
    fill(shelf, items.length ? items.slice(0, limit).map(picture) : none);
    more.hidden = items.length <= limit;
  }

  const names = ["Found", "Partly", "Wrong"].map((name, index) => [name, counts[index]]);
  const tabs = segments("Marks to show", names, 0, (index) => (([kind, limit] = [kinds[index], TRAY_STEP]), update()));
  follow("marks", update, signal);
  return h("section.panel.tray", { "aria-label": "Tray" }, tabs, h("div.scrolling", shelf, more));
}

function examples(signal) {
  const shelf = h("div.shelf");
  const add = iconButton("plus", "Add an image", () => chooseFile(reporting((file) => search.addExample(file))));
  let shown;
  const example = ([number, mark]) =>
    h(
      "div.example",
      h(
        "button.picture",
        { onclick: reporting(() => openExample(number)), title: "Draw a box on it" },
        h("img", { src: url(`${search.path}/examples/${number}`), alt: `Your image: ${MARKS[mark]}` }),
      ),
      iconButton("close", "Remove this image", reporting(() => search.removeExample(number))),
    );
  const update = () => {
    if (shown === JSON.stringify(search.examples)) return;
    shown = JSON.stringify(search.examples);
    const entries = Object.entries(search.examples);
    fill(shelf, entries.map(example), entries.length === 1 && h("p.muted", "Click it to draw a box around what matters."));
  };
  follow("page", update, signal);
  return h("section.panel.examples", h("div.row.apart", h("h2", "Your own images and boxes"), add), shelf);
}
