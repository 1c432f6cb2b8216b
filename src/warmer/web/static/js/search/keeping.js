// Saving a search in its collection, and exporting it.

import { about, blob } from "../api.js";
import { h } from "../dom.js";
import { download } from "../files.js";
import { notify } from "../notices.js";
import { field, sheet } from "../widgets.js";
import { search } from "./store.js";

const FORMATS = {
  csv: ["CSV", "All that was shown, with its mark and its file"],
  xlsx: ["Excel", "The same, as a workbook"],
  json: ["JSON", "The same, for programs"],
  pdf: ["Contact sheet", "A PDF of all pictures but those marked not relevant"],
};

export function askForName() {
  let replace = false;
  const problem = h("p.problem", { role: "alert" });
  const submit = h("button.primary", "Save");
  const show = (error) => {
    replace = error?.status === 409;
    problem.textContent = error?.message ?? "";
    submit.textContent = replace ? "Replace it" : "Save";
  };
  const input = h("input", { value: search.name, required: true, autofocus: true, oninput: () => show(null) });
  const onsubmit = async (event) => {
    event.preventDefault();
    try {
      await search.save(input.value.trim(), replace);
      asking.close();
      notify(`Saved as “${search.name}”`);
    } catch (error) {
      show(error);
    }
  };
  const asking = sheet(
    "Save this search",
    h("p.muted", "A saved search belongs to the collection, which learns from it at once. Anyone can resume or delete it."),
    h("form.stack", { onsubmit }, field("Name", input), problem, h("div.row.end", submit)),
  );
}

export function offerExports() {
  const problem = h("p.problem", { role: "alert" });
  const exporting = (format) => async (event) => {
    const button = event.currentTarget;
    button.ariaBusy = true;
    try {
      await search.outbox.flush();
      download(await blob(`${search.path}/export`, { format }), `${search.name ?? "search"}.${format}`);
      offering.close();
    } catch (error) {
      problem.textContent = error.message;
    }
    button.ariaBusy = false;
  };
  const entries = Object.entries(FORMATS)
    .filter(([format]) => format !== "pdf" || about.collection.takes_pictures)
    .map(([format, [name, what]]) =>
      h("li", h("button", { onclick: exporting(format) }, h("strong", name), h("span.muted", what))),
    );
  const offering = sheet("Export", h("ul.entries", entries), problem);
}
