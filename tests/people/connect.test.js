// The official MCP clients, from a bare URL through sign-in and consent in Chromium to a tool call.

import { expect, test } from "vitest";
import { useBrowser } from "../support/browser.js";
import { addNotes, json, startUpstream, useEdge } from "../support/index.js";
import { PASSWORD, addMember } from "../support/people.js";

const edge = useEdge();
const browser = useBrowser();
const INFO = { name: "Test Editor", version: "1" };

const ERAS = {
  async legacy() {
    const { Client } = await import("@modelcontextprotocol/sdk/client/index.js");
    const { StreamableHTTPClientTransport: Transport } =
      await import("@modelcontextprotocol/sdk/client/streamableHttp.js");
    return { Transport, newClient: () => new Client(INFO), answer: (query) => query.get("code") };
  },
  async modern() {
    const { Client, StreamableHTTPClientTransport } = await import("@modelcontextprotocol/client");
    const options = { versionNegotiation: { mode: { pin: "2026-07-28" } } };
    const newClient = () => new Client(INFO, options);
    return { Transport: StreamableHTTPClientTransport, newClient, answer: (query) => query };
  },
};

/** What an application gives the SDK: a place to keep things, and a way to open a browser. */
function application(redirectUrl, page) {
  const kept = {};
  return {
    kept,
    redirectUrl,
    clientMetadata: {
      client_name: INFO.name,
      redirect_uris: [redirectUrl],
      grant_types: ["authorization_code", "refresh_token"],
      token_endpoint_auth_method: "none",
    },
    clientInformation: () => kept.client,
    saveClientInformation: (client) => void (kept.client = client),
    tokens: () => kept.tokens,
    saveTokens: (tokens) => void (kept.tokens = tokens),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: (verifier) => void (kept.verifier = verifier),
    discoveryState: () => kept.discovery,
    saveDiscoveryState: (state) => void (kept.discovery = state),
    redirectToAuthorization: (url) => page.goto(url.href),
  };
}

/** `choose` does on the consent page what the person would, before they allow the client. */
async function connect(era, member, choose) {
  const { Transport, newClient, answer } = await ERAS[era]();
  const [page, listener] = [await browser.newPage(), await startUpstream(json("Done"))];
  const authProvider = application(`${listener.url}/callback`, page);
  const transport = () => new Transport(new URL(`${edge.url}/mcp`), { authProvider });
  const first = transport();
  await expect(newClient().connect(first)).rejects.toThrow(/unauthorized/i);

  await page.getByLabel("Email").fill(member.email);
  await page.getByLabel("Password").fill(PASSWORD);
  await page.getByRole("button", { name: "Sign in", exact: true }).click();
  await page.getByRole("heading", { name: "Connect Test Editor?" }).waitFor();
  expect(await page.getByRole("main").innerText()).toContain("127.0.0.1");
  await choose?.(page);
  await page.getByRole("button", { name: "Allow" }).click();

  const [callback] = await listener.waitFor("GET /callback");
  await first.finishAuth(answer(new URL(callback.url, listener.url).searchParams));
  const client = newClient();
  await client.connect(transport());
  const run = async (code) =>
    (await client.callTool({ name: "execute", arguments: { code } })).structuredContent.result;
  return { run, kept: authProvider.kept };
}

test.each(["legacy", "modern"])(
  "the %s client signs in, calls a tool and refreshes",
  async (era) => {
    const { create, titles } = await addNotes(edge, { allow: true });
    const member = await addMember(edge);
    const { run, kept } = await connect(era, member);
    expect((await run(`return await ${create("first")}`)).data).toEqual({ created: "first" });

    const { refresh_token } = kept.tokens;
    kept.tokens.access_token = "exa_expired";
    await run(`await ${create("second")}`);
    expect(kept.tokens.refresh_token).not.toBe(refresh_token);
    expect(titles()).toEqual(["first", "second"]);
    expect((await member.get("/grants")).items).toMatchObject([
      { clientName: "Test Editor", redirectHost: "127.0.0.1", toolkits: [], readOnly: false },
    ]);
  },
);

test("the person narrows the client to a toolkit, and to reading", async () => {
  const { slug, app, create } = await addNotes(edge, { allow: true });
  const patterns = [`${slug}.notes.list`, `${slug}.notes.create`];
  await edge.api.post("/toolkits", { slug: "few", patterns });
  const { run } = await connect("modern", await addMember(edge), async (page) => {
    await page.getByLabel("Toolkit").selectOption("few");
    await page.getByLabel("Read-only").check();
  });
  const calls = [`${app}.notes.list()`, `${app}.notes.get({ id: "1" })`, create("no")];
  const replies = await run(`return await Promise.all([${calls}])`);
  expect(replies.map(({ error }) => error?.code)).toEqual([
    undefined,
    "tool_blocked",
    "tool_blocked",
  ]);
});

test("the person picks their personal workspace", async () => {
  const member = await addMember(edge);
  const { workspace } = member.personal();
  const { run } = await connect("legacy", member, (page) =>
    page.getByLabel("Workspace").selectOption(workspace),
  );
  expect((await run("return await tools.executor.workspaces.get()")).data.id).toBe(workspace);
});
