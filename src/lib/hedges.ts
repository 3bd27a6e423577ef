/** Marks the lines of a mail that plainly put a condition on an answer, or take one back. */

/** These only decide which lines a person sees first. The list stays short and has no exceptions. */
const HEDGES = [
  "only (\\S+ ){0,4}if",
  "only after",
  "only when",
  "only once",
  "unless",
  "except",
  "provided that",
  "as long as",
  "on condition",
  "subject to",
  "assuming",
  "not (\\S+ )?yet",
  "not until",
  "not sure",
  "maybe",
  "perhaps",
  "hold off",
  "second thoughts?",
  "changed my mind",
  "scrap that",
  "scratch that",
  "by mistake",
  "(not|don't) agree",
  "on behalf of",
];

const HEDGE = new RegExp(`\\b(${HEDGES.join("|")})\\b`, "i");

export function isHedged(line: string): boolean {
  return HEDGE.test(line.replaceAll("\u2019", "'"));
}
