import { about } from "../api.js";
import { h, shortcuts } from "../dom.js";
import { search } from "../search/store.js";
import { keptStatus, undo } from "../search/work.js";
import { iconButton, segments, toggle } from "../widgets.js";
import { featureList } from "./features.js";
import { Surface } from "./surface.js";
import { unitPanel } from "./unit.js";

export async function mapsView(key, signal) {
  await (key ? search.open(key) : search.close());
  const features = Object.keys(about.collection.maps);
  const last = sessionStorage.getItem("feature");
  const surface = new Surface(features.includes(last) ? last : features[0], signal);
  const { camera, layers } = surface;

  const levels = segments("Level", surface.sides.map((side) => `${side} × ${side}`), 0, (i) => surface.showLevel(i));
  surface.addEventListener("level", () => levels.press(surface.level));
  search.addEventListener("synced", () => surface.refreshField(), { signal });
  shortcuts({ z: () => search.key && undo() }, signal);

  const layer = (name, label) => toggle(label, layers[name], (on) => ((layers[name] = on), surface.refreshField()));
  const showFeature = (feature) => {
    sessionStorage.setItem("feature", feature);
    surface.showFeature(feature);
    surface.dispatchEvent(new Event("chosen"));
  };
  return h(
    "div.split.maps",
    featureList(surface, showFeature, signal),
    h(
      "div.work",
      h("h1.unseen", "Maps"),
      h(
        "div.row.bar",
        levels,
        about.collection.takes_pictures && layer("pictures", "Pictures"),
        layer("field", "Relevance"),
        layer("borders", "Distances"),
      ),
      h(
        "div.surface",
        surface.canvas,
        h(
          "div.zoom",
          iconButton("plus", "Zoom in", () => camera.zoomBy(2)),
          iconButton("minus", "Zoom out", () => camera.zoomBy(0.5)),
          iconButton("fit", "Show the whole map", () => camera.zoomBy(0)),
        ),
      ),
      h(
        "div.row.bar.foot",
        h("span.scale", "− not relevant", h("i"), "+ relevant"),
        layer("heeding", "Spread less across long distances"),
        keptStatus(signal),
      ),
    ),
    unitPanel(surface, signal),
  );
}
