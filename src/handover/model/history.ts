/** What a history holds, and what its entries add up to. */
import { altered, type Stamp } from "../../lib/chain.ts";
import { type Day, dayInWords } from "../../lib/dates.ts";
import type { Sender } from "../../lib/mail.ts";
import type { RelayedMail } from "../../lib/mail_reading.ts";
import type { Checks, ChecksEvent, LapseEvent } from "./checks.ts";
import type { Closing, Decider, Decision } from "./decisions.ts";
import type { Item, Option } from "./gaps.ts";
import type { DoneEvent, Progress, Roster } from "./progress.ts";

export type Answers = Record<string, Option>;

export interface Fingerprints {
  /** Of the bytes, as the Python kit takes it. */
  state: string;
  /** Of the content, whatever its line ends, indentation and key order. */
  content: string;
}

/** A sheet is stored as its difference from the one before, so that years of them stay small. */
export interface SheetEvent extends Fingerprints {
  event: "sheet" | "adopted";
  /** The day it was judged on. The Python kit recorded none. */
  day?: Day;
  owner: Sender;
  review_after_days: number;
  exit?: Day;
  /** Only the items that are new or reworded. */
  items: Item[];
  /** Every number on the sheet, in order, as runs from a first to a last. */
  open: [first: number, last: number][];
  closed: Record<string, Closing>;
  /** Acceptances that are asked again. */
  lapsed: number[];
  /** Lists of a system's name and then the names that it needs. Absent when nothing has changed. */
  needs?: string[][];
  /** In a parting. Absent when nothing has changed. */
  roster?: Roster;
  /** Nobody asked for this sheet: it follows finished work. */
  refreshed?: true;
  adopted?: { label: string; hashes: Record<string, string>; decided?: Decided };
}

export type Decided = Decider & Pick<DecisionEvent, "answers" | "people">;

export interface DecisionEvent {
  event: "decision";
  state: string;
  by: string;
  answers: Answers;
  /** Whom each answer of `name` puts in charge. */
  people?: Record<string, string>;
  /** What the owner wrote after each answer of `failed`. */
  words?: Record<string, string>;
  /** How long a confirmation in this reply lasts. */
  review_after_days?: number;
  /** The items that the reply did not reach, and why. */
  left_out?: { items: number[]; why: string }[];
  shown: string[];
  email?: RelayedMail;
}

export type HandoverEvent = SheetEvent | DecisionEvent | DoneEvent | ChecksEvent | LapseEvent;
export type Entry = HandoverEvent & Stamp;

/** What a history adds up to. */
export interface Standing {
  latest?: Entry;
  sheet?: SheetEvent & Stamp;
  /** Every item and card that was ever numbered. */
  items: Map<number, Item>;
  open: Item[];
  closed: Map<number, Closing>;
  decisions: Map<number, Decision>;
  /** The latest reply of the present owner to a sheet. */
  decider?: Decider;
  formerOwners: string[];
  lapsed: Set<number>;
  /** The items that were answered with the present parting in view. */
  decidedInParting: Set<number>;
  /** The sheet that first asked each item, or that asked it again. */
  askedBy: Map<number, Stamp>;
  /** The place in the history of the first sheet since the last reply. A late reply may answer it. */
  firstSheetSinceReply?: number;
  /** Approved work whose gap has closed. The list starts afresh with each new round of work. */
  finished: { item: Item; decision: Decision; closing: Closing }[];
  needs: string[][];
  /** Every list of systems' names that a `needs` or a roster has held. The items name the others. */
  nameLists: string[][];
  progress: Progress;
  checks: Checks;
}

/** Items and cards take their numbers from one sequence. */
export function highestNumber({ items }: Standing): number {
  return items.keys().reduce((a, b) => Math.max(a, b), 0);
}

/** The client owner to whom the latest sheet or page of checks was addressed. */
export function latestOwner({ sheet, checks: { page } }: Standing): Sender | undefined {
  return (page?.seq ?? 0) > (sheet?.seq ?? 0) ? page?.owner : sheet?.owner;
}

export function itemOf({ items }: Standing, n: number): Item {
  const item = items.get(n);
  if (!item) throw altered(`the history names an item ${n} that no sheet had`);
  return item;
}

export function decidedIn({ by, at, email, answers, people }: DecisionEvent & Stamp): Decided {
  const understood = email?.read_as === undefined ? undefined : true;
  return { by, at, relayed_by: email?.relayed_by, understood, answers, people };
}

export function deciderInWords({ by, at, relayed_by, understood }: Decider): string {
  const how = `, by email, ${understood ? "as understood" : "relayed"} by ${relayed_by}`;
  return `${by} on ${dayInWords(at)}${relayed_by ? how : ""}`;
}
