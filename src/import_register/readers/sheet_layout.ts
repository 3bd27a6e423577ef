/** The rows and cells of a spreadsheet, as its readers see them. */
import { isBlank, SAYS_UNSURE, withPlainSpaces } from "../../lib/blanks.ts";
import type { Csv } from "../../lib/csv.ts";
import { SAYS_NO } from "../model/answers.ts";
import type { Column } from "../model/columns.ts";
import type { Options } from "../model/sources.ts";
import type { Parties } from "./parties.ts";

/** A row with only the cells that are read, in the order of `Layout.columns`. */
export interface Row {
  number: number;
  cells: string[];
  /** True when the row has only one cell in the file, counting the columns that are not read. */
  isBare?: boolean;
}

export interface Layout {
  csv: Csv;
  columns: Map<string, { at: number; heading: string }>;
  options: Options;
}

export interface Sheet extends Layout {
  parties: Parties;
  dateOrder: "dmy" | "mdy";
  /** For a row that does not say. A list whose names are headed "Workflow" is of automations. */
  usualKind: "account" | "automation";
  /** The columns that are present, with the user's own `x_` columns. */
  readers: SheetColumn[];
}

export interface SheetColumn extends Column {
  field: string;
  at: number;
  /** Most columns hold the same few texts again and again, so each text is read once. */
  readings: Map<string, Reading>;
}

/** The register's value for a cell, which is undefined when the cell says nothing. */
export interface Reading {
  value: unknown;
  warnings: string[];
}

/** What the reader of one cell may ask for. */
export interface Cell {
  text: string;
  sheet: Sheet;
  heading: string;
  /** Another cell of the same row. */
  beside(field: string): string;
  warn(what: string): void;
}

/** Undefined when the sheet has no such column. */
export function cellOf(row: Row, field: string, { columns }: Layout): string | undefined {
  const column = columns.get(field);
  return column && row.cells[column.at];
}

export function placeOf(row: Row, field: string, { csv, columns }: Layout): string {
  return `${csv.path}, row ${row.number}, column "${columns.get(field)?.heading}"`;
}

export function saysNothing(text: string): boolean {
  const plain = withPlainSpaces(text);
  return isBlank(plain) || SAYS_NO.test(plain) || SAYS_UNSURE.test(plain);
}

export const BETWEEN_NEEDS = /([;,\n|])/;
