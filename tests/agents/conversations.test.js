import { expect, test } from "vitest";
import { until, untilStatus, useEdge } from "../support/index.js";
import { inSteps, MODEL_KEY, runs, setModel } from "../support/model.js";
import { addNotes } from "../support/notes.js";
import { converse, replies } from "./support.js";

const edge = useEdge();
const never = new Promise(() => {});
const create = (app) => `return await ${app}.notes.create({ body: { title: "private words" } })`;

async function decide(executionId, decision) {
  const { id } = await until(
    async () => (await edge.api.get(`/approvals?executionId=${executionId}`)).items[0],
  );
  await edge.api.post(`/approvals/${id}`, { decision });
}

test("with no model, the error says how to add one; a model's key is never shown", async () => {
  await expect(converse(edge, "Hi")).rejects.toThrow("Settings, Model");
  await setModel(edge, () => ({ text: "Hello" }));
  expect(
    JSON.stringify([await edge.api.get("/model"), await edge.api.get("/accounts")]),
  ).not.toContain(MODEL_KEY);
});

test("Chat knows the tools' names, and calls none even if the model tries", async () => {
  const { slug, app, upstream } = await addNotes(edge, { allow: true });
  const model = await setModel(edge, (_, count) =>
    count === 1 ? runs(create(app)) : { text: "I cannot." },
  );
  const entries = await (await converse(edge, "Write a note", { mode: "chat" })).ended();
  expect(model.asked[0]).toMatchObject({
    functions: [],
    system: expect.stringContaining(`${slug}.notes.create`),
  });
  expect([replies(entries), upstream.requests]).toEqual([["I cannot."], []]);
});

test("Automation mode reads, and cannot write", async () => {
  const { app, upstream } = await addNotes(edge, { allow: true });
  const model = await setModel(edge, inSteps(runs(create(app)), { text: "No." }));
  await (await converse(edge, "Daily", { mode: "automation" })).ended();
  expect([model.asked[1].results[0], upstream.requests]).toEqual([
    expect.stringContaining("tool_blocked"),
    [],
  ]);
});

test.for([
  ["accept", 1],
  ["decline", 0],
])("a write waits through kill -9 for the person to %s", async ([decision, sent]) => {
  const { app, upstream } = await addNotes(edge);
  const model = await setModel(edge, inSteps(runs(create(app)), { text: "Reported." }));
  const talk = await converse(edge, "Write a note");
  const executionId = await talk.running();
  await untilStatus(edge, executionId, "waiting_for_interaction");
  await edge.restart();
  talk.listen();
  await decide(executionId, decision);
  const entries = await talk.ended();
  expect([replies(entries), upstream.requests.length, model.asked.length]).toEqual([
    ["Reported."],
    sent,
    2,
  ]);
  expect(JSON.stringify(entries)).not.toContain("private words");
});

test("a person who always wants to be asked is asked about a read", async () => {
  const { app, upstream } = await addNotes(edge, { allow: true });
  await setModel(edge, inSteps(runs(`return await ${app}.notes.list()`), { text: "Read." }));
  const talk = await converse(edge, "Look", { alwaysAsks: true });
  await untilStatus(edge, await talk.running(), "waiting_for_interaction");
  expect(upstream.requests).toEqual([]);
  await decide(await talk.running(), "accept");
  expect(replies(await talk.ended())).toEqual(["Read."]);
});

test("a listener that comes in mid-answer gets each word once, and so does one after a crash", async () => {
  const [text, later] = ["one two three four", Promise.withResolvers()];
  const model = await setModel(edge, (_, count) => ({
    text,
    stall: ["three", count === 1 ? never : later.promise],
  }));
  const talk = await converse(edge, "Count");
  const shown = (heard) =>
    heard.reduce(
      (all, it) =>
        ({ snapshot: it.partial?.text, delta: all + it.text, restart: "" })[it.type] ?? all,
      "",
    );
  const first = talk.listen();
  await until(() => shown(first) === "one two ");
  await edge.restart();
  const second = talk.listen();
  await until(() => model.asked.length === 2 && shown(second) === "one two ");
  const third = talk.listen();
  await until(() => third.length > 0);
  later.resolve();
  expect(replies(await talk.ended())).toEqual([text]);
  await until(() => [second, third].every((heard) => heard.at(-1).entry?.type === "end"));
  expect([shown(second), shown(third)]).toEqual([text, text]);
});

test("Stop keeps what was said, and Retry makes no call again", async () => {
  const { app, upstream } = await addNotes(edge, { allow: true });
  const model = await setModel(
    edge,
    inSteps(runs(create(app)), { text: "Half said", stall: ["said", never] }),
  );
  const talk = await converse(edge, "Write");
  const heard = talk.listen();
  await until(() => JSON.stringify(heard).includes("Half"));
  await expect(talk.post("messages", { text: "More" })).rejects.toThrow("under way");
  await talk.post("stop");
  const stopped = await talk.ended();
  expect([replies(stopped), stopped.at(-1).outcome]).toEqual([["Half "], "stopped"]);
  model.answer = inSteps(runs(create(app)), { text: "All said" });
  await talk.post("retry");
  const entries = await talk.ended();
  expect([
    entries.slice(0, stopped.length),
    replies(entries).at(-1),
    upstream.requests.length,
  ]).toEqual([stopped, "All said", 1]);
});

test("Stop and Delete withdraw a call that waits", async () => {
  const { app, upstream } = await addNotes(edge);
  await setModel(edge, inSteps(runs(create(app)), { text: "No." }));
  for (const end of [(talk) => talk.post("stop"), (talk) => edge.api.delete(talk.path)]) {
    const talk = await converse(edge, "Write");
    const executionId = await talk.running();
    await untilStatus(edge, executionId, "waiting_for_interaction");
    await end(talk);
    expect((await untilStatus(edge, executionId, "error")).code).toBe("cancelled");
  }
  expect(upstream.requests).toEqual([]);
});

test("a turn ends after eight steps", async () => {
  const model = await setModel(edge, () => runs("return 1"));
  const entries = await (await converse(edge, "Go on")).ended();
  expect([entries.at(-1).outcome, model.asked.length]).toEqual(["step_limit", 8]);
});

test("a long history loses its oldest turns, and keeps the newest", async () => {
  const model = await setModel(edge, () => ({ text: "Noted" }), {
    contextTokens: 8000,
    maxOutputTokens: 100,
  });
  const long = (mark) => `${mark} ${"word ".repeat(1500)}`;
  const talk = await converse(edge, long("FIRST"), { mode: "chat" });
  for (const mark of ["B", "C", "D", "LAST"]) {
    await talk.ended();
    await talk.post("messages", { text: long(mark), mode: "chat" });
  }
  await talk.ended();
  const { text } = model.requests.at(-1);
  expect([text.includes("FIRST"), text.includes("LAST"), text.length < 32_000]).toEqual([
    false,
    true,
    true,
  ]);
});
