import { readFileSync } from "node:fs";

/** GitHub's own OpenAPI description, as text. */
export function githubDescription() {
  const url = import.meta.resolve("@octokit/openapi/generated/api.github.com.json");
  return readFileSync(new URL(url), "utf8");
}

/**
 * How many operations an OpenAPI description in JSON has.
 * @param {string} text
 */
export function countOperations(text) {
  const methods = new Set(["get", "put", "post", "delete", "options", "head", "patch", "trace"]);
  return Object.values(JSON.parse(text).paths)
    .flatMap((item) => Object.keys(item))
    .filter((key) => methods.has(key)).length;
}
