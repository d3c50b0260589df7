// Arguments for an operation, made from its description's schemas.

import RandExp from "randexp";

/** Below this, only required properties are filled in. */
const OPTIONAL_DEPTH = 3;
const FILE = {
  _tag: "ToolFile",
  name: "a.bin",
  mimeType: "application/octet-stream",
  encoding: "base64",
  data: "AP8Q",
  byteLength: 3,
};
const JSON_FILE = { _tag: "ToolFile", mimeType: "application/json", data: btoa("{}") };
const FORMATS = {
  date: "2024-02-29",
  "date-time": "2024-02-29T12:00:00Z",
  time: "12:00:00Z",
  duration: "P1D",
  email: "a+b@example.com",
  hostname: "example.com",
  ipv4: "192.0.2.1",
  ipv6: "2001:db8::1",
  uri: "https://example.com/a?b=c",
  url: "https://example.com/a?b=c",
  uuid: "123e4567-e89b-42d3-a456-426614174000",
  byte: "AP8Q",
};
export const GROUPS = { path: "$path", query: "$query", header: "$headers", cookie: "$cookies" };

/** With `full`, optional parameters and properties are given too. */
export function sampleArguments({ parameters, requestBody, resource }, schemas, full) {
  const sampler = new Sampler(schemas);
  const depth = full ? 0 : OPTIONAL_DEPTH;
  const args = {};
  for (const parameter of parameters.filter(({ required }) => required || full)) {
    const schema = parameter.schema ?? Object.values(parameter.content)[0].schema;
    // Headers are ASCII, and the validator does not undo escapes in them or in cookies.
    const text = ["path", "query"].includes(parameter.in) ? "é &+=?#%" : "a";
    (args[GROUPS[parameter.in]] ??= {})[parameter.name] = sampler.value(schema, depth + 1, text);
  }
  if (resource) args.$path = resource;
  if (requestBody && (requestBody.required || full)) {
    const offers = Object.entries(requestBody.content);
    const usual = ["application/json", "merge-patch", "+json", "urlencoded", "multipart", "*/*"];
    const [type, media] =
      usual.map((part) => offers.find(([name]) => name.includes(part))).find(Boolean) ?? [];
    args.$body = media ? sampler.value(media.schema, depth, 'é &+="') : FILE;
    if (args.$body === FILE && type?.endsWith("json")) args.$body = JSON_FILE;
  }
  return args;
}

class Sampler {
  constructor(schemas) {
    this.schemas = schemas;
  }

  value(source, depth, text) {
    const schema = this.#flatten(source, depth);
    if ("const" in schema && !schema.enum) return schema.const;
    const type =
      [schema.type].flat().find((name) => name !== "null") ??
      (schema.properties ? "object" : schema.items && "array");
    if (schema.enum?.length && type !== "array")
      return schema.enum.find((value) => value !== null && value !== "") ?? schema.enum[0];
    if (schema.format === "binary") return FILE;
    if (schema.type === "null") return null;
    switch (type) {
      case "object":
        return this.#object(schema, depth, text);
      case "array":
        return this.#array(schema, depth, text);
      case "boolean":
        return true;
      case "integer":
      case "number":
        return number(schema);
      default:
        return schema.required ? this.#object(schema, depth, text) : string(schema, text);
    }
  }

  /** One schema that implies `schema`, with no reference or branch at its top. */
  #flatten(schema, depth) {
    if (schema.$ref) return this.#flatten(this.schemas[schema.$ref.split("/").at(-1)], depth);
    const { allOf = [], anyOf = [], ...own } = schema;
    const branches = anyOf.filter(({ type }) => type !== "null");
    // Far down, other branches are tried, since the first may recur for ever.
    const chosen = branches[depth > 8 ? depth % branches.length : 0];
    return [...allOf, ...(chosen ? [chosen] : [])]
      .map((part) => this.#flatten(part, depth))
      .reduce(merge, own);
  }

  #object(
    { properties = {}, required = [], additionalProperties, minProperties, maxProperties, not },
    depth,
    text,
  ) {
    const optional = Object.keys(properties).slice(
      0,
      depth < OPTIONAL_DEPTH ? undefined : (minProperties ?? 0),
    );
    const allowed = optional.filter((name) => name !== not?.required?.at(-1));
    const names = [...new Set([...required, ...allowed])].slice(0, maxProperties);
    if (
      names.length === 0 &&
      additionalProperties !== false &&
      (minProperties || depth < OPTIONAL_DEPTH + 2)
    )
      names.push("key");
    const schemaOf = (name) => properties[name] ?? (additionalProperties || {});
    return Object.fromEntries(
      names.map((name) => [name, this.value(schemaOf(name), depth + 1, text)]),
    );
  }

  #array({ items, minItems = 0, maxItems = 2, uniqueItems, enum: values }, depth, text) {
    const wanted = depth > OPTIONAL_DEPTH + 2 ? 0 : uniqueItems || depth > 1 ? 1 : 2;
    const length = Math.max(minItems, Math.min(wanted, maxItems));
    return Array.from(
      { length },
      (_, index) => values?.[0] ?? this.value(items ?? {}, depth + 1, index + text),
    );
  }
}

function merge(a, b) {
  const merged = { ...a, ...b };
  if (a.required && b.required) merged.required = [...a.required, ...b.required];
  if (a.enum && b.enum) merged.enum = a.enum.filter((value) => b.enum.includes(value));
  if (a.properties && b.properties) {
    merged.properties = { ...a.properties };
    for (const [name, schema] of Object.entries(b.properties)) {
      merged.properties[name] = a.properties[name]
        ? { allOf: [a.properties[name], schema] }
        : schema;
    }
  }
  return merged;
}

function number({ minimum = -Infinity, maximum = Infinity, multipleOf }) {
  if (!multipleOf) return Math.min(Math.max(7, minimum), maximum);
  return (
    multipleOf *
    Math.min(Math.max(1, Math.ceil(minimum / multipleOf)), Math.floor(maximum / multipleOf))
  );
}

function string({ format, pattern, minLength = 0, maxLength = Infinity }, text) {
  if (FORMATS[format]) return FORMATS[format];
  if (!pattern) return text.padEnd(minLength, "a").slice(0, maxLength);
  const generator = new RandExp(pattern);
  generator.defaultRange.subtract(32, 47);
  let seed = text.charCodeAt(0);
  generator.randInt = (from, to) => from + ((seed = (seed * 48271) % 2147483647) % (to - from + 1));
  for (let attempt = 0; attempt < 200; attempt++) {
    generator.max = Math.max(minLength, 4);
    const made = generator.gen();
    const fits = made.length >= Math.max(minLength, 1) && made.length <= maxLength;
    if (fits && new RegExp(pattern).test(made)) return made;
  }
  return generator.gen();
}
