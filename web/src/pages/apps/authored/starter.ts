export const STARTER = {
  "index.ts": `import { defineApp, defineTool, object, string } from "@executor-edge/apps";

export default defineApp({
  tools: {
    greet: defineTool({
      description: "Greet someone by name",
      effect: "read",
      input: object({ name: string() }),
      async run({ name }) {
        return \`Hello, \${name}\`;
      },
    }),
  },
});
`,
};
