/** Reads the `where` and the `among` of a recipe. */
import { foldHeading } from "../../lib/csv.ts";
import { freeKeys, isObject } from "../../lib/json.ts";
import { foldKey } from "../../lib/names.ts";
import { asNumber } from "../../lib/numbers.ts";
import { asOneOf, Unreadable, wrongType } from "../../lib/values.ts";
import type { Condition, Match } from "../model/recipe.ts";
import { foldCell } from "./columns.ts";

const MATCH_KEYS = ["has", "contains", "at_most", "at_least", "not"] as const;

export function asConditions(value: unknown): Condition[] | Unreadable {
  if (!isObject(value)) return wrongType(value, 'an object, like {"Booked": "yes"}');
  const conditions: Condition[] = [];
  const columns = new Set<string>();
  for (const [column, given] of Object.entries(value)) {
    const match = asMatch(given);
    if (match instanceof Unreadable) return new Unreadable(`must give "${column}" ${match.why}`);
    const folded = foldHeading(column);
    if (!folded || columns.has(folded)) {
      return new Unreadable("must name each column, and only once");
    }
    columns.add(folded);
    conditions.push({ column: column.trim(), match });
  }
  return conditions;
}

/** Any one item of a list is enough, and every key of an object must hold. */
function asMatch(given: unknown): Match | Unreadable {
  if (Array.isArray(given)) return joinMatches("any", given.map(asMatch));
  if (isObject(given)) {
    const entries = Object.entries(given).filter(([key]) => !freeKeys().test(foldKey(key)));
    return joinMatches("all", entries.map(([key, inner]) => asKeyedMatch(key, inner)));
  }
  if (given === null) return new Unreadable('a value; an empty cell is ""');
  return { kind: "is", value: typeof given === "number" ? given : `${given}`.trim() };
}

function joinMatches(kind: "any" | "all", parts: (Match | Unreadable)[]): Match | Unreadable {
  const matches: Match[] = [];
  for (const part of parts) {
    if (part instanceof Unreadable) return part;
    matches.push(part);
  }
  if (matches.length > 1) return { kind, of: matches };
  return matches[0] ?? new Unreadable("a value or a list of values");
}

function asKeyedMatch(key: string, given: unknown): Match | Unreadable {
  const kind = asOneOf(MATCH_KEYS)(key);
  if (kind instanceof Unreadable) return new Unreadable(`another test: "${key}" ${kind.why}`);
  if (kind === "not") {
    const of = asMatch(given);
    return of instanceof Unreadable ? of : { kind, of };
  }
  if (kind === "at_most" || kind === "at_least") {
    const limit = asNumber(given);
    return limit instanceof Unreadable ? new Unreadable(`a number for ${kind}`) : { kind, limit };
  }
  const text = typeof given === "string" || typeof given === "number" ? `${given}`.trim() : "";
  if (foldCell(text) && !(kind === "has" && /[,;]/.test(text))) return { kind, text };
  const several = `[{"${kind}": "a"}, {"${kind}": "b"}]`;
  const one = kind === "has" ? "one tag" : "one text";
  return new Unreadable(`${one} for ${kind}; for any of several, write ${several}`);
}
