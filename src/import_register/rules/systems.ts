/** Merges the systems of the files into the register. */
import { isBlank } from "../../lib/blanks.ts";
import type { JsonObject } from "../../lib/json.ts";
import { foldName } from "../../lib/names.ts";
import { SAYS_NO, SAYS_UNUSED } from "../model/answers.ts";
import type { Path } from "../model/columns.ts";
import { isJobKind, nameOf, textAt, textOf, textsIn, valueAt } from "../model/register.ts";
import { type Report, WILL_BE_REFUSED } from "../model/report.ts";
import { quoted } from "../model/secrets.ts";
import { type Names, type Party, wholeNames } from "../model/sides.ts";
import type { Entry } from "../model/sources.ts";
import {
  dropEndedNeeds,
  isMarkedShared,
  isOfSharedAccount,
  outdatedFields,
  settleUnsharedCost,
} from "./finished_work.ts";
import { type NeedNames, resolveNeeds } from "./needs.ts";
import { type MergeRule, mergeValues, registerRule, withNeedsOf } from "./values.ts";

export function mergeSystems(
  systems: JsonObject[],
  entries: Entry[],
  names: Names,
  otherNames: NeedNames,
  overwrite: boolean,
  report: Report,
): void {
  const byName = new Map(systems.map((system) => [foldName(nameOf(system)), system]));
  const known = new Map<string, string>();
  for (const [key, system] of byName) known.set(key, nameOf(system));
  for (const { key, name } of entries) if (!known.has(key)) known.set(key, name);
  const whole = wholeNames(names);
  const fillOnly: MergeRule = { whole, prefersIncoming: (field) => field === "needs" };
  const ended = endedNames(systems);
  const merged: [JsonObject, Entry][] = [];
  resolveNeeds(entries, known, otherNames, report);
  for (const entry of combineEntries(entries, whole, report)) {
    let system = byName.get(entry.key);
    if (system) {
      const overwrites = entry.overwrites ?? overwrite;
      if (!overwrites && !entry.decision) dropEndedNeeds(entry, system, ended, report);
      updateSystem(system, entry, whole, overwrites, report);
    } else {
      const { name, stated, assumed } = entry;
      system = { name, kind: assumed.kind, ...stated };
      mergeValues(system, withNeedsOf(system, assumed), fillOnly);
      systems.push(system);
      report.added.push({ system: name, kind: textOf(system.kind) });
    }
    merged.push([system, entry]);
  }
  const endedAfter = endedNames(systems);
  for (const [system, entry] of merged) {
    for (const what of warningsAbout(system, entry, endedAfter)) {
      report.warnings.push(`${entry.place}: ${what}`);
    }
  }
}

function hasEnded(system: JsonObject): boolean {
  return !isBlank(textAt(system, ["ended"]));
}

function endedNames(systems: JsonObject[]): Set<string> {
  return new Set(systems.filter(hasEnded).map((system) => foldName(nameOf(system))));
}

function updateSystem(
  system: JsonObject,
  entry: Entry,
  whole: Map<string, Party>,
  overwrite: boolean,
  report: Report,
): void {
  const name = nameOf(system);
  if (isOfSharedAccount(entry, system, whole, overwrite)) {
    const why = `it is about a shared account, and the register says that the client owns ${
      quoted(name)
    }`;
    report.skipped.push({ place: entry.place, why });
    report.warnings.push(
      `${entry.place}: ${why}, so the row is not used; if the shared account has been replaced, ` +
        "delete the row, or else correct the register's Account owner first",
    );
    return;
  }
  const sharedCost = isMarkedShared(system) ? textAt(system, ["billing", "monthly"]) : "";
  const outdated = outdatedFields(entry, system, whole);
  mergeEntry(system, entry, registerRule(name, whole, overwrite, outdated, report), overwrite);
  if (!isMarkedShared(system)) settleUnsharedCost(entry, system, sharedCost, report);
}

function mergeEntry(system: JsonObject, entry: Entry, rule: MergeRule, overwrite: boolean): void {
  const { stated, assumed } = entry;
  // A workflow's credentials are only some of its needs, so they alone never replace a list.
  const incoming = { ...stated, needs: withNeedsOf(stated, assumed).needs ?? stated.needs };
  const replacesNeeds = overwrite && stated.needs !== undefined;
  mergeValues(system, replacesNeeds ? incoming : withNeedsOf(system, incoming), rule);
  mergeValues(system, { ...assumed, needs: undefined }, { ...rule, prefersIncoming: () => false });
}

/** What is wrong with a system only once all that is known about it has come together. */
function warningsAbout(system: JsonObject, { assumed }: Entry, ended: Set<string>): string[] {
  const warnings = [];
  const needsCost = textAt(system, ["kind"]) === "bill" && !isMarkedShared(system);
  if (needsCost && isBlank(textAt(system, ["billing", "monthly"]))) {
    warnings.push(
      `a bill needs an amount or "usage", or ${WILL_BE_REFUSED} (C04)`,
    );
  }
  if (isJobKind(textAt(system, ["kind"])) && valueAt(system, ["shared"]) === true) {
    warnings.push(
      `a job cannot be shared, so ${WILL_BE_REFUSED} (C02); ` +
        "mark the account that it runs on as shared instead",
    );
  }
  const needs = ended.size === 0 || hasEnded(system) ? [] : textsIn(system, "needs");
  for (const need of needs.filter((need) => ended.has(foldName(need)))) {
    warnings.push(
      `it needs ${quoted(need)}, which has ended, so ${WILL_BE_REFUSED} (C02); ` +
        "name what it needs instead",
    );
  }
  const secondFactor: Path = ["sign_in", "second_factor"];
  const saysNone = (text: string): boolean => SAYS_NO.test(text) || SAYS_UNUSED.test(text);
  if (valueAt(assumed, secondFactor) && saysNone(textAt(system, secondFactor))) {
    warnings.push("a second factor is stored, but the register says that there is none");
  }
  return warnings;
}

/**
 * Counts the different names in one file. Two rows or workflows of one name get a warning, since they
 * may be two systems. Two logins to one site are usual, and get none.
 */
export function countSystems(entries: Entry[], isReview: boolean, report: Report): number {
  const byName = new Map<string, Entry>();
  for (const entry of entries) {
    const earlier = byName.get(entry.key);
    byName.set(entry.key, entry);
    if (!earlier?.stated.kind || !entry.stated.kind || entry.decision?.contradiction) continue;
    const ids = [earlier, entry].map(({ sighting }) => sighting?.login);
    if (isReview && !ids.includes(undefined) && ids[0] !== ids[1]) continue; // Each gets its own row.
    report.warnings.push(
      `${entry.place}: ${quoted(entry.name)} is also at ${earlier.place}, and is read as one ` +
        "system; if they are two, rename one",
    );
  }
  return byName.size;
}

/** One entry for each name, with the needs of all its namesakes. */
function combineEntries(entries: Entry[], whole: Map<string, Party>, report: Report): Entry[] {
  return [...Map.groupBy(entries, ({ key }) => key).values()].map((namesakes) => {
    const first = namesakes[0];
    if (namesakes.length === 1) return first;
    for (const later of namesakes.slice(1)) mergeNamesake(first, later, whole, report);
    for (const part of ["stated", "assumed"] as const) {
      const needs = new Set(namesakes.flatMap((entry) => entry[part].needs ?? []));
      if (needs.size > 0) first[part].needs = [...needs];
    }
    return first;
  });
}

/** Where two rows disagree, the first is used, unless only the second would show a gap. */
function mergeNamesake(
  first: Entry,
  later: Entry,
  whole: Map<string, Party>,
  report: Report,
): void {
  const closesGap = (text: string): boolean => /(?:^|; )(?:client|none)(?:$|; )/.test(text);
  const prefersIncoming = (field: string, ours: string, theirs: string): boolean => {
    const takes = closesGap(ours) && !closesGap(theirs);
    report.warnings.push(
      `${later.place}: the ${field} of ${quoted(later.name)} differs from ${first.place}; ` +
        `${quoted(takes ? theirs : ours)} is used`,
    );
    return takes;
  };
  // A system that has ended has no gaps, so it has ended only if both of its rows say so.
  if (first.stated.kind && later.stated.kind && !(first.stated.ended && later.stated.ended)) {
    delete first.stated.ended;
    delete later.stated.ended;
  }
  const withoutNeeds = ({ needs: _, ...rest }: JsonObject): JsonObject => rest;
  mergeValues(first.stated, withoutNeeds(later.stated), { whole, prefersIncoming });
  mergeValues(first.assumed, withoutNeeds(later.assumed), { whole, prefersIncoming: () => false });
}
