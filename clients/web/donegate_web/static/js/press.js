// A control that is drawn again between press and release gets no click, so updates wait for the release.

let pressed = null;
let release = () => {};

/** Resolves once no control is held down, and after its click. */
export const released = () => pressed;

addEventListener("pointerdown", (event) => {
  if (pressed || event.button || !event.target.closest("a, button, summary")) return;
  pressed = new Promise((resolve) => (release = resolve));
});

for (const ending of ["pointerup", "pointercancel", "dragstart", "contextmenu", "blur"]) {
  addEventListener(ending, () => {
    pressed = null;
    setTimeout(release);
  });
}
