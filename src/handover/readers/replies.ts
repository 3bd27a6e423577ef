/** Reads the choices in a typed reply or in a mail, and sets aside every line that is none. */
import { isHedged } from "../../lib/hedges.ts";
import { type Mail, quotedLines, splitMail, whyNotFrom } from "../../lib/mail.ts";
import { emptyReading, type MailReading } from "../../lib/mail_reading.ts";
import { nearest } from "../../lib/slips.ts";
import { excerpt } from "../../lib/words.ts";
import { isSameName } from "../model/register.ts";
import {
  type Choice,
  MAX_REPLY_ERRORS,
  type Questions,
  type ReplyError,
} from "../model/replies.ts";
import {
  cutAround,
  isFilledBlank,
  looksLikeAnswer,
  pointsAtItem,
  unknownNameIn,
  unwrap,
  withoutSheetFooter,
} from "./mailed_lines.ts";
import {
  isKnownWord,
  nameKey,
  plainLine,
  readLine,
  type SystemNames,
  withWordsAsWritten,
} from "./reply_lines.ts";

interface Reading {
  choices: Choice[];
  errors: ReplyError[];
}

export interface MailedReading extends Reading {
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
export function readTypedReply(text: string, questions: Questions): Reading {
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
export function readMailedReply(mail: Mail, questions: Questions, readAs?: string): MailedReading {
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
