// Telling the user things: on screen, to a screen reader, and in place of a view.

import { ApiError } from "./api.js";
import { h } from "./dom.js";
import { iconButton } from "./widgets.js";

const notices = document.getElementById("notices");

export function announce(text) {
  document.getElementById("spoken").textContent = text;
}

/** Good news, which goes by itself. */
export function notify(text) {
  const notice = h("div.notice", { role: "status" }, text);
  notices.replaceChildren(notice);
  setTimeout(() => notice.remove(), 3000);
}

/** A failure, which stays until it is dismissed or the view changes. */
export function report(error) {
  if (!(error instanceof ApiError)) console.error(error);
  const dismiss = iconButton("close", "Dismiss", clearNotices);
  notices.replaceChildren(h("div.notice.failure", { role: "alert" }, h("span", error.message), dismiss));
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

/** What stands where there is nothing else to show. */
export const blank = (title, ...rest) => h("div.blank", h("h1", title), ...rest);

export const failure = (title, error, ...actions) =>
  blank(title, h("p", { role: "alert" }, error.message), ...actions);

export const loading = (text) => h("div.blank.late", { role: "status" }, h("div.spinner"), h("p", text));
