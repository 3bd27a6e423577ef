/** The commands that only show a plan or its format: `schema`, `check` and `task`. */
import { dirname } from "node:path";
import { type Call, finish } from "../../lib/cli.ts";
import { EXIT, Refusal } from "../../lib/errors.ts";
import { findingLine } from "../../lib/fields.ts";
import { makeFolder, writeFiles } from "../../lib/files.ts";
import { printSchema } from "../../lib/init.ts";
import { kitCommand, nextAfterErrors, nextCommand, sameCommand, tellNext } from "../../lib/next.ts";
import { requireReplaceable } from "../../lib/out_file.ts";
import { schemaDocument } from "../../lib/schema.ts";
import { emit } from "../../lib/terminal.ts";
import { counted } from "../../lib/words.ts";
import { inspectProject, openProject } from "../io/project.ts";
import { PLAN_FILE } from "../model/plan.ts";
import { PLAN_SCHEMA } from "../model/plan_schema.ts";
import { usualPlace } from "../model/project.ts";
import { planLines, planListing, taskFor, taskText } from "../pages/plan.ts";

const TASK_FILE = "reports/handoff/task.json";

export function schemaCommand(call: Call): number {
  return printSchema(call, schemaDocument(PLAN_FILE, PLAN_SCHEMA));
}

export async function checkCommand(call: Call): Promise<number> {
  const { project, findings } = await inspectProject(call);
  const ok = findings.length === 0;
  const next = ok
    ? {
      text: "if you trust these steps, run them",
      command: nextCommand(call, "run", ...call.args),
    }
    : nextAfterErrors(call);
  const lines = ok
    ? planLines(project.plan)
    : [...findings.map(findingLine), `NOT VALID: ${counted(findings.length, "fault")}.`];
  finish(call, { ok, findings, ...ok ? planListing(project, Deno.build.os) : {}, next }, lines);
  return ok ? EXIT.fine : EXIT.findings;
}

export async function taskCommand(call: Call): Promise<number> {
  const project = await openProject(call);
  const { file, plan } = project;
  if (plan.human.length + plan.access.length === 0) {
    throw new Refusal(`${file} lists nothing for the successor to do`, {
      hint: 'add "human" or "access" to it; init drafts both',
    });
  }
  const text = taskText(taskFor(plan));
  const out = call.value("out");
  if (out === undefined) {
    emit(Deno.stdout, text);
    tellNext({
      text: "to use this as a checklist, save it where git will not see it",
      command: sameCommand(call, "--out", usualPlace(project, TASK_FILE)),
    });
    return EXIT.fine;
  }
  requireReplaceable(out, "a task that this command wrote", /^\{\s*"title": "Take over: /);
  makeFolder(dirname(out));
  const next = {
    text: "the successor works through the checklist in a browser",
    command: kitCommand(call, "handback.ts", "run", out),
  };
  finish(call, { ok: true, wrote: writeFiles([[out, text]]), next }, [
    `task OK: ${counted(plan.human.length + plan.access.length, "step")} for the successor`,
  ]);
  return EXIT.fine;
}
