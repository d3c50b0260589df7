// Mixed work under faults. Afterwards the upstream's own ledger is held against our receipts.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { globSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { setTimeout as sleep } from "node:timers/promises";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { Installation } from "../installation.js";
import { seeded } from "../seeded.js";

/** @import { Probed } from "./probed.js" */
/** @typedef {{ name: string, steps: string[], state: any }} Job Each step is a tool that writes. */

const KINDS = [[], ["first"], ["first", "second"], ["asks"], ["first", "asks", "second"]];
const RETRY_MS = 200;

/**
 * It writes down each write as it arrives, and then may reset the connection or never answer.
 * @param {() => number} random
 */
async function startLedger(random) {
  const ledger = /** @type {Map<string, number>} */ (new Map());
  const server = createServer({ keepAliveTimeout: 600_000 }, ({ method, url = "" }, response) => {
    if (method === "POST") ledger.set(url, (ledger.get(url) ?? 0) + 1);
    const luck = random();
    if (luck < 0.02) response.socket?.resetAndDestroy();
    else if (luck > 0.03)
      setTimeout(() => response.setHeader("content-type", "application/json").end("{}"), 40 * luck);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  return {
    ledger,
    url: `http://127.0.0.1:${port}`,
    close: () => server.close().closeAllConnections(),
  };
}

/**
 * Has the database refuse to record runs, or take them again.
 * @param {Installation} edge
 * @param {boolean} fails
 */
function failWrites(edge, fails) {
  const file = globSync(join(edge.state, "d1/*/*.sqlite")).find(
    (it) => !it.endsWith("metadata.sqlite"),
  );
  const database = new DatabaseSync(file ?? "", { timeout: 10_000 });
  database.exec(
    fails
      ? "CREATE TRIGGER fault BEFORE INSERT ON runs BEGIN SELECT RAISE(ABORT, 'injected'); END"
      : "DROP TRIGGER fault",
  );
  database.close();
}

/**
 * The resident megabytes of the server's workerd.
 * @param {Installation} edge
 */
function residentMegabytes({ pid }) {
  const rows = execFileSync("ps", ["-A", "-o", "pid=,ppid=,rss="], { encoding: "utf8" })
    .trim()
    .split("\n")
    .map((it) => it.trim().split(/\s+/).map(Number));
  /** @type {(parent: number | undefined) => number} */
  const below = (parent) =>
    rows
      .filter((it) => it[1] === parent)
      .reduce((sum, [own, , kilobytes]) => sum + kilobytes + below(own), 0);
  return Math.round(below(pid) / 1000);
}

/**
 * The megabytes of the Worker's wasm memory and of JavaScript's heap.
 * @param {Probed} edge
 */
async function isolateMegabytes(edge) {
  return Math.round(((await edge.figures()).worker + (await edge.heap())) / 1e5) / 10;
}

/**
 * One agent, which does as the skills say: it gives each program a key, and sends a request again
 * when no answer comes.
 * @param {{ url: string }} edge
 * @param {string} token
 * @param {boolean} isModern
 */
function agent(edge, token, isModern) {
  /** @type {Client | undefined} */
  let client;
  /** @type {(name: string, args: Record<string, unknown>) => Promise<any>} */
  async function call(name, args) {
    for (const deadline = Date.now() + 120_000; ; await sleep(RETRY_MS)) {
      try {
        if (!client) {
          client = new Client(
            { name: "soak", version: "1" },
            isModern ? { versionNegotiation: { mode: { pin: "2026-07-28" } } } : {},
          );
          await client.connect(
            new StreamableHTTPClientTransport(new URL("/mcp", edge.url), {
              requestInit: { headers: { authorization: `Bearer ${token}` } },
            }),
          );
        }
        /** @type {any} */
        const state = (await client.callTool({ name, arguments: args }, { timeout: 20_000 }))
          .structuredContent;
        assert.ok(state?.executionId, JSON.stringify(state));
        return state;
      } catch (error) {
        if (Date.now() > deadline) throw error;
        await client?.close();
        client = undefined;
      }
    }
  }
  return { call, close: () => client?.close() };
}

/**
 * Throws if a write was sent twice, sent with no receipt, or approved and lost.
 * @param {Job[]} jobs
 * @param {Map<string, number>} ledger
 */
function reconcile(jobs, ledger) {
  const tally = { runs: jobs.length, approvals: 0, done: 0, unknown: 0, failed: 0 };
  for (const { name, steps, state } of jobs) {
    const context = `${name}: ${JSON.stringify(state)}`;
    assert.equal(state.status, "completed", context);
    for (const step of steps) {
      const receipts = state.writes.filter(
        (/** @type {any} */ it) => it.address === `ledger.write.${step}`,
      );
      const [arrivals, outcome] = [
        ledger.get(`/${step}/${name}`) ?? 0,
        /** @type {"done" | "unknown" | "failed"} */ (receipts[0]?.outcome),
      ];
      assert.equal(receipts.length, 1, context);
      assert.ok(
        { done: arrivals === 1, unknown: arrivals <= 1, failed: arrivals === 0 }[outcome],
        `${arrivals} of ${step} arrived. ${context}`,
      );
      ledger.delete(`/${step}/${name}`);
      tally[outcome]++;
      tally.approvals += Number(step === "asks");
    }
  }
  assert.deepEqual([...ledger], [], "These writes belong to no run.");
  return tally;
}

/**
 * The last `calm` share of the time has no kills or outages, so that one process's memory can be watched.
 * @param {{ seconds: number, clients: number, seed: number, faultEveryMs: number, calm?: number,
 *   Edge?: typeof Installation | typeof Probed }} plan
 */
export async function soak({
  seconds,
  clients,
  seed,
  faultEveryMs,
  calm = 0.2,
  Edge = Installation,
}) {
  const [edge, service] = [
    new Edge({ UPSTREAM_TIMEOUT_MS: "2000", RUN_WAIT_MS: "3000" }),
    await startLedger(seeded(seed)),
  ];
  try {
    await edge.start();
    const operation = (/** @type {string} */ tag, /** @type {string} */ operationId) => ({
      tags: [tag],
      operationId,
    });
    const writes = ["first", "second", "asks"].map((name) => [
      `/${name}/{job}`,
      { post: operation("write", name) },
    ]);
    const paths = { "/read": { get: operation("read", "all") }, ...Object.fromEntries(writes) };
    await edge.api.post("/apps", {
      slug: "ledger",
      source: {
        text: JSON.stringify({ openapi: "3.1.0", servers: [{ url: service.url }], paths }),
      },
    });
    for (const name of ["first", "second"])
      await edge.api.post("/policies", { pattern: `ledger.write.${name}`, action: "allow" });
    const { token } = await edge.api.post("/keys", { name: "soak", role: "agent" });

    const [end, jobs] = [Date.now() + seconds * 1000, /** @type {Job[]} */ ([])];
    /** @param {number} number */
    async function work(number) {
      const [random, { call, close }] = [
        seeded(seed + 1 + number),
        agent(edge, token, number % 2 === 0),
      ];
      for (let count = 0; Date.now() < end; count++) {
        const [name, steps] = [`${number}-${count}`, KINDS[Math.floor(random() * KINDS.length)]];
        const lines = steps.map((step) => `await tools.ledger.write.${step}({ job: "${name}" });`);
        const code = `await tools.search({ query: "read" }); await tools.ledger.read.all(); ${lines.join(" ")}`;
        let state = await call("execute", { code, key: name });
        while (!["completed", "error"].includes(state.status)) {
          state = await call("resume", {
            executionId: state.executionId,
            action: state.approvals ? "accept" : undefined,
          });
        }
        jobs.push({ name, steps, state });
        await sleep(200 * random());
      }
      await close();
    }
    const [faults, megabytes] = [{ kills: 0, outages: 0 }, /** @type {number[]} */ ([])];
    async function disturb() {
      for (
        const random = seeded(-seed);
        edge instanceof Installation && Date.now() < end - seconds * calm * 1000;
        await sleep(faultEveryMs * (0.5 + random()))
      ) {
        if (faults.kills < faults.outages) await edge.restart().then(() => faults.kills++);
        else
          await (failWrites(edge, true), sleep(faultEveryMs / 4)).then(
            () => (failWrites(edge, false), faults.outages++),
          );
      }
      for (; Date.now() < end; await sleep(seconds * 25))
        megabytes.push(
          edge instanceof Installation ? residentMegabytes(edge) : await isolateMegabytes(edge),
        );
    }
    await Promise.all([disturb(), ...Array.from({ length: clients }, (_, number) => work(number))]);

    const tally = reconcile(jobs, service.ledger);
    const recorded = async () => [
      (await edge.api.get("/runs?status=completed&limit=1")).total,
      (await edge.api.get("/approvals?limit=1")).total,
    ];
    for (let tries = 0; tries < 120 && `${await recorded()}` !== `${[jobs.length, 0]}`; tries++)
      await sleep(500);
    assert.deepEqual(
      await recorded(),
      [jobs.length, 0],
      "The history and the inbox do not match the runs.",
    );
    return { ...tally, ...faults, megabytes };
  } finally {
    await edge.stop();
    service.close();
  }
}
