/** What a reply is read against, what it says, and what that comes to item by item. */
import type { Sender } from "../../lib/mail.ts";
import type { Offer, Option } from "./gaps.ts";
import type { Answers } from "./history.ts";

export const MAX_REPLY_ERRORS = 100;

/** What a card's "Stop using it" stands for: `retire` or `cancel`, whichever the item offers. */
export const STOP_USING = "stop using it";

export type ReplyWord = Option | "recommended" | typeof STOP_USING;

export interface Question extends Offer {
  system: string;
  /** The answer that stands from an earlier reply. */
  answer?: Option;
}

/** The questions as `pending.json` has them, which is all that `parse` is given. */
export interface Questions {
  owner: Sender;
  formerOwners: string[];
  items: Map<number, Question>;
  /** What each closed number was. */
  closed: Record<string, string>;
  /** Undecided items that the owner may not have seen. Only their numbers can answer them. */
  unseen: Set<number>;
}

/** What one answer of a reply is about. */
export type Scope =
  | { kind: "number" | "range"; first: number; last: number }
  | { kind: "system"; name: string }
  | { kind: "all" };

/** One answer as the owner wrote it. The word is in lower case, and may be no option at all. */
export interface Choice {
  scope: Scope;
  word: string;
  /** Who is put in charge, as in "41: name Joy Tan". */
  person?: string;
  /** What went wrong, as in "72: failed - the code goes to Sam's phone". */
  words?: string;
}

export interface ReplyError {
  code: "R01" | "R02" | "R03" | "R04" | "R05";
  message: string;
  /** The same, as the provider would put it to the owner. */
  toOwner: string;
}

/** What the choices of a reply come to. Any error refuses the whole reply. */
export interface Reply {
  given: Answers;
  people: Record<string, string>;
  words: Record<string, string>;
  /** The items that a broad answer did not reach, and why. */
  leftOut: { items: number[]; why: string }[];
  errors: ReplyError[];
}

/** The numbers that a reply leaves open. Those that are `unanswered` are all checks. */
export interface Undecided {
  held: number[];
  unanswered: number[];
}
