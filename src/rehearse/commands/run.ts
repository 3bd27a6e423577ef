/** The `run` command: performs the steps and writes the receipt. */
import { join } from "node:path";
import type { Call } from "../../lib/cli.ts";
import { EXIT, Refusal } from "../../lib/errors.ts";
import { statOf } from "../../lib/files.ts";
import type { JsonObject } from "../../lib/json.ts";
import { carried, nextCommand, sameCommand, tellNext } from "../../lib/next.ts";
import { say, sayJson, tell } from "../../lib/terminal.ts";
import { cloneProject, requireCommittedPlan, treeOf } from "../io/git.ts";
import { catchInterruptions, explainInterruption, stopIfInterrupted } from "../io/interruption.ts";
import { findIsolation } from "../io/isolation.ts";
import { fingerprintInputs, realPlaceOf, repeatInspections } from "../io/lapses.ts";
import { openProject, warnWithoutGit } from "../io/project.ts";
import { receiptPath, reserveReceipt, withdrawReceipt, writeRecord } from "../io/reports.ts";
import { stepEnvironment, temporaryFolder } from "../io/stage.ts";
import { notRun, performStep } from "../io/steps.ts";
import { FORMAT_VERSION, type Plan, possiblePaths, SCRATCH, type Step } from "../model/plan.ts";
import type { Project, Tree } from "../model/project.ts";
import {
  hasFailed,
  lapsesInWords,
  type Network,
  type Outcome,
  type Receipt,
  RECEIPT_FILE,
  RECEIPT_SCHEMA,
  seal,
  shortList,
  type StepRecord,
  type Subject,
  subjectInWords,
} from "../model/records.ts";
import {
  AFTER_FAILURE,
  AFTER_PASS,
  failureLines,
  outcomeLine,
  type TonedLine,
  verdictLine,
} from "../pages/results.ts";
import { chosenSteps, owedElsewhere, subjectOf } from "../rules/coverage.ts";
import { stepsToRepeat } from "../rules/scratch.ts";
import { verdictOf } from "../rules/verdict.ts";

export async function runCommand(call: Call): Promise<number> {
  if (call.has("receipt") && call.has("no-receipt")) {
    throw new Refusal("--receipt and --no-receipt contradict each other", {
      hint: "give one of them",
    });
  }
  const project = await openProject(call);
  const { plan } = project;
  const chosen = chosenSteps(plan, call.values("only"), Deno.build.os);
  const path = call.has("no-receipt") ? undefined : receiptPath(project, call);
  const fresh = call.has("fresh");
  if (fresh) requireCommittedPlan(project);
  using _lock = path ? reserveReceipt(project, path) : undefined;

  const failures: JsonObject[] = [];
  const report = (outcome: Outcome): void => {
    const { step, record, causes, advice, tail } = outcome;
    const repeat = hasFailed(record) ? repeatCommand(call, project, step) : undefined;
    if (repeat) failures.push({ id: step.id, causes, advice, output_tail: tail, repeat });
    if (repeat && path) withdrawReceipt(project, path);
    if (call.has("json")) return;
    sayLine(outcomeLine(outcome, Deno.build.os));
    if (repeat) say(failureLines(outcome, repeat));
  };
  const receipt = await rehearse(project, chosen, fresh, report).then(seal, explainInterruption);
  const verdict = verdictOf(plan.steps, receipt.steps, receipt.os);
  const wrote = path ? writeRecord(project, path, receipt) : [];
  if (!path && verdict === "fail" && statOf(join(project.folder, RECEIPT_FILE))) {
    tell(
      "warning: the receipt of an earlier run still counts, although this run failed; " +
        "run without --no-receipt to replace it",
    );
  }
  if (verdict === "pass" && !fresh) await warnOfUndoneSteps(project, chosen);

  const owed = owedElsewhere(plan, Deno.build.os).map(({ id }) => id);
  const next = verdict === "fail"
    ? { text: "correct what failed, then run it again", command: sameCommand(call) }
    : {
      text: "see what is still to be settled",
      command: nextCommand(call, "status", project.file, ...carried(call, "receipt")),
    };
  if (call.has("json")) {
    const note = verdict === "fail" ? AFTER_FAILURE : AFTER_PASS;
    sayJson({ ...receipt, verdict, failures, owed, note, wrote, next });
  } else {
    say(wrote.map((path) => `wrote ${path}`));
    tellNext(next);
    sayLine(verdictLine(verdict, receipt.steps, owed.length));
  }
  return verdict === "fail" ? EXIT.findings : EXIT.fine;
}

function sayLine(line: TonedLine | undefined): void {
  if (line) say(line.text, line.tone);
}

/** Runs the chosen steps in order, and hands each outcome to `report` as soon as it is known. */
async function rehearse(
  original: Project,
  chosen: Set<Step>,
  fresh: boolean,
  report: (outcome: Outcome) => void,
): Promise<Receipt> {
  const startedMs = Date.now();
  using _listening = catchInterruptions();
  using scratch = temporaryFolder();
  using clone = fresh ? temporaryFolder() : undefined;
  const project = clone ? cloneProject(original, clone.path) : original;
  const { folder, repository, plan } = project;
  const tree = await treeOf(project);
  const subject = { ...await subjectOf(project, tree), fresh };
  const { launcher, network, warning } = findIsolation();
  announce(project, subject, fresh ? await treeOf(original) : tree, warning);

  const env = stepEnvironment(plan, scratch.path);
  const stage = { folder, scratch: scratch.path, env, launcher, repository };
  const records: StepRecord[] = [];
  for (const [at, step] of plan.steps.entries()) {
    if (chosen.has(step)) tell(`[${at + 1}/${plan.steps.length}] ${step.id} ...`);
    const outcome = chosen.has(step) ? await performStep(step, stage) : notRun(step);
    await stopIfInterrupted();
    if (fresh && hasFailed(outcome.record)) {
      outcome.advice.push(cloneAdvice(step, original, project));
    }
    records.push(outcome.record);
    report(outcome);
  }
  const inputs = await fingerprintInputs(original, [...chosen], { fresh, startedMs });
  await stopIfInterrupted();
  return { ...receiptFor(plan, subject, records, network), untracked_inputs: inputs };
}

/** Names the files that a step mentions, if the project has them and its clone does not. */
function cloneAdvice(step: Step, original: Project, clone: Project): string {
  const absent = possiblePaths(step, original.plan.env)
    .filter((path) => realPlaceOf(original, path) && !realPlaceOf(clone, path));
  const rule = "--fresh runs in a clone, which has no ignored or uncommitted file";
  if (absent.length === 0) return rule;
  return `${rule}, so it lacks ${shortList(absent)}; commit what is needed, or leave out --fresh`;
}

/** `accept` performs the steps that only read again, and a later program may have undone one. */
async function warnOfUndoneSteps(project: Project, chosen: Set<Step>): Promise<void> {
  const steps = project.plan.steps.filter((step) => chosen.has(step));
  const lastProgramAt = steps.findLastIndex(({ kind }) => kind === "run");
  const lapses = await repeatInspections(project, steps.slice(0, lastProgramAt + 1));
  if (lapses.length === 0) return;
  tell(`warning: a later step undid what was checked: ${lapsesInWords(lapses)}`);
  tell(`accept will refuse this run; keep files that a later step removes in ${SCRATCH}`);
}

function receiptFor(plan: Plan, subject: Subject, steps: StepRecord[], network: Network): Receipt {
  return {
    schema: RECEIPT_SCHEMA,
    version: FORMAT_VERSION,
    generated_at: new Date().toISOString(),
    runtime: `Deno ${Deno.version.deno}`,
    os: Deno.build.os,
    ok: verdictOf(plan.steps, steps, Deno.build.os) === "pass",
    human_acceptance: false,
    ...subject,
    controls: { planned_model_calls: 0, network_calls: 0, publication_actions: 0, network },
    steps,
  };
}

/** Says which state of the project is being rehearsed, and warns of what cannot be enforced. */
function announce(project: Project, subject: Subject, tree?: Tree, warning?: string): void {
  tell(`Rehearsing ${project.plan.title} at ${subjectInWords(subject)}`);
  if (tree?.changes.size) {
    const fate = subject.fresh ? "so not in the clone" : "and left as it is";
    tell(`not committed, ${fate}: ${shortList([...tree.changes.keys()])}`);
  }
  if (warning) tell(`warning: ${warning}`);
  warnWithoutGit(project);
}

function repeatCommand(
  call: Call,
  { file, plan }: Project,
  step: Step,
): string {
  const only = stepsToRepeat(plan, step).flatMap(({ id }) => ["--only", id]);
  return nextCommand(call, "run", file, ...only, ...call.has("fresh") ? ["--fresh"] : []);
}
