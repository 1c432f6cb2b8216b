// What an object looks like on a card: its picture or its words, and where it matched.

import { url } from "../api.js";
import { h, s } from "../dom.js";
import { icon } from "../icons.js";
import { KINDS, nameOf, spanOf, timeRange } from "../kinds.js";
import { search } from "./store.js";

function thumbnailUrl({ number, version }) {
  const sent = search.page?.thumbnails[number];
  return sent ? `data:image/jpeg;base64,${sent}` : url(`items/${number}/thumbnail`, { version });
}

const isRead = (item) => item.version === null || item.kind === "text";

/** A thumbnail, or words in its place if the object is a text, has no picture or its file is gone. */
export function thumbnail(item, loading = "eager") {
  if (isRead(item) && (item.title || item.words)) return h("span.words", h("strong", item.title), item.words);
  if (isRead(item)) return h("span.no-picture", item.id);
  const { match } = item;
  const src = thumbnailUrl(match?.version && !match.box ? match : item);
  const onerror = () => image.replaceWith(h("span.no-picture", "Cannot read the file"));
  const image = h("img", { loading, src, alt: "", draggable: "false", onerror });
  return image;
}

/** The thumbnail with all that lies over it. `play`, if given, is called by a click on the time. */
export function face(item, play) {
  const picture = thumbnail(item);
  const span = spanOf(item);
  const words = item.words ?? item.match?.words;
  const onclick = play && ((event) => (event.stopPropagation(), play()));
  return [
    picture,
    item.match?.box && matchedBox(picture, item.match.box),
    item.kind !== "image" && h("span.kind", { title: KINDS[item.kind][0] }, icon(item.kind === "video" ? "shot" : item.kind)),
    h(
      "span.over",
      span && h("span.time", play ? { onclick, title: "Play" } : {}, icon("play"), timeRange(span)),
      !isRead(item) && words && h("span.said", h("span", words)),
    ),
  ];
}

export const caption = (item) =>
  h(
    "span.caption",
    { title: [item.title, item.id, item.keywords.join(", ")].filter(Boolean).join("\n") },
    [nameOf(item), item.keywords.join(", ")].filter(Boolean).join(" · "),
  );

/** A drawing that is fitted into the card just as the image is. */
function matchedBox(image, [left, top, right, bottom]) {
  const drawing = s("svg.outline.matched", { "aria-hidden": "true" });
  image.addEventListener("load", () => {
    const { naturalWidth: width, naturalHeight: height } = image;
    const d = `M${left * width} ${top * height}H${right * width}V${bottom * height}H${left * width}Z`;
    drawing.setAttribute("viewBox", `0 0 ${width} ${height}`);
    drawing.append(s("path.halo", { d }), s("path", { d }));
  });
  return drawing;
}
