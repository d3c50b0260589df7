// Other people's real servers and clients.
import { execFile, fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { root } from "../../scripts/lib/paths.js";
import { pythonWithMcp } from "../../scripts/lib/python.js";
import { addNotes, startEdge, useEdge } from "../support/index.js";

const edge = useEdge();

test.each([
  ["streamableHttp", "/mcp"],
  ["sse", "/sse"],
])("server-everything works over %s", async (slug, path) => {
  const entry = join(root, "node_modules/@modelcontextprotocol/server-everything/dist/index.js");
  const execArgv = ["--import", join(root, "tests/support/loopback.js")];
  const server = fork(entry, [slug], {
    execArgv,
    env: { PORT: "0" },
    stdio: "ignore ignore ignore ipc".split(" "),
  });
  onTestFinished(() => server.kill());
  const [port] = await once(server, "message");
  const created = await edge.api.post("/apps", {
    slug,
    source: { url: `http://127.0.0.1:${port}${path}` },
  });
  expect(created.toolCount).toBeGreaterThan(10);
  await edge.api.post("/policies", { pattern: `${slug}.*`, action: "allow" });

  const agent = await edge.connect();
  const [sum, image, weather, prompts] = await agent.run(`const app = tools.${slug};
    return (await Promise.all([app.get_sum({ a: 2, b: 3 }), app.get_tiny_image(),
      app.get_structured_content({ location: "Chicago" }), app.mcp.prompts.list()])).map((it) => it.data)`);
  expect(sum.content[0].text).toContain("5");
  expect(image.content).toContainEqual(
    expect.objectContaining({ type: "image", mimeType: "image/png" }),
  );
  expect(weather.structuredContent).toHaveProperty("temperature");
  expect(prompts.prompts.length).toBeGreaterThan(0);

  const paused = await agent.execute(`return tools.${slug}.trigger_elicitation_request()`);
  const done = await agent.resume(paused.executionId, "accept", { name: "the answer" });
  expect(JSON.stringify(done.result.data)).toContain("the answer");
});

test("one installation imports another, whose rules still hold", async () => {
  const other = await startEdge();
  const notes = await addNotes(other);
  const source = { kind: "mcp", url: `${other.url}/mcp?mode=direct&elicitation_mode=native` };
  await edge.api.post("/apps", { slug: "other", source, auth: { type: "bearer" } });
  await edge.api.post("/accounts", {
    app: "other",
    name: "main",
    fields: { token: (await other.agentKey()).token },
  });
  await edge.api.post("/policies", { pattern: "other.*", action: "allow" });
  const agent = await edge.connect();
  const got = await agent.run(`return tools.other.${notes.slug}_notes_get({ id: "7" })`);
  expect(got.data.structuredContent.data).toEqual({ id: "7" });
  const paused = await agent.execute(
    `return tools.other.${notes.slug}_notes_create({ body: { title: "far" } })`,
  );
  expect([paused.status, notes.titles()]).toEqual(["waiting_for_interaction", []]);
  expect((await agent.resume(paused.executionId, "accept")).result.ok).toBe(true);
  expect(notes.titles()).toEqual(["far"]);
});

test("the official Python client searches, calls, approves and resumes", async () => {
  const { slug, titles } = await addNotes(edge);
  const args = [join(import.meta.dirname, "client.py"), `${edge.url}/mcp`, slug];
  const env = { TOKEN: (await edge.agentKey()).token };
  const { stdout } = await promisify(execFile)(await pythonWithMcp(), args, { env });
  const each = (title) => ({
    found: `${slug}.notes.create`,
    read: { id: "7" },
    paused: "waiting_for_interaction",
    wrote: { created: title },
  });
  expect(JSON.parse(stdout)).toEqual({ "2026-07-28": each("auto"), "2025-11-25": each("legacy") });
  expect(titles()).toEqual(["auto", "legacy"]);
}, 240_000);
