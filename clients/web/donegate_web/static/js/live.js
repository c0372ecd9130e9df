// Listens for goal events. Pages then reload their data, so a missed event loses nothing.

import { request } from "./api.js";

const RETRY_DELAY = 1500;
// The server sends a keepalive at least every ten seconds.
const IDLE_TIMEOUT = 35_000;
const HIDDEN_POLL_INTERVAL = 30_000;

const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** `changed` gets the goals' ids, or nothing if any may have changed. */
export async function listen({ changed, connected }) {
  let stream = new AbortController();
  let wake = () => {};
  // A browser allows six connections to a server, so tabs in the background give theirs up.
  document.addEventListener("visibilitychange", () => (document.hidden ? stream.abort() : wake()));
  for (;;) {
    if (document.hidden) {
      await Promise.race([sleep(HIDDEN_POLL_INTERVAL), new Promise((resolve) => (wake = resolve))]);
      changed();
      continue;
    }
    stream = new AbortController();
    await read(stream, changed, connected).catch(() => {});
    if (document.hidden) continue;
    connected(false);
    await sleep(RETRY_DELAY);
  }
}

async function read(stream, changed, connected) {
  const response = await request("api/events?brief=true", { signal: stream.signal });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  connected(true);
  changed();
  for (let rest = ""; ; ) {
    const watchdog = setTimeout(() => stream.abort(), IDLE_TIMEOUT);
    const { done, value } = await reader.read().finally(() => clearTimeout(watchdog));
    if (done) return;
    const lines = (rest + value).split("\n");
    rest = lines.pop();
    const events = lines.filter((line) => line.startsWith("data:")).map((line) => JSON.parse(line.slice(5)));
    if (events.length) changed(new Set(events.map((event) => event.goal_id)));
  }
}

/** Throttles `work` to one run per `pause`. The last call always leads to a run. */
export function throttled(work, pause) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    while (wanted) {
      wanted = false;
      await work().catch(reportError);
      await sleep(pause);
    }
    running = false;
  };
}
