// Executor, the TypeScript original, from npm. It is installed in the cache, and only on request.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { run } from "../commands.js";
import { isListening } from "../installation.js";
import { toolDir } from "../paths.js";
import { freePort } from "../ports.js";
import { TOKEN } from "./stage.js";

const VERSION = "1.5.9";

/**
 * @param {import("./stage.js").Stage} stage
 * @returns {Promise<import("./stage.js").Side>}
 */
export async function startExecutor(stage) {
  const prefix = join(toolDir("EDGE_CACHE"), `executor-${VERSION}`);
  const program = join(
    prefix,
    `node_modules/executor-${process.platform}-${process.arch}/bin/executor`,
  );
  mkdirSync(prefix, { recursive: true });
  if (!existsSync(program))
    await run("npm", ["install", "--prefix", prefix, `executor@${VERSION}`], { cwd: prefix });

  const [home, port] = [mkdtempSync(join(tmpdir(), "executor-")), await freePort(0)];
  const quiet = {
    DO_NOT_TRACK: "1",
    EXECUTOR_DISABLE_INTEGRATIONS_FETCH: "1",
    EXECUTOR_DISABLE_UPDATE_CHECK: "1",
  };
  const daemon = spawn(
    program,
    ["daemon", "run", "--foreground", "--hostname", "127.0.0.1", "--port", `${port}`],
    {
      cwd: home,
      stdio: "ignore",
      env: { PATH: process.env.PATH, HOME: home, EXECUTOR_DATA_DIR: join(home, "data"), ...quiet },
    },
  );
  stage.atEnd(async () => {
    if (daemon.kill("SIGKILL")) await once(daemon, "exit");
    rmSync(home, { recursive: true });
  });
  while (!(await isListening(port))) {
    assert.equal(daemon.exitCode, null, "Executor did not start.");
    await sleep(100);
  }

  const origin = `http://127.0.0.1:${port}`;
  const admin = await stage.agent(origin);
  /** @param {string} slug */
  async function importGithub(slug) {
    const template = {
      slug: "token",
      type: "apiKey",
      headers: { Authorization: ["Bearer ", { type: "variable", name: "token" }] },
    };
    const spec = {
      slug,
      spec: { kind: "url", url: `${stage.mockUrl}/github.json` },
      baseUrl: stage.mockUrl,
      authenticationTemplate: [template],
    };
    assert.equal(
      (await admin(`return await tools.executor.openapi.addSpec(${JSON.stringify(spec)})`)).ok,
      true,
    );
    const response = await fetch(`${origin}/api/connections`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({
        owner: "org",
        name: "acme",
        integration: slug,
        template: "token",
        value: TOKEN,
      }),
    });
    assert.equal(response.status, 200, await response.text());
  }
  await importGithub("github");
  return { github: "github.org.acme", connect: () => stage.agent(origin), importGithub };
}
