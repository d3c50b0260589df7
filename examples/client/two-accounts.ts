// One app with two accounts. SHOP_URL is the demo API, and SHOP_TOKEN its token.

import { CallError, createClient } from "@executor-edge/client";

const { EXECUTOR_URL = "", EXECUTOR_KEY, SHOP_URL, SHOP_TOKEN = "" } = process.env;
const edge = createClient({ url: EXECUTOR_URL, key: EXECUTOR_KEY });

await edge.apps.create({ slug: "stores", source: { url: `${SHOP_URL}/openapi.yaml` } });
await edge.accounts.create({
  app: "stores",
  name: "live",
  fields: { token: SHOP_TOKEN },
  default: true,
});
await edge.accounts.create({ app: "stores", name: "old", fields: { token: "no-longer-valid" } });

// The short address takes the default, and the long one names an account.
for (const address of ["stores.stock.list", "stores.org.old.stock.list"]) {
  try {
    await edge.call(address);
    console.log(address, "works");
  } catch (error) {
    if (!(error instanceof CallError)) throw error;
    console.log(address, error.code);
  }
}
