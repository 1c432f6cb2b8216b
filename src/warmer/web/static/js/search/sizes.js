// How large the pictures are, and so how many make a page that fits the window.

import { about } from "../api.js";
import { clamp } from "../dom.js";

// In pixels, as in search.css and cards.css.
const SIDEBAR = 300;
const BARS = 52 + 48 + 60;
const QUERY_BAR = 42;
const PADDING = 2 * 16;
const GAP = 10;
const CAPTION = 24;
const NARROW = 820;
const PHONE_PAGE = 18;

export const cardSize = () => Number(localStorage.getItem("card size") ?? 140);

export function setCardSize(size) {
  localStorage.setItem("card size", size);
  document.documentElement.style.setProperty("--card", `${size}px`);
}

export function pageSize() {
  if (innerWidth <= NARROW) return PHONE_PAGE;
  const width = innerWidth - SIDEBAR - PADDING + GAP;
  const columns = Math.max(1, Math.floor(width / (cardSize() + GAP)));
  const { takes_words, kinds, concepts } = about.collection;
  const bars = BARS + (takes_words || kinds.length > 1 || concepts.length ? QUERY_BAR : 0);
  const rows = Math.floor((innerHeight - bars - 8 + GAP) / (width / columns + CAPTION));
  return clamp(columns * Math.max(rows, 2), 4, 200);
}

setCardSize(cardSize());
