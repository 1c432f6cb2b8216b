// A grid of cards that is one stop for the Tab key, and is worked with arrows and digits.

import { ARROWS, clamp, fill, h } from "../dom.js";
import { nameOf } from "../kinds.js";
import { announce } from "../notices.js";
import { openViewer } from "../viewer/viewer.js";
import { MARK_KEYS, card, flip } from "./card.js";
import { MARKS, search } from "./store.js";

export class Grid {
  #items = [];
  #cards = [];
  #index = 0;

  constructor(label, signal) {
    const onkeydown = (event) => this.#press(event);
    const onfocusin = (event) => this.#choose(this.#cards.indexOf(event.target.closest(".card")));
    this.element = h("div.grid", { role: "toolbar", "aria-label": label, onkeydown, onfocusin });
    search.addEventListener("marks", () => this.#cards.forEach((each) => each.refresh()), { signal });
  }

  /** Returns whether these are other items than were shown. */
  show(items) {
    if (JSON.stringify(items) === JSON.stringify(this.#items)) return false;
    this.#items = items;
    this.#cards = items.map((item, index) => card(item, () => this.#view(index)));
    fill(this.element, this.#cards);
    this.#choose(0);
    return true;
  }

  focus(index = this.#index) {
    this.#cards[clamp(index, 0, this.#cards.length - 1)]?.focus();
  }

  #choose(index) {
    this.#index = index;
    this.#cards.forEach((each, position) => (each.tabIndex = position === index ? 0 : -1));
  }

  #view(index) {
    openViewer(this.#items, index, { closed: (last) => this.focus(last) });
  }

  #press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const item = this.#items[this.#index];
    if (event.key in ARROWS) {
      const [across, down] = ARROWS[event.key];
      const columns = getComputedStyle(this.element).gridTemplateColumns.split(" ").length;
      const target = this.#index + across + down * columns;
      if (target in this.#cards) this.focus(target);
    } else if (event.key in MARK_KEYS) {
      const mark = MARK_KEYS[event.key];
      if (search.markOf(item) !== mark) search.mark([item], mark);
      announce(`${nameOf(item)}: ${MARKS[mark] ?? "No mark"}`);
      this.focus(this.#index + Boolean(mark));
    } else if (event.key === "Home") this.focus(0);
    else if (event.key === "End") this.focus(Infinity);
    else if (event.key === " ") flip(item, "relevant");
    else if (event.key === "Enter") this.#view(this.#index);
    else return;
    event.preventDefault();
  }
}
