// The "client" that the conformance suite starts. It has an installation add the scenario's server
// as an app and use it, so every message on the wire is the product's own.
import { randomUUID } from "node:crypto";
import { apiClient } from "../../scripts/lib/api.js";
import { connectAgent } from "../support/agent.js";

const { EDGE_URL, EDGE_ADMIN_KEY: token, MCP_CONFORMANCE_SCENARIO: scenario } = process.env;
const context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");
const api = apiClient(EDGE_URL, token);
const slug = `s${randomUUID().slice(0, 8)}`;

await api.post("/apps", { slug, source: { kind: "mcp", url: process.argv.at(-1) } });
await api.post("/policies", { pattern: `${slug}.*`, action: "allow" });
const agent = await connectAgent(`${EDGE_URL}/mcp`, { token });

const ARGUMENTS = { add_numbers: { a: 2, b: 3 }, valid_tool: { region: "west" } };
const { items } = await api.get(`/apps/${slug}/tools`);
const calls =
  context.toolCalls ?? items.map(({ operation: name }) => ({ name, arguments: ARGUMENTS[name] }));
if (scenario === "http-standard-headers") {
  calls.push(
    { name: "mcp.resources.list" },
    { name: "mcp.resources.read", arguments: { uri: "file:///a.txt" } },
    { name: "mcp.prompts.list" },
    { name: "mcp.prompts.get", arguments: { name: "test_prompt" } },
  );
}

const call = ({ name, arguments: args = {} }) =>
  `tools[${JSON.stringify(`${slug}.${name}`)}](${JSON.stringify(args)})`;
let state = await agent.execute(`return [${calls.map((one) => `await ${call(one)}`)}]`);
while (state.status === "waiting_for_interaction") {
  state = await agent.resume(state.executionId, "accept", {});
}
console.log(JSON.stringify(state));
await agent.close();
// The suite waits for our streams to close.
await api.delete(`/apps/${slug}`);
