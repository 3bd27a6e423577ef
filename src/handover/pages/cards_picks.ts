/** What an owner's picks add up to on each card. These functions run in the owner's browser. */
import type { Picks } from "./cards.ts";
import type { CardRules, DeckRules } from "./cards_reply.ts";

/** The choice that the picks amount to, or -1 when they amount to none. */
export function choiceMade({ choices, items }: CardRules, picks: Picks): number {
  const asked = items.filter(({ standing }) => !standing);
  if (!asked.some(({ n }) => picks[n])) return -1;
  return choices.findIndex((choice) =>
    asked.every(({ n }) => (picks[n] ?? "hold") === (choice[n] ?? "hold"))
  );
}

/** The items that would have one of these words, once the picks are added to earlier answers. */
function itemsSaying(words: string[], { items }: CardRules, picks: Picks): number[] {
  return items.filter(({ n, standing }) => words.includes(picks[n] ?? standing)).map(({ n }) => n);
}

/** Explains why a card cannot be sent. It is empty when it can. */
export function conflictOn(card: CardRules, picks: Picks, rules: DeckRules, name: string): string {
  const endings = itemsSaying(rules.conflicts.endings, card, picks);
  const work = itemsSaying(rules.conflicts.work, card, picks);
  if (endings.length === 0 || work.length === 0) return "";
  const items = (numbers: number[]): string =>
    `${numbers.length > 1 ? "items" : "item"} ${numbers.join(", ").replace(/, (\d+)$/, " and $1")}`;
  // A card's own choice clears its other picks, but it withdraws no earlier answer.
  const canStopAtOnce = itemsSaying(rules.conflicts.work, card, {}).length === 0 &&
    card.choices.some((choice) => itemsSaying(rules.conflicts.endings, card, choice).length > 0);
  const stopping = canStopAtOnce ? '"Stop using it" above' : `"Decide later" for ${items(work)}`;
  return `You stop using ${name} in ${items(endings)}, but ask for work on it in ${items(work)}. ` +
    `To stop, choose ${stopping}. To keep it, change ${items(endings)}.`;
}

/** The recommendations that a card can still take. None replaces something that the owner picked. */
export function recommendationsLeft(card: CardRules, picks: Picks, rules: DeckRules): Picks {
  const isEnded = itemsSaying(rules.conflicts.endings, card, picks).length > 0;
  if (isEnded || choiceMade(card, picks) >= 0) return {};
  const unpicked = card.items.filter(({ n, standing }) => !standing && !picks[n]);
  return Object.fromEntries(unpicked.map(({ n, words }) => [n, words[0]]));
}

export function takeAllLabel(left: number, total: number): string {
  if (left === 0) return "All chosen. Send your reply below.";
  if (left === total) {
    return total === 1 ? "Take the recommendation" : "Take all the recommendations";
  }
  return `Take the other ${left === 1 ? "recommendation" : `${left} recommendations`}`;
}

/** The picks in a stored text that are options of this deck's items. */
export function picksIn(stored: string | null, { cards }: DeckRules): Picks {
  let found: Picks;
  try {
    found = JSON.parse(stored ?? "{}") ?? {};
  } catch {
    return {};
  }
  const items = cards.flatMap(({ items }) => items);
  const picked = items.filter(({ n, words }) => words.includes(found[n]));
  return Object.fromEntries(picked.map(({ n }) => [n, found[n]]));
}

/** What the page's script carries of this module. */
// deno-fmt-ignore
export const PICKS_CODE = [
  choiceMade, itemsSaying, conflictOn, recommendationsLeft, takeAllLabel, picksIn,
];
