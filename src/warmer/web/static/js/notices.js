// Telling the user things: on screen, to a screen reader, and in place of a view.

import { ApiError } from "./api.js";
import { h } from "./dom.js";
import { iconButton, sheet } from "./widgets.js";

const notices = document.getElementById("notices");

/** While a dialog is open, nothing outside it can be seen well or be clicked. */
function post(notice) {
  const top = [...document.querySelectorAll("dialog[open]")].at(-1);
  (top ?? document.body).append(notices);
  notices.replaceChildren(notice);
}

export function announce(text) {
  document.getElementById("spoken").textContent = text;
}

/** Good news, which goes by itself. */
export function notify(text) {
  const notice = h("div.notice", { role: "status" }, text);
  post(notice);
  setTimeout(() => notice.remove(), Math.max(3000, 70 * text.length));
}

/** A failure, which stays until it is dismissed or the view changes. */
export function report(error) {
  if (!(error instanceof ApiError)) console.error(error);
  const dismiss = iconButton("close", "Dismiss", clearNotices);
  post(h("div.notice.failure", { role: "alert" }, h("span", error.message), dismiss));
}

export function clearNotices() {
  notices.replaceChildren();
}

/** An event handler that reports the failure of `action`. */
export const reporting =
  (action) =>
  async (...values) => {
    try {
      await action(...values);
    } catch (error) {
      report(error);
    }
  };

/** As `reporting`, for a button that shows that it is at work and meanwhile takes no second click. */
export const busyWith = (action) =>
  reporting(async ({ currentTarget: button }) => {
    if (button.ariaBusy === "true") return;
    button.ariaBusy = true;
    await action().finally(() => (button.ariaBusy = false));
  });

/** Ask before an `action` that cannot be undone. */
export function confirming(question, consequence, label, action) {
  const onclick = reporting(() => (asking.close(), action()));
  const keep = h("button", { onclick: () => asking.close() }, "Keep");
  const asking = sheet(question, h("p", consequence), h("div.row.end", keep, h("button.primary", { onclick }, label)));
}

/** What stands where there is nothing else to show. */
export const blank = (title, ...rest) => h("div.blank", h("h1", title), ...rest);

export const failure = (title, error, ...actions) =>
  blank(title, h("p", { role: "alert" }, error.message), ...actions);

export const loading = (text) => h("div.blank.late", { role: "status" }, h("div.spinner"), h("p", text));
