/** Copes with what a mail does to a line of answers, and tells a failed answer from other text. */
import type { Sender } from "../../lib/mail.ts";
import { foldName } from "../../lib/names.ts";
import {
  matchAt,
  NAMED_ANSWER,
  NUMBERS,
  ONLY_NUMBERS,
  readNamedAnswer,
  type SystemNames,
  WORD,
} from "./reply_lines.ts";

/** The name in a line such as "Twillio: transfer", which would be an answer if the name were known. */
export function unknownNameIn(line: string): string | undefined {
  const [whole = "", name, word] = matchAt(NAMED_ANSWER, line, 0) ?? [];
  const isWholeLine = /^[ .,;!]*$/.test(line.slice(whole.length));
  return word && isWholeLine && !/\b\d+\b/.test(name) ? name.replace(/^[- ]+/, "") : undefined;
}

const WORD_AFTER_NUMBER = new RegExp(`\\d ?[:=] ?_*${WORD}\\b`, "i");
const NUMBER_THEN_WORD = new RegExp(`^[-(_~ ]*${NUMBERS} ?[.)-]? ?_*${WORD}\\b(.{0,2})`, "i");

/** Whether a line that cannot be read was meant as an answer. "3 Grant Street" was not. */
export function looksLikeAnswer(line: string, systems: SystemNames): boolean {
  if (WORD_AFTER_NUMBER.test(line)) return true;
  if (readNamedAnswer(line.replace(/^[- ]+/, ""), 0, systems)) return true;
  const following = NUMBER_THEN_WORD.exec(line)?.[1];
  return following !== undefined && !/^ \p{Lu}/u.test(following);
}

/**
 * Whether a line opens with an item's number or a system's name, and says something about it. A
 * signature's "Website: linden.example", "Website | Book now" or "Phone 0161 496 0000" does not.
 */
export function pointsAtItem(
  line: string,
  items: Map<number, unknown>,
  systems: SystemNames,
): boolean {
  const n = /^[- ]*(?:item |#)?(\d{1,9})(?: ?[:=] ?| - )[a-z]/i.exec(line)?.[1];
  if (n !== undefined) return items.has(Number(n));
  if (/[@|]|\w\.[a-z]{2}|\d{3}/i.test(line.replace(/^[^:]*\([^)]*\)/, ""))) return false;
  const words = line.slice(0, 200).replace(/^[- ]+/, "").split(" ", 9);
  return words.slice(1).some((_, last) =>
    systems().has(foldName(words.slice(0, last + 1).join(" ").replace(/[:,]$/, "")))
  );
}

/** Whether a line is one of the sheet's blanks with something written into it. */
export function isFilledBlank(line: string, systems: SystemNames): boolean {
  const [, label] = /^[- ]*(.{1,200}?):[ _]*[^ _]/.exec(line) ?? [];
  return label !== undefined && (ONLY_NUMBERS.test(label) || systems().has(foldName(label)));
}

/** The sheet ends with this sentence, so it comes back when an owner copies the sheet's last lines. */
export function withoutSheetFooter(lines: string[]): string[] {
  return lines.map((line) => line.replace(/(?:^| )This is sheet [0-9a-f]{16}\.?\s*$/, ""));
}

const WRAPPED_WORD = new RegExp(`^${WORD}(?=[ ,;.]*(\\d|$))`, "i");

/** Mail programs wrap a long reply anywhere, even between a number and its word. */
export function unwrap(lines: string[], owner: Sender): string[] {
  const joined: string[] = [];
  const signature = foldName(owner.name.split(" ")[0]); // The owner may be called Grant.
  let endsOpen = false;
  for (const written of lines) {
    const line = written.trim();
    const carriesOn: boolean = endsOpen && WRAPPED_WORD.test(line) && foldName(line) !== signature;
    if (carriesOn) joined[joined.length - 1] += ` ${line}`;
    else joined.push(line);
    endsOpen = (carriesOn || /^[-*\u2022 ]*\d/.test(line)) && /\d ?[:.)=-]?$/.test(line.slice(-3));
  }
  return joined;
}

const GREETING =
  /^(?:(?:hi|hello|hey|dear|(?:good )?(?:morning|afternoon|evening)|thanks|thank you)(?: (?!(?:items?|all)\b)\p{L}+)?[,.!:-]* |ok(?:ay)?[,.!:-]* )?(?:(?:(?:here are )?(?:my|our|the) )?(?:answers?|decisions?|choices?|reply)(?: are| is)?: |here you (?:go|are)[,.!:] )?/iu;

const THANKS =
  /^(?:many thanks|thanks|thank you|cheers|(?:kind |best )?regards|best|\u{1f44d}|\u{1f642}|:\))?[ ,.!-]*/iu;

/** After `name`, the owner's own name is a signature only where a mark sets it apart. */
const LAST_WORDS = new RegExp(
  `[\\d:-]\\W*(?!name \\p{L})${WORD}\\b(?:[,.!]| -)? (\\D+)$`,
  "iu",
);

/**
 * On a phone, the greeting and the owner's name often share the line with the answers. They are cut
 * off, and a person is shown them like any other line.
 */
export function cutAround(line: string, owner: Sender): { middle: string; cut: string[] } {
  const greeting = GREETING.exec(line)?.[0] ?? "";
  const rest = line.slice(greeting.length);
  const last = LAST_WORDS.exec(rest.slice(-100))?.[1] ?? "";
  const names = ["", owner.name, owner.name.split(" ")[0]].map(foldName);
  const isSigned = names.includes(foldName(last.replace(THANKS, "").replace(/[.!]$/, "")));
  const ending = isSigned ? last : "";
  const middle = rest.slice(0, rest.length - ending.length);
  return { middle, cut: [greeting.trim(), ending].filter(Boolean) };
}
