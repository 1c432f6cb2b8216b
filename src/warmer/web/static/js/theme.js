// Light or dark: as the system has it, until the user chooses.

import { iconButton } from "./widgets.js";

const system = matchMedia("(prefers-color-scheme: dark)");

function apply() {
  const theme = localStorage.getItem("theme") ?? (system.matches ? "dark" : "light");
  document.documentElement.dataset.theme = theme;
  document.dispatchEvent(new Event("themed"));
}

export function themeButton() {
  apply();
  system.addEventListener("change", apply);
  return iconButton("theme", "Switch between light and dark", () => {
    localStorage.setItem("theme", document.documentElement.dataset.theme === "dark" ? "light" : "dark");
    apply();
  });
}
