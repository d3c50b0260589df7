import { afterAll, beforeAll, expect, test } from "vitest";
import { startDemoApi } from "../../examples/demo-api/server.js";
import { agentKey, importDemo } from "../../scripts/lib/demo.js";
import { useEdge } from "../support/index.js";

const edge = useEdge();
const token = "demo-token";
let demo, agent;
beforeAll(async () => {
  demo = await startDemoApi({ token });
  await importDemo(edge.api, { url: demo.url, token });
  agent = await edge.connect({ token: await agentKey(edge.url, edge.api), era: "modern" });
});
afterAll(() => demo.close());

/** Runs a program, and accepts whatever it asks. */
async function runAccepting(code) {
  let state = await agent.execute(code);
  while (state.status === "waiting_for_interaction")
    state = await agent.resume(state.executionId, "accept");
  return state;
}

test("an agent finds what is running low, and restocks it after one approval", async () => {
  const found = await agent.run(`return await tools.search({ query: "products running low" })`);
  expect(found.items.map(({ path }) => path)).toContain("demo.stock.list");
  const shape = await agent.run(`return await tools.describe.tool({ path: "demo.stock.adjust" })`);
  expect(shape.inputTypeScript).toContain("delivery");

  const paused = await agent.execute(`
    const low = (await tools.demo.stock.list({ low: true })).data.items;
    await Promise.all(low.map(({ sku, reorderPoint }) =>
      tools.demo.stock.adjust({ sku, body: { change: 2 * reorderPoint, reason: "delivery" } })));
    return (await tools.demo.stock.list({ low: true })).data.items;`);
  expect(paused.approvals.map(({ args }) => args.sku)).toEqual([
    "BRK-020",
    "CHN-110",
    "LGT-800",
    "TUB-028",
  ]);
  expect(await agent.resume(paused.executionId, "accept")).toMatchObject({
    status: "completed",
    result: [],
  });
});

test("a program pages through the products", async () => {
  const pages = await agent.run(`
    const sizes = [];
    let cursor;
    do {
      const { data } = await tools.demo.products.list({ cursor });
      sizes.push(data.items.length);
      cursor = data.nextCursor;
    } while (cursor);
    return sizes;`);
  expect(pages).toEqual([10, 10, 4]);
});

test("an order takes stock, ships once, and gives stock back if cancelled", async () => {
  const { result } = await runAccepting(`
    const { orders, products, stock } = tools.demo;
    const sku = "TOL-240";
    const available = async () => (await stock.list({ limit: 100 })).data.items.find((l) => l.sku === sku).available;
    const order = (quantity) => orders.create({ body: { city: "Ghent", lines: [{ sku, quantity }] } });
    await products.update({ sku, body: { priceCents: 7000 } });
    const [kept, dropped, tooMany] = [await order(2), await order(3), await order(4)];
    const taken = await available();
    await orders.ship({ id: kept.data.id, body: { service: "express" } });
    await orders.cancel({ id: dropped.data.id });
    return {
      stock: [taken, await available()],
      price: (await products.get({ sku })).data.priceCents,
      kept: (await orders.get({ id: kept.data.id })).data,
      cancelled: (await orders.list({ status: "cancelled" })).data.items.length,
      refused: [tooMany.error.status, (await orders.cancel({ id: kept.data.id })).error.status],
    };`);
  expect(result).toMatchObject({
    stock: [3, 6],
    price: 7000,
    kept: { status: "shipped", service: "express", totalCents: 14000 },
    cancelled: 3,
    refused: [409, 409],
  });
});

test("the demo refuses a request without its token", async () => {
  expect((await fetch(`${demo.url}/products`)).status).toBe(401);
});

test("a second start keeps the agent's key, and follows the demo to another port", async () => {
  const key = await agentKey(edge.url, edge.api);
  expect(await agentKey(edge.url, edge.api, key)).toBe(key);
  expect(await agentKey(edge.url, edge.api, "revoked")).not.toBe("revoked");

  const before = await edge.api.get("/apps/demo");
  await importDemo(edge.api, { url: demo.url, token });
  expect(await edge.api.get("/apps/demo")).toEqual(before);

  const moved = await startDemoApi({ token });
  demo.close();
  demo = moved;
  await importDemo(edge.api, { url: demo.url, token });
  expect(await agent.run(`return (await tools.demo.products.get({ sku: "CHN-110" })).ok`)).toBe(
    true,
  );
});
