/** The commands for writing a task: `init`, `check` (or `validate`), `schema` and `doctor`. */
import { join, resolve } from "node:path";
import type { Call } from "../../lib/cli.ts";
import { EXIT } from "../../lib/errors.ts";
import { statOf } from "../../lib/files.ts";
import { printSchema, writeBlanks } from "../../lib/init.ts";
import { indentedJson } from "../../lib/json.ts";
import { carried, kitCommand, nextAfterErrors, tellNext } from "../../lib/next.ts";
import { findProgram } from "../../lib/programs.ts";
import { VERSION } from "../../lib/release.ts";
import { say, sayJson, tell } from "../../lib/terminal.ts";
import { counted } from "../../lib/words.ts";
import { homeFolder } from "../io/sessions.ts";
import { readSettings, settingsFile } from "../io/settings.ts";
import { loadTask, plansFolder } from "../io/task_files.ts";
import { BLANK_TASK } from "../model/blank_task.ts";
import { editorSchema } from "../model/editor_schema.ts";
import type { Problem } from "../model/task.ts";
import { EXIT_ERROR } from "../usage.ts";
import { readVariables } from "./flags.ts";
import { nextIsNewTask } from "./next.ts";

export function initCommand(call: Call): number {
  const hasSchema = statOf(join(call.args[0], "task.schema.json"));
  return writeBlanks(call, {
    fresh: [["task.json", indentedJson(BLANK_TASK)]],
    also: hasSchema ? [] : [["task.schema.json", indentedJson(editorSchema())]],
    next: (path) => ({
      text: `edit ${path}, then check it`,
      command: kitCommand(call, "handback.ts", "check", path),
    }),
  });
}

export function validateCommand(call: Call): number {
  const { file, task, problems } = loadTask(call.args[0], readVariables(call, "hb_example"));
  const ok = problems.every(({ kind }) => kind === "warning");
  const command = kitCommand(call, "handback.ts", "run", call.args[0], ...carried(call, "var"));
  const next = ok ? { text: "hand the task to the person", command } : nextAfterErrors(call);
  if (call.has("json")) {
    sayJson({ ok, file, steps: ok ? task.steps.length : undefined, problems, next });
  } else if (reportProblems(file, problems, ["error", "unknown key"])) tellNext(next);
  else {
    tellNext(next);
    say(`✓ ${file} — valid (${counted(task.steps.length, "step")})`, "good");
  }
  return ok ? EXIT.fine : EXIT_ERROR;
}

/** Prints the problems, and says whether any of them is of a kind that stops the command. */
export function reportProblems(
  file: string,
  problems: Problem[],
  stoppers: Problem["kind"][],
): boolean {
  const describe = (lead: string, { path, message, hint }: Problem): string[] => {
    const line = `${lead}${path}: ${message}`;
    return hint ? [line, `    ↳ ${hint}`] : [line];
  };
  const faults = problems.filter(({ kind }) => stoppers.includes(kind));
  const warnings = problems.filter(({ kind }) => !stoppers.includes(kind));
  tell(warnings.flatMap((warning) => describe(`warning: ${file}: `, warning)));
  if (!faults.length) return false;
  tell(`✗ ${file} — ${counted(faults.length, "problem")}`);
  tell(faults.flatMap((fault) => describe("  • ", fault)));
  return true;
}

export function schemaCommand(call: Call): number {
  return printSchema(call, editorSchema());
}

export function doctorCommand(call: Call): number {
  if (call.args.length) return validateCommand(call);
  const home = homeFolder();
  const plans = resolve(plansFolder());
  const settings = settingsFile();
  const gh = findProgram("gh", Deno.env.get("PATH"));
  const glimpseui = findProgram("glimpseui", Deno.env.get("PATH"));
  const glimpseEnabled = readSettings().glimpse;
  const next = nextIsNewTask(call);
  if (call.has("json")) {
    sayJson({ version: VERSION, home, plans, settings, gh, glimpseui, glimpseEnabled, next });
    return EXIT.fine;
  }
  const found = (program?: string): string => program ? `found at ${program}` : "not found";
  const checking = gh
    ? "`gh auth status` shows whether it is logged in"
    : "a person must verify pull-request checks by hand";
  const switched = glimpseEnabled ? "enabled" : "disabled";
  const place = glimpseui && glimpseEnabled ? "a window of their own" : "the browser";
  say([
    `handback.ts ${VERSION} on Deno ${Deno.version.deno}`,
    `sessions   ${home}`,
    `plans      ${plans}`,
    `settings   ${settings}`,
    `gh         ${found(gh)}; ${checking}`,
    `glimpseui  ${found(glimpseui)}, ${switched}; tasks open in ${place}`,
    "",
    `To check a task:        ${kitCommand(call, "handback.ts", "check", "task.json")}`,
    "To install the skills:  copy the kit's agents/handback-runbooks and agents/punch-list",
    "                        into your agent's skills folder, such as ~/.claude/skills",
  ]);
  tellNext(next);
  return EXIT.fine;
}
