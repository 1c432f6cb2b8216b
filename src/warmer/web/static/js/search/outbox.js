// Marks on their way to the server. They wait in the browser's storage until it has them, so
// neither a reload nor a stopped server loses any.

import { post } from "../api.js";

const RETRY_MS = 1000;

export class Outbox {
  /** Whether the last try did not reach the server. */
  stuck = false;
  #sending = null;
  #retry;

  /** `changed` is called after each try, with the error if the server refused some marks. */
  constructor(key, changed) {
    this.key = key;
    this.changed = changed;
    this.batches = JSON.parse(localStorage.getItem(`outbox ${key}`) ?? "[]");
  }

  /** Send marks by item number, after all earlier ones. */
  add(marks) {
    this.batches.push(marks);
    this.#store();
    this.#try();
  }

  /** Resolves when nothing is left to send. */
  async flush() {
    while (this.batches.length) {
      this.#sending ??= this.#send().finally(() => (this.#sending = null));
      await this.#sending;
    }
  }

  #try() {
    this.flush().catch(() => {
      clearTimeout(this.#retry);
      this.#retry = setTimeout(() => this.#try(), RETRY_MS);
    });
  }

  async #send() {
    const error = await post(`searches/${this.key}/marks`, { marks: this.batches[0] }).catch((e) => e);
    // A server that was restarted with a new token will take them once the user has that.
    this.stuck = Boolean(error) && ![400, 404, 422].includes(error.status);
    if (!this.stuck) this.batches.shift();
    this.#store();
    this.changed(this.stuck ? null : error);
    if (this.stuck) throw error;
  }

  #store() {
    if (this.batches.length) localStorage.setItem(`outbox ${this.key}`, JSON.stringify(this.batches));
    else localStorage.removeItem(`outbox ${this.key}`);
  }
}
