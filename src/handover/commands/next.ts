/** Chooses what comes next in a handover, from where the client stands. */
import { join } from "node:path";
import type { Call } from "../../lib/cli.ts";
import { statOf } from "../../lib/files.ts";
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
import { listInWords } from "../../lib/words.ts";
import { isFresh } from "../io/folder.ts";
import { fingerprintsOf, type RegisterFile } from "../io/register_file.ts";
import { answerOfCheck } from "../model/checks.ts";
import { isApproval } from "../model/gaps.ts";
import type { Standing } from "../model/history.ts";
import type { Register } from "../model/register.ts";
import { askedRows } from "../rules/asking.ts";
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

export function nextAfterPlan(call: Call, plan: Plan): Next {
  const { held, unasked, ticked, scan, standing, proof } = plan;
  const left = stepsLeft(plan).filter(({ provedBy, kind }) => provedBy || kind === "failure");
  const onlyTicked = left.filter(({ id }) => ticked.has(id));
  if (onlyTicked.length > 0) {
    const names = onlyTicked.map(({ id, items }) => items?.[0] ?? id);
    return {
      text: "a tick does not update the register, so record the ticked steps as finished",
      command: nextCommand(call, "done", names.join(",")),
    };
  }
  if (left.length > 0) return nextIsChecklist(call);
  if (unasked.length > 0) return nextIsSheet(call, scan.register);
  if (held.length > 0) return nextIsReply(call, scan.register, "decisions.html");
  const isPartingLeft = !plan.ready && stepsLeft(plan).length > 0;
  return isPartingLeft ? nextIsChecklist(call) : nextWhenReady(call, scan, standing, proof);
}

function nextIsChecklist(call: Call): Next {
  const task = join(outFolderOf(call), "handover-task.json");
  const result = besideInputs(call, "result.json");
  const flags = ["--out", result, "--register", argumentFor(call, "REGISTER")];
  return {
    text: "do the work from a checklist in your browser",
    command: kitCommand(call, "handback.ts", "run", task, ...flags, ...carried(call, "today")),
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
