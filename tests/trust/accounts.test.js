import { describe, expect, test } from "vitest";
import { addNotes, describeApi, json, useEdge } from "../support/index.js";
import { NOTES_PATHS } from "../support/notes.js";

const edge = useEdge();
const BEARER = { auth: { type: "bearer" } };

const addAccount = (app, name, scope) =>
  edge.api.post("/accounts", { app, name, scope, fields: { token: `token-of-${name}` } });
const tokens = (upstream) => upstream.requests.map(({ headers }) => headers.authorization);

describe("a credential is sent as", () => {
  const token = "s3cr+t/=&value";
  const basic = `Basic ${Buffer.from("user:pä:ssword").toString("base64")}`;
  test.each([
    [
      "a bearer token",
      { type: "bearer" },
      { token },
      { headers: { authorization: `Bearer ${token}` } },
    ],
    [
      "a header",
      { type: "header", name: "X-Api-Key" },
      { token },
      { headers: { "x-api-key": token } },
    ],
    [
      "a query parameter",
      { type: "query", name: "key" },
      { token },
      { url: `/notes?state=open&key=${encodeURIComponent(token)}` },
    ],
    [
      "a user name and password",
      { type: "basic" },
      { username: "user", password: "pä:ssword" },
      { headers: { authorization: basic } },
    ],
  ])("%s", async (_, auth, fields, expected) => {
    const { app, upstream } = await addNotes(edge, { auth, fields });
    await edge.run(`await ${app}.notes.list({ state: "open" })`);
    expect(upstream.requests).toMatchObject([expected]);
  });
});

test("an app that needs an account and has none says so, and sends nothing", async () => {
  const { app, upstream } = await addNotes(edge, BEARER);
  expect(await edge.run(`return (await ${app}.notes.list()).error`)).toMatchObject({
    code: "connection_rejected",
    message: expect.stringContaining("account"),
  });
  expect(upstream.requests).toEqual([]);
});

test("a credential that the upstream refuses is connection_rejected", async () => {
  const { app, upstream } = await addNotes(edge, { ...BEARER, fields: { token: "stale-token" } });
  upstream.on("GET /notes", json({}, 401));
  expect(await edge.run(`return (await ${app}.notes.list()).error`)).toMatchObject({
    code: "connection_rejected",
    status: 401,
  });
});

describe("with several accounts", () => {
  async function twoAccounts() {
    const notes = await addNotes(edge, BEARER);
    const work = await addAccount(notes.slug, "work", "org");
    const home = await addAccount(notes.slug, "home", "user");
    return { ...notes, work, home };
  }

  test("a short address is ambiguous, and names the choices", async () => {
    const { app, upstream } = await twoAccounts();
    const error = await edge.run(`return (await ${app}.notes.list()).error`);
    expect(error.code).toBe("account_ambiguous");
    expect(JSON.stringify(error)).toMatch(/org\.work/);
    expect(JSON.stringify(error)).toMatch(/user\.home/);
    expect(upstream.requests).toEqual([]);
  });

  test("a short address uses the one marked default", async () => {
    const { slug, app, upstream, home } = await twoAccounts();
    await edge.api.put(`/apps/${slug}/accounts/${home.id}`, { default: true });
    await edge.run(`await ${app}.notes.list()`);
    expect(tokens(upstream)).toEqual(["Bearer token-of-home"]);
  });

  test("a long address picks one, however it is spelled", async () => {
    const { slug, app, upstream } = await twoAccounts();
    const missing = await edge.run(`
      await ${app}.org.work.notes.list();
      await tools["${slug}.user.home.notes.list"]();
      return await ${app}.org.home.notes.list();`);
    expect(missing.ok).toBe(false);
    expect(tokens(upstream)).toEqual(["Bearer token-of-work", "Bearer token-of-home"]);
  });

  test("approvals and receipts give the short address, with the account beside it", async () => {
    const { slug, app } = await twoAccounts();
    const agent = await edge.connect();
    const paused = await agent.execute(`await ${app}.org.work.notes.delete({ id: "1" })`);
    const call = { address: `${slug}.notes.delete`, account: expect.stringContaining("work") };
    expect(paused.approvals).toMatchObject([call]);
    expect((await agent.resume(paused.executionId, "accept")).writes).toMatchObject([call]);
  });

  test("search lists each tool once", async () => {
    const { slug } = await twoAccounts();
    expect(
      await edge.run(`return (await tools.search({ query: "", namespace: "${slug}" })).total`),
    ).toBe(5);
  });

  test("a rule that names an account holds for that account alone", async () => {
    const { app, upstream, rule, home } = await twoAccounts();
    await rule("notes.delete", "block");
    await rule("*", "allow", { account: home.id });
    const replies = await edge.run(
      `return [await ${app}.org.work.notes.delete({ id: "1" }), await ${app}.user.home.notes.delete({ id: "1" })]`,
    );
    expect(replies).toMatchObject([{ error: { code: "tool_blocked" } }, { ok: true }]);
    expect(tokens(upstream)).toEqual(["Bearer token-of-home"]);
  });
});

describe("an account", () => {
  test("serves another app of the same provider", async () => {
    const { slug, upstream } = await addNotes(edge, BEARER);
    const account = await addAccount(slug, "shared");
    const twin = await edge.addApp(describeApi(upstream.url, NOTES_PATHS), BEARER);
    await edge.api.put(`/apps/${twin.slug}/accounts/${account.id}`, {});
    await edge.run(`await tools.${twin.slug}.notes.list()`);
    expect(tokens(upstream)).toEqual(["Bearer token-of-shared"]);
  });

  test("cannot be linked to an app on another host", async () => {
    const account = await addAccount((await addNotes(edge, BEARER)).slug, "bound");
    const elsewhere = await addNotes(edge, BEARER);
    const linked = await edge.api.request(
      "PUT",
      `/apps/${elsewhere.slug}/accounts/${account.id}`,
      {},
    );
    expect(Math.floor(linked.status / 100)).toBe(4);
    await edge.run(`await ${elsewhere.app}.notes.list()`);
    expect(elsewhere.upstream.requests).toEqual([]);
  });
});
