/** Reads one system of a register. */
import { isUnknown } from "../../lib/blanks.ts";
import { asDay, type Day } from "../../lib/dates.ts";
import type { Fields, Remarks } from "../../lib/fields.ts";
import { isObject } from "../../lib/json.ts";
import { asCurrency, asNumber, CURRENCY_SIGNS } from "../../lib/numbers.ts";
import { onceForEach } from "../../lib/text.ts";
import { asOneOf, asText, asYesOrNo, Unreadable } from "../../lib/values.ts";
import {
  type Billing,
  CLIENT,
  isJob,
  isStore,
  type Kind,
  KINDS,
  type Party,
  PROVIDER,
  type Runbook,
  type System,
  UNRECORDED,
} from "../model/register.ts";
import { KEYS, VERDICT_KEYS } from "../model/schema.ts";
import { optionalParty, type Parties } from "./parties.ts";
import { givesNoAnswer, statesName, statesPlan, statesReason, statesSteps } from "./statements.ts";

/** What the reading of a register needs from outside it. */
export interface Surroundings {
  today: Day;
  remarks: Remarks;
  runbookAt(path: string): Runbook;
}

const STATES = {
  steps: onceForEach(statesSteps),
  reason: onceForEach(statesReason),
  name: onceForEach(statesName),
  plan: onceForEach(statesPlan),
};

const asKind = asOneOf(Object.keys(KINDS) as Kind[]);

function partOf(fields: Fields, key: "sign_in" | "export" | "billing"): Fields | undefined {
  return fields.raw(key) === undefined ? undefined : fields.object(key, KEYS[key]);
}

/**
 * Reads text that would close a gap. Text that does not state what belongs there is read as empty,
 * so that the gap stays.
 */
function statement(
  fields: Fields | undefined,
  key: string,
  statesIt: (text: string) => boolean,
  { warnings }: Remarks,
): string {
  const text = fields?.text(key) ?? "";
  if (!fields || !text || statesIt(text)) return text;
  if (!givesNoAnswer(text)) {
    warnings.push(`${fields.pathOf(key)} reads as a "no" or a to-do, so it counts as blank`);
  }
  return "";
}

/** A key that starts with "x_" may hold anything, so what is no web address is passed over. */
function siteIn(value: unknown): string {
  if (typeof value !== "string") return "";
  const text = value.trim();
  const url = URL.parse(/^https?:\/\//i.test(text) ? text : `https://${text}`);
  return url && /\w\.\w/.test(url.hostname) && !url.username && !/\s/.test(text) ? url.href : "";
}

function asTestDay(value: unknown): Day | Unreadable | undefined {
  const day = asDay(value);
  return day instanceof Unreadable && !statesPlan(String(value)) ? undefined : day;
}

function testDay(fields: Fields | undefined, key: string, today: Day): Day | undefined {
  const day = fields?.read(key, asTestDay, "C03");
  if (day && day > today) {
    fields?.fault(key, `is after today, ${today}: record a test once it has been done`, "C03");
  }
  return day;
}

function endDay(fields: Fields, today: Day): Day | undefined {
  const day = fields.exact("ended") === false ? undefined : fields.read("ended", asDay, "C03");
  if (day && day > today) {
    fields.fault("ended", `is after today, ${today}: record it once it has ended`, "C03");
  }
  return day;
}

export function readSystem(fields: Fields, parties: Parties, around: Surroundings): System {
  const { remarks } = around;
  const name = fields.required("name", asText, "the system a name") ?? "";
  const kind = fields.required("kind", asKind, "account, data, automation, schedule or bill");
  const signIn = partOf(fields, "sign_in");
  const exported = partOf(fields, "export");
  const notes = fields.exact("notes");
  const system: System = {
    name,
    kind: kind ?? "account",
    shared: fields.read("shared", asYesOrNo) ?? false,
    owner: optionalParty(fields, "account_owner", parties),
    admins: fields.texts("admin_access").map(parties.partyOf),
    mailbox: optionalParty(signIn, "email", parties),
    secondFactor: optionalParty(signIn, "second_factor", parties),
    runsAs: optionalParty(fields, "runs_as", parties),
    exportHow: statement(exported, "how", STATES.steps, remarks),
    exportTested: testDay(exported, "tested", around.today),
    nothingToExport: statement(exported, "not_applicable", STATES.reason, remarks),
    runbook: fields.text("runbook") ? around.runbookAt(String(fields.exact("runbook"))) : undefined,
    offSwitch: statement(fields, "off_switch", STATES.steps, remarks),
    offSwitchTested: testDay(fields, "off_switch_tested", around.today),
    contact: parties.plainPartyOf(statement(fields, "client_contact", STATES.name, remarks)),
    billing: undefined,
    renews: fields.read("renews", asDay, "C03"),
    ended: endDay(fields, around.today),
    needs: [],
    site: siteIn(fields.exact("x_site")),
    notes: typeof notes === "string" ? notes.trim() : "",
  };
  if (kind) fitToKind(system, fields, remarks);
  const billing = partOf(fields, "billing") ??
    (kind === "bill" ? fields.object("billing", []) : undefined);
  if (billing) system.billing = readBilling(billing, system, parties, remarks);
  if (isStore(system) && isUnknown(fields.exact("sign_in"))) system.mailbox = UNRECORDED;
  if (isUnknown(fields.exact("billing"))) system.billing = paidBy(UNRECORDED, false);
  if (system.shared) fitToSharing(system, fields, remarks);
  for (const object of [fields, signIn, exported, billing]) {
    object?.refuseMisspellingsOf(VERDICT_KEYS);
  }
  // Whatever else the provider holds of a login or a payment would be a gap too.
  for (const part of [signIn, billing]) {
    part?.refuseUnknownKeys((value) => namesProvider(value, parties));
  }
  return system;
}

function namesProvider(value: unknown, parties: Parties): boolean {
  if (isObject(value)) return Object.values(value).some((inner) => namesProvider(inner, parties));
  return typeof value === "string" && parties.partyOf(value) === PROVIDER;
}

/** Drops the fields that do not apply to the system's kind, with a warning for each. */
function fitToKind(system: System, fields: Fields, { warnings }: Remarks): void {
  const ignore = (key: string): void => {
    warnings.push(`${fields.pathOf(key)} does not apply to the kind ${system.kind}; it is ignored`);
  };
  if (isJob(system)) {
    // On a job, `account_owner` means `runs_as`, unless that names someone other than the client.
    if ((system.runsAs ?? CLIENT) === CLIENT) system.runsAs = system.owner ?? system.runsAs;
  } else {
    if (system.runsAs !== undefined) ignore("runs_as");
    system.runsAs = undefined;
    system.owner ??= UNRECORDED;
  }
  if (!isStore(system) && (system.mailbox ?? system.secondFactor) !== undefined) {
    ignore("sign_in");
    system.mailbox = undefined;
    system.secondFactor = undefined;
  }
  if (system.kind !== "account" && system.nothingToExport) {
    ignore("export.not_applicable");
    system.nothingToExport = "";
  }
}

/**
 * A shared system's cost and logins are the provider's own affair. They are dropped here, as private
 * notes are, so that no rule can ask for them and no page can show them.
 */
function fitToSharing(system: System, fields: Fields, { warnings }: Remarks): void {
  if (isJob(system)) {
    const advice = 'list the shared account that the job runs in, and name it in "needs"';
    return fields.fault(
      "shared",
      `can be set only on an account, a data store or a bill: ${advice}`,
    );
  }
  if (system.owner === CLIENT) {
    warnings.push(
      `${fields.pathOf("shared")} says that it is the provider's own, so account_owner is ` +
        'ignored; remove "shared" if it belongs to the client',
    );
  }
  system.owner = PROVIDER;
  system.admins = [];
  system.site = "";
  system.mailbox = undefined;
  system.secondFactor = undefined;
  system.billing &&= paidBy(PROVIDER, system.billing.rebilled);
}

function paidBy(payer: Party, rebilled: boolean): Billing {
  return { payer, rebilled, transferPlan: "" };
}

function asMonthly(value: unknown): number | "usage" | Unreadable {
  const text = typeof value === "string" ? value.trim() : undefined;
  if (text && /^(usage|free)$/i.test(text)) return /^u/i.test(text) ? "usage" : 0;
  const bare = text?.replace(/ ?(\/ ?|per |a )(month|mo|m)$/i, "")
    .replace(/\b[a-z]{3}$/, (currency) => currency.toUpperCase());
  const amount = asNumber(bare ?? value);
  return typeof amount === "number" && amount < 0 ? new Unreadable("is negative") : amount;
}

/** The currency that an amount names itself. A bare "$" is the US dollar unless another is stated. */
function markedCurrency(written: unknown, stated?: string): string | undefined {
  const mark = typeof written === "string" &&
    /[$\u00a2-\u00a5\u20a0-\u20c0]|\b(?!per)[a-z]{3}\b/i.exec(written)?.[0].toUpperCase();
  if (!mark) return undefined;
  const code = asCurrency(mark);
  const isLocalSign = mark === "$" || code instanceof Unreadable;
  if (isLocalSign && stated && !(stated in CURRENCY_SIGNS)) return stated;
  return code instanceof Unreadable ? mark : code;
}

function readBilling(
  fields: Fields,
  system: System,
  parties: Parties,
  remarks: Remarks,
): Billing | undefined {
  const key = fields.raw("monthly") === undefined ? "monthly_usd" : "monthly";
  const monthly = fields.read(key, asMonthly, "C04");
  if (key === "monthly" && fields.raw("monthly_usd") !== undefined) {
    fields.fault(
      "monthly",
      "cannot be given together with monthly_usd: keep one of the two",
      "C04",
    );
  }
  if (monthly === undefined && system.kind === "bill" && !system.shared) {
    fields.fault(
      key,
      'is missing: give the monthly cost here, or as "monthly" with a "currency"',
      "C04",
    );
  }
  const stated = fields.read("currency", asCurrency, "C04");
  const currency = key === "monthly_usd" && monthly !== undefined ? "USD" : stated;
  const marked = markedCurrency(fields.raw(key), currency);
  if (currency && [marked, stated].some((other) => other && other !== currency)) {
    fields.fault(key, 'names two currencies: use "monthly" with one "currency"', "C04");
  }
  const rebilled = fields.read("rebilled", asYesOrNo, "C04") ?? false;
  const payer = optionalParty(fields, "payer", parties) ?? (rebilled ? PROVIDER : undefined);
  if (rebilled && payer !== PROVIDER) {
    remarks.warnings.push(
      `${fields.pathOf("rebilled")} is ignored, because the payer is not the provider`,
    );
  }
  const transferPlan = statement(fields, "transfer", STATES.plan, remarks);
  // Nobody pays for a free plan, unless the register says that someone does.
  const isFree = monthly === undefined || (monthly === 0 && system.kind !== "bill");
  if (payer === undefined && isFree && !transferPlan) return undefined;
  return {
    payer: payer ?? system.owner ?? system.runsAs ?? UNRECORDED,
    monthly,
    currency: currency ?? marked,
    rebilled: rebilled && payer === PROVIDER,
    transferPlan,
  };
}
