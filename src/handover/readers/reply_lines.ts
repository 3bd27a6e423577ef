/** The grammar of one line of a reply: numbers, a system's name or "all", and then a word. */
import { INVISIBLE, isBlank } from "../../lib/blanks.ts";
import { isHedged } from "../../lib/hedges.ts";
import { foldName } from "../../lib/names.ts";
import { type Option, OPTION_WORDS, TAKEN_OFF_MEANINGS, TOPICS } from "../model/gaps.ts";
import { CHOICE_LABELS, labelsFor } from "../model/labels.ts";
import { type Choice, type ReplyWord, type Scope, STOP_USING } from "../model/replies.ts";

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
export const WORD = `(?:${[PHRASE, ...OPTION_WORDS, "recommended"].join("|")})`;
const NUMBER = "(?:items? ?|no\\. ?|q)?#?\\d{1,9}";
const RANGE = `${NUMBER}(?: ?(?:-|to) ?${NUMBER})?`;
export const NUMBERS = `${RANGE}(?: ?(?:, ?and|,|and|&) ?${RANGE})*`;

/** Numbers, a mark, and a word, which may be typed into the sheet's blank or be missing from it. */
const NUMBERED_ANSWER = new RegExp(
  `\\(?(${NUMBERS})(?!\\d)( ?[:.)=-]{0,2}) ?(_*) ?((?:${PHRASE})(?![a-z])|(?!and\\b|${NUMBER})[a-z]+)?_*`,
  "iy",
);

/** A name, a mark, and one of our words or an empty blank. */
export const NAMED_ANSWER = new RegExp(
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
export function plainLine(line: string): string {
  return line.replace(/[^\S ]/g, " ").replace(INVISIBLE, "")
    .replace(/[\uff10-\uff19]/g, (wideDigit) => wideDigit.normalize("NFKC"))
    .replace(/[\u2010-\u2015\u2212\uff0d]/g, "-").replace(/\uff1a|[-=]>|\u2192/g, ":")
    .replace(/[*`"\u201c\u201d\u00b7\u2022\u2023\u25aa\u25cf\u25e6]|\B['\u2018]|['\u2019]\B/g, " ")
    .replace(/ {2,}/g, " ").trim();
}

/** The same for every way in which an owner may type a system's name. */
export function nameKey(name: string): string {
  return foldName(plainLine(name));
}

/** Gives each system's name by its `nameKey`. A reply of numbers alone never asks for them. */
export type SystemNames = () => Map<string, string>;

/** The choices of one answer, and where on the line it ends. */
interface ReadAnswer {
  choices: Choice[];
  end: number;
}

export function matchAt(pattern: RegExp, line: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(line);
}

/**
 * The choices on a plain line, or the place in it from which it is anything else.
 */
export function readLine(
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

export const ONLY_NUMBERS = new RegExp(`^\\(?${NUMBERS}\\)?$`, "i");

export function readNamedAnswer(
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
export function withWordsAsWritten(choices: Choice[], written: string): Choice[] {
  const plain = choices.at(-1)?.words;
  if (plain === undefined) return choices;
  const pieces = written.split(SAYS_FAILED);
  const rest = pieces.slice(-plain.split(SAYS_FAILED).length).join("");
  const words = pieces.length > 1 ? wordsAfterMark(rest) : plain;
  return choices.map((choice) => choice.words === undefined ? choice : { ...choice, words });
}

export function isKnownWord(word: string | undefined): word is ReplyWord {
  return word === "recommended" || word === STOP_USING ||
    OPTION_WORDS.some((known) => known === word);
}
