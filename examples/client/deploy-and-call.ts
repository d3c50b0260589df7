// Deploys an app and calls it. Each example takes EXECUTOR_URL and an admin key in EXECUTOR_KEY.

import { createClient } from "@executor-edge/client";

const edge = createClient({ url: process.env.EXECUTOR_URL ?? "", key: process.env.EXECUTOR_KEY });

const index = `import { defineApp, defineTool, object, string } from "@executor-edge/apps";
export default defineApp({
  tools: {
    greet: defineTool({
      description: "Greet someone",
      effect: "read",
      input: object({ name: string() }),
      run: ({ name }) => "Hello, " + name,
    }),
  },
});`;

await edge.apps.create({ slug: "greeter", source: { kind: "code", files: { "index.ts": index } } });
console.log(await edge.call<string>("greeter.greet", { name: "world" }));
