import { execFile } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { root } from "../../scripts/lib/paths.js";
import { startEdge, useEdge } from "../support/index.js";

const edge = useEdge();

/** What scripts/serve prints when it refuses to start. */
async function refusal(...args) {
  const failure = await promisify(execFile)(join(root, "scripts/serve"), args).catch(
    (error) => error,
  );
  expect(failure.code).toBe(1);
  return failure.stderr;
}

test("an empty directory is a new installation with no demo", async () => {
  expect((await fetch(`${edge.url}/healthz`)).status).toBe(200);
  const { items } = await edge.api.get("/apps");
  expect(items.filter(({ slug }) => slug !== "executor")).toEqual([]);
});

test("keys are made once, for the owner's eyes only", async () => {
  const file = join(edge.state, "keys.env");
  const keys = readFileSync(file, "utf8");
  await edge.restart();
  expect(readFileSync(file, "utf8")).toBe(keys);
  expect(statSync(file).mode & 0o077).toBe(0);
});

test("it needs no tool on PATH and no home directory", async () => {
  const env = { PATH: "/usr/bin:/bin", HOME: undefined, XDG_CACHE_HOME: undefined };
  expect(await (await startEdge({ env })).run("return 1")).toBe(1);
});

test("without an admin key, it is open to no one", async () => {
  const closed = await startEdge({ env: { EXECUTOR_ADMIN_KEY: undefined } });
  for (const token of [undefined, "undefined", closed.adminKey]) {
    expect((await closed.as(token).request("GET", "/apps")).status).toBe(401);
  }
});

test("a directory or a port that is in use is refused, and its server carries on", async () => {
  expect(await refusal("--port", "0", "--state", edge.state)).toContain("Another scripts/serve");
  expect(await refusal("--port", `${edge.port}`, "--state", join(edge.state, "other"))).toContain(
    "in use",
  );
  expect(await edge.run("return 1")).toBe(1);
});

test("missing arguments get the usage", async () => {
  expect(await refusal("--port", "80a")).toContain("Usage: scripts/serve --port P --state DIR");
});
