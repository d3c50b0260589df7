import { expect, test } from "vitest";
import { useEdge } from "../support/index.js";
import { clean, runSuite, scored } from "./suite.js";

const edge = useEdge();

const cases = ["2026-07-28", "2025-11-25"].flatMap((revision) =>
  scored(revision, "client")
    .filter((scenario) => !scenario.startsWith("auth/"))
    .map((scenario) => [scenario, revision]),
);

test.each(cases)("as a client, it passes %s of %s", async (scenario, revision) => {
  const command = `${process.execPath} tests/conformance/client.js`;
  const found = await runSuite(
    ["client", "--command", command, "--scenario", scenario, "--spec-version", revision],
    { EDGE_URL: edge.url, EDGE_ADMIN_KEY: edge.adminKey },
  );
  expect(found).toEqual(clean([scenario]));
});
