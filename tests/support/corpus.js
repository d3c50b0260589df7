import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";

/** The text of a file of real API descriptions and queries, which only some machines have. */
export function corpus(path) {
  if (!process.env.CORPUS_DIR) {
    console.log(`CORPUS_DIR is not set: skipped ${path}`);
    return undefined;
  }
  const bytes = readFileSync(join(process.env.CORPUS_DIR, path));
  return (path.endsWith(".gz") ? gunzipSync(bytes) : bytes).toString();
}
