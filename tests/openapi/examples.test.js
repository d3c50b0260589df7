import { globSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { useEdge } from "../support/index.js";
import { exercise } from "./exercise.js";

const edge = useEdge();
const root = fileURLToPath(new URL("../../node_modules/@readme/oas-examples/", import.meta.url));
const files = globSync("*/json/*.json", { cwd: root }).sort();

test("ReadMe's examples are installed", () => {
  expect(files.length).toBeGreaterThan(50);
});

test.for(files)("every operation of %s sends a valid request or is reported", async (file) => {
  const { failures } = await exercise(edge, readFileSync(root + file, "utf8"), ["api_key"]);
  expect(failures).toEqual([]);
});
