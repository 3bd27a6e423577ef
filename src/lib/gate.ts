/** The gate: only a person at a terminal may record someone's word. */
import { EXIT, Refusal } from "./errors.ts";
import { IS_WINDOWS } from "./files.ts";
import { foldName } from "./names.ts";
import { emit, tell } from "./terminal.ts";
import { oneLine } from "./text.ts";

/** Set by coding agents in the shells that they start. */
const AGENT_VARIABLES = `CLAUDECODE CLAUDE_CODE_ENTRYPOINT CLAUDE_CODE_CHILD_SESSION CODEX_SANDBOX
  CODEX_SANDBOX_NETWORK_DISABLED CODEX_MANAGED_BY_NPM CODEX_THREAD_ID CODEX_CI HERMES_AGENT
  HERMES_SESSION_ID GROK_BOT CURSOR_AGENT AI_AGENT GEMINI_CLI COPILOT_CLI COPILOT_AGENT OPENCODE
  AMP_CURRENT_THREAD_ID CLINE_ACTIVE GOOSE_TERMINAL ANTIGRAVITY_AGENT AUGMENT_AGENT QWEN_CODE
  PI_CODING_AGENT CRUSH`.split(/\s+/);

/** Lets only a person at a terminal go on. It prevents accidents and does not prove who that is. */
export function requirePerson(): void {
  const refuse = (cause: string, hint: string): never => {
    throw new Refusal(`only a person can record this, and ${cause}`, { hint, exitCode: EXIT.gate });
  };
  const plainTerminal =
    "a person runs this command in a plain terminal, outside any agent or editor";
  if (!Deno.stdin.isTerminal()) refuse("the input is not a terminal", plainTerminal);
  for (const variable of AGENT_VARIABLES) {
    if (Deno.permissions.querySync({ name: "env", variable }).state !== "granted") {
      refuse("the environment cannot be read to rule out an agent", "run it again with -E");
    }
    if (Deno.env.get(variable)) {
      refuse(`${variable} is set, which suggests that an AI agent is running this`, plainTerminal);
    }
  }
}

export function notConfirmed(cause: string): Refusal {
  return new Refusal(`${cause}, so nothing was recorded`, {
    hint: "run the command again when you are ready",
    exitCode: EXIT.unconfirmed,
  });
}

/** One typed line, or undefined after Ctrl-C or Ctrl-D. */
export async function askLine(question: string): Promise<string | undefined> {
  if (IS_WINDOWS) return await askAtWindowsConsole(question);
  const interrupted = Promise.withResolvers<null>();
  const interrupt = (): void => interrupted.resolve(null);
  Deno.addSignalListener("SIGINT", interrupt);
  try {
    emit(Deno.stderr, `${oneLine(question)} `);
    const decoder = new TextDecoder();
    const buffer = new Uint8Array(4096);
    let line = "";
    while (!line.includes("\n")) {
      const size = await Promise.race([Deno.stdin.read(buffer), interrupted.promise]);
      if (size === null) {
        tell("");
        return undefined;
      }
      line += decoder.decode(buffer.subarray(0, size), { stream: true });
    }
    return oneLine(line).trim();
  } finally {
    Deno.removeSignalListener("SIGINT", interrupt);
  }
}

/**
 * On Windows, `Deno.stdin` gives text in the console's code page, which garbles a name such as Zoë.
 * `readline` gets it whole, and closes at Ctrl-C and Ctrl-D.
 */
async function askAtWindowsConsole(question: string): Promise<string | undefined> {
  const { createInterface } = await import("node:readline");
  const { stdin, stderr } = await import("node:process");
  stdin.ref();
  const keyboard = createInterface({ input: stdin, output: stderr, terminal: true });
  const line = await new Promise<string | undefined>((resolve) => {
    keyboard.once("close", () => resolve(undefined));
    keyboard.question(`${oneLine(question)} `, resolve);
  });
  keyboard.close();
  // Deno 2.7 goes on reading after the close, and would not exit until another key was pressed.
  stdin.unref();
  if (line !== undefined) return oneLine(line).trim();
  tell("");
  return undefined;
}

export async function ask(question: string): Promise<string> {
  const answer = await askLine(question);
  if (answer === undefined) throw notConfirmed("you stopped");
  return answer;
}

export function isYes(answer: string): boolean {
  return /^y(es)?$/i.test(answer);
}

export function isNo(answer: string): boolean {
  return /^no?$/i.test(answer);
}

/** For a question on which the command goes on either way, so that a slip must count as neither. */
export async function askYesOrNo(question: string): Promise<boolean> {
  while (true) {
    const answer = await ask(`${question} (yes/no)`);
    if (isYes(answer) || isNo(answer)) return isYes(answer);
  }
}

export async function requireYes(question: string): Promise<void> {
  if (!isYes(await ask(`${question} (yes/no)`))) throw notConfirmed("the answer was not yes");
}

export async function requireOwnerName(owner: string): Promise<void> {
  const typed = await ask("Client owner, type your full name:");
  if (foldName(typed) !== foldName(owner)) throw notConfirmed(`only ${owner} can decide this`);
}
