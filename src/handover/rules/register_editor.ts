/** Edits the text of a register. Its layout, its keys' order and spelling, and all else stay as they are. */
import { isBlank } from "../../lib/blanks.ts";
import { canonicalJson } from "../../lib/hashes.ts";
import { isObject } from "../../lib/json.ts";
import { foldKey } from "../../lib/names.ts";
import {
  appendMember,
  joinJson,
  type JsonMember,
  type JsonParts,
  keepMembers,
  keyOfMember,
  splitJson,
} from "../model/json_text.ts";
import type { Change } from "../model/progress.ts";
import { positionOf, type Register } from "../model/register.ts";

function placeOfKey({ members }: JsonParts, key: string): number {
  return members.findIndex((member) => foldKey(keyOfMember(member)) === key);
}

function isSameJson(a: string | undefined, b: string | undefined): boolean {
  if (a === undefined || b === undefined) return a === b;
  return canonicalJson(JSON.parse(a)) === canonicalJson(JSON.parse(b));
}

/** A value as the text of a list. One text alone is a list of one, and a placeholder is none. */
function asListText(value = "null"): string {
  const parsed: unknown = JSON.parse(value);
  if (Array.isArray(parsed)) return value;
  return typeof parsed === "string" && !isBlank(parsed) ? `[${value}]` : "[]";
}

/** Collects the changes to one register. A path is a system's key, or a key and one inside it. */
export class RegisterEditor {
  /** Every change so far, in order. */
  readonly changes: Change[] = [];
  private readonly top: JsonParts;
  private readonly systems: JsonParts;

  /** `listed` is what the text was read as. */
  constructor(text: string, private readonly listed: Register) {
    this.top = splitJson(text);
    this.systems = splitJson(this.top.members[placeOfKey(this.top, "systems")].value);
  }

  text(): string {
    this.top.members[placeOfKey(this.top, "systems")].value = joinJson(this.systems);
    return joinJson(this.top);
  }

  /** The value as it stands, or undefined when there is none. */
  get(system: string, path: string[]): unknown {
    const found = this.find(system, path);
    return found && JSON.parse(found.value);
  }

  set(system: string, path: string[], value: unknown): void {
    const parent = path.slice(0, -1);
    if (parent.length > 0 && !isObject(this.get(system, parent))) this.put(system, parent, "{}");
    this.put(system, path, JSON.stringify(value));
  }

  remove(system: string, path: string[]): void {
    this.put(system, path, undefined);
  }

  /** Takes from a list the texts that `drop` picks, and then adds those of `add`. */
  editList(
    system: string,
    key: string,
    { drop, add = [] }: { drop?(text: string): boolean; add?: string[] },
  ): void {
    const list = splitJson(asListText(this.find(system, [key])?.value));
    keepMembers(list, ({ value }) => !drop?.(JSON.parse(value)));
    for (const text of add) appendMember(list, undefined, JSON.stringify(text));
    this.put(system, [key], list.members.length > 0 ? joinJson(list) : "[]");
  }

  /** Takes a change back. It is false when something else has been written there since. */
  takeBack({ system, path, before, after }: Change): boolean {
    if (positionOf(system, this.listed) === undefined) return false;
    const now = this.find(system, path)?.value;
    if (isSameJson(now, before?.value)) return true;
    if (isSameJson(now, after)) return this.put(system, path, before?.value, before);
    // An object that was made to hold one key may have gained others, which stay.
    if (after === "{}") return true;
    if (!after?.startsWith("[")) return false;
    const earlier: string[] = JSON.parse(asListText(before?.value));
    const written: string[] = JSON.parse(after);
    const kept: string[] = JSON.parse(asListText(now));
    this.editList(system, path[0], {
      drop: (text) => written.includes(text) && !earlier.includes(text),
      add: earlier.filter((text) => !written.includes(text) && !kept.includes(text)),
    });
    return true;
  }

  /** The system's own member, and then the members that the path leads through, each with its object. */
  private trail(system: string, path: string[]): { object: JsonParts; at: number }[] {
    const trail = [{ object: this.systems, at: positionOf(system, this.listed) ?? -1 }];
    for (const key of path) {
      const { object, at } = trail[trail.length - 1];
      const holder = object.members[at]?.value;
      if (!holder?.startsWith("{")) return [];
      const inner = splitJson(holder);
      trail.push({ object: inner, at: placeOfKey(inner, key) });
    }
    return trail;
  }

  private find(system: string, path: string[]): JsonMember | undefined {
    const last = this.trail(system, path).at(-1);
    return last?.object.members[last.at];
  }

  /** Writes or removes one value. `earlier` says how and where a removed key was written. */
  private put(system: string, path: string[], after?: string, earlier?: Change["before"]): boolean {
    const trail = this.trail(system, path);
    const last = trail.pop();
    if (!last) return false;
    const { object, at } = last;
    const member = object.members[at];
    if (isSameJson(member?.value, after)) return true;
    this.changes.push({ system, path, before: member && { ...member, at }, after });
    if (after === undefined) keepMembers(object, (other) => other !== member);
    else if (member) member.value = after;
    else if (earlier) object.members.splice(earlier.at, 0, earlier);
    else appendMember(object, path.at(-1), after);
    let inner = object;
    for (const outer of trail.toReversed()) {
      outer.object.members[outer.at].value = joinJson(inner);
      inner = outer.object;
    }
    return true;
  }
}
