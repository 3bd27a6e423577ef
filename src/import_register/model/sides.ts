/** The two sides of a handover, and their names. */
import { isBlank } from "../../lib/blanks.ts";
import { foldName } from "../../lib/names.ts";
import { wordsIn } from "./vendor_names.ts";

export type Party = "client" | "provider";

export interface Names {
  client: string;
  provider: string;
  owner: string;
  ownerEmail: string;
  providerEmail: string;
  providerPeople: string[];
}

/** The names that stand for each side in a register, where only a whole name counts. */
export function wholeNames(names: Names): Map<string, Party> {
  return new Map([
    [foldName(names.owner), "client"],
    [foldName(names.client), "client"],
    [foldName(names.provider), "provider"],
    ["client", "client"],
    ["provider", "provider"],
  ]);
}

/** What matching needs to know of the two sides. */
export interface Sides {
  /** The words of their names, which say nothing about which system a name means. */
  words: Set<string>;
  /** "client", "provider" or the text itself, for a value of the register that names someone. */
  partyOf(text: string): string | undefined;
  /** True for the start of the client's name, as a statement cuts it short. */
  isClientsPrefix(text: string): boolean;
}

export function sidesOf(names: Names): Sides {
  const whole = wholeNames(names);
  whole.set(foldName(names.ownerEmail), "client");
  whole.set(foldName(names.providerEmail), "provider");
  const clientWords = wordsIn(names.client);
  const client = clientWords.join("");
  // Two letters could stand for too much else, so only longer initials count as the client's name.
  const initials = clientWords.length > 2 ? clientWords.map((word) => word[0]).join("") : "";
  return {
    words: new Set([names.client, names.provider, names.owner, initials].flatMap(wordsIn)),
    partyOf: (text) => isBlank(text) ? undefined : whole.get(foldName(text)) ?? text,
    isClientsPrefix: (text) => client.startsWith(wordsIn(text).join("")),
  };
}

export function partyInWords(party: string): string {
  return party === "client" || party === "provider" ? `the ${party}` : party;
}
