// The dashboard's logic that needs no browser.

import { expect, test } from "vitest";
import { parseJson, printCompactly } from "../../web/src/lib/json.ts";
import { argumentsOf, slotsOf } from "../../web/src/pages/tools/schema.ts";

function seeded(seed) {
  return (choices) => choices[(seed = (seed * 48271) % 0x7fffffff) % choices.length];
}

const ATOMS = [
  null,
  true,
  0,
  -1.5,
  "",
  "[",
  "{\n  a",
  "],",
  "  two  spaces ",
  "string",
  "#/$defs/a",
];
const KEYS = [
  "type",
  "properties",
  "required",
  "$ref",
  "allOf",
  "anyOf",
  "enum",
  "const",
  "a",
  "}",
];

function anyValue(pick, depth = 4) {
  const some = () => Array.from({ length: pick([0, 1, 2, 4]) }, () => anyValue(pick, depth - 1));
  const kind = depth === 0 ? "atom" : pick(["atom", "array", "object", "object"]);
  if (kind === "atom") return pick(ATOMS);
  return kind === "array" ? some() : Object.fromEntries(some().map((value) => [pick(KEYS), value]));
}

test("compact JSON holds exactly the value, whatever its strings look like", () => {
  const pick = seeded(1);
  for (let round = 0; round < 500; round++) {
    const value = anyValue(pick);
    expect(JSON.parse(printCompactly(value))).toEqual(value);
  }
  expect(printCompactly(parseJson(`{"ids":[9100000000000000001]}`))).toBe(
    `{\n  "ids": [ 9100000000000000001 ]\n}`,
  );
});

test("any value can be taken for a schema, and gives fields with names of their own", () => {
  const pick = seeded(2);
  for (let round = 0; round < 500; round++) {
    const properties = { x: anyValue(pick), y: anyValue(pick) };
    const names = slotsOf({ properties }, { a: anyValue(pick) }).map(({ name }) => name);
    expect(names.length).toBeGreaterThanOrEqual(2);
    expect(new Set(names).size).toBe(names.length);
  }
});

test("a schema that refers to itself twice gives a form of bounded depth", () => {
  const self = { $ref: "#/$defs/Node" };
  const Node = { allOf: [self, self], properties: { name: { type: "string" }, parent: self } };
  expect(
    slotsOf({ properties: { body: self } }, { Node }).map(({ path, kind }) => [
      path.join("."),
      kind,
    ]),
  ).toEqual([
    ["body.name", "text"],
    ["body.parent", "json"],
  ]);
});

test("fields become typed arguments, with empty ones left out and odd names kept", async () => {
  const schema = JSON.parse(`{"required": ["body"], "properties": {
    "__proto__": {"type": "string"},
    "page": {"anyOf": [{"type": "integer"}, {"type": "null"}]},
    "body": {"required": ["done"], "properties": {"done": {"type": "boolean"}, "file": {"format": "binary"}, "note": {"type": "string"}}}
  }}`);
  const slots = slotsOf(schema);
  const entries = {
    ["__proto__"]: "1",
    page: "2",
    done: "false",
    file: new File([Uint8Array.of(0, 255)], "a.bin"),
    note: "",
  };
  const args = await argumentsOf(
    slots,
    Object.fromEntries(slots.map(({ name, path }) => [name, entries[path.at(-1)]])),
  );
  expect(slots.filter(({ required }) => required).map(({ path }) => path)).toEqual([
    ["body", "done"],
  ]);
  expect(Object.keys(args).sort()).toEqual(["__proto__", "body", "page"]);
  expect(args).toMatchObject({
    page: 2,
    body: { done: false, file: { _tag: "ToolFile", name: "a.bin", data: "AP8=" } },
  });
  expect(Object.keys(args.body)).toEqual(["done", "file"]);
});
