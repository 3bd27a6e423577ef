/** Puts each caution into words. */
import { dayInWords } from "../../lib/dates.ts";
import { counted, fewInWords, figure, listInWords, phrase } from "../../lib/words.ts";
import type { Period } from "../model/period.ts";
import { figureBeside, type Interval, NOT_WORKED_OUT } from "../model/results.ts";
import { quoted } from "../model/terms.ts";
import type { Caution, CautionFacts } from "../rules/cautions.ts";
import { amendedMoneyInWords } from "./fee_in_words.ts";
import {
  emptyShareInWords,
  noRowsInWords,
  scoreInWords,
  textsInWords,
} from "./results_in_words.ts";

const CAUTION_WORDS: { [Kind in keyof CautionFacts]: (facts: CautionFacts[Kind]) => string } = {
  signedLate: ({ on, start, isAfterEnd }) =>
    `The terms were signed on ${dayInWords(on)}, after the start on ${dayInWords(start)}` +
    `${isAfterEnd ? " and the end" : ""}, so results may have been known.`,
  amended: ({ on, score, first, terms }) =>
    phrase([
      `The terms were amended on ${dayInWords(on)}.`,
      score.versions[0].startsWith(NOT_WORKED_OUT)
        ? `The verdict under the first version is ${score.versions[0]}.`
        : `Under the first version these results give ${score.versions[0]}.`,
      amendedMoneyInWords(score, first, terms),
    ]),
  amendedSince: ({ on }) =>
    `An amendment was signed on ${dayInWords(on)}, after this score. The next score will use it.`,
  voidAmendment: ({ on, because }) =>
    `An amendment signed on ${dayInWords(on)} does not count, because ${because}.`,
  pythonKit: () =>
    "The sign-off is a file of the Python kit, taken on trust: this tool did not see it given.",
  unsignedChange: () => "A change to the terms is not signed. This report uses the signed terms.",
  ignoredKeys: ({ keys }) => ignoredKeysInWords(keys),
  ignoredStop: ({ on, reason }) =>
    `A stop dated ${
      dayInWords(on)
    } was added after the pilot had failed, and changes nothing: the ` +
    `FAIL stands, with its figures and its refund. The reason given for the stop: ${reason}`,
  lateStop: ({ on, whole_window }) =>
    `The stop is dated ${
      dayInWords(on)
    }, but was not recorded before the pilot's last day, so it ` +
    `cannot lower the refund. Over all of the pilot's days, these results give ${whole_window}.`,
  backdatedStop: ({ on, recordedOn }) =>
    `The stop is dated ${dayInWords(on)}, but was first recorded on ${dayInWords(recordedOn)}. ` +
    "No figure counts the days between. Was the pilot still running then?",
  preview: ({ measuredOn, madeOn }) =>
    `This is a preview: its results are dated ${dayInWords(measuredOn)}, a day that had not yet ` +
    `come when it was made on ${dayInWords(madeOn)}.`,
  measuredLate: ({ days }) =>
    `The results were measured ${days} days after the end, and may not describe the pilot itself.`,
  belowZero: ({ name }) => `${quoted(name)} is below zero. Can it be?`,
  chance: ({ name, baseline, interval }) =>
    `${quoted(name)} is met, but with this few rows, the change may be chance: the true figure ` +
    `could well be ${intervalInWords(interval, baseline)}, and the baseline was ${
      figure(baseline)
    }.`,
  earlierFinal: ({ score }) => `An earlier final score had other results. ${scoreInWords(score)}`,
  emptyDays: ({ names, period, window }) =>
    `${noRowsInWords(names, [period])}. ${emptyDaysQuestion(period, window)}`,
  thinnedRate: ({ name, reading }) =>
    `${quoted(name)} is a rate over ${emptyShareInWords(reading)}, so it may be too low.`,
  offsetsAsWritten: ({ name }) =>
    `${quoted(name)} picks hours or weekdays from times that carry an offset, such as UTC. The ` +
    "terms have no timezone, so those are taken as written, and may not be the local ones.",
  overruled: ({ file }) =>
    `${file} is listed before an older export, whose rows may have replaced newer ones.`,
  clash: ({ file, by, rows }) =>
    file === by
      ? `In ${file}, a later row with the same id replaced ${counted(rows, "row")} that gave ` +
        "something else. If they are parts of one record, the recipe should have no id."
      : `${file} and ${by} disagree about ${counted(rows, "row")}. The figures follow ${by}, ` +
        "which is listed later. Is it the newer export?",
  unreadSheets: ({ sheets }) =>
    `No row was read from ${fewInWords(sheets, 3)}. A recipe reads only the first sheet that has ` +
    "its columns. Should those rows count? Then they need a file of their own.",
  alike: ({ name, texts }) =>
    `${quoted(name)} does not count the rows that say ${textsInWords(texts)}. Should it?`,
  unread: ({ files }) => `No recipe reads ${listInWords(files)}.`,
};

function emptyDaysQuestion(period: Period, window: Period): string {
  const isAtStart = period.from === window.from;
  const isAtEnd = period.to === window.to;
  if (isAtStart === isAtEnd) return "Is an export missing?";
  return isAtEnd ? "Do the exports end early?" : "Do the exports start late?";
}

function intervalInWords({ low, high }: Interval, baseline: number): string {
  const [from, to] = [low, high].map((end) => end === null ? "" : figureBeside(end, baseline, 1));
  if (from && to) return `anywhere from ${from} to ${to}`;
  return from ? `anything from ${from} up` : to ? `anything up to ${to}` : "anything";
}

function cautionInWords<Kind extends keyof CautionFacts>(caution: Caution<Kind>): string {
  return CAUTION_WORDS[caution.kind](caution);
}

/** A sentence for each. Several figures may share a caution, and it is then said once. */
export function cautionsInWords(cautions: Caution[]): string[] {
  return [...new Set(cautions.map(cautionInWords))];
}

export function ignoredKeysInWords(keys: string[]): string {
  const [verb, them] = keys.length === 1 ? ["is", "it"] : ["are", "them"];
  return `${
    listInWords(keys.map(quoted))
  } in the terms ${verb} ignored, because the sheet that the ` +
    `owner was given did not show ${them}.`;
}
