/** Reads a value by its schema, and notes every problem. */
import { freeKeys, isObject, type JsonObject } from "../../lib/json.ts";
import { keysIn, type Schema } from "../../lib/schema.ts";
import { counted } from "../../lib/words.ts";
import { isAllowedLink } from "../model/task.ts";
import { guess, note, noteUnknownKey, type Reading } from "./problems.ts";

export const VARIABLE_PATTERN = /\{\{(\w+)\}\}/;

export const UNSAFE_LINK = "must be a whole address that starts with https://, http:// or mailto:";

/** Finds a key or a fixed word in any letter case, with any stray spaces. */
export function findWord(typed: string, words: readonly string[]): string | undefined {
  return words.find((word) => word.toLowerCase() === typed.trim().toLowerCase());
}

export function pathTo(path: string, key: string): string {
  return path ? `${path}.${key}` : key;
}

const TYPE_NAMES: Record<string, string> = {
  string: "text",
  boolean: "true or false",
  integer: "a whole number from 1 up",
  number: "a number",
  array: "a list",
  object: "an object",
};

/**
 * Returns a value of the schema's type, whatever it is given. A fault is noted and a blank stands
 * in for it, so that later rules can trust the types and all problems are found in one pass.
 */
export function conform(reading: Reading, value: unknown, schema: Schema, path: string): unknown {
  const type = String(schema.type);
  if (reading.hasUnfilled && typeof value === "string" && VARIABLE_PATTERN.test(value)) {
    return type === "string" && !schema.enum ? value : blankOf(schema);
  }
  if (type === "string" && typeof value === "string") {
    return conformText(reading, value, schema, path);
  }
  if (type === "object" && isObject(value)) return conformObject(reading, value, schema, path);
  if (type === "array" && Array.isArray(value)) {
    if (value.length < (schema.minItems ?? 0)) {
      note(reading, path, `needs at least ${counted(schema.minItems ?? 0, "entry", "entries")}`);
    }
    return value.map((item, index) => conform(reading, item, schema.items!, `${path}[${index}]`));
  }
  // A variable inside quotes gives "12" or "true", so text is accepted for numbers and booleans.
  const written = typeof value === "object" ? "" : String(value).trim().toLowerCase();
  if (type === "boolean" && /^(true|false)$/.test(written)) return written === "true";
  if (type === "integer" && /^[1-9]\d{0,14}$/.test(written)) return Number(written);
  const found = value === null ? "null" : TYPE_NAMES[Array.isArray(value) ? "array" : typeof value];
  const isWrongNumber = type === "integer" && typeof value === "number";
  note(reading, path, `must be ${TYPE_NAMES[type]}, not ${isWrongNumber ? value : found}`);
  return blankOf(schema);
}

/** The value that stands in for a faulty one. It is undefined for an object with no fixed keys. */
function blankOf({ type, properties, required }: Schema): unknown {
  if (type === "string") return "";
  if (type === "boolean") return false;
  if (type === "integer") return 0;
  if (type === "array") return [];
  if (!properties || !required) return undefined;
  return Object.fromEntries(required.map((key) => [key, blankOf(properties[key])]));
}

function conformText(reading: Reading, value: string, schema: Schema, path: string): string {
  if (schema.enum) {
    const word = findWord(value, schema.enum);
    if (word) return word;
    const hint = guess(reading, value, schema.enum);
    note(reading, path, `must be one of ${schema.enum.join(", ")}`, hint);
    return "";
  }
  if (schema.minLength && !value) note(reading, path, "must not be empty");
  else if (schema.format === "uri" && !isAllowedLink(value)) note(reading, path, UNSAFE_LINK);
  // Ids go into URLs, which cannot hold half of a surrogate pair.
  return value.toWellFormed();
}

function conformObject(
  reading: Reading,
  value: JsonObject,
  schema: Schema,
  path: string,
): JsonObject {
  const { properties, additionalProperties: each } = schema;
  if (!properties) {
    if (!each) return value;
    const entries = Object.entries(value);
    return Object.fromEntries(
      entries.map(([key, item]) => [key, conform(reading, item, each, pathTo(path, key))]),
    );
  }
  const known = keysIn(schema);
  const result: JsonObject = {};
  for (const [written, item] of Object.entries(value)) {
    const key = findWord(written, known);
    if (key && key in result) note(reading, pathTo(path, key), "is given twice");
    else if (key) result[key] = conform(reading, item, properties[key], pathTo(path, key));
    else if (each === false && !freeKeys().test(written)) {
      const hint = guess(reading, written, known) ?? `the keys here are ${known.join(", ")}`;
      noteUnknownKey(reading, pathTo(path, written), hint);
    }
  }
  for (const key of known.filter((key) => !(key in result))) {
    if (properties[key].default !== undefined) result[key] = properties[key].default;
    if (!schema.required!.includes(key)) continue;
    note(reading, pathTo(path, key), "is missing", properties[key].description);
    result[key] = blankOf(properties[key]);
  }
  return result;
}
