import { describe, expect, test } from "vitest";
import { result, run } from "./guest.js";

const FENCE = "```";

describe("a program may be written as", () => {
  test.each([
    ["a body", "const a = await 3; return a + 4", 7],
    ["nothing", "", null],
    ["only a comment", "// nothing", null],
    ["a final expression", "const a = 3\na + 4 // sum", 7],
    ["a final await", "await Promise.resolve(7);", 7],
    ["a final string", `"seven"`, "seven"],
    ["a final branch", "if (1 > 2) 1; else { try { JSON.parse('{') } catch { 7 } }", 7],
    ["an object literal", "{ a: 1, b: 2 }", { a: 1, b: 2 }],
    ["an object of one field", "const n = 7;\n{ a: n }", { a: 7 }],
    ["an arrow function", "async () => 7;", 7],
    ["a function in brackets", "(async function () { return 7 })", 7],
    ["a nameless function", "// go\nasync function () { return 7 }", 7],
    ["a named function", "async function main() { return 7 }", 7],
    ["a function that it calls once", "let n = 0; async function f() { return ++n }\nf()", 1],
    ["a called arrow", "(async () => { return 7 })();", 7],
    ["a default arrow", "const n = 7\nexport default async () => n", 7],
    ["a default function", "export default async function () { return n }\nconst n = 7", 7],
    ["a default by name", "export const n = 7; const f = () => n; export { f as default }", 7],
    ["a default value", "export default 7", 7],
    ["a fenced block", `${FENCE}js\nreturn 7\n${FENCE}`, 7],
    ["a bare fence", `${FENCE}\n3 + 4\n${FENCE}\n`, 7],
    ["a fenced function", `${FENCE}typescript\r\nasync (): Promise<number> => 7\r\n${FENCE}`, 7],
    ["a fence in prose", `Here:\n${FENCE}ts\nreturn 7\n${FENCE}\nThat's all.`, 7],
    ["a fence on one line", `${FENCE}js return 7${FENCE}`, 7],
    ["a fence left open", `${FENCE}js\nreturn 7`, 7],
    ["a fence beside its output", `${FENCE}js\n7\n${FENCE}\nGives\n${FENCE}json\n7\n${FENCE}`, 7],
    ["backticks in a string", `return "${FENCE}js\\nx\\n${FENCE}"`, `${FENCE}js\nx\n${FENCE}`],
    ["a fence in a comment", `/*\n${FENCE}js\nreturn 1\n${FENCE}\n*/\nreturn 7`, 7],
    ["backticks inside a fence", `${FENCE}js\nreturn "${FENCE}"\n${FENCE}`, FENCE],
    ["a saved file", "\ufeffconst a = 7;\r\nreturn a;\r\n", 7],
    ["a script with a hashbang", "#!/usr/bin/env node\nreturn 7", 7],
    ["sloppy code", "const package = 3; total = 4; return package + total", 7],
    ["code that shadows a global", "const URL = 3, tools = 4; return URL + tools", 7],
    ["TypeScript", "const n: number = 2; return n", 2],
    ["type arguments alone", "return new Set<string>(['a']).size", 1],
    ["comparisons", "const [a, b, c] = [1, 2, 3]; return [a < b, c > a]", [true, true]],
    ["an enum", "enum E { A = 1, B, C = 'c' }\nreturn [E.B, E[2], E.C]", [2, "B", "c"]],
    ["a const enum", "const enum E { A = 7 }\nE.A", 7],
    ["a namespace", "namespace N { export const n = 7 }\nreturn N.n", 7],
    ["a typed class", "class A { constructor(private n: number) {} }\nnew A(7)", { n: 7 }],
    ["types and a function", "interface A extends B {}\nfunction f<T>(): T { return 7 as T }", 7],
    ["type-only lines", "import type { A } from 'a'\ndeclare const tools: A\n7 satisfies A", 7],
  ])("%s", (_, code, expected) => {
    expect(result(code)).toEqual(expected);
  });
});

test("a function that is declared beside other code is not called", () => {
  expect(run("const a = 1; function wipe() { tools.db.wipe() }").calls).toEqual([]);
});

test.each([
  ["const a = 1;\nconst b = ;", /^SyntaxError: .* \(line 2\)$/],
  ["let a: number = 1;\n\nlet a = 2;", /`a` has already been declared \(line 3\)/],
  [`${FENCE}js\nlet a;\nlet = = 1\n${FENCE}`, /\(line 3\)/],
  ["\nimport fs from 'fs'", /cannot import modules.*\(line 2\)/],
  ["}); (async function () {", /\(line 1\)/],
  ["let n: number;\n\nreturn /(/", /^SyntaxError: .*\(line 3\)$/],
  [`${FENCE}js\ntools.a.b()\n${FENCE}\n${FENCE}js\ntools.c.d()\n${FENCE}`, /one fenced block/],
])("%j is a syntax error, and nothing runs", (code, message) => {
  const { syntaxError, calls } = run(code);
  expect(syntaxError).toMatch(message);
  expect(calls).toEqual([]);
});

test("a program prepared by the first release still starts", () => {
  const script =
    "(async function (__edge) {\nconst { a } = __edge.object(({ a: 7 })); return a\n})";
  expect(result("", { prepared: JSON.stringify({ format: "1", script }) })).toBe(7);
});
