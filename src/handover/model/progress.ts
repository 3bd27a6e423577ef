/** Finished work, as the history holds it. It is the provider's word, and approves nothing. */
import type { Stamp } from "../../lib/chain.ts";
import type { Day } from "../../lib/dates.ts";
import type { Decision } from "./decisions.ts";
import type { Option } from "./gaps.ts";
import type { JsonMember } from "./json_text.ts";

/** A step that the provider says is finished. It holds no word of the register, so none can leak. */
export interface DoneStep {
  id: string;
  /** Present when the register was changed for it: the items that this finished. */
  finished?: number[];
}

/** Where the provider's word was found. */
export const WORK_SOURCES = {
  named: "with done",
  checklist: "in a checklist",
  ticks: "by the ticks in handover-plan.md",
  backup: "by putting the earlier register back",
} as const;

/** Whom and what the closing steps of a parting are about. */
export interface Roster {
  systems: string[];
  /** The admins who are neither the client nor the provider. */
  admins: string[];
}

export interface DoneEvent {
  event: "done";
  /** As in the entry before it. A changed register is fingerprinted by the sheet that follows. */
  state: string;
  day: Day;
  source: keyof typeof WORK_SOURCES;
  steps: DoneStep[];
  /** The steps that are taken back. */
  undone: DoneStep[];
  /** Present when the sheet of a parting is of version 1, and so has none. */
  roster?: Roster;
}

export interface RecordedStep extends DoneStep {
  entry: DoneEvent & Stamp;
}

/** An item that closed while its work was approved, and the sheet that closed it. */
interface ClosedWork {
  decision: Decision;
  sheet: Stamp;
}

/** What a history says of the work so far. Steps are found by `tickKeyOf` their ids. */
export interface Progress {
  /** The steps that are ticked or finished. A step leaves this list when its facts change. */
  steps: Map<string, RecordedStep>;
  /** The entry at which each step's facts last changed. A tick in an older plan or task is ignored. */
  changedAt: Map<string, number>;
  /** The entry at which `done` last named each step. No older document can tick or untick it. */
  namedAt: Map<string, number>;
  /** The step that finished each item. */
  finishedBy: Map<number, RecordedStep>;
  /** The work that the owner has approved and not withdrawn, finished or not. */
  approved: Map<number, { answer: Option; person?: string }>;
  closedWork: Map<number, ClosedWork>;
  /** The items that have been taken back since the last sheet, and are open again. */
  reopened: number[];
  /** The latest entry that approved more work. */
  round: number;
  /** The day of the latest sheet that was asked for, and not merely brought up to date. */
  startDay?: Day;
  roster?: Roster;
}

/** Some ids end in a number that changes from plan to plan. A tick is kept under the id without it. */
export function tickKeyOf(id: string): string {
  return /^(?:checkpoint-[a-z]+|scan-again|other-admins-\d+-\d+-\d+)/.exec(id)?.[0] ?? id;
}

export function itemStepId(n: number, answer: Option): string {
  return `item-${n}-${answer}`;
}

/** One value of a register that `done` has changed, as JSON text. */
export interface Change {
  system: string;
  path: string[];
  /** The member as it was written, and its place in its object. Absent when there was none. */
  before?: JsonMember & { at: number };
  /** Absent when the key was removed. */
  after?: string;
}

/** A step of a handback.ts result. */
export interface ChecklistStep {
  id: string;
  isDone: boolean;
  words: string;
  /** The local day on which it was completed. */
  day?: Day;
}

/** The id of the input in which a checklist asks for a step's words. */
export const WORDS_INPUT = "with";

export interface ItemRange {
  first: number;
  last: number;
}

/** An item, a range of items, or the id of a step. */
export type StepName = ItemRange | { id: string };

/** One value of `--with`. */
export interface GivenWords {
  /** What stands before the "=", such as "23,26". Without it, the words go to the step that needs some. */
  label: string;
  items: StepName[];
  words: string;
}
