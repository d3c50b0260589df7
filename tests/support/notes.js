// A small API for tests that are about runs, not about descriptions.

import { describeApi, json, startUpstream } from "./upstream.js";

const id = { name: "id", in: "path", required: true, schema: { type: "string" } };

function operation(tag, name, rest) {
  const responses = { 200: { description: "OK" } };
  return {
    tags: [tag],
    operationId: `${tag}/${name}`,
    summary: `${name} ${tag}`,
    responses,
    ...rest,
  };
}

function body(properties, required) {
  const schema = { type: "object", properties, required };
  return { requestBody: { required: true, content: { "application/json": { schema } } } };
}

const note = { title: { type: "string" }, colour: { type: "string", enum: ["red", "green"] } };
const state = { name: "state", in: "query", schema: { type: "string", enum: ["open", "done"] } };

export const NOTES_PATHS = {
  "/notes": {
    get: operation("notes", "list", { parameters: [state] }),
    post: operation("notes", "create", body(note, ["title"])),
  },
  "/notes/{id}": {
    parameters: [id],
    get: operation("notes", "get"),
    delete: operation("notes", "delete"),
  },
  "/log": { post: operation("log", "append", body({ line: { type: "string" } }, ["line"])) },
};

/**
 * Imports the API as a new app with an upstream of its own. Its tools are `notes.list`,
 * `notes.get`, `notes.create`, `notes.delete` and `log.append`. Options are those of `addApp`.
 */
export async function addNotes(edge, options) {
  const upstream = await startUpstream();
  upstream.on("GET /notes/*", ({ path }) => json({ id: path.split("/")[2] }));
  upstream.on("POST /notes", (request) => json({ created: request.json.title }, 201));
  const { slug } = await edge.addApp(describeApi(upstream.url, NOTES_PATHS), options);
  return {
    slug,
    upstream,
    /** The start of a call in a program: `${app}.notes.list()`. */
    app: `tools.${slug}`,
    /** The code of a call that creates a note. */
    create: (title) => `tools.${slug}.notes.create({ body: { title: ${JSON.stringify(title)} } })`,
    /** The titles of the notes that reached the upstream, in order of arrival. */
    titles: () => upstream.received("POST /notes").map((request) => request.json.title),
    rule: (tool, action, rest) =>
      edge.api.post("/policies", { pattern: `${slug}.${tool}`, action, ...rest }),
  };
}
