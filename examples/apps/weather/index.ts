// One API key. The app never sees it: `ctx.account.fetch` attaches it outside the isolate.

import {
  defineApp,
  defineProvider,
  defineTool,
  number,
  object,
  string,
  ToolError,
} from "@executor-edge/apps";

const service = defineProvider({
  hosts: ["https://weather.example"],
  methods: { key: { type: "header", name: "X-Api-Key" } },
});

export default defineApp({
  title: "Weather",
  account: service.one(),
  tools: {
    current: defineTool({
      description: "The temperature in a city now",
      effect: "read",
      input: object({ city: string() }),
      output: object({ celsius: number() }),
      async run({ city }, { account }) {
        const response = await account.fetch(`/v1/current?${new URLSearchParams({ city })}`);
        if (!response.ok) throw new ToolError(`The service answered ${response.status}.`);
        const { kelvin } = (await response.json()) as { kelvin: number };
        return { celsius: Math.round(kelvin - 273.15) };
      },
    }),
  },
});
