// The open search. Marks show at once and follow to the server; all else waits for its answer.
//
// Events: "page" when the page or the whole search changed, "marks" when any mark did, "synced"
// when the server has caught up, "status" when `busy` or the outbox changed, and "taught" when
// the collection has new keywords or concepts.

import { about, get, post, upload } from "../api.js";
import { report } from "../notices.js";
import { closeDialogs } from "../widgets.js";
import { Outbox } from "./outbox.js";
import { pageSize } from "./sizes.js";

export const MARKS = { relevant: "Relevant", partial: "Partly relevant", irrelevant: "Not relevant" };

const NO_QUERY = { text: null, kind: null, keywords: [], concepts: [] };

class Search extends EventTarget {
  key = null;
  busy = false;
  outbox = null;
  query = NO_QUERY;
  /** By item number, { item, mark }. */
  marks = new Map();
  // A search that was left may still have marks to send, and newer ones must queue behind them.
  #outboxes = new Map();

  get path() {
    return `searches/${this.key}`;
  }

  /** Whether anything is known to be wanted. Until then, pages tour the collection. */
  get hasLead() {
    const { text, concepts } = this.query;
    return Boolean(text) || concepts.some((name) => name[0] !== "-") || this.has("relevant") || this.has("partial");
  }

  /** Whether some things come close, and none is right yet. */
  get isNearing() {
    return this.has("partial") && !this.has("relevant");
  }

  /** Whether any object or outside example has this mark. */
  has(mark) {
    return Object.values(this.examples ?? {}).includes(mark) || this.having(mark).length > 0;
  }

  /** Whether a part of the item is marked as wanted. */
  wantsPartOf({ id }) {
    if (about.collection.kinds.length === 1) return false;
    return [...this.marks.values()].some(({ item, mark }) => mark !== "irrelevant" && item.id.startsWith(`${id}#`));
  }

  markOf(item) {
    return this.marks.get(item.number)?.mark ?? null;
  }

  having(mark) {
    return [...this.marks.values()].filter((entry) => entry.mark === mark).map((entry) => entry.item);
  }

  async open(key) {
    const outbox = this.#outboxFor(key);
    await outbox.flush();
    this.#adopt(await get(`searches/${key}`), outbox);
  }

  close() {
    Object.assign(this, { key: null, marks: new Map(), examples: {}, query: NO_QUERY, outbox: null });
    this.#tell("page");
  }

  /** From { like, query }, of which either may be left out, or from { resume }. */
  async start(origin) {
    this.#adopt(await post("searches", { ...origin, count: pageSize() }));
  }

  async startFromFile(file) {
    this.#adopt(await upload("searches", file, { count: pageSize(), kind: this.query.kind }));
  }

  /** From { item, box }. */
  async startFromBox(given) {
    this.#adopt(await post("searches/box", { ...given, query: { kind: this.query.kind }, count: pageSize() }));
  }

  /** Change some parts of the query, and fill the page anew. */
  ask(change) {
    return this.#change(() => post(`${this.path}/query`, { query: { ...this.query, ...change }, count: pageSize() }));
  }

  /** To be called when the collection has been taught something. */
  taught() {
    this.#tell("taught", "marks", ...(this.key ? ["synced"] : []));
  }

  mark(items, mark) {
    if (this.busy) return;
    this.#note(items, mark);
    this.outbox.add(Object.fromEntries(items.map((item) => [item.number, mark])));
    this.#tell("marks", "status");
  }

  /** Turn the page. All on it that has no mark, nor a wanted part, gets `mark` unless that is null. */
  next(mark) {
    return this.#act(async () => {
      const rest = mark ? this.page.items.filter((item) => !this.markOf(item) && !this.wantsPartOf(item)) : [];
      const marks = Object.fromEntries(rest.map((item) => [item.number, mark]));
      this.page = await post(`${this.path}/next`, { marks, count: pageSize(), thumbnails: true });
      this.#note(rest, mark);
      this.#tell("page", "marks", "synced");
    });
  }

  undo() {
    return this.#change(() => post(`${this.path}/undo`));
  }

  save(name, replace) {
    return this.#change(() => post(`${this.path}/save`, { name, replace }));
  }

  addExample(file) {
    return this.#change(() => upload(`${this.path}/examples`, file));
  }

  addBox(given) {
    return this.#change(() => post(`${this.path}/examples/box`, { ...given, count: pageSize() }));
  }

  cropExample(number, box) {
    return this.#change(() => post(`${this.path}/examples/${number}/box`, { box, count: pageSize() }));
  }

  removeExample(number) {
    return this.#change(() => post(`${this.path}/examples/${number}`, { mark: null }));
  }

  #change(request) {
    return this.#act(async () => this.#adopt(await request()));
  }

  async #act(action) {
    if (this.busy) return;
    this.busy = true;
    this.#tell("status");
    try {
      await this.outbox.flush();
      await action();
    } finally {
      this.busy = false;
      this.#tell("status");
    }
  }

  #note(items, mark) {
    for (const item of items) {
      if (mark) this.marks.set(item.number, { item, mark });
      else this.marks.delete(item.number);
    }
    Object.assign(this, { can_undo: true, saved: false });
  }

  #adopt({ marks, ...state }, outbox = this.#outboxFor(state.key)) {
    const byNumber = new Map(marks.map(([item, mark]) => [item.number, { item, mark }]));
    const concepts = state.query.concepts.filter((name) => about.collection.concepts.includes(name.replace(/^-/, "")));
    Object.assign(this, state, { marks: byNumber, outbox, query: { ...state.query, concepts } });
    this.#tell("page", "marks", "synced", "status");
  }

  #outboxFor(key) {
    if (this.#outboxes.has(key)) return this.#outboxes.get(key);
    const outbox = new Outbox(key, (refusal) => {
      if (refusal) report(refusal);
      if (outbox !== this.outbox) return;
      if (refusal) this.open(key).catch(report);
      this.#tell("status", ...(outbox.batches.length ? [] : ["synced"]));
    });
    this.#outboxes.set(key, outbox);
    return outbox;
  }

  #tell(...types) {
    for (const type of types) this.dispatchEvent(new Event(type));
  }
}

export const search = new Search();

export function showSearch() {
  closeDialogs();
  location.hash = `#/search/${search.key}`;
}

/** Call `update` now, and after each such event until the signal aborts. */
export function follow(type, update, signal) {
  search.addEventListener(type, update, { signal });
  update();
}
