/**
 * Splits JavaScript into its top-level statements and their tokens, and tells variables from keys.
 *
 * It reads only what the runtime's compiler prints, in which every statement has its semicolon.
 */
import type { Module } from "./modules.ts";

interface Token {
  text: string;
  /**
   * A `shorthand` is a key and a variable at once, like the `a` of `{ a }`. A `member` is a key of a
   * class, or a name that follows `this.`.
   */
  role: "variable" | "shorthand" | "member" | "other";
}

export interface Statement {
  /** The name that it declares, if it is a declaration. */
  declares?: string;
  tokens: Token[];
}

/** A module of `src/` without its types. */
export interface CompiledModule extends Module {
  statements: Statement[];
}

/** What an open bracket holds. Only an object and a class have keys. */
type Bracket = "block" | "object" | "class" | "list";

const LEXEMES = {
  gap: /\s+|\/\/.*|\/\*[^]*?\*\//y,
  template: /[`}](?:[^`\\$]|\\[^]|\$(?!\{))*(?:`|\$\{)/y,
  pattern: /\/(?:[^/\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*\])+\/\w*/y,
  other:
    /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\d[\w.]*|#?[\w$]+|\.\.\.|=>|\?\.(?!\d)|\?\?|\+\+|--|[^]/y,
};

/** The words of the language itself, with those that are reserved only in some places. */
export const RESERVED_WORDS = new Set(
  ("arguments async await break case catch class const continue default delete do else extends " +
    "false finally for function get if in instanceof let new null of return set static super " +
    "switch this throw true try typeof undefined var void while yield").split(" "),
);

const ENDS_VALUE = /[\w$)\]"'`]$/;
const OPERATOR_WORDS = /^(await|case|delete|else|in|instanceof|of|return|throw|typeof|void|yield)$/;
const BEFORE_BLOCK = /^(\)|=>|;|\{|\}|catch|do|else|finally|try|static)?$/;
const MEMBER_MODIFIER = /^(async|get|set|static|\*)$/;
const DECLARED_NAME = /^(?:async )?(?:function(?: \*)?|class|const|let) (\S+)/;

export function isVariable(role: Token["role"]): boolean {
  return role === "variable" || role === "shorthand";
}

export function readStatements(code: string): Statement[] {
  const statements: Statement[] = [];
  let tokens: Token[] = [];
  let depth = 0;
  for (const token of withRoles(lexemesOf(code))) {
    tokens.push(token);
    depth += Number(opens(token.text)) - Number(closes(token.text));
    if (depth > 0) continue;
    const hasBody = /^(async|function|class)$/.test(tokens[0].text);
    if (token.text !== (hasBody ? "}" : ";")) continue;
    const opening = tokens.slice(0, 4).map(({ text }) => text).join(" ");
    statements.push({ declares: DECLARED_NAME.exec(opening)?.[1], tokens });
    tokens = [];
  }
  return tokens.length > 0 ? [...statements, { tokens }] : statements;
}

/** The middle of a template, such as `} and ${`, both closes and opens. */
export function opens(text: string): boolean {
  return /^[([{]$|\$\{$/.test(text);
}

export function closes(text: string): boolean {
  return /^[)\]}]/.test(text);
}

function lexemesOf(code: string): string[] {
  const lexemes: string[] = [];
  const open: string[] = [];
  let at = 0;
  const take = (pattern: RegExp): string => {
    pattern.lastIndex = at;
    const [text = ""] = pattern.exec(code) ?? [];
    at += text.length;
    return text;
  };
  while (at < code.length) {
    if (take(LEXEMES.gap)) continue;
    const last = lexemes.at(-1) ?? "";
    const isTemplate = code[at] === "`" || (code[at] === "}" && open.at(-1)!.endsWith("${"));
    // After a value a slash divides. Anywhere else it starts a pattern.
    const isPattern = code[at] === "/" && (!ENDS_VALUE.test(last) || OPERATOR_WORDS.test(last));
    const text = take(isTemplate ? LEXEMES.template : isPattern ? LEXEMES.pattern : LEXEMES.other);
    if (!text) throw new SyntaxError(`cannot read the code from ${code.slice(at, at + 40)}`);
    if (closes(text)) open.pop();
    if (opens(text)) open.push(text);
    lexemes.push(text);
  }
  return lexemes;
}

function withRoles(lexemes: string[]): Token[] {
  const open: Bracket[] = [];
  /** The word `class`, `case` or `default` whose body is still to come, by the depth that it is at. */
  const pending = new Map<number, string>();
  let bodyAt = -1;

  const isKey = (at: number): boolean => {
    const before = lexemes[at - 1];
    if (MEMBER_MODIFIER.test(before)) return isKey(at - 1);
    if (open.at(-1) === "class") return /^[{;}]$/.test(before);
    return open.at(-1) === "object" && /^[{,]$/.test(before);
  };
  const roleAt = (at: number): Token["role"] => {
    if (!/^[a-z_$][\w$]*$/i.test(lexemes[at])) return "other";
    if (/^\??\.$/.test(lexemes[at - 1])) return lexemes[at - 2] === "this" ? "member" : "other";
    if (!isKey(at)) return "variable";
    if (open.at(-1) === "class") return "member";
    return /^[,}=]$/.test(lexemes[at + 1]) ? "shorthand" : "other";
  };
  const bracketAt = (at: number): Bracket => {
    if (lexemes[at] !== "{") return "list";
    if (pending.get(open.length) === "class" && pending.delete(open.length)) return "class";
    return at === bodyAt || BEFORE_BLOCK.test(lexemes[at - 1] ?? "") ? "block" : "object";
  };

  return lexemes.map((text, at) => {
    const role = roleAt(at);
    if (role === "variable" && /^(class|case|default)$/.test(text)) pending.set(open.length, text);
    if (text === ":" && pending.delete(open.length)) bodyAt = at + 1;
    if (closes(text)) open.pop();
    if (opens(text)) open.push(bracketAt(at));
    return { text, role: RESERVED_WORDS.has(text) ? "other" : role };
  });
}

/** The parameters and local variables of a statement. Any other variable comes from outside it. */
export function namesBoundIn({ tokens }: Statement): Set<string> {
  const textAt = (at: number): string => tokens[at]?.text ?? "";
  const starts: number[] = [];
  const patterns: [first: number, last: number][] = [];
  tokens.forEach(({ text }, at) => {
    if (isDeclaring(textAt(at - 1))) patterns.push([at, at]);
    if (closes(text)) {
      const start = starts.pop()!;
      const before = textAt(start - 1);
      const hasBody = /^(=>|\{)$/.test(textAt(at + 1)) &&
        !/^(await|for|if|switch|while)$/.test(before);
      if (isDeclaring(before) || (text === ")" && hasBody)) patterns.push([start, at]);
    }
    if (opens(text)) starts.push(at);
  });
  return new Set(
    patterns.flatMap(([first, last]) => namesOfPattern(tokens.slice(first, last + 1))),
  );
}

function isDeclaring(word: string): boolean {
  return /^(const|function|let)$/.test(word);
}

/** In `({ a, b: c = d })` these are `a` and `c`. What a default value uses is not among them. */
function namesOfPattern(tokens: Token[]): string[] {
  const names: string[] = [];
  let depth = 0;
  let defaultDepth = Infinity;
  for (const { text, role } of tokens) {
    depth += Number(opens(text)) - Number(closes(text));
    if (depth < defaultDepth || (depth === defaultDepth && text === ",")) defaultDepth = Infinity;
    if (text === "=") defaultDepth = Math.min(defaultDepth, depth);
    if (isVariable(role) && defaultDepth === Infinity) names.push(text);
  }
  return names;
}
