import { join } from "node:path";
import { withLock } from "./lock.js";
import { targetDir } from "./paths.js";
import { publishRelease } from "./release.js";
import { claimTargetDir } from "./steps.js";
import { setUp } from "./toolchain.js";
import { buildWasm } from "./wasm.js";
import { buildDashboard, buildFrame } from "./web.js";

/** Installs what is missing, builds what has changed, and publishes the result. */
export async function build() {
  await setUp();
  await withLock(join(targetDir, "build.lock"), "another build", async () => {
    claimTargetDir();
    await buildWasm();
    await buildFrame();
    await buildDashboard();
    await publishRelease();
  });
}
