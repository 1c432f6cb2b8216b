// The open search. Marks show at once and follow to the server; all else waits for its answer.
//
// Events: "page" when the page or the whole search changed, "marks" when any mark did, "synced"
// when the server has caught up, and "status" when `busy` or the outbox changed.

import { get, post, upload } from "../api.js";
import { report } from "../notices.js";
import { Outbox } from "./outbox.js";
import { pageSize } from "./sizes.js";

export const MARKS = { relevant: "Relevant", partial: "Partly relevant", irrelevant: "Not relevant" };

class Search extends EventTarget {
  key = null;
  busy = false;
  outbox = null;
  /** By item number, { item, mark }. */
  marks = new Map();
  // A search that was left may still have marks to send, and newer ones must queue behind them.
  #outboxes = new Map();

  get path() {
    return `searches/${this.key}`;
  }

  /** Whether anything is known to be wanted. Until then, pages tour the collection. */
  get hasLead() {
    const marks = [...Object.values(this.examples ?? {}), ...[...this.marks.values()].map((m) => m.mark)];
    return Boolean(this.text) || marks.some((mark) => mark !== "irrelevant");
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
    Object.assign(this, { key: null, marks: new Map(), examples: {}, text: null, outbox: null });
    this.#tell("page");
  }

  /** From { like }, { text }, { resume } or {}. */
  async start(origin) {
    this.#adopt(await post("searches", { ...origin, count: pageSize() }));
  }

  async startFromFile(file) {
    this.#adopt(await upload("searches", file, { count: pageSize() }));
  }

  mark(items, mark) {
    if (this.busy) return;
    this.#note(items, mark);
    this.outbox.add(Object.fromEntries(items.map((item) => [item.number, mark])));
    this.#tell("marks", "status");
  }

  /** Turn the page. All on it that has no mark gets `mark`, unless that is null. */
  next(mark) {
    return this.#act(async () => {
      const rest = mark ? this.page.items.filter((item) => !this.markOf(item)) : [];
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
    Object.assign(this, state, { marks: byNumber, outbox });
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

/** Call `update` now, and after each such event until the signal aborts. */
export function follow(type, update, signal) {
  search.addEventListener(type, update, { signal });
  update();
}
