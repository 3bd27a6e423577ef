/** The command `plan`, which writes the approved work in a safe order. */
import { stale } from "../../lib/chain.ts";
import { type Call, finish } from "../../lib/cli.ts";
import { EXIT } from "../../lib/errors.ts";
import { lockIfThere } from "../../lib/files.ts";
import { nextInWords } from "../../lib/next.ts";
import { tell } from "../../lib/terminal.ts";
import { counted, fewInWords } from "../../lib/words.ts";
import { planFiles, planIn, renewedBinder } from "../io/documents.ts";
import { requireFreshSheet, save } from "../io/folder.ts";
import { openRecords } from "../io/opening.ts";
import { fingerprintsOf, type RegisterFile } from "../io/register_file.ts";
import { withSheetPages } from "../io/sheet.ts";
import { stepCountInWords } from "../pages/plan.ts";
import { MAX_TASK_STEPS, stepWording } from "../pages/task.ts";
import { stepLabel } from "../rules/claims.ts";
import { calledOffInWords, droppedWithParting } from "../rules/parting.ts";
import { type Plan, stepsLeft } from "../rules/plan.ts";
import { confirmedInWords, leftOfChecks } from "../rules/proof_words.ts";
import { nextAfterPlan, nextIsReply } from "./next.ts";

export async function planCommand(call: Call, file: RegisterFile): Promise<number> {
  const [, out] = call.args;
  using _lock = lockIfThere(out);
  const records = await openRecords(out, file);
  requireFreshSheet(records, file, await fingerprintsOf(file));
  const { standing } = records;
  if (!standing.decider && standing.open.length > 0) {
    throw stale(
      `no decision of ${file.register.owner.name} is recorded in ${out}`,
      nextInWords(nextIsReply(call, file.register, "decisions.html")),
    );
  }
  const plan = planIn(records, file);
  const { ready, approvals, accepted, held, unasked } = plan;
  // A `done` that was killed may not have got as far as the sheet's pages.
  const complete = standing.sheet?.refreshed ? withSheetPages(records, file) : records;
  const wrote = save(complete, [...planFiles(plan), ...renewedBinder(records, file)]);
  const left = stepsLeft(plan);
  if (left.length > MAX_TASK_STEPS) {
    tell(
      `warning: the task holds the first ${MAX_TASK_STEPS} steps; done adds the rest as those are finished`,
    );
  }
  const counts = { steps: approvals.length, accepted: accepted.length, held: held.length };
  const notOnSheet = unasked.map(({ code, system, kind, detail }) => ({
    code,
    system,
    kind,
    detail,
  }));
  const wordingOf = stepWording(file.register);
  const failed = leftOfChecks(plan.proof);
  const dropped = droppedWithParting(plan.scan, standing).map(({ n }) => n);
  const lines = [
    ...call.has("steps") ? left.map((step) => `${stepLabel(step)}: ${wordingOf(step).title}`) : [],
    ...unasked.map(({ code, system, kind, detail }) =>
      `${code} ${system} (${kind}): ${detail} (not on the sheet).`
    ),
    ...failed,
    ...dropped.length > 0 ? [calledOffInWords(plan.scan, standing)] : [],
    ready ? confirmedInWords(plan.proof.confirmed, file.register) : stepCountInWords(plan),
    ...leftOfParting(plan),
    planVerdict(plan),
  ];
  const json = {
    ok: true,
    ready,
    ...counts,
    numbered: plan.steps.length,
    closed: standing.finished.length,
    not_on_sheet: notOnSheet,
    dropped: dropped.length > 0 ? dropped : undefined,
    failed: plan.proof.failures.length,
    confirmed: plan.proof.confirmed,
    wrote,
    next: nextAfterPlan(call, plan, records),
  };
  finish(call, json, lines, ready ? "good" : "warn");
  return EXIT.fine;
}

/** The verdict counts only approved items, so with none left it would not say why it is NOT READY. */
export function leftOfParting(plan: Plan): string[] {
  if (plan.ready || !plan.scan.exit || plan.approvals.length > 0) return [];
  const left = stepsLeft(plan).filter(({ provedBy }) => provedBy).map(stepLabel);
  if (left.length === 0) return [];
  return [
    `The parting has steps left: ${fewInWords(left, 5)}. ` +
    "They keep the plan from READY, although its last line counts only approved items.",
  ];
}

export function planVerdict({ ready, approvals, accepted, held, proof }: Plan): string {
  const failed = proof.failures.length > 0
    ? `, ${counted(proof.failures.length, "failed check")}`
    : "";
  const counts = `${approvals.length} step(s), ${accepted.length} accepted, ${held.length} held`;
  return `plan ${ready ? "READY" : "NOT READY"}: ${counts}${failed}`;
}
