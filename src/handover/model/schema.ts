/** The register's format, and the blank register that `init` writes. */
import type { VerdictKey } from "../../lib/misspelt_keys.ts";
import { anyText, keysIn, listOf, objectOf, typed, wordOf } from "../../lib/schema.ts";
import { KINDS } from "./register.ts";

const WHO = '"client", "provider" or a name';

const SIGN_IN_SCHEMA = objectOf({
  email: anyText(`Who holds the login mailbox: ${WHO}.`),
  second_factor: anyText(`Who holds the second factor: ${WHO}, or "none".`),
}, "Who controls the login of an account or data store.");

const EXPORT_SCHEMA = objectOf({
  how: anyText("The steps."),
  tested: anyText("The day an export was last made and opened."),
  not_applicable: anyText("For an account: why there is nothing to export."),
}, "How the client gets the data out of an account or data store.");

const BILLING_SCHEMA = objectOf({
  payer: anyText(`Who pays: ${WHO}. Left out, it is the account's owner.`),
  monthly_usd: typed(["number", "string"], "The monthly cost in US dollars."),
  monthly: typed(["number", "string"], 'The monthly cost in the currency, or "usage".'),
  currency: anyText("A three-letter code, like GBP."),
  rebilled: typed("boolean", "The provider pays, and bills it on to the client."),
  transfer: anyText("The agreed plan for moving the payment to the client."),
}, "What it costs, and who pays.");

const SYSTEM_SCHEMA = objectOf({
  "name!": anyText("What the client calls it. No two systems share a name."),
  "kind!": wordOf(Object.keys(KINDS), "What sort of system it is."),
  account_owner: anyText(`Whose it is: ${WHO}. On a job it means runs_as.`),
  shared: typed("boolean", "It is the provider's own, and serves its other clients too."),
  admin_access: listOf(anyText(), `Every admin: ${WHO}.`),
  sign_in: SIGN_IN_SCHEMA,
  export: EXPORT_SCHEMA,
  runbook: anyText("A job's instructions: a text file, as a path from the register's folder."),
  off_switch: anyText("How the client stops a job."),
  off_switch_tested: anyText("The day the client last tried the off switch."),
  client_contact: anyText("Which of the client's people is in charge of a job."),
  runs_as: anyText(`Whose identity or keys a job runs under: ${WHO}.`),
  billing: BILLING_SCHEMA,
  renews: anyText("The day of the next renewal or expiry."),
  ended: anyText("The day it was retired or cancelled. It then has no gaps."),
  needs: listOf(anyText(), "Systems that it cannot run without."),
  x_site: anyText("The web address at which the client signs in. The binder links to it."),
  notes: anyText("Anything else. The binder shows it. Never a secret."),
  private_notes: anyText("For the provider alone. No document or record holds it. Never a secret."),
  also_called: listOf(anyText(), "Its names in the files that import_register.ts reads."),
  kept_despite: listOf(anyText(), "Evidence against it that a person has reviewed and set aside."),
}, "One system.");

export const REGISTER_SCHEMA = objectOf({
  "client!": anyText("The client's business."),
  "provider!": anyText("The provider's business."),
  "client_owner!": anyText("The person whose answers count."),
  client_owner_email: anyText("The owner's address. With it, a reply may come by email."),
  provider_email: anyText("Where the sheet's mail button sends the reply."),
  provider_people: listOf(anyText(), "The provider's people. To ask one of them closes no gap."),
  max_export_age_days: typed("integer", "How long an export test counts. Default 90."),
  max_drill_age_days: typed("integer", "How long an off-switch test counts. Turns H09 on."),
  review_after_days: typed("integer", "How long an acceptance lasts. Default 365."),
  ignored: listOf(anyText(), "Names that import_register.ts passes over. No document holds them."),
  "systems!": listOf(SYSTEM_SCHEMA, "Everything that the client relies on.", 1),
}, "Everything that a client relies on, and who holds it.");

/** The keys that the reader of each object knows. */
export const KEYS = {
  register: keysIn(REGISTER_SCHEMA),
  system: keysIn(SYSTEM_SCHEMA),
  sign_in: keysIn(SIGN_IN_SCHEMA),
  export: keysIn(EXPORT_SCHEMA),
  billing: keysIn(BILLING_SCHEMA),
};

/** The keys that bear on READY, and that can mean nothing else at the top of a register. */
export const TOP_VERDICT_KEYS: VerdictKey[] = [
  "provider_people",
  "max_export_age_days",
  "max_drill_age_days",
  "review_after_days",
  "account_owner",
  "admin_access",
  "off_switch",
  "off_switch_tested",
  ["runs_as", /^run(s|ning)?_(as|under)(_|$)/],
  "sign_in",
  ["sign_in.second_factor", /^(2fa|mfa|two_factor|2nd_factor)$/],
  ["billing.payer", /^(paid_by|(who_)?pays)$/],
  "billing.rebilled",
];

/** The keys that bear on READY, as they are looked for in a system and in its parts. */
export const VERDICT_KEYS: VerdictKey[] = [
  ...TOP_VERDICT_KEYS,
  ["account_owner", /^(owner|owned_by)$/],
  ["admin_access", /^admins?$/],
  "shared",
  "sign_in.email",
  "export",
  "export.how",
  "export.tested",
  "export.not_applicable",
  "runbook",
  "client_contact",
  "billing",
  "billing.monthly",
  "billing.monthly_usd",
  "billing.transfer",
  ["needs", /^depends_on$/],
];

export const BLANK_REGISTER = {
  client: "",
  provider: "",
  client_owner: "",
  client_owner_email: "",
  provider_email: "",
  max_export_age_days: 90,
  note:
    `Copy the block that fits each system, and delete the rest. Who is ${WHO}. Write "unknown" for what you do not know. Set "shared" for an account of the provider's that serves its other clients too. The client sees "notes", and never "private_notes". Never write a secret here.`,
  systems: [{
    name: "",
    kind: "account",
    account_owner: "",
    shared: false,
    admin_access: [],
    sign_in: { email: "unknown", second_factor: "unknown" },
    export: { how: "", tested: "" },
    billing: { payer: "", rebilled: false, monthly: "", currency: "", transfer: "" },
    renews: "",
    needs: [],
    x_site: "",
    notes: "",
    private_notes: "",
  }, {
    name: "",
    kind: "automation",
    runbook: "runbooks/job.md",
    off_switch: "",
    client_contact: "",
    runs_as: "unknown",
    needs: [],
  }, {
    name: "",
    kind: "bill",
    account_owner: "",
    billing: { payer: "", monthly: "", currency: "", transfer: "" },
    renews: "",
  }],
};
