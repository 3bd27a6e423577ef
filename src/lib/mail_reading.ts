/**
 * Keeps account of which lines of a mail were read, and of who judged the rest.
 *
 * No list of words can tell a courtesy from a condition, so nothing here tries to. Each tool reads
 * the lines that have its grammar, and a person judges all the others.
 */
import { isHedged } from "./hedges.ts";
import { type Quote, quotedLines, type SplitMail } from "./mail.ts";
import { listInWords } from "./words.ts";

/** How a tool has read the lines of a mail. */
export interface MailReading {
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
export interface RelayedMail {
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
export function emptyReading(mail: SplitMail): MailReading {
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
export function markedLines({ others, pointed }: MailReading): string[] {
  return others.filter((line) => pointed.has(line) || isHedged(line));
}

/** Whether the gate must ask if any line changes an answer. */
export function needsJudgement({ others, doubtsInQuote }: MailReading): boolean {
  return others.length + doubtsInQuote.size > 0;
}

/** What `parse` gives of the lines that it did not read, as JSON and as text. */
export function unreadLines(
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
export function judgementInWords(mail: RelayedMail): string[] {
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
