/** Sets a report's figures beside those that the owner's exports give. */
import type { Block } from "../../lib/document.ts";
import { counted, phrase } from "../../lib/words.ts";
import { weekOf } from "../../pilot/model/period.ts";
import { type Assessment, type Reading, readingsOf } from "../../pilot/model/results.ts";
import { figuresOf, type Terms } from "../../pilot/model/terms.ts";
import { settlementInWords } from "../../pilot/pages/fee_in_words.ts";
import { scoreInWords } from "../../pilot/pages/results_in_words.ts";
import { lastDayOf } from "../../pilot/rules/verdict.ts";
import { differs, lacks, matches, type Note, onRecord, proof } from "../model/notes.ts";
import type { Export, OnProgress } from "../model/papers.ts";
import { countExports } from "./exports.ts";
import {
  fileNames,
  outcomeTable,
  type Pair,
  rowsBeyond,
  rowsInWeeks,
  weeksOfPair,
} from "./figure_tables.ts";
import {
  type CountsFor,
  isSameOutcome,
  isSameValue,
  resultsOf,
  scoreAgain,
  type Scored,
} from "./rescoring.ts";
import { daysLeftOut, providersWord, rowsPassedOver, unsettledNotes } from "./unsettled.ts";

export async function compareFigures(
  scored: Scored,
  exports: Export[],
  onProgress: OnProgress,
): Promise<Note[]> {
  const { score, before, version: { terms } } = scored;
  const providers = [score, ...before.scores].flatMap(({ evidence }) => evidence)
    .concat(terms.baselineFiles).map(({ sha256 }) => sha256);
  const lastDay = lastDayOf(terms, resultsOf(scored));
  const { counts, unused } = await countExports(terms, lastDay, exports, providers, onProgress);
  const pairs = figuresOf(terms).flatMap((measure, at): Pair[] => {
    const theirs = readingsOf(score)[at];
    const own = counts.get(measure) ?? { files: [], providers: [], faults: [] };
    const hers = own.count && !stopsShort(own.count.reading, theirs, terms)
      ? own.count.reading
      : undefined;
    return measure.recipe ? [{ measure, theirs, own, hers }] : [];
  });
  const settled = pairs.filter(({ hers }) => hers);
  const isInFull = settled.length > 0 && settled.length === pairs.length;

  const countsFor: CountsFor = async (other, until) => {
    if (other === terms && until === lastDay) {
      return new Map(settled.map(({ measure, own }) => [measure, own.count!]));
    }
    const more = await countExports(other, until, isInFull ? exports : [], providers, onProgress);
    return new Map(
      [...more.counts].flatMap(([measure, { count }]) => count ? [[measure, count]] : []),
    );
  };
  const byRecord = await scoreAgain(scored, () => Promise.resolve(new Map()));
  const byExports = await scoreAgain(scored, countsFor);
  const isCutShort = isInFull && lastDay < terms.end;
  const allDays = { ...score, stopped: undefined, measured_on: terms.end };
  const whole = isCutShort ? await scoreAgain({ ...scored, score: allDays }, countsFor) : undefined;
  return [
    onRecord(`${scoreInWords(score)} ${settlementInWords(score, terms).join(". ")}`),
    ...isSameOutcome(score, byRecord, terms, false) ? [] : [misjudged(scored, byRecord)],
    ...settled.length > 0 ? exportNotes(scored, byExports, settled, isInFull) : [],
    ...[...unused].map(([{ name }, why]) => lacks(`${name} cannot be used as an export`, why)),
    ...unsettledNotes(pairs, terms, lastDay),
    ...rowsPassedOver(pairs),
    ...daysLeftOut(scored, lastDay, whole),
    ...providersWord(scored, pairs.length === 0),
  ];
}

/** Whether the exports only lack rows at either end or in whole weeks, as when one was forgotten. */
function stopsShort(
  { working: hers }: Reading,
  { working: theirs }: Reading,
  { start }: Terms,
): boolean {
  if (!theirs?.covered) return false;
  if (!hers?.covered) return true;
  const { from, to } = hers.covered;
  const first = from > theirs.covered.from ? weekOf(from, start) : 0;
  const last = to < theirs.covered.to ? weekOf(to, start) : Infinity;
  const changed = hers.weeks
    .map(({ week, rows = 0 }, at) => ({ week, rows, others: theirs.weeks[at]?.rows ?? rows }))
    .filter(({ rows, others }) => rows !== others);
  return changed.length > 0 &&
    changed.every(({ week, rows, others }) =>
      rows < others && (rows === 0 || week <= first || week >= last)
    );
}

function misjudged({ score, version: { terms } }: Scored, again: Assessment): Note {
  const table = outcomeTable(terms, figuresOf(terms), score, again, "By the terms");
  if (score.version > 1) {
    return differs("the report's outcome does not follow from its own figures", table);
  }
  return lacks(
    "an older release scored the report by other rules",
    table,
    "Ask for it to be scored again.",
  );
}

function exportNotes(scored: Scored, again: Assessment, pairs: Pair[], isInFull: boolean): Note[] {
  const { score, version: { terms } } = scored;
  const measures = pairs.map(({ measure }) => measure);
  const table = outcomeTable(terms, measures, score, again, "Your files");
  const rowsKey = (pair: Pair): string =>
    fileNames(pair.own.files) + JSON.stringify(weeksOfPair(pair));
  const alike = [...Map.groupBy(pairs, rowsKey).values()];
  const uneven = alike.filter(([pair]) => rowsBeyond(pair).some(Boolean));
  const detailsOf = (one: Assessment): unknown =>
    measures.map((measure) => {
      const { working, interval } = readingsOf(one)[figuresOf(terms).indexOf(measure)];
      return [working?.weeks.map(({ value }) => value), score.version > 1 && interval];
    });
  const isSame = uneven.length === 0 && isSameOutcome(score, again, terms, isInFull) &&
    isSameValue(detailsOf(score), detailsOf(again));
  if (!isSame) return [otherFigures(scored, again, table, uneven)];

  const isOwn = pairs.every(({ own }) => own.providers.length === 0);
  const reach = pairs.length < figuresOf(terms).length ? ", as far as they reach," : "";
  const same = `the same figures and the same verdict, ${score.verdict}`;
  return [
    matches(table, ...alike.flatMap(rowsInWeeks)),
    ...isInFull && isOwn ? [proof(`your own exports${reach} give ${same}`)] : [],
  ];
}

/** Each of `uneven` is a group of figures that have the same rows, and not those of the report. */
function otherFigures(
  { score, version }: Scored,
  again: Assessment,
  table: Block,
  uneven: Pair[][],
): Note {
  const beyond = uneven.flatMap(([pair]) => rowsBeyond(pair));
  const leftOut = beyond.reduce((sum, more) => sum + Math.max(more, 0), 0);
  const missing = `have ${counted(leftOut, "row")} that the report leaves out`;
  const found = leftOut > 0 ? missing : "give other figures than the report";
  const isSameVerdict = again.verdict === score.verdict;
  const gist = isSameVerdict
    ? found
    : `give ${again.verdict}, and the report says ${score.verdict}`;
  const why = phrase([
    leftOut > 0 && !isSameVerdict && `Your files ${missing}.`,
    leftOut === 0 &&
    "Rows may have been changed or added before scoring, or changed in your system since.",
    `Check that your export is whole and unfiltered. Then ask ${version.terms.provider} why.`,
  ]);
  return differs(`your files ${gist}`, why, table, ...uneven.flatMap(rowsInWeeks));
}
