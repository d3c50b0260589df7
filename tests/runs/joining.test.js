import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { addNotes, gate, json, until, useEdge } from "../support/index.js";

const edge = useEdge();

describe("a key", () => {
  test("returns the first run's answer, to any credential of the member", async () => {
    const { slug, create, titles } = await addNotes(edge, { allow: true });
    const code = `await ${create("once")}; return Math.random()`;
    const first = await (await edge.connect()).execute(code, { key: slug });
    const other = await edge.connect(await edge.agentKey());
    expect(await other.execute(code, { key: slug })).toEqual(first);
    expect(titles()).toEqual(["once"]);
  });

  test("joins a run that is in progress", async () => {
    const { slug, upstream, create, titles } = await addNotes(edge, { allow: true });
    const write = gate(json({ id: 1 }));
    upstream.on("POST /notes", write.handler);
    const agent = await edge.connect();
    const code = `return (await ${create("once")}).data`;
    const answers = Promise.all([1, 2, 3, 4].map(() => agent.execute(code, { key: slug })));
    await upstream.waitFor("POST /notes");
    write.open();
    expect((await answers).map(({ result }) => result)).toEqual(Array(4).fill({ id: 1 }));
    expect(titles()).toEqual(["once"]);
  });

  test("returns a paused run's pause, and asks for no second approval", async () => {
    const { slug, create } = await addNotes(edge);
    const agent = await edge.connect();
    const first = await agent.execute(`await ${create("a")}`, { key: slug });
    expect(await agent.execute(`await ${create("a")}`, { key: slug })).toEqual(first);
  });

  test("with other code is key_conflict, and runs nothing", async () => {
    const { slug, create, titles } = await addNotes(edge, { allow: true });
    const agent = await edge.connect();
    await agent.execute(`await ${create("a")}`, { key: slug });
    expect(await agent.call("execute", { code: `await ${create("b")}`, key: slug })).toMatchObject({
      isError: true,
      structuredContent: { status: "error", code: "key_conflict", executionId: expect.any(String) },
    });
    expect(titles()).toEqual(["a"]);
  });
});

describe("the same code with no key", () => {
  test("runs again when its first answer was delivered", async () => {
    const { create, titles } = await addNotes(edge, { allow: true });
    await edge.run(`await ${create("twice")}`);
    await edge.run(`await ${create("twice")}`);
    expect(titles()).toEqual(["twice", "twice"]);
  });

  test("runs again while the first caller is still there", async () => {
    const { upstream, create, titles } = await addNotes(edge, { allow: true });
    const write = gate();
    upstream.on("POST /notes", write.handler);
    const answers = Promise.all([1, 2].map(() => edge.run(`await ${create("twice")}`)));
    await upstream.waitFor("POST /notes", 2);
    write.open();
    await answers;
    expect(titles()).toEqual(["twice", "twice"]);
  });

  /** Starts a write, and drops the connection while the upstream has yet to answer. */
  async function breakConnection(era) {
    const notes = await addNotes(edge, { allow: true });
    const write = gate(json({ id: 1 }));
    notes.upstream.on("POST /notes", write.handler, json({ id: 2 }));
    const code = `return (await ${notes.create("note")}).data.id`;
    const [agent, retrier] = await Promise.all([edge.connect({ era }), edge.connect({ era })]);
    agent.execute(code).catch(() => {});
    await notes.upstream.waitFor("POST /notes");
    await agent.close();
    return { ...notes, code, write, retrier };
  }

  describe.each(["legacy", "modern"])("after a broken connection (%s client)", (era) => {
    test("joins the run when it is sent again at once", async () => {
      const { code, write, titles, retrier } = await breakConnection(era);
      const retry = retrier.run(code);
      await sleep(1500);
      write.open();
      expect(await retry).toBe(1);
      expect(titles()).toHaveLength(1);
    });

    test("gets the answer that it missed, once", async () => {
      const { code, write, titles, retrier } = await breakConnection(era);
      write.open();
      await sleep(1000);
      expect(await retrier.run(code)).toBe(1);
      expect(titles()).toHaveLength(1);
      expect(await retrier.run(code)).toBe(2);
    });
  });

  test("joins a run that had only begun to read when the connection broke", async () => {
    const { app, upstream, create, titles } = await addNotes(edge, { allow: true });
    const read = gate();
    upstream.on("GET /notes", read.handler);
    const code = `await ${app}.notes.list(); await ${create("once")}`;
    const [agent, retrier] = await Promise.all([edge.connect(), edge.connect()]);
    agent.execute(code).catch(() => {});
    await upstream.waitFor("GET /notes");
    await agent.close();
    const retry = retrier.run(code);
    await sleep(1000);
    read.open();
    await retry;
    expect([upstream.received("GET /notes").length, titles()]).toEqual([1, ["once"]]);
  });

  test("joins its run when the server is killed just as a crowd's runs end", async () => {
    const { create, titles } = await addNotes(edge, { allow: true });
    const agents = await Promise.all(Array.from({ length: 20 }, () => edge.connect()));
    let count = 0;
    const unanswered = agents.map(async (agent) => {
      for (;;) {
        const code = `await ${create(`note ${count++}`)}`;
        if (!(await agent.execute(code).catch(() => undefined))) return code;
      }
    });
    await until(() => titles().length > 100);
    await edge.kill({ keepAgents: true });
    const codes = await Promise.all(unanswered);
    await edge.start();
    await Promise.all(codes.map((code) => edge.run(code)));
    expect(titles()).toEqual([...new Set(titles())]);
  });

  test("from another credential does not join", async () => {
    const { code, write } = await breakConnection("legacy");
    expect(await (await edge.connect(await edge.agentKey())).run(code)).toBe(2);
    write.open();
  });
});
