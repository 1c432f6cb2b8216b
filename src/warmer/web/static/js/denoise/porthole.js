// The part of an image that is in view. It is shown pixel for pixel, since reducing a large image
// would average away the very noise that is being judged.

import { url } from "../api.js";
import { clamp, h } from "../dom.js";

const LARGEST = 768;
const SMALLEST = 32;

export class Porthole {
  top = 0;
  left = 0;

  constructor(focus, moved) {
    const { shape } = focus.outcome;
    Object.assign(this, { focus, moved, z: shape.length === 3 ? shape[0] >> 1 : 0 });
    [this.rows, this.columns] = shape.slice(-2);
    this.side = this.widest = Math.min(LARGEST, Math.max(this.rows, this.columns));
    this.image = h("img", { alt: "The whole image. Click or drag to move the view.", draggable: "false" });
    this.box = h("span");
    const drag = (event) => {
      if (event.type === "pointerdown") this.image.setPointerCapture(event.pointerId);
      if (!this.image.hasPointerCapture(event.pointerId)) return;
      const { clientWidth, clientHeight } = this.image;
      this.#centre((event.offsetY / clientHeight) * this.rows, (event.offsetX / clientWidth) * this.columns);
      moved();
    };
    this.overview = h("div.overview", { onpointerdown: drag, onpointermove: drag }, this.image, this.box);
    this.#centre(this.rows / 2, this.columns / 2);
    focus.follow(["channel", "time"], () => this.#showOverview());
  }

  get query() {
    return { z: this.z, top: this.top, left: this.left, side: this.side };
  }

  get height() {
    return Math.min(this.side, this.rows);
  }

  get width() {
    return Math.min(this.side, this.columns);
  }

  /** Where a pixel's middle lies in the view, as shares [across, down]. */
  shares(y, x) {
    return [(x + 0.5 - this.left) / this.width, (y + 0.5 - this.top) / this.height];
  }

  /** The [y, x] at such shares. */
  pixel(across, down) {
    return [this.top + down * this.height, this.left + across * this.width].map(Math.floor);
  }

  /** The nearest point of the grid, which is brought into view. */
  reveal(wantedY, wantedX) {
    const [y, x] = [clamp(wantedY, 0, this.rows - 1), clamp(wantedX, 0, this.columns - 1)];
    if (this.shares(y, x).some((share) => share < 0 || share > 1)) {
      this.#centre(y, x);
      this.moved();
    }
    return [this.z, y, x].slice(-this.focus.outcome.shape.length);
  }

  zoom(factor) {
    const middle = this.focus.point?.slice(-2) ?? this.pixel(0.5, 0.5);
    this.side = Math.round(clamp(this.side * factor, Math.min(SMALLEST, this.widest), this.widest));
    this.#centre(...middle);
    this.moved();
  }

  showSlice(z) {
    this.z = z;
    this.#showOverview();
    this.focus.set({ point: null });
    this.moved();
  }

  #centre(y, x) {
    this.top = clamp(Math.round(y - this.height / 2), 0, this.rows - this.height);
    this.left = clamp(Math.round(x - this.width / 2), 0, this.columns - this.width);
    this.overview.hidden = this.height === this.rows && this.width === this.columns;
    const [down, across] = [this.rows, this.columns].map((whole) => (part) => `${(100 * part) / whole}%`);
    const { top, left, width, height } = this;
    Object.assign(this.box.style, { top: down(top), height: down(height), left: across(left), width: across(width) });
  }

  #showOverview() {
    const { path, channel, time } = this.focus;
    this.image.src = url(`${path}/picture`, { view: "overview", channel, time, z: this.z });
  }
}
