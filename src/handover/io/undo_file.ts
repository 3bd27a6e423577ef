/**
 * The file beside a register in which `done` keeps what it replaced. That may be private, so it
 * cannot go into the history. The file also makes a kill between the register and the history harmless.
 */
import { readChain } from "../../lib/chain.ts";
import { type FileToWrite, linkOrStatOf, readBytes, statOf } from "../../lib/files.ts";
import { indentedJson, JSON_LIMIT_MIB } from "../../lib/json.ts";
import { textIfThere } from "../../lib/out_folder.ts";
import { tell } from "../../lib/terminal.ts";
import type { HandoverEvent } from "../model/history.ts";
import type { Change } from "../model/progress.ts";
import { standingOf } from "../rules/standing.ts";
import type { Records } from "./folder.ts";
import { fingerprintsOf, type RegisterFile } from "./register_file.ts";

export interface UndoFile {
  /** For each finished step: the hash of the entry that recorded it, and what it changed. */
  steps: Record<string, { entry: string; changes: Change[] }>;
  /** The lines that the latest change of the register added to the history. */
  latest?: { after: string; lines: string[]; content: string };
}

export function undoFilePath({ path }: RegisterFile): string {
  return `${path}.undo.bak`;
}

/** It throws for a value that lacks a part altogether. */
function isWhole({ steps, latest }: UndoFile): boolean {
  const isChange = ({ system, path }: Change): boolean =>
    typeof system === "string" && path.length > 0;
  return Object.values(steps).every(({ changes }) => changes.every(isChange)) &&
    (latest === undefined || latest.lines.length > 0);
}

/** Nothing but `--undo` depends on this file, so a damaged one must not stop any other command. */
export function readUndoFile(file: RegisterFile): UndoFile {
  const path = undoFilePath(file);
  const text = textIfThere(path);
  if (text === undefined) return { steps: {} };
  try {
    const { steps, latest } = JSON.parse(text);
    if (isWhole({ steps, latest })) return { steps, latest };
  } catch {
    // Text that is no JSON, or has another shape, is reported below.
  }
  tell(
    `warning: ${path} is damaged, so done --undo cannot take back the steps that were ` +
      "recorded in it",
  );
  return { steps: {} };
}

/** The files of a changed register, in the order of writing. Each is as private as the register was. */
export function changedRegisterFiles(
  old: RegisterFile,
  { bytes }: RegisterFile,
  undo: UndoFile,
): FileToWrite[] {
  const mode = statOf(old.path)?.mode ?? undefined;
  const note =
    "What handover.ts done replaced, for --undo. It may hold private notes: do not share it.";
  // A register that is a link stays one.
  const target = linkOrStatOf(old.path)?.isSymlink ? Deno.realPathSync(old.path) : old.path;
  return [
    [`${old.path}.bak`, readBytes(old.path, JSON_LIMIT_MIB), mode],
    [undoFilePath(old), indentedJson({ version: 1, note, ...undo }), mode],
    [target, bytes, mode],
  ];
}

/**
 * The register is written before the history. If a command was killed between the two, this adds the
 * lines that it did not get to write.
 */
export async function withInterruptedWork(records: Records, file: RegisterFile): Promise<Records> {
  const { latest } = readUndoFile(file);
  const { path, tool, lines, entries } = records.history;
  if (!latest || latest.after !== (entries.at(-1)?.hash ?? "")) return records;
  const fingerprints = await fingerprintsOf(file);
  if (latest.content !== fingerprints.content) return records;
  const history = await readChain<HandoverEvent>(
    [...lines, ...latest.lines].join("\n"),
    path,
    tool,
  );
  return { ...records, history, standing: standingOf(history.entries) };
}
