/** Reads dates, and settles whether a sheet puts the day or the month first. */
import { type DateOrder, type Day, readMoment, unformattedDateFault } from "../../lib/dates.ts";
import { Refusal } from "../../lib/errors.ts";
import { Unreadable } from "../../lib/values.ts";
import { SAYS_NO } from "../model/answers.ts";
import { holdsDates } from "../model/columns.ts";
import { WILL_BE_REFUSED } from "../model/report.ts";
import { UNKNOWN } from "../model/sources.ts";
import {
  type Cell,
  type Layout,
  placeOf,
  type Row,
  saysNothing,
  type SheetColumn,
} from "./sheet_layout.ts";

export const ASK_DATE_ORDER = "add --date-order dmy (day first) or --date-order mdy (month first)";

/** The day that a cell names with the day first and with the month first, where it names one. */
export function bothDays(text: string): { dmy?: Day; mdy?: Day } {
  const dayIn = (order: DateOrder): Day | undefined => {
    const moment = readMoment(text, order);
    return moment instanceof Unreadable ? undefined : moment.day;
  };
  return { dmy: dayIn("dmy"), mdy: dayIn("mdy") };
}

/** The place of the first date that fits only `dmy`, only `mdy`, or either of them. */
type DateClues = Partial<Record<"dmy" | "mdy" | "either", string>>;

function findDateClues(rows: Row[], readers: SheetColumn[], layout: Layout): DateClues {
  const first: DateClues = {};
  for (const { field, at } of readers.filter(holdsDates)) {
    const stated = /\((d+[/.-]m|m+[/.-]d)/i.exec(layout.columns.get(field)?.heading ?? "")?.[1];
    if (stated && !layout.options.dateOrder) {
      first[/^d/i.test(stated) ? "dmy" : "mdy"] ??= placeOf(layout.csv.header, field, layout);
    }
    for (const row of rows.filter(({ cells }) => cells[at] !== "")) {
      const { dmy, mdy } = bothDays(row.cells[at]);
      if (dmy === mdy) continue;
      const order = dmy ? "dmy" : "mdy";
      first[dmy && mdy ? "either" : order] ??= placeOf(row, field, layout);
    }
  }
  return first;
}

export function readDate({ text, sheet }: Cell): Day | Unreadable | undefined {
  if (saysNothing(text)) return undefined;
  const days = bothDays(text);
  return days[sheet.dateOrder] ?? days.dmy ?? days.mdy ?? unformattedDateFault(text) ??
    new Unreadable("is not a day in the calendar; write it like 2026-08-25");
}

export function readTestDate(cell: Cell): Day | Unreadable | undefined {
  if (SAYS_NO.test(cell.text)) return UNKNOWN;
  const day = readDate(cell);
  if (typeof day === "string" && day > cell.sheet.options.today) {
    cell.warn(
      `${day} is in the future, so ${WILL_BE_REFUSED} (C03); write the day of a test that has happened`,
    );
  }
  return day;
}

/**
 * One date such as 14/06/2027, or a heading with "dd/mm", settles the order for its file, unless
 * another contradicts it.
 */
export function settleDateOrder(
  rows: Row[],
  readers: SheetColumn[],
  layout: Layout,
): "dmy" | "mdy" {
  const first = findDateClues(rows, readers, layout);
  const given = layout.options.dateOrder;
  const orders = (["dmy", "mdy"] as const).filter((order) => first[order]);
  const shown = orders.length === 1 ? orders[0] : undefined;
  if (first.either && given && shown && shown !== given) {
    throw new Refusal(`${first[shown]}: this date does not fit --date-order ${given}`, {
      hint: `use --date-order ${shown}, or write that date like 2026-08-25`,
    });
  }
  if (given || shown || !first.either) return given || shown || "dmy";
  const what = "this date can be read with the day or the month first" +
    (first.dmy ? `, and the file has dates of both kinds (${first.dmy}; ${first.mdy})` : "");
  throw new Refusal(`${first.either}: ${what}`, {
    hint: ASK_DATE_ORDER,
  });
}
