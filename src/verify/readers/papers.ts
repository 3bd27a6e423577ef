/** Tells what each file is, and reads it. A file that cannot be read becomes a note. */
import {
  fromLaterRelease,
  RECORD_LIMIT_MIB,
  requireLinked,
  type Stamp,
  unseal,
} from "../../lib/chain.ts";
import { CSV_LIMIT_MIB } from "../../lib/csv.ts";
import { type CarriedLine, type Enclosure, ENCLOSURE_VERSION } from "../../lib/enclosure.ts";
import { EXIT, Refusal, tooLarge } from "../../lib/errors.ts";
import { sha256 } from "../../lib/hashes.ts";
import { JSON_LIMIT_MIB } from "../../lib/json.ts";
import { MIB } from "../../lib/text.ts";
import { isWorkbook } from "../../lib/workbook.ts";
import { refusalInWords } from "../model/messages.ts";
import { differs, lacks, type Note } from "../model/notes.ts";
import type { Export, HistoryFile, KitPage, Paper, Slip, Unread } from "../model/papers.ts";
import { linesIn, parsePage, takeEnclosure, undoSaving } from "./html_page.ts";

const EXPORT_NAME = /\.(csv|tsv|tab|txt|json|jsonl|ndjson)$/i;
const HISTORY_START = /^\{"version":\d+,"tool":"(pilot|handover)"/;
const KIT_SUBJECT = /pilot (report|terms) for |handover (plan|binder) for /i;
const TOOL_WORDS =
  /(handover)\s+(receipt|plan|binder)\s+for|Recorded: a (sign-off|withdrawal)|pilot (report|terms) for/i;
export const RECEIPT_START = /receipt\s+for\s/i;

/** A receipt ends with the first form, and a document with the second. Mail may wrap either. */
const NAMED_FINGERPRINT = /fingerprint( of the record)?:[\s>]*([0-9a-f]{16})\b/gi;

const ASK_AFRESH = "Ask your provider for a fresh one, as an .html file.";

/** One file may be two papers: an older document is no use as a record, but its fingerprint is. */
export async function readPapers(file: File): Promise<Paper[]> {
  const { name } = file;
  try {
    const start = (await file.slice(0, 64 * 1024).text()).trimStart();
    if (HISTORY_START.test(start)) {
      const text = await textWithin(file, RECORD_LIMIT_MIB);
      return [await withChain({ kind: "history", name }, text.trim().split(/\r?\n/))];
    }
    if (/^<(!doctype|html|!--)/i.test(start)) {
      return await readHtml(name, await textWithin(file, RECORD_LIMIT_MIB));
    }
    const isText = /\.(txt|md)$/i.test(name);
    if (isText && KIT_SUBJECT.test(start.slice(0, 400))) {
      return withoutRecord(name, await textWithin(file, JSON_LIMIT_MIB));
    }
    if (isText && RECEIPT_START.test(start) && file.size < MIB) {
      const slips = slipsIn(name, await file.text());
      if (slips.length > 0) return slips;
    }
    if (/\.(eml|msg)$/i.test(name)) {
      const advice = "Remove it. For a receipt, open the mail, copy its text, and use Paste a " +
        "receipt. For a file that is attached to the mail, save that file and add it here.";
      return [unread(name, lacks(`${name} is a saved mail, which this page cannot open`, advice))];
    }
    if (isWorkbook(name) || EXPORT_NAME.test(name)) return [await readExport(file)];
    return [notOurs(name)];
  } catch (error) {
    return [unread(name, lacks(`${name} cannot be read`, refusalInWords(error)))];
  }
}

/** A receipt's text, or just the fingerprint that the owner wrote down. */
export function readPasted(name: string, text: string): Paper[] {
  const bare = text.replace(/[\s.-]/g, "");
  const slips = slipsIn(name, /^[0-9a-f]{16}$/i.test(bare) ? `Fingerprint: ${bare}` : text);
  const advice = "Paste the whole receipt, or the 16 letters and digits of its fingerprint.";
  return slips.length > 0 ? slips : [unread(name, lacks(`${name} has no fingerprint`, advice))];
}

function unread(name: string, note: Note): Unread {
  return { kind: "unread", name, note };
}

function notOurs(name: string): Unread {
  const taken = "This page takes a report, terms sheet, plan or binder (.html), history.jsonl, a " +
    "receipt (.txt, or pasted from its mail) and exports (CSV, .xlsx or JSON). Remove this file to go on.";
  return unread(name, lacks(`${name} is not a file that this page can check`, taken));
}

function textWithin(file: File, limitMiB: number): Promise<string> {
  if (file.size > limitMiB * MIB) throw tooLarge(file.name, limitMiB);
  return file.text();
}

async function readExport(file: File): Promise<Export> {
  const { name } = file;
  if (file.size > CSV_LIMIT_MIB * MIB) throw tooLarge(name, CSV_LIMIT_MIB);
  const bytes = new Uint8Array(await file.arrayBuffer());
  return { kind: "export", name, file, sha256: await sha256(bytes) };
}

function slipsIn(name: string, text: string): Slip[] {
  const named = [...text.matchAll(NAMED_FINGERPRINT)];
  const fingerprints = [...new Set(named.map(([, , digits]) => digits.toLowerCase()))];
  const isReceipt = named.every(([, ofDocument]) => !ofDocument);
  const tool = toolNamedIn(text);
  return named.length > 0 ? [{ kind: "slip", name, text, fingerprints, isReceipt, tool }] : [];
}

/** The first such words decide. Further down, the users' own text may hold any of them. */
function toolNamedIn(text: string): Slip["tool"] {
  const [words, handover] = TOOL_WORDS.exec(text) ?? [];
  if (words) return handover ? "handover" : "pilot";
}

function withoutRecord(name: string, text: string): Paper[] {
  const why =
    "It is a text copy, or an older release of the kit made it, so what it shows cannot be checked.";
  const slips = slipsIn(name, text).map((slip) => ({ ...slip, isReceipt: false }));
  return [unread(name, lacks(`${name} has no record inside`, `${why} ${ASK_AFRESH}`)), ...slips];
}

async function readHtml(name: string, html: string): Promise<Paper[]> {
  const parsed = undoSaving(parsePage(html));
  const json = takeEnclosure(parsed);
  if (json === undefined) {
    const text = linesIn(parsed).join("\n");
    return KIT_SUBJECT.test(text.slice(0, 400)) ? withoutRecord(name, text) : [notOurs(name)];
  }
  const enclosure = enclosureIn(json);
  const damaged = unread(name, lacks(`the record inside ${name} is damaged`, ASK_AFRESH));
  if (!enclosure) return [damaged];
  if (enclosure.version > ENCLOSURE_VERSION) throw fromLaterRelease(name);
  const page = { kind: "page", name, enclosure, parsed } as const;
  const paper = "lines" in enclosure ? await withChain(page, enclosure.lines) : page;
  // Only a pilot's page is made again from its lines. With any others, what it shows would go unchecked.
  return ["chain" in paper && paper.chain?.entries[0].tool !== "pilot" ? damaged : paper];
}

function enclosureIn(json: string): Enclosure | undefined {
  try {
    const enclosure = JSON.parse(json);
    const { page, lines, version } = enclosure;
    const isKnown = lines
      ? /^(terms|report)$/.test(page) && lines.length > 0
      : /^(plan|binder)$/.test(page);
    return isKnown || version > ENCLOSURE_VERSION ? enclosure : undefined;
  } catch {
    return undefined;
  }
}

async function withChain(
  paper: KitPage | Omit<HistoryFile, "chain">,
  lines: CarriedLine[],
): Promise<Paper> {
  const { name } = paper;
  const isLine = (line: CarriedLine): line is string => typeof line === "string";
  const entries = await Promise.all(lines.map((line) => isLine(line) ? unseal<Stamp>(line) : line));
  try {
    return {
      ...paper,
      chain: { entries: requireLinked(entries, name), isWhole: lines.every(isLine) },
    };
  } catch (error) {
    if (!(error instanceof Refusal) || error.exitCode !== EXIT.stale) throw error;
    const why =
      `The record of ${error.message}. Nothing in it can be trusted. Ask your provider why.`;
    return unread(name, differs(`the record in ${name} is not whole`, why));
  }
}
