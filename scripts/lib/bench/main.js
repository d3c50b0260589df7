import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { Failure, main } from "../commands.js";
import { build } from "../pipeline.js";

/** @param {number[]} values */
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** @param {number} value */
const figure = (value) => value.toFixed(value < 100 ? 1 : 0);

/**
 * @param {import("./cases.js").Round} round
 * @param {number} rounds
 */
async function measure(round, rounds) {
  // V8 compiles wasm quickly at first, and well once it has run.
  for (let warmed = 0; warmed < rounds / 4; warmed++) await round();
  const times = [];
  /** @type {Record<string, number[]>} */
  const others = {};
  while (times.length < rounds) {
    const started = performance.now();
    const figures = await round();
    times.push(performance.now() - started);
    for (const [unit, value] of Object.entries(figures ?? {})) (others[unit] ??= []).push(value);
  }
  const notes = Object.entries(others).map(([unit, values]) => `${figure(median(values))} ${unit}`);
  const spread = `${figure(Math.min(...times))} to ${figure(Math.max(...times))}`;
  return [figure(median(times)), spread, `${rounds}`, notes.join("; ")];
}

/** @param {string[]} cells */
function printRow([name, middle, spread, rounds, notes]) {
  console.log(
    `| ${name.padEnd(24)} | ${middle.padStart(10)} | ${spread.padStart(14)} | ${rounds.padStart(6)} | ${notes} |`,
  );
}

await main(async () => {
  const { values, positionals } = parseArgs({
    options: { "no-build": { type: "boolean" } },
    allowPositionals: true,
  });
  // Incremental compilation makes slower code than a deployment gets.
  process.env.CARGO_INCREMENTAL = "0";
  if (!values["no-build"]) await build();

  // These need the npm packages, which the build installs.
  const [{ CASES, importGithub }, { Stage }] = await Promise.all([
    import("./cases.js"),
    import("./stage.js"),
  ]);
  const chosen = CASES.filter(
    ({ name }) => positionals.length === 0 || positionals.some((part) => name.includes(part)),
  );
  if (chosen.length === 0)
    throw new Failure(`The benchmarks are: ${CASES.map(({ name }) => name).join("; ")}.`);

  const stage = new Stage();
  try {
    await stage.start();
    await importGithub(stage);
    console.log(`\n${cpus().length} cores of ${cpus()[0].model}, Node ${process.versions.node}\n`);
    printRow(["Benchmark", "Median, ms", "Range, ms", "Rounds", "Also"]);
    printRow(["---", "---:", "---:", "---:", "---"]);
    for (const { name, rounds, prepare } of chosen) {
      printRow([name, ...(await measure(await prepare(stage), rounds))]);
    }
  } finally {
    await stage.stop();
  }
});
