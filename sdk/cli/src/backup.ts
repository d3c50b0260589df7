// A backup is gzipped lines of JSON: `{head}`, then `{part, pieces}` in the order of a restore, and
// last `{end}`. The head has its format's number.

import {
  appendFileSync,
  createReadStream,
  createWriteStream,
  existsSync,
  mkdtempSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { createGunzip, gzipSync } from "node:zlib";
import { retried, type Client, type Output } from "@executor-edge/client";
import { answer, edge, EXIT, Failure, withProgress } from "./context.ts";

const TRIES = 5;

interface Line {
  head?: Output<"storage.list">["head"];
  part?: string;
  pieces?: unknown[];
  end?: true;
}

/** Members of gzip can be joined as they are. */
const packed = (line: Line) => gzipSync(`${JSON.stringify(line)}\n`);

/** False if it is an app's data, and changed between two steps. */
async function copyPart(client: Client, part: string, file: string) {
  writeFileSync(file, "");
  for (let last: Output<"storage.read"> | undefined; last?.cursor !== null;) {
    const cursor: Output<"storage.read">["cursor"] | undefined = last?.cursor;
    const step: Output<"storage.read"> = await retried(() => client.storage.read({ part, cursor }));
    if (part.startsWith("data/") && (step.mark < 0 || step.mark !== (last ?? step).mark))
      return false;
    if (step.pieces.length > 0) appendFileSync(file, packed({ part, pieces: step.pieces }));
    last = step;
  }
  return true;
}

async function untilSteady(what: string, attempt: () => Promise<boolean>) {
  for (let tries = 0; tries < TRIES; await sleep(500 * tries++)) if (await attempt()) return;
  throw new Failure(`${what} changed during each of ${TRIES} tries. Try again at a quieter time.`);
}

export async function backup(file: string) {
  if (existsSync(file)) throw new Failure(`${file} exists already.`, EXIT.usage);
  const [client, scratch] = [edge(), mkdtempSync(join(dirname(resolve(file)), ".backup-"))];
  const whole = join(scratch, "whole");
  const attempt = async (say: (state: string) => void) => {
    const { head, parts, mark } = await client.storage.list();
    const fileOf = new Map(parts.map((part, at) => [part, join(scratch, `${at}`)]));
    const isTable = ([part]: [string, string]) => part.startsWith("table/");
    // A row is read before the one that it refers to, so that one is never missing.
    const order = [
      ...[...fileOf].filter(isTable).reverse(),
      ...[...fileOf].filter((it) => !isTable(it)),
    ];
    for (const [done, [part, path]] of order.entries()) {
      say(`${done} of ${parts.length} parts`);
      await untilSteady(`The part ${part}`, () => copyPart(client, part, path));
    }
    if ((await retried(client.storage.list)).mark !== mark) return false;
    const contents = async function* () {
      yield packed({ head });
      for (const path of fileOf.values()) yield* createReadStream(path);
      yield packed({ end: true });
    };
    await pipeline(contents, createWriteStream(whole, { mode: 0o600, flush: true }));
    return true;
  };
  try {
    await withProgress("Backing up", (say) => untilSteady("The configuration", () => attempt(say)));
    renameSync(whole, file);
  } finally {
    rmSync(scratch, { recursive: true });
  }
  answer(
    { file },
    `Wrote ${file}. Keep CREDENTIAL_KEYS and PAYLOAD_KEYS too: a restore needs them.`,
  );
}

async function* linesOf(file: string) {
  const [source, text] = [createReadStream(file), createGunzip()];
  source.on("error", (error) => text.destroy(error)).pipe(text);
  try {
    for await (const line of createInterface({ input: text })) yield JSON.parse(line) as Line;
  } catch (error) {
    throw new Failure(
      `${file} cannot be read as a backup: ${(error as Error).message}`,
      EXIT.usage,
    );
  }
}

export async function restore(file: string) {
  const client = edge();
  const parts = await withProgress("Restoring", async (say) => {
    let [first, last, total]: [Line?, Line?, number?] = [];
    for await (const line of linesOf(file))
      [first, last, total] = [first ?? line, line, (total ?? 0) + 1];
    const head = first?.head;
    if (!head || !last?.end) throw new Failure(`${file} is not a whole backup.`, EXIT.usage);
    await client.restore.begin({ head });
    const written = new Set<string>();
    let done = 0;
    for await (const { part, pieces = [] } of linesOf(file)) {
      say(`${++done} of ${total} steps`);
      if (!part) continue;
      await client.restore.write({ part, pieces, first: !written.has(part) });
      written.add(part);
    }
    say("starting its schedules");
    for (const part of written) await retried(() => client.restore.wake({ part }));
    await client.restore.finish({ head });
    return written.size;
  });
  answer({ parts }, `Restored ${parts} parts. Its keys and sign-ins work as they did.`);
}
