// Joined from src/handover/ and src/lib/ by `deno task build`. Edit those, and not this file.
/**
 * Lists every way in which a client still depends on a provider, and records what the client owner
 * decides about each.
 *
 *     deno run -RWE handover.ts scan handover.json                    the gaps
 *     deno run -RWE handover.ts sheet handover.json out               the questions for the owner
 *     deno run -RWE handover.ts reply handover.json out "1: test"     the owner decides
 *     deno run -RWE handover.ts plan handover.json out                the work, in a safe order
 *     deno run -RWE handover.ts done handover.json out 1              the provider has finished it
 *
 * It reaches no network and starts no program, so it knows only what the register states.
 * `OUT/history.jsonl` is the record, and the other records in OUT are made from it. Whoever holds
 * the folder can rewrite it; a fingerprint that the client has kept is what would show that.
 *
 * @module
 */
/// <reference lib="dom" />
const { basename, dirname, isAbsolute, join, relative, resolve, sep } = await import("node:path");
const { parseArgs } = await import("node:util");

// Contents
//
//   usage.ts                  What `--help` prints
//   model/register.ts         The register
//   model/gaps.ts             The kinds of gap, and the answers that an owner can give to each
//   model/labels.ts           The labels that a sheet shows beside each word, which an owner may copy into a reply
//   model/decisions.ts        An owner's answer as it stands, and why a number closes
//   model/history.ts          What a history holds, and what its entries add up to
//   model/progress.ts         Finished work, as the history holds it
//   model/checks.ts           The checks that an owner tries alone, and what the owner has said of each
//   model/replies.ts          What a reply is read against, what it says, and what that comes to item by item
//   rules/ready.ts            Decides what is READY
//   rules/gaps.ts             Finds the gaps in a register
//   rules/proof.ts            Works out from the history what the owner has confirmed, what failed, and what was taken off
//   rules/lapses.ts           Decides when a card, and the confirmation on it, no longer fits the register
//   rules/endings.ts          Decides which systems have ended on the owner's word, and which have only left the register
//   rules/memory.ts           Carries numbers and decisions from one sheet to the next
//   rules/standing.ts         Adds a history up to the items that are open and the decisions that stand
//   rules/progress.ts         Adds up what a history says of finished work, and reopens each step whose facts have changed
//   rules/check_history.ts    Adds up what a history says of the owner's checks
//   rules/answers.ts          Decides which items each choice of a reply answers
//   rules/questions.ts        Works out from the history what a reply may still answer, given that mail can arrive late
//   rules/claims.ts           Decides which steps of a plan a command or a checklist finishes, or takes back
//   rules/blockers.ts         Decides what keeps finished work from being recorded, and what deserves a warning
//   rules/step_words.ts       Hands out what `--with` says to the steps that are being finished
//   rules/achievements.ts     What each kind of step achieves, as changes to the register, and the words that it needs for that
//   rules/ticks.ts            Compares the boxes of a plan's Markdown with the history, to find what a person has changed
//   rules/plan.ts             Sorts the answers into work, acceptances and what is held, and makes a plan of them
//   rules/planner.ts          Puts approved work in a safe order
//   rules/parting.ts          The closing work of a parting (rotating keys, removing access, deleting data), and what calling it off drops
//   rules/steps.ts            The steps of a plan, and the list in which they are laid out
//   rules/checks.ts           Decides which systems a page of checks asks the owner to try, and numbers their cards
//   rules/trials.ts           Decides what an owner can try alone on each system
//   rules/asking.ts           Decides which systems a sheet asks about, and in what order
//   rules/changes.ts          Says why the owner is asked about a gap again
//   rules/proof_words.ts      Says whose word a READY rests on, in the same sentences wherever it is shown
//   rules/status.ts           Works out where a client stands, and what is due
//   rules/risks.ts            Finds what would stop without the provider, and by when
//   rules/off_switches.ts     Finds the off switches that the owner could not reach
//   rules/dependencies.ts     Works out which systems would stop with which
//   rules/register_editor.ts  Edits the text of a register
//   rules/records.ts          The JSON records of an OUT folder, as the history gives them
//   rules/python_kit.ts       Makes sense of the records that the Python kit wrote
//   model/schema.ts           The register's format, and the blank register that `init` writes
//   model/wording.ts          Looks at the form of the words in a register
//   model/json_text.ts        Takes valid JSON apart as text, so that one value can change and every other byte stays
//   readers/register.ts       Reads a register, and notes every fault in it
//   readers/system.ts         Reads one system of a register
//   readers/statements.ts     Judges whether the words that would close a gap give a method, a plan, a name or a reason
//   readers/parties.ts        Tells the client, the provider and third parties apart by name
//   readers/people.ts         Tells the provider's people from the client's, in contacts and in steps that ask someone
//   readers/runbooks.ts       Reads the runbooks that a register names, and tells which cannot be used
//   readers/replies.ts        Reads the choices in a typed reply or in a mail, and sets aside every line that is none
//   readers/reply_file.ts     Opens the file of a typed reply, and names the files that people give in its place
//   readers/reply_lines.ts    The grammar of one line of a reply
//   readers/mailed_lines.ts   Copes with what a mail does to a line of answers, and tells a failed answer from other text
//   readers/finished.ts       Reads the three ways of saying that work is finished
//   pages/exposure.ts         Shows how much is at risk, in the same way on every page
//   pages/exposure_style.ts   The CSS of the bar that shows how much is at risk
//   pages/sheet.ts            The sheet
//   pages/sheet_questions.ts  The questions on the sheet, system by system
//   pages/sheet_choices.ts    The choices on a system's card
//   pages/sheet_summary.ts    Sums up in a few words what is wrong with a system, what would stop, and what a choice costs
//   pages/sheet_news.ts       What has changed since the last sheet, and which checks have failed
//   pages/sheet_typing.ts     Tells an owner who cannot tap what to type, using only the forms of reply that will work
//   pages/cards.ts            Cards on which an owner answers numbered items, on a screen, on paper or in plain text
//   pages/cards_controls.ts   What stands around the cards
//   pages/cards_reply.ts      Turns picks into a reply and its mail link
//   pages/cards_picks.ts      What an owner's picks add up to on each card
//   pages/cards_script.ts     The script of a page of cards, which keeps the owner's picks and makes a reply of them
//   pages/cards_style.ts      The styles of a page of cards
//   pages/checks.ts           The checks
//   pages/check_steps.ts      Puts the trials of a card into words, as at most three steps
//   pages/receipt.ts          What is said about a reply
//   pages/plan.ts             The plan, as a document for the owner
//   pages/plan_style.ts       The plan's own CSS
//   pages/self_check.ts       What a plan or a binder says about checking it
//   pages/task.ts             The plan as a task for handback.ts
//   pages/binder.ts           The binder
//   pages/binder_entries.ts   The binder's numbered entries, one for each system, and the index that leads to them
//   pages/runbook.ts          Renders a runbook's Markdown
//   pages/binder_trees.ts     Draws the binder's trees of what needs what
//   pages/binder_style.ts     The binder's styles
//   pages/status.ts           The status of every client, as lines and as a page
//   pages/calendar.ts         The days on which something is due, as an iCalendar file
//   io/register_file.ts       Reads a register from disk, and takes its fingerprints
//   io/folder.ts              Reads, checks and writes the OUT folder
//   io/opening.ts             Opens the OUT folder of a register, and catches up with what has happened outside the history
//   io/documents.ts           Makes the files of the plan and the binder, and keeps those in a folder up to date
//   io/sheet.ts               Adds a sheet to the records of a folder
//   io/work.ts                Adds finished work, or its undoing, to the records and the register
//   io/undo_file.ts           The file beside a register in which `done` keeps what it replaced
//   io/adoption.ts            Adopts an OUT folder of the Python kit as the first entry of a history
//   commands/next.ts          Chooses what comes next in a handover, from where the client stands
//   commands/warnings.ts      Warns the provider about a page before it is sent
//   commands/register.ts      The commands `init`, `schema` and `check`
//   commands/scan.ts          The command `scan`, which lists the gaps and says whether the register is READY
//   commands/impact.ts        The command `impact`, which says what would stop if the provider vanished today
//   commands/sheet.ts         The command `sheet`, which writes the questions for the owner
//   commands/plan.ts          The command `plan`, which writes the approved work in a safe order
//   commands/done.ts          The command `done`, which records the provider's word that approved work is finished
//   commands/checks.ts        The command `checks`, which asks the owner to try each system alone
//   commands/binder.ts        The command `binder`, which writes the one page that the client keeps
//   commands/parse.ts         The command `parse`, and the reading and refusing of a reply, which `reply` shares
//   commands/reply.ts         The command `reply`, which records the owner's word at the gate
//   commands/reply_gate.ts    What the gate shows and asks before a reply is recorded, in person or from a mail
//   commands/history.ts       The command `history`
//   commands/status.ts        The command `status`
//   lib/names.ts              Compares names and words as people type them
//   lib/slips.ts              Guesses the word that was meant, where one was mistyped
//   lib/values.ts             Readers that turn one value of a user's file into a typed value, or say why they cannot
//   lib/dates.ts              Reads dates and times as people and spreadsheets write them, and counts days
//   lib/errors.ts             Exit codes, and the refusal that stops a command
//   lib/hashes.ts             Hashes content, so that the same content always gives the same hash
//   lib/chain.ts              The chain of hashes that makes up a history
//   lib/release.ts            Names this release of the kit
//   lib/enclosure.ts          What a page carries inside it for verify.html
//   lib/text.ts               Handles users' text
//   lib/markup.ts             Builds HTML in which users' text stays text
//   lib/document.ts           A document for the owner, as blocks of plain text that each renderer escapes
//   lib/hedges.ts             Marks the lines of a mail that plainly put a condition on an answer, or take one back
//   lib/mail.ts               Tells the owner's own lines of a mail from its headers and from the history that it quotes
//   lib/numbers.ts            Reads numbers and amounts of money as people and spreadsheets write them
//   lib/words.ts              Puts counts, lists and quoted lines into the words of a sentence
//   lib/mail_reading.ts       Keeps account of which lines of a mail were read, and of who judged the rest
//   lib/json.ts               Reads JSON strictly, and names the line of a fault
//   lib/blanks.ts             Tells text that says something from placeholders, and from words that say "I do not know"
//   lib/misspelt_keys.ts      Decides when an unknown key of a user's file is a misspelling of one that bears on a verdict
//   lib/fields.ts             Reads the objects of a user's JSON file key by key, and notes every fault
//   lib/domains.ts            Tells what the domain of a mail address says about its holder
//   lib/secrets.ts            Recognises passwords, keys and tokens, so that no tool stores or shows one
//   lib/schema.ts             Writes JSON Schema
//   lib/terminal.ts           Prints results to stdout, and everything else to stderr
//   lib/files.ts              Reads files within a limit, writes them whole or not at all, and locks folders
//   lib/gate.ts               The gate
//   lib/command_line.ts       Writes a command line that a person can paste into a shell
//   lib/next.ts               Says what comes next, with a whole command that the user can paste where they are
//   lib/html_text.ts          Gives the text of a mail that was sent as HTML alone, laid out as a plain mail would be
//   lib/saved_mail.ts         Reads a mail that was saved whole, as an `.eml` file (RFC 5322, and MIME from RFC 2045 on)
//   lib/relay.ts              The gate for a mail
//   lib/cli.ts                Reads the command line, runs one command, and prints its result or its refusal
//   lib/clock.ts              The real clock, and the day that `--today` sets for the rules
//   lib/page_style.ts         The look that every document shares
//   lib/html.ts               Renders a document as one offline page
//   lib/plain_text.ts         Renders a document as plain text, for a mail, the terminal or the history
//   lib/markdown.ts           Renders a document as Markdown
//   lib/rival_histories.ts    Refuses a history that two people have each added to
//   lib/history.ts            Reads and extends the `history.jsonl` of an OUT folder, and shows it
//   lib/out_folder.ts         Checks that the files of an OUT folder agree with its history
//   lib/json_file.ts          Reads a JSON file that a user wrote
//   lib/init.ts               Two commands that the tools share
//   lib/checker_place.ts      Tells a provider where the client's checker is
//   main.ts                   Starts the tool

// ── usage.ts ─────────────────────────────────────────────────────────────────────────────────────
// What `--help` prints.

const HELP = `
handover.ts: could the client carry on if the provider vanished?

Usage: deno run -RWE handover.ts COMMAND ...

  init FOLDER                     Start a blank register and runbook
  schema                          Print the register's JSON Schema
  check REGISTER                  Check the register for errors
  scan REGISTER                   List the gaps
  impact REGISTER                 List what would stop, and when, if the provider vanished today
  sheet REGISTER OUT              Write the questions for the client owner
  parse OUT REPLY                 Check a reply, and record nothing
  reply REGISTER OUT REPLY        Record the owner's answers (only a person at a terminal can)
  plan REGISTER OUT               Write the approved work, in a safe order
  done REGISTER OUT 1-7,12        Record that approved work is finished, and update the register
  checks REGISTER OUT             Write the page that asks the owner to try each system unaided
  binder REGISTER OUT             Write the one page that the client keeps
  history OUT                     Show and check everything that was recorded
  status REGISTER...              Print one line for each client

REGISTER is the list of a client's systems (handover.json), or the folder that holds it. OUT is the
folder for that client's pages and records. status expects it beside the register, and called "out".

  --json                          Print one JSON object and nothing else
  --today YYYY-MM-DD              Treat that day as today; decisions still get the real date
  --out OUT                       scan: take the owner's decisions into account
  --confirmed                     scan --out: also exit 1 while the owner has a system to confirm,
                                  or a parting has steps left
  --exit DATE                     sheet: the day on which your work for the client ends;
                                  later sheets keep it until you give --exit none
  --reply-file FILE               parse, reply: read REPLY from a file
  --email FILE                    parse, reply: read the owner's mail, as .eml or pasted text
  --read-as REPLY                 with --email: state the answers that the mail gives in prose
  --steps                         plan: list the steps that are left, with the names to give to done
  --with WORDS                    done: what the step asks for, such as how to export, or a name
  --with 3=WORDS                  done: the same, for item 3; may be given again
  --from RESULT                   done: record the steps finished in a handback.ts checklist
  --undo                          done: take the named steps back
  --dry-run                       done: print what would happen, and write nothing
  --receipt FINGERPRINT           history: check that a receipt's fingerprint is still recorded
  --html FILE                     status: also write a page
  --ics FILE                      status: also write a calendar
  --help, --version

Exit: 0 fine; 1 errors, or gaps in a scan; 2 wrong usage or an unreadable file;
      3 only a person may do this; 4 a sheet or record is missing, out of date or altered;
      5 the person did not confirm.

Example:
  deno run -RWE handover.ts init my-client
`;

// ── model/register.ts ────────────────────────────────────────────────────────────────────────────
// The register: a client's systems, and who holds each part of them.

/** Each kind of system, with what an owner would call it. */
const KINDS = {
  account: "account",
  data: "data store",
  automation: "automation",
  schedule: "scheduled job",
  bill: "bill",
} as const;

type Kind = keyof typeof KINDS;

/** `CLIENT`, `PROVIDER`, `UNRECORDED`, or anyone else's name as the register has it. */
type Party = string;
const CLIENT = "client";
const PROVIDER = "provider";
const UNRECORDED = "";

interface Register {
  client: string;
  provider: string;
  providerEmail: string;
  providerPeople: string[];
  owner: Sender;
  maxExportAgeDays: number;
  maxDrillAgeDays?: number;
  reviewAfterDays: number;
  systems: System[];
  /** Each system's position, by folded name. */
  positions: Map<string, number>;
  /** The systems that were retired or cancelled, once they have been taken out of `systems`. */
  ended: { name: string; day: Day }[];
}

/** A party that is undefined is one that this system does not have. */
interface System {
  name: string;
  kind: Kind;
  /** The provider's own, which serves its other clients too. Its cost and its logins are left out. */
  shared: boolean;
  owner?: Party;
  admins: Party[];
  mailbox?: Party;
  secondFactor?: Party;
  runsAs?: Party;
  exportHow: string;
  exportTested?: Day;
  nothingToExport: string;
  runbook?: Runbook;
  offSwitch: string;
  offSwitchTested?: Day;
  /** The method that is empty because all that it said was to ask the provider. */
  onlyAsks?: "offSwitch" | "exportHow";
  contact: Party;
  billing?: Billing;
  renews?: Day;
  ended?: Day;
  /** Positions in the register. */
  needs: number[];
  /** The address at which the client signs in. It is empty when there is none. */
  site: string;
  notes: string;
}

interface Billing {
  payer: Party;
  monthly?: number | "usage";
  currency?: string;
  /** The provider pays, and bills it on to the client. */
  rebilled: boolean;
  transferPlan: string;
}

const RUNBOOK_FAULTS = {
  missing: "missing",
  empty: "empty",
  outside: "outside the register's folder",
  not_text: "not a text file, so the binder cannot hold it",
  only_asks: "only a request to ask someone else",
} as const;

interface Runbook {
  /** As the register has it. */
  path: string;
  fault?: keyof typeof RUNBOOK_FAULTS;
  /** Of a file outside the register's folder only the bytes are kept, for the fingerprint. */
  bytes?: Uint8Array<ArrayBuffer>;
  text: string;
}

/** A runbook that is given as a web address counts as missing, since no binder can hold it. */
function isOnTheWeb({ path }: Runbook): boolean {
  return /^\s*(?:https?:\/\/|www\.)/i.test(path);
}

function siteLink({ site }: System): Span | undefined {
  return site ? { link: site.replace(/^https:\/\/|\/$/g, ""), url: site } : undefined;
}

/** An account or a data store, which has logins and data. */
function isStore({ kind }: System): boolean {
  return kind === "account" || kind === "data";
}

/** An automation or a scheduled job, which runs by itself. */
function isJob({ kind }: { kind: Kind }): boolean {
  return kind === "automation" || kind === "schedule";
}

/** The provider still pays for it, though a plan to move the payment is agreed. */
function isPaymentPlanned({ billing }: System): boolean {
  return billing?.payer === PROVIDER && billing.transferPlan !== "";
}

/** A party's name as the owner knows it. It is empty when the party is not recorded. */
function nameOf(party: Party, { client, provider }: Register): string {
  if (party === CLIENT) return client;
  return party === PROVIDER ? provider : party;
}

function isSameName(a: string, b: string): boolean {
  return foldName(a) === foldName(b);
}

/** Where the system of that name is in the register, if it is there. */
function positionOf(name: string, { positions }: Register): number | undefined {
  return positions.get(foldName(name));
}

function costInWords({ monthly, currency }: Billing): string {
  if (typeof monthly !== "number") return monthly ? "charged by use" : "";
  return `${moneyInWords(monthly, currency ?? "").trim()} a month`;
}

function namesInWords(systems: { name: string }[], most: number): string {
  return fewInWords(systems.map(({ name }) => name), most);
}

/** How long the test of an export counts, unless the register says otherwise. */
const USUAL_EXPORT_AGE_DAYS = 90;

// ── model/gaps.ts ────────────────────────────────────────────────────────────────────────────────
// The kinds of gap, and the answers that an owner can give to each.

/** The usual options of each gap, the recommended one first. */
const OPTIONS = {
  H01: ["transfer", "accept", "hold"],
  H02: ["grant", "accept", "hold"],
  H03: ["test", "accept", "hold"],
  H04: ["write", "retire", "hold"],
  H05: ["transfer", "cancel", "hold"],
  H06: ["name", "retire", "hold"],
  H07: ["transfer", "accept", "hold"],
  H08: ["transfer", "retire", "accept", "hold"],
  H09: ["test", "accept", "hold"],
  H10: ["revoke", "accept", "hold"],
  /** Every card of the owner's checks has this code. It recommends nothing, and is a gap once it fails. */
  H11: ["confirmed", "failed", "hold"],
} as const;

/** The options of a card that has failed, and of such a card once its facts have changed. */
const CHECK_OPTIONS = {
  failed: ["confirmed", "failed", "retire", "cancel", "hold"],
  outdated: ["retire", "cancel", "hold"],
} as const;

/** The options that stand in for the usual ones, for a shared system and for a rebilled cost. */
const AGENCY_OPTIONS = {
  H01: ["replace", "accept", "hold"],
  H05: ["transfer", "cancel", "accept", "hold"],
} as const;

type Code = keyof typeof OPTIONS;
type Option =
  | typeof OPTIONS[Code][number]
  | typeof AGENCY_OPTIONS[keyof typeof AGENCY_OPTIONS][number];

/** Every word that any item can offer. */
const OPTION_WORDS: Option[] = [
  ...new Set([...Object.values(OPTIONS), ...Object.values(AGENCY_OPTIONS)].flat()),
];

/** An item, a gap, or an item of `pending.json`. */
type Offer = Pick<Item, "code" | "options">;

/** The item's own options, the recommended one first. */
function optionsOf({ code, options }: Offer): readonly Option[] {
  return options ?? OPTIONS[code];
}

function offers(item: Offer, answer: unknown): answer is Option {
  return (optionsOf(item) as readonly unknown[]).includes(answer);
}

/** Every list of options that an item with this code can have. */
function possibleOptions(code: Code): (readonly Option[])[] {
  if (code === "H11") return [OPTIONS.H11, ...Object.values(CHECK_OPTIONS)];
  const others: Partial<Record<Code, readonly Option[]>> = AGENCY_OPTIONS;
  return others[code] ? [OPTIONS[code], others[code]] : [OPTIONS[code]];
}

function isCheck({ code }: Offer): boolean {
  return code === "H11";
}

/** True for the words that say how a check went. */
function isCheckWord(word?: string): word is "confirmed" | "failed" {
  return word === "confirmed" || word === "failed";
}

function isEnding(answer?: Option): boolean {
  return answer === "retire" || answer === "cancel";
}

function isMove(answer?: Option): boolean {
  return answer === "transfer" || answer === "replace";
}

/** True for an answer that gives the plan a step. */
function isApproval(answer?: Option): boolean {
  return answer !== undefined && answer !== "accept" && answer !== "hold" && !isCheckWord(answer);
}

/** The gaps with which a system would stop, or be out of reach, once the provider is gone. */
function isRisk({ code }: { code: Code }): boolean {
  return code === "H01" || code === "H05" || code === "H07" || code === "H08";
}

/** The phases of a plan, in order. In a parting each is due after this share of the time left. */
const PHASES = {
  mending: { heading: "Put right what did not work", share: 0 },
  urgent: { heading: "First, what a renewal makes urgent", share: 0 },
  access: { heading: "Get access", share: 0.15 },
  exports: { heading: "Take exports", share: 0.3 },
  writing: { heading: "Write things down", share: 0.45 },
  transfer: { heading: "Transfer", share: 0.65 },
  proof: { heading: "Prove that it still runs", share: 0.8 },
  ending: { heading: "Retire and cancel", share: 0.9 },
  parting: { heading: "End the work", share: 1 },
  review: { heading: "Check the result", share: 1 },
} as const;

type Phase = keyof typeof PHASES;

/** What a gap is about, and the words for its recommended option, addressed to the owner. */
interface Topic {
  code: Code;
  phase: Phase;
  means: string;
  reason: string;
  step: string;
  doneWhen: string;
}

const TOPICS = {
  ownership: {
    code: "H01",
    phase: "transfer",
    means: "Make it yours",
    reason: "whoever owns it can lock you out",
    step: "move ownership to you",
    doneWhen: "You see yourself as its owner, and could remove the provider.",
  },
  contract: {
    code: "H01",
    phase: "transfer",
    means: "Put it in your name",
    reason: "a supplier deals only with the name on the bill",
    step: "put the bill in your name",
    doneWhen: "An invoice arrives in your name.",
  },
  replacement: {
    code: "H01",
    phase: "transfer",
    means: "Get your own",
    reason: "it serves other clients too, so it can never be yours",
    step: "replace it with your own",
    doneWhen: "You have an account of your own, and nothing of yours uses the shared one.",
  },
  admin: {
    code: "H02",
    phase: "access",
    means: "Get your own admin login",
    reason: "it takes minutes, and every other fix needs it",
    step: "give you an admin login",
    doneWhen: "You open the admin settings alone, with your own login.",
  },
  export: {
    code: "H03",
    phase: "exports",
    means: "Make a real export now",
    reason: "only a copy that you have opened is a backup",
    step: "make a real export",
    doneWhen: "You have opened the exported file, and the register has the method and the date.",
  },
  sharedExport: {
    code: "H03",
    phase: "exports",
    means: "Get a copy of your own data now",
    reason: "only a copy that you have opened is a backup",
    step: "export your data alone, and no other client's",
    doneWhen: "You have opened the exported file, it holds your data alone, and the register has " +
      "the method and the date.",
  },
  runbook: {
    code: "H04",
    phase: "writing",
    means: "Have the instructions written",
    reason: "nobody else could repair it without instructions",
    step: "write its runbook",
    doneWhen: "You have stopped and restarted the job from the runbook alone.",
  },
  offSwitch: {
    code: "H04",
    phase: "writing",
    means: "Have the off switch written down",
    reason: "you must be able to stop what acts in your name",
    step: "write down its off switch",
    doneWhen: "You have stopped and restarted the job from the written off switch alone.",
  },
  contact: {
    code: "H06",
    phase: "access",
    means: "Put one of your people in charge",
    reason: "otherwise nobody notices when it goes wrong",
    step: "put one of your people in charge",
    doneWhen: "That person is in the register and has agreed to look after it.",
  },
  payment: {
    code: "H05",
    phase: "transfer",
    means: "Pay for it yourself",
    reason: "it stops if they stop paying",
    step: "move the payment to you",
    doneWhen: "An invoice arrives in your name, and your own card or bank account pays it.",
  },
  signIn: {
    code: "H07",
    phase: "transfer",
    means: "Move the login to your mailbox and phone",
    reason: "whoever gets the login codes controls the account",
    step: "move the login to your mailbox and phone",
    doneWhen: "You sign in alone, and the reset mail and any login code come to you.",
  },
  identity: {
    code: "H08",
    phase: "transfer",
    means: "Run it under your own login and keys",
    reason: "it stops when the other login is closed",
    step: "run it under your own login and keys",
    doneWhen: "Its settings show only your login and keys, and it has run once with them.",
  },
  drill: {
    code: "H09",
    phase: "writing",
    means: "Try the off switch now",
    reason: "an emergency is a bad time for a first try",
    step: "try the off switch",
    doneWhen: "You have switched it off and on again yourself, and the register has the date.",
  },
  access: {
    code: "H10",
    phase: "parting",
    means: "Remove the provider's access",
    reason: "a login that nobody uses is a way in",
    step: "remove the provider's access",
    doneWhen: "You open its list of users, and the provider is not on it.",
  },
  failure: {
    code: "H11",
    phase: "mending",
    means: "Put it right",
    reason: "what fails now would fail without the provider too",
    step: "put right what did not work",
    doneWhen: "It is ready for you to try again. The gap closes only when you say that it works.",
  },
} as const satisfies Record<string, Topic>;

/** The options that mean the same whatever the gap. */
const MEANINGS: Partial<Record<Option, string>> = {
  retire: "Switch the job off for good",
  cancel: "End it, and do without",
  accept: "Live with the risk",
  hold: "Decide later",
  confirmed: "It all worked",
  failed: "Something did not work",
};

/** What the words of a check mean for a system that was taken off the register. */
const TAKEN_OFF_MEANINGS = {
  confirmed: "Leave it off the register",
  failed: "I still rely on it",
} as const;

/** Histories store these causes, so none may be renamed. */
const CAUSES = {
  not_owned: "ownership",
  bill_not_owned: "contract",
  shared: "replacement",
  not_admin: "admin",
  no_export: "export",
  export_untried: "export",
  export_stale: "export",
  no_runbook: "runbook",
  runbook_missing: "runbook",
  runbook_empty: "runbook",
  runbook_outside: "runbook",
  runbook_not_text: "runbook",
  runbook_only_asks: "runbook",
  no_off_switch: "offSwitch",
  no_contact: "contact",
  provider_contact: "contact",
  not_payer: "payment",
  mailbox: "signIn",
  second_factor: "signIn",
  mailbox_and_second_factor: "signIn",
  runs_as_other: "identity",
  drill_untried: "drill",
  drill_stale: "drill",
  provider_admin: "access",
} as const satisfies Record<string, keyof typeof TOPICS>;

type Cause = keyof typeof CAUSES;

const RUNBOOK_CAUSES = (Object.keys(CAUSES) as Cause[]).filter((cause) => /^runbook_/.test(cause));

/** What may be left of a gap when the work on it is half done. */
const REMAINDERS: Partial<Record<Cause, Cause[]>> = {
  mailbox_and_second_factor: ["mailbox", "second_factor"],
  no_export: ["export_untried", "export_stale"],
  export_untried: ["export_stale"],
  drill_untried: ["drill_stale"],
  no_runbook: RUNBOOK_CAUSES,
  ...Object.fromEntries(RUNBOOK_CAUSES.map((cause) => [cause, RUNBOOK_CAUSES])),
};

/** The systems that have come to depend on another: the first few names, and how many there are. */
interface Added {
  names: string[];
  total: number;
}

/** A gap as a sheet showed it. It keeps its number while its system, cause and party stay the same. */
interface Item {
  n: number;
  code: Code;
  system: string;
  kind: Kind;
  /** Absent when the Python kit found a gap where we see none. */
  cause?: Cause;
  /** The party's own name, never "provider", so that a change of provider changes the gap. */
  party: string;
  detail: string;
  /** Present when the system was the provider's own, and served its other clients too. */
  shared?: true;
  /** Absent when they are the usual ones of its code. Read them with `optionsOf`. */
  options?: readonly Option[];
  /** Present when the gap is asked again because more would stop with it. */
  added?: Added;
  /** Present on a card that asks whether its system may stay off the register. */
  takenOff?: true;
}

interface Gap extends Omit<Item, "n"> {
  cause: Cause;
  position: number;
  /** The detail without what else would stop. */
  fault: string;
}

function topicOf({ code, cause, shared }: Omit<Item, "n">): Topic {
  if (shared && code === "H03") return TOPICS.sharedExport;
  if (cause) return TOPICS[CAUSES[cause]];
  return Object.values<Topic>(TOPICS).filter((topic) => topic.code === code)[0];
}

function meaningOf(answer: Option, item: Omit<Item, "n">): string {
  if (item.takenOff && isCheckWord(answer)) return TAKEN_OFF_MEANINGS[answer];
  return MEANINGS[answer] ?? topicOf(item).means;
}

function asItem(gap: Gap, n: number): Item {
  const { code, system, kind, cause, party, detail, shared, options } = gap;
  return { n, code, system, kind, cause, party, detail, shared, options };
}

/** Makes a sentence of a fault. One that starts with a name keeps that name's own letter case. */
function sentence(text: string): string {
  const startsWithOurWord = /^(it|its|no|nobody|only|someone|the|what|who) /.test(text);
  return startsWithOurWord ? `${text[0].toUpperCase()}${text.slice(1)}.` : `${text}.`;
}

// ── model/labels.ts ──────────────────────────────────────────────────────────────────────────────
// The labels that a sheet shows beside each word, which an owner may copy into a reply.

/** The labels of a card's choices, each of which answers all of one system's open items. */
const CHOICE_LABELS = {
  own: "Make it yours",
  control: "Take control of it",
  mend: "Put it right",
  leave: "Leave it as it is",
  stop: "Stop using it",
  later: "Decide later",
  untried: "Not tried yet",
} as const;

/** Every label that a sheet can show for this word, on an item or on a system's card. */
function labelsFor(word: Option | "recommended"): string[] {
  const { own, control, mend, leave, stop, later } = CHOICE_LABELS;
  const topics = Object.values(TOPICS);
  if (word === "recommended") return [own, control, mend, ...topics.map(({ means }) => means)];
  const meaning = MEANINGS[word];
  if (meaning && isCheckWord(word)) return [meaning, TAKEN_OFF_MEANINGS[word]];
  if (meaning) return [meaning, isEnding(word) ? stop : word === "accept" ? leave : later];
  const recommending = topics.filter((topic) =>
    word === (topic === TOPICS.replacement ? "replace" : OPTIONS[topic.code][0])
  );
  return recommending.map(({ means }) => means);
}

// ── model/decisions.ts ───────────────────────────────────────────────────────────────────────────
// An owner's answer as it stands, and why a number closes. Items and cards share both.

interface Decider {
  by: string;
  at: string;
  relayed_by?: string;
  /** The mail was prose, and the answers are the relayer's reading of it. */
  understood?: true;
}

interface Decision {
  answer: Option;
  decider: Decider;
  /** The last day of an acceptance, as the sheet promised it, or of a confirmation. */
  until: Day;
  /** Whom the owner put in charge, if the reply said. */
  person?: string;
}

/** Why a number is no longer in use. */
const CLOSINGS = {
  mended: "the register no longer shows this gap",
  changed: "its facts changed, so it has a new number",
  unlisted: "the system was taken off the register",
  ended: "the system has ended",
  no_parting: "the parting was called off",
  shared: "the system is the provider's own and serves other clients, so this is not asked",
  other_owner: "the client owner changed",
  other_parties: "who holds it changed",
  other_export: "its export method changed",
  other_off_switch: "its off switch changed",
  other_runbook: "it has another runbook",
  other_needs: "a shared system that it needs was replaced, added or dropped",
  not_in_use: "the system has ended, or was renamed or taken off the register",
  expired: "its confirmation ran out",
  asked_again: "what there is to try changed, so it has a new number",
} as const;

type Closing = keyof typeof CLOSINGS;

// ── model/history.ts ─────────────────────────────────────────────────────────────────────────────
// What a history holds, and what its entries add up to.

type Answers = Record<string, Option>;

interface Fingerprints {
  /** Of the bytes, as the Python kit takes it. */
  state: string;
  /** Of the content, whatever its line ends, indentation and key order. */
  content: string;
}

/** A sheet is stored as its difference from the one before, so that years of them stay small. */
interface SheetEvent extends Fingerprints {
  event: "sheet" | "adopted";
  /** The day it was judged on. The Python kit recorded none. */
  day?: Day;
  owner: Sender;
  review_after_days: number;
  exit?: Day;
  /** Only the items that are new or reworded. */
  items: Item[];
  /** Every number on the sheet, in order, as runs from a first to a last. */
  open: [first: number, last: number][];
  closed: Record<string, Closing>;
  /** Acceptances that are asked again. */
  lapsed: number[];
  /** Lists of a system's name and then the names that it needs. Absent when nothing has changed. */
  needs?: string[][];
  /** In a parting. Absent when nothing has changed. */
  roster?: Roster;
  /** Nobody asked for this sheet: it follows finished work. */
  refreshed?: true;
  adopted?: { label: string; hashes: Record<string, string>; decided?: Decided };
}

type Decided = Decider & Pick<DecisionEvent, "answers" | "people">;

interface DecisionEvent {
  event: "decision";
  state: string;
  by: string;
  answers: Answers;
  /** Whom each answer of `name` puts in charge. */
  people?: Record<string, string>;
  /** What the owner wrote after each answer of `failed`. */
  words?: Record<string, string>;
  /** How long a confirmation in this reply lasts. */
  review_after_days?: number;
  /** The items that the reply did not reach, and why. */
  left_out?: { items: number[]; why: string }[];
  shown: string[];
  email?: RelayedMail;
}

type HandoverEvent = SheetEvent | DecisionEvent | DoneEvent | ChecksEvent | LapseEvent;
type Entry = HandoverEvent & Stamp;

/** What a history adds up to. */
interface Standing {
  latest?: Entry;
  sheet?: SheetEvent & Stamp;
  /** Every item and card that was ever numbered. */
  items: Map<number, Item>;
  open: Item[];
  closed: Map<number, Closing>;
  decisions: Map<number, Decision>;
  /** The latest reply of the present owner to a sheet. */
  decider?: Decider;
  formerOwners: string[];
  lapsed: Set<number>;
  /** The items that were answered with the present parting in view. */
  decidedInParting: Set<number>;
  /** The sheet that first asked each item, or that asked it again. */
  askedBy: Map<number, Stamp>;
  /** The place in the history of the first sheet since the last reply. A late reply may answer it. */
  firstSheetSinceReply?: number;
  /** Approved work whose gap has closed. The list starts afresh with each new round of work. */
  finished: { item: Item; decision: Decision; closing: Closing }[];
  needs: string[][];
  /** Every list of systems' names that a `needs` or a roster has held. The items name the others. */
  nameLists: string[][];
  progress: Progress;
  checks: Checks;
}

/** Items and cards take their numbers from one sequence. */
function highestNumber({ items }: Standing): number {
  return items.keys().reduce((a, b) => Math.max(a, b), 0);
}

/** The client owner to whom the latest sheet or page of checks was addressed. */
function latestOwner({ sheet, checks: { page } }: Standing): Sender | undefined {
  return (page?.seq ?? 0) > (sheet?.seq ?? 0) ? page?.owner : sheet?.owner;
}

function itemOf({ items }: Standing, n: number): Item {
  const item = items.get(n);
  if (!item) throw altered(`the history names an item ${n} that no sheet had`);
  return item;
}

function decidedIn({ by, at, email, answers, people }: DecisionEvent & Stamp): Decided {
  const understood = email?.read_as === undefined ? undefined : true;
  return { by, at, relayed_by: email?.relayed_by, understood, answers, people };
}

function deciderInWords({ by, at, relayed_by, understood }: Decider): string {
  const how = `, by email, ${understood ? "as understood" : "relayed"} by ${relayed_by}`;
  return `${by} on ${dayInWords(at)}${relayed_by ? how : ""}`;
}

// ── model/progress.ts ────────────────────────────────────────────────────────────────────────────
// Finished work, as the history holds it. It is the provider's word, and approves nothing.

/** A step that the provider says is finished. It holds no word of the register, so none can leak. */
interface DoneStep {
  id: string;
  /** Present when the register was changed for it: the items that this finished. */
  finished?: number[];
}

/** Where the provider's word was found. */
const WORK_SOURCES = {
  named: "with done",
  checklist: "in a checklist",
  ticks: "by the ticks in handover-plan.md",
  backup: "by putting the earlier register back",
} as const;

/** Whom and what the closing steps of a parting are about. */
interface Roster {
  systems: string[];
  /** The admins who are neither the client nor the provider. */
  admins: string[];
}

interface DoneEvent {
  event: "done";
  /** As in the entry before it. A changed register is fingerprinted by the sheet that follows. */
  state: string;
  day: Day;
  source: keyof typeof WORK_SOURCES;
  steps: DoneStep[];
  /** The steps that are taken back. */
  undone: DoneStep[];
  /** Present when the sheet of a parting is of version 1, and so has none. */
  roster?: Roster;
}

interface RecordedStep extends DoneStep {
  entry: DoneEvent & Stamp;
}

/** An item that closed while its work was approved, and the sheet that closed it. */
interface ClosedWork {
  decision: Decision;
  sheet: Stamp;
}

/** What a history says of the work so far. Steps are found by `tickKeyOf` their ids. */
interface Progress {
  /** The steps that are ticked or finished. A step leaves this list when its facts change. */
  steps: Map<string, RecordedStep>;
  /** The entry at which each step's facts last changed. A tick in an older plan or task is ignored. */
  changedAt: Map<string, number>;
  /** The entry at which `done` last named each step. No older document can tick or untick it. */
  namedAt: Map<string, number>;
  /** The step that finished each item. */
  finishedBy: Map<number, RecordedStep>;
  /** The work that the owner has approved and not withdrawn, finished or not. */
  approved: Map<number, { answer: Option; person?: string }>;
  closedWork: Map<number, ClosedWork>;
  /** The items that have been taken back since the last sheet, and are open again. */
  reopened: number[];
  /** The latest entry that approved more work. */
  round: number;
  /** The day of the latest sheet that was asked for, and not merely brought up to date. */
  startDay?: Day;
  roster?: Roster;
}

/** Some ids end in a number that changes from plan to plan. A tick is kept under the id without it. */
function tickKeyOf(id: string): string {
  return /^(?:checkpoint-[a-z]+|scan-again|other-admins-\d+-\d+-\d+)/.exec(id)?.[0] ?? id;
}

function itemStepId(n: number, answer: Option): string {
  return `item-${n}-${answer}`;
}

/** One value of a register that `done` has changed, as JSON text. */
interface Change {
  system: string;
  path: string[];
  /** The member as it was written, and its place in its object. Absent when there was none. */
  before?: JsonMember & { at: number };
  /** Absent when the key was removed. */
  after?: string;
}

/** A step of a handback.ts result. */
interface ChecklistStep {
  id: string;
  isDone: boolean;
  words: string;
  /** The local day on which it was completed. */
  day?: Day;
}

/** The id of the input in which a checklist asks for a step's words. */
const WORDS_INPUT = "with";

interface ItemRange {
  first: number;
  last: number;
}

/** An item, a range of items, or the id of a step. */
type StepName = ItemRange | { id: string };

/** One value of `--with`. */
interface GivenWords {
  /** What stands before the "=", such as "23,26". Without it, the words go to the step that needs some. */
  label: string;
  items: StepName[];
  words: string;
}

// ── model/checks.ts ──────────────────────────────────────────────────────────────────────────────
// The checks that an owner tries alone, and what the owner has said of each.

/** Something that a card asks the owner to see. Histories store these, so none may be renamed. */
type Trial =
  | "ownership"
  | "admin"
  | "sign_in"
  | "export"
  | "copy"
  | "payment"
  | "off_switch"
  | "identity"
  | "runbook";

/** What a card rests on, with letter case and spacing folded. An unlisted system has only `owner`. */
interface CheckFacts {
  owner: string;
  parties?: string;
  export?: string;
  off_switch?: string;
  /** The path alone, since the text of a runbook should be free to improve. */
  runbook?: string;
  /** The shared systems that a job needs. When one is replaced, the job runs on another account. */
  shared_needs?: string;
}

/** A card as the history keeps it. */
interface CheckCard {
  n: number;
  system: string;
  kind: Kind;
  facts: CheckFacts;
  tried: Trial[];
}

interface ChecksEvent {
  event: "checks";
  /** As in the entry before it, because only a sheet vouches for a register. */
  state: string;
  day: Day;
  owner: Sender;
  /** Only the cards that are new. Each takes the place of its system's earlier card. */
  cards: CheckCard[];
  /** Every number on the page, in order, as runs from a first to a last. */
  asked: [first: number, last: number][];
}

/** Cards that a command found to be out of date. Once this is written, they cannot come back. */
interface LapseEvent {
  event: "lapse";
  state: string;
  closed: Record<string, Closing>;
}

/** The owner's word that a system did not work. */
interface Failure {
  decider: Decider;
  words: string;
  /** When the owner said so, in milliseconds since 1970. */
  saidMs: number;
  /** Nothing was tried: the system was taken off the register, and the owner still relies on it. */
  isMissed: boolean;
  /** The owner's later `retire` or `cancel`, and the item or card that it answered. */
  ending?: { n: number; decision: Decision };
}

/** A system's latest card, and the answer that stands. */
interface Check {
  card: CheckCard;
  askedBy: Stamp;
  /** The system had a card before, so a late reply that names it may mean that one. */
  isRepeat: boolean;
  /** Why it cannot be tried. A card that has failed stays open even so, for the owner to end its system. */
  closing?: Closing;
  confirmation?: Decision;
  failure?: Failure;
}

/** What a history says of the checks. */
interface Checks {
  /** By the folded name of the system. */
  open: Map<string, Check>;
  /** The folded name of every system that ever had a card. */
  everAsked: Set<string>;
  /** Why each confirmation lapsed, by the folded name, until the owner answers a new card. */
  lapsedBecause: Map<string, Closing>;
  page?: ChecksEvent & Stamp;
  /** The place in the history of the first page since the last reply. A late reply may answer it. */
  firstPageSinceReply?: number;
  /** The latest reply to a card. */
  decider?: Decider;
}

/** The register did not list the system when this card was made. */
function isUnlisted({ facts }: CheckCard): boolean {
  return facts.parties === undefined;
}

/** Such a card has nothing to try. It asks whether the system may stay off the register. */
function asksToLeaveOff({ card, failure }: Pick<Check, "card" | "failure">): boolean {
  return isUnlisted(card) && (failure?.isMissed ?? true);
}

function optionsOfCheck({ failure, closing }: Check): readonly Option[] {
  if (!failure) return OPTIONS.H11;
  return closing ? CHECK_OPTIONS.outdated : CHECK_OPTIONS.failed;
}

/** The answer that stands under the card's own number. */
function answerOfCheck({ card, confirmation, failure }: Check): Option | undefined {
  if (!failure) return confirmation?.answer;
  return failure.ending?.n === card.n ? failure.ending.decision.answer : "failed";
}

/** The card as a numbered item, which is how replies, receipts and plans know it. */
function itemOfCheck(check: Check): Item {
  const { card: { n, system, kind }, failure } = check;
  const takenOff = asksToLeaveOff(check) || undefined;
  const asked = takenOff ? CLOSINGS.unlisted : "a check for the owner to try alone";
  const detail = failure ? failureInWords(failure) : asked;
  const options = optionsOfCheck(check);
  return { n, code: "H11", system, kind, party: "", detail, options, takenOff };
}

/** The history keeps the owner's words whole, and a document quotes this many characters. */
const MAX_QUOTED_WORDS = 1000;

function failureInWords({ decider, words, isMissed }: Failure): string {
  const what = isMissed
    ? `it was taken off the register, though ${decider.by} still relies on it`
    : `it did not work when ${decider.by} tried it`;
  const said = `${what} (${dayInWords(decider.at)})`;
  if (words === "") return said;
  const more = words.length > MAX_QUOTED_WORDS ? "\u2026" : "";
  return `${said}: "${words.slice(0, MAX_QUOTED_WORDS).toWellFormed()}${more}"`;
}

// ── model/replies.ts ─────────────────────────────────────────────────────────────────────────────
// What a reply is read against, what it says, and what that comes to item by item.

const MAX_REPLY_ERRORS = 100;

/** What a card's "Stop using it" stands for: `retire` or `cancel`, whichever the item offers. */
const STOP_USING = "stop using it";

type ReplyWord = Option | "recommended" | typeof STOP_USING;

interface Question extends Offer {
  system: string;
  /** The answer that stands from an earlier reply. */
  answer?: Option;
}

/** The questions as `pending.json` has them, which is all that `parse` is given. */
interface Questions {
  owner: Sender;
  formerOwners: string[];
  items: Map<number, Question>;
  /** What each closed number was. */
  closed: Record<string, string>;
  /** Undecided items that the owner may not have seen. Only their numbers can answer them. */
  unseen: Set<number>;
}

/** What one answer of a reply is about. */
type Scope =
  | { kind: "number" | "range"; first: number; last: number }
  | { kind: "system"; name: string }
  | { kind: "all" };

/** One answer as the owner wrote it. The word is in lower case, and may be no option at all. */
interface Choice {
  scope: Scope;
  word: string;
  /** Who is put in charge, as in "41: name Joy Tan". */
  person?: string;
  /** What went wrong, as in "72: failed - the code goes to Sam's phone". */
  words?: string;
}

interface ReplyError {
  code: "R01" | "R02" | "R03" | "R04" | "R05";
  message: string;
  /** The same, as the provider would put it to the owner. */
  toOwner: string;
}

/** What the choices of a reply come to. Any error refuses the whole reply. */
interface Reply {
  given: Answers;
  people: Record<string, string>;
  words: Record<string, string>;
  /** The items that a broad answer did not reach, and why. */
  leftOut: { items: number[]; why: string }[];
  errors: ReplyError[];
}

/** The numbers that a reply leaves open. Those that are `unanswered` are all checks. */
interface Undecided {
  held: number[];
  unanswered: number[];
}

// ── rules/ready.ts ───────────────────────────────────────────────────────────────────────────────
// Decides what is READY. Every command that prints the word asks here.

/**
 * A register is READY when the owner has accepted every gap that a scan finds today, and nothing is
 * left of a check that failed.
 */
function isRegisterReady(rows: Row[], { failures, toEnd }: Proof): boolean {
  return rows.every(isAccepted) && failures.length === 0 && toEnd.length === 0;
}

/** A plan is READY when, besides, no item is held and no step is left that must be proved. */
function isPlanReady(
  rows: Row[],
  proof: Proof,
  { held, steps, ticked }: { held: Item[]; steps: Step[]; ticked: Set<string> },
): boolean {
  const isLeft = ({ id, provedBy }: Step): boolean =>
    provedBy === "register" || (provedBy === "tick" && !ticked.has(id));
  return isRegisterReady(rows, proof) && held.length === 0 && !steps.some(isLeft);
}

/** What `status` knows about a client beyond the gaps. */
interface LooseEnds {
  /** The register has changed since the last sheet. */
  isOutdated: boolean;
  isPartingUnfinished: boolean;
  /** The register has keys that are misspelt or misplaced, and these may hide a gap. */
  hasMisspellings: boolean;
}

/** A client is READY when the register is, it can be trusted, and any parting is finished. */
function isClientReady(rows: Row[], proof: Proof, ends: LooseEnds): boolean {
  return isRegisterReady(rows, proof) && !ends.isPartingUnfinished && !ends.hasMisspellings;
}

// ── rules/gaps.ts ────────────────────────────────────────────────────────────────────────────────
// Finds the gaps in a register.

/** A register judged on one day. */
interface Scan {
  register: Register;
  today: Day;
  exit?: Day;
  gaps: Gap[];
  dependencies: Dependencies;
}

/** Notes one gap of the system in hand. */
type Flag = (cause: Cause, fault: string, party?: string, options?: readonly Option[]) => void;

/** A test on the last allowed day still counts. */
function isStale(tested: Day, today: Day, maxAgeDays: number): boolean {
  return daysBetween(tested, today) > maxAgeDays;
}

function triedLongAgo(tested: Day, maxAgeDays: number): string {
  return `was last tried on ${dayInWords(tested)}, more than ${counted(maxAgeDays, "day")} ago`;
}

function butToAsk({ onlyAsks }: System, method: System["onlyAsks"]): string {
  return onlyAsks === method ? ", other than to ask someone else" : "";
}

type Rule = (system: System, flag: Flag, scan: Scan) => void;

/** In the order in which a system's gaps are listed. */
const RULES: Rule[] = [
  function ownership(system, flag, { register }): void {
    if (isJob(system) || system.owner === CLIENT) return;
    const owner = nameOf(system.owner ?? UNRECORDED, register);
    if (system.shared) {
      const fault = `it belongs to ${owner}, and serves other clients too`;
      return flag("shared", fault, owner, AGENCY_OPTIONS.H01);
    }
    const fault = owner ? `it belongs to ${owner}` : "its owner is not recorded";
    flag(system.kind === "bill" ? "bill_not_owned" : "not_owned", fault, owner);
  },

  function adminLogin(system, flag, { register }): void {
    if (!isStore(system) || system.shared || system.admins.includes(CLIENT)) return;
    const { client } = register;
    const isKnown = system.admins.length > 0;
    flag(
      "not_admin",
      isKnown ? `${client} has no admin login` : `no admin login of ${client} is recorded`,
    );
  },

  function exportTest(system, flag, { register: { client, maxExportAgeDays }, today }): void {
    const { exportHow, exportTested, nothingToExport } = system;
    if (!isStore(system) || nothingToExport) return;
    const data = system.shared ? `the data of ${client}` : "its data";
    const method = system.shared ? `the export of ${data}` : "its export";
    if (!exportHow) {
      flag("no_export", `no way to export ${data} is recorded${butToAsk(system, "exportHow")}`);
    } else if (!exportTested) flag("export_untried", `${method} has never been tried`);
    else if (isStale(exportTested, today, maxExportAgeDays)) {
      flag("export_stale", `${method} ${triedLongAgo(exportTested, maxExportAgeDays)}`);
    }
  },

  function knowHow(system, flag): void {
    if (!isJob(system)) return;
    const { runbook, offSwitch } = system;
    if (!runbook) flag("no_runbook", "it has no runbook (written instructions)");
    else if (runbook.fault) {
      const fault = isOnTheWeb(runbook)
        ? "a web address, so the binder cannot hold it"
        : RUNBOOK_FAULTS[runbook.fault];
      flag(`runbook_${runbook.fault}`, `its runbook, ${runbook.path}, is ${fault}`);
    }
    if (!offSwitch) {
      flag("no_off_switch", `no off switch is recorded${butToAsk(system, "offSwitch")}`);
    }
  },

  function contact(system, flag, { register: { client, provider } }): void {
    if (!isJob(system)) return;
    if (system.contact === UNRECORDED) flag("no_contact", `nobody at ${client} is in charge of it`);
    if (system.contact === PROVIDER) {
      flag("provider_contact", `only ${provider} is in charge of it`, provider);
    }
  },

  function payment({ billing, shared }, flag, { register }): void {
    if (!billing || shared || billing.payer === CLIENT || billing.transferPlan) return;
    const payer = nameOf(billing.payer, register);
    const cost = costInWords(billing);
    if (billing.rebilled) {
      const fault = `${payer} pays for it${cost && ` (${cost})`}, and bills it on`;
      return flag("not_payer", fault, payer, AGENCY_OPTIONS.H05);
    }
    const who = payer ? `${payer} pays for it` : "it is not recorded who pays for it";
    flag("not_payer", `${who}${cost && ` (${cost})`}, with no plan to move the payment`, payer);
  },

  function signIn({ mailbox = CLIENT, secondFactor = CLIENT }, flag, { register }): void {
    if (mailbox === CLIENT && secondFactor === CLIENT) return;
    const first = nameOf(mailbox, register);
    const second = nameOf(secondFactor, register);
    const holds = (who: string, what: string): string =>
      who ? `${who} holds ${what}` : `it is not recorded who holds ${what}`;
    const box = "its login mailbox";
    const codes = "its second factor (the login codes)";
    if (secondFactor === CLIENT) return flag("mailbox", holds(first, box), first);
    if (mailbox === CLIENT) return flag("second_factor", holds(second, codes), second);
    const fault = first === second
      ? holds(first, `${box} and ${codes}`)
      : `${holds(first, box)}, and ${holds(second, codes)}`;
    flag("mailbox_and_second_factor", fault, `${first} / ${second}`);
  },

  function identity({ runsAs = CLIENT }, flag, { register }): void {
    if (runsAs === CLIENT) return;
    const who = nameOf(runsAs, register);
    const fault = who
      ? `it runs under the login or keys of ${who}`
      : "it is not recorded whose login or keys it runs under";
    flag("runs_as_other", fault, who);
  },

  function drill(system, flag, { register: { maxDrillAgeDays }, today }): void {
    if (!isJob(system) || maxDrillAgeDays === undefined) return;
    const tested = system.offSwitchTested;
    if (!tested) flag("drill_untried", "its off switch has never been tried");
    else if (isStale(tested, today, maxDrillAgeDays)) {
      flag("drill_stale", `its off switch ${triedLongAgo(tested, maxDrillAgeDays)}`);
    }
  },

  function providerAccess({ admins }, flag, { register: { provider }, exit }): void {
    if (!exit || !admins.includes(PROVIDER)) return;
    flag("provider_admin", `${provider} is still an admin`, provider);
  },
];

/**
 * `exit` is the day of a real parting, if one is planned. `stopped` words what would stop with a
 * system, for the details of its gaps.
 */
function scanRegister(
  register: Register,
  today: Day,
  exit?: Day,
  stopped: (scan: Scan, position: number) => string = stoppedInWords,
): Scan {
  const dependencies = dependenciesOf(register.systems.map(({ needs }) => needs));
  const scan: Scan = { register, today, exit, gaps: [], dependencies };
  register.systems.forEach((system, position) => {
    const { name, kind } = system;
    const shared = system.shared || undefined;
    const flag: Flag = (cause, fault, party = "", options) => {
      const { code } = TOPICS[CAUSES[cause]];
      const others = isRisk({ code }) ? stopped(scan, position) : "";
      const detail = others ? `${fault}; ${others} would stop with it` : fault;
      scan.gaps.push({
        code,
        system: name,
        kind,
        cause,
        party,
        detail,
        shared,
        options,
        position,
        fault,
      });
    };
    for (const rule of RULES) rule(system, flag, scan);
  });
  return scan;
}

/** Names the first few systems that would stop with this one. It is empty when none would. */
function stoppedInWords({ register, dependencies }: Scan, position: number): string {
  const total = dependencies.stopCounts[position];
  if (total === 0) return "";
  const names = stoppedBy(dependencies, position, 3).map((at) => register.systems[at].name);
  return fewInWords(names, names.length, total);
}

// ── rules/proof.ts ───────────────────────────────────────────────────────────────────────────────
// Works out from the history what the owner has confirmed, what failed, and what was taken off.

/** A system that did not work when the owner tried it, which is gap H11. */
interface FailedCheck {
  item: Item;
  /** Absent when the system has left the register. */
  position?: number;
}

/** How many systems the owner has confirmed, of the live ones that have something to try. */
interface ConfirmedCount {
  systems: number;
  of: number;
  /** Present when systems left the register without the owner's `retire` or `cancel`. */
  taken_off?: TakenOff[];
}

interface TakenOff {
  system: string;
  /** The owner has answered its card with `confirmed`. */
  agreed: boolean;
}

interface Proof {
  failures: FailedCheck[];
  /** Failed systems that the owner has since retired or cancelled, and that have not ended yet. */
  toEnd: Approval[];
  confirmed: ConfirmedCount;
}

/** The owner's confirmation of a system, with what its card asked, if one is in force. */
function confirmationOf(
  system: string,
  { register, today }: Scan,
  { checks }: Standing,
): Decision & { tried: Trial[] } | undefined {
  const check = checks.open.get(foldName(system));
  if (!check?.confirmation || whyClosed(check, register, today)) return undefined;
  return { ...check.confirmation, tried: check.card.tried };
}

function proofOf(scan: Scan, rows: Row[], standing: Standing): Proof {
  const { register } = scan;
  const failures: FailedCheck[] = [];
  const toEnd: Approval[] = [];
  for (const check of standing.checks.open.values()) {
    const { card, failure } = check;
    if (!failure) continue;
    const item = itemOf(standing, card.n);
    const position = positionOf(card.system, register);
    const ending = failure.ending?.decision;
    if (position === undefined && isGoneForGood(check, register, standing)) continue;
    // Nothing is ended on a former owner's word, so the gap is put to the new one.
    const isToEnd = ending && isSameName(ending.decider.by, register.owner.name);
    if (isToEnd && position !== undefined) toEnd.push({ ...ending, item, position });
    else failures.push({ item, position });
  }
  return { failures, toEnd, confirmed: confirmedCount(scan, rows, standing) };
}

function confirmedCount(scan: Scan, rows: Row[], standing: Standing): ConfirmedCount {
  const toTry = systemsToTry(scan, rows);
  const systems =
    standing.checks.open.values().filter(({ card: { system } }) =>
      toTry[positionOf(system, scan.register) ?? -1] && confirmationOf(system, scan, standing)
    ).toArray().length;
  const confirmed: ConfirmedCount = { systems, of: toTry.filter(Boolean).length };
  const takenOff = takenOffIn(scan, standing);
  if (takenOff.length > 0) confirmed.taken_off = takenOff;
  return confirmed;
}

/**
 * A failed system that is missing from the register may only have been renamed. So it must have
 * ended, or the owner must have ended it on a card which said that it is no longer listed.
 */
function isGoneForGood({ card, failure }: Check, register: Register, standing: Standing): boolean {
  if (!failure?.ending) return false;
  const { n } = failure.ending;
  return (n === card.n && isUnlisted(card)) || standing.progress.finishedBy.has(n) ||
    standing.closed.get(n) === "ended" || hasEnded(card.system, register);
}

function takenOffIn(scan: Scan, standing: Standing): TakenOff[] {
  return takenOffSystems(scan.register, standing).map((system) => ({
    system,
    agreed: confirmationOf(system, scan, standing) !== undefined,
  }));
}

/** The systems that were taken off the register, and whose card the owner has yet to confirm. */
function unagreedSystems({ taken_off = [] }: ConfirmedCount): string[] {
  return taken_off.filter(({ agreed }) => !agreed).map(({ system }) => system);
}

function isAllConfirmed(confirmed: ConfirmedCount): boolean {
  return confirmed.systems === confirmed.of && unagreedSystems(confirmed).length === 0;
}

/** How many approved steps are still to be done. */
function countApproved(proof: Proof, rows: Row[]): number {
  return rows.filter(({ decision }) => isApproval(decision?.answer)).length +
    endingsToPlan(proof, rows).length;
}

/** The endings that no item of the sheet asks for, so that a plan would otherwise lack them. */
function endingsToPlan({ toEnd }: Proof, rows: Row[]): Approval[] {
  const ended = endedSystems(rows);
  return toEnd.filter(({ position }) => !ended.has(position));
}

// ── rules/lapses.ts ──────────────────────────────────────────────────────────────────────────────
// Decides when a card, and the confirmation on it, no longer fits the register.

/** The facts that a card, and so a confirmation, is bound to. */
function checkFactsOf(name: string, register: Register): CheckFacts {
  const owner = foldName(register.owner.name);
  const position = positionOf(name, register);
  if (position === undefined) return { owner };
  const system = register.systems[position];
  const named = (party?: Party): string =>
    party === undefined ? "-" : foldName(nameOf(party, register));
  const { kind, shared, mailbox, secondFactor, runsAs, contact, billing } = system;
  const holders = [system.owner, mailbox, secondFactor, runsAs, contact, billing?.payer].map(named);
  const admins = [...new Set(system.admins.map(named))].sort();
  const sharedNeeds = isJob(system) ? system.needs.filter((at) => register.systems[at].shared) : [];
  const neededNames = sharedNeeds.map((at) => foldName(register.systems[at].name)).sort();
  return {
    owner,
    parties: [shared ? `shared ${kind}` : kind, ...holders, ...admins].join("|"),
    export: system.nothingToExport ? "-" : foldName(system.exportHow),
    off_switch: foldName(system.offSwitch),
    runbook: system.runbook && foldName(system.runbook.path),
    shared_needs: neededNames.join("|") || undefined,
  };
}

/** Why the card, and any confirmation of it, does not count. It is undefined while it does. */
function whyClosed(check: Check, register: Register, today: Day): Closing | undefined {
  const { card: { system, facts }, closing, confirmation } = check;
  if (closing) return closing;
  const current = checkFactsOf(system, register);
  if (current.owner !== facts.owner) return "other_owner";
  if (current.parties !== facts.parties) {
    return current.parties === undefined ? "not_in_use" : "other_parties";
  }
  if (current.export !== facts.export) return "other_export";
  if (current.off_switch !== facts.off_switch) return "other_off_switch";
  if (current.runbook !== facts.runbook) return "other_runbook";
  if (current.shared_needs !== facts.shared_needs) return "other_needs";
  // The owner's word that a system may stay off the register does not grow old.
  if (isUnlisted(check.card)) return undefined;
  return confirmation && acceptedUntil(confirmation, register) < today ? "expired" : undefined;
}

/** The entry that closes every card that no longer fits, if there is such a card. */
function nextLapse(
  { checks, latest }: Standing,
  register: Register,
  today: Day,
): LapseEvent | undefined {
  const closed: Record<string, Closing> = {};
  for (const check of checks.open.values()) {
    const closing = whyClosed(check, register, today);
    if (closing && !check.closing) closed[check.card.n] = closing;
  }
  if (!latest || Object.keys(closed).length === 0) return undefined;
  return { event: "lapse", state: latest.state, closed };
}

// ── rules/endings.ts ─────────────────────────────────────────────────────────────────────────────
// Decides which systems have ended on the owner's word, and which have only left the register.

/** The register without those of its ended systems that `counts`. The rest are still in use. */
function withoutEnded(listed: Register, counts: (system: System) => boolean): Register {
  const isGone = (system: System): boolean => system.ended !== undefined && counts(system);
  if (!listed.systems.some(isGone)) return listed;
  const kept = [...listed.systems.keys()].filter((at) => !isGone(listed.systems[at]));
  const places = new Map(kept.map((at, position) => [at, position]));
  const systems = kept.map((at) => {
    const system = listed.systems[at];
    return { ...system, needs: system.needs.flatMap((needed) => places.get(needed) ?? []) };
  });
  return {
    ...listed,
    systems,
    positions: new Map(systems.map(({ name }, position) => [foldName(name), position])),
    ended: listed.systems.filter(isGone).map(({ name, ended = "" }) => ({ name, day: ended })),
  };
}

/** With an OUT folder, a system has ended only if the history holds the owner's word for that. */
function endedByOwner(listed: Register, standing: Standing): Register {
  const approved = approvedEndings(listed, standing);
  return withoutEnded(listed, ({ name }) => approved.has(foldName(name)));
}

/** The folded names of the systems that the owner has retired or cancelled. */
function approvedEndings({ owner }: Register, standing: Standing): Set<string> {
  const { progress, decisions, closed, checks } = standing;
  // A former owner's word counts only for what was ended while they were the owner.
  const stands = (n: number, decision?: Decision): boolean =>
    progress.finishedBy.has(n) || isSameName(decision?.decider.by ?? "", owner.name);
  const approved = new Set<string>();
  for (const [n, { answer }] of progress.approved) {
    if (!isEnding(answer)) continue;
    const item = itemOf(standing, n);
    if (isCheck(item)) continue;
    if (closed.has(n) || stands(n, decisions.get(n))) approved.add(foldName(item.system));
  }
  for (const [name, { failure }] of checks.open) {
    if (failure?.ending && stands(failure.ending.n, failure.ending.decision)) approved.add(name);
  }
  return approved;
}

function hasEnded(name: string, { ended }: Register): boolean {
  return ended.some((system) => isSameName(system.name, name));
}

/** The systems that the history names and the register does not, not even as ended. */
function removedSystems(register: Register, { items, nameLists }: Standing): string[] {
  if (items.size + nameLists.length === 0) return [];
  const spelt = new Set([...register.systems, ...register.ended].map(({ name }) => name));
  const removed = new Map<string, string>();
  const note = (name: string): void => {
    // Shortcut: most names are spelt as the register spells them, and need no folding.
    if (spelt.has(name) || positionOf(name, register) !== undefined) return;
    removed.set(foldName(name), name);
  };
  for (const { system } of items.values()) note(system);
  for (const names of nameLists) names.forEach(note);
  for (const { name } of register.ended) removed.delete(foldName(name));
  return [...removed.values()];
}

/** The removed systems that the owner never retired or cancelled. A renamed system is one of them. */
function takenOffSystems(register: Register, standing: Standing): string[] {
  const removed = removedSystems(register, standing);
  if (removed.length === 0) return [];
  const approved = approvedEndings(register, standing);
  return removed.filter((name) => !approved.has(foldName(name)));
}

// ── rules/memory.ts ──────────────────────────────────────────────────────────────────────────────
// Carries numbers and decisions from one sheet to the next.

/** One of today's gaps, with its number and the decision in force, where it has them. */
interface Row {
  gap: Gap;
  n?: number;
  decision?: Decision;
  /** An acceptance of it is to be asked again. */
  lapsed: boolean;
  /** What has come to depend on its system since the owner was first asked. */
  added?: Added;
  /** The item of the last sheet that it stands in for, when the facts have changed. */
  replaces?: Item;
}

type NumberedRow = Row & { n: number };

/** The last day of an acceptance or a confirmation. An edit of the register can only bring it forward. */
function acceptedUntil({ decider, until }: Decision, { reviewAfterDays }: Register): Day {
  const byRegister = addDays(decider.at.slice(0, 10), reviewAfterDays);
  return byRegister < until ? byRegister : until;
}

function hasLapsed(decision: Decision | undefined, { register, today }: Scan): boolean {
  return decision?.answer === "accept" && acceptedUntil(decision, register) < today;
}

function needsByName({ systems }: Register): string[][] {
  return systems.filter(({ needs }) => needs.length > 0)
    .map(({ name, needs }) => [name, ...needs.map((position) => systems[position].name)]);
}

/** The names that each system's list of what would stop has gained since the last sheet. */
function gainsSince(needs: string[][], { register, dependencies }: Scan): Map<number, Gain> {
  if (isSameNeeds(needs, register)) return new Map();
  // A system that has left the register gets a position after the others.
  const positions = new Map(register.positions);
  const earlier: number[][] = register.systems.map(() => []);
  const place = (name: string): number => {
    const known = positions.get(foldName(name));
    if (known !== undefined) return known;
    const position = earlier.length;
    earlier.push([]);
    positions.set(foldName(name), position);
    return position;
  };
  for (const [name, ...needed] of needs) earlier[place(name)] = needed.map(place);
  return findGains(dependencies, earlier);
}

function isSameNeeds(needs: string[][], register: Register): boolean {
  return JSON.stringify(needs) === JSON.stringify(needsByName(register));
}

/** Gives each of today's gaps the number and the decision of the item with the same facts. */
function rowsOf(scan: Scan, standing: Standing): Row[] {
  if (!standing.sheet) return scan.gaps.map((gap) => ({ gap, lapsed: false }));
  const items = Map.groupBy(standing.open, ({ system }) => positionOf(system, scan.register));
  const gains = gainsSince(standing.needs, scan);
  const isSameOwner = isSameName(standing.sheet.owner.name, scan.register.owner.name);
  return scan.gaps.map((gap): Row => {
    const item = likeliestItem(items.get(gap.position) ?? [], gap);
    if (!item) return { gap, lapsed: false };
    const { n } = item;
    const decision = isSameOwner ? standing.decisions.get(n) : undefined;
    const isUnchanged = hasSameFacts(item, gap) && offers(gap, decision?.answer ?? "hold");
    if (isApproval(decision?.answer) && (isUnchanged || isWhatRemains(item, gap))) {
      return { gap, n, decision, lapsed: false };
    }
    if (!isUnchanged) return { gap, lapsed: false, replaces: item };
    // More would stop than the owner was shown. A new number keeps any acceptance, even a late one, off it.
    const gain = isRisk(gap) ? gains.get(gap.position) : undefined;
    const added = decision ? undefined : item.added;
    if (gain) return { gap, lapsed: false, replaces: item, added: withGain(added, gain, scan) };
    if (hasLapsed(decision, scan)) return { gap, n, lapsed: true };
    return { gap, n, decision, added, lapsed: isSameOwner && standing.lapsed.has(n) };
  });
}

function withGain(earlier: Added | undefined, gain: Gain, { register }: Scan): Added {
  const names = gain.first.map((position) => register.systems[position].name);
  return { names: [...earlier?.names ?? [], ...names], total: (earlier?.total ?? 0) + gain.total };
}

/** An item of the Python kit may have no cause, and is then like both of a job's H04 gaps. */
function likeliestItem(items: Item[], gap: Gap): Item | undefined {
  return items.find(({ cause }) => cause === gap.cause) ?? items.find((item) => isAlike(item, gap));
}

/** H04 covers two topics, the runbook and the off switch. Any other code has one gap to a system. */
function isAlike(item: Item, gap: Gap): boolean {
  return gap.code === item.code &&
    (item.code !== "H04" || !item.cause || topicOf(gap) === topicOf(item));
}

function hasSameFacts(item: Item, gap: Gap): boolean {
  return item.cause === gap.cause && item.shared === gap.shared &&
    isSameName(item.party, gap.party);
}

/** True when the gap is what is left of the item once the work on it is half done. */
function isWhatRemains({ cause, shared, party }: Item, gap: Gap): boolean {
  if (!cause || !REMAINDERS[cause]?.includes(gap.cause) || shared !== gap.shared) return false;
  // An item about both the mailbox and the second factor has the party "FIRST / SECOND".
  const [before, now] = [party, gap.party].map(foldName);
  if (gap.cause === "mailbox") return before.startsWith(`${now}/`);
  return gap.cause !== "second_factor" || before.endsWith(`/${now}`);
}

function isAccepted({ decision }: Row): boolean {
  return decision?.answer === "accept";
}

/** The positions of the systems that the owner has retired or cancelled. Nothing more is asked of them. */
function endedSystems(rows: Row[]): Set<number> {
  const endings = rows.filter(({ decision }) => isEnding(decision?.answer));
  return new Set(endings.map(({ gap }) => gap.position));
}

/** Packs 1, 2, 3, 7 into the runs 1 to 3 and 7 to 7. */
function runsOf(numbers: number[]): [number, number][] {
  const runs: [number, number][] = [];
  for (const n of numbers) {
    const last = runs.at(-1);
    if (last?.[1] === n - 1) last[1] = n;
    else runs.push([n, n]);
  }
  return runs;
}

/** The rows of a new sheet. A gap that matches no open item takes a number that was never used. */
function numberedRows(scan: Scan, standing: Standing): NumberedRow[] {
  let highest = highestNumber(standing);
  return rowsOf(scan, standing).map((row) => {
    if (row.n === undefined) highest++;
    const n = row.n ?? highest;
    // The owner accepted this risk while the provider was there, so a parting asks about it again.
    const isAskedAgain = scan.exit !== undefined && isAccepted(row) && isRisk(row.gap) &&
      !standing.decidedInParting.has(n);
    return isAskedAgain ? { gap: row.gap, n, lapsed: true } : { ...row, n };
  });
}

function nextSheet(
  scan: Scan,
  rows: NumberedRow[],
  standing: Standing,
  fingerprints: Fingerprints,
): SheetEvent {
  const { register, today, exit } = scan;
  const items: Item[] = [];
  for (const { gap, n, added } of rows) {
    const known = standing.items.get(n);
    const isReworded = known?.detail !== gap.detail || known.system !== gap.system ||
      known.kind !== gap.kind || known.cause !== gap.cause;
    if (isReworded) items.push({ ...asItem(gap, n), added });
  }
  const open = rows.map(({ n }) => n);
  const lapsed = rows.filter((row) => row.lapsed && standing.decisions.has(row.n));
  return {
    event: "sheet",
    ...fingerprints,
    day: today,
    owner: register.owner,
    review_after_days: register.reviewAfterDays,
    exit,
    items,
    open: runsOf(open),
    closed: closings(scan, standing, open),
    lapsed: lapsed.map(({ n }) => n),
    needs: isSameNeeds(standing.needs, register) ? undefined : needsByName(register),
    roster: changedRoster(register, exit, standing.progress),
  };
}

/** Why each item of the last sheet that is not among the `open` ones has closed. */
function closings(scan: Scan, standing: Standing, open: number[]): Record<string, Closing> {
  const kept = new Set(open);
  const closed = standing.open.filter(({ n }) => !kept.has(n));
  const gaps = Map.groupBy(scan.gaps, ({ position }) => position);
  const ended = new Set(scan.register.ended.map(({ name }) => foldName(name)));
  const closingOf = (item: Item): Closing => {
    const position = positionOf(item.system, scan.register);
    if (position === undefined) return ended.has(foldName(item.system)) ? "ended" : "unlisted";
    if (standing.progress.finishedBy.has(item.n)) return "mended";
    if (gaps.get(position)?.some((gap) => isAlike(item, gap))) return "changed";
    if (scan.register.systems[position].shared && !item.shared) return "shared";
    return item.code === "H10" && !scan.exit ? "no_parting" : "mended";
  };
  return Object.fromEntries(closed.map((item) => [item.n, closingOf(item)]));
}

// ── rules/standing.ts ────────────────────────────────────────────────────────────────────────────
// Adds a history up to the items that are open and the decisions that stand.

function standingOf(entries: Entry[]): Standing {
  const standing: Standing = {
    latest: entries.at(-1),
    items: new Map(),
    open: [],
    closed: new Map(),
    decisions: new Map(),
    formerOwners: [],
    lapsed: new Set(),
    decidedInParting: new Set(),
    askedBy: new Map(),
    finished: [],
    needs: [],
    nameLists: [],
    progress: noProgress(),
    checks: noChecks(),
  };
  for (const entry of entries) {
    if ("owner" in entry) noteOwner(standing, entry.owner);
    if ("needs" in entry && entry.needs) standing.nameLists.push(entry.needs.flat());
    if ("roster" in entry && entry.roster) standing.nameLists.push(entry.roster.systems);
    addProgress(standing, entry);
    if (entry.event === "checks") addChecksPage(standing, entry);
    else if (entry.event === "lapse") addLapse(standing, entry);
    else if (entry.event === "decision") addReply(standing, entry);
    else if (entry.event !== "done") addSheet(standing, entry);
  }
  for (const n of standing.progress.reopened) standing.open.push(itemOf(standing, n));
  for (const [first, last] of standing.sheet?.open ?? []) {
    for (let n = first; n <= last; n++) standing.open.push(itemOf(standing, n));
  }
  hideSharedCosts(standing);
  return standing;
}

/** The items that gave a system's cost before it was marked as shared, even if it has been replaced since. */
function itemsWithSharedCosts({ items }: Standing): Item[] {
  const lastShared = new Map<string, number>();
  for (const { shared, system, n } of items.values()) {
    if (shared) lastShared.set(foldName(system), n);
  }
  if (lastShared.size === 0) return [];
  return items.values().filter(({ code, system, n }) =>
    code === "H05" && n < (lastShared.get(foldName(system)) ?? 0)
  ).toArray();
}

/** The history keeps such a cost, but the documents that are made from it leave the cost out. */
function hideSharedCosts(standing: Standing): void {
  for (const item of itemsWithSharedCosts(standing)) {
    standing.items.set(item.n, { ...item, detail: "someone else pays for it" });
  }
}

function noteOwner(standing: Standing, owner: Sender): void {
  const former = latestOwner(standing)?.name;
  if (former !== undefined && !isSameName(former, owner.name)) standing.formerOwners.push(former);
}

/** A reply to cards alone needs no sheet, and is no sign that the owner has read one. */
function addReply(standing: Standing, reply: DecisionEvent & Stamp): void {
  const answers = sheetAnswersIn(reply.answers, standing);
  if (answers) addAnswers(standing, { ...decidedIn(reply), answers }, reply.at);
  addCheckAnswers(standing, reply);
}

function addSheet(standing: Standing, sheet: SheetEvent & Stamp): void {
  if (standing.sheet && !isSameName(standing.sheet.owner.name, sheet.owner.name)) {
    standing.decisions.clear();
    standing.lapsed.clear();
    standing.finished = [];
    standing.decider = undefined;
    standing.firstSheetSinceReply = undefined;
  }
  standing.sheet = sheet;
  if (!sheet.exit) standing.decidedInParting.clear();
  standing.needs = sheet.needs ?? standing.needs;
  if (!asksNothing(sheet, standing)) standing.firstSheetSinceReply ??= sheet.seq;
  for (const item of sheet.items) {
    if (!standing.items.has(item.n)) standing.askedBy.set(item.n, sheet);
    standing.items.set(item.n, item);
  }
  for (const [number, closing] of Object.entries(sheet.closed)) {
    const item = itemOf(standing, Number(number));
    const decision = standing.decisions.get(item.n);
    standing.closed.set(item.n, closing);
    standing.decisions.delete(item.n);
    if (!decision || !isApproval(decision.answer)) continue;
    if (closing === "mended" || closing === "unlisted" || closing === "ended") {
      standing.finished.push({ item, decision, closing });
    }
  }
  if (sheet.adopted?.decided) addAnswers(standing, sheet.adopted.decided, sheet.at);
  for (const n of sheet.lapsed) {
    standing.decisions.delete(n);
    standing.lapsed.add(n);
    standing.askedBy.set(n, sheet);
  }
}

/** A sheet that only follows finished work, and has no question on it, cannot be answered late. */
function asksNothing({ refreshed, open, lapsed }: SheetEvent, { decisions }: Standing): boolean {
  if (!refreshed || lapsed.length > 0) return false;
  return open.every(([first, last]) => {
    for (let n = first; n <= last; n++) if (!decisions.has(n)) return false;
    return true;
  });
}

function addAnswers(
  standing: Standing,
  { answers, people, ...decider }: Decided,
  recordedAt: string,
): void {
  const { decisions, sheet } = standing;
  if (!sheet || !isSameName(decider.by, sheet.owner.name)) {
    throw altered(`the history has a decision by ${decider.by}, who was not the client owner`);
  }
  const isWorkLeft = decisions.values().some(({ answer }) => isApproval(answer));
  if (!isWorkLeft && Object.values(answers).some(isApproval)) standing.finished = [];
  standing.decider = decider;
  standing.firstSheetSinceReply = undefined;
  // A Python kit folder may date a decision in the future. It then counts from the day of recording.
  const decidedOn = decider.at.slice(0, 10);
  const recordedOn = recordedAt.slice(0, 10);
  const until = addDays(decidedOn < recordedOn ? decidedOn : recordedOn, sheet.review_after_days);
  for (const [number, answer] of Object.entries(answers)) {
    const item = itemOf(standing, Number(number));
    const { n } = item;
    if (!offers(item, answer)) throw altered(`item ${n} has an answer that was never offered`);
    if (answer === "hold") decisions.delete(n);
    else decisions.set(n, { answer, decider, until, person: people?.[n] });
    standing.lapsed.delete(n);
    if (sheet.exit) standing.decidedInParting.add(n);
  }
}

// ── rules/progress.ts ────────────────────────────────────────────────────────────────────────────
// Adds up what a history says of finished work, and reopens each step whose facts have changed.

function noProgress(): Progress {
  return {
    steps: new Map(),
    changedAt: new Map(),
    namedAt: new Map(),
    finishedBy: new Map(),
    approved: new Map(),
    closedWork: new Map(),
    reopened: [],
    round: 0,
  };
}

/** Call it before the entry is added to the rest of the standing, since it compares the two. */
function addProgress(standing: Standing, entry: Entry): void {
  if (entry.event === "done") addWork(standing, entry);
  if (entry.event === "decision") addApprovals(standing, entry, entry.seq);
  if (entry.event === "sheet" || entry.event === "adopted") addFacts(standing, entry);
}

function reopenSteps({ steps, changedAt }: Progress, ids: string[], seq: number): void {
  for (const id of ids) {
    steps.delete(id);
    changedAt.set(id, seq);
  }
}

function systemOfItem(standing: Standing, n: number): string {
  return foldName(itemOf(standing, n).system);
}

/** The approved items of these systems, which are given by their folded names. */
function approvedFor(standing: Standing, systems: Set<string>): number[] {
  if (systems.size === 0) return [];
  return [...standing.progress.approved.keys()].filter((n) =>
    systems.has(systemOfItem(standing, n))
  );
}

/** A system that was seen to work before it moved has not been seen to work since. */
function reopenProofs(standing: Standing, moved: number[], seq: number): void {
  const systems = new Set(moved.map((n) => systemOfItem(standing, n)));
  reopenSteps(standing.progress, approvedFor(standing, systems).map((n) => `prove-${n}`), seq);
}

function addWork(standing: Standing, entry: DoneEvent & Stamp): void {
  const { progress } = standing;
  const { steps, undone, seq } = entry;
  progress.roster ??= entry.roster;
  for (const step of undone) {
    progress.steps.delete(tickKeyOf(step.id));
    for (const n of step.finished ?? []) progress.finishedBy.delete(n);
  }
  reopenItems(standing, undone.flatMap(({ finished }) => finished ?? []));
  const moved = steps.filter(({ id }) => !progress.steps.has(id)).flatMap(({ id }) => {
    const move = /^item-(\d+)-transfer$|^move-(\d+)$/.exec(id);
    return move ? [Number(move[1] ?? move[2])] : [];
  });
  reopenProofs(standing, moved.filter((n) => standing.items.has(n)), seq);
  for (const step of steps) {
    const recorded = { ...step, entry };
    // The list is in the order of recording, which an undoing reverses.
    progress.steps.delete(tickKeyOf(step.id));
    progress.steps.set(tickKeyOf(step.id), recorded);
    for (const n of step.finished ?? []) progress.finishedBy.set(n, recorded);
  }
  if (entry.source === "ticks") return;
  for (const { id } of [...steps, ...undone]) progress.namedAt.set(tickKeyOf(id), seq);
}

/**
 * Gives items their numbers and approvals back. It does the same for approved work that closed along
 * with them, such as the export of a system that was ended.
 */
function reopenItems(standing: Standing, numbers: number[]): void {
  if (numbers.length === 0) return;
  const { closedWork, finishedBy, reopened, approved } = standing.progress;
  const occasionOf = (n: number): string =>
    `${closedWork.get(n)?.sheet.seq} ${systemOfItem(standing, n)}`;
  const occasions = new Set(numbers.map(occasionOf));
  const superseded = supersededItems(standing);
  for (const [n, { decision }] of [...closedWork]) {
    if (!occasions.has(occasionOf(n)) || finishedBy.has(n) || superseded.has(n)) continue;
    closedWork.delete(n);
    standing.closed.delete(n);
    standing.decisions.set(n, decision);
    approved.set(n, decision);
    reopened.push(n);
  }
  standing.finished = standing.finished.filter(({ item }) => standing.closed.has(item.n));
}

/** The items whose gap was later asked under another number. The owner's newer word must stand. */
function supersededItems({ items }: Standing): Set<number> {
  const gapOf = (item: Item): string =>
    `${foldName(item.system)} ${item.shared} ${topicOf(item).step}`;
  const groups = Map.groupBy(items.values(), gapOf).values();
  return new Set(groups.flatMap((alike) => alike.slice(0, -1)).map(({ n }) => n));
}

function withdrawApproval(progress: Progress, n: number, seq: number): void {
  const earlier = progress.approved.get(n);
  if (!earlier) return;
  const added = ["open", "move", "prove", "wait", "last-copy"].map((name) => `${name}-${n}`);
  reopenSteps(progress, [itemStepId(n, earlier.answer), ...added], seq);
  progress.approved.delete(n);
  progress.finishedBy.delete(n);
}

function addApprovals(
  standing: Standing,
  { answers, people }: Pick<Decided, "answers" | "people">,
  seq: number,
): void {
  const { progress } = standing;
  const added: number[] = [];
  for (const [number, answer] of Object.entries(answers)) {
    const n = Number(number);
    const person = people?.[n];
    if (answer === "failed" && progress.steps.has(`mend-${n}`)) {
      reopenSteps(progress, [`mend-${n}`], seq);
    }
    const earlier = progress.approved.get(n);
    if (earlier?.answer === answer && earlier.person === person) continue;
    withdrawApproval(progress, n, seq);
    if (!isApproval(answer)) continue;
    progress.approved.set(n, { answer, person });
    added.push(n);
  }
  if (added.length === 0) return;
  if (progress.round > 0) {
    reopenSteps(progress, ["checkpoint-writing", "checkpoint-proof", "scan-again"], seq);
    reopenProofs(standing, added.filter((n) => isMove(answers[n])), seq);
  }
  progress.round = seq;
}

function addFacts(standing: Standing, sheet: SheetEvent & Stamp): void {
  const { progress } = standing;
  progress.reopened = [];
  if (!sheet.refreshed) progress.startDay = sheet.day;
  addClosings(standing, sheet);
  const earlierOwner = standing.sheet?.owner.name ?? sheet.owner.name;
  if (!isSameName(earlierOwner, sheet.owner.name)) forgetFormerOwner(standing, sheet);
  forgetEndingsOfRevived(standing, sheet);
  if (sheet.needs) reopenWaits(standing, sheet.needs, sheet.seq);
  reopenParting(standing, sheet);
  if (sheet.adopted?.decided) addApprovals(standing, sheet.adopted.decided, sheet.seq);
}

function addClosings(standing: Standing, sheet: SheetEvent & Stamp): void {
  const { progress } = standing;
  const movedByHand: number[] = [];
  for (const [number, closing] of Object.entries(sheet.closed)) {
    const n = Number(number);
    const decision = standing.decisions.get(n);
    if (!decision || !isApproval(decision.answer)) continue;
    const { answer } = decision;
    progress.closedWork.set(n, { decision, sheet });
    if (!wasCarriedOut(answer, closing)) withdrawApproval(progress, n, sheet.seq);
    else if (answer === "transfer" && !progress.steps.has(itemStepId(n, answer))) {
      movedByHand.push(n);
    }
  }
  reopenProofs(standing, movedByHand, sheet.seq);
}

/** Whether an item closed because the work that the owner approved is finished. */
function wasCarriedOut(answer: Option, closing?: Closing): boolean {
  return isEnding(answer) ? closing === "ended" || closing === "unlisted" : closing === "mended";
}

/** A former owner's approvals end with them. What was ended on their word stays ended. */
function forgetFormerOwner({ progress }: Standing, { seq }: Stamp): void {
  for (const n of [...progress.approved.keys()]) {
    if (!progress.closedWork.has(n)) withdrawApproval(progress, n, seq);
  }
  progress.closedWork.clear();
}

/** An ended system that is on a sheet again is in use again. To end it again needs the owner's word. */
function forgetEndingsOfRevived(standing: Standing, { items, seq }: SheetEvent & Stamp): void {
  const { progress, closed } = standing;
  if (progress.approved.size === 0) return;
  for (const n of approvedFor(standing, new Set(items.map(({ system }) => foldName(system))))) {
    const isFinishedEnding = closed.has(n) && isEnding(progress.approved.get(n)?.answer);
    if (isFinishedEnding) withdrawApproval(progress, n, seq);
  }
}

/** When another system comes to need one that is to end, the step that waits for that opens again. */
function reopenWaits(standing: Standing, needs: string[][], seq: number): void {
  if (standing.progress.approved.size === 0) return;
  const earlier = new Map(standing.needs.map(([name, ...needed]) => [name, new Set(needed)]));
  const gained = needs.flatMap(([name, ...needed]) =>
    needed.filter((other) => !earlier.get(name)?.has(other))
  );
  const waiting = approvedFor(standing, new Set(gained.map(foldName)));
  reopenSteps(standing.progress, waiting.map((n) => `wait-${n}`), seq);
}

/** A newly listed system reopens rotation and deletion, and a new admin reopens the admin check. */
function reopenParting(standing: Standing, sheet: SheetEvent & Stamp): void {
  const { progress } = standing;
  const exit = standing.sheet?.exit;
  const isOtherDay = exit !== sheet.exit;
  if (exit && (isOtherDay || hasNewSystem(standing, sheet))) {
    const names = ["wait-keys", "rotate-keys", "wait-data", "confirm-deletion"];
    reopenSteps(progress, names.map((name) => `${name}-${exit}`), sheet.seq);
  }
  if (exit && (isOtherDay || hasNewAdmin(progress, sheet, exit))) {
    reopenSteps(progress, [`other-admins-${exit}`], sheet.seq);
  }
  progress.roster = sheet.roster ?? progress.roster;
}

function hasNewName(now: string[], earlier: string[]): boolean {
  const known = new Set(earlier.map(foldName));
  return now.some((name) => !known.has(foldName(name)));
}

/** A sheet of version 1 has no roster. It knew only the systems that had a gap. */
function hasNewSystem({ progress, items }: Standing, sheet: SheetEvent): boolean {
  if (progress.roster) return hasNewName(sheet.roster?.systems ?? [], progress.roster.systems);
  const systemsOf = (listed: Item[]): string[] => listed.map(({ system }) => system);
  return hasNewName(systemsOf(sheet.items), systemsOf([...items.values()]));
}

/** A plan of version 1 knew only how many other admins there were, and its step's id ends in that. */
function hasNewAdmin({ roster, steps }: Progress, sheet: SheetEvent, exit: Day): boolean {
  const admins = sheet.roster?.admins ?? [];
  if (roster) return hasNewName(admins, roster.admins);
  return admins.length > Number(steps.get(`other-admins-${exit}`)?.id.split("-").at(-1));
}

function otherAdmins(systems: System[]): Party[] {
  return [...new Set(systems.flatMap(({ admins }) => admins))]
    .filter((party) => party !== CLIENT && party !== PROVIDER);
}

/** The roster of a parting, unless the history has it already. */
function changedRoster(
  { systems }: Register,
  exit: Day | undefined,
  progress: Progress,
): Roster | undefined {
  if (!exit) return undefined;
  const roster = { systems: systems.map(({ name }) => name), admins: otherAdmins(systems) };
  return JSON.stringify(roster) === JSON.stringify(progress.roster) ? undefined : roster;
}

// ── rules/check_history.ts ───────────────────────────────────────────────────────────────────────
// Adds up what a history says of the owner's checks. Nothing here looks at a register.

function noChecks(): Checks {
  return { open: new Map(), everAsked: new Set(), lapsedBecause: new Map() };
}

function addChecksPage(standing: Standing, page: ChecksEvent & Stamp): void {
  const { checks } = standing;
  checks.page = page;
  checks.firstPageSinceReply ??= page.seq;
  for (const card of page.cards) {
    const key = foldName(card.system);
    const earlier = checks.open.get(key);
    if (earlier) standing.closed.set(earlier.card.n, earlier.closing ?? "asked_again");
    const isRepeat = checks.everAsked.has(key);
    const check: Check = { card, askedBy: page, isRepeat, failure: earlier?.failure };
    checks.everAsked.add(key);
    checks.open.set(key, check);
    standing.items.set(card.n, itemOfCheck(check));
  }
}

function addLapse(standing: Standing, { closed }: LapseEvent): void {
  for (const [number, closing] of Object.entries(closed)) {
    const check = checkOf(standing, Number(number));
    check.closing = closing;
    if (check.confirmation) standing.checks.lapsedBecause.set(foldName(check.card.system), closing);
    if (check.failure) {
      standing.items.set(check.card.n, itemOfCheck(check));
    } else {
      standing.closed.set(check.card.n, closing);
      standing.checks.open.delete(foldName(check.card.system));
    }
  }
}

function checkOf(standing: Standing, n: number): Check {
  const check = standing.checks.open.get(foldName(itemOf(standing, n).system));
  if (check?.card.n !== n) throw altered(`the history names a card ${n} that was not open`);
  return check;
}

/** Takes a reply's answers to cards, and then its answers to the sheet, which may end a failed system. */
function addCheckAnswers(standing: Standing, reply: DecisionEvent & Stamp): void {
  if (standing.checks.open.size === 0) return;
  const { by, at, relayed_by, understood } = decidedIn(reply);
  const decider = { by, at, relayed_by, understood };
  const until = addDays(at.slice(0, 10), reply.review_after_days ?? 0);
  const saidMs = Date.parse(reply.email?.sent ?? at);
  const otherLines = reply.email?.not_read?.join(" ") ?? "";
  const answers = Object.entries(reply.answers)
    .map(([n, answer]) => ({ item: itemOf(standing, Number(n)), answer }));

  for (const { item, answer } of answers.filter(({ item }) => isCheck(item))) {
    const check = checkOf(standing, item.n);
    if (!offers(item, answer)) throw altered(`item ${item.n} has an answer that was never offered`);
    if (isCheckWord(answer) && foldName(by) !== check.card.facts.owner) {
      throw altered(`the history has a check by ${by}, who was not the client owner`);
    }
    const decision = { answer, decider, until };
    check.confirmation = answer === "confirmed" ? decision : undefined;
    if (answer === "confirmed") check.failure = undefined;
    else if (answer === "failed") {
      const words = reply.words?.[item.n] ?? otherLines;
      check.failure = { decider, saidMs, words, isMissed: asksToLeaveOff(check) };
    } else if (check.failure) {
      check.failure.ending = isEnding(answer) ? { n: item.n, decision } : undefined;
    }
    // The card stays the question that it was, though its answer has cleared a failure.
    standing.items.set(item.n, { ...itemOfCheck(check), takenOff: item.takenOff });
    standing.checks.lapsedBecause.delete(foldName(item.system));
    standing.checks.decider = decider;
    standing.checks.firstPageSinceReply = undefined;
  }

  for (const { item, answer } of answers.filter(({ item }) => !isCheck(item))) {
    const failure = standing.checks.open.get(foldName(item.system))?.failure;
    if (!failure) continue;
    if (failure.ending?.n === item.n) failure.ending = undefined;
    // A mail that was sent before the check failed is not the owner's later word.
    if (isEnding(answer) && saidMs >= failure.saidMs) {
      failure.ending = { n: item.n, decision: { answer, decider, until } };
    }
  }
}

/** The answers that are for the sheet. It is undefined when the reply answers cards alone. */
function sheetAnswersIn(answers: Answers, standing: Standing): Answers | undefined {
  const all = Object.entries(answers);
  const forSheet = all.filter(([n]) => !isCheck(itemOf(standing, Number(n))));
  return all.length > 0 && forSheet.length === 0 ? undefined : Object.fromEntries(forSheet);
}

// ── rules/answers.ts ─────────────────────────────────────────────────────────────────────────────
// Decides which items each choice of a reply answers. No answer lands on what the owner did not see.

/** From the broadest to the most specific. A later kind overrides an earlier one, as a rule. */
const SCOPE_KINDS = ["all", "system", "range", "number"] as const;

/** Why an answer does not reach an item. The owner reads these in the receipt. */
const LEFT_OUT_BECAUSE = {
  unseen: "the sheet that you answered may not have asked this, so please answer it by number",
  ended: "you chose to stop using the system",
  outdated: "you have sent a newer answer",
} as const;

/** A reply while it is being worked out. */
interface Tally {
  questions: Questions;
  itemsOf(system: string): [number, Question][];
  chosen: Map<number, Choice>;
  leftOut: Map<number, string>;
  errors: ReplyError[];
}

/** `outdated` holds the items that the owner has answered since this reply was written. */
function answersOf(
  choices: Choice[],
  questions: Questions,
  outdated: Set<number> = new Set(),
): Reply {
  const itemsOf = itemFinder(questions);
  const tally: Tally = { questions, itemsOf, chosen: new Map(), leftOut: new Map(), errors: [] };
  for (const kind of SCOPE_KINDS) {
    takeChoices(choices.filter(({ scope }) => scope.kind === kind), tally);
  }
  const byName = new Map<number, Option | undefined>();
  for (const choice of choices) weighAgainstNumbers(choice, byName, tally);
  for (const n of outdated) {
    if (tally.chosen.delete(n)) tally.leftOut.set(n, LEFT_OUT_BECAUSE.outdated);
  }
  const endings = endingsOf(tally);
  skipEndedSystems(endings, tally);

  const reply: Reply = { given: {}, people: {}, words: {}, leftOut: [], errors: tally.errors };
  for (const [n, choice] of tally.chosen) {
    reply.given[n] = answerWith(choice, questions.items.get(n)) ?? "hold";
    if (choice.person) reply.people[n] = choice.person;
    if (choice.words) reply.words[n] = choice.words;
    tally.leftOut.delete(n);
  }
  for (const [why, entries] of Map.groupBy(tally.leftOut, ([, why]) => why)) {
    const items = entries.map(([n]) => n).sort((a, b) => a - b);
    reply.leftOut.push({ items, why });
  }
  noteConflicts(endings, tally);
  return reply;
}

/** Most replies name no system and end none, so the items are grouped only when first asked for. */
function itemFinder({ items }: Questions): Tally["itemsOf"] {
  let bySystem: Map<string, [number, Question][]> | undefined;
  return (name) => {
    bySystem ??= Map.groupBy(items, ([, { system }]) => system);
    return bySystem.get(name) ?? [];
  };
}

/** Takes choices that are all equally specific, so two of them for one item are an error. */
function takeChoices(choices: Choice[], tally: Tally): void {
  const said = new Set<string>();
  for (const choice of choices) {
    if (tally.errors.length >= MAX_REPLY_ERRORS) return;
    const { scope } = choice;
    if (!("first" in scope)) {
      const key = JSON.stringify(choice);
      if (said.has(key)) continue;
      said.add(key);
    }
    const items = "first" in scope
      ? numberedItems(scope, choice.word, tally)
      : namedItems(choice, tally);
    for (const [n, item] of items) {
      if (tally.errors.length >= MAX_REPLY_ERRORS) return;
      const isRepeat = tally.chosen.get(n)?.scope.kind === scope.kind;
      if (!fits(item, choice.word)) tally.errors.push(notOffered(n, item, choice.word));
      else if (isRepeat) tally.errors.push(answeredTwice(n, item));
      else tally.chosen.set(n, choice);
    }
  }
}

/**
 * Numbers are not always more specific than a name: an owner may add "Twilio: failed" under a range
 * that covers the whole page. So where the two differ, the one whose items lie within the other's
 * wins. If neither does, the reply has two readings. `byName` collects what names have said so far.
 */
function weighAgainstNumbers(
  choice: Choice,
  byName: Map<number, Option | undefined>,
  tally: Tally,
): void {
  if (choice.scope.kind !== "system" || tally.errors.length > 0) return;
  const { questions, chosen, errors } = tally;
  // An item that she gave by number is one that she saw, whatever the name alone would reach.
  const reached = tally.itemsOf(choice.scope.name)
    .filter(([n, item]) => fits(item, choice.word) && chosen.has(n));
  const numbers = new Set(reached.map(([n]) => n));
  for (const [n, item] of reached) {
    const answer = answerWith(choice, item);
    const rival = chosen.get(n) ?? choice;
    if (byName.has(n) && byName.get(n) !== answer) {
      errors.push(answeredTwice(n, item));
      return;
    }
    byName.set(n, answer);
    if (answerWith(rival, item) === answer) {
      const { person = choice.person, words = choice.words } = rival;
      chosen.set(n, { ...rival, person, words });
    } else if ("first" in rival.scope) {
      const winner = narrowerOf(rival.scope, numbers, questions);
      if (winner === "name") chosen.set(n, choice);
      else if (!winner) errors.push(answeredTwice(n, item));
    }
  }
}

/** Which has only some of the other's items: a range, or a name that reaches these numbers. */
function narrowerOf(
  { first, last }: { first: number; last: number },
  named: Set<number>,
  { items }: Questions,
): "range" | "name" | undefined {
  const holdsAllNamed = named.values().every((n) => n >= first && n <= last);
  for (let n = first; n <= last; n++) {
    if (items.has(n) && !named.has(n)) return holdsAllNamed ? "name" : undefined;
  }
  return holdsAllNamed ? undefined : "range";
}

/** The item's option that a word stands for. A card recommends nothing: only the owner knows how it went. */
function optionFor(item: Question, word: string): Option | undefined {
  if (word === "recommended") return isCheck(item) ? undefined : optionsOf(item)[0];
  if (word === STOP_USING) return optionsOf(item).find(isEnding);
  return offers(item, word) ? word : undefined;
}

function fits(item: Question, word: string): boolean {
  return optionFor(item, word) !== undefined;
}

function earlierAnswerStands({ system, answer }: Question): string {
  return `your earlier answer for ${system}, "${answer}", still stands. To change it, please ` +
    "answer by number";
}

/**
 * A range passes over closed numbers, as long as it has an open one, and `recommended` over cards.
 * How a check went is never passed over, or a failure could be lost without a word.
 */
function numberedItems(
  { first, last }: { first: number; last: number },
  word: string,
  { questions: { items, closed }, errors }: Tally,
): [number, Question][] {
  const found: [number, Question][] = [];
  for (let n = first; n <= last; n++) {
    const item = items.get(n);
    if (item) found.push([n, item]);
    else if (closed[n] && isCheckWord(word)) {
      errors.push(closedCard(n, `It was ${closed[n]}`));
      return [];
    } else if (!closed[n]) {
      const toOwner = `I could not find an item ${n} on the sheet.`;
      errors.push({ code: "R01", message: `there is no item ${n} on the sheet`, toOwner });
      return [];
    }
  }
  if (found.length === 0) {
    const message = `item ${first} has closed. It was ${closed[first]}`;
    const toOwner = `Item ${first} has closed since that sheet was made, and needs no answer.`;
    errors.push({ code: "R01", message, toOwner });
  }
  if (word !== "recommended") return found;
  const onSheet = found.filter(([, item]) => !isCheck(item));
  return onSheet.length > 0 ? onSheet : found;
}

function closedCard(n: number, why: string): ReplyError {
  return {
    code: "R01",
    message: `item ${n} has closed. ${why} Run checks for a new card.`,
    toOwner: `Item ${n} is out of date, so I will send you a new page of checks.`,
  };
}

/** The undecided items that "all" or a system's name reaches with this word. */
function namedItems({ scope, word }: Choice, tally: Tally): [number, Question][] {
  const { questions, itemsOf, leftOut, errors } = tally;
  if (scope.kind !== "system" && word !== "recommended") {
    const message = `"all" takes only "recommended", not ${excerpt(word)}`;
    const toOwner = `For ${excerpt(word)}, I need to know which systems or numbers you mean.`;
    errors.push({ code: "R02", message, toOwner });
    return [];
  }
  const named = scope.kind === "system" ? itemsOf(scope.name) : [...questions.items];
  const offering = named.filter(([, item]) => fits(item, word));
  if (scope.kind === "system" && offering.length === 0) {
    errors.push(notOfferedByName(scope.name, named, word));
  }
  // A name changes no earlier answer, with one exception: a failure must never be ignored.
  const isOpen = ({ answer }: Question): boolean =>
    answer === undefined || (answer === "confirmed" && word === "failed");
  for (const [n, item] of offering) {
    if (isOpen(item) && questions.unseen.has(n)) leftOut.set(n, LEFT_OUT_BECAUSE.unseen);
    const isChange = !isOpen(item) && item.answer !== optionFor(item, word);
    if (isChange && scope.kind === "system") leftOut.set(n, earlierAnswerStands(item));
  }
  return offering.filter(([n, item]) => isOpen(item) && !questions.unseen.has(n));
}

function notOfferedByName(name: string, named: [number, Question][], word: string): ReplyError {
  const card = named.find(([, item]) => isCheck(item));
  if (card && isCheckWord(word)) return notOffered(...card, word);
  const words = named.flatMap((
    [, item],
  ) => [...isCheck(item) ? [] : ["recommended"], ...optionsOf(item)]);
  return wrongWord(name, [...new Set(words)], word);
}

function notOffered(n: number, item: Question, word: string): ReplyError {
  if (isCheck(item) && isCheckWord(word)) {
    return closedCard(n, `The facts of ${item.system} have changed since its check failed.`);
  }
  return wrongWord(`item ${n} (${item.system})`, optionsOf(item), word);
}

function wrongWord(what: string, options: readonly string[], word: string): ReplyError {
  const offered = listInWords(options, "or");
  return {
    code: "R02",
    message: `${what} takes ${offered}, not ${excerpt(word)}`,
    toOwner: `For ${what} the choices are ${offered}, and I was not sure which you meant.`,
  };
}

function answeredTwice(n: number, { system }: Question): ReplyError {
  return {
    code: "R03",
    message: `item ${n} (${system}) is answered twice`,
    toOwner: `Item ${n} (${system}) has two answers, and I was not sure which you meant.`,
  };
}

/** The item's answer once this reply is added to those before it. */
function answerOf(n: number, { questions, chosen }: Tally): Option | undefined {
  return answerWith(chosen.get(n), questions.items.get(n));
}

function answerWith(choice: Choice | undefined, item: Question | undefined): Option | undefined {
  return item && choice ? optionFor(item, choice.word) : item?.answer;
}

/** Each system that is to be cancelled or retired, with the item that says so. */
function endingsOf({ questions, chosen }: Tally): Map<string, number> {
  const endings = new Map<string, number>();
  questions.items.forEach((item, n) => {
    if (isEnding(answerWith(chosen.get(n), item))) endings.set(item.system, n);
  });
  return endings;
}

/** A broad answer asks for no work on a system that the owner has ended. */
function skipEndedSystems(endings: Map<string, number>, tally: Tally): void {
  for (const system of endings.keys()) {
    for (const [n] of tally.itemsOf(system)) {
      const choice = tally.chosen.get(n);
      if (!choice || choice.scope.kind === "number" || isEnding(answerOf(n, tally))) continue;
      if (choice.scope.kind === "range" && choice.word !== "recommended") continue;
      tally.chosen.delete(n);
      tally.leftOut.set(n, LEFT_OUT_BECAUSE.ended);
    }
  }
}

/** R05: one answer ends a system, and another asks for work on it. Earlier answers count too. */
function noteConflicts(endings: Map<string, number>, tally: Tally): void {
  const said = (n: number): string =>
    `item ${n}${tally.chosen.has(n) ? "" : " of an earlier reply"}`;
  for (const [system, ending] of endings) {
    const ended = answerOf(ending, tally) === "cancel" ? "cancelled" : "retired";
    for (const [n] of tally.itemsOf(system)) {
      const answer = answerOf(n, tally);
      if (!isApproval(answer) || isEnding(answer)) continue;
      if (tally.errors.length >= MAX_REPLY_ERRORS) return;
      const clash =
        `You ${ended} ${system} in ${said(ending)}, and ${said(n)} asks for work on it ` +
        `(${answer}).`;
      const toOwner = `${clash} Which of the two would you like?`;
      tally.errors.push({ code: "R05", message: `${clash} Choose one.`, toOwner });
    }
  }
}

/** Every item's answer once the reply is added to those before it. */
function mergedAnswers({ items }: Questions, given: Answers): Answers {
  const answers: Answers = {};
  for (const [n, item] of items) answers[n] = mergedAnswer(item, given[n]);
  return answers;
}

function mergedAnswer(item: Question, given?: Option): Option {
  const answer = given ?? item.answer ?? "hold";
  // To leave a failed card undecided closes nothing.
  const hasFailed = isCheck(item) && offers(item, "cancel");
  return answer === "hold" && hasFailed ? "failed" : answer;
}

/**
 * The items that are still undecided once the reply is added, in order. A check that the reply does
 * not mention is only unanswered: the owner may not have got to it yet.
 */
function undecidedAfter(questions: Questions, given: Answers): Undecided {
  const held: number[] = [];
  const unanswered: number[] = [];
  questions.items.forEach((item, n) => {
    if (mergedAnswer(item, given[n]) !== "hold") return;
    if (isCheck(item) && !given[n]) unanswered.push(n);
    else held.push(n);
  });
  return { held: held.sort((a, b) => a - b), unanswered: unanswered.sort((a, b) => a - b) };
}

/**
 * The answers that stand in a mail's quoted history, as one choice for each item. Those that would
 * change nothing are left out, and so are items that the owner's own text answers by number.
 */
function choicesFromQuote(own: Choice[], quoted: Choice[], questions: Questions): Choice[] {
  if (quoted.length === 0) return [];
  const numbered = answersOf(own.filter(({ scope }) => "first" in scope), questions).given;
  const otherwise = mergedAnswers(questions, answersOf(own, questions).given);
  const { given, people, words } = answersOf(quoted, questions);
  return Object.entries(given).filter(([n, word]) => !numbered[n] && otherwise[n] !== word)
    .map(([n, word]) => ({
      scope: { kind: "number", first: Number(n), last: Number(n) },
      word,
      person: people[n],
      words: words[n],
    }));
}

// ── rules/questions.ts ───────────────────────────────────────────────────────────────────────────
// Works out from the history what a reply may still answer, given that mail can arrive late.

/** What a mail shows of its own age. */
interface MailAge {
  sentMs?: number;
  /** The place in the history of the newest sheet that it quotes. */
  quotedSheet?: number;
}

/** A sheet's text ends with its fingerprint, and a reply that quotes the sheet repeats that. */
function ageOf({ sentMs, lines }: Mail, entries: Entry[]): MailAge {
  const named = new Set(lines.flatMap((line) => line.match(/\b[0-9a-f]{16}\b/g) ?? []));
  const sheet = entries.findLast((entry) =>
    entry.event === "sheet" && named.has(fingerprintOf(entry))
  );
  return { sentMs, quotedSheet: sheet?.seq };
}

/** The undecided items that the owner may not have seen when writing a reply. */
function unseenItems(standing: Standing, age: MailAge = {}): number[] {
  const { sentMs = Infinity, quotedSheet = Infinity } = age;
  const firstUnanswered = Math.min(standing.firstSheetSinceReply ?? Infinity, quotedSheet);
  const onSheet = standing.open.map(({ n }) => n).filter((n) => {
    const asked = standing.askedBy.get(n);
    if (!asked || standing.decisions.has(n)) return false;
    return asked.seq > firstUnanswered || isAfterMail(asked, sentMs);
  });
  const { open, firstPageSinceReply = Infinity } = standing.checks;
  const onCards = open.values().filter((check) =>
    !answerOfCheck(check) &&
    (check.isRepeat || check.askedBy.seq > firstPageSinceReply ||
      isAfterMail(check.askedBy, sentMs))
  );
  return [...onSheet, ...onCards.map(({ card }) => card.n)];
}

/** A mail cannot be older than the history's first page, whatever its date says. */
function isAfterMail({ seq, at }: Stamp, sentMs: number): boolean {
  return seq > 1 && Date.parse(at) > sentMs;
}

/** The sheet's items and then the cards, each with the answer that stands. */
function openQuestions(standing: Standing): (Item & { answer?: Option })[] {
  const { open, decisions, checks } = standing;
  return [
    ...open.map((item) => ({ ...item, answer: decisions.get(item.n)?.answer })),
    ...checks.open.values()
      .map((check) => ({ ...itemOf(standing, check.card.n), answer: answerOfCheck(check) })),
  ];
}

function questionsOf(standing: Standing, owner: Sender, age?: MailAge): Questions {
  const items = new Map(openQuestions(standing).map((item) => [item.n, item]));
  const unseen = new Set(unseenItems(standing, age));
  const { formerOwners } = standing;
  return { owner, formerOwners, items, closed: closedInWords(standing), unseen };
}

/**
 * The items that the owner has answered since a mail was sent. An answer is as old as its own mail,
 * or as its recording where that has no date. A mail with no date counts as new.
 */
function answeredSince(
  entries: Entry[],
  sentMs: number | undefined,
  nowMs: number,
): Set<number> {
  const answered = new Set<number>();
  if (sentMs === undefined) return answered;
  for (const entry of entries) {
    if (entry.event !== "decision") continue;
    const recordedMs = Date.parse(entry.at);
    const datedMs = Date.parse(entry.email?.sent ?? entry.at);
    // A mail that is dated long after its recording came from a wrong clock. Its date can be compared
    // only with that of another such mail.
    const isMisdated = datedMs > recordedMs + DAY_MS && sentMs <= nowMs + DAY_MS;
    if ((isMisdated ? recordedMs : datedMs) <= sentMs) continue;
    for (const n of Object.keys(entry.answers)) answered.add(Number(n));
  }
  return answered;
}

function closedInWords(standing: Standing): Record<string, string> {
  return Object.fromEntries(
    standing.closed.entries().map(([n, closing]) => {
      const { system, detail } = itemOf(standing, n);
      return [n, `${system}: ${detail}. ${sentence(CLOSINGS[closing])}`];
    }),
  );
}

// ── rules/claims.ts ──────────────────────────────────────────────────────────────────────────────
// Decides which steps of a plan a command or a checklist finishes, or takes back.

interface Claims {
  /** In the order of the plan. */
  claims: Claim[];
  /** What was named and needs no recording, each with the reason. */
  passedOver: { step: string; why: string }[];
  errors: Finding[];
}

const ALREADY_DONE = "it is already done";

/** "item 3" for an item's step, and otherwise the step's id. */
function stepLabel({ id }: { id: string }): string {
  return id.replace(/^item-(\d+)-[a-z]+$/, "item $1");
}

/** Says why an item has no step in the plan. */
function whyNoStep(n: number, { standing, scan }: Plan): string {
  const item = standing.items.get(n);
  if (!item) return "no sheet has an item with this number";
  const closing = standing.closed.get(n);
  if (closing) return `${item.system}: this number has closed, because ${CLOSINGS[closing]}`;
  const owner = scan.register.owner.name;
  if (isCheck(item)) {
    return `${item.system}: this is a check, and only ${owner} can say how it went`;
  }
  return standing.decisions.get(n)?.answer === "accept"
    ? `${item.system}: ${owner} accepted this, so there is no work to finish`
    : `${item.system}: ${owner} has not approved any work on this`;
}

/** The numbers of a range. One past the highest item is enough to show that it runs too far. */
function numbersIn({ first, last }: ItemRange, standing: Standing): number[] {
  const highest = first === last ? last : highestNumber(standing);
  const end = Math.min(last, Math.max(first, highest + 1));
  return Array.from({ length: end - first + 1 }, (_, at) => first + at);
}

/** Finds an id by the whole of it or, where that is unique, by its first words, such as "rotate-keys". */
function findStepId(name: string, ids: string[]): string | undefined {
  const key = tickKeyOf(name);
  const exact = ids.find((id) => tickKeyOf(id) === key);
  const begun = ids.filter((id) => id.startsWith(`${name}-`));
  return exact ?? (begun.length === 1 ? begun[0] : undefined);
}

/** A step that only needs a tick, and has one, needs nothing more. */
function isSettled(step: Step, { ticked }: Plan): boolean {
  return ticked.has(step.id) && step.provedBy !== "register";
}

function namedClaims(names: StepName[], plan: Plan, day: Day): Claims {
  const { steps, standing } = plan;
  const byItem = new Map(steps.flatMap((step) => (step.items ?? []).map((n) => [n, step])));
  const byId = new Map(steps.map((step) => [step.id, step]));
  const found: Claims = { claims: [], passedOver: [], errors: [] };
  const named = new Set<Step>();
  const takeItem = (n: number, isInRange: boolean): void => {
    const step = byItem.get(n);
    const path = `item ${n}`;
    if (step) named.add(step);
    else if (stepThatFinished(n, standing)) {
      found.passedOver.push({ step: path, why: ALREADY_DONE });
    } else if (!isInRange || !standing.closed.has(n)) {
      found.errors.push({ code: "D01", path, message: whyNoStep(n, plan) });
    }
  };
  const takeStep = (name: string): void => {
    const step = byId.get(findStepId(name, [...byId.keys()]) ?? "");
    if (step && !isSettled(step, plan)) named.add(step);
    else if (step || findStepId(name, [...standing.progress.steps.keys()])) {
      found.passedOver.push({ step: name, why: ALREADY_DONE });
    } else {
      const message = "does not name exactly one step of the plan; plan --steps lists them";
      found.errors.push({ code: "D01", path: name, message });
    }
  };
  for (const name of names) {
    if ("id" in name) takeStep(name.id);
    else for (const n of numbersIn(name, standing)) takeItem(n, name.first < name.last);
  }
  if (named.size + found.passedOver.length + found.errors.length === 0) {
    found.errors.push({
      code: "D01",
      path: "the range",
      message: "every item in it has closed, so there is nothing to record",
    });
  }
  found.claims = steps.filter((step) => named.has(step)).map((step) => ({ step, day, words: "" }));
  return found;
}

/** The id of a task's last step. A result repeats it, and so tells which entry the task was made from. */
function datedReviewId({ latest }: Standing): string {
  return latest ? `scan-again-${latest.seq}-${fingerprintOf(latest).slice(0, 8)}` : "scan-again-0";
}

/**
 * The place in the history of the entry that a checklist was made from, or undefined when it is of
 * another history. A task of version 1 has no fingerprint, and a part of a result counts as oldest.
 */
function checklistMadeAt(checklist: ChecklistStep[], entries: Entry[]): number | undefined {
  const review = checklist.findLast(({ id }) => tickKeyOf(id) === "scan-again");
  const [, seq, fingerprint] = /^scan-again-(\d+)(?:-(\w+))?$/.exec(review?.id ?? "") ?? [];
  if (seq === undefined) return 0;
  const entry = entries[Number(seq) - 1];
  const fits = fingerprint ? entry?.hash.startsWith(fingerprint) : entry?.version === 1;
  return fits ? Number(seq) : undefined;
}

/**
 * Only the steps that are done count. One whose facts have changed since `madeAt` never lands. That
 * refuses the whole checklist if READY rests on the step, and is only remarked on if it does not.
 */
function checklistClaims(checklist: ChecklistStep[], madeAt: number, plan: Plan): Claims {
  const { steps, standing, scan } = plan;
  const { progress } = standing;
  const byKey = new Map(steps.map((step) => [tickKeyOf(step.id), step]));
  const found: Claims = { claims: [], passedOver: [], errors: [] };
  const claims = new Map<Step, Claim>();
  for (const { id: written, isDone, words, day = scan.today } of checklist) {
    if (!isDone) continue;
    const id = currentStepId(written, scan.register);
    const key = tickKeyOf(id);
    const step = byKey.get(key);
    const path = stepLabel({ id });
    const [, number, answer] = /^item-(\d+)-([a-z]+)$/.exec(id) ?? [];
    const n = Number(number);
    const isRecorded = step ? isSettled(step, plan) : progress.steps.get(key) !== undefined;
    if (isRecorded || stepThatFinished(n, standing)?.id === id) {
      found.passedOver.push({ step: path, why: ALREADY_DONE });
    } else if (step && (progress.changedAt.get(key) ?? 0) <= madeAt) {
      claims.set(step, { step, words, day: day < scan.today ? day : scan.today });
    } else if (step?.provedBy || (step === undefined && answer)) {
      const isAnswered = step !== undefined || progress.approved.has(n);
      const why = isAnswered
        ? "its facts or its answer changed after the checklist was made"
        : whyNoStep(n, plan);
      found.errors.push({ code: "D03", path, message: why });
    } else {
      const why = step
        ? "its facts changed after the checklist was made"
        : "the plan has no such step";
      found.passedOver.push({ step: path, why });
    }
  }
  found.claims = steps.flatMap((step) => claims.get(step) ?? []);
  return found;
}

/**
 * The finished steps of a checklist that were never recorded. There are none if it no longer fits,
 * or if giving it again would bring back a step that was taken back since.
 */
function waitingClaims(checklist: ChecklistStep[], entries: Entry[], plan: Plan): Claim[] {
  const madeAt = checklistMadeAt(checklist, entries);
  if (!madeAt) return [];
  const { claims, errors } = checklistClaims(checklist, madeAt, plan);
  const recordedSince = new Set(
    entries.slice(madeAt)
      .flatMap((entry) => entry.event === "done" ? [...entry.steps, ...entry.undone] : [])
      .map(({ id }) => tickKeyOf(id)),
  );
  const work = claims.filter(({ step }) => step.kind !== "review");
  const wouldRepeat = work.some(({ step }) => recordedSince.has(tickKeyOf(step.id)));
  return errors.length > 0 || wouldRepeat ? [] : work;
}

/** The steps that `--undo` names. */
function namedUndoings(
  names: StepName[],
  standing: Standing,
): { undone: DoneStep[]; errors: Finding[] } {
  const { steps, approved } = standing.progress;
  const undone = new Map<string, DoneStep>();
  const errors: Finding[] = [];
  const take = (path: string, step: DoneStep | undefined): void => {
    const message = "is not recorded as done, so there is nothing to take back";
    if (step) undone.set(step.id, { id: step.id, finished: step.finished });
    else errors.push({ code: "D05", path, message });
  };
  const stepOfItem = (n: number): DoneStep | undefined => {
    const answer = approved.get(n)?.answer;
    return stepThatFinished(n, standing) ?? (answer && steps.get(itemStepId(n, answer)));
  };
  for (const name of names) {
    if ("id" in name) {
      take(name.id, steps.get(findStepId(name.id, [...steps.keys()]) ?? ""));
      continue;
    }
    const numbers = numbersIn(name, standing);
    const finished = numbers.filter(stepOfItem);
    for (const n of finished.length > 0 ? finished : [name.first]) take(`item ${n}`, stepOfItem(n));
  }
  return { undone: [...undone.values()], errors };
}

/** Whether a checklist's step is among those named. */
function isNamedBy(id: string, names: StepName[]): boolean {
  const n = Number(/^item-(\d+)-/.exec(id)?.[1]);
  return names.some((name) =>
    "id" in name ? findStepId(name.id, [id]) : name.first <= n && n <= name.last
  );
}

// ── rules/blockers.ts ────────────────────────────────────────────────────────────────────────────
// Decides what keeps finished work from being recorded, and what deserves a warning.

/** What keeps these claims from being recorded: missing words, or a system that is still needed. */
function findBlockers(claims: Claim[], plan: Plan): Finding[] {
  const { register, dependencies } = plan.scan;
  const claimed = new Set(claims.map(({ step }) => step));
  const stepsOf = (kinds: StepKind[]): Map<number | undefined, Step> =>
    new Map(
      plan.steps.filter(({ kind }) => kinds.includes(kind)).map((step) => [step.position, step]),
    );
  const endings = stepsOf(["retire", "cancel"]);
  const waits = stepsOf(["waitUntilUnneeded"]);
  const whyNeeded = (position: number): string | undefined => {
    const wait = waits.get(position);
    const isWaitOver = wait !== undefined && (claimed.has(wait) || plan.ticked.has(wait.id));
    for (const at of dependencies.neededBy[position]) {
      const ending = endings.get(at);
      const needs = `${register.systems[at].name} still needs it`;
      if (ending && !claimed.has(ending)) {
        return `${needs}; finish ${stepLabel(ending)} first, or in the same command`;
      }
      if (!ending && !isWaitOver) {
        return `${needs}; once it is not needed any more, add the step ${wait?.id} to this command`;
      }
    }
  };
  return claims.flatMap((claim) => {
    const { step } = claim;
    if (step.position === undefined) return [];
    const fault = faultInWords(claim, register);
    const need = endings.get(step.position) === step ? whyNeeded(step.position) : undefined;
    if (!fault && !need) return [];
    const message = `${register.systems[step.position].name}: ${fault ?? need}`;
    return [{ code: fault ? "D02" : "D04", path: stepLabel(step), message }];
  });
}

/** Says what is wrong with a claim's words, if anything is. */
function faultInWords({ step, words }: Claim, register: Register): string | undefined {
  const asked = wordsAskedBy(step, register);
  if (!asked) return undefined;
  if (!words) {
    return asked.isRequired ? `needs your words: add --with "…". ${asked.label}` : undefined;
  }
  if (holdsSecret(words)) {
    return "its words hold what looks like a secret; say where that is kept instead";
  }
  const isOtherName = step.kind === "contact" && !step.person &&
    !isSameName(words, register.provider);
  if (isOtherName && peopleIn(register).isProvidersContact(words)) {
    return `${
      excerpt(words)
    } reads as one of the people of ${register.provider}; for someone who ` +
      `works for the client, write "${asClientsPerson(words, register)}"`;
  }
  if (!step.person || isSameName(step.person, words)) return undefined;
  return `${register.owner.name} put ${step.person} in charge; to name someone else, ask the owner again`;
}

/** The claims that `--with` is for: those that need words or, if none does, those that take them. */
function takersOfWords(claims: Claim[], register: Register): Claim[] {
  // Among several steps, the words cannot be meant for one whose person the owner has named.
  const able = claims.filter(({ step, words }) =>
    !words && wordsAskedBy(step, register) && (!step.person || claims.length === 1)
  );
  const needy = able.filter(({ step }) => wordsAskedBy(step, register)?.isRequired);
  return needy.length > 0 ? needy : able;
}

/** The steps that take something away, which is hard to undo. */
const TAKING_AWAY: StepKind[] = ["replacement", "retire", "cancel", "rotate", "access", "deletion"];

/**
 * Says which steps were claimed ahead of those that the plan puts first. This refuses nothing, since
 * the work has happened whether or not it is recorded.
 */
function orderWarnings(claims: Claim[], { steps, ticked }: Plan): string[] {
  const claimed = new Set(claims.map(({ step }) => step));
  const isSkipped = (step: Step): boolean =>
    !claimed.has(step) && !ticked.has(step.id) && !tickKeyOf(step.id).startsWith("checkpoint-");
  const taking = [...claimed].filter(({ kind }) => TAKING_AWAY.includes(kind));
  if (taking.length === 0) return [];
  // A step waits only for earlier ones, so one pass finds all that rest on a skipped step.
  const premature = new Set<Step>();
  for (const step of steps) {
    if (step.requires.some((earlier) => isSkipped(earlier) || premature.has(earlier))) {
      premature.add(step);
    }
  }
  const early = taking.filter((step) => premature.has(step));
  if (early.length === 0) return [];
  const awaited = new Set(early);
  for (const step of awaited) for (const earlier of step.requires) awaited.add(earlier);
  const skipped = steps.filter((step) => awaited.has(step) && isSkipped(step));
  const labels = (some: Step[]): string => fewInWords(some.map(stepLabel), 8);
  return [
    `you recorded ${labels(early)}, but these earlier steps of the plan are not recorded as done: ${
      labels(skipped)
    }`,
  ];
}

/** Says which exports are still open when the provider's copies are deleted. `after` has the claims in it. */
function deletionWarnings(claims: Claim[], after: Plan): string[] {
  if (!claims.some(({ step }) => step.kind === "deletion")) return [];
  const open = [...after.held, ...after.approvals.map(({ item }) => item)]
    .filter(({ code }) => code === "H03").map(({ n, system }) => `${system} (item ${n})`);
  if (open.length === 0) return [];
  const names = fewInWords(open, 8);
  return [
    "you recorded that the data is deleted, " +
    `but ${after.scan.register.client} has no export of ${names}`,
  ];
}

// ── rules/step_words.ts ──────────────────────────────────────────────────────────────────────────
// Hands out what `--with` says to the steps that are being finished.

/** The items that have no words yet, and cannot be recorded without some. */
function itemsLackingWords(claims: Claim[], register: Register): number[] {
  return claims
    .filter(({ step, words }) => !words && wordsAskedBy(step, register)?.isRequired)
    .flatMap(({ step }) => step.items?.[0] ?? []);
}

function withWords(given: GivenWords[], found: Claims, register: Register): Claim[] {
  const wordsOf = new Map<Claim, string>();
  for (const { label, items, words } of given) {
    const isMeant = (n: number): boolean =>
      !label || items.some((name) => "first" in name && name.first <= n && n <= name.last);
    const meant = found.claims.filter((claim) =>
      !wordsOf.has(claim) && (!label || claim.step.items?.some(isMeant))
    );
    const takers = takersOfWords(meant, register);
    const isDoneAlready = found.passedOver.some(({ step }) =>
      isMeant(Number(step.replace("item ", "")))
    );
    if (takers.length === 0 && !isDoneAlready) throw wordsNotNeeded(label);
    requireShareable(takers, register);
    for (const claim of takers) wordsOf.set(claim, words);
  }
  return found.claims.map((claim) => {
    const words = wordsOf.get(claim);
    return words ? { ...claim, words } : claim;
  });
}

function wordsNotNeeded(label: string): Refusal {
  if (label) {
    return new Refusal(`--with gives words for ${label}, but this command has no use for them`, {
      hint: "give words only to an item that you are finishing and that needs some, and only once",
    });
  }
  return new Refusal("none of the steps that you named needs --with", {
    hint:
      "leave out --with. To replace the words that a checklist has for a step, finish that step alone first",
  });
}

function requireShareable(takers: Claim[], register: Register): void {
  const canShare = takers.every(({ step }) =>
    step.kind === takers[0].step.kind && wordsAskedBy(step, register)?.canBeShared
  );
  if (takers.length <= 1 || canShare) return;
  const labels = takers.map(({ step }) => stepLabel(step));
  const [first, second] = takers.map(({ step }) => step.items?.[0]);
  throw new Refusal(
    `${fewInWords(labels, 5)} each need words of their own`,
    {
      hint: `put each item's number before its words: --with "${first}=…" --with "${second}=…"`,
      exitCode: EXIT.findings,
    },
  );
}

// ── rules/achievements.ts ────────────────────────────────────────────────────────────────────────
// What each kind of step achieves, as changes to the register, and the words that it needs for that.

/** A step that the provider says is finished. */
interface Claim {
  step: Step;
  /** The day on which it was done. */
  day: Day;
  words: string;
}

/** The words that a step takes. */
interface WordsAsked {
  label: string;
  isRequired: boolean;
  /** A checklist does not ask again for what the register has. */
  isInTask: boolean;
  /** The same words can be right for several systems. */
  canBeShared: boolean;
}

function wordsAskedBy(
  { kind, position, person }: Step,
  { client, systems }: Register,
): WordsAsked | undefined {
  if (position === undefined) return undefined;
  const { exportHow, runbook, billing } = systems[position];
  const asked = (label: string, isRequired: boolean, canBeShared = false): WordsAsked => ({
    label,
    isRequired,
    isInTask: isRequired,
    canBeShared,
  });
  const named = runbook && !runbook.fault?.match(/outside|not_text/) ? runbook.path : undefined;
  switch (kind) {
    case "export":
    case "sharedExport":
      return asked(`The steps by which ${client} can export the data alone`, !exportHow);
    case "offSwitch":
      return asked(`The steps by which ${client} can switch it off alone`, true);
    case "contact":
      return asked(`The name of the person at ${client} who is in charge`, !person, true);
    case "runbook":
      return asked(
        `The runbook's path from the register's folder, such as ${named ?? "runbooks/job.md"}`,
        true,
        true,
      );
    case "replacement":
      return billing &&
        { ...asked(`What ${client} pays a month for its own, or "usage"`, false), isInTask: true };
  }
}

/** What an achievement works on. `system` is as the register had it before any of today's steps. */
interface Bench extends Claim {
  system: System;
  scan: Scan;
  editor: RegisterEditor;
  set(path: string, value: unknown): void;
  remove(...paths: string[]): void;
  has(path: string): boolean;
}

/** The payer may be left out when it is the owner. A change of owner must not move the bill unasked. */
function keepPayer({ system: { billing }, editor, system, set }: Bench): void {
  const written = editor.get(system.name, ["billing", "payer"]);
  const isStated = typeof written === "string" && (!isBlank(written) || isUnknown(written));
  if (!billing || isStated || billing.payer === CLIENT) return;
  set("billing.payer", billing.payer || "unknown");
}

function moveOwnership(bench: Bench): void {
  keepPayer(bench);
  bench.set("account_owner", CLIENT);
}

function recordExport({ set, words, day }: Bench): void {
  if (words) set("export.how", words);
  set("export.tested", day);
}

function movePayment({ set, remove }: Bench): void {
  set("billing.payer", CLIENT);
  remove("billing.rebilled", "billing.transfer");
}

/** The cost, the renewal and the logins were those of the shared account, so none of them stays. */
function makeOwn({ system, editor, set, remove, has, words }: Bench): void {
  remove("shared", "private_notes", "export.tested", "renews");
  remove("billing.monthly", "billing.monthly_usd", "billing.rebilled", "billing.transfer");
  set("account_owner", CLIENT);
  if (system.billing) set("billing.payer", CLIENT);
  // A bill must have a cost. Without a figure it gets "usage", which states no amount.
  const cost = words || (system.kind === "bill" ? "usage" : "");
  if (cost) set("billing.monthly", /^\d+(?:\.\d\d?)?$/.test(cost) ? Number(cost) : cost);
  if (!isStore(system)) return;
  editor.editList(system.name, "admin_access", { drop: () => true, add: [CLIENT, PROVIDER] });
  if (has("sign_in")) set("sign_in.email", CLIENT);
  if (has("sign_in.second_factor")) set("sign_in.second_factor", CLIENT);
}

/** The owner may name a Sam of her own while the provider has one too. She cannot name the provider. */
function nameContact({ set, step: { person }, words, scan: { register } }: Bench): void {
  const isNamesake = person && peopleIn(register).isProvidersContact(person) &&
    !foldedWords(person).every((word) => foldedWords(register.provider).includes(word));
  set("client_contact", isNamesake ? asClientsPerson(person, register) : person ?? words);
}

/** Whatever stays in use has been seen to work without it: `findBlockers` has made sure of that. */
function endSystem({ system, step, scan, editor, set, day }: Bench): void {
  set("ended", day);
  for (const at of scan.dependencies.neededBy[step.position ?? 0]) {
    const { name } = scan.register.systems[at];
    editor.editList(name, "needs", { drop: (needed) => isSameName(needed, system.name) });
  }
}

const ACHIEVEMENTS: Partial<Record<StepKind, (bench: Bench) => void>> = {
  ownership: moveOwnership,
  contract: moveOwnership,
  replacement: makeOwn,
  admin: ({ editor, system }) => editor.editList(system.name, "admin_access", { add: [CLIENT] }),
  export: recordExport,
  sharedExport: recordExport,
  runbook: ({ set, words }) => set("runbook", words),
  offSwitch: ({ set, words }) => set("off_switch", words),
  contact: nameContact,
  payment: movePayment,
  plannedPayment: movePayment,
  signIn({ set, system: { mailbox = CLIENT, secondFactor = CLIENT } }): void {
    if (mailbox !== CLIENT) set("sign_in.email", CLIENT);
    if (secondFactor !== CLIENT) set("sign_in.second_factor", CLIENT);
  },
  identity(bench): void {
    const { system, set, has } = bench;
    keepPayer(bench);
    // On a job, `account_owner` means `runs_as`.
    if (system.owner !== undefined) set("account_owner", CLIENT);
    if (system.owner === undefined || has("runs_as")) set("runs_as", CLIENT);
  },
  drill: ({ set, day }) => set("off_switch_tested", day),
  access({ editor, system }): void {
    // The reader's list has a party for each name that is not blank, in the same order.
    const written = [editor.get(system.name, ["admin_access"])].flat().map(String);
    const providers = written.filter((name) => !isBlank(name))
      .filter((_name, at) => system.admins[at] === PROVIDER);
    editor.editList(system.name, "admin_access", { drop: (name) => providers.includes(name) });
  },
  retire: endSystem,
  cancel: endSystem,
};

/** Changes the register to say what the step achieved, and gives those changes. */
function achieve(claim: Claim, scan: Scan, editor: RegisterEditor): Change[] {
  const { kind, position } = claim.step;
  const achievement = ACHIEVEMENTS[kind];
  if (!achievement || position === undefined) return [];
  const system = scan.register.systems[position];
  const earlier = editor.changes.length;
  achievement({
    ...claim,
    system,
    scan,
    editor,
    set: (path, value) => editor.set(system.name, path.split("."), value),
    remove: (...paths) => paths.forEach((path) => editor.remove(system.name, path.split("."))),
    has: (path) => editor.get(system.name, path.split(".")) !== undefined,
  });
  return editor.changes.slice(earlier);
}

// ── rules/ticks.ts ───────────────────────────────────────────────────────────────────────────────
// Compares the boxes of a plan's Markdown with the history, to find what a person has changed.

/** The steps that are newly ticked, and those that are taken back. */
type TickChanges = Pick<DoneEvent, "steps" | "undone">;

/** The ids that a plan gives its steps. A box with any other is the reader's own. */
const STEP_ID =
  /^(?:item|open|move|prove|wait|last-copy|checkpoint|scan-again|payment|rotate-keys|other-admins|confirm-deletion|mend)-[\w.-]{1,300}$/;

/** A plan of version 1 knew a planned payment by the place of its system in the register. */
function currentStepId(id: string, { systems }: Register): string {
  const system = systems[Number(/^payment-(\d+)-\d+$/.exec(id)?.[1])];
  return system ? paymentStepId(system) : id;
}

/** `madeAt` is the place in the history of the entry that the plan was made from. */
function tickChanges(
  boxes: Map<string, boolean>,
  madeAt: number,
  standing: Standing,
  register: Register,
): TickChanges {
  const { steps: recorded, changedAt, namedAt } = standing.progress;
  const steps: DoneStep[] = [];
  const undone = new Map<string, DoneStep>();
  for (const [written, isTicked] of boxes) {
    const unticked = isTicked ? undefined : finishedStepIn(written, madeAt, standing);
    if (unticked) undone.set(unticked.id, unticked);
    if (!STEP_ID.test(withPlainLetters(written))) continue;
    const id = currentStepId(written, register);
    const key = tickKeyOf(id);
    const isOutdated = Math.max(changedAt.get(key) ?? 0, namedAt.get(key) ?? 0) > madeAt;
    const known = recorded.get(key);
    if (isOutdated) continue;
    if (isTicked && !known) steps.push({ id });
    if (!isTicked && known && !known.finished) undone.set(id, { id });
  }
  return { steps, undone: [...undone.values()] };
}

/** The step behind a box under "Closed so far", if the plan showed that box as ticked. */
function finishedStepIn(id: string, madeAt: number, standing: Standing): DoneStep | undefined {
  const n = Number(/^closed-(\d+)$/.exec(id)?.[1]);
  const closedAt = standing.progress.closedWork.get(n)?.sheet.seq ?? Infinity;
  return closedAt <= madeAt ? stepThatFinished(n, standing) : undefined;
}

/** The step that finished an item, whether `done` recorded it or the register was edited by hand. */
function stepThatFinished(n: number, { progress, closed }: Standing): DoneStep | undefined {
  const recorded = progress.finishedBy.get(n);
  if (recorded) return { id: recorded.id, finished: recorded.finished };
  const answer = progress.closedWork.get(n)?.decision.answer;
  if (!answer || !wasCarriedOut(answer, closed.get(n))) return undefined;
  return { id: itemStepId(n, answer), finished: [n] };
}

// ── rules/plan.ts ────────────────────────────────────────────────────────────────────────────────
// Sorts the answers into work, acceptances and what is held, and makes a plan of them.

interface Plan {
  scan: Scan;
  standing: Standing;
  steps: Step[];
  /** Ids of the steps that the history holds as ticked, for the facts that they have today. */
  ticked: Set<string>;
  approvals: Approval[];
  accepted: Approval[];
  held: Item[];
  /** Today's gaps that the sheet did not have. */
  unasked: Gap[];
  proof: Proof;
  ready: boolean;
}

function makePlan(scan: Scan, standing: Standing): Plan {
  const approvals: Approval[] = [];
  const accepted: Approval[] = [];
  const held: Item[] = [];
  const rows = rowsOf(scan, standing);
  const ended = endedSystems(rows);
  for (const item of standing.open) {
    const decision = standing.decisions.get(item.n);
    const position = positionOf(item.system, scan.register);
    // Cards are asked and answered without a new sheet, so a system may have left since the last.
    if (position === undefined) continue;
    if (!decision || hasLapsed(decision, scan)) {
      if (!ended.has(position)) held.push(item);
    } else if (isApproval(decision.answer)) approvals.push({ ...decision, item, position });
    else accepted.push({ ...decision, item, position });
  }
  const proof = proofOf(scan, rows, standing);
  approvals.push(...endingsToPlan(proof, rows));
  const { progress } = standing;
  const steps = [
    ...proof.failures.map(mendingStep),
    ...orderWork(scan, approvals, finishedMoves(scan, standing), progress.round),
  ];
  const ticked = new Set(
    steps.map(({ id }) => id).filter((id) => progress.steps.has(tickKeyOf(id))),
  );
  const ready = isPlanReady(rows, proof, { held, steps, ticked });
  const unasked = rows.filter(({ n }) => n === undefined).map(({ gap }) => gap);
  return { scan, standing, steps, ticked, approvals, accepted, held, unasked, proof, ready };
}

/** No tick proves this step. The plan is not READY until the owner has answered again. */
function mendingStep(failed: FailedCheck): Step {
  const { n, system } = failed.item;
  const { phase, step, doneWhen } = topicOf(failed.item);
  const notes = [`Item ${n}: ${failedInWords(failed)}.`];
  return {
    id: `mend-${n}`,
    kind: "failure",
    position: failed.position,
    phase,
    title: `${system}: ${step}`,
    notes,
    doneWhen,
    requires: [],
  };
}

/** The finished moves, whose proofs stay in the plan. Version 1 kept no such proof, so its moves are left out. */
function finishedMoves({ register }: Scan, { finished, progress }: Standing): Approval[] {
  return finished.flatMap(({ item, decision, closing }) => {
    const position = positionOf(item.system, register);
    const isKept = isMove(decision.answer) && closing === "mended" &&
      progress.closedWork.get(item.n)?.sheet.version !== 1;
    return isKept && position !== undefined ? [{ ...decision, item, position }] : [];
  });
}

/** Counted from the sheet's day, so that the dates stay put when the plan is made again. */
function dueDay(phase: Phase, { scan: { exit, today }, standing }: Plan): Day | undefined {
  if (phase === "urgent") return undefined; // Each of its steps has a renewal for a deadline.
  const start = standing.progress.startDay ?? today;
  if (!exit || exit <= start) return exit;
  return addDays(start, Math.floor(daysBetween(start, exit) * PHASES[phase].share));
}

/** A finished step is left out. A mere tick has not changed the register, so that step stays. */
function stepsLeft({ steps, ticked }: Plan): Step[] {
  return steps.filter(({ id, provedBy, kind }) =>
    !ticked.has(id) || provedBy === "register" || kind === "review"
  );
}

/** A register that has changed since its sheet may list a system whose keys nobody has rotated. */
function isPartingUnfinished(
  scan: Scan,
  standing: Standing,
  isSheetFresh: boolean,
): boolean {
  return scan.exit !== undefined && !(isSheetFresh && makePlan(scan, standing).ready);
}

// ── rules/planner.ts ─────────────────────────────────────────────────────────────────────────────
// Puts approved work in a safe order.

/** The work that makes a system safe to move, in its order. */
const PREPARING: Phase[] = ["access", "exports", "writing"];

/**
 * Lays approved work out so that nothing is taken away before what relies on it is safe. `moved` are
 * the moves that are finished, whose proofs stay in the plan.
 */
function orderWork(
  scan: Scan,
  approvals: Approval[],
  moved: Approval[],
  round: number,
): Step[] {
  const layout = new Layout(scan, approvals, round);
  const work = layout.neededFirst(approvals.filter(({ answer }) => !isEnding(answer)));
  const payments = scan.exit ? plannedPayments(layout) : [];
  const urgent = addUrgentWork(layout, work, payments);
  const rest = work.filter(({ position }) => !urgent.has(position));
  const moves = rest.filter(movesSystem);

  for (const approval of preparationsIn(rest)) layout.addFor(approval.position, stepFor(approval));
  const happens = urgent.size > 0 ? "else moves" : "moves";
  const secured = moves.length > 0 ? addCheckpoint(layout, "writing", happens) : undefined;
  for (const approval of moves) addMove(layout, approval, "transfer", secured);
  for (const position of payments) {
    if (!urgent.has(position)) addPayment(layout, position, "transfer", secured);
  }
  addProofs(layout, layout.neededFirst([...moved, ...work.filter(movesSystem)]));

  const replaced = work.filter(({ answer }) => answer === "replace");
  const hasEndings = approvals.some(({ answer }) => isEnding(answer));
  if (hasEndings || replaced.length > 0 || scan.exit) {
    addCheckpoint(layout, "proof", "is taken away");
  }
  addEndings(layout);
  for (const approval of layout.neededLast(replaced)) addDeletion(layout, approval);
  if (scan.exit) addParting(layout, scan.exit);
  layout.add({
    id: `scan-again-${round}`,
    kind: "review",
    phase: "review",
    title: "Record the work and scan again",
    notes: ["A gap closes only when the register shows it."],
    doneWhen: "A new scan lists no gap but those that you accepted or held.",
  }, layout.steps);
  passDeadlinesBack(layout.steps);
  return layout.steps;
}

function movesSystem({ answer }: Approval): boolean {
  return isMove(answer);
}

function preparationsIn(work: Approval[]): Approval[] {
  return PREPARING.flatMap((phase) => work.filter(({ item }) => topicOf(item).phase === phase));
}

/** A step's deadline is also the deadline of every step that it waits for. */
function passDeadlinesBack(steps: Step[]): void {
  for (const { deadline, requires } of steps.toReversed()) {
    for (const earlier of requires) {
      if (soonest(deadline?.day, earlier.deadline?.day) < 0) earlier.deadline = deadline;
    }
  }
}

/**
 * A system that must move before a renewal within a quarter goes first, and waits only for its own
 * preparation. Returns the positions of those systems.
 */
function addUrgentWork(layout: Layout, work: Approval[], payments: number[]): Set<number> {
  const { systems, scan: { today, exit } } = layout;
  const inAQuarter = addDays(today, QUARTER_DAYS);
  const lastDay = exit && exit < inAQuarter ? exit : inAQuarter;
  const moving = [...work.filter(movesSystem).map(({ position }) => position), ...payments];
  const urgent = new Set(
    moving.filter((position) => soonest(systems[position].renews, lastDay) <= 0)
      .sort((a, b) => soonest(systems[a].renews, systems[b].renews)),
  );
  const bySystem = Map.groupBy(work, ({ position }) => position);
  const paid = new Set(payments);
  for (const position of urgent) {
    const own = bySystem.get(position) ?? [];
    for (const approval of preparationsIn(own)) {
      layout.addFor(position, { ...stepFor(approval), phase: "urgent" });
    }
    for (const approval of own.filter(movesSystem)) addMove(layout, approval, "urgent");
    if (paid.has(position)) addPayment(layout, position, "urgent");
  }
  return urgent;
}

/** A transfer, or the first half of a replacement. `addDeletion` adds the step that finishes that. */
function addMove(layout: Layout, approval: Approval, phase: Phase, after?: Step): void {
  const { item, answer, position } = approval;
  const deadline = deadlineOf(layout.systems[position]);
  if (answer === "transfer") {
    layout.addFor(position, { ...stepFor(approval), phase, deadline }, [after]);
    return;
  }
  layout.addFor(position, {
    id: `open-${item.n}`,
    kind: "open",
    phase,
    title: `${item.system}: open an account of your own`,
    notes: [`Item ${item.n}: ${item.detail}.`],
    doneWhen: "It is in your name, you pay for it, and you sign in to it alone.",
  }, [after]);
  const dependents = namesInWords(layout.keptDependents(position), 10);
  layout.addFor(position, {
    id: `move-${item.n}`,
    kind: "move",
    deadline,
    phase,
    title: `${item.system}: move what needs it to your own account`,
    notes: dependents ? [`That is ${dependents}.`] : [],
    doneWhen: "Your data is in your own account, and nothing of yours uses the shared one.",
  });
}

function addProofs(layout: Layout, moved: Approval[]): void {
  for (const [position, moves] of Map.groupBy(moved, ({ position }) => position)) {
    const first = Math.min(...moves.map(({ item }) => item.n));
    const others = stoppedInWords(layout.scan, position);
    const needed = layout.systems[position].needs.map((other) => layout.latest.get(other));
    layout.addFor(position, {
      id: `prove-${first}`,
      kind: "prove",
      phase: "proof",
      title: `${layout.systems[position].name}: prove that it still works`,
      notes: [],
      doneWhen: `You have seen it work since the move${others && `, and ${others} too`}.`,
    }, needed);
  }
}

/** One step that waits for all before it, so that those after it need wait for only one. */
function addCheckpoint(layout: Layout, phase: Phase, happens: string): Step | undefined {
  if (layout.steps.length === 0) return undefined;
  return layout.add({
    id: `checkpoint-${phase}-${layout.round}`,
    kind: phase === "writing" ? "beforeMoving" : "beforeEnding",
    phase,
    title: `Check before anything ${happens}`,
    notes: ["What follows is hard to undo."],
    doneWhen: "Every step above is done, and everything that you are keeping still works.",
  }, layout.steps);
}

/**
 * Systems are ended one at a time, each before the systems that it needs. Where several need each
 * other, all their waiting steps come before any of them is ended.
 */
function addEndings(layout: Layout): void {
  const { rank } = layout.scan.dependencies;
  const endings = layout.neededLast(layout.approvals.filter(({ answer }) => isEnding(answer)));
  for (const cycle of Map.groupBy(endings, ({ position }) => rank[position]).values()) {
    const bySystem = [...Map.groupBy(cycle, ({ position }) => position).values()];
    for (const approvals of bySystem) addWaitForDependents(layout, approvals[0]);
    for (const approvals of bySystem) addEnding(layout, approvals, bySystem.length > 1);
  }
}

function addWaitForDependents(layout: Layout, { item, position }: Approval): void {
  const names = namesInWords(layout.keptDependents(position), 3);
  if (!names) return;
  layout.addNext({
    id: `wait-${item.n}`,
    kind: "waitUntilUnneeded",
    position,
    phase: "ending",
    title: `${item.system}: wait until nothing needs it`,
    notes: [`${names} cannot run without it, and will stay in use.`],
    doneWhen: `You have seen ${names} work without it, or have decided to do without.`,
  });
}

/** `approvals` are all the answers that end one system. */
function addEnding(layout: Layout, approvals: Approval[], isInCycle: boolean): void {
  const { item, answer, position } = approvals[0];
  addLastCopy(layout, approvals[0]);
  const notes = approvals.flatMap((approval) => stepFor(approval).notes);
  if (isInCycle) notes.push("It is one of several that need each other. End them together.");
  const gone = answer === "retire" ? "The job is gone" : "The supplier confirms that it has ended";
  layout.addNext({
    id: itemStepId(item.n, answer),
    kind: answer === "retire" ? "retire" : "cancel",
    position,
    provedBy: "register",
    items: approvals.map(({ item }) => item.n),
    phase: "ending",
    title: `${item.system}: ${answer} it`,
    notes,
    doneWhen: `${gone}, and everything else still works.`,
  });
}

function addLastCopy(layout: Layout, { item, position }: Approval): void {
  const system = layout.systems[position];
  if (!isStore(system) || system.nothingToExport) return;
  layout.addNext({
    id: `last-copy-${item.n}`,
    kind: "lastCopy",
    position,
    phase: "ending",
    title: `${item.system}: take a last copy`,
    notes: ["Its data may go with it."],
    doneWhen: "You have opened a fresh export, or have decided that you need none.",
  });
}

/** A replacement is finished only when the shared system holds nothing of the client's. */
function addDeletion(layout: Layout, approval: Approval): void {
  const { provider } = layout.scan.register;
  layout.addNext({
    ...stepFor(approval),
    phase: "ending",
    title: `${approval.item.system}: have ${provider} delete your data from the shared one`,
    notes: [`This finishes item ${approval.item.n}. Take a last copy first, if one is needed.`],
    doneWhen: `You have it in writing from ${provider} that your data there is deleted.`,
  });
}

// ── rules/parting.ts ─────────────────────────────────────────────────────────────────────────────
// The closing work of a parting (rotating keys, removing access, deleting data), and what calling it off drops.

/** What a parting's plan holds whatever the owner answers, as the titles of its steps. */
function closingWork(scan: Scan): string[] {
  if (!scan.exit) return [];
  const layout = new Layout(scan, [], 0);
  for (const position of plannedPayments(layout)) addPayment(layout, position, "transfer");
  addParting(layout, scan.exit);
  return layout.steps.filter(({ provedBy }) => provedBy).map(({ title }) => title);
}

/** A payment with a plan to move it is no gap. In a parting, though, that plan must be carried out. */
function plannedPayments(layout: Layout): number[] {
  return [...layout.systems.keys()].filter((position) =>
    isPaymentPlanned(layout.systems[position]) && !layout.isEnded(position)
  );
}

/** A mark that could not stand in a command or a Markdown comment is written as its number. */
function paymentStepId({ name }: System): string {
  const plain = foldName(name).replace(/[^\p{L}\p{N}.]/gu, (mark) => `_${mark.codePointAt(0)}_`);
  return `payment-${plain}`;
}

function addPayment(layout: Layout, position: number, phase: Phase, after?: Step): void {
  const system = layout.systems[position];
  layout.add({
    id: paymentStepId(system),
    kind: "plannedPayment",
    position,
    provedBy: "register",
    deadline: deadlineOf(system),
    phase,
    title: `${system.name}: move the payment to you, as planned`,
    notes: [`The plan in the register: ${system.billing?.transferPlan}.`],
    doneWhen: TOPICS.payment.doneWhen,
  }, [after, layout.latest.get(position)]);
}

function addParting(layout: Layout, exit: Day): void {
  const { provider } = layout.scan.register;
  addWait(layout, ["H08"], {
    id: `wait-keys-${exit}`,
    kind: "waitForKeys",
    title: `Wait until no job runs on the keys of ${provider}`,
    doneWhen: "Each of them runs under your own login, or you have decided to do without it.",
  });
  const rotate = layout.addNext({
    id: `rotate-keys-${exit}`,
    kind: "rotate",
    provedBy: "tick",
    phase: "parting",
    title: `Rotate every password and key that ${provider} knew`,
    notes: ["Put each new key into the jobs that use it before the old one is ended."],
    doneWhen: "The old passwords and keys no longer work, and every job runs with the new ones.",
  });
  const revokes = addRevokes(layout, rotate);
  const checked = addAdminCheck(layout, exit);
  const safe = addWait(layout, ["H01", "H02", "H03"], {
    id: `wait-data-${exit}`,
    kind: "waitForData",
    title: "Wait until you hold all your data",
    doneWhen: "You have a copy of what each of them holds, or have decided that you need none.",
  });
  layout.add({
    id: `confirm-deletion-${exit}`,
    kind: "deletion",
    provedBy: "tick",
    phase: "parting",
    title: `Have ${provider} confirm deletion of your data`,
    notes: [],
    doneWhen: "You have it in writing that their copies of your data and keys are deleted.",
  }, [rotate, ...revokes, checked, safe]);
}

/** For each system, why the provider's access to it could not safely go after the steps above. */
function findObstacles(layout: Layout): Map<number, string> {
  const { client } = layout.scan.register;
  const left = new Map<number, string>();
  const mayBeProvider = (party?: Party): boolean => party === PROVIDER || party === UNRECORDED;
  layout.systems.forEach((system, position) => {
    const { name, runsAs, billing, shared } = system;
    if (layout.isEnded(position)) return;
    const isPaymentMoved = layout.isApproved(position, shared ? "H01" : "H05") ||
      isPaymentPlanned(system);
    if (mayBeProvider(runsAs) && !layout.isApproved(position, "H08")) {
      left.set(position, `${name} does not yet run under a login of ${client}`);
    } else if (mayBeProvider(billing?.payer) && !isPaymentMoved) {
      left.set(position, `${name} is not yet paid for by ${client}`);
    }
  });
  // Such a system may use the provider's access to anything that it needs.
  for (const [position, what] of left) {
    for (const needed of layout.systems[position].needs) {
      if (!left.has(needed)) left.set(needed, what);
    }
  }
  // The provider must also stay while the client could not get in alone.
  for (const { code, position, fault } of layout.scan.gaps) {
    const isLockOut = code === "H01" || code === "H02" || code === "H07";
    if (!isLockOut || layout.isApproved(position, code)) continue;
    left.set(position, left.has(position) ? `${left.get(position)}; ${fault}` : fault);
  }
  return left;
}

/** Removes the provider's access, after the keys are rotated and any obstacle has gone. */
function addRevokes(layout: Layout, rotate: Step): Step[] {
  const { provider } = layout.scan.register;
  const obstacles = findObstacles(layout);
  const approvals = layout.approvals.filter(({ answer }) => answer === "revoke");
  const revokes: Step[] = [];
  for (const approval of layout.neededLast(approvals)) {
    const { item, position } = approval;
    const obstacle = obstacles.get(position);
    const wait = obstacle === undefined ? undefined : layout.add({
      id: `wait-${item.n}`,
      kind: "waitUntilSafe",
      position,
      phase: "parting",
      title: `${item.system}: wait until it is safe without ${provider}`,
      notes: [`No step above settles this: ${obstacle}.`],
      doneWhen: "You can sign in alone, and nothing that relies on it runs as the provider " +
        "or is paid by them.",
    }, [rotate]);
    const revoke = layout.add(stepFor(approval), [rotate, wait]);
    revokes.push(revoke);
  }
  return revokes;
}

/** Adds a step to wait if a system that stays has one of these gaps, and no step settles it. */
function addWait(
  layout: Layout,
  codes: Code[],
  wait: Pick<Step, "id" | "kind" | "title" | "doneWhen">,
): Step | undefined {
  const unsettled = layout.scan.gaps.filter(({ code, kind, position }) =>
    codes.includes(code) && kind !== "bill" && !layout.isEnded(position) &&
    !layout.isApproved(position, code)
  );
  if (unsettled.length === 0) return undefined;
  const systems = [...new Set(unsettled.map(({ position }) => layout.systems[position]))];
  const notes = [`No step above settles this for ${namesInWords(systems, 10)}.`];
  return layout.addNext({ ...wait, phase: "parting", notes });
}

/** H10 finds only the provider's business name, and its staff may be admins under their own names. */
function addAdminCheck(layout: Layout, exit: Day): Step | undefined {
  const others = otherAdmins(layout.systems);
  if (others.length === 0) return undefined;
  return layout.addNext({
    id: `other-admins-${exit}-${others.length}`,
    kind: "otherAdmins",
    provedBy: "tick",
    phase: "parting",
    title: "Check the other admins",
    notes: [`The register also lists ${fewInWords(others, 20)}.`],
    doneWhen: "You know each of them, and have removed any who is the provider or works for them.",
  });
}

/** The approved removals of access that calling a parting off has dropped, and that nobody did since. */
function droppedWithParting({ register, exit }: Scan, standing: Standing): Item[] {
  const dropped = [...standing.progress.closedWork.keys()]
    .filter((n) => standing.closed.get(n) === "no_parting");
  // A new parting asks about the same access again.
  if (exit || dropped.length === 0) return [];
  const superseded = supersededItems(standing);
  return dropped.map((n) => itemOf(standing, n)).filter(({ n, system }) => {
    const admins = register.systems[positionOf(system, register) ?? -1]?.admins;
    return !superseded.has(n) && admins?.includes(PROVIDER);
  });
}

/** It is empty when no approved work was dropped. */
function calledOffInWords(scan: Scan, standing: Standing): string {
  const dropped = droppedWithParting(scan, standing);
  if (dropped.length === 0) return "";
  const { owner, provider } = scan.register;
  const named = dropped.map(({ n, system }) => `${system} (item ${n})`);
  return `The parting was called off, which dropped work that ${owner.name} had approved. ` +
    `${provider} is still an admin of ${fewInWords(named, 30)}.`;
}

// ── rules/steps.ts ───────────────────────────────────────────────────────────────────────────────
// The steps of a plan, and the list in which they are laid out.

/** A renewal that some work must come before. */
interface Deadline {
  day: Day;
  /** The name of the system that renews. */
  system: string;
}

/** What a step is for: the topic of a gap, or one of the steps that the plan adds. */
type StepKind =
  | keyof typeof TOPICS
  | "retire"
  | "cancel"
  | "plannedPayment"
  | "open"
  | "move"
  | "prove"
  | "beforeMoving"
  | "beforeEnding"
  | "waitUntilUnneeded"
  | "lastCopy"
  | "waitForKeys"
  | "rotate"
  | "waitUntilSafe"
  | "otherAdmins"
  | "waitForData"
  | "deletion"
  | "review";

/** The steps that the provider cannot do for the client. The provider does all the others. */
function isForClient(kind: StepKind): boolean {
  return ["contact", "drill", "open", "rotate", "otherAdmins"].includes(kind);
}

interface Step {
  /** Histories and checklists store it, so none may be renamed. */
  id: string;
  kind: StepKind;
  /** The system that it is about, if it is about one. */
  position?: number;
  /** Whom the owner put in charge, if the reply said. */
  person?: string;
  /** What shows that it is done. A step with neither only keeps the order, and never holds up READY. */
  provedBy?: "register" | "tick";
  /** The items that it finishes. A step with none is one that the plan adds. */
  items?: number[];
  /** Its own deadline, or that of a step that waits for it. */
  deadline?: Deadline;
  phase: Phase;
  title: string;
  notes: string[];
  doneWhen: string;
  /** Always steps that come earlier. */
  requires: Step[];
}

/** An answer that asks for work. */
interface Approval extends Decision {
  item: Item;
  position: number;
}

/** A step before it is given its place in the plan. */
type StepDraft = Omit<Step, "requires">;

function deadlineOf({ name, renews }: System): Deadline | undefined {
  return renews ? { day: renews, system: name } : undefined;
}

/** The step that carries out one approval. */
function stepFor({ item, answer, person, position }: Approval): StepDraft {
  const topic = topicOf(item);
  const { phase, step, doneWhen } = topic;
  const kinds = Object.keys(TOPICS) as (keyof typeof TOPICS)[];
  return {
    id: itemStepId(item.n, answer),
    kind: kinds.filter((kind) => TOPICS[kind] === topic)[0],
    position,
    person,
    provedBy: "register",
    items: [item.n],
    phase,
    title: `${item.system}: ${person ? `put ${person} in charge` : step}`,
    notes: [`Item ${item.n}: ${item.detail}.`],
    doneWhen,
  };
}

/** Collects the steps of one plan. */
class Layout {
  readonly steps: Step[] = [];
  /** The latest step for each system. */
  readonly latest = new Map<number, Step>();
  readonly systems: System[];
  private readonly bySystem: Map<number, Approval[]>;

  /** `round` is the place in the history of the latest reply that approved more work. */
  constructor(readonly scan: Scan, readonly approvals: Approval[], readonly round: number) {
    this.systems = scan.register.systems;
    this.bySystem = Map.groupBy(approvals, ({ position }) => position);
  }

  /** Puts what others need first. */
  neededFirst(approvals: Approval[]): Approval[] {
    const { rank } = this.scan.dependencies;
    return approvals.toSorted((a, b) => rank[b.position] - rank[a.position]);
  }

  /** Puts what others need last. */
  neededLast(approvals: Approval[]): Approval[] {
    const { rank } = this.scan.dependencies;
    return approvals.toSorted((a, b) => rank[a.position] - rank[b.position]);
  }

  /** Whether the owner has approved work on this gap of the system. */
  isApproved(position: number, code: Code): boolean {
    return this.bySystem.get(position)?.some(({ item }) => item.code === code) ?? false;
  }

  isEnded(position: number): boolean {
    return this.bySystem.get(position)?.some(({ answer }) => isEnding(answer)) ?? false;
  }

  add(draft: StepDraft, requires: (Step | undefined)[]): Step {
    const step = { ...draft, requires: requires.filter((earlier) => earlier !== undefined) };
    this.steps.push(step);
    return step;
  }

  /** Adds a step that waits for the one just before it. */
  addNext(draft: StepDraft): Step {
    return this.add(draft, [this.steps.at(-1)]);
  }

  /** Adds a step that waits for the system's latest one, and becomes its latest. */
  addFor(position: number, draft: StepDraft, others: (Step | undefined)[] = []): Step {
    const step = this.add({ ...draft, position }, [...others, this.latest.get(position)]);
    this.latest.set(position, step);
    return step;
  }

  /** The systems that need this one directly, and that the owner is keeping. */
  keptDependents(position: number): System[] {
    return this.scan.dependencies.neededBy[position].filter((at) => !this.isEnded(at))
      .map((at) => this.systems[at]);
  }
}

// ── rules/checks.ts ──────────────────────────────────────────────────────────────────────────────
// Decides which systems a page of checks asks the owner to try, and numbers their cards.

/** A card on a page of checks. */
interface AskedCheck {
  card: CheckCard;
  /** Absent when the system has left the register. */
  position?: number;
  failure?: Failure;
}

/**
 * The cards of a new page, the most depended on first. A failed system has one even when it has
 * nothing else to try or has left the register, since only the owner's word can close its H11. So
 * does a system that was taken off the register, until the owner has agreed to that.
 */
function checksToAsk(scan: Scan, rows: Row[], standing: Standing): AskedCheck[] {
  const { register, dependencies: { stopCounts } } = scan;
  const trials = trialsBySystem(scan, rows);
  const { failures, toEnd, confirmed } = proofOf(scan, rows, standing);
  const waiting = new Set([
    ...rows.filter((row) => !isAccepted(row)).map(({ gap }) => gap.position),
    ...toEnd.map(({ position }) => position),
  ]);
  const failed = new Set(failures.map(({ position }) => position));
  const listed = register.systems
    .map(({ name, kind }, position) => ({ system: name, kind, position, tried: trials[position] }))
    .filter(({ system, position, tried }) =>
      !waiting.has(position) && (tried.length > 0 || failed.has(position)) &&
      !confirmationOf(system, scan, standing)
    )
    .sort((a, b) => stopCounts[b.position] - stopCounts[a.position]);
  const missing = failures.filter(({ position }) => position === undefined);
  const unlisted = withKinds([
    ...missing.map(({ item }) => item.system),
    ...unagreedSystems(confirmed),
  ], standing)
    .map((system) => ({ ...system, position: undefined, tried: [] }));

  let highest = highestNumber(standing);
  return [...listed, ...unlisted].map(({ system, kind, position, tried }) => {
    const check = standing.checks.open.get(foldName(system));
    const failure = check?.failure;
    const isSame = check && !whyClosed(check, register, scan.today) &&
      check.card.tried.join() === tried.join();
    if (isSame) return { card: check.card, position, failure };
    highest++;
    const card = { n: highest, system, kind, facts: checkFactsOf(system, register), tried };
    return { card, position, failure };
  });
}

/** Each system once. One that the history knows only by name is taken for an account. */
function withKinds(names: string[], { items }: Standing): Pick<CheckCard, "system" | "kind">[] {
  if (names.length === 0) return [];
  const kinds = new Map(items.values().map(({ system, kind }) => [foldName(system), kind]));
  const byKey = new Map(names.map((name) => [foldName(name), name]));
  return [...byKey].map(([key, system]) => ({ system, kind: kinds.get(key) ?? "account" }));
}

function nextChecks(asked: AskedCheck[], scan: Scan, standing: Standing): ChecksEvent {
  const cards = asked.map(({ card }) => card);
  return {
    event: "checks",
    state: standing.latest?.state ?? "",
    day: scan.today,
    owner: scan.register.owner,
    cards: cards.filter(({ n }) => !standing.items.has(n)),
    asked: runsOf(cards.map(({ n }) => n)),
  };
}

// ── rules/trials.ts ──────────────────────────────────────────────────────────────────────────────
// Decides what an owner can try alone on each system.

function hasData(system: System): boolean {
  return isStore(system) && !system.nothingToExport;
}

/** Each trial, with the gaps that excuse it once accepted, and the systems that it applies to. */
const TRIALS: Record<Trial, { excusedBy: Code[]; applies(system: System): boolean }> = {
  ownership: {
    excusedBy: ["H01", "H02"],
    applies: (system) => !isJob(system) && !system.shared,
  },
  admin: { excusedBy: ["H02"], applies: (system) => isStore(system) && !system.shared },
  sign_in: { excusedBy: ["H02", "H07"], applies: (system) => isStore(system) && !system.shared },
  export: { excusedBy: ["H03"], applies: (system) => hasData(system) && !system.shared },
  // The client must not get into a shared system, so only the copy of their own data is tried.
  copy: { excusedBy: ["H03"], applies: (system) => hasData(system) && system.shared },
  off_switch: { excusedBy: ["H09"], applies: isJob },
  identity: { excusedBy: ["H08"], applies: ({ runsAs }) => runsAs !== undefined },
  payment: {
    excusedBy: [],
    applies: ({ billing }) => billing?.payer === CLIENT && billing.monthly !== 0,
  },
  runbook: { excusedBy: [], applies: isJob },
};

const ALL_TRIALS = Object.keys(TRIALS) as Trial[];

/** Gives the test of whether a trial is to be made on a system. What the owner has accepted is not. */
function triedIn({ register }: Scan, rows: Row[]): (trial: Trial, position: number) => boolean {
  const accepted = Map.groupBy(rows.filter(isAccepted), ({ gap }) => gap.position);
  return (trial, position) => {
    const { applies, excusedBy } = TRIALS[trial];
    return applies(register.systems[position]) &&
      !accepted.get(position)?.some(({ gap }) => excusedBy.includes(gap.code));
  };
}

/** What there is to try on each system, by position. */
function trialsBySystem(scan: Scan, rows: Row[]): Trial[][] {
  const isTried = triedIn(scan, rows);
  return scan.register.systems.map((_, at) => ALL_TRIALS.filter((trial) => isTried(trial, at)));
}

/** Whether each system has anything to try, by position. */
function systemsToTry(scan: Scan, rows: Row[]): boolean[] {
  const isTried = triedIn(scan, rows);
  return scan.register.systems.map((_, at) => ALL_TRIALS.some((trial) => isTried(trial, at)));
}

// ── rules/asking.ts ──────────────────────────────────────────────────────────────────────────────
// Decides which systems a sheet asks about, and in what order.

/** The questions about one system. */
interface Asked {
  position: number;
  rows: NumberedRow[];
  /** Its items that an earlier reply has answered. */
  decided: NumberedRow[];
}

/** The undecided items. A system that the owner has cancelled or retired is asked nothing more. */
function askedRows<Some extends Row>(rows: Some[]): Some[] {
  const ended = endedSystems(rows);
  return rows.filter(({ decision, gap }) => !decision && !ended.has(gap.position));
}

/** Gaps that stop something soon come first, then those that stop the most. */
function mostPressingFirst(all: NumberedRow[], scan: Scan): Asked[] {
  const { register, dependencies, today } = scan;
  const soon = addDays(today, QUARTER_DAYS);
  const positionOfRow = ({ gap }: Row): number => gap.position;
  const decidedAt = Map.groupBy(all.filter(({ decision }) => decision), positionOfRow);
  const systems = [...Map.groupBy(askedRows(all), positionOfRow)].map(([position, rows]) => {
    const isAtRisk = rows.some(({ gap }) => isRisk(gap));
    const { renews } = register.systems[position];
    const deadline = isAtRisk && renews && renews <= soon ? renews : undefined;
    const width = isAtRisk ? 1 + dependencies.stopCounts[position] : 0;
    return { position, rows, decided: decidedAt.get(position) ?? [], deadline, width };
  });
  return systems.sort((a, b) =>
    soonest(a.deadline, b.deadline) || b.width - a.width || b.rows.length - a.rows.length
  );
}

/** The systems that are asked about because nobody has written down whose they are. */
function withNoRecordedOwner(rows: NumberedRow[]): string[] {
  return rows.filter(({ gap, decision }) => gap.code === "H01" && gap.party === "" && !decision)
    .map(({ gap }) => gap.system);
}

// ── rules/changes.ts ─────────────────────────────────────────────────────────────────────────────
// Says why the owner is asked about a gap again.

/** In whole sentences. It is empty for a gap that is asked for the first time. */
function whyAskedAgain(
  { gap, lapsed, added }: { gap: Offer } & Pick<Row, "lapsed" | "added">,
  { exit, register }: Scan,
): string {
  if (lapsed && exit && isRisk(gap)) {
    return `You accepted this before. It is asked again because the work with ${register.provider} ends.`;
  }
  if (lapsed) return "You accepted this before, and it is due for review.";
  return added ? `It is asked again because its risk has grown: ${addedInWords(added)}.` : "";
}

function addedInWords({ names, total }: Added): string {
  return `${fewInWords(names, names.length, total)} would now stop with it too`;
}

/** The fact that gave a gap its new number, in a sentence. It is empty when it replaces no item. */
function changedFact({ gap, replaces, added }: Row): string {
  if (!replaces) return "";
  if (added) return `${addedInWords(added)}.`;
  // An item keeps only its detail, which is its fault followed by what else would stop.
  const { detail } = replaces;
  const before = detail.endsWith(" would stop with it") ? detail.split("; ")[0] : detail;
  return `The last sheet said that ${before}. Now ${gap.fault}.`;
}

// ── rules/proof_words.ts ─────────────────────────────────────────────────────────────────────────
// Says whose word a READY rests on, in the same sentences wherever it is shown.

/** The detail of an H11. */
function failedInWords({ item, position }: FailedCheck): string {
  return position === undefined ? `${item.detail}; it has left the register since` : item.detail;
}

/** A line for each failed check that still stands in the way of READY. */
function leftOfChecks({ failures, toEnd }: Proof): string[] {
  return [
    ...failures.map((failed) =>
      `H11 ${failed.item.system} (${failed.item.kind}): ${failedInWords(failed)}.`
    ),
    ...toEnd.map(({ item, answer, decider }) =>
      `${item.system} (${item.kind}): ${decider.by} chose to ${answer} it after its check failed, ` +
      "and it has not ended yet."
    ),
  ];
}

function confirmedInWords(confirmed: ConfirmedCount, register: Register): string {
  const { provider, maxExportAgeDays } = register;
  return phrase([
    countInWords(confirmed, register),
    takenOffInWords(confirmed, register),
    maxExportAgeDays > USUAL_EXPORT_AGE_DAYS &&
    `${provider} lets the test of an export count for ${figure(maxExportAgeDays)} days, where ` +
      `${USUAL_EXPORT_AGE_DAYS} is usual.`,
  ]);
}

function countInWords({ systems, of }: ConfirmedCount, register: Register): string {
  const { owner, provider, systems: { length } } = register;
  if (of === 0) {
    return `${owner.name} has no system to try. All of this is the word of ${provider}.`;
  }
  const count = `${owner.name} has confirmed ${figure(systems)} of ${counted(of, "system")}`;
  if (systems < of) return `${count}. The rest is the word of ${provider}.`;
  if (of === length) return `${count}. What the checks do not cover is the word of ${provider}.`;
  return `${count}. For the ${
    counted(length - of, "system")
  } with nothing to try, there is only the word of ${provider}.`;
}

const MAX_NAMED_AS_TAKEN_OFF = 30;

/** It is empty when no system was taken off the register without the owner's word. */
function takenOffInWords({ taken_off = [] }: ConfirmedCount, { owner }: Register): string {
  const groups = Map.groupBy(taken_off, ({ agreed }) => agreed);
  const inWords = (agreed: boolean, how: string): string => {
    const names = groups.get(agreed)?.map(({ system }) => system);
    if (!names) return "";
    const listed = fewInWords(names, MAX_NAMED_AS_TAKEN_OFF);
    return `${listed} ${
      names.length > 1 ? "were" : "was"
    } taken off the register or renamed${how}.`;
  };
  return phrase([
    inWords(false, ` without the word of ${owner.name}`),
    inWords(true, `, and ${owner.name} has since agreed`),
  ]);
}

// ── rules/status.ts ──────────────────────────────────────────────────────────────────────────────
// Works out where a client stands, and what is due.

interface Due {
  /** Names the event. It stays the same when the day moves. */
  key: string;
  day: Day;
  what: string;
}

/** One client, as `status --json` gives it. Open, accepted and held add up to the gaps. */
interface ClientStatus {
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

function dueDates(scan: Scan, rows: Row[], standing: Standing): Due[] {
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
function wasAsked({ n, lapsed }: Row, standing: Standing): boolean {
  return n !== undefined && (!lapsed || standing.lapsed.has(n));
}

function statusOf(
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

interface Client {
  status: ClientStatus | BrokenRegister;
  dues: Due[];
  /** Whose word it rests on. It is empty while the client is neither READY nor being checked. */
  proof: string;
}

// ── rules/risks.ts ───────────────────────────────────────────────────────────────────────────────
// Finds what would stop without the provider, and by when.

const QUARTER_DAYS = 91;

interface Risk {
  position: number;
  /** Its own gaps that put it at risk. */
  gaps: Gap[];
  /** It is at risk by itself: through those gaps, or because the provider still pays for it. */
  isOwn: boolean;
  /** The systems at risk that it needs directly. */
  through: number[];
  by?: Day;
  /** The system whose renewal that day is. */
  renewal?: number;
}

/** Everything at risk: the soonest first, and then whatever would stop the most. */
function findRisks({ register: { systems }, gaps, dependencies }: Scan): Risk[] {
  const { neededBy, stopCounts } = dependencies;
  const ownGaps = Map.groupBy(gaps.filter(isRisk), ({ position }) => position);
  // A plan to move a payment closes the gap, but until it is carried out the bill stops with the provider.
  const isOwn = (position: number): boolean =>
    ownGaps.has(position) || isPaymentPlanned(systems[position]);
  const faulty = [...systems.keys()].filter(isOwn)
    .sort((a, b) => soonest(systems[a].renews, systems[b].renews));

  // A faulty system's renewal date spreads to everything that needs it.
  const sources = new Map<number, number>();
  for (const source of faulty) {
    const reached = [source];
    for (const position of reached) {
      if (sources.has(position)) continue; // A date that is no later has reached this system.
      sources.set(position, source);
      for (const dependent of neededBy[position]) reached.push(dependent);
    }
  }

  const risks = [...sources].map(([position, source]): Risk => ({
    position,
    gaps: ownGaps.get(position) ?? [],
    isOwn: isOwn(position),
    through: systems[position].needs.filter((needed) => sources.has(needed)),
    by: systems[source].renews,
    renewal: systems[source].renews ? source : undefined,
  }));
  return risks.sort((a, b) =>
    soonest(a.by, b.by) || stopCounts[b.position] - stopCounts[a.position] ||
    a.position - b.position
  );
}

/** Sorts the earlier day first, and a missing day last. */
function soonest(a: Day = "never", b: Day = "never"): number {
  if (a === b) return 0;
  return a < b ? -1 : 1;
}

function riskInWords({ position, gaps, through }: Risk, { register }: Scan): string {
  const { systems, provider } = register;
  const needs = namesInWords(through.map((needed) => systems[needed]), 3);
  const reasons = gaps.map(({ fault }) => fault);
  if (isPaymentPlanned(systems[position])) {
    reasons.push(`${provider} still pays for it, though there is a plan to move the payment`);
  }
  if (needs) reasons.push(`it needs ${needs}`);
  return reasons.join("; ");
}

// ── rules/off_switches.ts ────────────────────────────────────────────────────────────────────────
// Finds the off switches that the owner could not reach.

/** The systems that an off switch is in, or may be in, and that the owner cannot sign in to. */
interface Lockout {
  positions: number[];
  /** The off switch names the system as its place. Otherwise it is a guess from what the job needs. */
  isCertain: boolean;
}

/** A name of more words than this is not looked for in an off switch. */
const MAX_NAME_WORDS = 6;

/** Signing in alone takes an admin login, and the login codes if there are any. */
function canSignIn({ admins, secondFactor = CLIENT }: System): boolean {
  return admins.includes(CLIENT) && secondFactor === CLIENT;
}

/** The lockout of each job that has one, by the job's position. */
function findLockouts({ systems }: Register): Map<number, Lockout> {
  const stores = new Map<string, number>();
  systems.forEach((system, position) => {
    if (isStore(system)) stores.set(foldedWords(system.name).join(" "), position);
  });
  const lockouts = new Map<number, Lockout>();
  systems.forEach((job, position) => {
    if (!isJob(job) || !job.offSwitch) return;
    const needed = job.needs.filter((at) => isStore(systems[at]));
    // People write "n8n" for "n8n server (VPS)", so the first word will do for what the job needs.
    const shortNames = new Map(needed.map((at) => [foldedWords(systems[at].name)[0], at]));
    const place = placeIn(
      foldedWords(job.offSwitch),
      (name) => stores.get(name) ?? shortNames.get(name),
    );
    const positions = (place === undefined ? needed : [place]).filter((at) =>
      !canSignIn(systems[at])
    );
    if (positions.length > 0) lockouts.set(position, { positions, isCertain: place !== undefined });
  });
  return lockouts;
}

/** The system that is named after "in" or "on", or else the first that is named at all. */
function placeIn(words: string[], find: (name: string) => number | undefined): number | undefined {
  let first: number | undefined;
  for (const start of words.keys()) {
    let named: number | undefined;
    for (let length = MAX_NAME_WORDS; length > 0; length--) {
      named ??= find(words.slice(start, start + length).join(" "));
    }
    const before = words[start - 1] === "the" ? words[start - 2] : words[start - 1];
    if (named !== undefined && (before === "in" || before === "on")) return named;
    first ??= named;
  }
  return first;
}

// ── rules/dependencies.ts ────────────────────────────────────────────────────────────────────────
// Works out which systems would stop with which. A system is known here by its position in the
// register. Nothing recurses, since a chain of systems may be very long.

interface Graph {
  needs: number[][];
  neededBy: number[][];
  /** Systems that need each other share a rank. Otherwise a system ranks below what it needs. */
  rank: number[];
  /** Every system, the lowest rank first. */
  byRank: number[];
}

interface Dependencies extends Graph {
  /** How many other systems would stop with each. */
  stopCounts: number[];
}

function dependenciesOf(needs: number[][]): Dependencies {
  const graph = graphOf(needs);
  return { ...graph, stopCounts: countStopsInTrees(graph) ?? countStopsInWeb(graph) };
}

/** What would stop with a system, nearest first. */
function stoppedBy({ neededBy }: Graph, start: number, most: number = Infinity): number[] {
  const reached = new Set([start]);
  // A loop over a set also visits what is added while it runs.
  for (const position of reached) {
    for (const dependent of neededBy[position]) {
      if (reached.size > most) return [...reached].slice(1);
      reached.add(dependent);
    }
  }
  return [...reached].slice(1);
}

/** What has come to depend on a system: the first few positions, and how many there are. */
interface Gain {
  first: number[];
  total: number;
}

const MAX_NAMED_GAINS = 5;

/** For each system, what it would stop that it would not have stopped with the earlier needs. */
function findGains(graph: Graph, earlierNeeds: number[][]): Map<number, Gain> {
  const earlier = graphOf(earlierNeeds);
  const gains = new Map<number, Gain>();
  for (const batch of batchesOfDependents(graph)) {
    const stopsNow = stopsAmong(graph, batch);
    const stopsBefore = stopsAmong(earlier, batch);
    for (const position of graph.needs.keys()) {
      const before = stopsBefore(position);
      const gained = stopsNow(position).map((word, at) => word & ~before[at]);
      const count = countBits(gained);
      if (count === 0) continue;
      const gain = gains.get(position) ?? { first: [], total: 0 };
      const named = setBits(gained).take(MAX_NAMED_GAINS - gain.first.length);
      gain.first.push(...named.map((bit) => batch[bit]));
      gain.total += count;
      gains.set(position, gain);
    }
  }
  return gains;
}

/** Ranks by Kosaraju's method: list each system after what it needs, then gather cycles from the end. */
function graphOf(needs: number[][]): Graph {
  const neededBy: number[][] = needs.map(() => []);
  needs.forEach((needed, position) => {
    for (const other of needed) neededBy[other].push(position);
  });

  const unranked = -1;
  const rank = needs.map(() => unranked);
  const byRank: number[] = [];
  for (const start of listAfterNeeds(needs).reverse()) {
    if (rank[start] !== unranked) continue;
    rank[start] = byRank.length;
    byRank.push(start);
    for (let at = rank[start]; at < byRank.length; at++) {
      for (const dependent of neededBy[byRank[at]]) {
        if (rank[dependent] !== unranked) continue;
        rank[dependent] = rank[start];
        byRank.push(dependent);
      }
    }
  }
  return { needs, neededBy, rank, byRank };
}

/** Every system, each after those that it needs as far as cycles allow. */
function listAfterNeeds(needs: number[][]): number[] {
  const listed: number[] = [];
  const isVisited = needs.map(() => false);
  for (const start of needs.keys()) {
    if (isVisited[start]) continue;
    isVisited[start] = true;
    const path = [{ position: start, followed: 0 }];
    while (path.length > 0) {
      const last = path[path.length - 1];
      const needed = needs[last.position].at(last.followed);
      last.followed++;
      if (needed === undefined) {
        listed.push(last.position);
        path.pop();
      } else if (!isVisited[needed]) {
        isVisited[needed] = true;
        path.push({ position: needed, followed: 0 });
      }
    }
  }
  return listed;
}

/**
 * Adds the counts up in one pass. If anything needs two systems outside its own cycle it could be
 * counted twice, and the result is undefined.
 */
function countStopsInTrees({ needs, rank, byRank }: Graph): number[] | undefined {
  const sizes = needs.map(() => 0);
  const parents = new Map<number, number>();
  for (const position of byRank) {
    const own = rank[position];
    sizes[own]++;
    for (const needed of needs[position]) {
      if (rank[needed] === own) continue;
      if (parents.has(own)) return undefined;
      parents.set(own, rank[needed]);
    }
  }
  for (const [own, parent] of parents) sizes[parent] += sizes[own];
  return rank.map((own) => sizes[own] - 1);
}

function countStopsInWeb(graph: Graph): number[] {
  // A system that needs anything is among its own bits, and must not count as stopping itself.
  const counts: number[] = graph.needs.map((needed) => needed.length > 0 ? -1 : 0);
  for (const batch of batchesOfDependents(graph)) {
    const stops = stopsAmong(graph, batch);
    for (const position of counts.keys()) counts[position] += countBits(stops(position));
  }
  return counts;
}

/** This many systems are followed at once, which keeps memory in proportion to the register. */
const BATCH_SIZE = 4096;
const BITS_PER_WORD = 32;

/** The systems that need something, since only those can be stopped by another. */
function batchesOfDependents({ needs }: Graph): number[][] {
  const dependents = [...needs.keys()].filter((position) => needs[position].length > 0);
  return [...Map.groupBy(dependents, (_, at) => Math.floor(at / BATCH_SIZE)).values()];
}

/** Gives, for any system, a bit for each system in the batch that would stop with it, itself included. */
function stopsAmong(graph: Graph, batch: number[]): (position: number) => Int32Array {
  const { neededBy, rank, byRank } = graph;
  const width = Math.ceil(batch.length / BITS_PER_WORD);
  const table = new Int32Array(byRank.length * width);
  const rowOf = (position: number): Int32Array =>
    table.subarray(rank[position] * width, (rank[position] + 1) * width);

  batch.forEach((position, bit) => {
    rowOf(position)[Math.floor(bit / BITS_PER_WORD)] |= 1 << (bit % BITS_PER_WORD);
  });
  for (const position of byRank) {
    for (const dependent of neededBy[position]) addBits(rowOf(position), rowOf(dependent));
  }
  return rowOf;
}

function addBits(to: Int32Array, from: Int32Array): void {
  for (let at = 0; at < to.length; at++) to[at] |= from[at];
}

function* setBits(words: Int32Array): Generator<number> {
  for (let at = 0; at < words.length; at++) {
    for (let bit = 0; words[at] !== 0 && bit < BITS_PER_WORD; bit++) {
      if (words[at] & (1 << bit)) yield at * BITS_PER_WORD + bit;
    }
  }
}

function countBits(words: Int32Array): number {
  const allSet = -1;
  let count = 0;
  for (let at = 0; at < words.length; at++) {
    if (words[at] === allSet) {
      count += BITS_PER_WORD;
    } else {
      // Each turn clears the lowest bit that is set.
      for (let bits = words[at]; bits !== 0; bits &= bits - 1) count++;
    }
  }
  return count;
}

// ── rules/register_editor.ts ─────────────────────────────────────────────────────────────────────
// Edits the text of a register. Its layout, its keys' order and spelling, and all else stay as they are.

function placeOfKey({ members }: JsonParts, key: string): number {
  return members.findIndex((member) => foldKey(keyOfMember(member)) === key);
}

function isSameJson(a: string | undefined, b: string | undefined): boolean {
  if (a === undefined || b === undefined) return a === b;
  return canonicalJson(JSON.parse(a)) === canonicalJson(JSON.parse(b));
}

/** A value as the text of a list. One text alone is a list of one, and a placeholder is none. */
function asListText(value = "null"): string {
  const parsed: unknown = JSON.parse(value);
  if (Array.isArray(parsed)) return value;
  return typeof parsed === "string" && !isBlank(parsed) ? `[${value}]` : "[]";
}

/** Collects the changes to one register. A path is a system's key, or a key and one inside it. */
class RegisterEditor {
  /** Every change so far, in order. */
  readonly changes: Change[] = [];
  private readonly top: JsonParts;
  private readonly systems: JsonParts;

  /** `listed` is what the text was read as. */
  constructor(text: string, private readonly listed: Register) {
    this.top = splitJson(text);
    this.systems = splitJson(this.top.members[placeOfKey(this.top, "systems")].value);
  }

  text(): string {
    this.top.members[placeOfKey(this.top, "systems")].value = joinJson(this.systems);
    return joinJson(this.top);
  }

  /** The value as it stands, or undefined when there is none. */
  get(system: string, path: string[]): unknown {
    const found = this.find(system, path);
    return found && JSON.parse(found.value);
  }

  set(system: string, path: string[], value: unknown): void {
    const parent = path.slice(0, -1);
    if (parent.length > 0 && !isObject(this.get(system, parent))) this.put(system, parent, "{}");
    this.put(system, path, JSON.stringify(value));
  }

  remove(system: string, path: string[]): void {
    this.put(system, path, undefined);
  }

  /** Takes from a list the texts that `drop` picks, and then adds those of `add`. */
  editList(
    system: string,
    key: string,
    { drop, add = [] }: { drop?(text: string): boolean; add?: string[] },
  ): void {
    const list = splitJson(asListText(this.find(system, [key])?.value));
    keepMembers(list, ({ value }) => !drop?.(JSON.parse(value)));
    for (const text of add) appendMember(list, undefined, JSON.stringify(text));
    this.put(system, [key], list.members.length > 0 ? joinJson(list) : "[]");
  }

  /** Takes a change back. It is false when something else has been written there since. */
  takeBack({ system, path, before, after }: Change): boolean {
    if (positionOf(system, this.listed) === undefined) return false;
    const now = this.find(system, path)?.value;
    if (isSameJson(now, before?.value)) return true;
    if (isSameJson(now, after)) return this.put(system, path, before?.value, before);
    // An object that was made to hold one key may have gained others, which stay.
    if (after === "{}") return true;
    if (!after?.startsWith("[")) return false;
    const earlier: string[] = JSON.parse(asListText(before?.value));
    const written: string[] = JSON.parse(after);
    const kept: string[] = JSON.parse(asListText(now));
    this.editList(system, path[0], {
      drop: (text) => written.includes(text) && !earlier.includes(text),
      add: earlier.filter((text) => !written.includes(text) && !kept.includes(text)),
    });
    return true;
  }

  /** The system's own member, and then the members that the path leads through, each with its object. */
  private trail(system: string, path: string[]): { object: JsonParts; at: number }[] {
    const trail = [{ object: this.systems, at: positionOf(system, this.listed) ?? -1 }];
    for (const key of path) {
      const { object, at } = trail[trail.length - 1];
      const holder = object.members[at]?.value;
      if (!holder?.startsWith("{")) return [];
      const inner = splitJson(holder);
      trail.push({ object: inner, at: placeOfKey(inner, key) });
    }
    return trail;
  }

  private find(system: string, path: string[]): JsonMember | undefined {
    const last = this.trail(system, path).at(-1);
    return last?.object.members[last.at];
  }

  /** Writes or removes one value. `earlier` says how and where a removed key was written. */
  private put(system: string, path: string[], after?: string, earlier?: Change["before"]): boolean {
    const trail = this.trail(system, path);
    const last = trail.pop();
    if (!last) return false;
    const { object, at } = last;
    const member = object.members[at];
    if (isSameJson(member?.value, after)) return true;
    this.changes.push({ system, path, before: member && { ...member, at }, after });
    if (after === undefined) keepMembers(object, (other) => other !== member);
    else if (member) member.value = after;
    else if (earlier) object.members.splice(earlier.at, 0, earlier);
    else appendMember(object, path.at(-1), after);
    let inner = object;
    for (const outer of trail.toReversed()) {
      outer.object.members[outer.at].value = joinJson(inner);
      inner = outer.object;
    }
    return true;
  }
}

// ── rules/records.ts ─────────────────────────────────────────────────────────────────────────────
// The JSON records of an OUT folder, as the history gives them.

/** The records that are in a folder, by their names. */
type FoundRecords = Record<string, JsonObject | undefined>;

/**
 * Each record as the history gives it, in the Python kit's keys and a few of ours. It has the version
 * of the entry that it was made from, and only that version's keys.
 */
const RECORDS: Record<string, (standing: Standing) => JsonObject | undefined> = {
  "decisions.json": ({ latest, sheet, decider, open, decisions }) =>
    latest && sheet && decider && {
      version: latest.version,
      entry: latest.hash,
      state: latest.state,
      content: sheet.content,
      decided_by: decider.by,
      decided_at: decider.at,
      relayed_by: decider.relayed_by,
      answers: Object.fromEntries(open.map(({ n }) => [n, decisions.get(n)?.answer ?? "hold"])),
      deciders: Object.fromEntries(decisions.entries().map(([n, { decider }]) => [n, decider])),
    },
  "pending.json": pendingRecord,
};

/** `items` lists gaps, so a card is among them while it is an H11, and otherwise under `checks`. */
function pendingRecord(standing: Standing): JsonObject | undefined {
  const { latest, sheet } = standing;
  if (!latest) return undefined;
  const listed = openQuestions(standing).map((item) => {
    const { code, system, kind, detail, n, answer } = item;
    const options = optionsOf(item);
    return { code, system, kind, detail, n, options, ask: `${system}: ${detail}`, answer };
  });
  const { gaps = [], cards } = Object.groupBy(
    listed,
    (item) => isCheck(item) && item.answer !== "failed" ? "cards" : "gaps",
  );
  return {
    version: latest.version,
    entry: latest.hash,
    state: latest.state,
    content: sheet?.content,
    client: latest.client,
    owner: latestOwner(standing),
    former_owners: standing.formerOwners,
    day: sheet?.day,
    exit: sheet?.exit,
    closed: closedInWords(standing),
    unseen: latest.version > 1 ? unseenItems(standing) : undefined,
    items: gaps,
    checks: cards,
  };
}

/** These keys hold wording, which may differ between releases, so no check compares them. */
const FREE_TEXT = ["detail", "ask", "closed"];

/** Whether two JSON values are the same, apart from their wording. */
function agrees(expected: unknown, found: unknown): boolean {
  if (expected === found) return true;
  if (Array.isArray(expected)) {
    return Array.isArray(found) && found.length === expected.length &&
      expected.every((item, at) => agrees(item, found[at]));
  }
  if (!isObject(expected) || !isObject(found)) return false;
  for (const key in found) if (!(key in expected) && !FREE_TEXT.includes(key)) return false;
  for (const key in expected) {
    if (!FREE_TEXT.includes(key) && !agrees(expected[key], found[key])) return false;
  }
  return true;
}

/**
 * The items and cards of a `pending.json`, ours or the Python kit's, by their numbers. It is undefined
 * if the record has no such list.
 */
function listedItems(record: JsonObject): Map<number, ListedItem> | undefined {
  const { items: gaps, checks = [] } = record;
  if (!Array.isArray(gaps) || !Array.isArray(checks)) return undefined;
  const listed = new Map<number, ListedItem>();
  for (const item of gaps.concat(checks)) if (isListedItem(item)) listed.set(item.n, item);
  // An entry that is no item, or that repeats a number, leaves the count short.
  return listed.size === gaps.length + checks.length ? listed : undefined;
}

type ListedItem = Item & { answer?: Option };

function isListedItem(item: unknown): item is ListedItem {
  if (!isObject(item) || !Number.isSafeInteger(item.n) || Number(item.n) <= 0) return false;
  const { system, code, options, answer } = item;
  if (typeof system !== "string" || typeof code !== "string") return false;
  if (!Object.hasOwn(OPTIONS, code)) return false;
  const known = possibleOptions(code as Code).find((possible) => agrees(possible, options));
  if (!known) return false;
  return answer === undefined || answer === "failed" || known.includes(answer as Option);
}

/** JSON with a line for each key, and for each item of a list unless it is too long to read. */
function recordText(record: JsonObject): string {
  const members = Object.entries(record).filter(([, value]) => value !== undefined)
    .map(([key, value]) => {
      const isForReading = Array.isArray(value) && value.length > 0 && value.length < 1000;
      const text = isForReading
        ? `[\n    ${value.map((item) => JSON.stringify(item)).join(",\n    ")}\n  ]`
        : JSON.stringify(value);
      return `  "${key}": ${text}`;
    });
  return `{\n${members.join(",\n")}\n}\n`;
}

// ── rules/python_kit.ts ──────────────────────────────────────────────────────────────────────────
// Makes sense of the records that the Python kit wrote.

const PYTHON_KIT_LABEL = "adopted from a folder of the Python kit, Clean Handover 1.0";

/** A day on which every test is too old. */
const LAST_DAY = "2999-12-31";

/**
 * The Python kit stored no cause or party, so each of its items takes those of the gap that it
 * matches. It stored no day either, so an item that matches no gap today is matched on `LAST_DAY`.
 */
function pythonKitItems(listed: Item[], scan: Scan): Item[] {
  const keyOf = ({ code, system }: Omit<Item, "n">): string => code + foldName(system);
  const gapsToday = Map.groupBy(scan.gaps, keyOf);
  const gapsEver = Map.groupBy(scanRegister(scan.register, LAST_DAY).gaps, keyOf);
  const itemsAlike = Map.groupBy(listed, keyOf);
  return listed.map((item) => {
    const key = keyOf(item);
    const twins = itemsAlike.get(key) ?? [];
    const gaps = gapsToday.get(key) ?? gapsEver.get(key) ?? [];
    // That kit passed any runbook that existed. So where we find more gaps than it did, its item is
    // not about a runbook that is there but cannot be used.
    const seen = gaps.length > twins.length
      ? gaps.filter(({ cause }) => !/^runbook_(?!missing)/.test(cause))
      : gaps;
    const gap = seen.length >= twins.length ? seen[twins.indexOf(item)] : undefined;
    const { n, code, system, kind, detail } = item;
    // That kit knew no shared systems and no rebilled costs, and offered only the usual options.
    if (gap && !gap.shared && !gap.options) return asItem(gap, n);
    return { n, code, system, kind, party: "", detail: String(detail) };
  });
}

/** The Python kit's decisions, or undefined when they answer an earlier sheet than its last. */
function pythonKitDecisions(
  record: JsonObject,
  state: unknown,
  items: Item[],
): Decided | undefined {
  if (record.state !== state) return undefined;
  const { decided_by: by, decided_at: at, answers } = record;
  const misfit = (what: string): Refusal => altered(`decisions.json does not fit: ${what}`);
  if (typeof by !== "string") throw misfit("it names no decider");
  const isTime = typeof at === "string" && /^\d{4}-\d\d-\d\dT\d\d:\d\d/.test(at);
  if (!isTime || asDay(at.slice(0, 16)) instanceof Unreadable) {
    throw misfit("decided_at is not a time");
  }
  if (!isObject(answers) || Object.keys(answers).length !== items.length) {
    throw misfit("its items are not those of pending.json");
  }
  const wrong = items.find((item) => !offers(item, answers[item.n]));
  if (wrong) throw misfit(`item ${wrong.n} has no answer that was offered`);
  return { by, at, answers: answers as Answers };
}

/** The hash of a Python kit record, without its wording. */
function pythonKitHash(record: JsonObject): Promise<string> {
  const bare = JSON.stringify(record, (key, value) => FREE_TEXT.includes(key) ? undefined : value);
  return sha256(canonicalJson(JSON.parse(bare)));
}

// ── model/schema.ts ──────────────────────────────────────────────────────────────────────────────
// The register's format, and the blank register that `init` writes.

const WHO = '"client", "provider" or a name';

const SIGN_IN_SCHEMA = objectOf({
  email: anyText(`Who holds the login mailbox: ${WHO}.`),
  second_factor: anyText(`Who holds the second factor: ${WHO}, or "none".`),
}, "Who controls the login of an account or data store.");

const EXPORT_SCHEMA = objectOf({
  how: anyText("The steps."),
  tested: anyText("The day an export was last made and opened."),
  not_applicable: anyText("For an account: why there is nothing to export."),
}, "How the client gets the data out of an account or data store.");

const BILLING_SCHEMA = objectOf({
  payer: anyText(`Who pays: ${WHO}. Left out, it is the account's owner.`),
  monthly_usd: typed(["number", "string"], "The monthly cost in US dollars."),
  monthly: typed(["number", "string"], 'The monthly cost in the currency, or "usage".'),
  currency: anyText("A three-letter code, like GBP."),
  rebilled: typed("boolean", "The provider pays, and bills it on to the client."),
  transfer: anyText("The agreed plan for moving the payment to the client."),
}, "What it costs, and who pays.");

const SYSTEM_SCHEMA = objectOf({
  "name!": anyText("What the client calls it. No two systems share a name."),
  "kind!": wordOf(Object.keys(KINDS), "What sort of system it is."),
  account_owner: anyText(`Whose it is: ${WHO}. On a job it means runs_as.`),
  shared: typed("boolean", "It is the provider's own, and serves its other clients too."),
  admin_access: listOf(anyText(), `Every admin: ${WHO}.`),
  sign_in: SIGN_IN_SCHEMA,
  export: EXPORT_SCHEMA,
  runbook: anyText("A job's instructions: a text file, as a path from the register's folder."),
  off_switch: anyText("How the client stops a job."),
  off_switch_tested: anyText("The day the client last tried the off switch."),
  client_contact: anyText("Which of the client's people is in charge of a job."),
  runs_as: anyText(`Whose identity or keys a job runs under: ${WHO}.`),
  billing: BILLING_SCHEMA,
  renews: anyText("The day of the next renewal or expiry."),
  ended: anyText("The day it was retired or cancelled. It then has no gaps."),
  needs: listOf(anyText(), "Systems that it cannot run without."),
  x_site: anyText("The web address at which the client signs in. The binder links to it."),
  notes: anyText("Anything else. The binder shows it. Never a secret."),
  private_notes: anyText("For the provider alone. No document or record holds it. Never a secret."),
  also_called: listOf(anyText(), "Its names in the files that import_register.ts reads."),
  kept_despite: listOf(anyText(), "Evidence against it that a person has reviewed and set aside."),
}, "One system.");

const REGISTER_SCHEMA = objectOf({
  "client!": anyText("The client's business."),
  "provider!": anyText("The provider's business."),
  "client_owner!": anyText("The person whose answers count."),
  client_owner_email: anyText("The owner's address. With it, a reply may come by email."),
  provider_email: anyText("Where the sheet's mail button sends the reply."),
  provider_people: listOf(anyText(), "The provider's people. To ask one of them closes no gap."),
  max_export_age_days: typed("integer", "How long an export test counts. Default 90."),
  max_drill_age_days: typed("integer", "How long an off-switch test counts. Turns H09 on."),
  review_after_days: typed("integer", "How long an acceptance lasts. Default 365."),
  ignored: listOf(anyText(), "Names that import_register.ts passes over. No document holds them."),
  "systems!": listOf(SYSTEM_SCHEMA, "Everything that the client relies on.", 1),
}, "Everything that a client relies on, and who holds it.");

/** The keys that the reader of each object knows. */
const KEYS = {
  register: keysIn(REGISTER_SCHEMA),
  system: keysIn(SYSTEM_SCHEMA),
  sign_in: keysIn(SIGN_IN_SCHEMA),
  export: keysIn(EXPORT_SCHEMA),
  billing: keysIn(BILLING_SCHEMA),
};

/** The keys that bear on READY, and that can mean nothing else at the top of a register. */
const TOP_VERDICT_KEYS: VerdictKey[] = [
  "provider_people",
  "max_export_age_days",
  "max_drill_age_days",
  "review_after_days",
  "account_owner",
  "admin_access",
  "off_switch",
  "off_switch_tested",
  ["runs_as", /^run(s|ning)?_(as|under)(_|$)/],
  "sign_in",
  ["sign_in.second_factor", /^(2fa|mfa|two_factor|2nd_factor)$/],
  ["billing.payer", /^(paid_by|(who_)?pays)$/],
  "billing.rebilled",
];

/** The keys that bear on READY, as they are looked for in a system and in its parts. */
const VERDICT_KEYS: VerdictKey[] = [
  ...TOP_VERDICT_KEYS,
  ["account_owner", /^(owner|owned_by)$/],
  ["admin_access", /^admins?$/],
  "shared",
  "sign_in.email",
  "export",
  "export.how",
  "export.tested",
  "export.not_applicable",
  "runbook",
  "client_contact",
  "billing",
  "billing.monthly",
  "billing.monthly_usd",
  "billing.transfer",
  ["needs", /^depends_on$/],
];

const BLANK_REGISTER = {
  client: "",
  provider: "",
  client_owner: "",
  client_owner_email: "",
  provider_email: "",
  max_export_age_days: 90,
  note:
    `Copy the block that fits each system, and delete the rest. Who is ${WHO}. Write "unknown" for what you do not know. Set "shared" for an account of the provider's that serves its other clients too. The client sees "notes", and never "private_notes". Never write a secret here.`,
  systems: [{
    name: "",
    kind: "account",
    account_owner: "",
    shared: false,
    admin_access: [],
    sign_in: { email: "unknown", second_factor: "unknown" },
    export: { how: "", tested: "" },
    billing: { payer: "", rebilled: false, monthly: "", currency: "", transfer: "" },
    renews: "",
    needs: [],
    x_site: "",
    notes: "",
    private_notes: "",
  }, {
    name: "",
    kind: "automation",
    runbook: "runbooks/job.md",
    off_switch: "",
    client_contact: "",
    runs_as: "unknown",
    needs: [],
  }, {
    name: "",
    kind: "bill",
    account_owner: "",
    billing: { payer: "", monthly: "", currency: "", transfer: "" },
    renews: "",
  }],
};

// ── model/wording.ts ─────────────────────────────────────────────────────────────────────────────
// Looks at the form of the words in a register: their letters, and where each word ends.

/** A text's folded words. Spaces, punctuation, arrows and other common symbols part them. */
function foldedWords(text: string): string[] {
  return text.split(/[\s!-/:-@[-`{-~\u00a1-\u00bf\u2010-\u2bff\u3001-\u303f]+/)
    .filter(Boolean).map(foldName);
}

/**
 * Writes "x" for each letter or digit that is not ASCII, so that a plain pattern can judge the form
 * of the text. One that knows every alphabet takes longer to make than a small register takes to read.
 */
function withPlainLetters(text: string): string {
  return text.replace(/[^ -~]+/g, (marks) => marks.replace(/[\p{L}\p{M}\p{N}]/gu, "x"));
}

// ── model/json_text.ts ───────────────────────────────────────────────────────────────────────────
// Takes valid JSON apart as text, so that one value can change and every other byte stays.

/** One member of an object or a list, as it is written. */
interface JsonMember {
  /** The white space before it. */
  lead: string;
  /** Its key in quotes, with the colon and the space around that. In a list it is empty. */
  key: string;
  value: string;
}

/** An object or a list, as it is written. */
interface JsonParts {
  /** Everything up to and including the opening bracket. */
  opening: string;
  members: JsonMember[];
  /** Everything after the last value. */
  closing: string;
}

function splitJson(text: string): JsonParts {
  const first = text.search(/[[{]/) + 1;
  const members: JsonMember[] = [];
  let start = first;
  let colon = -1;
  let depth = 0;
  for (let at = first; depth >= 0; at++) {
    const mark = text[at];
    if (mark === '"') at = endOfJsonText(text, at);
    else if (mark === "{" || mark === "[") depth++;
    else if (mark === "}" || mark === "]") depth--;
    else if (mark === ":" && depth === 0) colon = at - start;
    if (mark === "," && depth === 0) {
      members.push(jsonMemberOf(text.slice(start, at), colon));
      start = at + 1;
    } else if (depth < 0) {
      const last = text.slice(start, at).trimEnd();
      if (last) members.push(jsonMemberOf(last, colon));
      start += last.length;
    }
  }
  return { opening: text.slice(0, first), members, closing: text.slice(start) };
}

/** `colon` is where the key ends, or -1 in a list. */
function jsonMemberOf(text: string, colon: number): JsonMember {
  const lead = text.slice(0, text.length - text.trimStart().length);
  const value = text.slice(colon + 1).trimStart();
  return { lead, key: text.slice(lead.length, text.length - value.length), value };
}

function joinJson({ opening, members, closing }: JsonParts): string {
  const inside = members.map(({ lead, key, value }) => lead + key + value).join(",");
  return opening + inside + closing;
}

/** The key of an object's member, without its quotes and escapes. */
function keyOfMember({ key }: JsonMember): string {
  return JSON.parse(key.slice(0, key.lastIndexOf(":")));
}

/** Adds a last member, indented like the one before it. */
function appendMember({ members }: JsonParts, key: string | undefined, value: string): void {
  const last = members.at(-1);
  const lead = last ? last.lead || " " : "";
  members.push({ lead, key: key === undefined ? "" : `${JSON.stringify(key)}: `, value });
}

/** Keeps the members that pass the test. Whichever comes first is indented as the first was. */
function keepMembers(parts: JsonParts, test: (member: JsonMember) => boolean): void {
  const lead = parts.members[0]?.lead;
  parts.members = parts.members.filter(test);
  if (parts.members.length > 0) parts.members[0] = { ...parts.members[0], lead };
}

// ── readers/register.ts ──────────────────────────────────────────────────────────────────────────
// Reads a register, and notes every fault in it.

const MAX_SYSTEMS = 100_000;

/** A guess at a misspelt name reads every name in the register, so only the first few get one. */
const MAX_GUESSES = 10;

function asDayCount(value: unknown): number | Unreadable {
  const days = asNumber(value);
  if (days instanceof Unreadable || (Number.isInteger(days) && days >= 0 && days <= 99_999)) {
    return days;
  }
  return new Unreadable("must be a whole number of days, from 0 to 99999");
}

/** The register as far as it can be read. Trust it only when `remarks` has no findings. */
function readRegister(value: unknown, around: Surroundings): Register {
  const top = Fields.open(value, KEYS.register, "", "C02", around.remarks);
  const named = (key: string, what: string): string => {
    const name = top.text(key);
    if (!name) top.fault(key, `is missing or blank: give ${what}`, "C01");
    return name;
  };
  const register: Register = {
    client: named("client", "the name of the client's business"),
    provider: named("provider", "the name of the provider's business"),
    providerEmail: top.read("provider_email", asMailAddress) ?? "",
    providerPeople: top.texts("provider_people"),
    owner: {
      name: named("client_owner", "the name of the person whose answers count"),
      email: top.read("client_owner_email", asMailAddress) ?? "",
    },
    maxExportAgeDays: top.read("max_export_age_days", asDayCount) ?? USUAL_EXPORT_AGE_DAYS,
    maxDrillAgeDays: top.read("max_drill_age_days", asDayCount),
    reviewAfterDays: top.read("review_after_days", asDayCount) ?? 365,
    systems: [],
    positions: new Map(),
    ended: [],
  };
  top.refuseMisspellingsOf(TOP_VERDICT_KEYS);
  const listed = top.list("systems");
  if (listed.length === 0) top.fault("systems", "is missing or empty: list the systems", "C01");
  if (listed.length > MAX_SYSTEMS) {
    throw new Refusal(`${around.remarks.file} has more than the limit of 100,000 systems`, {
      hint: "check that it is the right file, or split it",
    });
  }
  readSystems(listed, register, partiesOf(register, top, around.remarks), around);
  // Any system may show who the provider's people are, so these wait until all are read.
  const people = peopleIn(register);
  markProvidersContacts(register, people, around.remarks);
  dropRequests(register, people);
  return register;
}

/** A job is not in the client's hands if its contact works for the provider. */
function markProvidersContacts(register: Register, people: People, { warnings }: Remarks): void {
  const marked = new Set<string>();
  for (const system of register.systems) {
    if (system.contact === PROVIDER || !people.isProvidersContact(system.contact)) continue;
    marked.add(system.contact);
    system.contact = PROVIDER;
  }
  for (const contact of marked) {
    warnings.push(
      `the contact "${contact}" is read as one of the people of ${register.provider}; for ` +
        `someone who works for the client, write "${asClientsPerson(contact, register)}"`,
    );
  }
}

/** Sets aside each method and runbook that only asks the provider. */
function dropRequests(register: Register, people: People): void {
  const onlyAsks = onceForEach((steps) => defersToProvider(steps, people));
  for (const system of register.systems) {
    for (const method of ["offSwitch", "exportHow"] as const) {
      if (!system[method] || !onlyAsks(system[method])) continue;
      system[method] = "";
      system.onlyAsks = method;
    }
  }
  for (const runbook of new Set(register.systems.map(({ runbook }) => runbook))) {
    if (runbook && !runbook.fault && onlyAsksProvider(runbook, people)) runbook.fault = "only_asks";
  }
}

function readSystems(
  listed: unknown[],
  register: Register,
  parties: Parties,
  around: Surroundings,
): void {
  const { systems, positions } = register;
  const needs: WrittenNeeds[] = [];
  listed.forEach((value, position) => {
    const fields = Fields.open(value, KEYS.system, `systems[${position}]`, "C02", around.remarks);
    const system = readSystem(fields, parties, around);
    const key = foldName(system.name);
    const namesake = positions.get(key);
    if (namesake !== undefined) {
      fields.fault(
        "name",
        `is also the name of systems[${namesake}]; give each system its own name`,
      );
    } else if (key) positions.set(key, position);
    systems.push(system);
    if (fields.exact("needs") !== undefined) needs.push({ system, fields });
  });
  readNeeds(needs, register);
}

/** A system whose `needs` are still to be read. They may name a system that is listed after it. */
interface WrittenNeeds {
  system: System;
  fields: Fields;
}

function readNeeds(written: WrittenNeeds[], register: Register): void {
  const names = register.systems.map(({ name }) => name);
  let unknownNames = 0;
  for (const { system, fields } of written) {
    const needed = new Set<number>();
    for (const [index, name] of fields.texts("needs").entries()) {
      const position = positionOf(name, register);
      if (position === undefined) {
        unknownNames++;
        const meant = unknownNames <= MAX_GUESSES && nearest(name, names);
        const advice = meant ? `did you mean "${meant}"?` : "add it, or correct the name";
        fields.fault(`needs[${index}]`, `"${name}" is not in the register; ${advice}`);
      } else if (register.systems[position].ended && !system.ended) {
        fields.fault(
          `needs[${index}]`,
          `"${name}" has ended, so a system that is still in use cannot list it in "needs"`,
        );
      } else if (register.systems[position] !== system) {
        needed.add(position);
      }
    }
    system.needs = [...needed];
  }
}

/** Adds C05 for each secret, and drops any other finding or warning that would repeat a secret. */
function noteSecrets(
  value: unknown,
  register: Register,
  remarks: Remarks,
): void {
  const places = secretPaths(value);
  for (const runbook of new Set(register.systems.map(({ runbook }) => runbook))) {
    if (!runbook || !holdsSecret(runbook.text)) continue;
    runbook.text.split("\n").forEach((line, at) => {
      if (holdsSecret(line)) places.push(`${runbook.path}, line ${at + 1}`);
    });
  }
  if (places.length === 0) return;
  const message =
    "holds what looks like a secret: remove it, change the secret itself, and write only where it is kept";
  remarks.warnings = remarks.warnings.filter((warning) => !holdsSecret(warning));
  remarks.findings = [
    ...remarks.findings.filter(({ message }) => !holdsSecret(message)),
    ...places.map((path) => ({ code: "C05", path: path || remarks.file, message })),
  ];
}

// ── readers/system.ts ────────────────────────────────────────────────────────────────────────────
// Reads one system of a register.

/** What the reading of a register needs from outside it. */
interface Surroundings {
  today: Day;
  remarks: Remarks;
  runbookAt(path: string): Runbook;
}

const STATES = {
  steps: onceForEach(statesSteps),
  reason: onceForEach(statesReason),
  name: onceForEach(statesName),
  plan: onceForEach(statesPlan),
};

const asKind = asOneOf(Object.keys(KINDS) as Kind[]);

function partOf(fields: Fields, key: "sign_in" | "export" | "billing"): Fields | undefined {
  return fields.raw(key) === undefined ? undefined : fields.object(key, KEYS[key]);
}

/**
 * Reads text that would close a gap. Text that does not state what belongs there is read as empty,
 * so that the gap stays.
 */
function statement(
  fields: Fields | undefined,
  key: string,
  statesIt: (text: string) => boolean,
  { warnings }: Remarks,
): string {
  const text = fields?.text(key) ?? "";
  if (!fields || !text || statesIt(text)) return text;
  if (!givesNoAnswer(text)) {
    warnings.push(`${fields.pathOf(key)} reads as a "no" or a to-do, so it counts as blank`);
  }
  return "";
}

/** A key that starts with "x_" may hold anything, so what is no web address is passed over. */
function siteIn(value: unknown): string {
  if (typeof value !== "string") return "";
  const text = value.trim();
  const url = URL.parse(/^https?:\/\//i.test(text) ? text : `https://${text}`);
  return url && /\w\.\w/.test(url.hostname) && !url.username && !/\s/.test(text) ? url.href : "";
}

function asTestDay(value: unknown): Day | Unreadable | undefined {
  const day = asDay(value);
  return day instanceof Unreadable && !statesPlan(String(value)) ? undefined : day;
}

function testDay(fields: Fields | undefined, key: string, today: Day): Day | undefined {
  const day = fields?.read(key, asTestDay, "C03");
  if (day && day > today) {
    fields?.fault(key, `is after today, ${today}: record a test once it has been done`, "C03");
  }
  return day;
}

function endDay(fields: Fields, today: Day): Day | undefined {
  const day = fields.exact("ended") === false ? undefined : fields.read("ended", asDay, "C03");
  if (day && day > today) {
    fields.fault("ended", `is after today, ${today}: record it once it has ended`, "C03");
  }
  return day;
}

function readSystem(fields: Fields, parties: Parties, around: Surroundings): System {
  const { remarks } = around;
  const name = fields.required("name", asText, "the system a name") ?? "";
  const kind = fields.required("kind", asKind, "account, data, automation, schedule or bill");
  const signIn = partOf(fields, "sign_in");
  const exported = partOf(fields, "export");
  const notes = fields.exact("notes");
  const system: System = {
    name,
    kind: kind ?? "account",
    shared: fields.read("shared", asYesOrNo) ?? false,
    owner: optionalParty(fields, "account_owner", parties),
    admins: fields.texts("admin_access").map(parties.partyOf),
    mailbox: optionalParty(signIn, "email", parties),
    secondFactor: optionalParty(signIn, "second_factor", parties),
    runsAs: optionalParty(fields, "runs_as", parties),
    exportHow: statement(exported, "how", STATES.steps, remarks),
    exportTested: testDay(exported, "tested", around.today),
    nothingToExport: statement(exported, "not_applicable", STATES.reason, remarks),
    runbook: fields.text("runbook") ? around.runbookAt(String(fields.exact("runbook"))) : undefined,
    offSwitch: statement(fields, "off_switch", STATES.steps, remarks),
    offSwitchTested: testDay(fields, "off_switch_tested", around.today),
    contact: parties.plainPartyOf(statement(fields, "client_contact", STATES.name, remarks)),
    billing: undefined,
    renews: fields.read("renews", asDay, "C03"),
    ended: endDay(fields, around.today),
    needs: [],
    site: siteIn(fields.exact("x_site")),
    notes: typeof notes === "string" ? notes.trim() : "",
  };
  if (kind) fitToKind(system, fields, remarks);
  const billing = partOf(fields, "billing") ??
    (kind === "bill" ? fields.object("billing", []) : undefined);
  if (billing) system.billing = readBilling(billing, system, parties, remarks);
  if (isStore(system) && isUnknown(fields.exact("sign_in"))) system.mailbox = UNRECORDED;
  if (isUnknown(fields.exact("billing"))) system.billing = paidBy(UNRECORDED, false);
  if (system.shared) fitToSharing(system, fields, remarks);
  for (const object of [fields, signIn, exported, billing]) {
    object?.refuseMisspellingsOf(VERDICT_KEYS);
  }
  // Whatever else the provider holds of a login or a payment would be a gap too.
  for (const part of [signIn, billing]) {
    part?.refuseUnknownKeys((value) => namesProvider(value, parties));
  }
  return system;
}

function namesProvider(value: unknown, parties: Parties): boolean {
  if (isObject(value)) return Object.values(value).some((inner) => namesProvider(inner, parties));
  return typeof value === "string" && parties.partyOf(value) === PROVIDER;
}

/** Drops the fields that do not apply to the system's kind, with a warning for each. */
function fitToKind(system: System, fields: Fields, { warnings }: Remarks): void {
  const ignore = (key: string): void => {
    warnings.push(`${fields.pathOf(key)} does not apply to the kind ${system.kind}; it is ignored`);
  };
  if (isJob(system)) {
    // On a job, `account_owner` means `runs_as`, unless that names someone other than the client.
    if ((system.runsAs ?? CLIENT) === CLIENT) system.runsAs = system.owner ?? system.runsAs;
  } else {
    if (system.runsAs !== undefined) ignore("runs_as");
    system.runsAs = undefined;
    system.owner ??= UNRECORDED;
  }
  if (!isStore(system) && (system.mailbox ?? system.secondFactor) !== undefined) {
    ignore("sign_in");
    system.mailbox = undefined;
    system.secondFactor = undefined;
  }
  if (system.kind !== "account" && system.nothingToExport) {
    ignore("export.not_applicable");
    system.nothingToExport = "";
  }
}

/**
 * A shared system's cost and logins are the provider's own affair. They are dropped here, as private
 * notes are, so that no rule can ask for them and no page can show them.
 */
function fitToSharing(system: System, fields: Fields, { warnings }: Remarks): void {
  if (isJob(system)) {
    const advice = 'list the shared account that the job runs in, and name it in "needs"';
    return fields.fault(
      "shared",
      `can be set only on an account, a data store or a bill: ${advice}`,
    );
  }
  if (system.owner === CLIENT) {
    warnings.push(
      `${fields.pathOf("shared")} says that it is the provider's own, so account_owner is ` +
        'ignored; remove "shared" if it belongs to the client',
    );
  }
  system.owner = PROVIDER;
  system.admins = [];
  system.site = "";
  system.mailbox = undefined;
  system.secondFactor = undefined;
  system.billing &&= paidBy(PROVIDER, system.billing.rebilled);
}

function paidBy(payer: Party, rebilled: boolean): Billing {
  return { payer, rebilled, transferPlan: "" };
}

function asMonthly(value: unknown): number | "usage" | Unreadable {
  const text = typeof value === "string" ? value.trim() : undefined;
  if (text && /^(usage|free)$/i.test(text)) return /^u/i.test(text) ? "usage" : 0;
  const bare = text?.replace(/ ?(\/ ?|per |a )(month|mo|m)$/i, "")
    .replace(/\b[a-z]{3}$/, (currency) => currency.toUpperCase());
  const amount = asNumber(bare ?? value);
  return typeof amount === "number" && amount < 0 ? new Unreadable("is negative") : amount;
}

/** The currency that an amount names itself. A bare "$" is the US dollar unless another is stated. */
function markedCurrency(written: unknown, stated?: string): string | undefined {
  const mark = typeof written === "string" &&
    /[$\u00a2-\u00a5\u20a0-\u20c0]|\b(?!per)[a-z]{3}\b/i.exec(written)?.[0].toUpperCase();
  if (!mark) return undefined;
  const code = asCurrency(mark);
  const isLocalSign = mark === "$" || code instanceof Unreadable;
  if (isLocalSign && stated && !(stated in CURRENCY_SIGNS)) return stated;
  return code instanceof Unreadable ? mark : code;
}

function readBilling(
  fields: Fields,
  system: System,
  parties: Parties,
  remarks: Remarks,
): Billing | undefined {
  const key = fields.raw("monthly") === undefined ? "monthly_usd" : "monthly";
  const monthly = fields.read(key, asMonthly, "C04");
  if (key === "monthly" && fields.raw("monthly_usd") !== undefined) {
    fields.fault(
      "monthly",
      "cannot be given together with monthly_usd: keep one of the two",
      "C04",
    );
  }
  if (monthly === undefined && system.kind === "bill" && !system.shared) {
    fields.fault(
      key,
      'is missing: give the monthly cost here, or as "monthly" with a "currency"',
      "C04",
    );
  }
  const stated = fields.read("currency", asCurrency, "C04");
  const currency = key === "monthly_usd" && monthly !== undefined ? "USD" : stated;
  const marked = markedCurrency(fields.raw(key), currency);
  if (currency && [marked, stated].some((other) => other && other !== currency)) {
    fields.fault(key, 'names two currencies: use "monthly" with one "currency"', "C04");
  }
  const rebilled = fields.read("rebilled", asYesOrNo, "C04") ?? false;
  const payer = optionalParty(fields, "payer", parties) ?? (rebilled ? PROVIDER : undefined);
  if (rebilled && payer !== PROVIDER) {
    remarks.warnings.push(
      `${fields.pathOf("rebilled")} is ignored, because the payer is not the provider`,
    );
  }
  const transferPlan = statement(fields, "transfer", STATES.plan, remarks);
  // Nobody pays for a free plan, unless the register says that someone does.
  const isFree = monthly === undefined || (monthly === 0 && system.kind !== "bill");
  if (payer === undefined && isFree && !transferPlan) return undefined;
  return {
    payer: payer ?? system.owner ?? system.runsAs ?? UNRECORDED,
    monthly,
    currency: currency ?? marked,
    rebilled: rebilled && payer === PROVIDER,
    transferPlan,
  };
}

// ── readers/statements.ts ────────────────────────────────────────────────────────────────────────
// Judges whether the words that would close a gap give a method, a plan, a name or a reason. It goes
// by their form: "No off-switch" is a negation, "To be agreed" a to-do, and "Ask Quill" a request.
// It knows English forms only, and takes any other text at its word.

/** There is no such thing, or it has never been done. */
const SAYS_ABSENT = new RegExp(
  "^(?:there is(?:n't| no) [\\w ]{1,20}|(?:it )?(?:cannot|can't) be \\w+|never|untested" +
    "|(?:available )?(?:on|upon|by) request|ditto|(?:same|see|same as|as) above" +
    "|no (?:off switch|plan|way)(?: yet)?|not (?:possible|planned|available|tested|tried|done)(?: yet)?)\\W*$",
  "i",
);

/** The form of a text shows in its opening, so a long one costs no more to judge. */
const OPENING_LENGTH = 400;

/** A negation, but not "No. 3", "no-code" or "no later than". */
const NEGATION = new RegExp(
  "\\b(?:no(?![-.] ?(?!one\\b)\\w| later)|not(?! before| later)|none|nope|never|nothing|nobody" +
    "|cannot|\\w+n't|dont|cant|n/a|lacks?|missing|impossible|vacan(?:t|cy)" +
    "|un(?:available|supported|assigned|filled|named|planned|documented|defined|written))\\b" +
    "|\\b(?:pending|awaiting|waiting (?:on|for))\\b",
);

/**
 * A doubt about the answer, work that someone has still to do, and an answer that is put off. As one
 * pattern, they take twice as long to compile.
 */
const TO_DOS = [
  "tb[acd]|todo|to-do|wip|not yet|not sure|unsure|unknown|unclear|undecided|no idea" +
  "|(?:don't|do not) know|in progress|working on|(?:in|under) (?:discussion|review|negotiation)",

  "(?:to|will|'ll|must|should|needs?|still|being)(?: be)? (?:agree|confirm|decid|determin|discuss" +
  "|arrang|document|defin|assign|appoint|hir|nam|advis|negotiat|investigat|build|built" +
  "|(?:figure|find|work|sort)(?:ed)? (?:it |this |one )?out)(?:e|e?d|ing)?",

  "(?:to|will)(?: be)? \\w+(?: \\w+)? later|^(?:yet |still )?to (?:be \\w+|follow|come)$" +
  "|^(?:still )?needs? (?:an?|one|\\w+ing)",
].map((words) => new RegExp(`\\b(?:${words})\\b`));

/** A verb that the client can act on. In "export is not possible" the same word is a noun. */
const ACTION = new RegExp(
  "\\b(?:open|go|click|press|tap|choose|select|set|switch|turn|toggle|flip|disable|deactivate|pause" +
    "|stop|untick|uncheck|unpublish|unplug|disconnect|delete|remove|revoke|cancel|run|use|copy" +
    "|download|export|save|print|move|transfer|take|pay|change)s?\\b" +
    "(?! (?:is|are|was|has|does|did|can|cannot|will|to be|not|still|plan|method|date|\\w+n't" +
    "|pending|missing|un\\w+|tb[acd]|in progress|under)\\b|:)",
);

const MENU_PATH = /\S ?(?:>|\u2192|\u203a|\u00bb|=) ?\S/;

/** A text's opening in lower case. What it quotes is a label on a screen, and so is left out. */
function openingOf(text: string): string {
  const start = text.slice(0, OPENING_LENGTH);
  // Shortcut: most text is plain words with single spaces, which need no tidying.
  if (/^[a-z](?: ?[\w,.:>])*$/i.test(start)) return start.toLowerCase();
  return start.replace(INVISIBLE, " ").trim()
    .replace(/(?<=\s)(?:"[^"]*"|\u201c[^\u201d]*\u201d|`[^`]*`)/g, "label")
    .replace(/^[\s"'([*_\u201c-]+/, "").replaceAll("\u2019", "'").replace(/\s+/g, " ")
    .toLowerCase();
}

const END_OF_CLAUSE = /[;,(]|[.!](?! ?\d)(?: |$)| [-\u2013\u2014] |\u2014/;

function clausesOf(opening: string): string[] {
  return opening.split(END_OF_CLAUSE).map((clause) => clause.trim());
}

/** True when the clause has these words, and no menu path or earlier action makes them a detail. */
function isGovernedBy(words: RegExp, clause: string): boolean {
  const at = clause.search(words);
  if (at < 0 || MENU_PATH.test(clause)) return false;
  const action = clause.search(ACTION);
  return action < 0 || action >= at;
}

function isInstruction(clause: string): boolean {
  const bare = clause.replace(/^(?:(?:so|but|then|just|instead|simply|or) )+/, "");
  return bare.search(ACTION) === 0 || MENU_PATH.test(clause);
}

/** True for a whole text that only says that nobody knows, or that there is no such thing. */
function givesNoAnswer(text: string): boolean {
  return saysNothingKnown(text) || SAYS_ABSENT.test(withPlainSpaces(text));
}

function saysNothingKnown(text: string): boolean {
  return SAYS_UNSURE.test(withPlainSpaces(text)) || /^false\W*$/i.test(text);
}

/** What is wrong with a text's form, judged by its first clause. */
function flawIn(text: string): "toDo" | "negation" | undefined {
  const opening = openingOf(text);
  const [first] = opening.split(END_OF_CLAUSE, 1);
  if (opening.endsWith("?") || TO_DOS.some((words) => isGovernedBy(words, first))) return "toDo";
  return isGovernedBy(NEGATION, first) ? "negation" : undefined;
}

/** A reason may well be a negation, as "It keeps no data" is. */
function statesReason(text: string): boolean {
  return !saysNothingKnown(text) && flawIn(text) !== "toDo";
}

function statesPlan(text: string): boolean {
  return !givesNoAnswer(text) && !flawIn(text);
}

/** Words that stand for nobody in particular, or for someone who has gone. */
const NOBODY = new RegExp(
  "^(?:some(?:one|body)|any(?:one|body)|whoever|hiring|open (?:post|role|position))\\b" +
    "|^(?:us|we|me|you|them|they)\\W*(?:$|\\()|^(?:an? |the )?new (?:hire|starter|recruit)\\b" +
    "|\\b(?:vacant|(?:has|have) left|left the|no longer)\\b",
  "i",
);

function statesName(text: string): boolean {
  return statesPlan(text) && !NOBODY.test(withPlainSpaces(text));
}

/** A method may open with a negation, if an instruction follows: "No login needed: press Stop". */
function statesSteps(text: string): boolean {
  if (givesNoAnswer(text)) return false;
  const flaw = flawIn(text);
  if (flaw !== "negation") return !flaw;
  const clauses = clausesOf(openingOf(text)).flatMap((clause) => clause.split(": "));
  return clauses.slice(1).some(isInstruction);
}

/** Words that ask someone, and then the few words that name them. */
const REQUEST = new RegExp(
  "\\b(?<!(?:no need|n't need|not need|n't have) to )(?=(?:ask|call|contact|e-?mail|phone|ring|tell|text|give|message|ping|slack|whatsapp|dm|notify|let" +
    "|get|have|request|(?:write|speak|talk|reach out) (?:to|with)|only|via|through|(?:done|handled) by" +
    "|(?:raise|open|log|file|submit|create|send) (?:\\w+ ){0,2}(?:ticket|request|case|e?mail))" +
    " ((?:\\S+ ?){1,5}))",
  "g",
);

/** Words that leave the work to whoever is named before them: "Quill Works can stop it". */
const THIRD_PERSON =
  /^((?:\S+ ){1,4}?)(?:can|will|must|has to|does|\w+s (?:it|this|that|them|us|the|an?))\b/;

/** A request that only hands over to the next words: "Ask Lee to open the Quill dashboard". */
const END_OF_NAME = / (?:to|and|then|in|on) | ?>|[,;] /;

/** Words such as "the Quill dashboard" name a place that the client can go to, and not a person. */
const PLACE = /\b(?:dashboard|portal|console|panel|app|page|site|workspace)\b/;

/** Whoever writes the register speaks for the provider in "We stop it on request" and "We'll do it". */
const OFFER =
  /^(?:we|i)(?:'ll| will| do it| handle| take care)\b|^(?:we|i) .*\b(?:on request|asked|you ask)\b/;

/** The same goes for "Let us know" and "Give me a ring", but not for "the Contact us form". */
const WRITER = /^(?:us|me)(?:\W*$| (?:know|an?|at|by|if|when)\b)/;

/** Steps that need someone's own login, with the words that name that person. */
const BORROWED_LOGIN =
  /\b(?:with|using|under) ((?:\S+ ){0,3}\S+)'s (?:own )?(?:password|login|credentials|phone|code)/;

/** True when the client could not follow these steps alone, because they only ask the provider. */
function defersToProvider(text: string, people: People): boolean {
  const opening = openingOf(text);
  const isProvider = (words: string): boolean => {
    const [name] = words.replace(/^to /, "").split(END_OF_NAME);
    return WRITER.test(name) || (people.isProviders(name) && !PLACE.test(name));
  };
  const lender = opening.includes("'s ") && BORROWED_LOGIN.exec(opening)?.[1];
  if (OFFER.test(opening) || (lender && isProvider(lender))) return true;
  const request = opening.search(REQUEST) >= 0 &&
    opening.matchAll(REQUEST).find(([, asked]) => isProvider(asked));
  if (request) {
    const hasOtherWay = clausesOf(opening).some((clause) =>
      clause.startsWith("or ") && isInstruction(clause)
    );
    return !hasOtherWay && !isEnoughAlone(opening.slice(0, request.index));
  }
  const doer = THIRD_PERSON.exec(opening)?.[1];
  if (doer && !isInstruction(opening) && isProvider(doer)) return true;
  return /^[Aa]sk\s/.test(text) && asksStranger(withPlainSpaces(text), people);
}

/** "Ask Dev" is no method either, unless the register shows that Dev is the client's. */
function asksStranger(text: string, people: People): boolean {
  const name = /^\w+ (\p{Lu}\p{Ll}+(?: \p{Lu}\p{Ll}+)?)\.?$/u.exec(text)?.[1];
  return name !== undefined && !people.isKnown(name);
}

/** Whether what comes before a request does the job, as in "Switch it off, then tell Quill". */
function isEnoughAlone(before: string): boolean {
  const steps = before.replace(
    /\b(?:open|go|to (?:stop|export|switch|turn)(?: it)?(?: off)?)\b/g,
    "",
  );
  const acts = ACTION.test(steps) || MENU_PATH.test(steps) || /\boff\b/.test(steps);
  return acts && statesSteps(before);
}

/** True for a few words that tell nobody what to do, such as "He knows." or a phone number. */
function isMereRemark(text: string): boolean {
  const opening = openingOf(text);
  return /^[ -~]{0,30}$/.test(opening) && !ACTION.test(opening) && !MENU_PATH.test(opening);
}

// ── readers/parties.ts ───────────────────────────────────────────────────────────────────────────
// Tells the client, the provider and third parties apart by name.

/** Knows the names of one register's client and provider. */
interface Parties {
  partyOf(text: string): Party;
  /** The same, but with no warning about a third party whose name is like the provider's. */
  plainPartyOf(text: string): Party;
}

/**
 * Only a whole name counts. A name that fits both sides is a fault, since it would pass the provider
 * off as the client.
 */
function partiesOf(register: Register, top: Fields, { warnings }: Remarks): Parties {
  const { client, provider, providerEmail, owner } = register;
  const fold = (name: string): string => foldName(name).replace(/\.$/, "");
  const folded = (names: string[]): string[] => names.filter(Boolean).map(fold);
  const clients = folded([CLIENT, "the client", client, owner.name, owner.email]);
  const providers = folded([PROVIDER, "the provider", provider, providerEmail]);
  if (providers.some((name) => clients.includes(name))) {
    top.fault("provider", "shares a name or address with the client or the client owner", "C01");
  }

  const hints = providerHints(register);
  const hintsAtProvider = (text: string): boolean =>
    foldedWords(text).some((word) => hints.includes(word));

  const plainPartyOf = onceForEach((text): Party => {
    const name = fold(text);
    if (providers.includes(name)) return PROVIDER;
    return clients.includes(name) ? CLIENT : text;
  });
  // Each name is judged once, and so is warned of once.
  const partyOf = onceForEach((text): Party => {
    const party = plainPartyOf(text);
    if (party !== PROVIDER && party !== CLIENT && hintsAtProvider(text)) {
      warnings.push(`"${text}" is read as a third party; if it is the provider, write "provider"`);
    }
    return party;
  });
  return { partyOf, plainPartyOf };
}

/** Words that point to the provider, and are no part of the client's names. */
function providerHints({ client, provider, owner }: Register): string[] {
  const shortName = foldedWords(provider).find((word) => word.length > 3) ?? PROVIDER;
  const clientWords = foldedWords(`${client} ${owner.name}`);
  return [PROVIDER, "agency", shortName, foldedWords(provider).join("")]
    .filter((hint) => !clientWords.includes(hint));
}

/** Undefined when there is no such party, and `UNRECORDED` when nobody knows who it is. */
function optionalParty(
  fields: Fields | undefined,
  key: string,
  { partyOf }: Parties,
): Party | undefined {
  if (fields?.exact(key) === undefined) return undefined;
  const name = fields.text(key);
  if (name) return partyOf(name);
  return isUnknown(fields.exact(key)) ? UNRECORDED : undefined;
}

// ── readers/people.ts ────────────────────────────────────────────────────────────────────────────
// Tells the provider's people from the client's, in contacts and in steps that ask someone.

/** Knows the people that one register names. */
interface People {
  /** True for words that name the provider or one of its people. */
  isProviders(words: string): boolean;
  /**
   * True for a contact such as "Sam at Quill", or a name that may be that of one of the provider's
   * people. One that names the client too, such as "Sam (Linden)", is the client's.
   */
  isProvidersContact(contact: string): boolean;
  /** True for the name of one of the client's people, or of a system. */
  isKnown(name: string): boolean;
}

/** Mailboxes that any business has, and that so name no person. */
const COMMON_MAILBOX =
  /^(?:admin|accounts|billing|contact|hello|help|info|mail|office|ops|projects|sales|studio|support|team)$/;

function partiesIn({ systems }: Register): Party[] {
  const parties = new Set<Party | undefined>();
  for (const { owner, admins, mailbox, secondFactor, runsAs, contact, billing } of systems) {
    parties.add(owner).add(mailbox).add(secondFactor).add(runsAs).add(contact).add(billing?.payer);
    for (const admin of admins) parties.add(admin);
  }
  return [...parties].filter((party) => party !== undefined);
}

/**
 * Whether a text gives the client as someone's employer, as "Sam at Linden" and "sam@linden.example"
 * do. "Sam (looks after Linden)" does not.
 */
function worksForClient(text: string, { client, provider }: Register): boolean {
  // The client's own name may hold a comma or an "of".
  if (text.includes(`(${client})`)) return true;
  const name = foldedWords(client);
  const shortName = name.find((word) => word.length > 3 && !foldedWords(provider).includes(word));
  return text.split(BEFORE_ASIDE).flatMap((part) => part.split("@")).map(foldedWords).some((
    words,
  ) =>
    name.every((word, at) => words[at] === word) ||
    [name.join(""), shortName ?? ""].includes(words[0])
  );
}

/**
 * The names of the provider's people that come without a surname, as in "sam@" or "sreed@". A first
 * name is left out if a surname is given for it elsewhere.
 */
function shortNamesAmong(names: string[][]): Set<string> {
  const withSurname = new Set(names.filter(({ length }) => length > 1).map(([first]) => first));
  return new Set(names.map(([first]) => first).filter((first) => !withSurname.has(first)));
}

const BEFORE_ASIDE = /[(,<]| (?:at|from|of|[-\u2013@]) /;

/** The words of a person's own name in a text such as "Sam Reed (accounts)" or "sam.reed@quill". */
function personIn(text: string): string[] {
  return foldedWords(
    text.replace(/^(?:mrs?|ms|miss|dr)\.? /i, "").split(BEFORE_ASIDE)[0].split("@")[0],
  );
}

function isPerson([first = ""]: string[]): boolean {
  return first.length > 1 && first !== "the" && !COMMON_MAILBOX.test(first);
}

/**
 * The provider's people are those in `provider_people`, in its mail addresses, and in parties such as
 * "Sam at Quill". Where both sides have a Sam, only a surname or the client's name means the client's.
 */
function peopleIn(register: Register): People {
  const { client, provider, providerEmail, providerPeople, owner, systems } = register;
  const hints = providerHints(register);
  const domain = providerEmail.toLowerCase().split("@")[1];
  const isOwnDomain = domain && !owner.email.toLowerCase().endsWith(domain) &&
    !PUBLIC_MAIL.has(registeredLabel(domain));
  const namesProvider = (text: string): boolean =>
    foldedWords(text).some((word) => hints.includes(word)) ||
    (isOwnDomain ? text.toLowerCase().includes(`@${domain}`) : false);

  // "Sam (Quill support)" shows whose person Sam is, and "Kim, trained by Quill" does not.
  const namesEmployer = (party: string): boolean =>
    party.split(BEFORE_ASIDE).some((part) => namesProvider(part.trim().replace(/^the | .*/g, "")));
  const theirs = [providerEmail, ...providerPeople, ...partiesIn(register).filter(namesEmployer)]
    .map(personIn).filter(isPerson);
  const theirWords = new Set(theirs.flat());
  const ownWords = foldedWords(owner.name);
  const isTheirName = (word: string): boolean => theirWords.has(word) && !ownWords.includes(word);
  const shortNames = shortNamesAmong(theirs);
  const isTheirShortName = (name: string): boolean => shortNames.has(name) && isTheirName(name);
  const mayBeTheirs = (name: string[]): boolean =>
    (name.length > 0 && name.every(isTheirName)) ||
    (name.length === 2 && mailboxesOf(name).some(isTheirShortName));
  const isProvidersContact = onceForEach((contact) => {
    if (contact === CLIENT) return false;
    // A role may stand first, as in "Account manager (Sam)".
    const names = [personIn(contact), foldedWords(contact.split(/[()]/)[1] ?? "")];
    const seemsTheirs = namesProvider(contact) || names.some(mayBeTheirs);
    return seemsTheirs && !worksForClient(contact, register);
  });

  const { theirContacts = [], contacts = [] } = Object.groupBy(
    new Set(systems.map(({ contact }) => contact)),
    (contact) => isProvidersContact(contact) ? "theirContacts" : "contacts",
  );
  const everyone = [...theirs, ...theirContacts.map(personIn).filter(mayBeTheirs)];
  const clients = new Set([client, owner.name, ...contacts].flatMap(foldedWords));
  const clientsPeople = new Set([owner.name, ...contacts].map((one) => personIn(one).join(" ")));
  // A mailbox may be named after a system, and "Zapier can export it" asks nobody.
  const isStaff = (name: string): boolean =>
    positionOf(name, register) === undefined && !foldedWords(client).includes(name);
  const staff = new Set(everyone.map(([first]) => first).filter(isStaff));
  const namesStaff = (words: string[]): boolean =>
    words.some((word, at) => staff.has(word) && !clientsPeople.has(`${word} ${words[at + 1]}`));
  const wholeName = ` ${foldedWords(provider).join(" ")} `;
  return {
    isProviders: (text) => {
      const words = foldedWords(text);
      return namesProvider(text) || (namesStaff(words) && !worksForClient(text, register)) ||
        ` ${words.join(" ")} `.includes(wholeName);
    },
    isProvidersContact,
    isKnown: (name) =>
      clients.has(foldedWords(name)[0]) || positionOf(name, register) !== undefined,
  };
}

/** A contact, written so that it cannot be taken for one of the provider's people. */
function asClientsPerson(name: string, { client }: Register): string {
  return `${name} (${client})`;
}

// ── readers/runbooks.ts ──────────────────────────────────────────────────────────────────────────
// Reads the runbooks that a register names, and tells which cannot be used.

const RUNBOOK_LIMIT_MIB = 32;

/** Headings and comments alone count as empty, so an unfilled copy closes no gap. */
const BLANK_RUNBOOK = `# Name of the job

## What it is for

<!-- What it does for the business, and what happens when it does not run. -->

## Where it runs

<!-- The service, the account and the job's name there. Say where keys are kept, never what they are. -->

## How to stop it

<!-- The exact clicks, for someone who has never seen it, and how they can tell that it has stopped. -->

## How to recover it

<!-- How to start it again, and what to do about the work that it missed. -->

## Who is in charge at the client

<!-- A name, and how to reach them. -->
`;

/** What a reader does not see, or sees only as a heading. */
const RUNBOOK_FRAME = new RegExp(
  [
    /^---\n[^]{0,2000}?\n---$/, // Front matter.
    /<!(?:--|[\u2013\u2014])[^]*?(?:(?:--|[\u2013\u2014])>|(?![^]))/, // An editor may join the dashes.
    /^#{1,6}(?:[ a-z].*)?$/,
    /^.*\n[=-]{3,}$/,
    /^\*\*[^*\n]{1,40}\*\*$/,
    /<(?:h[1-6]|title)\b[^<]{0,500}<\/(?:h[1-6]|title)>/,
    /<(?:!doctype|\/?[a-z][a-z\d]*)(?: [^<>\n]{0,200})?\/?>/,
  ].map(({ source }) => source).join("|"),
  "gim",
);

/** The text without what editors add when they save it: odd spaces, indents and escapes. */
function plainRunbook(text: string): string {
  const unescaped = text.replace(/\\(?=[-!#*<>[\]_])/g, "")
    .replaceAll("&nbsp;", " ").replaceAll("&lt;", "<").replaceAll("&gt;", ">");
  return withPlainLines(unescaped).replace(INVISIBLE, (mark) => mark === "\n" ? mark : "").replace(
    /^ +|(?<! ) +$/gm,
    "",
  );
}

/** The lines of a runbook that are more than headings, labels, comments and placeholders. */
function* linesSaid(text: string): Generator<string> {
  for (const line of plainRunbook(text).replace(RUNBOOK_FRAME, "").split("\n")) {
    const said = line.replace(/^ *(\d+[.)]|[-+>=`\u2022]+)?([\w *]{1,40}:\**(?!\S))?/, "").trim();
    if (!isBlank(said) && !givesNoAnswer(said)) yield said;
  }
}

/** True for a runbook whose whole text only sends its reader to the provider. */
function onlyAsksProvider({ text }: Runbook, people: People): boolean {
  let asks = false;
  for (const line of linesSaid(text)) {
    for (const said of line.split(/(?<=[.!?]) +/)) {
      if (defersToProvider(said, people)) asks = true;
      else if (!isMereRemark(said)) return false;
    }
  }
  return asks;
}

/** Reads each runbook once. Links are followed before it is judged to be inside the folder. */
function runbookReader(folder: string): (written: string) => Runbook {
  const inside = join(Deno.realPathSync(folder), sep);
  const runbooks = new Map<string, Runbook>();
  const read = (written: string): Runbook => {
    const path = resolve(inside, written.trim().replaceAll("\\", "/"));
    const isPath = !/\p{Cc}/u.test(path) && basename(path).length < 200;
    if (!isPath || !statOf(path)?.isFile) return { path: written, fault: "missing", text: "" };
    const bytes = readBytes(path, RUNBOOK_LIMIT_MIB);
    if (!Deno.realPathSync(path).startsWith(inside)) {
      return { path: written, fault: "outside", bytes, text: "" };
    }
    const text = isDocumentFile(path) ? undefined : decodeText(bytes, join(folder, written));
    // TextEdit saves rich text unless it is told not to, and a new name does not change that.
    if (text === undefined || text.startsWith("{\\rtf")) {
      return { path: written, fault: "not_text", bytes, text: "" };
    }
    return { path: written, fault: linesSaid(text).next().done ? "empty" : undefined, bytes, text };
  };
  return (written) => {
    const runbook = runbooks.get(written) ?? read(written);
    runbooks.set(written, runbook);
    return runbook;
  };
}

// ── readers/replies.ts ───────────────────────────────────────────────────────────────────────────
// Reads the choices in a typed reply or in a mail, and sets aside every line that is none.

interface Reading {
  choices: Choice[];
  errors: ReplyError[];
}

interface MailedReading extends Reading {
  lines: MailReading;
  /** The choices that stand inside the quoted history. */
  quotedChoices: Choice[];
}

interface Sheet extends Questions {
  systems: SystemNames;
}

function sheetOf(questions: Questions): Sheet {
  let names: Map<string, string> | undefined;
  return { ...questions, systems: () => names ??= namesByKey(questions) };
}

function namesByKey(questions: Questions): Map<string, string> {
  const names = new Set(questions.items.values().map(({ system }) => system));
  const systems = new Map<string, string>();
  const ambiguous: string[] = [];
  for (const name of names) {
    const key = nameKey(name);
    if (systems.has(key)) ambiguous.push(key);
    systems.set(key, name);
  }
  // "Domain" will do for "Domain (linden.example)", as long as there is no other.
  const withBrackets = names.values().filter((name) => name.indexOf(" (") > 0);
  for (const [key, alike] of Map.groupBy(withBrackets, (name) => nameKey(name.split(" (")[0]))) {
    if (alike.length === 1 && !systems.has(key)) systems.set(key, alike[0]);
  }
  for (const key of ambiguous) systems.delete(key);
  return systems;
}

/** `line` is the part of the written line that may hold answers, made plain. */
function readAnswers(line: string, written: string, sheet: Sheet): ReturnType<typeof readLine> {
  const read = readLine(line, sheet.systems);
  if (!Array.isArray(read)) return read;
  const last = read.at(-1);
  // In "71 Failed payment email: confirmed", the word belongs to the system's name.
  const system = last && "first" in last.scope && sheet.items.get(last.scope.first)?.system;
  const isName = system && last.words && /^failed/i.test(system) &&
    nameKey(`failed${last.words}`).startsWith(nameKey(system));
  return isName ? { unreadableAt: 0 } : withWordsAsWritten(read, written);
}

/** A typed reply holds nothing but answers. */
function readTypedReply(text: string, questions: Questions): Reading {
  const sheet = sheetOf(questions);
  const reading: Reading = { choices: [], errors: [] };
  const lines = withoutSheetFooter(text.split(/\r\n|[\r\n\u2028\u2029]/));
  for (const written of unwrap(lines, questions.owner)) {
    if (reading.errors.length >= MAX_REPLY_ERRORS) break;
    const line = withoutSystemNames(plainLine(written), sheet);
    const read = readAnswers(line, written, sheet);
    if (Array.isArray(read)) read.forEach((choice) => reading.choices.push(choice));
    else reading.errors.push(unknownSystem(line, sheet) ?? unreadable(written, read.unreadableAt));
  }
  return reading;
}

/** With `readAs`, the relayer has stated the answers, and no line of the mail is read as one. */
function readMailedReply(mail: Mail, questions: Questions, readAs?: string): MailedReading {
  const split = splitMail(mail.lines);
  const own = withoutSheetFooter(split.own).filter(Boolean);
  const reading: MailedReading = {
    ...readTypedReply(readAs ?? "", questions),
    lines: emptyReading(split),
    quotedChoices: [],
  };
  if (readAs === undefined) {
    const sheet = sheetOf(questions);
    for (const line of unwrap(own, questions.owner)) sortOwnLine(line, sheet, reading);
    for (const line of quotedLines(split)) sortQuotedLine(line, sheet, reading);
  } else {
    reading.lines.others = own;
    // Only the mail holds the owner's own words.
    for (const choice of reading.choices) choice.words = undefined;
  }
  const stranger = whyNotFrom(mail, questions.owner) ?? formerOwnerIn(split.own, questions);
  if (stranger) {
    const toOwner =
      `I can only take these answers from ${questions.owner.name}, by their own mail.`;
    reading.errors.unshift({ code: "R04", message: stranger, toOwner });
  }
  return reading;
}

function sortOwnLine(written: string, sheet: Sheet, reading: MailedReading): void {
  const { choices, errors, lines } = reading;
  const whole = withoutSystemNames(plainLine(written), sheet);
  const { middle, cut } = cutAround(whole, sheet.owner);
  const read = cut.some(isHedged) ? { unreadableAt: 0 } : readAnswers(middle, written, sheet);
  if (Array.isArray(read) && isMeantAsAnswer(middle, read, sheet)) {
    for (const choice of read) choices.push(choice);
    lines.answers.push(written);
    lines.others.push(...cut);
    return;
  }
  lines.others.push(written);
  if (pointsAtItem(middle, sheet.items, sheet.systems)) lines.pointed.add(written);
  if (Array.isArray(read) || errors.length >= MAX_REPLY_ERRORS) return;
  const misspelt = unknownSystem(middle, sheet, { onlyIfNear: true });
  if (misspelt) errors.push(misspelt);
  else if (looksLikeAnswer(middle, sheet.systems)) {
    errors.push(unreadable(written, read.unreadableAt));
  }
}

/**
 * "12 Elm", "Thanks!" and, where 3 is no card, "3 failed payments" fit the grammar too. "2: yes" and
 * an empty blank are meant as answers.
 */
function isMeantAsAnswer(line: string, choices: Choice[], { items, closed }: Sheet): boolean {
  const isProse = ({ scope, words }: Choice): boolean =>
    words !== undefined && "first" in scope && items.get(scope.first)?.code !== "H11" &&
    !closed[scope.first];
  return choices.some((choice) => isKnownWord(choice.word) && !isProse(choice)) ||
    /\d ?[:.)=-] ?_*[a-z]|: ?_/i.test(line);
}

function sortQuotedLine(written: string, sheet: Sheet, reading: MailedReading): void {
  const line = withoutSystemNames(plainLine(written), sheet);
  const read = readAnswers(line, written, sheet);
  const choices = Array.isArray(read) ? read.filter(({ word }) => isKnownWord(word)) : [];
  const isUnfilled = Array.isArray(read) && read.length === 0;
  const { inQuote, doubtsInQuote } = reading.lines;
  if (choices.length > 0) inQuote.push(written);
  else if (!isUnfilled && isFilledBlank(line, sheet.systems)) doubtsInQuote.add(written);
  // A covering mail may well show "all: recommended" on a line of its own, so that is never taken.
  for (const choice of choices) if (choice.scope.kind !== "all") reading.quotedChoices.push(choice);
}

/**
 * An owner may copy an item's system into brackets, as in "1 (Domain): transfer", or copy a card's
 * heading, as in "Domain (account, items 1 to 3): recommended". The numbers are what counts.
 */
function withoutSystemNames(line: string, { items }: Questions): string {
  if (!line.includes("(")) return line;
  const isOf = (name: string, n: string): boolean => {
    const system = items.get(Number(n))?.system;
    return system !== undefined && nameKey(system) === nameKey(name);
  };
  const heading = /^(.{1,200}) \([a-z ]{1,20}, items? (\d{1,9})(?: to (\d{1,9}))?\)(?= ?[:=-])/i;
  const bracketed = /(\d{1,9})(\W{0,3}[a-z]{0,11}) ?\(([^()]{1,200})\)/gi;
  return line
    .replace(heading, (whole, name, first, last) => {
      if (!isOf(name, first) || !isOf(name, last ?? first)) return whole;
      return last ? `${first}-${last}` : first;
    })
    .replace(bracketed, (whole, n, word, name) => isOf(name, n) ? n + word.trimEnd() : whole);
}

function unreadable(line: string, from: number): ReplyError {
  const quoted = excerpt(line, from);
  return {
    code: "R04",
    message: `cannot read ${quoted} as an answer, ` +
      "which is an item's number or a system's name followed by one word",
    toOwner:
      `I was not sure how to take ${quoted}. If it has a condition, let us settle that first.`,
  };
}

/** In a mail, "Subject: test" is no answer, so only a name that is nearly a system's is an error. */
function unknownSystem(
  line: string,
  { systems }: Sheet,
  { onlyIfNear }: { onlyIfNear?: boolean } = {},
): ReplyError | undefined {
  const name = unknownNameIn(line);
  if (name === undefined) return undefined;
  const meant = nearest(name, [...systems().values()]);
  if (!meant && onlyIfNear) return undefined;
  const asked = meant ? ` Did you mean ${meant}?` : "";
  return {
    code: "R01",
    message: `no system on the sheet is called ${excerpt(name)}${
      meant ? `. If the owner means ${meant}, a person may say so with --read-as` : ""
    }`,
    toOwner: `I could not find ${excerpt(name)} on the sheet.${asked}`,
  };
}

function formerOwnerIn(lines: string[], { owner, formerOwners }: Questions): string | undefined {
  const signer = formerOwners.find((former) => {
    const names = [former, former.split(" ")[0]].filter((name) => !owner.name.startsWith(name));
    return lines.some((line) => names.some((name) => isSameName(name, line)));
  });
  return signer && `the mail is signed by ${signer}, who is no longer the client owner`;
}

// ── readers/reply_file.ts ────────────────────────────────────────────────────────────────────────
// Opens the file of a typed reply, and names the files that people give in its place.

function readReplyFile(path: string): string {
  if (isDocumentFile(path)) {
    throw new Refusal(`${path} is a formatted document, which is not read`, {
      hint: "save the answers as plain text, in a .txt file",
    });
  }
  const bytes = readBytes(path, REPLY_LIMIT_MIB);
  if (isMailSource(bytes, path)) {
    throw new Refusal(`${path} is a saved mail, and --reply-file takes only the answers`, {
      hint: "give it with --email instead",
    });
  }
  return decodeText(bytes, path);
}

// ── readers/reply_lines.ts ───────────────────────────────────────────────────────────────────────
// The grammar of one line of a reply: numbers, a system's name or "all", and then a word.

/** What the buttons of a check say, and the shorter ways of saying the same. */
const CHECK_PHRASES = new Map<string, string>([
  ["it all worked", "confirmed"],
  ["all worked", "confirmed"],
  ["it worked", "confirmed"],
  ["worked", "confirmed"],
  ...["something ", "it ", ""].flatMap((subject) =>
    ["did not", "didn't", "didn\u2019t", "didnt"]
      .map((verb) => [`${subject}${verb} work`, "failed"] as const)
  ),
]);

/** Where a line says that a check failed. */
const SAYS_FAILED = /(failed|did ?n[o'\u2019]?t work|still rely on it)/i;

/** A card's choices may be typed as the card words them. */
const PHRASES = new Map<string, string>([
  [CHOICE_LABELS.own, "recommended"],
  [CHOICE_LABELS.control, "recommended"],
  [CHOICE_LABELS.mend, "recommended"],
  [TOPICS.replacement.means, "recommended"],
  [CHOICE_LABELS.leave, "accept"],
  ...["leave as it is", "leave it as is", "leave as is"].map((words) => [words, "accept"]),
  [CHOICE_LABELS.stop, STOP_USING],
  [CHOICE_LABELS.later, "hold"],
  [CHOICE_LABELS.untried, "hold"],
  ["not tried", "hold"],
  [TAKEN_OFF_MEANINGS.confirmed, "confirmed"],
  [TAKEN_OFF_MEANINGS.failed, "failed"],
  ...CHECK_PHRASES,
].map(([label, word]) => [label.toLowerCase(), word]));

/** A receipt says "it did not work when Ana tried it", and a quote of that is no answer. */
const PHRASE = `(?:${[...PHRASES.keys()].join("|")})(?! when .{1,200} tried it)`;
const WORD = `(?:${[PHRASE, ...OPTION_WORDS, "recommended"].join("|")})`;
const NUMBER = "(?:items? ?|no\\. ?|q)?#?\\d{1,9}";
const RANGE = `${NUMBER}(?: ?(?:-|to) ?${NUMBER})?`;
const NUMBERS = `${RANGE}(?: ?(?:, ?and|,|and|&) ?${RANGE})*`;

/** Numbers, a mark, and a word, which may be typed into the sheet's blank or be missing from it. */
const NUMBERED_ANSWER = new RegExp(
  `\\(?(${NUMBERS})(?!\\d)( ?[:.)=-]{0,2}) ?(_*) ?((?:${PHRASE})(?![a-z])|(?!and\\b|${NUMBER})[a-z]+)?_*`,
  "iy",
);

/** A name, a mark, and one of our words or an empty blank. */
const NAMED_ANSWER = new RegExp(
  `(.{1,200}?)(?: ?[:=]| -) ?(?:_* ?(${WORD})(?![a-z])_*|_+(?![_a-z]))`,
  "iy",
);

const ALL = /^(all|everything|(the )?rest|(all )?(the )?others)( else)?$/i;
const ALL_RECOMMENDED = /all ?(recommended)\b/iy;

/**
 * One to four words with capitals, and the small words that names have between them. A pattern that
 * knows every alphabet is slow to make, so it is made only for a reply that needs it.
 */
function personPattern(): RegExp {
  const word =
    "(?!(?:Thanks?|Please|Cheers|Items?|TB[ACD])\\b)[\\p{Lu}\\p{Lo}][\\p{L}\\p{M}'\u2019-]*";
  const name =
    `(?:(?:Dr|Mrs?|Ms)\\. )?${word}(?:(?: (?:van|von|de[rnl]?|d[aiu]|la|bin|al))* ${word}){0,3}`;
  return new RegExp(`(?: ?[:-])? (${name})|(?: \\((${name})\\))`, "uy");
}

/** What may stand between answers. Two full stops are a hesitation, and are not among these. */
const FILLER = /(?:[ _,;!|/+&-]|\.(?!\.)|(?:and|please|pls|thanks|thank you)\b)*/iy;

/** A line without bold marks, quotes and bullets, and with one kind of dash. */
function plainLine(line: string): string {
  return line.replace(/[^\S ]/g, " ").replace(INVISIBLE, "")
    .replace(/[\uff10-\uff19]/g, (wideDigit) => wideDigit.normalize("NFKC"))
    .replace(/[\u2010-\u2015\u2212\uff0d]/g, "-").replace(/\uff1a|[-=]>|\u2192/g, ":")
    .replace(/[*`"\u201c\u201d\u00b7\u2022\u2023\u25aa\u25cf\u25e6]|\B['\u2018]|['\u2019]\B/g, " ")
    .replace(/ {2,}/g, " ").trim();
}

/** The same for every way in which an owner may type a system's name. */
function nameKey(name: string): string {
  return foldName(plainLine(name));
}

/** Gives each system's name by its `nameKey`. A reply of numbers alone never asks for them. */
type SystemNames = () => Map<string, string>;

/** The choices of one answer, and where on the line it ends. */
interface ReadAnswer {
  choices: Choice[];
  end: number;
}

function matchAt(pattern: RegExp, line: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(line);
}

/**
 * The choices on a plain line, or the place in it from which it is anything else.
 */
function readLine(
  line: string,
  systems: SystemNames,
): Choice[] | { unreadableAt: number } {
  const choices: Choice[] = [];
  let previousStart = 0;
  let start = 0;
  while (true) {
    const at = start + (matchAt(FILLER, line, start)?.[0].length ?? 0);
    if (at === line.length) return choices;
    // A name comes first, because it may start with a digit.
    const answer = readNamedAnswer(line, at, systems) ?? readNumberedAnswer(line, at);
    // The stray words may be a condition on the answer before them, so that is quoted too.
    if (!answer) return { unreadableAt: previousStart };
    const { choices: found, end } = answer.choices[0]?.word === "failed"
      ? withWhatWentWrong(answer, line, systems)
      : withWhatFollows(answer, line);
    for (const choice of found) choices.push(choice);
    previousStart = start;
    start = end;
  }
}

const ONLY_NUMBERS = new RegExp(`^\\(?${NUMBERS}\\)?$`, "i");

function readNamedAnswer(
  line: string,
  at: number,
  systems: SystemNames,
): ReadAnswer | undefined {
  const all = matchAt(ALL_RECOMMENDED, line, at);
  if (all) {
    return { choices: [{ scope: { kind: "all" }, word: "recommended" }], end: at + all[0].length };
  }
  const [whole = "", written = "", word] = matchAt(NAMED_ANSWER, line, at) ?? [];
  if (written === "" || ONLY_NUMBERS.test(written)) return undefined;
  const scopes = scopesNamed(written, systems);
  if (!scopes) return undefined;
  const choices = word ? scopes.map((scope) => ({ scope, word: meantBy(word) })) : [];
  return { choices, end: at + whole.length };
}

/** Reads "all", a system's name, or a list of names such as "Twilio and Stripe". */
function scopesNamed(written: string, systems: SystemNames): Scope[] | undefined {
  if (ALL.test(written)) return [{ kind: "all" }];
  const parts = systems().has(foldName(written)) ? [written] : written.split(/,? and |, | & /i);
  const names = parts.flatMap((part) => systems().get(foldName(part)) ?? []);
  if (names.length < parts.length) return undefined;
  return names.map((name) => ({ kind: "system", name }));
}

function meantBy(written: string): string {
  const word = written.toLowerCase();
  return PHRASES.get(word) ?? word;
}

/** Gives nothing where there are two readings: "1. 2 accept" may or may not answer item 1. */
function readNumberedAnswer(line: string, at: number): ReadAnswer | undefined {
  const answer = matchAt(NUMBERED_ANSWER, line, at);
  if (!answer) return undefined;
  const [whole, numbers, mark, blank, word] = answer;
  const end = at + whole.length;
  if (!word) {
    const isLeftOpen = blank !== "" || mark === ":" || (mark.trim() !== "" && end === line.length);
    return isLeftOpen ? { choices: [], end } : undefined;
  }
  if (numbers.includes(" - ") && !mark.includes(":")) return undefined;
  // "2 worked" may be a count, and "2. worked" may be about the second step of a card.
  if (CHECK_PHRASES.has(word.toLowerCase()) && !/[:=-]/.test(mark)) return undefined;
  const choices: Choice[] = [];
  for (const { first, last } of rangesIn(numbers)) {
    if (first > last) return undefined;
    const kind = first === last ? "number" : "range";
    choices.push({ scope: { kind, first, last }, word: meantBy(word) });
  }
  return { choices, end };
}

function rangesIn(numbers: string): { first: number; last: number }[] {
  // Shortcut: most answers are for one bare number.
  if (/^\d+$/.test(numbers)) return [{ first: Number(numbers), last: Number(numbers) }];
  return [...numbers.matchAll(/(\d+)(?: ?(?:-|to)\D*(\d+))?/gi)]
    .map(([, from, to = from]) => ({ first: Number(from), last: Number(to) }));
}

/** For each word, a pattern for the sheet's own labels, which an owner may copy after it. */
const LABEL_PATTERNS = new Map<string, RegExp>();

function labelPattern(word: Option | "recommended"): RegExp {
  const known = LABEL_PATTERNS.get(word);
  if (known) return known;
  const labels = labelsFor(word).map((label) => plainLine(label).replace(/[^a-z ]/gi, ".?"))
    .sort((a, b) => b.length - a.length).join("|");
  const source = `(?: ?[-:,] ?(?:${labels})\\b| ?\\((?:${labels})\\))?(?: \\(recommended\\))?`;
  const pattern = new RegExp(source, "iy");
  LABEL_PATTERNS.set(word, pattern);
  return pattern;
}

/** Takes in the label of the answer's word, or the person that `name` names. */
function withWhatFollows(answer: ReadAnswer, line: string): ReadAnswer {
  const { choices, end } = answer;
  const word = choices[0]?.word;
  if (!isKnownWord(word) || word === STOP_USING) return answer;
  const label = matchAt(labelPattern(word), line, end)?.[0] ?? "";
  const named = label === "" && word === "name" ? matchAt(personPattern(), line, end) : null;
  const person = named?.[1] ?? named?.[2];
  if (!named || !person || isHedged(person) || isBlank(person)) {
    return { choices, end: end + label.length };
  }
  return { choices: choices.map((choice) => ({ ...choice, person })), end: end + named[0].length };
}

const BETWEEN_ANSWERS = /(?:[ _,;.|/+&]|and\b)*/iy;
const NEXT_NUMBERED = new RegExp(
  `\\(?${NUMBERS}(?: ?[:.)=-]{1,2} ?(?:_|${WORD}\\b)|:$| ${WORD}\\b(?! (?!and\\b)[a-z]))`,
  "iy",
);

/** After `failed`, the rest of the line is the owner's words, unless the next answer follows at once. */
function withWhatWentWrong(
  answer: ReadAnswer,
  line: string,
  systems: SystemNames,
): ReadAnswer {
  const { choices, end } = answer;
  const next = end + (matchAt(BETWEEN_ANSWERS, line, end)?.[0].length ?? 0);
  if (matchAt(NEXT_NUMBERED, line, next) || readNamedAnswer(line, next, systems)) return answer;
  const words = wordsAfterMark(line.slice(end));
  return { choices: choices.map((choice) => ({ ...choice, words })), end: line.length };
}

/** Drops the mark that sets the words apart from the answer. Marks alone are no words. */
function wordsAfterMark(rest: string): string | undefined {
  const words = rest.replace(/^[\s_*,;:.!=>\u2010-\u2015\u2192-]+/, "").trim();
  return /^[\p{P}\s]*$/u.test(words) ? undefined : words;
}

/** A plain line has lost its quotes and dashes, so the owner's words are cut from the written one. */
function withWordsAsWritten(choices: Choice[], written: string): Choice[] {
  const plain = choices.at(-1)?.words;
  if (plain === undefined) return choices;
  const pieces = written.split(SAYS_FAILED);
  const rest = pieces.slice(-plain.split(SAYS_FAILED).length).join("");
  const words = pieces.length > 1 ? wordsAfterMark(rest) : plain;
  return choices.map((choice) => choice.words === undefined ? choice : { ...choice, words });
}

function isKnownWord(word: string | undefined): word is ReplyWord {
  return word === "recommended" || word === STOP_USING ||
    OPTION_WORDS.some((known) => known === word);
}

// ── readers/mailed_lines.ts ──────────────────────────────────────────────────────────────────────
// Copes with what a mail does to a line of answers, and tells a failed answer from other text.

/** The name in a line such as "Twillio: transfer", which would be an answer if the name were known. */
function unknownNameIn(line: string): string | undefined {
  const [whole = "", name, word] = matchAt(NAMED_ANSWER, line, 0) ?? [];
  const isWholeLine = /^[ .,;!]*$/.test(line.slice(whole.length));
  return word && isWholeLine && !/\b\d+\b/.test(name) ? name.replace(/^[- ]+/, "") : undefined;
}

const WORD_AFTER_NUMBER = new RegExp(`\\d ?[:=] ?_*${WORD}\\b`, "i");
const NUMBER_THEN_WORD = new RegExp(`^[-(_~ ]*${NUMBERS} ?[.)-]? ?_*${WORD}\\b(.{0,2})`, "i");

/** Whether a line that cannot be read was meant as an answer. "3 Grant Street" was not. */
function looksLikeAnswer(line: string, systems: SystemNames): boolean {
  if (WORD_AFTER_NUMBER.test(line)) return true;
  if (readNamedAnswer(line.replace(/^[- ]+/, ""), 0, systems)) return true;
  const following = NUMBER_THEN_WORD.exec(line)?.[1];
  return following !== undefined && !/^ \p{Lu}/u.test(following);
}

/**
 * Whether a line opens with an item's number or a system's name, and says something about it. A
 * signature's "Website: linden.example", "Website | Book now" or "Phone 0161 496 0000" does not.
 */
function pointsAtItem(
  line: string,
  items: Map<number, unknown>,
  systems: SystemNames,
): boolean {
  const n = /^[- ]*(?:item |#)?(\d{1,9})(?: ?[:=] ?| - )[a-z]/i.exec(line)?.[1];
  if (n !== undefined) return items.has(Number(n));
  if (/[@|]|\w\.[a-z]{2}|\d{3}/i.test(line.replace(/^[^:]*\([^)]*\)/, ""))) return false;
  const words = line.slice(0, 200).replace(/^[- ]+/, "").split(" ", 9);
  return words.slice(1).some((_, last) =>
    systems().has(foldName(words.slice(0, last + 1).join(" ").replace(/[:,]$/, "")))
  );
}

/** Whether a line is one of the sheet's blanks with something written into it. */
function isFilledBlank(line: string, systems: SystemNames): boolean {
  const [, label] = /^[- ]*(.{1,200}?):[ _]*[^ _]/.exec(line) ?? [];
  return label !== undefined && (ONLY_NUMBERS.test(label) || systems().has(foldName(label)));
}

/** The sheet ends with this sentence, so it comes back when an owner copies the sheet's last lines. */
function withoutSheetFooter(lines: string[]): string[] {
  return lines.map((line) => line.replace(/(?:^| )This is sheet [0-9a-f]{16}\.?\s*$/, ""));
}

const WRAPPED_WORD = new RegExp(`^${WORD}(?=[ ,;.]*(\\d|$))`, "i");

/** Mail programs wrap a long reply anywhere, even between a number and its word. */
function unwrap(lines: string[], owner: Sender): string[] {
  const joined: string[] = [];
  const signature = foldName(owner.name.split(" ")[0]); // The owner may be called Grant.
  let endsOpen = false;
  for (const written of lines) {
    const line = written.trim();
    const carriesOn: boolean = endsOpen && WRAPPED_WORD.test(line) && foldName(line) !== signature;
    if (carriesOn) joined[joined.length - 1] += ` ${line}`;
    else joined.push(line);
    endsOpen = (carriesOn || /^[-*\u2022 ]*\d/.test(line)) && /\d ?[:.)=-]?$/.test(line.slice(-3));
  }
  return joined;
}

const GREETING =
  /^(?:(?:hi|hello|hey|dear|(?:good )?(?:morning|afternoon|evening)|thanks|thank you)(?: (?!(?:items?|all)\b)\p{L}+)?[,.!:-]* |ok(?:ay)?[,.!:-]* )?(?:(?:(?:here are )?(?:my|our|the) )?(?:answers?|decisions?|choices?|reply)(?: are| is)?: |here you (?:go|are)[,.!:] )?/iu;

const THANKS =
  /^(?:many thanks|thanks|thank you|cheers|(?:kind |best )?regards|best|\u{1f44d}|\u{1f642}|:\))?[ ,.!-]*/iu;

/** After `name`, the owner's own name is a signature only where a mark sets it apart. */
const LAST_WORDS = new RegExp(
  `[\\d:-]\\W*(?!name \\p{L})${WORD}\\b(?:[,.!]| -)? (\\D+)$`,
  "iu",
);

/**
 * On a phone, the greeting and the owner's name often share the line with the answers. They are cut
 * off, and a person is shown them like any other line.
 */
function cutAround(line: string, owner: Sender): { middle: string; cut: string[] } {
  const greeting = GREETING.exec(line)?.[0] ?? "";
  const rest = line.slice(greeting.length);
  const last = LAST_WORDS.exec(rest.slice(-100))?.[1] ?? "";
  const names = ["", owner.name, owner.name.split(" ")[0]].map(foldName);
  const isSigned = names.includes(foldName(last.replace(THANKS, "").replace(/[.!]$/, "")));
  const ending = isSigned ? last : "";
  const middle = rest.slice(0, rest.length - ending.length);
  return { middle, cut: [greeting.trim(), ending].filter(Boolean) };
}

// ── readers/finished.ts ──────────────────────────────────────────────────────────────────────────
// Reads the three ways of saying that work is finished: names, a checklist's result, and ticks.

/** Reads "1-7,12 rotate-keys", from one argument or from several. */
function readStepNames(args: string[]): StepName[] {
  const text = args.join(" ").toLowerCase()
    .replace(/(?<=(?:^|[\s,;])\d+) ?(?:[-\u2013\u2014]|\.\.|to) ?(?=\d+(?:$|[\s,;]))/g, "-");
  const names = text.split(/[\s,;]+/).filter((name) => !/^(|and|items?)$/.test(name));
  return names.map((name) => {
    const [, from, to = from] = /^#?(\d{1,9})(?:-(\d{1,9}))?$/.exec(name) ?? [];
    if (from === undefined && /^\p{L}/u.test(name)) return { id: name };
    if (from !== undefined && Number(from) <= Number(to)) {
      return { first: Number(from), last: Number(to) };
    }
    throw new Refusal(`${excerpt(name)} is not an item, a range or a step`, {
      hint: "name them like this: 1-7,12 rotate-keys",
    });
  });
}

/** Reads each "3=words" or "words". Those for certain items come first, and blank ones are left out. */
function readGivenWords(values: string[]): GivenWords[] {
  const given = values.map((value) => {
    const [start = "", label = ""] = /^\s*(\d+(?:(?:, ?|-)\d+)*) ?=/.exec(value) ?? [];
    return { label, items: readStepNames([label]), words: value.slice(start.length).trim() };
  }).filter(({ words }) => words);
  const unlabelled = given.filter(({ label }) => !label);
  if (unlabelled.length > 1) {
    throw new Refusal("--with is given twice, and does not say which item each is for", {
      hint: 'put each item\'s number before its words, as in --with "3=Settings > Export"',
    });
  }
  return [...given.filter(({ label }) => label), ...unlabelled];
}

function localDayOf(moment: unknown): Day | undefined {
  const ms = typeof moment === "string" ? Date.parse(moment) : NaN;
  if (Number.isNaN(ms)) return undefined;
  const instant = Temporal.Instant.fromEpochMilliseconds(ms);
  return instant.toZonedDateTimeISO(Temporal.Now.timeZoneId()).toPlainDate().toString();
}

/** Reads what handback.ts printed when its checklist was finished. */
function readChecklist(value: unknown, path: string): ChecklistStep[] {
  const isStep = (step: unknown): step is JsonObject & { id: string; status: string } =>
    isObject(step) && typeof step.id === "string" && typeof step.status === "string";
  const steps = isObject(value) ? value.steps : undefined;
  if (!Array.isArray(steps) || !steps.every(isStep)) {
    const type = isObject(value) ? value.type : undefined;
    const isWaiting = type === "question" || type === "timeout";
    throw new Refusal(
      `${path} is ${isWaiting ? `a ${type}, and ` : ""}not the result of a finished checklist`,
      {
        hint: "finish the checklist, and save its result with handback.ts run or wait, " +
          "adding --out FILE",
      },
    );
  }
  return steps.map(({ id, status, inputs, completedAt }) => {
    const known = asOneOf(["pending", "done", "skipped", "blocked"])(status);
    if (known instanceof Unreadable) {
      throw new Refusal(`${path}: the status of the step ${excerpt(id)} ${known.why}`, {
        hint: "save what handback.ts printed, and do not edit it",
      });
    }
    const words = isObject(inputs) ? inputs[WORDS_INPUT] : undefined;
    return {
      id,
      isDone: known === "done",
      words: typeof words === "string" ? words.trim() : "",
      day: localDayOf(completedAt),
    };
  });
}

/** The boxes of a plan's Markdown, and the fingerprint of the entry that the plan was made from. */
interface Boxes {
  fingerprint?: string;
  /** Whether each is ticked, by its id. */
  ticked: Map<string, boolean>;
}

function readBoxes(written: string): Boxes {
  // An editor may change the spaces and escape the brackets, and a person may type a check mark.
  const markdown = withPlainLines(written).replace(/\\(?=[[\]])/g, "");
  const box = /^ ?[-*+] \[ ?([xX\u2705\u2713\u2714]?)\ufe0f? ?\] .*<!-- (\S+) -->/gm;
  const boxes = markdown.matchAll(box);
  return {
    fingerprint: [...markdown.matchAll(/Fingerprint of the record: ([0-9a-f]{16})\b/g)].at(-1)?.[1],
    ticked: new Map(boxes.map(([, mark, id]) => [id, mark !== ""])),
  };
}

// ── pages/exposure.ts ────────────────────────────────────────────────────────────────────────────
// Shows how much is at risk, in the same way on every page.

function exposureInWords(risks: Risk[], { register: { provider, systems } }: Scan): string {
  const share = systems.length === 1
    ? "your one system"
    : `${risks.length} of your ${systems.length} systems`;
  return `Without ${provider}, ${share} would be at risk`;
}

/** Names the day of parting, and the accepted risks that could stop something from that day on. */
function partingBlocks({ exit, register }: Scan, accepted: Omit<Item, "n">[]): Block[] {
  if (!exit) return [];
  const ends = `The work with ${register.provider} ends on ${dayInWords(exit)}.`;
  const risky = [...new Set(accepted.filter(isRisk).map(({ system }) => system))];
  if (risky.length === 0) return [{ kind: "callout", tone: "warn", text: ends }];
  const names = fewInWords(risky, 10);
  const text = `${ends} From then on, ${names} could stop, through gaps that you accepted.`;
  return [{ kind: "callout", tone: "bad", text }];
}

/** Names the systems that were taken off the register without the owner's word, if there are any. */
function takenOffBlocks({ confirmed }: Proof, register: Register): Block[] {
  const text = takenOffInWords(confirmed, register);
  if (text === "") return [];
  return [
    unagreedSystems(confirmed).length === 0 ? aside(text) : { kind: "callout", tone: "warn", text },
  ];
}

/** Names the approved work that was dropped when a parting was called off, if there is any. */
function calledOffBlocks(scan: Scan, standing: Standing): Block[] {
  const text = calledOffInWords(scan, standing);
  return when(text, [{ kind: "callout", tone: "warn", text }]);
}

function exposureFigure(
  risks: Risk[],
  { register: { systems }, gaps }: Scan,
  { failures }: Proof,
): Block {
  const flawed =
    new Set([...risks, ...gaps, ...failures].flatMap(({ position }) => position ?? [])).size;
  const shares = ([
    ["bad", risks.length, "at risk"],
    ["warn", flawed - risks.length, "with smaller gaps"],
    ["good", systems.length - flawed, "with no gap"],
  ] as const).filter(([, count]) => count > 0);
  return pageOnly(() => {
    const bars: Markup[] = [];
    let x = 0;
    for (const [tone, count] of shares) {
      bars.push(markup`<rect class="${tone}" x="${x}" width="${count}" height="1"/>`);
      x += count;
    }
    const keys = shares.map(([tone, count, what]) =>
      markup`<span class="${tone}"><b>${count}</b> ${what}</span> `
    );
    return markup`<div class="exposure"><svg aria-hidden="true" viewBox="0 0 ${systems.length} 1"
preserveAspectRatio="none">${bars}</svg><p>${keys}</p></div>\n`;
  });
}

/** A drawing that Markdown and plain text leave out. */
function pageOnly(draw: () => Markup): Block {
  return { kind: "figure", draw, instead: [] };
}

// ── pages/exposure_style.ts ──────────────────────────────────────────────────────────────────────
// The CSS of the bar that shows how much is at risk.

const EXPOSURE_CSS = `
.exposure svg {
  width: 100%;
  height: .8rem;
  margin-top: 1rem;
  border-radius: .4rem;
}
.exposure rect {
  fill: var(--tone);
}
.exposure p {
  margin: .3rem 0;
  font-size: .9rem;
}
.exposure span {
  margin-right: .7rem;
  color: var(--tone);
  white-space: nowrap;
}
h3 small {
  color: var(--soft);
  font-weight: 400;
  font-size: .9rem;
}
`;

// ── pages/sheet.ts ───────────────────────────────────────────────────────────────────────────────
// The sheet: what the owner is asked to decide, with one card for each system.
//
// An owner's reply may quote any part of the sheet, and a quote must never read as an answer. So no
// number is followed by an option, no line holds a user's text alone, and a sample answer stands
// inside a sentence.

function sheetReport(
  scan: Scan,
  rows: NumberedRow[],
  before: Standing,
  after: Standing,
): Report {
  const risks = findRisks(scan);
  const asked = mostPressingFirst(rows, scan);
  const typing = asked.length > MAX_CARDS ? numbersOnly() : typingFor(asked, after, scan.register);
  const deck = sheetDeck(asked.slice(0, MAX_CARDS), typing, scan, after);
  const proof = proofOf(scan, rows, after);
  const basis = "This rests on what the register states: nobody signed in to check.";
  return {
    subject: `Handover decisions for ${scan.register.client}`,
    ...asked.length > 0
      ? sheetOpening(rows, asked, risks, scan)
      : quietOpening(rows, proof, risks, scan),
    blocks: [
      exposureFigure(risks, scan, proof),
      ...partingBlocks(scan, rows.filter(isAccepted).map(({ gap }) => gap)),
      ...calledOffBlocks(scan, after),
      ...takenOffBlocks(proof, scan.register),
      ...asked.length > 0 ? questionBlocks(asked, deck, typing, scan) : [],
      ...failureBlocks(proof),
      ...closingBlocks(scan),
      ...newsBlocks(rows, before, after, asked.length > 0),
      ...decidedBlocks(rows, asked.length > 0),
      aside(`${basis} ${asOf(scan.today)}`),
      ...asked.length > 0 ? replyBlocks(deck, blankForms(asked, typing)) : [],
    ],
    footer: after.sheet ? [`This is sheet ${fingerprintOf(after.sheet)}.`] : [],
    css: EXPOSURE_CSS + CARDS_CSS,
    script: asked.length > 0 ? cardsScript(deck) : undefined,
  };
}

function sheetDeck(asked: Asked[], typing: Typing, scan: Scan, standing: Standing): Deck {
  const { client, provider, providerEmail } = scan.register;
  return {
    // The hash of the sheet's line in the history covers the client, the time and every item.
    key: `handover-sheet-${standing.sheet?.hash}`,
    cards: asked.map((system) => systemCard(system, typing, scan)),
    closed: [...standing.closed.keys()],
    recommends: true,
    conflicts: {
      endings: OPTION_WORDS.filter(isEnding),
      work: OPTION_WORDS.filter((word) => isApproval(word) && !isEnding(word)),
    },
    mail: { to: providerEmail, name: provider, subject: `Handover decisions for ${client}` },
  };
}

function questionBlocks(asked: Asked[], deck: Deck, typing: Typing, scan: Scan): Block[] {
  const onCards = asked.slice(0, MAX_CARDS);
  const gaps = onCards.flatMap(({ rows }) => rows.map(({ gap }) => gap));
  const inBrief = asked.slice(MAX_CARDS).flatMap(({ rows }) => rows).sort((a, b) => a.n - b.n);
  const consequence = phrase([
    asked.length > MAX_CARDS && `This covers the ${MAX_CARDS} most pressing systems.`,
    costOfTakingAll(gaps, scan.register),
  ]);
  return [
    unkeptBlock(),
    takeAllBlock(deck, howToTakeAll(deck, typing), consequence),
    heading(asked.length > 1 ? "Or choose for each system" : "Or make your own choice"),
    howToChooseBlock(howToChoose(typing)),
    ...cardBlocks(deck),
    itemByItemBlock(onCards, scan),
    ...briefBlocks(inBrief, scan),
  ];
}

function sheetOpening(
  rows: NumberedRow[],
  asked: Asked[],
  risks: Risk[],
  scan: Scan,
): Pick<Report, "headline" | "tone" | "lead"> {
  const { provider, owner } = scan.register;
  const need = asked.length > 1
    ? "need your decision, the most pressing first"
    : "needs your decision";
  const unowned = withNoRecordedOwner(rows).length;
  const lead = phrase([
    `${owner.name}, ${counted(asked.length, "system")} ${need}.`,
    "Whatever you leave out will wait.",
    unowned > 0 &&
    `For ${counted(unowned, "system")} no owner is recorded yet. That counts as a risk, even if ` +
      `the owner is you, so tell ${provider} which are yours.`,
  ]);
  if (risks.length > 0) return { headline: exposureInWords(risks, scan), tone: "bad", lead };
  return {
    headline: `${counted(rows.length, "gap")} would make it harder to carry on without ${provider}`,
    tone: "warn",
    lead,
  };
}

function quietOpening(
  rows: NumberedRow[],
  proof: Proof,
  risks: Risk[],
  scan: Scan,
): Pick<Report, "headline" | "tone" | "lead"> {
  const failed = proof.failures.length;
  const accepted = rows.filter(isAccepted).length;
  const toDo = countApproved(proof, rows);
  const lead = phrase([
    failed > 0 && `${counted(failed, "system")} did not work when you tried.`,
    rows.length + failed + toDo === 0 &&
    `The register shows no gap in ${counted(scan.register.systems.length, "system")}.`,
    toDo > 0 &&
    `${counted(toDo, "step")} that you approved ${toDo > 1 ? "are" : "is"} still to be done.`,
    accepted > 0 && `You have accepted ${counted(accepted, "gap")}.`,
    risks.length > 0 && `${exposureInWords(risks, scan)}.`,
  ]);
  const isWorkLeft = toDo + failed > 0 || (scan.exit && rows.length > 0);
  return { headline: "Nothing needs your decision", tone: isWorkLeft ? "warn" : "good", lead };
}

/** The owner is not asked about this work, but should know of it before the plan arrives. */
function closingBlocks(scan: Scan): Block[] {
  const items = closingWork(scan);
  const intro = paragraph("Whatever you choose, the plan for the parting will hold these steps.");
  return section("The closing work", when(items.length > 0, [intro, { kind: "list", items }]));
}

/** Beside questions this is folded, so that it does not stand in their way. */
function decidedBlocks(rows: NumberedRow[], isFolded: boolean): Block[] {
  const choices = rows.flatMap(({ n, gap, decision }) =>
    decision ? [{ decider: decision.decider, text: choiceInWords(n, gap, decision.answer) }] : []
  );
  if (choices.length === 0) return [];
  const byReply = Map.groupBy(choices, ({ decider }) => decider);
  const lists = [...byReply].flatMap(([decider, made]): Block[] => [
    paragraph(`Decided by ${deciderInWords(decider)}:`),
    { kind: "list", items: made.map(({ text }) => text) },
  ]);
  const change = aside("These stand. To change one, answer its number again.");
  return (isFolded ? foldedSection : section)("Already decided", [...lists, change]);
}

// ── pages/sheet_questions.ts ─────────────────────────────────────────────────────────────────────
// The questions on the sheet, system by system.

function systemCard(asked: Asked, typing: Typing, scan: Scan): Card {
  const { position, rows, decided } = asked;
  const { name, kind } = scan.register.systems[position];
  const gaps = rows.map(({ gap }) => gap);
  const faults: Prose = rows.length > 1
    ? faultsInBrief(gaps, scan.register)
    : [{ strong: `Item ${rows[0].n}.` }, ` ${sentence(gaps[0].fault)}`];
  const reasons = new Set(rows.map((row) => whyAskedAgain(row, scan)).filter(Boolean));
  return {
    anchor: `system-${position}`,
    title: name,
    kind: KINDS[kind],
    blocks: [
      paragraph(faults),
      ...stakesBlocks(gaps, scan),
      ...[...reasons].map((text): Block => ({ kind: "callout", tone: "warn", text })),
    ],
    choices: choicesFor(asked, typing, scan),
    items: [...rows, ...decided].map((row) => cardItem(row, scan)),
  };
}

function cardItem(row: NumberedRow, scan: Scan): CardItem {
  const { n, gap, decision } = row;
  const options = optionsOf(gap).map((word, at) => ({
    word,
    label: meaningOf(word, gap),
    advice: at === 0 ? topicOf(gap).reason : undefined,
  }));
  return { n, text: questionInWords(row, scan), options, standing: decision?.answer };
}

function questionInWords(row: Row, scan: Scan): string {
  const { gap, decision } = row;
  const earlier = decision &&
    `You chose "${meaningOf(decision.answer, gap)}" on ${dayInWords(decision.decider.at)}, ` +
      "and that stands unless you change it.";
  return phrase([sentence(gap.fault), earlier, whyAskedAgain(row, scan)]);
}

function optionsInWords(gap: Gap): string {
  const options = optionsOf(gap);
  const meanings = options.map((option) => {
    // These two are explained once, above the items.
    const isExplained = option === "accept" || option === "hold";
    return isExplained ? option : `${option} (${meaningOf(option, gap).toLowerCase()})`;
  });
  const { reason } = topicOf(gap);
  return `Choose ${listInWords(meanings, "or")}. Recommended: ${options[0]}, because ${reason}.`;
}

function acceptAndHoldInWords({ reviewAfterDays }: Register): Block {
  return paragraph(
    `To accept is to live with the risk, and be asked again in ${
      counted(reviewAfterDays, "day")
    }. ` +
      "To hold is to decide later, and so is leaving an item out.",
  );
}

/** A page folds each system's items into its card. Text cannot, so it lists them after the cards. */
function itemByItemBlock(asked: Asked[], scan: Scan): Block {
  const systems = asked.map(({ position, rows }): Block => {
    const { name, kind } = scan.register.systems[position];
    const items = rows.map((row): Prose => [
      { strong: `Item ${row.n}.` },
      ` ${questionInWords(row, scan)} ${optionsInWords(row.gap)}`,
    ]);
    return {
      kind: "card",
      blocks: [subheading(`${name} (${KINDS[kind]})`), { kind: "list", items }],
    };
  });
  const instead = section("Or item by item", [acceptAndHoldInWords(scan.register), ...systems]);
  return { kind: "figure", draw: () => markup``, instead };
}

/** The questions of a very large register, by topic, so that the options are given once. */
function briefBlocks(rows: NumberedRow[], scan: Scan): Block[] {
  const topics = [...Map.groupBy(rows, ({ gap }) => topicOf(gap)).values()]
    .flatMap((alike) => [...Map.groupBy(alike, ({ gap }) => optionsOf(gap)).values()]);
  const blocks = topics.flatMap((alike): Block[] => {
    const lines = alike.map((row) => {
      const why = whyAskedAgain(row, scan);
      const { system, detail } = row.gap;
      return `Item ${row.n} for ${oneLine(system)}: ${oneLine(detail)}.${
        why && ` ${oneLine(why)}`
      }`;
    });
    return [paragraph(optionsInWords(alike[0].gap)), { kind: "verbatim", text: lines.join("\n") }];
  });
  const how = paragraph("To answer one of these, write its number, a colon and your word.");
  const explained = [how, acceptAndHoldInWords(scan.register), ...blocks];
  return section("More questions, in brief", when(blocks.length > 0, explained));
}

// ── pages/sheet_choices.ts ───────────────────────────────────────────────────────────────────────
// The choices on a system's card: put it right, leave it, stop using it, or decide later.

/** What stays open when a system is left as it is, for each gap that cannot be accepted. */
const UNSETTLED: Partial<Record<typeof CAUSES[Cause], string>> = {
  payment: "who pays",
  runbook: "the instructions",
  offSwitch: "the off switch",
  contact: "who is in charge",
};

/** A choice that none of the system's items offers is left out. */
function choicesFor(asked: Asked, typing: Typing, scan: Scan): CardChoice[] {
  const byName = typing.named.has(asked.position);
  const choices = [
    mendingChoice(asked, byName),
    leavingChoice(asked, byName, scan),
    stoppingChoice(asked, "cancel", byName, scan) ?? stoppingChoice(asked, "retire", byName, scan),
    { label: CHOICE_LABELS.later, picks: picksOf(asked.rows, "hold") },
  ];
  return choices.filter((choice) => choice !== undefined);
}

function picksOf(rows: NumberedRow[], word: Option): Picks {
  return Object.fromEntries(rows.map(({ n }) => [n, word]));
}

/** Where the system's name will not do, the owner needs the numbers that take the word. */
function typedFor(word: string, rows: NumberedRow[], byName: boolean): CardChoice["typed"] {
  return byName ? { word } : { word, numbers: rows.map(({ n }) => n) };
}

function mendingChoice({ rows }: Asked, byName: boolean): CardChoice {
  const gaps = rows.map(({ gap }) => gap);
  const leading = gaps.find(isRisk) ?? gaps[0];
  const steps = gaps.map((gap) => topicOf(gap).step);
  return {
    label: mendingLabel(gaps, leading),
    picks: Object.fromEntries(rows.map(({ n, gap }) => [n, optionsOf(gap)[0]])),
    typed: typedFor("recommended", rows, byName),
    advice: topicOf(leading).reason,
    outcome: `The plan: ${steps.join("; ")}.`,
  };
}

function mendingLabel(gaps: Gap[], leading: Gap): string {
  if (gaps.length === 1 || leading.code === "H01") return topicOf(leading).means;
  if (leading.code === "H08") return CHOICE_LABELS.own;
  return isRisk(leading) ? CHOICE_LABELS.control : CHOICE_LABELS.mend;
}

function leavingChoice({ rows }: Asked, byName: boolean, scan: Scan): CardChoice | undefined {
  const accepted = rows.filter(({ gap }) => offers(gap, "accept"));
  if (accepted.length === 0) return undefined;
  const { provider, reviewAfterDays } = scan.register;
  const couldStop = scan.exit && accepted.some(({ gap }) => isRisk(gap));
  const open = rows.filter((row) => !accepted.includes(row));
  return {
    label: CHOICE_LABELS.leave,
    picks: picksOf(accepted, "accept"),
    typed: typedFor("accept", accepted, byName),
    outcome: couldStop
      ? `You live with the risk that it stops once ${provider} has gone.`
      : `You live with the risk, and are asked again in ${counted(reviewAfterDays, "day")}.`,
    caveat: open.length > 0 ? unsettledInWords(open) : undefined,
  };
}

function unsettledInWords(open: NumberedRow[]): string {
  const subjects = new Set(open.map(({ gap }) => UNSETTLED[CAUSES[gap.cause]] ?? "everything"));
  return `Leaving it does not settle ${listInWords([...subjects], "or")}, ` +
    `so ${itemsInWords(open.map(({ n }) => n))} ${open.length > 1 ? "stay" : "stays"} open.`;
}

function stoppingChoice(
  { position, rows, decided }: Asked,
  word: "cancel" | "retire",
  byName: boolean,
  scan: Scan,
): CardChoice | undefined {
  const ending = rows.filter(({ gap }) => offers(gap, word));
  if (ending.length === 0) return undefined;
  const others = scan.dependencies.stopCounts[position];
  const approved = decided.filter(({ decision }) => isApproval(decision?.answer)).map(({ n }) => n);
  return {
    label: CHOICE_LABELS.stop,
    picks: picksOf(ending, word),
    typed: typedFor(word, ending, byName),
    outcome: phrase([
      `It is ${word === "cancel" ? "cancelled" : "switched off for good"},`,
      "and you are asked nothing more about it.",
      others > 0 && `${counted(others, "other system")} would stop with it.`,
    ]),
    caveat: approved.length > 0
      ? `To stop using it, also put on hold the work that you approved in ${
        itemsInWords(approved)
      }.`
      : undefined,
  };
}

// ── pages/sheet_summary.ts ───────────────────────────────────────────────────────────────────────
// Sums up in a few words what is wrong with a system, what would stop, and what a choice costs.

/** What another party does that makes the gap, as in "Northlight owns it". */
const DEEDS: Partial<Record<Cause, string>> = {
  not_owned: "owns it",
  bill_not_owned: "holds the contract",
  shared: "owns it, and uses it for other clients too",
  provider_contact: "is alone in charge of it",
  not_payer: "pays for it",
  mailbox: "holds its login mailbox",
  second_factor: "gets its login codes",
  mailbox_and_second_factor: "holds its login",
  runs_as_other: "holds the login or keys that it runs under",
  provider_admin: "is still an admin",
};

/** What is missing, as in "It has no tested export". */
const LACKS: Partial<Record<Cause, string>> = {
  not_admin: "no known admin login for you",
  no_export: "no tested export of your data",
  export_untried: "no tested export of your data",
  export_stale: "no recent export test",
  no_runbook: "no written instructions",
  no_off_switch: "no recorded off switch",
  no_contact: "none of your people in charge",
  drill_untried: "no test of its off switch",
  drill_stale: "no recent test of its off switch",
};

/** The one party behind a gap. It is empty when that is not recorded, or when there are two. */
function partyBehind({ cause, party }: Gap, system: System, register: Register): string {
  if (cause !== "mailbox_and_second_factor") return party;
  const { mailbox = UNRECORDED, secondFactor } = system;
  return mailbox === secondFactor ? nameOf(mailbox, register) : "";
}

function deedInWords({ cause }: Gap, { billing }: System): string | undefined {
  if (cause !== "not_payer" || !billing) return DEEDS[cause];
  const terms = [costInWords(billing), billing.rebilled && "billed on to you"].filter(Boolean);
  return terms.length > 0 ? `${DEEDS[cause]} (${terms.join(", ")})` : DEEDS[cause];
}

/** One system's gaps. A gap that fits neither table keeps its own sentence. */
function faultsInBrief(gaps: Gap[], register: Register): string {
  const system = register.systems[gaps[0].position];
  const deeds = new Map<string, string[]>();
  const lacks: string[] = [];
  const others: string[] = [];
  for (const gap of gaps) {
    const party = partyBehind(gap, system, register);
    const deed = deedInWords(gap, system);
    const lack = LACKS[gap.cause];
    if (party && deed) deeds.set(party, [...deeds.get(party) ?? [], deed]);
    else if (lack) lacks.push(lack);
    else others.push(sentence(gap.fault));
  }
  return phrase([
    ...[...deeds].map(([party, done]) => sentence(`${party} ${listInWords(done)}`)),
    ...others,
    lacks.length > 0 && `It has ${listInWords(lacks)}.`,
  ]);
}

/** What else would stop, and by when. Nothing is said unless a gap puts the system at risk. */
function stakesBlocks(gaps: Gap[], scan: Scan): Block[] {
  if (!gaps.some(isRisk)) return [];
  const { position } = gaps[0];
  const { renews } = scan.register.systems[position];
  const others = stoppedInWords(scan, position);
  return [
    ...when(others, [paragraph(`${others} would stop with it.`)]),
    ...renews ? [renewalBlock(renews, scan.today)] : [],
  ];
}

function renewalBlock(renews: Day, today: Day): Block {
  const renewal = `Its renewal on ${dayInWords(renews)}`;
  const text = `${renewal} ${renews < today ? "has passed: check on it now" : "is the deadline"}.`;
  const isSoon = renews <= addDays(today, QUARTER_DAYS);
  return isSoon ? { kind: "callout", tone: "bad", text } : paragraph(text);
}

/** What the owner would pay after taking the recommendation for each of these gaps. */
function costOfTakingAll(gaps: Gap[], { systems }: Register): string {
  const bills = gaps.filter(({ code }) => code === "H05")
    .flatMap(({ position }) => systems[position].billing ?? []);
  const priced = bills.filter(({ monthly }) => typeof monthly === "number");
  const sums = [...Map.groupBy(priced, ({ currency }) => currency ?? "")].map(([currency, alike]) =>
    moneyInWords(alike.reduce((sum, { monthly }) => sum + Number(monthly), 0), currency).trim()
  );
  const atLeast = priced.length < bills.length ? "at least " : "";
  const total = sums.length > 0 ? ` (${atLeast}${listInWords(sums)} a month)` : "";
  const replaced = gaps.filter(({ cause }) => cause === "shared").length;
  const costs = [
    ...bills.length > 0 ? [`pay ${counted(bills.length, "bill")} directly${total}`] : [],
    ...replaced > 0
      ? [`open ${counted(replaced, "account")} of your own, at a cost not counted here`]
      : [],
  ];
  return costs.length > 0 ? `If you take them all, you will ${costs.join(", and ")}.` : "";
}

// ── pages/sheet_news.ts ──────────────────────────────────────────────────────────────────────────
// What has changed since the last sheet, and which checks have failed.

/** Beside questions this is folded, so that it does not stand in their way. */
function newsBlocks(
  rows: NumberedRow[],
  before: Standing,
  standing: Standing,
  isFolded: boolean,
): Block[] {
  if (!before.sheet || !standing.sheet) return [];
  const fresh = rows.filter(({ n }) => !before.items.has(n));
  const changed = fresh.filter(({ replaces }) => replaces);
  const replaced = new Set(changed.map(({ replaces }) => replaces?.n));
  const closed = Object.entries(standing.sheet.closed).filter(([n]) => !replaced.has(Number(n)))
    .map(([n, closing]) => closedItem(itemOf(standing, Number(n)), closing));
  const added = fresh.filter(({ replaces }) => !replaces).map(newItem);
  const former = before.sheet.owner.name;
  const owner = isSameName(former, standing.sheet.owner.name)
    ? []
    : [`What ${former} decided no longer counts, now that the decisions are yours.`];
  const items = [...owner, ...changed.map(changedItem), ...closed, ...added];
  return (isFolded ? foldedSection : section)("Since the last sheet", [
    items.length > 0
      ? { kind: "list", items }
      : paragraph("No gap has opened or closed in the register."),
  ]);
}

function changedItem(row: NumberedRow): Prose {
  const which = `item ${row.n} for ${row.gap.system} takes the place of item ${row.replaces?.n}`;
  return [{ strong: "Changed:" }, ` ${which}. ${changedFact(row)}`];
}

function closedItem({ n, system, detail }: Item, closing: Closing): Prose {
  return [
    { strong: "Closed:" },
    ` item ${n} for ${system}: ${detail}. ${sentence(CLOSINGS[closing])}`,
  ];
}

function newItem({ n, gap }: NumberedRow): Prose {
  return [{ strong: "New:" }, ` item ${n} for ${gap.system}: ${gap.fault}.`];
}

/** A sheet lists the failed checks, and asks nothing about them. */
function failureBlocks({ failures }: Proof): Block[] {
  const items = failures.map((failed): Prose => [
    { strong: `Item ${failed.item.n} for ${failed.item.system}:` },
    ` ${failedInWords(failed)}.`,
  ]);
  const how = paragraph(
    "Each of these stays open until you try it again and say that it works. To do without one, " +
      'answer its number with "cancel", or with "retire" for a job.',
  );
  return section("What did not work", when(items.length > 0, [{ kind: "list", items }, how]));
}

// ── pages/sheet_typing.ts ────────────────────────────────────────────────────────────────────────
// Tells an owner who cannot tap what to type, using only the forms of reply that will work.

interface Typing {
  /** Whether `all` covers every question. */
  takesAll: boolean;
  /** The systems that can be answered by name: each name, by its position. */
  named: Map<number, string>;
}

/** `all` and names reach only items that the owner must have seen, and numbers reach any. */
function typingFor(asked: Asked[], standing: Standing, { systems }: Register): Typing {
  const unseen = new Set(unseenItems(standing));
  if (asked.some(({ rows }) => rows.some(({ n }) => unseen.has(n)))) return numbersOnly();
  const names = asked.map(({ position }) => [position, systems[position].name] as const);
  return { takesAll: true, named: new Map(names.filter(([, name]) => isPlainName(name))) };
}

function numbersOnly(): Typing {
  return { takesAll: false, named: new Map() };
}

/** True for a name that can stand at the start of a line, and be taken for nothing else. */
function isPlainName(name: string): boolean {
  const words = `(?:${[...OPTION_WORDS, "recommended"].join("|")})`;
  const isOwnWord = new RegExp(`^(?:all|${words})$|(?:\\d|-)\\W*${words}`, "i").test(name);
  const form = withPlainLetters(name);
  const isLikeNumber = /^(?:items?|no\.|q)? ?\d+(?![a-z\d])/i.test(form);
  return /^[a-z\d][a-z\d .&'\u2019+/()-]*$/i.test(form) && !isOwnWord && !isLikeNumber;
}

/** The sample comes early in its sentence, so that no wrapping of lines leaves it alone on one. */
function howToTakeAll(deck: Deck, { takesAll }: Typing): string {
  const [line, ...more] = takesAll ? ["all: recommended"] : recommendingLines(deck);
  if (more.length === 0) return `Reply with "${line}" to take every recommendation.`;
  return 'To take every recommendation, write "recommended" for each item.';
}

function howToChoose({ named }: Typing): string {
  const what = named.size > 0 ? "the system's name" : "each item's number";
  return `In your reply, write ${what}, a colon and the word beside your choice. ` +
    "To decide later, write nothing.";
}

function blankForms(asked: Asked[], { named }: Typing): BlankForm[] {
  const blanksOf = (systems: Asked[]): string[] =>
    systems.flatMap(({ rows }) => rows.map(({ n }) => n)).sort((a, b) => a - b)
      .map((n) => `${n}: ___`);
  const byItem = {
    how: "Item by item, put one word in each blank that you have decided.",
    blanks: blanksOf(asked),
    isStacked: false,
  };
  if (named.size === 0) return [byItem];
  const bySystem = {
    how: "Copy these lines, and put the word for your choice in each blank that you have decided.",
    blanks: asked.map((system) => {
      const name = named.get(system.position);
      return name ? `${name}: ___` : blanksOf([system]).join(" ");
    }),
    isStacked: true,
  };
  return [bySystem, byItem];
}

// ── pages/cards.ts ───────────────────────────────────────────────────────────────────────────────
// Cards on which an owner answers numbered items, on a screen, on paper or in plain text.
//
// A page starts out complete without its script, and shows the words to type. The script hides what
// has the class `typed`, and shows what has the class `tapped`.
//
// A reply may quote any part of a card, and a quote must never read as an answer. So no number or
// name is followed by a word that answers it, and no line holds a user's text alone.

/** A phone cannot show buttons for many more. A page lists the other systems in brief. */
const MAX_CARDS = 200;

/** Items' numbers, each with a word. */
type Picks = Record<number, string>;

/** All the cards of one page. */
interface Deck {
  /** The browser keeps picks under this key. No page with other items may have the same one. */
  key: string;
  cards: Card[];
  /** The closed numbers, which a range may pass over. */
  closed: number[];
  /** Whether each item's first option is recommended. If so, a reply calls it `recommended`. */
  recommends: boolean;
  /** A card cannot be sent with a word that ends its system beside one that asks for work on it. */
  conflicts: { endings: string[]; work: string[] };
  mail: { to: string; name: string; subject: string };
}

/** The questions about one system. */
interface Card {
  anchor: string;
  title: string;
  kind: string;
  blocks: Block[];
  choices: CardChoice[];
  /** With more than one, they can also be answered one at a time. */
  items: CardItem[];
}

/** One tap that answers a whole card. */
interface CardChoice {
  label: string;
  picks: Picks;
  /** The word to type for it, after these numbers or else the card's title. Deciding later has none. */
  typed?: { word: string; numbers?: number[] };
  /** Why it is recommended, if it is. */
  advice?: string;
  /** What follows from it. A screen shows this once it is chosen. */
  outcome?: string;
  /** What it leaves unsettled. Without the script this is always shown. */
  caveat?: string;
}

interface CardItem {
  n: number;
  text: string;
  options: { word: string; label: string; advice?: string }[];
  /** The answer of an earlier reply. Such an item is not asked, but it can be changed. */
  standing?: string;
}

/** "item 4", "items 4 to 8 and 12". */
function itemsInWords(numbers: number[]): string {
  const runs = runsOf(numbers.toSorted((a, b) => a - b)).flatMap(([first, last]) =>
    last > first + 1 ? [`${first} to ${last}`] : [...new Set([first, last])].map(String)
  );
  return `${numbers.length > 1 ? "items" : "item"} ${listInWords(runs)}`;
}

function forItems(numbers?: number[]): string {
  return numbers ? ` for ${itemsInWords(numbers)}` : "";
}

function askedOn({ items }: Card): CardItem[] {
  return items.filter(({ standing }) => !standing);
}

function numbersOn(card: Card): string {
  return itemsInWords(askedOn(card).map(({ n }) => n));
}

function cardBlocks({ cards }: Deck): Block[] {
  return cards.map((card) => ({
    kind: "figure",
    draw: () => cardWithButtons(card),
    instead: [cardInWords(card)],
  }));
}

function cardInWords(card: Card): Block {
  const items = card.choices.flatMap(({ label, typed, advice, outcome, caveat }): Prose[] => {
    if (!typed) return [];
    const how = `(write "${typed.word}"${forItems(typed.numbers)})`;
    const about = phrase([advice && `Recommended: ${advice}.`, outcome, caveat]);
    return [[{ strong: label }, ` ${how}. ${about}`]];
  });
  const title = subheading(`${card.title} (${card.kind}, ${numbersOn(card)})`);
  return { kind: "card", blocks: [title, ...card.blocks, { kind: "list", items }] };
}

function cardWithButtons(card: Card): Markup {
  const { anchor, title, kind, blocks, choices, items } = card;
  const buttons = choices.map((choice, at) => choiceButton(choice, anchor, at));
  const subtitle = markup`<small>(${kind}<span class="typed">, ${numbersOn(card)}</span>)</small>`;
  return markup`<section class="card ask" id="${anchor}">
<h3 id="${anchor}-title"><span class="name">${title}</span> ${subtitle}</h3>
${blocks.map(blockToHtml)}<fieldset class="choices" aria-labelledby="${anchor}-title">
${buttons}</fieldset>
<p class="callout bad conflict" id="${anchor}-conflict" tabindex="-1" hidden></p>
${items.length > 1 ? itemByItem(card) : ""}<p class="notes">Notes</p>
</section>\n`;
}

function adviceMarkup(advice?: string): Insert {
  return advice ? markup` <small class="advice">Recommended: ${advice}.</small>` : "";
}

function choiceButton(choice: CardChoice, anchor: string, at: number): Markup {
  const { label, typed, advice, outcome = "", caveat } = choice;
  const about = `${anchor}-${at}`;
  const numbers = forItems(typed?.numbers);
  const word = typed
    ? markup` <small class="typed"><code>${typed.word}</code>${numbers}</small>`
    : "";
  const unsettled = caveat ? markup` <span class="caveat">${caveat}</span>` : "";
  const input =
    markup`<input type="radio" name="${anchor}" value="${at}" aria-describedby="${about}">`;
  return markup`<label>${input}<span><b>${label}</b>${word}${adviceMarkup(advice)}</span></label>
<p class="outcome" id="${about}"><span>${outcome}</span>${unsettled}</p>\n`;
}

function itemByItem({ title, items }: Card): Markup {
  const fields = items.map(({ n, text, options }) => {
    const buttons = options.map(({ word, label, advice }) =>
      markup`<label><input type="radio" name="n${n}" value="${word}"><span>${label} <code class="typed">${word}</code>${
        adviceMarkup(advice)
      }</span></label>\n`
    );
    return markup`<fieldset class="item"><legend><b>Item ${n}.</b> ${text}</legend>
${buttons}</fieldset>\n`;
  });
  const whose = markup`<span class="unseen"> for ${title}</span>`;
  return markup`<details><summary>Choose item by item${whose} <span class="tally"></span></summary>
${fields}</details>\n`;
}

// ── pages/cards_controls.ts ──────────────────────────────────────────────────────────────────────
// What stands around the cards: the button that takes every recommendation, and the way to send.

/** A form that the owner fills in by hand. Each of its blanks reads as no answer. */
interface BlankForm {
  how: string;
  blanks: string[];
  /** Whether each blank needs a line of its own. */
  isStacked: boolean;
}

/** Stands above every button, so that the owner knows what this view cannot do before choosing. */
function unkeptBlock(): Block {
  return pageOnly(() =>
    markup`<p class="callout warn on-screen" id="unkept" hidden>This browser cannot keep your choices.
Send them before you close or reload this page.</p>\n`
  );
}

/** How to answer the cards without the script: in text, on a screen, or on paper. */
function howToChooseBlock(howToType: string): Block {
  const draw = (): Markup =>
    markup`<p class="callout plain typed on-screen">This view cannot send what you tap. ${howToType}</p>
<p class="on-paper">Tick one choice for each system, or one for each of its items.</p>\n`;
  return { kind: "figure", draw, instead: [paragraph(howToType)] };
}

/** The reply that takes every recommendation on the cards. */
function recommendingLines({ cards, closed }: Deck): string[] {
  const numbers = cards.flatMap(askedOn).map(({ n }) => n);
  return replyLines(Object.fromEntries(numbers.map((n) => [n, "recommended"])), closed);
}

/** Without the script the button is a link, which starts the same mail. */
function takeAllBlock(deck: Deck, howToType: string, consequence: string): Block {
  const draw = (): Markup => {
    const label = takeAllLabel(deck.cards.length, deck.cards.length);
    const link = mailLinkFor(deckRules(deck).mailto, recommendingLines(deck));
    const byMail = link ? markup`<a class="button main typed" href="${link}">${label}</a>` : "";
    return markup`<div class="take-all on-screen">
<button type="button" class="button main tapped" id="take-all">${label}</button>${byMail}
<p>${consequence} <span class="tapped">You can change any choice before you send.</span>
<span class="typed">${howToType}</span></p>
<button type="button" class="button" id="undo" hidden>Undo</button></div>
<p class="on-paper"><span class="tick"></span> <b>${label}.</b> ${consequence}</p>\n`;
  };
  return { kind: "figure", draw, instead: [paragraph(phrase([howToType, consequence]))] };
}

/** The first form is the usual one, and any others are folded. */
function replyBlocks(deck: Deck, [usual, ...others]: BlankForm[]): Block[] {
  const { to, name } = deck.mail;
  const whom = to ? `${name} at ${to}` : name;
  const send = paragraph(
    `Send your reply to ${whom}. Put questions in a separate mail, since an answer with a ` +
      "condition cannot be recorded.",
  );
  const draw = (): Markup => {
    const { mailto } = deckRules(deck);
    const link = mailLinkFor(mailto, usual.blanks) ?? mailto;
    const folded = others.map((form) =>
      markup`<details><summary>Reply item by item</summary>${formMarkup(form)}</details>`
    );
    return markup`<div class="on-screen"><h2 id="your-reply">Your reply</h2>${blockToHtml(send)}
<div class="typed">${formMarkup(usual)}<p><a class="button" href="${link}">Start a mail</a></p>
${folded}</div>
<div class="tapped"><pre id="reply"></pre>
<button type="button" class="button" id="clear">Clear my choices</button></div></div>
<div class="on-paper signing"><p>Give this sheet to ${name}, who will ask you to confirm it.</p>
<p class="notes">Name and date</p></div>
${sendBar(deck)}`;
  };
  const forms = [usual, ...others].flatMap(({ how, blanks, isStacked }): Block[] => [
    paragraph(how),
    { kind: "verbatim", text: blanks.join(isStacked ? "\n" : " ") },
  ]);
  return [{ kind: "figure", draw, instead: section("Your reply", [send, ...forms]) }];
}

function formMarkup({ how, blanks, isStacked }: BlankForm): Markup {
  const lines = isStacked ? linesOf(blanks) : blanks.map((blank) => markup`<span>${blank}</span> `);
  return markup`<p>${how}</p><pre class="form">${lines}</pre>`;
}

function sendBar({ cards }: Deck): Markup {
  return markup`<div id="send" class="on-screen" role="region" aria-label="Sending your reply">
<p id="notice" role="alert"></p>
<p id="count" role="status">${cards.length} to answer</p>
<a class="button main typed" href="#your-reply">How to reply</a>
<button type="button" class="button tapped" id="copy">Copy<span class="unseen"> reply</span></button>
<a class="button main tapped" id="mail" href="#your-reply">Send by mail</a></div>\n`;
}

// ── pages/cards_reply.ts ─────────────────────────────────────────────────────────────────────────
// Turns picks into a reply and its mail link. These functions run here and in the owner's browser.

/** What the browser needs to know of a deck. It holds none of the register's text but the link. */
interface DeckRules extends Pick<Deck, "key" | "closed" | "recommends" | "conflicts"> {
  /** A mail link with no body. */
  mailto: string;
  cards: CardRules[];
}

interface CardRules {
  anchor: string;
  choices: Picks[];
  items: { n: number; words: string[]; standing?: string }[];
}

function deckRules({ key, closed, recommends, conflicts, mail, cards }: Deck): DeckRules {
  const address = encodeURIComponent(mail.to.toWellFormed()).replace("%40", "@");
  const subject = encodeURIComponent(oneLine(mail.subject).toWellFormed());
  const rulesOf = ({ anchor, choices, items }: Card): CardRules => ({
    anchor,
    choices: choices.map(({ picks }) => picks),
    items: items.map(({ n, options, standing }) => ({
      n,
      words: options.map(({ word }) => word),
      standing,
    })),
  });
  const mailto = `mailto:${address}?subject=${subject}`;
  return { key, closed, recommends, conflicts, mailto, cards: cards.map(rulesOf) };
}

/** What a card's picks say in a reply. To hold an item says nothing, unless it withdraws an answer. */
function answersOn({ items }: CardRules, picks: Picks, recommends: boolean): Picks {
  const answers: Picks = {};
  for (const { n, words, standing } of items) {
    const word = picks[n];
    if (!word || word === (standing ?? "hold")) continue;
    answers[n] = recommends && !standing && word === words[0] ? "recommended" : word;
  }
  return answers;
}

/** Writes numbers as ranges. A range passes over closed numbers, and over no others. */
function rangesOf(numbers: number[], closed: number[]): string[] {
  const isClosed = new Set(closed);
  const ranges: { first: number; last: number }[] = [];
  for (const n of [...numbers].sort((a, b) => a - b)) {
    const range = ranges[ranges.length - 1];
    let before = n - 1;
    while (isClosed.has(before)) before--;
    if (range?.last === before) range.last = n;
    else ranges.push({ first: n, last: n });
  }
  return ranges.map(({ first, last }) => first === last ? `${first}` : `${first}-${last}`);
}

/** Each line ends with its word, and is too short for a mail program to wrap. */
function replyLines(answers: Picks, closed: number[]): string[] {
  const maxRangesLength = 45;
  const numbers = Object.keys(answers).map(Number);
  return [...new Set(Object.values(answers))].flatMap((word) => {
    const lines: string[] = [];
    for (const range of rangesOf(numbers.filter((n) => answers[n] === word), closed)) {
      const longer = `${lines[lines.length - 1]}, ${range}`;
      if (lines.length > 0 && longer.length <= maxRangesLength) lines[lines.length - 1] = longer;
      else lines.push(range);
    }
    return lines.map((ranges) => `${ranges}: ${word}`);
  });
}

/** The link that starts a mail with these lines. It is undefined when a mail program might cut it. */
function mailLinkFor(mailto: string, lines: string[]): string | undefined {
  const maxLinkLength = 2000;
  // Commas and colons may stand as they are in a mail link (RFC 6068), which leaves more room.
  const body = encodeURIComponent(lines.join("\r\n")).replace(/%2C|%3A/g, decodeURIComponent);
  const link = `${mailto}&body=${body}`;
  return link.length < maxLinkLength ? link : undefined;
}

/** What the page's script carries of this module. */
const REPLY_CODE = [answersOn, rangesOf, replyLines, mailLinkFor];

// ── pages/cards_picks.ts ─────────────────────────────────────────────────────────────────────────
// What an owner's picks add up to on each card. These functions run in the owner's browser.

/** The choice that the picks amount to, or -1 when they amount to none. */
function choiceMade({ choices, items }: CardRules, picks: Picks): number {
  const asked = items.filter(({ standing }) => !standing);
  if (!asked.some(({ n }) => picks[n])) return -1;
  return choices.findIndex((choice) =>
    asked.every(({ n }) => (picks[n] ?? "hold") === (choice[n] ?? "hold"))
  );
}

/** The items that would have one of these words, once the picks are added to earlier answers. */
function itemsSaying(words: string[], { items }: CardRules, picks: Picks): number[] {
  return items.filter(({ n, standing }) => words.includes(picks[n] ?? standing)).map(({ n }) => n);
}

/** Explains why a card cannot be sent. It is empty when it can. */
function conflictOn(card: CardRules, picks: Picks, rules: DeckRules, name: string): string {
  const endings = itemsSaying(rules.conflicts.endings, card, picks);
  const work = itemsSaying(rules.conflicts.work, card, picks);
  if (endings.length === 0 || work.length === 0) return "";
  const items = (numbers: number[]): string =>
    `${numbers.length > 1 ? "items" : "item"} ${numbers.join(", ").replace(/, (\d+)$/, " and $1")}`;
  // A card's own choice clears its other picks, but it withdraws no earlier answer.
  const canStopAtOnce = itemsSaying(rules.conflicts.work, card, {}).length === 0 &&
    card.choices.some((choice) => itemsSaying(rules.conflicts.endings, card, choice).length > 0);
  const stopping = canStopAtOnce ? '"Stop using it" above' : `"Decide later" for ${items(work)}`;
  return `You stop using ${name} in ${items(endings)}, but ask for work on it in ${items(work)}. ` +
    `To stop, choose ${stopping}. To keep it, change ${items(endings)}.`;
}

/** The recommendations that a card can still take. None replaces something that the owner picked. */
function recommendationsLeft(card: CardRules, picks: Picks, rules: DeckRules): Picks {
  const isEnded = itemsSaying(rules.conflicts.endings, card, picks).length > 0;
  if (isEnded || choiceMade(card, picks) >= 0) return {};
  const unpicked = card.items.filter(({ n, standing }) => !standing && !picks[n]);
  return Object.fromEntries(unpicked.map(({ n, words }) => [n, words[0]]));
}

function takeAllLabel(left: number, total: number): string {
  if (left === 0) return "All chosen. Send your reply below.";
  if (left === total) {
    return total === 1 ? "Take the recommendation" : "Take all the recommendations";
  }
  return `Take the other ${left === 1 ? "recommendation" : `${left} recommendations`}`;
}

/** The picks in a stored text that are options of this deck's items. */
function picksIn(stored: string | null, { cards }: DeckRules): Picks {
  let found: Picks;
  try {
    found = JSON.parse(stored ?? "{}") ?? {};
  } catch {
    return {};
  }
  const items = cards.flatMap(({ items }) => items);
  const picked = items.filter(({ n, words }) => words.includes(found[n]));
  return Object.fromEntries(picked.map(({ n }) => [n, found[n]]));
}

/** What the page's script carries of this module. */
// deno-fmt-ignore
const PICKS_CODE = [
  choiceMade, itemsSaying, conflictOn, recommendationsLeft, takeAllLabel, picksIn,
];

// ── pages/cards_script.ts ────────────────────────────────────────────────────────────────────────
// The script of a page of cards, which keeps the owner's picks and makes a reply of them.

interface CardsState {
  rules: DeckRules;
  picks: Picks;
  /** The picks before a button changed many at once. */
  undo?: Picks;
}

/** The script is made of these functions' own text, so they may use nothing but each other. */
function cardsScript(deck: Deck): string {
  // deno-fmt-ignore
  const code = [
    ...REPLY_CODE, ...PICKS_CODE, elementById, startCards, loadPicks, changePicks, takePick,
    takeRecommendations, showPicks, showCard, showButtons, replyOf, firstConflict, mayLeave,
    showNotice, startMail, copyReply,
  ];
  const rules = JSON.stringify(deckRules(deck)).replaceAll("<", "\\u003c");
  return `${code.join("\n")}\n${startCards.name}(${rules});`;
}

function elementById(id: string): HTMLElement {
  return document.getElementById(id)!;
}

function startCards(rules: DeckRules): void {
  const state: CardsState = { rules, picks: {} };
  const onClick = (id: string, act: (event: Event) => void): void =>
    document.getElementById(id)?.addEventListener("click", act);
  document.addEventListener("change", ({ target }) => takePick(state, target as HTMLInputElement));
  onClick("take-all", () => takeRecommendations(state));
  onClick("undo", () => {
    changePicks(state, state.undo ?? state.picks);
    elementById("take-all").focus();
  });
  onClick("clear", () => {
    if (Object.keys(state.picks).length > 0) changePicks(state, {}, state.picks);
    else changePicks(state, state.undo ?? {});
  });
  onClick("mail", (event) => startMail(state, event));
  onClick("copy", () => copyReply(state));

  // Another tab may change the picks, and a browser may refill the buttons from another page.
  addEventListener("storage", ({ key }) => key === rules.key && loadPicks(state));
  addEventListener("pageshow", () => loadPicks(state));
  // Not every browser can print what is folded.
  addEventListener("beforeprint", () => {
    for (const fold of document.querySelectorAll("details")) fold.open = true;
  });
  loadPicks(state);
  document.documentElement.classList.add("live");
}

function loadPicks(state: CardsState): void {
  const { rules } = state;
  try {
    // Some browsers let a page read and refuse to let it write.
    localStorage.setItem("handover-kit-trial", "1");
    localStorage.removeItem("handover-kit-trial");
    state.picks = picksIn(localStorage.getItem(rules.key), rules);
  } catch {
    elementById("unkept").hidden = false;
  }
  state.undo = undefined;
  showPicks(state);
}

function changePicks(state: CardsState, picks: Picks, undo?: Picks): void {
  state.picks = picks;
  state.undo = undo;
  showPicks(state);
  try {
    localStorage.setItem(state.rules.key, JSON.stringify(picks));
  } catch {
    if (elementById("unkept").hidden) showNotice(elementById("unkept").textContent!);
    elementById("unkept").hidden = false;
  }
}

/** A button is named after its card, or `n12` after its item. */
function takePick(state: CardsState, input: HTMLInputElement): void {
  const picks = { ...state.picks };
  const card = state.rules.cards.find(({ anchor }) => anchor === input.name);
  if (card) {
    for (const { n } of card.items) delete picks[n];
    Object.assign(picks, card.choices[Number(input.value)]);
  } else picks[Number(input.name.slice(1))] = input.value;

  // Text may appear above the button, which must stay under the owner's finger.
  const { top } = input.getBoundingClientRect();
  changePicks(state, picks);
  scrollBy(0, input.getBoundingClientRect().top - top);
}

function takeRecommendations(state: CardsState): void {
  const { rules, picks } = state;
  const added = rules.cards.map((card) => recommendationsLeft(card, picks, rules));
  if (added.every((more) => Object.keys(more).length === 0)) return;
  changePicks(state, Object.assign({}, picks, ...added), picks);
}

function showPicks(state: CardsState): void {
  const { rules, picks } = state;
  for (const card of rules.cards) showCard(card, state);
  showButtons(state);

  const answered = rules.cards.filter((card) =>
    Object.keys(answersOn(card, picks, rules.recommends)).length > 0
  );
  elementById("count").textContent = `${answered.length} of ${rules.cards.length} answered`;

  const lines = replyOf(state);
  const conflict = firstConflict();
  const instead = conflict ? "Two answers conflict." : "Your choices will appear here.";
  elementById("reply").textContent = lines.join("\n") || instead;
  const link = lines.length > 0 ? mailLinkFor(rules.mailto, lines) ?? rules.mailto : "#your-reply";
  elementById("mail").setAttribute("href", link);
  for (const id of ["mail", "copy"]) {
    elementById(id).setAttribute("aria-disabled", String(lines.length === 0));
  }
  showNotice("");
  if (!conflict) return;
  const name = conflict.parentElement!.querySelector(".name")!.textContent;
  const why = document.createElement("a");
  why.href = `#${conflict.id}`;
  why.textContent = "See why.";
  showNotice(`Your answers for ${name} conflict, and cannot be sent. `, why);
}

function showCard(card: CardRules, { rules, picks }: CardsState): void {
  const element = elementById(card.anchor);
  const chosen = choiceMade(card, picks);
  for (const input of element.querySelectorAll("input")) {
    const value = input.name === card.anchor ? chosen : picks[Number(input.name.slice(1))];
    input.checked = input.value === String(value);
  }

  const conflict = element.querySelector<HTMLElement>(".conflict")!;
  const name = element.querySelector(".name")!.textContent!;
  conflict.textContent = conflictOn(card, picks, rules, name);
  conflict.hidden = conflict.textContent === "";

  const fold = element.querySelector("details");
  if (!fold) return;
  const answers = Object.keys(answersOn(card, picks, rules.recommends)).length;
  const isItemByItem = chosen < 0 && answers > 0;
  const tally = isItemByItem ? `(${answers} of ${card.items.length})` : "";
  fold.querySelector(".tally")!.textContent = tally;
  if (!conflict.hidden) fold.open = true;
}

function showButtons({ rules, picks, undo }: CardsState): void {
  const isEmpty = Object.keys(picks).length === 0;
  const clear = elementById("clear");
  clear.hidden = isEmpty && !undo;
  clear.textContent = isEmpty ? "Bring my choices back" : "Clear my choices";

  const takeAll = document.getElementById("take-all");
  if (!takeAll) return;
  const left = rules.cards.filter((card) =>
    Object.keys(recommendationsLeft(card, picks, rules)).length > 0
  );
  takeAll.textContent = takeAllLabel(left.length, rules.cards.length);
  takeAll.setAttribute("aria-disabled", String(left.length === 0));
  elementById("undo").hidden = !undo;
}

function firstConflict(): HTMLElement | null {
  return document.querySelector(".conflict:not([hidden])");
}

/** There is no reply while a card has a conflict. */
function replyOf({ rules, picks }: CardsState): string[] {
  if (firstConflict()) return [];
  const answers = rules.cards.map((card) => answersOn(card, picks, rules.recommends));
  return replyLines(Object.assign({}, ...answers), rules.closed);
}

function showNotice(...parts: (string | Node)[]): void {
  elementById("notice").replaceChildren(...parts.filter(Boolean));
}

/** Whether there is a reply to send. If there is none, the owner is shown why. */
function mayLeave(state: CardsState): boolean {
  if (replyOf(state).length > 0) return true;
  const conflict = firstConflict();
  if (conflict) conflict.focus();
  else showNotice("There is nothing to send yet. Make a choice first.");
  return false;
}

function startMail(state: CardsState, event: Event): void {
  if (!mayLeave(state)) return event.preventDefault();
  const { mailto } = state.rules;
  const addressing = mailto.startsWith("mailto:?") ? "Add the address yourself. " : "";
  const finishing = mailLinkFor(mailto, replyOf(state))
    ? "Finish sending in your mail app. If none opened, tap Copy."
    : "This reply is too long for a mail link. Tap Copy, and paste it into the mail.";
  showNotice(addressing, finishing);
}

async function copyReply(state: CardsState): Promise<void> {
  if (!mayLeave(state)) return;
  const reply = elementById("reply");
  try {
    await navigator.clipboard.writeText(reply.textContent!);
    showNotice("Copied. Paste it into a mail.");
  } catch {
    getSelection()?.selectAllChildren(reply);
    reply.scrollIntoView({ block: "center" });
    showNotice("Copy the selected lines, and paste them into a mail.");
  }
}

// ── pages/cards_style.ts ─────────────────────────────────────────────────────────────────────────
// The styles of a page of cards.

const CARDS_ON_SCREEN_CSS = `
html {
  scroll-padding: 1rem 0 9rem;
}
body {
  padding-bottom: 7rem;
}
[hidden],
html:not(.live) .tapped,
footer,
#notice:empty {
  display: none !important;
}
.unseen {
  position: absolute;
  width: 1px;
  height: 1px;
  overflow: hidden;
  clip-path: inset(50%);
  white-space: nowrap;
}
.button {
  display: inline-block;
  min-height: 2.75rem;
  padding: .65rem .8rem;
  border: 1px solid var(--accent);
  border-radius: .5rem;
  background: var(--card);
  color: var(--accent);
  font: inherit;
  font-weight: 600;
  line-height: 1.25;
  text-align: center;
  text-decoration: none;
  cursor: pointer;
}
.button.main {
  background: var(--accent);
  color: var(--card);
}
.button[aria-disabled=true] {
  border-color: var(--line);
  background: var(--page);
  color: var(--soft);
  cursor: default;
}
.take-all {
  margin: 1.1rem 0 0;
}
.take-all .main {
  width: 100%;
  padding: .85rem .6rem;
}
.take-all p {
  margin: .5rem 0;
  color: var(--soft);
  font-size: .9rem;
  line-height: 1.4;
}
.ask {
  padding: .85rem;
}
.ask h3 {
  margin-bottom: .3rem;
  font-size: 1.15rem;
}
.ask h3 small {
  display: inline-block;
  font-size: .8rem;
}
.ask > p {
  margin: .3rem 0;
  font-size: .95rem;
  line-height: 1.4;
}
.ask > .callout {
  margin: .5rem 0;
  padding: .45rem .7rem;
}
.ask fieldset {
  display: flex;
  flex-wrap: wrap;
  gap: .4rem;
  min-width: 0;
  margin: .7rem 0 0;
  padding: 0;
  border: 0;
}
.ask label {
  display: flex;
  flex: 1 1 6.4rem;
  gap: .4rem;
  align-items: center;
  min-height: 2.75rem;
  padding: .4rem .45rem;
  border: 1px solid var(--edge);
  border-radius: .5rem;
  font-size: .875rem;
  line-height: 1.25;
  overflow-wrap: normal;
  cursor: pointer;
}
.ask label b {
  font-weight: 400;
}
.ask label:has(.advice) {
  flex-basis: 100%;
}
.choices label:has(.advice) b {
  font-size: 1rem;
  font-weight: 600;
}
.ask label code,
.ask label .typed {
  display: inline-block;
  font-size: .8rem;
  color: var(--soft);
}
.advice {
  display: block;
  margin-top: .1rem;
  color: var(--good);
  font-size: .85rem;
}
.ask input {
  flex: none;
  width: 1.15rem;
  height: 1.15rem;
  margin: 0;
  accent-color: var(--accent);
}
.ask label:has(:checked) {
  border-color: var(--accent);
  background: var(--accent-bg);
  box-shadow: inset 0 0 0 1px var(--accent);
}
.outcome {
  flex-basis: 100%;
  order: 1;
  margin: 0;
  color: var(--soft);
  font-size: .875rem;
  line-height: 1.35;
}
.ask details {
  margin: .2rem 0 -.6rem;
}
.ask details[open] {
  margin-bottom: 0;
}
.ask summary {
  font-size: .9rem;
}
.ask .item {
  margin-top: .2rem;
  padding-bottom: .8rem;
}
.item legend {
  width: 100%;
  margin-bottom: .4rem;
  padding: .6rem 0 0;
  border-top: 1px solid var(--line);
  font-size: .95rem;
  line-height: 1.4;
}
.item label {
  flex-basis: 8rem;
}
#reply,
.form {
  background: var(--card);
  font-size: .95rem;
  -webkit-user-select: all;
  user-select: all;
}
.form span {
  white-space: pre;
}
#send {
  position: fixed;
  inset: auto 0 0;
  display: flex;
  flex-wrap: wrap;
  gap: .4rem;
  align-items: center;
  padding: .55rem max(1rem,50% - 23rem);
  border-top: 1px solid var(--edge);
  background: var(--card);
}
#send p {
  margin: 0;
  font-size: .9rem;
  line-height: 1.25;
}
#notice {
  width: 100%;
  max-height: 4.5rem;
  overflow: auto;
}
#count {
  flex: 1 1 4.5rem;
  font-weight: 600;
  overflow-wrap: normal;
}
#send .button {
  padding: .7rem .6rem;
  font-size: .95rem;
}
@media screen {
  .live .typed {
    display: none !important;
  }
  .on-paper,
  .notes {
    display: none;
  }
  .live label:not(:has(:checked)) + .outcome,
  label:not(:has(:checked)) + .outcome:not(:has(.caveat)),
  label:not(:has(:checked)) + .outcome > :not(.caveat) {
    display: none;
  }
}
@media screen and (min-width:44rem) {
  .ask {
    padding: 1.1rem 1.25rem;
  }
  .ask label {
    padding: .5rem .7rem;
  }
  .ask label:has(.advice) {
    flex: 3 1 15rem;
  }
}
`;

const CARDS_ON_PAPER_CSS = `
@page {
  @bottom-right {
    content: "Page " counter(page) " of " counter(pages);
    font: 8pt system-ui,sans-serif;
  }
}
@media print {
  body {
    padding: 0;
  }
  .on-screen,
  .choices .typed,
  .tally {
    display: none !important;
  }
  .ask {
    margin: .6rem 0;
    padding: .7rem .9rem;
    border-color: var(--edge);
  }
  .ask .choices {
    display: grid;
    grid-template-columns: 2fr 3fr;
    gap: .3rem 1rem;
    margin-top: .5rem;
  }
  .outcome {
    order: 0;
  }
  .ask label,
  .ask label:has(:checked) {
    align-items: start;
    min-height: 0;
    padding: 0;
    border: 0;
    background: none;
    box-shadow: none;
  }
  .ask .choices label b {
    font-size: 1rem;
    font-weight: 600;
  }
  .ask input,
  .tick {
    display: inline-block;
    width: 1.15rem;
    height: 1.15rem;
    border: 1px solid var(--ink);
    border-radius: .1rem;
    vertical-align: text-bottom;
    appearance: none;
  }
  .ask input:checked {
    border-width: .575rem;
  }
  .ask details {
    margin: .5rem 0 0;
  }
  .ask summary {
    padding: 0 0 .1rem;
    color: var(--soft);
    font-size: .85rem;
    font-weight: 400;
  }
  .ask .item {
    gap: .2rem 1.2rem;
    margin: 0;
    padding-bottom: .35rem;
  }
  .item legend {
    margin-bottom: .2rem;
    padding-top: .25rem;
    font-size: .85rem;
  }
  .ask .item label {
    flex: none;
    font-size: .85rem;
  }
  .item .advice {
    display: none;
  }
  .ask > .notes,
  .notes {
    height: 3.6rem;
    margin: .3rem 0 0;
    border-bottom: 1px dotted var(--edge);
    color: var(--soft);
    font-size: .85rem;
  }
  .signing {
    break-inside: avoid;
  }
}
`;

const CARDS_CSS = CARDS_ON_SCREEN_CSS + CARDS_ON_PAPER_CSS;

// ── pages/checks.ts ──────────────────────────────────────────────────────────────────────────────
// The checks: what the owner is asked to try alone, with one card for each system.
//
// As on the sheet, a quoted part of this page must never read as an answer.

function checksReport(
  asked: AskedCheck[],
  proof: Proof,
  scan: Scan,
  standing: Standing,
): Report {
  const { register, today } = scan;
  const deck = checksDeck(asked.slice(0, MAX_CARDS), scan, standing);
  const blanks = asked.map(({ card }) => `${card.n}: ___`);
  const how = "Copy these lines, and put your word in the blank of each item that you have tried.";
  const questions = [
    ...when(!asked.every(asksToLeaveOff), [paragraph(
      `Do each step yourself, with no help from ${register.provider}. If you need help, it did ` +
        "not work, and that is worth knowing. Never put a password in your reply.",
    )]),
    unkeptBlock(),
    heading("What to try"),
    howToChooseBlock(
      "In your reply, write each item's number, a colon and the word beside your choice. " +
        "For what you have not tried, write nothing.",
    ),
    ...cardBlocks(deck),
    ...section(
      "More to try, in brief",
      asked.slice(MAX_CARDS).map((one) => checkInBrief(one, scan)),
    ),
  ];
  return {
    subject: `Handover checks for ${register.client}`,
    ...checksOpening(asked, proof, register),
    blocks: [
      ...takenOffBlocks(proof, register),
      ...when(asked.length > 0, questions),
      ...confirmedBlocks(scan, standing, asked.length > 0),
      aside(
        `You are asked to try a system again after ${counted(register.reviewAfterDays, "day")}, ` +
          "or sooner if there is a change in who holds it, how it is exported or switched off, or " +
          `its runbook. ${asOf(today)}`,
      ),
      ...when(asked.length > 0, replyBlocks(deck, [{ how, blanks, isStacked: true }])),
    ],
    footer: [],
    css: CARDS_CSS + CHECKS_CSS,
    script: asked.length > 0 ? cardsScript(deck) : undefined,
  };
}

function checksOpening(
  asked: AskedCheck[],
  { confirmed }: Proof,
  { owner, provider }: Register,
): Pick<Report, "headline" | "tone" | "lead"> {
  const { systems, of } = confirmed;
  const toTry = asked.filter((one) => !asksToLeaveOff(one)).length;
  const soFar = `You have confirmed ${figure(systems)} of ${counted(of, "system")}.`;
  if (toTry > 0) {
    return {
      headline: `Try ${counted(toTry, "system")} without ${provider}`,
      tone: "plain",
      lead: phrase([
        `${owner.name}, only you can confirm that these work without ${provider}.`,
        systems > 0 && soFar,
        asked.length > 1 &&
        "The most important come first, and you need not try all at once.",
      ]),
    };
  }
  if (asked.length > 0) {
    const headline = `Do you still rely on ${asked.length > 1 ? "these systems" : "this system"}?`;
    return { headline, tone: "warn", lead: soFar };
  }
  return {
    headline: "There is nothing to try now",
    tone: systems === of && of > 0 ? "good" : "plain",
    lead: phrase([
      soFar,
      systems < of && "The others still have gaps, and can be tried once those close.",
    ]),
  };
}

function checksDeck(asked: AskedCheck[], scan: Scan, standing: Standing): Deck {
  const { client, provider, providerEmail } = scan.register;
  return {
    key: `handover-checks-${standing.checks.page?.hash}`,
    cards: asked.map((one) => checkCard(one, scan, standing)),
    // A range that says how checks went passes over no number.
    closed: [],
    recommends: false,
    conflicts: { endings: [], work: [] },
    mail: { to: providerEmail, name: provider, subject: `Handover checks for ${client}` },
  };
}

function checkCard(asked: AskedCheck, scan: Scan, standing: Standing): Card {
  const { card: { n, system, kind }, position } = asked;
  const item = itemOf(standing, n);
  const choices = checkChoices(item, scan);
  const again = whyTriedAgain(asked, standing);
  const site = position === undefined ? undefined : siteLink(scan.register.systems[position]);
  const options = choices.map(({ label, picks }) => ({ word: picks[n], label }));
  return {
    anchor: `check-${n}`,
    title: system,
    kind: item.takenOff ? "not listed" : KINDS[kind],
    blocks: [
      ...when(again, [{ kind: "callout", tone: "warn", text: again }]),
      stepsBlock(stepsToTry(asked, scan)),
      ...site ? [paragraph(["Its site is ", site, "."])] : [],
    ],
    choices,
    items: [{ n, text: "", options }],
  };
}

/** It is empty for a system that is tried for the first time. */
function whyTriedAgain({ card, failure, position }: AskedCheck, { checks }: Standing): string {
  if (failure?.isMissed) return sentence(failureInWords(failure));
  // An edit of the register may have changed the steps, and must not hide what went wrong.
  if (failure) return `Last time, ${failureInWords(failure)}. Try that again too.`;
  const closing = checks.lapsedBecause.get(foldName(card.system));
  if (!closing || position === undefined) return "";
  return `You answered this before. It is asked again because ${CLOSINGS[closing]}.`;
}

/** In text the steps are one paragraph, because a numbered line could be taken for an answer. */
function stepsBlock(steps: string[]): Block {
  const draw = (): Markup =>
    blockToHtml(steps.length === 1 ? paragraph(steps[0]) : { kind: "steps", items: steps });
  return { kind: "figure", draw, instead: [paragraph(phrase(steps))] };
}

function checkChoices(item: Item, scan: Scan): CardChoice[] {
  const { n, takenOff } = item;
  const { provider } = scan.register;
  const choice = (word: Option, label: string, outcome?: string): CardChoice => ({
    label,
    picks: { [n]: word },
    typed: word === "hold" ? undefined : { word },
    outcome,
  });
  const ending = isJob(item) ? "retire" : "cancel";
  return [
    choice(
      "confirmed",
      meaningOf("confirmed", item),
      takenOff ? "You are not asked about it again." : "You did every step without help.",
    ),
    choice(
      "failed",
      meaningOf("failed", item),
      takenOff
        ? `${provider} is asked to list it again.`
        : `In your reply, add what went wrong on the same line, and ${provider} will put it right.`,
    ),
    ...offers(item, ending)
      ? [choice(ending, CHOICE_LABELS.stop, "You do without it, and try it no more.")]
      : [],
    choice("hold", takenOff ? CHOICE_LABELS.later : CHOICE_LABELS.untried),
  ];
}

function checkInBrief(asked: AskedCheck, scan: Scan): Block {
  return paragraph(
    phrase([`Item ${asked.card.n} for ${asked.card.system}.`, ...stepsToTry(asked, scan)]),
  );
}

/** Beside cards this is folded, so that it does not stand in their way. */
function confirmedBlocks(scan: Scan, standing: Standing, isFolded: boolean): Block[] {
  const items = standing.checks.open.values().flatMap(({ card: { n, system } }) => {
    const confirmation = confirmationOf(system, scan, standing);
    return confirmation
      ? [`Item ${n} for ${system}, on ${dayInWords(confirmation.decider.at)}.`]
      : [];
  }).toArray();
  if (items.length === 0) return [];
  const change = aside('If one of these stops working, answer its number with "failed".');
  return (isFolded ? foldedSection : section)("Already confirmed", [
    { kind: "list", items },
    change,
  ]);
}

const CHECKS_CSS = `
.ask ol {
  margin: .4rem 0;
  padding-left: 1.4rem;
  font-size: .95rem;
  line-height: 1.4;
}
`;

// ── pages/check_steps.ts ─────────────────────────────────────────────────────────────────────────
// Puts the trials of a card into words, as at most three steps.

function stepsToTry(
  asked: AskedCheck,
  { register }: Scan,
): string[] {
  const { card: { tried }, position } = asked;
  if (asksToLeaveOff(asked)) {
    return [
      "It is no longer on the list of your systems, and you did not ask for that. See whether you can do " +
      "without it, or whether your binder has it under another name.",
    ];
  }
  if (position === undefined) {
    return [
      "It is no longer listed under this name. If you rely on it, try again what did not work.",
    ];
  }
  const system = register.systems[position];
  const contact = system.contact === CLIENT ? "you" : system.contact;
  const has = (trial: Trial): boolean => tried.includes(trial);
  const steps = [
    has("admin") && signInStep(system, tried, register),
    has("export") && `Export your data, and open the file. ${wayInWords(system.exportHow)}`,
    has("copy") &&
    "Open the latest copy of your data that you were given, and see that it is all there.",
    has("ownership") && !has("admin") &&
    `Find its latest invoice, and see that it is made out to ${register.client}.`,
    has("off_switch") &&
    `At a quiet time, switch it off and on again. ${wayInWords(system.offSwitch)}`,
    has("runbook") && `Read its runbook in your binder, and see that ${contact} could follow it.`,
    phrase([
      has("identity") && "Open its settings, and see that it runs under your own login and keys.",
      has("payment") && "Find its latest payment on your own bank or card statement.",
    ]),
  ].filter((step): step is string => Boolean(step));
  return steps.length > 0 ? steps : ["Try again what did not work."];
}

function signInStep({ admins }: System, tried: Trial[], register: Register): string {
  const others = admins.filter((admin) => admin !== CLIENT).map((admin) => nameOf(admin, register));
  const how = tried.includes("sign_in")
    ? "Sign in with your own mail address and phone"
    : "Sign in";
  const role = tried.includes("ownership") ? "owner" : "an admin";
  const except = others.length > 0 ? ` but ${listInWords(others)}` : "";
  return `${how}, open the list of users, and see yourself as ${role}. ` +
    `No outsider${except} should be an admin.`;
}

function wayInWords(method: string): string {
  return `Here is how: ${method}${/[.!?]$/.test(method) ? "" : "."}`;
}

// ── pages/receipt.ts ─────────────────────────────────────────────────────────────────────────────
// What is said about a reply: to the owner if it is refused, at the gate, and in the receipt.

/** A provider can send this to a client as it is. */
function sentenceToSendBack(errors: ReplyError[]): string {
  const points = [...new Set(errors.map(({ toOwner }) => toOwner))].slice(0, 3);
  return "Thank you. I have recorded nothing yet, because I want to get this exactly right. " +
    `${points.join(" ")} Could you send your answers once more? Any that you would like to ` +
    "think over can simply be left out.";
}

function leftOutInWords(leftOut: Reply["leftOut"]): string[] {
  return leftOut.map(({ items, why }) =>
    `Left out, ${items.length === 1 ? "item" : "items"} ${items.join(", ")}: ${why}.`
  );
}

function unansweredInWords(checks: number[]): string[] {
  return checks.length > 0 ? [`Checks not answered yet: ${checks.join(", ")}`] : [];
}

/** Every answer that is about to be recorded, item by item, however broadly the owner put it. */
function replyInWords(
  standing: Standing,
  reply: Reply,
  { held, unanswered }: Undecided,
): string[] {
  const { given, people, words, leftOut } = reply;
  const earlier = new Map(openQuestions(standing).map(({ n, answer }) => [n, answer]));
  const answers = Object.entries(given).flatMap(([n, answer]) => {
    const item = itemOf(standing, Number(n));
    const was = earlier.get(item.n);
    const stillFailed = was === "failed" && answer === "hold";
    const effect = stillFailed ? "the failure stands" : `this replaces ${was}`;
    const change = was && was !== answer ? ` (${effect})` : "";
    const said = people[n] ?? (words[n] && `"${words[n]}"`);
    const who = said ? `: ${said}` : "";
    return [
      `Item ${n}, ${item.system}: ${item.detail}.`,
      `    ${answer.toUpperCase()}: ${meaningOf(answer, item)}${who}${change}`,
    ];
  });
  const kept = standing.decisions.keys().filter((n) => !given[n]).toArray().sort((a, b) => a - b);
  return [
    ...answers.length > 0 ? answers : ["This reply gives no answer."],
    "",
    ...leftOutInWords(leftOut),
    ...kept.length > 0 ? [`Decided before, and unchanged: ${kept.join(", ")}`] : [],
    ...unansweredInWords(unanswered),
    `Held: ${held.join(", ") || "none"}`,
  ].map(oneLine);
}

function choiceInWords(n: number, item: Omit<Item, "n">, answer: Option): Prose {
  const what = `Item ${n} for ${item.system}: ${item.detail}. You chose `;
  return [what, { strong: answer }, `: ${meaningOf(answer, item).toLowerCase()}.`];
}

function answerInWords(item: Item, answer: Option): Prose {
  const about = `Item ${item.n} for ${item.system}`;
  if (answer === "confirmed" && item.takenOff) {
    return `${about}: you agreed that it stays off the register under this name.`;
  }
  if (answer === "confirmed") {
    return `${about}: you tried it alone, and confirmed that it all worked.`;
  }
  if (answer === "failed") {
    return `${about}: ${item.detail}. This stays open until you say otherwise.`;
  }
  return choiceInWords(item.n, item, answer);
}

/** What the owner is sent after a reply. `standing` is as that reply left it. */
function receiptText(entry: DecisionEvent & Stamp, standing: Standing): string {
  const { answers, people = {}, left_out = [], email } = entry;
  const given = Object.entries(answers).map(([n, answer]) => [
    ...[answerInWords(itemOf(standing, Number(n)), answer)].flat(),
    people[n] ? ` You named ${people[n]}.` : "",
  ]);
  const open = openQuestions(standing);
  const ended = new Set(open.filter(({ answer }) => isEnding(answer)).map(({ system }) => system));
  const held = open.filter(({ answer, system }) => !answer && !ended.has(system)).map(({ n }) => n)
    .sort((a, b) => a - b);
  const waiting = held.length > 0
    ? `Items still waiting: ${listInWords(held)}.`
    : "No item is waiting.";
  const remarks = [...leftOutInWords(left_out), waiting, ...email ? judgementInWords(email) : []];
  return renderText({
    subject: `Handover receipt for ${entry.client}`,
    headline: `${counted(given.length, "answer")} recorded`,
    tone: "plain",
    lead: `Decided by ${deciderInWords(decidedIn(entry))}.`,
    blocks: [{ kind: "list", items: given }, ...remarks.map((remark) => paragraph(remark))],
    footer: [
      "If any of this is not what you decided, please say so now, and it will be put right.",
      "Keep this mail. With the fingerprint below, anyone can check later that the record has not " +
      "been rewritten.",
      `Fingerprint: ${fingerprintOf(entry)}`,
    ],
  });
}

// ── pages/plan.ts ────────────────────────────────────────────────────────────────────────────────
// The plan, as a document for the owner.

function planOpening(plan: Plan): Pick<Report, "headline" | "tone" | "lead"> {
  const { approvals, accepted, held, unasked, standing, scan } = plan;
  if (plan.ready) {
    const lead = accepted.length > 0
      ? `A scan agrees: all that remains is ${counted(accepted.length, "gap")} that you accepted.`
      : "A scan agrees: the register shows no gap.";
    const dropped = standing.finished
      .filter(({ closing, decision }) => closing === "unlisted" && !isEnding(decision.answer))
      .length;
    const steps = counted(dropped, "approved step");
    const caveat = dropped > 0
      ? ` But ${steps} closed only because a system was taken off the register.`
      : "";
    return {
      headline: "READY: nothing is left to do",
      tone: caveat || hasReservations(plan) ? "warn" : "good",
      lead: phrase([
        lead + caveat + unprovedInWords(plan),
        confirmedInWords(plan.proof.confirmed, scan.register),
      ]),
    };
  }
  const { failures } = plan.proof;
  const left = [
    failures.length > 0 && `${counted(failures.length, "failed check")} to put right`,
    approvals.length > 0 && `${counted(approvals.length, "approved step")} to do`,
    held.length > 0 && `${counted(held.length, "item")} to decide`,
    unasked.length > 0 && `${counted(unasked.length, "gap")} not yet asked`,
  ].filter((part) => part !== false);
  const total = standing.finished.length + approvals.length;
  const progress = standing.finished.length > 0
    ? `${standing.finished.length} of ${counted(total, "approved step")} closed so far. `
    : "";
  return {
    headline: `NOT READY: ${listInWords(left) || "the parting has steps left"}`,
    tone: "warn",
    lead:
      `${progress}${scan.register.provider} does each step, with ${scan.register.client} watching,` +
      ` unless it is marked as yours. Each step says how you can tell that it is done. ${
        stepCountInWords(plan)
      }`,
  };
}

/** The plan is READY only because something left it without the owner's word. */
function hasReservations({ proof, scan, standing }: Plan): boolean {
  return unagreedSystems(proof.confirmed).length + droppedWithParting(scan, standing).length > 0;
}

/** READY speaks of gaps. It must not be read as saying that every moved system was seen to work. */
function unprovedInWords({ steps, ticked }: Plan): string {
  const left = steps.filter(({ kind, id }) => kind === "prove" && !ticked.has(id)).length;
  if (left === 0) return "";
  return ` For ${counted(left, "system")} that moved, nobody has yet recorded seeing it work.`;
}

/** Names a step's renewal deadline, unless the step's phase is due before it anyway. */
function deadlineInWords({ deadline, phase }: Step, plan: Plan): string | undefined {
  if (!deadline || soonest(dueDay(phase, plan), deadline.day) < 0) return undefined;
  const { day, system } = deadline;
  return day < plan.scan.today
    ? `Do this now: the renewal of ${system} on ${dayInWords(day)} has passed.`
    : `Do this before ${dayInWords(day)}, when ${system} renews.`;
}

/** Reconciles the count of approved steps with the numbers on the page. */
function stepCountInWords(plan: Plan): string {
  const { steps, approvals } = plan;
  const own = steps.filter(({ items }) => items).length;
  const added = steps.length - own;
  const done = steps.length - stepsLeft(plan).length;
  const all = `The steps are numbered 1 to ${steps.length}${done > 0 ? ` (${done} done)` : ""}`;
  if (own === approvals.length) return `${all}: ${own} approved, and ${added} that the plan adds.`;
  return `${all}. The ${approvals.length} approved ones take up ${own} of those, because one step ` +
    `ends a system with all its items. The plan adds the other ${added}.`;
}

function earlierStepsInWords(numbers: number[]): string {
  if (numbers.length > 3) return "the steps above";
  const listed = listInWords(numbers.toSorted((a, b) => a - b));
  return numbers.length > 1 ? `steps ${listed}` : `step ${listed}`;
}

/** Says whose word it is that a step is finished. */
function statedInWords(step: RecordedStep | undefined, { scan }: Plan): string {
  if (!step) return "";
  return `Done, as stated by ${scan.register.provider} on ${dayInWords(step.entry.day)}.`;
}

function stepBlocks(plan: Plan): Block[] {
  const numbers = new Map(plan.steps.map((step, at) => [step, at + 1]));
  const taskOf = (step: Step): Block => {
    const { id, title, notes, doneWhen, requires } = step;
    const done = plan.ticked.has(id);
    const earlier = requires.map((other) => numbers.get(other) ?? 0);
    const about = phrase([
      ...notes,
      isForClient(step.kind) && "This step is yours.",
      deadlineInWords(step, plan),
      earlier.length > 0 && `Only after ${earlierStepsInWords(earlier)}.`,
      done &&
      (step.provedBy === "register"
        ? "Ticked, but the register still shows the gap."
        : statedInWords(plan.standing.progress.steps.get(tickKeyOf(id)), plan)),
    ]);
    const lines: Prose[] = [...about ? [about] : [], [{ strong: "Done when:" }, ` ${doneWhen}`]];
    const mark = step.items ? "" : " (added)";
    return { kind: "task", id, done, title: `Step ${numbers.get(step)}. ${title}${mark}`, lines };
  };
  // A READY plan still lists what was ticked to make it so, so that a tick can be taken back.
  const shown = plan.ready ? plan.steps.filter(({ phase }) => phase !== "review") : plan.steps;
  return [...Map.groupBy(shown, ({ phase }) => phase)].flatMap(([phase, steps]): Block[] => {
    const due = dueDay(phase, plan);
    const text = PHASES[phase].heading + (due ? `, by ${dayInWords(due)}` : "");
    return section(text, steps.map(taskOf));
  });
}

function finishedBlocks(plan: Plan): Block[] {
  const { finished, progress } = plan.standing;
  const tasks = finished.map(({ item, decision: { answer }, closing }): Block => {
    const stated = statedInWords(progress.finishedBy.get(item.n), plan);
    return {
      kind: "task",
      id: `closed-${item.n}`,
      done: wasCarriedOut(answer, closing),
      title: `${item.system}: ${isEnding(answer) ? `${answer} it` : topicOf(item).step}`,
      lines: [phrase([`Item ${item.n} has closed: ${CLOSINGS[closing]}.`, stated])],
    };
  });
  return section("Closed so far", tasks);
}

function planReport(plan: Plan): Report {
  const { scan, standing, approvals, accepted, held, unasked } = plan;
  const { register, today } = scan;
  const about = ({ n, system, detail }: Item): Span[] => [
    { strong: system },
    ` (item ${n}): ${detail}.`,
  ];
  const acceptances = accepted.map((decision): Prose => [
    ...about(decision.item),
    ` Accepted by ${deciderInWords(decision.decider)}.`,
    ` It counts until ${dayInWords(acceptedUntil(decision, register))}.`,
  ]);
  const holds = held.map((item): Prose => {
    const lapsed = standing.decisions.has(item.n) || standing.lapsed.has(item.n);
    const why = whyAskedAgain({ gap: item, lapsed, added: item.added }, scan);
    return [...about(item), why && ` ${why}`];
  });
  const newGaps = unasked.map(({ system, detail }): Prose => [{ strong: system }, `: ${detail}.`]);
  const approvers = [...new Set(approvals.map(({ decider }) => deciderInWords(decider)))];
  const latest = standing.decider && deciderInWords(standing.decider);

  return {
    subject: `Handover plan for ${register.client}`,
    ...planOpening(plan),
    blocks: [
      ...partingBlocks(scan, accepted.map(({ item }) => item)),
      ...calledOffBlocks(scan, standing),
      // A READY plan has these in its opening.
      ...when(!plan.ready, takenOffBlocks(plan.proof, register)),
      ...approvers.map((who) => aside(`Approved by ${who}.`)),
      ...stepBlocks(plan),
      ...finishedBlocks(plan),
      ...when(accepted.length > 0, [heading("Accepted"), { kind: "list", items: acceptances }]),
      ...when(held.length > 0, [heading("Held: still to decide"), { kind: "list", items: holds }]),
      ...when(unasked.length > 0, [
        heading("Not on the sheet"),
        paragraph("A scan today finds these too. They need a new sheet."),
        { kind: "list", items: newGaps },
      ]),
    ],
    footer: [
      ...latest ? [`The latest reply is from ${latest}.`] : [],
      asOf(today),
      ...selfCheckLines(standing),
    ],
    css: PLAN_CSS,
    enclosed: { page: "plan" },
  };
}

// ── pages/plan_style.ts ──────────────────────────────────────────────────────────────────────────
// The plan's own CSS.

const PLAN_CSS = `
.task {
  position: relative;
  margin: .5rem 0;
  padding: .8rem 1rem .8rem 2.9rem;
}
.task h3 {
  margin: 0;
  font-size: 1rem;
}
.task p {
  margin: .3rem 0 0;
}
.task p:not(:last-child) {
  color: var(--soft);
  font-size: .92rem;
}
.box {
  position: absolute;
  left: .9rem;
  width: 1.25rem;
  height: 1.25rem;
  border: 2px solid var(--edge);
  border-radius: .25rem;
  color: var(--good);
  line-height: 1;
  text-align: center;
}
`;

// ── pages/self_check.ts ──────────────────────────────────────────────────────────────────────────
// What a plan or a binder says about checking it.

/** The footer's last lines. verify.html reads the fingerprint from them, as a person would. */
function selfCheckLines({ latest }: Standing): string[] {
  if (!latest) return [];
  return [
    "To check this page, open verify.html, a page of Handover Kit that is the same for everyone. " +
    `Add this page's .html file, the ${HISTORY_FILE} that came with it, and all your receipts.`,
    `Fingerprint of the record: ${fingerprintOf(latest)}`,
  ];
}

// ── pages/task.ts ────────────────────────────────────────────────────────────────────────────────
// The plan as a task for handback.ts. Each step is addressed to whoever does it.

/** What handback.ts takes in one task. */
const MAX_TASK_STEPS = 5000;

/** What a step's doer is told to do, and its test. The plan says "you" for the client. */
type Wording = [action: string, test: string];

function wordings({ client, provider }: Register): Record<StepKind, Wording> {
  const allIsWell = "Every step above is done, and everything that stays still works.";
  const paysItself =
    `An invoice arrives in the name of ${client}, and its own card or bank account pays it.`;
  return {
    ownership: [
      `move ownership to ${client}`,
      `${client} sees itself as its owner, and could remove ${provider}.`,
    ],
    contract: [
      `put the bill in the name of ${client}`,
      `An invoice arrives in the name of ${client}.`,
    ],
    replacement: [
      `delete the data of ${client} from the shared one`,
      `${client} has it in writing from ${provider} that its data there is deleted.`,
    ],
    admin: [
      `give ${client} an admin login`,
      `${client} opens the admin settings alone, with its own login.`,
    ],
    export: ["make a real export", `${client} has opened the exported file.`],
    sharedExport: [
      `export the data of ${client} alone, and no other client's`,
      `${client} has opened the exported file, and it holds nobody else's data.`,
    ],
    runbook: [
      "write its runbook",
      `${client} has stopped and restarted the job from the runbook alone.`,
    ],
    offSwitch: [
      "write down its off switch",
      `${client} has stopped and restarted the job from the written off switch alone.`,
    ],
    contact: [`put someone at ${client} in charge`, "That person has agreed to look after it."],
    payment: [`move the payment to ${client}`, paysItself],
    plannedPayment: [`move the payment to ${client}, as planned`, paysItself],
    signIn: [
      `move the login to a mailbox and phone of ${client}`,
      `${client} signs in alone, and gets the reset mail and any login code.`,
    ],
    identity: [
      `run it under the login and keys of ${client}`,
      `Its settings show only the login and keys of ${client}, and it has run once with them.`,
    ],
    drill: ["try the off switch", `${client} has switched it off and on again, without help.`],
    access: [
      `remove the access of ${provider}`,
      `${client} opens its list of users, and ${provider} is not on it.`,
    ],
    failure: [
      "put right what did not work",
      `It is ready for ${client} to try again, on a new page of checks.`,
    ],
    retire: ["retire it", "The job is gone, and everything else still works."],
    cancel: [
      "cancel it",
      "The supplier confirms that it has ended, and everything else still works.",
    ],
    open: [
      `open an account of its own for ${client}`,
      `It is in the name of ${client}, who pays for it and signs in to it alone.`,
    ],
    move: [
      `move what needs it to the account of ${client}`,
      `The data is in the account of ${client}, and nothing of theirs uses the shared one.`,
    ],
    prove: [
      "prove that it still works",
      `${client} has seen it work since the move, and all that needs it too.`,
    ],
    beforeMoving: ["Check before anything moves", allIsWell],
    beforeEnding: ["Check before anything is taken away", allIsWell],
    waitUntilUnneeded: [
      "wait until nothing needs it",
      `${client} has seen each of them work without it, or has decided to do without.`,
    ],
    lastCopy: [
      "take a last copy",
      `${client} has opened a fresh export, or has decided that it needs none.`,
    ],
    waitForKeys: [
      `Wait until no job runs on the keys of ${provider}`,
      `Each of them runs under a login of ${client}, or ${client} has decided to do without it.`,
    ],
    rotate: [
      `Rotate every password and key that ${provider} knew`,
      "The old passwords and keys no longer work, and every job runs with the new ones.",
    ],
    waitUntilSafe: [
      `wait until it is safe without ${provider}`,
      `${client} can sign in alone, and nothing that relies on it runs as ${provider} or is paid by them.`,
    ],
    otherAdmins: [
      "Check the other admins",
      `${client} knows each of them, and has removed any who is ${provider} or works for them.`,
    ],
    waitForData: [
      `Wait until ${client} holds all its data`,
      `${client} has a copy of what each of them holds, or has decided that it needs none.`,
    ],
    deletion: [
      `Delete the data of ${client}, and confirm deletion in writing`,
      `${client} has it in writing that the copies of its data and keys are deleted.`,
    ],
    review: [
      "Record the work and scan again",
      "The result of this checklist goes to handover.ts done --from, which does both.",
    ],
  };
}

/** Gives a step's words for whoever does it. */
function stepWording(
  register: Register,
): (step: Step) => { title: string; who: string; test: string } {
  const { client, provider, systems } = register;
  const table = wordings(register);
  return ({ kind, position, person, title: planned }) => {
    const [action, test] = table[kind];
    const task = person ? `put ${person} in charge` : action;
    const who = `For ${isForClient(kind) ? client : provider} to do.`;
    const title = position === undefined ? task : `${systems[position].name}: ${task}`;
    // A system whose check failed may have left the register, and then only the plan has its name.
    return { title: kind === "failure" ? planned : title, who, test };
  };
}

function taskText(plan: Plan): string {
  const { register } = plan.scan;
  const wordingOf = stepWording(register);
  const left = stepsLeft(plan);
  const shown = new Set([...left.slice(0, -1).slice(0, MAX_TASK_STEPS - 1), ...left.slice(-1)]);
  const steps = [...shown].map((step) => {
    const { title, who, test } = wordingOf(step);
    const due = dueDay(step.phase, plan);
    const dueBy = deadlineInWords(step, plan) ?? (due && `Due by ${dayInWords(due)}.`);
    const requires = step.requires.filter((earlier) => shown.has(earlier)).map(({ id }) => id);
    const words = wordsAskedBy(step, register);
    const input = words?.isInTask &&
      { id: WORDS_INPUT, label: oneLine(words.label), kind: "text", required: words.isRequired };
    return {
      id: step.kind === "review" ? datedReviewId(plan.standing) : step.id,
      title: oneLine(title),
      body: proseToMarkdown(phrase([who, ...step.notes, dueBy])),
      requires: requires.length > 0 ? requires : undefined,
      inputs: input ? [input] : undefined,
      confirms: [{ id: "done", label: oneLine(test), required: true }],
    };
  });
  const title = oneLine(
    `Handover plan for ${register.client}: a checklist for ${register.provider}`,
  );
  // handback.ts would take "{{name}}" in a user's text for a variable, so the second brace is escaped.
  return indentedJson({ title, steps }).replace(/(?<=\{)\{/g, "\\u007b");
}

// ── pages/binder.ts ──────────────────────────────────────────────────────────────────────────────
// The binder: the one page that the client keeps.

/** What to do on the day that the provider is gone, in order. */
function firstDay(scan: Scan, risks: Risk[]): Prose[] {
  const { register } = scan;
  const { systems, provider } = register;
  const faulty = risks.filter(({ isOwn }) => isOwn).map(({ position }) => position);
  const pressing = [...new Set([...faulty, ...systems.keys()])];
  const isAdmin = ({ admins }: System): boolean => admins.includes(CLIENT);
  const isElsewhere = (party?: Party): boolean => party !== undefined && party !== CLIENT;
  const mayRely = faulty.length > 0 || systems.some(({ admins }) => admins.includes(PROVIDER));
  const action = (what: string, how: string, applies: (system: System) => boolean): Prose[] => {
    const positions = pressing.filter((position) => applies(systems[position]));
    if (positions.length === 0) return [];
    return [[{ strong: what }, ` ${how}: `, ...linksTo(positions, register), "."]];
  };
  return [
    [
      { strong: "Cancel nothing and remove nobody yet." },
      ` Most things keep running for a while${
        mayRely ? `, and some may rely on the logins of ${provider}` : ""
      }.`,
    ],
    ...action(
      "Take a copy of your data.",
      "Sign in and export while you can",
      (system) => isStore(system) && isAdmin(system) && system.exportHow !== "",
    ),
    ...action(
      "Take over the logins.",
      "Change the login address and the login codes to your own",
      (system) =>
        isAdmin(system) && (isElsewhere(system.mailbox) || isElsewhere(system.secondFactor)),
    ),
    ...action(
      "Take over the payments.",
      "Give the supplier your own card, the most urgent first",
      (system) => !system.shared && isElsewhere(system.billing?.payer),
    ),
    ...action(
      "Claim what you do not control.",
      "Write to each supplier's support with proof that the business is yours",
      (system) =>
        !isJob(system) && !system.shared &&
        (system.owner !== CLIENT || (isStore(system) && !isAdmin(system))),
    ),
    ...action(
      "Get your own in place of what is shared.",
      `These serve other clients of ${provider} too. Ask for a copy of your data, and open new accounts`,
      (system) => system.shared,
    ),
    ...action(
      "Move the jobs to your own logins.",
      "Give a new technician this binder, starting with",
      (system) => isElsewhere(system.runsAs),
    ),
    ...action("Watch the jobs.", "Have someone check each day that these still run", isJob),
    ...action(
      "Last, lock up.",
      `Once all of that works, change the passwords and keys, and remove ${provider} from`,
      (system) => system.admins.includes(PROVIDER),
    ),
  ];
}

/** The renewals of the systems that are at risk by themselves, the soonest first. */
function renewalDeadlines(scan: Scan, risks: Risk[]): Prose[] {
  const { register, today } = scan;
  const renewals = risks.flatMap(({ isOwn, position }) => {
    const day = register.systems[position].renews;
    return day && isOwn ? [{ position, day }] : [];
  });
  return renewals.sort((a, b) => soonest(a.day, b.day)).map(({ position, day }) => {
    const others = stoppedInWords(scan, position);
    return [
      { strong: `${dayInWords(day)}${day < today ? " (passed)" : ""}:` },
      " ",
      linkTo(position, register),
      ` is due for renewal.${others && ` ${others} would stop with it.`}`,
    ];
  });
}

function binderReport(scan: Scan, standing: Standing): Report {
  const { register, today } = scan;
  const { client, provider, systems } = register;
  const risks = findRisks(scan);
  const rows = rowsOf(scan, standing);
  const proof = proofOf(scan, rows, standing);
  const exit = standing.sheet?.exit;
  const deadlines = renewalDeadlines(scan, risks);
  const trees = dependencyTrees(scan, risks);
  const binder: Binder = {
    scan,
    standing,
    rows: Map.groupBy(rows, ({ gap }) => gap.position),
    risks: new Map(risks.map((risk) => [risk.position, risk])),
    lockouts: findLockouts(register),
  };
  const jobs = [...systems.keys()].filter((position) => isJob(systems[position]));
  const exposure = risks.length > 0
    ? exposureInWords(risks, scan)
    : `By the register, nothing would stop without ${provider}`;
  return {
    subject: `Handover binder for ${client}`,
    headline: `How to carry on without ${provider}`,
    tone: "plain",
    lead: phrase([
      `${exposure}.`,
      exit && `The day of parting is ${dayInWords(exit)}.`,
      "Keep this page where you can reach it without them, and print a copy.",
      "It needs no network and holds no passwords.",
    ]),
    blocks: [
      exposureFigure(risks, scan, proof),
      ...takenOffBlocks(proof, register),
      ...when(jobs.length > 0, [heading("How do I switch off\u2026"), indexBlock(jobs, register)]),
      heading("Index by name"),
      indexBlock([...systems.keys()], register),
      aside('Each number, here and in [square brackets], is an entry under "Every system".'),
      heading("The first day"),
      { kind: "steps", items: firstDay(scan, risks) },
      ...when(deadlines.length > 0, [
        heading("Dates that cannot slip"),
        { kind: "list", items: deadlines },
      ]),
      ...when(trees.length > 0, [
        heading("What needs what"),
        paragraph(
          "When a box stops, so does everything that hangs below it. \u25b2 marks a system at " +
            "risk. A figure such as (+3) counts more that would stop, drawn in another place.",
        ),
        pageOnly(() => markup`<div class="trees">${trees}</div>\n`),
      ]),
      heading("Every system"),
      paragraph(
        "Each fact says whose word it rests on. No tool has signed in to check any of them.",
      ),
      ...entryBlocks(binder),
      ...when(register.ended.length > 0, [
        heading("Ended"),
        paragraph(`You chose to retire or cancel these. The days are as stated by ${provider}.`),
        {
          kind: "list",
          items: register.ended.map(({ name, day }) => `${name}, on ${dayInWords(day)}`),
        },
      ]),
    ],
    footer: [
      ...standing.decider ? [`The latest reply is from ${deciderInWords(standing.decider)}.`] : [],
      `${asOf(today)} A system that is not in the register is not in this binder.`,
      ...selfCheckLines(standing),
    ],
    css: EXPOSURE_CSS + BINDER_CSS,
    enclosed: { page: "binder" },
  };
}

// ── pages/binder_entries.ts ──────────────────────────────────────────────────────────────────────
// The binder's numbered entries, one for each system, and the index that leads to them.

/** What the entries are made from. */
interface Binder {
  scan: Scan;
  standing: Standing;
  /** Each of these is by the system's position. */
  rows: Map<number, Row[]>;
  risks: Map<number, Risk>;
  lockouts: Map<number, Lockout>;
}

/** One line of an entry. `topic` says which kind of gap the fact bears on, if any. */
interface Fact {
  label: string;
  value: Prose | false | undefined;
  topic?: keyof typeof TOPICS;
  /** What stands in for a value that ought to be there. */
  lacking?: string | false;
}

const NOT_RECORDED = "Not recorded";

/** The trial that shows each kind of fact. A runbook is not here, since it can change unnoticed. */
const SHOWN_BY: Partial<Record<keyof typeof TOPICS, Trial>> = {
  ownership: "ownership",
  admin: "admin",
  signIn: "sign_in",
  export: "export",
  sharedExport: "copy",
  offSwitch: "off_switch",
  identity: "identity",
  payment: "payment",
};

/** Whose word a fact about the system at this position rests on. */
function whoseWord(topic: Fact["topic"], position: number, { scan, standing }: Binder): string {
  const { name, billing } = scan.register.systems[position];
  const stated = `stated by ${scan.register.provider}`;
  const trial = topic && SHOWN_BY[topic];
  const confirmation = trial && confirmationOf(name, scan, standing);
  if (!trial || !confirmation?.tried.includes(trial)) return stated;
  const { by, at } = confirmation.decider;
  const cost = trial === "payment" && billing && costInWords(billing)
    ? `; the cost is ${stated}`
    : "";
  return `confirmed by ${by} on ${dayInWords(at)}${cost}`;
}

/** A link that works on paper too, by the entry's number. */
function linkTo(position: number, { systems }: Register): Span {
  return { link: `${systems[position].name}\u00a0[${position + 1}]`, anchor: `system-${position}` };
}

/** Links to the first few systems, and a count of the rest. */
function linksTo(positions: number[], register: Register, most: number = 40): Span[] {
  const links = positions.slice(0, most).flatMap((at) => [", ", linkTo(at, register)]).slice(1);
  return positions.length > most ? [...links, ` and ${positions.length - most} more`] : links;
}

/** Systems in the order of their names, each with the number of its entry. */
function indexBlock(positions: number[], { systems }: Register): Block {
  const sorted = positions.map((position) => ({ position, key: foldName(systems[position].name) }))
    .sort((a, b) => a.key < b.key ? -1 : 1);
  const lines = sorted.map(({ position }) =>
    markup`<li><a href="#system-${position}"><span>${systems[position].name}</span> <b>${
      position + 1
    }</b></a></li>`
  );
  return pageOnly(() => markup`<ul class="index">${lines}</ul>\n`);
}

function testInWords(day: Day | undefined, isOld: boolean): string | undefined {
  return day && `${dayInWords(day)}${isOld ? ", too long ago" : ""}`;
}

/** The off switch comes first, since it is what an emergency calls for. */
function jobFacts(system: System, has: (cause: Cause) => boolean, tried: Trial[]): Fact[] {
  const { offSwitch, offSwitchTested } = system;
  return [
    {
      label: "Off switch",
      value: offSwitch && { strong: offSwitch },
      topic: "offSwitch",
      lacking: NOT_RECORDED,
    },
    {
      label: "Last test",
      value: offSwitch && testInWords(offSwitchTested, has("drill_stale")),
      // An owner who has tried it is named on the line above.
      lacking: offSwitch && !tried.includes("off_switch") && "None is recorded",
    },
  ];
}

function exportFacts(system: System, has: (cause: Cause) => boolean): Fact[] {
  const { nothingToExport, exportHow, exportTested, shared } = system;
  if (nothingToExport) return [{ label: "Export", value: `Nothing to export: ${nothingToExport}` }];
  return [
    {
      label: shared ? "Export of your data" : "Export",
      value: exportHow,
      topic: "export",
      lacking: NOT_RECORDED,
    },
    {
      label: "Last export",
      value: exportHow && testInWords(exportTested, has("export_stale")),
      lacking: exportHow && "None is recorded",
    },
  ];
}

function payerInWords(billing: Billing, register: Register): string {
  const parts = [nameOf(billing.payer, register) || NOT_RECORDED, costInWords(billing)];
  return [...parts, billing.rebilled && "billed on to you"].filter(Boolean).join(", ");
}

function factsOf(position: number, { scan, rows, standing }: Binder): Fact[] {
  const { register, dependencies } = scan;
  const system = register.systems[position];
  const { billing, shared, needs, renews } = system;
  const has = (cause: Cause): boolean =>
    rows.get(position)?.some(({ gap }) => gap.cause === cause) ?? false;
  const party = (label: string, topic: Fact["topic"], who?: Party | false): Fact =>
    typeof who === "string"
      ? { label, topic, value: nameOf(who, register), lacking: NOT_RECORDED }
      : { label, value: undefined };
  const admins = listInWords(system.admins.map((admin) => nameOf(admin, register)));
  const tried = confirmationOf(system.name, scan, standing)?.tried ?? [];
  const dependents = dependencies.neededBy[position];
  return [
    ...isJob(system) ? jobFacts(system, has, tried) : [],
    { label: "Site", value: siteLink(system) },
    party("Owner", "ownership", !isJob(system) && system.owner),
    { label: "Shared", value: shared && "It serves other clients too, so it cannot become yours" },
    {
      label: "Admins",
      value: admins,
      topic: "admin",
      lacking: isStore(system) && !shared && NOT_RECORDED,
    },
    party("Login mailbox", "signIn", system.mailbox),
    party("Login codes", "signIn", system.secondFactor),
    party("Runs as", "identity", system.runsAs),
    ...isStore(system) ? exportFacts(system, has) : [],
    {
      label: "Your copy",
      value: tried.includes("copy") && "It opens, and is complete",
      topic: "sharedExport",
    },
    party("Contact", "contact", (isJob(system) || system.contact !== "") && system.contact),
    { label: "Paid by", value: billing && payerInWords(billing, register), topic: "payment" },
    { label: "Payment plan", value: billing?.transferPlan },
    { label: "Renews", value: renews && dayInWords(renews) },
    { label: "Needs", value: needs.length > 0 && linksTo(needs, register, Infinity) },
    { label: "Needed by", value: dependents.length > 0 && linksTo(dependents, register) },
    { label: "Notes", value: system.notes },
  ];
}

function factsBlock(position: number, binder: Binder): Block {
  const lines = factsOf(position, binder).filter(({ value, lacking }) => value || lacking)
    .map(({ label, value, topic, lacking }) => {
      const said = value
        ? markup`${proseToHtml(value)} <small>${whoseWord(topic, position, binder)}</small>`
        : lacking || "";
      return markup`<div><dt>${label}</dt><dd>${said}</dd></div>\n`;
    });
  return pageOnly(() => markup`<dl>${lines}</dl>\n`);
}

function lockoutBlock({ positions, isCertain }: Lockout, register: Register): Block {
  const places = linksTo(positions, register, 5);
  const text: Prose = isCertain
    ? [
      { strong: "You cannot reach its off switch alone." },
      " It is inside ",
      ...places,
      ", which you cannot sign in to.",
    ]
    : [
      { strong: "You may not reach its off switch alone." },
      " The job needs ",
      ...places,
      ", which you cannot sign in to.",
    ];
  return { kind: "callout", tone: "warn", text };
}

function acceptanceBlocks(rows: Row[] = []): Block[] {
  return rows.flatMap(({ gap, decision }) =>
    decision?.answer === "accept"
      ? [
        paragraph([
          { strong: "Accepted:" },
          ` ${sentence(gap.fault)} Accepted by ${deciderInWords(decision.decider)}.`,
        ]),
      ]
      : []
  );
}

/** A runbook that several jobs share is printed once. `printedAt` says under which of them. */
function runbookBlocks(position: number, binder: Binder, printedAt: Map<Runbook, number>): Block[] {
  const { register } = binder.scan;
  const system = register.systems[position];
  const { runbook } = system;
  const label: Span = { strong: "Runbook:" };
  if (runbook && isOnTheWeb(runbook)) {
    const link = runbook.path.trim();
    const url = link.replace(/^www\./i, "https://$&");
    return [
      paragraph([
        label,
        " it is at ",
        { link, url },
        ". The binder cannot hold a web page, so print that yourself.",
      ]),
    ];
  }
  if (!runbook || runbook.fault) {
    return when(isJob(system), [paragraph([label, " none that can be used."])]);
  }
  const printed = printedAt.get(runbook);
  if (printed !== undefined) return [paragraph([label, " see ", linkTo(printed, register), "."])];
  printedAt.set(runbook, position);
  const title = markup`<p class="title">${proseToHtml(label)} <small>${
    whoseWord("runbook", position, binder)
  }</small></p>`;
  return [pageOnly(() => markup`${title}${runbookMarkup(runbook.text)}`)];
}

function entryBlocks(binder: Binder): Block[] {
  const { scan } = binder;
  const printedAt = new Map<Runbook, number>();
  return scan.register.systems.map(({ name, kind }, position): Block => {
    const risk = binder.risks.get(position);
    const lockout = binder.lockouts.get(position);
    const title = markup`<h3><b class="number">${position + 1}</b> ${name} (${KINDS[kind]})</h3>\n`;
    const blocks: Block[] = [pageOnly(() => title)];
    if (risk) {
      const text: Prose = [{ strong: "At risk:" }, ` ${riskInWords(risk, scan)}.`];
      blocks.push({ kind: "callout", tone: "bad", text });
    }
    const failure = binder.standing.checks.open.get(foldName(name))?.failure;
    if (failure) {
      blocks.push({ kind: "callout", tone: "bad", text: sentence(failureInWords(failure)) });
    }
    if (lockout) blocks.push(lockoutBlock(lockout, scan.register));
    blocks.push(
      factsBlock(position, binder),
      ...acceptanceBlocks(binder.rows.get(position)),
      ...runbookBlocks(position, binder, printedAt),
    );
    return { kind: "card", blocks, anchor: `system-${position}` };
  });
}

// ── pages/runbook.ts ─────────────────────────────────────────────────────────────────────────────
// Renders a runbook's Markdown: headings, lists, quotes, tables, code, bold, italics and links.
// Comments are dropped. Anything else stays text, HTML included.
// A picture becomes a link, so that nothing is loaded.

const FENCE = /^\s*(`{3,}(?!.*`)|~{3,})/;
const MARKED_HEADING = /^ {0,3}(#{1,6}) +(\S.*)/;
const UNDERLINE = /^ {0,3}(?:={3,}|-{3,}) *$/;
const LIST_ITEM = /^( *)(?:[-*+\u2022]|(\d{1,9})[.)]) +(.*)/;
const QUOTE = /^ {0,3}> ?/;
const TABLE_RULE_CELL = /^:?-+:?$/;

/** Lists and quotes below this depth stay text. */
const MAX_NESTING = 8;

/** Every span has a bounded length, so that a line of stray marks takes linear time. */
const SPAN = new RegExp(
  [
    "\\\\(?<escaped>[`*_[\\]|<>#])",
    "`(?<code>[^`\\n]{1,500})`",
    "!?\\[(?<label>[^[\\]\\n]{1,300})\\]\\((?<target>(?:[^()\\s]|\\([^()\\s]{0,100}\\)){1,2000})\\)",
    "<?(?<address>https?://[^\\s<>]{0,2000}[^\\s<>.,;:!?)'\"*])>?",
    "\\*\\*(?<bold>\\S(?:[^]{0,500}?\\S)??)\\*\\*",
    "(?<!\\w)__(?<alsoBold>[^\\s_][^_]{0,500})__(?!\\w)",
    "(?<![\\w*])[*_](?<italic>[^\\s*_](?:[^*_\\n]{0,300}[^\\s*_])?)[*_](?![\\w*])",
  ].join("|"),
  "g",
);

function inlineMarkup(text: string): Insert[] {
  const parts: Insert[] = [];
  let done = 0;
  for (const match of text.matchAll(SPAN)) {
    parts.push(text.slice(done, match.index), spanMarkup(match));
    done = match.index + match[0].length;
  }
  return [...parts, text.slice(done)];
}

function spanMarkup(match: RegExpExecArray): Insert {
  const { escaped, code, label, target, address, bold, alsoBold, italic } = match.groups ?? {};
  if (escaped) return escaped;
  if (code) return markup`<code>${code}</code>`;
  if (address) return linkOut(address, address);
  if (italic) return markup`<em>${inlineMarkup(italic)}</em>`;
  if (!label) return markup`<strong>${inlineMarkup(bold ?? alsoBold)}</strong>`;
  // Paper cannot be clicked, so there the address is printed too.
  return isSafeLink(target)
    ? [linkOut(target, label), markup`<span class="address"> (${target})</span>`]
    : `${label} (${target})`;
}

/** A block that starts at a line, and the line after its end. */
type Found = { html: Insert; end: number } | undefined;
type BlockReader = (lines: string[], start: number, depth: number) => Found;

/** The first line from `start` on that does not belong, or the number of lines. */
function endOfRun(
  lines: string[],
  start: number,
  belongs: (line: string, at: number) => boolean,
): number {
  let end = start;
  while (end < lines.length && belongs(lines[end], end)) end++;
  return end;
}

function readFence(lines: string[], start: number): Found {
  const fence = FENCE.exec(lines[start])?.[1];
  if (!fence) return undefined;
  const last = endOfRun(lines, start + 1, (line) => !line.trim().startsWith(fence));
  return { html: markup`<pre>${lines.slice(start + 1, last).join("\n")}</pre>`, end: last + 1 };
}

function readIndentedCode(lines: string[], start: number): Found {
  const end = endOfRun(lines, start, (line) => line.startsWith("    "));
  if (end === start || LIST_ITEM.test(lines[start])) return undefined;
  const code = lines.slice(start, end).map((line) => line.slice(4));
  return { html: markup`<pre>${code.join("\n")}</pre>`, end };
}

/** An entry's own heading is of the third level, so all of a runbook's are of the fourth. */
function readHeading(lines: string[], start: number): Found {
  const marked = MARKED_HEADING.exec(lines[start])?.[2];
  if (marked) return { html: markup`<h4>${inlineMarkup(marked)}</h4>`, end: start + 1 };
  if (UNDERLINE.test(lines[start])) return { html: markup`<hr>`, end: start + 1 };
  if (!UNDERLINE.test(lines[start + 1] ?? "")) return undefined;
  return { html: markup`<h4>${inlineMarkup(lines[start])}</h4>`, end: start + 2 };
}

function readQuote(lines: string[], start: number, depth: number): Found {
  if (depth >= MAX_NESTING || !QUOTE.test(lines[start])) return undefined;
  const end = endOfRun(lines, start, (line) => QUOTE.test(line));
  const quoted = lines.slice(start, end).map((line) => line.replace(QUOTE, ""));
  return { html: markup`<blockquote>${blocksMarkup(quoted, depth + 1)}</blockquote>`, end };
}

/** An item holds the lines that are indented below it, which may be any blocks. */
function readList(lines: string[], start: number, depth: number): Found {
  const first = LIST_ITEM.exec(lines[start]);
  if (depth >= MAX_NESTING || !first) return undefined;
  const [, indent, firstNumber] = first;
  const items: Markup[] = [];
  let end = start;
  while (end < lines.length) {
    const item = LIST_ITEM.exec(lines[end]);
    if (!item || item[1].length > indent.length || !item[2] !== !firstNumber) break;
    const next = endOfRun(lines, end + 1, (line) => !line.trim() || line.startsWith(`${indent} `));
    const margin = item[0].length - item[3].length;
    const below = lines.slice(end + 1, next)
      .map((line) => line.slice(0, margin).trimStart() + line.slice(margin));
    items.push(markup`<li>${blocksMarkup([item[3], ...below], depth + 1)}</li>`);
    end = next;
  }
  const html = firstNumber
    ? markup`<ol start="${firstNumber}">${items}</ol>`
    : markup`<ul>${items}</ul>`;
  return { html, end };
}

function cellsOf(line: string): string[] {
  return line.trim().replace(/^\||(?<!\\)\|$/g, "").split(/(?<!\\)\|/).map((cell) => cell.trim());
}

function readTable(lines: string[], start: number): Found {
  const rule = lines[start + 1] ?? "";
  const isTable = lines[start].includes("|") && rule.includes("|") &&
    cellsOf(rule).every((cell) => TABLE_RULE_CELL.test(cell));
  if (!isTable) return undefined;
  const end = endOfRun(lines, start + 2, (line) => line.includes("|"));
  const head = cellsOf(lines[start]).map((cell) =>
    markup`<th scope="col">${inlineMarkup(cell)}</th>`
  );
  const rows = lines.slice(start + 2, end).map((line) =>
    markup`<tr>${cellsOf(line).map((cell) => markup`<td>${inlineMarkup(cell)}</td>`)}</tr>`
  );
  const html = markup`<table><thead><tr>${head}</tr></thead><tbody>${rows}</tbody></table>`;
  return { html, end };
}

/** The blocks that may follow a paragraph with no empty line between. */
const BLOCK_READERS: BlockReader[] = [readFence, readList, readQuote, readTable, readHeading];

function blocksMarkup(lines: string[], depth: number): Insert[] {
  const blocks: Insert[] = [];
  let text: string[] = [];
  const endParagraph = (): void => {
    if (text.length > 0) blocks.push(markup`<p>${inlineMarkup(text.join("\n"))}</p>`);
    text = [];
  };
  for (let at = 0; at < lines.length;) {
    let found: Found = lines[at].trim() ? undefined : { html: "", end: at + 1 };
    if (text.length === 0) found ??= readIndentedCode(lines, at);
    for (const read of BLOCK_READERS) found ??= read(lines, at, depth);
    if (found) {
      endParagraph();
      blocks.push(found.html);
    } else {
      text.push(lines[at]);
    }
    at = found?.end ?? at + 1;
  }
  endParagraph();
  return blocks;
}

/** A fenced block, a span of code, or a comment. A comment that is never closed stays text. */
const CODE_OR_COMMENT =
  /^[ \t]*(`{3,}(?!.*`)|~{3,})[^]*?(?:^[ \t]*\1|(?![^]))|`[^`\n]{1,500}`|<!--[^]*?(?:-->|(?![^]))/gm;

/** A comment is its writer's own note, which Markdown hides too. In code it is part of the text. */
function withoutComments(text: string): string {
  return text.replace(
    CODE_OR_COMMENT,
    (found) => found.startsWith("<!--") && found.endsWith("-->") ? "" : found,
  );
}

function runbookMarkup(text: string): Markup {
  const lines = withoutComments(text).replaceAll("\u00a0", " ").split(/\r\n?|\n/).map((line) =>
    line.trimEnd()
  )
    .map((line) => line.replace(/^\t+/, (tabs) => "    ".repeat(tabs.length)));
  return markup`<div class="runbook">${blocksMarkup(lines, 0)}</div>\n`;
}

// ── pages/binder_trees.ts ────────────────────────────────────────────────────────────────────────
// Draws the binder's trees of what needs what.

/** Sizes, in the units of the drawing. */
const TREE = {
  width: 340,
  indent: 18,
  maxDepth: 4,
  lineHeight: 17,
  padding: 10,
  gap: 6,
  letterWidth: 7.4,
};

/** Breaks a name into lines for SVG, which wraps nothing itself. Wide letters count for more. */
function wrapLabel(label: string, letters: number): string[] {
  const width = (text: string): number =>
    text.length + 0.8 * text.replace(/[^MWmw@\u2e80-\uffff]/g, "").length +
    0.3 * text.replace(/[^A-LN-VX-Z]/g, "").length;
  const pieces = oneLine(label).match(new RegExp(`\\S{1,${Math.floor(letters / 2)}}\\s*`, "gu")) ??
    [];
  const lines = [""];
  for (const piece of pieces) {
    if (width((lines.at(-1) + piece).trim()) > letters) lines.push(piece);
    else lines[lines.length - 1] += piece;
  }
  return lines;
}

/**
 * One small tree for each system that others need, since a single graph is unreadable on a phone. A
 * system's branch is drawn once. Where it comes up again, its box only counts what would stop with it.
 */
function dependencyTrees(
  { register: { systems }, dependencies }: Scan,
  risks: Risk[],
): Markup[] {
  const { neededBy, stopCounts } = dependencies;
  const atRisk = new Set(risks.map(({ position }) => position));
  const widestFirst = (a: number, b: number): number => stopCounts[b] - stopCounts[a];
  const drawn = new Set<number>();

  const drawTree = (root: number): Markup => {
    const parts: Markup[] = [];
    let y = 1;
    const drawBox = (position: number, depth: number, parentBottom: number): void => {
      const { name } = systems[position];
      const x = 1 + depth * TREE.indent;
      const opens = depth < TREE.maxDepth && !drawn.has(position);
      const more = opens || stopCounts[position] === 0 ? "" : ` (+${stopCounts[position]})`;
      const label = `${atRisk.has(position) ? "\u25b2 " : ""}${name}${more}`;
      const lines = wrapLabel(label, Math.floor((TREE.width - x - 18) / TREE.letterWidth));
      const top = y;
      const height = lines.length * TREE.lineHeight + TREE.padding;
      const width = TREE.width - x - 1;
      const texts = lines.map((line, at) =>
        markup`<text x="${x + 8}" y="${top + (at + 1) * TREE.lineHeight + 1}">${line}</text>`
      );
      if (depth > 0) parts.push(markup`<path d="M${x - 10} ${parentBottom}V${top + 13}h10"/>`);
      const tone = atRisk.has(position) ? "bad" : "plain";
      const box = markup`<rect x="${x}" y="${top}" width="${width}" height="${height}" rx="5"/>`;
      parts.push(markup`<g class="${tone}">${box}${texts}</g>`);
      y += height + TREE.gap;
      if (!opens) return;
      drawn.add(position);
      for (const dependent of neededBy[position].toSorted(widestFirst)) {
        drawBox(dependent, depth + 1, top + height);
      }
    };
    drawBox(root, 0, 0);
    const needers = namesInWords(neededBy[root].map((position) => systems[position]), 5);
    const label = `${systems[root].name} is needed by ${needers}`;
    return markup`<svg viewBox="0 0 ${TREE.width} ${y}" role="img" aria-label="${label}">${parts}</svg>\n`;
  };
  const roots = [...systems.keys()].filter((position) => stopCounts[position] > 0);
  const trees: Markup[] = [];
  for (const root of roots.sort(widestFirst)) {
    if (!drawn.has(root)) trees.push(drawTree(root));
  }
  return trees;
}

// ── pages/binder_style.ts ────────────────────────────────────────────────────────────────────────
// The binder's styles.

const BINDER_CSS = `
.trees {
  columns: 20rem;
  column-gap: 1.5rem;
}
.trees svg {
  width: 100%;
  max-width: 24rem;
  padding-bottom: 1rem;
  break-inside: avoid;
}
.trees rect {
  fill: var(--tone-bg);
  stroke: var(--tone);
}
.trees text {
  fill: var(--ink);
  font-size: 13px;
}
.trees path {
  fill: none;
  stroke: var(--edge);
  stroke-width: 1.5;
}
.index {
  columns: 17rem;
  column-gap: 2rem;
  padding: 0;
  list-style: none;
}
.index li {
  margin: 0;
  break-inside: avoid;
}
.index a {
  display: flex;
  justify-content: space-between;
  gap: .8rem;
  padding: .3rem 0;
  border-bottom: 1px dotted var(--edge);
  text-decoration: none;
}
.index b {
  white-space: nowrap;
}
.number {
  display: inline-block;
  min-width: 1.7em;
  margin-right: .2em;
  padding: .1em .3em;
  border: 2px solid var(--ink);
  border-radius: .3em;
  text-align: center;
}
.card small {
  display: inline-block;
  color: var(--soft);
  font-size: .78rem;
  font-style: italic;
}
.card .callout {
  padding: .45rem .7rem;
  font-size: .92rem;
}
.title {
  break-after: avoid;
}
.runbook {
  padding: .1rem 0 .1rem .9rem;
  border-left: .2rem solid var(--line);
  font-size: .95rem;
}
.runbook h4 {
  margin: .7rem 0 0;
  break-after: avoid;
}
.runbook p {
  margin: .1rem 0 .6rem;
  white-space: pre-wrap;
}
.runbook ul,
.runbook ol,
.runbook li,
.runbook li p {
  margin: .15rem 0;
}
.runbook blockquote {
  margin: .4rem 0;
  padding-left: .8rem;
  border-left: .2rem solid var(--edge);
}
.address {
  display: none;
}
@media screen and (max-width:36rem) {
  dl > div {
    display: grid;
    grid-template-columns: 6.2rem 1fr;
    gap: .6rem;
  }
  .runbook thead {
    position: static;
    clip-path: none;
  }
  .runbook tbody {
    display: table-row-group;
  }
  .runbook tr {
    display: table-row;
  }
  .runbook th,
  .runbook td {
    display: table-cell;
    min-width: 0;
    padding: .3rem .5rem .3rem 0;
    overflow-wrap: anywhere;
  }
}
@media print {
  .index {
    columns: 3;
  }
  .index a {
    padding: .1rem 0;
  }
  .address {
    display: inline;
  }
  .trees {
    columns: 2;
  }
  .trees svg {
    max-width: 21rem;
  }
  h2 + p {
    break-after: avoid;
  }
  .card {
    padding: .6rem .8rem;
  }
  dl > div {
    padding: .12rem 0;
  }
}
`;

// ── pages/status.ts ──────────────────────────────────────────────────────────────────────────────
// The status of every client, as lines and as a page.

function waitingInWords({ waiting_for }: ClientStatus): string {
  return waiting_for.map(({ who, to }) => `${who} to ${to}`).join(", and ") || "nobody";
}

function statusLine({ status, proof }: Client): string {
  if ("error" in status) return `${status.register}: CANNOT BE READ: ${status.error}`;
  const { client, ready, open, accepted, held, overdue, next } = status;
  const parts = [
    `${client}: ${ready ? "READY" : "NOT READY"}, ${open} open, ${accepted} accepted, ${held} held`,
    `waiting for ${waitingInWords(status)}`,
    ...overdue > 0 ? [`${overdue} overdue`] : [],
    ...next ? [`next: ${next.day}, ${next.what}`] : [],
  ].join("; ");
  return proof ? `${parts}. ${proof}` : parts;
}

function firstDuesInWords(dues: Due[]): string {
  return dues.slice(0, 3).map(({ day, what }) => `${dayInWords(day)}: ${what}`).join("\n");
}

/** A register that cannot be read comes first, and a client who is ready last. */
function urgencyOf({ status }: Client): number {
  if ("error" in status) return 2;
  return status.ready ? 0 : 1;
}

function statusCard({ status, dues, proof }: Client, today: Day): Block {
  if ("error" in status) {
    const text: Prose = [{ strong: "Cannot be read:" }, ` ${status.error}`];
    const callout: Block = { kind: "callout", tone: "bad", text };
    return { kind: "card", blocks: [subheading(status.register), callout] };
  }
  const { client, ready, open, accepted, held, at_risk, confirmed, last_reply } = status;
  const overdue = dues.filter(({ day }) => day < today);
  const coming = dues.filter(({ day }) => day >= today);
  const moreOverdue = overdue.length > 3 ? `\nand ${overdue.length - 3} more` : "";
  const rows: [string, string][] = [
    ["At risk", at_risk > 0 ? counted(at_risk, "system") : ""],
    ["Confirmed", proof || `${confirmed.systems} of ${counted(confirmed.of, "system")}`],
    ["Waiting for", waitingInWords(status)],
    ["Overdue", firstDuesInWords(overdue) + moreOverdue],
    ["Due next", firstDuesInWords(coming)],
    ["Latest reply", last_reply ?? ""],
  ];
  const counts = ` ${open} open, ${accepted} accepted, ${held} held`;
  return {
    kind: "card",
    blocks: [
      subheading(client),
      {
        kind: "callout",
        tone: ready ? "good" : "warn",
        text: [{ strong: ready ? "READY:" : "NOT READY:" }, counts],
      },
      { kind: "facts", rows: rows.filter(([, value]) => value) },
    ],
  };
}

function statusReport(clients: Client[], today: Day): Report {
  const needy = clients.filter((client) => urgencyOf(client) > 0).length;
  const all = counted(clients.length, "client");
  return {
    subject: "Handover status",
    headline: needy > 0
      ? `${needy} of ${all} ${needy > 1 ? "need" : "needs"} attention`
      : `${clients.length} of ${all} ready`,
    tone: needy > 0 ? "warn" : "good",
    lead:
      "A gap is open until the work on it is done or the owner accepts it. It is held if the owner " +
      "has replied and left it undecided.",
    blocks: [
      heading("Clients"),
      ...clients.toSorted((a, b) => urgencyOf(b) - urgencyOf(a))
        .map((client) => statusCard(client, today)),
    ],
    footer: [`${asOf(today)} This page names every client, so it is for the provider alone.`],
  };
}

// ── pages/calendar.ts ────────────────────────────────────────────────────────────────────────────
// The days on which something is due, as an iCalendar file.

/** RFC 5545, 3.1: at most 75 octets a line, broken between characters and continued after a space. */
function foldCalendarLine(line: string): string {
  const encoder = new TextEncoder();
  const pieces: string[] = [];
  let rest = line;
  while (rest !== "") {
    const { read } = encoder.encodeInto(rest, new Uint8Array(pieces.length > 0 ? 74 : 75));
    pieces.push(rest.slice(0, read));
    rest = rest.slice(read);
  }
  return pieces.join("\r\n ");
}

/** All-day events. A UID leaves the day out, so that a calendar moves the event when its day moves. */
async function calendarText(clients: Client[]): Promise<string> {
  const stamp = new Date().toISOString().replace(/[-:]|\.\d+/g, "");
  const events = new Map<string, string[]>();
  for (const { status, dues } of clients) {
    if ("error" in status) continue;
    for (const { key, day, what } of dues) {
      const hash = await sha256(`${foldName(status.client)} ${key}`);
      const uid = `${hash.slice(0, 32)}@handover-kit`;
      events.set(uid, [
        "BEGIN:VEVENT",
        `UID:${uid}`,
        `DTSTAMP:${stamp}`,
        `DTSTART;VALUE=DATE:${day.replaceAll("-", "")}`,
        `DTEND;VALUE=DATE:${addDays(day, 1).replaceAll("-", "")}`,
        `SUMMARY:${oneLine(`${status.client}: ${what}`).replace(/[\\;,]/g, "\\$&")}`,
        "TRANSP:TRANSPARENT",
        "END:VEVENT",
      ]);
    }
  }
  const head = ["BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:-//Handover Kit//handover.ts//EN"];
  return [...head, ...[...events.values()].flat(), "END:VCALENDAR"]
    .map((line) => foldCalendarLine(line) + "\r\n").join("");
}

// ── io/register_file.ts ──────────────────────────────────────────────────────────────────────────
// Reads a register from disk, and takes its fingerprints.

interface RegisterFile {
  path: string;
  bytes: Uint8Array<ArrayBuffer>;
  value: unknown;
  today: Day;
  /** Every system that the file lists, ended or not. */
  listed: Register;
  /** The systems that are in use. `openRecords` narrows what counts as ended to the owner's word. */
  register: Register;
  remarks: Remarks;
}

/** A folder stands for the `handover.json` in it. */
function readRegisterFile(named: string, today: Day): RegisterFile {
  const path = statOf(named)?.isDirectory ? join(named, "handover.json") : named;
  const file = registerFileOf(path, readBytes(path, JSON_LIMIT_MIB), today);
  tellWarnings(file.remarks);
  return file;
}

/** Reads these bytes as if they were the file at `path`. */
function registerFileOf(
  path: string,
  bytes: Uint8Array<ArrayBuffer>,
  today: Day,
): RegisterFile {
  const value = parseJson(decodeText(bytes, path), path);
  const remarks = noRemarks(path);
  const listed = readRegister(value, { today, remarks, runbookAt: runbookReader(dirname(path)) });
  noteSecrets(value, listed, remarks);
  const register = withoutEnded(listed, () => true);
  return { path, bytes, value, today, listed, register, remarks };
}

/** An editor of the file's text, with any byte-order mark still on it. */
function editorOf({ bytes, listed }: RegisterFile): RegisterEditor {
  return new RegisterEditor(new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes), listed);
}

/** Up to this size the parts are joined, which is quicker than loading `node:crypto`. */
const MAX_JOINED_MIB = 16;

/** A runbook counts once for every job that shares it, so the whole may be far larger than the files. */
async function sha256OfParts(parts: Uint8Array[]): Promise<string> {
  const size = parts.reduce((sum, { length }) => sum + length, 0);
  if (size > MAX_JOINED_MIB * MIB) {
    const hash = (await import("node:crypto")).createHash("sha256");
    for (const part of parts) hash.update(part);
    return hash.digest("hex");
  }
  const whole = new Uint8Array(size);
  let filled = 0;
  for (const part of parts) {
    whole.set(part, filled);
    filled += part.length;
  }
  return await sha256(whole);
}

/** A command asks for these several times, and they depend only on what was read. */
const fingerprintsTaken = new WeakMap<Register, Fingerprints>();

async function fingerprintsOf(file: RegisterFile): Promise<Fingerprints> {
  const fingerprints = fingerprintsTaken.get(file.listed) ?? await takeFingerprints(file);
  fingerprintsTaken.set(file.listed, fingerprints);
  return fingerprints;
}

async function takeFingerprints({ bytes, value, listed }: RegisterFile): Promise<Fingerprints> {
  const runbooks = listed.systems.flatMap(({ runbook }) => runbook?.bytes ? [runbook] : []);
  // As in the Python kit: the register, then each runbook's path and bytes, each ended by a zero byte.
  const encoder = new TextEncoder();
  const zero = new Uint8Array(1);
  const parts = runbooks.flatMap(({ path, bytes }) =>
    bytes ? [encoder.encode(path), zero, bytes, zero] : []
  );
  const texts = [...new Set(runbooks)]
    .map(({ path, text, fault }) => [path, fault ?? text.replace(/\r\n?/g, "\n").trimEnd()]);
  const [state, content] = await Promise.all([
    sha256OfParts([bytes, ...parts]),
    sha256(canonicalJson([value, texts])),
  ]);
  return { state, content };
}

// ── io/folder.ts ─────────────────────────────────────────────────────────────────────────────────
// Reads, checks and writes the OUT folder.

/** An OUT folder, read and checked. */
interface Records {
  out: string;
  history: History<HandoverEvent>;
  standing: Standing;
  found: FoundRecords;
  /** How many entries of the history are on disk. */
  saved: number;
  /** The files to write before the history when work has changed the register. */
  registerFiles?: FileToWrite[];
  /** Gives the sheet's pages, when those on disk lag behind the history. */
  sheetPages?: () => Iterable<OutFile>;
}

function outLayout(): OutLayout<HandoverEvent> {
  return {
    tool: "handover",
    records: Object.keys(RECORDS),
    ownKeys: ["version", "entry", "content", "owner", "deciders"],
    pages: ["decisions.html", "checks.html"],
    witnesses: [
      {
        file: "receipt.txt",
        fingerprint: /^Fingerprint: ([0-9a-f]{16})\s*$/m,
        claim: "is for a decision",
      },
    ],
    fits: (name, record, entries) => agrees(RECORDS[name](standingOf(entries)), record),
    wasAdopted: async (name, record, first) =>
      first.event === "adopted" && first.adopted?.hashes[name] === await pythonKitHash(record),
  };
}

async function readRecords(out: string): Promise<Records> {
  const { history, found } = await readOutFolder(out, outLayout());
  return {
    out,
    history,
    standing: standingOf(history.entries),
    found,
    saved: history.entries.length,
  };
}

async function extended(
  records: Records,
  file: RegisterFile,
  event: HandoverEvent,
): Promise<Records> {
  return await withEntry(await withLapses(records, file), file, event);
}

async function withEntry(
  records: Records,
  file: RegisterFile,
  event: HandoverEvent,
): Promise<Records> {
  const history = await extendHistory(records.history, file.register.client, event);
  return { ...records, history, standing: standingOf(history.entries) };
}

/**
 * Closes the cards that no longer fit the register, so that whichever command saves next makes that
 * final. A look ahead with --today must not end a confirmation, so the day is at most the real one.
 */
async function withLapses(
  records: Records,
  file: RegisterFile,
  day: Day = [file.today, now().slice(0, 10)].sort()[0],
): Promise<Records> {
  const lapse = nextLapse(records.standing, file.register, day);
  return lapse ? await withEntry(records, file, lapse) : records;
}

function isFresh({ sheet }: Standing, { state, content }: Fingerprints): boolean {
  return sheet?.state === state || sheet?.content === content;
}

/** Refuses unless there is a sheet, the register is unchanged, and the sheet has that day's gaps. */
function requireFreshSheet(
  records: Records,
  file: RegisterFile,
  fingerprints: Fingerprints,
): void {
  const { out, standing } = records;
  if (!standing.sheet) throw stale(`there is no sheet in ${out}`, "write one first", ["sheet"]);
  if (!isFresh(standing, fingerprints)) {
    throw stale(
      "the register or a runbook changed after the sheet was made",
      "write a new sheet. A gap that has not changed keeps its number and its decision",
      ["sheet"],
    );
  }
  const { day, exit, owner, version } = standing.sheet;
  if (!day) return; // A sheet of the Python kit has no day, and was checked when it was adopted.
  // A sheet of version 1 was made by other rules. A gap that it lacks still keeps a plan from READY.
  if (version === 1) return;
  const rows = rowsOf(scanRegister(file.register, day, exit), standing);
  const fits = rows.length === standing.open.length && rows.every(({ n }) => n !== undefined) &&
    isSameName(owner.name, file.register.owner.name);
  if (!fits) {
    throw stale(`the sheet in ${out} does not fit the register`, "write a new one", ["sheet"]);
  }
}

/** Writes any changed register, the history, the records that lag behind it, and then the documents. */
function save(
  { out, history, standing, found, registerFiles, sheetPages }: Records,
  documents: Iterable<OutFile>,
): string[] {
  const { entries } = history;
  const isBehind = (name: string): boolean =>
    standing.latest?.event === "adopted"
      ? !found[name]
      : found[name]?.entry !== standing.latest?.hash;
  const reply = entries.findLast((entry) => entry.event === "decision");
  function* files(): Generator<OutFile> {
    if (found["pending.json"]?.entry !== standing.latest?.hash) {
      yield [HISTORY_FILE, historyFile(history)[1]];
    }
    for (const [name, make] of Object.entries(RECORDS)) {
      const record = isBehind(name) && make(standing);
      if (record) yield [name, recordText(record)];
    }
    if (reply && !textIfThere(join(out, "receipt.txt"))?.includes(fingerprintOf(reply))) {
      yield ["receipt.txt", receiptText(reply, standingOf(entries.slice(0, reply.seq)))];
    }
    yield* sheetPages?.() ?? [];
    yield* documents;
  }
  function* inOrder(): Generator<FileToWrite> {
    yield* registerFiles ?? [];
    for (const [name, text] of files()) yield [join(out, name), text];
  }
  const wrote = writeFiles(inOrder());
  // A former owner's decisions live on in the history alone.
  const isOutdated = found["decisions.json"] && !standing.decider &&
    standing.latest?.event !== "adopted";
  if (isOutdated) Deno.removeSync(join(out, "decisions.json"));
  return wrote;
}

// ── io/opening.ts ────────────────────────────────────────────────────────────────────────────────
// Opens the OUT folder of a register, and catches up with what has happened outside the history: a
// killed command, a register that was put back, and ticks. Nothing is written before `save`.

/** It also brings `file` up to date, so read the register from that afterwards. */
async function openRecords(out: string, file: RegisterFile): Promise<Records> {
  const stored = await readRecords(out);
  if (stored.standing.progress.namedAt.size > 0) readAgainIfChanged(file);
  let records = await withInterruptedWork(stored, file);
  requireSameClient(records.history, file.register.client);
  file.register = endedByOwner(file.listed, records.standing);
  warnOfUnapprovedEndings(file);
  if (records !== stored && isFresh(records.standing, await fingerprintsOf(file))) {
    records = withSheetPages(records, file);
  }
  const isPythonKit = !records.standing.latest && Object.values(records.found).some(Boolean);
  if (isPythonKit) {
    records = await extended(records, file, await adoption(out, records.found, file));
  }
  records = await withRestoredBackup(records, file);
  return await withLapses(await withTicks(records, file), file);
}

/** `done` may have changed the register while this command waited for its turn in the folder. */
function readAgainIfChanged(file: RegisterFile): void {
  const bytes = readBytes(file.path, JSON_LIMIT_MIB);
  if (bytes.length === file.bytes.length && bytes.every((byte, at) => byte === file.bytes[at])) {
    return;
  }
  const current = registerFileOf(file.path, bytes, file.today);
  if (current.remarks.findings.length > 0) {
    throw stale(`${file.path} changed while this command was running`, "run it again");
  }
  Object.assign(file, current);
}

function warnOfUnapprovedEndings({ path, register: { systems, owner } }: RegisterFile): void {
  for (const { name } of systems.filter(({ ended }) => ended)) {
    tell(
      `warning: ${path}: ${name} counts as in use despite "ended", since ${owner.name} has not retired or cancelled it`,
    );
  }
}

/** An undoing that cannot be done is only a warning here, since the command was about something else. */
async function tryUndoing(
  records: Records,
  file: RegisterFile,
  undone: DoneStep[],
  source: "backup" | "ticks",
): Promise<Records> {
  const work = await withUndoing(records, file, undone, source);
  tell(
    work.errors.map(({ path, message }) =>
      `warning: ${path} could not be taken back, and still counts as done: ${message}`
    ),
  );
  if (work.errors.length > 0) return records;
  tell(`warning: ${listInWords(undone.map(stepLabel))}: taken back ${WORK_SOURCES[source]}`);
  Object.assign(file, work.file);
  return work.records;
}

/** To put the `.bak` back in the register's place takes back the `done` that made it. */
async function withRestoredBackup(records: Records, file: RegisterFile): Promise<Records> {
  const { history: { entries }, standing: { sheet, progress } } = records;
  if (!sheet?.refreshed) return records;
  const earlier = entries.slice(0, sheet.seq - 1).findLast((entry) => "open" in entry);
  const steps = [...progress.steps.values()].filter(({ entry: { seq, source } }) =>
    source !== "ticks" && seq > (earlier?.seq ?? 0) && seq < sheet.seq
  );
  const latest = steps.findLast(({ finished }) => finished)?.entry;
  if (!latest || earlier?.content !== (await fingerprintsOf(file)).content) return records;
  const undone = steps.filter(({ entry }) => entry === latest).map(({ id, finished }) => ({
    id,
    finished,
  }));
  return await tryUndoing(records, file, undone, "backup");
}

async function withTicks(before: Records, file: RegisterFile): Promise<Records> {
  const { out, history: { entries }, standing } = before;
  const path = join(out, "handover-plan.md");
  const markdown = textIfThere(path) ?? "";
  if (markdown.includes("\0")) {
    throw new Refusal(`${path} is not UTF-8 text, so its ticks cannot be read`, {
      hint: "save it as UTF-8 and try again; or, if you ticked nothing in it, delete it",
    });
  }
  const { ticked, fingerprint } = readBoxes(markdown);
  if (!standing.latest || ticked.size === 0) return before;
  const madeFrom = entries.findLast((entry) =>
    !fingerprint || fingerprintOf(entry) === fingerprint
  );
  if (!madeFrom) {
    tell(`warning: ${path} was not made from this history, so its ticks are not read`);
    return before;
  }
  const { steps, undone } = tickChanges(ticked, madeFrom.seq, standing, file.register);
  const unticked = undone.filter(({ finished }) => !finished);
  const unfinished = undone.filter(({ finished }) => finished);
  const records = steps.length + unticked.length > 0
    ? await withWorkEntry(before, file, { source: "ticks", steps, undone: unticked })
    : before;
  return unfinished.length > 0 ? await tryUndoing(records, file, unfinished, "ticks") : records;
}

// ── io/documents.ts ──────────────────────────────────────────────────────────────────────────────
// Makes the files of the plan and the binder, and keeps those in a folder up to date.

function planIn({ standing }: Records, { register, today }: RegisterFile): Plan {
  return makePlan(scanRegister(register, today, standing.sheet?.exit), standing);
}

function planFiles(plan: Plan): OutFile[] {
  const report = planReport(plan);
  return [
    ["handover-plan.md", renderMarkdown(report)],
    ["handover-plan.html", renderHtml(report)],
    ["handover-task.json", taskText(plan)],
  ];
}

/** An earlier plan must not go on saying READY, or asking for work that the owner has withdrawn. */
function renewedPlan(records: Records, file: RegisterFile): OutFile[] {
  const exists = ["handover-plan.md", "handover-plan.html", "handover-task.json"]
    .some((name) => statOf(join(records.out, name)));
  const plan = exists ? planFiles(planIn(records, file)) : [];
  return [...plan, ...renewedBinder(records, file)];
}

function binderFile({ standing }: Records, { register, today }: RegisterFile): OutFile {
  return ["binder.html", renderHtml(binderReport(scanRegister(register, today), standing))];
}

/** A binder that lags behind the plan would mislead its reader just when it matters. */
function renewedBinder(records: Records, file: RegisterFile): OutFile[] {
  return statOf(join(records.out, "binder.html")) ? [binderFile(records, file)] : [];
}

// ── io/sheet.ts ──────────────────────────────────────────────────────────────────────────────────
// Adds a sheet to the records of a folder.

interface NewSheet {
  records: Records;
  event: SheetEvent;
  rows: NumberedRow[];
  scan: Scan;
}

function* pagesOfSheet(
  scan: Scan,
  rows: NumberedRow[],
  before: Standing,
  after: Standing,
): Generator<OutFile> {
  const report = sheetReport(scan, rows, before, after);
  yield ["decisions.md", renderMarkdown(report)];
  yield ["decisions.txt", renderText(report)];
  yield ["decisions.html", renderHtml(report)];
}

/** Nothing is written yet: `save` writes the sheet's pages with the rest. */
async function withSheet(
  before: Records,
  file: RegisterFile,
  { exit, refreshed }: Pick<SheetEvent, "exit" | "refreshed">,
): Promise<NewSheet> {
  const scan = scanRegister(file.register, file.today, exit);
  const rows = numberedRows(scan, before.standing);
  const event = {
    ...nextSheet(scan, rows, before.standing, await fingerprintsOf(file)),
    refreshed,
  };
  const records = await extended(before, file, event);
  const sheetPages = (): Iterable<OutFile> =>
    pagesOfSheet(scan, rows, before.standing, records.standing);
  return { records: { ...records, sheetPages }, event, rows, scan };
}

/** A sheet that follows finished work. Any parting stays as it is. */
async function withRefreshedSheet(before: Records, file: RegisterFile): Promise<Records> {
  const { records } = await withSheet(before, file, {
    exit: before.standing.sheet?.exit,
    refreshed: true,
  });
  return records;
}

/** Has `save` write the latest sheet's pages again. The register must be the one that it was made from. */
function withSheetPages(records: Records, { register }: RegisterFile): Records {
  const { history: { entries }, standing: { sheet } } = records;
  if (!sheet?.day || sheet.version === 1) return records;
  const { day, exit, seq } = sheet;
  const sheetPages = (): Iterable<OutFile> => {
    const scan = scanRegister(register, day, exit);
    const before = standingOf(entries.slice(0, seq - 1));
    return pagesOfSheet(
      scan,
      numberedRows(scan, before),
      before,
      standingOf(entries.slice(0, seq)),
    );
  };
  return { ...records, sheetPages };
}

// ── io/work.ts ───────────────────────────────────────────────────────────────────────────────────
// Adds finished work, or its undoing, to the records and the register. Nothing is written yet.

/** The records and the register as they are to be saved, or the errors that leave both as they were. */
interface WorkDone {
  records: Records;
  file: RegisterFile;
  changes: Change[];
  errors: Finding[];
}

type Work = Pick<DoneEvent, "source" | "steps" | "undone">;

/** Adds the entry alone. That is all that a tick needs. */
async function withWorkEntry(
  records: Records,
  file: RegisterFile,
  work: Work,
): Promise<Records> {
  const { standing } = records;
  const { latest, sheet, progress } = standing;
  const needsRoster = sheet?.exit && !progress.roster &&
    isFresh(standing, await fingerprintsOf(file));
  const roster = needsRoster ? changedRoster(file.register, sheet.exit, progress) : undefined;
  const state = latest?.state ?? "";
  return await extended(records, file, { event: "done", state, day: file.today, ...work, roster });
}

function editedFile(file: RegisterFile, editor: RegisterEditor, standing: Standing): RegisterFile {
  if (editor.changes.length === 0) return file;
  const edited = registerFileOf(file.path, new TextEncoder().encode(editor.text()), file.today);
  return { ...edited, register: endedByOwner(edited.listed, standing) };
}

function rowsIn({ register, today }: RegisterFile, standing: Standing): Row[] {
  return rowsOf(scanRegister(register, today, standing.sheet?.exit), standing);
}

/** The faults that the changes would bring into the register, each under the step that made them. */
function faultsBrought(
  edited: RegisterFile,
  changed: Map<string, Change[]>,
  code: string,
): Finding[] {
  const stepOf = new Map(
    changed.entries().flatMap(([id, changes]) =>
      changes.map(({ system }) => [foldName(system), id] as const)
    ),
  );
  return edited.remarks.findings.map(({ path, message }) => {
    const [, position, key = path] = /^systems\[(\d+)\]\.(.*)/.exec(path) ?? [];
    const name = edited.listed.systems[Number(position)]?.name;
    const id = stepOf.get(foldName(name ?? "")) ?? [...changed.keys()][0];
    return { code, path: stepLabel({ id }), message: phrase([name && `${name}:`, key, message]) };
  });
}

async function withRegisterFiles(
  records: Records,
  old: RegisterFile,
  edited: RegisterFile,
  steps: UndoFile["steps"],
): Promise<Records> {
  if (edited === old) return records;
  const { history: { lines, entries }, saved } = records;
  const { content } = await fingerprintsOf(edited);
  const latest = { after: entries[saved - 1]?.hash ?? "", lines: lines.slice(saved), content };
  return { ...records, registerFiles: changedRegisterFiles(old, edited, { steps, latest }) };
}

/** The register must fit the latest sheet, and `findBlockers` must have found nothing. */
async function withClaims(
  before: Records,
  file: RegisterFile,
  { scan }: Plan,
  claims: Claim[],
  source: Work["source"],
): Promise<WorkDone> {
  const editor = editorOf(file);
  const changed = new Map(claims.map((claim) => [claim.step.id, achieve(claim, scan, editor)]));
  const edited = editedFile(file, editor, before.standing);
  const faults = faultsBrought(edited, changed, "D02");
  const errors = faults.length > 0
    ? faults
    : gapsLeft(claims, rowsIn(edited, before.standing), before.standing);
  if (errors.length > 0) return { records: before, file, changes: [], errors };

  const steps = claims.map(({ step: { id, provedBy, items } }) => ({
    id,
    finished: provedBy === "register" ? items ?? [] : undefined,
  }));
  let records = await withWorkEntry(before, edited, { source, steps, undone: [] });
  if (edited === file) return { records, file, changes: [], errors };
  const kept = readUndoFile(file).steps;
  for (const [id, changes] of changed) {
    const entry = records.standing.progress.steps.get(id)?.entry.hash;
    if (entry && changes.length > 0) kept[id] = { entry, changes };
  }
  records = await withRefreshedSheet(records, edited);
  records = await withRegisterFiles(records, file, edited, kept);
  return { records, file: edited, changes: editor.changes, errors };
}

/** The register's reader has the last word on whether a step's words close its gap. */
function gapsLeft(claims: Claim[], rows: Row[], standing: Standing): Finding[] {
  const claimed = new Map(
    claims.flatMap((claim) => (claim.step.items ?? []).map((n) => [n, claim])),
  );
  return rows.flatMap(({ gap, replaces, n = replaces?.n }) => {
    const claim = claimed.get(n ?? 0);
    // A replaced system has a new export gap of its own, which is not the gap that was claimed.
    if (!claim || gap.shared !== itemOf(standing, n ?? 0).shared) return [];
    const how = claim.words ? `with ${excerpt(claim.words)}` : "even after this step,";
    const message = `${gap.system}: ${how} the gap would stay open: ${gap.fault}`;
    return [{ code: "D02", path: `item ${n}`, message }];
  });
}

/** Puts back what these steps replaced, the latest first, and opens their items again. */
async function withUndoing(
  before: Records,
  file: RegisterFile,
  undone: DoneStep[],
  source: Work["source"],
): Promise<WorkDone> {
  const refused = (errors: Finding[]): WorkDone => ({ records: before, file, changes: [], errors });
  const kept = readUndoFile(file).steps;
  const editor = editorOf(file);
  const changed = changesToTakeBack(undone, kept, before.standing.progress);
  for (const [id, changes] of changed) {
    const stuck = changes.find((change) => !editor.takeBack(change));
    if (!stuck) continue;
    const message = `${stuck.system}: ${
      stuck.path.join(".")
    } has changed since; take that back first`;
    return refused([{ code: "D05", path: stepLabel({ id }), message }]);
  }
  const edited = editedFile(file, editor, before.standing);
  const faults = edited === file ? [] : faultsBrought(edited, changed, "D05");
  if (faults.length > 0) return refused(faults);

  let records = await withWorkEntry(before, edited, { source, steps: [], undone });
  const errors = stillClosed(undone, edited, records.standing);
  if (errors.length > 0) return refused(errors);
  // After an untick, a new sheet would also take in other edits of the register that nobody asked about.
  const mayRefresh = source !== "ticks" || isFresh(before.standing, await fingerprintsOf(file));
  if (mayRefresh && undone.some(({ finished }) => finished)) {
    records = await withRefreshedSheet(records, edited);
  }
  records = await withRegisterFiles(records, file, edited, kept);
  return { records, file: edited, changes: editor.changes, errors };
}

function changesToTakeBack(
  undone: DoneStep[],
  kept: UndoFile["steps"],
  { steps }: Progress,
): Map<string, Change[]> {
  const named = new Set(undone.map(({ id }) => id));
  const recorded = [...steps.values()].filter(({ id, entry }) =>
    named.has(id) && kept[id]?.entry === entry.hash
  );
  return new Map(recorded.toReversed().map(({ id }) => [id, kept[id].changes.toReversed()]));
}

/** An item is open again only if the register shows the very gap that the owner answered. */
function stillClosed(undone: DoneStep[], file: RegisterFile, standing: Standing): Finding[] {
  const open = new Set(rowsIn(file, standing).map(({ n }) => n));
  const isOpen = (n: number): boolean => {
    const item = itemOf(standing, n);
    return isCheck(item) ? positionOf(item.system, file.register) !== undefined : open.has(n);
  };
  return undone.flatMap(({ finished }) => finished ?? []).filter((n) => !isOpen(n)).map((n) => {
    const why = standing.closed.has(n)
      ? "the item has been put to the owner again since then, or the client has a new owner"
      : `the register does not show its gap, and ${
        undoFilePath(file)
      } does not hold what it said before; put that back by hand first`;
    return { code: "D05", path: `item ${n}`, message: `${itemOf(standing, n).system}: ${why}` };
  });
}

// ── io/undo_file.ts ──────────────────────────────────────────────────────────────────────────────
// The file beside a register in which `done` keeps what it replaced. That may be private, so it
// cannot go into the history. The file also makes a kill between the register and the history harmless.

interface UndoFile {
  /** For each finished step: the hash of the entry that recorded it, and what it changed. */
  steps: Record<string, { entry: string; changes: Change[] }>;
  /** The lines that the latest change of the register added to the history. */
  latest?: { after: string; lines: string[]; content: string };
}

function undoFilePath({ path }: RegisterFile): string {
  return `${path}.undo.bak`;
}

/** It throws for a value that lacks a part altogether. */
function isWhole({ steps, latest }: UndoFile): boolean {
  const isChange = ({ system, path }: Change): boolean =>
    typeof system === "string" && path.length > 0;
  return Object.values(steps).every(({ changes }) => changes.every(isChange)) &&
    (latest === undefined || latest.lines.length > 0);
}

/** Nothing but `--undo` depends on this file, so a damaged one must not stop any other command. */
function readUndoFile(file: RegisterFile): UndoFile {
  const path = undoFilePath(file);
  const text = textIfThere(path);
  if (text === undefined) return { steps: {} };
  try {
    const { steps, latest } = JSON.parse(text);
    if (isWhole({ steps, latest })) return { steps, latest };
  } catch {
    // Text that is no JSON, or has another shape, is reported below.
  }
  tell(
    `warning: ${path} is damaged, so done --undo cannot take back the steps that were ` +
      "recorded in it",
  );
  return { steps: {} };
}

/** The files of a changed register, in the order of writing. Each is as private as the register was. */
function changedRegisterFiles(
  old: RegisterFile,
  { bytes }: RegisterFile,
  undo: UndoFile,
): FileToWrite[] {
  const mode = statOf(old.path)?.mode ?? undefined;
  const note =
    "What handover.ts done replaced, for --undo. It may hold private notes: do not share it.";
  // A register that is a link stays one.
  const target = linkOrStatOf(old.path)?.isSymlink ? Deno.realPathSync(old.path) : old.path;
  return [
    [`${old.path}.bak`, readBytes(old.path, JSON_LIMIT_MIB), mode],
    [undoFilePath(old), indentedJson({ version: 1, note, ...undo }), mode],
    [target, bytes, mode],
  ];
}

/**
 * The register is written before the history. If a command was killed between the two, this adds the
 * lines that it did not get to write.
 */
async function withInterruptedWork(records: Records, file: RegisterFile): Promise<Records> {
  const { latest } = readUndoFile(file);
  const { path, tool, lines, entries } = records.history;
  if (!latest || latest.after !== (entries.at(-1)?.hash ?? "")) return records;
  const fingerprints = await fingerprintsOf(file);
  if (latest.content !== fingerprints.content) return records;
  const history = await readChain<HandoverEvent>(
    [...lines, ...latest.lines].join("\n"),
    path,
    tool,
  );
  return { ...records, history, standing: standingOf(history.entries) };
}

// ── io/adoption.ts ───────────────────────────────────────────────────────────────────────────────
// Adopts an OUT folder of the Python kit as the first entry of a history.

async function adoption(
  out: string,
  found: FoundRecords,
  file: RegisterFile,
): Promise<SheetEvent> {
  const pending = found["pending.json"];
  const decisions = found["decisions.json"];
  const listed = pending && listedItems(pending)?.values().toArray();
  if (!pending || !listed || typeof pending.state !== "string") {
    throw altered(`${join(out, "pending.json")} is missing, or is not a sheet's list of items`);
  }
  const { register } = file;
  const scan = scanRegister(register, file.today);
  const fingerprints = await fingerprintsOf(file);
  const items = pythonKitItems(listed, scan);
  const decided = decisions && pythonKitDecisions(decisions, pending.state, items);
  const isUnchanged = pending.state === fingerprints.state;
  if (isUnchanged) requirePythonKitFit(listed, decided, file);
  else if (
    items.length > 0 && items.every(({ system }) => positionOf(system, register) === undefined)
  ) {
    throw belongsElsewhere(out, "another client: none of its systems is in this register");
  }
  // An acceptance is asked again if the register has changed since, or if other systems would stop
  // too, because the Python kit never told the owner that.
  const isInDoubt = (item: Item): boolean =>
    !isUnchanged ||
    (isRisk(item) && scan.dependencies.stopCounts[positionOf(item.system, register) ?? 0] > 0);
  const hashes: Record<string, string> = {};
  for (const [name, record] of Object.entries(found)) {
    if (record) hashes[name] = await pythonKitHash(record);
  }
  const isSameOwner = !decided || isSameName(decided.by, register.owner.name);
  return {
    event: "adopted",
    state: pending.state,
    content: isUnchanged ? fingerprints.content : "",
    owner: isSameOwner ? register.owner : { name: decided.by, email: "" },
    review_after_days: register.reviewAfterDays,
    items,
    open: runsOf(items.map(({ n }) => n)),
    closed: {},
    lapsed: items.filter((item) => decided?.answers[item.n] === "accept" && isInDoubt(item))
      .map(({ n }) => n),
    needs: needsByName(register),
    adopted: { label: PYTHON_KIT_LABEL, hashes, decided },
  };
}

/**
 * Each item must be a gap that the Python kit could have found. That kit knew the client only by the
 * word "client" and asked every account for an export, so the register is read again in that way.
 */
function requirePythonKitFit(
  listed: Item[],
  decided: Decided | undefined,
  file: RegisterFile,
): void {
  const nameless = { ...file.value as JsonObject, client: "", client_owner: "" };
  const register = readRegister(nameless, {
    today: LAST_DAY,
    remarks: noRemarks(file.path),
    runbookAt: runbookReader(dirname(file.path)),
  });
  for (const system of register.systems) system.nothingToExport = "";
  const keyOf = ({ code, kind, system }: Omit<Item, "n">): string =>
    `${code} ${kind} ${foldName(system)}`;
  const possible = Map.groupBy(scanRegister(register, LAST_DAY).gaps, keyOf);
  for (const item of listed) {
    // Each gap can account for only one item.
    const gap = possible.get(keyOf(item))?.pop();
    if (!gap) {
      throw altered(`item ${item.n} in pending.json does not fit its system in the register`);
    }
  }
  const places = listed.toSorted((a, b) => a.n - b.n)
    .map(({ system }) => positionOf(system, register) ?? 0);
  if (places.some((place, at) => place < places[at - 1])) {
    throw altered("the items in pending.json are not in the order of the register");
  }
  if (decided && !isSameName(decided.by, file.register.owner.name)) {
    throw altered(`decisions.json was not decided by ${file.register.owner.name}`);
  }
}

// ── commands/next.ts ─────────────────────────────────────────────────────────────────────────────
// Chooses what comes next in a handover, from where the client stands.

function nextIsSheet(call: Call, { owner }: Register): Next {
  return { text: `write the questions for ${owner.name}`, command: nextCommand(call, "sheet") };
}

/** `pages` are files in OUT. A mail can stand for the owner only if the register has the address. */
function nextIsReply(call: Call, { owner }: Register, ...pages: string[]): Next {
  const paths = listInWords(pages.map((page) => join(outFolderOf(call), page)));
  const reply = besideInputs(call, owner.email ? "reply.eml" : "reply.txt");
  const who = owner.email ? "a person" : owner.name;
  return {
    text: `send ${paths} to ${owner.name}, save the reply as ${reply}, then ${who} runs`,
    command: nextCommand(call, "reply", owner.email ? "--email" : "--reply-file", reply),
  };
}

function nextIsTrying(call: Call, register: Register): Next {
  return nextIsReply(call, register, "checks.html", ...hasBinder(call) ? ["binder.html"] : []);
}

function hasBinder(call: Call): boolean {
  return statOf(join(outFolderOf(call), "binder.html")) !== undefined;
}

/** A plan takes long to make for a large register, so only the end of a parting makes one. */
function nextInFolder(call: Call, scan: Scan, standing: Standing, isCurrent: boolean): Next {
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
async function nextFor(call: Call, file: RegisterFile, standing: Standing): Promise<Next> {
  const scan = scanRegister(file.register, file.today, standing.sheet?.exit);
  return nextInFolder(call, scan, standing, isFresh(standing, await fingerprintsOf(file)));
}

function nextAfterPlan(call: Call, plan: Plan, records: Records): Next {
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

// ── commands/warnings.ts ─────────────────────────────────────────────────────────────────────────
// Warns the provider about a page before it is sent. More than one command writes such a page.

/** The page's mail button needs one address, and recording that mail needs the other. */
function warnOfMissingAddresses(call: Call, { path, register }: RegisterFile): void {
  if (register.providerEmail) return;
  const ofOwner = register.owner.email ? [] : ["--owner-email", "ADDRESS"];
  const flags = ["--provider-email", "ADDRESS", ...ofOwner];
  tell(
    "warning: the register has no provider_email, so the owner's reply will have no recipient. " +
      "Add it with this command, then write the page again: " +
      kitCommand(call, "import_register.ts", path, ...flags),
  );
}

/** A system may have been removed because it is another client's, so the provider must know before sending. */
function warnOfTakenOff(page: string, register: Register, standing: Standing): void {
  const names = takenOffSystems(register, standing);
  if (names.length === 0) return;
  tell(
    `warning: the ${page} tells ${register.owner.name} what was taken off the register: ` +
      fewInWords(names, 10),
  );
}

// ── commands/register.ts ─────────────────────────────────────────────────────────────────────────
// The commands `init`, `schema` and `check`.

function initCommand(call: Call): number {
  return writeBlanks(call, {
    fresh: [["handover.json", indentedJson(BLANK_REGISTER)], ["runbooks/job.md", BLANK_RUNBOOK]],
    next: (path) => ({
      text: `fill in ${path}, then list the gaps`,
      command: nextCommand(call, "scan"),
    }),
  });
}

function schemaCommand(call: Call): number {
  return printSchema(call, schemaDocument("Handover register", REGISTER_SCHEMA));
}

function checkCommand(
  call: Call,
  { listed, remarks: { findings: errors, warnings } }: RegisterFile,
): number {
  const ok = errors.length === 0;
  const systems = listed.systems.length;
  const verdict = ok ? "OK" : "NOT OK";
  const summary = `register ${verdict}: ${errors.length} error(s), ${systems} system(s)`;
  const next = ok
    ? { text: "list the gaps", command: nextCommand(call, "scan") }
    : nextAfterErrors(call);
  const json = { ok, ready: ok ? undefined : false, systems, errors, warnings, next };
  finish(call, json, [...errors.map(findingLine), summary], ok ? "good" : "bad");
  return ok ? EXIT.fine : EXIT.findings;
}

/** For the binder, which gives no verdict, and must be had in an emergency whatever keys are misspelt. */
function withReadableRegister(run: RegisterCommand): Command["run"] {
  return (call) => {
    const file = readRegisterFile(call.args[0], todayOf(call));
    const forgiven = forgiveMisspellings(file.remarks);
    tell(forgiven.map(({ path, message }) => `warning: ${path} ${message}`));
    return runIfSound(run, call, file);
  };
}

/** A command that goes on only with a sound register. */
function withRegister(run: RegisterCommand): Command["run"] {
  return (call) => runIfSound(run, call, readRegisterFile(call.args[0], todayOf(call)));
}

type RegisterCommand = (call: Call, file: RegisterFile) => number | Promise<number>;

function runIfSound(
  run: RegisterCommand,
  call: Call,
  file: RegisterFile,
): number | Promise<number> {
  return file.remarks.findings.length > 0 ? checkCommand(call, file) : run(call, file);
}

// ── commands/scan.ts ─────────────────────────────────────────────────────────────────────────────
// The command `scan`, which lists the gaps and says whether the register is READY.

/** In a long chain every system stops most others, so the full lists grow with the square. */
const MAX_STOPS_IN_JSON = 5_000_000;

function gapsAsJson(
  { register, dependencies }: Scan,
  rows: Row[],
  withRecords: boolean,
): JsonObject[] {
  const names = rows.reduce(
    (sum, { gap }) => sum + (isRisk(gap) ? dependencies.stopCounts[gap.position] : 0),
    0,
  );
  if (names > MAX_STOPS_IN_JSON) {
    throw new Refusal(
      "the JSON would list over 5,000,000 names of systems that would stop, which is the limit",
      {
        hint: "scan without --json, or have them counted instead of listed",
        run: ["impact", "--json"],
      },
    );
  }
  return rows.map((row) => {
    const { code, system, kind, detail, position } = row.gap;
    const stops = isRisk(row.gap) ? stoppedBy(dependencies, position) : undefined;

    return {
      code,
      system,
      kind,
      detail,
      stops: stops?.sort((a, b) => a - b).map((at) => register.systems[at].name),
      n: row.n,
      accepted: withRecords ? isAccepted(row) : undefined,
    };
  });
}

function failureAsJson(failed: FailedCheck): JsonObject {
  const { code, system, kind, n } = failed.item;
  return { code, system, kind, detail: failedInWords(failed), n, accepted: false };
}

/** Without --out, a scan knows nothing of what the owner has decided in the usual folder. */
function nextAfterScan(call: Call, scan: Scan, standing: Standing, isCurrent: boolean): Next {
  const out = outFolderOf(call);
  if (call.has("out") || !statOf(join(out, HISTORY_FILE))) {
    return nextInFolder(call, scan, standing, isCurrent);
  }
  const text = `scan again, taking into account what ${scan.register.owner.name} has decided`;
  return { text, command: nextCommand(call, "scan", "--out", out) };
}

/** A scan can be READY while the plan is not, so this goes just above the verdict. */
function partingWarning(isCurrent: boolean): string {
  const why = isCurrent
    ? "the parting has steps left, which the plan command lists"
    : "the register has changed since the parting's last sheet, so steps may be left";
  return `warning: ${why}. READY here means only that no gap is open, not that the parting is finished`;
}

async function scanCommand(call: Call, file: RegisterFile): Promise<number> {
  const out = call.value("out");
  if (call.has("confirmed") && out === undefined) {
    throw new Refusal("--confirmed needs the folder that holds the owner's answers", {
      hint: "name it with --out",
      run: ["scan", "--out", outFolderOf(call), "--confirmed"],
    });
  }
  const standing = out === undefined ? standingOf([]) : (await openRecords(out, file)).standing;
  if (out && !standing.latest) {
    tell(`warning: there is no sheet in ${out}, so no gap counts as accepted`);
  }
  const scan = scanRegister(file.register, file.today, standing.sheet?.exit);
  const rows = rowsOf(scan, standing);
  const accepted = rows.filter(isAccepted).length;
  const systems = file.register.systems.length;
  const proof = proofOf(scan, rows, standing);
  const { failures, toEnd, confirmed } = proof;
  const ready = isRegisterReady(rows, proof);

  const isCurrent = standing.sheet !== undefined && isFresh(standing, await fingerprintsOf(file));
  const isPartingLeft = ready && isPartingUnfinished(scan, standing, isCurrent);
  const caveats = isPartingLeft ? [partingWarning(isCurrent)] : [];
  const next = nextAfterScan(call, scan, standing, isCurrent);
  const fallsShort = call.has("confirmed") && (!isAllConfirmed(confirmed) || isPartingLeft);
  if (call.has("json")) {
    const { warnings } = file.remarks;
    tell(caveats);
    sayJson({
      ready,
      systems,
      gaps: [...gapsAsJson(scan, rows, out !== undefined), ...failures.map(failureAsJson)],
      to_end: toEnd.length > 0 ? toEnd.map(({ item }) => item.system) : undefined,
      confirmed: out === undefined ? undefined : confirmed,
      parting_unfinished: isPartingLeft || undefined,
      warnings: warnings.length > 0 ? warnings : undefined,
      next,
    });
  } else {
    say(rows.map(({ gap: { code, system, kind, detail }, decision }) => {
      const mark = decision?.answer === "accept"
        ? ` (accepted by ${deciderInWords(decision.decider)})`
        : "";
      return `${code} ${system} (${kind}): ${detail}${mark}.`;
    }));
    say(leftOfChecks(proof));
    say([calledOffInWords(scan, standing)].filter(Boolean));
    if (out && (ready || standing.checks.page || call.has("confirmed"))) {
      say(confirmedInWords(confirmed, file.register));
    }
    const allowed = out ? `, ${accepted} accepted` : "";
    const counts = `${rows.length + failures.length} gap(s) across ${systems} system(s)${allowed}`;
    tell(caveats);
    tellNext(next);
    if (!ready) say(`handover NOT READY: ${counts}`, "bad");
    else if (fallsShort) say(`handover READY: ${counts}; but --confirmed is not met`, "warn");
    else say(`handover READY: ${counts}`, "good");
  }
  return ready && !fallsShort ? EXIT.fine : EXIT.findings;
}

// ── commands/impact.ts ───────────────────────────────────────────────────────────────────────────
// The command `impact`, which says what would stop if the provider vanished today.

function impactCommand(call: Call, { register, today }: RegisterFile): number {
  // It counts what would stop, so no gap needs to name those systems.
  const scan = scanRegister(register, today, undefined, () => "");
  const risks = findRisks(scan);
  const { systems, provider } = register;
  const { stopCounts } = scan.dependencies;
  const next = { text: "list every gap", command: nextCommand(call, "scan") };
  if (call.has("json")) {
    const at_risk = risks.map(({ position, gaps, isOwn, through, by }) => ({
      system: systems[position].name,
      because: [...isOwn ? [position] : [], ...through].map((at) => systems[at].name),
      by: by ?? null,
      gaps: gaps.map(({ code }) => code),
      stop_count: stopCounts[position],
    }));
    sayJson({ systems: systems.length, at_risk, next });
    return EXIT.fine;
  }
  say(risks.map((risk) => {
    const { position, by } = risk;
    const deadline = by ? `by ${by}${by < today ? " (passed)" : ""}` : "at any time";
    const others = stopCounts[position] > 0
      ? `; ${stopCounts[position]} more would stop with it`
      : "";
    return `${systems[position].name}, ${deadline}: ${riskInWords(risk, scan)}${others}.`;
  }));
  const inherited = risks.flatMap(({ position, renewal = position }) =>
    renewal === position ? [] : [systems[renewal]]
  );
  say(
    [...new Set(inherited)].map(({ name, renews }) =>
      `${renews} is the day on which ${name} renews.`
    ),
  );
  const first = risks[0]?.by ? `, the first by ${risks[0].by}` : "";
  tellNext(next);
  say(
    `without ${provider}: ${risks.length} of ${systems.length} system(s) at risk${first}`,
    risks[0] ? "bad" : "good",
  );
  return EXIT.fine;
}

// ── commands/sheet.ts ────────────────────────────────────────────────────────────────────────────
// The command `sheet`, which writes the questions for the owner.

async function sheetCommand(call: Call, file: RegisterFile): Promise<number> {
  const [, out] = call.args;
  const isCalledOff = call.value("exit")?.toLowerCase() === "none";
  const named = isCalledOff ? undefined : dayFlag(call, "exit");
  makeFolder(out);
  using _lock = lockFolder(out);
  const before = await openRecords(out, file);
  // A forgotten flag must not drop the provider's access from a parting that is under way.
  const exit = isCalledOff ? undefined : named ?? before.standing.sheet?.exit;
  if (exit && exit < file.today) tell(`warning: the day of parting, ${exit}, has passed`);
  const { records, event, rows, scan } = await withSheet(before, file, { exit });
  const { standing } = records;
  const wrote = save(records, renewedPlan(records, file));

  const asked = askedRows(rows).map(({ n }) => n);
  warnOfSharedCosts(standing, event, out);
  warnOfTakenOff("sheet", file.register, before.standing);
  warnOfUnrecordedOwners(call, file, withNoRecordedOwner(rows));
  if (asked.length > 0) warnOfMissingAddresses(call, file);

  const fresh = rows.filter(({ n }) => !before.standing.items.has(n));
  const closed = Object.keys(event.closed).map(Number);
  const renumbered = fresh.flatMap(({ n, replaces }) =>
    replaces ? [{ from: replaces.n, to: n }] : []
  );
  const gone = closed.length - new Set(renumbered.map(({ from }) => from)).size;
  const calledOff = isCalledOff ? calledOffInWords(scan, standing) : "";
  const wasClosed = closedInWords(standing);
  const lines = [
    ...closed.map((n) => `closed: item ${n}, ${wasClosed[n]}`),
    ...before.standing.sheet
      ? fresh.map(({ n, gap }) => `new: item ${n}, ${gap.system}: ${gap.detail}`)
      : [],
    ...event.lapsed.map((n) => `due for review: item ${n}, ${itemOf(standing, n).system}`),
    ...exit
      ? [`parting on ${exit}${named ? "" : ", as on the last sheet (--exit none calls it off)"}`]
      : [],
    ...calledOff ? [calledOff] : [],
    `sheet ready for ${file.register.owner.name}: ${asked.length} to decide, ` +
    `${rows.filter(({ decision }) => decision).length} carried over, ${gone} closed` +
    (renumbered.length > 0 ? `, ${renumbered.length} renumbered` : ""),
  ];
  const json = {
    asked,
    new: fresh.map(({ n }) => n),
    closed,
    renumbered: renumbered.length > 0 ? renumbered : undefined,
    due_for_review: event.lapsed,
  };
  const next = asked.length > 0
    ? nextIsReply(call, file.register, "decisions.html")
    : await nextFor(call, file, standing);
  finish(call, { ok: true, gaps: rows.length, ...json, exit: exit ?? null, wrote, next }, lines);
  return EXIT.fine;
}

/** Said once, on the sheet that first has the system as shared. */
function warnOfSharedCosts(standing: Standing, { closed }: SheetEvent, out: string): void {
  for (const { n, system } of itemsWithSharedCosts(standing)) {
    if (!closed[n]) continue;
    tell(
      `warning: an earlier sheet asked who pays for ${system}, so ${join(out, HISTORY_FILE)} may ` +
        "hold its cost; if no sheet has been sent, start again in an empty OUT folder",
    );
  }
}

/** An import leaves owners blank, and a sheet that is sent like that alarms the owner for nothing. */
function warnOfUnrecordedOwners(call: Call, { path }: RegisterFile, systems: string[]): void {
  if (systems.length === 0) return;
  tell(
    `warning: no owner is recorded for ${fewInWords(systems, 5)}, so the ` +
      `sheet shows ${systems.length > 1 ? "them" : "it"} as at risk. Before you send it, fill in ` +
      `account_owner in ${path}, or the column "Account owner" of the spreadsheet that you then ` +
      `import again with: ${kitCommand(call, "import_register.ts", path, "SPREADSHEET")}`,
  );
}

// ── commands/plan.ts ─────────────────────────────────────────────────────────────────────────────
// The command `plan`, which writes the approved work in a safe order.

async function planCommand(call: Call, file: RegisterFile): Promise<number> {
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
function leftOfParting(plan: Plan): string[] {
  if (plan.ready || !plan.scan.exit || plan.approvals.length > 0) return [];
  const left = stepsLeft(plan).filter(({ provedBy }) => provedBy).map(stepLabel);
  if (left.length === 0) return [];
  return [
    `The parting has steps left: ${fewInWords(left, 5)}. ` +
    "They keep the plan from READY, although its last line counts only approved items.",
  ];
}

function planVerdict({ ready, approvals, accepted, held, proof }: Plan): string {
  const failed = proof.failures.length > 0
    ? `, ${counted(proof.failures.length, "failed check")}`
    : "";
  const counts = `${approvals.length} step(s), ${accepted.length} accepted, ${held.length} held`;
  return `plan ${ready ? "READY" : "NOT READY"}: ${counts}${failed}`;
}

// ── commands/done.ts ─────────────────────────────────────────────────────────────────────────────
// The command `done`, which records the provider's word that approved work is finished.

/** What one call comes to, before anything is written. */
interface Outcome extends WorkDone {
  done: { id: string; items: number[]; title: string }[];
  undone: DoneStep[];
  passedOver: Claims["passedOver"];
  claims: Claim[];
  warnings: string[];
}

/** Where the folder stands after the call, and where it stood before. */
interface Aftermath {
  plan: Plan;
  records: Records;
  earlier: Standing;
  wrote: string[];
}

async function doneCommand(call: Call, file: RegisterFile): Promise<number> {
  const [, out, ...named] = call.args;
  const names = readStepNames(named);
  requireOneWay(call, names);
  using _lock = lockIfThere(out);
  const before = await openRecords(out, file);
  if (!before.standing.sheet) {
    throw stale(`there is no sheet in ${out}`, "write one first", ["sheet"]);
  }
  const outcome = call.has("undo")
    ? await undoNamed(before, file, names)
    : await finishNamed(call, before, file, names);
  if (outcome.errors.length > 0) {
    const { errors } = outcome;
    const summary = `done refused: ${counted(errors.length, "error")}; nothing was changed`;
    finish(call, { ok: false, errors, next: nextAfterRefusal(call, outcome) }, [
      ...errors.map(findingLine),
      summary,
    ], "bad");
    return EXIT.findings;
  }
  const records = await withCurrentSheet(outcome.records, outcome.file);
  const plan = planIn(records, outcome.file);
  const wrote = call.has("dry-run")
    ? []
    : save(records, [...planFiles(plan), ...renewedBinder(records, outcome.file)]);
  reportWork(call, outcome, { plan, records, earlier: before.standing, wrote });
  return EXIT.fine;
}

/** A finished checklist cannot be edited, so a step whose words are wrong is recorded on its own. */
function nextAfterRefusal(call: Call, { errors, claims, file }: Outcome): Next {
  const n = /^item (\d+)$/.exec(errors.find(({ code }) => code === "D02")?.path ?? "")?.[1];
  if (n && call.has("from")) {
    return {
      text: `record item ${n} with the right words, then run done --from again for the other steps`,
      command: nextCommand(call, "done", n, "--with", "WORDS"),
    };
  }
  if (n) {
    const blanks = itemsLackingWords(claims, file.register).map((item) => `${item}=`);
    if (blanks.length === 0) return nextAfterErrors(call);
    const added = blanks.filter((blank) => !call.values("with").includes(blank));
    return {
      text: "type each item's words after its = sign, in quotes",
      command: sameCommand(call, ...added.flatMap((blank) => ["--with", blank])),
    };
  }
  if (claims.length > 0 && !call.has("from") && errors.every(({ code }) => code === "D01")) {
    const approved = claims.map(({ step }) => step.items?.[0] ?? step.id).join(",");
    const trial = call.has("dry-run") ? ["--dry-run"] : [];
    return {
      text: "to record only the approved work that you named, run",
      command: nextCommand(call, "done", approved, ...carried(call, "with"), ...trial),
    };
  }
  return { text: "list the steps that are left", command: nextCommand(call, "plan", "--steps") };
}

function requireOneWay(call: Call, names: StepName[]): void {
  const refuse = (message: string): never => {
    throw new Refusal(message, {
      hint: "name steps like 1-7,12, or give --from result.json, or --undo 12. To list the steps",
      run: ["plan", "--steps"],
    });
  };
  if (call.has("undo") && (call.has("from") || call.has("with"))) {
    refuse("--undo takes only the steps to take back");
  }
  if (names.length === 0 && !call.has("from")) {
    refuse("you did not say which items or steps are finished");
  }
}

/** Work changes a register, so `done` does not refuse one that has changed. It makes a new sheet. */
async function withCurrentSheet(records: Records, file: RegisterFile): Promise<Records> {
  if (!isFresh(records.standing, await fingerprintsOf(file))) {
    return await withRefreshedSheet(records, file);
  }
  return records.sheetPages ? records : withSheetPages(records, file);
}

async function undoNamed(
  records: Records,
  file: RegisterFile,
  names: StepName[],
): Promise<Outcome> {
  const { undone, errors } = namedUndoings(names, records.standing);
  const work = errors.length > 0
    ? { records, file, changes: [], errors }
    : await withUndoing(records, file, undone, "named");
  return { ...work, done: [], undone, passedOver: [], claims: [], warnings: [] };
}

async function finishNamed(
  call: Call,
  before: Records,
  file: RegisterFile,
  names: StepName[],
): Promise<Outcome> {
  const records = await withCurrentSheet(before, file);
  const plan = planIn(records, file);
  const found = call.has("from")
    ? claimsInResult(call, records, plan, names)
    : namedClaims(names, plan, file.today);
  const { passedOver } = found;
  const claims = found.errors.length > 0
    ? found.claims
    : withWords(readGivenWords(call.values("with")), found, file.register);
  const errors = found.errors.length > 0 ? found.errors : findBlockers(claims, plan);
  const work = errors.length > 0 || claims.length === 0
    ? { records, file, changes: [], errors }
    : await withClaims(records, file, plan, claims, call.has("from") ? "checklist" : "named");
  const wordingOf = stepWording(file.register);
  const done = claims.map(({ step }) => ({
    id: step.id,
    items: step.items ?? [],
    title: wordingOf(step).title,
  }));
  return { ...work, done, undone: [], passedOver, claims, warnings: orderWarnings(claims, plan) };
}

/** Names beside `--from` take only those steps of the checklist. */
function claimsInResult(
  call: Call,
  { out, history }: Records,
  plan: Plan,
  names: StepName[],
): Claims {
  const path = call.value("from") ?? "";
  const checklist = readChecklist(readJsonFile(path), path);
  const madeAt = checklistMadeAt(checklist, history.entries);
  if (madeAt === undefined) {
    const items = checklist.filter(({ isDone }) => isDone).map(stepLabel);
    const lost = items.length > 0 ? `, so it cannot be used to record ${fewInWords(items, 3)}` : "";
    return {
      claims: [],
      passedOver: [],
      errors: [{
        code: "D03",
        path,
        message: `this is the result of a checklist that was not made in ${out}${lost}`,
      }],
    };
  }
  const wanted = checklist.filter(({ id }) => names.length === 0 || isNamedBy(id, names));
  // A day that is set with --today need not be a day of the real clock, by which a checklist is timed.
  const dated = call.has("today") ? wanted.map((step) => ({ ...step, day: undefined })) : wanted;
  return checklistClaims(dated, madeAt, plan);
}

/** A value that is removed may be private, so only its key is named. */
function changeInWords({ system, path, before, after }: Change): string {
  const place = `  ${system}, ${path.join(".")}`;
  if (after === undefined) return `${place}: removed`;
  const inBrief = (json: string): string => JSON.stringify(JSON.parse(json));
  return `${place}: ${before ? `${inBrief(before.value)} becomes ` : ""}${inBrief(after)}`;
}

/** A result that is given again repeats every finished step, so those share one line. */
function passedOverInWords(passedOver: Claims["passedOver"]): string[] {
  const others = passedOver.filter(({ why }) => why !== ALREADY_DONE);
  const repeated = passedOver.length - others.length;
  return [
    ...repeated > 0 ? [`skipped: ${counted(repeated, "step")} already recorded as done`] : [],
    ...others.map(({ step, why }) => `skipped: ${step}, because ${why}`),
  ];
}

function reportWork(
  call: Call,
  { done, undone, passedOver, changes: all, file, claims, warnings: early }: Outcome,
  { plan, records, earlier, wrote }: Aftermath,
): void {
  const isTrial = call.has("dry-run");
  const warnings = [...early, ...deletionWarnings(claims, plan)];
  tell(warnings.map((warning) => `warning: ${warning}`));
  const changes = all.filter(({ after }) => after !== "{}");
  const asked = plan.standing.open.filter(({ n }) => !earlier.items.has(n));
  const json = {
    ok: true,
    dry_run: isTrial,
    done,
    undone: undone.map(({ id, finished = [] }) => ({ id, items: finished })),
    passed_over: passedOver,
    changes: changes.map(({ system, path, after }) => ({
      system,
      key: path.join("."),
      value: JSON.parse(after ?? "null"),
    })),
    new: asked.map(({ n }) => n),
    ready: plan.ready,
    confirmed: plan.proof.confirmed,
    warnings: warnings.length > 0 ? warnings : undefined,
    wrote,
    next: isTrial ? nextAfterDryRun(call) : nextAfterPlan(call, plan, records),
  };
  const recorded = `${counted(done.length, "step")} done, ${undone.length} taken back`;
  finish(call, json, [
    ...done.map((step) => `done: ${stepLabel(step)}, ${step.title}`),
    ...undone.map((step) => `taken back: ${stepLabel(step)}`),
    ...passedOverInWords(passedOver),
    ...changes.length > 0 ? [`in ${file.path}:`, ...changes.map(changeInWords)] : [],
    ...asked.map(({ n, system, detail }) => `new: item ${n}, ${system}: ${detail}`),
    ...plan.ready
      ? [confirmedInWords(plan.proof.confirmed, file.register)]
      : [...leftOfChecks(plan.proof), ...leftOfParting(plan)],
    isTrial
      ? `dry run, nothing written: ${recorded}; then ${planVerdict(plan)}`
      : `${recorded}; ${planVerdict(plan)}`,
  ], plan.ready ? "good" : "warn");
}

// ── commands/checks.ts ───────────────────────────────────────────────────────────────────────────
// The command `checks`, which asks the owner to try each system alone.

async function checksCommand(call: Call, file: RegisterFile): Promise<number> {
  const [, out] = call.args;
  makeFolder(out);
  using _lock = lockFolder(out);
  // As a sheet does with an acceptance, this asks again about what has run out under --today.
  const before = await withLapses(await openRecords(out, file), file, file.today);
  const { register, today } = file;
  const scan = scanRegister(register, today, before.standing.sheet?.exit);
  const rows = rowsOf(scan, before.standing);
  const asked = checksToAsk(scan, rows, before.standing);
  const records = await extended(before, file, nextChecks(asked, scan, before.standing));
  const proof = proofOf(scan, rows, records.standing);

  function* documents(): Generator<OutFile> {
    const report = checksReport(asked, proof, scan, records.standing);
    yield ["checks.txt", renderText(report)];
    yield ["checks.html", renderHtml(report)];
    yield* renewedPlan(records, file);
  }
  const wrote = save(records, documents());

  if (asked.length > 0) warnOfMissingAddresses(call, file);
  const needsBinder = asked.some((one) =>
    one.card.tried.includes("runbook") || asksToLeaveOff(one)
  );
  if (needsBinder && !hasBinder(call)) {
    tell(
      `warning: the cards refer to a binder; write it, to send with them: ${
        nextCommand(call, "binder")
      }`,
    );
  }
  const waiting = [...new Set(rows.filter((row) => !isAccepted(row)).map(({ gap }) => gap.system))];
  const json = {
    ok: true,
    asked: asked.map(({ card: { n, system } }) => ({ n, system })),
    with_gaps: waiting,
    confirmed: proof.confirmed,
    wrote,
    next: asked.length > 0
      ? nextIsTrying(call, register)
      : await nextFor(call, file, records.standing),
  };
  finish(call, json, [
    ...asked.map(({ card, failure }) =>
      `item ${card.n}, ${card.system}${failure ? " (failed before)" : ""}`
    ),
    ...waiting.length > 0
      ? [`these systems get no check until their gaps are closed: ${fewInWords(waiting, 10)}`]
      : [],
    confirmedInWords(proof.confirmed, register),
    `checks written for ${register.owner.name}: ${asked.length} to try`,
  ]);
  return EXIT.fine;
}

// ── commands/binder.ts ───────────────────────────────────────────────────────────────────────────
// The command `binder`, which writes the one page that the client keeps.

async function binderCommand(call: Call, file: RegisterFile): Promise<number> {
  const [, out] = call.args;
  makeFolder(out);
  using _lock = lockFolder(out);
  const records = await openRecords(out, file);
  const { history, standing } = records;
  // A binder needs no history, and adopts no folder. But the entry that it names must be on record.
  const hasHistory = statOf(history.path) !== undefined;
  const shown = hasHistory ? records : { ...records, standing: { ...standing, latest: undefined } };
  const [name, text] = binderFile(shown, file);
  const isBehind = records.found["pending.json"]?.entry !== standing.latest?.hash;
  const wrote = standing.checks.page || (hasHistory && isBehind)
    ? save(records, [
      [name, text],
      ...renewedPlan(records, file).filter(([other]) => other !== name),
    ])
    : writeFiles([[join(out, name), text]]);
  warnOfTakenOff("binder", file.register, standing);
  const { client, systems } = file.register;
  const removed = hasHistory ? removedSystems(file.register, standing) : [];
  const next = await nextFor(call, file, records.standing);
  finish(call, { ok: true, systems: systems.length, removed_in_history: removed, wrote, next }, [
    ...hasHistory ? sendingInWords(records, removed) : [],
    `binder ready for ${client} to keep: ${systems.length} system(s)`,
  ]);
  return EXIT.fine;
}

/** The history is for the owner alone, and the provider should know what else it tells. */
function sendingInWords({ history, standing }: Records, removed: string[]): string[] {
  const costs = [...new Set(itemsWithSharedCosts(standing).map(({ system }) => system))];
  return [
    `send the owner ${history.path} along with the binder, ` +
    `so that they can check the binder with ${checkerPlace()}`,
    ...removed.length > 0
      ? [
        `before you send the history, note that it still names systems that you removed: ${
          listInWords(removed)
        }`,
      ]
      : [],
    ...costs.length > 0
      ? [
        `before you send the history, note that it may show what you pay for these shared systems: ${
          listInWords(costs)
        }`,
      ]
      : [],
  ];
}

// ── commands/parse.ts ────────────────────────────────────────────────────────────────────────────
// The command `parse`, and the reading and refusing of a reply, which `reply` shares.

/** A reply as the command line gives it: typed, or a mail. */
type ReplySource = { text: string } | { mail: MailFile; readAs?: string };

/** Checks that the reply is given in exactly one way, and returns a function that opens it. */
function replySource(call: Call, typed: string | undefined): () => ReplySource {
  const textPath = call.value("reply-file");
  const mailPath = call.value("email");
  const readAs = call.value("read-as");
  const ways = [typed, textPath, mailPath].filter((way) => way !== undefined).length;
  if (ways !== 1) {
    throw new Refusal(ways > 1 ? "give the reply in one way only" : "the reply is missing", {
      hint: 'put it in quotes, like "1: test 2: hold", or use --reply-file FILE or --email FILE',
    });
  }
  if (readAs !== undefined && mailPath === undefined) {
    throw new Refusal("--read-as says what a mail means, so it needs --email", {
      hint: 'use it like this: --email mail.eml --read-as "all: recommended"',
    });
  }
  if (mailPath !== undefined) return () => ({ mail: openMail(mailPath), readAs });
  if (textPath === undefined) return () => ({ text: typed ?? "" });
  return () => ({ text: readReplyFile(textPath) });
}

/** `judging` is the command by which a person can record the reply all the same. */
function refuseReply(
  call: Call,
  found: ReplyError[],
  more: JsonObject = {},
  judging?: string,
): number {
  const errors = found.slice(0, MAX_REPLY_ERRORS).map(({ code, message }) => ({ code, message }));
  const send_back = sentenceToSendBack(found);
  const lines = errors.map(({ code, message }) => `${code} ${message}`);
  finish(call, {
    ok: false,
    answers: {},
    errors,
    send_back,
    ...more,
    next: nextAfterRefusedMail(send_back, judging),
  }, [
    ...lines,
    `reply NOT OK: ${errors.length} error(s)`,
  ], "bad");
  return EXIT.findings;
}

/** A mail that comes to no answer at all is refused, with the likeliest cause. */
function noAnswerIn({ lines }: MailedReading, { leftOut }: Reply): ReplyError {
  const toOwner = leftOutInWords(leftOut).join(" ") ||
    "I could not tell from your mail what you chose for each system. The page that " +
      "I sent writes the reply for you.";
  const causes = [
    ...leftOutInWords(leftOut),
    lines.inQuote.length > 0 &&
    "An answer inside the quote is recorded only if the person who relays it says so.",
    lines.others.length > 0 && leftOut.length === 0 &&
    "If its words are clear, a person may state them with reply --email FILE --read-as REPLY.",
  ];
  const fault = leftOut.length > 0
    ? "the mail's answers reach no item."
    : "the mail has no answer in it, outside what it quotes.";
  const message = phrase([fault, ...causes]);
  return { code: "R04", message, toOwner };
}

function hedgeIn(line: string): ReplyError {
  const quoted = excerpt(line);
  return {
    code: "R04",
    message: `${quoted} may limit an answer. A person can judge that by running reply --email`,
    toOwner: `You wrote ${quoted}, and I would like to know which answers that applies to.`,
  };
}

function readQuestions(named: string): Questions {
  const path = statOf(named)?.isDirectory ? join(named, "pending.json") : named;
  const record = readRecord(path);
  if (!record) throw cannotRead(path, "there is no such file");
  const items = listedItems(record);
  if (!items) {
    throw new Refusal(`${path} does not hold the list of a sheet's questions`, {
      hint: "name the pending.json that sheet or checks wrote, unedited",
      exitCode: Array.isArray(record.items) ? EXIT.stale : EXIT.usage,
    });
  }
  const textsIn = (value: unknown): Record<string, string> =>
    Object.fromEntries(
      Object.entries(isObject(value) ? value : {}).map(([key, text]) => [key, `${text}`]),
    );
  const listIn = (value: unknown): unknown[] => Array.isArray(value) ? value : [];
  const { name = "", email = "" } = textsIn(record.owner);
  return {
    owner: { name, email },
    formerOwners: listIn(record.former_owners).map(String),
    items,
    closed: textsIn(record.closed),
    unseen: new Set(listIn(record.unseen).map(Number)),
  };
}

function nextAfterParse(call: Call, { owner }: Questions): Next {
  const flags = ["email", "read-as", "reply-file"].flatMap((flag) => carried(call, flag));
  return {
    text: `to record these answers, ${call.has("email") ? "a person" : owner.name} runs`,
    command: nextCommand(call, "reply", ...call.args.slice(1), ...flags),
  };
}

function parseCommand(call: Call): number {
  const source = replySource(call, call.args[1])();
  const questions = readQuestions(call.args[0]);
  const mailed = "mail" in source
    ? readMailedReply(source.mail, questions, source.readAs)
    : undefined;
  const reading = mailed ?? readTypedReply("text" in source ? source.text : "", questions);
  const reply = answersOf(reading.choices, questions);
  const { given, people, words, leftOut } = reply;
  const unread = mailed && unreadLines(mailed.lines);

  const errors = [...reading.errors, ...reply.errors];
  if (mailed && errors.length === 0 && Object.keys(given).length === 0) {
    errors.push(noAnswerIn(mailed, reply));
  }
  if (errors.length > 0) return refuseReply(call, errors, unread?.json);
  const next = nextAfterParse(call, questions);
  const hedges = mailed ? markedLines(mailed.lines).map(hedgeIn) : [];
  if (hedges.length > 0) return refuseReply(call, hedges, unread?.json, next.command);

  const answered = Object.keys(given).map(Number).map((n) => {
    const person = people[n] ? ` ${people[n]}` : "";
    const said = words[n] ? ` "${words[n]}"` : "";
    return `item ${n}, ${questions.items.get(n)?.system}: ${given[n]}${person}${said}`;
  });
  const json = {
    ok: true,
    answers: mergedAnswers(questions, given),
    errors: [],
    given,
    people,
    words,
    left_out: leftOut,
    ...unread?.json,
    next,
  };
  const { held, unanswered } = undecidedAfter(questions, given);
  finish(call, json, [
    ...answered,
    ...leftOutInWords(leftOut),
    ...unread?.text ?? [],
    ...unansweredInWords(unanswered),
    `reply OK; held: ${held.join(", ") || "none"}`,
  ], "good");
  return EXIT.fine;
}

// ── commands/reply.ts ────────────────────────────────────────────────────────────────────────────
// The command `reply`, which records the owner's word at the gate.

async function replyCommand(call: Call, file: RegisterFile): Promise<number> {
  const [, out, typed] = call.args;
  const { client, owner } = file.register;
  requirePerson();
  const openSource = replySource(call, typed);
  if (call.has("email") && !owner.email) {
    throw new Refusal(
      "the register has no client_owner_email, so a mail cannot be taken as the owner's",
      {
        hint: `have ${owner.name} run this command without --email, or add the address and write ` +
          "the sheet again: " +
          kitCommand(call, "import_register.ts", file.path, "--owner-email", "ADDRESS"),
        exitCode: EXIT.gate,
      },
    );
  }
  using _lock = lockIfThere(out);
  const before = await openRecords(out, file);
  const fingerprints = await fingerprintsOf(file);
  // A card is bound to its own facts, so only answers to the sheet need the register to be unchanged.
  const requireSheetFor = ({ given }: Pick<Reply, "given">): void => {
    if (sheetAnswersIn(given, before.standing)) requireFreshSheet(before, file, fingerprints);
  };
  if (!before.standing.checks.page) requireFreshSheet(before, file, fingerprints);
  const source = openSource();
  const mail = "mail" in source ? source.mail : undefined;
  const questions = questionsOf(
    before.standing,
    owner,
    mail && ageOf(mail, before.history.entries),
  );
  const title = oneLine(
    `Decisions of ${owner.name}${mail ? ` <${owner.email}>` : ""} for ${client}`,
  );
  const { standing, history: { entries } } = before;
  const gate = { title, questions, standing, entries, requireSheetFor };
  const settled = "mail" in source
    ? await settleMail(source.mail, source.readAs, gate)
    : await settleInPerson(source.text, gate);
  if ("errors" in settled) return refuseReply(call, settled.errors);

  const { reply: { given, people, words, leftOut }, shown, email } = settled;
  const state = sheetAnswersIn(given, standing) ? undefined : standing.latest?.state;
  const confirms = Object.values(given).includes("confirmed");
  const records = await extended(before, file, {
    event: "decision",
    state: state ?? fingerprints.state,
    by: owner.name,
    answers: given,
    people: Object.keys(people).length > 0 ? people : undefined,
    words: Object.keys(words).length > 0 ? words : undefined,
    review_after_days: confirms ? file.register.reviewAfterDays : undefined,
    left_out: leftOut.length > 0 ? leftOut : undefined,
    shown,
    email,
  });
  const wrote = [...keepMail(out, mail, email), ...save(records, renewedPlan(records, file))];
  const entry = records.history.entries.findLast((entry) => entry.event === "decision");
  const fingerprint = entry && fingerprintOf(entry);
  const count = Object.keys(given).length;
  const { held, unanswered } = undecidedAfter(questions, given);
  const who = entry && deciderInWords(decidedIn(entry));
  const next = await nextFor(call, file, records.standing);
  finish(call, { ok: true, answers: mergedAnswers(questions, given), fingerprint, wrote, next }, [
    `Send receipt.txt to ${owner.name}, to keep.`,
    ...unansweredInWords(unanswered),
    ...standing.checks.page ? proofLines(records.standing, file) : [],
    `recorded ${count} answer(s) of ${who}; ${held.length} held; fingerprint ${fingerprint}`,
  ], "good");
  return EXIT.fine;
}

function proofLines(standing: Standing, { register, today }: RegisterFile): string[] {
  const scan = scanRegister(register, today, standing.sheet?.exit);
  const proof = proofOf(scan, rowsOf(scan, standing), standing);
  return [...leftOfChecks(proof), confirmedInWords(proof.confirmed, register)];
}

// ── commands/reply_gate.ts ───────────────────────────────────────────────────────────────────────
// What the gate shows and asks before a reply is recorded, in person or from a mail.

/** What the gate has settled, or the errors that refuse the reply. */
type Settled = { reply: Reply; shown: string[]; email?: RelayedMail } | { errors: ReplyError[] };

/** What the gate needs to know of the folder. */
interface ReplyGate {
  title: string;
  questions: Questions;
  standing: Standing;
  entries: Entry[];
  /** Refuses a reply that answers a sheet, unless that sheet still fits the register. */
  requireSheetFor(reply: Reply): void;
}

function spelledOut(reply: Reply, { standing, questions }: ReplyGate): string[] {
  return replyInWords(standing, reply, undecidedAfter(questions, reply.given));
}

/** A mail that is older than the sheet may answer an earlier one, so the relayer gets both dates. */
function dayOfLastSheet({ headers }: MailFile, { sheet }: Standing): string[] {
  if (!sheet || !headers.some((header) => /^(date|sent):/i.test(header))) return [];
  return [
    `To compare with the mail's date: the last sheet was made on ${dayInWords(sheet.at)}.`,
    "",
  ];
}

async function settleInPerson(text: string, gate: ReplyGate): Promise<Settled> {
  const reading = readTypedReply(text, gate.questions);
  const reply = answersOf(reading.choices, gate.questions);
  const errors = [...reading.errors, ...reply.errors];
  if (errors.length > 0) return { errors };
  gate.requireSheetFor(reply);
  const shown = [gate.title, "", ...spelledOut(reply, gate)];
  tell([...shown, ""]);
  await requireOwnerName(gate.questions.owner.name);
  await requireYes("Record these decisions?");
  return { reply, shown };
}

async function settleMail(
  mail: MailFile,
  readAs: string | undefined,
  gate: ReplyGate,
): Promise<Settled> {
  const { questions, entries } = gate;
  const reading = readMailedReply(mail, questions, readAs);
  const { choices, lines } = reading;
  const outdated = answeredSince(entries, mail.sentMs, Date.now());
  const own = answersOf(choices, questions, outdated);
  const quoted = choicesFromQuote(choices, reading.quotedChoices, questions);
  const errors = [...reading.errors, ...own.errors];
  if (errors.length > 0) return { errors };
  await requireNewMail(mail, entries.filter((entry) => entry.event === "decision"));
  const isEmpty = ({ given }: Reply): boolean => Object.keys(given).length === 0;
  if (isEmpty(own) && own.leftOut.some(({ why }) => why === LEFT_OUT_BECAUSE.outdated)) {
    throw stale(
      "every item that this mail answers has a newer answer",
      "if the owner wants to go back to these answers, ask for a new mail",
    );
  }
  const hasNoWords = lines.answers.length + lines.others.length === 0;
  if (quoted.length === 0 && (isEmpty(own) || hasNoWords)) {
    return { errors: [noAnswerIn(reading, own)] };
  }

  if (!isEmpty(own)) gate.requireSheetFor(own);

  const shown: string[] = [];
  const show = (more: string[]): void => {
    for (const line of more) shown.push(line);
    tell([...more, ""]);
  };
  const ifUnread = "If a line that was not read is an answer, press Ctrl-C and use --read-as.";
  const note = readAs === undefined ? ifUnread : oneLine(`You state that it means: ${readAs}`);
  const stated = needsJudgement(lines) ? [note, ""] : [];
  const about = [...mailInWords(mail, lines), ...dayOfLastSheet(mail, gate.standing), ...stated];
  show([gate.title, "", ...about, ...spelledOut(own, gate)]);

  let reply = own;
  const fromQuote = answersOf(quoted, questions).given;
  const inQuote = Object.entries(fromQuote).map(([n, word]) => `${n}: ${word}`).join(", ");
  const takesQuote = quoted.length > 0 && await askIfTypedIntoQuote(questions.owner, inQuote);
  if (takesQuote) {
    reply = answersOf([...choices, ...quoted], questions, outdated);
    if (reply.errors.length > 0) return { errors: reply.errors };
    show(["", "With the answers from the quote:", ...spelledOut(reply, gate)]);
  }
  const doubts = wordsThatMayLimit(reply);
  if (doubts.length > 0) {
    show(doubts.map((words) => oneLine(`Not read, and for you to judge: ${words}`)));
  }
  const left = !needsJudgement(lines) && doubts.length === 0
    ? []
    : await askWhatToLeave("the items", (typed) => itemsToLeave(typed, reply, questions));
  if (left.length > 0) {
    reply = withoutItems(reply, left, questions);
    show(["", "With those items left undecided:", ...spelledOut(reply, gate)]);
  }
  if (isEmpty(reply)) throw notConfirmed("no answer is left");
  gate.requireSheetFor(reply);

  const asItems = (numbers: (string | number)[]): string[] | undefined =>
    numbers.length > 0 ? numbers.map((n) => `item ${n}`) : undefined;
  const email: RelayedMail = {
    ...await vouchForMail(mail, questions.owner, "record these decisions"),
    not_read: lines.others,
    left_undecided: asItems(left),
    from_quote: asItems(takesQuote ? Object.keys(fromQuote).filter((n) => reply.given[n]) : []),
    read_as: readAs,
  };
  return { reply, shown, email };
}

/** The words after `failed` are not read, yet they may put another answer of the mail in doubt. */
function wordsThatMayLimit({ given, words }: Reply): string[] {
  const hasOthers = Object.values(given).some((answer) => answer !== "failed");
  return hasOthers ? [...new Set(Object.values(words))] : [];
}

/** The relayer may type numbers and ranges, a system's name, or "all" for this mail's answers. */
function itemsToLeave(typed: string, reply: Reply, questions: Questions): number[] | undefined {
  if (/^all$/i.test(typed)) return Object.keys(reply.given).map(Number);
  const list = typed.replace(/(?<=\d) (?=\d)/g, ", ");
  const { choices, errors } = readTypedReply(`${list}: hold`, questions);
  // A name must reach whatever this mail answers, even an item that only a number could answer.
  const open = new Map(questions.items);
  for (const [n, item] of open) if (reply.given[n]) open.set(n, { ...item, answer: undefined });
  const held = answersOf(choices, { ...questions, items: open, unseen: new Set() });
  const items = Object.keys(held.given).map(Number);
  const isClear = errors.length + held.errors.length === 0 && items.length > 0;
  return isClear ? items : undefined;
}

/**
 * An item that was decided before becomes undecided too, since the owner has put it in doubt. So does
 * a confirmation, but a failure stands.
 */
function withoutItems(reply: Reply, items: number[], questions: Questions): Reply {
  const given = { ...reply.given };
  const people = { ...reply.people };
  const words = { ...reply.words };
  for (const n of items) {
    const earlier = questions.items.get(n)?.answer;
    delete people[n];
    delete words[n];
    if (earlier && earlier !== "failed") given[n] = "hold";
    else delete given[n];
  }
  return { ...reply, given, people, words };
}

/** Refuses a mail that was recorded before. Where nothing tells two mails apart, the relayer does. */
async function requireNewMail(
  mail: MailFile,
  entries: { at: string; email?: RelayedMail }[],
): Promise<void> {
  const withoutSpaces = ({ lines }: Mail): string => lines.join("").replaceAll(" ", "");
  const recorded = (at: string): Refusal =>
    stale(
      `this mail was recorded on ${dayInWords(at)}, and a mail counts only once`,
      "if the owner wants to change an answer, ask for a new mail",
    );
  let lookalikeAt: string | undefined;
  for (const { at, email } of entries) {
    if (!email) continue;
    if (email.message_id && mail.messageId) {
      if (email.message_id === mail.messageId) throw recorded(at);
      continue;
    }
    const earlier = readPastedMail(email.text);
    if (withoutSpaces(earlier) !== withoutSpaces(mail)) continue;
    if (earlier.sentMs === undefined || mail.sentMs === undefined) lookalikeAt = at;
    else if (earlier.sentMs === mail.sentMs) throw recorded(at);
  }
  if (lookalikeAt === undefined) return;
  tell(`A mail with the very same words was recorded on ${dayInWords(lookalikeAt)}.`);
  if (!await askYesOrNo("Is this a new mail, sent since then?")) throw recorded(lookalikeAt);
}

// ── commands/history.ts ──────────────────────────────────────────────────────────────────────────
// The command `history`.

function recordedStepInWords({ id }: DoneStep, { items }: Standing): string {
  const [, n, answer] =
    /^(?:item|open|move|prove|wait|last-copy|mend)-(\d+)(?:-([a-z]+))?$/.exec(id) ?? [];
  const system = items.get(Number(n))?.system;
  if (!system) return id;
  return answer ? `item ${n}, ${system}: ${answer}` : `${id}, ${system}`;
}

function closedLines(closed: Record<string, Closing>): string[] {
  return Object.entries(closed).map(([n, closing]) => `    item ${n} closed: ${CLOSINGS[closing]}`);
}

function countInRuns(runs: [first: number, last: number][]): number {
  return runs.reduce((sum, [first, last]) => sum + last - first + 1, 0);
}

function entryInWords(entry: Entry, standing: Standing): string[] {
  const answered = ({ answers }: Decided): string[] =>
    Object.entries(answers).map(([n, answer]) => {
      const { system, code } = itemOf(standing, Number(n));
      const words = entry.event === "decision" && entry.words?.[n];
      return `    item ${n}, ${system} (${isCheck({ code }) ? "check" : code}): ${answer}${
        words ? `, "${words}"` : ""
      }`;
    });
  const head = `${entry.seq}. ${entry.at.slice(0, 16).replace("T", " ")} [${fingerprintOf(entry)}]`;
  if (entry.event === "decision") {
    const decided = decidedIn(entry);
    return [`${head} decided by ${deciderInWords(decided)}`, ...answered(decided)];
  }
  if (entry.event === "checks") {
    const total = countInRuns(entry.asked);
    return [
      `${head} checks for ${entry.owner.name}, as of ${entry.day}: ${counted(total, "card")}`,
      ...entry.cards.map(({ n, system, tried }) =>
        `    item ${n}, ${system}: ${tried.join(", ") || "what failed"}`
      ),
    ];
  }
  if (entry.event === "lapse") return [`${head} checks out of date`, ...closedLines(entry.closed)];
  if (entry.event === "done") {
    return [
      `${head} stated by the provider ${WORK_SOURCES[entry.source]}, as of ${entry.day}`,
      ...entry.undone.map((step) => `    taken back: ${recordedStepInWords(step, standing)}`),
      ...entry.steps.map((step) => {
        const what = step.finished || entry.source !== "ticks" ? "done" : "ticked";
        return `    ${what}: ${recordedStepInWords(step, standing)}`;
      }),
    ];
  }
  const total = countInRuns(entry.open);
  const what = entry.adopted?.label ?? `sheet for ${entry.owner.name}, as of ${entry.day}`;
  const decided = entry.adopted?.decided;
  return [
    `${head} ${what}: ${counted(total, "item")}${entry.exit ? `, parting on ${entry.exit}` : ""}`,
    ...entry.items.map(({ n, system, detail }) => `    item ${n}, ${system}: ${detail}`),
    ...closedLines(entry.closed),
    ...decided ? [`  decided by ${deciderInWords(decided)}`, ...answered(decided)] : [],
    ...entry.lapsed.map((n) => `    item ${n} is due for review`),
  ];
}

async function historyCommand(call: Call): Promise<number> {
  const [out] = call.args;
  const { history, standing, found } = await readRecords(out);
  if (!standing.latest) {
    throw found["pending.json"]
      ? stale(
        `${out} is a folder of the Python kit, with no history yet`,
        "write a new sheet, which starts the history and keeps the decisions",
        ["sheet"],
      )
      : stale(`there is no history in ${out}`, "write the first sheet, which starts the history", [
        "sheet",
      ]);
  }
  const { entries } = history;
  const lines = entries.flatMap((entry) => entryInWords(entry, standing));
  const next = { text: "see what is still open", command: nextCommand(call, "scan", "--out", out) };
  return showHistory(call, history, { lines, entries, next });
}

// ── commands/status.ts ───────────────────────────────────────────────────────────────────────────
// The command `status`.

/** True for a pilot's terms, and for a folder that holds such terms and no register. */
function isPilot(named: string): boolean {
  if (!statOf(named)?.isDirectory) return basename(named) === "pilot.json";
  return !statOf(join(named, "handover.json")) && statOf(join(named, "pilot.json")) !== undefined;
}

/** The folders beside the register, and its own, that hold this client's records and are not `out`. */
function otherOutFolders({ path, register }: RegisterFile): string[] {
  const home = dirname(path);
  const out = Deno.realPathSync(statOf(join(home, "out")) ? join(home, "out") : path);
  const beside = [...Deno.readDirSync(home)].filter(({ isFile }) => !isFile).map(({ name }) =>
    join(home, name)
  ).sort();
  return [home, ...beside].filter((folder) => {
    try {
      const pending = readRecord(join(folder, "pending.json"));
      // A folder of the Python kit names no client.
      return pending?.items !== undefined && Deno.realPathSync(folder) !== out &&
        isSameName(String(pending.client ?? register.client), register.client);
    } catch {
      return false; // What cannot be read as a record is somebody's other file.
    }
  });
}

/** The same for every way of naming one register. Its folder counts too, since `out` is there. */
function placeOfClient(named: string): string {
  try {
    const path = statOf(named)?.isDirectory ? join(named, "handover.json") : named;
    const register = statOf(path) ? Deno.realPathSync(path) : basename(path);
    return `${Deno.realPathSync(dirname(path))}\0${register}`;
  } catch {
    return absolutePath(named); // Reading the client meets the same fault, and reports it.
  }
}

function commandOn(call: Call, ...args: string[]): string {
  return kitCommand(call, call.tool.name, ...args, ...carried(call, "today"));
}

/** The first client that needs something, or else the first day on which one will. */
function nextAmong(call: Call, statuses: Client["status"][]): Next {
  const broken = statuses.find((status) => "error" in status && !isPilot(status.register));
  if (broken) {
    const text = `see what is wrong with ${broken.register}`;
    return { text, command: commandOn(call, "check", broken.register) };
  }
  const readable = statuses.filter((status) => "ready" in status);
  const open = readable.find(({ ready, confirmed }) => !ready || !isAllConfirmed(confirmed));
  if (open) {
    const { register, client } = open;
    const out = join(statOf(register)?.isDirectory ? register : dirname(register), "out");
    const command = commandOn(call, "scan", register, "--out", out);
    return { text: `see what is open for ${client}`, command };
  }
  const [day] = readable.flatMap(({ next }) => next?.day ?? []).sort();
  return {
    text: `no work is open. Come back ${day ? `on ${day}` : "when a system changes"}`,
    command: kitCommand(call, call.tool.name, "status", ...call.args),
  };
}

/** Whatever is wrong with one client becomes that client's line. */
async function readClient(
  call: Call,
  register: string,
  today: Day,
  warnings: string[],
): Promise<Client> {
  try {
    if (isPilot(register)) throw new Error("it is a pilot, not a handover: use pilot.ts for it");
    const file = readRegisterFile(register, today);
    const hasMisspellings = forgiveMisspellings(file.remarks).length > 0;
    const [first, ...others] = file.remarks.findings;
    if (first) {
      throw new Error(
        findingLine(first) +
          (others[0] ? ` (and ${others.length} more, which the check command lists)` : ""),
      );
    }
    for (const folder of otherOutFolders(file)) {
      warnings.push(
        `${folder} holds records of ${file.register.client}, and status reads only a folder ` +
          `that is called "out"; rename it, or run: ${
            commandOn(call, "scan", file.path, "--out", folder)
          }`,
      );
    }
    const { standing } = await openRecords(join(dirname(file.path), "out"), file);
    const scan = scanRegister(file.register, today, standing.sheet?.exit);
    const isOutdated = !isFresh(standing, await fingerprintsOf(file));

    const { status, ...more } = statusOf(scan, standing, {
      isOutdated,
      isPartingUnfinished: isPartingUnfinished(scan, standing, !isOutdated),
      hasMisspellings,
    });
    return { status: { register, ...status }, ...more };
  } catch (error) {
    return { status: { register, error: asRefusal(error).message }, dues: [], proof: "" };
  }
}

async function statusCommand(call: Call): Promise<number> {
  const today = todayOf(call);
  const page = call.value("html");
  const calendar = call.value("ics");
  // "--html clients/*/handover.json" must not turn the first register into a page.
  const misplaced = [page, calendar].find((path) => /\.(jsonl?|md)$/i.test(path ?? ""));
  if (misplaced || (page && page === calendar)) {
    throw new Refusal(`${misplaced ?? page} cannot be the name of the page or the calendar`, {
      hint: "give each a new file of its own, like --html status.html --ics status.ics",
    });
  }
  const clients: Client[] = [];
  const warnings: string[] = [];
  for (const [register] of Map.groupBy(call.args, placeOfClient).values()) {
    clients.push(await readClient(call, register, today, warnings));
  }
  tell(warnings.map((warning) => `warning: ${warning}`));
  const statuses = clients.map(({ status }) => status);
  const broken = statuses.filter((status) => "error" in status).length;
  const ready = statuses.filter((status) => "ready" in status && status.ready).length;
  const files: OutFile[] = page ? [[page, renderHtml(statusReport(clients, today))]] : [];
  // A calendar must hold at least one event.
  if (calendar && broken < clients.length) files.push([calendar, await calendarText(clients)]);
  const json = {
    ok: broken === 0,
    clients: statuses,
    warnings: warnings.length > 0 ? warnings : undefined,
    wrote: writeFiles(files),
    next: nextAmong(call, statuses),
  };
  finish(call, json, [
    ...clients.map(statusLine),
    `status: ${ready} of ${clients.length} client(s) ready, ${broken} unreadable`,
  ]);
  return broken === 0 ? EXIT.fine : EXIT.findings;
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

// ── lib/dates.ts ─────────────────────────────────────────────────────────────────────────────────
// Reads dates and times as people and spreadsheets write them, and counts days.

/** A calendar day as `YYYY-MM-DD`, so that days compare and sort as text. */
type Day = string;

type DateOrder = "dmy" | "mdy" | "ymd";

/** A day, with the time of day and the offset from UTC where the text gave them. */
interface Moment {
  day: Day;
  secondOfDay?: number;
  offsetMinutes?: number;
}

const MONTHS =
  "January February March April May June July August September October November December"
    .split(" ");

const TIME_OF_DAY =
  /[T\s,](?:at )?(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s*(?:([ap])\.?m\.?)?\s*(Z|UTC|GMT)?(?:([+-])(\d\d?):?(\d\d)?)?$/i;

/** Reads a date as people and spreadsheets write it. `order` settles one such as 03/04/2026. */
function readMoment(written: string, order?: DateOrder): Moment | Unreadable {
  // JavaScript, and so many an automation's log, names the zone in brackets after the offset.
  const text = written.trim().replace(/(GMT[+-]\d{4}) \([^()]*\)$/, "$1");
  const time = text.length > 60 || !text.includes(":") ? null : TIME_OF_DAY.exec(text);
  const day = readDay(time ? text.slice(0, time.index) : text, order);
  if (day instanceof Unreadable) return day;
  if (!time) return { day };

  const [, hours, minutes, seconds = "0", half, utc, sign, offsetHours, offsetRest = "0"] = time;
  const hour = half ? Number(hours) % 12 + (/p/i.test(half) ? 12 : 0) : Number(hours);
  const second = Number(seconds.replace(",", "."));
  if (Number(hours) > (half ? 12 : 23) || Number(minutes) > 59 || second >= 61) {
    return new Unreadable("has a time of day that does not exist");
  }
  const offset = Number(offsetHours) * 60 + Number(offsetRest);
  const offsetMinutes = sign ? (sign === "-" ? -offset : offset) : utc ? 0 : undefined;
  return { day, secondOfDay: hour * 3600 + Number(minutes) * 60 + second, offsetMinutes };
}

/** A large file names the same few days again and again. */
const daysRead: Record<DateOrder, Map<string, Day | Unreadable>> = {
  dmy: new Map(),
  mdy: new Map(),
  ymd: new Map(),
};

function readDay(text: string, order: DateOrder = "ymd"): Day | Unreadable {
  const known = daysRead[order].get(text);
  if (known !== undefined) return known;
  const parts = text.length > 60 ? undefined : splitDay(text, order);
  const day = Array.isArray(parts)
    ? realDay(...parts)
    : parts ?? new Unreadable("is not a date; write it like 2026-08-25");
  daysRead[order].set(text, day);
  return day;
}

type DayParts = [year: number, month: number, day: number];

function splitDay(written: string, order: DateOrder): DayParts | Unreadable | undefined {
  // Shortcut: most dates are written as the kit writes them, and need none of the patterns below.
  const usual = /^(\d{4})-(\d\d)-(\d\d)$/.exec(written);
  if (usual) return [Number(usual[1]), Number(usual[2]), Number(usual[3])];
  const text = written.toLowerCase()
    .replace(/^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\b/, "")
    .replace(/(\d)(st|nd|rd|th)\b( of\b)?/, "$1")
    .replace(/^(\d{4})(\d\d)(\d\d)$/, "$1-$2-$3");
  const words = text.split(/[\s,./\u2010-\u2015-]+/).filter(Boolean);
  if (words.length !== 3) return undefined;
  const named = words.findIndex((word) => /^[a-z]{3,}$/.test(word));
  const month = MONTHS.findIndex((name) => name.toLowerCase().startsWith(words[named])) + 1;
  if (!words.every((word, at) => at === named ? month > 0 : /^(\d\d?|\d{4})$/.test(word))) return;

  const [first, second, third] = words.map((word, at) => at === named ? month : Number(word));
  const year = words[2].length === 2 ? 2000 + third : third;
  if (words[0].length === 4 && named !== 0) return [first, second, third];
  if (named === 2 || words[2].length === 1) return undefined;
  if (named === 1 || (named < 0 && order === "dmy")) return [year, second, first];
  if (named === 0 || order === "mdy") return [year, first, second];
  if (words[2].length === 4 && (first > 12 || first === second)) return [year, second, first];
  if (words[2].length === 4 && second > 12) return [year, first, second];
  return new Unreadable(
    "can be read in two ways, with the day or the month first; write it like 2026-08-25",
  );
}

function realDay(year: number, month: number, day: number): Day | Unreadable {
  const date = new Date(Date.UTC(year, month - 1, day));
  // `Date` rolls 30 February over into March, so a day that does not exist comes back changed.
  const exists = date.getUTCMonth() === month - 1 && date.getUTCDate() === day;
  if (exists && year >= 1900 && year < 3000) return date.toISOString().slice(0, 10);
  return new Unreadable("is not a day in the calendar; write it like 2026-08-25");
}

function asDay(value: unknown): Day | Unreadable {
  if (typeof value !== "string") return wrongType(value, 'a date in quotes, like "2026-08-25"');
  const moment = readMoment(value);
  return moment instanceof Unreadable ? moment : moment.day;
}

const DAY_MS = 24 * 60 * 60 * 1000;

function daysBetween(from: Day, to: Day): number {
  return (Date.parse(to) - Date.parse(from)) / DAY_MS;
}

function addDays(day: Day, days: number): Day {
  return new Date(Date.parse(day) + days * DAY_MS).toISOString().slice(0, 10);
}

/** "5 Aug 2026", which nobody can read as the eighth of May. A time after the day is ignored. */
function dayInWords(day: Day): string {
  const month = MONTHS[Number(day.slice(5, 7)) - 1].slice(0, 3);
  return `${Number(day.slice(8, 10))} ${month} ${day.slice(0, 4)}`;
}

/** A spreadsheet's date that has lost its format shows as a count of days, such as 46063. */
function unformattedDateFault(text: string): Unreadable | undefined {
  return /^[3-6]\d{4}([.,]\d+)?$/.test(text)
    ? new Unreadable("is a spreadsheet's number for a date; format the column as dates")
    : undefined;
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

// ── lib/chain.ts ─────────────────────────────────────────────────────────────────────────────────
// The chain of hashes that makes up a history. Each line vouches for every line before it.

const HISTORY_FILE = "history.jsonl";

/** A history may mix versions, since lines are only ever added to it. */
const HISTORY_VERSION = 2;

/** The kit's own records grow with the input, so they may be larger than any input. */
const RECORD_LIMIT_MIB = 500;

/** What every line of a history holds besides its event. `prev` is the hash of the line before. */
interface Stamp {
  version: number;
  tool: string;
  client: string;
  seq: number;
  at: string;
  prev: string;
  hash: string;
}

interface History<Event> {
  path: string;
  tool: string;
  lines: string[];
  entries: (Event & Stamp)[];
}

/** The refusal for records that do not agree with their history. */
function altered(what: string): Refusal {
  const hint = "restore the folder from a backup, or start a new folder " +
    "and do not record any reply to an old sheet in it";
  return stale(what, hint);
}

function belongsElsewhere(out: string, whose: string): Refusal {
  return new Refusal(`${out} holds the records of ${whose}`, {
    hint: "give each tool and each client an OUT folder of its own",
  });
}

function fromLaterRelease(path: string): Refusal {
  return new Refusal(`${path} was written by a later release of Handover Kit`, {
    hint: "use that release, or a newer one",
  });
}

/** A line ends with `,"hash":"…"}`: the SHA-256 of the same line without that member. */
async function unseal<Event>(line: string): Promise<(Event & Stamp) | undefined> {
  const seal = /^,"hash":"([0-9a-f]{64})"}$/.exec(line.slice(-75));
  if (!seal || await sha256(line.slice(0, -75) + "}") !== seal[1]) return undefined;
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

/** Short enough to read out, and it vouches for every entry up to its own. */
function fingerprintOf({ hash }: Stamp): string {
  return hash.slice(0, 16);
}

/** A refusal with the exit code for records that are out of date or do not fit. */
function stale(message: string, hint: string, run?: string[]): Refusal {
  return new Refusal(message, { hint, run, exitCode: EXIT.stale });
}

/** Reads the text of a history, and refuses it unless every line follows from the one before. */
async function readChain<Event>(
  text: string,
  path: string,
  tool: string,
): Promise<History<Event>> {
  const lines = text.trimEnd().split(/\r?\n/);
  const entries = await Promise.all(lines.map((line) => unseal<Event>(line)));
  return { path, tool, lines, entries: requireLinked(entries, path) };
}

/** `entries` has a hole for each line that does not fit its own hash. */
function requireLinked<Entry extends Stamp>(
  entries: (Entry | undefined)[],
  path: string,
): Entry[] {
  return entries.map((entry, index) => {
    if (entry && entry.version > HISTORY_VERSION) throw fromLaterRelease(path);
    if (entry?.seq !== index + 1 || entry.prev !== (entries[index - 1]?.hash ?? "")) {
      throw altered(`${path} is damaged or was edited, at line ${index + 1}`);
    }
    return entry;
  });
}

// ── lib/release.ts ───────────────────────────────────────────────────────────────────────────────
// Names this release of the kit.

const VERSION = "1.1.0";

// ── lib/enclosure.ts ─────────────────────────────────────────────────────────────────────────────
// What a page carries inside it for verify.html: data that a browser neither shows nor runs.

const ENCLOSURE_ID = "handover-kit-record";
const ENCLOSURE_VERSION = 1;

/**
 * A line of a history, exactly as it was written. A line that holds a private note must not travel,
 * so its entry stands in for it, without the note. Such an entry does not fit its hash.
 */
type CarriedLine = string | Stamp;

/** A pilot's page holds its record. A plan or a binder is passed around, so its footer only names one. */
type Enclosed =
  | { page: "terms"; lines: CarriedLine[] }
  | { page: "report"; lines: CarriedLine[]; score: number }
  | { page: "plan" | "binder" };

/** Only the `release` that made a page words it exactly as it stands. */
type Enclosure = Enclosed & { version: number; release: string; checksum?: string };

/** Puts the enclosure at the end of a page. One that cannot be made again from a record gets a checksum. */
function withEnclosure(html: string, enclosed: Enclosed): string {
  const end = html.lastIndexOf("</body>");
  const pageWith = (json: string): string => {
    const element = `<script type="application/json" id="${ENCLOSURE_ID}">${json}</script>\n`;
    return html.slice(0, end) + element + html.slice(end);
  };
  const checksum = "lines" in enclosed ? undefined : checksumOfPage(pageWith(""));
  const enclosure: Enclosure = {
    version: ENCLOSURE_VERSION,
    release: VERSION,
    ...enclosed,
    checksum,
  };
  // Without a "<", no text can end the element early.
  return pageWith(JSON.stringify(enclosure).replaceAll("<", "\\u003c"));
}

/** What a browser writes in its own way when it has parsed a page. */
const REWRITTEN = /<!doctype html>|<meta charset="utf-8">|<\/\w+>|&#?\w+;|[\s&<>"'/]/g;

/** FNV-1a over a page whose enclosure is empty. It shows an edit, but anyone can work it out again. */
function checksumOfPage(html: string): string {
  const kept = html.replace(REWRITTEN, "").toWellFormed();
  let sum = 0x811c9dc5;
  for (let at = 0; at < kept.length; at++) sum = Math.imul(sum ^ kept.charCodeAt(at), 0x01000193);
  return (sum >>> 0).toString(16);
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

// ── lib/markup.ts ────────────────────────────────────────────────────────────────────────────────
// Builds HTML in which users' text stays text.

/** Text that is HTML already. Only `markup` makes it from users' text. */
class Markup {
  constructor(readonly source: string) {}
}

type Insert = string | number | Markup | Insert[];

function escapeHtml(text: string): string {
  // Shortcut: most text has no mark that needs care.
  if (!/[^ !#-%(-;=?-~]/.test(text)) return text;
  return text.replace(CONTROLS, (run) => run.replace(/[^\n\t]/g, ""))
    .replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);
}

function sourceOf(insert: Insert): string {
  if (insert instanceof Markup) return insert.source;
  return Array.isArray(insert) ? insert.map(sourceOf).join("") : escapeHtml(String(insert));
}

/** A template whose inserts are escaped, unless they are markup themselves. */
function markup(parts: TemplateStringsArray, ...inserts: Insert[]): Markup {
  let source = parts[0];
  for (let at = 0; at < inserts.length; at++) source += sourceOf(inserts[at]) + parts[at + 1];
  return new Markup(source);
}

// ── lib/document.ts ──────────────────────────────────────────────────────────────────────────────
// A document for the owner, as blocks of plain text that each renderer escapes.

type Tone = "good" | "bad" | "warn" | "plain";

type Span =
  | string
  | { strong: string }
  | { code: string }
  /** A link to a place on the same page. */
  | { link: string; anchor: string }
  /** A link to a site. Only a page links it, and only if `isSafeLink` allows the address. */
  | { link: string; url: string };

/** Always plain text. Each renderer escapes it, so that no caller can forget. */
type Prose = Span | Span[];

type Block =
  | { kind: "heading" | "subheading"; text: string }
  | { kind: "paragraph" | "aside"; text: Prose }
  | { kind: "list" | "steps"; items: Prose[] }
  | { kind: "facts"; rows: [label: string, value: Prose][] }
  | { kind: "table"; head: string[]; rows: Prose[][] }
  | { kind: "callout"; tone: Tone; text: Prose }
  | { kind: "verbatim"; text: string }
  | { kind: "card"; blocks: Block[]; anchor?: string }
  /** A section that a page keeps closed until it is asked for, or printed. */
  | { kind: "fold"; title: string; blocks: Block[] }
  /** A box to tick. In Markdown its `id` lets a tick be found again. */
  | { kind: "task"; id: string; done: boolean; title: string; lines: Prose[] }
  /** Something that only a page can show, such as a chart, and what stands for it in text. */
  | { kind: "figure"; draw: () => Markup; instead: Block[] };

/** One document for the owner. It opens with the answer. */
interface Report {
  /** What this is and for whom, such as "Pilot report for Acme". */
  subject: string;
  headline: string;
  tone: Tone;
  lead: Prose;
  blocks: Block[];
  footer: string[];
  css?: string;
  script?: string;
  /** Only a page carries this. */
  enclosed?: Enclosed;
}

function heading(text: string): Block {
  return { kind: "heading", text };
}

function subheading(text: string): Block {
  return { kind: "subheading", text };
}

function paragraph(text: Prose): Block {
  return { kind: "paragraph", text };
}

function aside(text: Prose): Block {
  return { kind: "aside", text };
}

/** The blocks if the condition holds, and otherwise none. */
function when(condition: unknown, blocks: Block[]): Block[] {
  return condition ? blocks : [];
}

/** The blocks under a heading. With no blocks there is no heading either. */
function section(title: string, blocks: Block[]): Block[] {
  return when(blocks.length > 0, [heading(title), ...blocks]);
}

/** The blocks under a title that a page folds. With no blocks there is no title either. */
function foldedSection(title: string, blocks: Block[]): Block[] {
  return when(blocks.length > 0, [{ kind: "fold", title, blocks }]);
}

// ── lib/hedges.ts ────────────────────────────────────────────────────────────────────────────────
// Marks the lines of a mail that plainly put a condition on an answer, or take one back.

/** These only decide which lines a person sees first. The list stays short and has no exceptions. */
const HEDGES = [
  "only (\\S+ ){0,4}if",
  "only after",
  "only when",
  "only once",
  "unless",
  "except",
  "provided that",
  "as long as",
  "on condition",
  "subject to",
  "assuming",
  "not (\\S+ )?yet",
  "not until",
  "not sure",
  "maybe",
  "perhaps",
  "hold off",
  "second thoughts?",
  "changed my mind",
  "scrap that",
  "scratch that",
  "by mistake",
  "(not|don't) agree",
  "on behalf of",
];

const HEDGE = new RegExp(`\\b(${HEDGES.join("|")})\\b`, "i");

function isHedged(line: string): boolean {
  return HEDGE.test(line.replaceAll("\u2019", "'"));
}

// ── lib/mail.ts ──────────────────────────────────────────────────────────────────────────────────
// Tells the owner's own lines of a mail from its headers and from the history that it quotes.

interface Sender {
  name: string;
  email: string;
}

/** A mail, whether it was pasted into a file or saved whole. */
interface Mail {
  /** The header lines that a person should see. */
  headers: string[];
  /** The sender, as the headers give it. */
  from?: string;
  /** When it was sent, in milliseconds since 1970. */
  sentMs?: number;
  messageId?: string;
  /** Its headers say that a program sent it, as with an out-of-office reply (RFC 3834). */
  isAutomatic?: boolean;
  /** The lines below the headers. */
  lines: string[];
}

/** A stretch of quoted history. */
interface Quote {
  /** The line where it starts, such as "On Tuesday, Sam wrote:". */
  opening: string;
  /** The lines below that one, without their `>` marks. */
  below: string[];
}

/** Every line of a mail that is not blank is in one of these. */
interface SplitMail {
  own: string[];
  quotes: Quote[];
}

const FROM_HEADER = /^\**(from|de|von|van|da|fra|från|od|lähettäjä) ?:\**/i;
const DATE_HEADER = /^\**(sent|date) ?:\**/i;
const OTHER_HEADER =
  /^\**(sent|date|to|cc|bcc|subject|reply-to|importance|attachments|envoyé|à|objet|gesendet|datum|an|betreff|enviado( el)?|fecha|para|asunto|assunto|verzonden|aan|onderwerp|inviato|data|a|oggetto|sendt|skickat|til|till|emne|ämne) ?:/i;
const FORWARD_MARK = /^(-+ ?forwarded message ?-+|begin forwarded message:)$/i;
const HISTORY_RULE =
  /^-{2,} ?(original|reply message|replied message|forwarded|message d.origine|ursprüngliche|mensaje original|oorspronkelijk|messaggio originale|mensagem original|.* wrote).*-{2,}$|^begin forwarded message:$/i;
const DATED_OPENING = /^(on|le|am|el|op|il|em|den|w dniu) .*\d/i;
const WROTE =
  /\b(wrote|writes|a écrit|schrieb|escribió|schreef|ha scritto|escreveu|skrev|napisał|kirjoitti)/i;

/** No header or line that opens a quote is longer. */
const LONGEST_OPENING = 400;

/** The lines of a text, with one space between words and nothing invisible. */
function tidyLines(text: string): string[] {
  return text.split(/\r\n|[\r\n\u2028\u2029]/)
    .map((line) => line.replace(/[\u200b-\u200f\u2060\ufeff\ufffc]/g, ""))
    .map((line) => line.replace(/\s+/g, " ").trim())
    .flatMap(setApart);
}

/** Phones run the reply, their own signature and the quoted history together on one line. */
function setApart(line: string): string[] {
  if (line.startsWith(">")) return [line];
  const apart = line
    .replace(/Sent from my /, "\n$&")
    .replace(/-{4,12} ?Original message ?-{4,12}/i, "\n$&\n")
    .replace(/^On .{5,200}? wrote:/, "$&\n");
  return apart.trim().split(/ ?\n+ ?/);
}

/** Reads a mail that was copied from the screen, with or without its headers. */
function readPastedMail(text: string): Mail {
  const lines = tidyLines(text);
  const start = Math.max(lines.findIndex(Boolean), 0);

  // Gmail's page has no labels. It shows the sender, the time, and then "to me".
  const toMe = lines.slice(start, start + 4).findIndex((line) => /^to me\b[^:]{0,60}$/.test(line));
  if (toMe > 0) {
    const headers = lines.slice(start, start + toMe + 1).filter(Boolean);
    const below = lines.slice(start + toMe + 1);
    return { headers, from: headers[0], sentMs: readSentTime(headers[1]), lines: below };
  }

  const marks = [FORWARD_MARK, FROM_HEADER, OTHER_HEADER];
  const end = lines.findIndex((line) =>
    line !== "" && (isHedged(line) || !marks.some((mark) => mark.test(line)))
  );
  const headers = lines.slice(0, Math.max(end, 0)).filter(Boolean);
  const senders = headers.filter((line) => FROM_HEADER.test(line));
  if (senders.length !== 1) return { headers: [], lines };
  return {
    headers,
    from: senders[0].replace(FROM_HEADER, "").trim(),
    sentMs: readSentTime(headers.find((line) => DATE_HEADER.test(line))?.replace(DATE_HEADER, "")),
    lines: lines.slice(end),
  };
}

/** A date counts only with a year and the name of its month, since 03/11 has two readings. */
function readSentTime(written: string = ""): number | undefined {
  const text = written.slice(0, LONGEST_OPENING).replace(/\(.*\)| at(?= )/g, "").trim();
  const hasMonth = /\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)/i.test(text);
  if (!hasMonth || !/\b\d{4}\b/.test(text)) return undefined;
  // With no time of day, it is older only than what came on a later day.
  const sentMs = Date.parse(/\d:\d\d/.test(text) ? text : `${text} 23:59`);
  return Number.isNaN(sentMs) ? undefined : sentMs;
}

/** What is wrong with the sender that the mail's headers name, if anything is. */
function whyNotFrom({ from, isAutomatic }: Mail, owner: Sender): string | undefined {
  if (isAutomatic) return `the mail is an automatic reply, which ${owner.name} did not write`;
  if (from === undefined) return undefined;
  const sender = from.slice(0, LONGEST_OPENING);
  // A display name may itself look like an address. The real one comes last.
  const addresses = sender.replace(/"[^"]*"|\([^)]*\)/g, "").match(/[^\s<[:,]+@[^\s>\],]+/g);
  const address = addresses?.at(-1);
  // Outlook may put the surname first.
  const name = sender.replace(/[<[].*|[*"]/g, "").split(",").reverse().join(" ");
  const isOwner = address && owner.email
    ? address.toLowerCase() === owner.email.toLowerCase()
    : foldName(name) === foldName(owner.name);
  if (isOwner) return undefined;
  const expected = owner.email ? `${owner.name} <${owner.email}>` : owner.name;
  return `the mail is from ${sender}, and not from ${expected}`;
}

/** Separates the quoted history from the sender's own lines. */
function splitMail(lines: string[]): SplitMail {
  const mail: SplitMail = { own: [], quotes: [] };
  for (let at = 0; at < lines.length;) {
    const isMarked = lines[at].startsWith(">");
    const length = isMarked ? 1 : openingLength(lines, at);
    if (length === 0) {
      if (lines[at] !== "") mail.own.push(lines[at]);
      at++;
      continue;
    }
    const end = quoteEnd(lines, at + length, isMarked);
    mail.quotes.push({
      opening: lines.slice(at, at + length).filter(Boolean).join(" "),
      below: lines.slice(at + length, end).filter(Boolean).map(withoutMarks),
    });
    at = end;
  }
  return mail;
}

/**
 * Where the quote has `>` marks, the owner may write between and below its lines. If it has none,
 * everything below its opening counts as quoted.
 */
function quoteEnd(lines: string[], start: number, isMarked: boolean): number {
  let end = start;
  while (lines[end] === "") end++;
  if (!isMarked && !lines[end]?.startsWith(">")) return lines.length;
  while (lines[end] === "" || lines[end]?.startsWith(">")) end++;
  return end;
}

function withoutMarks(line: string): string {
  return line.replace(/^[> ]+/, "");
}

/** Every quoted line, since the owner may have typed an answer into any of them. */
function quotedLines({ quotes }: SplitMail): string[] {
  return quotes.flatMap(({ opening, below }) => [withoutMarks(opening), ...below]).filter(Boolean);
}

/** How many lines it takes here to open a quote, or 0 if none opens. */
function openingLength(lines: string[], at: number): number {
  const line = lines[at];
  if (line === "" || line.length > LONGEST_OPENING || isHedged(line)) return 0;
  if (HISTORY_RULE.test(line) || opensHeaders(lines, at)) return 1;
  // Outlook draws a line above the headers. A signature may draw one too, with no headers below.
  if (/^_{20,}$/.test(line)) {
    const next = lines[at + 1] === "" ? at + 2 : at + 1;
    return next < lines.length && opensHeaders(lines, next) ? next - at + 1 : 0;
  }
  // Mail programs wrap "On Tuesday, Sam <address> wrote:" anywhere after its date.
  const mayWrap = DATED_OPENING.test(line) || /\d{4}.*\d[:.]\d\d/.test(line);
  for (let length = 1; length <= (mayWrap ? 3 : 1); length++) {
    const last = lines[at + length - 1];
    if (length > 1 && (!last || DATED_OPENING.test(last))) break;
    if (isAttribution(lines.slice(at, at + length).join(" "))) return length;
  }
  return 0;
}

function opensHeaders(lines: string[], at: number): boolean {
  const following = lines.slice(at + 1, at + 5);
  if (FROM_HEADER.test(lines[at])) return following.some((line) => OTHER_HEADER.test(line));
  // In any other language there is a labelled address, and below it a labelled date and more.
  const labelled = /^[^\d:\uff1a]{1,20}[:\uff1a]/;
  return /[<[]\S{1,200}@/.test(lines[at].slice(0, LONGEST_OPENING)) &&
    [0, 1, 2].every((step) => labelled.test(lines[at + step] ?? "")) &&
    following.some((line) => /\d:\d\d/.test(line));
}

/** Whether a mail program wrote this to say whose words follow. A person writes "you wrote". */
function isAttribution(text: string): boolean {
  if (!text.endsWith(":") || text.length > LONGEST_OPENING || isHedged(text)) return false;
  if (/\b(I|we|you) (wrote|write)/i.test(text)) return false;
  const hasAddress = /@\S+[>)\]].{0,20}:$/.test(text);
  const hasTime = /\d[:.]\d\d/.test(text);
  if (!WROTE.test(text)) return hasAddress && hasTime;
  const hasUsualForm = DATED_OPENING.test(text) ||
    /^\p{Lu}\S*( \p{Lu}\S*){0,3} (wrote|writes):$/u.test(text);
  return hasAddress || hasTime || hasUsualForm;
}

// ── lib/numbers.ts ───────────────────────────────────────────────────────────────────────────────
// Reads numbers and amounts of money as people and spreadsheets write them.

const CURRENCY_MARK =
  "(?:[A-Z]{0,2}[$\u00a2-\u00a5\u0e3f\u20a0-\u20c0]|[A-Z]{3}|kr\\.?|z\u0142|K\u010d|Fr\\.?)";
const DRESSED_NUMBER = new RegExp(
  `^([-+]?)(${CURRENCY_MARK})? ?([-+]?)([\\d.,][\\d.,' ]*?) ?(?:%|(${CURRENCY_MARK}))?$`,
);

/**
 * Reads "38", "$1,200", "1.234,5", "52%" or "$(25.00)", which is negative.
 * Only a lone separator before three digits can be read in
 * two ways. There `decimalMark`, the file's convention, decides, or the number is refused.
 */
function readNumber(written: string, decimalMark: "." | "," = "."): number | Unreadable {
  const text = written.trim();
  const plain = decimalMark === "." ? /^-?\d+(\.\d+)?(e[-+]?\d+)?$/i : /^-?\d+$/;
  const value = plain.test(text) ? Number(text) : readDressedNumber(text, decimalMark);
  return value instanceof Unreadable || Number.isFinite(value)
    ? value
    : new Unreadable("is not a number; write it like 1200.5");
}

function readDressedNumber(text: string, decimalMark: "." | ","): number | Unreadable {
  if (text.length > 60) return NaN;
  if (/^-?\d+([.,]\d+)?e[-+]?\d+$/i.test(text)) return Number(text.replace(",", "."));
  const tidy = text.replace(/\s/g, " ").replace("\u2212", "-").replace(/\u2019/g, "'")
    .replace(/^([^\d(]*)\((.*)\)([^\d)]*)$/, "-$1$2$3");
  const [, before, prefix, after, figure, suffix] = DRESSED_NUMBER.exec(tidy) ?? [];
  if (figure === undefined || (before && after)) return NaN;
  const sign = (before || after) === "-" ? -1 : 1;
  const currency = prefix ?? suffix;

  if (/^[1-9]\d{0,2}[.,]\d{3}$/.test(figure)) {
    const thousands = Number(figure.replace(/[.,]/, ""));
    if (decimalMark === "," && currency) return sign * thousands; // Money has no third decimal.
    if (figure.includes(",")) return sign * (decimalMark === "," ? thousands / 1000 : thousands);
    if (decimalMark === "." && !/^(\u20ac|EUR)$/.test(currency ?? "")) return sign * Number(figure);
    return new Unreadable(
      "can be read in two ways, with thousands or with decimals; leave out the thousands mark",
    );
  }
  const grouped = /^([1-9]\d{0,2}([.,' ])(?:\d\d\2)*\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?$/.exec(
    figure,
  );
  if (grouped) return sign * Number(`${grouped[1].replace(/\D/g, "")}.${grouped[3] ?? 0}`);
  return /^(\d+[.,]?\d*|[.,]\d+)$/.test(figure) ? sign * Number(figure.replace(",", ".")) : NaN;
}

function asNumber(value: unknown): number | Unreadable {
  if (typeof value === "string") return readNumber(value);
  if (typeof value !== "number") return wrongType(value, "a number");
  return Number.isFinite(value) ? value : new Unreadable("is too large to be a number");
}

const CURRENCY_SIGNS: Record<string, string> = { USD: "$", GBP: "\u00a3", EUR: "\u20ac" };

/** A three-letter ISO 4217 code. The signs of the dollar, pound and euro stand for theirs. */
function asCurrency(value: unknown): string | Unreadable {
  const text = typeof value === "string" ? value.trim().toUpperCase() : "";
  const code = Object.keys(CURRENCY_SIGNS).find((code) => CURRENCY_SIGNS[code] === text) ?? text;
  return /^[A-Z]{3}$/.test(code) ? code : new Unreadable("must be a three-letter code, like GBP");
}

function moneyInWords(amount: number, currency: string): string {
  const figure = amount.toFixed(2).replace(/\.00$/, "").replace(/\B(?=(\d{3})+(?!\d))/g, ",");
  return currency in CURRENCY_SIGNS ? CURRENCY_SIGNS[currency] + figure : `${figure} ${currency}`;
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

// ── lib/mail_reading.ts ──────────────────────────────────────────────────────────────────────────
// Keeps account of which lines of a mail were read, and of who judged the rest.
//
// No list of words can tell a courtesy from a condition, so nothing here tries to. Each tool reads
// the lines that have its grammar, and a person judges all the others.

/** How a tool has read the lines of a mail. */
interface MailReading {
  answers: string[];
  others: string[];
  /** Those of the others that open with something that the owner was asked about. */
  pointed: Set<string>;
  quotes: Quote[];
  /** Quoted lines that look like answers. */
  inQuote: string[];
  /** Quoted lines that are no answers, but that the owner may have typed there. */
  doubtsInQuote: Set<string>;
}

/** What a history keeps of a mail that a person relayed. */
interface RelayedMail {
  relayed_by: string;
  text: string;
  /** The owner's lines that are no answers. The relayer judged whether they change one. */
  not_read?: string[];
  /** The answers that the relayer held back because of those lines. */
  left_undecided?: string[];
  /** The answers that stood in the quoted history, and that the relayer said were the owner's. */
  from_quote?: string[];
  /** The relayer's own reading of a mail that gives its answers in prose. */
  read_as?: string;
  sent?: string;
  message_id?: string;
  /** Where the saved mail is kept, from the OUT folder. */
  file?: string;
}

/** A reading in which no line is sorted yet. A hedge or a postscript in the quote is noted at once. */
function emptyReading(mail: SplitMail): MailReading {
  const doubts = quotedLines(mail).filter((line) =>
    isHedged(line) || /^(p\.?s|n\.?b)\b/i.test(line)
  );
  const doubtsInQuote = new Set(doubts);
  return {
    answers: [],
    others: [],
    pointed: new Set(),
    quotes: mail.quotes,
    inQuote: [],
    doubtsInQuote,
  };
}

/** The lines that a person must look at first, and that `parse` does not let through. */
function markedLines({ others, pointed }: MailReading): string[] {
  return others.filter((line) => pointed.has(line) || isHedged(line));
}

/** Whether the gate must ask if any line changes an answer. */
function needsJudgement({ others, doubtsInQuote }: MailReading): boolean {
  return others.length + doubtsInQuote.size > 0;
}

/** What `parse` gives of the lines that it did not read, as JSON and as text. */
function unreadLines(
  { others, inQuote, doubtsInQuote }: MailReading,
): { json: { not_read: string[]; in_quote: string[] }; text: string[] } {
  const in_quote = [...inQuote, ...doubtsInQuote];
  const text = [
    ...others.map((line) => `not read: ${line}`),
    ...in_quote.map((line) => `in the quoted history, for a person to judge: ${line}`),
  ];
  return { json: { not_read: others, in_quote }, text };
}

/** What a receipt tells the owner about the relayer's judgement of the mail. */
function judgementInWords(mail: RelayedMail): string[] {
  const { relayed_by, read_as, not_read = [], left_undecided = [], from_quote = [] } = mail;
  const lines = `"${not_read.join(" / ")}"`;
  const sentences: string[] = [];
  if (read_as !== undefined) {
    sentences.push(`You wrote ${lines}, which ${relayed_by} understood as "${read_as}".`);
  } else if (not_read.length > 0) {
    sentences.push(`The rest of your mail was not taken as an answer: ${lines}.`);
  }
  if (left_undecided.length > 0) {
    const left = listInWords(left_undecided);
    sentences.push(`Because of those words, ${relayed_by} left ${left} undecided.`);
  } else if (not_read.length > 0 && read_as === undefined) {
    sentences.push(`${relayed_by} judged that those words change no answer.`);
  }
  if (from_quote.length > 0) {
    const typed = listInWords(from_quote);
    sentences.push(`${relayed_by} judged that you typed this into the quoted mail: ${typed}.`);
  }
  return sentences;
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

// ── lib/domains.ts ───────────────────────────────────────────────────────────────────────────────
// Tells what the domain of a mail address says about its holder.

/** Anyone can have an address at these, so Orange Dental does not own orange.fr. */
const PUBLIC_MAIL = new Set(
  ("gmail googlemail google outlook hotmail live msn yahoo icloud apple me mac aol proton " +
    "protonmail pm hey zoho fastmail gmx web mail email orange free sky virgin bell shaw cox " +
    "frontier spectrum charter comcast att verizon rogers").split(" "),
);

/** The part of a domain that someone registered: "acme" in "mail.acme.co.uk". */
function registeredLabel(domain: string): string {
  const suffix = /\.(?:(?:com?|org|net|ac|gov|ltd|me|ne|or)\.[a-z]{2}|[^.]+)$/;
  return domain.replace(suffix, "").split(".").at(-1) ?? "";
}

// ── lib/secrets.ts ───────────────────────────────────────────────────────────────────────────────
// Recognises passwords, keys and tokens, so that no tool stores or shows one.

const SECRET_WORDS = "pass(?:word|wd|phrase|code)s?|pwd|secret|token|" +
  "(?:api|access|secret|private|encryption)[ _-]?key|(?:recovery|backup)[ _-]?codes?";

const SECRET_KEY = new RegExp(`(?:${SECRET_WORDS}|(?:^|_)(?:pass|pw|pin|totp))$`);

const SECRET_SETTING = new RegExp(
  `(?:${SECRET_WORDS})["'*\`]{0,2} ?[:=][ *]{0,8}["'\`]?([^\\s"'\`]{1,200})["'\`]?( +\\S)?`,
  "gi",
);

/** The forms that the makers document for their private keys and tokens. */
const SECRET_FORM = new RegExp(
  [
    "-----BEGIN [A-Z ]{0,30}PRIVATE KEY",
    "\\b(?:AKIA|ASIA)[A-Z0-9]{16}\\b",
    "\\bAIza[\\w-]{35}",
    "\\b(?:gh[pousr]_|github_pat_|glpat-|shpat_|whsec_|GOCSPX-)[\\w-]{20}",
    "\\bnpm_[A-Za-z0-9]{36}",
    "\\b[sr]k_(?:live|test)_\\w{10}",
    "\\bsk-(?:(?:ant|proj)-[\\w-]{16}|[A-Za-z0-9]{20})",
    "\\bxox[abeprs]-[\\w-]{10}",
    "hooks\\.slack\\.com/services/\\w+/\\w+/\\w{16}",
    "\\bSG\\.[\\w-]{22}\\.[\\w-]{43}",
    "\\beyJ[\\w-]{8,500}\\.eyJ[\\w-]{8}",
    "\\bBearer (?=[\\w.~+/-]{0,40}\\d)[\\w.~+/-]{24}",
    "://[^\\s/:@]{1,100}:(?![$<{*]|pass(?:word)?@|[A-Z_]+@)[^\\s/@]{3,100}@",
  ].join("|"),
);

/** What follows "password:" when it says where the secret is kept, or what became of it. */
const POINTER = new RegExp(
  "^(?:(?:in|see|ask|kept|stored|held|saved) |op:|https?:|(?:1password|bitwarden|lastpass|keepass\\w*" +
    "|dashlane|nordpass|keeper|vault|keychain|safe|settings|redacted|hidden|rotated|unchanged|expired" +
    "|monthly|yearly|required|optional|yes|true|false)(?!\\w))",
  "i",
);

/** A variable, a look-up in code, or a mask. */
const STAND_IN =
  /^(?:[<{[(%*\u2022]|\$\{?[A-Z_]+\b|[A-Z_]+\W*$|[\w.]*(?:env|ENV|secrets)[\w.]*(?:[[(]|\.\w))/;

/** The name of a variable, as in `$api_key`, `$(pass show x)` or `config.token`. */
const VARIABLE_NAME =
  /^(?:\$[{(]|\$env:|\$[a-z_]*(?:_[a-z]+|key|token|secret|pass(?:word)?|pwd?)\W*$|[a-z_.]*[a-z][_.](?:key|token|secret|password)\W*$)/i;

/** Words that tell the reader to put a secret here, as in "your-api-key-here" or "changeme". */
function isPrompt(value: string): boolean {
  const words = wordsOfKey(value);
  const has = (pattern: RegExp): boolean => words.some((word) => pattern.test(word));
  if (/^(?:change|replace)[_-]?(?:me|this)\W*$/i.test(value)) return true;
  return !/\d/.test(value) && has(/^(?:your|here|example|placeholder|insert|paste|enter|put)$/) &&
    has(/^(?:(?:api)?key|token|secret|pass(?:word|phrase)?|value)$/);
}

function isStandIn(value: string): boolean {
  return STAND_IN.test(value) || VARIABLE_NAME.test(value) || isPrompt(value);
}

/** "Token: expired" is prose. A value mixes letters and digits, or is the one word after "Password:". */
function holdsSecret(text: string): boolean {
  if (SECRET_FORM.test(text)) return true;
  if (text.search(SECRET_SETTING) < 0) return false;
  return text.matchAll(SECRET_SETTING).some(([setting, value, more]) => {
    if (isBlank(value) || POINTER.test(value) || isStandIn(value)) return false;
    const isMixed = /[a-z]\d|\d[a-z]/i.test(value);
    if (more) return isMixed && value.length > 6;
    return isMixed || value.length > 15 || /^(p|secret)|=/i.test(setting);
  });
}

/** What a key is, by itself: a secret, the name of one, or neither. */
function kindOfKey(key: string): "secret" | "name" | "other" {
  if (holdsSecret(key)) return "secret";
  return SECRET_KEY.test(foldKey(key)) ? "name" : "other";
}

function isFilledIn(value: unknown): boolean {
  if (typeof value !== "string") return typeof value === "number";
  return !isBlank(value) && !POINTER.test(value) && !isPrompt(value);
}

/** Every place in a JSON value that holds a secret. */
function secretPaths(whole: unknown): string[] {
  const paths: string[] = [];
  const kindOf = onceForEach(kindOfKey);
  const isSecret = onceForEach(holdsSecret);
  const trail: (string | number)[] = [];
  const note = (): void => {
    const steps = trail.map((step) => typeof step === "number" ? `[${step}]` : `.${step}`).join("");
    paths.push(steps.replace(/^\./, ""));
  };
  const searchMember = (value: unknown, step: string | number): void => {
    const kind = typeof step === "string" ? kindOf(step) : "other";
    if (kind === "secret") return note(); // The path must not repeat the key.
    trail.push(step);
    if (kind === "name" && [value].flat().some(isFilledIn)) note();
    else search(value);
    trail.pop();
  };
  const search = (value: unknown): void => {
    if (typeof value === "string" && isSecret(value)) note();
    else if (Array.isArray(value)) value.forEach(searchMember);
    else if (isObject(value)) Object.keys(value).forEach((key) => searchMember(value[key], key));
  };
  search(whole);
  return paths;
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

// ── lib/html_text.ts ─────────────────────────────────────────────────────────────────────────────
// Gives the text of a mail that was sent as HTML alone, laid out as a plain mail would be.

const HTML_TOKEN = /<!--.*?(?:-->|$)|<[!?][^>]*>?|<(\/?)([a-z][\w:-]*)([^>]*)>?|[^<]+|</gis;
const LINE_BREAKING = /^(br|p|div|li|tr|h[1-6]|hr|pre|table|[ou]l|blockquote)$/;
const UNSEEN = /^(style|script|title|xml)$/;
const STRIKING = /^(s|del|strike)$/;

/** The named characters that mail programs write. Any other name stays as it was written. */
const ENTITIES: Record<string, string> = {
  amp: "&",
  lt: "<",
  gt: ">",
  quot: '"',
  apos: "'",
  nbsp: " ",
  ndash: "\u2013",
  mdash: "\u2014",
  lsquo: "\u2018",
  rsquo: "\u2019",
  ldquo: "\u201c",
  rdquo: "\u201d",
  hellip: "\u2026",
  pound: "\u00a3",
  euro: "\u20ac",
};

/** The accents in names such as `&eacute;`. */
const ACCENTS: Record<string, string> = {
  grave: "\u0300",
  acute: "\u0301",
  circ: "\u0302",
  tilde: "\u0303",
  uml: "\u0308",
  ring: "\u030a",
  cedil: "\u0327",
};

function decodeEntities(text: string): string {
  return text.replace(
    /&(?:#(\d{1,7})|#x([0-9a-f]{1,6})|([a-z]{2,8}));/gi,
    (whole, ten, hex, name) => {
      if (!name) return String.fromCodePoint(Math.min(Number(ten ?? `0x${hex}`), 0x10ffff));
      if (Object.hasOwn(ENTITIES, name)) return ENTITIES[name];
      const accent = name.slice(1);
      return Object.hasOwn(ACCENTS, accent) ? (name[0] + ACCENTS[accent]).normalize() : whole;
    },
  );
}

/** A quote gets `>` marks, a numbered list its numbers, and struck-out text `~~`, which no answer has. */
function textOfHtml(html: string): string {
  const lines = [""];
  /** For each open list, the number of its next item. A list with bullets has none. */
  const lists: (number | undefined)[] = [];
  /** It waits for the item's first text, which may stand in a paragraph of its own. */
  let itemNumber = "";
  let quoteDepth = 0;
  let isUnseen = false;
  let keepsBreaks = false;
  let struckBy: string | undefined;
  const write = (text: string): void => {
    const isStart = lines[lines.length - 1] === "";
    if (isStart && text.trim() === "") return;
    const mark = isStart && quoteDepth > 0 ? "> " : "";
    lines[lines.length - 1] += mark + itemNumber + (struckBy ? `~~${text}~~` : text);
    itemNumber = "";
  };

  for (const [token, slash, written, attributes] of html.matchAll(HTML_TOKEN)) {
    const tag = written?.toLowerCase();
    const opens = slash === "";
    if (tag === undefined) {
      if (isUnseen || /^<[!?]/.test(token)) continue;
      const [first, ...more] = keepsBreaks ? token.split("\n") : [token.replace(/\s+/g, " ")];
      write(decodeEntities(first));
      for (const line of more) {
        lines.push("");
        write(decodeEntities(line));
      }
      continue;
    }
    if (UNSEEN.test(tag)) isUnseen = opens && !attributes.endsWith("/");
    if (LINE_BREAKING.test(tag)) lines.push("");
    if (tag === "td" || tag === "th") write(" ");
    if (tag === "pre") keepsBreaks = opens;
    if (tag === "blockquote") quoteDepth = Math.max(quoteDepth + (opens ? 1 : -1), 0);
    if (opens && (STRIKING.test(tag) || /line-through/i.test(attributes))) struckBy ??= tag;
    if (!opens && tag === struckBy) struckBy = undefined;
    if (/^[ou]l$/.test(tag) && !opens) lists.pop();
    if (tag === "ul" && opens) lists.push(undefined);
    if (tag === "ol" && opens) lists.push(numberIn(attributes, "start") ?? 1);
    if (tag === "li" || tag === "ol") itemNumber = "";
    const next = lists.at(-1);
    if (tag === "li" && opens && next !== undefined) {
      const n = numberIn(attributes, "value") ?? next;
      lists[lists.length - 1] = n + 1;
      itemNumber = `${n}. `;
    }
  }
  return lines.join("\n");
}

function numberIn(attributes: string, name: string): number | undefined {
  const digits = new RegExp(`\\s${name}=["']?(\\d{1,9})`, "i").exec(attributes)?.[1];
  return digits === undefined ? undefined : Number(digits);
}

// ── lib/saved_mail.ts ────────────────────────────────────────────────────────────────────────────
// Reads a mail that was saved whole, as an `.eml` file (RFC 5322, and MIME from RFC 2045 on).

/** A mail or one of its parts. Each character of these texts stands for one byte. */
interface MailPart {
  headers: [name: string, value: string][];
  body: string;
}

/** Real mails nest their parts three or four deep. */
const DEEPEST_PART = 16;

/** Encoding and markup make a text several times its size. Decoding a larger one only wastes memory. */
const LARGEST_TEXT_PART_MIB = 8;

/** Thrown with the cause alone. `readSavedMail` adds the file's name. */
class MailDamage extends Error {}

/**
 * Whether a file starts with the headers that only a mail's source has. An `.eml` file may have them
 * anywhere, so that a damaged one is refused. With none at all, it holds text that someone pasted.
 */
function isMailSource(bytes: Uint8Array, path: string): boolean {
  const start = sourceText(bytes.subarray(0, 64 * 1024));
  const [head] = start.split("\n\n", 1);
  if (/\.eml$/i.test(path)) return /^(mime-version|content-type|message-id|date):/im.test(start);
  return /^[\w-]+:/.test(head) && /^(mime-version|content-type|message-id):/im.test(head);
}

/** Some programs put a byte-order mark first, or the line that opens a mail in an mbox file. */
function sourceText(bytes: Uint8Array): string {
  return byteText(bytes).replaceAll("\r\n", "\n").replaceAll("\r", "\n")
    .replace(/^(\xef\xbb\xbf)?\n*(From [^\n]*\n)?/, "");
}

function readSavedMail(bytes: Uint8Array, path: string): Mail {
  try {
    const mail = readPart(sourceText(bytes));
    const senders = mail.headers.filter(([name]) => name === "from");
    if (senders.length !== 1) throw new MailDamage("it must have exactly one From header");
    const headers = ["From", "Date", "Subject"].flatMap((name) => {
      const value = headerOf(mail, name.toLowerCase());
      return value ? [`${name}: ${decodeHeader(value)}`] : [];
    });
    // A subject such as "Re: Decisions - not final yet" is the owner's own line too.
    const lines = [...headers.filter(isHedged), ...attachmentNotes(mail, 0), textOfPart(mail, 0)];
    return {
      headers: headers.filter((header) => !isHedged(header)),
      // Only the name may be encoded, so that a name can never turn into an address.
      from: senders[0][1].replace(/^[^<]*(?=<)/, (name) => decodeHeader(name).replace(/@/g, " ")),
      sentMs: readSentTime(headerOf(mail, "date")),
      messageId: headerOf(mail, "message-id") || undefined,
      isAutomatic: /^auto-/i.test(headerOf(mail, "auto-submitted")),
      lines: tidyLines(lines.join("\n")),
    };
  } catch (error) {
    if (!(error instanceof MailDamage)) throw error;
    throw new Refusal(`${path} is a damaged mail: ${error.message}`, {
      hint: "save the mail again, or copy its text into a .txt file",
    });
  }
}

function byteText(bytes: Uint8Array): string {
  // This encoding gives each byte a character whose low eight bits are that byte.
  return new TextDecoder("x-user-defined").decode(bytes)
    .replace(/[\uf780-\uf7ff]/g, (high) => String.fromCharCode(high.charCodeAt(0) & 0xff));
}

function decodeBytes(text: string, charset: string): string {
  const bytes = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
  try {
    return new TextDecoder(charset, { fatal: true }).decode(bytes);
  } catch {
    throw new MailDamage(`its text cannot be read in its character set, ${charset}`);
  }
}

function readPart(text: string): MailPart {
  // A part may have no headers at all.
  if (text.startsWith("\n")) return { headers: [], body: text.slice(1) };
  const headEnd = text.includes("\n\n") ? text.indexOf("\n\n") : text.length;
  const lines = text.slice(0, headEnd).replace(/\n(?=[ \t])/g, "").split("\n").filter(Boolean);
  const headers = lines.map((line): [string, string] => {
    const [, name, value] = /^([!-9;-~]+) *:(.*)$/s.exec(line) ?? [];
    if (!name) throw new MailDamage("a line among its headers is no header");
    return [name.toLowerCase(), value.trim()];
  });
  return { headers, body: text.slice(headEnd + 2) };
}

function headerOf({ headers }: MailPart, wanted: string): string {
  return headers.find(([name]) => name === wanted)?.[1] ?? "";
}

/** The value of `charset` in `text/plain; charset="utf-8"`. */
function parameterOf(header: string, name: string): string | undefined {
  const found = new RegExp(`;\\s*${name}\\s*=\\s*(?:"([^"]*)"|([^\\s;]+))`, "i").exec(header);
  return found?.[1] ?? found?.[2];
}

function mediaTypeOf(part: MailPart): string {
  return headerOf(part, "content-type").split(";")[0].trim().toLowerCase() || "text/plain";
}

/** Headers are only shown, so one that cannot be decoded stays as it was written. */
function decodeHeader(value: string): string {
  const word = /=\?([\w-]+)\?([bq])\?([^? ]*)\?=(\s+(?==\?))?/gi;
  try {
    return decodeBytes(value, "utf-8").replace(word, (_, charset, form, text) => {
      const isBase64 = form.toLowerCase() === "b";
      return decodeBytes(isBase64 ? fromBase64(text) : unquote(text.replace(/_/g, " ")), charset);
    });
  } catch {
    return value;
  }
}

function fromBase64(text: string): string {
  try {
    return atob(text);
  } catch {
    throw new MailDamage("a part that should be base64 is not");
  }
}

function unquote(printable: string): string {
  return printable.replace(/=[ \t]*(\n|$)/g, "")
    .replace(/=([0-9a-f]{2})/gi, (_, hex) => String.fromCharCode(parseInt(hex, 16)));
}

function partsOf(multipart: MailPart, depth: number): MailPart[] {
  const boundary = parameterOf(headerOf(multipart, "content-type"), "boundary");
  if (!boundary) throw new MailDamage("it has several parts, but names no boundary between them");
  if (depth >= DEEPEST_PART) throw new MailDamage(`its parts nest over ${DEEPEST_PART} deep`);
  const parts: string[][] = [];
  for (const line of multipart.body.split("\n")) {
    const mark = line.trimEnd();
    if (mark === `--${boundary}--`) return parts.map((lines) => readPart(lines.join("\n")));
    if (mark === `--${boundary}`) parts.push([]);
    else parts.at(-1)?.push(line);
  }
  throw new MailDamage("it is cut off before its last part ends");
}

function isAttachment(part: MailPart): boolean {
  return /^attachment/i.test(headerOf(part, "content-disposition")) ||
    !/^(multipart\/|text\/(plain|html)$)/.test(mediaTypeOf(part));
}

/** An attachment may hold a condition, so each gets a line of its own for a person to judge. */
function attachmentNotes(part: MailPart, depth: number): string[] {
  const type = mediaTypeOf(part);
  if (type.startsWith("multipart/")) {
    return partsOf(part, depth).flatMap((inner) => attachmentNotes(inner, depth + 1));
  }
  if (!isAttachment(part)) return [];
  const name = parameterOf(headerOf(part, "content-disposition"), "filename") ??
    parameterOf(headerOf(part, "content-type"), "name");
  const described = decodeHeader(name ?? type).replace(/[\s:=]+/g, " ");
  return [`[The mail has an attachment, ${described}]`];
}

function textOfPart(part: MailPart, depth: number): string {
  if (isAttachment(part)) return "";
  const type = mediaTypeOf(part);
  if (type.startsWith("multipart/")) {
    const texts = partsOf(part, depth).map((inner) => textOfPart(inner, depth + 1));
    if (type !== "multipart/alternative") return texts.join("\n");
    // The alternatives say the same, the plainest first. But plain text cannot strike a word out.
    const isStruck = (text: string): boolean => /^[^>\n]*~~/m.test(text);
    return texts.find(isStruck) ?? texts.find((text) => text.trim() !== "") ?? "";
  }
  if (part.body.length > LARGEST_TEXT_PART_MIB * MIB) {
    throw tooLarge("the encoded text of the mail", LARGEST_TEXT_PART_MIB);
  }
  const contentType = headerOf(part, "content-type");
  const text = decodeBytes(bodyBytes(part), parameterOf(contentType, "charset") ?? "utf-8");
  if (type === "text/html") return textOfHtml(text);
  const isFlowed = parameterOf(contentType, "format")?.toLowerCase() === "flowed";
  const dropsSpace = parameterOf(contentType, "delsp")?.toLowerCase() === "yes";
  return isFlowed ? unflow(text, dropsSpace) : text;
}

function bodyBytes(part: MailPart): string {
  const encoding = headerOf(part, "content-transfer-encoding").toLowerCase();
  if (encoding === "base64") return fromBase64(part.body);
  if (encoding === "quoted-printable") return unquote(part.body);
  if (["", "7bit", "8bit", "binary"].includes(encoding)) return part.body;
  throw new MailDamage(`its text has an unknown transfer encoding, ${encoding}`);
}

/** In flowed text (RFC 3676), a line that ends in a space goes on in the next. Quotes stay as they are. */
function unflow(text: string, dropsSpace: boolean): string {
  const flowedLine = /^(?!>|-- \r?$)(.*) \r?\n(?![>\r\n])/gm;
  return text.replace(flowedLine, dropsSpace ? "$1" : "$1 ");
}

// ── lib/relay.ts ─────────────────────────────────────────────────────────────────────────────────
// The gate for a mail: what the person who relays it is shown, is asked, and leaves on record.

const REPLY_LIMIT_MIB = 2;

/** A saved mail may carry pictures and attachments beside its text. */
const SAVED_MAIL_LIMIT_MIB = 25;

interface MailFile extends Mail {
  /** What the history keeps: a pasted mail as it is, and of a saved one its headers and text. */
  text: string;
  /** The whole file, if it is a saved mail. */
  source?: Uint8Array<ArrayBuffer>;
}

function openMail(path: string): MailFile {
  if (/\.msg$/i.test(path) || isDocumentFile(path)) {
    const form = isDocumentFile(path) ? "a formatted document" : "in Outlook's own format";
    throw new Refusal(`${path} is ${form}, which is not read`, {
      hint: "save the mail as an .eml file, or copy its text into a .txt file",
    });
  }
  const source = readBytes(path, SAVED_MAIL_LIMIT_MIB);
  if (isMailSource(source, path)) {
    const mail = readSavedMail(source, path);
    const text = [...mail.headers, "", ...mail.lines].join("\n");
    if (text.length > REPLY_LIMIT_MIB * MIB) throw tooLarge(`the text of ${path}`, REPLY_LIMIT_MIB);
    return { ...mail, text, source };
  }
  if (source.length > REPLY_LIMIT_MIB * MIB) throw tooLarge(path, REPLY_LIMIT_MIB);
  const text = decodeText(source, path);
  if (/^content-transfer-encoding: *(base64|quoted-printable)/im.test(text)) {
    throw new Refusal(`${path} is only a piece of a mail's raw source`, {
      hint: "save the whole mail as an .eml file, or copy the text that you see into a .txt file",
    });
  }
  return { ...readPastedMail(text), text };
}

/** A hedge may be no more than a footer, so a person judges it before anything is sent back. */
function nextAfterRefusedMail(sendBack: string, judging?: string): Next {
  if (judging === undefined) return { text: `send back: ${sendBack}` };
  const text = "if that limits an answer, ask the owner about it. If not, a person runs";
  return { text, command: judging };
}

/** Accounts for every line of the mail, with the lines that hedge first. */
function mailInWords(mail: Mail, reading: MailReading): string[] {
  const group = (title: string, lines: string[]): string[] =>
    lines.length > 0 ? [title, ...lines.map((line) => `  | ${line}`), ""] : [];
  const marked = new Set(markedLines(reading));
  const openings = reading.quotes.map(({ opening, below }) =>
    `${opening}  [and ${counted(below.length, "line")} below]`
  );
  return [
    ...group("LOOK AT THESE FIRST. They may limit an answer:", [...marked]),
    ...group("The mail's headers:", mail.headers),
    ...group("Read as answers:", reading.answers),
    ...group("Not read, and for you to judge:", reading.others.filter((line) => !marked.has(line))),
    ...group("Quoted history, which is not read, starts at:", openings),
    ...group("These lines of the quoted history look like answers:", reading.inQuote),
    ...group("The owner may have typed these lines into the quote, so judge them too:", [
      ...reading.doubtsInQuote,
    ]),
  ].map(oneLine);
}

/** The provider's own words, quoted back, must never become the owner's answer. */
function askIfTypedIntoQuote(owner: Sender, answers: string): Promise<boolean> {
  tell(`The quoted part of the mail holds these answers: ${answers}`);
  return askYesOrNo(`Did ${owner.name} type that into the quote, as an answer in this mail?`);
}

/**
 * Asks whether the lines that were not read change an answer, and gives what to leave undecided.
 * `what` says what may be typed, and `read` gives undefined for anything else.
 */
async function askWhatToLeave<T>(
  what: string,
  read: (typed: string) => T[] | undefined,
): Promise<T[]> {
  while (true) {
    const typed = await ask(
      `Do the lines that were not read change any answer? Type no, or ${what} to leave undecided:`,
    );
    const left = isNo(typed) ? [] : read(typed);
    if (left) return left;
    tell("That was not understood. If those lines change nothing, type no.");
  }
}

/** Takes the relayer's name and word. `recording` ends the question, as in "record these answers". */
async function vouchForMail(
  mail: MailFile,
  owner: Sender,
  recording: string,
): Promise<RelayedMail> {
  const relayed_by = await ask("You vouch for this mail. Type your own full name:");
  const isName = !isBlank(relayed_by) && !isYes(relayed_by) && /\p{L}/u.test(relayed_by);
  if (!isName) throw notConfirmed("no name was given");
  await requireYes(
    `Do you affirm that ${owner.name}, and nobody else, wrote it, and ${recording}?`,
  );
  return {
    relayed_by,
    text: mail.text,
    sent: mail.sentMs === undefined ? undefined : new Date(mail.sentMs).toISOString(),
    message_id: mail.messageId,
    file: mail.source && `mails/${await sha256(mail.source)}.eml`,
  };
}

/** A saved mail is kept byte for byte, since its mail server's signature may be evidence one day. */
function keepMail(out: string, mail?: MailFile, relayed?: RelayedMail): string[] {
  if (!mail?.source || !relayed?.file) return [];
  const path = join(out, relayed.file);
  makeFolder(dirname(path));
  return writeFiles([[path, mail.source]]);
}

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

// ── lib/clock.ts ─────────────────────────────────────────────────────────────────────────────────
// The real clock, and the day that `--today` sets for the rules.

/** The local time by the real clock, as `YYYY-MM-DDTHH:MM:SS+HH:MM`. `--today` never moves it. */
function now(): string {
  return Temporal.Now.zonedDateTimeISO().toString({
    smallestUnit: "second",
    timeZoneName: "never",
  });
}

function dayFlag(call: Call, flag: string): Day | undefined {
  const written = call.value(flag);
  const day = written === undefined ? undefined : asDay(written);
  if (!(day instanceof Unreadable)) return day;
  throw new Refusal(`--${flag} ${written} ${day.why}`, { hint: `use --${flag} YYYY-MM-DD` });
}

/** The day that rules are judged on. */
function todayOf(call: Call): Day {
  return dayFlag(call, "today") ?? now().slice(0, 10);
}

/** The sentence with which a document says what day it speaks for. */
function asOf(today: Day): string {
  const clock = now().slice(0, 10);
  if (today === clock) return `Made on ${dayInWords(today)}.`;
  return `Judged as of ${dayInWords(today)}, a day set with --today; made on ${dayInWords(clock)}.`;
}

// ── lib/page_style.ts ────────────────────────────────────────────────────────────────────────────
// The look that every document shares: on a phone and on paper, in light and dark.

const PAGE_CSS = `
:root {
  color-scheme: light dark;
  --page: #f7f6f2;
  --card: #fff;
  --ink: #1d2329;
  --soft: #535d68;
  --line: #d9d8d1;
  --edge: #767f89;
  --accent: #1b5a96;
  --accent-bg: #e9f1f9;
  --good: #17663b;
  --good-bg: #e5f3ea;
  --bad: #a3261c;
  --bad-bg: #fbebe8;
  --warn: #7a4e00;
  --warn-bg: #fcf2dc;
}
@media screen and (prefers-color-scheme:dark) {
  :root {
    --page: #14181c;
    --card: #1d2329;
    --ink: #e9ecef;
    --soft: #aab4be;
    --line: #38414a;
    --edge: #8a949e;
    --accent: #8fc1f2;
    --accent-bg: #1b2c3d;
    --good: #86d6a5;
    --good-bg: #16291f;
    --bad: #ffa89e;
    --bad-bg: #33201e;
    --warn: #f0c672;
    --warn-bg: #2e2715;
  }
}
* {
  box-sizing: border-box;
}
body {
  margin: 0 auto;
  padding: 1.25rem 1rem 3rem;
  max-width: 48rem;
  background: var(--page);
  color: var(--ink);
  font: 1rem/1.5 system-ui,-apple-system,"Segoe UI",Roboto,sans-serif;
  overflow-wrap: anywhere;
  -webkit-text-size-adjust: 100%;
}
.good {
  --tone: var(--good);
  --tone-bg: var(--good-bg);
}
.bad {
  --tone: var(--bad);
  --tone-bg: var(--bad-bg);
}
.warn {
  --tone: var(--warn);
  --tone-bg: var(--warn-bg);
}
.plain {
  --tone: var(--accent);
  --tone-bg: var(--accent-bg);
}
header {
  padding: 1.1rem 1.25rem;
  border-top: .35rem solid var(--tone);
  border-radius: .6rem;
  background: var(--tone-bg);
}
header p {
  margin: 0;
}
header .subject {
  color: var(--soft);
  font-size: .9rem;
  font-weight: 600;
}
h1 {
  margin: .3rem 0 .5rem;
  color: var(--tone);
  font-size: clamp(1.45rem,5vw,2rem);
  line-height: 1.18;
  letter-spacing: -.01em;
}
h2 {
  margin: 2rem 0 .6rem;
  font-size: 1.25rem;
  line-height: 1.25;
}
h3 {
  margin: 1.2rem 0 .4rem;
  font-size: 1.06rem;
  line-height: 1.3;
}
p,
ul,
ol,
dl {
  margin: .6rem 0;
}
ul,
ol {
  padding-left: 1.5rem;
}
li {
  margin: .4rem 0;
}
a {
  color: var(--accent);
}
:focus-visible {
  outline: 3px solid var(--accent);
  outline-offset: 2px;
}
.aside,
footer {
  color: var(--soft);
  font-size: .9rem;
}
footer {
  margin-top: 2.5rem;
  border-top: 1px solid var(--line);
}
.callout {
  padding: .7rem 1rem;
  border-left: .3rem solid var(--tone);
  border-radius: .3rem;
  background: var(--tone-bg);
}
.card {
  margin: .8rem 0;
  padding: 1rem;
  border: 1px solid var(--line);
  border-radius: .6rem;
  background: var(--card);
}
.card > :first-child {
  margin-top: 0;
}
.card > :last-child {
  margin-bottom: 0;
}
summary {
  padding: .7rem 0;
  color: var(--accent);
  font-weight: 600;
  cursor: pointer;
}
summary h2 {
  display: inline;
  font-size: 1.06rem;
}
.fold {
  border-bottom: 1px solid var(--line);
}
dl > div {
  display: grid;
  grid-template-columns: 11rem 1fr;
  gap: 0 1rem;
  padding: .35rem 0;
  border-top: 1px solid var(--line);
}
dt {
  color: var(--soft);
}
dd {
  margin: 0;
  white-space: pre-line;
}
table {
  width: 100%;
  margin: .6rem 0;
  border-collapse: collapse;
  font-variant-numeric: tabular-nums;
}
th,
td {
  padding: .5rem .8rem .5rem 0;
  border-top: 1px solid var(--line);
  text-align: left;
  vertical-align: top;
}
thead th {
  border: 0;
  color: var(--soft);
  font-size: .85rem;
  overflow-wrap: normal;
}
tbody th,
td {
  min-width: 5.5em;
}
code,
pre {
  font: .9em/1.45 ui-monospace,Menlo,Consolas,monospace;
}
pre {
  margin: .6rem 0;
  padding: .8rem;
  border: 1px solid var(--line);
  border-radius: .4rem;
  background: var(--page);
  white-space: pre-wrap;
}
svg {
  display: block;
  max-width: 100%;
  height: auto;
}
@media screen and (max-width:36rem) {
  dl > div {
    display: block;
  }
  dt {
    font-size: .85rem;
  }
  thead {
    position: absolute;
    width: 1px;
    height: 1px;
    overflow: hidden;
    clip-path: inset(50%);
  }
  tbody,
  tr,
  tbody th {
    display: block;
  }
  tr {
    padding: .6rem 0;
    border-top: 1px solid var(--line);
  }
  th,
  td {
    padding: .1rem 0;
    border: 0;
  }
  td {
    display: grid;
    grid-template-columns: 7rem 1fr;
    gap: .6rem;
  }
  td::before {
    content: attr(data-label);
    color: var(--soft);
    font-size: .9rem;
  }
}
@page {
  margin: 14mm;
}
@media print {
  :root {
    --page: #fff;
    font-size: 10pt;
  }
  body {
    max-width: none;
    padding: 0;
  }
  header,
  .callout,
  svg {
    print-color-adjust: exact;
  }
  h2,
  h3,
  summary {
    break-after: avoid;
  }
  summary {
    display: block;
    color: inherit;
  }
  details::details-content {
    content-visibility: visible;
  }
  .fold {
    border: 0;
  }
  h2 {
    margin-top: 1.2rem;
  }
  .card,
  tr,
  dl > div,
  li,
  svg,
  .callout {
    break-inside: avoid;
  }
  a {
    color: inherit;
    text-decoration: none;
  }
  footer {
    margin-top: 1rem;
  }
}
`;

// ── lib/html.ts ──────────────────────────────────────────────────────────────────────────────────
// Renders a document as one offline page.

function proseToHtml(prose: Prose): Insert {
  if (typeof prose === "string") return prose;
  if (Array.isArray(prose)) return prose.map(proseToHtml);
  if ("strong" in prose) return markup`<strong>${prose.strong}</strong>`;
  if ("code" in prose) return markup`<code>${prose.code}</code>`;
  if ("url" in prose) return linkOut(prose.url, prose.link);
  return markup`<a href="#${prose.anchor}">${prose.link}</a>`;
}

/** An address that opens a site or a mail, and can run nothing. */
function isSafeLink(url: string): boolean {
  return /^(?:https?:\/\/|mailto:)\S+$/i.test(url);
}

/** The label alone, when the address is not safe. */
function linkOut(url: string, label: Insert): Insert {
  return isSafeLink(url) ? markup`<a href="${url}" rel="noreferrer">${label}</a>` : label;
}

function blockToHtml(block: Block): Markup {
  switch (block.kind) {
    case "heading":
      return markup`<h2>${block.text}</h2>\n`;
    case "subheading":
      return markup`<h3>${block.text}</h3>\n`;
    case "paragraph":
      return markup`<p>${proseToHtml(block.text)}</p>\n`;
    case "aside":
      return markup`<p class="aside">${proseToHtml(block.text)}</p>\n`;
    case "callout":
      return markup`<p class="callout ${block.tone}">${proseToHtml(block.text)}</p>\n`;
    case "list":
    case "steps": {
      const items = block.items.map((item) => markup`<li>${proseToHtml(item)}</li>\n`);
      return block.kind === "list" ? markup`<ul>${items}</ul>\n` : markup`<ol>${items}</ol>\n`;
    }
    case "facts": {
      const rows = block.rows.map(([label, value]) =>
        markup`<div><dt>${label}</dt><dd>${proseToHtml(value)}</dd></div>\n`
      );
      return markup`<dl>${rows}</dl>\n`;
    }
    case "table": {
      const head = block.head.map((label) => markup`<th scope="col">${label}</th>`);
      const cell = (value: Prose, at: number): Markup =>
        at === 0
          ? markup`<th scope="row">${proseToHtml(value)}</th>`
          : markup`<td data-label="${block.head[at]}"><span>${proseToHtml(value)}</span></td>`;
      const rows = block.rows.map((row) => markup`<tr>${row.map(cell)}</tr>\n`);
      return markup`<table><thead><tr>${head}</tr></thead><tbody>${rows}</tbody></table>\n`;
    }
    case "verbatim":
      return markup`<pre>${block.text}</pre>\n`;
    case "card": {
      const anchor = block.anchor ? markup` id="${block.anchor}"` : "";
      return markup`<section class="card"${anchor}>${block.blocks.map(blockToHtml)}</section>\n`;
    }
    case "fold": {
      const title = markup`<summary><h2>${block.title}</h2></summary>`;
      return markup`<details class="fold">${title}\n${block.blocks.map(blockToHtml)}</details>\n`;
    }
    case "task": {
      const label = block.done ? "Done" : "Not done";
      const tick = block.done ? "\u2713" : "";
      const lines = block.lines.map((line) => markup`<p>${proseToHtml(line)}</p>`);
      return markup`<section class="card task"><span class="box" role="img" aria-label="${label}">${tick}</span>
<h3>${block.title}</h3>${lines}</section>\n`;
    }
    case "figure":
      return block.draw();
  }
}

/** One offline file. Its policy lets it load nothing, whatever it holds. */
function renderHtml(report: Report): string {
  const policy = "default-src 'none'; style-src 'unsafe-inline'" +
    (report.script ? "; script-src 'unsafe-inline'" : "");
  const script = report.script ? new Markup(`<script>${report.script}</script>\n`) : "";
  const { source } = markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${new Markup(policy)}">
<title>${report.subject}</title>
<style>${new Markup(PAGE_CSS + (report.css ?? ""))}</style>
</head>
<body>
<header class="${report.tone}"><p class="subject">${report.subject}</p>
<h1>${report.headline}</h1><p>${proseToHtml(report.lead)}</p></header>
<main>
${report.blocks.map(blockToHtml)}</main>
<footer>${report.footer.map((line) => markup`<p>${line}</p>`)}</footer>
${script}</body>
</html>
`;
  return report.enclosed ? withEnclosure(source, report.enclosed) : source;
}

// ── lib/plain_text.ts ────────────────────────────────────────────────────────────────────────────
// Renders a document as plain text, for a mail, the terminal or the history.

function proseToText(prose: Prose): string {
  if (typeof prose === "string") return oneLine(prose);
  if (Array.isArray(prose)) return prose.map(proseToText).join("");
  return oneLine("strong" in prose ? prose.strong : "code" in prose ? prose.code : prose.link);
}

function blockToLines(block: Block): string[] {
  switch (block.kind) {
    case "heading":
      return [oneLine(block.text).toUpperCase()];
    case "subheading":
    case "paragraph":
    case "aside":
    case "callout":
      return [proseToText(block.text)];
    case "list":
    case "steps":
      return block.items.map((item) => `- ${proseToText(item)}`);
    case "facts":
      return block.rows.map(([label, value]) => `${oneLine(label)}: ${proseToText(value)}`);
    case "table":
      return block.rows.map(([name, ...cells]) => {
        const parts = cells.map((cell, at) =>
          `${oneLine(block.head[at + 1])}: ${proseToText(cell)}`
        );
        return `- ${proseToText(name)}. ${parts.join(" | ")}`;
      });
    case "verbatim":
      return block.text.split(/\r?\n/).map(oneLine);
    case "card":
      return block.blocks.flatMap(blockToLines);
    case "fold":
      return section(block.title, block.blocks).flatMap(blockToLines);
    case "task":
      return [
        `[${block.done ? "x" : " "}] ${oneLine(block.title)}`,
        ...block.lines.map(proseToText),
      ];
    case "figure":
      return block.instead.flatMap(blockToLines);
  }
}

/** A figure or a fold gives way to the blocks that stand for it, so that each is spaced as usual. */
function unfolded(blocks: Block[]): Block[] {
  return blocks.flatMap((block) => {
    if (block.kind === "fold") return unfolded(section(block.title, block.blocks));
    return block.kind === "figure" ? unfolded(block.instead) : [block];
  });
}

function openingLines({ subject, headline, lead }: Report): string[] {
  return [subject, `${headline}.`, lead].map(proseToText);
}

/** For a mail: an empty line stands between blocks. */
function renderText(report: Report): string {
  const blocks = unfolded(report.blocks).map((block) => blockToLines(block).join("\n"));
  const parts = [...openingLines(report), ...blocks.filter(Boolean), ...report.footer.map(oneLine)];
  return parts.join("\n\n") + "\n";
}

/** For the terminal and the history: an empty line stands only before a heading, and there is no footer. */
function renderLines(report: Report): string[] {
  const blocks = unfolded(report.blocks)
    .flatMap((block) =>
      block.kind === "heading" ? ["", ...blockToLines(block)] : blockToLines(block)
    );
  return [...openingLines(report), ...blocks];
}

// ── lib/markdown.ts ──────────────────────────────────────────────────────────────────────────────
// Renders a document as Markdown.

function escapeMarkdown(text: string): string {
  return oneLine(text).replace(/&(?=#?\w+;)/g, "&amp;").replaceAll("<", "&lt;")
    .replace(/[\\`*[\]|~]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])/g, "\\$&");
}

function spanToMarkdown(span: Span): string {
  if (typeof span === "string") return escapeMarkdown(span);
  if ("strong" in span) return `**${escapeMarkdown(span.strong).trim()}**`;
  if ("link" in span) return escapeMarkdown(span.link);
  return /[`|<]/.test(span.code) ? escapeMarkdown(span.code) : `\`${oneLine(span.code)}\``;
}

/** At the start of a line a few more marks would open a heading, a list or a quote. */
function proseToMarkdown(prose: Prose): string {
  const text = Array.isArray(prose) ? prose.map(spanToMarkdown).join("") : spanToMarkdown(prose);
  return text.trimStart().replace(/^(\d+(?=[.)](?: |$))|(?=[#>=]|[-+](?!\d)))/, "$1\\");
}

function blockToMarkdown(block: Block): string {
  const row = (cells: Prose[]): string => `| ${cells.map(proseToMarkdown).join(" | ")} |`;
  switch (block.kind) {
    case "heading":
      return `## ${escapeMarkdown(block.text)}`;
    case "subheading":
      return `### ${escapeMarkdown(block.text)}`;
    case "paragraph":
    case "aside":
      return proseToMarkdown(block.text);
    case "callout":
      return `> ${proseToMarkdown(block.text)}`;
    case "list":
      return block.items.map((item) => `- ${proseToMarkdown(item)}`).join("\n");
    case "steps":
      return block.items.map((item, at) => `${at + 1}. ${proseToMarkdown(item)}`).join("\n");
    case "facts":
      return block.rows
        .map(([label, value]) => `- **${escapeMarkdown(label)}:** ${proseToMarkdown(value)}`)
        .join("\n");
    case "table":
      return [row(block.head), "| --- ".repeat(block.head.length) + "|", ...block.rows.map(row)]
        .join("\n");
    case "verbatim":
      // Indented, because no text can end an indented block early, as it could a fenced one.
      return `<!-- -->\n\n    ${block.text.split(/\r?\n/).map(oneLine).join("\n    ")}`;
    case "card":
      return blocksToMarkdown(block.blocks);
    case "fold":
      return blocksToMarkdown(section(block.title, block.blocks));
    case "task":
      return [
        `- [${block.done ? "x" : " "}] ${escapeMarkdown(block.title)} <!-- ${block.id} -->`,
        ...block.lines.map((line) => `  - ${proseToMarkdown(line)}`),
      ].join("\n");
    case "figure":
      return blocksToMarkdown(block.instead);
  }
}

function blocksToMarkdown(blocks: Block[]): string {
  return blocks.map(blockToMarkdown).filter(Boolean).join("\n\n");
}

function renderMarkdown({ subject, headline, lead, blocks, footer }: Report): string {
  return [
    `# ${escapeMarkdown(headline)}`,
    proseToMarkdown({ strong: subject }),
    proseToMarkdown(lead),
    blocksToMarkdown(blocks),
    ...footer.map(proseToMarkdown),
  ].filter(Boolean).join("\n\n") + "\n";
}

// ── lib/rival_histories.ts ───────────────────────────────────────────────────────────────────────
// Refuses a history that two people have each added to. A sync program then leaves a second copy
// beside it, and git leaves both sides in the one file. Either may hold the owner's latest word.

/** The keys that say what an entry recorded. Each tool's events have some of them. */
type Recorded = { event: string; by?: string; answers?: Record<string, string>; verdict?: string };

const MAX_ENTRIES_NAMED = 5;
const MAX_ANSWERS_NAMED = 20;

const RECORD_AGAIN =
  "run sheet, and have a person record again any decision of the owner that only the " +
  "other copy holds";

/** Goes by what a file holds, since every sync program names its copies in its own way. */
async function refuseConflictedCopies<Event>(history: History<Event>): Promise<void> {
  const out = dirname(history.path);
  const known = new Set(history.entries.map(({ hash }) => hash));
  for (const name of namesInFolder(out).sort()) {
    const isCopy = name !== HISTORY_FILE && /history.*\.jsonl/i.test(name) && !isTemporary(name);
    const path = join(out, name);
    if (!isCopy || !statOf(path)?.isFile) continue;
    const entries = await entriesIn(new TextDecoder().decode(readBytes(path, RECORD_LIMIT_MIB)));
    const missing = entries.filter(({ hash, tool }) => tool === history.tool && !known.has(hash));
    if (missing.length === 0) continue;
    const isAhead = entries.every(({ prev }, at) => prev === (entries[at - 1]?.hash ?? "")) &&
      history.entries.every(({ hash }, at) => hash === entries[at]?.hash);
    throw stale(
      `${path} is another copy of the history, and only it holds ${entriesInWords(missing)}`,
      isAhead
        ? `it holds all that ${HISTORY_FILE} does, so rename it to ${HISTORY_FILE}`
        : `move the copy out of ${out}, with any other file that the next command says does not ` +
          `fit; then ${RECORD_AGAIN}`,
    );
  }
}

async function refuseGitConflict(text: string, path: string): Promise<void> {
  if (!/^<{7}(?: |\r?$)/m.test(text)) return;
  const divider = text.search(/^={7}\r?$/m);
  const ours = await entriesIn(text.slice(text.search(/^<{7}/m), divider));
  const theirs = await entriesIn(text.slice(divider));
  throw stale(
    `${path} has a git conflict: only its first side holds ${entriesInWords(ours)}, and only ` +
      `its second holds ${entriesInWords(theirs)}`,
    `take one side for the whole folder, as with git checkout --ours -- ${dirname(path)}; ` +
      `then look at the other side, ${RECORD_AGAIN}`,
  );
}

/** The lines that are entries. Any other line is passed over. */
async function entriesIn(text: string): Promise<(Recorded & Stamp)[]> {
  const entries = await Promise.all(text.split(/\r?\n/).map((line) => unseal<Recorded>(line)));
  return entries.filter((entry) => entry !== undefined);
}

/** The latest are named, since it is they that would count. */
function entriesInWords(entries: (Recorded & Stamp)[]): string {
  const latest = entries.slice(-MAX_ENTRIES_NAMED).map(rivalEntryInWords);
  return fewInWords(latest, MAX_ENTRIES_NAMED, entries.length) || "nothing that can be read";
}

function rivalEntryInWords({ seq, at, event, by, answers, verdict }: Recorded & Stamp): string {
  const given = Object.entries(answers ?? {}).map(([n, answer]) => `${n}: ${answer}`);
  const said = verdict ?? fewInWords(given, MAX_ANSWERS_NAMED);
  const what = phrase([event, by && `by ${by}`, `on ${dayInWords(at)}`]);
  return `entry ${seq} (${what}${said && `; ${said}`})`;
}

// ── lib/history.ts ───────────────────────────────────────────────────────────────────────────────
// Reads and extends the `history.jsonl` of an OUT folder, and shows it.

/** Reads a folder's history and checks the whole chain. With no file it has no entries. */
async function readHistory<Event>(out: string, tool: string): Promise<History<Event>> {
  const path = join(out, HISTORY_FILE);
  const history = statOf(path)
    ? await readHistoryFile<Event>(path, tool)
    : { path, tool, lines: [], entries: [] };
  const foreign = history.entries.find((entry) => entry.tool !== tool);
  if (foreign) throw belongsElsewhere(out, `another tool, ${foreign.tool}.ts`);
  await refuseConflictedCopies(history);
  return history;
}

async function readHistoryFile<Event>(path: string, tool: string): Promise<History<Event>> {
  // Bytes that are not text are damage like any other, and the hashes catch them.
  const text = new TextDecoder().decode(readBytes(path, RECORD_LIMIT_MIB));
  await refuseGitConflict(text, path);
  return await readChain<Event>(text, path, tool);
}

/** The history with one more entry, timed by the real clock. Nothing is written yet. */
async function extendHistory<Event>(
  history: History<Event>,
  client: string,
  event: Event,
): Promise<History<Event>> {
  const { tool, lines, entries } = history;
  const seq = entries.length + 1;
  const prev = entries.at(-1)?.hash ?? "";
  const entry = { version: HISTORY_VERSION, tool, client, seq, at: now(), prev, ...event };
  const body = JSON.stringify(entry);
  const hash = await sha256(body);
  const line = `${body.slice(0, -1)},"hash":"${hash}"}`;
  return { ...history, lines: [...lines, line], entries: [...entries, { ...entry, hash }] };
}

/** Write this first: every other record can be made again from it after an interruption. */
function historyFile<Event>({ path, lines }: History<Event>): [string, string] {
  return [path, lines.join("\n") + "\n"];
}

function requireSameClient<Event>({ path, entries }: History<Event>, client: string): void {
  const recorded = entries.at(-1)?.client ?? client;
  if (foldName(recorded) === foldName(client)) return;
  throw belongsElsewhere(dirname(path), `another client, ${recorded}`);
}

/** The entry that a client's receipt names. */
function requireReceipt<Event>(history: History<Event>, written: string): Event & Stamp {
  const wanted = written.toLowerCase().replace(/[\s.-]/g, "");
  if (!/^[0-9a-f]{16,64}$/.test(wanted)) {
    throw new Refusal(`"${written}" is not a fingerprint`, {
      hint: "copy all 16 letters and digits from the receipt",
    });
  }
  const entry = history.entries.find(({ hash }) => hash.startsWith(wanted));
  if (entry) return entry;
  throw stale(
    `the fingerprint ${wanted} is not in ${history.path}`,
    "check it against the receipt; if it is right, this is another history or it was rewritten",
  );
}

/** Ends the `history` command: the tool's own `lines` and JSON `entries`, then what the chain shows. */
function showHistory<Event>(
  call: Call,
  history: History<Event>,
  shown: { lines: string[]; entries: unknown[]; next: Next },
): number {
  const { entries, next } = shown;
  const kept = call.value("receipt");
  const receipt = kept === undefined ? undefined : requireReceipt(history, kept);
  const fingerprint = fingerprintOf(history.entries[history.entries.length - 1]);
  const lines = [...shown.lines];
  if (receipt) {
    const named = fingerprintOf(receipt);
    lines.push(
      `the receipt ${named} is entry ${receipt.seq}, and is still in the history unchanged`,
    );
  }
  lines.push(`history OK: ${entries.length} entries, fingerprint ${fingerprint}`);
  const json = { ok: true, fingerprint, receipt_entry: receipt?.seq, entries, next };
  finish(call, json, lines, "good");
  return EXIT.fine;
}

// ── lib/out_folder.ts ────────────────────────────────────────────────────────────────────────────
// Checks that the files of an OUT folder agree with its history.

type OutFile = [name: string, text: string];

function textIfThere(path: string): string | undefined {
  return statOf(path)?.isFile
    ? new TextDecoder().decode(readBytes(path, RECORD_LIMIT_MIB))
    : undefined;
}

/** One of the kit's own JSON records, or undefined when it is not there. */
function readRecord(path: string): JsonObject | undefined {
  if (!statOf(path)) return undefined;
  const bytes = readBytes(path, RECORD_LIMIT_MIB);
  let record: unknown;
  try {
    record = parseJson(decodeText(bytes, path), path);
  } catch (error) {
    const hint =
      `restore that file. If ${HISTORY_FILE} is there, you may delete the damaged file ` +
      "instead, and it will be made again";
    throw stale(causeOf(error), hint);
  }
  if (!isObject(record)) throw altered(`${path} is not a record that this kit wrote`);
  if (typeof record.version === "number" && record.version > HISTORY_VERSION) {
    throw fromLaterRelease(path);
  }
  return record;
}

/** How one tool's records and documents follow from its history. */
interface OutLayout<Event> {
  tool: "handover" | "pilot";
  /** The JSON records. The Python kits wrote files of the same names, with no history. */
  records: string[];
  /** A record with any of these keys was written by this kit, and not by a Python kit. */
  ownKeys: string[];
  /** Pages that cannot be there without a history. */
  pages: string[];
  /** Documents that name the fingerprint of an entry, and so show when it has been cut off. */
  witnesses: { file: string; fingerprint: RegExp; claim: string }[];
  /** Whether a record of ours is what these entries give. */
  fits(name: string, record: JsonObject, entries: (Event & Stamp)[]): boolean;
  /** Whether a Python kit's record is the one that the first entry adopted. */
  wasAdopted(name: string, record: JsonObject, first: Event & Stamp): boolean | Promise<boolean>;
}

/** An OUT folder, read and checked. `found` holds each record that is there, by its name. */
interface OutFolder<Event> {
  history: History<Event>;
  found: Record<string, JsonObject | undefined>;
}

/** The history is written first and read last, so even without the lock it is never the older. */
async function readOutFolder<Event>(
  out: string,
  layout: OutLayout<Event>,
): Promise<OutFolder<Event>> {
  const found: OutFolder<Event>["found"] = {};
  try {
    for (const name of layout.records) found[name] = readRecord(join(out, name));
  } catch (error) {
    // A git conflict damages the records too, and the history's is the one to settle first.
    await readHistory(out, layout.tool);
    throw error;
  }
  const witnessed = layout.witnesses.map((witness) => ({
    ...witness,
    named: witness.fingerprint.exec(textIfThere(join(out, witness.file)) ?? "")?.[1],
  }));
  const page = layout.pages.find((name) => statOf(join(out, name)));
  const history = await readHistory<Event>(out, layout.tool);
  requireOwnFolder(out, history, found["pending.json"]);

  if (page && history.entries.length === 0) throw historyIsMissing(history, join(out, page));
  for (const [name, record] of Object.entries(found)) {
    if (record) await requireRecordFits(history, layout, join(out, name), record);
  }
  for (const { file, claim, named } of witnessed) {
    if (!named || history.entries.some((entry) => fingerprintOf(entry) === named)) continue;
    throw altered(`${file} ${claim} that is no longer in ${history.path}`);
  }
  return { history, found };
}

function historyIsMissing<Event>(history: History<Event>, madeFromIt: string): Refusal {
  return altered(`${history.path} is missing, and ${madeFromIt} was made from it`);
}

/** Both tools write a `pending.json`, and only that of `handover.ts` has items. */
function requireOwnFolder<Event>(out: string, history: History<Event>, pending?: JsonObject): void {
  const other = history.tool === "pilot" ? "handover" : "pilot";
  const hasOthersRecord = statOf(join(out, other === "pilot" ? "signoff.json" : "decisions.json"));
  const pendingIsOf = pending && ("items" in pending ? "handover" : "pilot");
  if (hasOthersRecord || (history.entries.length === 0 && pendingIsOf === other)) {
    throw belongsElsewhere(out, `another tool, ${other}.ts`);
  }
}

/** A record may lag behind the history after an interruption, but must be true to the entry it names. */
async function requireRecordFits<Event>(
  history: History<Event>,
  layout: OutLayout<Event>,
  path: string,
  record: JsonObject,
): Promise<void> {
  const { entries } = history;
  const name = basename(path);
  if (layout.ownKeys.some((key) => key in record)) {
    if (entries.length === 0) throw historyIsMissing(history, path);
    const upTo = entries.findIndex(({ hash }) => hash === record.entry) + 1;
    if (upTo === 0) throw altered(`${path} names an entry that is not in ${history.path}`);
    if (layout.fits(name, record, entries.slice(0, upTo))) return;
  } else if (entries.length === 0 || await layout.wasAdopted(name, record, entries[0])) {
    return;
  }
  throw stale(
    `${path} was altered: it does not agree with ${history.path}`,
    "find out who changed it; delete it, and it is made again from the history",
  );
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

// ── lib/checker_place.ts ─────────────────────────────────────────────────────────────────────────
// Tells a provider where the client's checker is.

/** It lies beside the tool, unless the tool was copied out of the kit alone. */
function checkerPlace(): string {
  const path = kitPath("verify.html");
  return statOf(path) ? path : "verify.html, at the top of the kit";
}

// ── main.ts ──────────────────────────────────────────────────────────────────────────────────────

const USUAL_FLAGS = "--json --today DATE";
const REPLY_FLAGS = `--reply-file FILE --email FILE --read-as REPLY ${USUAL_FLAGS}`;

const COMMANDS: Record<string, Command> = {
  init: { args: "FOLDER", flags: "--json", run: initCommand },
  schema: { args: "", flags: "--json", run: schemaCommand },
  check: { args: "REGISTER", flags: USUAL_FLAGS, run: withRegister(checkCommand) },
  scan: {
    args: "REGISTER",
    flags: `--out OUT --confirmed ${USUAL_FLAGS}`,
    run: withRegister(scanCommand),
  },
  impact: { args: "REGISTER", flags: USUAL_FLAGS, run: withRegister(impactCommand) },
  sheet: {
    args: "REGISTER OUT",
    flags: `--exit DATE ${USUAL_FLAGS}`,
    run: withRegister(sheetCommand),
  },
  parse: { args: "OUT [REPLY]", flags: REPLY_FLAGS, run: parseCommand },
  reply: { args: "REGISTER OUT [REPLY]", flags: REPLY_FLAGS, run: withRegister(replyCommand) },
  plan: { args: "REGISTER OUT", flags: `--steps ${USUAL_FLAGS}`, run: withRegister(planCommand) },
  done: {
    args: "REGISTER OUT [STEPS...]",
    flags: `--with WORDS... --from RESULT --undo --dry-run ${USUAL_FLAGS}`,
    run: withRegister(doneCommand),
  },
  checks: { args: "REGISTER OUT", flags: USUAL_FLAGS, run: withRegister(checksCommand) },
  binder: { args: "REGISTER OUT", flags: USUAL_FLAGS, run: withReadableRegister(binderCommand) },
  history: { args: "OUT", flags: `--receipt FINGERPRINT ${USUAL_FLAGS}`, run: historyCommand },
  status: {
    args: "REGISTER...",
    flags: `--html FILE --ics FILE ${USUAL_FLAGS}`,
    run: statusCommand,
  },
};

const TOOL: Tool = {
  name: "handover.ts",
  help: HELP,
  commands: COMMANDS,
  usualNames: { REGISTER: "handover.json", OUT: "out" },
};

if (import.meta.main) {
  Deno.exitCode = await runTool(TOOL, Deno.args);
  // After Ctrl-C at a question, a read of the terminal is still waiting and would keep Deno running.
  if (Deno.exitCode === EXIT.unconfirmed) Deno.exit();
}
