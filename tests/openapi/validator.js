// The independent judge: express-openapi-validator, to which recorded requests are replayed.

import { once } from "node:events";
import { request as send } from "node:http";
import { text } from "node:stream/consumers";
import express from "express";
import { middleware } from "express-openapi-validator";
import { onTestFinished } from "vitest";

/** Resolves to `judge(index, request)`, which gives the complaint about a request, or "". */
export async function startValidator(operations, schemas) {
  // Each operation has a prefix of its own, so a request must fit the one that it was made for.
  const paths = operations.map(({ method, route, parameters, requestBody }, index) => [
    `/${index}${route.split(/[?#]/)[0]}`,
    { [method]: { parameters, requestBody, responses: {} } },
  ]);
  const apiSpec = {
    openapi: "3.0.3",
    info: { title: "", version: "" },
    paths: Object.fromEntries(paths),
    components: { schemas },
  };
  const app = express()
    .use(express.json({ type: ["*/json", "+json"], strict: false, limit: "10mb" }))
    .use(express.urlencoded({ extended: true, parameterLimit: 100_000, limit: "10mb" }))
    .use(express.text())
    .use(readCookies)
    .use(
      middleware({
        apiSpec: JSON.parse(JSON.stringify(apiSpec)),
        validateApiSpec: false,
        validateSecurity: false,
        validateFormats: false,
        validateRequests: { coerceTypes: "array" },
      }),
    )
    .use((request, response) => response.end(request.openapi ? "" : "no such route"))
    // Express knows an error handler by its four parameters.
    .use((error, _request, response, _next) => response.status(400).end(error.message));
  const server = app.listen(0, "127.0.0.1");
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, "listening");

  return async (index, { method, url, headers, body }) => {
    const options = {
      host: "127.0.0.1",
      port: server.address().port,
      method,
      headers,
      path: `/${index}${url}`,
    };
    const [response] = await once(send(options).end(body), "response");
    return (await text(response)) || (response.statusCode === 200 ? "" : "refused");
  };
}

function readCookies(request, _response, next) {
  const pairs = request.headers.cookie?.split("; ") ?? [];
  request.cookies = Object.fromEntries(
    pairs.map((pair) => pair.split("=").map(decodeURIComponent)),
  );
  next();
}
