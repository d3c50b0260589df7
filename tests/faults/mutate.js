// Seeded damage to inputs that were valid.

import { seeded } from "../../scripts/lib/seeded.js";

const TEXTS = [
  "",
  " ",
  "\0",
  "\ud800",
  "é",
  "𝒳",
  "\r\n",
  "%",
  "%ff",
  "{",
  "}",
  "{a}{",
  "*",
  "..",
  "/",
  "#",
  "#/",
  "$ref",
  "__proto__",
  "-1",
  "1e999",
  "\\",
  "'",
  '"',
  "`",
  "<",
  "\u202e",
  "a".repeat(3000),
  "(".repeat(400),
  "é".repeat(70),
];
const VALUES = [
  null,
  true,
  0,
  -1,
  0.5,
  2 ** 32,
  2 ** 53,
  -(2 ** 63),
  1e308,
  [],
  {},
  [[]],
  [null],
  { $ref: "#" },
  ...TEXTS,
];

export function mutator(seed) {
  const random = seeded(seed);
  const below = (count) => Math.floor(random() * count);
  const pick = (items) => items[below(items.length)];

  function text(original) {
    const [at, length] = [below(original.length + 1), below(12)];
    const filling = pick([
      () => "",
      () => pick(TEXTS),
      () => original.substr(below(original.length), 30),
      () => original.substr(at, length).repeat(40),
    ])();
    return original.slice(0, at) + filling + (below(20) ? original.slice(at + length) : "");
  }

  /** Changes, moves or removes a few members, anywhere in it. */
  function json(original) {
    const top = { value: structuredClone(original) };
    const places = (holder) =>
      Object.keys(holder).flatMap((key) => [
        [holder, key],
        ...(holder[key] instanceof Object ? places(holder[key]) : []),
      ]);
    for (let changes = 1 + below(3); changes > 0; changes--) {
      const all = places(top);
      const [[holder, key], [other, otherKey]] = [
        pick(all) ?? [top, "value"],
        pick(all) ?? [top, "value"],
      ];
      pick([
        () => (holder[key] = structuredClone(pick(VALUES))),
        () => (holder[key] = typeof holder[key] === "string" ? text(holder[key]) : [holder[key]]),
        () => (holder[key] = structuredClone(other[otherKey])),
        () => holder !== top && ((holder[text(key)] = holder[key]), delete holder[key]),
      ])();
    }
    return top.value ?? null;
  }

  return { text, json, pick };
}
