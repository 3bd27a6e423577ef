/** Reads and checks the terms. */
import { HISTORY_FILE } from "../../lib/chain.ts";
import { asDay, type Day } from "../../lib/dates.ts";
import {
  Fields,
  type Finding,
  forgiveMisspellings,
  noRemarks,
  type Remarks,
} from "../../lib/fields.ts";
import { isObject } from "../../lib/json.ts";
import { foldKey, foldName } from "../../lib/names.ts";
import { asNumber } from "../../lib/numbers.ts";
import { onceForEach } from "../../lib/text.ts";
import { asMailAddress, asOneOf, asText, asYesOrNo } from "../../lib/values.ts";
import type { Standing } from "../model/events.ts";
import type { Timekeeping } from "../model/hours.ts";
import { KNOWN_KEYS } from "../model/keys.ts";
import { lengthOf } from "../model/period.ts";
import {
  DIRECTIONS,
  type Goal,
  MAX_DAYS,
  MAX_MEASURES,
  type Measure,
  PYTHON_KIT_MAX_DAYS,
  reaches,
  roundedBaseline,
  type Terms,
  type TermsCopy,
} from "../model/terms.ts";
import { readFee } from "./fee.ts";
import { misfitMark } from "./figures.ts";
import { readTimekeeping } from "./hours.ts";
import { asWholeFrom, readRecipe, recipeVerdictKeys } from "./recipe.ts";

/** Notes every fault at once. The terms that come back may be trusted only when there is none. */
export function readTerms(value: unknown, remarks: Remarks, maxDays: number): Terms {
  const fields = Fields.open(value, KNOWN_KEYS.terms, "", "P01", remarks);
  const text = (key: string, what: string, code: string): string =>
    fields.required(key, asText, what, code) ?? "";
  const parties = {
    client: text("client", "the client's business name", "P01"),
    provider: text("provider", "the provider's business name", "P01"),
    providerEmail: fields.read("provider_email", asMailAddress) ?? "",
    owner: {
      name: text("client_owner", "the name of the person who signs", "P01"),
      email: fields.read("client_owner_email", asMailAddress) ?? "",
    },
    workflow: text("workflow", "the one piece of work that is tried", "P01"),
  };
  if (parties.providerEmail && !parties.owner.email) {
    remarks.warnings.push(
      'the sheet has no "I agree" button until client_owner_email is given too',
    );
  }
  const dates = readDates(fields, maxDays);
  const timekeeping = readTimekeeping(fields);
  const baselineEvidence = fields.texts("baseline_evidence", "P10").map((path) =>
    path.replaceAll("\\", "/")
  );
  const { measures, guardrails } = readMeasures(
    fields,
    timekeeping,
    baselineEvidence.length > 0,
    remarks,
  );
  if (baselineEvidence.length > 0 && !measures.some(({ recipe }) => recipe)) {
    fields.fault("baseline_evidence", "has no use until a measure has a recipe", "P10");
  }
  fields.refuseMisspellingsOf("baseline_evidence", "P10");
  fields.refuseMisspellingsOf(["guardrails", "measures.recipe"], "P03");
  fields.refuseMisspellingsOf("pass_rule", "P04");
  fields.refuseMisspellingsOf("fee.refund_percent", "P06");
  fields.refuseMisspellingsOf(recipeVerdictKeys(), "P09");
  const needed = readPassRule(fields, measures.length);
  const clientProvides = fields.texts("client_provides", "P05");
  if (clientProvides.length === 0) {
    fields.fault("client_provides", "is missing or blank: list what the client supplies", "P05");
  }
  return {
    ...parties,
    ...dates,
    ...timekeeping,
    measures,
    guardrails,
    baselineEvidence,
    baselineFiles: [],
    needed,
    clientProvides,
    dataLimits: text("data_limits", "what the provider may not read, keep or send", "P05"),
    offSwitch: text("off_switch", "the way for the client to stop the workflow", "P05"),
    fee: readFee(fields.object("fee", KNOWN_KEYS.fee, "P06")),
    after: {
      PASS: text("after_pass", "the step that follows a pass", "P07"),
      FAIL: text("after_fail", "the step that follows a fail", "P07"),
      INCONCLUSIVE: fields.text("after_inconclusive", "P07"),
      STOPPED: fields.text("after_stop", "P07"),
    },
    caseStudyScope: readCaseStudy(fields),
  };
}

/** A command goes through the history several times, and meets the same terms each time. */
const readRecordedTerms = onceForEach((written: unknown) =>
  readTerms(written, noRemarks(HISTORY_FILE), PYTHON_KIT_MAX_DAYS)
);

/** Terms from the history, which were checked when they were signed. */
export function termsOf({ terms: written, baselines }: TermsCopy): Terms {
  const terms = readRecordedTerms(written);
  const measures = terms.measures.map((measure): Measure => {
    const measured = baselines?.measures.find(({ name }) => name === measure.name);
    if (!measured) return measure;
    const isTyped = !Number.isNaN(measure.baseline);
    return {
      ...measure,
      measured,
      baseline: isTyped ? measure.baseline : roundedBaseline(measured.value),
    };
  });
  return { ...terms, measures, baselineFiles: baselines?.files ?? [] };
}

function readDates(fields: Fields, maxDays: number): { start: Day; end: Day } {
  const start = fields.required("start", asDay, "the first day, like 2027-01-11", "P02") ?? "";
  const end = fields.required("end", asDay, "the last day, like 2027-02-07", "P02") ?? "";
  const days = lengthOf({ from: start, to: end });
  if (days < 2) fields.fault("end", "must be after the start", "P02");
  if (days > maxDays) {
    fields.fault(
      "end",
      `makes the pilot ${days} days long, counting its first and last day; the limit is ${MAX_DAYS}`,
      "P02",
    );
  }
  return { start, end };
}

function readMeasures(
  fields: Fields,
  time: Timekeeping,
  hasPastExports: boolean,
  remarks: Remarks,
): Pick<Terms, "measures" | "guardrails"> {
  const names = new Set<string>();
  const readAll = (key: string, known: string[], read: (item: Fields) => Goal): Measure[] => {
    const count = fields.list(key, "P03").length;
    if (count > MAX_MEASURES) {
      fields.fault(key, `has ${count}; keep the ${MAX_MEASURES} that matter most`, "P03");
    }
    // A list that is a little too long is still checked, so that all its faults are reported at once.
    if (count > MAX_MEASURES * 10) return [];
    return fields.objects(key, known, "P03").map((item) => {
      const name = item.required("name", asText, "a short name") ?? "";
      if (names.has(foldName(name))) {
        item.fault("name", "is used twice; give each figure its own name");
      }
      names.add(foldName(name));
      const unit = item.required("unit", asText, 'what the figure counts, like "minutes"') ?? "";
      const source = item.required("source", asText, "where both sides can see it") ?? "";
      item.refuseMisspellingsOf(["guardrails", "pass_rule", "at_most", "at_least"]);
      item.refuseMisspellingsOf(["recipe", ...recipeVerdictKeys()], "P09");
      remarks.warnings.push(...markWarnings(item, unit));
      return { name, unit, source, ...read(item), recipe: readRecipe(item, time) };
    });
  };
  const measures = readAll(
    "measures",
    KNOWN_KEYS.measure,
    (item) => readTarget(item, hasPastExports),
  );
  if (measures.length === 0) fields.fault("measures", `needs 1 to ${MAX_MEASURES} measures`, "P03");
  return { measures, guardrails: readAll("guardrails", KNOWN_KEYS.guardrail, readLimit) };
}

/** The sheet shows each line beside its unit, so a mark that does not fit is only a warning here. */
function markWarnings(fields: Fields, unit: string): string[] {
  return ["baseline", "target", "at_most", "at_least"].flatMap((key) => {
    const why = misfitMark(fields.raw(key), unit);
    return why ? [`${fields.pathOf(key)} ${why}`] : [];
  });
}

function readTarget(fields: Fields, hasPastExports: boolean): Goal {
  const direction = fields.required("direction", asOneOf(DIRECTIONS), '"up" or "down"');
  const typed = hasPastExports && fields.raw("recipe") !== undefined
    ? fields.read("baseline", asNumber)
    : fields.required("baseline", asNumber, "the figure before the pilot");
  const baseline = typed ?? NaN;
  const target = fields.required("target", asNumber, "the figure to reach") ?? NaN;
  if (direction && reaches(baseline, { direction, target })) {
    const side = direction === "up" ? "above" : "below";
    const message = `must be ${side} the baseline of ${baseline}, as ${direction} is better`;
    fields.fault("target", message);
  }
  return { direction: direction ?? "down", baseline, target };
}

function readLimit(fields: Fields): Goal {
  const given = ["at_most", "at_least"].filter((key) => fields.raw(key) !== undefined);
  if (given.length !== 1) fields.fault("", "needs either at_most or at_least, and not both");
  const target = fields.read(given[0], asNumber) ?? NaN;
  return { direction: given[0] === "at_least" ? "up" : "down", target };
}

function readPassRule(fields: Fields, measures: number): number {
  const rule = fields.exact("pass_rule") ?? "all";
  if (typeof rule === "string" && ["all", ""].includes(foldKey(rule))) return measures;
  const needed = asWholeFrom(1)(rule);
  const most = measures || MAX_MEASURES;
  if (typeof needed === "number" && needed <= most) return needed;
  const range = `from 1 to ${most}`;
  fields.fault("pass_rule", `must be "all", or how many measures must be met, ${range}`, "P04");
  return measures;
}

function readCaseStudy(terms: Fields): string {
  const forbidden = ["allowed", "consent"];
  const fields = terms.object("case_study", [...KNOWN_KEYS.caseStudy, ...forbidden], "P08");
  const written = terms.raw("case_study");
  for (const key of isObject(written) ? Object.keys(written).map(foldKey) : []) {
    if (forbidden.includes(key)) {
      fields.fault(key, "must be removed: only the owner can consent, when signing");
    }
  }
  const scope = fields.text("scope");
  if (!fields.read("ask", asYesOrNo)) return "";
  if (!scope) fields.fault("scope", "is missing or blank: say what a case study may tell");
  return scope;
}

/** Signed terms are checked like any others, but what the Python kit signed may last a day longer. */
export function findingsForScore(copy: TermsCopy, path: string, { versions }: Standing): Finding[] {
  const remarks = noRemarks(path);
  const isOld = versions.some(({ byPythonKit, signature }) =>
    byPythonKit && signature.content === copy.content
  );
  readTerms(copy.terms, remarks, isOld ? PYTHON_KIT_MAX_DAYS : MAX_DAYS);
  forgiveMisspellings(remarks);
  return remarks.findings;
}

/** What was signed stays signed, so a key that its sheet ignored is a caution and no error. */
export function keysIgnoredIn({ terms, ignored_keys = [] }: TermsCopy): string[] {
  const remarks = noRemarks(HISTORY_FILE);
  readTerms(terms, remarks, PYTHON_KIT_MAX_DAYS);
  return [...ignored_keys, ...forgiveMisspellings(remarks).map(({ path }) => path)];
}
