/**
 * Opens the OUT folder of a register, and catches up with what has happened outside the history: a
 * killed command, a register that was put back, and ticks. Nothing is written before `save`.
 */
import { join } from "node:path";
import { fingerprintOf, stale } from "../../lib/chain.ts";
import { Refusal } from "../../lib/errors.ts";
import { readBytes } from "../../lib/files.ts";
import { requireSameClient } from "../../lib/history.ts";
import { JSON_LIMIT_MIB } from "../../lib/json.ts";
import { textIfThere } from "../../lib/out_folder.ts";
import { tell } from "../../lib/terminal.ts";
import { listInWords } from "../../lib/words.ts";
import { type DoneStep, WORK_SOURCES } from "../model/progress.ts";
import { readBoxes } from "../readers/finished.ts";
import { stepLabel } from "../rules/claims.ts";
import { endedByOwner } from "../rules/endings.ts";
import { tickChanges } from "../rules/ticks.ts";
import { adoption } from "./adoption.ts";
import { extended, isFresh, readRecords, type Records, withLapses } from "./folder.ts";
import { fingerprintsOf, type RegisterFile, registerFileOf } from "./register_file.ts";
import { withSheetPages } from "./sheet.ts";
import { withInterruptedWork } from "./undo_file.ts";
import { withUndoing, withWorkEntry } from "./work.ts";

/** It also brings `file` up to date, so read the register from that afterwards. */
export async function openRecords(out: string, file: RegisterFile): Promise<Records> {
  const stored = await readRecords(out);
  if (stored.standing.progress.namedAt.size > 0) readAgainIfChanged(file);
  let records = await withInterruptedWork(stored, file);
  requireSameClient(records.history, file.register.client);
  file.register = endedByOwner(file.listed, records.standing);
  warnOfUnapprovedEndings(file);
  if (records !== stored && isFresh(records.standing, await fingerprintsOf(file))) {
    records = withSheetPages(records, file);
  }
  const isPythonKit = !records.standing.latest && Object.values(records.found).some(Boolean);
  if (isPythonKit) {
    records = await extended(records, file, await adoption(out, records.found, file));
  }
  records = await withRestoredBackup(records, file);
  return await withLapses(await withTicks(records, file), file);
}

/** `done` may have changed the register while this command waited for its turn in the folder. */
function readAgainIfChanged(file: RegisterFile): void {
  const bytes = readBytes(file.path, JSON_LIMIT_MIB);
  if (bytes.length === file.bytes.length && bytes.every((byte, at) => byte === file.bytes[at])) {
    return;
  }
  const current = registerFileOf(file.path, bytes, file.today);
  if (current.remarks.findings.length > 0) {
    throw stale(`${file.path} changed while this command was running`, "run it again");
  }
  Object.assign(file, current);
}

function warnOfUnapprovedEndings({ path, register: { systems, owner } }: RegisterFile): void {
  for (const { name } of systems.filter(({ ended }) => ended)) {
    tell(
      `warning: ${path}: ${name} counts as in use despite "ended", since ${owner.name} has not retired or cancelled it`,
    );
  }
}

/** An undoing that cannot be done is only a warning here, since the command was about something else. */
async function tryUndoing(
  records: Records,
  file: RegisterFile,
  undone: DoneStep[],
  source: "backup" | "ticks",
): Promise<Records> {
  const work = await withUndoing(records, file, undone, source);
  tell(
    work.errors.map(({ path, message }) =>
      `warning: ${path} could not be taken back, and still counts as done: ${message}`
    ),
  );
  if (work.errors.length > 0) return records;
  tell(`warning: ${listInWords(undone.map(stepLabel))}: taken back ${WORK_SOURCES[source]}`);
  Object.assign(file, work.file);
  return work.records;
}

/** To put the `.bak` back in the register's place takes back the `done` that made it. */
async function withRestoredBackup(records: Records, file: RegisterFile): Promise<Records> {
  const { history: { entries }, standing: { sheet, progress } } = records;
  if (!sheet?.refreshed) return records;
  const earlier = entries.slice(0, sheet.seq - 1).findLast((entry) => "open" in entry);
  const steps = [...progress.steps.values()].filter(({ entry: { seq, source } }) =>
    source !== "ticks" && seq > (earlier?.seq ?? 0) && seq < sheet.seq
  );
  const latest = steps.findLast(({ finished }) => finished)?.entry;
  if (!latest || earlier?.content !== (await fingerprintsOf(file)).content) return records;
  const undone = steps.filter(({ entry }) => entry === latest).map(({ id, finished }) => ({
    id,
    finished,
  }));
  return await tryUndoing(records, file, undone, "backup");
}

async function withTicks(before: Records, file: RegisterFile): Promise<Records> {
  const { out, history: { entries }, standing } = before;
  const path = join(out, "handover-plan.md");
  const markdown = textIfThere(path) ?? "";
  if (markdown.includes("\0")) {
    throw new Refusal(`${path} is not UTF-8 text, so its ticks cannot be read`, {
      hint: "save it as UTF-8 and try again; or, if you ticked nothing in it, delete it",
    });
  }
  const { ticked, fingerprint } = readBoxes(markdown);
  if (!standing.latest || ticked.size === 0) return before;
  const madeFrom = entries.findLast((entry) =>
    !fingerprint || fingerprintOf(entry) === fingerprint
  );
  if (!madeFrom) {
    tell(`warning: ${path} was not made from this history, so its ticks are not read`);
    return before;
  }
  const { steps, undone } = tickChanges(ticked, madeFrom.seq, standing, file.register);
  const unticked = undone.filter(({ finished }) => !finished);
  const unfinished = undone.filter(({ finished }) => finished);
  const records = steps.length + unticked.length > 0
    ? await withWorkEntry(before, file, { source: "ticks", steps, undone: unticked })
    : before;
  return unfinished.length > 0 ? await tryUndoing(records, file, unfinished, "ticks") : records;
}
