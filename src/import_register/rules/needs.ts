/** Turns each Needs cell into the names of systems. */
import { isBlank } from "../../lib/blanks.ts";
import { foldName } from "../../lib/names.ts";
import { nearest } from "../../lib/slips.ts";
import type { Memory } from "../model/memory.ts";
import { nameOf } from "../model/register.ts";
import { type Report, WILL_BE_REFUSED } from "../model/report.ts";
import { quoted } from "../model/secrets.ts";
import type { Entry } from "../model/sources.ts";
import { splitList } from "../readers/parties.ts";
import { BETWEEN_NEEDS } from "../readers/sheet_layout.ts";

export const IS_IGNORED = "is ignored";

/** The names, folded, that a need may have besides those of the systems. */
export interface NeedNames {
  /** To the name of the system that each one means. */
  renamed: Map<string, string>;
  /** To the reason that no system has the name. Such a need is dropped, with a warning. */
  leftOut: Map<string, string>;
}

/** The names that the register remembers. Where `newer` has the same name, `newer` counts. */
export function needNames({ alsoCalled, ignored }: Memory, newer?: NeedNames): NeedNames {
  const leftOut = new Map([...ignored.keys()].map((key) => [key, IS_IGNORED]));
  const renamed = new Map([...alsoCalled].map(([key, system]) => [key, nameOf(system)]));
  for (const [key, name] of newer?.renamed ?? []) renamed.set(key, name);
  for (const [key, why] of newer?.leftOut ?? []) {
    leftOut.set(key, why);
    if (why === IS_IGNORED) renamed.delete(key);
  }
  return { renamed, leftOut };
}

/** Splits each Needs cell, and spells each name as its system does. */
export function resolveNeeds(
  entries: Entry[],
  known: Map<string, string>,
  { renamed, leftOut }: NeedNames,
  report: Report,
): void {
  const allNames = [...known.values()];
  const spelt = (name: string): string | undefined =>
    known.get(foldName(name)) ?? renamed.get(foldName(name));
  // Folding drops line breaks, so without this check "Google" above "Ads" could be read as one name.
  const withSeparators = [...allNames, ...renamed.keys(), ...leftOut.keys()].some((name) =>
    BETWEEN_NEEDS.test(name)
  );
  const isWhole = (name: string): boolean =>
    withSeparators && (spelt(name) !== undefined || leftOut.has(foldName(name)));
  let suggestionsLeft = 20; // Each suggestion looks at every name, so their number is limited.
  const unknownNeed = (name: string, place: string): string[] => {
    if (isBlank(name)) return [];
    // "and" or "/" may be part of a name, so it splits only into names that are known.
    const parts = name.replace(/^and /i, "").split(/ and |[/&+]/i).map((part) => spelt(part));
    if (parts.every((part) => part !== undefined)) return parts;
    const meant = suggestionsLeft > 0 ? nearest(name, allNames) : undefined;
    suggestionsLeft--;
    report.warnings.push(
      `${place}: no system is named ${quoted(name)}, so ${WILL_BE_REFUSED} (C02); ` +
        (meant ? `did you mean ${quoted(meant)}?` : "give it a row of its own"),
    );
    return [name];
  };
  for (const entry of entries) {
    const { needs, stated, assumed, place } = entry;
    const resolve = (name: string): string | string[] => {
      const system = spelt(name);
      if (system !== undefined) return system;
      // A row that was deleted from a review has no decision either.
      const why = leftOut.get(foldName(name)) ?? (entry.decision && "is not in the register");
      if (!why) return unknownNeed(name, needs?.place ?? place);
      report.warnings.push(
        `${place}: ${quoted(entry.name)} needs ${quoted(name)}, which ${why}; ` +
          "that need is left out, so scan cannot show a risk that comes from it",
      );
      return [];
    };
    if (Array.isArray(assumed.needs)) assumed.needs = assumed.needs.flatMap(resolve);
    if (needs === undefined) continue;
    const names = splitList(needs.text, BETWEEN_NEEDS, isWhole);
    stated.needs = [...new Set(names.flatMap(resolve))];
  }
}
