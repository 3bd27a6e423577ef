/** Tells the owner's own lines of a mail from its headers and from the history that it quotes. */
import { isHedged } from "./hedges.ts";
import { foldName } from "./names.ts";

export interface Sender {
  name: string;
  email: string;
}

/** A mail, whether it was pasted into a file or saved whole. */
export interface Mail {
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
export interface Quote {
  /** The line where it starts, such as "On Tuesday, Sam wrote:". */
  opening: string;
  /** The lines below that one, without their `>` marks. */
  below: string[];
}

/** Every line of a mail that is not blank is in one of these. */
export interface SplitMail {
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
export function tidyLines(text: string): string[] {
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
export function readPastedMail(text: string): Mail {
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
export function readSentTime(written: string = ""): number | undefined {
  const text = written.slice(0, LONGEST_OPENING).replace(/\(.*\)| at(?= )/g, "").trim();
  const hasMonth = /\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)/i.test(text);
  if (!hasMonth || !/\b\d{4}\b/.test(text)) return undefined;
  // With no time of day, it is older only than what came on a later day.
  const sentMs = Date.parse(/\d:\d\d/.test(text) ? text : `${text} 23:59`);
  return Number.isNaN(sentMs) ? undefined : sentMs;
}

/** What is wrong with the sender that the mail's headers name, if anything is. */
export function whyNotFrom({ from, isAutomatic }: Mail, owner: Sender): string | undefined {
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
export function splitMail(lines: string[]): SplitMail {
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
export function quotedLines({ quotes }: SplitMail): string[] {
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
