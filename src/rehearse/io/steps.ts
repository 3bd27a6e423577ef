/** Performs one step: runs a program, inspects files, or verifies a manifest. */
import { resolve } from "node:path";
import { causeOf } from "../../lib/errors.ts";
import { statOf } from "../../lib/files.ts";
import { findProgram } from "../../lib/programs.ts";
import { type Check, type RunCheck, SCRATCH, type Step, withScratch } from "../model/plan.ts";
import { type Outcome, shortList, type StepRecord } from "../model/records.ts";
import { differences } from "../rules/coverage.ts";
import { startHash } from "./contents.ts";
import { readTree } from "./git.ts";
import { inspectFiles, verifyMembers } from "./inspection.ts";
import { Watcher } from "./output.ts";
import { supervise, throughCmd } from "./processes.ts";
import type { Stage } from "./stage.ts";

/** What a check found. `causes` says why it failed, and is empty for a pass. */
interface Result {
  causes: string[];
  advice?: string[];
  tail?: string[];
  facts?: Partial<StepRecord>;
}

export function notRun(step: Step): Outcome {
  const { id, label } = step;
  const nothing = { exit_status: null, duration_ms: 0, output_line_count: 0, output_sha256: null };
  const record: StepRecord = { id, label, status: "not_run", ...nothing };
  return { step, record, causes: [], advice: [], tail: [] };
}

/** Whatever goes wrong is this step's failure, so that the other steps still run. */
export async function performStep(step: Step, stage: Stage): Promise<Outcome> {
  const started = performance.now();
  const result = await performCheck(step, stage).catch((error): Result => {
    if (error instanceof Deno.errors.NotCapable) throw error;
    return { causes: [causeOf(error)] };
  });
  const { causes, advice = [], tail = [], facts } = result;
  const record: StepRecord = {
    ...notRun(step).record,
    status: causes.length === 0 ? "pass" : "fail",
    duration_ms: Math.round(performance.now() - started),
    ...facts,
  };
  return { step, record, causes, advice, tail };
}

async function performCheck(check: Check, stage: Stage): Promise<Result> {
  if (check.kind === "files") return { causes: inspectFiles(check, stage) };
  if (check.kind === "verify") return { causes: await verifyMembers(check, stage) };
  const { repository } = stage;
  const before = repository && await readTree(repository);
  const result = await runProgram(check, stage);
  const changed = before ? differences(before, await readTree(repository)) : [];
  if (changed.length === 0) return result;
  return {
    ...result,
    causes: [...result.causes, `the project's files changed while it ran: ${shortList(changed)}`],
    advice: [`list caches and build output in .gitignore, or have the step write to ${SCRATCH}`],
  };
}

async function runProgram(check: RunCheck, stage: Stage): Promise<Result> {
  const [name, ...args] = check.command.map((word) => withScratch(word, stage.scratch));
  const program = findProgram(name, stage.env.PATH, stage.folder) ??
    (name === "deno" ? Deno.execPath() : undefined);
  if (!program) return { causes: [whyNoProgram(name, stage)] };

  const output = new Watcher(new Set(check.expectOutput), await startHash());
  const command = [...stage.launcher, ...throughCmd([program, ...args])];
  const { code, timedOut, complaint } = await supervise(command, stage, check.timeoutS, output);
  const tail = output.tail();
  if (timedOut) {
    const causes = [
      `it timed out after ${check.timeoutS} s, ` +
      "and was stopped along with every program that it started",
    ];
    return { causes, tail, facts: { status: "timeout", ...output.summary() } };
  }
  const causes = [
    ...complaint ? [`the system said: ${complaint}`] : [],
    ...code === check.expectExit ? [] : [`it exited with ${code}, not ${check.expectExit}`],
    ...[...output.unseen].map((text) => `its output does not hold ${JSON.stringify(text)}`),
  ];
  return { causes, tail, facts: { exit_status: code, ...output.summary() } };
}

function whyNoProgram(name: string, { folder }: Stage): string {
  if (statOf(resolve(folder, name))?.isFile) {
    return `${name} cannot be run as it is: put its interpreter first, as in ["sh", "${name}"]`;
  }
  const advice = name.includes(" ") ? "; give each argument its own quotes" : "";
  return `the program ${name} was not found${advice}`;
}
