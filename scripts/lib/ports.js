import { once } from "node:events";
import { createServer } from "node:net";

/**
 * The preferred port of the loopback address, or any if that is taken.
 * @param {number} preferred
 */
export async function freePort(preferred) {
  const server = createServer();
  await once(server.listen(preferred, "127.0.0.1"), "listening").catch(() =>
    once(server.listen(0, "127.0.0.1"), "listening"),
  );
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  await once(server.close(), "close");
  return port;
}
