// Joined from src/handback/ and src/lib/ by `deno task build`. Edit those, and not this file.
/**
 * Handback: an agent passes steps to a person in the browser, then resumes.
 *
 *     deno run -A handback.ts init .
 *     deno run -A handback.ts run task.json
 *
 * `run` turns a JSON task into a checklist, waits until the person has finished it or asked a
 * question, and prints that as JSON. `--help` lists the other commands.
 *
 * A session is one JSON file and one detached server on 127.0.0.1. The file holds everything. Only the
 * server changes it, and it does so before it replies. So the server can die at any moment, and the
 * next command that needs it starts it again. The commands in a task are shown, never run.
 *
 * Task files, routes, results and sessions are those of handback 0.1.10. So are the exit codes:
 * 0 whatever the person decided and 1 for any error. `--timeout` adds 124.
 *
 * @module
 */
/// <reference lib="dom" />
/// <reference lib="dom.iterable" />
/// <reference lib="dom.asynciterable" />
const { basename, delimiter, dirname, isAbsolute, join, relative, resolve } = await import("node:path");
const { parseArgs } = await import("node:util");

// Contents
//
//   usage.ts                   What `--help` prints, and the exit codes
//   model/task.ts              A task and its steps, as an agent writes them
//   model/session.ts           A session
//   model/api.ts               What passes between the server, the page and the commands
//   model/timing.ts            How long the tool waits for things, and the ways to wait
//   model/lookups.ts           Reads and changes records whose keys a user chose
//   rules/completion.ts        Decides whether a step may be completed
//   rules/checks.ts            Decides whether a pull request passes a check
//   rules/changes.ts           The changes that the person and the agent can make to a session
//   rules/versions.ts          Tells which of two values of a field is the later, without looking at their text
//   rules/entries.ts           Stores what is entered in a step, and refuses to overwrite an edit that the sender has not seen
//   rules/piping.ts            Keeps track of piped output in a text, so that the next `tee` replaces it and nothing else
//   rules/rewriting.ts         Lets the agent add or rewrite a step, and fits what was entered to the new fields
//   rules/result.ts            Finishes a session, and says what the agent is told
//   model/task_schema.ts       The task format, as JSON Schema
//   model/editor_schema.ts     The schema that `schema` prints
//   model/blank_task.ts        The task that `init` writes
//   readers/conform.ts         Reads a value by its schema, and notes every problem
//   readers/problems.ts        Gathers the problems of a task or a request, so that they can all be reported at once
//   readers/steps.ts           Reads steps, with the rules that a schema cannot express
//   readers/requires.ts        Checks that every step a step requires exists, and that no step waits for itself
//   readers/variables.ts       Fills the `{{name}}` variables in the text of a task
//   readers/requests.ts        Reads the bodies of requests to the server
//   readers/stored_session.ts  Checks that a stored session is whole
//   commands/dispatch.ts       Chooses the command that the arguments ask for
//   commands/write_task.ts     The commands for writing a task
//   commands/hand_over.ts      The commands that hand a task over
//   commands/tee.ts            The `tee` command, which saves piped text as a draft
//   commands/look_after.ts     The commands that look after sessions
//   commands/flags.ts          Reads the values of flags
//   commands/next.ts           Chooses what comes next for a session, from where it stands
//   io/task_files.ts           Finds a task's file, and loads it with all that it includes
//   io/sessions.ts             Keeps sessions and their locks in the home folder
//   io/settings.ts             Reads and saves the person's settings
//   io/server.ts               Starts and stops a session's server
//   io/responding.ts           Guards every request to the server, and turns a route's reply or refusal into a response
//   io/routes.ts               What each route of the API does
//   io/live_session.ts         A session while it is served
//   io/watching.ts             What the server does as time passes
//   io/client.ts               Calls a session's server, and starts it again if it has died
//   io/github.ts               Asks GitHub about a pull request, through the gh program
//   io/window.ts               Shows the page, in the browser or in a glimpseui window
//   io/processes.ts            Starts and ends other programs
//   pages/files.ts             The page's HTML, icon, script and style, as the server sends them
//   pages/state.ts             What the page knows while it is open
//   pages/storage.ts           What the browser keeps between visits
//   pages/dom.ts               Builds elements, and updates them in place
//   pages/drafts.ts            Keeps what the person has entered until the server has it
//   pages/old_drafts.ts        Takes over the drafts that the first release kept in the browser, all under one key
//   pages/disputes.ts          Finds what was entered and cannot be saved as it is, so that the person can settle it
//   pages/connection.ts        Calls the server, and takes in what it says of the session
//   pages/saving.ts            Sends the drafts to the server
//   pages/views.ts             Works out what to show for each step and check
//   pages/actions.ts           What a person can do on the page
//   pages/fields.ts            Draws inputs, ticks and boxes for text
//   pages/dispute_box.ts       Draws the values of a disputed field side by side, for the person to choose between
//   pages/step_asks.ts         Draws the boxes in which the person asks a question or gives a reason, and the agent's answers
//   pages/step_body.ts         Draws the inside of an unfolded step
//   pages/step.ts              Draws a step, with its title, tags and menu
//   pages/frame.ts             Draws what stands above and below the steps
//   pages/settings_dialog.ts   Draws the settings, and saves changes to them
//   pages/start.ts             Starts the page in the browser, and keeps it drawn
//   pages/base_style.ts        The style of the whole page
//   pages/step_style.ts        The style of a step, with its menu, commands and checks
//   pages/form_style.ts        The style of fields, the footer and the settings
//   pages/media_style.ts       How the style changes on phones and on paper
//   lib/errors.ts              Exit codes, and the refusal that stops a command
//   lib/json.ts                Reads JSON strictly, and names the line of a fault
//   lib/schema.ts              Writes JSON Schema
//   lib/words.ts               Puts counts, lists and quoted lines into the words of a sentence
//   lib/slips.ts               Guesses the word that was meant, where one was mistyped
//   lib/text.ts                Handles users' text
//   lib/terminal.ts            Prints results to stdout, and everything else to stderr
//   lib/files.ts               Reads files within a limit, writes them whole or not at all, and locks folders
//   lib/command_line.ts        Writes a command line that a person can paste into a shell
//   lib/next.ts                Says what comes next, with a whole command that the user can paste where they are
//   lib/release.ts             Names this release of the kit
//   lib/cli.ts                 Reads the command line, runs one command, and prints its result or its refusal
//   lib/json_file.ts           Reads a JSON file that a user wrote
//   lib/programs.ts            Finds other programs
//   lib/out_file.ts            Guards the file that `--out` names, so that a slip of the hand cannot replace another one
//   lib/init.ts                Two commands that the tools share
//   main.ts                    Starts the tool

// ── usage.ts ─────────────────────────────────────────────────────────────────────────────────────
// What `--help` prints, and the exit codes.

const HELP = `
handback.ts: pass steps to a person in the browser, then resume from what they did.

Usage: deno run -RWE --allow-net=127.0.0.1 --allow-run handback.ts COMMAND ...

Write a task
  init FOLDER                    Start FOLDER/task.json
  check TASK                     List every problem in a task; validate does the same
  schema                         Print the JSON Schema for tasks
  doctor [TASK]                  Show the folders and programs in use, or check a task

Hand it over
  run TASK                       Start, then wait
  start TASK                     Open the page and print {sessionId, url, token}
  wait ID                        Print the person's next question, or the result
  answer ID QUESTION WORDS...    Answer a question; then wait again
  update-step ID STEP --json OBJ Replace some of a step's fields
  tee ID STEP INPUT              Put a piped command's output into a step's input, and print it

Look after sessions
  list                           List each session's id, status, title and address
  status ID                      Print a session
  open ID                        Open its page again
  cancel ID [--reason TEXT]      End it
  prune [--days N] [--dry-run]   Remove those that finished over N days ago (30)

A session is one use of a task, and ID is the sessionId that start prints.
TASK is a path, or the name of a plan in $HANDBACK_PLANS or the repository's .handback folder.

  --var NAME=VALUE    Fill {{NAME}} in the task (run, start, check)
  --port N            Serve on this port of 127.0.0.1 (run, start)
  --timeout SECONDS   Stop waiting, print {"type": "timeout"}, keep the session (run, wait)
  --out FILE          Save the result in FILE instead of printing it (run, wait)
  --register REGISTER With --out, for a handover's checklist: print the command that records it
  --today YYYY-MM-DD  With --register: put that day into the printed command
  --file PATH         Write stdin to PATH and save the path instead (tee)
  --done              Also complete the step (tee)
  --json              Print one JSON object (init, check, doctor, list, prune)
  --help, --version

Exit: 0 fine, whatever the person decided; 1 any error; 124 --timeout ran out.

Example:
  deno run -A handback.ts init first-task
  deno run -A handback.ts run first-task/task.json
`;

const EXIT_ERROR = 1;

const EXIT_TIMEOUT = 124;

// ── model/task.ts ────────────────────────────────────────────────────────────────────────────────
// A task and its steps, as an agent writes them.

interface Task {
  title: string;
  steps: Step[];
}

/** What a step and each of its paths can both hold. */
interface Instructions {
  body?: string;
  commands?: string[];
  links?: Link[];
  confirms?: Confirm[];
}

interface Step extends Instructions {
  id: string;
  title: string;
  note?: string;
  source?: { kind: "repo" | "tool"; label: string; href?: string };
  requires?: string[];
  inputs?: Input[];
  checks?: Check[];
  paths?: Path[];
  askable: boolean;
  autoCompleteWhen: "never" | "checks_pass";
}

interface Path extends Instructions {
  id: string;
  label: string;
  outcome?: string;
}

interface Link {
  label: string;
  href: string;
}

interface Confirm {
  id: string;
  label: string;
  required?: boolean;
}

interface Input extends Confirm {
  kind: "text" | "textarea" | "select" | "checkbox" | "multiselect";
  options?: string[];
}

interface Check {
  id: string;
  label: string;
  kind: "github_pr_merged" | "github_pr_review_decision";
  owner: string;
  repo: string;
  number: number;
  expect?: string;
}

interface Include {
  include: string;
  as?: string;
  vars?: Record<string, string>;
}

/** A fault in a task. A `warning` stops nothing, and an `unknown key` stops only `validate`. */
interface Problem {
  kind: "error" | "unknown key" | "warning";
  path: string;
  message: string;
  hint?: string;
}

const MAX_STEPS = 5000;

const MAX_INCLUDE_DEPTH = 16;

function isAllowedLink(href: string): boolean {
  try {
    return ["http:", "https:", "mailto:"].includes(new URL(href).protocol);
  } catch {
    return false;
  }
}

function quote(words: string): string {
  return JSON.stringify(words.length > 80 ? `${words.slice(0, 80)}…` : words);
}

// ── model/session.ts ─────────────────────────────────────────────────────────────────────────────
// A session: a task, and what the person has done with each step.

const SESSION_VERSION = 1;
const OUTCOMES = ["completed", "incomplete", "cancelled"] as const;
const CHECK_STATUSES = ["pass", "fail", "unavailable", "pending"] as const;

const STAMP_BY_STATUS = {
  pending: undefined,
  done: "completedAt",
  skipped: "skippedAt",
  blocked: "blockedAt",
} as const;

type Value = string | boolean | string[];
type StepStatus = keyof typeof STAMP_BY_STATUS;
type Outcome = typeof OUTCOMES[number];

interface Question {
  id: string;
  text: string;
  askedAt: string;
  answer?: string;
  answeredAt?: string;
  updatedAt?: string;
}

interface CheckResult {
  id: string;
  status: typeof CHECK_STATUSES[number];
  output: string;
}

/** The edits that went into a value: for each owner, the number of its latest revision. */
type Revisions = Record<string, number>;

/** A value of a field, with the edits that went into it. */
interface Version {
  value: Value;
  revisions: Revisions;
}

/** Where the output of the last `tee` lies in an input's text. `file` is the full path of `--file`. */
interface PipedPart {
  start: number;
  end: number;
  file?: string;
}

/** A reason that the person gave, and that ceased to apply when the step changed status. */
interface EarlierReason {
  for: "blocked" | "override";
  text: string;
}

interface StepState {
  status: StepStatus;
  inputs: Record<string, Value>;
  selectedPath?: string;
  questions?: Question[];
  /** How the checks stood when the step was completed, or else when the session finished. */
  checks?: CheckResult[];
  override?: string;
  /** Why the step is blocked. */
  reason?: string;
  earlierReasons?: EarlierReason[];
  /** By input id. The choice of path has the empty id. */
  revisions?: Record<string, Revisions>;
  piped?: Record<string, PipedPart>;
  /** The inputs that hold text typed at the page, which a `tee` must not replace. */
  typed?: string[];
  updatedAt?: string;
  completedAt?: string;
  skippedAt?: string;
  blockedAt?: string;
  reopenedAt?: string;
}

/** A session as the routes and `status` show it: without its token. */
interface PublicSession {
  /** Absent from sessions that handback 0.1.10 wrote. */
  version?: number;
  id: string;
  status: "active" | "finished";
  createdAt: string;
  task: Task;
  steps: Record<string, StepState>;
  pid?: number;
  port?: number;
  /** The port that the server had before, if it ever had to move because that one was taken. */
  earlierPort?: number;
  url?: string;
  agentWaitingUntil?: string;
  /** The names of the glimpseui windows that have loaded the page. */
  windows?: string[];
  outcome?: Outcome;
  reason?: string;
  finishedAt?: string;
}

interface Session extends PublicSession {
  token: string;
}

function randomText(length: number): string {
  const bytes = crypto.getRandomValues(new Uint8Array(length));
  return bytes.toBase64({ alphabet: "base64url" }).slice(0, length);
}

function newSession(id: string, task: Task, createdAt: string): Session {
  const steps = Object.fromEntries(task.steps.map((step) => [step.id, newState()]));
  const token = randomText(24);
  return { version: SESSION_VERSION, id, token, status: "active", createdAt, task, steps };
}

function newState(): StepState {
  return { status: "pending", inputs: {} };
}

function withState(session: Session, stepId: string, state: StepState): Session {
  return { ...session, steps: { ...session.steps, [stepId]: state } };
}

function withoutToken({ token: _token, ...session }: Session): PublicSession {
  return { ...session, url: session.url?.replace(/\?.*/s, "") };
}

function findStep(session: PublicSession, stepId: string): Step {
  const step = session.task.steps.find((step) => step.id === stepId);
  if (!step) throw new Rejection(404, `there is no step ${quote(stepId)}`);
  return step;
}

/** Refuses a request, with the HTTP status that says why. */
class Rejection extends Error {
  constructor(readonly status: number, message: string) {
    super(message);
  }
}

// ── model/api.ts ─────────────────────────────────────────────────────────────────────────────────
// What passes between the server, the page and the commands.

interface StepUpdate {
  status?: StepStatus;
  inputs?: Record<string, Value>;
  selectedPath?: string;
  override?: string;
  /** Why the step is blocked. */
  reason?: string;
  /** From the page: the edits that went into each value, by input id. */
  revisions?: Record<string, Revisions>;
  /** From a page or a program that counts no revisions: what each input held before its edit. */
  base?: Record<string, string>;
  /** From `tee`. */
  piped?: boolean;
  /** From `tee --file`: the file's full path. */
  file?: string;
}

/** The reply to `GET /api/status`. `revision` grows whenever anything else in it changes. */
interface Snapshot {
  session: PublicSession;
  checks: Record<string, CheckResult[]>;
  agentPresent: boolean;
  revision: number;
}

interface Settings {
  glimpse: boolean;
  floating: boolean;
  openLinksApp?: string;
}

interface SettingsReply extends Settings {
  apps: { label: string; value: string }[];
}

const MAX_BODY_BYTES = 8 * 1024 * 1024;

function addressOf(port: number | undefined, token: string): string {
  return `http://127.0.0.1:${port}/?token=${encodeURIComponent(token)}`;
}

function stepRoute(stepId: string): string {
  return `steps/${encodeURIComponent(stepId)}`;
}

// ── model/timing.ts ──────────────────────────────────────────────────────────────────────────────
// How long the tool waits for things, and the ways to wait.

const TIMING = {
  startMs: 8000,
  /** How long the server keeps a poll open when it has no news. */
  holdMs: 1000,
  /** How long the agent, a page or a typist counts as there after their last request. */
  presenceMs: 3000,
  checkEveryMs: 15_000,
  checkTimeoutMs: 10_000,
  /** How long completing a step waits for a fresh answer from GitHub. */
  checkPatienceMs: 3000,
  /** An older answer from GitHub no longer counts as a pass. */
  checkExpiryMs: 60_000,
  idleMs: 3_600_000,
};

function timestamp(ms = Date.now()): string {
  return new Date(ms).toISOString();
}

function sleep(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

/** The work's result, or undefined if it takes too long. The work itself goes on. */
function within<Result>(ms: number, work: Promise<Result>): Promise<Result | undefined> {
  const late = Promise.withResolvers<undefined>();
  // A longer delay overflows and fires at once.
  const timer = setTimeout(late.resolve, Math.min(ms, 2 ** 31 - 1));
  return Promise.race([work, late.promise]).finally(() => clearTimeout(timer));
}

// ── model/lookups.ts ─────────────────────────────────────────────────────────────────────────────
// Reads and changes records whose keys a user chose.

/** Looks up a key that a user chose, which may well be `constructor`. */
function own<Item>(record: Record<string, Item>, key: string): Item | undefined {
  return Object.hasOwn(record, key) ? record[key] : undefined;
}

/** A copy of a record with one key set, or without that key if `item` is undefined. */
function withItem<Item>(
  record: Record<string, Item> | undefined,
  key: string,
  item: Item | undefined,
): Record<string, Item> {
  if (item !== undefined) return { ...record, [key]: item };
  return Object.fromEntries(Object.entries(record ?? {}).filter(([other]) => other !== key));
}

// ── rules/completion.ts ──────────────────────────────────────────────────────────────────────────
// Decides whether a step may be completed.

function isClosed({ status }: StepState): boolean {
  return status === "done" || status === "skipped";
}

function openSteps(session: PublicSession): Step[] {
  return session.task.steps.filter((step) => !isClosed(session.steps[step.id]));
}

/** Maps each step that is open, or comes after an open one, to the id of that open step. */
type Holders = Map<string, string>;

/** An open step holds up the whole chain after it, even where a step in between is closed. */
function findHolders(session: PublicSession): Holders {
  const followers = new Map<string, string[]>();
  for (const { id, requires = [] } of session.task.steps) {
    for (const required of requires) {
      if (!followers.has(required)) followers.set(required, []);
      followers.get(required)!.push(id);
    }
  }
  const holders: Holders = new Map(openSteps(session).map(({ id }) => [id, id]));
  // The loop also visits the entries that it adds, and so reaches the end of every chain.
  for (const [id, cause] of holders) {
    for (const follower of followers.get(id) ?? []) {
      if (!holders.has(follower)) holders.set(follower, cause);
    }
  }
  return holders;
}

/** A session of handback 0.1.10 can hold a cycle, in which a step must not wait for itself. */
function openPrerequisites({ id, requires = [] }: Step, holders: Holders): string[] {
  const causes = requires.flatMap((required) => holders.get(required) ?? []);
  return [...new Set(causes)].filter((cause) => cause !== id);
}

function effectivePath({ paths }: Step, state: StepState): Path | undefined {
  return paths?.find((path) => path.id === state.selectedPath) ?? paths?.[0];
}

function asTicks(confirms: Confirm[] = []): Input[] {
  return confirms.map((confirm) => ({ ...confirm, kind: "checkbox" }));
}

/** Every field that can hold a value. Each check adds one, for the tick "I checked this myself". */
function fieldsOf({ inputs = [], confirms, paths = [], checks }: Step): Input[] {
  const pathTicks = paths.flatMap((path) => asTicks(path.confirms));
  return [...inputs, ...asTicks(confirms), ...pathTicks, ...asTicks(checks)];
}

/** Whether a check's id names only its own tick, and not an input or a confirm as well. */
function isHandTick(step: Step, id: string): boolean {
  return !fieldsOf({ ...step, checks: [] }).some((field) => field.id === id);
}

function fits({ kind, options = [] }: Input, value: unknown): boolean {
  if (kind === "checkbox") return typeof value === "boolean";
  if (kind === "multiselect") {
    return Array.isArray(value) && value.every((item) => options.includes(item));
  }
  return typeof value === "string" &&
    (kind !== "select" || value === "" || options.includes(value));
}

function isFilled(field: Input, value: Value | undefined): boolean {
  if (!fits(field, value)) return false;
  if (Array.isArray(value)) return value.length > 0;
  return typeof value === "string" ? value.trim() !== "" : value === true;
}

function missingFields(step: Step, state: StepState): Input[] {
  const fields = [
    ...step.inputs ?? [],
    ...asTicks(step.confirms),
    ...asTicks(effectivePath(step, state)?.confirms),
  ];
  return fields.filter((field) => field.required && !isFilled(field, own(state.inputs, field.id)));
}

/** A person's tick stands in for a check that cannot run, and never for one that failed. */
function isVerifiedByHand({ id, status }: CheckResult, state: StepState): boolean {
  return status === "unavailable" && own(state.inputs, id) === true;
}

function unpassedChecks(checks: CheckResult[], state: StepState): CheckResult[] {
  return checks.filter((check) => check.status !== "pass" && !isVerifiedByHand(check, state));
}

/** Why the step cannot be completed now, if it cannot. */
function findObstacle(
  step: Step,
  state: StepState,
  checks: CheckResult[],
  holders: Holders,
): string | undefined {
  const names = (items: string[]): string => items.map(quote).join(", ");
  const locks = openPrerequisites(step, holders);
  if (locks.length) return `this step is locked until these are done or skipped: ${names(locks)}`;
  const missing = missingFields(step, state).map((field) => field.id);
  if (missing.length) return `required fields are empty: ${names(missing)}`;
  const unpassed = unpassedChecks(checks, state).map((check) => check.id);
  if (unpassed.length && !state.override) {
    return `checks have not passed: ${names(unpassed)}; going on needs an override with a reason`;
  }
}

/** Whether passing checks complete the step. Once the person has reopened it, they do not. */
function completesItself(
  step: Step,
  state: StepState,
  checks: CheckResult[],
  holders: Holders,
): boolean {
  return step.autoCompleteWhen === "checks_pass" && checks.length > 0 &&
    state.status === "pending" &&
    !state.reopenedAt && !findObstacle(step, state, checks, holders);
}

// ── rules/checks.ts ──────────────────────────────────────────────────────────────────────────────
// Decides whether a pull request passes a check.

/** What `gh pr view --json` gave for a pull request, or why it gave nothing. */
type PullRequest = { unavailable: string } | {
  state: string;
  reviewDecision: string;
  /** Every review, oldest first. */
  reviews: JsonObject[];
};

const NO_APPROVAL = "no approval by a member or collaborator";

const VERDICTS = ["APPROVED", "CHANGES_REQUESTED", "DISMISSED"];

/** GitHub's words for a reviewer who is not the repository's owner, a member or a collaborator. */
const OUTSIDERS = ["NONE", "CONTRIBUTOR", "FIRST_TIME_CONTRIBUTOR", "FIRST_TIMER", "MANNEQUIN"];

function judgeCheck(
  { id, kind, expect = "APPROVED" }: Check,
  pull: PullRequest | undefined,
): CheckResult {
  if (!pull) return { id, status: "pending", output: "" };
  if ("unavailable" in pull) return { id, status: "unavailable", output: pull.unavailable };
  if (kind === "github_pr_merged") {
    return { id, status: pull.state === "MERGED" ? "pass" : "fail", output: pull.state };
  }
  const decision = pull.reviewDecision || decideFromReviews(pull.reviews);
  const output = pull.reviewDecision ||
    `${decision ?? NO_APPROVAL} in the latest reviews (GitHub's review decision is empty)`;
  return { id, status: decision === expect ? "pass" : "fail", output };
}

/**
 * GitHub gives no decision for a branch that does not require reviews, even after an approval.
 * Anyone may review a public pull request, so an outsider's approval does not count.
 */
function decideFromReviews(reviews: JsonObject[]): string | undefined {
  const verdicts = lastVerdicts(reviews);
  if (verdicts.some(({ state }) => state === "CHANGES_REQUESTED")) return "CHANGES_REQUESTED";
  const insiders = verdicts.filter((review) =>
    !OUTSIDERS.includes(String(review.authorAssociation))
  );
  return insiders.some(({ state }) => state === "APPROVED") ? "APPROVED" : undefined;
}

/**
 * Each author's last verdict, not counting comments. GitHub's own `latestReviews` cannot be used,
 * because it leaves out an author who has been asked to review again.
 */
function lastVerdicts(reviews: JsonObject[]): JsonObject[] {
  const verdicts = reviews.filter(({ state }) => VERDICTS.includes(String(state)));
  // A deleted account has no login, and its reviews must not replace those of another one.
  const authorOf = (review: JsonObject): unknown =>
    (isObject(review.author) && review.author.login) || review;
  return [...new Map(verdicts.map((review) => [authorOf(review), review])).values()];
}

// ── rules/changes.ts ─────────────────────────────────────────────────────────────────────────────
// The changes that the person and the agent can make to a session. Each returns a new session and
// leaves the old one alone, so a refusal changes nothing.

/** Applies a draft, a change of status or both. `checks` is how the step's checks stand now. */
function updateState(
  session: Session,
  step: Step,
  update: StepUpdate,
  checks: CheckResult[],
  now: string,
): Session {
  const before = session.steps[step.id];
  const { status = before.status } = update;
  const state = { ...withEntries(step, before, update), status, updatedAt: now };
  const wasDone = before.status === "done";
  const isDone = status === "done";

  if (status !== before.status && (wasDone || status === "pending")) {
    state.checks = undefined;
    state.override = undefined;
    state.reopenedAt = now;
  }
  if (isDone && !wasDone) {
    state.checks = checks.length ? checks : undefined;
    const needsOverride = unpassedChecks(checks, state).length > 0;
    const reason = update.override?.trim();
    state.override = needsOverride && reason ? reason : undefined;
    const obstacle = findObstacle(step, state, checks, findHolders(session));
    if (obstacle) throw new Rejection(409, obstacle);
  }
  const reason = (update.reason ?? before.reason)?.trim();
  state.reason = status === "blocked" && reason ? reason : undefined;
  state.earlierReasons = earlierReasonsAfter(before, state);
  const stamp = STAMP_BY_STATUS[status];
  if (stamp && status !== before.status) state[stamp] = now;
  return withState(session, step.id, state);
}

/** A reason that no longer applies is set aside, so that nothing the person typed is lost. */
function earlierReasonsAfter(before: StepState, after: StepState): EarlierReason[] | undefined {
  const earlier = [...before.earlierReasons ?? []];
  if (before.reason && before.reason !== after.reason) {
    earlier.push({ for: "blocked", text: before.reason });
  }
  if (before.override && !after.override) earlier.push({ for: "override", text: before.override });
  return earlier.length ? earlier : undefined;
}

/** A failed check clears "I checked this myself", so that the tick cannot count again later. */
function withoutDisprovedTicks(
  session: Session,
  step: Step,
  checks: CheckResult[],
): Session {
  for (const { id, status } of checks) {
    const state = session.steps[step.id];
    const isDisproved = status === "fail" && own(state.inputs, id) === true;
    if (!isDisproved || state.status === "done" || !isHandTick(step, id)) continue;
    session = withState(session, step.id, withdrawn(step, state, id));
  }
  return session;
}

function addQuestion(session: Session, step: Step, question: Question): Session {
  if (!step.askable) throw new Rejection(400, `step ${quote(step.id)} does not take questions`);
  const state = session.steps[step.id];
  return withState(session, step.id, {
    ...state,
    questions: [...state.questions ?? [], question],
    updatedAt: question.askedAt,
  });
}

function answerQuestion(
  session: Session,
  questionId: string,
  answer: string,
  now: string,
): Session {
  for (const [stepId, state] of Object.entries(session.steps)) {
    const asked = state.questions?.find((question) => question.id === questionId);
    if (!asked) continue;
    const answered = {
      ...asked,
      answer,
      ...asked.answeredAt ? { updatedAt: now } : { answeredAt: now },
    };
    const questions = state.questions!.map((question) => question === asked ? answered : question);
    return withState(session, stepId, { ...state, questions, updatedAt: now });
  }
  throw new Rejection(404, `there is no question ${quote(questionId)}`);
}

// ── rules/versions.ts ────────────────────────────────────────────────────────────────────────────
// Tells which of two values of a field is the later, without looking at their text.
//
// Each edit has an owner, which is one tab or the server, and a revision, which counts that owner's
// edits. A value lists the latest revision of each owner that went into it. It may replace a value
// all of whose edits it includes. When neither of two values includes the other, they conflict, and
// the person chooses. The server and the page apply this one rule, so an edit can safely be sent
// late, twice or by another tab.

/** The choice of path is kept like an input, under an id that no input can have. */
const PATH_CHOICE = "";

function includesEdits(later: Revisions, earlier: Revisions): boolean {
  return Object.entries(earlier).every(([owner, revision]) => (own(later, owner) ?? 0) >= revision);
}

function allEditsOf(versions: Version[]): Revisions {
  const edits = versions.flatMap(({ revisions }) => Object.entries(revisions));
  // Of two entries for one owner the last is kept, so the highest revision goes last.
  return Object.fromEntries(edits.sort(([, a], [, b]) => a - b));
}

function isSameValue(first: Value, second: Value): boolean {
  return first === second ||
    (Array.isArray(first) && JSON.stringify(first) === JSON.stringify(second));
}

/** What the session holds for a field. An untouched one holds a blank, or the first path. */
function savedVersion(step: Step, state: StepState, id: string): Version {
  const stored = id === PATH_CHOICE ? state.selectedPath : own(state.inputs, id);
  // A value that was stored without revisions counts as the server's first edit.
  const uncounted: Revisions = stored === undefined ? {} : { server: 1 };
  const revisions = own(state.revisions ?? {}, id) ?? uncounted;
  return { value: stored ?? untouchedValue(step, id), revisions };
}

function untouchedValue(step: Step, id: string): Value {
  if (id === PATH_CHOICE) return step.paths?.[0].id ?? "";
  const kind = fieldsOf(step).find((field) => field.id === id)?.kind;
  if (kind === "checkbox") return false;
  return kind === "multiselect" ? [] : "";
}

/** The revisions of a value that replaces `saved` and does not come from the page. */
function afterServerEdit({ revisions }: Version): Revisions {
  return { ...revisions, server: (revisions.server ?? 0) + 1 };
}

// ── rules/entries.ts ─────────────────────────────────────────────────────────────────────────────
// Stores what is entered in a step, and refuses to overwrite an edit that the sender has not seen.

/** Applies an update's inputs and its choice of path. */
function withEntries(step: Step, state: StepState, update: StepUpdate): StepState {
  const { inputs = {}, selectedPath } = update;
  const fields = fieldsOf(step);
  for (const [id, value] of Object.entries(inputs)) {
    const field = fields.find((field) => field.id === id);
    if (!field) throw new Rejection(400, `step ${quote(step.id)} has no input ${quote(id)}`);
    if (!fits(field, value)) {
      throw new Rejection(400, `input ${quote(id)} must be ${describeField(field)}`);
    }
    state = withEntry(step, state, id, value, update);
  }
  if (selectedPath === undefined) return state;
  if (!step.paths?.some((path) => path.id === selectedPath)) {
    throw new Rejection(400, `step ${quote(step.id)} has no path ${quote(selectedPath)}`);
  }
  return withEntry(step, state, PATH_CHOICE, selectedPath, update);
}

function describeField({ kind, options = [] }: Input): string {
  const choices = options.map(quote).join(", ");
  if (kind === "select") return `one of ${choices}`;
  if (kind === "multiselect") return `a list chosen from ${choices}`;
  return kind === "checkbox" ? "true or false" : "text";
}

function whyDoneRefuses(stepId: string): string {
  return `step ${quote(stepId)} is done, so its inputs cannot change until it is reopened`;
}

function withEntry(
  step: Step,
  state: StepState,
  id: string,
  value: Value,
  update: StepUpdate,
): StepState {
  const saved = savedVersion(step, state, id);
  const edits = own(update.revisions ?? {}, id);
  const base = own(update.base ?? {}, id);
  // This edit has arrived before, and may since have been replaced.
  if (edits && includesEdits(saved.revisions, edits)) return state;

  const isChange = !isSameValue(saved.value, value);
  const staysDone = state.status === "done" && (update.status ?? "done") === "done";
  if (staysDone && (isChange || update.piped)) throw new Rejection(409, whyDoneRefuses(step.id));
  const missesEdits = edits && !includesEdits(edits, saved.revisions);
  if (missesEdits || (isChange && base !== undefined && base !== saved.value)) {
    const name = id === PATH_CHOICE ? "the path" : `input ${quote(id)}`;
    throw new Rejection(409, `${name} changed while it was being edited`);
  }

  const revisions = edits ?? (isChange || update.piped ? afterServerEdit(saved) : saved.revisions);
  const recorded = { ...state, revisions: { ...state.revisions, [id]: revisions } };
  if (staysDone) return recorded;
  if (id === PATH_CHOICE) return { ...recorded, selectedPath: String(value) };
  const kind = step.inputs?.find((input) => input.id === id)?.kind;
  if (!kind?.startsWith("text")) return { ...recorded, inputs: { ...state.inputs, [id]: value } };
  if (update.piped) return withPipedText(recorded, id, String(value), update.file);
  return withEditedText(recorded, id, String(value), Boolean(edits) || base !== undefined);
}

/** Clears a field, or leaves only `rest` in it. An open page sees this as an edit by the server. */
function withdrawn(step: Step, state: StepState, id: string, rest?: Value): StepState {
  const revisions = { ...state.revisions, [id]: afterServerEdit(savedVersion(step, state, id)) };
  if (id === PATH_CHOICE) return { ...state, revisions, selectedPath: undefined };
  return { ...state, revisions, inputs: withItem(state.inputs, id, rest) };
}

// ── rules/piping.ts ──────────────────────────────────────────────────────────────────────────────
// Keeps track of piped output in a text, so that the next `tee` replaces it and nothing else.

/** The output replaces that of an earlier `tee`, and goes after anything typed. */
function withPipedText(
  state: StepState,
  id: string,
  output: string,
  file?: string,
): StepState {
  const text = state.typed?.includes(id) ? String(own(state.inputs, id) ?? "") : "";
  const { start = 0, end = 0 } = own(state.piped ?? {}, id) ?? {};
  const rest = text.slice(0, start) + text.slice(end);
  const needsBreak = rest !== "" && output !== "" && !rest.endsWith("\n");
  const lead = needsBreak ? `${rest}\n` : rest;
  const part = { start: lead.length, end: lead.length + output.length, file };
  return {
    ...state,
    inputs: { ...state.inputs, [id]: lead + output },
    piped: { ...state.piped, [id]: part },
  };
}

function withEditedText(
  state: StepState,
  id: string,
  text: string,
  isTyped: boolean,
): StepState {
  const edited = { ...state, inputs: { ...state.inputs, [id]: text } };
  if (isTyped) edited.typed = [...new Set(state.typed).add(id)];
  const part = own(state.piped ?? {}, id);
  if (part) {
    edited.piped = withItem(state.piped, id, followPart(part, String(state.inputs[id]), text));
  }
  return edited;
}

/** Where the output lies after an edit. Once the person has changed it, it is their own text. */
function followPart(part: PipedPart, before: string, after: string): PipedPart | undefined {
  const output = before.slice(part.start, part.end);
  // A browser changes every line end to a line feed, and a one-line box drops the last of them.
  const forms = [output, output.replace(/\r\n?/g, "\n"), output.trimEnd()];
  for (const form of forms.filter(Boolean)) {
    const ifTypedBefore = after.length - (before.length - part.end) - form.length;
    const start = [part.start, ifTypedBefore, after.indexOf(form)]
      .find((at) => at >= 0 && after.startsWith(form, at));
    if (start !== undefined) return { ...part, start, end: start + form.length };
  }
}

/** The full path of each file that `tee --file` wrote, by input id. */
function pipedFiles({ piped = {} }: StepState): Record<string, string> | undefined {
  const files = Object.entries(piped).flatMap(([id, { file }]) => file ? [[id, file]] : []);
  return files.length ? Object.fromEntries(files) : undefined;
}

// ── rules/rewriting.ts ───────────────────────────────────────────────────────────────────────────
// Lets the agent add or rewrite a step, and fits what was entered to the new fields.

/** Puts a step in the place of `old`, or at the end, by the same rules as for a task file. */
function putStep(session: Session, fields: JsonObject, old?: Step): Session {
  return readStrictly((reading) => {
    const step = readStep(reading, { ...old, ...fields }, "");
    if (old && !findWord("checks", Object.keys(fields))) excuseChecks(reading);
    if (old && step.id !== old.id) note(reading, "id", "cannot be changed");
    if (!old && own(session.steps, step.id)) note(reading, "id", `duplicate id ${quote(step.id)}`);
    const steps = old
      ? session.task.steps.map((it) => it === old ? step : it)
      : [...session.task.steps, step];
    requireWithinCount(steps.length, "steps");
    const paths = new Map(steps.map((it, index) => [it, it === step ? "" : `steps[${index}]`]));
    noteBadRequires(reading, paths, new Set(steps.map((it) => it.id)));
    const state = old && !reading.problems.length ? carryOver(session, old, step) : newState();
    return withState({ ...session, task: { ...session.task, steps } }, step.id, state);
  });
}

/** A stored step may have two checks with one id. That must not stop a change to its other fields. */
function excuseChecks({ problems }: Reading): void {
  const others = problems.filter(({ path }) => !path.startsWith("checks["));
  problems.splice(0, problems.length, ...others);
}

/** Keeps what was entered, except a choice that is no longer offered. A done step must not change. */
function carryOver(session: Session, old: Step, step: Step): StepState {
  let state = session.steps[old.id];
  const isDone = state.status === "done";
  const oldPath = effectivePath(old, state);
  const newPath = effectivePath(step, state);
  if (isDone && (oldPath?.id !== newPath?.id || oldPath?.outcome !== newPath?.outcome)) {
    throw new Rejection(409, `step ${quote(old.id)} is done, so its path and outcome must stay`);
  }
  if (state.selectedPath !== undefined && state.selectedPath !== newPath?.id) {
    state = withdrawn(step, state, PATH_CHOICE);
  }
  for (const field of changedItems(fieldsOf(old), fieldsOf(step))) {
    state = refitted(old, step, state, field);
  }
  // "I checked this myself" is cleared if the check is now about another pull request.
  const subjects = ({ checks = [] }: Step): Check[] => checks.map((it) => ({ ...it, label: "" }));
  for (const { id } of isDone ? [] : changedItems(subjects(old), subjects(step))) {
    if (isHandTick(step, id) && own(state.inputs, id)) state = withdrawn(step, state, id);
  }
  return state;
}

function changedItems<Item>(before: Item[], after: Item[]): Item[] {
  const unchanged = new Set(before.map((item) => JSON.stringify(item)));
  return after.filter((item) => !unchanged.has(JSON.stringify(item)));
}

/** Drops a value that the changed field cannot show, and refuses if that would lose typed text. */
function refitted(old: Step, step: Step, state: StepState, field: Input): StepState {
  const value = own(state.inputs, field.id);
  const isShadowed = fieldsOf(step).find(({ id }) => id === field.id)?.kind !== field.kind;
  if (value === undefined || isShadowed || fits(field, value)) return state;
  const wasSelect = old.inputs?.some(({ id, kind }) => id === field.id && kind === "select");
  const isOwnText = typeof value === "string" && value !== "" && !wasSelect;
  if (state.status === "done" || isOwnText) {
    const entered = `input ${quote(field.id)} holds ${quote(String(value))}`;
    throw new Rejection(409, `${entered}, which would be lost; give the changed input a new id`);
  }
  const kept = Array.isArray(value) ? value.filter((item) => fits(field, [item])) : [];
  return withdrawn(step, state, field.id, kept.length ? kept : undefined);
}

// ── rules/result.ts ──────────────────────────────────────────────────────────────────────────────
// Finishes a session, and says what the agent is told.

function finishSession(
  session: Session,
  { outcome, reason }: Pick<Session, "outcome" | "reason">,
  checks: Snapshot["checks"],
  finishedAt: string,
): Session {
  const open = openSteps(session).length;
  if (outcome === "completed" && open) {
    const advice = "complete or skip each one, or finish incomplete";
    throw new Rejection(409, `${counted(open, "step")} still open: ${advice}`);
  }
  const states = Object.entries(session.steps);
  const steps = states.map(([id, state]) => [id, { ...state, checks: own(checks, id) }]);
  return {
    ...session,
    steps: Object.fromEntries(steps),
    status: "finished",
    outcome,
    reason: reason?.trim() || undefined,
    finishedAt,
  };
}

function resultOf(session: Session): JsonObject {
  const steps = session.task.steps.map((step) => {
    const state = session.steps[step.id];
    const { status, inputs, selectedPath, questions, checks, override, reason } = state;
    const { completedAt, skippedAt, blockedAt, earlierReasons } = state;
    const pathOutcome = status === "done" ? effectivePath(step, state)?.outcome : undefined;
    const outcome = pathOutcome || status;
    const times = { completedAt, skippedAt, blockedAt };
    const { id } = step;
    const entered = { inputs, files: pipedFiles(state), selectedPath };
    const reasons = { override, reason, earlierReasons };
    return { id, status, outcome, ...entered, ...times, questions, checks, ...reasons };
  });
  const { id: sessionId, outcome, finishedAt, reason } = session;
  return { sessionId, outcome, finishedAt, steps, reason: reason || undefined };
}

/** What `wait` should print now, if anything: the result, or else the first open question. */
function newsForAgent(session: Session): JsonObject | undefined {
  if (session.status === "finished") return resultOf(session);
  for (const { id: stepId } of session.task.steps) {
    const question = session.steps[stepId].questions?.find(({ answer }) => answer === undefined);
    if (question) return { type: "question", sessionId: session.id, stepId, question };
  }
}

// ── model/task_schema.ts ─────────────────────────────────────────────────────────────────────────
// The task format, as JSON Schema. `conform` reads by it, and `schema` prints it. A name that ends
// in `!` is required.

const HREF: Schema = {
  ...someText("An http, https or mailto address. It opens in a new tab."),
  format: "uri",
};

const CONFIRM_FIELDS = {
  "id!": someText(
    "The key of its value in the result. Unique among the step's inputs and confirms.",
  ),
  "label!": someText("What the person reads."),
  required: typed("boolean", "Whether the step can only be completed once this is filled."),
};

function whenKindIs(kinds: string[], then: Schema): Schema {
  return { if: { properties: { kind: { enum: kinds } } }, then };
}

const INPUT: Schema = {
  ...closedObjectOf({
    ...CONFIRM_FIELDS,
    "kind!": wordOf(
      ["text", "textarea", "select", "checkbox", "multiselect"],
      "A checkbox gives true or false, a multiselect a list of text, and the others text.",
    ),
    options: listOf(anyText(), "The choices of a select or a multiselect.", 1),
  }),
  allOf: [
    whenKindIs(["select", "multiselect"], { required: ["options"] }),
    whenKindIs(["text", "textarea", "checkbox"], { not: { required: ["options"] } }),
  ],
};

const CHECK: Schema = {
  ...closedObjectOf({
    "id!": someText("Its name in the result. Unique among the step's checks."),
    "label!": someText("What should be true, in the person's words."),
    "kind!": wordOf(["github_pr_merged", "github_pr_review_decision"], "What to ask GitHub."),
    "owner!": someText("The user or organisation that owns the repository."),
    "repo!": someText("The repository's name."),
    "number!": { type: "integer", minimum: 1, description: "The pull request's number." },
    expect: wordOf(
      ["APPROVED", "REVIEW_REQUIRED", "CHANGES_REQUESTED"],
      "For github_pr_review_decision: the decision that passes. APPROVED unless given.",
    ),
  }),
  ...whenKindIs(["github_pr_merged"], { not: { required: ["expect"] } }),
};

const INSTRUCTION_FIELDS = {
  body: anyText("What to do, as plain text. Line breaks are kept."),
  links: listOf(
    closedObjectOf({ "label!": someText("The link's words."), "href!": HREF }),
    "Where to go.",
  ),
  commands: listOf(someText(), "Commands for the person to copy. They are never run."),
  confirms: listOf(closedObjectOf(CONFIRM_FIELDS), "Statements for the person to tick."),
};

const PATH = closedObjectOf({
  "id!": someText("Reported as selectedPath. Unique within the step."),
  "label!": someText("The choice as the person reads it."),
  outcome: someText('Reported in place of "done" when the step is completed on this path.'),
  ...INSTRUCTION_FIELDS,
});

const SOURCE = closedObjectOf({
  "kind!": wordOf(["repo", "tool"], "What kind of place it is."),
  "label!": someText("Its name."),
  href: HREF,
});

const STEP = closedObjectOf({
  "id!": someText("Its name in requires, commands and the result. Unique within the task."),
  "title!": someText("One action, starting with a verb."),
  ...INSTRUCTION_FIELDS,
  note: anyText("Background, folded away until the person wants it."),
  source: { ...SOURCE, description: "The repository or tool where the work happens." },
  requires: listOf(someText(), "The ids of steps that must be done or skipped first."),
  inputs: listOf(INPUT, "What the person should tell the agent."),
  checks: listOf(CHECK, "Pull requests to watch, through the gh program."),
  paths: listOf(PATH, "Alternative ways through the step. The first is the default.", 2),
  askable: { ...typed("boolean", "Whether the person can ask the agent about it."), default: true },
  autoCompleteWhen: {
    ...wordOf(["never", "checks_pass"], "Whether the step completes itself once its checks pass."),
    default: "never",
  },
});

const INCLUDE = closedObjectOf({
  "include!": someText("The path or plan name of a task whose steps go here."),
  as: someText("The prefix of their ids. The file's name without .json, unless given."),
  vars: {
    type: "object",
    description: "The only variables that the included task receives.",
    additionalProperties: anyText(),
  },
});

const TASK = closedObjectOf({
  $schema: anyText("Where an editor finds this schema."),
  "title!": someText("The heading of the page."),
  "steps!": listOf({ type: "object", anyOf: [STEP, INCLUDE] }, "Steps and includes, in order.", 1),
});

// ── model/editor_schema.ts ───────────────────────────────────────────────────────────────────────
// The schema that `schema` prints. An editor sees a task before its variables are filled.

function editorSchema(): Schema {
  return schemaDocument("Handback task", asWritten(TASK));
}

/** Widens each value to the forms that `conform` reads, and to any text that holds a variable. */
function asWritten(schema: Schema): Schema {
  const { description, default: usual, format, ...strict } = schema;
  const orText = (pattern: string): Schema => ({
    type: "string",
    pattern: `${pattern}|\\{\\{\\w+\\}\\}`,
  });
  const orWords = (words: string): Schema => ({
    description,
    default: usual,
    anyOf: [strict, orText(`^\\s*(${words})\\s*$`)],
  });
  // The format "uri" would reject braces, spaces and accents, which a browser's address may hold.
  if (format === "uri") return { description, ...orText(`^\\s*(${inAnyCase("https?|mailto")}):`) };
  if (schema.enum) return orWords(inAnyCase(schema.enum.join("|")));
  if (schema.type === "boolean") return orWords(inAnyCase("true|false"));
  if (schema.type === "integer") return orWords("[1-9][0-9]*");

  const properties = Object.entries(schema.properties ?? {})
    .map(([key, property]) => [key, asWritten(property)]);
  return {
    ...schema,
    properties: schema.properties && Object.fromEntries(properties),
    items: schema.items && asWritten(schema.items),
    anyOf: (schema.anyOf as Schema[] | undefined)?.map(asWritten),
  };
}

/** A pattern in JSON Schema takes no flags. */
function inAnyCase(pattern: string): string {
  return pattern.replace(/[a-z]/gi, (letter) => `[${letter.toUpperCase()}${letter.toLowerCase()}]`);
}

// ── model/blank_task.ts ──────────────────────────────────────────────────────────────────────────
// The task that `init` writes.

const BLANK_TASK = {
  $schema: "./task.schema.json",
  title: "Say what this hand-over is for",
  steps: [
    {
      id: "act",
      title: "Name one action that only a person can take",
      body: "Say where to go, what to do there, and how they will know that it worked.",
      links: [{ label: "Open the exact page", href: "https://app.example/settings" }],
      confirms: [{ id: "worked", label: "State what is true once it has worked", required: true }],
    },
    {
      id: "report",
      title: "Ask for what the agent needs to go on",
      requires: ["act"],
      inputs: [{
        id: "value",
        label: "Name the value (never a secret)",
        kind: "text",
        required: true,
      }],
    },
  ],
};

// ── readers/conform.ts ───────────────────────────────────────────────────────────────────────────
// Reads a value by its schema, and notes every problem.

const VARIABLE_PATTERN = /\{\{(\w+)\}\}/;

const UNSAFE_LINK = "must be a whole address that starts with https://, http:// or mailto:";

/** Finds a key or a fixed word in any letter case, with any stray spaces. */
function findWord(typed: string, words: readonly string[]): string | undefined {
  return words.find((word) => word.toLowerCase() === typed.trim().toLowerCase());
}

function pathTo(path: string, key: string): string {
  return path ? `${path}.${key}` : key;
}

const TYPE_NAMES: Record<string, string> = {
  string: "text",
  boolean: "true or false",
  integer: "a whole number from 1 up",
  number: "a number",
  array: "a list",
  object: "an object",
};

/**
 * Returns a value of the schema's type, whatever it is given. A fault is noted and a blank stands
 * in for it, so that later rules can trust the types and all problems are found in one pass.
 */
function conform(reading: Reading, value: unknown, schema: Schema, path: string): unknown {
  const type = String(schema.type);
  if (reading.hasUnfilled && typeof value === "string" && VARIABLE_PATTERN.test(value)) {
    return type === "string" && !schema.enum ? value : blankOf(schema);
  }
  if (type === "string" && typeof value === "string") {
    return conformText(reading, value, schema, path);
  }
  if (type === "object" && isObject(value)) return conformObject(reading, value, schema, path);
  if (type === "array" && Array.isArray(value)) {
    if (value.length < (schema.minItems ?? 0)) {
      note(reading, path, `needs at least ${counted(schema.minItems ?? 0, "entry", "entries")}`);
    }
    return value.map((item, index) => conform(reading, item, schema.items!, `${path}[${index}]`));
  }
  // A variable inside quotes gives "12" or "true", so text is accepted for numbers and booleans.
  const written = typeof value === "object" ? "" : String(value).trim().toLowerCase();
  if (type === "boolean" && /^(true|false)$/.test(written)) return written === "true";
  if (type === "integer" && /^[1-9]\d{0,14}$/.test(written)) return Number(written);
  const found = value === null ? "null" : TYPE_NAMES[Array.isArray(value) ? "array" : typeof value];
  const isWrongNumber = type === "integer" && typeof value === "number";
  note(reading, path, `must be ${TYPE_NAMES[type]}, not ${isWrongNumber ? value : found}`);
  return blankOf(schema);
}

/** The value that stands in for a faulty one. It is undefined for an object with no fixed keys. */
function blankOf({ type, properties, required }: Schema): unknown {
  if (type === "string") return "";
  if (type === "boolean") return false;
  if (type === "integer") return 0;
  if (type === "array") return [];
  if (!properties || !required) return undefined;
  return Object.fromEntries(required.map((key) => [key, blankOf(properties[key])]));
}

function conformText(reading: Reading, value: string, schema: Schema, path: string): string {
  if (schema.enum) {
    const word = findWord(value, schema.enum);
    if (word) return word;
    const hint = guess(reading, value, schema.enum);
    note(reading, path, `must be one of ${schema.enum.join(", ")}`, hint);
    return "";
  }
  if (schema.minLength && !value) note(reading, path, "must not be empty");
  else if (schema.format === "uri" && !isAllowedLink(value)) note(reading, path, UNSAFE_LINK);
  // Ids go into URLs, which cannot hold half of a surrogate pair.
  return value.toWellFormed();
}

function conformObject(
  reading: Reading,
  value: JsonObject,
  schema: Schema,
  path: string,
): JsonObject {
  const { properties, additionalProperties: each } = schema;
  if (!properties) {
    if (!each) return value;
    const entries = Object.entries(value);
    return Object.fromEntries(
      entries.map(([key, item]) => [key, conform(reading, item, each, pathTo(path, key))]),
    );
  }
  const known = keysIn(schema);
  const result: JsonObject = {};
  for (const [written, item] of Object.entries(value)) {
    const key = findWord(written, known);
    if (key && key in result) note(reading, pathTo(path, key), "is given twice");
    else if (key) result[key] = conform(reading, item, properties[key], pathTo(path, key));
    else if (each === false && !freeKeys().test(written)) {
      const hint = guess(reading, written, known) ?? `the keys here are ${known.join(", ")}`;
      noteUnknownKey(reading, pathTo(path, written), hint);
    }
  }
  for (const key of known.filter((key) => !(key in result))) {
    if (properties[key].default !== undefined) result[key] = properties[key].default;
    if (!schema.required!.includes(key)) continue;
    note(reading, pathTo(path, key), "is missing", properties[key].description);
    result[key] = blankOf(properties[key]);
  }
  return result;
}

// ── readers/problems.ts ──────────────────────────────────────────────────────────────────────────
// Gathers the problems of a task or a request, so that they can all be reported at once.

/** A file or a request that is being read, and the list that gathers its problems. */
interface Reading {
  problems: Problem[];
  /** Goes before every path: the chain of includes that led here. */
  prefix: string;
  /** Some `{{name}}` could not be filled. That is reported once, not again as a wrong value. */
  hasUnfilled?: boolean;
}

const MAX_PROBLEMS = 25_000;
/** Guessing compares a word with every known word, so only this many problems get a guess. */
const MAX_HINTS = 200;

function note(
  reading: Reading,
  path: string,
  message: string,
  hint?: string,
  kind: Problem["kind"] = "error",
): void {
  const { problems, prefix } = reading;
  if (problems.length === MAX_PROBLEMS) {
    throw new Refusal(`there are more than ${MAX_PROBLEMS} problems`, {
      hint: "correct these first",
    });
  }
  problems.push({ kind, path: prefix + (path || "(file)"), message, hint });
}

/** `kind` is the kind of input or check, when the key would be right for another kind. */
function noteUnknownKey(reading: Reading, path: string, hint: string, kind?: string): void {
  const message = kind ? `is not a known key for ${kind}` : "is not a known key";
  note(reading, path, message, hint, "unknown key");
}

function guess(reading: Reading, word: string, known: Iterable<string>): string | undefined {
  if (reading.problems.length >= MAX_HINTS) return undefined;
  const meant = nearest(word, [...known]);
  return meant ? `did you mean ${quote(meant)}?` : undefined;
}

// ── readers/steps.ts ─────────────────────────────────────────────────────────────────────────────
// Reads steps, with the rules that a schema cannot express.

/** Reads one step, with the rules that span several of its fields. */
function readStep(reading: Reading, value: unknown, path: string): Step {
  const step = conform(reading, value, STEP, path) as Step;
  const at = (key: string): string => pathTo(path, key);
  if (/^\.\.?$/.test(step.id)) {
    note(reading, at("id"), 'cannot be "." or "..", because it has to fit in a URL');
  }
  step.inputs?.forEach((input, index) =>
    settleOptions(reading, input, at(`inputs[${index}].options`))
  );
  step.checks?.forEach((check, index) =>
    settleExpect(reading, check, at(`checks[${index}].expect`))
  );

  const located = (items: { id: string }[] | undefined, key: string): Located[] =>
    items?.map(({ id }, index) => ({ id, path: at(`${key}[${index}]`) })) ?? [];
  noteRepeatedIds(reading, located(step.paths, "paths"));
  noteRepeatedIds(reading, located(step.checks, "checks"));
  noteRepeatedIds(reading, [
    ...located(step.inputs, "inputs"),
    ...located(step.confirms, "confirms"),
    ...(step.paths ?? []).flatMap(({ confirms }, index) =>
      located(confirms, `paths[${index}].confirms`)
    ),
  ]);
  return step;
}

function settleOptions(reading: Reading, input: Input, path: string): void {
  if (input.kind === "select" || input.kind === "multiselect") {
    if (!input.options) {
      note(reading, path, "is missing", `a ${input.kind} needs a list of options to choose from`);
    }
  } else if (input.options && input.kind) {
    noteUnknownKey(reading, path, "only a select or a multiselect has options", input.kind);
    delete input.options;
  }
}

function settleExpect(reading: Reading, check: Check, path: string): void {
  if (check.kind === "github_pr_review_decision") check.expect ??= "APPROVED";
  else if (check.expect && check.kind) {
    noteUnknownKey(
      reading,
      path,
      "only a check of the kind github_pr_review_decision takes this key",
      check.kind,
    );
    delete check.expect;
  }
}

interface Located {
  id: string;
  path: string;
}

function noteRepeatedIds(reading: Reading, items: Located[]): void {
  const firstPaths = new Map<string, string>();
  for (const { id, path } of items) {
    const first = firstPaths.get(id);
    if (first === undefined) firstPaths.set(id, path);
    else if (id) {
      note(reading, pathTo(path, "id"), `duplicate id ${quote(id)}, already used by ${first}`);
    }
  }
}

function requireWithinCount(count: number, what: string): void {
  if (count <= MAX_STEPS) return;
  throw new Refusal(`it has more than the limit of 5,000 ${what}`, { hint: "split the task" });
}

// ── readers/requires.ts ──────────────────────────────────────────────────────────────────────────
// Checks that every step a step requires exists, and that no step waits for itself.

/** `steps` maps each step to its path. `ids` holds every id that they may require. */
function noteBadRequires(
  reading: Reading,
  steps: Map<Step, string>,
  ids: Set<string>,
): void {
  for (const [step, path] of steps) {
    step.requires?.forEach((id, index) => {
      if (!id || ids.has(id)) return;
      const hint = guess(reading, id, ids);
      note(reading, pathTo(path, `requires[${index}]`), `there is no step ${quote(id)}`, hint);
    });
  }
  for (const cycle of findCycles([...steps.keys()])) {
    const names = [...cycle, cycle[0]].map((step) => step.id);
    if (names.length > 20) names.splice(10, names.length - 15, `(${names.length - 15} more)`);
    const hint = "none of these steps could ever be unlocked; remove one of the requires";
    note(reading, pathTo(steps.get(cycle[0])!, "requires"), `cycle: ${names.join(" → ")}`, hint);
  }
}

/** A depth-first search. It does not recurse, because a chain can be thousands of steps long. */
function* findCycles(steps: Step[]): Generator<Step[]> {
  const stepsById = new Map(steps.map((step) => [step.id, step]));
  stepsById.delete("");
  // For each step reached, how many of its requires have been followed.
  const followed = new Map<Step, number>();
  // For each step on the current trail, its place in the trail.
  const depths = new Map<Step, number>();
  for (const root of steps) {
    const trail = followed.has(root) ? [] : [root];
    while (trail.length) {
      const step = trail.at(-1)!;
      const count = followed.get(step) ?? 0;
      followed.set(step, count + 1);
      depths.set(step, trail.length - 1);
      if (count >= (step.requires?.length ?? 0)) {
        trail.pop();
        depths.delete(step);
        continue;
      }
      const next = stepsById.get(step.requires![count]);
      if (next && depths.has(next)) yield trail.slice(depths.get(next));
      else if (next && !followed.has(next)) trail.push(next);
    }
  }
}

// ── readers/variables.ts ─────────────────────────────────────────────────────────────────────────
// Fills the `{{name}}` variables in the text of a task.

const BARE_VALUE = /^(true|false|-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?)$/;

/**
 * Replaces each `{{name}}` once. Inside a string the value is escaped, and outside one it can only
 * be a number or a boolean, so no value can add a key or a step. A brace that is written as a JSON
 * escape does not match, and stays text.
 */
function fillVariables(
  reading: Reading,
  source: string,
  variables: Record<string, string>,
): string {
  const reported = new Set<string>();
  let quotes = 0;
  let line = 1;
  let size = source.length;
  let readTo = 0;
  return source.replace(new RegExp(VARIABLE_PATTERN, "g"), (token, name: string, at: number) => {
    const passed = source.slice(readTo, at);
    readTo = at + token.length;
    quotes += countUnescaped('"', passed);
    line += countUnescaped("\n", passed);
    // A value put after a lone backslash could close the string, so the braces stay. The file is
    // then refused as invalid JSON.
    if (isEscaped(source, at)) return token;

    const isInString = quotes % 2 === 1;
    const value = own(variables, name);
    size += value?.length ?? 0;
    requireWithinSize(size);
    if (value !== undefined && isInString) return JSON.stringify(value).slice(1, -1);
    if (value !== undefined && BARE_VALUE.test(value.trim())) return value.trim();
    if (!reported.has(name)) noteUnfilled(reading, `line ${line}`, name, value !== undefined);
    reported.add(name);
    return isInString ? token : `"${token}"`;
  });
}

function isEscaped(json: string, at: number): boolean {
  let start = at;
  while (json[start - 1] === "\\") start--;
  return (at - start) % 2 === 1;
}

function countUnescaped(character: string, json: string): number {
  let count = 0;
  for (let at = json.indexOf(character); at >= 0; at = json.indexOf(character, at + 1)) {
    if (!isEscaped(json, at)) count++;
  }
  return count;
}

function noteUnfilled(reading: Reading, path: string, name: string, isDefined: boolean): void {
  const written = `{{${name}}}`;
  reading.hasUnfilled = true;
  if (isDefined) {
    const message = `${written} is outside quotes, so its value must be a number, true or false`;
    return note(reading, path, message, `for text, write "${written}"`);
  }
  const supply = reading.prefix
    ? `add ${quote(name)} to the include's vars`
    : `pass --var ${name}=VALUE`;
  const hint = `${supply}; to show the braces as they are, write {\\u007b${name}}}`;
  note(reading, path, `the variable ${written} is not defined`, hint);
}

function requireWithinSize(characters: number): void {
  if (characters <= JSON_LIMIT_MIB * MIB) return;
  const message = `with its variables and includes it is over the limit of ${JSON_LIMIT_MIB} MiB`;
  throw new Refusal(message, { hint: "split the task" });
}

// ── readers/requests.ts ──────────────────────────────────────────────────────────────────────────
// Reads the bodies of requests to the server.

const BODIES = {
  step: closedObjectOf({
    status: wordOf(Object.keys(STAMP_BY_STATUS)),
    inputs: { type: "object" },
    selectedPath: someText(),
    override: anyText(),
    reason: anyText(),
    revisions: {
      type: "object",
      additionalProperties: { type: "object", additionalProperties: typed("integer") },
    },
    base: { type: "object", additionalProperties: anyText() },
    piped: typed("boolean"),
  }),
  commands: closedObjectOf({ "commands!": listOf(someText()) }),
  question: closedObjectOf({ "text!": anyText() }),
  answer: closedObjectOf({ "answer!": anyText() }),
  finish: closedObjectOf({ "outcome!": wordOf(OUTCOMES), reason: anyText() }),
  config: closedObjectOf({
    glimpse: typed("boolean"),
    floating: typed("boolean"),
    openLinksApp: anyText(),
  }),
};

/** Runs a reader over part of a request, and refuses the request for any problem that it notes. */
function readStrictly<Result>(read: (reading: Reading) => Result): Result {
  const problems: Problem[] = [];
  const result = read({ problems, prefix: "" });
  if (!problems.length) return result;
  const describe = ({ path, message, hint }: Problem): string =>
    `${path}: ${message}${hint ? ` (${hint})` : ""}`;
  throw new Rejection(400, problems.map(describe).join("; "));
}

function readAs<Body>(schema: Schema, body: JsonObject): Body {
  return readStrictly((reading) => conform(reading, body, schema, "") as Body);
}

function requireText(words: string, name: string): string {
  if (!words.trim()) throw new Rejection(400, `${name} must not be blank`);
  return words.trim();
}

// ── readers/stored_session.ts ────────────────────────────────────────────────────────────────────
// Checks that a stored session is whole.

const STORED_STATE = objectOf({
  "status!": wordOf(Object.keys(STAMP_BY_STATUS)),
  "inputs!": { type: "object" },
  questions: listOf(objectOf({ "id!": someText(), "text!": someText(), answer: anyText() })),
  checks: listOf(
    objectOf({ "id!": someText(), "status!": wordOf(CHECK_STATUSES), "output!": anyText() }),
  ),
  earlierReasons: listOf(objectOf({ "for!": wordOf(["blocked", "override"]), "text!": anyText() })),
  typed: listOf(someText()),
  revisions: { type: "object", additionalProperties: { type: "object" } },
  piped: { type: "object", additionalProperties: { type: "object" } },
});

const STORED_SESSION = objectOf({
  "id!": someText(),
  "token!": someText(),
  "status!": wordOf(["active", "finished"]),
  "createdAt!": someText(),
  "task!": objectOf({ "title!": someText(), "steps!": listOf(STEP) }),
  "steps!": { type: "object", additionalProperties: STORED_STATE },
  port: { type: "integer" },
  url: someText(),
  windows: listOf(someText()),
  finishedAt: someText(),
});

/** Looks only at what this tool relies on. 0.1.10 stored any link, and inputs of any type. */
function findDamage(value: unknown, id: string): string | undefined {
  const problems: Problem[] = [];
  const session = conform({ problems, prefix: "" }, value, STORED_SESSION, "") as Session;
  const fault = problems.find(({ kind, message }) => kind === "error" && message !== UNSAFE_LINK);
  if (fault) return `${fault.path} ${fault.message}`;
  if (session.id !== id) return "it holds another session's id";
  const ids = session.task.steps.flatMap((step) => [step.id, ...step.requires ?? []]);
  const stateless = ids.find((stepId) => !own(session.steps, stepId));
  if (stateless) return `step ${quote(stateless)} has no state`;
}

// ── commands/dispatch.ts ─────────────────────────────────────────────────────────────────────────
// Chooses the command that the arguments ask for.

const WAITING_FLAGS = "--timeout SECONDS --out FILE --register REGISTER --today DATE --json";

/** Commands that print JSON anyway accept `--json`, as everywhere in the kit. */
function commandsOf(toolUrl: string): Record<string, Command> {
  return {
    run: {
      args: "TASK",
      flags: `--var NAME=VALUE... --port N ${WAITING_FLAGS}`,
      run: (call) => runCommand(call, toolUrl),
    },
    start: {
      args: "TASK",
      flags: "--var NAME=VALUE... --port N --json",
      run: (call) => startCommand(call, toolUrl),
    },
    wait: {
      args: "ID",
      flags: WAITING_FLAGS,
      run: (call) => waitCommand(call, toolUrl),
    },
    answer: {
      args: "ID QUESTION WORDS...",
      flags: "",
      run: (call) => answerCommand(call, toolUrl),
    },
    "update-step": {
      args: "ID STEP",
      flags: "--json OBJ",
      run: (call) => updateStepCommand(call, toolUrl),
    },
    tee: {
      args: "ID STEP INPUT",
      flags: "--file PATH --done",
      run: (call) => teeCommand(call, toolUrl),
    },
    status: { args: "ID", flags: "--json", run: statusCommand },
    list: { args: "", flags: "--json", run: listCommand },
    open: { args: "ID", flags: "", run: (call) => openCommand(call, toolUrl) },
    cancel: {
      args: "ID",
      flags: "--reason TEXT --json",
      run: (call) => cancelCommand(call, toolUrl),
    },
    prune: { args: "", flags: "--days N --dry-run --json", run: pruneCommand },
    init: { args: "FOLDER", flags: "--json", run: initCommand },
    check: { args: "TASK", flags: "--var NAME=VALUE... --json", run: validateCommand },
    validate: { args: "TASK", flags: "--var NAME=VALUE... --json", run: validateCommand },
    schema: { args: "", flags: "--json", run: schemaCommand },
    doctor: { args: "[TASK]", flags: "--var NAME=VALUE... --json", run: doctorCommand },
  };
}

/** From its first word on, an answer is text, even where it mentions `--force` or `-h`. */
function joinAnswer(argv: string[]): string[] {
  const [command, id, questionId, ...words] = argv;
  if (command !== "answer" || !words.length) return argv;
  const startsWithFlag = /^--?[a-z][\w-]*$/i.test(words[0]);
  if (startsWithFlag) return argv;
  const answer = words[0] === "--" ? words.slice(1) : words;
  // The leading space stops the answer from being read as a flag. The server trims it.
  return [command, id, questionId, ` ${answer.join(" ")}`];
}

/** Runs `--serve` or `--window`. A failure is printed for the process that started this one. */
async function runInBackground(
  toolUrl: string,
  job: string,
  id: string,
  option?: string,
): Promise<number> {
  try {
    if (job === "--serve") await serveSession(id, option ? Number(option) : undefined);
    else await watchWindow(toolUrl, id, option ?? "keep");
    return EXIT.fine;
  } catch (error) {
    tell(causeOf(error));
    return EXIT_ERROR;
  }
}

/** `toolUrl` is the address of the tool's own file, which it runs again for servers and windows. */
async function runHandback(toolUrl: string, argv: string[]): Promise<number> {
  const [first, id, option] = argv;
  if (first === "--serve" || first === "--window") {
    return await runInBackground(toolUrl, first, id, option);
  }
  // As in 0.1.10, the version is a bare number, and help that nobody asked for goes to stderr.
  if (first === "--version" || first === "-v") {
    say(VERSION);
    return EXIT.fine;
  }
  const helpLines = HELP.trim().split("\n");
  if (first === undefined) {
    tell(helpLines);
    return EXIT.fine;
  }
  const commands = commandsOf(toolUrl);
  const isKnown = own(commands, first) || /^(--help|-h|help)$/.test(first);
  if (!isKnown) tell([...helpLines, ""]);
  // The other tools exit with 2 for wrong usage, but callers of 0.1.10 expect 1.
  const tool = { name: "handback.ts", help: HELP, commands, usageExitCode: EXIT_ERROR };
  return await runTool(tool, joinAnswer(argv));
}

// ── commands/write_task.ts ───────────────────────────────────────────────────────────────────────
// The commands for writing a task: `init`, `check` (or `validate`), `schema` and `doctor`.

function initCommand(call: Call): number {
  const hasSchema = statOf(join(call.args[0], "task.schema.json"));
  return writeBlanks(call, {
    fresh: [["task.json", indentedJson(BLANK_TASK)]],
    also: hasSchema ? [] : [["task.schema.json", indentedJson(editorSchema())]],
    next: (path) => ({
      text: `edit ${path}, then check it`,
      command: kitCommand(call, "handback.ts", "check", path),
    }),
  });
}

function validateCommand(call: Call): number {
  const { file, task, problems } = loadTask(call.args[0], readVariables(call, "hb_example"));
  const ok = problems.every(({ kind }) => kind === "warning");
  const command = kitCommand(call, "handback.ts", "run", call.args[0], ...carried(call, "var"));
  const next = ok ? { text: "hand the task to the person", command } : nextAfterErrors(call);
  if (call.has("json")) {
    sayJson({ ok, file, steps: ok ? task.steps.length : undefined, problems, next });
  } else if (reportProblems(file, problems, ["error", "unknown key"])) tellNext(next);
  else {
    tellNext(next);
    say(`✓ ${file} — valid (${counted(task.steps.length, "step")})`, "good");
  }
  return ok ? EXIT.fine : EXIT_ERROR;
}

/** Prints the problems, and says whether any of them is of a kind that stops the command. */
function reportProblems(
  file: string,
  problems: Problem[],
  stoppers: Problem["kind"][],
): boolean {
  const describe = (lead: string, { path, message, hint }: Problem): string[] => {
    const line = `${lead}${path}: ${message}`;
    return hint ? [line, `    ↳ ${hint}`] : [line];
  };
  const faults = problems.filter(({ kind }) => stoppers.includes(kind));
  const warnings = problems.filter(({ kind }) => !stoppers.includes(kind));
  tell(warnings.flatMap((warning) => describe(`warning: ${file}: `, warning)));
  if (!faults.length) return false;
  tell(`✗ ${file} — ${counted(faults.length, "problem")}`);
  tell(faults.flatMap((fault) => describe("  • ", fault)));
  return true;
}

function schemaCommand(call: Call): number {
  return printSchema(call, editorSchema());
}

function doctorCommand(call: Call): number {
  if (call.args.length) return validateCommand(call);
  const home = homeFolder();
  const plans = resolve(plansFolder());
  const settings = settingsFile();
  const gh = findProgram("gh", Deno.env.get("PATH"));
  const glimpseui = findProgram("glimpseui", Deno.env.get("PATH"));
  const glimpseEnabled = readSettings().glimpse;
  const next = nextIsNewTask(call);
  if (call.has("json")) {
    sayJson({ version: VERSION, home, plans, settings, gh, glimpseui, glimpseEnabled, next });
    return EXIT.fine;
  }
  const found = (program?: string): string => program ? `found at ${program}` : "not found";
  const checking = gh
    ? "`gh auth status` shows whether it is logged in"
    : "a person must verify pull-request checks by hand";
  const switched = glimpseEnabled ? "enabled" : "disabled";
  const place = glimpseui && glimpseEnabled ? "a window of their own" : "the browser";
  say([
    `handback.ts ${VERSION} on Deno ${Deno.version.deno}`,
    `sessions   ${home}`,
    `plans      ${plans}`,
    `settings   ${settings}`,
    `gh         ${found(gh)}; ${checking}`,
    `glimpseui  ${found(glimpseui)}, ${switched}; tasks open in ${place}`,
    "",
    `To check a task:        ${kitCommand(call, "handback.ts", "check", "task.json")}`,
    "To install the skills:  copy the kit's agents/handback-runbooks and agents/punch-list",
    "                        into your agent's skills folder, such as ~/.claude/skills",
  ]);
  tellNext(next);
  return EXIT.fine;
}

// ── commands/hand_over.ts ────────────────────────────────────────────────────────────────────────
// The commands that hand a task over: `run`, `start`, `wait`, `answer` and `update-step`.

/** Returns the running session, or nothing once it has said what is wrong with the task. */
async function startSession(
  toolUrl: string,
  call: Call,
  output: typeof Deno.stdout,
): Promise<Session | undefined> {
  const id = `hb_${randomText(7)}`;
  const port = readPort(call);
  const { file, task, problems } = loadTask(call.args[0], readVariables(call, id));
  if (reportProblems(file, problems, ["error"])) {
    const next = nextAfterErrors(call);
    if (call.has("json")) sayJson({ ok: false, file, problems, next });
    else tellNext(next);
    return;
  }
  saveSession(newSession(id, task, timestamp()));
  try {
    await launchServer(toolUrl, id, port);
  } catch (error) {
    removeSessions([id]);
    throw error;
  }
  const session = readSession(id);
  emit(output, indentedJson({ sessionId: id, url: session.url, token: session.token }));
  if (Deno.env.get("HANDBACK_OPEN") !== "0") showPage(toolUrl, session, "cancel");
  return session;
}

async function startCommand(call: Call, toolUrl: string): Promise<number> {
  const session = await startSession(toolUrl, call, Deno.stdout);
  if (!session) return EXIT_ERROR;
  tellNext(nextIsWaiting(call, session.id));
  return EXIT.fine;
}

async function runCommand(call: Call, toolUrl: string): Promise<number> {
  const options = { seconds: readSeconds(call), out: readResultFile(call) };
  const session = await startSession(toolUrl, call, Deno.stderr);
  return session ? await printNews(call, toolUrl, session.id, options) : EXIT_ERROR;
}

function waitCommand(call: Call, toolUrl: string): Promise<number> {
  const options = { seconds: readSeconds(call), out: readResultFile(call) };
  return printNews(call, toolUrl, call.args[0], options);
}

/** What these commands print as JSON is fixed, so the next line goes to stderr even with --json. */
async function printNews(
  call: Call,
  toolUrl: string,
  id: string,
  { seconds, out }: { seconds: number; out?: string },
): Promise<number> {
  const waiting = waitForNews(toolUrl, id);
  const news = await (seconds === Infinity ? waiting : within(seconds * 1000, waiting));
  // Programs read the stderr of a plain `run` as JSON, to learn the session's id.
  const mayTellNext = call.argv[0] !== "run" || out !== undefined;
  if (!news) {
    sayJson({ type: "timeout" });
    if (mayTellNext) tellNext(nextIsWaiting(call, id));
    return EXIT_TIMEOUT;
  }
  if (isObject(news.question)) {
    sayJson(news);
    if (mayTellNext) tellNext(nextIsAnswering(call, id, String(news.question.id)));
  } else if (out === undefined) sayJson(news);
  else saveResult(call, out, news);
  return EXIT.fine;
}

/** The result holds whatever the person typed, so its file is as private as the session's. */
function saveResult(call: Call, out: string, result: JsonObject): void {
  const wrote = writeFiles([[out, indentedJson(result)]], PRIVATE_FILE);
  finish(call, { ...result, wrote, next: nextAfterSaving(call, out) }, [
    `checklist ${result.outcome}; its result is saved`,
  ]);
}

async function answerCommand(
  call: Call,
  toolUrl: string,
): Promise<number> {
  const [id, questionId, ...words] = call.args;
  const route = `agent/questions/${encodeURIComponent(questionId)}/answer`;
  await callServer(toolUrl, id, "POST", route, { answer: words.join(" ") });
  tellNext(nextIsWaiting(call, id));
  return EXIT.fine;
}

async function updateStepCommand(call: Call, toolUrl: string): Promise<number> {
  const [id, stepId] = call.args;
  const fields = parseJson(call.value("json") ?? "null", "--json");
  if (!isObject(fields)) {
    throw new Refusal("update-step needs --json with an object of step fields", {
      hint: `for example --json '{"body": "Use the second key."}'`,
    });
  }
  await callServer(toolUrl, id, "PATCH", `agent/steps/${encodeURIComponent(stepId)}`, fields);
  tellNext(nextIsWaiting(call, id));
  return EXIT.fine;
}

// ── commands/tee.ts ──────────────────────────────────────────────────────────────────────────────
// The `tee` command, which saves piped text as a draft.

/**
 * Whatever goes wrong, stdin is read to its end and kept: the command that fed it may not be one
 * that can be run twice. So it goes to a spare file first, removed only once the text is saved.
 */
async function teeCommand(call: Call, toolUrl: string): Promise<number> {
  const [id, stepId, inputId] = call.args;
  const file = call.value("file");
  const owner = SESSION_ID.test(id) ? id : "hb_unknown";
  const spare = fileFor(owner, "unsaved", `.${randomText(7)}.txt`);
  const stdin = Deno.stdin.readable.getReader();
  const first = await stdin.read();
  // Opening the file empties it, and the step may refer to it. So refusals are looked for first.
  const session = sessionIfReadable(id);
  const state = session && own(session.steps, stepId);
  if (first.done) reportEmptyPipe(state, inputId);
  const refusal = session && whyClosed(session, stepId);
  const files = file && !refusal ? [file, spare] : [spare];
  const { keptIn, fault } = await copyChunks(chunksFrom(first, stdin), files);
  // The path goes in the query, because a server of an earlier release refuses unknown keys in a body.
  const query = file ? `?file=${encodeURIComponent(resolve(file))}` : "";
  const save = (update: JsonObject): Promise<unknown> =>
    callServer(toolUrl, id, "POST", stepRoute(stepId) + query, update);
  try {
    if (refusal) throw new Error(refusal);
    if (fault) throw fault;
    await save({ inputs: { [inputId]: file ?? readPiped(spare) }, piped: true });
  } catch (error) {
    const kept = keptIn ? `is kept in ${keptIn}` : "went only to stdout";
    throw new Refusal(asRefusal(error).message, { hint: `the output that you piped in ${kept}` });
  }
  if (!file) Deno.removeSync(spare);
  if (call.has("done")) {
    await save({ status: "done" }).catch((error) => {
      throw new Refusal(asRefusal(error).message, {
        hint: "the text is saved as a draft, and the step is still open",
      });
    });
  }
  tellNext({
    text: "go back to the checklist in your browser. If you have closed it, run",
    command: kitCommand(call, "handback.ts", "open", id),
  });
  return EXIT.fine;
}

function sessionIfReadable(id: string): Session | undefined {
  try {
    return readSession(id);
  } catch {
    return undefined; // Saving meets the same fault, and reports it once stdin has been read.
  }
}

function whyClosed({ id, status, outcome, steps }: Session, stepId: string): string | undefined {
  if (status === "finished") return `session ${id} has finished (${outcome})`;
  return own(steps, stepId)?.status === "done" ? whyDoneRefuses(stepId) : undefined;
}

/** A command that fails often prints only to stderr. Its empty output must not replace anything. */
function reportEmptyPipe(state: StepState | undefined, inputId: string): void {
  const hint = 'if the command printed an error, run it again with 2>&1 before the "|"';
  if (state && own(state.inputs, inputId)) {
    throw new Refusal(`nothing was piped, so input ${quote(inputId)} keeps what it held`, { hint });
  }
  tell(`warning: nothing was piped; ${hint}`);
}

async function* chunksFrom(
  first: ReadableStreamReadResult<Uint8Array>,
  rest: ReadableStreamDefaultReader<Uint8Array>,
): AsyncGenerator<Uint8Array> {
  for (let read = first; !read.done; read = await rest.read()) yield read.value;
}

function readPiped(spare: string): string {
  try {
    return decodeText(readBytes(spare, MAX_BODY_BYTES / MIB), "the piped text");
  } catch (error) {
    throw new Error(`${causeOf(error)}; large or binary output needs --file`);
  }
}

/** Echoes the chunks, and writes them to the first file that can be opened. The last is the spare. */
async function copyChunks(
  chunks: AsyncIterable<Uint8Array>,
  files: string[],
): Promise<{ keptIn?: string; fault?: Refusal }> {
  let copy: { path: string; handle: Deno.FsFile } | undefined;
  let fault: Refusal | undefined;
  for (const path of files) {
    try {
      if (path === files.at(-1)) makePrivateFolder(dirname(path));
      const options = { write: true, create: true, truncate: true, mode: PRIVATE_FILE };
      copy = { path, handle: Deno.openSync(path, options) };
      break;
    } catch (error) {
      fault ??= cannotWrite(path, error);
    }
  }
  using _handle = copy?.handle;
  for await (const chunk of chunks) {
    try {
      if (copy) writeBytes(copy.handle, chunk);
    } catch (error) {
      fault = cannotWrite(copy!.path, error);
      copy = undefined;
    }
    try {
      emit(Deno.stdout, chunk);
    } catch {
      // The echo could not be written. The copy matters more, so reading goes on.
    }
  }
  return { keptIn: copy?.path, fault };
}

// ── commands/look_after.ts ───────────────────────────────────────────────────────────────────────
// The commands that look after sessions: `status`, `list`, `open`, `cancel` and `prune`.

const DAY_MS = 86_400_000;

function statusCommand(call: Call): number {
  const session = readSession(call.args[0]);
  sayJson(withoutToken(session));
  tellNext(nextInSession(call, session));
  return EXIT.fine;
}

function listCommand(call: Call): number {
  const sessions = readSessions().map((session) => {
    const { id, status, task, url, outcome, createdAt } = withoutToken(session);
    return { id, status, title: task.title, url, outcome, createdAt };
  });
  const rows = sessions.map(({ id, status, title, url = "" }) => [id, status, title, url]);
  const open = sessions.find(({ status }) => status === "active");
  const next = open
    ? {
      text: "open the newest session that is not finished",
      command: kitCommand(call, "handback.ts", "open", open.id),
    }
    : nextIsNewTask(call);
  if (call.has("json")) sayJson({ sessions, next });
  else {
    emit(Deno.stdout, rows.map((cells) => cells.map(oneLine).join("\t") + "\n").join(""));
    tellNext(next);
  }
  return EXIT.fine;
}

async function openCommand(call: Call, toolUrl: string): Promise<number> {
  const [id] = call.args;
  const before = readSession(id);
  // A reply proves that the server is up, and that the port on file is the one it has now.
  await callServer(toolUrl, id, "GET", "result");
  const session = readSession(id);
  // A move during this command has been reported already, but an earlier one has not.
  if (session.port === before.port) warnOfMove(session);
  say(addressOf(session.port, session.token));
  showPage(toolUrl, session, "keep");
  tellNext(nextIsWaiting(call, id));
  return EXIT.fine;
}

async function cancelCommand(call: Call, toolUrl: string): Promise<number> {
  const reason = call.value("reason") ?? "cancelled from the command line";
  sayJson(
    await callServer(toolUrl, call.args[0], "POST", "finish", { outcome: "cancelled", reason }),
  );
  return EXIT.fine;
}

function pruneCommand(call: Call): number {
  const days = readDays(call);
  const cutoffMs = Date.now() - days * DAY_MS;
  const isOld = ({ status, finishedAt = "" }: Session): boolean =>
    status === "finished" && Date.parse(finishedAt) <= cutoffMs;
  const old = readSessions().filter(isOld).map(({ id }) => id);
  const dryRun = call.has("dry-run");
  if (!dryRun) removeSessions(old);

  const verb = dryRun ? "would remove" : "removed";
  const age = counted(days, "day");
  const summary = `${verb} ${counted(old.length, "session")} that finished over ${age} ago`;
  const next = dryRun && old.length > 0 ? nextAfterDryRun(call) : undefined;
  finish(call, { removed: old, dryRun, next }, [
    ...old.map((id) => `${verb} ${sessionFile(id)}`),
    summary,
  ]);
  return EXIT.fine;
}

// ── commands/flags.ts ────────────────────────────────────────────────────────────────────────────
// Reads the values of flags.

function readVariables(call: Call, sessionId: string): Record<string, string> {
  const pairs = call.values("var").map((pair) => {
    const equalsAt = pair.indexOf("=");
    if (equalsAt > 0) return [pair.slice(0, equalsAt), pair.slice(equalsAt + 1)];
    throw new Refusal(`--var needs NAME=VALUE, not ${quote(pair)}`, {
      hint: "for example --var version=4.2",
    });
  });
  return { ...Object.fromEntries(pairs), session: sessionId, sessionId };
}

function readSeconds(call: Call): number {
  const seconds = call.value("timeout");
  if (seconds === undefined) return Infinity;
  if (/^(\d+\.?\d*|\.\d+)$/.test(seconds)) return Number(seconds);
  throw new Refusal(`--timeout needs a number of seconds, not ${quote(seconds)}`, {
    hint: "for example --timeout 300",
  });
}

function readDays(call: Call): number {
  const days = call.value("days") ?? "30";
  if (/^\d+$/.test(days)) return Number(days);
  throw new Refusal(`--days needs a whole number, not ${quote(days)}`, {
    hint: "for example --days 7",
  });
}

/** Port 0 means any, as it does to the system. */
function readPort(call: Call): number | undefined {
  const port = call.value("port") ?? (Deno.env.get("HANDBACK_PORT") || "0");
  if (/^\d+$/.test(port) && Number(port) <= 65535) return Number(port) || undefined;
  throw new Refusal(`${quote(port)} is not a port`, {
    hint: "give --port or HANDBACK_PORT a number up to 65535",
  });
}

/** The file for the result. It is checked before the wait, so that nobody works for a refusal. */
function readResultFile(call: Call): string | undefined {
  const out = call.value("out");
  if (out === undefined && call.has("register")) {
    throw new Refusal("--register needs --out, because handover.ts reads the result from a file", {
      hint: "add --out result.json",
    });
  }
  if (call.has("today") && !call.has("register")) {
    throw new Refusal("--today is only passed on to handover.ts, so it needs --register", {
      hint: "leave out --today",
    });
  }
  if (out === undefined) return undefined;
  requireReplaceable(out, "a result that handback.ts wrote", /^\{\s*"(sessionId|type)":/);
  if (!statOf(dirname(out))?.isDirectory) throw cannotWrite(out, "its folder does not exist");
  return out;
}

// ── commands/next.ts ─────────────────────────────────────────────────────────────────────────────
// Chooses what comes next for a session, from where it stands.

/** The flags that say what becomes of the result. A later `wait` needs them again. */
function resultFlags(call: Call): string[] {
  return ["out", "register", "today"].flatMap((flag) => carried(call, flag));
}

function nextIsWaiting(call: Call, id: string): Next {
  return {
    text: "wait for the person's next question, or the result",
    command: kitCommand(
      call,
      "handback.ts",
      "wait",
      id,
      ...carried(call, "timeout"),
      ...resultFlags(call),
    ),
  };
}

function nextIsAnswering(call: Call, id: string, questionId: string): Next {
  const flags = commandLine(resultFlags(call));
  return {
    text: `answer the person's question${flags && ` (when you wait again, add ${flags})`}`,
    command: kitCommand(call, "handback.ts", "answer", id, questionId, "WORDS"),
  };
}

function nextInSession(call: Call, { id, status }: Pick<Session, "id" | "status">): Next {
  if (status === "active") return nextIsWaiting(call, id);
  return { text: "print its result", command: kitCommand(call, "handback.ts", "wait", id) };
}

function nextIsNewTask(call: Call): Next {
  return { text: "start a task", command: kitCommand(call, "handback.ts", "init", "FOLDER") };
}

/** Only a handover's checklist has a command that takes its result. Its task lies in the OUT folder. */
function nextAfterSaving(call: Call, result: string): Next {
  const register = call.value("register");
  if (register === undefined) {
    return { text: `read ${result}, and rely only on the steps whose status is "done"` };
  }
  const task = call.named.get("TASK");
  const usual = join(statOf(register)?.isDirectory ? register : dirname(register), "out");
  const guessed = statOf(usual) ? usual : "OUT";
  const args = [register, task ? dirname(task) : guessed, "--from", result];
  return {
    text: "record the steps that you finished",
    command: kitCommand(call, "handover.ts", "done", ...args, ...carried(call, "today")),
  };
}

// ── io/task_files.ts ─────────────────────────────────────────────────────────────────────────────
// Finds a task's file, and loads it with all that it includes.

/** One task and all that it includes. The counts stop a small file from expanding without end. */
interface Loading {
  problems: Problem[];
  /** The files that are being included, outermost first. */
  chain: string[];
  steps: number;
  includes: number;
  characters: number;
}

/** A task whose entries are not yet read. One that is not an object is left undefined. */
interface Outline {
  title: string;
  steps: (JsonObject | undefined)[];
}

function isPath(name: string): boolean {
  return /[/\\]|\.json$/i.test(name);
}

function plansFolder(): string {
  const chosen = Deno.env.get("HANDBACK_PLANS");
  if (chosen) return chosen;
  for (let folder = Deno.cwd();; folder = dirname(folder)) {
    if (statOf(join(folder, ".git"))) return join(folder, ".handback");
    if (folder === dirname(folder)) return ".handback";
  }
}

/** A path or a plan name is looked for from the working directory, then beside `includer`. */
function findTaskFile(name: string, includer?: string): string {
  const file = isPath(name) ? name : `${name}.json`;
  const places = [isPath(name) ? file : join(plansFolder(), file)];
  if (includer) places.push(resolve(dirname(includer), file));
  const found = places.find((place) => statOf(place));
  if (found) return found;
  throw new Refusal(`there is no ${isPath(name) ? "file" : "plan"} ${quote(name)}`, {
    hint: `looked for ${[...new Set(places.map((place) => resolve(place)))].join(" and ")}`,
  });
}

/**
 * Reads a task with its variables filled and its includes in place. The task is only fit to run
 * when no problem is an error.
 */
function loadTask(
  name: string,
  variables: Record<string, string>,
): { file: string; task: Task; problems: Problem[] } {
  const loading: Loading = { problems: [], chain: [], steps: 0, includes: 0, characters: 0 };
  const { problems } = loading;
  let file = name;
  let task: Task | undefined;
  try {
    file = findTaskFile(name);
    task = loadFile(loading, file, variables, "");
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    problems.push({ kind: "error", path: "(file)", message: error.message, hint: error.hint });
  }
  return { file, task: task ?? { title: "", steps: [] }, problems };
}

/** Turns a refusal into one more problem, so that the rest of the task is still checked. */
function attempt<Result>(reading: Reading, path: string, work: () => Result): Result | undefined {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    note(reading, path, error.message, error.hint);
  }
}

function loadFile(
  loading: Loading,
  file: string,
  variables: Record<string, string>,
  prefix: string,
): Task | undefined {
  const reading: Reading = { problems: loading.problems, prefix };
  let source = attempt(reading, "", () => decodeText(readBytes(file, JSON_LIMIT_MIB), file));
  if (source === undefined) return;
  if (Object.keys(variables).length) source = fillVariables(reading, source, variables);
  else if (VARIABLE_PATTERN.test(source)) {
    // This is an include without vars. As in 0.1.10, its braces stay as they are.
    const [written] = VARIABLE_PATTERN.exec(source)!;
    const message = `${written} is shown as it is written, because the include has no vars`;
    note(reading, "", message, "if it is a variable, give it a value in vars", "warning");
  }
  loading.characters += source.length;
  requireWithinSize(loading.characters);
  const value = attempt(reading, "", () => parseJson(source, file));
  if (value === undefined) return;
  const outline = conform(reading, value, TASK, "") as Outline;
  loading.chain.push(file);
  const steps = loadSteps(loading, reading, outline.steps);
  loading.chain.pop();
  return { title: outline.title, steps };
}

function loadSteps(loading: Loading, reading: Reading, entries: Outline["steps"]): Step[] {
  const all: (Located & { step: Step })[] = [];
  const ownSteps = new Map<Step, string>();
  const unreadPrefixes: string[] = [];
  entries.forEach((entry, index) => {
    const path = `steps[${index}]`;
    if (!entry) return;
    if (Object.keys(entry).some((key) => findWord(key, ["include"]))) {
      const include = conform(reading, entry, INCLUDE, path) as Include;
      const namespace = (include.as || basename(include.include).replace(/\.json$/i, "")) + ".";
      const steps = loadInclude(loading, reading, include, path);
      if (!steps) unreadPrefixes.push(namespace);
      for (const step of steps ?? []) {
        step.id = namespace + step.id;
        if (step.requires) step.requires = step.requires.map((id) => namespace + id);
        loading.characters += namespace.length * (1 + (step.requires?.length ?? 0));
        requireWithinSize(loading.characters);
        all.push({ id: step.id, path, step });
      }
    } else {
      loading.steps++;
      requireWithinCount(loading.steps, "steps");
      const step = readStep(reading, entry, path);
      ownSteps.set(step, path);
      all.push({ id: step.id, path, step });
    }
  });
  noteRepeatedIds(reading, all);
  // The ids in an unreadable include are unknown, so a step that requires one is not reported.
  const excused = [...ownSteps.keys()].flatMap((step) => step.requires ?? [])
    .filter((id) => unreadPrefixes.some((prefix) => id.startsWith(prefix)));
  noteBadRequires(reading, ownSteps, new Set([...all.map(({ id }) => id), ...excused]));
  // Repeated and blank ids are dropped, so that the including file does not report them again.
  return [...new Map(all.filter(({ id }) => id).map(({ id, step }) => [id, step])).values()];
}

function loadInclude(
  loading: Loading,
  reading: Reading,
  { include, vars = {} }: Include,
  path: string,
): Step[] | undefined {
  loading.includes++;
  requireWithinCount(loading.includes, "includes");
  if (!include || (reading.hasUnfilled && VARIABLE_PATTERN.test(include))) return;
  const file = attempt(reading, `${path}.include`, () => findIncludedFile(include, loading.chain));
  if (!file) return;
  return loadFile(loading, file, vars, `${reading.prefix}${path} › ${include} › `)?.steps;
}

/** Refuses a file that is already in the chain of includes, or that would make it too long. */
function findIncludedFile(include: string, chain: string[]): string {
  const file = findTaskFile(include, chain.at(-1));
  const start = chain.findIndex((outer) => Deno.realPathSync(outer) === Deno.realPathSync(file));
  if (start >= 0) {
    const names = [...chain.slice(start), file].map((name) => basename(name));
    throw new Refusal(`include cycle: ${names.join(" → ")}`, {
      hint: "remove one of these includes",
    });
  }
  if (chain.length <= MAX_INCLUDE_DEPTH) return file;
  throw new Refusal(`includes are nested deeper than the limit of ${MAX_INCLUDE_DEPTH}`, {
    hint: "include the inner files directly",
  });
}

// ── io/sessions.ts ───────────────────────────────────────────────────────────────────────────────
// Keeps sessions and their locks in the home folder.

const SESSION_ID = /^hb_[\w-]{1,64}$/;
const PRIVATE_FILE = 0o600;
const PRIVATE_FOLDER = 0o700;

function userFolder(): string {
  const folder = Deno.env.get(IS_WINDOWS ? "USERPROFILE" : "HOME");
  if (folder) return folder;
  throw new Refusal("cannot tell where your home folder is", { hint: "set HOME" });
}

function homeFolder(): string {
  return resolve(Deno.env.get("HANDBACK_HOME") || join(userFolder(), ".handback"));
}

function makePrivateFolder(folder: string): void {
  makeFolder(folder, PRIVATE_FOLDER);
}

/** Every path that contains a session id is made here, so that no id can lead out of the folder. */
function fileFor(
  id: string,
  folder: "sessions" | "locks" | "unsaved",
  ending: string,
): string {
  if (SESSION_ID.test(id)) return join(homeFolder(), folder, id + ending);
  throw new Refusal(`${quote(id)} is not a session id`, {
    hint: "an id starts with hb_. To see them all, run",
    run: ["list"],
  });
}

function sessionFile(id: string): string {
  return fileFor(id, "sessions", ".json");
}

function savePrivately(file: string, value: object): void {
  makePrivateFolder(dirname(file));
  writeFiles([[file, indentedJson(value)]], PRIVATE_FILE);
}

function saveSession(session: Session): void {
  savePrivately(sessionFile(session.id), session);
}

function readSession(id: string): Session {
  const file = sessionFile(id);
  if (!statOf(file)) {
    throw new Refusal(`there is no session ${id} in ${dirname(file)}`, {
      hint: "check the id, and HANDBACK_HOME if you have set it. To see the sessions, run",
      run: ["list"],
    });
  }
  // The size is not limited, because whatever the server has acknowledged must be readable again.
  const value = readJsonFile(file, Infinity);
  if (isObject(value) && typeof value.version === "number" && value.version > SESSION_VERSION) {
    throw new Refusal(`${file} has version ${value.version}, which is newer than this tool`, {
      hint: "use a newer handback.ts",
    });
  }
  const damage = findDamage(value, id);
  if (!damage) return value as Session;
  throw new Refusal(`${file} is damaged: ${damage}`, { hint: "repair or delete that file" });
}

/** Newest first. A file that cannot be read is skipped with a warning. */
function readSessions(): Session[] {
  const names = namesInFolder(join(homeFolder(), "sessions")).filter((name) =>
    name.endsWith(".json")
  );
  return names.flatMap((name) => {
    try {
      return [readSession(basename(name, ".json"))];
    } catch (error) {
      tell(`warning: skipped ${name}: ${causeOf(error)}`);
      return [];
    }
  }).sort((a, b) => Date.parse(b.createdAt) - Date.parse(a.createdAt));
}

/** Removes sessions, their locks, and any temporary file that a kill left behind. */
function removeSessions(ids: string[]): void {
  const removed = new Set(ids);
  for (const folder of [join(homeFolder(), "sessions"), join(homeFolder(), "locks")]) {
    for (const name of namesInFolder(folder)) {
      try {
        if (removed.has(name.split(".")[0])) Deno.removeSync(join(folder, name));
      } catch (error) {
        throw cannotWrite(folder, error);
      }
    }
  }
}

/**
 * A session has two locks. Its server holds one for as long as it lives, which makes it the only
 * writer. A command holds the other while it revives the server, so that no other command trusts
 * the old port meanwhile. The system drops a dead process's locks, so none is ever stale.
 */
function openLock(id: string, holder: "server" | "reviver"): Deno.FsFile {
  const file = fileFor(id, "locks", `.${holder}`);
  makePrivateFolder(dirname(file));
  try {
    return Deno.openSync(file, { read: true, write: true, create: true, mode: PRIVATE_FILE });
  } catch (error) {
    throw cannotWrite(file, error);
  }
}

function hasServer(id: string): boolean {
  using lock = openLock(id, "server");
  return !lock.tryLockSync(false);
}

// ── io/settings.ts ───────────────────────────────────────────────────────────────────────────────
// Reads and saves the person's settings.

function settingsFile(): string {
  const chosen = Deno.env.get("HANDBACK_CONFIG");
  if (chosen) return chosen;
  const folder = Deno.env.get("XDG_CONFIG_HOME") || join(userFolder(), ".config");
  return join(folder, "handback", "settings.json");
}

function readSavedSettings(): JsonObject {
  try {
    const saved = JSON.parse(decodeText(readBytes(settingsFile(), 1), "settings"));
    return isObject(saved) ? saved : {};
  } catch {
    return {}; // Settings are a convenience, and never worth stopping for.
  }
}

function readSettings(): Settings {
  const saved = readSavedSettings();
  const isOn = (variable: string, value: unknown, otherwise: boolean): boolean => {
    const override = Deno.env.get(variable);
    if (override !== undefined) return !/^(0|false)$/i.test(override);
    return typeof value === "boolean" ? value : otherwise;
  };
  const app = Deno.env.get("HANDBACK_GLIMPSE_OPEN_LINKS_APP") ?? saved.openLinksApp;
  return {
    glimpse: isOn("HANDBACK_GLIMPSE", saved.glimpse, true),
    floating: isOn("HANDBACK_GLIMPSE_FLOATING", saved.floating, false),
    openLinksApp: (typeof app === "string" && app.trim()) || undefined,
  };
}

function saveSettings(change: Partial<Settings>): void {
  const settings = { ...readSavedSettings(), ...change };
  if (change.openLinksApp !== undefined) {
    settings.openLinksApp = change.openLinksApp.trim() || undefined;
  }
  // If the file is a link, as it often is among dotfiles, its target is written and the link stays.
  const file = statOf(settingsFile()) ? Deno.realPathSync(settingsFile()) : settingsFile();
  savePrivately(file, settings);
}

const LINK_APPS = [
  "Safari",
  "Google Chrome",
  "Firefox",
  "Microsoft Edge",
  "Brave Browser",
  "Arc",
  "Vivaldi",
  "Opera",
  "Chromium",
  "Zen",
  "Linear",
];

function findLinkApps(): SettingsReply["apps"] {
  if (Deno.build.os !== "darwin") return [];
  const folders = ["/Applications", join(userFolder(), "Applications")];
  return LINK_APPS.flatMap((label) => {
    const value = folders.map((folder) => join(folder, `${label}.app`)).find((app) => statOf(app));
    return value ? [{ label, value }] : [];
  });
}

// ── io/server.ts ─────────────────────────────────────────────────────────────────────────────────
// Starts and stops a session's server.

/**
 * Serves a session until it finishes or falls idle, and prints "ready" once its port is on file.
 * It fails if a chosen port is taken. Without one, it tries the session's last port and then any.
 */
async function serveSession(id: string, chosenPort?: number): Promise<void> {
  using lock = openLock(id, "server");
  // `hasServer` holds this lock for an instant. If it stays locked, another server is running.
  for (let tries = 0; !lock.tryLockSync(true); tries++) {
    if (tries === 20) return say("ready");
    await sleep(10);
  }
  const session = readSession(id);
  if (session.status === "finished") return say("ready");
  leaveWorkingFolder();

  const stopped = Promise.withResolvers<void>();
  const server: Server = {
    session,
    revision: Date.now(),
    listeners: new Set(),
    pulls: new Map(),
    ghProcesses: new Set(),
    isAgentPresent: false,
    seen: { anyone: Date.now(), agent: 0, page: 0, typists: new Map() },
    stop: stopped.resolve,
  };
  const http = await listen(server, chosenPort);
  const { port } = http.addr;
  const earlierPort = port === session.port ? session.earlierPort : session.port;
  const whereabouts = { pid: Deno.pid, port, earlierPort, url: addressOf(port, session.token) };
  commit(server, { version: SESSION_VERSION, ...session, ...whereabouts });
  say("ready");

  const ticker = setInterval(() => tick(server), TIMING.holdMs / 2);
  await stopped.promise;
  clearInterval(ticker);
  server.ghProcesses.forEach(killGroup);
  // Stay a moment, so that a page that is between two polls learns that the session is over.
  await sleep(150);
  await within(1000, http.shutdown());
}

/** The folder that a task began in may be deleted while its session lives on. */
function leaveWorkingFolder(): void {
  const home = homeFolder();
  Deno.env.set("HANDBACK_HOME", home);
  if (Deno.env.get("HANDBACK_CONFIG")) Deno.env.set("HANDBACK_CONFIG", resolve(settingsFile()));
  Deno.chdir(home);
}

async function listen(server: Server, chosen?: number): Promise<Deno.HttpServer<Deno.NetAddr>> {
  const serveOn = (port: number): Deno.HttpServer<Deno.NetAddr> =>
    Deno.serve(
      { hostname: "127.0.0.1", port, onListen: () => {} },
      (request) => respond(server, request),
    );
  for (let tries = 0;; tries++) {
    try {
      return serveOn(chosen ?? server.session.port ?? 0);
    } catch (error) {
      // The last server may still be shutting down, and about to free the port.
      if (tries < 10) await sleep(50);
      else if (chosen === undefined) return serveOn(0);
      else throw new Error(`cannot listen on port ${chosen}: ${causeOf(error)}`);
    }
  }
}

// ── io/responding.ts ─────────────────────────────────────────────────────────────────────────────
// Guards every request to the server, and turns a route's reply or refusal into a response.

const HEADERS = {
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
  "cache-control": "no-store",
};

/** Any port is fine, so that the page works through an SSH tunnel. */
const LOOPBACK = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;

async function respond(server: Server, request: Request): Promise<Response> {
  try {
    requireLoopback(request.headers);
    const url = new URL(request.url);
    noteWindow(server, url.searchParams);
    if (!url.pathname.startsWith("/api/")) return serveFile(request.method, url.pathname);
    requireToken(server.session, request.headers, url.searchParams);
    server.seen.anyone = Date.now();
    const { handle, id } = findRoute(request.method, url.pathname);
    const body = await readBody(request);
    const reply = await handle(server, { id, query: url.searchParams, body });
    return reply === undefined
      ? new Response(null, { status: 204, headers: HEADERS })
      : Response.json(reply, { headers: HEADERS });
  } catch (error) {
    const status = httpStatusOf(error);
    return Response.json({ error: causeOf(error) }, { status, headers: HEADERS });
  }
}

/** Records that a glimpseui window has reached the server, for the process that watches it. */
function noteWindow(server: Server, query: URLSearchParams): void {
  const { session } = server;
  const name = query.get("window");
  if (!name || session.windows?.includes(name) || session.status === "finished") return;
  if (!isSameSecret(session.token, query.get("token") ?? "")) return;
  commit(server, { ...session, windows: [...session.windows ?? [], name] });
}

function httpStatusOf(error: unknown): number {
  if (error instanceof Rejection) return error.status;
  return error instanceof Refusal ? 400 : 500;
}

/** Stops another site from reaching the server through the person's browser. */
function requireLoopback(headers: Headers): void {
  const host = headers.get("host") ?? "";
  const origin = headers.get("origin")?.replace(/^https?:\/\//, "") ?? host;
  if (LOOPBACK.test(host) && LOOPBACK.test(origin)) return;
  throw new Rejection(403, "the Host and Origin must be 127.0.0.1, localhost or [::1]");
}

function requireToken({ token }: Session, headers: Headers, query: URLSearchParams): void {
  const bearer = headers.get("authorization")?.match(/^Bearer (.*)/i)?.[1];
  if (isSameSecret(token, query.get("token") ?? "") || isSameSecret(token, bearer ?? "")) return;
  throw new Rejection(401, "the token is missing or wrong");
}

/** Every character is compared, so that the time taken gives nothing away. */
function isSameSecret(secret: string, given: string): boolean {
  let difference = secret.length ^ given.length;
  for (let at = 0; at < secret.length; at++) {
    difference |= secret.charCodeAt(at) ^ given.charCodeAt(at);
  }
  return difference === 0;
}

function serveFile(method: string, path: string): Response {
  if (method !== "GET" && method !== "HEAD") {
    throw new Rejection(404, `there is no route ${method} ${path}`);
  }
  const { type, text } = pageFileAt(path);
  return new Response(text, { headers: { ...HEADERS, "content-type": `${type}; charset=utf-8` } });
}

async function readBody(request: Request): Promise<JsonObject> {
  const chunks: Uint8Array<ArrayBuffer>[] = [];
  let size = 0;
  for await (const chunk of request.body ?? []) {
    size += chunk.length;
    if (size <= MAX_BODY_BYTES) chunks.push(chunk);
    // Some excess is read and dropped: a client that is cut off while sending never sees the 413.
    else if (size > 8 * MAX_BODY_BYTES) break;
  }
  if (size > MAX_BODY_BYTES) {
    throw new Rejection(413, `the request is over the limit of ${MAX_BODY_BYTES / MIB} MiB`);
  }
  if (size === 0) return {};
  const body = parseJson(decodeText(await new Blob(chunks).bytes(), "the request"), "the request");
  if (!isObject(body)) throw new Rejection(400, "the request must be a JSON object");
  return body;
}

// ── io/routes.ts ─────────────────────────────────────────────────────────────────────────────────
// What each route of the API does.

interface ApiRequest {
  /** The `:id` of the route. */
  id: string;
  query: URLSearchParams;
  body: JsonObject;
}

/** Returns the reply's JSON, or nothing for a 204. */
type Handler = (server: Server, request: ApiRequest) => unknown;

const ROUTES: Record<string, Handler> = {
  "GET /api/status": getStatus,
  "GET /api/result": ({ session }) => session.status === "finished" ? resultOf(session) : undefined,
  "POST /api/steps/:id": postStep,
  "PATCH /api/steps/:id": patchCommands,
  "POST /api/steps/:id/questions": postQuestion,
  "POST /api/steps/:id/checks": postChecks,
  "POST /api/finish": postFinish,
  "POST /api/agent/waiting": postWaiting,
  "POST /api/agent/questions/:id/answer": postAnswer,
  "PATCH /api/agent/steps/:id": (server, { id, body }) =>
    commit(server, putStep(server.session, body, findStep(server.session, id))),
  "POST /api/agent/steps": (server, { body }) => commit(server, putStep(server.session, body)),
  "GET /api/config": getConfig,
  "PATCH /api/config": patchConfig,
};

function findRoute(method: string, path: string): { handle: Handler; id: string } {
  for (const [route, handle] of Object.entries(ROUTES)) {
    const match = new RegExp(`^${route.replace(":id", "([^/]+)")}$`).exec(`${method} ${path}`);
    if (!match) continue;
    try {
      return { handle, id: decodeURIComponent(match[1] ?? "") };
    } catch {
      throw new Rejection(400, "the id in the path is not properly percent-encoded");
    }
  }
  throw new Rejection(404, `there is no route ${method} ${path}`);
}

/** With `?after=REVISION` the reply waits for news, and is 204 if there is none. */
async function getStatus(server: Server, { query }: ApiRequest): Promise<Snapshot | undefined> {
  for (const stepId of query.getAll("editing")) {
    if (own(server.session.steps, stepId)) server.seen.typists.set(stepId, Date.now());
  }
  server.seen.page = Date.now();
  tick(server);
  const hasNews = await holdUntil(server, () => String(server.revision) !== query.get("after"));
  if (!hasNews) return undefined;
  const { session, isAgentPresent: agentPresent, revision } = server;
  return { session: withoutToken(session), checks: checksByStep(server), agentPresent, revision };
}

async function postStep(server: Server, { id, query, body }: ApiRequest): Promise<PublicSession> {
  const update = { ...readAs<StepUpdate>(BODIES.step, body), file: query.get("file") ?? undefined };
  if (update.status === "done" && !update.override?.trim()) {
    await refreshStaleChecks(server, findStep(server.session, id));
  }
  // The step is looked up again, because the agent may have rewritten it meanwhile.
  const step = findStep(server.session, id);
  const isTyping = Object.values(update.inputs ?? {}).some((value) => typeof value === "string");
  if (isTyping && (update.revisions || update.base)) server.seen.typists.set(id, Date.now());
  const checks = checksNow(server, step);
  return commit(server, updateState(server.session, step, update, checks, timestamp()));
}

function patchCommands(server: Server, { id, body }: ApiRequest): PublicSession {
  const step = findStep(server.session, id);
  const { commands } = readAs<{ commands: string[] }>(BODIES.commands, body);
  commands.forEach((command, index) => requireText(command, `commands[${index}]`));
  return commit(server, putStep(server.session, { commands }, step));
}

function postQuestion(server: Server, { id, body }: ApiRequest): JsonObject {
  const step = findStep(server.session, id);
  const words = requireText(readAs<Question>(BODIES.question, body).text, "text");
  const question = { id: `q_${randomText(7)}`, text: words, askedAt: timestamp() };
  const session = commit(server, addQuestion(server.session, step, question));
  return { session, question };
}

function postAnswer(server: Server, { id, body }: ApiRequest): PublicSession {
  const answer = requireText(readAs<{ answer: string }>(BODIES.answer, body).answer, "answer");
  return commit(server, answerQuestion(server.session, id, answer, timestamp()));
}

async function postChecks(server: Server, { id }: ApiRequest): Promise<JsonObject> {
  const step = findStep(server.session, id);
  await Promise.all((step.checks ?? []).map((check) => refreshPull(server, check)));
  return { checks: checksNow(server, step) };
}

function postFinish(server: Server, { body }: ApiRequest): JsonObject {
  const ending = readAs<Pick<Session, "outcome" | "reason">>(BODIES.finish, body);
  commit(server, finishSession(server.session, ending, checksByStep(server), timestamp()));
  server.stop();
  return resultOf(server.session);
}

/** With `?hold` the reply waits for a question or the finish, and is 204 if there is neither. */
async function postWaiting(
  server: Server,
  { query }: ApiRequest,
): Promise<PublicSession | undefined> {
  server.seen.agent = Date.now();
  // This time is not saved at once, because it is out of date within seconds.
  const agentWaitingUntil = timestamp(Date.now() + TIMING.presenceMs);
  server.session = { ...server.session, agentWaitingUntil };
  tick(server);
  if (query.has("hold")) {
    const hasNews = await holdUntil(server, () => newsForAgent(server.session) !== undefined);
    if (!hasNews) return undefined;
  }
  return withoutToken(server.session);
}

function getConfig(): SettingsReply {
  return { ...readSettings(), apps: findLinkApps() };
}

function patchConfig(_server: Server, { body }: ApiRequest): SettingsReply {
  saveSettings(readAs(BODIES.config, body));
  return getConfig();
}

// ── io/live_session.ts ───────────────────────────────────────────────────────────────────────────
// A session while it is served: saving it, and waking the requests that wait for a change.

interface Server {
  session: Session;
  revision: number;
  /** Requests that are being held open until something changes. */
  listeners: Set<() => void>;
  /** What GitHub last said, by `pullKey`. */
  pulls: Map<string, PullWatch>;
  ghProcesses: Set<Deno.ChildProcess>;
  isAgentPresent: boolean;
  /** When each was last heard from, in milliseconds of the clock. */
  seen: { anyone: number; agent: number; page: number; typists: Map<string, number> };
  stop: () => void;
}

interface PullWatch {
  askedAt: number;
  asking?: Promise<void>;
  answer?: { pull: PullRequest; at: number };
}

/**
 * Makes a change. It is saved before anyone is told, so a reply means that it is on disk. Nothing
 * here may `await`, or two changes could overlap.
 */
function commit(server: Server, session: Session): PublicSession {
  if (server.session.status === "finished") throw new Rejection(409, "the session has finished");
  try {
    saveSession(session);
  } catch (error) {
    throw new Rejection(507, causeOf(error));
  }
  server.session = session;
  broadcast(server);
  return withoutToken(session);
}

function broadcast(server: Server): void {
  server.revision++;
  for (const wake of server.listeners) wake();
}

/** Waits a moment for a condition to come true, and says whether it has. */
async function holdUntil(server: Server, isMet: () => boolean): Promise<boolean> {
  if (isMet()) return true;
  const met = Promise.withResolvers<boolean>();
  const wake = (): void => {
    if (isMet()) met.resolve(true);
  };
  server.listeners.add(wake);
  const wasMet = await within(TIMING.holdMs, met.promise);
  server.listeners.delete(wake);
  return wasMet ?? false;
}

// ── io/watching.ts ───────────────────────────────────────────────────────────────────────────────
// What the server does as time passes: it repeats checks, acts on them, and stops when idle.

const MAX_PARALLEL_CHECKS = 4;

function isRecent(seenMs = 0): boolean {
  return Date.now() - seenMs < TIMING.presenceMs;
}

/** Does whatever is due: stops an idle server, notes the agent's presence and repeats checks. */
function tick(server: Server): void {
  const { seen } = server;
  if (server.session.status === "finished") return;
  if (Date.now() - seen.anyone > TIMING.idleMs) return server.stop();
  if (server.isAgentPresent !== isRecent(seen.agent)) {
    server.isAgentPresent = !server.isAgentPresent;
    broadcast(server);
  }
  if (isRecent(seen.agent) || isRecent(seen.page)) startDueChecks(server);
  try {
    applyChecks(server);
  } catch {
    // The session could not be saved, so nothing has changed. The next tick tries again.
  }
}

function pullKey({ owner, repo, number }: Check): string {
  return `${owner}/${repo}#${number}`.toLowerCase();
}

function isDue(server: Server, check: Check): boolean {
  return Date.now() - (server.pulls.get(pullKey(check))?.askedAt ?? 0) >= TIMING.checkEveryMs;
}

/** The checks that have waited longest go first, so that a long task's last steps get a turn. */
function startDueChecks(server: Server): void {
  const askedAt = (check: Check): number => server.pulls.get(pullKey(check))?.askedAt ?? 0;
  const checks = openSteps(server.session).flatMap((step) => step.checks ?? []);
  for (const check of checks.sort((a, b) => askedAt(a) - askedAt(b))) {
    if (server.ghProcesses.size >= MAX_PARALLEL_CHECKS) return;
    if (isDue(server, check)) refreshPull(server, check);
  }
}

/** Asks GitHub, or joins the call that is already under way. */
function refreshPull(server: Server, check: Check): Promise<void> {
  const watch = server.pulls.get(pullKey(check)) ?? { askedAt: 0 };
  if (watch.asking) return watch.asking;
  server.pulls.set(pullKey(check), watch);
  watch.askedAt = Date.now();
  watch.asking = askGitHub(check, server.ghProcesses).then((pull) => {
    watch.asking = undefined;
    watch.answer = { pull, at: Date.now() };
    broadcast(server);
    tick(server);
  });
  return watch.asking;
}

function checksNow(server: Server, step: Step): CheckResult[] {
  return (step.checks ?? []).map((check) => {
    const { pull, at = 0 } = server.pulls.get(pullKey(check))?.answer ?? {};
    return judgeCheck(check, Date.now() - at < TIMING.checkExpiryMs ? pull : undefined);
  });
}

/** A done step keeps the results that it was completed on. */
function checksByStep(server: Server): Snapshot["checks"] {
  const { task, steps } = server.session;
  const checked = task.steps.filter((step) => step.checks?.length || steps[step.id].checks);
  return Object.fromEntries(
    checked.map((step) => [step.id, steps[step.id].checks ?? checksNow(server, step)]),
  );
}

/** Acts on what GitHub said. A step in which the person is typing does not complete itself. */
function applyChecks(server: Server): void {
  let { session } = server;
  let holders = findHolders(session);
  for (const step of session.task.steps) {
    const checks = checksNow(server, step);
    session = withoutDisprovedTicks(session, step, checks);
    const hasTypist = isRecent(server.seen.typists.get(step.id));
    if (hasTypist || !completesItself(step, session.steps[step.id], checks, holders)) continue;
    session = updateState(session, step, { status: "done" }, checks, timestamp());
    holders = findHolders(session);
  }
  if (session !== server.session) commit(server, session);
}

/** Repeats checks that are out of date, as they are when no page is open. It waits only briefly. */
async function refreshStaleChecks(server: Server, { checks = [] }: Step): Promise<void> {
  const isStale = (check: Check): boolean =>
    isDue(server, check) || !server.pulls.get(pullKey(check))?.answer;
  const asking = checks.filter(isStale).map((check) => refreshPull(server, check));
  if (asking.length) await within(TIMING.checkPatienceMs, Promise.all(asking));
}

// ── io/client.ts ─────────────────────────────────────────────────────────────────────────────────
// Calls a session's server, and starts it again if it has died.

async function launchServer(toolUrl: string, id: string, port?: number): Promise<void> {
  const child = launch(selfCommand(toolUrl, "--serve", id, ...port ? [String(port)] : []), {
    stdout: "piped",
    stderr: "piped",
  });
  const greeting = await within(TIMING.startMs, child.stdout.getReader().read());
  if (greeting?.value) return child.unref();
  killGroup(child);
  const cause = (await new Response(child.stderr).text()).split("\n")[0] ||
    "it did not answer in time";
  const hint = cause.startsWith("cannot listen")
    ? "choose another --port, or leave it out"
    : `check that ${homeFolder()} has free space and may be written to, then try again`;
  throw new Refusal(`the server did not start: ${cause}`, { hint });
}

function request(
  { port, token }: Session,
  method: string,
  path: string,
  body?: JsonObject,
  timeoutMs = 20_000,
): Promise<Response> {
  // Deno would otherwise send this, token and all, to the proxy that HTTP_PROXY names.
  const exempt = Deno.env.get("NO_PROXY") ?? Deno.env.get("no_proxy") ?? "";
  if (!exempt.split(",").includes("127.0.0.1")) {
    Deno.env.set("NO_PROXY", exempt ? `${exempt},127.0.0.1` : "127.0.0.1");
  }
  return fetch(`http://127.0.0.1:${port}/api/${path}`, {
    method,
    headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
    body: JSON.stringify(body),
    redirect: "error",
    signal: AbortSignal.timeout(timeoutMs),
  });
}

/** A server that 0.1.10 started holds no lock, so it has to be asked. */
async function hasOldServer(session: Session): Promise<boolean> {
  if (session.version !== undefined || !session.port) return false;
  const response = await request(session, "GET", "result", undefined, 2000).catch(() => undefined);
  return response?.status === 204;
}

/** Reads a session, first reviving its server if it is active and has none. */
async function reachServer(toolUrl: string, id: string): Promise<Session> {
  const session = readSession(id);
  if (session.status === "finished" || await hasOldServer(session)) return session;
  using lock = openLock(id, "reviver");
  await lock.lock(true);
  if (!hasServer(id)) await launchServer(toolUrl, id);
  const served = readSession(id);
  if (served.port !== session.port) warnOfMove(served);
  return served;
}

/** A browser keeps unsaved text for each port apart, so a page on the new port cannot see it. */
function warnOfMove({ id, port, earlierPort }: Session): void {
  if (earlierPort === undefined) return;
  tell([
    `warning: port ${earlierPort} was taken, so the page has moved to port ${port}.`,
    "A tab at the old address cannot reconnect. Copy any unsaved text from it before closing it,",
    `and paste it into the new page, whose address the command \`open ${id}\` prints.`,
  ]);
}

function requireActive({ id, status, outcome }: Session): void {
  if (status === "active") return;
  throw new Refusal(`session ${id} has finished (${outcome})`, {
    hint: "to print its result, run",
    run: ["wait"],
  });
}

/** Makes one request, and restarts the server if it has died. Returns undefined for a 204. */
async function callServer(
  toolUrl: string,
  id: string,
  method: string,
  path: string,
  body?: JsonObject,
): Promise<unknown> {
  // Tries are counted instead of seconds, so that the call survives a laptop going to sleep.
  for (let triesLeft = 50; triesLeft > 0; triesLeft--) {
    const session = await reachServer(toolUrl, id);
    requireActive(session);
    try {
      const response = await request(session, method, path, body);
      const reply = response.status === 204 ? undefined : await response.json();
      if (response.ok) return reply;
      // A 401 means that another session's server has taken the port, so the call is tried again.
      if (response.status !== 401) {
        throw new Refusal(reply.error, {
          hint: "nothing was changed. To see the session, run",
          run: ["status"],
        });
      }
    } catch (error) {
      if (error instanceof Refusal || error instanceof Deno.errors.NotCapable) throw error;
      // A time-out means that the server is stuck. It costs half of the tries, so two end the call.
      if (error instanceof DOMException) triesLeft -= 25;
    }
    await sleep(100);
  }
  throw new Refusal(`the server of session ${id} does not answer`, {
    hint: 'end the server\'s process, then try again. To see its number, under "pid", run',
    run: ["status"],
  });
}

/** The news is read from the session's file. The server only signals that there is some. */
async function waitForNews(toolUrl: string, id: string): Promise<JsonObject> {
  while (true) {
    const news = newsForAgent(readSession(id));
    if (news) return news;
    const session = await reachServer(toolUrl, id);
    if (session.status === "active") await waitForSignal(session);
  }
}

/** Tells the server that the agent is waiting, until it has news or cannot be reached. */
async function waitForSignal(session: Session): Promise<void> {
  try {
    let response: Response;
    do {
      response = await request(session, "POST", "agent/waiting?hold");
    } while (response.status === 204);
    await response.body?.cancel();
    // A server that 0.1.10 started replies at once, so pause before asking it again.
    if (!response.ok || session.version === undefined) await sleep(TIMING.holdMs);
  } catch (error) {
    if (error instanceof Deno.errors.NotCapable) throw error;
    await sleep(100);
  }
}

// ── io/github.ts ─────────────────────────────────────────────────────────────────────────────────
// Asks GitHub about a pull request, through the gh program.

/** Makes gh print plain JSON and ask no questions, whatever the person's shell has set. */
const GH_ENV = {
  GH_PROMPT_DISABLED: "1",
  GH_NO_UPDATE_NOTIFIER: "1",
  GH_FORCE_TTY: "",
  CLICOLOR_FORCE: "0",
  NO_COLOR: "1",
};

/** One call answers both kinds of check. */
async function askGitHub(
  { owner, repo, number }: Check,
  running: Set<Deno.ChildProcess>,
): Promise<PullRequest> {
  const fields = "state,reviewDecision,reviews";
  const command = ["gh", "pr", "view", `${number}`, "--repo", `${owner}/${repo}`, "--json", fields];
  let child: Deno.ChildProcess;
  try {
    child = launch(command, { env: GH_ENV, stdout: "piped", stderr: "piped" });
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return { unavailable: "gh is not installed" };
    return { unavailable: `gh did not start: ${causeOf(error)}` };
  }
  running.add(child);
  const output = await within(TIMING.checkTimeoutMs, child.output());
  running.delete(child);
  if (output) return readGhOutput(output);
  killGroup(child);
  return { unavailable: `gh timed out after ${TIMING.checkTimeoutMs / 1000} seconds` };
}

function readGhOutput({ code, stdout, stderr }: Deno.CommandOutput): PullRequest {
  const answer = new TextDecoder().decode(stdout);
  const complaint = new TextDecoder().decode(stderr);
  if (code === 4) return { unavailable: "gh is not logged in; run gh auth login" };
  if (code !== 0) {
    return {
      unavailable: oneLine(complaint).trim().slice(0, 300) || `gh exited with code ${code}`,
    };
  }
  try {
    const { state = "", reviewDecision, reviews } = JSON.parse(answer);
    return {
      state: String(state),
      reviewDecision: String(reviewDecision ?? ""),
      reviews: [...reviews ?? []].filter(isObject),
    };
  } catch {
    return { unavailable: "gh's answer was not the JSON that was asked for" };
  }
}

// ── io/window.ts ─────────────────────────────────────────────────────────────────────────────────
// Shows the page, in the browser or in a glimpseui window.

/** Returns at once. A glimpseui window is watched by a separate process, which sees it close. */
function showPage(toolUrl: string, session: Session, onClose: "cancel" | "keep"): void {
  if (readSettings().glimpse && findProgram("glimpseui", Deno.env.get("PATH"))) {
    launch(selfCommand(toolUrl, "--window", session.id, onClose)).unref();
  } else openInBrowser(addressOf(session.port, session.token));
}

function openInBrowser(url: string): void {
  // `start` takes its first quoted argument for a window title, hence the empty one.
  const openers: Record<string, string[]> = {
    darwin: ["open"],
    windows: ["cmd", "/c", "start", ""],
  };
  const opener = openers[Deno.build.os] ?? ["xdg-open"];
  try {
    launch([...opener, url]).unref();
  } catch {
    tell(`warning: could not run ${opener[0]} to open a browser; open the address yourself`);
  }
}

/** npm's Windows shim only runs in a shell, which would reinterpret the application's path. */
function scriptBehindShim(shim: string): string {
  const under = (up: string): string => join(dirname(shim), up, "glimpseui", "bin", "glimpse.mjs");
  // A global install keeps its packages beside the shim, and a local one above it.
  return statOf(under("node_modules")) ? under("node_modules") : under("..");
}

function glimpseCommand({ floating, openLinksApp }: Settings): string[] {
  const program = findProgram("glimpseui", Deno.env.get("PATH")) ?? "glimpseui";
  const size = (name: string, otherwise: string): string =>
    Deno.env.get(name)?.match(/^[1-9]\d*$/)?.[0] ?? otherwise;
  return [
    ...program.endsWith(".cmd") ? ["node", scriptBehindShim(program)] : [program],
    ...["--width", size("HANDBACK_GLIMPSE_WIDTH", "1100")],
    ...["--height", size("HANDBACK_GLIMPSE_HEIGHT", "900")],
    ...["--title", "handback"],
    ...openLinksApp ? ["--open-links-app", openLinksApp] : ["--open-links"],
    ...floating ? ["--floating"] : [],
  ];
}

/** Shows the page in glimpseui until the window ends. False if glimpseui reports a failure. */
async function runWindow(url: string): Promise<boolean> {
  try {
    const child = launch(glimpseCommand(readSettings()), { stdin: "piped" });
    const html = `<!doctype html><script>location.replace(${JSON.stringify(url)})</script>\n`;
    await new Blob([html]).stream().pipeTo(child.stdin).catch(() => {});
    const { success } = await child.status;
    return success;
  } catch {
    return false;
  }
}

async function watchWindow(toolUrl: string, id: string, onClose: string): Promise<void> {
  const { port, token } = readSession(id);
  const name = randomText(7);
  const endedWell = await runWindow(`${addressOf(port, token)}&window=${name}&closing=${onClose}`);
  // glimpseui also exits with 0 when it could not open a window, so the page must have been loaded.
  const wasClosed = endedWell && readSession(id).windows?.includes(name);
  // The page sends its last draft as it closes. Give that time to arrive.
  if (wasClosed) await sleep(300);
  if (readSession(id).status === "finished") return;
  if (!wasClosed) {
    const session = await reachServer(toolUrl, id);
    openInBrowser(addressOf(session.port, token));
  } else if (onClose === "cancel") {
    await callServer(toolUrl, id, "POST", "finish", {
      outcome: "cancelled",
      reason: "window closed",
    });
  }
}

// ── io/processes.ts ──────────────────────────────────────────────────────────────────────────────
// Starts and ends other programs.

/** Starts a program that outlives this one and the terminal. */
function launch(command: string[], options: Deno.CommandOptions = {}): Deno.ChildProcess {
  const [program, ...args] = command;
  const streams = { stdin: "null", stdout: "null", stderr: "null" } as const;
  return new Deno.Command(program, { args, detached: true, ...streams, ...options }).spawn();
}

/** The command that starts this tool again, for `--serve` or `--window`. */
function selfCommand(toolUrl: string, ...args: string[]): string[] {
  const flags = ["--quiet", "--no-config", "--no-lock", "--no-prompt"];
  const permissions = ["-RWE", "--allow-net=127.0.0.1", "--allow-run"];
  return [Deno.execPath(), "run", ...flags, ...permissions, toolUrl, ...args];
}

/** Kills whatever the child started too. Windows has no process groups. */
function killGroup(child: Deno.ChildProcess): void {
  try {
    Deno.kill(IS_WINDOWS ? child.pid : -child.pid, "SIGKILL");
  } catch { /* It has already ended. */ }
}

// ── pages/files.ts ───────────────────────────────────────────────────────────────────────────────
// The page's HTML, icon, script and style, as the server sends them.

/** These files hold nothing of the task, so they need no token. Any other path gives the HTML. */
function pageFileAt(path: string): { type: string; text: string } {
  if (path === "/page.js") return { type: "text/javascript", text: pageScript() };
  if (path === "/icon.svg") return { type: "image/svg+xml", text: PAGE_ICON };
  if (path === "/page.css") {
    return { type: "text/css", text: BASE_CSS + STEP_CSS + FORM_CSS + MEDIA_CSS };
  }
  return { type: "text/html", text: PAGE_HTML };
}

const PAGE_HTML = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Handback</title>
<link rel="icon" href="/icon.svg">
<link rel="stylesheet" href="/page.css">
<script type="module" src="/page.js"></script>
<header></header>
<main>
  <noscript>This checklist needs JavaScript. Turn it on for this address, then reload.</noscript>
  <div class="bar"><div id="notice" role="alert"></div><div id="progress"></div></div>
  <ol id="steps" aria-label="Steps"></ol>
</main>
<footer hidden></footer>
<dialog></dialog>
<div id="announcer" class="unseen" role="status"></div>
</html>
`;

const PAGE_ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16">
<circle cx="8" cy="8" r="8" fill="#2b55c7"/>
<path d="M4.5 8.5l2.3 2.3 4.7-5.3" fill="none" stroke="#fff" stroke-width="1.8"/></svg>
`;

/** What the page uses from outside pages/. Above all, it applies the same rules as the server. */
// deno-fmt-ignore
const SHARED_CODE = {
  own, figure, counted, listInWords, sleep, isAllowedLink, stepRoute, isClosed, openSteps,
  findHolders, openPrerequisites, effectivePath, asTicks, fieldsOf, fits, isFilled, missingFields,
  isVerifiedByHand, unpassedChecks, PATH_CHOICE, includesEdits, allEditsOf, isSameValue,
  savedVersion, untouchedValue,
};

/**
 * The browser gets the source text of each function, which the runtime gives without its types, and
 * each constant as JSON. A test fails if the page uses a name that is in none of these lists.
 */
function pageScript(): string {
  const code = {
    ...SHARED_CODE,
    ...STATE_CODE,
    ...STORAGE_CODE,
    ...DOM_CODE,
    ...DRAFTS_CODE,
    ...OLD_DRAFTS_CODE,
    ...DISPUTES_CODE,
    ...CONNECTION_CODE,
    ...SAVING_CODE,
    ...VIEWS_CODE,
    ...ACTIONS_CODE,
    ...FIELDS_CODE,
    ...DISPUTE_BOX_CODE,
    ...STEP_ASKS_CODE,
    ...STEP_BODY_CODE,
    ...STEP_CODE,
    ...FRAME_CODE,
    ...SETTINGS_CODE,
    ...START_CODE,
  };
  const declarations = Object.entries(code).map(([name, value]) =>
    typeof value === "function" ? String(value) : `const ${name} = ${JSON.stringify(value)};`
  );
  return [...declarations, "const page = newPage();", "startPage();", ""].join("\n");
}

// ── pages/state.ts ───────────────────────────────────────────────────────────────────────────────
// What the page knows while it is open.
//
// Each module of pages/ that runs in the browser ends with a list of its functions and constants.
// `pageScript` makes the script from those lists, so a new function must be added to one.

/**
 * A field of the page. An `entry` is an input or the choice of path, and is saved as it changes. The
 * other kinds are text that waits for a button.
 */
interface Place {
  kind: "entry" | "question" | "override" | "block" | "reason";
  stepId: string;
  inputId: string;
}

/** One edit of a field. A further edit is a new draft. `name` is its owner and its revision. */
interface Draft extends Place, Version {
  name: string;
}

/** What the person has opened or been told on one step. None of it is saved. */
interface StepDisplay {
  unfolded?: boolean;
  showsMenu?: boolean;
  showsNote?: boolean;
  showsMissing?: boolean;
  asksOverride?: boolean;
  asksBlock?: boolean;
  isAsking?: boolean;
  isChecking?: boolean;
  copied?: string;
  error?: string;
  overrideError?: string;
  questionError?: string;
}

interface PageState {
  token: string;
  /** Draws the page afresh. It is kept here so that actions need not import the drawing code. */
  redraw: () => void;
  snapshot?: Snapshot;
  link: "online" | "offline" | "refused";
  /** This tab's name as an owner of edits, and how many it has made. */
  owner: string;
  revision: number;
  /** Every tab's drafts, except those that a later draft includes. */
  drafts: Draft[];
  /** The drafts for which the browser had no room. */
  unstored: WeakSet<Draft>;
  /** Why the server would not save a field, by `keyOf`. */
  refusals: Map<string, string>;
  displays: Map<string, StepDisplay>;
  /** Each step's element, and the view it was last drawn from. */
  drawn: Map<string, { element: HTMLElement; view: string; isActionable: boolean }>;
  /** Writes go one at a time, so that they arrive in the order in which they were made. */
  writes: Promise<unknown>;
  saveTimer?: ReturnType<typeof setTimeout>;
  /** The step of an answer that arrived out of sight. */
  answeredIn?: string;
  finishError?: string;
  /** The way of finishing that is held up, because some text has not been sent. */
  heldOutcome?: Outcome;
  settings?: SettingsReply;
  settingsError?: string;
  usesCustomApp?: boolean;
  /** Kept while it is typed, since the reply to an earlier change redraws the field. */
  typedAppPath?: string;
}

const page = newPage();

function newPage(): PageState {
  return {
    token: "",
    redraw: () => {},
    link: "online",
    owner: "",
    revision: 0,
    drafts: [],
    unstored: new WeakSet(),
    refusals: new Map(),
    displays: new Map(),
    drawn: new Map(),
    writes: Promise.resolve(),
  };
}

/** The session on show. Nothing that calls this can run before the first snapshot. */
function shown(): PublicSession {
  return page.snapshot!.session;
}

function stepWithId(stepId: string): Step {
  return shown().task.steps[numberOf(stepId) - 1];
}

function numberOf(stepId: string): number {
  return shown().task.steps.findIndex(({ id }) => id === stepId) + 1;
}

/** The first step that can be worked on now, from an index on. */
function nextStep(from = 0): Step | undefined {
  const session = shown();
  const holders = findHolders(session);
  return session.task.steps.slice(from).find((step) =>
    session.steps[step.id].status === "pending" && !openPrerequisites(step, holders).length
  );
}

function display(stepId: string, change: StepDisplay): void {
  page.displays.set(stepId, { ...page.displays.get(stepId), ...change });
  page.redraw();
}

/** What `pageScript` sends to the browser. */
// deno-fmt-ignore
const STATE_CODE = {
  newPage, shown, stepWithId, numberOf, nextStep, display,
};

// ── pages/storage.ts ─────────────────────────────────────────────────────────────────────────────
// What the browser keeps between visits.

/** Browsers can forbid storage or run out of it. The page then works from memory alone. */
function remember(key: string, text: string | undefined): boolean {
  try {
    if (text === undefined) localStorage.removeItem(key);
    else localStorage.setItem(key, text);
    return true;
  } catch {
    return false;
  }
}

function recall(key: string): string | null {
  try {
    return localStorage.getItem(key);
  } catch {
    return null;
  }
}

function recallAll(prefix: string): string[] {
  try {
    const entries = Object.entries(localStorage).filter(([key]) => key.startsWith(prefix));
    return entries.map(([, text]) => text);
  } catch {
    return [];
  }
}

/** This setting is a cookie because, unlike other storage, a cookie is shared by every port. */
function closesAfterFinishing(): boolean {
  return /(^|; )handback_auto_close=(1|true)\b/.test(document.cookie);
}

function setClosesAfterFinishing(isOn: boolean): void {
  const value = isOn ? "1" : "0";
  document.cookie = `handback_auto_close=${value}; path=/; max-age=31536000; samesite=strict`;
}

function applyTheme(theme = recall("handback-theme") ?? "system"): void {
  document.documentElement.dataset.theme = theme;
}

/** What `pageScript` sends to the browser. */
// deno-fmt-ignore
const STORAGE_CODE = {
  remember, recall, recallAll, closesAfterFinishing, setClosesAfterFinishing, applyTheme,
};

// ── pages/dom.ts ─────────────────────────────────────────────────────────────────────────────────
// Builds elements, and updates them in place.

type Child = Node | string | false | undefined;
type Attributes = Record<
  string,
  string | number | boolean | undefined | ((event: never) => void)
>;
type FieldEvent = { target: HTMLInputElement };

const ICONS = {
  tick: "M3.5 8.5l3 3 6-7",
  cross: "M4 4l8 8M12 4l-8 8",
  skip: "M4 8h8",
  alert: "M8 3.5v5.5M8 12.2v.3",
  lock: "M4.5 7.5h7v5h-7zM5.8 7.5V5.7a2.2 2.2 0 014.4 0v1.8",
  clock: "M8 2a6 6 0 100 12A6 6 0 008 2zM8 5v3l2 1.5",
  chevron: "M4.5 6.5L8 10l3.5-3.5",
  dots: "M3 8h.01M8 8h.01M13 8h.01",
  outward: "M5.5 10.5l5.5-5.5M6 4.5h5.5V10",
};

/** What `h` sets, and `morph` carries over, as properties rather than attributes. */
const PROPERTIES = ["value", "checked", "onclick", "oninput", "onchange", "onkeydown"];

/**
 * Builds an element from `tag.class.class`. Strings only ever become text nodes, which is what
 * keeps a task's words inert. An absent child leaves a comment, so that its siblings keep their
 * places for `morph`.
 */
function h(name: string, attributes: Attributes = {}, ...children: Child[]): HTMLElement {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  element.append(...children.map((child) => child || document.createComment("")));
  for (const [key, value] of Object.entries(attributes)) {
    if (value === undefined || value === false) continue;
    if (PROPERTIES.includes(key)) Reflect.set(element, key, value);
    else element.setAttribute(key, String(value));
  }
  return element;
}

/** Makes `old` like `fresh` in place, so that focus, selection and undo history survive. */
function morph(old: ChildNode, fresh: ChildNode): void {
  if (old.nodeName !== fresh.nodeName) return old.replaceWith(fresh);
  if (!(old instanceof Element && fresh instanceof Element)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  const values = PROPERTIES.map((key) => Reflect.get(fresh, key));
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  const oldChildren = [...old.childNodes];
  const freshChildren = [...fresh.childNodes];
  freshChildren.forEach((child, i) => {
    if (oldChildren[i]) morph(oldChildren[i], child);
    else old.append(child);
  });
  for (const child of oldChildren.slice(freshChildren.length)) child.remove();
  PROPERTIES.forEach((key, i) => {
    if (Reflect.get(old, key) !== values[i]) Reflect.set(old, key, values[i]);
  });
}

function icon(name: keyof typeof ICONS): Node {
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  const path = document.createElementNS("http://www.w3.org/2000/svg", "path");
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("d", ICONS[name]);
  svg.append(path);
  return svg;
}

function drawList<Item>(
  name: string,
  items: Item[] | undefined,
  drawItem: (item: Item, index: number) => Child,
): Child {
  if (!items?.length) return;
  const list = h(name);
  items.forEach((item, index) => list.append(drawItem(item, index) || ""));
  return list;
}

function drawError(text: string | false | undefined, id?: string): Child {
  return text && h("p.error", { role: "alert", id }, text);
}

function drawLabelled(label: Child[], control: HTMLElement): HTMLElement {
  return h("label", {}, h("span.label", {}, ...label), control);
}

/** A session from handback 0.1.10 can hold any URL, so the page judges links too. */
function drawLink(
  { label, href }: { label: string; href?: string },
  classes: string,
  kind?: string,
): HTMLElement {
  const words = [kind && h("span.kind", {}, `${kind}: `), h("bdi", {}, label)];
  if (!href || !isAllowedLink(href)) return h(`span.${classes}`, {}, ...words);
  const attributes = { href, title: href, target: "_blank", rel: "noopener noreferrer" };
  const newTab = [icon("outward"), h("span.unseen", {}, " (new tab)")];
  return h(`a.${classes}`, attributes, ...words, ...newTab);
}

/** The person's own words, under a caption that says why they are shown. */
function drawQuote(caption: string, words: string): HTMLElement {
  return h("p.callout.warn", {}, h("strong", {}, `${caption}\n`), words);
}

/** Arrows, Home and End move the focus among the buttons of a menu or a toolbar. */
function moveAmongButtons(event: KeyboardEvent, back: string, forward: string): void {
  const items = [...(event.currentTarget as HTMLElement).querySelectorAll("button")];
  const at = items.indexOf(event.target as HTMLButtonElement);
  const moves = { [forward]: (at + 1) % items.length, [back]: at - 1, Home: 0, End: -1 };
  const to = own(moves, event.key);
  if (to === undefined) return;
  event.preventDefault();
  items.at(to)!.focus();
}

function announce(text: string): void {
  document.getElementById("announcer")!.textContent = text;
}

function isInSight(element: Element): boolean {
  const { top, bottom } = element.getBoundingClientRect();
  const covered = document.querySelector(".bar")!.getBoundingClientRect().bottom;
  return top >= Math.max(covered, 0) && bottom <= innerHeight;
}

/** What `pageScript` sends to the browser. */
// deno-fmt-ignore
const DOM_CODE = {
  ICONS, PROPERTIES, h, morph, icon, drawList, drawError, drawLabelled, drawLink, drawQuote,
  moveAmongButtons, announce, isInSight,
};

// ── pages/drafts.ts ──────────────────────────────────────────────────────────────────────────────
// Keeps what the person has entered until the server has it.
//
// Each edit is a draft under a storage key of its own, so no tab overwrites another's. Every tab
// reads all of them, and any tab may send them. rules/versions.ts says which of two is the later.

function placeOf(kind: Place["kind"], stepId = "", inputId = ""): Place {
  return { kind, stepId, inputId };
}

function keyOf({ kind, stepId, inputId }: Place): string {
  return JSON.stringify([kind, stepId, inputId]);
}

function newOwner(): string {
  return crypto.getRandomValues(new Uint32Array(2)).join("-");
}

function storagePrefix(): string {
  return `handback-${shown().id}/`;
}

function unstore({ name }: Draft): void {
  remember(storagePrefix() + name, undefined);
}

/** Adds a draft from this tab or another, and drops the drafts that it replaces. */
function admit(draft: Draft): void {
  // Another tab may know of a new step first. The draft is read again with the next snapshot.
  if (draft.stepId && !own(shown().steps, draft.stepId)) return;
  const rivals = page.drafts.filter((other) => keyOf(other) === keyOf(draft));
  if (rivals.some(({ name }) => name === draft.name)) return;
  if (rivals.some((rival) => includesEdits(rival.revisions, draft.revisions))) {
    return unstore(draft);
  }
  const replaced = rivals.filter((rival) => includesEdits(draft.revisions, rival.revisions));
  replaced.forEach(unstore);
  page.drafts = [...page.drafts.filter((other) => !replaced.includes(other)), draft];
  page.refusals.delete(keyOf(draft));
}

function loadDrafts(): void {
  for (const text of recallAll(storagePrefix())) admit(JSON.parse(text));
}

/** Records an edit. `seen` is what the person was looking at, and so what the edit may replace. */
function writeDraft(
  place: Place,
  value: Value,
  seen = versionsAt(place)[0].revisions,
  owner = page.owner,
): Draft {
  page.revision++;
  const name = `${owner}/${page.revision}`;
  const draft = { ...place, name, value, revisions: { ...seen, [owner]: page.revision } };
  admit(draft);
  if (!remember(storagePrefix() + name, JSON.stringify(draft))) page.unstored.add(draft);
  return draft;
}

function savedAt({ kind, stepId, inputId }: Place): Version {
  if (kind !== "entry") return { value: "", revisions: {} };
  return savedVersion(stepWithId(stepId), shown().steps[stepId], inputId);
}

function isSaved(place: Place, { revisions }: Version): boolean {
  return includesEdits(savedAt(place).revisions, revisions);
}

/** Whether the agent has rewritten the step so that the draft fits no field. It is then not sent. */
function isStranded({ kind, stepId, inputId, value }: Draft): boolean {
  if (kind !== "entry") return false;
  const step = stepWithId(stepId);
  if (inputId === PATH_CHOICE) return !step.paths?.some((path) => path.id === value);
  const field = fieldsOf(step).find((field) => field.id === inputId);
  return !field || !fits(field, value);
}

function unsavedDrafts(): Draft[] {
  return page.drafts.filter((draft) => !isSaved(draft, draft));
}

/** Each field that has an unsaved draft, once. */
function draftedPlaces(): Place[] {
  const places = unsavedDrafts().map(({ kind, stepId, inputId }) => placeOf(kind, stepId, inputId));
  return [...new Map(places.map((place) => [keyOf(place), place])).values()];
}

/** A field's latest values. More than one is a conflict, and this tab shows the first. */
function versionsAt(place: Place): Version[] {
  const saved = savedAt(place);
  const drafts = page.drafts.filter((draft) =>
    keyOf(draft) === keyOf(place) && !isSaved(place, draft) && !isStranded(draft)
  );
  const isReplaced = drafts.some((draft) => includesEdits(draft.revisions, saved.revisions));
  const latest: Version[] = isReplaced ? drafts : [saved, ...drafts];
  // Edits that came to the same value do not conflict.
  const versions = latest.flatMap((version) => {
    const alike = latest.filter((other) => isSameValue(other.value, version.value));
    return alike[0] === version ? [{ value: version.value, revisions: allEditsOf(alike) }] : [];
  });
  const ownEdits = ({ revisions }: Version): number => revisions[page.owner] ?? 0;
  return versions.sort((a, b) => ownEdits(b) - ownEdits(a));
}

function textAt(place: Place): string {
  return String(versionsAt(place)[0].value);
}

/** Empties a box whose text has been sent. What was typed while it was on its way stays. */
function clearSent(place: Place, sent: string): void {
  const inBox = textAt(place);
  if (sent && inBox.startsWith(sent)) writeDraft(place, inBox.slice(sent.length));
}

/** What `pageScript` sends to the browser. */
// deno-fmt-ignore
const DRAFTS_CODE = {
  placeOf, keyOf, newOwner, storagePrefix, unstore, admit, loadDrafts, writeDraft, savedAt,
  isSaved, isStranded, unsavedDrafts, draftedPlaces, versionsAt, textAt, clearSent,
};

// ── pages/old_drafts.ts ──────────────────────────────────────────────────────────────────────────
// Takes over the drafts that the first release kept in the browser, all under one key.

interface OldDrafts {
  /** `base` is the saved text that a typed one grew from, and `sent` may have been saved since. */
  drafts?: { stepId: string; inputId: string; value: Value; base?: string; sent?: Value }[];
  /** Each key is a kind of place, a colon and a step's id. */
  unsent?: Record<string, string>;
}

function adoptOldDrafts(): void {
  const key = `handback-${shown().id}`;
  const { drafts = [], unsent = {} }: OldDrafts = JSON.parse(recall(key) ?? "{}");
  // They get an owner of their own, so that typing in this tab conflicts with them and does not erase them.
  const owner = newOwner();
  const entries = drafts.map(({ stepId, inputId, value, base, sent }) => {
    const place = placeOf("entry", stepId, inputId);
    const saved = savedAt(place);
    const grewFromSaved = saved.value === base || saved.value === sent;
    return writeDraft(place, value, grewFromSaved ? saved.revisions : {}, owner);
  });
  const texts = Object.entries(unsent).filter(([, text]) => text).map(([name, text]) => {
    const [kind, ...stepId] = name.split(":");
    return writeDraft(placeOf(kind as Place["kind"], stepId.join(":")), text, {}, owner);
  });
  if (![...entries, ...texts].some((draft) => page.unstored.has(draft))) remember(key, undefined);
}

/** What `pageScript` sends to the browser. */
// deno-fmt-ignore
const OLD_DRAFTS_CODE = {
  adoptOldDrafts,
};

// ── pages/disputes.ts ────────────────────────────────────────────────────────────────────────────
// Finds what was entered and cannot be saved as it is, so that the person can settle it.

/** A field for which the person must choose between values. */
interface Dispute {
  place: Place;
  label: string;
  cause: "conflict" | "done" | "refused";
  why: string;
  choices: Choice[];
  /** The edits of all the choices, which the chosen value replaces. */
  seen: Revisions;
}

interface Choice {
  value: Value;
  words: string;
  /** Where the value comes from. */
  caption: string;
  isSaved: boolean;
}

/** Something that the person entered and the agent has not got. */
interface Leftover {
  place: Place;
  label: string;
  words: string;
}

const PLACE_LABELS = {
  question: "Your question",
  override: "Why it is right to go on",
  block: "What is in the way",
  reason: "Reason or note",
};

function labelOf({ kind, stepId, inputId }: Place): string {
  if (kind !== "entry") return PLACE_LABELS[kind];
  if (inputId === PATH_CHOICE) return "The path";
  return fieldsOf(stepWithId(stepId)).find(({ id }) => id === inputId)?.label ?? inputId;
}

function valueInWords({ kind, stepId, inputId }: Place, value: Value): string {
  if (typeof value === "boolean") return value ? "Ticked" : "Not ticked";
  if (Array.isArray(value)) return value.join(", ");
  if (kind !== "entry" || inputId !== PATH_CHOICE) return value;
  return stepWithId(stepId).paths?.find(({ id }) => id === value)?.label ?? value;
}

function disputeAt(place: Place): Dispute | undefined {
  const saved = savedAt(place);
  const versions = versionsAt(place);
  const unsaved = versions.filter(({ value }) => !isSameValue(value, saved.value));
  const isEntry = place.kind === "entry";
  const refusal = page.refusals.get(keyOf(place));
  let cause: Dispute["cause"];
  if (!unsaved.length) return;
  if (isEntry && shown().steps[place.stepId].status === "done") cause = "done";
  else if (versions.length > 1) cause = "conflict";
  else if (refusal) cause = "refused";
  else return;

  const offersSaved = cause !== "conflict" || unsaved.length < versions.length;
  const captionOf = (version: Version): string => {
    if (isEntry && version === saved) return "Saved";
    if (cause !== "conflict") return "Not saved";
    return version === versions[0]
      ? "In the field above, not saved"
      : "From another tab, not saved";
  };
  const choices = [...unsaved, ...offersSaved ? [saved] : []].map((version) => ({
    value: version.value,
    words: valueInWords(place, version.value),
    caption: captionOf(version),
    isSaved: isEntry && version === saved,
  }));
  const why = {
    conflict: "This was changed in two places at once. Choose one. To keep parts of both, " +
      "edit the field above first, then choose that version.",
    done: "The step was completed before this change was saved.",
    refused: `This could not be saved. ${refusal}`,
  }[cause];
  const seen = allEditsOf([saved, ...versions]);
  return { place, label: labelOf(place), cause, why, choices, seen };
}

/** Drafts that fit no field any more, or whose box has closed with its step. */
function strandedIn(stepId: string): Leftover[] {
  const isDone = shown().steps[stepId].status === "done";
  const hasNoBox = (draft: Draft): boolean =>
    isStranded(draft) || (isDone && (draft.kind === "override" || draft.kind === "block"));
  const drafts = page.drafts.filter((draft) => draft.stepId === stepId && hasNoBox(draft));
  return drafts.flatMap((draft) => isSaved(draft, draft) ? [] : asLeftover(draft));
}

/** The reply to a question can be lost after the server has taken it. */
function wasAsked({ kind, stepId, value }: Draft): boolean {
  const asked = kind === "question" ? shown().steps[stepId].questions : undefined;
  return asked?.at(-1)?.text === String(value).trim();
}

function asLeftover(draft: Draft): Leftover[] {
  const words = valueInWords(draft, draft.value);
  // Emptying an input is a change to save. An empty question or reason holds nothing to lose.
  const isNothing = !words.trim() && (draft.kind !== "entry" || isStranded(draft));
  if (isNothing || wasAsked(draft) || isSameValue(draft.value, savedAt(draft).value)) return [];
  return [{
    place: placeOf(draft.kind, draft.stepId, draft.inputId),
    label: labelOf(draft),
    words,
  }];
}

/** What the agent does not get if the session ends with this closing note. */
function leftBehind(note = ""): Leftover[] {
  return unsavedDrafts().flatMap(asLeftover)
    .filter(({ place, words }) => place.kind !== "reason" || words.trim() !== note.trim());
}

/** What `pageScript` sends to the browser. */
// deno-fmt-ignore
const DISPUTES_CODE = {
  PLACE_LABELS, labelOf, valueInWords, disputeAt, strandedIn, wasAsked, asLeftover, leftBehind,
};

// ── pages/connection.ts ──────────────────────────────────────────────────────────────────────────
// Calls the server, and takes in what it says of the session.

const OFFLINE = "The page is offline. What you entered is kept in this browser.";

function fetchApi(
  method: string,
  path: string,
  body?: object,
  more = {},
): Promise<Response> {
  const headers = { authorization: `Bearer ${encodeURIComponent(page.token)}` };
  return fetch(`/api/${path}`, { method, headers, body: JSON.stringify(body), ...more });
}

/** Calls the server. A failure comes back as `error`, in words for the person. */
async function callApi<Reply>(
  method: string,
  path: string,
  body?: object,
): Promise<{ reply?: Reply; error?: string }> {
  try {
    const response = await fetchApi(method, path, body, { signal: AbortSignal.timeout(20_000) });
    const reply = response.status === 204 ? undefined : await response.json();
    setLink(response.status === 401 ? "refused" : "online");
    return response.ok ? { reply } : { error: asSentence(reply.error) };
  } catch {
    setLink("offline");
    return { error: OFFLINE };
  }
}

function asSentence(message: string): string {
  return `${message[0].toUpperCase()}${message.slice(1)}.`;
}

function setLink(link: PageState["link"]): void {
  if (page.link === link) return;
  page.link = link;
  if (link === "online") {
    // Whatever failed for want of a connection can now be tried again.
    for (const display of page.displays.values()) {
      display.error = undefined;
      display.questionError = undefined;
    }
    page.finishError = undefined;
    announce("Connected again.");
  } else if (page.snapshot) {
    // A restarted server has its own revision numbers, so accept whichever snapshot comes next.
    page.snapshot.revision = 0;
  }
  page.redraw();
}

/** The steps that must not complete themselves now, because the person is writing in them. */
function stepsBeingEdited(): string[] {
  const focused = document.activeElement?.getAttribute("data-typing-in");
  const written = unsavedDrafts().filter((draft) => draft.value !== "" && !isStranded(draft));
  return [...new Set([focused ?? "", ...written.map(({ stepId }) => stepId)])].filter(Boolean);
}

/** Fetches the session and shows it. False if that failed. With `after`, it waits for news. */
async function refresh(after?: number): Promise<boolean> {
  const query = new URLSearchParams(stepsBeingEdited().map((stepId) => ["editing", stepId]));
  if (after !== undefined) query.set("after", String(after));
  const { reply: snapshot, error } = await callApi<Snapshot>("GET", `status?${query}`);
  if (snapshot && snapshot.revision > (page.snapshot?.revision ?? 0)) accept(snapshot);
  return !error;
}

function accept(snapshot: Snapshot): void {
  const before = page.snapshot?.session;
  const { session } = snapshot;
  page.snapshot = snapshot;
  loadDrafts();
  if (!before) adoptOldDrafts();
  // A saved draft stays in memory, so that a late snapshot cannot put older text back in its box.
  page.drafts.filter((draft) => isSaved(draft, draft)).forEach(unstore);
  page.redraw();
  if (before) pointOutAnswer(before);
  if (session.status === "finished" && before?.status !== "finished") showFinished();
}

/** The person may have moved on to another step by the time the agent answers. */
function pointOutAnswer(before: PublicSession): void {
  const answers = (session: PublicSession, stepId: string): string =>
    own(session.steps, stepId)?.questions?.map(({ answer }) => answer).join("") ?? "";
  const step = shown().task.steps.find(({ id }) => answers(shown(), id) !== answers(before, id));
  if (!step) return;
  announce(`There is an answer in step ${numberOf(step.id)}.`);
  const thread = page.drawn.get(step.id)!.element.querySelector(".thread");
  if (thread && isInSight(thread.lastElementChild!)) return;
  page.answeredIn = step.id;
  page.redraw();
}

function showFinished(): void {
  document.getElementById("finish-title")!.focus();
  if (leftBehind(shown().reason).length) return;
  page.drafts.forEach(unstore);
  if (!closesAfterFinishing()) return;
  // A glimpseui window is closed through an object of its own.
  const { glimpse } = globalThis as { glimpse?: Window };
  if (glimpse) glimpse.close();
  else globalThis.close();
}

/** What `pageScript` sends to the browser. */
// deno-fmt-ignore
const CONNECTION_CODE = {
  OFFLINE, fetchApi, callApi, asSentence, setLink, stepsBeingEdited, refresh, accept,
  pointOutAnswer, showFinished,
};

// ── pages/saving.ts ──────────────────────────────────────────────────────────────────────────────
// Sends the drafts to the server.

function edit(place: Place, value: Value, delayMs = 0): void {
  writeDraft(place, value);
  saveSoon(delayMs);
  display(place.stepId, { error: undefined });
}

function saveSoon(delayMs = 600): void {
  clearTimeout(page.saveTimer);
  page.saveTimer = setTimeout(() => {
    page.saveTimer = undefined;
    inTurn(() => saveDrafts(waitingPlaces()));
  }, delayMs);
}

function inTurn(write: () => Promise<unknown>): void {
  page.writes = page.writes.then(write).catch(console.error);
}

/** The value to send for a field, unless it has none or the person has to settle it first. */
function versionToSend(place: Place): Version | undefined {
  if (place.kind !== "entry" || disputeAt(place)) return;
  const [version] = versionsAt(place);
  return isSaved(place, version) ? undefined : version;
}

function waitingPlaces(): Place[] {
  return draftedPlaces().filter(versionToSend);
}

function asUpdate({ inputId }: Place, version: Version): StepUpdate {
  const revisions = { [inputId]: version.revisions };
  if (inputId === PATH_CHOICE) return { selectedPath: String(version.value), revisions };
  return { inputs: { [inputId]: version.value }, revisions };
}

/** Saves each field by itself, so that one refusal holds up no other. False if the page is offline. */
async function saveDrafts(places: Place[]): Promise<boolean> {
  if (page.link !== "online" && !await refresh()) return false;
  for (const place of places) {
    const version = shown().status === "active" && versionToSend(place);
    if (!version) continue;
    const { error } = await callApi("POST", stepRoute(place.stepId), asUpdate(place, version));
    if (page.link !== "online" || !await refresh()) return false;
    // If the snapshot explains the refusal, as it does a conflict, the page shows that instead.
    const next = versionToSend(place);
    if (!error || !next || !includesEdits(version.revisions, next.revisions)) continue;
    page.refusals.set(keyOf(place), error);
    page.redraw();
  }
  return true;
}

/** `sendBeacon` cannot be used: with no referrer it sends `Origin: null`, which the server refuses. */
function sendDraftsOnLeaving(): void {
  for (const place of waitingPlaces()) {
    const update = asUpdate(place, versionToSend(place)!);
    // If it does not arrive, the draft is still in the browser's storage for the next visit.
    fetchApi("POST", stepRoute(place.stepId), update, { keepalive: true }).catch(() => {});
  }
}

/** The browser asks before the page is left, if it holds the only copy of something. */
function guardUnstored(event: BeforeUnloadEvent): void {
  const isAtRisk = (draft: Draft): boolean => page.unstored.has(draft) && draft.value !== "";
  if (unsavedDrafts().some(isAtRisk) && shown().status === "active") event.preventDefault();
}

/** Shows what another tab has just stored. */
function followOtherTab({ key, newValue }: StorageEvent): void {
  if (!page.snapshot || !newValue || !key?.startsWith(storagePrefix())) return;
  admit(JSON.parse(newValue));
  page.redraw();
}

/** What `pageScript` sends to the browser. */
// deno-fmt-ignore
const SAVING_CODE = {
  edit, saveSoon, inTurn, versionToSend, waitingPlaces, asUpdate, saveDrafts, sendDraftsOnLeaving,
  guardUnstored, followOtherTab,
};

// ── pages/views.ts ───────────────────────────────────────────────────────────────────────────────
// Works out what to show for each step and check.

/** All that is needed to draw a step. It is plain data, so an unchanged view is easy to skip. */
interface StepView extends StepDisplay {
  step: Step;
  number: number;
  /** With the person's drafts laid over it. */
  state: StepState;
  checks: CheckResult[];
  prerequisites: { id: string; number: number; title: string; isOpen: boolean }[];
  /** The numbers of the open steps that it waits for, anywhere in its chain. */
  locks: number[];
  disputes: Dispute[];
  stranded: Leftover[];
  isLocked: boolean;
  isNext: boolean;
  isFinished: boolean;
  isAgentPresent: boolean;
  /** The text that waits in each of its boxes. */
  unsent: { question: string; override: string; block: string };
}

interface Look {
  label: string;
  tone: "good" | "warn" | "bad" | "plain";
  icon: keyof typeof ICONS;
}

/** How each status of a step, and of a check, is shown. None relies on colour alone. */
const LOOKS: Record<string, Look> = {
  done: { label: "Done", tone: "good", icon: "tick" },
  skipped: { label: "Skipped", tone: "plain", icon: "skip" },
  blocked: { label: "Blocked", tone: "bad", icon: "alert" },
  pass: { label: "Passed", tone: "good", icon: "tick" },
  fail: { label: "Not passed", tone: "bad", icon: "cross" },
  unavailable: { label: "Could not check", tone: "warn", icon: "alert" },
  pending: { label: "Checking…", tone: "plain", icon: "clock" },
  unchecked: { label: "Not checked", tone: "plain", icon: "skip" },
  awaited: { label: "Not yet", tone: "plain", icon: "clock" },
};

const GITHUB_WORDS: Record<string, string> = {
  OPEN: "still open",
  CLOSED: "closed without merging",
  MERGED: "merged",
  APPROVED: "approved",
  REVIEW_REQUIRED: "waiting for a review",
  CHANGES_REQUESTED: "changes requested",
};

function viewSteps(): StepView[] {
  const { session, checks, agentPresent } = page.snapshot!;
  const { steps } = session.task;
  const indexById = new Map(steps.map((step, index) => [step.id, index]));
  const isFinished = session.status === "finished";
  const next = isFinished ? undefined : nextStep();
  const holders = findHolders(session);
  const drafted = isFinished ? [] : draftedPlaces();
  return steps.map((step, index) => {
    const places = drafted.filter((place) => place.stepId === step.id);
    const saved = session.steps[step.id];
    const entries = places.filter(({ kind }) => kind === "entry" && saved.status !== "done");
    const textOf = (kind: Place["kind"]): string =>
      places.some((place) => place.kind === kind) ? textAt(placeOf(kind, step.id)) : "";
    const locks = openPrerequisites(step, holders).map((id) => indexById.get(id)! + 1);
    return {
      ...page.displays.get(step.id),
      step,
      number: index + 1,
      state: entries.reduce(withDraft, saved),
      checks: own(checks, step.id) ?? [],
      prerequisites: [...new Set(step.requires)].map((id) => {
        const index = indexById.get(id)!;
        return { id, number: index + 1, title: steps[index].title, isOpen: holders.has(id) };
      }),
      locks: locks.sort((a, b) => a - b),
      disputes: places.flatMap((place) => disputeAt(place) ?? []),
      stranded: places.length ? strandedIn(step.id) : [],
      isLocked: !isClosed(saved) && locks.length > 0,
      isNext: step === next,
      isFinished,
      isAgentPresent: agentPresent,
      unsent: {
        question: textOf("question"),
        override: textOf("override"),
        block: textOf("block"),
      },
    };
  });
}

function withDraft(state: StepState, place: Place): StepState {
  const [{ value }] = versionsAt(place);
  if (place.inputId === PATH_CHOICE) return { ...state, selectedPath: String(value) };
  return { ...state, inputs: { ...state.inputs, [place.inputId]: value } };
}

/** Whether the step shows something that the person entered and the agent has not got. */
function holdsText({ unsent, disputes, stranded }: StepView): boolean {
  return Object.values(unsent).some(Boolean) || disputes.length + stranded.length > 0;
}

/** To change a done step, the person must reopen it. */
function isReadOnly(view: StepView): boolean {
  return view.isFinished || view.state.status === "done";
}

/** Once it holds text, the box stays even if the checks pass. */
function showsOverride(view: StepView): boolean {
  const { asksOverride = false, checks, state, unsent } = view;
  const isNeeded = asksOverride && unpassedChecks(checks, state).length > 0;
  return !isReadOnly(view) && (isNeeded || unsent.override !== "");
}

function describeLocks({ locks }: StepView): string {
  return `${locks.length > 1 ? "steps" : "step"} ${listInWords(locks)}`;
}

/** A pull request that awaits a review or a merge shows as "Not yet", and not as a failure. */
function describeCheck(
  result: CheckResult,
  isLive: boolean,
): { look: Look; verdict: string } {
  const { status, output } = result;
  let look = LOOKS[status];
  if (!isLive && status === "pending") look = LOOKS.unchecked;
  if (isLive && status === "fail" && /^(OPEN|REVIEW_REQUIRED|no approval)/.test(output)) {
    look = LOOKS.awaited;
  }
  const reason = output.replace(/^[A-Z_]+\b/, (word) => own(GITHUB_WORDS, word) ?? word);
  return { look, verdict: reason ? `${look.label}: ${reason}` : look.label };
}

/** What `pageScript` sends to the browser. */
// deno-fmt-ignore
const VIEWS_CODE = {
  LOOKS, GITHUB_WORDS, viewSteps, withDraft, holdsText, isReadOnly, showsOverride, describeLocks,
  describeCheck,
};

// ── pages/actions.ts ─────────────────────────────────────────────────────────────────────────────
// What a person can do on the page.

const UNSETTLED = "Something in this step is not saved yet, so it was not marked done.";

function focusIn(stepId: string, selector: string): void {
  page.drawn.get(stepId)?.element.querySelector<HTMLElement>(selector)?.focus();
}

function goToStep(stepId: string): void {
  display(stepId, { unfolded: true });
  const { element } = page.drawn.get(stepId)!;
  element.querySelector<HTMLElement>(".fold")!.focus({ preventScroll: true });
  if (!isInSight(element)) element.scrollIntoView({ block: "start" });
}

function goToAnswer(stepId: string): void {
  page.answeredIn = undefined;
  display(stepId, { unfolded: true });
  focusIn(stepId, ".thread li:last-child");
}

function goToNext(from = 0): void {
  const next = nextStep(from) ?? nextStep();
  if (next) goToStep(next.id);
  else document.getElementById("finish-title")!.focus();
}

/** Completes a step, or shows beside each field or check what is still in the way. */
function complete(view: StepView, override?: string): void {
  const { step, state, checks } = view;
  const reveal = (change: StepDisplay, selector: string): void => {
    display(step.id, { ...change, unfolded: true, showsMenu: false });
    focusIn(step.id, selector);
  };
  if (view.isLocked) {
    reveal({ error: `Finish or skip ${describeLocks(view)} first.` }, ".fold");
  } else if (view.disputes.some(({ place }) => place.kind === "entry")) {
    reveal({ error: UNSETTLED }, ".dispute");
  } else if (missingFields(step, state).length) {
    reveal({ showsMissing: true }, "[aria-invalid]");
  } else if (unpassedChecks(checks, state).length && !override?.trim()) {
    const wasAsked = override !== undefined;
    const overrideError = wasAsked ? "Give a reason, or wait for the check." : undefined;
    reveal({ asksOverride: true, overrideError }, ".override textarea");
  } else {
    setStatus(view, "done", override);
  }
}

function askWhyBlocked({ step }: StepView): void {
  display(step.id, { asksBlock: true, unfolded: true, showsMenu: false });
  focusIn(step.id, ".block textarea");
}

/** `why` is the text of the box for an override, or for the reason that the step is blocked. */
function setStatus({ step, number }: StepView, status: StepStatus, why = ""): void {
  display(step.id, { showsMenu: false, error: undefined });
  focusIn(step.id, ".fold");
  const parked = document.activeElement;
  inTurn(async () => {
    const error = await sendStatus(step.id, status, why);
    await refresh();
    if (error) return display(step.id, { error, unfolded: true });
    // The reply may have been slow. A person who has gone on meanwhile is left where they are.
    const focused = document.activeElement;
    const hasMoved = focused !== parked && focused !== document.body;
    const isWorkingHere = hasMoved && page.drawn.get(step.id)!.element.contains(focused);
    if (!isWorkingHere) page.displays.delete(step.id);
    if (page.answeredIn === step.id) page.answeredIn = undefined;
    page.finishError = undefined;
    page.redraw();
    announce(`Step ${number} ${status === "pending" ? "reopened" : status}.`);
    if (status !== "pending" && !hasMoved) goToNext(number);
  });
}

/** Saves the step's drafts and then its status. Says why if it could not. */
async function sendStatus(
  stepId: string,
  status: StepStatus,
  why: string,
): Promise<string | undefined> {
  const entries = (): Place[] =>
    draftedPlaces().filter((place) => place.stepId === stepId && place.kind === "entry");
  if (!await saveDrafts(entries())) return OFFLINE;
  const isUnsaved = (place: Place): boolean => versionsAt(place).some((it) => !isSaved(place, it));
  if (status === "done" && entries().some(isUnsaved)) return UNSETTLED;
  const isBlocked = status === "blocked";
  const update = isBlocked ? { status, reason: why } : { status, override: why };
  const { error } = await callApi("POST", stepRoute(stepId), update);
  if (!error) clearSent(placeOf(isBlocked ? "block" : "override", stepId), why);
  return error;
}

/** Ends a dispute with a new edit, which replaces every value that the person was shown. */
function settle({ place, seen }: Dispute, value: Value): void {
  writeDraft(place, value, seen);
  saveSoon(0);
  if (place.kind === "reason") {
    page.redraw();
    document.getElementById("finish-title")!.focus();
  } else {
    display(place.stepId, { error: undefined });
    focusIn(place.stepId, ".fold");
  }
  announce("Your choice is kept.");
}

function ask(stepId: string): void {
  const place = placeOf("question", stepId);
  if (!textAt(place).trim()) {
    display(stepId, { questionError: "Type your question first." });
    return focusIn(stepId, ".ask textarea");
  }
  inTurn(async () => {
    // The text is read when this write's turn comes, so that a double click asks only once.
    const text = textAt(place);
    if (!text.trim()) return;
    const { error } = await callApi("POST", `${stepRoute(stepId)}/questions`, { text });
    if (error) return display(stepId, { questionError: error });
    const box = page.drawn.get(stepId)!.element.querySelector(".ask");
    const hasFocus = box?.contains(document.activeElement);
    clearSent(place, text);
    display(stepId, { questionError: undefined, isAsking: false });
    if (hasFocus) focusIn(stepId, textAt(place) ? ".ask textarea" : ".ask-toggle");
    await refresh();
    announce("Question sent.");
  });
}

async function checkNow(stepId: string): Promise<void> {
  display(stepId, { isChecking: true });
  const { error } = await callApi("POST", `${stepRoute(stepId)}/checks`, {});
  await refresh();
  display(stepId, { isChecking: false, error });
  const results = own(page.snapshot!.checks, stepId) ?? [];
  announce(`Checked. ${results.map((result) => describeCheck(result, true).verdict).join(". ")}`);
}

async function copyCommand(stepId: string, command: string): Promise<void> {
  try {
    await navigator.clipboard.writeText(command);
    display(stepId, { copied: command });
    announce("Copied.");
    setTimeout(() => display(stepId, { copied: undefined }), 2000);
  } catch {
    display(stepId, { error: "The browser would not copy it. Select the command and copy it." });
  }
}

/** The first click of a double click folds a step, so the second could land on another step. */
function ignoreSecondClick(event: MouseEvent): void {
  const decides = (event.target as Element).closest(
    ".box, .actions button, .menu button, .version button",
  );
  if (decides && event.detail > 1) event.stopPropagation();
}

function closeOtherMenus(event: Event): void {
  for (const [stepId, { showsMenu }] of page.displays) {
    const menu = showsMenu && page.drawn.get(stepId)!.element.querySelector(".more");
    if (menu && !event.composedPath().includes(menu)) display(stepId, { showsMenu: false });
  }
}

/** Unless the person `isSure`, it stops to show them anything that the agent would not get. */
function handBack(outcome: Outcome, isSure = false): void {
  inTurn(async () => {
    const isOnline = await saveDrafts(draftedPlaces());
    if (shown().status === "finished") return;
    const ending = { outcome, reason: textAt(placeOf("reason")).trim() };
    const mayFinish = isOnline && (outcome !== "completed" || !openSteps(shown()).length);
    const isHeld = mayFinish && !isSure && leftBehind(ending.reason).length > 0;
    page.heldOutcome = isHeld ? outcome : undefined;
    if (isHeld) {
      page.redraw();
      return document.getElementById("unsent")!.focus();
    }
    const { error } = isOnline ? await callApi("POST", "finish", ending) : { error: OFFLINE };
    page.finishError = error;
    if (error) return page.redraw();
    // The server is stopping, so there may be no later snapshot to say so.
    const session = { ...shown(), ...ending, status: "finished" as const };
    accept({ ...page.snapshot!, session, revision: Infinity });
  });
}

/** What `pageScript` sends to the browser. */
// deno-fmt-ignore
const ACTIONS_CODE = {
  UNSETTLED, focusIn, goToStep, goToAnswer, goToNext, complete, askWhyBlocked, setStatus, sendStatus,
  settle, ask, checkNow, copyCommand, ignoreSecondClick, closeOtherMenus, handBack,
};

// ── pages/fields.ts ──────────────────────────────────────────────────────────────────────────────
// Draws inputs, ticks and boxes for text.

function drawConfirms(view: StepView, { confirms }: Instructions): Child {
  return drawList("div.ticks", asTicks(confirms), (tick) => drawField(view, tick));
}

function drawField(
  view: StepView,
  input: Input,
  name = `input-${encodeURIComponent(input.id)}`,
): HTMLElement {
  const id = `step-${view.number}-${name}`;
  const value = own(view.state.inputs, input.id);
  const isMissing = Boolean(view.showsMissing && input.required && !isFilled(input, value));
  const { drawControl, whenMissing } = controlFor(input.kind);
  const control = drawControl({
    input,
    value,
    place: placeOf("entry", view.step.id, input.id),
    label: [
      h("bdi", {}, input.label),
      input.required && h("span.star", { title: "Required", "aria-hidden": "true" }, "\u00a0*"),
    ],
    attributes: {
      id,
      disabled: isReadOnly(view),
      "aria-required": input.required,
      "aria-invalid": isMissing,
      "aria-describedby": isMissing && `${id}-error`,
    },
  });
  return h("div", {}, control, drawError(isMissing && whenMissing, `${id}-error`));
}

interface Control {
  input: Input;
  value: Value | undefined;
  place: Place;
  label: Child[];
  attributes: Attributes;
}

/** This table is in a function because constants reach the browser as JSON, without functions. */
function controlFor(
  kind: Input["kind"],
): { drawControl: (control: Control) => HTMLElement; whenMissing: string } {
  return {
    text: { drawControl: drawText, whenMissing: "Fill this in first." },
    textarea: { drawControl: drawText, whenMissing: "Fill this in first." },
    select: { drawControl: drawSelect, whenMissing: "Choose one first." },
    checkbox: { drawControl: drawTick, whenMissing: "Tick this first." },
    multiselect: { drawControl: drawMultiselect, whenMissing: "Choose at least one first." },
  }[kind];
}

function drawText({ input, value = "", place, label, attributes }: Control): HTMLElement {
  // A one-line box would drop the line breaks of piped text at the first keystroke.
  const isLong = input.kind === "textarea" || /[\r\n]/.test(String(value).trimEnd()) ||
    document.getElementById(String(attributes.id)) instanceof HTMLTextAreaElement;
  const { disabled: readonly, ...rest } = attributes;
  const box = h(isLong ? "textarea" : "input", {
    ...rest,
    readonly,
    value: String(value),
    dir: "auto",
    autocomplete: "off",
    "data-typing-in": place.stepId,
    oninput: ({ target }: FieldEvent) => edit(place, target.value, 600),
  });
  return drawLabelled(label, box);
}

function drawSelect({ input, value = "", place, label, attributes }: Control): HTMLElement {
  const onchange = ({ target }: FieldEvent): void => edit(place, target.value);
  const select = h(
    "select",
    { ...attributes, value: String(value), onchange, "data-typing-in": place.stepId },
    h("option", { value: "" }, "Choose…"),
    ...input.options!.filter(Boolean).map((option) => h("option", { value: option }, option)),
  );
  return drawLabelled(label, select);
}

function drawTick({ value, place, label, attributes }: Control): HTMLElement {
  const onchange = ({ target }: FieldEvent): void => edit(place, target.checked);
  return h(
    "label.tick",
    {},
    h("input", { ...attributes, type: "checkbox", checked: value === true, onchange }),
    h("span", {}, ...label),
  );
}

function drawMultiselect({ input, value, place, label, attributes }: Control): HTMLElement {
  const chosen = Array.isArray(value) ? value : [];
  const drawOption = (option: string, index: number): HTMLElement => {
    const onchange = ({ target }: FieldEvent): void => {
      const isChosen = (it: string): boolean =>
        it === option ? target.checked : chosen.includes(it);
      edit(place, input.options!.filter(isChosen));
    };
    const box = h("input", {
      ...attributes,
      id: `${attributes.id}-${index}`,
      "aria-required": false,
      type: "checkbox",
      checked: chosen.includes(option),
      onchange,
    });
    return h("label.choice", {}, box, h("bdi", {}, option));
  };
  return h(
    "fieldset",
    {},
    h("legend", {}, ...label, input.required && h("span.unseen", {}, " (choose at least one)")),
    drawList("div.choices", input.options, drawOption),
  );
}

const BOX_OPENERS = { question: "isAsking", override: "asksOverride", block: "asksBlock" };

/** A box for text that is sent by a button. Ctrl-Enter or Cmd-Enter presses it. */
function drawUnsent(place: Place, label: string, send?: () => void): HTMLElement {
  const box = h("textarea.short", {
    value: textAt(place),
    dir: "auto",
    "data-typing-in": place.stepId,
    oninput: ({ target }: FieldEvent) => {
      writeDraft(place, target.value);
      // The box stays open when its last letter is deleted.
      const keepsOpen = own(BOX_OPENERS, place.kind);
      if (keepsOpen) display(place.stepId, { [keepsOpen]: true });
      else page.redraw();
    },
    onkeydown: (event: KeyboardEvent) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) send?.();
    },
  });
  return drawLabelled([label], box);
}

/** What `pageScript` sends to the browser. */
// deno-fmt-ignore
const FIELDS_CODE = {
  drawConfirms, drawField, controlFor, drawText, drawSelect, drawTick, drawMultiselect,
  BOX_OPENERS, drawUnsent,
};

// ── pages/dispute_box.ts ─────────────────────────────────────────────────────────────────────────
// Draws the values of a disputed field side by side, for the person to choose between.

/** `reopen` is for a field of a done step. */
function drawDispute(dispute: Dispute, reopen?: () => void): HTMLElement {
  const { label, cause, why, choices } = dispute;
  const drawChoice = ({ value, words, caption, isSaved }: Choice): HTMLElement => {
    const offers = { conflict: "Keep this one", done: "Reopen and use this", refused: "Try again" };
    const onclick = (): void => {
      settle(dispute, value);
      if (cause === "done" && !isSaved) reopen?.();
    };
    const text = { role: "group", "aria-label": `${caption}: ${label}`, tabindex: 0, dir: "auto" };
    const others = choices.map((other) => other.words).filter((other) => other !== words);
    return h(
      "div.version",
      {},
      h("span.hint", {}, caption),
      h("div.prose", text, ...words ? markDifference(words, others) : [h("em", {}, "Empty")]),
      h(
        "button",
        { onclick },
        isSaved ? offers.conflict : offers[cause],
        h("span.unseen", {}, `: ${words.slice(0, 60) || "empty"}`),
      ),
    );
  };
  return h(
    "div.dispute.callout.warn",
    { tabindex: -1 },
    h("p", { role: "alert" }, h("strong", {}, h("bdi", {}, label)), h("br"), why),
    drawList("div.versions", choices, drawChoice),
  );
}

/** Highlights the words that lie between the start and the end that all the texts share. */
function markDifference(text: string, others: string[]): Child[] {
  // Each word keeps the white space after it, so that the words join up to the whole text.
  const wordsIn = (whole: string): string[] => whole.split(/(?<=\s)(?=\S)/);
  const words = wordsIn(text);
  const rivals = others.map(wordsIn);
  const isShared = (at: number): boolean =>
    rivals.every((rival) => rival.at(at)?.trimEnd() === words.at(at)!.trimEnd());
  const shortest = Math.min(words.length, ...rivals.map((rival) => rival.length));
  let start = 0;
  while (start < shortest && isShared(start)) start++;
  let fromEnd = 0;
  while (start + fromEnd < shortest && isShared(-1 - fromEnd)) fromEnd++;
  const end = words.length - fromEnd;
  const differing = words.slice(start, end).join("");
  return [
    words.slice(0, start).join(""),
    differing && h("mark", {}, differing),
    words.slice(end).join(""),
  ];
}

/** What `pageScript` sends to the browser. */
// deno-fmt-ignore
const DISPUTE_BOX_CODE = {
  drawDispute, markDifference,
};

// ── pages/step_asks.ts ───────────────────────────────────────────────────────────────────────────
// Draws the boxes in which the person asks a question or gives a reason, and the agent's answers.

function drawOverride(view: StepView): Child {
  if (!showsOverride(view)) return;
  const place = placeOf("override", view.step.id);
  const send = (): void => complete(view, textAt(place));
  const isNeeded = unpassedChecks(view.checks, view.state).length > 0;
  const label = isNeeded
    ? "A check has not passed. Why is it right to go on anyway?"
    : "The checks have passed, so no reason is needed.";
  return h(
    "div.override.callout.warn",
    {},
    drawUnsent(place, label, send),
    drawError(isNeeded && view.overrideError),
    h(
      "div.actions",
      {},
      h("button", { onclick: send }, isNeeded ? "Complete anyway" : "Mark done"),
      isNeeded && h("span.hint", {}, "Your reason goes into the result."),
    ),
  );
}

function drawBlock(view: StepView): Child {
  const { step, asksBlock, unsent } = view;
  if (isReadOnly(view) || !(asksBlock || unsent.block)) return;
  const place = placeOf("block", step.id);
  const send = (): void => setStatus(view, "blocked", textAt(place));
  const dismiss = (): void => {
    writeDraft(place, "");
    display(step.id, { asksBlock: false });
    focusIn(step.id, ".more > button");
  };
  return h(
    "div.block.callout",
    {},
    drawUnsent(place, "What is in the way? This goes into the result. (optional)", send),
    h(
      "div.actions",
      {},
      h("button", { onclick: send }, "Mark blocked"),
      h("button.quiet", { onclick: dismiss }, "Never mind"),
    ),
  );
}

function drawAsk({ step, questionError, isAgentPresent }: StepView): HTMLElement {
  const send = (): void => ask(step.id);
  return h(
    "div.ask",
    {},
    drawUnsent(placeOf("question", step.id), "Your question", send),
    drawError(questionError),
    h(
      "div.actions",
      {},
      h("button", { onclick: send }, "Send question"),
      !isAgentPresent && h("span.hint", {}, "Nobody is waiting just now, so it is kept for later."),
    ),
  );
}

function drawQuestion(view: StepView, { text, answer, updatedAt }: Question): HTMLElement {
  const said = (name: string, who: string, words: string): HTMLElement =>
    h(name, {}, h("strong", {}, who), h("p", { dir: "auto" }, words));
  return h(
    "li",
    { tabindex: -1 },
    said("div.said", "You", text),
    answer === undefined
      ? h(
        "p.hint",
        {},
        view.isFinished ? "Sent, and not answered." : "Sent. Waiting for an answer…",
      )
      : said("div.said.agent", updatedAt ? "Answer (edited)" : "Answer", answer),
  );
}

/** What `pageScript` sends to the browser. */
// deno-fmt-ignore
const STEP_ASKS_CODE = {
  drawOverride, drawBlock, drawAsk, drawQuestion,
};

// ── pages/step_body.ts ───────────────────────────────────────────────────────────────────────────
// Draws the inside of an unfolded step.

function drawBody(view: StepView): HTMLElement {
  const { step, state } = view;
  const reopen = (): void => setStatus(view, "pending");
  const isAsking = Boolean(view.isAsking || view.unsent.question);
  return h(
    "div.body",
    {},
    ...drawInstructions(view, step),
    step.note && drawNote(view),
    drawChecks(view),
    step.paths && drawPaths(view, step.paths),
    drawList("div.stack", step.inputs, (input) => drawField(view, input)),
    drawConfirms(view, step),
    drawList("div.stack", view.disputes, (dispute) => drawDispute(dispute, reopen)),
    drawList(
      "div.stack",
      view.stranded,
      ({ words }) => drawQuote("The step changed, so this was not saved:", words),
    ),
    drawList("div.stack", state.earlierReasons, drawEarlierReason),
    state.override && drawQuote("Why it went ahead:", state.override),
    state.reason && drawQuote("Why it is blocked:", state.reason),
    drawList("ol.thread", state.questions, (question) => drawQuestion(view, question)),
    drawOverride(view),
    drawBlock(view),
    drawError(view.error),
    !view.isFinished && drawActions(view),
    !view.isFinished && step.askable && isAsking && drawAsk(view),
  );
}

function drawEarlierReason(reason: EarlierReason): HTMLElement {
  const caption = reason.for === "blocked"
    ? "Why it was blocked before:"
    : "Why it went ahead before:";
  return h("p.callout", {}, h("strong", {}, `${caption}\n`), reason.text);
}

function drawInstructions(view: StepView, { body, links, commands }: Instructions): Child[] {
  return [
    body && h("p.prose", { dir: "auto" }, body),
    drawList("ul.links", links, (link) => h("li", {}, drawLink(link, "out"))),
    drawList("div.commands", commands, (command) => drawCommand(view, command)),
  ];
}

function drawCommand({ step, copied }: StepView, command: string): HTMLElement {
  const button = h(
    "button",
    { title: "Copy this command", onclick: () => copyCommand(step.id, command) },
    copied === command ? "Copied" : "Copy",
    h("span.unseen", {}, ` ${command.slice(0, 60)}`),
  );
  return h("div.command", {}, h("pre", {}, h("code", {}, revealHidden(command))), button);
}

/** What is copied into a terminal must be what was seen, so hidden characters are spelled out. */
function revealHidden(command: string): string {
  const spell = (hidden: string): string =>
    `<U+${hidden.codePointAt(0)!.toString(16).toUpperCase().padStart(4, "0")}>`;
  return command.replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, spell);
}

function drawNote({ step, showsNote = false }: StepView): HTMLElement {
  const onclick = (): void => display(step.id, { showsNote: !showsNote });
  return h(
    "div.note",
    {},
    h("button.link", { "aria-expanded": String(showsNote), onclick }, "Note", icon("chevron")),
    showsNote && h("p.callout", { dir: "auto" }, step.note),
  );
}

function drawChecks(view: StepView): Child {
  const { step, state } = view;
  if (!step.checks?.length) return;
  const isLive = !isClosed(state) && !view.isFinished;
  const isAutomatic = step.autoCompleteWhen === "checks_pass" && !state.reopenedAt;
  const whenPassed = holdsText(view)
    ? "Waits for what you are typing."
    : "Completes itself on a pass.";
  const hint = isAutomatic ? whenPassed : "Checked every 15 seconds.";
  const onclick = (): Promise<void> => checkNow(step.id);
  const button = h("button.link", { onclick }, view.isChecking ? "Checking…" : "Check now");
  return h(
    "div.checks",
    {},
    drawList("ul", step.checks, (check, index) => drawCheck(view, check, index, isLive)),
    isLive && h("div.recheck", {}, h("span.hint", {}, hint), button),
  );
}

function drawCheck(view: StepView, check: Check, index: number, isLive: boolean): HTMLElement {
  const { id, label, owner, repo, number } = check;
  // A done step keeps its results, though the agent may have changed its checks since.
  const found = view.checks[index]?.id === id ? view.checks[index] : undefined;
  const { look, verdict } = describeCheck(found ?? { id, status: "pending", output: "" }, isLive);
  // An input of the same id would have its value overwritten by the tick.
  const isIdFree = fieldsOf(view.step).find((field) => field.id === id)!.kind === "checkbox";
  const tick: Input = { id, kind: "checkbox", label: "I checked this myself" };
  const pull = h("span.hint", {}, `${owner}/${repo}#${number}`);
  const words = h(
    "div",
    {},
    h("p.subject", {}, h("bdi", {}, label), " ", pull),
    h(`p.verdict.${look.tone}`, {}, verdict),
    found?.status === "unavailable" && isIdFree && drawField(view, tick, `check-${index}`),
  );
  return h("li", {}, h(`span.mark.${look.tone}`, {}, icon(look.icon)), words);
}

function drawPaths(view: StepView, paths: Path[]): HTMLElement {
  const chosen = effectivePath(view.step, view.state)!;
  const drawChoice = (path: Path): HTMLElement =>
    h(
      path.outcome ? "label.choice.warn" : "label.choice",
      {},
      h("input", {
        type: "radio",
        name: `path-${view.number}`,
        checked: path === chosen,
        disabled: isReadOnly(view),
        onchange: () => edit(placeOf("entry", view.step.id, PATH_CHOICE), path.id),
      }),
      h("bdi", {}, path.label),
    );
  return h(
    chosen.outcome ? "div.paths.warn" : "div.paths",
    {},
    h("fieldset", {}, h("legend", {}, "Choose a path"), drawList("div.choices", paths, drawChoice)),
    h(
      "div.path",
      {},
      chosen.outcome &&
        h("p.outcome", {}, "The result will say: ", h("strong", {}, chosen.outcome)),
      ...drawInstructions(view, chosen),
      drawConfirms(view, chosen),
    ),
  );
}

function drawActions(view: StepView): HTMLElement {
  const { step, isAsking, unsent } = view;
  const onclick = (): void => {
    display(step.id, { isAsking: !isAsking, questionError: undefined });
    focusIn(step.id, ".ask textarea");
  };
  const toggle = { "aria-expanded": String(Boolean(isAsking || unsent.question)), onclick };
  const asker = step.askable && h("button.quiet.ask-toggle", toggle, "Ask a question");
  return h("div.actions", {}, drawMainAction(view), asker);
}

function drawMainAction(view: StepView): Child {
  if (view.isLocked) return h("span.hint", {}, `Unlocks after ${describeLocks(view)}.`);
  if (isClosed(view.state)) {
    return h("button.reopen", { onclick: () => setStatus(view, "pending") }, "Reopen");
  }
  const name = view.isNext ? "button.complete.primary" : "button.complete";
  return !showsOverride(view) && h(name, { onclick: () => complete(view) }, "Mark done");
}

/** What `pageScript` sends to the browser. */
// deno-fmt-ignore
const STEP_BODY_CODE = {
  drawBody, drawEarlierReason, drawInstructions, drawCommand, revealHidden, drawNote, drawChecks,
  drawCheck, drawPaths, drawActions, drawMainAction,
};

// ── pages/step.ts ────────────────────────────────────────────────────────────────────────────────
// Draws a step, with its title, tags and menu.

function drawStep(view: StepView): HTMLElement {
  const classes = [
    view.state.status,
    view.isLocked && "locked",
    view.isNext && "next",
    view.showsMenu && "raised",
    !view.unfolded && "folded",
  ];
  const heading = h("div.heading", {}, h("h2", {}, drawTitle(view)), drawTags(view));
  return h(
    `li.step.${classes.filter(Boolean).join(".")}`,
    { id: `step-${view.number}` },
    h("div.head", {}, drawBox(view), heading, !view.isFinished && drawMenu(view)),
    view.unfolded && drawBody(view),
  );
}

function drawTitle({ step, number, unfolded }: StepView): HTMLElement {
  return h(
    "button.fold",
    { "aria-expanded": String(unfolded), onclick: () => display(step.id, { unfolded: !unfolded }) },
    h("span.number", {}, `${number}`),
    " ",
    h("span.title", { dir: "auto" }, step.title),
    icon("chevron"),
  );
}

function drawBox(view: StepView): HTMLElement {
  const { state, number, step } = view;
  const mark = state.status === "pending" ? view.isLocked && "lock" : LOOKS[state.status].icon;
  return h("button.box", {
    role: "checkbox",
    "aria-checked": state.status === "skipped" ? "mixed" : String(state.status === "done"),
    "aria-label": `Step ${number} done: ${step.title}`,
    title: isClosed(state) ? "Reopen" : view.isLocked ? "Locked" : "Mark done",
    disabled: view.isFinished,
    onclick: () => isClosed(state) ? setStatus(view, "pending") : complete(view),
  }, h("span", {}, mark && icon(mark)));
}

function drawTags(view: StepView): Child {
  const { step, state, prerequisites } = view;
  const outcome = state.status === "done" && effectivePath(step, state)?.outcome;
  const look = state.status !== "pending" && LOOKS[state.status];
  const answers = state.questions?.filter((question) => question.answer !== undefined).length;
  const isByHand = state.checks?.some((check) => isVerifiedByHand(check, state));
  const source = view.unfolded || !isClosed(state) ? step.source : undefined;
  const tags = [
    outcome ? h("span.tag.warn", {}, outcome) : look && h(`span.tag.${look.tone}`, {}, look.label),
    state.override && h("span.tag.warn", {}, "Check overridden"),
    isByHand && h("span.tag.plain", {}, "Checked by hand"),
    source && drawLink(source, "tag.source", source.kind),
    !view.unfolded && !!answers && h("span.tag.info", {}, counted(answers, "answer")),
    !view.unfolded && holdsText(view) && h("span.tag.warn", {}, "Unsent text"),
  ];
  const chips = !isClosed(state) && prerequisites.length > 0 && drawChips(view);
  return drawList("div.tags", [...tags, chips].filter(Boolean), (tag) => tag);
}

/** However many chips a step has, they are one Tab stop, and the arrows move among them. */
function drawChips({ prerequisites }: StepView): HTMLElement {
  const chips = prerequisites.map(({ id, number, title, isOpen }, index) =>
    h(
      "button.tag.plain",
      { title, tabindex: index === 0 ? 0 : -1, onclick: () => goToStep(id) },
      !isOpen && icon("tick"),
      `After step ${number}`,
      !isOpen && h("span.unseen", {}, ", closed"),
    )
  );
  const onkeydown = (event: KeyboardEvent): void => {
    // Tab leaves from the first chip, or Shift-Tab would stop there on its way out.
    if (event.key === "Tab") (event.currentTarget as HTMLElement).querySelector("button")!.focus();
    moveAmongButtons(event, "ArrowLeft", "ArrowRight");
  };
  return h("div.chips", { role: "toolbar", "aria-label": "Earlier steps", onkeydown }, ...chips);
}

function drawMenu(view: StepView): HTMLElement {
  const { step, state, number, showsMenu = false } = view;
  const choices: [StepStatus, string][] = [
    ["done", "Mark done"],
    ["skipped", "Skip this step"],
    ["blocked", "Mark blocked"],
    ["pending", "Reopen"],
  ];
  const offered = choices.filter(([status]) =>
    status !== state.status && !(status === "done" && view.isLocked)
  );
  const toggle = (): void => {
    display(step.id, { showsMenu: !showsMenu });
    focusIn(step.id, showsMenu ? ".more > button" : "[role=menuitem]");
  };
  const drawItem = ([status, label]: [StepStatus, string]): HTMLElement => {
    const onclick = (): void => {
      if (status === "done") complete(view);
      else if (status === "blocked") askWhyBlocked(view);
      else setStatus(view, status);
    };
    return h("button", { role: "menuitem", tabindex: -1, onclick }, label);
  };
  const onkeydown = (event: KeyboardEvent): void => {
    if (event.key === "Escape" || event.key === "Tab") toggle();
    else moveAmongButtons(event, "ArrowUp", "ArrowDown");
  };
  const opener = h("button.quiet", {
    "aria-label": `Actions for step ${number}`,
    title: "Skip, block or reopen",
    "aria-haspopup": "menu",
    "aria-expanded": String(showsMenu),
    onclick: toggle,
  }, icon("dots"));
  const menu = showsMenu && h("div.menu", { role: "menu", onkeydown }, ...offered.map(drawItem));
  return h("div.more", {}, opener, menu);
}

/** What `pageScript` sends to the browser. */
// deno-fmt-ignore
const STEP_CODE = {
  drawStep, drawTitle, drawBox, drawTags, drawChips, drawMenu,
};

// ── pages/frame.ts ───────────────────────────────────────────────────────────────────────────────
// Draws what stands above and below the steps.

const FINISHED_TITLES: Record<Outcome, string> = {
  completed: "Finished",
  incomplete: "Handed back incomplete",
  cancelled: "Cancelled",
};

function drawNotice(): HTMLElement {
  const isFinished = page.snapshot?.session.status === "finished";
  const isOffline = page.link === "offline";
  const title = isOffline ? "Offline." : "This address does not match the session.";
  const advice = isOffline
    ? "The session may have ended. To find out, ask whoever started it, or run"
    : "For the right one, ask whoever started the session, or run";
  const reconnects = isOffline &&
    " If that gives this same address, the page reconnects and saves.";
  const copy = " If the address has changed, copy any unsaved text from here to the new page.";
  const sequel = page.snapshot ? [".", reconnects, copy] : ["."];
  const notice = page.link !== "online" && !isFinished &&
    h("p", {}, h("strong", {}, title), ` ${advice} `, drawOpenCommand(), ...sequel);
  return h("div", { id: "notice", role: "alert" }, notice);
}

function drawOpenCommand(): HTMLElement {
  return h("code", {}, `handback open ${page.snapshot?.session.id ?? "ID"}`);
}

function drawLeaving(): HTMLElement {
  const lead = "Your work is saved as you go, so you can leave and come back";
  if (new URLSearchParams(location.search).get("closing") === "cancel") {
    return h("p.hint", {}, `${lead}. Keep this window open: closing it cancels the task.`);
  }
  return h("p.hint", {}, `${lead} to this address, or with `, drawOpenCommand(), ".");
}

function drawMove({ earlierPort }: PublicSession): Child {
  if (earlierPort === undefined) return;
  const words = `This page has moved from port ${earlierPort}. If you typed in the old tab while ` +
    "it was offline, copy that text from there, because this page cannot see it.";
  return h("p.callout.warn.moved", {}, words);
}

function drawHeader(): HTMLElement {
  const settings = { id: "settings", "aria-haspopup": "dialog", onclick: openSettings };
  return h(
    "header",
    {},
    h("div.top", {}, drawPresence(), h("button.quiet", settings, "Settings")),
    h("h1", { dir: "auto" }, shown().task.title),
    shown().status === "active" && drawLeaving(),
    shown().status === "active" && drawMove(shown()),
  );
}

function drawPresence(): HTMLElement {
  if (shown().status === "finished") return h("span", {}, "Handed back");
  if (page.link !== "online") return h("span.presence", {}, "Not connected");
  if (!page.snapshot!.agentPresent) return h("span.presence", {}, "Nobody is waiting just now");
  return h("span.presence.on", {}, "Waiting for you to finish");
}

function drawProgress(): HTMLElement {
  const session = shown();
  const total = session.task.steps.length;
  const closed = total - openSteps(session).length;
  const isSaving = session.status === "active" && waitingPlaces().length > 0;
  return h(
    "div",
    { id: "progress" },
    session.status === "active" && drawNews(),
    h(
      "div.line",
      {},
      h("strong", {}, `${closed} of ${total} closed`),
      h("span.saving", {}, isSaving && (page.link === "online" ? "Saving…" : "Not saved yet")),
      session.status === "active" && drawNext(),
    ),
    h("progress", { max: total, value: closed, "aria-label": "Steps closed" }),
  );
}

/** Points out an answer that has not been seen. */
function drawNews(): Child {
  const { answeredIn } = page;
  if (answeredIn === undefined) return;
  const words = `New answer in step ${numberOf(answeredIn)}`;
  return h("button.link.news", { onclick: () => goToAnswer(answeredIn) }, words);
}

function drawNext(): HTMLElement {
  const destination = nextStep()?.title ?? "hand it back";
  return h("button.link", { onclick: () => goToNext() }, `Next: ${destination}`);
}

function drawFooter(): HTMLElement {
  const session = shown();
  if (session.status === "finished") return drawFinished(session);
  const open = openSteps(session).length;
  const dispute = disputeAt(placeOf("reason"));
  const advice = open
    ? "If you cannot go on, say why and finish incomplete."
    : "Finish to hand back the result.";
  const button = (outcome: Outcome, look: string, label: string): HTMLElement =>
    h(`button${look}`, { id: `finish-${outcome}`, onclick: () => handBack(outcome) }, label);
  return h(
    open && nextStep() ? "footer" : "footer.next",
    {},
    h("h2", { id: "finish-title", tabindex: -1 }, "Hand it back"),
    h("p.hint", {}, `${tallySteps(session)}. ${advice}`),
    drawUnsent(placeOf("reason"), "Reason or note (optional)"),
    dispute && drawDispute(dispute),
    drawHeldFinish(),
    drawError(page.finishError),
    h(
      "div.actions",
      {},
      button("completed", open ? "" : ".primary", "Finish"),
      button("incomplete", open && !nextStep() ? ".primary" : "", "Finish incomplete"),
      button("cancelled", ".quiet.danger", "Cancel task"),
    ),
  );
}

/** Shows what the agent would not get, before the person finishes. */
function drawHeldFinish(): Child {
  const outcome = page.heldOutcome;
  const leftovers = outcome ? leftBehind(textAt(placeOf("reason"))) : [];
  if (!outcome || !leftovers.length) return;
  const { stepId } = leftovers.find(({ place }) => place.stepId)?.place ?? {};
  const anyway = outcome === "cancelled" ? "Cancel without it" : "Finish without it";
  return h(
    "div.stack",
    { id: "unsent", role: "group", "aria-labelledby": "unsent-title", tabindex: -1 },
    h(
      "p.error",
      { id: "unsent-title" },
      "This has not been sent, so it will not be in the result.",
    ),
    drawList("div.stack", leftovers, drawLeftover),
    h(
      "div.actions",
      {},
      stepId && h("button", { onclick: () => goToStep(stepId) }, `Go to step ${numberOf(stepId)}`),
      h("button", { id: "finish-anyway", onclick: () => handBack(outcome, true) }, anyway),
    ),
  );
}

function drawLeftover({ place, label, words }: Leftover): HTMLElement {
  const caption = place.stepId ? `Step ${numberOf(place.stepId)}. ${label}` : label;
  return drawQuote(caption, words || "(emptied)");
}

/** For example "Steps: 4 done, 1 skipped, 2 left". */
function tallySteps({ task, steps }: PublicSession): string {
  const counts = ["done", "skipped", "blocked", "pending"].flatMap((status) => {
    const count = task.steps.filter(({ id }) => steps[id].status === status).length;
    return count ? [`${count} ${status === "pending" ? "left" : status}`] : [];
  });
  return `Steps: ${counts.join(", ")}`;
}

function drawFinished(session: PublicSession): HTMLElement {
  const { outcome = "completed", reason } = session;
  const leftovers = leftBehind(reason);
  return h(
    `footer.finished.${outcome}`,
    {},
    h("h2", { id: "finish-title", tabindex: -1 }, FINISHED_TITLES[outcome]),
    h(
      "p",
      {},
      `${tallySteps(session)}.`,
      h("br"),
      "The result is saved. You can close this page.",
    ),
    reason && h("p.prose", {}, h("strong", {}, "Reason: "), reason),
    leftovers.length > 0 && h("p", {}, "This was not sent. Copy it if you need it."),
    drawList("div.stack", leftovers, drawLeftover),
  );
}

/** What `pageScript` sends to the browser. */
// deno-fmt-ignore
const FRAME_CODE = {
  FINISHED_TITLES, drawNotice, drawOpenCommand, drawLeaving, drawMove, drawHeader, drawPresence,
  drawProgress, drawNews, drawNext, drawFooter, drawHeldFinish, drawLeftover, tallySteps,
  drawFinished,
};

// ── pages/settings_dialog.ts ─────────────────────────────────────────────────────────────────────
// Draws the settings, and saves changes to them.

async function openSettings(): Promise<void> {
  await changeSettings();
  document.querySelector("dialog")!.showModal();
}

async function changeSettings(change?: Partial<Settings>): Promise<void> {
  const { reply, error } = await callApi<SettingsReply>(change ? "PATCH" : "GET", "config", change);
  page.settings = reply ?? page.settings;
  page.settingsError = error;
  morph(document.querySelector("dialog")!, drawSettings());
}

function drawSettings(): HTMLElement {
  const title = h("h2", { id: "settings-title" }, "Settings");
  const themes = drawList("div.choices", ["System", "Light", "Dark"], drawTheme);
  const closing = "Close this page after finishing";
  return h(
    "dialog",
    { "aria-labelledby": "settings-title", closedby: "any" },
    h("form.top", { method: "dialog" }, title, h("button", {}, "Close")),
    h("fieldset", {}, h("legend", {}, "Theme"), themes),
    drawSwitch("auto-close", closing, closesAfterFinishing(), setClosesAfterFinishing),
    page.settings && drawWindowSettings(page.settings),
    drawError(page.settingsError),
  );
}

function drawTheme(label: string): HTMLElement {
  const theme = label.toLowerCase();
  const onchange = (): void => {
    remember("handback-theme", theme);
    applyTheme(theme);
  };
  const checked = document.documentElement.dataset.theme === theme;
  const radio = h("input", {
    type: "radio",
    name: "theme",
    id: `theme-${theme}`,
    checked,
    onchange,
  });
  return h("label.choice", {}, radio, label);
}

function drawSwitch(
  id: string,
  label: string,
  checked: boolean,
  change: (isOn: boolean) => void,
): HTMLElement {
  const onchange = ({ target }: FieldEvent): void => change(target.checked);
  return h("label.tick", {}, h("input", { id, type: "checkbox", checked, onchange }), label);
}

function drawWindowSettings(settings: SettingsReply): HTMLElement {
  const drawSetting = (key: "glimpse" | "floating", label: string): HTMLElement =>
    drawSwitch(key, label, settings[key], (isOn) => changeSettings({ [key]: isOn }));
  const hint = h("p.hint", {}, "These need glimpseui, and apply from the next task.");
  return h(
    "section.stack",
    {},
    h("div", {}, h("h3", {}, "A window of its own"), hint),
    h(
      "div.ticks",
      {},
      drawSetting("glimpse", "Open tasks in their own window"),
      drawSetting("floating", "Keep it above other windows"),
    ),
    ...drawLinkApp(settings),
  );
}

function drawLinkApp({ openLinksApp = "", apps }: SettingsReply): Child[] {
  const choices = [{ label: "The default browser", value: "" }, ...apps];
  const isCustom = page.usesCustomApp || !choices.some((app) => app.value === openLinksApp);
  const choose = ({ target }: FieldEvent): void => {
    page.usesCustomApp = target.value === "custom";
    page.typedAppPath = undefined;
    changeSettings(page.usesCustomApp ? undefined : { openLinksApp: target.value });
  };
  const select = h(
    "select",
    { id: "link-app", value: isCustom ? "custom" : openLinksApp, onchange: choose },
    ...choices.map(({ label, value }) => h("option", { value }, label)),
    h("option", { value: "custom" }, "Another application…"),
  );
  const path = h("input", {
    id: "link-app-path",
    value: page.typedAppPath ?? openLinksApp,
    oninput: ({ target }: FieldEvent) => {
      page.typedAppPath = target.value;
    },
    onchange: ({ target }: FieldEvent) => changeSettings({ openLinksApp: target.value }),
  });
  return [
    drawLabelled(["Open links in"], select),
    isCustom && drawLabelled(["Path to the application"], path),
  ];
}

/** What `pageScript` sends to the browser. */
// deno-fmt-ignore
const SETTINGS_CODE = {
  openSettings, changeSettings, drawSettings, drawTheme, drawSwitch, drawWindowSettings,
  drawLinkApp,
};

// ── pages/start.ts ───────────────────────────────────────────────────────────────────────────────
// Starts the page in the browser, and keeps it drawn.

async function startPage(): Promise<void> {
  page.token = new URLSearchParams(location.search).get("token") ?? "";
  page.owner = newOwner();
  page.redraw = draw;
  applyTheme();
  addEventListener("storage", followOtherTab);
  addEventListener("beforeunload", guardUnstored);
  addEventListener("pagehide", sendDraftsOnLeaving);
  addEventListener("focusin", reportTyping);
  addEventListener("click", closeOtherMenus);
  addEventListener("click", ignoreSecondClick, { capture: true });
  while (page.snapshot?.session.status !== "finished") {
    const isFresh = await refresh(page.snapshot?.revision ?? 0);
    if (!isFresh) await sleep(1000);
    else if (!page.saveTimer && waitingPlaces().length) saveSoon();
  }
}

/** The next poll may be a second away, and a check could complete the step before then. */
function reportTyping({ target }: FocusEvent): void {
  const stepId = (target as Element).getAttribute("data-typing-in");
  const isLive = stepId && shown().status === "active";
  if (isLive && stepWithId(stepId).autoCompleteWhen === "checks_pass") refresh();
}

function draw(): void {
  morph(document.getElementById("notice")!, drawNotice());
  if (!page.snapshot) return;
  const { task } = shown();
  document.title = `${task.title} · Handback`;
  morph(document.querySelector("header")!, drawHeader());
  morph(document.getElementById("progress")!, drawProgress());
  const list = document.getElementById("steps")!;
  list.classList.toggle("long", task.steps.length > 100);
  for (const view of viewSteps()) redrawStep(list, view);
  morph(document.querySelector("footer")!, drawFooter());
}

/** Steps are only ever added at the end, so a new one is appended. */
function redrawStep(list: HTMLElement, view: StepView): void {
  const { id } = view.step;
  const drawn = page.drawn.get(id);
  const isActionable = !isClosed(view.state) && !view.isLocked && !view.isFinished;
  if (drawn && drawn.isActionable !== isActionable) {
    // A step folds when it is closed and unfolds when it is unlocked, unless it is being typed in.
    const hasTypist = document.activeElement?.getAttribute("data-typing-in") === id;
    const unfolded = hasTypist || undefined;
    page.displays.set(id, { ...page.displays.get(id), unfolded, error: undefined });
    view.unfolded = unfolded;
    view.error = undefined;
  }
  view.unfolded ??= isActionable || holdsText(view);
  const signature = JSON.stringify(view);
  if (drawn?.view === signature) return;
  const fresh = drawStep(view);
  if (drawn) keepingFocus(drawn.element, () => morph(drawn.element, fresh));
  else list.append(fresh);
  page.drawn.set(id, { element: drawn?.element ?? fresh, view: signature, isActionable });
}

/** Puts the focus and the caret back if a redraw disturbs them, as piped text can in mid-word. */
function keepingFocus(step: HTMLElement, redraw: () => void): void {
  const before = document.activeElement as HTMLInputElement;
  if (!step.contains(before)) return redraw();
  const { id, value, selectionStart: start, selectionEnd: end } = before;
  redraw();
  const after = before.isConnected ? before : document.getElementById(id) as typeof before | null;
  if (after !== before) {
    const target = after ?? step.querySelector<HTMLElement>(".fold")!;
    target.focus();
  }
  const wasReset = after !== before || after.value !== value;
  if (wasReset && typeof start === "number") after?.setSelectionRange(start, end);
}

/** What `pageScript` sends to the browser. */
// deno-fmt-ignore
const START_CODE = {
  startPage, reportTyping, draw, redrawStep, keepingFocus,
};

// ── pages/base_style.ts ──────────────────────────────────────────────────────────────────────────
// The style of the whole page: colours, text, buttons and the header.

const LIGHT_COLOURS = `
  color-scheme: light;
  --page: #f6f6f3;
  --card: #fff;
  --well: #f3f3f0;
  --ink: #1c1f24;
  --soft: #575d66;
  --line: #e1e1dc;
  --edge: #83888f;
  --accent: #2b55c7;
  --on-accent: #fff;
  --accent-well: #edf1fc;
  --good: #19683f;
  --good-well: #e5f3ea;
  --warn: #814a00;
  --warn-well: #fcf2de;
  --bad: #b02620;
  --bad-well: #fcebe9;
`;

const DARK_COLOURS = `
  color-scheme: dark;
  --page: #131518;
  --card: #1c1f24;
  --well: #262a30;
  --ink: #e9eaec;
  --soft: #a6acb5;
  --line: #30353c;
  --edge: #7b828c;
  --accent: #96b2ff;
  --on-accent: #10182e;
  --accent-well: #232c44;
  --good: #79d3a0;
  --good-well: #1a3126;
  --warn: #f0c070;
  --warn-well: #362b17;
  --bad: #ff9d95;
  --bad-well: #3c2121;
`;

const BASE_CSS = `
:root {
  ${LIGHT_COLOURS}
}
@media screen {
  :root[data-theme=dark] {
    ${DARK_COLOURS}
  }
}
@media screen and (prefers-color-scheme: dark) {
  :root:not([data-theme=light]) {
    ${DARK_COLOURS}
  }
}

* {
  box-sizing: border-box;
  margin: 0;
  min-width: 0;
}
html {
  scroll-padding: 5.5rem 0 1.5rem;
  -webkit-text-size-adjust: 100%;
}
html:has(.news) {
  scroll-padding-top: 7.5rem;
}
html:has(#notice p) {
  scroll-padding-top: 15rem;
}
body {
  max-width: 47rem;
  margin: 0 auto;
  padding: 1.25rem 1.25rem 4rem;
  overflow-wrap: anywhere;
  background: var(--page);
  color: var(--ink);
  font: 1rem/1.5 system-ui, -apple-system, "Segoe UI", Roboto, Helvetica, Arial, sans-serif;
}
ol,
ul,
fieldset,
legend {
  padding: 0;
  border: 0;
  list-style: none;
}
h1 {
  margin-top: .5rem;
  font-size: 1.75rem;
  line-height: 1.2;
  letter-spacing: -.015em;
}
h2,
h3,
strong {
  font-size: inherit;
  font-weight: 600;
}
code {
  font: .85rem/1.5 ui-monospace, "SF Mono", Menlo, Consolas, "DejaVu Sans Mono", monospace;
}
svg {
  flex: none;
  width: 1em;
  height: 1em;
  fill: none;
  stroke: currentColor;
  stroke-width: 1.7;
  stroke-linecap: round;
  stroke-linejoin: round;
}
a {
  color: var(--accent);
  text-underline-offset: .2em;
}
:focus-visible {
  outline: 2px solid var(--accent);
  outline-offset: 2px;
}
[hidden] {
  display: none !important;
}
.unseen {
  position: absolute;
  width: 1px;
  height: 1px;
  overflow: hidden;
  clip-path: inset(50%);
  white-space: nowrap;
  -webkit-user-select: none;
  user-select: none;
}
.plain {
  --tone: var(--soft);
  --tone-well: var(--well);
}
.info {
  --tone: var(--accent);
  --tone-well: var(--accent-well);
}
.good,
.done,
.completed {
  --tone: var(--good);
  --tone-well: var(--good-well);
}
.warn,
.incomplete {
  --tone: var(--warn);
  --tone-well: var(--warn-well);
}
.bad,
.blocked {
  --tone: var(--bad);
  --tone-well: var(--bad-well);
}
.hint {
  color: var(--soft);
  font-size: .875rem;
}
.error {
  margin-top: .25rem;
  color: var(--bad);
  font-size: .875rem;
  font-weight: 600;
}
.prose,
.said p,
p.callout {
  white-space: pre-wrap;
}
.callout {
  padding: .75rem .875rem;
  border-radius: .5rem;
  background: var(--well);
}
.callout.warn {
  background: var(--warn-well);
}
.body,
.stack,
.path,
footer,
dialog[open] {
  display: grid;
  gap: 1rem;
  align-content: start;
}
.ask,
.override,
.block,
.dispute,
.commands,
.thread,
.thread li {
  display: grid;
  gap: .5rem;
}
.top,
.line,
.actions,
.recheck {
  display: flex;
  align-items: center;
  gap: .5rem .75rem;
}
.top,
.recheck {
  justify-content: space-between;
}
.actions {
  flex-wrap: wrap;
  gap: .5rem;
}

button,
input,
select,
textarea {
  font: inherit;
  color: inherit;
}
button {
  min-height: 2.5rem;
  padding: 0 1rem;
  border: 1px solid var(--edge);
  border-radius: .5rem;
  background: var(--card);
  font-size: .9375rem;
  font-weight: 500;
  cursor: pointer;
}
button:hover {
  background: var(--well);
}
button:disabled {
  cursor: default;
}
button.primary {
  border-color: var(--accent);
  background: var(--accent);
  color: var(--on-accent);
}
button.primary:hover {
  filter: brightness(1.1);
}
button.quiet {
  padding: 0 .625rem;
  border-color: transparent;
  color: var(--soft);
}
button.quiet:not(:hover) {
  background: none;
}
button.ask-toggle {
  color: var(--accent);
}
.ask-toggle:first-child {
  margin-left: -.625rem;
}
button.danger {
  margin-left: auto;
  color: var(--bad);
}
button.link {
  min-height: 1.75rem;
  padding: 0;
  border: 0;
  border-radius: .25rem;
  background: none;
  color: var(--accent);
  font-size: .875rem;
  white-space: nowrap;
}
button.link:hover {
  text-decoration: underline;
}
button.link svg {
  margin-left: .125rem;
  vertical-align: -.125em;
}
:is(.fold, .link)[aria-expanded=true] svg {
  transform: scaleY(-1);
}

header .top {
  color: var(--soft);
  font-size: .875rem;
}
header .hint {
  margin-top: .5rem;
}
header code {
  display: inline-block;
  font-size: .8125rem;
}
#settings {
  margin-right: -.625rem;
  font-size: inherit;
  outline-offset: -2px;
}
.presence::before {
  content: "";
  display: inline-block;
  width: .5rem;
  height: .5rem;
  margin-right: .5rem;
  border: 1.5px solid;
  border-radius: 50%;
  box-sizing: border-box;
}
.presence.on::before {
  border-color: var(--good);
  background: var(--good);
}
.bar {
  position: sticky;
  top: 0;
  z-index: 3;
  margin: .25rem -.5rem .5rem;
  padding: .5rem .5rem .75rem;
  background: var(--page);
}
#notice p {
  margin-bottom: .5rem;
  padding: .625rem .875rem;
  border: 1px solid var(--warn);
  border-radius: .5rem;
  background: var(--warn-well);
  font-size: .875rem;
}
.line {
  min-height: 1.75rem;
  font-size: .875rem;
  white-space: nowrap;
}
.line > * {
  flex: none;
}
.line .link {
  flex: initial;
  margin-left: auto;
  overflow: hidden;
  text-overflow: ellipsis;
}
.link.news {
  display: block;
  margin: 0 0 .25rem auto;
  padding: 0 .625rem;
  border-radius: 1rem;
  background: var(--accent);
  color: var(--on-accent);
}
.saving {
  color: var(--soft);
}
progress {
  display: block;
  width: 100%;
  height: .375rem;
  margin-top: .375rem;
  border: 0;
  border-radius: 1rem;
  overflow: hidden;
  appearance: none;
  background: var(--line);
}
::-webkit-progress-bar {
  background: var(--line);
}
::-webkit-progress-value {
  border-radius: 1rem;
  background: var(--good);
}
::-moz-progress-bar {
  background: var(--good);
}
`;

// ── pages/step_style.ts ──────────────────────────────────────────────────────────────────────────
// The style of a step, with its menu, commands and checks.

const STEP_CSS = `
.step,
footer {
  position: relative;
  margin-bottom: .625rem;
  border: 1px solid var(--line);
  border-radius: .75rem;
  background: var(--card);
}
.next {
  border-color: var(--accent);
  box-shadow: 0 0 0 1px var(--accent), 0 4px 16px #0000000f;
}
.long .step:not(.raised) {
  content-visibility: auto;
  contain-intrinsic-size: auto 6rem;
}
.step.raised {
  z-index: 2;
}
.folded:is(.done, .skipped, .locked) {
  margin-bottom: .375rem;
  background: none;
}
.folded:is(.done, .skipped) .head {
  padding-block: .125rem;
}
.folded:is(.done, .skipped) .heading {
  display: flex;
  flex-wrap: wrap;
  align-items: center;
}
.folded:is(.done, .skipped) h2 {
  flex: auto;
}
.folded:is(.done, .skipped) .tags {
  margin: 0 .25rem;
  padding: .25rem 0;
}
.folded + .step:not(.folded) {
  margin-top: .625rem;
}
.head {
  display: flex;
  align-items: start;
  gap: .25rem;
  padding: .5rem;
}
.heading {
  position: relative;
  flex: 1;
  padding-right: 1.5rem;
}
button.box,
.more > button {
  display: grid;
  flex: none;
  place-items: center;
  width: 2.5rem;
  padding: 0;
  border: 0;
  background: none;
}
.more > button {
  font-size: 1.125rem;
}
.more svg {
  stroke-width: 2.6;
}
.box span {
  display: grid;
  place-items: center;
  width: 1.5rem;
  height: 1.5rem;
  border: 1.5px solid var(--edge);
  border-radius: .4375rem;
  color: var(--soft);
}
.box:enabled:hover span {
  border-color: var(--accent);
}
.locked .box span {
  border-color: transparent;
  font-size: 1.25rem;
}
:is(.done, .blocked) .box span {
  border-color: var(--tone);
  background: var(--tone);
  color: var(--card);
}
.box svg {
  stroke-width: 2;
}
.locked .box svg {
  stroke-width: 1.3;
}
button.fold {
  display: flex;
  align-items: start;
  gap: .5rem;
  width: 100%;
  padding: .5rem .25rem;
  border: 0;
  background: none;
  font: inherit;
  text-align: start;
}
.fold svg {
  position: absolute;
  top: 0;
  right: 0;
  box-sizing: content-box;
  padding: .75rem .25rem;
  color: var(--soft);
}
.number {
  flex: none;
  color: var(--soft);
  font-weight: 400;
  font-variant-numeric: tabular-nums;
}
:is(.done, .skipped, .locked) .title {
  color: var(--soft);
  font-weight: 500;
}
.tags {
  display: flex;
  flex-wrap: wrap;
  gap: .375rem;
  margin: -.125rem .25rem .375rem;
}
.chips {
  display: flex;
  flex-wrap: wrap;
  gap: inherit;
}
.tag,
button.tag {
  display: inline-flex;
  align-items: center;
  gap: .25rem;
  min-height: 1.5rem;
  padding: 0 .5rem;
  border: 0;
  border-radius: .375rem;
  background: var(--tone-well);
  color: var(--tone);
  font-size: .8125rem;
  font-weight: 500;
  text-decoration: none;
}
.tag.source,
.tag.plain {
  background: none;
  box-shadow: inset 0 0 0 1px var(--line);
}
.tag.source {
  color: var(--ink);
}
:is(a, button).tag:hover {
  text-decoration: underline;
}
.kind {
  flex: none;
  text-transform: capitalize;
  color: var(--soft);
  font-weight: 400;
}
.more {
  position: relative;
  flex: none;
}
.menu {
  position: absolute;
  top: 100%;
  right: 0;
  display: grid;
  width: 11.5rem;
  padding: .25rem;
  border: 1px solid var(--edge);
  border-radius: .625rem;
  background: var(--card);
  box-shadow: 0 8px 24px #0003;
}
.menu button {
  padding: 0 .75rem;
  border: 0;
  font-weight: 400;
  text-align: start;
  outline-offset: -2px;
}

.body {
  padding: 0 1.5rem 1.25rem 3.5rem;
}
.links {
  display: flex;
  flex-wrap: wrap;
  gap: .25rem 1.25rem;
}
.out {
  display: inline-block;
  font-size: .9375rem;
  line-height: 1.5rem;
}
.out svg {
  margin-left: .125rem;
  vertical-align: -.125em;
}
.command {
  display: flex;
  align-items: start;
  gap: .5rem;
  padding: .375rem .375rem .375rem .875rem;
  border-radius: .5rem;
  background: var(--well);
}
.command pre {
  flex: 1;
  padding: .3125rem 0;
  white-space: pre-wrap;
  font: inherit;
  line-height: 0;
}
.command button {
  flex: none;
  width: 4.25rem;
  min-height: 1.875rem;
  padding: 0;
  border-color: var(--line);
  border-radius: .375rem;
  font-size: .8125rem;
}
.note {
  margin: -.25rem 0;
}
.note p {
  margin: .25rem 0;
  font-size: .9375rem;
}
.checks {
  border: 1px solid var(--line);
  border-radius: .5rem;
}
.checks li {
  display: flex;
  gap: .625rem;
  padding: .625rem .875rem;
}
.checks li + li,
.recheck {
  border-top: 1px solid var(--line);
}
.recheck {
  padding: .375rem .875rem;
}
.recheck .link {
  flex: none;
}
.checks li > div {
  flex: 1;
}
.subject {
  display: flex;
  flex-wrap: wrap;
  justify-content: space-between;
  align-items: baseline;
  gap: 0 1rem;
}
.subject .hint {
  font-size: .8125rem;
}
.verdict {
  color: var(--tone);
  font-size: .875rem;
}
.mark {
  display: grid;
  flex: none;
  place-items: center;
  width: 1.5rem;
  height: 1.5rem;
  border-radius: 50%;
  background: var(--tone-well);
  color: var(--tone);
  font-size: .875rem;
}
`;

// ── pages/form_style.ts ──────────────────────────────────────────────────────────────────────────
// The style of fields, the footer and the settings.

const FORM_CSS = `
.label,
legend {
  display: block;
  margin-bottom: .375rem;
  font-size: .9375rem;
  font-weight: 500;
}
.star {
  color: var(--bad);
}
input:not([type]),
select,
textarea {
  display: block;
  width: 100%;
  min-height: 2.5rem;
  padding: .4375rem .75rem;
  border: 1px solid var(--edge);
  border-radius: .5rem;
  background: var(--card);
}
:is(input:not([type]), select, textarea):focus-visible {
  outline-offset: -1px;
}
select {
  padding-right: 2.25rem;
  appearance: none;
  background: var(--card) no-repeat;
  background-image: linear-gradient(45deg, #0000 50%, var(--soft) 0),
    linear-gradient(-45deg, #0000 50%, var(--soft) 0);
  background-position: right 19px center, right 14px center;
  background-size: 5px 5px;
}
textarea {
  min-height: 5.5rem;
  max-height: 24rem;
  resize: vertical;
  field-sizing: content;
}
textarea.short {
  min-height: 4rem;
}
:is(input, textarea)[readonly],
select:disabled {
  border-color: var(--line);
  opacity: 1;
  background: var(--well);
}
:is(input:not([type]), select, textarea)[aria-invalid] {
  border-color: var(--bad);
  outline-color: var(--bad);
}
input[type] {
  flex: none;
  width: 1.125rem;
  height: 1.125rem;
  margin-top: .1875rem;
  accent-color: var(--accent);
}
input[type]:not(:checked) {
  appearance: none;
  border: 1.5px solid var(--edge);
  border-radius: .25rem;
  background: var(--card);
}
input[type=radio]:not(:checked) {
  border-radius: 50%;
}
input[type][aria-invalid] {
  border-color: var(--bad);
}
.tick,
.choice {
  display: flex;
  gap: .625rem;
  cursor: pointer;
}
.tick {
  padding: .25rem 0;
}
.tick + .error {
  margin: 0 0 .25rem 1.75rem;
}
.choices {
  display: flex;
  flex-wrap: wrap;
  gap: .5rem;
}
.choice {
  gap: .5rem;
  padding: .4375rem .875rem .4375rem .625rem;
  border: 1px solid var(--line);
  border-radius: .5rem;
  font-size: .9375rem;
  line-height: 1.5rem;
}
.choice:has(:checked) {
  border-color: var(--accent);
  background: var(--accent-well);
}
.choice.warn {
  color: var(--warn);
}
.choice.warn input {
  accent-color: var(--warn);
}
.choice.warn:has(:checked) {
  border-color: var(--warn);
  background: var(--warn-well);
}
.path:has(*) {
  margin-top: .75rem;
  padding-left: 1rem;
  border-left: 2px solid var(--accent);
  gap: .75rem;
}
.paths.warn .path {
  border-color: var(--warn);
}
.outcome {
  color: var(--warn);
  font-size: .875rem;
}
.versions {
  display: grid;
  grid-template-columns: repeat(auto-fit, minmax(min(14rem, 100%), 1fr));
  gap: .75rem;
}
.version {
  display: grid;
  grid-template-rows: auto 1fr auto;
  gap: .375rem;
}
.version .prose {
  max-height: 14rem;
  padding: .4375rem .75rem;
  border: 1px solid var(--line);
  border-radius: .5rem;
  overflow: auto;
  background: var(--card);
}
.version mark {
  background: var(--warn-well);
  color: inherit;
  text-decoration: underline 2px var(--warn);
  text-underline-offset: .2em;
}
.moved {
  margin-top: 1rem;
}
.version button {
  position: relative;
  justify-self: start;
}
#unsent {
  gap: .5rem;
  padding-bottom: 1rem;
  border-bottom: 1px solid var(--line);
  outline: 0;
}
.said {
  padding: .5rem .875rem;
  border-radius: .5rem;
  background: var(--well);
}
.said.agent {
  margin-left: 1.25rem;
  background: var(--accent-well);
}
.said strong {
  color: var(--soft);
  font-size: .8125rem;
}

footer {
  margin-top: 2rem;
  padding: 1.25rem 1.5rem;
}
footer h2,
dialog h2 {
  font-size: 1.125rem;
}
footer h2:focus {
  outline: 0;
  scroll-margin-bottom: 16rem;
}
footer h2 + p {
  margin-top: -.875rem;
}
footer.finished {
  border-color: var(--tone, var(--edge));
  background: var(--tone-well, var(--card));
}
dialog {
  width: 24rem;
  max-width: 100%;
  height: 100%;
  max-height: none;
  margin-left: auto;
  padding: 1.25rem 1.5rem;
  border: 0;
  border-left: 1px solid var(--line);
  background: var(--card);
  color: inherit;
}
dialog::backdrop {
  background: #0006;
}
dialog section {
  padding-top: 1rem;
  border-top: 1px solid var(--line);
}
`;

// ── pages/media_style.ts ─────────────────────────────────────────────────────────────────────────
// How the style changes on phones and on paper.

const MEDIA_CSS = `
@media (max-width: 34rem) {
  body {
    padding: .5rem .75rem 3rem;
  }
  h1 {
    font-size: 1.4375rem;
  }
  .head {
    gap: 0;
    padding: .375rem .25rem .375rem .5rem;
  }
  .tags {
    margin-right: -1.5rem;
  }
  .head:has(.more) .tags {
    margin-right: -3.5rem;
  }
  .folded:is(.done, .skipped) .head .tags {
    margin: -.375rem .25rem .25rem;
  }
  .folded:is(.done, .skipped) h2 {
    width: 100%;
  }
  .body {
    padding: 0 1rem 1rem;
  }
  footer {
    padding: 1rem;
  }
  footer .actions button {
    flex: auto;
  }
  footer .actions .danger {
    width: 100%;
    margin-top: .5rem;
  }
  dialog {
    width: 100%;
  }
}
@media (pointer: coarse) {
  .tick {
    padding: .5rem 0;
  }
}
@media (forced-colors: active) {
  select {
    appearance: auto;
  }
  .next {
    border-width: 3px;
  }
}
@media (max-height: 30rem) {
  .bar {
    position: static;
  }
}
@media print {
  .bar {
    position: static;
  }
  .actions,
  .more,
  .recheck,
  .bar .link,
  header .hint,
  .command button,
  header .top {
    display: none;
  }
  .step {
    break-inside: avoid;
  }
}
`;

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

// ── main.ts ──────────────────────────────────────────────────────────────────────────────────────

/** @internal */
export { loadTask, serveSession, TIMING };

if (import.meta.main) {
  Deno.exitCode = await runHandback(import.meta.url, Deno.args);
  // A time-out or a server leaves a connection open, so the process has to be ended. Other commands
  // end by themselves, because Deno does not cache the compiled code after `Deno.exit()`.
  if (Deno.exitCode === EXIT_TIMEOUT || Deno.args[0] === "--serve") Deno.exit();
}
