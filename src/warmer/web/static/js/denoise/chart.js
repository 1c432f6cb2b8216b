// The frame of a line chart in SVG: scales, ticks and paths.

import { s, short } from "../dom.js";

/** The least and the greatest of some lists, in which null is missing, widened by a share. */
export function extent(lists, padding = 0) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of lists.flat()) {
    if (value !== null) [low, high] = [Math.min(low, value), Math.max(high, value)];
  }
  if (low > high) return [0, 1];
  const room = low === high ? Math.abs(low) / 10 || 1 : padding * (high - low);
  return [low - room, high + room];
}

/** About `count` round numbers in a range, each with its text. */
export function numberTicks([low, high], count) {
  const power = 10 ** Math.floor(Math.log10((high - low) / count));
  const step = power * [1, 2, 5, 10].find((multiple) => (high - low) / (multiple * power) <= count * 1.2);
  const first = Math.ceil(low / step);
  const values = Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
  return values.map((value) => [value, short(value, 10)]);
}

/** A moment as a table gave it, with as much of the clock as a view of `span` milliseconds needs. */
export function dateText(moment, span) {
  const text = new Date(moment).toISOString().replace("T", " ");
  return span > 6 * 864e5 ? text.slice(0, 10) : span > 36e5 ? text.slice(5, 16) : text.slice(11, span > 6e3 ? 19 : 23);
}

export function dateTicks([low, high], count) {
  const moments = Array.from({ length: count }, (_, i) => low + ((i + 0.5) / count) * (high - low));
  return moments.map((moment) => [moment, dateText(moment, high - low)]);
}

export class Chart {
  constructor({ width, height, x, y, xTicks = [], yTicks, left = 58, label }) {
    const [top, right, bottom] = [8, width - 12, height - (xTicks.length ? 22 : 6)];
    Object.assign(this, { left, top, right, bottom });
    this.x = (value) => left + ((value - x[0]) / (x[1] - x[0])) * (right - left);
    this.y = (value) => bottom - ((value - y[0]) / (y[1] - y[0])) * (bottom - top);
    this.valueAt = (pixel) => x[0] + ((pixel - left) / (right - left)) * (x[1] - x[0]);
    this.element = s(
      "svg.chart",
      { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label },
      (yTicks ?? numberTicks(y, Math.max(2, height / 55))).map(([value, text]) => [
        s("line.rule", { x1: left, x2: right, y1: this.y(value), y2: this.y(value) }),
        s("text", { x: left - 7, y: this.y(value) + 4, "text-anchor": "end" }, text),
      ]),
      xTicks.map(([value, text]) => s("text", { x: this.x(value), y: height - 5, "text-anchor": "middle" }, text)),
    );
  }

  /** A line that breaks where a value is missing. */
  line(className, xs, ys) {
    const d = this.#runs(xs, ys).map((run) => `M${run.map((i) => this.#point(xs[i], ys[i])).join("L")}h0`);
    return this.add(s(`path.${className}`, { d: d.join("") }));
  }

  band(className, xs, lows, highs) {
    const outline = (run) => [
      ...run.map((i) => this.#point(xs[i], highs[i])),
      ...run.toReversed().map((i) => this.#point(xs[i], lows[i])),
    ];
    const d = this.#runs(xs, lows).map((run) => `M${outline(run).join("L")}Z`);
    return this.add(s(`path.${className}`, { d: d.join("") }));
  }

  upright(className, x) {
    return this.add(s(`line.${className}`, { x1: this.x(x), x2: this.x(x), y1: this.top, y2: this.bottom }));
  }

  span(className, from, to) {
    const [x, end] = [from, to].map((value) => Math.max(this.left, Math.min(this.x(value), this.right)));
    return this.add(s(`rect.${className}`, { x, y: this.top, width: end - x, height: this.bottom - this.top }));
  }

  add(element) {
    return this.element.appendChild(element);
  }

  #point(x, y) {
    return `${this.x(x).toFixed(1)} ${this.y(y).toFixed(1)}`;
  }

  #runs(xs, ys) {
    const runs = [[]];
    xs.forEach((_, index) => (ys[index] === null ? runs.push([]) : runs.at(-1).push(index)));
    return runs.filter((run) => run.length);
  }
}
