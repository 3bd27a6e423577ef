/** The words in the verdict's own box: the headline, and what must be read together with it. */
import { dayInWords } from "../../lib/dates.ts";
import type { Prose, Tone } from "../../lib/document.ts";
import { counted, fewInWords, phrase } from "../../lib/words.ts";
import type { Score } from "../model/events.ts";
import { type Judgement, type Reading, readingsOf } from "../model/results.ts";
import { goalOf, quoted, type Terms } from "../model/terms.ts";
import { emptyWeeksOf } from "../rules/empty_days.ts";
import type { Loss } from "../rules/lost.ts";
import { refundEndingOf } from "../rules/refund.ts";
import { endingOf } from "../rules/verdict.ts";
import { forgoneInWords } from "./fee_in_words.ts";
import { noRowsInWords } from "./results_in_words.ts";

/** The box names no more figures than this in one sentence, so that the fee stays on the screen. */
const MAX_NAMES_IN_BOX = 3;

/** It gives the dates for no more groups of figures than this. */
const MAX_GROUPS_IN_BOX = 2;

/** Long text is cut short here, and is given in full further down. */
export function cutShort(text: string, most: number): string {
  const characters = [...text];
  return characters.length > most
    ? `${characters.slice(0, most - 1).join("").trimEnd()}\u2026`
    : text;
}

/** An interim score in which nothing is behind, but something has no figure yet. */
function isTooEarly(score: Score): boolean {
  return !score.final && endingOf(score) === "INCONCLUSIVE";
}

/** "2 of 3 measures met" reads like a pass, so the count is given only where it decided the verdict. */
export function headlineOf(score: Score, loss?: Loss): string {
  const { verdict, met, measures, guardrails, needed, stopped } = score;
  const count = `${met} of ${counted(measures.length, "measure")} met, ${needed} needed`;
  const broken = guardrails.filter(({ met }) => met === false).length;
  if (stopped) return "STOPPED: this is not a pass";
  if (loss) return "INTERIM: it can no longer pass";
  if (isTooEarly(score)) return "INTERIM: too early to tell";
  if (verdict === "INCONCLUSIVE") return "INCONCLUSIVE: neither a pass nor a fail";
  if (verdict === "FAIL" && broken > 0) return `FAIL: ${counted(broken, "guardrail")} breached`;
  return score.final ? `${verdict}: ${count}` : verdict;
}

export function leadOf(score: Score, terms: Terms, alerts: string[]): Prose {
  const { on, reason } = score.stopped ?? { on: score.measured_on, reason: "" };
  const asOfDay = `as of ${dayInWords(score.measured_on)}`;
  const left = `This is not the verdict: it runs until ${dayInWords(terms.end)}.`;
  const behind = isTooEarly(score) ? "cannot be judged yet," : "is not meeting its terms";
  const summaries: Record<Judgement["verdict"], string> = {
    "PASS": "did what the signed terms asked.",
    "FAIL": "did not do what the signed terms asked.",
    "INCONCLUSIVE": "cannot be judged on these results.",
    "STOPPED": `was called off on ${dayInWords(on)}. The reason given: ${cutShort(reason, 90)}`,
    "INTERIM, on track": `is meeting its terms ${asOfDay}. ${left}`,
    "INTERIM, not yet passing": `${behind} ${asOfDay}. ${left}`,
  };
  const summary = summaries[score.verdict];
  return [
    "The pilot of ",
    { strong: cutShort(terms.workflow, 80) },
    ` ${alerts.length > 0 ? summary.replace(/(?<![.!?\u2026])$/, ".") : summary}`,
    ...alerts.flatMap((alert) => [" ", { strong: alert }]),
  ];
}

/** What the verdict alone would hide. The report has it in the verdict's box, and the terminal beside it. */
export function alertsOf(score: Score, terms: Terms, loss?: Loss): string[] {
  return [loss && lossInWords(score, terms, loss), ...missingRowsInWords(score)]
    .filter((alert) => alert !== undefined);
}

function missingRowsInWords(score: Score): string[] {
  const skipsSheet = readingsOf(score).some(({ working }) => working?.unreadSheets);
  const sheet =
    "A workbook has more rows on a sheet that was not read, which could change the outcome.";
  return [emptyWeeksInWords(score) ?? [], skipsSheet ? sheet : []].flat();
}

function lossInWords(score: Score, terms: Terms, { figures, shownBy }: Loss): string {
  const names = fewNames(figures.map(({ name }) => name));
  const isOne = figures.length === 1;
  const line = `${goalOf(figures[0]).toLowerCase()}${isOne ? "" : "s"}`;
  const past = `past ${isOne ? "its" : "their"} ${line} for good`;
  if (!score.stopped) {
    return `${names} ${isOne ? "is" : "are"} ${past}, so the pilot can no longer pass.`;
  }
  const by = shownBy === score
    ? "Before the stop"
    : `In the results of ${dayInWords(shownBy.measured_on)}`;
  return phrase([
    `${by}, ${names} ${isOne ? "was" : "were"} already ${past}.`,
    refundEndingOf(score) !== "FAIL" && forgoneInWords(terms),
  ]);
}

/** Guardrails are named first, since one alone can fail a pilot. The cautions name every figure. */
function emptyWeeksInWords(score: Score): string | undefined {
  const lacking = [...score.guardrails, ...score.measures].filter((reading) =>
    emptyWeeksOf(reading).length > 0
  );
  const groups = [...Map.groupBy(lacking, (one) => JSON.stringify(emptyWeeksOf(one))).values()];
  if (groups.length === 0) return undefined;
  const namesIn = (readings: Reading[]): string[] => readings.map(({ name }) => name);
  const others = groups.slice(MAX_GROUPS_IN_BOX).flat();
  return phrase([
    ...groups.slice(0, MAX_GROUPS_IN_BOX).map((group) =>
      `${noRowsInWords(namesIn(group), emptyWeeksOf(group[0]), fewNames)}.`
    ),
    others.length > 0 && `Weeks are also missing for ${counted(others.length, "more figure")}.`,
    "With those days, the outcome could differ.",
  ]);
}

function fewNames(names: string[]): string {
  return fewInWords(names.map((name) => quoted(cutShort(name, 40))), MAX_NAMES_IN_BOX);
}

/** A pass that rests on a missing week or sheet is not shown in green. */
export function toneOf(score: Score, loss?: Loss): Tone {
  if (score.verdict === "FAIL" || (loss && !score.final)) return "bad";
  if (missingRowsInWords(score).length > 0) return "warn";
  if (!score.final) return "plain";
  return score.verdict === "PASS" ? "good" : "warn";
}
