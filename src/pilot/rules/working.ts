/** Comes from a recipe's totals to its figure, and to the working that a report shows beside it. */
import { addDays, type Day } from "../../lib/dates.ts";
import { counted } from "../../lib/words.ts";
import {
  dayNumberOf,
  dayOfNumber,
  isWithin,
  lengthOf,
  type Period,
  weekOf,
} from "../model/period.ts";
import { isRunningTotal, type Recipe } from "../model/recipe.ts";
import type { Clash, Point, Reading, Working } from "../model/results.ts";
import { fullWindowDays, quoted, type Terms } from "../model/terms.ts";
import { nearlyMatches } from "./conditions.ts";
import type { Counter, DayCount, Totals } from "./counter.ts";
import { findEmptyDays } from "./empty_days.ts";
import { type Sample, statisticOf, valuesPerUnit } from "./statistics.ts";
import { readingOf, undecided } from "./verdict.ts";

const MAX_TEXTS_QUOTED = 6;

const MAX_CLASHES_KEPT = 3;

/** A recipe's figure, and the rows that it came from. The values are in the figure's unit. */
export interface Count {
  reading: Reading;
  sample: Sample;
}

/** Weeks are counted from the start of the terms. With no window there are none. */
export function countOf(counter: Counter, terms: Terms): Count {
  const { measure, recipe, window } = counter;
  const totals = counter.totals();
  const days = [...totals.days.keys()].sort((a, b) => a - b).map(dayOfNumber);
  const within = days.filter((day) => isWithin(day, window));
  const covered = within.length > 0 ? { from: within[0], to: within.at(-1)! } : undefined;
  const period = window ?? covered;
  if (!period || totals.tallies.length === 0) {
    const sample = { rows: 0, matched: 0, values: new Float64Array() };
    return { reading: undecided(measure, whyNoRows(recipe, totals)), sample };
  }
  const sample = sampleOf(totals, period);
  const why = whyTooFewRows(terms, recipe, sample.rows, window);
  const reading = why
    ? undecided(measure, why)
    : readingOf(measure, statisticOf(recipe, sample, lengthOf(period)));
  const { others, clashes, overruled } = totals;
  const working: Working = {
    period,
    covered,
    rows: totals.tallies,
    weeks: window ? weeksOf(recipe, totals, window, terms.start) : [],
    others: others.length > MAX_TEXTS_QUOTED ? [] : others,
    alike: others.filter(([text]) => recipe.where.some(({ match }) => nearlyMatches(match, text)))
      .slice(0, MAX_TEXTS_QUOTED),
    // A recipe with a min_rows of 0 reads a log of mishaps, in which any day may rightly be empty.
    ...recipe.minRows > 0 ? findEmptyDays(period, days, terms) : {},
    offsetsAsWritten: totals.tookOffsetAsWritten || undefined,
    overruled,
    unreadSheets: counter.unreadSheets.length > 0 ? counter.unreadSheets : undefined,
    clashes: clashes.length > 0 ? worstClashes(clashes) : undefined,
  };
  const unit = valuesPerUnit(recipe);
  const values = sample.values.map((value) => value / unit);
  return { reading: { ...reading, working }, sample: { ...sample, values } };
}

/** Before the window is whole, a recipe needs only the same share of its `min_rows`. */
function whyTooFewRows(
  terms: Terms,
  recipe: Recipe,
  rows: number,
  window?: Period,
): string | undefined {
  const { minRows } = recipe;
  const due = window
    ? Math.ceil(minRows * lengthOf(window) / fullWindowDays(terms, recipe))
    : minRows;
  if (rows >= due) return undefined;
  const needs = due < minRows ? `${due} by now, and ${minRows} by the end` : minRows;
  return `it has ${counted(rows, "row")} and needs ${needs}`;
}

function whyNoRows({ files }: Recipe, { tallies }: Totals): string {
  if (tallies.length > 0) return "the evidence has no rows";
  return files === "*" ? "no export was given" : `no evidence file is named ${quoted(files)}`;
}

function daysOf({ days }: Totals, { from, to }: Period): DayCount[] {
  const first = dayNumberOf(from);
  const last = dayNumberOf(to);
  return [...days].filter(([day]) => day >= first && day <= last).map(([, count]) => count);
}

function sampleOf(totals: Totals, period: Period): Sample {
  const days = daysOf(totals, period);
  const values = new Float64Array(days.reduce((sum, day) => sum + day.values.length, 0));
  const sample = { rows: 0, matched: 0, values };
  let filled = 0;
  for (const day of days) {
    sample.rows += day.rows;
    sample.matched += day.matched;
    values.set(day.values, filled);
    filled += day.values.length;
  }
  values.sort();
  return sample;
}

function weeksOf(recipe: Recipe, totals: Totals, window: Period, start: Day): Point[] {
  const points: Point[] = [];
  for (let week = weekOf(window.from, start); week <= weekOf(window.to, start); week++) {
    const first = addDays(start, week * 7 - 7);
    const last = addDays(first, 6);
    const own = {
      from: first > window.from ? first : window.from,
      to: last < window.to ? last : window.to,
    };
    const period = isRunningTotal(recipe) ? { ...own, from: window.from } : own;
    const sample = sampleOf(totals, period);
    const isEmpty = sample.rows === 0 && recipe.minRows > 0;
    const value = isEmpty ? NaN : statisticOf(recipe, sample, lengthOf(period));
    const rows = daysOf(totals, own).reduce((sum, { dated }) => sum + dated, 0);
    const point: Point = { week, value: Number.isFinite(value) ? value : null, rows };
    if (Math.abs(value) === Infinity) point.worst = true;
    points.push(point);
  }
  return points;
}

/** Those between two files come first, since the order of the files then decides the figure. */
function worstClashes(clashes: Clash[]): Clash[] {
  const rankOf = ({ file, by }: Clash): number => Number(file === by);
  return clashes.toSorted((a, b) => rankOf(a) - rankOf(b)).slice(0, MAX_CLASHES_KEPT);
}
