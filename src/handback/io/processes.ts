/** Starts and ends other programs. */
import { IS_WINDOWS } from "../../lib/files.ts";

/** Starts a program that outlives this one and the terminal. */
export function launch(command: string[], options: Deno.CommandOptions = {}): Deno.ChildProcess {
  const [program, ...args] = command;
  const streams = { stdin: "null", stdout: "null", stderr: "null" } as const;
  return new Deno.Command(program, { args, detached: true, ...streams, ...options }).spawn();
}

/** The command that starts this tool again, for `--serve` or `--window`. */
export function selfCommand(toolUrl: string, ...args: string[]): string[] {
  const flags = ["--quiet", "--no-config", "--no-lock", "--no-prompt"];
  const permissions = ["-RWE", "--allow-net=127.0.0.1", "--allow-run"];
  return [Deno.execPath(), "run", ...flags, ...permissions, toolUrl, ...args];
}

/** Kills whatever the child started too. Windows has no process groups. */
export function killGroup(child: Deno.ChildProcess): void {
  try {
    Deno.kill(IS_WINDOWS ? child.pid : -child.pid, "SIGKILL");
  } catch { /* It has already ended. */ }
}
