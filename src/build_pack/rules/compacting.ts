/** Writes a statement's tokens in as few characters as will mean the same. */
import { closes, opens } from "../readers/tokens.ts";

export function compacted(tokens: string[]): string {
  const statement = isPlainFunction(tokens) ? asArrow(tokens) : tokens;
  const short = withShortValues(withoutSpareMarks(withJoinedDeclarations(statement)));
  const wouldMerge = (before: string, after: string): boolean =>
    /^([\w$/] [\w$]|\+ \+|- -|\/ \/)$/.test(`${before.at(-1)} ${after[0]}`);
  return short.map((text, at) => at > 0 && wouldMerge(short[at - 1], text) ? ` ${text}` : text)
    .join("");
}

/** Whether a statement declares a function that an arrow function can stand in for. */
export function isPlainFunction(tokens: string[]): boolean {
  return /^(async )?function [\w$]/.test(tokens.slice(0, 3).join(" ")) &&
    !tokens.some((text) => text === "this" || text === "arguments");
}

/** The places of the tokens that no bracket encloses. A bracket is outside its own pair. */
function outermostIn(tokens: string[]): number[] {
  let depth = 0;
  return tokens.flatMap((text, at) => {
    depth -= Number(closes(text));
    const places = depth === 0 ? [at] : [];
    depth += Number(opens(text));
    return places;
  });
}

/** `function a(b) { return c; }` becomes `let a = (b) => c;`. */
function asArrow(tokens: string[]): string[] {
  const keywordAt = tokens.indexOf("function");
  const bodyAt = outermostIn(tokens).at(-2)!;
  const body = tokens.slice(bodyAt);
  const value = body.slice(2, -2);
  const isOneValue = body[1] === "return" && value.length > 0 &&
    outermostIn(value).every((at) => value[at] !== ";" && value[at] !== ",");
  const result = value[0] === "{" ? ["(", ...value, ")"] : value;
  const head = [...tokens.slice(0, keywordAt), ...tokens.slice(keywordAt + 2, bodyAt)];
  return ["let", tokens[keywordAt + 1], "=", ...head, "=>", ...isOneValue ? result : body, ";"];
}

/** `const a = 1; const b = 2;` becomes `let a = 1, b = 2;`. No checked source assigns to a `const`. */
function withJoinedDeclarations(tokens: string[]): string[] {
  const short: string[] = [];
  /** For each open bracket, whether the statement within it is a declaration. */
  const declaring = [false];
  const isDeclaration = (at: number): boolean =>
    /^(const|let)$/.test(tokens[at]) && !tokens[at - 1]?.endsWith(".") &&
    /^[\w$[{]/.test(tokens[at + 1]);
  for (const [at, text] of tokens.entries()) {
    if (closes(text)) declaring.pop();
    const depth = declaring.length - 1;
    if (opens(text)) declaring.push(false);
    if (text === ";" && !isDeclaration(at + 1)) declaring[depth] = false;
    if (!isDeclaration(at)) short.push(text);
    else if (declaring[depth]) short[short.length - 1] = ",";
    else short.push("let");
    declaring[depth] ||= isDeclaration(at);
  }
  return short;
}

/** Drops the last semicolon of a block, and the brackets of an arrow function's only parameter. */
function withoutSpareMarks(tokens: string[]): string[] {
  const spare = new Set<number>();
  const starts: number[] = [];
  let afterLoopHead = -1;
  for (const [at, text] of tokens.entries()) {
    const start = closes(text) ? starts.pop()! : NaN;
    if (opens(text)) starts.push(at);
    // A semicolon straight after a loop's head is its whole body, and must stay.
    if (/^(for|while)$/.test(tokens[start - 1])) afterLoopHead = at + 1;
    if (text === ";" && tokens[at + 1] === "}" && at !== afterLoopHead) spare.add(at);
    if (tokens[at + 1] === "=>" && start === at - 2) spare.add(start).add(at);
  }
  return tokens.filter((_, at) => !spare.has(at));
}

/** A variable that the script declares and never sets. No short name is the same. */
export const UNSET = "$";

const SHORT_VALUES = new Map([["true", "!0"], ["false", "!1"], ["undefined", UNSET]]);

/** The same words stay as they are where they may name a property. */
function withShortValues(tokens: string[]): string[] {
  return tokens.map((text, at) => {
    const before = tokens[at - 1] ?? "";
    const isKey = tokens[at + 1] === ":" && ["{", ","].includes(before);
    return isKey || before.endsWith(".") ? text : SHORT_VALUES.get(text) ?? text;
  });
}
