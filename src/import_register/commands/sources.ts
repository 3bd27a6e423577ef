/** Opens the files that a command names, and reads their entries. */
import { Refusal } from "../../lib/errors.ts";
import { tell } from "../../lib/terminal.ts";
import { Unreadable } from "../../lib/values.ts";
import { openSource } from "../io/sources.ts";
import type { Memory } from "../model/memory.ts";
import type { Report } from "../model/report.ts";
import { quoted } from "../model/secrets.ts";
import type { Names } from "../model/sides.ts";
import { type Entry, noRows, type Options, type Source } from "../model/sources.ts";
import { headingWords } from "../readers/headings.ts";
import { Parties } from "../readers/parties.ts";
import { namesByService, subscriptionsIn } from "../rules/charges.ts";
import { countSystems } from "../rules/systems.ts";

export async function openSources(files: string[], options: Options): Promise<Source[]> {
  const sources: Source[] = [];
  for (const file of files) {
    const source = await openSource(file, options);
    // Said at once, since it holds even if the command then fails.
    if (source.reminder) tell(`reminder: ${source.reminder}`);
    sources.push(source);
  }
  return sources;
}

/** A subscription shows only across months, so all the statements are read as one. */
function readStatements(
  statements: Source[],
  names: Names,
  known: Map<string, string>,
  options: Options,
  report: Report,
): Entry[] {
  const { paidBy = "", today } = options;
  if (statements.length === 0) {
    report.warnings.push("--paid-by is for a card or bank statement, and none of the files is one");
  }
  const payer = Parties.named(names, report.readAs).read(paidBy);
  if (payer instanceof Unreadable) {
    throw new Refusal(`--paid-by ${paidBy} ${payer.why}`, {
      hint: "use --paid-by provider or --paid-by client",
    });
  }
  const charges = statements.flatMap(({ charges }) =>
    charges?.(statements.length === 1, report) ?? []
  );
  return subscriptionsIn(charges, { payer, today, known }, report);
}

export function readEntries(
  sources: Source[],
  names: Names,
  memory: Memory,
  options: Options,
  report: Report,
): Entry[] {
  const found = sources.map((source) => {
    const entries = source.entries(names, report);
    if (entries.length === 0 && !options.isReview && !source.isReview) {
      throw noRows(
        source.file,
        report.skipped.findLast(({ place }) => place.startsWith(source.file)),
      );
    }
    report.warnings.push(...source.warnings ?? []);
    return entries;
  });
  const entries = found.flat();
  // The statements are read last, since a saved login can show that a payee is a system.
  const statements = sources.filter(({ charges }) => charges);
  const charged = options.paidBy === undefined
    ? []
    : readStatements(statements, names, namesByService(memory, entries), options, report);
  for (const [at, { file, format, charges }] of sources.entries()) {
    const systems = charges
      ? charged.filter(({ place }) => place.includes(file)).length
      : countSystems(found[at], options.isReview, report);
    report.read.push({ file, format, systems });
  }
  const headings = new Set(sources.flatMap(({ headings = [] }) => headings.map(headingWords)));
  for (const heading of options.mapped.keys()) {
    if (!headings.has(heading)) {
      report.warnings.push(`--map: no file has a column ${quoted(heading)}`);
    }
  }
  return [...entries, ...charged];
}
