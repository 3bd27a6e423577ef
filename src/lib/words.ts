/** Puts counts, lists and quoted lines into the words of a sentence. */

/** A number in full. From five digits on it has thousands marks, so that a year has none. */
export function figure(value: number): string {
  return `${value}`.replace(/^-?\d{5,}/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ","));
}

/** "1 step", "2 steps". */
export function counted(count: number, noun: string, plural: string = `${noun}s`): string {
  return `${figure(count)} ${count === 1 ? noun : plural}`;
}

/** "a, b and c". */
export function listInWords(words: readonly (string | number)[], joiner: string = "and"): string {
  if (words.length < 2) return words.join("");
  return `${words.slice(0, -1).join(", ")} ${joiner} ${words.at(-1)}`;
}

/** Names the first few, and counts the rest: "a, b and 7 more". Give `total` if `words` are not all. */
export function fewInWords(
  words: readonly (string | number)[],
  most: number,
  total: number = words.length,
): string {
  const first = words.slice(0, most);
  return listInWords(total > first.length ? [...first, `${total - first.length} more`] : first);
}

/** The parts that apply, with a space between them. */
export function phrase(parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(" ");
}

/** A line in quotation marks. Of a long one, only the part from `from` on is shown. */
export function excerpt(line: string, from: number = 0): string {
  const start = line.length > 160 ? from : 0;
  const shown = line.slice(start, start + 160).trim();
  return `"${start > 0 ? "\u2026" : ""}${shown}${start + 160 < line.length ? "\u2026" : ""}"`;
}
