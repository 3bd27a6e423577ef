/** Works out where a client stands, and what is due. */
import { addDays, type Day } from "../../lib/dates.ts";
import { foldName } from "../../lib/names.ts";
import { counted, listInWords } from "../../lib/words.ts";
import { answerOfCheck } from "../model/checks.ts";
import { deciderInWords, type Standing } from "../model/history.ts";
import { isJob, isSameName, isStore } from "../model/register.ts";
import type { Scan } from "./gaps.ts";
import { acceptedUntil, endedSystems, isAccepted, type Row, rowsOf } from "./memory.ts";
import {
  confirmationOf,
  type ConfirmedCount,
  countApproved,
  isAllConfirmed,
  proofOf,
} from "./proof.ts";
import { confirmedInWords } from "./proof_words.ts";
import { isClientReady, isRegisterReady, type LooseEnds } from "./ready.ts";
import { findRisks, QUARTER_DAYS, soonest } from "./risks.ts";

export interface Due {
  /** Names the event. It stays the same when the day moves. */
  key: string;
  day: Day;
  what: string;
}

/** One client, as `status --json` gives it. Open, accepted and held add up to the gaps. */
export interface ClientStatus {
  register: string;
  client: string;
  ready: boolean;
  open: number;
  accepted: number;
  held: number;
  at_risk: number;
  confirmed: ConfirmedCount;
  waiting_for: { who: string; to: string }[];
  overdue: number;
  next: Omit<Due, "key"> | null;
  last_reply: string | null;
}

interface BrokenRegister {
  register: string;
  error: string;
}

export function dueDates(scan: Scan, rows: Row[], standing: Standing): Due[] {
  const { register, today, exit } = scan;
  const { systems, maxExportAgeDays, maxDrillAgeDays } = register;
  const accepted = rows.filter(isAccepted);
  const excused = new Set(accepted.map(({ gap }) => `${gap.code} ${gap.position}`));
  const dues: Due[] = [];
  systems.forEach((system, position) => {
    const { name, renews, exportTested, offSwitchTested } = system;
    const add = (key: string, day: Day, what: string): void => {
      dues.push({ key: `${key} ${foldName(name)}`, day, what });
    };
    if (renews) add("renewal", renews, `${name} renews`);
    const needsExport = isStore(system) && !system.nothingToExport;
    if (needsExport && exportTested && !excused.has(`H03 ${position}`)) {
      add("export", addDays(exportTested, maxExportAgeDays), `test the export of ${name}`);
    }
    const needsDrill = isJob(system) && maxDrillAgeDays !== undefined;
    if (needsDrill && offSwitchTested && !excused.has(`H09 ${position}`)) {
      add("drill", addDays(offSwitchTested, maxDrillAgeDays), `try the off switch of ${name}`);
    }
  });
  for (const { n, gap, decision } of accepted) {
    const what = `review the acceptance of item ${n}, ${gap.system}`;
    if (decision) dues.push({ key: `review ${n}`, day: acceptedUntil(decision, register), what });
  }
  const lastDays = systems.flatMap(({ name }) => confirmationOf(name, scan, standing) ?? [])
    .map((confirmation) => acceptedUntil(confirmation, register)).sort();
  if (lastDays.length > 0) {
    const what = `the first confirmation by ${register.owner.name} runs out`;
    dues.push({ key: "checks", day: lastDays[0], what });
  }
  const { sheet } = standing;
  const day = sheet
    ? addDays(standing.progress.startDay ?? sheet.at.slice(0, 10), QUARTER_DAYS)
    : today;
  dues.push({ key: "quarter", day, what: sheet ? "the quarterly review" : "the first review" });
  if (exit) dues.push({ key: "exit", day: exit, what: `the work with ${register.provider} ends` });
  return dues.sort((a, b) => soonest(a.day, b.day));
}

/** An acceptance that ran out after the last sheet was made has not been put to the owner yet. */
export function wasAsked({ n, lapsed }: Row, standing: Standing): boolean {
  return n !== undefined && (!lapsed || standing.lapsed.has(n));
}

export function statusOf(
  scan: Scan,
  standing: Standing,
  ends: LooseEnds,
): { status: Omit<ClientStatus, "register">; dues: Due[]; proof: string } {
  const { register, today } = scan;
  const rows = rowsOf(scan, standing);
  const dues = dueDates(scan, rows, standing);
  const accepted = rows.filter(isAccepted).length;
  const proof = proofOf(scan, rows, standing);
  const { failures, confirmed } = proof;
  const toDo = countApproved(proof, rows);
  const ended = endedSystems(rows);
  const waiting = rows.filter(({ gap, decision }) => !decision && !ended.has(gap.position));
  const undecided = waiting.filter((row) => wasAsked(row, standing)).length;
  const unasked = waiting.length - undecided;
  const needsSheet = unasked > 0 ||
    (ends.isOutdated && (undecided + toDo > 0 || ends.isPartingUnfinished));
  const untried = standing.checks.open.values().filter((check) => !answerOfCheck(check)).toArray();
  const needsChecks = standing.checks.page !== undefined && untried.length === 0 &&
    isRegisterReady(rows, proof) && !isAllConfirmed(confirmed);
  const tasks = [
    ends.hasMisspellings && "correct the misspelt keys in the register",
    toDo > 0 && `do ${counted(toDo, "step")}`,
    failures.length > 0 && `put right ${counted(failures.length, "failed check")}`,
    ends.isPartingUnfinished && "finish the parting",
    needsSheet && "send a new sheet",
    needsChecks && "send new checks",
  ].filter((task) => task !== false);
  const waitingFor: ClientStatus["waiting_for"] = [];

  const questions = [
    undecided > 0 && `decide ${counted(undecided, "item")}`,
    untried.length > 0 && `try ${counted(untried.length, "system")}`,
  ].filter((question) => question !== false);
  if (questions.length > 0) {
    waitingFor.push({ who: register.owner.name, to: listInWords(questions) });
  }
  if (tasks.length > 0) waitingFor.push({ who: register.provider, to: listInWords(tasks) });
  const held = isSameName(standing.decider?.by ?? "", register.owner.name) ? undecided : 0;
  const next = dues.find(({ day }) => day >= today);
  const replier = [standing.decider, standing.checks.decider].filter((one) => one !== undefined)
    .sort((a, b) => Date.parse(a.at) - Date.parse(b.at)).at(-1);
  const status = {
    client: register.client,
    ready: isClientReady(rows, proof, ends),
    open: rows.length + failures.length - accepted - held,
    accepted,
    held,
    at_risk: findRisks(scan).length,
    confirmed,
    waiting_for: waitingFor,
    overdue: dues.filter(({ day }) => day < today).length,
    next: next ? { day: next.day, what: next.what } : null,
    last_reply: replier ? deciderInWords(replier) : null,
  };
  const saysProof = status.ready || standing.checks.page !== undefined ||
    confirmed.taken_off !== undefined;
  return { status, dues, proof: saysProof ? confirmedInWords(confirmed, register) : "" };
}

export interface Client {
  status: ClientStatus | BrokenRegister;
  dues: Due[];
  /** Whose word it rests on. It is empty while the client is neither READY nor being checked. */
  proof: string;
}
