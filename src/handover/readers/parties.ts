/** Tells the client, the provider and third parties apart by name. */
import { isUnknown } from "../../lib/blanks.ts";
import type { Fields, Remarks } from "../../lib/fields.ts";
import { foldName } from "../../lib/names.ts";
import { onceForEach } from "../../lib/text.ts";
import { CLIENT, type Party, PROVIDER, type Register, UNRECORDED } from "../model/register.ts";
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
export function providerHints({ client, provider, owner }: Register): string[] {
  const shortName = foldedWords(provider).find((word) => word.length > 3) ?? PROVIDER;
  const clientWords = foldedWords(`${client} ${owner.name}`);
  return [PROVIDER, "agency", shortName, foldedWords(provider).join("")]
    .filter((hint) => !clientWords.includes(hint));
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
