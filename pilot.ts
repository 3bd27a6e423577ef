// Joined from src/pilot/ and src/lib/ by `deno task build`. Edit those, and not this file.
/**
 * Locks a pilot's success criteria under the client owner's signature, and later scores the results
 * against exactly those.
 *
 *     deno run -RWE pilot.ts sheet pilot.json out                the terms, for the owner to read
 *     deno run -RWE pilot.ts approve pilot.json out              the owner signs
 *     deno run -RWE pilot.ts score pilot.json results.json out   the verdict, and a report
 *
 * It reaches no network and starts no program. `OUT/history.jsonl` is the record; every other file
 * in OUT is made from it. Whoever holds the folder can rewrite it, and a fingerprint that the client
 * has kept is what would show that.
 *
 * @module
 */
const { basename, dirname, isAbsolute, join, relative, resolve } = await import("node:path");
const { parseArgs } = await import("node:util");

// Contents
//
//   usage.ts                   What `--help` prints
//   model/terms.ts             The terms of a pilot
//   model/recipe.ts            A recipe
//   model/period.ts            A run of days, and the weeks of a pilot
//   model/hours.ts             The client's working hours, and the time zone in which a pilot's days and hours are judged
//   model/finds.ts             An evidence file as the recipes take it, and what a recipe finds in one of its rows
//   model/results.ts           A pilot's results, what became of each figure, and the verdict
//   model/events.ts            What the history records, and where a pilot stands after it
//   model/keys.ts              The keys that the readers know, for each object of the terms and the results
//   rules/verdict.ts           Decides PASS, FAIL, INCONCLUSIVE or STOPPED
//   rules/lost.ts              Finds the figures that no later row could bring back to their lines
//   rules/refund.ts            Decides what happens to the fee
//   rules/scoring.ts           Comes to a score from the record, the results and the figures of the recipes
//   rules/standing.ts          Decides which signed terms count, and who may sign a change
//   rules/cautions.ts          Finds what a careful reader should know before trusting a verdict
//   rules/chance.ts            Gives the 95% interval of a figure
//   rules/baselines.ts         Holds each measure's baseline against what its recipe finds in past exports
//   rules/statistics.ts        Works out a recipe's statistic exactly
//   rules/evidence.ts          Works out the recipes of the terms from evidence files, in Deno or in a browser
//   rules/picker.ts            Decides what one row gives one recipe
//   rules/conditions.ts        Decides whether a row meets the `where` or the `among` of a recipe
//   rules/timekeeper.ts        Tells local time, and counts working time
//   rules/counter.ts           Keeps what one recipe finds in each row, and adds it up when every file has been read
//   rules/unread_sheets.ts     Tells whether a sheet that a recipe passed over could have changed its figure
//   rules/working.ts           Comes from a recipe's totals to its figure, and to the working that a report shows beside it
//   rules/empty_days.ts        Finds the days on which a recipe has no rows, as when an export was forgotten
//   rules/short_rows.ts        Judges a CSV row that has too few cells
//   rules/decimal_marks.ts     Checks that a column of numbers has one decimal mark
//   model/time_zones.ts        Converts between instants and what a zone's clocks show, through `Intl`, which every browser has
//   model/text_numbers.ts      Numbers texts from 0, in the order in which they are first seen
//   model/number_arrays.ts     Lets a typed array grow, for lists of millions of numbers that must cost little memory
//   model/schema.ts            The formats of the terms and the results as `schema` prints them, and their blanks
//   readers/terms.ts           Reads and checks the terms
//   readers/fee.ts             Reads and checks the fee of the terms, and its refunds
//   readers/recorded_terms.ts  Gives the terms in the form that the history keeps
//   readers/hours.ts           Reads and checks the time zone and the working hours of the terms
//   readers/recipe.ts          Reads and checks the recipe of a measure
//   readers/conditions.ts      Reads the `where` and the `among` of a recipe
//   readers/results.ts         Reads the results, and checks them against the signed terms
//   readers/figures.ts         Reads a figure that a person typed, and holds any mark beside it against the figure's unit
//   readers/tables.ts          Opens an evidence file, be it CSV, a workbook or JSON, as tables whose rows come as a stream
//   readers/json_records.ts    Finds the records of a JSON export as its text arrives
//   readers/columns.ts         Reads the cells of an evidence file as dates, numbers, durations and ids
//   readers/cell_times.ts      Reads the date in a cell
//   readers/durations.ts       Reads a length of time that is written with colons or in words
//   readers/replies.ts         Reads the owner's mail as an agreement to the terms
//   pages/terms_in_words.ts    Puts the terms into words, for the sheet, the report and the receipt
//   pages/recipe_in_words.ts   Puts recipes, the time zone and the working hours into words that an owner can sign
//   pages/results_in_words.ts  Puts figures and verdicts into words, for the pages and the terminal
//   pages/verdict_in_words.ts  The words in the verdict's own box
//   pages/history_in_words.ts  Puts what was recorded into words
//   pages/fee_in_words.ts      Puts the fee, and what becomes of it after each ending, into words
//   pages/lines.ts             Blocks that the sheet and the report share, chiefly a list of figures to take in at a glance
//   pages/sheet.ts             The one-page terms that the owner signs
//   pages/sheet_amendment.ts   What the sheet of an amendment says before the terms themselves
//   pages/sheet_signing.ts     The part of the sheet that tells the owner how to sign, with the button that starts the mail
//   pages/sheet_style.ts       The terms sheet's own CSS, and the size at which it prints
//   pages/report.ts            The report
//   pages/report_opening.ts    The report's first screen on a phone
//   pages/report_figures.ts    The report's card for each measure and guardrail
//   pages/cautions.ts          Puts each caution into words
//   pages/outcomes.ts          What the report shows of each figure
//   pages/charts.ts            Draws a figure against its target, and week by week
//   pages/report_style.ts      The report's own CSS
//   pages/with_record.ts       The sheet and the report as pages with their record inside
//   pages/leftovers.ts         Warns the provider of what a page carries in its record, though the page does not show it
//   io/inputs.ts               Reads the file of terms that a user names
//   io/exports.ts              Finds evidence files by path or pattern, and hands them to the recipes
//   io/zone_offsets.ts         Gives the offsets of time zones through `Temporal`, which Deno has and browsers may lack
//   io/baselines.ts            Works out the baselines from the past exports that the terms name
//   io/out_folder.ts           Opens and saves the OUT folder, whose files are all made from its history
//   io/python_kit.ts           Takes in an OUT folder that the Python kit made
//   commands/next.ts           Chooses what comes next in a pilot, from where it stands
//   commands/drafting.ts       `init`, `schema` and `check`, which help to draft the terms and record nothing
//   commands/try.ts            `try`, which shows how the recipes read past exports, and records nothing
//   commands/sheet.ts          `sheet`, which writes the terms for the owner to read and sign
//   commands/signing.ts        `approve` and `withdraw`, which ask for the owner's word and record it
//   commands/mails.ts          The owner's word by mail
//   commands/scoring.ts        `score`, which gives the verdict and writes the report
//   commands/history.ts        `history`, which lists and checks the record
//   lib/names.ts               Compares names and words as people type them
//   lib/slips.ts               Guesses the word that was meant, where one was mistyped
//   lib/values.ts              Readers that turn one value of a user's file into a typed value, or say why they cannot
//   lib/dates.ts               Reads dates and times as people and spreadsheets write them, and counts days
//   lib/blanks.ts              Tells text that says something from placeholders, and from words that say "I do not know"
//   lib/errors.ts              Exit codes, and the refusal that stops a command
//   lib/json.ts                Reads JSON strictly, and names the line of a fault
//   lib/misspelt_keys.ts       Decides when an unknown key of a user's file is a misspelling of one that bears on a verdict
//   lib/fields.ts              Reads the objects of a user's JSON file key by key, and notes every fault
//   lib/hedges.ts              Marks the lines of a mail that plainly put a condition on an answer, or take one back
//   lib/mail.ts                Tells the owner's own lines of a mail from its headers and from the history that it quotes
//   lib/words.ts               Puts counts, lists and quoted lines into the words of a sentence
//   lib/streams.ts             Reads a stream of bytes as text, a piece at a time
//   lib/hashes.ts              Hashes content, so that the same content always gives the same hash
//   lib/chain.ts               The chain of hashes that makes up a history
//   lib/mail_reading.ts        Keeps account of which lines of a mail were read, and of who judged the rest
//   lib/csv.ts                 Reads CSV as spreadsheets save it, with any separator, title rows and line ends
//   lib/numbers.ts             Reads numbers and amounts of money as people and spreadsheets write them
//   lib/cell_formats.ts        Writes a workbook's number as text, by its cell's format
//   lib/xml.ts                 Reads XML as it arrives, tag by tag
//   lib/sheet_cells.ts         Turns the XML of a workbook's sheet into rows of text
//   lib/text.ts                Handles users' text
//   lib/zip.ts                 Lists the members of a zip archive, and unpacks them piece by piece
//   lib/workbook.ts            Reads an .xlsx workbook as rows of text, as a CSV of each sheet would give them
//   lib/schema.ts              Writes JSON Schema
//   lib/release.ts             Names this release of the kit
//   lib/enclosure.ts           What a page carries inside it for verify.html
//   lib/markup.ts              Builds HTML in which users' text stays text
//   lib/document.ts            A document for the owner, as blocks of plain text that each renderer escapes
//   lib/page_style.ts          The look that every document shares
//   lib/html.ts                Renders a document as one offline page
//   lib/plain_text.ts          Renders a document as plain text, for a mail, the terminal or the history
//   lib/terminal.ts            Prints results to stdout, and everything else to stderr
//   lib/files.ts               Reads files within a limit, writes them whole or not at all, and locks folders
//   lib/command_line.ts        Writes a command line that a person can paste into a shell
//   lib/next.ts                Says what comes next, with a whole command that the user can paste where they are
//   lib/cli.ts                 Reads the command line, runs one command, and prints its result or its refusal
//   lib/clock.ts               The real clock, and the day that `--today` sets for the rules
//   lib/rival_histories.ts     Refuses a history that two people have each added to
//   lib/history.ts             Reads and extends the `history.jsonl` of an OUT folder, and shows it
//   lib/markdown.ts            Renders a document as Markdown
//   lib/out_folder.ts          Checks that the files of an OUT folder agree with its history
//   lib/init.ts                Two commands that the tools share
//   lib/gate.ts                The gate
//   lib/html_text.ts           Gives the text of a mail that was sent as HTML alone, laid out as a plain mail would be
//   lib/saved_mail.ts          Reads a mail that was saved whole, as an `.eml` file (RFC 5322, and MIME from RFC 2045 on)
//   lib/relay.ts               The gate for a mail
//   lib/checker_place.ts       Tells a provider where the client's checker is
//   lib/json_file.ts           Reads a JSON file that a user wrote
//   main.ts                    Starts the tool

// ── usage.ts ─────────────────────────────────────────────────────────────────────────────────────
// What `--help` prints.

const HELP = `
pilot.ts: agree what a pilot must achieve, have that signed, and score the pilot against it.

Usage: deno run -RWE pilot.ts COMMAND ...

  init FOLDER                 Start a blank pilot.json and results.json
  schema [terms|results]      Print the JSON Schema of the terms or the results
  check TERMS                 Check the terms for errors
  try TERMS EXPORT...         Work out each figure from past exports, to find its baseline
  sheet TERMS OUT             Write the one-page terms for the client owner
  parse OUT --email FILE      Check the owner's mail, and record nothing
  approve TERMS OUT           Record the owner's sign-off (only a person at a terminal can)
  score TERMS RESULTS OUT     Give the verdict and write the report
  withdraw OUT                Take back case-study consent (only a person at a terminal can)
  history OUT                 Show and check everything that was recorded

TERMS is the file that says what the pilot must achieve (pilot.json). RESULTS holds its figures, or
lists its exports (results.json). OUT is the folder for its pages and records.

  --json                      Print one JSON object and nothing else
  --today YYYY-MM-DD          Treat that day as today; decisions still get the real date
  --email FILE                parse, approve, withdraw: the owner's mail, as .eml or pasted text
  --draft                     sheet: write pilot-draft.html to look at, and record nothing
  --as-signed                 score: use the signed terms while a change awaits its signature
  --receipt FINGERPRINT       history: check that a receipt's fingerprint is still recorded
  --help, --version

Exit: 0 fine, or passing; 1 errors, or not passing; 2 wrong usage or an unreadable file;
      3 only a person may do this; 4 the terms are unsigned or changed, or a record is altered;
      5 the person did not confirm.

Example:
  deno run -RWE pilot.ts init my-pilot
`;

// ── model/terms.ts ───────────────────────────────────────────────────────────────────────────────
// The terms of a pilot: what is tried, for how long, and what it must achieve.

const MAX_DAYS = 30;
/** The Python kit allowed one day more, and terms that were signed with it must still score. */
const PYTHON_KIT_MAX_DAYS = 31;
const MAX_MEASURES = 5;

interface Terms extends Timekeeping {
  client: string;
  provider: string;
  /** Where the sheet's "I agree" button sends its mail. Empty when there is no button. */
  providerEmail: string;
  owner: Sender;
  workflow: string;
  start: Day;
  end: Day;
  measures: Measure[];
  guardrails: Measure[];
  /** Patterns that name past exports, from the terms' folder. */
  baselineEvidence: string[];
  /** The files that they named when the sheet was made. */
  baselineFiles: EvidenceFile[];
  /** How many of the measures must be met for a pass. */
  needed: number;
  clientProvides: string[];
  dataLimits: string;
  offSwitch: string;
  fee: {
    amount: number;
    currency: string;
    refundRule: string;
    refundPercent: Partial<Record<Ending, number>>;
  };
  after: Record<Ending, string>;
  /** What a case study may tell. Empty when consent will not be asked. */
  caseStudyScope: string;
}

/** A guardrail is a measure with no baseline, whose target is its limit. */
interface Measure {
  name: string;
  unit: string;
  source: string;
  direction: "up" | "down";
  /** NaN while a baseline that was not typed has yet to be worked out. */
  baseline?: number;
  /** Without it, the baseline is the provider's word. */
  measured?: MeasuredBaseline;
  target: number;
  recipe?: Recipe;
}

interface EvidenceFile {
  file: string;
  sha256: string;
}

interface MeasuredBaseline {
  name: string;
  value: number;
  files: string[];
}

/** What `sheet` worked out from the past exports. It is signed with the terms. */
interface Baselines {
  measures: MeasuredBaseline[];
  files: EvidenceFile[];
}

/** What a figure must reach, and from which side. */
type Goal = Pick<Measure, "direction" | "baseline" | "target">;

const DIRECTIONS = ["up", "down"] as const;

type Ending = "PASS" | "FAIL" | "INCONCLUSIVE" | "STOPPED";

/** What goes back after one ending. */
interface Refund {
  /** The pilot was free, the fee is kept, or it goes by a percentage, the rule or the ending's step. */
  basis: "free" | "kept" | "percent" | "rule" | "step";
  /** Null where the terms give it only in words. */
  amount: number | null;
  percent?: number;
}

/** The terms as they were written, in the form that the history keeps. */
interface TermsCopy {
  /** The hash of the file's bytes. */
  state: string;
  /** The hash of what the file says, whatever its layout. */
  content: string;
  /** Without the author's notes, and without the ignored keys. */
  terms: unknown;
  /** The keys in the file that its sheet did not know. */
  ignored_keys?: string[];
  baselines?: Baselines;
}

interface TermsFile {
  text: string;
  copy: TermsCopy;
  terms: Terms;
  remarks: Remarks;
}

/** A value exactly on the target reaches it. */
function reaches(value: number, { direction, target }: Goal): boolean {
  return direction === "up" ? value >= target : value <= target;
}

/** A baseline that was worked out, short enough to read: at least two decimals, or three digits. */
function roundedBaseline(value: number, decimals = 0): number {
  const forThreeDigits = value === 0 ? 0 : 2 - Math.floor(Math.log10(Math.abs(value)));
  return Number(value.toFixed(Math.min(Math.max(2, decimals, forThreeDigits), 100)));
}

/** Everything that gets a figure: the measures, then the guardrails. */
function figuresOf(terms: Terms): Measure[] {
  return [...terms.measures, ...terms.guardrails];
}

/** How many days a recipe counts once the pilot has run its course. */
function fullWindowDays({ start, end }: Terms, { lastDays }: Recipe): number {
  return Math.min(lastDays ?? Infinity, lengthOf({ from: start, to: end }));
}

function quoted(text: string): string {
  return `\u201c${text}\u201d`;
}

function namesInWords(names: string[]): string {
  return listInWords(names.map(quoted));
}

function goalOf({ baseline }: Measure): string {
  return baseline === undefined ? "Limit" : "Target";
}

// ── model/recipe.ts ──────────────────────────────────────────────────────────────────────────────
// A recipe: the signed way to work out one figure from evidence files.

interface Recipe {
  files: string;
  /** As `TextDecoder` names it. */
  encoding: string;
  date: string;
  dateOrder: DateOrder;
  /** The zone of times that have no offset, if it is not that of the terms. */
  exportTimezone?: string;
  id?: string;
  lastDays?: number;
  weekdays: boolean;
  hours?: HourSpan;
  when?: keyof typeof WHEN_RULES;
  /** Rows that fail these are left out altogether. */
  among: Condition[];
  where: Condition[];
  /** There is none where rows are only counted. */
  value?: Quantity;
  blank?: keyof typeof BLANK_RULES;
  statistic: keyof typeof STATISTICS;
  per?: keyof typeof DAYS_PER;
  minRows: number;
}

interface Condition {
  column: string;
  match: Match;
}

/** What a condition asks of a cell. */
type Match =
  | { kind: "is"; value: string | number }
  | { kind: "has" | "contains"; text: string }
  | { kind: "at_most" | "at_least"; limit: number }
  | { kind: "not"; of: Match }
  | { kind: "any" | "all"; of: Match[] };

/** What a recipe takes from each row. All but a number are in minutes. */
type Quantity =
  | { kind: "number"; column: string }
  | { kind: "duration"; column: string; form: keyof typeof DURATION_FORMS }
  | { kind: "minutes_between" | "working_minutes_between"; from: string; to: string };

const DURATION_FORMS = {
  "h:mm:ss": "hours, minutes and seconds, like 1:05:30",
  "h:mm": "hours and minutes, like 1:05",
  "m:ss": "minutes and seconds, like 5:30",
  seconds: "a number of seconds",
  hours: "a number of hours",
  words: "words, like 1h 5m",
} as const;

const WHEN_RULES = {
  open: "within the working hours",
  closed: "outside the working hours",
} as const;

const USUAL_ENCODING = "utf-8";

const STATISTICS = {
  count: "The number of rows",
  percent: "The percentage of rows",
  sum: "The total of",
  mean: "The average (mean) of",
  median: "The middle value (median) of",
  p90: "The value that 9 in 10 rows do not exceed (p90) of",
  p95: "The value that 19 in 20 rows do not exceed (p95) of",
  min: "The lowest of",
  max: "The highest of",
} as const;

const BLANK_RULES = {
  skip: "is left out",
  zero: "counts as zero",
  refuse: "blocks the scoring",
  worst: "counts as worse than any number",
} as const;

const DATE_ORDERS = { dmy: "day first", mdy: "month first", ymd: "year first" } as const;

const DAYS_PER = { day: 1, week: 7 } as const;

function keysOf<T extends object>(table: T): (keyof T & string)[] {
  return Object.keys(table) as (keyof T & string)[];
}

function headingsOf({ date, id, among, where, value }: Recipe): string[] {
  const tested = [...among, ...where].map(({ column }) => column);
  return [date, ...id ? [id] : [], ...tested, ...headingsOfQuantity(value)];
}

function headingsOfQuantity(value?: Quantity): string[] {
  if (!value) return [];
  return "column" in value ? [value.column] : [value.from, value.to];
}

/** The tests that a match is made of, without the "not", "any" and "all" that join them. */
function testsIn(match: Match): Match[] {
  return "of" in match ? [match.of].flat().flatMap(testsIn) : [match];
}

/** Whether a condition reads its cell as a number. */
function comparesNumbers({ match }: Condition): boolean {
  return testsIn(match).some((test) =>
    "limit" in test || (test.kind === "is" && typeof test.value === "number")
  );
}

/** One week's count cannot be held against a target for the whole pilot, but its total so far can. */
function isRunningTotal({ statistic, per }: Recipe): boolean {
  return !per && (statistic === "count" || statistic === "sum");
}

/** `*` stands for any text. A pattern may fit the path or the file's own name, in any letter case. */
function fitsPattern(path: string, pattern: string): boolean {
  const fold = (text: string): string =>
    text.normalize("NFC").toLowerCase().replaceAll("\\", "/").replace(/^\.\//, "");
  const [first, ...rest] = fold(pattern).split("*");
  const last = rest.pop();
  const ownName = fold(path).replace(/^.*\//s, "");
  return [fold(path), ownName].some((name) => {
    if (last === undefined || !name.startsWith(first)) return name === first;
    let at = first.length;
    for (const part of rest) {
      const found = name.indexOf(part, at);
      if (found < 0) return false;
      at = found + part.length;
    }
    return name.slice(at).endsWith(last);
  });
}

/** Natural order: week2 comes before week10, and a download comes before its later copy, "x (1).csv". */
function byFileName(one: string, other: string): number {
  const keyOf = (name: string): string => {
    const stem = name.replace(/\.\w+$/, "").toLowerCase();
    return `${stem.replace(/\d+/g, (digits) => digits.padStart(20, "0"))}\n${name}`;
  };
  return keyOf(one) < keyOf(other) ? -1 : 1;
}

// ── model/period.ts ──────────────────────────────────────────────────────────────────────────────
// A run of days, and the weeks of a pilot.

/** Both days included. */
interface Period {
  from: Day;
  to: Day;
}

const MINUTE_MS = 60_000;

/** In days. */
function lengthOf({ from, to }: Period): number {
  return daysBetween(from, to) + 1;
}

/** With no period, every day is within it. */
function isWithin(day: Day, period?: Period): boolean {
  return !period || (day >= period.from && day <= period.to);
}

/** The first seven days from `start` are week 1. */
function weekOf(day: Day, start: Day): number {
  return Math.floor(daysBetween(start, day) / 7) + 1;
}

/** Days since 1 January 1970, for work that is done on every row. */
type DayNumber = number;

function dayNumberOf(day: Day): DayNumber {
  return Date.parse(day) / DAY_MS;
}

function dayOfNumber(number: DayNumber): Day {
  return addDays("1970-01-01", number);
}

/** Monday is 0. The first of January 1970 was a Thursday. */
function weekdayOf(number: DayNumber): number {
  return (number % 7 + 10) % 7;
}

// ── model/hours.ts ───────────────────────────────────────────────────────────────────────────────
// The client's working hours, and the time zone in which a pilot's days and hours are judged.

const MINUTES_A_DAY = 24 * 60;

const WEEKDAYS = [
  "Monday",
  "Tuesday",
  "Wednesday",
  "Thursday",
  "Friday",
  "Saturday",
  "Sunday",
] as const;

/** In minutes after midnight. The end is excluded, and is over 24 hours if it is on the next day. */
interface HourSpan {
  from: number;
  to: number;
}

interface WorkingHours {
  /** The spans that start on each day of the week, from Monday, in order. None overlaps another. */
  week: HourSpan[][];
  /** No span starts on these days. */
  closed: Day[];
}

/** The part of the terms that says what time it is. */
interface Timekeeping {
  /** An IANA name. Without one, times are taken as they are written. */
  timezone?: string;
  workingHours?: WorkingHours;
}

// ── model/finds.ts ───────────────────────────────────────────────────────────────────────────────
// An evidence file as the recipes take it, and what a recipe finds in one of its rows.

/** A browser's `File` is one. It is read more than once, and each read gives fresh bytes. */
interface ExportFile {
  readonly name: string;
  readonly size: number;
  stream(): ByteStream;
  arrayBuffer(): Promise<ArrayBuffer>;
}

/** The paths that a list of paths and patterns stands for, and what is wrong with the list. */
interface Listing {
  paths: string[];
  faults: string[];
}

/** A cell that cannot be read. It is thrown, but it is no `Error`: a file may have a million. */
class BadCell {
  constructor(
    readonly heading: string,
    readonly what: string,
    readonly hint = "mend the export, or export it again",
  ) {}
}

/** A date in a cell. Times are in milliseconds. */
interface CellTime {
  /** The day and time as written, counted from 1970 as if they were in UTC. */
  shown: number;
  hasTime: boolean;
  /** From UTC, if the cell gives one. */
  offset?: number;
}

type Find =
  | { fate: "outside"; day: DayNumber }
  /** `text` is the cell that failed `where`. */
  | { fate: "unmatched"; day: DayNumber; text: string }
  /** `text` is the heading of the blank cell. */
  | { fate: "blank"; day: DayNumber; text: string }
  /** `value` is 1 where rows are only counted. */
  | { fate: "used"; day: DayNumber; value: number }
  | { fate: "faulty"; fault: BadCell };

/** A bad cell and where it is. */
interface RowFault {
  /** The file's place in the evidence list. */
  fileAt: number;
  row: number;
  fault: BadCell;
}

const MAX_FAULTS_A_FILE = 20;

// ── model/results.ts ─────────────────────────────────────────────────────────────────────────────
// A pilot's results, what became of each figure, and the verdict.

const MAX_EVIDENCE_FILES = 1000;

interface Results {
  measuredOn: Day;
  /** By folded name. Null says that the figure could not be had. */
  typed: Map<string, number | null>;
  evidence: string[];
  notes: string;
  stopped?: Stop;
}

interface Stop {
  on: Day;
  reason: string;
}

/** What became of one measure. It is kept in the history as it stands here. */
interface Reading {
  name: string;
  value: number | null;
  /** Null when undecided. */
  met: boolean | null;
  /** Why there is no value. */
  why?: string;
  /** For a total that is judged before the pilot is over: where an even pace would have it by now. */
  pace?: { due: number; days: number; ofDays: number };
  interval?: Interval;
  working?: Working;
}

/** The 95% interval of a figure. Null leaves a side open. */
interface Interval {
  low: number | null;
  high: number | null;
}

/** How a recipe came to its figure. */
interface Working {
  period: Period;
  /** The days of the first and the last row in the period. They show if an export stops short. */
  covered?: Period;
  rows: Tally[];
  weeks: Point[];
  /** The texts in rows that failed `where`. Empty when there are too many different ones to quote. */
  others: TextCount[];
  /** Texts that failed `where` but resemble what it looks for, such as "Y" for "yes". */
  alike?: TextCount[];
  /** The longest stretch with no row, when it is long enough to ask about. */
  quiet?: Period;
  /** Any other such stretch, and the first or last days if the exports seem to fall short of them. */
  uncovered?: Period[];
  /** Hours or weekdays were picked from times with an offset, and the terms name no time zone. */
  offsetsAsWritten?: true;
  /** Other sheets of a workbook, with rows that the recipe might have counted. */
  unreadSheets?: string[];
  clashes?: Clash[];
  /** A file whose rows may have been replaced by those of an older export, listed after it. */
  overruled?: string;
}

/** Rows of `file` that gave way to different rows of `by`, though no date shows that `by` is newer. */
interface Clash {
  file: string;
  /** The same as `file` when that holds an id twice. */
  by: string;
  rows: number;
}

type TextCount = [text: string, rows: number];

interface Point {
  week: number;
  value: number | null;
  /** The figure falls on a blank that counts as worst, so it is missed though it has no value. */
  worst?: true;
  /** The rows dated in this week alone, without repeats, whether or not the recipe picks them. */
  rows?: number;
}

/** Every row that is read meets exactly one of these fates. */
const FATES = {
  repeated: "repeated",
  outside: "outside the window",
  unmatched: "not matching",
  blank: "blank",
  used: "used",
} as const;

type Fate = keyof typeof FATES;

type Tally = Record<Fate, number> & { file: string; read: number };

interface Judgement {
  verdict: Ending | "INTERIM, on track" | "INTERIM, not yet passing";
  final: boolean;
  met: number;
  needed: number;
  measures: Reading[];
  guardrails: Reading[];
}

/** A stop that was first recorded when the verdict of the whole window could be known. */
interface LateStop {
  whole_window: Ending;
  /** The ending whose refund is given, so that the stop does not lower it. */
  refund_as: Ending;
}

interface Fee {
  amount: number;
  currency: string;
  /** Null until it is known. */
  refund: number | null;
}

/** All that follows from one set of results. A history of version 1 has no `typed` and no `fee`. */
interface Assessment extends Judgement {
  measured_on: Day;
  stopped?: Stop;
  late_stop?: LateStop;
  /** A stop that came after a final FAIL. The rest is then that earlier score, given again. */
  ignored_stop?: Stop;
  typed?: Record<string, number | null>;
  evidence: EvidenceFile[];
  /** The same results under each signed version, in order. */
  versions: string[];
  fee?: Fee;
}

/** How an entry of `versions` starts when the results do not have what that version needs. */
const NOT_WORKED_OUT = "not worked out";

/** After a late stop, the entry of `versions` for the terms that count goes on with these words. */
const WHOLE_WINDOW = ". Over all of the pilot's days, these results give ";

/** The readings of the measures, then of the guardrails, in the same order as `figuresOf`. */
function readingsOf({ measures, guardrails }: Judgement): Reading[] {
  return [...measures, ...guardrails];
}

/** Rounds a computed number, keeping enough decimals to show on which side of its target it is. */
function figureBeside(value: number, target: number, fewestDecimals = 2): string {
  for (let decimals = Math.abs(value) < 1 ? 4 : fewestDecimals; decimals < 17; decimals++) {
    const short = Number(value.toFixed(decimals));
    const keepsSide = Math.sign(short - target) === Math.sign(value - target);
    if (keepsSide && (short !== 0 || value === 0)) return figure(short);
  }
  return figure(value);
}

// ── model/events.ts ──────────────────────────────────────────────────────────────────────────────
// What the history records, and where a pilot stands after it.

/** The owner's word, and how it reached us. */
interface Decision {
  by: string;
  on: string;
  /** Exactly what the person at the keyboard was shown. */
  shown?: string[];
  email?: RelayedMail;
}

interface Signature extends TermsCopy, Decision {
  case_study: boolean;
  /** Why this amendment does not count. */
  void_because?: string;
  /** The amendment does not count, but the owner said no to a case study with it. */
  ends_consent?: true;
}

interface Score extends TermsCopy, Assessment {
  /** Which signed version of the terms it was judged by. */
  terms_version: number;
  /** The day that the rules were judged on. A history of version 1 has it only in `as_of`. */
  judged_on?: Day;
  as_of: string;
  notes: string;
  unsigned_change: boolean;
}

interface Adoption {
  label: string;
  /** The Python kit's own records, as they were found. */
  found: Record<string, JsonObject | undefined>;
  signature?: Signature;
  had_final_report: boolean;
}

interface Sheet extends TermsCopy {
  code: string;
  /** Drawn at random for the folder's first sheet. A folder begun with version 1 has none. */
  salt?: string;
  shown: string[];
  /** The sentence that says on which day it was made. A history of version 1 has none. */
  as_of?: string;
}

type PilotEvent =
  | { event: "adopted" } & Adoption
  | { event: "sheet" } & Sheet
  | { event: "signoff" } & Signature
  | { event: "withdrawal" } & Decision
  | { event: "score" } & Score;

type Entry = PilotEvent & Stamp;

interface Version {
  number: number;
  terms: Terms;
  signature: Signature;
  /** Its place in the history. */
  seq: number;
  byPythonKit: boolean;
}

/** Where a pilot stands after everything in its history. */
interface Standing {
  sheet?: { state: unknown; content?: string; code?: string; entry: Stamp };
  /** The latest sheet in full, unless the Python kit made it. */
  offered?: Sheet & Stamp;
  versions: Version[];
  /** The signed version that a score is judged by. */
  counting?: Version;
  consent?: { given: boolean; withdrawn: boolean; decision: Decision };
  /** The latest sign-off or withdrawal. */
  decided?: Stamp;
  scores: (Score & Stamp)[];
  hasFinalScore: boolean;
  /** The latest day on which anything was recorded. */
  lastDay: Day;
}

// ── model/keys.ts ────────────────────────────────────────────────────────────────────────────────
// The keys that the readers know, for each object of the terms and the results. They are kept apart from
// `schema.ts` so that verify.html need not carry its descriptions. A test holds the two together.

const KNOWN_KEYS = {
  terms: [
    "client",
    "provider",
    "client_owner",
    "client_owner_email",
    "provider_email",
    "workflow",
    "start",
    "end",
    "timezone",
    "working_hours",
    "baseline_evidence",
    "measures",
    "guardrails",
    "pass_rule",
    "client_provides",
    "data_limits",
    "off_switch",
    "fee",
    "after_pass",
    "after_fail",
    "after_inconclusive",
    "after_stop",
    "case_study",
  ],
  measure: ["name", "unit", "source", "recipe", "direction", "baseline", "target"],
  guardrail: ["name", "unit", "source", "recipe", "at_most", "at_least"],
  recipe: [
    "files",
    "encoding",
    "date",
    "date_order",
    "export_timezone",
    "id",
    "last_days",
    "weekdays",
    "hours",
    "when",
    "among",
    "where",
    "value",
    "blank",
    "statistic",
    "per",
    "min_rows",
  ],
  fee: ["amount_usd", "amount", "currency", "refund_rule", "refund_percent"],
  refundPercent: ["fail", "inconclusive", "stopped"],
  caseStudy: ["ask", "scope"],
  results: ["measured_on", "results", "evidence", "stopped", "notes"],
  stop: ["on", "reason"],
};

// ── rules/verdict.ts ─────────────────────────────────────────────────────────────────────────────
// Decides PASS, FAIL, INCONCLUSIVE or STOPPED.

type Figures = Pick<Judgement, "needed" | "measures" | "guardrails">;

/** Why a figure that was typed as null is undecided. */
const CANNOT_BE_HAD = "no figure could be had";

/** The verdict. Until the last day it is interim, unless the pilot was stopped. */
function judge(
  terms: Terms,
  results: Results,
  read: (measure: Measure) => Reading,
): Judgement {
  const readByNow = (measure: Measure): Reading => byPace(terms, measure, read(measure));
  const measures = terms.measures.map(readByNow);
  const guardrails = terms.guardrails.map(readByNow);
  const ending = results.stopped
    ? "STOPPED"
    : endingOf({ needed: terms.needed, measures, guardrails });
  const final = ending === "STOPPED" || results.measuredOn >= terms.end;
  const interim = ending === "PASS" ? "INTERIM, on track" : "INTERIM, not yet passing";
  const met = measures.filter(({ met }) => met).length;
  const verdict = final ? ending : interim;
  return { verdict, final, met, needed: terms.needed, measures, guardrails };
}

/**
 * A pilot fails if a guardrail is breached, or if too few measures could still be met. It passes if
 * enough measures are met and every guardrail is known to hold. Otherwise it is inconclusive.
 */
function endingOf({ needed, measures, guardrails }: Figures): Ending {
  const met = measures.filter(({ met }) => met).length;
  const open = measures.filter(({ met }) => met === null).length;
  const isBreached = guardrails.some(({ met }) => met === false);
  if (isBreached || met + open < needed) return "FAIL";
  const allHold = guardrails.every(({ met }) => met);
  return met >= needed && allHold ? "PASS" : "INCONCLUSIVE";
}

/** The readings on which the ending rests, or would rest if the pilot ended with these figures. */
function decidersOf(figures: Figures): Reading[] {
  const { needed, measures, guardrails } = figures;
  const those = (state: Reading["met"], readings: Reading[]): Reading[] =>
    readings.filter(({ met }) => met === state);
  const ending = endingOf(figures);
  if (ending === "PASS") return those(true, measures);
  if (ending === "INCONCLUSIVE") {
    const isShort = those(true, measures).length < needed;
    return [...isShort ? those(null, measures) : [], ...those(null, guardrails)];
  }
  const missed = those(false, measures);
  const isShort = measures.length - missed.length < needed;
  return [...those(false, guardrails), ...isShort ? missed : []];
}

/** The last day whose rows count. */
function lastDayOf({ end }: Terms, { measuredOn, stopped }: Results): Day {
  return [end, measuredOn, stopped?.on ?? end].sort()[0];
}

/**
 * A total over part of the pilot is held against the same part of its line, unless it has crossed the
 * whole line already. Once the window is whole, nothing is judged by pace.
 */
function byPace(terms: Terms, measure: Measure, reading: Reading): Reading {
  const { value, working } = reading;
  if (!working || value === null || !measure.recipe || !isRunningTotal(measure.recipe)) {
    return reading;
  }
  const { recipe, direction, target } = measure;
  const days = lengthOf(working.period);
  const ofDays = fullWindowDays(terms, recipe);
  const hasCrossed = direction === "up" ? value >= target : value > target;
  if (days >= ofDays || hasCrossed || target <= 0) return reading;
  const share = Number((target * days / ofDays).toPrecision(15));
  // A count is rounded up, because the one complaint that "at most 1" allows may come on any day.
  const due = recipe.statistic === "count" && direction === "down" ? Math.ceil(share) : share;
  const met = reaches(value, { direction, target: due });
  return { ...reading, met, pace: { due, days, ofDays } };
}

/** NaN means that no row had a value. An infinite value comes from blanks that count as worst. */
function readingOf(measure: Measure, value: number): Reading {
  const { name } = measure;
  if (Number.isNaN(value)) return undecided(measure, "no row has a value for it");
  if (Number.isFinite(value)) return { name, value, met: reaches(value, measure) };
  return { name, value: null, met: false, why: "too many rows are blank, and they count as worst" };
}

/** A figure is typed in the unit of the terms that count. If another version has another unit, it is undecided there. */
function typedReading(measure: Measure, { typed }: Results, counting: Terms): Reading {
  const name = foldName(measure.name);
  const unit = foldName(measure.unit);
  const namesake = figuresOf(counting).find((other) => foldName(other.name) === name);
  if (namesake && foldName(namesake.unit) !== unit) return undecided(measure, "its unit differs");
  const value = typed.get(name);
  if (value === undefined) return undecided(measure, "no figure was given");
  return value === null ? undecided(measure, CANNOT_BE_HAD) : readingOf(measure, value);
}

function undecided({ name }: Measure, why: string): Reading {
  return { name, value: null, met: null, why };
}

/** What the count of measures leaves unsaid, such as ", with 1 guardrail breached". */
function reservationsOf({ measures, guardrails }: Judgement): string {
  const open = (readings: Reading[]): Reading[] => readings.filter(({ met }) => met === null);
  const failing = guardrails.filter(({ met }) => met === false);
  const kinds: [Reading[], noun: string, state: string][] = [
    [failing.filter(({ pace }) => !pace), "guardrail", "breached"],
    [failing.filter(({ pace }) => pace), "guardrail", "off pace"],
    [open(measures), "measure", "undecided"],
    [open(guardrails), "guardrail", "undecided"],
  ];
  const notes = kinds.filter(([readings]) => readings.length > 0)
    .map(([readings, noun, state]) => `${counted(readings.length, noun)} ${state}`);
  return notes.length > 0 ? `, with ${listInWords(notes)}` : "";
}

function countInWords({ verdict, met, measures, needed }: Judgement): string {
  return `${verdict} (${met} of ${measures.length} met, ${needed} needed)`;
}

function verdictInShort(judgement: Judgement): string {
  return countInWords(judgement) + reservationsOf(judgement);
}

// ── rules/lost.ts ────────────────────────────────────────────────────────────────────────────────
// Finds the figures that no later row could bring back to their lines.

/**
 * The figures that have already put a pass out of reach: any guardrail that is lost for good, and
 * the measures that are, if too few others are left. A pilot that ran its course has none.
 */
function lostFigures(terms: Terms, judgement: Judgement): Measure[] {
  if (judgement.final && judgement.verdict !== "STOPPED") return [];
  const lostAmong = (figures: Measure[], readings: Reading[]): Measure[] =>
    figures.filter((measure, at) => isLostForGood(terms, measure, readings[at]));
  const measures = lostAmong(terms.measures, judgement.measures);
  const areTooFewLeft = terms.measures.length - measures.length < terms.needed;
  return [...lostAmong(terms.guardrails, judgement.guardrails), ...areTooFewLeft ? measures : []];
}

/**
 * A count, a sum and a maximum are taken only to grow, and a minimum only to fall. A share or an average
 * can recover. So can a typed figure, as far as we know, and one over the last few days alone.
 */
function isLostForGood(terms: Terms, measure: Measure, { value, working }: Reading): boolean {
  const { recipe, direction } = measure;
  if (!recipe || !working || value === null) return false;
  const pilotDays = lengthOf({ from: terms.start, to: terms.end });
  if (fullWindowDays(terms, recipe) < pilotDays) return false;
  const onlyWorsen = direction === "down" ? ["count", "sum", "max"] : ["min"];
  if (!onlyWorsen.includes(recipe.statistic)) return false;
  // At best a rate gains no more rows, and is spread over all of the pilot's days.
  const best = recipe.per ? value * lengthOf(working.period) / pilotDays : value;
  return !reaches(Number(best.toPrecision(15)), measure);
}

/** Figures that were lost for good, and the score that showed it. */
interface Loss {
  figures: Measure[];
  shownBy: Score;
}

/** A stop may be scored without its exports, so the last interim score is looked at too. */
function lossOf(score: Score & Stamp, terms: Terms, { scores }: Standing): Loss | undefined {
  const interim = scores.findLast(({ seq, final, terms_version }) =>
    seq < score.seq && !final && terms_version === score.terms_version
  );
  return [score, ...score.stopped && interim ? [interim] : []]
    .map((shownBy) => ({ figures: lostFigures(terms, shownBy), shownBy }))
    .find(({ figures }) => figures.length > 0);
}

// ── rules/refund.ts ──────────────────────────────────────────────────────────────────────────────
// Decides what happens to the fee.

/** If the terms give an ending no step of its own, the step after a fail applies. */
function nextStep({ after }: Terms, ending: Ending): string {
  return after[ending] || after.FAIL;
}

/**
 * What goes back after an ending. A percentage for that ending comes first. Without one, the
 * ending's own step takes the place of the refund rule, and with neither it is treated as a fail.
 */
function refundAfter({ fee, after }: Terms, ending: Ending): Refund {
  if (fee.amount === 0) return { basis: "free", amount: 0 };
  if (ending === "PASS") return { basis: "kept", amount: 0 };
  const own = fee.refundPercent[ending];
  if (own === undefined && ending !== "FAIL" && after[ending]) {
    return { basis: "step", amount: null };
  }
  const percent = own ?? fee.refundPercent.FAIL;
  if (percent === undefined) return { basis: "rule", amount: null };
  // Fifteen digits drop the error of binary fractions, so that half a cent always rounds up.
  const cents = Math.round(Number((fee.amount * percent).toPrecision(15)));
  return { basis: "percent", amount: cents / 100, percent };
}

/**
 * Whether the first ending may give back more than the second. Words cannot be compared with money.
 * So a refund rule counts as more than any percentage below 100, and an ending's own step as less.
 */
function mayRefundMore(terms: Terms, first: Ending, second: Ending): boolean {
  const offered = refundAfter(terms, first);
  const held = refundAfter(terms, second);
  if (offered.basis === "step" || offered.amount === 0 || held.percent === 100) return false;
  if (held.basis === "rule") return offered.percent === 100;
  if (offered.amount === null || held.amount === null) return true;
  return offered.amount > held.amount;
}

/** The ending whose refund is best for the client. If several tie, it is the first of them. */
function mostGenerous(terms: Terms, endings: Ending[]): Ending {
  return endings.reduce((best, ending) => mayRefundMore(terms, ending, best) ? ending : best);
}

/** The refund is null while the pilot runs, and where the terms give it only in words. */
function feeAfter(terms: Terms, ending?: Ending): Fee {
  const { amount, currency } = terms.fee;
  if (ending) return { amount, currency, refund: refundAfter(terms, ending).amount };
  return { amount, currency, refund: amount === 0 ? 0 : null };
}

/** The ending whose refund a score gives. An interim score has none. */
function refundEndingOf({ verdict, final, late_stop }: Assessment): Ending | undefined {
  return final ? late_stop?.refund_as ?? verdict as Ending : undefined;
}

// ── rules/scoring.ts ─────────────────────────────────────────────────────────────────────────────
// Comes to a score from the record, the results and the figures of the recipes. It reads no file and
// no clock, so that a browser can repeat it with the client's own exports.

/** What the recipes of one version of the terms find in the evidence. */
interface Worked {
  counts: Map<Measure, Count>;
  files: EvidenceFile[];
  findings: Finding[];
}

/** Works out every recipe of `terms`, over the days of the pilot up to `lastDay`. */
type WorkOut = (terms: Terms, lastDay: Day) => Promise<Worked>;

/** The days on which a score is made. */
interface ScoringDays {
  /** The day that the rules are judged on, which `--today` may set. */
  today: Day;
  /** The day by the real clock. */
  recordedOn: Day;
}

/** The score of the results under `version`, the one that counts, or else the faults in the evidence. */
async function assess(
  standing: Standing,
  version: Version,
  results: Results,
  days: ScoringDays,
  workOut: WorkOut,
): Promise<Assessment | Finding[]> {
  const { terms } = version;
  const { stopped } = results;
  const earlier = standing.scores.findLast((score) => score.final && !score.stopped);
  if (stopped && earlier?.verdict === "FAIL") return failUpheld(earlier, terms, stopped);

  const judgeUnder = async (signed: Terms, given: Results): Promise<Judgement & Worked> => {
    const worked = await workOut(signed, lastDayOf(signed, given));
    const read = (measure: Measure): Reading => readingFrom(worked, measure, given, terms);
    return { ...worked, ...judge(signed, given, read) };
  };
  const own = await judgeUnder(terms, results);
  if (own.findings.length > 0) return own.findings;

  let lateStop: LateStop | undefined;
  let overAllDays = "";
  if (stopped && (earlier || isStopLate(standing, terms, days))) {
    const whole = await judgeUnder(terms, {
      ...results,
      stopped: undefined,
      measuredOn: terms.end,
    });
    if (whole.findings.length > 0) return whole.findings;
    const endings = [whole, ...earlier ? [earlier] : []].map(({ verdict }) => verdict as Ending);
    lateStop = {
      whole_window: endings[0],
      refund_as: mostGenerous(terms, ["STOPPED", ...endings]),
    };
    overAllDays = WHOLE_WINDOW + verdictWithFailures(terms, whole);
  }

  const versions: string[] = [];
  for (const { terms: other } of standing.versions) {
    if (results.measuredOn < other.start) {
      versions.push("no verdict, as they predate its start");
      continue;
    }
    const judgement = other === terms ? own : await judgeUnder(other, results);
    const lacking = other === terms ? [] : figuresLacking(judgement);
    const verdict = lacking.length > 0 ? notWorkedOut(lacking) : verdictInShort(judgement);
    versions.push(other === terms ? verdict + overAllDays : verdict);
  }
  const ending = own.final ? lateStop?.refund_as ?? own.verdict as Ending : undefined;
  return {
    ...judgementIn(own),
    measured_on: results.measuredOn,
    stopped,
    late_stop: lateStop,
    typed: typedFigures(standing, results),
    evidence: own.files,
    versions,
    fee: feeAfter(terms, ending),
  };
}

/** If the evidence has faults, no recipe is decided. */
function readingFrom(worked: Worked, measure: Measure, results: Results, counting: Terms): Reading {
  if (!measure.recipe) return typedReading(measure, results, counting);
  const count = worked.findings.length === 0 && worked.counts.get(measure);
  if (!count) return undecided(measure, "the evidence has faults");
  const isGivenUp = !count.reading.working && results.typed.get(foldName(measure.name)) === null;
  return isGivenUp ? undecided(measure, CANNOT_BE_HAD) : readingWithInterval(measure, count);
}

/** The verdict and, for a fail, the figure that decided it. */
function verdictWithFailures(terms: Terms, judgement: Judgement): string {
  if (judgement.verdict !== "FAIL") return judgement.verdict;
  const [first, ...others] = decidersOf(judgement);
  const measure = figuresOf(terms)[readingsOf(judgement).indexOf(first)];
  const value = first.value === null ? "missed" : figureBeside(first.value, measure.target);
  const more = others.length > 0
    ? `, and ${counted(others.length, "other figure")} failed too`
    : "";
  const line = `${goalOf(measure).toLowerCase()} of ${figure(measure.target)}`;
  return `FAIL: ${quoted(first.name)} is ${value} against a ${line}${more}`;
}

function judgementIn({ verdict, final, met, needed, measures, guardrails }: Judgement): Judgement {
  return { verdict, final, met, needed, measures, guardrails };
}

/**
 * A stop undoes nothing of a final FAIL, which is given again with the figures that it had. The
 * results that come with the stop are not read: they may have been cut down to the days before it.
 */
function failUpheld(earlier: Score, terms: Terms, stop: Stop): Assessment {
  const { measured_on, typed, evidence, versions } = earlier;
  const fee = feeAfter(terms, "FAIL");
  return {
    ...judgementIn(earlier),
    measured_on,
    ignored_stop: stop,
    typed,
    evidence,
    versions,
    fee,
  };
}

/**
 * From the last day on, the verdict of the whole window can be known, so a stop that is first heard of
 * then may have been chosen to avoid it. Setting a clock back, or `--today`, does not make it early.
 */
function isStopLate({ scores, lastDay }: Standing, { end }: Terms, days: ScoringDays): boolean {
  const first = scores.find(({ stopped }) => stopped);
  if (first) return first.late_stop !== undefined || first.at.slice(0, 10) >= end;
  return [days.today, days.recordedOn, lastDay].some((day) => day >= end);
}

/** The figures that leave a verdict open only because the results were prepared for other terms. */
function figuresLacking(judgement: Judgement): Reading[] {
  if (judgement.verdict === "STOPPED" || endingOf(judgement) !== "INCONCLUSIVE") return [];
  return decidersOf(judgement).filter(({ working, why }) => !working && why !== CANNOT_BE_HAD);
}

function notWorkedOut(lacking: Reading[]): string {
  const names = namesInWords(lacking.map(({ name }) => name));
  return `${NOT_WORKED_OUT}, as the results have nothing for ${names} in the form that it asks`;
}

/** The figures that were typed, under the names that the terms give them. */
function typedFigures({ versions }: Standing, { typed }: Results): Assessment["typed"] {
  const names = versions.flatMap(({ terms }) => figuresOf(terms)).map(({ name }) => name);
  const given = names.filter((name) => typed.has(foldName(name)));
  return Object.fromEntries(given.map((name) => [name, typed.get(foldName(name)) ?? null]));
}

// ── rules/standing.ts ────────────────────────────────────────────────────────────────────────────
// Decides which signed terms count, and who may sign a change.

/** Goes through the history from its start. */
function standingOf(entries: Entry[]): Standing {
  const standing: Standing = { versions: [], scores: [], hasFinalScore: false, lastDay: "" };
  for (const entry of entries) {
    const day = entry.at.slice(0, 10);
    if (day > standing.lastDay) standing.lastDay = day;
    switch (entry.event) {
      case "adopted": {
        const pending = entry.found["pending.json"];
        if (pending) standing.sheet = { state: pending.state, entry };
        if (entry.signature) applySignature(standing, asShown(entry.signature, entry), entry);
        standing.hasFinalScore = entry.had_final_report;
        break;
      }
      case "sheet":
        standing.sheet = { state: entry.state, content: entry.content, code: entry.code, entry };
        standing.offered = asShown(entry, entry);
        break;
      case "signoff":
        applySignature(standing, asShown(entry, entry), entry);
        break;
      case "withdrawal":
        standing.consent = { given: false, withdrawn: true, decision: entry };
        standing.decided = entry;
        break;
      case "score":
        standing.scores.push(entry);
        standing.hasFinalScore ||= entry.final;
    }
  }
  return standing;
}

/** Whether the sheet of this line was made before the terms had all their keys. */
function isOfFirstFormat(entry: Stamp): boolean {
  return entry.version === 1 || ("event" in entry && entry.event === "adopted");
}

/** The record of some terms, with only the keys that its sheet showed. */
function asShown<Record extends TermsCopy>(record: Record, entry: Stamp): Record {
  return isOfFirstFormat(entry) ? { ...record, ...asFirstShown(record) } : record;
}

/** The signed copy of a file's terms, if there is one. It lacks the keys that its sheet did not show. */
function copyAsSigned({ versions }: Standing, copy: TermsCopy): TermsCopy | undefined {
  const version = versions.findLast(({ signature }) => signature.content === copy.content);
  return version && { ...copyIn(version.signature), state: copy.state };
}

/** The terms of a file as the latest sheet showed them, which is what a signature is for. */
function copyAsOffered({ offered }: Standing, copy: TermsCopy): TermsCopy {
  return offered ? { ...copyIn(offered), state: copy.state } : asFirstShown(copy);
}

/** Signing the same terms again makes no new version: it only answers about consent afresh. */
function applySignature(standing: Standing, signature: Signature, entry: Entry): void {
  const { versions, counting } = standing;
  const counts = signature.void_because === undefined;
  standing.decided = entry;
  if (counts) {
    standing.consent = { given: signature.case_study, withdrawn: false, decision: signature };
  } else if (signature.ends_consent) {
    standing.consent = { given: false, withdrawn: true, decision: signature };
  }
  const previous = counts ? counting : versions.at(-1);
  if (signature.content === previous?.signature.content) return;
  const terms = termsOf(signature);
  const byPythonKit = entry.event === "adopted";
  const version = { number: versions.length + 1, terms, signature, seq: entry.seq, byPythonKit };
  versions.push(version);
  if (counts) standing.counting = version;
}

/**
 * Why these terms would not count if they were signed on `day`. Pass the real day, never --today.
 * The latest day in the history is checked too, so that setting the clock back does not help.
 */
function whyVoid(standing: Standing, { content }: TermsCopy, day: Day): string | undefined {
  const { counting, hasFinalScore, lastDay } = standing;
  if (!counting || counting.signature.content === content) return undefined;
  if (hasFinalScore) return "a final score had already been given";
  const { end } = counting.terms;
  const isLate = day >= end || lastDay >= end;
  return isLate ? `it was not signed before the end date, ${dayInWords(end)}` : undefined;
}

/** Whether a terms file holds the version that counts, or a void one that was signed since. */
function isSignedVersion({ versions, counting }: Standing, { content }: TermsCopy): boolean {
  const current = versions.slice((counting?.number ?? 1) - 1);
  return current.some(({ signature }) => signature.content === content);
}

/** The owner in the signed terms. An amendment cannot name its own signer or mail address. */
function signerOf({ counting }: Standing, terms: Terms): Sender {
  return (counting?.terms ?? terms).owner;
}

/** Each decision and each folder has its own code, so that an old mail cannot be used a second time. */
async function sheetCode(
  { content, baselines }: TermsCopy,
  { decided }: Standing,
  salt: string = "",
): Promise<string> {
  const signed = content + (baselines ? canonicalJson(baselines) : "");
  const hash = (await sha256(signed + (decided?.hash ?? "") + salt)).toUpperCase();
  return `${hash.slice(0, 4)}-${hash.slice(4, 8)}`;
}

function requireSigned({ counting }: Standing, out: string): Version {
  if (counting) return counting;
  throw stale(
    `there is no sign-off in ${out}`,
    "the owner must sign the terms first. To write the sheet for signing",
    ["sheet"],
  );
}

/** Refuses unless the latest sheet shows these terms and can still be signed. Gives its code. */
function requireFreshSheet(
  { sheet, decided }: Standing,
  copy: TermsCopy,
  byEmail: boolean,
): string {
  const needsSheet = (why: string): Refusal =>
    stale(why, "write a new sheet for the owner", ["sheet"]);
  if (!sheet) throw needsSheet("there is no sheet to sign");
  if (sheet.content !== copy.content && sheet.state !== copy.state) {
    throw needsSheet("the terms changed after the sheet was made");
  }
  if (byEmail && !sheet.code) {
    throw needsSheet(
      "the sheet was made by the Python kit, so it has no code that a mail could agree to",
    );
  }
  if (byEmail && decided && decided.seq > sheet.entry.seq) {
    throw needsSheet("this sheet's code has been used, and a mail counts only once");
  }
  return sheet.code ?? "none";
}

function requireEmailAllowed(signer: Sender): void {
  if (signer.email) return;
  throw new Refusal(
    "the terms have no client_owner_email, so a mail cannot be taken as the owner's",
    {
      hint: `${signer.name} runs this command in person, without --email`,
      exitCode: EXIT.gate,
    },
  );
}

// ── rules/cautions.ts ────────────────────────────────────────────────────────────────────────────
// Finds what a careful reader should know before trusting a verdict. No caution changes one.

/** Results taken later than this may describe the weeks after the pilot. */
const LATE_RESULTS_DAYS = 7;

/** A stop on a Friday may well be recorded on the Monday. */
const PROMPT_STOP_DAYS = 3;

/** The facts that each kind of caution gives. `pages/cautions.ts` has the words for each. */
interface CautionFacts {
  signedLate: { on: Day; start: Day; isAfterEnd: boolean };
  amended: { on: Day; score: Score; first: Terms; terms: Terms };
  amendedSince: { on: Day };
  voidAmendment: { on: Day; because: string };
  pythonKit: unknown;
  unsignedChange: unknown;
  ignoredKeys: { keys: string[] };
  ignoredStop: Stop;
  lateStop: LateStop & { on: Day };
  backdatedStop: { on: Day; recordedOn: Day };
  preview: { measuredOn: Day; madeOn: Day };
  measuredLate: { days: number };
  belowZero: { name: string };
  chance: { name: string; baseline: number; interval: Interval };
  earlierFinal: { score: Score };
  emptyDays: { names: string[]; period: Period; window: Period };
  thinnedRate: { name: string; reading: Reading };
  offsetsAsWritten: { name: string };
  overruled: { file: string };
  clash: Clash;
  unreadSheets: { sheets: string[] };
  alike: { name: string; texts: TextCount[] };
  unread: { files: string[] };
}

type Caution<Kind extends keyof CautionFacts = keyof CautionFacts> = {
  [Each in Kind]: { kind: Each } & CautionFacts[Each];
}[Kind];

/** A caution, or false where it does not apply. */
type MaybeCaution = Caution | false;

function thoseThatApply(cautions: MaybeCaution[]): Caution[] {
  return cautions.filter((caution) => caution !== false);
}

function cautionsOf(score: Score & Stamp, standing: Standing): Caution[] {
  const { terms } = standing.versions[score.terms_version - 1];
  return [
    ...stopCautions(score, standing),
    ...termsCautions(score, standing),
    ...resultsCautions(score, terms, standing),
    ...figureCautions(figuresOf(terms), readingsOf(score), score.evidence),
  ];
}

function stopCautions(score: Score & Stamp, { scores }: Standing): Caution[] {
  const { stopped, late_stop, ignored_stop } = score;
  if (ignored_stop) return [{ kind: "ignoredStop", ...ignored_stop }];
  if (!stopped) return [];
  const { on } = stopped;
  if (late_stop) return [{ kind: "lateStop", on, ...late_stop }];
  const recordedOn = (scores.find((first) => first.stopped?.on === on) ?? score).at.slice(0, 10);
  const isBackdated = daysBetween(on, recordedOn) > PROMPT_STOP_DAYS;
  return isBackdated ? [{ kind: "backdatedStop", on, recordedOn }] : [];
}

function termsCautions(score: Score & Stamp, { versions, counting }: Standing): Caution[] {
  const first = versions[0];
  const own = versions[score.terms_version - 1];
  const dayOf = ({ signature }: Version): Day => signature.on.slice(0, 10);
  const { start, end } = first.terms;
  const isSignedSince = versions.some(({ seq }) => seq > score.seq);
  const keys = keysIgnoredIn(own.signature);
  return thoseThatApply([
    dayOf(first) > start &&
    { kind: "signedLate", on: dayOf(first), start, isAfterEnd: dayOf(first) > end },
    own !== first &&
    { kind: "amended", on: dayOf(own), score, first: first.terms, terms: own.terms },
    counting !== undefined && counting !== own && { kind: "amendedSince", on: dayOf(counting) },
    ...versions.map((version): MaybeCaution => {
      const because = version.signature.void_because;
      return because !== undefined && { kind: "voidAmendment", on: dayOf(version), because };
    }),
    own.byPythonKit && { kind: "pythonKit" },
    score.unsigned_change && !isSignedSince && { kind: "unsignedChange" },
    keys.length > 0 && { kind: "ignoredKeys", keys },
  ]);
}

function resultsCautions(score: Score & Stamp, terms: Terms, { scores }: Standing): Caution[] {
  const outcomeOf = (one: Score): string =>
    `${one.verdict} ${refundEndingOf(one)} ${readingsOf(one).map(({ value }) => value)}`;
  const others = scores.filter((other) =>
    other.final && other.seq < score.seq && outcomeOf(other) !== outcomeOf(score)
  );
  const measuredOn = score.measured_on;
  const madeOn = score.at.slice(0, 10);
  const days = daysBetween(terms.end, measuredOn);
  return thoseThatApply([
    measuredOn > madeOn && { kind: "preview", measuredOn, madeOn },
    days > LATE_RESULTS_DAYS && { kind: "measuredLate", days },
    ...distinctScores(others).map((other): Caution => ({ kind: "earlierFinal", score: other })),
  ]);
}

/** Of several scores with the same day and verdict, only the latest. */
function distinctScores(scores: Score[]): Score[] {
  const keyOf = (score: Score): string => score.measured_on + score.verdict + refundEndingOf(score);
  return [...new Map(scores.map((score) => [keyOf(score), score])).values()];
}

/** The cautions that need no signature, and so apply to `try` too. Each measure has its reading. */
function figureCautions(
  measures: Measure[],
  readings: Reading[],
  evidence: EvidenceFile[],
): Caution[] {
  const tallies = readings.flatMap(({ working }) => working?.rows ?? []);
  const read = new Set(tallies.map(({ file }) => file));
  const files = evidence.map(({ file }) => file).filter((file) => !read.has(file));
  return thoseThatApply([
    ...emptyDaysCautions(readings),
    ...measures.flatMap((measure, at) => readingCautions(measure, readings[at])),
    ...clashesIn(readings).map((clash): Caution => ({ kind: "clash", ...clash })),
    files.length > 0 && read.size > 0 && { kind: "unread", files },
  ]);
}

/** One for each pair of files: that of the figure for which most rows differ. */
function clashesIn(readings: Reading[]): Clash[] {
  const all = readings.flatMap(({ working }) => working?.clashes ?? []);
  const byPair = all.sort((a, b) => a.rows - b.rows).map((one) =>
    [one.file + one.by, one] as const
  );
  return [...new Map(byPair).values()];
}

/** Figures that lack the same days share a caution. */
function emptyDaysCautions(readings: Reading[]): Caution[] {
  const stretches = readings.flatMap((reading) =>
    emptyDaysOf(reading).map((period) => ({ reading, period }))
  );
  const groups = Map.groupBy(stretches, ({ period }) => period.from + period.to);
  return [...groups.values()].map((group) => ({
    kind: "emptyDays",
    names: group.map(({ reading }) => reading.name),
    period: group[0].period,
    window: group[0].reading.working!.period,
  }));
}

function readingCautions(measure: Measure, reading: Reading): MaybeCaution[] {
  const { name, baseline = 0, target, measured, recipe } = measure;
  const { value, interval, working } = reading;
  const { offsetsAsWritten, overruled, alike = [], unreadSheets: sheets } = working ?? {};
  return [
    (value ?? 0) < 0 && !(baseline < 0 || target < 0) && { kind: "belowZero", name },
    interval !== undefined && liesWithin(measured?.value ?? baseline, interval) &&
    { kind: "chance", name, baseline, interval },
    recipe?.per !== undefined && value !== null && emptyWeeksOf(reading).length > 0 &&
    { kind: "thinnedRate", name, reading },
    offsetsAsWritten === true && { kind: "offsetsAsWritten", name },
    overruled !== undefined && { kind: "overruled", file: overruled },
    sheets !== undefined && { kind: "unreadSheets", sheets },
    alike.length > 0 && { kind: "alike", name, texts: alike },
  ];
}

// ── rules/chance.ts ──────────────────────────────────────────────────────────────────────────────
// Gives the 95% interval of a figure: how far it could be from the truth, with so few rows.

/** The point of the normal distribution that leaves 2.5% above it. */
const Z_95 = 1.959964;

const TAIL_95 = 0.025;

const MANY_TRIALS = 100_000;

/** The same point of Student's t, for 1 to 9 degrees of freedom. */
const T_95 = [12.7062, 4.3027, 3.1824, 2.7764, 2.5706, 2.4469, 2.3646, 2.306, 2.2622];

const QUANTILES: Partial<Record<Recipe["statistic"], number>> = {
  median: 0.5,
  p90: 0.9,
  p95: 0.95,
};

/** Only a measure that is met gets its interval, since only its change from the baseline is in doubt. */
function readingWithInterval(
  { recipe, baseline }: Measure,
  { reading, sample }: Count,
): Reading {
  if (!recipe || baseline === undefined || !reading.met) return reading;
  return { ...reading, interval: intervalOf(recipe, sample) };
}

/** Counts, sums and extremes have none. `values` are in order, and in the figure's unit. */
function intervalOf(
  { statistic }: Recipe,
  { rows, matched, values }: Count["sample"],
): Interval | undefined {
  const quantile = QUANTILES[statistic];
  if (quantile !== undefined) return quantileInterval(values, quantile);
  if (statistic === "mean") return meanInterval(values);
  return statistic === "percent" ? wilsonInterval(matched, rows) : undefined;
}

function liesWithin(value: number, { low, high }: Interval): boolean {
  return value >= (low ?? -Infinity) && value <= (high ?? Infinity);
}

function wilsonInterval(matched: number, rows: number): Interval {
  const square = Z_95 ** 2;
  const middle = (matched + square / 2) / (rows + square);
  const reach = Z_95 * Math.sqrt(matched * (rows - matched) / rows + square / 4) / (rows + square);
  return { low: 100 * (middle - reach), high: 100 * (middle + reach) };
}

/** The number of rows below the true quantile is binomial, and its two tails give the two ranks. */
function quantileInterval(values: Float64Array, quantile: number): Interval {
  const rows = values.length;
  const lowRank = ranksInTail(rows, quantile);
  const highRank = rows + 1 - ranksInTail(rows, 1 - quantile);
  // A rank beyond the rows, or one on a blank that counts as worst, leaves that side open.
  const valueAt = (rank: number): number | null =>
    Number.isFinite(values[rank - 1]) ? values[rank - 1] : null;
  return { low: valueAt(lowRank), high: valueAt(highRank) };
}

/** How many of the outcomes 0, 1, 2 and so on of a binomial distribution fit into its lower tail. */
function ranksInTail(trials: number, chance: number): number {
  if (trials > MANY_TRIALS) {
    // With so many, the normal distribution gives the same rank, or the one beside it.
    const spread = Math.sqrt(trials * chance * (1 - chance));
    return Math.floor(trials * chance - Z_95 * spread + 0.5);
  }
  // In logarithms, since the chance of the first outcomes is too small for a number to hold.
  let logChance = trials * Math.log(1 - chance);
  let tail = Math.exp(logChance);
  let ranks = 0;
  while (tail <= TAIL_95) {
    logChance += Math.log((trials - ranks) / (ranks + 1) * chance / (1 - chance));
    tail += Math.exp(logChance);
    ranks++;
  }
  return ranks;
}

function meanInterval(values: Float64Array): Interval {
  const rows = values.length;
  if (rows < 2) return { low: null, high: null };
  const mean = values.reduce((sum, value) => sum + value, 0) / rows;
  const variance = values.reduce((sum, value) => sum + (value - mean) ** 2, 0) / (rows - 1);
  const reach = studentT(rows - 1) * Math.sqrt(variance / rows);
  return { low: mean - reach, high: mean + reach };
}

/** Past the table it is the Cornish-Fisher series, which is right there to three decimals. */
function studentT(freedom: number): number {
  return T_95[freedom - 1] ??
    Z_95 + 2.372272 / freedom + 2.8225 / freedom ** 2 + 2.55585 / freedom ** 3;
}

// ── rules/baselines.ts ───────────────────────────────────────────────────────────────────────────
// Holds each measure's baseline against what its recipe finds in past exports.

/**
 * The baselines that were worked out. A measure whose recipe reads none of the files keeps the
 * baseline that was typed. `decimals` says, by name, how many a typed one was written with.
 */
function settleBaselines(
  terms: Terms,
  counts: Map<Measure, Count>,
  decimals: Map<string, number>,
  remarks: Remarks,
): MeasuredBaseline[] {
  return terms.measures.flatMap((measure, at) => {
    const reading = counts.get(measure)?.reading;
    if (!reading) return [];
    const path = `measures[${at}].baseline`;
    const message = baselineFault(measure, reading, decimals.get(measure.name) ?? 0);
    if (message) remarks.findings.push({ code: "P10", path, message });
    const doubt = message ? undefined : baselineDoubt(terms, measure, reading);
    if (doubt) remarks.warnings.push(`${path} ${doubt}`);
    const { value, working } = reading;
    if (value === null || !working) return [];
    const files = working.rows.map(({ file }) => file);
    return [{ name: measure.name, value, files }];
  });
}

function baselineFault(
  measure: Measure,
  { value, why, working }: Reading,
  decimals: number,
): string | undefined {
  const { baseline: typed = NaN, target } = measure;
  if (!working && !Number.isNaN(typed)) return undefined;
  if (value === null) return `cannot be worked out from baseline_evidence, because ${why}`;
  const found = roundedBaseline(value, decimals);
  // The slack is for a figure that lies exactly half way, which may be rounded either way.
  if (Math.abs(typed - value) > 0.5 * 10 ** -decimals * (1 + 1e-9)) {
    return `is ${
      typed.toFixed(decimals)
    }, but baseline_evidence gives ${found}; write that, or leave it out`;
  }
  if (!reaches(value, measure)) return undefined;
  return `is ${found} by baseline_evidence, which meets the target of ${target} already; choose a harder target`;
}

function baselineDoubt(
  terms: Terms,
  { recipe }: Measure,
  { working }: Reading,
): string | undefined {
  if (!working || !recipe) {
    return "is the provider's word, since its recipe reads no file of baseline_evidence";
  }
  if (working.period.to >= terms.start) {
    return `is worked out from rows up to ${
      dayInWords(working.period.to)
    }, which is not before the pilot`;
  }
  const days = lengthOf(working.period);
  const pilotDays = fullWindowDays(terms, recipe);
  if (!isRunningTotal(recipe) || Math.abs(days / pilotDays - 1) <= 0.2) return undefined;
  return `is a total over ${days} days, but the target is a total over ${pilotDays}; give the recipe a "per"`;
}

// ── rules/statistics.ts ──────────────────────────────────────────────────────────────────────────
// Works out a recipe's statistic exactly. Sums, means and rates are worked out in decimal, and rounded
// once at the end. A result that is on its target is then the very same number, and no tolerance is
// needed that could let a near miss through.

const DECIMAL = /^(-?\d+)(?:\.(\d+))?(?:e(.+))?$/;

/** The rows of a day, or of several, that a recipe counts. */
interface Sample {
  /** Before `where`. */
  rows: number;
  matched: number;
  /** From the lowest to the highest. A blank that counts as worst is infinite. */
  values: Float64Array;
}

/** Times are kept in whole milliseconds, so that they add up exactly, and figures are in minutes. */
function valuesPerUnit({ value }: Recipe): number {
  return value && value.kind !== "number" ? MINUTE_MS : 1;
}

/** NaN when the rows give no figure. */
function statisticOf(
  recipe: Recipe,
  { rows, matched, values }: Sample,
  days: number,
): number {
  const { statistic, per } = recipe;
  const unit = valuesPerUnit(recipe);
  const times = per ? DAYS_PER[per] : 1;
  const over = per ? days : 1;
  if (statistic === "count") return exactly([matched], times, over);
  if (statistic === "percent") return rows === 0 ? NaN : exactly([matched], 100, rows);
  // No rows add up to zero, but rows that are all blank say nothing.
  if (values.length === 0) return statistic === "sum" && matched === 0 ? 0 : NaN;
  if (statistic === "sum") return exactly(values, times, over * unit);
  if (statistic === "mean") return exactly(values, 1, values.length * unit);

  const rank = (percent: number): number => Math.ceil(values.length * percent / 100) - 1;
  const places = {
    min: [0],
    median: [rank(50), Math.floor(values.length / 2)],
    p90: [rank(90)],
    p95: [rank(95)],
    max: [rank(100)],
  }[statistic];
  const picked = places.map((place) => values[place]);
  return picked.find((value) => !Number.isFinite(value)) ??
    exactly(picked, 1, picked.length * unit);
}

/** The number nearest to the exact sum of `values`, times `times`, divided by `over`. */
function exactly(values: ArrayLike<number>, times: number, over: number): number {
  const byPower = new Map<number, bigint>();
  let runStart = 0;
  // Equal values stand together, so each run of them is added at once.
  for (let at = 0; at < values.length; at++) {
    if (values[at] === values[at + 1]) continue;
    const [, whole, fraction = "", exponent = 0] = DECIMAL.exec(`${values[at]}`)!;
    const power = Number(exponent) - fraction.length;
    const runTotal = BigInt(whole + fraction) * BigInt(at + 1 - runStart);
    byPower.set(power, (byPower.get(power) ?? 0n) + runTotal);
    runStart = at + 1;
  }
  const lowest = Math.min(0, ...byPower.keys()) - 60;
  let sum = 0n;
  for (const [power, digits] of byPower) sum += digits * 10n ** BigInt(power - lowest);
  return Number(`${sum * BigInt(times) / BigInt(over)}e${lowest}`);
}

// ── rules/evidence.ts ────────────────────────────────────────────────────────────────────────────
// Works out the recipes of the terms from evidence files, in Deno or in a browser. Each file is read
// as a stream. `tablesIn` gives its rows, a `Picker` decides what each gives a recipe, a `Counter`
// keeps that until the last file has shown which rows are replaced, and `countOf` makes the figure.

/** How many of a table's first rows show what its rows are like. */
const SAMPLE_ROWS = 200;

interface CountOptions {
  /** The last day whose rows count. Without it there is no window, and rows of every date count. */
  until?: Day;
  /** By default, every measure and guardrail. Those without a recipe are passed over. */
  measures?: Measure[];
  /** Told after each batch of rows. It is awaited, so that a page can redraw itself. */
  onProgress?(file: string, rows: number): void | Promise<void>;
}

interface Counted {
  files: EvidenceFile[];
  /** Each names the file, the row and the column. If there is one, no count may be trusted. */
  faults: string[];
  counts: Map<Measure, Count>;
}

/** `exports` come oldest first. A file that cannot be read at all is thrown as a `Refusal`. */
async function countEvidence(
  terms: Terms,
  exports: ExportFile[],
  { until, measures = figuresOf(terms), onProgress }: CountOptions = {},
): Promise<Counted> {
  const counters = measures.flatMap((measure) => {
    const { recipe } = measure;
    if (!recipe) return [];
    return [
      new Counter(measure, recipe, terms, until ? windowOf(terms, recipe, until) : undefined),
    ];
  });
  const feeder = new Feeder(counters, onProgress);
  const files: EvidenceFile[] = [];
  const faults: Set<string>[] = [];
  for (const [fileAt, file] of exports.entries()) {
    if (file.size > CSV_LIMIT_MIB * MIB) throw tooLarge(file.name, CSV_LIMIT_MIB);
    const { hashing } = await startHashing(file);
    faults.push(await feeder.feed(file, fileAt));
    files.push({ file: file.name, sha256: await hashing });
  }

  for (const counter of counters) {
    for (const { fileAt, row, fault } of counter.faults().sort((a, b) => a.row - b.row)) {
      faults[fileAt].add(badCellInWords(counter.tables.get(fileAt)!.head, row, fault));
    }
    for (const [fileAt, twin] of twinsIn(counter, files)) {
      const { file } = files[fileAt];
      faults[fileAt].add(
        `${file} is the same as ${twin}, so its rows would count twice (list it once)`,
      );
    }
  }
  return {
    files,
    faults: faults.flatMap((ofFile, fileAt) => firstFaults([...ofFile], files[fileAt].file)),
    counts: new Map(counters.map((counter) => [counter.measure, countOf(counter, terms)])),
  };
}

/**
 * The runtime can hash only a whole file. It copies the bytes and hashes them on another thread, so we
 * free our own copy at once, before the rows take up memory.
 */
async function startHashing(file: ExportFile): Promise<{ hashing: Promise<string> }> {
  const whole = await file.arrayBuffer();
  const hashing = sha256(new Uint8Array(whole));
  whole.transfer(0);
  return { hashing };
}

/** Without an id, only the hash shows that a file was listed twice, or saved under two names. */
function twinsIn({ recipe, tables }: Counter, files: EvidenceFile[]): [number, string][] {
  const places = [...tables].filter(([, { rows }]) => rows > 0 && !recipe.id).map(([at]) => at);
  return places.flatMap((at) => {
    const twin = places.find((later) => later > at && files[later].sha256 === files[at].sha256);
    return twin === undefined ? [] : [[at, files[twin].file]];
  });
}

function firstFaults(faults: string[], file: string): string[] {
  if (faults.length < MAX_FAULTS_A_FILE) return faults;
  const more = `${file} may have more faults (mend those above first)`;
  return [...faults.slice(0, MAX_FAULTS_A_FILE), more];
}

function faultInWords({ message, hint }: CsvFault): string {
  return `${message} (${hint})`;
}

function badCellInWords(
  { path }: TableHead,
  row: number,
  { heading, what, hint }: BadCell,
): string {
  return faultInWords(new CsvFault(path, row, heading, what, hint));
}

function idsKeyOf({ recipe }: Counter): string {
  return JSON.stringify([recipe.id, recipe.files]);
}

/** Takes each row of a table to the recipes that read it. */
class Feeder {
  /** A number for each id. Recipes with the same `id` and `files` share them. */
  private readonly ids = new Map<string, TextNumbers>();

  constructor(
    private readonly counters: Counter[],
    private readonly onProgress: CountOptions["onProgress"],
  ) {}

  /** Gives the faults that no later file could mend. */
  async feed(file: ExportFile, fileAt: number): Promise<Set<string>> {
    const recipes = this.counters.map(({ recipe }) => recipe)
      .filter(({ files }) => fitsPattern(file.name, files));
    const faults = new Set<string>();
    if (recipes.length === 0) return faults;
    try {
      for await (const table of tablesIn(file, recipes)) {
        for (const fault of await this.feedTable(table, file.name, fileAt)) faults.add(fault);
        await this.noteUnreadSheets(table);
      }
    } catch (error) {
      if (!(error instanceof CsvFault)) throw error;
      faults.add(faultInWords(error));
    }
    return faults;
  }

  private async noteUnreadSheets({ recipes, siblings = [] }: Table): Promise<void> {
    for (const counter of this.counters.filter(({ recipe }) => recipes.includes(recipe))) {
      const ids = this.ids.get(idsKeyOf(counter));
      const isCounted = (id: string): boolean => counter.holds(ids?.numberOf(id) ?? -1);
      for (const sibling of siblings) {
        if (await hasRowsDue(sibling, counter, isCounted)) {
          counter.unreadSheets.push(sibling.head.path);
        }
      }
    }
  }

  private async feedTable(table: Table, file: string, fileAt: number): Promise<string[]> {
    const { head, recipes, unseen = [] } = table;
    const missingInWords = (heading: string): string => faultInWords(missingColumn(head, heading));
    const missing = headingsOfAll(recipes).filter((name) => head.columnsHeaded(name).length === 0);
    if (missing.length > 0) return missing.map(missingInWords);

    const { first, all } = await lookAhead(table.batches, (got) => got.flat().length > SAMPLE_ROWS);
    const sample = first.flat().filter(({ number }) => number > head.header.number);
    const takers = this.takersFor(table, file, fileAt, sample.slice(0, SAMPLE_ROWS));
    const faults: string[] = [];
    let rows = 0;
    for await (const batch of all) {
      for (const row of batch) {
        if (!head.admit(row)) continue;
        for (const take of takers) {
          const fault = take(row);
          if (fault && faults.length < MAX_FAULTS_A_FILE) {
            faults.push(badCellInWords(head, row.number, fault));
          }
        }
      }
      rows += batch.length;
      await this.onProgress?.(file, rows);
    }
    return [...[...unseen].map(missingInWords), ...faults];
  }

  /** A function for each group of recipes that share their ids. It returns a fault if the row's id is bad. */
  private takersFor(
    { head, recipes }: Table,
    file: string,
    fileAt: number,
    sample: CsvRow[],
  ): ((row: CsvRow) => BadCell | undefined)[] {
    const columns = new Columns(head);
    const counters = this.counters.filter(({ recipe }) => recipes.includes(recipe));
    const groups = Map.groupBy(counters, idsKeyOf);
    return [...groups].map(([key, group]) => {
      const { id } = group[0].recipe;
      const column = id === undefined ? undefined : columns.one(id);
      const numbers = this.ids.get(key) ?? new TextNumbers();
      this.ids.set(key, numbers);
      const takes = group.map((counter) => counter.open(file, fileAt, columns, sample));
      return (row) => {
        const text = column?.id(row);
        if (text instanceof BadCell) return text;
        const idNumber = text === undefined ? undefined : numbers.numberOf(text);
        for (const take of takes) take(row, idNumber);
      };
    });
  }
}

// ── rules/picker.ts ──────────────────────────────────────────────────────────────────────────────
// Decides what one row gives one recipe: whether it counts, and with what value.

/** The days whose rows count. `lastDay` is that of the results, or of the stop if it is earlier. */
function windowOf({ start, end }: Terms, { lastDays }: Recipe, lastDay: Day): Period {
  const to = lastDay < end ? lastDay : end;
  const days = Math.min(lastDays ?? Infinity, lengthOf({ from: start, to }));
  return { from: addDays(to, 1 - days), to };
}

/** One recipe at work on one table. It throws a `CsvFault` at once if a column is doubled. */
class Picker {
  /** Whether hours or weekdays were picked from a time whose offset had to be passed over. */
  tookOffsetAsWritten = false;
  private readonly firstDay: DayNumber;
  private readonly lastDay: DayNumber;
  private readonly date: Column;
  private readonly times: TimeReader;
  private readonly failsAmong: RowTest;
  private readonly failsWhere: RowTest;
  private readonly valueColumns: Column[];
  private readonly otherCurrencies: string[];

  constructor(
    private readonly recipe: Recipe,
    private readonly unit: string,
    columns: Columns,
    private readonly timekeeper: Timekeeper,
    window?: Period,
  ) {
    this.firstDay = window ? dayNumberOf(window.from) : -Infinity;
    this.lastDay = window ? dayNumberOf(window.to) : Infinity;
    this.date = columns.one(recipe.date);
    this.times = columns.timeReaders[recipe.dateOrder];
    this.failsAmong = rowTestOf(recipe.among, columns);
    this.failsWhere = rowTestOf(recipe.where, columns);
    this.valueColumns = headingsOfQuantity(recipe.value).map((heading) => columns.one(heading));
    this.otherCurrencies = otherCurrencyMarks(unit);
  }

  find(row: CsvRow): Find {
    try {
      return this.read(row);
    } catch (fault) {
      if (fault instanceof BadCell) return { fate: "faulty", fault };
      throw fault;
    }
  }

  private read(row: CsvRow): Find {
    const local = this.timekeeper.localTime(this.date.time(row, this.times));
    const day = Math.floor(local / DAY_MS);
    const counts = this.isDue(row, day, local) && this.failsAmong(row) === undefined;
    if (!counts) return { fate: "outside", day };
    const failing = this.failsWhere(row);
    if (failing !== undefined) return { fate: "unmatched", day, text: failing };
    const blank = this.valueColumns.find((column) => column.text(row) === "");
    if (blank) return { fate: "blank", day, text: blank.heading };
    return { fate: "used", day, value: this.valueOf(row) };
  }

  /** Whether the row is dated in the recipe's days and hours. */
  private isDue(row: CsvRow, day: DayNumber, local: number): boolean {
    const { recipe: { weekdays, hours, when }, timekeeper } = this;
    if (day < this.firstDay || day > this.lastDay) return false;
    if ((weekdays || hours) && !timekeeper.hasZone) {
      this.tookOffsetAsWritten ||= this.date.time(row, this.times).offset !== undefined;
    }
    if (weekdays && weekdayOf(day) >= WEEKDAYS.indexOf("Saturday")) return false;
    if (!hours && !when) return true;
    this.date.timeOfDay(row, this.times); // A date alone cannot say whether it is in the hours.
    if (hours && !isInHours((local - day * DAY_MS) / MINUTE_MS, hours)) return false;
    return !when || timekeeper.isOpenAt(local) === (when === "open");
  }

  private valueOf(row: CsvRow): number {
    const { value } = this.recipe;
    const [first] = this.valueColumns;
    if (!value) return 1;
    if (value.kind === "number") return first.numberIn(row, this.unit, this.otherCurrencies);
    if (value.kind === "duration") return first.duration(row, value.form);
    return this.spanOf(row, value.kind === "working_minutes_between");
  }

  private spanOf(row: CsvRow, onlyWorking: boolean): number {
    const [from, to] = this.valueColumns;
    const start = from.timeOfDay(row, this.times);
    const end = to.timeOfDay(row, this.times);
    if (!this.timekeeper.hasZone && (start.offset === undefined) !== (end.offset === undefined)) {
      const what = `cannot be compared with "${from.heading}": only one has a time zone`;
      throw new BadCell(to.heading, what, 'give the terms a "timezone"');
    }
    const span = this.timekeeper.timeBetween(start, end, onlyWorking);
    if (span >= 0) return span;
    throw new BadCell(to.heading, `is earlier than "${from.heading}", so the span is negative`);
  }
}

function isInHours(minuteOfDay: number, { from, to }: HourSpan): boolean {
  const minute = minuteOfDay < from ? minuteOfDay + MINUTES_A_DAY : minuteOfDay;
  return minute < to;
}

// ── rules/conditions.ts ──────────────────────────────────────────────────────────────────────────
// Decides whether a row meets the `where` or the `among` of a recipe.

/** For how many different texts in one column the answer is remembered. */
const MAX_ANSWERS_KEPT = 1000;

/** Gives the cell of the first condition that the row fails, or undefined if it meets them all. */
type RowTest = (row: CsvRow) => string | undefined;

function rowTestOf(conditions: Condition[], columns: Columns): RowTest {
  // Limits go last, so that a cell which is no number is a fault only where it could matter.
  const hasLimit = ({ match }: Condition): number =>
    Number(testsIn(match).some((test) => "limit" in test));
  const tests = conditions.toSorted((a, b) => hasLimit(a) - hasLimit(b))
    .map((condition) => conditionTestOf(condition, columns));
  return (row) => {
    for (const test of tests) {
      const failing = test(row);
      if (failing !== undefined) return failing;
    }
  };
}

/** Only tags may be spread over several columns of one name. */
function columnsOfCondition({ column, match }: Condition, columns: Columns): Column[] {
  const isOfTags = testsIn(match).every(({ kind }) => kind === "has");
  return isOfTags ? columns.every(column) : [columns.one(column)];
}

/** A column says the same few things again and again, so each is worked out once. */
function conditionTestOf(condition: Condition, columns: Columns): RowTest {
  const all = columnsOfCondition(condition, columns);
  const [column] = all;
  const answers = new Map<string, boolean>();
  return (row) => {
    const text = all.length === 1
      ? column.text(row)
      : all.map((each) => each.text(row)).filter(Boolean).join(", ");
    const known = answers.get(text);
    const fits = known ?? matches(condition.match, text, column, row);
    if (known === undefined && answers.size < MAX_ANSWERS_KEPT) answers.set(text, fits);
    return fits ? undefined : text;
  };
}

function matches(match: Match, text: string, column: Column, row: CsvRow): boolean {
  switch (match.kind) {
    case "is":
      // A wanted number fits however the file writes it.
      return foldCell(text) === foldCell(`${match.value}`) ||
        (typeof match.value === "number" &&
          readNumber(text, column.head.decimalMark) === match.value);
    case "has":
      return text.split(/[,;]/).map(foldCell).includes(foldCell(match.text));
    case "contains":
      return foldCell(text).includes(foldCell(match.text));
    case "at_most":
      return text !== "" && column.number(row) <= match.limit;
    case "at_least":
      return text !== "" && column.number(row) >= match.limit;
    case "not":
      return !matches(match.of, text, column, row);
    case "any":
      return match.of.some((part) => matches(part, text, column, row));
    case "all":
      return match.of.every((part) => matches(part, text, column, row));
  }
}

const SYNONYMS = [/^(yes|y|true|1|x|\u2713|\u2714)$/, /^(no|n|false|0)$/];

/** A guardrail that looks for "yes" would hold for ever on an export that says "Y" or "Yes, twice". */
function nearlyMatches(match: Match, text: string): boolean {
  if (match.kind === "any") return match.of.some((part) => nearlyMatches(part, text));
  if (match.kind === "is") return resembles(text, `${match.value}`);
  return match.kind === "has" && text.split(/[,;]/).some((tag) => resembles(tag, match.text));
}

function resembles(text: string, wanted: string): boolean {
  const said = foldCell(text);
  const sought = foldCell(wanted);
  if (said === sought) return false;
  const words = (of: string): string => `${of.match(/\p{L}+/gu)?.join(" ") ?? ""} `;
  const mentions = new RegExp(`(?<! not?) ${words(sought).trim()}s? `);
  return SYNONYMS.some((synonyms) => synonyms.test(said) && synonyms.test(sought)) ||
    (/^[\p{L} ]+$/u.test(sought) && mentions.test(` ${words(said)}`));
}

// ── rules/timekeeper.ts ──────────────────────────────────────────────────────────────────────────
// Tells local time, and counts working time. A "local" time is what the clocks of the terms' zone
// show, counted in milliseconds as if that zone were UTC.

/** Places the times of one recipe's exports. Without a zone, it takes them as they are written. */
class Timekeeper {
  private readonly zone?: TimeZone;
  /** The zone of times that have no offset. */
  private readonly exportZone?: TimeZone;
  private readonly calendar?: WorkingCalendar;

  constructor({ timezone, workingHours }: Timekeeping, exportTimezone?: string) {
    this.zone = timezone ? new TimeZone(timezone) : undefined;
    this.exportZone = exportTimezone ? new TimeZone(exportTimezone) : this.zone;
    this.calendar = workingHours && new WorkingCalendar(workingHours);
  }

  get hasZone(): boolean {
    return this.zone !== undefined;
  }

  /** A date with no time of day stays the day that it names. */
  localTime(time: CellTime): number {
    const isLocal = time.offset === undefined && this.exportZone === this.zone;
    if (!this.zone || !time.hasTime || isLocal) return time.shown;
    const instant = this.instantOf(time, "first");
    return instant + this.zone.offsetAt(instant);
  }

  isOpenAt(local: number): boolean {
    return this.calendar?.isOpenAt(local) ?? false;
  }

  /** In whole milliseconds, and negative if `to` is earlier than `from`. */
  timeBetween(from: CellTime, to: CellTime, onlyWorking: boolean): number {
    const start = this.instantOf(from, "first");
    const firstEnd = this.instantOf(to, "first");
    // When the clocks go back, 01:10 may well come after 01:50.
    const end = firstEnd < start ? this.instantOf(to, "second") : firstEnd;
    return Math.round(onlyWorking && end >= start ? this.workingTime(start, end) : end - start);
  }

  private instantOf({ shown, offset }: CellTime, which: "first" | "second"): number {
    if (offset !== undefined) return shown - offset;
    return this.exportZone?.instantOf(shown, which) ?? shown;
  }

  /** Between two changes of the clocks local time runs evenly, so each such stretch is added up. */
  private workingTime(start: number, end: number): number {
    const { zone, calendar } = this;
    if (!zone || !calendar) return 0;
    let total = 0;
    for (let from = start; from < end;) {
      const to = Math.min(end, zone.steadyUntil(from));
      const offset = zone.offsetAt(from);
      total += calendar.openTimeUntil(to + offset) - calendar.openTimeUntil(from + offset);
      from = to;
    }
    return total;
  }
}

/** The working hours, laid over the days. */
class WorkingCalendar {
  private readonly closed: Set<DayNumber>;
  /** The minutes of the spans that start on each day of the week. */
  private readonly lengths: number[];
  private readonly minutesBeforeDays = new Map<DayNumber, number>();

  constructor(private readonly hours: WorkingHours) {
    this.closed = new Set(hours.closed.map(dayNumberOf));
    this.lengths = hours.week.map((spans) =>
      spans.reduce((sum, { from, to }) => sum + to - from, 0)
    );
  }

  isOpenAt(local: number): boolean {
    const today = Math.floor(local / DAY_MS);
    return [today - 1, today].some((day) => {
      const minute = (local - day * DAY_MS) / MINUTE_MS;
      return this.spansOn(day).some(({ from, to }) => minute >= from && minute < to);
    });
  }

  /** The working time from a fixed day in the past. Only the difference of two has a meaning. */
  openTimeUntil(local: number): number {
    const today = Math.floor(local / DAY_MS);
    // Yesterday's hours may run past midnight, but those of earlier days are over.
    let total = this.minutesBefore(today - 1) * MINUTE_MS;
    for (let day = today - 1; day <= today; day++) {
      const sinceMidnight = local - day * DAY_MS;
      for (const { from, to } of this.spansOn(day)) {
        total += Math.max(0, Math.min(sinceMidnight, to * MINUTE_MS) - from * MINUTE_MS);
      }
    }
    return total;
  }

  private spansOn(day: DayNumber): HourSpan[] {
    return this.closed.has(day) ? [] : this.hours.week[weekdayOf(day)];
  }

  /** The length of all the spans that start before this day. */
  private minutesBefore(day: DayNumber): number {
    const known = this.minutesBeforeDays.get(day);
    if (known !== undefined) return known;
    const sum = (minutes: number[]): number => minutes.reduce((a, b) => a + b, 0);
    const weekday = weekdayOf(day);
    const weeks = Math.floor((day - weekday) / 7);
    const holidays = [...this.closed].filter((closed) => closed < day);
    const minutes = weeks * sum(this.lengths) + sum(this.lengths.slice(0, weekday)) -
      sum(holidays.map((closed) => this.lengths[weekdayOf(closed)]));
    this.minutesBeforeDays.set(day, minutes);
    return minutes;
  }
}

// ── rules/counter.ts ─────────────────────────────────────────────────────────────────────────────
// Keeps what one recipe finds in each row, and adds it up when every file has been read. A row has a
// slot, and a later row with the same id takes that slot over, so nothing of the earlier row is left,
// not even a fault. Slots are kept in lists of numbers: an object for each would cost far more memory.

/** A slot holds the place of its fate in this list. */
const SLOT_FATES = ["empty", "outside", "unmatched", "blank", "used", "faulty"] as const;

/** How many different texts are kept from the rows that fail `where`. */
const MAX_TEXTS_KEPT = 1000;

/** The rows of one day. */
interface DayCount {
  /** Every row with this date, whether or not the recipe picks it. */
  dated: number;
  /** Before `where`. */
  rows: number;
  matched: number;
  values: number[];
}

/** Everything that a recipe found, without the rows that were replaced. */
interface Totals {
  /** For each file that the recipe read, in the order of the evidence list. */
  tallies: Tally[];
  clashes: Clash[];
  overruled?: string;
  /** Days outside the window too. */
  days: Map<DayNumber, DayCount>;
  others: TextCount[];
  tookOffsetAsWritten: boolean;
}

/** One table that a counter has read. */
interface CountedTable {
  head: TableHead;
  file: string;
  picker: Picker;
  rows: number;
  replaced: number;
  /** For each table, how many of these rows it has replaced with rows that give something else. */
  changedBy: Map<CountedTable, number>;
  lastDay: DayNumber;
}

/** Gives a number to each different thing, so that a slot can name it. */
class Numbering<T> {
  readonly items: T[] = [];
  private readonly numbers = new Map<string, number>();

  /** -1 for a new thing, once there are `limit` of them. */
  numberOf(key: string, item: T, limit = Infinity): number {
    const known = this.numbers.get(key);
    if (known !== undefined || this.items.length >= limit) return known ?? -1;
    this.numbers.set(key, this.items.length);
    this.items.push(item);
    return this.items.length - 1;
  }
}

/** One recipe at work over all the files. With no window it takes rows of every date. */
class Counter {
  /** By their places in the evidence list. */
  readonly tables = new Map<number, CountedTable>();
  readonly unreadSheets: string[] = [];
  private readonly timekeeper: Timekeeper;
  private readonly marks: DecimalMarks[];
  private readonly failingTexts = new Numbering<string>();
  private readonly badCells = new Numbering<BadCell>();
  private slots = 0;
  private fates = new Uint8Array(0);
  private files = new Uint16Array(0);
  private rows = new Int32Array(0);
  private days = new Int32Array(0);
  /** The row's value, or the number of its failing text or its bad cell. */
  private details = new Float64Array(0);

  constructor(
    readonly measure: Measure,
    readonly recipe: Recipe,
    time: Timekeeping,
    readonly window?: Period,
  ) {
    this.timekeeper = new Timekeeper(time, recipe.exportTimezone);
    this.marks = numberHeadingsOf(recipe).map((heading) => new DecimalMarks(heading));
  }

  /**
   * Starts on a table, whose `first` rows show what its rows are like. Gives the function that takes
   * each row, with the number of its id if the recipe has one.
   */
  open(
    file: string,
    fileAt: number,
    columns: Columns,
    first: CsvRow[],
  ): (row: CsvRow, idNumber?: number) => void {
    const { head } = columns;
    const picker = new Picker(
      this.recipe,
      this.measure.unit,
      columns,
      this.timekeeper,
      this.window,
    );
    const shortRows = new ShortRows(head, this.recipe, first);
    const numbers = this.marks.map((marks) => ({ marks, at: columns.one(marks.heading).index }));
    const changedBy = new Map<CountedTable, number>();
    const table = { head, file, picker, rows: 0, replaced: 0, changedBy, lastDay: -Infinity };
    this.tables.set(fileAt, table);
    return (row, slot = this.slots) => {
      if (slot >= this.fates.length) this.makeRoom(slot * 2 + 1024);
      const find = shortRows.find(row, picker);
      table.rows++;
      if ("day" in find) table.lastDay = Math.max(table.lastDay, find.day);
      for (const { marks, at } of numbers) marks.note(slot, row.cells[at], head.decimalMark);
      this.keep(slot, find, fileAt, row.number);
    };
  }

  private makeRoom(slots: number): void {
    this.fates = lengthened(this.fates, slots);
    this.files = lengthened(this.files, slots);
    this.rows = lengthened(this.rows, slots);
    this.days = lengthened(this.days, slots);
    this.details = lengthened(this.details, slots);
  }

  private keep(slot: number, found: Find, fileAt: number, row: number): void {
    const isRefused = found.fate === "blank" && this.recipe.blank === "refuse";
    const find: Find = isRefused
      ? { fate: "faulty", fault: new BadCell(found.text, "is blank, which the recipe refuses") }
      : found;
    const detail = this.detailOf(find);
    if (this.fateAt(slot) !== "empty") this.noteReplacement(slot, find, detail, fileAt);
    this.slots = Math.max(this.slots, slot + 1);
    this.fates[slot] = SLOT_FATES.indexOf(find.fate);
    this.files[slot] = fileAt;
    this.rows[slot] = row;
    this.days[slot] = "day" in find ? find.day : 0;
    this.details[slot] = detail;
  }

  private noteReplacement(slot: number, { fate }: Find, detail: number, fileAt: number): void {
    const earlier = this.tables.get(this.files[slot])!;
    earlier.replaced++;
    const isSame = fate === this.fateAt(slot) && (fate !== "used" || detail === this.details[slot]);
    if (isSame) return;
    const later = this.tables.get(fileAt)!;
    earlier.changedBy.set(later, (earlier.changedBy.get(later) ?? 0) + 1);
  }

  private detailOf(find: Find): number {
    if (find.fate === "used") return find.value;
    if (find.fate === "faulty") {
      return this.badCells.numberOf(find.fault.heading + find.fault.what, find.fault);
    }
    if (find.fate !== "unmatched") return 0;
    const text = find.text.slice(0, 40);
    return this.failingTexts.numberOf(text, text, MAX_TEXTS_KEPT);
  }

  /** Whether a row with the id of this number has been read. */
  holds(idNumber: number): boolean {
    return this.fates[idNumber] > 0;
  }

  private fateAt(slot: number): typeof SLOT_FATES[number] {
    return SLOT_FATES[this.fates[slot]];
  }

  private *standingRows(): Generator<StandingRow> {
    for (let slot = 0; slot < this.slots; slot++) {
      const fate = this.fateAt(slot);
      if (fate === "empty") continue;
      const fileAt = this.files[slot];
      const { head } = this.tables.get(fileAt)!;
      yield { slot, fileAt, head, row: this.rows[slot], isDue: fate !== "outside" };
    }
  }

  /** The first few of each file. */
  faults(): RowFault[] {
    const faults = this.marks.flatMap((marks) => marks.faults(this.standingRows()));
    if (this.badCells.items.length === 0) return faults;
    const counts = new Map<number, number>();
    for (const { slot, fileAt, row } of this.standingRows()) {
      const count = counts.get(fileAt) ?? 0;
      if (this.fateAt(slot) !== "faulty" || count >= MAX_FAULTS_A_FILE) continue;
      counts.set(fileAt, count + 1);
      faults.push({ fileAt, row, fault: this.badCells.items[this.details[slot]] });
    }
    return faults;
  }

  totals(): Totals {
    const tallies = new Map([...this.tables].map(([fileAt, table]) => [fileAt, emptyTally(table)]));
    const days = new Map<DayNumber, DayCount>();
    const others = this.failingTexts.items.map((text): TextCount => [text, 0]);
    for (let slot = 0; slot < this.slots; slot++) {
      const fate = this.fateAt(slot);
      if (fate === "empty" || fate === "faulty") continue;
      const day = this.days[slot];
      const detail = this.details[slot];
      if (!days.has(day)) days.set(day, { dated: 0, rows: 0, matched: 0, values: [] });
      this.addRow(days.get(day)!, fate, detail);
      tallies.get(this.files[slot])![fate]++;
      if (fate === "unmatched" && detail >= 0) others[detail][1]++;
    }
    const tables = [...this.tables.values()];
    return {
      tallies: [...tallies.values()],
      clashes: tables.flatMap(clashesOf),
      overruled: overruledFile(tables),
      days,
      others: others.filter(([, rows]) => rows > 0),
      tookOffsetAsWritten: tables.some(({ picker }) => picker.tookOffsetAsWritten),
    };
  }

  private addRow(day: DayCount, fate: Fate, value: number): void {
    const { recipe, measure } = this;
    day.dated++;
    if (fate === "outside") return;
    day.rows++;
    if (fate === "unmatched") return;
    day.matched++;
    if (fate === "used" && recipe.value) day.values.push(value);
    if (fate === "blank" && recipe.blank === "zero") day.values.push(0);
    if (fate === "blank" && recipe.blank === "worst") {
      day.values.push(measure.direction === "up" ? -Infinity : Infinity);
    }
  }
}

/** A header that comes again is a repeat too, so that every row of the file is accounted for. */
function emptyTally({ file, head, rows, replaced }: CountedTable): Tally {
  const headers = head.repeatedHeaders.length;
  const read = rows + headers;
  return { file, read, repeated: replaced + headers, outside: 0, unmatched: 0, blank: 0, used: 0 };
}

/** An export that runs to a later day is newer, and so may rightly correct the rows of this one. */
function clashesOf({ file, changedBy, lastDay }: CountedTable): Clash[] {
  return [...changedBy].filter(([later]) => later.lastDay <= lastDay)
    .map(([later, rows]) => ({ file, by: later.file, rows }));
}

/** An older export that is listed last would undo what a newer one has corrected. */
function overruledFile(tables: CountedTable[]): string | undefined {
  return tables.find(({ replaced, lastDay }, at) =>
    replaced > 0 && tables.slice(at + 1).some((later) => later.rows > 0 && later.lastDay < lastDay)
  )?.file;
}

// ── rules/unread_sheets.ts ───────────────────────────────────────────────────────────────────────
// Tells whether a sheet that a recipe passed over could have changed its figure.

/** True if a row may be dated in the window, and its id has not been counted already. */
async function hasRowsDue(
  { head, sheet }: Sibling,
  { recipe, window }: Counter,
  isCounted: (id: string) => boolean,
): Promise<boolean> {
  const [dateAt] = head.columnsHeaded(recipe.date);
  const [idAt] = recipe.id ? head.columnsHeaded(recipe.id) : [];
  const mayBeDue = (date: string | undefined): boolean => {
    const time = readWholeTime(date ?? "", recipe.dateOrder);
    if (time instanceof Unreadable) return date !== "";
    return isWithin(dayOfNumber(Math.floor(time.shown / DAY_MS)), window);
  };
  for await (const batch of sheet.batches()) {
    for (const row of batch) {
      const isDue = head.admit(row) && mayBeDue(row.cells[dateAt]);
      if (isDue && (idAt === undefined || !isCounted(row.cells[idAt]))) return true;
    }
  }
  return false;
}

// ── rules/working.ts ─────────────────────────────────────────────────────────────────────────────
// Comes from a recipe's totals to its figure, and to the working that a report shows beside it.

const MAX_TEXTS_QUOTED = 6;

const MAX_CLASHES_KEPT = 3;

/** A recipe's figure, and the rows that it came from. The values are in the figure's unit. */
interface Count {
  reading: Reading;
  sample: Sample;
}

/** Weeks are counted from the start of the terms. With no window there are none. */
function countOf(counter: Counter, terms: Terms): Count {
  const { measure, recipe, window } = counter;
  const totals = counter.totals();
  const days = [...totals.days.keys()].sort((a, b) => a - b).map(dayOfNumber);
  const within = days.filter((day) => isWithin(day, window));
  const covered = within.length > 0 ? { from: within[0], to: within.at(-1)! } : undefined;
  const period = window ?? covered;
  if (!period || totals.tallies.length === 0) {
    const sample = { rows: 0, matched: 0, values: new Float64Array() };
    return { reading: undecided(measure, whyNoRows(recipe, totals)), sample };
  }
  const sample = sampleOf(totals, period);
  const why = whyTooFewRows(terms, recipe, sample.rows, window);
  const reading = why
    ? undecided(measure, why)
    : readingOf(measure, statisticOf(recipe, sample, lengthOf(period)));
  const { others, clashes, overruled } = totals;
  const working: Working = {
    period,
    covered,
    rows: totals.tallies,
    weeks: window ? weeksOf(recipe, totals, window, terms.start) : [],
    others: others.length > MAX_TEXTS_QUOTED ? [] : others,
    alike: others.filter(([text]) => recipe.where.some(({ match }) => nearlyMatches(match, text)))
      .slice(0, MAX_TEXTS_QUOTED),
    // A recipe with a min_rows of 0 reads a log of mishaps, in which any day may rightly be empty.
    ...recipe.minRows > 0 ? findEmptyDays(period, days, terms) : {},
    offsetsAsWritten: totals.tookOffsetAsWritten || undefined,
    overruled,
    unreadSheets: counter.unreadSheets.length > 0 ? counter.unreadSheets : undefined,
    clashes: clashes.length > 0 ? worstClashes(clashes) : undefined,
  };
  const unit = valuesPerUnit(recipe);
  const values = sample.values.map((value) => value / unit);
  return { reading: { ...reading, working }, sample: { ...sample, values } };
}

/** Before the window is whole, a recipe needs only the same share of its `min_rows`. */
function whyTooFewRows(
  terms: Terms,
  recipe: Recipe,
  rows: number,
  window?: Period,
): string | undefined {
  const { minRows } = recipe;
  const due = window
    ? Math.ceil(minRows * lengthOf(window) / fullWindowDays(terms, recipe))
    : minRows;
  if (rows >= due) return undefined;
  const needs = due < minRows ? `${due} by now, and ${minRows} by the end` : minRows;
  return `it has ${counted(rows, "row")} and needs ${needs}`;
}

function whyNoRows({ files }: Recipe, { tallies }: Totals): string {
  if (tallies.length > 0) return "the evidence has no rows";
  return files === "*" ? "no export was given" : `no evidence file is named ${quoted(files)}`;
}

function daysOf({ days }: Totals, { from, to }: Period): DayCount[] {
  const first = dayNumberOf(from);
  const last = dayNumberOf(to);
  return [...days].filter(([day]) => day >= first && day <= last).map(([, count]) => count);
}

function sampleOf(totals: Totals, period: Period): Sample {
  const days = daysOf(totals, period);
  const values = new Float64Array(days.reduce((sum, day) => sum + day.values.length, 0));
  const sample = { rows: 0, matched: 0, values };
  let filled = 0;
  for (const day of days) {
    sample.rows += day.rows;
    sample.matched += day.matched;
    values.set(day.values, filled);
    filled += day.values.length;
  }
  values.sort();
  return sample;
}

function weeksOf(recipe: Recipe, totals: Totals, window: Period, start: Day): Point[] {
  const points: Point[] = [];
  for (let week = weekOf(window.from, start); week <= weekOf(window.to, start); week++) {
    const first = addDays(start, week * 7 - 7);
    const last = addDays(first, 6);
    const own = {
      from: first > window.from ? first : window.from,
      to: last < window.to ? last : window.to,
    };
    const period = isRunningTotal(recipe) ? { ...own, from: window.from } : own;
    const sample = sampleOf(totals, period);
    const isEmpty = sample.rows === 0 && recipe.minRows > 0;
    const value = isEmpty ? NaN : statisticOf(recipe, sample, lengthOf(period));
    const rows = daysOf(totals, own).reduce((sum, { dated }) => sum + dated, 0);
    const point: Point = { week, value: Number.isFinite(value) ? value : null, rows };
    if (Math.abs(value) === Infinity) point.worst = true;
    points.push(point);
  }
  return points;
}

/** Those between two files come first, since the order of the files then decides the figure. */
function worstClashes(clashes: Clash[]): Clash[] {
  const rankOf = ({ file, by }: Clash): number => Number(file === by);
  return clashes.toSorted((a, b) => rankOf(a) - rankOf(b)).slice(0, MAX_CLASHES_KEPT);
}

// ── rules/empty_days.ts ──────────────────────────────────────────────────────────────────────────
// Finds the days on which a recipe has no rows, as when an export was forgotten.

/** Longer than a weekend with holidays, so an export may be missing. */
const QUIET_DAYS = 5;

/** At the start or the end of the window, fewer days are enough to ask about. */
const UNCOVERED_DAYS = 4;

/** `daysWithRows` are in order, and include those outside the window. */
function findEmptyDays(
  window: Period,
  daysWithRows: Day[],
  time: Timekeeping,
): Pick<Working, "quiet" | "uncovered"> {
  const stretches = quietStretches(window, daysWithRows.filter((day) => isWithin(day, window)));
  const shortEnds = uncoveredEnds(window, daysWithRows, time)
    .filter((end) => !stretches.some(({ from }) => from === end.from));
  const [quiet, ...others] = stretches;
  const uncovered = [...others, ...shortEnds];
  return { quiet, uncovered: uncovered.length > 0 ? uncovered : undefined };
}

/** Every stretch without rows that is worth asking about, from the earliest to the latest. */
function emptyDaysOf({ working }: Reading): Period[] {
  const { quiet, uncovered = [] } = working ?? {};
  return [...quiet ? [quiet] : [], ...uncovered].sort((a, b) => daysBetween(b.from, a.from));
}

/** The stretches of a week or more. They are said beside the verdict, and not only in a caution. */
function emptyWeeksOf(reading: Reading): Period[] {
  return emptyDaysOf(reading).filter((period) => lengthOf(period) >= DAYS_PER.week);
}

/** The longest comes first. */
function quietStretches({ from, to }: Period, daysWithRows: Day[]): Period[] {
  const bounds = [addDays(from, -1), ...daysWithRows, addDays(to, 1)];
  return bounds.slice(1)
    .map((bound, at) => ({ from: addDays(bounds[at], 1), to: addDays(bound, -1) }))
    .filter((quiet) => lengthOf(quiet) >= QUIET_DAYS)
    .sort((a, b) => lengthOf(b) - lengthOf(a));
}

/**
 * The days of the window before the evidence's first row and after its last, if rows were to be
 * expected then. An empty weekend is no sign of a short export. An empty Friday is one, if every other
 * Friday has rows.
 */
function uncoveredEnds(window: Period, daysWithRows: Day[], time: Timekeeping): Period[] {
  const within = daysWithRows.filter((day) => isWithin(day, window));
  if (within.length === 0) return [];
  const covered = { from: daysWithRows[0], to: daysWithRows.at(-1)! };
  const isOpen = (day: Day): boolean => !time.workingHours?.closed.includes(day);
  const isUsuallyBusy = (day: Day): boolean => {
    const alike = daysIn(window).filter((other) =>
      daysBetween(day, other) % 7 === 0 && isWithin(other, covered) && isOpen(other)
    );
    return isOpen(day) && alike.length >= 2 && alike.every((other) => within.includes(other));
  };
  const ends = [
    { from: window.from, to: addDays(covered.from, -1) },
    { from: addDays(covered.to, 1), to: window.to },
  ];
  return ends.filter((end) => lengthOf(end) >= UNCOVERED_DAYS || daysIn(end).some(isUsuallyBusy));
}

function daysIn(period: Period): Day[] {
  return Array.from({ length: lengthOf(period) }, (_, later) => addDays(period.from, later));
}

// ── rules/short_rows.ts ──────────────────────────────────────────────────────────────────────────
// Judges a CSV row that has too few cells. Some programs leave out empty cells at a row's end, which
// is harmless. But if a cell is missing further left, those after it stand in the wrong columns.

type CellKind = "date" | "number" | "text";

class ShortRows {
  /** The cells that a whole row has. */
  private readonly width: number;
  private readonly used: number[];
  /** What each column holds in the table's first rows, as far as that has been asked. */
  private readonly kinds: Set<CellKind>[] = [];
  /** Those first rows. If none of them is whole, they show nothing. */
  private readonly examples: CsvRow[];

  constructor(private readonly head: TableHead, private readonly recipe: Recipe, first: CsvRow[]) {
    this.used = headingsOf(recipe).flatMap((heading) => head.columnsHeaded(heading));
    // A last column that no row reaches, and that the recipe does not read, was never exported.
    const widest = Math.max(...this.used.map((at) => at + 1), ...first.map(({ width }) => width));
    this.width = Math.min(widest, head.headings.length);
    this.examples = first.some(({ width }) => width >= this.width) ? first : [];
  }

  /** What the row gives as it stands, or a fault if it would give another thing with the gap filled. */
  find(row: CsvRow, picker: Picker): Find {
    const found = picker.find(row);
    const isWhole = row.width >= this.width;
    return isWhole || found.fate === "faulty" ? found : this.doubt(row, found, picker) ?? found;
  }

  private doubt(row: CsvRow, found: Find, picker: Picker): Find | undefined {
    const differs = (other: Find): boolean => other.fate !== "faulty" && !isSameFind(found, other);
    for (const at of this.used.toReversed()) {
      if (!this.refilled(row, at).some((other) => differs(picker.find(other)))) continue;
      const what = `may hold the wrong cell: the row has only ${row.width} of ${this.width} cells`;
      const hint = "put the missing cell back, even if it is empty, or export it again";
      return { fate: "faulty", fault: new BadCell(this.head.header.cells[at], what, hint) };
    }
  }

  /** The row as it may have been, if column `at` lost its own cell or cells were lost before it. */
  private refilled(row: CsvRow, at: number): CsvRow[] {
    const cells = row.cells.slice(0, row.width);
    const gaps = [{ start: at, size: 1 }];
    for (let size = 1; size <= Math.min(at, this.width - row.width); size++) {
      gaps.push({ start: at - size, size });
    }
    const couldMove = ({ start, size }: { start: number; size: number }): boolean =>
      start < cells.length &&
      cells.slice(start).every((cell, later) => this.couldStand(cell, start + size + later));
    return gaps.filter(couldMove).map(({ start, size }) => {
      const moved = row.cells.toSpliced(start, 0, ...Array<string>(size).fill(""));
      return { ...row, cells: moved };
    });
  }

  /** Of a column that has been empty so far, we know only that it is unlikely to be for dates. */
  private couldStand(cell: string, at: number): boolean {
    if (cell === "") return true;
    this.kinds[at] ??= new Set(
      this.examples.flatMap(({ cells }) => cells[at] ? [this.kindOf(cells[at])] : []),
    );
    const kind = this.kindOf(cell);
    return this.kinds[at].size > 0 ? this.kinds[at].has(kind) : kind !== "date";
  }

  private kindOf(cell: string): CellKind {
    if (!/\d/.test(cell)) return "text";
    if (typeof readNumber(cell, this.head.decimalMark) === "number") return "number";
    return readMoment(cell, this.recipe.dateOrder) instanceof Unreadable ? "text" : "date";
  }
}

/** Whether two finds add the same to a figure. */
function isSameFind(one: Find, other: Find): boolean {
  const dayOf = (find: Find): unknown => "day" in find && find.fate !== "outside" && find.day;
  const valueOf = (find: Find): unknown => "value" in find && find.value;
  return one.fate === other.fate && dayOf(one) === dayOf(other) && valueOf(one) === valueOf(other);
}

// ── rules/decimal_marks.ts ───────────────────────────────────────────────────────────────────────
// Checks that a column of numbers has one decimal mark. Alone, "2.400" is read as 2.4. Beside "12,50"
// it is more likely 2400, and nothing in the cell itself shows that.

/** What a cell shows of its column. It is "doubtful" if it reads as well with the other mark. */
interface MarkShown {
  mark: "dot" | "comma";
  isDoubtful: boolean;
}

/** A cell is stored as its place in this list. Most cells show nothing. */
const MARKS_SHOWN: (MarkShown | undefined)[] = [
  undefined,
  { mark: "dot", isDoubtful: false },
  { mark: "dot", isDoubtful: true },
  { mark: "comma", isDoubtful: false },
  { mark: "comma", isDoubtful: true },
];

/** A row that no later one has replaced. */
interface StandingRow {
  slot: number;
  fileAt: number;
  head: TableHead;
  row: number;
  /** Whether it is in the recipe's days and hours, and so could change the figure. */
  isDue: boolean;
}

type MarkedRow = StandingRow & MarkShown;

/** The marks of one column, row by row. */
class DecimalMarks {
  private shown = new Uint8Array(0);
  private readonly marks = new Set<string>();

  constructor(readonly heading: string) {}

  note(slot: number, text: string, usual: "." | ","): void {
    if (slot >= this.shown.length) this.shown = lengthened(this.shown, slot * 2 + 1024);
    const shown = markShownBy(text, usual);
    this.shown[slot] = MARKS_SHOWN.indexOf(shown);
    if (shown) this.marks.add(shown.mark);
  }

  /** Gives at most one fault for each file: a row that counts, and whose mark another row contradicts. */
  faults(rows: Iterable<StandingRow>): RowFault[] {
    if (this.marks.size < 2) return [];
    const examples = this.examplesAmong(rows);
    const faults = new Map<number, RowFault>();
    for (const own of examples.filter(({ isDue }) => isDue)) {
      const rival = examples.find((other) => contradicts(other, own));
      if (!rival) continue;
      const { fileAt, row } = own;
      const place = `row ${rival.row}${rival.fileAt === fileAt ? "" : ` of ${rival.head.path}`}`;
      const what =
        `reads as if its decimal mark is a ${own.mark}, and ${place} as if it is a ${rival.mark}`;
      const hint = "a column has one decimal mark; export it with no thousands marks";
      faults.set(fileAt, { fileAt, row, fault: new BadCell(this.heading, what, hint) });
    }
    return [...faults.values()];
  }

  /** The first row of each kind in each file. */
  private examplesAmong(rows: Iterable<StandingRow>): MarkedRow[] {
    const examples = new Map<string, MarkedRow>();
    for (const row of rows) {
      const shown = MARKS_SHOWN[this.shown[row.slot]];
      const kind = `${row.fileAt} ${this.shown[row.slot]} ${row.isDue}`;
      if (shown && !examples.has(kind)) examples.set(kind, { ...row, ...shown });
    }
    return [...examples.values()];
  }
}

/** Two files may use different marks. Only a doubtful cell is also compared with other CSV files of its kind. */
function contradicts(other: MarkedRow, own: MarkedRow): boolean {
  if (other.mark === own.mark) return false;
  const { separator } = own.head;
  const isSameKind = separator !== undefined && separator === other.head.separator;
  return other.fileAt === own.fileAt || (own.isDoubtful && isSameKind);
}

/** The decimal mark that a cell is read with. A mark for thousands implies the other one. */
function markShownBy(text: string, usual: "." | ","): MarkShown | undefined {
  const last = /\d([.,])(\d+)\D*$/.exec(text);
  if (!last) return undefined;
  const number = readNumber(text, usual);
  if (number instanceof Unreadable) return undefined;
  const marksThousands = last[2].length === 3 && number !== 0 &&
    Math.abs(number) === Number(text.replace(/\D/g, ""));
  const mark = (last[1] === ".") === marksThousands ? "comma" : "dot";
  const isDoubtful = /^\D*[1-9]\d{0,2}[.,]\d{3}\D*$/.test(text);
  return MARKS_SHOWN.find((shown) => shown?.mark === mark && shown.isDoubtful === isDoubtful);
}

/** The columns that a recipe reads as numbers. */
function numberHeadingsOf({ among, where, value }: Recipe): string[] {
  const compared = [...among, ...where].filter(comparesNumbers).map(({ column }) => column);
  const isNumber = value?.kind === "number" ||
    (value?.kind === "duration" && ["seconds", "hours"].includes(value.form));
  return [...new Set([...compared, ...isNumber ? headingsOfQuantity(value) : []])];
}

// ── model/time_zones.ts ──────────────────────────────────────────────────────────────────────────
// Converts between instants and what a zone's clocks show, through `Intl`, which every browser has.
// Both are in milliseconds since 1970. What a clock shows is counted as if the zone were UTC.

/** No zone changes its clocks twice in so short a time, so the two ends tell what lies between. */
const ZONE_STRETCH_MS = 6 * 24 * 60 * 60 * 1000;

/** A zone's offsets from UTC over one stretch. If they are the same, `changeAt` is its end. */
interface ZoneStretch {
  before: number;
  changeAt: number;
  after: number;
}

/** Gives one zone's offset from UTC at an instant. */
type ZoneOffsets = (instant: number) => number;

/** Throws a `RangeError` if there is no such zone. */
function offsetsFromIntl(timeZone: string): ZoneOffsets {
  const format = new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" });
  return (instant) => {
    // The text ends like "GMT-06:00", or in "GMT" alone.
    const parts = /GMT([-+\u2212])(\d\d):(\d\d)(?::(\d\d))?/.exec(format.format(instant));
    if (!parts) return 0;
    const [, sign, hours, minutes, seconds = 0] = parts;
    const size = (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds)) * 1000;
    return sign === "+" ? size : -size;
  };
}

class TimeZone {
  /** `Intl` is slow to start, so a tool may lend a quicker source, which need not know every zone. */
  static quickSource?: (name: string) => ZoneOffsets | undefined;

  private readonly askOffset: ZoneOffsets;
  /** Asking takes as long as reading ten rows, so each stretch is asked about once. */
  private readonly stretches = new Map<number, ZoneStretch>();

  /** Throws a `RangeError` if there is no such zone. */
  constructor(name: string) {
    this.askOffset = TimeZone.quickSource?.(name) ?? offsetsFromIntl(name);
  }

  offsetAt(instant: number): number {
    const { before, changeAt, after } = this.stretchAt(instant);
    return instant < changeAt ? before : after;
  }

  /** A later instant, up to which the offset is sure to stay as it is at this one. */
  steadyUntil(instant: number): number {
    const { changeAt } = this.stretchAt(instant);
    const end = (Math.floor(instant / ZONE_STRETCH_MS) + 1) * ZONE_STRETCH_MS;
    return instant < changeAt ? changeAt : end;
  }

  /**
   * When the clocks show this time. When they go back they show an hour twice, and `which` chooses.
   * A time that they skip is read as if they had not yet gone forward.
   */
  instantOf(shown: number, which: "first" | "second" = "first"): number {
    const early = this.offsetAt(shown - DAY_MS);
    const late = this.offsetAt(shown + DAY_MS);
    if (early === late) return shown - early;
    const fitting = [early, late].filter((offset) => this.offsetAt(shown - offset) === offset);
    return shown - (fitting.at(which === "first" ? 0 : -1) ?? early);
  }

  private stretchAt(instant: number): ZoneStretch {
    const number = Math.floor(instant / ZONE_STRETCH_MS);
    const known = this.stretches.get(number);
    if (known) return known;
    const stretch = this.survey(number * ZONE_STRETCH_MS, (number + 1) * ZONE_STRETCH_MS);
    this.stretches.set(number, stretch);
    return stretch;
  }

  /** Finds the change of the clocks, if there is one, by halving. */
  private survey(start: number, end: number): ZoneStretch {
    const before = this.askOffset(start);
    const after = this.askOffset(end);
    let unchanged = start;
    let changeAt = end;
    while (before !== after && changeAt - unchanged > 1) {
      const middle = Math.floor((unchanged + changeAt) / 2);
      if (this.askOffset(middle) === before) unchanged = middle;
      else changeAt = middle;
    }
    return { before, changeAt, after };
  }
}

/** Short names are refused though `Intl` knows some: to it, "BST" is the time in Bangladesh. */
function asTimeZone(value: unknown): string | Unreadable {
  const name = asText(value);
  if (name instanceof Unreadable) return name;
  const unknown = new Unreadable(
    'is not the name of a time zone; write it like "America/Chicago", "Europe/London" or "UTC"',
  );
  if (!/^(UTC|[a-z]+\/.+)$/i.test(name)) return unknown;
  try {
    new TimeZone(name);
    return name;
  } catch {
    return unknown;
  }
}

// ── model/text_numbers.ts ────────────────────────────────────────────────────────────────────────
// Numbers texts from 0, in the order in which they are first seen. It does the work of a `Map` for
// millions of ids. A `Map` would keep alive the whole piece of the file that each id was cut from.

const NO_TEXT = -1;

/** A hash table. The texts in one bucket form a chain, from the newest to the oldest. */
class TextNumbers {
  private count = 0;
  /** The characters of every text, one text after another. */
  private characters = new Uint16Array(0);
  /** Where each text starts among the characters. It ends where the next one starts. */
  private starts = new Int32Array(2);
  private hashes = new Int32Array(1);
  /** For each text, the one after it in its chain. */
  private next = new Int32Array(1);
  /** The first text of each chain. Their number is a power of two. */
  private buckets = Int32Array.of(NO_TEXT);

  numberOf(text: string): number {
    const hash = hashOfText(text);
    let number = this.buckets[this.bucketOf(hash)];
    while (number !== NO_TEXT) {
      if (this.hashes[number] === hash && this.isText(number, text)) return number;
      number = this.next[number];
    }
    return this.add(text, hash);
  }

  private bucketOf(hash: number): number {
    return hash & (this.buckets.length - 1);
  }

  private isText(number: number, text: string): boolean {
    const start = this.starts[number];
    if (this.starts[number + 1] - start !== text.length) return false;
    for (let at = 0; at < text.length; at++) {
      if (this.characters[start + at] !== text.charCodeAt(at)) return false;
    }
    return true;
  }

  private add(text: string, hash: number): number {
    const number = this.count;
    if (number === this.buckets.length) this.grow(number * 2);
    const start = this.starts[number];
    const end = start + text.length;
    if (end > this.characters.length) this.characters = lengthened(this.characters, end * 2);
    for (let at = 0; at < text.length; at++) this.characters[start + at] = text.charCodeAt(at);
    this.starts[number + 1] = end;
    this.hashes[number] = hash;
    this.link(number);
    this.count++;
    return number;
  }

  private grow(room: number): void {
    this.starts = lengthened(this.starts, room + 1);
    this.hashes = lengthened(this.hashes, room);
    this.next = lengthened(this.next, room);
    this.buckets = lengthened(this.buckets, room).fill(NO_TEXT);
    for (let number = 0; number < this.count; number++) this.link(number);
  }

  private link(number: number): void {
    const bucket = this.bucketOf(this.hashes[number]);
    this.next[number] = this.buckets[bucket];
    this.buckets[bucket] = number;
  }
}

/** Ids that count upwards get buckets that lie close together, which memory is quick to fetch. */
function hashOfText(text: string): number {
  let hash = 0;
  for (let at = 0; at < text.length; at++) hash = (Math.imul(hash, 31) + text.charCodeAt(at)) | 0;
  return hash;
}

// ── model/number_arrays.ts ───────────────────────────────────────────────────────────────────────
// Lets a typed array grow, for lists of millions of numbers that must cost little memory.

type NumberArray =
  | Uint8Array<ArrayBuffer>
  | Uint16Array<ArrayBuffer>
  | Int32Array<ArrayBuffer>
  | Float64Array<ArrayBuffer>;

/** The same numbers, followed by zeros. The old array is emptied, and its memory is free at once. */
function lengthened<T extends NumberArray>(array: T, length: number): T {
  const Kind = array.constructor as new (buffer: ArrayBuffer) => T;
  return new Kind(array.buffer.transfer(length * array.BYTES_PER_ELEMENT));
}

// ── model/schema.ts ──────────────────────────────────────────────────────────────────────────────
// The formats of the terms and the results as `schema` prints them, and their blanks.

const RECIPE_SCHEMA = objectOf({
  files: anyText("A pattern with * that picks among the evidence files"),
  encoding: anyText("The files' encoding, if it is not UTF-8, like windows-1252 or utf-16le"),
  "date!": anyText("The column that dates a row"),
  date_order: { ...wordOf(keysOf(DATE_ORDERS)), default: "ymd" },
  export_timezone: anyText("The zone of times that have no offset, if it is not the timezone"),
  id: anyText("Rows with the same value in this column count once; the later file wins"),
  last_days: typed("integer", "Count only the last days of the window", { minimum: 1 }),
  weekdays: typed("boolean", "Count only Monday to Friday"),
  hours: anyText('Count only these hours, like "08:00-18:00"; the end is excluded'),
  when: wordOf(keysOf(WHEN_RULES), "Count only rows dated within, or outside, the working hours"),
  among: typed("object", "Like where; picks the rows that a percent is a share of"),
  where: typed(
    "object",
    "For each column, what a row must have: a value, a list of values, or an object with has, " +
      "contains, at_most, at_least or not",
  ),
  value: typed(
    ["string", "object"],
    'A column, {"minutes_between": ["FROM", "TO"]}, {"working_minutes_between": ["FROM", "TO"]} ' +
      'or {"duration": "COLUMN", "as": "h:mm:ss"}',
  ),
  blank: wordOf(keysOf(BLANK_RULES), "What an empty value means"),
  "statistic!": wordOf(keysOf(STATISTICS)),
  per: wordOf(keysOf(DAYS_PER), "Divides a count or sum by the window's length"),
  min_rows: typed("integer", "With fewer rows the figure is undecided", { minimum: 0, default: 1 }),
});

/** What measures and guardrails have in common. */
const FIGURE_FIELDS = {
  "name!": anyText("Unique among the measures and guardrails"),
  "unit!": anyText("What the figure counts"),
  "source!": anyText("Where both sides can see the figure"),
  recipe: RECIPE_SCHEMA,
};

const MEASURE_SCHEMA = objectOf({
  ...FIGURE_FIELDS,
  "direction!": wordOf(DIRECTIONS, "Which way is better"),
  baseline: typed("number", "The figure before the pilot; baseline_evidence can supply it"),
  "target!": typed("number", "The figure to reach; equal counts"),
});

const GUARDRAIL_SCHEMA = objectOf({
  ...FIGURE_FIELDS,
  at_most: typed("number", "The highest figure that is allowed"),
  at_least: typed("number", "The lowest figure that is allowed"),
});

const PERCENT = { minimum: 0, maximum: 100 };

const REFUND_PERCENT_SCHEMA = objectOf({
  fail: typed("number", "After a fail", PERCENT),
  inconclusive: typed("number", "After no clear verdict", PERCENT),
  stopped: typed("number", "After an early stop", PERCENT),
}, "How much of the fee goes back after each ending");

const FEE_SCHEMA = objectOf({
  amount_usd: typed("number", "The fee in US dollars", { minimum: 0 }),
  amount: typed("number", "The fee, in place of amount_usd", { minimum: 0 }),
  currency: anyText("The currency of amount, like GBP"),
  refund_rule: anyText("What goes back if a paid pilot fails, in words"),
  refund_percent: REFUND_PERCENT_SCHEMA,
});

const CASE_STUDY_SCHEMA = objectOf({
  ask: typed("boolean", "Whether the owner is asked for consent at sign-off"),
  scope: anyText("What a case study may tell"),
});

const TERMS_SCHEMA = objectOf({
  "client!": anyText("The business that has the pilot"),
  "provider!": anyText("The business that runs it"),
  "client_owner!": anyText("The person whose signature counts"),
  client_owner_email: anyText("Lets the owner sign by email"),
  provider_email: anyText(
    'Gives the sheet an "I agree" button, which starts a mail to this address',
  ),
  "workflow!": anyText("The one piece of work that is tried"),
  "start!": anyText("The first day, like 2027-01-11"),
  "end!": anyText(`The last day; at most ${MAX_DAYS} days, counting both`),
  timezone: anyText("Where days and hours are judged, like America/Chicago"),
  working_hours: typed(
    ["object", "null"],
    'Like {"mon-fri": "08:00-17:00", "sat": "09:00-12:00", "closed": ["2027-01-18"]}',
  ),
  baseline_evidence: listOf(
    anyText(),
    "Past exports, from this file's folder, that give the baselines",
  ),
  "measures!": { ...listOf(MEASURE_SCHEMA, "What must improve", 1), maxItems: MAX_MEASURES },
  guardrails: {
    ...listOf(GUARDRAIL_SCHEMA, "What must not go wrong; each has at_most or at_least"),
    maxItems: MAX_MEASURES,
  },
  pass_rule: { anyOf: [{ const: "all" }, { type: "integer", minimum: 1 }], default: "all" },
  "client_provides!": listOf(anyText(), "What the client must supply"),
  "data_limits!": anyText("What the provider may not read, keep or send"),
  "off_switch!": anyText("How the client stops the workflow alone"),
  "fee!": FEE_SCHEMA,
  "after_pass!": anyText("The step after a pass"),
  "after_fail!": anyText("The step after a fail"),
  after_inconclusive: anyText("The step after no clear verdict; otherwise as for a fail"),
  after_stop: anyText("The step after an early stop; otherwise as for a fail"),
  case_study: CASE_STUDY_SCHEMA,
});

const STOP_SCHEMA = objectOf({
  "on!": anyText("The day that the pilot was stopped"),
  "reason!": anyText("Why"),
});

const RESULTS_SCHEMA = objectOf({
  "measured_on!": anyText("The day of the results; before the end, they are interim"),
  results: typed(
    "object",
    "A figure for each name without a recipe; null for any figure that cannot be had",
    {
      additionalProperties: typed(["number", "null"]),
    },
  ),
  evidence: listOf(anyText(), "Exports, oldest first: paths or patterns from this file's folder"),
  stopped: STOP_SCHEMA,
  notes: anyText("Shown to the client in the report, and kept in its record for good"),
});

const SCHEMAS: Record<string, Schema> = { terms: TERMS_SCHEMA, results: RESULTS_SCHEMA };

const TEMPLATES = {
  "pilot.json": {
    notes: 'Fill in the blanks, then run "pilot.ts check". "pilot.ts schema" explains each key. ' +
      'Look at the terms with "sheet --draft": a plain "sheet" is recorded for good, and every ' +
      "later page carries it to the client. These notes are private.",
    client: "",
    provider: "",
    client_owner: "",
    client_owner_email: "",
    provider_email: "",
    workflow: "",
    start: "",
    end: "",
    timezone: "",
    working_hours: null,
    baseline_evidence: [],
    measures: [{ name: "", unit: "", source: "", direction: "", baseline: null, target: null }],
    pass_rule: "all",
    guardrails: [],
    client_provides: [""],
    data_limits: "",
    off_switch: "",
    fee: {
      amount: null,
      currency: "",
      refund_rule: "",
      refund_percent: { fail: null, inconclusive: null, stopped: null },
    },
    after_pass: "",
    after_fail: "",
    after_inconclusive: "",
    after_stop: "",
    case_study: { ask: false, scope: "" },
  },
  "results.json": {
    x_help: 'Type each figure as "MEASURE NAME": 12.5 in results. Recipes read the evidence. ' +
      'The client sees "notes": they are printed in the report, and stay in its record even if ' +
      "you remove them later. Keys that start with x_ are private.",
    measured_on: "",
    results: {},
    evidence: [],
    notes: "",
  },
};

// ── readers/terms.ts ─────────────────────────────────────────────────────────────────────────────
// Reads and checks the terms.

/** Notes every fault at once. The terms that come back may be trusted only when there is none. */
function readTerms(value: unknown, remarks: Remarks, maxDays: number): Terms {
  const fields = Fields.open(value, KNOWN_KEYS.terms, "", "P01", remarks);
  const text = (key: string, what: string, code: string): string =>
    fields.required(key, asText, what, code) ?? "";
  const parties = {
    client: text("client", "the client's business name", "P01"),
    provider: text("provider", "the provider's business name", "P01"),
    providerEmail: fields.read("provider_email", asMailAddress) ?? "",
    owner: {
      name: text("client_owner", "the name of the person who signs", "P01"),
      email: fields.read("client_owner_email", asMailAddress) ?? "",
    },
    workflow: text("workflow", "the one piece of work that is tried", "P01"),
  };
  if (parties.providerEmail && !parties.owner.email) {
    remarks.warnings.push(
      'the sheet has no "I agree" button until client_owner_email is given too',
    );
  }
  const dates = readDates(fields, maxDays);
  const timekeeping = readTimekeeping(fields);
  const baselineEvidence = fields.texts("baseline_evidence", "P10").map((path) =>
    path.replaceAll("\\", "/")
  );
  const { measures, guardrails } = readMeasures(
    fields,
    timekeeping,
    baselineEvidence.length > 0,
    remarks,
  );
  if (baselineEvidence.length > 0 && !measures.some(({ recipe }) => recipe)) {
    fields.fault("baseline_evidence", "has no use until a measure has a recipe", "P10");
  }
  fields.refuseMisspellingsOf("baseline_evidence", "P10");
  fields.refuseMisspellingsOf(["guardrails", "measures.recipe"], "P03");
  fields.refuseMisspellingsOf("pass_rule", "P04");
  fields.refuseMisspellingsOf("fee.refund_percent", "P06");
  fields.refuseMisspellingsOf(recipeVerdictKeys(), "P09");
  const needed = readPassRule(fields, measures.length);
  const clientProvides = fields.texts("client_provides", "P05");
  if (clientProvides.length === 0) {
    fields.fault("client_provides", "is missing or blank: list what the client supplies", "P05");
  }
  return {
    ...parties,
    ...dates,
    ...timekeeping,
    measures,
    guardrails,
    baselineEvidence,
    baselineFiles: [],
    needed,
    clientProvides,
    dataLimits: text("data_limits", "what the provider may not read, keep or send", "P05"),
    offSwitch: text("off_switch", "the way for the client to stop the workflow", "P05"),
    fee: readFee(fields.object("fee", KNOWN_KEYS.fee, "P06")),
    after: {
      PASS: text("after_pass", "the step that follows a pass", "P07"),
      FAIL: text("after_fail", "the step that follows a fail", "P07"),
      INCONCLUSIVE: fields.text("after_inconclusive", "P07"),
      STOPPED: fields.text("after_stop", "P07"),
    },
    caseStudyScope: readCaseStudy(fields),
  };
}

/** A command goes through the history several times, and meets the same terms each time. */
const readRecordedTerms = onceForEach((written: unknown) =>
  readTerms(written, noRemarks(HISTORY_FILE), PYTHON_KIT_MAX_DAYS)
);

/** Terms from the history, which were checked when they were signed. */
function termsOf({ terms: written, baselines }: TermsCopy): Terms {
  const terms = readRecordedTerms(written);
  const measures = terms.measures.map((measure): Measure => {
    const measured = baselines?.measures.find(({ name }) => name === measure.name);
    if (!measured) return measure;
    const isTyped = !Number.isNaN(measure.baseline);
    return {
      ...measure,
      measured,
      baseline: isTyped ? measure.baseline : roundedBaseline(measured.value),
    };
  });
  return { ...terms, measures, baselineFiles: baselines?.files ?? [] };
}

function readDates(fields: Fields, maxDays: number): { start: Day; end: Day } {
  const start = fields.required("start", asDay, "the first day, like 2027-01-11", "P02") ?? "";
  const end = fields.required("end", asDay, "the last day, like 2027-02-07", "P02") ?? "";
  const days = lengthOf({ from: start, to: end });
  if (days < 2) fields.fault("end", "must be after the start", "P02");
  if (days > maxDays) {
    fields.fault(
      "end",
      `makes the pilot ${days} days long, counting its first and last day; the limit is ${MAX_DAYS}`,
      "P02",
    );
  }
  return { start, end };
}

function readMeasures(
  fields: Fields,
  time: Timekeeping,
  hasPastExports: boolean,
  remarks: Remarks,
): Pick<Terms, "measures" | "guardrails"> {
  const names = new Set<string>();
  const readAll = (key: string, known: string[], read: (item: Fields) => Goal): Measure[] => {
    const count = fields.list(key, "P03").length;
    if (count > MAX_MEASURES) {
      fields.fault(key, `has ${count}; keep the ${MAX_MEASURES} that matter most`, "P03");
    }
    // A list that is a little too long is still checked, so that all its faults are reported at once.
    if (count > MAX_MEASURES * 10) return [];
    return fields.objects(key, known, "P03").map((item) => {
      const name = item.required("name", asText, "a short name") ?? "";
      if (names.has(foldName(name))) {
        item.fault("name", "is used twice; give each figure its own name");
      }
      names.add(foldName(name));
      const unit = item.required("unit", asText, 'what the figure counts, like "minutes"') ?? "";
      const source = item.required("source", asText, "where both sides can see it") ?? "";
      item.refuseMisspellingsOf(["guardrails", "pass_rule", "at_most", "at_least"]);
      item.refuseMisspellingsOf(["recipe", ...recipeVerdictKeys()], "P09");
      remarks.warnings.push(...markWarnings(item, unit));
      return { name, unit, source, ...read(item), recipe: readRecipe(item, time) };
    });
  };
  const measures = readAll(
    "measures",
    KNOWN_KEYS.measure,
    (item) => readTarget(item, hasPastExports),
  );
  if (measures.length === 0) fields.fault("measures", `needs 1 to ${MAX_MEASURES} measures`, "P03");
  return { measures, guardrails: readAll("guardrails", KNOWN_KEYS.guardrail, readLimit) };
}

/** The sheet shows each line beside its unit, so a mark that does not fit is only a warning here. */
function markWarnings(fields: Fields, unit: string): string[] {
  return ["baseline", "target", "at_most", "at_least"].flatMap((key) => {
    const why = misfitMark(fields.raw(key), unit);
    return why ? [`${fields.pathOf(key)} ${why}`] : [];
  });
}

function readTarget(fields: Fields, hasPastExports: boolean): Goal {
  const direction = fields.required("direction", asOneOf(DIRECTIONS), '"up" or "down"');
  const typed = hasPastExports && fields.raw("recipe") !== undefined
    ? fields.read("baseline", asNumber)
    : fields.required("baseline", asNumber, "the figure before the pilot");
  const baseline = typed ?? NaN;
  const target = fields.required("target", asNumber, "the figure to reach") ?? NaN;
  if (direction && reaches(baseline, { direction, target })) {
    const side = direction === "up" ? "above" : "below";
    const message = `must be ${side} the baseline of ${baseline}, as ${direction} is better`;
    fields.fault("target", message);
  }
  return { direction: direction ?? "down", baseline, target };
}

function readLimit(fields: Fields): Goal {
  const given = ["at_most", "at_least"].filter((key) => fields.raw(key) !== undefined);
  if (given.length !== 1) fields.fault("", "needs either at_most or at_least, and not both");
  const target = fields.read(given[0], asNumber) ?? NaN;
  return { direction: given[0] === "at_least" ? "up" : "down", target };
}

function readPassRule(fields: Fields, measures: number): number {
  const rule = fields.exact("pass_rule") ?? "all";
  if (typeof rule === "string" && ["all", ""].includes(foldKey(rule))) return measures;
  const needed = asWholeFrom(1)(rule);
  const most = measures || MAX_MEASURES;
  if (typeof needed === "number" && needed <= most) return needed;
  const range = `from 1 to ${most}`;
  fields.fault("pass_rule", `must be "all", or how many measures must be met, ${range}`, "P04");
  return measures;
}

function readCaseStudy(terms: Fields): string {
  const forbidden = ["allowed", "consent"];
  const fields = terms.object("case_study", [...KNOWN_KEYS.caseStudy, ...forbidden], "P08");
  const written = terms.raw("case_study");
  for (const key of isObject(written) ? Object.keys(written).map(foldKey) : []) {
    if (forbidden.includes(key)) {
      fields.fault(key, "must be removed: only the owner can consent, when signing");
    }
  }
  const scope = fields.text("scope");
  if (!fields.read("ask", asYesOrNo)) return "";
  if (!scope) fields.fault("scope", "is missing or blank: say what a case study may tell");
  return scope;
}

/** Signed terms are checked like any others, but what the Python kit signed may last a day longer. */
function findingsForScore(copy: TermsCopy, path: string, { versions }: Standing): Finding[] {
  const remarks = noRemarks(path);
  const isOld = versions.some(({ byPythonKit, signature }) =>
    byPythonKit && signature.content === copy.content
  );
  readTerms(copy.terms, remarks, isOld ? PYTHON_KIT_MAX_DAYS : MAX_DAYS);
  forgiveMisspellings(remarks);
  return remarks.findings;
}

/** What was signed stays signed, so a key that its sheet ignored is a caution and no error. */
function keysIgnoredIn({ terms, ignored_keys = [] }: TermsCopy): string[] {
  const remarks = noRemarks(HISTORY_FILE);
  readTerms(terms, remarks, PYTHON_KIT_MAX_DAYS);
  return [...ignored_keys, ...forgiveMisspellings(remarks).map(({ path }) => path)];
}

// ── readers/fee.ts ───────────────────────────────────────────────────────────────────────────────
// Reads and checks the fee of the terms, and its refunds.

function readFee(fields: Fields): Terms["fee"] {
  const key = fields.raw("amount_usd") === undefined ? "amount" : "amount_usd";
  const amount = fields.required(key, asNumber, "the fee, or 0 for a free pilot") ?? 0;
  const named = fields.read("currency", asCurrency);
  const currency = named ?? "USD";
  if (amount < 0) fields.fault(key, "must be 0 or more");
  if (key === "amount_usd" && (fields.raw("amount") !== undefined || currency !== "USD")) {
    fields.fault(key, "cannot be given together with amount or another currency; keep one of them");
  }
  if (key === "amount" && amount > 0 && !named) {
    fields.fault("currency", "is missing or blank: give a three-letter code, like GBP");
  }
  // "£600" reads as 600, and the owner must not then sign for dollars.
  const written = fields.raw(key);
  const mark = typeof written === "string" && /[\u00a3\u20ac]|\b[A-Z]{3}/.exec(written)?.[0];
  if (mark && asCurrency(mark) !== currency) {
    fields.fault(key, `is not written in ${currency}; give amount and currency to match`);
  }
  fields.refuseMisspellingsOf([["refund_percent", /^refund_(per|pc)/]]);
  const refundPercent = readRefundPercent(fields);
  const refundRule = amount > 0 && refundPercent.FAIL === undefined
    ? fields.required("refund_rule", asText, "what is refunded if this paid pilot fails")
    : fields.text("refund_rule");
  return { amount, currency, refundRule: refundRule ?? "", refundPercent };
}

function readRefundPercent(fee: Fields): Terms["fee"]["refundPercent"] {
  const fields = fee.object("refund_percent", KNOWN_KEYS.refundPercent);
  // If a misspelt ending were ignored, it would get the refund of a fail.
  fields.refuseUnknownKeys(() => true);
  const asPercent: Reader<number> = (value) => {
    const percent = asFigureIn("percent")(value);
    if (percent instanceof Unreadable || (percent >= 0 && percent <= 100)) return percent;
    return new Unreadable("must be a percentage of the fee, from 0 to 100");
  };
  return {
    FAIL: fields.read("fail", asPercent),
    INCONCLUSIVE: fields.read("inconclusive", asPercent),
    STOPPED: fields.read("stopped", asPercent),
  };
}

// ── readers/recorded_terms.ts ────────────────────────────────────────────────────────────────────
// Gives the terms in the form that the history keeps: without private notes, and as they were shown.

/** The keys directly under these are the columns of an export, and one may well be called "Notes". */
const HOLDS_COLUMNS = ["where", "among"];

const PRIVATE_KEY = /^(notes?|private_notes|x_.*)$/s;

/** The record travels to the client, so the author's notes are left out of it at every depth. */
function withoutNotes(value: unknown, keysAreColumns = false): unknown {
  if (Array.isArray(value)) return value.map((item) => withoutNotes(item));
  if (!isObject(value)) return value;
  const kept = Object.entries(value)
    .filter(([key]) => keysAreColumns || !PRIVATE_KEY.test(foldKey(key)))
    .map(([key, inner]) => {
      const holdsColumns = !keysAreColumns && HOLDS_COLUMNS.includes(foldKey(key));
      return [key, withoutNotes(inner, holdsColumns)];
    });
  return Object.fromEntries(kept);
}

/** Keys of the terms and of the fee that a sheet in a history of version 1 did not show. */
const LATER_KEYS = [
  "timezone",
  "working_hours",
  "baseline_evidence",
  "provider_email",
  "refund_percent",
];

/** All that such a sheet knew of a recipe. It ignored any other key, a misspelt one too. */
const FIRST_RECIPE_KEYS =
  "files date date_order id last_days weekdays hours where value blank statistic per min_rows"
    .split(" ");

/**
 * The terms as a sheet of version 1, or of the Python kit, showed them. The owner never saw the keys
 * that it ignored, so they must not change a score.
 */
function asFirstShown({ state, content, terms }: TermsCopy): TermsCopy {
  return { state, content, ...withoutLaterKeys(terms) };
}

const withoutLaterKeys = onceForEach((terms: unknown) => {
  const ignored: string[] = [];
  const prune = (value: unknown, path: string): unknown => {
    if (Array.isArray(value)) return value.map((item, at) => prune(item, `${path}[${at}]`));
    if (!isObject(value) || path.includes(".recipe.")) return value;
    const kept = Object.entries(value).flatMap(([written, inner]) => {
      const key = foldKey(written);
      const place = path ? `${path}.${key}` : key;
      const wasShown = path.endsWith(".recipe")
        ? FIRST_RECIPE_KEYS.includes(key)
        : !LATER_KEYS.includes(key);
      if (!wasShown) ignored.push(place);
      return wasShown ? [[written, prune(inner, place)]] : [];
    });
    return Object.fromEntries(kept);
  };
  const shown = prune(withoutNotes(terms), "");
  return { terms: shown, ignored_keys: ignored.length > 0 ? ignored : undefined };
});

/** The copy of the terms that a line of the history holds, without the line's other keys. */
function copyIn({ state, content, terms, ignored_keys, baselines }: TermsCopy): TermsCopy {
  return { state, content, terms, ignored_keys, baselines };
}

// ── readers/hours.ts ─────────────────────────────────────────────────────────────────────────────
// Reads and checks the time zone and the working hours of the terms.

/** Their faults have the code of a recipe's, since they decide what a recipe counts. */
function readTimekeeping(terms: Fields): Timekeeping {
  terms.refuseMisspellingsOf([
    ["timezone", /^(tz|zone|time_zone)$/],
    ["working_hours", /^(business|opening|office|work)_hours$/],
  ], "P09");
  const timezone = terms.read("timezone", asTimeZone, "P09");
  const workingHours = terms.read("working_hours", asWorkingHours, "P09");
  if (workingHours && !timezone) {
    const message = 'is missing, and working_hours needs it: give one like "America/Chicago"';
    terms.fault("timezone", message, "P09");
  }
  // A faulty zone or faulty hours get a stand-in. Otherwise each recipe would also report them as missing.
  const isGiven = (key: string): boolean => terms.raw(key) !== undefined;
  const neverOpen = { week: WEEKDAYS.map(() => []), closed: [] };
  return {
    timezone: isGiven("timezone") ? timezone ?? "UTC" : undefined,
    workingHours: isGiven("working_hours") ? workingHours ?? neverOpen : undefined,
  };
}

/** An end that is earlier than the start is on the next day. */
function asHourSpan(value: unknown): HourSpan | Unreadable {
  const pattern = /^(\d\d?):([0-5]\d) ?(?:[-\u2013\u2014]|to) ?(\d\d?):([0-5]\d)$/;
  const parts = typeof value === "string" ? pattern.exec(value.trim()) : null;
  if (parts) {
    const from = Number(parts[1]) * 60 + Number(parts[2]);
    const to = Number(parts[3]) * 60 + Number(parts[4]);
    const exists = from < MINUTES_A_DAY && to <= MINUTES_A_DAY && from !== to;
    if (exists) return { from, to: to > from ? to : to + MINUTES_A_DAY };
  }
  return new Unreadable('must be two different times of day, like "08:00-18:00"');
}

function asWorkingHours(value: unknown): WorkingHours | Unreadable {
  if (!isObject(value)) return wrongType(value, 'an object, like {"mon-fri": "08:00-17:00"}');
  const spansByDay = new Map<number, HourSpan[]>();
  const closed = new Set<Day>();
  for (const [key, given] of Object.entries(value)) {
    if (freeKeys().test(foldKey(key))) continue;
    const items = [given ?? []].flat();
    const fault = foldKey(key) === "closed"
      ? addClosedDays(closed, items)
      : addWeekdays(spansByDay, key, items);
    if (fault) return new Unreadable(`has "${key}", which ${fault.why}`);
  }
  const week = WEEKDAYS.map((_, weekday) => spansByDay.get(weekday) ?? []);
  if (week.flat().length === 0) return new Unreadable("must give the hours of at least one day");
  const crowded = WEEKDAYS.find((_, weekday) => overlapsOn(week, weekday));
  if (crowded) return new Unreadable(`has hours on ${crowded} that overlap the next working hours`);
  return { week, closed: [...closed].sort() };
}

function addClosedDays(closed: Set<Day>, items: unknown[]): Unreadable | undefined {
  for (const item of items) {
    const day = asDay(item);
    if (day instanceof Unreadable) return new Unreadable(`lists a day that ${day.why}`);
    closed.add(day);
  }
}

function addWeekdays(
  spansByDay: Map<number, HourSpan[]>,
  key: string,
  items: unknown[],
): Unreadable | undefined {
  const weekdays = weekdaysIn(key);
  if (!weekdays) return new Unreadable('is not "closed", nor days like "mon-fri" or "sat"');
  const spans: HourSpan[] = [];
  for (const item of items) {
    if (typeof item === "string" && foldKey(item) === "closed") continue;
    const span = asHourSpan(item);
    if (span instanceof Unreadable) return span;
    // Otherwise "9:00-5:00" would quietly be a shift of twenty hours.
    const isLongNight = span.to > MINUTES_A_DAY && span.to - span.from > 12 * 60;
    if (isLongNight && /\D[1-9]:\d\d\s*$/.test(`${item}`)) {
      return new Unreadable('must use the 24-hour clock, like "09:00-17:00" or "09:00-02:00"');
    }
    spans.push(span);
  }
  spans.sort((a, b) => a.from - b.from);
  for (const weekday of weekdays) {
    if (spansByDay.has(weekday)) return new Unreadable(`names ${WEEKDAYS[weekday]} a second time`);
    spansByDay.set(weekday, spans);
  }
}

/** Reads "sat", "mon-fri", "sun-thu" or "mon, wed". Monday is 0. */
function weekdaysIn(key: string): number[] | undefined {
  const numberOf = (word: string): number =>
    word.length < 3 ? -1 : WEEKDAYS.findIndex((name) => name.toLowerCase().startsWith(word));
  const weekdays: number[] = [];
  for (const range of key.toLowerCase().split(",")) {
    const ends = range.split(/[-_\u2013\u2014]| to /).map((word) => numberOf(word.trim()));
    if (ends.length > 2 || ends.includes(-1)) return undefined;
    const [first, last = first] = ends;
    const length = (last - first + 7) % 7 + 1;
    weekdays.push(...Array.from({ length }, (_, later) => (first + later) % 7));
  }
  return weekdays;
}

function overlapsOn(week: HourSpan[][], weekday: number): boolean {
  const spans = week[weekday];
  const nextMorning = MINUTES_A_DAY + (week[(weekday + 1) % 7][0]?.from ?? Infinity);
  return spans.some(({ to }, at) => to > (spans[at + 1]?.from ?? nextMorning));
}

// ── readers/recipe.ts ────────────────────────────────────────────────────────────────────────────
// Reads and checks the recipe of a measure.

/** The recipe keys that are an error when found outside a recipe. Everyday words are left off the list. */
function recipeVerdictKeys(): string[] {
  const everyday = ["id", "date", "files", "value", "when"];
  return KNOWN_KEYS.recipe.filter((key) => !everyday.includes(key)).map((key) => `recipe.${key}`);
}

/** `time` is from the terms: some keys of a recipe mean nothing without it. */
function readRecipe(measure: Fields, time: Timekeeping): Recipe | undefined {
  if (measure.raw("recipe") === undefined) return undefined;
  const fields = measure.object("recipe", KNOWN_KEYS.recipe, "P09");
  fields.refuseMisspellingsOf([...KNOWN_KEYS.recipe, "guardrails", "at_most", "at_least"]);
  fields.refuseMisspellingsOf(["timezone", "working_hours"]);
  // An object under any other name, such as "filter", was surely meant to pick rows.
  fields.refuseUnknownKeys(isObject);
  const statistics = keysOf(STATISTICS);
  const statistic = fields.required("statistic", asOneOf(statistics), statistics.join(", "));
  const recipe: Recipe = {
    files: readExactly(fields, "files", asHeading) ?? "*",
    encoding: readExactly(fields, "encoding", asEncoding) ?? USUAL_ENCODING,
    date: readExactly(fields, "date", asHeading) ?? "",
    dateOrder: readExactly(fields, "date_order", asOneOf(keysOf(DATE_ORDERS))) ?? "ymd",
    exportTimezone: readExactly(fields, "export_timezone", asTimeZone),
    id: readExactly(fields, "id", asHeading),
    lastDays: readExactly(fields, "last_days", asWholeFrom(1)),
    weekdays: readExactly(fields, "weekdays", asYesOrNo) ?? false,
    hours: readExactly(fields, "hours", asHourSpan),
    when: readExactly(fields, "when", asOneOf(keysOf(WHEN_RULES))),
    among: readExactly(fields, "among", asConditions) ?? [],
    where: readExactly(fields, "where", asConditions) ?? [],
    value: readExactly(fields, "value", asQuantity),
    blank: readExactly(fields, "blank", asOneOf(keysOf(BLANK_RULES))),
    statistic: statistic ?? "count",
    per: readExactly(fields, "per", asOneOf(keysOf(DAYS_PER))),
    minRows: readExactly(fields, "min_rows", asWholeFrom(0)) ?? 1,
  };
  if (!recipe.date) fields.fault("date", "is missing: name the column that dates a row");
  if (statistic) checkRecipe(recipe, time, fields);
  return recipe;
}

/** In a recipe nothing is a placeholder: a column may well be called "No". */
function readExactly<T>(fields: Fields, key: string, reader: Reader<T>): T | undefined {
  const value = fields.exact(key);
  return value === undefined || value === "" ? undefined : fields.readValue(key, value, reader);
}

/** A key that would have no effect is a fault, since the owner would sign it for nothing. */
function checkRecipe(recipe: Recipe, time: Timekeeping, fields: Fields): void {
  const { statistic, value, blank, where, per, when, exportTimezone } = recipe;
  const countsRows = statistic === "count" || statistic === "percent";
  const ranks = ["median", "p90", "p95"].includes(statistic);
  const stopsClock = value?.kind === "working_minutes_between";
  const rules: [broken: unknown, key: string, message: string][] = [
    [countsRows && value, "value", `has no use in a ${statistic}; pick rows with where`],
    [countsRows && blank, "blank", `has no use in a ${statistic}`],
    [!countsRows && !value, "value", `is missing: name the column for the ${statistic}`],
    [!countsRows && !blank, "blank", `is missing: give ${keysOf(BLANK_RULES).join(", ")}`],
    [blank === "worst" && !ranks, "blank", 'can be "worst" only for median, p90 and p95'],
    [
      statistic === "percent" && !where.length,
      "where",
      "is missing: say which rows count towards the share",
    ],
    [
      per && statistic !== "count" && statistic !== "sum",
      "per",
      "can be used only with a count or a sum",
    ],
    [when && !time.workingHours, "when", "needs working_hours in the terms"],
    [stopsClock && !time.workingHours, "value", "needs working_hours in the terms"],
    [exportTimezone && !time.timezone, "export_timezone", "needs a timezone in the terms"],
  ];
  for (const [broken, key, message] of rules) if (broken) fields.fault(key, message);
}

function asHeading(value: unknown): string | Unreadable {
  const text = asText(value);
  return typeof text === "string" && !foldHeading(text) ? new Unreadable("is blank") : text;
}

function asEncoding(value: unknown): string | Unreadable {
  const label = asText(value);
  if (label instanceof Unreadable) return label;
  try {
    return new TextDecoder(label).encoding;
  } catch {
    return new Unreadable('is not the name of an encoding; write it like "windows-1252"');
  }
}

function asQuantity(value: unknown): Quantity | Unreadable {
  const entries = isObject(value) ? Object.entries(value) : [];
  const given = new Map(entries.map(([key, inner]) => [foldKey(key), inner]));
  for (const key of given.keys()) if (freeKeys().test(key)) given.delete(key);
  const keys = [...given.keys()].sort().join();
  if (keys === "minutes_between" || keys === "working_minutes_between") {
    return asSpan(keys, given.get(keys));
  }
  if (keys === "as,duration" || keys === "duration") {
    return asDuration(given.get("duration"), given.get("as") ?? "");
  }
  const column = asHeading(value);
  if (typeof column === "string") return { kind: "number", column };
  return new Unreadable(
    'must be a column, {"minutes_between": ["FROM", "TO"]}, ' +
      '{"working_minutes_between": ["FROM", "TO"]} or {"duration": "COLUMN", "as": "h:mm:ss"}',
  );
}

function asSpan(
  kind: "minutes_between" | "working_minutes_between",
  ends: unknown,
): Quantity | Unreadable {
  const [from, to] = Array.isArray(ends) && ends.length === 2 ? ends.map(asHeading) : [];
  if (typeof from !== "string" || typeof to !== "string") {
    return new Unreadable(`must give ${kind} two columns, like ["FROM", "TO"]`);
  }
  const isOneColumn = foldHeading(from) === foldHeading(to);
  return isOneColumn ? new Unreadable("must name two different columns") : { kind, from, to };
}

function asDuration(heading: unknown, written: unknown): Quantity | Unreadable {
  const column = asHeading(heading);
  const form = asOneOf(keysOf(DURATION_FORMS))(written);
  if (column instanceof Unreadable) return new Unreadable("must name the duration's column");
  if (form instanceof Unreadable) return new Unreadable(`needs "as", which ${form.why}`);
  return { kind: "duration", column, form };
}

function asWholeFrom(least: number): Reader<number> {
  return (value) => {
    const number = asNumber(value);
    if (number instanceof Unreadable || (Number.isInteger(number) && number >= least)) {
      return number;
    }
    return new Unreadable(`must be a whole number, ${least} or more`);
  };
}

// ── readers/conditions.ts ────────────────────────────────────────────────────────────────────────
// Reads the `where` and the `among` of a recipe.

const MATCH_KEYS = ["has", "contains", "at_most", "at_least", "not"] as const;

function asConditions(value: unknown): Condition[] | Unreadable {
  if (!isObject(value)) return wrongType(value, 'an object, like {"Booked": "yes"}');
  const conditions: Condition[] = [];
  const columns = new Set<string>();
  for (const [column, given] of Object.entries(value)) {
    const match = asMatch(given);
    if (match instanceof Unreadable) return new Unreadable(`must give "${column}" ${match.why}`);
    const folded = foldHeading(column);
    if (!folded || columns.has(folded)) {
      return new Unreadable("must name each column, and only once");
    }
    columns.add(folded);
    conditions.push({ column: column.trim(), match });
  }
  return conditions;
}

/** Any one item of a list is enough, and every key of an object must hold. */
function asMatch(given: unknown): Match | Unreadable {
  if (Array.isArray(given)) return joinMatches("any", given.map(asMatch));
  if (isObject(given)) {
    const entries = Object.entries(given).filter(([key]) => !freeKeys().test(foldKey(key)));
    return joinMatches("all", entries.map(([key, inner]) => asKeyedMatch(key, inner)));
  }
  if (given === null) return new Unreadable('a value; an empty cell is ""');
  return { kind: "is", value: typeof given === "number" ? given : `${given}`.trim() };
}

function joinMatches(kind: "any" | "all", parts: (Match | Unreadable)[]): Match | Unreadable {
  const matches: Match[] = [];
  for (const part of parts) {
    if (part instanceof Unreadable) return part;
    matches.push(part);
  }
  if (matches.length > 1) return { kind, of: matches };
  return matches[0] ?? new Unreadable("a value or a list of values");
}

function asKeyedMatch(key: string, given: unknown): Match | Unreadable {
  const kind = asOneOf(MATCH_KEYS)(key);
  if (kind instanceof Unreadable) return new Unreadable(`another test: "${key}" ${kind.why}`);
  if (kind === "not") {
    const of = asMatch(given);
    return of instanceof Unreadable ? of : { kind, of };
  }
  if (kind === "at_most" || kind === "at_least") {
    const limit = asNumber(given);
    return limit instanceof Unreadable ? new Unreadable(`a number for ${kind}`) : { kind, limit };
  }
  const text = typeof given === "string" || typeof given === "number" ? `${given}`.trim() : "";
  if (foldCell(text) && !(kind === "has" && /[,;]/.test(text))) return { kind, text };
  const several = `[{"${kind}": "a"}, {"${kind}": "b"}]`;
  const one = kind === "has" ? "one tag" : "one text";
  return new Unreadable(`${one} for ${kind}; for any of several, write ${several}`);
}

// ── readers/results.ts ───────────────────────────────────────────────────────────────────────────
// Reads the results, and checks them against the signed terms.

/** The file may also give figures for other signed versions, since the report judges those too. */
function readResults(
  value: unknown,
  remarks: Remarks,
  terms: Terms,
  versions: Version[],
  today: Day,
  expand = (paths: string[]): Listing => ({ paths, faults: [] }),
): Results {
  const fields = Fields.open(value, KNOWN_KEYS.results, "", "S01", remarks);
  const measuredOn = fields.required("measured_on", asDayOf(terms, today), "the day", "S04");
  const stopped = readStop(fields, terms, today);
  fields.refuseMisspellingsOf([["stopped", /^stop|stopped$/]], "S04");
  // The terms that count come last, so that their unit is the one that a figure is read in.
  const known = [...versions.map((version) => version.terms), terms].flatMap(figuresOf);
  const typed = readTyped(fields, remarks.file, known);
  const listed = fields.texts("evidence", "S05").map((path) => path.replaceAll("\\", "/"));
  const { paths: evidence, faults } = expand(listed);
  if (faults.length > 0) fields.fault("evidence", faults.join("; "), "S05");
  if (evidence.length > MAX_EVIDENCE_FILES) {
    fields.fault(
      "evidence",
      `lists more than ${MAX_EVIDENCE_FILES} files; combine some of them`,
      "S05",
    );
  }

  checkCoverage(fields, terms, { typed, evidence, stopped });
  const notes = fields.texts("notes").join("\n");
  return { measuredOn: measuredOn ?? "", typed, evidence, notes, stopped };
}

/** Each figure must come from where its terms say, or be null to say that it cannot be had. */
function checkCoverage(
  fields: Fields,
  terms: Terms,
  { typed, evidence, stopped }: Pick<Results, "typed" | "evidence" | "stopped">,
): void {
  const unread: string[] = [];
  for (const { name, recipe } of figuresOf(terms)) {
    const key = `results.${name}`;
    const given = typed.get(foldName(name));
    const file = recipe && evidence.find((path) => fitsPattern(path, recipe.files));
    if (recipe && typeof given === "number") {
      fields.fault(key, "must not be typed: its signed recipe works it out from evidence", "S05");
    }
    if (file && given === null) {
      fields.fault(key, `must not be typed as null, because its recipe can read ${file}`, "S05");
    }
    // A pilot that was stopped may never have had its figures.
    if (stopped || given !== undefined) continue;
    if (!recipe) fields.fault(key, "has no result: give one, or null for undecided");
    if (recipe && !file) {
      unread.push(`"${name}"${recipe.files === "*" ? "" : ` (files: ${recipe.files})`}`);
    }
  }
  if (unread.length === 0) return;
  const advice =
    'List the exports. If they cannot be had, give null for each such figure under "results"';
  const message = `lists no CSV file, workbook or JSON for ${listInWords(unread)}. ${advice}`;
  fields.fault("evidence", message, "S05");
}

function asDayOf({ start }: Terms, today: Day): Reader<Day> {
  return (value) => {
    const day = asDay(value);
    if (day instanceof Unreadable) return day;
    if (day < start) return new Unreadable(`is before the start, ${dayInWords(start)}`);
    return day > today ? new Unreadable(`is after today, ${dayInWords(today)}`) : day;
  };
}

function readStop(results: Fields, terms: Terms, today: Day): Results["stopped"] {
  if (results.raw("stopped") === undefined || results.raw("stopped") === false) return undefined;
  const fields = results.object("stopped", KNOWN_KEYS.stop, "S04");
  const on = fields.required("on", asDayOf(terms, today), "the day that it was stopped") ?? "";
  // A stop after the end could otherwise turn a FAIL into STOPPED, and so avoid the refund.
  if (on > terms.end) {
    fields.fault("on", "is after the end date, so the pilot was not stopped early");
  }
  return { on, reason: fields.required("reason", asText, "why it was stopped") ?? "" };
}

function readTyped(fields: Fields, file: string, known: Measure[]): Results["typed"] {
  const typed: Results["typed"] = new Map();
  const written = fields.raw("results") ?? {};
  if (!isObject(written)) fields.fault("results", wrongType(written, "an object, in { }").why);
  const units = new Map(known.map(({ name, unit }) => [foldName(name), unit]));
  for (const [name, value] of isObject(written) ? Object.entries(written) : []) {
    const key = `results.${name}`;
    const folded = foldName(name);
    if (typed.has(folded)) {
      throw new Refusal(`${file}: the key ${key} is given twice`, {
        hint: "keep the one that is right and delete the other",
      });
    }
    const unit = units.get(folded);
    if (unit !== undefined) {
      const figure = value === null ? null : asFigureIn(unit)(value);
      if (figure instanceof Unreadable) fields.fault(key, figure.why, "S02");
      typed.set(folded, figure instanceof Unreadable ? null : figure);
    } else if (!/^(notes?|x_.*)$/s.test(foldKey(name))) {
      const meant = nearest(name, known.map(({ name }) => name));
      fields.fault(key, `is not in the terms${meant ? `; did you mean "${meant}"?` : ""}`, "S03");
    }
  }
  return typed;
}

// ── readers/figures.ts ───────────────────────────────────────────────────────────────────────────
// Reads a figure that a person typed, and holds any mark beside it against the figure's unit.

/** A unit such as "minutes" or "working hours a week", in which no figure is money or a share. */
const UNIT_OF_TIME = /^(\w+ )?(sec(ond)?|min(ute)?|h(ou)?r|day|week|month)s?\b[^%]*$/i;

const UNIT_OF_SHARE = /%|\bper ?cent/i;

function asFigureIn(unit: string): Reader<number> {
  return (value) => {
    const why = misfitMark(value, unit);
    return why ? new Unreadable(why) : asNumber(value);
  };
}

/** "3 HRS" is not 3 minutes. A mark passes if the unit has it too, or if it could be the unit's sign. */
function misfitMark(value: unknown, unit: string): string | undefined {
  if (typeof value !== "string" || asNumber(value) instanceof Unreadable) return undefined;
  const mark = /[A-Z]{3}|[\p{Sc}%]/u.exec(value)?.[0];
  if (!mark || fitsUnit(mark, unit)) return undefined;
  return `is written in ${mark}, but its unit is ${quoted(unit)}; give the number in that unit`;
}

function fitsUnit(mark: string, unit: string): boolean {
  const words = unit.toUpperCase().split(/[^A-Z]+/);
  if (mark.length === 3 ? words.includes(mark) : unit.includes(mark)) return true;
  if (UNIT_OF_SHARE.test(unit)) return mark === "%";
  if (UNIT_OF_TIME.test(unit) || otherCurrencyMarks(unit).includes(mark)) return false;
  return mark.length < 3 || Intl.supportedValuesOf("currency").includes(mark);
}

/** For a unit in dollars, pounds or euros, the signs and codes of the other two. */
function otherCurrencyMarks(unit: string): string[] {
  const isOwn = ([code, sign]: string[]): boolean =>
    unit.includes(sign) || new RegExp(`\\b${code}\\b`, "i").test(unit);
  const currencies = Object.entries(CURRENCY_SIGNS);
  return currencies.some(isOwn) ? currencies.filter((currency) => !isOwn(currency)).flat() : [];
}

/**
 * By the name of each measure, the decimals that its baseline is written with. They are taken from
 * the text of the terms, since JSON reads 24.0 as 24.
 */
function baselineDecimalsIn(text: string): Map<string, number> {
  const decimals = new Map<string, number>();
  function note(
    this: JsonObject,
    key: string,
    value: unknown,
    context?: { source?: string },
  ): unknown {
    if (foldKey(key) !== "baseline") return value;
    const name = Object.entries(this).find(([other]) => foldKey(other) === "name")?.[1];
    const figure = asNumber(value);
    if (typeof name === "string" && typeof figure === "number") {
      decimals.set(name.trim(), decimalsOf(figure, context?.source ?? ""));
    }
    return value;
  }
  JSON.parse(text, note);
  return decimals;
}

function decimalsOf(figure: number, written: string): number {
  const [digits, exponent] = figure.toExponential().split("e");
  const needed = (digits.split(".")[1] ?? "").length - Number(exponent);
  const [plain, fraction = ""] = /\d+\.(\d+)/.exec(written) ?? [];
  const given = Number(plain) === Math.abs(figure) ? fraction.length : 0;
  return Math.min(Math.max(needed, given, 0), 12);
}

// ── readers/tables.ts ────────────────────────────────────────────────────────────────────────────
// Opens an evidence file, be it CSV, a workbook or JSON, as tables whose rows come as a stream.

/** Enough text to hold the title rows and the header of a CSV file. */
const CSV_HEAD_LENGTH = 1024 * 1024;

interface Table {
  head: TableHead;
  /** The recipes that read this table. */
  recipes: Recipe[];
  /** Every row from the top, titles and header included, a batch at a time. */
  batches: AsyncIterable<CsvRow[]>;
  /** JSON has no header, so a column is known to be missing only when no record has had it. */
  unseen?: Set<string>;
  /** The other sheets of a workbook that seem to hold the same kind of rows. */
  siblings?: Sibling[];
}

interface Sibling {
  head: TableHead;
  sheet: WorkbookSheet;
}

/** Recipes share a table, unless they need different sheets or encodings. */
async function* tablesIn(file: ExportFile, recipes: Recipe[]): AsyncGenerator<Table> {
  if (isWorkbook(file.name)) return yield* workbookTables(file, recipes);
  const open = /\.(json|jsonl|ndjson)$/i.test(file.name) ? jsonTable : csvTable;
  for (const [encoding, sharing] of Map.groupBy(recipes, ({ encoding }) => encoding)) {
    yield await open(file.name, sharing, exportText(file, encoding));
  }
}

function missingColumn({ path, header }: TableHead, heading: string): CsvFault {
  const meant = nearest(heading, header.cells.filter((other) => other && other !== heading));
  const hint = meant ? `is it the one headed "${meant}"?` : "export it with that column";
  return new CsvFault(path, Math.max(header.number, 1), heading, "is missing", hint);
}

function headingsOfAll(recipes: Recipe[]): string[] {
  return [...new Set(recipes.flatMap(headingsOf))];
}

/** Gives the items up to the first at which `isEnough`, and then every item again from the start. */
async function lookAhead<T>(
  items: AsyncIterable<T>,
  isEnough: (first: T[]) => boolean,
): Promise<{ first: T[]; all: AsyncIterable<T> }> {
  const iterator = items[Symbol.asyncIterator]();
  const first: T[] = [];
  while (!isEnough(first)) {
    const next = await iterator.next();
    if (next.done) break;
    first.push(next.value);
  }
  async function* all(): AsyncGenerator<T> {
    try {
      yield* first;
      yield* { [Symbol.asyncIterator]: () => iterator };
    } finally {
      await iterator.return?.();
    }
  }
  return { first, all: all() };
}

/** The header is the first row with every heading, or else the nearest miss, to say what it lacks. */
function headerTests(recipes: Recipe[]): HeaderTest[] {
  const folded = headingsOfAll(recipes).map(foldHeading);
  return [
    (row) => folded.every((heading) => row.includes(heading)),
    (row) => folded.some((heading) => row.includes(heading)),
  ];
}

function noHeader(path: string, [{ date }]: Recipe[]): CsvFault {
  return new CsvFault(path, 1, date, "is missing", "no header row has the recipe's columns");
}

function exportText(file: ExportFile, encoding: string): AsyncIterable<string> {
  const decode = strictDecoder(encoding);
  const refusal = encoding === USUAL_ENCODING
    ? new Refusal(`${file.name} is not UTF-8 text`, {
      hint: 'name its "encoding" in the recipe, such as "windows-1252" or "utf-16le", or save it ' +
        'as UTF-8, which Excel calls "CSV UTF-8"',
    })
    : new Refusal(`${file.name} is not ${encoding} text`, {
      hint: 'export it in the "encoding" that the recipe names',
    });
  return textPieces(file.stream(), (bytes) => {
    try {
      return decode(bytes);
    } catch {
      throw refusal;
    }
  });
}

function startOfText(
  text: AsyncIterable<string>,
): Promise<{ first: string[]; all: AsyncIterable<string> }> {
  const lengthOfAll = (pieces: string[]): number =>
    pieces.reduce((sum, { length }) => sum + length, 0);
  return lookAhead(text, (pieces) => lengthOfAll(pieces) >= CSV_HEAD_LENGTH);
}

async function csvTable(
  path: string,
  recipes: Recipe[],
  text: AsyncIterable<string>,
): Promise<Table> {
  const { first, all } = await startOfText(text);
  const start = first.join("");
  const [hasEvery, hasSome] = headerTests(recipes);
  const head = Csv.open(start, path, hasEvery) ?? Csv.open(start, path, hasSome);
  if (!head?.separator) throw noHeader(path, recipes);
  const splitter = new CsvSplitter(path, head.separator);
  async function* batches(): AsyncGenerator<CsvRow[]> {
    for await (const piece of all) yield [...splitter.rows(piece, false)];
    yield [...splitter.rows("", true)];
  }
  return { head, recipes, batches: batches() };
}

/** Each recipe reads the first sheet that has its columns. */
async function* workbookTables(file: ExportFile, recipes: Recipe[]): AsyncGenerator<Table> {
  const sheets = await openWorkbook(new Uint8Array(await file.arrayBuffer()), file.name);
  const tops: CsvRow[][] = [];
  for (const sheet of sheets) tops.push(await topOfSheet(sheet));
  const visible = tops.filter((_, at) => !sheets[at].isHidden);
  const headOf = (at: number, header: CsvRow): TableHead => {
    const sheet = `${sheets[at].isHidden ? "hidden " : ""}sheet "${sheets[at].name}"`;
    return new TableHead(sheets.length > 1 ? `${file.name}, ${sheet}` : file.name, header);
  };
  const headerFor = (recipe: Recipe): CsvRow => {
    const headers = headerTests([recipe])
      .flatMap((isHeader) => visible.flatMap((top) => headerAmong(top, isHeader) ?? []));
    if (headers.length === 0) throw noHeader(file.name, [recipe]);
    return headers[0];
  };
  for (const [header, sharing] of Map.groupBy(recipes, headerFor)) {
    const at = tops.findIndex((top) => top.includes(header));
    const head = headOf(at, header);
    const siblings = tops.flatMap((top, other) => {
      const alike = other !== at && headerAmong(top, likenessTest(head, sharing));
      return alike ? { head: headOf(other, alike), sheet: sheets[other] } : [];
    });
    yield { head, recipes: sharing, batches: sheets[at].batches(), siblings };
  }
}

/** Accepts a row with a recipe's columns, or one that lacks few of this table's, as with a slip in one. */
function likenessTest({ headings }: TableHead, recipes: Recipe[]): HeaderTest {
  const tests = recipes.map((recipe) => headerTests([recipe])[0]);
  return (row) =>
    tests.some((hasEvery) => hasEvery(row)) ||
    headings.filter((heading) => row.includes(heading)).length >= headings.length * 2 / 3;
}

async function topOfSheet(sheet: WorkbookSheet): Promise<CsvRow[]> {
  const rows: CsvRow[] = [];
  for await (const batch of sheet.batches()) {
    rows.push(...batch);
    if (rows.length > CSV_LIMIT_TITLE_ROWS) break;
  }
  return rows;
}

/** Its columns are those that the recipes ask for, and its first record is row 1. */
async function jsonTable(
  path: string,
  recipes: Recipe[],
  text: AsyncIterable<string>,
): Promise<Table> {
  const { first, all } = await startOfText(text);
  const isLines = !/\.json$/i.test(path) || JSON_LINES_START.test(first.join(""));
  const records = new JsonRecords(path, isLines);
  const byFolded = new Map(
    headingsOfAll(recipes).map((heading) => [foldHeading(heading), heading]),
  );
  const headings = [...byFolded.values()];
  const unseen = new Set<string>();
  let number = 0;
  const rowOf = (record: JsonObject): CsvRow => {
    if (number === 0) headings.forEach((heading) => unseen.add(heading));
    number++;
    const cells = headings.map((heading) => {
      const cell = cellAtPath(record, heading);
      if (cell !== undefined) unseen.delete(heading);
      return cell ?? "";
    });
    return { number, cells, width: cells.length };
  };
  async function* batches(): AsyncGenerator<CsvRow[]> {
    for await (const piece of all) yield records.read(piece).map(rowOf);
    records.end();
  }
  const head = new TableHead(path, { number: 0, cells: headings, width: headings.length });
  return { head, recipes, batches: batches(), unseen };
}

/**
 * The text at a dotted path, or undefined if the record has no such key. The items of a list are
 * joined with commas, so that `has` can look among them.
 */
function cellAtPath(value: unknown, path?: string): string | undefined {
  if (value === null) return "";
  if (Array.isArray(value)) {
    const cells = value.flatMap((item) => cellAtPath(item, path) ?? []);
    return cells.length > 0 || value.length === 0 ? cells.join(", ") : undefined;
  }
  if (path === undefined) return isObject(value) ? JSON.stringify(value) : `${value}`.trim();
  if (!isObject(value)) return undefined;
  // A key may itself hold a dot, so the longest one that fits is taken.
  for (let end = path.length; end > 0; end = path.lastIndexOf(".", end - 1)) {
    const key = keyLike(value, path.slice(0, end));
    if (key !== undefined) return cellAtPath(value[key], path.slice(end + 1) || undefined);
  }
}

function keyLike(record: JsonObject, wanted: string): string | undefined {
  if (Object.hasOwn(record, wanted)) return wanted;
  const folded = foldHeading(wanted);
  return Object.keys(record).find((key) => foldHeading(key) === folded);
}

// ── readers/json_records.ts ──────────────────────────────────────────────────────────────────────
// Finds the records of a JSON export as its text arrives: a list of objects, an object with one such
// list, or JSON Lines. Only one record is parsed at a time, so the file may be larger than memory.

/** One object, and another at the start of a later line. */
const JSON_LINES_START = /^\s*\{.*\}[ \t]*[\r\n]\s*\{/;

/** A text in quotes, which the end of a piece may cut short, or a bracket. */
const JSON_STRUCTURE = /"[^"\\]*(?:\\.[^"\\]*)*(?<closed>")?|[{}[\]]/gs;

/** A text in quotes, or a whole number that has more digits than a number can hold. */
const JSON_TEXT_OR_LONG_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|(?<![\d.eE+-])(-?\d{16,})(?![\d.eE])/gs;

/** Stands in the outline for each record. */
const RECORD_MARK = " true ";

class JsonRecords {
  /** The text that is not yet in a record or in the outline. */
  private rest = "";
  private scanned = 0;
  /** The brackets that are open around the place that has been reached. */
  private open = "";
  /** The brackets that were open where the current record began. */
  private recordWithin?: string;
  /** The file without its records. It is checked at the end. */
  private outline = "";
  private count = 0;

  constructor(private readonly path: string, private readonly isLines: boolean) {}

  /** The records that this piece completes. */
  read(piece: string): JsonObject[] {
    const text = this.rest + piece;
    const records: JsonObject[] = [];
    let taken = 0;
    let scanned = text.length;
    JSON_STRUCTURE.lastIndex = this.scanned;
    for (let token = JSON_STRUCTURE.exec(text); token; token = JSON_STRUCTURE.exec(text)) {
      const [mark] = token;
      if (mark[0] === '"' && token.groups?.closed) continue;
      if (mark[0] === '"') {
        scanned = token.index;
        break;
      }
      if (mark === "{" && this.isPlaceOfRecord()) {
        this.outline += text.slice(taken, token.index).trim();
        this.recordWithin = this.open;
        taken = token.index;
      }
      this.open = "{[".includes(mark) ? this.open + mark : this.open.slice(0, -1);
      if (this.open === this.recordWithin) {
        records.push(this.parseRecord(text.slice(taken, token.index + 1)));
        taken = token.index + 1;
      }
    }
    this.rest = text.slice(taken);
    this.scanned = scanned - taken;
    if (this.rest.length > JSON_LIMIT_MIB * MIB) {
      throw this.refusal(`record ${this.count + 1} is longer than ${JSON_LIMIT_MIB} MiB`);
    }
    return records;
  }

  /** Refuses a file that breaks off, or whose records were not all of one list. */
  end(): void {
    const outline = (this.outline + this.rest).trim();
    if (this.open) throw this.refusal(`it breaks off after record ${this.count}`);
    if (this.isLines && outline) throw this.refusal("one of its lines is not an object");
    if (this.isLines) return;
    const value = this.parse(outline, "the text around its records");
    const lists = (isObject(value) ? Object.values(value) : [value]).filter(Array.isArray);
    const isOfRecords = (list: unknown[]): boolean =>
      list.length === this.count && list.every((item) => item === true);
    if (lists.some(isOfRecords)) return;
    throw this.refusal("it is not a list of objects, nor an object with exactly one such list");
  }

  private isPlaceOfRecord(): boolean {
    return this.isLines ? this.open === "" : this.open === "[" || this.open === "{[";
  }

  private parseRecord(text: string): JsonObject {
    this.recordWithin = undefined;
    this.count++;
    if (!this.isLines) this.outline += RECORD_MARK;
    // A long id would be rounded as a number, so it is put in quotes first.
    const exact = /\d{16}/.test(text)
      ? text.replace(JSON_TEXT_OR_LONG_NUMBER, (all, digits) => digits ? `"${digits}"` : all)
      : text;
    return this.parse(exact, `record ${this.count}`) as JsonObject;
  }

  private parse(text: string, place: string): unknown {
    try {
      return parseJson(text, "");
    } catch (error) {
      // The line that the message names is counted from the start of this text, not of the file.
      throw this.refusal(`in ${place}, ${causeOf(error).replace(/^, line \d+: /, "")}`);
    }
  }

  private refusal(what: string): Refusal {
    return new Refusal(`${this.path} cannot be read as JSON records: ${what}`, {
      hint: "export it again, as a list of objects or as JSON Lines",
    });
  }
}

// ── readers/columns.ts ───────────────────────────────────────────────────────────────────────────
// Reads the cells of an evidence file as dates, numbers, durations and ids.

/** Beyond this a cell has more digits than a number can hold. */
const LARGEST_CELL = 1e15;

const IF_NO_RECORD = "if the row is a total or a footer, take it out of the export";

/** One column of one table. A cell that cannot be read is thrown as a `BadCell`. */
class Column {
  /** The date that was read last. Several recipes ask about the same cell. */
  private lastRow?: CsvRow;
  private lastReader?: TimeReader;
  private lastTime?: CellTime;

  constructor(readonly head: TableHead, readonly heading: string, readonly index: number) {}

  text(row: CsvRow): string {
    const text = row.cells[this.index];
    if (text !== NOT_CALCULATED) return text;
    const hint = "open the workbook in a spreadsheet program, and save it";
    throw new BadCell(this.heading, "has a formula that was saved without its result", hint);
  }

  time(row: CsvRow, reader: TimeReader): CellTime {
    if (this.lastTime && this.lastRow === row && this.lastReader === reader) return this.lastTime;
    const text = this.text(row);
    if (!text) throw new BadCell(this.heading, "is blank, and needs a date", IF_NO_RECORD);
    const time = reader.read(text);
    if (time instanceof Unreadable) {
      throw new BadCell(this.heading, time.why, `the recipe's date_order is ${reader.order}`);
    }
    this.lastRow = row;
    this.lastReader = reader;
    this.lastTime = time;
    return time;
  }

  /** Like `time`, where a date alone is not enough. */
  timeOfDay(row: CsvRow, reader: TimeReader): CellTime {
    const time = this.time(row, reader);
    if (!time.hasTime) throw new BadCell(this.heading, "has a date but no time of day");
    return time;
  }

  number(row: CsvRow): number {
    const number = readNumber(this.text(row), this.head.decimalMark);
    if (number instanceof Unreadable) throw new BadCell(this.heading, number.why);
    if (Math.abs(number) > LARGEST_CELL) {
      throw new BadCell(this.heading, "is too large to be exact");
    }
    return number;
  }

  /** The unit is checked, so that "3 HRS" is not read as 3 minutes, nor euros as pounds. */
  numberIn(row: CsvRow, unit: string, otherCurrencies: string[]): number {
    const mark = /[A-Z]{3}|[$\u00a3\u20ac]/.exec(this.text(row))?.[0] ?? "";
    const isOtherMoney = otherCurrencies.includes(mark);
    const isForeign = isOtherMoney || (mark.length === 3 && !unit.toUpperCase().includes(mark));
    const why = isForeign && misfitMark(this.text(row), unit);
    if (!why) return this.number(row);
    const hint = isOtherMoney
      ? "export it in one currency"
      : 'or read it as {"duration": …, "as": "words"}';
    throw new BadCell(this.heading, why, hint);
  }

  /** In whole milliseconds. */
  duration(row: CsvRow, form: keyof typeof DURATION_FORMS): number {
    const ms = this.readDuration(row, form);
    if (ms >= 0) return Math.round(ms);
    const hint = `the recipe reads it as ${DURATION_FORMS[form]}`;
    throw new BadCell(this.heading, "is not a length of time", hint);
  }

  private readDuration(row: CsvRow, form: keyof typeof DURATION_FORMS): number {
    if (form === "seconds") return this.number(row) * 1000;
    if (form === "hours") return this.number(row) * 60 * MINUTE_MS;
    const text = this.text(row);
    return form === "words" ? readWordedDuration(text) : readClockDuration(text, form);
  }

  /** A bad id is given back, not thrown: no later row can replace a row that has no id. */
  id(row: CsvRow): string | BadCell {
    const text = row.cells[this.index];
    if (!text || text === NOT_CALCULATED) {
      return new BadCell(this.heading, "is blank, and every row needs its id", IF_NO_RECORD);
    }
    if (!/^\d([.,]\d+)?E\+\d+$/.test(text)) return text;
    const what = "was rounded by a spreadsheet, so different rows would get the same id";
    const hint = "use the export as it came, or format the column as text";
    return new BadCell(this.heading, what, hint);
  }
}

/** The columns of one table, each made once however many recipes read it. */
class Columns {
  readonly timeReaders = {
    dmy: new TimeReader("dmy"),
    mdy: new TimeReader("mdy"),
    ymd: new TimeReader("ymd"),
  };
  private readonly made = new Map<number, Column>();

  constructor(readonly head: TableHead) {}

  /** Throws a `CsvFault` if the heading is missing or doubled. */
  one(heading: string): Column {
    const index = this.head.column(heading);
    if (index === undefined) throw missingColumn(this.head, heading);
    return this.at(index, heading);
  }

  /** Some exports give each tag a column of its own, all under one heading. */
  every(heading: string): Column[] {
    return this.head.columnsHeaded(heading).map((index) => this.at(index, heading));
  }

  private at(index: number, heading: string): Column {
    const column = this.made.get(index) ?? new Column(this.head, heading, index);
    this.made.set(index, column);
    return column;
  }
}

function foldCell(text: string): string {
  return text.normalize("NFKC").toLowerCase().replace(/\s+/g, " ").replace(INVISIBLE, "").trim();
}

// ── readers/cell_times.ts ────────────────────────────────────────────────────────────────────────
// Reads the date in a cell. This is most of the work of reading a large export.

/** A time on the 24-hour clock, with or without seconds and a fraction of one. */
const CLOCK_TIME = /[ T](?:[01]\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d+)?)?(?![\d:.,]|\s*[ap])/iy;

/**
 * A faster way to the same result as `readWholeTime`. Many rows share a day, so the start of
 * each day is read once, in whatever form it is written, and a cell's time of day is added to that.
 */
class TimeReader {
  /** Numbers the texts of cells without their times of day. */
  private readonly days = new TextNumbers();
  private readonly midnights: (CellTime | Unreadable)[] = [];
  /** The next cell is most often of the same day as the last. */
  private lastDay = "";
  private lastNumber = 0;

  constructor(readonly order: DateOrder) {}

  read(text: string): CellTime | Unreadable {
    const start = text.indexOf(":") - 2;
    CLOCK_TIME.lastIndex = start - 1;
    if (start < 1 || !CLOCK_TIME.test(text)) return readWholeTime(text, this.order);
    const end = CLOCK_TIME.lastIndex;
    const midnight = this.midnightOf(text.slice(0, start), text.slice(end));
    if (midnight instanceof Unreadable) return midnight;
    const minutes = twoDigitsAt(text, start) * 60 + twoDigitsAt(text, start + 3);
    const seconds = end > start + 5 ? twoDigitsAt(text, start + 6) : 0;
    const fraction = end > start + 8 ? Number(text.slice(start + 8, end)) : 0;
    const shown = midnight.shown + (minutes * 60 + seconds + fraction) * 1000;
    return { shown, hasTime: true, offset: midnight.offset };
  }

  /** `before` and `after` are the texts on either side of the time of day. */
  private midnightOf(before: string, after: string): CellTime | Unreadable {
    const day = before + after;
    if (day !== this.lastDay) this.lastNumber = this.days.numberOf(day);
    this.lastDay = day;
    this.midnights[this.lastNumber] ??= readWholeTime(`${before}00:00${after}`, this.order);
    return this.midnights[this.lastNumber];
  }
}

function twoDigitsAt(text: string, at: number): number {
  const zero = 0x30;
  return (text.charCodeAt(at) - zero) * 10 + text.charCodeAt(at + 1) - zero;
}

/** Ten digits are seconds since 1970, and thirteen are milliseconds. */
function readWholeTime(text: string, order: DateOrder): CellTime | Unreadable {
  if (/^(\d{10}(\.\d+)?|\d{13})$/.test(text)) {
    const shown = /^\d{13}/.test(text) ? Number(text) : Number(text) * 1000;
    return { shown, hasTime: true, offset: 0 };
  }
  const moment = readMoment(text, order);
  if (moment instanceof Unreadable) return unformattedDateFault(text) ?? moment;
  const { day, secondOfDay, offsetMinutes } = moment;
  return {
    shown: dayNumberOf(day) * DAY_MS + (secondOfDay ?? 0) * 1000,
    hasTime: secondOfDay !== undefined,
    offset: offsetMinutes === undefined ? undefined : offsetMinutes * MINUTE_MS,
  };
}

// ── readers/durations.ts ─────────────────────────────────────────────────────────────────────────
// Reads a length of time that is written with colons or in words. It is given in milliseconds.

const DURATION_UNITS: [name: RegExp, ms: number][] = [
  [/^d(ays?)?$/, 24 * 60 * 60_000],
  [/^h((ou)?rs?)?$/, 60 * 60_000],
  [/^m(in(ute)?s?)?$/, 60_000],
  [/^s(ec(ond)?s?)?$/, 1000],
];

/** NaN if the text is not in that form. */
function readClockDuration(text: string, form: "h:mm:ss" | "h:mm" | "m:ss"): number {
  const parts = /^(\d{1,9}):([0-5]\d(?:\.\d+)?)(?::([0-5]\d(?:[.,]\d+)?))?$/.exec(text);
  if (!parts) return NaN;
  const first = Number(parts[1]);
  const second = Number(parts[2]);
  if (parts[3] === undefined) {
    return form === "h:mm:ss" ? NaN : (first * 60 + second) * (form === "h:mm" ? MINUTE_MS : 1000);
  }
  // A log of minutes and seconds adds the hours when it needs them. But a spreadsheet turns 25:30
  // into 25:30:00, and that is not 25 hours.
  if (form === "m:ss" && first >= 24) return NaN;
  return (first * 60 + second) * MINUTE_MS + Number(parts[3].replace(",", ".")) * 1000;
}

/** Reads "1h 5m", "45s" or "2 days, 3 hours and 5 min". NaN for anything else. */
function readWordedDuration(text: string): number {
  if (text === "0") return 0;
  const part = /(\d{1,9}(?:\.\d+)?)\s*([a-z]+)\.?[\s,]*(?:and\s+)?/gy;
  let total = 0;
  let length = 0;
  let lastUnit = -1;
  for (const [whole, amount, name] of text.toLowerCase().matchAll(part)) {
    const unit = DURATION_UNITS.findIndex(([pattern]) => pattern.test(name));
    // Units must get smaller, so the "m" of "2m 3d", which is months, is refused.
    if (unit <= lastUnit) return NaN;
    total += Number(amount) * DURATION_UNITS[unit][1];
    length += whole.length;
    lastUnit = unit;
  }
  return length === text.length ? total : NaN;
}

// ── readers/replies.ts ───────────────────────────────────────────────────────────────────────────
// Reads the owner's mail as an agreement to the terms. A sentence counts only when the whole of it
// fits one of the forms below. Its punctuation is dropped first, apart from a question mark, and the
// sheet's code is written as "#".

const ANY_CODE = /(?<![\w-])[0-9a-f]{4} ?[-\u2010-\u2015]? ?[0-9a-f]{4}(?![\w-])/gi;
/** The emoji here are a thumb, a tick and two smiles. None of them can weaken an agreement. */
const PUNCTUATION =
  /[\s.,:;!*_"\u201c\u201d`()[\]\u2022\u2010-\u2015\u{1f44d}\u2705\u{1f642}\u{1f60a}-]+/u;
/** "Hi Priya, " or the name alone, which may be any one word but an adverb. */
const GREETING =
  /^(?:(?:[Hh]i|[Hh]ello|Hey|Dear|Morning) \p{Lu}\p{L}*|\p{Lu}\p{L}*(?<!ly))(?:,|!| [-\u2013\u2014]) /u;
const OPENING = "(?:(?:hi|hello|yes|ok|okay|thanks|great|all good|looks good) )*";
const CLOSING = "(?: (?:(?:many )?thanks|thank you|cheers|x|(?:please |let's )?go ahead" +
  "|and look forward to (?:it|starting|getting started|working with you)))*";
const HAVING_READ = "(?:(?:i|we)(?:'ve| have) read (?:it|them|the terms|the sheet) and )?";
const THE_TERMS =
  "(?:(?:the|these|this|your) )?(?:(?:new|amended|pilot) )*(?:(?:terms|sheet|pilot) )?";
const THE_CODE = "(?:(?:with|under|in|on|for) )?(?:the )?(?:(?:sheet|code) )*#";
const THE_STUDY = "(?:(?:the|a|any) )?case study";
const CONSENT_LABEL = `(?:${THE_STUDY}(?: consent)?|consent(?: (?:to|for) ${THE_STUDY})?)`;
const AGREEING =
  "(?:(?:i|we) (?:hereby |do |fully )?(?:agree|accept|approve|confirm|sign(?: off)?)" +
  "|(?:(?:i'm|i am|we're|we are) )?happy(?: to (?:agree|sign|go ahead))?" +
  "|agreed?|approved?|accept(?:ed)?|signed(?: off)?|confirmed|yes)";

function sentenceForm(...forms: string[]): RegExp {
  return new RegExp(`^${OPENING}(?:${forms.join("|")})${CLOSING}$`);
}

const SENTENCES = {
  agrees: sentenceForm(
    `${HAVING_READ}${AGREEING} (?:(?:to|with|on) )?${THE_TERMS}${THE_CODE}`,
    `${THE_TERMS}${THE_CODE} ${AGREEING}`,
  ),
  consents: sentenceForm(
    `${CONSENT_LABEL} (?:yes|y|ok|okay)(?: please)?`,
    `(?:(?:i|we) (?:also )?(?:consent|agree|give (?:my |our )?consent)|yes) (?:to|for) ${THE_STUDY}`,
  ),
  declines: sentenceForm(
    `${CONSENT_LABEL} (?:no|n)(?: sorry)?`,
    "(?:no(?: to)?|(?:i|we) (?:do not|don't) (?:consent to|agree to|want)) " +
      `${THE_STUDY}(?: please| sorry)?`,
    `(?:i|we) (?:hereby )?(?:withdraw|take back) (?:my |our )?consent (?:to|for) ${THE_STUDY}`,
  ),
};

type Meaning = keyof typeof SENTENCES;

/** A line that starts to give consent, and must then say no more. */
const STARTS_TO_CONSENT = new RegExp(`^\\W*${CONSENT_LABEL}\\W+yes\\b`, "i");

/** A phone may wrap the line before the code, and people copy the code with a mark around it. */
const DRESSED_CODE = new RegExp(
  `(\\bagree(?: to code)?)[.:]?\\s+((?:sheet )?code:? )?[#']?(${ANY_CODE.source})'?`,
  "gi",
);

interface Agreement {
  meanings: Set<Meaning>;
  /** Why the mail cannot count, whatever a person makes of its other lines. */
  problems: string[];
  lines: MailReading;
  /** What the quoted history says and the owner's own text does not. */
  quotedMeanings: Meaning[];
}

/** What one line says, and those of its parts that say nothing we know. */
interface LineReading {
  meanings: Meaning[];
  others: string[];
}

function bareCode(code: string): string {
  return code.replace(/[^0-9a-z]/gi, "").toUpperCase();
}

function meaningOf(sentence: string, owner: Sender): Meaning | undefined {
  if (sentence.length > 300 || sentence.includes("#")) return undefined;
  const words = sentence.toLowerCase().replace(ANY_CODE, " # ").replaceAll("\u2019", "'")
    .split(PUNCTUATION).filter(Boolean);
  const fit = (): Meaning | undefined =>
    keysOf(SENTENCES).find((meaning) => SENTENCES[meaning].test(words.join(" ")));
  // A short mail is often signed on its only line.
  const name = owner.name.split(/[\s-]+/).map(foldName);
  while (!fit() && words.length > 2 && name.includes(foldName(words[words.length - 1]))) {
    words.pop();
  }
  return fit();
}

/** Tries the whole line, and then each sentence, as in "Looks good. I agree to code …". */
function readSentences(written: string, owner: Sender): LineReading {
  const line = written.replace(/^\d[.)] /, "");
  const reading: LineReading = { meanings: [], others: [] };
  for (const sentence of meaningOf(line, owner) ? [line] : line.split(/(?<=[.!]) /)) {
    const greeting = meaningOf(sentence, owner) ? "" : GREETING.exec(sentence)?.[0] ?? "";
    const meaning = meaningOf(sentence.slice(greeting.length), owner);
    if (meaning) reading.meanings.push(meaning);
    if (!meaning || greeting) reading.others.push(meaning ? greeting.trim() : sentence);
  }
  return reading;
}

/** Why a line that speaks of a code or gives consent does not count. Other lines have no fault. */
function faultIn(
  line: string,
  { meanings, others }: LineReading,
  code: string,
): string | undefined {
  const isOurs = (named: string): boolean => bareCode(named) === bareCode(code);
  const triesToAnswer = (text: string): boolean => {
    const named = text.match(ANY_CODE) ?? [];
    const signs = named.length > 0 && /\b(agreed?|approved?|accept(ed)?|signed)\b/i.test(text);
    return signs || named.some(isOurs) || STARTS_TO_CONSENT.test(text);
  };
  if (others.some(triesToAnswer) || (meanings.length > 0 && others.some(isHedged))) {
    return "is not a plain answer, and may hold a doubt or a condition";
  }
  if (meanings.includes("agrees") && !line.match(ANY_CODE)?.every(isOurs)) {
    return "names a code that is not this sheet's";
  }
  return new Set(meanings).size > 1
    ? "must have the answer about the case study on a line of its own"
    : undefined;
}

function readAgreement(mail: Mail, owner: Sender, code: string): Agreement {
  const split = splitMail(mail.lines);
  const lines = emptyReading(split);
  const meanings = new Set<Meaning>();
  const stranger = whyNotFrom(mail, owner);
  const problems = stranger ? [stranger] : [];
  const own = split.own.join("\n").replace(DRESSED_CODE, "$1 $2$3").split("\n").filter(Boolean);
  for (const line of own) {
    const reading = readSentences(line, owner);
    const fault = faultIn(line, reading, code);
    if (fault) problems.push(`${excerpt(line)} ${fault}`);
    if (fault || reading.meanings.length === 0) {
      lines.others.push(line);
      continue;
    }
    meanings.add(reading.meanings[0]);
    lines.answers.push(line);
    for (const other of reading.others) lines.others.push(other);
  }
  if (meanings.has("consents") && meanings.has("declines")) {
    problems.push("it says both yes and no to a case study");
  }

  const quoted = new Set<Meaning>();
  for (const line of quotedLines(split)) {
    const meaning = meaningOf(line, owner);
    if (!meaning || faultIn(line, { meanings: [meaning], others: [] }, code)) continue;
    lines.inQuote.push(line);
    quoted.add(meaning);
  }
  // A covering mail may show both answers about the case study, and then neither is the owner's.
  const isConsentOpen = !meanings.has("consents") && !meanings.has("declines") &&
    !(quoted.has("consents") && quoted.has("declines"));
  const quotedMeanings = [...quoted].filter((meaning) =>
    meaning === "agrees" ? !meanings.has(meaning) : isConsentOpen
  );
  return { meanings, problems, lines, quotedMeanings };
}

// ── pages/terms_in_words.ts ──────────────────────────────────────────────────────────────────────
// Puts the terms into words, for the sheet, the report and the receipt.

function periodInWords({ from, to }: Period): string {
  const first = dayInWords(from);
  if (from === to) return first;
  const isOneYear = from.slice(0, 4) === to.slice(0, 4);
  return `${isOneYear ? first.replace(/ \d{4}$/, "") : first} to ${dayInWords(to)}`;
}

function targetInWords({ direction, target, baseline }: Measure): string {
  if (baseline === undefined) {
    return `${direction === "up" ? "at least" : "at most"} ${figure(target)}`;
  }
  return `${figure(target)} or ${direction === "up" ? "more" : "less"}`;
}

/** The same with its unit, such as "45 minutes or less", and with the number in strong type. */
function targetWithUnit(measure: Measure): Span[] {
  const number = figure(measure.target);
  const [before, after] = targetInWords(measure).split(number);
  return [before, { strong: number }, unitAfterFigure(measure) + after];
}

function passRuleInWords({ needed, measures: { length } }: Terms): string {
  if (length === 1) return "its target is met";
  if (needed === length) return `${length === 2 ? "both" : `all ${length}`} of its targets are met`;
  return `${needed} of its ${length} targets ${needed === 1 ? "is" : "are"} met`;
}

/** The baseline, and whether it was worked out from files or stated by the provider. */
function baselineInWords(
  { baseline = NaN, measured }: Measure,
  { provider }: Terms,
): string {
  const files = measured?.files.map((file) => file.replace(/^.*\//s, "")) ?? [];
  const origin = measured ? `worked out from ${fewInWords(files, 3)}` : `stated by ${provider}`;
  return `${figure(baseline)}, ${origin}`;
}

/** The past exports that the baselines were worked out from, each with its hash. */
function baselineFileBlocks({ baselineFiles }: Terms): Block[] {
  return baselineFiles.map(({ file, sha256 }) =>
    aside([`Baseline file ${file}, SHA-256 `, { code: sha256 }])
  );
}

/** What is agreed besides the figures and the fee. */
function conditionsOf(terms: Terms): [label: string, text: string][] {
  const { caseStudyScope } = terms;
  return [
    ["Client owner", terms.owner.name],
    ...timeClausesOf(terms),
    ["The client provides", terms.clientProvides.join("; ")],
    ["Data limits", terms.dataLimits],
    ["Off switch", terms.offSwitch],
    [
      "Case study",
      caseStudyScope
        ? `You will be asked separately, and may refuse. It would cover: ${caseStudyScope}`
        : "You will not be asked, and nothing may be published.",
    ],
  ];
}

/** Everything that is signed, in words and by label, so that two versions can be compared. */
function clausesOf(terms: Terms): Map<string, string> {
  const ofFigure = (measure: Measure): [string, string][] => {
    const { name, baseline, recipe } = measure;
    const method = recipe ? recipePartsOf(recipe) : [["figure", recipeInWords(measure)]];
    return [
      [`${name}, ${goalOf(measure).toLowerCase()}`, targetInWords(measure)],
      [`${name}, baseline`, baseline === undefined ? "" : baselineInWords(measure, terms)],
      [`${name}, unit`, measure.unit],
      [`${name}, source`, measure.source],
      ...method.map(([part, words]): [string, string] => [`${name}, method (${part})`, words]),
    ];
  };
  return new Map([
    ["Client", terms.client],
    ["Provider", terms.provider],
    ["Provider's email", terms.providerEmail],
    ["Owner's email", terms.owner.email],
    ["Workflow", terms.workflow],
    ["First day", dayInWords(terms.start)],
    ["Last day", dayInWords(terms.end)],
    ["Passes if", passRuleInWords(terms)],
    ...figuresOf(terms).flatMap(ofFigure),
    ...terms.baselineFiles.map(({ file, sha256 }) => [`SHA-256 of ${file}`, sha256] as const),
    ...feeClausesOf(terms),
    ...conditionsOf(terms),
  ]);
}

function changesTable(before: Terms, after: Terms, head: [string, string]): Block {
  const old = clausesOf(before);
  const fresh = clausesOf(after);
  const rows = [...new Set([...old.keys(), ...fresh.keys()])]
    .map((label) => [label, old.get(label) || "(not there)", fresh.get(label) || "(not there)"])
    .filter(([, was, is]) => was !== is)
    .map(([label, was, is]): Prose[] => [label, was, { strong: is }]);
  if (rows.length > 0) return { kind: "table", head: ["What", ...head], rows };
  return paragraph("Only notes or spelling differ: nothing on the sheet changes.");
}

/** The unit as it follows a number. */
function unitAfterFigure({ unit }: Measure): string {
  return `${unit.startsWith("%") ? "" : " "}${unit}`;
}

// ── pages/recipe_in_words.ts ─────────────────────────────────────────────────────────────────────
// Puts recipes, the time zone and the working hours into words that an owner can sign.

function recipeInWords({ recipe }: Measure): string {
  return recipe
    ? `${arithmeticInWords(recipe)} ${rowsInWords(recipe)}`
    : "Read from the source and typed in.";
}

/** Which rows a recipe looks at. Most recipes of a pilot agree on this, and it is then said once. */
function rowsInWords(recipe: Recipe): string {
  return phrase(rowPartsOf(recipe).map(([, words]) => words));
}

function arithmeticInWords(recipe: Recipe): string {
  return phrase(arithmeticPartsOf(recipe).map(([, words]) => words));
}

/** Each sentence of a recipe with a label, so that an amendment can show only those that change. */
function recipePartsOf(recipe: Recipe): [label: string, words: string][] {
  return [...arithmeticPartsOf(recipe), ...rowPartsOf(recipe)].filter(([, words]) => words);
}

function rowPartsOf(recipe: Recipe): [string, string][] {
  const { files, encoding, date, dateOrder, exportTimezone, id } = recipe;
  const from = files === "*" ? "every evidence file" : `the evidence files named ${quoted(files)}`;
  const dated = `${quoted(date)} (${DATE_ORDERS[dateOrder]})`;
  const repeats = id
    ? `Rows with the same ${quoted(id)} count once, in their latest form.`
    : "A row that is in two files counts twice.";
  return [
    ["rows", `Rows come from ${from}, and count if ${dated} falls within the pilot.`],
    ["repeats", repeats],
    [
      "time zone of the files",
      exportTimezone ? `A time that names no zone is taken to be in ${exportTimezone}.` : "",
    ],
    ["encoding", encoding === USUAL_ENCODING ? "" : `The files are read as ${encoding} text.`],
  ];
}

function arithmeticPartsOf(recipe: Recipe): [string, string][] {
  const { statistic, value, among, where, blank, per } = recipe;
  const what = phrase([
    STATISTICS[statistic],
    value && quantityInWords(value),
    where.length > 0 && `where ${conditionsInWords(where)}`,
  ]);
  const rate = per ? `, per ${per === "day" ? "day, weekends included" : "week of 7 days"}` : "";
  const share = statistic === "percent" ? "It is a share of the rows" : "It takes only the rows";
  return [
    ["figure", `${what}${rate}.`],
    ["clock", clockRuleInWords(value)],
    ["among", among.length > 0 ? `${share} where ${conditionsInWords(among)}.` : ""],
    ["days and hours", limitsInWords(recipe)],
    ["blanks", blank ? `A row with a blank ${BLANK_RULES[blank]}.` : ""],
    ["fewest rows", fewestRowsInWords(recipe)],
  ];
}

function quantityInWords(value: Quantity): string {
  if (value.kind === "number") return quoted(value.column);
  if (value.kind === "duration") return `the minutes in ${quoted(value.column)}`;
  const minutes = value.kind === "minutes_between" ? "minutes" : "working minutes";
  return `the ${minutes} from ${quoted(value.from)} to ${quoted(value.to)}`;
}

function clockRuleInWords(value?: Quantity): string {
  if (value?.kind === "working_minutes_between") return "The clock runs only in working hours.";
  return value?.kind === "duration" ? `That column is read as ${DURATION_FORMS[value.form]}.` : "";
}

function limitsInWords({ lastDays, weekdays, hours, when }: Recipe): string {
  const limits = [
    lastDays && `the last ${counted(lastDays, "day")}`,
    weekdays && "Monday to Friday",
    hours && `from ${clockInWords(hours.from)} until just before ${clockInWords(hours.to)}`,
    when && `those dated ${WHEN_RULES[when]}`,
  ].filter(Boolean);
  return limits.length > 0 ? `Only these rows count: ${limits.join(", ")}.` : "";
}

/** Rows are counted after `among` and the days and hours, but before `where`. */
function fewestRowsInWords(recipe: Recipe): string {
  const { minRows, among, where } = recipe;
  if (minRows === 0) return "It stands even with no rows.";
  if (minRows === 1) return "";
  const rows = phrase([
    `${figure(minRows)} rows`,
    limitsInWords(recipe) && "at those times",
    among.length > 0 && `where ${conditionsInWords(among)}`,
  ]);
  const failing = where.map(({ column, match }) => `${quoted(column)} ${partInWords(match, true)}`);
  return phrase([
    `The figure is undecided unless the pilot has at least ${rows}.`,
    where.length > 0 && `That number includes rows where ${failing.join(", or where ")}.`,
  ]);
}

function conditionsInWords(conditions: Condition[]): string {
  return listInWords(conditions.map(({ column, match }) => {
    const words = conditions.length > 1 ? partInWords(match, false) : matchInWords(match, false);
    return `${quoted(column)} ${words}`;
  }));
}

/** Continues a sentence that starts with the column's name. */
function matchInWords(match: Match, isNegated: boolean): string {
  const values = valuesOnlyIn(match)?.map((value) => value === "" ? "empty" : quoted(`${value}`));
  if (values && isNegated && values.length > 1) return `is neither ${listInWords(values, "nor")}`;
  if (values) return `is ${isNegated ? "not " : ""}${listInWords(values, "or")}`;
  if ("text" in match) {
    const verbs = match.kind === "has"
      ? ["has the tag", "does not have the tag"]
      : ["contains", "does not contain"];
    return `${verbs[Number(isNegated)]} ${quoted(match.text)}`;
  }
  if ("limit" in match) {
    const sides = match.kind === "at_most"
      ? ["is at most", "is empty or more than"]
      : ["is at least", "is empty or less than"];
    return `${sides[Number(isNegated)]} ${figure(match.limit)}`;
  }
  if (match.kind === "not") return matchInWords(match.of, !isNegated);
  const parts = "of" in match ? match.of.map((part) => partInWords(part, isNegated)) : [];
  return parts.join(isChoice(match, isNegated) ? " or " : " and ");
}

/** Several tests are put in brackets, so that an "or" cannot be misread beside an "and". */
function partInWords(match: Match, isNegated: boolean): string {
  if (match.kind === "not") return partInWords(match.of, !isNegated);
  const words = matchInWords(match, isNegated);
  if (!("of" in match) || valuesOnlyIn(match)) return words;
  return isChoice(match, isNegated) ? `(either ${words})` : `(${words})`;
}

/** "Not all of them" is a choice too: it means that one or another fails. */
function isChoice({ kind }: Match, isNegated: boolean): boolean {
  return kind === (isNegated ? "all" : "any");
}

/** The values, if a match is only a value or a list of them. */
function valuesOnlyIn(match: Match): (string | number)[] | undefined {
  const parts = match.kind === "any" ? match.of : [match];
  const values = parts.flatMap((part) => part.kind === "is" ? [part.value] : []);
  return values.length === parts.length ? values : undefined;
}

/** The time zone and the working hours, each with its label, where the terms have them. */
function timeClausesOf({ timezone, workingHours }: Timekeeping): [string, string][] {
  const clauses: [string, string][] = [];
  if (timezone) clauses.push(["Time zone", `Days and hours are those of ${timezone}.`]);
  if (workingHours) clauses.push(["Working hours", workingHoursInWords(workingHours)]);
  return clauses;
}

function workingHoursInWords({ week, closed }: WorkingHours): string {
  const hours = week.map((spans) => listInWords(spans.map(hourSpanInWords)) || "closed");
  // Days in a row with the same hours are said together.
  const firstDays = [...hours.keys()].filter((weekday) => hours[weekday] !== hours[weekday - 1]);
  const runs = firstDays.map((first, at) => {
    const last = (firstDays[at + 1] ?? 7) - 1;
    const days = first === last ? WEEKDAYS[first] : `${WEEKDAYS[first]} to ${WEEKDAYS[last]}`;
    return `${days}, ${hours[first]}`;
  });
  const passesMidnight = week.flat().some(({ to }) => to > MINUTES_A_DAY);
  const holidays = listInWords(closed.map(dayInWords));
  return phrase([
    `${runs.join("; ")}.`,
    holidays && `Closed on ${holidays}.`,
    holidays && passesMidnight && "Hours after midnight belong to the day on which they began.",
  ]);
}

function hourSpanInWords({ from, to }: HourSpan): string {
  return `${clockInWords(from)} to ${clockInWords(to)}${to > MINUTES_A_DAY ? " the next day" : ""}`;
}

function clockInWords(minutes: number): string {
  const ofDay = minutes > MINUTES_A_DAY ? minutes - MINUTES_A_DAY : minutes;
  return [Math.floor(ofDay / 60), ofDay % 60].map((part) => `${part}`.padStart(2, "0")).join(":");
}

// ── pages/results_in_words.ts ────────────────────────────────────────────────────────────────────
// Puts figures and verdicts into words, for the pages and the terminal.

function resultInWords({ recipe, target }: Measure, { value, met }: Reading): string {
  if (value === null) return met === null ? "no figure" : "worse than any number";
  return recipe ? figureBeside(value, target) : figure(value);
}

/** Only a pilot that ran its course has met or missed anything. */
function statusOf(measure: Measure, { met, pace }: Reading, judgement: Judgement): string {
  if (met === null) return "Undecided";
  if (pace) return met ? "On pace" : "Off pace";
  const isOver = judgement.final && judgement.verdict !== "STOPPED";
  const byNow = judgement.final ? "at the stop" : "so far";
  if (measure.baseline !== undefined) {
    if (isOver) return met ? "Met" : "Missed";
    return met ? `Met ${byNow}` : judgement.final ? "Not met at the stop" : "Not yet met";
  }
  if (met) return isOver ? "Held" : `Held ${byNow}`;
  // A figure that must reach a floor may yet climb to it.
  return isOver || measure.direction === "down" ? "Breached" : `Short ${byNow}`;
}

/** What must be known to read a figure rightly. It is empty for most. */
function provisoInWords(measure: Measure, reading: Reading): string {
  const { recipe } = measure;
  if (!recipe || !reading.working || reading.met === null) return "";
  const rows = reading.working.rows
    .reduce((sum, { unmatched, blank, used }) => sum + unmatched + blank + used, 0);
  const kind = recipe.per ? "a rate" : isRunningTotal(recipe) ? "a total" : "worked out";
  return phrase([
    paceInWords(measure, reading),
    rows < recipe.minRows &&
    `It has ${figure(rows)} of the ${figure(recipe.minRows)} rows that the whole pilot needs.`,
    emptyWeeksOf(reading).length > 0 && `It is ${kind} over ${emptyShareInWords(reading)}.`,
  ]);
}

/** Such as "28 days, of which 21 have no rows". */
function emptyShareInWords(reading: Reading): string {
  const empty = emptyDaysOf(reading).reduce((sum, period) => sum + lengthOf(period), 0);
  return `${lengthOf(reading.working!.period)} days, of which ${empty} have no rows`;
}

function noRowsInWords(names: string[], periods: Period[], list = namesInWords): string {
  const days = periods.map((period) =>
    `${period.from === period.to ? "on" : "from"} ${periodInWords(period)}`
  );
  return `${list(names)} ${names.length === 1 ? "has" : "have"} no rows ${listInWords(days, "or")}`;
}

function paceInWords({ direction }: Measure, { value, pace }: Reading): string {
  if (!pace) return "";
  const due = `${direction === "up" ? "needs" : "allows"} ${figureBeside(pace.due, value ?? 0)}`;
  return `Judged by pace: after ${pace.days} of ${pace.ofDays} days, an even pace ${due}.`;
}

/** Scripts read the end of this line, so the reservations come first. */
function verdictLine(judgement: Judgement): string {
  return `verdict${reservationsOf(judgement)}: ${countInWords(judgement)}`;
}

/** One line, with its day, verdict, figures and any refund. */
function scoreInWords(score: Score): string {
  const measures = figuresOf(termsOf(score));
  const figures = readingsOf(score)
    .map((reading, at) => `${reading.name} ${resultInWords(measures[at], reading)}`);
  const { fee } = score;
  const refund = fee?.refund ? `, with ${moneyInWords(fee.refund, fee.currency)} to go back` : "";
  return `${dayInWords(score.measured_on)}: ${score.verdict}${refund}. ${figures.join("; ")}.`;
}

function scoresSeen(scores: Score[]): string[] {
  return distinctScores(scores).map(scoreInWords);
}

function textsInWords(others: TextCount[]): string {
  const said = (text: string): string => text ? quoted(text) : "nothing";
  return listInWords(others.map(([text, rows]) => `${said(text)} (${figure(rows)})`));
}

function workingInWords({ recipe }: Measure, { working }: Reading): string {
  if (!recipe || !working) return "";
  const { rows, covered, others } = working;
  const total = (key: Fate | "read"): number => rows.reduce((sum, tally) => sum + tally[key], 0);
  const picks = recipe.among.length > 0 || recipe.when;
  const words = picks ? { ...FATES, outside: "outside the window or left out" } : FATES;
  const fates = keysOf(FATES).filter((fate) => fate !== "unmatched" || total(fate) > 0)
    .map((fate) => `${figure(total(fate))} ${words[fate]}`);
  const share = `${figure(total("used"))} of ${figure(total("used") + total("unmatched"))}`;
  return phrase([
    `${counted(total("read"), "row")} read: ${fates.join(", ")}.`,
    recipe.statistic === "percent" && `The share is ${share}.`,
    covered && `Those in the window are dated ${periodInWords(covered)}.`,
    others.length > 0 && `Rows that did not match said ${textsInWords(others)}.`,
  ]);
}

// ── pages/verdict_in_words.ts ────────────────────────────────────────────────────────────────────
// The words in the verdict's own box: the headline, and what must be read together with it.

/** The box names no more figures than this in one sentence, so that the fee stays on the screen. */
const MAX_NAMES_IN_BOX = 3;

/** It gives the dates for no more groups of figures than this. */
const MAX_GROUPS_IN_BOX = 2;

/** Long text is cut short here, and is given in full further down. */
function cutShort(text: string, most: number): string {
  const characters = [...text];
  return characters.length > most
    ? `${characters.slice(0, most - 1).join("").trimEnd()}\u2026`
    : text;
}

/** An interim score in which nothing is behind, but something has no figure yet. */
function isTooEarly(score: Score): boolean {
  return !score.final && endingOf(score) === "INCONCLUSIVE";
}

/** "2 of 3 measures met" reads like a pass, so the count is given only where it decided the verdict. */
function headlineOf(score: Score, loss?: Loss): string {
  const { verdict, met, measures, guardrails, needed, stopped } = score;
  const count = `${met} of ${counted(measures.length, "measure")} met, ${needed} needed`;
  const broken = guardrails.filter(({ met }) => met === false).length;
  if (stopped) return "STOPPED: this is not a pass";
  if (loss) return "INTERIM: it can no longer pass";
  if (isTooEarly(score)) return "INTERIM: too early to tell";
  if (verdict === "INCONCLUSIVE") return "INCONCLUSIVE: neither a pass nor a fail";
  if (verdict === "FAIL" && broken > 0) return `FAIL: ${counted(broken, "guardrail")} breached`;
  return score.final ? `${verdict}: ${count}` : verdict;
}

function leadOf(score: Score, terms: Terms, alerts: string[]): Prose {
  const { on, reason } = score.stopped ?? { on: score.measured_on, reason: "" };
  const asOfDay = `as of ${dayInWords(score.measured_on)}`;
  const left = `This is not the verdict: it runs until ${dayInWords(terms.end)}.`;
  const behind = isTooEarly(score) ? "cannot be judged yet," : "is not meeting its terms";
  const summaries: Record<Judgement["verdict"], string> = {
    "PASS": "did what the signed terms asked.",
    "FAIL": "did not do what the signed terms asked.",
    "INCONCLUSIVE": "cannot be judged on these results.",
    "STOPPED": `was called off on ${dayInWords(on)}. The reason given: ${cutShort(reason, 90)}`,
    "INTERIM, on track": `is meeting its terms ${asOfDay}. ${left}`,
    "INTERIM, not yet passing": `${behind} ${asOfDay}. ${left}`,
  };
  const summary = summaries[score.verdict];
  return [
    "The pilot of ",
    { strong: cutShort(terms.workflow, 80) },
    ` ${alerts.length > 0 ? summary.replace(/(?<![.!?\u2026])$/, ".") : summary}`,
    ...alerts.flatMap((alert) => [" ", { strong: alert }]),
  ];
}

/** What the verdict alone would hide. The report has it in the verdict's box, and the terminal beside it. */
function alertsOf(score: Score, terms: Terms, loss?: Loss): string[] {
  return [loss && lossInWords(score, terms, loss), ...missingRowsInWords(score)]
    .filter((alert) => alert !== undefined);
}

function missingRowsInWords(score: Score): string[] {
  const skipsSheet = readingsOf(score).some(({ working }) => working?.unreadSheets);
  const sheet =
    "A workbook has more rows on a sheet that was not read, which could change the outcome.";
  return [emptyWeeksInWords(score) ?? [], skipsSheet ? sheet : []].flat();
}

function lossInWords(score: Score, terms: Terms, { figures, shownBy }: Loss): string {
  const names = fewNames(figures.map(({ name }) => name));
  const isOne = figures.length === 1;
  const line = `${goalOf(figures[0]).toLowerCase()}${isOne ? "" : "s"}`;
  const past = `past ${isOne ? "its" : "their"} ${line} for good`;
  if (!score.stopped) {
    return `${names} ${isOne ? "is" : "are"} ${past}, so the pilot can no longer pass.`;
  }
  const by = shownBy === score
    ? "Before the stop"
    : `In the results of ${dayInWords(shownBy.measured_on)}`;
  return phrase([
    `${by}, ${names} ${isOne ? "was" : "were"} already ${past}.`,
    refundEndingOf(score) !== "FAIL" && forgoneInWords(terms),
  ]);
}

/** Guardrails are named first, since one alone can fail a pilot. The cautions name every figure. */
function emptyWeeksInWords(score: Score): string | undefined {
  const lacking = [...score.guardrails, ...score.measures].filter((reading) =>
    emptyWeeksOf(reading).length > 0
  );
  const groups = [...Map.groupBy(lacking, (one) => JSON.stringify(emptyWeeksOf(one))).values()];
  if (groups.length === 0) return undefined;
  const namesIn = (readings: Reading[]): string[] => readings.map(({ name }) => name);
  const others = groups.slice(MAX_GROUPS_IN_BOX).flat();
  return phrase([
    ...groups.slice(0, MAX_GROUPS_IN_BOX).map((group) =>
      `${noRowsInWords(namesIn(group), emptyWeeksOf(group[0]), fewNames)}.`
    ),
    others.length > 0 && `Weeks are also missing for ${counted(others.length, "more figure")}.`,
    "With those days, the outcome could differ.",
  ]);
}

function fewNames(names: string[]): string {
  return fewInWords(names.map((name) => quoted(cutShort(name, 40))), MAX_NAMES_IN_BOX);
}

/** A pass that rests on a missing week or sheet is not shown in green. */
function toneOf(score: Score, loss?: Loss): Tone {
  if (score.verdict === "FAIL" || (loss && !score.final)) return "bad";
  if (missingRowsInWords(score).length > 0) return "warn";
  if (!score.final) return "plain";
  return score.verdict === "PASS" ? "good" : "warn";
}

// ── pages/history_in_words.ts ────────────────────────────────────────────────────────────────────
// Puts what was recorded into words: decisions, history lines and the receipt.

function decisionInWords({ by, on, email }: Decision): string {
  const relayed = email ? `, by email, relayed by ${email.relayed_by}` : "";
  return `${by} on ${dayInWords(on)} at ${on.slice(11, 16)}${zoneOf(on)}${relayed}`;
}

/** The zone of the computer that recorded a time. The Python kit may have recorded none. */
function zoneOf(time: string): string {
  const offset = /(Z|[+-]\d\d:\d\d)$/.exec(time)?.[0];
  if (!offset) return "";
  return ["Z", "+00:00"].includes(offset) ? " UTC" : ` UTC${offset}`;
}

function consentInWords({ consent, counting }: Standing): string {
  if (consent?.given) {
    const scope = counting?.terms.caseStudyScope;
    return `Consent given by ${decisionInWords(consent.decision)}, for this alone: ${scope}`;
  }
  const withdrawn = consent?.withdrawn ? `Withdrawn by ${decisionInWords(consent.decision)}. ` : "";
  return `${withdrawn}No consent is on record, so nothing about this pilot may be published.`;
}

function entryInWords(entry: Entry): string {
  switch (entry.event) {
    case "adopted":
      return entry.label +
        (entry.signature ? `, signed by ${decisionInWords(entry.signature)}` : "");
    case "sheet":
      return `sheet made, code ${entry.code}`;
    case "signoff": {
      const ended = entry.ends_consent ? "; case-study consent has ended" : "";
      const effect = entry.void_because
        ? `does not count, because ${entry.void_because}${ended}`
        : `case study: ${entry.case_study ? "consent given" : "no consent"}`;
      return `signed by ${decisionInWords(entry)}; ${effect}`;
    }
    case "withdrawal":
      return `case-study consent withdrawn by ${decisionInWords(entry)}`;
    case "score": {
      const day = dayInWords(entry.measured_on);
      return `results of ${day} under version ${entry.terms_version}, ${verdictLine(entry)}`;
    }
  }
}

/** The receipt avoids the words that make a decision, so that a reply that quotes it decides nothing. */
function receiptText(entry: Entry & Decision, standing: Standing): string {
  const signature = entry.event === "signoff" ? entry : undefined;
  const what = signature ? "a sign-off of the pilot terms" : "a withdrawal of case-study consent";
  const why = signature?.void_because;
  const clauses = signature ? [...clausesOf(termsOf(signature))] : [];
  const agreed = clauses.filter(([, text]) => text).map(([label, text]) => `${label}: ${text}`);
  return linesOf([
    `Receipt for ${entry.by}, ${entry.client}`,
    "",
    `Recorded: ${what}.`,
    `Decided by ${decisionInWords(entry)}.`,
    ...why ? [`This amendment does not count, because ${why}.`] : [],
    `About a case study: ${consentInWords(standing)}`,
    ...signature?.email ? judgementInWords(signature.email) : [],
    `Fingerprint: ${fingerprintOf(entry)}`,
    "",
    "If this was not your word, or is not what you meant, please say so at once.",
    "Keep this receipt. Its fingerprint shows whether the record is ever rewritten.",
    ...signature ? ["", "The terms, as recorded:", "", ...agreed] : [],
  ]);
}

// ── pages/fee_in_words.ts ────────────────────────────────────────────────────────────────────────
// Puts the fee, and what becomes of it after each ending, into words.

const ENDING_LABELS: Record<Ending, string> = {
  PASS: "After a pass",
  FAIL: "After a fail",
  INCONCLUSIVE: "If inconclusive",
  STOPPED: "If stopped early",
};

function moneyOf({ fee }: Terms, amount: number = fee.amount): string {
  return moneyInWords(amount, fee.currency);
}

/** Such as "$1,200 goes back", for a refund that is a figure. */
function goesBack(terms: Terms, amount: number): string {
  return amount > 0 ? `${moneyOf(terms, amount)} goes back` : "nothing goes back";
}

/** What a fail would mean for the fee, for a page that is read before the verdict. */
function stakeInWords(terms: Terms): string {
  const { amount } = refundAfter(terms, "FAIL");
  if (amount !== null) return `If the pilot fails, ${goesBack(terms, amount)}.`;
  return `If the pilot fails, the refund rule applies: ${terms.fee.refundRule}`;
}

/** What a fail would have meant for the fee, for a pilot that was stopped instead. */
function forgoneInWords(terms: Terms): string {
  const { basis, amount } = refundAfter(terms, "FAIL");
  if (basis === "free") return "";
  if (amount === null) return "After a fail, the refund rule would have applied.";
  return `A fail would have given back ${amount > 0 ? moneyOf(terms, amount) : "nothing"}.`;
}

/** Who can record a stop, and what it does to the refund. */
function stopRuleInWords({ provider, fee }: Terms): string {
  const replaced = fee.amount > 0 ? "refund and step replace those" : "step replaces that";
  return `${provider} keeps the record, and can record a stop without your signature. If it does ` +
    `so before the last day, the stop's ${replaced} for a fail, even when a guardrail is already ` +
    `past its limit. To stop the pilot yourself, use the off switch and tell ${provider}.`;
}

/** How an amendment changed the money that these results lead to. It is empty if nothing changed. */
function amendedMoneyInWords(score: Score, first: Terms, amended: Terms): string {
  const ending = refundEndingOf(score) ?? "FAIL";
  const underFirst = keysOf(ENDING_LABELS).find((one) => score.versions[0].startsWith(one));
  const firstEnding = score.stopped ? ending : underFirst ?? ending;
  const before = givesBackInWords(first, firstEnding);
  const after = givesBackInWords(amended, ending);
  if (before === after) return "";
  return `${ENDING_LABELS[firstEnding]}, the first version ${before}. ` +
    `${ENDING_LABELS[ending]}, the amended one ${after}.`;
}

function givesBackInWords(terms: Terms, ending: Ending): string {
  const { basis, amount } = refundAfter(terms, ending);
  const fee = `a fee of ${moneyOf(terms)}`;
  if (basis === "free") return "has no fee";
  if (amount !== null) {
    return `gives back ${amount > 0 ? moneyOf(terms, amount) : "nothing"} of ${fee}`;
  }
  return `says of ${fee}: ${
    quoted(basis === "rule" ? terms.fee.refundRule : nextStep(terms, ending))
  }`;
}

function feeInWords(terms: Terms): string {
  return terms.fee.amount > 0 ? `The fee is ${moneyOf(terms)}.` : "There is no fee.";
}

/** The signed clauses about money: the fee, and for each ending its refund and its step. */
function feeClausesOf(terms: Terms): [label: string, text: string][] {
  const clauseOf = (ending: Ending): [string, string] => {
    const { basis, amount, percent } = refundAfter(terms, ending);
    const refund: Record<Refund["basis"], string> = {
      free: "",
      kept: "The fee is kept.",
      percent: amount ? `${goesBack(terms, amount)} (${percent}%).` : "The fee is kept.",
      rule: "The refund rule applies.",
      step: "In place of the refund rule:",
    };
    const step = terms.after[ending] || "The step is the same as after a fail.";
    return [ENDING_LABELS[ending], phrase([refund[basis], step])];
  };
  return [
    ["Fee", terms.fee.amount > 0 ? moneyOf(terms) : "None"],
    ["Refund rule", terms.fee.refundRule],
    ...keysOf(ENDING_LABELS).map(clauseOf),
  ];
}

/** What a score means for the fee: the answer in a few words, and then its ground. */
function settlementInWords(
  score: Assessment,
  terms: Terms,
): [answer: string, ground: string] {
  const fee = `the fee of ${moneyOf(terms)}`;
  const ending = refundEndingOf(score);
  if (terms.fee.amount === 0) return ["No fee and no refund", "The pilot is free."];
  if (!ending) return [`The fee of ${moneyOf(terms)} is not settled yet`, stakeInWords(terms)];

  const { basis, amount, percent } = refundAfter(terms, ending);
  const isLate = ending !== score.verdict;
  const late = "The stop was recorded too late to lower the refund, so the refund is the same as " +
    `${ENDING_LABELS[ending].toLowerCase()}.`;
  if (basis === "step") {
    return [
      "An agreed step replaces the refund rule",
      `${feeInWords(terms)} ${nextStep(terms, ending)}`,
    ];
  }
  if (amount === null) {
    const why = isLate ? late : ending !== "FAIL" && "The terms treat this ending like a fail.";
    return [`The refund rule applies to ${fee}`, phrase([why, terms.fee.refundRule])];
  }
  if (amount === 0) return ["No refund is due", `${terms.provider} keeps ${fee}, as agreed.`];
  const share = `That is ${percent}% of ${fee}${isLate ? `. ${late}` : ", as agreed."}`;
  return [`${goesBack(terms, amount)} to ${terms.client}`, share];
}

// ── pages/lines.ts ───────────────────────────────────────────────────────────────────────────────
// Blocks that the sheet and the report share, chiefly a list of figures to take in at a glance.

interface FigureLine {
  name: string;
  /** The number, in strong type, with its unit and any other words around it. */
  figure: Span[];
  detail: string;
  tone: Tone;
  anchor?: string;
}

/** A page draws the lines. Markdown and the terminal show `instead`. */
function linesBlock(lines: FigureLine[], instead: Block[]): Block {
  const items = lines.map(({ name, figure, detail, tone, anchor }) => {
    const label = proseToHtml(anchor ? { link: name, anchor } : name);
    return markup`<li class="${tone}"><span class="name">${label}</span>
<span class="figure">${proseToHtml(figure)}</span>
<span class="detail">${detail}</span></li>\n`;
  });
  return { kind: "figure", draw: () => markup`<ul class="lines">${items}</ul>\n`, instead };
}

/** The same blocks, with a class on the page. */
function styled(name: string, ...blocks: Block[]): Block {
  const draw = (): Markup => markup`<div class="${name}">${blocks.map(blockToHtml)}</div>\n`;
  return { kind: "figure", draw, instead: blocks };
}

const LINES_CSS = `
.lines {
  margin: 0;
  padding: 0;
  list-style: none;
}
.lines li {
  display: grid;
  grid-template-columns: 1fr fit-content(45%);
  align-items: baseline;
  gap: 0 1rem;
  margin: 0;
  padding: .4rem 0;
  line-height: 1.3;
}
.lines li + li {
  border-top: 1px solid var(--line);
}
.lines .name {
  font-weight: 600;
}
.lines a {
  color: inherit;
  text-decoration-color: var(--edge);
  text-underline-offset: .15em;
}
.lines .figure {
  font-size: .88rem;
  text-align: right;
}
.lines strong {
  color: var(--tone);
  font-size: 1.2rem;
}
.lines .detail {
  grid-column: 1 / -1;
  color: var(--soft);
  font-size: .88rem;
}
`;

// ── pages/sheet.ts ───────────────────────────────────────────────────────────────────────────────
// The one-page terms that the owner signs.

const DRAFT_NOTICE = "This is a draft. It has no code, and it cannot be signed.";

/** What a sheet shows that depends on when it is made. */
interface SheetDetails {
  /** A draft has none, and so cannot be signed. */
  code?: string;
  /** The sentence that says on which day the sheet was made. */
  asOf: string;
  /** Why signing these terms today would not count. */
  voidBecause?: string;
  /** A decision has been recorded since the sheet was made, so a mail can no longer name its code. */
  isSpent?: boolean;
}

/** The latest sheet as the record stands: signed, still waiting, or too late to count. */
function latestSheetOf(standing: Standing): Report | undefined {
  const { offered, decided, lastDay } = standing;
  return offered && sheetOf(offered, standing, {
    code: offered.code,
    asOf: offered.as_of ?? `Made on ${dayInWords(offered.at)}.`,
    voidBecause: whyVoid(standing, offered, lastDay),
    isSpent: decided !== undefined && decided.seq > offered.seq,
  });
}

/** The targets, the limits and the fee come first, and the recipes last. */
function sheetOf(copy: TermsCopy, standing: Standing, details: SheetDetails): Report {
  const terms = termsOf(copy);
  const { counting, versions } = standing;
  const signed = versions.slice((counting?.number ?? 1) - 1)
    .findLast(({ signature }) => signature.content === copy.content);
  const amended = signed && signed === counting ? undefined : counting;
  const why = signed ? signed.signature.void_because : details.voidBecause;
  const isDraft = details.code === undefined;
  const kind = amended ? "Amended pilot" : signed ? "Signed pilot" : "Pilot";
  const opening = amended ? amendmentOpening(amended, signed !== undefined, why) : {
    headline: passInWords(terms),
    tone: signed ? "good" : "plain",
    lead: trialInWords(terms),
  } as const;
  const report: Report = {
    subject: `${isDraft ? "Draft: " : ""}${kind} terms for ${terms.client}`,
    ...opening,
    blocks: [
      ...when(isDraft, [{ kind: "callout", tone: "warn", text: DRAFT_NOTICE }]),
      ...signed ? [signedBlock(signed, details)] : [],
      ...amended ? amendmentBlocks(terms, amended, standing, why) : [],
      ...when(amended, [heading(passInWords(terms)), paragraph(trialInWords(terms))]),
      ...figuresBlocks(terms),
      heading("The fee, and what follows each ending"),
      styled(
        "money",
        factsOf([...feeClausesOf(terms), ["Who can stop it", stopRuleInWords(terms)]]),
      ),
      heading("What else is agreed"),
      factsOf(conditionsOf(terms)),
      ...signingSection(terms, standing, details, signed !== undefined),
      ...methodSection(terms),
    ],
    footer: [
      phrase([
        `${details.asOf} This sheet is neither a contract nor legal advice.`,
        !isDraft &&
        "Keep pilot-terms.html as it was sent to you: with it, Handover Kit's verify.html shows " +
          "whether a report used these terms.",
      ]),
    ],
  };
  return {
    ...report,
    css: LINES_CSS + SHEET_CSS + printSize(renderLines(report)),
  };
}

function factsOf(clauses: [label: string, text: string][]): Block {
  return { kind: "facts", rows: clauses.filter(([, text]) => text) };
}

function passInWords(terms: Terms): string {
  const guarded = terms.guardrails.length > 0 ? " and every guardrail holds" : "";
  return `The pilot passes if ${passRuleInWords(terms)}${guarded}`;
}

function trialInWords(terms: Terms): Prose {
  const period = { from: terms.start, to: terms.end };
  const isFigure = terms.fee.amount > 0 && refundAfter(terms, "FAIL").amount !== null;
  return [
    { strong: terms.workflow },
    `: a trial of ${lengthOf(period)} days, ${periodInWords(period)}, run by ${terms.provider}. `,
    { strong: phrase([feeInWords(terms), isFigure && stakeInWords(terms)]) },
  ];
}

function signedBlock({ terms, signature }: Version, { isSpent }: SheetDetails): Block {
  const counts = signature.void_because === undefined;
  const text = phrase([
    ` by ${decisionInWords(signature)}.`,
    counts && !isSpent && terms.caseStudyScope &&
    "Signing again changes only your answer about a case study.",
  ]);
  return {
    kind: "callout",
    tone: counts ? "good" : "plain",
    text: [{ strong: "Already signed" }, text],
  };
}

function figuresBlocks(terms: Terms): Block[] {
  const lineOf = (measure: Measure): FigureLine => {
    const { name, baseline } = measure;
    const detail = baseline === undefined ? "" : `Baseline: ${baselineInWords(measure, terms)}.`;
    return { name, figure: targetWithUnit(measure), detail, tone: "plain" };
  };
  const rowOf = (measure: Measure): Prose[] => [
    [{ strong: measure.name }, ` (${measure.unit})`],
    ...measure.baseline === undefined ? [] : [baselineInWords(measure, terms)],
    { strong: targetInWords(measure) },
  ];
  const list = (head: string[], figures: Measure[]): Block =>
    styled(
      "card figures",
      linesBlock(figures.map(lineOf), [{ kind: "table", head, rows: figures.map(rowOf) }]),
    );
  return [
    heading("Targets: what must improve"),
    list(["Measure", "Baseline", "Target"], terms.measures),
    ...when(terms.guardrails.length > 0, [
      heading("Guardrails: going past a limit fails the pilot"),
      list(["Guardrail", "Limit"], terms.guardrails),
    ]),
    aside(
      "A result exactly on its target or limit counts. If a figure that could tip the verdict " +
        "cannot be had, the pilot is inconclusive.",
    ),
  ];
}

function signingSection(
  terms: Terms,
  standing: Standing,
  details: SheetDetails,
  isSigned: boolean,
): Block[] {
  const { code, voidBecause, isSpent } = details;
  if (code === undefined || (isSpent && isSigned)) return [];
  const signing = { signer: signerOf(standing, terms), code, wouldCount: !voidBecause };
  const blocks = isSpent
    ? [
      paragraph(
        `Another decision has been recorded since this sheet was made. Ask ${terms.provider} for a new one.`,
      ),
    ]
    : signingBlocks(terms, signing);
  return [heading("Signing"), styled("card signing", ...blocks)];
}

/** Most recipes of a pilot agree on which rows they look at, and that is then said once. */
function methodSection(terms: Terms): Block[] {
  const ways = new Set(
    figuresOf(terms).flatMap(({ recipe }) => recipe ? [rowsInWords(recipe)] : []),
  );
  const rows = figuresOf(terms).map((measure): [string, string] => {
    const { name, source, recipe } = measure;
    const method = recipe && ways.size === 1 ? arithmeticInWords(recipe) : recipeInWords(measure);
    return [name, `${source.replace(/\.$/, "")}. ${method}`];
  });
  return [
    heading("Where each figure comes from"),
    styled(
      "method",
      factsOf(rows),
      ...when(ways.size === 1, [...ways].map(paragraph)),
      ...baselineFileBlocks(terms),
    ),
  ];
}

// ── pages/sheet_amendment.ts ─────────────────────────────────────────────────────────────────────
// What the sheet of an amendment says before the terms themselves.

/** `why` says why the amendment cannot count. */
function amendmentOpening(
  counting: Version,
  isSigned: boolean,
  why?: string,
): Pick<Report, "headline" | "tone" | "lead"> {
  const signedOn = dayInWords(counting.signature.on);
  if (why) {
    return {
      headline: `This amendment ${isSigned ? "does" : "will"} not count`,
      tone: "bad",
      lead: `That is because ${why}. The pilot is still judged by the terms signed on ${signedOn}.`,
    };
  }
  return {
    headline: `This changes the terms signed on ${signedOn}`,
    tone: "warn",
    lead:
      `The changes count only if you sign before ${dayInWords(counting.terms.end)} and before ` +
      "any final score. You may refuse, and the signed terms then stand.",
  };
}

function amendmentBlocks(
  terms: Terms,
  counting: Version,
  standing: Standing,
  why?: string,
): Block[] {
  const seen = scoresSeen(standing.scores);
  const stillGiven = standing.consent?.given &&
    `Your consent to a case study stands, unless you add ${quoted("Case study: no")} to a reply.`;
  const consent = why ? stillGiven : consentWarning(terms, standing);
  return [
    ...consent ? [{ kind: "callout", tone: "warn", text: consent } as const] : [],
    heading("What changes"),
    changesTable(counting.terms, terms, ["As signed", "New"]),
    heading("Results seen so far"),
    seen.length > 0 ? { kind: "list", items: seen } : paragraph("None has been scored here."),
  ];
}

/** Consent belongs to the terms that count, so an amendment that counts takes it away. */
function consentWarning(
  { caseStudyScope }: Terms,
  { consent }: Standing,
): string | undefined {
  if (caseStudyScope) {
    return "Consent to a case study does not carry over to amended terms. It must be given again " +
      "when they are signed, or nothing may be published.";
  }
  return consent?.given
    ? "Signing these terms ends the consent that was given to a case study."
    : undefined;
}

// ── pages/sheet_signing.ts ───────────────────────────────────────────────────────────────────────
// The part of the sheet that tells the owner how to sign, with the button that starts the mail.

/** How a sheet can be signed. */
interface Signing {
  signer: Sender;
  code: string;
  /** An amendment that cannot count gets no button, and asks for no consent. */
  wouldCount: boolean;
}

/** "I agree to code" and the code are kept apart, so that a reply that quotes the sheet signs nothing. */
function signingBlocks(terms: Terms, { signer, code, wouldCount }: Signing): Block[] {
  const locks =
    `Signing locks everything on this sheet, the methods below included. A later change needs ${terms.owner.name} to sign ` +
    "again before the last day, and can never turn a final fail into a pass.";
  const asksConsent = wouldCount && terms.caseStudyScope !== "";
  const hasButton = wouldCount && signer.email !== "" && terms.providerEmail !== "";
  const inPerson = `${signer.name} signs at a computer with ${terms.provider}`;
  const byEmail: Prose = [
    `${inPerson}, or by email from ${signer.email}: reply with the words `,
    { strong: quoted("I agree to code") },
    " followed by the sheet code, and add no conditions.",
    asksConsent
      ? ` To allow the case study as well, add ${quoted("Case study: yes")} on a line of its own.`
      : "",
  ];
  const button = (): Markup => agreeButton(terms, signer, code);
  return [
    paragraph(locks),
    ...when(hasButton, [{ kind: "figure", draw: button, instead: [] }]),
    aside(signer.email ? byEmail : `${inPerson}.`),
    paragraph(["Sheet code: ", { code }]),
  ];
}

function mailLink({ providerEmail }: Terms, lines: string[]): string {
  const address = encodeURIComponent(providerEmail.toWellFormed()).replace("%40", "@");
  return `mailto:${address}?subject=Pilot%20terms&body=${encodeURIComponent(lines.join("\r\n"))}`;
}

/**
 * There is a link for each answer about the case study, and one for no answer. The style shows the one
 * that fits the choice, so the button also works where a phone opens the page with scripts off.
 */
function agreeButton(terms: Terms, signer: Sender, code: string): Markup {
  const link = (name: string, ...consent: string[]): Markup => {
    const href = mailLink(terms, [`I agree to code ${code}`, ...consent]);
    return markup`<a class="agree ${name}" href="${href}">I agree</a>\n`;
  };
  const how = markup`<p class="aside">The button starts a mail to ${terms.providerEmail}. Nothing is
signed until you send it from ${signer.email}. Put any question in a separate mail.</p>`;
  if (!terms.caseStudyScope) return markup`<div class="answer">${link("unanswered")}${how}</div>\n`;

  const choice = (word: string, label: string): Markup =>
    markup`<input type="radio" name="study" id="study-${word}"><label for="study-${word}">${label}</label>\n`;
  return markup`<fieldset class="answer"><legend>May ${terms.provider} publish a case study?</legend>
<p class="aside">It would cover: ${terms.caseStudyScope}</p>
<p class="aside">The pilot is the same either way. If you pick neither, nothing may be published.</p>
${choice("yes", "Yes")}${choice("no", "No")}
${link("unanswered")}${link("with-yes", "Case study: yes")}${
    link("with-no", "Case study: no")
  }${how}</fieldset>\n`;
}

// ── pages/sheet_style.ts ─────────────────────────────────────────────────────────────────────────
// The terms sheet's own CSS, and the size at which it prints.

/** Longer terms print smaller, to stay on one page. If the smallest size is too large, they run on. */
function printSize(lines: string[]): string {
  const characters = lines.join("").length;
  // An estimate in points: the space between lines, plus the text as it wraps at this size.
  const heightAt = (points: number): number =>
    points * (lines.length * 1.25 + characters * points / 640);
  const points = [10, 9.5, 9, 8.5, 8, 7.5, 7].find((size) => heightAt(size) <= 690) ?? 6.5;
  return `\n@media print{:root{font-size:${points}pt}}`;
}

const SHEET_CSS = `
h1 {
  text-wrap: balance;
}
h2 {
  margin-top: 1.5rem;
}
.card.figures {
  padding-block: .4rem;
}
.money dl {
  margin: 0;
}
.money dl > div:first-child {
  border: 0;
}
.money dl > div:first-child dd {
  font-size: 1.2rem;
  font-weight: 700;
}
.method {
  font-size: .9rem;
}
.answer {
  display: grid;
  grid-template-columns: auto 1fr auto 1fr;
  align-items: center;
  min-width: 0;
  margin: 1rem 0;
  padding: 0;
  border: 0;
}
.answer legend {
  padding: 0;
  font-weight: 700;
}
.answer p,
.agree {
  grid-column: 1 / -1;
  margin: .2rem 0;
}
.answer input {
  width: 1.5rem;
  height: 1.5rem;
  margin: 0;
  accent-color: var(--accent);
}
.answer label {
  padding: .75rem .6rem;
  font-weight: 600;
  cursor: pointer;
}
.agree {
  margin: .4rem 0;
  padding: .8rem;
  border: 1px solid var(--accent);
  border-radius: .5rem;
  background: var(--accent);
  color: var(--card);
  font-size: 1.15rem;
  font-weight: 700;
  text-align: center;
  text-decoration: none;
}
.with-yes,
.with-no,
input:checked ~ .unanswered {
  display: none;
}
#study-yes:checked ~ .with-yes,
#study-no:checked ~ .with-no {
  display: block;
}
.signing code {
  padding: .15em .5em;
  border-radius: .3rem;
  background: var(--accent-bg);
  color: var(--accent);
  font-size: 1.25em;
  font-weight: 700;
  letter-spacing: .06em;
  white-space: nowrap;
}
@media screen and (max-width:36rem) {
  td {
    grid-template-columns: 5rem 1fr;
  }
}
@page {
  margin: 12mm;
}
@media print {
  .answer {
    display: none;
  }
  .lines li {
    grid-template-columns: 30% 25% 1fr;
    padding: .2rem 0;
  }
  .lines .figure {
    text-align: left;
  }
  .lines strong {
    font-size: 1rem;
  }
  .lines .detail {
    grid-column: auto;
  }
  .card.figures {
    padding-block: .2rem;
  }
  body {
    line-height: 1.33;
  }
  header {
    padding: .8rem 1rem;
  }
  h1 {
    font-size: 1.6rem;
  }
  h2 {
    margin: 1rem 0 .2rem;
    font-size: 1.12rem;
  }
  p,
  ul,
  dl,
  table {
    margin: .35rem 0;
  }
  li {
    margin: .1rem 0;
  }
  th,
  td {
    padding-block: .25rem;
  }
  dl > div {
    grid-template-columns: 25% 1fr;
    gap: 0;
    padding: .22rem 0;
  }
  .card {
    margin: .3rem 0;
    padding: .6rem .8rem;
  }
  footer {
    margin-top: .3rem;
    border: 0;
  }
}
`;

// ── pages/report.ts ──────────────────────────────────────────────────────────────────────────────
// The report: the verdict, what follows from it, and how it was reached.

/** Made from the history alone, so that it can be made again when consent is withdrawn. */
function reportOf(score: Score & Stamp, standing: Standing): Report {
  const { terms, signature, byPythonKit } = standing.versions[score.terms_version - 1];
  const outcomes = outcomesOf(score, terms, standing.scores.filter(({ seq }) => seq < score.seq));
  const cautions = cautionsInWords(cautionsOf(score, standing));
  const loss = lossOf(score, terms, standing);
  const alerts = alertsOf(score, terms, loss);
  const { stopped } = score;
  const kit = byPythonKit ? ", as recorded by the Python kit" : "";
  const record: [string, string][] = [
    ["Workflow", terms.workflow],
    ["Pilot", `${periodInWords({ from: terms.start, to: terms.end })}, run by ${terms.provider}`],
    ["Terms signed by", decisionInWords(signature) + kit],
    ["Measured on", dayInWords(score.measured_on)],
    ...stopped
      ? [["Stopped on", `${dayInWords(stopped.on)}: ${stopped.reason}`] as [string, string]]
      : [],
    ["Case study", consentInWords(standing)],
  ];
  return {
    subject: `Pilot report for ${terms.client}`,
    headline: headlineOf(score, loss),
    tone: toneOf(score, loss),
    lead: leadOf(score, terms, alerts),
    blocks: [
      ...openingBlocks(score, terms, outcomes, { cautions, alerts, loss }),
      ...nextBlocks(score, terms),
      ...outcomeBlocks("The measures", outcomes.slice(0, terms.measures.length), terms),
      ...outcomeBlocks("The guardrails", outcomes.slice(terms.measures.length), terms),
      ...when(score.notes, [
        heading("Notes that came with the results"),
        { kind: "list", items: score.notes.split("\n").filter((line) => line.trim()) },
      ]),
      ...versionBlocks(score, standing),
      heading("On record"),
      { kind: "facts", rows: record },
      ...selfCheckBlocks(score, terms),
      ...methodBlocks(outcomes, terms),
      ...evidenceBlocks(score),
      ...section("The files behind the baselines", baselineFileBlocks(terms)),
    ],
    footer: [
      `${score.as_of} A verdict speaks only for the days of the pilot.`,
      `Keep this fingerprint of the record: ${fingerprintOf(score)}`,
    ],
    css: LINES_CSS + REPORT_CSS,
  };
}

/** In the words of the terms: the step, and the refund rule wherever it bears on this ending. */
function nextBlocks(score: Score, terms: Terms): Block[] {
  const ending = refundEndingOf(score);
  if (!ending) return [];
  const { basis } = refundAfter(terms, ending);
  const { refundRule } = terms.fee;
  return section("What happens next, as agreed", [
    paragraph(nextStep(terms, score.verdict as Ending)),
    ...when(refundRule && (basis === "rule" || basis === "percent"), [
      paragraph([{ strong: "Refund rule:" }, ` ${refundRule}`]),
    ]),
  ]);
}

function versionBlocks(score: Score, { versions, scores }: Standing): Block[] {
  if (versions.length < 2) return [];
  const standsAs = ({ number, signature }: Version): string => {
    if (number === score.terms_version) return "This verdict";
    if (signature.void_because) return "Does not count";
    return number < score.terms_version ? "Replaced" : "Counts now";
  };
  const rows = versions.map((version): Prose[] => [
    `Version ${version.number}`,
    decisionInWords(version.signature),
    score.versions[version.number - 1] ?? "Signed after this score",
    { strong: standsAs(version) },
  ]);
  const changes = versions.slice(1).flatMap(({ number, terms, seq }): Block[] => {
    const before = versions.findLast((other) =>
      other.number < number && !other.signature.void_because
    )!;
    const seen = scoresSeen(scores.filter((earlier) => earlier.seq < seq));
    return [
      subheading(`What version ${number} changed`),
      changesTable(before.terms, terms, [`Version ${before.number}`, `Version ${number}`]),
      aside(`Results seen before it was signed: ${seen.join(" ") || "none."}`),
    ];
  });
  return section("The same results under each signed version", [
    { kind: "table", head: ["Terms", "Signed by", "Verdict", "Standing"], rows },
    ...changes,
  ]);
}

function selfCheckBlocks({ evidence }: Score, { provider }: Terms): Block[] {
  const exports = evidence.length > 0 ? " Then add exports that you made yourself." : "";
  return section("Check it yourself", [
    paragraph([
      "Open ",
      { strong: "verify.html" },
      `, a page of Handover Kit that is the same for everyone and sends nothing anywhere. It is ` +
      `best to get it from someone other than ${provider}. Add this report's .html file, and the ` +
      `terms sheet and any receipt from your own mailbox.${exports} It says whether they agree.`,
    ]),
  ]);
}

function methodBlocks(outcomes: Outcome[], terms: Terms): Block[] {
  const methods = outcomes.filter(({ reading }) => reading.working).map(({ measure, reading }) => {
    const how = recipeInWords(measure);
    const rows = workingInWords(measure, reading);
    return styled("method", subheading(measure.name), paragraph(how), aside(rows));
  });
  const time = timeClausesOf(terms).map(([label, text]) => aside(`${label}: ${text}`));
  return section(
    "How the figures were worked out",
    when(methods.length > 0, [...time, ...methods]),
  );
}

function evidenceBlocks(score: Score): Block[] {
  const columns = ["read", ...keysOf(FATES)] as const;
  const labels = ["read", ...Object.values(FATES)];
  const head = ["Rows for", ...labels.map((label) => label[0].toUpperCase() + label.slice(1))];
  const files = score.evidence.map(({ file, sha256 }) => {
    const rows = readingsOf(score).flatMap(({ name, working }) => {
      const tallies = working?.rows.filter((tally) => tally.file === file) ?? [];
      return tallies.map((tally) => [name, ...columns.map((column) => figure(tally[column]))]);
    });
    const table = when(rows.length > 0, [{ kind: "table", head, rows }]);
    return styled("file", subheading(file), aside(["SHA-256 ", { code: sha256 }]), ...table);
  });
  const why = "Every row is accounted for. A file with the same SHA-256 is the very same file, " +
    "so either side can check the figures.";
  return when(files.length > 0, [heading("The evidence"), aside(why), ...files]);
}

// ── pages/report_opening.ts ──────────────────────────────────────────────────────────────────────
// The report's first screen on a phone: the verdict, the figures that decided it, and the fee.

/** With more characters than this about the figures, the fee would leave the first screen. */
const ROOM_FOR_LINES = 230;

const MAX_DECIDERS_SHOWN = 3;

/** The rule by which the figures above it give the verdict. */
function ruleInWords(score: Score, terms: Terms): string {
  const ending = endingOf(score);
  const isGuarded = score.guardrails.some(({ met }) => met === false);
  const needs = `A pass needs ${score.needed} of ${counted(score.measures.length, "measure")} met.`;
  if (score.late_stop) return wholeWindowInWords(score);
  if (score.stopped) return "A stop ends a pilot, whatever its figures.";
  if (ending === "INCONCLUSIVE") return "What is undecided could tip the verdict.";
  if (ending === "PASS") {
    if (terms.guardrails.length === 0) return needs;
    const held = score.final ? "Every guardrail held" : "Every guardrail holds so far";
    const lacksWeeks = score.guardrails.some((reading) => emptyWeeksOf(reading).length > 0);
    return lacksWeeks ? `${held}, on the days that have rows.` : `${held}.`;
  }
  if (!isGuarded) return needs;
  return score.final || lostFigures(terms, score).length > 0
    ? "Going past a limit fails a pilot, whatever else it does."
    : "If a guardrail does not hold at the end, the pilot fails.";
}

function wholeWindowInWords({ versions, terms_version, late_stop }: Score): string {
  const [, given = late_stop?.whole_window] = versions[terms_version - 1].split(WHOLE_WINDOW);
  return `Over all of the pilot's days, these results give ${given}.`;
}

function deciderLine({ measure, reading, status, tone, anchor }: Outcome): FigureLine {
  const line = `${goalOf(measure)}: ${targetInWords(measure)}.`;
  const why = reading.why ? `, because ${reading.why}` : "";
  const detail = phrase([`${status}${why}.`, line, provisoInWords(measure, reading)]);
  const result = { strong: resultInWords(measure, reading) };
  const figure = reading.value === null
    ? [result]
    : [result, cutShort(unitAfterFigure(measure), 40)];
  return { name: measure.name, figure, detail, tone, anchor };
}

/** The first is always shown, and the others while there is room. */
function linesThatFit(lines: FigureLine[], room: number): FigureLine[] {
  const shown: FigureLine[] = [];
  let length = 0;
  for (const line of lines.slice(0, MAX_DECIDERS_SHOWN)) {
    length += line.name.length + line.detail.length;
    if (shown.length === 0 || length <= room) shown.push(line);
  }
  return shown;
}

function lineAsProse({ name, figure, detail }: FigureLine): Prose {
  return [`${name}: `, ...figure, `. ${detail}`];
}

function reasonBlock(score: Score, terms: Terms, outcomes: Outcome[], alerts: string[]): Block {
  const deciders = decidersOf(score).map((reading) => outcomes[readingsOf(score).indexOf(reading)]);
  const lines = linesThatFit(deciders.map(deciderLine), ROOM_FOR_LINES - alerts.join("").length);
  const more = deciders.length - lines.length;
  const usual = score.final ? "What decided it" : "Where it stands";
  return styled(
    "card reason",
    heading(score.stopped ? "Where it stood at the stop" : usual),
    linesBlock(lines, [{ kind: "list", items: lines.map(lineAsProse) }]),
    aside(phrase([more > 0 && `And ${more} more, below.`, ruleInWords(score, terms)])),
  );
}

/** The heading of the cautions counts them, since they may lie below the edge of the screen. */
function openingBlocks(
  score: Score,
  terms: Terms,
  outcomes: Outcome[],
  { cautions, alerts, loss }: { cautions: string[]; alerts: string[]; loss?: Loss },
): Block[] {
  const [answer, ground] = settlementInWords(score, terms);
  // A figure that is not lost for good might have recovered, but the owner should know the stakes.
  const wasFailing = score.stopped && !score.late_stop && !loss && endingOf(score) === "FAIL";
  const forgone = wasFailing && terms.fee.amount > 0 && forgoneInWords(terms);
  const these = cautions.length === 1 ? "this caution" : `these ${cautions.length} cautions`;
  return [
    reasonBlock(score, terms, outcomes, alerts),
    styled(
      "card fee",
      heading("The fee"),
      paragraph({ strong: answer }),
      aside(phrase([ground, forgone])),
    ),
    ...when(cautions.length > 0, [styled("cautions", heading(`Read ${these} too`))]),
    ...cautions.map((text): Block => ({ kind: "callout", tone: "warn", text })),
  ];
}

// ── pages/report_figures.ts ──────────────────────────────────────────────────────────────────────
// The report's card for each measure and guardrail.

/** A page has a card for each figure. Text has a table first, in place of the charts. */
function outcomeBlocks(title: string, outcomes: Outcome[], terms: Terms): Block[] {
  if (outcomes.length === 0) return [];
  const isMeasure = outcomes[0].measure.baseline !== undefined;
  const head = isMeasure
    ? ["Measure", "Unit", "Baseline", "Target"]
    : ["Guardrail", "Unit", "Limit"];
  const rows = outcomes.map(({ measure, reading, status }): Prose[] => [
    measure.name,
    measure.unit,
    ...measure.baseline === undefined ? [] : [figure(measure.baseline)],
    targetInWords(measure),
    { strong: resultInWords(measure, reading) },
    status,
  ]);
  const table: Block = { kind: "table", head: [...head, "Result", "Outcome"], rows };
  return section(title, [
    { kind: "figure", draw: () => markup``, instead: [table] },
    ...outcomes.map((outcome) => outcomeBlock(outcome, terms)),
  ]);
}

function outcomeBlock(outcome: Outcome, terms: Terms): Block {
  const { measure, reading, weeks, status, tone, anchor } = outcome;
  // A typed figure with only one week has no chart of weeks, which would only repeat the result.
  const points = weeks.filter(({ value, worst }) => value !== null || worst).length;
  const hasWeeks = weeks.length > 1 && points > (measure.recipe ? 0 : 1);
  const why = when(reading.why, [paragraph(`${status}, because ${reading.why}.`)]);
  const proviso = provisoInWords(measure, reading);
  const provisos = when(proviso, [paragraph(proviso)]);
  const source = aside(phrase([
    `Source: ${measure.source.replace(/\.$/, "")}.`,
    measure.recipe ? "" : `The result is stated by ${terms.provider}.`,
    measure.baseline !== undefined && `Baseline: ${baselineInWords(measure, terms)}.`,
  ]));
  const draw = (): Markup => {
    const badge = markup`<span class="badge">${status}</span>`;
    const result = resultInWords(measure, reading);
    const big = markup`<p class="result"><strong>${result}</strong> ${measure.unit}</p>`;
    const charts = [barsChart(outcome), hasWeeks ? weeksChart(outcome) : ""];
    return markup`<section class="card outcome ${tone}" id="${anchor}">
<div class="top"><h3>${measure.name}</h3>${badge}</div>${reading.why ? why.map(blockToHtml) : big}
${provisos.map(blockToHtml)}<div class="charts">${charts}</div>${blockToHtml(source)}</section>\n`;
  };
  const instead = [
    subheading(`${measure.name}: ${status.toLowerCase()}`),
    ...why,
    ...provisos,
    ...when(hasWeeks, [paragraph(`${weeksTitle(measure)}: ${weeksInWords(outcome)}.`)]),
    source,
  ];
  return { kind: "figure", draw, instead };
}

// ── pages/cautions.ts ────────────────────────────────────────────────────────────────────────────
// Puts each caution into words.

const CAUTION_WORDS: { [Kind in keyof CautionFacts]: (facts: CautionFacts[Kind]) => string } = {
  signedLate: ({ on, start, isAfterEnd }) =>
    `The terms were signed on ${dayInWords(on)}, after the start on ${dayInWords(start)}` +
    `${isAfterEnd ? " and the end" : ""}, so results may have been known.`,
  amended: ({ on, score, first, terms }) =>
    phrase([
      `The terms were amended on ${dayInWords(on)}.`,
      score.versions[0].startsWith(NOT_WORKED_OUT)
        ? `The verdict under the first version is ${score.versions[0]}.`
        : `Under the first version these results give ${score.versions[0]}.`,
      amendedMoneyInWords(score, first, terms),
    ]),
  amendedSince: ({ on }) =>
    `An amendment was signed on ${dayInWords(on)}, after this score. The next score will use it.`,
  voidAmendment: ({ on, because }) =>
    `An amendment signed on ${dayInWords(on)} does not count, because ${because}.`,
  pythonKit: () =>
    "The sign-off is a file of the Python kit, taken on trust: this tool did not see it given.",
  unsignedChange: () => "A change to the terms is not signed. This report uses the signed terms.",
  ignoredKeys: ({ keys }) => ignoredKeysInWords(keys),
  ignoredStop: ({ on, reason }) =>
    `A stop dated ${
      dayInWords(on)
    } was added after the pilot had failed, and changes nothing: the ` +
    `FAIL stands, with its figures and its refund. The reason given for the stop: ${reason}`,
  lateStop: ({ on, whole_window }) =>
    `The stop is dated ${
      dayInWords(on)
    }, but was not recorded before the pilot's last day, so it ` +
    `cannot lower the refund. Over all of the pilot's days, these results give ${whole_window}.`,
  backdatedStop: ({ on, recordedOn }) =>
    `The stop is dated ${dayInWords(on)}, but was first recorded on ${dayInWords(recordedOn)}. ` +
    "No figure counts the days between. Was the pilot still running then?",
  preview: ({ measuredOn, madeOn }) =>
    `This is a preview: its results are dated ${dayInWords(measuredOn)}, a day that had not yet ` +
    `come when it was made on ${dayInWords(madeOn)}.`,
  measuredLate: ({ days }) =>
    `The results were measured ${days} days after the end, and may not describe the pilot itself.`,
  belowZero: ({ name }) => `${quoted(name)} is below zero. Can it be?`,
  chance: ({ name, baseline, interval }) =>
    `${quoted(name)} is met, but with this few rows, the change may be chance: the true figure ` +
    `could well be ${intervalInWords(interval, baseline)}, and the baseline was ${
      figure(baseline)
    }.`,
  earlierFinal: ({ score }) => `An earlier final score had other results. ${scoreInWords(score)}`,
  emptyDays: ({ names, period, window }) =>
    `${noRowsInWords(names, [period])}. ${emptyDaysQuestion(period, window)}`,
  thinnedRate: ({ name, reading }) =>
    `${quoted(name)} is a rate over ${emptyShareInWords(reading)}, so it may be too low.`,
  offsetsAsWritten: ({ name }) =>
    `${quoted(name)} picks hours or weekdays from times that carry an offset, such as UTC. The ` +
    "terms have no timezone, so those are taken as written, and may not be the local ones.",
  overruled: ({ file }) =>
    `${file} is listed before an older export, whose rows may have replaced newer ones.`,
  clash: ({ file, by, rows }) =>
    file === by
      ? `In ${file}, a later row with the same id replaced ${counted(rows, "row")} that gave ` +
        "something else. If they are parts of one record, the recipe should have no id."
      : `${file} and ${by} disagree about ${counted(rows, "row")}. The figures follow ${by}, ` +
        "which is listed later. Is it the newer export?",
  unreadSheets: ({ sheets }) =>
    `No row was read from ${fewInWords(sheets, 3)}. A recipe reads only the first sheet that has ` +
    "its columns. Should those rows count? Then they need a file of their own.",
  alike: ({ name, texts }) =>
    `${quoted(name)} does not count the rows that say ${textsInWords(texts)}. Should it?`,
  unread: ({ files }) => `No recipe reads ${listInWords(files)}.`,
};

function emptyDaysQuestion(period: Period, window: Period): string {
  const isAtStart = period.from === window.from;
  const isAtEnd = period.to === window.to;
  if (isAtStart === isAtEnd) return "Is an export missing?";
  return isAtEnd ? "Do the exports end early?" : "Do the exports start late?";
}

function intervalInWords({ low, high }: Interval, baseline: number): string {
  const [from, to] = [low, high].map((end) => end === null ? "" : figureBeside(end, baseline, 1));
  if (from && to) return `anywhere from ${from} to ${to}`;
  return from ? `anything from ${from} up` : to ? `anything up to ${to}` : "anything";
}

function cautionInWords<Kind extends keyof CautionFacts>(caution: Caution<Kind>): string {
  return CAUTION_WORDS[caution.kind](caution);
}

/** A sentence for each. Several figures may share a caution, and it is then said once. */
function cautionsInWords(cautions: Caution[]): string[] {
  return [...new Set(cautions.map(cautionInWords))];
}

function ignoredKeysInWords(keys: string[]): string {
  const [verb, them] = keys.length === 1 ? ["is", "it"] : ["are", "them"];
  return `${
    listInWords(keys.map(quoted))
  } in the terms ${verb} ignored, because the sheet that the ` +
    `owner was given did not show ${them}.`;
}

// ── pages/outcomes.ts ────────────────────────────────────────────────────────────────────────────
// What the report shows of each figure: its status, and its course week by week.

/** A measure with what became of it. */
interface Outcome {
  measure: Measure;
  reading: Reading;
  weeks: Point[];
  status: string;
  tone: Tone;
  /** The id of its card in the report. */
  anchor: string;
}

function outcomesOf(score: Score, terms: Terms, earlier: Score[]): Outcome[] {
  return figuresOf(terms).map((measure, at) => {
    const reading = readingsOf(score)[at];
    const status = statusOf(measure, reading, score);
    const isLost = status === "Missed" || status === "Breached";
    const tone = reading.met ? "good" : isLost ? "bad" : "warn";
    const weeks = reading.working?.weeks ?? typedWeeks(measure, terms, score, earlier);
    return { measure, reading, weeks, status, tone, anchor: `figure-${at + 1}` };
  });
}

/** For a typed figure: the last score of each week, where it was measured in the same unit. */
function typedWeeks(
  { name, unit }: Measure,
  terms: Terms,
  score: Score,
  earlier: Score[],
): Point[] {
  const weekAt = (day: Day): number => weekOf(day < terms.end ? day : terms.end, terms.start);
  const points = Array.from(
    { length: weekAt(score.measured_on) },
    (_, at): Point => ({ week: at + 1, value: null }),
  );
  const past = earlier.filter(({ measured_on }) => measured_on < score.measured_on)
    .sort((a, b) => daysBetween(b.measured_on, a.measured_on));
  for (const one of [...past, score]) {
    const at = figuresOf(termsOf(one)).findIndex((other) =>
      other.name === name && other.unit === unit
    );
    const point = points[weekAt(one.measured_on) - 1];
    if (at >= 0 && point) point.value = readingsOf(one)[at].value;
  }
  return points;
}

function weeksTitle({ recipe }: Measure): string {
  if (!recipe) return "As scored each week";
  return isRunningTotal(recipe) ? "Total so far, week by week" : "Each week on its own";
}

function pointInWords({ recipe, target }: Measure, { value, worst }: Point): string {
  if (value === null) return worst ? "missed, with too many blanks" : "no figure";
  return recipe ? figureBeside(value, target, Math.abs(value) < 100 ? 1 : 0) : figure(value);
}

function weeksInWords({ measure, weeks }: Outcome): string {
  return weeks.map((point) => `week ${point.week}: ${pointInWords(measure, point)}`).join("; ");
}

// ── pages/charts.ts ──────────────────────────────────────────────────────────────────────────────
// Draws a figure against its target, and week by week. The charts place things across by percentage
// and down by pixel. They then fill any width while their text keeps its size, which a scaled picture
// would not do on a phone.

/** Where a value falls between the least and the greatest of `values` and zero, from 0 to 1. */
function scaleFor(values: number[]): (value: number) => number {
  const size = Math.max(...values.map(Math.abs)) || 1;
  const low = Math.min(0, ...values) / size;
  const high = Math.max(0, ...values) / size;
  return (value) => (value / size - low) / (high - low || 1);
}

function percent(share: number): string {
  return `${(share * 100).toFixed(1)}%`;
}

function barsChart({ measure, reading }: Outcome): Markup {
  const { baseline, target, unit } = measure;
  const goal = goalOf(measure);
  const bars = [
    ...baseline === undefined
      ? []
      : [{ label: "Baseline", value: baseline, text: figure(baseline) }],
    { label: goal, value: target, text: targetInWords(measure) },
    { label: "Result", value: reading.value ?? 0, text: resultInWords(measure, reading) },
  ];
  const isWorst = reading.value === null && reading.met === false;
  const scale = scaleFor(bars.map(({ value }) => value));
  // The mark is set in a little from both ends, where half of it would be cut off.
  const mark = percent(0.003 + 0.994 * scale(target));
  const drawn = bars.map(({ label, value, text }, at) => {
    // A result that is worse than any number runs off the scale, so it fills the track, in stripes.
    const isOffScale = isWorst && at === bars.length - 1;
    const left = isOffScale ? 0 : scale(Math.min(0, value));
    const right = isOffScale ? 1 : scale(Math.max(0, value));
    const stripes = isOffScale ? markup`<line class="stripes" x2="100%" y1="28" y2="28"/>` : "";
    const x = percent(left);
    const width = percent(right - left);
    return markup`<g class="${label.toLowerCase()}" transform="translate(0 ${at * 44})">
<text y="13">${label}</text><text class="value" x="100%" y="13" text-anchor="end">${text}</text>
<rect class="track" y="22" width="100%" height="12" rx="3"/>
<rect class="bar" x="${x}" y="22" width="${width}" height="12" rx="3"/>${stripes}
<line class="mark" x1="${mark}" x2="${mark}" y1="19" y2="37"/></g>`;
  });
  const summary = bars.map(({ label, text }) => `${label}: ${text}`).join(". ");
  const caption = `Against the ${goal.toLowerCase()} (${unit})`;
  return chart(caption, summary, bars.length * 44 - 4, drawn);
}

/** `summary` is what a screen reader says in place of the picture. */
function chart(caption: Insert, summary: string, heightPx: number, shapes: Insert): Markup {
  return markup`<figure><figcaption>${caption}</figcaption>
<svg role="img" aria-label="${summary}" width="100%" style="height:${heightPx}px">${shapes}</svg>
</figure>`;
}

/** As many characters as fit under each of five weeks on a phone. */
const MAX_WEEK_LABEL = 6;

/** A longer figure is rounded, as in "12.3M". The text that stands for the chart has it in full. */
function weekLabel(measure: Measure, point: Point): string {
  const { value, worst } = point;
  if (value === null) return worst ? "missed" : "\u2013";
  const full = pointInWords(measure, point);
  if (full.length <= MAX_WEEK_LABEL) return full;
  const size = Math.abs(value);
  if (size < 0.01 || size >= 1e15) return value.toExponential(1);
  const style = { notation: "compact", maximumSignificantDigits: 3 } as const;
  return `\u2248${value.toLocaleString("en", style)}`;
}

/** A total that is still climbing to its line has missed nothing, and may be on pace. */
function sideOf({ measure, reading }: Outcome, value: number, isLastWeek: boolean): string {
  if (isLastWeek && reading.pace) return reading.met ? "within" : "beyond";
  if (reaches(value, measure)) return "within";
  const isClimbing = measure.direction === "up" && measure.recipe && isRunningTotal(measure.recipe);
  return isClimbing && !isLastWeek ? "climbing" : "beyond";
}

function weeksChart(outcome: Outcome): Markup {
  const { measure, weeks } = outcome;
  const { baseline, target, direction } = measure;
  const marginPx = 8;
  const floorPx = 96;
  const scale = scaleFor([baseline ?? 0, target, ...weeks.map(({ value }) => value ?? 0)]);
  const down = (value: number): number =>
    Math.round(floorPx - marginPx - (floorPx - 2 * marginPx) * scale(value));
  const across = (at: number): string => percent((at + 0.5) / weeks.length);
  const level = (name: string, y: number): Markup =>
    markup`<line class="${name}" x2="100%" y1="${y}" y2="${y}"/>`;
  // The zone is the side of the target on which it is met.
  const zoneTop = direction === "up" ? 0 : down(target);
  const zoneEnd = direction === "up" ? down(target) : floorPx;
  const backdrop = [
    markup`<rect class="zone" y="${zoneTop}" width="100%" height="${zoneEnd - zoneTop}"/>`,
    level("axis", floorPx),
    baseline === undefined ? "" : level("before", down(baseline)),
    level("goal", down(target)),
  ];
  // The line breaks at a week with no figure, so that it does not suggest one.
  const joins = weeks.map(({ value }, at) => {
    const next = weeks[at + 1]?.value ?? null;
    if (value === null || next === null) return "";
    const x1 = across(at);
    const y1 = down(value);
    const x2 = across(at + 1);
    const y2 = down(next);
    return markup`<line class="join" x1="${x1}" y1="${y1}" x2="${x2}" y2="${y2}"/>`;
  });
  // A week that is worse than any number is a cross at the edge on which the target is missed.
  const worstY = direction === "up" ? floorPx - 2 : marginPx + 6;
  const dots = weeks.map(({ value, worst }, at) => {
    if (worst) return markup`<text class="worst" x="${across(at)}" y="${worstY}">\u00d7</text>`;
    if (value === null) return "";
    const side = sideOf(outcome, value, at === weeks.length - 1);
    return markup`<circle class="${side}" cx="${across(at)}" cy="${down(value)}" r="4.5"/>`;
  });
  // The figures stand under the axis, where no line can run through them.
  const labels = weeks.map((point, at) => {
    const x = across(at);
    const text = weekLabel(measure, point);
    return markup`<g class="week"><text class="value" x="${x}" y="113">${text}</text>
<text x="${x}" y="129">Week ${point.week}</text></g>`;
  });
  const key = baseline === undefined
    ? markup`<span class="key">limit</span>`
    : markup`<span class="key">target</span> <span class="key before">baseline</span>`;
  const caption = [weeksTitle(measure), " ", key];
  return chart(caption, weeksInWords(outcome), 134, [backdrop, joins, dots, labels]);
}

// ── pages/report_style.ts ────────────────────────────────────────────────────────────────────────
// The report's own CSS.

const REPORT_CSS = `
.reason,
.fee {
  margin: .6rem 0;
  padding: .7rem 1rem;
}
.reason h2,
.fee h2 {
  margin: 0;
  color: var(--soft);
  font-size: .85rem;
}
.reason p,
.fee p {
  margin: .15rem 0 0;
  line-height: 1.35;
}
.fee strong {
  font-size: 1.2rem;
  line-height: 1.25;
}
.cautions h2 {
  margin: .8rem 0 0;
  color: var(--warn);
  font-size: 1rem;
}
h2 + .aside {
  break-after: avoid;
}
.outcome .top {
  display: flex;
  justify-content: space-between;
  align-items: baseline;
  gap: 1rem;
}
.outcome h3 {
  margin: 0;
}
.badge {
  flex: none;
  padding: .1rem .7rem;
  border: 1px solid var(--tone);
  border-radius: 1rem;
  background: var(--tone-bg);
  color: var(--tone);
  font-size: .85rem;
  font-weight: 700;
}
p.result {
  margin: 0 0 .5rem;
  color: var(--soft);
}
p.result strong {
  margin-right: .2rem;
  color: var(--tone);
  font-size: 2.2rem;
  line-height: 1.25;
  letter-spacing: -.02em;
}
.charts {
  display: grid;
  grid-template-columns: repeat(auto-fit,minmax(min(16rem,100%),1fr));
  gap: .8rem 2rem;
}
figure {
  margin: 0;
}
figcaption {
  margin-bottom: .35rem;
  color: var(--soft);
  font-size: .8rem;
}
svg text {
  fill: var(--soft);
  font-size: 13px;
}
svg .value {
  fill: var(--ink);
  font-weight: 600;
}
.track {
  fill: var(--line);
  opacity: .45;
}
.baseline .bar {
  fill: var(--edge);
}
.target .bar,
.limit .bar {
  fill: var(--accent);
}
g.result .bar {
  fill: var(--tone);
}
.mark {
  stroke: var(--ink);
  stroke-width: 2;
}
.week text {
  font-size: 12px;
  text-anchor: middle;
}
.zone {
  fill: var(--good-bg);
}
.axis {
  stroke: var(--line);
}
line.goal {
  stroke: var(--accent);
  stroke-width: 2;
}
line.before {
  stroke: var(--edge);
  stroke-width: 1.5;
  stroke-dasharray: 4 4;
}
.join {
  stroke: var(--ink);
  stroke-width: 1.5;
}
circle {
  stroke-width: 2;
}
.within {
  fill: var(--good);
  stroke: var(--good);
}
.climbing {
  fill: var(--edge);
}
.beyond {
  fill: var(--card);
  stroke: var(--bad);
}
.stripes {
  stroke: var(--card);
  stroke-width: 12;
  stroke-dasharray: 3 7;
}
svg .worst {
  fill: var(--bad);
  font-size: 22px;
  font-weight: 700;
  text-anchor: middle;
}
.key {
  margin-left: .5rem;
  white-space: nowrap;
}
.key::before {
  content: "";
  display: inline-block;
  width: 1rem;
  margin-right: .3rem;
  vertical-align: middle;
  border-top: 2px solid var(--accent);
}
.key.before::before {
  border-top: 2px dashed var(--edge);
}
.method {
  font-size: .92rem;
  break-inside: avoid;
}
.method h3 {
  margin-bottom: 0;
  font-size: 1rem;
}
.method p {
  margin: .2rem 0;
}
.file {
  font-size: .88rem;
  break-inside: avoid;
}
.file h3 {
  margin-bottom: 0;
  font-size: 1rem;
}
.file p,
.file table {
  margin: .1rem 0;
}
.file tbody th {
  font-weight: 400;
}
.file th,
.file td {
  min-width: 0;
  padding-block: .25rem;
}
@media print,(min-width:36.01rem) {
  .file td,
  .file thead th + th {
    text-align: right;
  }
}
@media screen and (max-width:36rem) {
  body {
    padding-top: .6rem;
  }
  header {
    padding: .7rem 1rem .8rem;
    line-height: 1.35;
  }
  .file tr {
    display: flex;
    flex-wrap: wrap;
    gap: 0 .9rem;
    padding: .3rem 0;
  }
  .file tbody th {
    width: 100%;
    font-weight: 600;
  }
  .file td {
    display: flex;
    gap: .3rem;
    padding: 0;
  }
  .file td::before {
    font-size: inherit;
  }
}
@media print {
  .outcome {
    padding: .7rem 1rem;
  }
  p.result strong {
    font-size: 1.8rem;
  }
  .badge {
    print-color-adjust: exact;
  }
}
`;

// ── pages/with_record.ts ─────────────────────────────────────────────────────────────────────────
// The sheet and the report as pages with their record inside. Each is made from that record alone,
// so that verify.html can make it again and compare.

/** The lines of a history as they may travel to the client. */
function carriedLines({ lines, entries }: History<PilotEvent>): CarriedLine[] {
  return entries.map((entry, at) => {
    // Notes are left out of a line when it is written, except in a history of version 1.
    if (entry.version > 1) return lines[at];
    const bare = entry.event === "adopted"
      ? { ...entry, signature: entry.signature && withBareTerms(entry.signature) }
      : "terms" in entry
      ? withBareTerms(entry)
      : entry;
    return canonicalJson(bare) === canonicalJson(entry) ? lines[at] : bare;
  });
}

function withBareTerms<Copy extends TermsCopy>(copy: Copy): Copy {
  return { ...copy, terms: withoutNotes(copy.terms) };
}

/** The latest sheet, or the report of the entry numbered `score`. There is none if the record lacks it. */
function pageWithRecord(lines: CarriedLine[], score?: number): Report | undefined {
  const standing = standingOf(
    lines.map((line) => typeof line === "string" ? JSON.parse(line) : line),
  );
  if (score === undefined) {
    const sheet = latestSheetOf(standing);
    return sheet && { ...sheet, enclosed: { page: "terms", lines } };
  }
  const scored = standing.scores.find(({ seq }) => seq === score);
  return scored && { ...reportOf(scored, standing), enclosed: { page: "report", score, lines } };
}

// ── pages/leftovers.ts ───────────────────────────────────────────────────────────────────────────
// Warns the provider of what a page carries in its record, though the page does not show it.

/** `offered` is the sheet that is being sent, if it is one: that is no leftover, signed or not. */
function leftoverWarnings(entries: Entry[], offered?: TermsCopy): string[] {
  const { versions, scores } = standingOf(entries);
  const known = [...versions.map(({ signature }) => signature), ...offered ? [offered] : []];
  const drafts = entries.filter((entry) =>
    entry.event === "sheet" && !known.some((copy) => saysTheSame(copy, asShown(entry, entry)))
  );
  const current = scores.at(-1)?.notes ?? "";
  const noted = scores.filter(({ notes }) =>
    notes.split("\n").some((line) => !current.includes(line))
  );
  const remedy = versions.length === 0
    ? "If the owner must not see that, run sheet with a new OUT folder, and send only that sheet."
    : "Nothing can be taken out of a signed history. If the owner must not see that, send the .md " +
      "file or a printed PDF. They carry no record, so verify.html cannot check them.";
  const warn = (what: string, found: Stamp[], tip: string): string[] => {
    if (found.length === 0) return [];
    const lines = `line${found.length > 1 ? "s" : ""} ${
      listInWords(found.map(({ seq }) => `${seq}`))
    }`;
    return [
      `the .html pages carry the whole history, which holds ${what} (${lines} of ${HISTORY_FILE}). ` +
      `${remedy} ${tip}`,
    ];
  };
  return [
    ...warn(
      "a draft that was never signed",
      drafts,
      "To look at terms without recording them, use sheet --draft.",
    ),
    ...warn(
      "notes that you have since removed from the results",
      noted,
      "Keep private remarks under a key that starts with x_.",
    ),
  ];
}

/** The content hash would also differ where only the private notes do, and those are not recorded. */
function saysTheSame(one: TermsCopy, other: TermsCopy): boolean {
  return canonicalJson(one.terms) === canonicalJson(other.terms);
}

// ── io/inputs.ts ─────────────────────────────────────────────────────────────────────────────────
// Reads the file of terms that a user names.

/** `named` is the file, or a folder with a pilot.json. The bytes that are parsed are the ones hashed. */
async function readTermsFile(named: string, maxDays = MAX_DAYS): Promise<TermsFile> {
  const path = statOf(named)?.isDirectory ? join(named, "pilot.json") : named;
  const bytes = readBytes(path, JSON_LIMIT_MIB);
  const text = decodeText(bytes, path);
  const value = parseJson(text, path);
  const remarks = noRemarks(path);
  const terms = readTerms(value, remarks, maxDays);
  tellWarnings(remarks);
  const state = await sha256(bytes);
  const content = await sha256(canonicalJson(value));
  return { text, copy: { state, content, terms: withoutNotes(value) }, terms, remarks };
}

// ── io/exports.ts ────────────────────────────────────────────────────────────────────────────────
// Finds evidence files by path or pattern, and hands them to the recipes.

/** A terminal is told each time that this many more rows have been read. */
const PROGRESS_ROWS = 50_000;

const READ_BYTES = 64 * 1024;

/** Works out the recipes from files named by paths or patterns from `folder`, oldest first. */
async function readEvidence(
  terms: Terms,
  folder: string,
  patterns: string[],
  options: Omit<CountOptions, "onProgress"> = {},
): Promise<Omit<Counted, "faults"> & { findings: Finding[] }> {
  const listing = expandPatterns(folder, patterns);
  if (listing.faults.length > 0) {
    return { files: [], counts: new Map(), findings: listing.faults.map(evidenceFinding) };
  }
  using progress = new Progress();
  const exports = listing.paths.map((path) => exportAt(folder, path));
  const { files, counts, faults } = await countEvidence(terms, exports, {
    ...options,
    onProgress: (file, rows) => progress.show(file, rows),
  });
  return { files, counts, findings: faults.map(evidenceFinding) };
}

function evidenceFinding(message: string): Finding {
  return { code: "S05", path: "evidence", message };
}

/**
 * A file that a pattern finds is listed once, however many patterns or paths name it. Backslashes
 * become slashes, so that a path typed on Windows is found, shown and recorded alike everywhere.
 */
function expandPatterns(folder: string, written: string[]): Listing {
  const patterns = written.map((pattern) => pattern.replaceAll("\\", "/"));
  const paths: string[] = [];
  const faults: string[] = [];
  for (const pattern of patterns) {
    if (!pattern.includes("*")) {
      paths.push(pattern);
      continue;
    }
    const found = filesMatching(folder, pattern);
    if (found.length === 0) faults.push(`no file matches "${pattern}"`);
    paths.push(...found.filter((path) => !paths.includes(path) && !patterns.includes(path)));
  }
  return { paths, faults };
}

function pathFrom(folder: string, path: string): string {
  return isAbsolute(path) ? path : join(folder, path);
}

/** `*` stands for any text within the name of one file or folder. */
function filesMatching(folder: string, pattern: string): string[] {
  let starts = [""];
  for (const part of pattern.split("/")) {
    starts = starts.flatMap((start) => {
      const names = part.includes("*") ? namesMatching(pathFrom(folder, start), part) : [part];
      return names.map((name) => `${start}${name}/`);
    });
  }
  const paths = starts.map((start) => start.slice(0, -1));
  return paths.filter((path) => statOf(pathFrom(folder, path))?.isFile);
}

/** Hidden files and Excel's lock files are left out. */
function namesMatching(folder: string, pattern: string): string[] {
  if (!statOf(folder)?.isDirectory) return [];
  try {
    return [...Deno.readDirSync(folder)].map(({ name }) => name)
      .filter((name) => !/^(\.|~\$)/.test(name) && fitsPattern(name, pattern))
      .sort(byFileName);
  } catch (error) {
    throw cannotRead(folder, error);
  }
}

function exportAt(folder: string, name: string): ExportFile {
  const path = pathFrom(folder, name);
  return {
    name,
    size: statOf(path)?.size ?? 0,
    stream: () => streamOfFile(path),
    arrayBuffer: () => Promise.resolve(readBytes(path, CSV_LIMIT_MIB).buffer),
  };
}

/** Deno's own stream hands each small read to another thread, which takes longer than the read. */
function streamOfFile(path: string): ByteStream {
  const file = Deno.openSync(path);
  const read = (): Promise<{ value?: Uint8Array }> => {
    const buffer = new Uint8Array(READ_BYTES);
    const length = file.readSync(buffer);
    return Promise.resolve(length === null ? {} : { value: buffer.subarray(0, length) });
  };
  return { getReader: () => ({ read, cancel: () => Promise.resolve(file.close()) }) };
}

/** One line on a terminal, redrawn as a long file goes by, and wiped at the end. */
class Progress {
  private readonly isWatched = Deno.stderr.isTerminal();
  private shown = "";

  show(file: string, rows: number): void {
    if (!this.isWatched || rows < PROGRESS_ROWS) return;
    const line = `reading ${oneLine(file).slice(-50)}: row ${figure(rows - rows % PROGRESS_ROWS)}`;
    if (line !== this.shown) emit(Deno.stderr, `\r${line}\x1b[K`);
    this.shown = line;
  }

  [Symbol.dispose](): void {
    if (this.shown) emit(Deno.stderr, "\r\x1b[K");
  }
}

// ── io/zone_offsets.ts ───────────────────────────────────────────────────────────────────────────
// Gives the offsets of time zones through `Temporal`, which Deno has and browsers may lack.

/** It knows every zone of the IANA database. `Intl` also knows a few names that have been withdrawn. */
function offsetsFromTemporal(name: string): ZoneOffsets | undefined {
  const offsets: ZoneOffsets = (instant) =>
    Temporal.Instant.fromEpochMilliseconds(instant).toZonedDateTimeISO(name).offsetNanoseconds /
    1e6;
  try {
    offsets(0);
    return offsets;
  } catch {
    return undefined;
  }
}

// ── io/baselines.ts ──────────────────────────────────────────────────────────────────────────────
// Works out the baselines from the past exports that the terms name.

/** The same file with its baselines, and with any fault in them among its findings. */
async function withBaselines(file: TermsFile): Promise<TermsFile> {
  const { terms, remarks, text } = file;
  if (terms.baselineEvidence.length === 0 || remarks.findings.length > 0) return file;
  const wanted = { measures: terms.measures.filter(({ recipe }) => recipe) };
  const { files, findings, counts } = await readEvidence(
    terms,
    dirname(remarks.file),
    terms.baselineEvidence,
    wanted,
  );
  const own = noRemarks(remarks.file);
  own.findings.push(...findings.map((finding) => ({ ...finding, path: "baseline_evidence" })));
  const measures = findings.length > 0
    ? []
    : settleBaselines(terms, counts, baselineDecimalsIn(text), own);
  const readings = [...counts.values()].map(({ reading }) => reading);
  const cautions = cautionsInWords(figureCautions([...counts.keys()], readings, files));
  own.warnings.push(...cautions.map((caution) => `baseline_evidence: ${caution}`));
  tellWarnings(own);
  const used = files.filter(({ file }) => measures.some(({ files }) => files.includes(file)));
  const copy = { ...file.copy, baselines: { measures, files: used } };
  const warnings = [...remarks.warnings, ...own.warnings];
  return { text, copy, terms: termsOf(copy), remarks: { ...own, warnings } };
}

// ── io/out_folder.ts ─────────────────────────────────────────────────────────────────────────────
// Opens and saves the OUT folder, whose files are all made from its history.

/** How each JSON record is made from the history. It has the Python kit's keys, and a few more. */
const RECORDS: Record<string, (standing: Standing) => JsonObject | undefined> = {
  "pending.json": ({ sheet }) =>
    sheet && {
      version: sheet.entry.version,
      entry: sheet.entry.hash,
      state: sheet.state,
      content: sheet.content,
      code: sheet.code,
    },
  "signoff.json": ({ counting, decided, consent }) =>
    counting && {
      version: decided?.version,
      entry: decided?.hash,
      state: counting.signature.state,
      content: counting.signature.content,
      signed_by: counting.signature.by,
      signed_at: counting.signature.on,
      relayed_by: counting.signature.email?.relayed_by,
      case_study: consent?.given,
    },
};

/** The folder's history, checked against its other files. A Python kit folder gains its first entry. */
async function openHistory(out: string, file?: TermsFile): Promise<History<PilotEvent>> {
  const { history, found } = await readOutFolder(out, outLayout());
  if (file?.terms.client) requireSameClient(history, file.terms.client);
  const hasRecords = Object.values(found).some(Boolean);
  if (history.entries.length > 0 || !file || !hasRecords) return history;

  return await adoptPythonKitFolder(out, history, found, file);
}

function outLayout(): OutLayout<PilotEvent> {
  const isSame = (a: unknown, b: unknown): boolean => canonicalJson(a) === canonicalJson(b);
  return {
    tool: "pilot",
    records: Object.keys(RECORDS),
    ownKeys: ["version", "entry", "content", "code", "relayed_by"],
    pages: [],
    // No record names a score, so only the report shows that one was cut from the history's end.
    witnesses: [{
      file: "pilot-report.md",
      fingerprint: /fingerprint of the record: ([0-9a-f]{16})\s*$/,
      claim: "gives a score",
    }],
    fits: (name, record, entries) => isSame(record, RECORDS[name](standingOf(entries))),
    wasAdopted: (name, record, first) =>
      first.event === "adopted" && isSame(record, first.found[name]),
  };
}

function documentFiles(name: string, report?: Report): OutFile[] {
  return report
    ? [[`${name}.md`, renderMarkdown(report)], [`${name}.html`, renderHtml(report)]]
    : [];
}

/** An interim report never replaces a final one: it goes beside it. */
function reportFiles(history: History<PilotEvent>): OutFile[] {
  const [first] = history.entries;
  const reports = new Map<string, number>();
  let hasFinal = first?.event === "adopted" && first.had_final_report;
  for (const entry of history.entries) {
    if (entry.event !== "score") continue;
    reports.set(hasFinal && !entry.final ? "pilot-interim" : "pilot-report", entry.seq);
    hasFinal ||= entry.final;
  }
  const lines = carriedLines(history);
  return [...reports].flatMap(([name, seq]) => documentFiles(name, pageWithRecord(lines, seq)));
}

function sheetFiles(history: History<PilotEvent>): OutFile[] {
  return documentFiles("pilot-terms", pageWithRecord(carriedLines(history)));
}

/** A sign-off in person needs no receipt. But once there is one, it follows every later decision. */
function receiptFiles({ entries }: History<PilotEvent>): OutFile[] {
  const decisions = entries.filter((entry) =>
    entry.event === "signoff" || entry.event === "withdrawal"
  );
  const latest = decisions.at(-1);
  if (!latest || !decisions.some(({ event, email }) => email || event === "withdrawal")) return [];
  return [["receipt.txt", receiptText(latest, standingOf(entries.slice(0, latest.seq)))]];
}

/** Writes the history, then each record, receipt and report that has changed, then `documents`. */
function save(out: string, history: History<PilotEvent>, documents: OutFile[]): string[] {
  const standing = standingOf(history.entries);
  const records = Object.entries(RECORDS).flatMap(([name, make]): OutFile[] => {
    const record = make(standing);
    return record ? [[name, indentedJson(record)]] : [];
  });
  const changed = [
    ...records,
    ...sheetFiles(history),
    ...receiptFiles(history),
    ...reportFiles(history),
  ]
    .filter(([name, text]) => textIfThere(join(out, name)) !== text);
  const files = [...new Map([...changed, ...documents])].map(([name, text]) =>
    [join(out, name), text] as const
  );
  return writeFiles([historyFile(history), ...files]);
}

// ── io/python_kit.ts ─────────────────────────────────────────────────────────────────────────────
// Takes in an OUT folder that the Python kit made.

const PYTHON_KIT_LABEL = "adopted from a folder of the Python kit, Pilot Scorecard 1.0";

/** Gives the empty `history` its first entry, made from the records that were `found` in the folder. */
async function adoptPythonKitFolder(
  out: string,
  history: History<PilotEvent>,
  found: Record<string, JsonObject | undefined>,
  file: TermsFile,
): Promise<History<PilotEvent>> {
  // The Python kit writes no pages. With one here, this is our own folder and its history is lost.
  const pages = [join(out, "pilot-terms.html"), join(out, "pilot-report.html")];
  const page = pages.find((path) => statOf(path));
  if (page) throw historyIsMissing(history, page);
  const signoff = found["signoff.json"];
  const report = textIfThere(join(out, "pilot-report.md"));
  return await extendHistory(history, file.terms.client, {
    event: "adopted",
    label: PYTHON_KIT_LABEL,
    found,
    signature: signoff && pythonKitSignature(signoff, file, join(out, "signoff.json")),
    had_final_report: signoff !== undefined && report !== undefined && !report.includes("INTERIM"),
  });
}

function pythonKitSignature(
  record: JsonObject,
  { terms, copy }: TermsFile,
  path: string,
): Signature {
  const { state, signed_by: by, signed_at: on, case_study } = record;
  if (state !== copy.state) {
    throw stale(
      "the terms changed after sign-off, and the Python kit kept no copy of them",
      "restore the signed file and run score or sheet, which keeps a copy; then amend it",
    );
  }
  const misfit = (what: string): Refusal => altered(`${path} does not fit the terms: ${what}`);
  if (typeof by !== "string" || foldName(by) !== foldName(terms.owner.name)) {
    throw misfit(`it is not signed by ${terms.owner.name}`);
  }
  const isTime = typeof on === "string" && /^\d{4}-\d\d-\d\dT\d\d:\d\d/.test(on);
  if (!isTime || asDay(on.slice(0, 16)) instanceof Unreadable) {
    throw misfit("signed_at is not a time");
  }
  if (typeof case_study !== "boolean") throw misfit("case_study is neither true nor false");
  if (case_study && !terms.caseStudyScope) {
    throw misfit("it records consent to a case study, but the terms do not ask for one");
  }
  return { ...copy, by, on, case_study };
}

// ── commands/next.ts ─────────────────────────────────────────────────────────────────────────────
// Chooses what comes next in a pilot, from where it stands.

function nextIsTerms(call: Call, { owner }: Terms): Next {
  return {
    text: `write the terms for ${owner.name} to sign, or add --draft to look at them first`,
    command: nextCommand(call, "sheet"),
  };
}

/** A mail can stand for the owner only if the terms have the address. */
function nextIsSigning(call: Call, { name, email }: Sender): Next {
  const send = `send ${join(outFolderOf(call), "pilot-terms.html")} to ${name}`;
  if (!email) return { text: `${send}, who then runs`, command: nextCommand(call, "approve") };
  const reply = besideInputs(call, "reply.eml");
  return {
    text: `${send}, save the reply as ${reply}, then a person runs`,
    command: nextCommand(call, "approve", "--email", reply),
  };
}

function nextInPilot(call: Call, standing: Standing): Next {
  const { counting, offered, scores } = standing;
  if (!counting) {
    if (offered) return nextIsSigning(call, termsOf(offered).owner);
    return { text: "write the terms for the owner to sign", command: nextCommand(call, "sheet") };
  }
  const final = scores.findLast(({ final }) => final);
  if (final) return nextAfterVerdict(call, counting.terms, final.verdict === "PASS");
  const results = argumentFor(call, "RESULTS");
  const { start, end, owner } = counting.terms;
  if (scores.length === 0) {
    return {
      text:
        `run the pilot from ${start} to ${end}, put its figures or exports in ${results}, then score it`,
      command: nextCommand(call, "score"),
    };
  }
  return {
    text: `send ${join(outFolderOf(call), "pilot-report.html")} to ${owner.name}. ` +
      `The pilot ends on ${end}; bring ${results} up to date then, or sooner, and score it again`,
    command: laterCommand(call, "score", ...call.has("as-signed") ? ["--as-signed"] : []),
  };
}

function nextAfterVerdict(call: Call, terms: Terms, hasPassed: boolean): Next {
  const { owner } = terms;
  const send = `send ${join(outFolderOf(call), "pilot-report.html")} to ${owner.name}`;
  if (!hasPassed) {
    return {
      text: `${send}, and settle the fee as it says. The pilot is over, so nothing else is due`,
    };
  }
  // The handover gets a folder of its own, because two tools cannot share an OUT folder.
  const folder = besideInputs(call, "handover");
  const register = join(folder, "handover.json");
  const today = carried(call, "today");
  return {
    text: `${send}. Before the work goes on, list what the client depends on`,
    command: statOf(register)
      ? kitCommand(call, "handover.ts", "scan", folder, ...today)
      : kitCommand(call, "import_register.ts", register, ...partiesAsFlags(terms), ...today),
  };
}

/** The importer starts a register from these, so that nobody types them again. */
function partiesAsFlags({ client, provider, owner, providerEmail }: Terms): string[] {
  const values = {
    "--client": client,
    "--provider": provider,
    "--owner": owner.name,
    "--owner-email": owner.email,
    "--provider-email": providerEmail,
  };
  return Object.entries(values).flatMap(([flag, value]) => value ? [flag, value] : []);
}

// ── commands/drafting.ts ─────────────────────────────────────────────────────────────────────────
// `init`, `schema` and `check`, which help to draft the terms and record nothing.

function init(call: Call): number {
  return writeBlanks(call, {
    fresh: Object.entries(TEMPLATES).map(([name, blank]) => [name, indentedJson(blank)]),
    next: (path) => ({
      text: `fill in ${path}, then check it`,
      command: nextCommand(call, "check"),
    }),
  });
}

function schema(call: Call): number {
  const [kind = "terms"] = call.args;
  if (!Object.hasOwn(SCHEMAS, kind)) {
    throw new Refusal(`there is no schema "${kind}"`, {
      hint: "run schema terms, or schema results",
    });
  }
  return printSchema(call, schemaDocument(`Pilot ${kind}`, SCHEMAS[kind]));
}

async function check(call: Call): Promise<number> {
  const { terms, copy, remarks } = await withBaselines(await readTermsFile(call.args[0]));
  const lines = terms.measures.filter(({ measured }) => measured && remarks.findings.length === 0)
    .map((measure) => `baseline of ${measure.name}: ${baselineInWords(measure, terms)}`);
  if (!call.has("json")) say(lines);
  const next = remarks.findings.length > 0 ? nextAfterErrors(call) : nextIsTerms(call, terms);
  const more = { baselines: copy.baselines, warnings: remarks.warnings, next };
  return reportFindings(call, "terms", remarks.findings, more);
}

function reportFindings(
  call: Call,
  what: string,
  errors: Finding[],
  more: JsonObject = {},
): number {
  const ok = errors.length === 0;
  const summary = `${what} ${ok ? "OK" : "NOT OK"}: ${errors.length} error(s)`;
  finish(call, { ok, errors, next: nextAfterErrors(call), ...more }, [
    ...errors.map(findingLine),
    summary,
  ], ok ? "good" : "bad");
  return ok ? EXIT.fine : EXIT.findings;
}

// ── commands/try.ts ──────────────────────────────────────────────────────────────────────────────
// `try`, which shows how the recipes read past exports, and records nothing.

/** `try` is run to find baselines, before the terms are complete. Only the recipes must be sound. */
async function tryRecipes(call: Call): Promise<number> {
  const [path, ...paths] = call.args;
  const { terms, remarks } = await readTermsFile(path);
  const hasRecipes = figuresOf(terms).some(({ recipe }) => recipe);
  const faults = remarks.findings.filter(({ code, path }) =>
    code === "P09" || !hasRecipes || path.endsWith(".direction")
  );
  if (faults.length > 0) return reportFindings(call, "terms", faults);
  if (!hasRecipes) {
    throw new Refusal(`${path} has no recipe to try`, { hint: 'give a measure a "recipe" first' });
  }
  const { counts, files, findings } = await readEvidence(terms, ".", paths);
  if (findings.length > 0) return reportFindings(call, "evidence", findings);

  const figures = [...counts.keys()];
  const readings = [...counts].map(([measure, count]) => readingWithInterval(measure, count));
  const cautions = cautionsInWords(figureCautions(figures, readings, files));
  tell(cautions.map((caution) => `warning: ${caution}`));
  const lines = figures.flatMap((measure, at) => triedInWords(measure, readings[at]));
  const asJson = (wanted: Measure[]): JsonObject[] =>
    figures.flatMap((measure, at) =>
      wanted.includes(measure) ? [triedAsJson(measure, readings[at])] : []
    );
  const measures = asJson(terms.measures);
  const guardrails = asJson(terms.guardrails);
  const json = {
    ok: true,
    measures,
    guardrails,
    evidence: files,
    cautions,
    warnings: remarks.warnings,
    next: {
      text: `put the baselines and targets in ${path}, then check it`,
      command: nextCommand(call, "check"),
    },
  };
  const summary =
    `tried ${counts.size} recipe(s) on ${files.length} file(s); no verdict, nothing recorded`;
  finish(call, json, [...lines, summary]);
  return EXIT.fine;
}

function triedInWords(measure: Measure, reading: Reading): string[] {
  const { value, met, why } = reading;
  const short = figureBeside(value ?? 0, Infinity).replaceAll(",", ""); // To be pasted into JSON.
  const details = [
    workingInWords(measure, reading),
    met && measure.baseline !== undefined &&
    `These rows already meet the target of ${
      targetInWords(measure)
    }, so meeting it in the pilot would prove no improvement.`,
  ];
  return [
    `${measure.name} (${measure.unit}): ${value === null ? `no figure, because ${why}` : short}`,
    ...details.filter(Boolean).map((detail) => `  ${detail}`),
  ];
}

function triedAsJson(
  { baseline }: Measure,
  { name, value, met, why, working }: Reading,
): JsonObject {
  const already_met = baseline === undefined ? undefined : met === true;
  return { name, value, already_met, why, period: working?.period, rows: working?.rows };
}

// ── commands/sheet.ts ────────────────────────────────────────────────────────────────────────────
// `sheet`, which writes the terms for the owner to read and sign.

async function sheet(call: Call): Promise<number> {
  const [path, out] = call.args;
  const today = todayOf(call);
  const file = await readTermsToOffer(path, out);
  const { terms, remarks: { findings, warnings } } = file;
  if (findings.length > 0) return reportFindings(call, "terms", findings);
  makeFolder(out);
  using _lock = lockFolder(out);
  const before = await openHistory(out, file);
  const standing = standingOf(before.entries);
  const signed = standing.counting?.signature.content === file.copy.content;
  const copy = signed && copyAsSigned(standing, file.copy) || file.copy;
  const why = whyVoid(standing, copy, now().slice(0, 10));
  const details = { asOf: asOf(today), voidBecause: why };
  if (call.has("draft")) return finishDraft(call, file, sheetOf(copy, standing, details));

  const salt = standing.offered ? standing.offered.salt : crypto.randomUUID();
  const code = await sheetCode(copy, standing, salt);
  const report = sheetOf(copy, standing, { ...details, code });
  const event = {
    event: "sheet",
    code,
    salt,
    ...copy,
    as_of: asOf(today),
    shown: renderLines(report),
  } as const;
  const history = await extendHistory(before, terms.client, event);
  const wrote = save(out, history, sheetFiles(history));

  const amendment = standing.counting !== undefined && !signed;
  if (why) tell(`warning: this amendment will not count, because ${why}`);
  const consent = amendment && !why && consentWarning(terms, standing);
  if (consent) tell(`warning: ${consent}`);
  if (copy.ignored_keys) {
    tell(`warning: ${ignoredKeysInWords(copy.ignored_keys)} Amend the terms to change that.`);
  }
  const leftovers = leftoverWarnings(history.entries, copy);
  tell(leftovers.map((warning) => `warning: ${warning}`));
  const signer = signerOf(standing, terms);
  const { name } = signer;
  const summary = signed
    ? `sheet written; ${name} has already signed these terms`
    : `${amendment ? "amended " : ""}sheet ready for ${name} to sign, code ${code}`;
  const json = {
    ok: true,
    code,
    signed,
    amendment,
    would_count: !why,
    baselines: copy.baselines,
    warnings: [...warnings, ...leftovers],
    wrote,
    next: signed ? nextInPilot(call, standing) : nextIsSigning(call, signer),
  };
  finish(call, json, [summary]);
  return EXIT.fine;
}

/** A draft has a name of its own, so that it never replaces the sheet that the owner was sent. */
function finishDraft(call: Call, { copy, remarks }: TermsFile, draft: Report): number {
  const [, out] = call.args;
  const files = documentFiles("pilot-draft", draft);
  const wrote = writeFiles(files.map(([name, text]) => [join(out, name), text] as const));
  const next = {
    text: `read ${join(out, "pilot-draft.html")}. When the terms are right, make the sheet to send`,
    command: nextCommand(call, "sheet"),
  };
  const { warnings } = remarks;
  const json = { ok: true, draft: true, baselines: copy.baselines, warnings, wrote, next };
  finish(call, json, ["draft written; it has no code, and nothing was recorded"]);
  return EXIT.fine;
}

/** Signed terms keep the baselines that were signed, so their past exports need not be there. */
async function readTermsToOffer(path: string, out: string): Promise<TermsFile> {
  const file = await readTermsFile(path);
  if (file.terms.baselineEvidence.length === 0 || file.remarks.findings.length > 0) return file;
  using _lock = lockIfThere(out);
  const { counting } = standingOf((await openHistory(out, file)).entries);
  return counting?.signature.content === file.copy.content ? file : await withBaselines(file);
}

// ── commands/signing.ts ──────────────────────────────────────────────────────────────────────────
// `approve` and `withdraw`, which ask for the owner's word and record it.

async function approve(call: Call): Promise<number> {
  const [path, out] = call.args;
  const file = await readTermsFile(path);
  const { remarks } = file;
  if (remarks.findings.length > 0) return reportFindings(call, "terms", remarks.findings);
  requirePerson();
  using _lock = lockIfThere(out);
  const before = await openHistory(out, file);
  const standing = standingOf(before.entries);
  const signer = signerOf(standing, file.terms);
  const mailPath = call.value("email");
  if (mailPath !== undefined) requireEmailAllowed(signer);
  const code = requireFreshSheet(standing, file.copy, mailPath !== undefined);
  const copy = copyAsOffered(standing, file.copy);
  const terms = termsOf(copy);
  const voidBecause = whyVoid(standing, copy, now().slice(0, 10));
  const sheet = renderLines(
    sheetOf(copy, standing, { code, asOf: asOf(todayOf(call)), voidBecause }),
  );

  const mail = mailPath === undefined ? undefined : openMail(mailPath);
  const word = mail
    ? await relayAgreement(mail, { signer, code, sheet, terms, isVoid: voidBecause !== undefined })
    : await inPerson(signer, sheet, "Sign these terms?");
  if ("problems" in word) return refuseMail(call, word.problems, code);
  const decision: Decision = { by: signer.name, on: now(), shown: word.shown, email: word.email };

  // The day may have changed while the person was reading, so the amendment is judged again.
  const why = whyVoid(standing, copy, decision.on.slice(0, 10));
  // Consent belongs to the terms that count. A void amendment cannot give it, but a no still ends it.
  const isAsked = !why && terms.caseStudyScope !== "";
  const case_study = isAsked && (mail ? word.caseStudy === true : await askConsent(terms));
  const endsConsent = why !== undefined && word.caseStudy === false && standing.consent?.given;
  const history = await extendHistory(before, terms.client, {
    event: "signoff",
    ...copy,
    ...decision,
    case_study,
    void_because: why,
    ends_consent: endsConsent ? true : undefined,
  });
  const effect = why
    ? `This amendment does not count, because ${why}.`
    : "These terms are now locked.";
  return finishDecision(call, { out, history, decision, mail }, effect, { counts: !why });
}

/** It needs only OUT, so that nothing in a draft of the terms can keep the owner from withdrawing. */
async function withdraw(call: Call): Promise<number> {
  const out = call.args[call.args.length - 1];
  requirePerson();
  using _lock = lockIfThere(out);
  // The Python kit kept no copy of the terms, so its folder can be opened only with them.
  const needsTerms = call.args.length === 2 && !statOf(join(out, HISTORY_FILE));
  const before = await openHistory(out, needsTerms ? await readTermsFile(call.args[0]) : undefined);
  const standing = standingOf(before.entries);
  const { terms } = requireSigned(standing, out);
  if (!standing.consent?.given) {
    const summary = "no consent is on record, so there is none to withdraw";
    finish(call, { ok: true, case_study: false, wrote: [], next: nextInPilot(call, standing) }, [
      summary,
    ]);
    return EXIT.fine;
  }
  const about = [
    `Case study of the pilot for ${terms.client}`,
    consentInWords(standing),
    "Withdrawing takes back that consent alone. The signed terms and any verdict stand.",
  ].map(oneLine);
  const mailPath = call.value("email");
  const mail = mailPath === undefined ? undefined : openMail(mailPath);
  const word = mail
    ? await relayWithdrawal(mail, terms.owner, about)
    : await inPerson(terms.owner, about, "Withdraw the consent?");
  if ("problems" in word) return reportFindings(call, "reply", mailFindings(call, word.problems));

  const decision: Decision = {
    by: terms.owner.name,
    on: now(),
    shown: word.shown,
    email: word.email,
  };
  const history = await extendHistory(before, terms.client, { event: "withdrawal", ...decision });
  const effect = standing.scores.length > 0
    ? "The report now says that consent is withdrawn. Copies that you have already sent do not."
    : "Any report from before is out of date: run score again.";
  return finishDecision(call, { out, history, decision, mail }, effect);
}

async function inPerson(owner: Sender, shown: string[], question: string): Promise<OwnersWord> {
  tell([...shown, ""]);
  await requireOwnerName(owner.name);
  await requireYes(question);
  return { shown };
}

/** Anything but a yes is a no, and stopping here leaves the sign-off standing. */
async function askConsent({ provider, caseStudyScope }: Terms): Promise<boolean> {
  const wish = `${provider} would like to publish a case study: ${caseStudyScope}`;
  tell(["", `A separate question. ${wish}`]);
  return isYes(await askLine("Do you consent? The sign-off stands either way. (yes/no)") ?? "");
}

interface Decided {
  out: string;
  history: History<PilotEvent>;
  decision: Decision;
  mail?: MailFile;
}

function finishDecision(
  call: Call,
  decided: Decided,
  effect: string,
  more: JsonObject = {},
): number {
  const { out, history, mail, decision: { by, email } } = decided;
  const wrote = [...keepMail(out, mail, email), ...save(out, history, [])];
  const entry = history.entries[history.entries.length - 1];
  const standing = standingOf(history.entries);
  const case_study = standing.consent?.given;
  const next = nextInPilot(call, standing);
  const fingerprint = fingerprintOf(entry);
  const keep = email ? `Send receipt.txt to ${by}, to keep.` : `${by}: keep the fingerprint below.`;
  const summary = `${entryInWords(entry)}; fingerprint ${fingerprint}`;
  finish(call, { ok: true, ...more, case_study, fingerprint, wrote, next }, [
    effect,
    keep,
    summary,
  ]);
  return EXIT.fine;
}

// ── commands/mails.ts ────────────────────────────────────────────────────────────────────────────
// The owner's word by mail: `parse`, and what the gate asks of the person who relays it.

/** What the gate has settled. */
interface OwnersWord {
  shown: string[];
  email?: RelayedMail;
  /** What a mail says about a case study, if it says anything. */
  caseStudy?: boolean;
}

interface MailProblems {
  problems: string[];
}

/** The sheet that a mail answers. */
interface Offered {
  signer: Sender;
  code: string;
  sheet: string[];
  terms: Terms;
  isVoid: boolean;
}

const NO_AGREEMENT =
  "outside what it quotes, the mail does not say that the owner agrees to the sheet's code";

/** What the relayer may leave undecided, and the words for each meaning. */
const MATTERS = { terms: "the terms", study: "the case study" } as const;
const MEANING_WORDS: Record<Meaning, string> = {
  agrees: "agreement to the terms",
  consents: "yes to a case study",
  declines: "no to a case study",
};

function mailFindings(call: Call, problems: string[]): Finding[] {
  const path = call.value("email") ?? "";
  return problems.slice(0, 20).map((message) => ({ code: "R04", path, message }));
}

/** `judging` is the command by which a person can record the mail all the same. */
function refuseMail(
  call: Call,
  problems: string[],
  code: string,
  more: JsonObject = {},
  judging?: string,
): number {
  const send_back = "Thank you. I have recorded nothing yet, because I want to be sure that the " +
    "terms are right for you. If you would like anything changed, tell me and I will send new ones. " +
    `If you are happy with them, could you reply with the sentence "I agree to code ${code}"?`;
  const findings = mailFindings(call, problems);
  const next = nextAfterRefusedMail(send_back, judging);
  return reportFindings(call, "reply", findings, { send_back, ...more, next });
}

/** Checks a mail against the latest sheet, with no gate, and records nothing. */
async function parse(call: Call): Promise<number> {
  const [named] = call.args;
  const mailPath = call.value("email");
  if (mailPath === undefined) {
    throw new Refusal("the owner's mail is missing", { hint: "add --email FILE" });
  }
  const out = statOf(named)?.isDirectory ? named : dirname(named);
  const standing = standingOf((await openHistory(out)).entries);
  const { offered } = standing;
  if (!offered) {
    throw stale(`there is no sheet with a code in ${out}`, "write one first", ["sheet"]);
  }
  const code = requireFreshSheet(standing, offered, true);
  const terms = termsOf(offered);
  const agreement = readAgreement(openMail(mailPath), signerOf(standing, terms), code);
  const { meanings, lines } = agreement;

  const problems = [...agreement.problems];
  if (problems.length === 0 && !meanings.has("agrees")) problems.push(NO_AGREEMENT);
  const unread = unreadLines(lines);
  if (problems.length > 0) return refuseMail(call, problems, code, unread.json);
  const command = nextCommand(call, "approve", "--email", mailPath);
  const hedges = markedLines(lines).map((line) =>
    `${excerpt(line)} may limit the agreement. A person can judge that by running approve --email`
  );
  if (hedges.length > 0) return refuseMail(call, hedges, code, unread.json, command);
  const case_study = meanings.has("consents") && terms.caseStudyScope !== "";
  const next = { text: "to record the sign-off, a person runs", command };
  finish(call, { ok: true, errors: [], code, case_study, ...unread.json, next }, [
    ...unread.text,
    `reply OK: it agrees to code ${code}, ${case_study ? "with" : "without"} a case study`,
  ], "good");
  return EXIT.fine;
}

async function relayAgreement(
  mail: MailFile,
  offered: Offered,
): Promise<OwnersWord | MailProblems> {
  const { signer, code, sheet } = offered;
  const { meanings, problems, lines, quotedMeanings } = readAgreement(mail, signer, code);
  if (problems.length > 0) return { problems };
  if (![...meanings, ...quotedMeanings].includes("agrees")) return { problems: [NO_AGREEMENT] };

  const shown = [...sheet, "", mailTitle(signer), ...mailInWords(mail, lines)];
  tell(shown);
  const inQuote = quotedMeanings.map((meaning) => MEANING_WORDS[meaning]);
  const takesQuote = inQuote.length > 0 && await askIfTypedIntoQuote(signer, listInWords(inQuote));
  const said = new Set([...meanings, ...takesQuote ? quotedMeanings : []]);
  if (!said.has("agrees")) throw notConfirmed(NO_AGREEMENT);
  const left = !needsJudgement(lines)
    ? []
    : await askWhatToLeave('"terms" or "case study"', mattersIn);
  if (left.includes(MATTERS.terms)) throw notConfirmed("you left the terms undecided");

  // Doubt about the case study counts as a no.
  const declines = said.has("declines") || left.includes(MATTERS.study);
  const caseStudy = declines ? false : said.has("consents") || undefined;
  const reading = `Read as: ${agreementInWords(offered, caseStudy)}`;
  tell([reading, ""]);
  const email: RelayedMail = {
    ...await vouchForMail(mail, signer, "record that these terms are signed"),
    not_read: lines.others,
    left_undecided: left.length > 0 ? left : undefined,
    from_quote: takesQuote ? inQuote : undefined,
  };
  return { shown: [...shown, reading], email, caseStudy };
}

function mattersIn(typed: string): string[] | undefined {
  if (/\b(terms|all)\b/i.test(typed)) return [MATTERS.terms];
  return /\b(case.study|consent)\b/i.test(typed) ? [MATTERS.study] : undefined;
}

function agreementInWords({ terms, isVoid }: Offered, caseStudy?: boolean): string {
  if (isVoid && caseStudy === false) return "agreement, and the end of any case-study consent.";
  if (isVoid) return "agreement. It leaves case-study consent as it was.";
  const consents = caseStudy === true && terms.caseStudyScope !== "";
  return `agreement, ${consents ? "with" : "without"} consent to a case study.`;
}

/** Any mail from the owner will do, since doubt must never keep a consent alive. */
async function relayWithdrawal(
  mail: MailFile,
  owner: Sender,
  about: string[],
): Promise<OwnersWord | MailProblems> {
  const stranger = whyNotFrom(mail, owner);
  if (stranger) {
    return { problems: [`${stranger}. If the owner wrote it, paste its text without the headers`] };
  }
  if (mail.text.trim() === "") return { problems: ["the mail is empty"] };
  const split = splitMail(mail.lines);
  const lines = { ...emptyReading(split), others: split.own };
  const shown = [...about, "", mailTitle(owner), ...mailInWords(mail, lines)];
  tell(shown);
  const relayed = await vouchForMail(mail, owner, "record it as a withdrawal of the consent");
  return { shown, email: { ...relayed, not_read: split.own } };
}

function mailTitle({ name, email }: Sender): string {
  return oneLine(phrase([`THE MAIL, SAID TO BE FROM ${name}`, email && `<${email}>`]));
}

// ── commands/scoring.ts ──────────────────────────────────────────────────────────────────────────
// `score`, which gives the verdict and writes the report.

async function score(call: Call): Promise<number> {
  const [path, resultsPath, out] = call.args;
  const today = todayOf(call);
  const asSigned = call.has("as-signed");
  const file = await readTermsFile(path, PYTHON_KIT_MAX_DAYS);
  using _lock = lockIfThere(out);
  const before = await openHistory(out, file);
  const standing = standingOf(before.entries);
  const signed = asSigned ? standing.counting?.signature : copyAsSigned(standing, file.copy);
  const faults = findingsForScore(signed ?? file.copy, path, standing);
  if (faults.length > 0) return reportFindings(call, "terms", faults);
  const version = requireSigned(standing, out);
  const { terms } = version;
  const isSigned = isSignedVersion(standing, file.copy);
  if (!isSigned && !asSigned) {
    throw stale(
      "the terms changed after sign-off",
      "restore the signed terms, or have the owner sign a new sheet. To score by the signed terms",
      ["score", "--as-signed"],
    );
  }

  const remarks = noRemarks(resultsPath);
  const folder = dirname(resultsPath);
  const written = readJsonFile(resultsPath);
  const expand = (patterns: string[]): Listing => expandPatterns(folder, patterns);
  const results = readResults(written, remarks, terms, standing.versions, today, expand);
  tellWarnings(remarks);
  if (remarks.findings.length > 0) return reportFindings(call, "results", remarks.findings);
  const days = { today, recordedOn: now().slice(0, 10) };
  const workOut = workOutFrom(folder, results.evidence, terms);
  const assessment = await assess(standing, version, results, days, workOut);
  if (Array.isArray(assessment)) return reportFindings(call, "results", assessment);

  const history = await extendHistory(before, terms.client, {
    event: "score",
    ...assessment,
    judged_on: today,
    as_of: asOf(today),
    notes: results.notes,
    unsigned_change: !isSigned,
    terms_version: version.number,
    ...copyIn(version.signature),
  });
  const wrote = save(out, history, []);
  const leftovers = leftoverWarnings(history.entries);
  tell(leftovers.map((warning) => `warning: ${warning}`));
  const warnings = [...file.remarks.warnings, ...remarks.warnings, ...leftovers];
  return finishScore(call, standingOf(history.entries), { warnings, wrote });
}

/**
 * Runs the recipes over the evidence files that the results list. Another version of the terms may be
 * unable to read them, in another encoding for one, and that must not hold up the version that counts.
 */
function workOutFrom(folder: string, paths: string[], counting: Terms): WorkOut {
  return async (terms, lastDay) => {
    try {
      return await readEvidence(terms, folder, paths, { until: lastDay });
    } catch (error) {
      if (terms === counting || !(error instanceof Refusal)) throw error;
      return { counts: new Map(), files: [], findings: [evidenceFinding(error.message)] };
    }
  };
}

function finishScore(call: Call, standing: Standing, more: JsonObject): number {
  const score = standing.scores[standing.scores.length - 1];
  const { verdict, final, met, needed, terms_version } = score;
  const { terms } = standing.versions[terms_version - 1];
  const cautions = cautionsInWords(cautionsOf(score, standing));
  tell(cautions.map((caution) => `warning: ${caution}`));
  const loss = lossOf(score, terms, standing);
  const alerts = alertsOf(score, terms, loss);
  const lines = figuresOf(terms).map((measure, at) => {
    const reading = readingsOf(score)[at];
    const status = statusOf(measure, reading, score).toLowerCase();
    const result = reading.why ?? resultInWords(measure, reading);
    const against = `${goalOf(measure).toLowerCase()} ${targetInWords(measure)}`;
    const line = `${status}: ${measure.name} (${measure.unit}): ${result}; ${against}`;
    const proviso = provisoInWords(measure, reading);
    return proviso ? `${line}. ${proviso}` : line;
  });
  const asJson = (readings: Reading[], key: string): JsonObject[] =>
    readings.map(({ name, value, met, why, pace, working }) => ({
      name,
      value,
      [key]: met,
      why,
      pace,
      rows: working?.rows,
    }));
  const json = {
    verdict,
    final,
    met,
    needed,
    measures: asJson(score.measures, "met"),
    guardrails: asJson(score.guardrails, "held"),
    fee: score.fee,
    case_study: standing.consent?.given,
    evidence: score.evidence,
    versions: score.versions
      .map((verdict, at) => ({ version: at + 1, verdict, counts: at + 1 === terms_version })),
    alerts,
    cautions,
    fingerprint: fingerprintOf(score),
    ...more,
    next: nextInPilot(call, standing),
  };
  const isPassing = verdict === "PASS" || verdict === "INTERIM, on track";
  const tone = verdict === "FAIL" ? "bad" : isPassing && alerts.length === 0 ? "good" : "warn";
  finish(call, json, [
    ...lines,
    `the owner can check the report with ${checkerPlace()}`,
    ...alerts.map((alert) => `important: ${alert}`),
    `fee: ${settlementInWords(score, terms).join(". ")}`,
    verdictLine(score),
  ], tone);
  return isPassing ? EXIT.fine : EXIT.findings;
}

// ── commands/history.ts ──────────────────────────────────────────────────────────────────────────
// `history`, which lists and checks the record.

async function historyCommand(call: Call): Promise<number> {
  const [out] = call.args;
  using _lock = lockIfThere(out);
  const history = await openHistory(out);
  if (history.entries.length === 0) {
    throw stale(
      `there is no history in ${out}`,
      "write the first sheet, which starts the history",
      ["sheet"],
    );
  }
  const entries = history.entries.map((entry) => {
    const { seq, at, event } = entry;
    return { seq, at, event, summary: entryInWords(entry), fingerprint: fingerprintOf(entry) };
  });
  const lines = entries.map(({ seq, at, summary, fingerprint }) =>
    `${seq}. ${at.slice(0, 16).replace("T", " ")} [${fingerprint}] ${summary}`
  );
  return showHistory(call, history, {
    lines,
    entries,
    next: nextInPilot(call, standingOf(history.entries)),
  });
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

// ── lib/checker_place.ts ─────────────────────────────────────────────────────────────────────────
// Tells a provider where the client's checker is.

/** It lies beside the tool, unless the tool was copied out of the kit alone. */
function checkerPlace(): string {
  const path = kitPath("verify.html");
  return statOf(path) ? path : "verify.html, at the top of the kit";
}

// ── lib/json_file.ts ─────────────────────────────────────────────────────────────────────────────
// Reads a JSON file that a user wrote. It stands apart because `json.ts` also runs in a browser.

function readJsonFile(path: string, limitMiB: number = JSON_LIMIT_MIB): unknown {
  return parseJson(decodeText(readBytes(path, limitMiB), path), path);
}

// ── main.ts ──────────────────────────────────────────────────────────────────────────────────────

const COMMON_FLAGS = "--json --today DATE";

const COMMANDS: Record<string, Command> = {
  init: { args: "FOLDER", flags: "--json", run: init },
  schema: { args: "[KIND]", flags: "--json", run: schema },
  check: { args: "TERMS", flags: COMMON_FLAGS, run: check },
  try: { args: "TERMS EXPORT...", flags: COMMON_FLAGS, run: tryRecipes },
  sheet: { args: "TERMS OUT", flags: `--draft ${COMMON_FLAGS}`, run: sheet },
  parse: { args: "OUT", flags: `--email FILE ${COMMON_FLAGS}`, run: parse },
  approve: { args: "TERMS OUT", flags: `--email FILE ${COMMON_FLAGS}`, run: approve },
  score: { args: "TERMS RESULTS OUT", flags: `--as-signed ${COMMON_FLAGS}`, run: score },
  withdraw: { args: "[TERMS] OUT", flags: `--email FILE ${COMMON_FLAGS}`, run: withdraw },
  history: { args: "OUT", flags: `--receipt FINGERPRINT ${COMMON_FLAGS}`, run: historyCommand },
};

/** @internal */
export {
  assess,
  checksumOfPage,
  countEvidence,
  Csv,
  CsvFault,
  CsvSplitter,
  intervalOf,
  judge,
  KNOWN_KEYS,
  noRemarks,
  offsetsFromTemporal,
  openWorkbook,
  readAgreement,
  readPastedMail,
  readResults,
  readTerms,
  readWholeTime,
  rowsOfSheet,
  TimeReader,
  TimeZone,
};

const TOOL: Tool = {
  name: "pilot.ts",
  help: HELP,
  commands: COMMANDS,
  usualNames: { TERMS: "pilot.json", RESULTS: "results.json", OUT: "out" },
};

if (import.meta.main) {
  TimeZone.quickSource = offsetsFromTemporal;
  Deno.exit(await runTool(TOOL, Deno.args));
}
