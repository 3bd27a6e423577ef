/** Decides which steps of a plan a command or a checklist finishes, or takes back. */
import { fingerprintOf } from "../../lib/chain.ts";
import type { Day } from "../../lib/dates.ts";
import type { Finding } from "../../lib/fields.ts";
import { CLOSINGS } from "../model/decisions.ts";
import { isCheck } from "../model/gaps.ts";
import { type Entry, highestNumber, type Standing } from "../model/history.ts";
import {
  type ChecklistStep,
  type DoneStep,
  type ItemRange,
  itemStepId,
  type StepName,
  tickKeyOf,
} from "../model/progress.ts";
import type { Claim } from "./achievements.ts";
import type { Plan } from "./plan.ts";
import type { Step } from "./steps.ts";
import { currentStepId, stepThatFinished } from "./ticks.ts";

export interface Claims {
  /** In the order of the plan. */
  claims: Claim[];
  /** What was named and needs no recording, each with the reason. */
  passedOver: { step: string; why: string }[];
  errors: Finding[];
}

export const ALREADY_DONE = "it is already done";

/** "item 3" for an item's step, and otherwise the step's id. */
export function stepLabel({ id }: { id: string }): string {
  return id.replace(/^item-(\d+)-[a-z]+$/, "item $1");
}

/** Says why an item has no step in the plan. */
function whyNoStep(n: number, { standing, scan }: Plan): string {
  const item = standing.items.get(n);
  if (!item) return "no sheet has an item with this number";
  const closing = standing.closed.get(n);
  if (closing) return `${item.system}: this number has closed, because ${CLOSINGS[closing]}`;
  const owner = scan.register.owner.name;
  if (isCheck(item)) {
    return `${item.system}: this is a check, and only ${owner} can say how it went`;
  }
  return standing.decisions.get(n)?.answer === "accept"
    ? `${item.system}: ${owner} accepted this, so there is no work to finish`
    : `${item.system}: ${owner} has not approved any work on this`;
}

/** The numbers of a range. One past the highest item is enough to show that it runs too far. */
function numbersIn({ first, last }: ItemRange, standing: Standing): number[] {
  const highest = first === last ? last : highestNumber(standing);
  const end = Math.min(last, Math.max(first, highest + 1));
  return Array.from({ length: end - first + 1 }, (_, at) => first + at);
}

/** Finds an id by the whole of it or, where that is unique, by its first words, such as "rotate-keys". */
function findStepId(name: string, ids: string[]): string | undefined {
  const key = tickKeyOf(name);
  const exact = ids.find((id) => tickKeyOf(id) === key);
  const begun = ids.filter((id) => id.startsWith(`${name}-`));
  return exact ?? (begun.length === 1 ? begun[0] : undefined);
}

/** A step that only needs a tick, and has one, needs nothing more. */
function isSettled(step: Step, { ticked }: Plan): boolean {
  return ticked.has(step.id) && step.provedBy !== "register";
}

export function namedClaims(names: StepName[], plan: Plan, day: Day): Claims {
  const { steps, standing } = plan;
  const byItem = new Map(steps.flatMap((step) => (step.items ?? []).map((n) => [n, step])));
  const byId = new Map(steps.map((step) => [step.id, step]));
  const found: Claims = { claims: [], passedOver: [], errors: [] };
  const named = new Set<Step>();
  const takeItem = (n: number, isInRange: boolean): void => {
    const step = byItem.get(n);
    const path = `item ${n}`;
    if (step) named.add(step);
    else if (stepThatFinished(n, standing)) {
      found.passedOver.push({ step: path, why: ALREADY_DONE });
    } else if (!isInRange || !standing.closed.has(n)) {
      found.errors.push({ code: "D01", path, message: whyNoStep(n, plan) });
    }
  };
  const takeStep = (name: string): void => {
    const step = byId.get(findStepId(name, [...byId.keys()]) ?? "");
    if (step && !isSettled(step, plan)) named.add(step);
    else if (step || findStepId(name, [...standing.progress.steps.keys()])) {
      found.passedOver.push({ step: name, why: ALREADY_DONE });
    } else {
      const message = "does not name exactly one step of the plan; plan --steps lists them";
      found.errors.push({ code: "D01", path: name, message });
    }
  };
  for (const name of names) {
    if ("id" in name) takeStep(name.id);
    else for (const n of numbersIn(name, standing)) takeItem(n, name.first < name.last);
  }
  if (named.size + found.passedOver.length + found.errors.length === 0) {
    found.errors.push({
      code: "D01",
      path: "the range",
      message: "every item in it has closed, so there is nothing to record",
    });
  }
  found.claims = steps.filter((step) => named.has(step)).map((step) => ({ step, day, words: "" }));
  return found;
}

/** The id of a task's last step. A result repeats it, and so tells which entry the task was made from. */
export function datedReviewId({ latest }: Standing): string {
  return latest ? `scan-again-${latest.seq}-${fingerprintOf(latest).slice(0, 8)}` : "scan-again-0";
}

/**
 * The place in the history of the entry that a checklist was made from, or undefined when it is of
 * another history. A task of version 1 has no fingerprint, and a part of a result counts as oldest.
 */
export function checklistMadeAt(checklist: ChecklistStep[], entries: Entry[]): number | undefined {
  const review = checklist.findLast(({ id }) => tickKeyOf(id) === "scan-again");
  const [, seq, fingerprint] = /^scan-again-(\d+)(?:-(\w+))?$/.exec(review?.id ?? "") ?? [];
  if (seq === undefined) return 0;
  const entry = entries[Number(seq) - 1];
  const fits = fingerprint ? entry?.hash.startsWith(fingerprint) : entry?.version === 1;
  return fits ? Number(seq) : undefined;
}

/**
 * Only the steps that are done count. One whose facts have changed since `madeAt` never lands. That
 * refuses the whole checklist if READY rests on the step, and is only remarked on if it does not.
 */
export function checklistClaims(checklist: ChecklistStep[], madeAt: number, plan: Plan): Claims {
  const { steps, standing, scan } = plan;
  const { progress } = standing;
  const byKey = new Map(steps.map((step) => [tickKeyOf(step.id), step]));
  const found: Claims = { claims: [], passedOver: [], errors: [] };
  const claims = new Map<Step, Claim>();
  for (const { id: written, isDone, words, day = scan.today } of checklist) {
    if (!isDone) continue;
    const id = currentStepId(written, scan.register);
    const key = tickKeyOf(id);
    const step = byKey.get(key);
    const path = stepLabel({ id });
    const [, number, answer] = /^item-(\d+)-([a-z]+)$/.exec(id) ?? [];
    const n = Number(number);
    const isRecorded = step ? isSettled(step, plan) : progress.steps.get(key) !== undefined;
    if (isRecorded || stepThatFinished(n, standing)?.id === id) {
      found.passedOver.push({ step: path, why: ALREADY_DONE });
    } else if (step && (progress.changedAt.get(key) ?? 0) <= madeAt) {
      claims.set(step, { step, words, day: day < scan.today ? day : scan.today });
    } else if (step?.provedBy || (step === undefined && answer)) {
      const isAnswered = step !== undefined || progress.approved.has(n);
      const why = isAnswered
        ? "its facts or its answer changed after the checklist was made"
        : whyNoStep(n, plan);
      found.errors.push({ code: "D03", path, message: why });
    } else {
      const why = step
        ? "its facts changed after the checklist was made"
        : "the plan has no such step";
      found.passedOver.push({ step: path, why });
    }
  }
  found.claims = steps.flatMap((step) => claims.get(step) ?? []);
  return found;
}

/**
 * The finished steps of a checklist that were never recorded. There are none if it no longer fits,
 * or if giving it again would bring back a step that was taken back since.
 */
export function waitingClaims(checklist: ChecklistStep[], entries: Entry[], plan: Plan): Claim[] {
  const madeAt = checklistMadeAt(checklist, entries);
  if (!madeAt) return [];
  const { claims, errors } = checklistClaims(checklist, madeAt, plan);
  const recordedSince = new Set(
    entries.slice(madeAt)
      .flatMap((entry) => entry.event === "done" ? [...entry.steps, ...entry.undone] : [])
      .map(({ id }) => tickKeyOf(id)),
  );
  const work = claims.filter(({ step }) => step.kind !== "review");
  const wouldRepeat = work.some(({ step }) => recordedSince.has(tickKeyOf(step.id)));
  return errors.length > 0 || wouldRepeat ? [] : work;
}

/** The steps that `--undo` names. */
export function namedUndoings(
  names: StepName[],
  standing: Standing,
): { undone: DoneStep[]; errors: Finding[] } {
  const { steps, approved } = standing.progress;
  const undone = new Map<string, DoneStep>();
  const errors: Finding[] = [];
  const take = (path: string, step: DoneStep | undefined): void => {
    const message = "is not recorded as done, so there is nothing to take back";
    if (step) undone.set(step.id, { id: step.id, finished: step.finished });
    else errors.push({ code: "D05", path, message });
  };
  const stepOfItem = (n: number): DoneStep | undefined => {
    const answer = approved.get(n)?.answer;
    return stepThatFinished(n, standing) ?? (answer && steps.get(itemStepId(n, answer)));
  };
  for (const name of names) {
    if ("id" in name) {
      take(name.id, steps.get(findStepId(name.id, [...steps.keys()]) ?? ""));
      continue;
    }
    const numbers = numbersIn(name, standing);
    const finished = numbers.filter(stepOfItem);
    for (const n of finished.length > 0 ? finished : [name.first]) take(`item ${n}`, stepOfItem(n));
  }
  return { undone: [...undone.values()], errors };
}

/** Whether a checklist's step is among those named. */
export function isNamedBy(id: string, names: StepName[]): boolean {
  const n = Number(/^item-(\d+)-/.exec(id)?.[1]);
  return names.some((name) =>
    "id" in name ? findStepId(name.id, [id]) : name.first <= n && n <= name.last
  );
}
