/**
 * Locks a pilot's success criteria under the client owner's signature, and later scores the results
 * against exactly those.
 *
 *     deno run -RWE pilot.ts sheet pilot.json out                the terms, for the owner to read
 *     deno run -RWE pilot.ts approve pilot.json out              the owner signs
 *     deno run -RWE pilot.ts score pilot.json results.json out   the verdict, and a report
 *
 * It reaches no network and starts no program. `OUT/history.jsonl` is the record; every other file
 * in OUT is made from it. Whoever holds the folder can rewrite it, and a fingerprint that the client
 * has kept is what would show that.
 *
 * @module
 */
import { type Command, runTool, type Tool } from "../lib/cli.ts";
import { Csv, CsvFault, CsvSplitter } from "../lib/csv.ts";
import { checksumOfPage } from "../lib/enclosure.ts";
import { noRemarks } from "../lib/fields.ts";
import { readPastedMail } from "../lib/mail.ts";
import { openWorkbook, rowsOfSheet } from "../lib/workbook.ts";
import { check, init, schema } from "./commands/drafting.ts";
import { historyCommand } from "./commands/history.ts";
import { parse } from "./commands/mails.ts";
import { score } from "./commands/scoring.ts";
import { sheet } from "./commands/sheet.ts";
import { approve, withdraw } from "./commands/signing.ts";
import { tryRecipes } from "./commands/try.ts";
import { offsetsFromTemporal } from "./io/zone_offsets.ts";
import { KNOWN_KEYS } from "./model/keys.ts";
import { TimeZone } from "./model/time_zones.ts";
import { readWholeTime, TimeReader } from "./readers/cell_times.ts";
import { readAgreement } from "./readers/replies.ts";
import { readResults } from "./readers/results.ts";
import { readTerms } from "./readers/terms.ts";
import { intervalOf } from "./rules/chance.ts";
import { countEvidence } from "./rules/evidence.ts";
import { assess } from "./rules/scoring.ts";
import { judge } from "./rules/verdict.ts";
import { HELP } from "./usage.ts";

const COMMON_FLAGS = "--json --today DATE";

const COMMANDS: Record<string, Command> = {
  init: { args: "FOLDER", flags: "--json", run: init },
  schema: { args: "[KIND]", flags: "--json", run: schema },
  check: { args: "TERMS", flags: COMMON_FLAGS, run: check },
  try: { args: "TERMS EXPORT...", flags: COMMON_FLAGS, run: tryRecipes },
  sheet: { args: "TERMS OUT", flags: `--draft ${COMMON_FLAGS}`, run: sheet },
  parse: { args: "OUT", flags: `--email FILE ${COMMON_FLAGS}`, run: parse },
  approve: { args: "TERMS OUT", flags: `--email FILE ${COMMON_FLAGS}`, run: approve },
  score: { args: "TERMS RESULTS OUT", flags: `--as-signed ${COMMON_FLAGS}`, run: score },
  withdraw: { args: "[TERMS] OUT", flags: `--email FILE ${COMMON_FLAGS}`, run: withdraw },
  history: { args: "OUT", flags: `--receipt FINGERPRINT ${COMMON_FLAGS}`, run: historyCommand },
};

/** @internal */
export {
  assess,
  checksumOfPage,
  countEvidence,
  Csv,
  CsvFault,
  CsvSplitter,
  intervalOf,
  judge,
  KNOWN_KEYS,
  noRemarks,
  offsetsFromTemporal,
  openWorkbook,
  readAgreement,
  readPastedMail,
  readResults,
  readTerms,
  readWholeTime,
  rowsOfSheet,
  TimeReader,
  TimeZone,
};

const TOOL: Tool = {
  name: "pilot.ts",
  help: HELP,
  commands: COMMANDS,
  usualNames: { TERMS: "pilot.json", RESULTS: "results.json", OUT: "out" },
};

if (import.meta.main) {
  TimeZone.quickSource = offsetsFromTemporal;
  Deno.exit(await runTool(TOOL, Deno.args));
}
