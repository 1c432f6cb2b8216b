// Drawing a box on a picture. A box is [left, top, right, bottom], in shares of the picture.

import { ARROWS, clamp, h } from "../dom.js";
import { icon } from "../icons.js";
import { busyWith } from "../notices.js";
import { iconButton } from "../widgets.js";

const CLICK_SLACK = 6;
const STEP = 0.02;

export function placed(element, [left, top, right, bottom]) {
  const sides = { left, top, width: right - left, height: bottom - top };
  for (const [side, share] of Object.entries(sides)) element.style[side] = `${100 * share}%`;
  return element;
}

/**
 * A drag on the figure draws a box, and `uses` are then offered for it, each as [label, action].
 * The `button` is the way in for fingers, whose drags otherwise scroll, and for the keyboard.
 */
export function boxDrawer(figure, stage, signal, uses) {
  const label = "The box. Arrow keys move it, and with Shift they change its size.";
  const drawn = h("div.region.drawn", { hidden: true, tabindex: 0, role: "application", "aria-label": label });
  const buttons = uses
    .filter(Boolean)
    .map(([text, action], index) => h(index ? "button" : "button.primary", { onclick: busyWith(() => action(box)) }, text));
  const clear = () => (show(null), stage.focus());
  const offer = h("div.row.offer", { hidden: true }, buttons, iconButton("close", "Remove the box", clear));
  let box = null;
  let dragged = false;

  function show(next) {
    box = next;
    drawn.hidden = offer.hidden = !box;
    figure.classList.toggle("boxed", Boolean(box));
    if (!box) return;
    placed(drawn, box);
    if (!offer.isConnected) stage.after(offer);
  }

  function at({ clientX, clientY }) {
    const { left, top, width, height } = figure.getBoundingClientRect();
    return [clamp((clientX - left) / width, 0, 1), clamp((clientY - top) / height, 0, 1)];
  }

  figure.addEventListener("pointerdown", (down) => {
    dragged = false;
    if (down.button !== 0 || (down.pointerType === "touch" && !box)) return;
    const [x, y] = at(down);
    figure.setPointerCapture(down.pointerId);
    figure.onpointermove = (event) => {
      const reach = Math.min(Math.abs(event.clientX - down.clientX), Math.abs(event.clientY - down.clientY));
      const [u, v] = at(event);
      if (reach < CLICK_SLACK || u === x || v === y) return;
      dragged = true;
      show([Math.min(x, u), Math.min(y, v), Math.max(x, u), Math.max(y, v)]);
    };
  });
  figure.addEventListener("lostpointercapture", () => ((figure.onpointermove = null), dragged && drawn.focus()));
  figure.addEventListener("click", (event) => dragged && event.preventDefault(), { capture: true });

  drawn.addEventListener("keydown", (event) => {
    if (event.key in ARROWS) show(nudged(box, ARROWS[event.key], event.shiftKey));
    else if (event.key === "Enter") buttons[0].click();
    else if (event.key === "Escape") clear();
    else return;
    event.preventDefault();
  });
  signal.addEventListener("abort", () => offer.remove());
  figure.append(drawn);
  const onclick = () => (show([0.3, 0.3, 0.7, 0.7]), drawn.focus());
  return { clear, button: h("button", { onclick, title: "Or drag on the picture" }, icon("region"), "Draw a box") };
}

function nudged([left, top, right, bottom], [across, down], resizing) {
  const along = (low, high, way) => {
    if (resizing) return [low, way ? clamp(high + way * STEP, Math.min(low + STEP, high), 1) : high];
    const shift = clamp(way * STEP, -low, 1 - high);
    return [low + shift, Math.min(high + shift, 1)];
  };
  const [[x0, x1], [y0, y1]] = [along(left, right, across), along(top, bottom, down)];
  return [x0, y0, x1, y1];
}
