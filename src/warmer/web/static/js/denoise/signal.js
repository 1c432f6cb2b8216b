// A signal with its result, error bars and change points, over what was removed.

import { coalesced, get } from "../api.js";
import { ARROWS, clamp, counted, fill, h, short } from "../dom.js";
import { report } from "../notices.js";
import { iconButton, toggle } from "../widgets.js";
import { Chart, dateText, dateTicks, extent, numberTicks } from "./chart.js";

const FEWEST_SHOWN = 16;
const LEAST_DRAG = 6;
const MOST_LISTED = 200;

export function signalStage(focus, signal) {
  const [length] = focus.outcome.shape;
  const layers = { data: true, values: true, bars: true, changes: true };
  const label = "Signal. Arrow keys move the point whose weights are shown, and plus and minus zoom.";
  const plots = h("div.plots", { tabindex: 0, role: "application", "aria-label": label });
  const listing = h("div.change-list");
  let range = { start: 0, count: length };
  let series, chart;

  const load = coalesced(async () => {
    const first = !series;
    plots.ariaBusy = true;
    series = await get(`${focus.path}/signal`, { ...focus.query, ...range });
    plots.ariaBusy = false;
    if (first) fill(listing, changeTable(series, focus.outcome.x));
    draw();
  }, report);

  function draw() {
    if (!series || !plots.clientWidth) return;
    const charts = drawSignal(series, focus, layers, plots.clientWidth, plots.clientHeight);
    fill(plots, charts.map((each) => each.element ?? each));
    chart = charts[1];
  }

  function show(middle, wanted) {
    const count = Math.round(clamp(wanted, Math.min(FEWEST_SHOWN, length), length));
    range = { start: Math.round(clamp(middle - count / 2, 0, length - count)), count };
    load();
  }

  const middle = () => focus.point?.[0] ?? Math.floor(range.start + range.count / 2);
  const zoom = (factor) => show(middle(), range.count * factor);
  const valueAt = (event) => chart.valueAt(event.clientX - plots.getBoundingClientRect().left);
  const indexAt = (x) => {
    const distances = series.x.map((each) => Math.abs(each - x));
    return series.indices[distances.indexOf(Math.min(...distances))];
  };

  let press, brush;
  plots.addEventListener("pointerdown", (event) => chart && (plots.setPointerCapture(event.pointerId), (press = event)));
  plots.addEventListener("pointermove", (event) => {
    if (!plots.hasPointerCapture(event.pointerId)) return;
    brush?.remove();
    brush = chart.span("brush", ...[press, event].map(valueAt).sort((a, b) => a - b));
  });
  plots.addEventListener("pointerup", (event) => {
    if (!plots.hasPointerCapture(event.pointerId)) return;
    const [from, to] = [press, event].map((each) => indexAt(valueAt(each)));
    if (Math.abs(event.clientX - press.clientX) < LEAST_DRAG) focus.set({ point: [to] });
    else show((from + to + 1) / 2, Math.abs(to - from) + 1);
  });
  plots.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey) return;
    if (ARROWS[event.key]?.[0]) {
      const step = ARROWS[event.key][0] * (event.shiftKey ? Math.ceil(range.count / 20) : 1);
      const index = clamp(middle() + step, 0, length - 1);
      if (index < range.start || index >= range.start + range.count) show(index, range.count);
      focus.set({ point: [index] });
    } else if (["+", "=", "-"].includes(event.key)) zoom(event.key === "-" ? 2 : 0.5);
    else return;
    event.preventDefault();
  });
  new ResizeObserver(() => signal.aborted || draw()).observe(plots);
  focus.follow(["channel", "time", "steps"], load);
  focus.follow(["point"], draw);

  const layer = (name, text) => toggle([h(`i.swatch.${name}`), text], true, (on) => ((layers[name] = on), draw()));
  const element = h(
    "div.stage-with-bar",
    plots,
    listing,
    h(
      "div.row.bar.foot",
      [layer("data", "Before"), layer("values", "After"), layer("bars", "90% error bars"), layer("changes", "Changes")],
      h("span.muted.hint", "Drag to zoom"),
      iconButton("minus", "Zoom out", () => zoom(2)),
      iconButton("plus", "Zoom in", () => zoom(0.5)),
      iconButton("fit", "Show the whole signal", () => zoom(Infinity)),
    ),
  );
  return { element, showWeights: (weights) => weights && weightsChart(weights, series?.dates) };
}

/** Two headings, each followed by its chart. */
function drawSignal({ x: xs, dates, indices, data, values, low, high, changes }, focus, layers, width, height) {
  const x = extent([xs]);
  const xTicks = (dates ? dateTicks : numberTicks)(x, Math.max(2, Math.floor(width / 130)));
  const room = height - 56;
  const y = extent([layers.data ? data : [], values, low, high], 0.04);
  const label = `The signal before and after, with ${counted(changes.length, "change")}`;
  const main = new Chart({ width, height: 0.74 * room, x, y, xTicks, label });
  for (const change of layers.changes ? changes.filter((c) => c.position >= x[0] && c.position <= x[1]) : []) {
    main.span("doubt", change.low, change.high);
    main.upright("change", change.position);
  }
  if (layers.data) main.line("data", xs, data);
  if (layers.bars && focus.steps === null) main.band("bars", xs, low, high);
  if (layers.values) main.line("values", xs, values);
  const chosen = focus.point && focus.point[0] >= indices[0] && indices.findIndex((index) => index >= focus.point[0]);
  if (Number.isInteger(chosen) && chosen >= 0) main.upright("cursor", xs[chosen]);

  const removed = data.map((value, index) => (value === null ? null : value - values[index]));
  const lower = new Chart({ width, height: 0.26 * room, x, y: extent([removed], 0.04), label: "What was removed" });
  lower.line("data", xs, removed);
  const name = focus.outcome.channels[focus.channel].name || "Values";
  const step = focus.steps === null ? "" : ` · step ${focus.steps}`;
  return [h("h2", `${name} by ${focus.outcome.x}${step}`), main, h("h2", "Removed"), lower];
}

function weightsChart({ x: xs, values }, dates) {
  const x = extent([xs]);
  const xTicks = (dates ? dateTicks : numberTicks)(x, dates ? 2 : 3);
  const y = extent([values, [0]], 0.05);
  const chart = new Chart({ width: 288, height: 120, left: 40, x, y, xTicks, label: "Weights around the point" });
  chart.band("bars", xs, xs.map(() => 0), values);
  chart.line("values", xs, values);
  return chart.element;
}

function changeTable({ changes, dates, x }, heading) {
  if (!changes.length) return h("p.muted", "No change points were found.");
  const text = (position) => (dates ? dateText(position, x.at(-1) - x[0]) : short(position, 8));
  const row = ({ position, low, high, confidence }) =>
    h("tr", [text(position), `${text(low)} to ${text(high)}`, `${Math.round(100 * confidence)}%`].map((t) => h("td", t)));
  const cut = changes.length > MOST_LISTED ? `, of which the first ${MOST_LISTED} are listed` : "";
  return h(
    "details",
    h("summary", counted(changes.length, "change point") + cut),
    h(
      "table",
      h("thead", h("tr", [heading, "95% range", "Confidence"].map((title) => h("th", { scope: "col" }, title)))),
      h("tbody", changes.slice(0, MOST_LISTED).map(row)),
    ),
  );
}
