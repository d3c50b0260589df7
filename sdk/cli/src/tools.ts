// Adding an API, and finding out about its tools.

import { existsSync, writeFileSync } from "node:fs";
import { all, type Input, type Output } from "@executor-edge/client";
import {
  answer,
  columns,
  connection,
  edge,
  EXIT,
  Failure,
  readText,
  withProgress,
} from "./context.ts";

type Tool = Output<"tools.get">;

const AT_ONCE = 6;

export async function add(
  slug: string,
  place: string | undefined,
  { baseUrl }: { baseUrl?: string },
) {
  const given = async (): Promise<Omit<Input<"apps.create">, "slug">> => {
    if (place && /^https?:\/\//.test(place)) return { source: { url: place } };
    if (place && (place === "-" || existsSync(place))) return { source: { text: readText(place) } };
    const service = (await all(edge().catalog.search)).find((it) => it.slug === (place ?? slug));
    if (!service)
      throw new Failure(
        `${place ?? slug} is not a URL, a file, or a service of the catalog.`,
        EXIT.usage,
      );
    return { source: service.source, baseUrl: service.baseUrl, auth: service.auth } as Omit<
      Input<"apps.create">,
      "slug"
    >;
  };
  const input = { ...(await given()), ...(baseUrl && { baseUrl }), slug };
  const app = await withProgress("Importing", () => edge().apps.create(input));
  const { warnings, skipped } = app.report;
  answer(
    app,
    `Added ${app.slug}, with ${app.toolCount} tools.`,
    ...skipped.map(({ operation, reason }) => `Skipped ${operation}: ${reason}`),
    ...warnings.map(
      ({ operation, message }) => `Warning${operation ? ` for ${operation}` : ""}: ${message}`,
    ),
    ...(app.needsAccount
      ? [`Connect an account at ${connection().url}/accounts/new?app=${app.slug}`]
      : []),
  );
}

export async function apps() {
  const items = await all(edge().apps.list);
  answer(
    items,
    ...columns(items.map((app) => [app.slug, app.kind, `${app.toolCount} tools`, app.title])),
  );
}

export async function search(words: string[], { app, limit }: { app?: string; limit: number }) {
  const { items } = await edge().tools.search({ query: words.join(" "), app, limit });
  answer(items, ...columns(items.map((tool) => [tool.path, tool.effect, tool.description])));
}

const declarations = (tool: Tool, names: [string, string]) =>
  [
    [names[0], tool.inputTypeScript],
    [names[1], tool.outputTypeScript],
    ...Object.entries(tool.typeScriptDefinitions),
  ].map(([name, type]) => `type ${name} = ${type};`);

export async function describe(address: string) {
  const tool = await edge().tools.get({ address });
  const lines = [
    `${tool.path} (${tool.effect})`,
    tool.description || tool.summary,
    tool.policy.reason,
  ];
  answer(tool, [...lines, ...declarations(tool, ["Input", "Output"])].filter(Boolean).join("\n\n"));
}

const PREAMBLE = `// The \`tools\` of a program, as made by \`executor-edge types\`.

export type Reply<T> =
  | { ok: true; data: T }
  | { ok: false; error: { code: string; message: string; status?: number; details?: unknown } };
type Call<Input, Output> = object extends Input
  ? (input?: Input) => Promise<Reply<Output>>
  : (input: Input) => Promise<Reply<Output>>;`;

/** The type of the tools under a path, of which one may be a tool and a group at once. */
function nest(tools: [steps: string[], type: string][]): string {
  const own = tools.filter(([steps]) => steps.length === 0).map(([, type]) => type);
  const groups = Map.groupBy(
    tools.filter(([steps]) => steps.length > 0),
    ([steps]) => steps[0],
  );
  const members = [...groups].map(
    ([name, inner]) =>
      `${JSON.stringify(name)}: ${nest(inner.map(([steps, type]) => [steps.slice(1), type]))};`,
  );
  return [
    ...own,
    ...(members.length > 0 || own.length === 0 ? [`{\n${members.join("\n")}\n}`] : []),
  ].join(" & ");
}

export async function types(slugs: string[], { out }: { out?: string }) {
  const client = edge();
  const chosen = slugs.length > 0 ? slugs : (await all(client.apps.list)).map(({ slug }) => slug);
  const listed = (
    await Promise.all(chosen.map((slug) => all((page) => client.tools.list({ slug, ...page }))))
  ).flat();
  const tools: Tool[] = [];
  await withProgress("Describing", async (say) => {
    while (tools.length < listed.length) {
      const next = listed.slice(tools.length, tools.length + AT_ONCE);
      tools.push(
        ...(await Promise.all(next.map(({ path }) => client.tools.get({ address: path })))),
      );
      say(`${tools.length} of ${listed.length} tools`);
    }
  });
  // Two tools may cut a shared type short in different places, so each has its own.
  const spaces = tools.map(
    (tool, at) =>
      `declare namespace T${at} {\n${declarations(tool, ["$Input", "$Output"]).join("\n")}\n}`,
  );
  const calls = tools.map(({ path }, at): [string[], string] => [
    path.split("."),
    `Call<T${at}.$Input, T${at}.$Output>`,
  ]);
  const text = [
    PREAMBLE,
    ...spaces,
    `export type Tools = ${nest(calls)};`,
    "declare global {\n  const tools: Tools;\n}\n",
  ].join("\n\n");
  if (!out) return answer({ text }, text);
  writeFileSync(out, text);
  answer({ file: out, tools: tools.length }, `Wrote the types of ${tools.length} tools to ${out}.`);
}
