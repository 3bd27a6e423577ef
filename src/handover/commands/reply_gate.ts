/** What the gate shows and asks before a reply is recorded, in person or from a mail. */
import { stale } from "../../lib/chain.ts";
import { dayInWords } from "../../lib/dates.ts";
import type { Refusal } from "../../lib/errors.ts";
import { askYesOrNo, notConfirmed, requireOwnerName, requireYes } from "../../lib/gate.ts";
import { type Mail, readPastedMail } from "../../lib/mail.ts";
import { needsJudgement, type RelayedMail } from "../../lib/mail_reading.ts";
import {
  askIfTypedIntoQuote,
  askWhatToLeave,
  type MailFile,
  mailInWords,
  vouchForMail,
} from "../../lib/relay.ts";
import { tell } from "../../lib/terminal.ts";
import { oneLine } from "../../lib/text.ts";
import type { Entry, Standing } from "../model/history.ts";
import type { Questions, Reply, ReplyError } from "../model/replies.ts";
import { replyInWords } from "../pages/receipt.ts";
import { readMailedReply, readTypedReply } from "../readers/replies.ts";
import { answersOf, choicesFromQuote, LEFT_OUT_BECAUSE, undecidedAfter } from "../rules/answers.ts";
import { answeredSince } from "../rules/questions.ts";
import { noAnswerIn } from "./parse.ts";

/** What the gate has settled, or the errors that refuse the reply. */
type Settled = { reply: Reply; shown: string[]; email?: RelayedMail } | { errors: ReplyError[] };

/** What the gate needs to know of the folder. */
interface ReplyGate {
  title: string;
  questions: Questions;
  standing: Standing;
  entries: Entry[];
  /** Refuses a reply that answers a sheet, unless that sheet still fits the register. */
  requireSheetFor(reply: Reply): void;
}

function spelledOut(reply: Reply, { standing, questions }: ReplyGate): string[] {
  return replyInWords(standing, reply, undecidedAfter(questions, reply.given));
}

/** A mail that is older than the sheet may answer an earlier one, so the relayer gets both dates. */
function dayOfLastSheet({ headers }: MailFile, { sheet }: Standing): string[] {
  if (!sheet || !headers.some((header) => /^(date|sent):/i.test(header))) return [];
  return [
    `To compare with the mail's date: the last sheet was made on ${dayInWords(sheet.at)}.`,
    "",
  ];
}

export async function settleInPerson(text: string, gate: ReplyGate): Promise<Settled> {
  const reading = readTypedReply(text, gate.questions);
  const reply = answersOf(reading.choices, gate.questions);
  const errors = [...reading.errors, ...reply.errors];
  if (errors.length > 0) return { errors };
  gate.requireSheetFor(reply);
  const shown = [gate.title, "", ...spelledOut(reply, gate)];
  tell([...shown, ""]);
  await requireOwnerName(gate.questions.owner.name);
  await requireYes("Record these decisions?");
  return { reply, shown };
}

export async function settleMail(
  mail: MailFile,
  readAs: string | undefined,
  gate: ReplyGate,
): Promise<Settled> {
  const { questions, entries } = gate;
  const reading = readMailedReply(mail, questions, readAs);
  const { choices, lines } = reading;
  const outdated = answeredSince(entries, mail.sentMs, Date.now());
  const own = answersOf(choices, questions, outdated);
  const quoted = choicesFromQuote(choices, reading.quotedChoices, questions);
  const errors = [...reading.errors, ...own.errors];
  if (errors.length > 0) return { errors };
  await requireNewMail(mail, entries.filter((entry) => entry.event === "decision"));
  const isEmpty = ({ given }: Reply): boolean => Object.keys(given).length === 0;
  if (isEmpty(own) && own.leftOut.some(({ why }) => why === LEFT_OUT_BECAUSE.outdated)) {
    throw stale(
      "every item that this mail answers has a newer answer",
      "if the owner wants to go back to these answers, ask for a new mail",
    );
  }
  const hasNoWords = lines.answers.length + lines.others.length === 0;
  if (quoted.length === 0 && (isEmpty(own) || hasNoWords)) {
    return { errors: [noAnswerIn(reading, own)] };
  }

  if (!isEmpty(own)) gate.requireSheetFor(own);

  const shown: string[] = [];
  const show = (more: string[]): void => {
    for (const line of more) shown.push(line);
    tell([...more, ""]);
  };
  const ifUnread = "If a line that was not read is an answer, press Ctrl-C and use --read-as.";
  const note = readAs === undefined ? ifUnread : oneLine(`You state that it means: ${readAs}`);
  const stated = needsJudgement(lines) ? [note, ""] : [];
  const about = [...mailInWords(mail, lines), ...dayOfLastSheet(mail, gate.standing), ...stated];
  show([gate.title, "", ...about, ...spelledOut(own, gate)]);

  let reply = own;
  const fromQuote = answersOf(quoted, questions).given;
  const inQuote = Object.entries(fromQuote).map(([n, word]) => `${n}: ${word}`).join(", ");
  const takesQuote = quoted.length > 0 && await askIfTypedIntoQuote(questions.owner, inQuote);
  if (takesQuote) {
    reply = answersOf([...choices, ...quoted], questions, outdated);
    if (reply.errors.length > 0) return { errors: reply.errors };
    show(["", "With the answers from the quote:", ...spelledOut(reply, gate)]);
  }
  const doubts = wordsThatMayLimit(reply);
  if (doubts.length > 0) {
    show(doubts.map((words) => oneLine(`Not read, and for you to judge: ${words}`)));
  }
  const left = !needsJudgement(lines) && doubts.length === 0
    ? []
    : await askWhatToLeave("the items", (typed) => itemsToLeave(typed, reply, questions));
  if (left.length > 0) {
    reply = withoutItems(reply, left, questions);
    show(["", "With those items left undecided:", ...spelledOut(reply, gate)]);
  }
  if (isEmpty(reply)) throw notConfirmed("no answer is left");
  gate.requireSheetFor(reply);

  const asItems = (numbers: (string | number)[]): string[] | undefined =>
    numbers.length > 0 ? numbers.map((n) => `item ${n}`) : undefined;
  const email: RelayedMail = {
    ...await vouchForMail(mail, questions.owner, "record these decisions"),
    not_read: lines.others,
    left_undecided: asItems(left),
    from_quote: asItems(takesQuote ? Object.keys(fromQuote).filter((n) => reply.given[n]) : []),
    read_as: readAs,
  };
  return { reply, shown, email };
}

/** The words after `failed` are not read, yet they may put another answer of the mail in doubt. */
function wordsThatMayLimit({ given, words }: Reply): string[] {
  const hasOthers = Object.values(given).some((answer) => answer !== "failed");
  return hasOthers ? [...new Set(Object.values(words))] : [];
}

/** The relayer may type numbers and ranges, a system's name, or "all" for this mail's answers. */
function itemsToLeave(typed: string, reply: Reply, questions: Questions): number[] | undefined {
  if (/^all$/i.test(typed)) return Object.keys(reply.given).map(Number);
  const list = typed.replace(/(?<=\d) (?=\d)/g, ", ");
  const { choices, errors } = readTypedReply(`${list}: hold`, questions);
  // A name must reach whatever this mail answers, even an item that only a number could answer.
  const open = new Map(questions.items);
  for (const [n, item] of open) if (reply.given[n]) open.set(n, { ...item, answer: undefined });
  const held = answersOf(choices, { ...questions, items: open, unseen: new Set() });
  const items = Object.keys(held.given).map(Number);
  const isClear = errors.length + held.errors.length === 0 && items.length > 0;
  return isClear ? items : undefined;
}

/**
 * An item that was decided before becomes undecided too, since the owner has put it in doubt. So does
 * a confirmation, but a failure stands.
 */
function withoutItems(reply: Reply, items: number[], questions: Questions): Reply {
  const given = { ...reply.given };
  const people = { ...reply.people };
  const words = { ...reply.words };
  for (const n of items) {
    const earlier = questions.items.get(n)?.answer;
    delete people[n];
    delete words[n];
    if (earlier && earlier !== "failed") given[n] = "hold";
    else delete given[n];
  }
  return { ...reply, given, people, words };
}

/** Refuses a mail that was recorded before. Where nothing tells two mails apart, the relayer does. */
async function requireNewMail(
  mail: MailFile,
  entries: { at: string; email?: RelayedMail }[],
): Promise<void> {
  const withoutSpaces = ({ lines }: Mail): string => lines.join("").replaceAll(" ", "");
  const recorded = (at: string): Refusal =>
    stale(
      `this mail was recorded on ${dayInWords(at)}, and a mail counts only once`,
      "if the owner wants to change an answer, ask for a new mail",
    );
  let lookalikeAt: string | undefined;
  for (const { at, email } of entries) {
    if (!email) continue;
    if (email.message_id && mail.messageId) {
      if (email.message_id === mail.messageId) throw recorded(at);
      continue;
    }
    const earlier = readPastedMail(email.text);
    if (withoutSpaces(earlier) !== withoutSpaces(mail)) continue;
    if (earlier.sentMs === undefined || mail.sentMs === undefined) lookalikeAt = at;
    else if (earlier.sentMs === mail.sentMs) throw recorded(at);
  }
  if (lookalikeAt === undefined) return;
  tell(`A mail with the very same words was recorded on ${dayInWords(lookalikeAt)}.`);
  if (!await askYesOrNo("Is this a new mail, sent since then?")) throw recorded(lookalikeAt);
}
