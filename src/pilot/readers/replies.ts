/**
 * Reads the owner's mail as an agreement to the terms. A sentence counts only when the whole of it
 * fits one of the forms below. Its punctuation is dropped first, apart from a question mark, and the
 * sheet's code is written as "#".
 */
import { isHedged } from "../../lib/hedges.ts";
import { type Mail, quotedLines, type Sender, splitMail, whyNotFrom } from "../../lib/mail.ts";
import { emptyReading, type MailReading } from "../../lib/mail_reading.ts";
import { foldName } from "../../lib/names.ts";
import { excerpt } from "../../lib/words.ts";
import { keysOf } from "../model/recipe.ts";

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

export type Meaning = keyof typeof SENTENCES;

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

export function readAgreement(mail: Mail, owner: Sender, code: string): Agreement {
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
