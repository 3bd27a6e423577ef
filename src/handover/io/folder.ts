/** Reads, checks and writes the OUT folder. */
import { join } from "node:path";
import { fingerprintOf, type History, HISTORY_FILE, stale } from "../../lib/chain.ts";
import { now } from "../../lib/clock.ts";
import type { Day } from "../../lib/dates.ts";
import { type FileToWrite, writeFiles } from "../../lib/files.ts";
import { extendHistory, historyFile } from "../../lib/history.ts";
import { type OutFile, type OutLayout, readOutFolder, textIfThere } from "../../lib/out_folder.ts";
import type { Fingerprints, HandoverEvent, Standing } from "../model/history.ts";
import { isSameName } from "../model/register.ts";
import { receiptText } from "../pages/receipt.ts";
import { scanRegister } from "../rules/gaps.ts";
import { nextLapse } from "../rules/lapses.ts";
import { rowsOf } from "../rules/memory.ts";
import { pythonKitHash } from "../rules/python_kit.ts";
import { agrees, type FoundRecords, RECORDS, recordText } from "../rules/records.ts";
import { standingOf } from "../rules/standing.ts";
import type { RegisterFile } from "./register_file.ts";

/** An OUT folder, read and checked. */
export interface Records {
  out: string;
  history: History<HandoverEvent>;
  standing: Standing;
  found: FoundRecords;
  /** How many entries of the history are on disk. */
  saved: number;
  /** The files to write before the history when work has changed the register. */
  registerFiles?: FileToWrite[];
  /** Gives the sheet's pages, when those on disk lag behind the history. */
  sheetPages?: () => Iterable<OutFile>;
}

function outLayout(): OutLayout<HandoverEvent> {
  return {
    tool: "handover",
    records: Object.keys(RECORDS),
    ownKeys: ["version", "entry", "content", "owner", "deciders"],
    pages: ["decisions.html", "checks.html"],
    witnesses: [
      {
        file: "receipt.txt",
        fingerprint: /^Fingerprint: ([0-9a-f]{16})\s*$/m,
        claim: "is for a decision",
      },
    ],
    fits: (name, record, entries) => agrees(RECORDS[name](standingOf(entries)), record),
    wasAdopted: async (name, record, first) =>
      first.event === "adopted" && first.adopted?.hashes[name] === await pythonKitHash(record),
  };
}

export async function readRecords(out: string): Promise<Records> {
  const { history, found } = await readOutFolder(out, outLayout());
  return {
    out,
    history,
    standing: standingOf(history.entries),
    found,
    saved: history.entries.length,
  };
}

export async function extended(
  records: Records,
  file: RegisterFile,
  event: HandoverEvent,
): Promise<Records> {
  return await withEntry(await withLapses(records, file), file, event);
}

async function withEntry(
  records: Records,
  file: RegisterFile,
  event: HandoverEvent,
): Promise<Records> {
  const history = await extendHistory(records.history, file.register.client, event);
  return { ...records, history, standing: standingOf(history.entries) };
}

/**
 * Closes the cards that no longer fit the register, so that whichever command saves next makes that
 * final. A look ahead with --today must not end a confirmation, so the day is at most the real one.
 */
export async function withLapses(
  records: Records,
  file: RegisterFile,
  day: Day = [file.today, now().slice(0, 10)].sort()[0],
): Promise<Records> {
  const lapse = nextLapse(records.standing, file.register, day);
  return lapse ? await withEntry(records, file, lapse) : records;
}

export function isFresh({ sheet }: Standing, { state, content }: Fingerprints): boolean {
  return sheet?.state === state || sheet?.content === content;
}

/** Refuses unless there is a sheet, the register is unchanged, and the sheet has that day's gaps. */
export function requireFreshSheet(
  records: Records,
  file: RegisterFile,
  fingerprints: Fingerprints,
): void {
  const { out, standing } = records;
  if (!standing.sheet) throw stale(`there is no sheet in ${out}`, "write one first", ["sheet"]);
  if (!isFresh(standing, fingerprints)) {
    throw stale(
      "the register or a runbook changed after the sheet was made",
      "write a new sheet. A gap that has not changed keeps its number and its decision",
      ["sheet"],
    );
  }
  const { day, exit, owner, version } = standing.sheet;
  if (!day) return; // A sheet of the Python kit has no day, and was checked when it was adopted.
  // A sheet of version 1 was made by other rules. A gap that it lacks still keeps a plan from READY.
  if (version === 1) return;
  const rows = rowsOf(scanRegister(file.register, day, exit), standing);
  const fits = rows.length === standing.open.length && rows.every(({ n }) => n !== undefined) &&
    isSameName(owner.name, file.register.owner.name);
  if (!fits) {
    throw stale(`the sheet in ${out} does not fit the register`, "write a new one", ["sheet"]);
  }
}

/** Writes any changed register, the history, the records that lag behind it, and then the documents. */
export function save(
  { out, history, standing, found, registerFiles, sheetPages }: Records,
  documents: Iterable<OutFile>,
): string[] {
  const { entries } = history;
  const isBehind = (name: string): boolean =>
    standing.latest?.event === "adopted"
      ? !found[name]
      : found[name]?.entry !== standing.latest?.hash;
  const reply = entries.findLast((entry) => entry.event === "decision");
  function* files(): Generator<OutFile> {
    if (found["pending.json"]?.entry !== standing.latest?.hash) {
      yield [HISTORY_FILE, historyFile(history)[1]];
    }
    for (const [name, make] of Object.entries(RECORDS)) {
      const record = isBehind(name) && make(standing);
      if (record) yield [name, recordText(record)];
    }
    if (reply && !textIfThere(join(out, "receipt.txt"))?.includes(fingerprintOf(reply))) {
      yield ["receipt.txt", receiptText(reply, standingOf(entries.slice(0, reply.seq)))];
    }
    yield* sheetPages?.() ?? [];
    yield* documents;
  }
  function* inOrder(): Generator<FileToWrite> {
    yield* registerFiles ?? [];
    for (const [name, text] of files()) yield [join(out, name), text];
  }
  const wrote = writeFiles(inOrder());
  // A former owner's decisions live on in the history alone.
  const isOutdated = found["decisions.json"] && !standing.decider &&
    standing.latest?.event !== "adopted";
  if (isOutdated) Deno.removeSync(join(out, "decisions.json"));
  return wrote;
}
