// The tools, prompts and resources that the conformance suite's server scenarios ask for by name.
import { setTimeout as sleep } from "node:timers/promises";
import {
  inputRequired,
  MissingRequiredClientCapabilityError,
  ResourceNotFoundError,
} from "@modelcontextprotocol/server";
import { read, text } from "../support/mcp-server.js";

const PIXEL =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==";
const image = { type: "image", data: PIXEL, mimeType: "image/png" };
const words = (value) => ({ type: "text", text: value });
const resource = (uri) => ({
  type: "resource",
  resource: { uri, mimeType: "text/plain", text: "Embedded." },
});
const object = (properties) => ({ type: "object", properties });
const string = { type: "string" };

const form = (properties) => ({
  method: "elicitation/create",
  params: { message: "Please fill this in", requestedSchema: object(properties) },
});
const sampling = {
  method: "sampling/createMessage",
  params: { messages: [{ role: "user", content: words("Say something") }], maxTokens: 100 },
};
const roots = { method: "roots/list", params: {} };
const declared = ({ envelope }) => envelope?.["io.modelcontextprotocol/clientCapabilities"] ?? {};

/** Asks until every request has a response. */
function asking(inputRequests, { requestState, result = (all) => text(`state-ok ${all}`) } = {}) {
  return (_args, { inputResponses = {} }) =>
    Object.keys(inputRequests).every((key) => key in inputResponses)
      ? result(JSON.stringify(inputResponses))
      : inputRequired({ inputRequests, requestState });
}

/** Asks on the stream, as before 2026-07-28. */
const sending = (request) =>
  read(async (_args, { send }) => text(JSON.stringify(await send(request))));

async function inSteps(steps, report) {
  for (const step of steps) {
    await report(step);
    await sleep(50);
  }
  return text("Done.");
}

const titled = [1, 2, 3].map((n) => ({ const: `value${n}`, title: `Option ${n}` }));
const options = { type: "string", enum: ["option1", "option2", "option3"] };
const logging = read((_args, { log }) => inSteps(["one", "two", "three"], (it) => log("info", it)));
const userName = read(asking({ user_name: form({ name: string }) }));
const confirm = read(asking({ confirm: form({ ok: { type: "boolean" } }) }, { requestState: "s" }));

export const tools = {
  test_simple_text: read(() => text("Simple text.")),
  test_image_content: read(() => ({ content: [image] })),
  test_audio_content: read(() => ({
    content: [{ type: "audio", data: "UklGRg==", mimeType: "audio/wav" }],
  })),
  test_embedded_resource: read(() => ({ content: [resource("test://embedded-resource")] })),
  test_multiple_content_types: read(() => ({
    content: [words("Several:"), image, resource("test://mixed-content-resource")],
  })),
  test_error_handling: read(() => ({ ...text("This tool always fails."), isError: true })),
  test_tool_with_logging: logging,
  test_logging_tool: logging,
  test_tool_with_progress: read((_args, { notify, _meta: { progressToken } }) =>
    inSteps([0, 50, 100], (progress) =>
      notify({ method: "notifications/progress", params: { progressToken, progress, total: 100 } }),
    ),
  ),
  test_sampling: sending(sampling),
  test_elicitation: sending(form({ username: string, email: string })),
  test_elicitation_sep1034_defaults: sending(
    form({
      name: { type: "string", default: "John Doe" },
      age: { type: "integer", default: 30 },
      score: { type: "number", default: 95.5 },
      status: { type: "string", enum: ["active", "inactive", "pending"], default: "active" },
      verified: { type: "boolean", default: true },
    }),
  ),
  test_elicitation_sep1330_enums: sending(
    form({
      untitledSingle: options,
      titledSingle: { type: "string", oneOf: titled },
      legacyEnum: { type: "string", enum: ["opt1", "opt2", "opt3"], enumNames: ["A", "B", "C"] },
      untitledMulti: { type: "array", items: options },
      titledMulti: { type: "array", items: { anyOf: titled } },
    }),
  ),
  test_missing_capability: read((_args, request) => {
    if (declared(request).sampling) return text("Sampling is there.");
    throw new MissingRequiredClientCapabilityError({ requiredCapabilities: { sampling: {} } });
  }),
  test_custom_headers: read(() => text("Done."), {
    inputSchema: object({ region: { ...string, "x-mcp-header": "Region" } }),
  }),
  test_streaming_elicitation: userName,
  test_input_required_result_elicitation: userName,
  test_input_required_result_sampling: read(asking({ capital_question: sampling })),
  test_input_required_result_list_roots: read(asking({ client_roots: roots })),
  test_input_required_result_request_state: confirm,
  test_input_required_result_tampered_state: confirm,
  test_input_required_result_multiple_inputs: read(
    asking(
      { user_name: form({ name: string }), greeting: sampling, client_roots: roots },
      { requestState: "s" },
    ),
  ),
  test_input_required_result_multi_round: read((_args, { requestState }) => {
    const round = Number(requestState() ?? 0) + 1;
    const inputRequests = { [`step${round}`]: form({ name: string, color: string }) };
    return round > 2 ? text("Done.") : inputRequired({ inputRequests, requestState: `${round}` });
  }),
  test_input_required_result_capabilities: read((args, request) =>
    asking(declared(request).elicitation ? { ask: form({}) } : { ask: sampling })(args, request),
  ),
};

const say = (...blocks) => ({ messages: blocks.map((content) => ({ role: "user", content })) });

const prompts = {
  test_simple_prompt: () => say(words("A simple prompt.")),
  test_prompt_with_arguments: ({ arg1, arg2 }) => say(words(`arg1='${arg1}', arg2='${arg2}'`)),
  test_prompt_with_embedded_resource: ({ resourceUri }) => say(resource(resourceUri)),
  test_prompt_with_image: () => say(image, words("Describe it.")),
  test_input_required_result_prompt: asking(
    { user_context: form({ context: string }) },
    { result: (all) => say(words(all)) },
  ),
};

const resources = {
  "test://static-text": { mimeType: "text/plain", text: "Static text." },
  "test://static-binary": { mimeType: "image/png", blob: PIXEL },
};

const named = (name) => ({ name, description: `About ${name}` });

export const methods = {
  "prompts/list": () => ({ prompts: Object.keys(prompts).map(named) }),
  "prompts/get": (params, request) => prompts[params.name](params.arguments, request),
  "resources/list": () => ({
    resources: Object.keys(resources).map((uri) => ({ uri, ...named(uri) })),
  }),
  "resources/templates/list": () => ({
    resourceTemplates: [{ uriTemplate: "test://template/{id}/data", ...named("template") }],
  }),
  "resources/read": ({ uri }) => {
    const id = /^test:\/\/template\/(.+)\/data$/.exec(uri)?.[1];
    const found = id ? { mimeType: "application/json", text: `{"id":"${id}"}` } : resources[uri];
    if (!found) throw new ResourceNotFoundError(uri);
    return { contents: [{ uri, ...found }] };
  },
  "resources/subscribe": () => ({}),
  "resources/unsubscribe": () => ({}),
  "completion/complete": () => ({ completion: { values: ["paris", "park"] } }),
};
