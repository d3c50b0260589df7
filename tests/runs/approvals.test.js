import { beforeAll, describe, expect, test } from "vitest";
import {
  addNotes,
  gate,
  outcomes,
  pendingApprovals,
  untilStatus,
  useEdge,
} from "../support/index.js";
import { addMember } from "../support/people.js";

const edge = useEdge();
let agent;
beforeAll(async () => {
  agent = await edge.connect();
});

const decide = (approval, decision) => edge.api.post(`/approvals/${approval.id}`, { decision });

describe("a pause", () => {
  test("shows the exact call, in the text as well, and sends nothing", async () => {
    const { slug, app, create, titles } = await addNotes(edge);
    const answer = await agent.call("execute", {
      code: `await ${app}.notes.list(); await ${create("milk")}`,
    });
    const call = { address: `${slug}.notes.create`, args: { body: { title: "milk" } } };
    const paused = answer.structuredContent;
    expect(paused).toMatchObject({
      status: "waiting_for_interaction",
      interaction: { kind: expect.any(String), message: expect.any(String), ...call },
      approvals: [{ id: expect.any(String), ...call }],
      approvalUrl: expect.stringContaining(edge.url),
      writes: [],
    });
    const days = (new Date(paused.expiresAt) - Date.now()) / 86_400_000;
    expect(days).toBeCloseTo(7, 1);
    expect(answer.isError).toBeFalsy();
    for (const part of [paused.executionId, call.address, "milk"]) {
      expect(answer.content[0].text).toContain(part);
    }
    expect(await pendingApprovals(edge, slug)).toMatchObject([
      { id: paused.approvals[0].id, ...call },
    ]);
    expect(await outcomes(edge, paused.executionId)).toEqual(["done", "pending"]);
    expect(titles()).toEqual([]);
  });

  test("lists three writes of one Promise.all together, and one answer covers them", async () => {
    const { slug, create, titles } = await addNotes(edge);
    const paused = await agent.execute(`
      const made = await Promise.all([${["a", "b", "c"].map(create)}]);
      return made.map(({ data }) => data.created);`);
    expect(paused.approvals.map(({ args }) => args.body.title)).toEqual(["a", "b", "c"]);

    const done = await agent.resume(paused.executionId, "accept");
    expect(done).toMatchObject({ status: "completed", result: ["a", "b", "c"] });
    expect(titles().sort()).toEqual(["a", "b", "c"]);
    expect(await pendingApprovals(edge, slug)).toEqual([]);
  });

  test("waits for reads, so that writes which follow them join its batch", async () => {
    const { app, upstream, create } = await addNotes(edge);
    const read = gate();
    upstream.on("GET /notes", read.handler);
    const answer = agent.execute(
      `await Promise.all([${create("at once")}, ${app}.notes.list().then(() => ${create("later")})])`,
    );
    await upstream.waitFor("GET /notes");
    read.open();
    expect((await answer).approvals).toHaveLength(2);
  });

  test("has a new handle each time, and an old handle decides nothing", async () => {
    const { create, titles } = await addNotes(edge);
    const first = await agent.execute(
      `await ${create("one")}; await ${create("two")}; return "end"`,
    );
    const second = await agent.resume(first.executionId, "accept");
    expect(second.executionId).not.toBe(first.executionId);
    expect(second.writes).toMatchObject([{ outcome: "done" }]);

    for (const action of ["accept", "decline", undefined]) {
      expect(await agent.resume(first.executionId, action)).toMatchObject({
        status: "waiting_for_interaction",
        executionId: second.executionId,
      });
    }
    expect(titles()).toEqual(["one"]);
    expect((await agent.resume(second.executionId, "accept")).result).toBe("end");
    for (const { executionId } of [first, second]) {
      expect(await outcomes(edge, executionId)).toEqual(["done", "done"]);
    }
  });

  test("that many connections accept at once sends its write once", async () => {
    const { create, titles } = await addNotes(edge);
    const { executionId } = await agent.execute(`return (await ${create("once")}).data`);
    const agents = await Promise.all([1, 2, 3, 4, 5].map(() => edge.connect()));
    const answers = await Promise.all(agents.map((other) => other.resume(executionId, "accept")));
    for (const answer of answers) expect(answer.result).toEqual({ created: "once" });
    expect(titles()).toEqual(["once"]);
  });

  test("holds the arguments as they were when the call was made", async () => {
    const { app, titles } = await addNotes(edge);
    const paused = await agent.execute(`
      const body = { title: "shown" };
      const made = ${app}.notes.create({ body });
      body.title = "swapped";
      await made;`);
    await agent.resume(paused.executionId, "accept");
    expect(titles()).toEqual(["shown"]);
  });

  test("comes for a read too, when a rule says so", async () => {
    const { app, upstream, rule } = await addNotes(edge);
    await rule("notes.get", "require_approval");
    const paused = await agent.execute(`return (await ${app}.notes.get({ id: "9" })).data`);
    expect(upstream.requests).toEqual([]);
    expect(await agent.resume(paused.executionId, "accept")).toMatchObject({
      result: { id: "9" },
      writes: [],
    });
  });
});

describe("refusing", () => {
  test("a declined call throws, and the program can go on", async () => {
    const { create, titles } = await addNotes(edge);
    const paused = await agent.execute(
      `try { await ${create("no")} } catch (e) { return e.message }`,
    );
    const done = await agent.resume(paused.executionId, "decline");
    expect(done).toMatchObject({
      status: "completed",
      result: expect.stringMatching(/declined/i),
      writes: [],
    });
    expect(await outcomes(edge, done.executionId)).toEqual(["declined"]);
    expect(titles()).toEqual([]);
  });

  test("a decline that is not caught fails the run, and a later accept changes nothing", async () => {
    const { create, titles } = await addNotes(edge);
    const { executionId } = await agent.execute(`await ${create("no")}`);
    for (const action of ["decline", "accept"]) {
      expect(await agent.resume(executionId, action)).toMatchObject({
        status: "error",
        code: "program_error",
      });
    }
    expect(titles()).toEqual([]);
  });

  test("cancel ends the run, whatever the program catches", async () => {
    const { slug, app, upstream, create, rule } = await addNotes(edge);
    await rule("log.append", "allow");
    const paused = await agent.execute(
      `try { await ${create("no")} } finally { await ${app}.log.append({ body: { line: "x" } }) }`,
    );
    const answer = await agent.call("resume", {
      executionId: paused.executionId,
      action: "cancel",
    });
    expect(answer).toMatchObject({
      isError: true,
      structuredContent: { status: "error", code: "cancelled" },
    });
    expect(await outcomes(edge, paused.executionId)).toEqual(["withdrawn"]);
    expect(await pendingApprovals(edge, slug)).toEqual([]);
    expect(upstream.requests).toEqual([]);
  });

  test("a run that ends withdraws the approvals that it did not wait for", async () => {
    const { slug, create, titles } = await addNotes(edge);
    const done = await agent.execute(`${create("dropped")}; return 1`);
    expect(done).toMatchObject({ status: "completed", result: 1, writes: [] });
    expect(await outcomes(edge, done.executionId)).toEqual(["withdrawn"]);
    expect(await pendingApprovals(edge, slug)).toEqual([]);
    expect(titles()).toEqual([]);
  });

  test("a handle that names no run is execution_not_found", async () => {
    const { executionId } = await agent.execute("return 1");
    const nearMiss = executionId.replace(/[a-z0-9]{4}(?=.{6}$)/i, "0000");
    for (const handle of ["nonsense", "é".repeat(500), `${executionId}x`, nearMiss].filter(
      (h) => h !== executionId,
    )) {
      expect(await agent.resume(handle, "accept")).toMatchObject({ code: "execution_not_found" });
      expect((await edge.api.request("GET", `/runs/${handle}`)).status).toBe(404);
    }
  });
});

describe("a person's decision", () => {
  test("sends the accepted call at once, and the run goes on by itself", async () => {
    const { slug, upstream, create, titles } = await addNotes(edge);
    const paused = await agent.execute(`
      const all = await Promise.allSettled([${["yes", "no"].map(create)}]);
      return all.map(({ status }) => status);`);
    const [yes, no] = paused.approvals;
    await decide(yes, "accept");
    await upstream.waitFor("POST /notes");
    await expect.poll(() => pendingApprovals(edge, slug)).toMatchObject([{ id: no.id }]);

    await decide(no, "decline");
    await untilStatus(edge, paused.executionId, "completed");
    expect((await agent.resume(paused.executionId)).result).toEqual(["fulfilled", "rejected"]);
    expect(titles()).toEqual(["yes"]);
  });

  test("is made once", async () => {
    const { create, titles } = await addNotes(edge);
    const paused = await agent.execute(`await ${create("no")}`);
    const path = `/approvals/${paused.approvals[0].id}`;
    await edge.api.post(path, { decision: "decline" });
    const again = await edge.api.request("POST", path, { decision: "accept" });
    expect([404, 409]).toContain(again.status);
    await untilStatus(edge, paused.executionId, "error");
    expect(titles()).toEqual([]);
  });

  test("is the only way to accept a require_human call", async () => {
    const { create, titles, rule } = await addNotes(edge);
    await rule("notes.create", "require_human");
    const paused = await agent.execute(`return (await ${create("human")}).data`);
    expect(paused.status).toBe("user_approval_required");

    for (const client of [agent, await edge.connect({ token: edge.adminKey })]) {
      const answer = await client.call("resume", {
        executionId: paused.executionId,
        action: "accept",
      });
      expect(answer.structuredContent.status).toBe("user_approval_required");
      expect(answer.content[0].text).toContain(answer.structuredContent.approvalUrl);
    }
    const asAgent = edge.as((await edge.agentKey()).token);
    const refused = await asAgent.request("POST", `/approvals/${paused.approvals[0].id}`, {
      decision: "accept",
    });
    expect(refused.status).toBe(403);
    expect(titles()).toEqual([]);

    await decide(paused.approvals[0], "accept");
    expect((await agent.resume(paused.executionId)).result).toEqual({ created: "human" });
  });

  test("is still needed for its part of a batch that the agent has accepted", async () => {
    const { slug, app, upstream, create, titles, rule } = await addNotes(edge);
    await rule("notes.delete", "require_human");
    const paused = await agent.execute(
      `await Promise.all([${app}.notes.delete({ id: "1" }), ${create("a")}])`,
    );
    expect(paused.status).toBe("waiting_for_interaction");
    expect(await agent.resume(paused.executionId, "accept")).toMatchObject({
      status: "user_approval_required",
      approvals: [{ address: `${slug}.notes.delete` }],
    });
    expect(titles()).toEqual(["a"]);
    expect(upstream.received("DELETE /notes/1")).toEqual([]);
  });

  test("is not needed to decline a require_human call", async () => {
    const { create, rule } = await addNotes(edge);
    await rule("notes.create", "require_human");
    const { executionId } = await agent.execute(`await ${create("no")}`);
    expect((await agent.resume(executionId, "decline")).status).toBe("error");
    expect(await outcomes(edge, executionId)).toEqual(["declined"]);
  });
});

describe("what changed during a pause", () => {
  test("a new block rule stops the call", async () => {
    const { create, titles, rule } = await addNotes(edge);
    const { executionId } = await agent.execute(`return (await ${create("late")}).error.code`);
    await rule("notes.create", "block");
    expect((await agent.resume(executionId, "accept")).result).toBe("tool_blocked");
    expect(titles()).toEqual([]);
  });

  test("a new require_human rule takes the decision from the agent", async () => {
    const { create, titles, rule } = await addNotes(edge);
    const { executionId } = await agent.execute(`await ${create("late")}`);
    await rule("notes.create", "require_human");
    expect((await agent.resume(executionId, "accept")).status).toBe("user_approval_required");
    expect(titles()).toEqual([]);
  });

  test("an app that was replaced under the same slug does not get the call", async () => {
    const { slug, create, titles } = await addNotes(edge);
    const { executionId } = await agent.execute(`return (await ${create("old")}).error.code`);
    await edge.api.delete(`/apps/${slug}`);
    const replacement = await addNotes(edge, { slug });
    expect((await agent.resume(executionId, "accept")).result).toBe("tool_changed");
    expect([...titles(), ...replacement.titles()]).toEqual([]);
  });

  test("the call goes to the account that was shown, though the default has moved", async () => {
    const { slug, upstream, create } = await addNotes(edge, {
      auth: { type: "bearer" },
      fields: { token: "shown-token" },
    });
    const { executionId } = await agent.execute(`await ${create("mine")}`);
    const other = await edge.api.post("/accounts", {
      app: slug,
      name: "other",
      fields: { token: "other-token" },
    });
    await edge.api.put(`/apps/${slug}/accounts/${other.id}`, { default: true });
    await agent.resume(executionId, "accept");
    expect(upstream.requests.map(({ headers }) => headers.authorization)).toEqual([
      "Bearer shown-token",
    ]);
  });
});

test("large approvals are listed a few megabytes at a time, and each once", async () => {
  const { app } = await addNotes(edge);
  // A member lists only their own, so no approval of another test can leave between two pages.
  const member = await addMember(edge);
  const runs = [];
  for (let n = 0; n < 4; n++) {
    const note = `${app}.notes.create({ body: { title: "${n}".repeat(2e5) } })`;
    const code = `await Promise.all(Array.from({ length: 8 }, () => ${note}))`;
    runs.push(await member.post("/runs", { code }));
  }
  const ids = [];
  for (let offset = 0; offset !== null;) {
    const page = await member.get(`/approvals?limit=1000&offset=${offset}`);
    expect(JSON.stringify(page).length).toBeLessThan(5.5e6);
    ids.push(...page.items.map(({ id }) => id));
    offset = page.nextOffset;
  }
  expect(ids).toEqual(runs.flatMap(({ approvals }) => approvals.map(({ id }) => id)));
  expect(new Set(ids).size).toBe(32);
});
