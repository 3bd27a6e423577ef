/** Takes valid JSON apart as text, so that one value can change and every other byte stays. */
import { endOfJsonText } from "../../lib/json.ts";

/** One member of an object or a list, as it is written. */
export interface JsonMember {
  /** The white space before it. */
  lead: string;
  /** Its key in quotes, with the colon and the space around that. In a list it is empty. */
  key: string;
  value: string;
}

/** An object or a list, as it is written. */
export interface JsonParts {
  /** Everything up to and including the opening bracket. */
  opening: string;
  members: JsonMember[];
  /** Everything after the last value. */
  closing: string;
}

export function splitJson(text: string): JsonParts {
  const first = text.search(/[[{]/) + 1;
  const members: JsonMember[] = [];
  let start = first;
  let colon = -1;
  let depth = 0;
  for (let at = first; depth >= 0; at++) {
    const mark = text[at];
    if (mark === '"') at = endOfJsonText(text, at);
    else if (mark === "{" || mark === "[") depth++;
    else if (mark === "}" || mark === "]") depth--;
    else if (mark === ":" && depth === 0) colon = at - start;
    if (mark === "," && depth === 0) {
      members.push(jsonMemberOf(text.slice(start, at), colon));
      start = at + 1;
    } else if (depth < 0) {
      const last = text.slice(start, at).trimEnd();
      if (last) members.push(jsonMemberOf(last, colon));
      start += last.length;
    }
  }
  return { opening: text.slice(0, first), members, closing: text.slice(start) };
}

/** `colon` is where the key ends, or -1 in a list. */
function jsonMemberOf(text: string, colon: number): JsonMember {
  const lead = text.slice(0, text.length - text.trimStart().length);
  const value = text.slice(colon + 1).trimStart();
  return { lead, key: text.slice(lead.length, text.length - value.length), value };
}

export function joinJson({ opening, members, closing }: JsonParts): string {
  const inside = members.map(({ lead, key, value }) => lead + key + value).join(",");
  return opening + inside + closing;
}

/** The key of an object's member, without its quotes and escapes. */
export function keyOfMember({ key }: JsonMember): string {
  return JSON.parse(key.slice(0, key.lastIndexOf(":")));
}

/** Adds a last member, indented like the one before it. */
export function appendMember({ members }: JsonParts, key: string | undefined, value: string): void {
  const last = members.at(-1);
  const lead = last ? last.lead || " " : "";
  members.push({ lead, key: key === undefined ? "" : `${JSON.stringify(key)}: `, value });
}

/** Keeps the members that pass the test. Whichever comes first is indented as the first was. */
export function keepMembers(parts: JsonParts, test: (member: JsonMember) => boolean): void {
  const lead = parts.members[0]?.lead;
  parts.members = parts.members.filter(test);
  if (parts.members.length > 0) parts.members[0] = { ...parts.members[0], lead };
}
