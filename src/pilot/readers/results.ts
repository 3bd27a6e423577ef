/** Reads the results, and checks them against the signed terms. */
import { asDay, type Day, dayInWords } from "../../lib/dates.ts";
import { Refusal } from "../../lib/errors.ts";
import { Fields, type Remarks } from "../../lib/fields.ts";
import { isObject } from "../../lib/json.ts";
import { foldKey, foldName } from "../../lib/names.ts";
import { nearest } from "../../lib/slips.ts";
import { asText, type Reader, Unreadable, wrongType } from "../../lib/values.ts";
import { listInWords } from "../../lib/words.ts";
import type { Version } from "../model/events.ts";
import type { Listing } from "../model/finds.ts";
import { KNOWN_KEYS } from "../model/keys.ts";
import { fitsPattern } from "../model/recipe.ts";
import { MAX_EVIDENCE_FILES, type Results } from "../model/results.ts";
import { figuresOf, type Measure, type Terms } from "../model/terms.ts";
import { asFigureIn } from "./figures.ts";

/** The file may also give figures for other signed versions, since the report judges those too. */
export function readResults(
  value: unknown,
  remarks: Remarks,
  terms: Terms,
  versions: Version[],
  today: Day,
  expand = (paths: string[]): Listing => ({ paths, faults: [] }),
): Results {
  const fields = Fields.open(value, KNOWN_KEYS.results, "", "S01", remarks);
  const measuredOn = fields.required("measured_on", asDayOf(terms, today), "the day", "S04");
  const stopped = readStop(fields, terms, today);
  fields.refuseMisspellingsOf([["stopped", /^stop|stopped$/]], "S04");
  // The terms that count come last, so that their unit is the one that a figure is read in.
  const known = [...versions.map((version) => version.terms), terms].flatMap(figuresOf);
  const typed = readTyped(fields, remarks.file, known);
  const listed = fields.texts("evidence", "S05").map((path) => path.replaceAll("\\", "/"));
  const { paths: evidence, faults } = expand(listed);
  if (faults.length > 0) fields.fault("evidence", faults.join("; "), "S05");
  if (evidence.length > MAX_EVIDENCE_FILES) {
    fields.fault(
      "evidence",
      `lists more than ${MAX_EVIDENCE_FILES} files; combine some of them`,
      "S05",
    );
  }

  checkCoverage(fields, terms, { typed, evidence, stopped });
  const notes = fields.texts("notes").join("\n");
  return { measuredOn: measuredOn ?? "", typed, evidence, notes, stopped };
}

/** Each figure must come from where its terms say, or be null to say that it cannot be had. */
function checkCoverage(
  fields: Fields,
  terms: Terms,
  { typed, evidence, stopped }: Pick<Results, "typed" | "evidence" | "stopped">,
): void {
  const unread: string[] = [];
  for (const { name, recipe } of figuresOf(terms)) {
    const key = `results.${name}`;
    const given = typed.get(foldName(name));
    const file = recipe && evidence.find((path) => fitsPattern(path, recipe.files));
    if (recipe && typeof given === "number") {
      fields.fault(key, "must not be typed: its signed recipe works it out from evidence", "S05");
    }
    if (file && given === null) {
      fields.fault(key, `must not be typed as null, because its recipe can read ${file}`, "S05");
    }
    // A pilot that was stopped may never have had its figures.
    if (stopped || given !== undefined) continue;
    if (!recipe) fields.fault(key, "has no result: give one, or null for undecided");
    if (recipe && !file) {
      unread.push(`"${name}"${recipe.files === "*" ? "" : ` (files: ${recipe.files})`}`);
    }
  }
  if (unread.length === 0) return;
  const advice =
    'List the exports. If they cannot be had, give null for each such figure under "results"';
  const message = `lists no CSV file, workbook or JSON for ${listInWords(unread)}. ${advice}`;
  fields.fault("evidence", message, "S05");
}

function asDayOf({ start }: Terms, today: Day): Reader<Day> {
  return (value) => {
    const day = asDay(value);
    if (day instanceof Unreadable) return day;
    if (day < start) return new Unreadable(`is before the start, ${dayInWords(start)}`);
    return day > today ? new Unreadable(`is after today, ${dayInWords(today)}`) : day;
  };
}

function readStop(results: Fields, terms: Terms, today: Day): Results["stopped"] {
  if (results.raw("stopped") === undefined || results.raw("stopped") === false) return undefined;
  const fields = results.object("stopped", KNOWN_KEYS.stop, "S04");
  const on = fields.required("on", asDayOf(terms, today), "the day that it was stopped") ?? "";
  // A stop after the end could otherwise turn a FAIL into STOPPED, and so avoid the refund.
  if (on > terms.end) {
    fields.fault("on", "is after the end date, so the pilot was not stopped early");
  }
  return { on, reason: fields.required("reason", asText, "why it was stopped") ?? "" };
}

function readTyped(fields: Fields, file: string, known: Measure[]): Results["typed"] {
  const typed: Results["typed"] = new Map();
  const written = fields.raw("results") ?? {};
  if (!isObject(written)) fields.fault("results", wrongType(written, "an object, in { }").why);
  const units = new Map(known.map(({ name, unit }) => [foldName(name), unit]));
  for (const [name, value] of isObject(written) ? Object.entries(written) : []) {
    const key = `results.${name}`;
    const folded = foldName(name);
    if (typed.has(folded)) {
      throw new Refusal(`${file}: the key ${key} is given twice`, {
        hint: "keep the one that is right and delete the other",
      });
    }
    const unit = units.get(folded);
    if (unit !== undefined) {
      const figure = value === null ? null : asFigureIn(unit)(value);
      if (figure instanceof Unreadable) fields.fault(key, figure.why, "S02");
      typed.set(folded, figure instanceof Unreadable ? null : figure);
    } else if (!/^(notes?|x_.*)$/s.test(foldKey(name))) {
      const meant = nearest(name, known.map(({ name }) => name));
      fields.fault(key, `is not in the terms${meant ? `; did you mean "${meant}"?` : ""}`, "S03");
    }
  }
  return typed;
}
