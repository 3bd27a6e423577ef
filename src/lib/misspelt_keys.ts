/** Decides when an unknown key of a user's file is a misspelling of one that bears on a verdict. */
import { wordsOfKey } from "./names.ts";
import { slipsBetween } from "./slips.ts";

/**
 * A key that bears on a verdict. A path such as "billing.payer" also says where it belongs. The
 * pattern, if there is one, matches other names that people give it, in lower case with underscores.
 */
export type VerdictKey = string | readonly [key: string, otherNames: RegExp];

/** The path of the key that was meant, if any was. The closest kind of likeness wins. */
export function verdictKeyMeantBy(
  written: string,
  keys: readonly VerdictKey[],
): string | undefined {
  const folded = wordsOfKey(written).join("_");
  const named = keys.map((key) => {
    const [path, otherNames] = typeof key === "string" ? [key] : key;
    return { path, otherNames, name: path.slice(path.lastIndexOf(".") + 1) };
  });
  const meant = named.find(({ name }) => name === folded) ??
    named.find(({ name, path }) => isSlipFor(written, name) || isSlipFor(written, path)) ??
    named.find(({ name, otherNames }) => isNearMiss(written, name) || otherNames?.test(folded));
  return meant?.path;
}

/** True for the same letters but for a slip of the keyboard, or for two slips in a long key. */
function isSlipFor(written: string, key: string): boolean {
  const typed = wordsOfKey(written).join("");
  const meant = wordsOfKey(key).join("");
  const allowed = Math.min(2, Math.floor(meant.length / 4));
  return Math.abs(typed.length - meant.length) <= allowed && slipsBetween(typed, meant) <= allowed;
}

/**
 * True when someone who wrote this key surely meant the other: it has a slip, it is one word cut
 * short, or it has nearly the same words. It is stricter than `nearest`, which only offers a guess.
 */
function isNearMiss(written: string, key: string): boolean {
  if (isSlipFor(written, key)) return true;
  const typed = wordsOfKey(written);
  const meant = wordsOfKey(key);
  if (meant.length === 1) {
    return typed.length === 1 && typed[0].length > 3 && key.startsWith(typed[0]);
  }
  const inBoth = meant.filter((word) => typed.some((other) => isSlipFor(other, word))).length;
  return inBoth >= 3 || (inBoth === 2 && typed.length === 2);
}
