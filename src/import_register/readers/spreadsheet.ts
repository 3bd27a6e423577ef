/** Reads a spreadsheet that has a row for each system. */
import { withPlainLines, withPlainSpaces } from "../../lib/blanks.ts";
import type { Csv } from "../../lib/csv.ts";
import { Refusal } from "../../lib/errors.ts";
import { isObject, type JsonObject, parseJson } from "../../lib/json.ts";
import { foldName } from "../../lib/names.ts";
import { secretPaths } from "../../lib/secrets.ts";
import { fieldOf, withOwnColumns } from "../model/columns.ts";
import { cellAt, CSV_VERSION, withoutFormulaGuard } from "../model/csv_cells.ts";
import {
  removeAt,
  setAt,
  SETTINGS,
  SYSTEM_KEYS,
  textAt,
  valueAt,
  withTidyKeys,
} from "../model/register.ts";
import { type Report, skipRow } from "../model/report.ts";
import type { Names } from "../model/sides.ts";
import {
  type Entry,
  MAX_SYSTEMS,
  type Source,
  type SourceFile,
  tooManySystems,
} from "../model/sources.ts";
import { readCell, splitParties } from "./cells.ts";
import { settleDateOrder } from "./date_cells.ts";
import { chooseColumns, rowsOfOneTable } from "./headings.ts";
import { sectionRows, whyNoSystem } from "./other_rows.ts";
import { Parties } from "./parties.ts";
import {
  cellOf,
  type Layout,
  placeOf,
  type Row,
  type Sheet,
  type SheetColumn,
} from "./sheet_layout.ts";

/** Undefined when no column holds the names. */
export function openSheetOfSystems({ options }: SourceFile, csv?: Csv): Source | undefined {
  if (!csv) return undefined;
  const { chosen, unread } = chooseColumns(csv, options);
  if (!chosen.has("name")) return undefined;
  const rows = readRows(csv, [...chosen.values()]);
  const columns = new Map(
    [...chosen].map(([field, index], at) => [field, { at, heading: csv.header.cells[index] }]),
  );
  const layout = { csv, columns, options };

  const entries = (names: Names, report: Report): Entry[] => {
    const parties = Parties.named(names, report.readAs);
    learnPeople(parties, rows, layout);
    for (const text of textsAboutPeople(rows, layout)) {
      for (const person of parties.providersPeopleIn(text)) report.providerPeople.add(person);
    }
    const readers = columnsToRead(layout);
    const dateOrder = settleDateOrder(rows, readers, layout);
    for (const warning of unread) report.warnings.push(warning);
    const isJobs = /^(?:automation|workflow|job)/i.test(columns.get("name")?.heading ?? "");
    const usualKind = isJobs ? "automation" : "account";
    if (!columns.has("kind")) {
      report.warnings.push(`${csv.path} has no Kind column, so each new system is an ${usualKind}`);
    }
    for (const number of csv.repeatedHeaders) {
      skipRow(report, csv, number, "it repeats the headings");
    }
    if (rows.some((row) => cellOf(row, "notes", layout))) {
      report.notes.push(
        `${csv.path}: "${columns.get("notes")?.heading}" will appear in the client's binder; ` +
          'keep anything else in a column headed "Private notes"',
      );
    }
    const sheet: Sheet = { ...layout, parties, readers, dateOrder, usualKind };
    const sections = sectionRows(rows, layout);
    return rows.flatMap((row) => {
      const why = sections.has(row) ? "it is the title of a section" : whyNoSystem(row, sheet);
      if (why) skipRow(report, csv, row.number, why);
      return why ? [] : readRow(row, sheet, report) ?? [];
    });
  };
  const withSettings = rows.find((row) => cellOf(row, "settings", layout));
  const settings = withSettings && readSettings(withSettings, layout);
  return { file: csv.path, format: "a spreadsheet", settings, headings: csv.headings, entries };
}

/** Any row may show whose person a name is, so all are looked at before one is read. */
function learnPeople(parties: Parties, rows: Row[], layout: Layout): void {
  const addresses = new Set<string>();
  for (const { cells } of rows) {
    for (const text of cells) if (text.includes("@")) addresses.add(text);
  }
  for (const address of addresses) parties.learnFrom(address);
  const fields = ["sign_in.email", "account_owner", "admin_access", "client_contact"];
  const seen = new Set<string>();
  for (const row of rows) {
    const cells = fields.map((field) => cellOf(row, field, layout) ?? "");
    const key = cells.join("\0");
    if (seen.has(key)) continue;
    seen.add(key);
    const [login, owner, admins, contact] = cells;
    for (const holder of [owner, ...splitParties(withPlainLines(admins), parties)]) {
      parties.learnPerson(withPlainSpaces(holder), login);
    }
    // A contact does not hold the account, so its login says nothing about them.
    parties.learnPerson(withPlainSpaces(contact), "");
  }
}

/** The different texts in the columns that may name a person. */
function textsAboutPeople(rows: Row[], { columns }: Layout): Set<string> {
  const fields = ["account_owner", "admin_access", "sign_in.second_factor", "runs_as"]
    .concat("client_contact", "off_switch", "export.how");
  const texts = new Set<string>();
  for (const at of fields.flatMap((field) => columns.get(field)?.at ?? [])) {
    for (const { cells } of rows) texts.add(cells[at]);
  }
  return texts;
}

/** Each row, with only the cells at `indexes`. */
function readRows(csv: Csv, indexes: number[]): Row[] {
  const rows: Row[] = [];
  for (const { number, cells } of rowsOfOneTable(csv)) {
    const isBare = cells.findIndex(Boolean) === cells.findLastIndex(Boolean);
    rows.push({ number, isBare, cells: indexes.map((index) => withoutFormulaGuard(cells[index])) });
    if (rows.length > MAX_SYSTEMS) throw tooManySystems(csv.path);
  }
  return rows;
}

/** The known columns that are present, and then the user's own `x_` columns. */
function columnsToRead({ columns }: Layout): SheetColumn[] {
  return withOwnColumns([...columns.keys()]).flatMap((column) => {
    const field = fieldOf(column);
    const at = columns.get(field)?.at;
    return at === undefined ? [] : { ...column, field, at, readings: new Map() };
  });
}

function readJsonCell(row: Row, field: string, layout: Layout): JsonObject {
  const text = cellOf(row, field, layout);
  const refusal = (what: string): Refusal =>
    new Refusal(`${placeOf(row, field, layout)}: ${what}`, {
      hint: "put back what --to-csv wrote in that cell, or empty it",
    });
  let value: unknown;
  try {
    // In the register a system lies two levels deep, and those count towards the limit of depth.
    const nested = parseJson(`[[${text}]]`, "") as unknown[][];
    value = nested[0][0];
  } catch {
    throw refusal("this is not valid JSON");
  }
  if (!isObject(value)) throw refusal("this is not a JSON object");
  if (secretPaths(value).length > 0) throw refusal("this looks as if it holds a secret");
  return value;
}

function readSettings(row: Row, layout: Layout): JsonObject {
  const { version, register } = readJsonCell(row, "settings", layout);
  if (version === CSV_VERSION && isObject(register)) return withTidyKeys(register, SETTINGS);
  const isNewer = typeof version === "number" && version > CSV_VERSION;
  const what = isNewer ? "a newer version of this tool wrote this" : "these are not settings";
  throw new Refusal(`${placeOf(row, "settings", layout)}: ${what}`, {
    hint: isNewer ? "update the kit" : "put back what --to-csv wrote in that cell, or empty it",
  });
}

/**
 * A free plan has no payer. "Included" is not free, since it is paid for elsewhere. A file from
 * --to-csv is left alone, so that it comes back as it was written.
 */
function isFreePlan(row: Row, stated: JsonObject, layout: Layout): boolean {
  const cell = cellOf(row, "billing.monthly", layout);
  if (!cell || /[1-9]|^included$/i.test(cell) || layout.columns.has("exact")) return false;
  return /^0(?: |$)/.test(textAt(stated, ["billing", "monthly"]));
}

function readRow(row: Row, sheet: Sheet, report: Report): Entry | undefined {
  const typed = cellOf(row, "exact", sheet)
    ? withTidyKeys(readJsonCell(row, "exact", sheet), SYSTEM_KEYS)
    : undefined;
  const stated = typed ? structuredClone(typed) : {};
  let needs: Entry["needs"];
  for (const column of sheet.readers) {
    const { field, at } = column;
    const text = row.cells[at];
    if (typed && valueAt(typed, column.path) !== undefined) {
      // The JSON holds the value as it was typed. It stands unless its cell has been edited.
      if (cellAt(typed, column) === text) continue;
      removeAt(stated, column.path);
    }
    if (text === "") continue;
    const { value, warnings } = readCell(row, column, sheet);
    for (const what of warnings) report.warnings.push(`${placeOf(row, field, sheet)}: ${what}`);
    if (value === undefined) continue;
    if (field === "needs") {
      needs = { text, place: placeOf(row, field, sheet) };
    } else if (!typed && /^x_/i.test(field)) {
      stated[field] = value; // "x_ref" and "X_Ref" are two columns, which `setAt` would take for one.
    } else {
      setAt(stated, column.path, value);
    }
  }
  const { name } = stated;
  if (typeof name !== "string") {
    skipRow(report, sheet.csv, row.number, "its name is not copied");
    return undefined;
  }
  if (isFreePlan(row, stated, sheet)) removeAt(stated, ["billing", "payer"]);
  if (cellOf(row, "kind", sheet) === "") {
    const what = `is empty, so a new system is an ${sheet.usualKind}`;
    report.warnings.push(`${placeOf(row, "kind", sheet)}: ${what}`);
  }
  const place = `${sheet.csv.path}, row ${row.number}`;
  const assumed = "kind" in stated ? {} : { kind: sheet.usualKind };
  return { name, key: foldName(name), place, stated, assumed, needs, hasJson: typed !== undefined };
}
