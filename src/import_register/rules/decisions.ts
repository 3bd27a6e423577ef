/** Applies the decisions of a review. */
import { isBlank } from "../../lib/blanks.ts";
import { Refusal } from "../../lib/errors.ts";
import { foldName } from "../../lib/names.ts";
import { nearest } from "../../lib/slips.ts";
import { counted, fewInWords } from "../../lib/words.ts";
import { type Memory, systemCalled } from "../model/memory.ts";
import { isJobKind, nameOf, removeAt, textAt, textOf } from "../model/register.ts";
import type { Report } from "../model/report.ts";
import type { Decision } from "../model/review.ts";
import { quoted } from "../model/secrets.ts";
import { renameEntry } from "../model/sightings.ts";
import type { DecidedRow, Entry } from "../model/sources.ts";
import { contradictedValue } from "./contradictions.ts";
import { IS_IGNORED, type NeedNames } from "./needs.ts";
import { keepDespite, namesOfRow } from "./remembering.ts";

/** What the decisions come to, once each row is known to be a system, to be ignored, or to wait. */
interface Resolution extends NeedNames {
  entries: Entry[];
}

/** Follows "same as" to a listed system, or to a row that is being added. */
function systemOfRow(row: DecidedRow, rows: Map<string, DecidedRow>, memory: Memory): string {
  const visited = new Set<DecidedRow>();
  let current: DecidedRow | undefined = row;
  while (current?.decision.word === "same as" && !visited.has(current)) {
    visited.add(current);
    const { target }: Decision = current.decision;
    const listed = memory.listed.get(foldName(target));
    current = rows.get(foldName(target));
    const system = listed ?? (current ? undefined : systemCalled(target, memory));
    if (system) return nameOf(system);
  }
  if (current?.decision.word === "add") return current.name;
  const { target } = row.decision;
  const added = [...rows.values()].filter(({ decision }) => decision.word === "add");
  const meant = nearest(target, [
    ...[...memory.listed.values()].map(nameOf),
    ...added.map(({ name }) => name),
  ]);
  const advice = meant && !current ? `did you mean ${quoted(meant)}?` : undefined;
  throw new Refusal(`${row.place}: ${quoted(target)} is neither listed nor being added`, {
    hint: advice ?? 'after "same as", name a system of the register, or a row that says add',
  });
}

/**
 * A shared system belongs to the provider. A job serves one client, so it cannot be shared.
 */
function settleShared(row: Entry, kind: string, report: Report): void {
  if (row.stated.shared !== true) return;
  if (!isJobKind(kind)) row.assumed.account_owner = "provider";
  else {
    delete row.stated.shared;
    report.warnings.push(
      `${row.place}: a job cannot be shared; mark the account that it runs on as shared instead`,
    );
  }
}

/** A row that says "same as" fills the blanks of its system, and replaces none of its values. */
function asNamesake(row: Entry, system: string): Entry {
  const { kind: _, sign_in, x_site, ...stated } = row.stated;
  const namesake = { ...row, stated, assumed: { sign_in, x_site }, overwrites: false };
  renameEntry(namesake, system);
  return namesake;
}

/** Entries that add `need` to each listed job that the review found to use the row's system. */
function needersOf({ decision, place }: DecidedRow, need: string, memory: Memory): Entry[] {
  return decision.neededBy.flatMap((name) => {
    const key = foldName(name);
    if (!memory.listed.has(key) || key === foldName(need)) return [];
    return { name, key, place, stated: { name }, assumed: { needs: [need] } };
  });
}

function resolveUnlisted(rows: DecidedRow[], memory: Memory, report: Report): Resolution {
  const byName = new Map(
    rows.flatMap((row) => namesOfRow(row).map((name) => [foldName(name), row])),
  );
  const renamed = new Map<string, string>();
  const leftOut = new Map<string, string>();
  const added: Entry[] = [];
  const others: Entry[] = [];
  for (const row of rows) {
    const { word } = row.decision;
    const keys = [...namesOfRow(row), ...row.decision.ignoreAs].map(foldName);
    if (word !== "add" && word !== "wait" && memory.listed.has(row.key)) {
      const what = `${
        quoted(row.name)
      } is already in the register; to be rid of it, delete it there`;
      report.warnings.push(`${row.place}: ${what}`);
      continue;
    }
    const system = word === "add" || word === "same as"
      ? systemOfRow(row, byName, memory)
      : undefined;
    const why = word === "ignore" ? IS_IGNORED : "waits for a decision";
    for (const key of keys) {
      if (system) renamed.set(key, system);
      else leftOut.set(key, why);
    }
    if (system) {
      const entry = word === "add" ? row : asNamesake(row, system);
      settleShared(entry, textOf(row.stated.kind), report);
      (word === "add" ? added : others).push(entry);
    }
    if (word !== "wait") others.push(...needersOf(row, system ?? row.name, memory));
  }
  return { entries: [...added, ...others], renamed, leftOut };
}

/**
 * `update` takes the row's cells in place of the register's. `keep` takes only what a person adds.
 */
function resolveContradiction(row: DecidedRow, memory: Memory, report: Report): Entry[] {
  const { word, name, contradiction } = row.decision;
  const system = memory.listed.get(foldName(name));
  if (word === "wait" || !contradiction) return [];
  const { field, register, gist } = contradiction;
  const current = system && contradictedValue(system, field);
  // A list of needs only grows, so two rows may add to one.
  if (!system || (field !== "needs" && current !== register)) {
    report.skipped.push({ place: row.place, why: "the register has changed since this review" });
    return [];
  }
  const { kind: _, ...cells } = row.stated;
  const stated = word === "update" ? cells : { name, shared: cells.shared };
  const needs = word === "update" ? row.needs : undefined;
  const entry = { ...row, stated, assumed: {}, needs, overwrites: field !== "needs" };
  renameEntry(entry, nameOf(system));
  settleShared(entry, textAt(system, ["kind"]), report);
  if (word === "keep") {
    keepDespite(system, [gist], report);
  } else if (field === "ended" && register !== "") {
    removeAt(system, ["ended"]);
    report.changed.push({ system: entry.name, field, register, file: "" });
  }
  return word === "keep" ? [entry] : [entry, ...needersOf(row, entry.name, memory)];
}

export function resolveDecisions(rows: DecidedRow[], memory: Memory, report: Report): Resolution {
  const waiting = rows.filter(({ decision }) => decision.word === "wait").length;
  if (waiting > 0) {
    report.notes.push(
      `${counted(waiting, "row")} with no decision will be in the next review, ` +
        "unless it is needed only by jobs that you ignored",
    );
  }
  const { unlisted = [], contradicted = [] } = Object.groupBy(
    rows,
    ({ decision }) => decision.contradiction ? "contradicted" : "unlisted",
  );
  const resolution = resolveUnlisted(unlisted, memory, report);
  const updates = contradicted.flatMap((row) => resolveContradiction(row, memory, report));
  return { ...resolution, entries: [...updates, ...resolution.entries] };
}

/** An account with no owner is a gap (H01), and the review is the easiest place to name one. */
export function warnOfBlankOwners(rows: DecidedRow[], memory: Memory, report: Report): void {
  const names = rows.filter(({ key, decision }) => {
    const system = decision.word === "add" && memory.listed.get(key);
    return system && !isJobKind(textAt(system, ["kind"])) &&
      isBlank(textAt(system, ["account_owner"]));
  }).map(({ name }) => name);
  if (names.length === 0) return;
  report.warnings.push(
    `Account owner is blank for ${fewInWords(names, 5)}, so the client's ` +
      "sheet will show each as at risk; in the review, write client or provider under Account " +
      "owner and Admins, and import it again",
  );
}
