/** Reads JSON strictly, and names the line of a fault. */
import { causeOf, Refusal } from "./errors.ts";

export const JSON_LIMIT_MIB = 32;
const JSON_LIMIT_DEPTH = 64;

export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** No message quotes a value from the file, which may hold a secret. */
export function parseJson(text: string, path: string): unknown {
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
export function endOfJsonText(text: string, start: number): number {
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
export function indentedJson(value: unknown): string {
  return JSON.stringify(value, null, 2) + "\n";
}

/**
 * The keys that any object may carry for its author's own use. No tool reads them. It is a function
 * because a tool's schema needs it before the constants of `lib/` exist.
 */
export function freeKeys(): RegExp {
  return /^(\$schema|notes?|x_.*)$/s;
}
