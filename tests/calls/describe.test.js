import { beforeAll, expect, test } from "vitest";
import { githubDescription } from "../../scripts/lib/github.js";
import { corpus, describeApi, useEdge } from "../support/index.js";
import { describeAll, describeFaults, faultsOf } from "./descriptions.js";
import { declarations, globalTypes, keywords, typeErrors } from "./typescript.js";

const edge = useEdge();
const stripe = corpus("specs/stripe.yaml.gz");
const search = (query) => edge.run(`return tools.search(${JSON.stringify(query)})`);
const first = async (query) => (await search({ query })).items[0].path;

beforeAll(async () => {
  await edge.addApp(githubDescription(), { slug: "github" });
  const list = { tags: ["invoices"], operationId: "list", summary: "List unpaid invoices" };
  await edge.addApp(describeApi("https://api.test", { "/invoices": { get: list } }), {
    slug: "books",
  });
});

test("search understands stems, verbs, abbreviations and typos, across apps and skills", async () => {
  for (const [query, path] of [
    ["merging pull requests", "github.pulls.merge"],
    ["remove a repo", "github.repos.delete"],
    ["list PRs", "github.pulls.list"],
    ["creat an isue", "github.issues.create"],
    ["unpaid invoice", "books.invoices.list"],
    ["code mode", "skills:executor/code-mode"],
  ]) {
    expect(await first(query), query).toBe(path);
  }
});

test("a page of hits is under 2,000 characters, and the next one follows on", async () => {
  for (const query of ["", "list", "organization security configuration repositories"]) {
    const page = await search({ query });
    expect(JSON.stringify(page).length).toBeLessThan(2000);
    expect(page.items.length).toBeGreaterThanOrEqual(5);
    const next = await search({ query, offset: page.nextOffset });
    const both = [...page.items, ...next.items];
    expect((await search({ query, limit: both.length })).items.map(({ path }) => path)).toEqual(
      both.map(({ path }) => path),
    );
  }
});

test("an empty query lists the namespace", async () => {
  expect(await search({ query: "", namespace: "books" })).toMatchObject({
    items: [
      { path: "books.invoices.list", integration: "books", description: "List unpaid invoices" },
    ],
    total: 1,
    hasMore: false,
  });
});

test("every GitHub tool is described within 8,000 characters that compile", async () => {
  const pages = [0, 1000].map((at) => edge.api.get(`/apps/github/tools?limit=1000&offset=${at}`));
  const paths = (await Promise.all(pages)).flatMap(({ items }) => items.map(({ path }) => path));
  expect(paths.length).toBeGreaterThan(1000);
  expect(await describeFaults(edge, paths)).toEqual([]);
});

test("the types take a right call and refuse a wrong one", async () => {
  const [answer] = await describeAll(edge, [{ path: "github.issues.create" }]);
  expect(answer.inputTypeScript).toContain("/** The title of the issue. */ title:");
  const call = (body) =>
    `${declarations(answer)} const args: $Args = { owner: "a", repo: "b", body: ${body} };`;
  const errors = typeErrors([
    ["right", call('{ title: "t", labels: ["bug"] }')],
    ["wrong", call('{ labels: ["bug"] }')],
  ]);
  expect(errors).toEqual([expect.stringMatching(/^wrong: .*'title' is missing/)]);
});

test("no schema takes a name that TypeScript has for itself", async () => {
  const names = [...globalTypes(), ...keywords()];
  const object = (properties) => ({ type: "object", properties });
  const schemas = Object.fromEntries(
    names.map((name) => [name, object({ a: { type: "string" } })]),
  );
  const paths = {};
  for (let start = 0; start < names.length; start += 30) {
    const fields = names
      .slice(start, start + 30)
      .map((name) => [name, { $ref: `#/components/schemas/${name}` }]);
    const content = { "application/json": { schema: object(Object.fromEntries(fields)) } };
    paths[`/n${start}`] = { post: { requestBody: { content } } };
  }
  const { slug } = await edge.addApp(
    describeApi("https://api.test", paths, { components: { schemas } }),
  );
  const requests = Object.keys(paths).map((path) => ({ path: `${slug}.${path.slice(1)}.post` }));
  const answers = await describeAll(edge, requests);
  await edge.api.delete(`/apps/${slug}`);

  const declared = answers.flatMap((answer) => Object.keys(answer.typeScriptDefinitions));
  const taken = new Set(names);
  expect(declared.length).toBeGreaterThanOrEqual(names.length);
  expect(declared.filter((name) => taken.has(name))).toEqual([]);
  expect(faultsOf(answers)).toEqual([]);
});

/** Expands all that `path`'s description leaves out. */
async function expectExpandable(path) {
  const [answer] = await describeAll(edge, [{ path }]);
  const definitions = Object.entries(answer.typeScriptDefinitions);
  const leftOut = definitions.filter(([, type]) => type === "unknown").map(([name]) => name);
  expect(leftOut).not.toEqual([]);
  expect(answer.note).toContain("tools.describe.tool({ path, type:");
  const expansions = await describeAll(
    edge,
    leftOut.map((type) => ({ path, type })),
  );
  const shown = expansions.map((one, at) => one.typeScriptDefinitions[leftOut[at]]);
  expect(shown.filter((type) => !type || type === "unknown")).toEqual([]);
  expect(faultsOf([answer, ...expansions])).toEqual([]);
  return answer;
}

test("a type that was left out can be expanded by its name", async () => {
  await expectExpandable("github.pulls.create");
});

test.runIf(stripe)(
  "Stripe's largest calls show their own fields, and the rest on request",
  async () => {
    await edge.addApp(stripe, { slug: "stripe" });
    for (const [query, field] of [
      ["stripe create payment intent", "amount:"],
      ["stripe create checkout session", "line_items?:"],
      ["stripe create subscription", "customer"],
    ]) {
      expect(declarations(await expectExpandable(await first(query))), query).toContain(field);
    }
  },
);
