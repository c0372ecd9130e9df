// The dialog for a new task.

import { userName, post, requestId, session } from "../api.js";
import { dialog, field, textBox } from "../dialog.js";
import { h } from "../dom.js";
import { filePicker } from "../files.js";

export function newTask() {
  const { setup } = session;
  const picker = filePicker();
  const request_id = requestId();
  const input = (name, placeholder) => h("input", { name, placeholder, autocapitalize: "off", spellcheck: "false" });
  const example = "Run Redis with three replicas and persistence, closed to other namespaces";
  const noModel = setup && !setup.models.worker && "No model is set (DONEGATE_MODEL), so only files will work.";
  dialog({
    title: setup?.cluster ? `New task on ${setup.cluster.name}` : "New task",
    body: [
      field("Task", textBox("task", { placeholder: example }), noModel),
      picker.node,
      h(
        ".columns",
        field("Namespace", input("namespace", setup?.default_namespace)),
        field("Timeout", input("timeout", "5m")),
        field("Watch for regressions", input("keep", "1h")),
      ),
      h("label.choice", h("input", { type: "checkbox", name: "strict" }), "Strict: warnings fail"),
      !noModel && h("label.choice", h("input", { type: "checkbox", name: "chat" }), "Only chat: I confirm each write, and nothing is verified"),
      h("p.muted", "Nothing in the cluster changes until a person approves."),
    ],
    action: "Submit",
    submit: async ({ task, chat, strict, ...options }) => {
      const files = await picker.read();
      if (!task.trim() && !Object.keys(files).length) throw new Error("Give a task, files, or both.");
      const given = Object.entries(options).map(([name, value]) => [name, value.trim() || undefined]);
      const body = { ...Object.fromEntries(given), task, files, chat: Boolean(chat), strict: Boolean(strict), by: userName(), request_id };
      location.hash = `#/goals/${(await post("goals", body)).goal_id}`;
    },
  });
}
