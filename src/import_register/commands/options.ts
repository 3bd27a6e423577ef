/** Reads the options, and chooses between an import, a review and an export. */
import { join } from "node:path";
import { type Call, finish } from "../../lib/cli.ts";
import { todayOf } from "../../lib/clock.ts";
import { EXIT, Refusal } from "../../lib/errors.ts";
import { findingLine } from "../../lib/fields.ts";
import { statOf } from "../../lib/files.ts";
import { carried, kitCommand, nextAfterErrors } from "../../lib/next.ts";
import { asCurrency } from "../../lib/numbers.ts";
import { Unreadable } from "../../lib/values.ts";
import { COLUMNS, fieldOf } from "../model/columns.ts";
import type { Options } from "../model/sources.ts";
import { SIGNS } from "../model/statements.ts";
import { HEADINGS, headingWords } from "../readers/headings.ts";
import { Faults } from "../readers/register.ts";
import { exportCsv } from "./export.ts";
import { importFiles } from "./import.ts";
import { SETTING_FLAGS } from "./register.ts";
import { reviewSources } from "./review.ts";
import { openSources } from "./sources.ts";

/** The value of a flag that takes one of two words. */
function eitherOf<T extends string>(
  call: Call,
  flag: string,
  words: readonly T[],
  hint: string,
): T | undefined {
  const written = call.value(flag)?.toLowerCase();
  const word = words.find((word) => word === written);
  if (written === undefined || word) return word;
  throw new Refusal(`--${flag} ${written} is neither ${words.join(" nor ")}`, { hint });
}

function readOptions(call: Call): Options {
  const currency = call.has("currency") ? asCurrency(call.value("currency")) : undefined;
  if (currency instanceof Unreadable) {
    throw new Refusal(`--currency ${currency.why}`, {
      hint: "use --currency GBP, or another code",
    });
  }
  const orders = "use dmy (day first) or mdy (month first)";
  return {
    dateOrder: eitherOf(call, "date-order", ["dmy", "mdy"], orders),
    mapped: new Map(call.values("map").map(readMapping)),
    // With no file to read, the flags can only be meant to change the register.
    overwrite: call.has("overwrite") || call.args.length === 1,
    today: todayOf(call),
    isReview: call.has("review"),
    folders: call.values("folder"),
    encoding: call.value("encoding"),
    paidBy: call.value("paid-by")?.trim(),
    spending: eitherOf(
      call,
      "spending",
      SIGNS,
      "say whether the statement shows purchases as negative or as positive amounts",
    ),
    currency,
  };
}

function readMapping(pair: string): [heading: string, field: string] {
  const [, heading = "", written = ""] = /^(.+)=([^=]+)$/s.exec(pair) ?? [];
  const target = written.trim();
  const field = /^(?:ignore|x_\w+)$/.test(target)
    ? target
    : HEADINGS.get(headingWords(target))?.field;
  if (field !== undefined) return [headingWords(heading), field];
  throw new Refusal(`--map ${pair} does not name a column and a field`, {
    hint: `write --map "COLUMN=FIELD", where FIELD is ${COLUMNS.map(fieldOf).join(", ")}, ` +
      "currency, period, a key of your own that starts with x_, or ignore",
  });
}

const STATEMENT_FLAGS = ["paid-by", "spending", "currency"];

/** Refuses a flag that would otherwise do nothing. */
function requireOneMode(call: Call, hasFiles: boolean): void {
  if (call.has("to-csv")) {
    const reading = ["date-order", "map", "overwrite", "review", "folder", "encoding"];
    const flag = [...Object.keys(SETTING_FLAGS), ...reading, ...STATEMENT_FLAGS].find(call.has);
    if (!hasFiles && !flag) return;
    throw new Refusal(`--to-csv cannot be used with ${hasFiles ? "files to read" : `--${flag}`}`, {
      hint: "import first, then export: " +
        kitCommand(call, call.tool.name, call.args[0], ...carried(call, "to-csv")),
    });
  }
  const changesSettings = Object.keys(SETTING_FLAGS).some(call.has) && !call.has("review");
  if (!hasFiles && !changesSettings) {
    throw new Refusal("FILE is missing", {
      hint: "name the register first, then the files to read: handover.json systems.csv",
    });
  }
  if (call.has("review") && call.has("overwrite")) {
    throw new Refusal("--review cannot be used with --overwrite", {
      hint: "leave it out: a review changes no register",
    });
  }
  const forStatement = STATEMENT_FLAGS.find(call.has);
  if (forStatement && !call.has("review")) {
    throw new Refusal(`--${forStatement} is for a statement, which only --review reads`, {
      hint: "add --review found.csv",
    });
  }
}

export async function runImporter(call: Call): Promise<number> {
  const options = readOptions(call);
  const [named, ...files] = call.args;
  // As in handover.ts, a folder stands for the register in it.
  const path = statOf(named)?.isDirectory ? join(named, "handover.json") : named;
  requireOneMode(call, files.length > 0);
  const csvFile = call.value("to-csv");
  const reviewFile = call.value("review");
  try {
    if (csvFile !== undefined) return exportCsv(path, csvFile, call, options);
    const sources = await openSources(files, options);
    return reviewFile === undefined
      ? importFiles(path, sources, call, options)
      : reviewSources(path, reviewFile, sources, call, options);
  } catch (error) {
    if (!(error instanceof Faults)) throw error;
    const { findings } = error;
    const summary = `register NOT OK: ${findings.length} error(s); nothing written`;
    const json = { ok: false, errors: findings, wrote: [], next: nextAfterErrors(call) };
    finish(call, json, [...findings.map(findingLine), summary]);
    return EXIT.findings;
  }
}
