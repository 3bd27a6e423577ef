/**
 * Keeps an old file from undoing what `handover.ts done` recorded. Finished work leaves blanks on
 * purpose, and a plain merge would fill them again. The sign of an old row is that it gives someone
 * else what the register gives to the client.
 */
import { isBlank } from "../../lib/blanks.ts";
import type { JsonObject } from "../../lib/json.ts";
import { foldKey, foldName } from "../../lib/names.ts";
import { asYesOrNo } from "../../lib/values.ts";
import type { Path } from "../model/columns.ts";
import { nameOf, removeAt, setAt, textAt, textsIn, valueAt } from "../model/register.ts";
import type { Difference, Report } from "../model/report.ts";
import { quoted } from "../model/secrets.ts";
import type { Party } from "../model/sides.ts";
import type { Entry } from "../model/sources.ts";

/** What a finished `replace` removes, besides `shared`. */
const OF_EARLIER_ACCOUNT = ["private_notes", "export.tested"];

/** What it removes from the bill. A moved payment removes the last two. */
const OF_EARLIER_BILL = ["renews", "billing.monthly", "billing.rebilled", "billing.transfer"];

const OWNER_PATH: Path = ["account_owner"];
const PAYER_PATH: Path = ["billing", "payer"];
const COST_PATH: Path = ["billing", "monthly"];

export function isMarkedShared(system: JsonObject): boolean {
  return saysYesAt(system, ["shared"]);
}

function saysYesAt(system: JsonObject, path: Path): boolean {
  const value = valueAt(system, path);
  return value !== undefined && asYesOrNo(value) === true;
}

/** True when the client is the party, or one of a list of them. */
function includesClient(text: string, whole: Map<string, Party>): boolean {
  return text.split("; ").some((name) => whole.get(foldName(name)) === "client");
}

/** True when the register names the client and the file does not, as after finished work. */
export function takesFromClient(
  { field, register, file }: Difference,
  whole: Map<string, Party>,
): boolean {
  return /^(?:account_owner|admin_access|sign_in\.|billing\.payer|runs_as)/.test(field) &&
    includesClient(register, whole) && !includesClient(file, whole);
}

/**
 * True for a row about a shared account whose namesake in the register stays the client's own. The
 * two are different accounts, so nothing in the row holds for the system.
 */
export function isOfSharedAccount(
  { stated }: Entry,
  system: JsonObject,
  whole: Map<string, Party>,
  overwrite: boolean,
): boolean {
  if (!isMarkedShared(stated) || isMarkedShared(system)) return false;
  const owner = overwrite && textAt(stated, OWNER_PATH) || textAt(system, OWNER_PATH);
  return includesClient(textAt(system, OWNER_PATH), whole) && includesClient(owner, whole);
}

/** The fields whose blanks this row must not fill, since the account or its bill has moved since. */
export function outdatedFields(
  { stated }: Entry,
  system: JsonObject,
  whole: Map<string, Party>,
): string[] {
  const hasMoved = (path: Path, inFile: string): boolean =>
    inFile !== "" && includesClient(textAt(system, path), whole) && !includesClient(inFile, whole);
  const owner = textAt(stated, OWNER_PATH);
  if (hasMoved(OWNER_PATH, owner)) return [...OF_EARLIER_ACCOUNT, ...OF_EARLIER_BILL];
  // Only a bill that someone else pays is rebilled, or has a plan to move it.
  const isOthersBill = saysYesAt(stated, ["billing", "rebilled"]) ||
    !isBlank(textAt(stated, ["billing", "transfer"]));
  const payer = textAt(stated, PAYER_PATH) || (isOthersBill ? "provider" : owner);
  return hasMoved(PAYER_PATH, payer) ? OF_EARLIER_BILL : [];
}

/** Ending a system takes it out of the others' needs, so an old row must not put it back. */
export function dropEndedNeeds(
  { stated, place }: Entry,
  system: JsonObject,
  ended: Set<string>,
  report: Report,
): void {
  if (ended.size === 0 || !Array.isArray(stated.needs)) return;
  const listed = textsIn(system, "needs").map(foldName);
  const needs = textsIn(stated, "needs");
  const dropped = needs.filter((need) =>
    ended.has(foldName(need)) && !listed.includes(foldName(need))
  );
  stated.needs = needs.filter((need) => !dropped.includes(need));
  for (const need of dropped) {
    report.skipped.push({ place, why: `its need of ${quoted(need)}, since that system has ended` });
  }
}

/**
 * Only `shared` keeps the cost of all the provider's clients off this client's pages. When a row
 * clears it, the cost stays only if that row gives one.
 */
export function settleUnsharedCost(
  { stated, place }: Entry,
  system: JsonObject,
  sharedCost: string,
  report: Report,
): void {
  if (!/[1-9]/.test(sharedCost) || textAt(system, COST_PATH) !== sharedCost) return;
  const name = nameOf(system);
  const cause = `${place}: ${quoted(name)} is not shared any more, so`;
  if (valueAt(stated, COST_PATH) !== undefined) {
    report.warnings.push(
      `${cause} the client will see its cost of ${sharedCost} a month; if that covers your other ` +
        'clients too, write this client\'s own cost or "usage", and import it again',
    );
    return;
  }
  // A bill must have a cost, and "usage" states no amount.
  if (foldKey(textAt(system, ["kind"])) === "bill") setAt(system, COST_PATH, { monthly: "usage" });
  else removeAt(system, COST_PATH);
  const file = textAt(system, COST_PATH);
  report.changed.push({ system: name, field: "billing.monthly", register: sharedCost, file });
  report.warnings.push(
    `${cause} the shared account's cost of ${sharedCost} a month is removed, to keep it from the ` +
      "client; give this client's own cost in a Monthly column",
  );
}
