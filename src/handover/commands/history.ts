/** The command `history`. */
import { fingerprintOf, stale } from "../../lib/chain.ts";
import type { Call } from "../../lib/cli.ts";
import { showHistory } from "../../lib/history.ts";
import { nextCommand } from "../../lib/next.ts";
import { counted } from "../../lib/words.ts";
import { readRecords } from "../io/folder.ts";
import { type Closing, CLOSINGS } from "../model/decisions.ts";
import { isCheck } from "../model/gaps.ts";
import {
  type Decided,
  decidedIn,
  deciderInWords,
  type Entry,
  itemOf,
  type Standing,
} from "../model/history.ts";
import { type DoneStep, WORK_SOURCES } from "../model/progress.ts";

function recordedStepInWords({ id }: DoneStep, { items }: Standing): string {
  const [, n, answer] =
    /^(?:item|open|move|prove|wait|last-copy|mend)-(\d+)(?:-([a-z]+))?$/.exec(id) ?? [];
  const system = items.get(Number(n))?.system;
  if (!system) return id;
  return answer ? `item ${n}, ${system}: ${answer}` : `${id}, ${system}`;
}

function closedLines(closed: Record<string, Closing>): string[] {
  return Object.entries(closed).map(([n, closing]) => `    item ${n} closed: ${CLOSINGS[closing]}`);
}

function countInRuns(runs: [first: number, last: number][]): number {
  return runs.reduce((sum, [first, last]) => sum + last - first + 1, 0);
}

function entryInWords(entry: Entry, standing: Standing): string[] {
  const answered = ({ answers }: Decided): string[] =>
    Object.entries(answers).map(([n, answer]) => {
      const { system, code } = itemOf(standing, Number(n));
      const words = entry.event === "decision" && entry.words?.[n];
      return `    item ${n}, ${system} (${isCheck({ code }) ? "check" : code}): ${answer}${
        words ? `, "${words}"` : ""
      }`;
    });
  const head = `${entry.seq}. ${entry.at.slice(0, 16).replace("T", " ")} [${fingerprintOf(entry)}]`;
  if (entry.event === "decision") {
    const decided = decidedIn(entry);
    return [`${head} decided by ${deciderInWords(decided)}`, ...answered(decided)];
  }
  if (entry.event === "checks") {
    const total = countInRuns(entry.asked);
    return [
      `${head} checks for ${entry.owner.name}, as of ${entry.day}: ${counted(total, "card")}`,
      ...entry.cards.map(({ n, system, tried }) =>
        `    item ${n}, ${system}: ${tried.join(", ") || "what failed"}`
      ),
    ];
  }
  if (entry.event === "lapse") return [`${head} checks out of date`, ...closedLines(entry.closed)];
  if (entry.event === "done") {
    return [
      `${head} stated by the provider ${WORK_SOURCES[entry.source]}, as of ${entry.day}`,
      ...entry.undone.map((step) => `    taken back: ${recordedStepInWords(step, standing)}`),
      ...entry.steps.map((step) => {
        const what = step.finished || entry.source !== "ticks" ? "done" : "ticked";
        return `    ${what}: ${recordedStepInWords(step, standing)}`;
      }),
    ];
  }
  const total = countInRuns(entry.open);
  const what = entry.adopted?.label ?? `sheet for ${entry.owner.name}, as of ${entry.day}`;
  const decided = entry.adopted?.decided;
  return [
    `${head} ${what}: ${counted(total, "item")}${entry.exit ? `, parting on ${entry.exit}` : ""}`,
    ...entry.items.map(({ n, system, detail }) => `    item ${n}, ${system}: ${detail}`),
    ...closedLines(entry.closed),
    ...decided ? [`  decided by ${deciderInWords(decided)}`, ...answered(decided)] : [],
    ...entry.lapsed.map((n) => `    item ${n} is due for review`),
  ];
}

export async function historyCommand(call: Call): Promise<number> {
  const [out] = call.args;
  const { history, standing, found } = await readRecords(out);
  if (!standing.latest) {
    throw found["pending.json"]
      ? stale(
        `${out} is a folder of the Python kit, with no history yet`,
        "write a new sheet, which starts the history and keeps the decisions",
        ["sheet"],
      )
      : stale(`there is no history in ${out}`, "write the first sheet, which starts the history", [
        "sheet",
      ]);
  }
  const { entries } = history;
  const lines = entries.flatMap((entry) => entryInWords(entry, standing));
  const next = { text: "see what is still open", command: nextCommand(call, "scan", "--out", out) };
  return showHistory(call, history, { lines, entries, next });
}
