/** Tells an owner who cannot tap what to type, using only the forms of reply that will work. */
import { OPTION_WORDS } from "../model/gaps.ts";
import type { Standing } from "../model/history.ts";
import type { Register } from "../model/register.ts";
import { withPlainLetters } from "../model/wording.ts";
import type { Asked } from "../rules/asking.ts";
import { unseenItems } from "../rules/questions.ts";
import type { Deck } from "./cards.ts";
import { type BlankForm, recommendingLines } from "./cards_controls.ts";

export interface Typing {
  /** Whether `all` covers every question. */
  takesAll: boolean;
  /** The systems that can be answered by name: each name, by its position. */
  named: Map<number, string>;
}

/** `all` and names reach only items that the owner must have seen, and numbers reach any. */
export function typingFor(asked: Asked[], standing: Standing, { systems }: Register): Typing {
  const unseen = new Set(unseenItems(standing));
  if (asked.some(({ rows }) => rows.some(({ n }) => unseen.has(n)))) return numbersOnly();
  const names = asked.map(({ position }) => [position, systems[position].name] as const);
  return { takesAll: true, named: new Map(names.filter(([, name]) => isPlainName(name))) };
}

export function numbersOnly(): Typing {
  return { takesAll: false, named: new Map() };
}

/** True for a name that can stand at the start of a line, and be taken for nothing else. */
function isPlainName(name: string): boolean {
  const words = `(?:${[...OPTION_WORDS, "recommended"].join("|")})`;
  const isOwnWord = new RegExp(`^(?:all|${words})$|(?:\\d|-)\\W*${words}`, "i").test(name);
  const form = withPlainLetters(name);
  const isLikeNumber = /^(?:items?|no\.|q)? ?\d+(?![a-z\d])/i.test(form);
  return /^[a-z\d][a-z\d .&'\u2019+/()-]*$/i.test(form) && !isOwnWord && !isLikeNumber;
}

/** The sample comes early in its sentence, so that no wrapping of lines leaves it alone on one. */
export function howToTakeAll(deck: Deck, { takesAll }: Typing): string {
  const [line, ...more] = takesAll ? ["all: recommended"] : recommendingLines(deck);
  if (more.length === 0) return `Reply with "${line}" to take every recommendation.`;
  return 'To take every recommendation, write "recommended" for each item.';
}

export function howToChoose({ named }: Typing): string {
  const what = named.size > 0 ? "the system's name" : "each item's number";
  return `In your reply, write ${what}, a colon and the word beside your choice. ` +
    "To decide later, write nothing.";
}

export function blankForms(asked: Asked[], { named }: Typing): BlankForm[] {
  const blanksOf = (systems: Asked[]): string[] =>
    systems.flatMap(({ rows }) => rows.map(({ n }) => n)).sort((a, b) => a - b)
      .map((n) => `${n}: ___`);
  const byItem = {
    how: "Item by item, put one word in each blank that you have decided.",
    blanks: blanksOf(asked),
    isStacked: false,
  };
  if (named.size === 0) return [byItem];
  const bySystem = {
    how: "Copy these lines, and put the word for your choice in each blank that you have decided.",
    blanks: asked.map((system) => {
      const name = named.get(system.position);
      return name ? `${name}: ___` : blanksOf([system]).join(" ");
    }),
    isStacked: true,
  };
  return [bySystem, byItem];
}
