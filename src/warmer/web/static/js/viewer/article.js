// A page, a message or a text, to read. All of it is plain text: none of its markup is used.

import { get } from "../api.js";
import { h } from "../dom.js";
import { nameOf } from "../kinds.js";
import { thumbnail } from "../search/face.js";
import { search } from "../search/store.js";
import { openViewer } from "./viewer.js";

const MOST_MARKED = 500;

export async function article(item, { text, links, within }) {
  const { items: parts } = await get(`items/${item.number}/parts`);
  const pictures = parts.filter((part) => part.kind === "image");
  const picture = (part, index) => {
    const label = `View ${part.title ?? part.id}`;
    const ariaCurrent = part.number === item.match?.number;
    const onclick = () => openViewer(pictures, index);
    return h("button.picture", { onclick, "aria-label": label, "aria-current": ariaCurrent && "true" }, thumbnail(part));
  };
  const link = (page, index) => h("li", h("button", { onclick: () => openViewer(links, index) }, nameOf(page)));
  const title = item.title ?? within.at(-1)?.title;
  const body = text.split("\n", 1)[0] === title ? text.slice(title.length).trim() : text;
  const none = item.kind === "mailbox" ? "Its messages are listed as its parts." : "It has no text.";
  const element = h(
    "article",
    title && h("h2", marked(title)),
    h("p.muted", item.id),
    h("div.shelf", pictures.map(picture)),
    body ? h("p.text", marked(body)) : h("p.muted", none),
    links.length > 0 && [h("h3", "Links to"), h("ul.entries", links.map(link))],
  );
  return { element };
}

/** A text in pieces, in which the words that are searched for stand out. */
export function marked(text) {
  const words = search.query.text?.match(/[\p{L}\p{N}]{2,}/gu);
  if (!words) return text;
  const pieces = text.split(new RegExp(`(${words.join("|")})`, "iu"));
  const rest = pieces.splice(2 * MOST_MARKED).join("");
  return [...pieces.map((piece, index) => (index % 2 ? h("mark", piece) : piece)), rest];
}
