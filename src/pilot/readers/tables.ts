/** Opens an evidence file, be it CSV, a workbook or JSON, as tables whose rows come as a stream. */
import {
  Csv,
  CSV_LIMIT_TITLE_ROWS,
  CsvFault,
  type CsvRow,
  CsvSplitter,
  foldHeading,
  headerAmong,
  type HeaderTest,
  TableHead,
} from "../../lib/csv.ts";
import { Refusal } from "../../lib/errors.ts";
import { isObject, type JsonObject } from "../../lib/json.ts";
import { nearest } from "../../lib/slips.ts";
import { strictDecoder, textPieces } from "../../lib/streams.ts";
import { isWorkbook, openWorkbook, type WorkbookSheet } from "../../lib/workbook.ts";
import type { ExportFile } from "../model/finds.ts";
import { headingsOf, type Recipe, USUAL_ENCODING } from "../model/recipe.ts";
import { JSON_LINES_START, JsonRecords } from "./json_records.ts";

/** Enough text to hold the title rows and the header of a CSV file. */
const CSV_HEAD_LENGTH = 1024 * 1024;

export interface Table {
  head: TableHead;
  /** The recipes that read this table. */
  recipes: Recipe[];
  /** Every row from the top, titles and header included, a batch at a time. */
  batches: AsyncIterable<CsvRow[]>;
  /** JSON has no header, so a column is known to be missing only when no record has had it. */
  unseen?: Set<string>;
  /** The other sheets of a workbook that seem to hold the same kind of rows. */
  siblings?: Sibling[];
}

export interface Sibling {
  head: TableHead;
  sheet: WorkbookSheet;
}

/** Recipes share a table, unless they need different sheets or encodings. */
export async function* tablesIn(file: ExportFile, recipes: Recipe[]): AsyncGenerator<Table> {
  if (isWorkbook(file.name)) return yield* workbookTables(file, recipes);
  const open = /\.(json|jsonl|ndjson)$/i.test(file.name) ? jsonTable : csvTable;
  for (const [encoding, sharing] of Map.groupBy(recipes, ({ encoding }) => encoding)) {
    yield await open(file.name, sharing, exportText(file, encoding));
  }
}

export function missingColumn({ path, header }: TableHead, heading: string): CsvFault {
  const meant = nearest(heading, header.cells.filter((other) => other && other !== heading));
  const hint = meant ? `is it the one headed "${meant}"?` : "export it with that column";
  return new CsvFault(path, Math.max(header.number, 1), heading, "is missing", hint);
}

export function headingsOfAll(recipes: Recipe[]): string[] {
  return [...new Set(recipes.flatMap(headingsOf))];
}

/** Gives the items up to the first at which `isEnough`, and then every item again from the start. */
export async function lookAhead<T>(
  items: AsyncIterable<T>,
  isEnough: (first: T[]) => boolean,
): Promise<{ first: T[]; all: AsyncIterable<T> }> {
  const iterator = items[Symbol.asyncIterator]();
  const first: T[] = [];
  while (!isEnough(first)) {
    const next = await iterator.next();
    if (next.done) break;
    first.push(next.value);
  }
  async function* all(): AsyncGenerator<T> {
    try {
      yield* first;
      yield* { [Symbol.asyncIterator]: () => iterator };
    } finally {
      await iterator.return?.();
    }
  }
  return { first, all: all() };
}

/** The header is the first row with every heading, or else the nearest miss, to say what it lacks. */
function headerTests(recipes: Recipe[]): HeaderTest[] {
  const folded = headingsOfAll(recipes).map(foldHeading);
  return [
    (row) => folded.every((heading) => row.includes(heading)),
    (row) => folded.some((heading) => row.includes(heading)),
  ];
}

function noHeader(path: string, [{ date }]: Recipe[]): CsvFault {
  return new CsvFault(path, 1, date, "is missing", "no header row has the recipe's columns");
}

function exportText(file: ExportFile, encoding: string): AsyncIterable<string> {
  const decode = strictDecoder(encoding);
  const refusal = encoding === USUAL_ENCODING
    ? new Refusal(`${file.name} is not UTF-8 text`, {
      hint: 'name its "encoding" in the recipe, such as "windows-1252" or "utf-16le", or save it ' +
        'as UTF-8, which Excel calls "CSV UTF-8"',
    })
    : new Refusal(`${file.name} is not ${encoding} text`, {
      hint: 'export it in the "encoding" that the recipe names',
    });
  return textPieces(file.stream(), (bytes) => {
    try {
      return decode(bytes);
    } catch {
      throw refusal;
    }
  });
}

function startOfText(
  text: AsyncIterable<string>,
): Promise<{ first: string[]; all: AsyncIterable<string> }> {
  const lengthOfAll = (pieces: string[]): number =>
    pieces.reduce((sum, { length }) => sum + length, 0);
  return lookAhead(text, (pieces) => lengthOfAll(pieces) >= CSV_HEAD_LENGTH);
}

async function csvTable(
  path: string,
  recipes: Recipe[],
  text: AsyncIterable<string>,
): Promise<Table> {
  const { first, all } = await startOfText(text);
  const start = first.join("");
  const [hasEvery, hasSome] = headerTests(recipes);
  const head = Csv.open(start, path, hasEvery) ?? Csv.open(start, path, hasSome);
  if (!head?.separator) throw noHeader(path, recipes);
  const splitter = new CsvSplitter(path, head.separator);
  async function* batches(): AsyncGenerator<CsvRow[]> {
    for await (const piece of all) yield [...splitter.rows(piece, false)];
    yield [...splitter.rows("", true)];
  }
  return { head, recipes, batches: batches() };
}

/** Each recipe reads the first sheet that has its columns. */
async function* workbookTables(file: ExportFile, recipes: Recipe[]): AsyncGenerator<Table> {
  const sheets = await openWorkbook(new Uint8Array(await file.arrayBuffer()), file.name);
  const tops: CsvRow[][] = [];
  for (const sheet of sheets) tops.push(await topOfSheet(sheet));
  const visible = tops.filter((_, at) => !sheets[at].isHidden);
  const headOf = (at: number, header: CsvRow): TableHead => {
    const sheet = `${sheets[at].isHidden ? "hidden " : ""}sheet "${sheets[at].name}"`;
    return new TableHead(sheets.length > 1 ? `${file.name}, ${sheet}` : file.name, header);
  };
  const headerFor = (recipe: Recipe): CsvRow => {
    const headers = headerTests([recipe])
      .flatMap((isHeader) => visible.flatMap((top) => headerAmong(top, isHeader) ?? []));
    if (headers.length === 0) throw noHeader(file.name, [recipe]);
    return headers[0];
  };
  for (const [header, sharing] of Map.groupBy(recipes, headerFor)) {
    const at = tops.findIndex((top) => top.includes(header));
    const head = headOf(at, header);
    const siblings = tops.flatMap((top, other) => {
      const alike = other !== at && headerAmong(top, likenessTest(head, sharing));
      return alike ? { head: headOf(other, alike), sheet: sheets[other] } : [];
    });
    yield { head, recipes: sharing, batches: sheets[at].batches(), siblings };
  }
}

/** Accepts a row with a recipe's columns, or one that lacks few of this table's, as with a slip in one. */
function likenessTest({ headings }: TableHead, recipes: Recipe[]): HeaderTest {
  const tests = recipes.map((recipe) => headerTests([recipe])[0]);
  return (row) =>
    tests.some((hasEvery) => hasEvery(row)) ||
    headings.filter((heading) => row.includes(heading)).length >= headings.length * 2 / 3;
}

async function topOfSheet(sheet: WorkbookSheet): Promise<CsvRow[]> {
  const rows: CsvRow[] = [];
  for await (const batch of sheet.batches()) {
    rows.push(...batch);
    if (rows.length > CSV_LIMIT_TITLE_ROWS) break;
  }
  return rows;
}

/** Its columns are those that the recipes ask for, and its first record is row 1. */
async function jsonTable(
  path: string,
  recipes: Recipe[],
  text: AsyncIterable<string>,
): Promise<Table> {
  const { first, all } = await startOfText(text);
  const isLines = !/\.json$/i.test(path) || JSON_LINES_START.test(first.join(""));
  const records = new JsonRecords(path, isLines);
  const byFolded = new Map(
    headingsOfAll(recipes).map((heading) => [foldHeading(heading), heading]),
  );
  const headings = [...byFolded.values()];
  const unseen = new Set<string>();
  let number = 0;
  const rowOf = (record: JsonObject): CsvRow => {
    if (number === 0) headings.forEach((heading) => unseen.add(heading));
    number++;
    const cells = headings.map((heading) => {
      const cell = cellAtPath(record, heading);
      if (cell !== undefined) unseen.delete(heading);
      return cell ?? "";
    });
    return { number, cells, width: cells.length };
  };
  async function* batches(): AsyncGenerator<CsvRow[]> {
    for await (const piece of all) yield records.read(piece).map(rowOf);
    records.end();
  }
  const head = new TableHead(path, { number: 0, cells: headings, width: headings.length });
  return { head, recipes, batches: batches(), unseen };
}

/**
 * The text at a dotted path, or undefined if the record has no such key. The items of a list are
 * joined with commas, so that `has` can look among them.
 */
function cellAtPath(value: unknown, path?: string): string | undefined {
  if (value === null) return "";
  if (Array.isArray(value)) {
    const cells = value.flatMap((item) => cellAtPath(item, path) ?? []);
    return cells.length > 0 || value.length === 0 ? cells.join(", ") : undefined;
  }
  if (path === undefined) return isObject(value) ? JSON.stringify(value) : `${value}`.trim();
  if (!isObject(value)) return undefined;
  // A key may itself hold a dot, so the longest one that fits is taken.
  for (let end = path.length; end > 0; end = path.lastIndexOf(".", end - 1)) {
    const key = keyLike(value, path.slice(0, end));
    if (key !== undefined) return cellAtPath(value[key], path.slice(end + 1) || undefined);
  }
}

function keyLike(record: JsonObject, wanted: string): string | undefined {
  if (Object.hasOwn(record, wanted)) return wanted;
  const folded = foldHeading(wanted);
  return Object.keys(record).find((key) => foldHeading(key) === folded);
}
