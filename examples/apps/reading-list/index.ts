// A list of links to read, in the app's own database.

import { defineApp } from "@executor-edge/apps";
import { add, finish, forget, list } from "./links.ts";
import { migrations } from "./migrations.ts";

export default defineApp({
  title: "Reading list",
  migrations,
  tools: { links: { add, list, finish, forget } },
});
