import { Webhook } from "standardwebhooks";
import { describe, expect, onTestFinished, test } from "vitest";
import { addNotes, json, startEdge, startUpstream, until, useEdge } from "../support/index.js";
import { audited, listen, refusal } from "./support.js";

const edge = useEdge();

describe("the feed", () => {
  test("a dashboard hears of changes, pauses and ends, and of no payload", async () => {
    const { messages, heard } = await listen(edge);
    const { create } = await addNotes(edge);
    await heard("changed", { operation: "apps.create" });

    const agent = await edge.connect();
    const { executionId, approvals } = await agent.execute(`return ${create("hush")}`);
    const { data } = await heard("approval.pending");
    expect(data).toMatchObject({ count: 1, approvals: [{ id: approvals[0].id }] });
    expect((await edge.api.get(`/approvals?executionId=${data.executionId}`)).total).toBe(1);
    await agent.resume(executionId, "accept");
    await heard("run.changed", {
      executionId: data.executionId,
      status: "completed",
      pendingApprovals: 0,
    });
    expect(JSON.stringify(messages)).not.toContain("hush");
  });

  test("a revoked key's socket is closed before it hears anything more", async () => {
    const { id, token } = await edge.agentKey({ role: "admin" });
    const { messages, closed } = await listen(edge, token);
    await edge.api.delete(`/keys/${id}`);
    expect(await closed).toBe(4401);
    expect(messages.filter(({ type }) => type === "changed")).toEqual([]);
  });

  test("agents, narrowed keys and plain requests are refused, and chatter closes a socket", async () => {
    await edge.api.post("/toolkits", { slug: "kit", patterns: ["*"] });
    for (const options of [{}, { role: "admin", toolkit: "kit" }]) {
      const { token } = await edge.agentKey(options);
      expect(await edge.as(token).request("GET", "/feed")).toMatchObject(refusal(403, "forbidden"));
      await expect(listen(edge, token)).rejects.toBeDefined();
    }
    expect((await edge.api.request("GET", "/feed")).body.error.message).toContain("WebSocket");
    const { socket, closed } = await listen(edge);
    socket.send("hello");
    expect(await closed).toBe(1003);
  });
});

describe("the webhook", () => {
  async function receiver(options) {
    const upstream = await startUpstream();
    const { secret } = await edge.api.put("/webhook", {
      url: `${upstream.url}/hook?t=1`,
      ...options,
    });
    onTestFinished(() => edge.api.request("DELETE", "/webhook"));
    return { upstream, secret };
  }
  const verify = (secret, { text, headers }) => new Webhook(secret).verify(text, headers);
  const delivery = (id, probe) =>
    until(async () =>
      (await edge.api.get("/webhook/deliveries")).items.find(
        (item) => item.id === id && probe(item),
      ),
    );

  test("a pause is announced once, signed as the reference library expects", async () => {
    const { upstream, secret } = await receiver();
    const { slug, create, rule } = await addNotes(edge);
    await rule("notes.create", "require_human");
    const agent = await edge.connect();
    const { approvals } = await agent.execute(
      `await Promise.all([${create("hush")}, ${create("b")}])`,
    );
    const [request] = await upstream.waitFor("POST /hook");
    const address = `${slug}.notes.create`;
    expect(verify(secret, request)).toMatchObject({
      type: "approval.pending",
      timestamp: expect.stringMatching(/^\d{4}-.*Z$/),
      data: {
        url: expect.stringContaining(`${edge.url}/approvals/run_`),
        count: 2,
        approvals: approvals.map(({ id }) => ({ id, address, requiresHuman: true })),
      },
    });
    expect([request.url, request.text.includes("hush")]).toEqual(["/hook?t=1", false]);

    for (const { id } of approvals) await edge.api.post(`/approvals/${id}`, { decision: "accept" });
    await audited(edge.api, { app: slug, kind: "call" }, 2);
    await delivery(
      (await edge.api.post("/webhook/test")).id,
      ({ status }) => status === "delivered",
    );
    expect(upstream.requests.map(({ json }) => json.type)).toEqual([
      "approval.pending",
      "webhook.test",
    ]);
  });

  test("a delivery that fails is sent again with the same id, even after a crash", async () => {
    const { upstream, secret } = await receiver();
    upstream.on("POST /hook", json({}, 500), json({}));
    const { id } = await edge.api.post("/webhook/test");
    expect(await delivery(id, ({ attempts }) => attempts === 1)).toMatchObject({
      status: "pending",
      error: "The receiver answered 500.",
    });
    await edge.restart();
    const [first, second] = await upstream.waitFor("POST /hook", 2);
    expect([second.headers["webhook-id"], second.text]).toEqual([id, first.text]);
    expect(verify(secret, second).type).toBe("webhook.test");
    await delivery(id, ({ status, attempts }) => status === "delivered" && attempts === 2);
  });

  test("the secret is shown once, and after a rotation both secrets verify", async () => {
    const { upstream, secret } = await receiver();
    expect((await edge.api.put("/webhook", { events: ["account.dead"] })).secret).toBeNull();
    expect((await edge.api.get("/webhook")).webhook).toEqual({
      url: `${upstream.url}/hook`,
      events: ["account.dead"],
      disabled: false,
      updatedAt: expect.any(Number),
    });
    const rotated = await edge.api.put("/webhook", { rotateSecret: true });
    expect(rotated.secret).not.toBe(secret);

    const { heard } = await listen(edge);
    await (await edge.connect()).execute(`await ${(await addNotes(edge)).create("unwanted")}`);
    await heard("approval.pending");
    await edge.api.post("/webhook/test");
    const [request] = await upstream.waitFor("POST /hook");
    for (const one of [secret, rotated.secret])
      expect(verify(one, request).type).toBe("webhook.test");
  });

  test("410 disables the webhook until it is set again, and a redirect is not a delivery", async () => {
    const { upstream } = await receiver();
    upstream.on("POST /hook", json({}, 410), { status: 303, headers: { location: "/elsewhere" } });
    await delivery((await edge.api.post("/webhook/test")).id, ({ status }) => status === "failed");
    expect((await edge.api.get("/webhook")).webhook.disabled).toBe(true);
    expect(await edge.api.request("POST", "/webhook/test")).toMatchObject(refusal(409, "conflict"));

    expect((await edge.api.put("/webhook", {})).disabled).toBe(false);
    const { id } = await edge.api.post("/webhook/test");
    expect((await delivery(id, ({ error }) => error)).error).toContain("redirects");
  });

  test("no agent reads the webhook, whose address may be a secret", async () => {
    await receiver();
    const agent = edge.as((await edge.agentKey()).token);
    for (const path of ["/webhook", "/webhook/deliveries"]) {
      expect(await agent.request("GET", path)).toMatchObject(refusal(403, "forbidden"));
    }
  });

  test.each([
    [{}, "needs a `url`"],
    [{ url: "not a url" }, "`url`"],
    [{ url: "ftp://127.0.0.1/hook" }, "`url`"],
    [{ url: "http://me:hush@127.0.0.1/hook" }, "password"],
    [{ url: "http://127.0.0.1/hook", events: ["run.changed"] }, "approval.pending"],
  ])("the webhook %j is refused", async (input, cause) => {
    const { status, body } = await edge.api.request("PUT", "/webhook", input);
    expect([status, body.error.message]).toEqual([400, expect.stringContaining(cause)]);
    expect(await edge.api.get("/webhook")).toEqual({ webhook: null });
  });
});

test("a webhook on a private address is refused unless the installation allows those", async () => {
  const guarded = await startEdge({ env: { ALLOW_PRIVATE_NETWORKS: undefined } });
  const upstream = await startUpstream();
  const answer = await guarded.api.request("PUT", "/webhook", { url: upstream.url });
  expect(answer).toMatchObject(refusal(400, "invalid_request"));
  expect(answer.body.error.message).toContain("ALLOW_PRIVATE_NETWORKS");
});
