/** Opens a file or a folder that the user named. */
import { Csv, CSV_LIMIT_MIB, type HeaderTest } from "../../lib/csv.ts";
import { Refusal, tooLarge } from "../../lib/errors.ts";
import { absolutePath, readBytes, statOf } from "../../lib/files.ts";
import { JSON_LIMIT_MIB } from "../../lib/json.ts";
import { decodeText, MIB } from "../../lib/text.ts";
import { listInWords } from "../../lib/words.ts";
import { isWorkbook, openWorkbook, rowsOfSheet } from "../../lib/workbook.ts";
import { quoted } from "../model/secrets.ts";
import { noRows, type Options, type Source, type SourceFile, textFile } from "../model/sources.ts";
import { jobReaderFor, openScheduledJobs, readActionsWorkflow } from "../readers/scheduled_jobs.ts";
import { isJsonFile, openJson, openTable, unknownKind, unknownTable } from "../readers/sources.ts";
import { openFolder, readJobFile } from "./folders.ts";

/** Files that are known by their names, and never opened. */
const UNREAD_KINDS: [name: RegExp, seemed: string, advice: string][] = [
  [/\.(?:1pux|kdbx)$/i, "a password manager's own file", "open it there, and export it as CSV"],
  [/\.(?:pdf|ofx|qfx|qif|qbo)$/i, "a statement or a document", "download it again as CSV"],
  [/\.(?:zip|gz|tar)$/i, "an archive", "unpack it, and name what was in it"],
  [/(?:^|[/\\])\.env(?:\.\w+)?$/, "a file of secrets", "leave it out"],
];

export async function openSource(file: string, options: Options): Promise<Source> {
  if (statOf(file)?.isDirectory) return openFolder(file);
  const [, seemed, advice] = UNREAD_KINDS.find(([name]) => name.test(file)) ?? [];
  if (seemed && advice) throw unknownKind(file, seemed, advice);
  if (isWorkbook(file)) return await openFirstSheet(file, options);
  const read = jobReaderFor(absolutePath(file)) ?? (/\.ya?ml$/.test(file) && readActionsWorkflow);
  if (read) return openScheduledJobs(file, [readJobFile(file, read)]);

  const isNamedJson = /\.json$/i.test(file);
  const bytes = readBytes(file, isNamedJson ? JSON_LIMIT_MIB : CSV_LIMIT_MIB);
  const text = isNamedJson ? decodeText(bytes, file) : decodeTable(bytes, file, options.encoding);
  const given = textFile(file, text, options);
  if (isJsonFile(given)) {
    // A file's name may not show its kind, so the limit is checked again once that is known.
    if (text.length > JSON_LIMIT_MIB * MIB) throw tooLarge(file, JSON_LIMIT_MIB);
    return openJson(given);
  }
  const source = openTable(given);
  if (!source) throw unknownTable(given);
  return source;
}

function decodeTable(bytes: Uint8Array, file: string, encoding: string = "UTF-8"): string {
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch (error) {
    const what = error instanceof RangeError
      ? `--encoding ${encoding} is not the name of an encoding`
      : `${file} is not ${encoding} text`;
    throw new Refusal(what, {
      hint: "save it as UTF-8, or name its encoding, as in --encoding windows-1252 or utf-16le",
    });
  }
}

/** Only one sheet is read, since the others may be other clients'. */
async function openFirstSheet(file: string, options: Options): Promise<Source> {
  const sheets = (await openWorkbook(readBytes(file, CSV_LIMIT_MIB), file))
    .filter(({ isHidden }) => !isHidden);
  let first: SourceFile | undefined;
  for (const [at, sheet] of sheets.entries()) {
    const rows = await rowsOfSheet(sheet);
    const table = (isHeader: HeaderTest): Csv | undefined => Csv.ofRows(rows, file, isHeader);
    first ??= { file, text: "", options, table };
    const source = openTable({ ...first, table });
    if (!source) continue;
    const others = sheets.toSpliced(at, 1).map(({ name }) => quoted(name));
    const warning = `${file}: only the sheet ${quoted(sheet.name)} is read, and not ` +
      `${listInWords(others, "or")}; to import another sheet, save it as a file of its own`;
    return { ...source, warnings: others.length > 0 ? [warning] : [] };
  }
  throw first ? unknownTable(first) : noRows(file);
}
