/** The gate for a mail: what the person who relays it is shown, is asked, and leaves on record. */
import { dirname, join } from "node:path";
import { isBlank } from "./blanks.ts";
import { Refusal, tooLarge } from "./errors.ts";
import { makeFolder, readBytes, writeFiles } from "./files.ts";
import { ask, askYesOrNo, isNo, isYes, notConfirmed, requireYes } from "./gate.ts";
import { sha256 } from "./hashes.ts";
import { type Mail, readPastedMail, type Sender } from "./mail.ts";
import { type MailReading, markedLines, type RelayedMail } from "./mail_reading.ts";
import type { Next } from "./next.ts";
import { isMailSource, readSavedMail } from "./saved_mail.ts";
import { tell } from "./terminal.ts";
import { decodeText, isDocumentFile, MIB, oneLine } from "./text.ts";
import { counted } from "./words.ts";

export const REPLY_LIMIT_MIB = 2;

/** A saved mail may carry pictures and attachments beside its text. */
const SAVED_MAIL_LIMIT_MIB = 25;

export interface MailFile extends Mail {
  /** What the history keeps: a pasted mail as it is, and of a saved one its headers and text. */
  text: string;
  /** The whole file, if it is a saved mail. */
  source?: Uint8Array<ArrayBuffer>;
}

export function openMail(path: string): MailFile {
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
export function nextAfterRefusedMail(sendBack: string, judging?: string): Next {
  if (judging === undefined) return { text: `send back: ${sendBack}` };
  const text = "if that limits an answer, ask the owner about it. If not, a person runs";
  return { text, command: judging };
}

/** Accounts for every line of the mail, with the lines that hedge first. */
export function mailInWords(mail: Mail, reading: MailReading): string[] {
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
export function askIfTypedIntoQuote(owner: Sender, answers: string): Promise<boolean> {
  tell(`The quoted part of the mail holds these answers: ${answers}`);
  return askYesOrNo(`Did ${owner.name} type that into the quote, as an answer in this mail?`);
}

/**
 * Asks whether the lines that were not read change an answer, and gives what to leave undecided.
 * `what` says what may be typed, and `read` gives undefined for anything else.
 */
export async function askWhatToLeave<T>(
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
export async function vouchForMail(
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
export function keepMail(out: string, mail?: MailFile, relayed?: RelayedMail): string[] {
  if (!mail?.source || !relayed?.file) return [];
  const path = join(out, relayed.file);
  makeFolder(dirname(path));
  return writeFiles([[path, mail.source]]);
}
