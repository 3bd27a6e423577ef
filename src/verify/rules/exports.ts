/** Works out a pilot's recipes from the owner's exports, whatever they are called and however split. */
import type { Day } from "../../lib/dates.ts";
import { Refusal } from "../../lib/errors.ts";
import { byFileName, fitsPattern, type Recipe } from "../../pilot/model/recipe.ts";
import { figuresOf, type Measure, quoted, type Terms } from "../../pilot/model/terms.ts";
import { headingsOfAll, missingColumn, tablesIn } from "../../pilot/readers/tables.ts";
import { countEvidence } from "../../pilot/rules/evidence.ts";
import type { Count } from "../../pilot/rules/working.ts";
import { inHerWords, refusalInWords } from "../model/messages.ts";
import type { Export, OnProgress } from "../model/papers.ts";

/** What the exports give for one measure. */
export interface OwnCount {
  /** Absent when no file has the recipe's columns, or one of them has a fault. */
  count?: Count;
  files: Export[];
  /** Those of the files that are the very ones that the provider scored. */
  providers: Export[];
  faults: string[];
}

interface OwnCounts {
  counts: Map<Measure, OwnCount>;
  /** The files that no recipe can read, each with the reason. */
  unused: Map<Export, string>;
}

/** How well one file suits one measure. */
interface Fit {
  measure: Measure;
  recipe: Recipe;
  paper: Export;
  /** The file, or the sheet of a workbook. */
  table?: string;
  /** How many of the recipe's columns it has. */
  columns: number;
  fault?: string;
}

/** `providers` lists the hashes of the provider's files, in the order that they were scored in. */
export async function countExports(
  terms: Terms,
  until: Day,
  exports: Export[],
  providers: string[],
  onProgress: OnProgress,
): Promise<OwnCounts> {
  // A later row replaces an earlier one, so the oldest file must come first.
  const ordered = exports.toSorted((a, b) =>
    providers.indexOf(a.sha256) - providers.indexOf(b.sha256) ||
    byFileName(a.name, b.name)
  );
  const fits: Fit[] = [];
  const unused = new Map<Export, string>();
  for (const paper of ordered) {
    const ofFile: Fit[] = [];
    for (const measure of figuresOf(terms)) {
      if (measure.recipe) ofFile.push(await fitOf(measure, measure.recipe, paper, onProgress));
    }
    const settled = ofFile.map((fit) => toldApart(fit, ofFile));
    const why = nearestMiss(settled) ?? "No figure of this pilot is worked out from an export.";
    if (settled.every(({ fault }) => fault)) unused.set(paper, why);
    fits.push(...settled);
  }

  const isProviders = ({ sha256 }: Export): boolean => providers.includes(sha256);
  const counts = new Map<Measure, OwnCount>();
  const mixed = new Map<Measure, OwnCount>();
  for (const [measure, ofMeasure] of Map.groupBy(fits, ({ measure }) => measure)) {
    const suited = ofMeasure.filter(({ fault }) => !fault).map(({ paper }) => paper);
    const hers = suited.filter((paper) => !isProviders(paper));
    const miss = suited.length === 0 && nearestMiss(ofMeasure.filter(({ columns }) => columns > 0));
    const all = {
      files: suited,
      providers: suited.filter(isProviders),
      faults: miss ? [miss] : [],
    };
    counts.set(measure, hers.length > 0 ? { files: hers, providers: [], faults: [] } : all);
    if (hers.length > 0 && all.providers.length > 0) mixed.set(measure, all);
  }
  await countAll(terms, until, counts, onProgress);
  await countAll(terms, until, mixed, onProgress);
  // The provider's files are used beside her own only to fill weeks that hers leave empty.
  for (const [measure, all] of mixed) {
    const hers = counts.get(measure)!;
    if (hers.count && weeksWithRows(all) > weeksWithRows(hers)) counts.set(measure, all);
  }
  return { counts, unused };
}

function weeksWithRows({ count }: OwnCount): number {
  return count?.reading.working?.weeks.filter(({ rows }) => rows).length ?? 0;
}

function nearestMiss(fits: Fit[]): string | undefined {
  return fits.toSorted((a, b) => b.columns - a.columns)[0]?.fault;
}

async function fitOf(
  measure: Measure,
  recipe: Recipe,
  paper: Export,
  onProgress: OnProgress,
): Promise<Fit> {
  const headings = headingsOfAll([recipe]);
  const fit: Fit = { measure, recipe, paper, columns: 0 };
  try {
    for await (const { head, batches, unseen } of tablesIn(paper.file, [recipe])) {
      // JSON has no header, so it is read until every column has turned up.
      let rows = 0;
      for await (const batch of batches) {
        rows += batch.length;
        await onProgress(paper.name, rows);
        if (rows > 0 && !unseen?.size) break;
      }
      const missing = headings.filter((name) =>
        unseen?.has(name) || !head.columnsHeaded(name).length
      );
      fit.table = head.path;
      fit.columns = headings.length - missing.length;
      if (missing.length > 0) fit.fault = refusalInWords(missingColumn(head, missing[0]));
    }
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    fit.fault = refusalInWords(error);
  }
  return fit;
}

/** Where recipes read different files that have the same columns, only a file's name can tell. */
function toldApart(fit: Fit, ofFile: Fit[]): Fit {
  const { recipe: { files }, paper: { name } } = fit;
  const hasRival = ofFile.some(({ fault, table, recipe }) =>
    !fault && table === fit.table && recipe.files !== files && recipe.files !== "*"
  );
  if (fit.fault || !hasRival || fitsPattern(name, files.replace(/^.*\//s, ""))) return fit;
  const fault = `${name} has the columns of more than one kind of export. If it is the one for ` +
    `${quoted(fit.measure.name)}, give it a name like ${quoted(files)}, where * is any text.`;
  return { ...fit, fault };
}

/** Fills in each count. Measures that read the same files share one pass over them. */
async function countAll(
  terms: Terms,
  until: Day,
  wanted: Map<Measure, OwnCount>,
  onProgress: OnProgress,
): Promise<void> {
  const groups = Map.groupBy(wanted, ([, { files }]) => files.map(({ sha256 }) => sha256).join());
  groups.delete("");
  for (const group of groups.values()) {
    const files = group[0][1].files.map(({ file }) => file);
    const measures = group.map(([measure]) => ({
      ...measure,
      recipe: { ...measure.recipe!, files: "*" },
    }));
    try {
      const { counts, faults } = await countEvidence(terms, files, { until, measures, onProgress });
      group.forEach(([, own], at) => {
        own.faults = faults.map(inHerWords);
        if (faults.length === 0) own.count = counts.get(measures[at]);
      });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      for (const [, own] of group) own.faults = [refusalInWords(error)];
    }
  }
}
