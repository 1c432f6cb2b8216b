import { startScreen } from "./start.js";
import { search } from "./store.js";
import { workScreen } from "./work.js";

export async function searchView(key, signal) {
  if (!key) {
    search.close();
    return startScreen(signal);
  }
  await search.open(key);
  return workScreen(signal);
}
