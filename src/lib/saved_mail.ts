/** Reads a mail that was saved whole, as an `.eml` file (RFC 5322, and MIME from RFC 2045 on). */
import { Refusal, tooLarge } from "./errors.ts";
import { isHedged } from "./hedges.ts";
import { textOfHtml } from "./html_text.ts";
import { type Mail, readSentTime, tidyLines } from "./mail.ts";
import { MIB } from "./text.ts";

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
export function isMailSource(bytes: Uint8Array, path: string): boolean {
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

export function readSavedMail(bytes: Uint8Array, path: string): Mail {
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
