// Imports a description, calls and describes every one of its tools, and has the results judged.

import { isDeepStrictEqual } from "node:util";
import { describeFaults } from "../calls/descriptions.js";
import { json, startUpstream } from "../support/index.js";
import { missingParameter } from "./expansions.js";
import { readOperations } from "./operations.js";
import { sampleArguments } from "./samples.js";
import { startValidator } from "./validator.js";

const BATCH = { calls: 150, bytes: 200_000 };
/** Headers that follow from the body or the account, whatever a description declares. */
const NOT_ARGUMENTS = ["authorization", "content-length", "content-type", "accept"];

/**
 * `credentials` names the parameters that the account supplies. Resolves to the number of tools,
 * the operations whose calls failed and that the report lists, and every other failure.
 */
export async function exercise(edge, text, credentials = []) {
  const upstream = await startUpstream(() =>
    json({}, 200, { "x-index": upstream.requests.length - 1 }),
  );
  const [app, { operations, schemas }] = await Promise.all([
    edge.addApp(text, { baseUrl: upstream.url, auth: { type: "none" }, allow: true }),
    readOperations(text),
  ]);
  const paths = await toolPaths(edge, app.slug);
  for (const operation of operations) {
    leaveOutCredentials(operation, credentials);
    operation.samples = [false, true].map((full) => sampleArguments(operation, schemas, full));
  }
  const judge = await startValidator(operations, schemas);

  const calls = operations.flatMap((operation, index) => {
    const distinct = new Set(operation.samples.map((args) => JSON.stringify(args)));
    return [...distinct].map((args) => ({
      operation,
      index,
      args,
      path: paths.get(operation.name),
    }));
  });
  const warned = new Set(app.report.warnings.map(({ operation }) => operation));
  const outcome = {
    tools: app.toolCount,
    degraded: new Set(),
    failures: app.report.skipped.map(({ reason }) => reason),
  };
  for (const batch of batches(calls)) {
    const list = batch.map(({ path, args }) => `tools[${JSON.stringify(path)}](${args})`);
    const answers = await edge.run(`
      const replies = await Promise.all([${list}]);
      return replies.map((reply) => reply.http?.headers["x-index"] ?? [reply.error.message.slice(0, 150)]);`);
    for (const [position, { operation, index, args }] of batch.entries()) {
      const request = upstream.requests[answers[position]];
      const problem = request
        ? (await judge(index, request)) ||
          missingParameter(operation, JSON.parse(args), request) ||
          changedBody(request, JSON.parse(args))
        : answers[position][0];
      if (problem && warned.has(operation.name)) outcome.degraded.add(operation.name);
      else if (problem) outcome.failures.push(`${operation.name}: ${problem.slice(0, 300)}`);
    }
  }
  outcome.failures.push(...(await describeFaults(edge, [...paths.values()])));
  return outcome;
}

async function toolPaths(edge, slug) {
  const paths = new Map();
  for (let page = { hasMore: true, nextOffset: 0 }; page.hasMore;) {
    page = await edge.api.get(`/apps/${slug}/tools?limit=1000&offset=${page.nextOffset}`);
    for (const { operation, path } of page.items) paths.set(operation, path);
  }
  return paths;
}

function leaveOutCredentials(operation, credentials) {
  operation.parameters = operation.parameters.filter(({ name, in: place }) => {
    const implied = place === "header" && NOT_ARGUMENTS.includes(name.toLowerCase());
    return !implied && !credentials.includes(name);
  });
  for (const { schema } of Object.values(operation.requestBody?.content ?? {})) {
    const fields = Object.keys(schema.properties ?? {});
    if (fields.length > 0 && fields.every((name) => credentials.includes(name)))
      delete operation.requestBody;
    for (const name of credentials) delete schema.properties?.[name];
    schema.required &&= schema.required.filter((name) => !credentials.includes(name));
  }
}

/** The validator converts types, as it must for forms. JSON has to arrive exactly as it was given. */
function changedBody(request, { $body }) {
  const isJson =
    /json/.test(request.headers["content-type"]) && !JSON.stringify($body).includes("ToolFile");
  return isJson && !isDeepStrictEqual(request.json, $body) ? "the body changed" : "";
}

function* batches(calls) {
  let [batch, bytes] = [[], 0];
  for (const call of calls) {
    const size = Buffer.byteLength(call.args + call.path);
    if (batch.length === BATCH.calls || bytes + size > BATCH.bytes) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(call);
    bytes += size;
  }
  if (batch.length > 0) yield batch;
}
