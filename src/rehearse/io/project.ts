/** Opens the project that a command names. */
import { dirname, join } from "node:path";
import type { Call } from "../../lib/cli.ts";
import { Refusal } from "../../lib/errors.ts";
import { type Finding, findingLine, noRemarks } from "../../lib/fields.ts";
import { statOf } from "../../lib/files.ts";
import { readJsonFile } from "../../lib/json_file.ts";
import { tell, tellWarnings } from "../../lib/terminal.ts";
import { counted } from "../../lib/words.ts";
import { PLAN_FILE } from "../model/plan.ts";
import { type Project, WITHOUT_GIT } from "../model/project.ts";
import { hashOfJson } from "../model/records.ts";
import { readPlan } from "../readers/plan.ts";
import { scratchWarnings } from "../rules/scratch.ts";
import { findRepository, knownNames } from "./git.ts";

export async function inspectProject(
  call: Call,
): Promise<{ project: Project; findings: Finding[] }> {
  const named = call.args[0] ?? PLAN_FILE;
  const file = statOf(named)?.isDirectory ? join(named, PLAN_FILE) : named;
  if (!statOf(file)) {
    throw new Refusal(`cannot read ${file}: there is no such file`, {
      hint: "name the plan or its folder. To draft a plan, run",
      run: ["init"],
    });
  }
  const value = readJsonFile(file);
  const folder = Deno.realPathSync(dirname(file));
  const git = findRepository(folder);
  const names = git.repository ? knownNames(git.repository) : [];
  const remarks = noRemarks(file);
  const plan = readPlan(value, names, remarks);
  if (remarks.findings.length === 0) remarks.warnings.push(...scratchWarnings(plan));
  tellWarnings(remarks);
  const project = { file, folder, plan, planSha256: await hashOfJson(value), names, ...git };
  return { project, findings: remarks.findings };
}

/** Exit 1 means a failed rehearsal, so for every command but `check` a faulty plan is exit 2. */
export async function openProject(call: Call): Promise<Project> {
  const { project, findings } = await inspectProject(call);
  if (findings.length === 0) return project;
  tell(findings.map(findingLine));
  throw new Refusal(
    `${project.file} has ${counted(findings.length, "fault")}, so nothing was done`,
    {
      hint: "correct what is listed above, then check the plan",
      run: ["check", project.file],
    },
  );
}

export function warnWithoutGit({ withoutGit }: Project): void {
  if (!withoutGit) return;
  tell(
    `warning: ${
      WITHOUT_GIT[withoutGit]
    }, so no revision is known and no edit can be seen, except to files that steps name`,
  );
}
