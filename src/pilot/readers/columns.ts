/** Reads the cells of an evidence file as dates, numbers, durations and ids. */
import { INVISIBLE } from "../../lib/blanks.ts";
import type { CsvRow, TableHead } from "../../lib/csv.ts";
import { readNumber } from "../../lib/numbers.ts";
import { NOT_CALCULATED } from "../../lib/sheet_cells.ts";
import { Unreadable } from "../../lib/values.ts";
import { BadCell, type CellTime } from "../model/finds.ts";
import { MINUTE_MS } from "../model/period.ts";
import { DURATION_FORMS } from "../model/recipe.ts";
import { TimeReader } from "./cell_times.ts";
import { readClockDuration, readWordedDuration } from "./durations.ts";
import { misfitMark } from "./figures.ts";
import { missingColumn } from "./tables.ts";

/** Beyond this a cell has more digits than a number can hold. */
const LARGEST_CELL = 1e15;

const IF_NO_RECORD = "if the row is a total or a footer, take it out of the export";

/** One column of one table. A cell that cannot be read is thrown as a `BadCell`. */
export class Column {
  /** The date that was read last. Several recipes ask about the same cell. */
  private lastRow?: CsvRow;
  private lastReader?: TimeReader;
  private lastTime?: CellTime;

  constructor(readonly head: TableHead, readonly heading: string, readonly index: number) {}

  text(row: CsvRow): string {
    const text = row.cells[this.index];
    if (text !== NOT_CALCULATED) return text;
    const hint = "open the workbook in a spreadsheet program, and save it";
    throw new BadCell(this.heading, "has a formula that was saved without its result", hint);
  }

  time(row: CsvRow, reader: TimeReader): CellTime {
    if (this.lastTime && this.lastRow === row && this.lastReader === reader) return this.lastTime;
    const text = this.text(row);
    if (!text) throw new BadCell(this.heading, "is blank, and needs a date", IF_NO_RECORD);
    const time = reader.read(text);
    if (time instanceof Unreadable) {
      throw new BadCell(this.heading, time.why, `the recipe's date_order is ${reader.order}`);
    }
    this.lastRow = row;
    this.lastReader = reader;
    this.lastTime = time;
    return time;
  }

  /** Like `time`, where a date alone is not enough. */
  timeOfDay(row: CsvRow, reader: TimeReader): CellTime {
    const time = this.time(row, reader);
    if (!time.hasTime) throw new BadCell(this.heading, "has a date but no time of day");
    return time;
  }

  number(row: CsvRow): number {
    const number = readNumber(this.text(row), this.head.decimalMark);
    if (number instanceof Unreadable) throw new BadCell(this.heading, number.why);
    if (Math.abs(number) > LARGEST_CELL) {
      throw new BadCell(this.heading, "is too large to be exact");
    }
    return number;
  }

  /** The unit is checked, so that "3 HRS" is not read as 3 minutes, nor euros as pounds. */
  numberIn(row: CsvRow, unit: string, otherCurrencies: string[]): number {
    const mark = /[A-Z]{3}|[$\u00a3\u20ac]/.exec(this.text(row))?.[0] ?? "";
    const isOtherMoney = otherCurrencies.includes(mark);
    const isForeign = isOtherMoney || (mark.length === 3 && !unit.toUpperCase().includes(mark));
    const why = isForeign && misfitMark(this.text(row), unit);
    if (!why) return this.number(row);
    const hint = isOtherMoney
      ? "export it in one currency"
      : 'or read it as {"duration": …, "as": "words"}';
    throw new BadCell(this.heading, why, hint);
  }

  /** In whole milliseconds. */
  duration(row: CsvRow, form: keyof typeof DURATION_FORMS): number {
    const ms = this.readDuration(row, form);
    if (ms >= 0) return Math.round(ms);
    const hint = `the recipe reads it as ${DURATION_FORMS[form]}`;
    throw new BadCell(this.heading, "is not a length of time", hint);
  }

  private readDuration(row: CsvRow, form: keyof typeof DURATION_FORMS): number {
    if (form === "seconds") return this.number(row) * 1000;
    if (form === "hours") return this.number(row) * 60 * MINUTE_MS;
    const text = this.text(row);
    return form === "words" ? readWordedDuration(text) : readClockDuration(text, form);
  }

  /** A bad id is given back, not thrown: no later row can replace a row that has no id. */
  id(row: CsvRow): string | BadCell {
    const text = row.cells[this.index];
    if (!text || text === NOT_CALCULATED) {
      return new BadCell(this.heading, "is blank, and every row needs its id", IF_NO_RECORD);
    }
    if (!/^\d([.,]\d+)?E\+\d+$/.test(text)) return text;
    const what = "was rounded by a spreadsheet, so different rows would get the same id";
    const hint = "use the export as it came, or format the column as text";
    return new BadCell(this.heading, what, hint);
  }
}

/** The columns of one table, each made once however many recipes read it. */
export class Columns {
  readonly timeReaders = {
    dmy: new TimeReader("dmy"),
    mdy: new TimeReader("mdy"),
    ymd: new TimeReader("ymd"),
  };
  private readonly made = new Map<number, Column>();

  constructor(readonly head: TableHead) {}

  /** Throws a `CsvFault` if the heading is missing or doubled. */
  one(heading: string): Column {
    const index = this.head.column(heading);
    if (index === undefined) throw missingColumn(this.head, heading);
    return this.at(index, heading);
  }

  /** Some exports give each tag a column of its own, all under one heading. */
  every(heading: string): Column[] {
    return this.head.columnsHeaded(heading).map((index) => this.at(index, heading));
  }

  private at(index: number, heading: string): Column {
    const column = this.made.get(index) ?? new Column(this.head, heading, index);
    this.made.set(index, column);
    return column;
  }
}

export function foldCell(text: string): string {
  return text.normalize("NFKC").toLowerCase().replace(/\s+/g, " ").replace(INVISIBLE, "").trim();
}
