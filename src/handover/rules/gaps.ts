/** Finds the gaps in a register. */
import { type Day, dayInWords, daysBetween } from "../../lib/dates.ts";
import { counted, fewInWords } from "../../lib/words.ts";
import {
  AGENCY_OPTIONS,
  type Cause,
  CAUSES,
  type Gap,
  isRisk,
  type Option,
  TOPICS,
} from "../model/gaps.ts";
import {
  CLIENT,
  costInWords,
  isJob,
  isOnTheWeb,
  isStore,
  nameOf,
  PROVIDER,
  type Register,
  RUNBOOK_FAULTS,
  type System,
  UNRECORDED,
} from "../model/register.ts";
import { type Dependencies, dependenciesOf, stoppedBy } from "./dependencies.ts";

/** A register judged on one day. */
export interface Scan {
  register: Register;
  today: Day;
  exit?: Day;
  gaps: Gap[];
  dependencies: Dependencies;
}

/** Notes one gap of the system in hand. */
type Flag = (cause: Cause, fault: string, party?: string, options?: readonly Option[]) => void;

/** A test on the last allowed day still counts. */
function isStale(tested: Day, today: Day, maxAgeDays: number): boolean {
  return daysBetween(tested, today) > maxAgeDays;
}

function triedLongAgo(tested: Day, maxAgeDays: number): string {
  return `was last tried on ${dayInWords(tested)}, more than ${counted(maxAgeDays, "day")} ago`;
}

function butToAsk({ onlyAsks }: System, method: System["onlyAsks"]): string {
  return onlyAsks === method ? ", other than to ask someone else" : "";
}

type Rule = (system: System, flag: Flag, scan: Scan) => void;

/** In the order in which a system's gaps are listed. */
const RULES: Rule[] = [
  function ownership(system, flag, { register }): void {
    if (isJob(system) || system.owner === CLIENT) return;
    const owner = nameOf(system.owner ?? UNRECORDED, register);
    if (system.shared) {
      const fault = `it belongs to ${owner}, and serves other clients too`;
      return flag("shared", fault, owner, AGENCY_OPTIONS.H01);
    }
    const fault = owner ? `it belongs to ${owner}` : "its owner is not recorded";
    flag(system.kind === "bill" ? "bill_not_owned" : "not_owned", fault, owner);
  },

  function adminLogin(system, flag, { register }): void {
    if (!isStore(system) || system.shared || system.admins.includes(CLIENT)) return;
    const { client } = register;
    const isKnown = system.admins.length > 0;
    flag(
      "not_admin",
      isKnown ? `${client} has no admin login` : `no admin login of ${client} is recorded`,
    );
  },

  function exportTest(system, flag, { register: { client, maxExportAgeDays }, today }): void {
    const { exportHow, exportTested, nothingToExport } = system;
    if (!isStore(system) || nothingToExport) return;
    const data = system.shared ? `the data of ${client}` : "its data";
    const method = system.shared ? `the export of ${data}` : "its export";
    if (!exportHow) {
      flag("no_export", `no way to export ${data} is recorded${butToAsk(system, "exportHow")}`);
    } else if (!exportTested) flag("export_untried", `${method} has never been tried`);
    else if (isStale(exportTested, today, maxExportAgeDays)) {
      flag("export_stale", `${method} ${triedLongAgo(exportTested, maxExportAgeDays)}`);
    }
  },

  function knowHow(system, flag): void {
    if (!isJob(system)) return;
    const { runbook, offSwitch } = system;
    if (!runbook) flag("no_runbook", "it has no runbook (written instructions)");
    else if (runbook.fault) {
      const fault = isOnTheWeb(runbook)
        ? "a web address, so the binder cannot hold it"
        : RUNBOOK_FAULTS[runbook.fault];
      flag(`runbook_${runbook.fault}`, `its runbook, ${runbook.path}, is ${fault}`);
    }
    if (!offSwitch) {
      flag("no_off_switch", `no off switch is recorded${butToAsk(system, "offSwitch")}`);
    }
  },

  function contact(system, flag, { register: { client, provider } }): void {
    if (!isJob(system)) return;
    if (system.contact === UNRECORDED) flag("no_contact", `nobody at ${client} is in charge of it`);
    if (system.contact === PROVIDER) {
      flag("provider_contact", `only ${provider} is in charge of it`, provider);
    }
  },

  function payment({ billing, shared }, flag, { register }): void {
    if (!billing || shared || billing.payer === CLIENT || billing.transferPlan) return;
    const payer = nameOf(billing.payer, register);
    const cost = costInWords(billing);
    if (billing.rebilled) {
      const fault = `${payer} pays for it${cost && ` (${cost})`}, and bills it on`;
      return flag("not_payer", fault, payer, AGENCY_OPTIONS.H05);
    }
    const who = payer ? `${payer} pays for it` : "it is not recorded who pays for it";
    flag("not_payer", `${who}${cost && ` (${cost})`}, with no plan to move the payment`, payer);
  },

  function signIn({ mailbox = CLIENT, secondFactor = CLIENT }, flag, { register }): void {
    if (mailbox === CLIENT && secondFactor === CLIENT) return;
    const first = nameOf(mailbox, register);
    const second = nameOf(secondFactor, register);
    const holds = (who: string, what: string): string =>
      who ? `${who} holds ${what}` : `it is not recorded who holds ${what}`;
    const box = "its login mailbox";
    const codes = "its second factor (the login codes)";
    if (secondFactor === CLIENT) return flag("mailbox", holds(first, box), first);
    if (mailbox === CLIENT) return flag("second_factor", holds(second, codes), second);
    const fault = first === second
      ? holds(first, `${box} and ${codes}`)
      : `${holds(first, box)}, and ${holds(second, codes)}`;
    flag("mailbox_and_second_factor", fault, `${first} / ${second}`);
  },

  function identity({ runsAs = CLIENT }, flag, { register }): void {
    if (runsAs === CLIENT) return;
    const who = nameOf(runsAs, register);
    const fault = who
      ? `it runs under the login or keys of ${who}`
      : "it is not recorded whose login or keys it runs under";
    flag("runs_as_other", fault, who);
  },

  function drill(system, flag, { register: { maxDrillAgeDays }, today }): void {
    if (!isJob(system) || maxDrillAgeDays === undefined) return;
    const tested = system.offSwitchTested;
    if (!tested) flag("drill_untried", "its off switch has never been tried");
    else if (isStale(tested, today, maxDrillAgeDays)) {
      flag("drill_stale", `its off switch ${triedLongAgo(tested, maxDrillAgeDays)}`);
    }
  },

  function providerAccess({ admins }, flag, { register: { provider }, exit }): void {
    if (!exit || !admins.includes(PROVIDER)) return;
    flag("provider_admin", `${provider} is still an admin`, provider);
  },
];

/**
 * `exit` is the day of a real parting, if one is planned. `stopped` words what would stop with a
 * system, for the details of its gaps.
 */
export function scanRegister(
  register: Register,
  today: Day,
  exit?: Day,
  stopped: (scan: Scan, position: number) => string = stoppedInWords,
): Scan {
  const dependencies = dependenciesOf(register.systems.map(({ needs }) => needs));
  const scan: Scan = { register, today, exit, gaps: [], dependencies };
  register.systems.forEach((system, position) => {
    const { name, kind } = system;
    const shared = system.shared || undefined;
    const flag: Flag = (cause, fault, party = "", options) => {
      const { code } = TOPICS[CAUSES[cause]];
      const others = isRisk({ code }) ? stopped(scan, position) : "";
      const detail = others ? `${fault}; ${others} would stop with it` : fault;
      scan.gaps.push({
        code,
        system: name,
        kind,
        cause,
        party,
        detail,
        shared,
        options,
        position,
        fault,
      });
    };
    for (const rule of RULES) rule(system, flag, scan);
  });
  return scan;
}

/** Names the first few systems that would stop with this one. It is empty when none would. */
export function stoppedInWords({ register, dependencies }: Scan, position: number): string {
  const total = dependencies.stopCounts[position];
  if (total === 0) return "";
  const names = stoppedBy(dependencies, position, 3).map((at) => register.systems[at].name);
  return fewInWords(names, names.length, total);
}
