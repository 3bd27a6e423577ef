/** What is said about a reply: to the owner if it is refused, at the gate, and in the receipt. */
import { fingerprintOf, type Stamp } from "../../lib/chain.ts";
import { paragraph, type Prose } from "../../lib/document.ts";
import { judgementInWords } from "../../lib/mail_reading.ts";
import { renderText } from "../../lib/plain_text.ts";
import { oneLine } from "../../lib/text.ts";
import { counted, listInWords } from "../../lib/words.ts";
import { isEnding, type Item, meaningOf, type Option } from "../model/gaps.ts";
import {
  decidedIn,
  deciderInWords,
  type DecisionEvent,
  itemOf,
  type Standing,
} from "../model/history.ts";
import type { Reply, ReplyError, Undecided } from "../model/replies.ts";
import { openQuestions } from "../rules/questions.ts";

/** A provider can send this to a client as it is. */
export function sentenceToSendBack(errors: ReplyError[]): string {
  const points = [...new Set(errors.map(({ toOwner }) => toOwner))].slice(0, 3);
  return "Thank you. I have recorded nothing yet, because I want to get this exactly right. " +
    `${points.join(" ")} Could you send your answers once more? Any that you would like to ` +
    "think over can simply be left out.";
}

export function leftOutInWords(leftOut: Reply["leftOut"]): string[] {
  return leftOut.map(({ items, why }) =>
    `Left out, ${items.length === 1 ? "item" : "items"} ${items.join(", ")}: ${why}.`
  );
}

export function unansweredInWords(checks: number[]): string[] {
  return checks.length > 0 ? [`Checks not answered yet: ${checks.join(", ")}`] : [];
}

/** Every answer that is about to be recorded, item by item, however broadly the owner put it. */
export function replyInWords(
  standing: Standing,
  reply: Reply,
  { held, unanswered }: Undecided,
): string[] {
  const { given, people, words, leftOut } = reply;
  const earlier = new Map(openQuestions(standing).map(({ n, answer }) => [n, answer]));
  const answers = Object.entries(given).flatMap(([n, answer]) => {
    const item = itemOf(standing, Number(n));
    const was = earlier.get(item.n);
    const stillFailed = was === "failed" && answer === "hold";
    const effect = stillFailed ? "the failure stands" : `this replaces ${was}`;
    const change = was && was !== answer ? ` (${effect})` : "";
    const said = people[n] ?? (words[n] && `"${words[n]}"`);
    const who = said ? `: ${said}` : "";
    return [
      `Item ${n}, ${item.system}: ${item.detail}.`,
      `    ${answer.toUpperCase()}: ${meaningOf(answer, item)}${who}${change}`,
    ];
  });
  const kept = standing.decisions.keys().filter((n) => !given[n]).toArray().sort((a, b) => a - b);
  return [
    ...answers.length > 0 ? answers : ["This reply gives no answer."],
    "",
    ...leftOutInWords(leftOut),
    ...kept.length > 0 ? [`Decided before, and unchanged: ${kept.join(", ")}`] : [],
    ...unansweredInWords(unanswered),
    `Held: ${held.join(", ") || "none"}`,
  ].map(oneLine);
}

export function choiceInWords(n: number, item: Omit<Item, "n">, answer: Option): Prose {
  const what = `Item ${n} for ${item.system}: ${item.detail}. You chose `;
  return [what, { strong: answer }, `: ${meaningOf(answer, item).toLowerCase()}.`];
}

function answerInWords(item: Item, answer: Option): Prose {
  const about = `Item ${item.n} for ${item.system}`;
  if (answer === "confirmed" && item.takenOff) {
    return `${about}: you agreed that it stays off the register under this name.`;
  }
  if (answer === "confirmed") {
    return `${about}: you tried it alone, and confirmed that it all worked.`;
  }
  if (answer === "failed") {
    return `${about}: ${item.detail}. This stays open until you say otherwise.`;
  }
  return choiceInWords(item.n, item, answer);
}

/** What the owner is sent after a reply. `standing` is as that reply left it. */
export function receiptText(entry: DecisionEvent & Stamp, standing: Standing): string {
  const { answers, people = {}, left_out = [], email } = entry;
  const given = Object.entries(answers).map(([n, answer]) => [
    ...[answerInWords(itemOf(standing, Number(n)), answer)].flat(),
    people[n] ? ` You named ${people[n]}.` : "",
  ]);
  const open = openQuestions(standing);
  const ended = new Set(open.filter(({ answer }) => isEnding(answer)).map(({ system }) => system));
  const held = open.filter(({ answer, system }) => !answer && !ended.has(system)).map(({ n }) => n)
    .sort((a, b) => a - b);
  const waiting = held.length > 0
    ? `Items still waiting: ${listInWords(held)}.`
    : "No item is waiting.";
  const remarks = [...leftOutInWords(left_out), waiting, ...email ? judgementInWords(email) : []];
  return renderText({
    subject: `Handover receipt for ${entry.client}`,
    headline: `${counted(given.length, "answer")} recorded`,
    tone: "plain",
    lead: `Decided by ${deciderInWords(decidedIn(entry))}.`,
    blocks: [{ kind: "list", items: given }, ...remarks.map((remark) => paragraph(remark))],
    footer: [
      "If any of this is not what you decided, please say so now, and it will be put right.",
      "Keep this mail. With the fingerprint below, anyone can check later that the record has not " +
      "been rewritten.",
      `Fingerprint: ${fingerprintOf(entry)}`,
    ],
  });
}
