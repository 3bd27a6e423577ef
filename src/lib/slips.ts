/** Guesses the word that was meant, where one was mistyped. */

/** How many letters must be added, dropped, changed or swapped to turn one word into the other. */
export function slipsBetween(typed: string, meant: string): number {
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
