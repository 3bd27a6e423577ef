/** Reads the command line, runs one command, and prints its result or its refusal. */
import { parseArgs } from "node:util";
import { asRefusal, EXIT, Refusal } from "./errors.ts";
import { type Caller, type Next, nextCommand, nextInWords, tellNext } from "./next.ts";
import { VERSION } from "./release.ts";
import { say, sayJson, tell } from "./terminal.ts";

export interface Tool {
  name: string;
  help: string;
  /** A tool without commands has a single entry, named "". */
  commands: Record<string, Command>;
  /** For a tool whose callers expect another code than 2 for wrong usage. */
  usageExitCode?: number;
  /** The usual file for each argument, with OUT last. The next command may need one that is not given. */
  usualNames?: Record<string, string>;
}

export interface Command {
  /** As in the help: `FILE [OUT]`. A last `FILE...` takes any number. */
  args: string;
  /** As in the help: `--json --today DATE`. A value written `PAIR...` may be given again. */
  flags: string;
  run(call: Call): number | Promise<number>;
}

export interface Call extends Caller {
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
export async function runTool(tool: Tool, argv: string[]): Promise<number> {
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
export function finish(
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
