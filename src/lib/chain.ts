/** The chain of hashes that makes up a history. Each line vouches for every line before it. */
import { EXIT, Refusal } from "./errors.ts";
import { sha256 } from "./hashes.ts";

export const HISTORY_FILE = "history.jsonl";

/** A history may mix versions, since lines are only ever added to it. */
export const HISTORY_VERSION = 2;

/** The kit's own records grow with the input, so they may be larger than any input. */
export const RECORD_LIMIT_MIB = 500;

/** What every line of a history holds besides its event. `prev` is the hash of the line before. */
export interface Stamp {
  version: number;
  tool: string;
  client: string;
  seq: number;
  at: string;
  prev: string;
  hash: string;
}

export interface History<Event> {
  path: string;
  tool: string;
  lines: string[];
  entries: (Event & Stamp)[];
}

/** The refusal for records that do not agree with their history. */
export function altered(what: string): Refusal {
  const hint = "restore the folder from a backup, or start a new folder " +
    "and do not record any reply to an old sheet in it";
  return stale(what, hint);
}

export function belongsElsewhere(out: string, whose: string): Refusal {
  return new Refusal(`${out} holds the records of ${whose}`, {
    hint: "give each tool and each client an OUT folder of its own",
  });
}

export function fromLaterRelease(path: string): Refusal {
  return new Refusal(`${path} was written by a later release of Handover Kit`, {
    hint: "use that release, or a newer one",
  });
}

/** A line ends with `,"hash":"…"}`: the SHA-256 of the same line without that member. */
export async function unseal<Event>(line: string): Promise<(Event & Stamp) | undefined> {
  const seal = /^,"hash":"([0-9a-f]{64})"}$/.exec(line.slice(-75));
  if (!seal || await sha256(line.slice(0, -75) + "}") !== seal[1]) return undefined;
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

/** Short enough to read out, and it vouches for every entry up to its own. */
export function fingerprintOf({ hash }: Stamp): string {
  return hash.slice(0, 16);
}

/** A refusal with the exit code for records that are out of date or do not fit. */
export function stale(message: string, hint: string, run?: string[]): Refusal {
  return new Refusal(message, { hint, run, exitCode: EXIT.stale });
}

/** Reads the text of a history, and refuses it unless every line follows from the one before. */
export async function readChain<Event>(
  text: string,
  path: string,
  tool: string,
): Promise<History<Event>> {
  const lines = text.trimEnd().split(/\r?\n/);
  const entries = await Promise.all(lines.map((line) => unseal<Event>(line)));
  return { path, tool, lines, entries: requireLinked(entries, path) };
}

/** `entries` has a hole for each line that does not fit its own hash. */
export function requireLinked<Entry extends Stamp>(
  entries: (Entry | undefined)[],
  path: string,
): Entry[] {
  return entries.map((entry, index) => {
    if (entry && entry.version > HISTORY_VERSION) throw fromLaterRelease(path);
    if (entry?.seq !== index + 1 || entry.prev !== (entries[index - 1]?.hash ?? "")) {
      throw altered(`${path} is damaged or was edited, at line ${index + 1}`);
    }
    return entry;
  });
}
