/** `try`, which shows how the recipes read past exports, and records nothing. */
import { type Call, finish } from "../../lib/cli.ts";
import { EXIT, Refusal } from "../../lib/errors.ts";
import type { JsonObject } from "../../lib/json.ts";
import { nextCommand } from "../../lib/next.ts";
import { tell } from "../../lib/terminal.ts";
import { readEvidence } from "../io/exports.ts";
import { readTermsFile } from "../io/inputs.ts";
import { figureBeside, type Reading } from "../model/results.ts";
import { figuresOf, type Measure } from "../model/terms.ts";
import { cautionsInWords } from "../pages/cautions.ts";
import { workingInWords } from "../pages/results_in_words.ts";
import { targetInWords } from "../pages/terms_in_words.ts";
import { figureCautions } from "../rules/cautions.ts";
import { readingWithInterval } from "../rules/chance.ts";
import { reportFindings } from "./drafting.ts";

/** `try` is run to find baselines, before the terms are complete. Only the recipes must be sound. */
export async function tryRecipes(call: Call): Promise<number> {
  const [path, ...paths] = call.args;
  const { terms, remarks } = await readTermsFile(path);
  const hasRecipes = figuresOf(terms).some(({ recipe }) => recipe);
  const faults = remarks.findings.filter(({ code, path }) =>
    code === "P09" || !hasRecipes || path.endsWith(".direction")
  );
  if (faults.length > 0) return reportFindings(call, "terms", faults);
  if (!hasRecipes) {
    throw new Refusal(`${path} has no recipe to try`, { hint: 'give a measure a "recipe" first' });
  }
  const { counts, files, findings } = await readEvidence(terms, ".", paths);
  if (findings.length > 0) return reportFindings(call, "evidence", findings);

  const figures = [...counts.keys()];
  const readings = [...counts].map(([measure, count]) => readingWithInterval(measure, count));
  const cautions = cautionsInWords(figureCautions(figures, readings, files));
  tell(cautions.map((caution) => `warning: ${caution}`));
  const lines = figures.flatMap((measure, at) => triedInWords(measure, readings[at]));
  const asJson = (wanted: Measure[]): JsonObject[] =>
    figures.flatMap((measure, at) =>
      wanted.includes(measure) ? [triedAsJson(measure, readings[at])] : []
    );
  const measures = asJson(terms.measures);
  const guardrails = asJson(terms.guardrails);
  const json = {
    ok: true,
    measures,
    guardrails,
    evidence: files,
    cautions,
    warnings: remarks.warnings,
    next: {
      text: `put the baselines and targets in ${path}, then check it`,
      command: nextCommand(call, "check"),
    },
  };
  const summary =
    `tried ${counts.size} recipe(s) on ${files.length} file(s); no verdict, nothing recorded`;
  finish(call, json, [...lines, summary]);
  return EXIT.fine;
}

function triedInWords(measure: Measure, reading: Reading): string[] {
  const { value, met, why } = reading;
  const short = figureBeside(value ?? 0, Infinity).replaceAll(",", ""); // To be pasted into JSON.
  const details = [
    workingInWords(measure, reading),
    met && measure.baseline !== undefined &&
    `These rows already meet the target of ${
      targetInWords(measure)
    }, so meeting it in the pilot would prove no improvement.`,
  ];
  return [
    `${measure.name} (${measure.unit}): ${value === null ? `no figure, because ${why}` : short}`,
    ...details.filter(Boolean).map((detail) => `  ${detail}`),
  ];
}

function triedAsJson(
  { baseline }: Measure,
  { name, value, met, why, working }: Reading,
): JsonObject {
  const already_met = baseline === undefined ? undefined : met === true;
  return { name, value, already_met, why, period: working?.period, rows: working?.rows };
}
