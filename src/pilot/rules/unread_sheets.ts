/** Tells whether a sheet that a recipe passed over could have changed its figure. */
import { DAY_MS } from "../../lib/dates.ts";
import { Unreadable } from "../../lib/values.ts";
import { dayOfNumber, isWithin } from "../model/period.ts";
import { readWholeTime } from "../readers/cell_times.ts";
import type { Sibling } from "../readers/tables.ts";
import type { Counter } from "./counter.ts";

/** True if a row may be dated in the window, and its id has not been counted already. */
export async function hasRowsDue(
  { head, sheet }: Sibling,
  { recipe, window }: Counter,
  isCounted: (id: string) => boolean,
): Promise<boolean> {
  const [dateAt] = head.columnsHeaded(recipe.date);
  const [idAt] = recipe.id ? head.columnsHeaded(recipe.id) : [];
  const mayBeDue = (date: string | undefined): boolean => {
    const time = readWholeTime(date ?? "", recipe.dateOrder);
    if (time instanceof Unreadable) return date !== "";
    return isWithin(dayOfNumber(Math.floor(time.shown / DAY_MS)), window);
  };
  for await (const batch of sheet.batches()) {
    for (const row of batch) {
      const isDue = head.admit(row) && mayBeDue(row.cells[dateAt]);
      if (isDue && (idAt === undefined || !isCounted(row.cells[idAt]))) return true;
    }
  }
  return false;
}
