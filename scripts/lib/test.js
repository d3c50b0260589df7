import { join } from "node:path";
import { parseArgs } from "node:util";
import { ensureChromium } from "./chromium.js";
import { Failure, main, packageBin, run } from "./commands.js";
import { withLock } from "./lock.js";
import { compileCacheDir, targetDir } from "./paths.js";
import { build } from "./pipeline.js";
import { startPostgres } from "./postgres.js";
import { buildSdk, generateClient } from "./sdk.js";
import { claimTargetDir } from "./steps.js";
import { setUp, WASM } from "./toolchain.js";
import { IMPORT_GUEST_ENV, sandboxCargo } from "./wasm.js";

const DENY_WARNINGS = ["--", "--deny", "warnings"];

/**
 * @param {string} name
 * @param {string[]} args
 */
const npmTool = (name, ...args) => run(process.execPath, [packageBin(name), ...args]);

/**
 * @param {string[]} args
 * @param {import("./commands.js").RunOptions} [options]
 */
const clippy = (args, options) =>
  run("cargo", ["clippy", "--locked", ...args, ...DENY_WARNINGS], options);

/** @type {Record<string, () => Promise<void>>} The quickest come first. */
const STAGES = {
  async format() {
    await run("cargo", ["fmt", "--all", "--check"]);
    await run("cargo", ["fmt", "--check"], sandboxCargo());
    await npmTool(
      "prettier",
      "--check",
      "**/*.js",
      "{web,sdk,examples}/**/*.{ts,tsx,css,html,json}",
    );
  },
  eslint: () => npmTool("eslint", "--max-warnings", "0"),
  async tsc() {
    await npmTool("tsc", "--project", "tsconfig.json");
    await npmTool("tsc", "--project", "worker/tsconfig.json");
    await npmTool("tsc", "--project", "sdk/apps/tsconfig.json");
    await generateClient();
    await npmTool("tsc", "--project", "sdk/client/tsconfig.json");
    await npmTool("tsc", "--project", "web/tsconfig.json");
  },
  async clippy() {
    await clippy(["--workspace", "--all-targets"]);
    await clippy(["--package", "edge-worker", "--target", WASM]);
    await clippy(["--package", "edge-import-guest", "--target", WASM], { env: IMPORT_GUEST_ENV });
    await clippy(["--package", "edge-condition-guest", "--target", WASM]);
    await clippy(["--release"], sandboxCargo());
  },
  async rust() {
    const test = ["test", "--locked", "--workspace", "--no-fail-fast"];
    await run("cargo", test);
    const postgres = await startPostgres();
    await run("cargo", [...test, "--test", "store"], {
      env: { TEST_POSTGRES_URL: postgres.url },
    }).finally(postgres.remove);
  },
  async e2e() {
    await build();
    await buildSdk();
    await ensureChromium();
    await npmTool("vitest", "run");
  },
};

await main(async () => {
  const { positionals } = parseArgs({ allowPositionals: true });
  const unknown = positionals.find((name) => !(name in STAGES));
  if (unknown)
    throw new Failure(`No stage ${unknown}. There are: ${Object.keys(STAGES).join(", ")}.`);
  const chosen = Object.entries(STAGES).filter(
    ([name]) => positionals.length === 0 || positionals.includes(name),
  );

  await setUp();
  process.env.NODE_COMPILE_CACHE = compileCacheDir;
  /** @type {{ name: string, seconds: number, failure: string | undefined }[]} */
  const outcomes = [];
  await withLock(join(targetDir, "test.lock"), "another scripts/test", async () => {
    claimTargetDir();
    for (const [name, stage] of chosen) {
      console.log(`\n== ${name}`);
      const started = performance.now();
      const failure = await stage().then(
        () => undefined,
        (error) => error.message,
      );
      outcomes.push({ name, seconds: Math.round((performance.now() - started) / 1000), failure });
    }
  });

  console.log();
  for (const { name, seconds, failure } of outcomes) {
    console.log(`${name.padEnd(8)}${`${seconds} s`.padStart(7)}  ${failure ?? "ok"}`);
  }
  if (outcomes.some(({ failure }) => failure !== undefined)) process.exitCode = 1;
});
