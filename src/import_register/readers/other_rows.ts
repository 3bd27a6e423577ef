/** Finds the rows of a spreadsheet that are no systems: totals, rules and the titles of sections. */
import { isBlank } from "../../lib/blanks.ts";
import { foldName } from "../../lib/names.ts";
import { vendorIn } from "../model/vendor_names.ts";
import { BETWEEN_NEEDS, cellOf, type Layout, type Row } from "./sheet_layout.ts";

export const TOTAL =
  /^(?:grand |sub-?|monthly )?totals?(?: (?:costs?|spend|monthly|per month))*:?$/i;

export function whyNoSystem(row: Row, layout: Layout): string | undefined {
  const name = cellOf(row, "name", layout) ?? "";
  if (isBlank(name)) return "it has no name";
  const isDescribed = cellOf(row, "kind", layout) || cellOf(row, "exact", layout);
  if (isDescribed) return undefined;
  if (/^[`~=#|+]+$/.test(name)) return "it is only a dividing line";
  if (TOTAL.test(name)) return "it is a total";
}

/** Capitals, a colon, a rule around the words, or a plural such as "Accounts". */
const LOOKS_LIKE_TITLE =
  /^[^\p{Ll}\d]{4,}$|:$|^[=#*\u2013\u2014-]|^(?:Accounts|Automations|Bills|Data|Jobs|Other|Schedules|Subscriptions|Tools|Workflows)$/u;

/**
 * A row with a name and no other cell, above rows that are filled in. Taking a system for a title
 * would hide it, so a vendor's name, or one that another row needs, is never one.
 */
export function sectionRows(rows: Row[], layout: Layout): Set<Row> {
  const above = rows.filter((row, at) => row.isBare && rows[at + 1]?.isBare === false);
  if (above.length === 0 || layout.columns.has("exact")) return new Set();
  const kindsAreGiven = rows.every((row) => row.isBare || cellOf(row, "kind", layout));
  const needed = new Set(
    rows.flatMap((row) => cellOf(row, "needs", layout)?.split(BETWEEN_NEEDS) ?? []).map(foldName),
  );
  return new Set(above.filter((row) => {
    const name = cellOf(row, "name", layout) ?? "";
    const isSystem = isBlank(name) || needed.has(foldName(name)) || vendorIn(name) !== undefined;
    return !isSystem && (kindsAreGiven || LOOKS_LIKE_TITLE.test(name));
  }));
}
