/** Finds what a careful reader should know before trusting a verdict. No caution changes one. */
import type { Stamp } from "../../lib/chain.ts";
import { type Day, daysBetween } from "../../lib/dates.ts";
import type { Score, Standing, Version } from "../model/events.ts";
import type { Period } from "../model/period.ts";
import {
  type Clash,
  type Interval,
  type LateStop,
  type Reading,
  readingsOf,
  type Stop,
  type TextCount,
} from "../model/results.ts";
import { type EvidenceFile, figuresOf, type Measure, type Terms } from "../model/terms.ts";
import { keysIgnoredIn } from "../readers/terms.ts";
import { liesWithin } from "./chance.ts";
import { emptyDaysOf, emptyWeeksOf } from "./empty_days.ts";
import { refundEndingOf } from "./refund.ts";

/** Results taken later than this may describe the weeks after the pilot. */
const LATE_RESULTS_DAYS = 7;

/** A stop on a Friday may well be recorded on the Monday. */
const PROMPT_STOP_DAYS = 3;

/** The facts that each kind of caution gives. `pages/cautions.ts` has the words for each. */
export interface CautionFacts {
  signedLate: { on: Day; start: Day; isAfterEnd: boolean };
  amended: { on: Day; score: Score; first: Terms; terms: Terms };
  amendedSince: { on: Day };
  voidAmendment: { on: Day; because: string };
  pythonKit: unknown;
  unsignedChange: unknown;
  ignoredKeys: { keys: string[] };
  ignoredStop: Stop;
  lateStop: LateStop & { on: Day };
  backdatedStop: { on: Day; recordedOn: Day };
  preview: { measuredOn: Day; madeOn: Day };
  measuredLate: { days: number };
  belowZero: { name: string };
  chance: { name: string; baseline: number; interval: Interval };
  earlierFinal: { score: Score };
  emptyDays: { names: string[]; period: Period; window: Period };
  thinnedRate: { name: string; reading: Reading };
  offsetsAsWritten: { name: string };
  overruled: { file: string };
  clash: Clash;
  unreadSheets: { sheets: string[] };
  alike: { name: string; texts: TextCount[] };
  unread: { files: string[] };
}

export type Caution<Kind extends keyof CautionFacts = keyof CautionFacts> = {
  [Each in Kind]: { kind: Each } & CautionFacts[Each];
}[Kind];

/** A caution, or false where it does not apply. */
type MaybeCaution = Caution | false;

function thoseThatApply(cautions: MaybeCaution[]): Caution[] {
  return cautions.filter((caution) => caution !== false);
}

export function cautionsOf(score: Score & Stamp, standing: Standing): Caution[] {
  const { terms } = standing.versions[score.terms_version - 1];
  return [
    ...stopCautions(score, standing),
    ...termsCautions(score, standing),
    ...resultsCautions(score, terms, standing),
    ...figureCautions(figuresOf(terms), readingsOf(score), score.evidence),
  ];
}

function stopCautions(score: Score & Stamp, { scores }: Standing): Caution[] {
  const { stopped, late_stop, ignored_stop } = score;
  if (ignored_stop) return [{ kind: "ignoredStop", ...ignored_stop }];
  if (!stopped) return [];
  const { on } = stopped;
  if (late_stop) return [{ kind: "lateStop", on, ...late_stop }];
  const recordedOn = (scores.find((first) => first.stopped?.on === on) ?? score).at.slice(0, 10);
  const isBackdated = daysBetween(on, recordedOn) > PROMPT_STOP_DAYS;
  return isBackdated ? [{ kind: "backdatedStop", on, recordedOn }] : [];
}

function termsCautions(score: Score & Stamp, { versions, counting }: Standing): Caution[] {
  const first = versions[0];
  const own = versions[score.terms_version - 1];
  const dayOf = ({ signature }: Version): Day => signature.on.slice(0, 10);
  const { start, end } = first.terms;
  const isSignedSince = versions.some(({ seq }) => seq > score.seq);
  const keys = keysIgnoredIn(own.signature);
  return thoseThatApply([
    dayOf(first) > start &&
    { kind: "signedLate", on: dayOf(first), start, isAfterEnd: dayOf(first) > end },
    own !== first &&
    { kind: "amended", on: dayOf(own), score, first: first.terms, terms: own.terms },
    counting !== undefined && counting !== own && { kind: "amendedSince", on: dayOf(counting) },
    ...versions.map((version): MaybeCaution => {
      const because = version.signature.void_because;
      return because !== undefined && { kind: "voidAmendment", on: dayOf(version), because };
    }),
    own.byPythonKit && { kind: "pythonKit" },
    score.unsigned_change && !isSignedSince && { kind: "unsignedChange" },
    keys.length > 0 && { kind: "ignoredKeys", keys },
  ]);
}

function resultsCautions(score: Score & Stamp, terms: Terms, { scores }: Standing): Caution[] {
  const outcomeOf = (one: Score): string =>
    `${one.verdict} ${refundEndingOf(one)} ${readingsOf(one).map(({ value }) => value)}`;
  const others = scores.filter((other) =>
    other.final && other.seq < score.seq && outcomeOf(other) !== outcomeOf(score)
  );
  const measuredOn = score.measured_on;
  const madeOn = score.at.slice(0, 10);
  const days = daysBetween(terms.end, measuredOn);
  return thoseThatApply([
    measuredOn > madeOn && { kind: "preview", measuredOn, madeOn },
    days > LATE_RESULTS_DAYS && { kind: "measuredLate", days },
    ...distinctScores(others).map((other): Caution => ({ kind: "earlierFinal", score: other })),
  ]);
}

/** Of several scores with the same day and verdict, only the latest. */
export function distinctScores(scores: Score[]): Score[] {
  const keyOf = (score: Score): string => score.measured_on + score.verdict + refundEndingOf(score);
  return [...new Map(scores.map((score) => [keyOf(score), score])).values()];
}

/** The cautions that need no signature, and so apply to `try` too. Each measure has its reading. */
export function figureCautions(
  measures: Measure[],
  readings: Reading[],
  evidence: EvidenceFile[],
): Caution[] {
  const tallies = readings.flatMap(({ working }) => working?.rows ?? []);
  const read = new Set(tallies.map(({ file }) => file));
  const files = evidence.map(({ file }) => file).filter((file) => !read.has(file));
  return thoseThatApply([
    ...emptyDaysCautions(readings),
    ...measures.flatMap((measure, at) => readingCautions(measure, readings[at])),
    ...clashesIn(readings).map((clash): Caution => ({ kind: "clash", ...clash })),
    files.length > 0 && read.size > 0 && { kind: "unread", files },
  ]);
}

/** One for each pair of files: that of the figure for which most rows differ. */
export function clashesIn(readings: Reading[]): Clash[] {
  const all = readings.flatMap(({ working }) => working?.clashes ?? []);
  const byPair = all.sort((a, b) => a.rows - b.rows).map((one) =>
    [one.file + one.by, one] as const
  );
  return [...new Map(byPair).values()];
}

/** Figures that lack the same days share a caution. */
function emptyDaysCautions(readings: Reading[]): Caution[] {
  const stretches = readings.flatMap((reading) =>
    emptyDaysOf(reading).map((period) => ({ reading, period }))
  );
  const groups = Map.groupBy(stretches, ({ period }) => period.from + period.to);
  return [...groups.values()].map((group) => ({
    kind: "emptyDays",
    names: group.map(({ reading }) => reading.name),
    period: group[0].period,
    window: group[0].reading.working!.period,
  }));
}

function readingCautions(measure: Measure, reading: Reading): MaybeCaution[] {
  const { name, baseline = 0, target, measured, recipe } = measure;
  const { value, interval, working } = reading;
  const { offsetsAsWritten, overruled, alike = [], unreadSheets: sheets } = working ?? {};
  return [
    (value ?? 0) < 0 && !(baseline < 0 || target < 0) && { kind: "belowZero", name },
    interval !== undefined && liesWithin(measured?.value ?? baseline, interval) &&
    { kind: "chance", name, baseline, interval },
    recipe?.per !== undefined && value !== null && emptyWeeksOf(reading).length > 0 &&
    { kind: "thinnedRate", name, reading },
    offsetsAsWritten === true && { kind: "offsetsAsWritten", name },
    overruled !== undefined && { kind: "overruled", file: overruled },
    sheets !== undefined && { kind: "unreadSheets", sheets },
    alike.length > 0 && { kind: "alike", name, texts: alike },
  ];
}
