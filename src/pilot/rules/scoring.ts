/**
 * Comes to a score from the record, the results and the figures of the recipes. It reads no file and
 * no clock, so that a browser can repeat it with the client's own exports.
 */
import type { Day } from "../../lib/dates.ts";
import type { Finding } from "../../lib/fields.ts";
import { foldName } from "../../lib/names.ts";
import { counted, figure } from "../../lib/words.ts";
import type { Score, Standing, Version } from "../model/events.ts";
import {
  type Assessment,
  figureBeside,
  type Judgement,
  type LateStop,
  NOT_WORKED_OUT,
  type Reading,
  readingsOf,
  type Results,
  type Stop,
  WHOLE_WINDOW,
} from "../model/results.ts";
import {
  type Ending,
  type EvidenceFile,
  figuresOf,
  goalOf,
  type Measure,
  namesInWords,
  quoted,
  type Terms,
} from "../model/terms.ts";
import { readingWithInterval } from "./chance.ts";
import { feeAfter, mostGenerous } from "./refund.ts";
import {
  CANNOT_BE_HAD,
  decidersOf,
  endingOf,
  judge,
  lastDayOf,
  typedReading,
  undecided,
  verdictInShort,
} from "./verdict.ts";
import type { Count } from "./working.ts";

/** What the recipes of one version of the terms find in the evidence. */
interface Worked {
  counts: Map<Measure, Count>;
  files: EvidenceFile[];
  findings: Finding[];
}

/** Works out every recipe of `terms`, over the days of the pilot up to `lastDay`. */
export type WorkOut = (terms: Terms, lastDay: Day) => Promise<Worked>;

/** The days on which a score is made. */
interface ScoringDays {
  /** The day that the rules are judged on, which `--today` may set. */
  today: Day;
  /** The day by the real clock. */
  recordedOn: Day;
}

/** The score of the results under `version`, the one that counts, or else the faults in the evidence. */
export async function assess(
  standing: Standing,
  version: Version,
  results: Results,
  days: ScoringDays,
  workOut: WorkOut,
): Promise<Assessment | Finding[]> {
  const { terms } = version;
  const { stopped } = results;
  const earlier = standing.scores.findLast((score) => score.final && !score.stopped);
  if (stopped && earlier?.verdict === "FAIL") return failUpheld(earlier, terms, stopped);

  const judgeUnder = async (signed: Terms, given: Results): Promise<Judgement & Worked> => {
    const worked = await workOut(signed, lastDayOf(signed, given));
    const read = (measure: Measure): Reading => readingFrom(worked, measure, given, terms);
    return { ...worked, ...judge(signed, given, read) };
  };
  const own = await judgeUnder(terms, results);
  if (own.findings.length > 0) return own.findings;

  let lateStop: LateStop | undefined;
  let overAllDays = "";
  if (stopped && (earlier || isStopLate(standing, terms, days))) {
    const whole = await judgeUnder(terms, {
      ...results,
      stopped: undefined,
      measuredOn: terms.end,
    });
    if (whole.findings.length > 0) return whole.findings;
    const endings = [whole, ...earlier ? [earlier] : []].map(({ verdict }) => verdict as Ending);
    lateStop = {
      whole_window: endings[0],
      refund_as: mostGenerous(terms, ["STOPPED", ...endings]),
    };
    overAllDays = WHOLE_WINDOW + verdictWithFailures(terms, whole);
  }

  const versions: string[] = [];
  for (const { terms: other } of standing.versions) {
    if (results.measuredOn < other.start) {
      versions.push("no verdict, as they predate its start");
      continue;
    }
    const judgement = other === terms ? own : await judgeUnder(other, results);
    const lacking = other === terms ? [] : figuresLacking(judgement);
    const verdict = lacking.length > 0 ? notWorkedOut(lacking) : verdictInShort(judgement);
    versions.push(other === terms ? verdict + overAllDays : verdict);
  }
  const ending = own.final ? lateStop?.refund_as ?? own.verdict as Ending : undefined;
  return {
    ...judgementIn(own),
    measured_on: results.measuredOn,
    stopped,
    late_stop: lateStop,
    typed: typedFigures(standing, results),
    evidence: own.files,
    versions,
    fee: feeAfter(terms, ending),
  };
}

/** If the evidence has faults, no recipe is decided. */
function readingFrom(worked: Worked, measure: Measure, results: Results, counting: Terms): Reading {
  if (!measure.recipe) return typedReading(measure, results, counting);
  const count = worked.findings.length === 0 && worked.counts.get(measure);
  if (!count) return undecided(measure, "the evidence has faults");
  const isGivenUp = !count.reading.working && results.typed.get(foldName(measure.name)) === null;
  return isGivenUp ? undecided(measure, CANNOT_BE_HAD) : readingWithInterval(measure, count);
}

/** The verdict and, for a fail, the figure that decided it. */
function verdictWithFailures(terms: Terms, judgement: Judgement): string {
  if (judgement.verdict !== "FAIL") return judgement.verdict;
  const [first, ...others] = decidersOf(judgement);
  const measure = figuresOf(terms)[readingsOf(judgement).indexOf(first)];
  const value = first.value === null ? "missed" : figureBeside(first.value, measure.target);
  const more = others.length > 0
    ? `, and ${counted(others.length, "other figure")} failed too`
    : "";
  const line = `${goalOf(measure).toLowerCase()} of ${figure(measure.target)}`;
  return `FAIL: ${quoted(first.name)} is ${value} against a ${line}${more}`;
}

function judgementIn({ verdict, final, met, needed, measures, guardrails }: Judgement): Judgement {
  return { verdict, final, met, needed, measures, guardrails };
}

/**
 * A stop undoes nothing of a final FAIL, which is given again with the figures that it had. The
 * results that come with the stop are not read: they may have been cut down to the days before it.
 */
function failUpheld(earlier: Score, terms: Terms, stop: Stop): Assessment {
  const { measured_on, typed, evidence, versions } = earlier;
  const fee = feeAfter(terms, "FAIL");
  return {
    ...judgementIn(earlier),
    measured_on,
    ignored_stop: stop,
    typed,
    evidence,
    versions,
    fee,
  };
}

/**
 * From the last day on, the verdict of the whole window can be known, so a stop that is first heard of
 * then may have been chosen to avoid it. Setting a clock back, or `--today`, does not make it early.
 */
function isStopLate({ scores, lastDay }: Standing, { end }: Terms, days: ScoringDays): boolean {
  const first = scores.find(({ stopped }) => stopped);
  if (first) return first.late_stop !== undefined || first.at.slice(0, 10) >= end;
  return [days.today, days.recordedOn, lastDay].some((day) => day >= end);
}

/** The figures that leave a verdict open only because the results were prepared for other terms. */
function figuresLacking(judgement: Judgement): Reading[] {
  if (judgement.verdict === "STOPPED" || endingOf(judgement) !== "INCONCLUSIVE") return [];
  return decidersOf(judgement).filter(({ working, why }) => !working && why !== CANNOT_BE_HAD);
}

function notWorkedOut(lacking: Reading[]): string {
  const names = namesInWords(lacking.map(({ name }) => name));
  return `${NOT_WORKED_OUT}, as the results have nothing for ${names} in the form that it asks`;
}

/** The figures that were typed, under the names that the terms give them. */
function typedFigures({ versions }: Standing, { typed }: Results): Assessment["typed"] {
  const names = versions.flatMap(({ terms }) => figuresOf(terms)).map(({ name }) => name);
  const given = names.filter((name) => typed.has(foldName(name)));
  return Object.fromEntries(given.map((name) => [name, typed.get(foldName(name)) ?? null]));
}
