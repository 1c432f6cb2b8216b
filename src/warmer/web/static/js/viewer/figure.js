// A picture at full size, with its mask, the region that matched and the place of a keyword.

import { blob, get, url } from "../api.js";
import { fill, h, s } from "../dom.js";
import { icon } from "../icons.js";
import { clearNotices, report, reporting } from "../notices.js";
import { search, showSearch } from "../search/store.js";
import { dialog, iconButton, toggle } from "../widgets.js";
import { boxDrawer, placed } from "./box.js";
import { player } from "./player.js";

export const learningWhere = (keyword) => `Learning where “${keyword}” is. The first keyword takes the longest.`;

/** A region is shown in its place on the whole picture. */
export async function itemFigure(item, described, stage, signal) {
  const whole = item.kind === "region" ? described.within.at(-1) : item;
  const path = `items/${whole.number}`;
  const [lines, { figure, size }] = await Promise.all([get(`${path}/outline`), picture(url(`${path}/picture`), item.id)]);
  const d = lines.map((line) => `M${line.join("L")}Z`).join("");
  const frame = { viewBox: "0 0 1 1", preserveAspectRatio: "none", role: "img", "aria-label": "Outline of the mask" };
  const mask = d !== "" && s("svg.outline", frame, s("path.halo", { d }), s("path", { d }));
  const own = item.box ?? item.match?.box;
  const region = own && placed(h("div.region", { role: "img", "aria-label": "The region" }), own);
  const pointed = h("div.region.pointed", { hidden: true });
  const heat = h("img.heat", { hidden: true, alt: "", draggable: "false" });
  const waiting = h("span.notice.late", { hidden: true, role: "status" });
  figure.append(...[heat, mask, region, pointed, waiting].filter(Boolean));

  const given = (box) => ({ item: whole.number, box });
  const drawer = boxDrawer(figure, stage, signal, [
    search.key && ["Add to this search", (box) => search.addBox(given(box)).then(showSearch)],
    ["New search by this box", (box) => search.startFromBox(given(box)).then(showSearch)],
  ]);
  const hiding = (layer) => (on) => (layer.style.display = on ? "" : "none");
  const play = reporting(async ({ currentTarget }) => {
    currentTarget.parentElement.replaceChildren();
    drawer.clear();
    fill(stage, (await player(item, described, signal)).element);
  });

  let wanted = null;
  async function showFocus(keyword) {
    wanted = keyword;
    heat.hidden = true;
    waiting.hidden = keyword === null;
    if (keyword === null) return;
    fill(waiting, h("span.spinner"), learningWhere(keyword));
    clearNotices();
    const layer = await blob(`${path}/focus`, { keyword }).catch(report);
    if (wanted !== keyword) return;
    waiting.hidden = true;
    if (!layer) return;
    URL.revokeObjectURL(heat.src);
    Object.assign(heat, { src: URL.createObjectURL(layer), alt: `Where “${keyword}” is`, hidden: false });
  }
  signal.addEventListener("abort", () => URL.revokeObjectURL(heat.src));

  return {
    element: figure,
    size,
    tools: [
      mask && toggle("Mask", true, hiding(mask)),
      region && toggle(item.box ? "Region" : "Match", true, hiding(region)),
      item.span && h("button", { onclick: play }, icon("play"), "Play"),
      drawer.button,
    ],
    showFocus: item.kind === "image" && showFocus,
    point: (part) => (pointed.hidden = !part?.box) || placed(pointed, part.box),
  };
}

/** One of the user's own images, to narrow down to a box. */
export async function openExample(number) {
  const open = new AbortController();
  const { figure } = await picture(url(`${search.path}/examples/${number}`), "Your image");
  const stage = h("div.stage", { tabindex: 0, autofocus: true, role: "group", "aria-label": "Picture" }, figure);
  const main = h("div.main", stage);
  const crop = (box) => search.cropExample(number, box).then(() => element.close());
  const { button } = boxDrawer(figure, stage, open.signal, [["Search by this box", crop]]);
  const close = iconButton("close", "Close", () => element.close());
  const hint = h("span.muted", "Drag a box around what you are looking for");
  const element = dialog("viewer", "Your image", h("header.row", h("h1", "Your image"), hint, button, close), h("div.body", main));
  element.addEventListener("close", () => open.abort());
}

async function picture(src, alt) {
  const image = h("img", { src, alt, draggable: "false" });
  await image.decode().catch(() => {
    throw new Error("The file cannot be read. If it has moved, index the folder again.");
  });
  const figure = h("figure", image);
  figure.style.setProperty("--ratio", image.naturalWidth / image.naturalHeight);
  figure.style.setProperty("--natural", `${image.naturalWidth}px`);
  figure.addEventListener("click", (event) => event.defaultPrevented || magnify(figure, event));
  return { figure, size: `${image.naturalWidth} × ${image.naturalHeight}` };
}

/** Switch between fitted and magnified, keeping the place that was clicked under the pointer. */
function magnify(figure, { clientX, clientY }) {
  const before = figure.getBoundingClientRect();
  figure.classList.toggle("magnified");
  const after = figure.getBoundingClientRect();
  figure.parentElement.scrollBy(
    after.left + ((clientX - before.left) / before.width) * after.width - clientX,
    after.top + ((clientY - before.top) / before.height) * after.height - clientY,
  );
}
