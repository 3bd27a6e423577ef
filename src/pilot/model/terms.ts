/** The terms of a pilot: what is tried, for how long, and what it must achieve. */
import type { Day } from "../../lib/dates.ts";
import type { Remarks } from "../../lib/fields.ts";
import type { Sender } from "../../lib/mail.ts";
import { listInWords } from "../../lib/words.ts";
import type { Timekeeping } from "./hours.ts";
import { lengthOf } from "./period.ts";
import type { Recipe } from "./recipe.ts";

export const MAX_DAYS = 30;
/** The Python kit allowed one day more, and terms that were signed with it must still score. */
export const PYTHON_KIT_MAX_DAYS = 31;
export const MAX_MEASURES = 5;

export interface Terms extends Timekeeping {
  client: string;
  provider: string;
  /** Where the sheet's "I agree" button sends its mail. Empty when there is no button. */
  providerEmail: string;
  owner: Sender;
  workflow: string;
  start: Day;
  end: Day;
  measures: Measure[];
  guardrails: Measure[];
  /** Patterns that name past exports, from the terms' folder. */
  baselineEvidence: string[];
  /** The files that they named when the sheet was made. */
  baselineFiles: EvidenceFile[];
  /** How many of the measures must be met for a pass. */
  needed: number;
  clientProvides: string[];
  dataLimits: string;
  offSwitch: string;
  fee: {
    amount: number;
    currency: string;
    refundRule: string;
    refundPercent: Partial<Record<Ending, number>>;
  };
  after: Record<Ending, string>;
  /** What a case study may tell. Empty when consent will not be asked. */
  caseStudyScope: string;
}

/** A guardrail is a measure with no baseline, whose target is its limit. */
export interface Measure {
  name: string;
  unit: string;
  source: string;
  direction: "up" | "down";
  /** NaN while a baseline that was not typed has yet to be worked out. */
  baseline?: number;
  /** Without it, the baseline is the provider's word. */
  measured?: MeasuredBaseline;
  target: number;
  recipe?: Recipe;
}

export interface EvidenceFile {
  file: string;
  sha256: string;
}

export interface MeasuredBaseline {
  name: string;
  value: number;
  files: string[];
}

/** What `sheet` worked out from the past exports. It is signed with the terms. */
interface Baselines {
  measures: MeasuredBaseline[];
  files: EvidenceFile[];
}

/** What a figure must reach, and from which side. */
export type Goal = Pick<Measure, "direction" | "baseline" | "target">;

export const DIRECTIONS = ["up", "down"] as const;

export type Ending = "PASS" | "FAIL" | "INCONCLUSIVE" | "STOPPED";

/** What goes back after one ending. */
export interface Refund {
  /** The pilot was free, the fee is kept, or it goes by a percentage, the rule or the ending's step. */
  basis: "free" | "kept" | "percent" | "rule" | "step";
  /** Null where the terms give it only in words. */
  amount: number | null;
  percent?: number;
}

/** The terms as they were written, in the form that the history keeps. */
export interface TermsCopy {
  /** The hash of the file's bytes. */
  state: string;
  /** The hash of what the file says, whatever its layout. */
  content: string;
  /** Without the author's notes, and without the ignored keys. */
  terms: unknown;
  /** The keys in the file that its sheet did not know. */
  ignored_keys?: string[];
  baselines?: Baselines;
}

export interface TermsFile {
  text: string;
  copy: TermsCopy;
  terms: Terms;
  remarks: Remarks;
}

/** A value exactly on the target reaches it. */
export function reaches(value: number, { direction, target }: Goal): boolean {
  return direction === "up" ? value >= target : value <= target;
}

/** A baseline that was worked out, short enough to read: at least two decimals, or three digits. */
export function roundedBaseline(value: number, decimals = 0): number {
  const forThreeDigits = value === 0 ? 0 : 2 - Math.floor(Math.log10(Math.abs(value)));
  return Number(value.toFixed(Math.min(Math.max(2, decimals, forThreeDigits), 100)));
}

/** Everything that gets a figure: the measures, then the guardrails. */
export function figuresOf(terms: Terms): Measure[] {
  return [...terms.measures, ...terms.guardrails];
}

/** How many days a recipe counts once the pilot has run its course. */
export function fullWindowDays({ start, end }: Terms, { lastDays }: Recipe): number {
  return Math.min(lastDays ?? Infinity, lengthOf({ from: start, to: end }));
}

export function quoted(text: string): string {
  return `\u201c${text}\u201d`;
}

export function namesInWords(names: string[]): string {
  return listInWords(names.map(quoted));
}

export function goalOf({ baseline }: Measure): string {
  return baseline === undefined ? "Limit" : "Target";
}
