/**
 * Keeps what one recipe finds in each row, and adds it up when every file has been read. A row has a
 * slot, and a later row with the same id takes that slot over, so nothing of the earlier row is left,
 * not even a fault. Slots are kept in lists of numbers: an object for each would cost far more memory.
 */
import type { CsvRow, TableHead } from "../../lib/csv.ts";
import { BadCell, type Find, MAX_FAULTS_A_FILE, type RowFault } from "../model/finds.ts";
import type { Timekeeping } from "../model/hours.ts";
import { lengthened } from "../model/number_arrays.ts";
import type { DayNumber, Period } from "../model/period.ts";
import type { Recipe } from "../model/recipe.ts";
import type { Clash, Fate, Tally, TextCount } from "../model/results.ts";
import type { Measure } from "../model/terms.ts";
import type { Columns } from "../readers/columns.ts";
import { DecimalMarks, numberHeadingsOf, type StandingRow } from "./decimal_marks.ts";
import { Picker } from "./picker.ts";
import { ShortRows } from "./short_rows.ts";
import { Timekeeper } from "./timekeeper.ts";

/** A slot holds the place of its fate in this list. */
const SLOT_FATES = ["empty", "outside", "unmatched", "blank", "used", "faulty"] as const;

/** How many different texts are kept from the rows that fail `where`. */
const MAX_TEXTS_KEPT = 1000;

/** The rows of one day. */
export interface DayCount {
  /** Every row with this date, whether or not the recipe picks it. */
  dated: number;
  /** Before `where`. */
  rows: number;
  matched: number;
  values: number[];
}

/** Everything that a recipe found, without the rows that were replaced. */
export interface Totals {
  /** For each file that the recipe read, in the order of the evidence list. */
  tallies: Tally[];
  clashes: Clash[];
  overruled?: string;
  /** Days outside the window too. */
  days: Map<DayNumber, DayCount>;
  others: TextCount[];
  tookOffsetAsWritten: boolean;
}

/** One table that a counter has read. */
interface CountedTable {
  head: TableHead;
  file: string;
  picker: Picker;
  rows: number;
  replaced: number;
  /** For each table, how many of these rows it has replaced with rows that give something else. */
  changedBy: Map<CountedTable, number>;
  lastDay: DayNumber;
}

/** Gives a number to each different thing, so that a slot can name it. */
class Numbering<T> {
  readonly items: T[] = [];
  private readonly numbers = new Map<string, number>();

  /** -1 for a new thing, once there are `limit` of them. */
  numberOf(key: string, item: T, limit = Infinity): number {
    const known = this.numbers.get(key);
    if (known !== undefined || this.items.length >= limit) return known ?? -1;
    this.numbers.set(key, this.items.length);
    this.items.push(item);
    return this.items.length - 1;
  }
}

/** One recipe at work over all the files. With no window it takes rows of every date. */
export class Counter {
  /** By their places in the evidence list. */
  readonly tables = new Map<number, CountedTable>();
  readonly unreadSheets: string[] = [];
  private readonly timekeeper: Timekeeper;
  private readonly marks: DecimalMarks[];
  private readonly failingTexts = new Numbering<string>();
  private readonly badCells = new Numbering<BadCell>();
  private slots = 0;
  private fates = new Uint8Array(0);
  private files = new Uint16Array(0);
  private rows = new Int32Array(0);
  private days = new Int32Array(0);
  /** The row's value, or the number of its failing text or its bad cell. */
  private details = new Float64Array(0);

  constructor(
    readonly measure: Measure,
    readonly recipe: Recipe,
    time: Timekeeping,
    readonly window?: Period,
  ) {
    this.timekeeper = new Timekeeper(time, recipe.exportTimezone);
    this.marks = numberHeadingsOf(recipe).map((heading) => new DecimalMarks(heading));
  }

  /**
   * Starts on a table, whose `first` rows show what its rows are like. Gives the function that takes
   * each row, with the number of its id if the recipe has one.
   */
  open(
    file: string,
    fileAt: number,
    columns: Columns,
    first: CsvRow[],
  ): (row: CsvRow, idNumber?: number) => void {
    const { head } = columns;
    const picker = new Picker(
      this.recipe,
      this.measure.unit,
      columns,
      this.timekeeper,
      this.window,
    );
    const shortRows = new ShortRows(head, this.recipe, first);
    const numbers = this.marks.map((marks) => ({ marks, at: columns.one(marks.heading).index }));
    const changedBy = new Map<CountedTable, number>();
    const table = { head, file, picker, rows: 0, replaced: 0, changedBy, lastDay: -Infinity };
    this.tables.set(fileAt, table);
    return (row, slot = this.slots) => {
      if (slot >= this.fates.length) this.makeRoom(slot * 2 + 1024);
      const find = shortRows.find(row, picker);
      table.rows++;
      if ("day" in find) table.lastDay = Math.max(table.lastDay, find.day);
      for (const { marks, at } of numbers) marks.note(slot, row.cells[at], head.decimalMark);
      this.keep(slot, find, fileAt, row.number);
    };
  }

  private makeRoom(slots: number): void {
    this.fates = lengthened(this.fates, slots);
    this.files = lengthened(this.files, slots);
    this.rows = lengthened(this.rows, slots);
    this.days = lengthened(this.days, slots);
    this.details = lengthened(this.details, slots);
  }

  private keep(slot: number, found: Find, fileAt: number, row: number): void {
    const isRefused = found.fate === "blank" && this.recipe.blank === "refuse";
    const find: Find = isRefused
      ? { fate: "faulty", fault: new BadCell(found.text, "is blank, which the recipe refuses") }
      : found;
    const detail = this.detailOf(find);
    if (this.fateAt(slot) !== "empty") this.noteReplacement(slot, find, detail, fileAt);
    this.slots = Math.max(this.slots, slot + 1);
    this.fates[slot] = SLOT_FATES.indexOf(find.fate);
    this.files[slot] = fileAt;
    this.rows[slot] = row;
    this.days[slot] = "day" in find ? find.day : 0;
    this.details[slot] = detail;
  }

  private noteReplacement(slot: number, { fate }: Find, detail: number, fileAt: number): void {
    const earlier = this.tables.get(this.files[slot])!;
    earlier.replaced++;
    const isSame = fate === this.fateAt(slot) && (fate !== "used" || detail === this.details[slot]);
    if (isSame) return;
    const later = this.tables.get(fileAt)!;
    earlier.changedBy.set(later, (earlier.changedBy.get(later) ?? 0) + 1);
  }

  private detailOf(find: Find): number {
    if (find.fate === "used") return find.value;
    if (find.fate === "faulty") {
      return this.badCells.numberOf(find.fault.heading + find.fault.what, find.fault);
    }
    if (find.fate !== "unmatched") return 0;
    const text = find.text.slice(0, 40);
    return this.failingTexts.numberOf(text, text, MAX_TEXTS_KEPT);
  }

  /** Whether a row with the id of this number has been read. */
  holds(idNumber: number): boolean {
    return this.fates[idNumber] > 0;
  }

  private fateAt(slot: number): typeof SLOT_FATES[number] {
    return SLOT_FATES[this.fates[slot]];
  }

  private *standingRows(): Generator<StandingRow> {
    for (let slot = 0; slot < this.slots; slot++) {
      const fate = this.fateAt(slot);
      if (fate === "empty") continue;
      const fileAt = this.files[slot];
      const { head } = this.tables.get(fileAt)!;
      yield { slot, fileAt, head, row: this.rows[slot], isDue: fate !== "outside" };
    }
  }

  /** The first few of each file. */
  faults(): RowFault[] {
    const faults = this.marks.flatMap((marks) => marks.faults(this.standingRows()));
    if (this.badCells.items.length === 0) return faults;
    const counts = new Map<number, number>();
    for (const { slot, fileAt, row } of this.standingRows()) {
      const count = counts.get(fileAt) ?? 0;
      if (this.fateAt(slot) !== "faulty" || count >= MAX_FAULTS_A_FILE) continue;
      counts.set(fileAt, count + 1);
      faults.push({ fileAt, row, fault: this.badCells.items[this.details[slot]] });
    }
    return faults;
  }

  totals(): Totals {
    const tallies = new Map([...this.tables].map(([fileAt, table]) => [fileAt, emptyTally(table)]));
    const days = new Map<DayNumber, DayCount>();
    const others = this.failingTexts.items.map((text): TextCount => [text, 0]);
    for (let slot = 0; slot < this.slots; slot++) {
      const fate = this.fateAt(slot);
      if (fate === "empty" || fate === "faulty") continue;
      const day = this.days[slot];
      const detail = this.details[slot];
      if (!days.has(day)) days.set(day, { dated: 0, rows: 0, matched: 0, values: [] });
      this.addRow(days.get(day)!, fate, detail);
      tallies.get(this.files[slot])![fate]++;
      if (fate === "unmatched" && detail >= 0) others[detail][1]++;
    }
    const tables = [...this.tables.values()];
    return {
      tallies: [...tallies.values()],
      clashes: tables.flatMap(clashesOf),
      overruled: overruledFile(tables),
      days,
      others: others.filter(([, rows]) => rows > 0),
      tookOffsetAsWritten: tables.some(({ picker }) => picker.tookOffsetAsWritten),
    };
  }

  private addRow(day: DayCount, fate: Fate, value: number): void {
    const { recipe, measure } = this;
    day.dated++;
    if (fate === "outside") return;
    day.rows++;
    if (fate === "unmatched") return;
    day.matched++;
    if (fate === "used" && recipe.value) day.values.push(value);
    if (fate === "blank" && recipe.blank === "zero") day.values.push(0);
    if (fate === "blank" && recipe.blank === "worst") {
      day.values.push(measure.direction === "up" ? -Infinity : Infinity);
    }
  }
}

/** A header that comes again is a repeat too, so that every row of the file is accounted for. */
function emptyTally({ file, head, rows, replaced }: CountedTable): Tally {
  const headers = head.repeatedHeaders.length;
  const read = rows + headers;
  return { file, read, repeated: replaced + headers, outside: 0, unmatched: 0, blank: 0, used: 0 };
}

/** An export that runs to a later day is newer, and so may rightly correct the rows of this one. */
function clashesOf({ file, changedBy, lastDay }: CountedTable): Clash[] {
  return [...changedBy].filter(([later]) => later.lastDay <= lastDay)
    .map(([later, rows]) => ({ file, by: later.file, rows }));
}

/** An older export that is listed last would undo what a newer one has corrected. */
function overruledFile(tables: CountedTable[]): string | undefined {
  return tables.find(({ replaced, lastDay }, at) =>
    replaced > 0 && tables.slice(at + 1).some((later) => later.rows > 0 && later.lastDay < lastDay)
  )?.file;
}
