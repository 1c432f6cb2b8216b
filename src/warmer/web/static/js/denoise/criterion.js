// The criterion's curve, over a slider that scrubs through the flow's time.

import { clamp, fill, h, s, short } from "../dom.js";
import { Chart, extent, numberTicks } from "./chart.js";
import { denoiseAgain } from "./options.js";

const WIDTH = 288;
const LEFT = 40;

export function scrubber(focus) {
  const element = h("div.stack.scrubber");
  const place = h("div");
  const caption = h("p.muted", { "aria-live": "polite" });
  const oninput = () => focus.set({ steps: slider.valueAsNumber });
  const slider = h("input", { type: "range", "aria-label": "Diffusion time", oninput });
  const reset = h("button.small", { onclick: () => focus.set({ steps: null }) }, "Back to the result");

  focus.follow(["channel"], () => {
    const { times, criterion } = focus.outcome.channels[focus.channel];
    slider.max = times.length - 1;
    if (times.length > 2) fill(element, h("p.muted", criterion), place, slider, caption, reset);
    else fill(element, times.length > 1 ? oneStep(focus) : h("p.muted", "The data were left as they are."));
  });
  focus.follow(["channel", "steps"], () => {
    const channel = focus.outcome.channels[focus.channel];
    if (channel.times.length <= 2) return;
    const step = (slider.value = focus.steps ?? channel.best);
    const where = `Step ${step}, time ${short(channel.times[step])}`;
    slider.ariaValueText = where;
    reset.ariaDisabled = focus.steps === null;
    caption.textContent =
      focus.steps === null
        ? `The curve is least at step ${channel.best}. In the result, each place may stop at its own time.`
        : `${where}: every place is stopped here.`;
    fill(place, curve(channel, focus).element);
  });
  return element;
}

/** The learned filter has no times between its start and its end. */
function oneStep(focus) {
  const { criterion, scores } = focus.outcome.channels[focus.channel];
  const [before, after] = scores.map((score) => (score === null ? "unknown" : short(score)));
  const onclick = () => denoiseAgain(focus.path, { method: "diffusion" });
  return [
    h("p", `${criterion}: ${before} before, ${after} after.`),
    h("p.muted", "This filter works in one step. Classic diffusion can be watched as it goes."),
    h("button.small", { onclick }, "Scrub through classic diffusion"),
  ];
}

/** Steps grow geometrically, so they are spaced evenly and labelled with their times. */
function curve({ times, scores, best, criterion }, focus) {
  const steps = [...times.keys()];
  const last = steps.at(-1);
  const xTicks = numberTicks([0, last], 4).filter(([at]) => at in times).map(([at]) => [at, short(times[at], 2)]);
  const y = extent([scores], 0.08);
  const yTicks = numberTicks(y, 3).map(([value, text]) => [value, text.length > 6 ? value.toExponential(0) : text]);
  const chart = new Chart({ width: WIDTH, height: 132, left: LEFT, x: [0, last], y, xTicks, yTicks, label: criterion });
  const dot = (className, step, r) =>
    scores[step] !== null && chart.add(s(`circle.${className}`, { cx: chart.x(step), cy: chart.y(scores[step]), r }));
  if (focus.steps !== null) chart.upright("cursor", focus.steps);
  chart.line("curve", steps, scores);
  for (const step of steps) dot("step", step, 2);
  dot("best", best, 4.5);
  chart.element.addEventListener("click", (event) => {
    const box = chart.element.getBoundingClientRect();
    focus.set({ steps: clamp(Math.round(chart.valueAt(((event.clientX - box.left) * WIDTH) / box.width)), 0, last) });
  });
  return chart;
}
