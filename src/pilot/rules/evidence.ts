/**
 * Works out the recipes of the terms from evidence files, in Deno or in a browser. Each file is read
 * as a stream. `tablesIn` gives its rows, a `Picker` decides what each gives a recipe, a `Counter`
 * keeps that until the last file has shown which rows are replaced, and `countOf` makes the figure.
 */
import { CSV_LIMIT_MIB, CsvFault, type CsvRow, type TableHead } from "../../lib/csv.ts";
import type { Day } from "../../lib/dates.ts";
import { tooLarge } from "../../lib/errors.ts";
import { sha256 } from "../../lib/hashes.ts";
import { MIB } from "../../lib/text.ts";
import { BadCell, type ExportFile, MAX_FAULTS_A_FILE } from "../model/finds.ts";
import { fitsPattern } from "../model/recipe.ts";
import { type EvidenceFile, figuresOf, type Measure, type Terms } from "../model/terms.ts";
import { TextNumbers } from "../model/text_numbers.ts";
import { Columns } from "../readers/columns.ts";
import {
  headingsOfAll,
  lookAhead,
  missingColumn,
  type Table,
  tablesIn,
} from "../readers/tables.ts";
import { Counter } from "./counter.ts";
import { windowOf } from "./picker.ts";
import { hasRowsDue } from "./unread_sheets.ts";
import { type Count, countOf } from "./working.ts";

/** How many of a table's first rows show what its rows are like. */
const SAMPLE_ROWS = 200;

export interface CountOptions {
  /** The last day whose rows count. Without it there is no window, and rows of every date count. */
  until?: Day;
  /** By default, every measure and guardrail. Those without a recipe are passed over. */
  measures?: Measure[];
  /** Told after each batch of rows. It is awaited, so that a page can redraw itself. */
  onProgress?(file: string, rows: number): void | Promise<void>;
}

export interface Counted {
  files: EvidenceFile[];
  /** Each names the file, the row and the column. If there is one, no count may be trusted. */
  faults: string[];
  counts: Map<Measure, Count>;
}

/** `exports` come oldest first. A file that cannot be read at all is thrown as a `Refusal`. */
export async function countEvidence(
  terms: Terms,
  exports: ExportFile[],
  { until, measures = figuresOf(terms), onProgress }: CountOptions = {},
): Promise<Counted> {
  const counters = measures.flatMap((measure) => {
    const { recipe } = measure;
    if (!recipe) return [];
    return [
      new Counter(measure, recipe, terms, until ? windowOf(terms, recipe, until) : undefined),
    ];
  });
  const feeder = new Feeder(counters, onProgress);
  const files: EvidenceFile[] = [];
  const faults: Set<string>[] = [];
  for (const [fileAt, file] of exports.entries()) {
    if (file.size > CSV_LIMIT_MIB * MIB) throw tooLarge(file.name, CSV_LIMIT_MIB);
    const { hashing } = await startHashing(file);
    faults.push(await feeder.feed(file, fileAt));
    files.push({ file: file.name, sha256: await hashing });
  }

  for (const counter of counters) {
    for (const { fileAt, row, fault } of counter.faults().sort((a, b) => a.row - b.row)) {
      faults[fileAt].add(badCellInWords(counter.tables.get(fileAt)!.head, row, fault));
    }
    for (const [fileAt, twin] of twinsIn(counter, files)) {
      const { file } = files[fileAt];
      faults[fileAt].add(
        `${file} is the same as ${twin}, so its rows would count twice (list it once)`,
      );
    }
  }
  return {
    files,
    faults: faults.flatMap((ofFile, fileAt) => firstFaults([...ofFile], files[fileAt].file)),
    counts: new Map(counters.map((counter) => [counter.measure, countOf(counter, terms)])),
  };
}

/**
 * The runtime can hash only a whole file. It copies the bytes and hashes them on another thread, so we
 * free our own copy at once, before the rows take up memory.
 */
async function startHashing(file: ExportFile): Promise<{ hashing: Promise<string> }> {
  const whole = await file.arrayBuffer();
  const hashing = sha256(new Uint8Array(whole));
  whole.transfer(0);
  return { hashing };
}

/** Without an id, only the hash shows that a file was listed twice, or saved under two names. */
function twinsIn({ recipe, tables }: Counter, files: EvidenceFile[]): [number, string][] {
  const places = [...tables].filter(([, { rows }]) => rows > 0 && !recipe.id).map(([at]) => at);
  return places.flatMap((at) => {
    const twin = places.find((later) => later > at && files[later].sha256 === files[at].sha256);
    return twin === undefined ? [] : [[at, files[twin].file]];
  });
}

function firstFaults(faults: string[], file: string): string[] {
  if (faults.length < MAX_FAULTS_A_FILE) return faults;
  const more = `${file} may have more faults (mend those above first)`;
  return [...faults.slice(0, MAX_FAULTS_A_FILE), more];
}

function faultInWords({ message, hint }: CsvFault): string {
  return `${message} (${hint})`;
}

function badCellInWords(
  { path }: TableHead,
  row: number,
  { heading, what, hint }: BadCell,
): string {
  return faultInWords(new CsvFault(path, row, heading, what, hint));
}

function idsKeyOf({ recipe }: Counter): string {
  return JSON.stringify([recipe.id, recipe.files]);
}

/** Takes each row of a table to the recipes that read it. */
class Feeder {
  /** A number for each id. Recipes with the same `id` and `files` share them. */
  private readonly ids = new Map<string, TextNumbers>();

  constructor(
    private readonly counters: Counter[],
    private readonly onProgress: CountOptions["onProgress"],
  ) {}

  /** Gives the faults that no later file could mend. */
  async feed(file: ExportFile, fileAt: number): Promise<Set<string>> {
    const recipes = this.counters.map(({ recipe }) => recipe)
      .filter(({ files }) => fitsPattern(file.name, files));
    const faults = new Set<string>();
    if (recipes.length === 0) return faults;
    try {
      for await (const table of tablesIn(file, recipes)) {
        for (const fault of await this.feedTable(table, file.name, fileAt)) faults.add(fault);
        await this.noteUnreadSheets(table);
      }
    } catch (error) {
      if (!(error instanceof CsvFault)) throw error;
      faults.add(faultInWords(error));
    }
    return faults;
  }

  private async noteUnreadSheets({ recipes, siblings = [] }: Table): Promise<void> {
    for (const counter of this.counters.filter(({ recipe }) => recipes.includes(recipe))) {
      const ids = this.ids.get(idsKeyOf(counter));
      const isCounted = (id: string): boolean => counter.holds(ids?.numberOf(id) ?? -1);
      for (const sibling of siblings) {
        if (await hasRowsDue(sibling, counter, isCounted)) {
          counter.unreadSheets.push(sibling.head.path);
        }
      }
    }
  }

  private async feedTable(table: Table, file: string, fileAt: number): Promise<string[]> {
    const { head, recipes, unseen = [] } = table;
    const missingInWords = (heading: string): string => faultInWords(missingColumn(head, heading));
    const missing = headingsOfAll(recipes).filter((name) => head.columnsHeaded(name).length === 0);
    if (missing.length > 0) return missing.map(missingInWords);

    const { first, all } = await lookAhead(table.batches, (got) => got.flat().length > SAMPLE_ROWS);
    const sample = first.flat().filter(({ number }) => number > head.header.number);
    const takers = this.takersFor(table, file, fileAt, sample.slice(0, SAMPLE_ROWS));
    const faults: string[] = [];
    let rows = 0;
    for await (const batch of all) {
      for (const row of batch) {
        if (!head.admit(row)) continue;
        for (const take of takers) {
          const fault = take(row);
          if (fault && faults.length < MAX_FAULTS_A_FILE) {
            faults.push(badCellInWords(head, row.number, fault));
          }
        }
      }
      rows += batch.length;
      await this.onProgress?.(file, rows);
    }
    return [...[...unseen].map(missingInWords), ...faults];
  }

  /** A function for each group of recipes that share their ids. It returns a fault if the row's id is bad. */
  private takersFor(
    { head, recipes }: Table,
    file: string,
    fileAt: number,
    sample: CsvRow[],
  ): ((row: CsvRow) => BadCell | undefined)[] {
    const columns = new Columns(head);
    const counters = this.counters.filter(({ recipe }) => recipes.includes(recipe));
    const groups = Map.groupBy(counters, idsKeyOf);
    return [...groups].map(([key, group]) => {
      const { id } = group[0].recipe;
      const column = id === undefined ? undefined : columns.one(id);
      const numbers = this.ids.get(key) ?? new TextNumbers();
      this.ids.set(key, numbers);
      const takes = group.map((counter) => counter.open(file, fileAt, columns, sample));
      return (row) => {
        const text = column?.id(row);
        if (text instanceof BadCell) return text;
        const idNumber = text === undefined ? undefined : numbers.numberOf(text);
        for (const take of takes) take(row, idNumber);
      };
    });
  }
}
