import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { addNotes, faults, json, useEdge } from "../support/index.js";
import { age } from "../support/people.js";
import { audited, refusal } from "./support.js";

const edge = useEdge();

async function download(query) {
  const headers = { authorization: `Bearer ${edge.adminKey}` };
  const response = await fetch(`${edge.url}/api/v1/audit/export?${query}`, { headers });
  return { response, text: await response.text() };
}

test("every call is recorded with its outcome and its reason, blocked ones too", async () => {
  const { app, slug, upstream, create, rule } = await addNotes(edge, { allow: true });
  const { id: blocking } = await rule("notes.delete", "block");
  upstream.on("GET /notes/*", json({}, 404)).on("POST /log", faults.reset);
  const key = await edge.agentKey({ name: "night shift" });
  const agent = await edge.connect({ token: key.token });
  const { executionId } = await agent.execute(`
    await tools.search({ query: "notes" });
    await ${create("milk")};
    await ${app}.notes.get({ id: "1" });
    await ${app}.notes.delete({ id: "1" });
    await ${app}.log.append({ body: { line: "x" } });
    await ${app}.notes.nothing();`);

  const events = await audited(edge.api, { executionId }, 5);
  expect(events).toMatchObject([
    { subject: `${slug}.notes.create`, outcome: "done", app: slug, detail: { effect: "write" } },
    { outcome: "failed", detail: { code: "upstream_http_error", status: 404 } },
    { outcome: "blocked", durationMs: null, detail: { ruling: { rule: blocking } } },
    { subject: `${slug}.log.append`, outcome: "unknown" },
    { outcome: "failed", app: null, detail: { code: "tool_not_found" } },
  ]);
  expect(events[0]).toMatchObject({
    kind: "call",
    credential: key.id,
    credentialName: "night shift",
    durationMs: expect.any(Number),
  });
});

test("an approval is recorded when it is asked for, and again with who decided it", async () => {
  const { create } = await addNotes(edge);
  const key = await edge.agentKey();
  const agent = await edge.connect({ token: key.token });
  const paused = await agent.execute(`await Promise.allSettled([${create("a")}, ${create("b")}])`);
  await edge.api.post(`/approvals/${paused.approvals[0].id}`, { decision: "decline" });
  await agent.resume(paused.executionId, "accept");

  const { executionId } = paused;
  expect(await audited(edge.api, { executionId, kind: "decision" }, 4)).toMatchObject([
    { action: "approvals.request", outcome: "pending", credential: key.id },
    { action: "approvals.request", detail: { approval: paused.approvals[1].id } },
    { outcome: "declined", credentialName: "EXECUTOR_ADMIN_KEY", detail: { byPerson: true } },
    { outcome: "done", credential: key.id, detail: { byPerson: false } },
  ]);
  const calls = await audited(edge.api, { executionId, kind: "call" }, 2);
  expect(calls.map(({ outcome }) => outcome)).toEqual(["declined", "done"]);
});

test("a change is recorded with what it changed, and one that is refused leaves nothing", async () => {
  const since = Date.now();
  const { slug, rule } = await addNotes(edge, {
    auth: { type: "bearer" },
    fields: { token: "s3cret" },
  });
  const { id } = await rule("notes.*", "block", { condition: "true" });
  await edge.api.request("POST", "/policies", { pattern: "..", action: "block" });
  await edge.api.delete(`/apps/${slug}`);
  const removed = { type: "rule.deleted", id, action: "block", condition: "true" };
  expect(await audited(edge.api, { kind: "change", since })).toMatchObject([
    { action: "apps.create", subject: slug, app: slug },
    { action: "accounts.create", subject: "org.main", app: slug },
    { action: "policies.create", subject: `${slug}.notes.*` },
    {
      action: "apps.delete",
      subject: slug,
      detail: { changes: [removed, { type: "app.deleted" }] },
    },
  ]);
});

test("the log holds no argument, result, program or secret", async () => {
  const secret = { auth: { type: "bearer" }, fields: { token: "hush-token" } };
  const { app, upstream, create, rule } = await addNotes(edge, { ...secret, allow: true });
  await rule("notes.delete", "block", { condition: "int(args.id) > 1" });
  upstream.on("GET /notes/*", json({ message: "hush-result" }, 500));
  const { secret: signing } = await edge.api.put("/webhook", {
    url: `${upstream.url}/hush?t=hush`,
  });
  await edge.api.delete("/webhook");
  const { token } = await edge.agentKey();
  const { executionId } = await (
    await edge.connect({ token })
  ).execute(`
    await ${create("hush-argument")};
    await ${app}.notes.delete({ id: "hush-id" });
    return ${app}.notes.get({ id: "hush-path" });`);
  await audited(edge.api, { executionId }, 3);
  const { text } = await download("format=jsonl");
  expect(text).toContain(executionId);
  for (const hidden of ["hush", token, signing]) expect(text).not.toContain(hidden);
});

test("calls made just before a crash are recorded once", async () => {
  const { create, upstream, app } = await addNotes(edge, { allow: true });
  upstream.on("POST /log", faults.hang);
  const code = `await ${create("a")}; await ${app}.log.append({ body: { line: "x" } })`;
  (await edge.connect()).execute(code, { key: "crash" }).catch(() => {});
  await upstream.waitFor("POST /log");
  await edge.restart();
  const { executionId } = await (await edge.connect()).execute(code, { key: "crash" });
  const events = await audited(edge.api, { executionId }, 2);
  expect(events.map(({ outcome }) => outcome)).toEqual(["done", "unknown"]);
});

test("a thousand calls are listed, filtered, paged and exported in full", async () => {
  const { app, slug } = await addNotes(edge);
  await edge.api.post("/policies", { pattern: `${slug}.*`, action: "block" });
  await edge.run(`await Promise.all(Array.from({ length: 1000 }, (_, i) =>
    i % 4 ? ${app}.notes.list() : ${app}.log.append()))`);
  const events = await audited(edge.api, { app: slug, kind: "call" }, 1000);
  const total = async (query) =>
    (await edge.api.get(`/audit?app=${slug}&kind=call&${query}`)).total;
  expect(await total(`subject=${slug}.log.`)).toBe(250);
  expect(await total("subject=%25")).toBe(0);
  expect(await total("outcome=done")).toBe(0);
  expect(await total(`until=${events[0].at}`)).toBe(0);
  expect(await total(`since=${new Date(events[0].at).toISOString()}`)).toBe(1000);
  const page = await edge.api.get(`/audit?app=${slug}&kind=call&offset=998`);
  expect(page).toMatchObject({ items: [events[1], events[0]], hasMore: false });

  const { text } = await download(`format=jsonl&app=${slug}&kind=call`);
  expect(text.trimEnd().split("\n").map(JSON.parse)).toEqual(events.toReversed());
  const [exported] = (await audited(edge.api, { action: "audit.export" })).slice(-1);
  expect(exported.detail).toEqual({ filter: { app: slug, kind: "call" }, events: 1000 });
});

test("in a CSV export, text stays in its cell and never becomes a formula", async () => {
  const { id, token } = await edge.agentKey({ name: '@SUM(A1), "x"' });
  const typed = ["=1+1", "-2\r\n+3", 'a,"b";=c', "nul\0ü"];
  const agent = await edge.connect({ token });
  await agent.run(`for (const path of ${JSON.stringify(typed)}) await tools[path]()`);
  await audited(edge.api, { credential: id }, 4);

  const { response, text } = await download(`credential=${id}`);
  expect(response.headers.get("content-type")).toBe("text/csv; charset=utf-8");
  expect(response.headers.get("content-disposition")).toContain("attachment");
  const rows = parse(text, { columns: true }).toReversed();
  expect(rows.map(({ subject }) => subject)).toEqual([
    "'=1+1",
    "'-2\r\n'+3",
    'a,"b";\'=c',
    "nul\ufffdü",
  ]);
  expect(rows[0]).toMatchObject({
    credentialName: '\'@SUM(A1), "x"',
    detail: '{"code":"tool_not_found"}',
  });
  expect(new Date(rows[0].at).toISOString()).toBe(rows[0].at);
});

test("agents cannot read the log, nothing can change it, and a bad filter is named", async () => {
  const agent = edge.as((await edge.agentKey()).token);
  for (const path of ["/audit", "/audit/export"]) {
    expect(await agent.request("GET", path)).toMatchObject(refusal(403, "forbidden"));
    expect((await edge.as(undefined).request("GET", path)).status).toBe(401);
    for (const method of ["POST", "PATCH", "PUT", "DELETE"]) {
      expect((await edge.api.request(method, path)).status).toBe(405);
    }
    for (const query of ["since=yesterday", "kind=gossip", "colour=red"]) {
      const { status, body } = await edge.api.request("GET", `${path}?${query}`);
      expect([status, body.error.message]).toEqual([
        400,
        expect.stringContaining(query.split("=")[0]),
      ]);
    }
  }
  expect((await download("format=xml")).response.status).toBe(400);
});

test("events are deleted only by age, and the log says how many", async () => {
  const total = async () => (await edge.api.get("/audit?limit=1")).total;
  const events = await total();
  await edge.cron();
  expect(await total()).toBe(events);

  await age(edge, 401 * 24 * 60 * 60 * 1000, ["audit"]);
  await edge.agentKey();
  await edge.cron();
  expect(await audited(edge.api, {}, 2)).toMatchObject([
    { action: "keys.create" },
    { action: "audit.expire", detail: { events } },
  ]);
});
