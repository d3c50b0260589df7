// The server's long limits are shortened here, so that they pass within a test.

import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import {
  addNotes,
  gate,
  json,
  outcomes,
  pendingApprovals,
  settle,
  until,
  untilStatus,
  useEdge,
} from "../support/index.js";

describe("a slow run", () => {
  const edge = useEdge({ env: { RUN_WAIT_MS: "300", UPSTREAM_TIMEOUT_MS: "3000" } });

  test("answers running, with its writes so far, and resume gets the result", async () => {
    const { app, upstream, create } = await addNotes(edge, { allow: true });
    const read = gate(json("late"));
    upstream.on("GET /notes", read.handler);
    const agent = await edge.connect();
    const running = await agent.execute(
      `await ${create("a")}; return (await ${app}.notes.list()).data`,
    );
    expect(running.status).toBe("running");
    await upstream.waitFor("GET /notes");
    expect(await agent.resume(running.executionId)).toMatchObject({
      status: "running",
      writes: [{ outcome: "done" }],
    });

    read.open();
    await untilStatus(edge, running.executionId, "completed");
    expect((await agent.resume(running.executionId)).result).toBe("late");
  });

  test("has a handle that cannot accept a call which the agent was never shown", async () => {
    const { app, upstream, create, titles } = await addNotes(edge);
    const read = gate();
    upstream.on("GET /notes", read.handler);
    const agent = await edge.connect();
    const running = await agent.execute(`await ${app}.notes.list(); await ${create("unseen")}`);
    read.open();
    await untilStatus(edge, running.executionId, "waiting_for_interaction");
    expect((await agent.resume(running.executionId, "accept")).status).toBe(
      "waiting_for_interaction",
    );
    expect(titles()).toEqual([]);
  });

  test("can be cancelled, and sends nothing more", async () => {
    const { create, titles } = await addNotes(edge, { allow: true });
    const agent = await edge.connect();
    const running = await agent.execute(
      `await new Promise((go) => setTimeout(go, 600_000)); await ${create("never")}`,
    );
    expect((await settle(agent, await agent.resume(running.executionId, "cancel"))).code).toBe(
      "cancelled",
    );
    expect(titles()).toEqual([]);
  });

  test("that has returned still waits for the write that it sent", async () => {
    const { upstream, create } = await addNotes(edge, { allow: true });
    const write = gate();
    upstream.on("POST /notes", write.handler);
    const agent = await edge.connect();
    const running = await agent.execute(
      `${create("sent")}; await new Promise((go) => setTimeout(go, 50)); return 1`,
    );
    expect(running.status).toBe("running");
    write.open();
    expect(await settle(agent, running)).toMatchObject({
      result: 1,
      writes: [{ outcome: "done" }],
    });
  });

  test("is approved after every limit has passed and its object has slept, with its timers stopped", async () => {
    const { create, titles } = await addNotes(edge);
    const agent = await edge.connect();
    const started = await agent.execute(`
      const deadline = new Promise((resolve) => setTimeout(() => resolve("too late"), 8000));
      return await Promise.race([${create("patient")}.then(({ data }) => data), deadline]);`);
    const paused = await settle(agent, started);
    await sleep(12_000);
    const done = await settle(agent, await agent.resume(paused.executionId, "accept"));
    expect(done).toMatchObject({ status: "completed", result: { created: "patient" } });
    expect(titles()).toEqual(["patient"]);
  });
});

describe("an approval that no one answers", () => {
  const edge = useEdge({ env: { APPROVAL_LIFETIME_MS: "1000" } });

  test("leaves the list by itself, ends its run, and cannot be accepted", async () => {
    const { slug, create, titles } = await addNotes(edge);
    const agent = await edge.connect();
    const paused = await agent.execute(`await ${create("late")}`);
    await until(async () => (await pendingApprovals(edge, slug)).length === 0);
    await until(async () => (await edge.api.get("/runs")).items[0].status === "error");

    const decided = await edge.api.request("POST", `/approvals/${paused.approvals[0].id}`, {
      decision: "accept",
    });
    expect([404, 409]).toContain(decided.status);
    expect(await agent.resume(paused.executionId, "accept")).toMatchObject({
      status: "error",
      code: "approval_expired",
    });
    expect(await outcomes(edge, paused.executionId)).toEqual(["withdrawn"]);
    expect(titles()).toEqual([]);
  });

  test("expires though the server was down when its time came", async () => {
    const { create, titles } = await addNotes(edge);
    const paused = await (await edge.connect()).execute(`await ${create("late")}`);
    await edge.kill();
    await sleep(1000);
    await edge.start();
    expect((await (await edge.connect()).resume(paused.executionId, "accept")).code).toBe(
      "approval_expired",
    );
    expect(titles()).toEqual([]);
  });
});

describe("retention", () => {
  const edge = useEdge({ env: { RUN_RETENTION_MS: "1500" } });

  test("removes a finished run and frees its key, but keeps one that is paused", async () => {
    const { create } = await addNotes(edge);
    const agent = await edge.connect();
    const paused = await agent.execute(`await ${create("kept")}`);
    const { executionId } = await agent.execute("return 1", { key: "reused" });

    await until(async () => (await edge.api.request("GET", `/runs/${executionId}`)).status === 404);
    await expect
      .poll(() => edge.api.get("/runs"))
      .toMatchObject({ items: [{ status: "waiting_for_interaction" }] });
    expect((await agent.resume(executionId)).code).toBe("execution_not_found");
    expect((await agent.execute("return 2", { key: "reused" })).result).toBe(2);
    expect((await agent.resume(paused.executionId, "accept")).status).toBe("completed");
  });
});

describe("history", () => {
  const edge = useEdge();

  test("lists runs newest first, in pages, with each call's outcome and no payload", async () => {
    const { slug, app, upstream, create, rule } = await addNotes(edge, { allow: true });
    await rule("notes.delete", "block");
    upstream.on("POST /log", json({}, 422));
    const agent = await edge.connect();
    await agent.execute("throw new Error('private-message')");
    const { executionId } = await agent.execute(`
      await ${app}.notes.list();
      await ${create("private-title")};
      await ${app}.log.append({ body: { line: "private-line" } });
      await ${app}.notes.delete({ id: "1" });`);

    const run = await edge.api.get(`/runs/${executionId}`);
    expect(run).toMatchObject({
      status: "completed",
      calls: [
        { address: `${slug}.notes.list`, effect: "read", outcome: "done" },
        { address: `${slug}.notes.create`, effect: "write", outcome: "done" },
        { address: `${slug}.log.append`, effect: "write", outcome: "failed" },
        { address: `${slug}.notes.delete`, effect: "write", outcome: "blocked" },
      ],
    });
    await expect
      .poll(() => edge.api.get("/runs"))
      .toMatchObject({
        items: [{ status: "completed" }, { status: "error", code: "program_error" }],
      });
    const page = await edge.api.get("/runs?limit=1");
    expect(page).toMatchObject({
      items: [{ callCount: 4 }],
      total: 2,
      hasMore: true,
      nextOffset: 1,
    });
    expect(JSON.stringify([run, await edge.api.get("/runs")])).not.toContain("private-");
  });
});
