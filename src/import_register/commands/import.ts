/** Imports files into the register. */
import { dirname, join } from "node:path";
import type { Call } from "../../lib/cli.ts";
import { EXIT } from "../../lib/errors.ts";
import { lockFolder, makeFolder, statOf } from "../../lib/files.ts";
import {
  carried,
  kitCommand,
  kitPath,
  type Next,
  nextAfterDryRun,
  sameCommand,
  tellNext,
} from "../../lib/next.ts";
import { say, sayJson, tell } from "../../lib/terminal.ts";
import { fewInWords } from "../../lib/words.ts";
import { type NewFile, realPathOf, saveFiles } from "../io/files.ts";
import { memoryOf } from "../model/memory.ts";
import { setAt, systemsOf } from "../model/register.ts";
import { emptyReport, type Report, WILL_BE_REFUSED } from "../model/report.ts";
import { sidesOf, wholeNames } from "../model/sides.ts";
import { isDecidedRow, type Options, type Source } from "../model/sources.ts";
import { registerText } from "../pages/register.ts";
import { reportAsJson, reportLines, summaryLine } from "../pages/report.ts";
import { requireSound } from "../readers/register.ts";
import { findContradictions } from "../rules/contradictions.ts";
import { resolveDecisions, warnOfBlankOwners } from "../rules/decisions.ts";
import { takesFromClient } from "../rules/finished_work.ts";
import { matchEntries } from "../rules/matching.ts";
import { needNames } from "../rules/needs.ts";
import { rememberDecisions, rememberPeople } from "../rules/remembering.ts";
import { requireNames } from "../rules/settings.ts";
import { mergeSystems } from "../rules/systems.ts";
import { openRegister } from "./register.ts";
import { readEntries } from "./sources.ts";

interface Outcome {
  report: Report;
  systems: number;
  /** Empty when the import changes nothing. */
  files: NewFile[];
  /** True when --overwrite with these files could undo what `handover.ts done` recorded. */
  mayUndoWork: boolean;
}

/** Works out the whole import, and writes nothing. */
function planImport(path: string, sources: Source[], call: Call, options: Options): Outcome {
  const report = emptyReport();
  const { text, register } = openRegister(path, sources, call, options, report);
  const names = requireNames(register, path);
  const sides = sidesOf(names);
  const systems = systemsOf(register);
  setAt(register, ["systems"], systems);
  const entries = readEntries(sources, names, memoryOf(register), options, report);

  // The decisions come first, so that the other files of the same command respect them.
  const rows = entries.filter(isDecidedRow);
  if (rows.length > 0) {
    const memory = memoryOf(register);
    const resolution = resolveDecisions(rows, memory, report);
    const needs = needNames(memory, resolution);
    mergeSystems(systems, resolution.entries, names, needs, options.overwrite, report);
    rememberDecisions(register, rows, resolution, report);
    warnOfBlankOwners(rows, memoryOf(register), report);
  }
  const memory = memoryOf(register);
  const others = entries.filter((entry) => !isDecidedRow(entry));
  const matching = matchEntries(others, memory, sides, false, report);
  const contradictions = findContradictions(matching.matches, sides, options.today);
  for (const { system, field, evidence } of contradictions) {
    if (field === "ended") report.warnings.push(`${system}: ${evidence}`);
  }
  mergeSystems(systems, matching.entries, names, needNames(memory), options.overwrite, report);
  rememberPeople(register, report.providerPeople);
  // Only the JSON cells of a --to-csv file can bring in a value of the wrong type.
  if (entries.some(({ hasJson }) => hasJson)) requireSound(register, path);

  // Settings alone start a register, so that the next import need not repeat them.
  const isStarted = !text && sources.length === 0;
  const isSame = !isStarted && report.added.length + report.changed.length === 0;
  const files: NewFile[] = isSame ? [] : [[path, registerText(register, systems, path)]];
  if (!isSame && text) files.unshift([`${path}.bak`, text]);

  const whole = wholeNames(names);
  const taken = report.changed.filter((change) => takesFromClient(change, whole));
  if (options.overwrite && taken.length > 0) {
    const which = fewInWords([...new Set(taken.map(({ system }) => system))], 5);
    report.warnings.push(
      `--overwrite replaced the client with someone else in ${which}; if that undoes finished ` +
        `work, copy ${path}.bak over the register before you run anything else`,
    );
  }
  // `done` keeps this file beside every register that it has changed.
  const mayUndoWork = statOf(`${path}.undo.bak`) !== undefined ||
    report.kept.some((kept) => takesFromClient(kept, whole));
  return { report, systems: systems.length, files, mayUndoWork };
}

function freshSheetCommand(call: Call, path: string): string {
  return kitCommand(call, call.tool.name, path, "--to-csv", join(dirname(path), "current.csv"));
}

function noteOnKeptValues(call: Call, path: string, { mayUndoWork }: Outcome): string {
  if (!mayUndoWork) {
    return `to replace the register's values with the file's, run: ${
      sameCommand(call, "--overwrite")
    }`;
  }
  return "a kept value may be finished work, which --overwrite with an older file would undo. " +
    `To change a value, edit and import a fresh spreadsheet: ${freshSheetCommand(call, path)}`;
}

/** The faulty value is in the register by now, so only --overwrite can correct it. */
function nextAfterFault(call: Call, path: string, { report, mayUndoWork }: Outcome): Next {
  const cause = `${WILL_BE_REFUSED}, as the warnings say`;
  if (mayUndoWork || report.kept.length > 0) {
    return {
      text: `${cause}. Correct it in a fresh spreadsheet, and import that with --overwrite`,
      command: freshSheetCommand(call, path),
    };
  }
  return {
    text: `${cause}. Correct those rows, then import again`,
    command: call.has("overwrite") ? sameCommand(call) : sameCommand(call, "--overwrite"),
  };
}

function nextAfterImport(call: Call, path: string, sources: Source[], outcome: Outcome): Next {
  const { report, systems } = outcome;
  if (report.warnings.some((warning) => warning.includes(WILL_BE_REFUSED))) {
    return nextAfterFault(call, path, outcome);
  }
  const today = carried(call, "today");
  if (systems === 0) {
    const list = join(dirname(path), "systems.csv");
    const template = kitPath("templates/systems.csv");
    return {
      text:
        `list the systems in ${list}, as in ${template} (or find them with --review, as --help shows), then import it`,
      command: kitCommand(call, call.tool.name, path, list, ...today),
    };
  }
  // Whoever has decided a review, or changed only a setting, has seen the systems already.
  if (sources.length === 0 || sources.some(({ isReview }) => isReview)) {
    const command = kitCommand(
      call,
      "handover.ts",
      "sheet",
      path,
      join(dirname(path), "out"),
      ...today,
    );
    return { text: "write the questions for the owner", command };
  }
  return {
    text: "list the gaps",
    command: kitCommand(call, "handover.ts", "scan", path, ...today),
  };
}

export function importFiles(path: string, sources: Source[], call: Call, options: Options): number {
  const isDryRun = call.has("dry-run");
  const folder = dirname(realPathOf(path));
  if (!isDryRun && !statOf(folder)?.isDirectory) {
    planImport(path, sources, call, options); // A refusal must not leave an empty folder behind.
    makeFolder(folder);
  }
  using _lock = isDryRun ? undefined : lockFolder(folder);
  const outcome = planImport(path, sources, call, options);
  const { report, systems, files: changes } = outcome;
  const wrote = isDryRun ? [] : saveFiles(changes, path);
  const next = isDryRun ? nextAfterDryRun(call) : nextAfterImport(call, path, sources, outcome);

  if (call.has("json")) {
    sayJson({
      ok: true,
      dry_run: isDryRun,
      systems,
      ...reportAsJson(report, sources),
      wrote,
      next,
    });
    return EXIT.fine;
  }
  say(reportLines(report));
  tell(report.warnings.map((warning) => `warning: ${warning}`));
  if (report.kept.length > 0) tell(`note: ${noteOnKeptValues(call, path, outcome)}`);
  say(wrote.map((file) => `wrote ${file}`));
  tellNext(next);
  say(summaryLine(report, systems, isDryRun), "good");
  return EXIT.fine;
}
