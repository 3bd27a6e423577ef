/** Tells the provider's people from the client's, in contacts and in steps that ask someone. */
import { PUBLIC_MAIL, registeredLabel } from "../../lib/domains.ts";
import { mailboxesOf } from "../../lib/names.ts";
import { onceForEach } from "../../lib/text.ts";
import { CLIENT, type Party, positionOf, type Register } from "../model/register.ts";
import { foldedWords } from "../model/wording.ts";
import { providerHints } from "./parties.ts";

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

/**
 * Whether a text gives the client as someone's employer, as "Sam at Linden" and "sam@linden.example"
 * do. "Sam (looks after Linden)" does not.
 */
function worksForClient(text: string, { client, provider }: Register): boolean {
  // The client's own name may hold a comma or an "of".
  if (text.includes(`(${client})`)) return true;
  const name = foldedWords(client);
  const shortName = name.find((word) => word.length > 3 && !foldedWords(provider).includes(word));
  return text.split(BEFORE_ASIDE).flatMap((part) => part.split("@")).map(foldedWords).some((
    words,
  ) =>
    name.every((word, at) => words[at] === word) ||
    [name.join(""), shortName ?? ""].includes(words[0])
  );
}

/**
 * The names of the provider's people that come without a surname, as in "sam@" or "sreed@". A first
 * name is left out if a surname is given for it elsewhere.
 */
function shortNamesAmong(names: string[][]): Set<string> {
  const withSurname = new Set(names.filter(({ length }) => length > 1).map(([first]) => first));
  return new Set(names.map(([first]) => first).filter((first) => !withSurname.has(first)));
}

const BEFORE_ASIDE = /[(,<]| (?:at|from|of|[-\u2013@]) /;

/** The words of a person's own name in a text such as "Sam Reed (accounts)" or "sam.reed@quill". */
function personIn(text: string): string[] {
  return foldedWords(
    text.replace(/^(?:mrs?|ms|miss|dr)\.? /i, "").split(BEFORE_ASIDE)[0].split("@")[0],
  );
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

  // "Sam (Quill support)" shows whose person Sam is, and "Kim, trained by Quill" does not.
  const namesEmployer = (party: string): boolean =>
    party.split(BEFORE_ASIDE).some((part) => namesProvider(part.trim().replace(/^the | .*/g, "")));
  const theirs = [providerEmail, ...providerPeople, ...partiesIn(register).filter(namesEmployer)]
    .map(personIn).filter(isPerson);
  const theirWords = new Set(theirs.flat());
  const ownWords = foldedWords(owner.name);
  const isTheirName = (word: string): boolean => theirWords.has(word) && !ownWords.includes(word);
  const shortNames = shortNamesAmong(theirs);
  const isTheirShortName = (name: string): boolean => shortNames.has(name) && isTheirName(name);
  const mayBeTheirs = (name: string[]): boolean =>
    (name.length > 0 && name.every(isTheirName)) ||
    (name.length === 2 && mailboxesOf(name).some(isTheirShortName));
  const isProvidersContact = onceForEach((contact) => {
    if (contact === CLIENT) return false;
    // A role may stand first, as in "Account manager (Sam)".
    const names = [personIn(contact), foldedWords(contact.split(/[()]/)[1] ?? "")];
    const seemsTheirs = namesProvider(contact) || names.some(mayBeTheirs);
    return seemsTheirs && !worksForClient(contact, register);
  });

  const { theirContacts = [], contacts = [] } = Object.groupBy(
    new Set(systems.map(({ contact }) => contact)),
    (contact) => isProvidersContact(contact) ? "theirContacts" : "contacts",
  );
  const everyone = [...theirs, ...theirContacts.map(personIn).filter(mayBeTheirs)];
  const clients = new Set([client, owner.name, ...contacts].flatMap(foldedWords));
  const clientsPeople = new Set([owner.name, ...contacts].map((one) => personIn(one).join(" ")));
  // A mailbox may be named after a system, and "Zapier can export it" asks nobody.
  const isStaff = (name: string): boolean =>
    positionOf(name, register) === undefined && !foldedWords(client).includes(name);
  const staff = new Set(everyone.map(([first]) => first).filter(isStaff));
  const namesStaff = (words: string[]): boolean =>
    words.some((word, at) => staff.has(word) && !clientsPeople.has(`${word} ${words[at + 1]}`));
  const wholeName = ` ${foldedWords(provider).join(" ")} `;
  return {
    isProviders: (text) => {
      const words = foldedWords(text);
      return namesProvider(text) || (namesStaff(words) && !worksForClient(text, register)) ||
        ` ${words.join(" ")} `.includes(wholeName);
    },
    isProvidersContact,
    isKnown: (name) =>
      clients.has(foldedWords(name)[0]) || positionOf(name, register) !== undefined,
  };
}

/** A contact, written so that it cannot be taken for one of the provider's people. */
export function asClientsPerson(name: string, { client }: Register): string {
  return `${name} (${client})`;
}
