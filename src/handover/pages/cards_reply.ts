/** Turns picks into a reply and its mail link. These functions run here and in the owner's browser. */
import { oneLine } from "../../lib/text.ts";
import type { Card, Deck, Picks } from "./cards.ts";

/** What the browser needs to know of a deck. It holds none of the register's text but the link. */
export interface DeckRules extends Pick<Deck, "key" | "closed" | "recommends" | "conflicts"> {
  /** A mail link with no body. */
  mailto: string;
  cards: CardRules[];
}

export interface CardRules {
  anchor: string;
  choices: Picks[];
  items: { n: number; words: string[]; standing?: string }[];
}

export function deckRules({ key, closed, recommends, conflicts, mail, cards }: Deck): DeckRules {
  const address = encodeURIComponent(mail.to.toWellFormed()).replace("%40", "@");
  const subject = encodeURIComponent(oneLine(mail.subject).toWellFormed());
  const rulesOf = ({ anchor, choices, items }: Card): CardRules => ({
    anchor,
    choices: choices.map(({ picks }) => picks),
    items: items.map(({ n, options, standing }) => ({
      n,
      words: options.map(({ word }) => word),
      standing,
    })),
  });
  const mailto = `mailto:${address}?subject=${subject}`;
  return { key, closed, recommends, conflicts, mailto, cards: cards.map(rulesOf) };
}

/** What a card's picks say in a reply. To hold an item says nothing, unless it withdraws an answer. */
export function answersOn({ items }: CardRules, picks: Picks, recommends: boolean): Picks {
  const answers: Picks = {};
  for (const { n, words, standing } of items) {
    const word = picks[n];
    if (!word || word === (standing ?? "hold")) continue;
    answers[n] = recommends && !standing && word === words[0] ? "recommended" : word;
  }
  return answers;
}

/** Writes numbers as ranges. A range passes over closed numbers, and over no others. */
function rangesOf(numbers: number[], closed: number[]): string[] {
  const isClosed = new Set(closed);
  const ranges: { first: number; last: number }[] = [];
  for (const n of [...numbers].sort((a, b) => a - b)) {
    const range = ranges[ranges.length - 1];
    let before = n - 1;
    while (isClosed.has(before)) before--;
    if (range?.last === before) range.last = n;
    else ranges.push({ first: n, last: n });
  }
  return ranges.map(({ first, last }) => first === last ? `${first}` : `${first}-${last}`);
}

/** Each line ends with its word, and is too short for a mail program to wrap. */
export function replyLines(answers: Picks, closed: number[]): string[] {
  const maxRangesLength = 45;
  const numbers = Object.keys(answers).map(Number);
  return [...new Set(Object.values(answers))].flatMap((word) => {
    const lines: string[] = [];
    for (const range of rangesOf(numbers.filter((n) => answers[n] === word), closed)) {
      const longer = `${lines[lines.length - 1]}, ${range}`;
      if (lines.length > 0 && longer.length <= maxRangesLength) lines[lines.length - 1] = longer;
      else lines.push(range);
    }
    return lines.map((ranges) => `${ranges}: ${word}`);
  });
}

/** The link that starts a mail with these lines. It is undefined when a mail program might cut it. */
export function mailLinkFor(mailto: string, lines: string[]): string | undefined {
  const maxLinkLength = 2000;
  // Commas and colons may stand as they are in a mail link (RFC 6068), which leaves more room.
  const body = encodeURIComponent(lines.join("\r\n")).replace(/%2C|%3A/g, decodeURIComponent);
  const link = `${mailto}&body=${body}`;
  return link.length < maxLinkLength ? link : undefined;
}

/** What the page's script carries of this module. */
export const REPLY_CODE = [answersOn, rangesOf, replyLines, mailLinkFor];
