/** Compares names and words as people type them. */

const PLAIN_LETTERS: Record<string, string> = {
  "ß": "ss",
  "æ": "ae",
  "œ": "oe",
  "ø": "o",
  "ł": "l",
  "đ": "d",
  "ı": "i",
};

/** Equal for names that differ only in letter case, accents, spacing or apostrophe style. */
export function foldName(name: string): string {
  const lower = name.toLowerCase();
  if (/^[ -~]*$/.test(lower)) return lower.replace(/[ '`]/g, "");
  return lower.normalize("NFKD").toLowerCase()
    .replace(/[\s'`\u00ad\u02b9-\u02bd\u0300-\u036f\u200b-\u200f\u2018-\u201b\u2032\u2060]/g, "")
    .replace(/[\u2010-\u2015]/g, "-")
    .replace(/[ßæœøłđı]/g, (letter) => PLAIN_LETTERS[letter]);
}

/** Equal for keys that differ only in letter case, or in spaces and dashes for underscores. */
export function foldKey(key: string): string {
  return key.trim().toLowerCase().replace(/[\s-]+/g, "_");
}

/** How many letters must be added, dropped, changed or swapped to turn one word into the other. */
function slipsBetween(typed: string, meant: string): number {
  let older: number[] = [];
  let row = Array.from({ length: meant.length + 1 }, (_, index) => index);
  for (let i = 0; i < typed.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < meant.length; j++) {
      const changed = row[j] + (typed[i] === meant[j] ? 0 : 1);
      const isSwap = typed[i] === meant[j - 1] && typed[i - 1] === meant[j];
      const swapped = isSwap ? older[j - 1] + 1 : Infinity;
      next.push(Math.min(next[j] + 1, row[j + 1] + 1, changed, swapped));
    }
    older = row;
    row = next;
  }
  return row[meant.length];
}

/** The known word that was probably meant, if one is within a few slips of the keyboard. */
export function nearest(word: string, known: readonly string[]): string | undefined {
  const typed = word.toLowerCase().slice(0, 60);
  let best: string | undefined;
  let fewest = Math.max(2, Math.floor(typed.length / 3)) + 1;
  for (const candidate of known) {
    const meant = candidate.toLowerCase();
    if (Math.abs(meant.length - typed.length) >= fewest) continue;
    const slips = slipsBetween(typed, meant);
    if (slips >= fewest) continue;
    best = candidate;
    fewest = slips;
  }
  return best ?? known.find((key) => typed.length > 3 && key.toLowerCase().includes(typed));
}

/** The words of a key, whether it is written `max_age`, `max-age`, `max.age` or `maxAge`. */
export function wordsOfKey(key: string): string[] {
  return key.replace(/(?<=[a-z])(?=[A-Z])/g, "_").toLowerCase().split(/[\s._-]+/).filter(Boolean);
}

/** True for the same letters but for a slip of the keyboard, or for two slips in a long key. */
export function isSlipFor(written: string, key: string): boolean {
  const typed = wordsOfKey(written).join("");
  const meant = wordsOfKey(key).join("");
  const allowed = Math.min(2, Math.floor(meant.length / 4));
  return Math.abs(typed.length - meant.length) <= allowed && slipsBetween(typed, meant) <= allowed;
}

/**
 * True when someone who wrote this key surely meant the other: it has a slip, it is one word cut
 * short, or it has nearly the same words. It is stricter than `nearest`, which only offers a guess.
 */
export function isNearMiss(written: string, key: string): boolean {
  if (isSlipFor(written, key)) return true;
  const typed = wordsOfKey(written);
  const meant = wordsOfKey(key);
  if (meant.length === 1) {
    return typed.length === 1 && typed[0].length > 3 && key.startsWith(typed[0]);
  }
  const inBoth = meant.filter((word) => typed.some((other) => isSlipFor(other, word))).length;
  return inBoth >= 3 || (inBoth === 2 && typed.length === 2);
}

/** The keys that any object may carry for its author's own use. No tool reads them. */
export function freeKeys(): RegExp {
  return /^(\$schema|notes?|x_.*)$/s;
}

/** A text's folded words. Spaces, punctuation, arrows and other common symbols part them. */
export function foldedWords(text: string): string[] {
  return text.split(/[\s!-/:-@[-`{-~\u00a1-\u00bf\u2010-\u2bff\u3001-\u303f]+/)
    .filter(Boolean).map(foldName);
}

/**
 * Writes "x" for each letter or digit that is not ASCII, so that a plain pattern can judge the form
 * of the text. One that knows every alphabet takes longer to make than a small register takes to read.
 */
export function withPlainLetters(text: string): string {
  return text.replace(/[^ -~]+/g, (marks) => marks.replace(/[\p{L}\p{M}\p{N}]/gu, "x"));
}
