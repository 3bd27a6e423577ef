/**
 * Reads the values of a plan as written. Here "-" is an argument, "TODO" a file, and "none" a
 * thing to print, so none of them counts as a blank.
 */
import { isBlank } from "../../lib/blanks.ts";
import type { Fields } from "../../lib/fields.ts";
import { isObject, type JsonObject } from "../../lib/json.ts";
import { oneLine } from "../../lib/text.ts";
import { asOneOf, asText, type Reader, Unreadable, wrongType } from "../../lib/values.ts";
import { type Host, HOSTS, SCRATCH, TIMEOUT_LIMIT_S } from "../model/plan.ts";

export function readExact<T>(fields: Fields, key: string, as: Reader<T>): T | undefined {
  const value = fields.exact(key);
  return value === undefined ? undefined : fields.readValue(key, value, as);
}

export function readEach<T>(fields: Fields, key: string, as: Reader<T>): T[] {
  return readItems(fields, key, fields.exact(key) ?? [], as);
}

/** One text alone is a list of one. */
export function readItems<T>(fields: Fields, key: string, value: unknown, as: Reader<T>): T[] {
  const items = typeof value === "string" ? [value] : value;
  if (Array.isArray(items)) {
    return items.flatMap((item, at) => fields.readValue(`${key}[${at}]`, item, as) ?? []);
  }
  fields.fault(key, wrongType(value, "a list, in [ ]").why);
  return [];
}

export function asObject(value: unknown): JsonObject | Unreadable {
  return isObject(value) ? value : wrongType(value, "an object, in { }");
}

export function asId(value: unknown): string | Unreadable {
  const id = asText(value);
  if (id instanceof Unreadable || /^[\p{L}\p{N}][\p{L}\p{N}_.-]{0,63}$/u.test(id)) return id;
  return new Unreadable('must be up to 64 letters, digits and dashes, like "release-gate"');
}

export function asHost(value: unknown): Host | Unreadable {
  const usualNames = /^\s*mac ?(os)?\s*$/i;
  const written = typeof value === "string" && usualNames.test(value) ? "darwin" : value;
  return asOneOf(Object.keys(HOSTS) as Host[])(written);
}

function asPlainNumber(value: unknown): number | Unreadable {
  if (typeof value === "string" && /^\s*\d+(\.\d\d?)?\s*$/.test(value)) return Number(value);
  return typeof value === "number" ? value : wrongType(value, "a plain number");
}

export function asWholeNumber(value: unknown): number | Unreadable {
  const number = asPlainNumber(value);
  if (number instanceof Unreadable || (Number.isSafeInteger(number) && number >= 0)) return number;
  return new Unreadable("must be a whole number, 0 or more");
}

export function asTimeout(value: unknown): number | Unreadable {
  const seconds = asPlainNumber(value);
  if (seconds instanceof Unreadable || (seconds > 0 && seconds <= TIMEOUT_LIMIT_S)) return seconds;
  return new Unreadable(`must be seconds, more than 0 and at most ${TIMEOUT_LIMIT_S}`);
}

export function asArgument(value: unknown): string | Unreadable {
  if (typeof value !== "string") return wrongType(value, "text, in quotes");
  if (value.includes("\0")) return new Unreadable("holds a NUL, which no program can be given");
  const slips = [/[${]\{scratch\}/, /\{(?!scratch\}) *[Ss]([crat]{3,5}c?h|CRATCH) *\}/];
  return slips.some((slip) => slip.test(value))
    ? new Unreadable(`must write the scratch folder exactly as ${SCRATCH}`)
    : value;
}

/** A path with a wildcard or an invisible character matches no file, so `absent` would always pass. */
export function asPath(value: unknown): string | Unreadable {
  const text = asArgument(value);
  if (text instanceof Unreadable) return text;
  const path = text.trim().replaceAll("\\", "/");
  if (path === "") return new Unreadable("is empty: give a path");
  if (/[\u00ad\u200b\u200e\u200f\u2060\ufeff]/.test(path)) {
    return new Unreadable("holds an invisible character, as pasted text can: type the path again");
  }
  return /[*?]|^(~(\/|$)|\$[A-Z{]|%\w+%)|\p{Cc}/u.test(path)
    ? new Unreadable("must be one plain path, with forward slashes and no *, ?, ~ or variable")
    : path;
}

/** Line ends are not compared, so that a plan means the same on Windows. */
export function asSought(value: unknown): string | Unreadable {
  if (typeof value !== "string") return wrongType(value, "text, in quotes");
  if (value.trim() === "") return new Unreadable("is empty, so it would always be found");
  return value.replaceAll("\r", "");
}

export function asVariableName(value: unknown): string | Unreadable {
  const name = asText(value);
  if (name instanceof Unreadable || /^[A-Za-z_]\w*$/.test(name)) return name;
  return new Unreadable("must be the name of one variable, like DATA_DIR");
}

export function asPassedName(value: unknown): string | Unreadable {
  const name = asVariableName(value);
  if (name instanceof Unreadable || !/(API|ACCESS|SECRET)_?KEY/i.test(name)) return name;
  return new Unreadable("names an API key, and none may reach a step; set a dummy value in env");
}

/** A category is text. It may also be written like an item of `human`. */
export function asCategory(value: unknown): string | Unreadable {
  const text = asText(isObject(value) && "label" in value ? value.label : value);
  if (text instanceof Unreadable) return text;
  return isBlank(text) ? new Unreadable('is blank: give a category like "Backups"') : oneLine(text);
}
