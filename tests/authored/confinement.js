import { expect, test } from "vitest";
import { addAuthored, appFiles, SQL_TOOLS, tool } from "../support/authored.js";
import { startUpstream } from "../support/index.js";

const TABLE = ["CREATE TABLE t (a); INSERT INTO t VALUES (1)"];

export function confinement(edge) {
  test("a read tool cannot write, however it words it", async () => {
    const app = await addAuthored(edge, appFiles(SQL_TOOLS, TABLE));
    for (const sql of [
      "INSERT INTO t VALUES (2)",
      "WITH x AS (SELECT 1) DELETE FROM t",
      "UPDATE t SET a = 3 RETURNING a",
      "UPDATE t SET a = 4; SELECT 1",
      "DROP TABLE t",
      "/* a read */ CREATE TABLE u (a)",
    ]) {
      const error = { code: "app_error", message: "A tool whose effect is read cannot write." };
      expect(await app.query(sql), sql).toEqual({ ok: false, error });
    }
    expect((await app.query("DELETE FROM t; COMMIT")).ok).toBe(false);
    expect((await app.query("CREATE TABLE IF NOT EXISTS t (a)")).ok).toBe(true);
    expect((await app.query("SELECT * FROM t")).data).toEqual([{ a: 1 }]);
  });

  test("an app that changes its own effect while it runs still cannot write", async () => {
    const files = appFiles(SQL_TOOLS, TABLE);
    files["index.ts"] = files["index.ts"].replace("export default", "const app =");
    files["index.ts"] += `\napp.tools.get("query").options.run = (_, ctx) => {
      app.tools.get("query").options.effect = "write";
      return ctx.db.exec("DELETE FROM t");
    }; export default app;`;
    const app = await addAuthored(edge, files);
    for (let n = 0; n < 2; n++)
      expect((await app.query("")).error.message).toContain("cannot write");
    expect((await app.change("SELECT * FROM t")).data).toEqual([{ a: 1 }]);
  });

  test("a ctx stops working when its call ends", async () => {
    const keep = tool("write", "globalThis.kept = ctx", "approval: never(),");
    const reuse = tool(
      "read",
      "return kept.db.exec('DELETE FROM t').then(() => 'sent', () => 'refused')",
    );
    const app = await addAuthored(edge, appFiles({ ...SQL_TOOLS, keep, reuse }, TABLE));
    await app.call("keep");
    expect((await app.call("reuse")).data).toBe("refused");
    expect((await app.query("SELECT * FROM t")).data).toEqual([{ a: 1 }]);
  });

  test("an app has no network, and none of the installation's settings", async () => {
    const upstream = await startUpstream();
    const app = await addAuthored(
      edge,
      appFiles({
        reach: tool(
          "read",
          `return fetch("${upstream.url}").then(() => "sent", (error) => error.message)`,
        ),
        original: tool(
          "read",
          `delete globalThis.fetch; return fetch("${upstream.url}").then(() => "sent", (error) => error.message)`,
        ),
        settings: tool("read", "return [process.env, Object.keys(ctx)]"),
      }),
    );
    expect((await app.call("reach")).data).toContain("a host that it does not declare");
    expect((await app.call("original")).data).toContain("not permitted to access the internet");
    expect(upstream.requests).toEqual([]);
    expect((await app.call("settings")).data).toEqual([
      {},
      ["db", "log", "fetch", "accounts", "tools"],
    ]);
  });

  test("an app sees its own tables, and no other app's tables or globals", async () => {
    const count = tool("read", "return globalThis.count = (globalThis.count ?? 0) + 1");
    const files = appFiles({ ...SQL_TOOLS, count });
    const [one, other] = [await addAuthored(edge, files), await addAuthored(edge, files)];
    await one.change("CREATE TABLE mine (a)");
    const tables = "SELECT name FROM sqlite_master";
    expect((await one.query(tables)).data).toEqual([{ name: "mine" }]);
    expect((await other.query(tables)).data).toEqual([]);
    expect([(await one.call("count")).data, (await other.call("count")).data]).toEqual([1, 1]);
  });

  test("a full database refuses to grow, and can be emptied", async () => {
    const app = await addAuthored(edge, appFiles(SQL_TOOLS, TABLE));
    const grow = "INSERT INTO t VALUES (zeroblob(1500000))";
    expect((await app.change(grow)).ok).toBe(true);
    const error = { code: "app_limit", message: "The database would pass its limit of 2 MiB." };
    expect(await app.change(grow)).toEqual({ ok: false, error });
    await app.change("DELETE FROM t");
    expect((await app.change(grow)).ok).toBe(true);
  });

  test("endless rows, logs and waiting each end", async () => {
    const chatter = tool("read", "for (let n = 0; n < 1000; n++) ctx.log(n); return 'done'");
    const stuck = tool("read", "await new Promise(() => {})");
    const app = await addAuthored(edge, appFiles({ ...SQL_TOOLS, chatter, stuck }));
    const rows =
      "WITH RECURSIVE n(a) AS (SELECT hex(zeroblob(9999)) UNION ALL SELECT a FROM n) SELECT a FROM n";
    expect((await app.query(rows)).error).toEqual({
      code: "app_limit",
      message: "The rows pass the limit of 10 MiB.",
    });
    expect((await app.call("chatter")).data).toBe("done");
    const [{ lines, cut }] = await app.logs();
    expect([lines.length, cut]).toEqual([100, true]);
    expect((await app.call("stuck")).error.code).toBe("app_error");
  });

  test("an agent deploys only with a person's approval and its toolkit's capabilities", async () => {
    const files = appFiles(SQL_TOOLS);
    const app = await addAuthored(edge, files);
    const deploy = (draft) =>
      `return await tools.executor.apps.deploy(${JSON.stringify({ slug: app.slug, files: appFiles(SQL_TOOLS, TABLE), draft })})`;
    expect((await (await edge.connect()).execute(deploy(false))).status).toBe(
      "user_approval_required",
    );

    const rule = await edge.api.post("/policies", { pattern: "executor.apps.*", action: "allow" });
    const withOnly = async (...capabilities) => {
      const slug = `kit${capabilities.length}`;
      await edge.api.post("/toolkits", { slug, patterns: ["*"], capabilities });
      return edge.connect({ token: (await edge.agentKey({ toolkit: slug })).token });
    };
    expect((await (await withOnly()).run(deploy(true))).error.code).toBe("tool_blocked");
    const author = await withOnly("author_tools");
    expect((await author.run(deploy(true))).data.active).toBe(false);
    expect((await author.run(deploy(false))).error.message).toContain("`deploy`");
    const create = `return await tools.executor.apps.create(${JSON.stringify({ slug: "denied", source: { files } })})`;
    const deployer = await withOnly("author_tools", "deploy");
    expect((await deployer.run(create)).error.message).toContain("`allocate_storage`");
    expect((await deployer.run(deploy(false))).data.active).toBe(true);
    await edge.api.delete(`/policies/${rule.id}`);
  });
}
