/** Checks a handover's papers, and whether the owner's receipts cover the decisions that stand. */
import {
  type Answers,
  type Decided,
  decidedIn,
  deciderInWords,
  type DecisionEvent,
  type Entry,
  itemOf,
  type Standing,
} from "../../handover/model/history.ts";
import { receiptText } from "../../handover/pages/receipt.ts";
import { openQuestions } from "../../handover/rules/questions.ts";
import type { Stamp } from "../../lib/chain.ts";
import { counted, listInWords } from "../../lib/words.ts";
import { quoted } from "../../pilot/model/terms.ts";
import {
  differs,
  lacks,
  type Note,
  onRecord,
  proof,
  shortList,
  unchecked,
} from "../model/notes.ts";
import type { Chain, Holder, KitPage, Slip } from "../model/papers.ts";
import { compareWithHistory, entryNamedBy, findEdits, standingAt } from "./handover_pages.ts";
import {
  CHANGED_MIND,
  compareRecords,
  compareSlips,
  entriesInWords,
  fullestRecord,
  outOfDate,
  type Receipts,
  withoutReceipt,
  type Wording,
} from "./record.ts";

const HANDOVER_WORDING: Wording = {
  isDecision: (entry) => decisionIn(entry as Entry) !== undefined,
  entry: eventInWords,
  receipt: (entries) => receiptText(entries.at(-1) as DecisionEvent & Stamp, standingAt(entries)),
};

function decisionIn(entry: Entry): Decided | undefined {
  if (entry.event === "adopted") return entry.adopted?.decided;
  return entry.event === "decision" ? decidedIn(entry) : undefined;
}

function eventInWords(entries: Stamp[]): string {
  const entry = entries.at(-1) as Entry;
  const decided = decisionIn(entry);
  if (!decided) return `an entry of the provider's (${entry.event})`;
  const standing = standingAt(entries);
  const byAnswer = Map.groupBy(Object.entries(decided.answers), ([, answer]) => answer);
  const answers = [...byAnswer].map(([answer, given]) => {
    const systems = new Set(given.map(([n]) => itemOf(standing, Number(n)).system));
    return `${quoted(answer)} for ${listInWords([...systems])}`;
  });
  return `${deciderInWords(decided)}. ${answers.join("; ")}.`;
}

export function checkHandover(holders: Holder[], pages: KitPage[], slips: Slip[]): Note[] {
  if (holders.length === 0) return pages.flatMap(findEdits);
  const base = fullestRecord(holders);
  const { entries } = base.chain;
  const receipts = compareSlips(base, slips, HANDOVER_WORDING);
  const standing = standingAt(entries);
  const answers = openQuestions(standing).map(({ n, system, detail, answer }) =>
    `Item ${n}, ${system}: ${detail}. Your answer: ${answer ?? "none"}.`
  );
  const decisions = entries.filter(HANDOVER_WORDING.isDecision);
  const notes = [
    ...pages.flatMap((page) => compareWithHistory(page, base)),
    ...compareRecords(base, holders, HANDOVER_WORDING),
    ...receipts.notes,
    onRecord(
      shortList([...answers, ...entriesInWords(base.chain, HANDOVER_WORDING, decisions)], Infinity),
    ),
  ];
  const inForce = receipts.unvouched.filter((entry) => isInForce(entry, decisions, standing));
  const spent = receipts.unvouched.filter((entry) => !inForce.includes(entry));
  notes.push(
    ...overturnedAnswers(receipts, decisions, standing),
    ...pages.flatMap((page) => compareAge(page, pages, base.chain)),
    ...withoutReceipt(base.chain, HANDOVER_WORDING, spent),
  );
  if (inForce.length > 0) {
    const advice =
      "Add the receipt for each, from your own mailbox, or answer again to get a new " +
      "one. If you never decided this, say so:";
    const list = shortList(entriesInWords(base.chain, HANDOVER_WORDING, inForce), Infinity);
    const which = counted(inForce.length, "decision");
    notes.push(lacks(`no receipt of yours covers ${which} in your name`, advice, list));
  } else if (receipts.vouched.length > 0) {
    notes.push(proof("your receipts cover every decision that stands in your name"));
  }
  return [
    ...notes,
    unchecked(
      "What is said of your systems, and that work is done. That is the provider's word until you try it yourself.",
    ),
  ];
}

function answersIn(decision: Stamp): Answers {
  return decisionIn(decision as Entry)!.answers;
}

/** The decision whose answer to item `n` is the last. */
function lastToAnswer(n: string, decisions: Stamp[]): Stamp {
  return decisions.findLast((decision) => answersIn(decision)[n])!;
}

/** An answer stops counting once it is replaced, or once its item has closed without any work on it. */
function isInForce(decision: Stamp, decisions: Stamp[], { closed }: Standing): boolean {
  return Object.entries(answersIn(decision)).some(([n, answer]) => {
    const closing = closed.get(Number(n));
    const hasLapsed = closing === "expired" || (closing && ["accept", "hold"].includes(answer));
    const last = lastToAnswer(n, decisions);
    // A hold does not undo a failed check.
    const isReplaced = last !== decision && (answer !== "failed" || answersIn(last)[n] !== "hold");
    return !hasLapsed && !isReplaced;
  });
}

/** Finds the items for which the record has another answer than the owner's latest receipt. */
function overturnedAnswers({ vouched }: Receipts, decisions: Stamp[], standing: Standing): Note[] {
  const receipted = decisions.filter((decision) => vouched.includes(decision));
  const hers: Answers = Object.assign({}, ...receipted.map(answersIn));
  const changes = Object.entries(hers).flatMap(([n, answer]) => {
    const last = answersIn(lastToAnswer(n, decisions))[n];
    if (last === answer || answer === "hold") return [];
    const { system } = itemOf(standing, Number(n));
    const clash = `your receipt says ${quoted(answer)}, and the record ${quoted(last)}`;
    return `Item ${n}, ${system}: ${clash}.`;
  });
  const gist = "the record goes by other answers than your receipt";
  return changes.length > 0 ? [differs(gist, shortList(changes, Infinity), CHANGED_MIND)] : [];
}

/** An old page is harmless only beside a newer one of its own kind. */
function compareAge(page: KitPage, pages: KitPage[], chain: Chain): Note[] {
  const seqOf = (one: KitPage): number => entryNamedBy(one, chain.entries)?.seq ?? Infinity;
  const later = chain.entries.slice(seqOf(page));
  if (later.length === 0) return [];
  const newer = pages.find((one) =>
    one.enclosure.page === page.enclosure.page && seqOf(one) > seqOf(page)
  );
  if (newer) {
    return [unchecked(`${page.name} is out of date. Go by the newer ${newer.enclosure.page}.`)];
  }
  return [outOfDate(page.name, chain, HANDOVER_WORDING, later)];
}
