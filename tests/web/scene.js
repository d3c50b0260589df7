// A workspace in use, so that every page has something to show.

import { automate, converse } from "../agents/support.js";
import { addAuthored, exampleFiles } from "../support/authored.js";
import { json } from "../support/index.js";
import { inSteps, runs, setModel } from "../support/model.js";
import { NOTES_PATHS } from "../support/notes.js";
import { addMember, PASSWORD, signInByLink } from "../support/people.js";
import { describeApi, startUpstream } from "../support/upstream.js";
import { SHOP_TOKEN } from "./dashboard.js";

const RESTOCK = `const stock = await tools.shop.stock.list({ low: true });
const urgent = stock.data.items
  .filter((item) => item.available < 5);
console.log(urgent.length, "products are nearly out");

return Promise.all(urgent.map(async ({ sku }) => {
  const { data } = await tools.shop.products.get({ sku });
  const body = { change: 24, reason: "delivery" };
  await tools.shop.stock.adjust({ sku, body });
  return data.name;
}));`;

const STOCK = `function App() {
  const rows = useQuery("shop.stock.list").data?.items ?? [];
  return <>
    <Grid><Card><Stat label="Products" value={rows.length} /></Card>
      <Card><Stat label="Nearly out" value={rows.filter((row) => row.available < 5).length} /></Card></Grid>
    <Grid><Card title="Available"><BarChart rows={rows.slice(0, 7)} x="sku" y="available" /></Card>
      <Card title="On hand"><LineChart rows={rows} x="sku" y="onHand" /></Card></Grid>
    <Table rows={rows.slice(0, 5)} />
  </>;
}`;

const REPORT = `Two products are nearly out:

| Product | Available |
|---|---|
| Brake pads | 3 |
| Inner tube | 4 |

I will restock the **brake pads** first.`;

async function talk(edge) {
  const restock = runs(
    `return tools.shop.stock.adjust({ sku: "PAD-1", body: { change: 24, reason: "delivery" } })`,
  );
  await setModel(
    edge,
    inSteps(runs("return tools.shop.stock.list({ low: true })"), { text: REPORT, ...restock }),
  );
  const conversation = await converse(edge, "What is nearly out? Restock it.");
  const brief = {
    name: "Restock each morning",
    code: RESTOCK,
    tools: [
      "shop.stock.list",
      "shop.products.get",
      { address: "shop.stock.adjust", condition: "args.body.change <= 24" },
    ],
    schedule: { cron: "0 7 * * MON-FRI", timezone: "Europe/Amsterdam" },
  };
  const job = await automate(edge, brief);
  await job.finish();
  await edge.api.patch(job.path, { brief: { ...brief, code: RESTOCK.replace("24", "12") } });
  return { conversation: conversation.id, automation: job.id };
}

/** Returns the paths of the records that it made. */
export async function setScene(edge, shop) {
  const { api } = edge;
  const owner = await signInByLink(edge);
  await owner.patch("/session", { name: "Owner", email: "owner@example.com", password: PASSWORD });
  await api.patch("/workspace", { name: "Bicycle parts" });
  await addMember(edge);
  await api.post("/invitations", { role: "admin", note: "The new warehouse lead" });

  await api.post("/apps", {
    slug: "shop",
    title: "Shop",
    source: { url: `${shop.url}/openapi.yaml` },
  });
  await api.post("/accounts", { app: "shop", name: "production", fields: { token: SHOP_TOKEN } });
  const notes = await startUpstream(json({ message: "The token has expired." }, 401));
  const description = describeApi(notes.url, NOTES_PATHS);
  await edge.addApp(description, { slug: "notes", title: "Notes", auth: { type: "bearer" } });
  const dead = await api.post("/accounts", {
    app: "notes",
    name: "team",
    fields: { token: "an-old-token" },
  });
  await api.post("/apps/notes/refresh", {
    source: { text: JSON.stringify(description).replace(`"green"`, `"blue"`) },
  });

  await api.post("/policies", { pattern: "shop.orders.cancel", action: "require_human" });
  await api.post("/policies", {
    pattern: "shop.stock.adjust",
    action: "allow",
    condition: "args.body.change > 0 && args.body.change <= 10",
  });
  await api.post("/policies", { pattern: "*.notes.delete", action: "block" });
  await api.post("/toolkits", {
    slug: "support",
    patterns: ["shop.orders.*", "shop.products.get"],
  });
  await api.put("/webhook", { url: `${(await startUpstream()).url}/executor` });

  const connect = async (options) => edge.connect({ token: (await edge.agentKey(options)).token });
  const [coder, helper] = [
    await connect({ name: "Claude Code" }),
    await connect({ name: "Support bot", toolkit: "support" }),
  ];
  await helper.execute(`return tools.shop.orders.list({ limit: 3 })`);
  await coder.execute(
    `await tools.notes.notes.delete({ id: "7" }); return (await tools.notes.notes.list()).data.items`,
  );
  const done = await coder.execute(RESTOCK.replace("24", "2"));
  const paused = await coder.execute(RESTOCK.replace("< 5", "< 8"));
  await addAuthored(edge, exampleFiles("deploys"), { slug: "deploys" });
  await api.post("/policies", { pattern: "deploys.record", action: "allow" });
  for (const body of [
    '{"service":"checkout","status":"ok"}',
    '{"service":"search","status":"failed"}',
    "{",
  ]) {
    await coder.execute(
      `await tools.deploys.record(${JSON.stringify({ id: "", body, headers: {} })})`,
    );
  }
  const artifact = await api.post("/artifacts", {
    title: "Stock",
    description: "What is nearly out",
    jsx: STOCK,
  });
  return {
    ...(await talk(edge)),
    account: dead.id,
    artifact: artifact.id,
    done: done.executionId,
    paused: paused.executionId,
  };
}
