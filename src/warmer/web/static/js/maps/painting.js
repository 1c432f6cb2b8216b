// Draws one level of a map, layer by layer.

import { clamp } from "../dom.js";
import { TILE } from "./tiles.js";

// Orange against blue, which colour-blind eyes tell apart too.
const WARM = [255, 128, 0];
const COLD = [20, 120, 255];

/** Values from -1 to 1 as a canvas with a pixel for each, which is clear at 0. */
export function heat(values, width, canvas = document.createElement("canvas")) {
  const pixels = new ImageData(width, values.length / width);
  values.forEach((value, index) =>
    pixels.data.set([...(value > 0 ? WARM : COLD), 255 * Math.abs(value) ** 0.6], 4 * index),
  );
  Object.assign(canvas, { width, height: pixels.height }).getContext("2d").putImageData(pixels, 0, 0);
  return canvas;
}

/** `scene` has the level's `units`, the `tile` getter, and any of `field`, `borders` and `chosen`. */
export function paint(canvas, camera, scene) {
  const { clientWidth: width, clientHeight: height } = canvas;
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const pen = canvas.getContext("2d");
  const style = getComputedStyle(canvas);
  const { side } = scene.units;
  const cell = camera.scale / side;
  const [left, top] = camera.origin;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.translate(left, top);

  const range = (start, length) => [-start / cell, (length - start) / cell + 1].map((i) => clamp(Math.floor(i), 0, side));
  const [[firstRow, endRow], [firstColumn, endColumn]] = [range(top, height), range(left, width)];
  const visible = [];
  for (let row = firstRow; row < endRow; row++) {
    for (let column = firstColumn; column < endColumn; column++) visible.push([row, column]);
  }
  const sheet = { pen, side, cell, visible, ground: style.getPropertyValue("--sunken"), ink: style.getPropertyValue("--border") };

  labels(sheet, scene);
  if (scene.field) {
    pen.globalAlpha = scene.tile ? 0.62 : 1;
    pen.drawImage(scene.field.heat, 0, 0, camera.scale, camera.scale);
    pen.globalAlpha = 1;
  }
  if (scene.borders) borders(sheet, scene.units);
  if (cell >= 72) counts(sheet, scene.units);
  if (scene.field) impulses(sheet, scene.field);
  if (scene.chosen) choice(sheet, scene.chosen);
}

function labels({ pen, side, cell, visible, ground }, { units, tile }) {
  const gap = Math.min(cell / 24, 3);
  const tiles = new Map();
  pen.fillStyle = ground;
  for (const [row, column] of visible) {
    const box = [column * cell + gap / 2, row * cell + gap / 2, cell - gap, cell - gap];
    const held = units.counts[row * side + column] > 0;
    pen.globalAlpha = held ? 1 : 0.4;
    pen.fillRect(...box);
    if (!held || !tile) continue;
    const place = [Math.floor(row / TILE), Math.floor(column / TILE)];
    if (!tiles.has(`${place}`)) tiles.set(`${place}`, tile(...place, cell * devicePixelRatio));
    const { image, cell: size } = tiles.get(`${place}`) ?? {};
    if (image) pen.drawImage(image, (column % TILE) * size, (row % TILE) * size, size, size, ...box);
  }
  pen.globalAlpha = 1;
}

function borders({ pen, side, cell, visible, ink }, { down, right }) {
  const bar = (distance, x, y, across) => {
    const thickness = distance * Math.min(cell / 4, 14);
    pen.globalAlpha = distance ** 1.5;
    if (across) pen.fillRect(x, y - thickness / 2, cell, thickness);
    else pen.fillRect(x - thickness / 2, y, thickness, cell);
  };
  pen.fillStyle = ink;
  for (const [row, column] of visible) {
    if (row + 1 < side) bar(down[row * side + column], column * cell, (row + 1) * cell, true);
    if (column + 1 < side) bar(right[row * (side - 1) + column], (column + 1) * cell, row * cell, false);
  }
  pen.globalAlpha = 1;
}

function counts({ pen, side, cell, visible }, units) {
  pen.font = "600 11px Inter, system-ui, sans-serif";
  for (const [row, column] of visible) {
    const count = units.counts[row * side + column];
    if (count < 2) continue;
    const text = count.toLocaleString("en");
    const width = pen.measureText(text).width + 10;
    const [x, y] = [(column + 1) * cell - width - 6, (row + 1) * cell - 22];
    pen.fillStyle = "#000a";
    pen.beginPath();
    pen.roundRect(x, y, width, 16, 8);
    pen.fill();
    pen.fillStyle = "#fff";
    pen.fillText(text, x + 5, y + 12);
  }
}

/** A plus or a minus on each marked unit, so that the sign does not rest on colour. */
function impulses({ pen, side, cell }, { wanted, unwanted }) {
  const radius = clamp(cell / 6, 5.5, 10);
  for (const [units, colour] of [[unwanted, COLD], [wanted, WARM]]) {
    for (const unit of units) {
      const [x, y] = [unit % side, Math.floor(unit / side)].map((index) => index * cell + radius * 1.4);
      Object.assign(pen, { fillStyle: `rgb(${colour})`, strokeStyle: "#fff", lineWidth: 1.5 });
      pen.beginPath();
      pen.arc(x, y, radius, 0, 2 * Math.PI);
      pen.fill();
      pen.moveTo(x - radius / 2, y);
      pen.lineTo(x + radius / 2, y);
      if (units === wanted) {
        pen.moveTo(x, y - radius / 2);
        pen.lineTo(x, y + radius / 2);
      }
      pen.stroke();
    }
  }
}

/** The chosen unit may be of another level than the one in view. */
function choice({ pen, side, cell }, chosen) {
  const size = (cell * side) / chosen.side;
  for (const [strokeStyle, lineWidth] of [["#000", 6], ["#fff", 3]]) {
    Object.assign(pen, { strokeStyle, lineWidth }).strokeRect(chosen.column * size, chosen.row * size, size, size);
  }
}
