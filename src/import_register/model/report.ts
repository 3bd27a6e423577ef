/** What an import read, added, changed, kept and skipped. */
import type { Csv } from "../../lib/csv.ts";
import type { Party } from "./sides.ts";

export interface Difference {
  system: string;
  field: string;
  register: string;
  file: string;
}

/** A job that its platform has archived or switched off. */
export interface StoppedJob {
  name: string;
  file: string;
  state: "archived" | "off";
}

export interface Report {
  read: { file: string; format: string; systems: number }[];
  /** Every way of writing a party that had to be interpreted, for a person to look over. */
  readAs: Record<Party | "other", Set<string>>;
  /** The provider's people whom the files name. */
  providerPeople: Set<string>;
  /** Each name in a file that was taken for a listed system of another name. */
  matched: { found: string; system: string }[];
  added: { system: string; kind: string }[];
  changed: Difference[];
  kept: Difference[];
  skipped: { place: string; why: string }[];
  /** What a person should know, though nothing is wrong. */
  notes: string[];
  warnings: string[];
  /** What the readers left out and a review still uses. It is never printed. */
  leftOut: { stoppedJobs: StoppedJob[]; otherClients: Set<string> };
}

/** Every warning of a fault that stops `handover.ts` says this, and so decides what comes next. */
export const WILL_BE_REFUSED = "handover.ts will refuse the register";

export function emptyReport(): Report {
  const readAs = {
    client: new Set<string>(),
    provider: new Set<string>(),
    other: new Set<string>(),
  };
  return {
    read: [],
    readAs,
    providerPeople: new Set(),
    matched: [],
    added: [],
    changed: [],
    kept: [],
    skipped: [],
    notes: [],
    warnings: [],
    leftOut: { stoppedJobs: [], otherClients: new Set() },
  };
}

export function skipRow(report: Report, csv: Csv, row: number, why: string): void {
  report.skipped.push({ place: `${csv.path}, row ${row}`, why });
}
