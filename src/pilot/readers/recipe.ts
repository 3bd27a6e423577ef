/** Reads and checks the recipe of a measure. */
import { foldHeading } from "../../lib/csv.ts";
import type { Fields } from "../../lib/fields.ts";
import { freeKeys, isObject } from "../../lib/json.ts";
import { foldKey } from "../../lib/names.ts";
import { asNumber } from "../../lib/numbers.ts";
import { asOneOf, asText, asYesOrNo, type Reader, Unreadable } from "../../lib/values.ts";
import type { Timekeeping } from "../model/hours.ts";
import { KNOWN_KEYS } from "../model/keys.ts";
import {
  BLANK_RULES,
  DATE_ORDERS,
  DAYS_PER,
  DURATION_FORMS,
  keysOf,
  type Quantity,
  type Recipe,
  STATISTICS,
  USUAL_ENCODING,
  WHEN_RULES,
} from "../model/recipe.ts";
import { asTimeZone } from "../model/time_zones.ts";
import { asConditions } from "./conditions.ts";
import { asHourSpan } from "./hours.ts";

/** The recipe keys that are an error when found outside a recipe. Everyday words are left off the list. */
export function recipeVerdictKeys(): string[] {
  const everyday = ["id", "date", "files", "value", "when"];
  return KNOWN_KEYS.recipe.filter((key) => !everyday.includes(key)).map((key) => `recipe.${key}`);
}

/** `time` is from the terms: some keys of a recipe mean nothing without it. */
export function readRecipe(measure: Fields, time: Timekeeping): Recipe | undefined {
  if (measure.raw("recipe") === undefined) return undefined;
  const fields = measure.object("recipe", KNOWN_KEYS.recipe, "P09");
  fields.refuseMisspellingsOf([...KNOWN_KEYS.recipe, "guardrails", "at_most", "at_least"]);
  fields.refuseMisspellingsOf(["timezone", "working_hours"]);
  // An object under any other name, such as "filter", was surely meant to pick rows.
  fields.refuseUnknownKeys(isObject);
  const statistics = keysOf(STATISTICS);
  const statistic = fields.required("statistic", asOneOf(statistics), statistics.join(", "));
  const recipe: Recipe = {
    files: readExactly(fields, "files", asHeading) ?? "*",
    encoding: readExactly(fields, "encoding", asEncoding) ?? USUAL_ENCODING,
    date: readExactly(fields, "date", asHeading) ?? "",
    dateOrder: readExactly(fields, "date_order", asOneOf(keysOf(DATE_ORDERS))) ?? "ymd",
    exportTimezone: readExactly(fields, "export_timezone", asTimeZone),
    id: readExactly(fields, "id", asHeading),
    lastDays: readExactly(fields, "last_days", asWholeFrom(1)),
    weekdays: readExactly(fields, "weekdays", asYesOrNo) ?? false,
    hours: readExactly(fields, "hours", asHourSpan),
    when: readExactly(fields, "when", asOneOf(keysOf(WHEN_RULES))),
    among: readExactly(fields, "among", asConditions) ?? [],
    where: readExactly(fields, "where", asConditions) ?? [],
    value: readExactly(fields, "value", asQuantity),
    blank: readExactly(fields, "blank", asOneOf(keysOf(BLANK_RULES))),
    statistic: statistic ?? "count",
    per: readExactly(fields, "per", asOneOf(keysOf(DAYS_PER))),
    minRows: readExactly(fields, "min_rows", asWholeFrom(0)) ?? 1,
  };
  if (!recipe.date) fields.fault("date", "is missing: name the column that dates a row");
  if (statistic) checkRecipe(recipe, time, fields);
  return recipe;
}

/** In a recipe nothing is a placeholder: a column may well be called "No". */
function readExactly<T>(fields: Fields, key: string, reader: Reader<T>): T | undefined {
  const value = fields.exact(key);
  return value === undefined || value === "" ? undefined : fields.readValue(key, value, reader);
}

/** A key that would have no effect is a fault, since the owner would sign it for nothing. */
function checkRecipe(recipe: Recipe, time: Timekeeping, fields: Fields): void {
  const { statistic, value, blank, where, per, when, exportTimezone } = recipe;
  const countsRows = statistic === "count" || statistic === "percent";
  const ranks = ["median", "p90", "p95"].includes(statistic);
  const stopsClock = value?.kind === "working_minutes_between";
  const rules: [broken: unknown, key: string, message: string][] = [
    [countsRows && value, "value", `has no use in a ${statistic}; pick rows with where`],
    [countsRows && blank, "blank", `has no use in a ${statistic}`],
    [!countsRows && !value, "value", `is missing: name the column for the ${statistic}`],
    [!countsRows && !blank, "blank", `is missing: give ${keysOf(BLANK_RULES).join(", ")}`],
    [blank === "worst" && !ranks, "blank", 'can be "worst" only for median, p90 and p95'],
    [
      statistic === "percent" && !where.length,
      "where",
      "is missing: say which rows count towards the share",
    ],
    [
      per && statistic !== "count" && statistic !== "sum",
      "per",
      "can be used only with a count or a sum",
    ],
    [when && !time.workingHours, "when", "needs working_hours in the terms"],
    [stopsClock && !time.workingHours, "value", "needs working_hours in the terms"],
    [exportTimezone && !time.timezone, "export_timezone", "needs a timezone in the terms"],
  ];
  for (const [broken, key, message] of rules) if (broken) fields.fault(key, message);
}

function asHeading(value: unknown): string | Unreadable {
  const text = asText(value);
  return typeof text === "string" && !foldHeading(text) ? new Unreadable("is blank") : text;
}

function asEncoding(value: unknown): string | Unreadable {
  const label = asText(value);
  if (label instanceof Unreadable) return label;
  try {
    return new TextDecoder(label).encoding;
  } catch {
    return new Unreadable('is not the name of an encoding; write it like "windows-1252"');
  }
}

function asQuantity(value: unknown): Quantity | Unreadable {
  const entries = isObject(value) ? Object.entries(value) : [];
  const given = new Map(entries.map(([key, inner]) => [foldKey(key), inner]));
  for (const key of given.keys()) if (freeKeys().test(key)) given.delete(key);
  const keys = [...given.keys()].sort().join();
  if (keys === "minutes_between" || keys === "working_minutes_between") {
    return asSpan(keys, given.get(keys));
  }
  if (keys === "as,duration" || keys === "duration") {
    return asDuration(given.get("duration"), given.get("as") ?? "");
  }
  const column = asHeading(value);
  if (typeof column === "string") return { kind: "number", column };
  return new Unreadable(
    'must be a column, {"minutes_between": ["FROM", "TO"]}, ' +
      '{"working_minutes_between": ["FROM", "TO"]} or {"duration": "COLUMN", "as": "h:mm:ss"}',
  );
}

function asSpan(
  kind: "minutes_between" | "working_minutes_between",
  ends: unknown,
): Quantity | Unreadable {
  const [from, to] = Array.isArray(ends) && ends.length === 2 ? ends.map(asHeading) : [];
  if (typeof from !== "string" || typeof to !== "string") {
    return new Unreadable(`must give ${kind} two columns, like ["FROM", "TO"]`);
  }
  const isOneColumn = foldHeading(from) === foldHeading(to);
  return isOneColumn ? new Unreadable("must name two different columns") : { kind, from, to };
}

function asDuration(heading: unknown, written: unknown): Quantity | Unreadable {
  const column = asHeading(heading);
  const form = asOneOf(keysOf(DURATION_FORMS))(written);
  if (column instanceof Unreadable) return new Unreadable("must name the duration's column");
  if (form instanceof Unreadable) return new Unreadable(`needs "as", which ${form.why}`);
  return { kind: "duration", column, form };
}

export function asWholeFrom(least: number): Reader<number> {
  return (value) => {
    const number = asNumber(value);
    if (number instanceof Unreadable || (Number.isInteger(number) && number >= least)) {
      return number;
    }
    return new Unreadable(`must be a whole number, ${least} or more`);
  };
}
