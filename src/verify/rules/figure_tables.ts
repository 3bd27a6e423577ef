/** Sets figures and counts of rows side by side: the report's, and those worked out again. */
import { aside, type Block, type Prose, subheading } from "../../lib/document.ts";
import { fewInWords, figure, listInWords } from "../../lib/words.ts";
import { type Assessment, type Reading, readingsOf } from "../../pilot/model/results.ts";
import { figuresOf, type Measure, quoted, type Terms } from "../../pilot/model/terms.ts";
import { settlementInWords } from "../../pilot/pages/fee_in_words.ts";
import { styled } from "../../pilot/pages/lines.ts";
import { resultInWords, statusOf } from "../../pilot/pages/results_in_words.ts";
import type { Export } from "../model/papers.ts";
import type { OwnCount } from "./exports.ts";

/** One figure that a recipe works out, by the report and by the exports. */
export interface Pair {
  measure: Measure;
  theirs: Reading;
  own: OwnCount;
  /** Absent when the exports do not settle it. */
  hers?: Reading;
}

export function outcomeTable(
  terms: Terms,
  measures: Measure[],
  score: Assessment,
  again: Assessment,
  title: string,
): Block {
  const rowOf = (label: string, inWords: (one: Assessment) => string): Prose[] => {
    const theirs = inWords(score);
    const hers = inWords(again);
    return [label, theirs, hers === theirs ? hers : { strong: `${hers} (differs)` }];
  };
  const figureRow = (measure: Measure): Prose[] =>
    rowOf(`${measure.name} (${measure.unit})`, (one) => {
      const reading = readingsOf(one)[figuresOf(terms).indexOf(measure)];
      return `${resultInWords(measure, reading)}, ${statusOf(measure, reading, one).toLowerCase()}`;
    });
  const rows = [
    rowOf("Verdict", ({ verdict }) => verdict),
    rowOf("The fee", (one) => settlementInWords(one, terms)[0]),
    ...measures.map(figureRow),
    ...score.versions.length > 1
      ? [rowOf("Under each version", ({ versions }) => versions.join("; "))]
      : [],
  ];
  return { kind: "table", head: ["What", "The report", title], rows };
}

/** The rows of each week on both sides. A score of version 1 did not record them, so it lacks `theirs`. */
export function weeksOfPair(
  { theirs, hers }: Pair,
): { week: number; theirs?: number; hers: number }[] {
  return (hers?.working?.weeks ?? []).map(({ week, rows = 0 }, at) => (
    { week, hers: rows, theirs: theirs.working ? theirs.working.weeks[at]?.rows : 0 }
  ));
}

/** For each week, how many more rows the owner's files have than the report. */
export function rowsBeyond(pair: Pair): number[] {
  return weeksOfPair(pair).map(({ hers, theirs = hers }) => hers - theirs);
}

export function rowsInWeeks(pairs: Pair[]): Block[] {
  const rows = weeksOfPair(pairs[0]).map(({ week, hers, theirs }): Prose[] => {
    const more = hers - (theirs ?? hers);
    const change = `${figure(hers)} (${figure(Math.abs(more))} ${more > 0 ? "more" : "fewer"})`;
    return [
      `Week ${week}`,
      theirs === undefined ? "Not recorded" : figure(theirs),
      more ? { strong: change } : figure(hers),
    ];
  });
  return [
    subheading(`Rows for ${namesOf(pairs)}`),
    aside(`From ${fileNames(pairs[0].own.files)}.`),
    styled("weeks", { kind: "table", head: ["When", "The report", "Your files"], rows }),
  ];
}

export function namesOf(pairs: { measure: Measure }[]): string {
  return listInWords(pairs.map(({ measure }) => quoted(measure.name)));
}

export function fileNames(files: Export[]): string {
  return fewInWords(files.map(({ name }) => name), 4);
}
