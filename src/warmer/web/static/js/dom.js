// Builds elements. Text only ever goes in as text: nothing in the app parses markup.

const SVG = "http://www.w3.org/2000/svg";

/** An element such as h("button.quiet", { onclick }, "Undo"). Null and false parts are left out. */
export function h(spec, ...parts) {
  const [tag, ...classes] = spec.split(".");
  return build(document.createElement(tag), classes, parts);
}

/** As h, for SVG. */
export function s(spec, ...parts) {
  const [tag, ...classes] = spec.split(".");
  return build(document.createElementNS(SVG, tag), classes, parts);
}

function build(element, classes, parts) {
  element.classList.add(...classes);
  const attributes = parts[0]?.constructor === Object ? parts.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, ...parts);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(2).filter((child) => child != null && child !== false));
  return element;
}

export const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const short = (value, digits = 3) => String(Number(value.toPrecision(digits)));

/** The step that an arrow key stands for, as [across, down]. */
export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export const isTyping = (event) => event.target.closest("input:not([type=range], [type=checkbox]), select");

/** Handle single keys anywhere on the page, except while the user types or a dialog is open. */
export function shortcuts(actions, signal) {
  const listen = (event) => {
    const key = event.key.toLowerCase();
    const modified = event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z");
    if (isTyping(event) || modified || event.repeat || document.querySelector("dialog[open]")) return;
    if (!Object.hasOwn(actions, key)) return;
    event.preventDefault();
    actions[key]();
  };
  document.addEventListener("keydown", listen, { signal });
}
