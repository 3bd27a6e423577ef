/** Handles users' text: decodes it, keeps it from steering whatever shows it, and judges it once. */
import { Refusal } from "./errors.ts";

export const MIB = 1024 * 1024;

export function decodeText(bytes: Uint8Array, path: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Refusal(`${path} is not UTF-8 text`, { hint: "save it as UTF-8 and try again" });
  }
}

/** Whether a file's name is that of a PDF or of a word processor's document, and not of plain text. */
export function isDocumentFile(path: string): boolean {
  return /\.(pdf|docx?|odt|pages|rtf)$/i.test(path);
}

/** Characters that move the cursor, start an escape sequence or reorder what is shown. */
// deno-lint-ignore no-control-regex
export const CONTROLS = /[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]+/g;

/** Users' text on one line, so that it can neither steer a terminal nor forge a line of output. */
export function oneLine(text: string): string {
  return text.replace(CONTROLS, " ");
}

/** Each line made safe, and ended with a line break. */
export function linesOf(text: string | readonly string[]): string {
  const lines = typeof text === "string" ? [text] : text;
  return [...lines.map(oneLine), ""].join("\n");
}

/** Judges each distinct value once. A file repeats the same few names and phrases in every row. */
export function onceForEach<T, Value = string>(judge: (value: Value) => T): (value: Value) => T {
  const judged = new Map<Value, T>();
  return (value) => {
    if (!judged.has(value)) judged.set(value, judge(value));
    return judged.get(value) as T;
  };
}
