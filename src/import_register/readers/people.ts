/** Reads names, and tells apart people who have one first name, by what a file says of each. */
import { foldName } from "../../lib/names.ts";
import type { Party } from "../model/sides.ts";

const FILLER_WORDS =
  /^(?:the|and|ltd|limited|llc|llp|inc|plc|gmbh|pty|corp|co|bv|sarl|mrs?|ms|dr)$/;

export function wordsOfName(name: string): string[] {
  return name.split(/[\s,.&+_-]+/).map(foldName).filter((word) => word && !FILLER_WORDS.test(word));
}

/** Words that show a phrase to be more than one person's name. */
const JOINING_WORD = /^(?:or|and|at|in|on|of|for|from|via|to|the|then|with|team|support)$/i;

/** "Tom Reece (Fernhill)" and "Tom Reece at Fernhill" are a person and what is said of them. */
export function splitPerson(text: string): { person: string; asides: string[] } {
  const [person, ...asides] = text.split(/[(),<>]| (?:at|from|of|@|[\u2013\u2014-]) /)
    .map((part) => part.trim());
  return { person, asides: asides.filter(Boolean) };
}

/** The folded words of a first name with a surname. "Tom Reece" is one, and "Tom first" is not. */
export function fullNameIn(person: string): string[] | undefined {
  const words = person.split(" ");
  if (words.length < 2 || words.length > 4 || /['\u2019]s /.test(person)) return undefined;
  const isName = (word: string): boolean =>
    /^[\p{L}\p{M}.'\u2019-]+$/u.test(word) && !JOINING_WORD.test(word);
  const isCapital = (word: string): boolean => word[0] !== word[0].toLowerCase();
  if (!words.every(isName)) return undefined;
  if (isCapital(words[0]) && !isCapital(words[words.length - 1])) return undefined;
  const folded = wordsOfName(person);
  return folded.length > 1 ? folded : undefined;
}

/** The people whom one file names in full, and the sides that it ties each of them to. */
export class NamedPeople {
  /** By first name, and then by whole name. Both are folded. */
  private readonly byFirstName = new Map<string, Map<string, Set<Party>>>();

  note(name: string[], side?: Party): void {
    const namesakes = this.byFirstName.get(name[0]) ?? new Map<string, Set<Party>>();
    const sides = namesakes.get(name.join("")) ?? new Set<Party>();
    if (side) sides.add(side);
    namesakes.set(name.join(""), sides);
    this.byFirstName.set(name[0], namesakes);
  }

  /** Undefined for a person who is tied to neither side, or to both. */
  sideOf(name: string[]): Party | undefined {
    const sides = [...this.byFirstName.get(name[0])?.get(name.join("")) ?? []];
    return sides.length === 1 ? sides[0] : undefined;
  }

  hasPerson(side: Party, firstName: string): boolean {
    const namesakes = this.byFirstName.get(firstName)?.values() ?? [];
    return [...namesakes].some((sides) => sides.has(side));
  }
}
