/** Chooses what comes next for a session, from where it stands. */
import { dirname, join } from "node:path";
import type { Call } from "../../lib/cli.ts";
import { commandLine } from "../../lib/command_line.ts";
import { statOf } from "../../lib/files.ts";
import { carried, kitCommand, type Next } from "../../lib/next.ts";
import type { Session } from "../model/session.ts";

/** The flags that say what becomes of the result. A later `wait` needs them again. */
function resultFlags(call: Call): string[] {
  return ["out", "register", "today"].flatMap((flag) => carried(call, flag));
}

export function nextIsWaiting(call: Call, id: string): Next {
  return {
    text: "wait for the person's next question, or the result",
    command: kitCommand(
      call,
      "handback.ts",
      "wait",
      id,
      ...carried(call, "timeout"),
      ...resultFlags(call),
    ),
  };
}

export function nextIsAnswering(call: Call, id: string, questionId: string): Next {
  const flags = commandLine(resultFlags(call));
  return {
    text: `answer the person's question${flags && ` (when you wait again, add ${flags})`}`,
    command: kitCommand(call, "handback.ts", "answer", id, questionId, "WORDS"),
  };
}

export function nextInSession(call: Call, { id, status }: Pick<Session, "id" | "status">): Next {
  if (status === "active") return nextIsWaiting(call, id);
  return { text: "print its result", command: kitCommand(call, "handback.ts", "wait", id) };
}

export function nextIsNewTask(call: Call): Next {
  return { text: "start a task", command: kitCommand(call, "handback.ts", "init", "FOLDER") };
}

/** Only a handover's checklist has a command that takes its result. Its task lies in the OUT folder. */
export function nextAfterSaving(call: Call, result: string): Next {
  const register = call.value("register");
  if (register === undefined) {
    return { text: `read ${result}, and rely only on the steps whose status is "done"` };
  }
  const task = call.named.get("TASK");
  const usual = join(statOf(register)?.isDirectory ? register : dirname(register), "out");
  const guessed = statOf(usual) ? usual : "OUT";
  const args = [register, task ? dirname(task) : guessed, "--from", result];
  return {
    text: "record the steps that you finished",
    command: kitCommand(call, "handover.ts", "done", ...args, ...carried(call, "today")),
  };
}
