/** The checks that an owner tries alone, and what the owner has said of each. */
import type { Stamp } from "../../lib/chain.ts";
import { type Day, dayInWords } from "../../lib/dates.ts";
import type { Sender } from "../../lib/mail.ts";
import { type Closing, CLOSINGS, type Decider, type Decision } from "./decisions.ts";
import { CHECK_OPTIONS, type Item, type Option, OPTIONS } from "./gaps.ts";
import type { Kind } from "./register.ts";

/** Something that a card asks the owner to see. Histories store these, so none may be renamed. */
export type Trial =
  | "ownership"
  | "admin"
  | "sign_in"
  | "export"
  | "copy"
  | "payment"
  | "off_switch"
  | "identity"
  | "runbook";

/** What a card rests on, with letter case and spacing folded. An unlisted system has only `owner`. */
export interface CheckFacts {
  owner: string;
  parties?: string;
  export?: string;
  off_switch?: string;
  /** The path alone, since the text of a runbook should be free to improve. */
  runbook?: string;
  /** The shared systems that a job needs. When one is replaced, the job runs on another account. */
  shared_needs?: string;
}

/** A card as the history keeps it. */
export interface CheckCard {
  n: number;
  system: string;
  kind: Kind;
  facts: CheckFacts;
  tried: Trial[];
}

export interface ChecksEvent {
  event: "checks";
  /** As in the entry before it, because only a sheet vouches for a register. */
  state: string;
  day: Day;
  owner: Sender;
  /** Only the cards that are new. Each takes the place of its system's earlier card. */
  cards: CheckCard[];
  /** Every number on the page, in order, as runs from a first to a last. */
  asked: [first: number, last: number][];
}

/** Cards that a command found to be out of date. Once this is written, they cannot come back. */
export interface LapseEvent {
  event: "lapse";
  state: string;
  closed: Record<string, Closing>;
}

/** The owner's word that a system did not work. */
export interface Failure {
  decider: Decider;
  words: string;
  /** When the owner said so, in milliseconds since 1970. */
  saidMs: number;
  /** Nothing was tried: the system was taken off the register, and the owner still relies on it. */
  isMissed: boolean;
  /** The owner's later `retire` or `cancel`, and the item or card that it answered. */
  ending?: { n: number; decision: Decision };
}

/** A system's latest card, and the answer that stands. */
export interface Check {
  card: CheckCard;
  askedBy: Stamp;
  /** The system had a card before, so a late reply that names it may mean that one. */
  isRepeat: boolean;
  /** Why it cannot be tried. A card that has failed stays open even so, for the owner to end its system. */
  closing?: Closing;
  confirmation?: Decision;
  failure?: Failure;
}

/** What a history says of the checks. */
export interface Checks {
  /** By the folded name of the system. */
  open: Map<string, Check>;
  /** The folded name of every system that ever had a card. */
  everAsked: Set<string>;
  /** Why each confirmation lapsed, by the folded name, until the owner answers a new card. */
  lapsedBecause: Map<string, Closing>;
  page?: ChecksEvent & Stamp;
  /** The place in the history of the first page since the last reply. A late reply may answer it. */
  firstPageSinceReply?: number;
  /** The latest reply to a card. */
  decider?: Decider;
}

/** The register did not list the system when this card was made. */
export function isUnlisted({ facts }: CheckCard): boolean {
  return facts.parties === undefined;
}

/** Such a card has nothing to try. It asks whether the system may stay off the register. */
export function asksToLeaveOff({ card, failure }: Pick<Check, "card" | "failure">): boolean {
  return isUnlisted(card) && (failure?.isMissed ?? true);
}

function optionsOfCheck({ failure, closing }: Check): readonly Option[] {
  if (!failure) return OPTIONS.H11;
  return closing ? CHECK_OPTIONS.outdated : CHECK_OPTIONS.failed;
}

/** The answer that stands under the card's own number. */
export function answerOfCheck({ card, confirmation, failure }: Check): Option | undefined {
  if (!failure) return confirmation?.answer;
  return failure.ending?.n === card.n ? failure.ending.decision.answer : "failed";
}

/** The card as a numbered item, which is how replies, receipts and plans know it. */
export function itemOfCheck(check: Check): Item {
  const { card: { n, system, kind }, failure } = check;
  const takenOff = asksToLeaveOff(check) || undefined;
  const asked = takenOff ? CLOSINGS.unlisted : "a check for the owner to try alone";
  const detail = failure ? failureInWords(failure) : asked;
  const options = optionsOfCheck(check);
  return { n, code: "H11", system, kind, party: "", detail, options, takenOff };
}

/** The history keeps the owner's words whole, and a document quotes this many characters. */
const MAX_QUOTED_WORDS = 1000;

export function failureInWords({ decider, words, isMissed }: Failure): string {
  const what = isMissed
    ? `it was taken off the register, though ${decider.by} still relies on it`
    : `it did not work when ${decider.by} tried it`;
  const said = `${what} (${dayInWords(decider.at)})`;
  if (words === "") return said;
  const more = words.length > MAX_QUOTED_WORDS ? "\u2026" : "";
  return `${said}: "${words.slice(0, MAX_QUOTED_WORDS).toWellFormed()}${more}"`;
}
