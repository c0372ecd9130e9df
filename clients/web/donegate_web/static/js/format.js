// Formats numbers, costs, scopes and times.

import { h } from "./dom.js";

export const number = (value) => value.toLocaleString("en-US");
export const count = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;
export const criteriaCount = (value) => count(value, "criterion", "criteria");
export const capital = (text) => text[0].toUpperCase() + text.slice(1);
export const refName = (ref) => (ref.namespace ? `${ref.namespace}/${ref.name}` : ref.name);

// An unknown price is never shown as zero.
export const dollars = (cost) => (cost == null ? "unknown" : `$${cost.toFixed(cost && cost < 1 ? 4 : 2)}`);

export function scopeFlags(scope) {
  const powers = ["cluster_wide", "delete", "privilege", "override"].filter((power) => scope[power]);
  return [...scope.namespaces.map((name) => `namespace=${name}`), ...powers.map((power) => power.replace("_", "-"))];
}

function since(at) {
  const minutes = Math.floor((Date.now() - new Date(at)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} h ago` : `${Math.floor(minutes / 1440)} days ago`;
}

const time = (selector, at, text) => h(selector, { datetime: at, title: new Date(at).toLocaleString() }, text);
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short", hourCycle: "h23" });

export const ago = (at) => time("time.ago", at, since(at));
export const clock = (at) => time("time", at, CLOCK.format(new Date(at)));
export const moment = (at) => time("time", at, MOMENT.format(new Date(at)));

setInterval(() => {
  for (const element of document.querySelectorAll("time.ago")) element.textContent = since(element.dateTime);
}, 20_000);
