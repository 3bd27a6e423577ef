/** Adds finished work, or its undoing, to the records and the register. Nothing is written yet. */
import type { Finding } from "../../lib/fields.ts";
import { foldName } from "../../lib/names.ts";
import { excerpt, phrase } from "../../lib/words.ts";
import { isCheck } from "../model/gaps.ts";
import { itemOf, type Standing } from "../model/history.ts";
import type { Change, DoneEvent, DoneStep, Progress } from "../model/progress.ts";
import { positionOf } from "../model/register.ts";
import { achieve, type Claim } from "../rules/achievements.ts";
import { stepLabel } from "../rules/claims.ts";
import { endedByOwner } from "../rules/endings.ts";
import { scanRegister } from "../rules/gaps.ts";
import { type Row, rowsOf } from "../rules/memory.ts";
import type { Plan } from "../rules/plan.ts";
import { changedRoster } from "../rules/progress.ts";
import type { RegisterEditor } from "../rules/register_editor.ts";
import { extended, isFresh, type Records } from "./folder.ts";
import { editorOf, fingerprintsOf, type RegisterFile, registerFileOf } from "./register_file.ts";
import { withRefreshedSheet } from "./sheet.ts";
import { changedRegisterFiles, readUndoFile, type UndoFile, undoFilePath } from "./undo_file.ts";

/** The records and the register as they are to be saved, or the errors that leave both as they were. */
export interface WorkDone {
  records: Records;
  file: RegisterFile;
  changes: Change[];
  errors: Finding[];
}

type Work = Pick<DoneEvent, "source" | "steps" | "undone">;

/** Adds the entry alone. That is all that a tick needs. */
export async function withWorkEntry(
  records: Records,
  file: RegisterFile,
  work: Work,
): Promise<Records> {
  const { standing } = records;
  const { latest, sheet, progress } = standing;
  const needsRoster = sheet?.exit && !progress.roster &&
    isFresh(standing, await fingerprintsOf(file));
  const roster = needsRoster ? changedRoster(file.register, sheet.exit, progress) : undefined;
  const state = latest?.state ?? "";
  return await extended(records, file, { event: "done", state, day: file.today, ...work, roster });
}

function editedFile(file: RegisterFile, editor: RegisterEditor, standing: Standing): RegisterFile {
  if (editor.changes.length === 0) return file;
  const edited = registerFileOf(file.path, new TextEncoder().encode(editor.text()), file.today);
  return { ...edited, register: endedByOwner(edited.listed, standing) };
}

function rowsIn({ register, today }: RegisterFile, standing: Standing): Row[] {
  return rowsOf(scanRegister(register, today, standing.sheet?.exit), standing);
}

/** The faults that the changes would bring into the register, each under the step that made them. */
function faultsBrought(
  edited: RegisterFile,
  changed: Map<string, Change[]>,
  code: string,
): Finding[] {
  const stepOf = new Map(
    changed.entries().flatMap(([id, changes]) =>
      changes.map(({ system }) => [foldName(system), id] as const)
    ),
  );
  return edited.remarks.findings.map(({ path, message }) => {
    const [, position, key = path] = /^systems\[(\d+)\]\.(.*)/.exec(path) ?? [];
    const name = edited.listed.systems[Number(position)]?.name;
    const id = stepOf.get(foldName(name ?? "")) ?? [...changed.keys()][0];
    return { code, path: stepLabel({ id }), message: phrase([name && `${name}:`, key, message]) };
  });
}

async function withRegisterFiles(
  records: Records,
  old: RegisterFile,
  edited: RegisterFile,
  steps: UndoFile["steps"],
): Promise<Records> {
  if (edited === old) return records;
  const { history: { lines, entries }, saved } = records;
  const { content } = await fingerprintsOf(edited);
  const latest = { after: entries[saved - 1]?.hash ?? "", lines: lines.slice(saved), content };
  return { ...records, registerFiles: changedRegisterFiles(old, edited, { steps, latest }) };
}

/** The register must fit the latest sheet, and `findBlockers` must have found nothing. */
export async function withClaims(
  before: Records,
  file: RegisterFile,
  { scan }: Plan,
  claims: Claim[],
  source: Work["source"],
): Promise<WorkDone> {
  const editor = editorOf(file);
  const changed = new Map(claims.map((claim) => [claim.step.id, achieve(claim, scan, editor)]));
  const edited = editedFile(file, editor, before.standing);
  const faults = faultsBrought(edited, changed, "D02");
  const errors = faults.length > 0
    ? faults
    : gapsLeft(claims, rowsIn(edited, before.standing), before.standing);
  if (errors.length > 0) return { records: before, file, changes: [], errors };

  const steps = claims.map(({ step: { id, provedBy, items } }) => ({
    id,
    finished: provedBy === "register" ? items ?? [] : undefined,
  }));
  let records = await withWorkEntry(before, edited, { source, steps, undone: [] });
  if (edited === file) return { records, file, changes: [], errors };
  const kept = readUndoFile(file).steps;
  for (const [id, changes] of changed) {
    const entry = records.standing.progress.steps.get(id)?.entry.hash;
    if (entry && changes.length > 0) kept[id] = { entry, changes };
  }
  records = await withRefreshedSheet(records, edited);
  records = await withRegisterFiles(records, file, edited, kept);
  return { records, file: edited, changes: editor.changes, errors };
}

/** The register's reader has the last word on whether a step's words close its gap. */
function gapsLeft(claims: Claim[], rows: Row[], standing: Standing): Finding[] {
  const claimed = new Map(
    claims.flatMap((claim) => (claim.step.items ?? []).map((n) => [n, claim])),
  );
  return rows.flatMap(({ gap, replaces, n = replaces?.n }) => {
    const claim = claimed.get(n ?? 0);
    // A replaced system has a new export gap of its own, which is not the gap that was claimed.
    if (!claim || gap.shared !== itemOf(standing, n ?? 0).shared) return [];
    const how = claim.words ? `with ${excerpt(claim.words)}` : "even after this step,";
    const message = `${gap.system}: ${how} the gap would stay open: ${gap.fault}`;
    return [{ code: "D02", path: `item ${n}`, message }];
  });
}

/** Puts back what these steps replaced, the latest first, and opens their items again. */
export async function withUndoing(
  before: Records,
  file: RegisterFile,
  undone: DoneStep[],
  source: Work["source"],
): Promise<WorkDone> {
  const refused = (errors: Finding[]): WorkDone => ({ records: before, file, changes: [], errors });
  const kept = readUndoFile(file).steps;
  const editor = editorOf(file);
  const changed = changesToTakeBack(undone, kept, before.standing.progress);
  for (const [id, changes] of changed) {
    const stuck = changes.find((change) => !editor.takeBack(change));
    if (!stuck) continue;
    const message = `${stuck.system}: ${
      stuck.path.join(".")
    } has changed since; take that back first`;
    return refused([{ code: "D05", path: stepLabel({ id }), message }]);
  }
  const edited = editedFile(file, editor, before.standing);
  const faults = edited === file ? [] : faultsBrought(edited, changed, "D05");
  if (faults.length > 0) return refused(faults);

  let records = await withWorkEntry(before, edited, { source, steps: [], undone });
  const errors = stillClosed(undone, edited, records.standing);
  if (errors.length > 0) return refused(errors);
  // After an untick, a new sheet would also take in other edits of the register that nobody asked about.
  const mayRefresh = source !== "ticks" || isFresh(before.standing, await fingerprintsOf(file));
  if (mayRefresh && undone.some(({ finished }) => finished)) {
    records = await withRefreshedSheet(records, edited);
  }
  records = await withRegisterFiles(records, file, edited, kept);
  return { records, file: edited, changes: editor.changes, errors };
}

function changesToTakeBack(
  undone: DoneStep[],
  kept: UndoFile["steps"],
  { steps }: Progress,
): Map<string, Change[]> {
  const named = new Set(undone.map(({ id }) => id));
  const recorded = [...steps.values()].filter(({ id, entry }) =>
    named.has(id) && kept[id]?.entry === entry.hash
  );
  return new Map(recorded.toReversed().map(({ id }) => [id, kept[id].changes.toReversed()]));
}

/** An item is open again only if the register shows the very gap that the owner answered. */
function stillClosed(undone: DoneStep[], file: RegisterFile, standing: Standing): Finding[] {
  const open = new Set(rowsIn(file, standing).map(({ n }) => n));
  const isOpen = (n: number): boolean => {
    const item = itemOf(standing, n);
    return isCheck(item) ? positionOf(item.system, file.register) !== undefined : open.has(n);
  };
  return undone.flatMap(({ finished }) => finished ?? []).filter((n) => !isOpen(n)).map((n) => {
    const why = standing.closed.has(n)
      ? "the item has been put to the owner again since then, or the client has a new owner"
      : `the register does not show its gap, and ${
        undoFilePath(file)
      } does not hold what it said before; put that back by hand first`;
    return { code: "D05", path: `item ${n}`, message: `${itemOf(standing, n).system}: ${why}` };
  });
}
