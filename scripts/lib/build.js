import { parseArgs } from "node:util";
import { main } from "./commands.js";
import { build } from "./pipeline.js";

await main(async () => {
  parseArgs({});
  await build();
});
