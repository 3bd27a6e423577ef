/** Tells text that says something from placeholders, and from words that say "I do not know". */

const PLACEHOLDER = new RegExp(
  "^(?:tb[acd]|t\\.b\\.[acd]|to ?do|to-do|to be (?:added|agreed|confirmed|decided|determined|done)" +
    "|n ?[/.]? ?a|not (?:applicable|known|set|sure|yet)|none(?: yet)?|no(?:body|[ -]?one)?(?: yet)?" +
    "|unknown|null|fixme|x{3,})$|^(?:tb[acd]|todo|fixme) ?[-:,;(\u2013\u2014]|^$",
  "i",
);

export const INVISIBLE =
  /[\u00ad\u061c\u115f\u1160\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f\u2800\u3164\uffa0]|\u034f|[\ufe00-\ufe0f]|\p{Cc}|[\u{e0000}-\u{e01ef}]/gu;

/** What people put around a placeholder, as in "[n/a]" or "TBD?". */
const DRESSING = /[\s?!._*/()[\]<>{}"'\u2010-\u2015\u2026-]/;

/** One plain space between words. Pasted text has no-break spaces, double ones and line breaks. */
export function withPlainSpaces(text: string): string {
  return text.replace(/\s{2,}|[^\S ]/g, " ");
}

/** The same within each line, and with one kind of line break. */
export function withPlainLines(text: string): string {
  return text.replace(/\r\n?|[\u2028\u2029]/g, "\n").replace(/[^\S\n]{2,}|[^\S \n]/g, " ");
}

/** True for text that says nothing: empty, invisible, or a placeholder such as "TBD" or "[n/a]". */
export function isBlank(text: string): boolean {
  // Shortcut: text that starts like this cannot be a placeholder.
  if (/^[a-eg-mo-svwyz\d]/i.test(text)) return false;
  const visible = withPlainSpaces(text).replace(INVISIBLE, "");
  let from = 0;
  let to = visible.length;
  while (from < to && DRESSING.test(visible[from])) from++;
  while (from < to && DRESSING.test(visible[to - 1])) to--;
  return PLACEHOLDER.test(visible.slice(from, to));
}

/** Nobody knows the answer yet. */
export const SAYS_UNSURE = new RegExp(
  "^(?:unsure|unclear|missing|pending|idk|dunno|no idea|(?:don.?t|do not) know|none known" +
    "|no(?:body| one) knows|(?:tb[acd]|todo) [^]*|coming soon|(?:will )?sort (?:it )?(?:out )?later" +
    "|not (?:documented|recorded|written)(?: yet)?)\\W*$",
  "i",
);

/** In an optional field, "none" says that there is no such thing, and "?" that nobody knows. */
export function isUnknown(written: unknown): boolean {
  return typeof written === "string" && isBlank(written) &&
    !/^(|-+|no|none|n\/?a|not applicable)$/i.test(withPlainSpaces(written).trim());
}
