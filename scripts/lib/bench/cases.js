import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { largeDescription } from "../../../tests/support/large-description.js";
import { countOperations, githubDescription } from "../github.js";
import { importMemory } from "./memory.js";

/**
 * One timed round. It throws if its result is wrong, and may return figures besides its time.
 * @typedef {() => Promise<Record<string, number> | void>} Round
 * @typedef {{ name: string, rounds: number, prepare: (stage: Stage) => Promise<Round> }} Case
 * @typedef {import("./stage.js").Stage} Stage
 */

const GITHUB = "/github.json";
const REPOSITORY = `owner: "acme", repo: "widgets"`;
const GET_ISSUE = `const get = async (n) =>
  (await tools.github.issues.get({ ${REPOSITORY}, issue_number: n })).data.number;`;

/** @param {number} length */
const range = (length) => Array.from({ length }, (_, n) => n);

/**
 * Every program runs against GitHub's whole catalog, with a credential to open and to mask.
 * @param {Stage} stage
 */
export async function importGithub(stage) {
  stage.documents.set(GITHUB, Buffer.from(githubDescription()));
  await stage.edge.api.post("/apps", stage.app(GITHUB, "github"));
  await stage.edge.api.post("/accounts", {
    app: "github",
    name: "acme",
    fields: { token: "token-for-the-mock" },
  });
  await stage.edge.api.post("/policies", { pattern: "github.issues.update", action: "allow" });
}

/**
 * @param {string} code
 * @param {unknown} expected
 * @returns {Case["prepare"]}
 */
const program = (code, expected) => async (stage) => {
  const run = await stage.connect();
  return async () => assert.deepEqual(await run(code), expected);
};

/** @type {Case["prepare"]} */
const health = async (stage) => async () => {
  const response = await fetch(`${stage.edge.url}/healthz`);
  assert.equal(response.status, 200, await response.text());
};

/** @type {Case["prepare"]} */
async function manyClients(stage) {
  /** @type {import("./stage.js").Run[]} */
  const clients = [];
  while (clients.length < 50) clients.push(await stage.connect());
  return async () => {
    const results = await Promise.all(
      clients.map((run, n) => run(`${GET_ISSUE} return await get(${n})`)),
    );
    assert.deepEqual(results, range(50));
  };
}

/** @type {Case["prepare"]} */
function largeResponse(stage) {
  const issues = range(10_000).map((number) => ({
    number,
    title: `Issue ${number}`,
    state: number % 4 ? "closed" : "open",
    labels: [{ name: "bug" }, { name: `area-${number % 12}` }],
    body: "The widget wobbles when it turns. ".repeat(6),
  }));
  stage.documents.set("/repos/acme/widgets/issues", Buffer.from(JSON.stringify(issues)));
  const code = `const { data } = await tools.github.issues.listForRepo({ ${REPOSITORY} });
    return data.filter((issue) => issue.state === "open").length`;
  return program(code, 2500)(stage);
}

/**
 * The same request as "1 call", made by an app's code.
 * @type {Case["prepare"]}
 */
async function authoredCall(stage) {
  const index = `import { defineApp, defineProvider, defineTool, integer, object } from "@executor-edge/apps";
    export default defineApp({
      account: defineProvider({ hosts: ["${stage.mockUrl}"], methods: { bearer: { type: "bearer" } } }).one(),
      tools: { get: defineTool({ description: "", effect: "read", input: object({ n: integer() }),
        run: async ({ n }, { account }) => (await account.fetch("/issues/" + n)).json() }) } });`;
  await stage.edge.api.post("/apps", { slug: "own", source: { files: { "index.ts": index } } });
  await stage.edge.api.post("/accounts", {
    app: "own",
    name: "acme",
    fields: { token: "token-for-the-mock" },
  });
  return program("return (await tools.own.get({ n: 7 })).data.number", 7)(stage);
}

/** Runs in the sandbox as text, and here for the right answer. */
function groupAndSort() {
  const rows = Array.from({ length: 100_000 }, (_, id) => ({
    id,
    group: `g${id % 100}`,
    amount: (id * 7919) % 10_007,
  }));
  /** @type {Record<string, number>} */
  const totals = {};
  for (const { group, amount } of rows) totals[group] = (totals[group] ?? 0) + amount;
  rows.sort((a, b) => b.amount - a.amount || a.id - b.id);
  return { totals, top: rows.slice(0, 3) };
}

/**
 * Imports a description, and meanwhile keeps asking for something else.
 * @param {() => string} describe
 * @returns {Case["prepare"]}
 */
const importing = (describe) => async (stage) => {
  const text = describe();
  const operations = countOperations(text);
  stage.documents.set("/description.json", Buffer.from(text));
  const { guest, worker } = await importMemory(stage.app("/description.json"));
  return async () => {
    const imported = stage.edge.api.post("/apps", stage.app("/description.json"));
    const ended = imported.then(() => true);
    let longestWait = 0;
    while (!(await Promise.race([ended, sleep(25, false)]))) {
      const asked = performance.now();
      await stage.edge.api.get("/keys?limit=1");
      longestWait = Math.max(longestWait, performance.now() - asked);
    }
    assert.equal((await imported).toolCount, operations);
    return {
      "MB of wasm memory at peak": (guest + worker) / 1e6,
      "MB of that in the guest": guest / 1e6,
      "ms at most for another request": longestWait,
    };
  };
};

/** @type {Case[]} */
export const CASES = [
  { name: "GET /healthz", rounds: 200, prepare: health },
  { name: "empty program", rounds: 200, prepare: program("return 1", 1) },
  {
    name: "search",
    rounds: 100,
    prepare: program(
      `return (await tools.search({ query: "create issue" })).items[0].path`,
      "github.issues.create",
    ),
  },
  {
    name: "describe",
    rounds: 100,
    prepare: program(
      `return (await tools.describe.tool({ path: "github.issues.create" })).inputTypeScript.includes("title")`,
      true,
    ),
  },
  { name: "1 call", rounds: 100, prepare: program(`${GET_ISSUE} return await get(7)`, 7) },
  { name: "1 call of an authored app", rounds: 100, prepare: authoredCall },
  {
    name: "1 write",
    rounds: 100,
    prepare: program(
      `return (await tools.github.issues.update({ ${REPOSITORY}, issue_number: 7, body: { title: "a" } })).data.number`,
      7,
    ),
  },
  {
    name: "20 calls in sequence",
    rounds: 30,
    prepare: program(
      `${GET_ISSUE} const all = []; for (let n = 0; n < 20; n++) all.push(await get(n)); return all`,
      range(20),
    ),
  },
  {
    name: "100 calls at once",
    rounds: 30,
    prepare: program(
      `${GET_ISSUE} return await Promise.all(Array.from({ length: 100 }, (_, n) => get(n)))`,
      range(100),
    ),
  },
  { name: "50 clients, 1 call each", rounds: 10, prepare: manyClients },
  { name: "3 MB response", rounds: 10, prepare: largeResponse },
  {
    name: "100,000 rows",
    rounds: 5,
    prepare: program(`return (${groupAndSort})()`, groupAndSort()),
  },
  { name: "import GitHub", rounds: 5, prepare: importing(githubDescription) },
  { name: "import 35 MB", rounds: 3, prepare: importing(largeDescription) },
];
