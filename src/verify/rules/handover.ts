/** Checks a handover's papers: the history, the receipts, and each plan or binder. */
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
import { BINDER_CSS } from "../../handover/pages/binder_style.ts";
import { EXPOSURE_CSS } from "../../handover/pages/exposure_style.ts";
import { PLAN_CSS } from "../../handover/pages/plan_style.ts";
import { receiptText } from "../../handover/pages/receipt.ts";
import { openQuestions } from "../../handover/rules/questions.ts";
import { standingOf } from "../../handover/rules/standing.ts";
import { fingerprintOf, type Stamp } from "../../lib/chain.ts";
import { paragraph } from "../../lib/document.ts";
import { checksumOfPage } from "../../lib/enclosure.ts";
import { PAGE_CSS } from "../../lib/page_style.ts";
import { counted, listInWords } from "../../lib/words.ts";
import { quoted } from "../../pilot/model/terms.ts";
import {
  differs,
  lacks,
  matches,
  type Note,
  onRecord,
  proof,
  shortList,
  unchecked,
} from "../model/notes.ts";
import type { Chain, Holder, KitPage, Slip } from "../model/papers.ts";
import { ownedTooSoon, unfoundedClaims } from "./claims.ts";
import { editedPage, restyledPage } from "./page_match.ts";
import {
  CHANGED_MIND,
  compareRecords,
  compareSlips,
  entriesInWords,
  fullestRecord,
  notInRecord,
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

function standingAt(entries: Stamp[], seq = entries.length): Standing {
  return standingOf(entries.slice(0, seq) as Entry[]);
}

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

/** An answer is spent once it is replaced, or its item has closed with nothing done on her word. */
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

/** Her latest receipt for each item, against an answer that came after it and has none. */
function overturnedAnswers({ vouched }: Receipts, decisions: Stamp[], standing: Standing): Note[] {
  const receipted = decisions.filter((decision) => vouched.includes(decision));
  const hers: Answers = Object.assign({}, ...receipted.map(answersIn));
  const changes = Object.entries(hers).flatMap(([n, answer]) => {
    const last = answersIn(lastToAnswer(n, decisions))[n];
    if (last === answer || answer === "hold") return [];
    const { system } = itemOf(standing, Number(n));
    return `Item ${n}, ${system}: your receipt says ${quoted(answer)}, and the record ${
      quoted(last)
    }.`;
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

function fingerprintOn({ parsed }: KitPage): string | undefined {
  return /record: (\w{16})\s*$/.exec(parsed.querySelector("footer")?.textContent ?? "")?.[1];
}

function entryNamedBy(page: KitPage, entries: Stamp[]): Stamp | undefined {
  const fingerprint = fingerprintOn(page);
  return entries.find((entry) => fingerprintOf(entry) === fingerprint);
}

/** A history does not hold the register, so these pages cannot be made again. A checksum stands in. */
function findEdits({ name, parsed, enclosure }: KitPage): Note[] {
  const isIntact = "checksum" in enclosure &&
    enclosure.checksum === checksumOfPage(parsed.documentElement.outerHTML);
  const why = "Its words or its styling are not those that the kit wrote. Ask your provider why.";
  return isIntact ? [] : [differs(`${name} was changed after it was made`, why)];
}

function compareWithHistory(page: KitPage, { name: holder, chain }: Holder): Note[] {
  const { name } = page;
  const fingerprint = fingerprintOn(page);
  const entry = entryNamedBy(page, chain.entries);
  const edits = findEdits(page);
  if (!fingerprint) {
    return [
      ...edits,
      lacks(`${name} names no record`, "It was made before the first sheet. Ask for a fresh copy."),
    ];
  }
  if (!entry) return [...edits, notInRecord(name, fingerprint, holder, chain)];
  const standing = standingAt(chain.entries, entry.seq);
  const claims = unfoundedClaims(page, standing);
  if (claims.length > 0) {
    const title = paragraph("The record does not bear this out:");
    return [editedPage(page, [title, shortList(claims)])];
  }
  if (isRestyled(page)) return [restyledPage(page)];
  const owned = ownedTooSoon(page, standing, entry.client);
  if (owned.length > 0) {
    const gist = `${name} says that you own ${listInWords(owned)}, and the record does not`;
    edits.push(lacks(gist, "Ask your provider which is right, and for a fresh copy."));
  }
  return edits.length > 0 ? edits : [matches(`What ${name} says in your name is in the record.`)];
}

/** Whoever edits a page can work its checksum out again, so what could hide words is looked for too. */
function isRestyled({ parsed, enclosure }: KitPage): boolean {
  const style = PAGE_CSS + (enclosure.page === "plan" ? PLAN_CSS : EXPOSURE_CSS + BINDER_CSS);
  const hiders = "[style],[hidden],[popover],[onload],[onerror],h1 *,link,img,iframe,dialog," +
    'noscript,template,object,embed,details,style[media],script:not([type="application/json"])';
  const styles = [...parsed.querySelectorAll("style")].map(({ textContent }) => textContent);
  const hasHeadline = parsed.querySelector("body > header > h1") !== null;
  return styles.join() !== style || !hasHeadline || parsed.querySelector(hiders) !== null;
}
