/** Gathers the problems of a task or a request, so that they can all be reported at once. */
import { Refusal } from "../../lib/errors.ts";
import { nearest } from "../../lib/slips.ts";
import { type Problem, quote } from "../model/task.ts";

/** A file or a request that is being read, and the list that gathers its problems. */
export interface Reading {
  problems: Problem[];
  /** Goes before every path: the chain of includes that led here. */
  prefix: string;
  /** Some `{{name}}` could not be filled. That is reported once, not again as a wrong value. */
  hasUnfilled?: boolean;
}

const MAX_PROBLEMS = 25_000;
/** Guessing compares a word with every known word, so only this many problems get a guess. */
const MAX_HINTS = 200;

export function note(
  reading: Reading,
  path: string,
  message: string,
  hint?: string,
  kind: Problem["kind"] = "error",
): void {
  const { problems, prefix } = reading;
  if (problems.length === MAX_PROBLEMS) {
    throw new Refusal(`there are more than ${MAX_PROBLEMS} problems`, {
      hint: "correct these first",
    });
  }
  problems.push({ kind, path: prefix + (path || "(file)"), message, hint });
}

/** `kind` is the kind of input or check, when the key would be right for another kind. */
export function noteUnknownKey(reading: Reading, path: string, hint: string, kind?: string): void {
  const message = kind ? `is not a known key for ${kind}` : "is not a known key";
  note(reading, path, message, hint, "unknown key");
}

export function guess(reading: Reading, word: string, known: Iterable<string>): string | undefined {
  if (reading.problems.length >= MAX_HINTS) return undefined;
  const meant = nearest(word, [...known]);
  return meant ? `did you mean ${quote(meant)}?` : undefined;
}
