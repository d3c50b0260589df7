// Everything that ships can be passed on under permissive terms.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { root, sandboxGuestDir } from "../../scripts/lib/paths.js";

const PERMISSIVE =
  /^(MIT|MIT-0|Apache-2\.0( WITH LLVM-exception)?|BSD-[23]-Clause|0BSD|ISC|Zlib|Unicode-3\.0|Unlicense|CC0-1\.0|BSL-1\.0|BlueOak-1\.0\.0|OFL-1\.1)$/;

/** Their manifests point to a file, and name no licence. */
const IN_A_FILE = { "jsonpath-rust v0.3.5": "MIT" };

const isPermissive = (expression = "") =>
  expression
    .replace(/[()]/g, "")
    .split(" AND ")
    .every((choices) => choices.split(/ OR |\//).some((it) => PERMISSIVE.test(it.trim())));

test.for([root, sandboxGuestDir])("the crates of workspace %#", (cwd) => {
  const args = [
    "tree",
    "--locked",
    "--workspace",
    "--target",
    "wasm32-unknown-unknown",
    "--edges",
    "normal",
    "--prefix",
    "none",
    "--format",
    "{p}|{l}|",
  ];
  const crates = execFileSync("cargo", args, { cwd, encoding: "utf8" })
    .split("\n")
    .filter(Boolean)
    .map((it) => it.split("|"));
  expect(crates.length).toBeGreaterThan(100);
  expect(crates.filter(([name, licence]) => !isPermissive(licence || IN_A_FILE[name]))).toEqual([]);
});

test("the npm packages, apart from tools that only build and test", () => {
  const { packages } = JSON.parse(readFileSync(join(root, "package-lock.json"), "utf8"));
  const tools =
    /node_modules\/(axe-core|lightningcss.*|@img\/sharp.*|argparse|caniuse-lite|busboy|streamsearch|esprima|json-schema-compatibility|@modelcontextprotocol\/server-everything)$/;
  const others = Object.entries(packages).filter(
    ([name, { license }]) => !isPermissive(license) && !tools.test(name),
  );
  expect(others.map(([name, { license }]) => `${name}: ${license}`)).toEqual([]);
});
