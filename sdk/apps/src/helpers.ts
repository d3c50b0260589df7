// The schemas that an app is written with.

import { expectOptions, expectSchema, isRecord } from "./expect.ts";
import { Place, Schema, type Infer, type Json } from "./schema.ts";

function checkRange(size: number, place: Place, least = -Infinity, most = Infinity, unit = "") {
  const verb = unit ? "have" : "be";
  if (size < least) place.fail(`must ${verb} at least ${least}${unit}`);
  if (size > most) place.fail(`must ${verb} at most ${most}${unit}`);
}

export function string(
  options: { minLength?: number; maxLength?: number; pattern?: RegExp } = {},
): Schema<string> {
  expectOptions("string", options, ["minLength", "maxLength", "pattern"]);
  const { minLength, maxLength } = options;
  const pattern = options.pattern && new RegExp(options.pattern);
  const jsonSchema = { type: "string", minLength, maxLength, pattern: pattern?.source };
  return new Schema(jsonSchema, (value, place) => {
    if (typeof value !== "string") return place.fail("must be a string");
    if (minLength !== undefined || maxLength !== undefined) {
      checkRange(countCharacters(value), place, minLength, maxLength, " characters");
    }
    // Unlike `test`, this keeps no position from one call to the next.
    if (pattern && value.search(pattern) < 0) place.fail(`must match ${pattern}`);
    return value;
  });
}

/** As JSON Schema counts them: a surrogate pair is one. */
function countCharacters(text: string): number {
  return text.replace(/[\ud800-\udbff][\udc00-\udfff]/g, "_").length;
}

interface Range {
  minimum?: number;
  maximum?: number;
}

function numeric(type: "number" | "integer", options: Range): Schema<number> {
  expectOptions(type, options, ["minimum", "maximum"]);
  const fits = type === "integer" ? Number.isSafeInteger : Number.isFinite;
  return new Schema({ type, ...options }, (value, place) => {
    if (typeof value !== "number" || !fits(value)) {
      return place.fail(type === "integer" ? "must be an integer" : "must be a number");
    }
    checkRange(value, place, options.minimum, options.maximum);
    return value;
  });
}

export const number = (options: Range = {}) => numeric("number", options);
export const integer = (options: Range = {}) => numeric("integer", options);

export function boolean(): Schema<boolean> {
  return new Schema({ type: "boolean" }, (value, place) =>
    typeof value === "boolean" ? value : place.fail("must be true or false"),
  );
}

/** One of these values. */
export function literal<const T extends (string | number | boolean | null)[]>(
  ...values: T
): Schema<T[number]> {
  if (values.length === 0 || values.some((value) => value === undefined || Object(value) === value))
    throw new TypeError('literal() takes one or more plain values, as in literal("open", "done").');
  const choices = values.map((value) => JSON.stringify(value)).join(" or ");
  return new Schema({ enum: values }, (value, place) =>
    (values as unknown[]).includes(value) ? (value as T[number]) : place.fail(`must be ${choices}`),
  );
}

/** Any JSON value. */
export function json(): Schema<Json> {
  return new Schema({}, (value, place) =>
    value === undefined ? place.fail("is required") : (value as Json),
  );
}

export function array<T>(
  item: Schema<T>,
  options: { minItems?: number; maxItems?: number } = {},
): Schema<T[]> {
  expectSchema("The item of array()", item);
  expectOptions("array", options, ["minItems", "maxItems"]);
  return new Schema({ type: "array", items: item.jsonSchema, ...options }, (value, place) => {
    if (!Array.isArray(value)) return place.fail("must be an array");
    checkRange(value.length, place, options.minItems, options.maxItems, " items");
    return value.map((one, position) => item.check(one, place.at(position)));
  });
}

/** An object with any keys. */
export function record<T>(item: Schema<T>): Schema<Record<string, T>> {
  expectSchema("The item of record()", item);
  return new Schema({ type: "object", additionalProperties: item.jsonSchema }, (value, place) => {
    if (!isRecord(value)) return place.fail("must be an object");
    const entries = Object.entries(value);
    return Object.fromEntries(entries.map(([key, one]) => [key, item.check(one, place.at(key))]));
  });
}

type Fields = Record<string, Schema<unknown>>;
type Flat<T> = { [K in keyof T]: T[K] } & {};
type ObjectOf<F extends Fields> = Flat<
  { [K in keyof F as undefined extends Infer<F[K]> ? never : K]: Infer<F[K]> } & {
    [K in keyof F as undefined extends Infer<F[K]> ? K : never]?: Infer<F[K]>;
  }
>;

export function object<F extends Fields>(fields: F): Schema<ObjectOf<F>> {
  if (!isRecord(fields)) throw new TypeError("object() takes fields: object({ name: string() }).");
  const entries = Object.entries(fields);
  for (const [name, field] of entries) expectSchema(`The field \`${name}\``, field);
  const jsonSchema = {
    type: "object",
    properties: Object.fromEntries(entries.map(([name, field]) => [name, field.jsonSchema])),
    required: entries.filter(([, field]) => !field.mayBeAbsent).map(([name]) => name),
    additionalProperties: false,
  };
  return new Schema(jsonSchema, (value, place) => {
    if (!isRecord(value)) return place.fail("must be an object");
    for (const name of place.isInput ? Object.keys(value) : []) {
      if (!Object.hasOwn(fields, name)) place.at(name).fail("is not a known field");
    }
    const checked = entries.map(([name, field]) => {
      const given = Object.hasOwn(value, name) ? value[name] : undefined;
      const isMissing = given === undefined && !field.mayBeAbsent;
      return [
        name,
        isMissing ? place.at(name).fail("is required") : field.check(given, place.at(name)),
      ];
    });
    return Object.fromEntries(checked.filter(([, one]) => one !== undefined)) as ObjectOf<F>;
  });
}

/** The first of these that fits. */
export function union<S extends Schema<unknown>[]>(...options: S): Schema<Infer<S[number]>> {
  if (options.length === 0) throw new TypeError("union() takes one or more schemas.");
  for (const option of options) expectSchema("An option of union()", option);
  return new Schema({ anyOf: options.map((option) => option.jsonSchema) }, (value, place) => {
    let nearest: string[] = [];
    for (const option of options) {
      const trial = new Place(place.path, place.isInput);
      const checked = option.check(value, trial);
      if (trial.problems.length === 0) return checked as Infer<S[number]>;
      if (nearest.length === 0 || trial.problems.length < nearest.length) nearest = trial.problems;
    }
    return place.fail(`fits none of its forms. For the nearest: ${nearest[0]?.slice(0, -1)}`);
  });
}
