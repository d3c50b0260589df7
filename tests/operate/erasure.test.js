import { expect, test } from "vitest";
import { automate, converse } from "../agents/support.js";
import { addAuthored, appFiles, SQL_TOOLS } from "../support/authored.js";
import { until, useEdge } from "../support/index.js";
import { setModel } from "../support/model.js";
import { addMember } from "../support/people.js";

const edge = useEdge();
const FILES = appFiles(SQL_TOOLS, ["CREATE TABLE t (a)"]);

/** Those of these objects that hold any row. */
async function inUse(parts) {
  const holds = async (part) =>
    (await edge.api.post("/storage/read", { part })).pieces.some((it) => it.rows);
  const flags = await Promise.all(parts.map(holds));
  return parts.filter((_, at) => flags[at]);
}

const objects = async () =>
  (await edge.api.get("/storage")).parts.filter((it) => !it.startsWith("table/"));
const kinds = (parts) => [...new Set(parts.map((it) => it.split("/")[0]))].sort();

/** Uses an object of each kind through `api`, and gives those that are new. */
async function use(api, before, scope) {
  await addAuthored({ api }, FILES, { slug: "theirs", scope });
  await api.post("/calls", { address: "theirs.change", args: { sql: "INSERT INTO t VALUES (1)" } });
  await (await converse({ api }, "Hi")).ended();
  await automate({ api }, { code: "1", schedule: { cron: "0 0 1 1 *", timezone: "UTC" } });
  const parts = await inUse((await objects()).filter((it) => !before.includes(it)));
  expect(kinds(parts)).toEqual(
    expect.arrayContaining(["app", "automation", "conversation", "data", "session"]),
  );
  return parts;
}

test("deleting an app erases its object and its data", async () => {
  const before = await objects();
  const app = await addAuthored(edge, FILES);
  await app.change("INSERT INTO t VALUES (1)");
  const parts = await inUse((await objects()).filter((it) => !before.includes(it)));
  await edge.api.delete(`/apps/${app.slug}`);
  expect([kinds(parts), await inUse(parts)]).toEqual([["app", "data"], []]);
});

test("removing a member erases their objects and runs, and the audit log keeps their calls", async () => {
  await setModel(edge, () => ({ text: "Hello" }));
  const before = await objects();
  const member = await addMember(edge);
  const parts = await use(member, before, "user");
  await edge.api.delete(`/members/${member.member}`);
  await until(async () => (await inUse(parts)).length === 0 || edge.cron());
  expect((await edge.api.get(`/runs?member=${member.member}`)).total).toBe(0);
  expect((await edge.api.get(`/audit?kind=call&member=${member.member}`)).items).toMatchObject([
    { subject: "theirs.change" },
  ]);
});

test("deleting a workspace erases its objects and every row of it", async () => {
  const before = await objects();
  const { id, token } = await edge.api.post("/workspaces", { name: "Short-lived" });
  const api = edge.as(token);
  await setModel({ api }, () => ({ text: "Hello" }));
  const parts = await use(api, before, "org");
  await expect(edge.api.delete("/workspace?name=Workspace")).rejects.toThrow("cannot be deleted");
  await api.delete("/workspace?name=Short-lived");
  expect([await inUse(parts), (await api.request("GET", "/apps")).status]).toEqual([[], 401]);
  for (const part of (await edge.api.get("/storage")).parts.filter((it) =>
    /^table\/(?!audit)/.test(it),
  )) {
    expect(JSON.stringify(await edge.api.post("/storage/read", { part })), part).not.toContain(id);
  }
});
