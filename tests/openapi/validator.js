// The independent judge: express-openapi-validator, to which recorded requests are replayed.

import { once } from "node:events";
import { request as send } from "node:http";
import { text } from "node:stream/consumers";
import express from "express";
import { middleware } from "express-openapi-validator";
import { onTestFinished } from "vitest";
import { GROUPS } from "./samples.js";

/** A validator is slow to set up, but its work for each operation grows with its document. */
const OPERATIONS_PER_DOCUMENT = 40;

/**
 * Resolves to `judge(index, request)`, which gives the complaint about a request, or "".
 * Each operation has the `samples` of arguments that its requests are made from.
 */
export async function startValidator(operations, schemas) {
  const judges = [];
  const app = express()
    .use(express.json({ type: ["*/json", "+json"], strict: false, limit: "10mb" }))
    .use(express.urlencoded({ extended: true, parameterLimit: 100_000, limit: "10mb" }))
    .use(express.text())
    .use(readCookies)
    .use((request, response, next) => {
      const group = Math.floor(parseInt(request.url.slice(1)) / OPERATIONS_PER_DOCUMENT);
      judges[group] ??= validator(operations, group * OPERATIONS_PER_DOCUMENT, schemas);
      judges[group](request, response, next);
    })
    .use((request, response) => response.end(request.openapi ? "" : "no such route"))
    // Express knows an error handler by its four parameters.
    .use((error, _request, response, _next) => response.status(400).end(error.message));
  const server = app.listen(0, "127.0.0.1");
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, "listening");

  return async (index, { method, url, headers, body }) => {
    const { port } = server.address();
    const options = { host: "127.0.0.1", port, method, headers, path: `/${index}${url}` };
    const [response] = await once(send(options).end(body), "response");
    return (await text(response)) || (response.statusCode === 200 ? "" : "refused");
  };
}

function validator(operations, start, schemas) {
  // Each operation has a prefix of its own, so a request must fit the one that it was made for.
  const paths = operations
    .slice(start, start + OPERATIONS_PER_DOCUMENT)
    .map((operation, offset) => [
      `/${start + offset}${operation.route.split(/[?#]/)[0]}`,
      { [operation.method]: narrowOperation(operation, schemas) },
    ]);
  const info = { title: "", version: "" };
  const apiSpec = { openapi: "3.0.3", info, paths: Object.fromEntries(paths) };
  return express()
    .set("query parser", "extended")
    .use(
      middleware({
        apiSpec: JSON.parse(JSON.stringify(apiSpec)),
        validateApiSpec: false,
        validateSecurity: false,
        validateFormats: false,
        validateRequests: { coerceTypes: "array" },
      }),
    );
}

function narrowOperation({ route, parameters, requestBody, samples }, schemas) {
  const holder = ({ schema, content, ...rest }, pick) => {
    if (!content) return { ...rest, schema: narrow(schema, samples.map(pick), schemas) };
    const entries = Object.entries(content).map(([type, media]) => [type, holder(media, pick)]);
    return { ...rest, content: Object.fromEntries(entries) };
  };
  const given = (parameter) => (args) => args[GROUPS[parameter.in]]?.[parameter.name];
  const narrowed = parameters.map((parameter) => holder(parameter, given(parameter)));
  const isOpaque = (parameter) =>
    samples.some((args) => !canParse(parameter, given(parameter)(args)));
  const body = requestBody && holder(requestBody, (args) => args.$body);
  Object.values(body?.content ?? {}).forEach((media) => adaptForm(media, samples));
  return {
    parameters: narrowed.map((parameter) => ({
      ...parameter,
      // It takes a deep object that is absent for an empty one, unless that is wrapped.
      ...(parameter.style === "deepObject" && { schema: { allOf: [parameter.schema] } }),
      ...(isOpaque(parameter) && { schema: {}, required: parameter.in === "path" }),
      // It reads `a[]=1` as a list under `a`.
      name: parameter.name.replace(/\[\]$/, ""),
    })),
    "x-eov-allow-unknown-query-parameters": route.includes("?") || narrowed.some(isOpaque),
    requestBody: body,
    responses: {},
  };
}

/** The validator has no parser for the other styles. `expansions.js` alone judges those. */
function canParse({ in: place, style, explode, schema, content }, value) {
  if (content || value === undefined || style === "deepObject") return true;
  if (style === "label" || style === "matrix") return false;
  if (typeof value !== "object") return true;
  if (Array.isArray(value)) return place !== "cookie";
  return place === "query" && style === "form" && (!explode || Boolean(schema.properties));
}

/** It parses a form's field as JSON only by its `type`, and never by its style. */
function adaptForm({ schema, encoding = {} }, samples) {
  for (const [name, field] of Object.entries(schema.properties ?? {})) {
    const isObject = samples.some(
      ({ $body }) => $body?.[name]?.constructor === Object && !$body[name]._tag,
    );
    const { style = "deepObject" } = encoding[name] ?? {};
    if (isObject && field.allOf) field.type ??= "object";
    if (isObject && style !== "deepObject") schema.properties[name] = {};
  }
}

/**
 * The schema with its references inlined, less the parts that none of `values` reaches. Those
 * cannot bear on the verdict, and compiling them for every operation would take minutes.
 */
function narrow(schema, values, schemas, entered = []) {
  const given = values.filter((value) => value !== undefined);
  if (schema === false) return false;
  if (given.length === 0 || entered.includes(schema.$ref)) return {};
  if (schema.$ref) {
    const target = schemas[schema.$ref.split("/").at(-1)];
    return narrow(target, given, schemas, [...entered, schema.$ref]);
  }
  const narrowed = { ...schema };
  const same = (inner) => narrow(inner, given, schemas, entered);
  const below = (inner, pick) => narrow(inner, given.flatMap(pick), schemas);
  const members = (value) => (typeof value === "object" ? Object.values(value ?? {}) : []);
  for (const key of ["allOf", "anyOf"]) narrowed[key] &&= schema[key].map(same);
  for (const key of ["not", "propertyNames"]) narrowed[key] &&= same(schema[key]);
  for (const key of ["items", "additionalProperties"])
    narrowed[key] &&= below(schema[key], members);
  narrowed.properties &&= Object.fromEntries(
    Object.entries(schema.properties)
      .filter(([name]) => given.some((value) => value?.[name] !== undefined))
      .map(([name, inner]) => [name, below(inner, (value) => [value?.[name]])]),
  );
  return narrowed;
}

function readCookies(request, _response, next) {
  const pairs = request.headers.cookie?.split("; ") ?? [];
  request.cookies = Object.fromEntries(
    pairs.map((pair) => pair.split("=").map(decodeURIComponent)),
  );
  next();
}
