// Shows diffs and applied manifests.

import { fill, h } from "../dom.js";
import { filterable, fold, paged } from "../folds.js";
import { count, number, refName } from "../format.js";
import { heading, tag } from "../widgets.js";

// The riskiest first.
const VERBS = { delete: "fail", update: "warn", create: "pass" };
const LINES = { "+": "span.added", "-": "span.removed", "@": "span.hunk" };
const OPEN_AT_FIRST = 5;

export function countByVerb(changes) {
  const counts = Object.keys(VERBS).map((verb) => [verb, changes.filter((change) => change.verb === verb).length]);
  return counts.filter(([, total]) => total).map(([verb, total]) => `${number(total)} to ${verb}`).join(", ");
}

export function changesCard({ proposal, approved }) {
  const shown = proposal ?? approved;
  if (!shown?.changes.length) return null;
  const title = proposal ? heading("Changes", countByVerb(shown.changes)) : heading("Approved changes", count(shown.changes.length, "object"));
  return h("section.card", title, changeList(`changes:${shown.revision}:${Boolean(proposal)}`, shown.changes, Boolean(proposal)));
}

export function changeList(id, changes, toReview) {
  const rank = (change) => Object.keys(VERBS).indexOf(change.verb) - (change.owner || change.privileged ? 3 : 0);
  const sorted = [...changes].sort((one, other) => rank(one) - rank(other));
  const textOf = ({ verb, ref }) => `${verb} ${ref.kind} ${refName(ref)}`;
  const draw = (change, index) => {
    const key = `${id}:${change.ref.apiVersion} ${textOf(change)}`;
    const open = toReview && index < OPEN_AT_FIRST && (change.verb === "update" || changes.length === 1);
    return fold(key, summaryOf(change), () => diff(`${key}:lines`, change.diff), open);
  };
  return filterable(id, sorted, { draw, textOf, label: "Filter objects" });
}

function summaryOf({ verb, ref, owner, privileged, restart, deferred }) {
  return [
    h("span.verb", tag(restart ? "restart" : verb, VERBS[verb])),
    h("span.grow", h("b", ref.kind), " ", h("code", refName(ref))),
    h("span.tags", owner && tag(`owned by ${owner}`, "warn"), privileged && tag("privileged", "fail"), deferred && tag("not dry-run yet")),
  ];
}

export function diff(id, text) {
  // The row already names the object.
  const lines = text.replace(/^--- .*\n\+\+\+ .*\n/, "").trimEnd().split("\n");
  return h("pre.code.diff", { tabindex: 0 }, paged(id, lines, (line) => h(LINES[line[0]] ?? "span", line || " "), 300));
}

export function manifestsCard(view, load) {
  if (!view.written) return null;
  const body = () => {
    const text = h("pre.code.diff", { tabindex: 0 }, "Loading…");
    const draw = (yaml) => paged("manifests:lines", yaml.split("\n"), (line) => h("span", line || " "), 300);
    load().then((yaml) => fill(text, draw(yaml)), (error) => fill(text, error.message));
    return text;
  };
  const summary = [h("b.grow", "What was applied"), h("span.muted", count(view.written, "object"))];
  return h("section.card", fold("manifests", summary, body));
}
