/**
 * Finds the records of a JSON export as its text arrives: a list of objects, an object with one such
 * list, or JSON Lines. Only one record is parsed at a time, so the file may be larger than memory.
 */
import { causeOf, Refusal } from "../../lib/errors.ts";
import { isObject, JSON_LIMIT_MIB, type JsonObject, parseJson } from "../../lib/json.ts";
import { MIB } from "../../lib/text.ts";

/** One object, and another at the start of a later line. */
export const JSON_LINES_START = /^\s*\{.*\}[ \t]*[\r\n]\s*\{/;

/** A text in quotes, which the end of a piece may cut short, or a bracket. */
const JSON_STRUCTURE = /"[^"\\]*(?:\\.[^"\\]*)*(?<closed>")?|[{}[\]]/gs;

/** A text in quotes, or a whole number that has more digits than a number can hold. */
const JSON_TEXT_OR_LONG_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|(?<![\d.eE+-])(-?\d{16,})(?![\d.eE])/gs;

/** Stands in the outline for each record. */
const RECORD_MARK = " true ";

export class JsonRecords {
  /** The text that is not yet in a record or in the outline. */
  private rest = "";
  private scanned = 0;
  /** The brackets that are open around the place that has been reached. */
  private open = "";
  /** The brackets that were open where the current record began. */
  private recordWithin?: string;
  /** The file without its records. It is checked at the end. */
  private outline = "";
  private count = 0;

  constructor(private readonly path: string, private readonly isLines: boolean) {}

  /** The records that this piece completes. */
  read(piece: string): JsonObject[] {
    const text = this.rest + piece;
    const records: JsonObject[] = [];
    let taken = 0;
    let scanned = text.length;
    JSON_STRUCTURE.lastIndex = this.scanned;
    for (let token = JSON_STRUCTURE.exec(text); token; token = JSON_STRUCTURE.exec(text)) {
      const [mark] = token;
      if (mark[0] === '"' && token.groups?.closed) continue;
      if (mark[0] === '"') {
        scanned = token.index;
        break;
      }
      if (mark === "{" && this.isPlaceOfRecord()) {
        this.outline += text.slice(taken, token.index).trim();
        this.recordWithin = this.open;
        taken = token.index;
      }
      this.open = "{[".includes(mark) ? this.open + mark : this.open.slice(0, -1);
      if (this.open === this.recordWithin) {
        records.push(this.parseRecord(text.slice(taken, token.index + 1)));
        taken = token.index + 1;
      }
    }
    this.rest = text.slice(taken);
    this.scanned = scanned - taken;
    if (this.rest.length > JSON_LIMIT_MIB * MIB) {
      throw this.refusal(`record ${this.count + 1} is longer than ${JSON_LIMIT_MIB} MiB`);
    }
    return records;
  }

  /** Refuses a file that breaks off, or whose records were not all of one list. */
  end(): void {
    const outline = (this.outline + this.rest).trim();
    if (this.open) throw this.refusal(`it breaks off after record ${this.count}`);
    if (this.isLines && outline) throw this.refusal("one of its lines is not an object");
    if (this.isLines) return;
    const value = this.parse(outline, "the text around its records");
    const lists = (isObject(value) ? Object.values(value) : [value]).filter(Array.isArray);
    const isOfRecords = (list: unknown[]): boolean =>
      list.length === this.count && list.every((item) => item === true);
    if (lists.some(isOfRecords)) return;
    throw this.refusal("it is not a list of objects, nor an object with exactly one such list");
  }

  private isPlaceOfRecord(): boolean {
    return this.isLines ? this.open === "" : this.open === "[" || this.open === "{[";
  }

  private parseRecord(text: string): JsonObject {
    this.recordWithin = undefined;
    this.count++;
    if (!this.isLines) this.outline += RECORD_MARK;
    // A long id would be rounded as a number, so it is put in quotes first.
    const exact = /\d{16}/.test(text)
      ? text.replace(JSON_TEXT_OR_LONG_NUMBER, (all, digits) => digits ? `"${digits}"` : all)
      : text;
    return this.parse(exact, `record ${this.count}`) as JsonObject;
  }

  private parse(text: string, place: string): unknown {
    try {
      return parseJson(text, "");
    } catch (error) {
      // The line that the message names is counted from the start of this text, not of the file.
      throw this.refusal(`in ${place}, ${causeOf(error).replace(/^, line \d+: /, "")}`);
    }
  }

  private refusal(what: string): Refusal {
    return new Refusal(`${this.path} cannot be read as JSON records: ${what}`, {
      hint: "export it again, as a list of objects or as JSON Lines",
    });
  }
}
