/** Readers that turn one value of a user's file into a typed value, or say why they cannot. */
import { foldKey } from "./names.ts";
import { nearest } from "./slips.ts";

/** What a reader gives in place of a value. `why` continues a sentence that names the place. */
export class Unreadable {
  constructor(readonly why: string) {}
}

export type Reader<T> = (value: unknown) => T | Unreadable;

export function wrongType(value: unknown, wanted: string): Unreadable {
  const types: Record<string, string> = { string: "text", number: "a number", object: "an object" };
  const found = Array.isArray(value) ? "a list" : value === null ? "null" : types[typeof value];
  return new Unreadable(`must be ${wanted}, not ${found ?? value}`);
}

export function asText(value: unknown): string | Unreadable {
  return typeof value === "string" ? value.trim() : wrongType(value, "text");
}

export function asList(value: unknown): unknown[] | Unreadable {
  return Array.isArray(value) ? value : wrongType(value, "a list, in [ ]");
}

/** A reader for one of a few words, in any letter case. */
export function asOneOf<T extends string>(words: readonly T[]): Reader<T> {
  return (value) => {
    if (typeof value !== "string") return wrongType(value, "text");
    if (words.includes(value as T)) return value as T;
    const typed = foldKey(value);
    const word = words.find((word) => word === typed);
    if (word !== undefined) return word;
    const meant = nearest(typed, words);
    const guess = meant ? `; did you mean "${meant}"?` : "";
    return new Unreadable(`must be one of ${words.join(", ")}${guess}`);
  };
}

export function asMailAddress(value: unknown): string | Unreadable {
  const text = asText(value);
  if (text instanceof Unreadable || /^[^\s@<>,;]+@[^\s@<>,;]+$/.test(text)) return text;
  return new Unreadable("must be one mail address, like name@business.example");
}

export function asYesOrNo(value: unknown): boolean | Unreadable {
  const word = typeof value === "string" || typeof value === "boolean" ? foldKey(`${value}`) : "";
  if (/^(true|yes|false|no)$/.test(word)) return word === "true" || word === "yes";
  return wrongType(value, "true or false");
}
