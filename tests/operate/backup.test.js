import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { gunzipSync, gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { startPostgres } from "../../scripts/lib/postgres.js";
import { cli, scratchDirectory } from "../support/cli.js";
import { faults, startEdge, startUpstream, untilStatus } from "../support/index.js";
import { automate } from "../agents/support.js";
import { addNotes } from "../support/notes.js";
import { signInByLink } from "../support/people.js";
import { keysOf, populate, startWithKeys, verify } from "./population.js";

async function backUp(edge) {
  const file = join(scratchDirectory(), "backup.gz");
  expect(await cli(edge, "backup", file)).toMatchObject({
    code: 0,
    stderr: expect.not.stringMatching(/fail/),
  });
  return file;
}

test(
  "an installation moves from D1 to Postgres in place, and from there to a new one on D1",
  { timeout: 120_000 },
  async () => {
    const [edge, upstream, postgres] = [
      await startEdge(),
      await startUpstream(),
      await startPostgres(),
    ];
    onTestFinished(postgres.remove);
    const facts = await populate(edge, upstream, 3_000_000);
    const file = await backUp(edge);
    const text = gunzipSync(readFileSync(file)).toString();
    for (const secret of ["token-of-the-notes", facts.token, facts.secret])
      expect(text).not.toContain(secret);

    edge.env.POSTGRES_URL = postgres.url;
    await edge.restart();
    expect((await edge.api.get("/apps")).total).toBe(0);
    expect(await cli(edge, "restore", file)).toMatchObject({ code: 0 });
    const again = await backUp(edge);
    await verify(edge, upstream, facts);

    const other = await startWithKeys(keysOf(edge), { POSTGRES_URL: "" });
    expect(await cli(other, "restore", again)).toMatchObject({ code: 0 });
    await verify(other, upstream, facts);
  },
);

test("a restore is refused without the keys, over an installation in use, and from half a file", async () => {
  const edge = await startEdge();
  await addNotes(edge);
  const file = await backUp(edge);
  expect(await cli(await startEdge(), "restore", file)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("CREDENTIAL_KEYS"),
  });
  expect((await cli(edge, "restore", file)).stderr).toContain("in use");
  const lines = gunzipSync(readFileSync(file)).toString().split("\n");
  for (const half of [
    readFileSync(file).subarray(0, -30),
    gzipSync(lines.slice(0, -2).join("\n")),
    "text",
  ]) {
    writeFileSync(file, half);
    expect(await cli(edge, "restore", file)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("backup"),
    });
  }
  expect((await edge.api.get("/apps")).total).toBe(1);
});

test("half a restore lets nobody in and can be begun again, and a run that was under way sends no more", async () => {
  const edge = await startEdge({ env: { RUN_WAIT_MS: "200" } });
  const { upstream, create, app } = await addNotes(edge, { allow: true });
  upstream.on("GET /notes", faults.hang);
  const { token } = await edge.agentKey();
  const { executionId } = await (
    await edge.connect({ token })
  ).execute(`await ${app}.notes.list(); await ${create("late")}`);
  await untilStatus(edge, executionId, "running");
  const file = await backUp(edge);
  await edge.kill();

  const other = await startWithKeys(keysOf(edge));
  const [{ head }, ...steps] = gunzipSync(readFileSync(file))
    .toString()
    .trim()
    .split("\n")
    .map((it) => JSON.parse(it));
  await other.api.post("/restore/begin", { head });
  for (const step of steps.slice(0, -1))
    await other.api.post("/restore/write", { ...step, first: true });
  expect((await other.as(token).request("GET", "/apps")).status).toBe(401);
  expect(await cli(other, "restore", file)).toMatchObject({ code: 0 });
  await untilStatus(other, executionId, "error");
  expect((await other.api.post(`/runs/${executionId}/reveal`)).error).toContain("backup");
  expect([upstream.requests.length, (await other.as(token).get("/apps")).total]).toEqual([1, 1]);
});

test("a schedule waits out a wrong database, and a restore does not repeat a time that has passed", async () => {
  const [edge, postgres] = [await startEdge({ env: { POSTGRES_URL: "" } }), await startPostgres()];
  onTestFinished(postgres.remove);
  const due = new Date(1000 * Math.ceil(Date.now() / 1000) + 8000);
  const cron = `${due.getUTCSeconds()} ${due.getUTCMinutes()} ${due.getUTCHours()} * * *`;
  const job = await automate(edge, { code: "return 1", schedule: { cron, timezone: "UTC" } });
  const file = await backUp(edge);
  edge.env.POSTGRES_URL = postgres.url;
  await edge.restart();
  await sleep(Math.max(0, due - Date.now()) + 1500);
  edge.env.POSTGRES_URL = "";
  await edge.restart();
  expect((await edge.api.get(job.path)).nextAt).toBeGreaterThanOrEqual(+due);

  const other = await startWithKeys(keysOf(edge));
  await signInByLink(other);
  expect(await cli(other, "restore", file)).toMatchObject({ code: 0 });
  expect((await other.api.get(job.path)).nextAt).toBe(+due + 86_400_000);
});
