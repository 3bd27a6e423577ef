/** The commands that look after sessions: `status`, `list`, `open`, `cancel` and `prune`. */
import { type Call, finish } from "../../lib/cli.ts";
import { EXIT } from "../../lib/errors.ts";
import { kitCommand, nextAfterDryRun, tellNext } from "../../lib/next.ts";
import { emit, say, sayJson } from "../../lib/terminal.ts";
import { oneLine } from "../../lib/text.ts";
import { counted } from "../../lib/words.ts";
import { callServer, warnOfMove } from "../io/client.ts";
import { readSession, readSessions, removeSessions, sessionFile } from "../io/sessions.ts";
import { showPage } from "../io/window.ts";
import { addressOf } from "../model/api.ts";
import { type Session, withoutToken } from "../model/session.ts";
import { readDays } from "./flags.ts";
import { nextInSession, nextIsNewTask, nextIsWaiting } from "./next.ts";

const DAY_MS = 86_400_000;

export function statusCommand(call: Call): number {
  const session = readSession(call.args[0]);
  sayJson(withoutToken(session));
  tellNext(nextInSession(call, session));
  return EXIT.fine;
}

export function listCommand(call: Call): number {
  const sessions = readSessions().map((session) => {
    const { id, status, task, url, outcome, createdAt } = withoutToken(session);
    return { id, status, title: task.title, url, outcome, createdAt };
  });
  const rows = sessions.map(({ id, status, title, url = "" }) => [id, status, title, url]);
  const open = sessions.find(({ status }) => status === "active");
  const next = open
    ? {
      text: "open the newest session that is not finished",
      command: kitCommand(call, "handback.ts", "open", open.id),
    }
    : nextIsNewTask(call);
  if (call.has("json")) sayJson({ sessions, next });
  else {
    emit(Deno.stdout, rows.map((cells) => cells.map(oneLine).join("\t") + "\n").join(""));
    tellNext(next);
  }
  return EXIT.fine;
}

export async function openCommand(call: Call, toolUrl: string): Promise<number> {
  const [id] = call.args;
  const before = readSession(id);
  // A reply proves that the server is up, and that the port on file is the one it has now.
  await callServer(toolUrl, id, "GET", "result");
  const session = readSession(id);
  // A move during this command has been reported already, but an earlier one has not.
  if (session.port === before.port) warnOfMove(session);
  say(addressOf(session.port, session.token));
  showPage(toolUrl, session, "keep");
  tellNext(nextIsWaiting(call, id));
  return EXIT.fine;
}

export async function cancelCommand(call: Call, toolUrl: string): Promise<number> {
  const reason = call.value("reason") ?? "cancelled from the command line";
  sayJson(
    await callServer(toolUrl, call.args[0], "POST", "finish", { outcome: "cancelled", reason }),
  );
  return EXIT.fine;
}

export function pruneCommand(call: Call): number {
  const days = readDays(call);
  const cutoffMs = Date.now() - days * DAY_MS;
  const isOld = ({ status, finishedAt = "" }: Session): boolean =>
    status === "finished" && Date.parse(finishedAt) <= cutoffMs;
  const old = readSessions().filter(isOld).map(({ id }) => id);
  const dryRun = call.has("dry-run");
  if (!dryRun) removeSessions(old);

  const verb = dryRun ? "would remove" : "removed";
  const age = counted(days, "day");
  const summary = `${verb} ${counted(old.length, "session")} that finished over ${age} ago`;
  const next = dryRun && old.length > 0 ? nextAfterDryRun(call) : undefined;
  finish(call, { removed: old, dryRun, next }, [
    ...old.map((id) => `${verb} ${sessionFile(id)}`),
    summary,
  ]);
  return EXIT.fine;
}
