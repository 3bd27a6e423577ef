/** What the history records, and where a pilot stands after it. */
import type { Stamp } from "../../lib/chain.ts";
import type { Day } from "../../lib/dates.ts";
import type { JsonObject } from "../../lib/json.ts";
import type { RelayedMail } from "../../lib/mail_reading.ts";
import type { Assessment } from "./results.ts";
import type { Terms, TermsCopy } from "./terms.ts";

/** The owner's word, and how it reached us. */
export interface Decision {
  by: string;
  on: string;
  /** Exactly what the person at the keyboard was shown. */
  shown?: string[];
  email?: RelayedMail;
}

export interface Signature extends TermsCopy, Decision {
  case_study: boolean;
  /** Why this amendment does not count. */
  void_because?: string;
  /** The amendment does not count, but the owner said no to a case study with it. */
  ends_consent?: true;
}

export interface Score extends TermsCopy, Assessment {
  /** Which signed version of the terms it was judged by. */
  terms_version: number;
  /** The day that the rules were judged on. A history of version 1 has it only in `as_of`. */
  judged_on?: Day;
  as_of: string;
  notes: string;
  unsigned_change: boolean;
}

interface Adoption {
  label: string;
  /** The Python kit's own records, as they were found. */
  found: Record<string, JsonObject | undefined>;
  signature?: Signature;
  had_final_report: boolean;
}

interface Sheet extends TermsCopy {
  code: string;
  /** Drawn at random for the folder's first sheet. A folder begun with version 1 has none. */
  salt?: string;
  shown: string[];
  /** The sentence that says on which day it was made. A history of version 1 has none. */
  as_of?: string;
}

export type PilotEvent =
  | { event: "adopted" } & Adoption
  | { event: "sheet" } & Sheet
  | { event: "signoff" } & Signature
  | { event: "withdrawal" } & Decision
  | { event: "score" } & Score;

export type Entry = PilotEvent & Stamp;

export interface Version {
  number: number;
  terms: Terms;
  signature: Signature;
  /** Its place in the history. */
  seq: number;
  byPythonKit: boolean;
}

/** Where a pilot stands after everything in its history. */
export interface Standing {
  sheet?: { state: unknown; content?: string; code?: string; entry: Stamp };
  /** The latest sheet in full, unless the Python kit made it. */
  offered?: Sheet & Stamp;
  versions: Version[];
  /** The signed version that a score is judged by. */
  counting?: Version;
  consent?: { given: boolean; withdrawn: boolean; decision: Decision };
  /** The latest sign-off or withdrawal. */
  decided?: Stamp;
  scores: (Score & Stamp)[];
  hasFinalScore: boolean;
  /** The latest day on which anything was recorded. */
  lastDay: Day;
}
