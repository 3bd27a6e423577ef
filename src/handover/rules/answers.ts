/** Decides which items each choice of a reply answers. No answer lands on what the owner did not see. */
import { excerpt, listInWords } from "../../lib/words.ts";
import {
  isApproval,
  isCheck,
  isCheckWord,
  isEnding,
  offers,
  type Option,
  optionsOf,
} from "../model/gaps.ts";
import type { Answers } from "../model/history.ts";
import {
  type Choice,
  MAX_REPLY_ERRORS,
  type Question,
  type Questions,
  type Reply,
  type ReplyError,
  STOP_USING,
  type Undecided,
} from "../model/replies.ts";

/** From the broadest to the most specific. A later kind overrides an earlier one, as a rule. */
const SCOPE_KINDS = ["all", "system", "range", "number"] as const;

/** Why an answer does not reach an item. The owner reads these in the receipt. */
export const LEFT_OUT_BECAUSE = {
  unseen: "the sheet that you answered may not have asked this, so please answer it by number",
  ended: "you chose to stop using the system",
  outdated: "you have sent a newer answer",
} as const;

/** A reply while it is being worked out. */
interface Tally {
  questions: Questions;
  itemsOf(system: string): [number, Question][];
  chosen: Map<number, Choice>;
  leftOut: Map<number, string>;
  errors: ReplyError[];
}

/** `outdated` holds the items that the owner has answered since this reply was written. */
export function answersOf(
  choices: Choice[],
  questions: Questions,
  outdated: Set<number> = new Set(),
): Reply {
  const itemsOf = itemFinder(questions);
  const tally: Tally = { questions, itemsOf, chosen: new Map(), leftOut: new Map(), errors: [] };
  for (const kind of SCOPE_KINDS) {
    takeChoices(choices.filter(({ scope }) => scope.kind === kind), tally);
  }
  const byName = new Map<number, Option | undefined>();
  for (const choice of choices) weighAgainstNumbers(choice, byName, tally);
  for (const n of outdated) {
    if (tally.chosen.delete(n)) tally.leftOut.set(n, LEFT_OUT_BECAUSE.outdated);
  }
  const endings = endingsOf(tally);
  skipEndedSystems(endings, tally);

  const reply: Reply = { given: {}, people: {}, words: {}, leftOut: [], errors: tally.errors };
  for (const [n, choice] of tally.chosen) {
    reply.given[n] = answerWith(choice, questions.items.get(n)) ?? "hold";
    if (choice.person) reply.people[n] = choice.person;
    if (choice.words) reply.words[n] = choice.words;
    tally.leftOut.delete(n);
  }
  for (const [why, entries] of Map.groupBy(tally.leftOut, ([, why]) => why)) {
    const items = entries.map(([n]) => n).sort((a, b) => a - b);
    reply.leftOut.push({ items, why });
  }
  noteConflicts(endings, tally);
  return reply;
}

/** Most replies name no system and end none, so the items are grouped only when first asked for. */
function itemFinder({ items }: Questions): Tally["itemsOf"] {
  let bySystem: Map<string, [number, Question][]> | undefined;
  return (name) => {
    bySystem ??= Map.groupBy(items, ([, { system }]) => system);
    return bySystem.get(name) ?? [];
  };
}

/** Takes choices that are all equally specific, so two of them for one item are an error. */
function takeChoices(choices: Choice[], tally: Tally): void {
  const said = new Set<string>();
  for (const choice of choices) {
    if (tally.errors.length >= MAX_REPLY_ERRORS) return;
    const { scope } = choice;
    if (!("first" in scope)) {
      const key = JSON.stringify(choice);
      if (said.has(key)) continue;
      said.add(key);
    }
    const items = "first" in scope
      ? numberedItems(scope, choice.word, tally)
      : namedItems(choice, tally);
    for (const [n, item] of items) {
      if (tally.errors.length >= MAX_REPLY_ERRORS) return;
      const isRepeat = tally.chosen.get(n)?.scope.kind === scope.kind;
      if (!fits(item, choice.word)) tally.errors.push(notOffered(n, item, choice.word));
      else if (isRepeat) tally.errors.push(answeredTwice(n, item));
      else tally.chosen.set(n, choice);
    }
  }
}

/**
 * Numbers are not always more specific than a name: an owner may add "Twilio: failed" under a range
 * that covers the whole page. So where the two differ, the one whose items lie within the other's
 * wins. If neither does, the reply has two readings. `byName` collects what names have said so far.
 */
function weighAgainstNumbers(
  choice: Choice,
  byName: Map<number, Option | undefined>,
  tally: Tally,
): void {
  if (choice.scope.kind !== "system" || tally.errors.length > 0) return;
  const { questions, chosen, errors } = tally;
  // An item that she gave by number is one that she saw, whatever the name alone would reach.
  const reached = tally.itemsOf(choice.scope.name)
    .filter(([n, item]) => fits(item, choice.word) && chosen.has(n));
  const numbers = new Set(reached.map(([n]) => n));
  for (const [n, item] of reached) {
    const answer = answerWith(choice, item);
    const rival = chosen.get(n) ?? choice;
    if (byName.has(n) && byName.get(n) !== answer) {
      errors.push(answeredTwice(n, item));
      return;
    }
    byName.set(n, answer);
    if (answerWith(rival, item) === answer) {
      const { person = choice.person, words = choice.words } = rival;
      chosen.set(n, { ...rival, person, words });
    } else if ("first" in rival.scope) {
      const winner = narrowerOf(rival.scope, numbers, questions);
      if (winner === "name") chosen.set(n, choice);
      else if (!winner) errors.push(answeredTwice(n, item));
    }
  }
}

/** Which has only some of the other's items: a range, or a name that reaches these numbers. */
function narrowerOf(
  { first, last }: { first: number; last: number },
  named: Set<number>,
  { items }: Questions,
): "range" | "name" | undefined {
  const holdsAllNamed = named.values().every((n) => n >= first && n <= last);
  for (let n = first; n <= last; n++) {
    if (items.has(n) && !named.has(n)) return holdsAllNamed ? "name" : undefined;
  }
  return holdsAllNamed ? undefined : "range";
}

/** The item's option that a word stands for. A card recommends nothing: only the owner knows how it went. */
function optionFor(item: Question, word: string): Option | undefined {
  if (word === "recommended") return isCheck(item) ? undefined : optionsOf(item)[0];
  if (word === STOP_USING) return optionsOf(item).find(isEnding);
  return offers(item, word) ? word : undefined;
}

function fits(item: Question, word: string): boolean {
  return optionFor(item, word) !== undefined;
}

function earlierAnswerStands({ system, answer }: Question): string {
  return `your earlier answer for ${system}, "${answer}", still stands. To change it, please ` +
    "answer by number";
}

/**
 * A range passes over closed numbers, as long as it has an open one, and `recommended` over cards.
 * How a check went is never passed over, or a failure could be lost without a word.
 */
function numberedItems(
  { first, last }: { first: number; last: number },
  word: string,
  { questions: { items, closed }, errors }: Tally,
): [number, Question][] {
  const found: [number, Question][] = [];
  for (let n = first; n <= last; n++) {
    const item = items.get(n);
    if (item) found.push([n, item]);
    else if (closed[n] && isCheckWord(word)) {
      errors.push(closedCard(n, `It was ${closed[n]}`));
      return [];
    } else if (!closed[n]) {
      const toOwner = `I could not find an item ${n} on the sheet.`;
      errors.push({ code: "R01", message: `there is no item ${n} on the sheet`, toOwner });
      return [];
    }
  }
  if (found.length === 0) {
    const message = `item ${first} has closed. It was ${closed[first]}`;
    const toOwner = `Item ${first} has closed since that sheet was made, and needs no answer.`;
    errors.push({ code: "R01", message, toOwner });
  }
  if (word !== "recommended") return found;
  const onSheet = found.filter(([, item]) => !isCheck(item));
  return onSheet.length > 0 ? onSheet : found;
}

function closedCard(n: number, why: string): ReplyError {
  return {
    code: "R01",
    message: `item ${n} has closed. ${why} Run checks for a new card.`,
    toOwner: `Item ${n} is out of date, so I will send you a new page of checks.`,
  };
}

/** The undecided items that "all" or a system's name reaches with this word. */
function namedItems({ scope, word }: Choice, tally: Tally): [number, Question][] {
  const { questions, itemsOf, leftOut, errors } = tally;
  if (scope.kind !== "system" && word !== "recommended") {
    const message = `"all" takes only "recommended", not ${excerpt(word)}`;
    const toOwner = `For ${excerpt(word)}, I need to know which systems or numbers you mean.`;
    errors.push({ code: "R02", message, toOwner });
    return [];
  }
  const named = scope.kind === "system" ? itemsOf(scope.name) : [...questions.items];
  const offering = named.filter(([, item]) => fits(item, word));
  if (scope.kind === "system" && offering.length === 0) {
    errors.push(notOfferedByName(scope.name, named, word));
  }
  // A name changes no earlier answer, with one exception: a failure must never be ignored.
  const isOpen = ({ answer }: Question): boolean =>
    answer === undefined || (answer === "confirmed" && word === "failed");
  for (const [n, item] of offering) {
    if (isOpen(item) && questions.unseen.has(n)) leftOut.set(n, LEFT_OUT_BECAUSE.unseen);
    const isChange = !isOpen(item) && item.answer !== optionFor(item, word);
    if (isChange && scope.kind === "system") leftOut.set(n, earlierAnswerStands(item));
  }
  return offering.filter(([n, item]) => isOpen(item) && !questions.unseen.has(n));
}

function notOfferedByName(name: string, named: [number, Question][], word: string): ReplyError {
  const card = named.find(([, item]) => isCheck(item));
  if (card && isCheckWord(word)) return notOffered(...card, word);
  const words = named.flatMap((
    [, item],
  ) => [...isCheck(item) ? [] : ["recommended"], ...optionsOf(item)]);
  return wrongWord(name, [...new Set(words)], word);
}

function notOffered(n: number, item: Question, word: string): ReplyError {
  if (isCheck(item) && isCheckWord(word)) {
    return closedCard(n, `The facts of ${item.system} have changed since its check failed.`);
  }
  return wrongWord(`item ${n} (${item.system})`, optionsOf(item), word);
}

function wrongWord(what: string, options: readonly string[], word: string): ReplyError {
  const offered = listInWords(options, "or");
  return {
    code: "R02",
    message: `${what} takes ${offered}, not ${excerpt(word)}`,
    toOwner: `For ${what} the choices are ${offered}, and I was not sure which you meant.`,
  };
}

function answeredTwice(n: number, { system }: Question): ReplyError {
  return {
    code: "R03",
    message: `item ${n} (${system}) is answered twice`,
    toOwner: `Item ${n} (${system}) has two answers, and I was not sure which you meant.`,
  };
}

/** The item's answer once this reply is added to those before it. */
function answerOf(n: number, { questions, chosen }: Tally): Option | undefined {
  return answerWith(chosen.get(n), questions.items.get(n));
}

function answerWith(choice: Choice | undefined, item: Question | undefined): Option | undefined {
  return item && choice ? optionFor(item, choice.word) : item?.answer;
}

/** Each system that is to be cancelled or retired, with the item that says so. */
function endingsOf({ questions, chosen }: Tally): Map<string, number> {
  const endings = new Map<string, number>();
  questions.items.forEach((item, n) => {
    if (isEnding(answerWith(chosen.get(n), item))) endings.set(item.system, n);
  });
  return endings;
}

/** A broad answer asks for no work on a system that the owner has ended. */
function skipEndedSystems(endings: Map<string, number>, tally: Tally): void {
  for (const system of endings.keys()) {
    for (const [n] of tally.itemsOf(system)) {
      const choice = tally.chosen.get(n);
      if (!choice || choice.scope.kind === "number" || isEnding(answerOf(n, tally))) continue;
      if (choice.scope.kind === "range" && choice.word !== "recommended") continue;
      tally.chosen.delete(n);
      tally.leftOut.set(n, LEFT_OUT_BECAUSE.ended);
    }
  }
}

/** R05: one answer ends a system, and another asks for work on it. Earlier answers count too. */
function noteConflicts(endings: Map<string, number>, tally: Tally): void {
  const said = (n: number): string =>
    `item ${n}${tally.chosen.has(n) ? "" : " of an earlier reply"}`;
  for (const [system, ending] of endings) {
    const ended = answerOf(ending, tally) === "cancel" ? "cancelled" : "retired";
    for (const [n] of tally.itemsOf(system)) {
      const answer = answerOf(n, tally);
      if (!isApproval(answer) || isEnding(answer)) continue;
      if (tally.errors.length >= MAX_REPLY_ERRORS) return;
      const clash =
        `You ${ended} ${system} in ${said(ending)}, and ${said(n)} asks for work on it ` +
        `(${answer}).`;
      const toOwner = `${clash} Which of the two would you like?`;
      tally.errors.push({ code: "R05", message: `${clash} Choose one.`, toOwner });
    }
  }
}

/** Every item's answer once the reply is added to those before it. */
export function mergedAnswers({ items }: Questions, given: Answers): Answers {
  const answers: Answers = {};
  for (const [n, item] of items) answers[n] = mergedAnswer(item, given[n]);
  return answers;
}

function mergedAnswer(item: Question, given?: Option): Option {
  const answer = given ?? item.answer ?? "hold";
  // To leave a failed card undecided closes nothing.
  const hasFailed = isCheck(item) && offers(item, "cancel");
  return answer === "hold" && hasFailed ? "failed" : answer;
}

/**
 * The items that are still undecided once the reply is added, in order. A check that the reply does
 * not mention is only unanswered: the owner may not have got to it yet.
 */
export function undecidedAfter(questions: Questions, given: Answers): Undecided {
  const held: number[] = [];
  const unanswered: number[] = [];
  questions.items.forEach((item, n) => {
    if (mergedAnswer(item, given[n]) !== "hold") return;
    if (isCheck(item) && !given[n]) unanswered.push(n);
    else held.push(n);
  });
  return { held: held.sort((a, b) => a - b), unanswered: unanswered.sort((a, b) => a - b) };
}

/**
 * The answers that stand in a mail's quoted history, as one choice for each item. Those that would
 * change nothing are left out, and so are items that the owner's own text answers by number.
 */
export function choicesFromQuote(own: Choice[], quoted: Choice[], questions: Questions): Choice[] {
  if (quoted.length === 0) return [];
  const numbered = answersOf(own.filter(({ scope }) => "first" in scope), questions).given;
  const otherwise = mergedAnswers(questions, answersOf(own, questions).given);
  const { given, people, words } = answersOf(quoted, questions);
  return Object.entries(given).filter(([n, word]) => !numbered[n] && otherwise[n] !== word)
    .map(([n, word]) => ({
      scope: { kind: "number", first: Number(n), last: Number(n) },
      word,
      person: people[n],
      words: words[n],
    }));
}
