// What concepts and attributes share, and teaching from the marks of the open search.

import { post, refreshAbout, remove } from "../api.js";
import { counted, fill, h } from "../dom.js";
import { confirming, notify } from "../notices.js";
import { keywordNames } from "../search/query.js";
import { search } from "../search/store.js";
import { field, iconButton, sheet, suggestions } from "../widgets.js";

/** A concept or an attribute in a list. `describe` gives a line of facts and what goes below it. */
export function lessonEntry(noun, name, actions, describe, deleted) {
  const facts = h("p.muted", "Loading…");
  const consequence = `“${name}” and all that it was taught will be forgotten for everyone.`;
  const forget = () => confirming(`Delete this ${noun}?`, consequence, "Delete", () => remove(`${noun}s`, { name }).then(deleted));
  const top = h("div.row.wrap", h("div.about", h("h3", name), facts), actions, iconButton("bin", `Delete ${name}`, forget));
  describe().then(
    ([line, below]) => (fill(facts, line), top.after(below)),
    (error) => fill(facts, error.message),
  );
  return h("section.lesson", { "aria-label": name }, top);
}

/** A form whose `send` gets {}, or once a name has proved to be taken { add } or { replace }. */
export function lessonForm(label, fields, send) {
  const problem = h("p.problem", { role: "alert" });
  const buttons = h("div.row.end");
  const show = (error) => {
    const taken = error?.status === 409;
    problem.textContent = error?.message ?? "";
    if (taken) fill(buttons, h("button.primary", { name: "add" }, "Teach it more"), h("button", { name: "replace" }, "Start it afresh"));
    else if (buttons.children.length !== 1) fill(buttons, h("button.primary", label));
  };
  const onsubmit = async (event) => {
    const { submitter } = event;
    event.preventDefault();
    if (submitter.ariaBusy === "true") return;
    submitter.ariaBusy = true;
    await send(submitter.name ? { [submitter.name]: true } : {}).catch(show);
    submitter.ariaBusy = false;
  };
  show(null);
  return h("form.stack", { onsubmit, oninput: () => show(null) }, fields, problem, buttons);
}

export const nameInput = (attributes = {}) => h("input", { required: true, maxlength: 200, ...attributes });

export function offerLessons() {
  const examples = Object.values(search.examples);
  const [right, wrong] = ["relevant", "irrelevant"].map(
    (mark) => search.having(mark).length + examples.filter((each) => each === mark).length,
  );
  if (!right) return sheet("Teach the collection", h("p", "Mark something relevant first. The collection learns from that."));
  const found = search.having("relevant");
  const done = async (news) => (await refreshAbout(), search.taught(), offering.close(), notify(news));

  const name = nameInput({ autofocus: true });
  const concept = lessonForm("Learn the concept", field("Name of the concept", name), async (options) => {
    await search.outbox.flush();
    await post("concepts", { name: name.value.trim(), search: search.key, ...options });
    await done(`Learned “${name.value.trim()}”. Rank or tag by it under Teach.`);
  });
  const keyword = nameInput();
  const tagging = lessonForm("Add the keyword", [field("Keyword", keyword), suggestions(keyword, keywordNames())], async () => {
    await post("keywords", { items: found.map((item) => item.number), add: keyword.value });
    await search.open(search.key);
    await done(`Gave ${counted(found.length, "item")} the keyword “${keyword.value.trim()}”`);
  });
  const offering = sheet(
    "Teach the collection",
    h("h2", "A concept"),
    h("p.muted", `Learned from ${counted(right, "example")} and ${counted(wrong, "counter-example")}, it ranks or tags the whole collection, and joins any search.`),
    concept,
    found.length > 0 && [h("hr"), h("h2", `A keyword for the ${found.length.toLocaleString("en")} found`), tagging],
  );
}
