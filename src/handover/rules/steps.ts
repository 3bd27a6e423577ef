/** The steps of a plan, and the list in which they are laid out. */
import type { Day } from "../../lib/dates.ts";
import type { Decision } from "../model/decisions.ts";
import { type Code, isEnding, type Item, type Phase, topicOf, TOPICS } from "../model/gaps.ts";
import { itemStepId } from "../model/progress.ts";
import type { System } from "../model/register.ts";
import type { Scan } from "./gaps.ts";

/** A renewal that some work must come before. */
interface Deadline {
  day: Day;
  /** The name of the system that renews. */
  system: string;
}

/** What a step is for: the topic of a gap, or one of the steps that the plan adds. */
export type StepKind =
  | keyof typeof TOPICS
  | "retire"
  | "cancel"
  | "plannedPayment"
  | "open"
  | "move"
  | "prove"
  | "beforeMoving"
  | "beforeEnding"
  | "waitUntilUnneeded"
  | "lastCopy"
  | "waitForKeys"
  | "rotate"
  | "waitUntilSafe"
  | "otherAdmins"
  | "waitForData"
  | "deletion"
  | "review";

/** The steps that the provider cannot do for the client. The provider does all the others. */
export function isForClient(kind: StepKind): boolean {
  return ["contact", "drill", "open", "rotate", "otherAdmins"].includes(kind);
}

export interface Step {
  /** Histories and checklists store it, so none may be renamed. */
  id: string;
  kind: StepKind;
  /** The system that it is about, if it is about one. */
  position?: number;
  /** Whom the owner put in charge, if the reply said. */
  person?: string;
  /** What shows that it is done. A step with neither only keeps the order, and never holds up READY. */
  provedBy?: "register" | "tick";
  /** The items that it finishes. A step with none is one that the plan adds. */
  items?: number[];
  /** Its own deadline, or that of a step that waits for it. */
  deadline?: Deadline;
  phase: Phase;
  title: string;
  notes: string[];
  doneWhen: string;
  /** Always steps that come earlier. */
  requires: Step[];
}

/** An answer that asks for work. */
export interface Approval extends Decision {
  item: Item;
  position: number;
}

/** A step before it is given its place in the plan. */
type StepDraft = Omit<Step, "requires">;

export function deadlineOf({ name, renews }: System): Deadline | undefined {
  return renews ? { day: renews, system: name } : undefined;
}

/** The step that carries out one approval. */
export function stepFor({ item, answer, person, position }: Approval): StepDraft {
  const topic = topicOf(item);
  const { phase, step, doneWhen } = topic;
  const kinds = Object.keys(TOPICS) as (keyof typeof TOPICS)[];
  return {
    id: itemStepId(item.n, answer),
    kind: kinds.filter((kind) => TOPICS[kind] === topic)[0],
    position,
    person,
    provedBy: "register",
    items: [item.n],
    phase,
    title: `${item.system}: ${person ? `put ${person} in charge` : step}`,
    notes: [`Item ${item.n}: ${item.detail}.`],
    doneWhen,
  };
}

/** Collects the steps of one plan. */
export class Layout {
  readonly steps: Step[] = [];
  /** The latest step for each system. */
  readonly latest = new Map<number, Step>();
  readonly systems: System[];
  private readonly bySystem: Map<number, Approval[]>;

  /** `round` is the place in the history of the latest reply that approved more work. */
  constructor(readonly scan: Scan, readonly approvals: Approval[], readonly round: number) {
    this.systems = scan.register.systems;
    this.bySystem = Map.groupBy(approvals, ({ position }) => position);
  }

  /** Puts what others need first. */
  neededFirst(approvals: Approval[]): Approval[] {
    const { rank } = this.scan.dependencies;
    return approvals.toSorted((a, b) => rank[b.position] - rank[a.position]);
  }

  /** Puts what others need last. */
  neededLast(approvals: Approval[]): Approval[] {
    const { rank } = this.scan.dependencies;
    return approvals.toSorted((a, b) => rank[a.position] - rank[b.position]);
  }

  /** Whether the owner has approved work on this gap of the system. */
  isApproved(position: number, code: Code): boolean {
    return this.bySystem.get(position)?.some(({ item }) => item.code === code) ?? false;
  }

  isEnded(position: number): boolean {
    return this.bySystem.get(position)?.some(({ answer }) => isEnding(answer)) ?? false;
  }

  add(draft: StepDraft, requires: (Step | undefined)[]): Step {
    const step = { ...draft, requires: requires.filter((earlier) => earlier !== undefined) };
    this.steps.push(step);
    return step;
  }

  /** Adds a step that waits for the one just before it. */
  addNext(draft: StepDraft): Step {
    return this.add(draft, [this.steps.at(-1)]);
  }

  /** Adds a step that waits for the system's latest one, and becomes its latest. */
  addFor(position: number, draft: StepDraft, others: (Step | undefined)[] = []): Step {
    const step = this.add({ ...draft, position }, [...others, this.latest.get(position)]);
    this.latest.set(position, step);
    return step;
  }

  /** The systems that need this one directly, and that the owner is keeping. */
  keptDependents(position: number): System[] {
    return this.scan.dependencies.neededBy[position].filter((at) => !this.isEnded(at))
      .map((at) => this.systems[at]);
  }
}
