// Shows a criterion's check.

import { h } from "../dom.js";

const isEmpty = (value) => value === null || (typeof value === "object" && !Object.keys(value).length);

function formatValue(value, name) {
  if (typeof value !== "object") return value === "" ? '""' : String(value);
  // Among an object's own fields, null means something. Elsewhere it is an option that was not given.
  return JSON.stringify(value, name === "fields" ? null : (_, inner) => inner ?? undefined);
}

/** Shows a check in full, because it is approved together with its sentence. */
export function checkOf({ check, evidence }) {
  if (!check) return h("p.check", h("b", "jury"), evidence.map((one) => h("span", h("i", "evidence "), formatValue(one))));
  const { type, ...fields } = check;
  // These two are left out when they have their default values.
  const isDefault = ([name, value]) => (name === "match" && value === "all") || (name === "apiVersion" && value === "v1");
  const given = Object.entries(fields).filter((entry) => !isEmpty(entry[1]) && !isDefault(entry));
  return h("p.check", h("b", type), given.map(([name, value]) => h("span", h("i", `${name} `), formatValue(value, name))));
}

export const checkKind = ({ check }) => h("code.kind", check?.type ?? "jury");
