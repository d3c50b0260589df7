// Schedules and webhooks. Each calls one of the app's tools, named by its path.

import { expectOptions, expectStrings, isRecord } from "./expect.ts";
import { json, object, record, string } from "./helpers.ts";
import type { Json } from "./schema.ts";

export interface Schedule {
  /** Minute, hour, day, month and weekday. */
  cron: string;
  /** An IANA name. `UTC` by default. */
  timezone?: string;
  tool: string;
  input?: Record<string, Json>;
}

export interface Webhook {
  /** Its input is `delivery()`. */
  tool: string;
  /** Standard Webhooks by default. `hmac` is SHA-256 of the body, in hex or base64. */
  signature?: { type: "standard" | "stripe" } | { type: "hmac"; header: string; prefix?: string };
  /** Holds the sender's id for a delivery. Without one, the body is its own id. */
  idHeader?: string;
  /** The headers that the tool is given. */
  headers?: string[];
  /** A tool that tells the service where to deliver. Its input is `subscription()`. */
  subscribe?: string;
  /** A tool that undoes that. Its input is `unsubscription()`. */
  unsubscribe?: string;
}

/** `body` is the text that was signed. */
export const delivery = () => object({ id: string(), body: string(), headers: record(string()) });

/** `secret` is a stand-in, which becomes the real one in the body of a `fetch`. */
export const subscription = () => object({ url: string(), secret: string() });

/** `subscription` is what `subscribe` returned. */
export const unsubscription = () => object({ subscription: json() });

function each<T, U>(what: string, all: Record<string, T>, declare: (one: T) => U) {
  if (!isRecord(all)) throw new TypeError(`\`${what}\` must be an object, by name.`);
  return Object.fromEntries(Object.entries(all).map(([name, one]) => [name, declare(one)]));
}

function expectTool(tool: unknown) {
  if (typeof tool !== "string") throw new TypeError("A trigger needs a `tool`: its path, as text.");
}

export const declareSchedules = (all: Record<string, Schedule>) =>
  each("schedules", all, (one) => {
    expectOptions("A schedule", one, ["cron", "timezone", "tool", "input"]);
    const { cron, timezone, tool, input = {} } = one;
    expectTool(tool);
    if (typeof cron !== "string") throw new TypeError("A schedule needs a `cron`.");
    return { schedule: { cron, timezone }, tool, input };
  });

export const declareWebhooks = (all: Record<string, Webhook>) =>
  each("webhooks", all, (one) => {
    const known = ["tool", "signature", "idHeader", "headers", "subscribe", "unsubscribe"];
    expectOptions("A webhook", one, known);
    const { signature = { type: "standard" }, headers = [] } = one;
    expectTool(one.tool);
    expectStrings("A webhook's `headers`", headers);
    return { ...one, signature, headers };
  });
