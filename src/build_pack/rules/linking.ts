/**
 * Makes one small script of compiled modules. It keeps only the statements that are needed, and gives
 * every variable a short name. Each declaration gets a name of its own, so two tools may use the same.
 */
import {
  type CompiledModule,
  isVariable,
  namesBoundIn,
  RESERVED_WORDS,
  type Statement,
} from "../readers/tokens.ts";
import { compacted, isPlainFunction, UNSET } from "./compacting.ts";

/** A top-level statement, with the declarations that its module can see. */
interface Linked extends Statement {
  scope: Map<string, Linked>;
  /** The members that its source marks as `private`. */
  privates: string[];
}

const SMALL_LETTERS = [..."abcdefghijklmnopqrstuvwxyz"];
const CAPITALS = SMALL_LETTERS.map((letter) => letter.toUpperCase());
const LETTERS = [...SMALL_LETTERS, ...CAPITALS];

/** No name is in both lists, so a local variable never hides a declaration by chance. */
const TOP_NAMES = [
  ...CAPITALS,
  ...LETTERS.flatMap((first) => LETTERS.map((second) => first + second)),
];
const LOCAL_NAMES = [...SMALL_LETTERS, ...LETTERS.map((letter) => `_${letter}`)];

/** Each module comes after those that it imports. The script has a statement to a line. */
export function linkScript(modules: CompiledModule[]): string {
  const statements = neededOf(linkedStatements(modules));
  const taken = new Set([...RESERVED_WORDS, ...statements.flatMap(variablesOf)]);
  const uses = Map.groupBy(statements.flatMap(declarationsUsedBy), (declaration) => declaration);
  const usesOf = (statement: Linked): number => uses.get(statement)?.length ?? 0;
  const mostUsedFirst = statements.toSorted((a, b) => usesOf(b) - usesOf(a));
  const free = TOP_NAMES.filter((name) => !taken.has(name));
  const names = shortNames(mostUsedFirst, free, "$");
  const properties = shortNames(costlyProperties(statements), free.slice(names.size), "$_");
  // An arrow function is not hoisted, so the functions that become arrows go first.
  const isArrow = ({ tokens }: Linked): boolean => isPlainFunction(tokens.map(({ text }) => text));
  const ordered = [...statements.filter(isArrow), ...statements.filter((one) => !isArrow(one))];
  const lines = [
    `let ${[UNSET, ...[...properties].map(([text, name]) => `${name}="${text}"`)]};`,
    ...ordered.map((statement) => printStatement(statement, names, properties)),
  ];
  // Declarations that follow one another share a single `let`.
  const isDeclaration = (at: number): boolean => lines[at]?.startsWith("let ") ?? false;
  return lines.map((line, at) => {
    if (!isDeclaration(at)) return line;
    const own = isDeclaration(at - 1) ? line.slice("let ".length) : line;
    return isDeclaration(at + 1) ? own.replace(/;$/, ",") : own;
  }).join("\n");
}

function linkedStatements(modules: CompiledModule[]): Linked[] {
  const scopes = new Map<string, Linked["scope"]>();
  return modules.flatMap(({ path, imports, statements, code }) => {
    const scope: Linked["scope"] = new Map();
    for (const { from, names } of imports) {
      for (const name of names) {
        const declaration = scopes.get(from)?.get(name);
        if (declaration) scope.set(name, declaration);
      }
    }
    const own = statements.map((statement) => ({
      ...statement,
      scope,
      privates: privatesOf(statement, code),
    }));
    for (const statement of own) if (statement.declares) scope.set(statement.declares, statement);
    scopes.set(path, scope);
    return own;
  });
}

/** A member that is also reached in another way than through `this` keeps its name. */
function privatesOf({ declares, tokens }: Statement, code: string): string[] {
  const [source = ""] = new RegExp(`^class ${declares}\\b.*?^}`, "ms").exec(code) ?? [];
  const marked = source.matchAll(/\bprivate (?:(?:readonly|static|async|get) |\*)*(\w+)/g);
  return [...marked].map(([, name]) => name).filter((name) =>
    name !== "constructor" &&
    tokens.every(({ text, role }) => text !== name || role === "member" || role === "variable")
  );
}

function variablesOf({ tokens }: Statement): string[] {
  return tokens.filter(({ role }) => isVariable(role)).map(({ text }) => text);
}

function declarationsUsedBy(statement: Linked): Linked[] {
  return variablesOf(statement).flatMap((name) => statement.scope.get(name) ?? []);
}

/** The statements that do something, and every declaration that they lead to. */
function neededOf(statements: Linked[]): Linked[] {
  const needed = new Set(statements.filter(({ declares }) => !declares));
  // A loop over a set also visits what is added on the way.
  for (const statement of needed) {
    for (const declaration of declarationsUsedBy(statement)) needed.add(declaration);
  }
  return statements.filter((statement) => needed.has(statement));
}

/** A property is given a variable, and written `[ab]`, if that saves more characters than this. */
const LEAST_SAVING = 60;

/** The names of properties, such as `length`, that take up the most room. */
function costlyProperties(statements: Linked[]): string[] {
  const uses = statements.flatMap(({ tokens }) =>
    tokens.filter(({ role }, at) => role === "other" && tokens[at - 1]?.text === ".")
  );
  return [...Map.groupBy(uses, ({ text }) => text)]
    .filter(([text, { length }]) => (`.${text}`.length - "[ab]".length) * length > LEAST_SAVING)
    .map(([text]) => text);
}

/** When the `free` names run out, the rest are numbered after the `prefix`. */
function shortNames<Named>(items: Named[], free: string[], prefix: string): Map<Named, string> {
  return new Map(items.map((item, at) => [item, free[at] ?? `${prefix}${at}`]));
}

/** Variables that share a name also share their short name, so each inner one hides the same outer one. */
function printStatement(
  statement: Linked,
  topNames: Map<Linked, string>,
  properties: Map<string, string>,
): string {
  const { tokens, scope } = statement;
  const bound = namesBoundIn(statement);
  const kept = variablesOf(statement).filter((name) => !bound.has(name));
  const locals = [...bound].filter((name) => !scope.has(name));
  const localNames = shortNames(locals, LOCAL_NAMES.filter((name) => !kept.includes(name)), "_");
  const memberNames = shortNames(statement.privates, LETTERS, "_");
  const written = tokens.map(({ text, role }) => {
    const declaration = scope.get(text);
    const name = declaration ? topNames.get(declaration) : localNames.get(text);
    if (role === "member") return memberNames.has(text) ? `#${memberNames.get(text)}` : text;
    if (role === "other" || !name) return text;
    return role === "shorthand" ? `${text}:${name}` : name;
  });
  return compacted(written.flatMap((text, at) => {
    if (text === "." && properties.has(written[at + 1])) return [];
    const name = written[at - 1] === "." && properties.get(text);
    return name ? ["[", name, "]"] : text;
  }));
}
