import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { root } from "../../scripts/lib/paths.js";

export function scratchDirectory() {
  const directory = mkdtempSync(join(tmpdir(), "executor-edge-"));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true, maxRetries: 5 }));
  return directory;
}

/** Starts a program, which ends with the test. `done` gives its `code`, `stdout` and `stderr`. */
export function launch(program, args, { env, input, ...options } = {}) {
  const child = spawn(program, args, { ...options, env: { ...process.env, ...env } });
  onTestFinished(() => void child.kill());
  child.stdin.end(input);
  const running = { stdout: "", stderr: "" };
  for (const name of Object.keys(running))
    child[name].setEncoding("utf8").on("data", (text) => (running[name] += text));
  running.done = once(child, "close").then(([code]) => ({ ...running, code }));
  return running;
}

/** The built command line, as the installation's operator. */
export function cli(edge, ...args) {
  const env = { EXECUTOR_URL: edge.url, EXECUTOR_KEY: edge.adminKey };
  return launch(process.execPath, [join(root, "sdk/cli/dist/main.js"), ...args], { env }).done;
}
