// Takes a file, waits for its job, and shows the result.

import { about, get, remove, upload } from "../api.js";
import { fill, h } from "../dom.js";
import { acceptFiles, dropZone } from "../files.js";
import { blank, failure, loading, reporting } from "../notices.js";
import { optionsForm } from "./options.js";
import { resultScreen } from "./result.js";

const POLL_MS = 200;

export async function denoiseView(key, signal) {
  const view = h("div.denoise");
  const take = reporting(async (file) => {
    const cover = view.appendChild(h("div.cover", loading(`Sending ${file.name}`)));
    const job = await upload("jobs", file).finally(() => cover.remove());
    if (!signal.aborted) location.hash = `#/denoise/${job.key}`;
  });
  acceptFiles(take, signal);
  if (!key) return fill(view, welcome(take));
  watch(view, await get(`jobs/${key}`), signal).catch((error) => {
    if (error.status === undefined) console.error(error);
    fill(view, failure("The job was lost", error, anotherFile()));
  });
  return view;
}

const anotherFile = () => h("a.button", { href: "#/denoise" }, "Choose another file");

const welcome = (take) =>
  blank(
    "Denoise an image or a table",
    h("p", "warmer measures the noise, and tunes the filter that leaves the least error. There is nothing to set."),
    dropZone("Drop, paste or choose a file", "PNG, JPEG, TIFF and stacks, NPY, CSV, Excel, LAS", take),
    h("p", `Up to ${about.max_bytes / 2 ** 20} MiB and ${about.max_pixels / 1e6} million pixels.`),
  );

async function watch(view, job, signal) {
  const task = h("p", { role: "status" });
  const bar = h("progress", { "aria-label": "Progress" });
  const cancel = reporting(async () => {
    cancelled = true;
    await remove(`jobs/${job.key}`);
    location.hash = "#/denoise";
  });
  let cancelled = false;
  const meanwhile = about.collection && h("p", "You can go on searching meanwhile.");
  fill(view, blank(job.name, bar, task, h("button", { onclick: cancel }, "Cancel"), meanwhile));
  while (job.state === "waiting" || job.state === "running") {
    if (task.textContent !== job.task) task.textContent = job.task;
    if (job.share === null) bar.removeAttribute("value");
    else bar.value = job.share;
    await new Promise((resume) => setTimeout(resume, POLL_MS));
    if (signal.aborted || cancelled) return;
    job = await get(`jobs/${job.key}`);
  }
  const refused = () => failure("This file could not be denoised", { message: job.error }, optionsForm(job), anotherFile());
  fill(view, job.outcome ? resultScreen(job, signal) : refused());
}
