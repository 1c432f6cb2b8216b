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

/** A word that can be removed. With `attributes` it is also a button. */
export const chip = (content, attributes, name, removed) =>
  h(
    "span.chip",
    attributes ? h("button", { type: "button", ...attributes }, content) : h("span", content),
    iconButton("close", `Remove ${name}`, removed),
  );

let lists = 0;

/** The list that completes what is typed into `input`. `picked` is called on a choice from it. */
export function suggestions(input, names, picked) {
  const id = `suggestions-${++lists}`;
  input.setAttribute("list", id);
  input.autocomplete = "off";
  const isChoice = ({ inputType }) => (inputType ?? "insertReplacementText") === "insertReplacementText";
  input.addEventListener("input", (event) => isChoice(event) && names.includes(input.value) && picked?.());
  return h("datalist", { id }, names.map((value) => h("option", { value })));
}

/** A field that hands `take` each word that is entered or chosen, and is then empty again. */
export function suggesting(label, names, take) {
  const input = h("input", { placeholder: label, "aria-label": label, maxlength: 200 });
  const enter = () => (input.value.trim() && take(input.value.trim()), (input.value = ""));
  return h("form.suggesting", { onsubmit: (event) => (event.preventDefault(), enter()) }, input, suggestions(input, names, enter));
}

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

export function closeDialogs() {
  for (const each of [...document.querySelectorAll("dialog")].reverse()) each.close();
}

/** A dialog with a title and a button that closes it. */
export function sheet(title, ...content) {
  const close = iconButton("close", "Close", () => element.close());
  const element = dialog("sheet", title, h("div.stack", h("div.row.apart", h("h1", title), close), ...content));
  return element;
}
