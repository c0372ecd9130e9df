// Signs in, shows the page that the address names, and keeps it up to date.
// A page has a node, a section and load(); concerns(goalIds) says whether events make it stale.

import { get, session, takeTokenFromLink } from "./api.js";
import { showBar } from "./bar.js";
import { fill, h } from "./dom.js";
import { forgetFolds } from "./folds.js";
import { onKey } from "./keys.js";
import { throttled, listen } from "./live.js";
import { goalPage } from "./pages/goal.js";
import { homePage } from "./pages/home.js";
import { referencePage } from "./pages/reference.js";
import { rubricPage } from "./pages/rubric.js";
import { rubricsPage } from "./pages/rubrics.js";
import { signIn } from "./pages/signin.js";
import { empty } from "./widgets.js";

const RETRY_DELAY = 3000;
const main = document.getElementById("page");
const warnings = new Map();
let page = null;
let inbox = null;

function pageAt(hash) {
  const [path, search] = hash.replace(/^#\/?/, "").split("?");
  const query = new URLSearchParams(search);
  const goal = path.match(/^goals\/([0-9a-f]{16})$/);
  if (goal) return goalPage(goal[1]);
  if (path === "rubrics") return query.has("agent") ? rubricPage(query) : rubricsPage();
  if (path === "api") return referencePage();
  return path ? { load: () => Promise.reject({ status: 404, message: "There is no such page." }) } : homePage(query);
}

function navigate() {
  if (!session.me) return;
  forgetFolds();
  const opened = (page = pageAt(location.hash));
  opened.refresh = throttled(() => load(opened), opened.pause ?? 200);
  showBar({ section: opened.section });
  fill(main, h("p.loading", "Loading…"));
  scrollTo(0, 0);
  opened.refresh();
}

async function load(loading) {
  if (loading !== page) return;
  const problem = await loading.load().then(() => null, (error) => error);
  if (loading !== page) return;
  const isShown = main.contains(loading.node ?? null);
  setWarning("page", isShown && problem && `What you see may be out of date: ${problem.message}`);
  if (problem?.status === 404) {
    fill(main, empty("unknown", "Not found", h("p", problem.message), h("a", { href: "#/" }, "All goals")));
  } else if (problem) {
    if (!isShown) fill(main, empty("warn", "Could not load this page", h("p", problem.message), h("p", "Trying again…")));
    setTimeout(loading.refresh, RETRY_DELAY);
  } else if (!isShown) {
    fill(main, loading.node);
  }
  showInbox();
}

const refreshInbox = throttled(async () => {
  if (!session.me) return;
  try {
    inbox = await get("inbox");
  } catch {
    setTimeout(refreshInbox, RETRY_DELAY); // The page's own load says what is wrong.
  }
  showInbox();
}, 1000);

async function loadSetup() {
  session.setup = await get("setup").catch(() => null);
  showInbox();
  page?.refresh();
  if (session.me && !session.setup?.cluster) setTimeout(loadSetup, RETRY_DELAY * 3);
}

function showInbox() {
  if (inbox) page?.showInbox?.(inbox);
  showBar({ needs: inbox?.total ?? 0 });
  document.title = `${inbox?.total ? `(${inbox.total}) ` : ""}${page?.title ? `${page.title} · ` : ""}donegate`;
}

function setWarning(about, text) {
  warnings.set(about, text);
  const shown = warnings.get("stream") || warnings.get("page");
  fill(document.getElementById("outage"), shown).hidden = !shown;
}

function changed(goalIds) {
  if (!goalIds || page?.concerns?.(goalIds)) page?.refresh();
  refreshInbox();
}

function connected(live) {
  showBar({ live });
  setWarning("stream", !live && session.me && "Lost the connection to donegate. What you see may be out of date. Reconnecting…");
}

function signedOut() {
  if (main.querySelector(".signin")) return;
  page = session.me = null;
  document.querySelector("dialog")?.close();
  showBar();
  fill(main, signIn()).querySelector("input").focus();
}

async function start() {
  takeTokenFromLink();
  showBar();
  try {
    session.me = await get("me");
  } catch (error) {
    if (error.status === 401) return;
    fill(main, empty("warn", "Could not sign in", h("p", error.message)));
    return setTimeout(start, RETRY_DELAY);
  }
  navigate();
  loadSetup();
  refreshInbox();
  listen({ changed, connected });
}

addEventListener("hashchange", navigate);
addEventListener("keydown", onKey);
addEventListener("commandsent", () => changed());
addEventListener("signedout", signedOut);
start();
