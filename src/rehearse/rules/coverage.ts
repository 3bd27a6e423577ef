/** Works out what a run covers: which steps, and which state of the tree. */
import { Refusal } from "../../lib/errors.ts";
import { sha256 } from "../../lib/hashes.ts";
import { nearest } from "../../lib/slips.ts";
import { type Plan, runsOn, type Step } from "../model/plan.ts";
import { shareableBranch } from "../model/private_details.ts";
import type { Project, Tree } from "../model/project.ts";
import type { Subject } from "../model/records.ts";

export function chosenSteps({ steps }: Plan, only: string[], os: string): Set<Step> {
  const named = only.map((wanted) => {
    const step = steps.find(({ id }) => id.toLowerCase() === wanted.trim().toLowerCase());
    if (step) return step;
    const meant = nearest(wanted, steps.map(({ id }) => id));
    throw new Refusal(`the plan has no step "${wanted}"`, {
      hint: meant ? `did you mean --only ${meant}?` : "the check command lists the steps",
    });
  });
  return new Set((only.length > 0 ? named : steps).filter((step) => runsOn(step, os)));
}

export function owedElsewhere(plan: Plan, os: string): Step[] {
  return plan.steps.filter((step) => !runsOn(step, os));
}

export async function subjectOf(project: Project, tree: Tree | undefined): Promise<Subject> {
  const changes = [...tree?.changes ?? []];
  return {
    plan_sha256: project.planSha256,
    git: {
      branch: shareableBranch(tree?.branch ?? null, project.names),
      revision: tree?.revision ?? null,
      changed_path_count: tree ? changes.length : null,
    },
    changes_sha256: changes.length > 0 ? await sha256(JSON.stringify(changes)) : null,
    fresh: false,
  };
}

/** The paths that changed between two readings of the tree, with HEAD first if it moved. */
export function differences(before: Tree, after: Tree): string[] {
  const paths = [...new Set([...before.changes.keys(), ...after.changes.keys()])]
    .filter((path) => before.changes.get(path) !== after.changes.get(path));
  const moved = before.revision !== after.revision || before.branch !== after.branch;
  return moved ? ["HEAD", ...paths] : paths;
}
