import { onTestFinished } from "vitest";
import { describeApi, startUpstream, until } from "../support/index.js";

const responses = { 200: { description: "OK" } };
const query = (name, type) => ({ name, in: "query", schema: { type } });
const message = {
  type: "object",
  properties: {
    to: { type: "array", items: { type: "string" } },
    subject: { type: "string" },
    priority: { type: "integer" },
  },
  required: ["subject"],
};

const PATHS = {
  "/messages": {
    get: { tags: ["mail"], operationId: "list", parameters: [query("all", "boolean")], responses },
    post: {
      tags: ["mail"],
      operationId: "send",
      summary: "Send an email",
      requestBody: {
        required: true,
        content: { "application/json": { schema: { $ref: "#/components/schemas/Message" } } },
      },
      responses,
    },
  },
};

export const OUTSIDE = 'args.body.to.exists(a, !a.endsWith("@example.com"))';

/** An app with the tools `mail.list` and `mail.send`. Options are those of `addApp`. */
export async function addMail(edge, options) {
  const upstream = await startUpstream();
  const components = { schemas: { Message: message } };
  const { slug } = await edge.addApp(describeApi(upstream.url, PATHS, { components }), options);
  return {
    slug,
    upstream,
    /** A program that returns what sending resolves to. */
    send: (body) =>
      `return tools.${slug}.mail.send(${JSON.stringify({ body: { subject: "Hi", ...body } })})`,
    rule: (tool, action, rest) =>
      edge.api.post("/policies", { pattern: `${slug}.${tool}`, action, ...rest }),
  };
}

/** The audit log's events for a filter, oldest first, once there are `count`. */
export async function audited(api, filter, count = 1) {
  const path = `/audit?${new URLSearchParams({ ...filter, limit: 1000 })}`;
  const { items } = await until(async () => {
    const page = await api.get(path);
    return page.total >= count && page;
  });
  return items.toReversed();
}

/** What a refused request looks like, for `toMatchObject`. */
export function refusal(status, code) {
  return { status, body: { error: { code } } };
}

/** An open feed, with the messages that it has had. `who` is a key or a signed-in `Visitor`. */
export async function listen(edge, who = edge.adminKey, { origin = edge.url } = {}) {
  const headers = who.cookies
    ? { origin, cookie: [...who.cookies].map((pair) => pair.join("=")).join("; ") }
    : { authorization: `Bearer ${who}` };
  const query = who.workspace ? `?workspace=${who.workspace}` : "";
  const socket = new WebSocket(`${edge.url.replace("http", "ws")}/api/v1/feed${query}`, {
    headers,
  });
  onTestFinished(() => socket.close());
  const messages = [];
  socket.onmessage = ({ data }) =>
    messages.push(data === "pong" ? { type: data } : JSON.parse(data));
  const closed = new Promise((resolve) => (socket.onclose = ({ code }) => resolve(code)));
  await new Promise((resolve, reject) =>
    Object.assign(socket, { onopen: resolve, onerror: reject }),
  );
  /** The first message of this type whose data has these fields. */
  const heard = (type, fields = {}) =>
    until(() =>
      messages.find(
        (message) =>
          message.type === type &&
          Object.entries(fields).every(([name, value]) => message.data[name] === value),
      ),
    );
  socket.send("ping");
  await heard("pong");
  messages.length = 0;
  return { socket, messages, closed, heard };
}
