/** The plan as a task for handback.ts. Each step is addressed to whoever does it. */
import { dayInWords } from "../../lib/dates.ts";
import { indentedJson } from "../../lib/json.ts";
import { proseToMarkdown } from "../../lib/markdown.ts";
import { oneLine } from "../../lib/text.ts";
import { phrase } from "../../lib/words.ts";
import { WORDS_INPUT } from "../model/progress.ts";
import type { Register } from "../model/register.ts";
import { wordsAskedBy } from "../rules/achievements.ts";
import { datedReviewId } from "../rules/claims.ts";
import { dueDay, type Plan, stepsLeft } from "../rules/plan.ts";
import { isForClient, type Step, type StepKind } from "../rules/steps.ts";
import { deadlineInWords } from "./plan.ts";

/** What handback.ts takes in one task. */
export const MAX_TASK_STEPS = 5000;

/** What a step's doer is told to do, and its test. The plan says "you" for the client. */
type Wording = [action: string, test: string];

function wordings({ client, provider }: Register): Record<StepKind, Wording> {
  const allIsWell = "Every step above is done, and everything that stays still works.";
  const paysItself =
    `An invoice arrives in the name of ${client}, and its own card or bank account pays it.`;
  return {
    ownership: [
      `move ownership to ${client}`,
      `${client} sees itself as its owner, and could remove ${provider}.`,
    ],
    contract: [
      `put the bill in the name of ${client}`,
      `An invoice arrives in the name of ${client}.`,
    ],
    replacement: [
      `delete the data of ${client} from the shared one`,
      `${client} has it in writing from ${provider} that its data there is deleted.`,
    ],
    admin: [
      `give ${client} an admin login`,
      `${client} opens the admin settings alone, with its own login.`,
    ],
    export: ["make a real export", `${client} has opened the exported file.`],
    sharedExport: [
      `export the data of ${client} alone, and no other client's`,
      `${client} has opened the exported file, and it holds nobody else's data.`,
    ],
    runbook: [
      "write its runbook",
      `${client} has stopped and restarted the job from the runbook alone.`,
    ],
    offSwitch: [
      "write down its off switch",
      `${client} has stopped and restarted the job from the written off switch alone.`,
    ],
    contact: [`put someone at ${client} in charge`, "That person has agreed to look after it."],
    payment: [`move the payment to ${client}`, paysItself],
    plannedPayment: [`move the payment to ${client}, as planned`, paysItself],
    signIn: [
      `move the login to a mailbox and phone of ${client}`,
      `${client} signs in alone, and gets the reset mail and any login code.`,
    ],
    identity: [
      `run it under the login and keys of ${client}`,
      `Its settings show only the login and keys of ${client}, and it has run once with them.`,
    ],
    drill: ["try the off switch", `${client} has switched it off and on again, without help.`],
    access: [
      `remove the access of ${provider}`,
      `${client} opens its list of users, and ${provider} is not on it.`,
    ],
    failure: [
      "put right what did not work",
      `It is ready for ${client} to try again, on a new page of checks.`,
    ],
    retire: ["retire it", "The job is gone, and everything else still works."],
    cancel: [
      "cancel it",
      "The supplier confirms that it has ended, and everything else still works.",
    ],
    open: [
      `open an account of its own for ${client}`,
      `It is in the name of ${client}, who pays for it and signs in to it alone.`,
    ],
    move: [
      `move what needs it to the account of ${client}`,
      `The data is in the account of ${client}, and nothing of theirs uses the shared one.`,
    ],
    prove: [
      "prove that it still works",
      `${client} has seen it work since the move, and all that needs it too.`,
    ],
    beforeMoving: ["Check before anything moves", allIsWell],
    beforeEnding: ["Check before anything is taken away", allIsWell],
    waitUntilUnneeded: [
      "wait until nothing needs it",
      `${client} has seen each of them work without it, or has decided to do without.`,
    ],
    lastCopy: [
      "take a last copy",
      `${client} has opened a fresh export, or has decided that it needs none.`,
    ],
    waitForKeys: [
      `Wait until no job runs on the keys of ${provider}`,
      `Each of them runs under a login of ${client}, or ${client} has decided to do without it.`,
    ],
    rotate: [
      `Rotate every password and key that ${provider} knew`,
      "The old passwords and keys no longer work, and every job runs with the new ones.",
    ],
    waitUntilSafe: [
      `wait until it is safe without ${provider}`,
      `${client} can sign in alone, and nothing that relies on it runs as ${provider} or is paid by them.`,
    ],
    otherAdmins: [
      "Check the other admins",
      `${client} knows each of them, and has removed any who is ${provider} or works for them.`,
    ],
    waitForData: [
      `Wait until ${client} holds all its data`,
      `${client} has a copy of what each of them holds, or has decided that it needs none.`,
    ],
    deletion: [
      `Delete the data of ${client}, and confirm deletion in writing`,
      `${client} has it in writing that the copies of its data and keys are deleted.`,
    ],
    review: [
      "Record the work and scan again",
      "The result of this checklist goes to handover.ts done --from, which does both.",
    ],
  };
}

/** Gives a step's words for whoever does it. */
export function stepWording(
  register: Register,
): (step: Step) => { title: string; who: string; test: string } {
  const { client, provider, systems } = register;
  const table = wordings(register);
  return ({ kind, position, person, title: planned }) => {
    const [action, test] = table[kind];
    const task = person ? `put ${person} in charge` : action;
    const who = `For ${isForClient(kind) ? client : provider} to do.`;
    const title = position === undefined ? task : `${systems[position].name}: ${task}`;
    // A system whose check failed may have left the register, and then only the plan has its name.
    return { title: kind === "failure" ? planned : title, who, test };
  };
}

export function taskText(plan: Plan): string {
  const { register } = plan.scan;
  const wordingOf = stepWording(register);
  const left = stepsLeft(plan);
  const shown = new Set([...left.slice(0, -1).slice(0, MAX_TASK_STEPS - 1), ...left.slice(-1)]);
  const steps = [...shown].map((step) => {
    const { title, who, test } = wordingOf(step);
    const due = dueDay(step.phase, plan);
    const dueBy = deadlineInWords(step, plan) ?? (due && `Due by ${dayInWords(due)}.`);
    const requires = step.requires.filter((earlier) => shown.has(earlier)).map(({ id }) => id);
    const words = wordsAskedBy(step, register);
    const input = words?.isInTask &&
      { id: WORDS_INPUT, label: oneLine(words.label), kind: "text", required: words.isRequired };
    return {
      id: step.kind === "review" ? datedReviewId(plan.standing) : step.id,
      title: oneLine(title),
      body: proseToMarkdown(phrase([who, ...step.notes, dueBy])),
      requires: requires.length > 0 ? requires : undefined,
      inputs: input ? [input] : undefined,
      confirms: [{ id: "done", label: oneLine(test), required: true }],
    };
  });
  const title = oneLine(
    `Handover plan for ${register.client}: a checklist for ${register.provider}`,
  );
  // handback.ts would take "{{name}}" in a user's text for a variable, so the second brace is escaped.
  return indentedJson({ title, steps }).replace(/(?<=\{)\{/g, "\\u007b");
}
