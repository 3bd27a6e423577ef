/** Reads the spreadsheet of a review, with the decisions that a person has written in it. */
import { INVISIBLE } from "../../lib/blanks.ts";
import type { Csv } from "../../lib/csv.ts";
import { PUBLIC_MAIL, registeredLabel } from "../../lib/domains.ts";
import { Refusal } from "../../lib/errors.ts";
import { isObject, type JsonObject } from "../../lib/json.ts";
import { listInWords } from "../../lib/words.ts";
import { withoutFormulaGuard } from "../model/csv_cells.ts";
import { SETTINGS_OF_SIDES, textAt, textOf, textsIn, valueIn } from "../model/register.ts";
import { emptyReport, type Report } from "../model/report.ts";
import {
  type Claim,
  CONTRADICTED_FIELDS,
  type Contradiction,
  type Decision,
  REVIEW_HEADINGS,
  REVIEW_VERSION,
  type ReviewRecord,
} from "../model/review.ts";
import { quoted } from "../model/secrets.ts";
import type { Names } from "../model/sides.ts";
import type { Entry, Source, SourceFile } from "../model/sources.ts";
import { headingWords } from "./headings.ts";
import { Parties } from "./parties.ts";
import { openSheetOfSystems } from "./spreadsheet.ts";

const DECISION_WORDS = {
  unlisted: ["add", "ignore", "same as"],
  contradicted: ["update", "keep"],
};

/** Apart from its three columns of its own, a review is an ordinary list of systems. */
export function openReview(given: SourceFile, csv?: Csv): Source | undefined {
  const { file, options } = given;
  const { decision, evidence, record } = REVIEW_HEADINGS;
  const headings = csv?.headings.map(headingWords) ?? [];
  const has = (heading: string): boolean => headings.includes(headingWords(heading));
  if (!csv || !(has(record) || (has(decision) && has(evidence)))) return undefined;
  if (options.isReview) {
    throw new Refusal(`${file} is itself a review`, { hint: "import it without --review" });
  }
  const [decisionAt, recordAt] = [decision, record].map((heading) => {
    const at = csv.column(csv.header.cells[headings.indexOf(headingWords(heading))] ?? heading);
    if (at !== undefined) return at;
    throw new Refusal(`${file} is a review that has lost its column "${heading}"`, {
      hint: "put the column back, or run the review again",
    });
  });

  const decisions = new Map<string, Decision>();
  let settings: JsonObject | undefined;
  for (const { number, cells } of csv.rows()) {
    const place = `${file}, row ${number}`;
    if (cells[recordAt] === "" && cells[decisionAt] === "") continue;
    const { register, ...row } = readRecord(cells[recordAt], `${place}, column "${record}"`);
    settings ??= register;
    decisions.set(place, readDecision(cells[decisionAt], row, `${place}, column "${decision}"`));
  }
  const own = [decision, evidence, record].map((one) => [headingWords(one), "ignore"] as const);
  const mapped = new Map([...options.mapped, ...own]);
  const sheet = openSheetOfSystems({ ...given, options: { ...options, mapped } }, csv);
  if (!sheet) return undefined;
  const entries = (names: Names, report: Report): Entry[] =>
    sheet.entries(names, report).flatMap((entry) => {
      const decision = decisions.get(entry.place);
      if (!decision) {
        const what = `${
          quoted(entry.name)
        } is a row of your own; write add under Decision to add it`;
        report.warnings.push(`${entry.place}: ${what}`);
        return [];
      }
      if (decision.word === "add") warnOfOutsider(entry, names, report);
      return { ...entry, decision: { ...decision, name: decision.name || entry.name } };
    });
  return { ...sheet, format: "a review", settings, entries, isReview: true };
}

/** A mail domain that is neither side's may be another client's, and the sheet would show it. */
function warnOfOutsider({ name, place, stated }: Entry, names: Names, report: Report): void {
  const shown = `${name} ${textAt(stated, ["sign_in", "email"])}`;
  const domain = /(?:[(@]|someone at )([\w-]+(?:\.[\w-]+)+)/.exec(shown)?.[1];
  if (!domain || PUBLIC_MAIL.has(registeredLabel(domain))) return;
  if (!Parties.named(names, emptyReport().readAs).holderAt(domain)?.endsWith(domain)) return;
  report.warnings.push(
    `${place}: the owner will read ${quoted(domain)} in this system's name or login; if that is ` +
      "another client's, change it in the register before you write the sheet",
  );
}

function fieldIn(holder: unknown): Contradiction["field"] | undefined {
  return CONTRADICTED_FIELDS.find((field) => field === valueIn(holder, "field"));
}

function readClaims(written: unknown): Claim[] {
  return [written].flat().flatMap((claim) => {
    const field = fieldIn(claim);
    const [value, gist] = ["value", "gist"].map((key) => textOf(valueIn(claim, key)));
    return field ? { field, value, gist } : [];
  });
}

/** A row that a person typed in has no record, and takes its name from its own cell later. */
function readRecord(text: string, place: string): ReviewRecord & { register?: JsonObject } {
  if (text === "") return { name: "", foundAs: [], neededBy: [], ignoreAs: [], claims: [] };
  const hint = "put back what the review wrote there; in a row of your own, leave it empty";
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    throw new Refusal(`${place}: this is not valid JSON`, { hint });
  }
  const version = valueIn(value, "version");
  if (typeof version === "number" && version > REVIEW_VERSION) {
    throw new Refusal(`${place}: a newer version of this tool wrote this`, {
      hint: "update the kit",
    });
  }
  const name = valueIn(value, "name");
  const register = valueIn(value, "register");
  const against = valueIn(value, "contradiction");
  const field = fieldIn(against);
  const isSound = version === REVIEW_VERSION && typeof name === "string" && isObject(register);
  if (!isSound || !isObject(value) || (against !== undefined && !field)) {
    throw new Refusal(`${place}: this cell does not hold what a review writes there`, { hint });
  }
  const parties = SETTINGS_OF_SIDES.filter((key) => typeof register[key] === "string");
  return {
    register: Object.fromEntries(parties.map((key) => [key, register[key]])),
    name,
    foundAs: textsIn(value, "found_as"),
    neededBy: textsIn(value, "needed_by"),
    ignoreAs: textsIn(value, "ignore_as"),
    claims: readClaims(value.claims),
    contradiction: field && {
      field,
      register: textOf(valueIn(against, "register")),
      gist: textOf(valueIn(against, "gist")),
    },
  };
}

function readDecision(cell: string, record: ReviewRecord, place: string): Decision {
  const text = withoutFormulaGuard(cell).replace(INVISIBLE, "").replace(/\s+/g, " ").trim();
  if (/^[-?]?$/.test(text)) return { ...record, word: "wait", target: "" };
  const [, named] = /^same[ _-]?as[ :]+(.+)$/i.exec(text) ?? [];
  const word = named ? "same as" : text.toLowerCase().replace(/\.$/, "");
  const allowed = DECISION_WORDS[record.contradiction ? "contradicted" : "unlisted"];
  if (allowed.includes(word)) {
    const target = named?.replace(/^["\u201c](.*)["\u201d]$/, "$1") ?? "";
    return { ...record, word: word as Decision["word"], target };
  }
  const words = listInWords(allowed.map((word) => word.replace(" as", " as NAME")), "or");
  const row = record.name ? quoted(record.name) : "a row of your own";
  throw new Refusal(`${place}: ${quoted(text)} is not a decision that can be made for ${row}`, {
    hint: `write ${words}, or leave the cell empty to decide later`,
  });
}
