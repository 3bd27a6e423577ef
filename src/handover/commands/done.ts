/** The command `done`, which records the provider's word that approved work is finished. */
import { stale } from "../../lib/chain.ts";
import { type Call, finish } from "../../lib/cli.ts";
import { EXIT, Refusal } from "../../lib/errors.ts";
import { findingLine } from "../../lib/fields.ts";
import { lockIfThere } from "../../lib/files.ts";
import { readJsonFile } from "../../lib/json_file.ts";
import {
  carried,
  type Next,
  nextAfterDryRun,
  nextAfterErrors,
  nextCommand,
  sameCommand,
} from "../../lib/next.ts";
import { tell } from "../../lib/terminal.ts";
import { counted, fewInWords } from "../../lib/words.ts";
import { planFiles, planIn, renewedBinder } from "../io/documents.ts";
import { isFresh, type Records, save } from "../io/folder.ts";
import { openRecords } from "../io/opening.ts";
import { fingerprintsOf, type RegisterFile } from "../io/register_file.ts";
import { withRefreshedSheet, withSheetPages } from "../io/sheet.ts";
import { withClaims, withUndoing, type WorkDone } from "../io/work.ts";
import type { Standing } from "../model/history.ts";
import type { Change, DoneStep, StepName } from "../model/progress.ts";
import { stepWording } from "../pages/task.ts";
import { readChecklist, readGivenWords, readStepNames } from "../readers/finished.ts";
import type { Claim } from "../rules/achievements.ts";
import { deletionWarnings, findBlockers, orderWarnings } from "../rules/blockers.ts";
import {
  ALREADY_DONE,
  checklistClaims,
  checklistMadeAt,
  type Claims,
  isNamedBy,
  namedClaims,
  namedUndoings,
  stepLabel,
} from "../rules/claims.ts";
import type { Plan } from "../rules/plan.ts";
import { confirmedInWords, leftOfChecks } from "../rules/proof_words.ts";
import { itemsLackingWords, withWords } from "../rules/step_words.ts";
import { nextAfterPlan } from "./next.ts";
import { leftOfParting, planVerdict } from "./plan.ts";

/** What one call comes to, before anything is written. */
interface Outcome extends WorkDone {
  done: { id: string; items: number[]; title: string }[];
  undone: DoneStep[];
  passedOver: Claims["passedOver"];
  claims: Claim[];
  warnings: string[];
}

/** Where the folder stands after the call, and where it stood before. */
interface Aftermath {
  plan: Plan;
  records: Records;
  earlier: Standing;
  wrote: string[];
}

export async function doneCommand(call: Call, file: RegisterFile): Promise<number> {
  const [, out, ...named] = call.args;
  const names = readStepNames(named);
  requireOneWay(call, names);
  using _lock = lockIfThere(out);
  const before = await openRecords(out, file);
  if (!before.standing.sheet) {
    throw stale(`there is no sheet in ${out}`, "write one first", ["sheet"]);
  }
  const outcome = call.has("undo")
    ? await undoNamed(before, file, names)
    : await finishNamed(call, before, file, names);
  if (outcome.errors.length > 0) {
    const { errors } = outcome;
    const summary = `done refused: ${counted(errors.length, "error")}; nothing was changed`;
    finish(call, { ok: false, errors, next: nextAfterRefusal(call, outcome) }, [
      ...errors.map(findingLine),
      summary,
    ], "bad");
    return EXIT.findings;
  }
  const records = await withCurrentSheet(outcome.records, outcome.file);
  const plan = planIn(records, outcome.file);
  const wrote = call.has("dry-run")
    ? []
    : save(records, [...planFiles(plan), ...renewedBinder(records, outcome.file)]);
  reportWork(call, outcome, { plan, records, earlier: before.standing, wrote });
  return EXIT.fine;
}

/** A finished checklist cannot be edited, so a step whose words are wrong is recorded on its own. */
function nextAfterRefusal(call: Call, { errors, claims, file }: Outcome): Next {
  const n = /^item (\d+)$/.exec(errors.find(({ code }) => code === "D02")?.path ?? "")?.[1];
  if (n && call.has("from")) {
    return {
      text: `record item ${n} with the right words, then run done --from again for the other steps`,
      command: nextCommand(call, "done", n, "--with", "WORDS"),
    };
  }
  if (n) {
    const blanks = itemsLackingWords(claims, file.register).map((item) => `${item}=`);
    if (blanks.length === 0) return nextAfterErrors(call);
    const added = blanks.filter((blank) => !call.values("with").includes(blank));
    return {
      text: "type each item's words after its = sign, in quotes",
      command: sameCommand(call, ...added.flatMap((blank) => ["--with", blank])),
    };
  }
  if (claims.length > 0 && !call.has("from") && errors.every(({ code }) => code === "D01")) {
    const approved = claims.map(({ step }) => step.items?.[0] ?? step.id).join(",");
    const trial = call.has("dry-run") ? ["--dry-run"] : [];
    return {
      text: "to record only the approved work that you named, run",
      command: nextCommand(call, "done", approved, ...carried(call, "with"), ...trial),
    };
  }
  return { text: "list the steps that are left", command: nextCommand(call, "plan", "--steps") };
}

function requireOneWay(call: Call, names: StepName[]): void {
  const refuse = (message: string): never => {
    throw new Refusal(message, {
      hint: "name steps like 1-7,12, or give --from result.json, or --undo 12. To list the steps",
      run: ["plan", "--steps"],
    });
  };
  if (call.has("undo") && (call.has("from") || call.has("with"))) {
    refuse("--undo takes only the steps to take back");
  }
  if (names.length === 0 && !call.has("from")) {
    refuse("you did not say which items or steps are finished");
  }
}

/** Work changes a register, so `done` does not refuse one that has changed. It makes a new sheet. */
async function withCurrentSheet(records: Records, file: RegisterFile): Promise<Records> {
  if (!isFresh(records.standing, await fingerprintsOf(file))) {
    return await withRefreshedSheet(records, file);
  }
  return records.sheetPages ? records : withSheetPages(records, file);
}

async function undoNamed(
  records: Records,
  file: RegisterFile,
  names: StepName[],
): Promise<Outcome> {
  const { undone, errors } = namedUndoings(names, records.standing);
  const work = errors.length > 0
    ? { records, file, changes: [], errors }
    : await withUndoing(records, file, undone, "named");
  return { ...work, done: [], undone, passedOver: [], claims: [], warnings: [] };
}

async function finishNamed(
  call: Call,
  before: Records,
  file: RegisterFile,
  names: StepName[],
): Promise<Outcome> {
  const records = await withCurrentSheet(before, file);
  const plan = planIn(records, file);
  const found = call.has("from")
    ? claimsInResult(call, records, plan, names)
    : namedClaims(names, plan, file.today);
  const { passedOver } = found;
  const claims = found.errors.length > 0
    ? found.claims
    : withWords(readGivenWords(call.values("with")), found, file.register);
  const errors = found.errors.length > 0 ? found.errors : findBlockers(claims, plan);
  const work = errors.length > 0 || claims.length === 0
    ? { records, file, changes: [], errors }
    : await withClaims(records, file, plan, claims, call.has("from") ? "checklist" : "named");
  const wordingOf = stepWording(file.register);
  const done = claims.map(({ step }) => ({
    id: step.id,
    items: step.items ?? [],
    title: wordingOf(step).title,
  }));
  return { ...work, done, undone: [], passedOver, claims, warnings: orderWarnings(claims, plan) };
}

/** Names beside `--from` take only those steps of the checklist. */
function claimsInResult(
  call: Call,
  { out, history }: Records,
  plan: Plan,
  names: StepName[],
): Claims {
  const path = call.value("from") ?? "";
  const checklist = readChecklist(readJsonFile(path), path);
  const madeAt = checklistMadeAt(checklist, history.entries);
  if (madeAt === undefined) {
    const items = checklist.filter(({ isDone }) => isDone).map(stepLabel);
    const lost = items.length > 0 ? `, so it cannot be used to record ${fewInWords(items, 3)}` : "";
    return {
      claims: [],
      passedOver: [],
      errors: [{
        code: "D03",
        path,
        message: `this is the result of a checklist that was not made in ${out}${lost}`,
      }],
    };
  }
  const wanted = checklist.filter(({ id }) => names.length === 0 || isNamedBy(id, names));
  // A day that is set with --today need not be a day of the real clock, by which a checklist is timed.
  const dated = call.has("today") ? wanted.map((step) => ({ ...step, day: undefined })) : wanted;
  return checklistClaims(dated, madeAt, plan);
}

/** A value that is removed may be private, so only its key is named. */
function changeInWords({ system, path, before, after }: Change): string {
  const place = `  ${system}, ${path.join(".")}`;
  if (after === undefined) return `${place}: removed`;
  const inBrief = (json: string): string => JSON.stringify(JSON.parse(json));
  return `${place}: ${before ? `${inBrief(before.value)} becomes ` : ""}${inBrief(after)}`;
}

/** A result that is given again repeats every finished step, so those share one line. */
function passedOverInWords(passedOver: Claims["passedOver"]): string[] {
  const others = passedOver.filter(({ why }) => why !== ALREADY_DONE);
  const repeated = passedOver.length - others.length;
  return [
    ...repeated > 0 ? [`skipped: ${counted(repeated, "step")} already recorded as done`] : [],
    ...others.map(({ step, why }) => `skipped: ${step}, because ${why}`),
  ];
}

function reportWork(
  call: Call,
  { done, undone, passedOver, changes: all, file, claims, warnings: early }: Outcome,
  { plan, records, earlier, wrote }: Aftermath,
): void {
  const isTrial = call.has("dry-run");
  const warnings = [...early, ...deletionWarnings(claims, plan)];
  tell(warnings.map((warning) => `warning: ${warning}`));
  const changes = all.filter(({ after }) => after !== "{}");
  const asked = plan.standing.open.filter(({ n }) => !earlier.items.has(n));
  const json = {
    ok: true,
    dry_run: isTrial,
    done,
    undone: undone.map(({ id, finished = [] }) => ({ id, items: finished })),
    passed_over: passedOver,
    changes: changes.map(({ system, path, after }) => ({
      system,
      key: path.join("."),
      value: JSON.parse(after ?? "null"),
    })),
    new: asked.map(({ n }) => n),
    ready: plan.ready,
    confirmed: plan.proof.confirmed,
    warnings: warnings.length > 0 ? warnings : undefined,
    wrote,
    next: isTrial ? nextAfterDryRun(call) : nextAfterPlan(call, plan, records),
  };
  const recorded = `${counted(done.length, "step")} done, ${undone.length} taken back`;
  finish(call, json, [
    ...done.map((step) => `done: ${stepLabel(step)}, ${step.title}`),
    ...undone.map((step) => `taken back: ${stepLabel(step)}`),
    ...passedOverInWords(passedOver),
    ...changes.length > 0 ? [`in ${file.path}:`, ...changes.map(changeInWords)] : [],
    ...asked.map(({ n, system, detail }) => `new: item ${n}, ${system}: ${detail}`),
    ...plan.ready
      ? [confirmedInWords(plan.proof.confirmed, file.register)]
      : [...leftOfChecks(plan.proof), ...leftOfParting(plan)],
    isTrial
      ? `dry run, nothing written: ${recorded}; then ${planVerdict(plan)}`
      : `${recorded}; ${planVerdict(plan)}`,
  ], plan.ready ? "good" : "warn");
}
