/** The binder's numbered entries, one for each system, and the index that leads to them. */
import { type Day, dayInWords } from "../../lib/dates.ts";
import { type Block, paragraph, type Prose, type Span, when } from "../../lib/document.ts";
import { proseToHtml } from "../../lib/html.ts";
import { markup } from "../../lib/markup.ts";
import { foldName } from "../../lib/names.ts";
import { listInWords } from "../../lib/words.ts";
import { failureInWords, type Trial } from "../model/checks.ts";
import { type Cause, sentence, type TOPICS } from "../model/gaps.ts";
import { deciderInWords, type Standing } from "../model/history.ts";
import {
  type Billing,
  costInWords,
  isJob,
  isOnTheWeb,
  isStore,
  KINDS,
  nameOf,
  type Party,
  type Register,
  type Runbook,
  siteLink,
  type System,
} from "../model/register.ts";
import type { Scan } from "../rules/gaps.ts";
import type { Row } from "../rules/memory.ts";
import type { Lockout } from "../rules/off_switches.ts";
import { confirmationOf } from "../rules/proof.ts";
import { type Risk, riskInWords } from "../rules/risks.ts";
import { pageOnly } from "./exposure.ts";
import { runbookMarkup } from "./runbook.ts";

/** What the entries are made from. */
export interface Binder {
  scan: Scan;
  standing: Standing;
  /** Each of these is by the system's position. */
  rows: Map<number, Row[]>;
  risks: Map<number, Risk>;
  lockouts: Map<number, Lockout>;
}

/** One line of an entry. `topic` says which kind of gap the fact bears on, if any. */
interface Fact {
  label: string;
  value: Prose | false | undefined;
  topic?: keyof typeof TOPICS;
  /** What stands in for a value that ought to be there. */
  lacking?: string | false;
}

const NOT_RECORDED = "Not recorded";

/** The trial that shows each kind of fact. A runbook is not here, since it can change unnoticed. */
const SHOWN_BY: Partial<Record<keyof typeof TOPICS, Trial>> = {
  ownership: "ownership",
  admin: "admin",
  signIn: "sign_in",
  export: "export",
  sharedExport: "copy",
  offSwitch: "off_switch",
  identity: "identity",
  payment: "payment",
};

/** Whose word a fact about the system at this position rests on. */
function whoseWord(topic: Fact["topic"], position: number, { scan, standing }: Binder): string {
  const { name, billing } = scan.register.systems[position];
  const stated = `stated by ${scan.register.provider}`;
  const trial = topic && SHOWN_BY[topic];
  const confirmation = trial && confirmationOf(name, scan, standing);
  if (!trial || !confirmation?.tried.includes(trial)) return stated;
  const { by, at } = confirmation.decider;
  const cost = trial === "payment" && billing && costInWords(billing)
    ? `; the cost is ${stated}`
    : "";
  return `confirmed by ${by} on ${dayInWords(at)}${cost}`;
}

/** A link that works on paper too, by the entry's number. */
export function linkTo(position: number, { systems }: Register): Span {
  return { link: `${systems[position].name}\u00a0[${position + 1}]`, anchor: `system-${position}` };
}

/** Links to the first few systems, and a count of the rest. */
export function linksTo(positions: number[], register: Register, most: number = 40): Span[] {
  const links = positions.slice(0, most).flatMap((at) => [", ", linkTo(at, register)]).slice(1);
  return positions.length > most ? [...links, ` and ${positions.length - most} more`] : links;
}

/** Systems in the order of their names, each with the number of its entry. */
export function indexBlock(positions: number[], { systems }: Register): Block {
  const sorted = positions.map((position) => ({ position, key: foldName(systems[position].name) }))
    .sort((a, b) => a.key < b.key ? -1 : 1);
  const lines = sorted.map(({ position }) =>
    markup`<li><a href="#system-${position}"><span>${systems[position].name}</span> <b>${
      position + 1
    }</b></a></li>`
  );
  return pageOnly(() => markup`<ul class="index">${lines}</ul>\n`);
}

function testInWords(day: Day | undefined, isOld: boolean): string | undefined {
  return day && `${dayInWords(day)}${isOld ? ", too long ago" : ""}`;
}

/** The off switch comes first, since it is what an emergency calls for. */
function jobFacts(system: System, has: (cause: Cause) => boolean, tried: Trial[]): Fact[] {
  const { offSwitch, offSwitchTested } = system;
  return [
    {
      label: "Off switch",
      value: offSwitch && { strong: offSwitch },
      topic: "offSwitch",
      lacking: NOT_RECORDED,
    },
    {
      label: "Last test",
      value: offSwitch && testInWords(offSwitchTested, has("drill_stale")),
      // An owner who has tried it is named on the line above.
      lacking: offSwitch && !tried.includes("off_switch") && "None is recorded",
    },
  ];
}

function exportFacts(system: System, has: (cause: Cause) => boolean): Fact[] {
  const { nothingToExport, exportHow, exportTested, shared } = system;
  if (nothingToExport) return [{ label: "Export", value: `Nothing to export: ${nothingToExport}` }];
  return [
    {
      label: shared ? "Export of your data" : "Export",
      value: exportHow,
      topic: "export",
      lacking: NOT_RECORDED,
    },
    {
      label: "Last export",
      value: exportHow && testInWords(exportTested, has("export_stale")),
      lacking: exportHow && "None is recorded",
    },
  ];
}

function payerInWords(billing: Billing, register: Register): string {
  const parts = [nameOf(billing.payer, register) || NOT_RECORDED, costInWords(billing)];
  return [...parts, billing.rebilled && "billed on to you"].filter(Boolean).join(", ");
}

function factsOf(position: number, { scan, rows, standing }: Binder): Fact[] {
  const { register, dependencies } = scan;
  const system = register.systems[position];
  const { billing, shared, needs, renews } = system;
  const has = (cause: Cause): boolean =>
    rows.get(position)?.some(({ gap }) => gap.cause === cause) ?? false;
  const party = (label: string, topic: Fact["topic"], who?: Party | false): Fact =>
    typeof who === "string"
      ? { label, topic, value: nameOf(who, register), lacking: NOT_RECORDED }
      : { label, value: undefined };
  const admins = listInWords(system.admins.map((admin) => nameOf(admin, register)));
  const tried = confirmationOf(system.name, scan, standing)?.tried ?? [];
  const dependents = dependencies.neededBy[position];
  return [
    ...isJob(system) ? jobFacts(system, has, tried) : [],
    { label: "Site", value: siteLink(system) },
    party("Owner", "ownership", !isJob(system) && system.owner),
    { label: "Shared", value: shared && "It serves other clients too, so it cannot become yours" },
    {
      label: "Admins",
      value: admins,
      topic: "admin",
      lacking: isStore(system) && !shared && NOT_RECORDED,
    },
    party("Login mailbox", "signIn", system.mailbox),
    party("Login codes", "signIn", system.secondFactor),
    party("Runs as", "identity", system.runsAs),
    ...isStore(system) ? exportFacts(system, has) : [],
    {
      label: "Your copy",
      value: tried.includes("copy") && "It opens, and is complete",
      topic: "sharedExport",
    },
    party("Contact", "contact", (isJob(system) || system.contact !== "") && system.contact),
    { label: "Paid by", value: billing && payerInWords(billing, register), topic: "payment" },
    { label: "Payment plan", value: billing?.transferPlan },
    { label: "Renews", value: renews && dayInWords(renews) },
    { label: "Needs", value: needs.length > 0 && linksTo(needs, register, Infinity) },
    { label: "Needed by", value: dependents.length > 0 && linksTo(dependents, register) },
    { label: "Notes", value: system.notes },
  ];
}

function factsBlock(position: number, binder: Binder): Block {
  const lines = factsOf(position, binder).filter(({ value, lacking }) => value || lacking)
    .map(({ label, value, topic, lacking }) => {
      const said = value
        ? markup`${proseToHtml(value)} <small>${whoseWord(topic, position, binder)}</small>`
        : lacking || "";
      return markup`<div><dt>${label}</dt><dd>${said}</dd></div>\n`;
    });
  return pageOnly(() => markup`<dl>${lines}</dl>\n`);
}

function lockoutBlock({ positions, isCertain }: Lockout, register: Register): Block {
  const places = linksTo(positions, register, 5);
  const text: Prose = isCertain
    ? [
      { strong: "You cannot reach its off switch alone." },
      " It is inside ",
      ...places,
      ", which you cannot sign in to.",
    ]
    : [
      { strong: "You may not reach its off switch alone." },
      " The job needs ",
      ...places,
      ", which you cannot sign in to.",
    ];
  return { kind: "callout", tone: "warn", text };
}

function acceptanceBlocks(rows: Row[] = []): Block[] {
  return rows.flatMap(({ gap, decision }) =>
    decision?.answer === "accept"
      ? [
        paragraph([
          { strong: "Accepted:" },
          ` ${sentence(gap.fault)} Accepted by ${deciderInWords(decision.decider)}.`,
        ]),
      ]
      : []
  );
}

/** A runbook that several jobs share is printed once. `printedAt` says under which of them. */
function runbookBlocks(position: number, binder: Binder, printedAt: Map<Runbook, number>): Block[] {
  const { register } = binder.scan;
  const system = register.systems[position];
  const { runbook } = system;
  const label: Span = { strong: "Runbook:" };
  if (runbook && isOnTheWeb(runbook)) {
    const link = runbook.path.trim();
    const url = link.replace(/^www\./i, "https://$&");
    return [
      paragraph([
        label,
        " it is at ",
        { link, url },
        ". The binder cannot hold a web page, so print that yourself.",
      ]),
    ];
  }
  if (!runbook || runbook.fault) {
    return when(isJob(system), [paragraph([label, " none that can be used."])]);
  }
  const printed = printedAt.get(runbook);
  if (printed !== undefined) return [paragraph([label, " see ", linkTo(printed, register), "."])];
  printedAt.set(runbook, position);
  const title = markup`<p class="title">${proseToHtml(label)} <small>${
    whoseWord("runbook", position, binder)
  }</small></p>`;
  return [pageOnly(() => markup`${title}${runbookMarkup(runbook.text)}`)];
}

export function entryBlocks(binder: Binder): Block[] {
  const { scan } = binder;
  const printedAt = new Map<Runbook, number>();
  return scan.register.systems.map(({ name, kind }, position): Block => {
    const risk = binder.risks.get(position);
    const lockout = binder.lockouts.get(position);
    const title = markup`<h3><b class="number">${position + 1}</b> ${name} (${KINDS[kind]})</h3>\n`;
    const blocks: Block[] = [pageOnly(() => title)];
    if (risk) {
      const text: Prose = [{ strong: "At risk:" }, ` ${riskInWords(risk, scan)}.`];
      blocks.push({ kind: "callout", tone: "bad", text });
    }
    const failure = binder.standing.checks.open.get(foldName(name))?.failure;
    if (failure) {
      blocks.push({ kind: "callout", tone: "bad", text: sentence(failureInWords(failure)) });
    }
    if (lockout) blocks.push(lockoutBlock(lockout, scan.register));
    blocks.push(
      factsBlock(position, binder),
      ...acceptanceBlocks(binder.rows.get(position)),
      ...runbookBlocks(position, binder, printedAt),
    );
    return { kind: "card", blocks, anchor: `system-${position}` };
  });
}
