/** The `accept` command, which records the successor's acceptance. */
import { isBlank } from "../../lib/blanks.ts";
import type { Call } from "../../lib/cli.ts";
import { EXIT, Refusal } from "../../lib/errors.ts";
import { ask, notConfirmed, requirePerson, requireYes } from "../../lib/gate.ts";
import { carried, nextCommand, tellNext } from "../../lib/next.ts";
import { say, sayJson, tell } from "../../lib/terminal.ts";
import { gatherEvidence } from "../io/evidence.ts";
import { openProject, warnWithoutGit } from "../io/project.ts";
import { lockReports, requirePrivatePlace, writeRecord } from "../io/reports.ts";
import { FORMAT_VERSION, HOSTS, type Plan } from "../model/plan.ts";
import { privateDetailIn } from "../model/private_details.ts";
import { type Project, usualPlace, WITHOUT_GIT } from "../model/project.ts";
import {
  type Acceptance,
  ACCEPTANCE_FILE,
  ACCEPTANCE_SCHEMA,
  isRecord,
  type Receipt,
  seal,
  type Sealed,
  shortList,
  subjectInWords,
} from "../model/records.ts";
import { statementLines } from "../pages/results.ts";
import { judge } from "../rules/verdict.ts";

export async function acceptCommand(call: Call): Promise<number> {
  requirePerson();
  const project = await openProject(call);
  const path = usualPlace(project, ACCEPTANCE_FILE);
  const receipts = await requireReadiness(project, call);
  requirePrivatePlace(project, path);
  const acceptance = await seal(await interview(project, receipts));

  // The questions may have taken an hour. What is recorded must still be what was shown.
  using _lock = lockReports(project);
  const latest = await requireReadiness(await openProject(call), call);
  if (latest.some(({ checksum }, at) => checksum !== acceptance.receipts[at])) {
    throw cannotAccept("a receipt was replaced while you were answering", "run the command again");
  }
  const wrote = writeRecord(project, path, acceptance);
  const next = {
    text: "confirm that everything is settled",
    command: nextCommand(
      call,
      "status",
      project.file,
      ...carried(call, "receipt"),
      ...carried(call, "with-receipt"),
    ),
  };
  if (call.has("json")) sayJson({ ok: true, ...acceptance, wrote, next });
  else {
    say([...acceptance.statement, `wrote ${path}`]);
    tellNext(next);
    say("ACCEPTED. The statement above is safe to publish.", "good");
  }
  return EXIT.fine;
}

function cannotAccept(why: string, hint: string): Refusal {
  return new Refusal(`this cannot be accepted yet: ${why}`, { hint, exitCode: EXIT.stale });
}

/** The receipts on which an acceptance may rest, this host's first. */
async function requireReadiness(
  project: Project,
  call: Call,
): Promise<Sealed<Receipt>[]> {
  if (project.withoutGit === "missing") {
    throw cannotAccept(WITHOUT_GIT.missing, "install git, so that the revision can be checked");
  }
  // A new acceptance needs its own receipts for the host checks, so an earlier one is left out.
  const evidence = { ...await gatherEvidence(project, call), acceptance: undefined };
  const { receipt, brought } = evidence;
  const { automated, hostChecks, unusable } = judge(project.plan, evidence);
  if (automated.state !== "pass") {
    const run = nextCommand(call, "run", project.file);
    throw cannotAccept(automated.why, `run the whole rehearsal until it passes: ${run}`);
  }
  const elsewhere = "run the same revision and plan on that system, copy its receipt here, " +
    "then add --with-receipt FILE";
  if (unusable.length > 0) throw cannotAccept(unusable[0], elsewhere);
  const owed = hostChecks.filter(({ state }) => state !== "passed")
    .map(({ id, os }) => `${id} (${HOSTS[os]})`);
  if (owed.length > 0) {
    throw cannotAccept(
      `these steps have yet to pass on another operating system: ${shortList(owed)}`,
      elsewhere,
    );
  }
  return [receipt, ...brought.map((other) => other.receipt)].filter((one) => isRecord(one));
}

async function askRole(names: string[]): Promise<string> {
  const role = await ask("Your role, such as Maintainer (not your name):");
  if (isBlank(role) || /^(y|yes|n)$/i.test(role)) throw notConfirmed("no role was given");
  const detail = privateDetailIn(role, names);
  if (detail) {
    throw notConfirmed(
      `that role seems to hold ${detail}, and the role goes into a statement that may be published`,
    );
  }
  return role;
}

/** Gives an acceptance only after a yes to every item, and to the statement as it will stand. */
async function interview(project: Project, receipts: Sealed<Receipt>[]): Promise<Acceptance> {
  const { plan, names } = project;
  warnWithoutGit(project);
  tell([
    `You are about to accept ${plan.title}, at ${subjectInWords(receipts[0])}.`,
    "The automated run passed, but it does not show what you can do. " +
    "Answer only for what you did yourself.",
  ]);
  const role = await askRole(names);
  for (const { label } of plan.human) await requireYes(`Have you shown this: "${label}"?`);
  for (const category of plan.access) {
    await requireYes(`Have you tried least-privilege access, and recovery, for "${category}"?`);
  }
  const acceptance = acceptanceFor(plan, receipts, role);
  tell(["", ...acceptance.statement.map((line) => `  ${line}`), ""]);
  await requireYes("Record this as your acceptance?");
  return acceptance;
}

function acceptanceFor(plan: Plan, receipts: Sealed<Receipt>[], role: string): Acceptance {
  const [{ plan_sha256, git, changes_sha256, fresh }] = receipts;
  const now = new Date().toISOString();
  return {
    schema: ACCEPTANCE_SCHEMA,
    version: FORMAT_VERSION,
    accepted_at: now,
    human_acceptance: true,
    role,
    plan_sha256,
    git,
    changes_sha256,
    fresh,
    receipts: receipts.map(({ checksum }) => checksum),
    host_checks: plan.steps.filter(({ os }) => os).map(({ id }) => id),
    human: plan.human,
    access: plan.access,
    statement: statementLines(plan, receipts[0], role, now.slice(0, 10)),
  };
}
