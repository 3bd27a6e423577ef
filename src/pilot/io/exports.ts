/** Finds evidence files by path or pattern, and hands them to the recipes. */
import { isAbsolute, join } from "node:path";
import { CSV_LIMIT_MIB } from "../../lib/csv.ts";
import type { Finding } from "../../lib/fields.ts";
import { cannotRead, readBytes, statOf } from "../../lib/files.ts";
import type { ByteStream } from "../../lib/streams.ts";
import { emit } from "../../lib/terminal.ts";
import { oneLine } from "../../lib/text.ts";
import { figure } from "../../lib/words.ts";
import type { ExportFile, Listing } from "../model/finds.ts";
import { byFileName, fitsPattern } from "../model/recipe.ts";
import type { Terms } from "../model/terms.ts";
import { type Counted, countEvidence, type CountOptions } from "../rules/evidence.ts";

/** A terminal is told each time that this many more rows have been read. */
const PROGRESS_ROWS = 50_000;

const READ_BYTES = 64 * 1024;

/** Works out the recipes from files named by paths or patterns from `folder`, oldest first. */
export async function readEvidence(
  terms: Terms,
  folder: string,
  patterns: string[],
  options: Omit<CountOptions, "onProgress"> = {},
): Promise<Omit<Counted, "faults"> & { findings: Finding[] }> {
  const listing = expandPatterns(folder, patterns);
  if (listing.faults.length > 0) {
    return { files: [], counts: new Map(), findings: listing.faults.map(evidenceFinding) };
  }
  using progress = new Progress();
  const exports = listing.paths.map((path) => exportAt(folder, path));
  const { files, counts, faults } = await countEvidence(terms, exports, {
    ...options,
    onProgress: (file, rows) => progress.show(file, rows),
  });
  return { files, counts, findings: faults.map(evidenceFinding) };
}

export function evidenceFinding(message: string): Finding {
  return { code: "S05", path: "evidence", message };
}

/**
 * A file that a pattern finds is listed once, however many patterns or paths name it. Backslashes
 * become slashes, so that a path typed on Windows is found, shown and recorded alike everywhere.
 */
export function expandPatterns(folder: string, written: string[]): Listing {
  const patterns = written.map((pattern) => pattern.replaceAll("\\", "/"));
  const paths: string[] = [];
  const faults: string[] = [];
  for (const pattern of patterns) {
    if (!pattern.includes("*")) {
      paths.push(pattern);
      continue;
    }
    const found = filesMatching(folder, pattern);
    if (found.length === 0) faults.push(`no file matches "${pattern}"`);
    paths.push(...found.filter((path) => !paths.includes(path) && !patterns.includes(path)));
  }
  return { paths, faults };
}

function pathFrom(folder: string, path: string): string {
  return isAbsolute(path) ? path : join(folder, path);
}

/** `*` stands for any text within the name of one file or folder. */
function filesMatching(folder: string, pattern: string): string[] {
  let starts = [""];
  for (const part of pattern.split("/")) {
    starts = starts.flatMap((start) => {
      const names = part.includes("*") ? namesMatching(pathFrom(folder, start), part) : [part];
      return names.map((name) => `${start}${name}/`);
    });
  }
  const paths = starts.map((start) => start.slice(0, -1));
  return paths.filter((path) => statOf(pathFrom(folder, path))?.isFile);
}

/** Hidden files and Excel's lock files are left out. */
function namesMatching(folder: string, pattern: string): string[] {
  if (!statOf(folder)?.isDirectory) return [];
  try {
    return [...Deno.readDirSync(folder)].map(({ name }) => name)
      .filter((name) => !/^(\.|~\$)/.test(name) && fitsPattern(name, pattern))
      .sort(byFileName);
  } catch (error) {
    throw cannotRead(folder, error);
  }
}

function exportAt(folder: string, name: string): ExportFile {
  const path = pathFrom(folder, name);
  return {
    name,
    size: statOf(path)?.size ?? 0,
    stream: () => streamOfFile(path),
    arrayBuffer: () => Promise.resolve(readBytes(path, CSV_LIMIT_MIB).buffer),
  };
}

/** Deno's own stream hands each small read to another thread, which takes longer than the read. */
function streamOfFile(path: string): ByteStream {
  const file = Deno.openSync(path);
  const read = (): Promise<{ value?: Uint8Array }> => {
    const buffer = new Uint8Array(READ_BYTES);
    const length = file.readSync(buffer);
    return Promise.resolve(length === null ? {} : { value: buffer.subarray(0, length) });
  };
  return { getReader: () => ({ read, cancel: () => Promise.resolve(file.close()) }) };
}

/** One line on a terminal, redrawn as a long file goes by, and wiped at the end. */
class Progress {
  private readonly isWatched = Deno.stderr.isTerminal();
  private shown = "";

  show(file: string, rows: number): void {
    if (!this.isWatched || rows < PROGRESS_ROWS) return;
    const line = `reading ${oneLine(file).slice(-50)}: row ${figure(rows - rows % PROGRESS_ROWS)}`;
    if (line !== this.shown) emit(Deno.stderr, `\r${line}\x1b[K`);
    this.shown = line;
  }

  [Symbol.dispose](): void {
    if (this.shown) emit(Deno.stderr, "\r\x1b[K");
  }
}
