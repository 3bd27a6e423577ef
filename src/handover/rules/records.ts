/** The JSON records of an OUT folder, as the history gives them. */
import { isObject, type JsonObject } from "../../lib/json.ts";
import {
  type Code,
  isCheck,
  type Item,
  type Option,
  OPTIONS,
  optionsOf,
  possibleOptions,
} from "../model/gaps.ts";
import { latestOwner, type Standing } from "../model/history.ts";
import { closedInWords, openQuestions, unseenItems } from "./questions.ts";

/** The records that are in a folder, by their names. */
export type FoundRecords = Record<string, JsonObject | undefined>;

/**
 * Each record as the history gives it, in the Python kit's keys and a few of ours. It has the version
 * of the entry that it was made from, and only that version's keys.
 */
export const RECORDS: Record<string, (standing: Standing) => JsonObject | undefined> = {
  "decisions.json": ({ latest, sheet, decider, open, decisions }) =>
    latest && sheet && decider && {
      version: latest.version,
      entry: latest.hash,
      state: latest.state,
      content: sheet.content,
      decided_by: decider.by,
      decided_at: decider.at,
      relayed_by: decider.relayed_by,
      answers: Object.fromEntries(open.map(({ n }) => [n, decisions.get(n)?.answer ?? "hold"])),
      deciders: Object.fromEntries(decisions.entries().map(([n, { decider }]) => [n, decider])),
    },
  "pending.json": pendingRecord,
};

/** `items` lists gaps, so a card is among them while it is an H11, and otherwise under `checks`. */
function pendingRecord(standing: Standing): JsonObject | undefined {
  const { latest, sheet } = standing;
  if (!latest) return undefined;
  const listed = openQuestions(standing).map((item) => {
    const { code, system, kind, detail, n, answer } = item;
    const options = optionsOf(item);
    return { code, system, kind, detail, n, options, ask: `${system}: ${detail}`, answer };
  });
  const { gaps = [], cards } = Object.groupBy(
    listed,
    (item) => isCheck(item) && item.answer !== "failed" ? "cards" : "gaps",
  );
  return {
    version: latest.version,
    entry: latest.hash,
    state: latest.state,
    content: sheet?.content,
    client: latest.client,
    owner: latestOwner(standing),
    former_owners: standing.formerOwners,
    day: sheet?.day,
    exit: sheet?.exit,
    closed: closedInWords(standing),
    unseen: latest.version > 1 ? unseenItems(standing) : undefined,
    items: gaps,
    checks: cards,
  };
}

/** These keys hold wording, which may differ between releases, so no check compares them. */
export const FREE_TEXT = ["detail", "ask", "closed"];

/** Whether two JSON values are the same, apart from their wording. */
export function agrees(expected: unknown, found: unknown): boolean {
  if (expected === found) return true;
  if (Array.isArray(expected)) {
    return Array.isArray(found) && found.length === expected.length &&
      expected.every((item, at) => agrees(item, found[at]));
  }
  if (!isObject(expected) || !isObject(found)) return false;
  for (const key in found) if (!(key in expected) && !FREE_TEXT.includes(key)) return false;
  for (const key in expected) {
    if (!FREE_TEXT.includes(key) && !agrees(expected[key], found[key])) return false;
  }
  return true;
}

/**
 * The items and cards of a `pending.json`, ours or the Python kit's, by their numbers. It is undefined
 * if the record has no such list.
 */
export function listedItems(record: JsonObject): Map<number, ListedItem> | undefined {
  const { items: gaps, checks = [] } = record;
  if (!Array.isArray(gaps) || !Array.isArray(checks)) return undefined;
  const listed = new Map<number, ListedItem>();
  for (const item of gaps.concat(checks)) if (isListedItem(item)) listed.set(item.n, item);
  // An entry that is no item, or that repeats a number, leaves the count short.
  return listed.size === gaps.length + checks.length ? listed : undefined;
}

type ListedItem = Item & { answer?: Option };

function isListedItem(item: unknown): item is ListedItem {
  if (!isObject(item) || !Number.isSafeInteger(item.n) || Number(item.n) <= 0) return false;
  const { system, code, options, answer } = item;
  if (typeof system !== "string" || typeof code !== "string") return false;
  if (!Object.hasOwn(OPTIONS, code)) return false;
  const known = possibleOptions(code as Code).find((possible) => agrees(possible, options));
  if (!known) return false;
  return answer === undefined || answer === "failed" || known.includes(answer as Option);
}

/** JSON with a line for each key, and for each item of a list unless it is too long to read. */
export function recordText(record: JsonObject): string {
  const members = Object.entries(record).filter(([, value]) => value !== undefined)
    .map(([key, value]) => {
      const isForReading = Array.isArray(value) && value.length > 0 && value.length < 1000;
      const text = isForReading
        ? `[\n    ${value.map((item) => JSON.stringify(item)).join(",\n    ")}\n  ]`
        : JSON.stringify(value);
      return `  "${key}": ${text}`;
    });
  return `{\n${members.join(",\n")}\n}\n`;
}
