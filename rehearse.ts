// Joined from src/rehearse/ and src/lib/ by `deno task build`. Edit those, and not this file.
/**
 * A dry run of inheriting a project. One command tells a successor whether the notes are true, the
 * checks pass, the archive is whole and paused work is still paused.
 *
 *     deno run -RWE --allow-run rehearse.ts init my-project
 *     deno run -RWE --allow-run rehearse.ts run my-project/rehearsal.json
 *
 * It tests the tree and not the person: a pass is never an acceptance, which only `accept` records.
 * Steps are cut off from the network and from the caller's keys to prevent accidents. They are
 * still the project's own programs, run with your rights, so read the plan first with `check`.
 *
 * @module
 */
const { basename, delimiter, dirname, isAbsolute, join, relative, resolve, sep } = await import("node:path");
const { parseArgs } = await import("node:util");
import type { Hash } from "node:crypto";

// Contents
//
//   usage.ts                  What `--help` prints
//   model/plan.ts             A plan
//   model/project.ts          The project in which a plan lies, and the state of its git tree
//   model/records.ts          The receipt of a run, the record of an acceptance, and the state that each covers
//   rules/verdict.ts          Decides whether a run passed, and whether a receipt or an acceptance still counts
//   rules/coverage.ts         Works out what a run covers
//   rules/scratch.ts          Works out how a plan's steps depend on each other through the scratch folder
//   model/private_details.ts  Recognises the details that a shared record must not hold
//   model/plan_schema.ts      The format of a plan
//   readers/plan.ts           Reads a plan, and notes every fault in it
//   readers/plan_values.ts    Reads the values of a plan as written
//   readers/manifest.ts       Reads and writes lists of checksums in the format of `sha256sum`
//   readers/records.ts        Reads a receipt or an acceptance, and notices damage and edits
//   io/steps.ts               Performs one step
//   io/inspection.ts          Performs the steps that only read
//   io/lapses.ts              Finds what has changed since a run in places that git does not watch, such as an ignored backup
//   io/stage.ts               Where steps run
//   io/isolation.ts           Finds a way to cut steps off from the network on this machine
//   io/processes.ts           Runs a step's program, and ends all that it started
//   io/output.ts              Follows a step's output as it is printed, without keeping it all in memory
//   io/interruption.ts        Lets Ctrl-C stop a run, and leave nothing behind
//   io/contents.ts            Reads, lists and hashes the files of a project
//   io/git.ts                 Asks git about the tree, and clones it
//   io/project.ts             Opens the project that a command names
//   io/reports.ts             Keeps the receipt and the acceptance below the project's reports folder
//   io/evidence.ts            Gathers what `accept` and `status` judge
//   pages/plan.ts             Shows a plan
//   pages/results.ts          Puts a run, its standing and an acceptance into words
//   commands/init.ts          The `init` command
//   commands/plan.ts          The commands that only show a plan or its format
//   commands/run.ts           The `run` command
//   commands/manifest.ts      The `manifest` command
//   commands/accept.ts        The `accept` command, which records the successor's acceptance
//   commands/status.ts        The `status` command, which says where the run, the host checks and the acceptance stand
//   lib/errors.ts             Exit codes, and the refusal that stops a command
//   lib/hashes.ts             Hashes content, so that the same content always gives the same hash
//   lib/names.ts              Compares names and words as people type them
//   lib/slips.ts              Guesses the word that was meant, where one was mistyped
//   lib/values.ts             Readers that turn one value of a user's file into a typed value, or say why they cannot
//   lib/words.ts              Puts counts, lists and quoted lines into the words of a sentence
//   lib/json.ts               Reads JSON strictly, and names the line of a fault
//   lib/schema.ts             Writes JSON Schema
//   lib/blanks.ts             Tells text that says something from placeholders, and from words that say "I do not know"
//   lib/misspelt_keys.ts      Decides when an unknown key of a user's file is a misspelling of one that bears on a verdict
//   lib/fields.ts             Reads the objects of a user's JSON file key by key, and notes every fault
//   lib/text.ts               Handles users' text
//   lib/terminal.ts           Prints results to stdout, and everything else to stderr
//   lib/files.ts              Reads files within a limit, writes them whole or not at all, and locks folders
//   lib/programs.ts           Finds other programs
//   lib/command_line.ts       Writes a command line that a person can paste into a shell
//   lib/next.ts               Says what comes next, with a whole command that the user can paste where they are
//   lib/release.ts            Names this release of the kit
//   lib/cli.ts                Reads the command line, runs one command, and prints its result or its refusal
//   lib/json_file.ts          Reads a JSON file that a user wrote
//   lib/init.ts               Two commands that the tools share
//   lib/out_file.ts           Guards the file that `--out` names, so that a slip of the hand cannot replace another one
//   lib/gate.ts               The gate
//   main.ts                   Starts the tool

// ── usage.ts ─────────────────────────────────────────────────────────────────────────────────────
// What `--help` prints.

const HELP = `
rehearse.ts: prove that a successor can pick a project up.

Usage: deno run -RWE --allow-run rehearse.ts COMMAND ...

  init FOLDER        Draft FOLDER/rehearsal.json, and have git ignore the receipts
  schema             Print the JSON Schema of rehearsal.json
  check [FILE]       Check the plan and list what would run; runs no step
  run [FILE]         Run the steps and write a receipt that is safe to share
    --only ID          Run just this step; may be given again
    --fresh            Run in a temporary clone of HEAD
    --no-receipt       Write nothing
  manifest FOLDER    Print the folder's checksums, as sha256sum does
    --out FILE         Write them to FILE instead, as UTF-8
  task [FILE]        Print what the successor must show, as a task for handback.ts
    --out FILE         Write it to FILE instead, as UTF-8
  accept [FILE]      Record the successor's acceptance; only a person at a terminal can
  status [FILE]      Say whether the steps have passed on every system that they name,
                     and whether the successor has accepted

  FILE                   A plan or its folder; the default is rehearsal.json
  --receipt PATH         For run, accept and status: use this receipt, which must be in reports/
  --with-receipt FILE    For accept and status: a receipt from another machine; may be given again
  --json                 Print one JSON object and nothing else
  --help, --version

Exit: 0 fine; 1 errors, or a failed rehearsal; 2 wrong usage or an unreadable file;
      3 only a person may do this; 4 a receipt is missing, failed, out of date or altered;
      5 the person did not confirm.

Example:
  deno run -RWE --allow-run rehearse.ts init my-project
`;

// ── model/plan.ts ────────────────────────────────────────────────────────────────────────────────
// A plan: its steps, what each checks, and what the successor must show.

const PLAN_FILE = "rehearsal.json";

const FORMAT_VERSION = 1;

const SCRATCH = "{scratch}";
const STEP_LIMIT = 5000;
const DEFAULT_TIMEOUT_S = 900;
const TIMEOUT_LIMIT_S = 7 * 24 * 60 * 60;

const HOSTS = { windows: "Windows", darwin: "macOS", linux: "Linux" } as const;
type Host = keyof typeof HOSTS;

interface Plan {
  title: string;
  steps: Step[];
  env: Record<string, string>;
  passEnv: string[];
  human: Item[];
  access: string[];
}

interface Item {
  id: string;
  label: string;
}

type Step = Item & { os?: Host } & Check;
type Check = RunCheck | VerifyCheck | FilesCheck;

interface RunCheck {
  kind: "run";
  command: string[];
  expectExit: number;
  expectOutput: string[];
  timeoutS: number;
}

interface VerifyCheck {
  kind: "verify";
  manifest: string;
  base?: string;
}

interface FilesCheck {
  kind: "files";
  present: string[];
  absent: string[];
  contains: { path: string; texts: string[] }[];
}

/** The keys that go with each kind of step. */
const KIND_KEYS = {
  run: ["expect_exit", "expect_output", "timeout_s"],
  verify: ["in"],
  files: [],
} as const;

const KINDS = ["run", "verify", "files"] as const;

/** Set on every step. Neither the caller's shell nor the plan can change them. */
const OFFLINE_VARIABLES: Record<string, string> = {
  MAX_PLANNED_MODEL_CALLS: "0",
  HF_HUB_OFFLINE: "1",
  TRANSFORMERS_OFFLINE: "1",
  HF_DATASETS_OFFLINE: "1",
  WANDB_MODE: "disabled",
};

function runsOn(step: Step, os: string): boolean {
  return step.os === undefined || step.os === os;
}

function withScratch(text: string, scratch: string): string {
  return text.replaceAll(SCRATCH, () => scratch);
}

function tooNew(path: string): Refusal {
  return new Refusal(`${path} was written for a later release of Handover Kit`, {
    hint: "use that release, or a newer one",
  });
}

/**
 * The texts in a step that may be paths outside the scratch folder. A command does not say which of
 * its words are paths, so all are given, with the parts of `--file=a.tar` or of a line for a shell.
 */
function possiblePaths(check: Check, env: Plan["env"]): string[] {
  let texts: string[];
  if (check.kind === "verify") texts = [check.manifest, check.base ?? check.manifest];
  else if (check.kind === "files") {
    texts = [
      ...check.present,
      ...check.contains.map((it) => it.path),
    ];
  } else texts = [...check.command, ...Object.values(env)].flatMap(withParts);
  return [...new Set(texts)].filter((text) => text !== "" && !text.includes(SCRATCH));
}

function withParts(word: string): string[] {
  const quoted = [...word.matchAll(/(["'])(.+?)\1/g)].map(([, , inside]) => inside);
  return [word, ...quoted, ...word.split(/[\s"'=<>|&;()]+/)];
}

// ── model/project.ts ─────────────────────────────────────────────────────────────────────────────
// The project in which a plan lies, and the state of its git tree.

/** A plan with its folder and repository. Its fingerprint ignores line ends, indentation and the order of keys. */
interface Project {
  file: string;
  folder: string;
  plan: Plan;
  planSha256: string;
  repository?: Repository;
  /** Why there is no repository, if there is none. */
  withoutGit?: keyof typeof WITHOUT_GIT;
  /** The names of the repository's authors, which no receipt may hold. */
  names: string[];
}

interface Repository {
  git: string;
  top: string;
}

const WITHOUT_GIT = {
  outside: "this folder is not in a git repository",
  ignored: "the git repository around this folder ignores it",
  missing: "git is not installed, or not on PATH",
} as const;

interface Tree {
  branch: string | null;
  revision: string | null;
  /** Each path that differs from the revision, with a fingerprint of what is there now. */
  changes: Map<string, string>;
}

function isBelow(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== "" && way.split(sep)[0] !== ".." && !isAbsolute(way);
}

function usualPlace({ file }: Project, record: string): string {
  return join(dirname(file), record);
}

// ── model/records.ts ─────────────────────────────────────────────────────────────────────────────
// The receipt of a run, the record of an acceptance, and the state that each covers.

const RECEIPT_FILE = "reports/handoff/successor_rehearsal.json";

const ACCEPTANCE_FILE = "reports/handoff/acceptance.json";

const RECEIPT_SCHEMA = "handover-kit/rehearsal-receipt";

const ACCEPTANCE_SCHEMA = "handover-kit/rehearsal-acceptance";

/** The state of the project that a record covers. */
interface Subject {
  plan_sha256: string;
  git: { branch: string | null; revision: string | null; changed_path_count: number | null };
  /** A fingerprint of the uncommitted changes, or null when there are none. */
  changes_sha256: string | null;
  /** True for a clone, which covers the revision whatever the working tree holds. */
  fresh: boolean;
}

const STATUSES = ["pass", "fail", "timeout", "not_run"] as const;

interface StepRecord extends Item {
  status: typeof STATUSES[number];
  exit_status: number | null;
  duration_ms: number;
  output_line_count: number;
  output_sha256: string | null;
}

/** Causes and output are for the person at the terminal. Only `record` goes into a receipt. */
interface Outcome {
  step: Step;
  record: StepRecord;
  causes: string[];
  /** What to try, where the cause of a failure does not make that plain. */
  advice: string[];
  tail: string[];
}

type Verdict = "pass" | "fail" | "partial";

type Network = "blocked" | "not_enforced";

interface Receipt extends Subject {
  schema: string;
  version: number;
  generated_at: string;
  runtime: string;
  os: string;
  ok: boolean;
  human_acceptance: false;
  controls: { planned_model_calls: 0; network_calls: 0; publication_actions: 0; network: Network };
  steps: StepRecord[];
  /** For each file that a step names and git does not track, fingerprints of its path and content. */
  untracked_inputs?: Record<string, string>;
}

interface Acceptance extends Subject {
  schema: string;
  version: number;
  accepted_at: string;
  human_acceptance: true;
  role: string;
  /** The checksums of the receipts on which it rests, this host's first. */
  receipts: string[];
  host_checks: string[];
  human: Item[];
  access: string[];
  statement: string[];
}

type Sealed<T> = T & { checksum: string };

/** Where the run, the host checks and the acceptance stand. `why` gives the reason in words. */
interface Standing {
  automated: { state: Verdict | "missing" | "stale" | "altered"; why: string };
  hostChecks: (Item & { os: Host; state: "passed" | "failed" | "owed" })[];
  acceptance: { state: "accepted" | "missing" | "stale" | "altered"; why: string };
  /** Receipts given with `--with-receipt` that count as no pass, each with its reason. */
  unusable: string[];
}

type Part = "automated" | "hostChecks" | "acceptance";

/** A reason why a step that passed during the run cannot be relied on now. */
interface Lapse {
  id: string;
  cause: string;
}

interface Evidence {
  current: Subject;
  lapses: Lapse[];
  receipt?: Sealed<Receipt> | Unreadable;
  brought: { path: string; receipt?: Sealed<Receipt> | Unreadable }[];
  acceptance?: Sealed<Acceptance> | Unreadable;
}

function hasFailed({ status }: StepRecord): boolean {
  return status === "fail" || status === "timeout";
}

function isRecord<T>(value: T | Unreadable | undefined): value is T {
  return value !== undefined && !(value instanceof Unreadable);
}

function hashOfJson(value: unknown): Promise<string> {
  return sha256(canonicalJson(value));
}

/** The checksum shows damage and edits. Anyone can work it out, so it proves no author. */
async function seal<T>(record: T): Promise<Sealed<T>> {
  return { ...record, checksum: await hashOfJson(record) };
}

function revisionInWords({ git }: Subject): string {
  return git.revision ? `revision ${git.revision.slice(0, 12)}` : "no recorded revision";
}

function subjectInWords(subject: Subject): string {
  const changed = subject.git.changed_path_count;
  return revisionInWords(subject) + (subject.fresh ? ", in a fresh clone" : "") +
    (changed ? `, with uncommitted changes to ${counted(changed, "path")}` : "");
}

function lapsesInWords(lapses: Lapse[]): string {
  return shortList(lapses.map(({ id, cause }) => `${cause} (step ${id})`));
}

/** Up to five items with commas between them, and then a count of the rest. */
function shortList(items: string[]): string {
  return items.length > 5 ? fewInWords(items, 5) : items.join(", ");
}

// ── rules/verdict.ts ─────────────────────────────────────────────────────────────────────────────
// Decides whether a run passed, and whether a receipt or an acceptance still counts.

/** A pass needs every step that the host could run, and at least one. */
function verdictOf(steps: Step[], records: StepRecord[], os: string): Verdict {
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

function judge(plan: Plan, evidence: Evidence): Standing {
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
function firstOpenPart({ automated, hostChecks, acceptance }: Standing): Part | undefined {
  if (automated.state !== "pass") return "automated";
  if (hostChecks.some(({ state }) => state !== "passed")) return "hostChecks";
  if (acceptance.state !== "accepted") return "acceptance";
}

// ── rules/coverage.ts ────────────────────────────────────────────────────────────────────────────
// Works out what a run covers: which steps, and which state of the tree.

function chosenSteps({ steps }: Plan, only: string[], os: string): Set<Step> {
  const named = only.map((wanted) => {
    const step = steps.find(({ id }) => id.toLowerCase() === wanted.trim().toLowerCase());
    if (step) return step;
    const meant = nearest(wanted, steps.map(({ id }) => id));
    throw new Refusal(`the plan has no step "${wanted}"`, {
      hint: meant ? `did you mean --only ${meant}?` : "the check command lists the steps",
    });
  });
  return new Set((only.length > 0 ? named : steps).filter((step) => runsOn(step, os)));
}

function owedElsewhere(plan: Plan, os: string): Step[] {
  return plan.steps.filter((step) => !runsOn(step, os));
}

async function subjectOf(project: Project, tree: Tree | undefined): Promise<Subject> {
  const changes = [...tree?.changes ?? []];
  return {
    plan_sha256: project.planSha256,
    git: {
      branch: shareableBranch(tree?.branch ?? null, project.names),
      revision: tree?.revision ?? null,
      changed_path_count: tree ? changes.length : null,
    },
    changes_sha256: changes.length > 0 ? await sha256(JSON.stringify(changes)) : null,
    fresh: false,
  };
}

/** The paths that changed between two readings of the tree, with HEAD first if it moved. */
function differences(before: Tree, after: Tree): string[] {
  const paths = [...new Set([...before.changes.keys(), ...after.changes.keys()])]
    .filter((path) => before.changes.get(path) !== after.changes.get(path));
  const moved = before.revision !== after.revision || before.branch !== after.branch;
  return moved ? ["HEAD", ...paths] : paths;
}

// ── rules/scratch.ts ─────────────────────────────────────────────────────────────────────────────
// Works out how a plan's steps depend on each other through the scratch folder.

function namesScratch({ id: _id, label: _label, ...check }: Step): boolean {
  return JSON.stringify(check).includes(SCRATCH);
}

/** A program can also reach the scratch folder through a variable of the plan. */
function usesScratch(plan: Plan, step: Step): boolean {
  const isInEnv = Object.values(plan.env).some((value) => value.includes(SCRATCH));
  return namesScratch(step) || (step.kind === "run" && isInEnv);
}

/** A step that reads the scratch folder cannot be repeated without those that filled it. */
function stepsToRepeat(plan: Plan, step: Step): Step[] {
  const earlier = usesScratch(plan, step) ? plan.steps.slice(0, plan.steps.indexOf(step)) : [];
  return [...earlier.filter((other) => other.kind === "run" && usesScratch(plan, other)), step];
}

/** Warns of a plan that restores into the scratch folder, and would pass if nothing arrived there. */
function scratchWarnings(plan: Plan): string[] {
  const restoreAt = plan.steps.findIndex((step) => step.kind === "run" && namesScratch(step));
  const restore = plan.steps[restoreAt];
  if (restore?.kind !== "run") return [];
  const later = plan.steps.slice(restoreAt + 1);
  const astray = later.filter((step) =>
    step.kind === "verify" && step.base === undefined && !namesScratch(step)
  );
  if (astray.length > 0) {
    return astray.map(({ id }) =>
      `step ${id} verifies the files beside its manifest, and not what step ${restore.id} put in ` +
      `${SCRATCH}; add "in": "${SCRATCH}", or name their folder in "in" if you mean those files`
    );
  }
  if (restore.expectOutput.length > 0 || later.some((step) => usesScratch(plan, step))) return [];
  return [
    `nothing checks what step ${restore.id} puts in ${SCRATCH}, so an empty archive would pass; ` +
    `add a verify step with "in": "${SCRATCH}", or expect_output if the step checks it itself`,
  ];
}

// ── model/private_details.ts ─────────────────────────────────────────────────────────────────────
// Recognises the details that a shared record must not hold.

const LABEL_LIMIT = 500;

const SECRET = "(?:pass(?:word|phrase|code)|secret|credential|token|(?:recovery|backup) code|" +
  "(?:api|ssh|gpg|private|secret|access|signing|deploy|recovery|root|master) key)s?";
const SAFE_PLACE = "(?:1password|bitwarden|lastpass|keepass|keychain|vault|safe|drawer|env)";
const IS_KEPT = "(?:(?:is|are|kept|stored|saved|held|lives?) )+(?:in|at|under)";
/** "No secret is kept in the tree" gives nothing away. */
const NOT_DENIED = "(?<!\\b(?:no|not|never) .*)";

/** Each pattern looks for a detail and not for a topic: "Billing and recovery" is a fine label. */
const PRIVATE_DETAILS: Record<string, RegExp[]> = {
  "a mail address": [/[^\s@]@[\p{L}\d-]+(\.[\p{L}\d-]+)*\.\p{L}{2}/u],
  "an absolute path": [
    /(?<![\p{L}\d.*}/-])\/([\w.-]+\/[\w.-]|(home|root|etc|opt|srv|tmp|var)\b)/u,
    /~[\\/]|\b[a-z]:[\\/]|\\\\\w|file:\/\/|\$HOME\b|%USERPROFILE%/i,
  ],
  "a credential": [
    /\b(sk-|[sr]k_(live|test)_|gh[opsu]_|github_pat_|xox[a-z]-)[\w-]{8}/,
    /\bA[KS]IA[A-Z\d]{12}|\bAIza[\w-]{20}|\beyJ[\w-]{10}|-----BEGIN|:\/\/\S+:\S+@/,
    /(?<![A-Za-z\d])((?=\w*\d)(?=\w*[a-z])(?=\w*[A-Z])[A-Za-z\d]{24}|[\da-f]{32}\b)/,
    /(pass(word|wd|phrase)|secret|token|key|\bpin)( ?= ?\S|(:| is) ?\S*\d)/i,
  ],
  "a billing detail": [
    /\b\d{15,16}\b|\b\d{4}([ -])(\d{4}\1\d{4}|\d{6})\1\d{4}|[*\u2022]{4} ?\d{4}/,
    /\b[A-Z]{2}\d\d( ?[A-Z\d]{4}){3}/,
    /\b(card|visa|mastercard|amex|account|sort code)( (end\w*|number|no|in|is))*[.:# ]+\d[\d-]{3}/i,
  ],
  "a phone number": [
    /\+\d[\d ().-]{7,}\d|\b\d{3}\)?[ .-]\d{3}[ .-]\d{4}\b|\b0\d{3,4} \d{3} ?\d{3}/,
  ],
  "a recovery detail": [/\b(recovery|backup|2fa|mfa) (code|key|phrase)s?( is| are)?:? \S*\d/i],
  "the place of a secret": [
    new RegExp(`\\b(${SECRET}|keys?)\\b.{0,30}\\bin ${NOT_DENIED}.{0,20}\\b${SAFE_PLACE}\\b`, "i"),
    new RegExp(`\\b${SECRET} ${IS_KEPT} ${NOT_DENIED}(?!place|use|date|sync|order|least)`, "i"),
    /\b(op|vault):\/\/|\.(ssh|aws|gnupg)[\\/]|\bid_(rsa|ed25519)|\w\.(pem|kdbx)\b/,
  ],
  "a person's name": [
    /\b(Mrs?|Ms|Mx|Miss|Dr|Prof)\.? \p{Lu}|\b[Aa]sk \p{Lu}\p{Ll}/u,
    /\p{Lu}\p{Ll}+['\u2019]s (laptop|desk|computer|machine|phone|account|login)/u,
    /\b([Cc]ontact|([Aa]pproved|[Oo]wned|[Ss]igned( off)?) by) (\p{Lu}\p{Ll}+\b ?){2}/u,
  ],
};

/** What makes a text unfit to share, if anything. No rule can know every name. */
function privateDetailIn(text: string, names: string[]): string | undefined {
  if (text.length > LABEL_LIMIT) return `more than a label (over ${LABEL_LIMIT} characters)`;
  const words = spacedWords(text);
  const isNamed = names.map(spacedWords).some((name) => /\S \S/.test(name) && words.includes(name));
  if (isNamed) return "a person's name";
  return Object.keys(PRIVATE_DETAILS)
    .find((what) => PRIVATE_DETAILS[what].some((pattern) => pattern.test(text)));
}

/** Folded words, with a space on either side of each. */
function spacedWords(text: string): string {
  return ` ${(text.match(/[\p{L}\p{M}]+/gu) ?? []).map(foldName).join(" ")} `;
}

/** Branches are often called after a person, as in `sam/fix-login`. */
function shareableBranch(branch: string | null, names: string[]): string | null {
  if (branch === null || /^(main|master|trunk|develop)$/.test(branch)) return branch;
  const parts = names.flatMap((name) => spacedWords(name).split(" ")).filter((part) =>
    part.length > 2
  );
  const isNamed = parts.some((part) => foldName(branch).includes(part));
  return isNamed || privateDetailIn(branch, names) ? "(withheld)" : branch;
}

// ── model/plan_schema.ts ─────────────────────────────────────────────────────────────────────────
// The format of a plan. `schema` prints it, and the reader takes its known keys from it.

const ITEM_SCHEMA = closedObjectOf(itemFields());

const FILES_SCHEMA: Schema = {
  ...closedObjectOf({
    present: listOf(someText(), "Paths that must exist."),
    absent: listOf(someText(), "Paths that must not exist."),
    contains: {
      type: "object",
      additionalProperties: listOf(someText(), "Texts that this file must hold."),
    },
  }),
  minProperties: 1,
};

const STEP_SCHEMA: Schema = {
  ...closedObjectOf({
    ...itemFields(),
    os: wordOf(Object.keys(HOSTS), "The only host that can make this check."),
    run: listOf(anyText(), "A program and its arguments, with no shell.", 1),
    verify: someText("A manifest in sha256sum format."),
    files: FILES_SCHEMA,
    expect_exit: { type: "integer", minimum: 0, default: 0 },
    expect_output: listOf(someText(), "Texts that the program must print."),
    timeout_s: {
      type: "number",
      exclusiveMinimum: 0,
      maximum: TIMEOUT_LIMIT_S,
      default: DEFAULT_TIMEOUT_S,
    },
    in: someText(`The folder that the manifest's paths start from, such as ${SCRATCH}.`),
  }),
  oneOf: KINDS.map((kind) => ({ required: [kind] })),
  dependentRequired: Object.fromEntries(
    KINDS.flatMap((kind) => KIND_KEYS[kind].map((key) => [key, [kind]])),
  ),
};

const PLAN_SCHEMA = closedObjectOf({
  version: { const: FORMAT_VERSION },
  "title!": someText("The project's name."),
  "steps!": { ...listOf(STEP_SCHEMA, "Run in order.", 1), maxItems: STEP_LIMIT },
  env: typed("object", "Set on every step.", { additionalProperties: anyText() }),
  pass_env: listOf(someText(), "Names of variables let through from the caller's shell."),
  human: listOf(ITEM_SCHEMA, "What the successor must show."),
  access: listOf(
    someText(),
    "Categories of outside platform where access and recovery must be tried.",
  ),
});

/** What a step has in common with a thing that the successor must show. */
function itemFields(): Record<string, Schema> {
  return {
    "id!": someText("Letters, digits and dashes. Used once."),
    "label!": someText(
      "What it shows. It is shared, so no name, address, absolute path or secret.",
    ),
  };
}

// ── readers/plan.ts ──────────────────────────────────────────────────────────────────────────────
// Reads a plan, and notes every fault in it.

/** Always returns a plan. It is fit to use only if no finding was added to `remarks`. */
function readPlan(value: unknown, names: string[], remarks: Remarks): Plan {
  const fields = strictFields(value, PLAN_SCHEMA, "", remarks);
  const version = fields.read("version", asWholeNumber) ?? FORMAT_VERSION;
  if (version > FORMAT_VERSION) throw tooNew(remarks.file);
  const written = fields.list("steps");
  if (written.length > STEP_LIMIT) {
    throw new Refusal(`${remarks.file} has more than the limit of ${STEP_LIMIT} steps`, {
      hint: "combine steps, for example by having one step run a script",
    });
  }
  if (written.length === 0) fields.fault("steps", "is missing or empty: give at least one step");

  const stepIds = new Set<string>();
  const humanIds = new Set<string>();
  return {
    title: fields.required("title", asText, "the project's name") ?? "",
    steps: written.map((item, at) => {
      const step = strictFields(item, STEP_SCHEMA, `steps[${at}]`, remarks);
      const os = step.read("os", asHost);
      return { ...readItem(step, stepIds, names), os, ...readCheck(step, remarks) };
    }),
    env: readEnv(fields),
    passEnv: readEach(fields, "pass_env", asPassedName),
    human: fields.list("human").map((item, at) =>
      readItem(strictFields(item, ITEM_SCHEMA, `human[${at}]`, remarks), humanIds, names)
    ),
    access: readEach(fields, "access", asCategory).map((category, at) => {
      requireShareable(fields, `access[${at}]`, category, names);
      return category;
    }),
  };
}

/**
 * Every key of a plan bears on the verdict: `"expect_ouput"` would drop a check and let the step
 * pass. So an unknown key is a finding. A plain value at the top, such as "owner", cannot be a check,
 * and stays a warning.
 */
function strictFields(value: unknown, schema: Schema, path: string, remarks: Remarks): Fields {
  const fields = Fields.open(value, keysIn(schema), path, "BAD_PLAN", remarks);
  fields.refuseMisspellingsOf([...keysIn(schema), ...keysIn(STEP_SCHEMA)], "UNKNOWN_KEY");
  fields.refuseUnknownKeys((value) => path !== "" || typeof value === "object", "UNKNOWN_KEY");
  return fields;
}

function readItem(fields: Fields, seenIds: Set<string>, names: string[]): Item {
  const id = readExact(fields, "id", asId) ?? "";
  if (id === "") fields.fault("id", 'is missing: give a short word, like "notes"');
  if (seenIds.has(id.toLowerCase())) fields.fault("id", "is used twice", "DUPLICATE_ID");
  seenIds.add(id.toLowerCase());
  const label = fields.required("label", asText, "a sentence that says what it shows") ?? "";
  requireShareable(fields, "id", id, names);
  requireShareable(fields, "label", label, names);
  return { id, label: oneLine(label) };
}

function requireShareable(fields: Fields, key: string, text: string, names: string[]): void {
  const detail = privateDetailIn(text, names);
  if (!detail) return;
  const message =
    `seems to hold ${detail}, and this text goes into records that may be published; ` +
    "say it in general words";
  fields.fault(key, message, "PRIVATE_DETAIL");
}

function readCheck(step: Fields, remarks: Remarks): Check {
  const kinds = KINDS.filter((kind) => step.exact(kind) !== undefined);
  if (kinds.length !== 1) {
    const found = kinds.length === 0 ? "checks nothing" : `has ${kinds.join(" and ")}`;
    step.fault("", `${found}: give exactly one of run, verify and files`, "BAD_STEP");
    return { kind: "files", present: [], absent: [], contains: [] };
  }
  for (const other of KINDS.filter((kind) => kind !== kinds[0])) {
    for (const key of KIND_KEYS[other].filter((key) => step.exact(key) !== undefined)) {
      step.fault(key, `has no effect here: it goes only with "${other}"`, "BAD_STEP");
    }
  }
  if (kinds[0] === "run") return readRunCheck(step, remarks);
  if (kinds[0] === "files") return readFilesCheck(step, remarks);
  const manifest = readExact(step, "verify", asPath) ?? "";
  return { kind: "verify", manifest, base: readExact(step, "in", asPath) };
}

function readRunCheck(step: Fields, remarks: Remarks): RunCheck {
  if (!Array.isArray(step.exact("run"))) {
    step.fault("run", 'must be a list of arguments, like ["npm", "test"]: there is no shell');
  }
  const [program = "", ...args] = readEach(step, "run", asArgument);
  if (isBlank(program)) step.fault("run", "names no program");
  const syntax = findShellSyntax(program, args);
  if (syntax) {
    remarks.warnings.push(
      `${step.pathOf("run")} holds ${JSON.stringify(syntax)}, but there is no shell, so ` +
        `${program} gets it as plain text; use separate steps, or ["sh", "-c", "..."]`,
    );
  }
  return {
    kind: "run",
    command: [program.trim(), ...args],
    expectExit: readExact(step, "expect_exit", asWholeNumber) ?? 0,
    expectOutput: readEach(step, "expect_output", asSought),
    timeoutS: step.read("timeout_s", asTimeout) ?? DEFAULT_TIMEOUT_S,
  };
}

/** An argument that a shell would act on: an operator, a redirection, a variable or a command. */
const SHELL_SYNTAX = /^(&&?|\|\|?|;|<|[\d&]?>>?(&\d|[\w./-]*)|\$\w+|\$\{\w+\}|\$\(.+\))$/;

/** Without a shell, `["echo", "x", "&&", "false"]` would pass, because `echo` only prints the rest. */
function findShellSyntax(program: string, args: string[]): string | undefined {
  // These programs join their arguments into one line, and read it as a shell does.
  if (/(^|[\\/])(cmd|powershell|pwsh)(\.exe)?$/i.test(program)) return;
  const endsFindAction = (word: string): boolean =>
    word === ";" && args.some((other) => other.startsWith("-exec"));
  return args.find((word, at) =>
    SHELL_SYNTAX.test(word.trim()) && args[at - 1] !== "-c" && !endsFindAction(word)
  );
}

function readFilesCheck(step: Fields, remarks: Remarks): FilesCheck {
  const faultsBefore = remarks.findings.length;
  const files = strictFields(step.exact("files"), FILES_SCHEMA, step.pathOf("files"), remarks);
  const present = readEach(files, "present", asPath);
  const absent = readEach(files, "absent", asPath);
  const contains = Object.entries(readExact(files, "contains", asObject) ?? {})
    .map(([written, sought]) => {
      const key = `contains[${JSON.stringify(written)}]`;
      const texts = readItems(files, key, sought, asSought);
      if (texts.length === 0) files.fault(key, "gives no text to look for", "BAD_STEP");
      return { path: files.readValue(key, written, asPath) ?? "", texts };
    });
  const isEmpty = present.length + absent.length + contains.length === 0;
  if (isEmpty && remarks.findings.length === faultsBefore) {
    files.fault("", "checks nothing: give present, absent or contains", "BAD_STEP");
  }
  return { kind: "files", present, absent, contains };
}

function readEnv(fields: Fields): Record<string, string> {
  const entries = Object.entries(readExact(fields, "env", asObject) ?? {}).map(([name, held]) => {
    const key = `env.${name}`;
    const plain = typeof held === "number" || typeof held === "boolean" ? String(held) : held;
    const value = fields.readValue(key, plain, asArgument) ?? "";
    const fixed = OFFLINE_VARIABLES[name.trim().toUpperCase()] ?? value;
    if (value !== fixed) fields.fault(key, `is always ${fixed} in a rehearsal`);
    return [fields.readValue(key, name, asVariableName) ?? "", value];
  });
  return Object.fromEntries(entries);
}

// ── readers/plan_values.ts ───────────────────────────────────────────────────────────────────────
// Reads the values of a plan as written. Here "-" is an argument, "TODO" a file, and "none" a
// thing to print, so none of them counts as a blank.

function readExact<T>(fields: Fields, key: string, as: Reader<T>): T | undefined {
  const value = fields.exact(key);
  return value === undefined ? undefined : fields.readValue(key, value, as);
}

function readEach<T>(fields: Fields, key: string, as: Reader<T>): T[] {
  return readItems(fields, key, fields.exact(key) ?? [], as);
}

/** One text alone is a list of one. */
function readItems<T>(fields: Fields, key: string, value: unknown, as: Reader<T>): T[] {
  const items = typeof value === "string" ? [value] : value;
  if (Array.isArray(items)) {
    return items.flatMap((item, at) => fields.readValue(`${key}[${at}]`, item, as) ?? []);
  }
  fields.fault(key, wrongType(value, "a list, in [ ]").why);
  return [];
}

function asObject(value: unknown): JsonObject | Unreadable {
  return isObject(value) ? value : wrongType(value, "an object, in { }");
}

function asId(value: unknown): string | Unreadable {
  const id = asText(value);
  if (id instanceof Unreadable || /^[\p{L}\p{N}][\p{L}\p{N}_.-]{0,63}$/u.test(id)) return id;
  return new Unreadable('must be up to 64 letters, digits and dashes, like "release-gate"');
}

function asHost(value: unknown): Host | Unreadable {
  const usualNames = /^\s*mac ?(os)?\s*$/i;
  const written = typeof value === "string" && usualNames.test(value) ? "darwin" : value;
  return asOneOf(Object.keys(HOSTS) as Host[])(written);
}

function asPlainNumber(value: unknown): number | Unreadable {
  if (typeof value === "string" && /^\s*\d+(\.\d\d?)?\s*$/.test(value)) return Number(value);
  return typeof value === "number" ? value : wrongType(value, "a plain number");
}

function asWholeNumber(value: unknown): number | Unreadable {
  const number = asPlainNumber(value);
  if (number instanceof Unreadable || (Number.isSafeInteger(number) && number >= 0)) return number;
  return new Unreadable("must be a whole number, 0 or more");
}

function asTimeout(value: unknown): number | Unreadable {
  const seconds = asPlainNumber(value);
  if (seconds instanceof Unreadable || (seconds > 0 && seconds <= TIMEOUT_LIMIT_S)) return seconds;
  return new Unreadable(`must be seconds, more than 0 and at most ${TIMEOUT_LIMIT_S}`);
}

function asArgument(value: unknown): string | Unreadable {
  if (typeof value !== "string") return wrongType(value, "text, in quotes");
  if (value.includes("\0")) return new Unreadable("holds a NUL, which no program can be given");
  const slips = [/[${]\{scratch\}/, /\{(?!scratch\}) *[Ss]([crat]{3,5}c?h|CRATCH) *\}/];
  return slips.some((slip) => slip.test(value))
    ? new Unreadable(`must write the scratch folder exactly as ${SCRATCH}`)
    : value;
}

/** A path with a wildcard or an invisible character matches no file, so `absent` would always pass. */
function asPath(value: unknown): string | Unreadable {
  const text = asArgument(value);
  if (text instanceof Unreadable) return text;
  const path = text.trim().replaceAll("\\", "/");
  if (path === "") return new Unreadable("is empty: give a path");
  if (/[\u00ad\u200b\u200e\u200f\u2060\ufeff]/.test(path)) {
    return new Unreadable("holds an invisible character, as pasted text can: type the path again");
  }
  return /[*?]|^(~(\/|$)|\$[A-Z{]|%\w+%)|\p{Cc}/u.test(path)
    ? new Unreadable("must be one plain path, with forward slashes and no *, ?, ~ or variable")
    : path;
}

/** Line ends are not compared, so that a plan means the same on Windows. */
function asSought(value: unknown): string | Unreadable {
  if (typeof value !== "string") return wrongType(value, "text, in quotes");
  if (value.trim() === "") return new Unreadable("is empty, so it would always be found");
  return value.replaceAll("\r", "");
}

function asVariableName(value: unknown): string | Unreadable {
  const name = asText(value);
  if (name instanceof Unreadable || /^[A-Za-z_]\w*$/.test(name)) return name;
  return new Unreadable("must be the name of one variable, like DATA_DIR");
}

function asPassedName(value: unknown): string | Unreadable {
  const name = asVariableName(value);
  if (name instanceof Unreadable || !/(API|ACCESS|SECRET)_?KEY/i.test(name)) return name;
  return new Unreadable("names an API key, and none may reach a step; set a dummy value in env");
}

/** A category is text. It may also be written like an item of `human`. */
function asCategory(value: unknown): string | Unreadable {
  const text = asText(isObject(value) && "label" in value ? value.label : value);
  if (text instanceof Unreadable) return text;
  return isBlank(text) ? new Unreadable('is blank: give a category like "Backups"') : oneLine(text);
}

// ── readers/manifest.ts ──────────────────────────────────────────────────────────────────────────
// Reads and writes lists of checksums in the format of `sha256sum`.

interface Member {
  sha256: string;
  name: string;
}

const NAME_ESCAPES: Record<string, string> = { "\\": "\\\\", "\n": "\\n", "\r": "\\r" };

/** Reads both forms that `sha256sum` writes. Any other line makes it unreadable. */
function readManifest(text: string): Member[] | Unreadable {
  const members: Member[] = [];
  const lines = text.split(text.includes("\n") ? /\r?\n/ : "\r");
  for (const [at, line] of lines.entries()) {
    if (/^\s*(#|$)/.test(line)) continue;
    const { escaped, sha256, name } = (
      /^\s*(?<escaped>\\?)(?<sha256>[\da-f]{64})[ \t][ *]?(?<name>.+)$/is.exec(line) ??
        /^\s*(?<escaped>\\?)SHA256 ?\((?<name>.+)\) ?= (?<sha256>[\da-f]{64})\s*$/is.exec(line)
    )?.groups ?? {};
    if (!name) return new Unreadable(`is not in sha256sum format, at line ${at + 1}`);
    const plain = (escape: string): string =>
      Object.keys(NAME_ESCAPES).find((mark) => NAME_ESCAPES[mark] === escape) ?? escape;
    members.push({
      sha256: sha256.toLowerCase(),
      name: escaped ? name.replace(/\\./g, plain) : name,
    });
  }
  return members.length > 0 ? members : new Unreadable("lists no file");
}

/**
 * The names that a member may have on disk, the exact one first. An editor may have left spaces at
 * the end of the line, Windows parts folders with backslashes, and macOS stores accents apart.
 */
function spellingsOf(name: string): string[] {
  const tidied = name.trimEnd().replaceAll("\\", "/");
  return [...new Set([name, tidied, tidied.normalize("NFC"), tidied.normalize("NFD")])];
}

function isEmptyFile({ sha256 }: Member): boolean {
  return sha256 === "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";
}

/** A line with an escaped name starts with a backslash. To `sha256sum`, a bare "-" means stdin. */
function manifestLine({ sha256, name }: Member): string {
  const escaped = name.replace(/[\\\n\r]/g, (mark) => NAME_ESCAPES[mark]);
  return `${escaped === name ? "" : "\\"}${sha256}  ${name === "-" ? "./-" : escaped}`;
}

// ── readers/records.ts ───────────────────────────────────────────────────────────────────────────
// Reads a receipt or an acceptance, and notices damage and edits.

/** What a value must look like: a test for it, the shape of its items, or the shapes of its keys. */
type Shape = ((value: unknown) => boolean) | [Shape] | { [key: string]: Shape };

const isText = (value: unknown): boolean => typeof value === "string";
const isFlag = (value: unknown): boolean => typeof value === "boolean";
const isTextOrNull = (value: unknown): boolean => value === null || isText(value);
const isCountOrNull = (value: unknown): boolean => value === null || Number.isInteger(value);
const isOneOf = (...allowed: unknown[]): Shape => (value) => allowed.includes(value);

const SUBJECT_SHAPE = {
  version: isOneOf(FORMAT_VERSION),
  plan_sha256: isText,
  git: { branch: isTextOrNull, revision: isTextOrNull, changed_path_count: isCountOrNull },
  changes_sha256: isTextOrNull,
  fresh: isFlag,
};

const RECEIPT_SHAPE: Shape = {
  ...SUBJECT_SHAPE,
  schema: isOneOf(RECEIPT_SCHEMA),
  generated_at: isText,
  os: isText,
  ok: isFlag,
  human_acceptance: isOneOf(false),
  controls: { network: isOneOf("blocked", "not_enforced") },
  steps: [{ id: isText, status: isOneOf(...STATUSES) }],
  untracked_inputs: (value) => value === undefined || isObject(value),
};

const ACCEPTANCE_SHAPE: Shape = {
  ...SUBJECT_SHAPE,
  schema: isOneOf(ACCEPTANCE_SCHEMA),
  accepted_at: isText,
  human_acceptance: isOneOf(true),
  role: isText,
  host_checks: [isText],
};

function fits(value: unknown, shape: Shape): boolean {
  if (typeof shape === "function") return shape(value);
  if (Array.isArray(shape)) {
    return Array.isArray(value) && value.every((one) => fits(one, shape[0]));
  }
  return isObject(value) && Object.entries(shape).every(([key, part]) => fits(value[key], part));
}

function readReceipt(path: string): Promise<Sealed<Receipt> | Unreadable | undefined> {
  return readSealed<Receipt>(path, RECEIPT_SHAPE);
}

async function readSealed<T>(
  path: string,
  shape: Shape,
): Promise<Sealed<T> | Unreadable | undefined> {
  if (!statOf(path)) return undefined;
  const text = decodeText(readBytes(path, JSON_LIMIT_MIB), path);
  let record: unknown;
  try {
    record = parseJson(text, path);
  } catch (error) {
    return new Unreadable(`is damaged (${causeOf(error)})`);
  }
  if (isObject(record) && typeof record.version === "number" && record.version > FORMAT_VERSION) {
    throw tooNew(path);
  }
  if (!isObject(record) || !fits(record, shape)) {
    return new Unreadable("is not one that this tool wrote");
  }
  const isIntact = record.checksum === await hashOfJson({ ...record, checksum: undefined });
  return isIntact ? record as Sealed<T> : new Unreadable("was edited after it was written");
}

// ── io/steps.ts ──────────────────────────────────────────────────────────────────────────────────
// Performs one step: runs a program, inspects files, or verifies a manifest.

/** What a check found. `causes` says why it failed, and is empty for a pass. */
interface Result {
  causes: string[];
  advice?: string[];
  tail?: string[];
  facts?: Partial<StepRecord>;
}

function notRun(step: Step): Outcome {
  const { id, label } = step;
  const nothing = { exit_status: null, duration_ms: 0, output_line_count: 0, output_sha256: null };
  const record: StepRecord = { id, label, status: "not_run", ...nothing };
  return { step, record, causes: [], advice: [], tail: [] };
}

/** Whatever goes wrong is this step's failure, so that the other steps still run. */
async function performStep(step: Step, stage: Stage): Promise<Outcome> {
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

// ── io/inspection.ts ─────────────────────────────────────────────────────────────────────────────
// Performs the steps that only read: `files` and `verify`.

/** The folders from which a step's paths start. */
type Places = Pick<Stage, "folder" | "scratch">;

function placeOf(path: string, { folder, scratch }: Places): string {
  return resolve(folder, withScratch(path, scratch));
}

/** A link in a restored archive can lead back to the live data, which would then be checked. */
function leavesScratch(place: string, { scratch }: Places): boolean {
  if (!scratch || !isBelow(scratch, place) || !statOf(place)) return false;
  const real = Deno.realPathSync(place);
  return real !== scratch && !isBelow(scratch, real);
}

function inspectFiles({ present, absent, contains }: FilesCheck, places: Places): string[] {
  const plain = (text: string): string => text.replaceAll("\r", "").normalize();
  const lacking = ({ path, texts }: FilesCheck["contains"][number]): string[] => {
    try {
      const content = plain(readText(placeOf(path, places), path));
      return texts.filter((text) => !content.includes(plain(text)))
        .map((text) => `${path} does not hold ${JSON.stringify(text)}`);
    } catch (error) {
      return [causeOf(error)];
    }
  };
  const missing = present.filter((path) => !statOf(placeOf(path, places)));
  const unwanted = absent.filter((path) => linkOrStatOf(placeOf(path, places)));
  const linked = [...present, ...contains.map(({ path }) => path)]
    .filter((path) => leavesScratch(placeOf(path, places), places));
  return [
    ...new Set([
      ...missing.map((path) => `${path} is missing`),
      ...unwanted.map((path) => `${path} is there, and must not be`),
      ...linked.map((path) => `${path} leads out of ${SCRATCH} through a symbolic link`),
      ...contains.flatMap(lacking),
    ]),
  ];
}

const UTF16_ADVICE = 'Windows PowerShell saves UTF-16 after ">", ' +
  "so write the list with: manifest FOLDER --out FILE";

async function verifyMembers(
  { manifest, base }: VerifyCheck,
  places: Places,
): Promise<string[]> {
  const members = readManifest(readText(placeOf(manifest, places), manifest, UTF16_ADVICE));
  if (members instanceof Unreadable) return [`${manifest} ${members.why}`];
  if (members.every(isEmptyFile)) {
    return [`every file that ${manifest} lists is empty, so it proves nothing about the data`];
  }
  const written = base ?? dirname(manifest);
  const folder = placeOf(written, places);
  if (leavesScratch(folder, places)) {
    return [`${written} leads out of ${SCRATCH} through a symbolic link`];
  }
  const causes: string[] = [];
  for (const member of members) {
    await stopIfInterrupted();
    const fault = await faultOf(member, folder).catch((error) =>
      `cannot be read: ${causeOf(error)}`
    );
    if (fault) causes.push(`${member.name} ${fault}`);
  }
  return causes;
}

async function faultOf({ name, sha256 }: Member, folder: string): Promise<string | undefined> {
  const spellings = spellingsOf(name).map((spelling) => resolve(folder, spelling));
  const path = spellings.find((spelling) => statOf(spelling)) ?? spellings[0];
  // A path or a link that leaves the folder would check the original in place of the restored copy.
  if (!isBelow(folder, path)) return "lies outside the folder that is being verified";
  const info = statOf(path);
  if (!info?.isFile) return info ? "is not a file" : "is missing";
  if (linksOutOf(folder, path)) {
    return "leads out of the folder that is being verified, through a symbolic link";
  }
  return await hashFile(path) === sha256 ? undefined : "is damaged: its checksum does not match";
}

// ── io/lapses.ts ─────────────────────────────────────────────────────────────────────────────────
// Finds what has changed since a run in places that git does not watch, such as an ignored backup.
//
// A step that only reads is performed again. A program cannot safely be run again, so the receipt
// keeps a fingerprint of each untracked file or folder that its step names.

/** The steps that passed on this host and have ceased to hold, each with its cause. */
async function findLapses(project: Project, receipt: Receipt): Promise<Lapse[]> {
  const passed = new Set(receipt.steps.filter((it) => it.status === "pass").map(({ id }) => id));
  const steps = project.plan.steps.filter((it) => passed.has(it.id) && runsOn(it, Deno.build.os));
  // A fresh run read its clone, which is gone.
  const repeated = receipt.fresh ? [] : await repeatInspections(project, steps);
  return [...repeated, ...await findChangedInputs(project, steps, receipt)];
}

/** Performs `files` and `verify` steps again, leaving out the scratch folder, which is gone. */
async function repeatInspections({ folder }: Project, steps: Step[]): Promise<Lapse[]> {
  const places = { folder, scratch: "" };
  const lasts = (path: string): boolean => !path.includes(SCRATCH);
  const lapses: Lapse[] = [];
  for (const step of steps) {
    let causes: string[] = [];
    if (step.kind === "files") {
      const present = step.present.filter(lasts);
      const absent = step.absent.filter(lasts);
      const contains = step.contains.filter(({ path }) => lasts(path));
      causes = inspectFiles({ kind: "files", present, absent, contains }, places);
    } else if (step.kind === "verify" && lasts(step.manifest) && lasts(step.base ?? "")) {
      causes = await verifyMembers(step, places).catch((error) => [causeOf(error)]);
    }
    for (const cause of causes) lapses.push({ id: step.id, cause });
  }
  return lapses;
}

/** The paths that `run` steps may name, and the manifests, each with the first step that names it. */
function inputsOf({ plan }: Project, steps: Step[]): Map<string, string> {
  const pathsOf = (step: Step): string[] => {
    if (step.kind === "files") return [];
    if (step.kind === "verify") return [step.manifest];
    // A program that is named by its full path belongs to the system, and not to the project.
    const systemProgram = isAbsolute(step.command[0]) && step.command[0];
    return possiblePaths(step, plan.env).filter((path) => path !== systemProgram);
  };
  const inputs = new Map<string, string>();
  for (const step of steps) {
    for (const path of pathsOf(step)) if (!inputs.has(path)) inputs.set(path, step.id);
  }
  return inputs;
}

/** What the receipt keeps as `untracked_inputs`, leaving out what the run itself wrote. */
async function fingerprintInputs(
  project: Project,
  steps: Step[],
  { fresh, startedMs }: { fresh: boolean; startedMs: number },
): Promise<Receipt["untracked_inputs"]> {
  const isOutput = (file: string): boolean => {
    const changedMs = Number(statOf(file)?.mtime);
    return changedMs >= startedMs && changedMs <= Date.now();
  };
  const entries: [string, string][] = [];
  for (const path of inputsOf(project, steps).keys()) {
    if (fresh && !isAbsolute(path)) continue;
    const place = realPlaceOf(project, path);
    if (!place || !isUntrackedInput(project, place) || filesAt(place).some(isOutput)) continue;
    entries.push([await sha256(path), await fingerprintPlace(place)]);
  }
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

async function findChangedInputs(
  project: Project,
  steps: Step[],
  { untracked_inputs: recorded }: Receipt,
): Promise<Lapse[]> {
  if (!recorded) return [];
  const lapses: Lapse[] = [];
  for (const [path, id] of inputsOf(project, steps)) {
    const before = recorded[await sha256(path)];
    if (before === undefined) continue;
    const place = realPlaceOf(project, path);
    if (!place) lapses.push({ id, cause: `${path} is missing` });
    else if (await fingerprintPlace(place) !== before) {
      lapses.push({ id, cause: `${path} has changed since the run` });
    }
  }
  return lapses;
}

/** Where a path leads once links are followed, or undefined if it names nothing. */
function realPlaceOf({ folder }: Pick<Project, "folder">, path: string): string | undefined {
  try {
    return Deno.realPathSync(resolve(folder, path));
  } catch {
    return undefined; // Most words of a command are no path at all.
  }
}

/** A file may lie anywhere. A folder must lie in the project, since `/` can be an argument too. */
function isUntrackedInput({ folder, repository }: Project, place: string): boolean {
  const reports = join(folder, "reports");
  const holdsRecords = place === reports || place === join(folder, dirname(RECEIPT_FILE));
  const changesByItself = /^\/(proc|sys|dev)\//.test(place);
  if (holdsRecords || changesByItself) return false;
  if (!statOf(place)?.isFile && !isBelow(folder, place)) return false;
  return !repository || !isBelow(repository.top, place) || !isTracked(repository, place);
}

/** A folder that cannot be listed stands for itself, and its fingerprint says "unreadable". */
function filesAt(place: string): string[] {
  try {
    if (!statOf(place)?.isDirectory) return [place];
    return [...filesBelow(place)].map((name) => join(place, name));
  } catch {
    return [place];
  }
}

async function fingerprintPlace(place: string): Promise<string> {
  const hashes: string[][] = [];
  for (const file of filesAt(place)) {
    const hash = statOf(file)?.isFile
      ? await hashFile(file).catch(() => "unreadable")
      : "unreadable";
    hashes.push([relative(place, file).replaceAll(sep, "/"), hash]);
  }
  return await hashOfJson(hashes);
}

// ── io/stage.ts ──────────────────────────────────────────────────────────────────────────────────
// Where steps run: a scratch folder and a bare environment.

interface Stage {
  folder: string;
  scratch: string;
  env: Record<string, string>;
  /** The program and arguments that go in front of each command, to cut it off from the network. */
  launcher: string[];
  repository?: Repository;
}

function temporaryFolder(): { path: string } & Disposable {
  const path = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "rehearse-" }));
  const unlock = (folder: string): void => {
    Deno.chmodSync(folder, 0o700);
    for (const { name, isDirectory } of Deno.readDirSync(folder)) {
      if (isDirectory) unlock(join(folder, name));
    }
  };
  const remove = (): void => {
    try {
      if (!IS_WINDOWS) unlock(path); // A restored archive often has read-only folders.
      Deno.removeSync(path, { recursive: true });
    } catch (error) {
      tell(`warning: ${path} could not be removed: ${causeOf(error)}`);
    }
  };
  return { path, [Symbol.dispose]: remove };
}

/** What programs need in order to start. Nothing else of the caller's shell reaches a step. */
const BASIC_VARIABLES = `PATH HOME TMPDIR TMP TEMP TZ LANG LANGUAGE LC_ALL LC_COLLATE LC_CTYPE
  LC_MESSAGES LC_MONETARY LC_NUMERIC LC_TIME`.split(/\s+/);

const WINDOWS_VARIABLES = `PATHEXT SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC USERPROFILE HOMEDRIVE
  HOMEPATH APPDATA LOCALAPPDATA PROGRAMDATA PROGRAMFILES PROGRAMFILES(X86) PSMODULEPATH
  PROCESSOR_ARCHITECTURE`.split(/\s+/);

/** Windows ignores the case of a name, so names are put in capitals there and none is set twice. */
function stepEnvironment(plan: Plan, scratch: string): Record<string, string> {
  const names = [...BASIC_VARIABLES, ...IS_WINDOWS ? WINDOWS_VARIABLES : [], ...plan.passEnv];
  const entries = [
    ...names.filter((name) => Deno.env.has(name)).map((name) => [name, Deno.env.get(name) ?? ""]),
    ...Object.entries(plan.env).map(([name, value]) => [name, withScratch(value, scratch)]),
    ...Object.entries(OFFLINE_VARIABLES),
  ];
  return Object.fromEntries(
    entries.map(([name, value]) => [IS_WINDOWS ? name.toUpperCase() : name, value]),
  );
}

// ── io/isolation.ts ──────────────────────────────────────────────────────────────────────────────
// Finds a way to cut steps off from the network on this machine.

/** What goes in front of a step's command, and what the user should know about it. */
interface Isolation {
  launcher: string[];
  network: Network;
  warning?: string;
}

/**
 * Sends a step's stderr to its stdout, so that its lines stay in order. The shell does not interpret
 * the step's arguments. Anything that still arrives on stderr comes from the launcher.
 */
function joinStreams(): string[] {
  return IS_WINDOWS ? [] : ["/bin/sh", "-c", 'exec "$@" 2>&1', "sh"];
}

const APPARMOR_ADVICE = ". On Ubuntu 24.04 and later, AppArmor forbids it to ordinary users. " +
  "An administrator can give unshare an AppArmor profile that allows userns, or lift the rule " +
  "until the next restart: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0";

/** The best launcher that works on this machine, found by trying each. */
function findIsolation(): Isolation {
  const unenforced = (why: string, advice = ""): Isolation => ({
    launcher: joinStreams(),
    network: "not_enforced",
    warning: `${why}, so steps are not cut off from the network${advice}`,
  });
  const name = { linux: "unshare", darwin: "sandbox-exec" }[Deno.build.os as string];
  if (!name) return unenforced("this system has neither unshare nor sandbox-exec");
  const program = findProgram(name, Deno.env.get("PATH"));
  if (!program) return unenforced(`${name} is not installed, or not on PATH`);

  let said = "";
  for (const isolation of name === "unshare" ? linuxIsolations(program) : macIsolations(program)) {
    const launcher = [...isolation.launcher, ...joinStreams()];
    const args = [...launcher.slice(1), "/bin/sh", "-c", ":"];
    const { success, stderr } = new Deno.Command(program, { args, stdin: "null" }).outputSync();
    if (success && stderr.length === 0) return { ...isolation, launcher };
    said = new TextDecoder().decode(stderr).trim();
  }
  const isForbidden = name === "unshare" && /uid_map|setgroups|not permitted|denied/.test(said);
  return unenforced(`${name} does not work here (${said})`, isForbidden ? APPARMOR_ADVICE : "");
}

/**
 * A step gets a network of its own and, where allowed, its own process numbers: when the first
 * process there ends, the kernel ends the rest. Only root may ask for either, so anyone else goes
 * through a user namespace, and then through a second one to give up the powers of the first.
 */
function linuxIsolations(unshare: string): Isolation[] {
  const searchPath = `${Deno.env.get("PATH")}:/usr/sbin:/sbin`;
  const ip = findProgram("ip", searchPath);
  const ifconfig = findProgram("ifconfig", searchPath);
  let loopbackUp = ":";
  if (ip) loopbackUp = '"$0" link set lo up';
  else if (ifconfig) loopbackUp = '"$0" lo up';
  // Without the closing `exit`, the shell could replace itself with the step. The step would then
  // be that first process, for which the kernel ignores most signals.
  const script = `${loopbackUp} >/dev/null 2>&1; "$@"; exit $?`;
  const inside = ["/bin/sh", "-c", script, ip ?? ifconfig ?? "sh"];
  const asUser = [unshare, "--map-current-user"];
  const warning = ip || ifconfig ? undefined : "neither ip nor ifconfig is installed, " +
    "so a step cannot reach a server that it starts on localhost";
  return [["--net", "--pid", "--kill-child", "--mount-proc"], ["--net"]]
    .flatMap((own) => [
      [unshare, ...own, ...inside],
      [...asUser, "--keep-caps", ...own, ...inside, ...asUser],
    ])
    .map((launcher) => ({ launcher, network: "blocked", warning }));
}

/** macOS has one loopback for everyone, so it is closed with the rest. */
function macIsolations(sandboxExec: string): Isolation[] {
  const profile = "(version 1) (allow default) (deny network*) " +
    "(allow network* (local unix-socket)) (allow network* (remote unix-socket))";
  const warning = "on macOS a step that is cut off from the network cannot reach localhost either";
  return [{ launcher: [sandboxExec, "-p", profile], network: "blocked", warning }];
}

// ── io/processes.ts ──────────────────────────────────────────────────────────────────────────────
// Runs a step's program, and ends all that it started.

/** Only cmd.exe runs a batch file such as npm.cmd, and it would take these marks for commands. */
function throughCmd(command: string[]): string[] {
  if (!IS_WINDOWS || !/\.(cmd|bat)$/i.test(command[0])) return command;
  if (!/["%^&|<>\r\n]/.test(command.join(""))) return ["cmd.exe", "/d", "/c", "call", ...command];
  throw new Error('a batch file cannot be given an argument with any of " % ^ & | < >');
}

interface Ending {
  code: number;
  timedOut: boolean;
  /** What the launcher or the system had to say, such as "Segmentation fault". */
  complaint: string;
}

/** Runs a program to its end or its time-out. Either way, nothing that it started is left. */
async function supervise(
  [program, ...args]: string[],
  { folder, env }: Stage,
  timeoutS: number,
  output: Watcher,
): Promise<Ending> {
  const complaints = IS_WINDOWS ? output : new Watcher(new Set(), await startHash());
  interruption.signal.throwIfAborted();
  const child = new Deno.Command(program, {
    args,
    cwd: folder,
    env,
    clearEnv: true,
    stdin: "null",
    stdout: "piped",
    stderr: "piped",
    detached: !IS_WINDOWS,
  }).spawn();
  await using _guard = IS_WINDOWS ? undefined : guardGroup(child.pid);
  const hangUp = new AbortController();
  const drained = Promise.all([
    output.follow(child.stdout, hangUp.signal),
    complaints.follow(child.stderr, hangUp.signal),
  ]);

  let timedOut = false;
  const end = (): void => endProcessTree(child.pid);
  const timer = setTimeout(() => {
    timedOut = true;
    end();
  }, timeoutS * 1000);
  interruption.signal.addEventListener("abort", end);
  const { code } = await child.status;
  interruption.signal.removeEventListener("abort", end);
  clearTimeout(timer);

  if (!IS_WINDOWS) kill(-child.pid);
  // A daemon that left the process group may still hold the pipe open, so the wait is limited.
  const patience = setTimeout(() => hangUp.abort(), 2000);
  await drained.finally(() => clearTimeout(patience));
  return { code, timedOut, complaint: IS_WINDOWS ? "" : complaints.tail().join(" ") };
}

/**
 * Nothing can catch `kill -9`, so a shell waits on a pipe that only this process holds. The system
 * closes that pipe when this process dies, and the shell then ends the step's process group.
 */
function guardGroup(pid: number): AsyncDisposable {
  const guard = new Deno.Command("/bin/sh", {
    args: ["-c", 'read line; kill -s KILL -- "-$0"', String(pid)],
    stdin: "piped",
    stdout: "null",
    stderr: "null",
    detached: true,
  }).spawn();
  const dismiss = async (): Promise<void> => {
    kill(guard.pid);
    await guard.status;
    await guard.stdin.close();
  };
  return { [Symbol.asyncDispose]: dismiss };
}

/** Ends the process group, and also any descendant that has left it for a group of its own. */
function endProcessTree(pid: number): void {
  if (IS_WINDOWS) {
    outputOf("taskkill", "/pid", String(pid), "/t", "/f");
    kill(pid);
    return;
  }
  const family = withDescendants(pid);
  kill(-pid);
  for (const member of family) kill(member);
}

function withDescendants(pid: number): Set<number> {
  const processes = [
    ...outputOf("ps", "-A", "-o", "pid=", "-o", "ppid=").matchAll(/(\d+) +(\d+)/g),
  ];
  const family = new Set([pid]);
  // The loop also visits the members that it adds, and so reaches every generation.
  for (const member of family) {
    for (const [, child, parent] of processes) {
      if (Number(parent) === member) family.add(Number(child));
    }
  }
  return family;
}

function outputOf(program: string, ...args: string[]): string {
  try {
    return new TextDecoder().decode(new Deno.Command(program, { args }).outputSync().stdout);
  } catch {
    return ""; // Without that program, the process and its group are still ended.
  }
}

function kill(pid: number): void {
  try {
    Deno.kill(pid, "SIGKILL");
  } catch {
    // It has ended already.
  }
}

// ── io/output.ts ─────────────────────────────────────────────────────────────────────────────────
// Follows a step's output as it is printed, without keeping it all in memory.

const TAIL_BYTES = 8192;

const TAIL_LINES = 20;

/** Keeps only a checksum of the output, a count of its lines and the last few of them. */
class Watcher {
  private newlines = 0;
  private last = new Uint8Array(0);

  /** `unseen` holds the texts to look for. Each is removed once it has been printed. */
  constructor(readonly unseen: Set<string>, private readonly hash: Hash) {}

  async follow(stream: ReadableStream<Uint8Array>, signal: AbortSignal): Promise<void> {
    const reader = stream.getReader({ mode: "byob" });
    signal.addEventListener("abort", () => reader.cancel().catch(() => {}));
    const decoder = new TextDecoder();
    const overlap = [...this.unseen].reduce((longest, text) => Math.max(longest, text.length), 0);
    let window = "";
    let buffer = new ArrayBuffer(64 * 1024);
    while (true) {
      const { done, value } = await reader.read(new Uint8Array(buffer));
      if (done) return;
      buffer = value.buffer;
      this.count(value);
      if (this.unseen.size === 0) continue;
      // The end of the last chunk is searched again, since a text may straddle two.
      window = window.slice(-overlap) +
        decoder.decode(value, { stream: true }).replaceAll("\r", "");
      for (const text of this.unseen) if (window.includes(text)) this.unseen.delete(text);
    }
  }

  private count(chunk: Uint8Array): void {
    this.hash.update(chunk);
    let newlines = 0;
    for (let at = 0; at < chunk.length; at++) if (chunk[at] === 0x0a) newlines++;
    this.newlines += newlines;
    const added = chunk.subarray(-TAIL_BYTES);
    const kept = this.last.subarray(Math.max(0, this.last.length + added.length - TAIL_BYTES));
    this.last = new Uint8Array(kept.length + added.length);
    this.last.set(kept);
    this.last.set(added, kept.length);
  }

  summary(): Pick<StepRecord, "output_line_count" | "output_sha256"> {
    const unfinished = (this.last.at(-1) ?? 0x0a) === 0x0a ? 0 : 1;
    return {
      output_line_count: this.newlines + unfinished,
      output_sha256: this.hash.digest("hex"),
    };
  }

  tail(): string[] {
    const text = new TextDecoder().decode(this.last).replace(/\p{Cc}\[[\d;]*m/gu, "").trimEnd();
    return text === "" ? [] : text.split(/\r?\n/).slice(-TAIL_LINES);
  }
}

// ── io/interruption.ts ───────────────────────────────────────────────────────────────────────────
// Lets Ctrl-C stop a run, and leave nothing behind.

/** Aborted by Ctrl-C, so that a step can be ended and the scratch folder removed. */
const interruption = new AbortController();

function catchInterruptions(): Disposable {
  const signals: Deno.Signal[] = IS_WINDOWS
    ? ["SIGINT", "SIGBREAK"]
    : ["SIGINT", "SIGTERM", "SIGHUP"];
  const interrupt = (): void => interruption.abort();
  for (const signal of signals) Deno.addSignalListener(signal, interrupt);
  return {
    [Symbol.dispose]: () => {
      for (const signal of signals) Deno.removeSignalListener(signal, interrupt);
    },
  };
}

let pausedAtMs = 0;

/** Signals arrive only between tasks, so long work pauses here a few times a second. */
async function stopIfInterrupted(): Promise<void> {
  if (performance.now() - pausedAtMs > 200) {
    await new Promise((resume) => setTimeout(resume));
    pausedAtMs = performance.now();
  }
  interruption.signal.throwIfAborted();
}

function explainInterruption(error: unknown): never {
  if (!interruption.signal.aborted) throw error;
  throw new Refusal("the rehearsal was stopped, so it has no result and no receipt was written", {
    hint: "run it again when you are ready",
    exitCode: EXIT.findings,
  });
}

// ── io/contents.ts ───────────────────────────────────────────────────────────────────────────────
// Reads, lists and hashes the files of a project.

const TEXT_LIMIT_MIB = 200;

/** `crypto.subtle` cannot hash a stream. `node:crypto` is slow to load, so only this loads it. */
async function startHash(): Promise<Hash> {
  const { createHash } = await import("node:crypto");
  return createHash("sha256");
}

const hashBuffer = new Uint8Array(256 * 1024);

async function hashFile(path: string): Promise<string> {
  const hash = await startHash();
  using file = Deno.openSync(path);
  while (true) {
    const size = file.readSync(hashBuffer);
    if (size === null) break;
    hash.update(hashBuffer.subarray(0, size));
    await stopIfInterrupted();
  }
  return hash.digest("hex");
}

/** Every file below a folder, in the same order on every system. `onOther` is told of the rest. */
function* filesBelow(
  folder: string,
  onOther: (name: string) => void = () => {},
  prefix = "",
): Generator<string> {
  const entries = [...Deno.readDirSync(join(folder, prefix))];
  for (const entry of entries.sort((a, b) => a.name < b.name ? -1 : 1)) {
    const name = prefix + entry.name;
    if (entry.name === ".git") continue;
    if (entry.isDirectory) yield* filesBelow(folder, onOther, `${name}/`);
    else if (entry.isFile || statOf(join(folder, name))?.isFile) yield name;
    else onOther(name);
  }
}

/** Whether a symbolic link anywhere on the way takes a file of the folder out of it. */
function linksOutOf(folder: string, path: string): boolean {
  return !isBelow(Deno.realPathSync(folder), Deno.realPathSync(path));
}

/** `ifNotUtf8` is added to the error for a file in another encoding. */
function readText(path: string, shown: string, ifNotUtf8 = ""): string {
  if (!statOf(path)) throw new Error(`${shown} is missing`);
  const bytes = readBytes(path, TEXT_LIMIT_MIB);
  try {
    return decodeText(bytes, shown);
  } catch (error) {
    throw ifNotUtf8 ? new Error(`${causeOf(error)}. ${ifNotUtf8}`) : error;
  }
}

// ── io/git.ts ────────────────────────────────────────────────────────────────────────────────────
// Asks git about the tree, and clones it. Nothing here changes the repository.

/**
 * Runs git without letting it write its index. Variables such as a hook's GIT_DIR are dropped, since
 * they point at another repository, and two settings that could hide an edit are overridden.
 */
function askGit({ git, top }: Repository, ...args: string[]): { code: number; text: string } {
  const inherited = Object.entries(Deno.env.toObject())
    .filter(([name]) => !/^GIT_(?!CONFIG|EXEC_PATH)/i.test(name));
  const { code, stdout, stderr } = new Deno.Command(git, {
    args: ["-c", "core.fsmonitor=false", "-c", "core.checkStat=default", ...args],
    cwd: top,
    clearEnv: true,
    env: { ...Object.fromEntries(inherited), GIT_OPTIONAL_LOCKS: "0" },
    stdin: "null",
  }).outputSync();
  const said = new TextDecoder().decode(stderr).split("\n")
    .find((line) => line !== "" && !line.startsWith("warning:"));
  // Exit 1 with no message is how git answers "no". Any other failure could hide a change.
  if (code === 0 || (code === 1 && !said)) return { code, text: new TextDecoder().decode(stdout) };
  throw new Refusal(`git ${args[0]} failed in ${top}: ${said || `exit ${code}`}`, {
    hint: "repair the repository until git status works there, then try again",
  });
}

function findRepository(folder: string): Pick<Project, "repository" | "withoutGit"> {
  let top = folder;
  while (!statOf(join(top, ".git", "HEAD")) && !statOf(join(top, ".git"))?.isFile) {
    if (dirname(top) === top) return { withoutGit: "outside" };
    top = dirname(top);
  }
  const git = findProgram("git", Deno.env.get("PATH"));
  if (!git) return { withoutGit: "missing" };
  const repository = { git, top };
  return top !== folder && isIgnored(repository, folder)
    ? { withoutGit: "ignored" }
    : { repository };
}

function isIgnored(repository: Repository, path: string): boolean {
  return askGit(repository, "check-ignore", "-q", "--", path).code === 0;
}

/** Whether git tracks this file, or any file in this folder. */
function isTracked(repository: Repository, path: string): boolean {
  const pathspec = `:(literal)${relative(repository.top, path).replaceAll(sep, "/")}`;
  return askGit(repository, "ls-files", "--", pathspec).text !== "";
}

function knownNames(repository: Repository): string[] {
  const authors = askGit(
    repository,
    "log",
    "--all",
    "-n",
    "1000",
    "--no-show-signature",
    "--format=%an",
  );
  const user = askGit(repository, "config", "user.name");
  return [...new Set((authors.text + user.text).split("\n"))]
    .filter((name) => name !== "" && !/\b(bot|actions|ci|test)\b/i.test(name));
}

/** Changed files are hashed, because `git status` does not show a second edit to one of them. */
async function readTree(repository: Repository): Promise<Tree> {
  const list = (...args: string[]): string[] =>
    askGit(repository, ...args, "-z").text.split("\0").filter(Boolean);
  const line = (...args: string[]): string | null =>
    askGit(repository, ...args).text.trim() || null;
  const dirty = list("status", "--porcelain", "-uall", "--no-renames", "--ignore-submodules=none")
    .map((entry) => entry.slice(3));
  // Each entry is a letter for its marks, then its mode, hash and stage, then a tab and its path.
  const index = list("ls-files", "-v", "--stage");
  const pathsOf = (pattern: RegExp): string[] =>
    index.filter((entry) => pattern.test(entry))
      .map((entry) => entry.slice(entry.indexOf("\t") + 1));
  const fullPath = (path: string): string => join(repository.top, path);
  // git does not look at a file marked assume-unchanged or skip-worktree, so it counts as changed.
  const unwatched = pathsOf(/^[a-zS] /).filter((path) => linkOrStatOf(fullPath(path)));
  // A submodule can hold such files too, and git then calls it clean.
  for (const path of pathsOf(/^H 160000 /)) {
    if (dirty.includes(path) || !statOf(join(fullPath(path), ".git"))) continue;
    const inner = await readTree({ ...repository, top: fullPath(path) });
    if (inner.changes.size > 0) unwatched.push(path);
  }

  const changes = new Map<string, string>();
  for (const path of [...dirty, ...unwatched].sort()) {
    changes.set(path, await fingerprintPath(repository, fullPath(path)));
  }
  return {
    branch: line("symbolic-ref", "-q", "--short", "HEAD"),
    revision: line("rev-parse", "-q", "--verify", "HEAD"),
    changes,
  };
}

async function treeOf({ repository }: Project): Promise<Tree | undefined> {
  return repository && await readTree(repository);
}

async function fingerprintPath({ git }: Repository, path: string): Promise<string> {
  const info = linkOrStatOf(path);
  if (!info) return "deleted";
  if (info.isSymlink) return `link to ${Deno.readLinkSync(path)}`;
  if (info.isDirectory && statOf(join(path, ".git"))) {
    const { revision, changes } = await readTree({ git, top: path });
    return JSON.stringify([revision, ...changes]);
  }
  if (!info.isFile) return "not a file";
  const mayRun = (info.mode ?? 0) & 0o100 ? " executable" : "";
  return await hashFile(path).then(
    (hash) => hash + mayRun,
    () => `unreadable ${info.size} ${info.mtime?.getTime()}`,
  );
}

/** A receipt from a clone covers the revision, so the plan must be the one that is committed. */
function requireCommittedPlan(
  { file, folder, repository, withoutGit }: Project,
): Repository {
  if (!repository) {
    throw new Refusal(`--fresh needs git, and ${WITHOUT_GIT[withoutGit ?? "outside"]}`, {
      hint: "run it in a git checkout with git installed, or leave out --fresh",
    });
  }
  const path = relative(repository.top, join(folder, basename(file))).replaceAll(sep, "/");
  const committed = askGit(repository, "rev-parse", "-q", "--verify", `HEAD:${path}`).text;
  if (committed === askGit(repository, "hash-object", "--", path).text) return repository;
  throw new Refusal(
    `--fresh runs what is committed, and ${file} is new or has uncommitted changes`,
    {
      hint: "commit it, then run again",
    },
  );
}

/** The same project as a stranger would get it: what is committed, and nothing else. */
function cloneProject(project: Project, into: string): Project {
  const repository = requireCommittedPlan(project);
  const top = join(into, basename(repository.top) || "project");
  askGit(repository, "clone", "--quiet", "--no-hardlinks", "--", repository.top, top);
  const folder = join(top, relative(repository.top, project.folder));
  return { ...project, folder, repository: { ...repository, top } };
}

// ── io/project.ts ────────────────────────────────────────────────────────────────────────────────
// Opens the project that a command names.

async function inspectProject(
  call: Call,
): Promise<{ project: Project; findings: Finding[] }> {
  const named = call.args[0] ?? PLAN_FILE;
  const file = statOf(named)?.isDirectory ? join(named, PLAN_FILE) : named;
  if (!statOf(file)) {
    throw new Refusal(`cannot read ${file}: there is no such file`, {
      hint: "name the plan or its folder. To draft a plan, run",
      run: ["init"],
    });
  }
  const value = readJsonFile(file);
  const folder = Deno.realPathSync(dirname(file));
  const git = findRepository(folder);
  const names = git.repository ? knownNames(git.repository) : [];
  const remarks = noRemarks(file);
  const plan = readPlan(value, names, remarks);
  if (remarks.findings.length === 0) remarks.warnings.push(...scratchWarnings(plan));
  tellWarnings(remarks);
  const project = { file, folder, plan, planSha256: await hashOfJson(value), names, ...git };
  return { project, findings: remarks.findings };
}

/** Exit 1 means a failed rehearsal, so for every command but `check` a faulty plan is exit 2. */
async function openProject(call: Call): Promise<Project> {
  const { project, findings } = await inspectProject(call);
  if (findings.length === 0) return project;
  tell(findings.map(findingLine));
  throw new Refusal(
    `${project.file} has ${counted(findings.length, "fault")}, so nothing was done`,
    {
      hint: "correct what is listed above, then check the plan",
      run: ["check", project.file],
    },
  );
}

function warnWithoutGit({ withoutGit }: Project): void {
  if (!withoutGit) return;
  tell(
    `warning: ${
      WITHOUT_GIT[withoutGit]
    }, so no revision is known and no edit can be seen, except to files that steps name`,
  );
}

// ── io/reports.ts ────────────────────────────────────────────────────────────────────────────────
// Keeps the receipt and the acceptance below the project's reports folder.

/** A step may have removed the folder since the run began, or put a link there. */
function writeRecord(project: Project, path: string, record: Sealed<Subject>): string[] {
  requireNoLink(project, path);
  makeFolder(dirname(path));
  return writeFiles([[path, indentedJson(record)]]);
}

/** `--receipt` is a path from the current folder or the plan's, whichever leads below `reports/`. */
function receiptPath(project: Project, call: Call): string {
  const written = call.value("receipt");
  if (written === undefined) return usualPlace(project, RECEIPT_FILE);
  const refuse = (why: string): never => {
    throw new Refusal(`the receipt path ${written} ${why}`, {
      hint: "choose a path like reports/handoff/laptop.json",
    });
  };
  for (const home of [resolve(dirname(project.file)), project.folder]) {
    const path = [resolve(written), resolve(home, written)]
      .find((path) => isBelow(join(home, "reports"), path));
    if (!path) continue;
    const way = relative(home, path);
    if (way.toLowerCase() === join(ACCEPTANCE_FILE)) refuse("is where the acceptance is kept");
    return usualPlace(project, way);
  }
  return refuse(`is not below ${usualPlace(project, "reports")}${sep}`);
}

/** The symbolic link, if any, by which a record could leave the project's reports. */
function linkOnTheWay(project: Project, path: string): string | undefined {
  const parts = relative(dirname(project.file), path).split(sep);
  return parts.map((_, at) => usualPlace(project, join("", ...parts.slice(0, at + 1))))
    .find((part) => linkOrStatOf(part)?.isSymlink);
}

function requireNoLink(project: Project, path: string): void {
  const link = linkOnTheWay(project, path);
  if (!link) return;
  throw new Refusal(`${link} is a symbolic link, and records must stay below reports/`, {
    hint: "put a real folder or file in its place",
  });
}

/** No symbolic link may take a record out of reports/, and git must ignore the record. */
function requirePrivatePlace(project: Project, path: string): void {
  requireNoLink(project, path);
  const place = join(project.folder, relative(dirname(project.file), path));
  if (!project.repository || isIgnored(project.repository, place)) return;
  const ignoreFile = usualPlace(project, ".gitignore");
  throw new Refusal(`git does not ignore ${path}`, {
    hint: `add the line /reports/ to ${ignoreFile} (and if git tracks the file, stop tracking it)`,
  });
}

/** Checks before any step that the receipt can be written, so that no long run is wasted. */
function reserveReceipt(project: Project, path: string): Disposable {
  requirePrivatePlace(project, path);
  const isUsual = path === usualPlace(project, RECEIPT_FILE);
  const taken = statOf(path);
  if (taken && !(taken.isFile && (isUsual || readText(path, path).includes(RECEIPT_SCHEMA)))) {
    throw new Refusal(`${path} is there already, and is not a receipt`, {
      hint: "move it, or choose another path with --receipt",
    });
  }
  makeFolder(dirname(path));
  const lock = lockReports(project);
  const trial = `${path}.trial`;
  writeFiles([[trial, "\n"]]);
  Deno.removeSync(trial);
  return lock;
}

function lockReports(project: Project): Disposable {
  const folder = usualPlace(project, "reports");
  makeFolder(folder);
  return lockFolder(folder);
}

/** Removes an earlier receipt as soon as a step fails, in case this run never writes its own. */
function withdrawReceipt(project: Project, path: string): void {
  if (!linkOnTheWay(project, path) && statOf(path)?.isFile) Deno.removeSync(path);
}

// ── io/evidence.ts ───────────────────────────────────────────────────────────────────────────────
// Gathers what `accept` and `status` judge: the records, and the project as it is now.

async function gatherEvidence(project: Project, call: Call): Promise<Evidence> {
  const { repository } = project;
  const tree = await treeOf(project);
  const brought: Evidence["brought"] = [];
  for (const path of call.values("with-receipt")) {
    const receipt = await readReceipt(path);
    brought.push({ path, receipt });
    // A receipt that was copied into the project for this command is no change to the project.
    if (repository && tree && receipt) {
      tree.changes.delete(relative(repository.top, Deno.realPathSync(path)).replaceAll(sep, "/"));
    }
  }
  const acceptancePath = usualPlace(project, ACCEPTANCE_FILE);
  const receipt = await readReceipt(receiptPath(project, call));
  return {
    current: await subjectOf(project, tree),
    lapses: isRecord(receipt) ? await findLapses(project, receipt) : [],
    receipt,
    brought,
    acceptance: await readSealed<Acceptance>(acceptancePath, ACCEPTANCE_SHAPE),
  };
}

// ── pages/plan.ts ────────────────────────────────────────────────────────────────────────────────
// Shows a plan: what would run, and the successor's part as a task for handback.ts.

function checkInWords(check: Check): string[] {
  const quoted = (texts: string[]): string =>
    texts.map((text) => JSON.stringify(text)).join(" and ");
  if (check.kind === "verify") {
    return [`verifies ${check.manifest}${check.base ? ` in ${check.base}` : ""}`];
  }
  if (check.kind === "run") {
    const output = check.expectOutput.length > 0 ? `, printing ${quoted(check.expectOutput)}` : "";
    return [
      `runs ${commandLine(check.command)}`,
      `expects exit ${check.expectExit} within ${check.timeoutS} s${output}`,
    ];
  }
  return [
    ...check.present.map((path) => `expects ${path}`),
    ...check.absent.map((path) => `expects no ${path}`),
    ...check.contains.map(({ path, texts }) => `expects ${path} to hold ${quoted(texts)}`),
  ];
}

function planLines({ title, steps, env, passEnv, human, access }: Plan): string[] {
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  return [
    `Rehearsal of ${title}`,
    ...steps.flatMap((step, at) => [
      `${at + 1}. ${step.id}: ${step.label}${step.os ? ` (only on ${HOSTS[step.os]})` : ""}`,
      ...checkInWords(step).map((line) => `     ${line}`),
    ]),
    ...variables.length > 0 ? [`Set for every step: ${commandLine(variables)}`] : [],
    ...passEnv.length > 0 ? [`Let through from your shell: ${passEnv.join(", ")}`] : [],
    ...human.map(({ label }) => `To show: ${label}`),
    ...access.map((category) => `Access to try: ${category}`),
    `VALID: ${counted(steps.length, "step")}. Nothing was run.`,
  ];
}

/** The plan as `check --json` lists it on the system `os`. */
function planListing({ plan, planSha256 }: Project, os: string): JsonObject {
  const { title, env, passEnv, human, access } = plan;
  const steps = plan.steps.map((step) => ({
    id: step.id,
    label: step.label,
    kind: step.kind,
    os: step.os ?? null,
    runs_here: runsOn(step, os),
    does: checkInWords(step),
  }));
  return { title, plan_sha256: planSha256, steps, env, pass_env: passEnv, human, access };
}

function taskFor({ title, human, access }: Plan): JsonObject {
  const reminder = "Ticking this is not acceptance, which you record with rehearse.ts accept.";
  const confirm = (id: string, label: string): JsonObject => ({ id, label, required: true });
  return {
    title: `Take over: ${oneLine(title)}`,
    steps: [
      ...human.map(({ id, label }) => ({
        id,
        title: label,
        body: `Do this yourself, from the project's notes. ${reminder}`,
        confirms: [confirm("shown", "I have done this myself")],
      })),
      ...access.map((category, at) => ({
        id: `access:${at + 1}`,
        title: `Try your access: ${category}`,
        body: `Use your own account. Write no password or recovery detail here. ${reminder}`,
        confirms: [
          confirm("access", "I can do the job there, with no more rights than it needs"),
          confirm("recovery", "I have tried the way back in after a lost sign-in"),
        ],
      })),
    ],
  };
}

/** handback.ts would take `{{name}}` for a variable, so the second brace is written as an escape. */
function taskText(task: JsonObject): string {
  return indentedJson(task).replace(/(?<=\{)\{/g, "\\u007b");
}

// ── pages/results.ts ─────────────────────────────────────────────────────────────────────────────
// Puts a run, its standing and an acceptance into words.

const CAUSES_SHOWN = 20;

const AFTER_FAILURE =
  "Fix the cause and run again. A failure is no reason to restart paused " +
  "work, or to change what the project claims.";

const AFTER_PASS =
  "This tests the tree, not the person. Acceptance is the successor's own act.";

interface TonedLine {
  text: string;
  tone: "good" | "bad" | "warn";
}

/** A step that was left out has no line, unless it is owed by another system than `os`. */
function outcomeLine({ step, record }: Outcome, os: string): TonedLine | undefined {
  const named = `${step.id}: ${step.label}`;
  if (step.os && step.os !== os) {
    return { text: `OWED ${named} (only ${HOSTS[step.os]} can check this)`, tone: "warn" };
  }
  if (record.status === "not_run") return;
  const seconds = (record.duration_ms / 1000).toFixed(1);
  const text = `${record.status.toUpperCase()} ${named} (${seconds} s)`;
  return { text, tone: hasFailed(record) ? "bad" : "good" };
}

function failureLines({ causes, advice, tail }: Outcome, repeat: string): string[] {
  return [
    ...causes.slice(0, CAUSES_SHOWN),
    ...causes.length > CAUSES_SHOWN ? [`and ${causes.length - CAUSES_SHOWN} more`] : [],
    ...tail.map((line) => `| ${line}`),
    ...advice.map((line) => `hint: ${line}`),
    `repeat it: ${repeat}`,
  ].map((line) => `    ${line}`);
}

/** `owed` counts the host checks that only another system can make. */
function verdictLine(verdict: Verdict, records: StepRecord[], owed: number): TonedLine {
  const passed = records.filter(({ status }) => status === "pass").length;
  const failed = records.filter(hasFailed).length;
  const due = counted(records.length - owed, "step");
  const owing = owed > 0 ? `, ${counted(owed, "host check")} still owed` : "";
  const lines: Record<Verdict, TonedLine> = {
    fail: { text: `FAILED: ${failed} of ${due} failed${owing}. ${AFTER_FAILURE}`, tone: "bad" },
    pass: { text: `PASSED: ${passed} of ${due}${owing}. ${AFTER_PASS}`, tone: "good" },
    partial: {
      text: `PARTIAL: ${passed} of ${due} run, none failed${owing}. It is not a pass.`,
      tone: "warn",
    },
  };
  return lines[verdict];
}

const WHY_OPEN: Record<Part, string> = {
  automated: "no passing run covers the project as it is now",
  hostChecks: "a host check has not passed",
  acceptance: "the successor has not accepted the project as it is now",
};

function overallLine(open: Part | undefined, { withoutGit }: Project): string {
  if (open) return `Overall: NOT SETTLED (${WHY_OPEN[open]})`;
  const limit = withoutGit ? "; without git, only the files that steps name were looked at" : "";
  return `Overall: SETTLED (it passed and was accepted${limit})`;
}

function standingLines({ automated, hostChecks, acceptance }: Standing): string[] {
  const words: Record<string, string> = { pass: "PASSED", fail: "FAILED", missing: "NONE" };
  const word = (state: string): string => words[state] ?? state.toUpperCase();
  const overall = ["failed", "owed", "passed"]
    .find((state) => hostChecks.some((check) => check.state === state));
  return [
    `Automated run: ${word(automated.state)} (${automated.why})`,
    `Host checks: ${overall ? word(overall) : "NONE (the plan has none)"}`,
    ...hostChecks.map(({ id, label, os, state }) =>
      `  ${word(state)} ${id}: ${label} (${HOSTS[os]})`
    ),
    `Human acceptance: ${word(acceptance.state)} (${acceptance.why})`,
  ];
}

/** The statement names only roles and categories, so that it can be published. */
function statementLines(plan: Plan, receipt: Receipt, role: string, day: string): string[] {
  const hostChecks = plan.steps.flatMap(({ label, os }) => os ? [`${label} (${HOSTS[os]})`] : []);
  const section = (heading: string, items: string[]): string[] =>
    items.length > 0
      ? [`${heading}:`, ...items.map((item) => `- ${item}`)]
      : [`${heading}: none listed.`];
  const network = receipt.controls.network === "blocked" ? "blocked" : "not blocked";
  return [
    `Acceptance by the successor, ${day} (UTC)`,
    `Role: ${role}`,
    `Covers: plan ${receipt.plan_sha256.slice(0, 12)} at ${subjectInWords(receipt)}`,
    `Automated run: passed on ${receipt.generated_at.slice(0, 10)}, with the network ${network}.`,
    ...section("Host checks passed", hostChecks),
    ...section("The successor has shown these skills", plan.human.map(({ label }) => label)),
    ...section("The successor has tried least-privilege access and recovery for", plan.access),
    "This is the successor's own word. It does not prove who gave it.",
  ];
}

// ── commands/init.ts ─────────────────────────────────────────────────────────────────────────────
// The `init` command: drafts a plan from what a project holds.

const USUAL_SKILLS: Item[] = [
  { id: "live-or-dormant", label: "Tell the live parts from the dormant ones" },
  { id: "ship-and-revert", label: "Ship a harmless change, then revert it" },
  { id: "trace-sources", label: "Follow one result and one data set back to their sources" },
  { id: "restore", label: "Restore from the archive somewhere safe" },
  { id: "incidents", label: "Handle each known incident" },
];

const USUAL_ACCESS = ["Source hosting", "Hosting and deployment", "Domain and DNS", "Backups"];

const NOTES_FILES = ["HANDOFF.md", "HANDOVER.md", "MAINTAINERS.md", "README.md"];

/** The first row whose file holds the pattern gives the project's own test command. */
const TEST_COMMANDS: [file: string, holds: RegExp, command: string][] = [
  ["deno.json", /"test"\s*:\s*("|\{\s*"(command|description|dependencies)")/, "deno task test"],
  ["deno.jsonc", /"test"\s*:\s*("|\{\s*"(command|description|dependencies)")/, "deno task test"],
  ["package.json", /"test"\s*:\s*"(?!echo \\"Error: no test)/, "npm test"],
  ["Makefile", /^test\s*:(?!=)/m, "make test"],
  ["Cargo.toml", /^/, "cargo test --offline"],
  ["go.mod", /^/, "go test ./..."],
  ["pytest.ini", /^/, "pytest"],
  ["pyproject.toml", /pytest/, "pytest"],
  ["setup.cfg", /pytest/, "pytest"],
  ["requirements.txt", /^pytest\b/m, "pytest"],
  ["deno.json", /^/, "deno test"],
];

function fileHolds(path: string, pattern: RegExp): boolean {
  return statOf(path)?.isFile === true && pattern.test(Deno.readTextFileSync(path));
}

/** A Python project often has no other sign of its tests than their file names. */
function pythonTestCommand(folder: string): string | undefined {
  for (const place of [".", "tests", "test"]) {
    const tests = namesInFolder(join(folder, place))
      .filter((name) => /^test_.*\.py$|_test\.py$/.test(name));
    if (tests.length === 0) continue;
    // unittest passes over other names, and over tests that are plain functions.
    const needsPytest = tests.some((name) =>
      !name.startsWith("test") || !fileHolds(join(folder, place, name), /\bTestCase\b/)
    );
    const python = IS_WINDOWS ? "python" : "python3";
    return needsPytest ? "pytest" : `${python} -m unittest discover -s ${place}`;
  }
}

function draftPlan(folder: string): JsonObject {
  const known = TEST_COMMANDS.find(([name, pattern]) => fileHolds(join(folder, name), pattern));
  const command = known?.[2] ?? pythonTestCommand(folder);
  // A project with neither notes nor tests gets a step that fails until somebody writes the notes.
  const notes = NOTES_FILES.find((name) => statOf(join(folder, name))?.isFile) ??
    (command ? undefined : NOTES_FILES[0]);
  const title = basename(resolve(folder));
  return {
    version: FORMAT_VERSION,
    title: isBlank(title) ? "This project" : title,
    // Python would write __pycache__, and a step that changes the tree fails.
    env: command?.startsWith("py") ? { PYTHONDONTWRITEBYTECODE: "1" } : undefined,
    steps: [
      notes && { id: "notes", label: "The handoff notes are there", files: { present: [notes] } },
      command && { id: "tests", label: "The project's own tests pass", run: command.split(" ") },
    ].filter(Boolean),
    human: USUAL_SKILLS,
    access: USUAL_ACCESS,
  };
}

/** The project's .gitignore with a line for the receipts added, or nothing if it has one. */
function ignoringReceipts(folder: string): [path: string, text: string][] {
  const path = join(folder, ".gitignore");
  const text = statOf(path) ? readText(path, path) : "";
  if (/^\/?reports(\/handoff)?\/?\s*$/m.test(text)) return [];
  // If the project has reports of its own, git must not start to ignore those.
  const line = statOf(join(folder, "reports")) ? "/reports/handoff/" : "/reports/";
  const end = text.includes("\r\n") ? "\r\n" : "\n";
  return [[".gitignore", text + (text === "" || text.endsWith("\n") ? "" : end) + line + end]];
}

function initCommand(call: Call): number {
  const [folder] = call.args;
  return writeBlanks(call, {
    fresh: [[PLAN_FILE, indentedJson(draftPlan(folder))]],
    also: ignoringReceipts(folder),
    next: (path) => ({
      text: "add a step for each thing that the notes claim, then check the plan",
      command: nextCommand(call, "check", path),
    }),
  });
}

// ── commands/plan.ts ─────────────────────────────────────────────────────────────────────────────
// The commands that only show a plan or its format: `schema`, `check` and `task`.

const TASK_FILE = "reports/handoff/task.json";

function schemaCommand(call: Call): number {
  return printSchema(call, schemaDocument(PLAN_FILE, PLAN_SCHEMA));
}

async function checkCommand(call: Call): Promise<number> {
  const { project, findings } = await inspectProject(call);
  const ok = findings.length === 0;
  const next = ok
    ? {
      text: "if you trust these steps, run them",
      command: nextCommand(call, "run", ...call.args),
    }
    : nextAfterErrors(call);
  const lines = ok
    ? planLines(project.plan)
    : [...findings.map(findingLine), `NOT VALID: ${counted(findings.length, "fault")}.`];
  finish(call, { ok, findings, ...ok ? planListing(project, Deno.build.os) : {}, next }, lines);
  return ok ? EXIT.fine : EXIT.findings;
}

async function taskCommand(call: Call): Promise<number> {
  const project = await openProject(call);
  const { file, plan } = project;
  if (plan.human.length + plan.access.length === 0) {
    throw new Refusal(`${file} lists nothing for the successor to do`, {
      hint: 'add "human" or "access" to it; init drafts both',
    });
  }
  const text = taskText(taskFor(plan));
  const out = call.value("out");
  if (out === undefined) {
    emit(Deno.stdout, text);
    tellNext({
      text: "to use this as a checklist, save it where git will not see it",
      command: sameCommand(call, "--out", usualPlace(project, TASK_FILE)),
    });
    return EXIT.fine;
  }
  requireReplaceable(out, "a task that this command wrote", /^\{\s*"title": "Take over: /);
  makeFolder(dirname(out));
  const next = {
    text: "the successor works through the checklist in a browser",
    command: kitCommand(call, "handback.ts", "run", out),
  };
  finish(call, { ok: true, wrote: writeFiles([[out, text]]), next }, [
    `task OK: ${counted(plan.human.length + plan.access.length, "step")} for the successor`,
  ]);
  return EXIT.fine;
}

// ── commands/run.ts ──────────────────────────────────────────────────────────────────────────────
// The `run` command: performs the steps and writes the receipt.

async function runCommand(call: Call): Promise<number> {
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

// ── commands/manifest.ts ─────────────────────────────────────────────────────────────────────────
// The `manifest` command: prints the checksums of a folder.

async function manifestCommand(call: Call): Promise<number> {
  const [folder] = call.args;
  if (!statOf(folder)?.isDirectory) {
    throw new Refusal(`${folder} is not a folder`, {
      hint: "name the folder that holds the files",
    });
  }
  const out = call.value("out");
  const earlierOutput = out && statOf(out) && Deno.realPathSync(out);
  const members: Member[] = [];
  const warnOfOther = (name: string): void =>
    tell(`warning: ${name} is left out: it is neither a file nor a link to one`);
  for (const name of filesBelow(folder, warnOfOther)) {
    const path = join(folder, name);
    if (name === "SHA256SUMS" || await isOwnOutput(path)) continue;
    if (earlierOutput && Deno.realPathSync(path) === earlierOutput) continue;
    if (linksOutOf(folder, path)) {
      tell(
        `warning: ${name} is a link to a file outside ${folder}, ` +
          "which a verify step will refuse; put the file itself there",
      );
    }
    const sha256 = await hashFile(path).catch((error) => Promise.reject(cannotRead(path, error)));
    members.push({ name, sha256 });
  }
  requireData(folder, members);
  // A file or a pipe gets each name exactly. On a terminal, `say` removes control characters.
  const text = members.map((member) => manifestLine(member) + "\n").join("");
  const wrote = out === undefined ? undefined : writeFiles([[out, text]]);
  const next = nextAfterManifest(call, out);
  if (call.has("json")) sayJson({ ok: true, members, wrote, next });
  else if (wrote) {
    tellNext(next);
    say(`wrote ${out}, with the checksums of ${counted(members.length, "file")}`);
  } else {
    if (Deno.stdout.isTerminal()) say(members.map(manifestLine));
    else emit(Deno.stdout, text);
    tellNext(next);
  }
  return EXIT.fine;
}

function nextAfterManifest(call: Call, out: string | undefined): Next {
  if (out === undefined) {
    return {
      text: 'a "verify" step reads these checksums from a file. If you have not saved them, run',
      command: sameCommand(call, "--out", join(call.args[0], "SHA256SUMS")),
    };
  }
  return {
    text: `add a "verify" step that names ${out} to the plan, then check the plan`,
    command: nextCommand(call, "check", ...statOf(PLAN_FILE) ? [] : ["FILE"]),
  };
}

/** A failed export often leaves empty files, and a backup of them would match its manifest. */
function requireData(folder: string, members: Member[]): void {
  const empty = members.filter(isEmptyFile).map(({ name }) => name);
  if (empty.length === members.length) {
    throw new Refusal(`${folder} holds ${empty.length === 0 ? "no file" : "only empty files"}`, {
      hint: "check the path, and whatever wrote the files: a manifest of no data proves nothing",
    });
  }
  if (empty.length > 0) {
    tell(`warning: check that these are meant to be empty: ${shortList(empty)}`);
  }
}

/** In `manifest FOLDER > FOLDER/sums` the shell has made that file already, still empty. */
async function isOwnOutput(path: string): Promise<boolean> {
  const { size, dev, ino } = Deno.statSync(path);
  if (size > 0 || IS_WINDOWS) return false;
  const output = (await import("node:fs")).fstatSync(1);
  return output.isFile() && output.dev === dev && output.ino === ino;
}

// ── commands/accept.ts ───────────────────────────────────────────────────────────────────────────
// The `accept` command, which records the successor's acceptance.

async function acceptCommand(call: Call): Promise<number> {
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

// ── commands/status.ts ───────────────────────────────────────────────────────────────────────────
// The `status` command, which says where the run, the host checks and the acceptance stand.

async function statusCommand(call: Call): Promise<number> {
  const project = await openProject(call);
  const evidence = await gatherEvidence(project, call);
  const standing = judge(project.plan, evidence);
  const { automated, hostChecks, acceptance, unusable } = standing;
  const open = firstOpenPart(standing);
  warnWithoutGit(project);
  tell(unusable.map((why) => `warning: not counted as a pass: ${why}`));
  const next = nextAction(open, call, project);
  if (call.has("json")) {
    const ok = open === undefined;
    const { plan_sha256, git } = evidence.current;
    sayJson({
      ok,
      plan_sha256,
      git,
      automated,
      host_checks: hostChecks,
      acceptance,
      unusable,
      next,
    });
    return EXIT.fine;
  }
  say(`Status of ${project.plan.title} at ${subjectInWords(evidence.current)}`);
  say(overallLine(open, project), open ? "warn" : "good");
  say(standingLines(standing));
  tellNext(next);
  return EXIT.fine;
}

function nextAction(open: Part | undefined, call: Call, { file }: Project): Next {
  const receipt = carried(call, "receipt");
  if (!open) {
    return {
      text: "nothing is left. When the project changes, rehearse it again",
      command: nextCommand(call, "run", file, ...receipt),
    };
  }
  if (open === "automated") {
    return { text: "run the rehearsal", command: nextCommand(call, "run", file, ...receipt) };
  }
  if (open === "hostChecks") {
    return {
      text: "run the same revision on the other operating system, " +
        "copy its receipt here as FILE, then run",
      command: sameCommand(call, "--with-receipt", "FILE"),
    };
  }
  const command = nextCommand(call, "accept", file, ...receipt, ...carried(call, "with-receipt"));
  return { text: "to accept the project, the successor runs", command };
}

// ── lib/errors.ts ────────────────────────────────────────────────────────────────────────────────
// Exit codes, and the refusal that stops a command.

const EXIT = { fine: 0, findings: 1, usage: 2, gate: 3, stale: 4, unconfirmed: 5 } as const;

/** Stops a command. One place prints it, with its hint, and chooses the exit code. */
class Refusal extends Error {
  readonly hint: string;
  readonly exitCode: number;
  /** A command of the tool, and any flags. It ends the hint, whole and with the user's own files. */
  readonly run?: string[];

  constructor(message: string, advice: { hint: string; exitCode?: number; run?: string[] }) {
    super(message);
    this.hint = advice.hint;
    this.run = advice.run;
    this.exitCode = advice.exitCode ?? EXIT.usage;
  }
}

/** The system's own words for a failure, without the call and the number that Deno adds. */
function causeOf(error: unknown): string {
  return (error instanceof Error ? error.message : String(error)).replace(/ \(os error .*/s, "");
}

/** Whatever was thrown, the user gets a sentence and a hint, never a stack trace. */
function asRefusal(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  const hint = error instanceof Error && error.name === "NotCapable"
    ? "run it with the permissions that --help shows"
    : "check the files that you named, then try again; if it happens again, report it as a bug";
  return new Refusal(causeOf(error), { hint });
}

function tooLarge(path: string, limitMiB: number): Refusal {
  return new Refusal(`${path} is larger than the limit of ${limitMiB} MiB`, {
    hint: "check that it is the right file, or split it",
  });
}

// ── lib/hashes.ts ────────────────────────────────────────────────────────────────────────────────
// Hashes content, so that the same content always gives the same hash.

/** The same text for the same content, whatever its line ends, indentation and key order. */
function canonicalJson(value: unknown): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value) ?? "null";
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join(",")}]`;
  let members = "";
  for (const key of Object.keys(value).sort()) {
    const member = (value as Record<string, unknown>)[key];
    if (member !== undefined) {
      members += `${members && ","}${JSON.stringify(key)}:${canonicalJson(member)}`;
    }
  }
  return `{${members}}`;
}

async function sha256(data: string | Uint8Array<ArrayBuffer>): Promise<string> {
  const bytes = typeof data === "string" ? new TextEncoder().encode(data) : data;
  return new Uint8Array(await crypto.subtle.digest("SHA-256", bytes)).toHex();
}

// ── lib/names.ts ─────────────────────────────────────────────────────────────────────────────────
// Compares names and words as people type them.

const PLAIN_LETTERS: Record<string, string> = {
  "ß": "ss",
  "æ": "ae",
  "œ": "oe",
  "ø": "o",
  "ł": "l",
  "đ": "d",
  "ı": "i",
};

/** Equal for names that differ only in letter case, accents, spacing or apostrophe style. */
function foldName(name: string): string {
  const lower = name.toLowerCase();
  if (/^[ -~]*$/.test(lower)) return lower.replace(/[ '`]/g, "");
  return lower.normalize("NFKD").toLowerCase()
    .replace(/[\s'`\u00ad\u02b9-\u02bd\u0300-\u036f\u200b-\u200f\u2018-\u201b\u2032\u2060]/g, "")
    .replace(/[\u2010-\u2015]/g, "-")
    .replace(/[ßæœøłđı]/g, (letter) => PLAIN_LETTERS[letter]);
}

/** Equal for keys that differ only in letter case, or in spaces and dashes for underscores. */
function foldKey(key: string): string {
  return key.trim().toLowerCase().replace(/[\s-]+/g, "_");
}

/** The words of a key, whether it is written `max_age`, `max-age`, `max.age` or `maxAge`. */
function wordsOfKey(key: string): string[] {
  return key.replace(/(?<=[a-z])(?=[A-Z])/g, "_").toLowerCase().split(/[\s._-]+/).filter(Boolean);
}

/** The usual mailboxes of a person, such as "sam" and "sreed", from the folded words of the name. */
function mailboxesOf(name: string[]): string[] {
  const [first] = name;
  const last = name[name.length - 1];
  return [first, last, name.join(""), first[0] + last, first + last[0]];
}

// ── lib/slips.ts ─────────────────────────────────────────────────────────────────────────────────
// Guesses the word that was meant, where one was mistyped.

/** How many letters must be added, dropped, changed or swapped to turn one word into the other. */
function slipsBetween(typed: string, meant: string): number {
  let older: number[] = [];
  let row = Array.from({ length: meant.length + 1 }, (_, index) => index);
  for (let i = 0; i < typed.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < meant.length; j++) {
      const changed = row[j] + (typed[i] === meant[j] ? 0 : 1);
      const isSwap = typed[i] === meant[j - 1] && typed[i - 1] === meant[j];
      const swapped = isSwap ? older[j - 1] + 1 : Infinity;
      next.push(Math.min(next[j] + 1, row[j + 1] + 1, changed, swapped));
    }
    older = row;
    row = next;
  }
  return row[meant.length];
}

/** The known word that was probably meant, if one is within a few slips of the keyboard. */
function nearest(word: string, known: readonly string[]): string | undefined {
  const typed = word.toLowerCase().slice(0, 60);
  let best: string | undefined;
  let fewest = Math.max(2, Math.floor(typed.length / 3)) + 1;
  for (const candidate of known) {
    const meant = candidate.toLowerCase();
    if (Math.abs(meant.length - typed.length) >= fewest) continue;
    const slips = slipsBetween(typed, meant);
    if (slips >= fewest) continue;
    best = candidate;
    fewest = slips;
  }
  return best ?? known.find((key) => typed.length > 3 && key.toLowerCase().includes(typed));
}

// ── lib/values.ts ────────────────────────────────────────────────────────────────────────────────
// Readers that turn one value of a user's file into a typed value, or say why they cannot.

/** What a reader gives in place of a value. `why` continues a sentence that names the place. */
class Unreadable {
  constructor(readonly why: string) {}
}

type Reader<T> = (value: unknown) => T | Unreadable;

function wrongType(value: unknown, wanted: string): Unreadable {
  const types: Record<string, string> = { string: "text", number: "a number", object: "an object" };
  const found = Array.isArray(value) ? "a list" : value === null ? "null" : types[typeof value];
  return new Unreadable(`must be ${wanted}, not ${found ?? value}`);
}

function asText(value: unknown): string | Unreadable {
  return typeof value === "string" ? value.trim() : wrongType(value, "text");
}

function asList(value: unknown): unknown[] | Unreadable {
  return Array.isArray(value) ? value : wrongType(value, "a list, in [ ]");
}

/** A reader for one of a few words, in any letter case. */
function asOneOf<T extends string>(words: readonly T[]): Reader<T> {
  return (value) => {
    if (typeof value !== "string") return wrongType(value, "text");
    if (words.includes(value as T)) return value as T;
    const typed = foldKey(value);
    const word = words.find((word) => word === typed);
    if (word !== undefined) return word;
    const meant = nearest(typed, words);
    const guess = meant ? `; did you mean "${meant}"?` : "";
    return new Unreadable(`must be one of ${words.join(", ")}${guess}`);
  };
}

function asMailAddress(value: unknown): string | Unreadable {
  const text = asText(value);
  if (text instanceof Unreadable || /^[^\s@<>,;]+@[^\s@<>,;]+$/.test(text)) return text;
  return new Unreadable("must be one mail address, like name@business.example");
}

function asYesOrNo(value: unknown): boolean | Unreadable {
  const word = typeof value === "string" || typeof value === "boolean" ? foldKey(`${value}`) : "";
  if (/^(true|yes|false|no)$/.test(word)) return word === "true" || word === "yes";
  return wrongType(value, "true or false");
}

// ── lib/words.ts ─────────────────────────────────────────────────────────────────────────────────
// Puts counts, lists and quoted lines into the words of a sentence.

/** A number in full. From five digits on it has thousands marks, so that a year has none. */
function figure(value: number): string {
  return `${value}`.replace(/^-?\d{5,}/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ","));
}

/** "1 step", "2 steps". */
function counted(count: number, noun: string, plural: string = `${noun}s`): string {
  return `${figure(count)} ${count === 1 ? noun : plural}`;
}

/** "a, b and c". */
function listInWords(words: readonly (string | number)[], joiner: string = "and"): string {
  if (words.length < 2) return words.join("");
  return `${words.slice(0, -1).join(", ")} ${joiner} ${words.at(-1)}`;
}

/** Names the first few, and counts the rest: "a, b and 7 more". Give `total` if `words` are not all. */
function fewInWords(
  words: readonly (string | number)[],
  most: number,
  total: number = words.length,
): string {
  const first = words.slice(0, most);
  return listInWords(total > first.length ? [...first, `${total - first.length} more`] : first);
}

/** The parts that apply, with a space between them. */
function phrase(parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(" ");
}

/** A line in quotation marks. Of a long one, only the part from `from` on is shown. */
function excerpt(line: string, from: number = 0): string {
  const start = line.length > 160 ? from : 0;
  const shown = line.slice(start, start + 160).trim();
  return `"${start > 0 ? "\u2026" : ""}${shown}${start + 160 < line.length ? "\u2026" : ""}"`;
}

// ── lib/json.ts ──────────────────────────────────────────────────────────────────────────────────
// Reads JSON strictly, and names the line of a fault.

const JSON_LIMIT_MIB = 32;
const JSON_LIMIT_DEPTH = 64;

type JsonObject = Record<string, unknown>;

function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** No message quotes a value from the file, which may hold a secret. */
function parseJson(text: string, path: string): unknown {
  const refusal = (at: number, what: string, hint: string): Refusal =>
    new Refusal(`${path}, line ${text.slice(0, at).split("\n").length}: ${what}`, { hint });
  const { tooDeepAt, keys } = surveyJson(text);
  if (tooDeepAt !== undefined) {
    const what = `nested deeper than the limit of ${JSON_LIMIT_DEPTH} levels`;
    throw refusal(tooDeepAt, what, "check that it is the right file");
  }
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    const { at, cause } = explainJsonFault(text, causeOf(error));
    throw refusal(at, `not valid JSON: ${cause}`, "correct that line and try again");
  }
  const repeated = keys === countKeys(value) ? undefined : findRepeatedKey(text);
  if (!repeated) return value;
  const what = `the key ${JSON.stringify(repeated.key.slice(0, 60))} is given twice in one object`;
  throw refusal(repeated.at, what, "keep the one that is right and delete the other");
}

/** Counts the keys as written, and finds nesting past the limit before it can cost memory. */
function surveyJson(text: string): { tooDeepAt?: number; keys: number } {
  let keys = 0;
  let depth = 0;
  for (let at = 0; at < text.length; at++) {
    const mark = text[at];
    if (mark === '"') at = endOfJsonText(text, at);
    else if (mark === ":") keys++;
    else if (mark === "}" || mark === "]") depth--;
    else if (mark === "{" || mark === "[") depth++;
    if (depth > JSON_LIMIT_DEPTH) return { tooDeepAt: at, keys };
  }
  return { keys };
}

/** The place of the quote that closes the one at `start`. */
function endOfJsonText(text: string, start: number): number {
  for (let at = text.indexOf('"', start + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let escapes = 0;
    while (text[at - escapes - 1] === "\\") escapes++;
    if (escapes % 2 === 0) return at;
  }
  return text.length;
}

/** Counts the keys after parsing. `JSON.parse` drops a repeated key, so a lower count reveals one. */
function countKeys(value: unknown): number {
  if (typeof value !== "object" || value === null) return 0;
  if (Array.isArray(value)) return value.reduce((keys, item) => keys + countKeys(item), 0);
  let keys = 0;
  for (const key in value) keys += 1 + countKeys((value as JsonObject)[key]);
  return keys;
}

function findRepeatedKey(validJson: string): { key: string; at: number } | undefined {
  const openObjects: Set<string>[] = [];
  let lastText = "";
  for (let at = 0; at < validJson.length; at++) {
    const mark = validJson[at];
    if (mark === '"') {
      const end = endOfJsonText(validJson, at);
      lastText = validJson.slice(at, end + 1);
      at = end;
    } else if (mark === "{") openObjects.push(new Set());
    else if (mark === "}") openObjects.pop();
    else if (mark === ":") {
      const key: string = JSON.parse(lastText);
      const seen = openObjects[openObjects.length - 1];
      if (seen.has(key)) return { key, at };
      seen.add(key);
    }
  }
}

const JSON_SLIPS: [RegExp, string][] = [
  [/^,\s*[\]}]/, "a comma with nothing after it"],
  [/^[\u2018-\u201f']/, 'text needs straight double quotes (")'],
  [/^(\/[/*]|#)/, "JSON has no comments"],
  [/^```/, "this line is a code fence; delete it, and the one at the end"],
  [/^[^\S \t\r\n]/, "a no-break space, or another that JSON does not allow; type plain spaces"],
  [/^\\rtf/, "this is rich text; save it as plain text"],
  [/^\0/, "this is not plain text; save it as UTF-8"],
];

/** The runtime gives no position for an unexpected character, and quotes the text around it. */
function explainJsonFault(text: string, message: string): { at: number; cause: string } {
  if (text.trim() === "") return { at: 0, cause: "the file is empty" };
  const token =
    /[ \t\r\n]+|[{}[\]:]|,(?!\s*[,\]}])|"[^"\\\n]*(?:\\.[^"\\\n]*)*"|-?\d[\d.eE+-]*|true|false|null/y;
  let stray = 0;
  while (token.test(text)) stray = token.lastIndex;
  const [, said, position] = /^([^"]*?)(?: in JSON)? at position (\d+)/.exec(message) ?? [];
  const at = Math.min(stray, Number(position ?? stray));
  const slip = JSON_SLIPS.find(([pattern]) => pattern.test(text.slice(at, at + 200)));
  const cause = !slip && at >= text.trimEnd().length
    ? "a value or a closing bracket is missing"
    : slip?.[1] ?? said?.toLowerCase() ?? "something here needs quotes, or does not belong";
  return { at, cause };
}

/** JSON as the kit saves it for people to read. */
function indentedJson(value: unknown): string {
  return JSON.stringify(value, null, 2) + "\n";
}

/**
 * The keys that any object may carry for its author's own use. No tool reads them. It is a function
 * because a tool's schema needs it before the constants of `lib/` exist.
 */
function freeKeys(): RegExp {
  return /^(\$schema|notes?|x_.*)$/s;
}

// ── lib/schema.ts ────────────────────────────────────────────────────────────────────────────────
// Writes JSON Schema. A format is described once: `schema` prints it, and its reader takes the known
// keys from it, so that the two cannot drift apart.

type JsonType = "string" | "boolean" | "integer" | "number" | "array" | "object" | "null";

interface Schema {
  type?: JsonType | JsonType[];
  description?: string;
  default?: string | number | boolean;
  minLength?: number;
  enum?: readonly string[];
  format?: string;
  items?: Schema;
  minItems?: number;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: Schema | false;
  /** Keywords that only editors act on. */
  [keyword: string]: unknown;
}

function typed(type: Schema["type"], description?: string, more: Schema = {}): Schema {
  return { type, description, ...more };
}

function anyText(description?: string): Schema {
  return typed("string", description);
}

/** Text that is not empty. */
function someText(description?: string): Schema {
  return { type: "string", minLength: 1, description };
}

function wordOf(words: readonly string[], description?: string): Schema {
  return { type: "string", enum: words, description };
}

function listOf(items: Schema, description?: string, minItems?: number): Schema {
  return { type: "array", description, minItems, items };
}

/** An object. A name that ends in `!` is required. */
function objectOf(fields: Record<string, Schema>, description?: string): Schema {
  const bare = (name: string): string => name.replace(/!$/, "");
  const properties = Object.entries(fields).map(([name, schema]) => [bare(name), schema]);
  const required = Object.keys(fields).filter((name) => name.endsWith("!")).map(bare);
  return { type: "object", description, properties: Object.fromEntries(properties), required };
}

/** An object that has no other keys than these and the free ones. */
function closedObjectOf(fields: Record<string, Schema>): Schema {
  const patternProperties = { [freeKeys().source]: {} };
  return { ...objectOf(fields), patternProperties, additionalProperties: false };
}

/** The keys that an object's reader knows. */
function keysIn(schema: Schema): string[] {
  return Object.keys(schema.properties ?? {});
}

/** A whole format, as `schema` prints it. */
function schemaDocument(title: string, schema: Schema): Schema {
  return { $schema: "https://json-schema.org/draft/2020-12/schema", title, ...schema };
}

// ── lib/blanks.ts ────────────────────────────────────────────────────────────────────────────────
// Tells text that says something from placeholders, and from words that say "I do not know".

const PLACEHOLDER = new RegExp(
  "^(?:tb[acd]|t\\.b\\.[acd]|to ?do|to-do|to be (?:added|agreed|confirmed|decided|determined|done)" +
    "|n ?[/.]? ?a|not (?:applicable|known|set|sure|yet)|none(?: yet)?|no(?:body|[ -]?one)?(?: yet)?" +
    "|unknown|null|fixme|x{3,})$|^(?:tb[acd]|todo|fixme) ?[-:,;(\u2013\u2014]|^$",
  "i",
);

const INVISIBLE =
  /[\u00ad\u061c\u115f\u1160\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f\u2800\u3164\uffa0]|\u034f|[\ufe00-\ufe0f]|\p{Cc}|[\u{e0000}-\u{e01ef}]/gu;

/** What people put around a placeholder, as in "[n/a]" or "TBD?". */
const DRESSING = /[\s?!._*/()[\]<>{}"'\u2010-\u2015\u2026-]/;

/** One plain space between words. Pasted text has no-break spaces, double ones and line breaks. */
function withPlainSpaces(text: string): string {
  return text.replace(/\s{2,}|[^\S ]/g, " ");
}

/** The same within each line, and with one kind of line break. */
function withPlainLines(text: string): string {
  return text.replace(/\r\n?|[\u2028\u2029]/g, "\n").replace(/[^\S\n]{2,}|[^\S \n]/g, " ");
}

/** True for text that says nothing: empty, invisible, or a placeholder such as "TBD" or "[n/a]". */
function isBlank(text: string): boolean {
  // Shortcut: text that starts like this cannot be a placeholder.
  if (/^[a-eg-mo-svwyz\d]/i.test(text)) return false;
  const visible = withPlainSpaces(text).replace(INVISIBLE, "");
  let from = 0;
  let to = visible.length;
  while (from < to && DRESSING.test(visible[from])) from++;
  while (from < to && DRESSING.test(visible[to - 1])) to--;
  return PLACEHOLDER.test(visible.slice(from, to));
}

/** Nobody knows the answer yet. */
const SAYS_UNSURE = new RegExp(
  "^(?:unsure|unclear|missing|pending|idk|dunno|no idea|(?:don.?t|do not) know|none known" +
    "|no(?:body| one) knows|(?:tb[acd]|todo) [^]*|coming soon|(?:will )?sort (?:it )?(?:out )?later" +
    "|not (?:documented|recorded|written)(?: yet)?)\\W*$",
  "i",
);

/** In an optional field, "none" says that there is no such thing, and "?" that nobody knows. */
function isUnknown(written: unknown): boolean {
  return typeof written === "string" && isBlank(written) &&
    !/^(|-+|no|none|n\/?a|not applicable)$/i.test(withPlainSpaces(written).trim());
}

// ── lib/misspelt_keys.ts ─────────────────────────────────────────────────────────────────────────
// Decides when an unknown key of a user's file is a misspelling of one that bears on a verdict.

/**
 * A key that bears on a verdict. A path such as "billing.payer" also says where it belongs. The
 * pattern, if there is one, matches other names that people give it, in lower case with underscores.
 */
type VerdictKey = string | readonly [key: string, otherNames: RegExp];

/** The path of the key that was meant, if any was. The closest kind of likeness wins. */
function verdictKeyMeantBy(
  written: string,
  keys: readonly VerdictKey[],
): string | undefined {
  const folded = wordsOfKey(written).join("_");
  const named = keys.map((key) => {
    const [path, otherNames] = typeof key === "string" ? [key] : key;
    return { path, otherNames, name: path.slice(path.lastIndexOf(".") + 1) };
  });
  const meant = named.find(({ name }) => name === folded) ??
    named.find(({ name, path }) => isSlipFor(written, name) || isSlipFor(written, path)) ??
    named.find(({ name, otherNames }) => isNearMiss(written, name) || otherNames?.test(folded));
  return meant?.path;
}

/** True for the same letters but for a slip of the keyboard, or for two slips in a long key. */
function isSlipFor(written: string, key: string): boolean {
  const typed = wordsOfKey(written).join("");
  const meant = wordsOfKey(key).join("");
  const allowed = Math.min(2, Math.floor(meant.length / 4));
  return Math.abs(typed.length - meant.length) <= allowed && slipsBetween(typed, meant) <= allowed;
}

/**
 * True when someone who wrote this key surely meant the other: it has a slip, it is one word cut
 * short, or it has nearly the same words. It is stricter than `nearest`, which only offers a guess.
 */
function isNearMiss(written: string, key: string): boolean {
  if (isSlipFor(written, key)) return true;
  const typed = wordsOfKey(written);
  const meant = wordsOfKey(key);
  if (meant.length === 1) {
    return typed.length === 1 && typed[0].length > 3 && key.startsWith(typed[0]);
  }
  const inBoth = meant.filter((word) => typed.some((other) => isSlipFor(other, word))).length;
  return inBoth >= 3 || (inBoth === 2 && typed.length === 2);
}

// ── lib/fields.ts ────────────────────────────────────────────────────────────────────────────────
// Reads the objects of a user's JSON file key by key, and notes every fault.

interface Finding {
  code: string;
  path: string;
  message: string;
}

/** Everything noticed while reading one file, so that it can all be reported at once. */
interface Remarks {
  file: string;
  findings: Finding[];
  warnings: string[];
  /** Those of the findings that are about a misspelt or misplaced key. */
  misspellings?: Set<Finding>;
}

function noRemarks(file: string): Remarks {
  return { file, findings: [], warnings: [] };
}

/**
 * Turns the findings about misspelt and misplaced keys into warnings, and returns those. It is for a
 * file that was already signed or decided on, which must still open.
 */
function forgiveMisspellings(remarks: Remarks): Finding[] {
  const { findings, misspellings, warnings } = remarks;
  const forgiven = findings.filter((finding) => misspellings?.has(finding));
  remarks.findings = findings.filter((finding) => !misspellings?.has(finding));
  remarks.warnings = [...warnings, ...forgiven.map(({ path, message }) => `${path} ${message}`)];
  return forgiven;
}

/** A key that no reader asks for. */
interface UnknownKey {
  written: string;
  value: unknown;
  /** The known key that was probably meant. */
  meant?: string;
  warning: string;
}

/** One object of a user's file. It forgives the spelling of keys and notes every fault. */
class Fields {
  private values: JsonObject = {};
  private unknown: UnknownKey[] = [];
  private faulted?: Set<string>;

  /** `usable` is false when the value was no object. That is one finding, and its keys add no more. */
  private constructor(
    readonly usable: boolean,
    readonly path: string,
    private readonly known: readonly string[],
    private readonly code: string,
    private readonly remarks: Remarks,
    private readonly warningsBefore: number,
  ) {}

  /** Sorts the object's keys into known and unknown ones. `code` is the usual code of its faults. */
  static open(
    value: unknown,
    known: readonly string[],
    path: string,
    code: string,
    remarks: Remarks,
  ): Fields {
    const fields = new Fields(isObject(value), path, known, code, remarks, remarks.warnings.length);
    if (!isObject(value)) {
      const message = wrongType(value, "an object, in { }").why;
      remarks.findings.push({ code, path: path || remarks.file, message });
    } else if (Object.keys(value).every((written) => known.includes(written))) {
      fields.values = value;
    } else {
      for (const written in value) fields.take(written, value[written]);
    }
    return fields;
  }

  private take(written: string, value: unknown): void {
    const { known } = this;
    const key = known.includes(written) ? written : foldKey(written);
    if (!known.includes(key)) return this.noteUnknown(written, value);
    if (Object.hasOwn(this.values, key)) {
      throw new Refusal(`${this.remarks.file}: the key ${this.pathOf(key)} is given twice`, {
        hint: "keep the one that is right and delete the other",
      });
    }
    this.values[key] = value;
  }

  private noteUnknown(written: string, value: unknown): void {
    const key = foldKey(written);
    if (freeKeys().test(key)) return;
    const meant = nearest(key, this.known);
    const advice = meant
      ? `did you mean "${meant}"?`
      : 'start it with "x_" to keep it without this warning';
    const warning = `${this.pathOf(written)} is not a known key and is ignored; ${advice}`;
    this.remarks.warnings.push(warning);
    this.unknown.push({ written, value, meant, warning });
  }

  /**
   * An unknown key is a warning, unless ignoring it could turn a verdict. So a near miss of one of
   * these keys is a finding, and so is one of them that belongs in another object than this.
   */
  refuseMisspellingsOf(keys: string | readonly VerdictKey[], code?: string): void {
    this.refuse(({ written }) => {
      const meant = verdictKeyMeantBy(written, typeof keys === "string" ? [keys] : keys);
      if (meant === undefined) return undefined;
      const [key, parent] = meant.split(".").reverse();
      if (this.known.includes(key)) return `did you mean "${key}"?`;
      return `"${key}" belongs ${parent ? `inside "${parent}"` : "in another part of the file"}`;
    }, code);
  }

  /** For an object in which any key may bear on a verdict: refuses the unknown ones with such a value. */
  refuseUnknownKeys(mayMatter: (value: unknown) => boolean, code?: string): void {
    this.refuse(({ value, meant }) => {
      if (!mayMatter(value)) return undefined;
      return meant ? `did you mean "${meant}"?` : 'start it with "x_" if it is only a remark';
    }, code);
  }

  /** Turns the warning about an unknown key into a finding, wherever `adviceOn` has advice. */
  private refuse(adviceOn: (key: UnknownKey) => string | undefined, code = this.code): void {
    if (this.unknown.length === 0) return;
    const { findings, warnings } = this.remarks;
    const refused = new Set<string>();
    for (const unknown of this.unknown) {
      const advice = adviceOn(unknown);
      if (advice === undefined) continue;
      const message = `is not a known key here, and ignoring it could change a verdict; ${advice}`;
      const finding = { code, path: this.pathOf(unknown.written), message };
      findings.push(finding);
      this.remarks.misspellings ??= new Set();
      this.remarks.misspellings.add(finding);
      refused.add(unknown.warning);
    }
    if (refused.size === 0) return;
    this.unknown = this.unknown.filter(({ warning }) => !refused.has(warning));
    const sinceOpened = warnings.splice(this.warningsBefore);
    for (const warning of sinceOpened) if (!refused.has(warning)) warnings.push(warning);
  }

  pathOf(key: string): string {
    return this.path && key ? `${this.path}.${key}` : this.path + key;
  }

  /** Notes a fault, unless this key has one already. */
  fault(key: string, message: string, code: string = this.code): void {
    if (!this.usable || this.faulted?.has(key)) return;
    this.faulted ??= new Set();
    this.faulted.add(key);
    this.remarks.findings.push({ code, path: this.pathOf(key), message });
  }

  /** The value as written, or undefined when it is absent, null or a placeholder. */
  raw(key: string): unknown {
    const value = this.values[key];
    return value === null || (typeof value === "string" && isBlank(value)) ? undefined : value;
  }

  /** The value as written, placeholders included. */
  exact(key: string): unknown {
    return this.values[key] ?? undefined;
  }

  read<T>(key: string, reader: Reader<T>, code?: string): T | undefined {
    const value = this.raw(key);
    return value === undefined ? undefined : this.readValue(key, value, reader, code);
  }

  /** Reads a value that the caller has taken out. A fault is noted under `key`. */
  readValue<T>(key: string, value: unknown, reader: Reader<T>, code?: string): T | undefined {
    const result = reader(value);
    if (!(result instanceof Unreadable)) return result;
    this.fault(key, result.why, code);
  }

  /** Like `read`, but a blank is a fault too. `what` tells the user what belongs there. */
  required<T>(key: string, reader: Reader<T>, what: string, code?: string): T | undefined {
    const result = this.read(key, reader, code);
    if (result === undefined) this.fault(key, `is missing or blank: give ${what}`, code);
    return result;
  }

  text(key: string, code?: string): string {
    return this.read(key, asText, code) ?? "";
  }

  list(key: string, code?: string): unknown[] {
    return this.read(key, asList, code) ?? [];
  }

  /** A list of text, without its blanks. One text alone is a list of one. */
  texts(key: string, code?: string): string[] {
    const value = this.raw(key);
    if (value === undefined) return [];
    const items = typeof value === "string" ? [value] : this.list(key, code);
    return items.map((item, at) => this.readValue(`${key}[${at}]`, item, asText, code) ?? "")
      .filter((text) => !isBlank(text));
  }

  /** An absent object reads as an empty one. */
  object(key: string, known: readonly string[], code: string = this.code): Fields {
    return Fields.open(this.raw(key) ?? {}, known, this.pathOf(key), code, this.remarks);
  }

  objects(key: string, known: readonly string[], code: string = this.code): Fields[] {
    const path = this.pathOf(key);
    return this.list(key, code)
      .map((item, index) => Fields.open(item, known, `${path}[${index}]`, code, this.remarks));
  }
}

function findingLine({ code, path, message }: Finding): string {
  return `${code} ${path}: ${message}`;
}

// ── lib/text.ts ──────────────────────────────────────────────────────────────────────────────────
// Handles users' text: decodes it, keeps it from steering whatever shows it, and judges it once.

const MIB = 1024 * 1024;

function decodeText(bytes: Uint8Array, path: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Refusal(`${path} is not UTF-8 text`, { hint: "save it as UTF-8 and try again" });
  }
}

/** Whether a file's name is that of a PDF or of a word processor's document, and not of plain text. */
function isDocumentFile(path: string): boolean {
  return /\.(pdf|docx?|odt|pages|rtf)$/i.test(path);
}

/** Characters that move the cursor, start an escape sequence or reorder what is shown. */
// deno-lint-ignore no-control-regex
const CONTROLS = /[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]+/g;

/** Users' text on one line, so that it can neither steer a terminal nor forge a line of output. */
function oneLine(text: string): string {
  return text.replace(CONTROLS, " ");
}

/** Each line made safe, and ended with a line break. */
function linesOf(text: string | readonly string[]): string {
  const lines = typeof text === "string" ? [text] : text;
  return [...lines.map(oneLine), ""].join("\n");
}

/** Judges each distinct value once. A file repeats the same few names and phrases in every row. */
function onceForEach<T, Value = string>(judge: (value: Value) => T): (value: Value) => T {
  const judged = new Map<Value, T>();
  return (value) => {
    if (!judged.has(value)) judged.set(value, judge(value));
    return judged.get(value) as T;
  };
}

// ── lib/terminal.ts ──────────────────────────────────────────────────────────────────────────────
// Prints results to stdout, and everything else to stderr.

const COLOURS = { good: 32, bad: 31, warn: 33 } as const;

/** One write may take only part of the bytes. A reader that has gone away is not an error. */
function emit(
  stream: typeof Deno.stdout | typeof Deno.stderr,
  content: string | Uint8Array,
): void {
  const bytes = typeof content === "string" ? new TextEncoder().encode(content) : content;
  for (let sent = 0; sent < bytes.length;) {
    try {
      sent += stream.writeSync(bytes.subarray(sent));
    } catch (error) {
      if (error instanceof Deno.errors.BrokenPipe) return;
      if (!(error instanceof Deno.errors.WouldBlock)) throw error;
    }
  }
}

/** Prints results, one a line. */
function say(lines: string | readonly string[], tone?: keyof typeof COLOURS): void {
  const text = linesOf(lines);
  const coloured = tone !== undefined && !Deno.noColor && Deno.stdout.isTerminal();
  emit(Deno.stdout, coloured ? `\x1b[${COLOURS[tone]}m${text.trimEnd()}\x1b[0m\n` : text);
}

/** Prints what is not a result: warnings, refusals, progress and questions. */
function tell(lines: string | readonly string[]): void {
  emit(Deno.stderr, linesOf(lines));
}

/** Prints one JSON value. The controls that JSON lets through are escaped too. */
function sayJson(value: unknown): void {
  const text = JSON.stringify(value, null, 2).replace(
    /[\u007f-\u009f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g,
    (control) => "\\u" + control.charCodeAt(0).toString(16).padStart(4, "0"),
  );
  emit(Deno.stdout, text + "\n");
}

function tellWarnings({ file, warnings }: { file: string; warnings: string[] }): void {
  tell(warnings.map((warning) => `warning: ${file}: ${warning}`));
}

// ── lib/files.ts ─────────────────────────────────────────────────────────────────────────────────
// Reads files within a limit, writes them whole or not at all, and locks folders.

const IS_WINDOWS = Deno.build.os === "windows";

/** What is at a path, following links, or undefined when nothing is. */
function statOf(path: string): Deno.FileInfo | undefined {
  try {
    return Deno.statSync(path);
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return undefined;
    if (error instanceof Deno.errors.NotADirectory) return undefined;
    throw cannotRead(path, error);
  }
}

function cannotRead(path: string, error: unknown): Refusal {
  if (error instanceof Deno.errors.NotCapable) return asRefusal(error);
  return new Refusal(`cannot read ${path}: ${causeOf(error)}`, {
    hint: path.includes("*")
      ? "name each file or folder, because your shell has not filled in the *"
      : "check the path, and that you may read the file",
  });
}

function readBytes(path: string, limitMiB: number): Uint8Array<ArrayBuffer> {
  const info = statOf(path);
  if (!info?.isFile) throw cannotRead(path, info ? "it is not a file" : "there is no such file");
  if (info.size > limitMiB * MIB) throw tooLarge(path, limitMiB);
  try {
    return Deno.readFileSync(path);
  } catch (error) {
    throw cannotRead(path, error);
  }
}

type FileToWrite = readonly [path: string, content: string | Uint8Array, mode?: number];

/**
 * Writes every file in full under a temporary name, and only then renames them, in the order given.
 * A full disk therefore changes nothing, and a kill leaves each file either old or new.
 */
function writeFiles(files: Iterable<FileToWrite>, mode?: number): string[] {
  const staged: { path: string; temporary: string }[] = [];
  let current = "";
  try {
    for (const [path, content, ownMode] of files) {
      current = path;
      if (statOf(path)?.isDirectory) throw new Error("a folder has that name");
      const temporary = `${path}.${Deno.pid}.tmp`;
      const options = { write: true, create: true, truncate: true, mode: ownMode ?? mode };
      using file = Deno.openSync(temporary, options);
      staged.push({ path, temporary });
      if (typeof content === "string") writeText(file, content);
      else writeBytes(file, content);
      // A document can be made again from the records, so only the other files wait for the disk.
      if (!/\.(?:html|md|txt)$/.test(path)) file.syncDataSync();
    }
    for (const { path, temporary } of staged) {
      current = path;
      renamePatiently(temporary, path);
    }
  } catch (error) {
    for (const { temporary } of staged) if (statOf(temporary)) Deno.removeSync(temporary);
    throw cannotWrite(current, error);
  }
  const paths = staged.map(({ path }) => path);
  for (const [folder, written] of Map.groupBy(paths, dirname)) removeLeftovers(folder, written);
  return paths;
}

/**
 * Windows may refuse to replace a file that is open. A virus scanner, a sync program or another
 * command lets go of it in a moment, so there the rename is tried for two seconds.
 */
function renamePatiently(from: string, to: string): void {
  for (let triesLeft = IS_WINDOWS ? 40 : 0;; triesLeft--) {
    try {
      return Deno.renameSync(from, to);
    } catch (error) {
      if (triesLeft === 0) throw error;
      // This sleeps, which a timer cannot do in the middle of a synchronous write.
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50);
    }
  }
}

/** The names in a folder. There are none if it is not there. */
function namesInFolder(folder: string): string[] {
  if (!statOf(folder)?.isDirectory) return [];
  try {
    return Array.from(Deno.readDirSync(folder), ({ name }) => name);
  } catch (error) {
    throw cannotRead(folder, error);
  }
}

/** True for a name that `writeFiles` gives a file until it is complete. */
function isTemporary(name: string): boolean {
  return /\.(?:jsonl?|html|md|txt|csv|ics|eml|bak)\.\d+\.tmp$/.test(name);
}

/** The folders that this process has locked, as full paths. */
const lockedFolders = new Set<string>();

/** No write takes this long, so a temporary file of this age has no writer. */
const ABANDONED_AFTER_MS = 60_000;

/**
 * Removes the temporary files of commands that were killed. In a folder that is not locked another
 * command may be writing, so there only the old leftovers of the files just written go.
 */
function removeLeftovers(folder: string, written: string[]): void {
  const isAbandoned = (name: string): boolean => {
    if (lockedFolders.has(absolutePath(folder))) return true;
    if (!written.some((path) => name.startsWith(`${basename(path)}.`))) return false;
    return Date.now() - Number(statOf(join(folder, name))?.mtime) > ABANDONED_AFTER_MS;
  };
  try {
    for (const name of namesInFolder(folder).filter(isTemporary).filter(isAbandoned)) {
      Deno.removeSync(join(folder, name));
    }
  } catch {
    // The files are written, and a leftover does no harm, so the command has still succeeded.
  }
}

function writeBytes(file: Deno.FsFile, bytes: Uint8Array): void {
  for (let sent = 0; sent < bytes.length;) sent += file.writeSync(bytes.subarray(sent));
}

/** Piece by piece, so that a large file is never in memory twice. */
function writeText(file: Deno.FsFile, text: string): void {
  const buffer = new Uint8Array(Math.min(text.length * 3, 256 * 1024));
  for (let done = 0; done < text.length;) {
    const piece = text.slice(done, done + buffer.length + 1);
    const { read, written } = new TextEncoder().encodeInto(piece, buffer);
    writeBytes(file, buffer.subarray(0, written));
    done += read;
  }
}

function cannotWrite(path: string, error: unknown): Refusal {
  if (error instanceof Deno.errors.NotCapable) return asRefusal(error);
  return new Refusal(`cannot write ${path}: ${causeOf(error)}`, {
    hint: "close the file if another program has it open; check that the folder exists, " +
      "has free space and may be written to; then try again",
  });
}

function makeFolder(folder: string, mode?: number): void {
  try {
    Deno.mkdirSync(folder, { recursive: true, mode });
  } catch (error) {
    throw cannotWrite(folder, statOf(folder) ? "it is a file, not a folder" : error);
  }
}

/**
 * Waits until no other command works in the folder. The system drops the lock when a process dies,
 * so none is ever stale. Windows cannot lock a folder itself, so there a file in it stands in.
 */
function lockFolder(folder: string): Disposable {
  const handle = IS_WINDOWS
    ? Deno.openSync(join(folder, ".lock"), { write: true, create: true })
    : Deno.openSync(folder);
  if (!handle.tryLockSync(true)) {
    tell(`waiting for another command to finish in ${folder}`);
    handle.lockSync(true);
  }
  lockedFolders.add(absolutePath(folder));
  return {
    [Symbol.dispose](): void {
      lockedFolders.delete(absolutePath(folder));
      handle.close();
    },
  };
}

/** Left to find the working folder itself, `resolve` loads `node:process`, which slows a short command. */
function absolutePath(path: string): string {
  return resolve(Deno.cwd(), path);
}

/** Locks the folder if it exists. A command that only reads must not create it. */
function lockIfThere(out: string): Disposable | undefined {
  return statOf(out)?.isDirectory ? lockFolder(out) : undefined;
}

/** Like `statOf`, but a link counts as itself, even when it leads nowhere. */
function linkOrStatOf(path: string): Deno.FileInfo | undefined {
  try {
    return Deno.lstatSync(path);
  } catch {
    return statOf(path);
  }
}

// ── lib/programs.ts ──────────────────────────────────────────────────────────────────────────────
// Finds other programs.

/**
 * Looks for a program as a shell would, in the folders of `searchPath`. A name with a slash is a
 * path from the folder `from`. A file that may not be executed is passed over.
 */
function findProgram(name: string, searchPath = "", from = "."): string | undefined {
  const folders = /[\\/]/.test(name) ? [""] : searchPath.split(delimiter).filter(Boolean);
  const endings = IS_WINDOWS && !/\.(exe|com|cmd|bat)$/i.test(name)
    ? [".exe", ".com", ".cmd", ".bat"]
    : [""];
  return folders.flatMap((folder) => endings.map((end) => resolve(from, folder, name + end)))
    .find(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    const { isFile, mode } = Deno.statSync(path);
    return isFile && (IS_WINDOWS || ((mode ?? 0) & 0o111) !== 0);
  } catch {
    return false;
  }
}

// ── lib/command_line.ts ──────────────────────────────────────────────────────────────────────────
// Writes a command line that a person can paste into a shell.

/** A command as it can be pasted into a POSIX shell or, on Windows, into PowerShell or cmd. */
function commandLine(words: string[]): string {
  return words.map(IS_WINDOWS ? windowsWord : posixWord).join(" ");
}

function posixWord(word: string): string {
  return /^[\w./:,-][\w./:=,@-]*$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/**
 * Double quotes mean the same to cmd and PowerShell, unless the word holds a character that one of
 * them expands. No form of such a word suits both, so it gets PowerShell's single quotes.
 */
function windowsWord(word: string): string {
  if (/^[\w./:\\-]+$/.test(word) && !/^-.*[.:]/.test(word)) return word;
  if (/[$`"%\u201c-\u201e]/.test(word)) return `'${word.replace(/['\u2018-\u201b]/g, "$&$&")}'`;
  return `"${word.replace(/\\+$/, "$&$&")}"`;
}

// ── lib/next.ts ──────────────────────────────────────────────────────────────────────────────────
// Says what comes next, with a whole command that the user can paste where they are.

/** Printed as `next: TEXT: COMMAND`, and given under `next` by `--json`. */
interface Next {
  text: string;
  command?: string;
}

/** What the next command is made from: the running tool, and the command line that it was given. */
interface Caller {
  tool: {
    name: string;
    commands: Record<string, { args: string; flags: string }>;
    usualNames?: Record<string, string>;
  };
  argv: string[];
  /** The arguments, by their names in the help. */
  named: Map<string, string>;
  values(flag: string): string[];
}

/** What each tool's `--help` says that it needs. */
function permissionsOf(tool: string): string[] {
  const particular: Record<string, string[]> = {
    "import_register.ts": ["-RW"],
    "handback.ts": ["-RWE", "--allow-net=127.0.0.1", "--allow-run"],
    "rehearse.ts": ["-RWE", "--allow-run"],
  };
  return particular[tool] ?? ["-RWE"];
}

/** A file beside the running tool, or the tool itself. Outside the current folder, its path is whole. */
function kitPath(name: string = ""): string {
  const url = new URL(name, Deno.mainModule);
  if (url.protocol !== "file:") return url.href;
  const path = decodeURIComponent(url.pathname).replace(/^\/(?=[a-z]:)/i, "");
  const whole = url.host ? `//${url.host}${path}` : path;
  const fromHere = relative(Deno.cwd(), whole);
  const isElsewhere = fromHere.startsWith("..") || isAbsolute(fromHere);
  return isElsewhere ? whole : fromHere.replace(/^-/, "./-");
}

/** A command of any tool of the kit, with exactly these arguments. */
function kitCommand(call: Caller, tool: string, ...args: string[]): string {
  // The running tool may have been saved under another name.
  const path = kitPath(tool === call.tool.name ? "" : tool);
  return commandLine(["deno", "run", ...permissionsOf(tool), path, ...args]);
}

/** A flag of this call as it was given, to be carried into the next one. */
function carried(call: Caller, flag: string): string[] {
  return call.values(flag).flatMap((value) => [`--${flag}`, value]);
}

/** A path in the folder of the files that the user has named. */
function besideInputs(call: Caller, name: string): string {
  const input = Object.keys(call.tool.usualNames ?? {}).find((arg) => call.named.has(arg));
  const path = call.named.get(input ?? "FOLDER") ?? ".";
  const isFolder = input !== "OUT" && statOf(path)?.isDirectory;
  return join(isFolder ? path : dirname(input === "OUT" ? outFolderOf(call) : path), name);
}

/** The OUT folder that the user named, or else the usual one. */
function outFolderOf(call: Caller): string {
  const named = call.named.get("OUT") ?? call.values("out").at(0) ?? besideInputs(call, "out");
  // `parse` also takes the folder's pending.json.
  return basename(named) === "pending.json" ? dirname(named) : named;
}

/** The user's own argument, or else the usual file. Where there is neither, the argument's name. */
function argumentFor(call: Caller, name: string): string {
  if (name === "OUT") return outFolderOf(call);
  const usual = besideInputs(call, call.tool.usualNames?.[name] ?? name);
  return call.named.get(name) ?? (statOf(usual) ? usual : name);
}

/** Another command of this tool on the same files, for a later day. So `--today` is left out. */
function laterCommand(call: Caller, name: string, ...more: string[]): string {
  const required = call.tool.commands[name].args.split(" ").filter((arg) => /^[A-Z]/.test(arg));
  const args = required.map((arg) => argumentFor(call, arg));
  return kitCommand(call, call.tool.name, name, ...args, ...more);
}

/** Another command of this tool, on the same files and for the same day. */
function nextCommand(call: Caller, name: string, ...more: string[]): string {
  const takesDay = call.tool.commands[name].flags.includes("--today");
  return laterCommand(call, name, ...more, ...takesDay ? carried(call, "today") : []);
}

/** The command that is running, with any further arguments. */
function sameCommand(call: Caller, ...more: string[]): string {
  return kitCommand(call, call.tool.name, ...call.argv, ...more);
}

function nextAfterErrors(call: Caller): Next {
  return { text: "correct the errors above, then run it again", command: sameCommand(call) };
}

function nextAfterDryRun(call: Caller): Next {
  const args = call.argv.filter((arg) => arg !== "--dry-run");
  return { text: "to make these changes, run", command: kitCommand(call, call.tool.name, ...args) };
}

function nextInWords({ text, command }: Next): string {
  return command ? `${text}: ${command}` : text;
}

/** Call this just before the summary, which scripts expect as the last line of either stream. */
function tellNext(next: Next | undefined): void {
  if (next) tell(`next: ${nextInWords(next)}`);
}

// ── lib/release.ts ───────────────────────────────────────────────────────────────────────────────
// Names this release of the kit.

const VERSION = "1.1.0";

// ── lib/cli.ts ───────────────────────────────────────────────────────────────────────────────────
// Reads the command line, runs one command, and prints its result or its refusal.

interface Tool {
  name: string;
  help: string;
  /** A tool without commands has a single entry, named "". */
  commands: Record<string, Command>;
  /** For a tool whose callers expect another code than 2 for wrong usage. */
  usageExitCode?: number;
  /** The usual file for each argument, with OUT last. The next command may need one that is not given. */
  usualNames?: Record<string, string>;
}

interface Command {
  /** As in the help: `FILE [OUT]`. A last `FILE...` takes any number. */
  args: string;
  /** As in the help: `--json --today DATE`. A value written `PAIR...` may be given again. */
  flags: string;
  run(call: Call): number | Promise<number>;
}

interface Call extends Caller {
  args: string[];
  has(flag: string): boolean;
  value(flag: string): string | undefined;
}

function readCall(argv: string[], command: Command, usage: string): Omit<Call, "tool" | "argv"> {
  const refuse = (message: string): never => {
    throw new Refusal(message, { hint: `usage: ${usage} (--help says more)` });
  };
  const flags = new Map(
    [...command.flags.matchAll(/--([a-z-]+)(?: ([A-Z]\S*))?/g)].map(([, name, of]) => [name, of]),
  );
  const options = Object.fromEntries(
    [...flags].map(([name, of]) => [name, { type: of ? "string" : "boolean" }] as const),
  );
  // Text that opens with a bullet, such as "- 2: transfer", is an argument and not a flag.
  const args = argv.map((arg) => /^-(?!-$|-?[a-z])/i.test(arg) ? "\0" + arg : arg);
  const plain = (arg: string): string => arg.replace(/^\0/, "");
  const { tokens, positionals } = parseArgs({ args, options, strict: false, tokens: true });

  const given = new Map<string, string[]>();
  for (const token of tokens) {
    if (token.kind !== "option") continue;
    const { name, rawName, value } = token;
    const of = flags.get(name);
    if (!flags.has(name)) refuse(`unknown flag ${rawName}`);
    if (of && (!value || (!token.inlineValue && value.startsWith("--")))) {
      refuse(`${rawName} needs a value: ${rawName} ${of}`);
    }
    if (!of && value !== undefined) refuse(`${rawName} takes no value`);
    if (of && given.has(name) && !of.endsWith("...")) refuse(`${rawName} is given twice`);
    given.set(name, [...given.get(name) ?? [], plain(value ?? "")]);
  }

  const names = command.args.split(" ").filter(Boolean);
  const missing = names.filter((name) => !name.startsWith("["))[positionals.length];
  if (missing) refuse(`${missing.replace("...", "")} is missing`);
  if (positionals.length > names.length && !command.args.includes("...")) {
    refuse(`one argument too many: "${plain(positionals[names.length])}"`);
  }
  // With too few arguments for all the names, it is the optional ones that were left out.
  const used = names.filter((name) => positionals.length >= names.length || !name.startsWith("["));
  return {
    args: positionals.map(plain),
    named: new Map(used.map((name, at) => [name.replace(/[[\]]/g, ""), plain(positionals[at])])),
    has: (flag) => given.has(flag),
    value: (flag) => given.get(flag)?.[0],
    values: (flag) => given.get(flag) ?? [],
  };
}

async function dispatch(tool: Tool, argv: string[]): Promise<number> {
  const wantsHelp = argv.includes("--help") || argv.includes("-h") || argv[0] === "help";
  if (wantsHelp || argv[0] === "--version") {
    say(wantsHelp ? tool.help.trim().split("\n") : `${tool.name} ${VERSION}`);
    return EXIT.fine;
  }
  const [name, ...rest] = "" in tool.commands ? ["", ...argv] : argv;
  if (name === undefined || !Object.hasOwn(tool.commands, name)) {
    throw new Refusal(name === undefined ? "no command given" : `unknown command "${name}"`, {
      hint: `start with one of ${Object.keys(tool.commands).join(", ")} (--help says more)`,
    });
  }
  const command = tool.commands[name];
  const flags = command.flags.replace(/--[a-z-]+(?: [A-Z]\S*)?/g, "[$&]");
  const usage = [tool.name, name, command.args, flags].filter(Boolean).join(" ");
  const call = { tool, argv, ...readCall(rest, command, usage) };
  try {
    return await command.run(call);
  } catch (error) {
    if (!(error instanceof Refusal) || !error.run) throw error;
    const [other, ...more] = error.run;
    const hint = nextInWords({ text: error.hint, command: nextCommand(call, other, ...more) });
    throw new Refusal(error.message, { hint, exitCode: error.exitCode });
  }
}

/** Runs one command and gives its exit code. Every refusal is printed here. */
async function runTool(tool: Tool, argv: string[]): Promise<number> {
  // This takes the tool's top level off the stack. Otherwise the first error, even that of a file
  // which is rightly missing, has V8 parse the whole tool again to find its line.
  await Promise.resolve();
  try {
    return await dispatch(tool, argv);
  } catch (error) {
    const { message, hint, exitCode: usual } = asRefusal(error);
    const exitCode = usual === EXIT.usage ? tool.usageExitCode ?? usual : usual;
    try {
      tell([`${tool.name}: ${message}`, `  next: ${hint}`]);
      if (argv.includes("--json")) sayJson({ ok: false, refused: message, hint, exit: exitCode });
    } catch {
      // The output itself cannot be written. The exit code still tells.
    }
    return exitCode;
  }
}

/** Ends a command with one JSON object, or with its lines, of which the last is the summary. */
function finish(
  call: Call,
  json: { wrote?: string[]; next?: Next; [key: string]: unknown },
  lines: string[],
  tone?: "good" | "bad" | "warn",
): void {
  if (call.has("json")) return sayJson(json);
  say([...lines.slice(0, -1), ...(json.wrote ?? []).map((path) => `wrote ${path}`)]);
  tellNext(json.next);
  say(lines.slice(-1), tone);
}

// ── lib/json_file.ts ─────────────────────────────────────────────────────────────────────────────
// Reads a JSON file that a user wrote. It stands apart because `json.ts` also runs in a browser.

function readJsonFile(path: string, limitMiB: number = JSON_LIMIT_MIB): unknown {
  return parseJson(decodeText(readBytes(path, limitMiB), path), path);
}

// ── lib/init.ts ──────────────────────────────────────────────────────────────────────────────────
// Two commands that the tools share: `init`, which never overwrites a file, and `schema`.

/** What `init` writes, by path from the folder that the user named. */
interface Blanks {
  /** If any of these exists already, nothing is written. */
  fresh: [name: string, text: string][];
  /** Written along with them, whether or not they exist. */
  also?: [name: string, text: string][];
  /** What comes next, given the path of the first fresh file. */
  next(path: string): Next;
}

function writeBlanks(call: Call, { fresh, also = [], next }: Blanks): number {
  const [folder] = call.args;
  const inFolder = ([name, text]: [string, string]) => [join(folder, name), text] as const;
  const freshFiles = fresh.map(inFolder);
  makeFolder(folder);
  using _lock = lockFolder(folder);
  const taken = freshFiles.find(([path]) => linkOrStatOf(path));
  if (taken) {
    throw new Refusal(`${taken[0]} already exists`, {
      hint: "edit it, or name another folder; init never overwrites",
    });
  }
  for (const [path] of freshFiles) makeFolder(dirname(path));
  const wrote = writeFiles([...freshFiles, ...also.map(inFolder)]);
  finish(call, { ok: true, wrote, next: next(wrote[0]) }, [
    `init OK: ${counted(wrote.length, "file")} written`,
  ]);
  return EXIT.fine;
}

/** Stdout holds only the schema, so the next line goes to stderr even with --json. */
function printSchema(call: Call, schema: JsonObject): number {
  sayJson(schema);
  tellNext({
    text: "to start a file that follows this schema, run",
    command: kitCommand(call, call.tool.name, "init", "FOLDER"),
  });
  return EXIT.fine;
}

// ── lib/out_file.ts ──────────────────────────────────────────────────────────────────────────────
// Guards the file that `--out` names, so that a slip of the hand cannot replace another one.

/** Only an empty file may be replaced, or one that starts as the command's own output does. */
function requireReplaceable(path: string, what: string, opening: RegExp): void {
  if (!statOf(path)) return;
  const text = new TextDecoder().decode(readBytes(path, JSON_LIMIT_MIB));
  if (text.trim() === "" || opening.test(text)) return;
  throw new Refusal(`${path} already exists, and is not ${what}`, {
    hint: "give --out another name, or delete that file first",
  });
}

// ── lib/gate.ts ──────────────────────────────────────────────────────────────────────────────────
// The gate: only a person at a terminal may record someone's word.

/** Set by coding agents in the shells that they start. */
const AGENT_VARIABLES = `CLAUDECODE CLAUDE_CODE_ENTRYPOINT CLAUDE_CODE_CHILD_SESSION CODEX_SANDBOX
  CODEX_SANDBOX_NETWORK_DISABLED CODEX_MANAGED_BY_NPM CODEX_THREAD_ID CODEX_CI HERMES_AGENT
  HERMES_SESSION_ID GROK_BOT CURSOR_AGENT AI_AGENT GEMINI_CLI COPILOT_CLI COPILOT_AGENT OPENCODE
  AMP_CURRENT_THREAD_ID CLINE_ACTIVE GOOSE_TERMINAL ANTIGRAVITY_AGENT AUGMENT_AGENT QWEN_CODE
  PI_CODING_AGENT CRUSH`.split(/\s+/);

/** Lets only a person at a terminal go on. It prevents accidents and does not prove who that is. */
function requirePerson(): void {
  const refuse = (cause: string, hint: string): never => {
    throw new Refusal(`only a person can record this, and ${cause}`, { hint, exitCode: EXIT.gate });
  };
  const plainTerminal =
    "a person runs this command in a plain terminal, outside any agent or editor";
  if (!Deno.stdin.isTerminal()) refuse("the input is not a terminal", plainTerminal);
  for (const variable of AGENT_VARIABLES) {
    if (Deno.permissions.querySync({ name: "env", variable }).state !== "granted") {
      refuse("the environment cannot be read to rule out an agent", "run it again with -E");
    }
    if (Deno.env.get(variable)) {
      refuse(`${variable} is set, which suggests that an AI agent is running this`, plainTerminal);
    }
  }
}

function notConfirmed(cause: string): Refusal {
  return new Refusal(`${cause}, so nothing was recorded`, {
    hint: "run the command again when you are ready",
    exitCode: EXIT.unconfirmed,
  });
}

/** One typed line, or undefined after Ctrl-C or Ctrl-D. */
async function askLine(question: string): Promise<string | undefined> {
  if (IS_WINDOWS) return await askAtWindowsConsole(question);
  const interrupted = Promise.withResolvers<null>();
  const interrupt = (): void => interrupted.resolve(null);
  Deno.addSignalListener("SIGINT", interrupt);
  try {
    emit(Deno.stderr, `${oneLine(question)} `);
    const decoder = new TextDecoder();
    const buffer = new Uint8Array(4096);
    let line = "";
    while (!line.includes("\n")) {
      const size = await Promise.race([Deno.stdin.read(buffer), interrupted.promise]);
      if (size === null) {
        tell("");
        return undefined;
      }
      line += decoder.decode(buffer.subarray(0, size), { stream: true });
    }
    return oneLine(line).trim();
  } finally {
    Deno.removeSignalListener("SIGINT", interrupt);
  }
}

/**
 * On Windows, `Deno.stdin` gives text in the console's code page, which garbles a name such as Zoë.
 * `readline` gets it whole, and closes at Ctrl-C and Ctrl-D.
 */
async function askAtWindowsConsole(question: string): Promise<string | undefined> {
  const { createInterface } = await import("node:readline");
  const { stdin, stderr } = await import("node:process");
  stdin.ref();
  const keyboard = createInterface({ input: stdin, output: stderr, terminal: true });
  const line = await new Promise<string | undefined>((resolve) => {
    keyboard.once("close", () => resolve(undefined));
    keyboard.question(`${oneLine(question)} `, resolve);
  });
  keyboard.close();
  // Deno 2.7 goes on reading after the close, and would not exit until another key was pressed.
  stdin.unref();
  if (line !== undefined) return oneLine(line).trim();
  tell("");
  return undefined;
}

async function ask(question: string): Promise<string> {
  const answer = await askLine(question);
  if (answer === undefined) throw notConfirmed("you stopped");
  return answer;
}

function isYes(answer: string): boolean {
  return /^y(es)?$/i.test(answer);
}

function isNo(answer: string): boolean {
  return /^no?$/i.test(answer);
}

/** For a question on which the command goes on either way, so that a slip must count as neither. */
async function askYesOrNo(question: string): Promise<boolean> {
  while (true) {
    const answer = await ask(`${question} (yes/no)`);
    if (isYes(answer) || isNo(answer)) return isYes(answer);
  }
}

async function requireYes(question: string): Promise<void> {
  if (!isYes(await ask(`${question} (yes/no)`))) throw notConfirmed("the answer was not yes");
}

async function requireOwnerName(owner: string): Promise<void> {
  const typed = await ask("Client owner, type your full name:");
  if (foldName(typed) !== foldName(owner)) throw notConfirmed(`only ${owner} can decide this`);
}

// ── main.ts ──────────────────────────────────────────────────────────────────────────────────────

const RECEIPT_FLAGS = "--receipt PATH --with-receipt FILE... --json";

const TOOL: Tool = {
  name: "rehearse.ts",
  help: HELP,
  commands: {
    init: { args: "FOLDER", flags: "--json", run: initCommand },
    schema: { args: "", flags: "--json", run: schemaCommand },
    check: { args: "[FILE]", flags: "--json", run: checkCommand },
    run: {
      args: "[FILE]",
      flags: "--only ID... --fresh --receipt PATH --no-receipt --json",
      run: runCommand,
    },
    manifest: { args: "FOLDER", flags: "--out FILE --json", run: manifestCommand },
    task: { args: "[FILE]", flags: "--out FILE --json", run: taskCommand },
    accept: { args: "[FILE]", flags: RECEIPT_FLAGS, run: acceptCommand },
    status: { args: "[FILE]", flags: RECEIPT_FLAGS, run: statusCommand },
  },
};

/** @internal */
export { privateDetailIn, readManifest, readPlan };

if (import.meta.main) Deno.exit(await runTool(TOOL, Deno.args));
