/** Builds HTML in which users' text stays text. */
import { CONTROLS } from "./text.ts";

/** Text that is HTML already. Only `markup` makes it from users' text. */
export class Markup {
  constructor(readonly source: string) {}
}

export type Insert = string | number | Markup | Insert[];

function escapeHtml(text: string): string {
  // Shortcut: most text has no mark that needs care.
  if (!/[^ !#-%(-;=?-~]/.test(text)) return text;
  return text.replace(CONTROLS, (run) => run.replace(/[^\n\t]/g, ""))
    .replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);
}

function sourceOf(insert: Insert): string {
  if (insert instanceof Markup) return insert.source;
  return Array.isArray(insert) ? insert.map(sourceOf).join("") : escapeHtml(String(insert));
}

/** A template whose inserts are escaped, unless they are markup themselves. */
export function markup(parts: TemplateStringsArray, ...inserts: Insert[]): Markup {
  let source = parts[0];
  for (let at = 0; at < inserts.length; at++) source += sourceOf(inserts[at]) + parts[at + 1];
  return new Markup(source);
}
