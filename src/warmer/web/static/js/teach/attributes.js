// An attribute: learning one from labels, and the way to its map.

import { about, get, post, upload } from "../api.js";
import { counted, fill, h } from "../dom.js";
import { percent } from "../kinds.js";
import { labelColour } from "../maps/painting.js";
import { notify } from "../notices.js";
import { keywordNames } from "../search/query.js";
import { search } from "../search/store.js";
import { chip, field, segments, sheet, suggestions } from "../widgets.js";
import { lessonEntry, lessonForm, nameInput } from "./lessons.js";

const MOST_NAMED = 24;

/** The labels, each beside its colour. */
export const legend = (names) =>
  h(
    "ul.legend",
    { "aria-label": "Labels" },
    names.slice(0, MOST_NAMED).map((name, index) => h("li", h("i", { style: { background: labelColour(index) } }), name)),
    names.length > MOST_NAMED && h("li.muted", `and ${names.length - MOST_NAMED} more`),
  );

export function attributeEntry(name, changed) {
  const href = `#/maps${search.key ? `/${search.key}` : ""}`;
  const toMap = h("a.button", { href, onclick: () => sessionStorage.setItem("feature", name) }, "See its map");
  const describe = async () => {
    const { labelled, accuracy, classes } = await get("attributes", { name });
    return [`${counted(labelled, "label")} · ${percent(accuracy)} told right when left out`, legend(classes)];
  };
  return lessonEntry("attribute", name, toMap, describe, changed);
}

export function askForAttribute(changed) {
  const name = nameInput({ autofocus: true, placeholder: "pose" });
  const sources = [fromTable(), fromFolders(), Object.keys(about.collection.keywords).length > 0 && fromKeywords()].filter(Boolean);
  const own = h("div.stack");
  let source;
  const choose = (index) => fill(own, (source = sources[index]).fields);
  choose(0);
  const choice = segments("Labels from", sources.map((each) => each.name), 0, choose);
  const form = lessonForm("Learn", [field("Name", name), choice, own], async (options) => {
    const learned = await source.send(name.value.trim(), options);
    const { length, 0: first } = learned.unknown;
    asking.close();
    await changed();
    const passed = length ? ` ${counted(length, "name")} in the table matched no item, such as ${first}.` : "";
    notify(`Learned “${learned.name}” from ${counted(learned.labelled, "label")}.${passed}`);
  });
  const asking = sheet("Learn an attribute", form);
}

function fromTable() {
  const file = h("input", { type: "file", required: true });
  const column = h("input", { placeholder: "Only if there are several" });
  return {
    name: "A table",
    fields: [
      h("p.muted", "CSV or Excel, with a column of file names and one of labels. Some of the files are enough."),
      field("Table", file),
      field("Heading of the labels’ column", column),
    ],
    send: (attribute, options) => upload("attributes", file.files[0], { attribute, column: column.value.trim(), ...options }),
  };
}

const fromFolders = () => ({
  name: "Folders",
  fields: h("p.muted", "Each item’s label is the folder that it lies in."),
  send: (name, options) => post("attributes", { name, ...options }),
});

function fromKeywords() {
  const chosen = new Set();
  const chips = h("div.row.wrap");
  const input = h("input");
  const show = () => fill(chips, [...chosen].map((each) => chip(each, null, each, () => (chosen.delete(each), show()))));
  const take = () => (input.value.trim() && chosen.add(input.value.trim()), (input.value = ""), show());
  input.addEventListener("keydown", (event) => event.key === "Enter" && input.value && (event.preventDefault(), take()));
  return {
    name: "Keywords",
    fields: [
      h("p.muted", "Each keyword is a label, for the items that have it and none of the others. One alone stands against all that lack it."),
      field("Keywords, each with Enter", input),
      suggestions(input, keywordNames(), take),
      chips,
    ],
    send: (name, options) => (take(), post("attributes", { name, keywords: [...chosen], ...options })),
  };
}
