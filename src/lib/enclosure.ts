/** What a page carries inside it for verify.html: data that a browser neither shows nor runs. */
import type { Stamp } from "./chain.ts";
import { VERSION } from "./release.ts";

export const ENCLOSURE_ID = "handover-kit-record";
export const ENCLOSURE_VERSION = 1;

/**
 * A line of a history, exactly as it was written. A line that holds a private note must not travel,
 * so its entry stands in for it, without the note. Such an entry does not fit its hash.
 */
export type CarriedLine = string | Stamp;

/** A pilot's page holds its record. A plan or a binder is passed around, so its footer only names one. */
export type Enclosed =
  | { page: "terms"; lines: CarriedLine[] }
  | { page: "report"; lines: CarriedLine[]; score: number }
  | { page: "plan" | "binder" };

/** Only the `release` that made a page words it exactly as it stands. */
export type Enclosure = Enclosed & { version: number; release: string; checksum?: string };

/** Puts the enclosure at the end of a page. One that cannot be made again from a record gets a checksum. */
export function withEnclosure(html: string, enclosed: Enclosed): string {
  const end = html.lastIndexOf("</body>");
  const pageWith = (json: string): string => {
    const element = `<script type="application/json" id="${ENCLOSURE_ID}">${json}</script>\n`;
    return html.slice(0, end) + element + html.slice(end);
  };
  const checksum = "lines" in enclosed ? undefined : checksumOfPage(pageWith(""));
  const enclosure: Enclosure = {
    version: ENCLOSURE_VERSION,
    release: VERSION,
    ...enclosed,
    checksum,
  };
  // Without a "<", no text can end the element early.
  return pageWith(JSON.stringify(enclosure).replaceAll("<", "\\u003c"));
}

/** What a browser writes in its own way when it has parsed a page. */
const REWRITTEN = /<!doctype html>|<meta charset="utf-8">|<\/\w+>|&#?\w+;|[\s&<>"'/]/g;

/** FNV-1a over a page whose enclosure is empty. It shows an edit, but anyone can work it out again. */
export function checksumOfPage(html: string): string {
  const kept = html.replace(REWRITTEN, "").toWellFormed();
  let sum = 0x811c9dc5;
  for (let at = 0; at < kept.length; at++) sum = Math.imul(sum ^ kept.charCodeAt(at), 0x01000193);
  return (sum >>> 0).toString(16);
}
