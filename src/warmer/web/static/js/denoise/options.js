// The few things that a user may know better, and the button that denoises again with them.

import { about, post } from "../api.js";
import { h } from "../dom.js";
import { reporting } from "../notices.js";
import { field } from "../widgets.js";

export const denoiseAgain = reporting(async (path, options) => {
  const { key } = await post(`${path}/again`, {}, options);
  sessionStorage.setItem(`options ${key}`, JSON.stringify(options));
  location.hash = `#/denoise/${key}`;
});

export function optionsForm(job) {
  const used = JSON.parse(sessionStorage.getItem(`options ${job.key}`) ?? "{}");
  const input = (name, placeholder, rest) => h("input", { name, placeholder, value: used[name], ...rest });
  const methods = about.methods.map((method) => h("option", { selected: method === used.method }, method));
  const onsubmit = (event) => {
    event.preventDefault();
    const given = [...new FormData(event.target)].filter(([, value]) => value !== "");
    denoiseAgain(`jobs/${job.key}`, Object.fromEntries(given));
  };
  return h(
    "form.options",
    { onsubmit },
    field("Method", h("select", { name: "method" }, methods)),
    field("Noise, if known", input("noise", "measured", { type: "number", min: 0, step: "any" })),
    job.is_table && [
      field("Only this column", input("column", "all")),
      field("Positions in column", input("x", "found by name")),
      field("Missing value", input("missing", "found")),
    ],
    h("button", "Denoise again"),
  );
}
