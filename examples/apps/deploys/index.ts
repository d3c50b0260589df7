// A webhook that feeds a live page. `triggers.list` has its address, and the dashboard its secret.

import { defineApp, defineTool, delivery, never, object, string } from "@executor-edge/apps";

const event = object({ service: string(), status: string() });

export default defineApp({
  title: "Deploys",
  migrations: ["CREATE TABLE deploys (id INTEGER PRIMARY KEY, service TEXT, status TEXT, at TEXT)"],
  webhooks: { finished: { tool: "record" } },
  schedules: { nightly: { cron: "0 3 * * *", timezone: "Europe/Paris", tool: "prune" } },
  tools: {
    record: defineTool({
      description: "Record a deploy",
      effect: "write",
      input: delivery(),
      async run({ body }, { db }) {
        const { service, status } = event.parse(JSON.parse(body));
        await db.exec("INSERT INTO deploys VALUES (NULL, ?, ?, ?)", service, status, new Date());
      },
    }),
    recent: defineTool({
      description: "List the last deploys",
      effect: "read",
      run: (_, { db }) =>
        db.exec("SELECT service, status, at FROM deploys ORDER BY id DESC LIMIT 50"),
    }),
    prune: defineTool({
      description: "Forget deploys older than 90 days",
      effect: "write",
      approval: never(),
      run: (_, { db }) => db.exec("DELETE FROM deploys WHERE at < date('now', '-90 days')"),
    }),
  },
});
