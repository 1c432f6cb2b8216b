// Before and after on either side of a slider, or what was removed.

import { blob, coalesced } from "../api.js";
import { ARROWS, clamp, h, short } from "../dom.js";
import { heat } from "../maps/painting.js";
import { report } from "../notices.js";
import { field, iconButton, segments } from "../widgets.js";
import { Porthole } from "./porthole.js";

const LEAST_REACH = 6; // Pixels shown around a point, at least.

export function pictureStage(focus, signal) {
  const { shape } = focus.outcome;
  const porthole = new Porthole(focus, () => (load(), showPoint()));
  const [before, after] = ["Before", "After"].map((alt) => h("img", { alt, draggable: "false" }));
  const tags = [h("span.tag", "Before"), h("span.tag.right")];
  const marker = h("span.marker");
  const label = "Picture. Arrow keys move the point whose weights are shown, and plus and minus zoom.";
  const frame = h("div.compare", { tabindex: 0, role: "application", "aria-label": label }, before, after, tags, marker);
  frame.append(divider(frame));
  let removed = false;

  const load = coalesced(async () => {
    if (signal.aborted) return;
    const { steps, channel } = focus;
    const query = { ...focus.query, ...porthole.query };
    const view = removed ? "removed" : "after";
    frame.ariaBusy = true;
    const wanted = [{ ...query, view: "before", steps: null }, { ...query, view }];
    const files = await Promise.all(wanted.map((each) => blob(`${focus.path}/picture`, each)));
    await Promise.all([before, after].map((image, index) => showBlob(image, files[index])));
    const name = view === "removed" ? `Removed, ±${short(3 * focus.outcome.channels[channel].noise, 2)}` : "After";
    after.alt = tags[1].textContent = steps === null ? name : `${name} · step ${steps}`;
    frame.classList.toggle("whole", view === "removed");
    frame.style.setProperty("--ratio", before.naturalWidth / before.naturalHeight);
    frame.ariaBusy = false;
  }, report);

  function showPoint() {
    const [y, x] = focus.point?.slice(-2) ?? [-1, -1];
    const [across, down] = porthole.shares(y, x);
    marker.hidden = Math.min(across, down) < 0 || Math.max(across, down) > 1;
    Object.assign(marker.style, { left: `${100 * across}%`, top: `${100 * down}%` });
  }

  const choose = (y, x) => focus.set({ point: porthole.reveal(y, x) });
  frame.addEventListener("click", ({ target, clientX, clientY }) => {
    if (target.closest(".divider")) return;
    const box = frame.getBoundingClientRect();
    choose(...porthole.pixel((clientX - box.left) / box.width, (clientY - box.top) / box.height));
  });
  frame.addEventListener("keydown", (event) => {
    if (event.target !== frame || event.ctrlKey || event.metaKey) return;
    if (event.key in ARROWS) {
      const [dx, dy] = ARROWS[event.key].map((step) => step * (event.shiftKey ? 16 : 1));
      const [y, x] = focus.point?.slice(-2) ?? porthole.pixel(0.5, 0.5);
      choose(y + dy, x + dx);
    } else if (["+", "=", "-"].includes(event.key)) porthole.zoom(event.key === "-" ? 2 : 0.5);
    else return;
    event.preventDefault();
  });
  focus.follow(["channel", "time", "steps"], load);
  focus.follow(["point"], showPoint);

  const oninput = (event) => porthole.showSlice(event.target.valueAsNumber);
  const element = h(
    "div.stage-with-bar",
    h("div.stage", frame, porthole.overview),
    h(
      "div.row.bar.foot",
      segments("Show", ["Before and after", "Removed"], 0, (index) => ((removed = index === 1), load())),
      shape.length === 3 && field("Slice", h("input", { type: "range", max: shape[0] - 1, value: porthole.z, oninput })),
      h("span.hint"),
      iconButton("minus", "Zoom out", () => porthole.zoom(2)),
      iconButton("plus", "Zoom in", () => porthole.zoom(0.5)),
    ),
  );
  return { element, showWeights: (weights) => weights && weightsFigure(weights, focus, porthole.z) };
}

async function showBlob(image, file) {
  URL.revokeObjectURL(image.src);
  image.src = URL.createObjectURL(file);
  await image.decode();
}

function divider(frame) {
  const range = { "aria-valuemin": 0, "aria-valuemax": 100 };
  const element = h("div.divider", { role: "slider", tabindex: 0, "aria-label": "Before and after", ...range });
  const move = (percent) => {
    element.ariaValueNow = Math.round(clamp(percent, 0, 100));
    frame.style.setProperty("--split", `${clamp(percent, 0, 100)}%`);
  };
  element.addEventListener("pointerdown", (event) => element.setPointerCapture(event.pointerId));
  element.addEventListener("pointermove", (event) => {
    const box = frame.getBoundingClientRect();
    if (element.hasPointerCapture(event.pointerId)) move((100 * (event.clientX - box.left)) / box.width);
  });
  element.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -5, ArrowRight: 5, Home: -100, End: 100 }[event.key];
    if (step) move(Number(element.ariaValueNow) + step), event.preventDefault();
  });
  move(50);
  return element;
}

/** The point's surroundings, magnified, beside the weights in its plane. */
function weightsFigure({ start, shape, values }, focus, z) {
  const [[y, x], [top, left], [height, width]] = [focus.point ?? start, start, shape].map((each) => each.slice(-2));
  const reach = Math.max(LEAST_REACH, y - top, x - left, top + height - 1 - y, left + width - 1 - x);
  const [rows, columns] = focus.outcome.shape.slice(-2);
  const side = Math.min(2 * reach + 1, rows, columns);
  const corner = { top: clamp(y - reach, 0, rows - side), left: clamp(x - reach, 0, columns - side) };
  const plane = shape.length === 3 ? (z - start[0]) * height * width : 0;
  const largest = values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  const square = Array.from({ length: side * side }, (_, index) => {
    const [row, column] = [corner.top + Math.floor(index / side) - top, corner.left + (index % side) - left];
    const inside = row >= 0 && row < height && column >= 0 && column < width;
    return inside ? (values[plane + row * width + column] ?? 0) / largest : 0;
  });
  const surroundings = h("img", { alt: `The pixels around column ${x}, row ${y}` });
  const query = { ...focus.query, ...corner, z, side, view: "after" };
  blob(`${focus.path}/picture`, query).then((file) => showBlob(surroundings, file), report);
  const canvas = heat(square, side, h("canvas", { role: "img", "aria-label": "Weights around the point" }));
  return h("figure.weights-pair", surroundings, canvas, h("figcaption.muted", `Column ${x}, row ${y}; ${side} pixels across. Orange weights are positive, blue negative.`));
}
