/** Works out from the history what the owner has confirmed, what failed, and what was taken off. */
import { foldName } from "../../lib/names.ts";
import { type Check, isUnlisted, type Trial } from "../model/checks.ts";
import type { Decision } from "../model/decisions.ts";
import { isApproval, type Item } from "../model/gaps.ts";
import { itemOf, type Standing } from "../model/history.ts";
import { isSameName, positionOf, type Register } from "../model/register.ts";
import { hasEnded, takenOffSystems } from "./endings.ts";
import type { Scan } from "./gaps.ts";
import { whyClosed } from "./lapses.ts";
import { endedSystems, type Row } from "./memory.ts";
import type { Approval } from "./steps.ts";
import { systemsToTry } from "./trials.ts";

/** A system that did not work when the owner tried it, which is gap H11. */
export interface FailedCheck {
  item: Item;
  /** Absent when the system has left the register. */
  position?: number;
}

/** How many systems the owner has confirmed, of the live ones that have something to try. */
export interface ConfirmedCount {
  systems: number;
  of: number;
  /** Present when systems left the register without the owner's `retire` or `cancel`. */
  taken_off?: TakenOff[];
}

interface TakenOff {
  system: string;
  /** The owner has answered its card with `confirmed`. */
  agreed: boolean;
}

export interface Proof {
  failures: FailedCheck[];
  /** Failed systems that the owner has since retired or cancelled, and that have not ended yet. */
  toEnd: Approval[];
  confirmed: ConfirmedCount;
}

/** The owner's confirmation of a system, with what its card asked, if one is in force. */
export function confirmationOf(
  system: string,
  { register, today }: Scan,
  { checks }: Standing,
): Decision & { tried: Trial[] } | undefined {
  const check = checks.open.get(foldName(system));
  if (!check?.confirmation || whyClosed(check, register, today)) return undefined;
  return { ...check.confirmation, tried: check.card.tried };
}

export function proofOf(scan: Scan, rows: Row[], standing: Standing): Proof {
  const { register } = scan;
  const failures: FailedCheck[] = [];
  const toEnd: Approval[] = [];
  for (const check of standing.checks.open.values()) {
    const { card, failure } = check;
    if (!failure) continue;
    const item = itemOf(standing, card.n);
    const position = positionOf(card.system, register);
    const ending = failure.ending?.decision;
    if (position === undefined && isGoneForGood(check, register, standing)) continue;
    // Nothing is ended on a former owner's word, so the gap is put to the new one.
    const isToEnd = ending && isSameName(ending.decider.by, register.owner.name);
    if (isToEnd && position !== undefined) toEnd.push({ ...ending, item, position });
    else failures.push({ item, position });
  }
  return { failures, toEnd, confirmed: confirmedCount(scan, rows, standing) };
}

function confirmedCount(scan: Scan, rows: Row[], standing: Standing): ConfirmedCount {
  const toTry = systemsToTry(scan, rows);
  const systems =
    standing.checks.open.values().filter(({ card: { system } }) =>
      toTry[positionOf(system, scan.register) ?? -1] && confirmationOf(system, scan, standing)
    ).toArray().length;
  const confirmed: ConfirmedCount = { systems, of: toTry.filter(Boolean).length };
  const takenOff = takenOffIn(scan, standing);
  if (takenOff.length > 0) confirmed.taken_off = takenOff;
  return confirmed;
}

/**
 * A failed system that is missing from the register may only have been renamed. So it must have
 * ended, or the owner must have ended it on a card which said that it is no longer listed.
 */
function isGoneForGood({ card, failure }: Check, register: Register, standing: Standing): boolean {
  if (!failure?.ending) return false;
  const { n } = failure.ending;
  return (n === card.n && isUnlisted(card)) || standing.progress.finishedBy.has(n) ||
    standing.closed.get(n) === "ended" || hasEnded(card.system, register);
}

function takenOffIn(scan: Scan, standing: Standing): TakenOff[] {
  return takenOffSystems(scan.register, standing).map((system) => ({
    system,
    agreed: confirmationOf(system, scan, standing) !== undefined,
  }));
}

/** The systems that were taken off the register, and whose card the owner has yet to confirm. */
export function unagreedSystems({ taken_off = [] }: ConfirmedCount): string[] {
  return taken_off.filter(({ agreed }) => !agreed).map(({ system }) => system);
}

export function isAllConfirmed(confirmed: ConfirmedCount): boolean {
  return confirmed.systems === confirmed.of && unagreedSystems(confirmed).length === 0;
}

/** How many approved steps are still to be done. */
export function countApproved(proof: Proof, rows: Row[]): number {
  return rows.filter(({ decision }) => isApproval(decision?.answer)).length +
    endingsToPlan(proof, rows).length;
}

/** The endings that no item of the sheet asks for, so that a plan would otherwise lack them. */
export function endingsToPlan({ toEnd }: Proof, rows: Row[]): Approval[] {
  const ended = endedSystems(rows);
  return toEnd.filter(({ position }) => !ended.has(position));
}
