/** An evidence file as the recipes take it, and what a recipe finds in one of its rows. */
import type { ByteStream } from "../../lib/streams.ts";
import type { DayNumber } from "./period.ts";

/** A browser's `File` is one. It is read more than once, and each read gives fresh bytes. */
export interface ExportFile {
  readonly name: string;
  readonly size: number;
  stream(): ByteStream;
  arrayBuffer(): Promise<ArrayBuffer>;
}

/** The paths that a list of paths and patterns stands for, and what is wrong with the list. */
export interface Listing {
  paths: string[];
  faults: string[];
}

/** A cell that cannot be read. It is thrown, but it is no `Error`: a file may have a million. */
export class BadCell {
  constructor(
    readonly heading: string,
    readonly what: string,
    readonly hint = "mend the export, or export it again",
  ) {}
}

/** A date in a cell. Times are in milliseconds. */
export interface CellTime {
  /** The day and time as written, counted from 1970 as if they were in UTC. */
  shown: number;
  hasTime: boolean;
  /** From UTC, if the cell gives one. */
  offset?: number;
}

export type Find =
  | { fate: "outside"; day: DayNumber }
  /** `text` is the cell that failed `where`. */
  | { fate: "unmatched"; day: DayNumber; text: string }
  /** `text` is the heading of the blank cell. */
  | { fate: "blank"; day: DayNumber; text: string }
  /** `value` is 1 where rows are only counted. */
  | { fate: "used"; day: DayNumber; value: number }
  | { fate: "faulty"; fault: BadCell };

/** A bad cell and where it is. */
export interface RowFault {
  /** The file's place in the evidence list. */
  fileAt: number;
  row: number;
  fault: BadCell;
}

export const MAX_FAULTS_A_FILE = 20;
