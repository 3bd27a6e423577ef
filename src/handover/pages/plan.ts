/** The plan, as a document for the owner. */
import { asOf } from "../../lib/clock.ts";
import { dayInWords } from "../../lib/dates.ts";
import {
  aside,
  type Block,
  heading,
  paragraph,
  type Prose,
  type Report,
  section,
  type Span,
  when,
} from "../../lib/document.ts";
import { counted, listInWords, phrase } from "../../lib/words.ts";
import { CLOSINGS } from "../model/decisions.ts";
import { isEnding, type Item, PHASES, topicOf } from "../model/gaps.ts";
import { deciderInWords } from "../model/history.ts";
import { type RecordedStep, tickKeyOf } from "../model/progress.ts";
import { whyAskedAgain } from "../rules/changes.ts";
import { acceptedUntil } from "../rules/memory.ts";
import { droppedWithParting } from "../rules/parting.ts";
import { dueDay, type Plan, stepsLeft } from "../rules/plan.ts";
import { wasCarriedOut } from "../rules/progress.ts";
import { unagreedSystems } from "../rules/proof.ts";
import { confirmedInWords } from "../rules/proof_words.ts";
import { soonest } from "../rules/risks.ts";
import { isForClient, type Step } from "../rules/steps.ts";
import { calledOffBlocks, partingBlocks, takenOffBlocks } from "./exposure.ts";
import { PLAN_CSS } from "./plan_style.ts";
import { selfCheckLines } from "./self_check.ts";

function planOpening(plan: Plan): Pick<Report, "headline" | "tone" | "lead"> {
  const { approvals, accepted, held, unasked, standing, scan } = plan;
  if (plan.ready) {
    const lead = accepted.length > 0
      ? `A scan agrees: all that remains is ${counted(accepted.length, "gap")} that you accepted.`
      : "A scan agrees: the register shows no gap.";
    const dropped = standing.finished
      .filter(({ closing, decision }) => closing === "unlisted" && !isEnding(decision.answer))
      .length;
    const steps = counted(dropped, "approved step");
    const caveat = dropped > 0
      ? ` But ${steps} closed only because a system was taken off the register.`
      : "";
    return {
      headline: "READY: nothing is left to do",
      tone: caveat || hasReservations(plan) ? "warn" : "good",
      lead: phrase([
        lead + caveat + unprovedInWords(plan),
        confirmedInWords(plan.proof.confirmed, scan.register),
      ]),
    };
  }
  const { failures } = plan.proof;
  const left = [
    failures.length > 0 && `${counted(failures.length, "failed check")} to put right`,
    approvals.length > 0 && `${counted(approvals.length, "approved step")} to do`,
    held.length > 0 && `${counted(held.length, "item")} to decide`,
    unasked.length > 0 && `${counted(unasked.length, "gap")} not yet asked`,
  ].filter((part) => part !== false);
  const total = standing.finished.length + approvals.length;
  const progress = standing.finished.length > 0
    ? `${standing.finished.length} of ${counted(total, "approved step")} closed so far. `
    : "";
  return {
    headline: `NOT READY: ${listInWords(left) || "the parting has steps left"}`,
    tone: "warn",
    lead:
      `${progress}${scan.register.provider} does each step, with ${scan.register.client} watching,` +
      ` unless it is marked as yours. Each step says how you can tell that it is done. ${
        stepCountInWords(plan)
      }`,
  };
}

/** The plan is READY only because something left it without the owner's word. */
function hasReservations({ proof, scan, standing }: Plan): boolean {
  return unagreedSystems(proof.confirmed).length + droppedWithParting(scan, standing).length > 0;
}

/** READY speaks of gaps. It must not be read as saying that every moved system was seen to work. */
function unprovedInWords({ steps, ticked }: Plan): string {
  const left = steps.filter(({ kind, id }) => kind === "prove" && !ticked.has(id)).length;
  if (left === 0) return "";
  return ` For ${counted(left, "system")} that moved, nobody has yet recorded seeing it work.`;
}

/** Names a step's renewal deadline, unless the step's phase is due before it anyway. */
export function deadlineInWords({ deadline, phase }: Step, plan: Plan): string | undefined {
  if (!deadline || soonest(dueDay(phase, plan), deadline.day) < 0) return undefined;
  const { day, system } = deadline;
  return day < plan.scan.today
    ? `Do this now: the renewal of ${system} on ${dayInWords(day)} has passed.`
    : `Do this before ${dayInWords(day)}, when ${system} renews.`;
}

/** Reconciles the count of approved steps with the numbers on the page. */
export function stepCountInWords(plan: Plan): string {
  const { steps, approvals } = plan;
  const own = steps.filter(({ items }) => items).length;
  const added = steps.length - own;
  const done = steps.length - stepsLeft(plan).length;
  const all = `The steps are numbered 1 to ${steps.length}${done > 0 ? ` (${done} done)` : ""}`;
  if (own === approvals.length) return `${all}: ${own} approved, and ${added} that the plan adds.`;
  return `${all}. The ${approvals.length} approved ones take up ${own} of those, because one step ` +
    `ends a system with all its items. The plan adds the other ${added}.`;
}

function earlierStepsInWords(numbers: number[]): string {
  if (numbers.length > 3) return "the steps above";
  const listed = listInWords(numbers.toSorted((a, b) => a - b));
  return numbers.length > 1 ? `steps ${listed}` : `step ${listed}`;
}

/** Says whose word it is that a step is finished. */
function statedInWords(step: RecordedStep | undefined, { scan }: Plan): string {
  if (!step) return "";
  return `Done, as stated by ${scan.register.provider} on ${dayInWords(step.entry.day)}.`;
}

function stepBlocks(plan: Plan): Block[] {
  const numbers = new Map(plan.steps.map((step, at) => [step, at + 1]));
  const taskOf = (step: Step): Block => {
    const { id, title, notes, doneWhen, requires } = step;
    const done = plan.ticked.has(id);
    const earlier = requires.map((other) => numbers.get(other) ?? 0);
    const about = phrase([
      ...notes,
      isForClient(step.kind) && "This step is yours.",
      deadlineInWords(step, plan),
      earlier.length > 0 && `Only after ${earlierStepsInWords(earlier)}.`,
      done &&
      (step.provedBy === "register"
        ? "Ticked, but the register still shows the gap."
        : statedInWords(plan.standing.progress.steps.get(tickKeyOf(id)), plan)),
    ]);
    const lines: Prose[] = [...about ? [about] : [], [{ strong: "Done when:" }, ` ${doneWhen}`]];
    const mark = step.items ? "" : " (added)";
    return { kind: "task", id, done, title: `Step ${numbers.get(step)}. ${title}${mark}`, lines };
  };
  // A READY plan still lists what was ticked to make it so, so that a tick can be taken back.
  const shown = plan.ready ? plan.steps.filter(({ phase }) => phase !== "review") : plan.steps;
  return [...Map.groupBy(shown, ({ phase }) => phase)].flatMap(([phase, steps]): Block[] => {
    const due = dueDay(phase, plan);
    const text = PHASES[phase].heading + (due ? `, by ${dayInWords(due)}` : "");
    return section(text, steps.map(taskOf));
  });
}

function finishedBlocks(plan: Plan): Block[] {
  const { finished, progress } = plan.standing;
  const tasks = finished.map(({ item, decision: { answer }, closing }): Block => {
    const stated = statedInWords(progress.finishedBy.get(item.n), plan);
    return {
      kind: "task",
      id: `closed-${item.n}`,
      done: wasCarriedOut(answer, closing),
      title: `${item.system}: ${isEnding(answer) ? `${answer} it` : topicOf(item).step}`,
      lines: [phrase([`Item ${item.n} has closed: ${CLOSINGS[closing]}.`, stated])],
    };
  });
  return section("Closed so far", tasks);
}

export function planReport(plan: Plan): Report {
  const { scan, standing, approvals, accepted, held, unasked } = plan;
  const { register, today } = scan;
  const about = ({ n, system, detail }: Item): Span[] => [
    { strong: system },
    ` (item ${n}): ${detail}.`,
  ];
  const acceptances = accepted.map((decision): Prose => [
    ...about(decision.item),
    ` Accepted by ${deciderInWords(decision.decider)}.`,
    ` It counts until ${dayInWords(acceptedUntil(decision, register))}.`,
  ]);
  const holds = held.map((item): Prose => {
    const lapsed = standing.decisions.has(item.n) || standing.lapsed.has(item.n);
    const why = whyAskedAgain({ gap: item, lapsed, added: item.added }, scan);
    return [...about(item), why && ` ${why}`];
  });
  const newGaps = unasked.map(({ system, detail }): Prose => [{ strong: system }, `: ${detail}.`]);
  const approvers = [...new Set(approvals.map(({ decider }) => deciderInWords(decider)))];
  const latest = standing.decider && deciderInWords(standing.decider);

  return {
    subject: `Handover plan for ${register.client}`,
    ...planOpening(plan),
    blocks: [
      ...partingBlocks(scan, accepted.map(({ item }) => item)),
      ...calledOffBlocks(scan, standing),
      // A READY plan has these in its opening.
      ...when(!plan.ready, takenOffBlocks(plan.proof, register)),
      ...approvers.map((who) => aside(`Approved by ${who}.`)),
      ...stepBlocks(plan),
      ...finishedBlocks(plan),
      ...when(accepted.length > 0, [heading("Accepted"), { kind: "list", items: acceptances }]),
      ...when(held.length > 0, [heading("Held: still to decide"), { kind: "list", items: holds }]),
      ...when(unasked.length > 0, [
        heading("Not on the sheet"),
        paragraph("A scan today finds these too. They need a new sheet."),
        { kind: "list", items: newGaps },
      ]),
    ],
    footer: [
      ...latest ? [`The latest reply is from ${latest}.`] : [],
      asOf(today),
      ...selfCheckLines(standing),
    ],
    css: PLAN_CSS,
    enclosed: { page: "plan" },
  };
}
