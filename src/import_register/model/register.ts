/**
 * Reads and changes values of the register. It is changed in place, as plain JSON, so that
 * whatever else a person has put in it stays: their own keys, their spelling of ours, and the order.
 */
import { isBlank } from "../../lib/blanks.ts";
import { isObject, type JsonObject } from "../../lib/json.ts";
import { foldKey } from "../../lib/names.ts";
import { COLUMNS, type Path } from "./columns.ts";

/** The keys of `billing` that hold one amount between them, and so change together. */
const MONEY_KEYS = ["monthly_usd", "monthly", "currency"];

/** The keys that name the two sides. */
export const SETTINGS_OF_SIDES = [
  "client",
  "provider",
  "client_owner",
  "client_owner_email",
  "provider_email",
];

/** The keys of the register's top level. */
export const SETTINGS = [
  ...SETTINGS_OF_SIDES,
  "provider_people",
  "max_export_age_days",
  "max_drill_age_days",
  "review_after_days",
  "ignored",
  "systems",
];

/** The lists in which a system remembers a review. They have no column. */
export const REMEMBERED_KEYS = ["also_called", "kept_despite"];

export const SYSTEM_KEYS = [...new Set(COLUMNS.map(({ path }) => path[0])), ...REMEMBERED_KEYS];
export const GROUPS = ["sign_in", "billing", "export"];
export const GROUP_KEYS = [...COLUMNS.flatMap(({ path }) => path[1] ?? []), ...MONEY_KEYS];

/** Keys that are already folded. Most keys are these, and passing over them saves folding each. */
const USUAL_KEYS = new Set([...SYSTEM_KEYS, ...GROUP_KEYS]);

/** The key as this object spells it. */
function keyIn(object: JsonObject, key: string): string {
  if (Object.hasOwn(object, key)) return key;
  return Object.keys(object).find((written) =>
    !USUAL_KEYS.has(written) && foldKey(written) === key
  ) ?? key;
}

export function valueIn(object: unknown, key: string): unknown {
  if (!isObject(object)) return undefined;
  const written = keyIn(object, key);
  return Object.hasOwn(object, written) ? object[written] : undefined;
}

/** A copy with the known keys first, in their usual order and spelling. */
export function withTidyKeys(object: JsonObject, known: readonly string[]): JsonObject {
  const present = known.filter((key) => valueIn(object, key) !== undefined);
  const written = new Set(present.map((key) => keyIn(object, key)));
  return Object.fromEntries([
    ...present.map((key) => [key, valueIn(object, key)]),
    ...Object.entries(object).filter(([key]) => !written.has(key)),
  ]);
}

function isMoney([key, inner]: Path): boolean {
  return key === "billing" && inner === "monthly";
}

/** An amount is the object of its keys, as `readMoney` gives it. */
export function valueAt(system: JsonObject, path: Path): unknown {
  const outer = valueIn(system, path[0]);
  if (!isMoney(path)) return path[1] === undefined ? outer : valueIn(outer, path[1]);
  const keys = MONEY_KEYS.filter((key) => valueIn(outer, key) !== undefined);
  return keys.length > 0
    ? Object.fromEntries(keys.map((key) => [key, valueIn(outer, key)]))
    : undefined;
}

/**
 * An amount, or what an Export cell says, is an object that stands for several keys of its group.
 */
export function setAt(system: JsonObject, path: Path, value: unknown): void {
  const [key, inner] = path;
  if (inner === undefined) {
    system[keyIn(system, key)] = value;
    return;
  }
  const present = valueIn(system, key);
  const group: JsonObject = isObject(present) ? present : {};
  system[keyIn(system, key)] = group;
  if (isMoney(path)) removeAt(system, path);
  if (isObject(value) && (isMoney(path) || inner === "how")) Object.assign(group, value);
  else group[keyIn(group, inner)] = value;
}

export function removeAt(system: JsonObject, path: Path): void {
  const holder = path[1] === undefined ? system : valueIn(system, path[0]);
  if (!isObject(holder)) return;
  for (const key of isMoney(path) ? MONEY_KEYS : [path[1] ?? path[0]]) {
    delete holder[keyIn(holder, key)];
  }
}

export function textOf(value: unknown): string {
  if (typeof value === "string") return value;
  if (Array.isArray(value)) return value.map(textOf).join("; ");
  return value === undefined || value === null ? "" : JSON.stringify(value);
}

/** A value as a cell or a message shows it. */
export function textAt(system: JsonObject, path: Path): string {
  const value = valueAt(system, path);
  if (!isMoney(path) || !isObject(value)) return textOf(value);
  const amount = textOf(value.monthly) || textOf(value.monthly_usd);
  const currency = textOf(value.monthly) ? textOf(value.currency) : "USD";
  return /^[\d.,]+$/.test(amount) ? `${amount} ${currency}`.trim() : amount;
}

export function nameOf(system: JsonObject): string {
  return textAt(system, ["name"]);
}

/** A list of text, without its empty items. One text alone is a list of one. */
export function textsIn(holder: unknown, key: string): string[] {
  return [valueIn(holder, key)].flat().map(textOf).filter((text) => text.trim() !== "");
}

/** Every place at which a system, or the top level, holds a value. */
export function pathsOf(system: JsonObject): Path[] {
  return Object.entries(system).flatMap(([key, value]): Path[] => {
    if (!GROUPS.includes(key) || !isObject(value)) return [[key]];
    const inners = Object.keys(value).map((inner) =>
      key === "billing" && MONEY_KEYS.includes(foldKey(inner)) ? "monthly" : inner
    );
    return [...new Set(inners)].map((inner) => [key, inner]);
  });
}

export function isJobKind(kind: string): boolean {
  return /^(?:automation|schedule)$/.test(foldKey(kind));
}

/** A block from `handover.ts init` that nobody has filled in. It describes no system. */
export function isUnfilledBlock(system: unknown): boolean {
  const isUnfilled = (value: unknown): boolean =>
    typeof value === "string" ? isBlank(value) || value === "runbooks/job.md" : value === false ||
      (typeof value === "object" && Object.values(value ?? {}).every(isUnfilled));
  return isObject(system) && system.name === "" && isUnfilled({ ...system, kind: "" });
}

/** The register's systems, without the unfilled blocks. */
export function systemsOf(register: JsonObject): JsonObject[] {
  const listed = valueIn(register, "systems");
  return Array.isArray(listed) ? listed.filter((system) => !isUnfilledBlock(system)) : [];
}
