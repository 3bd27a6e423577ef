// Joined from src/import_register/ and src/lib/ by `deno task build`. Edit those, and not this file.
/**
 * Makes a handover register from what a business already has, or adds to one.
 *
 *     deno run -RW import_register.ts handover.json systems.csv workflows.json \
 *       --client "Fernhill Bakery" --provider "Tidewater Digital" --owner "Maren Holt"
 *     deno run -RW import_register.ts handover.json card.csv vault.csv repo --review found.csv \
 *       --paid-by provider
 *     deno run -RW import_register.ts handover.json --to-csv systems.csv
 *
 * It reads spreadsheets, statements, password managers' exports, the exports of n8n, Make and
 * Zapier, and a repository's scheduled jobs. A review lists what they show and the register lacks
 * or contradicts, for a person to decide. It keeps three promises:
 *
 * - It does not guess in the client's favour. What a file does not say stays unknown, so that
 *   `handover.ts scan` shows it as a gap.
 * - It loses nothing. The register's values stand, and a failed import writes no file.
 * - It copies no secret, to a file or to a message.
 *
 * @module
 */
const { basename, dirname, isAbsolute, join, relative, resolve } = await import("node:path");
const { parseArgs } = await import("node:util");

// Contents
//
//   usage.ts                     What `--help` prints
//   model/sides.ts               The two sides of a handover, and their names
//   model/sources.ts             What a reader is given, and the systems that it gives back
//   model/sightings.ts           Makes the entries of files that were not written as lists of systems
//   model/matches.ts             What is known while sightings are matched to systems
//   model/statements.ts          The charges on a card or bank statement
//   model/review.ts              The rows of a review, and the decisions that a person writes in them
//   model/report.ts              What an import read, added, changed, kept and skipped
//   model/columns.ts             The fields of a system, and the headings that people give them
//   model/register.ts            Reads and changes values of the register
//   model/memory.ts              The names that a register knows
//   model/csv_cells.ts           How a value stands in a cell of the file that --to-csv writes
//   model/answers.ts             The words with which a cell says no, or that its question does not apply
//   model/secrets.ts             Keeps anything that might be a secret out of files and messages
//   model/addresses.ts           Takes the host from a link, and the domain from a mail address
//   rules/systems.ts             Merges the systems of the files into the register
//   rules/values.ts              Decides which of two values stands, field by field
//   rules/finished_work.ts       Keeps an old file from undoing what `handover.ts done` recorded
//   rules/needs.ts               Turns each Needs cell into the names of systems
//   rules/settings.ts            Merges the register's top level, and requires the names of both sides
//   rules/matching.ts            Gives each entry the name of its system, and drops those that the register ignores
//   rules/matcher.ts             Decides which system each sighting is of
//   rules/traces.ts              Gathers the sightings of one login or job, and tells namesakes apart
//   rules/ignored.ts             Decides how far an ignored name reaches
//   rules/unlisted.ts            Describes each system that the sources show and the register lacks
//   rules/suggestions.ts         Suggests what an unlisted system may be the same as
//   rules/contradictions.ts      Finds the evidence that speaks against what the register says
//   rules/decisions.ts           Applies the decisions of a review
//   rules/remembering.ts         Has the register remember what a review decided, and who the provider's people are
//   rules/charges.ts             Finds the subscriptions among the charges of all the statements
//   rules/recurrence.ts          Finds how often a payee's charges recur, and what they come to in a month
//   model/vendor_names.ts        Finds a vendor in a name, a host, an app's identifier or a payee
//   model/vendors.ts             The vendors that small businesses and agencies use, as data
//   readers/people.ts            Reads names, and tells apart people who have one first name, by what a file says of each
//   readers/parties.ts           Tells the client from the provider
//   readers/sources.ts           Tells what kind of file a source is, and opens it as that
//   readers/spreadsheet.ts       Reads a spreadsheet that has a row for each system
//   readers/other_rows.ts        Finds the rows of a spreadsheet that are no systems
//   readers/review.ts            Reads the spreadsheet of a review, with the decisions that a person has written in it
//   readers/logins.ts            Reads a password manager's export, and copies no secret from it
//   readers/login_layout.ts      Recognises a password manager's export, and finds the few columns that may be looked at
//   readers/vault_folders.ts     Chooses the folders of a vault that are read, since an agency's vault serves other clients too
//   readers/statement.ts         Reads the charges of a card or bank statement
//   readers/statement_signs.ts   Settles whether a statement writes spending as negative amounts or as positive ones
//   readers/statement_layout.ts  Recognises a card or bank statement, and finds its columns
//   readers/payees.ts            Reads the payee of a row of a statement, and leaves every number behind
//   readers/n8n.ts               Reads an export of n8n workflows
//   readers/make.ts              Reads the blueprint of a Make scenario
//   readers/zapier.ts            Reads an export of Zaps
//   readers/exported_values.ts   Takes names and ids out of a platform's export, where any value may be a secret
//   readers/scheduled_jobs.ts    Reads the scheduled jobs of a repository
//   readers/cron.ts              Finds the program that each line of a crontab runs
//   readers/headings.ts          Finds a table's header, and the field that each heading means
//   readers/sheet_layout.ts      The rows and cells of a spreadsheet, as its readers see them
//   readers/cells.ts             Reads one cell of a spreadsheet as a value of the register
//   readers/date_cells.ts        Reads dates, and settles whether a sheet puts the day or the month first
//   readers/money_cells.ts       Reads an amount of money, with its currency and period, as an amount a month
//   readers/register.ts          Checks that a register is safe to merge into
//   pages/report.ts              Puts the report of an import into words
//   pages/review.ts              Writes a review as a spreadsheet, and puts it into words
//   pages/register.ts            Writes the register as JSON, or as a spreadsheet that imports without loss
//   io/sources.ts                Opens a file or a folder that the user named
//   io/folders.ts                Walks a folder for the files that hold scheduled jobs
//   io/files.ts                  Opens the register, and saves what has changed
//   commands/options.ts          Reads the options, and chooses between an import, a review and an export
//   commands/register.ts         Opens the register, with the settings that the command gives it
//   commands/sources.ts          Opens the files that a command names, and reads their entries
//   commands/import.ts           Imports files into the register
//   commands/review.ts           Compares the sources with the register, and writes what differs as a spreadsheet
//   commands/export.ts           Writes the register as a spreadsheet, for --to-csv
//   lib/blanks.ts                Tells text that says something from placeholders, and from words that say "I do not know"
//   lib/names.ts                 Compares names and words as people type them
//   lib/domains.ts               Tells what the domain of a mail address says about its holder
//   lib/errors.ts                Exit codes, and the refusal that stops a command
//   lib/csv.ts                   Reads CSV as spreadsheets save it, with any separator, title rows and line ends
//   lib/slips.ts                 Guesses the word that was meant, where one was mistyped
//   lib/values.ts                Readers that turn one value of a user's file into a typed value, or say why they cannot
//   lib/dates.ts                 Reads dates and times as people and spreadsheets write them, and counts days
//   lib/json.ts                  Reads JSON strictly, and names the line of a fault
//   lib/text.ts                  Handles users' text
//   lib/secrets.ts               Recognises passwords, keys and tokens, so that no tool stores or shows one
//   lib/words.ts                 Puts counts, lists and quoted lines into the words of a sentence
//   lib/numbers.ts               Reads numbers and amounts of money as people and spreadsheets write them
//   lib/misspelt_keys.ts         Decides when an unknown key of a user's file is a misspelling of one that bears on a verdict
//   lib/fields.ts                Reads the objects of a user's JSON file key by key, and notes every fault
//   lib/hashes.ts                Hashes content, so that the same content always gives the same hash
//   lib/terminal.ts              Prints results to stdout, and everything else to stderr
//   lib/files.ts                 Reads files within a limit, writes them whole or not at all, and locks folders
//   lib/cell_formats.ts          Writes a workbook's number as text, by its cell's format
//   lib/xml.ts                   Reads XML as it arrives, tag by tag
//   lib/sheet_cells.ts           Turns the XML of a workbook's sheet into rows of text
//   lib/streams.ts               Reads a stream of bytes as text, a piece at a time
//   lib/zip.ts                   Lists the members of a zip archive, and unpacks them piece by piece
//   lib/workbook.ts              Reads an .xlsx workbook as rows of text, as a CSV of each sheet would give them
//   lib/command_line.ts          Writes a command line that a person can paste into a shell
//   lib/next.ts                  Says what comes next, with a whole command that the user can paste where they are
//   lib/release.ts               Names this release of the kit
//   lib/cli.ts                   Reads the command line, runs one command, and prints its result or its refusal
//   lib/clock.ts                 The real clock, and the day that `--today` sets for the rules
//   main.ts                      Starts the tool

// ── usage.ts ─────────────────────────────────────────────────────────────────────────────────────
// What `--help` prints.

const HELP = `
import_register.ts: make a handover register from files that you already have, or add to one.

Usage: deno run -RW import_register.ts REGISTER ...

  REGISTER FILE...                      Import the files
  REGISTER FILE... --review FOUND.csv   List what the files show, for you to decide
  REGISTER FOUND.csv                    Import what you decided
  REGISTER --provider-email ADDRESS     With no FILE, start a register or change its settings
  REGISTER --to-csv FILE                Write the register as a spreadsheet

Each FILE is a list of systems or a password manager's export (CSV or .xlsx), an n8n export, a Make
blueprint, a Zapier export, or a folder with scheduled jobs. With --review it may also be a card or
bank statement. No secret is copied from any of them.

--review changes no register. It writes a row for each system that the files show and the register
lacks or contradicts. Under Decision write add, ignore or same as NAME, or for a contradiction update
or keep. Fill in Account owner and Admins, and import that file. The register remembers, so the next
review has only what is new.

Systems match by name. New ones are added and blanks are filled. Where a file differs from the
register, the register keeps its value and the difference is printed. The old file is kept as
REGISTER.bak.

Settings
  --client NAME         The client's business   (a new register needs all three names)
  --provider NAME       The provider's business
  --owner NAME          The person at the client whose answers count
  --owner-email ADDRESS      The owner's address, so that a reply by mail can be recorded
  --provider-email ADDRESS   Where the owner's reply is sent
  --max-export-age-days N    How long a test of an export counts (90)
  --max-drill-age-days N     How long a test of an off switch counts (without it, none is asked for)
  --review-after-days N      How long an acceptance or a confirmation lasts (365)

Options
  --review FILE         Write the rows to decide, and change nothing else
  --paid-by PARTY       Whose card or account the statements are: provider or client
  --spending negative|positive   Whether a statement shows purchases as negative or positive
  --currency CODE       The currency of a statement that names none
  --folder NAME         Read only this folder of a password manager; may be given again
  --encoding NAME       The encoding of the CSV files, such as windows-1252
  --date-order dmy|mdy  How to read 03/04/2026, when no other date in the file shows the order
  --map COLUMN=FIELD    Read a column as a field, or as "ignore"; may be given again
  --overwrite           Where a file differs from the register, take the file's value
  --dry-run             Print what would happen, and write nothing
  --to-csv FILE         Write the register as a spreadsheet, to edit and import again
  --today YYYY-MM-DD    Treat that day as today; a test dated after it does not count
  --json                Print one JSON object and nothing else
  --help, --version

Exit: 0 fine, with or without warnings; 1 errors in the register, or a review with rows to decide;
      2 wrong usage or an unreadable file.

Example:
  deno run -RW import_register.ts handover.json example/import/systems.csv --client "Fernhill Bakery" --provider "Tidewater Digital" --owner "Maren Holt"
`;

// ── model/sides.ts ───────────────────────────────────────────────────────────────────────────────
// The two sides of a handover, and their names.

type Party = "client" | "provider";

interface Names {
  client: string;
  provider: string;
  owner: string;
  ownerEmail: string;
  providerEmail: string;
  providerPeople: string[];
}

/** The names that stand for each side in a register, where only a whole name counts. */
function wholeNames(names: Names): Map<string, Party> {
  return new Map([
    [foldName(names.owner), "client"],
    [foldName(names.client), "client"],
    [foldName(names.provider), "provider"],
    ["client", "client"],
    ["provider", "provider"],
  ]);
}

/** What matching needs to know of the two sides. */
interface Sides {
  /** The words of their names, which say nothing about which system a name means. */
  words: Set<string>;
  /** "client", "provider" or the text itself, for a value of the register that names someone. */
  partyOf(text: string): string | undefined;
  /** True for the start of the client's name, as a statement cuts it short. */
  isClientsPrefix(text: string): boolean;
}

function sidesOf(names: Names): Sides {
  const whole = wholeNames(names);
  whole.set(foldName(names.ownerEmail), "client");
  whole.set(foldName(names.providerEmail), "provider");
  const clientWords = wordsIn(names.client);
  const client = clientWords.join("");
  // Two letters could stand for too much else, so only longer initials count as the client's name.
  const initials = clientWords.length > 2 ? clientWords.map((word) => word[0]).join("") : "";
  return {
    words: new Set([names.client, names.provider, names.owner, initials].flatMap(wordsIn)),
    partyOf: (text) => isBlank(text) ? undefined : whole.get(foldName(text)) ?? text,
    isClientsPrefix: (text) => client.startsWith(wordsIn(text).join("")),
  };
}

function partyInWords(party: string): string {
  return party === "client" || party === "provider" ? `the ${party}` : party;
}

// ── model/sources.ts ─────────────────────────────────────────────────────────────────────────────
// What a reader is given, and the systems that it gives back.

const MAX_SYSTEMS = 100_000;

/** A placeholder to `handover.ts`: the question was asked, and nobody knows. It shows as a gap. */
const UNKNOWN = "unknown";

interface Options {
  dateOrder?: "dmy" | "mdy";
  /** From a folded heading to a field, or to "ignore". */
  mapped: Map<string, string>;
  overwrite: boolean;
  today: Day;
  isReview: boolean;
  /** The folders of a vault that are read. When there are none, the client's name decides. */
  folders: string[];
  encoding?: string;
  /** These three are for statements. */
  paidBy?: string;
  spending?: Sign;
  currency?: string;
}

/** A file that the user named, before its kind is known. */
interface SourceFile {
  file: string;
  /** Empty for a sheet of a workbook. */
  text: string;
  options: Options;
  /** The table whose header `isHeader` accepts, if a row near the top does. */
  table(isHeader: HeaderTest): Csv | undefined;
}

function textFile(file: string, text: string, options: Options): SourceFile {
  return { file, text, options, table: (isHeader) => Csv.open(text, file, isHeader) };
}

/** A file that has been opened. Its systems can be read only once the parties are known. */
interface Source {
  file: string;
  format: string;
  /** The register's top level, which only a file from --to-csv or --review carries. */
  settings?: JsonObject;
  /** What to tell the user about a file with passwords in it. */
  reminder?: string;
  headings?: string[];
  warnings?: string[];
  /** A review that found nothing has no rows, and that is no fault. */
  isReview?: boolean;
  entries(names: Names, report: Report): Entry[];
  /** A statement has charges in place of entries. */
  charges?(isOnlyStatement: boolean, report: Report): Charge[];
}

/** One system as a file describes it. */
interface Entry {
  name: string;
  /** The name folded, as systems are matched. */
  key: string;
  place: string;
  /** What the file says, in the register's own shape. */
  stated: JsonObject;
  /** What holds only while nothing better is known, such as that a login is an account. */
  assumed: JsonObject;
  /** The Needs cell. It can be split only once the name of every system is known. */
  needs?: { text: string; place: string };
  /** True for a row that has values in the JSON cell that --to-csv writes. */
  hasJson?: boolean;
  /** Set where the entry is no row of a list of systems. */
  sighting?: Sighting;
  /** Set for a row of a review. */
  decision?: Decision;
  /** Whether its values replace the register's. When this is not set, --overwrite decides. */
  overwrites?: boolean;
}

type DecidedRow = Entry & { decision: Decision };

function isDecidedRow(entry: Entry): entry is DecidedRow {
  return entry.decision !== undefined;
}

function tooManySystems(file: string): Refusal {
  return new Refusal(`${file} has more than the limit of 100,000 systems`, {
    hint: "check that it is the right file, or split it between registers",
  });
}

function noRows(file: string, skipped?: Report["skipped"][number]): Refusal {
  const cause = skipped ? ` (${skipped.place} is skipped: ${skipped.why})` : "";
  return new Refusal(`${file} has no rows that name a system${cause}`, {
    hint: "add a row for each system below the headings",
  });
}

/** What a saved login, a credential, a charge or a job shows about a system. */
interface Sighting {
  origin: "vault" | "statement" | "folder" | "n8n" | "Make" | "Zapier";
  /** In words, after the file's name. It goes into the review, and never into the register. */
  evidence: string;
  vendor?: string;
  /** Two logins to one product are two systems, but logins to two products of a vendor may be one. */
  product?: string;
  /** True when the file gives only the vendor, and no name that a person chose. */
  isNameless?: boolean;
  /** Tells two logins apart, or two jobs of one name. It may be private, and is never shown. */
  login?: string;
  /** Tells this login from its namesakes, in words that may be shown. */
  qualifier?: string;
  /** Whose mailbox the login is: "client", "provider" or "someone at DOMAIN". */
  holder?: string;
  /** True for a login in the folder of a vault that is named after the client. */
  isInClientsFolder?: boolean;
  /** Hosts that may suggest what this is the same as. They are never shown. */
  hosts?: string[];
  job?: SightedJob;
  charges?: Charges;
}

interface SightedJob {
  isRunning: boolean;
  needs: Entry[];
  /** The id by which other workflows call this one. */
  id?: string;
  /** The ids of the workflows that it calls, each with the place of the call. */
  calls?: Map<string, string>;
}

interface Charges {
  payer: string;
  last: Day;
  /** The price in words, which stays the same from one statement to the next until it changes. */
  price: string;
  /** True when the same amount recurs, so that a monthly figure can be compared with it. */
  isSteady: boolean;
}

// ── model/sightings.ts ───────────────────────────────────────────────────────────────────────────
// Makes the entries of files that were not written as lists of systems.

type SightedEntry = Entry & { sighting: Sighting };

function isSighted(entry: Entry): entry is SightedEntry {
  return entry.sighting !== undefined;
}

function sightedAccount(name: string, place: string, sighting: Sighting): SightedEntry {
  const assumed = { kind: "account" };
  return { name, key: foldName(name), place, stated: { name }, assumed, sighting };
}

/** An account of which a job shows only that it exists, such as that of the platform it runs on. */
function namelessAccount(
  { vendor, product }: VendorName,
  place: string,
  sighting: Sighting,
): SightedEntry {
  return sightedAccount(product, place, { ...sighting, vendor, product, isNameless: true });
}

/** The job, followed by the accounts that it needs. */
function jobWithNeeds(
  name: string,
  kind: "automation" | "schedule",
  place: string,
  sighting: Sighting & { job: SightedJob },
): Entry[] {
  const job = { name, key: foldName(name), place, stated: { name, kind }, assumed: {}, sighting };
  return [job, ...sighting.job.needs];
}

function renameEntry(entry: Entry, name: string): void {
  entry.name = name;
  entry.key = foldName(name);
  entry.stated.name = name;
}

// ── model/matches.ts ─────────────────────────────────────────────────────────────────────────────
// What is known while sightings are matched to systems.

/**
 * All the sightings of one thing in one kind of file, such as a credential that ten workflows use.
 */
interface Trace {
  name: string;
  /** The name with whatever tells it from its namesakes. */
  label: string;
  sighting: Sighting;
  entries: SightedEntry[];
  service?: string;
  /** True when its name says nothing but its service. */
  isPlain: boolean;
  needs: Trace[];
  neededBy: Trace[];
  /** True when the same kind of file has another login to the same product. */
  hasRivals: boolean;
  /** True when the same kind of file has another login or job of this name. */
  hasNamesake: boolean;
  /** The name under which the register ignores it. */
  ignoredAs?: string;
  /** An ignored name that fits it, but that was ignored on other evidence. */
  onceIgnoredAs?: string;
  /** True when a person has said what it is the same as. */
  isRemembered?: boolean;
  match?: Match;
}

/** A system of the register, or one that the files would add to it. */
interface Match {
  name: string;
  listed?: JsonObject;
  isJob: boolean;
  /** The key of its vendor, or for an unknown vendor of the core of its name. */
  service?: string;
  /** False for something that is merely at a vendor, such as one spreadsheet at Google. */
  standsForService: boolean;
  holder?: string;
  traces: Trace[];
  /** The rows of spreadsheets that describe it. */
  rows: Entry[];
  /** Set when an export has a job of this name that is archived or off. */
  stopped?: StoppedJob;
}

function isRunning({ entries }: Trace): boolean {
  return entries.some(({ sighting }) => sighting.job?.isRunning);
}

/** A sentence that names the file and says what it shows. */
function evidenceOf({ entries, sighting }: Trace): string {
  const file = entries[0].place.replace(
    /(?:, (?:row|line|cron|Zap|scenario|workflow|node) \d+)+$/,
    "",
  );
  return `${file}: ${sighting.evidence}.`;
}

// ── model/statements.ts ──────────────────────────────────────────────────────────────────────────
// The charges on a card or bank statement.

interface Payee {
  /** Without any reference, card number or account number. */
  name: string;
  vendor?: string;
  /** Which of several subscriptions at the vendor this is, where the statement says. */
  subscription?: string;
  /** Equal for all the spellings of one payee. */
  key: string;
  /** Money moved between one's own accounts, as when a card is paid off. */
  isRepayment: boolean;
  /** True for the words with which a card thanks its holder for a repayment. */
  isThanks: boolean;
}

interface Charge {
  file: string;
  day: Day;
  payee: Payee;
  /** Always positive, whichever sign the statement gives it. */
  amount: number;
  currency?: string;
}

const SIGNS = ["negative", "positive"] as const;

type Sign = typeof SIGNS[number];

// ── model/review.ts ──────────────────────────────────────────────────────────────────────────────
// The rows of a review, and the decisions that a person writes in them.

/** The version of the review's spreadsheet. It is kept in each row's record. */
const REVIEW_VERSION = 1;

const REVIEW_HEADINGS = {
  decision: "Decision",
  evidence: "Evidence",
  record: "Review record (JSON)",
};

/** A system that the sources show and the register lacks. */
interface Unlisted {
  name: string;
  evidence: string;
  /** What the sources give, in the register's own shape. */
  system: JsonObject;
  /** The names by which the sources know it. */
  foundAs: string[];
  /** The listed jobs that need it. */
  neededBy: string[];
  /** The more exact names under which `ignore` remembers it too. */
  ignoreAs: string[];
  claims: Claim[];
}

const CONTRADICTED_FIELDS = [
  "billing.payer",
  "billing.monthly",
  "sign_in.email",
  "needs",
  "ended",
] as const;

/** A value that a row takes from the sources. If a person changes it, that counts as `keep`. */
interface Claim {
  field: Contradiction["field"];
  value: string;
  gist: string;
}

/** Evidence against a value of the register. */
interface Contradiction {
  system: string;
  field: typeof CONTRADICTED_FIELDS[number];
  /** The register's value. */
  register: string;
  evidence: string;
  /** The evidence in short. `keep` stores it, so the row comes back only when this changes. */
  gist: string;
  /** What `update` would do, in words. */
  remedy: string;
  /** The system as `update` would have it, with only its name, its kind and what changes. */
  update: JsonObject;
  /** For a system that has ended: the listed jobs that use it, and so need it after `update`. */
  neededBy?: string[];
}

interface Review {
  unlisted: Unlisted[];
  contradicted: Contradiction[];
}

/** What a row must carry from the review to its import, beside the cells that a person may edit. */
interface ReviewRecord {
  /** The row's name as the review wrote it. */
  name: string;
  foundAs: string[];
  neededBy: string[];
  ignoreAs: string[];
  claims: Claim[];
  contradiction?: Pick<Contradiction, "field" | "register" | "gist">;
}

interface Decision extends ReviewRecord {
  word: "add" | "ignore" | "same as" | "update" | "keep" | "wait";
  /** The name after "same as". */
  target: string;
}

// ── model/report.ts ──────────────────────────────────────────────────────────────────────────────
// What an import read, added, changed, kept and skipped.

interface Difference {
  system: string;
  field: string;
  register: string;
  file: string;
}

/** A job that its platform has archived or switched off. */
interface StoppedJob {
  name: string;
  file: string;
  state: "archived" | "off";
}

interface Report {
  read: { file: string; format: string; systems: number }[];
  /** Every way of writing a party that had to be interpreted, for a person to look over. */
  readAs: Record<Party | "other", Set<string>>;
  /** The provider's people whom the files name. */
  providerPeople: Set<string>;
  /** Each name in a file that was taken for a listed system of another name. */
  matched: { found: string; system: string }[];
  added: { system: string; kind: string }[];
  changed: Difference[];
  kept: Difference[];
  skipped: { place: string; why: string }[];
  /** What a person should know, though nothing is wrong. */
  notes: string[];
  warnings: string[];
  /** What the readers left out and a review still uses. It is never printed. */
  leftOut: { stoppedJobs: StoppedJob[]; otherClients: Set<string> };
}

/** Every warning of a fault that stops `handover.ts` says this, and so decides what comes next. */
const WILL_BE_REFUSED = "handover.ts will refuse the register";

function emptyReport(): Report {
  const readAs = {
    client: new Set<string>(),
    provider: new Set<string>(),
    other: new Set<string>(),
  };
  return {
    read: [],
    readAs,
    providerPeople: new Set(),
    matched: [],
    added: [],
    changed: [],
    kept: [],
    skipped: [],
    notes: [],
    warnings: [],
    leftOut: { stoppedJobs: [], otherClients: new Set() },
  };
}

function skipRow(report: Report, csv: Csv, row: number, why: string): void {
  report.skipped.push({ place: `${csv.path}, row ${row}`, why });
}

// ── model/columns.ts ─────────────────────────────────────────────────────────────────────────────
// The fields of a system, and the headings that people give them.

/** A key of a system, or a key within one of its groups, such as `export`. */
type Path = readonly [key: string, inner?: string];

/** What a column's cells hold. Each has its reader in `CELL_READERS`. */
type CellKind =
  | "name"
  | "kind"
  | "party"
  | "admins"
  | "signIn"
  | "secondFactor"
  | "optionalParty"
  | "money"
  | "words"
  | "date"
  | "export"
  | "testDate"
  | "needs"
  | "offSwitch"
  | "contact"
  | "site"
  | "yesOrNo"
  | "notes";

interface Column {
  path: Path;
  /** The heading that --to-csv writes. */
  heading: string;
  holds: CellKind;
  /** Other headings, the best first. The field's own name is always one. */
  also: string;
}

/**
 * Vague headings are left out on purpose. "Users" or "Access" read as admins, or "Last backup" read
 * as a tested export, would close a gap that is still open.
 */
const COLUMNS: Column[] = [
  {
    path: ["name"],
    heading: "System",
    holds: "name",
    also: `system name, name, automation name, workflow name, job name, workflow, service,
      service name, tool, tool name, app, app name, application, application name, software,
      software name, asset, asset name, account name, automation, product, product name, platform,
      item, title, what, account, resource, subscription, vendor, vendor name, supplier`,
  },
  {
    path: ["kind"],
    heading: "Kind",
    holds: "kind",
    also: "type, system type, asset type, account type, service type, tool type, category",
  },
  {
    path: ["account_owner"],
    heading: "Account owner",
    holds: "party",
    also: `owner, whose account, owned by, ownership, account ownership, account owned by,
      who owns it, who owns, who owns the account, owner name, current owner, account holder,
      holder, registered to, registrant, in whose name, belongs to, whose`,
  },
  {
    path: ["shared"],
    heading: "Shared",
    holds: "yesOrNo",
    also: "shared with other clients, shared across clients, serves other clients",
  },
  {
    path: ["admin_access"],
    heading: "Admins",
    holds: "admins",
    also: `admin, administrators, administrator, admin users, admin rights, account admin,
      account admins, who has admin, who has admin access, who is admin`,
  },
  {
    path: ["sign_in", "email"],
    heading: "Login email",
    holds: "signIn",
    also: `login mail, login email address, sign in mail, login address, email login, account email,
      owner email, admin email, registered email, email used, login, sign in, email, email address,
      username, user name`,
  },
  {
    path: ["sign_in", "second_factor"],
    heading: "Second factor",
    holds: "secondFactor",
    also: `2fa on, 2fa holder, 2fa owner, 2fa held by, who has 2fa, who holds 2fa, 2fa goes to,
      2fa device, 2fa phone, mfa on, mfa holder, mfa owner, mfa held by, mfa device, 2fa, mfa,
      two factor, 2 factor, two step, two factor authentication, two step verification,
      authenticator, 2fa method, mfa method, 2fa enabled, mfa enabled`,
  },
  {
    path: ["billing", "payer"],
    heading: "Paid by",
    holds: "optionalParty",
    also: `who pays, who pays the bill, who is paying, who pays for it, billed to, bill to,
      bill payer, paid for by, billing owner, card holder, cardholder, whose card, paid from,
      paid with, payment method`,
  },
  {
    path: ["billing", "monthly"],
    heading: "Monthly",
    holds: "money",
    also: "monthly cost, cost per month, per month",
  },
  {
    path: ["billing", "rebilled"],
    heading: "Rebilled",
    holds: "yesOrNo",
    also: "re billed, rebill, rebilled to client, recharged, recharged to client",
  },
  {
    path: ["billing", "transfer"],
    heading: "Transfer plan",
    holds: "words",
    also: "transfer, billing transfer plan",
  },
  {
    path: ["renews"],
    heading: "Renews",
    holds: "date",
    also: `renewal, renewal date, renews on, renew, next renewal, next renewal date, renewal due,
      expires, expires on, expiry, expiry date, expiration, expiration date, contract end,
      contract ends, contract end date`,
  },
  {
    path: ["ended"],
    heading: "Ended",
    holds: "date",
    also: "ended on",
  },
  {
    path: ["export", "how"],
    heading: "Export how",
    holds: "export",
    also: `how to export, export method, export steps, export instructions, export process,
      data export, export, backup export, export backup`,
  },
  {
    path: ["export", "tested"],
    heading: "Last export",
    holds: "testDate",
    also: `export tested on, export last tested, last export test, last export tested,
      last export date, last exported, export date, exported on`,
  },
  {
    path: ["export", "not_applicable"],
    heading: "Nothing to export because",
    holds: "words",
    also: "nothing to export",
  },
  {
    path: ["needs"],
    heading: "Needs",
    holds: "needs",
    also: "depends on, dependencies, dependency, requires, relies on, uses",
  },
  {
    path: ["runs_as"],
    heading: "Runs as",
    holds: "optionalParty",
    also: "run as, runs under, whose keys",
  },
  {
    path: ["runbook"],
    heading: "Runbook",
    holds: "words",
    also: "runbook file, runbook path, playbook, sop",
  },
  {
    path: ["off_switch"],
    heading: "Off switch",
    holds: "offSwitch",
    also: `kill switch, how to stop, how to stop it, how to turn off, how to turn it off,
      how to switch off, how to disable, turn off, stop`,
  },
  {
    path: ["off_switch_tested"],
    heading: "Off switch tested",
    holds: "testDate",
    also: "off switch tried, off switch last tested, kill switch tested, last drill",
  },
  {
    path: ["client_contact"],
    heading: "Client contact",
    holds: "contact",
    also: `contact, contact person, point of contact, point person, internal contact, responsible,
      person responsible, in charge`,
  },
  {
    path: ["x_site"],
    heading: "Site",
    holds: "site",
    also: "url, website, web address, login url, link",
  },
  {
    path: ["notes"],
    heading: "Notes",
    holds: "notes",
    also: "note, comments, comment, remarks, description, details, purpose, used for",
  },
  {
    path: ["private_notes"],
    heading: "Private notes",
    holds: "notes",
    also: "private note, internal notes, internal note, notes private, notes internal",
  },
];

/** Columns that are not fields of a system. --to-csv writes the last two, which hold JSON. */
const SIDE_COLUMNS = {
  currency: "Currency",
  period: "Billing cycle, billing period, billing frequency, frequency, period, cycle, billed",
  exact: "Other fields (JSON)",
  settings: "Register settings (JSON)",
};

function fieldOf({ path }: { path: Path }): string {
  return path[1] === undefined ? path[0] : path.join(".");
}

/** The known columns, and one for each of `keys` that is the user's own. */
function withOwnColumns(keys: string[]): Column[] {
  const own = keys.filter((key) => /^x_(?!site$)/i.test(key))
    .map((key): Column => ({ path: [key], heading: key, holds: "notes", also: "" }));
  return [...COLUMNS, ...own];
}

function holdsDates({ holds }: Column): boolean {
  return holds === "date" || holds === "testDate";
}

// ── model/register.ts ────────────────────────────────────────────────────────────────────────────
// Reads and changes values of the register. It is changed in place, as plain JSON, so that
// whatever else a person has put in it stays: their own keys, their spelling of ours, and the order.

/** The keys of `billing` that hold one amount between them, and so change together. */
const MONEY_KEYS = ["monthly_usd", "monthly", "currency"];

/** The keys that name the two sides. */
const SETTINGS_OF_SIDES = [
  "client",
  "provider",
  "client_owner",
  "client_owner_email",
  "provider_email",
];

/** The keys of the register's top level. */
const SETTINGS = [
  ...SETTINGS_OF_SIDES,
  "provider_people",
  "max_export_age_days",
  "max_drill_age_days",
  "review_after_days",
  "ignored",
  "systems",
];

/** The lists in which a system remembers a review. They have no column. */
const REMEMBERED_KEYS = ["also_called", "kept_despite"];

const SYSTEM_KEYS = [...new Set(COLUMNS.map(({ path }) => path[0])), ...REMEMBERED_KEYS];
const GROUPS = ["sign_in", "billing", "export"];
const GROUP_KEYS = [...COLUMNS.flatMap(({ path }) => path[1] ?? []), ...MONEY_KEYS];

/** Keys that are already folded. Most keys are these, and passing over them saves folding each. */
const USUAL_KEYS = new Set([...SYSTEM_KEYS, ...GROUP_KEYS]);

/** The key as this object spells it. */
function keyIn(object: JsonObject, key: string): string {
  if (Object.hasOwn(object, key)) return key;
  return Object.keys(object).find((written) =>
    !USUAL_KEYS.has(written) && foldKey(written) === key
  ) ?? key;
}

function valueIn(object: unknown, key: string): unknown {
  if (!isObject(object)) return undefined;
  const written = keyIn(object, key);
  return Object.hasOwn(object, written) ? object[written] : undefined;
}

/** A copy with the known keys first, in their usual order and spelling. */
function withTidyKeys(object: JsonObject, known: readonly string[]): JsonObject {
  const present = known.filter((key) => valueIn(object, key) !== undefined);
  const written = new Set(present.map((key) => keyIn(object, key)));
  return Object.fromEntries([
    ...present.map((key) => [key, valueIn(object, key)]),
    ...Object.entries(object).filter(([key]) => !written.has(key)),
  ]);
}

function isMoney([key, inner]: Path): boolean {
  return key === "billing" && inner === "monthly";
}

/** An amount is the object of its keys, as `readMoney` gives it. */
function valueAt(system: JsonObject, path: Path): unknown {
  const outer = valueIn(system, path[0]);
  if (!isMoney(path)) return path[1] === undefined ? outer : valueIn(outer, path[1]);
  const keys = MONEY_KEYS.filter((key) => valueIn(outer, key) !== undefined);
  return keys.length > 0
    ? Object.fromEntries(keys.map((key) => [key, valueIn(outer, key)]))
    : undefined;
}

/**
 * An amount, or what an Export cell says, is an object that stands for several keys of its group.
 */
function setAt(system: JsonObject, path: Path, value: unknown): void {
  const [key, inner] = path;
  if (inner === undefined) {
    system[keyIn(system, key)] = value;
    return;
  }
  const present = valueIn(system, key);
  const group: JsonObject = isObject(present) ? present : {};
  system[keyIn(system, key)] = group;
  if (isMoney(path)) removeAt(system, path);
  if (isObject(value) && (isMoney(path) || inner === "how")) Object.assign(group, value);
  else group[keyIn(group, inner)] = value;
}

function removeAt(system: JsonObject, path: Path): void {
  const holder = path[1] === undefined ? system : valueIn(system, path[0]);
  if (!isObject(holder)) return;
  for (const key of isMoney(path) ? MONEY_KEYS : [path[1] ?? path[0]]) {
    delete holder[keyIn(holder, key)];
  }
}

function textOf(value: unknown): string {
  if (typeof value === "string") return value;
  if (Array.isArray(value)) return value.map(textOf).join("; ");
  return value === undefined || value === null ? "" : JSON.stringify(value);
}

/** A value as a cell or a message shows it. */
function textAt(system: JsonObject, path: Path): string {
  const value = valueAt(system, path);
  if (!isMoney(path) || !isObject(value)) return textOf(value);
  const amount = textOf(value.monthly) || textOf(value.monthly_usd);
  const currency = textOf(value.monthly) ? textOf(value.currency) : "USD";
  return /^[\d.,]+$/.test(amount) ? `${amount} ${currency}`.trim() : amount;
}

function nameOf(system: JsonObject): string {
  return textAt(system, ["name"]);
}

/** A list of text, without its empty items. One text alone is a list of one. */
function textsIn(holder: unknown, key: string): string[] {
  return [valueIn(holder, key)].flat().map(textOf).filter((text) => text.trim() !== "");
}

/** Every place at which a system, or the top level, holds a value. */
function pathsOf(system: JsonObject): Path[] {
  return Object.entries(system).flatMap(([key, value]): Path[] => {
    if (!GROUPS.includes(key) || !isObject(value)) return [[key]];
    const inners = Object.keys(value).map((inner) =>
      key === "billing" && MONEY_KEYS.includes(foldKey(inner)) ? "monthly" : inner
    );
    return [...new Set(inners)].map((inner) => [key, inner]);
  });
}

function isJobKind(kind: string): boolean {
  return /^(?:automation|schedule)$/.test(foldKey(kind));
}

/** A block from `handover.ts init` that nobody has filled in. It describes no system. */
function isUnfilledBlock(system: unknown): boolean {
  const isUnfilled = (value: unknown): boolean =>
    typeof value === "string" ? isBlank(value) || value === "runbooks/job.md" : value === false ||
      (typeof value === "object" && Object.values(value ?? {}).every(isUnfilled));
  return isObject(system) && system.name === "" && isUnfilled({ ...system, kind: "" });
}

/** The register's systems, without the unfilled blocks. */
function systemsOf(register: JsonObject): JsonObject[] {
  const listed = valueIn(register, "systems");
  return Array.isArray(listed) ? listed.filter((system) => !isUnfilledBlock(system)) : [];
}

// ── model/memory.ts ──────────────────────────────────────────────────────────────────────────────
// The names that a register knows: its systems', their other names, and those to be ignored.

/** Each is keyed by a folded name. */
interface Memory {
  listed: Map<string, JsonObject>;
  alsoCalled: Map<string, JsonObject>;
  ignored: Map<string, string>;
}

/** A system's own name comes before another's `also_called`, and both come before `ignored`. */
function memoryOf(register: JsonObject): Memory {
  const systems = systemsOf(register);
  const listed = new Map(systems.map((system) => [foldName(nameOf(system)), system]));
  const alsoCalled = new Map<string, JsonObject>();
  for (const system of systems) {
    for (const key of textsIn(system, "also_called").map(foldName)) {
      if (!listed.has(key)) alsoCalled.set(key, system);
    }
  }
  const ignored = textsIn(register, "ignored")
    .map((name) => [foldName(name), name] as const)
    .filter(([key]) => !listed.has(key) && !alsoCalled.has(key));
  return { listed, alsoCalled, ignored: new Map(ignored) };
}

function systemCalled(name: string, memory: Memory): JsonObject | undefined {
  const key = foldName(name);
  return memory.listed.get(key) ?? memory.alsoCalled.get(key);
}

// ── model/csv_cells.ts ───────────────────────────────────────────────────────────────────────────
// How a value stands in a cell of the file that --to-csv writes.

/** The version of the file that --to-csv writes. It is kept in that file's cell of settings. */
const CSV_VERSION = 1;

/** A value as a cell carries it. Line breaks stay, and other control characters are removed. */
function cellAt(system: JsonObject, column: Column): string {
  const text = textAt(system, column.path);
  if (column.holds === "yesOrNo") return yesOrNoInWords(text);
  if (!holdsDates(column)) return text.split(/\r?\n/).map(oneLine).join("\n").trim();
  const moment = readMoment(text);
  return moment instanceof Unreadable ? "" : moment.day;
}

/** "yes" or "no" for any spelling of either, and otherwise the text as it is. */
function yesOrNoInWords(text: string): string {
  const answer = asYesOrNo(text);
  if (answer instanceof Unreadable) return oneLine(text).trim();
  return answer ? "yes" : "no";
}

/** A spreadsheet runs a cell that opens like a formula, unless an apostrophe comes first. */
const FORMULA = /^'*[=+@\uff1d\uff0b\uff0d\uff20-]/;

function withoutFormulaGuard(cell: string): string {
  return cell[0] === "'" && FORMULA.test(cell) ? cell.slice(1) : cell;
}

function withFormulaGuard(cell: string): string {
  return FORMULA.test(cell) ? `'${cell}` : cell;
}

// ── model/answers.ts ─────────────────────────────────────────────────────────────────────────────
// The words with which a cell says no, or that its question does not apply.

/** "No", as a cell or a tick box says it. */
const SAYS_NO =
  /^(?:n|no|none|nobody|no[ -]?one|false|off|disabled|never|not set up|[\u2717\u274c])\.?$/i;

/** The question does not apply. */
const SAYS_UNUSED = /^(?:n ?[/.]? ?a\.?|not applicable|[\u2010-\u2015-]+)$/i;

// ── model/secrets.ts ─────────────────────────────────────────────────────────────────────────────
// Keeps anything that might be a secret out of files and messages.

const PASSWORD_HEADING = new RegExp(
  "pass ?(?:word|wd|wort|phrase|code)|kennwort|wachtwoord|mot de passe|contrase|secret|" +
    "l[öo]senord|passord|adgangskode|salasana|has[łl]o|heslo|parola|пароль|" +
    "\\b(?:pwd?|p w|pass|pin|senha|t?otp|otpauth|tokens?|credentials?|" +
    "(?:api|access|private|ssh|licen[cs]e) ?keys?|(?:recovery|backup|2fa|mfa) (?:codes?|keys?|seed))\\b",
);

/** With these words, such a heading is about a secret and holds none: "Credentials stored in". */
const SAYS_WHERE =
  /\b(?:stored|kept|held|saved|lives?|where|location|manager|vault|owner|holder|rotated|changed|expires|expiry)\b| in$/;

/** What people paste into a note: "pw: ...", or a link that signs its holder in. */
const PASTED_SECRET = new RegExp(
  [
    "(?:pass(?:word|wd|phrase|code)s?|\\bpass|\\bpwd?|\\bpin|secret|token|" +
    "(?:api|access|private|encryption)[ _-]?key|(?:recovery|backup)[ _-]?codes?)[\"'*`]* ?[:=] ?\\S",
    "\\b(?:password|pwd?|pin) (?:is )?[^\\s\\d]{0,40}\\d",
    "://[^\\s/:@]{0,200}:[^\\s/@]{1,200}@",
    "[?&#][\\w-]{0,30}(?:key|token|secret|sig|signature|auth|code|password)=[^\\s&]",
    "\\b[3-6]\\d{3}(?:[ -]?\\d{4}){3}\\b", // A payment card's number.
    "\\botpauth:|\\bbearer [\\w.-]{16}|hooks\\.(?:slack|zapier)\\.com/",
  ].join("|"),
  "i",
);

/**
 * This suspects more than `holdsSecret` does, since a cell left out in error costs only a warning.
 */
function mayHoldSecret(text: string): boolean {
  return SECRET_FORM.test(text) || PASTED_SECRET.test(text);
}

/** Users' text for a message: short, and withheld if it might be a secret. */
function quoted(text: string): string {
  if (mayHoldSecret(text)) return "(not shown)";
  return `"${text.length > 80 ? text.slice(0, 79) + "…" : text}"`;
}

/** A short number is shown as it is. Any other id might be a secret, so a checksum stands for it. */
function shownId(id: string): string {
  if (/^\d{1,12}$/.test(id)) return id;
  return `${[...id].reduce((sum, letter) => (sum * 131 + letter.charCodeAt(0)) % 999_983, 0)}`;
}

// ── model/addresses.ts ───────────────────────────────────────────────────────────────────────────
// Takes the host from a link, and the domain from a mail address.

const DOMAIN = /^(?:[\p{L}\d-]{1,63}\.){1,10}[\p{L}\d][\p{L}\d-]{0,62}$/u;

/** A link can carry a secret in every part but its host. Bitwarden joins several with commas. */
function hostOf(link: string): string | undefined {
  const first = link.split(/,(?=\s*[a-z]+:\/\/)|\s/i, 1)[0];
  const hasScheme = /^[a-z][a-z\d+.-]*:\/\//i.test(first);
  // A "/" or "#" inside a password would make the user name, or half the password, the host.
  if (/^(?:[^/]*\/\/)?[^/?#@]*:[^/?#@]*[/?#][^@]*@/.test(first.replace("://", "//"))) return;
  const host = URL.parse(hasScheme ? first : `https://${first.split(",", 1)[0]}`)?.hostname;
  return host !== undefined && DOMAIN.test(host) ? host : undefined;
}

function splitAddress(text: string): { mailbox: string; domain: string } | undefined {
  const [, mailbox, domain] = /^(?:mailto:|[^<@]*<)?([^\s<@]*)@([^\s>@]+)>?$/.exec(text) ?? [];
  return domain && DOMAIN.test(domain) ? { mailbox, domain: domain.toLowerCase() } : undefined;
}

/** The first mail address in a name such as "My connection (sam@tidewater.example)". */
function addressIn(name: string): string | undefined {
  return name.slice(0, 200).split(/[\s()<>,]+/).find(splitAddress)?.toLowerCase();
}

// ── rules/systems.ts ─────────────────────────────────────────────────────────────────────────────
// Merges the systems of the files into the register.

function mergeSystems(
  systems: JsonObject[],
  entries: Entry[],
  names: Names,
  otherNames: NeedNames,
  overwrite: boolean,
  report: Report,
): void {
  const byName = new Map(systems.map((system) => [foldName(nameOf(system)), system]));
  const known = new Map<string, string>();
  for (const [key, system] of byName) known.set(key, nameOf(system));
  for (const { key, name } of entries) if (!known.has(key)) known.set(key, name);
  const whole = wholeNames(names);
  const fillOnly: MergeRule = { whole, prefersIncoming: (field) => field === "needs" };
  const ended = endedNames(systems);
  const merged: [JsonObject, Entry][] = [];
  resolveNeeds(entries, known, otherNames, report);
  for (const entry of combineEntries(entries, whole, report)) {
    let system = byName.get(entry.key);
    if (system) {
      const overwrites = entry.overwrites ?? overwrite;
      if (!overwrites && !entry.decision) dropEndedNeeds(entry, system, ended, report);
      updateSystem(system, entry, whole, overwrites, report);
    } else {
      const { name, stated, assumed } = entry;
      system = { name, kind: assumed.kind, ...stated };
      mergeValues(system, withNeedsOf(system, assumed), fillOnly);
      systems.push(system);
      report.added.push({ system: name, kind: textOf(system.kind) });
    }
    merged.push([system, entry]);
  }
  const endedAfter = endedNames(systems);
  for (const [system, entry] of merged) {
    for (const what of warningsAbout(system, entry, endedAfter)) {
      report.warnings.push(`${entry.place}: ${what}`);
    }
  }
}

function hasEnded(system: JsonObject): boolean {
  return !isBlank(textAt(system, ["ended"]));
}

function endedNames(systems: JsonObject[]): Set<string> {
  return new Set(systems.filter(hasEnded).map((system) => foldName(nameOf(system))));
}

function updateSystem(
  system: JsonObject,
  entry: Entry,
  whole: Map<string, Party>,
  overwrite: boolean,
  report: Report,
): void {
  const name = nameOf(system);
  if (isOfSharedAccount(entry, system, whole, overwrite)) {
    const why = `it is about a shared account, and the register says that the client owns ${
      quoted(name)
    }`;
    report.skipped.push({ place: entry.place, why });
    report.warnings.push(
      `${entry.place}: ${why}, so the row is not used; if the shared account has been replaced, ` +
        "delete the row, or else correct the register's Account owner first",
    );
    return;
  }
  const sharedCost = isMarkedShared(system) ? textAt(system, ["billing", "monthly"]) : "";
  const outdated = outdatedFields(entry, system, whole);
  mergeEntry(system, entry, registerRule(name, whole, overwrite, outdated, report), overwrite);
  if (!isMarkedShared(system)) settleUnsharedCost(entry, system, sharedCost, report);
}

function mergeEntry(system: JsonObject, entry: Entry, rule: MergeRule, overwrite: boolean): void {
  const { stated, assumed } = entry;
  // A workflow's credentials are only some of its needs, so they alone never replace a list.
  const incoming = { ...stated, needs: withNeedsOf(stated, assumed).needs ?? stated.needs };
  const replacesNeeds = overwrite && stated.needs !== undefined;
  mergeValues(system, replacesNeeds ? incoming : withNeedsOf(system, incoming), rule);
  mergeValues(system, { ...assumed, needs: undefined }, { ...rule, prefersIncoming: () => false });
}

/** What is wrong with a system only once all that is known about it has come together. */
function warningsAbout(system: JsonObject, { assumed }: Entry, ended: Set<string>): string[] {
  const warnings = [];
  const needsCost = textAt(system, ["kind"]) === "bill" && !isMarkedShared(system);
  if (needsCost && isBlank(textAt(system, ["billing", "monthly"]))) {
    warnings.push(
      `a bill needs an amount or "usage", or ${WILL_BE_REFUSED} (C04)`,
    );
  }
  if (isJobKind(textAt(system, ["kind"])) && valueAt(system, ["shared"]) === true) {
    warnings.push(
      `a job cannot be shared, so ${WILL_BE_REFUSED} (C02); ` +
        "mark the account that it runs on as shared instead",
    );
  }
  const needs = ended.size === 0 || hasEnded(system) ? [] : textsIn(system, "needs");
  for (const need of needs.filter((need) => ended.has(foldName(need)))) {
    warnings.push(
      `it needs ${quoted(need)}, which has ended, so ${WILL_BE_REFUSED} (C02); ` +
        "name what it needs instead",
    );
  }
  const secondFactor: Path = ["sign_in", "second_factor"];
  const saysNone = (text: string): boolean => SAYS_NO.test(text) || SAYS_UNUSED.test(text);
  if (valueAt(assumed, secondFactor) && saysNone(textAt(system, secondFactor))) {
    warnings.push("a second factor is stored, but the register says that there is none");
  }
  return warnings;
}

/**
 * Counts the different names in one file. Two rows or workflows of one name get a warning, since they
 * may be two systems. Two logins to one site are usual, and get none.
 */
function countSystems(entries: Entry[], isReview: boolean, report: Report): number {
  const byName = new Map<string, Entry>();
  for (const entry of entries) {
    const earlier = byName.get(entry.key);
    byName.set(entry.key, entry);
    if (!earlier?.stated.kind || !entry.stated.kind || entry.decision?.contradiction) continue;
    const ids = [earlier, entry].map(({ sighting }) => sighting?.login);
    if (isReview && !ids.includes(undefined) && ids[0] !== ids[1]) continue; // Each gets its own row.
    report.warnings.push(
      `${entry.place}: ${quoted(entry.name)} is also at ${earlier.place}, and is read as one ` +
        "system; if they are two, rename one",
    );
  }
  return byName.size;
}

/** One entry for each name, with the needs of all its namesakes. */
function combineEntries(entries: Entry[], whole: Map<string, Party>, report: Report): Entry[] {
  return [...Map.groupBy(entries, ({ key }) => key).values()].map((namesakes) => {
    const first = namesakes[0];
    if (namesakes.length === 1) return first;
    for (const later of namesakes.slice(1)) mergeNamesake(first, later, whole, report);
    for (const part of ["stated", "assumed"] as const) {
      const needs = new Set(namesakes.flatMap((entry) => entry[part].needs ?? []));
      if (needs.size > 0) first[part].needs = [...needs];
    }
    return first;
  });
}

/** Where two rows disagree, the first is used, unless only the second would show a gap. */
function mergeNamesake(
  first: Entry,
  later: Entry,
  whole: Map<string, Party>,
  report: Report,
): void {
  const closesGap = (text: string): boolean => /(?:^|; )(?:client|none)(?:$|; )/.test(text);
  const prefersIncoming = (field: string, ours: string, theirs: string): boolean => {
    const takes = closesGap(ours) && !closesGap(theirs);
    report.warnings.push(
      `${later.place}: the ${field} of ${quoted(later.name)} differs from ${first.place}; ` +
        `${quoted(takes ? theirs : ours)} is used`,
    );
    return takes;
  };
  // A system that has ended has no gaps, so it has ended only if both of its rows say so.
  if (first.stated.kind && later.stated.kind && !(first.stated.ended && later.stated.ended)) {
    delete first.stated.ended;
    delete later.stated.ended;
  }
  const withoutNeeds = ({ needs: _, ...rest }: JsonObject): JsonObject => rest;
  mergeValues(first.stated, withoutNeeds(later.stated), { whole, prefersIncoming });
  mergeValues(first.assumed, withoutNeeds(later.assumed), { whole, prefersIncoming: () => false });
}

// ── rules/values.ts ──────────────────────────────────────────────────────────────────────────────
// Decides which of two values stands, field by field.

/**
 * "Tidewater Digital" means "provider", "5 Aug 2026" means "2026-08-05", and a list has no order.
 */
function meansTheSame(ours: string, theirs: string, whole: Map<string, Party>): boolean {
  const meaning = (text: string): string =>
    text.split("; ").map((item) => {
      const moment = readMoment(item);
      return moment instanceof Unreadable
        ? whole.get(foldName(item)) ?? foldKey(yesOrNoInWords(item))
        : moment.day;
    }).sort().join();
  return meaning(ours) === meaning(theirs);
}

interface MergeRule {
  whole: Map<string, Party>;
  /** Decides between two values that really differ. True takes the incoming one. */
  prefersIncoming(field: string, ours: string, theirs: string): boolean;
  /** True keeps a blank that the incoming value would fill. */
  keepsBlank?(field: string, ours: string, theirs: string): boolean;
  onChange?(field: string, ours: string, theirs: string): void;
}

/** Fills the blanks of `target`. "none" and "nobody" are answers that someone gave, not blanks. */
function mergeValues(target: JsonObject, incoming: JsonObject, rule: MergeRule): void {
  for (const path of pathsOf(incoming)) {
    const ours = textAt(target, path);
    const theirs = textAt(incoming, path);
    if (ours === theirs || theirs === "" || path[0] === "name") continue;
    const field = fieldOf({ path });
    const isOpen = isBlank(ours) && !SAYS_NO.test(ours);
    const takes = isOpen
      ? ours.trim() === "" || !isBlank(theirs) || SAYS_NO.test(theirs)
      : !meansTheSame(ours, theirs, rule.whole) && rule.prefersIncoming(field, ours, theirs);
    if (!takes || (isOpen && rule.keepsBlank?.(field, ours, theirs))) continue;
    setAt(target, path, valueAt(incoming, path));
    rule.onChange?.(field, ours, theirs);
  }
}

/** `incoming` with both lists of needs. Keeping both is safe, since an extra need hides no risk. */
function withNeedsOf(target: JsonObject, incoming: JsonObject): JsonObject {
  if (!Array.isArray(incoming.needs)) return incoming;
  const ours = [valueIn(target, "needs") ?? []].flat().filter((need) => !isBlank(textOf(need)));
  const present = new Set(ours.map((need) => foldName(textOf(need))));
  const added = incoming.needs.filter((need) => !present.has(foldName(textOf(need))));
  return { ...incoming, needs: added.length > 0 ? [...ours, ...added] : undefined };
}

/** The register stands, unless --overwrite is given. Either way the difference is reported. */
function registerRule(
  system: string,
  whole: Map<string, Party>,
  overwrite: boolean,
  outdated: string[],
  report: Report,
): MergeRule {
  return {
    whole,
    prefersIncoming: (field, register, file) => {
      if (overwrite || field === "needs") return true;
      report.kept.push({ system, field, register, file });
      return false;
    },
    keepsBlank: (field, register, file) => {
      if (overwrite || !outdated.includes(field)) return false;
      report.kept.push({ system, field, register, file });
      return true;
    },
    onChange: (field, register, file) => {
      report.changed.push({ system, field, register, file });
    },
  };
}

// ── rules/finished_work.ts ───────────────────────────────────────────────────────────────────────
// Keeps an old file from undoing what `handover.ts done` recorded. Finished work leaves blanks on
// purpose, and a plain merge would fill them again. The sign of an old row is that it gives someone
// else what the register gives to the client.

/** What a finished `replace` removes, besides `shared`. */
const OF_EARLIER_ACCOUNT = ["private_notes", "export.tested"];

/** What it removes from the bill. A moved payment removes the last two. */
const OF_EARLIER_BILL = ["renews", "billing.monthly", "billing.rebilled", "billing.transfer"];

const OWNER_PATH: Path = ["account_owner"];
const PAYER_PATH: Path = ["billing", "payer"];
const COST_PATH: Path = ["billing", "monthly"];

function isMarkedShared(system: JsonObject): boolean {
  return saysYesAt(system, ["shared"]);
}

function saysYesAt(system: JsonObject, path: Path): boolean {
  const value = valueAt(system, path);
  return value !== undefined && asYesOrNo(value) === true;
}

/** True when the client is the party, or one of a list of them. */
function includesClient(text: string, whole: Map<string, Party>): boolean {
  return text.split("; ").some((name) => whole.get(foldName(name)) === "client");
}

/** True when the register names the client and the file does not, as after finished work. */
function takesFromClient(
  { field, register, file }: Difference,
  whole: Map<string, Party>,
): boolean {
  return /^(?:account_owner|admin_access|sign_in\.|billing\.payer|runs_as)/.test(field) &&
    includesClient(register, whole) && !includesClient(file, whole);
}

/**
 * True for a row about a shared account whose namesake in the register stays the client's own. The
 * two are different accounts, so nothing in the row holds for the system.
 */
function isOfSharedAccount(
  { stated }: Entry,
  system: JsonObject,
  whole: Map<string, Party>,
  overwrite: boolean,
): boolean {
  if (!isMarkedShared(stated) || isMarkedShared(system)) return false;
  const owner = overwrite && textAt(stated, OWNER_PATH) || textAt(system, OWNER_PATH);
  return includesClient(textAt(system, OWNER_PATH), whole) && includesClient(owner, whole);
}

/** The fields whose blanks this row must not fill, since the account or its bill has moved since. */
function outdatedFields(
  { stated }: Entry,
  system: JsonObject,
  whole: Map<string, Party>,
): string[] {
  const hasMoved = (path: Path, inFile: string): boolean =>
    inFile !== "" && includesClient(textAt(system, path), whole) && !includesClient(inFile, whole);
  const owner = textAt(stated, OWNER_PATH);
  if (hasMoved(OWNER_PATH, owner)) return [...OF_EARLIER_ACCOUNT, ...OF_EARLIER_BILL];
  // Only a bill that someone else pays is rebilled, or has a plan to move it.
  const isOthersBill = saysYesAt(stated, ["billing", "rebilled"]) ||
    !isBlank(textAt(stated, ["billing", "transfer"]));
  const payer = textAt(stated, PAYER_PATH) || (isOthersBill ? "provider" : owner);
  return hasMoved(PAYER_PATH, payer) ? OF_EARLIER_BILL : [];
}

/** Ending a system takes it out of the others' needs, so an old row must not put it back. */
function dropEndedNeeds(
  { stated, place }: Entry,
  system: JsonObject,
  ended: Set<string>,
  report: Report,
): void {
  if (ended.size === 0 || !Array.isArray(stated.needs)) return;
  const listed = textsIn(system, "needs").map(foldName);
  const needs = textsIn(stated, "needs");
  const dropped = needs.filter((need) =>
    ended.has(foldName(need)) && !listed.includes(foldName(need))
  );
  stated.needs = needs.filter((need) => !dropped.includes(need));
  for (const need of dropped) {
    report.skipped.push({ place, why: `its need of ${quoted(need)}, since that system has ended` });
  }
}

/**
 * Only `shared` keeps the cost of all the provider's clients off this client's pages. When a row
 * clears it, the cost stays only if that row gives one.
 */
function settleUnsharedCost(
  { stated, place }: Entry,
  system: JsonObject,
  sharedCost: string,
  report: Report,
): void {
  if (!/[1-9]/.test(sharedCost) || textAt(system, COST_PATH) !== sharedCost) return;
  const name = nameOf(system);
  const cause = `${place}: ${quoted(name)} is not shared any more, so`;
  if (valueAt(stated, COST_PATH) !== undefined) {
    report.warnings.push(
      `${cause} the client will see its cost of ${sharedCost} a month; if that covers your other ` +
        'clients too, write this client\'s own cost or "usage", and import it again',
    );
    return;
  }
  // A bill must have a cost, and "usage" states no amount.
  if (foldKey(textAt(system, ["kind"])) === "bill") setAt(system, COST_PATH, { monthly: "usage" });
  else removeAt(system, COST_PATH);
  const file = textAt(system, COST_PATH);
  report.changed.push({ system: name, field: "billing.monthly", register: sharedCost, file });
  report.warnings.push(
    `${cause} the shared account's cost of ${sharedCost} a month is removed, to keep it from the ` +
      "client; give this client's own cost in a Monthly column",
  );
}

// ── rules/needs.ts ───────────────────────────────────────────────────────────────────────────────
// Turns each Needs cell into the names of systems.

const IS_IGNORED = "is ignored";

/** The names, folded, that a need may have besides those of the systems. */
interface NeedNames {
  /** To the name of the system that each one means. */
  renamed: Map<string, string>;
  /** To the reason that no system has the name. Such a need is dropped, with a warning. */
  leftOut: Map<string, string>;
}

/** The names that the register remembers. Where `newer` has the same name, `newer` counts. */
function needNames({ alsoCalled, ignored }: Memory, newer?: NeedNames): NeedNames {
  const leftOut = new Map([...ignored.keys()].map((key) => [key, IS_IGNORED]));
  const renamed = new Map([...alsoCalled].map(([key, system]) => [key, nameOf(system)]));
  for (const [key, name] of newer?.renamed ?? []) renamed.set(key, name);
  for (const [key, why] of newer?.leftOut ?? []) {
    leftOut.set(key, why);
    if (why === IS_IGNORED) renamed.delete(key);
  }
  return { renamed, leftOut };
}

/** Splits each Needs cell, and spells each name as its system does. */
function resolveNeeds(
  entries: Entry[],
  known: Map<string, string>,
  { renamed, leftOut }: NeedNames,
  report: Report,
): void {
  const allNames = [...known.values()];
  const spelt = (name: string): string | undefined =>
    known.get(foldName(name)) ?? renamed.get(foldName(name));
  // Folding drops line breaks, so without this check "Google" above "Ads" could be read as one name.
  const withSeparators = [...allNames, ...renamed.keys(), ...leftOut.keys()].some((name) =>
    BETWEEN_NEEDS.test(name)
  );
  const isWhole = (name: string): boolean =>
    withSeparators && (spelt(name) !== undefined || leftOut.has(foldName(name)));
  let suggestionsLeft = 20; // Each suggestion looks at every name, so their number is limited.
  const unknownNeed = (name: string, place: string): string[] => {
    if (isBlank(name)) return [];
    // "and" or "/" may be part of a name, so it splits only into names that are known.
    const parts = name.replace(/^and /i, "").split(/ and |[/&+]/i).map((part) => spelt(part));
    if (parts.every((part) => part !== undefined)) return parts;
    const meant = suggestionsLeft > 0 ? nearest(name, allNames) : undefined;
    suggestionsLeft--;
    report.warnings.push(
      `${place}: no system is named ${quoted(name)}, so ${WILL_BE_REFUSED} (C02); ` +
        (meant ? `did you mean ${quoted(meant)}?` : "give it a row of its own"),
    );
    return [name];
  };
  for (const entry of entries) {
    const { needs, stated, assumed, place } = entry;
    const resolve = (name: string): string | string[] => {
      const system = spelt(name);
      if (system !== undefined) return system;
      // A row that was deleted from a review has no decision either.
      const why = leftOut.get(foldName(name)) ?? (entry.decision && "is not in the register");
      if (!why) return unknownNeed(name, needs?.place ?? place);
      report.warnings.push(
        `${place}: ${quoted(entry.name)} needs ${quoted(name)}, which ${why}; ` +
          "that need is left out, so scan cannot show a risk that comes from it",
      );
      return [];
    };
    if (Array.isArray(assumed.needs)) assumed.needs = assumed.needs.flatMap(resolve);
    if (needs === undefined) continue;
    const names = splitList(needs.text, BETWEEN_NEEDS, isWhole);
    stated.needs = [...new Set(names.flatMap(resolve))];
  }
}

// ── rules/settings.ts ────────────────────────────────────────────────────────────────────────────
// Merges the register's top level, and requires the names of both sides.

/**
 * Takes the top level from the flags and from --to-csv files. It refuses another client's names.
 */
function mergeSettings(
  register: JsonObject,
  offers: [from: string, settings: JsonObject][],
  rule: MergeRule,
): void {
  const offered: JsonObject = Object.create(null);
  for (const [from, settings] of offers) {
    for (const key of ["client", "provider"]) {
      const ours = [textAt(register, [key]), textOf(offered[key])].find((name) => !isBlank(name));
      const theirs = textOf(settings[key]);
      if (ours === undefined || theirs === "" || foldName(ours) === foldName(theirs)) continue;
      throw new Refusal(`${from} names the ${key} ${quoted(theirs)}, not ${quoted(ours)}`, {
        hint: "check that this is the right register; to change a name, edit the register",
      });
    }
    for (const key in settings) if (key !== "systems") offered[key] ??= settings[key];
  }
  mergeValues(register, offered, rule);
  // `mergeValues` passes over empty values, but those that --to-csv wrote must come back too.
  for (const key in offered) if (valueIn(register, key) === undefined) register[key] = offered[key];
}

/** A name that the register does not have yet is empty. */
function namesOf(register: JsonObject): Names {
  const setting = (key: string): string => {
    const text = textAt(register, [key]).trim();
    return isBlank(text) ? "" : text;
  };
  return {
    client: setting("client"),
    provider: setting("provider"),
    owner: setting("client_owner"),
    ownerEmail: setting("client_owner_email"),
    providerEmail: setting("provider_email"),
    providerPeople: textsIn(register, "provider_people"),
  };
}

/** Which of the three required names are still empty. Each is also the name of its flag. */
function missingNames(names: Names): string[] {
  return (["client", "provider", "owner"] as const).filter((who) => names[who] === "");
}

function requireNames(register: JsonObject, path: string): Names {
  const names = namesOf(register);
  const { client, provider, owner } = names;
  const missing = missingNames(names);
  if (missing.length > 0) {
    throw new Refusal(`${path} does not yet name its ${missing.join(", ")}`, {
      hint: `add ${missing.map((who) => `--${who} "NAME"`).join(" ")}`,
    });
  }
  if ([client, owner].some((name) => foldName(name) === foldName(provider))) {
    throw new Refusal("the provider has the same name as the client or its owner", {
      hint: "give each side its own name, or nobody can tell which side owns an account",
    });
  }
  return names;
}

// ── rules/matching.ts ────────────────────────────────────────────────────────────────────────────
// Gives each entry the name of its system, and drops those that the register ignores.

interface Matching {
  matches: Match[];
  /** The entries that are not ignored, in their order, each under the name of its system. */
  entries: Entry[];
}

function matchOfSystem(system: JsonObject, sides: Sides): Match {
  const name = nameOf(system);
  const kind = textAt(system, ["kind"]);
  const isJob = isJobKind(kind);
  const titled = vendorIn(name, sides.words);
  const known = titled?.isPlain ? titled : vendorOfHost(textAt(system, ["x_site"])) ?? titled;
  const holder = sides.partyOf(textAt(system, ["sign_in", "email"])) ??
    sides.partyOf(textAt(system, ["account_owner"]));
  return {
    name,
    isJob,
    service: isJob ? undefined : serviceKey(name, known?.vendor),
    standsForService: foldName(kind) !== "data" || !known || titled?.isPlain === true,
    holder,
    traces: [],
    rows: [],
  };
}

/**
 * Plain names come first, so that the vendor's name goes to the login that most likely means it.
 */
function byLikelihood(traces: Trace[]): Trace[] {
  const rank = ({ name, isPlain, sighting }: Trace): number =>
    (isPlain ? 0 : 8) + (sighting.isNameless ? 4 : 0) + (/\d$/.test(name) ? 2 : 0) +
    (sighting.holder === "client" ? 0 : 1);
  return traces.toSorted((a, b) => rank(a) - rank(b));
}

/** A job may be named after the service that it uses, but the two are not one system. */
function tellJobsFromAccounts(traces: Trace[], matcher: Matcher): void {
  for (const trace of traces) {
    const namesake = matcher.named(trace.name);
    if (!trace.sighting.job && namesake?.isJob) renameTrace(trace, `${trace.name} (account)`);
    const isVendor = namesake && !namesake.isJob && vendorIn(trace.name)?.isPlain;
    if (trace.sighting.job && isVendor) renameTrace(trace, `${trace.name} (job)`);
  }
}

/** Jobs are matched before accounts, and every name before any vendor. */
function matchEntries(
  all: Entry[],
  memory: Memory,
  sides: Sides,
  isReview: boolean,
  report: Report,
): Matching {
  const rows = matchRows(all.filter((entry) => !isSighted(entry)), memory, report);
  // Shortcut: a plain import of spreadsheets matches by name alone.
  if (!isReview && !all.some(isSighted)) return { matches: [], entries: rows };
  const matcher = new Matcher(memory, sides, isReview);
  for (const listed of memory.listed.values()) {
    matcher.add({ ...matchOfSystem(listed, sides), listed });
  }
  for (const row of rows) {
    const system = { ...row.assumed, ...row.stated };
    (matcher.named(row.name) ?? matcher.add(matchOfSystem(system, sides))).rows.push(row);
  }

  const traces = tracesOf(all.filter(isSighted), sides, report);
  const jobs = traces.filter(({ sighting }) => sighting.job);
  tellJobsFromAccounts(jobs, matcher);
  compareJobs(jobs, isReview);
  for (const stopped of report.leftOut.stoppedJobs) {
    const match = matcher.named(stopped.name);
    if (match?.isJob) match.stopped = stopped;
  }
  for (const job of jobs) if (!matcher.matchByName(job)) matcher.matchAsNew(job);

  // What only ignored jobs need is most likely another client's too.
  const accounts = traces.filter(({ sighting, neededBy }) =>
    !sighting.job && (neededBy.length === 0 || neededBy.some(({ match }) => match))
  );
  tellJobsFromAccounts(accounts, matcher);
  compareAccounts(accounts);
  const unnamed = byLikelihood(accounts).filter((trace) => !matcher.matchByName(trace));
  for (const trace of unnamed) {
    // The name is tried again, since an earlier trace may have become a system of that name.
    if (!matcher.matchByName(trace) && !matcher.matchByService(trace)) matcher.matchAsNew(trace);
  }
  reportMatches(traces, report);
  return {
    matches: [...matcher.byName.values()],
    entries: settleEntries(all, rows, traces),
  };
}

/** A row of a spreadsheet is a system that a person wrote down, so only its name can match. */
function matchRows(rows: Entry[], memory: Memory, report: Report): Entry[] {
  if (memory.ignored.size + memory.alsoCalled.size === 0) return rows;
  return rows.filter((row) => {
    const system = memory.alsoCalled.get(row.key);
    if (system) report.matched.push({ found: row.name, system: nameOf(system) });
    if (system) renameEntry(row, nameOf(system));
    const isIgnored = memory.ignored.has(row.key);
    if (isIgnored) {
      report.skipped.push({ place: row.place, why: `the register ignores ${row.name}` });
    }
    return !isIgnored;
  });
}

/** A match that a person made in a review is no news, and is not reported again. */
function reportMatches(traces: Trace[], report: Report): void {
  for (const { name, match, entries, ignoredAs, isRemembered } of traces) {
    if (ignoredAs) {
      report.skipped.push({ place: entries[0].place, why: `the register ignores ${name}` });
    }
    if (match?.listed && !isRemembered && foldName(name) !== foldName(match.name)) {
      report.matched.push({ found: name, system: match.name });
    }
  }
}

/** Renames each entry after its system, gives each job its needs, and drops what is ignored. */
function settleEntries(all: Entry[], rows: Entry[], traces: Trace[]): Entry[] {
  const kept = new Set(rows);
  for (const { match, entries, needs } of traces) {
    if (!match) continue;
    const needed = needs.filter((need) => need.match !== match)
      .map((need) => need.match?.name ?? need.ignoredAs);
    for (const entry of entries) {
      renameEntry(entry, match.name);
      if (entry.sighting.job) entry.assumed.needs = [...new Set(needed)];
      kept.add(entry);
    }
  }
  return all.filter((entry) => kept.has(entry));
}

// ── rules/matcher.ts ─────────────────────────────────────────────────────────────────────────────
// Decides which system each sighting is of. A wrong merge hides a system, and a doubt costs a person
// one row, so two things are one only when their names, or their vendor and login, say so.

/** Only this many systems at one vendor are compared with a sighting, so the work stays linear. */
const MAX_SYSTEMS_AT_VENDOR = 50;

class Matcher {
  readonly byName = new Map<string, Match>();
  private readonly byService = new Map<string, Match[]>();

  constructor(
    private readonly memory: Memory,
    private readonly sides: Sides,
    private readonly isReview: boolean,
  ) {}

  add(match: Match): Match {
    this.byName.set(foldName(match.name), match);
    this.index(match);
    return match;
  }

  private index(match: Match): void {
    if (match.service === undefined) return;
    const others = this.byService.get(match.service) ?? [];
    if (others.length < MAX_SYSTEMS_AT_VENDOR) others.push(match);
    this.byService.set(match.service, others);
  }

  /** By its own name or, for a listed system, by another that it is also called. */
  named(name: string): Match | undefined {
    const listed = systemCalled(name, this.memory);
    return this.byName.get(foldName(listed ? nameOf(listed) : name));
  }

  join(trace: Trace, match: Match): void {
    trace.match = match;
    match.traces.push(trace);
    if (!match.listed) match.holder ??= trace.sighting.holder;
    if (match.service !== undefined || match.isJob) return;
    // A system such as "Web shop" names no vendor, so it takes the vendor of its first sighting.
    match.service = trace.service;
    this.index(match);
  }

  /** The register's spelling of `name`, if it is ignored and that covers this trace. */
  private ignoredName(trace: Trace, name: string): string | undefined {
    const ignored = this.memory.ignored.get(foldName(name));
    if (ignored === undefined || !this.isReview) return ignored;
    const exact = exactIgnoredName(trace, this.memory, this.sides);
    if (exact === undefined || this.memory.ignored.has(foldName(exact))) return ignored;
    trace.onceIgnoredAs = ignored;
    return undefined;
  }

  /** Matches by a name that the register remembers or a system has. True if it matched or is ignored. */
  matchByName(trace: Trace): boolean {
    for (const name of namesOfTrace(trace)) {
      const match = this.named(name);
      trace.ignoredAs = match ? undefined : this.ignoredName(trace, name);
      if (trace.ignoredAs) return true;
      if (!match) continue;
      const isRemembered = name !== trace.name || this.memory.alsoCalled.has(foldName(name));
      if (!isRemembered && !trace.sighting.job && this.isOtherLogin(trace, match)) return false;
      trace.isRemembered = isRemembered;
      this.join(trace, match);
      return true;
    }
    return false;
  }

  /**
   * True when the login has another holder than the system's, and so is a second login. A vault's
   * only login at the vendor is the exception: it is taken for the system's, to contradict it.
   */
  private isOtherLogin(trace: Trace, match: Match): boolean {
    const { holder, origin } = trace.sighting;
    if (!holder || !match.holder || holder === match.holder) return false;
    const mayContradict = origin === "vault" && match.listed && !trace.hasRivals &&
      (holder === "provider" || foldName(trace.name) === foldName(match.name));
    return !mayContradict;
  }

  private fits(trace: Trace, match: Match): boolean {
    const { origin, product } = trace.sighting;
    // Outside a review nobody sees a merge, so one file's Gmail and Google Sheets keep their names.
    const staysApart = (other: Trace): boolean =>
      (areRivals(trace, other) && !other.isRemembered) ||
      (!this.isReview && !match.listed && other.sighting.origin === origin &&
        other.sighting.product !== product);
    return match.standsForService && !this.isOtherLogin(trace, match) &&
      !match.traces.some(staysApart) &&
      (!trace.hasRivals || this.isNamedByItsJobs(trace, match) || isLikeliest(trace, this.sides));
  }

  private isNamedByItsJobs({ neededBy }: Trace, match: Match): boolean {
    return neededBy.some((job) =>
      textsIn(job.match?.listed, "needs").some((need) => foldName(need) === foldName(match.name))
    );
  }

  /** Matches the one system at the vendor that fits. If several do, the tests narrow them down. */
  matchByService(trace: Trace): boolean {
    if (!trace.isPlain) return false;
    const { holder, product, vendor = "" } = trace.sighting;
    const tests: ((match: Match) => boolean)[] = [
      (match) => this.isNamedByItsJobs(trace, match),
      (match) => holder !== undefined && match.holder === holder,
      (match) => foldName(match.name) === foldName(vendor),
      (match) => vendorIn(match.name)?.product === product,
      (match) => vendorIn(match.name, this.sides.words)?.isPlain === true,
    ];
    let fitting = (this.byService.get(trace.service ?? "") ?? [])
      .filter((match) => this.fits(trace, match));
    for (const test of tests) if (fitting.some(test)) fitting = fitting.filter(test);
    if (fitting.length === 1) this.join(trace, fitting[0]);
    // Ignoring a vendor covers its other spellings, but not a login that is the client's own.
    else if (holder !== "client") trace.ignoredAs = this.ignoredName(trace, vendor);
    return (trace.match ?? trace.ignoredAs) !== undefined;
  }

  /** The names that a new system could have, the best first. */
  private namesForNew(trace: Trace): string[] {
    const { name, label, isPlain, hasRivals, service = "" } = trace;
    const { vendor, qualifier, isNameless, origin } = trace.sighting;
    if (hasRivals && (isNameless || (trace.hasNamesake && origin !== "vault"))) return [label];
    // A plain import reads two logins of one title as one system, with the more cautious values.
    if (!this.isReview) return origin === "vault" ? [name] : [name, label];
    if (!isPlain || !vendor) return [name, label];
    const isFirst = !this.byService.has(service);
    return [...isFirst ? [vendor] : [], ...qualifier ? [`${vendor} (${qualifier})`] : [], name];
  }

  matchAsNew(trace: Trace): void {
    const names = this.namesForNew(trace);
    const isFree = (name: string): boolean => !this.named(name);
    const namesake = !this.isReview && !names.some(isFree) && this.named(names[0]);
    if (namesake) return this.join(trace, namesake);
    const name = names.find(isFree) ?? numberedName(trace.label, isFree);
    const isJob = trace.sighting.job !== undefined;
    const { service, isPlain: standsForService } = trace;
    this.join(trace, this.add({ name, isJob, service, standsForService, traces: [], rows: [] }));
  }
}

function numberedName(name: string, isFree: (name: string) => boolean): string {
  let number = 2;
  while (!isFree(`${name} (${number})`)) number++;
  return `${name} (${number})`;
}

/** Whether a system named only "Stripe" may mean this login, when a file has several at Stripe. */
function isLikeliest({ name, sighting }: Trace, sides: Sides): boolean {
  const { isNameless, qualifier } = sighting;
  if (!isNameless) return !/\d$/.test(name);
  return qualifier !== undefined && sides.isClientsPrefix(qualifier);
}

// ── rules/traces.ts ──────────────────────────────────────────────────────────────────────────────
// Gathers the sightings of one login or job, and tells namesakes apart.

function isPlainName(name: string, { vendor, isNameless }: Sighting, sides: Sides): boolean {
  if (isNameless || vendor === undefined) return true;
  const titled = vendorIn(name, sides.words);
  const rest = wordsIn(name).filter((word) => !isPlainWord(word) && !sides.words.has(word)).join(
    "",
  );
  return titled?.vendor === vendor ? titled.isPlain : rest === "" || rest === serviceKey(vendor);
}

function renameTrace(trace: Trace, name: string): void {
  const { qualifier } = trace.sighting;
  trace.name = name;
  trace.label = qualifier ? `${name} (${qualifier})` : name;
}

function traceOf(entries: SightedEntry[], sides: Sides): Trace {
  const [{ name, sighting }] = entries;
  const trace = {
    name,
    label: name,
    sighting,
    entries,
    service: sighting.job ? undefined : serviceKey(name, sighting.vendor),
    isPlain: !sighting.job && isPlainName(name, sighting, sides),
    needs: [],
    neededBy: [],
    hasRivals: false,
    hasNamesake: false,
  };
  renameTrace(trace, name);
  return trace;
}

/** Each job's trace knows the traces of its accounts, and of the workflows that it calls. */
function tracesOf(entries: SightedEntry[], sides: Sides, report: Report): Trace[] {
  const alike = Map.groupBy(
    entries,
    ({ key, sighting: { origin, job, vendor, product, login } }) =>
      JSON.stringify([origin, key, job !== undefined, vendor ?? product, login]),
  );
  const traces = [...alike.values()].map((entries) => traceOf(entries, sides));
  const ofEntry = new Map<Entry, Trace>();
  const ofId = new Map<string | undefined, Trace>();
  for (const trace of traces) {
    for (const entry of trace.entries) {
      ofEntry.set(entry, trace);
      if (entry.sighting.job?.id) ofId.set(entry.sighting.job.id, trace);
    }
  }
  for (const trace of traces) {
    const jobs = trace.entries.flatMap(({ sighting }) => sighting.job ?? []);
    const calls = jobs.flatMap(({ calls = [] }) => [...calls]);
    for (const [, place] of calls.filter(([id]) => !ofId.has(id))) {
      report.warnings.push(
        `${place}: ${quoted(trace.name)} calls a workflow that is not in the export; ` +
          "export that one too, or add the need by hand",
      );
    }
    const accounts = jobs.flatMap(({ needs }) => needs.flatMap((need) => ofEntry.get(need) ?? []));
    trace.needs = [...new Set([...accounts, ...calls.flatMap(([id]) => ofId.get(id) ?? [])])];
    for (const need of trace.needs) need.neededBy.push(trace);
  }
  return traces;
}

function rivalryKey({ service, sighting: { origin, product } }: Trace): string {
  return JSON.stringify([origin, service, product]);
}

/** Two different logins to one product, in one kind of file. */
function areRivals(one: Trace, other: Trace): boolean {
  const logins = [one.sighting.login, other.sighting.login];
  return !logins.includes(undefined) && logins[0] !== logins[1] &&
    rivalryKey(one) === rivalryKey(other);
}

function namesakesAmong(traces: Trace[]): Trace[][] {
  return [
    ...Map.groupBy(traces, ({ name, sighting }) => sighting.origin + foldName(name)).values(),
  ];
}

function hasTwoLogins(traces: Trace[]): boolean {
  return new Set(traces.flatMap(({ sighting }) => sighting.login ?? [])).size > 1;
}

/**
 * Two jobs with one name and different ids may be two clients'. A review gives each its own row. A
 * plain import reads them as one, unless a review has already told them apart.
 */
function compareJobs(jobs: Trace[], isReview: boolean): void {
  for (const job of namesakesAmong(jobs).filter(hasTwoLogins).flat()) {
    const { login } = job.sighting;
    if (login === undefined) continue;
    job.label = `${job.name} (id ${shownId(login)})`;
    job.hasNamesake = isReview;
    job.hasRivals = isReview;
  }
}

/** Notes each account's rivals. When two services share a name, each gets its product added. */
function compareAccounts(accounts: Trace[]): void {
  for (const namesakes of namesakesAmong(accounts)) {
    const services = new Set(namesakes.map(({ sighting }) => sighting.vendor ?? sighting.product));
    for (const trace of services.size > 1 ? namesakes : []) {
      const { product } = trace.sighting;
      if (product && !foldName(trace.name).includes(foldName(product))) {
        renameTrace(trace, `${trace.name} (${product})`);
      }
    }
  }
  for (const trace of namesakesAmong(accounts).filter(hasTwoLogins).flat()) {
    trace.hasNamesake = trace.sighting.login !== undefined;
  }
  const alike = Map.groupBy(accounts.filter(({ service }) => service), rivalryKey);
  for (const trace of [...alike.values()].filter(hasTwoLogins).flat()) {
    trace.hasRivals = trace.sighting.login !== undefined;
  }
}

/** The names by which the register may know a trace, the most exact first. */
function namesOfTrace({ name, label, hasNamesake, sighting }: Trace): string[] {
  // An earlier export may have had a namesake at another service, which this one lacks.
  const withProduct = sighting.product ? [`${name} (${sighting.product})`] : [];
  return hasNamesake ? [label] : [...new Set([label, ...withProduct, name])];
}

// ── rules/ignored.ts ─────────────────────────────────────────────────────────────────────────────
// Decides how far an ignored name reaches. A person ignored what the row showed at the time, so a
// review asks again about a login of the client's own, or a workflow that has since been switched on.

function isClientsOwn({ sighting }: Trace, sides: Sides): boolean {
  const { holder, isInClientsFolder, charges, qualifier } = sighting;
  if (charges && qualifier) return sides.isClientsPrefix(qualifier);
  return holder === "client" || isInClientsFolder === true;
}

const whileInactive = ({ label }: Trace): string => `${label} (not active)`;

/** The only ignored name that covers this trace in a review. Undefined when any of its names does. */
function exactIgnoredName(trace: Trace, memory: Memory, sides: Sides): string | undefined {
  if (!trace.sighting.job) return isClientsOwn(trace, sides) ? trace.label : undefined;
  const wasInactive = memory.ignored.has(foldName(whileInactive(trace)));
  return wasInactive && isRunning(trace) ? `${trace.label} (active)` : undefined;
}

/** What `ignore` must remember beside a row's names, so that the same files do not bring it back. */
function namesToIgnore({ traces }: Match, memory: Memory, sides: Sides): string[] {
  const names = traces.flatMap((trace) => {
    if (trace.sighting.job && !isRunning(trace)) return whileInactive(trace);
    return exactIgnoredName(trace, memory, sides) ?? [];
  });
  return [...new Set(names)];
}

// ── rules/unlisted.ts ────────────────────────────────────────────────────────────────────────────
// Describes each system that the sources show and the register lacks.

const MAX_NAMED_JOBS = 5;

/** What the rows are described against. */
interface ReviewContext {
  memory: Memory;
  sides: Sides;
  /** The names of the folders of a vault that were left out as other clients'. */
  otherClients: Set<string>;
}

/** The word by which each other client is most likely named, as "okafor" for "Okafor Roofing". */
function wordsOfOthers({ otherClients, sides }: ReviewContext): string[] {
  return [...otherClients].flatMap((name) => wordsIn(name).slice(0, 1)).filter((word) =>
    word.length > 3 && !isPlainWord(word) && !sides.words.has(word) && !vendorIn(word)
  );
}

function jobsThatNeed(match: Match): Match[] {
  const jobs = match.traces.flatMap(({ neededBy }) => neededBy.flatMap((job) => job.match ?? []));
  return [...new Set(jobs)].filter((job) => job !== match);
}

/** True when it is named after another client, or when only jobs that are so named show it. */
function mayBeAnothers(match: Match, others: string[]): boolean {
  const namesOther = ({ name }: Match): boolean =>
    wordsIn(name).some((word) => others.some((other) => word.startsWith(other)));
  const isOnlyNeeded = match.rows.length === 0 &&
    match.traces.every(({ neededBy }) => neededBy.length > 0);
  return namesOther(match) || (isOnlyNeeded && jobsThatNeed(match).every(namesOther));
}

function whyAskedAgain({ traces }: Match): string | undefined {
  const trace = traces.find(({ onceIgnoredAs }) => onceIgnoredAs);
  if (!trace) return undefined;
  const change = trace.sighting.job
    ? "it was not active then"
    : "this one seems to be the client's";
  return `The register ignores "${trace.onceIgnoredAs}", but ${change}.`;
}

/** A row's name may end in the mail domain of a login that is neither side's. */
function namesOutsider({ name, traces }: Match): boolean {
  return traces.some(({ sighting: { holder, qualifier } }) =>
    holder?.startsWith("someone at") && name.endsWith(`(${qualifier})`)
  );
}

function evidenceOfRow(match: Match, suggestions: string[], isAnothers: boolean): string {
  const jobs = jobsThatNeed(match).map(({ name }) => name);
  return phrase([
    (isAnothers || namesOutsider(match)) &&
    "This may be another client's. If you add it, the owner will read its name.",
    ...match.rows.map(({ place }) => `${place}.`),
    ...new Set(match.traces.map(evidenceOf)),
    whyAskedAgain(match),
    jobs.length > 0 && `Needed by ${fewInWords(jobs, MAX_NAMED_JOBS)}.`,
    suggestions.length > 0 && `It may be the same as ${listInWords(suggestions, "or")}.`,
  ]);
}

function otherNamesOf({ name, traces }: Match): string[] {
  const others = traces.filter((trace) =>
    trace.hasRivals || foldName(trace.name) !== foldName(name)
  );
  return [...new Set(others.map(({ label }) => label))];
}

/**
 * `systems` is what importing every source would make of the register. Accounts come before jobs,
 * and what may be another client's comes last, where it can be ignored in one go.
 */
function findUnlisted(
  matches: Match[],
  systems: JsonObject[],
  context: ReviewContext,
): Unlisted[] {
  const { memory, sides } = context;
  const byName = new Map(systems.map((system) => [nameOf(system), system]));
  const suggest = suggester(matches, sides);
  const unlisted = matches.filter(({ listed }) => !listed);
  const others = wordsOfOthers(context);
  const anothers = new Set(unlisted.filter((match) => mayBeAnothers(match, others)));
  const order = (match: Match): string =>
    `${Number(anothers.has(match))} ${Number(match.isJob)} ${foldName(match.name)}`;
  return unlisted.sort((a, b) => order(a) < order(b) ? -1 : 1).map((match) => {
    const system = byName.get(match.name) ?? {};
    return {
      name: match.name,
      evidence: evidenceOfRow(match, suggest(match), anothers.has(match)),
      system,
      foundAs: otherNamesOf(match),
      neededBy: jobsThatNeed(match).filter(({ listed }) => listed).map(({ name }) => name),
      ignoreAs: namesToIgnore(match, memory, sides),
      claims: claimsOf(match, system),
    };
  });
}

// ── rules/suggestions.ts ─────────────────────────────────────────────────────────────────────────
// Suggests what an unlisted system may be the same as. A suggestion never merges anything.

const MAX_SUGGESTIONS = 3;

/** What two systems may have in common: a service, or a word that means something. */
function cluesOf({ name, service, isJob }: Match, sides: Sides): string[] {
  const words = wordsIn(name)
    .filter((word) => word.length > 3 && !isPlainWord(word) && !sides.words.has(word));
  const sort = isJob ? "job" : "account";
  return [...service ? [`service ${service}`] : [], ...words.map((word) => `${sort} ${word}`)];
}

/** A call to api.opendental.example suggests Open Dental. */
function cluesInHosts({ traces }: Match): string[] {
  return traces.flatMap(({ entries }) => entries).flatMap(({ sighting }) => sighting.hosts ?? [])
    .map((host) => `service ${serviceAt(host)}`);
}

/** Gives a function that names what a match may be the same as. `matches` has listed systems first. */
function suggester(matches: Match[], sides: Sides): (match: Match) => string[] {
  const byClue = new Map<string, Match[]>();
  // A listed job that the files show under its own name is not another job in them too.
  for (const match of matches.filter(({ isJob, traces }) => !isJob || traces.length === 0)) {
    // Two unlisted jobs with a word in common are no more likely to be one than any other two.
    const clues = cluesOf(match, sides).filter((clue) =>
      match.listed || clue.startsWith("service")
    );
    for (const clue of clues) {
      const others = byClue.get(clue) ?? [];
      if (others.length <= MAX_SUGGESTIONS) byClue.set(clue, [...others, match]);
    }
  }
  const positions = new Map(matches.map((match, at) => [match, at]));
  const sharing = (clues: string[]): Match[] => clues.flatMap((clue) => byClue.get(clue) ?? []);
  return (match) => {
    // A word in common says nothing about something whose vendor is known.
    const hasVendor = match.traces.some(({ sighting }) => sighting.vendor);
    const clues = cluesOf(match, sides).filter((clue) => !hasVendor || clue.startsWith("service"));
    // Of two rows, only the second points to the first, so that a person cannot make a circle.
    const isEarlier = (other: Match): boolean => positions.get(other)! < positions.get(match)!;
    const called = hasVendor ? [] : sharing(cluesInHosts(match)).filter((other) => other !== match);
    return [...new Set([...called, ...sharing(clues).filter(isEarlier)])]
      .slice(0, MAX_SUGGESTIONS).map(({ name }) => name);
  };
}

// ── rules/contradictions.ts ──────────────────────────────────────────────────────────────────────
// Finds the evidence that speaks against what the register says.

type Objection = Omit<Contradiction, "system" | "register" | "update"> & { update?: JsonObject };

/** Each rule is given a listed system and its sightings. */
type ObjectionRule = (system: JsonObject, traces: Trace[], sides: Sides) => Objection[];

const payerGist = ({ payer, price }: Charges): string => `${partyInWords(payer)} pays ${price}`;
const priceGist = ({ price }: Charges): string => `it costs ${price}`;
const loginGist = ({ qualifier }: Sighting): string => `the login is at ${qualifier}`;
const needGist = (name: string): string => `it needs ${name}`;

function isProvidersLogin({ sighting }: Trace): boolean {
  return sighting.origin === "vault" && sighting.holder === "provider";
}

/** The values in an unlisted row that would be contradictions if the register had others. */
function claimsOf({ traces }: Match, system: JsonObject): Claim[] {
  const claim = (field: Claim["field"], gist: string): Claim => (
    { field, value: contradictedValue(system, field), gist }
  );
  const charges = traces.find(({ sighting }) => sighting.charges)?.sighting.charges;
  const login = traces.find(isProvidersLogin);
  const claims: Claim[] = textsIn(system, "needs")
    .map((value) => ({ field: "needs", value, gist: needGist(value) }));
  if (charges) claims.push(claim("billing.payer", payerGist(charges)));
  if (charges?.isSteady) claims.push(claim("billing.monthly", priceGist(charges)));
  if (login) claims.push(claim("sign_in.email", loginGist(login.sighting)));
  return claims;
}

/** The register's value as a review shows it, and as its import finds it again. */
function contradictedValue(system: JsonObject, field: Contradiction["field"]): string {
  const [key, inner] = field.split(".");
  return textAt(system, [key, inner]);
}

/** Where the register names nobody at `path`, the account's owner counts as named. */
function partyAt(system: JsonObject, path: Path, sides: Sides): string | undefined {
  return sides.partyOf(textAt(system, path) || textAt(system, ["account_owner"]));
}

function endOf(system: JsonObject | undefined): Day | undefined {
  const day = asDay(valueIn(system, "ended"));
  return typeof day === "string" ? day : undefined;
}

/**
 * The statement's trace, if it shows a steady price that is far from the register's. What a shared or
 * rebilled system costs the provider is not what it costs the client, so those are not compared.
 */
function traceOfNewPrice(system: JsonObject, traces: Trace[]): Trace | undefined {
  const [trace, ...others] = traces.filter(({ sighting }) => sighting.charges);
  const isPassedOn = [valueAt(system, ["shared"]), valueAt(system, ["billing", "rebilled"])]
    .some((value) => asYesOrNo(value) === true);
  if (!trace?.sighting.charges?.isSteady || others.length > 0 || isPassedOn) return undefined;
  const [[ours, ourCurrency], [theirs, theirCurrency]] = [system, trace.entries[0].stated]
    .map((holder) => contradictedValue(holder, "billing.monthly").split(" "));
  const differs = Math.abs(Number(ours) - Number(theirs)) > Number(ours) * STEADY_WITHIN;
  return ours && theirs && ourCurrency === theirCurrency && differs ? trace : undefined;
}

const otherPayer: ObjectionRule = (system, traces, sides) => {
  const said = partyAt(system, ["billing", "payer"], sides);
  const monthly = textAt(system, ["billing", "monthly"]);
  const isFree = /^(?:0(?: |$)|free$)/i.test(monthly);
  const trace = traces.find(({ sighting }) => sighting.charges);
  const charges = trace?.sighting.charges;
  if (!charges) return [];
  if (!isFree && (said === undefined || foldName(said) === foldName(charges.payer))) return [];
  const claim = isFree ? "it is free" : `${partyInWords(said ?? "")} pays`;
  const found = trace.entries[0].stated.billing;
  const takesPrice = isFree || monthly === "" || traceOfNewPrice(system, traces) !== undefined;
  return [{
    field: "billing.payer",
    evidence: `The register says that ${claim}. ${evidenceOf(trace)}`,
    gist: payerGist(charges),
    remedy: "take the payer in this row",
    update: { billing: takesPrice ? found : { payer: charges.payer } },
  }];
};

/** A row about the payer carries the price too, so the price needs no row beside it. */
const otherPrice: ObjectionRule = (system, traces, sides) => {
  const trace = traceOfNewPrice(system, traces);
  const charges = trace?.sighting.charges;
  if (!charges || otherPayer(system, traces, sides).length > 0) return [];
  const monthly = contradictedValue(system, "billing.monthly");
  return [{
    field: "billing.monthly",
    evidence: `The register says that it costs ${monthly} a month. ${evidenceOf(trace)}`,
    gist: priceGist(charges),
    remedy: "take the amount in this row",
    update: { billing: trace.entries[0].stated.billing },
  }];
};

/** If the vault also has the login that the register names, the provider's is only a second seat. */
const providersLogin: ObjectionRule = (system, traces, sides) => {
  const saved = traces.filter(({ sighting }) => sighting.origin === "vault");
  const providers = traces.find(isProvidersLogin);
  const said = partyAt(system, ["sign_in", "email"], sides);
  const isBorneOut = saved.some(({ sighting }) => sighting.holder === said);
  if (!providers || said === undefined || isBorneOut) return [];
  return [{
    field: "sign_in.email",
    evidence: `The register gives the login to ${partyInWords(said)}. ${evidenceOf(providers)}`,
    gist: loginGist(providers.sighting),
    remedy: "take the login in this row",
    update: { sign_in: { email: "provider" } },
  }];
};

const unnamedNeeds: ObjectionRule = (system, traces) => {
  const named = new Set([nameOf(system), ...textsIn(system, "needs")].map(foldName));
  const needs = traces.flatMap(({ needs }) => needs)
    .filter(({ match }) =>
      match?.listed && !endOf(match.listed) && !named.has(foldName(match.name))
    );
  return [...Map.groupBy(needs, ({ match }) => match?.name ?? "")].map(([name, [need]]) => ({
    field: "needs",
    evidence: `It needs ${name}, which the register does not say. ${evidenceOf(need)}`,
    gist: needGist(name),
    remedy: "add the need",
    update: { needs: [name] },
  }));
};

function stillLive(ended: Day, traces: Trace[]): Objection[] {
  const usersOf = ({ neededBy }: Trace): Trace[] =>
    neededBy.filter((job) => isRunning(job) && job.match && !endOf(job.match.listed));
  const signs = traces.flatMap((trace) => {
    const last = trace.sighting.charges?.last ?? "";
    if (last > ended) return { trace, gist: `it was charged on ${dayInWords(last)}` };
    if (isRunning(trace)) return { trace, gist: "it is still set to run" };
    const names = listInWords(usersOf(trace).map(({ name }) => name).sort());
    return names ? { trace, gist: `it is used by ${names}` } : [];
  });
  if (signs.length === 0) return [];
  const gist = listInWords([...new Set(signs.map(({ gist }) => gist))]);
  const sources = signs.map(({ trace }) => evidenceOf(trace)).join(" ");
  const evidence = `The register says that it ended on ${
    dayInWords(ended)
  }, but ${gist}. ${sources}`;
  const jobs = signs.flatMap(({ trace }) => usersOf(trace)).map(({ match }) => match?.listed)
    .filter((job) => job !== undefined);
  return [{
    field: "ended",
    evidence,
    gist,
    remedy: "mark it as live again",
    neededBy: jobs.map(nameOf),
  }];
}

function hasStopped({ file, state }: StoppedJob, today: Day): Objection {
  return {
    field: "ended",
    evidence: `The register lists it as live. ${file}: it is ${state}.`,
    gist: `it is ${state}`,
    remedy: "mark it as ended on the day in this row",
    update: { ended: today },
  };
}

function objectionsTo(system: JsonObject, match: Match, sides: Sides, today: Day): Objection[] {
  const { traces, stopped } = match;
  if (traces.length === 0) return stopped && !endOf(system) ? [hasStopped(stopped, today)] : [];
  const ended = endOf(system);
  if (ended) return stillLive(ended, traces);
  return [otherPayer, otherPrice, providersLogin, unnamedNeeds]
    .flatMap((rule) => rule(system, traces, sides));
}

/** Every contradiction, except those that a person has already answered with `keep`. */
function findContradictions(matches: Match[], sides: Sides, today: Day): Contradiction[] {
  return matches.flatMap((match) => {
    const { name, listed } = match;
    if (!listed) return [];
    return objectionsTo(listed, match, sides, today)
      .filter(({ gist }) => !textsIn(listed, "kept_despite").includes(gist))
      .map((objection) => ({
        ...objection,
        system: name,
        register: contradictedValue(listed, objection.field),
        update: { name, kind: textAt(listed, ["kind"]), ...objection.update },
      }));
  });
}

// ── rules/decisions.ts ───────────────────────────────────────────────────────────────────────────
// Applies the decisions of a review.

/** What the decisions come to, once each row is known to be a system, to be ignored, or to wait. */
interface Resolution extends NeedNames {
  entries: Entry[];
}

/** Follows "same as" to a listed system, or to a row that is being added. */
function systemOfRow(row: DecidedRow, rows: Map<string, DecidedRow>, memory: Memory): string {
  const visited = new Set<DecidedRow>();
  let current: DecidedRow | undefined = row;
  while (current?.decision.word === "same as" && !visited.has(current)) {
    visited.add(current);
    const { target }: Decision = current.decision;
    const listed = memory.listed.get(foldName(target));
    current = rows.get(foldName(target));
    const system = listed ?? (current ? undefined : systemCalled(target, memory));
    if (system) return nameOf(system);
  }
  if (current?.decision.word === "add") return current.name;
  const { target } = row.decision;
  const added = [...rows.values()].filter(({ decision }) => decision.word === "add");
  const meant = nearest(target, [
    ...[...memory.listed.values()].map(nameOf),
    ...added.map(({ name }) => name),
  ]);
  const advice = meant && !current ? `did you mean ${quoted(meant)}?` : undefined;
  throw new Refusal(`${row.place}: ${quoted(target)} is neither listed nor being added`, {
    hint: advice ?? 'after "same as", name a system of the register, or a row that says add',
  });
}

/**
 * A shared system belongs to the provider. A job serves one client, so it cannot be shared.
 */
function settleShared(row: Entry, kind: string, report: Report): void {
  if (row.stated.shared !== true) return;
  if (!isJobKind(kind)) row.assumed.account_owner = "provider";
  else {
    delete row.stated.shared;
    report.warnings.push(
      `${row.place}: a job cannot be shared; mark the account that it runs on as shared instead`,
    );
  }
}

/** A row that says "same as" fills the blanks of its system, and replaces none of its values. */
function asNamesake(row: Entry, system: string): Entry {
  const { kind: _, sign_in, x_site, ...stated } = row.stated;
  const namesake = { ...row, stated, assumed: { sign_in, x_site }, overwrites: false };
  renameEntry(namesake, system);
  return namesake;
}

/** Entries that add `need` to each listed job that the review found to use the row's system. */
function needersOf({ decision, place }: DecidedRow, need: string, memory: Memory): Entry[] {
  return decision.neededBy.flatMap((name) => {
    const key = foldName(name);
    if (!memory.listed.has(key) || key === foldName(need)) return [];
    return { name, key, place, stated: { name }, assumed: { needs: [need] } };
  });
}

function resolveUnlisted(rows: DecidedRow[], memory: Memory, report: Report): Resolution {
  const byName = new Map(
    rows.flatMap((row) => namesOfRow(row).map((name) => [foldName(name), row])),
  );
  const renamed = new Map<string, string>();
  const leftOut = new Map<string, string>();
  const added: Entry[] = [];
  const others: Entry[] = [];
  for (const row of rows) {
    const { word } = row.decision;
    const keys = [...namesOfRow(row), ...row.decision.ignoreAs].map(foldName);
    if (word !== "add" && word !== "wait" && memory.listed.has(row.key)) {
      const what = `${
        quoted(row.name)
      } is already in the register; to be rid of it, delete it there`;
      report.warnings.push(`${row.place}: ${what}`);
      continue;
    }
    const system = word === "add" || word === "same as"
      ? systemOfRow(row, byName, memory)
      : undefined;
    const why = word === "ignore" ? IS_IGNORED : "waits for a decision";
    for (const key of keys) {
      if (system) renamed.set(key, system);
      else leftOut.set(key, why);
    }
    if (system) {
      const entry = word === "add" ? row : asNamesake(row, system);
      settleShared(entry, textOf(row.stated.kind), report);
      (word === "add" ? added : others).push(entry);
    }
    if (word !== "wait") others.push(...needersOf(row, system ?? row.name, memory));
  }
  return { entries: [...added, ...others], renamed, leftOut };
}

/**
 * `update` takes the row's cells in place of the register's. `keep` takes only what a person adds.
 */
function resolveContradiction(row: DecidedRow, memory: Memory, report: Report): Entry[] {
  const { word, name, contradiction } = row.decision;
  const system = memory.listed.get(foldName(name));
  if (word === "wait" || !contradiction) return [];
  const { field, register, gist } = contradiction;
  const current = system && contradictedValue(system, field);
  // A list of needs only grows, so two rows may add to one.
  if (!system || (field !== "needs" && current !== register)) {
    report.skipped.push({ place: row.place, why: "the register has changed since this review" });
    return [];
  }
  const { kind: _, ...cells } = row.stated;
  const stated = word === "update" ? cells : { name, shared: cells.shared };
  const needs = word === "update" ? row.needs : undefined;
  const entry = { ...row, stated, assumed: {}, needs, overwrites: field !== "needs" };
  renameEntry(entry, nameOf(system));
  settleShared(entry, textAt(system, ["kind"]), report);
  if (word === "keep") {
    keepDespite(system, [gist], report);
  } else if (field === "ended" && register !== "") {
    removeAt(system, ["ended"]);
    report.changed.push({ system: entry.name, field, register, file: "" });
  }
  return word === "keep" ? [entry] : [entry, ...needersOf(row, entry.name, memory)];
}

function resolveDecisions(rows: DecidedRow[], memory: Memory, report: Report): Resolution {
  const waiting = rows.filter(({ decision }) => decision.word === "wait").length;
  if (waiting > 0) {
    report.notes.push(
      `${counted(waiting, "row")} with no decision will be in the next review, ` +
        "unless it is needed only by jobs that you ignored",
    );
  }
  const { unlisted = [], contradicted = [] } = Object.groupBy(
    rows,
    ({ decision }) => decision.contradiction ? "contradicted" : "unlisted",
  );
  const resolution = resolveUnlisted(unlisted, memory, report);
  const updates = contradicted.flatMap((row) => resolveContradiction(row, memory, report));
  return { ...resolution, entries: [...updates, ...resolution.entries] };
}

/** An account with no owner is a gap (H01), and the review is the easiest place to name one. */
function warnOfBlankOwners(rows: DecidedRow[], memory: Memory, report: Report): void {
  const names = rows.filter(({ key, decision }) => {
    const system = decision.word === "add" && memory.listed.get(key);
    return system && !isJobKind(textAt(system, ["kind"])) &&
      isBlank(textAt(system, ["account_owner"]));
  }).map(({ name }) => name);
  if (names.length === 0) return;
  report.warnings.push(
    `Account owner is blank for ${fewInWords(names, 5)}, so the client's ` +
      "sheet will show each as at risk; in the review, write client or provider under Account " +
      "owner and Admins, and import it again",
  );
}

// ── rules/remembering.ts ─────────────────────────────────────────────────────────────────────────
// Has the register remember what a review decided, and who the provider's people are.

function namesOfRow({ name, decision }: DecidedRow): string[] {
  return [name, decision.name, ...decision.foundAs];
}

/** Sets one of the lists in which the register remembers, and reports what changed. */
function setList(holder: JsonObject, field: string, names: string[], report: Report): void {
  const before = textsIn(holder, field);
  const after = [...Map.groupBy(names, foldName).values()].map(([first]) => first);
  if (textOf(before) === textOf(after)) return;
  if (after.length > 0) setAt(holder, [field], after);
  else removeAt(holder, [field]);
  const system = nameOf(holder) || "the register";
  report.changed.push({ system, field, register: textOf(before), file: textOf(after) });
}

function keepDespite(system: JsonObject, gists: string[], report: Report): void {
  setList(system, "kept_despite", [...textsIn(system, "kept_despite"), ...gists], report);
}

/** The register says "provider" where a file named a person, so their names are kept apart. */
function rememberPeople(register: JsonObject, names: Iterable<string>): void {
  const all = [...textsIn(register, "provider_people"), ...names];
  const withSurname = new Set(all.map((name) => /^(\S+) /.exec(name)?.[1]));
  const people = [...Map.groupBy(all, foldName).values()].map(([first]) => first)
    .filter((name) => !withSurname.has(name));
  if (people.length > 0) setAt(register, ["provider_people"], people);
}

/** A person who changed a cell has seen the evidence, so it must not come back as a contradiction. */
function rememberEdits(row: DecidedRow, memory: Memory, report: Report): void {
  const { word, claims } = row.decision;
  const system = systemCalled(row.name, memory);
  if (!system || word === "ignore") return;
  const needs = new Set(textsIn(system, "needs").map(foldName));
  const gists = claims.flatMap(({ field, value, gist }) => {
    if (field === "needs") {
      const need = systemCalled(value, memory);
      const isDropped = need && need !== system && !needs.has(foldName(nameOf(need)));
      return isDropped ? needGist(nameOf(need)) : [];
    }
    // "Same as" says nothing about who pays or signs in, so the next review may still ask that.
    // An unchanged cell answers nothing: the register may have moved on since the review was made.
    const isAnswered = word === "add"
      ? contradictedValue(row.stated, field) !== value
      : field === "billing.monthly";
    return isAnswered && contradictedValue(system, field) !== value ? gist : [];
  });
  keepDespite(system, gists, report);
}

/** Call this once the systems are merged. */
function rememberDecisions(
  register: JsonObject,
  rows: DecidedRow[],
  names: NeedNames,
  report: Report,
): void {
  const decided = rows.filter(({ decision }) =>
    !decision.contradiction && decision.word !== "wait"
  );
  rememberNames(register, decided, names, report);
  const memory = memoryOf(register);
  for (const row of decided) rememberEdits(row, memory, report);
  // What is remembered of a new system is part of adding it.
  const added = new Set(report.added.map(({ system }) => system));
  report.changed = report.changed.filter(({ system }) => !added.has(system));
}

/** A new decision about a name replaces any earlier one. */
function rememberNames(
  register: JsonObject,
  rows: DecidedRow[],
  { renamed, leftOut }: NeedNames,
  report: Report,
): void {
  const { listed } = memoryOf(register);
  const decided = rows
    .flatMap((
      row,
    ) => [...namesOfRow(row), ...row.decision.word === "ignore" ? row.decision.ignoreAs : []])
    .filter((name) => !listed.has(foldName(name)));
  // A name is kept in its system's `also_called`, or in the register's `ignored`.
  const homeOf = (name: string): JsonObject | undefined => {
    const system = renamed.get(foldName(name));
    if (system !== undefined) return listed.get(foldName(system));
    return leftOut.get(foldName(name)) === IS_IGNORED ? register : undefined;
  };
  const byHome = Map.groupBy(decided, homeOf);
  for (const holder of [register, ...listed.values()]) {
    const field = holder === register ? "ignored" : "also_called";
    const staying = textsIn(holder, field).filter((name) => (homeOf(name) ?? holder) === holder);
    setList(holder, field, [...staying, ...byHome.get(holder) ?? []], report);
  }
}

// ── rules/charges.ts ─────────────────────────────────────────────────────────────────────────────
// Finds the subscriptions among the charges of all the statements.

function amountInWords({ amount, currency }: Charge): string {
  return currency ? moneyInWords(amount, currency) : amount.toFixed(2);
}

function seriesInWords(series: Series, payer: string): string {
  const { charges, cadence } = series;
  const last = charges[charges.length - 1];
  const count = counted(charges.length, cadence ? `${cadence.word} charge` : "charge");
  const which = charges.length === 1 ? "" : ", the last";
  return `${partyInWords(payer)} paid ${count}${which} of ${amountInWords(last)} on ${
    dayInWords(last.day)
  }`;
}

/** What is needed to turn charges into systems. */
interface ChargeContext {
  payer: string;
  today: Day;
  /** From `namesByService`. One charge is enough for a payee that is among these. */
  known: Map<string, string>;
}

/** The names of the listed systems and the saved logins, by the service that each name or site is. */
function namesByService(memory: Memory, entries: Entry[]): Map<string, string> {
  const known = new Map<string, string>();
  const learn = (name: string, hosts: string[]): void => {
    for (const key of [serviceKey(name), ...hosts.map(serviceAt)]) {
      if (key && !known.has(key)) known.set(key, name);
    }
  };
  for (const system of memory.listed.values()) {
    const isJob = isJobKind(textAt(system, ["kind"]));
    learn(nameOf(system), isJob ? [] : textsIn(system, "x_site"));
    for (const name of textsIn(system, "also_called")) learn(name, []);
  }
  for (const { name, sighting } of entries) {
    if (sighting?.origin === "vault") learn(name, sighting.hosts ?? []);
  }
  return known;
}

function entryOf(series: Series, latest: Day, { payer, today, known }: ChargeContext): Entry {
  const { charges, cadence } = series;
  const last = charges[charges.length - 1];
  const { name, vendor, subscription } = last.payee;
  const files = listInWords([...new Set(charges.map(({ file }) => file))]);
  const price = hasFixedPrice(series) ? amountInWords(last) : "amounts that vary";
  // A payee that is known only by a login's site takes that login's name, and so joins its row.
  const knownAs = vendor ? undefined : known.get(serviceKey(name) ?? "");
  const isRenamed = knownAs !== undefined && serviceKey(knownAs) !== serviceKey(name);
  const entry = sightedAccount(isRenamed ? knownAs : name, files, {
    origin: "statement",
    evidence: seriesInWords(series, payer) + (isRenamed ? `, to ${name}` : ""),
    vendor,
    product: vendor,
    isNameless: vendor !== undefined,
    login: subscription,
    qualifier: subscription,
    charges: { payer, last: last.day, price, isSteady: hasFixedPrice(series) && !!cadence },
  });
  const exact = monthlyAmount(series);
  const monthly = exact && Math.round(exact * 100) / 100;
  const { currency } = last;
  const money = currency === "USD" ? { monthly_usd: monthly } : { monthly, currency };
  entry.stated.billing = monthly ? { payer, ...money } : { payer };
  const renews = cadence?.months === 12 && nextRenewal(last.day, latest, today);
  if (renews) entry.stated.renews = renews;
  return entry;
}

/** Statements may overlap. A charge that another file has on the same day is the same charge. */
function withoutOverlap(charges: Charge[]): Charge[] {
  if (charges.every(({ file }) => file === charges[0].file)) return charges;
  const firstFile = new Map<string, string>();
  return charges.filter(({ day, amount, file }) => {
    const key = `${day} ${amount}`;
    if (!firstFile.has(key)) firstFile.set(key, file);
    return firstFile.get(key) === file;
  });
}

/** What a bank charges for itself. It recurs, but is no system. */
const BANK_FEE =
  /^(?:(?:foreign|non-sterling|intl|international) (?:\w+ )?(?:fee|charge)|(?:late|overdraft|(?:monthly )?(?:account|service|maintenance)|annual(?: membership)?|atm) fee)s?$/i;

const SOUNDS_LIKE_SUBSCRIPTION =
  /\b(?:annual|yearly|monthly|subscr\w*|renewal|licen[cs]e|software|hosting|domains?)\b|\.(?:io|ai|app)\b/i;

/** Shops are only counted. A payee that may be a subscription is named, so that it is not lost. */
function reportPassedOver(payees: Charge[][], report: Report): void {
  if (payees.length === 0) return;
  report.notes.push(
    `skipped ${counted(payees.length, "payee")} with no steady, recurring charge`,
  );
  for (const charges of payees) {
    const last = charges[charges.length - 1];
    const { name } = last.payee;
    if (!SOUNDS_LIKE_SUBSCRIPTION.test(name) || BANK_FEE.test(name) || mayHoldSecret(name)) {
      continue;
    }
    report.notes.push(
      `${quoted(name)} (${amountInWords(last)} on ${
        dayInWords(last.day)
      }) may be a subscription; ` +
        "if it is, give it a row of your own in the review",
    );
  }
}

/** An entry for each known vendor, each payee that recurs, and each that `context` knows. */
function subscriptionsIn(all: Charge[], context: ChargeContext, report: Report): Entry[] {
  const latest = all.reduce((latest, { day }) => day > latest ? day : latest, "");
  const entries: Entry[] = [];
  const passedOver: Charge[][] = [];
  for (const ofPayee of Map.groupBy(all, ({ payee }) => payee.key).values()) {
    const { name, vendor } = ofPayee[0].payee;
    const charges = withoutOverlap(ofPayee);
    charges.sort((a, b) => Number(a.day > b.day) - Number(a.day < b.day));
    const series = vendor || context.known.has(serviceKey(name) ?? "")
      ? seriesOfAll(charges)
      : charges.length > 1 && recurringAmong(charges);
    if (!series || BANK_FEE.test(name)) passedOver.push(charges);
    else if (isBlank(name) || mayHoldSecret(name)) {
      report.warnings.push(
        `${charges[0].file}: ${seriesInWords(series, context.payer)}, to a payee whose name ` +
          "cannot be copied; if it is a system, give it a row of your own in the review",
      );
    } else entries.push(entryOf(series, latest, context));
  }
  reportPassedOver(passedOver, report);
  const lacksCurrency = all.find(({ currency }) => currency === undefined);
  if (lacksCurrency && entries.length > 0) {
    report.warnings.push(
      `${lacksCurrency.file} names no currency; add --currency with its code, such as USD, EUR or GBP`,
    );
  }
  return entries;
}

// ── rules/recurrence.ts ──────────────────────────────────────────────────────────────────────────
// Finds how often a payee's charges recur, and what they come to in a month.

interface Cadence {
  word: string;
  months: number;
  /** How far a charge may stray from its day, since billing slips over weekends. */
  slackDays: number;
}

const CADENCES: Cadence[] = [
  { word: "monthly", months: 1, slackDays: 6 },
  { word: "quarterly", months: 3, slackDays: 8 },
  { word: "yearly", months: 12, slackDays: 16 },
];

const DAYS_IN_MONTH = 365.25 / 12;

/** Rates of exchange move a fixed price by this much. */
const STEADY_WITHIN = 0.1;

/** The charges of one payee that make a subscription, in order of day. */
interface Series {
  charges: Charge[];
  cadence?: Cadence;
}

/** Each charge with the one before it. */
function stepsOf(charges: Charge[]): [before: Charge, after: Charge][] {
  return charges.slice(1).map((charge, at) => [charges[at], charge]);
}

/** Most gaps are one period, and the rest are whole periods: a month's statement may be missing. */
function cadenceOf(charges: Charge[]): Cadence | undefined {
  const gaps = stepsOf(charges).map(([before, after]) => daysBetween(before.day, after.day));
  return CADENCES.find(({ months, slackDays }) => {
    const period = months * DAYS_IN_MONTH;
    const counts = gaps.map((gap) => Math.max(1, Math.round(gap / period)));
    return gaps.length > 0 && counts.filter((count) => count === 1).length >= gaps.length / 2 &&
      gaps.every((gap, at) => Math.abs(gap - counts[at] * period) <= slackDays);
  });
}

/** The share of charges that are within `tolerance` of the one before. */
function shareSteady(charges: Charge[], tolerance: number): number {
  const steps = stepsOf(charges);
  const steady = steps.filter(([a, b]) => Math.abs(a.amount - b.amount) <= a.amount * tolerance);
  return steps.length === 0 ? 1 : steady.length / steps.length;
}

/** Two visits to a shop may fall a month apart, so two such charges must be equal to the penny. */
function recurring(charges: Charge[]): Series | undefined {
  const cadence = shareSteady(charges, STEADY_WITHIN) >= 0.5 && cadenceOf(charges);
  if (!cadence) return undefined;
  const mayBeChance = charges.length === 2 && cadence.months < 12 && shareSteady(charges, 0) < 1;
  return mayBeChance ? undefined : { charges, cadence };
}

/** A payee may take a subscription and be paid for other things too. */
function recurringAmong(charges: Charge[]): Series | undefined {
  const byAmount = [...Map.groupBy(charges, ({ amount }) => amount).values()];
  const repeated = byAmount.filter(({ length }) => length >= Math.max(3, charges.length / 4));
  return [charges, ...repeated].map(recurring).find((series) => series !== undefined);
}

/** All the charges of a payee that is known to be a system, whether or not they recur. */
function seriesOfAll(charges: Charge[]): Series {
  const saysYearly = charges.length === 1 && /\b(?:annual|yearly)\b/i.test(charges[0].payee.name);
  const cadence = saysYearly ? CADENCES.find(({ months }) => months === 12) : cadenceOf(charges);
  return { charges, cadence };
}

function hasFixedPrice({ charges, cadence }: Series): boolean {
  return (cadence !== undefined || charges.length === 1) &&
    (cadence?.months === 12 || shareSteady(charges, 0) >= 0.5);
}

/** One charge does not show whether it is for a month or a year, and gives no figure. */
function monthlyAmount(series: Series): number | undefined {
  const { charges, cadence } = series;
  const last = charges[charges.length - 1];
  const total = charges.reduce((sum, { amount }) => sum + amount, 0);
  if (charges.some(({ currency }) => currency !== last.currency)) return undefined;
  if (cadence) {
    return (hasFixedPrice(series) ? last.amount : total / charges.length) / cadence.months;
  }
  const months = Math.round(daysBetween(charges[0].day, last.day) / DAYS_IN_MONTH);
  if (months === 0) return undefined;
  const calendarMonths = new Set(charges.map(({ day }) => day.slice(0, 7))).size;
  return total / Math.max(months, calendarMonths);
}

/** The next yearly renewal. Undefined when the statements run past the day of renewal and show no charge for it. */
function nextRenewal(last: Day, latest: Day, today: Day): Day | undefined {
  let renewal = Temporal.PlainDate.from(last).add({ years: 1 });
  if (daysBetween(renewal.toString(), latest) > DAYS_IN_MONTH) return undefined;
  while (daysBetween(renewal.toString(), today) > DAYS_IN_MONTH) {
    renewal = renewal.add({ years: 1 });
  }
  return renewal.toString();
}

// ── model/vendor_names.ts ────────────────────────────────────────────────────────────────────────
// Finds a vendor in a name, a host, an app's identifier or a payee.

/** One of a vendor's names, such as the product "Gmail" of the vendor "Google Workspace". */
interface VendorName {
  vendor: string;
  product: string;
  isOrdinaryWord?: boolean;
}

interface VendorIndex {
  /** By a name's words, run together. */
  names: Map<string, VendorName>;
  hosts: Map<string, VendorName>;
}

const MAX_WORDS_IN_NAME = 4;

/** The lower-case words of "Twilio account", "twilioApi" or "TWILIO_AUTH_TOKEN". */
function wordsIn(name: string): string[] {
  const short = name.slice(0, 200);
  // Shortcut: nearly every name is plain ASCII, which needs no folding.
  if (/^[ -~]*$/.test(short)) {
    const spaced = short.replace(/([a-z](?=[A-Z])|[A-Za-z](?=\d{3}))/g, "$1 ");
    return spaced.toLowerCase().match(/[a-z\d]+/g) ?? [];
  }
  return short.replace(/(?<=\p{Ll})(?=\p{Lu})|(?<=\p{L})(?=\d{3})/gu, " ")
    .split(/[^\p{L}\p{M}\d]+/u).filter(Boolean).map(foldName);
}

function indexVendors(): VendorIndex {
  const index: VendorIndex = { names: new Map(), hosts: new Map() };
  for (const line of VENDOR_TABLE.trim().split("\n")) {
    const [[name], hosts, products = [], spellings = []] = line.split("|")
      .map((cell) => cell.split(",").map((item) => item.trim()).filter(Boolean));
    const vendor = name.replace("?", "");
    const add = (written: string, product: string): void => {
      const key = written.toLowerCase().replace(/[^a-z\d]/g, "");
      index.names.set(key, { vendor, product, isOrdinaryWord: written.endsWith("?") });
    };
    for (const written of [name, ...hosts, ...spellings]) add(written, vendor);
    for (const written of products) add(written, written.replace("?", ""));
    for (const host of hosts) index.hosts.set(host, { vendor, product: vendor });
  }
  return index;
}

let vendorIndex: VendorIndex | undefined;

function knownVendors(): VendorIndex {
  vendorIndex ??= indexVendors();
  return vendorIndex;
}

/** True for a word that adds nothing to a name: "account", a number, or a version such as "v2". */
function isPlainWord(word: string): boolean {
  return PLAIN_WORDS.has(word) || /^v?\d+$/.test(word);
}

/** The longest vendor's name that starts at word `from`, and the word after it. */
function vendorStartingAt(words: string[], from: number): [VendorName, number] | undefined {
  for (let to = Math.min(words.length, from + MAX_WORDS_IN_NAME); to > from; to--) {
    const found = knownVendors().names.get(words.slice(from, to).join(""));
    if (found) return [found, to];
  }
}

/**
 * The vendor that a name mentions. The name is plain if it says nothing else, as "Twilio account"
 * does and "Birch Law Twilio" does not. `ownWords` are those of the two sides' names.
 */
function vendorIn(
  name: string,
  ownWords?: Set<string>,
): VendorName & { isPlain: boolean } | undefined {
  // "Personal" alone may mean someone's own account, but this phrase is only a way to sign in.
  const words = wordsIn(name.replace(/personal access token/i, ""));
  for (const from of words.keys()) {
    const [found, to] = vendorStartingAt(words, from) ?? [];
    if (!found) continue;
    const isPlain = [...words.slice(0, from), ...words.slice(to)]
      .every((word) => isPlainWord(word) || ownWords?.has(word));
    if (isPlain || !found.isOrdinaryWord) return { ...found, isPlain };
  }
}

/** A statement puts a reference or a town after the name, so only the start of a payee counts. */
function vendorOfPayee(payee: string): VendorName | undefined {
  const words = wordsIn(payee);
  const [found, to] = vendorStartingAt(words, 0) ?? [];
  if (!found?.isOrdinaryWord) return found;
  const rest = words.slice(to);
  const isReference = /^(?:\w{1,2} \d|\S*\d)/.test(rest.join(" "));
  const standsAlone = rest.length === 0 || isPlainWord(rest[0]) || isReference;
  return standsAlone ? found : undefined;
}

function vendorOfHost(host: string): VendorName | undefined {
  const labels = host.split(".");
  return labels.map((_, from) => knownVendors().hosts.get(labels.slice(from).join(".")))
    .find((found) => found !== undefined);
}

/**
 * For "google-sheets", "stripeApi" or "AirtableCLIAPI@3.1.0". An unknown app is named by its words.
 */
function vendorOfApp(identifier: string): VendorName & { isKnown: boolean } {
  const bare = identifier.replace(/@.*|(?:V\d+)?(?:CLI)?API(?=@|$)/g, "");
  const known = vendorIn(bare);
  if (known) return { vendor: known.vendor, product: known.product, isKnown: true };
  const words = wordsIn(bare).filter((word) => !/^(?:api|oauth2?|trigger|tool|v\d)$/.test(word));
  const name = words.map((word) => word[0].toUpperCase() + word.slice(1)).join(" ");
  return { vendor: name, product: name, isKnown: false };
}

/** Words around a name that leave it the same business or login. */
const AROUND_NAME =
  /^(?:my|www|com|io|net|org|co|uk|ai|inc|ltd|limited|llc|gmbh|software|communications|technologies|annual|yearly|subscription|renewal|account|login|admin|api|key|connection)$/;

/** "RECALLPING.IO" and "RecallPing API" are one service, though no table knows it. */
function serviceKey(name: string, vendor?: string): string | undefined {
  return wordsIn(vendor ?? name).filter((word) => !AROUND_NAME.test(word)).join("") || undefined;
}

/** The service at a host: "portal.dentalintel.com" has the same key as "DENTALINTEL". */
function serviceAt(host: string): string | undefined {
  return serviceKey(registeredLabel(host), vendorOfHost(host)?.vendor);
}

// ── model/vendors.ts ─────────────────────────────────────────────────────────────────────────────
// The vendors that small businesses and agencies use, as data.

/**
 * One vendor a line: its name | its hosts | its products and other names | how statements begin.
 *
 * Letter case, spaces and punctuation do not count, and every name and host is also a spelling on a
 * statement. A "?" marks an ordinary word, which means the vendor only when it stands alone: "Make"
 * does, and "Make It Yours" does not.
 */
const VENDOR_TABLE = `
1Password | 1password.com, 1password.eu | AgileBits
123 Reg | 123-reg.co.uk
ActiveCampaign | activecampaign.com, activehosted.com
Acuity Scheduling | acuityscheduling.com | Acuity?
Adobe | adobe.com | Creative Cloud
Ahrefs | ahrefs.com
Aircall | aircall.io
Airtable | airtable.com | | Formagrid
Algolia | algolia.com
Anthropic | anthropic.com, claude.ai, claude.com | Anthropic Claude, Claude?
Apify | apify.com
Apollo.io | apollo.io | Apollo?
Asana | asana.com
Atlassian | atlassian.com, atlassian.net | Jira, Jira Software, Confluence?
Auth0 | auth0.com
AWS | aws.amazon.com, signin.aws, awsapps.com | Amazon Web Services, Amazon S3, Amazon SES
Backblaze | backblaze.com
BambooHR | bamboohr.com
Basecamp | basecamp.com | 37signals
Baserow | baserow.io
BigCommerce | bigcommerce.com
Bitbucket | bitbucket.org
Bitwarden | bitwarden.com, bitwarden.eu
Bluehost | bluehost.com
Box? | box.com
Brevo | brevo.com | Sendinblue
Bubble? | bubble.io | | Bubble Group
Buffer? | buffer.com | | Buffer Plan
Cal.com | cal.com | Cal?
Calendly | calendly.com
CallRail | callrail.com
Canva | canva.com
Chargebee | chargebee.com
ClickSend | clicksend.com
ClickUp | clickup.com
Cliniko | cliniko.com
Clio? | clio.com | | Themis Solutions
Cloudflare | cloudflare.com
Cloudinary | cloudinary.com
Constant Contact | constantcontact.com
Datadog | datadoghq.com
Deepgram | deepgram.com
DeepL | deepl.com
Dialpad | dialpad.com
DigitalOcean | digitalocean.com
Discord | discord.com
DocuSign | docusign.com, docusign.net
DreamHost | dreamhost.com
Dropbox | dropbox.com
ElevenLabs | elevenlabs.io
Eventbrite | eventbrite.com, eventbrite.co.uk
Fastmail | fastmail.com
Figma | figma.com
Fly.io | fly.io
FreeAgent | freeagent.com
FreshBooks | freshbooks.com
Freshworks | freshworks.com, freshdesk.com | Freshdesk, Freshsales, Freshservice
Gandi | gandi.net
GitHub | github.com
GitLab | gitlab.com
GoCardless? | gocardless.com
GoDaddy | godaddy.com
Google Ads | ads.google.com | AdWords
Google Analytics | analytics.google.com | GA4
Google Business Profile | business.google.com | Google My Business
Google Cloud | cloud.google.com, firebase.google.com | GCP, Firebase, BigQuery, Google BigQuery
Google Gemini | aistudio.google.com, gemini.google.com | Gemini?, Google PaLM
Google Workspace | google.com, gmail.com | Google?, G Suite, Gmail, Google Mail, Google Email, \
  Google Calendar, Google Contacts, Google Docs, Google Drive, Google Forms, Google Sheets, \
  Google Slides, Google Tasks | Google GSuite, Google GSuit, Google Svcs, Google Apps
Grammarly | grammarly.com
Groq | groq.com
Gusto? | gusto.com
Harvest? | getharvest.com, harvestapp.com
Help Scout | helpscout.com, helpscout.net
Heroku | heroku.com
Hetzner | hetzner.com, hetzner.cloud, hetzner.de
HighLevel | gohighlevel.com | GoHighLevel, LeadConnector
Hootsuite | hootsuite.com
Hostinger | hostinger.com
Hotjar | hotjar.com
Housecall Pro | housecallpro.com
HubSpot | hubspot.com
Intercom? | intercom.com, intercom.io
IONOS | ionos.com, ionos.co.uk, ionos.de
Jobber? | getjobber.com
Jotform | jotform.com
Keap | keap.com | Infusionsoft
Kinsta | kinsta.com
Kit? | kit.com, convertkit.com | ConvertKit
Klaviyo | klaviyo.com
LastPass | lastpass.com
Linear? | linear.app
LinkedIn | linkedin.com
Linode | linode.com | Akamai
Loom? | loom.com
Mailchimp | mailchimp.com | Mandrill | Intuit Mailchimp
MailerLite | mailerlite.com
Mailgun | mailgun.com | | Sinch Mailgun
Mailjet | mailjet.com
Make? | make.com | Integromat
ManyChat | manychat.com
Meta? | facebook.com, instagram.com | Facebook, Instagram, WhatsApp | Facebk, Meta Ads
Microsoft 365 | office.com, microsoftonline.com, microsoft365.com, sharepoint.com | Microsoft?, \
  Office 365, Outlook?, OneDrive, SharePoint, Microsoft Outlook, Microsoft Teams, Microsoft Excel, \
  Microsoft OneDrive, Microsoft Email | MSFT
Microsoft Azure | azure.com | Azure?, Azure OpenAI | MSFT Azure
Miro? | miro.com
Mistral AI | mistral.ai | Mistral?
monday.com | monday.com | Monday?
MongoDB | mongodb.com | | MongoDBCloud
n8n | n8n.io, n8n.cloud
Namecheap | namecheap.com
Netlify | netlify.com
Notion? | notion.so, notion.com
Open Dental | opendental.com
OpenAI | openai.com, chatgpt.com | ChatGPT, OpenAI GPT
OpenPhone | openphone.com
OpenRouter | openrouter.ai
OVHcloud | ovh.com, ovhcloud.com | OVH
PandaDoc | pandadoc.com
PayPal? | paypal.com
Perplexity | perplexity.ai
Pinecone | pinecone.io
Pipedream | pipedream.com
Pipedrive | pipedrive.com
Porkbun | porkbun.com
Postmark? | postmarkapp.com
QuickBooks | qbo.intuit.com, quickbooks.intuit.com | | Intuit QBooks, Intuit QuickBooks
Railway? | railway.app, railway.com
Render? | render.com
Resend | resend.com
Retell AI | retellai.com | Retell?
Retool | retool.com
RingCentral | ringcentral.com
Sage? | sage.com, sageone.com
Salesforce | salesforce.com, force.com
Semrush | semrush.com
SendGrid | sendgrid.com | | Twilio SendGrid
Sentry? | sentry.io
ServiceTitan | servicetitan.com
ShipStation | shipstation.com
Shopify | shopify.com, myshopify.com
SiteGround | siteground.com
Slack? | slack.com
Smartsheet | smartsheet.com
Square? | squareup.com
Squarespace | squarespace.com | | SQSP
Stripe? | stripe.com
Supabase | supabase.com, supabase.co
SurveyMonkey | surveymonkey.com
Tally? | tally.so
Telegram | telegram.org
Telnyx | telnyx.com
Todoist | todoist.com
Toggl | toggl.com
Trello | trello.com
Twilio | twilio.com
Typeform | typeform.com
UptimeRobot | uptimerobot.com
Vapi | vapi.ai
Vercel | vercel.com
Vimeo | vimeo.com
Vonage | vonage.com | Nexmo
Vultr | vultr.com
Webflow | webflow.com
Wix | wix.com
WooCommerce | woocommerce.com
WordPress | wordpress.com
WP Engine | wpengine.com
Xero | xero.com
Zapier | zapier.com
Zendesk | zendesk.com
Zoho | zoho.com, zoho.eu
Zoom? | zoom.us, zoom.com | | Zoom Video
`;

/** These pay a business its takings, so their rows do not show which sign a statement spends in. */
const PAYS_OUT = [
  "Eventbrite",
  "GoCardless",
  "PayPal",
  "Shopify",
  "Square",
  "Stripe",
  "Wix",
];

/**
 * Words that people, platforms and banks put beside a vendor's name without meaning another thing.
 */
const PLAIN_WORDS = new Set(
  `a access account accounts admin ai api app auth bill billing bot bv ca charge client cloud co com
  connection console corp credential credentials crm dashboard default dev emea eu gmbh id inc io
  key labs limited live llc login ltd main my net oauth oauth2 online or org owner password payments
  plan portal private prod production pty restricted s secret server service services sid sms
  software ssh subscr subscription team technologies the token tool trigger uk url us user webhook
  workspace www`.split(/\s+/),
);

// ── readers/people.ts ────────────────────────────────────────────────────────────────────────────
// Reads names, and tells apart people who have one first name, by what a file says of each.

const FILLER_WORDS =
  /^(?:the|and|ltd|limited|llc|llp|inc|plc|gmbh|pty|corp|co|bv|sarl|mrs?|ms|dr)$/;

function wordsOfName(name: string): string[] {
  return name.split(/[\s,.&+_-]+/).map(foldName).filter((word) => word && !FILLER_WORDS.test(word));
}

/** Words that show a phrase to be more than one person's name. */
const JOINING_WORD = /^(?:or|and|at|in|on|of|for|from|via|to|the|then|with|team|support)$/i;

/** "Tom Reece (Fernhill)" and "Tom Reece at Fernhill" are a person and what is said of them. */
function splitPerson(text: string): { person: string; asides: string[] } {
  const [person, ...asides] = text.split(/[(),<>]| (?:at|from|of|@|[\u2013\u2014-]) /)
    .map((part) => part.trim());
  return { person, asides: asides.filter(Boolean) };
}

/** The folded words of a first name with a surname. "Tom Reece" is one, and "Tom first" is not. */
function fullNameIn(person: string): string[] | undefined {
  const words = person.split(" ");
  if (words.length < 2 || words.length > 4 || /['\u2019]s /.test(person)) return undefined;
  const isName = (word: string): boolean =>
    /^[\p{L}\p{M}.'\u2019-]+$/u.test(word) && !JOINING_WORD.test(word);
  const isCapital = (word: string): boolean => word[0] !== word[0].toLowerCase();
  if (!words.every(isName)) return undefined;
  if (isCapital(words[0]) && !isCapital(words[words.length - 1])) return undefined;
  const folded = wordsOfName(person);
  return folded.length > 1 ? folded : undefined;
}

/** The people whom one file names in full, and the sides that it ties each of them to. */
class NamedPeople {
  /** By first name, and then by whole name. Both are folded. */
  private readonly byFirstName = new Map<string, Map<string, Set<Party>>>();

  note(name: string[], side?: Party): void {
    const namesakes = this.byFirstName.get(name[0]) ?? new Map<string, Set<Party>>();
    const sides = namesakes.get(name.join("")) ?? new Set<Party>();
    if (side) sides.add(side);
    namesakes.set(name.join(""), sides);
    this.byFirstName.set(name[0], namesakes);
  }

  /** Undefined for a person who is tied to neither side, or to both. */
  sideOf(name: string[]): Party | undefined {
    const sides = [...this.byFirstName.get(name[0])?.get(name.join("")) ?? []];
    return sides.length === 1 ? sides[0] : undefined;
  }

  hasPerson(side: Party, firstName: string): boolean {
    const namesakes = this.byFirstName.get(firstName)?.values() ?? [];
    return [...namesakes].some((sides) => sides.has(side));
  }
}

// ── readers/parties.ts ───────────────────────────────────────────────────────────────────────────
// Tells the client from the provider. Reading someone as the client closes a gap, and reading
// them as the provider opens one. So the rules for the client are strict, and the others generous.

/** "Maren's phone" is Maren's. "Maren's nephew" and "Maren's old phone" are not. */
const BELONGING = new RegExp(
  "^(.+?)(?:['\u2019]s?)? (?:(?:own|work|business|company|office|credit|debit|bank) )*" +
    "(?:i?phone|mobile|cell|ipad|tablet|laptop|authenticator(?: app)?|yubikey|keys?|account|login|" +
    "e?-?mail|mailbox|inbox|card|visa|amex|mastercard|paypal)$",
  "i",
);

/** Mailboxes that name a job, which either side may have, and not a person. */
const ROLE_MAILBOX =
  /^(?:admin|info|hello|office|accounts?|billing|finance|support|team|it|ops|sales|owner|clients?|automations?)$/;

/** Who wrote the sheet is not known, so these could be either side. */
const SPEAKER = /^(?:me|us|we|i|you|them|they|mine|ours|yours|theirs|(?:my|our|your|their)\b.*)$/i;

/** The same with more words, as in "us (rebilled)", "we pay" and "paid by us", but not "US Bank". */
function speaksOfSpeaker(text: string): boolean {
  const rest = /^(?:me|us|we|i|you|them|they|mine|ours|yours|theirs)\b(.*)/is.exec(text)?.[1] ?? "";
  return /^(?:\.$|\s*[^\w\s.@'\u2019-]|\s+[a-z-]|['\u2019](?:re|ll|ve|m)\b)/.test(rest) ||
    /^[ .-]+(?:pay|paid|re-?bill|re-?charg)/i.test(rest) ||
    /\b(?:by|via|to|through|with|on) (?:us|me|you|them|our|my)(?![\w@.-]| [A-Z])/.test(text) ||
    /\((?:[Uu]s|[Mm]e|[Oo]urs)\)/.test(text);
}

/** "Fernhill Bakery Ltd" is also "fernhill" and "fernhillbakery", but never just "bakery". */
function shortNames(name: string): string[] {
  const words = wordsOfName(name).slice(0, 12);
  return words.map((_, last) => words.slice(0, last + 1).join(""));
}

type NamesBySide = Record<Party, Set<string>>;

/** What each side may be called for short, in folded words. */
function nicknamesOf({ client, provider, owner }: Names): NamesBySide {
  const surname = wordsOfName(owner).slice(-1);
  return {
    client: new Set([...shortNames(client), ...shortNames(owner), ...surname, "client"]),
    provider: new Set([...shortNames(provider), ...wordsOfName(provider), "provider", "agency"]),
  };
}

/** The labels that each side may have registered as a domain. */
function domainLabelsOf(names: Names): NamesBySide {
  const { client, provider, owner, ownerEmail, providerEmail } = names;
  const domain = splitAddress(providerEmail)?.domain;
  // The provider may write from a seat in the client's domain.
  const isOwn = domain !== undefined && domain !== splitAddress(ownerEmail)?.domain;
  const fromEmail = isOwn ? [wordsOfName(registeredLabel(domain)).join("")] : [];
  return {
    client: new Set([...shortNames(client), ...shortNames(owner).slice(1)]),
    provider: new Set([...shortNames(provider), ...fromEmail]),
  };
}

/** Knows the two sides by every name that one file may call them. */
class Parties {
  /** People who have a mailbox at the provider's domain in this file, or whom the register lists. */
  private readonly providerPeople = new Set<string>();
  private readonly people = new NamedPeople();

  private constructor(
    private readonly names: Names,
    readonly whole: Map<string, Party>,
    private readonly short: NamesBySide,
    private readonly domains: NamesBySide,
    private readonly readAs: Report["readAs"],
  ) {}

  /** Every name that has to be interpreted is noted in `readAs`. */
  static named(names: Names, readAs: Report["readAs"]): Parties {
    const parties = new Parties(
      names,
      wholeNames(names),
      nicknamesOf(names),
      domainLabelsOf(names),
      readAs,
    );
    parties.learnFrom(names.providerEmail);
    for (const person of names.providerPeople) {
      for (const name of shortNames(person)) parties.providerPeople.add(name);
    }
    return parties;
  }

  /** After "sam@tidewater.example", a bare "Sam" must not pass for one of the client's people. */
  learnFrom(text: string): void {
    const address = splitAddress(text);
    if (!address || this.sidesOfAddress(address.mailbox, address.domain).join() !== "provider") {
      return;
    }
    for (const name of shortNames(address.mailbox)) {
      // A digit within a word shows a product, as in "n8n@".
      const isPerson = !ROLE_MAILBOX.test(name) && !/\d[a-z]/.test(name);
      if (isPerson && !this.domains.client.has(name)) this.providerPeople.add(name);
    }
  }

  /**
   * Notes whose person a full name is. Its own cell may say, as "Tom Reece (Fernhill)" does. So may
   * the `login` of an account that the person holds, if that mailbox has their name.
   */
  learnPerson(text: string, login: string): void {
    const { person, asides } = splitPerson(text);
    const name = fullNameIn(person);
    if (!name) return;
    const address = splitAddress(login);
    const isTheirs = address && mailboxesOf(name).includes(wordsOfName(address.mailbox).join(""));
    const sides = isTheirs ? this.sidesOfDomain(address.domain) : [];
    this.people.note(name, this.employerIn(asides) ?? (sides.length === 1 ? sides[0] : undefined));
  }

  /** The provider's people whom a text names, as "Ask Priya to pause it" does. */
  providersPeopleIn(text: string): string[] {
    const words = text.split(/['\u2019]s\b|[\s,;:.()/]+/).filter(Boolean);
    const isName = (word: string = ""): boolean => word.charAt(0) !== word.charAt(0).toLowerCase();
    return words.flatMap((word, at) => {
      if (!isName(word) || this.short.provider.has(foldName(word))) return [];
      const fullName = `${word} ${words[at + 1]}`;
      if (isName(words[at + 1]) && this.isProvidersName(wordsOfName(fullName))) return fullName;
      return this.providerPeople.has(foldName(word)) ? word : [];
    });
  }

  /** "client", "provider", or the text itself for anyone else. */
  read(text: string): string | Unreadable {
    const whole = this.whole.get(foldName(text));
    if (whole) return whole;
    if (text.length > 200) return new Unreadable("is too long to be a name");
    if (text.includes("?")) return new Unreadable("has a question mark");
    const sides = this.sidesOf(text);
    if (sides.length > 1 || SPEAKER.test(text) || (sides.length === 0 && speaksOfSpeaker(text))) {
      return new Unreadable('could be the client or the provider; write "client" or "provider"');
    }
    const [side] = sides;
    const domain = splitAddress(text)?.domain;
    if (side || !mayBeCode(text)) this.readAs[side ?? "other"].add(domain ? `@${domain}` : text);
    return side ?? text;
  }

  /** Whose a mailbox at this domain is: "client", "provider" or "someone at DOMAIN". */
  holderAt(domain: string): string | undefined {
    const holder = this.read(`@${domain}`);
    return typeof holder === "string" ? holder.replace(/^@/, "someone at ") : undefined;
  }

  /** Whose login a connection is, where its name has a mail address or the provider's name. */
  holderNamedIn(name: string): string | undefined {
    const domain = addressIn(name)?.split("@")[1];
    if (domain) return this.holderAt(domain);
    return this.mentionsProvider(name) ? "provider" : undefined;
  }

  /** True for a person to turn to who is the provider's. A first name with a surname may not be. */
  isProvidersPerson(text: string): boolean {
    const { person, asides } = splitPerson(text);
    const employer = this.employerIn(asides);
    if (employer) return employer === "provider";
    // A role may stand first, as in "Account manager (Priya)".
    if (asides.some((aside) => this.isProvidersName(wordsOfName(aside)))) return true;
    const name = fullNameIn(person);
    if (!name) return this.mentionsProvider(person);
    return this.isProvidersName(name) ||
      name.some((word) => this.domains.provider.has(word) && !this.short.client.has(word));
  }

  /**
   * `handover.ts` doubts a contact who has the first name of one of the provider's people, unless it
   * knows their surname. If this file shows that the contact is the client's, the name says so.
   */
  asContact(text: string): string {
    const name = fullNameIn(text);
    const isNamesake = name && this.people.sideOf(name) === "client" &&
      this.providerPeople.has(name[0]) && !this.people.hasPerson("provider", name[0]);
    return isNamesake ? `${text} (${this.names.client})` : text;
  }

  /** A warning for a party that was read one way, though its first name may mean another. */
  doubtAbout(text: string): string | undefined {
    if (this.providerPeople.size === 0 || this.whole.has(foldName(text))) return undefined;
    const { client, provider } = this.names;
    const address = splitAddress(text);
    if (address) {
      const [first] = wordsOfName(address.mailbox);
      const mayBeSeat = this.sidesOf(text).join() === "client" && !this.short.client.has(first) &&
        this.providerPeople.has(wordsOfName(address.mailbox).join("")) &&
        !this.people.hasPerson("client", first);
      if (!mayBeSeat) return undefined;
      return "is at the client's domain, so it is read as the client's, but one of the provider's " +
        'people has that name; if it is their login, write "provider"';
    }
    const { person, asides } = splitPerson(BELONGING.exec(text)?.[1] ?? text);
    const [first, ...others] = wordsOfName(person);
    if (!this.providerPeople.has(first) || this.employerIn(asides)) return undefined;
    const remedy = `write "${person} (${provider})" or "${person} (${client})"`;
    if (others.length === 0) {
      if (!this.people.hasPerson("client", first)) return undefined;
      return `both sides have a ${quoted(person)}, and this one is read as the provider; ${remedy}`;
    }
    const name = fullNameIn(person);
    if (!name || this.people.sideOf(name) || this.sidesOf(text).length > 0) return undefined;
    return `${quoted(person)} could be on either side, since one of the provider's ` +
      `addresses has that first name; ${remedy}`;
  }

  /** True when the text names the provider anywhere, as in "ask Tidewater". */
  private mentionsProvider(text: string): boolean {
    return text.replace(/['\u2019]s\b/g, "").split(/[^\p{L}\p{M}\d'\u2019]+/u)
      .map(foldName).filter((word) => !this.short.client.has(word))
      .some((word) => this.domains.provider.has(word) || this.providerPeople.has(word));
  }

  private isProvidersName(name: string[]): boolean {
    return this.providerPeople.has(name.join("")) || this.people.sideOf(name) === "provider";
  }

  /** The one side whose business or domain is named after a person. */
  private employerIn(asides: string[]): Party | undefined {
    const sides = new Set(asides.flatMap((aside) => {
      const domain = splitAddress(aside)?.domain;
      if (domain) return this.sidesOfDomain(domain);
      const short = wordsOfName(aside).join("");
      const isClient = short === "client" || this.domains.client.has(short);
      return sidesThatFit(isClient, this.short.provider.has(short));
    }));
    return sides.size === 1 ? [...sides][0] : undefined;
  }

  private sidesOf(text: string): Party[] {
    const address = splitAddress(text);
    if (address) return this.sidesOfAddress(address.mailbox, address.domain);
    const named = this.sidesOfName(BELONGING.exec(text)?.[1] ?? text);
    if (named.length > 0) return named;
    const domain = text.replace(/^someone at /, "");
    if (DOMAIN.test(domain)) return this.sidesOfDomain(domain.toLowerCase());
    // "Sam (Tidewater)" is the provider. "Fernhill (read only)" is not read as the client.
    const parts = text.split(/[(),]|['\u2019]s | (?:at|from|of|@|-) /);
    const sides = new Set(parts.flatMap((part) => this.sidesOfName(part)));
    return sides.has("provider") && !sides.has("client") ? ["provider"] : [];
  }

  private sidesOfName(name: string): Party[] {
    const short = wordsOfName(name).join("");
    const isProvider = this.short.provider.has(short) || this.isProvidersName(wordsOfName(name));
    return sidesThatFit(this.short.client.has(short), isProvider);
  }

  private sidesOfAddress(mailbox: string, domain: string): Party[] {
    const address = `${mailbox}@${domain}`.toLowerCase();
    if (address === this.names.ownerEmail.toLowerCase()) return ["client"];
    if (address === this.names.providerEmail.toLowerCase()) return ["provider"];
    const sides = this.sidesOfDomain(domain);
    // "tidewater@fernhill.example" is the provider's seat in the client's domain.
    const short = wordsOfName(mailbox).join("");
    const isSeat = sides.includes("client") && this.short.provider.has(short) &&
      !this.short.client.has(short);
    return isSeat ? ["client", "provider"] : sides;
  }

  private sidesOfDomain(domain: string): Party[] {
    const label = wordsOfName(registeredLabel(domain)).join("");
    if (PUBLIC_MAIL.has(label)) return [];
    const fits = (party: Party): boolean =>
      this.domains[party].has(label) || label === foldName(this.names[party]).replace("&", "and");
    const isOwners = domain === splitAddress(this.names.ownerEmail)?.domain;
    return sidesThatFit(isOwners || fits("client"), fits("provider"));
  }
}

function sidesThatFit(client: boolean, provider: boolean): Party[] {
  return [...client ? ["client" as const] : [], ...provider ? ["provider" as const] : []];
}

/** A seed, a backup code or a password typed where a person belongs. */
function mayBeCode(text: string): boolean {
  return !splitAddress(text) && /[\d/:=!#$%*]|\p{L}{16}|^(?:\p{L}{4} ){3}/u.test(text);
}

/** Splits a list, but not inside a name that `isWhole` knows, such as "Reed, Marsh & Co". */
function splitList(
  text: string,
  separator: RegExp,
  isWhole: (name: string) => boolean,
): string[] {
  const parts = text.split(separator); // Each item is followed by its separator.
  const items: string[] = [];
  let from = 0;
  while (from < parts.length) {
    const joinedUpTo = (last: number): string => parts.slice(from, last + 1).join("");
    // A whole name may span up to five items, and the longest one counts.
    const ends = [from + 8, from + 6, from + 4, from + 2].filter((last) => last < parts.length);
    const to = ends.find((last) => isWhole(joinedUpTo(last))) ?? from;
    items.push(joinedUpTo(to).trim());
    from = to + 2;
  }
  return items.filter(Boolean);
}

// ── readers/sources.ts ───────────────────────────────────────────────────────────────────────────
// Tells what kind of file a source is, and opens it as that.

/** Each gives undefined for a file of another kind. The first that knows a file reads it. */
const JSON_KINDS = [openWorkflows, openBlueprints, openZaps];
const TABLE_KINDS = [openReview, openStatement, openLogins, openSheetOfSystems];

const KINDS_IN_WORDS = "the files that can be read are a list of systems, a password manager's " +
  "export or a statement, as CSV or .xlsx; an n8n export, a Make blueprint or a Zapier export, " +
  "as JSON; and a folder with scheduled jobs";

function unknownKind(file: string, seemed: string, advice: string): Refusal {
  return new Refusal(`${file} seems to be ${seemed}; ${KINDS_IN_WORDS}`, { hint: advice });
}

function isJsonFile({ file, text }: SourceFile): boolean {
  return /\.json$/i.test(file) || /^\s*(?:\[\s*)?\{\s*"/.test(text);
}

function openJson(given: SourceFile): Source {
  const value = parseExport(given.text, given.file);
  for (const open of JSON_KINDS) {
    const source = open(value, given);
    if (source) return source;
  }
  throw unknownKind(given.file, ...jsonSeemsToBe(value));
}

/** Neither a key nor a value is quoted, since the file may be full of secrets. */
function jsonSeemsToBe(value: unknown): [seemed: string, advice: string] {
  const [first] = [value].flat();
  const has = (...keys: string[]): boolean => isObject(first) && keys.some((key) => key in first);
  if (has("items", "vaults", "records", "encrypted")) {
    return ["a password manager's JSON export", "export it as CSV, and delete this file"];
  }
  if (has("data") && has("type")) {
    const advice = "export the workflows with n8n export:workflow --all, and delete this file";
    return ["an export of n8n's credentials", advice];
  }
  if (has("systems")) {
    return ["a register", "write it as a spreadsheet with --to-csv, and name that"];
  }
  return ["JSON with no workflow, scenario or Zap in it", "check that it is the right file"];
}

/** Undefined for a table of no known kind. */
function openTable(given: SourceFile): Source | undefined {
  const known = findHeader(given);
  for (const open of TABLE_KINDS) {
    const source = open(given, known);
    if (source) return source;
  }
}

function unknownTable(given: SourceFile): Refusal {
  const { file, text } = given;
  const top = given.table((row) => row.length > 1) ?? given.table(() => true);
  if (!top && text.trim() === "") return noRows(file);
  const width = top?.headings.length ?? 1;
  const seemed = width > 1 ? `a table of ${counted(width, "column")}` : "plain text";
  return unknownKind(
    file,
    `${seemed}, and no heading says which column holds the name of each system`,
    `${NAME_THE_COLUMN}; a statement needs the headings Date, Description and Amount`,
  );
}

// ── readers/spreadsheet.ts ───────────────────────────────────────────────────────────────────────
// Reads a spreadsheet that has a row for each system.

/** Undefined when no column holds the names. */
function openSheetOfSystems({ options }: SourceFile, csv?: Csv): Source | undefined {
  if (!csv) return undefined;
  const { chosen, unread } = chooseColumns(csv, options);
  if (!chosen.has("name")) return undefined;
  const rows = readRows(csv, [...chosen.values()]);
  const columns = new Map(
    [...chosen].map(([field, index], at) => [field, { at, heading: csv.header.cells[index] }]),
  );
  const layout = { csv, columns, options };

  const entries = (names: Names, report: Report): Entry[] => {
    const parties = Parties.named(names, report.readAs);
    learnPeople(parties, rows, layout);
    for (const text of textsAboutPeople(rows, layout)) {
      for (const person of parties.providersPeopleIn(text)) report.providerPeople.add(person);
    }
    const readers = columnsToRead(layout);
    const dateOrder = settleDateOrder(rows, readers, layout);
    for (const warning of unread) report.warnings.push(warning);
    const isJobs = /^(?:automation|workflow|job)/i.test(columns.get("name")?.heading ?? "");
    const usualKind = isJobs ? "automation" : "account";
    if (!columns.has("kind")) {
      report.warnings.push(`${csv.path} has no Kind column, so each new system is an ${usualKind}`);
    }
    for (const number of csv.repeatedHeaders) {
      skipRow(report, csv, number, "it repeats the headings");
    }
    if (rows.some((row) => cellOf(row, "notes", layout))) {
      report.notes.push(
        `${csv.path}: "${columns.get("notes")?.heading}" will appear in the client's binder; ` +
          'keep anything else in a column headed "Private notes"',
      );
    }
    const sheet: Sheet = { ...layout, parties, readers, dateOrder, usualKind };
    const sections = sectionRows(rows, layout);
    return rows.flatMap((row) => {
      const why = sections.has(row) ? "it is the title of a section" : whyNoSystem(row, sheet);
      if (why) skipRow(report, csv, row.number, why);
      return why ? [] : readRow(row, sheet, report) ?? [];
    });
  };
  const withSettings = rows.find((row) => cellOf(row, "settings", layout));
  const settings = withSettings && readSettings(withSettings, layout);
  return { file: csv.path, format: "a spreadsheet", settings, headings: csv.headings, entries };
}

/** Any row may show whose person a name is, so all are looked at before one is read. */
function learnPeople(parties: Parties, rows: Row[], layout: Layout): void {
  const addresses = new Set<string>();
  for (const { cells } of rows) {
    for (const text of cells) if (text.includes("@")) addresses.add(text);
  }
  for (const address of addresses) parties.learnFrom(address);
  const fields = ["sign_in.email", "account_owner", "admin_access", "client_contact"];
  const seen = new Set<string>();
  for (const row of rows) {
    const cells = fields.map((field) => cellOf(row, field, layout) ?? "");
    const key = cells.join("\0");
    if (seen.has(key)) continue;
    seen.add(key);
    const [login, owner, admins, contact] = cells;
    for (const holder of [owner, ...splitParties(withPlainLines(admins), parties)]) {
      parties.learnPerson(withPlainSpaces(holder), login);
    }
    // A contact does not hold the account, so its login says nothing about them.
    parties.learnPerson(withPlainSpaces(contact), "");
  }
}

/** The different texts in the columns that may name a person. */
function textsAboutPeople(rows: Row[], { columns }: Layout): Set<string> {
  const fields = ["account_owner", "admin_access", "sign_in.second_factor", "runs_as"]
    .concat("client_contact", "off_switch", "export.how");
  const texts = new Set<string>();
  for (const at of fields.flatMap((field) => columns.get(field)?.at ?? [])) {
    for (const { cells } of rows) texts.add(cells[at]);
  }
  return texts;
}

/** Each row, with only the cells at `indexes`. */
function readRows(csv: Csv, indexes: number[]): Row[] {
  const rows: Row[] = [];
  for (const { number, cells } of rowsOfOneTable(csv)) {
    const isBare = cells.findIndex(Boolean) === cells.findLastIndex(Boolean);
    rows.push({ number, isBare, cells: indexes.map((index) => withoutFormulaGuard(cells[index])) });
    if (rows.length > MAX_SYSTEMS) throw tooManySystems(csv.path);
  }
  return rows;
}

/** The known columns that are present, and then the user's own `x_` columns. */
function columnsToRead({ columns }: Layout): SheetColumn[] {
  return withOwnColumns([...columns.keys()]).flatMap((column) => {
    const field = fieldOf(column);
    const at = columns.get(field)?.at;
    return at === undefined ? [] : { ...column, field, at, readings: new Map() };
  });
}

function readJsonCell(row: Row, field: string, layout: Layout): JsonObject {
  const text = cellOf(row, field, layout);
  const refusal = (what: string): Refusal =>
    new Refusal(`${placeOf(row, field, layout)}: ${what}`, {
      hint: "put back what --to-csv wrote in that cell, or empty it",
    });
  let value: unknown;
  try {
    // In the register a system lies two levels deep, and those count towards the limit of depth.
    const nested = parseJson(`[[${text}]]`, "") as unknown[][];
    value = nested[0][0];
  } catch {
    throw refusal("this is not valid JSON");
  }
  if (!isObject(value)) throw refusal("this is not a JSON object");
  if (secretPaths(value).length > 0) throw refusal("this looks as if it holds a secret");
  return value;
}

function readSettings(row: Row, layout: Layout): JsonObject {
  const { version, register } = readJsonCell(row, "settings", layout);
  if (version === CSV_VERSION && isObject(register)) return withTidyKeys(register, SETTINGS);
  const isNewer = typeof version === "number" && version > CSV_VERSION;
  const what = isNewer ? "a newer version of this tool wrote this" : "these are not settings";
  throw new Refusal(`${placeOf(row, "settings", layout)}: ${what}`, {
    hint: isNewer ? "update the kit" : "put back what --to-csv wrote in that cell, or empty it",
  });
}

/**
 * A free plan has no payer. "Included" is not free, since it is paid for elsewhere. A file from
 * --to-csv is left alone, so that it comes back as it was written.
 */
function isFreePlan(row: Row, stated: JsonObject, layout: Layout): boolean {
  const cell = cellOf(row, "billing.monthly", layout);
  if (!cell || /[1-9]|^included$/i.test(cell) || layout.columns.has("exact")) return false;
  return /^0(?: |$)/.test(textAt(stated, ["billing", "monthly"]));
}

function readRow(row: Row, sheet: Sheet, report: Report): Entry | undefined {
  const typed = cellOf(row, "exact", sheet)
    ? withTidyKeys(readJsonCell(row, "exact", sheet), SYSTEM_KEYS)
    : undefined;
  const stated = typed ? structuredClone(typed) : {};
  let needs: Entry["needs"];
  for (const column of sheet.readers) {
    const { field, at } = column;
    const text = row.cells[at];
    if (typed && valueAt(typed, column.path) !== undefined) {
      // The JSON holds the value as it was typed. It stands unless its cell has been edited.
      if (cellAt(typed, column) === text) continue;
      removeAt(stated, column.path);
    }
    if (text === "") continue;
    const { value, warnings } = readCell(row, column, sheet);
    for (const what of warnings) report.warnings.push(`${placeOf(row, field, sheet)}: ${what}`);
    if (value === undefined) continue;
    if (field === "needs") {
      needs = { text, place: placeOf(row, field, sheet) };
    } else if (!typed && /^x_/i.test(field)) {
      stated[field] = value; // "x_ref" and "X_Ref" are two columns, which `setAt` would take for one.
    } else {
      setAt(stated, column.path, value);
    }
  }
  const { name } = stated;
  if (typeof name !== "string") {
    skipRow(report, sheet.csv, row.number, "its name is not copied");
    return undefined;
  }
  if (isFreePlan(row, stated, sheet)) removeAt(stated, ["billing", "payer"]);
  if (cellOf(row, "kind", sheet) === "") {
    const what = `is empty, so a new system is an ${sheet.usualKind}`;
    report.warnings.push(`${placeOf(row, "kind", sheet)}: ${what}`);
  }
  const place = `${sheet.csv.path}, row ${row.number}`;
  const assumed = "kind" in stated ? {} : { kind: sheet.usualKind };
  return { name, key: foldName(name), place, stated, assumed, needs, hasJson: typed !== undefined };
}

// ── readers/other_rows.ts ────────────────────────────────────────────────────────────────────────
// Finds the rows of a spreadsheet that are no systems: totals, rules and the titles of sections.

const TOTAL =
  /^(?:grand |sub-?|monthly )?totals?(?: (?:costs?|spend|monthly|per month))*:?$/i;

function whyNoSystem(row: Row, layout: Layout): string | undefined {
  const name = cellOf(row, "name", layout) ?? "";
  if (isBlank(name)) return "it has no name";
  const isDescribed = cellOf(row, "kind", layout) || cellOf(row, "exact", layout);
  if (isDescribed) return undefined;
  if (/^[`~=#|+]+$/.test(name)) return "it is only a dividing line";
  if (TOTAL.test(name)) return "it is a total";
}

/** Capitals, a colon, a rule around the words, or a plural such as "Accounts". */
const LOOKS_LIKE_TITLE =
  /^[^\p{Ll}\d]{4,}$|:$|^[=#*\u2013\u2014-]|^(?:Accounts|Automations|Bills|Data|Jobs|Other|Schedules|Subscriptions|Tools|Workflows)$/u;

/**
 * A row with a name and no other cell, above rows that are filled in. Taking a system for a title
 * would hide it, so a vendor's name, or one that another row needs, is never one.
 */
function sectionRows(rows: Row[], layout: Layout): Set<Row> {
  const above = rows.filter((row, at) => row.isBare && rows[at + 1]?.isBare === false);
  if (above.length === 0 || layout.columns.has("exact")) return new Set();
  const kindsAreGiven = rows.every((row) => row.isBare || cellOf(row, "kind", layout));
  const needed = new Set(
    rows.flatMap((row) => cellOf(row, "needs", layout)?.split(BETWEEN_NEEDS) ?? []).map(foldName),
  );
  return new Set(above.filter((row) => {
    const name = cellOf(row, "name", layout) ?? "";
    const isSystem = isBlank(name) || needed.has(foldName(name)) || vendorIn(name) !== undefined;
    return !isSystem && (kindsAreGiven || LOOKS_LIKE_TITLE.test(name));
  }));
}

// ── readers/review.ts ────────────────────────────────────────────────────────────────────────────
// Reads the spreadsheet of a review, with the decisions that a person has written in it.

const DECISION_WORDS = {
  unlisted: ["add", "ignore", "same as"],
  contradicted: ["update", "keep"],
};

/** Apart from its three columns of its own, a review is an ordinary list of systems. */
function openReview(given: SourceFile, csv?: Csv): Source | undefined {
  const { file, options } = given;
  const { decision, evidence, record } = REVIEW_HEADINGS;
  const headings = csv?.headings.map(headingWords) ?? [];
  const has = (heading: string): boolean => headings.includes(headingWords(heading));
  if (!csv || !(has(record) || (has(decision) && has(evidence)))) return undefined;
  if (options.isReview) {
    throw new Refusal(`${file} is itself a review`, { hint: "import it without --review" });
  }
  const [decisionAt, recordAt] = [decision, record].map((heading) => {
    const at = csv.column(csv.header.cells[headings.indexOf(headingWords(heading))] ?? heading);
    if (at !== undefined) return at;
    throw new Refusal(`${file} is a review that has lost its column "${heading}"`, {
      hint: "put the column back, or run the review again",
    });
  });

  const decisions = new Map<string, Decision>();
  let settings: JsonObject | undefined;
  for (const { number, cells } of csv.rows()) {
    const place = `${file}, row ${number}`;
    if (cells[recordAt] === "" && cells[decisionAt] === "") continue;
    const { register, ...row } = readRecord(cells[recordAt], `${place}, column "${record}"`);
    settings ??= register;
    decisions.set(place, readDecision(cells[decisionAt], row, `${place}, column "${decision}"`));
  }
  const own = [decision, evidence, record].map((one) => [headingWords(one), "ignore"] as const);
  const mapped = new Map([...options.mapped, ...own]);
  const sheet = openSheetOfSystems({ ...given, options: { ...options, mapped } }, csv);
  if (!sheet) return undefined;
  const entries = (names: Names, report: Report): Entry[] =>
    sheet.entries(names, report).flatMap((entry) => {
      const decision = decisions.get(entry.place);
      if (!decision) {
        const what = `${
          quoted(entry.name)
        } is a row of your own; write add under Decision to add it`;
        report.warnings.push(`${entry.place}: ${what}`);
        return [];
      }
      if (decision.word === "add") warnOfOutsider(entry, names, report);
      return { ...entry, decision: { ...decision, name: decision.name || entry.name } };
    });
  return { ...sheet, format: "a review", settings, entries, isReview: true };
}

/** A mail domain that is neither side's may be another client's, and the sheet would show it. */
function warnOfOutsider({ name, place, stated }: Entry, names: Names, report: Report): void {
  const shown = `${name} ${textAt(stated, ["sign_in", "email"])}`;
  const domain = /(?:[(@]|someone at )([\w-]+(?:\.[\w-]+)+)/.exec(shown)?.[1];
  if (!domain || PUBLIC_MAIL.has(registeredLabel(domain))) return;
  if (!Parties.named(names, emptyReport().readAs).holderAt(domain)?.endsWith(domain)) return;
  report.warnings.push(
    `${place}: the owner will read ${quoted(domain)} in this system's name or login; if that is ` +
      "another client's, change it in the register before you write the sheet",
  );
}

function fieldIn(holder: unknown): Contradiction["field"] | undefined {
  return CONTRADICTED_FIELDS.find((field) => field === valueIn(holder, "field"));
}

function readClaims(written: unknown): Claim[] {
  return [written].flat().flatMap((claim) => {
    const field = fieldIn(claim);
    const [value, gist] = ["value", "gist"].map((key) => textOf(valueIn(claim, key)));
    return field ? { field, value, gist } : [];
  });
}

/** A row that a person typed in has no record, and takes its name from its own cell later. */
function readRecord(text: string, place: string): ReviewRecord & { register?: JsonObject } {
  if (text === "") return { name: "", foundAs: [], neededBy: [], ignoreAs: [], claims: [] };
  const hint = "put back what the review wrote there; in a row of your own, leave it empty";
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    throw new Refusal(`${place}: this is not valid JSON`, { hint });
  }
  const version = valueIn(value, "version");
  if (typeof version === "number" && version > REVIEW_VERSION) {
    throw new Refusal(`${place}: a newer version of this tool wrote this`, {
      hint: "update the kit",
    });
  }
  const name = valueIn(value, "name");
  const register = valueIn(value, "register");
  const against = valueIn(value, "contradiction");
  const field = fieldIn(against);
  const isSound = version === REVIEW_VERSION && typeof name === "string" && isObject(register);
  if (!isSound || !isObject(value) || (against !== undefined && !field)) {
    throw new Refusal(`${place}: this cell does not hold what a review writes there`, { hint });
  }
  const parties = SETTINGS_OF_SIDES.filter((key) => typeof register[key] === "string");
  return {
    register: Object.fromEntries(parties.map((key) => [key, register[key]])),
    name,
    foundAs: textsIn(value, "found_as"),
    neededBy: textsIn(value, "needed_by"),
    ignoreAs: textsIn(value, "ignore_as"),
    claims: readClaims(value.claims),
    contradiction: field && {
      field,
      register: textOf(valueIn(against, "register")),
      gist: textOf(valueIn(against, "gist")),
    },
  };
}

function readDecision(cell: string, record: ReviewRecord, place: string): Decision {
  const text = withoutFormulaGuard(cell).replace(INVISIBLE, "").replace(/\s+/g, " ").trim();
  if (/^[-?]?$/.test(text)) return { ...record, word: "wait", target: "" };
  const [, named] = /^same[ _-]?as[ :]+(.+)$/i.exec(text) ?? [];
  const word = named ? "same as" : text.toLowerCase().replace(/\.$/, "");
  const allowed = DECISION_WORDS[record.contradiction ? "contradicted" : "unlisted"];
  if (allowed.includes(word)) {
    const target = named?.replace(/^["\u201c](.*)["\u201d]$/, "$1") ?? "";
    return { ...record, word: word as Decision["word"], target };
  }
  const words = listInWords(allowed.map((word) => word.replace(" as", " as NAME")), "or");
  const row = record.name ? quoted(record.name) : "a row of your own";
  throw new Refusal(`${place}: ${quoted(text)} is not a decision that can be made for ${row}`, {
    hint: `write ${words}, or leave the cell empty to decide later`,
  });
}

// ── readers/logins.ts ────────────────────────────────────────────────────────────────────────────
// Reads a password manager's export, and copies no secret from it.

/** A row of the export. Only its title, host, mail domain and "has a second factor" are copied. */
interface Login {
  row: number;
  title: string;
  host?: string;
  user: string;
  hasSecondFactor: boolean;
  secrets: string[];
  /** A login that is in no folder has one empty path. */
  folders: FolderPath[];
  /** Why the row is no live login, if it is not. */
  whySkipped?: string;
}

/** What managers write in their `type` column for anything but a login. */
const NO_LOGIN_TYPE =
  /^(?:(?:secure_?)?note|(?:credit_?)?card|identity|alias|folder|ssh_?key|wifi|custom)$/i;

function openLogins(given: SourceFile, known?: Csv): Source | undefined {
  const { file, options } = given;
  const layout = loginLayout(given, known);
  if (!layout) return undefined;
  const { maker } = layout;
  const entries = (names: Names, report: Report): Entry[] => {
    const live: Login[] = [];
    for (const row of layout.rows()) {
      const login = readLoginRow(row, layout);
      const place = `${file}, row ${login.row}`;
      if (login.whySkipped) report.skipped.push({ place, why: login.whySkipped });
      else live.push(login);
      if (live.length > MAX_SYSTEMS) throw tooManySystems(file);
    }
    warnOfLayout(layout, given, report);
    const choice = chooseFolders(
      live.flatMap(({ folders }) => folders),
      options.folders,
      names.client,
    );
    const chosen = layout.folder < 0 ? live : inChosenFolders(live, choice, given, report);
    const parties = Parties.named(names, report.readAs);
    const found = chosen.flatMap((login) => {
      const place = `${file}, row ${login.row}`;
      const entry = entryOfLogin(login, parties, choice, place);
      if (!entry) {
        report.skipped.push({ place, why: "it has no name or site that is safe to copy" });
      }
      return entry ?? [];
    });
    numberLogins(found);
    return found;
  };
  const format = `a password export${maker ? ` (${maker})` : ""}`;
  // A sheet with a column of passwords may be someone's only inventory.
  const reminder = maker
    ? `${file} holds passwords; delete it when you are done`
    : `${file} may hold passwords; if it does, delete them from it when you are done`;
  return { file, format, reminder, headings: known?.headings, entries };
}

function warnOfLayout(layout: LoginLayout, { file, options }: SourceFile, report: Report): void {
  if (!layout.maker) {
    const what = "this may hold passwords, so only names, sites and mail domains are read from " +
      "the file; delete the column to have the others read";
    report.warnings.push(`${file}, column ${layout.secrets[0] + 1}: ${what}`);
  }
  if (layout.users.length === 0) {
    const what = "has no login column, so it cannot show whose mailbox each login uses; " +
      'give that column the heading "Username"';
    report.warnings.push(`${file} ${what}`);
  }
  if (layout.folder < 0 && options.folders.length > 0) {
    report.warnings.push(`${file} has no folders, so --folder does not narrow it`);
  }
}

function readLoginRow({ number, cells, width }: CsvRow, layout: LoginLayout): Login {
  const cell = (index: number): string => cells[index] ?? "";
  const users = layout.users.map(cell).filter(Boolean);
  const site = cell(layout.site);
  const folders = (layout.listsFolders ? cell(layout.folder).split(/[,;]/) : [cell(layout.folder)])
    .map(folderPath);
  const secrets = layout.secrets.map(cell).filter(Boolean);
  // In a row of the wrong width, a line of someone's note may stand where the name should.
  const fits = width === (layout.width ?? width) ||
    (width < (layout.width ?? width) && site.includes("://"));
  const isEmpty = layout.maker !== undefined && !site && users.length + secrets.length === 0;
  const isOther = NO_LOGIN_TYPE.test(cell(layout.type)) || /^http:\/\/(?:sn|group)$/.test(site);
  const isArchived = /^(?:true|yes|1|\d{4}-.*)$/i.test(cell(layout.archived));
  const reasons: [applies: boolean, why: string][] = [
    [!fits, "its cells do not line up with the headings"],
    [isOther || isEmpty, "it is a note, a card, an identity or a folder, not a login"],
    [isArchived || folders.every(isBin), "it is archived or in the recycle bin"],
  ];
  return {
    row: number,
    title: cell(layout.name),
    host: hostOf(site),
    user: users.find(splitAddress) ?? users[0] ?? "",
    // Keeper puts the seed among a row's custom fields.
    hasSecondFactor: cell(layout.secondFactor) !== "" || cells.some((one) => /^otpauth:/.test(one)),
    secrets: secrets.filter((secret) => secret.length >= 4),
    folders,
    whySkipped: reasons.find(([applies]) => applies)?.[1],
  };
}

/** A saved login shows that an account exists. It does not show who owns it or is an admin. */
function entryOfLogin(
  login: Login,
  parties: Parties,
  choice: FolderChoice,
  place: string,
): SightedEntry | undefined {
  const name = safeTitle(login) ?? login.host;
  if (name === undefined) return undefined;
  const domain = splitAddress(login.user)?.domain;
  const holder = domain && parties.holderAt(domain);
  const titled = vendorIn(name);
  // A login to Calendly may be saved under Google's host, where it signs in.
  const known = titled?.isPlain ? titled : vendorOfHost(login.host ?? "") ?? titled;
  const isInClientsFolder = choice.isClients && login.folders.some(choice.isClients);
  const isOutside = isInClientsFolder === false;
  // Such a login may be another client's, whose domain and site must not reach this client's sheet.
  const isStrangers = isOutside && holder !== undefined && !/^(?:client|provider)$/.test(holder);
  const guess = isStrangers ? "someone else's" : "shared";
  const entry = sightedAccount(name, place, {
    origin: "vault",
    evidence: `a saved login${domain ? ` at ${domain}` : ""}` +
      (isOutside ? `, outside the client's folder and so perhaps ${guess}` : ""),
    vendor: known?.vendor,
    product: known?.vendor,
    login: login.user.toLowerCase(),
    qualifier: domain ?? login.host,
    holder,
    isInClientsFolder,
    hosts: login.host ? [login.host] : [],
  });
  if (holder && !isStrangers) entry.stated.sign_in = { email: holder };
  else if (login.user) setAt(entry.assumed, ["sign_in", "email"], UNKNOWN);
  if (login.hasSecondFactor) setAt(entry.assumed, ["sign_in", "second_factor"], UNKNOWN);
  if (login.host && !isStrangers) entry.assumed.x_site = login.host;
  return entry;
}

/** Logins of one title and one domain differ only in their user names, which are never shown. */
function numberLogins(entries: SightedEntry[]): void {
  const alike = Map.groupBy(entries, ({ key, sighting }) => `${key} ${sighting.qualifier}`);
  for (const namesakes of alike.values()) {
    const users = [...new Set(namesakes.map(({ sighting }) => sighting.login))].sort();
    if (users.length === 1) continue;
    const numbers = new Map(users.map((user, at) => [user, at + 1]));
    for (const { sighting } of namesakes) {
      const number = `login ${numbers.get(sighting.login)}`;
      sighting.qualifier = sighting.qualifier ? `${sighting.qualifier}, ${number}` : number;
    }
  }
}

/** Apple's titles end in "(user name)", and people put links and even passwords in theirs. */
function safeTitle({ title, user, secrets }: Login): string | undefined {
  if (title.length > 200 || title.includes("\n")) return undefined;
  const bare = title.replace(` (${user})`, "")
    .replace(/\S+:\/\/\S+|\S+\.[a-z]{2,}[/?#]\S+/gi, (link) => hostOf(link) ?? "");
  if (mayHoldSecret(bare) || secrets.some((secret) => bare.includes(secret))) return undefined;
  const safe = bare.replace(/[^\s(<@]+@/g, "@").trim();
  return isBlank(safe) || safe === user ? undefined : safe;
}

// ── readers/login_layout.ts ──────────────────────────────────────────────────────────────────────
// Recognises a password manager's export, and finds the few columns that may be looked at.

/** The headings by which each maker's export is known, so that the report can name it. */
const PASSWORD_MANAGERS: [name: string, headings: string[]][] = [
  ["Bitwarden", ["login uri", "login password"]],
  ["LastPass", ["url", "extra", "grouping"]],
  ["1Password", ["title", "otpauth", "archived"]],
  ["Apple or 1Password", ["title", "url", "otpauth"]],
  ["KeePassXC", ["group", "title", "password", "icon"]],
  ["KeePass", ["account", "login name", "password", "web site"]],
  ["Dashlane", ["username2", "title", "password"]],
  ["Proton Pass", ["type", "name", "password", "vault"]],
  ["NordPass", ["name", "password", "cardholdername"]],
  ["Firefox", ["url", "password", "httprealm"]],
  ["Chrome or Edge", ["name", "url", "username", "password"]],
];

/** Dashlane exports notes, cards and identities as files of their own, which hold no login. */
const PRIVATE_LISTS = [
  /^title,note(?:,category)?$/,
  /^type,.*\b(?:cc number|issue date|date of birth)\b/,
];

/** The heading of a login's name in other languages. */
const FOREIGN_TITLE =
  /^(?:titel|titre|t[ií]tulo|titolo|nom|nombre|nome|naam|navn|namn|bezeichnung)$/;

/** Where the columns stand. One that the file lacks is -1. */
interface LoginLayout {
  maker?: string;
  rows(): Iterable<CsvRow>;
  /** Undefined when rows may be of any width. */
  width?: number;
  name: number;
  site: number;
  /** The first that holds a mail address is the login. */
  users: number[];
  secondFactor: number;
  secrets: number[];
  type: number;
  archived: number;
  folder: number;
  /** True when a cell may name several folders, with commas between them. */
  listsFolders?: boolean;
}

/** A column such as "Password kept in" says where a secret is, and makes no file an export. */
function secretColumns(csv: Csv): number[] {
  return csv.headings.map(headingWords)
    .flatMap((heading, at) =>
      PASSWORD_HEADING.test(heading) && !SAYS_WHERE.test(heading) ? at : []
    );
}

const isLink = (cell: string): boolean => /^https?:\/\/\S+$/i.test(cell);
const isAddress = (cell: string): boolean => !isLink(cell) && splitAddress(cell) !== undefined;

/** The one column in which most cells pass the test, or -1 if there is none or more than one. */
function onlyColumnOf(rows: CsvRow[], among: number[], test: (cell: string) => boolean): number {
  const fitting = among.filter((at) => {
    const cells = rows.map(({ cells }) => cells[at]).filter(Boolean);
    return cells.length > 0 && cells.filter(test).length >= cells.length / 2;
  });
  return fitting.length === 1 ? fitting[0] : -1;
}

function layoutOfExport(csv: Csv, options: Options): LoginLayout {
  const headings = csv.headings.map(headingWords);
  const all = (wanted: string[]): number[] =>
    wanted.map((heading) => headings.indexOf(heading)).filter((index) => index >= 0);
  const first = (wanted: string[]): number => all(wanted)[0] ?? -1;
  const maker = PASSWORD_MANAGERS.find(([, its]) => its.every((one) => headings.includes(one)))
    ?.[0];
  const folder = first([...LOGIN_COLUMNS.folder, ...maker === "Dashlane" ? ["category"] : []]);
  return {
    maker,
    rows: () => rowsOfOneTable(csv),
    width: headings.length,
    name: maker ? first(["name", "title", "account"]) : loginNameColumn(csv, options),
    site: first(LOGIN_COLUMNS.site),
    users: all(LOGIN_COLUMNS.user),
    secondFactor: first(LOGIN_COLUMNS.secondFactor),
    secrets: secretColumns(csv),
    type: first(["type"]),
    archived: first(["archived", "archiveddate", "trashed", "deleted"]),
    folder,
    listsFolders: /^(?:collections|tags)$/.test(headings[folder] ?? ""),
  };
}

/** --map may pick the column of names, but never one that is known to hold something else. */
function loginNameColumn(csv: Csv, options: Options): number {
  const unmapped = { ...options, mapped: new Map() };
  const candidates = csv.header.cells.flatMap((heading, index) => {
    const words = headingWords(heading);
    const meaning = FOREIGN_TITLE.test(words)
      ? { field: "name", rank: 99 }
      : meaningOf(heading, options);
    const isPrivate = PASSWORD_HEADING.test(words) || /^(?:extra|fields|user)$/.test(words) ||
      (meaningOf(heading, unmapped)?.field ?? "name") !== "name";
    return meaning?.field === "name" && !isPrivate ? { index, rank: meaning.rank } : [];
  });
  return candidates.sort((a, b) => a.rank - b.rank)[0]?.index ?? -1;
}

/**
 * Under unknown headings, links and mail addresses are plain to see. A column of names is not, since
 * passwords look much the same, so without one each login is named after its site.
 */
function withPlainColumns(layout: LoginLayout, csv: Csv, options: Options): LoginLayout {
  const rows = Iterator.from(csv.rows()).take(200).toArray();
  const unknown = [...csv.headings.keys()]
    .filter((at) => !layout.secrets.includes(at) && !meaningOf(csv.header.cells[at], options));
  const site = layout.site < 0 ? onlyColumnOf(rows, unknown, isLink) : layout.site;
  const user = site < 0 ? -1 : onlyColumnOf(rows, unknown, isAddress);
  return { ...layout, site, users: layout.users.length > 0 || user < 0 ? layout.users : [user] };
}

/** Keeper writes no headings: folder, title, login, password, site, notes, and any number more. */
function layoutWithoutHeadings(given: SourceFile): LoginLayout | undefined {
  const csv = given.table((row) => row.length > 2);
  const rows = csv ? Iterator.from(csv.records()).take(200).toArray() : [];
  const firstFive = [0, 1, 2, 3, 4];
  const site = onlyColumnOf(rows, firstFive, isLink);
  if (!csv || site < 0 || !rows[0].cells.some((cell) => isLink(cell) || isAddress(cell))) return;
  const isKeeper = site === 4 && rows.every(({ width }) => width >= 7) &&
    [2, -1].includes(onlyColumnOf(rows, firstFive, isAddress)) &&
    rows.some(({ cells }) => isAddress(cells[2]));
  if (!isKeeper) throw unclearExport(given.file, "has no headings");
  const absent = { secondFactor: -1, type: -1, archived: -1 };
  return {
    maker: "Keeper",
    rows: csv.records,
    folder: 0,
    name: 1,
    users: [2],
    secrets: [3],
    site,
    ...absent,
  };
}

function unclearExport(file: string, what: string): Refusal {
  return new Refusal(`${file} seems to be a list of logins, but ${what}`, {
    hint: 'give it a first row that heads its columns "name", "url", "username" and "password"',
  });
}

/** `known` is the table under English headings, if there is one. Undefined for any other file. */
function loginLayout(given: SourceFile, known?: Csv): LoginLayout | undefined {
  const { file, options } = given;
  if (known && PRIVATE_LISTS.some((list) => list.test(known.headings.map(headingWords).join()))) {
    throw new Refusal(`${file} seems to be a password manager's notes or cards, and is not read`, {
      hint: 'leave it out, and delete it; if it is a list of systems, head the names "System"',
    });
  }
  const isHeader = (row: string[]): boolean =>
    row.length > 2 && !row.some((cell) => /:\/\/|\w@\w/.test(cell)) &&
    row.some((cell) => !/\d/.test(cell) && PASSWORD_HEADING.test(headingWords(cell)));
  const csv = known ?? given.table(isHeader);
  if (!csv) return layoutWithoutHeadings(given);
  if (secretColumns(csv).length === 0) return undefined;
  const byHeadings = layoutOfExport(csv, options);
  const layout = byHeadings.site < 0 ? withPlainColumns(byHeadings, csv, options) : byHeadings;
  if (layout.name < 0 && layout.site < 0) throw unclearExport(file, "its headings are not known");
  return layout;
}

// ── readers/vault_folders.ts ─────────────────────────────────────────────────────────────────────
// Chooses the folders of a vault that are read, since an agency's vault serves other clients too.

/** A folder and those above it, the outermost first. */
type FolderPath = string[];

function folderPath(written: string): FolderPath {
  return written.split(/[/\\]/).map((part) => part.trim()).filter(Boolean);
}

function isBin(path: FolderPath): boolean {
  return path.some((part) =>
    /^(?:recycle bin|trash|deleted(?: items)?|papierkorb|corbeille)$/i.test(part)
  );
}

const pathKey = (path: FolderPath): string => `/${path.map(foldName).join("/")}/`;

/**
 * True when `name`, such as "Maple Dental" or "Clients/Maple Dental", is the folder or one above
 * it.
 */
function isWithin(path: FolderPath, name: string): boolean {
  return pathKey(path).includes(pathKey(folderPath(name)));
}

/** "Maple", "Maple Dental Ltd" and "Client - Maple Dental" are all named after Maple Dental. */
function isNamedAfter(folder: string, client: string): boolean {
  const words = wordsOfName(folder).join("");
  const short = shortNames(client);
  return short.includes(words) || (short.length > 1 && words.includes(short[short.length - 1])) ||
    wordsOfName(folder).includes(wordsOfName(client).join(""));
}

interface FolderChoice {
  /** Whether a login in this folder is read. */
  reads(path: FolderPath): boolean;
  /** Undefined when no folder is named after the client. */
  isClients?(path: FolderPath): boolean;
  /** The part of the path that is taken for another client's name, if any is. */
  otherClient(path: FolderPath): string | undefined;
}

/**
 * Without --folder, the folders that stand beside the client's own are taken for other clients'. So
 * are those inside a folder such as "Former clients".
 */
function chooseFolders(paths: FolderPath[], picked: string[], client: string): FolderChoice {
  const depthOfClient = (path: FolderPath): number =>
    path.findIndex((folder) => isNamedAfter(folder, client));
  const parents = new Set(
    paths.filter((path) => depthOfClient(path) >= 0)
      .map((path) => pathKey(path.slice(0, depthOfClient(path)))),
  );
  const isClients = (path: FolderPath): boolean => depthOfClient(path) >= 0;
  const holdsClients = (path: FolderPath): boolean =>
    parents.has(pathKey(path)) || /\b(?:clients|customers)\b/i.test(path.at(-1) ?? "");
  const otherClient = (path: FolderPath): string | undefined => {
    if (parents.size === 0 || isClients(path)) return undefined;
    return path.findLast((_, depth) => holdsClients(path.slice(0, depth)));
  };
  return {
    reads: (path) =>
      picked.length > 0 ? picked.some((name) => isWithin(path, name)) : !otherClient(path),
    otherClient,
    isClients: parents.size > 0 ? isClients : undefined,
  };
}

/** The logins to read. The report names each folder that is left out, but none of its logins. */
function inChosenFolders<Login extends { folders: FolderPath[] }>(
  logins: Login[],
  choice: FolderChoice,
  { file, options }: SourceFile,
  report: Report,
): Login[] {
  const paths = logins.flatMap(({ folders }) => folders);
  const names = [...new Set(paths.map((path) => path.join("/")))].filter(Boolean);
  const missing = options.folders.filter((name) => !paths.some((path) => isWithin(path, name)));
  const all = fewInWords(names.map(quoted), 20) || "none";
  for (const name of missing) {
    const what = `${file} has no folder ${quoted(name)}`;
    if (missing.length < options.folders.length) report.warnings.push(what);
    else throw new Refusal(what, { hint: `give --folder one of its folders: ${all}` });
  }
  if (!choice.isClients && options.folders.length === 0 && names.length > 1) {
    report.notes.push(
      `${file}: all ${names.length} folders are read; to read only some, add --folder NAME`,
    );
  }
  const { read = [], left = [] } = Object.groupBy(
    logins,
    ({ folders }) => folders.some(choice.reads) ? "read" : "left",
  );
  const why = options.folders.length > 0
    ? "it is not in a folder that --folder names"
    : "it is outside the client's folder; --folder NAME picks the folders to read";
  for (const [name, inside] of Map.groupBy(left, ({ folders }) => folders[0].join("/"))) {
    const folder = name ? `the folder ${quoted(name)}` : "outside any folder";
    report.skipped.push({ place: `${file}, ${folder} (${counted(inside.length, "login")})`, why });
  }
  for (const other of left.flatMap(({ folders }) => choice.otherClient(folders[0]) ?? [])) {
    report.leftOut.otherClients.add(other);
  }
  return read;
}

// ── readers/statement.ts ─────────────────────────────────────────────────────────────────────────
// Reads the charges of a card or bank statement. No message quotes one of its cells.

interface Movements {
  movements: Movement[];
  pending: number;
  unreadable: number[];
  /** The first row with a date that fits only one order. */
  fitsOnly: { dmy?: number; mdy?: number };
}

function openStatement(given: SourceFile, known?: Csv): Source | undefined {
  const { file, options } = given;
  const layout = statementLayout(given, known);
  if (!layout) return undefined;
  if (!options.isReview || options.paidBy === undefined) {
    throw new Refusal(`${file} is a card or bank statement, which needs --review and --paid-by`, {
      hint: "add --review found.csv, and --paid-by provider or --paid-by client to say who pays it",
    });
  }
  const charges = (isOnlyStatement: boolean, report: Report): Charge[] => {
    const read = readMovements(layout);
    warnOfUnreadable(read, file, report);
    const order = settleStatementOrder(read, given);
    const sign = settleSpending(read.movements, layout, given, isOnlyStatement);
    const spent = read.movements.filter(({ amount, way, payee }) =>
      (sign === "negative" ? amount < 0 : amount > 0) && way !== "in" && !payee.isRepayment
    );
    const others = read.movements.length - spent.length;
    if (spent.length === 0) report.warnings.push(`${file} has no charges`);
    report.notes.push(
      `${file}: ${counted(spent.length, "charge")}, with spending read as ${sign}; skipped ` +
        `${counted(others, "refund or repayment", "refunds or repayments")} and ` +
        counted(read.pending, "pending row"),
    );
    return spent.map(({ days, payee, amount, currency }) => ({
      file,
      day: days[order] ?? days.dmy ?? days.mdy ?? "",
      payee,
      amount: Math.abs(amount),
      currency: currency ?? layout.currency ?? options.currency,
    }));
  };
  return { file, format: "a statement", entries: () => [], charges };
}

function readMovements(layout: StatementLayout): Movements {
  const read: Movements = { movements: [], pending: 0, unreadable: [], fitsOnly: {} };
  const payeeOf = payeeReader();
  // A long statement has the same few dates again and again, so each is read once.
  const datesRead = new Map<string, Movement["days"] | undefined>();
  const daysOf = (text: string, row: number): Movement["days"] | undefined => {
    if (datesRead.has(text)) return datesRead.get(text);
    const { dmy, mdy } = bothDays(text);
    if (Boolean(dmy) !== Boolean(mdy)) read.fitsOnly[dmy ? "dmy" : "mdy"] ??= row;
    datesRead.set(text, dmy ?? mdy ? { dmy, mdy } : undefined);
    return datesRead.get(text);
  };
  for (const { number: row, cells } of layout.rows()) {
    const days = layout.dates.map((at) => daysOf(cells[at] ?? "", row)).find(Boolean);
    const money = readMovedMoney(cells, layout);
    if (days && money && cells[layout.payee]) {
      const { amount, currency, way } = money;
      const payee = payeeOf(cells[layout.payee]);
      read.movements.push({ row, days, payee, amount, currency, way });
    } else if (layout.dates.some((at) => /^pending/i.test(cells[at]))) read.pending++;
    else if (days || !cells.some((cell) => TOTAL.test(cell))) read.unreadable.push(row);
  }
  return read;
}

const WAY_OF_WORD = new Map<string, Movement["way"]>([
  ...["debit", "dr", "d", "af", "sale", "purchase"].map((word) => [word, "out"] as const),
  ...["credit", "cr", "c", "bij", "return", "refund"].map((word) => [word, "in"] as const),
]);

type MovedMoney = Pick<Movement, "amount" | "currency" | "way">;

/** "-12.50", "£12.50", "12,50-" or "12.50 CR". */
function readStatementAmount(text: string, decimalMark: "." | ","): MovedMoney | undefined {
  // Shortcut: nearly every amount is a bare figure.
  if (/^-?\d+\.\d\d$/.test(text)) return { amount: Number(text) };
  const [, figure, suffix = ""] =
    /^(.*?) ?([CD]R|-)?$/is.exec(text.slice(0, 60).normalize("NFKC")) ?? [];
  const amount = readNumber(suffix === "-" ? `-${figure}` : figure, decimalMark);
  if (typeof amount !== "number") return undefined;
  const [currency] = currenciesIn(figure).map(currencyCode);
  return { amount, currency, way: WAY_OF_WORD.get(suffix.toLowerCase()) };
}

/** Under two columns, a debit counts as positive and a credit as negative, whatever their signs. */
function readMovedMoney(cells: string[], layout: StatementLayout): MovedMoney | undefined {
  const cell = (at?: number): string => at === undefined ? "" : cells[at] ?? "";
  const isSplit = layout.debit !== undefined;
  const isCredit = isSplit && !/[1-9]/.test(cell(layout.debit));
  const text = cell(isCredit ? layout.credit : layout.debit ?? layout.amount);
  if (isCredit && text === "") return { amount: 0 };
  const money = readStatementAmount(text, layout.decimalMark);
  if (!money) return undefined;
  if (cell(layout.currencies)) money.currency = currencyCode(cell(layout.currencies));
  if (isSplit) money.amount = Math.abs(money.amount) * (isCredit ? -1 : 1);
  else money.way ??= WAY_OF_WORD.get(cell(layout.direction).toLowerCase());
  return money;
}

function warnOfUnreadable(
  { unreadable, movements }: Movements,
  file: string,
  report: Report,
): void {
  if (unreadable.length === 0) return;
  const rows = fewInWords(unreadable, 5);
  const what = `${file}, row ${rows}: the date, the payee or the amount cannot be read`;
  if (unreadable.length <= movements.length) report.warnings.push(`${what}, and it is skipped`);
  else throw new Refusal(what, { hint: "export the statement again as CSV, and do not edit it" });
}

/** A date that fits one order settles its file, so --date-order can be meant for another file. */
function settleStatementOrder(read: Movements, { file, options }: SourceFile): "dmy" | "mdy" {
  const { dmy, mdy } = read.fitsOnly;
  if (Boolean(dmy) !== Boolean(mdy)) return dmy ? "dmy" : "mdy";
  const open = read.movements.find(({ days }) => days.dmy && days.mdy && days.dmy !== days.mdy);
  if (options.dateOrder || !open) return options.dateOrder ?? "dmy";
  const both = dmy ? `, and rows ${dmy} and ${mdy} have one of each kind` : "";
  throw new Refusal(
    `${file}, row ${open.row}: this date can be read with the day or the month first${both}`,
    { hint: ASK_DATE_ORDER },
  );
}

// ── readers/statement_signs.ts ───────────────────────────────────────────────────────────────────
// Settles whether a statement writes spending as negative amounts or as positive ones.

/**
 * A row before it is known which sign is spending, and whether the day or the month comes first.
 */
interface Movement {
  row: number;
  days: ReturnType<typeof bothDays>;
  payee: Payee;
  amount: number;
  currency?: string;
  /** Which way the money went, where the row says so in a word. */
  way?: "out" | "in";
}

/** Which way a row's money went, as far as its words show. */
function likelyWay({ way, payee }: Movement): Movement["way"] {
  if (way || payee.isThanks) return way ?? "in";
  return payee.vendor && !PAYS_OUT.includes(payee.vendor) ? "out" : undefined;
}

/** The sign that the rows show to be spending, if they leave no doubt. */
function spendingShown(movements: Movement[]): Sign | undefined {
  const rows = { negative: 0, positive: 0 };
  const votes = { negative: 0, positive: 0 };
  for (const movement of movements.filter(({ amount }) => amount !== 0)) {
    const sign = movement.amount < 0 ? "negative" : "positive";
    const opposite = movement.amount < 0 ? "positive" : "negative";
    const way = likelyWay(movement);
    rows[sign]++;
    if (way) votes[way === "out" ? sign : opposite]++;
  }
  if (!rows.negative || !rows.positive) return rows.negative ? "negative" : "positive";
  const [most, fewest] = votes.negative > votes.positive ? SIGNS : SIGNS.toReversed();
  // One or two telling rows may be refunds, so then the other rows must not point the other way.
  const isClear = votes[most] >= 3
    ? votes[most] >= 3 * votes[fewest]
    : votes[most] > 0 && votes[fewest] === 0 && rows[most] >= rows[fewest];
  return isClear ? most : undefined;
}

/** A card is mostly spending. A bank account, which shows a balance, may be mostly income. */
function spendingByCount(movements: Movement[], layout: StatementLayout): Sign | undefined {
  if (layout.hasBalance || movements.some(likelyWay)) return undefined;
  const share = movements.filter(({ amount }) => amount < 0).length / movements.length;
  if (share >= 0.8) return "negative";
  return share <= 0.2 ? "positive" : undefined;
}

/** --spending overrules the rows of a lone statement. Of several, it settles only those in doubt. */
function settleSpending(
  movements: Movement[],
  layout: StatementLayout,
  { file, options }: SourceFile,
  isOnlyStatement: boolean,
): Sign {
  if (layout.hasHeadings && layout.debit !== undefined) return "positive";
  const shown = spendingShown(movements);
  const given = options.spending;
  const sign = (isOnlyStatement ? given ?? shown : shown ?? layout.spending ?? given) ??
    layout.spending ?? spendingByCount(movements, layout);
  if (sign) return sign;
  const split = layout.debit === undefined
    ? ""
    : "; the first column of amounts counts as positive";
  throw new Refusal(`${file}: spending could be the negative amounts or the positive ones`, {
    hint: `add --spending negative or --spending positive${split}`,
  });
}

// ── readers/statement_layout.ts ──────────────────────────────────────────────────────────────────
// Recognises a card or bank statement, and finds its columns.

/** The headings of each column that is read, the best first. */
const STATEMENT_HEADINGS = {
  date: `transaction date, trans date, date, created, date completed, completed date, booking date,
    posting date, posted date, post date, date posted, value date, buchungstag, buchungsdatum, datum`,
  payee:
    `merchant, merchant name, payee, payee name, counter party, counterparty, counterparty name,
    description, transaction description, narrative, name, vendor, details, transaction details,
    memo, beguenstigter zahlungspflichtiger, naam omschrijving, libellé, beschreibung`,
  amount: "amount, transaction amount, billing amount, value, betrag, bedrag, montant",
  debit: "debit, debit amount, debits, money out, paid out, withdrawal, withdrawals, débit",
  credit: "credit, credit amount, credits, money in, paid in, deposit, deposits, crédit",
  direction: "debit credit, credit debit, dr cr, cr dr, af bij, transaction type, type",
  currency: "currency, billing currency, waehrung, währung",
};

type StatementColumn = keyof typeof STATEMENT_HEADINGS;

/** Headings that a statement has, and a list of systems does not. */
const BANK_HEADING =
  /\b(?:transaction|balance|debit|post(?:ed|ing)?|sort code|card member|money out|paid out|merchant)\b/;

/**
 * What a bank's headings settle that its rows may not: Chase, Capital One, and Monzo's two forms.
 */
const BANKS:
  (Pick<StatementLayout, "spending" | "currency"> & { has: string[]; payee?: string })[] = [
    { has: ["transaction date", "post date", "amount"], spending: "negative", currency: "USD" },
    { has: ["transaction date", "posted date", "card no"], currency: "USD" },
    { has: ["created", "amount", "description"], spending: "negative" },
    { has: ["transaction id", "name", "emoji"], spending: "negative", payee: "name" },
  ];

/** Where each column stands. A statement has `amount`, or else `debit` and perhaps `credit`. */
interface StatementLayout extends Partial<Record<"amount" | "debit" | "credit", number>> {
  rows(): Iterable<CsvRow>;
  decimalMark: "." | ",";
  /** Every column of dates, the best first. */
  dates: number[];
  payee: number;
  direction?: number;
  currencies?: number;
  currency?: string;
  /** Only a heading can say that `debit` is the spending. Without one it may be either column. */
  hasHeadings: boolean;
  hasBalance: boolean;
  spending?: Sign;
}

/** "Amount (GBP)" and "Amount EUR" are both "amount". */
function statementWords(heading: string): string {
  const currencies = currenciesIn(heading).map(headingWords);
  return headingWords(heading).split(" ").filter((word) => !currencies.includes(word)).join(" ");
}

function columnsFor(column: StatementColumn, headings: string[]): number[] {
  return STATEMENT_HEADINGS[column].split(/,\s+/).map((heading) => headings.indexOf(heading))
    .filter((at) => at >= 0);
}

function isStatementHeader(row: string[]): boolean {
  // Shortcut: every heading of a date has one of these, and few other rows do.
  if (row.length < 3 || !row.some((cell) => /dat|created|buchung/.test(cell))) return false;
  const headings = row.map((heading) => statementWords(heading.slice(0, 60)));
  const has = (column: StatementColumn): boolean => columnsFor(column, headings).length > 0;
  return has("date") && has("payee") && (has("amount") || has("debit"));
}

/** A list of systems may have a date and an amount too. It is told by its column of names. */
function isListOfSystems(csv: Csv, options: Options): boolean {
  const names = csv.header.cells.filter((heading) => meaningOf(heading, options)?.field === "name");
  const mayBePayees = names.every((heading) => /^(?:name|vendor|account.*)$/i.test(heading));
  const isFromBank = csv.headings.some((heading) => BANK_HEADING.test(heading));
  return names.length > 0 && !isFromBank && !(mayBePayees && options.paidBy !== undefined);
}

function layoutByHeadings(csv: Csv): StatementLayout {
  const headings = csv.header.cells.map(statementWords);
  const first = (column: StatementColumn): number | undefined => columnsFor(column, headings)[0];
  const bank = BANKS.find(({ has }) => has.every((heading) => headings.includes(heading)));
  const debit = first("debit");
  const amount = first("amount");
  const inHeading = currenciesIn(csv.header.cells[debit ?? amount ?? 0]).map(currencyCode)[0];
  return {
    rows: () => csv.rows(),
    decimalMark: csv.decimalMark,
    dates: columnsFor("date", headings),
    payee: bank?.payee ? headings.indexOf(bank.payee) : columnsFor("payee", headings)[0],
    ...debit === undefined ? { amount } : { debit, credit: first("credit") },
    direction: first("direction"),
    currencies: first("currency"),
    currency: inHeading ?? bank?.currency,
    hasHeadings: true,
    hasBalance: headings.some((heading) => heading.includes("balance")),
    spending: bank?.spending,
  };
}

function isDateCell(cell: string): boolean {
  return /^\D*\d+\D/.test(cell) && Object.values(bothDays(cell)).some(Boolean);
}

function isAmountCell(cell: string): boolean {
  return cell.length < 20 && typeof readNumber(cell.replace(/ ?(?:[CD]R|-)$/, "")) === "number";
}

/** Without headings, the columns are told by what the first rows hold. */
function layoutByContent(csv: Csv): StatementLayout | undefined {
  const sample = Iterator.from(csv.records())
    .filter(({ number }) => number >= csv.header.number).take(200).toArray();
  const columns = csv.header.cells.map((_, at) => ({
    at,
    cells: sample.map(({ cells }) => cells[at] ?? "").filter(Boolean),
  }));
  const mostly = (cells: string[], test: (cell: string) => boolean): boolean =>
    cells.filter(test).length > cells.length / 2;
  const dates = columns.filter(({ cells }) => mostly(cells, isDateCell));
  // A cheque's or a card's number has neither a sign nor decimals, and is long or never changes.
  const amounts = columns.filter(({ cells }) =>
    mostly(cells, isAmountCell) && cells.some((cell) => /[.,]\d\d?\b|^-/.test(cell))
  ).filter((column) => !dates.includes(column));
  const letters = (cells: string[]): number =>
    [...new Set(cells)].join("").replace(/\P{L}/gu, "").length;
  const [payee] = columns.filter((column) => !dates.includes(column) && !amounts.includes(column))
    .sort((a, b) => letters(b.cells) - letters(a.cells));
  if (dates.length === 0 || amounts.length === 0 || !payee) return undefined;
  const isSplit = amounts.length > 1 && amounts[0].cells.length < sample.length &&
    amounts[1].cells.length < sample.length;
  return {
    rows: () => Iterator.from(csv.records()).filter(({ number }) => number >= csv.header.number),
    decimalMark: csv.decimalMark,
    dates: dates.map(({ at }) => at),
    payee: payee.at,
    ...isSplit ? { debit: amounts[0].at, credit: amounts[1].at } : { amount: amounts[0].at },
    hasHeadings: false,
    hasBalance: amounts.length > (isSplit ? 2 : 1),
  };
}

/** `known` is the table under headings that name systems, if there is one. */
function statementLayout(given: SourceFile, known?: Csv): StatementLayout | undefined {
  const headed = given.table(isStatementHeader);
  if (headed) return isListOfSystems(headed, given.options) ? undefined : layoutByHeadings(headed);
  const startsLikeCharge = (row: string[]): boolean =>
    row.length >= 3 && (isDateCell(row[0]) || row[0] === "pending") && row.some(isAmountCell);
  // A charge with a cell such as "Subscription" can pass for a header, so the first row is checked.
  const bare = given.table(known ? (row) => row.length >= 3 : startsLikeCharge);
  return bare && startsLikeCharge(bare.headings) ? layoutByContent(bare) : undefined;
}

// ── readers/payees.ts ────────────────────────────────────────────────────────────────────────────
// Reads the payee of a row of a statement, and leaves every number behind.

/** What banks put before the payee, often with a date or the card's last digits. */
const BANK_PREFIX = new RegExp(
  "^(?:(?:pos|ach|visa|vis|dd|bp|so|crd|checkcard|check card|debit card|card|direct debit|debit|" +
    "recurring|purchase|payment|pmt|withdrawal|standing order|intl|international|authori[sz]ed|" +
    "contactless|aplpay|to|on|\\d[\\d/.-]*(?<!^123)|[x*#]+\\d+|-)[ :]+)+(?=\\S)",
  "i",
);

/** Firms that take a payment for someone else, whose name follows a star. */
const PROCESSOR_PREFIX =
  /^(?:[a-z\d]{2,4}|paypal|paddle(?:\.net)?|stripe|zettle_?|sumup|lemsqzy|lemon squeezy) ?\* ?(?=\S)/i;

const THANKS = /payment\W+received|payment.*thank you|thank you.*payment/i;

const REPAYMENT = new RegExp(
  "^(?:(?:online|mobile|automatic|internet|electronic) )?(?:payment|pymt|autopay)(?: [\\d-]+)*$|" +
    "^(?:online |internal )?(?:transfer|tfr|xfer)\\b|repayment|credit ca?rd|barclaycard|" +
    "(?:amex|american express|capital one|chase|discover|citi\\w*)\\b.*(?:payment|py?mt|autopay)|" +
    "^(?:amex|american express|interest)\\b",
  "i",
);

/** Names such as "8x8" and "360Learning", which would otherwise pass for a card's number. */
const NAME_WITH_DIGITS = /^(?:\dx\d|\d{1,3}(?!x)\p{L}{3,})(?:\.\p{L}+)?$/iu;

/** The words up to the first reference or wide gap. */
function nameWithoutNumbers(text: string): string {
  const words = text.split(/ {2,}|,/, 1)[0].replace(/(?<=\p{L})\d{3}.*/u, "").split(/[\s*/]+/);
  const isNumber = (word: string, at: number): boolean =>
    at === 0
      ? /\d.*\d.*\d|^[\d#xX]+$|@/.test(word) && !NAME_WITH_DIGITS.test(word)
      : /[\d#@]|^x{3}/i.test(word);
  const end = words.findIndex(isNumber);
  return words.slice(0, end < 0 ? undefined : end).slice(0, 5).join(" ").slice(0, 60)
    .replace(/^[^\p{L}\d]+|[^\p{L}\d]+$/gu, "");
}

/** "CLIO* ZELNICK LAW" is paid to Clio, but "PAYPAL *JO SMITH" is not paid to PayPal. */
function vendorBeforeStar(text: string): string | undefined {
  const vendor = text.includes("*") ? vendorOfPayee(text.split("*", 1)[0])?.vendor : undefined;
  return vendor && !PAYS_OUT.includes(vendor) ? vendor : undefined;
}

/** Amex pads the payee and the town to 20 letters each, so a long payee runs into its town. */
function withTownApart(description: string): string {
  const isPadded = description.length === 42 && / {2}[A-Z]{2}$/.test(description);
  return isPadded ? `${description.slice(0, 20)}  ${description.slice(20)}` : description;
}

function readPayee(text: string): Payee {
  const bare = text.replace(BANK_PREFIX, "");
  const seller = bare.replace(PROCESSOR_PREFIX, "");
  const spellings = [text, bare, seller, seller.replace(/^www\./i, "")];
  const vendor = [...new Set(spellings)].map(vendorOfPayee).find(Boolean)?.vendor ??
    vendorBeforeStar(bare);
  if (vendor) {
    // Google adds the start of the domain, as in "GOOGLE *GSUITE_mapledent".
    const subscription = /(?:suite|workspace)_([a-z-]+)/i.exec(text)?.[1].toLowerCase();
    const key = `${vendor} ${subscription}`;
    return { name: vendor, vendor, subscription, key, isRepayment: false, isThanks: false };
  }
  const name = nameWithoutNumbers(seller);
  const isThanks = THANKS.test(text);
  const isRepayment = isThanks || REPAYMENT.test(text);
  return { name, key: wordsIn(name).join(""), isRepayment, isThanks };
}

/** A long number, or a code such as "2K4LM09X1". */
const REFERENCE = /(?<=[ *#])(?=[A-Z\d]{6})(?![A-Z]+\d+\b)(?:[A-Z]*\d){2}[A-Z\d]*|\d{4,}/g;

/**
 * Rows of one payee differ in their references, so those are blanked and each text is read once.
 */
function payeeReader(): (description: string) => Payee {
  const read = new Map<string, Payee>();
  return (description) => {
    const text = withTownApart(description).slice(0, 120).replace(REFERENCE, "0000");
    let payee = read.get(text);
    if (payee) return payee;
    payee = readPayee(
      text.normalize("NFKC").replace(INVISIBLE, " ").replace(/[^\S ]/g, " ").trim(),
    );
    read.set(text, payee);
    return payee;
  };
}

// ── readers/n8n.ts ───────────────────────────────────────────────────────────────────────────────
// Reads an export of n8n workflows.

/** The nodes that start an n8n workflow by the clock. The last two are in older workflows. */
const N8N_TIMERS = ["scheduleTrigger", "cron", "interval"].map((type) => `n8n-nodes-base.${type}`);

/** The nodes that run another workflow, which `workflowId` names. */
const N8N_CALLERS = /^(?:executeWorkflow|toolWorkflow|retrieverWorkflow)$/;

/** The nodes that work without an account anywhere. */
const N8N_BUILT_IN = new RegExp(
  "^(?:" +
    `agent aggregate aiTransform chain chat code compareDatasets compression convertToFile cron
  crypto dataTable dateTime debugHelper document editImage errorTrigger evaluation executeCommand
  executeWorkflow executionData extractFromFile filter form function git graphql guardrails html
  httpRequest iCal if informationExtractor interval itemLists limit localFileTrigger manual markdown
  mcp memoryBufferWindow memoryManager merge modelSelector moveBinaryData n8nTrigger noOp
  outputParser readBinaryFile readBinaryFiles readPDF readWriteFile removeDuplicates renameKeys
  respondToWebhook retriever rssFeedRead scheduleTrigger sentimentAnalysis set sort split
  spreadsheetFile sseTrigger start stickyNote stopAndError summarize switch textClassifier
  textSplitter toolCalculator toolCode toolHttpRequest toolThink toolVectorStore toolWikipedia
  toolWorkflow vectorStoreInMemory wait webhook workflowTrigger writeBinaryFile xml`
      .split(/\s+/).join("|") +
    ")(?![a-z])",
);

/** What the reading of one workflow needs from outside it. */
interface WorkflowContext {
  file: string;
  parties: Parties;
  options: Options;
  report: Report;
}

function openWorkflows(value: unknown, { file, options }: SourceFile): Source | undefined {
  const list = isObject(value) && Array.isArray(value.data) ? value.data : [value].flat();
  if (!list.some((item) => isObject(item) && Array.isArray(item.nodes))) return undefined;
  if (list.length > MAX_SYSTEMS) throw tooManySystems(file);
  // Nodes copied from n8n's canvas carry no name.
  const spareName = list.length === 1 ? basename(file).replace(/\.json$/i, "") : undefined;
  const entries = (names: Names, report: Report): Entry[] => {
    const context = { file, parties: Parties.named(names, report.readAs), options, report };
    return list.flatMap((item, index) =>
      readWorkflow(item, `${file}, workflow ${index + 1}`, spareName, context)
    );
  };
  return { file, format: "an n8n export", entries };
}

/** Of a workflow, only its name and the names of its credentials are copied. */
function readWorkflow(
  workflow: unknown,
  place: string,
  spareName: string | undefined,
  context: WorkflowContext,
): Entry[] {
  const { report, options } = context;
  const name = isObject(workflow) ? safeName(workflow.name) ?? spareName : undefined;
  if (!isObject(workflow) || !Array.isArray(workflow.nodes) || name === undefined) {
    report.skipped.push({ place, why: "it has no list of nodes, or no name that is safe to copy" });
    return [];
  }
  if (workflow.isArchived === true) {
    report.skipped.push({ place, why: "it is archived" });
    report.leftOut.stoppedJobs.push({ name, file: context.file, state: "archived" });
    return [];
  }
  const platform = { origin: "n8n", evidence: "workflows run on it" } as const;
  const needs: Entry[] = options.isReview
    ? [namelessAccount(vendorOfApp("n8n"), place, platform)]
    : [];
  const calls = new Map<string, string>();
  const onError = idOf(valueIn(workflow.settings, "errorWorkflow"));
  if (onError && onError !== "DEFAULT") calls.set(onError, `${place}, its error workflow`);
  let kind: "automation" | "schedule" = "automation";
  for (const [index, written] of workflow.nodes.entries()) {
    const node = isObject(written) ? written : { credentials: "unreadable" };
    const nodePlace = `${place}, node ${index + 1}`;
    if (node.disabled === true) {
      report.skipped.push({ place: nodePlace, why: "it is disabled" });
      continue;
    }
    if (N8N_TIMERS.some((type) => type === node.type)) kind = "schedule";
    if (N8N_CALLERS.test(shortType(node))) noteCall(node, nodePlace, calls, report);
    needs.push(...accountsOfNode(node, nodePlace, context));
  }
  const isRunning = workflow.active !== false;
  const evidence = `an n8n workflow${isRunning ? "" : " that is not active"}`;
  const id = idOf(workflow.id);
  const job = { isRunning, needs, id, calls };
  return jobWithNeeds(name, kind, place, { origin: "n8n", evidence, login: id, job });
}

/** "slack" for "n8n-nodes-base.slack". */
function shortType(node: JsonObject): string {
  return typeof node.type === "string" ? /\.(\w{1,60})$/.exec(node.type)?.[1] ?? "" : "";
}

function parameterOf(node: JsonObject, name: string): unknown {
  return isObject(node.parameters) ? node.parameters[name] : undefined;
}

function noteCall(
  node: JsonObject,
  place: string,
  calls: Map<string, string>,
  report: Report,
): void {
  const target = parameterOf(node, "workflowId");
  const id = idOf(isObject(target) ? target.value : target);
  const isStored = (parameterOf(node, "source") ?? "database") === "database";
  // An id that starts with "=" is worked out when the workflow runs.
  if (isStored && id && !id.startsWith("=")) calls.set(id, place);
  else if (!isStored || !/^=\{\{ ?\$workflow\.id ?\}\}$/.test(id ?? "")) {
    report.warnings.push(
      `${place}: it calls a workflow that the export does not identify; add that need by hand`,
    );
  }
}

/** The one type of credential that an HTTP Request node says it uses. */
function chosenCredentialType(node: JsonObject): string | undefined {
  const authentication = parameterOf(node, "authentication");
  const type = authentication === "predefinedCredentialType"
    ? parameterOf(node, "nodeCredentialType")
    : authentication === "genericCredentialType" && parameterOf(node, "genericAuthType");
  return typeof type === "string" && type !== "" ? type : undefined;
}

/** n8n keeps a node's old credential when another way to sign in is chosen. */
function typesInUse(node: JsonObject, types: string[]): string[] {
  const authentication = parameterOf(node, "authentication");
  if (typeof authentication !== "string") return types;
  const chosen = chosenCredentialType(node);
  if (chosen || authentication === "none") {
    return types.filter((type) => type === chosen || type === "httpSslAuth");
  }
  const named = types.filter((type) => type.toLowerCase().includes(authentication.toLowerCase()));
  const withoutOAuth = types.filter((type) => !/oauth2/i.test(type));
  return [named, withoutOAuth].find(({ length }) => length > 0) ?? types;
}

function accountsOfNode(node: JsonObject, place: string, context: WorkflowContext): Entry[] {
  const { report, parties } = context;
  const credentials = node.credentials ?? {};
  const written = isObject(credentials) ? credentials : { "": undefined };
  const types = typesInUse(node, Object.keys(written));
  if (types.length < Object.keys(written).length) {
    report.skipped.push({ place, why: "it holds a credential that it does not use" });
  }
  if (types.length === 0) return strippedAccount(node, place, report);
  return types.flatMap((type) => {
    // Each is `{id, name}`, or in old exports the name alone.
    const credential = written[type];
    const name = safeName(isObject(credential) ? credential.name : credential);
    if (name === undefined) {
      const what = "a credential has no name that can be copied; add that account by hand";
      report.warnings.push(`${place}: ${what}`);
      return [];
    }
    const app = vendorOfApp(type);
    const known = app.isKnown ? app : vendorIn(name);
    const url = parameterOf(node, "url");
    const host = typeof url === "string" && hostOf(url.replace(/^=/, ""));
    return sightedAccount(name, place, {
      origin: "n8n",
      evidence: `the credential "${name}"`,
      vendor: known?.vendor,
      product: (known ?? app).product,
      login: foldName(name),
      holder: parties.holderNamedIn(name),
      hosts: host ? [host] : [],
    });
  });
}

/** A workflow that was shared as a template has its nodes and none of their credentials. */
function strippedAccount(node: JsonObject, place: string, report: Report): Entry[] {
  const chosen = chosenCredentialType(node);
  const type = chosen ?? shortType(node);
  if (type === "" || (!chosen && N8N_BUILT_IN.test(type))) return [];
  const app = vendorOfApp(type);
  const sighting = { origin: "n8n", evidence: "a node without its credential" } as const;
  if (app.isKnown) return [namelessAccount(app, place, sighting)];
  const what = `its ${quoted(app.product)} credential is missing; if it has one, add it by hand`;
  report.warnings.push(`${place}: ${what}`);
  return [];
}

// ── readers/make.ts ──────────────────────────────────────────────────────────────────────────────
// Reads the blueprint of a Make scenario.

/** Make's own modules, which are no accounts unless one of them has a connection. */
const MAKE_BUILT_IN = new RegExp(
  "^(?:builtin|util|gateway|json|xml|csv|regexp|http|rss|datastore|scenario-service|placeholder|" +
    "archive|image|math|crypto|encryptor|markdown|phonenumber|barcode|weather|currency|code|" +
    "ai-tools|ai-(?:local-)?agent|make(?:-.*)?)$",
);

/** The other types of schedule are "immediately" and "on-demand". */
const MAKE_TIMED = /^(?:indefinitely|once|daily|weekly|monthly|yearly)$/;

function openBlueprints(value: unknown, { file }: SourceFile): Source | undefined {
  // Make's API wraps a blueprint and its scheduling once more, in `response`.
  const scenarios = [value].flat().map((item) => valueIn(item, "response") ?? item).map((item) => ({
    blueprint: valueIn(item, "blueprint") ?? item,
    scheduling: valueIn(item, "scheduling"),
  }));
  if (!scenarios.some(({ blueprint }) => Array.isArray(valueIn(blueprint, "flow")))) return;
  const spareName = scenarios.length === 1
    ? basename(file).replace(/(?:\.blueprint)?\.json$/i, "")
    : undefined;
  const entries = (names: Names, report: Report): Entry[] => {
    const parties = Parties.named(names, report.readAs);
    return scenarios.flatMap(({ blueprint, scheduling }, index) => {
      const place = scenarios.length === 1 ? file : `${file}, scenario ${index + 1}`;
      const name = safeName(valueIn(blueprint, "name")) ?? spareName;
      const flow = valueIn(blueprint, "flow");
      if (name === undefined || !Array.isArray(flow)) {
        report.skipped.push({ place, why: "it has no flow, or no name that is safe to copy" });
        return [];
      }
      const platform = { origin: "Make", evidence: "scenarios run on it" } as const;
      const needs = [
        namelessAccount(vendorOfApp("make"), place, platform),
        ...modulesIn(flow).flatMap((step) => accountOfModule(step, place, parties, report)),
      ];
      const kind = MAKE_TIMED.test(textOf(valueIn(scheduling, "type"))) ? "schedule" : "automation";
      const job = { isRunning: true, needs };
      return jobWithNeeds(name, kind, place, { origin: "Make", evidence: "a Make scenario", job });
    });
  };
  return { file, format: "a Make blueprint", entries };
}

/** A router has `routes`, an if-else `branches`, an agent `tools`, and any module `onerror`. */
function modulesIn(flow: unknown): JsonObject[] {
  if (!Array.isArray(flow)) return [];
  return flow.filter(isObject).flatMap((step) => {
    const arms = [step.routes, step.branches, step.tools].flat().map((arm) => valueIn(arm, "flow"));
    return [step, ...[...arms, step.onerror].flatMap(modulesIn)];
  });
}

/** Of a module, only its app and the name of its connection are read. */
function accountOfModule(
  step: JsonObject,
  place: string,
  parties: Parties,
  report: Report,
): Entry[] {
  // An app that someone built for themselves is written "app#name-1a2b3c".
  const [, id, action] = /^(?:app#)?([\w-]{1,60}):(.*)/.exec(textOf(step.module)) ?? [];
  const connection = idOf(valueIn(step.parameters, "__IMTCONN__"));
  if (action === "CallSubscenario") {
    report.warnings.push(`${place}: it calls another scenario; add that need by hand`);
  }
  if (id === undefined || (MAKE_BUILT_IN.test(id) && (!connection || /^(?:make|ai-)/.test(id)))) {
    return [];
  }
  const app = vendorOfApp(id);
  const label = safeName(
    ["restore", "parameters", "__IMTCONN__", "label"].reduce(valueIn, step.metadata),
  ) ?? "";
  const address = addressIn(label);
  // The brackets after a name hold the login's address, or its ids at the app.
  const name = label.replace(/\(.*/s, "").replace(/[^\s<@]+@/g, "@").trim();
  const sighting: Sighting = {
    origin: "Make",
    evidence: name ? `the connection "${name}"` : `a connection to ${app.product}`,
    login: address ?? connection,
    qualifier: address?.split("@")[1] ?? connectionInWords("Make", connection),
    holder: parties.holderNamedIn(label),
  };
  if (address) sighting.evidence += `, whose login is at ${sighting.qualifier}`;
  if (!name) return app.product ? [namelessAccount(app, place, sighting)] : [];
  // Two addresses are two logins, even where they are used for different products.
  const product = address ? app.vendor : app.product;
  const entry = sightedAccount(name, place, { ...sighting, vendor: app.vendor, product });
  if (address) entry.assumed.sign_in = { email: sighting.holder ?? UNKNOWN };
  return [entry];
}

// ── readers/zapier.ts ────────────────────────────────────────────────────────────────────────────
// Reads an export of Zaps.

/** Zapier's own steps, which are no accounts. */
const ZAPIER_BUILT_IN = new RegExp(
  "^(?:Zapier\\w*|Schedule|Filter|Branching|Paths?|Formatter|Delay|Code|WebHooks?|Storage|Digest|" +
    "Looping|SubZap|Tables?|Interfaces|Email|EmailParser|Parser|SMS|RSS|AI|Engine|Translate|Weather|" +
    "URLShortener|HumanInTheLoop)(?:V\\d+)?(?:CLI)?API(?:@|$)",
  "i",
);

function openZaps(value: unknown, { file }: SourceFile): Source | undefined {
  const zaps = valueIn(value, "zaps");
  if (!Array.isArray(zaps)) return undefined;
  if (zaps.length > MAX_SYSTEMS) throw tooManySystems(file);
  const entries = (_: Names, report: Report): Entry[] =>
    zaps.flatMap((zap, index) => readZap(zap, file, index + 1, report));
  return { file, format: "a Zapier export", entries };
}

/**
 * Only the title and each step's app are copied. A step's `paused` is set even in a Zap that is on.
 */
function readZap(zap: unknown, file: string, number: number, report: Report): Entry[] {
  const place = `${file}, Zap ${number}`;
  const name = safeName(valueIn(zap, "title"));
  const nodes = valueIn(zap, "nodes");
  const isOff = /^(?:off|draft|paused|disabled|deleted)$/i.test(textOf(valueIn(zap, "status")));
  if (isOff || name === undefined || typeof nodes !== "object" || nodes === null) {
    const why = isOff ? "it is off" : "it has no steps, or no title that is safe to copy";
    report.skipped.push({ place, why });
    if (isOff && name) report.leftOut.stoppedJobs.push({ name, file, state: "off" });
    return [];
  }
  const steps = Object.values(nodes).filter(isObject);
  const apps = steps.flatMap((step) => {
    const api = textOf(step.selected_api);
    const app = vendorOfApp(api);
    if (!/^\w{1,60}API(?:@|$)/.test(api) || !app.product) {
      report.warnings.push(`${place}: a step names no app that can be read; add its need by hand`);
      return [];
    }
    if (ZAPIER_BUILT_IN.test(api)) return [];
    const login = idOf(step.authentication_id);
    const qualifier = connectionInWords("Zapier", login);
    const evidence = `a connection to ${app.product}`;
    return namelessAccount(app, place, { origin: "Zapier", evidence, login, qualifier });
  });
  const platform = { origin: "Zapier", evidence: "Zaps run on it" } as const;
  const needs = [namelessAccount(vendorOfApp("zapier"), place, platform), ...apps];
  const isTimed = steps.some((step) => /^Schedule(?:CLI)?API/.test(textOf(step.selected_api)));
  const sighting = {
    origin: "Zapier",
    evidence: "a Zap",
    login: idOf(valueIn(zap, "id")),
    job: { isRunning: true, needs },
  } as const;
  return jobWithNeeds(name, isTimed ? "schedule" : "automation", place, sighting);
}

// ── readers/exported_values.ts ───────────────────────────────────────────────────────────────────
// Takes names and ids out of a platform's export, where any value may be a secret.

/** Even a key can be a secret here, so a refusal must not quote one. */
function parseExport(text: string, file: string): unknown {
  try {
    return parseJson(text, file);
  } catch (error) {
    const { message, hint } = asRefusal(error);
    throw new Refusal(message.replace(/the key ".*" is given/s, "a key is given"), { hint });
  }
}

function safeName(value: unknown): string | undefined {
  if (typeof value !== "string" || isBlank(value) || mayHoldSecret(value)) return undefined;
  return value.trim();
}

function idOf(value: unknown): string | undefined {
  return typeof value === "number" || (typeof value === "string" && value) ? `${value}` : undefined;
}

function connectionInWords(platform: string, id?: string): string | undefined {
  return id && `${platform} connection ${shownId(id)}`;
}

// ── readers/scheduled_jobs.ts ────────────────────────────────────────────────────────────────────
// Reads the scheduled jobs of a repository: GitHub Actions workflows, crontabs and Vercel's crons.

interface JobFile {
  file: string;
  text: string;
  read: JobReader;
}

/** A job as its file describes it. */
interface ScheduledJob {
  name: string;
  place: string;
  what: string;
  /** Tells two jobs of one name apart, and is never shown. */
  identity: string;
  platform?: string;
  /** The names of its secrets and variables, which suggest what it needs. */
  variables: string[];
}

type JobReader = (text: string, file: string) => ScheduledJob[];

/** The reader for a file, by its whole path. No other file of a folder is opened. */
function jobReaderFor(path: string): JobReader | undefined {
  const plain = path.replaceAll("\\", "/");
  if (basename(plain).includes(".env")) return undefined;
  if (/\/\.github\/workflows\/[^/]+\.ya?ml$/.test(plain)) return readActionsWorkflow;
  if (plain.endsWith("/vercel.json")) return readVercelCrons;
  if (/\/(?:etc\/crontab|cron\.d\/[^/]+)$/.test(plain)) return crontabReader(true);
  const isCrontab = /\/(?:crontab(?:[.-][\w-]+)?|[^/]+\.cron(?:tab)?)$/i.test(plain);
  return isCrontab && !/\.(?:md|json|csv|xlsx|[jt]s|py|sh)$/.test(plain)
    ? crontabReader(false)
    : undefined;
}

function crontabReader(namesUser: boolean): JobReader {
  return (text, file) =>
    readCrontab(text, namesUser).map(({ number, program, command, variables }) => ({
      name: program,
      place: `${file}, line ${number}`,
      what: "a cron job",
      identity: command,
      variables,
    }));
}

/** Only two top-level keys are needed, and those can be found without parsing the YAML. */
function readActionsWorkflow(written: string, file: string): ScheduledJob[] {
  const text = written.replace(/\r\n?/g, "\n").replace(/^[ \t]*#.*/gm, "");
  const triggers = /^["']?on["']?[ \t]*:(.*(?:\n(?![\w"']).*)*)/m.exec(text)?.[1] ?? "";
  if (!/\bschedule["']?\s*:[^]*\bcron["']?\s*:/.test(triggers.replace(/ #.*/g, ""))) return [];
  const [, double, single, bare] = /^name[ \t]*:[ \t]*(?:"(.*?)"|'(.*)'|([^>|\s].*))/m.exec(text) ??
    [];
  const title = double ?? single?.replaceAll("''", "'") ?? bare?.replace(/ #.*/, "");
  const secrets = text.matchAll(/\$\{\{[^}\n]{0,200}?\bsecrets(?:\.|\[')(\w{1,60})/g);
  return [{
    name: safeName(title) ?? basename(file),
    place: file,
    what: "a scheduled GitHub Actions workflow",
    identity: file,
    platform: "github",
    variables: secrets.map(([, name]) => name).toArray(),
  }];
}

function readVercelCrons(text: string, file: string): ScheduledJob[] {
  const settings = parseExport(text, file);
  const env = valueIn(settings, "env");
  return [valueIn(settings, "crons") ?? []].flat().map((cron, index) => {
    const path = textOf(valueIn(cron, "path"));
    // People guard a cron's route with a token, in its query or as a long last part.
    const parts = path.split(/[?#]/, 1)[0].split("/").filter((part) =>
      /^[a-z_-]{1,40}$/i.test(part)
    );
    return {
      name: parts.at(-1) ?? "Vercel cron",
      place: `${file}, cron ${index + 1}`,
      what: "a Vercel cron",
      identity: path,
      platform: "vercel",
      variables: isObject(env) ? Object.keys(env) : [],
    };
  });
}

function entriesOfJob(name: string, { place, what, platform, variables }: ScheduledJob): Entry[] {
  const host = { origin: "folder", evidence: "scheduled jobs run on it" } as const;
  const needs = platform ? [namelessAccount(vendorOfApp(platform), place, host)] : [];
  for (const variable of new Set(variables)) {
    const vendor = !mayHoldSecret(variable) && vendorIn(variable);
    const evidence = `the name of the secret ${variable}`;
    if (vendor) needs.push(namelessAccount(vendor, place, { origin: "folder", evidence }));
  }
  const job = { isRunning: true, needs };
  return jobWithNeeds(name, "schedule", place, { origin: "folder", evidence: what, job });
}

/** `unread` has a sentence for each thing in the folder that might have held a job. */
function openScheduledJobs(file: string, files: JobFile[], unread: string[] = []): Source {
  const jobs = files.flatMap(({ file, text, read }) => read(text, file));
  const entries = (_: Names, report: Report): Entry[] => {
    report.warnings.push(...unread);
    if (jobs.length === 0) {
      const why = "it has no scheduled GitHub Actions workflow, crontab or Vercel cron";
      report.skipped.push({ place: file, why });
    }
    // The second job that runs curl is "curl (2)". One command at two times is one job.
    return [...Map.groupBy(jobs, ({ name }) => name).values()].flatMap((namesakes) =>
      [...Map.groupBy(namesakes, ({ identity }) => identity).values()]
        .flatMap(([job], at) => entriesOfJob(at === 0 ? job.name : `${job.name} (${at + 1})`, job))
    );
  };
  return { file, format: "scheduled jobs", entries };
}

// ── readers/cron.ts ──────────────────────────────────────────────────────────────────────────────
// Finds the program that each line of a crontab runs. Nothing else of a line is kept.

/** A job, with the names of the variables that it is given. */
interface CronLine {
  number: number;
  program: string;
  /** Tells two jobs that run one program apart. It may hold a secret, and is never shown. */
  command: string;
  variables: string[];
}

const CRON_TIMES = /^(?:@[a-z]+|[\d*][\d*,/~-]*\s+[\d*][\d*,/~-]*(?:\s+[\w*,/~?#-]+){3})\s+(\S.*)/;

/** A word of the shell, with whatever it has in quotes or brackets, or a mark between commands. */
const SHELL_WORD =
  /(?:"(?:\\.|[^"\\])*"|'[^']*'|`[^`]*`|\$\((?:[^()]|\([^()]*\))*\)|\$\{[^}]*\}|\\.|[^\s;&|()])+|[;&|()]+/g;

/** Commands that only prepare for the one that matters. */
const PREPARES = /^(?:cd|source|\.|export|set|sleep|test|\[\[?|umask|command|true)$/;

/** Programs that run the program named after them. */
const WRAPS = /^(?:env|exec|nice|ionice|nohup|time|timeout|sudo|flock|chronic|cronic|run-one)$/;

const INTERPRETS = /^(?:(?:ba|z|da)?sh|python[\d.]*|node|deno|bun|php[\d.]*|ruby|perl|npx|tsx|uv)$/;

const SCRIPT_PATH = /^[\w./~${}-]+\.(?:sh|py|[cm]?js|ts|php|rb|pl)$/;

const baseNameOf = (word: string): string => word.replace(/["']/g, "").split("/").at(-1) ?? "";

/** The words from the program on, without variables, wrappers and the wrappers' options. */
function withoutWrappers(words: string[]): string[] {
  let at = 0;
  while (at < words.length) {
    const wrapper = baseNameOf(words[at]);
    if (!/^\w+=/.test(words[at]) && !WRAPS.test(wrapper)) break;
    at++;
    while (/^-|^\d+[smhd]?$/.test(words[at] ?? "")) at += /^-[ug]$/.test(words[at]) ? 2 : 1;
    if (wrapper === "flock") at++; // Its lock file comes before the program.
  }
  return words.slice(at);
}

function programOf(command: string): string | undefined {
  const commands: string[][] = [[]];
  for (const word of command.slice(0, 2000).match(SHELL_WORD) ?? []) {
    if (/^[;&|()]+$/.test(word)) commands.push([]);
    else commands[commands.length - 1].push(word);
  }
  const [first, ...rest] = commands.map(withoutWrappers)
    .find(([word]) => word !== undefined && !PREPARES.test(baseNameOf(word))) ?? [];
  if (first === undefined) return undefined;
  const program = baseNameOf(first);
  // "bash -c COMMAND" and "flock FILE -c COMMAND" have the real command in one word.
  const [flag, inner] = /sh$/.test(program) ? rest : [first, rest[0]];
  if (inner && /^-l?c$/.test(flag)) return programOf(inner.replace(/^["']|["']$/g, ""));
  const script = INTERPRETS.test(program) && rest.find((word) => !/^(?:-|run$)/.test(word));
  return script && SCRIPT_PATH.test(script) ? baseNameOf(script) : program;
}

/** A system's crontab names a user before each command. */
function readCrontab(text: string, namesUser: boolean): CronLine[] {
  const lines: CronLine[] = [];
  const exported = new Set<string>();
  for (const [index, line] of text.split(/\r\n?|\n/).map((line) => line.trim()).entries()) {
    const variable = /^(\w+)\s*=/.exec(line)?.[1];
    if (variable) exported.add(variable);
    const written = CRON_TIMES.exec(line)?.[1];
    if (written === undefined) continue;
    const user = namesUser ? /^[\w-]+\s+/ : /^(?:root|www-data|ubuntu|deploy)\s+(?!-)/;
    const command = written.replace(user, "");
    const found = programOf(command) ?? "";
    const isSafe = /^\w[\w.+-]{0,59}$/.test(found) && !mayHoldSecret(found);
    const own = command.match(/(?<=\$\{?)[A-Z]\w+|(?<!\S)[A-Z][A-Z\d_]+(?==)/g) ?? [];
    const program = isSafe ? found : "cron job";
    lines.push({ number: index + 1, program, command, variables: [...exported, ...own] });
  }
  return lines;
}

// ── readers/headings.ts ──────────────────────────────────────────────────────────────────────────
// Finds a table's header, and the field that each heading means.

/** An aside that changes nothing. Any other may: "Owner (planned)" is not the owner. */
const HARMLESS_ASIDE = new RegExp(
  "\\((?:s|optional|required|if any|if known|approx\\.?|est\\.?|estimated?|who\\??|names?|" +
    "(?:inc|ex)c?l?\\.? (?:vat|tax|gst)|[dmy]{1,4}[/.-][dmy]{1,4}[/.-][dmy]{1,4}|" +
    "(?:client|provider|agency) ?(?:/|or) ?(?:client|provider|agency))\\)",
  "gi",
);

/** A heading made of these words and a currency or a period holds an amount: "Fee (EUR) a year". */
const MONEY_WORDS = ["cost", "costs", "price", "fee", "fees", "amount", "spend", "charge"];

/**
 * The only columns of a password export that are copied from, and the one that names its folder.
 */
const LOGIN_COLUMNS = {
  site: ["login uri", "url", "website", "web site", "login url", "urls", "site", "website address"],
  user: `login username, username, user name, login name, login email, email, email address, login,
    user, user id, username2, username3`.split(/,\s+/),
  secondFactor:
    `login totp, otpauth, totp, otp, otpsecret, otp secret, otpurl, otp url, totp secret,
    twofactor secret, one time password`.split(/,\s+/),
  folder: ["folder", "collections", "grouping", "group", "vault", "tags"],
};

const NAME_THE_COLUMN =
  'head that column "System", or name it with --map "YOUR HEADING=name"';

/** "Who pays?" and "who_pays" are one heading, and so are "Login e-mail" and "Login email". */
function headingWords(heading: string): string {
  return heading.toLowerCase().replace("e-mail", "email").replace(/[^\p{L}\d]+/gu, " ").trim();
}

/** Of two columns for one field, that with the lower rank is read. */
interface Meaning {
  field: string;
  rank: number;
}

/** A column's headings with commas between them, the best first. */
function headingsOf(column: Column): string {
  const field = fieldOf(column);
  // "Payer" is clear without its group, but "How", "Tested" and "Email" are not.
  const short = column.path[1]?.replace(/^(?:how|tested|email)$/, field) ?? field;
  return `${column.heading},${field},${short},${column.also}`;
}

function knownHeadings(): Map<string, Meaning> {
  const fields = COLUMNS.map((column) => [fieldOf(column), headingsOf(column)]);
  const meanings = new Map<string, Meaning>();
  for (const [field, headings] of [...fields, ...Object.entries(SIDE_COLUMNS)]) {
    for (const [rank, words] of headings.split(",").map(headingWords).entries()) {
      if (!meanings.has(words)) meanings.set(words, { field, rank });
    }
  }
  return meanings;
}

const HEADINGS = knownHeadings();

function meaningOf(heading: string, options: Options): Meaning | undefined {
  if (heading.length > 200) return undefined; // A whole row, under the wrong separator.
  const words = headingWords(heading);
  const mapped = options.mapped.get(words);
  if (mapped !== undefined) return { field: mapped, rank: -1 };
  if (/^x_\w+$/i.test(heading)) return HEADINGS.get(words) ?? { field: heading, rank: 0 };
  if (/\d{3}/.test(heading)) return undefined; // Shortcut: no known heading has a long number.
  const plain = heading.replace(HARMLESS_ASIDE, "");
  return HEADINGS.get(headingWords(plain)) ?? amountHeading(plain) ?? doubleHeading(plain);
}

/** Of several columns of amounts, a monthly one is preferred, and one with no period comes last. */
function amountHeading(heading: string): Meaning | undefined {
  const currencies = currenciesIn(heading).map(headingWords);
  const words = headingWords(heading).split(" ")
    .filter((word) => !currencies.includes(word) && !/^(?:per|a|in)$/.test(word));
  const fits = (word: string): boolean => MONEY_WORDS.includes(word) || !!monthsIn(word);
  const noun = MONEY_WORDS.findIndex((word) => words.includes(word));
  // Alone, "PM" is a project manager and "Year" a date.
  const isAmount = noun >= 0 || currencies.length > 0 || /^(?:annual|\w+ly$|per )/i.test(heading);
  if (!isAmount || words.length === 0 || !words.every(fits)) return undefined;
  const months = monthsIn(heading);
  const field = "billing.monthly";
  if (months === undefined) return { field, rank: 300 + noun };
  return { field, rank: (months === 1 ? 100 : 200) + noun };
}

/** "Tool / Service" says one thing twice. "Owner / Contact" says two, and so is not read. */
function doubleHeading(heading: string): Meaning | undefined {
  const [first, ...others] = heading.split(/\/| or /i).map((one) =>
    HEADINGS.get(headingWords(one))
  );
  if (!first || others.some((other) => other?.field !== first.field)) return undefined;
  return { field: first.field, rank: first.rank + 0.5 };
}

/** Finds the header of a table that names systems or logins. */
function findHeader({ table, options }: SourceFile): Csv | undefined {
  const namesSystems = (heading: string): boolean => meaningOf(heading, options)?.field === "name";
  const isKnown = (heading: string): boolean =>
    meaningOf(heading, options) !== undefined || PASSWORD_HEADING.test(headingWords(heading));
  // In an export that has lost its headings, a login called "Service" must not pass for them.
  const mayBeHeader = (row: string[]): boolean =>
    !row.some((cell) => /:\/\/|\w@\w/.test(cell)) &&
    row.some((heading) => namesSystems(heading) || LOGIN_COLUMNS.site.includes(heading));
  const isHeader = (row: string[]): boolean => mayBeHeader(row) && row.filter(isKnown).length > 1;
  // A lone "Name" may be a title, so it is the header only if no row has two known headings.
  return table(isHeader) ?? table(mayBeHeader);
}

/** Below the headings of a second table, a password could stand in a column that is read. */
function* rowsOfOneTable(csv: Csv): Generator<CsvRow> {
  const isPassword = (cell: string): boolean => /^(?:login_)?(?:password|pwd?)$/i.test(cell);
  const isName = (cell: string): boolean => HEADINGS.get(headingWords(cell))?.field === "name";
  for (const row of csv.rows()) {
    if (row.cells.some(isPassword) && row.cells.some(isName)) {
      throw new Refusal(`${csv.path}, row ${row.number}: a table of passwords starts here`, {
        hint: "save each table as a file of its own",
      });
    }
    yield row;
  }
}

/** Which column holds each field, and a sentence for each column that is not read. */
function chooseColumns(
  csv: Csv,
  options: Options,
): { chosen: Map<string, number>; unread: string[] } {
  // Not even --map reads a column such as "Password kept in", where people type the password too.
  const isAboutSecrets = (heading: string): boolean => PASSWORD_HEADING.test(headingWords(heading));
  const meanings = csv.header.cells.map((heading) => {
    const meaning = meaningOf(heading, options);
    return isAboutSecrets(heading) && meaning?.field !== "ignore" ? undefined : meaning;
  });
  const chosen = new Map<string, number>();
  meanings.forEach((meaning, index) => {
    if (meaning === undefined || meaning.field === "ignore") return;
    const rival = meanings[chosen.get(meaning.field) ?? -1];
    if (rival?.rank === meaning.rank) {
      const what = `holds the same field as column ${meanings.indexOf(rival) + 1}`;
      throw new CsvFault(csv.path, csv.header.number, index, what, "rename or delete one of them");
    }
    if (!rival || meaning.rank < rival.rank) chosen.set(meaning.field, index);
  });
  const unread = csv.header.cells.flatMap((heading, index) => {
    const field = meanings[index]?.field;
    if (!heading || field === "ignore" || (field && chosen.get(field) === index)) return [];
    // If only one heading is known, this may be a row of private data, so it is not quoted.
    const named = chosen.size > 1 ? quoted(heading) : "this column";
    const what = `${csv.path}, column ${index + 1}: ${named} is not read`;
    if (isAboutSecrets(heading)) return `${what}, since it may hold secrets`;
    return what + (field ? `, since another column holds ${field}` : "") +
      '; use --map "HEADING=FIELD" to read it, or "HEADING=ignore"';
  });
  return { chosen, unread };
}

// ── readers/sheet_layout.ts ──────────────────────────────────────────────────────────────────────
// The rows and cells of a spreadsheet, as its readers see them.

/** A row with only the cells that are read, in the order of `Layout.columns`. */
interface Row {
  number: number;
  cells: string[];
  /** True when the row has only one cell in the file, counting the columns that are not read. */
  isBare?: boolean;
}

interface Layout {
  csv: Csv;
  columns: Map<string, { at: number; heading: string }>;
  options: Options;
}

interface Sheet extends Layout {
  parties: Parties;
  dateOrder: "dmy" | "mdy";
  /** For a row that does not say. A list whose names are headed "Workflow" is of automations. */
  usualKind: "account" | "automation";
  /** The columns that are present, with the user's own `x_` columns. */
  readers: SheetColumn[];
}

interface SheetColumn extends Column {
  field: string;
  at: number;
  /** Most columns hold the same few texts again and again, so each text is read once. */
  readings: Map<string, Reading>;
}

/** The register's value for a cell, which is undefined when the cell says nothing. */
interface Reading {
  value: unknown;
  warnings: string[];
}

/** What the reader of one cell may ask for. */
interface Cell {
  text: string;
  sheet: Sheet;
  heading: string;
  /** Another cell of the same row. */
  beside(field: string): string;
  warn(what: string): void;
}

/** Undefined when the sheet has no such column. */
function cellOf(row: Row, field: string, { columns }: Layout): string | undefined {
  const column = columns.get(field);
  return column && row.cells[column.at];
}

function placeOf(row: Row, field: string, { csv, columns }: Layout): string {
  return `${csv.path}, row ${row.number}, column "${columns.get(field)?.heading}"`;
}

function saysNothing(text: string): boolean {
  const plain = withPlainSpaces(text);
  return isBlank(plain) || SAYS_NO.test(plain) || SAYS_UNSURE.test(plain);
}

const BETWEEN_NEEDS = /([;,\n|])/;

// ── readers/cells.ts ─────────────────────────────────────────────────────────────────────────────
// Reads one cell of a spreadsheet as a value of the register.

/** A reader gives the register's value, or undefined for a cell that says nothing. */
const CELL_READERS: Record<CellKind, (cell: Cell) => unknown> = {
  name: readName,
  kind: readKind,
  party: readParty,
  admins: readAdmins,
  signIn: readSignIn,
  secondFactor: readSecondFactor,
  optionalParty: readOptionalParty,
  money: readMoney,
  words: readWords,
  date: readDate,
  export: readExport,
  testDate: readTestDate,
  needs: readNeeds,
  offSwitch: readOffSwitch,
  contact: readContact,
  site: readSite,
  yesOrNo: readYesOrNo,
  notes: readNotes,
};

/** These cells hold the user's own sentences. In the others, an odd space must not change the meaning. */
const KEPT_AS_TYPED = new Set<CellKind>(["words", "export", "offSwitch", "notes"]);

/** An unreadable cell of these fields is stored as "unknown". Left out, it would hide a gap. */
const GAP_WHEN_UNKNOWN = /^(?:account_owner|sign_in\.|billing\.(?:payer|monthly)|runs_as)/;

/** Reads one cell, or recalls how the same text was read higher up in its column. */
function readCell(row: Row, column: SheetColumn, sheet: Sheet): Reading {
  const { field, at, holds, readings } = column;
  const text = row.cells[at];
  const earlier = readings.get(text);
  if (earlier) return earlier;

  const warnings: string[] = [];
  let dependsOnRow = false;
  const cell: Cell = {
    text: KEPT_AS_TYPED.has(holds) ? text : withPlainLines(text),
    sheet,
    heading: sheet.columns.get(field)?.heading ?? "",
    beside: (other) => {
      if (sheet.columns.has(other)) dependsOnRow = true;
      return cellOf(row, other, sheet) ?? "";
    },
    warn: (what) => warnings.push(what),
  };
  let value = whyNotRead(field, text) ?? CELL_READERS[holds](cell);
  // A guess of "no" would show the client the provider's own cost, and one of "yes" would hide gaps.
  if (value instanceof Unreadable && field === "shared") {
    throw new Refusal(`${placeOf(row, field, sheet)}: ${value.why}`, {
      hint: "write yes if the system also serves the provider's other clients, or else no",
    });
  }
  if (value instanceof Unreadable) {
    warnings.push(`${value.why}; left unknown`);
    value = GAP_WHEN_UNKNOWN.test(field) ? UNKNOWN : undefined;
  }
  const reading = { value, warnings };
  if (!dependsOnRow) readings.set(text, reading);
  return reading;
}

/** A site is cut down to its host, so its link may hold anything. */
function whyNotRead(field: string, text: string): Unreadable | undefined {
  if (/^#(?:N\/A|[A-Z/0]+[!?]|#+)$/.test(text)) return new Unreadable("is a spreadsheet's error");
  if (field === "x_site" || !mayHoldSecret(text)) return undefined;
  return new Unreadable("looks as if it holds a secret, and is not copied");
}

const SAYS_YES = /^(?:y|yes|true|x|ok|done|on|enabled|[\u2713\u2714\u2705])\.?$/i;

/** A yes may go on in any way, as in "Y - all clients". A no needs a mark after it, unlike "no idea". */
const OPENS_WITH_YES =
  /^(?:(?:y|yes|yep|yeah|true)(?![\p{L}\d/?])|[\u2713\u2714\u2705]|(?:1|shared)$)/iu;
const OPENS_WITH_NO =
  /^(?:(?:n|no|false) ?[,;:(\u2013\u2014]|(?:n|no|false)(?: -|- |\. )|(?:0|not shared)$)/i;

function readYesOrNo({ text }: Cell): boolean | Unreadable | undefined {
  if (SAYS_YES.test(text) || OPENS_WITH_YES.test(text)) return true;
  if (SAYS_NO.test(text) || OPENS_WITH_NO.test(text)) return false;
  return SAYS_UNUSED.test(text) ? undefined : new Unreadable("is neither yes nor no");
}

function readName({ text }: Cell): string {
  return withPlainSpaces(text);
}

/** `scan` checks an account most strictly, so a word that might mean an account is read as one. */
const KIND_WORDS = {
  schedule: "schedule scheduled cron cronjob crontab timer nightly",
  automation: "automation workflow zap scenario agent bot chatbot script flow integration job " +
    "webhook pipeline macro",
  data: "data database db dataset spreadsheet sheet base bucket storage file document record " +
    "recording archive backup",
  bill: "bill invoice retainer fee expense payment",
  account: "account saas software app application service platform tool subscription licence " +
    "license login domain dns registrar hosting host server vps cloud website site email mail " +
    "mailbox phone telephony number sms ad advertising social analytics crm key api token " +
    "credential certificate ssl repo repository code plugin payments accounting shop store",
};

const KIND_OF_WORD = new Map(
  Object.entries(KIND_WORDS).flatMap(([kind, words]) =>
    words.split(" ").map((word) => [word, kind] as const)
  ),
);

/** The last known word decides: "data pipeline" is an automation, "workflow tool" an account. */
function readKind({ text, sheet, warn }: Cell): string | undefined {
  const kinds = text.toLowerCase().split(/[^a-z]+/)
    .flatMap((word) => KIND_OF_WORD.get(word) ?? KIND_OF_WORD.get(word.replace(/s$/, "")) ?? []);
  const kind = kinds.at(-1);
  if (kind === "automation" && kinds.includes("schedule")) return "schedule";
  if (kind === undefined) {
    const known = Object.keys(KIND_WORDS).toReversed().join(", ");
    warn(
      `${quoted(text)} is not a known kind (${known}), so a new system is an ${sheet.usualKind}`,
    );
  }
  return kind;
}

function readParty({ text, sheet, warn }: Cell): string | Unreadable {
  if (saysNothing(text)) return UNKNOWN;
  if (SAYS_YES.test(text)) return new Unreadable("does not name anyone");
  const party = sheet.parties.read(text);
  const doubt = party instanceof Unreadable ? undefined : sheet.parties.doubtAbout(text);
  if (doubt) warn(doubt);
  return party;
}

/** For a field that a system may not use at all. There "n/a" is no gap, and "?" is one. */
function readOptionalParty(cell: Cell): string | Unreadable | undefined {
  return SAYS_UNUSED.test(cell.text) || /^(?:none|free)$/i.test(cell.text)
    ? undefined
    : readParty(cell);
}

function readSignIn(cell: Cell): string | Unreadable | undefined {
  const party = readOptionalParty(cell);
  const isCode = party === cell.text && mayBeCode(party);
  return isCode ? new Unreadable("is neither a mail address nor a name") : party;
}

function readSecondFactor(cell: Cell): string | Unreadable | undefined {
  // "Nobody" may mean that the phone is lost, which is far from having no second factor.
  if (SAYS_NO.test(cell.text) && !/^no(?:body|[ -]?one)/i.test(cell.text)) return "none";
  const isMethod = /^(?:sms|text|app|totp|e?mail|phone|(?:\w+ )?authenticator(?: app)?)$/i;
  // "Yes - SMS to Maren" says who holds it only at its end.
  const text = cell.text.replace(/^yes ?[,:(\u2013-] ?(.+?)\)?$/i, "$1")
    .replace(/^(?:sms|texts?|app|codes?|authenticator(?: app)?) (?:to|on) /i, "");
  if (isMethod.test(text)) return new Unreadable("does not say who holds it");
  return text !== cell.text && saysNothing(text) ? UNKNOWN : readSignIn({ ...cell, text });
}

/** A list is not split inside brackets, nor in a firm's name such as "Fernhill & Sons". */
const BETWEEN_PARTIES =
  /((?:[,;\n|/+]|(?:&| and )(?! ?(?:co|company|sons?|partners|associates)\b))(?![^()]{0,80}\)))/i;

function splitParties(text: string, parties: Parties): string[] {
  return splitList(text, BETWEEN_PARTIES, (name) => parties.whole.has(foldName(name)));
}

function readAdmins(cell: Cell): string[] | undefined {
  const { text, sheet: { parties }, warn } = cell;
  if (SAYS_UNUSED.test(text)) return undefined;
  if (/^both$/i.test(text)) return ["client", "provider"];
  const admins = new Set<string>();
  for (const name of splitParties(text, parties)) {
    const party = readParty({ ...cell, text: name });
    if (party instanceof Unreadable) warn(`one admin ${party.why}; that one is left out`);
    else if (party !== UNKNOWN) admins.add(party);
  }
  return admins.size > 0 ? [...admins] : [UNKNOWN];
}

/** One of the client's people keeps their name, since the binder tells others whom to ask. */
function readContact(cell: Cell): string | Unreadable {
  const party = readParty(cell);
  if (party === "client") return cell.text;
  if (party !== cell.text) return party;
  if (!cell.sheet.parties.isProvidersPerson(party)) return cell.sheet.parties.asContact(party);
  cell.warn(
    "names the provider, so the contact is read as the provider; for one of the client's people, " +
      "write the client's name in brackets after theirs",
  );
  return "provider";
}

/** A "yes" where a method or a plan belongs would close a gap with nothing behind it. */
function readWords({ text }: Cell): string | Unreadable | undefined {
  if (saysNothing(text)) return SAYS_UNUSED.test(text) ? undefined : UNKNOWN;
  return SAYS_YES.test(text) ? new Unreadable("says yes, but not what or how") : text;
}

/** `resolveNeeds` finishes this, once every system has a name. */
function readNeeds({ text }: Cell): string | undefined {
  return saysNothing(text) ? undefined : text;
}

function readNotes({ text }: Cell): string {
  return text;
}

function readOffSwitch(cell: Cell): string | Unreadable | undefined {
  const whom = /^(?:ask|call|ring|e?mail|message|text|contact|tell) ([^>]+)$/i.exec(cell.text)?.[1];
  if (whom && cell.sheet.parties.isProvidersPerson(whom.split(/ (?:to|and) /)[0])) {
    cell.warn(
      "this off switch needs the provider; write one for the client",
    );
  }
  return readWords(cell);
}

const NOTHING_TO_EXPORT = /^(?:n\/a|not applicable|nothing to export)\b[\s:,;(\u2010-\u2015-]*/i;

/** Gives `export` whole, since the cell holds either a method or the reason that there is none. */
function readExport(cell: Cell): JsonObject | Unreadable | undefined {
  if (!NOTHING_TO_EXPORT.test(cell.text)) {
    const how = readWords(cell);
    return typeof how === "string" ? { how } : how;
  }
  const reason = cell.text.replace(NOTHING_TO_EXPORT, "").replace(/^([^(]*)\)$/, "$1");
  if (!saysNothing(reason)) return { not_applicable: reason };
  if (!cell.beside("export.not_applicable")) {
    cell.warn('without a reason this stays a gap (H03); write it like "n/a: it holds no data"');
  }
}

function readSite({ text }: Cell): string | Unreadable | undefined {
  return saysNothing(text) ? undefined : hostOf(text) ?? new Unreadable("is not a web address");
}

// ── readers/date_cells.ts ────────────────────────────────────────────────────────────────────────
// Reads dates, and settles whether a sheet puts the day or the month first.

const ASK_DATE_ORDER = "add --date-order dmy (day first) or --date-order mdy (month first)";

/** The day that a cell names with the day first and with the month first, where it names one. */
function bothDays(text: string): { dmy?: Day; mdy?: Day } {
  const dayIn = (order: DateOrder): Day | undefined => {
    const moment = readMoment(text, order);
    return moment instanceof Unreadable ? undefined : moment.day;
  };
  return { dmy: dayIn("dmy"), mdy: dayIn("mdy") };
}

/** The place of the first date that fits only `dmy`, only `mdy`, or either of them. */
type DateClues = Partial<Record<"dmy" | "mdy" | "either", string>>;

function findDateClues(rows: Row[], readers: SheetColumn[], layout: Layout): DateClues {
  const first: DateClues = {};
  for (const { field, at } of readers.filter(holdsDates)) {
    const stated = /\((d+[/.-]m|m+[/.-]d)/i.exec(layout.columns.get(field)?.heading ?? "")?.[1];
    if (stated && !layout.options.dateOrder) {
      first[/^d/i.test(stated) ? "dmy" : "mdy"] ??= placeOf(layout.csv.header, field, layout);
    }
    for (const row of rows.filter(({ cells }) => cells[at] !== "")) {
      const { dmy, mdy } = bothDays(row.cells[at]);
      if (dmy === mdy) continue;
      const order = dmy ? "dmy" : "mdy";
      first[dmy && mdy ? "either" : order] ??= placeOf(row, field, layout);
    }
  }
  return first;
}

function readDate({ text, sheet }: Cell): Day | Unreadable | undefined {
  if (saysNothing(text)) return undefined;
  const days = bothDays(text);
  return days[sheet.dateOrder] ?? days.dmy ?? days.mdy ?? unformattedDateFault(text) ??
    new Unreadable("is not a day in the calendar; write it like 2026-08-25");
}

function readTestDate(cell: Cell): Day | Unreadable | undefined {
  if (SAYS_NO.test(cell.text)) return UNKNOWN;
  const day = readDate(cell);
  if (typeof day === "string" && day > cell.sheet.options.today) {
    cell.warn(
      `${day} is in the future, so ${WILL_BE_REFUSED} (C03); write the day of a test that has happened`,
    );
  }
  return day;
}

/**
 * One date such as 14/06/2027, or a heading with "dd/mm", settles the order for its file, unless
 * another contradicts it.
 */
function settleDateOrder(
  rows: Row[],
  readers: SheetColumn[],
  layout: Layout,
): "dmy" | "mdy" {
  const first = findDateClues(rows, readers, layout);
  const given = layout.options.dateOrder;
  const orders = (["dmy", "mdy"] as const).filter((order) => first[order]);
  const shown = orders.length === 1 ? orders[0] : undefined;
  if (first.either && given && shown && shown !== given) {
    throw new Refusal(`${first[shown]}: this date does not fit --date-order ${given}`, {
      hint: `use --date-order ${shown}, or write that date like 2026-08-25`,
    });
  }
  if (given || shown || !first.either) return given || shown || "dmy";
  const what = "this date can be read with the day or the month first" +
    (first.dmy ? `, and the file has dates of both kinds (${first.dmy}; ${first.mdy})` : "");
  throw new Refusal(`${first.either}: ${what}`, {
    hint: ASK_DATE_ORDER,
  });
}

// ── readers/money_cells.ts ───────────────────────────────────────────────────────────────────────
// Reads an amount of money, with its currency and period, as an amount a month.

/** Signs and words for a currency, in lower case. */
const CURRENCY_MARKS: Record<string, string[]> = {
  USD: ["$", "us$", "dollars"],
  GBP: ["£", "pounds"],
  EUR: ["€", "euro", "euros"],
  JPY: ["¥", "jp¥", "円"],
  CNY: ["cn¥", "元"],
  INR: ["₹"],
  KRW: ["₩"],
  ILS: ["₪"],
  TRY: ["₺"],
  RUB: ["₽"],
  UAH: ["₴"],
  NGN: ["₦"],
  PHP: ["₱"],
  VND: ["₫"],
  THB: ["฿"],
  CRC: ["₡"],
  PYG: ["₲"],
  GHS: ["₵"],
  KZT: ["₸"],
  AZN: ["₼"],
  GEL: ["₾"],
  MNT: ["₮"],
  LAK: ["₭"],
  BDT: ["৳"],
  AMD: ["֏"],
  AUD: ["a$", "au$"],
  CAD: ["c$", "ca$"],
  NZD: ["nz$"],
  SGD: ["s$", "sg$"],
  HKD: ["hk$"],
  BRL: ["r$"],
  MXN: ["mx$"],
  TWD: ["nt$"],
  PLN: ["zł"],
  CZK: ["kč"],
  HUF: ["ft"],
  RON: ["lei"],
  CHF: ["fr"],
  ZAR: ["r"],
  MYR: ["rm"],
  IDR: ["rp"],
  KES: ["ksh"],
};

const CURRENCY_CODES = new Map(
  Object.entries(CURRENCY_MARKS).flatMap(([code, marks]) =>
    marks.map((mark) => [mark, code] as const)
  ),
);

/** Other codes are read too, but only in capitals: "12 eur" is money, and "12 per" is not. */
const USUAL_CURRENCIES = new Set([...Object.keys(CURRENCY_MARKS), "SEK", "NOK", "DKK", "AED"]);

const PERIODS: [words: RegExp, months: number][] = [
  [/\b(?:month(?:ly)?|mo|mth|pm|pcm|m)\b/i, 1],
  [/\b(?:quarter(?:ly)?|qtr)\b/i, 3],
  [/\b(?:year(?:ly)?|yr|y|annual(?:ly)?|annum|pa)\b/i, 12],
  [/\b(?:week(?:ly)?|wk)\b/i, 12 / 52],
];

const BY_USAGE =
  /^(?:(?:by |per )?us(?:ag)?e(?:[ -]based)?|metered|variable|varies|payg|pay[ -]as[ -]you[ -]go)$/i;
const PERIOD_AFTER =
  /^(.*?\d.*?) ?(?:\b(?:p\/|(?:per|an?|every) )|\/ ?|\b(?=p[acm]+$|\w+ly$))([a-z]+)\.?$/i;
/** What people put around an amount without changing it: "about £12 + VAT". */
const AROUND_AMOUNT =
  /^(?:~|about |approx\.? ?|ca?\. ?)|\(?(?:\+|plus|(?:inc|ex)c?l?\.?) ?(?:vat|tax|gst)\)?|(?<=\d)[.,]-/gi;

/** Gives the keys of `billing` for an amount a month. US dollars have a key of their own. */
function readMoney(cell: Cell): JsonObject | Unreadable | undefined {
  const { text, heading, beside } = cell;
  if (SAYS_UNUSED.test(text) || SAYS_NO.test(text)) return undefined;
  if (saysNothing(text)) return { monthly: UNKNOWN };
  if (BY_USAGE.test(text)) return { monthly: "usage" };
  // A spreadsheet's accounting format shows nought as "$ -".
  if (/^(?:free(?: plan| tier)?|included|\p{Sc} *-|- *\p{Sc})$/iu.test(text)) {
    return { monthly_usd: 0 };
  }

  const bare = text.length > 80 ? "" : text.normalize("NFKC").replace(AROUND_AMOUNT, "").trim();
  const [, figure = bare, per] = PERIOD_AFTER.exec(bare) ?? [];
  const price = readPrice(figure, cell.sheet.csv.decimalMark);
  if (price instanceof Unreadable) return price;
  // "Monthly: 18" beside "Billed: annually" is still 18 a month, so the heading comes first.
  const months = monthsIn(per ?? (monthsIn(heading) ? heading : beside("period") || "month"));
  if (months === undefined) return new Unreadable("is not by the week, month, quarter or year");

  const monthly = months === 1 ? price.amount : Math.round(price.amount / months * 100) / 100;
  const currency = currencyOf(price.marks, cell);
  if (currency === "USD" || (monthly === 0 && !currency)) return { monthly_usd: monthly };
  if (currency) return { monthly, currency };
  cell.warn('the currency is not clear; write the amount like "12 EUR", or add a Currency column');
  return { monthly };
}

/** One figure, with the currency marks on either side of it, as in "CAD $120" or "14 €". */
function readPrice(
  text: string,
  decimalMark: "." | ",",
): { amount: number; marks: string[] } | Unreadable {
  const [, before, figure, after] = /^(\D*?)((?:(?<!\p{L})[.,])?\d(?:.*\d)?)(\D*)$/u.exec(text) ??
    [];
  const marks = `${before} ${after}`.replaceAll(".", " ").split(" ").filter(Boolean);
  const codes = new Set(marks.filter((mark) => !isLooseMark(mark)).map(currencyCode));
  if (figure === undefined || codes.has(undefined) || codes.size > 1) {
    return new Unreadable(
      'is not one amount of money; write it like "12.50 EUR" or "120 EUR/year"',
    );
  }
  // Whether "1.200" can be read at all depends on whether it is money, and whether it is euros.
  const sign = marks.length === 0 ? "" : codes.has("EUR") ? "€" : "$";
  const amount = readNumber(sign + figure, decimalMark);
  return amount instanceof Unreadable ? amount : { amount, marks };
}

function monthsIn(period: string): number | undefined {
  return PERIODS.find(([words]) => words.test(period.replaceAll("_", " ")))?.[1];
}

/** A mark that several currencies share. */
function isLooseMark(mark: string): boolean {
  return /^(?:[$¥¤]|dollars|kr|rs)$/i.test(mark);
}

function currencyCode(mark: string): string | undefined {
  const capitals = mark.toUpperCase();
  const isCode = /^[A-Z]{3}$/.test(mark) || USUAL_CURRENCIES.has(capitals);
  return CURRENCY_CODES.get(mark.toLowerCase()) ?? (isCode ? capitals : undefined);
}

/** A loose mark gives way to a Currency column, or to a heading such as "Monthly (CAD)". */
function currencyOf(marks: string[], { heading, beside }: Cell): string | undefined {
  const declared = [beside("currency").toUpperCase(), ...currenciesIn(heading)];
  return [...marks, ...declared]
    .sort((a, b) => Number(isLooseMark(a)) - Number(isLooseMark(b)))
    .filter(Boolean).map(currencyCode)[0];
}

function currenciesIn(heading: string): string[] {
  const words = heading.match(/[a-z]{0,2}\$|\p{Sc}|[a-z]+/giu) ?? [];
  return words.filter((word) => /\p{Sc}/u.test(word) || USUAL_CURRENCIES.has(word.toUpperCase()));
}

// ── readers/register.ts ──────────────────────────────────────────────────────────────────────────
// Checks that a register is safe to merge into.

/** Stops an import or an export with what is wrong in the register. */
class Faults {
  constructor(readonly findings: Finding[]) {}
}

function requireSound(register: unknown, path: string): Remarks {
  const remarks = inspectRegister(register, path);
  if (remarks.findings.length > 0) throw new Faults(remarks.findings);
  return remarks;
}

/** What would make a merge unsafe. Whether the values are right is for `handover.ts check`. */
function inspectRegister(register: unknown, file: string): Remarks {
  const remarks = noRemarks(file);
  const asAmount: Reader<unknown> = (value) =>
    typeof value === "number" || typeof value === "string" ? value : wrongType(value, "a number");
  const top = Fields.open(register, SETTINGS, "", "C02", remarks);
  for (const key of SETTINGS_OF_SIDES) top.text(key);
  for (const key of SETTINGS.filter((key) => key.endsWith("_days"))) top.read(key, asAmount);
  top.texts("provider_people");
  top.texts("ignored");

  const seen = new Set<string>();
  const listed = top.list("systems");
  for (const [index, system] of top.objects("systems", SYSTEM_KEYS).entries()) {
    if (isUnfilledBlock(listed[index])) continue;
    const groups = new Map(GROUPS.map((key) => [key, system.object(key, GROUP_KEYS)]));
    for (const { path: [key, inner], holds } of COLUMNS) {
      const holder = inner === undefined ? system : groups.get(key);
      if (holds === "needs" || holds === "admins") system.texts(key);
      else if (holds === "yesOrNo") holder?.read(inner ?? key, asYesOrNo);
      else if (holds === "money") holder?.read(inner ?? key, asAmount);
      else if (holds !== "notes" && holds !== "site") holder?.text(inner ?? key);
    }
    for (const key of REMEMBERED_KEYS) system.texts(key);
    groups.get("billing")?.read("monthly_usd", asAmount);
    groups.get("billing")?.text("currency");
    const name = foldName(system.required("name", asText, "the system's name") ?? "");
    if (name && seen.has(name)) system.fault("name", "is given to two systems");
    seen.add(name);
  }
  return remarks;
}

/** A long id written as a number would come out of `JSON.parse` with other digits. */
function requireExactNumbers(text: string, path: string): void {
  if (!/\d{16}|\de\+?\d{3}/i.test(text)) return;
  JSON.parse(text, (key: string, value: unknown) => {
    if (typeof value !== "number" || Math.abs(value) <= Number.MAX_SAFE_INTEGER) return value;
    throw new Refusal(`${path}: the number at ${quoted(key)} is too long to keep exactly`, {
      hint: "put it in double quotes",
    });
  });
}

// ── pages/report.ts ──────────────────────────────────────────────────────────────────────────────
// Puts the report of an import into words.

/** The register may hold a secret if nobody has run `check` on it, so its values are screened too. */
function shownDifference({ register, file, ...where }: Difference): Difference {
  const shown = (text: string): string =>
    mayHoldSecret(text) || PASSWORD_HEADING.test(headingWords(where.field)) ? "(not shown)" : text;
  return { ...where, register: shown(register), file: shown(file) };
}

function reportLines(report: Report): string[] {
  const { read, readAs, matched, added, changed, kept, skipped, notes } = report;
  const sides = { client: "the client", provider: "the provider", other: "someone else" };
  const shown = (value: string): string => value === "" ? "blank" : quoted(value);
  const readings = Object.entries(readAs).filter(([, texts]) => texts.size > 0).map(
    ([side, texts]) => {
      // Only a wrong reading as the client can hide a gap, so that list is never cut short.
      const isCut = side !== "client" && texts.size > 12;
      const all = [...texts].map(quoted);
      const list = isCut ? fewInWords(all, 12) : all.join(", ");
      return `read as ${sides[side as keyof typeof sides]}: ${list}`;
    },
  );
  return [
    ...read.map(({ file, format, systems }) =>
      `read ${file}: ${format}, ${counted(systems, "system")}`
    ),
    ...readings,
    ...new Set(matched.map(({ found, system }) => `matched ${quoted(found)} to ${system}`)),
    ...added.map(({ system, kind }) => `added ${system} (${kind})`),
    ...changed.map(shownDifference).map(({ system, field, register, file }) =>
      `changed ${system}: ${field} is now ${shown(file)}${register && `, was ${quoted(register)}`}`
    ),
    ...kept.map(shownDifference).map(({ system, field, register, file }) =>
      `kept ${system}: ${field} stays ${shown(register)}; the file says ${quoted(file)}`
    ),
    ...skipped.map(({ place, why }) => `skipped ${place}: ${why}`),
    ...notes.map((note) => `note: ${note}`),
  ];
}

function reportAsJson(report: Report, sources: Source[]): JsonObject {
  const { readAs, changed, kept, leftOut: _, ...rest } = report;
  return {
    ...rest,
    changed: changed.map(shownDifference),
    kept: kept.map(shownDifference),
    read_as: Object.fromEntries(Object.entries(readAs).map(([side, texts]) => [side, [...texts]])),
    reminders: sources.flatMap(({ reminder }) => reminder ?? []),
  };
}

function summaryLine(report: Report, systems: number, isDryRun: boolean): string {
  const { added, changed, kept, skipped, warnings } = report;
  const counts = Object.entries({ added, changed, kept, skipped, "warning(s)": warnings })
    .map(([what, items]) => `${items.length} ${what}`);
  const totals = `${counts.join(", ")}; ${systems} system(s)`;
  return isDryRun ? `dry run OK: ${totals}; nothing written` : `import OK: ${totals}`;
}

// ── pages/review.ts ──────────────────────────────────────────────────────────────────────────────
// Writes a review as a spreadsheet, and puts it into words.

/** These are there even when no source fills them, since a person most often knows them. */
const ALWAYS_IN_REVIEW = ["shared", "account_owner", "admin_access"];

interface ReviewRow {
  system: JsonObject;
  evidence: string;
  record: JsonObject;
}

function rowsOfReview({ unlisted, contradicted }: Review): ReviewRow[] {
  return [
    ...contradicted.map((
      { system, field, register, gist, evidence, remedy, update, neededBy },
    ) => ({
      system: update,
      evidence: `${evidence} Write update to ${remedy}, or keep.`,
      record: { name: system, needed_by: neededBy, contradiction: { field, register, gist } },
    })),
    ...unlisted.map(({ name, system, evidence, foundAs, neededBy, ignoreAs, claims }) => ({
      system,
      evidence,
      record: { name, found_as: foundAs, needed_by: neededBy, ignore_as: ignoreAs, claims },
    })),
  ];
}

/** Each row carries the names of both sides, so that rows may be sorted and deleted freely. */
function reviewAsCsv(review: Review, register: JsonObject): string {
  const rows = rowsOfReview(review);
  const ownKeys = new Set(rows.flatMap(({ system }) => Object.keys(system)));
  const [name, kind, ...rest] = withOwnColumns([...ownKeys]);
  const fields = rest.filter((column) =>
    ALWAYS_IN_REVIEW.includes(fieldOf(column)) || rows.some(({ system }) => cellAt(system, column))
  );
  const sides = Object.fromEntries(
    SETTINGS_OF_SIDES.map((key) => [key, textAt(register, [key])]).filter(([, text]) => text),
  );
  const { decision, evidence, record } = REVIEW_HEADINGS;
  const headings = [name.heading, kind.heading, decision, evidence];
  return spreadsheetText([
    [...headings, ...fields.map(({ heading }) => heading), record],
    ...rows.map(({ system, evidence, record }) => [
      cellAt(system, name),
      cellAt(system, kind),
      "",
      oneLine(evidence),
      ...fields.map((column) => cellAt(system, column)),
      jsonCell({ version: REVIEW_VERSION, register: sides, ...record }),
    ]),
  ]);
}

function reviewLines({ unlisted, contradicted }: Review): string[] {
  return [
    ...contradicted.map(({ system, evidence }) => `contradicted ${system}: ${evidence}`),
    ...unlisted.map(({ name, system, evidence }) =>
      `unlisted ${name} (${system.kind}): ${evidence}`
    ),
  ];
}

function reviewAsJson({ unlisted, contradicted }: Review): JsonObject {
  return {
    unlisted: unlisted.map(({ name, system, evidence }) => ({ name, kind: system.kind, evidence })),
    contradicted: contradicted.map(({ system, field, register, evidence }) => (
      { system, field, register, evidence }
    )),
  };
}

// ── pages/register.ts ────────────────────────────────────────────────────────────────────────────
// Writes the register as JSON, or as a spreadsheet that imports without loss.

const MAX_INDENTED_SYSTEMS = 2_000;

/** A register that `handover.ts` would refuse to open is never written. */
function registerText(register: JsonObject, systems: unknown[], path: string): string {
  if (systems.length > MAX_SYSTEMS) throw tooManySystems(`the new ${path}`);
  const text = systems.length > MAX_INDENTED_SYSTEMS
    ? oneSystemALine(register, systems)
    : indentedJson(register);
  if (new TextEncoder().encode(text).length <= JSON_LIMIT_MIB * MIB) return text;
  throw new Refusal(`the new ${path} would be larger than the limit of ${JSON_LIMIT_MIB} MiB`, {
    hint: "split the systems between registers",
  });
}

/** Nobody edits thousands of systems by hand, and indented they would soon pass the limit. */
function oneSystemALine(register: JsonObject, systems: unknown[]): string {
  const list = `[\n${systems.map((system) => "    " + JSON.stringify(system)).join(",\n")}\n  ]`;
  const lines = Object.entries(register).map(([key, value]) =>
    `  ${JSON.stringify(key)}: ${value === systems ? list : JSON.stringify(value)}`
  );
  return `{\n${lines.join(",\n")}\n}\n`;
}

/** Without the byte-order mark, Excel does not read a file as UTF-8. */
function spreadsheetText(rows: string[][]): string {
  return "\ufeff" + csvText(rows);
}

function csvText(rows: string[][]): string {
  const written = (cell: string): string => {
    const guarded = withFormulaGuard(cell);
    return /[",;\n]/.test(cell) ? `"${guarded.replaceAll('"', '""')}"` : guarded;
  };
  return rows.map((cells) => cells.map(written).join(",") + "\r\n").join("");
}

function jsonCell(value: JsonObject): string {
  if (Object.keys(value).length === 0) return "";
  const escaped = (unit: string): string =>
    "\\u" + unit.charCodeAt(0).toString(16).padStart(4, "0");
  return JSON.stringify(value).replace(CONTROLS, (controls) => [...controls].map(escaped).join(""));
}

const CSV_HEADINGS = [
  ...COLUMNS.map(({ heading }) => heading),
  SIDE_COLUMNS.exact,
  SIDE_COLUMNS.settings,
];

/**
 * Nothing is lost, by construction: the plain cells are read back as an import would read them, and
 * every key that does not come back exactly is written into the row's JSON cell too.
 */
function registerAsCsv(register: JsonObject, names: Names, options: Options): string {
  const { systems: _, ...settings } = withTidyKeys(register, SETTINGS);
  const systems = systemsOf(register).map((system) => withTidyKeys(system, SYSTEM_KEYS));
  const rows = systems.map((system) => COLUMNS.map((column) => cellAt(system, column)));

  const report = emptyReport();
  const plain = { ...options, mapped: new Map(), dateOrder: undefined };
  const written = textFile("", csvText([CSV_HEADINGS, ...rows]), plain);
  const entries = openSheetOfSystems(written, findHeader(written))?.entries(names, report) ?? [];
  const known = new Map(systems.map(({ name }) => [foldName(textOf(name)), textOf(name)]));
  resolveNeeds(entries, known, { renamed: new Map(), leftOut: new Map() }, report);
  const readBack = new Map(entries.map(({ place, stated }) => [place, stated]));

  systems.forEach((system, index) => {
    const back = readBack.get(`, row ${index + 2}`) ?? {};
    const lost = Object.entries(system)
      .filter(([key, value]) =>
        !Object.hasOwn(back, key) || canonicalJson(value) !== canonicalJson(back[key])
      );
    rows[index].push(jsonCell(Object.fromEntries(lost)), "");
  });
  rows[0][CSV_HEADINGS.length - 1] = jsonCell({ version: CSV_VERSION, register: settings });
  return spreadsheetText([CSV_HEADINGS, ...rows]);
}

// ── io/sources.ts ────────────────────────────────────────────────────────────────────────────────
// Opens a file or a folder that the user named.

/** Files that are known by their names, and never opened. */
const UNREAD_KINDS: [name: RegExp, seemed: string, advice: string][] = [
  [/\.(?:1pux|kdbx)$/i, "a password manager's own file", "open it there, and export it as CSV"],
  [/\.(?:pdf|ofx|qfx|qif|qbo)$/i, "a statement or a document", "download it again as CSV"],
  [/\.(?:zip|gz|tar)$/i, "an archive", "unpack it, and name what was in it"],
  [/(?:^|[/\\])\.env(?:\.\w+)?$/, "a file of secrets", "leave it out"],
];

async function openSource(file: string, options: Options): Promise<Source> {
  if (statOf(file)?.isDirectory) return openFolder(file);
  const [, seemed, advice] = UNREAD_KINDS.find(([name]) => name.test(file)) ?? [];
  if (seemed && advice) throw unknownKind(file, seemed, advice);
  if (isWorkbook(file)) return await openFirstSheet(file, options);
  const read = jobReaderFor(absolutePath(file)) ?? (/\.ya?ml$/.test(file) && readActionsWorkflow);
  if (read) return openScheduledJobs(file, [readJobFile(file, read)]);

  const isNamedJson = /\.json$/i.test(file);
  const bytes = readBytes(file, isNamedJson ? JSON_LIMIT_MIB : CSV_LIMIT_MIB);
  const text = isNamedJson ? decodeText(bytes, file) : decodeTable(bytes, file, options.encoding);
  const given = textFile(file, text, options);
  if (isJsonFile(given)) {
    // A file's name may not show its kind, so the limit is checked again once that is known.
    if (text.length > JSON_LIMIT_MIB * MIB) throw tooLarge(file, JSON_LIMIT_MIB);
    return openJson(given);
  }
  const source = openTable(given);
  if (!source) throw unknownTable(given);
  return source;
}

function decodeTable(bytes: Uint8Array, file: string, encoding: string = "UTF-8"): string {
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch (error) {
    const what = error instanceof RangeError
      ? `--encoding ${encoding} is not the name of an encoding`
      : `${file} is not ${encoding} text`;
    throw new Refusal(what, {
      hint: "save it as UTF-8, or name its encoding, as in --encoding windows-1252 or utf-16le",
    });
  }
}

/** Only one sheet is read, since the others may be other clients'. */
async function openFirstSheet(file: string, options: Options): Promise<Source> {
  const sheets = (await openWorkbook(readBytes(file, CSV_LIMIT_MIB), file))
    .filter(({ isHidden }) => !isHidden);
  let first: SourceFile | undefined;
  for (const [at, sheet] of sheets.entries()) {
    const rows = await rowsOfSheet(sheet);
    const table = (isHeader: HeaderTest): Csv | undefined => Csv.ofRows(rows, file, isHeader);
    first ??= { file, text: "", options, table };
    const source = openTable({ ...first, table });
    if (!source) continue;
    const others = sheets.toSpliced(at, 1).map(({ name }) => quoted(name));
    const warning = `${file}: only the sheet ${quoted(sheet.name)} is read, and not ` +
      `${listInWords(others, "or")}; to import another sheet, save it as a file of its own`;
    return { ...source, warnings: others.length > 0 ? [warning] : [] };
  }
  throw first ? unknownTable(first) : noRows(file);
}

// ── io/folders.ts ────────────────────────────────────────────────────────────────────────────────
// Walks a folder for the files that hold scheduled jobs. It opens no other file.

const FOLDER_LIMITS = { entries: 100_000, depth: 12, fileMiB: 1 };

/** These hold other people's code, or copies of the repository's own. */
const PASSED_OVER_FOLDERS = /^(?:node_modules|\.git|\.venv|\.env)$/;

function listFolder(folder: string): Deno.DirEntry[] {
  try {
    return [...Deno.readDirSync(folder)];
  } catch (error) {
    throw cannotRead(folder, error);
  }
}

function readJobFile(file: string, read: JobReader): JobFile {
  return { file, text: decodeText(readBytes(file, FOLDER_LIMITS.fileMiB), file), read };
}

/** No link is followed. Whatever one leads to inside the folder is reached by its own name. */
function openFolder(root: string): Source {
  const files: JobFile[] = [];
  const unread: string[] = [];
  const waiting = [{ folder: root, depth: 0 }];
  let seen = 0;
  for (const { folder, depth } of waiting) {
    const listed = listFolder(folder).filter(({ name }) => !PASSED_OVER_FOLDERS.test(name));
    seen += listed.length;
    if (seen > FOLDER_LIMITS.entries) {
      throw new Refusal(`${root} holds more than the limit of 100,000 files and folders`, {
        hint: "name the repositories in it one by one",
      });
    }
    listed.sort((a, b) => a.name < b.name ? -1 : 1);
    for (const { name, isDirectory, isSymlink } of listed) {
      const file = join(folder, name);
      const read = isDirectory ? undefined : jobReaderFor(absolutePath(file));
      if (isSymlink) {
        if (read || !/.\./.test(name)) unread.push(`${file} is a link, and is not followed`);
      } else if (isDirectory && depth === FOLDER_LIMITS.depth) {
        unread.push(`${file} is deeper than the limit of ${depth} folders, and is not read`);
      } else if (isDirectory) {
        waiting.push({ folder: file, depth: depth + 1 });
      } else if (read) {
        files.push(readJobFile(file, read));
      }
    }
  }
  return openScheduledJobs(root, files, unread);
}

// ── io/files.ts ──────────────────────────────────────────────────────────────────────────────────
// Opens the register, and saves what has changed.

type NewFile = [path: string, text: string];

/** The register as it is on disk. A missing or empty file is a register with nothing in it. */
function loadRegister(path: string): { text?: string; register: JsonObject } {
  const refuse = (): never => {
    throw new Refusal(`${path} is not a register`, {
      hint: "name the register first, then the files to read: handover.json systems.csv",
    });
  };
  if (/\.[ct]sv$/i.test(path)) refuse();
  if (!statOf(path)) return { register: {} };
  const bytes = readBytes(path, JSON_LIMIT_MIB);
  const text = decodeText(bytes, path);
  const register = text.trim() === "" ? {} : parseJson(text, path);
  // Merging into a workflow export by mistake would copy its secrets into the backup.
  const isOther = isObject(register) && Object.keys(register).length > 0 &&
    SETTINGS.every((key) => valueIn(register, key) === undefined);
  if (isOther || Array.isArray(register)) refuse();
  requireExactNumbers(text, path);
  tellWarnings(requireSound(register, path));
  // Decoding drops a byte-order mark, and the backup should be the old file to the byte.
  return { text: bytes[0] === 0xef ? "\ufeff" + text : text, register: register as JsonObject };
}

/**
 * The files to write for a spreadsheet. An earlier one, known by its heading `mark`, is kept as a
 * backup. Any other file of that name is someone's work, and is refused.
 */
function withEarlierCopy(file: string, text: string, mark: string, flag: string): NewFile[] {
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  const earlier = statOf(file) ? decoder.decode(readBytes(file, CSV_LIMIT_MIB)) : "";
  if (earlier === "" || earlier === text) return [[file, text]];
  if (earlier.split("\n", 1)[0].includes(mark)) return [[`${file}.bak`, earlier], [file, text]];
  throw new Refusal(`${file} exists, and ${flag} did not write it`, {
    hint: "choose another name, or delete that file first",
  });
}

/** Writes through a link, and keeps a private register private. */
function saveFiles(files: NewFile[], path: string): string[] {
  const mode = statOf(path)?.mode ?? undefined;
  const targets = files.map(([file, text]) =>
    [file === path ? realPathOf(path) : file, text] as const
  );
  writeFiles(targets, mode && mode & 0o777);
  return files.map(([file]) => file);
}

function realPathOf(path: string): string {
  return statOf(path) && Deno.lstatSync(path).isSymlink ? Deno.realPathSync(path) : path;
}

// ── commands/options.ts ──────────────────────────────────────────────────────────────────────────
// Reads the options, and chooses between an import, a review and an export.

/** The value of a flag that takes one of two words. */
function eitherOf<T extends string>(
  call: Call,
  flag: string,
  words: readonly T[],
  hint: string,
): T | undefined {
  const written = call.value(flag)?.toLowerCase();
  const word = words.find((word) => word === written);
  if (written === undefined || word) return word;
  throw new Refusal(`--${flag} ${written} is neither ${words.join(" nor ")}`, { hint });
}

function readOptions(call: Call): Options {
  const currency = call.has("currency") ? asCurrency(call.value("currency")) : undefined;
  if (currency instanceof Unreadable) {
    throw new Refusal(`--currency ${currency.why}`, {
      hint: "use --currency GBP, or another code",
    });
  }
  const orders = "use dmy (day first) or mdy (month first)";
  return {
    dateOrder: eitherOf(call, "date-order", ["dmy", "mdy"], orders),
    mapped: new Map(call.values("map").map(readMapping)),
    // With no file to read, the flags can only be meant to change the register.
    overwrite: call.has("overwrite") || call.args.length === 1,
    today: todayOf(call),
    isReview: call.has("review"),
    folders: call.values("folder"),
    encoding: call.value("encoding"),
    paidBy: call.value("paid-by")?.trim(),
    spending: eitherOf(
      call,
      "spending",
      SIGNS,
      "say whether the statement shows purchases as negative or as positive amounts",
    ),
    currency,
  };
}

function readMapping(pair: string): [heading: string, field: string] {
  const [, heading = "", written = ""] = /^(.+)=([^=]+)$/s.exec(pair) ?? [];
  const target = written.trim();
  const field = /^(?:ignore|x_\w+)$/.test(target)
    ? target
    : HEADINGS.get(headingWords(target))?.field;
  if (field !== undefined) return [headingWords(heading), field];
  throw new Refusal(`--map ${pair} does not name a column and a field`, {
    hint: `write --map "COLUMN=FIELD", where FIELD is ${COLUMNS.map(fieldOf).join(", ")}, ` +
      "currency, period, a key of your own that starts with x_, or ignore",
  });
}

const STATEMENT_FLAGS = ["paid-by", "spending", "currency"];

/** Refuses a flag that would otherwise do nothing. */
function requireOneMode(call: Call, hasFiles: boolean): void {
  if (call.has("to-csv")) {
    const reading = ["date-order", "map", "overwrite", "review", "folder", "encoding"];
    const flag = [...Object.keys(SETTING_FLAGS), ...reading, ...STATEMENT_FLAGS].find(call.has);
    if (!hasFiles && !flag) return;
    throw new Refusal(`--to-csv cannot be used with ${hasFiles ? "files to read" : `--${flag}`}`, {
      hint: "import first, then export: " +
        kitCommand(call, call.tool.name, call.args[0], ...carried(call, "to-csv")),
    });
  }
  const changesSettings = Object.keys(SETTING_FLAGS).some(call.has) && !call.has("review");
  if (!hasFiles && !changesSettings) {
    throw new Refusal("FILE is missing", {
      hint: "name the register first, then the files to read: handover.json systems.csv",
    });
  }
  if (call.has("review") && call.has("overwrite")) {
    throw new Refusal("--review cannot be used with --overwrite", {
      hint: "leave it out: a review changes no register",
    });
  }
  const forStatement = STATEMENT_FLAGS.find(call.has);
  if (forStatement && !call.has("review")) {
    throw new Refusal(`--${forStatement} is for a statement, which only --review reads`, {
      hint: "add --review found.csv",
    });
  }
}

async function runImporter(call: Call): Promise<number> {
  const options = readOptions(call);
  const [named, ...files] = call.args;
  // As in handover.ts, a folder stands for the register in it.
  const path = statOf(named)?.isDirectory ? join(named, "handover.json") : named;
  requireOneMode(call, files.length > 0);
  const csvFile = call.value("to-csv");
  const reviewFile = call.value("review");
  try {
    if (csvFile !== undefined) return exportCsv(path, csvFile, call, options);
    const sources = await openSources(files, options);
    return reviewFile === undefined
      ? importFiles(path, sources, call, options)
      : reviewSources(path, reviewFile, sources, call, options);
  } catch (error) {
    if (!(error instanceof Faults)) throw error;
    const { findings } = error;
    const summary = `register NOT OK: ${findings.length} error(s); nothing written`;
    const json = { ok: false, errors: findings, wrote: [], next: nextAfterErrors(call) };
    finish(call, json, [...findings.map(findingLine), summary]);
    return EXIT.findings;
  }
}

// ── commands/register.ts ─────────────────────────────────────────────────────────────────────────
// Opens the register, with the settings that the command gives it.

/** The key of the register that each flag gives. */
const SETTING_FLAGS = {
  "client": "client",
  "provider": "provider",
  "owner": "client_owner",
  "owner-email": "client_owner_email",
  "provider-email": "provider_email",
  "max-export-age-days": "max_export_age_days",
  "max-drill-age-days": "max_drill_age_days",
  "review-after-days": "review_after_days",
};

function settingOf(call: Call, flag: string): string | number {
  const text = call.value(flag)?.trim() ?? "";
  if (flag.endsWith("-days")) {
    if (/^\d{1,5}$/.test(text)) return Number(text);
    throw new Refusal(`--${flag} must be a whole number of days, from 0 to 99999`, {
      hint: `write it like --${flag} 90`,
    });
  }
  if (flag.endsWith("-email") && asMailAddress(text) instanceof Unreadable) {
    throw new Refusal(`--${flag} must be one mail address`, {
      hint: `write it like --${flag} name@business.example`,
    });
  }
  return text;
}

/** The register, with the names that the flags and the sources give it. Nothing is written. */
function openRegister(
  path: string,
  sources: Source[],
  call: Call,
  options: Options,
  report: Report,
): { text?: string; register: JsonObject } {
  const { text, register } = loadRegister(path);
  const flags = Object.entries(SETTING_FLAGS)
    .filter(([flag]) => call.has(flag))
    .map(([flag, key]): [string, JsonObject] => [`--${flag}`, { [key]: settingOf(call, flag) }]);
  const offers = sources.map(({ file, settings }): [string, JsonObject] => [file, settings ?? {}]);
  const rule = registerRule("the register", new Map(), options.overwrite, [], report);
  mergeSettings(
    register,
    [...flags, ...offers],
    text?.trim() ? rule : { ...rule, onChange: undefined },
  );
  return { text, register };
}

// ── commands/sources.ts ──────────────────────────────────────────────────────────────────────────
// Opens the files that a command names, and reads their entries.

async function openSources(files: string[], options: Options): Promise<Source[]> {
  const sources: Source[] = [];
  for (const file of files) {
    const source = await openSource(file, options);
    // Said at once, since it holds even if the command then fails.
    if (source.reminder) tell(`reminder: ${source.reminder}`);
    sources.push(source);
  }
  return sources;
}

/** A subscription shows only across months, so all the statements are read as one. */
function readStatements(
  statements: Source[],
  names: Names,
  known: Map<string, string>,
  options: Options,
  report: Report,
): Entry[] {
  const { paidBy = "", today } = options;
  if (statements.length === 0) {
    report.warnings.push("--paid-by is for a card or bank statement, and none of the files is one");
  }
  const payer = Parties.named(names, report.readAs).read(paidBy);
  if (payer instanceof Unreadable) {
    throw new Refusal(`--paid-by ${paidBy} ${payer.why}`, {
      hint: "use --paid-by provider or --paid-by client",
    });
  }
  const charges = statements.flatMap(({ charges }) =>
    charges?.(statements.length === 1, report) ?? []
  );
  return subscriptionsIn(charges, { payer, today, known }, report);
}

function readEntries(
  sources: Source[],
  names: Names,
  memory: Memory,
  options: Options,
  report: Report,
): Entry[] {
  const found = sources.map((source) => {
    const entries = source.entries(names, report);
    if (entries.length === 0 && !options.isReview && !source.isReview) {
      throw noRows(
        source.file,
        report.skipped.findLast(({ place }) => place.startsWith(source.file)),
      );
    }
    report.warnings.push(...source.warnings ?? []);
    return entries;
  });
  const entries = found.flat();
  // The statements are read last, since a saved login can show that a payee is a system.
  const statements = sources.filter(({ charges }) => charges);
  const charged = options.paidBy === undefined
    ? []
    : readStatements(statements, names, namesByService(memory, entries), options, report);
  for (const [at, { file, format, charges }] of sources.entries()) {
    const systems = charges
      ? charged.filter(({ place }) => place.includes(file)).length
      : countSystems(found[at], options.isReview, report);
    report.read.push({ file, format, systems });
  }
  const headings = new Set(sources.flatMap(({ headings = [] }) => headings.map(headingWords)));
  for (const heading of options.mapped.keys()) {
    if (!headings.has(heading)) {
      report.warnings.push(`--map: no file has a column ${quoted(heading)}`);
    }
  }
  return [...entries, ...charged];
}

// ── commands/import.ts ───────────────────────────────────────────────────────────────────────────
// Imports files into the register.

interface Outcome {
  report: Report;
  systems: number;
  /** Empty when the import changes nothing. */
  files: NewFile[];
  /** True when --overwrite with these files could undo what `handover.ts done` recorded. */
  mayUndoWork: boolean;
}

/** Works out the whole import, and writes nothing. */
function planImport(path: string, sources: Source[], call: Call, options: Options): Outcome {
  const report = emptyReport();
  const { text, register } = openRegister(path, sources, call, options, report);
  const names = requireNames(register, path);
  const sides = sidesOf(names);
  const systems = systemsOf(register);
  setAt(register, ["systems"], systems);
  const entries = readEntries(sources, names, memoryOf(register), options, report);

  // The decisions come first, so that the other files of the same command respect them.
  const rows = entries.filter(isDecidedRow);
  if (rows.length > 0) {
    const memory = memoryOf(register);
    const resolution = resolveDecisions(rows, memory, report);
    const needs = needNames(memory, resolution);
    mergeSystems(systems, resolution.entries, names, needs, options.overwrite, report);
    rememberDecisions(register, rows, resolution, report);
    warnOfBlankOwners(rows, memoryOf(register), report);
  }
  const memory = memoryOf(register);
  const others = entries.filter((entry) => !isDecidedRow(entry));
  const matching = matchEntries(others, memory, sides, false, report);
  const contradictions = findContradictions(matching.matches, sides, options.today);
  for (const { system, field, evidence } of contradictions) {
    if (field === "ended") report.warnings.push(`${system}: ${evidence}`);
  }
  mergeSystems(systems, matching.entries, names, needNames(memory), options.overwrite, report);
  rememberPeople(register, report.providerPeople);
  // Only the JSON cells of a --to-csv file can bring in a value of the wrong type.
  if (entries.some(({ hasJson }) => hasJson)) requireSound(register, path);

  // Settings alone start a register, so that the next import need not repeat them.
  const isStarted = !text && sources.length === 0;
  const isSame = !isStarted && report.added.length + report.changed.length === 0;
  const files: NewFile[] = isSame ? [] : [[path, registerText(register, systems, path)]];
  if (!isSame && text) files.unshift([`${path}.bak`, text]);

  const whole = wholeNames(names);
  const taken = report.changed.filter((change) => takesFromClient(change, whole));
  if (options.overwrite && taken.length > 0) {
    const which = fewInWords([...new Set(taken.map(({ system }) => system))], 5);
    report.warnings.push(
      `--overwrite replaced the client with someone else in ${which}; if that undoes finished ` +
        `work, copy ${path}.bak over the register before you run anything else`,
    );
  }
  // `done` keeps this file beside every register that it has changed.
  const mayUndoWork = statOf(`${path}.undo.bak`) !== undefined ||
    report.kept.some((kept) => takesFromClient(kept, whole));
  return { report, systems: systems.length, files, mayUndoWork };
}

function freshSheetCommand(call: Call, path: string): string {
  return kitCommand(call, call.tool.name, path, "--to-csv", join(dirname(path), "current.csv"));
}

function noteOnKeptValues(call: Call, path: string, { mayUndoWork }: Outcome): string {
  if (!mayUndoWork) {
    return `to replace the register's values with the file's, run: ${
      sameCommand(call, "--overwrite")
    }`;
  }
  return "a kept value may be finished work, which --overwrite with an older file would undo. " +
    `To change a value, edit and import a fresh spreadsheet: ${freshSheetCommand(call, path)}`;
}

/** The faulty value is in the register by now, so only --overwrite can correct it. */
function nextAfterFault(call: Call, path: string, { report, mayUndoWork }: Outcome): Next {
  const cause = `${WILL_BE_REFUSED}, as the warnings say`;
  if (mayUndoWork || report.kept.length > 0) {
    return {
      text: `${cause}. Correct it in a fresh spreadsheet, and import that with --overwrite`,
      command: freshSheetCommand(call, path),
    };
  }
  return {
    text: `${cause}. Correct those rows, then import again`,
    command: call.has("overwrite") ? sameCommand(call) : sameCommand(call, "--overwrite"),
  };
}

function nextAfterImport(call: Call, path: string, sources: Source[], outcome: Outcome): Next {
  const { report, systems } = outcome;
  if (report.warnings.some((warning) => warning.includes(WILL_BE_REFUSED))) {
    return nextAfterFault(call, path, outcome);
  }
  const today = carried(call, "today");
  if (systems === 0) {
    const list = join(dirname(path), "systems.csv");
    const template = kitPath("templates/systems.csv");
    return {
      text:
        `list the systems in ${list}, as in ${template} (or find them with --review, as --help shows), then import it`,
      command: kitCommand(call, call.tool.name, path, list, ...today),
    };
  }
  // Whoever has decided a review, or changed only a setting, has seen the systems already.
  if (sources.length === 0 || sources.some(({ isReview }) => isReview)) {
    const command = kitCommand(
      call,
      "handover.ts",
      "sheet",
      path,
      join(dirname(path), "out"),
      ...today,
    );
    return { text: "write the questions for the owner", command };
  }
  return {
    text: "list the gaps",
    command: kitCommand(call, "handover.ts", "scan", path, ...today),
  };
}

function importFiles(path: string, sources: Source[], call: Call, options: Options): number {
  const isDryRun = call.has("dry-run");
  const folder = dirname(realPathOf(path));
  if (!isDryRun && !statOf(folder)?.isDirectory) {
    planImport(path, sources, call, options); // A refusal must not leave an empty folder behind.
    makeFolder(folder);
  }
  using _lock = isDryRun ? undefined : lockFolder(folder);
  const outcome = planImport(path, sources, call, options);
  const { report, systems, files: changes } = outcome;
  const wrote = isDryRun ? [] : saveFiles(changes, path);
  const next = isDryRun ? nextAfterDryRun(call) : nextAfterImport(call, path, sources, outcome);

  if (call.has("json")) {
    sayJson({
      ok: true,
      dry_run: isDryRun,
      systems,
      ...reportAsJson(report, sources),
      wrote,
      next,
    });
    return EXIT.fine;
  }
  say(reportLines(report));
  tell(report.warnings.map((warning) => `warning: ${warning}`));
  if (report.kept.length > 0) tell(`note: ${noteOnKeptValues(call, path, outcome)}`);
  say(wrote.map((file) => `wrote ${file}`));
  tellNext(next);
  say(summaryLine(report, systems, isDryRun), "good");
  return EXIT.fine;
}

// ── commands/review.ts ───────────────────────────────────────────────────────────────────────────
// Compares the sources with the register, and writes what differs as a spreadsheet.

function reviewSources(
  path: string,
  file: string,
  sources: Source[],
  call: Call,
  options: Options,
): number {
  if (!/\.csv$/i.test(file)) {
    throw new Refusal(`--review ${file} is not the name of a CSV file`, {
      hint: "use --review found.csv",
    });
  }
  const report = emptyReport();
  const { register } = openRegister(path, sources, call, options, emptyReport());
  const names = namesOf(register);
  if (!names.client || !names.provider) {
    report.warnings.push(
      "without --client and --provider, " +
        "the review cannot tell which logins and folders are the client's or the provider's",
    );
  }
  const sides = sidesOf(names);
  const memory = memoryOf(register);
  const entries = readEntries(sources, names, memory, options, report);
  const matching = matchEntries(entries, memory, sides, true, report);

  // The rows are what an import would add to a copy of the register. An ignored name stays among a
  // job's needs, so that importing the review can warn of it.
  const needs = needNames(memory, { renamed: memory.ignored, leftOut: new Map() });
  const systems = structuredClone(systemsOf(register));
  mergeSystems(systems, matching.entries, names, needs, false, emptyReport());
  const { otherClients } = report.leftOut;
  const review = {
    unlisted: findUnlisted(matching.matches, systems, { memory, sides, otherClients }),
    contradicted: findContradictions(matching.matches, sides, options.today),
  };

  const isDryRun = call.has("dry-run");
  const files = withEarlierCopy(
    file,
    reviewAsCsv(review, register),
    REVIEW_HEADINGS.record,
    "--review",
  );
  if (!isDryRun && !statOf(dirname(file))) makeFolder(dirname(file));
  const wrote = isDryRun ? [] : saveFiles(files, file);
  const { unlisted, contradicted } = review;
  const isClean = unlisted.length + contradicted.length === 0;
  const next = isDryRun
    ? nextAfterDryRun(call)
    : isClean
    ? nextAfterCleanReview(call)
    : nextAfterReview(call, path, file, names);
  if (call.has("json")) {
    const outcome = { ok: isClean, dry_run: isDryRun, systems: memory.listed.size };
    sayJson({ ...outcome, ...reviewAsJson(review), ...reportAsJson(report, sources), wrote, next });
  } else {
    say([...reportLines(report), ...reviewLines(review)]);
    tell(report.warnings.map((warning) => `warning: ${warning}`));
    say(wrote.map((file) => `wrote ${file}`));
    const counts = `${unlisted.length} unlisted, ${contradicted.length} contradicted`;
    tellNext(next);
    say(`review ${isClean ? "OK" : "NOT OK"}: ${counts}`, isClean ? "good" : "warn");
  }
  return isClean ? EXIT.fine : EXIT.findings;
}

function nextAfterCleanReview(call: Call): Next {
  const args = call.argv.filter((arg, at) =>
    !/^--today(=|$)/.test(arg) && call.argv[at - 1] !== "--today"
  );
  return {
    text: "there is nothing to decide. Come back next quarter, with new exports",
    command: kitCommand(call, call.tool.name, ...args),
  };
}

/** A review writes no register, so the settings that it was given must be given again. */
function nextAfterReview(call: Call, path: string, file: string, names: Names): Next {
  const missing = missingNames(names).flatMap((flag) => [`--${flag}`, "NAME"]);
  const given = [...Object.keys(SETTING_FLAGS), "today"].flatMap((flag) => carried(call, flag));
  return {
    text: `in ${file}, write add, ignore or same as NAME under Decision (for a contradiction, ` +
      "update or keep), say who owns each under Account owner and Admins, then import it",
    command: kitCommand(call, call.tool.name, path, file, ...given, ...missing),
  };
}

// ── commands/export.ts ───────────────────────────────────────────────────────────────────────────
// Writes the register as a spreadsheet, for --to-csv.

function exportCsv(path: string, file: string, call: Call, options: Options): number {
  if (!statOf(path)) throw cannotRead(path, "there is no such file");
  const { register } = loadRegister(path);
  const systems = systemsOf(register);
  if (systems.length === 0) {
    throw new Refusal(`${path} has no systems`, { hint: "start from templates/systems.csv" });
  }
  if (systems.length > MAX_SYSTEMS) throw tooManySystems(path);
  const message = "holds what looks like a secret, which would be copied: remove it";
  const secrets = secretPaths(register).map((path) => ({ code: "C05", path, message }));
  if (secrets.length > 0) throw new Faults(secrets);
  const text = registerAsCsv(register, requireNames(register, path), options);
  const files = withEarlierCopy(file, text, SIDE_COLUMNS.settings, "--to-csv");

  const isDryRun = call.has("dry-run");
  const wrote = isDryRun ? [] : saveFiles(files, file);
  const summary = `${isDryRun ? "dry run" : "export"} OK: ${systems.length} system(s)`;
  const command = kitCommand(
    call,
    call.tool.name,
    path,
    file,
    "--overwrite",
    ...carried(call, "today"),
  );
  const next = isDryRun
    ? nextAfterDryRun(call)
    : { text: `edit ${file}, then bring your changes back`, command };
  finish(call, { ok: true, dry_run: isDryRun, systems: systems.length, wrote, next }, [summary]);
  return EXIT.fine;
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

// ── lib/csv.ts ───────────────────────────────────────────────────────────────────────────────────
// Reads CSV as spreadsheets save it, with any separator, title rows and line ends.

const CSV_LIMIT_MIB = 200;
/** As wide as a spreadsheet can be. */
const CSV_LIMIT_COLUMNS = 16_384;
const CSV_LIMIT_CELL_LENGTH = 1_000_000;
const CSV_LIMIT_TITLE_ROWS = 100;

/** Excel's way to name the separator. It is no row. */
const SEPARATOR_LINE = /^"?sep=([^\r\n"])"?[,;\t]*(?:\r\n?|\n)/i;

/** Numbered as a spreadsheet shows it: from 1, with titles and empty rows. Cells are trimmed. */
interface CsvRow {
  number: number;
  cells: string[];
  /** How many cells it had in the file, before any were added to fill it out. */
  width: number;
}

/** Names the place and never quotes a cell, since the file may be a list of passwords. */
class CsvFault extends Refusal {
  constructor(path: string, row: number, column: number | string, what: string, hint: string) {
    const name = typeof column === "number" ? column + 1 : `"${column}"`;
    super(`${path}, row ${row}, column ${name}: ${what}`, { hint });
  }
}

/** Equal for headings that differ only in letter case, spacing or underscores. */
function foldHeading(heading: string): string {
  return heading.normalize("NFC").toLowerCase().replace(/[\s_\u200b]+/g, " ").trim();
}

/** Says whether a row is the header, given its folded cells. */
type HeaderTest = (row: string[]) => boolean;

/** The header of a table, and the rules that the rows below it must keep. */
class TableHead {
  /** The header's cells, folded. */
  readonly headings: string[];
  readonly decimalMark: "." | ",";
  /** Rows that only repeat the header, as in exports joined end to end. */
  readonly repeatedHeaders: number[] = [];
  private widest?: number;

  /** A workbook has no separator: each of its cells has a place, and cannot slip sideways. */
  constructor(readonly path: string, readonly header: CsvRow, readonly separator?: string) {
    this.headings = header.cells.map(foldHeading);
    this.decimalMark = separator === ";" ? "," : ".";
  }

  /** Every place where a heading stands. */
  columnsHeaded(heading: string): number[] {
    const folded = foldHeading(heading);
    return [...this.headings.keys()].filter((at) => this.headings[at] === folded);
  }

  /** Where a heading stands. Two columns of that name are a fault, since either could be meant. */
  column(heading: string): number | undefined {
    const [first, second] = this.columnsHeaded(heading);
    if (second === undefined) return first;
    const what = `has the same heading as column ${first + 1}`;
    throw new CsvFault(this.path, this.header.number, second, what, "rename or delete one of them");
  }

  /** Fills a row out to the header's width. False for a title, the header, or a repeat of it. */
  admit(row: CsvRow): boolean {
    const { number, cells } = row;
    if (number <= this.header.number) return false;
    if (this.separator) this.refuseWideRow(row);
    while (cells.length < this.headings.length) cells.push("");
    if (!this.separator) row.width = this.headings.length;
    if (!this.isHeader(cells)) return true;
    this.repeatedHeaders.push(number);
    return false;
  }

  /** Some programs end every row with a separator. One wider row alone has slipped sideways. */
  private refuseWideRow({ number, cells }: CsvRow): void {
    const width = this.headings.length;
    this.widest ??= Math.max(cells.length, width);
    const spills = cells.length > width && cells.slice(width).some(Boolean);
    if (cells.length <= this.widest && !spills) return;
    const what = `the row has ${cells.length} cells and the header ${width}`;
    const hint = "put double quotes around any cell that holds the separator";
    throw new CsvFault(this.path, number, width, what, hint);
  }

  /** Lengths are compared first, which settles nearly every row at no cost. */
  private isHeader(cells: string[]): boolean {
    return this.header.cells.every((heading, at) => heading.length === cells[at].length) &&
      this.headings.every((heading, at) => heading === foldHeading(cells[at]));
  }
}

/** The first row near the top that `isHeader` accepts. */
function headerAmong(rows: Iterable<CsvRow>, isHeader: HeaderTest): CsvRow | undefined {
  let titles = 0;
  for (const row of rows) {
    if (isHeader(row.cells.map(foldHeading))) return row;
    titles++;
    if (titles > CSV_LIMIT_TITLE_ROWS) return undefined;
  }
}

/** A table that is all in memory. Rows are split as they are asked for. */
class Csv extends TableHead {
  private constructor(
    path: string,
    header: CsvRow,
    /** Every row as it stands in the file, for a table that has no header. */
    readonly records: () => Iterable<CsvRow>,
    separator?: string,
  ) {
    super(path, header, separator);
  }

  /**
   * The header is the first row that `isHeader` accepts, and the separator is the one that splits
   * that row most. Undefined when no row near the top is accepted.
   */
  static open(text: string, path: string, isHeader: HeaderTest): Csv | undefined {
    const declared = SEPARATOR_LINE.exec(text);
    const readings = (declared ? [declared[1]] : [",", ";", "\t"]).flatMap((separator) => {
      const records = (): Iterable<CsvRow> => new CsvSplitter(path, separator).rows(text, true);
      try {
        const header = headerAmong(records(), isHeader);
        return header ? [new Csv(path, header, records, separator)] : [];
      } catch (error) {
        if (error instanceof CsvFault) return []; // Under the wrong separator, quotes look broken.
        throw error;
      }
    });
    return readings.sort(({ header: a }, { header: b }) =>
      a.number - b.number || b.cells.length - a.cells.length
    )[0];
  }

  /** The same for the rows of a workbook's sheet. */
  static ofRows(rows: CsvRow[], path: string, isHeader: HeaderTest): Csv | undefined {
    const header = headerAmong(rows, isHeader);
    return header && new Csv(path, header, () => rows);
  }

  /** Each row below the header that holds anything, without repeats of the header. */
  *rows(): Generator<CsvRow> {
    this.repeatedHeaders.length = 0;
    for (const row of this.records()) if (this.admit(row)) yield row;
  }
}

const QUOTE_CODE = 0x22;
const SPACE_CODE = 0x20;
const RETURN_CODE = 0x0d;
const NEWLINE_CODE = 0x0a;

/**
 * Splits text into the records of RFC 4180, with any line ends and with spaces around the quotes. The
 * text may come in pieces that end anywhere.
 */
class CsvSplitter {
  private text = "";
  private at = 0;
  private rowNumber = 0;
  private hasStarted = false;
  /** An unfinished row is tried again only when its text has doubled, which keeps the work linear. */
  private retryLength = 0;
  private readonly separatorCode: number;
  /** The next of each character that can end a cell. Each is looked for again once it is passed. */
  private nextSeparator = -1;
  private nextNewline = -1;
  private nextReturn = -1;

  constructor(private readonly path: string, private readonly separator: string) {
    this.separatorCode = separator.charCodeAt(0);
  }

  /** The rows that this piece completes, without empty ones. */
  *rows(piece: string, isLast: boolean): Generator<CsvRow> {
    this.text += piece;
    if (!isLast && this.text.length < this.retryLength) return;
    this.nextSeparator = -1;
    this.nextNewline = -1;
    this.nextReturn = -1;
    let start = this.hasStarted ? 0 : SEPARATOR_LINE.exec(this.text)?.[0].length ?? 0;
    while (start < this.text.length) {
      this.at = start;
      const cells = this.readRecord(isLast);
      if (!cells) break;
      start = this.at;
      this.hasStarted = true;
      this.rowNumber++;
      if (cells.some(Boolean)) yield { number: this.rowNumber, cells, width: cells.length };
    }
    if (this.hasStarted) this.text = this.text.slice(start);
    this.retryLength = this.text.length * 2;
  }

  /** Undefined when the record may go on in the next piece. */
  private readRecord(isLast: boolean): string[] | undefined {
    const { text } = this;
    const cells: string[] = [];
    let ending: number;
    do {
      const cell = this.readCell(cells.length, isLast);
      if (cell === undefined) return undefined;
      cells.push(cell);
      ending = text.charCodeAt(this.at);
      this.at++;
    } while (ending === this.separatorCode);
    if (ending === RETURN_CODE && text.charCodeAt(this.at) === NEWLINE_CODE) this.at++;
    return isLast || this.at < text.length ? cells : undefined;
  }

  /** Reads up to the separator or line end that follows the cell. */
  private readCell(column: number, isLast: boolean): string | undefined {
    const { text } = this;
    let start = this.at;
    while (start < text.length && text.charCodeAt(start) === SPACE_CODE) start++;
    const opensQuote = start < text.length && text.charCodeAt(start) === QUOTE_CODE;
    const close = opensQuote ? closingQuote(text, start) : start;
    this.at = this.endOfCell(close);
    if (this.at === text.length && !isLast) return undefined;
    const cell = text.slice(start, this.at).trim();
    const isQuoted = opensQuote && cell.length === close + 1 - start;
    // Text after the closing quote, as in `"Best" plan`, is as typed, unless it has eaten rows.
    if (opensQuote && !isQuoted && (close === text.length || /[\r\n]/.test(cell))) {
      const hint = 'close the quote, or write a quote inside a cell twice ("")';
      throw this.fault(column, "a quote opens and does not close", hint);
    }
    if (cell.length > CSV_LIMIT_CELL_LENGTH) {
      const what = `the cell is longer than the limit of ${CSV_LIMIT_CELL_LENGTH} characters`;
      throw this.fault(column, what);
    }
    if (column >= CSV_LIMIT_COLUMNS) {
      throw this.fault(column, `the row is wider than the limit of ${CSV_LIMIT_COLUMNS} columns`);
    }
    return isQuoted ? cell.slice(1, -1).replaceAll('""', '"').trim() : cell;
  }

  private endOfCell(from: number): number {
    if (this.nextSeparator < from) this.nextSeparator = this.placeOf(this.separator, from);
    if (this.nextNewline < from) this.nextNewline = this.placeOf("\n", from);
    if (this.nextReturn < from) this.nextReturn = this.placeOf("\r", from);
    return Math.min(this.nextSeparator, this.nextNewline, this.nextReturn);
  }

  private placeOf(character: string, from: number): number {
    const at = this.text.indexOf(character, from);
    return at < 0 ? this.text.length : at;
  }

  private fault(column: number, what: string, hint = "check that it is a CSV file"): CsvFault {
    return new CsvFault(this.path, this.rowNumber + 1, column, what, hint);
  }
}

/** The place of the quote that closes the one at `open`, or else the end of the text. */
function closingQuote(text: string, open: number): number {
  let close = text.indexOf('"', open + 1);
  while (close >= 0 && text[close + 1] === '"') close = text.indexOf('"', close + 2);
  return close < 0 ? text.length : close;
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

// ── lib/cell_formats.ts ──────────────────────────────────────────────────────────────────────────
// Writes a workbook's number as text, by its cell's format. The format says what the number is: a
// date, a time, a percentage or money. It never rounds the number, and dates are written year first.

type CellFormat = (value: number) => string;

/** A workbook names these formats by number alone (ECMA-376, part 1, 18.8.30). */
const BUILT_IN_FORMATS: [code: string, ids: number[]][] = [
  ["0%", [9, 10]],
  ["yyyy-mm-dd", [14, 15, 16, 17, 27, 28, 29, 30, 31, 36, 50, 51, 52, 53, 54, 57, 58]],
  ["yyyy-mm-dd h:mm", [22]],
  ["h:mm", [18, 20, 32]],
  ["h:mm:ss", [19, 21, 33]],
  ["[h]:mm:ss", [46]],
  ["mm:ss", [45, 47]],
];

/** Text in quotes, escaped and padding characters, and brackets other than those of elapsed time. */
const FORMAT_LITERALS = /"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]|general|am\/pm|a\/p/gi;

function builtInFormatCode(id: number): string {
  return BUILT_IN_FORMATS.find(([, ids]) => ids.includes(id))?.[0] ?? "General";
}

function cellFormatOf(code: string, countsFrom1904: boolean): CellFormat {
  const [marks] = code.replace(FORMAT_LITERALS, "").toLowerCase().split(";");
  const showsTime = /[hs]|\[m/.test(marks);
  if (/[dy]/.test(marks) || (marks.includes("m") && !showsTime)) {
    return (value) => serialAsDate(value, countsFrom1904, showsTime);
  }
  if (showsTime) return (value) => serialAsTime(value, marks);
  if (marks.includes("%")) return (value) => `${plainDigits(value * 100)}%`;
  if (/^00+$/.test(marks)) {
    return (value) => plainDigits(value).replace(/^\d+$/, (all) => all.padStart(marks.length, "0"));
  }
  const currency = currencyInFormat(code);
  if (!currency) return plainDigits;
  // A fourth decimal keeps an amount such as 12.345 euros from being taken for thousands.
  return (value) => currency + plainDigits(value).replace(/\.\d{3}$/, "$&0");
}

/** The currency is in brackets before a locale, as in `[$€-407]`, or it stands alone. */
function currencyInFormat(code: string): string {
  const named = /\[\$([^\]-]+)/.exec(code)?.[1];
  const sign = /[$\u00a3\u00a5\u20ac]/.exec(code.replace(/\[[^\]]*\]|_./g, ""))?.[0];
  const currency = named ?? sign ?? "";
  return /^(?:[A-Z]{0,2}\p{Sc}|[A-Z]{3})$/u.test(currency) ? currency : "";
}

/** A spreadsheet keeps 15 digits. A longer number has lost some, and is written so that it shows. */
function plainDigits(value: number): string {
  if (Math.abs(value) >= 1e15) return value.toExponential().toUpperCase();
  return `${Number.isInteger(value) ? value : Number(value.toPrecision(15))}`;
}

/** A date is stored as a count of days, with the time of day as its fraction. */
function serialAsDate(serial: number, countsFrom1904: boolean, showsTime: boolean): string {
  const dayZero = countsFrom1904 ? Date.UTC(1904, 0, 1) : Date.UTC(1899, 11, 30);
  const date = new Date(dayZero + Math.round(serial * DAY_MS));
  if (serial < 0 || !(date.getUTCFullYear() <= 9999)) return plainDigits(serial);
  const [day, time] = date.toISOString().replace(/(\.000)?Z$/, "").split("T");
  return showsTime || time !== "00:00:00" ? `${day} ${time}` : day;
}

/** A time of day or a duration, in the parts that the format shows. The first part has no limit. */
function serialAsTime(serial: number, marks: string): string {
  const ms = Math.round(Math.abs(serial) * DAY_MS);
  const sign = serial < 0 ? "-" : "";
  const twoDigits = (part: number): string => `${part < 10 ? "0" : ""}${part}`;
  const minutes = Math.floor(ms / 60_000);
  const seconds = ms % 60_000 / 1000;
  if (!/[hm]/.test(marks)) return `${sign}${ms / 1000}`;
  if (!/[hs]/.test(marks)) return sign + plainDigits(ms / 60_000);
  const parts = marks.includes("h") ? [Math.floor(minutes / 60), minutes % 60] : [minutes];
  if (marks.includes("s") || seconds > 0) parts.push(seconds);
  return sign + parts.map(twoDigits).join(":");
}

// ── lib/xml.ts ───────────────────────────────────────────────────────────────────────────────────
// Reads XML as it arrives, tag by tag. It knows no document types, and fetches nothing.

/** Told of each part of a document in turn. Names come without their namespace prefix. */
interface XmlListener {
  open(name: string, attributes: string): void;
  text?(text: string): void;
  close?(name: string): void;
}

/** No tag or text in a workbook comes near this length, so one that passes it never ends. */
const XML_LIMIT_TOKEN_LENGTH = 4_000_000;

const XML_TAG = /<(\/?)(?:[\w.-]+:)?([\w.-]+)(\s[^<>"']*(?:(?:"[^<"]*"|'[^<']*')[^<>"']*)*|\/)?>/y;
const XML_ASIDE = /<!\[CDATA\[(.*?)\]\]>|<!--.*?-->|<\?.*?\?>/sy;
const XML_ENTITIES: Record<string, string> = { lt: "<", gt: ">", amp: "&", quot: '"', apos: "'" };

/** Takes a document in pieces that may end anywhere. Throws an `Error` if it is not well formed. */
class XmlReader {
  private rest = "";
  private depth = 0;

  constructor(private readonly listener: XmlListener) {}

  read(piece: string): void {
    const text = this.rest + piece;
    let at = 0;
    for (let tag = text.indexOf("<"); tag >= 0; tag = text.indexOf("<", at)) {
      if (tag > at) this.listener.text?.(unescapeXml(text.slice(at, tag)));
      at = this.readMarkup(text, tag);
      if (at === tag) break; // The rest of it is in the next piece.
    }
    this.rest = text.slice(at);
    if (this.rest.length > XML_LIMIT_TOKEN_LENGTH) throw new Error("a tag or a text does not end");
  }

  end(): void {
    if (this.depth !== 0 || this.rest.trim()) throw new Error("the XML breaks off");
  }

  /** Gives the place after the markup that starts at `at`, or `at` itself if it is incomplete. */
  private readMarkup(text: string, at: number): number {
    XML_TAG.lastIndex = at;
    const tag = XML_TAG.exec(text);
    if (!tag) {
      XML_ASIDE.lastIndex = at;
      const aside = XML_ASIDE.exec(text);
      if (aside?.[1]) this.listener.text?.(aside[1]);
      return at + (aside?.[0].length ?? 0);
    }
    const [whole, slash, name, attributes = ""] = tag;
    if (!slash) {
      this.depth++;
      this.listener.open(name, attributes);
    }
    if (slash || attributes.endsWith("/")) {
      this.depth--;
      this.listener.close?.(name);
    }
    return at + whole.length;
  }
}

/** Gives a function that finds one attribute, under any prefix, among those of a tag. */
function xmlAttribute(name: string): (attributes: string) => string | undefined {
  const pattern = new RegExp(`[\\s:]${name}\\s*=\\s*(?:"([^"]*)"|'([^']*)')`);
  return (attributes) => {
    const found = pattern.exec(attributes);
    return found ? unescapeXml(found[1] ?? found[2]) : undefined;
  };
}

function unescapeXml(text: string): string {
  if (!text.includes("&")) return text;
  return text.replace(
    /&(?:(lt|gt|amp|quot|apos)|#(\d+|x[\da-fA-F]+));/g,
    (_, name, code) => name ? XML_ENTITIES[name] : String.fromCodePoint(Number(`0${code}`)),
  );
}

// ── lib/sheet_cells.ts ───────────────────────────────────────────────────────────────────────────
// Turns the XML of a workbook's sheet into rows of text.

/** The text of a cell whose formula was saved without its result. */
const NOT_CALCULATED = "#NOT CALCULATED";

/** What a sheet's cells refer to by number. */
interface CellTables {
  strings: string[];
  formats: CellFormat[];
}

/** Its message is the cell's place, and never its content, which may be a password. */
class DamagedCell extends Error {}

/** Gathers the text of a string or a cell. It may come in several runs, each with its own style. */
class RunsListener implements XmlListener {
  private gathered = "";
  private isInValue = false;
  /** Japanese text may carry a guide to its pronunciation, which is no part of it. */
  private isInGuide = false;

  open(name: string, _attributes: string): void {
    if (name === "rPh") this.isInGuide = true;
    this.isInValue = (name === "t" || name === "v") && !this.isInGuide;
  }

  text(text: string): void {
    if (this.isInValue) this.gathered += text;
  }

  close(name: string): void {
    if (name === "rPh") this.isInGuide = false;
    this.isInValue = false;
  }

  /** A character that XML cannot hold is written as its code, like `_x000D_`. */
  protected takeText(): string {
    const text = this.gathered;
    this.gathered = "";
    return text.replace(/_x([\da-f]{4})_/gi, (_, code) => String.fromCharCode(parseInt(code, 16)))
      .trim();
  }
}

class SharedStringsListener extends RunsListener {
  readonly strings: string[] = [];

  override close(name: string): void {
    super.close(name);
    if (name === "si") this.strings.push(this.takeText());
  }
}

class SheetListener extends RunsListener {
  /** The rows that are complete. Whoever reads the sheet takes them out. */
  readonly rows: CsvRow[] = [];
  private readonly placeIn = xmlAttribute("r");
  private readonly typeIn = xmlAttribute("t");
  private readonly styleIn = xmlAttribute("s");
  private readonly plainFormat = cellFormatOf("General", false);
  private rowNumber = 0;
  private cells: string[] = [];
  private column = -1;
  private cellAttributes = "";
  private hasFormula = false;

  constructor(private readonly tables: CellTables) {
    super();
  }

  override open(name: string, attributes: string): void {
    super.open(name, attributes);
    if (name === "row") this.openRow(attributes);
    else if (name === "c") this.openCell(attributes);
    else if (name === "f") this.hasFormula = true;
  }

  override close(name: string): void {
    super.close(name);
    if (name === "c") this.closeCell();
    if (name === "row" && this.cells.length > 0) {
      this.rows.push({ number: this.rowNumber, cells: this.cells, width: this.cells.length });
    }
  }

  /** A row or a cell that does not give its place follows the one before. */
  private openRow(attributes: string): void {
    const number = Number(this.placeIn(attributes) ?? this.rowNumber + 1);
    const isInOrder = Number.isInteger(number) && number > this.rowNumber;
    if (!isInOrder) throw new DamagedCell(`the row after row ${this.rowNumber}`);
    this.rowNumber = number;
    this.cells = [];
    this.column = -1;
  }

  private openCell(attributes: string): void {
    const place = this.placeIn(attributes);
    const column = place === undefined ? this.column + 1 : columnOfPlace(place);
    if (column <= this.column || column >= CSV_LIMIT_COLUMNS) throw this.damage();
    this.column = column;
    this.cellAttributes = attributes;
    this.hasFormula = false;
  }

  private closeCell(): void {
    const text = this.cellText(this.takeText());
    if (text === undefined) throw this.damage();
    if (text === "") return;
    while (this.cells.length < this.column) this.cells.push("");
    this.cells.push(text);
  }

  /** Undefined when the stored value cannot be of the cell's type. */
  private cellText(stored: string): string | undefined {
    const type = this.typeIn(this.cellAttributes) ?? "n";
    if (stored === "") return this.hasFormula && type === "n" ? NOT_CALCULATED : "";
    if (type === "s") return this.tables.strings[Number(stored)];
    if (type === "b") return /^(1|true)$/.test(stored) ? "TRUE" : "FALSE";
    if (type !== "n") return stored;
    const style = Number(this.styleIn(this.cellAttributes) ?? 0);
    const format = this.tables.formats[style] ?? this.plainFormat;
    const value = Number(stored);
    return Number.isFinite(value) ? format(value) : undefined;
  }

  private damage(): DamagedCell {
    return new DamagedCell(`row ${this.rowNumber}, column ${Math.max(this.column + 1, 1)}`);
  }
}

/** "A1" is in column 0, and "AA1" in column 26. */
function columnOfPlace(place: string): number {
  let column = 0;
  for (const letter of place) {
    if (letter < "A" || letter > "Z") break;
    column = column * 26 + letter.charCodeAt(0) - 64;
  }
  return column - 1;
}

// ── lib/streams.ts ───────────────────────────────────────────────────────────────────────────────
// Reads a stream of bytes as text, a piece at a time.

/** Text is handed on in pieces of at most this many bytes, so that few rows are in memory at once. */
const TEXT_PIECE_BYTES = 16 * 1024;

/** As much of a `ReadableStream` as is needed here. Deno takes a while to load the whole of one. */
interface ByteStream {
  getReader(): {
    /** At the end there is no value. */
    read(): Promise<{ value?: Uint8Array }>;
    cancel(): Promise<void>;
  };
}

/** `decode` is given each piece of bytes, and at the end nothing, as `TextDecoder` expects. */
async function* textPieces(
  stream: ByteStream,
  decode: (bytes?: Uint8Array) => string,
): AsyncGenerator<string> {
  // Safari cannot loop over a stream with `for await`.
  const reader = stream.getReader();
  try {
    for (let read = await reader.read(); read.value; read = await reader.read()) {
      for (let at = 0; at < read.value.length; at += TEXT_PIECE_BYTES) {
        yield decode(read.value.subarray(at, at + TEXT_PIECE_BYTES));
      }
    }
    yield decode();
  } finally {
    // If the stream has failed, reading it has thrown that error already.
    await reader.cancel().catch(() => {});
  }
}

/** A `decode` for `textPieces`. It throws a `TypeError` at bytes that are not in the encoding. */
function strictDecoder(encoding: string): (bytes?: Uint8Array) => string {
  const decoder = new TextDecoder(encoding, { fatal: true });
  return (bytes) => decoder.decode(bytes, { stream: bytes !== undefined });
}

// ── lib/zip.ts ───────────────────────────────────────────────────────────────────────────────────
// Lists the members of a zip archive, and unpacks them piece by piece.

/** One file in an archive. */
interface ZipMember {
  name: string;
  /** As the archive states it. Unpacking fails if it is untrue. */
  size: number;
  isDeflated: boolean;
  checksum: number;
  packed: Uint8Array<ArrayBuffer>;
}

const ZIP_MARKS = { member: 0x02014b50, end: 0x06054b50 };

/** In a 32-bit field, this says that the true value is in the 64-bit extension. */
const ZIP_SEE_EXTENSION = 0xffffffff;

/** Deflate packs a thousand to one at most, so a piece of this size unpacks to 16 MiB or less. */
const ZIP_PIECE_BYTES = 16 * 1024;

/** Reads the directory at the archive's end. Throws an `Error` if it is damaged. */
function zipMembers(bytes: Uint8Array<ArrayBuffer>): ZipMember[] {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const short = (at: number): number => view.getUint16(at, true);
  const word = (at: number): number => view.getUint32(at, true);
  const members: ZipMember[] = [];
  let at = startOfZipDirectory(view);
  while (word(at) === ZIP_MARKS.member) {
    const nameEnd = at + 46 + short(at + 28);
    const extrasEnd = nameEnd + short(at + 30);
    const longValues = longZipValues(view, nameEnd, extrasEnd);
    const field = (offset: number): number =>
      word(at + offset) === ZIP_SEE_EXTENSION ? longValues.shift() ?? 0 : word(at + offset);
    // The extension holds its values in this order.
    const size = field(24);
    const packedSize = field(20);
    const header = field(42);
    const start = header + 30 + short(header + 26) + short(header + 28);
    members.push({
      name: new TextDecoder().decode(bytes.subarray(at + 46, nameEnd)),
      size,
      isDeflated: short(at + 10) !== 0,
      checksum: word(at + 16),
      packed: bytes.subarray(start, start + packedSize),
    });
    at = extrasEnd + short(at + 32);
  }
  return members;
}

function startOfZipDirectory(view: DataView): number {
  // The last record may be followed by a comment, so it is found by looking backwards.
  let end = view.byteLength - 22;
  while (view.getUint32(end, true) !== ZIP_MARKS.end) end--;
  const start = view.getUint32(end + 16, true);
  if (start !== ZIP_SEE_EXTENSION) return start;
  const longEnd = Number(view.getBigUint64(end - 12, true));
  return Number(view.getBigUint64(longEnd + 48, true));
}

/** The values of the 64-bit extension, which is the extra field with the number 1. */
function longZipValues(view: DataView, from: number, to: number): number[] {
  for (let at = from; at + 4 <= to; at += 4 + view.getUint16(at + 2, true)) {
    if (view.getUint16(at, true) !== 1) continue;
    const length = Math.floor(view.getUint16(at + 2, true) / 8);
    return Array.from(
      { length },
      (_, index) => Number(view.getBigUint64(at + 4 + index * 8, true)),
    );
  }
  return [];
}

/** The member's bytes. The stream fails if they do not have the stated size and checksum. */
function unzipped(member: ZipMember): ReadableStream<Uint8Array> {
  const pieces = asGzip(member);
  const packed = new ReadableStream<BufferSource>({
    pull(stream): void {
      const piece = pieces.next();
      if (piece.done) stream.close();
      else stream.enqueue(piece.value);
    },
  });
  let size = 0;
  const withinSize = new TransformStream<Uint8Array, Uint8Array>({
    transform(piece, stream): void {
      size += piece.length;
      if (size > member.size) throw new Error(`${member.name} is larger than it states`);
      stream.enqueue(piece);
    },
  });
  return packed.pipeThrough(new DecompressionStream("gzip")).pipeThrough(withinSize);
}

/** Gzip has the same packing and the same checksum as zip, and the runtime checks it for us. */
function* asGzip(member: ZipMember): Generator<Uint8Array<ArrayBuffer>> {
  const { packed, isDeflated } = member;
  const plainBlockHeader = (isLast: boolean, length: number): Uint8Array<ArrayBuffer> =>
    Uint8Array.of(Number(isLast), length, length >> 8, ~length, ~length >> 8);
  yield Uint8Array.of(0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0);
  for (let at = 0; at < packed.length; at += ZIP_PIECE_BYTES) {
    const piece = packed.subarray(at, at + ZIP_PIECE_BYTES);
    if (!isDeflated) yield plainBlockHeader(false, piece.length);
    yield piece;
  }
  if (!isDeflated) yield plainBlockHeader(true, 0);
  const trailer = new DataView(new ArrayBuffer(8));
  trailer.setUint32(0, member.checksum, true);
  trailer.setUint32(4, member.size, true);
  yield new Uint8Array(trailer.buffer);
}

// ── lib/workbook.ts ──────────────────────────────────────────────────────────────────────────────
// Reads an .xlsx workbook as rows of text, as a CSV of each sheet would give them. A workbook is a zip
// archive of XML parts (ECMA-376). A sheet is unpacked as it is read, and none of its rows is kept.

const WORKBOOK_LIMIT_MIB = 500;

interface WorkbookSheet {
  name: string;
  /** A person who opened the workbook would not see it, so it is never the sheet that is read. */
  isHidden: boolean;
  /** The rows that hold anything, a batch at a time. Each call starts again from the top. */
  batches(): AsyncGenerator<CsvRow[]>;
}

/** A link from one part to another. `kind` is the last word of its type, such as "worksheet". */
interface PartLink {
  id: string;
  kind: string;
  part: string;
}

/** Whether a file is named as a workbook. Other spreadsheets are refused, with the way to export. */
function isWorkbook(path: string): boolean {
  const other = /\.(xls|xlsb|numbers|ods)$/i.exec(path);
  if (!other) return /\.xls[xm]$/i.test(path);
  throw new Refusal(`${path} is a ${other[0].toLowerCase()} spreadsheet, which cannot be read`, {
    hint: "open it, and export or save it as .xlsx or as CSV",
  });
}

/** The sheets in order. */
async function openWorkbook(
  bytes: Uint8Array<ArrayBuffer>,
  path: string,
): Promise<WorkbookSheet[]> {
  const parts = WorkbookParts.open(bytes, path);
  const book = (await parts.linksOf("")).find(({ kind }) => kind === "officeDocument")?.part;
  if (!book) throw damagedWorkbook(path, "it has no list of sheets");
  const links = await parts.linksOf(book);
  const partOfKind = (wanted: string): string | undefined =>
    links.find(({ kind }) => kind === wanted)?.part;
  const tags = await parts.tagsOf(book);
  const countsFrom1904 = tags.some((tag) =>
    tag.name === "workbookPr" && /^(1|true)$/.test(tag.get("date1904"))
  );
  const styles = partOfKind("styles");
  const strings = partOfKind("sharedStrings");
  const tables = {
    strings: strings ? await readSharedStrings(parts, strings) : [],
    formats: styles ? cellFormatsIn(await parts.tagsOf(styles), countsFrom1904) : [],
  };
  return tags.filter((tag) => tag.name === "sheet")
    .flatMap((tag) => {
      const link = links.find(({ id }) => id === tag.get("id"));
      const isHidden = /hidden/i.test(tag.get("state"));
      if (!link && isHidden) return [];
      if (!link) throw damagedWorkbook(path, `the sheet "${tag.get("name")}" is missing`);
      const batches = (): AsyncGenerator<CsvRow[]> => sheetBatches(parts, link.part, tables);
      return link.kind === "worksheet" ? [{ name: tag.get("name"), isHidden, batches }] : [];
    });
}

/** A whole sheet at once, for a reader that keeps every row anyway. */
async function rowsOfSheet(sheet: WorkbookSheet): Promise<CsvRow[]> {
  return (await Array.fromAsync(sheet.batches())).flat();
}

function damagedWorkbook(path: string, what: string): Refusal {
  return new Refusal(`${path} cannot be read as a workbook: ${what}`, {
    hint: "export it again, or open it and save it as .xlsx with no password, or as CSV",
  });
}

/** An opening tag of a small part. An attribute that it lacks is empty. */
interface PartTag {
  name: string;
  get(attribute: string): string;
}

/** The XML parts of one workbook, by name. */
class WorkbookParts {
  private constructor(private readonly members: ZipMember[], private readonly path: string) {}

  static open(bytes: Uint8Array<ArrayBuffer>, path: string): WorkbookParts {
    let members: ZipMember[];
    try {
      members = zipMembers(bytes);
    } catch {
      throw damagedWorkbook(path, "it is cut short, has a password, or is another kind of file");
    }
    if (members.reduce((sum, { size }) => sum + size, 0) > WORKBOOK_LIMIT_MIB * MIB) {
      throw new Refusal(`${path} unpacks to more than the limit of ${WORKBOOK_LIMIT_MIB} MiB`, {
        hint: "save the sheet as CSV, or split it",
      });
    }
    return new WorkbookParts(members, path);
  }

  /** Tells `listener` of the whole part, and pauses after each piece of it. */
  async *read(part: string, listener: XmlListener): AsyncGenerator<void> {
    const member = this.members.find(({ name }) => name.toLowerCase() === part.toLowerCase());
    if (!member) throw damagedWorkbook(this.path, `its part ${part} is missing`);
    const xml = new XmlReader(listener);
    try {
      for await (const piece of textPieces(unzipped(member), strictDecoder("utf-8"))) {
        xml.read(piece);
        yield;
      }
      xml.end();
    } catch (error) {
      const place = error instanceof DamagedCell ? `, at ${error.message}` : "";
      throw damagedWorkbook(this.path, `its part ${part} is damaged${place}`);
    }
  }

  async tagsOf(part: string): Promise<PartTag[]> {
    const tags: PartTag[] = [];
    const open = (name: string, attributes: string): void => {
      tags.push({ name, get: (attribute) => xmlAttribute(attribute)(attributes) ?? "" });
    };
    await Array.fromAsync(this.read(part, { open }));
    return tags;
  }

  /** The links of a part, or with "" those of the archive itself. */
  async linksOf(part: string): Promise<PartLink[]> {
    const folder = part.replace(/[^/]*$/, "");
    const tags = await this.tagsOf(`${folder}_rels/${part.slice(folder.length)}.rels`);
    return tags.filter(({ name }) => name === "Relationship").map((tag) => {
      const target = tag.get("Target");
      return {
        id: tag.get("Id"),
        kind: tag.get("Type").replace(/^.*\//, ""),
        part: target.startsWith("/") ? target.slice(1) : folder + target,
      };
    });
  }
}

/** The format of each cell style, in the order by which cells name them. */
function cellFormatsIn(tags: PartTag[], countsFrom1904: boolean): CellFormat[] {
  const codes = new Map<string, string>();
  const formats: CellFormat[] = [];
  let list = "";
  for (const tag of tags) {
    // Other lists hold tags of the same names, for named and conditional styles.
    if (/^(numFmts|cellXfs|cellStyleXfs|dxfs)$/.test(tag.name)) list = tag.name;
    if (list === "numFmts" && tag.name === "numFmt") {
      codes.set(tag.get("numFmtId"), tag.get("formatCode"));
    }
    if (list === "cellXfs" && tag.name === "xf") {
      const id = tag.get("numFmtId");
      formats.push(cellFormatOf(codes.get(id) ?? builtInFormatCode(Number(id)), countsFrom1904));
    }
  }
  return formats;
}

async function readSharedStrings(parts: WorkbookParts, part: string): Promise<string[]> {
  const listener = new SharedStringsListener();
  await Array.fromAsync(parts.read(part, listener));
  return listener.strings;
}

async function* sheetBatches(
  parts: WorkbookParts,
  part: string,
  tables: CellTables,
): AsyncGenerator<CsvRow[]> {
  const listener = new SheetListener(tables);
  for await (const _ of parts.read(part, listener)) yield listener.rows.splice(0);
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

// ── main.ts ──────────────────────────────────────────────────────────────────────────────────────

const TOOL: Tool = {
  name: "import_register.ts",
  help: HELP,
  commands: {
    "": {
      args: "REGISTER [FILE...]",
      flags:
        "--client NAME --provider NAME --owner NAME --owner-email ADDRESS --provider-email ADDRESS " +
        "--max-export-age-days N --max-drill-age-days N --review-after-days N " +
        "--date-order ORDER --map COLUMN=FIELD... " +
        "--review FILE --paid-by PARTY --spending SIGN --currency CODE --folder NAME... " +
        "--encoding NAME --overwrite --dry-run --to-csv FILE --today DATE --json",
      run: runImporter,
    },
  },
};

/** @internal */
export function main(argv: string[]): Promise<number> {
  return runTool(TOOL, argv);
}

if (import.meta.main) Deno.exitCode = await main(Deno.args);
