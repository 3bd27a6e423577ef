/** The register: a client's systems, and who holds each part of them. */
import type { Day } from "../../lib/dates.ts";
import type { Span } from "../../lib/document.ts";
import type { Sender } from "../../lib/mail.ts";
import { foldName } from "../../lib/names.ts";
import { moneyInWords } from "../../lib/numbers.ts";
import { fewInWords } from "../../lib/words.ts";

/** Each kind of system, with what an owner would call it. */
export const KINDS = {
  account: "account",
  data: "data store",
  automation: "automation",
  schedule: "scheduled job",
  bill: "bill",
} as const;

export type Kind = keyof typeof KINDS;

/** `CLIENT`, `PROVIDER`, `UNRECORDED`, or anyone else's name as the register has it. */
export type Party = string;
export const CLIENT = "client";
export const PROVIDER = "provider";
export const UNRECORDED = "";

export interface Register {
  client: string;
  provider: string;
  providerEmail: string;
  providerPeople: string[];
  owner: Sender;
  maxExportAgeDays: number;
  maxDrillAgeDays?: number;
  reviewAfterDays: number;
  systems: System[];
  /** Each system's position, by folded name. */
  positions: Map<string, number>;
  /** The systems that were retired or cancelled, once they have been taken out of `systems`. */
  ended: { name: string; day: Day }[];
}

/** A party that is undefined is one that this system does not have. */
export interface System {
  name: string;
  kind: Kind;
  /** The provider's own, which serves its other clients too. Its cost and its logins are left out. */
  shared: boolean;
  owner?: Party;
  admins: Party[];
  mailbox?: Party;
  secondFactor?: Party;
  runsAs?: Party;
  exportHow: string;
  exportTested?: Day;
  nothingToExport: string;
  runbook?: Runbook;
  offSwitch: string;
  offSwitchTested?: Day;
  /** The method that is empty because all that it said was to ask the provider. */
  onlyAsks?: "offSwitch" | "exportHow";
  contact: Party;
  billing?: Billing;
  renews?: Day;
  ended?: Day;
  /** Positions in the register. */
  needs: number[];
  /** The address at which the client signs in. It is empty when there is none. */
  site: string;
  notes: string;
}

export interface Billing {
  payer: Party;
  monthly?: number | "usage";
  currency?: string;
  /** The provider pays, and bills it on to the client. */
  rebilled: boolean;
  transferPlan: string;
}

export const RUNBOOK_FAULTS = {
  missing: "missing",
  empty: "empty",
  outside: "outside the register's folder",
  not_text: "not a text file, so the binder cannot hold it",
  only_asks: "only a request to ask someone else",
} as const;

export interface Runbook {
  /** As the register has it. */
  path: string;
  fault?: keyof typeof RUNBOOK_FAULTS;
  /** Of a file outside the register's folder only the bytes are kept, for the fingerprint. */
  bytes?: Uint8Array<ArrayBuffer>;
  text: string;
}

/** A runbook that is given as a web address counts as missing, since no binder can hold it. */
export function isOnTheWeb({ path }: Runbook): boolean {
  return /^\s*(?:https?:\/\/|www\.)/i.test(path);
}

export function siteLink({ site }: System): Span | undefined {
  return site ? { link: site.replace(/^https:\/\/|\/$/g, ""), url: site } : undefined;
}

/** An account or a data store, which has logins and data. */
export function isStore({ kind }: System): boolean {
  return kind === "account" || kind === "data";
}

/** An automation or a scheduled job, which runs by itself. */
export function isJob({ kind }: { kind: Kind }): boolean {
  return kind === "automation" || kind === "schedule";
}

/** The provider still pays for it, though a plan to move the payment is agreed. */
export function isPaymentPlanned({ billing }: System): boolean {
  return billing?.payer === PROVIDER && billing.transferPlan !== "";
}

/** A party's name as the owner knows it. It is empty when the party is not recorded. */
export function nameOf(party: Party, { client, provider }: Register): string {
  if (party === CLIENT) return client;
  return party === PROVIDER ? provider : party;
}

export function isSameName(a: string, b: string): boolean {
  return foldName(a) === foldName(b);
}

/** Where the system of that name is in the register, if it is there. */
export function positionOf(name: string, { positions }: Register): number | undefined {
  return positions.get(foldName(name));
}

export function costInWords({ monthly, currency }: Billing): string {
  if (typeof monthly !== "number") return monthly ? "charged by use" : "";
  return `${moneyInWords(monthly, currency ?? "").trim()} a month`;
}

export function namesInWords(systems: { name: string }[], most: number): string {
  return fewInWords(systems.map(({ name }) => name), most);
}

/** How long the test of an export counts, unless the register says otherwise. */
export const USUAL_EXPORT_AGE_DAYS = 90;
