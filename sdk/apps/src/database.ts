// The app's SQLite database. It lives outside the app's isolate, where the effect of the tool is
// enforced.

import type { Hex } from "./text.ts";

export type SqlValue = string | number | Uint8Array | null;
/** A boolean is stored as 0 or 1, a date as ISO 8601 text, and `undefined` as NULL. */
export type SqlParameter = SqlValue | ArrayBuffer | boolean | bigint | Date | undefined;
export type Row = Record<string, SqlValue>;
export type Statement = [sql: string, ...params: SqlParameter[]];

export interface Database {
  /** Runs SQL as one transaction, and gives its rows. Each `?` takes one of `params`. */
  exec<R = Row>(sql: string, ...params: SqlParameter[]): Promise<R[]>;
  /** Runs all of the statements or none, and gives the rows of each. */
  batch(statements: Statement[]): Promise<Row[][]>;
}

type Encoded = string | number | null | { hex: string };
type Table = { columns: string[]; rows: Encoded[][] };

export function database(ask: (request: object) => Promise<unknown>): Database {
  async function batch(statements: Statement[]) {
    const tables = (await ask({ sql: statements.map(encodeStatement) })) as Table[];
    return tables.map(({ columns, rows }) =>
      rows.map((row) => Object.fromEntries(row.map((value, at) => [columns[at], decode(value)]))),
    ) as Row[][];
  }
  return {
    batch,
    exec: async <R>(...statement: Statement) => (await batch([statement]))[0] as R[],
  };
}

function encodeStatement(statement: Statement) {
  if (!Array.isArray(statement) || typeof statement[0] !== "string") {
    throw new TypeError("A statement is SQL text, and then its parameters.");
  }
  const [sql, ...params] = statement;
  return { sql, params: params.map(encode) };
}

function encode(value: SqlParameter, position: number): Encoded {
  if (value === undefined || value === null) return null;
  if (typeof value === "string" || Number.isFinite(value)) return value as string | number;
  if (typeof value === "boolean") return Number(value);
  // SQLite turns the digits back into an integer for an INTEGER column.
  if (typeof value === "bigint") return String(value);
  if (value instanceof Date) return value.toISOString();
  if (value instanceof Uint8Array || value instanceof ArrayBuffer) {
    return { hex: (new Uint8Array(value) as unknown as Hex).toHex() };
  }
  throw new TypeError(
    `Parameter ${position + 1} is not text, a finite number, a boolean, a date, bytes or null. ` +
      "Pass parameters one by one, and an object as JSON.stringify(object).",
  );
}

function decode(value: Encoded): SqlValue {
  const isBytes = typeof value === "object" && value !== null;
  return isBytes ? (Uint8Array as unknown as Hex).fromHex(value.hex) : value;
}
