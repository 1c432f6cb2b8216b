// Label images, fetched in tiles of 8 × 8 units. Only what is still in view is fetched.

import { about, url } from "../api.js";

export const TILE = 8;

const CELLS = [64, 128, 256];
const AT_ONCE = 3; // Leaves the browser connections for marks.
const MOST_KEPT = 96;

export class Tiles {
  #images = new Map();
  #loading = 0;

  /** `arrived` is called after each tile, and should ask again for all that is in view. */
  constructor(arrived) {
    this.arrived = arrived;
  }

  get busy() {
    return this.#loading > 0;
  }

  /** The best { image, cell } so far for units that are drawn `pixels` wide, if any. */
  get(feature, level, row, column, pixels) {
    const { version } = about.collection.maps[feature];
    const address = (cell) => url("map/tile", { feature, level, row, column, cell, version });
    const wanted = CELLS.find((cell) => cell >= pixels) ?? CELLS.at(-1);
    if (!this.#images.has(address(wanted)) && this.#loading < AT_ONCE) this.#load(address(wanted));
    const cell = [wanted, ...CELLS.toReversed()].find((each) => this.#images.get(address(each)));
    if (!cell) return null;
    const image = this.#images.get(address(cell));
    this.#images.delete(address(cell)); // The map's order is then that of last use.
    this.#images.set(address(cell), image);
    return { image, cell };
  }

  async #load(address) {
    const image = Object.assign(new Image(), { src: address });
    this.#images.set(address, null);
    this.#loading += 1;
    await image.decode().then(() => this.#images.set(address, image), () => {});
    this.#loading -= 1;
    if (this.#images.size > MOST_KEPT) this.#images.delete(this.#images.keys().next().value);
    this.arrived();
  }
}
