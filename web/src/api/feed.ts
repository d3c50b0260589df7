// The Feed says what changed, and the pages read it again. No data on screen comes from the socket.

import { createStore } from "@/lib/store";
import { refresh } from "./queries";

const PING_MS = 30_000;
const LONGEST_RETRY_MS = 15_000;
/** A busy workspace sends many messages a second. */
const LEAST_GAP_MS = 400;
const RUN_ROUTES = ["/runs", "/approvals", "/overview", "/audit", "/keys", "/grants"];

const state = createStore<"connecting" | "live" | "down">("connecting");
export const useFeedState = state.use;

const stale = new Set<string>();
let isRefreshing = false;

async function refreshSoon(prefixes: string[]) {
  prefixes.forEach((prefix) => stale.add(prefix));
  if (isRefreshing) return;
  isRefreshing = true;
  while (stale.size > 0) {
    const batch = [...stale];
    stale.clear();
    await refresh(batch);
    await new Promise((resolve) => setTimeout(resolve, LEAST_GAP_MS));
  }
  isRefreshing = false;
}

/** Stays connected until the returned function is called. */
export function followFeed(workspace: string) {
  const url = `${location.origin.replace("http", "ws")}/api/v1/feed?${new URLSearchParams({ workspace })}`;
  let failures = 0;
  let stop: () => void;

  function connect() {
    const socket = new WebSocket(url);
    let isHeard = true;
    const pings = setInterval(() => {
      // A connection that died in silence, as when a laptop slept, never closes by itself.
      if (!isHeard || socket.readyState !== WebSocket.OPEN) return retry();
      isHeard = false;
      socket.send("ping");
    }, PING_MS);

    stop = () => {
      clearInterval(pings);
      socket.onopen = socket.onmessage = socket.onclose = null;
      socket.close();
    };
    socket.onclose = retry;
    socket.onopen = () => {
      failures = 0;
      state.set("live");
      void refreshSoon(["/"]);
    };
    socket.onmessage = ({ data }: MessageEvent<string>) => {
      isHeard = true;
      if (data === "pong") return;
      const { type } = JSON.parse(data) as { type: string };
      void refreshSoon(type === "run.changed" || type === "approval.pending" ? RUN_ROUTES : ["/"]);
    };
  }

  /** Each attempt also reads the page again, so a network that blocks WebSockets gets polling. */
  function retry() {
    stop();
    state.set("down");
    void refreshSoon(["/"]);
    const delay = Math.min(LONGEST_RETRY_MS, 500 * 2 ** failures++) * (0.75 + Math.random() / 4);
    const timer = setTimeout(connect, delay);
    stop = () => clearTimeout(timer);
  }

  connect();
  return () => stop();
}
