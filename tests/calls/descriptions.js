// What `tools.describe.tool` answers for many tools, and what is wrong with the answers.

import { json, describeApi, startUpstream } from "../support/index.js";
import { declarations, typeErrors } from "./typescript.js";

const MOST_CHARACTERS = 8000;
const BATCH = 200;

/** The answers for `{ path, type? }` requests. They leave by a mock, since a result would be cut. */
export async function describeAll(edge, requests) {
  const sink = await startUpstream();
  const post = { requestBody: { content: { "application/json": {} } } };
  const { slug } = await edge.addApp(describeApi(sink.url, { "/out": { post } }), { allow: true });
  sink.on("POST /out", json({}));
  for (let start = 0; start < requests.length; start += BATCH) {
    await edge.run(`
      const requests = ${JSON.stringify(requests.slice(start, start + BATCH))};
      const body = await Promise.all(requests.map((request) => tools.describe.tool(request)));
      await tools.${slug}.out.post({ body });`);
  }
  return sink.requests.flatMap((request) => request.json);
}

/** The answers that are too long, or that the compiler refuses. */
export function faultsOf(answers) {
  const long = answers.filter((answer) => JSON.stringify(answer).length > MOST_CHARACTERS);
  return [
    ...long.map(({ path }) => `${path}: too long`),
    ...typeErrors(answers.map((answer) => [answer.path, declarations(answer)])),
  ];
}

export async function describeFaults(edge, paths) {
  const answers = await describeAll(
    edge,
    paths.map((path) => ({ path })),
  );
  const missing = paths.filter((path, at) => answers[at]?.path !== path);
  return missing.length > 0 ? missing.map((path) => `${path}: not described`) : faultsOf(answers);
}
