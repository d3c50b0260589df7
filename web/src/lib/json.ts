declare global {
  interface JSON {
    rawJSON?(text: string): unknown;
  }
}

/** Keeps the digits of integers beyond 2^53, so that an id is shown and sent as it was written. */
export function parseJson(text: string): unknown {
  if (!JSON.rawJSON || !/\d{16}/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_, value: unknown, context?: { source?: string }) => {
    const isRounded = Number.isInteger(value) && !Number.isSafeInteger(value);
    return isRounded && context?.source ? JSON.rawJSON?.(context.source) : value;
  });
}

export const printJson = (value: unknown) => JSON.stringify(value, null, 2) ?? "undefined";

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);
