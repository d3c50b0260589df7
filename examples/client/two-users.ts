// Two people share an app, and only one has an account for it. SHOP_URL is the demo API, SHOP_TOKEN
// its token, and MEMBER_KEY a key of a second member.

import { createClient } from "@executor-edge/client";

const { EXECUTOR_URL: url = "", EXECUTOR_KEY, MEMBER_KEY, SHOP_URL, SHOP_TOKEN = "" } = process.env;
const admin = createClient({ url, key: EXECUTOR_KEY });
const member = createClient({ url, key: MEMBER_KEY });

await admin.apps.create({ slug: "shared", source: { url: `${SHOP_URL}/openapi.yaml` } });
await member.accounts.create({
  app: "shared",
  name: "mine",
  scope: "user",
  fields: { token: SHOP_TOKEN },
});

// Not even an admin can use a member's own account.
for (const [who, edge] of Object.entries({ member, admin })) {
  const { result } = await edge.execute("return (await tools.shared.stock.list()).ok");
  console.log(who, result);
}
