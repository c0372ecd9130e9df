// The rubric library: which kinds of work have a rubric, and how each did on trial.

import { get, isApprover, post } from "../api.js";
import { dialog } from "../dialog.js";
import { h, region } from "../dom.js";
import { filterable } from "../folds.js";
import { capital, count, number } from "../format.js";
import { button, empty, meter, tag, toast } from "../widgets.js";

const COLUMNS = ["Agent and action", "Status", "Recent calls", "Good calls passed", "Bad calls killed"];

export const rubricAddress = (names) => `#/rubrics?${new URLSearchParams(names)}`;
export const rubricStatus = (status) =>
  status === "none" ? tag("No rubric", "warn") : tag(capital(status), { active: "pass", draft: "accent" }[status]);

export function score(right, total) {
  if (!total) return h("span.muted", "–");
  return h("span.score", meter(right / total, right === total ? "pass" : "warn"), `${right}/${total}`);
}

export function rubricsPage() {
  const { node, show } = region(".sections", draw);
  return { section: "Rubrics", title: "Rubrics", node, load: async () => show(await get("rubrics")) };
}

function draw({ rubrics, calls, covered_calls, coverage }) {
  const about = h("p.muted", "What a good tool call looks like, learned from each agent's own audit rows.");
  const top = h("header.spread", h("div", h("h1", "Rubric library"), about), isApprover() && button("Generate", generate));
  if (!rubrics.length) {
    const advice = ["Once agents have done some work, generate them here or with ", h("code", "donegate rubrics generate"), "."];
    return [top, h(".card", empty("file", "No rubrics yet", h("p", advice)))];
  }
  const stat = (name, value, ...note) => h(".stat.card", h("span.muted", name), h("b", value), note);
  const total = (test) => number(rubrics.filter(test).length);
  const share = coverage === null ? "–" : `${Math.floor(coverage * 1000) / 10}%`;
  const above = h(".rubric-row.labels", COLUMNS.map((name) => h("span", name)));
  const textOf = (one) => `${one.agent} ${one.action}`;
  return [
    top,
    h(
      ".stats",
      stat("Coverage", share, meter(coverage ?? 0, "accent"), h("small", `${number(covered_calls)} of ${count(calls, "recent call")}`)),
      stat("Active", total((one) => one.status === "active"), h("small", "judge calls now")),
      stat("Drafts", total((one) => one.draft_version), h("small", "wait to be promoted")),
      stat("Uncovered", total((one) => one.status !== "active"), h("small", "have no active rubric")),
    ),
    h(".card", filterable("rubrics", rubrics, { draw: drawRow, textOf, label: "Filter rubrics", above })),
  ];
}

function drawRow(listed) {
  const { agent, action, version } = listed;
  const trial = listed.jury_score ?? listed.invariant_score ?? {};
  const notes = [
    agent,
    version && `version ${version}`,
    listed.pinned && "pinned",
    listed.provisional && "provisional",
    listed.invariants_only && "invariants only",
    ![null, version].includes(listed.draft_version) && `draft ${listed.draft_version} is waiting`,
  ];
  const link = version ? { href: rubricAddress({ agent, action }), "data-row": true } : {};
  return h(
    `${version ? "a" : "div"}.rubric-row`,
    link,
    h("span.what", h("b", action), h("small", notes.filter(Boolean).join(" · "))),
    h("span", rubricStatus(listed.status)),
    h("span", { "data-label": COLUMNS[2] }, number(listed.calls)),
    h("span", { "data-label": COLUMNS[3] }, score(trial.good_passed, trial.good)),
    h("span", { "data-label": COLUMNS[4] }, score(trial.bad_killed, trial.bad)),
  );
}

function generate() {
  dialog({
    title: "Generate rubrics",
    body: h("p", "Reads recent audit rows, and writes a rubric for work that has none or has drifted. With a model, this costs tokens and may take minutes."),
    action: "Generate",
    async submit() {
      const { results, stopped } = await post("rubrics/generate", {});
      const written = results.filter((result) => ["active", "draft"].includes(result.outcome)).length;
      toast(`Wrote ${count(written, "rubric")}. ${stopped ?? ""}`, stopped ? "fail" : "plain");
    },
  });
}
