import { once } from "node:events";
import { createServer, request } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { useEdge } from "../support/index.js";
import { addMcpServer } from "../support/mcp-server.js";
import { methods, tools } from "./fixture.js";
import { clean, runSuite, scored } from "./suite.js";

const edge = useEdge();

/** The suite cannot send a token, so this adds one. */
async function withToken(path) {
  const authorization = `Bearer ${(await edge.agentKey()).token}`;
  const proxy = createServer((incoming, response) => {
    const options = { method: incoming.method, headers: { ...incoming.headers, authorization } };
    const forwarded = request(edge.url + path, options, (answer) => {
      answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    });
    response.on("close", () => response.writableEnded || forwarded.destroy());
    incoming.pipe(forwarded.on("error", () => response.destroy()));
  });
  onTestFinished(() => proxy.close().closeAllConnections());
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${proxy.address().port}/mcp`;
}

test.each([
  ["2026-07-28", "modern", ["http-header-validation", "http-custom-header-server-validation"]],
  ["2025-11-25", "legacy", []],
])(
  "the pass-through endpoint passes every scored scenario of %s",
  async (revision, era, also) => {
    const { slug } = await addMcpServer(edge, { era, tools, methods });
    const url = await withToken(`/mcp/apps/${slug}`);
    const found = await runSuite(["server", "--url", url, "--requirements", revision]);
    expect(found).toMatchObject(clean([...scored(revision, "server"), ...also]));
  },
  120_000,
);
