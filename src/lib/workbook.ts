/**
 * Reads an .xlsx workbook as rows of text, as a CSV of each sheet would give them. A workbook is a zip
 * archive of XML parts (ECMA-376). A sheet is unpacked as it is read, and none of its rows is kept.
 */
import { builtInFormatCode, type CellFormat, cellFormatOf } from "./cell_formats.ts";
import type { CsvRow } from "./csv.ts";
import { Refusal } from "./errors.ts";
import {
  type CellTables,
  DamagedCell,
  SharedStringsListener,
  SheetListener,
} from "./sheet_cells.ts";
import { strictDecoder, textPieces } from "./streams.ts";
import { MIB } from "./text.ts";
import { xmlAttribute, type XmlListener, XmlReader } from "./xml.ts";
import { unzipped, type ZipMember, zipMembers } from "./zip.ts";

const WORKBOOK_LIMIT_MIB = 500;

export interface WorkbookSheet {
  name: string;
  /** A person who opened the workbook would not see it, so it is never the sheet that is read. */
  isHidden: boolean;
  /** The rows that hold anything, a batch at a time. Each call starts again from the top. */
  batches(): AsyncGenerator<CsvRow[]>;
}

/** A link from one part to another. `kind` is the last word of its type, such as "worksheet". */
interface PartLink {
  id: string;
  kind: string;
  part: string;
}

/** Whether a file is named as a workbook. Other spreadsheets are refused, with the way to export. */
export function isWorkbook(path: string): boolean {
  const other = /\.(xls|xlsb|numbers|ods)$/i.exec(path);
  if (!other) return /\.xls[xm]$/i.test(path);
  throw new Refusal(`${path} is a ${other[0].toLowerCase()} spreadsheet, which cannot be read`, {
    hint: "open it, and export or save it as .xlsx or as CSV",
  });
}

/** The sheets in order. */
export async function openWorkbook(
  bytes: Uint8Array<ArrayBuffer>,
  path: string,
): Promise<WorkbookSheet[]> {
  const parts = WorkbookParts.open(bytes, path);
  const book = (await parts.linksOf("")).find(({ kind }) => kind === "officeDocument")?.part;
  if (!book) throw damagedWorkbook(path, "it has no list of sheets");
  const links = await parts.linksOf(book);
  const partOfKind = (wanted: string): string | undefined =>
    links.find(({ kind }) => kind === wanted)?.part;
  const tags = await parts.tagsOf(book);
  const countsFrom1904 = tags.some((tag) =>
    tag.name === "workbookPr" && /^(1|true)$/.test(tag.get("date1904"))
  );
  const styles = partOfKind("styles");
  const strings = partOfKind("sharedStrings");
  const tables = {
    strings: strings ? await readSharedStrings(parts, strings) : [],
    formats: styles ? cellFormatsIn(await parts.tagsOf(styles), countsFrom1904) : [],
  };
  return tags.filter((tag) => tag.name === "sheet")
    .flatMap((tag) => {
      const link = links.find(({ id }) => id === tag.get("id"));
      const isHidden = /hidden/i.test(tag.get("state"));
      if (!link && isHidden) return [];
      if (!link) throw damagedWorkbook(path, `the sheet "${tag.get("name")}" is missing`);
      const batches = (): AsyncGenerator<CsvRow[]> => sheetBatches(parts, link.part, tables);
      return link.kind === "worksheet" ? [{ name: tag.get("name"), isHidden, batches }] : [];
    });
}

/** A whole sheet at once, for a reader that keeps every row anyway. */
export async function rowsOfSheet(sheet: WorkbookSheet): Promise<CsvRow[]> {
  return (await Array.fromAsync(sheet.batches())).flat();
}

function damagedWorkbook(path: string, what: string): Refusal {
  return new Refusal(`${path} cannot be read as a workbook: ${what}`, {
    hint: "export it again, or open it and save it as .xlsx with no password, or as CSV",
  });
}

/** An opening tag of a small part. An attribute that it lacks is empty. */
interface PartTag {
  name: string;
  get(attribute: string): string;
}

/** The XML parts of one workbook, by name. */
class WorkbookParts {
  private constructor(private readonly members: ZipMember[], private readonly path: string) {}

  static open(bytes: Uint8Array<ArrayBuffer>, path: string): WorkbookParts {
    let members: ZipMember[];
    try {
      members = zipMembers(bytes);
    } catch {
      throw damagedWorkbook(path, "it is cut short, has a password, or is another kind of file");
    }
    if (members.reduce((sum, { size }) => sum + size, 0) > WORKBOOK_LIMIT_MIB * MIB) {
      throw new Refusal(`${path} unpacks to more than the limit of ${WORKBOOK_LIMIT_MIB} MiB`, {
        hint: "save the sheet as CSV, or split it",
      });
    }
    return new WorkbookParts(members, path);
  }

  /** Tells `listener` of the whole part, and pauses after each piece of it. */
  async *read(part: string, listener: XmlListener): AsyncGenerator<void> {
    const member = this.members.find(({ name }) => name.toLowerCase() === part.toLowerCase());
    if (!member) throw damagedWorkbook(this.path, `its part ${part} is missing`);
    const xml = new XmlReader(listener);
    try {
      for await (const piece of textPieces(unzipped(member), strictDecoder("utf-8"))) {
        xml.read(piece);
        yield;
      }
      xml.end();
    } catch (error) {
      const place = error instanceof DamagedCell ? `, at ${error.message}` : "";
      throw damagedWorkbook(this.path, `its part ${part} is damaged${place}`);
    }
  }

  async tagsOf(part: string): Promise<PartTag[]> {
    const tags: PartTag[] = [];
    const open = (name: string, attributes: string): void => {
      tags.push({ name, get: (attribute) => xmlAttribute(attribute)(attributes) ?? "" });
    };
    await Array.fromAsync(this.read(part, { open }));
    return tags;
  }

  /** The links of a part, or with "" those of the archive itself. */
  async linksOf(part: string): Promise<PartLink[]> {
    const folder = part.replace(/[^/]*$/, "");
    const tags = await this.tagsOf(`${folder}_rels/${part.slice(folder.length)}.rels`);
    return tags.filter(({ name }) => name === "Relationship").map((tag) => {
      const target = tag.get("Target");
      return {
        id: tag.get("Id"),
        kind: tag.get("Type").replace(/^.*\//, ""),
        part: target.startsWith("/") ? target.slice(1) : folder + target,
      };
    });
  }
}

/** The format of each cell style, in the order by which cells name them. */
function cellFormatsIn(tags: PartTag[], countsFrom1904: boolean): CellFormat[] {
  const codes = new Map<string, string>();
  const formats: CellFormat[] = [];
  let list = "";
  for (const tag of tags) {
    // Other lists hold tags of the same names, for named and conditional styles.
    if (/^(numFmts|cellXfs|cellStyleXfs|dxfs)$/.test(tag.name)) list = tag.name;
    if (list === "numFmts" && tag.name === "numFmt") {
      codes.set(tag.get("numFmtId"), tag.get("formatCode"));
    }
    if (list === "cellXfs" && tag.name === "xf") {
      const id = tag.get("numFmtId");
      formats.push(cellFormatOf(codes.get(id) ?? builtInFormatCode(Number(id)), countsFrom1904));
    }
  }
  return formats;
}

async function readSharedStrings(parts: WorkbookParts, part: string): Promise<string[]> {
  const listener = new SharedStringsListener();
  await Array.fromAsync(parts.read(part, listener));
  return listener.strings;
}

async function* sheetBatches(
  parts: WorkbookParts,
  part: string,
  tables: CellTables,
): AsyncGenerator<CsvRow[]> {
  const listener = new SheetListener(tables);
  for await (const _ of parts.read(part, listener)) yield listener.rows.splice(0);
}
