/** Works out from the history what a reply may still answer, given that mail can arrive late. */
import { fingerprintOf, type Stamp } from "../../lib/chain.ts";
import { DAY_MS } from "../../lib/dates.ts";
import type { Mail, Sender } from "../../lib/mail.ts";
import { answerOfCheck } from "../model/checks.ts";
import { CLOSINGS } from "../model/decisions.ts";
import { type Item, type Option, sentence } from "../model/gaps.ts";
import { type Entry, itemOf, type Standing } from "../model/history.ts";
import type { Questions } from "../model/replies.ts";

/** What a mail shows of its own age. */
interface MailAge {
  sentMs?: number;
  /** The place in the history of the newest sheet that it quotes. */
  quotedSheet?: number;
}

/** A sheet's text ends with its fingerprint, and a reply that quotes the sheet repeats that. */
export function ageOf({ sentMs, lines }: Mail, entries: Entry[]): MailAge {
  const named = new Set(lines.flatMap((line) => line.match(/\b[0-9a-f]{16}\b/g) ?? []));
  const sheet = entries.findLast((entry) =>
    entry.event === "sheet" && named.has(fingerprintOf(entry))
  );
  return { sentMs, quotedSheet: sheet?.seq };
}

/** The undecided items that the owner may not have seen when writing a reply. */
export function unseenItems(standing: Standing, age: MailAge = {}): number[] {
  const { sentMs = Infinity, quotedSheet = Infinity } = age;
  const firstUnanswered = Math.min(standing.firstSheetSinceReply ?? Infinity, quotedSheet);
  const onSheet = standing.open.map(({ n }) => n).filter((n) => {
    const asked = standing.askedBy.get(n);
    if (!asked || standing.decisions.has(n)) return false;
    return asked.seq > firstUnanswered || isAfterMail(asked, sentMs);
  });
  const { open, firstPageSinceReply = Infinity } = standing.checks;
  const onCards = open.values().filter((check) =>
    !answerOfCheck(check) &&
    (check.isRepeat || check.askedBy.seq > firstPageSinceReply ||
      isAfterMail(check.askedBy, sentMs))
  );
  return [...onSheet, ...onCards.map(({ card }) => card.n)];
}

/** A mail cannot be older than the history's first page, whatever its date says. */
function isAfterMail({ seq, at }: Stamp, sentMs: number): boolean {
  return seq > 1 && Date.parse(at) > sentMs;
}

/** The sheet's items and then the cards, each with the answer that stands. */
export function openQuestions(standing: Standing): (Item & { answer?: Option })[] {
  const { open, decisions, checks } = standing;
  return [
    ...open.map((item) => ({ ...item, answer: decisions.get(item.n)?.answer })),
    ...checks.open.values()
      .map((check) => ({ ...itemOf(standing, check.card.n), answer: answerOfCheck(check) })),
  ];
}

export function questionsOf(standing: Standing, owner: Sender, age?: MailAge): Questions {
  const items = new Map(openQuestions(standing).map((item) => [item.n, item]));
  const unseen = new Set(unseenItems(standing, age));
  const { formerOwners } = standing;
  return { owner, formerOwners, items, closed: closedInWords(standing), unseen };
}

/**
 * The items that the owner has answered since a mail was sent. An answer is as old as its own mail,
 * or as its recording where that has no date. A mail with no date counts as new.
 */
export function answeredSince(
  entries: Entry[],
  sentMs: number | undefined,
  nowMs: number,
): Set<number> {
  const answered = new Set<number>();
  if (sentMs === undefined) return answered;
  for (const entry of entries) {
    if (entry.event !== "decision") continue;
    const recordedMs = Date.parse(entry.at);
    const datedMs = Date.parse(entry.email?.sent ?? entry.at);
    // A mail that is dated long after its recording came from a wrong clock. Its date can be compared
    // only with that of another such mail.
    const isMisdated = datedMs > recordedMs + DAY_MS && sentMs <= nowMs + DAY_MS;
    if ((isMisdated ? recordedMs : datedMs) <= sentMs) continue;
    for (const n of Object.keys(entry.answers)) answered.add(Number(n));
  }
  return answered;
}

export function closedInWords(standing: Standing): Record<string, string> {
  return Object.fromEntries(
    standing.closed.entries().map(([n, closing]) => {
      const { system, detail } = itemOf(standing, n);
      return [n, `${system}: ${detail}. ${sentence(CLOSINGS[closing])}`];
    }),
  );
}
