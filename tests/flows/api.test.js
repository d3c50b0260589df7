import { expect, test } from "vitest";
import { useEdge } from "../support/index.js";

const edge = useEdge();

// To update the copy: npx vitest run tests/flows/api.test.js --update
test("openapi.json is the document that the Worker serves", async () => {
  const document = await edge.as(undefined).get("/openapi.json");
  await expect(`${JSON.stringify(document, null, 2)}\n`).toMatchFileSnapshot("../../openapi.json");
});

test("the executor app has exactly the operations that the document marks as tools", async () => {
  const { paths } = await edge.api.get("/openapi.json");
  const marked = Object.values(paths)
    .flatMap((item) => Object.values(item))
    .filter((operation) => operation["x-tool"])
    .map(({ operationId }) => `executor.${operationId}`);
  const { items } = await edge.api.get("/apps/executor/tools?limit=1000");
  expect(items.map(({ path }) => path)).toEqual(marked.toSorted());
  expect(marked).not.toContain("executor.approvals.decide");
});

test("the installation's own description imports as an app that works", async () => {
  const source = { url: `${edge.url}/api/v1/openapi.json` };
  expect((await edge.api.post("/apps", { slug: "self", source })).report.skipped).toEqual([]);
  const { token } = await edge.agentKey();
  await edge.api.post("/accounts", { app: "self", name: "main", fields: { token } });
  expect(await edge.run('return (await tools.self.apps.get({ slug: "self" })).data.slug')).toBe(
    "self",
  );
});

test.each([
  ["POST", "/keys", { name: "a", role: "agent", extra: 1 }, 400, "extra"],
  ["POST", "/keys", { name: "a", role: "secret-value" }, 400, "role"],
  ["POST", "/apps", { slug: "search", source: { text: "{}" } }, 400, "reserved"],
  ["POST", "/policies", { pattern: "a..b", action: "allow" }, 400, "empty segment"],
  ["GET", "/apps?limit=1001", undefined, 400, "1000"],
  ["GET", "/apps/nothing", undefined, 404, "nothing"],
  ["GET", "/nothing", undefined, 404, "route"],
  ["PUT", "/apps", {}, 405, "method"],
])("%s %s with %j is refused with its cause", async (method, path, body, status, cause) => {
  const answer = await edge.api.request(method, path, body);
  expect(answer).toMatchObject({
    status,
    body: { error: { message: expect.stringContaining(cause) } },
  });
  expect(answer.body.error.message).not.toContain("secret-value");
});
