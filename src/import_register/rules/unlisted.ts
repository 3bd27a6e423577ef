/** Describes each system that the sources show and the register lacks. */
import type { JsonObject } from "../../lib/json.ts";
import { foldName } from "../../lib/names.ts";
import { fewInWords, listInWords, phrase } from "../../lib/words.ts";
import { evidenceOf, type Match } from "../model/matches.ts";
import type { Memory } from "../model/memory.ts";
import { nameOf } from "../model/register.ts";
import type { Unlisted } from "../model/review.ts";
import type { Sides } from "../model/sides.ts";
import { isPlainWord, vendorIn, wordsIn } from "../model/vendor_names.ts";
import { claimsOf } from "./contradictions.ts";
import { namesToIgnore } from "./ignored.ts";
import { suggester } from "./suggestions.ts";

const MAX_NAMED_JOBS = 5;

/** What the rows are described against. */
interface ReviewContext {
  memory: Memory;
  sides: Sides;
  /** The names of the folders of a vault that were left out as other clients'. */
  otherClients: Set<string>;
}

/** The word by which each other client is most likely named, as "okafor" for "Okafor Roofing". */
function wordsOfOthers({ otherClients, sides }: ReviewContext): string[] {
  return [...otherClients].flatMap((name) => wordsIn(name).slice(0, 1)).filter((word) =>
    word.length > 3 && !isPlainWord(word) && !sides.words.has(word) && !vendorIn(word)
  );
}

function jobsThatNeed(match: Match): Match[] {
  const jobs = match.traces.flatMap(({ neededBy }) => neededBy.flatMap((job) => job.match ?? []));
  return [...new Set(jobs)].filter((job) => job !== match);
}

/** True when it is named after another client, or when only jobs that are so named show it. */
function mayBeAnothers(match: Match, others: string[]): boolean {
  const namesOther = ({ name }: Match): boolean =>
    wordsIn(name).some((word) => others.some((other) => word.startsWith(other)));
  const isOnlyNeeded = match.rows.length === 0 &&
    match.traces.every(({ neededBy }) => neededBy.length > 0);
  return namesOther(match) || (isOnlyNeeded && jobsThatNeed(match).every(namesOther));
}

function whyAskedAgain({ traces }: Match): string | undefined {
  const trace = traces.find(({ onceIgnoredAs }) => onceIgnoredAs);
  if (!trace) return undefined;
  const change = trace.sighting.job
    ? "it was not active then"
    : "this one seems to be the client's";
  return `The register ignores "${trace.onceIgnoredAs}", but ${change}.`;
}

/** A row's name may end in the mail domain of a login that is neither side's. */
function namesOutsider({ name, traces }: Match): boolean {
  return traces.some(({ sighting: { holder, qualifier } }) =>
    holder?.startsWith("someone at") && name.endsWith(`(${qualifier})`)
  );
}

function evidenceOfRow(match: Match, suggestions: string[], isAnothers: boolean): string {
  const jobs = jobsThatNeed(match).map(({ name }) => name);
  return phrase([
    (isAnothers || namesOutsider(match)) &&
    "This may be another client's. If you add it, the owner will read its name.",
    ...match.rows.map(({ place }) => `${place}.`),
    ...new Set(match.traces.map(evidenceOf)),
    whyAskedAgain(match),
    jobs.length > 0 && `Needed by ${fewInWords(jobs, MAX_NAMED_JOBS)}.`,
    suggestions.length > 0 && `It may be the same as ${listInWords(suggestions, "or")}.`,
  ]);
}

function otherNamesOf({ name, traces }: Match): string[] {
  const others = traces.filter((trace) =>
    trace.hasRivals || foldName(trace.name) !== foldName(name)
  );
  return [...new Set(others.map(({ label }) => label))];
}

/**
 * `systems` is what importing every source would make of the register. Accounts come before jobs,
 * and what may be another client's comes last, where it can be ignored in one go.
 */
export function findUnlisted(
  matches: Match[],
  systems: JsonObject[],
  context: ReviewContext,
): Unlisted[] {
  const { memory, sides } = context;
  const byName = new Map(systems.map((system) => [nameOf(system), system]));
  const suggest = suggester(matches, sides);
  const unlisted = matches.filter(({ listed }) => !listed);
  const others = wordsOfOthers(context);
  const anothers = new Set(unlisted.filter((match) => mayBeAnothers(match, others)));
  const order = (match: Match): string =>
    `${Number(anothers.has(match))} ${Number(match.isJob)} ${foldName(match.name)}`;
  return unlisted.sort((a, b) => order(a) < order(b) ? -1 : 1).map((match) => {
    const system = byName.get(match.name) ?? {};
    return {
      name: match.name,
      evidence: evidenceOfRow(match, suggest(match), anothers.has(match)),
      system,
      foundAs: otherNamesOf(match),
      neededBy: jobsThatNeed(match).filter(({ listed }) => listed).map(({ name }) => name),
      ignoreAs: namesToIgnore(match, memory, sides),
      claims: claimsOf(match, system),
    };
  });
}
