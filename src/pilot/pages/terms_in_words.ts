/** Puts the terms into words, for the sheet, the report and the receipt. */
import { dayInWords } from "../../lib/dates.ts";
import { aside, type Block, paragraph, type Prose, type Span } from "../../lib/document.ts";
import { fewInWords, figure } from "../../lib/words.ts";
import type { Period } from "../model/period.ts";
import { figuresOf, goalOf, type Measure, type Terms } from "../model/terms.ts";
import { feeClausesOf } from "./fee_in_words.ts";
import { recipeInWords, recipePartsOf, timeClausesOf } from "./recipe_in_words.ts";

export function periodInWords({ from, to }: Period): string {
  const first = dayInWords(from);
  if (from === to) return first;
  const isOneYear = from.slice(0, 4) === to.slice(0, 4);
  return `${isOneYear ? first.replace(/ \d{4}$/, "") : first} to ${dayInWords(to)}`;
}

export function targetInWords({ direction, target, baseline }: Measure): string {
  if (baseline === undefined) {
    return `${direction === "up" ? "at least" : "at most"} ${figure(target)}`;
  }
  return `${figure(target)} or ${direction === "up" ? "more" : "less"}`;
}

/** The same with its unit, such as "45 minutes or less", and with the number in strong type. */
export function targetWithUnit(measure: Measure): Span[] {
  const number = figure(measure.target);
  const [before, after] = targetInWords(measure).split(number);
  return [before, { strong: number }, unitAfterFigure(measure) + after];
}

export function passRuleInWords({ needed, measures: { length } }: Terms): string {
  if (length === 1) return "its target is met";
  if (needed === length) return `${length === 2 ? "both" : `all ${length}`} of its targets are met`;
  return `${needed} of its ${length} targets ${needed === 1 ? "is" : "are"} met`;
}

/** The baseline, and whether it was worked out from files or stated by the provider. */
export function baselineInWords(
  { baseline = NaN, measured }: Measure,
  { provider }: Terms,
): string {
  const files = measured?.files.map((file) => file.replace(/^.*\//s, "")) ?? [];
  const origin = measured ? `worked out from ${fewInWords(files, 3)}` : `stated by ${provider}`;
  return `${figure(baseline)}, ${origin}`;
}

/** The past exports that the baselines were worked out from, each with its hash. */
export function baselineFileBlocks({ baselineFiles }: Terms): Block[] {
  return baselineFiles.map(({ file, sha256 }) =>
    aside([`Baseline file ${file}, SHA-256 `, { code: sha256 }])
  );
}

/** What is agreed besides the figures and the fee. */
export function conditionsOf(terms: Terms): [label: string, text: string][] {
  const { caseStudyScope } = terms;
  return [
    ["Client owner", terms.owner.name],
    ...timeClausesOf(terms),
    ["The client provides", terms.clientProvides.join("; ")],
    ["Data limits", terms.dataLimits],
    ["Off switch", terms.offSwitch],
    [
      "Case study",
      caseStudyScope
        ? `You will be asked separately, and may refuse. It would cover: ${caseStudyScope}`
        : "You will not be asked, and nothing may be published.",
    ],
  ];
}

/** Everything that is signed, in words and by label, so that two versions can be compared. */
export function clausesOf(terms: Terms): Map<string, string> {
  const ofFigure = (measure: Measure): [string, string][] => {
    const { name, baseline, recipe } = measure;
    const method = recipe ? recipePartsOf(recipe) : [["figure", recipeInWords(measure)]];
    return [
      [`${name}, ${goalOf(measure).toLowerCase()}`, targetInWords(measure)],
      [`${name}, baseline`, baseline === undefined ? "" : baselineInWords(measure, terms)],
      [`${name}, unit`, measure.unit],
      [`${name}, source`, measure.source],
      ...method.map(([part, words]): [string, string] => [`${name}, method (${part})`, words]),
    ];
  };
  return new Map([
    ["Client", terms.client],
    ["Provider", terms.provider],
    ["Provider's email", terms.providerEmail],
    ["Owner's email", terms.owner.email],
    ["Workflow", terms.workflow],
    ["First day", dayInWords(terms.start)],
    ["Last day", dayInWords(terms.end)],
    ["Passes if", passRuleInWords(terms)],
    ...figuresOf(terms).flatMap(ofFigure),
    ...terms.baselineFiles.map(({ file, sha256 }) => [`SHA-256 of ${file}`, sha256] as const),
    ...feeClausesOf(terms),
    ...conditionsOf(terms),
  ]);
}

export function changesTable(before: Terms, after: Terms, head: [string, string]): Block {
  const old = clausesOf(before);
  const fresh = clausesOf(after);
  const rows = [...new Set([...old.keys(), ...fresh.keys()])]
    .map((label) => [label, old.get(label) || "(not there)", fresh.get(label) || "(not there)"])
    .filter(([, was, is]) => was !== is)
    .map(([label, was, is]): Prose[] => [label, was, { strong: is }]);
  if (rows.length > 0) return { kind: "table", head: ["What", ...head], rows };
  return paragraph("Only notes or spelling differ: nothing on the sheet changes.");
}

/** The unit as it follows a number. */
export function unitAfterFigure({ unit }: Measure): string {
  return `${unit.startsWith("%") ? "" : " "}${unit}`;
}
