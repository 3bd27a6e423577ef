/** Puts the trials of a card into words, as at most three steps. */
import { listInWords, phrase } from "../../lib/words.ts";
import { asksToLeaveOff, type Trial } from "../model/checks.ts";
import { CLIENT, nameOf, type Register, type System } from "../model/register.ts";
import type { AskedCheck } from "../rules/checks.ts";
import type { Scan } from "../rules/gaps.ts";

export function stepsToTry(
  asked: AskedCheck,
  { register }: Scan,
): string[] {
  const { card: { tried }, position } = asked;
  if (asksToLeaveOff(asked)) {
    return [
      "It is no longer on the list of your systems, and you did not ask for that. See whether you can do " +
      "without it, or whether your binder has it under another name.",
    ];
  }
  if (position === undefined) {
    return [
      "It is no longer listed under this name. If you rely on it, try again what did not work.",
    ];
  }
  const system = register.systems[position];
  const contact = system.contact === CLIENT ? "you" : system.contact;
  const has = (trial: Trial): boolean => tried.includes(trial);
  const steps = [
    has("admin") && signInStep(system, tried, register),
    has("export") && `Export your data, and open the file. ${wayInWords(system.exportHow)}`,
    has("copy") &&
    "Open the latest copy of your data that you were given, and see that it is all there.",
    has("ownership") && !has("admin") &&
    `Find its latest invoice, and see that it is made out to ${register.client}.`,
    has("off_switch") &&
    `At a quiet time, switch it off and on again. ${wayInWords(system.offSwitch)}`,
    has("runbook") && `Read its runbook in your binder, and see that ${contact} could follow it.`,
    phrase([
      has("identity") && "Open its settings, and see that it runs under your own login and keys.",
      has("payment") && "Find its latest payment on your own bank or card statement.",
    ]),
  ].filter((step): step is string => Boolean(step));
  return steps.length > 0 ? steps : ["Try again what did not work."];
}

function signInStep({ admins }: System, tried: Trial[], register: Register): string {
  const others = admins.filter((admin) => admin !== CLIENT).map((admin) => nameOf(admin, register));
  const how = tried.includes("sign_in")
    ? "Sign in with your own mail address and phone"
    : "Sign in";
  const role = tried.includes("ownership") ? "owner" : "an admin";
  const except = others.length > 0 ? ` but ${listInWords(others)}` : "";
  return `${how}, open the list of users, and see yourself as ${role}. ` +
    `No outsider${except} should be an admin.`;
}

function wayInWords(method: string): string {
  return `Here is how: ${method}${/[.!?]$/.test(method) ? "" : "."}`;
}
