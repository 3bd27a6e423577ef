/** Gives the terms in the form that the history keeps: without private notes, and as they were shown. */
import { isObject } from "../../lib/json.ts";
import { foldKey } from "../../lib/names.ts";
import { onceForEach } from "../../lib/text.ts";
import type { TermsCopy } from "../model/terms.ts";

/** The keys directly under these are the columns of an export, and one may well be called "Notes". */
const HOLDS_COLUMNS = ["where", "among"];

const PRIVATE_KEY = /^(notes?|private_notes|x_.*)$/s;

/** The record travels to the client, so the author's notes are left out of it at every depth. */
export function withoutNotes(value: unknown, keysAreColumns = false): unknown {
  if (Array.isArray(value)) return value.map((item) => withoutNotes(item));
  if (!isObject(value)) return value;
  const kept = Object.entries(value)
    .filter(([key]) => keysAreColumns || !PRIVATE_KEY.test(foldKey(key)))
    .map(([key, inner]) => {
      const holdsColumns = !keysAreColumns && HOLDS_COLUMNS.includes(foldKey(key));
      return [key, withoutNotes(inner, holdsColumns)];
    });
  return Object.fromEntries(kept);
}

/** Keys of the terms and of the fee that a sheet in a history of version 1 did not show. */
const LATER_KEYS = [
  "timezone",
  "working_hours",
  "baseline_evidence",
  "provider_email",
  "refund_percent",
];

/** All that such a sheet knew of a recipe. It ignored any other key, a misspelt one too. */
const FIRST_RECIPE_KEYS =
  "files date date_order id last_days weekdays hours where value blank statistic per min_rows"
    .split(" ");

/**
 * The terms as a sheet of version 1, or of the Python kit, showed them. The owner never saw the keys
 * that it ignored, so they must not change a score.
 */
export function asFirstShown({ state, content, terms }: TermsCopy): TermsCopy {
  return { state, content, ...withoutLaterKeys(terms) };
}

const withoutLaterKeys = onceForEach((terms: unknown) => {
  const ignored: string[] = [];
  const prune = (value: unknown, path: string): unknown => {
    if (Array.isArray(value)) return value.map((item, at) => prune(item, `${path}[${at}]`));
    if (!isObject(value) || path.includes(".recipe.")) return value;
    const kept = Object.entries(value).flatMap(([written, inner]) => {
      const key = foldKey(written);
      const place = path ? `${path}.${key}` : key;
      const wasShown = path.endsWith(".recipe")
        ? FIRST_RECIPE_KEYS.includes(key)
        : !LATER_KEYS.includes(key);
      if (!wasShown) ignored.push(place);
      return wasShown ? [[written, prune(inner, place)]] : [];
    });
    return Object.fromEntries(kept);
  };
  const shown = prune(withoutNotes(terms), "");
  return { terms: shown, ignored_keys: ignored.length > 0 ? ignored : undefined };
});

/** The copy of the terms that a line of the history holds, without the line's other keys. */
export function copyIn({ state, content, terms, ignored_keys, baselines }: TermsCopy): TermsCopy {
  return { state, content, terms, ignored_keys, baselines };
}
