// A conversation as its socket tells it. Each connection starts with all of it, so a reconnect
// can neither lose text nor double it.

import { useEffect, useState } from "react";
import type { Schemas } from "@/api/client";
import { workspaceId } from "@/api/workspace";

export type Entry = Schemas["ConversationEntry"];
export type Mode = Schemas["ConversationMode"];

export interface Transcript {
  entries: Entry[];
  /** The reply that is being written. */
  partial: { text: string; reasoning: string };
}

type Told =
  | ({ type: "snapshot" } & Transcript)
  | { type: "entry"; entry: Entry }
  | ({ type: "delta" } & Transcript["partial"])
  | { type: "restart" };

const NOTHING = { text: "", reasoning: "" };
const PING_MS = 20_000;
const LONGEST_RETRY_MS = 5000;

function after(before: Transcript | undefined, told: Told): Transcript | undefined {
  if (told.type === "snapshot") return told;
  if (!before) return undefined;
  const { entries, partial } = before;
  switch (told.type) {
    case "entry": {
      const ends = told.entry.type === "reply" || told.entry.type === "end";
      return { entries: [...entries, told.entry], partial: ends ? NOTHING : partial };
    }
    case "delta":
      return {
        entries,
        partial: { text: partial.text + told.text, reasoning: partial.reasoning + told.reasoning },
      };
    case "restart":
      return { entries, partial: NOTHING };
  }
}

export function isBusy({ entries }: Transcript) {
  const last = entries.findLast(({ type }) => ["message", "retry", "end"].includes(type));
  return !!last && last.type !== "end";
}

export function useTranscript(id: string) {
  const [transcript, setTranscript] = useState<Transcript>();
  const [isDown, setDown] = useState(false);

  useEffect(() => {
    const query = new URLSearchParams({ workspace: workspaceId() ?? "" });
    const path = `/api/v1/conversations/${encodeURIComponent(id)}/socket?${query}`;
    let failures = 0;
    let stop: () => void;

    function connect() {
      const socket = new WebSocket(location.origin.replace("http", "ws") + path);
      let isHeard = true;
      const pings = setInterval(() => {
        if (!isHeard || socket.readyState !== WebSocket.OPEN) return retry();
        isHeard = false;
        socket.send("ping");
      }, PING_MS);
      stop = () => {
        clearInterval(pings);
        socket.onmessage = socket.onclose = null;
        socket.close();
      };
      socket.onclose = retry;
      socket.onmessage = ({ data }: MessageEvent<string>) => {
        [isHeard, failures] = [true, 0];
        setDown(false);
        if (data !== "pong") setTranscript((before) => after(before, JSON.parse(data) as Told));
      };
    }

    function retry() {
      stop();
      setDown(true);
      const timer = setTimeout(connect, Math.min(LONGEST_RETRY_MS, 250 * 2 ** failures++));
      stop = () => clearTimeout(timer);
    }

    connect();
    return () => stop();
  }, [id]);

  return { transcript, isDown };
}
