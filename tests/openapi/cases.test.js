import { expect, test } from "vitest";
import { describeApi, json, startUpstream, useEdge } from "../support/index.js";

const edge = useEdge();
const BYTES = Buffer.from([0x00, 0xff, 0x10]);
const file = {
  _tag: "ToolFile",
  name: "a.bin",
  mimeType: "application/x-a",
  encoding: "base64",
  data: BYTES.toString("base64"),
  byteLength: 3,
};
const text = { type: "string" };
const takes = (type, media = {}) => ({ requestBody: { content: { [type]: media } } });
const gives = (type, schema) => ({ responses: { 200: { content: { [type]: { schema } } } } });
const to = (name) => ({ $ref: `#/components/schemas/${name}` });

/** An app whose one operation is `t.it`. `call` gives the reply, and `send` the request. */
async function one(method, route, operation, rest) {
  const upstream = await startUpstream();
  const paths = { [route]: { [method]: { tags: ["t"], operationId: "it", ...operation } } };
  const app = await edge.addApp(describeApi(upstream.url, paths, rest), { allow: true });
  const call = (args = {}) => edge.run(`return tools.${app.slug}.t.it(${JSON.stringify(args)})`);
  const send = async (args) => {
    expect(await call(args)).toMatchObject({ ok: true });
    return upstream.requests.at(-1);
  };
  return { upstream, app, call, send };
}

test("delimiters within values are escaped, and those of the style are not", async () => {
  const { send } = await one("get", "/x", {
    parameters: [
      { name: "size", in: "query", style: "deepObject", schema: { type: "object" } },
      { name: "hue", in: "query", explode: false, schema: { type: "array" } },
    ],
  });
  expect((await send({ size: { min: 2 }, hue: ["a", "b,c"] })).url).toBe(
    "/x?size%5Bmin%5D=2&hue=a,b%2Cc",
  );
});

test("every style reaches the wire as the specification's table has it", async () => {
  const styles = [
    ["a", "path", "simple", true],
    ["b", "path", "label", false],
    ["c", "path", "matrix", true],
    ["d", "query", "form", true],
    ["e", "query", "spaceDelimited", false],
    ["f", "query", "pipeDelimited", false],
    ["g", "header", "simple", false],
    ["h", "cookie", "form", false],
    ["i", "cookie", "cookie", true],
  ];
  const parameters = styles.map(([name, place, style, explode]) => ({
    name,
    in: place,
    style,
    explode,
  }));
  const { send } = await one("get", "/{a}/{b}/{c}", { parameters });
  const each = (value) => Object.fromEntries(styles.map(([name]) => [name, value]));
  expect(await send(each(["x", "y"]))).toMatchObject({
    url: "/x,y/.x,y/;c=x;c=y?d=x&d=y&e=x%20y&f=x%7Cy",
    headers: { g: "x,y", cookie: "h=x,y; i=x; i=y" },
  });
  expect(await send(each({ R: 1, G: 2 }))).toMatchObject({
    url: "/R=1,G=2/.R,1,G,2/;R=1;G=2?R=1&G=2&e=R%201%20G%202&f=R%7C1%7CG%7C2",
    headers: { g: "R,1,G,2", cookie: "h=R,1,G,2; R=1; G=2" },
  });
});

test("a path value is escaped, and dots are refused", async () => {
  const { send, call, upstream } = await one("get", "/docs/{key}/meta", {
    parameters: [{ name: "key", in: "path", schema: text }],
  });
  expect((await send({ key: "q1/a#b" })).url).toBe("/docs/q1%2Fa%23b/meta");
  expect((await call({ key: ".." })).error.code).toBe("invalid_tool_arguments");
  expect(upstream.requests).toHaveLength(1);
});

test("a relative server and an external reference resolve against the description's URL", async () => {
  const upstream = await startUpstream();
  const parameters = [{ $ref: "parts.yaml#/limit" }, { $ref: "gone.json#/offset" }];
  upstream.on("GET /s/api.json", json(describeApi("/v7", { "/bins": { get: { parameters } } })));
  upstream.on("GET /s/parts.yaml", { body: "limit: {name: limit, in: query}" });
  upstream.on("GET /s/gone.json", { status: 404 });
  const { report } = await edge.api.post("/apps", {
    slug: "bins",
    source: { url: `${upstream.url}/s/api.json` },
  });
  expect(report.warnings).toEqual([
    { operation: "GET /bins", message: expect.stringMatching(/gone\.json.*404/) },
  ]);
  await edge.run("return tools.bins.bins.get({ limit: 2 })");
  expect(upstream.requests.at(-1).url).toBe("/v7/bins?limit=2");
});

test("a name in both path and body keeps both values", async () => {
  const { send } = await one("put", "/x/{code}", {
    parameters: [{ name: "code", in: "path", schema: text }],
    ...takes("application/json", { schema: { properties: { code: text } } }),
  });
  expect(await send({ code: "old", body: { code: "new" } })).toMatchObject({
    url: "/x/old",
    text: '{"code":"new"}',
  });
});

test.for(["post", "delete", "query"])("an array is the whole body of a %s", async (method) => {
  const { send } = await one(
    method,
    "/x",
    takes("application/json", { schema: { type: "array" } }),
  );
  expect(await send({ body: [3, 1] })).toMatchObject({
    method: method.toUpperCase(),
    text: "[3,1]",
  });
});

test("a file part has its name, type and bytes", async () => {
  const schema = { properties: { file: { type: "string", format: "binary" }, note: text } };
  const { send } = await one("post", "/x", takes("multipart/form-data", { schema }));
  const { body, headers } = await send({ body: { file, note: "héllo" } });
  const form = await new Response(body, { headers }).formData();
  expect(form.get("note")).toBe("héllo");
  expect(form.get("file")).toMatchObject({ name: "a.bin", type: "application/x-a" });
  expect(Buffer.from(await form.get("file").bytes())).toEqual(BYTES);
});

test("a form's field follows its style", async () => {
  const encoding = { tags: { style: "deepObject", explode: true } };
  const { send } = await one(
    "post",
    "/x",
    takes("application/x-www-form-urlencoded", { encoding }),
  );
  expect((await send({ body: { qty: 2, tags: { k: "x+y" } } })).text).toBe(
    "qty=2&tags%5Bk%5D=x%2By",
  );
});

test("an integer beyond 2^53 comes back to the API with the same digits", async () => {
  const id = { type: "integer", format: "int64" };
  const { upstream, app } = await one("post", "/x/{id}", {
    parameters: [{ name: "id", in: "path", schema: id }],
    ...takes("application/json", { schema: { properties: { id } } }),
  });
  const body = '{"id":9100000000000000001}';
  upstream.on("POST /x/1", { headers: { "content-type": "application/json" }, body });
  await edge.run(`const { data } = await tools.${app.slug}.t.it({ id: 1 });
    await tools.${app.slug}.t.it({ id: data.id, body: data });`);
  expect(upstream.requests[1]).toMatchObject({ url: "/x/9100000000000000001", text: body });
});

test("schemas that recur, and double at each step, are described once each", async () => {
  const names = Array.from({ length: 30 }, (_, step) => `Step${step}`);
  const next = (step) => to(names[(step + 1) % 30]);
  const schemas = Object.fromEntries(
    names.map((name, step) => [
      name,
      { type: "object", properties: { a: next(step), b: next(step) } },
    ]),
  );
  const { app, send } = await one(
    "post",
    "/x",
    takes("application/json", { schema: to("Step0") }),
    { components: { schemas } },
  );
  const described = await edge.run(`return tools.describe.tool({ path: "${app.slug}.t.it" })`);
  expect(Object.keys(described.typeScriptDefinitions).sort()).toEqual(
    [...names, "ToolError", "ToolHttpMeta"].sort(),
  );
  expect((await send({ body: { a: { b: {} } } })).text).toBe('{"a":{"b":{}}}');
});

test("a response that breaks its own schema is returned", async () => {
  const { upstream, call } = await one("get", "/x", gives("application/json", { type: "array" }));
  upstream.on("GET /x", json({ surprise: true }));
  expect(await call()).toMatchObject({ ok: true, data: { surprise: true } });
});

test("path-item parameters, +json, NDJSON and a server that wants a User-Agent all work", async () => {
  const upstream = await startUpstream(({ headers, body }) =>
    headers["user-agent"]
      ? { headers: { "content-type": headers["content-type"] }, body }
      : { status: 403 },
  );
  const echoes = (type) => ({ ...takes(type), ...gives(type) });
  const item = {
    parameters: [{ name: "id", in: "path" }],
    put: echoes("application/vnd.a+json"),
    post: echoes("application/x-ndjson"),
  };
  const { slug } = await edge.addApp(describeApi(upstream.url, { "/x/{id}": item }), {
    allow: true,
  });
  const rows = [{ n: 1 }, { n: 2 }];
  const data = await edge.run(`const args = { id: 7, body: ${JSON.stringify(rows)} };
    return [(await tools.${slug}.x.putById(args)).data, (await tools.${slug}.x.postById(args)).data];`);
  expect(data).toEqual([rows, rows]);
  expect(upstream.requests).toMatchObject([
    { url: "/x/7", text: '[{"n":1},{"n":2}]', headers: { accept: "application/vnd.a+json" } },
    {
      url: "/x/7",
      text: '{"n":1}\n{"n":2}\n',
      headers: { "content-type": "application/x-ndjson" },
    },
  ]);
});

test.for(["#/components/schemas/Gone", "other.yaml#/Pet"])(
  "the reference %s is named in a warning",
  async ($ref) => {
    const { app, send } = await one("post", "/x", takes("application/json", { schema: { $ref } }));
    expect(app.report.warnings).toEqual([
      { operation: "POST /x", message: expect.stringContaining($ref) },
    ]);
    expect((await send({ body: { a: 1 } })).text).toBe('{"a":1}');
  },
);

test.for([
  ['{"openapi": "3.1.0",\n "paths": {]}', /line 2,? column 12/],
  ["<!doctype html><html><title>Docs</title></html>", /HTML/],
])("%j is refused with the reason", async ([text, reason]) => {
  const { status, body } = await edge.api.request("POST", "/apps", {
    slug: "bad",
    source: { kind: "openapi", text },
  });
  expect(Math.floor(status / 100)).toBe(4);
  expect(body.error.message).toMatch(reason);
});

test("a header carries text beyond ASCII as UTF-8", async () => {
  const { send } = await one("get", "/x", { parameters: [{ name: "X-Title", in: "header" }] });
  const { headers } = await send({ "X-Title": "é日" });
  expect(Buffer.from(headers["x-title"], "latin1").toString()).toBe("é日");
});

test("combined schemes are all sent, and an argument cannot replace one", async () => {
  const upstream = await startUpstream();
  const key = (place, name) => ({ type: "apiKey", in: place, name });
  const securitySchemes = {
    app: key("header", "X-App"),
    key: key("query", "key"),
    sid: key("cookie", "sid"),
  };
  const parameters = ["query", "cookie"].map((place) => ({
    name: place[0],
    in: place,
    schema: { type: "object" },
  }));
  const rest = { security: [{ app: [], key: [], sid: [] }], components: { securitySchemes } };
  const description = describeApi(upstream.url, { "/x": { get: { parameters } } }, rest);
  const { slug } = await edge.addApp(description, {
    fields: { app: "app-secret", key: "key-secret", sid: "sid-secret" },
  });
  await edge.run(
    `return tools.${slug}.x.get({ q: { key: "mine", a: 1 }, c: { sid: "mine", b: 2 } })`,
  );
  expect(upstream.requests).toMatchObject([
    {
      url: "/x?a=1&key=key-secret",
      headers: { "x-app": "app-secret", cookie: "b=2; sid=sid-secret" },
    },
  ]);
});

test("an operation's server on another site is called without credentials", async () => {
  const [main, other] = [await startUpstream(), await startUpstream()];
  const rest = {
    security: [{ key: [] }],
    components: { securitySchemes: { key: { type: "http", scheme: "bearer" } } },
  };
  const paths = { "/x": { get: { servers: [{ url: other.url }] } } };
  const { slug } = await edge.addApp(describeApi(main.url, paths, rest), {
    fields: { token: "main-secret" },
  });
  await edge.run(`return tools.${slug}.x.get()`);
  expect(other.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
});

test("a refresh keeps a tool's name when another operation wants it", async () => {
  const upstream = await startUpstream();
  const list = { get: { tags: ["pets"], operationId: "list" } };
  const versions = [{ "/pets/all": list }, { "/pets": list, "/pets/all": list }];
  upstream.on("GET /api.json", ...versions.map((paths) => json(describeApi(upstream.url, paths))));
  await edge.api.post("/apps", {
    slug: "pets",
    source: { kind: "openapi", url: `${upstream.url}/api.json` },
  });
  expect(await edge.api.post("/apps/pets/refresh")).toMatchObject({
    added: ["pets.pets.listGetPets"],
    changed: [],
    removed: [],
  });
});

test("Google's media is uploaded after its metadata, and downloaded as a file", async () => {
  const upstream = await startUpstream();
  upstream.on("GET /drive/v3/files/a", { headers: { "content-type": "image/png" }, body: BYTES });
  const methods = {
    get: {
      httpMethod: "GET",
      path: "{+name}",
      parameters: { name: { location: "path", type: "string" } },
      supportsMediaDownload: true,
    },
    create: {
      httpMethod: "POST",
      path: "files",
      request: { type: "object" },
      mediaUpload: { protocols: { simple: { path: "/upload/drive/v3/files" } } },
    },
  };
  const description = {
    discoveryVersion: "v1",
    rootUrl: `${upstream.url}/`,
    servicePath: "drive/v3/",
    resources: { files: { methods } },
  };
  const { slug } = await edge.addApp(description, { kind: "discovery", allow: true });
  await edge.run(`const { data } = await tools.${slug}.files.get({ name: "files/a", alt: "media" });
    await tools.${slug}.files.create({ body: { name: "copy" }, media: data });`);
  const { url, headers, body } = upstream.requests[1];
  expect(url).toBe("/upload/drive/v3/files?uploadType=multipart");
  expect(body.toString("latin1").replaceAll(headers["content-type"].split("=")[1], "B")).toBe(
    '--B\r\nContent-Type: application/json; charset=UTF-8\r\n\r\n{"name":"copy"}\r\n' +
      "--B\r\nContent-Type: image/png\r\n\r\n\x00\xff\x10\r\n--B--\r\n",
  );
});

test("a list within an exploded object repeats its key", async () => {
  const { send } = await one("get", "/x", {
    parameters: [{ name: "pageable", in: "query", schema: { type: "object" } }],
  });
  expect((await send({ pageable: { page: 1, sort: ["a,asc", "b"] } })).url).toBe(
    "/x?page=1&sort=a%2Casc&sort=b",
  );
});

test("a form is written in the character set that it declares", async () => {
  const { send } = await one(
    "post",
    "/x",
    takes("application/x-www-form-urlencoded; charset=ISO-8859-1"),
  );
  expect((await send({ body: { a: "é & 5%20" } })).text).toBe("a=%E9+%26+5%2520");
});

test("a Content-Type parameter gives a JSON body its media type", async () => {
  const type = "application/vnd.a+json";
  const parameters = [{ name: "Content-Type", in: "header", schema: { enum: [type] } }];
  const { send } = await one("post", "/x", { parameters, ...takes("application/json") });
  expect((await send({ "Content-Type": type, body: {} })).headers["content-type"]).toBe(type);
});

test("a token that an operation is about is an argument", async () => {
  const parameters = [{ name: "token", in: "query", description: "The access token to inspect" }];
  const components = { securitySchemes: { key: { type: "http", scheme: "bearer" } } };
  const { send } = await one(
    "get",
    "/x",
    { parameters },
    { components, security: [{}, { key: [] }] },
  );
  expect((await send({ token: "t" })).url).toBe("/x?token=t");
});

test("a bare word that is labelled JSON is a string", async () => {
  const { upstream, call } = await one("post", "/x", {});
  upstream.on("POST /x", { ...json(), body: "OK" });
  expect(await call()).toMatchObject({ ok: true, data: "OK" });
});
