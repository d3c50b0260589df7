// npm packages, from a registry on loopback. The real ones are packed from node_modules.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { root } from "../../scripts/lib/paths.js";
import { addAuthored, appFiles, tool } from "../support/authored.js";
import { json, useEdge } from "../support/index.js";
import { Upstream } from "../support/upstream.js";

const registry = new Upstream(json({}, 404));
await registry.listen();
const edge = useEdge({ env: { NPM_REGISTRY: registry.url } });
const scratch = mkdtempSync(join(tmpdir(), "packages-"));
afterAll(() => (registry.close(), rmSync(scratch, { recursive: true })));
const listings = {};

function publish(directory, dist) {
  const { name, version } = JSON.parse(readFileSync(join(directory, "package.json"), "utf8"));
  const body = execFileSync("tar", ["-cz", "-C", dirname(directory), basename(directory)], {
    maxBuffer: 2 ** 26,
    env: { ...process.env, COPYFILE_DISABLE: "1" },
  });
  const path = `/files/${encodeURIComponent(name)}-${version}.tgz`;
  const integrity = `sha512-${createHash("sha512").update(body).digest("base64")}`;
  (listings[name] ??= {})[version] = { dist: { tarball: registry.url + path, integrity, ...dist } };
  registry
    .on(`GET ${path}`, { body })
    .on(`GET /${name.replace("/", "%2f")}`, json({ versions: listings[name] }));
}

function make(manifest, files, dist) {
  const directory = join(mkdtempSync(join(scratch, "p")), "package");
  mkdirSync(directory);
  const all = { "package.json": JSON.stringify({ version: "1.0.0", ...manifest }), ...files };
  for (const [name, text] of Object.entries(all)) writeFileSync(join(directory, name), text);
  publish(directory, dist);
}

function using(dependencies, imports, body) {
  const files = appFiles({ go: tool("read", body) });
  return {
    "index.ts": `${imports}\n${files["index.ts"]}`,
    "package.json": JSON.stringify({ dependencies }),
  };
}

test("real packages work: CommonJS and ES modules, with dependencies of their own", async () => {
  for (const name of ["yaml", "randexp", "ret", "drange", "diff"])
    publish(join(root, "node_modules", name));
  const files = using(
    { yaml: "^2", randexp: "*", diff: ">=10", unused: "1" },
    `import { parse } from "yaml"; import RandExp from "randexp"; import { diffWords } from "diff";`,
    `return [parse("a: [1]"), new RandExp(/x{3}/).gen(), diffWords("a b", "a c").length]`,
  );
  const app = await addAuthored(edge, files);
  expect((await app.call("go")).data).toEqual([{ a: [1] }, "xxx", 3]);
  const { dependencies } = await edge.api.get(`/apps/${app.slug}/versions/${app.version}/files`);
  expect(dependencies.map(({ name }) => name).sort()).toEqual([
    "diff",
    "drange",
    "randexp",
    "ret",
    "yaml",
  ]);
});

test("a version keeps its packages, and so does the next unless its range moves", async () => {
  const release = (version) =>
    make(
      { name: "@scope/kept", version },
      {
        "index.js": `try { require("absent") } catch {} exports.version = require("./b").get();`,
        "b.js": `const a = require("./index"); exports.get = () => require("./package.json").version + require("path").sep + typeof a`,
      },
    );
  const files = (range, mark = "") =>
    using(
      { "@scope/kept": range },
      `import * as kept from "@scope/kept"; ${mark}`,
      "return kept.version",
    );
  release("1.0.0");
  const app = await addAuthored(edge, files("^1"));
  for (const version of ["1.10.0", "1.9.0", "2.0.0"]) release(version);
  await app.deploy(files("^1", "// edited"));
  expect((await app.call("go")).data).toBe("1.0.0/object");
  await app.deploy(files("^1.1"));
  const requests = registry.requests.length;
  await edge.restart();
  expect([(await app.call("go")).data, registry.requests.length]).toEqual([
    "1.10.0/object",
    requests,
  ]);
});

test.for([
  ["scripted", "1", /install script \(`postinstall`\)/, { scripts: { postinstall: "x" } }],
  ["native", "1", /native code \(`addon.node`\)/, {}, { "addon.node": "" }],
  ["altered", "1", /does not match its integrity hash/, {}, {}, { integrity: "sha512-AAAA" }],
  ["newer", "^2", /no such version/, {}],
  ["absent", "1", /is not in the registry/],
  ["remote", "github:a/b", /Git, file and URL packages are refused/],
])("the package %s is refused by name", async ([name, range, cause, manifest, files, dist]) => {
  if (manifest) make({ name, ...manifest }, { "index.js": "", ...files }, dist);
  const source = { files: using({ [name]: range }, `import "${name}"`, "") };
  const { status, body } = await edge.api.request("POST", "/apps", { slug: "refused", source });
  expect([status, body.error.message]).toEqual([422, expect.stringMatching(cause)]);
  expect(body.error.message).toContain(`index.ts:1: The package ${name}@`);
});
