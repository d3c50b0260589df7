import { afterAll, expect, test } from "vitest";
import { addNotes, json, useEdge } from "../support/index.js";
import { Upstream } from "../support/upstream.js";

/** The installation needs a store's address before it starts. */
async function listening(answer) {
  const store = new Upstream(answer);
  await store.listen();
  afterAll(() => store.close());
  return store;
}

const [VAULT_ID, ITEM_ID] = ["v".repeat(26), "i".repeat(26)];
const only = (header, token, status, answer) => (request) =>
  request.headers[header] === token ? answer(request) : json({ errors: ["denied"] }, status);

const secrets = {
  "/v1/secret/data/team%20a/github": { data: { token: "from-vault-2" }, metadata: { version: 3 } },
  "/v1/old/github": { token: "from-vault-1", other: "never-shown", lines: "a\nb" },
};
const vault = await listening(
  only("x-vault-token", "hvs.installation", 403, ({ path }) => {
    if (path.includes("sealed")) return json({ errors: ["never-shown"] }, 500);
    return secrets[path] ? json({ data: secrets[path] }) : json({ errors: [] }, 404);
  }),
);

const item = {
  sections: [{ id: "s1", label: "Staging" }],
  fields: [
    { id: "f1", label: "credential", value: "from-op-staging", section: { id: "s1" } },
    { id: "credential", label: "credential", value: "from-op" },
  ],
};
const connect = await listening(
  only("authorization", "Bearer op.installation", 401, ({ url }) => {
    const { pathname, searchParams } = new URL(url, connect.url);
    const answers = {
      '/v1/vaults name eq "Prod keys"': [{ id: VAULT_ID }],
      [`/v1/vaults/${VAULT_ID}/items title eq "The \\"API\\""`]: [{ id: ITEM_ID }],
      [`/v1/vaults/${VAULT_ID}/items title eq "Twice"`]: [{ id: ITEM_ID }, { id: VAULT_ID }],
      [`/v1/vaults/${VAULT_ID}/items/${ITEM_ID} null`]: item,
    };
    return json(answers[`${pathname} ${searchParams.get("filter")}`] ?? []);
  }),
);

const edge = useEdge({
  env: {
    EXECUTOR_SECRET_GITHUB: "from-env\n",
    VAULT_ADDR: vault.url,
    VAULT_TOKEN: "hvs.installation",
    VAULT_NAMESPACE: "ops",
    OP_CONNECT_HOST: connect.url,
    OP_CONNECT_TOKEN: "op.installation",
  },
});

async function addPointing(token) {
  const notes = await addNotes(edge, { auth: { type: "bearer" }, fields: { token }, allow: true });
  notes.upstream.on("GET /notes", ({ headers }) => json(headers.authorization));
  return {
    ...notes,
    list: () => edge.run(`return await ${notes.app}.notes.list()`),
    sent: () => notes.upstream.requests.map(({ headers }) => headers.authorization),
    account: async () => (await edge.api.get(`/accounts?app=${notes.slug}`)).items[0],
  };
}

test.each([
  ["env://GITHUB", "from-env"],
  ["vault://secret/team a/github#token", "from-vault-2"],
  ["vault://secret/data/team a/github#token", "from-vault-2"],
  ["vault://old/github#token", "from-vault-1"],
  ['op://Prod keys/The "API"/credential', "from-op"],
  [`op://${VAULT_ID}/${ITEM_ID}/staging/credential`, "from-op-staging"],
])("%s is sent as what it points to, and masked", async (pointer, value) => {
  const { list, sent, account } = await addPointing(pointer);
  expect((await list()).data).toBe("Bearer [redacted]");
  expect(sent()).toEqual([`Bearer ${value}`]);
  expect((await account()).pointers).toEqual({ token: pointer });
  expect(edge.output()).not.toContain(value);
});

test("a program is not told where a pointer points", async () => {
  const { slug } = await addPointing("env://GITHUB");
  const { data } = await edge.run(`return await tools.executor.accounts.list({ app: "${slug}" })`);
  expect(data.items[0].pointers).toEqual({});
});

test("a pointer is read at each call, in the namespace, and not for one that waits", async () => {
  const { list, sent, rule, create } = await addPointing("vault://old/rotating#token");
  for (const token of ["first-value", "second-value"]) {
    secrets["/v1/old/rotating"] = { token };
    await list();
  }
  expect(sent()).toEqual(["Bearer first-value", "Bearer second-value"]);
  expect(vault.requests.at(-1).headers["x-vault-namespace"]).toBe("ops");

  await rule("notes.create", "require_approval");
  const reads = vault.requests.length;
  const { status } = await (await edge.connect()).execute(`await ${create("milk")}`);
  expect([status, vault.requests.length]).toEqual(["waiting_for_interaction", reads]);
});

test.each([
  ["env://CREDENTIAL_KEYS", "no secret of that name", false],
  ["vault://old/absent#token", "no secret at that path", false],
  ["vault://old/github#absent", "no text by that key", false],
  ["vault://old/github#lines", "holds a line break", false],
  ["vault://old/sealed#token", "Vault answered 500", true],
  ["op://Absent/a/b", "no such vault", false],
  ["op://Prod keys/Twice/credential", "more than one item", false],
  [`op://${VAULT_ID}/${ITEM_ID}/absent`, "no such field", false],
])("a write with %s fails unsent, and says why", async (pointer, cause, retryable) => {
  const { create, sent, account } = await addPointing(pointer);
  const { result, writes } = await (await edge.connect()).execute(`return await ${create("a")}`);
  const message = expect.stringContaining(cause);
  expect(result.error).toMatchObject({ code: "connection_rejected", message, retryable });
  expect(JSON.stringify(result)).not.toContain("never-shown");
  expect([sent(), writes[0].outcome]).toEqual([[], "failed"]);
  expect((await account()).health).toMatchObject({ status: "unavailable", message });
});

test.each([
  ["keychain://github", "your own computer"],
  ["vault://secret/github", "vault://mount/path#key"],
  ["vault://auth/token/lookup-self#id", "reads KV mounts"],
  ["op://a/b", "op://vault/item/field"],
])("%s is refused at once", async (token, cause) => {
  const { slug } = await addNotes(edge, { auth: { type: "bearer" } });
  const body = { app: slug, name: "main", fields: { token } };
  const answer = await edge.api.request("POST", "/accounts", body);
  expect([answer.status, answer.body.error.message]).toEqual([400, expect.stringContaining(cause)]);
});
