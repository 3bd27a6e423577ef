// Joined from src/build_pack/ and src/lib/ by `deno task build`. Edit those, and not this file.
/**
 * Builds the kit. In a checkout it joins the modules under `src/` into the single-file tools, and
 * links verify.html. Then it writes pack.md: the manual, followed by every file of the kit. The
 * same tree always gives the same bytes, with no git and no network.
 *
 * docs/pack.md describes the pack, and docs/development.md the sources.
 *
 * @module
 */
const { basename, dirname, extname, isAbsolute, join, posix, relative, resolve } = await import("node:path");
const { parseArgs } = await import("node:util");

// Contents
//
//   usage.ts              What `--help` prints
//   model/kit.ts          What the kit is made of
//   rules/joining.ts      The rules that the sources must follow, so that joining them changes nothing and reads well
//   rules/fitness.ts      Finds the files that a pack cannot carry
//   readers/modules.ts    Takes a module of `src/` apart into its first comment, its imports and its declarations
//   readers/tokens.ts     Splits JavaScript into its top-level statements and their tokens, and tells variables from keys
//   rules/linking.ts      Makes one small script of compiled modules
//   rules/compacting.ts   Writes a statement's tokens in as few characters as will mean the same
//   pages/joined_tool.ts  Writes modules as one file that a person can read from the top
//   pages/checker.ts      Puts the checker's script into its page, under a policy that lets nothing else run or load
//   pages/pack.ts         Writes the pack and its checksums, and compares them with the last build's
//   io/compiler.ts        Has the runtime take the types out of modules
//   io/kit_folder.ts      Reads the kit's files and sources from its folder
//   commands/join.ts      Joins each tool from its modules, unless the sources break a rule
//   commands/build.ts     The build
//   lib/hashes.ts         Hashes content, so that the same content always gives the same hash
//   lib/errors.ts         Exit codes, and the refusal that stops a command
//   lib/text.ts           Handles users' text
//   lib/terminal.ts       Prints results to stdout, and everything else to stderr
//   lib/files.ts          Reads files within a limit, writes them whole or not at all, and locks folders
//   lib/command_line.ts   Writes a command line that a person can paste into a shell
//   lib/next.ts           Says what comes next, with a whole command that the user can paste where they are
//   lib/release.ts        Names this release of the kit
//   lib/cli.ts            Reads the command line, runs one command, and prints its result or its refusal
//   main.ts               Starts the tool

// ── usage.ts ─────────────────────────────────────────────────────────────────────────────────────
// What `--help` prints.

const HELP = `
Usage: deno run -RW build_pack.ts [--check] [--with-new] [--json]

Run it in the kit's folder. It makes the tools and verify.html from src/, where that is there, then
writes pack.md.

  --check     Write nothing, and say what is stale. Needs only -R.
  --with-new  In an unpacked kit, also pack files that its SHA256SUMS does not list.
  --json      Print one JSON object.

Exit 0: built, or fresh. 1: stale, sources that cannot be joined, or a file that a pack cannot carry.
2: wrong usage, or a file that cannot be read or written.

Example:
  deno run -RW build_pack.ts
`;

// ── model/kit.ts ─────────────────────────────────────────────────────────────────────────────────
// What the kit is made of.

/** The text of each file by its path, which is written with "/" on every system. */
type Files = Map<string, string>;

interface BuildFault {
  code: "K01" | "K02" | "K03" | "K04";
  path: string;
  detail: string;
}

const PACK = "pack.md";
const SUMS = "SHA256SUMS";
const MANUAL = "docs/manual.md";
/** The one tool that is a page, and the name of its folder in `src/`. */
const CHECKER = "verify";
const PACK_LIMIT_MIB = 32;

/** The extractor leads, because the manual's command takes the block after the checksums. */
const TOOLS = [
  "extract_from_pack.ts",
  "handover.ts",
  "import_register.ts",
  "pilot.ts",
  "handback.ts",
  "rehearse.ts",
  "build_pack.ts",
];

/** Nothing else in the top folder is packed: that is where people keep their clients' files. */
const TOP_FILES = [
  ...TOOLS,
  `${CHECKER}.html`,
  "README.md",
  "AGENTS.md",
  "CLAUDE.md",
  "deno.json",
  "rehearsal.json",
  ".gitattributes",
  ".gitignore",
];
const FOLDERS = ["templates", "example", "agents", "docs", "tests"];

const NEVER_PACKED = [
  /^docs\/images$/,
  /^example\/.*\/reports$/, // Receipts, from rehearsing the example.
  /\/\.(?!gitignore$)[^/]*$/,
  /\/(Thumbs\.db|desktop\.ini)$|\.tmp$|~$/,
  /^(?!tests\/frozen\/).*\.bak$/, // In a frozen sample, the backups are part of the stored format.
];

// ── rules/joining.ts ─────────────────────────────────────────────────────────────────────────────
// The rules that the sources must follow, so that joining them changes nothing and reads well.

type Modules = Map<string, Module>;

/** Within a tool, a module imports only from its own layer and those before it. */
const LAYERS = ["usage.ts", "model", "readers", "rules", "pages", "io", "commands", "main.ts"];

/** These layers are pure. Files, terminals and other programs are for the later ones. */
const PURE_LAYERS = ["model", "rules", "pages"];

/** The checker works with the tools' own code, so it may import these layers of theirs. */
const LENT_LAYERS = ["model", "readers", "rules", "pages"];

/** What the runtime has and a browser lacks. */
const NOT_IN_BROWSERS = /\b(Deno|Temporal)(?=\.\w)/;

/** What a module may not hold, because the join could not carry it. */
const UNJOINABLE: [pattern: RegExp, detail: string][] = [
  [/^import\b/m, 'has an import that is not of the form import { a, b } from "…", with no "as"'],
  [
    /^export (default\b|\*|(type )?\{[^}]*\} from)/m,
    "has a default export, or exports from a module",
  ],
  [/^(export )?(const|let) [[{]/m, "declares several names in one top-level statement"],
];

function layerOf(path: string): string {
  return path.split("/")[2];
}

function joinFault(path: string, detail: string): BuildFault {
  return { code: "K02", path, detail };
}

/** What is wrong with one module by itself. */
function findModuleFaults(module: Module, modules: Modules): BuildFault[] {
  const { path, about, body, code } = module;
  const isInTool = folderOf(path) !== "lib";
  const details = UNJOINABLE.filter(([pattern]) => pattern.test(body)).map(([, detail]) => detail);
  if (about[0] === "") details.push("does not open with a /** comment */ that gives its job");
  if (isInTool && !LAYERS.includes(layerOf(path))) {
    details.push(`is in none of the layers ${LAYERS.join(", ")}`);
  }
  if (isInTool && PURE_LAYERS.includes(layerOf(path)) && /\bDeno\.\w/.test(code)) {
    details.push(`uses Deno, although ${layerOf(path)}/ is pure`);
  }
  if (!isMain(path) && /\bimport\.meta\b/.test(code)) {
    details.push("uses the import meta object, which only main.ts may");
  }
  if (!isMain(path) && /^export (type )?\{/m.test(body)) {
    details.push("has a list of exports, which only main.ts may");
  }
  for (const { from } of module.imports) {
    const why = whyNotImport(path, from, modules);
    if (why) details.push(`imports ${from}, ${why}`);
  }
  return details.map((detail) => joinFault(path, detail));
}

function whyNotImport(path: string, from: string, modules: Modules): string | undefined {
  if (from.startsWith("node:")) return undefined;
  if (!modules.has(from)) return "which is no module of src/";
  if (folderOf(from) === "lib") return undefined;
  if (folderOf(from) !== folderOf(path)) {
    const isLent = folderOf(path) === CHECKER && LENT_LAYERS.includes(layerOf(from));
    return isLent ? undefined : "which belongs to another tool";
  }
  const isLater = LAYERS.indexOf(layerOf(from)) > LAYERS.indexOf(layerOf(path));
  return isLater ? "which is in a later layer" : undefined;
}

/** Every module that `paths` lead to, each after those that it imports, and any cycles on the way. */
function followImports(
  paths: string[],
  modules: Modules,
): { reached: Module[]; cycles: BuildFault[] } {
  const reached = new Set<Module>();
  const cycles: BuildFault[] = [];
  const visit = (path: string, trail: string[]): void => {
    const module = modules.get(path);
    if (!module || reached.has(module)) return;
    if (trail.includes(path)) {
      const ring = [...trail.slice(trail.indexOf(path)), path];
      cycles.push(joinFault(path, `is in a cycle of imports: ${ring.join(" > ")}`));
      return;
    }
    for (const { from } of module.imports) visit(from, [...trail, path]);
    reached.add(module);
  };
  for (const path of paths) visit(path, []);
  return { reached: [...reached], cycles };
}

/** The modules whose code a page needs, in the order that they start in. Types leave no trace. */
function modulesOfPage(main: string, modules: Modules): Module[] {
  const isCode = ({ names }: Module["imports"][number]): boolean =>
    names.some((name) => !name.startsWith("type "));
  const withoutTypes: Modules = new Map();
  for (const [path, module] of modules) {
    withoutTypes.set(path, { ...module, imports: module.imports.filter(isCode) });
  }
  return followImports([main], withoutTypes).reached;
}

function findBrowserFaults({ path, code, imports }: Module): BuildFault[] {
  const lacking = [
    ...NOT_IN_BROWSERS.exec(code)?.slice(1) ?? [],
    ...imports.map(({ from }) => from).filter((from) => from.startsWith("node:")),
  ];
  return lacking.map((name) =>
    joinFault(path, `uses ${name}, although ${CHECKER}.html runs it in a browser`)
  );
}

/** The order must list each module of the tool once, apart from `main.ts`, which comes last. */
function findOrderFaults(tool: string, order: string[], modules: Modules): BuildFault[] {
  const own = [...modules.keys()].filter((path) => folderOf(path) === tool && !isMain(path));
  const details = [
    ...own.filter((path) => !order.includes(path)).map((path) => `does not list ${path}`),
    ...order.filter((path, at) => !own.includes(path) || order.indexOf(path) !== at)
      .map((path) => `lists ${path}, which is main.ts, is listed already, or is not there`),
  ];
  return details.map((detail) => joinFault(`src/${tool}/order.txt`, detail));
}

/** In one file two interfaces of one name would merge silently, and one function hide another. */
function findNameClashes(joined: Module[]): BuildFault[] {
  const homes = new Map<string, string>();
  const findings: BuildFault[] = [];
  for (const { path, declares } of joined) {
    for (const name of declares) {
      const home = homes.get(name);
      if (home) findings.push(joinFault(path, `declares ${name}, as ${home} does`));
      else homes.set(name, path);
    }
  }
  return findings;
}

// ── rules/fitness.ts ─────────────────────────────────────────────────────────────────────────────
// Finds the files that a pack cannot carry.

/** What the format cannot carry. A file gets the first of these that fits. */
const UNFIT_TEXT: [pattern: RegExp, detail: string][] = [
  [/^$/, "is empty"],
  [/\0/, "is binary, or is not UTF-8"],
  [/\r/, "has CR line ends; save it with LF"],
  [/[^\n]$/, "has no final newline"],
  [/^~~~~/m, "has a line that opens with four tildes; indent it"],
  [/(^|\n)#### file: .*\n$/, "ends with a line that reads as a heading of the pack; indent it"],
];

/** The paths that extract_from_pack.ts refuses. */
const UNSAFE_PATH = /[\s\\:\p{C}]|(^|[./])(\/|$)|.{256}/u;

function findUnfitFiles(files: Files): BuildFault[] {
  const findings: BuildFault[] = [];
  const spellings = new Map<string, string>();
  for (const [path, text] of files) {
    const report = (detail: string) => findings.push({ code: "K01", path, detail });
    const unfit = UNFIT_TEXT.find(([pattern]) => pattern.test(text));
    if (unfit) report(unfit[1]);
    if (UNSAFE_PATH.test(path)) report("has a space or another unsafe character in its path");
    if (path === MANUAL && /^#### file: /m.test(text)) {
      report("has a line that reads as a heading of the pack; indent it");
    }
    // Folders count too: on macOS and Windows, "Docs/a" and "docs/b" would land in one.
    for (const { index } of path.matchAll(/\/|$/g)) {
      const part = path.slice(0, index);
      const first = spellings.get(part.toLowerCase()) ?? part;
      spellings.set(part.toLowerCase(), first);
      if (first === part) continue;
      report(`differs only in letter case from ${first}`);
      break;
    }
  }
  return findings;
}

// ── readers/modules.ts ───────────────────────────────────────────────────────────────────────────
// Takes a module of `src/` apart into its first comment, its imports and its declarations.
//
// It relies on the layout that `deno fmt` gives: every top-level statement starts in the first column.

interface Import {
  /** A module's path from the kit's folder, or a name such as "node:path". */
  from: string;
  /** As written, with `type` in front of those that are only types. */
  names: string[];
}

interface Module {
  path: string;
  /** The lines of its first comment, without the comment marks. */
  about: string[];
  /** Its `/// <reference>` lines, which work only at the top of a file. */
  references: string[];
  imports: Import[];
  declares: Set<string>;
  /** Everything else. Only `main.ts` keeps its `export` keywords. */
  body: string;
  /** The body without its comments, for rules about what the code uses. */
  code: string;
}

const FIRST_COMMENT = /^\/\*\*(.*?)\*\/\n/s;
const REFERENCE = /^\/\/\/ <reference .*\n/gm;
const IMPORT = /^import (type )?\{((?![^}]* as )[^}]*)\} from "([^"]+)";\n/gm;
const DECLARATION =
  /^(export )?((?:async )?function\*?|(?:abstract )?class|const|let|interface|type) ([\w$]+)/gm;

function readModule(path: string, text: string): Module {
  const [comment = "", inside = ""] = FIRST_COMMENT.exec(text) ?? [];
  const rest = text.slice(comment.length);
  const bare = rest.replace(REFERENCE, "").replace(IMPORT, "").trim();
  const body = isMain(path) ? bare : bare.replace(DECLARATION, "$2 $3");
  return {
    path,
    about: inside.replace(/^ \*( |$)/gm, "").trim().split("\n"),
    references: rest.match(REFERENCE)?.map((line) => line.trim()) ?? [],
    imports: [...rest.matchAll(IMPORT)].map(([, type = "", names, from]) => ({
      from: from.startsWith(".") ? posix.join(posix.dirname(path), from) : from,
      names: names.split(",").map((name) => name.trim()).filter(Boolean).map((name) => type + name),
    })),
    declares: new Set([...body.matchAll(DECLARATION)].map(([, , , name]) => name)),
    body,
    code: body.replace(/^\s*(\/\/|\/\*|\*).*/gm, ""),
  };
}

function isMain(path: string): boolean {
  return /^src\/[^/]+\/main\.ts$/.test(path);
}

/** "lib" for `src/lib/files.ts`, and "pilot" for `src/pilot/rules/verdict.ts`. */
function folderOf(path: string): string {
  return path.split("/")[1];
}

/** The paths that a tool's `order.txt` lists, from the kit's folder. */
function readOrder(tool: string, text: string): string[] {
  return text.split("\n").map((line) => line.trim()).filter(Boolean)
    .map((line) => `src/${tool}/${line}`);
}

// ── readers/tokens.ts ────────────────────────────────────────────────────────────────────────────
// Splits JavaScript into its top-level statements and their tokens, and tells variables from keys.
//
// It reads only what the runtime's compiler prints, in which every statement has its semicolon.

interface Token {
  text: string;
  /**
   * A `shorthand` is a key and a variable at once, like the `a` of `{ a }`. A `member` is a key of a
   * class, or a name that follows `this.`.
   */
  role: "variable" | "shorthand" | "member" | "other";
}

interface Statement {
  /** The name that it declares, if it is a declaration. */
  declares?: string;
  tokens: Token[];
}

/** A module of `src/` without its types. */
interface CompiledModule extends Module {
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
const RESERVED_WORDS = new Set(
  ("arguments async await break case catch class const continue default delete do else extends " +
    "false finally for function get if in instanceof let new null of return set static super " +
    "switch this throw true try typeof undefined var void while yield").split(" "),
);

const ENDS_VALUE = /[\w$)\]"'`]$/;
const OPERATOR_WORDS = /^(await|case|delete|else|in|instanceof|of|return|throw|typeof|void|yield)$/;
const BEFORE_BLOCK = /^(\)|=>|;|\{|\}|catch|do|else|finally|try|static)?$/;
const MEMBER_MODIFIER = /^(async|get|set|static|\*)$/;
const DECLARED_NAME = /^(?:async )?(?:function(?: \*)?|class|const|let) (\S+)/;

function isVariable(role: Token["role"]): boolean {
  return role === "variable" || role === "shorthand";
}

function readStatements(code: string): Statement[] {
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
function opens(text: string): boolean {
  return /^[([{]$|\$\{$/.test(text);
}

function closes(text: string): boolean {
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
function namesBoundIn({ tokens }: Statement): Set<string> {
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

// ── rules/linking.ts ─────────────────────────────────────────────────────────────────────────────
// Makes one small script of compiled modules. It keeps only the statements that are needed, and gives
// every variable a short name. Each declaration gets a name of its own, so two tools may use the same.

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
function linkScript(modules: CompiledModule[]): string {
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

// ── rules/compacting.ts ──────────────────────────────────────────────────────────────────────────
// Writes a statement's tokens in as few characters as will mean the same.

function compacted(tokens: string[]): string {
  const statement = isPlainFunction(tokens) ? asArrow(tokens) : tokens;
  const short = withShortValues(withoutSpareMarks(withJoinedDeclarations(statement)));
  const wouldMerge = (before: string, after: string): boolean =>
    /^([\w$/] [\w$]|\+ \+|- -|\/ \/)$/.test(`${before.at(-1)} ${after[0]}`);
  return short.map((text, at) => at > 0 && wouldMerge(short[at - 1], text) ? ` ${text}` : text)
    .join("");
}

/** Whether a statement declares a function that an arrow function can stand in for. */
function isPlainFunction(tokens: string[]): boolean {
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
const UNSET = "$";

const SHORT_VALUES = new Map([["true", "!0"], ["false", "!1"], ["undefined", UNSET]]);

/** The same words stay as they are where they may name a property. */
function withShortValues(tokens: string[]): string[] {
  return tokens.map((text, at) => {
    const before = tokens[at - 1] ?? "";
    const isKey = tokens[at + 1] === ":" && ["{", ","].includes(before);
    return isKey || before.endsWith(".") ? text : SHORT_VALUES.get(text) ?? text;
  });
}

// ── pages/joined_tool.ts ─────────────────────────────────────────────────────────────────────────
// Writes modules as one file that a person can read from the top.

const LINE_WIDTH = 100;

/** `modules` are in their final order, and the last is `main.ts`, whose comment opens the file. */
function renderJoinedTool(tool: string, modules: Module[]): string {
  const main = modules[modules.length - 1];
  const opening = [
    `// Joined from src/${tool}/ and src/lib/ by \`deno task build\`. Edit those, and not this file.`,
    "/**",
    ...main.about.map((line) => ` * ${line}`.trimEnd()),
    " */",
    ...new Set(modules.flatMap(({ references }) => references)),
    ...runtimeImports(modules),
  ];
  const sections = modules.map((module) => {
    const about = module === main ? [] : module.about.map((line) => `// ${line}`.trimEnd());
    return [banner(titleOf(module)), ...about, "", module.body].join("\n");
  });
  return [opening.join("\n"), contents(modules), ...sections].join("\n\n") + "\n";
}

function titleOf({ path }: Module): string {
  return path.replace(/^src\/(?!lib\/)[^/]+\/|^src\//, "");
}

function banner(title: string): string {
  return `// ── ${title} `.padEnd(LINE_WIDTH, "─");
}

/** Each module with the first sentence of its comment. */
function contents(modules: Module[]): string {
  const width = Math.max(...modules.map((module) => titleOf(module).length));
  const lines = modules.map((module) => {
    const [job] = isMain(module.path)
      ? ["Starts the tool"]
      : module.about.join(" ").split(/[.:](?: |$)/);
    return `//   ${titleOf(module).padEnd(width)}  ${job}`;
  });
  return ["// Contents", "//", ...lines].join("\n");
}

/**
 * What the modules take from the runtime, with each name once. Values come by `await import`,
 * because Deno 2.9 loads a file twice if it has an `import` statement, which slows every start.
 */
function runtimeImports(modules: Module[]): string[] {
  const imports = modules.flatMap((module) => module.imports)
    .filter(({ from }) => from.startsWith("node:"));
  return [...Map.groupBy(imports, ({ from }) => from)].flatMap(([from, uses]) => {
    const names = [...new Set(uses.flatMap(({ names }) => names))].sort();
    const { types, values } = Object.groupBy(
      names,
      (name) => name.startsWith("type ") ? "types" : "values",
    );
    return [
      types && `import type { ${types.join(", ").replaceAll("type ", "")} } from "${from}";`,
      values && `const { ${values.join(", ")} } = await import("${from}");`,
    ].filter((line) => line !== undefined);
  }).sort();
}

// ── pages/checker.ts ─────────────────────────────────────────────────────────────────────────────
// Puts the checker's script into its page, under a policy that lets nothing else run or load.

/** In the `shell`, comments mark the places of the policy and of the script. */
async function renderChecker(shell: string, linked: string): Promise<string> {
  // In a script, "</script" would end it early, and "<!--" would change how a browser finds its end.
  const script = `\n${linked.replace(/<(?=\/script|!--)/gi, "\\x3c")}\n`;
  const hash = Uint8Array.fromHex(await sha256(script)).toBase64();
  const policy = `default-src 'none'; script-src 'sha256-${hash}'; style-src 'unsafe-inline'; ` +
    "base-uri 'none'; form-action 'none'";
  return shell
    .replace(/(?<=<style>)[^]*?(?=<\/style>)/, compactedStyle)
    .replace("<!-- policy -->", `<meta http-equiv="Content-Security-Policy" content="${policy}">`)
    .replace("<!-- script -->", () => `<script type="module">${script}</script>`);
}

/** Puts each rule on one line. The formatter has left a line break wherever a space is spare. */
function compactedStyle(css: string): string {
  return css.replace(/^( +[\w-]+:) /gm, "$1").replace(/ ?([{;,])\n */g, "$1").replaceAll(";}", "}");
}

// ── pages/pack.ts ────────────────────────────────────────────────────────────────────────────────
// Writes the pack and its checksums, and compares them with the last build's.

const LANGUAGES = new Map([[".ts", "ts"], [".json", "json"], [".md", "markdown"], [".csv", "csv"]]);

async function renderSums(files: Files): Promise<string> {
  const lines = [...files].map(async ([path, text]) => `${await sha256(text)}  ${path}\n`);
  return (await Promise.all(lines)).join("");
}

function renderPack(files: Files, sums: string): string {
  const blocks = [[SUMS, sums], ...files].map(([path, text]) =>
    `#### file: ${path}\n~~~~${LANGUAGES.get(extname(path)) ?? ""}\n${text}~~~~\n`
  );
  return [files.get(MANUAL), ...blocks].join("\n");
}

/** The checksum of each path, from a SHA256SUMS or from the one that opens a pack. */
function readSums(text: string): Map<string, string> {
  const list = text.split(/^~~~~.*/m, 2).at(-1)!;
  return new Map([...list.matchAll(/^(\w{64}) {2}(.+)/gm)].map(([, sum, path]) => [path, sum]));
}

/** Lets whoever builds see what is about to ship, such as a client's file saved in example/. */
function describeChanges(before: Map<string, string>, after: Map<string, string>): string[] {
  return [...new Set([...after.keys(), ...before.keys()])]
    .filter((path) => before.get(path) !== after.get(path))
    .map((path) =>
      `${!before.has(path) ? "added" : after.has(path) ? "changed" : "removed"} ${path}`
    );
}

// ── io/compiler.ts ───────────────────────────────────────────────────────────────────────────────
// Has the runtime take the types out of modules.
//
// Deno 2.7 has no function for that, but it compiles whatever is imported, and a function knows its
// own text. So each module is imported as the body of a function, which is never called. Only its
// tokens are kept, because their layout may differ from one Deno to the next.

async function compileModules(modules: Module[]): Promise<CompiledModule[]> {
  const compiled: CompiledModule[] = [];
  for (const module of modules) {
    compiled.push({ ...module, statements: readStatements(await withoutTypes(module)) });
  }
  return compiled;
}

async function withoutTypes({ path, body }: Module): Promise<string> {
  const source = `export function wrapped() {\n${body}\n}`;
  const url = URL.createObjectURL(new Blob([source], { type: "application/typescript" }));
  try {
    const text = String((await import(url)).wrapped);
    return text.slice(text.indexOf("{") + 1, text.lastIndexOf("}"));
  } catch {
    throw new Refusal(`${path} cannot be compiled for a page`, {
      hint: `run deno check ${path}, and use no await or export at its top level`,
      exitCode: EXIT.findings,
    });
  } finally {
    URL.revokeObjectURL(url);
  }
}

// ── io/kit_folder.ts ─────────────────────────────────────────────────────────────────────────────
// Reads the kit's files and sources from its folder.

/** Sorted by code unit, so that neither the disk nor the locale decides the order. */
function listFolder(folder: string): string[] {
  return [...Deno.readDirSync(folder)]
    .sort((a, b) => a.name < b.name ? -1 : 1)
    .flatMap(({ name, isDirectory }) => {
      const path = `${folder}/${name}`;
      if (NEVER_PACKED.some((pattern) => pattern.test(path))) return [];
      return isDirectory ? listFolder(path) : [path];
    });
}

/** Keeps a byte-order mark, since a file must come out of the pack exactly as it went in. */
function readExactly(path: string): string {
  if (Deno.lstatSync(path).isSymlink) {
    throw new Refusal(`${path} is a symbolic link, which a pack cannot carry`, {
      hint: "put the file itself there, or remove the link",
      exitCode: EXIT.findings,
    });
  }
  const bytes = readBytes(path, PACK_LIMIT_MIB);
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    return "\0"; // Reported as binary, along with every other unfit file.
  }
}

/** `listed` holds the paths that an unpacked kit came with. Whatever else it holds is its user's. */
function readKit(listed?: Map<string, string>): { files: Files; leftOut: string[] } {
  const missing = [...TOP_FILES, ...FOLDERS, MANUAL].filter((path) => !statOf(path));
  if (missing.length > 0) {
    throw new Refusal(`this folder is not a whole kit: it lacks ${missing.join(", ")}`, {
      hint: "run it in the kit's own folder, or restore what is missing",
    });
  }
  const isKits = (path: string) => path === MANUAL || (listed?.has(path) ?? true);
  const found = FOLDERS.flatMap(listFolder);
  const paths = [...TOP_FILES, ...found.filter(isKits)];
  return {
    files: new Map(paths.map((path) => [path, readExactly(path)])),
    leftOut: found.filter((path) => !isKits(path)),
  };
}

function readKitText(path: string): string {
  return decodeText(readBytes(path, PACK_LIMIT_MIB), path);
}

/** Every file under `src/`. An unpacked kit has no sources: a `src/` there is its user's. */
function readSources(): Files {
  const paths = statOf("src") && !statOf(SUMS) ? listFolder("src") : [];
  return new Map(paths.map((path) => [path, readKitText(path)]));
}

// ── commands/join.ts ─────────────────────────────────────────────────────────────────────────────
// Joins each tool from its modules, unless the sources break a rule.

/** `sources` holds every file under `src/`. With none, as in an unpacked kit, nothing is joined. */
async function joinTools(sources: Files): Promise<{ tools: Files; faults: BuildFault[] }> {
  const modules: Modules = new Map(
    [...sources].filter(([path]) => path.endsWith(".ts"))
      .map(([path, text]) => [path, readModule(path, text)]),
  );
  const faults = [
    ...[...modules.values()].flatMap((module) => findModuleFaults(module, modules)),
    ...followImports([...modules.keys()], modules).cycles,
  ];
  const tools: Files = new Map();
  for (const main of [...modules.values()].filter(({ path }) => isMain(path))) {
    const tool = folderOf(main.path);
    if (tool === CHECKER) continue;
    const order = readOrder(tool, sources.get(`src/${tool}/order.txt`) ?? "");
    const own = [...new Set(order)].flatMap((path) => modules.get(path) ?? []);
    const { reached } = followImports([...order, main.path], modules);
    const plumbing = reached.filter(({ path }) => folderOf(path) === "lib");
    const joined = [...own.filter((module) => module !== main), ...plumbing, main];
    faults.push(...findOrderFaults(tool, order, modules), ...findNameClashes(joined));
    tools.set(`${tool}.ts`, renderJoinedTool(tool, joined));
  }

  const needed = modulesOfPage(`src/${CHECKER}/main.ts`, modules);
  faults.push(...needed.flatMap(findBrowserFaults));
  if (needed.length > 0 && faults.length === 0) {
    const script = linkScript(await compileModules(needed));
    const shell = sources.get(`src/${CHECKER}/shell.html`) ?? "";
    tools.set(`${CHECKER}.html`, await renderChecker(shell, script));
  }
  return { tools, faults };
}

// ── commands/build.ts ────────────────────────────────────────────────────────────────────────────
// The build: joins the tools, then packs the kit, or says what is stale.

interface Outcome {
  findings: BuildFault[];
  changes: string[];
  wrote: string[];
  files: number;
}

/** `built` holds pack.md and SHA256SUMS as they are now. A checkout has one, an unpacked kit the other. */
async function build(files: Files, built: Files, checkOnly: boolean): Promise<Outcome> {
  const outcome = { findings: [], changes: [], wrote: [], files: files.size + 1 };
  const joined = await joinTools(readSources());
  const fresh = new Map([...files, ...joined.tools]);
  const faults = [...joined.faults, ...findUnfitFiles(fresh)];
  if (faults.length > 0) return { ...outcome, findings: faults };

  const tools = [...joined.tools].filter(([path, text]) => files.get(path) !== text);
  const sums = await renderSums(fresh);
  const pack = renderPack(fresh, sums);
  if (new Blob([pack]).size > PACK_LIMIT_MIB * MIB) {
    throw new Refusal(`${PACK} would be larger than the limit of ${PACK_LIMIT_MIB} MiB`, {
      hint: `move large files out of ${FOLDERS.join(", ")}`,
    });
  }
  const before = built.get(SUMS) ?? built.get(PACK);
  const changes = before === undefined ? [] : describeChanges(readSums(before), readSums(sums));
  const outputs = [[PACK, pack], ...built.has(SUMS) ? [[SUMS, sums]] : []] as [string, string][];
  const outdated = outputs.filter(([path, text]) => built.get(path) !== text);
  if (!checkOnly) return { ...outcome, changes, wrote: writeFiles([...tools, ...outdated]) };

  const stale = tools.map(([path]): BuildFault => ({
    code: "K03",
    path,
    detail: "differs from its sources",
  }));
  // An unpacked kit need not hold the pack that it came from: its checksums stand in.
  for (const [path] of outdated.filter(([path]) => built.has(path) || built.size === 0)) {
    stale.push({ code: "K04", path, detail: built.has(path) ? "is stale" : "is missing" });
  }
  return { ...outcome, changes, findings: stale };
}

async function buildCommand(call: Call): Promise<number> {
  const built = new Map([PACK, SUMS].filter(statOf).map((path) => [path, readKitText(path)]));
  const listed = built.has(SUMS) && !call.has("with-new") ? readSums(built.get(SUMS)!) : undefined;
  const { files, leftOut } = readKit(listed);
  tell(leftOut.map((path) => `left out ${path}: not in ${SUMS} (--with-new would pack it)`));

  const outcome = await build(files, built, call.has("check"));
  const { findings, changes, wrote } = outcome;
  const ok = findings.length === 0;
  if (call.has("json")) sayJson({ ok, ...outcome, left_out: leftOut });
  else {
    say(changes);
    say(findings.map(({ code, path, detail }) => `${code} ${path} ${detail}.`));
    say(wrote.map((path) => `wrote ${path}`));
    if (ok) say(`pack OK: ${outcome.files} files`, "good");
    else say(`pack NOT OK: ${findings.length} finding(s)`, "bad");
  }
  if (findings.some(({ code }) => code === "K03" || code === "K04")) {
    tell("  next: deno task build");
  }
  if (wrote.includes("build_pack.ts")) {
    tell("  next: the builder itself has changed, so build once more");
  }
  return ok ? EXIT.fine : EXIT.findings;
}

// ── lib/hashes.ts ────────────────────────────────────────────────────────────────────────────────
// Hashes content, so that the same content always gives the same hash.

/** The same text for the same content, whatever its line ends, indentation and key order. */
function canonicalJson(value: unknown): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value) ?? "null";
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join(",")}]`;
  let members = "";
  for (const key of Object.keys(value).sort()) {
    const member = (value as Record<string, unknown>)[key];
    if (member !== undefined) {
      members += `${members && ","}${JSON.stringify(key)}:${canonicalJson(member)}`;
    }
  }
  return `{${members}}`;
}

async function sha256(data: string | Uint8Array<ArrayBuffer>): Promise<string> {
  const bytes = typeof data === "string" ? new TextEncoder().encode(data) : data;
  return new Uint8Array(await crypto.subtle.digest("SHA-256", bytes)).toHex();
}

// ── lib/errors.ts ────────────────────────────────────────────────────────────────────────────────
// Exit codes, and the refusal that stops a command.

const EXIT = { fine: 0, findings: 1, usage: 2, gate: 3, stale: 4, unconfirmed: 5 } as const;

/** Stops a command. One place prints it, with its hint, and chooses the exit code. */
class Refusal extends Error {
  readonly hint: string;
  readonly exitCode: number;
  /** A command of the tool, and any flags. It ends the hint, whole and with the user's own files. */
  readonly run?: string[];

  constructor(message: string, advice: { hint: string; exitCode?: number; run?: string[] }) {
    super(message);
    this.hint = advice.hint;
    this.run = advice.run;
    this.exitCode = advice.exitCode ?? EXIT.usage;
  }
}

/** The system's own words for a failure, without the call and the number that Deno adds. */
function causeOf(error: unknown): string {
  return (error instanceof Error ? error.message : String(error)).replace(/ \(os error .*/s, "");
}

/** Whatever was thrown, the user gets a sentence and a hint, never a stack trace. */
function asRefusal(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  const hint = error instanceof Error && error.name === "NotCapable"
    ? "run it with the permissions that --help shows"
    : "check the files that you named, then try again; if it happens again, report it as a bug";
  return new Refusal(causeOf(error), { hint });
}

function tooLarge(path: string, limitMiB: number): Refusal {
  return new Refusal(`${path} is larger than the limit of ${limitMiB} MiB`, {
    hint: "check that it is the right file, or split it",
  });
}

// ── lib/text.ts ──────────────────────────────────────────────────────────────────────────────────
// Handles users' text: decodes it, keeps it from steering whatever shows it, and judges it once.

const MIB = 1024 * 1024;

function decodeText(bytes: Uint8Array, path: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Refusal(`${path} is not UTF-8 text`, { hint: "save it as UTF-8 and try again" });
  }
}

/** Whether a file's name is that of a PDF or of a word processor's document, and not of plain text. */
function isDocumentFile(path: string): boolean {
  return /\.(pdf|docx?|odt|pages|rtf)$/i.test(path);
}

/** Characters that move the cursor, start an escape sequence or reorder what is shown. */
// deno-lint-ignore no-control-regex
const CONTROLS = /[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]+/g;

/** Users' text on one line, so that it can neither steer a terminal nor forge a line of output. */
function oneLine(text: string): string {
  return text.replace(CONTROLS, " ");
}

/** Each line made safe, and ended with a line break. */
function linesOf(text: string | readonly string[]): string {
  const lines = typeof text === "string" ? [text] : text;
  return [...lines.map(oneLine), ""].join("\n");
}

/** Judges each distinct value once. A file repeats the same few names and phrases in every row. */
function onceForEach<T, Value = string>(judge: (value: Value) => T): (value: Value) => T {
  const judged = new Map<Value, T>();
  return (value) => {
    if (!judged.has(value)) judged.set(value, judge(value));
    return judged.get(value) as T;
  };
}

// ── lib/terminal.ts ──────────────────────────────────────────────────────────────────────────────
// Prints results to stdout, and everything else to stderr.

const COLOURS = { good: 32, bad: 31, warn: 33 } as const;

/** One write may take only part of the bytes. A reader that has gone away is not an error. */
function emit(
  stream: typeof Deno.stdout | typeof Deno.stderr,
  content: string | Uint8Array,
): void {
  const bytes = typeof content === "string" ? new TextEncoder().encode(content) : content;
  for (let sent = 0; sent < bytes.length;) {
    try {
      sent += stream.writeSync(bytes.subarray(sent));
    } catch (error) {
      if (error instanceof Deno.errors.BrokenPipe) return;
      if (!(error instanceof Deno.errors.WouldBlock)) throw error;
    }
  }
}

/** Prints results, one a line. */
function say(lines: string | readonly string[], tone?: keyof typeof COLOURS): void {
  const text = linesOf(lines);
  const coloured = tone !== undefined && !Deno.noColor && Deno.stdout.isTerminal();
  emit(Deno.stdout, coloured ? `\x1b[${COLOURS[tone]}m${text.trimEnd()}\x1b[0m\n` : text);
}

/** Prints what is not a result: warnings, refusals, progress and questions. */
function tell(lines: string | readonly string[]): void {
  emit(Deno.stderr, linesOf(lines));
}

/** Prints one JSON value. The controls that JSON lets through are escaped too. */
function sayJson(value: unknown): void {
  const text = JSON.stringify(value, null, 2).replace(
    /[\u007f-\u009f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g,
    (control) => "\\u" + control.charCodeAt(0).toString(16).padStart(4, "0"),
  );
  emit(Deno.stdout, text + "\n");
}

function tellWarnings({ file, warnings }: { file: string; warnings: string[] }): void {
  tell(warnings.map((warning) => `warning: ${file}: ${warning}`));
}

// ── lib/files.ts ─────────────────────────────────────────────────────────────────────────────────
// Reads files within a limit, writes them whole or not at all, and locks folders.

const IS_WINDOWS = Deno.build.os === "windows";

/** What is at a path, following links, or undefined when nothing is. */
function statOf(path: string): Deno.FileInfo | undefined {
  try {
    return Deno.statSync(path);
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return undefined;
    if (error instanceof Deno.errors.NotADirectory) return undefined;
    throw cannotRead(path, error);
  }
}

function cannotRead(path: string, error: unknown): Refusal {
  if (error instanceof Deno.errors.NotCapable) return asRefusal(error);
  return new Refusal(`cannot read ${path}: ${causeOf(error)}`, {
    hint: path.includes("*")
      ? "name each file or folder, because your shell has not filled in the *"
      : "check the path, and that you may read the file",
  });
}

function readBytes(path: string, limitMiB: number): Uint8Array<ArrayBuffer> {
  const info = statOf(path);
  if (!info?.isFile) throw cannotRead(path, info ? "it is not a file" : "there is no such file");
  if (info.size > limitMiB * MIB) throw tooLarge(path, limitMiB);
  try {
    return Deno.readFileSync(path);
  } catch (error) {
    throw cannotRead(path, error);
  }
}

type FileToWrite = readonly [path: string, content: string | Uint8Array, mode?: number];

/**
 * Writes every file in full under a temporary name, and only then renames them, in the order given.
 * A full disk therefore changes nothing, and a kill leaves each file either old or new.
 */
function writeFiles(files: Iterable<FileToWrite>, mode?: number): string[] {
  const staged: { path: string; temporary: string }[] = [];
  let current = "";
  try {
    for (const [path, content, ownMode] of files) {
      current = path;
      if (statOf(path)?.isDirectory) throw new Error("a folder has that name");
      const temporary = `${path}.${Deno.pid}.tmp`;
      const options = { write: true, create: true, truncate: true, mode: ownMode ?? mode };
      using file = Deno.openSync(temporary, options);
      staged.push({ path, temporary });
      if (typeof content === "string") writeText(file, content);
      else writeBytes(file, content);
      // A document can be made again from the records, so only the other files wait for the disk.
      if (!/\.(?:html|md|txt)$/.test(path)) file.syncDataSync();
    }
    for (const { path, temporary } of staged) {
      current = path;
      renamePatiently(temporary, path);
    }
  } catch (error) {
    for (const { temporary } of staged) if (statOf(temporary)) Deno.removeSync(temporary);
    throw cannotWrite(current, error);
  }
  const paths = staged.map(({ path }) => path);
  for (const [folder, written] of Map.groupBy(paths, dirname)) removeLeftovers(folder, written);
  return paths;
}

/**
 * Windows may refuse to replace a file that is open. A virus scanner, a sync program or another
 * command lets go of it in a moment, so there the rename is tried for two seconds.
 */
function renamePatiently(from: string, to: string): void {
  for (let triesLeft = IS_WINDOWS ? 40 : 0;; triesLeft--) {
    try {
      return Deno.renameSync(from, to);
    } catch (error) {
      if (triesLeft === 0) throw error;
      // This sleeps, which a timer cannot do in the middle of a synchronous write.
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50);
    }
  }
}

/** The names in a folder. There are none if it is not there. */
function namesInFolder(folder: string): string[] {
  if (!statOf(folder)?.isDirectory) return [];
  try {
    return Array.from(Deno.readDirSync(folder), ({ name }) => name);
  } catch (error) {
    throw cannotRead(folder, error);
  }
}

/** True for a name that `writeFiles` gives a file until it is complete. */
function isTemporary(name: string): boolean {
  return /\.(?:jsonl?|html|md|txt|csv|ics|eml|bak)\.\d+\.tmp$/.test(name);
}

/** The folders that this process has locked, as full paths. */
const lockedFolders = new Set<string>();

/** No write takes this long, so a temporary file of this age has no writer. */
const ABANDONED_AFTER_MS = 60_000;

/**
 * Removes the temporary files of commands that were killed. In a folder that is not locked another
 * command may be writing, so there only the old leftovers of the files just written go.
 */
function removeLeftovers(folder: string, written: string[]): void {
  const isAbandoned = (name: string): boolean => {
    if (lockedFolders.has(absolutePath(folder))) return true;
    if (!written.some((path) => name.startsWith(`${basename(path)}.`))) return false;
    return Date.now() - Number(statOf(join(folder, name))?.mtime) > ABANDONED_AFTER_MS;
  };
  try {
    for (const name of namesInFolder(folder).filter(isTemporary).filter(isAbandoned)) {
      Deno.removeSync(join(folder, name));
    }
  } catch {
    // The files are written, and a leftover does no harm, so the command has still succeeded.
  }
}

function writeBytes(file: Deno.FsFile, bytes: Uint8Array): void {
  for (let sent = 0; sent < bytes.length;) sent += file.writeSync(bytes.subarray(sent));
}

/** Piece by piece, so that a large file is never in memory twice. */
function writeText(file: Deno.FsFile, text: string): void {
  const buffer = new Uint8Array(Math.min(text.length * 3, 256 * 1024));
  for (let done = 0; done < text.length;) {
    const piece = text.slice(done, done + buffer.length + 1);
    const { read, written } = new TextEncoder().encodeInto(piece, buffer);
    writeBytes(file, buffer.subarray(0, written));
    done += read;
  }
}

function cannotWrite(path: string, error: unknown): Refusal {
  if (error instanceof Deno.errors.NotCapable) return asRefusal(error);
  return new Refusal(`cannot write ${path}: ${causeOf(error)}`, {
    hint: "close the file if another program has it open; check that the folder exists, " +
      "has free space and may be written to; then try again",
  });
}

function makeFolder(folder: string, mode?: number): void {
  try {
    Deno.mkdirSync(folder, { recursive: true, mode });
  } catch (error) {
    throw cannotWrite(folder, statOf(folder) ? "it is a file, not a folder" : error);
  }
}

/**
 * Waits until no other command works in the folder. The system drops the lock when a process dies,
 * so none is ever stale. Windows cannot lock a folder itself, so there a file in it stands in.
 */
function lockFolder(folder: string): Disposable {
  const handle = IS_WINDOWS
    ? Deno.openSync(join(folder, ".lock"), { write: true, create: true })
    : Deno.openSync(folder);
  if (!handle.tryLockSync(true)) {
    tell(`waiting for another command to finish in ${folder}`);
    handle.lockSync(true);
  }
  lockedFolders.add(absolutePath(folder));
  return {
    [Symbol.dispose](): void {
      lockedFolders.delete(absolutePath(folder));
      handle.close();
    },
  };
}

/** Left to find the working folder itself, `resolve` loads `node:process`, which slows a short command. */
function absolutePath(path: string): string {
  return resolve(Deno.cwd(), path);
}

/** Locks the folder if it exists. A command that only reads must not create it. */
function lockIfThere(out: string): Disposable | undefined {
  return statOf(out)?.isDirectory ? lockFolder(out) : undefined;
}

/** Like `statOf`, but a link counts as itself, even when it leads nowhere. */
function linkOrStatOf(path: string): Deno.FileInfo | undefined {
  try {
    return Deno.lstatSync(path);
  } catch {
    return statOf(path);
  }
}

// ── lib/command_line.ts ──────────────────────────────────────────────────────────────────────────
// Writes a command line that a person can paste into a shell.

/** A command as it can be pasted into a POSIX shell or, on Windows, into PowerShell or cmd. */
function commandLine(words: string[]): string {
  return words.map(IS_WINDOWS ? windowsWord : posixWord).join(" ");
}

function posixWord(word: string): string {
  return /^[\w./:,-][\w./:=,@-]*$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/**
 * Double quotes mean the same to cmd and PowerShell, unless the word holds a character that one of
 * them expands. No form of such a word suits both, so it gets PowerShell's single quotes.
 */
function windowsWord(word: string): string {
  if (/^[\w./:\\-]+$/.test(word) && !/^-.*[.:]/.test(word)) return word;
  if (/[$`"%\u201c-\u201e]/.test(word)) return `'${word.replace(/['\u2018-\u201b]/g, "$&$&")}'`;
  return `"${word.replace(/\\+$/, "$&$&")}"`;
}

// ── lib/next.ts ──────────────────────────────────────────────────────────────────────────────────
// Says what comes next, with a whole command that the user can paste where they are.

/** Printed as `next: TEXT: COMMAND`, and given under `next` by `--json`. */
interface Next {
  text: string;
  command?: string;
}

/** What the next command is made from: the running tool, and the command line that it was given. */
interface Caller {
  tool: {
    name: string;
    commands: Record<string, { args: string; flags: string }>;
    usualNames?: Record<string, string>;
  };
  argv: string[];
  /** The arguments, by their names in the help. */
  named: Map<string, string>;
  values(flag: string): string[];
}

/** What each tool's `--help` says that it needs. */
function permissionsOf(tool: string): string[] {
  const particular: Record<string, string[]> = {
    "import_register.ts": ["-RW"],
    "handback.ts": ["-RWE", "--allow-net=127.0.0.1", "--allow-run"],
    "rehearse.ts": ["-RWE", "--allow-run"],
  };
  return particular[tool] ?? ["-RWE"];
}

/** A file beside the running tool, or the tool itself. Outside the current folder, its path is whole. */
function kitPath(name: string = ""): string {
  const url = new URL(name, Deno.mainModule);
  if (url.protocol !== "file:") return url.href;
  const path = decodeURIComponent(url.pathname).replace(/^\/(?=[a-z]:)/i, "");
  const whole = url.host ? `//${url.host}${path}` : path;
  const fromHere = relative(Deno.cwd(), whole);
  const isElsewhere = fromHere.startsWith("..") || isAbsolute(fromHere);
  return isElsewhere ? whole : fromHere.replace(/^-/, "./-");
}

/** A command of any tool of the kit, with exactly these arguments. */
function kitCommand(call: Caller, tool: string, ...args: string[]): string {
  // The running tool may have been saved under another name.
  const path = kitPath(tool === call.tool.name ? "" : tool);
  return commandLine(["deno", "run", ...permissionsOf(tool), path, ...args]);
}

/** A flag of this call as it was given, to be carried into the next one. */
function carried(call: Caller, flag: string): string[] {
  return call.values(flag).flatMap((value) => [`--${flag}`, value]);
}

/** A path in the folder of the files that the user has named. */
function besideInputs(call: Caller, name: string): string {
  const input = Object.keys(call.tool.usualNames ?? {}).find((arg) => call.named.has(arg));
  const path = call.named.get(input ?? "FOLDER") ?? ".";
  const isFolder = input !== "OUT" && statOf(path)?.isDirectory;
  return join(isFolder ? path : dirname(input === "OUT" ? outFolderOf(call) : path), name);
}

/** The OUT folder that the user named, or else the usual one. */
function outFolderOf(call: Caller): string {
  const named = call.named.get("OUT") ?? call.values("out").at(0) ?? besideInputs(call, "out");
  // `parse` also takes the folder's pending.json.
  return basename(named) === "pending.json" ? dirname(named) : named;
}

/** The user's own argument, or else the usual file. Where there is neither, the argument's name. */
function argumentFor(call: Caller, name: string): string {
  if (name === "OUT") return outFolderOf(call);
  const usual = besideInputs(call, call.tool.usualNames?.[name] ?? name);
  return call.named.get(name) ?? (statOf(usual) ? usual : name);
}

/** Another command of this tool on the same files, for a later day. So `--today` is left out. */
function laterCommand(call: Caller, name: string, ...more: string[]): string {
  const required = call.tool.commands[name].args.split(" ").filter((arg) => /^[A-Z]/.test(arg));
  const args = required.map((arg) => argumentFor(call, arg));
  return kitCommand(call, call.tool.name, name, ...args, ...more);
}

/** Another command of this tool, on the same files and for the same day. */
function nextCommand(call: Caller, name: string, ...more: string[]): string {
  const takesDay = call.tool.commands[name].flags.includes("--today");
  return laterCommand(call, name, ...more, ...takesDay ? carried(call, "today") : []);
}

/** The command that is running, with any further arguments. */
function sameCommand(call: Caller, ...more: string[]): string {
  return kitCommand(call, call.tool.name, ...call.argv, ...more);
}

function nextAfterErrors(call: Caller): Next {
  return { text: "correct the errors above, then run it again", command: sameCommand(call) };
}

function nextAfterDryRun(call: Caller): Next {
  const args = call.argv.filter((arg) => arg !== "--dry-run");
  return { text: "to make these changes, run", command: kitCommand(call, call.tool.name, ...args) };
}

function nextInWords({ text, command }: Next): string {
  return command ? `${text}: ${command}` : text;
}

/** Call this just before the summary, which scripts expect as the last line of either stream. */
function tellNext(next: Next | undefined): void {
  if (next) tell(`next: ${nextInWords(next)}`);
}

// ── lib/release.ts ───────────────────────────────────────────────────────────────────────────────
// Names this release of the kit.

const VERSION = "1.1.0";

// ── lib/cli.ts ───────────────────────────────────────────────────────────────────────────────────
// Reads the command line, runs one command, and prints its result or its refusal.

interface Tool {
  name: string;
  help: string;
  /** A tool without commands has a single entry, named "". */
  commands: Record<string, Command>;
  /** For a tool whose callers expect another code than 2 for wrong usage. */
  usageExitCode?: number;
  /** The usual file for each argument, with OUT last. The next command may need one that is not given. */
  usualNames?: Record<string, string>;
}

interface Command {
  /** As in the help: `FILE [OUT]`. A last `FILE...` takes any number. */
  args: string;
  /** As in the help: `--json --today DATE`. A value written `PAIR...` may be given again. */
  flags: string;
  run(call: Call): number | Promise<number>;
}

interface Call extends Caller {
  args: string[];
  has(flag: string): boolean;
  value(flag: string): string | undefined;
}

function readCall(argv: string[], command: Command, usage: string): Omit<Call, "tool" | "argv"> {
  const refuse = (message: string): never => {
    throw new Refusal(message, { hint: `usage: ${usage} (--help says more)` });
  };
  const flags = new Map(
    [...command.flags.matchAll(/--([a-z-]+)(?: ([A-Z]\S*))?/g)].map(([, name, of]) => [name, of]),
  );
  const options = Object.fromEntries(
    [...flags].map(([name, of]) => [name, { type: of ? "string" : "boolean" }] as const),
  );
  // Text that opens with a bullet, such as "- 2: transfer", is an argument and not a flag.
  const args = argv.map((arg) => /^-(?!-$|-?[a-z])/i.test(arg) ? "\0" + arg : arg);
  const plain = (arg: string): string => arg.replace(/^\0/, "");
  const { tokens, positionals } = parseArgs({ args, options, strict: false, tokens: true });

  const given = new Map<string, string[]>();
  for (const token of tokens) {
    if (token.kind !== "option") continue;
    const { name, rawName, value } = token;
    const of = flags.get(name);
    if (!flags.has(name)) refuse(`unknown flag ${rawName}`);
    if (of && (!value || (!token.inlineValue && value.startsWith("--")))) {
      refuse(`${rawName} needs a value: ${rawName} ${of}`);
    }
    if (!of && value !== undefined) refuse(`${rawName} takes no value`);
    if (of && given.has(name) && !of.endsWith("...")) refuse(`${rawName} is given twice`);
    given.set(name, [...given.get(name) ?? [], plain(value ?? "")]);
  }

  const names = command.args.split(" ").filter(Boolean);
  const missing = names.filter((name) => !name.startsWith("["))[positionals.length];
  if (missing) refuse(`${missing.replace("...", "")} is missing`);
  if (positionals.length > names.length && !command.args.includes("...")) {
    refuse(`one argument too many: "${plain(positionals[names.length])}"`);
  }
  // With too few arguments for all the names, it is the optional ones that were left out.
  const used = names.filter((name) => positionals.length >= names.length || !name.startsWith("["));
  return {
    args: positionals.map(plain),
    named: new Map(used.map((name, at) => [name.replace(/[[\]]/g, ""), plain(positionals[at])])),
    has: (flag) => given.has(flag),
    value: (flag) => given.get(flag)?.[0],
    values: (flag) => given.get(flag) ?? [],
  };
}

async function dispatch(tool: Tool, argv: string[]): Promise<number> {
  const wantsHelp = argv.includes("--help") || argv.includes("-h") || argv[0] === "help";
  if (wantsHelp || argv[0] === "--version") {
    say(wantsHelp ? tool.help.trim().split("\n") : `${tool.name} ${VERSION}`);
    return EXIT.fine;
  }
  const [name, ...rest] = "" in tool.commands ? ["", ...argv] : argv;
  if (name === undefined || !Object.hasOwn(tool.commands, name)) {
    throw new Refusal(name === undefined ? "no command given" : `unknown command "${name}"`, {
      hint: `start with one of ${Object.keys(tool.commands).join(", ")} (--help says more)`,
    });
  }
  const command = tool.commands[name];
  const flags = command.flags.replace(/--[a-z-]+(?: [A-Z]\S*)?/g, "[$&]");
  const usage = [tool.name, name, command.args, flags].filter(Boolean).join(" ");
  const call = { tool, argv, ...readCall(rest, command, usage) };
  try {
    return await command.run(call);
  } catch (error) {
    if (!(error instanceof Refusal) || !error.run) throw error;
    const [other, ...more] = error.run;
    const hint = nextInWords({ text: error.hint, command: nextCommand(call, other, ...more) });
    throw new Refusal(error.message, { hint, exitCode: error.exitCode });
  }
}

/** Runs one command and gives its exit code. Every refusal is printed here. */
async function runTool(tool: Tool, argv: string[]): Promise<number> {
  // This takes the tool's top level off the stack. Otherwise the first error, even that of a file
  // which is rightly missing, has V8 parse the whole tool again to find its line.
  await Promise.resolve();
  try {
    return await dispatch(tool, argv);
  } catch (error) {
    const { message, hint, exitCode: usual } = asRefusal(error);
    const exitCode = usual === EXIT.usage ? tool.usageExitCode ?? usual : usual;
    try {
      tell([`${tool.name}: ${message}`, `  next: ${hint}`]);
      if (argv.includes("--json")) sayJson({ ok: false, refused: message, hint, exit: exitCode });
    } catch {
      // The output itself cannot be written. The exit code still tells.
    }
    return exitCode;
  }
}

/** Ends a command with one JSON object, or with its lines, of which the last is the summary. */
function finish(
  call: Call,
  json: { wrote?: string[]; next?: Next; [key: string]: unknown },
  lines: string[],
  tone?: "good" | "bad" | "warn",
): void {
  if (call.has("json")) return sayJson(json);
  say([...lines.slice(0, -1), ...(json.wrote ?? []).map((path) => `wrote ${path}`)]);
  tellNext(json.next);
  say(lines.slice(-1), tone);
}

// ── main.ts ──────────────────────────────────────────────────────────────────────────────────────

const TOOL: Tool = {
  name: "build_pack.ts",
  help: HELP,
  commands: { "": { args: "", flags: "--check --with-new --json", run: buildCommand } },
};

if (import.meta.main) Deno.exitCode = await runTool(TOOL, Deno.args);
