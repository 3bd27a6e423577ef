/**
 * Checks that a column of numbers has one decimal mark. Alone, "2.400" is read as 2.4. Beside "12,50"
 * it is more likely 2400, and nothing in the cell itself shows that.
 */
import type { TableHead } from "../../lib/csv.ts";
import { readNumber } from "../../lib/numbers.ts";
import { Unreadable } from "../../lib/values.ts";
import { BadCell, type RowFault } from "../model/finds.ts";
import { lengthened } from "../model/number_arrays.ts";
import { comparesNumbers, headingsOfQuantity, type Recipe } from "../model/recipe.ts";

/** What a cell shows of its column. It is "doubtful" if it reads as well with the other mark. */
interface MarkShown {
  mark: "dot" | "comma";
  isDoubtful: boolean;
}

/** A cell is stored as its place in this list. Most cells show nothing. */
const MARKS_SHOWN: (MarkShown | undefined)[] = [
  undefined,
  { mark: "dot", isDoubtful: false },
  { mark: "dot", isDoubtful: true },
  { mark: "comma", isDoubtful: false },
  { mark: "comma", isDoubtful: true },
];

/** A row that no later one has replaced. */
export interface StandingRow {
  slot: number;
  fileAt: number;
  head: TableHead;
  row: number;
  /** Whether it is in the recipe's days and hours, and so could change the figure. */
  isDue: boolean;
}

type MarkedRow = StandingRow & MarkShown;

/** The marks of one column, row by row. */
export class DecimalMarks {
  private shown = new Uint8Array(0);
  private readonly marks = new Set<string>();

  constructor(readonly heading: string) {}

  note(slot: number, text: string, usual: "." | ","): void {
    if (slot >= this.shown.length) this.shown = lengthened(this.shown, slot * 2 + 1024);
    const shown = markShownBy(text, usual);
    this.shown[slot] = MARKS_SHOWN.indexOf(shown);
    if (shown) this.marks.add(shown.mark);
  }

  /** Gives at most one fault for each file: a row that counts, and whose mark another row contradicts. */
  faults(rows: Iterable<StandingRow>): RowFault[] {
    if (this.marks.size < 2) return [];
    const examples = this.examplesAmong(rows);
    const faults = new Map<number, RowFault>();
    for (const own of examples.filter(({ isDue }) => isDue)) {
      const rival = examples.find((other) => contradicts(other, own));
      if (!rival) continue;
      const { fileAt, row } = own;
      const place = `row ${rival.row}${rival.fileAt === fileAt ? "" : ` of ${rival.head.path}`}`;
      const what =
        `reads as if its decimal mark is a ${own.mark}, and ${place} as if it is a ${rival.mark}`;
      const hint = "a column has one decimal mark; export it with no thousands marks";
      faults.set(fileAt, { fileAt, row, fault: new BadCell(this.heading, what, hint) });
    }
    return [...faults.values()];
  }

  /** The first row of each kind in each file. */
  private examplesAmong(rows: Iterable<StandingRow>): MarkedRow[] {
    const examples = new Map<string, MarkedRow>();
    for (const row of rows) {
      const shown = MARKS_SHOWN[this.shown[row.slot]];
      const kind = `${row.fileAt} ${this.shown[row.slot]} ${row.isDue}`;
      if (shown && !examples.has(kind)) examples.set(kind, { ...row, ...shown });
    }
    return [...examples.values()];
  }
}

/** Two files may use different marks. Only a doubtful cell is also compared with other CSV files of its kind. */
function contradicts(other: MarkedRow, own: MarkedRow): boolean {
  if (other.mark === own.mark) return false;
  const { separator } = own.head;
  const isSameKind = separator !== undefined && separator === other.head.separator;
  return other.fileAt === own.fileAt || (own.isDoubtful && isSameKind);
}

/** The decimal mark that a cell is read with. A mark for thousands implies the other one. */
function markShownBy(text: string, usual: "." | ","): MarkShown | undefined {
  const last = /\d([.,])(\d+)\D*$/.exec(text);
  if (!last) return undefined;
  const number = readNumber(text, usual);
  if (number instanceof Unreadable) return undefined;
  const marksThousands = last[2].length === 3 && number !== 0 &&
    Math.abs(number) === Number(text.replace(/\D/g, ""));
  const mark = (last[1] === ".") === marksThousands ? "comma" : "dot";
  const isDoubtful = /^\D*[1-9]\d{0,2}[.,]\d{3}\D*$/.test(text);
  return MARKS_SHOWN.find((shown) => shown?.mark === mark && shown.isDoubtful === isDoubtful);
}

/** The columns that a recipe reads as numbers. */
export function numberHeadingsOf({ among, where, value }: Recipe): string[] {
  const compared = [...among, ...where].filter(comparesNumbers).map(({ column }) => column);
  const isNumber = value?.kind === "number" ||
    (value?.kind === "duration" && ["seconds", "hours"].includes(value.form));
  return [...new Set([...compared, ...isNumber ? headingsOfQuantity(value) : []])];
}
