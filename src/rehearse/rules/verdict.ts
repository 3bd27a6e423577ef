/** Decides whether a run passed, and whether a receipt or an acceptance still counts. */
import { Unreadable } from "../../lib/values.ts";
import { type Plan, runsOn, type Step } from "../model/plan.ts";
import {
  type Acceptance,
  type Evidence,
  hasFailed,
  isRecord,
  lapsesInWords,
  type Part,
  type Receipt,
  revisionInWords,
  shortList,
  type Standing,
  type StepRecord,
  type Subject,
  type Verdict,
} from "../model/records.ts";

/** A pass needs every step that the host could run, and at least one. */
export function verdictOf(steps: Step[], records: StepRecord[], os: string): Verdict {
  if (records.some(hasFailed)) return "fail";
  const due = records.filter((_, at) => runsOn(steps[at], os));
  return due.length > 0 && due.every(({ status }) => status === "pass") ? "pass" : "partial";
}

/** Says how the project has changed since a record was written, if it has. */
function whyStale(record: Subject, current: Subject): string | undefined {
  if (record.plan_sha256 !== current.plan_sha256) return "it is for another version of the plan";
  if (record.git.revision !== current.git.revision) {
    return `it is for ${revisionInWords(record)}, and this is ${revisionInWords(current)}`;
  }
  if (record.fresh || record.changes_sha256 === current.changes_sha256) return undefined;
  return "the project's uncommitted changes are not the same as when it was made";
}

/** The verdict is worked out again from the steps. A receipt's own `ok` is never enough. */
function judgeReceipt(
  receipt: Receipt | Unreadable | undefined,
  plan: Plan,
  current: Subject,
): Standing["automated"] {
  if (!receipt) return { state: "missing", why: "there is no receipt" };
  if (receipt instanceof Unreadable) return { state: "altered", why: `the receipt ${receipt.why}` };
  const stale = whyStale(receipt, current);
  if (stale) return { state: "stale", why: `the receipt is stale: ${stale}` };

  const fitsPlan = receipt.steps.length === plan.steps.length &&
    receipt.steps.every(({ id, status }, at) =>
      id === plan.steps[at].id && (status === "not_run" || runsOn(plan.steps[at], receipt.os))
    );
  const state = fitsPlan && verdictOf(plan.steps, receipt.steps, receipt.os);
  if (!state || receipt.ok !== (state === "pass")) {
    return { state: "altered", why: "the receipt does not agree with itself or with the plan" };
  }
  const where = receipt.fresh ? " in a fresh clone" : "";
  const run = `the run of ${receipt.generated_at.slice(0, 10)}${where}`;
  const why = {
    pass: `${run} passed`,
    fail: `${run} failed at ${shortList(receipt.steps.filter(hasFailed).map(({ id }) => id))}`,
    partial: `${run} is not complete: it left steps out`,
  };
  return { state, why: why[state] };
}

function judgeAcceptance(
  acceptance: Acceptance | Unreadable | undefined,
  current: Subject,
): Standing["acceptance"] {
  if (!acceptance) return { state: "missing", why: "nobody has accepted" };
  if (acceptance instanceof Unreadable) {
    return { state: "altered", why: `the record ${acceptance.why}` };
  }
  const given = `on ${acceptance.accepted_at.slice(0, 10)}, in the role "${acceptance.role}"`;
  const stale = whyStale(acceptance, current);
  if (!stale) return { state: "accepted", why: `given ${given}` };
  return { state: "stale", why: `the acceptance given ${given}, no longer counts: ${stale}` };
}

/** Judges the receipts from other hosts. `failure` is set if a step for every host failed there. */
function judgeBrought(
  plan: Plan,
  { current, brought }: Evidence,
): { records: StepRecord[]; unusable: string[]; failure?: string } {
  const hostIds = new Set(plan.steps.filter(({ os }) => os).map(({ id }) => id));
  const records: StepRecord[] = [];
  const unusable: string[] = [];
  let failure: string | undefined;
  for (const { path, receipt } of brought) {
    // Another host cannot have this one's uncommitted changes, so its clean run counts too.
    const isClean = isRecord(receipt) && receipt.changes_sha256 === null;
    const subject = isClean ? { ...current, changes_sha256: null } : current;
    const { state, why } = judgeReceipt(receipt, plan, subject);
    const steps = isRecord(receipt) ? receipt.steps : [];
    if (state === "pass" || state === "partial") {
      records.push(...steps);
      continue;
    }
    unusable.push(`${path}: ${why}`);
    // The passes of a failed run do not count, but its failures do, even after an acceptance.
    const failed = state === "fail" ? steps.filter(hasFailed) : [];
    records.push(...failed);
    if (failed.some(({ id }) => !hostIds.has(id))) failure ??= `${path}: ${why}`;
  }
  return { records, unusable, failure };
}

export function judge(plan: Plan, evidence: Evidence): Standing {
  const { current, receipt, lapses, acceptance } = evidence;
  const own = judgeReceipt(receipt, plan, current);
  const brought = judgeBrought(plan, evidence);
  const accepted = judgeAcceptance(acceptance, current);
  const isCurrent = ["pass", "fail", "partial"].includes(own.state);
  const records = [...isCurrent && isRecord(receipt) ? receipt.steps : [], ...brought.records];

  let automated = own;
  if (own.state === "pass" && lapses.length > 0) {
    automated = { state: "stale", why: `the receipt is stale: ${lapsesInWords(lapses)}` };
  } else if (own.state === "pass" && brought.failure) {
    automated = { state: "fail", why: brought.failure };
  }

  const settled = accepted.state === "accepted" && isRecord(acceptance)
    ? acceptance.host_checks
    : [];
  const hostChecks = plan.steps.flatMap(({ id, label, os }): Standing["hostChecks"] => {
    if (!os) return [];
    const seen = records.filter((record) => record.id === id);
    const hasLapsed = lapses.some((lapse) => lapse.id === id);
    if (hasLapsed || seen.some(hasFailed)) return [{ id, label, os, state: "failed" }];
    const passed = settled.includes(id) || seen.some(({ status }) => status === "pass");
    return [{ id, label, os, state: passed ? "passed" : "owed" }];
  });
  return { automated, hostChecks, acceptance: accepted, unusable: brought.unusable };
}

/** The first of the three parts that is not settled. With none, the project has been taken over. */
export function firstOpenPart({ automated, hostChecks, acceptance }: Standing): Part | undefined {
  if (automated.state !== "pass") return "automated";
  if (hostChecks.some(({ state }) => state !== "passed")) return "hostChecks";
  if (acceptance.state !== "accepted") return "acceptance";
}
