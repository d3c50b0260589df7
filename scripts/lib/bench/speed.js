import { CASES } from "./cases.js";
import { startExecutor } from "./executor.js";
import { heading, medians, row } from "./report.js";

/**
 * @param {import("./stage.js").Stage} stage
 * @param {{ executor?: boolean, only?: string }} options
 */
export async function speed(stage, { executor, only = "" }) {
  const sides = [await stage.served(), ...(executor ? [await startExecutor(stage)] : [])];
  heading(
    "Work",
    "Ours, ms",
    ...(executor ? ["Executor, ms", "Ours over theirs", "Target", "Met"] : []),
  );
  for (const { name, rounds, target, per = 1, prepare } of CASES.filter((it) =>
    it.name.includes(only),
  )) {
    const works = await Promise.all(sides.map((side) => prepare(side, stage)));
    const [ours, theirs] = (await medians(works, rounds)).map((time) => time / per);
    row(
      name,
      ours,
      ...(executor
        ? [
            theirs,
            (ours / theirs).toFixed(2),
            `${target}`,
            ours / theirs <= target ? "yes" : "**no**",
          ]
        : []),
    );
  }
}
