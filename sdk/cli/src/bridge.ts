// Carries MCP messages between stdio and the installation, as they are.

import { StreamableHTTPClientTransport, type JSONRPCMessage } from "@modelcontextprotocol/client";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { connection, EXIT, Failure, note } from "./context.ts";

const INTERNAL_ERROR = -32603;

export async function bridge({ path }: { path: string }) {
  const { url, key } = connection();
  const endpoint = new URL(path, url);
  if (endpoint.origin !== url)
    throw new Failure("--path is a path, such as /mcp?mode=direct.", EXIT.usage);
  const near = new StdioServerTransport();
  const far = new StreamableHTTPClientTransport(endpoint, {
    requestInit: { headers: { authorization: `Bearer ${key}` } },
  });

  far.onerror = near.onerror = (error) => note(error.message);
  far.onmessage = (message) => {
    const version = "result" in message && message.result.protocolVersion;
    if (typeof version === "string") far.setProtocolVersion(version);
    void near.send(message);
  };
  near.onmessage = (message: JSONRPCMessage) =>
    void far.send(message).catch((error: Error) => {
      // Otherwise the client would wait for ever.
      if ("method" in message && "id" in message) {
        return near.send({
          jsonrpc: "2.0",
          id: message.id,
          error: { code: INTERNAL_ERROR, message: `${url}: ${error.message}` },
        });
      }
    });
  await Promise.all([far.start(), near.start()]);
}
