// The kinds of object, and how one is named to people.

import { about } from "./api.js";

export const KINDS = {
  image: ["Picture", "Pictures"],
  region: ["Region", "Regions"],
  video: ["Video", "Videos"],
  shot: ["Shot", "Shots"],
  audio: ["Sound", "Sounds"],
  text: ["Text", "Texts"],
  page: ["Page", "Pages"],
  message: ["Message", "Messages"],
  mailbox: ["Mailbox", "Mailboxes"],
};

export const isPicture = (item) => item.kind === "image" || item.kind === "region";

/** What a search can be asked to give, as [kind, name]. The first is what it gives unasked. */
export function kindChoices() {
  const { kinds, usual_kind } = about.collection;
  const others = kinds.filter((kind) => kind !== usual_kind && kind !== "mailbox");
  return [[null, usual_kind ? KINDS[usual_kind][1] : "Anything"], ...others.map((kind) => [kind, KINDS[kind][1]])];
}

const fileName = (item) => item.id.split("#")[0].split("/").at(-1);

export const nameOf = (item) => item.title ?? (item.id.includes("#") ? `${KINDS[item.kind][0]} in ` : "") + fileName(item);

export function clock(seconds) {
  const tenths = Math.round(10 * seconds);
  const minutes = Math.floor(tenths / 600);
  const whole = minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}`;
  return `${whole}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}

export const timeRange = (span) => span.map(clock).join("–");

/** The time at which a hit matched. */
export const spanOf = (item) => item.match?.span ?? item.span;

export const percent = (share) => `${Math.round(100 * share)}%`;
