/** Shows a plan: what would run, and the successor's part as a task for handback.ts. */
import { commandLine } from "../../lib/command_line.ts";
import { indentedJson, type JsonObject } from "../../lib/json.ts";
import { oneLine } from "../../lib/text.ts";
import { counted } from "../../lib/words.ts";
import { type Check, HOSTS, type Plan, runsOn } from "../model/plan.ts";
import type { Project } from "../model/project.ts";

function checkInWords(check: Check): string[] {
  const quoted = (texts: string[]): string =>
    texts.map((text) => JSON.stringify(text)).join(" and ");
  if (check.kind === "verify") {
    return [`verifies ${check.manifest}${check.base ? ` in ${check.base}` : ""}`];
  }
  if (check.kind === "run") {
    const output = check.expectOutput.length > 0 ? `, printing ${quoted(check.expectOutput)}` : "";
    return [
      `runs ${commandLine(check.command)}`,
      `expects exit ${check.expectExit} within ${check.timeoutS} s${output}`,
    ];
  }
  return [
    ...check.present.map((path) => `expects ${path}`),
    ...check.absent.map((path) => `expects no ${path}`),
    ...check.contains.map(({ path, texts }) => `expects ${path} to hold ${quoted(texts)}`),
  ];
}

export function planLines({ title, steps, env, passEnv, human, access }: Plan): string[] {
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  return [
    `Rehearsal of ${title}`,
    ...steps.flatMap((step, at) => [
      `${at + 1}. ${step.id}: ${step.label}${step.os ? ` (only on ${HOSTS[step.os]})` : ""}`,
      ...checkInWords(step).map((line) => `     ${line}`),
    ]),
    ...variables.length > 0 ? [`Set for every step: ${commandLine(variables)}`] : [],
    ...passEnv.length > 0 ? [`Let through from your shell: ${passEnv.join(", ")}`] : [],
    ...human.map(({ label }) => `To show: ${label}`),
    ...access.map((category) => `Access to try: ${category}`),
    `VALID: ${counted(steps.length, "step")}. Nothing was run.`,
  ];
}

/** The plan as `check --json` lists it on the system `os`. */
export function planListing({ plan, planSha256 }: Project, os: string): JsonObject {
  const { title, env, passEnv, human, access } = plan;
  const steps = plan.steps.map((step) => ({
    id: step.id,
    label: step.label,
    kind: step.kind,
    os: step.os ?? null,
    runs_here: runsOn(step, os),
    does: checkInWords(step),
  }));
  return { title, plan_sha256: planSha256, steps, env, pass_env: passEnv, human, access };
}

export function taskFor({ title, human, access }: Plan): JsonObject {
  const reminder = "Ticking this is not acceptance, which you record with rehearse.ts accept.";
  const confirm = (id: string, label: string): JsonObject => ({ id, label, required: true });
  return {
    title: `Take over: ${oneLine(title)}`,
    steps: [
      ...human.map(({ id, label }) => ({
        id,
        title: label,
        body: `Do this yourself, from the project's notes. ${reminder}`,
        confirms: [confirm("shown", "I have done this myself")],
      })),
      ...access.map((category, at) => ({
        id: `access:${at + 1}`,
        title: `Try your access: ${category}`,
        body: `Use your own account. Write no password or recovery detail here. ${reminder}`,
        confirms: [
          confirm("access", "I can do the job there, with no more rights than it needs"),
          confirm("recovery", "I have tried the way back in after a lost sign-in"),
        ],
      })),
    ],
  };
}

/** handback.ts would take `{{name}}` for a variable, so the second brace is written as an escape. */
export function taskText(task: JsonObject): string {
  return indentedJson(task).replace(/(?<=\{)\{/g, "\\u007b");
}
