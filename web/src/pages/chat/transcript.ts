// A conversation as its socket tells it. Each connection starts with all of it, so a reconnect
// can neither lose text nor double it.

import { useEffect, useState } from "react";
import type { Schemas } from "@/api/client";
import { followSocket } from "@/api/socket";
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

  useEffect(
    () =>
      followSocket<Told>(`/conversations/${encodeURIComponent(id)}/socket`, workspaceId() ?? "", {
        onOpen: () => setDown(false),
        onMessage: (told) => setTranscript((before) => after(before, told)),
        onDown: () => setDown(true),
      }),
    [id],
  );

  return { transcript, isDown };
}
