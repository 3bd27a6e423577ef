/** Checks one plan or binder: that it is as the kit wrote it, and says only what its record does. */
import type { Entry, Standing } from "../../handover/model/history.ts";
import { BINDER_CSS } from "../../handover/pages/binder_style.ts";
import { EXPOSURE_CSS } from "../../handover/pages/exposure_style.ts";
import { PLAN_CSS } from "../../handover/pages/plan_style.ts";
import { standingOf } from "../../handover/rules/standing.ts";
import { fingerprintOf, type Stamp } from "../../lib/chain.ts";
import { paragraph } from "../../lib/document.ts";
import { checksumOfPage } from "../../lib/enclosure.ts";
import { PAGE_CSS } from "../../lib/page_style.ts";
import { listInWords } from "../../lib/words.ts";
import { differs, lacks, matches, type Note, shortList } from "../model/notes.ts";
import type { Holder, KitPage } from "../model/papers.ts";
import { ownedTooSoon, unfoundedClaims } from "./claims.ts";
import { editedPage, restyledPage } from "./page_match.ts";
import { notInRecord } from "./record.ts";

export function compareWithHistory(page: KitPage, { name: holder, chain }: Holder): Note[] {
  const { name } = page;
  const fingerprint = fingerprintOn(page);
  const entry = entryNamedBy(page, chain.entries);
  const edits = findEdits(page);
  if (!fingerprint) {
    return [
      ...edits,
      lacks(`${name} names no record`, "It was made before the first sheet. Ask for a fresh copy."),
    ];
  }
  if (!entry) return [...edits, notInRecord(name, fingerprint, holder, chain)];
  const standing = standingAt(chain.entries, entry.seq);
  const claims = unfoundedClaims(page, standing);
  if (claims.length > 0) {
    const title = paragraph("The record does not bear this out:");
    return [editedPage(page, [title, shortList(claims)])];
  }
  if (isRestyled(page)) return [restyledPage(page)];
  const owned = ownedTooSoon(page, standing, entry.client);
  if (owned.length > 0) {
    const gist = `${name} says that you own ${listInWords(owned)}, and the record does not`;
    edits.push(lacks(gist, "Ask your provider which is right, and for a fresh copy."));
  }
  return edits.length > 0 ? edits : [matches(`What ${name} says in your name is in the record.`)];
}

/** A history does not hold the register, so these pages cannot be made again. A checksum stands in. */
export function findEdits({ name, parsed, enclosure }: KitPage): Note[] {
  const isIntact = "checksum" in enclosure &&
    enclosure.checksum === checksumOfPage(parsed.documentElement.outerHTML);
  const why = "Its words or its styling are not those that the kit wrote. Ask your provider why.";
  return isIntact ? [] : [differs(`${name} was changed after it was made`, why)];
}

/** Whoever edits a page can work its checksum out again, so what could hide words is looked for too. */
function isRestyled({ parsed, enclosure }: KitPage): boolean {
  const style = PAGE_CSS + (enclosure.page === "plan" ? PLAN_CSS : EXPOSURE_CSS + BINDER_CSS);
  const hiders = "[style],[hidden],[popover],[onload],[onerror],h1 *,link,img,iframe,dialog," +
    'noscript,template,object,embed,details,style[media],script:not([type="application/json"])';
  const styles = [...parsed.querySelectorAll("style")].map(({ textContent }) => textContent);
  const hasHeadline = parsed.querySelector("body > header > h1") !== null;
  return styles.join() !== style || !hasHeadline || parsed.querySelector(hiders) !== null;
}

export function entryNamedBy(page: KitPage, entries: Stamp[]): Stamp | undefined {
  const fingerprint = fingerprintOn(page);
  return entries.find((entry) => fingerprintOf(entry) === fingerprint);
}

function fingerprintOn({ parsed }: KitPage): string | undefined {
  return /record: (\w{16})\s*$/.exec(parsed.querySelector("footer")?.textContent ?? "")?.[1];
}

/** The record as its first `seq` entries leave it. */
export function standingAt(entries: Stamp[], seq = entries.length): Standing {
  return standingOf(entries.slice(0, seq) as Entry[]);
}
