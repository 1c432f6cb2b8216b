// Files in and out: dropped, pasted, chosen and downloaded.

import { h } from "./dom.js";
import { icon } from "./icons.js";

/** Hand `take` any file that is dropped on the page or pasted into it. */
export function acceptFiles(take, signal) {
  const hover = (on) => document.body.classList.toggle("dropping", on);
  const listeners = {
    dragover: (event) => hover(event.dataTransfer.types.includes("Files")),
    dragleave: () => hover(false),
    drop: (event) => (hover(false), [...event.dataTransfer.files].slice(0, 1).forEach(take)),
    paste: (event) => [...event.clipboardData.files].slice(0, 1).forEach(take),
  };
  for (const [type, listen] of Object.entries(listeners)) document.addEventListener(type, listen, { signal });
}

export function chooseFile(take) {
  const input = h("input", { type: "file", onchange: () => take(input.files[0]) });
  input.click();
}

export const dropZone = (title, hint, take) =>
  h(
    "button.drop-zone",
    { type: "button", onclick: () => chooseFile(take) },
    icon("upload"),
    h("strong", title),
    h("span.muted", hint),
  );

export function download(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// A file dropped where none is wanted would replace the page.
for (const type of ["dragover", "drop"]) document.addEventListener(type, (event) => event.preventDefault());
