/** A recipe: the signed way to work out one figure from evidence files. */
import type { DateOrder } from "../../lib/dates.ts";
import type { HourSpan } from "./hours.ts";

export interface Recipe {
  files: string;
  /** As `TextDecoder` names it. */
  encoding: string;
  date: string;
  dateOrder: DateOrder;
  /** The zone of times that have no offset, if it is not that of the terms. */
  exportTimezone?: string;
  id?: string;
  lastDays?: number;
  weekdays: boolean;
  hours?: HourSpan;
  when?: keyof typeof WHEN_RULES;
  /** Rows that fail these are left out altogether. */
  among: Condition[];
  where: Condition[];
  /** There is none where rows are only counted. */
  value?: Quantity;
  blank?: keyof typeof BLANK_RULES;
  statistic: keyof typeof STATISTICS;
  per?: keyof typeof DAYS_PER;
  minRows: number;
}

export interface Condition {
  column: string;
  match: Match;
}

/** What a condition asks of a cell. */
export type Match =
  | { kind: "is"; value: string | number }
  | { kind: "has" | "contains"; text: string }
  | { kind: "at_most" | "at_least"; limit: number }
  | { kind: "not"; of: Match }
  | { kind: "any" | "all"; of: Match[] };

/** What a recipe takes from each row. All but a number are in minutes. */
export type Quantity =
  | { kind: "number"; column: string }
  | { kind: "duration"; column: string; form: keyof typeof DURATION_FORMS }
  | { kind: "minutes_between" | "working_minutes_between"; from: string; to: string };

export const DURATION_FORMS = {
  "h:mm:ss": "hours, minutes and seconds, like 1:05:30",
  "h:mm": "hours and minutes, like 1:05",
  "m:ss": "minutes and seconds, like 5:30",
  seconds: "a number of seconds",
  hours: "a number of hours",
  words: "words, like 1h 5m",
} as const;

export const WHEN_RULES = {
  open: "within the working hours",
  closed: "outside the working hours",
} as const;

export const USUAL_ENCODING = "utf-8";

export const STATISTICS = {
  count: "The number of rows",
  percent: "The percentage of rows",
  sum: "The total of",
  mean: "The average (mean) of",
  median: "The middle value (median) of",
  p90: "The value that 9 in 10 rows do not exceed (p90) of",
  p95: "The value that 19 in 20 rows do not exceed (p95) of",
  min: "The lowest of",
  max: "The highest of",
} as const;

export const BLANK_RULES = {
  skip: "is left out",
  zero: "counts as zero",
  refuse: "blocks the scoring",
  worst: "counts as worse than any number",
} as const;

export const DATE_ORDERS = { dmy: "day first", mdy: "month first", ymd: "year first" } as const;

export const DAYS_PER = { day: 1, week: 7 } as const;

export function keysOf<T extends object>(table: T): (keyof T & string)[] {
  return Object.keys(table) as (keyof T & string)[];
}

export function headingsOf({ date, id, among, where, value }: Recipe): string[] {
  const tested = [...among, ...where].map(({ column }) => column);
  return [date, ...id ? [id] : [], ...tested, ...headingsOfQuantity(value)];
}

export function headingsOfQuantity(value?: Quantity): string[] {
  if (!value) return [];
  return "column" in value ? [value.column] : [value.from, value.to];
}

/** The tests that a match is made of, without the "not", "any" and "all" that join them. */
export function testsIn(match: Match): Match[] {
  return "of" in match ? [match.of].flat().flatMap(testsIn) : [match];
}

/** Whether a condition reads its cell as a number. */
export function comparesNumbers({ match }: Condition): boolean {
  return testsIn(match).some((test) =>
    "limit" in test || (test.kind === "is" && typeof test.value === "number")
  );
}

/** One week's count cannot be held against a target for the whole pilot, but its total so far can. */
export function isRunningTotal({ statistic, per }: Recipe): boolean {
  return !per && (statistic === "count" || statistic === "sum");
}

/** `*` stands for any text. A pattern may fit the path or the file's own name, in any letter case. */
export function fitsPattern(path: string, pattern: string): boolean {
  const fold = (text: string): string =>
    text.normalize("NFC").toLowerCase().replaceAll("\\", "/").replace(/^\.\//, "");
  const [first, ...rest] = fold(pattern).split("*");
  const last = rest.pop();
  const ownName = fold(path).replace(/^.*\//s, "");
  return [fold(path), ownName].some((name) => {
    if (last === undefined || !name.startsWith(first)) return name === first;
    let at = first.length;
    for (const part of rest) {
      const found = name.indexOf(part, at);
      if (found < 0) return false;
      at = found + part.length;
    }
    return name.slice(at).endsWith(last);
  });
}

/** Natural order: week2 comes before week10, and a download comes before its later copy, "x (1).csv". */
export function byFileName(one: string, other: string): number {
  const keyOf = (name: string): string => {
    const stem = name.replace(/\.\w+$/, "").toLowerCase();
    return `${stem.replace(/\d+/g, (digits) => digits.padStart(20, "0"))}\n${name}`;
  };
  return keyOf(one) < keyOf(other) ? -1 : 1;
}
