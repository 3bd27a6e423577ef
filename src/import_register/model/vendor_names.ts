/** Finds a vendor in a name, a host, an app's identifier or a payee. */
import { registeredLabel } from "../../lib/domains.ts";
import { foldName } from "../../lib/names.ts";
import { PLAIN_WORDS, VENDOR_TABLE } from "./vendors.ts";

/** One of a vendor's names, such as the product "Gmail" of the vendor "Google Workspace". */
export interface VendorName {
  vendor: string;
  product: string;
  isOrdinaryWord?: boolean;
}

interface VendorIndex {
  /** By a name's words, run together. */
  names: Map<string, VendorName>;
  hosts: Map<string, VendorName>;
}

const MAX_WORDS_IN_NAME = 4;

/** The lower-case words of "Twilio account", "twilioApi" or "TWILIO_AUTH_TOKEN". */
export function wordsIn(name: string): string[] {
  const short = name.slice(0, 200);
  // Shortcut: nearly every name is plain ASCII, which needs no folding.
  if (/^[ -~]*$/.test(short)) {
    const spaced = short.replace(/([a-z](?=[A-Z])|[A-Za-z](?=\d{3}))/g, "$1 ");
    return spaced.toLowerCase().match(/[a-z\d]+/g) ?? [];
  }
  return short.replace(/(?<=\p{Ll})(?=\p{Lu})|(?<=\p{L})(?=\d{3})/gu, " ")
    .split(/[^\p{L}\p{M}\d]+/u).filter(Boolean).map(foldName);
}

function indexVendors(): VendorIndex {
  const index: VendorIndex = { names: new Map(), hosts: new Map() };
  for (const line of VENDOR_TABLE.trim().split("\n")) {
    const [[name], hosts, products = [], spellings = []] = line.split("|")
      .map((cell) => cell.split(",").map((item) => item.trim()).filter(Boolean));
    const vendor = name.replace("?", "");
    const add = (written: string, product: string): void => {
      const key = written.toLowerCase().replace(/[^a-z\d]/g, "");
      index.names.set(key, { vendor, product, isOrdinaryWord: written.endsWith("?") });
    };
    for (const written of [name, ...hosts, ...spellings]) add(written, vendor);
    for (const written of products) add(written, written.replace("?", ""));
    for (const host of hosts) index.hosts.set(host, { vendor, product: vendor });
  }
  return index;
}

let vendorIndex: VendorIndex | undefined;

function knownVendors(): VendorIndex {
  vendorIndex ??= indexVendors();
  return vendorIndex;
}

/** True for a word that adds nothing to a name: "account", a number, or a version such as "v2". */
export function isPlainWord(word: string): boolean {
  return PLAIN_WORDS.has(word) || /^v?\d+$/.test(word);
}

/** The longest vendor's name that starts at word `from`, and the word after it. */
function vendorStartingAt(words: string[], from: number): [VendorName, number] | undefined {
  for (let to = Math.min(words.length, from + MAX_WORDS_IN_NAME); to > from; to--) {
    const found = knownVendors().names.get(words.slice(from, to).join(""));
    if (found) return [found, to];
  }
}

/**
 * The vendor that a name mentions. The name is plain if it says nothing else, as "Twilio account"
 * does and "Birch Law Twilio" does not. `ownWords` are those of the two sides' names.
 */
export function vendorIn(
  name: string,
  ownWords?: Set<string>,
): VendorName & { isPlain: boolean } | undefined {
  // "Personal" alone may mean someone's own account, but this phrase is only a way to sign in.
  const words = wordsIn(name.replace(/personal access token/i, ""));
  for (const from of words.keys()) {
    const [found, to] = vendorStartingAt(words, from) ?? [];
    if (!found) continue;
    const isPlain = [...words.slice(0, from), ...words.slice(to)]
      .every((word) => isPlainWord(word) || ownWords?.has(word));
    if (isPlain || !found.isOrdinaryWord) return { ...found, isPlain };
  }
}

/** A statement puts a reference or a town after the name, so only the start of a payee counts. */
export function vendorOfPayee(payee: string): VendorName | undefined {
  const words = wordsIn(payee);
  const [found, to] = vendorStartingAt(words, 0) ?? [];
  if (!found?.isOrdinaryWord) return found;
  const rest = words.slice(to);
  const isReference = /^(?:\w{1,2} \d|\S*\d)/.test(rest.join(" "));
  const standsAlone = rest.length === 0 || isPlainWord(rest[0]) || isReference;
  return standsAlone ? found : undefined;
}

export function vendorOfHost(host: string): VendorName | undefined {
  const labels = host.split(".");
  return labels.map((_, from) => knownVendors().hosts.get(labels.slice(from).join(".")))
    .find((found) => found !== undefined);
}

/**
 * For "google-sheets", "stripeApi" or "AirtableCLIAPI@3.1.0". An unknown app is named by its words.
 */
export function vendorOfApp(identifier: string): VendorName & { isKnown: boolean } {
  const bare = identifier.replace(/@.*|(?:V\d+)?(?:CLI)?API(?=@|$)/g, "");
  const known = vendorIn(bare);
  if (known) return { vendor: known.vendor, product: known.product, isKnown: true };
  const words = wordsIn(bare).filter((word) => !/^(?:api|oauth2?|trigger|tool|v\d)$/.test(word));
  const name = words.map((word) => word[0].toUpperCase() + word.slice(1)).join(" ");
  return { vendor: name, product: name, isKnown: false };
}

/** Words around a name that leave it the same business or login. */
const AROUND_NAME =
  /^(?:my|www|com|io|net|org|co|uk|ai|inc|ltd|limited|llc|gmbh|software|communications|technologies|annual|yearly|subscription|renewal|account|login|admin|api|key|connection)$/;

/** "RECALLPING.IO" and "RecallPing API" are one service, though no table knows it. */
export function serviceKey(name: string, vendor?: string): string | undefined {
  return wordsIn(vendor ?? name).filter((word) => !AROUND_NAME.test(word)).join("") || undefined;
}

/** The service at a host: "portal.dentalintel.com" has the same key as "DENTALINTEL". */
export function serviceAt(host: string): string | undefined {
  return serviceKey(registeredLabel(host), vendorOfHost(host)?.vendor);
}
