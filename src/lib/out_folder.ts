/** Checks that the files of an OUT folder agree with its history. */
import { basename, join } from "node:path";
import {
  altered,
  belongsElsewhere,
  fingerprintOf,
  fromLaterRelease,
  type History,
  HISTORY_FILE,
  HISTORY_VERSION,
  RECORD_LIMIT_MIB,
  stale,
  type Stamp,
} from "./chain.ts";
import { causeOf, type Refusal } from "./errors.ts";
import { readBytes, statOf } from "./files.ts";
import { readHistory } from "./history.ts";
import { isObject, type JsonObject, parseJson } from "./json.ts";
import { decodeText } from "./text.ts";

export type OutFile = [name: string, text: string];

export function textIfThere(path: string): string | undefined {
  return statOf(path)?.isFile
    ? new TextDecoder().decode(readBytes(path, RECORD_LIMIT_MIB))
    : undefined;
}

/** One of the kit's own JSON records, or undefined when it is not there. */
export function readRecord(path: string): JsonObject | undefined {
  if (!statOf(path)) return undefined;
  const bytes = readBytes(path, RECORD_LIMIT_MIB);
  let record: unknown;
  try {
    record = parseJson(decodeText(bytes, path), path);
  } catch (error) {
    const hint =
      `restore that file. If ${HISTORY_FILE} is there, you may delete the damaged file ` +
      "instead, and it will be made again";
    throw stale(causeOf(error), hint);
  }
  if (!isObject(record)) throw altered(`${path} is not a record that this kit wrote`);
  if (typeof record.version === "number" && record.version > HISTORY_VERSION) {
    throw fromLaterRelease(path);
  }
  return record;
}

/** How one tool's records and documents follow from its history. */
export interface OutLayout<Event> {
  tool: "handover" | "pilot";
  /** The JSON records. The Python kits wrote files of the same names, with no history. */
  records: string[];
  /** A record with any of these keys was written by this kit, and not by a Python kit. */
  ownKeys: string[];
  /** Pages that cannot be there without a history. */
  pages: string[];
  /** Documents that name the fingerprint of an entry, and so show when it has been cut off. */
  witnesses: { file: string; fingerprint: RegExp; claim: string }[];
  /** Whether a record of ours is what these entries give. */
  fits(name: string, record: JsonObject, entries: (Event & Stamp)[]): boolean;
  /** Whether a Python kit's record is the one that the first entry adopted. */
  wasAdopted(name: string, record: JsonObject, first: Event & Stamp): boolean | Promise<boolean>;
}

/** An OUT folder, read and checked. `found` holds each record that is there, by its name. */
interface OutFolder<Event> {
  history: History<Event>;
  found: Record<string, JsonObject | undefined>;
}

/** The history is written first and read last, so even without the lock it is never the older. */
export async function readOutFolder<Event>(
  out: string,
  layout: OutLayout<Event>,
): Promise<OutFolder<Event>> {
  const found: OutFolder<Event>["found"] = {};
  try {
    for (const name of layout.records) found[name] = readRecord(join(out, name));
  } catch (error) {
    // A git conflict damages the records too, and the history's is the one to settle first.
    await readHistory(out, layout.tool);
    throw error;
  }
  const witnessed = layout.witnesses.map((witness) => ({
    ...witness,
    named: witness.fingerprint.exec(textIfThere(join(out, witness.file)) ?? "")?.[1],
  }));
  const page = layout.pages.find((name) => statOf(join(out, name)));
  const history = await readHistory<Event>(out, layout.tool);
  requireOwnFolder(out, history, found["pending.json"]);

  if (page && history.entries.length === 0) throw historyIsMissing(history, join(out, page));
  for (const [name, record] of Object.entries(found)) {
    if (record) await requireRecordFits(history, layout, join(out, name), record);
  }
  for (const { file, claim, named } of witnessed) {
    if (!named || history.entries.some((entry) => fingerprintOf(entry) === named)) continue;
    throw altered(`${file} ${claim} that is no longer in ${history.path}`);
  }
  return { history, found };
}

export function historyIsMissing<Event>(history: History<Event>, madeFromIt: string): Refusal {
  return altered(`${history.path} is missing, and ${madeFromIt} was made from it`);
}

/** Both tools write a `pending.json`, and only that of `handover.ts` has items. */
function requireOwnFolder<Event>(out: string, history: History<Event>, pending?: JsonObject): void {
  const other = history.tool === "pilot" ? "handover" : "pilot";
  const hasOthersRecord = statOf(join(out, other === "pilot" ? "signoff.json" : "decisions.json"));
  const pendingIsOf = pending && ("items" in pending ? "handover" : "pilot");
  if (hasOthersRecord || (history.entries.length === 0 && pendingIsOf === other)) {
    throw belongsElsewhere(out, `another tool, ${other}.ts`);
  }
}

/** A record may lag behind the history after an interruption, but must be true to the entry it names. */
async function requireRecordFits<Event>(
  history: History<Event>,
  layout: OutLayout<Event>,
  path: string,
  record: JsonObject,
): Promise<void> {
  const { entries } = history;
  const name = basename(path);
  if (layout.ownKeys.some((key) => key in record)) {
    if (entries.length === 0) throw historyIsMissing(history, path);
    const upTo = entries.findIndex(({ hash }) => hash === record.entry) + 1;
    if (upTo === 0) throw altered(`${path} names an entry that is not in ${history.path}`);
    if (layout.fits(name, record, entries.slice(0, upTo))) return;
  } else if (entries.length === 0 || await layout.wasAdopted(name, record, entries[0])) {
    return;
  }
  throw stale(
    `${path} was altered: it does not agree with ${history.path}`,
    "find out who changed it; delete it, and it is made again from the history",
  );
}
