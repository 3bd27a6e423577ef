/** Has the register remember what a review decided, and who the provider's people are. */
import type { JsonObject } from "../../lib/json.ts";
import { foldName } from "../../lib/names.ts";
import { type Memory, memoryOf, systemCalled } from "../model/memory.ts";
import { nameOf, removeAt, setAt, textOf, textsIn } from "../model/register.ts";
import type { Report } from "../model/report.ts";
import type { DecidedRow } from "../model/sources.ts";
import { contradictedValue, needGist } from "./contradictions.ts";
import { IS_IGNORED, type NeedNames } from "./needs.ts";

export function namesOfRow({ name, decision }: DecidedRow): string[] {
  return [name, decision.name, ...decision.foundAs];
}

/** Sets one of the lists in which the register remembers, and reports what changed. */
function setList(holder: JsonObject, field: string, names: string[], report: Report): void {
  const before = textsIn(holder, field);
  const after = [...Map.groupBy(names, foldName).values()].map(([first]) => first);
  if (textOf(before) === textOf(after)) return;
  if (after.length > 0) setAt(holder, [field], after);
  else removeAt(holder, [field]);
  const system = nameOf(holder) || "the register";
  report.changed.push({ system, field, register: textOf(before), file: textOf(after) });
}

export function keepDespite(system: JsonObject, gists: string[], report: Report): void {
  setList(system, "kept_despite", [...textsIn(system, "kept_despite"), ...gists], report);
}

/** The register says "provider" where a file named a person, so their names are kept apart. */
export function rememberPeople(register: JsonObject, names: Iterable<string>): void {
  const all = [...textsIn(register, "provider_people"), ...names];
  const withSurname = new Set(all.map((name) => /^(\S+) /.exec(name)?.[1]));
  const people = [...Map.groupBy(all, foldName).values()].map(([first]) => first)
    .filter((name) => !withSurname.has(name));
  if (people.length > 0) setAt(register, ["provider_people"], people);
}

/** A person who changed a cell has seen the evidence, so it must not come back as a contradiction. */
function rememberEdits(row: DecidedRow, memory: Memory, report: Report): void {
  const { word, claims } = row.decision;
  const system = systemCalled(row.name, memory);
  if (!system || word === "ignore") return;
  const needs = new Set(textsIn(system, "needs").map(foldName));
  const gists = claims.flatMap(({ field, value, gist }) => {
    if (field === "needs") {
      const need = systemCalled(value, memory);
      const isDropped = need && need !== system && !needs.has(foldName(nameOf(need)));
      return isDropped ? needGist(nameOf(need)) : [];
    }
    // "Same as" says nothing about who pays or signs in, so the next review may still ask that.
    // An unchanged cell answers nothing: the register may have moved on since the review was made.
    const isAnswered = word === "add"
      ? contradictedValue(row.stated, field) !== value
      : field === "billing.monthly";
    return isAnswered && contradictedValue(system, field) !== value ? gist : [];
  });
  keepDespite(system, gists, report);
}

/** Call this once the systems are merged. */
export function rememberDecisions(
  register: JsonObject,
  rows: DecidedRow[],
  names: NeedNames,
  report: Report,
): void {
  const decided = rows.filter(({ decision }) =>
    !decision.contradiction && decision.word !== "wait"
  );
  rememberNames(register, decided, names, report);
  const memory = memoryOf(register);
  for (const row of decided) rememberEdits(row, memory, report);
  // What is remembered of a new system is part of adding it.
  const added = new Set(report.added.map(({ system }) => system));
  report.changed = report.changed.filter(({ system }) => !added.has(system));
}

/** A new decision about a name replaces any earlier one. */
function rememberNames(
  register: JsonObject,
  rows: DecidedRow[],
  { renamed, leftOut }: NeedNames,
  report: Report,
): void {
  const { listed } = memoryOf(register);
  const decided = rows
    .flatMap((
      row,
    ) => [...namesOfRow(row), ...row.decision.word === "ignore" ? row.decision.ignoreAs : []])
    .filter((name) => !listed.has(foldName(name)));
  // A name is kept in its system's `also_called`, or in the register's `ignored`.
  const homeOf = (name: string): JsonObject | undefined => {
    const system = renamed.get(foldName(name));
    if (system !== undefined) return listed.get(foldName(system));
    return leftOut.get(foldName(name)) === IS_IGNORED ? register : undefined;
  };
  const byHome = Map.groupBy(decided, homeOf);
  for (const holder of [register, ...listed.values()]) {
    const field = holder === register ? "ignored" : "also_called";
    const staying = textsIn(holder, field).filter((name) => (homeOf(name) ?? holder) === holder);
    setList(holder, field, [...staying, ...byHome.get(holder) ?? []], report);
  }
}
