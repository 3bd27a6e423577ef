/** Holds every record, receipt and older document against one record: the fullest that was given. */
import type { Stamp } from "../../lib/chain.ts";
import { dayInWords } from "../../lib/dates.ts";
import { aside } from "../../lib/document.ts";
import { differs, lacks, matches, type Note, shortList, unchecked } from "../model/notes.ts";
import type { Chain, Holder, Slip } from "../model/papers.ts";
import { RECEIPT_START } from "../readers/papers.ts";

/** How one tool's history is put into words. `entries` runs up to the one in question, its last. */
export interface Wording {
  isDecision(entry: Stamp): boolean;
  entry(entries: Stamp[]): string;
  receipt(entries: Stamp[]): string;
}

export interface Receipts {
  notes: Note[];
  /** The decisions whose receipts say, word for word, what the record says. */
  matched: Stamp[];
  /**
   * The decisions that she has a receipt for. A receipt vouches for its own decision alone: a false
   * one may have been recorded before it, and never shown to her.
   */
  vouched: Stamp[];
  unvouched: Stamp[];
}

export const CHANGED_MIND = "If you did change your mind, add that receipt too.";

function holds(whole: Chain, { seq, hash }: Stamp): boolean {
  return whole.entries[seq - 1]?.hash === hash;
}

/** Whether one record is the start of another. Its last hash vouches for every entry before it. */
function isPartOf(part: Chain, whole: Chain): boolean {
  return holds(whole, part.entries.at(-1)!);
}

export function longestOf<Paper extends Holder>(holders: Paper[]): Paper | undefined {
  return holders.toSorted((a, b) => b.chain.entries.length - a.chain.entries.length)[0];
}

/** The longest record that goes on from that of the `subject`. */
export function fullestRecord(holders: Holder[], subject = longestOf(holders)!): Holder {
  return longestOf([subject, ...holders.filter(({ chain }) => isPartOf(subject.chain, chain))])!;
}

export function entriesInWords({ entries }: Chain, wording: Wording, which = entries): string[] {
  return which.map((entry) => {
    const label = wording.isDecision(entry) ? "A decision" : dayInWords(entry.at);
    return `${label}: ${wording.entry(entries.slice(0, entry.seq))}`;
  });
}

export function compareRecords(base: Holder, holders: Holder[], wording: Wording): Note[] {
  const partial = holders.find(({ chain }) => !chain.isWhole);
  const wholeness = partial
    ? lacks(
      `the record in ${partial.name} cannot be shown to be whole`,
      "An older line of it holds a private note of the provider's, so that line was kept back. " +
        "Its figures can still be compared, but a rewritten entry would not show.",
    )
    : matches(`The record in ${base.name} is whole.`);
  const others = holders.filter((holder) => holder !== base).flatMap(({ name, chain }) => {
    if (isPartOf(chain, base.chain)) {
      return partial ? [] : [matches(`The record in ${name} is still part of it.`)];
    }
    const lost = chain.entries.filter((entry) => !holds(base.chain, entry));
    return differs(
      `${name} and ${base.name} hold different records`,
      `Either one was rewritten, or they are about different work. Only ${name} has these:`,
      shortList(entriesInWords(chain, wording, lost)),
    );
  });
  return [wholeness, ...others];
}

/** Mail programs wrap and quote lines, and turn addresses into links, so only the words count. */
export function withoutLayout(text: string): string {
  const words = text.normalize().replace(/<(mailto|https?):[^>]*>/g, "");
  return words.match(/[\p{L}\p{N}\p{Sc}%]+|[.,-](?=\d)/gu)?.join("") ?? "";
}

export function compareSlips(base: Holder, slips: Slip[], wording: Wording): Receipts {
  const { chain } = base;
  const receipts: Receipts = { notes: [], matched: [], vouched: [], unvouched: [] };
  for (const slip of slips) {
    for (const fingerprint of slip.fingerprints) {
      const entry = chain.entries.find(({ hash }) => hash.startsWith(fingerprint));
      if (!entry) {
        receipts.notes.push(notInRecord(slip.name, fingerprint, base.name, chain));
        continue;
      }
      const isReceipt = slip.isReceipt && wording.isDecision(entry);
      const expected = isReceipt ? wording.receipt(chain.entries.slice(0, entry.seq)) : "";
      const [said] = entriesInWords(chain, wording, [entry]);
      const note = compareWords(slip, entry, expected, said);
      receipts.notes.push(note);
      if (note.kind === "matches") receipts.matched.push(entry);
      if (isReceipt) receipts.vouched.push(entry);
    }
  }
  const decisions = chain.entries.filter(wording.isDecision);
  return { ...receipts, unvouched: decisions.filter((one) => !receipts.vouched.includes(one)) };
}

export function withoutReceipt(chain: Chain, wording: Wording, decisions: Stamp[]): Note[] {
  const list = shortList(entriesInWords(chain, wording, decisions), Infinity);
  return decisions.length > 0 ? [unchecked("You gave no receipt for these decisions:", list)] : [];
}

/** `later` holds the entries that the page was made too early to show. */
export function outOfDate(name: string, chain: Chain, wording: Wording, later: Stamp[]): Note {
  const list = shortList(entriesInWords(chain, wording, later));
  return lacks(`${name} is out of date`, "Ask for a fresh copy. These came after it:", list);
}

/** `expected` is the entry's receipt, if it has one, and `said` is the entry in short. */
function compareWords(
  { name, text }: Slip,
  { version }: Stamp,
  expected: string,
  said: string,
): Note {
  const given = withoutLayout(text);
  if (expected && given.includes(withoutLayout(expected))) {
    return matches(`Your receipt in ${name} matches the record, word for word.`);
  }
  // The release that wrote a line of version 1 worded its receipts in another way.
  if (!expected || version === 1 || !RECEIPT_START.test(text)) {
    const found = `The fingerprint in ${name} is in the record.`;
    return unchecked(
      `${found} No other words of it were compared, so read what it stands for.`,
      aside(said),
    );
  }
  const missing = expected.split("\n").filter((line) => !given.includes(withoutLayout(line)));
  return differs(
    `the receipt in ${name} does not say what the record says`,
    "Its fingerprint is in the record, but its words are not those of that entry. It should say:",
    shortList(missing.length > 0 ? missing : [said]),
  );
}

export function notInRecord(
  name: string,
  fingerprint: string,
  holder: string,
  { entries }: Chain,
): Note {
  const lastDay = dayInWords(entries.at(-1)!.at);
  return differs(
    `the record in ${holder} does not hold ${name}`,
    `${name} names the entry ${fingerprint}, and the record has no such entry. So it was rewritten ` +
      "or cut short since then, or it is about other work.",
    `The record ends on ${lastDay}. If ${name} is newer than that, ask for a ` +
      "fresh copy: an honest one will hold it.",
  );
}
