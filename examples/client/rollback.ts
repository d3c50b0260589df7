// Deploys a second version, and goes back to the first.

import { createClient } from "@executor-edge/client";

const edge = createClient({ url: process.env.EXECUTOR_URL ?? "", key: process.env.EXECUTOR_KEY });

const files = (price: number) => ({
  "index.ts": `import { defineApp, defineTool } from "@executor-edge/apps";
export default defineApp({
  tools: { get: defineTool({ description: "The price", effect: "read", run: () => ${price} }) },
});`,
});

const first = await edge.apps.create({ slug: "price", source: { kind: "code", files: files(10) } });
await edge.apps.deploy({ slug: "price", files: files(1000) });
console.log(await edge.call("price.get"));
await edge.versions.rollback({ slug: "price", version: first.version });
console.log(await edge.call("price.get"));
