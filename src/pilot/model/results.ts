/** A pilot's results, what became of each figure, and the verdict. */
import type { Day } from "../../lib/dates.ts";
import { figure } from "../../lib/words.ts";
import type { Period } from "./period.ts";
import type { Ending, EvidenceFile } from "./terms.ts";

export const MAX_EVIDENCE_FILES = 1000;

export interface Results {
  measuredOn: Day;
  /** By folded name. Null says that the figure could not be had. */
  typed: Map<string, number | null>;
  evidence: string[];
  notes: string;
  stopped?: Stop;
}

export interface Stop {
  on: Day;
  reason: string;
}

/** What became of one measure. It is kept in the history as it stands here. */
export interface Reading {
  name: string;
  value: number | null;
  /** Null when undecided. */
  met: boolean | null;
  /** Why there is no value. */
  why?: string;
  /** For a total that is judged before the pilot is over: where an even pace would have it by now. */
  pace?: { due: number; days: number; ofDays: number };
  interval?: Interval;
  working?: Working;
}

/** The 95% interval of a figure. Null leaves a side open. */
export interface Interval {
  low: number | null;
  high: number | null;
}

/** How a recipe came to its figure. */
export interface Working {
  period: Period;
  /** The days of the first and the last row in the period. They show if an export stops short. */
  covered?: Period;
  rows: Tally[];
  weeks: Point[];
  /** The texts in rows that failed `where`. Empty when there are too many different ones to quote. */
  others: TextCount[];
  /** Texts that failed `where` but resemble what it looks for, such as "Y" for "yes". */
  alike?: TextCount[];
  /** The longest stretch with no row, when it is long enough to ask about. */
  quiet?: Period;
  /** Any other such stretch, and the first or last days if the exports seem to fall short of them. */
  uncovered?: Period[];
  /** Hours or weekdays were picked from times with an offset, and the terms name no time zone. */
  offsetsAsWritten?: true;
  /** Other sheets of a workbook, with rows that the recipe might have counted. */
  unreadSheets?: string[];
  clashes?: Clash[];
  /** A file whose rows may have been replaced by those of an older export, listed after it. */
  overruled?: string;
}

/** Rows of `file` that gave way to different rows of `by`, though no date shows that `by` is newer. */
export interface Clash {
  file: string;
  /** The same as `file` when that holds an id twice. */
  by: string;
  rows: number;
}

export type TextCount = [text: string, rows: number];

export interface Point {
  week: number;
  value: number | null;
  /** The figure falls on a blank that counts as worst, so it is missed though it has no value. */
  worst?: true;
  /** The rows dated in this week alone, without repeats, whether or not the recipe picks them. */
  rows?: number;
}

/** Every row that is read meets exactly one of these fates. */
export const FATES = {
  repeated: "repeated",
  outside: "outside the window",
  unmatched: "not matching",
  blank: "blank",
  used: "used",
} as const;

export type Fate = keyof typeof FATES;

export type Tally = Record<Fate, number> & { file: string; read: number };

export interface Judgement {
  verdict: Ending | "INTERIM, on track" | "INTERIM, not yet passing";
  final: boolean;
  met: number;
  needed: number;
  measures: Reading[];
  guardrails: Reading[];
}

/** A stop that was first recorded when the verdict of the whole window could be known. */
export interface LateStop {
  whole_window: Ending;
  /** The ending whose refund is given, so that the stop does not lower it. */
  refund_as: Ending;
}

export interface Fee {
  amount: number;
  currency: string;
  /** Null until it is known. */
  refund: number | null;
}

/** All that follows from one set of results. A history of version 1 has no `typed` and no `fee`. */
export interface Assessment extends Judgement {
  measured_on: Day;
  stopped?: Stop;
  late_stop?: LateStop;
  /** A stop that came after a final FAIL. The rest is then that earlier score, given again. */
  ignored_stop?: Stop;
  typed?: Record<string, number | null>;
  evidence: EvidenceFile[];
  /** The same results under each signed version, in order. */
  versions: string[];
  fee?: Fee;
}

/** How an entry of `versions` starts when the results do not have what that version needs. */
export const NOT_WORKED_OUT = "not worked out";

/** After a late stop, the entry of `versions` for the terms that count goes on with these words. */
export const WHOLE_WINDOW = ". Over all of the pilot's days, these results give ";

/** The readings of the measures, then of the guardrails, in the same order as `figuresOf`. */
export function readingsOf({ measures, guardrails }: Judgement): Reading[] {
  return [...measures, ...guardrails];
}

/** Rounds a computed number, keeping enough decimals to show on which side of its target it is. */
export function figureBeside(value: number, target: number, fewestDecimals = 2): string {
  for (let decimals = Math.abs(value) < 1 ? 4 : fewestDecimals; decimals < 17; decimals++) {
    const short = Number(value.toFixed(decimals));
    const keepsSide = Math.sign(short - target) === Math.sign(value - target);
    if (keepsSide && (short !== 0 || value === 0)) return figure(short);
  }
  return figure(value);
}
