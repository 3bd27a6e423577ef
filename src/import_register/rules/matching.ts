/** Gives each entry the name of its system, and drops those that the register ignores. */
import type { JsonObject } from "../../lib/json.ts";
import { foldName } from "../../lib/names.ts";
import type { Match, Trace } from "../model/matches.ts";
import type { Memory } from "../model/memory.ts";
import { isJobKind, nameOf, textAt } from "../model/register.ts";
import type { Report } from "../model/report.ts";
import type { Sides } from "../model/sides.ts";
import { isSighted, renameEntry } from "../model/sightings.ts";
import type { Entry } from "../model/sources.ts";
import { serviceKey, vendorIn, vendorOfHost } from "../model/vendor_names.ts";
import { Matcher } from "./matcher.ts";
import { compareAccounts, compareJobs, renameTrace, tracesOf } from "./traces.ts";

interface Matching {
  matches: Match[];
  /** The entries that are not ignored, in their order, each under the name of its system. */
  entries: Entry[];
}

function matchOfSystem(system: JsonObject, sides: Sides): Match {
  const name = nameOf(system);
  const kind = textAt(system, ["kind"]);
  const isJob = isJobKind(kind);
  const titled = vendorIn(name, sides.words);
  const known = titled?.isPlain ? titled : vendorOfHost(textAt(system, ["x_site"])) ?? titled;
  const holder = sides.partyOf(textAt(system, ["sign_in", "email"])) ??
    sides.partyOf(textAt(system, ["account_owner"]));
  return {
    name,
    isJob,
    service: isJob ? undefined : serviceKey(name, known?.vendor),
    standsForService: foldName(kind) !== "data" || !known || titled?.isPlain === true,
    holder,
    traces: [],
    rows: [],
  };
}

/**
 * Plain names come first, so that the vendor's name goes to the login that most likely means it.
 */
function byLikelihood(traces: Trace[]): Trace[] {
  const rank = ({ name, isPlain, sighting }: Trace): number =>
    (isPlain ? 0 : 8) + (sighting.isNameless ? 4 : 0) + (/\d$/.test(name) ? 2 : 0) +
    (sighting.holder === "client" ? 0 : 1);
  return traces.toSorted((a, b) => rank(a) - rank(b));
}

/** A job may be named after the service that it uses, but the two are not one system. */
function tellJobsFromAccounts(traces: Trace[], matcher: Matcher): void {
  for (const trace of traces) {
    const namesake = matcher.named(trace.name);
    if (!trace.sighting.job && namesake?.isJob) renameTrace(trace, `${trace.name} (account)`);
    const isVendor = namesake && !namesake.isJob && vendorIn(trace.name)?.isPlain;
    if (trace.sighting.job && isVendor) renameTrace(trace, `${trace.name} (job)`);
  }
}

/** Jobs are matched before accounts, and every name before any vendor. */
export function matchEntries(
  all: Entry[],
  memory: Memory,
  sides: Sides,
  isReview: boolean,
  report: Report,
): Matching {
  const rows = matchRows(all.filter((entry) => !isSighted(entry)), memory, report);
  // Shortcut: a plain import of spreadsheets matches by name alone.
  if (!isReview && !all.some(isSighted)) return { matches: [], entries: rows };
  const matcher = new Matcher(memory, sides, isReview);
  for (const listed of memory.listed.values()) {
    matcher.add({ ...matchOfSystem(listed, sides), listed });
  }
  for (const row of rows) {
    const system = { ...row.assumed, ...row.stated };
    (matcher.named(row.name) ?? matcher.add(matchOfSystem(system, sides))).rows.push(row);
  }

  const traces = tracesOf(all.filter(isSighted), sides, report);
  const jobs = traces.filter(({ sighting }) => sighting.job);
  tellJobsFromAccounts(jobs, matcher);
  compareJobs(jobs, isReview);
  for (const stopped of report.leftOut.stoppedJobs) {
    const match = matcher.named(stopped.name);
    if (match?.isJob) match.stopped = stopped;
  }
  for (const job of jobs) if (!matcher.matchByName(job)) matcher.matchAsNew(job);

  // What only ignored jobs need is most likely another client's too.
  const accounts = traces.filter(({ sighting, neededBy }) =>
    !sighting.job && (neededBy.length === 0 || neededBy.some(({ match }) => match))
  );
  tellJobsFromAccounts(accounts, matcher);
  compareAccounts(accounts);
  const unnamed = byLikelihood(accounts).filter((trace) => !matcher.matchByName(trace));
  for (const trace of unnamed) {
    // The name is tried again, since an earlier trace may have become a system of that name.
    if (!matcher.matchByName(trace) && !matcher.matchByService(trace)) matcher.matchAsNew(trace);
  }
  reportMatches(traces, report);
  return {
    matches: [...matcher.byName.values()],
    entries: settleEntries(all, rows, traces),
  };
}

/** A row of a spreadsheet is a system that a person wrote down, so only its name can match. */
function matchRows(rows: Entry[], memory: Memory, report: Report): Entry[] {
  if (memory.ignored.size + memory.alsoCalled.size === 0) return rows;
  return rows.filter((row) => {
    const system = memory.alsoCalled.get(row.key);
    if (system) report.matched.push({ found: row.name, system: nameOf(system) });
    if (system) renameEntry(row, nameOf(system));
    const isIgnored = memory.ignored.has(row.key);
    if (isIgnored) {
      report.skipped.push({ place: row.place, why: `the register ignores ${row.name}` });
    }
    return !isIgnored;
  });
}

/** A match that a person made in a review is no news, and is not reported again. */
function reportMatches(traces: Trace[], report: Report): void {
  for (const { name, match, entries, ignoredAs, isRemembered } of traces) {
    if (ignoredAs) {
      report.skipped.push({ place: entries[0].place, why: `the register ignores ${name}` });
    }
    if (match?.listed && !isRemembered && foldName(name) !== foldName(match.name)) {
      report.matched.push({ found: name, system: match.name });
    }
  }
}

/** Renames each entry after its system, gives each job its needs, and drops what is ignored. */
function settleEntries(all: Entry[], rows: Entry[], traces: Trace[]): Entry[] {
  const kept = new Set(rows);
  for (const { match, entries, needs } of traces) {
    if (!match) continue;
    const needed = needs.filter((need) => need.match !== match)
      .map((need) => need.match?.name ?? need.ignoredAs);
    for (const entry of entries) {
      renameEntry(entry, match.name);
      if (entry.sighting.job) entry.assumed.needs = [...new Set(needed)];
      kept.add(entry);
    }
  }
  return all.filter((entry) => kept.has(entry));
}
