/** What each kind of step achieves, as changes to the register, and the words that it needs for that. */
import { isBlank, isUnknown } from "../../lib/blanks.ts";
import type { Day } from "../../lib/dates.ts";
import type { Change } from "../model/progress.ts";
import {
  CLIENT,
  isSameName,
  isStore,
  PROVIDER,
  type Register,
  type System,
} from "../model/register.ts";
import { foldedWords } from "../model/wording.ts";
import { asClientsPerson, peopleIn } from "../readers/people.ts";
import type { Scan } from "./gaps.ts";
import type { RegisterEditor } from "./register_editor.ts";
import type { Step, StepKind } from "./steps.ts";

/** A step that the provider says is finished. */
export interface Claim {
  step: Step;
  /** The day on which it was done. */
  day: Day;
  words: string;
}

/** The words that a step takes. */
interface WordsAsked {
  label: string;
  isRequired: boolean;
  /** A checklist does not ask again for what the register has. */
  isInTask: boolean;
  /** The same words can be right for several systems. */
  canBeShared: boolean;
}

export function wordsAskedBy(
  { kind, position, person }: Step,
  { client, systems }: Register,
): WordsAsked | undefined {
  if (position === undefined) return undefined;
  const { exportHow, runbook, billing } = systems[position];
  const asked = (label: string, isRequired: boolean, canBeShared = false): WordsAsked => ({
    label,
    isRequired,
    isInTask: isRequired,
    canBeShared,
  });
  const named = runbook && !runbook.fault?.match(/outside|not_text/) ? runbook.path : undefined;
  switch (kind) {
    case "export":
    case "sharedExport":
      return asked(`The steps by which ${client} can export the data alone`, !exportHow);
    case "offSwitch":
      return asked(`The steps by which ${client} can switch it off alone`, true);
    case "contact":
      return asked(`The name of the person at ${client} who is in charge`, !person, true);
    case "runbook":
      return asked(
        `The runbook's path from the register's folder, such as ${named ?? "runbooks/job.md"}`,
        true,
        true,
      );
    case "replacement":
      return billing &&
        { ...asked(`What ${client} pays a month for its own, or "usage"`, false), isInTask: true };
  }
}

/** What an achievement works on. `system` is as the register had it before any of today's steps. */
interface Bench extends Claim {
  system: System;
  scan: Scan;
  editor: RegisterEditor;
  set(path: string, value: unknown): void;
  remove(...paths: string[]): void;
  has(path: string): boolean;
}

/** The payer may be left out when it is the owner. A change of owner must not move the bill unasked. */
function keepPayer({ system: { billing }, editor, system, set }: Bench): void {
  const written = editor.get(system.name, ["billing", "payer"]);
  const isStated = typeof written === "string" && (!isBlank(written) || isUnknown(written));
  if (!billing || isStated || billing.payer === CLIENT) return;
  set("billing.payer", billing.payer || "unknown");
}

function moveOwnership(bench: Bench): void {
  keepPayer(bench);
  bench.set("account_owner", CLIENT);
}

function recordExport({ set, words, day }: Bench): void {
  if (words) set("export.how", words);
  set("export.tested", day);
}

function movePayment({ set, remove }: Bench): void {
  set("billing.payer", CLIENT);
  remove("billing.rebilled", "billing.transfer");
}

/** The cost, the renewal and the logins were those of the shared account, so none of them stays. */
function makeOwn({ system, editor, set, remove, has, words }: Bench): void {
  remove("shared", "private_notes", "export.tested", "renews");
  remove("billing.monthly", "billing.monthly_usd", "billing.rebilled", "billing.transfer");
  set("account_owner", CLIENT);
  if (system.billing) set("billing.payer", CLIENT);
  // A bill must have a cost. Without a figure it gets "usage", which states no amount.
  const cost = words || (system.kind === "bill" ? "usage" : "");
  if (cost) set("billing.monthly", /^\d+(?:\.\d\d?)?$/.test(cost) ? Number(cost) : cost);
  if (!isStore(system)) return;
  editor.editList(system.name, "admin_access", { drop: () => true, add: [CLIENT, PROVIDER] });
  if (has("sign_in")) set("sign_in.email", CLIENT);
  if (has("sign_in.second_factor")) set("sign_in.second_factor", CLIENT);
}

/** The owner may name a Sam of her own while the provider has one too. She cannot name the provider. */
function nameContact({ set, step: { person }, words, scan: { register } }: Bench): void {
  const isNamesake = person && peopleIn(register).isProvidersContact(person) &&
    !foldedWords(person).every((word) => foldedWords(register.provider).includes(word));
  set("client_contact", isNamesake ? asClientsPerson(person, register) : person ?? words);
}

/** Whatever stays in use has been seen to work without it: `findBlockers` has made sure of that. */
function endSystem({ system, step, scan, editor, set, day }: Bench): void {
  set("ended", day);
  for (const at of scan.dependencies.neededBy[step.position ?? 0]) {
    const { name } = scan.register.systems[at];
    editor.editList(name, "needs", { drop: (needed) => isSameName(needed, system.name) });
  }
}

const ACHIEVEMENTS: Partial<Record<StepKind, (bench: Bench) => void>> = {
  ownership: moveOwnership,
  contract: moveOwnership,
  replacement: makeOwn,
  admin: ({ editor, system }) => editor.editList(system.name, "admin_access", { add: [CLIENT] }),
  export: recordExport,
  sharedExport: recordExport,
  runbook: ({ set, words }) => set("runbook", words),
  offSwitch: ({ set, words }) => set("off_switch", words),
  contact: nameContact,
  payment: movePayment,
  plannedPayment: movePayment,
  signIn({ set, system: { mailbox = CLIENT, secondFactor = CLIENT } }): void {
    if (mailbox !== CLIENT) set("sign_in.email", CLIENT);
    if (secondFactor !== CLIENT) set("sign_in.second_factor", CLIENT);
  },
  identity(bench): void {
    const { system, set, has } = bench;
    keepPayer(bench);
    // On a job, `account_owner` means `runs_as`.
    if (system.owner !== undefined) set("account_owner", CLIENT);
    if (system.owner === undefined || has("runs_as")) set("runs_as", CLIENT);
  },
  drill: ({ set, day }) => set("off_switch_tested", day),
  access({ editor, system }): void {
    // The reader's list has a party for each name that is not blank, in the same order.
    const written = [editor.get(system.name, ["admin_access"])].flat().map(String);
    const providers = written.filter((name) => !isBlank(name))
      .filter((_name, at) => system.admins[at] === PROVIDER);
    editor.editList(system.name, "admin_access", { drop: (name) => providers.includes(name) });
  },
  retire: endSystem,
  cancel: endSystem,
};

/** Changes the register to say what the step achieved, and gives those changes. */
export function achieve(claim: Claim, scan: Scan, editor: RegisterEditor): Change[] {
  const { kind, position } = claim.step;
  const achievement = ACHIEVEMENTS[kind];
  if (!achievement || position === undefined) return [];
  const system = scan.register.systems[position];
  const earlier = editor.changes.length;
  achievement({
    ...claim,
    system,
    scan,
    editor,
    set: (path, value) => editor.set(system.name, path.split("."), value),
    remove: (...paths) => paths.forEach((path) => editor.remove(system.name, path.split("."))),
    has: (path) => editor.get(system.name, path.split(".")) !== undefined,
  });
  return editor.changes.slice(earlier);
}
