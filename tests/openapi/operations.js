// A description's operations, read without any help from the product: other people's converters
// turn Discovery and Swagger into OpenAPI 3, and this trims that to what a request must satisfy.

import discovery from "google-discovery-to-swagger";
import swagger from "swagger2openapi";
import { parse } from "yaml";

const METHODS = ["get", "put", "post", "delete", "options", "head", "patch", "trace", "query"];
const FORM = "application/x-www-form-urlencoded";
const SUBSCHEMAS = ["items", "additionalProperties", "not", "propertyNames"];
const BRANCHES = ["allOf", "anyOf", "oneOf"];
const CONSTRAINTS = `type enum const required format pattern minimum maximum multipleOf minLength
  maxLength minItems maxItems uniqueItems minProperties maxProperties`.split(/\s+/);

/** `{ operations, schemas }`, in which every reference is `#/components/schemas/<n>`. */
export async function readOperations(text) {
  let document = text.trimStart().startsWith("{")
    ? JSON.parse(text)
    : parse(text, { uniqueKeys: false });
  const spans = document.discoveryVersion ? flattenDiscovery(document) : new Map();
  if (document.discoveryVersion) document = discovery.convert(document);
  const isSwagger = Boolean(document.swagger);
  if (isSwagger) {
    Object.values(document.paths).forEach(lowerParameters);
    const options = { patch: true, warnOnly: true, direct: true, anchors: true };
    document = await swagger.convertObj(document, options);
  }
  const reader = new Reader(document, isSwagger);
  const operations = Object.entries(document.paths ?? {}).flatMap(([route, entry]) => {
    const item = reader.follow(entry);
    return METHODS.filter((method) => item[method]).map((method) => {
      const name = `${method.toUpperCase()} ${route}`;
      return {
        name,
        method,
        route,
        resource: spans.get(item[method].operationId),
        ...reader.operation(item, item[method]),
      };
    });
  });
  return { operations, schemas: reader.schemas };
}

/**
 * Gives each method its `flatPath` for a path, since OpenAPI has no `{+name}` and would merge the
 * methods that share one. Returns the resource names that those paths stand for, by method id.
 */
function flattenDiscovery(resource, spans = new Map()) {
  for (const method of Object.values(resource.methods ?? {})) {
    const [before, name, after] = method.path.split(/\{\+(\w+)\}/);
    if (name) {
      const template = method.flatPath.slice(before.length, method.flatPath.length - after.length);
      spans.set(method.id, { [name]: template.replaceAll(/\{\w+\}/g, "x") });
      delete method.parameters[name];
      method.parameterOrder = method.parameterOrder.filter((other) => other !== name);
      for (const [, variable] of template.matchAll(/\{(\w+)\}/g)) {
        method.parameters[variable] = { location: "path", type: "string", required: true };
      }
      method.path = method.flatPath;
    }
    delete method.mediaUpload;
    delete method.supportsMediaUpload;
  }
  for (const nested of Object.values(resource.resources ?? {})) flattenDiscovery(nested, spans);
  // The parameters common to all methods are credentials and framing.
  if (resource.discoveryVersion) resource.parameters = {};
  return spans;
}

/** The converter loses a body that is declared on the path item. */
function lowerParameters(item) {
  const bodies = (item.parameters ?? []).filter((parameter) => parameter.in === "body");
  item.parameters &&= item.parameters.filter((parameter) => !bodies.includes(parameter));
  for (const method of METHODS.filter((method) => item[method])) {
    item[method].parameters = [...bodies, ...(item[method].parameters ?? [])];
  }
}

class Reader {
  schemas = {};
  #names = new Map();

  constructor(document, isSwagger) {
    this.document = document;
    this.isSwagger = isSwagger;
  }

  follow(node) {
    return typeof node?.$ref === "string" ? this.follow(this.#at(node.$ref)) : (node ?? {});
  }

  operation(item, operation) {
    const declared = [...(item.parameters ?? []), ...(operation.parameters ?? [])].map((p) =>
      this.follow(p),
    );
    const parameters = [...new Map(declared.map((p) => [`${p.in} ${p.name}`, p])).values()].map(
      (p) => ({
        name: p.name,
        in: p.in,
        required: p.in === "path" || String(p.required) === "true",
        style: p.style ?? usualStyle(p),
        explode: String(p.explode ?? (p.style ?? usualStyle(p)) === "form") === "true",
        allowReserved: p.allowReserved,
        ...(p.content ? { content: this.#content(p.content) } : { schema: this.#schema(p.schema) }),
      }),
    );
    const { required, content } = this.follow(operation.requestBody);
    const requestBody = content && { required: required === true, content: this.#content(content) };
    // The converter overlooks a form's required fields, but for the first.
    if (this.isSwagger && requestBody?.content[FORM]?.schema.required?.length)
      requestBody.required = true;
    return { parameters, requestBody };
  }

  #at(reference) {
    const steps = decodeURIComponent(reference).split("/").slice(1);
    const unescape = (step) => step.replaceAll("~1", "/").replaceAll("~0", "~");
    return steps.reduce((node, step) => node?.[unescape(step)], this.document);
  }

  #content(content) {
    return mapValues(content, (media) => ({
      schema: this.#schema(media.schema),
      encoding: media.encoding,
    }));
  }

  /** Leaves out defaults too, with which the validator would fill in what was not sent. */
  #schema(source) {
    if (!source || typeof source !== "object") return {};
    if (typeof source.$ref === "string") return this.#reference(source.$ref);
    const schema = Object.fromEntries(
      CONSTRAINTS.filter((key) => key in source).map((key) => [key, source[key]]),
    );
    for (const key of SUBSCHEMAS.filter((key) => key in source)) {
      schema[key] = source[key] === false ? false : this.#schema(source[key]);
    }
    for (const key of BRANCHES.filter((key) => source[key]?.length)) {
      // A sample is made for one branch, and vendors' branches overlap.
      schema[key === "oneOf" ? "anyOf" : key] = source[key].map((branch) => this.#schema(branch));
    }
    if (source.properties) {
      const writable = Object.entries(source.properties).filter(([, value]) => !value?.readOnly);
      schema.properties = mapValues(Object.fromEntries(writable), (value) => this.#schema(value));
    }
    schema.required = Array.isArray(source.required)
      ? [...new Set(source.required)].filter((name) => !source.properties?.[name]?.readOnly)
      : undefined;
    if (source.exclusiveMinimum) schema.minimum = (source.minimum ?? source.exclusiveMinimum) + 1;
    if (source.exclusiveMaximum) schema.maximum = (source.maximum ?? source.exclusiveMaximum) - 1;
    return JSON.parse(JSON.stringify(this.#satisfiable(schema, source)));
  }

  /** Mends the vendors' mistakes that would leave a schema with no valid value. */
  #satisfiable(schema, source) {
    for (const key of ["minimum", "maximum"]) schema[key] &&= Number(schema[key]);
    if (schema.type === "string")
      schema.enum &&= schema.enum.map((value) => (value === null ? null : String(value)));
    if (schema.enum?.length === 0) delete schema.enum;
    if (schema.additionalProperties === false) {
      const undeclared = schema.required?.some((name) => !schema.properties?.[name]);
      if (schema.anyOf || undeclared) delete schema.additionalProperties;
    }
    schema.required &&= schema.required.filter(
      (name) => this.follow(source.properties?.[name]) !== source,
    );
    return schema;
  }

  #reference(reference) {
    if (!this.#names.has(reference)) {
      const name = `s${this.#names.size}`;
      this.#names.set(reference, name);
      this.schemas[name] = this.#schema(this.#at(reference));
    }
    return { $ref: `#/components/schemas/${this.#names.get(reference)}` };
  }
}

function usualStyle(parameter) {
  return ["query", "cookie"].includes(parameter.in) ? "form" : "simple";
}

function mapValues(object, change) {
  return Object.fromEntries(
    Object.entries(object).map(([key, value]) => [key, change(value ?? {})]),
  );
}
