// Many accounts: a search of all the mailboxes that the caller has.

import { defineApp, defineProvider, defineTool, object, string } from "@executor-edge/apps";

const mail = defineProvider({
  hosts: ["https://mail.example"],
  methods: { bearer: { type: "bearer" } },
});

export default defineApp({
  title: "Mail",
  account: mail.many(),
  reads: ["https://mail.example/search"],
  tools: {
    search: defineTool({
      description: "Search every mailbox",
      effect: "read",
      input: object({ query: string() }),
      async run(input, { accounts }) {
        const found = accounts.map(async ({ name, fetch }) => {
          const response = await fetch("/search", { method: "POST", body: JSON.stringify(input) });
          const subjects = (await response.json()) as string[];
          return subjects.map((subject) => ({ mailbox: name, subject }));
        });
        return (await Promise.all(found)).flat();
      },
    }),
  },
});
