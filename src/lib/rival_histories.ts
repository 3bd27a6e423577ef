/**
 * Refuses a history that two people have each added to. A sync program then leaves a second copy
 * beside it, and git leaves both sides in the one file. Either may hold the owner's latest word.
 */
import { dirname, join } from "node:path";
import {
  type History,
  HISTORY_FILE,
  RECORD_LIMIT_MIB,
  stale,
  type Stamp,
  unseal,
} from "./chain.ts";
import { dayInWords } from "./dates.ts";
import { isTemporary, namesInFolder, readBytes, statOf } from "./files.ts";
import { fewInWords, phrase } from "./words.ts";

/** The keys that say what an entry recorded. Each tool's events have some of them. */
type Recorded = { event: string; by?: string; answers?: Record<string, string>; verdict?: string };

const MAX_ENTRIES_NAMED = 5;
const MAX_ANSWERS_NAMED = 20;

const RECORD_AGAIN =
  "run sheet, and have a person record again any decision of the owner that only the " +
  "other copy holds";

/** Goes by what a file holds, since every sync program names its copies in its own way. */
export async function refuseConflictedCopies<Event>(history: History<Event>): Promise<void> {
  const out = dirname(history.path);
  const known = new Set(history.entries.map(({ hash }) => hash));
  for (const name of namesInFolder(out).sort()) {
    const isCopy = name !== HISTORY_FILE && /history.*\.jsonl/i.test(name) && !isTemporary(name);
    const path = join(out, name);
    if (!isCopy || !statOf(path)?.isFile) continue;
    const entries = await entriesIn(new TextDecoder().decode(readBytes(path, RECORD_LIMIT_MIB)));
    const missing = entries.filter(({ hash, tool }) => tool === history.tool && !known.has(hash));
    if (missing.length === 0) continue;
    const isAhead = entries.every(({ prev }, at) => prev === (entries[at - 1]?.hash ?? "")) &&
      history.entries.every(({ hash }, at) => hash === entries[at]?.hash);
    throw stale(
      `${path} is another copy of the history, and only it holds ${entriesInWords(missing)}`,
      isAhead
        ? `it holds all that ${HISTORY_FILE} does, so rename it to ${HISTORY_FILE}`
        : `move the copy out of ${out}, with any other file that the next command says does not ` +
          `fit; then ${RECORD_AGAIN}`,
    );
  }
}

export async function refuseGitConflict(text: string, path: string): Promise<void> {
  if (!/^<{7}(?: |\r?$)/m.test(text)) return;
  const divider = text.search(/^={7}\r?$/m);
  const ours = await entriesIn(text.slice(text.search(/^<{7}/m), divider));
  const theirs = await entriesIn(text.slice(divider));
  throw stale(
    `${path} has a git conflict: only its first side holds ${entriesInWords(ours)}, and only ` +
      `its second holds ${entriesInWords(theirs)}`,
    `take one side for the whole folder, as with git checkout --ours -- ${dirname(path)}; ` +
      `then look at the other side, ${RECORD_AGAIN}`,
  );
}

/** The lines that are entries. Any other line is passed over. */
async function entriesIn(text: string): Promise<(Recorded & Stamp)[]> {
  const entries = await Promise.all(text.split(/\r?\n/).map((line) => unseal<Recorded>(line)));
  return entries.filter((entry) => entry !== undefined);
}

/** The latest are named, since it is they that would count. */
function entriesInWords(entries: (Recorded & Stamp)[]): string {
  const latest = entries.slice(-MAX_ENTRIES_NAMED).map(rivalEntryInWords);
  return fewInWords(latest, MAX_ENTRIES_NAMED, entries.length) || "nothing that can be read";
}

function rivalEntryInWords({ seq, at, event, by, answers, verdict }: Recorded & Stamp): string {
  const given = Object.entries(answers ?? {}).map(([n, answer]) => `${n}: ${answer}`);
  const said = verdict ?? fewInWords(given, MAX_ANSWERS_NAMED);
  const what = phrase([event, by && `by ${by}`, `on ${dayInWords(at)}`]);
  return `entry ${seq} (${what}${said && `; ${said}`})`;
}
