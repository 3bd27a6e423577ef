/** Compares the boxes of a plan's Markdown with the history, to find what a person has changed. */
import type { Standing } from "../model/history.ts";
import { type DoneEvent, type DoneStep, itemStepId, tickKeyOf } from "../model/progress.ts";
import type { Register } from "../model/register.ts";
import { withPlainLetters } from "../model/wording.ts";
import { paymentStepId } from "./parting.ts";
import { wasCarriedOut } from "./progress.ts";

/** The steps that are newly ticked, and those that are taken back. */
type TickChanges = Pick<DoneEvent, "steps" | "undone">;

/** The ids that a plan gives its steps. A box with any other is the reader's own. */
const STEP_ID =
  /^(?:item|open|move|prove|wait|last-copy|checkpoint|scan-again|payment|rotate-keys|other-admins|confirm-deletion|mend)-[\w.-]{1,300}$/;

/** A plan of version 1 knew a planned payment by the place of its system in the register. */
export function currentStepId(id: string, { systems }: Register): string {
  const system = systems[Number(/^payment-(\d+)-\d+$/.exec(id)?.[1])];
  return system ? paymentStepId(system) : id;
}

/** `madeAt` is the place in the history of the entry that the plan was made from. */
export function tickChanges(
  boxes: Map<string, boolean>,
  madeAt: number,
  standing: Standing,
  register: Register,
): TickChanges {
  const { steps: recorded, changedAt, namedAt } = standing.progress;
  const steps: DoneStep[] = [];
  const undone = new Map<string, DoneStep>();
  for (const [written, isTicked] of boxes) {
    const unticked = isTicked ? undefined : finishedStepIn(written, madeAt, standing);
    if (unticked) undone.set(unticked.id, unticked);
    if (!STEP_ID.test(withPlainLetters(written))) continue;
    const id = currentStepId(written, register);
    const key = tickKeyOf(id);
    const isOutdated = Math.max(changedAt.get(key) ?? 0, namedAt.get(key) ?? 0) > madeAt;
    const known = recorded.get(key);
    if (isOutdated) continue;
    if (isTicked && !known) steps.push({ id });
    if (!isTicked && known && !known.finished) undone.set(id, { id });
  }
  return { steps, undone: [...undone.values()] };
}

/** The step behind a box under "Closed so far", if the plan showed that box as ticked. */
function finishedStepIn(id: string, madeAt: number, standing: Standing): DoneStep | undefined {
  const n = Number(/^closed-(\d+)$/.exec(id)?.[1]);
  const closedAt = standing.progress.closedWork.get(n)?.sheet.seq ?? Infinity;
  return closedAt <= madeAt ? stepThatFinished(n, standing) : undefined;
}

/** The step that finished an item, whether `done` recorded it or the register was edited by hand. */
export function stepThatFinished(n: number, { progress, closed }: Standing): DoneStep | undefined {
  const recorded = progress.finishedBy.get(n);
  if (recorded) return { id: recorded.id, finished: recorded.finished };
  const answer = progress.closedWork.get(n)?.decision.answer;
  if (!answer || !wasCarriedOut(answer, closed.get(n))) return undefined;
  return { id: itemStepId(n, answer), finished: [n] };
}
