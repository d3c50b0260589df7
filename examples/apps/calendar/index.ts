// One OAuth account. For a second calendar, copy the app and sign the copy in to that.

import { defineApp, defineProvider, defineTool } from "@executor-edge/apps";

const calendar = defineProvider({
  hosts: ["https://calendar.example"],
  methods: {
    signIn: {
      type: "oauth2",
      authorizationUrl: "https://calendar.example/authorize",
      tokenUrl: "https://calendar.example/token",
      scopes: ["events.read"],
    },
  },
});

export default defineApp({
  title: "Calendar",
  account: calendar.one({ per: "app" }),
  tools: {
    today: defineTool({
      description: "List today's events",
      effect: "read",
      run: async (_, { account }) => (await account.fetch("/events?day=today")).json(),
    }),
  },
});
