import { s } from "./dom.js";

const CIRCLE = "M12 4a8 8 0 1 0 0 16 8 8 0 0 0 0-16z";
const PATHS = {
  relevant: "M5 12.5l4.5 4.5L19 7.5",
  partial: "M4 14c2-5 5-5 8-2s6 3 8-2",
  irrelevant: "M6 6l12 12M18 6L6 18",
  close: "M6 6l12 12M18 6L6 18",
  view: "M14 4h6v6M10 20H4v-6M20 4l-6 6M4 20l6-6",
  undo: "M8 5L4 9l4 4M4 9h10a5 5 0 0 1 0 10h-3",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  fit: "M4 9V4h5M20 9V4h-5M4 15v5h5M20 15v5h-5",
  previous: "M14 6l-6 6 6 6",
  next: "M10 6l6 6-6 6",
  upload: "M12 15V4M7 9l5-5 5 5M5 15v5h14v-5",
  download: "M12 4v11M7 10l5 5 5-5M5 20h14",
  theme: `${CIRCLE}M12 4v16M12 8h6M12 12h8M12 16h6`,
  keys: "M3 6h18v12H3zM7 10h.01M12 10h.01M17 10h.01M8 14h8",
  play: "M8 5v14l11-7z",
  focus: `${CIRCLE}M12 10a2 2 0 1 0 0 4 2 2 0 0 0 0-4z`,
  region: "M4 8V4h4M16 4h4v4M20 16v4h-4M8 20H4v-4M9 9h6v6H9z",
  shot: "M4 5h16v14H4zM8 5v14M16 5v14M4 12h4M16 12h4",
  audio: "M4 10v4M8 7v10M12 4v16M16 8v8M20 11v2",
  text: "M5 6h14M5 12h14M5 18h8",
  page: "M4 5h16v14H4zM4 9h16",
  message: "M3 6h18v12H3zM3 7l9 7 9-7",
  mailbox: "M4 13l2-8h12l2 8v6H4zM4 13h5l1 2h4l1-2h5",
  bin: "M5 7h14M10 4h4M7 7l1 13h8l1-13",
};

export const icon = (name) =>
  s("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, s("path", { d: PATHS[name] }));
