import { expect, test } from "vitest";
import { Probed } from "../../scripts/lib/bench/probed.js";
import { startUpstream, useEdge } from "../support/index.js";
import { asYaml, largeDescription } from "../support/large-description.js";

const edge = useEdge();
const MB = 1e6;
const LIMIT = 48 * 2 ** 20;
const text = largeDescription();

/** Serves `body` at the URL that it resolves to. */
async function publish(body, headers = { "content-length": Buffer.byteLength(body) }) {
  return `${(await startUpstream({ headers, body })).url}/description`;
}

/** The peak wasm memory of a new isolate that imports one app. */
async function importMemory(app) {
  const probed = new Probed();
  await probed.start();
  try {
    await probed.api.post("/apps", app);
    const { worker, guests } = await probed.figures();
    return { worker, guest: guests };
  } finally {
    await probed.stop();
  }
}

test("35 MB and 16,000 operations import while other requests are served", async () => {
  expect(text.length).toBeGreaterThan(35 * MB);
  const api = await startUpstream();
  const source = { url: await publish(text) };
  const agent = await edge.connect();
  let [done, served] = [false, 0];
  const importing = edge.api.post("/apps", { slug: "large", source, baseUrl: api.url });
  importing.finally(() => (done = true)).catch(() => {});
  for (; !done; served++) expect(await agent.run(`return ${served}`)).toBe(served);
  expect(await importing).toMatchObject({ toolCount: 16_000, report: { skipped: [] } });
  expect(served).toBeGreaterThan(5);

  const found = await agent.run(`
    const { items } = await tools.search({ query: "get entity3199" });
    await tools[items[0].path]({ id: "7" });
    return tools.describe.tool({ path: items[0].path });`);
  expect(api.requests).toMatchObject([{ url: "/entity3199/7" }]);
  expect(JSON.stringify(found).length).toBeLessThanOrEqual(8000);
});

test("the Worker and its guest stay within 100 MB, and grow with the description", async () => {
  const small = await importMemory({ slug: "small", source: { text: largeDescription(4000) } });
  const large = await importMemory({ slug: "large", source: { text } });
  expect(large.guest + large.worker).toBeLessThan(100 * MB);
  expect(large.guest).toBeLessThan(4 * small.guest);
});

test("so they do for 43 MB of YAML whose length is not declared", async () => {
  const url = await publish(asYaml(JSON.parse(text)), {});
  const { guest, worker } = await importMemory({ slug: "large", source: { url } });
  expect(guest + worker).toBeLessThan(100 * MB);
});

test("a description that declares a length past the limit is refused before it is read", async () => {
  // The body never comes, so only the declared length can be the reason.
  const upstream = await startUpstream((_request, response) => {
    response.writeHead(200, { "content-length": LIMIT + 1 }).write("{");
  });
  const app = { slug: "huge", source: { url: upstream.url } };
  expect(await edge.api.request("POST", "/apps", app)).toMatchObject({
    status: 413,
    body: { error: { message: expect.stringContaining("48 MiB") } },
  });
});

test("one that declares none is refused as it passes the limit, by URL or as text", async () => {
  const huge = text.padEnd(LIMIT + 1);
  for (const source of [{ url: await publish(huge, {}) }, { text: huge }]) {
    const { status, body } = await edge.api.request("POST", "/apps", { slug: "huge", source });
    expect([status, body.error.message]).toEqual([413, expect.stringContaining("48 MiB")]);
  }
  expect(await edge.run("return 1")).toBe(1);
});
