// The Worker reports its import guest's memory, but not its own. This reads that from outside.

import { join } from "node:path";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { apiClient } from "../api.js";
import { loadRelease } from "../release.js";
import { newKeyrings, newToken } from "../secrets.js";

/** The first instance is the Worker's own, and the rest are guests. */
const WATCH = `
  export let memory;
  WebAssembly.Instance = new Proxy(WebAssembly.Instance, {
    construct(Instance, args) {
      const instance = new Instance(...args);
      memory ??= instance.exports.memory;
      return instance;
    },
  });`;

const PROBE = `
  import { memory } from "./watch.js";
  export * from "./entry.js";
  export { default } from "./entry.js";
  export const Probe = { fetch: () => Response.json(memory.buffer.byteLength) };`;

/**
 * The peak wasm memory, in bytes, of one `apps.create` in a new isolate.
 * @param {object} app
 * @returns {Promise<{ guest: number, worker: number }>}
 */
export async function importMemory(app) {
  const adminKey = newToken();
  const release = loadRelease({
    ...newKeyrings(),
    EXECUTOR_ADMIN_KEY: adminKey,
    ALLOW_PRIVATE_NETWORKS: "true",
  });
  const added = Object.entries({ "probe.js": PROBE, "watch.js": WATCH }).map(
    ([name, contents]) => ({
      type: /** @type {const} */ ("ESModule"),
      path: join(release.modulesRoot, name),
      contents,
    }),
  );
  const modules = [...added, ...release.modules];
  const miniflare = new Miniflare(
    convertV4MiniflareOptions({
      cf: false,
      telemetry: { enabled: false },
      workers: [{ ...release, modules, unsafeDirectSockets: [{ entrypoint: "Probe" }] }],
    }),
  );
  try {
    const { origin } = await miniflare.ready;
    const { peakMemoryBytes } = await apiClient(origin, adminKey).post("/apps", app);
    const probed = await fetch(await miniflare.unsafeGetDirectURL(release.name, "Probe"));
    // A wasm memory never shrinks, so its size is also its peak.
    return { guest: peakMemoryBytes, worker: Number(await probed.text()) };
  } finally {
    await miniflare.dispose();
  }
}
