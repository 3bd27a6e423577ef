/** Rewords the tools' messages, which speak to the provider, for the owner. */
import { causeOf, Refusal } from "../../lib/errors.ts";

const ORDERS: Record<string, string> = { dmy: "the day", mdy: "the month", ymd: "the year" };

/** The owner cannot change a recipe, so only the advice about her export is kept. */
export function inHerWords(message: string): string {
  return message
    .replace(/name its "encoding".*?, or /, "")
    .replace(
      /the recipe's date_order is (\w+)/,
      (_, order) => `the terms expect ${ORDERS[order]} first`,
    )
    .replace("the recipe's columns", "the columns that are needed")
    .replace(/the recipe (name|read|refuse)s/, "the signed terms $1");
}

/** A tool's own message for a file that it cannot take. */
export function refusalInWords(error: unknown): string {
  if (!(error instanceof Refusal)) return `${causeOf(error)}.`;
  return inHerWords(`${error.message} (${error.hint}).`);
}
