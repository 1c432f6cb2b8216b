// Shows the view that the address names: #/search, #/maps, #/teach or #/denoise, and then perhaps a key.

import { about, refreshAbout } from "./api.js";
import { denoiseView } from "./denoise/view.js";
import { counted, fill, h, shortcuts } from "./dom.js";
import { showHelp } from "./help.js";
import { mapsView } from "./maps/view.js";
import { blank, clearNotices, failure, loading } from "./notices.js";
import { search } from "./search/store.js";
import { searchView } from "./search/view.js";
import { teachView } from "./teach/view.js";
import { themeButton } from "./theme.js";
import { closeDialogs, iconButton } from "./widgets.js";

// Each takes the key and a signal that aborts when the view is left, and gives its element.
const VIEWS = { search: searchView, maps: mapsView, teach: teachView, denoise: denoiseView };

const main = document.querySelector("main");
const links = Object.fromEntries([...document.querySelectorAll("nav a")].map((a) => [a.dataset.view, a]));
let current = new AbortController();

async function route() {
  current.abort();
  const { signal } = (current = new AbortController());
  const [, wanted, key] = location.hash.split("/");
  let name = Object.hasOwn(VIEWS, wanted) ? wanted : null;
  let view;
  clearNotices();
  closeDialogs();
  fill(main, loading("Loading"));
  try {
    await refreshAbout();
    name ??= about.collection ? "search" : "denoise";
    showPlace(name);
    view = about.collection || name === "denoise" ? await VIEWS[name](key, signal) : noCollection();
    if (name === "denoise") links.denoise.hash = `#/denoise${key ? `/${key}` : ""}`;
  } catch (error) {
    if (error.status === undefined) console.error(error);
    const gone = error.status === 404;
    const again = h("button.primary", { onclick: route }, "Try again");
    const afresh = h("a.button.primary", { href: `#/${name}` }, "Start afresh");
    view = failure(gone ? "Not found" : "Something went wrong", error, gone ? afresh : again);
  }
  if (signal.aborted) return;
  fill(main, view);
  scrollTo(0, 0);
  view.dispatchEvent(new Event("shown"));
}

function showPlace(name) {
  const { collection } = about;
  for (const [view, link] of Object.entries(links)) link.ariaCurrent = view === name ? "page" : null;
  document.title = [links[name].text, collection?.name, "warmer"].filter(Boolean).join(" · ");
  document.getElementById("collection").textContent = collection
    ? `${collection.name} · ${counted(collection.count, "item")}`
    : "";
}

const noCollection = () =>
  blank(
    "No collection is open",
    h("p", "Index a folder of images, and start warmer with the collection that this makes."),
    h("pre", "warmer index FOLDER\nwarmer serve FOLDER.warmer"),
    h("a.button.primary", { href: "#/denoise" }, "Denoise a file"),
  );

// The search goes along between its pages and the other views.
search.addEventListener("page", () => {
  for (const view of ["search", "maps", "teach"]) links[view].hash = `#/${view}${search.key ? `/${search.key}` : ""}`;
});
fill(document.getElementById("tools"), iconButton("keys", "Keyboard shortcuts", showHelp), themeButton());
shortcuts({ "?": showHelp });
addEventListener("hashchange", route);
route();
