/** Chooses what comes next in a handover, from where the client stands. */
import { join } from "node:path";
import type { Call } from "../../lib/cli.ts";
import { Refusal } from "../../lib/errors.ts";
import { statOf } from "../../lib/files.ts";
import { readJsonFile } from "../../lib/json_file.ts";
import {
  argumentFor,
  besideInputs,
  carried,
  kitCommand,
  laterCommand,
  type Next,
  nextCommand,
  outFolderOf,
} from "../../lib/next.ts";
import { counted, listInWords } from "../../lib/words.ts";
import { isFresh, type Records } from "../io/folder.ts";
import { fingerprintsOf, type RegisterFile } from "../io/register_file.ts";
import { answerOfCheck } from "../model/checks.ts";
import { isApproval } from "../model/gaps.ts";
import type { Standing } from "../model/history.ts";
import type { Register } from "../model/register.ts";
import { readChecklist } from "../readers/finished.ts";
import { askedRows } from "../rules/asking.ts";
import { findBlockers } from "../rules/blockers.ts";
import { checksToAsk } from "../rules/checks.ts";
import { waitingClaims } from "../rules/claims.ts";
import { type Scan, scanRegister } from "../rules/gaps.ts";
import { rowsOf } from "../rules/memory.ts";
import { isPartingUnfinished, type Plan, stepsLeft } from "../rules/plan.ts";
import { isAllConfirmed, type Proof, proofOf } from "../rules/proof.ts";
import { isRegisterReady } from "../rules/ready.ts";
import { dueDates, wasAsked } from "../rules/status.ts";

function nextIsSheet(call: Call, { owner }: Register): Next {
  return { text: `write the questions for ${owner.name}`, command: nextCommand(call, "sheet") };
}

/** `pages` are files in OUT. A mail can stand for the owner only if the register has the address. */
export function nextIsReply(call: Call, { owner }: Register, ...pages: string[]): Next {
  const paths = listInWords(pages.map((page) => join(outFolderOf(call), page)));
  const reply = besideInputs(call, owner.email ? "reply.eml" : "reply.txt");
  const who = owner.email ? "a person" : owner.name;
  return {
    text: `send ${paths} to ${owner.name}, save the reply as ${reply}, then ${who} runs`,
    command: nextCommand(call, "reply", owner.email ? "--email" : "--reply-file", reply),
  };
}

export function nextIsTrying(call: Call, register: Register): Next {
  return nextIsReply(call, register, "checks.html", ...hasBinder(call) ? ["binder.html"] : []);
}

export function hasBinder(call: Call): boolean {
  return statOf(join(outFolderOf(call), "binder.html")) !== undefined;
}

/** A plan takes long to make for a large register, so only the end of a parting makes one. */
export function nextInFolder(call: Call, scan: Scan, standing: Standing, isCurrent: boolean): Next {
  if (!standing.sheet && scan.gaps.length > 0) return nextIsSheet(call, scan.register);
  const rows = rowsOf(scan, standing);
  const proof = proofOf(scan, rows, standing);
  if (isRegisterReady(rows, proof) && !isPartingUnfinished(scan, standing, isCurrent)) {
    return nextWhenReady(call, scan, standing, proof);
  }
  const asked = askedRows(rows);
  if (!isCurrent || asked.some((row) => !wasAsked(row, standing))) {
    return nextIsSheet(call, scan.register);
  }
  const hasWork = proof.failures.length + proof.toEnd.length > 0 ||
    rows.some(({ decision }) => isApproval(decision?.answer));
  if (asked.length > 0 && !hasWork) return nextIsReply(call, scan.register, "decisions.html");
  return { text: "put the work in a safe order", command: nextCommand(call, "plan") };
}

/** For a command that has not scanned the register, or has changed the folder since. */
export async function nextFor(call: Call, file: RegisterFile, standing: Standing): Promise<Next> {
  const scan = scanRegister(file.register, file.today, standing.sheet?.exit);
  return nextInFolder(call, scan, standing, isFresh(standing, await fingerprintsOf(file)));
}

export function nextAfterPlan(call: Call, plan: Plan, records: Records): Next {
  const { held, unasked, ticked, scan, standing, proof } = plan;
  const result = call.value("from") ?? usualResult(call);
  const waiting = countWaitingSteps(result, plan, records);
  if (waiting > 0) {
    return {
      text: `record the ${counted(waiting, "finished step")} still waiting in ${result}`,
      command: nextCommand(call, "done", "--from", result),
    };
  }
  const left = stepsLeft(plan).filter(({ provedBy, kind }) => provedBy || kind === "failure");
  const onlyTicked = left.filter(({ id }) => ticked.has(id));
  if (onlyTicked.length > 0) {
    const names = onlyTicked.map(({ id, items }) => items?.[0] ?? id);
    return {
      text: "a tick does not update the register, so record the ticked steps as finished",
      command: nextCommand(call, "done", names.join(",")),
    };
  }
  if (left.length > 0) return nextIsChecklist(call, plan);
  if (canTryAgain(plan)) return nextAfterMending(call, plan);
  if (unasked.length > 0) return nextIsSheet(call, scan.register);
  if (held.length > 0) return nextIsReply(call, scan.register, "decisions.html");
  return nextWhenReady(call, scan, standing, proof);
}

function usualResult(call: Call): string {
  return besideInputs(call, "result.json");
}

/** How many steps `done --from` has yet to record from a result. A file that it cannot use has none. */
function countWaitingSteps(path: string, plan: Plan, { history }: Records): number {
  if (!statOf(path)?.isFile) return 0;
  try {
    const claims = waitingClaims(readChecklist(readJsonFile(path), path), history.entries, plan);
    // A refusal of words says how to correct them, so it is a way forward. No other refusal is.
    return findBlockers(claims, plan).every(({ code }) => code === "D02") ? claims.length : 0;
  } catch (error) {
    if (error instanceof Refusal) return 0;
    throw error;
  }
}

function nextIsChecklist(call: Call, { scan, approvals, proof }: Plan): Next {
  const task = join(outFolderOf(call), "handover-task.json");
  const flags = ["--out", usualResult(call), "--register", argumentFor(call, "REGISTER")];
  const isOnlyParting = scan.exit && approvals.length + proof.failures.length === 0;
  return {
    text: isOnlyParting
      ? "the plan is NOT READY until the parting's own steps are done, so do them from a checklist"
      : "do the work from a checklist in your browser",
    command: kitCommand(call, "handback.ts", "run", task, ...flags, ...carried(call, "today")),
  };
}

/** A system whose check failed gets no card while it has another gap open. */
function canTryAgain({ scan, standing, proof }: Plan): boolean {
  return proof.failures.length > 0 &&
    checksToAsk(scan, rowsOf(scan, standing), standing).some(({ failure }) => failure);
}

/** Only the owner can close a failed check, on a page that was written after the repair. */
function nextAfterMending(call: Call, { steps, standing, scan: { register } }: Plan): Next {
  const writtenAt = standing.checks.page?.seq ?? 0;
  const isPageCurrent = steps.filter(({ kind }) => kind === "failure")
    .every(({ id }) => (standing.progress.steps.get(id)?.entry.seq ?? Infinity) < writtenAt);
  if (isPageCurrent) return nextIsTrying(call, register);
  return {
    text: `write the checks, which ask ${register.owner.name} to try again what you put right`,
    command: nextCommand(call, "checks"),
  };
}

function nextWhenReady(call: Call, scan: Scan, standing: Standing, { confirmed }: Proof): Next {
  const { register, today } = scan;
  const owner = register.owner.name;
  if (!hasBinder(call)) {
    return {
      text: `write the binder, which is the page that ${owner} keeps`,
      command: nextCommand(call, "binder"),
    };
  }
  if (standing.checks.open.values().some((check) => !answerOfCheck(check))) {
    return nextIsTrying(call, register);
  }
  if (!isAllConfirmed(confirmed)) {
    return {
      text: `write the checks, which ask ${owner} to try each system without your help`,
      command: nextCommand(call, "checks"),
    };
  }
  const out = outFolderOf(call);
  const send = `send ${join(out, "binder.html")} to ${owner}; nothing else is left`;
  if (scan.exit) return { text: `${send}, and the work ends on ${scan.exit}` };
  const due = dueDates(scan, rowsOf(scan, standing), standing).find(({ day }) => day > today);
  const when = due ? `on ${due.day} (${due.what})` : "when a system changes";
  return { text: `${send}. Come back ${when}`, command: laterCommand(call, "scan", "--out", out) };
}
