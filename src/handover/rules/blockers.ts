/** Decides what keeps finished work from being recorded, and what deserves a warning. */
import type { Finding } from "../../lib/fields.ts";
import { holdsSecret } from "../../lib/secrets.ts";
import { excerpt, fewInWords } from "../../lib/words.ts";
import { tickKeyOf } from "../model/progress.ts";
import { isSameName, type Register } from "../model/register.ts";
import { asClientsPerson, peopleIn } from "../readers/people.ts";
import { type Claim, wordsAskedBy } from "./achievements.ts";
import { stepLabel } from "./claims.ts";
import type { Plan } from "./plan.ts";
import type { Step, StepKind } from "./steps.ts";

/** What keeps these claims from being recorded: missing words, or a system that is still needed. */
export function findBlockers(claims: Claim[], plan: Plan): Finding[] {
  const { register, dependencies } = plan.scan;
  const claimed = new Set(claims.map(({ step }) => step));
  const stepsOf = (kinds: StepKind[]): Map<number | undefined, Step> =>
    new Map(
      plan.steps.filter(({ kind }) => kinds.includes(kind)).map((step) => [step.position, step]),
    );
  const endings = stepsOf(["retire", "cancel"]);
  const waits = stepsOf(["waitUntilUnneeded"]);
  const whyNeeded = (position: number): string | undefined => {
    const wait = waits.get(position);
    const isWaitOver = wait !== undefined && (claimed.has(wait) || plan.ticked.has(wait.id));
    for (const at of dependencies.neededBy[position]) {
      const ending = endings.get(at);
      const needs = `${register.systems[at].name} still needs it`;
      if (ending && !claimed.has(ending)) {
        return `${needs}; finish ${stepLabel(ending)} first, or in the same command`;
      }
      if (!ending && !isWaitOver) {
        return `${needs}; once it is not needed any more, add the step ${wait?.id} to this command`;
      }
    }
  };
  return claims.flatMap((claim) => {
    const { step } = claim;
    if (step.position === undefined) return [];
    const fault = faultInWords(claim, register);
    const need = endings.get(step.position) === step ? whyNeeded(step.position) : undefined;
    if (!fault && !need) return [];
    const message = `${register.systems[step.position].name}: ${fault ?? need}`;
    return [{ code: fault ? "D02" : "D04", path: stepLabel(step), message }];
  });
}

/** Says what is wrong with a claim's words, if anything is. */
function faultInWords({ step, words }: Claim, register: Register): string | undefined {
  const asked = wordsAskedBy(step, register);
  if (!asked) return undefined;
  if (!words) {
    return asked.isRequired ? `needs your words: add --with "…". ${asked.label}` : undefined;
  }
  if (holdsSecret(words)) {
    return "its words hold what looks like a secret; say where that is kept instead";
  }
  const isOtherName = step.kind === "contact" && !step.person &&
    !isSameName(words, register.provider);
  if (isOtherName && peopleIn(register).isProvidersContact(words)) {
    return `${
      excerpt(words)
    } reads as one of the people of ${register.provider}; for someone who ` +
      `works for the client, write "${asClientsPerson(words, register)}"`;
  }
  if (!step.person || isSameName(step.person, words)) return undefined;
  return `${register.owner.name} put ${step.person} in charge; to name someone else, ask the owner again`;
}

/** The claims that `--with` is for: those that need words or, if none does, those that take them. */
export function takersOfWords(claims: Claim[], register: Register): Claim[] {
  // Among several steps, the words cannot be meant for one whose person the owner has named.
  const able = claims.filter(({ step, words }) =>
    !words && wordsAskedBy(step, register) && (!step.person || claims.length === 1)
  );
  const needy = able.filter(({ step }) => wordsAskedBy(step, register)?.isRequired);
  return needy.length > 0 ? needy : able;
}

/** The steps that take something away, which is hard to undo. */
const TAKING_AWAY: StepKind[] = ["replacement", "retire", "cancel", "rotate", "access", "deletion"];

/**
 * Says which steps were claimed ahead of those that the plan puts first. This refuses nothing, since
 * the work has happened whether or not it is recorded.
 */
export function orderWarnings(claims: Claim[], { steps, ticked }: Plan): string[] {
  const claimed = new Set(claims.map(({ step }) => step));
  const isSkipped = (step: Step): boolean =>
    !claimed.has(step) && !ticked.has(step.id) && !tickKeyOf(step.id).startsWith("checkpoint-");
  const taking = [...claimed].filter(({ kind }) => TAKING_AWAY.includes(kind));
  if (taking.length === 0) return [];
  // A step waits only for earlier ones, so one pass finds all that rest on a skipped step.
  const premature = new Set<Step>();
  for (const step of steps) {
    if (step.requires.some((earlier) => isSkipped(earlier) || premature.has(earlier))) {
      premature.add(step);
    }
  }
  const early = taking.filter((step) => premature.has(step));
  if (early.length === 0) return [];
  const awaited = new Set(early);
  for (const step of awaited) for (const earlier of step.requires) awaited.add(earlier);
  const skipped = steps.filter((step) => awaited.has(step) && isSkipped(step));
  const labels = (some: Step[]): string => fewInWords(some.map(stepLabel), 8);
  return [
    `you recorded ${labels(early)}, but these earlier steps of the plan are not recorded as done: ${
      labels(skipped)
    }`,
  ];
}

/** Says which exports are still open when the provider's copies are deleted. `after` has the claims in it. */
export function deletionWarnings(claims: Claim[], after: Plan): string[] {
  if (!claims.some(({ step }) => step.kind === "deletion")) return [];
  const open = [...after.held, ...after.approvals.map(({ item }) => item)]
    .filter(({ code }) => code === "H03").map(({ n, system }) => `${system} (item ${n})`);
  if (open.length === 0) return [];
  const names = fewInWords(open, 8);
  return [
    "you recorded that the data is deleted, " +
    `but ${after.scan.register.client} has no export of ${names}`,
  ];
}
