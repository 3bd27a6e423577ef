/** The closing work of a parting (rotating keys, removing access, deleting data), and what calling it off drops. */
import type { Day } from "../../lib/dates.ts";
import { foldName } from "../../lib/names.ts";
import { fewInWords } from "../../lib/words.ts";
import { type Code, type Item, type Phase, TOPICS } from "../model/gaps.ts";
import { itemOf, type Standing } from "../model/history.ts";
import {
  isPaymentPlanned,
  namesInWords,
  type Party,
  positionOf,
  PROVIDER,
  type System,
  UNRECORDED,
} from "../model/register.ts";
import type { Scan } from "./gaps.ts";
import { otherAdmins, supersededItems } from "./progress.ts";
import { deadlineOf, Layout, type Step, stepFor } from "./steps.ts";

/** What a parting's plan holds whatever the owner answers, as the titles of its steps. */
export function closingWork(scan: Scan): string[] {
  if (!scan.exit) return [];
  const layout = new Layout(scan, [], 0);
  for (const position of plannedPayments(layout)) addPayment(layout, position, "transfer");
  addParting(layout, scan.exit);
  return layout.steps.filter(({ provedBy }) => provedBy).map(({ title }) => title);
}

/** A payment with a plan to move it is no gap. In a parting, though, that plan must be carried out. */
export function plannedPayments(layout: Layout): number[] {
  return [...layout.systems.keys()].filter((position) =>
    isPaymentPlanned(layout.systems[position]) && !layout.isEnded(position)
  );
}

/** A mark that could not stand in a command or a Markdown comment is written as its number. */
export function paymentStepId({ name }: System): string {
  const plain = foldName(name).replace(/[^\p{L}\p{N}.]/gu, (mark) => `_${mark.codePointAt(0)}_`);
  return `payment-${plain}`;
}

export function addPayment(layout: Layout, position: number, phase: Phase, after?: Step): void {
  const system = layout.systems[position];
  layout.add({
    id: paymentStepId(system),
    kind: "plannedPayment",
    position,
    provedBy: "register",
    deadline: deadlineOf(system),
    phase,
    title: `${system.name}: move the payment to you, as planned`,
    notes: [`The plan in the register: ${system.billing?.transferPlan}.`],
    doneWhen: TOPICS.payment.doneWhen,
  }, [after, layout.latest.get(position)]);
}

export function addParting(layout: Layout, exit: Day): void {
  const { provider } = layout.scan.register;
  addWait(layout, ["H08"], {
    id: `wait-keys-${exit}`,
    kind: "waitForKeys",
    title: `Wait until no job runs on the keys of ${provider}`,
    doneWhen: "Each of them runs under your own login, or you have decided to do without it.",
  });
  const rotate = layout.addNext({
    id: `rotate-keys-${exit}`,
    kind: "rotate",
    provedBy: "tick",
    phase: "parting",
    title: `Rotate every password and key that ${provider} knew`,
    notes: ["Put each new key into the jobs that use it before the old one is ended."],
    doneWhen: "The old passwords and keys no longer work, and every job runs with the new ones.",
  });
  const revokes = addRevokes(layout, rotate);
  const checked = addAdminCheck(layout, exit);
  const safe = addWait(layout, ["H01", "H02", "H03"], {
    id: `wait-data-${exit}`,
    kind: "waitForData",
    title: "Wait until you hold all your data",
    doneWhen: "You have a copy of what each of them holds, or have decided that you need none.",
  });
  layout.add({
    id: `confirm-deletion-${exit}`,
    kind: "deletion",
    provedBy: "tick",
    phase: "parting",
    title: `Have ${provider} confirm deletion of your data`,
    notes: [],
    doneWhen: "You have it in writing that their copies of your data and keys are deleted.",
  }, [rotate, ...revokes, checked, safe]);
}

/** For each system, why the provider's access to it could not safely go after the steps above. */
function findObstacles(layout: Layout): Map<number, string> {
  const { client } = layout.scan.register;
  const left = new Map<number, string>();
  const mayBeProvider = (party?: Party): boolean => party === PROVIDER || party === UNRECORDED;
  layout.systems.forEach((system, position) => {
    const { name, runsAs, billing, shared } = system;
    if (layout.isEnded(position)) return;
    const isPaymentMoved = layout.isApproved(position, shared ? "H01" : "H05") ||
      isPaymentPlanned(system);
    if (mayBeProvider(runsAs) && !layout.isApproved(position, "H08")) {
      left.set(position, `${name} does not yet run under a login of ${client}`);
    } else if (mayBeProvider(billing?.payer) && !isPaymentMoved) {
      left.set(position, `${name} is not yet paid for by ${client}`);
    }
  });
  // Such a system may use the provider's access to anything that it needs.
  for (const [position, what] of left) {
    for (const needed of layout.systems[position].needs) {
      if (!left.has(needed)) left.set(needed, what);
    }
  }
  // The provider must also stay while the client could not get in alone.
  for (const { code, position, fault } of layout.scan.gaps) {
    const isLockOut = code === "H01" || code === "H02" || code === "H07";
    if (!isLockOut || layout.isApproved(position, code)) continue;
    left.set(position, left.has(position) ? `${left.get(position)}; ${fault}` : fault);
  }
  return left;
}

/** Removes the provider's access, after the keys are rotated and any obstacle has gone. */
function addRevokes(layout: Layout, rotate: Step): Step[] {
  const { provider } = layout.scan.register;
  const obstacles = findObstacles(layout);
  const approvals = layout.approvals.filter(({ answer }) => answer === "revoke");
  const revokes: Step[] = [];
  for (const approval of layout.neededLast(approvals)) {
    const { item, position } = approval;
    const obstacle = obstacles.get(position);
    const wait = obstacle === undefined ? undefined : layout.add({
      id: `wait-${item.n}`,
      kind: "waitUntilSafe",
      position,
      phase: "parting",
      title: `${item.system}: wait until it is safe without ${provider}`,
      notes: [`No step above settles this: ${obstacle}.`],
      doneWhen: "You can sign in alone, and nothing that relies on it runs as the provider " +
        "or is paid by them.",
    }, [rotate]);
    const revoke = layout.add(stepFor(approval), [rotate, wait]);
    revokes.push(revoke);
  }
  return revokes;
}

/** Adds a step to wait if a system that stays has one of these gaps, and no step settles it. */
function addWait(
  layout: Layout,
  codes: Code[],
  wait: Pick<Step, "id" | "kind" | "title" | "doneWhen">,
): Step | undefined {
  const unsettled = layout.scan.gaps.filter(({ code, kind, position }) =>
    codes.includes(code) && kind !== "bill" && !layout.isEnded(position) &&
    !layout.isApproved(position, code)
  );
  if (unsettled.length === 0) return undefined;
  const systems = [...new Set(unsettled.map(({ position }) => layout.systems[position]))];
  const notes = [`No step above settles this for ${namesInWords(systems, 10)}.`];
  return layout.addNext({ ...wait, phase: "parting", notes });
}

/** H10 finds only the provider's business name, and its staff may be admins under their own names. */
function addAdminCheck(layout: Layout, exit: Day): Step | undefined {
  const others = otherAdmins(layout.systems);
  if (others.length === 0) return undefined;
  return layout.addNext({
    id: `other-admins-${exit}-${others.length}`,
    kind: "otherAdmins",
    provedBy: "tick",
    phase: "parting",
    title: "Check the other admins",
    notes: [`The register also lists ${fewInWords(others, 20)}.`],
    doneWhen: "You know each of them, and have removed any who is the provider or works for them.",
  });
}

/** The approved removals of access that calling a parting off has dropped, and that nobody did since. */
export function droppedWithParting({ register, exit }: Scan, standing: Standing): Item[] {
  const dropped = [...standing.progress.closedWork.keys()]
    .filter((n) => standing.closed.get(n) === "no_parting");
  // A new parting asks about the same access again.
  if (exit || dropped.length === 0) return [];
  const superseded = supersededItems(standing);
  return dropped.map((n) => itemOf(standing, n)).filter(({ n, system }) => {
    const admins = register.systems[positionOf(system, register) ?? -1]?.admins;
    return !superseded.has(n) && admins?.includes(PROVIDER);
  });
}

/** It is empty when no approved work was dropped. */
export function calledOffInWords(scan: Scan, standing: Standing): string {
  const dropped = droppedWithParting(scan, standing);
  if (dropped.length === 0) return "";
  const { owner, provider } = scan.register;
  const named = dropped.map(({ n, system }) => `${system} (item ${n})`);
  return `The parting was called off, which dropped work that ${owner.name} had approved. ` +
    `${provider} is still an admin of ${fewInWords(named, 30)}.`;
}
