import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { useEdge } from "../support/index.js";
import { runSuite, scored } from "./suite.js";

const edge = useEdge();

const required = (revision) => scored(revision, "client").filter((it) => it.startsWith("auth/"));
const OPTIONAL = [
  "auth/2025-03-26-oauth-metadata-backcompat",
  "auth/2025-03-26-oauth-endpoint-fallback",
  "auth/client-credentials-basic",
  "auth/client-credentials-jwt",
  "auth/enterprise-managed-authorization",
  "auth/wif-jwt-bearer",
  "auth/dpop",
  "auth/dpop-nonce",
];

/** The suite's checks would also pass for a client that stopped for some other reason. */
const STOPS = {
  "auth/scope-retry-limit": "lacks a scope",
  "auth/resource-mismatch": "is for the resource",
  "auth/metadata-issuer-mismatch": "is for the issuer",
  "auth/iss-supported-missing": "lacks the `iss`",
  "auth/iss-wrong-issuer": "names another issuer",
  "auth/iss-unexpected": "names another issuer",
  "auth/iss-normalized": "names another issuer",
};

async function expectToPass(scenarios, options) {
  const outcomes = mkdtempSync(join(tmpdir(), "outcomes-"));
  onTestFinished(() => rmSync(outcomes, { recursive: true }));
  const command = `${process.execPath} tests/conformance/auth-client.js`;
  const found = await runSuite(
    ["client", "--command", command, "--timeout", "150000", ...options],
    {
      EDGE_URL: edge.url,
      EDGE_ADMIN_KEY: edge.adminKey,
      OUTCOMES: outcomes,
    },
  );
  const ran = Object.keys(found).filter((scenario) => scenario.startsWith("auth/"));
  expect(ran.toSorted()).toEqual(scenarios.toSorted());
  for (const scenario of scenarios) {
    const outcome = readFileSync(join(outcomes, scenario.slice("auth/".length)), "utf8");
    expect.soft(outcome, scenario).toContain(STOPS[scenario] ?? "called: test");
    expect.soft(found[scenario], scenario).toEqual([]);
  }
}

// Each of these starts a process for every scenario at once.
const slow = { timeout: 180_000 };

test("it passes every auth scenario at that scenario's own revision", slow, () =>
  expectToPass([...required("2026-07-28"), ...OPTIONAL], ["--suite", "all"]),
);

test("it passes the auth scenarios of 2025-11-25 at 2026-07-28 too", slow, () =>
  expectToPass(required("2025-11-25"), ["--suite", "auth", "--spec-version", "2026-07-28"]),
);
