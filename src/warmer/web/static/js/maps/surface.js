// One feature's map on a canvas. Zooming in goes down the tree's levels.

import { about, get } from "../api.js";
import { ARROWS, clamp, h } from "../dom.js";
import { report } from "../notices.js";
import { search } from "../search/store.js";
import { Camera } from "./camera.js";
import { heat, paint } from "./painting.js";
import { Tiles } from "./tiles.js";

// The width of a unit, in pixels.
const SMALLEST_CELL = 30;
const USUAL_CELL = 48;
const LARGEST_CELL = 280;

/** Events: "level" when another level is in view, "chosen" for a unit, "enter" to go to its items. */
export class Surface extends EventTarget {
  layers = { pictures: about.collection.takes_pictures, field: true, borders: false, heeding: true };
  level = null;
  /** The { level, side, row, column } of a unit. */
  chosen = null;
  /** The attribute by whose labels units are coloured. */
  attribute = null;
  #colourings = new Map();
  #units = new Map();
  #fields = new Map();
  #tiles = new Tiles(() => this.redraw());
  #pinned = null;
  #frame = 0;

  constructor(feature, signal) {
    super();
    this.feature = feature;
    const label = "Map. Arrow keys choose a unit, plus and minus zoom, and Enter goes to the unit's items.";
    const onkeydown = (event) => this.#press(event);
    this.canvas = h("canvas.map", { tabindex: 0, role: "application", "aria-label": label, onkeydown });
    const moved = (zoomed) => (zoomed && (this.#pinned = null), this.redraw());
    const clicked = (x, y) => Math.min(x, y) >= 0 && Math.max(x, y) < 1 && this.#choose(x, y);
    this.camera = new Camera(this.canvas, this.sides.at(-1) * LARGEST_CELL, moved, clicked);
    new ResizeObserver(() => signal.aborted || this.camera.panTo(this.camera.x, this.camera.y)).observe(this.canvas);
    document.addEventListener("themed", () => this.redraw(), { signal });
  }

  get sides() {
    return about.collection.maps[this.feature].sides;
  }

  showFeature(feature) {
    Object.assign(this, { feature, chosen: null, level: null });
    for (const cache of [this.#units, this.#fields, this.#colourings]) cache.clear();
    if (this.#pinned >= this.sides.length) this.#pinned = null;
    this.camera.widest = this.sides.at(-1) * LARGEST_CELL;
    this.redraw();
  }

  colourBy(attribute) {
    this.attribute = attribute;
    this.#colourings.clear();
    this.redraw();
  }

  /** Zoom as far as a level needs, and stay on it until the user zooms. */
  showLevel(level) {
    this.camera.zoomBy((this.sides[level] * USUAL_CELL) / this.camera.scale);
    this.#pinned = level;
  }

  /** The old field stays in view until the new one has come. */
  refreshField() {
    for (const entry of this.#fields.values()) entry.stale = true;
    this.redraw();
  }

  redraw() {
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(() => this.canvas.isConnected && this.#draw());
  }

  #draw() {
    const { feature, attribute, layers, camera, chosen } = this;
    const fitting = this.sides.findLastIndex((side) => camera.scale / side >= SMALLEST_CELL);
    const level = this.#pinned ?? Math.max(fitting, 0);
    if (level !== this.level) {
      this.level = level;
      this.dispatchEvent(new Event("level"));
    }
    const units = this.#fetched(this.#units, () => get("map", { feature, level }));
    const fetchField = async () => {
      const field = await get(`${search.path}/field`, { feature, level, borders: layers.heeding });
      return { ...field, heat: heat(field.values, field.side) };
    };
    const field = layers.field && search.key && this.#fetched(this.#fields, fetchField);
    const tile = layers.pictures && ((...place) => this.#tiles.get(feature, level, ...place));
    const colouring = attribute && this.#fetched(this.#colourings, () => get("map/labels", { feature, level, attribute }));
    if (units) paint(this.canvas, camera, { units, tile, field, colouring, borders: layers.borders, chosen });
    this.canvas.ariaBusy = !units || field === undefined || colouring === undefined || this.#tiles.busy;
  }

  /** What the cache has for this level. If that is nothing or stale, it is fetched and drawn. */
  #fetched(cache, fetch) {
    const entry = cache.get(this.level) ?? { stale: true };
    cache.set(this.level, entry);
    if (entry.stale) {
      entry.stale = false;
      const request = (entry.request = fetch());
      request.then((value) => entry.request === request && ((entry.value = value), this.redraw()), report);
    }
    return entry.value;
  }

  #choose(x, y) {
    const side = this.sides[this.level];
    const [row, column] = [y, x].map((share) => clamp(Math.floor(share * side), 0, side - 1));
    this.chosen = { level: this.level, side, row, column };
    this.camera.reveal((column + 0.5) / side, (row + 0.5) / side, 0.6 / side);
    this.dispatchEvent(new Event("chosen"));
  }

  #press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const { chosen, camera } = this;
    const centre = chosen && [chosen.column, chosen.row].map((index) => (index + 0.5) / chosen.side);
    if (event.key in ARROWS) {
      const moved = centre?.map((share, axis) => share + ARROWS[event.key][axis] / this.sides[this.level]);
      this.#choose(...(moved ?? [camera.x, camera.y]));
    } else if (["+", "=", "-"].includes(event.key)) {
      camera.zoomBy(event.key === "-" ? 0.5 : 2);
      if (centre) camera.panTo(...centre);
    } else if (event.key === "Enter") this.dispatchEvent(new Event("enter"));
    else return;
    event.preventDefault();
  }
}
