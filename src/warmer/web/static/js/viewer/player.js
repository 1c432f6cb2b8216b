// Plays a video from where it matched. What the browser cannot decode comes as short clips.

import { blob, url } from "../api.js";
import { h } from "../dom.js";
import { icon } from "../icons.js";
import { spanOf, timeRange } from "../kinds.js";
import { report } from "../notices.js";
import { marked } from "./article.js";

const CLIP_SECONDS = 10; // Short, as each is encoded while the user waits.

export function player(item, { within, text }, signal) {
  const path = `items/${item.number}`;
  const length = (within[0] ?? item).span?.[1] ?? Infinity;
  const [start, end] = spanOf(item) ?? [0, length];
  const video = h("video", { controls: true, autoplay: true, playsinline: true, "aria-label": item.id });
  const note = h("span.muted", { role: "status" });
  const onward = h("button.small", { hidden: true, onclick: () => playClip(reached, length) }, icon("play"), "Play on");
  let reached, until;

  async function playClip(from, to) {
    [reached, until] = [Math.min(to, from + CLIP_SECONDS), to];
    const range = timeRange([from, reached]);
    onward.hidden = true;
    note.textContent = `Preparing ${range}`;
    const clip = await blob(`${path}/clip`, { start: from, end: reached }).catch(report);
    if (signal.aborted) return;
    note.textContent = clip ? `A reduced copy of ${range}` : "";
    if (!clip) return;
    URL.revokeObjectURL(video.src);
    video.src = URL.createObjectURL(clip);
    onward.hidden = reached >= length - 0.1;
  }

  if (item.version !== null) video.poster = url(`items/${(item.match?.version ? item.match : item).number}/thumbnail`);
  video.addEventListener("error", () => signal.aborted || playClip(start, end), { once: true });
  video.addEventListener("ended", () => reached < until - 0.1 && playClip(reached, until));
  // A little past the cut, or the last frame of the shot before may show.
  video.src = `${url(`${path}/video`)}#t=${start && start + 0.01}${end < length ? `,${end - 0.05}` : ""}`;
  signal.addEventListener("abort", () => {
    URL.revokeObjectURL(video.src);
    video.removeAttribute("src");
    video.load(); // Lets go of the connection, of which a browser has few.
  });
  const words = text || item.match?.words;
  return { element: h("div.player", video, words && h("p.spoken", marked(words)), h("div.row", note, onward)) };
}
