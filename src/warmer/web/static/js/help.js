import { h } from "./dom.js";
import { panel, sheet } from "./widgets.js";

const KEYS = {
  Marking: [
    ["← ↑ ↓ →", "Move between pictures"],
    ["1", "Relevant, and move on (or click)"],
    ["2", "Partly relevant (or Shift-click)"],
    ["3", "Not relevant (or right-click)"],
    ["0", "Clear the mark"],
    ["Enter", "View at full size"],
  ],
  Pages: [
    ["X", "The rest of this page is wrong: next page"],
    ["A", "The rest of this page is right: next page"],
    ["N", "Next page, leaving the rest unmarked"],
    ["Z", "Undo"],
    ["S", "Save"],
    ["T", "Teach the collection from the marks"],
  ],
  "A box on a picture": [
    ["← ↑ ↓ →", "Move it, or with Shift change its size"],
    ["Enter", "Search by it"],
  ],
  "Maps and denoising": [
    ["← ↑ ↓ →", "Move the chosen unit or point"],
    ["+ −", "Zoom"],
    ["Enter", "Go to the unit's items"],
  ],
};

export function showHelp() {
  const line = ([keys, meaning]) => [h("dt", keys.split(" ").map((k) => h("kbd", k))), h("dd", meaning)];
  sheet("Keyboard", Object.entries(KEYS).map(([title, lines]) => panel(title, h("dl.keys", lines.map(line)))));
}
