// Someone else's GraphQL service: graphql-js behind a recording upstream.

import { buildSchema, graphql } from "graphql";
import { json, startUpstream } from "../support/index.js";

/** Serves `sdl` at `url`. `guard` may answer a request in its place. */
export async function startGraphql(sdl, rootValue, guard = () => undefined) {
  const schema = buildSchema(sdl);
  const upstream = await startUpstream({ status: 405 });
  upstream.on("POST /graphql", async (request) => {
    const refusal = guard(request);
    if (refusal) return refusal;
    const { query, variables } = await operations(request);
    return json(await graphql({ schema, source: query, variableValues: variables, rootValue }));
  });
  return { upstream, url: `${upstream.url}/graphql` };
}

/** The request's JSON, with the files of a multipart request put in their places. */
async function operations(request) {
  if (!request.headers["content-type"].startsWith("multipart/")) return request.json;
  const form = await new Response(request.body, { headers: request.headers }).formData();
  const sent = JSON.parse(form.get("operations"));
  for (const [key, [place]] of Object.entries(JSON.parse(form.get("map")))) {
    const steps = place.split(".");
    const last = steps.pop();
    steps.reduce((holder, step) => holder[step], sent)[last] = form.get(key);
  }
  return sent;
}
