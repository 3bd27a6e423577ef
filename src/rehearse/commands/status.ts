/** The `status` command, which says where the run, the host checks and the acceptance stand. */
import type { Call } from "../../lib/cli.ts";
import { EXIT } from "../../lib/errors.ts";
import { carried, type Next, nextCommand, sameCommand, tellNext } from "../../lib/next.ts";
import { say, sayJson, tell } from "../../lib/terminal.ts";
import { gatherEvidence } from "../io/evidence.ts";
import { openProject, warnWithoutGit } from "../io/project.ts";
import type { Project } from "../model/project.ts";
import { type Part, subjectInWords } from "../model/records.ts";
import { overallLine, standingLines } from "../pages/results.ts";
import { firstOpenPart, judge } from "../rules/verdict.ts";

export async function statusCommand(call: Call): Promise<number> {
  const project = await openProject(call);
  const evidence = await gatherEvidence(project, call);
  const standing = judge(project.plan, evidence);
  const { automated, hostChecks, acceptance, unusable } = standing;
  const open = firstOpenPart(standing);
  warnWithoutGit(project);
  tell(unusable.map((why) => `warning: not counted as a pass: ${why}`));
  const next = nextAction(open, call, project);
  if (call.has("json")) {
    const ok = open === undefined;
    const { plan_sha256, git } = evidence.current;
    sayJson({
      ok,
      plan_sha256,
      git,
      automated,
      host_checks: hostChecks,
      acceptance,
      unusable,
      next,
    });
    return EXIT.fine;
  }
  say(`Status of ${project.plan.title} at ${subjectInWords(evidence.current)}`);
  say(overallLine(open, project), open ? "warn" : "good");
  say(standingLines(standing));
  tellNext(next);
  return EXIT.fine;
}

function nextAction(open: Part | undefined, call: Call, { file }: Project): Next {
  const receipt = carried(call, "receipt");
  if (!open) {
    return {
      text: "nothing is left. When the project changes, rehearse it again",
      command: nextCommand(call, "run", file, ...receipt),
    };
  }
  if (open === "automated") {
    return { text: "run the rehearsal", command: nextCommand(call, "run", file, ...receipt) };
  }
  if (open === "hostChecks") {
    return {
      text: "run the same revision on the other operating system, " +
        "copy its receipt here as FILE, then run",
      command: sameCommand(call, "--with-receipt", "FILE"),
    };
  }
  const command = nextCommand(call, "accept", file, ...receipt, ...carried(call, "with-receipt"));
  return { text: "to accept the project, the successor runs", command };
}
