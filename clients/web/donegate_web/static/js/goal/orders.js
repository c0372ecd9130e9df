// A button for each order. Its dialog holds on to what was on the page when it opened, so a revision
// or an offer that arrives meanwhile is never the one that gets approved.

import { getText, mayOrder, ownName, post, requestId } from "../api.js";
import { dialog, field, textBox } from "../dialog.js";
import { h } from "../dom.js";
import { filePicker } from "../files.js";
import { count, criteriaCount, scopeFlags } from "../format.js";
import { attempt, button, facts, toast } from "../widgets.js";

export const send = (id, name, fields) => post(`goals/${id}/${name}`, { by: ownName(), ...fields });
const can = (view, name) => mayOrder() && view.orders.includes(name);
const place = ({ opened }) => [["Cluster", `${opened.cluster.name} (${opened.cluster.server})`], ...(opened.user ? [["User", opened.user]] : []), ["Namespace", opened.namespace]];
const THROUGH_GIT = "Nothing is written. Make the change in Git, and the graders verify it once it is live.";

function ask(view, name, { fields = (values) => values, ...options }) {
  const request_id = requestId();
  dialog({ ...options, submit: async (values) => send(view.goal.id, name, { request_id, ...(await fields(values)) }) });
}

export function decisions(view) {
  if (!can(view, "approve")) return null;
  const approving = (label, via_git, options) => button(label, () => approve(view, label, via_git), options);
  const first = { kind: "primary", key: "a" };
  return [
    view.proposal.scope.override
      ? [approving("Approve through Git", true, first), approving("Approve and override", false)]
      : approving("Approve", false, first),
    button("Edit", () => edit(view).catch((error) => toast(error.message, "fail")), { key: "e" }),
    button("Reject", () => reject(view), { key: "r" }),
    button("Dismiss", () => dismiss(view), { key: "d" }),
  ];
}

function approve(view, action, via_git) {
  const { revision, changes, criteria, scope } = view.proposal;
  const overrides = scope.override && !via_git;
  ask(view, "approve", {
    title: `Approve revision ${revision}?`,
    body: [
      facts([
        ...place(view),
        ["Changes", changes.length > 0 && count(changes.length, "object")],
        ["May write", via_git ? "nothing" : scopeFlags(scope).join(", ") || "nothing"],
        ["Graded on", criteriaCount(criteria.length)],
      ]),
      via_git && h("p", THROUGH_GIT),
      overrides && h("p", "This reverts someone else's change, or changes objects that another tool owns and will set back."),
    ],
    action,
    kind: overrides ? "danger" : "primary",
    fields: () => ({ revision, via_git }),
  });
}

async function edit(view) {
  const { revision } = view.proposal;
  const text = await getText(`goals/${view.goal.id}/revisions/${revision}/rubric`);
  const box = textBox("rubric", { rows: 22, spellcheck: "false", wrap: "off", class: "mono" }, text);
  ask(view, "edit", {
    title: `Edit the criteria of revision ${revision}`,
    wide: true,
    body: field("Rubric", box, "Add, change or remove criteria. The result is a new revision, to approve in turn."),
    action: "Propose",
    fields: ({ rubric }) => {
      if (rubric === text) throw new Error("Nothing was changed.");
      return { revision, rubric };
    },
  });
}

function reject(view) {
  ask(view, "reject", {
    title: `Reject revision ${view.proposed}`,
    body: field("What should be different?", textBox("feedback", { required: true }), "The planner drafts again with this."),
    action: "Reject",
    fields: ({ feedback }) => ({ revision: view.proposed, feedback }),
  });
}

function dismiss(view) {
  const result = view.approval ? `Revision ${view.approval.revision}, which was approved, stands.` : "The goal ends, and nothing is changed.";
  ask(view, "dismiss", { title: "Dismiss the proposal?", body: h("p", result), action: "Dismiss", fields: () => ({ revision: view.proposed }) });
}

function tell(view, name, title, label, intro) {
  const picker = filePicker();
  ask(view, name, {
    title,
    body: [intro && h("p.quote", intro), field(label, textBox("text")), picker.node],
    action: "Send",
    fields: async ({ text }) => ({ text, files: await picker.read() }),
  });
}

export function replies(view) {
  if (!can(view, "reply") || view.chat) return null;
  const { needs, reason } = view.blocker;
  const reply = () => tell(view, "reply", "Reply", "Your answer, or corrected files below", reason);
  const answer = (fields, done) => attempt(() => send(view.goal.id, "reply", fields), done);
  if (!needs) {
    return [button("Reply", reply, { kind: "primary", key: "r" }), view.blocker.code !== "question" && button("Try again", answer({}, "Trying again"))];
  }
  return [
    button(`Allow ${scopeFlags(needs).join(", ")}`, answer({ allow: needs }, "Asked for a revision with that scope"), { kind: "primary" }),
    needs.override && button("Go through Git", answer({ via_git: true }, THROUGH_GIT)),
    button("Reply", reply, { key: "r" }),
  ];
}

export function confirmations(view) {
  if (!can(view, "confirm")) return null;
  const { offer, purpose, changes } = view.offer;
  const action = purpose === "undo" ? "Undo these changes" : "Make this change";
  const body = facts([...place(view), ["Changes", count(changes.length, "object")]]);
  const kind = changes.some((change) => change.verb === "delete") ? "danger" : "primary";
  const accept = () => ask(view, "confirm", { title: `${action}?`, body, action: "Confirm", kind, fields: () => ({ offer }) });
  const decline = attempt(() => send(view.goal.id, "confirm", { offer, accept: false }), "Declined");
  return [button(action, accept, { kind: "primary", key: "a" }), button("Decline", decline, { key: "d" })];
}

export function controls(view) {
  const atOnce = (name, done) => attempt(() => send(view.goal.id, name), done);
  const amend = () => tell(view, "amend", "Amend the goal", "What should change?");
  const resume = () => ask(view, "resume", { title: "Resume the goal?", body: facts(place(view)), action: "Resume" });
  const body = h("p", "All work on it stops for good. What it has changed stays in the cluster, and can be undone.");
  const clear = () => ask(view, "clear", { title: "Clear the goal?", body, action: "Clear", kind: "danger" });
  return [
    can(view, "resume") && button("Resume", resume, { kind: "primary", key: "p" }),
    can(view, "pause") && view.goal.status !== "paused" && button("Pause", atOnce("pause", "Paused"), { key: "p" }),
    can(view, "amend") && button("Amend", amend, { key: "m" }),
    can(view, "undo") && !view.offer && !view.undone && button("Undo", atOnce("undo", "Working out the undo"), { key: "u" }),
    // An amendment that is stuck in drafting has no proposal card to dismiss it from.
    can(view, "dismiss") && view.approval && !view.proposed && button("Dismiss amendment", () => dismiss(view)),
    can(view, "clear") && button("Clear", clear),
  ];
}
