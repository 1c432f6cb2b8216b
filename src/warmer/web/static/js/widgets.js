// Controls that several views use.

import { h } from "./dom.js";
import { icon } from "./icons.js";

export const iconButton = (name, label, onclick, attributes = {}) =>
  h("button.plain", { type: "button", "aria-label": label, title: label, onclick, ...attributes }, icon(name));

export const key = (text) => h("kbd", { "aria-hidden": "true" }, text);

export const panel = (title, ...content) => h("section.panel", h("h2", title), ...content);

export const toggle = (label, checked, changed) =>
  h("label.toggle", h("input", { type: "checkbox", checked, onchange: (e) => changed(e.target.checked) }), label);

export const field = (label, control) => h("label.field", h("span", label), control);

export const select = (names, chosen, changed) =>
  h(
    "select",
    { onchange: (event) => changed(event.target.selectedIndex) },
    names.map((name, index) => h("option", { selected: index === chosen }, name)),
  );

/** Buttons of which one is pressed. The group's `press(index)` changes which, and tells nobody. */
export function segments(label, names, chosen, changed) {
  const buttons = names.map((name, index) =>
    h("button", { type: "button", onclick: () => (group.press(index), changed(index)) }, name),
  );
  const group = h("div.segments", { role: "group", "aria-label": label }, buttons);
  group.press = (pressed) => buttons.forEach((b, index) => b.setAttribute("aria-pressed", index === pressed));
  group.press(chosen);
  return group;
}

/** Show a modal dialog, which is removed when it closes. */
export function dialog(className, label, ...content) {
  const element = h(`dialog.${className}`, { "aria-label": label, onclose: () => element.remove() }, ...content);
  element.addEventListener("mousedown", (event) => event.target === element && element.close());
  document.body.append(element);
  element.showModal();
  return element;
}

/** A dialog with a title and a button that closes it. */
export function sheet(title, ...content) {
  const close = iconButton("close", "Close", () => element.close());
  const element = dialog("sheet", title, h("div.stack", h("div.row.apart", h("h1", title), close), ...content));
  return element;
}
