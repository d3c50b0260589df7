// Builds the dashboard, and the types through which it sees the HTTP API.

import { join } from "node:path";
import { packageBin, run } from "./commands.js";
import { sourceFiles } from "./files.js";
import { buildDir, dashboardDir, root } from "./paths.js";
import { step } from "./steps.js";

const lockfile = join(root, "package-lock.json");

export function buildApiTypes() {
  const [document, types] = [join(root, "openapi.json"), join(buildDir, "api.d.ts")];
  // A field with a default may be left out of a request.
  const args = [document, "--output", types, "--default-non-nullable", "false"];
  return step(
    "the API's types",
    { inputs: () => [document, lockfile], outputs: [types], settings: args },
    () => run(process.execPath, [packageBin("openapi-typescript"), ...args]),
  );
}

export function buildDashboard() {
  return step(
    "the dashboard",
    {
      inputs: () => [...sourceFiles(join(root, "web")), lockfile],
      // It names the entry chunk by a hash that covers every other.
      outputs: [join(dashboardDir, "index.html")],
    },
    () =>
      run(process.execPath, [packageBin("vite"), "build", "web", "--logLevel", "warn"], {
        env: { NODE_ENV: "production" },
      }),
  );
}
