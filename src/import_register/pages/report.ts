/** Puts the report of an import into words. */
import type { JsonObject } from "../../lib/json.ts";
import { counted, fewInWords } from "../../lib/words.ts";
import type { Difference, Report } from "../model/report.ts";
import { mayHoldSecret, PASSWORD_HEADING, quoted } from "../model/secrets.ts";
import type { Source } from "../model/sources.ts";
import { headingWords } from "../readers/headings.ts";

/** The register may hold a secret if nobody has run `check` on it, so its values are screened too. */
function shownDifference({ register, file, ...where }: Difference): Difference {
  const shown = (text: string): string =>
    mayHoldSecret(text) || PASSWORD_HEADING.test(headingWords(where.field)) ? "(not shown)" : text;
  return { ...where, register: shown(register), file: shown(file) };
}

export function reportLines(report: Report): string[] {
  const { read, readAs, matched, added, changed, kept, skipped, notes } = report;
  const sides = { client: "the client", provider: "the provider", other: "someone else" };
  const shown = (value: string): string => value === "" ? "blank" : quoted(value);
  const readings = Object.entries(readAs).filter(([, texts]) => texts.size > 0).map(
    ([side, texts]) => {
      // Only a wrong reading as the client can hide a gap, so that list is never cut short.
      const isCut = side !== "client" && texts.size > 12;
      const all = [...texts].map(quoted);
      const list = isCut ? fewInWords(all, 12) : all.join(", ");
      return `read as ${sides[side as keyof typeof sides]}: ${list}`;
    },
  );
  return [
    ...read.map(({ file, format, systems }) =>
      `read ${file}: ${format}, ${counted(systems, "system")}`
    ),
    ...readings,
    ...new Set(matched.map(({ found, system }) => `matched ${quoted(found)} to ${system}`)),
    ...added.map(({ system, kind }) => `added ${system} (${kind})`),
    ...changed.map(shownDifference).map(({ system, field, register, file }) =>
      `changed ${system}: ${field} is now ${shown(file)}${register && `, was ${quoted(register)}`}`
    ),
    ...kept.map(shownDifference).map(({ system, field, register, file }) =>
      `kept ${system}: ${field} stays ${shown(register)}; the file says ${quoted(file)}`
    ),
    ...skipped.map(({ place, why }) => `skipped ${place}: ${why}`),
    ...notes.map((note) => `note: ${note}`),
  ];
}

export function reportAsJson(report: Report, sources: Source[]): JsonObject {
  const { readAs, changed, kept, leftOut: _, ...rest } = report;
  return {
    ...rest,
    changed: changed.map(shownDifference),
    kept: kept.map(shownDifference),
    read_as: Object.fromEntries(Object.entries(readAs).map(([side, texts]) => [side, [...texts]])),
    reminders: sources.flatMap(({ reminder }) => reminder ?? []),
  };
}

export function summaryLine(report: Report, systems: number, isDryRun: boolean): string {
  const { added, changed, kept, skipped, warnings } = report;
  const counts = Object.entries({ added, changed, kept, skipped, "warning(s)": warnings })
    .map(([what, items]) => `${items.length} ${what}`);
  const totals = `${counts.join(", ")}; ${systems} system(s)`;
  return isDryRun ? `dry run OK: ${totals}; nothing written` : `import OK: ${totals}`;
}
