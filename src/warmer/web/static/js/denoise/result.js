// A finished denoising: the picture or signal, and beside it the criterion and the weights.

import { coalesced, get, url } from "../api.js";
import { counted, fill, h, short } from "../dom.js";
import { icon } from "../icons.js";
import { report } from "../notices.js";
import { field, panel, select } from "../widgets.js";
import { scrubber } from "./criterion.js";
import { optionsForm } from "./options.js";
import { pictureStage } from "./picture.js";
import { signalStage } from "./signal.js";

const DOWNLOADS = { settings: "Settings", std: "Error bars", changes: "Change points" };

/**
 * What is being looked at. `steps` is null for the result itself, and `point` has an index for each
 * axis of the grid. `set` fires "change" with the names of what changed.
 */
class Focus extends EventTarget {
  channel = 0;
  time = 0;
  steps = null;
  point = null;

  constructor(job) {
    super();
    Object.assign(this, { path: `jobs/${job.key}`, outcome: job.outcome });
  }

  get query() {
    return { channel: this.channel, time: this.time, steps: this.steps };
  }

  set(values) {
    Object.assign(this, values);
    this.dispatchEvent(new CustomEvent("change", { detail: Object.keys(values) }));
  }

  /** Call `update` now, and whenever any of `names` changes. */
  follow(names, update) {
    this.addEventListener("change", ({ detail }) => detail.some((name) => names.includes(name)) && update());
    update();
  }
}

export function resultScreen(job, signal) {
  const focus = new Focus(job);
  const { shape, channels, times, notes, downloads } = job.outcome;
  const stage = (shape.length === 1 ? signalStage : pictureStage)(focus, signal);
  const link = (className, kind, label) =>
    h(`a.button.${className}`, { href: url(`${focus.path}/files/${kind}`), download: true }, icon("download"), label);
  const names = channels.map((channel, index) => channel.name || `Channel ${index + 1}`);
  const chooseChannel = (channel) => focus.set({ channel, steps: null, point: null });
  const oninput = (event) => focus.set({ time: event.target.valueAsNumber });
  const size = shape.length === 1 ? counted(shape[0], "sample") : shape.toReversed().join(" × ");
  const summary = h("p");
  focus.follow(["channel"], () => (summary.textContent = sentence(channels[focus.channel].summary)));

  return h(
    "div.split.result",
    h(
      "div.work",
      h(
        "div.row.bar",
        h("h1", job.name, h("span.muted", ` · ${size}`)),
        channels.length > 1 && field(job.is_table ? "Column" : "Channel", select(names, 0, chooseChannel)),
        times > 1 && field("Time point", h("input", { type: "range", max: times - 1, value: 0, oninput })),
        h("a.button.quiet", { href: "#/denoise" }, "Another file"),
        link("primary", "denoised", "Download"),
      ),
      stage.element,
    ),
    h(
      "aside.sidebar",
      { "aria-label": "How it was denoised" },
      panel("What was found", summary, notes.map((note) => h("p.muted", note))),
      panel("Diffusion time", scrubber(focus)),
      weightsPanel(focus, stage),
      panel("Try another way", optionsForm(job)),
      panel(
        "Also download",
        h("div.row.wrap", downloads.filter((kind) => kind in DOWNLOADS).map((k) => link("small", k, DOWNLOADS[k]))),
      ),
    ),
  );
}

const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;

function weightsPanel(focus, stage) {
  const content = h("div.stack", { "aria-live": "polite" });
  const say = (text) => h("p.muted", text);
  const failed = (error) => (error.status === 400 ? fill(content, say(error.message)) : report(error));
  const update = coalesced(async () => {
    const { point, query } = focus;
    const weights = point && (await get(`${focus.path}/weights`, { ...query, point }));
    const figure = stage.showWeights(weights);
    if (!weights) return fill(content, say("Click a point to see which samples its value is made of."));
    const step = query.steps ?? focus.outcome.channels[query.channel].best;
    fill(content, figure, say(`At step ${step}, they spread as over ${short(weights.samples, 2)} equal samples.`));
  }, failed);
  focus.follow(["channel", "time", "steps", "point"], update);
  return panel("Smoothing weights", content);
}
