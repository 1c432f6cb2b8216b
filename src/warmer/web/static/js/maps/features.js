// The list of features, each with a small picture of the marks' field on its map.

import { about, get } from "../api.js";
import { h } from "../dom.js";
import { percent } from "../kinds.js";
import { featureName, whenSynced } from "../search/sidebar.js";
import { search } from "../search/store.js";
import { heat } from "./painting.js";

const LARGEST_PREVIEW = 32;

export function featureList(surface, changed, signal) {
  const entries = Object.entries(about.collection.maps).map(([feature, { sides }]) => {
    const preview = h("canvas", { "aria-hidden": "true" });
    const share = h("span.muted");
    const onclick = () => (changed(feature), press());
    const button = h("button", { onclick }, preview, h("span", h("strong", featureName(feature)), share));
    return { feature, level: sides.findLastIndex((side) => side <= LARGEST_PREVIEW), preview, share, button };
  });
  const press = () => entries.forEach(({ feature, button }) => (button.ariaPressed = feature === surface.feature));
  press();

  whenSynced(async () => {
    if (!search.key) return;
    const { weights } = await get(`${search.path}/outlook`);
    for (const { feature, level, preview, share } of entries) {
      if (signal.aborted) return;
      const { values, side } = await get(`${search.path}/field`, { feature, level });
      heat(values, side, preview);
      share.textContent = search.hasLead ? `counts ${percent(weights[feature] ?? 0)}` : "";
    }
  }, signal);
  return h("div.features", { role: "group", "aria-label": "Features" }, entries.map((entry) => entry.button));
}
