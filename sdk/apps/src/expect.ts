// A deploy strips types without checking them, so definitions are checked as they are made. The
// stack of such an error gives the deploy its file and line.

import { Schema } from "./schema.ts";

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function expectOptions(maker: string, options: unknown, known: string[]) {
  if (!isRecord(options)) throw new TypeError(`${maker} takes an object of options.`);
  const unknown = Object.keys(options).find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new TypeError(`${maker} has no option \`${unknown}\`. It has ${known.join(", ")}.`);
  }
}

export function expectSchema(what: string, value: unknown) {
  if (!(value instanceof Schema)) {
    throw new TypeError(`${what} must be a schema, such as string() or object({}).`);
  }
}

export function expectStrings(what: string, value: unknown) {
  if (!Array.isArray(value) || value.some((item) => typeof item !== "string")) {
    throw new TypeError(`${what} must be an array of strings.`);
  }
}
