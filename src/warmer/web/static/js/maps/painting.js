// Draws one level of a map, layer by layer.

import { clamp } from "../dom.js";
import { TILE } from "./tiles.js";

// Orange against blue, which colour-blind eyes tell apart too.
const WARM = [255, 128, 0];
const COLD = [20, 120, 255];

// Okabe and Ito's colours first, which colour-blind eyes tell apart.
const LABEL_COLOURS = ["#e69f00", "#56b4e9", "#009e73", "#cc79a7", "#0072b2", "#d55e00", "#f0e442", "#8a8a8a"];

export const labelColour = (index) => LABEL_COLOURS[index] ?? `hsl(${(index * 137.5) % 360} 65% ${35 + 15 * (index % 3)}%)`;

/** Values from -1 to 1 as a canvas with a pixel for each, which is clear at 0. */
export function heat(values, width, canvas = document.createElement("canvas")) {
  const pixels = new ImageData(width, values.length / width);
  values.forEach((value, index) =>
    pixels.data.set([...(value > 0 ? WARM : COLD), 255 * Math.abs(value) ** 0.6], 4 * index),
  );
  Object.assign(canvas, { width, height: pixels.height }).getContext("2d").putImageData(pixels, 0, 0);
  return canvas;
}

/** `scene` has the level's `units`, the `tile` getter, and any of `field`, `colouring`, `borders` and `chosen`. */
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
  const [ground, ink, type] = ["--sunken", "--border", "--ink"].map((name) => style.getPropertyValue(name));
  const sheet = { pen, side, cell, visible, ground, ink, type };

  labels(sheet, scene);
  if (scene.colouring) colours(sheet, scene);
  else if (scene.field) {
    pen.globalAlpha = scene.tile ? 0.62 : 1;
    pen.drawImage(scene.field.heat, 0, 0, camera.scale, camera.scale);
    pen.globalAlpha = 1;
  }
  if (scene.tile && cell >= 44) words(sheet, scene.units);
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
    if (!held || !tile || row * side + column in units.words) continue;
    const place = [Math.floor(row / TILE), Math.floor(column / TILE)];
    if (!tiles.has(`${place}`)) tiles.set(`${place}`, tile(...place, cell * devicePixelRatio));
    const { image, cell: size } = tiles.get(`${place}`) ?? {};
    if (image) pen.drawImage(image, (column % TILE) * size, (row % TILE) * size, size, size, ...box);
  }
  pen.globalAlpha = 1;
}

/** A frame in the colour of each unit's commonest label, the wider the more of the unit has it. */
function colours({ pen, side, cell, visible }, { colouring: { names, commonest, shares }, tile }) {
  pen.font = "600 11px Inter, system-ui, sans-serif";
  for (const [row, column] of visible) {
    const [label, share] = [commonest, shares].map((values) => values[row * side + column]);
    if (label < 0) continue;
    const [x, y, edge] = [column * cell + 1, row * cell + 1, cell - 2];
    const width = clamp(cell / 9, 2, 9) * share;
    Object.assign(pen, { fillStyle: labelColour(label), strokeStyle: labelColour(label), lineWidth: width });
    pen.globalAlpha = share * (tile ? 0.25 : 1);
    pen.fillRect(x, y, edge, edge);
    pen.globalAlpha = 1;
    pen.strokeRect(x + width / 2, y + width / 2, edge - width, edge - width);
    if (cell < 72) continue;
    pen.fillStyle = "#000a";
    pen.fillRect(x + width, y + width, edge - 2 * width, 16);
    pen.fillStyle = "#fff";
    pen.fillText(lines(pen, names[label], edge - 2 * width - 8)[0], x + width + 4, y + width + 12);
  }
}

/** What units say that have no picture to show. */
function words({ pen, side, cell, visible, type }, units) {
  const size = clamp(cell / 8, 9, 13);
  Object.assign(pen, { font: `${size}px Inter, system-ui, sans-serif`, fillStyle: type });
  for (const [row, column] of visible) {
    const shown = lines(pen, units.words[row * side + column] ?? "", cell - 12).slice(0, (cell - 10) / (1.25 * size));
    const top = (row + 0.5) * cell - 1.25 * size * (shown.length / 2 - 0.8);
    shown.forEach((line, index) => pen.fillText(line, column * cell + 6, top + 1.25 * size * index));
  }
}

/** A text broken to a width, between words where that can be. */
function lines(pen, text, width) {
  const found = [];
  for (let rest = text; rest; ) {
    let length = rest.length;
    while (length > 1 && pen.measureText(rest.slice(0, length)).width > width) length = Math.floor(length * 0.9);
    const space = length < rest.length ? rest.lastIndexOf(" ", length) : 0;
    found.push(rest.slice(0, space > 0 ? space : length));
    rest = rest.slice(found.at(-1).length).trimStart();
  }
  return found;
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
