// Values as text, for results and for the log.

/** JSON, without the values that `JSON.stringify` would turn into `{}` or refuse. */
export function toJson(value: unknown): string {
  return (
    JSON.stringify(value, (_, inner: unknown) => {
      if (typeof inner === "bigint") return String(inner);
      if (inner instanceof Map) return Object.fromEntries(inner);
      if (inner instanceof Set || inner instanceof Uint8Array) return [...inner];
      if (inner instanceof Error) return { name: inner.name, message: inner.message };
      if (inner instanceof Promise) throw new TypeError("It holds a promise. Await that first.");
      return inner;
    }) ?? "null"
  );
}

/** Never throws, whatever the value. */
export function show(value: unknown): string {
  try {
    if (value instanceof Error) return String(value.stack ?? value);
    return typeof value === "object" ? toJson(value) : String(value);
  } catch {
    return "[a value that cannot be shown]";
  }
}

/** The part of ES2026 that the runtime has, and TypeScript's library does not yet. */
export interface Hex {
  toHex(): string;
  toBase64(): string;
  fromHex(text: string): Uint8Array;
  fromBase64(text: string): Uint8Array<ArrayBuffer>;
}
