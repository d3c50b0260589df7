import { expect, test } from "vitest";
import { result, run } from "./guest.js";

const FAITHFUL = [
  ["10n", 10],
  ["2n ** 64n", "18446744073709551616"],
  ["new Map([['a', new Set([1, 2])]])", { a: [1, 2] }],
  ["new Map([[1, 'a']])", [[1, "a"]]],
  ["new Map([['a', 1]]).keys()", ["a"]],
  ["new Date(0)", "1970-01-01T00:00:00.000Z"],
  ["new Uint8Array([1, 2])", [1, 2]],
  ["new Uint8Array([1, 2]).buffer", [1, 2]],
  ["new TypeError('a', { cause: 1 })", { name: "TypeError", message: "a", cause: 1 }],
  ["new URL('https://a.test/b')", "https://a.test/b"],
  ["new URLSearchParams({ a: 1 })", "a=1"],
  ["/a/g", "/a/g"],
  ["({ a: undefined, b: [undefined], c: -0, d: 1e21 })", { b: [null], c: 0, d: 1e21 }],
  ["({ toJSON: () => 7 })", 7],
  ["new Proxy([1], {})", [1]],
  ["Object('a')", "a"],
  ["'é😀\\n\\0\"'.concat('😀'[0])", 'é😀\n\0"\ufffd'],
  ["((a) => [a, a])({ b: 1 })", [{ b: 1 }, { b: 1 }]],
];

test.each(FAITHFUL)("%s is faithful as a result, an argument and an emit", (source, value) => {
  const outcome = run(`const f = () => ({ v: ${source} }); tools.a.b(f()); emit(f()); return f()`);
  expect(outcome.result).toEqual({ v: value });
  expect(outcome.calls[0].args).toEqual({ v: value });
  expect(outcome.emitted).toEqual([{ v: value }]);
});

test.each([
  ["NaN", "NaN"],
  ["-Infinity", "-Infinity"],
  ["function f() {}", "[Function f]"],
  ["Symbol('s')", "Symbol(s)"],
  ["new WeakMap()", "[WeakMap]"],
  ["new Date(NaN)", "Invalid Date"],
])("%s is described in a result, and never sent to a tool", (source, words) => {
  expect(result(`return [${source}]`)).toEqual([words]);
  const { error, calls } = run(`await tools.a.b({ list: [${source}] })`);
  expect(error).toBe(
    `TypeError: arguments.list[0] cannot be written as JSON: it is ${words} (line 1)`,
  );
  expect(calls).toEqual([]);
});

test.each([
  ["const a = { b: {} }; a.b.c = a; return a", /result\.b\.c .*circular/],
  ["return { user: tools.a.b() }", /result\.user .*not awaited/],
  ["let a = []; for (let i = 0; i < 5000; i++) a = [a]; return a", /more than 100 levels/],
  ["return { get a() { throw new Error('getter') } }", /getter/],
])("%s ends in a clear error", (code, message) => {
  expect(run(code).error).toMatch(message);
});

test.each([
  ["'a', 1, 2n, undefined, null, NaN", "a 1 2n undefined null NaN"],
  ["{ a: [1, 'b'], c: undefined }", '{"a":[1,"b"],"c":undefined}'],
  ["new Map([[1, new Set(['a'])]])", 'Map(1) {1 => Set(1) ["a"]}'],
  ["new Error('boom', { cause: 'why' })", 'Error: boom (line 1) {"cause":"why"}'],
  ["((a) => (a.self = a))({})", '{"self":[Circular]}'],
  ["new (class Row { id = 1 })(), new Uint8Array(2)", 'Row {"id":1} Uint8Array [0,0]'],
  ["{ get a() { throw 1 } }", '{"a":[Getter]}'],
  ["'%s has %d%% of %o', 'a', 5, [1], 'more'", "a has 5% of [1] more"],
  ["'100%', 'done'", "100% done"],
])("console.log(%s)", (source, line) => {
  expect(run(`console.log(${source})`).logs).toEqual([line]);
});

test("logs are capped with a note, and the program goes on", () => {
  const many = run("for (let i = 0; i < 5000; i++) console.log(i); return 1");
  expect(many.result).toBe(1);
  expect(many.logs).toHaveLength(1001);
  expect(many.logs.at(-1)).toMatch(/dropped.*1000 lines/);

  const long = run("console.log('é'.repeat(1e6)); console.warn('after')");
  expect(long.logs[0]).toMatch(/^é{8000}… \[cut/);
  expect(long.logs[1]).toBe("[warn] after");
});

test("emits are capped with a note", () => {
  const { emitted, logs } = run("for (let i = 0; i < 500; i++) emit(i)");
  expect(emitted).toHaveLength(100);
  expect(logs).toEqual([expect.stringMatching(/dropped.*100 values/)]);
});

test("every spelling of a path is the same call, and no argument is an empty object", () => {
  const { calls } = run(`const { b } = tools.a;
    await Promise.all([tools.a.b.c(), tools["a.b.c"](), b.c(undefined), tools.a["b.c"]({})])`);
  expect(calls).toEqual(Array(4).fill({ path: "a.b.c", args: {} }));
});

test("a tool may have the name of a function's own property", () => {
  const { calls } = run("tools.k.apply(); tools.k.name(); tools.k.length(); tools['k.then']()");
  expect(calls.map(({ path }) => path)).toEqual(["k.apply", "k.name", "k.length", "k.then"]);
});

test("looking at tools calls nothing, and says how to find one", () => {
  const outcome = run(`console.log(await tools);
    return [Object.keys(tools), { ...tools.a }, JSON.stringify(tools), \`\${tools.a}\`, tools.a.b]`);
  expect(outcome.calls).toEqual([]);
  expect(outcome.result.slice(0, 2)).toEqual([[], {}]);
  for (const text of [...outcome.logs, ...outcome.result.slice(2)]) {
    expect(text).toContain("tools.search");
  }
});
