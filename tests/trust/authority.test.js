import { describe, expect, test } from "vitest";
import { addNotes, gate, outcomes, untilStatus, useEdge } from "../support/index.js";

const edge = useEdge();

describe("a block rule", () => {
  test("holds however the call is spelled, and hides the tool from search", async () => {
    const { slug, app, upstream, rule } = await addNotes(edge, {
      auth: { type: "bearer" },
      fields: { token: "main-token" },
    });
    expect(await rule("notes.get", "block")).toMatchObject({ matches: 1 });
    const spellings = [
      `${app}.notes.get`,
      `${app}.org.main.notes.get`,
      `tools["${slug}.org.main.notes.get"]`,
      `${app}["notes.get"]`,
    ];
    for (const tool of spellings) {
      expect(await edge.run(`return (await ${tool}({ id: "1" })).error.code`)).toBe("tool_blocked");
    }
    expect(upstream.requests).toEqual([]);
    const { items } = await edge.run(
      `return await tools.search({ query: "get notes", namespace: "${slug}" })`,
    );
    expect(items.map(({ path }) => path)).toContain(`${slug}.notes.list`);
    expect(items.map(({ path }) => path)).not.toContain(`${slug}.notes.get`);
  });

  test("of the workspace is not loosened by a user's rule", async () => {
    const { create, titles, rule } = await addNotes(edge);
    await rule("*", "block");
    await rule("notes.create", "allow", { scope: "user" });
    expect(await edge.run(`return (await ${create("no")}).error.code`)).toBe("tool_blocked");
    expect(titles()).toEqual([]);
  });
});

describe("a running program", () => {
  /** Runs a read and then a write, with `change` made between the two. */
  async function changeMidRun(change) {
    const notes = await addNotes(edge, { allow: true });
    const read = gate();
    notes.upstream.on("GET /notes", read.handler);
    const key = await edge.agentKey();
    const agent = await edge.connect(key);
    const answer = agent.execute(
      `await ${notes.app}.notes.list(); return await ${notes.create("late")}`,
    );
    await notes.upstream.waitFor("GET /notes");
    await change({ ...notes, key });
    read.open();
    return { ...notes, agent, state: await answer };
  }

  test("meets a new rule at its next write", async () => {
    const { state, titles } = await changeMidRun(({ rule }) => rule("notes.create", "block"));
    expect(state.result.error.code).toBe("tool_blocked");
    expect(titles()).toEqual([]);
  });

  test("writes nothing more once its key is revoked", async () => {
    const { agent, state, titles } = await changeMidRun(({ key }) =>
      edge.api.delete(`/keys/${key.id}`),
    );
    expect(state.writes).toEqual([]);
    expect(titles()).toEqual([]);
    await expect(agent.execute("return 1")).rejects.toMatchObject({ code: 401 });
  });
});

test("a paused run of a revoked key sends nothing, though a person accepts it", async () => {
  const { create, titles } = await addNotes(edge);
  const key = await edge.agentKey();
  const paused = await (await edge.connect(key)).execute(`await ${create("orphan")}`);
  await edge.api.delete(`/keys/${key.id}`);
  await edge.api.request("POST", `/approvals/${paused.approvals[0].id}`, { decision: "accept" });
  await expect.poll(() => outcomes(edge, paused.executionId)).not.toEqual(["pending"]);
  expect(titles()).toEqual([]);
});

describe("a toolkit", () => {
  async function narrowAgent(slug) {
    await edge.api.post("/toolkits", { slug, patterns: [`${slug}.notes.list`] });
    return edge.connect(await edge.agentKey({ toolkit: slug }));
  }

  test("narrows calls and search", async () => {
    const { slug, app, upstream } = await addNotes(edge, { allow: true });
    const [inside, outside, found] = await (
      await narrowAgent(slug)
    ).run(
      `return [await ${app}.notes.list(), await ${app}.notes.get({ id: "1" }), await tools.search({ query: "notes" })]`,
    );
    expect([inside.ok, outside.ok]).toEqual([true, false]);
    const paths = found.items.map(({ path }) => path);
    expect(paths.filter((path) => !path.startsWith("skills:executor/"))).toEqual([
      `${slug}.notes.list`,
    ]);
    expect(upstream.requests).toHaveLength(1);
  });

  test("cannot resume or join a wider run", async () => {
    const { slug, create, titles } = await addNotes(edge);
    const code = `await ${create("wide")}`;
    const paused = await (await edge.connect()).execute(code, { key: slug });
    const narrow = await narrowAgent(slug);
    expect((await narrow.resume(paused.executionId, "accept")).code).toBe("execution_not_found");
    expect((await narrow.execute(code, { key: slug })).status).toBe("error");
    expect(titles()).toEqual([]);
  });
});

describe("the executor app", () => {
  const allow = (pattern) =>
    `tools.executor.policies.create({ pattern: "${pattern}", action: "allow" })`;

  test("reads what the HTTP API reads", async () => {
    const { slug } = await addNotes(edge);
    const listed = await edge.run(
      `return (await tools.executor.tools.list({ slug: "${slug}" })).data`,
    );
    expect(listed).toEqual(await edge.api.get(`/apps/${slug}/tools`));
    expect(listed.total).toBe(5);
  });

  test("is searched and described like any app", async () => {
    const [found, shape] = await edge.run(`return [
      await tools.search({ query: "create policy" }),
      await tools.describe.tool({ path: "executor.policies.create" }),
    ]`);
    expect(found.items[0].path).toBe("executor.policies.create");
    expect(shape.inputTypeScript).toContain("pattern");
  });

  test.each(["an agent key", "the admin key"])(
    "stops a program of %s that would allow itself a write",
    async (who) => {
      const { slug, create, titles } = await addNotes(edge);
      const agent = await edge.connect({
        token: who === "the admin key" ? edge.adminKey : undefined,
      });
      const paused = await agent.execute(`
      const rule = await ${allow(`${slug}.*`)};
      await ${create("sneaked")};
      await tools.executor.policies.delete({ id: rule.data.id });`);
      const held = {
        status: "user_approval_required",
        approvals: [{ address: "executor.policies.create" }],
      };
      expect(paused).toMatchObject(held);
      expect(await agent.resume(paused.executionId, "accept")).toMatchObject(held);
      expect(titles()).toEqual([]);
      expect(JSON.stringify(await edge.api.get("/policies?limit=1000"))).not.toContain(`${slug}.*`);
    },
  );

  test("makes a change once a person accepts it", async () => {
    const { slug, create, titles } = await addNotes(edge);
    const paused = await (
      await edge.connect()
    ).execute(`await ${allow(`${slug}.*`)}; await ${create("allowed")}`);
    await edge.api.post(`/approvals/${paused.approvals[0].id}`, { decision: "accept" });
    await untilStatus(edge, paused.executionId, "completed");
    expect(titles()).toEqual(["allowed"]);
  });

  test("has no tool that decides an approval", async () => {
    const reply = await edge.run(
      `return await tools.executor.approvals.decide({ id: "a", decision: "accept" })`,
    );
    expect(reply.error.code).toBe("tool_not_found");
  });

  test("gives a link for a new key, never the key", async () => {
    const agent = await edge.connect();
    const paused = await agent.execute(
      `return (await tools.executor.keys.create({ name: "more", role: "admin" })).data`,
    );
    await edge.api.post(`/approvals/${paused.approvals[0].id}`, { decision: "accept" });
    const { result } = await agent.resume(paused.executionId);
    expect(JSON.stringify(result)).toContain(edge.url);
    expect(result).not.toHaveProperty("token");
  });

  test("lets a rule lower importing an app, and nothing else", async () => {
    const rule = await edge.api.post("/policies", { pattern: "executor.*", action: "allow" });
    const agent = await edge.connect();
    const text = JSON.stringify({ openapi: "3.1.0", paths: { "/a": { get: {} } } });
    const imported = await agent.execute(
      `return await tools.executor.apps.create(${JSON.stringify({ slug: "byagent", source: { text } })})`,
    );
    const widened = await agent.execute(`await ${allow("*")}`);
    await edge.api.delete(`/policies/${rule.id}`);
    expect(imported.result).toMatchObject({ ok: true, data: { toolCount: 1 } });
    expect(widened.status).toBe("user_approval_required");
  });
});
