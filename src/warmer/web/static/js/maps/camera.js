// What part of a map is in view, and the gestures that change it. The map is the unit square.

import { clamp } from "../dom.js";

const MARGIN = 16;
const CLICK_SLACK = 5;

export class Camera {
  /** The place in the middle of the view. */
  x = 0.5;
  y = 0.5;
  /** 1 when the whole map just fits. */
  zoom = 1;

  /** `widest` is the most pixels that the map may span. `moved` is told whether it was a zoom. */
  constructor(element, widest, moved, clicked) {
    Object.assign(this, { element, widest, moved });
    this.#listen(clicked);
  }

  get fitted() {
    return Math.max(Math.min(this.element.clientWidth, this.element.clientHeight) - 2 * MARGIN, 1);
  }

  /** The pixels that the map spans. */
  get scale() {
    return this.fitted * this.zoom;
  }

  /** Where the map's top left corner is, in the element. */
  get origin() {
    const { clientWidth, clientHeight } = this.element;
    return [clientWidth / 2 - this.x * this.scale, clientHeight / 2 - this.y * this.scale];
  }

  /** Zoom by a factor, around a place that is so many pixels from the middle. */
  zoomBy(factor, dx = 0, dy = 0) {
    const before = this.scale;
    this.zoom = clamp(this.zoom * factor, 1, Math.max(this.widest / this.fitted, 1));
    const shift = 1 / before - 1 / this.scale;
    this.#centre(this.x + dx * shift, this.y + dy * shift);
    this.moved(true);
  }

  panTo(x, y) {
    this.#centre(x, y);
    this.moved(false);
  }

  /** Pan no more than it takes to show a square of half-side `reach` around a place. */
  reveal(x, y, reach) {
    const slack = (pixels) => Math.max(pixels / 2 / this.scale - reach, 0);
    const [across, down] = [slack(this.element.clientWidth), slack(this.element.clientHeight)];
    this.panTo(clamp(this.x, x - across, x + across), clamp(this.y, y - down, y + down));
  }

  #centre(x, y) {
    const half = (pixels) => Math.min((pixels / 2 - MARGIN) / this.scale, 0.5);
    const [across, down] = [half(this.element.clientWidth), half(this.element.clientHeight)];
    [this.x, this.y] = [clamp(x, across, 1 - across), clamp(y, down, 1 - down)];
  }

  #listen(clicked) {
    const { element } = this;
    const pointers = new Map();
    const fromMiddle = (event) => [event.offsetX - element.clientWidth / 2, event.offsetY - element.clientHeight / 2];
    let travel = 0;

    element.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoomBy(Math.exp(-event.deltaY * (event.ctrlKey ? 0.01 : 0.002)), ...fromMiddle(event));
    });
    element.addEventListener("pointerdown", (event) => {
      element.setPointerCapture(event.pointerId);
      pointers.set(event.pointerId, fromMiddle(event));
      travel = pointers.size > 1 ? Infinity : 0;
    });
    element.addEventListener("pointermove", (event) => {
      if (!pointers.has(event.pointerId)) return;
      const [[x0, y0], [x, y]] = [pointers.get(event.pointerId), fromMiddle(event)];
      pointers.set(event.pointerId, [x, y]);
      travel += Math.hypot(x - x0, y - y0);
      const [, other] = [...pointers].find(([id]) => id !== event.pointerId) ?? [];
      if (!other) return this.panTo(this.x - (x - x0) / this.scale, this.y - (y - y0) / this.scale);
      const apart = (px, py) => Math.hypot(px - other[0], py - other[1]) || 1;
      this.zoomBy(apart(x, y) / apart(x0, y0), ...other);
    });
    element.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
    element.addEventListener("pointerup", (event) => {
      if (!pointers.delete(event.pointerId) || travel > CLICK_SLACK) return;
      const [left, top] = this.origin;
      clicked((event.offsetX - left) / this.scale, (event.offsetY - top) / this.scale);
    });
  }
}
