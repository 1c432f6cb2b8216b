// One item at full size, with its mask outlined.

import { get, post, url } from "../api.js";
import { ARROWS, clamp, fill, h, s } from "../dom.js";
import { icon } from "../icons.js";
import { failure, loading } from "../notices.js";
import { dialog, iconButton, key, toggle } from "../widgets.js";
import { MARK_KEYS, flip } from "./card.js";
import { MARKS, follow, search } from "./store.js";

/** Step through `items` from `index`. `closed` gets the index at which the user stopped. */
export function openViewer(items, index, closed) {
  const open = new AbortController();
  const title = h("h1", { "aria-live": "polite" });
  const details = h("span.muted");
  const stage = h("div.stage", { tabindex: 0, autofocus: true, role: "group", "aria-label": "Picture" });
  const maskToggle = toggle("Mask", true, (on) => stage.classList.toggle("unmasked", !on));
  const denoiseButton = h("button", { onclick: denoise }, "Denoise");
  const buttons = Object.entries(MARKS).map(([mark, label], position) =>
    h("button", { "data-mark": mark, onclick: () => flip(items[index], mark) }, icon(mark), label, key(position + 1)),
  );
  const previous = iconButton("previous", "Previous", () => go(index - 1));
  const next = iconButton("next", "Next", () => go(index + 1));
  const element = dialog(
    "viewer",
    "Full-size view",
    h("header.row", title, details, maskToggle, denoiseButton, iconButton("close", "Close", () => element.close())),
    stage,
    h("footer.row", previous, buttons, next),
  );

  function showMark() {
    for (const button of buttons) button.ariaPressed = button.dataset.mark === search.markOf(items[index]);
  }

  async function go(wanted) {
    const item = items[(index = clamp(wanted, 0, items.length - 1))];
    const place = `${index + 1} of ${items.length}`;
    title.textContent = item.id;
    details.textContent = place;
    denoiseButton.hidden = item.version === null;
    maskToggle.hidden = true;
    showMark();
    if (item.version === null) return fill(stage, h("p.blank", "This item was given as a vector, with no picture."));
    fill(stage, loading("Loading the picture"));
    const { figure, size, masked } = await picture(item).catch((error) => ({ figure: failure("No picture", error) }));
    if (item !== items[index]) return;
    details.textContent = [size, place].filter(Boolean).join(" · ");
    maskToggle.hidden = !masked;
    fill(stage, figure);
  }

  async function denoise() {
    try {
      location.hash = `#/denoise/${(await post("jobs/item", {}, { number: items[index].number })).key}`;
    } catch (error) {
      fill(stage, failure("Cannot denoise this", error));
    }
  }

  element.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (ARROWS[event.key]?.[0]) go(index + ARROWS[event.key][0]);
    else if (event.key in MARK_KEYS) {
      const mark = MARK_KEYS[event.key];
      if (search.markOf(items[index]) !== mark) search.mark([items[index]], mark);
      if (mark && index + 1 < items.length) go(index + 1);
    } else return;
    event.preventDefault();
  });
  element.addEventListener("close", () => (open.abort(), closed?.(index)));
  follow("marks", showMark, open.signal);
  go(index);
}

async function picture(item) {
  const image = h("img", { src: url(`items/${item.number}/picture`), alt: item.id, draggable: "false" });
  const decoded = image.decode().catch(() => {
    throw new Error("The file cannot be read. If it has moved, index the folder again.");
  });
  const [lines] = await Promise.all([get(`items/${item.number}/outline`), decoded]);
  const d = lines.map((line) => `M${line.join("L")}Z`).join("");
  const frame = { viewBox: "0 0 1 1", preserveAspectRatio: "none", role: "img", "aria-label": "Outline of the mask" };
  const figure = h("figure", image, d !== "" && s("svg.outline", frame, s("path.halo", { d }), s("path", { d })));
  figure.style.setProperty("--ratio", image.naturalWidth / image.naturalHeight);
  figure.style.setProperty("--natural", `${image.naturalWidth}px`);
  figure.addEventListener("click", (event) => magnify(figure, event));
  return { figure, size: `${image.naturalWidth} × ${image.naturalHeight}`, masked: d !== "" };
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
