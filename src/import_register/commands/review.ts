/** Compares the sources with the register, and writes what differs as a spreadsheet. */
import { dirname } from "node:path";
import type { Call } from "../../lib/cli.ts";
import { EXIT, Refusal } from "../../lib/errors.ts";
import { makeFolder, statOf } from "../../lib/files.ts";
import { carried, kitCommand, type Next, nextAfterDryRun, tellNext } from "../../lib/next.ts";
import { say, sayJson, tell } from "../../lib/terminal.ts";
import { saveFiles, withEarlierCopy } from "../io/files.ts";
import { memoryOf } from "../model/memory.ts";
import { systemsOf } from "../model/register.ts";
import { emptyReport } from "../model/report.ts";
import { REVIEW_HEADINGS } from "../model/review.ts";
import { type Names, sidesOf } from "../model/sides.ts";
import type { Options, Source } from "../model/sources.ts";
import { reportAsJson, reportLines } from "../pages/report.ts";
import { reviewAsCsv, reviewAsJson, reviewLines } from "../pages/review.ts";
import { findContradictions } from "../rules/contradictions.ts";
import { matchEntries } from "../rules/matching.ts";
import { needNames } from "../rules/needs.ts";
import { missingNames, namesOf } from "../rules/settings.ts";
import { mergeSystems } from "../rules/systems.ts";
import { findUnlisted } from "../rules/unlisted.ts";
import { openRegister, SETTING_FLAGS } from "./register.ts";
import { readEntries } from "./sources.ts";

export function reviewSources(
  path: string,
  file: string,
  sources: Source[],
  call: Call,
  options: Options,
): number {
  if (!/\.csv$/i.test(file)) {
    throw new Refusal(`--review ${file} is not the name of a CSV file`, {
      hint: "use --review found.csv",
    });
  }
  const report = emptyReport();
  const { register } = openRegister(path, sources, call, options, emptyReport());
  const names = namesOf(register);
  if (!names.client || !names.provider) {
    report.warnings.push(
      "without --client and --provider, " +
        "the review cannot tell which logins and folders are the client's or the provider's",
    );
  }
  const sides = sidesOf(names);
  const memory = memoryOf(register);
  const entries = readEntries(sources, names, memory, options, report);
  const matching = matchEntries(entries, memory, sides, true, report);

  // The rows are what an import would add to a copy of the register. An ignored name stays among a
  // job's needs, so that importing the review can warn of it.
  const needs = needNames(memory, { renamed: memory.ignored, leftOut: new Map() });
  const systems = structuredClone(systemsOf(register));
  mergeSystems(systems, matching.entries, names, needs, false, emptyReport());
  const { otherClients } = report.leftOut;
  const review = {
    unlisted: findUnlisted(matching.matches, systems, { memory, sides, otherClients }),
    contradicted: findContradictions(matching.matches, sides, options.today),
  };

  const isDryRun = call.has("dry-run");
  const files = withEarlierCopy(
    file,
    reviewAsCsv(review, register),
    REVIEW_HEADINGS.record,
    "--review",
  );
  if (!isDryRun && !statOf(dirname(file))) makeFolder(dirname(file));
  const wrote = isDryRun ? [] : saveFiles(files, file);
  const { unlisted, contradicted } = review;
  const isClean = unlisted.length + contradicted.length === 0;
  const next = isDryRun
    ? nextAfterDryRun(call)
    : isClean
    ? nextAfterCleanReview(call)
    : nextAfterReview(call, path, file, names);
  if (call.has("json")) {
    const outcome = { ok: isClean, dry_run: isDryRun, systems: memory.listed.size };
    sayJson({ ...outcome, ...reviewAsJson(review), ...reportAsJson(report, sources), wrote, next });
  } else {
    say([...reportLines(report), ...reviewLines(review)]);
    tell(report.warnings.map((warning) => `warning: ${warning}`));
    say(wrote.map((file) => `wrote ${file}`));
    const counts = `${unlisted.length} unlisted, ${contradicted.length} contradicted`;
    tellNext(next);
    say(`review ${isClean ? "OK" : "NOT OK"}: ${counts}`, isClean ? "good" : "warn");
  }
  return isClean ? EXIT.fine : EXIT.findings;
}

function nextAfterCleanReview(call: Call): Next {
  const args = call.argv.filter((arg, at) =>
    !/^--today(=|$)/.test(arg) && call.argv[at - 1] !== "--today"
  );
  return {
    text: "there is nothing to decide. Come back next quarter, with new exports",
    command: kitCommand(call, call.tool.name, ...args),
  };
}

/** A review writes no register, so the settings that it was given must be given again. */
function nextAfterReview(call: Call, path: string, file: string, names: Names): Next {
  const missing = missingNames(names).flatMap((flag) => [`--${flag}`, "NAME"]);
  const given = [...Object.keys(SETTING_FLAGS), "today"].flatMap((flag) => carried(call, flag));
  return {
    text: `in ${file}, write add, ignore or same as NAME under Decision (for a contradiction, ` +
      "update or keep), say who owns each under Account owner and Admins, then import it",
    command: kitCommand(call, call.tool.name, path, file, ...given, ...missing),
  };
}
