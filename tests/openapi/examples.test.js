import { globSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { useEdge } from "../support/index.js";
import { exercise } from "./exercise.js";

const edge = useEdge();
const root = fileURLToPath(new URL("../../node_modules/@readme/oas-examples/", import.meta.url));
const files = globSync("*/json/*.json", { cwd: root }).sort();

/** Requests that the judge cannot pass, whatever is sent. */
const UNJUDGEABLE = {
  // Its schema joins two objects that each forbid the other's properties.
  "3.0/json/schema-additional-properties.json": ["within an allOf must NOT have additional"],
  // Its pattern is not valid with the `u` flag, which the judge always sets.
  "3.0/json/schema-validation.json": ["Lone quantifier brackets", "Lone quantifier brackets"],
};

test("ReadMe's examples are installed", () => {
  expect(files.length).toBeGreaterThan(50);
});

test.for(files)("every operation of %s sends a valid request or is reported", async (file) => {
  const { failures } = await exercise(edge, readFileSync(root + file, "utf8"), ["api_key"]);
  expect(failures).toEqual((UNJUDGEABLE[file] ?? []).map((it) => expect.stringContaining(it)));
});
