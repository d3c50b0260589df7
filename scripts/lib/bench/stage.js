// What the benchmarks run on: an installation, a mock of GitHub on loopback, and MCP clients.

import { once } from "node:events";
import { createServer } from "node:http";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { Installation } from "../installation.js";

/** @typedef {(code: string) => Promise<any>} Run Runs a program, and gives its result. */

export class Stage {
  edge = new Installation();
  /** What the mock answers, by path. Any other path gets an issue numbered by its last segment. */
  documents = /** @type {Map<string, Buffer>} */ (new Map());
  mockUrl = "";
  #mock = createServer({ keepAliveTimeout: 600_000 }, ({ url = "" }, response) => {
    const body =
      this.documents.get(url) ?? JSON.stringify({ number: Number(url.split("/").at(-1)) });
    response.writeHead(200, { "content-type": "application/json" }).end(body);
  });
  /** @type {Client[]} */
  #clients = [];
  #slugs = 0;

  async start() {
    await once(this.#mock.listen(0, "127.0.0.1"), "listening");
    const { port } = /** @type {import("node:net").AddressInfo} */ (this.#mock.address());
    this.mockUrl = `http://127.0.0.1:${port}`;
    await this.edge.start();
  }

  /**
   * The body of an `apps.create` that imports one of `documents` from its URL.
   * @param {string} path
   */
  app(path, slug = `app${++this.#slugs}`) {
    return {
      slug,
      source: { url: this.mockUrl + path },
      baseUrl: this.mockUrl,
      auth: { type: "bearer" },
    };
  }

  /**
   * Connects a new agent, with a key of its own.
   * @returns {Promise<Run>}
   */
  async connect() {
    const name = `bench ${this.#clients.length}`;
    const { token } = await this.edge.api.post("/keys", { name, role: "agent" });
    const client = new Client({ name, version: "1" });
    this.#clients.push(client);
    const requestInit = { headers: { authorization: `Bearer ${token}` } };
    await client.connect(
      new StreamableHTTPClientTransport(new URL("/mcp", this.edge.url), { requestInit }),
    );
    return async (code) => {
      const answer = await client.callTool({ name: "execute", arguments: { code } });
      const state = /** @type {{ status: string, result: unknown }} */ (answer.structuredContent);
      if (state.status !== "completed") throw new Error(`The run gave ${JSON.stringify(state)}`);
      return state.result;
    };
  }

  async stop() {
    await Promise.all(this.#clients.map((client) => client.close()));
    await this.edge.stop();
    this.#mock.close().closeAllConnections();
  }
}
