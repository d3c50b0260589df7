import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["tests/**/*.test.js"],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    // Each file runs a workerd of its own, and spends much of its time waiting for it.
    maxWorkers: "100%",
  },
});
