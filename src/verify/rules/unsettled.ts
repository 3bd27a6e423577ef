/** Says what the owner's exports leave open about a pilot's figures, and what would settle it. */
import { type Day, dayInWords } from "../../lib/dates.ts";
import { aside, when } from "../../lib/document.ts";
import { counted, fewInWords, listInWords, phrase } from "../../lib/words.ts";
import { type Assessment, readingsOf } from "../../pilot/model/results.ts";
import { figuresOf, quoted, type Terms } from "../../pilot/model/terms.ts";
import { settlementInWords } from "../../pilot/pages/fee_in_words.ts";
import { resultInWords } from "../../pilot/pages/results_in_words.ts";
import { periodInWords } from "../../pilot/pages/terms_in_words.ts";
import { headingsOfAll } from "../../pilot/readers/tables.ts";
import { clashesIn } from "../../pilot/rules/cautions.ts";
import { doubt, lacks, type Note, shortList, unchecked } from "../model/notes.ts";
import { fileNames, namesOf, type Pair, rowsInWeeks } from "./figure_tables.ts";
import type { Scored } from "./rescoring.ts";

/** Figures that lack the same thing share a note. */
export function unsettledNotes(pairs: Pair[], terms: Terms, lastDay: Day): Note[] {
  const open = pairs.filter(({ hers, own }) => !hers || own.providers.length > 0);
  const groups = Map.groupBy(
    open,
    ({ measure, hers, own }) =>
      own.faults.join() || `${measure.source} ${fileNames(own.files)} ${!hers}`,
  );
  return [...groups.values()].map((group) => unsettledNote(group, terms, lastDay));
}

function unsettledNote(pairs: Pair[], { provider, start }: Terms, lastDay: Day): Note {
  const [{ measure, hers, own: { count, files, faults, providers } }] = pairs;
  const names = namesOf(pairs);
  // The days are those of the terms. The report's own may stop short of days that went badly.
  const days = periodInWords({ from: start, to: lastDay });
  const source = measure.source.replace(/\.$/, "");
  const wanted = `Export this yourself for ${days}, and add it: ${source}.`;
  const columns = headingsOfAll(pairs.flatMap(({ measure }) => measure.recipe ?? []));
  const needs = aside(`Your export needs the columns ${listInWords(columns.map(quoted))}.`);
  if (faults.length > 0) return lacks(`your files do not give ${names}`, shortList(faults), needs);
  if (files.length === 0) {
    return lacks(`no export of your own gives ${names}`, wanted, needs);
  }
  if (hers) {
    const same = `${provider} scored the very same file, byte for byte: ${fileNames(providers)}.`;
    const advice = "If you made it yourself, all is well, but this page cannot tell. An export " +
      "with a few more days in it is another file.";
    return lacks(
      "a file that the provider scored is no independent check",
      `${same} ${advice}`,
      wanted,
    );
  }
  const covered = count?.reading.working?.covered;
  const has = covered ? `rows for ${periodInWords(covered)}` : "no rows in the pilot";
  return lacks(
    `your files lack days that the report counts for ${names}`,
    `${fileNames(files)} has ${has}. ${wanted}`,
    "If it is whole already, the report counts rows that you do not have.",
    ...when(covered, rowsInWeeks([{ ...pairs[0], hers: count?.reading }])),
  );
}

/** Rows of her own files that the figures pass over, and that might give other figures. */
export function rowsPassedOver(pairs: Pair[]): Note[] {
  const readings = pairs.flatMap(({ hers, own }) => hers && own.providers.length === 0 ? hers : []);
  const sheets = [...new Set(readings.flatMap(({ working }) => working?.unreadSheets ?? []))];
  const unread = lacks(
    `no row was read from ${fewInWords(sheets, 3)}`,
    "Only the first sheet with the right columns is read. Save each sheet that should count as a " +
      "file of its own, and add those instead.",
  );
  const clashes = clashesIn(readings).filter(({ file, by }) => file !== by).map((clash) =>
    lacks(
      `your files ${clash.file} and ${clash.by} disagree about ${counted(clash.rows, "row")}`,
      "Start again, and add only the newer one.",
    )
  );
  return [...sheets.length > 0 ? [unread] : [], ...clashes];
}

/**
 * A stop or an interim score leaves days out, on the provider's word alone. `whole` is what her exports
 * give for all the pilot's days, if they give every figure.
 */
export function daysLeftOut(
  { score, version: { terms } }: Scored,
  lastDay: Day,
  whole?: Assessment,
): Note[] {
  const ends = whole ? readingsOf(whole).map(({ working }) => working?.covered?.to ?? "") : [];
  const reach = ends.toSorted().at(-1) ?? "";
  const isDecided = whole && whole.verdict !== "INCONCLUSIVE";
  const runsOn = reach > lastDay && `Your files run on to ${dayInWords(reach)}.`;
  const beyond = runsOn && phrase([
    runsOn,
    isDecided &&
    `For the whole pilot they give ${whole.verdict}. ${settlementInWords(whole, terms)[0]}.`,
  ]);
  if (score.stopped) {
    const day = dayInWords(score.stopped.on);
    const stop = `That the pilot was stopped on ${day}. The verdict and the fee rest on it.`;
    return [doubt("nothing of yours shows that the pilot was stopped", phrase([stop, beyond]))];
  }
  if (score.final) return [];
  if (reach >= terms.end || (score.judged_on ?? score.at.slice(0, 10)) > terms.end) {
    const gist = "the pilot has ended, and the report is only an interim one";
    return [lacks(gist, phrase([beyond, "Ask for the final report."]))];
  }
  return runsOn ? [doubt(`the report stops at ${dayInWords(lastDay)}`, runsOn)] : [];
}

/** What no export can show. */
export function providersWord({ score, version: { terms } }: Scored, isAllTyped: boolean): Note[] {
  const { provider } = terms;
  const items = figuresOf(terms).flatMap((measure, at) => {
    const result = resultInWords(measure, readingsOf(score)[at]);
    return measure.recipe ? [] : `${measure.name}: ${result}. Source: ${measure.source}`;
  });
  const typed = `The results that ${provider} typed in. Look them up yourself:`;
  const notes = [
    items.length > 0 && unchecked(typed, { kind: "list", items }),
    score.ignored_stop && unchecked("That the pilot was stopped. It changes nothing."),
    score.notes &&
    unchecked(`The notes that ${provider} added to the report. They change nothing.`),
    unchecked("The baselines. They say how things were before, and do not decide the verdict."),
    isAllTyped &&
    lacks(`every figure is the word of ${provider}`, "None is worked out from an export."),
  ];
  return notes.flatMap((note) => note || []);
}
