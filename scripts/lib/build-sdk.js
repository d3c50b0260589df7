import { main } from "./commands.js";
import { buildSdk } from "./sdk.js";
import { installPackages } from "./toolchain.js";

await main(async () => {
  await installPackages();
  await buildSdk();
});
