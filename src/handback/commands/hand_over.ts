/** The commands that hand a task over: `run`, `start`, `wait`, `answer` and `update-step`. */
import { type Call, finish } from "../../lib/cli.ts";
import { EXIT, Refusal } from "../../lib/errors.ts";
import { writeFiles } from "../../lib/files.ts";
import { indentedJson, isObject, type JsonObject, parseJson } from "../../lib/json.ts";
import { nextAfterErrors, tellNext } from "../../lib/next.ts";
import { emit, sayJson } from "../../lib/terminal.ts";
import { callServer, launchServer, waitForNews } from "../io/client.ts";
import { PRIVATE_FILE, readSession, removeSessions, saveSession } from "../io/sessions.ts";
import { loadTask } from "../io/task_files.ts";
import { showPage } from "../io/window.ts";
import { newSession, randomText, type Session } from "../model/session.ts";
import { timestamp, within } from "../model/timing.ts";
import { EXIT_ERROR, EXIT_TIMEOUT } from "../usage.ts";
import { readPort, readResultFile, readSeconds, readVariables } from "./flags.ts";
import { nextAfterSaving, nextIsAnswering, nextIsWaiting } from "./next.ts";
import { reportProblems } from "./write_task.ts";

/** Returns the running session, or nothing once it has said what is wrong with the task. */
async function startSession(
  toolUrl: string,
  call: Call,
  output: typeof Deno.stdout,
): Promise<Session | undefined> {
  const id = `hb_${randomText(7)}`;
  const port = readPort(call);
  const { file, task, problems } = loadTask(call.args[0], readVariables(call, id));
  if (reportProblems(file, problems, ["error"])) {
    const next = nextAfterErrors(call);
    if (call.has("json")) sayJson({ ok: false, file, problems, next });
    else tellNext(next);
    return;
  }
  saveSession(newSession(id, task, timestamp()));
  try {
    await launchServer(toolUrl, id, port);
  } catch (error) {
    removeSessions([id]);
    throw error;
  }
  const session = readSession(id);
  emit(output, indentedJson({ sessionId: id, url: session.url, token: session.token }));
  if (Deno.env.get("HANDBACK_OPEN") !== "0") showPage(toolUrl, session, "cancel");
  return session;
}

export async function startCommand(call: Call, toolUrl: string): Promise<number> {
  const session = await startSession(toolUrl, call, Deno.stdout);
  if (!session) return EXIT_ERROR;
  tellNext(nextIsWaiting(call, session.id));
  return EXIT.fine;
}

export async function runCommand(call: Call, toolUrl: string): Promise<number> {
  const options = { seconds: readSeconds(call), out: readResultFile(call) };
  const session = await startSession(toolUrl, call, Deno.stderr);
  return session ? await printNews(call, toolUrl, session.id, options) : EXIT_ERROR;
}

export function waitCommand(call: Call, toolUrl: string): Promise<number> {
  const options = { seconds: readSeconds(call), out: readResultFile(call) };
  return printNews(call, toolUrl, call.args[0], options);
}

/** What these commands print as JSON is fixed, so the next line goes to stderr even with --json. */
async function printNews(
  call: Call,
  toolUrl: string,
  id: string,
  { seconds, out }: { seconds: number; out?: string },
): Promise<number> {
  const waiting = waitForNews(toolUrl, id);
  const news = await (seconds === Infinity ? waiting : within(seconds * 1000, waiting));
  // Programs read the stderr of a plain `run` as JSON, to learn the session's id.
  const mayTellNext = call.argv[0] !== "run" || out !== undefined;
  if (!news) {
    sayJson({ type: "timeout" });
    if (mayTellNext) tellNext(nextIsWaiting(call, id));
    return EXIT_TIMEOUT;
  }
  if (isObject(news.question)) {
    sayJson(news);
    if (mayTellNext) tellNext(nextIsAnswering(call, id, String(news.question.id)));
  } else if (out === undefined) sayJson(news);
  else saveResult(call, out, news);
  return EXIT.fine;
}

/** The result holds whatever the person typed, so its file is as private as the session's. */
function saveResult(call: Call, out: string, result: JsonObject): void {
  const wrote = writeFiles([[out, indentedJson(result)]], PRIVATE_FILE);
  finish(call, { ...result, wrote, next: nextAfterSaving(call, out) }, [
    `checklist ${result.outcome}; its result is saved`,
  ]);
}

export async function answerCommand(
  call: Call,
  toolUrl: string,
): Promise<number> {
  const [id, questionId, ...words] = call.args;
  const route = `agent/questions/${encodeURIComponent(questionId)}/answer`;
  await callServer(toolUrl, id, "POST", route, { answer: words.join(" ") });
  tellNext(nextIsWaiting(call, id));
  return EXIT.fine;
}

export async function updateStepCommand(call: Call, toolUrl: string): Promise<number> {
  const [id, stepId] = call.args;
  const fields = parseJson(call.value("json") ?? "null", "--json");
  if (!isObject(fields)) {
    throw new Refusal("update-step needs --json with an object of step fields", {
      hint: `for example --json '{"body": "Use the second key."}'`,
    });
  }
  await callServer(toolUrl, id, "PATCH", `agent/steps/${encodeURIComponent(stepId)}`, fields);
  tellNext(nextIsWaiting(call, id));
  return EXIT.fine;
}
