// Adding an API, and finding out about its tools.

import { existsSync } from "node:fs";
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

export type Tool = Output<"tools.get">;

export async function add(
  slug: string,
  place: string | undefined,
  { baseUrl, scope }: { baseUrl?: string; scope?: "org" | "user" },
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
  const input = { ...(await given()), ...(baseUrl && { baseUrl }), slug, scope };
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

export const declarations = (tool: Tool, names: [string, string]) =>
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
