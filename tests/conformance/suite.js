// Runs the official conformance suite, and reads what it found.
import { execFile } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parse } from "yaml";
import { root } from "../../scripts/lib/paths.js";

const home = join(root, "node_modules/@modelcontextprotocol/conformance");
const loopback = join(root, "tests/support/loopback.js");

/** The scenarios that a revision requires of a "server" or a "client". */
export function scored(revision, side) {
  return parse(readFileSync(join(home, `requirements/${revision}.yaml`), "utf8"))[side];
}

/** For each scenario that ran, the checks that failed or warned. */
export async function runSuite(args, env) {
  const output = mkdtempSync(join(tmpdir(), "conformance-"));
  const command = ["--import", loopback, join(home, "dist/index.js"), ...args, "-o", output];
  const options = { cwd: root, env: { ...process.env, ...env }, maxBuffer: Infinity };
  await new Promise((resolve) => execFile(process.execPath, command, options, resolve));
  const problems = {};
  for (const file of readdirSync(output, { recursive: true })) {
    const scenario = /^(.+)-\d{4}-\d\d-\d\dT[^/]+\/checks\.json$/.exec(file)?.[1];
    if (!scenario) continue;
    const checks = JSON.parse(readFileSync(join(output, file), "utf8"));
    problems[args[0] === "server" ? scenario.replace(/^server-/, "") : scenario] = checks
      .filter(({ status }) => status === "FAILURE" || status === "WARNING")
      .map(({ id, errorMessage }) => `${id}: ${errorMessage}`);
  }
  rmSync(output, { recursive: true });
  return problems;
}

/** What `runSuite` gives when all of these ran and passed. */
export const clean = (scenarios) => Object.fromEntries(scenarios.map((name) => [name, []]));
