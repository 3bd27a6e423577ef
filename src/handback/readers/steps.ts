/** Reads steps, with the rules that a schema cannot express. */
import { Refusal } from "../../lib/errors.ts";
import { type Check, type Input, MAX_STEPS, quote, type Step } from "../model/task.ts";
import { STEP } from "../model/task_schema.ts";
import { conform, pathTo } from "./conform.ts";
import { note, noteUnknownKey, type Reading } from "./problems.ts";

/** Reads one step, with the rules that span several of its fields. */
export function readStep(reading: Reading, value: unknown, path: string): Step {
  const step = conform(reading, value, STEP, path) as Step;
  const at = (key: string): string => pathTo(path, key);
  if (/^\.\.?$/.test(step.id)) {
    note(reading, at("id"), 'cannot be "." or "..", because it has to fit in a URL');
  }
  step.inputs?.forEach((input, index) =>
    settleOptions(reading, input, at(`inputs[${index}].options`))
  );
  step.checks?.forEach((check, index) =>
    settleExpect(reading, check, at(`checks[${index}].expect`))
  );

  const located = (items: { id: string }[] | undefined, key: string): Located[] =>
    items?.map(({ id }, index) => ({ id, path: at(`${key}[${index}]`) })) ?? [];
  noteRepeatedIds(reading, located(step.paths, "paths"));
  noteRepeatedIds(reading, located(step.checks, "checks"));
  noteRepeatedIds(reading, [
    ...located(step.inputs, "inputs"),
    ...located(step.confirms, "confirms"),
    ...(step.paths ?? []).flatMap(({ confirms }, index) =>
      located(confirms, `paths[${index}].confirms`)
    ),
  ]);
  return step;
}

function settleOptions(reading: Reading, input: Input, path: string): void {
  if (input.kind === "select" || input.kind === "multiselect") {
    if (!input.options) {
      note(reading, path, "is missing", `a ${input.kind} needs a list of options to choose from`);
    }
  } else if (input.options && input.kind) {
    noteUnknownKey(reading, path, "only a select or a multiselect has options", input.kind);
    delete input.options;
  }
}

function settleExpect(reading: Reading, check: Check, path: string): void {
  if (check.kind === "github_pr_review_decision") check.expect ??= "APPROVED";
  else if (check.expect && check.kind) {
    noteUnknownKey(
      reading,
      path,
      "only a check of the kind github_pr_review_decision takes this key",
      check.kind,
    );
    delete check.expect;
  }
}

export interface Located {
  id: string;
  path: string;
}

export function noteRepeatedIds(reading: Reading, items: Located[]): void {
  const firstPaths = new Map<string, string>();
  for (const { id, path } of items) {
    const first = firstPaths.get(id);
    if (first === undefined) firstPaths.set(id, path);
    else if (id) {
      note(reading, pathTo(path, "id"), `duplicate id ${quote(id)}, already used by ${first}`);
    }
  }
}

export function requireWithinCount(count: number, what: string): void {
  if (count <= MAX_STEPS) return;
  throw new Refusal(`it has more than the limit of 5,000 ${what}`, { hint: "split the task" });
}
