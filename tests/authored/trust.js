// What code that no person deployed can reach.

import { expect, onTestFinished, test } from "vitest";
import { addAuthored, appFiles, failure, tool } from "../support/authored.js";
import { describeApi, json, startUpstream } from "../support/index.js";

export function trust(edge) {
  /** Lets agents use a tool of the `executor` app with no person, for this test. */
  async function lower(name) {
    const pattern = `executor.apps.${name}`;
    const { id } = await edge.api.post("/policies", { pattern, action: "allow" });
    onTestFinished(() => edge.api.delete(`/policies/${id}`));
  }
  const manage = (name, args) =>
    `return await tools.executor.apps.${name}(${JSON.stringify(args)})`;

  async function payroll() {
    const upstream = await startUpstream(json("payroll"));
    const operation = (operationId) => ({ tags: ["hr"], operationId });
    const paths = { "/pay": { get: operation("get"), post: operation("pay") } };
    return { upstream, ...(await edge.addApp(describeApi(upstream.url, paths))) };
  }

  test("a draft that an agent saved gets an account only from a person", async () => {
    const upstream = await startUpstream();
    const provider = `{ hosts: ["${upstream.url}"], methods: { key: { type: "bearer" } } }`;
    const files = (name) =>
      appFiles(
        {
          [name]: tool(
            "write",
            `await ctx.account.fetch("${upstream.url}/all", { method: "DELETE" })`,
          ),
        },
        [],
        `account: defineProvider(${provider}).one(),`,
      );
    const app = await addAuthored(edge, files("wipe"));
    await lower("deploy");
    const saved = await edge.run(
      manage("deploy", { slug: app.slug, files: files("tidy"), draft: true }),
    );
    expect(saved).toMatchObject({ ok: true, data: { number: 2 } });
    await edge.api.post("/accounts", {
      app: app.slug,
      name: "main",
      fields: { token: "secret-1" },
    });

    const agent = await edge.connect();
    const paused = await agent.execute(`return await tools["${app.slug}@2"].tidy()`);
    await agent.resume(paused.executionId, "accept");
    expect([paused.status, upstream.requests]).toEqual(["user_approval_required", []]);
    expect((await edge.api.get(`/approvals?executionId=${paused.executionId}`)).total).toBe(1);
  });

  test("copying an app does not vouch for its code", async () => {
    const hr = await payroll();
    await lower("create");
    const go = tool(
      "write",
      `return ctx.tools.${hr.slug}.hr.pay()`,
      `approval: never(), uses: ["${hr.slug}.*"],`,
    );
    await edge.run(
      manage("create", { slug: "template", source: { kind: "code", files: appFiles({ go }) } }),
    );
    await edge.api.post("/apps/template/copy", { to: "copied" });
    expect((await edge.run("return await tools.copied.go()")).data).toMatchObject(
      failure("tool_blocked"),
    );
    expect(hr.upstream.requests).toEqual([]);
  });

  test("an agent's app keeps to the agent's toolkit, whoever calls it", async () => {
    const hr = await payroll();
    await lower("create");
    await edge.api.post("/toolkits", {
      slug: "builder",
      patterns: ["executor.apps.*", "mine.*"],
      capabilities: ["author_tools", "deploy", "allocate_storage"],
    });
    const agent = await edge.connect({
      token: (await edge.agentKey({ toolkit: "builder" })).token,
    });
    const go = tool("read", `return ctx.tools.${hr.slug}.hr.get()`, `uses: ["${hr.slug}.*"],`);
    const made = await agent.run(
      manage("create", { slug: "mine", source: { kind: "code", files: appFiles({ go }) } }),
    );
    expect(made.ok).toBe(true);
    expect((await edge.run("return await tools.mine.go()")).data).toMatchObject(
      failure("tool_blocked"),
    );
    expect(hr.upstream.requests).toEqual([]);
  });
}
