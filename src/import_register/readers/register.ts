/** Checks that a register is safe to merge into. */
import { Refusal } from "../../lib/errors.ts";
import { Fields, type Finding, noRemarks, type Remarks } from "../../lib/fields.ts";
import { foldName } from "../../lib/names.ts";
import { asText, asYesOrNo, type Reader, wrongType } from "../../lib/values.ts";
import { COLUMNS } from "../model/columns.ts";
import {
  GROUP_KEYS,
  GROUPS,
  isUnfilledBlock,
  REMEMBERED_KEYS,
  SETTINGS,
  SETTINGS_OF_SIDES,
  SYSTEM_KEYS,
} from "../model/register.ts";
import { quoted } from "../model/secrets.ts";

/** Stops an import or an export with what is wrong in the register. */
export class Faults {
  constructor(readonly findings: Finding[]) {}
}

export function requireSound(register: unknown, path: string): Remarks {
  const remarks = inspectRegister(register, path);
  if (remarks.findings.length > 0) throw new Faults(remarks.findings);
  return remarks;
}

/** What would make a merge unsafe. Whether the values are right is for `handover.ts check`. */
function inspectRegister(register: unknown, file: string): Remarks {
  const remarks = noRemarks(file);
  const asAmount: Reader<unknown> = (value) =>
    typeof value === "number" || typeof value === "string" ? value : wrongType(value, "a number");
  const top = Fields.open(register, SETTINGS, "", "C02", remarks);
  for (const key of SETTINGS_OF_SIDES) top.text(key);
  for (const key of SETTINGS.filter((key) => key.endsWith("_days"))) top.read(key, asAmount);
  top.texts("provider_people");
  top.texts("ignored");

  const seen = new Set<string>();
  const listed = top.list("systems");
  for (const [index, system] of top.objects("systems", SYSTEM_KEYS).entries()) {
    if (isUnfilledBlock(listed[index])) continue;
    const groups = new Map(GROUPS.map((key) => [key, system.object(key, GROUP_KEYS)]));
    for (const { path: [key, inner], holds } of COLUMNS) {
      const holder = inner === undefined ? system : groups.get(key);
      if (holds === "needs" || holds === "admins") system.texts(key);
      else if (holds === "yesOrNo") holder?.read(inner ?? key, asYesOrNo);
      else if (holds === "money") holder?.read(inner ?? key, asAmount);
      else if (holds !== "notes" && holds !== "site") holder?.text(inner ?? key);
    }
    for (const key of REMEMBERED_KEYS) system.texts(key);
    groups.get("billing")?.read("monthly_usd", asAmount);
    groups.get("billing")?.text("currency");
    const name = foldName(system.required("name", asText, "the system's name") ?? "");
    if (name && seen.has(name)) system.fault("name", "is given to two systems");
    seen.add(name);
  }
  return remarks;
}

/** A long id written as a number would come out of `JSON.parse` with other digits. */
export function requireExactNumbers(text: string, path: string): void {
  if (!/\d{16}|\de\+?\d{3}/i.test(text)) return;
  JSON.parse(text, (key: string, value: unknown) => {
    if (typeof value !== "number" || Math.abs(value) <= Number.MAX_SAFE_INTEGER) return value;
    throw new Refusal(`${path}: the number at ${quoted(key)} is too long to keep exactly`, {
      hint: "put it in double quotes",
    });
  });
}
