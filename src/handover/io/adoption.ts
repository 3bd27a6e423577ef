/** Adopts an OUT folder of the Python kit as the first entry of a history. */
import { dirname, join } from "node:path";
import { altered, belongsElsewhere } from "../../lib/chain.ts";
import { noRemarks } from "../../lib/fields.ts";
import type { JsonObject } from "../../lib/json.ts";
import { foldName } from "../../lib/names.ts";
import { isRisk, type Item } from "../model/gaps.ts";
import type { Decided, SheetEvent } from "../model/history.ts";
import { isSameName, positionOf } from "../model/register.ts";
import { readRegister } from "../readers/register.ts";
import { runbookReader } from "../readers/runbooks.ts";
import { scanRegister } from "../rules/gaps.ts";
import { needsByName, runsOf } from "../rules/memory.ts";
import {
  LAST_DAY,
  PYTHON_KIT_LABEL,
  pythonKitDecisions,
  pythonKitHash,
  pythonKitItems,
} from "../rules/python_kit.ts";
import { type FoundRecords, listedItems } from "../rules/records.ts";
import { fingerprintsOf, type RegisterFile } from "./register_file.ts";

export async function adoption(
  out: string,
  found: FoundRecords,
  file: RegisterFile,
): Promise<SheetEvent> {
  const pending = found["pending.json"];
  const decisions = found["decisions.json"];
  const listed = pending && listedItems(pending)?.values().toArray();
  if (!pending || !listed || typeof pending.state !== "string") {
    throw altered(`${join(out, "pending.json")} is missing, or is not a sheet's list of items`);
  }
  const { register } = file;
  const scan = scanRegister(register, file.today);
  const fingerprints = await fingerprintsOf(file);
  const items = pythonKitItems(listed, scan);
  const decided = decisions && pythonKitDecisions(decisions, pending.state, items);
  const isUnchanged = pending.state === fingerprints.state;
  if (isUnchanged) requirePythonKitFit(listed, decided, file);
  else if (
    items.length > 0 && items.every(({ system }) => positionOf(system, register) === undefined)
  ) {
    throw belongsElsewhere(out, "another client: none of its systems is in this register");
  }
  // An acceptance is asked again if the register has changed since, or if other systems would stop
  // too, because the Python kit never told the owner that.
  const isInDoubt = (item: Item): boolean =>
    !isUnchanged ||
    (isRisk(item) && scan.dependencies.stopCounts[positionOf(item.system, register) ?? 0] > 0);
  const hashes: Record<string, string> = {};
  for (const [name, record] of Object.entries(found)) {
    if (record) hashes[name] = await pythonKitHash(record);
  }
  const isSameOwner = !decided || isSameName(decided.by, register.owner.name);
  return {
    event: "adopted",
    state: pending.state,
    content: isUnchanged ? fingerprints.content : "",
    owner: isSameOwner ? register.owner : { name: decided.by, email: "" },
    review_after_days: register.reviewAfterDays,
    items,
    open: runsOf(items.map(({ n }) => n)),
    closed: {},
    lapsed: items.filter((item) => decided?.answers[item.n] === "accept" && isInDoubt(item))
      .map(({ n }) => n),
    needs: needsByName(register),
    adopted: { label: PYTHON_KIT_LABEL, hashes, decided },
  };
}

/**
 * Each item must be a gap that the Python kit could have found. That kit knew the client only by the
 * word "client" and asked every account for an export, so the register is read again in that way.
 */
function requirePythonKitFit(
  listed: Item[],
  decided: Decided | undefined,
  file: RegisterFile,
): void {
  const nameless = { ...file.value as JsonObject, client: "", client_owner: "" };
  const register = readRegister(nameless, {
    today: LAST_DAY,
    remarks: noRemarks(file.path),
    runbookAt: runbookReader(dirname(file.path)),
  });
  for (const system of register.systems) system.nothingToExport = "";
  const keyOf = ({ code, kind, system }: Omit<Item, "n">): string =>
    `${code} ${kind} ${foldName(system)}`;
  const possible = Map.groupBy(scanRegister(register, LAST_DAY).gaps, keyOf);
  for (const item of listed) {
    // Each gap can account for only one item.
    const gap = possible.get(keyOf(item))?.pop();
    if (!gap) {
      throw altered(`item ${item.n} in pending.json does not fit its system in the register`);
    }
  }
  const places = listed.toSorted((a, b) => a.n - b.n)
    .map(({ system }) => positionOf(system, register) ?? 0);
  if (places.some((place, at) => place < places[at - 1])) {
    throw altered("the items in pending.json are not in the order of the register");
  }
  if (decided && !isSameName(decided.by, file.register.owner.name)) {
    throw altered(`decisions.json was not decided by ${file.register.owner.name}`);
  }
}
