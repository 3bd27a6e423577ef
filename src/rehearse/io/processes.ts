/** Runs a step's program, and ends all that it started. */
import { IS_WINDOWS } from "../../lib/files.ts";
import { startHash } from "./contents.ts";
import { interruption } from "./interruption.ts";
import { Watcher } from "./output.ts";
import type { Stage } from "./stage.ts";

/** Only cmd.exe runs a batch file such as npm.cmd, and it would take these marks for commands. */
export function throughCmd(command: string[]): string[] {
  if (!IS_WINDOWS || !/\.(cmd|bat)$/i.test(command[0])) return command;
  if (!/["%^&|<>\r\n]/.test(command.join(""))) return ["cmd.exe", "/d", "/c", "call", ...command];
  throw new Error('a batch file cannot be given an argument with any of " % ^ & | < >');
}

interface Ending {
  code: number;
  timedOut: boolean;
  /** What the launcher or the system had to say, such as "Segmentation fault". */
  complaint: string;
}

/** Runs a program to its end or its time-out. Either way, nothing that it started is left. */
export async function supervise(
  [program, ...args]: string[],
  { folder, env }: Stage,
  timeoutS: number,
  output: Watcher,
): Promise<Ending> {
  const complaints = IS_WINDOWS ? output : new Watcher(new Set(), await startHash());
  interruption.signal.throwIfAborted();
  const child = new Deno.Command(program, {
    args,
    cwd: folder,
    env,
    clearEnv: true,
    stdin: "null",
    stdout: "piped",
    stderr: "piped",
    detached: !IS_WINDOWS,
  }).spawn();
  await using _guard = IS_WINDOWS ? undefined : guardGroup(child.pid);
  const hangUp = new AbortController();
  const drained = Promise.all([
    output.follow(child.stdout, hangUp.signal),
    complaints.follow(child.stderr, hangUp.signal),
  ]);

  let timedOut = false;
  const end = (): void => endProcessTree(child.pid);
  const timer = setTimeout(() => {
    timedOut = true;
    end();
  }, timeoutS * 1000);
  interruption.signal.addEventListener("abort", end);
  const { code } = await child.status;
  interruption.signal.removeEventListener("abort", end);
  clearTimeout(timer);

  if (!IS_WINDOWS) kill(-child.pid);
  // A daemon that left the process group may still hold the pipe open, so the wait is limited.
  const patience = setTimeout(() => hangUp.abort(), 2000);
  await drained.finally(() => clearTimeout(patience));
  return { code, timedOut, complaint: IS_WINDOWS ? "" : complaints.tail().join(" ") };
}

/**
 * Nothing can catch `kill -9`, so a shell waits on a pipe that only this process holds. The system
 * closes that pipe when this process dies, and the shell then ends the step's process group.
 */
function guardGroup(pid: number): AsyncDisposable {
  const guard = new Deno.Command("/bin/sh", {
    args: ["-c", 'read line; kill -s KILL -- "-$0"', String(pid)],
    stdin: "piped",
    stdout: "null",
    stderr: "null",
    detached: true,
  }).spawn();
  const dismiss = async (): Promise<void> => {
    kill(guard.pid);
    await guard.status;
    await guard.stdin.close();
  };
  return { [Symbol.asyncDispose]: dismiss };
}

/** Ends the process group, and also any descendant that has left it for a group of its own. */
function endProcessTree(pid: number): void {
  if (IS_WINDOWS) {
    outputOf("taskkill", "/pid", String(pid), "/t", "/f");
    kill(pid);
    return;
  }
  const family = withDescendants(pid);
  kill(-pid);
  for (const member of family) kill(member);
}

function withDescendants(pid: number): Set<number> {
  const processes = [
    ...outputOf("ps", "-A", "-o", "pid=", "-o", "ppid=").matchAll(/(\d+) +(\d+)/g),
  ];
  const family = new Set([pid]);
  // The loop also visits the members that it adds, and so reaches every generation.
  for (const member of family) {
    for (const [, child, parent] of processes) {
      if (Number(parent) === member) family.add(Number(child));
    }
  }
  return family;
}

function outputOf(program: string, ...args: string[]): string {
  try {
    return new TextDecoder().decode(new Deno.Command(program, { args }).outputSync().stdout);
  } catch {
    return ""; // Without that program, the process and its group are still ended.
  }
}

function kill(pid: number): void {
  try {
    Deno.kill(pid, "SIGKILL");
  } catch {
    // It has ended already.
  }
}
