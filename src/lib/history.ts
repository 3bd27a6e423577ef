/** Reads and extends the `history.jsonl` of an OUT folder, and shows it. */
import { dirname, join } from "node:path";
import {
  belongsElsewhere,
  fingerprintOf,
  type History,
  HISTORY_FILE,
  HISTORY_VERSION,
  readChain,
  RECORD_LIMIT_MIB,
  stale,
  type Stamp,
} from "./chain.ts";
import { type Call, finish } from "./cli.ts";
import { now } from "./clock.ts";
import { EXIT, Refusal } from "./errors.ts";
import { readBytes, statOf } from "./files.ts";
import { sha256 } from "./hashes.ts";
import { foldName } from "./names.ts";
import type { Next } from "./next.ts";
import { refuseConflictedCopies, refuseGitConflict } from "./rival_histories.ts";

/** Reads a folder's history and checks the whole chain. With no file it has no entries. */
export async function readHistory<Event>(out: string, tool: string): Promise<History<Event>> {
  const path = join(out, HISTORY_FILE);
  const history = statOf(path)
    ? await readHistoryFile<Event>(path, tool)
    : { path, tool, lines: [], entries: [] };
  const foreign = history.entries.find((entry) => entry.tool !== tool);
  if (foreign) throw belongsElsewhere(out, `another tool, ${foreign.tool}.ts`);
  await refuseConflictedCopies(history);
  return history;
}

async function readHistoryFile<Event>(path: string, tool: string): Promise<History<Event>> {
  // Bytes that are not text are damage like any other, and the hashes catch them.
  const text = new TextDecoder().decode(readBytes(path, RECORD_LIMIT_MIB));
  await refuseGitConflict(text, path);
  return await readChain<Event>(text, path, tool);
}

/** The history with one more entry, timed by the real clock. Nothing is written yet. */
export async function extendHistory<Event>(
  history: History<Event>,
  client: string,
  event: Event,
): Promise<History<Event>> {
  const { tool, lines, entries } = history;
  const seq = entries.length + 1;
  const prev = entries.at(-1)?.hash ?? "";
  const entry = { version: HISTORY_VERSION, tool, client, seq, at: now(), prev, ...event };
  const body = JSON.stringify(entry);
  const hash = await sha256(body);
  const line = `${body.slice(0, -1)},"hash":"${hash}"}`;
  return { ...history, lines: [...lines, line], entries: [...entries, { ...entry, hash }] };
}

/** Write this first: every other record can be made again from it after an interruption. */
export function historyFile<Event>({ path, lines }: History<Event>): [string, string] {
  return [path, lines.join("\n") + "\n"];
}

export function requireSameClient<Event>({ path, entries }: History<Event>, client: string): void {
  const recorded = entries.at(-1)?.client ?? client;
  if (foldName(recorded) === foldName(client)) return;
  throw belongsElsewhere(dirname(path), `another client, ${recorded}`);
}

/** The entry that a client's receipt names. */
function requireReceipt<Event>(history: History<Event>, written: string): Event & Stamp {
  const wanted = written.toLowerCase().replace(/[\s.-]/g, "");
  if (!/^[0-9a-f]{16,64}$/.test(wanted)) {
    throw new Refusal(`"${written}" is not a fingerprint`, {
      hint: "copy all 16 letters and digits from the receipt",
    });
  }
  const entry = history.entries.find(({ hash }) => hash.startsWith(wanted));
  if (entry) return entry;
  throw stale(
    `the fingerprint ${wanted} is not in ${history.path}`,
    "check it against the receipt; if it is right, this is another history or it was rewritten",
  );
}

/** Ends the `history` command: the tool's own `lines` and JSON `entries`, then what the chain shows. */
export function showHistory<Event>(
  call: Call,
  history: History<Event>,
  shown: { lines: string[]; entries: unknown[]; next: Next },
): number {
  const { entries, next } = shown;
  const kept = call.value("receipt");
  const receipt = kept === undefined ? undefined : requireReceipt(history, kept);
  const fingerprint = fingerprintOf(history.entries[history.entries.length - 1]);
  const lines = [...shown.lines];
  if (receipt) {
    const named = fingerprintOf(receipt);
    lines.push(
      `the receipt ${named} is entry ${receipt.seq}, and is still in the history unchanged`,
    );
  }
  lines.push(`history OK: ${entries.length} entries, fingerprint ${fingerprint}`);
  const json = { ok: true, fingerprint, receipt_entry: receipt?.seq, entries, next };
  finish(call, json, lines, "good");
  return EXIT.fine;
}
