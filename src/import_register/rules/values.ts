/** Decides which of two values stands, field by field. */
import { isBlank } from "../../lib/blanks.ts";
import { readMoment } from "../../lib/dates.ts";
import type { JsonObject } from "../../lib/json.ts";
import { foldKey, foldName } from "../../lib/names.ts";
import { Unreadable } from "../../lib/values.ts";
import { SAYS_NO } from "../model/answers.ts";
import { fieldOf } from "../model/columns.ts";
import { yesOrNoInWords } from "../model/csv_cells.ts";
import { pathsOf, setAt, textAt, textOf, valueAt, valueIn } from "../model/register.ts";
import type { Report } from "../model/report.ts";
import type { Party } from "../model/sides.ts";

/**
 * "Tidewater Digital" means "provider", "5 Aug 2026" means "2026-08-05", and a list has no order.
 */
function meansTheSame(ours: string, theirs: string, whole: Map<string, Party>): boolean {
  const meaning = (text: string): string =>
    text.split("; ").map((item) => {
      const moment = readMoment(item);
      return moment instanceof Unreadable
        ? whole.get(foldName(item)) ?? foldKey(yesOrNoInWords(item))
        : moment.day;
    }).sort().join();
  return meaning(ours) === meaning(theirs);
}

export interface MergeRule {
  whole: Map<string, Party>;
  /** Decides between two values that really differ. True takes the incoming one. */
  prefersIncoming(field: string, ours: string, theirs: string): boolean;
  /** True keeps a blank that the incoming value would fill. */
  keepsBlank?(field: string, ours: string, theirs: string): boolean;
  onChange?(field: string, ours: string, theirs: string): void;
}

/** Fills the blanks of `target`. "none" and "nobody" are answers that someone gave, not blanks. */
export function mergeValues(target: JsonObject, incoming: JsonObject, rule: MergeRule): void {
  for (const path of pathsOf(incoming)) {
    const ours = textAt(target, path);
    const theirs = textAt(incoming, path);
    if (ours === theirs || theirs === "" || path[0] === "name") continue;
    const field = fieldOf({ path });
    const isOpen = isBlank(ours) && !SAYS_NO.test(ours);
    const takes = isOpen
      ? ours.trim() === "" || !isBlank(theirs) || SAYS_NO.test(theirs)
      : !meansTheSame(ours, theirs, rule.whole) && rule.prefersIncoming(field, ours, theirs);
    if (!takes || (isOpen && rule.keepsBlank?.(field, ours, theirs))) continue;
    setAt(target, path, valueAt(incoming, path));
    rule.onChange?.(field, ours, theirs);
  }
}

/** `incoming` with both lists of needs. Keeping both is safe, since an extra need hides no risk. */
export function withNeedsOf(target: JsonObject, incoming: JsonObject): JsonObject {
  if (!Array.isArray(incoming.needs)) return incoming;
  const ours = [valueIn(target, "needs") ?? []].flat().filter((need) => !isBlank(textOf(need)));
  const present = new Set(ours.map((need) => foldName(textOf(need))));
  const added = incoming.needs.filter((need) => !present.has(foldName(textOf(need))));
  return { ...incoming, needs: added.length > 0 ? [...ours, ...added] : undefined };
}

/** The register stands, unless --overwrite is given. Either way the difference is reported. */
export function registerRule(
  system: string,
  whole: Map<string, Party>,
  overwrite: boolean,
  outdated: string[],
  report: Report,
): MergeRule {
  return {
    whole,
    prefersIncoming: (field, register, file) => {
      if (overwrite || field === "needs") return true;
      report.kept.push({ system, field, register, file });
      return false;
    },
    keepsBlank: (field, register, file) => {
      if (overwrite || !outdated.includes(field)) return false;
      report.kept.push({ system, field, register, file });
      return true;
    },
    onChange: (field, register, file) => {
      report.changed.push({ system, field, register, file });
    },
  };
}
