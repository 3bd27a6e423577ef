/** Hands out what `--with` says to the steps that are being finished. */
import { EXIT, Refusal } from "../../lib/errors.ts";
import { fewInWords } from "../../lib/words.ts";
import type { GivenWords } from "../model/progress.ts";
import type { Register } from "../model/register.ts";
import { type Claim, wordsAskedBy } from "./achievements.ts";
import { takersOfWords } from "./blockers.ts";
import { type Claims, stepLabel } from "./claims.ts";

/** The items that have no words yet, and cannot be recorded without some. */
export function itemsLackingWords(claims: Claim[], register: Register): number[] {
  return claims
    .filter(({ step, words }) => !words && wordsAskedBy(step, register)?.isRequired)
    .flatMap(({ step }) => step.items?.[0] ?? []);
}

export function withWords(given: GivenWords[], found: Claims, register: Register): Claim[] {
  const wordsOf = new Map<Claim, string>();
  for (const { label, items, words } of given) {
    const isMeant = (n: number): boolean =>
      !label || items.some((name) => "first" in name && name.first <= n && n <= name.last);
    const meant = found.claims.filter((claim) =>
      !wordsOf.has(claim) && (!label || claim.step.items?.some(isMeant))
    );
    const takers = takersOfWords(meant, register);
    const isDoneAlready = found.passedOver.some(({ step }) =>
      isMeant(Number(step.replace("item ", "")))
    );
    if (takers.length === 0 && !isDoneAlready) throw wordsNotNeeded(label);
    requireShareable(takers, register);
    for (const claim of takers) wordsOf.set(claim, words);
  }
  return found.claims.map((claim) => {
    const words = wordsOf.get(claim);
    return words ? { ...claim, words } : claim;
  });
}

function wordsNotNeeded(label: string): Refusal {
  if (label) {
    return new Refusal(`--with gives words for ${label}, but this command has no use for them`, {
      hint: "give words only to an item that you are finishing and that needs some, and only once",
    });
  }
  return new Refusal("none of the steps that you named needs --with", {
    hint:
      "leave out --with. To replace the words that a checklist has for a step, finish that step alone first",
  });
}

function requireShareable(takers: Claim[], register: Register): void {
  const canShare = takers.every(({ step }) =>
    step.kind === takers[0].step.kind && wordsAskedBy(step, register)?.canBeShared
  );
  if (takers.length <= 1 || canShare) return;
  const labels = takers.map(({ step }) => stepLabel(step));
  const [first, second] = takers.map(({ step }) => step.items?.[0]);
  throw new Refusal(
    `${fewInWords(labels, 5)} each need words of their own`,
    {
      hint: `put each item's number before its words: --with "${first}=…" --with "${second}=…"`,
      exitCode: EXIT.findings,
    },
  );
}
