// SVG icons.

const SVG = "http://www.w3.org/2000/svg";
const RING = "M8 1.5a6.5 6.5 0 1 0 0 13a6.5 6.5 0 1 0 0-13";

const PATHS = {
  pass: `${RING}M5.2 8.2l2 2 3.6-4.2`,
  fail: `${RING}M5.8 5.8l4.4 4.4M10.2 5.8l-4.4 4.4`,
  unknown: `${RING}M6.2 6.4a1.8 1.8 0 1 1 2.6 1.6c-.6.3-.8.6-.8 1.1M8 11.3v.1`,
  open: RING,
  waiting: "M8 1.5A6.5 6.5 0 1 1 1.5 8",
  paused: `${RING}M6.5 5.8v4.4M9.5 5.8v4.4`,
  ended: `${RING}M5.3 8h5.4`,
  info: `${RING}M8 7.5V11M8 5v.1`,
  warn: "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.1",
  review: "M1.5 8C3 5 5.3 3.5 8 3.5S13 5 14.5 8C13 11 10.7 12.5 8 12.5S3 11 1.5 8M8 6a2 2 0 1 0 0 4a2 2 0 1 0 0-4",
  chat: "M2.5 3h11v8h-6l-3 2.5V11h-2z",
  chevron: "M6 4l4 4-4 4",
  plus: "M8 3v10M3 8h10",
  close: "M4 4l8 8M12 4l-8 8",
  theme: `${RING}M8 1.5v13M8 5l4-2M8 8.5l6-3M8 12l6.3-3.2`,
  person: "M8 2.5a2.5 2.5 0 1 0 0 5a2.5 2.5 0 1 0 0-5M3 14c0-5.5 10-5.5 10 0",
  cluster: "M8 1.5l5.6 3.2v6.6L8 14.5l-5.6-3.2V4.7zM2.4 4.7L8 8l5.6-3.3M8 8v6.5",
  file: "M4 1.5h5l3.5 3.5v9.5H4zM9 1.5V5h3.5",
};

/** Returns an SVG icon. Screen readers read its `label`, or skip it if it has none. */
export function icon(name, label) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.setAttribute("class", `icon icon-${name}`);
  if (label) svg.setAttribute("role", "img");
  svg.setAttribute(label ? "aria-label" : "aria-hidden", label ?? "true");
  svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", PATHS[name]);
  return svg;
}
