/** Says whose word a READY rests on, in the same sentences wherever it is shown. */
import { counted, fewInWords, figure, phrase } from "../../lib/words.ts";
import { type Register, USUAL_EXPORT_AGE_DAYS } from "../model/register.ts";
import type { ConfirmedCount, FailedCheck, Proof } from "./proof.ts";

/** The detail of an H11. */
export function failedInWords({ item, position }: FailedCheck): string {
  return position === undefined ? `${item.detail}; it has left the register since` : item.detail;
}

/** A line for each failed check that still stands in the way of READY. */
export function leftOfChecks({ failures, toEnd }: Proof): string[] {
  return [
    ...failures.map((failed) =>
      `H11 ${failed.item.system} (${failed.item.kind}): ${failedInWords(failed)}.`
    ),
    ...toEnd.map(({ item, answer, decider }) =>
      `${item.system} (${item.kind}): ${decider.by} chose to ${answer} it after its check failed, ` +
      "and it has not ended yet."
    ),
  ];
}

export function confirmedInWords(confirmed: ConfirmedCount, register: Register): string {
  const { provider, maxExportAgeDays } = register;
  return phrase([
    countInWords(confirmed, register),
    takenOffInWords(confirmed, register),
    maxExportAgeDays > USUAL_EXPORT_AGE_DAYS &&
    `${provider} lets the test of an export count for ${figure(maxExportAgeDays)} days, where ` +
      `${USUAL_EXPORT_AGE_DAYS} is usual.`,
  ]);
}

function countInWords({ systems, of }: ConfirmedCount, register: Register): string {
  const { owner, provider, systems: { length } } = register;
  if (of === 0) {
    return `${owner.name} has no system to try. All of this is the word of ${provider}.`;
  }
  const count = `${owner.name} has confirmed ${figure(systems)} of ${counted(of, "system")}`;
  if (systems < of) return `${count}. The rest is the word of ${provider}.`;
  if (of === length) return `${count}. What the checks do not cover is the word of ${provider}.`;
  return `${count}. For the ${
    counted(length - of, "system")
  } with nothing to try, there is only the word of ${provider}.`;
}

const MAX_NAMED_AS_TAKEN_OFF = 30;

/** It is empty when no system was taken off the register without the owner's word. */
export function takenOffInWords({ taken_off = [] }: ConfirmedCount, { owner }: Register): string {
  const groups = Map.groupBy(taken_off, ({ agreed }) => agreed);
  const inWords = (agreed: boolean, how: string): string => {
    const names = groups.get(agreed)?.map(({ system }) => system);
    if (!names) return "";
    const listed = fewInWords(names, MAX_NAMED_AS_TAKEN_OFF);
    return `${listed} ${
      names.length > 1 ? "were" : "was"
    } taken off the register or renamed${how}.`;
  };
  return phrase([
    inWords(false, ` without the word of ${owner.name}`),
    inWords(true, `, and ${owner.name} has since agreed`),
  ]);
}
