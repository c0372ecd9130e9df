// The sign-in form.

import { field } from "../dialog.js";
import { h } from "../dom.js";

export function signIn() {
  const token = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const onsubmit = (event) => {
    event.preventDefault();
    localStorage.setItem("token", token.value.trim());
    location.reload();
  };
  return h(
    "form.signin.card.stack",
    { onsubmit },
    h("h1", "Sign in"),
    h("p.muted", "Open the link that ", h("code", "donegate up"), " printed, or paste a token."),
    field("Token", token),
    localStorage.getItem("token") && h("p.problem", { role: "alert" }, "That token is not valid here."),
    h("button.button.primary", "Sign in"),
  );
}
