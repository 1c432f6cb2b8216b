import { about, get } from "../api.js";
import { fill, h, shortcuts } from "../dom.js";
import { report } from "../notices.js";
import { search } from "../search/store.js";
import { keptStatus, undo } from "../search/work.js";
import { legend } from "../teach/attributes.js";
import { field, iconButton, segments, select, toggle } from "../widgets.js";
import { featureList } from "./features.js";
import { Surface } from "./surface.js";
import { unitPanel } from "./unit.js";

export async function mapsView(key, signal) {
  await (key ? search.open(key) : search.close());
  const features = Object.keys(about.collection.maps);
  const last = sessionStorage.getItem("feature");
  const surface = new Surface(features.includes(last) ? last : features[0], signal);
  const { camera, layers } = surface;

  const levels = h("div");
  const colours = h("div");
  const meaning = h("div.meaning");
  const scale = h("span.scale", "− not relevant", h("i"), "+ relevant");

  async function colourBy(attribute) {
    surface.colourBy(attribute);
    const { classes } = attribute ? await get("attributes", { name: attribute }) : {};
    if (attribute === surface.attribute) fill(meaning, classes ? legend(classes) : scale);
  }

  /** Levels differ from map to map, and so do the attributes that label its objects. */
  function showControls() {
    const { maps, attributes } = about.collection;
    const { feature, sides } = surface;
    const fitting = [null, ...attributes.filter((name) => maps[name] && [maps[name].kind, ""].includes(maps[feature].kind))];
    const chosen = [feature, surface.attribute, null].find((name) => fitting.includes(name));
    const choice = select(fitting.map((name) => name ?? "Nothing"), fitting.indexOf(chosen), (i) => colourBy(fitting[i]).catch(report));
    fill(levels, segments("Level", sides.map((side) => `${side} × ${side}`), 0, (i) => surface.showLevel(i)));
    fill(colours, fitting.length > 1 && field("Colour by", choice));
    colourBy(chosen).catch(report);
  }

  showControls();
  surface.addEventListener("level", () => levels.firstChild.press(surface.level));
  search.addEventListener("synced", () => surface.refreshField(), { signal });
  shortcuts({ z: () => search.key && undo() }, signal);

  const layer = (name, label) => toggle(label, layers[name], (on) => ((layers[name] = on), surface.refreshField()));
  const showFeature = (feature) => {
    sessionStorage.setItem("feature", feature);
    surface.showFeature(feature);
    showControls();
    surface.dispatchEvent(new Event("chosen"));
  };
  return h(
    "div.split.maps",
    { onshown: ({ target }) => target.querySelector(".features [aria-pressed=true]").scrollIntoView({ block: "nearest" }) },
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
        colours,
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
        meaning,
        layer("heeding", "Spread less across long distances"),
        keptStatus(signal),
      ),
    ),
    unitPanel(surface, signal),
  );
}
