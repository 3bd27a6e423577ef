/**
 * Tells the client from the provider. Reading someone as the client closes a gap, and reading
 * them as the provider opens one. So the rules for the client are strict, and the others generous.
 */
import { PUBLIC_MAIL, registeredLabel } from "../../lib/domains.ts";
import { foldName, mailboxesOf } from "../../lib/names.ts";
import { Unreadable } from "../../lib/values.ts";
import { addressIn, DOMAIN, splitAddress } from "../model/addresses.ts";
import type { Report } from "../model/report.ts";
import { quoted } from "../model/secrets.ts";
import { type Names, type Party, wholeNames } from "../model/sides.ts";
import { fullNameIn, NamedPeople, splitPerson, wordsOfName } from "./people.ts";

/** "Maren's phone" is Maren's. "Maren's nephew" and "Maren's old phone" are not. */
const BELONGING = new RegExp(
  "^(.+?)(?:['\u2019]s?)? (?:(?:own|work|business|company|office|credit|debit|bank) )*" +
    "(?:i?phone|mobile|cell|ipad|tablet|laptop|authenticator(?: app)?|yubikey|keys?|account|login|" +
    "e?-?mail|mailbox|inbox|card|visa|amex|mastercard|paypal)$",
  "i",
);

/** Mailboxes that name a job, which either side may have, and not a person. */
const ROLE_MAILBOX =
  /^(?:admin|info|hello|office|accounts?|billing|finance|support|team|it|ops|sales|owner|clients?|automations?)$/;

/** Who wrote the sheet is not known, so these could be either side. */
const SPEAKER = /^(?:me|us|we|i|you|them|they|mine|ours|yours|theirs|(?:my|our|your|their)\b.*)$/i;

/** The same with more words, as in "us (rebilled)", "we pay" and "paid by us", but not "US Bank". */
function speaksOfSpeaker(text: string): boolean {
  const rest = /^(?:me|us|we|i|you|them|they|mine|ours|yours|theirs)\b(.*)/is.exec(text)?.[1] ?? "";
  return /^(?:\.$|\s*[^\w\s.@'\u2019-]|\s+[a-z-]|['\u2019](?:re|ll|ve|m)\b)/.test(rest) ||
    /^[ .-]+(?:pay|paid|re-?bill|re-?charg)/i.test(rest) ||
    /\b(?:by|via|to|through|with|on) (?:us|me|you|them|our|my)(?![\w@.-]| [A-Z])/.test(text) ||
    /\((?:[Uu]s|[Mm]e|[Oo]urs)\)/.test(text);
}

/** "Fernhill Bakery Ltd" is also "fernhill" and "fernhillbakery", but never just "bakery". */
export function shortNames(name: string): string[] {
  const words = wordsOfName(name).slice(0, 12);
  return words.map((_, last) => words.slice(0, last + 1).join(""));
}

type NamesBySide = Record<Party, Set<string>>;

/** What each side may be called for short, in folded words. */
function nicknamesOf({ client, provider, owner }: Names): NamesBySide {
  const surname = wordsOfName(owner).slice(-1);
  return {
    client: new Set([...shortNames(client), ...shortNames(owner), ...surname, "client"]),
    provider: new Set([...shortNames(provider), ...wordsOfName(provider), "provider", "agency"]),
  };
}

/** The labels that each side may have registered as a domain. */
function domainLabelsOf(names: Names): NamesBySide {
  const { client, provider, owner, ownerEmail, providerEmail } = names;
  const domain = splitAddress(providerEmail)?.domain;
  // The provider may write from a seat in the client's domain.
  const isOwn = domain !== undefined && domain !== splitAddress(ownerEmail)?.domain;
  const fromEmail = isOwn ? [wordsOfName(registeredLabel(domain)).join("")] : [];
  return {
    client: new Set([...shortNames(client), ...shortNames(owner).slice(1)]),
    provider: new Set([...shortNames(provider), ...fromEmail]),
  };
}

/** Knows the two sides by every name that one file may call them. */
export class Parties {
  /** People who have a mailbox at the provider's domain in this file, or whom the register lists. */
  private readonly providerPeople = new Set<string>();
  private readonly people = new NamedPeople();

  private constructor(
    private readonly names: Names,
    readonly whole: Map<string, Party>,
    private readonly short: NamesBySide,
    private readonly domains: NamesBySide,
    private readonly readAs: Report["readAs"],
  ) {}

  /** Every name that has to be interpreted is noted in `readAs`. */
  static named(names: Names, readAs: Report["readAs"]): Parties {
    const parties = new Parties(
      names,
      wholeNames(names),
      nicknamesOf(names),
      domainLabelsOf(names),
      readAs,
    );
    parties.learnFrom(names.providerEmail);
    for (const person of names.providerPeople) {
      for (const name of shortNames(person)) parties.providerPeople.add(name);
    }
    return parties;
  }

  /** After "sam@tidewater.example", a bare "Sam" must not pass for one of the client's people. */
  learnFrom(text: string): void {
    const address = splitAddress(text);
    if (!address || this.sidesOfAddress(address.mailbox, address.domain).join() !== "provider") {
      return;
    }
    for (const name of shortNames(address.mailbox)) {
      // A digit within a word shows a product, as in "n8n@".
      const isPerson = !ROLE_MAILBOX.test(name) && !/\d[a-z]/.test(name);
      if (isPerson && !this.domains.client.has(name)) this.providerPeople.add(name);
    }
  }

  /**
   * Notes whose person a full name is. Its own cell may say, as "Tom Reece (Fernhill)" does. So may
   * the `login` of an account that the person holds, if that mailbox has their name.
   */
  learnPerson(text: string, login: string): void {
    const { person, asides } = splitPerson(text);
    const name = fullNameIn(person);
    if (!name) return;
    const address = splitAddress(login);
    const isTheirs = address && mailboxesOf(name).includes(wordsOfName(address.mailbox).join(""));
    const sides = isTheirs ? this.sidesOfDomain(address.domain) : [];
    this.people.note(name, this.employerIn(asides) ?? (sides.length === 1 ? sides[0] : undefined));
  }

  /** The provider's people whom a text names, as "Ask Priya to pause it" does. */
  providersPeopleIn(text: string): string[] {
    const words = text.split(/['\u2019]s\b|[\s,;:.()/]+/).filter(Boolean);
    const isName = (word: string = ""): boolean => word.charAt(0) !== word.charAt(0).toLowerCase();
    return words.flatMap((word, at) => {
      if (!isName(word) || this.short.provider.has(foldName(word))) return [];
      const fullName = `${word} ${words[at + 1]}`;
      if (isName(words[at + 1]) && this.isProvidersName(wordsOfName(fullName))) return fullName;
      return this.providerPeople.has(foldName(word)) ? word : [];
    });
  }

  /** "client", "provider", or the text itself for anyone else. */
  read(text: string): string | Unreadable {
    const whole = this.whole.get(foldName(text));
    if (whole) return whole;
    if (text.length > 200) return new Unreadable("is too long to be a name");
    if (text.includes("?")) return new Unreadable("has a question mark");
    const sides = this.sidesOf(text);
    if (sides.length > 1 || SPEAKER.test(text) || (sides.length === 0 && speaksOfSpeaker(text))) {
      return new Unreadable('could be the client or the provider; write "client" or "provider"');
    }
    const [side] = sides;
    const domain = splitAddress(text)?.domain;
    if (side || !mayBeCode(text)) this.readAs[side ?? "other"].add(domain ? `@${domain}` : text);
    return side ?? text;
  }

  /** Whose a mailbox at this domain is: "client", "provider" or "someone at DOMAIN". */
  holderAt(domain: string): string | undefined {
    const holder = this.read(`@${domain}`);
    return typeof holder === "string" ? holder.replace(/^@/, "someone at ") : undefined;
  }

  /** Whose login a connection is, where its name has a mail address or the provider's name. */
  holderNamedIn(name: string): string | undefined {
    const domain = addressIn(name)?.split("@")[1];
    if (domain) return this.holderAt(domain);
    return this.mentionsProvider(name) ? "provider" : undefined;
  }

  /** True for a person to turn to who is the provider's. A first name with a surname may not be. */
  isProvidersPerson(text: string): boolean {
    const { person, asides } = splitPerson(text);
    const employer = this.employerIn(asides);
    if (employer) return employer === "provider";
    // A role may stand first, as in "Account manager (Priya)".
    if (asides.some((aside) => this.isProvidersName(wordsOfName(aside)))) return true;
    const name = fullNameIn(person);
    if (!name) return this.mentionsProvider(person);
    return this.isProvidersName(name) ||
      name.some((word) => this.domains.provider.has(word) && !this.short.client.has(word));
  }

  /**
   * `handover.ts` doubts a contact who has the first name of one of the provider's people, unless it
   * knows their surname. If this file shows that the contact is the client's, the name says so.
   */
  asContact(text: string): string {
    const name = fullNameIn(text);
    const isNamesake = name && this.people.sideOf(name) === "client" &&
      this.providerPeople.has(name[0]) && !this.people.hasPerson("provider", name[0]);
    return isNamesake ? `${text} (${this.names.client})` : text;
  }

  /** A warning for a party that was read one way, though its first name may mean another. */
  doubtAbout(text: string): string | undefined {
    if (this.providerPeople.size === 0 || this.whole.has(foldName(text))) return undefined;
    const { client, provider } = this.names;
    const address = splitAddress(text);
    if (address) {
      const [first] = wordsOfName(address.mailbox);
      const mayBeSeat = this.sidesOf(text).join() === "client" && !this.short.client.has(first) &&
        this.providerPeople.has(wordsOfName(address.mailbox).join("")) &&
        !this.people.hasPerson("client", first);
      if (!mayBeSeat) return undefined;
      return "is at the client's domain, so it is read as the client's, but one of the provider's " +
        'people has that name; if it is their login, write "provider"';
    }
    const { person, asides } = splitPerson(BELONGING.exec(text)?.[1] ?? text);
    const [first, ...others] = wordsOfName(person);
    if (!this.providerPeople.has(first) || this.employerIn(asides)) return undefined;
    const remedy = `write "${person} (${provider})" or "${person} (${client})"`;
    if (others.length === 0) {
      if (!this.people.hasPerson("client", first)) return undefined;
      return `both sides have a ${quoted(person)}, and this one is read as the provider; ${remedy}`;
    }
    const name = fullNameIn(person);
    if (!name || this.people.sideOf(name) || this.sidesOf(text).length > 0) return undefined;
    return `${quoted(person)} could be on either side, since one of the provider's ` +
      `addresses has that first name; ${remedy}`;
  }

  /** True when the text names the provider anywhere, as in "ask Tidewater". */
  private mentionsProvider(text: string): boolean {
    return text.replace(/['\u2019]s\b/g, "").split(/[^\p{L}\p{M}\d'\u2019]+/u)
      .map(foldName).filter((word) => !this.short.client.has(word))
      .some((word) => this.domains.provider.has(word) || this.providerPeople.has(word));
  }

  private isProvidersName(name: string[]): boolean {
    return this.providerPeople.has(name.join("")) || this.people.sideOf(name) === "provider";
  }

  /** The one side whose business or domain is named after a person. */
  private employerIn(asides: string[]): Party | undefined {
    const sides = new Set(asides.flatMap((aside) => {
      const domain = splitAddress(aside)?.domain;
      if (domain) return this.sidesOfDomain(domain);
      const short = wordsOfName(aside).join("");
      const isClient = short === "client" || this.domains.client.has(short);
      return sidesThatFit(isClient, this.short.provider.has(short));
    }));
    return sides.size === 1 ? [...sides][0] : undefined;
  }

  private sidesOf(text: string): Party[] {
    const address = splitAddress(text);
    if (address) return this.sidesOfAddress(address.mailbox, address.domain);
    const named = this.sidesOfName(BELONGING.exec(text)?.[1] ?? text);
    if (named.length > 0) return named;
    const domain = text.replace(/^someone at /, "");
    if (DOMAIN.test(domain)) return this.sidesOfDomain(domain.toLowerCase());
    // "Sam (Tidewater)" is the provider. "Fernhill (read only)" is not read as the client.
    const parts = text.split(/[(),]|['\u2019]s | (?:at|from|of|@|-) /);
    const sides = new Set(parts.flatMap((part) => this.sidesOfName(part)));
    return sides.has("provider") && !sides.has("client") ? ["provider"] : [];
  }

  private sidesOfName(name: string): Party[] {
    const short = wordsOfName(name).join("");
    const isProvider = this.short.provider.has(short) || this.isProvidersName(wordsOfName(name));
    return sidesThatFit(this.short.client.has(short), isProvider);
  }

  private sidesOfAddress(mailbox: string, domain: string): Party[] {
    const address = `${mailbox}@${domain}`.toLowerCase();
    if (address === this.names.ownerEmail.toLowerCase()) return ["client"];
    if (address === this.names.providerEmail.toLowerCase()) return ["provider"];
    const sides = this.sidesOfDomain(domain);
    // "tidewater@fernhill.example" is the provider's seat in the client's domain.
    const short = wordsOfName(mailbox).join("");
    const isSeat = sides.includes("client") && this.short.provider.has(short) &&
      !this.short.client.has(short);
    return isSeat ? ["client", "provider"] : sides;
  }

  private sidesOfDomain(domain: string): Party[] {
    const label = wordsOfName(registeredLabel(domain)).join("");
    if (PUBLIC_MAIL.has(label)) return [];
    const fits = (party: Party): boolean =>
      this.domains[party].has(label) || label === foldName(this.names[party]).replace("&", "and");
    const isOwners = domain === splitAddress(this.names.ownerEmail)?.domain;
    return sidesThatFit(isOwners || fits("client"), fits("provider"));
  }
}

function sidesThatFit(client: boolean, provider: boolean): Party[] {
  return [...client ? ["client" as const] : [], ...provider ? ["provider" as const] : []];
}

/** A seed, a backup code or a password typed where a person belongs. */
export function mayBeCode(text: string): boolean {
  return !splitAddress(text) && /[\d/:=!#$%*]|\p{L}{16}|^(?:\p{L}{4} ){3}/u.test(text);
}

/** Splits a list, but not inside a name that `isWhole` knows, such as "Reed, Marsh & Co". */
export function splitList(
  text: string,
  separator: RegExp,
  isWhole: (name: string) => boolean,
): string[] {
  const parts = text.split(separator); // Each item is followed by its separator.
  const items: string[] = [];
  let from = 0;
  while (from < parts.length) {
    const joinedUpTo = (last: number): string => parts.slice(from, last + 1).join("");
    // A whole name may span up to five items, and the longest one counts.
    const ends = [from + 8, from + 6, from + 4, from + 2].filter((last) => last < parts.length);
    const to = ends.find((last) => isWhole(joinedUpTo(last))) ?? from;
    items.push(joinedUpTo(to).trim());
    from = to + 2;
  }
  return items.filter(Boolean);
}
