import { vi } from "vitest";

/** Polls until `probe` gives something truthy, and returns that. */
export function until(probe) {
  return vi.waitUntil(probe, { timeout: 20_000, interval: 20 });
}
