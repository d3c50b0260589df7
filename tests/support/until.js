import { vi } from "vitest";

/** Polls until `probe` gives something truthy, and returns that. */
export function until(probe, timeout = 20_000) {
  return vi.waitUntil(probe, { timeout, interval: 20 });
}
