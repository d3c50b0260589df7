// A release archive: the built Worker and dashboard, and the scripts that deploy them.

import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { main, run } from "./commands.js";
import { buildDir, root } from "./paths.js";
import { build } from "./pipeline.js";

const NAME = "executor-edge";
const SCRIPTS = [
  "api",
  "commands",
  "deploy",
  "files",
  "owner-link",
  "paths",
  "rotate",
  "secrets",
  "sign-in-link",
  "wrangler",
];
const COPIED = [
  ...["LICENSE", "README.md", "docs", "openapi.json", "worker/entry.js", "worker/dynamic.js"],
  ...["sandbox.wasm", "import.wasm", "condition.wasm", "frame.html", "web"].map(
    (it) => `build/${it}`,
  ),
  ...[
    "build/worker/index.js",
    "build/worker/index_bg.wasm",
    "web/pages/functions",
    "web/pages/wrangler.toml",
  ],
  ...["scripts/deploy", "scripts/sign-in-link", "scripts/lib/node.sh", "scripts/lib/conda.sh"],
  ...SCRIPTS.map((it) => `scripts/lib/${it}.js`),
];

/** @param {string} file */
const read = (file) => readFileSync(join(root, file), "utf8");

await main(async () => {
  const { values } = parseArgs({
    options: { out: { type: "string" }, "no-build": { type: "boolean" } },
  });
  if (!values["no-build"]) await build();
  const version = /^version = "(.*)"/m.exec(read("Cargo.toml"))?.[1];
  const out = resolve(values.out ?? join(buildDir, `${NAME}-${version}.tar.gz`));
  const scratch = mkdtempSync(join(tmpdir(), "executor-edge-"));
  const top = join(scratch, NAME);
  for (const path of COPIED) cpSync(join(root, path), join(top, path), { recursive: true });
  writeFileSync(
    join(top, "wrangler.toml"),
    read("wrangler.toml").replace(/^\[build\][^]*?\n\n/m, ""),
  );
  const { engines, license, devDependencies } = JSON.parse(read("package.json"));
  const manifest = {
    name: NAME,
    version,
    private: true,
    type: "module",
    license,
    engines,
    dependencies: { wrangler: devDependencies.wrangler },
  };
  writeFileSync(join(top, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);
  mkdirSync(dirname(out), { recursive: true });
  await run("tar", ["-czf", out, "-C", scratch, NAME], { env: { COPYFILE_DISABLE: "1" } });
  rmSync(scratch, { recursive: true });
  console.log(out);
});
