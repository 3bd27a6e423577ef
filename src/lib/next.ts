/** Says what comes next, with a whole command that the user can paste where they are. */
import { basename, dirname, isAbsolute, join, relative } from "node:path";
import { commandLine } from "./command_line.ts";
import { statOf } from "./files.ts";
import { tell } from "./terminal.ts";

/** Printed as `next: TEXT: COMMAND`, and given under `next` by `--json`. */
export interface Next {
  text: string;
  command?: string;
}

/** What the next command is made from: the running tool, and the command line that it was given. */
export interface Caller {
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
export function kitPath(name: string = ""): string {
  const url = new URL(name, Deno.mainModule);
  if (url.protocol !== "file:") return url.href;
  const path = decodeURIComponent(url.pathname).replace(/^\/(?=[a-z]:)/i, "");
  const whole = url.host ? `//${url.host}${path}` : path;
  const fromHere = relative(Deno.cwd(), whole);
  const isElsewhere = fromHere.startsWith("..") || isAbsolute(fromHere);
  return isElsewhere ? whole : fromHere.replace(/^-/, "./-");
}

/** A command of any tool of the kit, with exactly these arguments. */
export function kitCommand(call: Caller, tool: string, ...args: string[]): string {
  // The running tool may have been saved under another name.
  const path = kitPath(tool === call.tool.name ? "" : tool);
  return commandLine(["deno", "run", ...permissionsOf(tool), path, ...args]);
}

/** A flag of this call as it was given, to be carried into the next one. */
export function carried(call: Caller, flag: string): string[] {
  return call.values(flag).flatMap((value) => [`--${flag}`, value]);
}

/** A path in the folder of the files that the user has named. */
export function besideInputs(call: Caller, name: string): string {
  const input = Object.keys(call.tool.usualNames ?? {}).find((arg) => call.named.has(arg));
  const path = call.named.get(input ?? "FOLDER") ?? ".";
  const isFolder = input !== "OUT" && statOf(path)?.isDirectory;
  return join(isFolder ? path : dirname(input === "OUT" ? outFolderOf(call) : path), name);
}

/** The OUT folder that the user named, or else the usual one. */
export function outFolderOf(call: Caller): string {
  const named = call.named.get("OUT") ?? call.values("out").at(0) ?? besideInputs(call, "out");
  // `parse` also takes the folder's pending.json.
  return basename(named) === "pending.json" ? dirname(named) : named;
}

/** The user's own argument, or else the usual file. Where there is neither, the argument's name. */
export function argumentFor(call: Caller, name: string): string {
  if (name === "OUT") return outFolderOf(call);
  const usual = besideInputs(call, call.tool.usualNames?.[name] ?? name);
  return call.named.get(name) ?? (statOf(usual) ? usual : name);
}

/** Another command of this tool on the same files, for a later day. So `--today` is left out. */
export function laterCommand(call: Caller, name: string, ...more: string[]): string {
  const required = call.tool.commands[name].args.split(" ").filter((arg) => /^[A-Z]/.test(arg));
  const args = required.map((arg) => argumentFor(call, arg));
  return kitCommand(call, call.tool.name, name, ...args, ...more);
}

/** Another command of this tool, on the same files and for the same day. */
export function nextCommand(call: Caller, name: string, ...more: string[]): string {
  const takesDay = call.tool.commands[name].flags.includes("--today");
  return laterCommand(call, name, ...more, ...takesDay ? carried(call, "today") : []);
}

/** The command that is running, with any further arguments. */
export function sameCommand(call: Caller, ...more: string[]): string {
  return kitCommand(call, call.tool.name, ...call.argv, ...more);
}

export function nextAfterErrors(call: Caller): Next {
  return { text: "correct the errors above, then run it again", command: sameCommand(call) };
}

export function nextAfterDryRun(call: Caller): Next {
  const args = call.argv.filter((arg) => arg !== "--dry-run");
  return { text: "to make these changes, run", command: kitCommand(call, call.tool.name, ...args) };
}

export function nextInWords({ text, command }: Next): string {
  return command ? `${text}: ${command}` : text;
}

/** Call this just before the summary, which scripts expect as the last line of either stream. */
export function tellNext(next: Next | undefined): void {
  if (next) tell(`next: ${nextInWords(next)}`);
}
