/** Decides what one row gives one recipe: whether it counts, and with what value. */
import type { CsvRow } from "../../lib/csv.ts";
import { addDays, type Day, DAY_MS } from "../../lib/dates.ts";
import { BadCell, type Find } from "../model/finds.ts";
import { type HourSpan, MINUTES_A_DAY, WEEKDAYS } from "../model/hours.ts";
import {
  type DayNumber,
  dayNumberOf,
  lengthOf,
  MINUTE_MS,
  type Period,
  weekdayOf,
} from "../model/period.ts";
import { headingsOfQuantity, type Recipe } from "../model/recipe.ts";
import type { Terms } from "../model/terms.ts";
import type { TimeReader } from "../readers/cell_times.ts";
import type { Column, Columns } from "../readers/columns.ts";
import { otherCurrencyMarks } from "../readers/figures.ts";
import { type RowTest, rowTestOf } from "./conditions.ts";
import type { Timekeeper } from "./timekeeper.ts";

/** The days whose rows count. `lastDay` is that of the results, or of the stop if it is earlier. */
export function windowOf({ start, end }: Terms, { lastDays }: Recipe, lastDay: Day): Period {
  const to = lastDay < end ? lastDay : end;
  const days = Math.min(lastDays ?? Infinity, lengthOf({ from: start, to }));
  return { from: addDays(to, 1 - days), to };
}

/** One recipe at work on one table. It throws a `CsvFault` at once if a column is doubled. */
export class Picker {
  /** Whether hours or weekdays were picked from a time whose offset had to be passed over. */
  tookOffsetAsWritten = false;
  private readonly firstDay: DayNumber;
  private readonly lastDay: DayNumber;
  private readonly date: Column;
  private readonly times: TimeReader;
  private readonly failsAmong: RowTest;
  private readonly failsWhere: RowTest;
  private readonly valueColumns: Column[];
  private readonly otherCurrencies: string[];

  constructor(
    private readonly recipe: Recipe,
    private readonly unit: string,
    columns: Columns,
    private readonly timekeeper: Timekeeper,
    window?: Period,
  ) {
    this.firstDay = window ? dayNumberOf(window.from) : -Infinity;
    this.lastDay = window ? dayNumberOf(window.to) : Infinity;
    this.date = columns.one(recipe.date);
    this.times = columns.timeReaders[recipe.dateOrder];
    this.failsAmong = rowTestOf(recipe.among, columns);
    this.failsWhere = rowTestOf(recipe.where, columns);
    this.valueColumns = headingsOfQuantity(recipe.value).map((heading) => columns.one(heading));
    this.otherCurrencies = otherCurrencyMarks(unit);
  }

  find(row: CsvRow): Find {
    try {
      return this.read(row);
    } catch (fault) {
      if (fault instanceof BadCell) return { fate: "faulty", fault };
      throw fault;
    }
  }

  private read(row: CsvRow): Find {
    const local = this.timekeeper.localTime(this.date.time(row, this.times));
    const day = Math.floor(local / DAY_MS);
    const counts = this.isDue(row, day, local) && this.failsAmong(row) === undefined;
    if (!counts) return { fate: "outside", day };
    const failing = this.failsWhere(row);
    if (failing !== undefined) return { fate: "unmatched", day, text: failing };
    const blank = this.valueColumns.find((column) => column.text(row) === "");
    if (blank) return { fate: "blank", day, text: blank.heading };
    return { fate: "used", day, value: this.valueOf(row) };
  }

  /** Whether the row is dated in the recipe's days and hours. */
  private isDue(row: CsvRow, day: DayNumber, local: number): boolean {
    const { recipe: { weekdays, hours, when }, timekeeper } = this;
    if (day < this.firstDay || day > this.lastDay) return false;
    if ((weekdays || hours) && !timekeeper.hasZone) {
      this.tookOffsetAsWritten ||= this.date.time(row, this.times).offset !== undefined;
    }
    if (weekdays && weekdayOf(day) >= WEEKDAYS.indexOf("Saturday")) return false;
    if (!hours && !when) return true;
    this.date.timeOfDay(row, this.times); // A date alone cannot say whether it is in the hours.
    if (hours && !isInHours((local - day * DAY_MS) / MINUTE_MS, hours)) return false;
    return !when || timekeeper.isOpenAt(local) === (when === "open");
  }

  private valueOf(row: CsvRow): number {
    const { value } = this.recipe;
    const [first] = this.valueColumns;
    if (!value) return 1;
    if (value.kind === "number") return first.numberIn(row, this.unit, this.otherCurrencies);
    if (value.kind === "duration") return first.duration(row, value.form);
    return this.spanOf(row, value.kind === "working_minutes_between");
  }

  private spanOf(row: CsvRow, onlyWorking: boolean): number {
    const [from, to] = this.valueColumns;
    const start = from.timeOfDay(row, this.times);
    const end = to.timeOfDay(row, this.times);
    if (!this.timekeeper.hasZone && (start.offset === undefined) !== (end.offset === undefined)) {
      const what = `cannot be compared with "${from.heading}": only one has a time zone`;
      throw new BadCell(to.heading, what, 'give the terms a "timezone"');
    }
    const span = this.timekeeper.timeBetween(start, end, onlyWorking);
    if (span >= 0) return span;
    throw new BadCell(to.heading, `is earlier than "${from.heading}", so the span is negative`);
  }
}

function isInHours(minuteOfDay: number, { from, to }: HourSpan): boolean {
  const minute = minuteOfDay < from ? minuteOfDay + MINUTES_A_DAY : minuteOfDay;
  return minute < to;
}
