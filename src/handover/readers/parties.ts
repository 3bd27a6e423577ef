/** Tells the client, the provider and third parties apart by name. */
import { isUnknown } from "../../lib/blanks.ts";
import { PUBLIC_MAIL, registeredLabel } from "../../lib/domains.ts";
import type { Fields, Remarks } from "../../lib/fields.ts";
import { foldName, mailboxesOf } from "../../lib/names.ts";
import { onceForEach } from "../../lib/text.ts";
import {
  CLIENT,
  type Party,
  positionOf,
  PROVIDER,
  type Register,
  UNRECORDED,
} from "../model/register.ts";
import { foldedWords } from "../model/wording.ts";

/** Knows the names of one register's client and provider. */
export interface Parties {
  partyOf(text: string): Party;
  /** The same, but with no warning about a third party whose name is like the provider's. */
  plainPartyOf(text: string): Party;
}

/**
 * Only a whole name counts. A name that fits both sides is a fault, since it would pass the provider
 * off as the client.
 */
export function partiesOf(register: Register, top: Fields, { warnings }: Remarks): Parties {
  const { client, provider, providerEmail, owner } = register;
  const fold = (name: string): string => foldName(name).replace(/\.$/, "");
  const folded = (names: string[]): string[] => names.filter(Boolean).map(fold);
  const clients = folded([CLIENT, "the client", client, owner.name, owner.email]);
  const providers = folded([PROVIDER, "the provider", provider, providerEmail]);
  if (providers.some((name) => clients.includes(name))) {
    top.fault("provider", "shares a name or address with the client or the client owner", "C01");
  }

  const hints = providerHints(register);
  const hintsAtProvider = (text: string): boolean =>
    foldedWords(text).some((word) => hints.includes(word));

  const plainPartyOf = onceForEach((text): Party => {
    const name = fold(text);
    if (providers.includes(name)) return PROVIDER;
    return clients.includes(name) ? CLIENT : text;
  });
  // Each name is judged once, and so is warned of once.
  const partyOf = onceForEach((text): Party => {
    const party = plainPartyOf(text);
    if (party !== PROVIDER && party !== CLIENT && hintsAtProvider(text)) {
      warnings.push(`"${text}" is read as a third party; if it is the provider, write "provider"`);
    }
    return party;
  });
  return { partyOf, plainPartyOf };
}

/** Words that point to the provider, and are no part of the client's names. */
function providerHints({ client, provider, owner }: Register): string[] {
  const shortName = foldedWords(provider).find((word) => word.length > 3) ?? PROVIDER;
  const clientWords = foldedWords(`${client} ${owner.name}`);
  return [PROVIDER, "agency", shortName, foldedWords(provider).join("")]
    .filter((hint) => !clientWords.includes(hint));
}

/** Knows the people that one register names. */
export interface People {
  /** True for words that name the provider or one of its people. */
  isProviders(words: string): boolean;
  /**
   * True for a contact such as "Sam at Quill", or a name that may be that of one of the provider's
   * people. One that names the client too, such as "Sam (Linden)", is the client's.
   */
  isProvidersContact(contact: string): boolean;
  /** True for the name of one of the client's people, or of a system. */
  isKnown(name: string): boolean;
}

/** Mailboxes that any business has, and that so name no person. */
const COMMON_MAILBOX =
  /^(?:admin|accounts|billing|contact|hello|help|info|mail|office|ops|projects|sales|studio|support|team)$/;

function partiesIn({ systems }: Register): Party[] {
  const parties = new Set<Party | undefined>();
  for (const { owner, admins, mailbox, secondFactor, runsAs, contact, billing } of systems) {
    parties.add(owner).add(mailbox).add(secondFactor).add(runsAs).add(contact).add(billing?.payer);
    for (const admin of admins) parties.add(admin);
  }
  return [...parties].filter((party) => party !== undefined);
}

/** Whether these words hold the client's whole name, or the first of its words that is its own. */
function namesClient(words: string[], { client, provider }: Register): boolean {
  const name = foldedWords(client);
  const shortName = name.find((word) => word.length > 3 && !foldedWords(provider).includes(word));
  return name.every((word) => words.includes(word)) || words.includes(shortName ?? "");
}

/**
 * The names of the provider's people that come without a surname, as in "sam@" or "sreed@". A first
 * name is left out if a surname is given for it elsewhere.
 */
function shortNamesAmong(names: string[][]): Set<string> {
  const withSurname = new Set(names.filter(({ length }) => length > 1).map(([first]) => first));
  return new Set(names.map(([first]) => first).filter((first) => !withSurname.has(first)));
}

/** The words of a person's own name in a text such as "Sam Reed (accounts)" or "sam.reed@quill". */
function personIn(text: string): string[] {
  return foldedWords(text.split(/[@(,]| (?:at|from|of|-) /)[0]);
}

function isPerson([first = ""]: string[]): boolean {
  return first.length > 1 && first !== "the" && !COMMON_MAILBOX.test(first);
}

/**
 * The provider's people are those in `provider_people`, in its mail addresses, and in parties such as
 * "Sam at Quill". Where both sides have a Sam, only a surname or the client's name means the client's.
 */
export function peopleIn(register: Register): People {
  const { client, provider, providerEmail, providerPeople, owner, systems } = register;
  const hints = providerHints(register);
  const domain = providerEmail.toLowerCase().split("@")[1];
  const isOwnDomain = domain && !owner.email.toLowerCase().endsWith(domain) &&
    !PUBLIC_MAIL.has(registeredLabel(domain));
  const namesProvider = (text: string): boolean =>
    foldedWords(text).some((word) => hints.includes(word)) ||
    (isOwnDomain ? text.toLowerCase().includes(`@${domain}`) : false);

  const theirs = [providerEmail, ...providerPeople, ...partiesIn(register).filter(namesProvider)]
    .map(personIn).filter(isPerson);
  const theirWords = new Set(theirs.flat());
  const ownWords = foldedWords(owner.name);
  const isTheirName = (word: string): boolean => theirWords.has(word) && !ownWords.includes(word);
  const shortNames = shortNamesAmong(theirs);
  const isTheirShortName = (name: string): boolean => shortNames.has(name) && isTheirName(name);
  const isProvidersContact = onceForEach((contact) => {
    const name = personIn(contact);
    if (contact === CLIENT) return false;
    const seemsTheirs = namesProvider(contact) || (name.length > 0 && name.every(isTheirName)) ||
      (name.length === 2 && mailboxesOf(name).some(isTheirShortName));
    return seemsTheirs && !namesClient(foldedWords(contact), register);
  });

  const { theirContacts = [], contacts = [] } = Object.groupBy(
    new Set(systems.map(({ contact }) => contact)),
    (contact) => isProvidersContact(contact) ? "theirContacts" : "contacts",
  );
  const clients = new Set([client, owner.name, ...contacts].flatMap(foldedWords));
  const clientsPeople = new Set([owner.name, ...contacts].map((one) => personIn(one).join(" ")));
  // A mailbox may be named after a system, and "Zapier can export it" asks nobody.
  const isStaff = (name: string): boolean =>
    positionOf(name, register) === undefined && !foldedWords(client).includes(name);
  const staff = new Set(
    [...theirs, ...theirContacts.map(personIn).filter(isPerson)].map(([first]) => first).filter(
      isStaff,
    ),
  );
  const namesStaff = (words: string[]): boolean =>
    words.some((word, at) => staff.has(word) && !clientsPeople.has(`${word} ${words[at + 1]}`)) &&
    !namesClient(words, register);
  const wholeName = ` ${foldedWords(provider).join(" ")} `;
  return {
    isProviders: (text) => {
      const words = foldedWords(text);
      return namesProvider(text) || namesStaff(words) || ` ${words.join(" ")} `.includes(wholeName);
    },
    isProvidersContact,
    isKnown: (name) =>
      clients.has(foldedWords(name)[0]) || positionOf(name, register) !== undefined,
  };
}

/** Undefined when there is no such party, and `UNRECORDED` when nobody knows who it is. */
export function optionalParty(
  fields: Fields | undefined,
  key: string,
  { partyOf }: Parties,
): Party | undefined {
  if (fields?.exact(key) === undefined) return undefined;
  const name = fields.text(key);
  if (name) return partyOf(name);
  return isUnknown(fields.exact(key)) ? UNRECORDED : undefined;
}

/** A contact, written so that it cannot be taken for one of the provider's people. */
export function asClientsPerson(name: string, { client }: Register): string {
  return `${name} (${client})`;
}
