/** Adds a sheet to the records of a folder. */
import { renderHtml } from "../../lib/html.ts";
import { renderMarkdown } from "../../lib/markdown.ts";
import type { OutFile } from "../../lib/out_folder.ts";
import { renderText } from "../../lib/plain_text.ts";
import type { SheetEvent, Standing } from "../model/history.ts";
import { sheetReport } from "../pages/sheet.ts";
import { type Scan, scanRegister } from "../rules/gaps.ts";
import { nextSheet, type NumberedRow, numberedRows } from "../rules/memory.ts";
import { standingOf } from "../rules/standing.ts";
import { extended, type Records } from "./folder.ts";
import { fingerprintsOf, type RegisterFile } from "./register_file.ts";

interface NewSheet {
  records: Records;
  event: SheetEvent;
  rows: NumberedRow[];
  scan: Scan;
}

function* pagesOfSheet(
  scan: Scan,
  rows: NumberedRow[],
  before: Standing,
  after: Standing,
): Generator<OutFile> {
  const report = sheetReport(scan, rows, before, after);
  yield ["decisions.md", renderMarkdown(report)];
  yield ["decisions.txt", renderText(report)];
  yield ["decisions.html", renderHtml(report)];
}

/** Nothing is written yet: `save` writes the sheet's pages with the rest. */
export async function withSheet(
  before: Records,
  file: RegisterFile,
  { exit, refreshed }: Pick<SheetEvent, "exit" | "refreshed">,
): Promise<NewSheet> {
  const scan = scanRegister(file.register, file.today, exit);
  const rows = numberedRows(scan, before.standing);
  const event = {
    ...nextSheet(scan, rows, before.standing, await fingerprintsOf(file)),
    refreshed,
  };
  const records = await extended(before, file, event);
  const sheetPages = (): Iterable<OutFile> =>
    pagesOfSheet(scan, rows, before.standing, records.standing);
  return { records: { ...records, sheetPages }, event, rows, scan };
}

/** A sheet that follows finished work. Any parting stays as it is. */
export async function withRefreshedSheet(before: Records, file: RegisterFile): Promise<Records> {
  const { records } = await withSheet(before, file, {
    exit: before.standing.sheet?.exit,
    refreshed: true,
  });
  return records;
}

/** Has `save` write the latest sheet's pages again. The register must be the one that it was made from. */
export function withSheetPages(records: Records, { register }: RegisterFile): Records {
  const { history: { entries }, standing: { sheet } } = records;
  if (!sheet?.day || sheet.version === 1) return records;
  const { day, exit, seq } = sheet;
  const sheetPages = (): Iterable<OutFile> => {
    const scan = scanRegister(register, day, exit);
    const before = standingOf(entries.slice(0, seq - 1));
    return pagesOfSheet(
      scan,
      numberedRows(scan, before),
      before,
      standingOf(entries.slice(0, seq)),
    );
  };
  return { ...records, sheetPages };
}
