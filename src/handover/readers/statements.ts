/**
 * Judges whether the words that would close a gap give a method, a plan, a name or a reason. It goes
 * by their form: "No off-switch" is a negation, "To be agreed" a to-do, and "Ask Quill" a request.
 * It knows English forms only, and takes any other text at its word.
 */
import { INVISIBLE, SAYS_UNSURE, withPlainSpaces } from "../../lib/blanks.ts";
import type { People } from "./people.ts";

/** There is no such thing, or it has never been done. */
const SAYS_ABSENT = new RegExp(
  "^(?:there is(?:n't| no) [\\w ]{1,20}|(?:it )?(?:cannot|can't) be \\w+|never|untested" +
    "|(?:available )?(?:on|upon|by) request|ditto|(?:same|see|same as|as) above" +
    "|no (?:off switch|plan|way)(?: yet)?|not (?:possible|planned|available|tested|tried|done)(?: yet)?)\\W*$",
  "i",
);

/** The form of a text shows in its opening, so a long one costs no more to judge. */
const OPENING_LENGTH = 400;

/** A negation, but not "No. 3", "no-code" or "no later than". */
const NEGATION = new RegExp(
  "\\b(?:no(?![-.] ?(?!one\\b)\\w| later)|not(?! before| later)|none|nope|never|nothing|nobody" +
    "|cannot|\\w+n't|dont|cant|n/a|lacks?|missing|impossible|vacan(?:t|cy)" +
    "|un(?:available|supported|assigned|filled|named|planned|documented|defined|written))\\b" +
    "|\\b(?:pending|awaiting|waiting (?:on|for))\\b",
);

/**
 * A doubt about the answer, work that someone has still to do, and an answer that is put off. As one
 * pattern, they take twice as long to compile.
 */
const TO_DOS = [
  "tb[acd]|todo|to-do|wip|not yet|not sure|unsure|unknown|unclear|undecided|no idea" +
  "|(?:don't|do not) know|in progress|working on|(?:in|under) (?:discussion|review|negotiation)",

  "(?:to|will|'ll|must|should|needs?|still|being)(?: be)? (?:agree|confirm|decid|determin|discuss" +
  "|arrang|document|defin|assign|appoint|hir|nam|advis|negotiat|investigat|build|built" +
  "|(?:figure|find|work|sort)(?:ed)? (?:it |this |one )?out)(?:e|e?d|ing)?",

  "(?:to|will)(?: be)? \\w+(?: \\w+)? later|^(?:yet |still )?to (?:be \\w+|follow|come)$" +
  "|^(?:still )?needs? (?:an?|one|\\w+ing)",
].map((words) => new RegExp(`\\b(?:${words})\\b`));

/** A verb that the client can act on. In "export is not possible" the same word is a noun. */
const ACTION = new RegExp(
  "\\b(?:open|go|click|press|tap|choose|select|set|switch|turn|toggle|flip|disable|deactivate|pause" +
    "|stop|untick|uncheck|unpublish|unplug|disconnect|delete|remove|revoke|cancel|run|use|copy" +
    "|download|export|save|print|move|transfer|take|pay|change)s?\\b" +
    "(?! (?:is|are|was|has|does|did|can|cannot|will|to be|not|still|plan|method|date|\\w+n't" +
    "|pending|missing|un\\w+|tb[acd]|in progress|under)\\b|:)",
);

const MENU_PATH = /\S ?(?:>|\u2192|\u203a|\u00bb|=) ?\S/;

/** A text's opening in lower case. What it quotes is a label on a screen, and so is left out. */
function openingOf(text: string): string {
  const start = text.slice(0, OPENING_LENGTH);
  // Shortcut: most text is plain words with single spaces, which need no tidying.
  if (/^[a-z](?: ?[\w,.:>])*$/i.test(start)) return start.toLowerCase();
  return start.replace(INVISIBLE, " ").trim()
    .replace(/(?<=\s)(?:"[^"]*"|\u201c[^\u201d]*\u201d|`[^`]*`)/g, "label")
    .replace(/^[\s"'([*_\u201c-]+/, "").replaceAll("\u2019", "'").replace(/\s+/g, " ")
    .toLowerCase();
}

const END_OF_CLAUSE = /[;,(]|[.!](?! ?\d)(?: |$)| [-\u2013\u2014] |\u2014/;

function clausesOf(opening: string): string[] {
  return opening.split(END_OF_CLAUSE).map((clause) => clause.trim());
}

/** True when the clause has these words, and no menu path or earlier action makes them a detail. */
function isGovernedBy(words: RegExp, clause: string): boolean {
  const at = clause.search(words);
  if (at < 0 || MENU_PATH.test(clause)) return false;
  const action = clause.search(ACTION);
  return action < 0 || action >= at;
}

function isInstruction(clause: string): boolean {
  const bare = clause.replace(/^(?:(?:so|but|then|just|instead|simply|or) )+/, "");
  return bare.search(ACTION) === 0 || MENU_PATH.test(clause);
}

/** True for a whole text that only says that nobody knows, or that there is no such thing. */
export function givesNoAnswer(text: string): boolean {
  return saysNothingKnown(text) || SAYS_ABSENT.test(withPlainSpaces(text));
}

function saysNothingKnown(text: string): boolean {
  return SAYS_UNSURE.test(withPlainSpaces(text)) || /^false\W*$/i.test(text);
}

/** What is wrong with a text's form, judged by its first clause. */
function flawIn(text: string): "toDo" | "negation" | undefined {
  const opening = openingOf(text);
  const [first] = opening.split(END_OF_CLAUSE, 1);
  if (opening.endsWith("?") || TO_DOS.some((words) => isGovernedBy(words, first))) return "toDo";
  return isGovernedBy(NEGATION, first) ? "negation" : undefined;
}

/** A reason may well be a negation, as "It keeps no data" is. */
export function statesReason(text: string): boolean {
  return !saysNothingKnown(text) && flawIn(text) !== "toDo";
}

export function statesPlan(text: string): boolean {
  return !givesNoAnswer(text) && !flawIn(text);
}

/** Words that stand for nobody in particular, or for someone who has gone. */
const NOBODY = new RegExp(
  "^(?:some(?:one|body)|any(?:one|body)|whoever|hiring|open (?:post|role|position))\\b" +
    "|^(?:us|we|me|you|them|they)\\W*(?:$|\\()|^(?:an? |the )?new (?:hire|starter|recruit)\\b" +
    "|\\b(?:vacant|(?:has|have) left|left the|no longer)\\b",
  "i",
);

export function statesName(text: string): boolean {
  return statesPlan(text) && !NOBODY.test(withPlainSpaces(text));
}

/** A method may open with a negation, if an instruction follows: "No login needed: press Stop". */
export function statesSteps(text: string): boolean {
  if (givesNoAnswer(text)) return false;
  const flaw = flawIn(text);
  if (flaw !== "negation") return !flaw;
  const clauses = clausesOf(openingOf(text)).flatMap((clause) => clause.split(": "));
  return clauses.slice(1).some(isInstruction);
}

/** Words that ask someone, and then the few words that name them. */
const REQUEST = new RegExp(
  "\\b(?<!(?:no need|n't need|not need|n't have) to )(?=(?:ask|call|contact|e-?mail|phone|ring|tell|text|give|message|ping|slack|whatsapp|dm|notify|let" +
    "|get|have|request|(?:write|speak|talk|reach out) (?:to|with)|only|via|through|(?:done|handled) by" +
    "|(?:raise|open|log|file|submit|create|send) (?:\\w+ ){0,2}(?:ticket|request|case|e?mail))" +
    " ((?:\\S+ ?){1,5}))",
  "g",
);

/** Words that leave the work to whoever is named before them: "Quill Works can stop it". */
const THIRD_PERSON =
  /^((?:\S+ ){1,4}?)(?:can|will|must|has to|does|\w+s (?:it|this|that|them|us|the|an?))\b/;

/** A request that only hands over to the next words: "Ask Lee to open the Quill dashboard". */
const END_OF_NAME = / (?:to|and|then|in|on) | ?>|[,;] /;

/** Words such as "the Quill dashboard" name a place that the client can go to, and not a person. */
const PLACE = /\b(?:dashboard|portal|console|panel|app|page|site|workspace)\b/;

/** Whoever writes the register speaks for the provider in "We stop it on request" and "We'll do it". */
const OFFER =
  /^(?:we|i)(?:'ll| will| do it| handle| take care)\b|^(?:we|i) .*\b(?:on request|asked|you ask)\b/;

/** The same goes for "Let us know" and "Give me a ring", but not for "the Contact us form". */
const WRITER = /^(?:us|me)(?:\W*$| (?:know|an?|at|by|if|when)\b)/;

/** Steps that need someone's own login, with the words that name that person. */
const BORROWED_LOGIN =
  /\b(?:with|using|under) ((?:\S+ ){0,3}\S+)'s (?:own )?(?:password|login|credentials|phone|code)/;

/** True when the client could not follow these steps alone, because they only ask the provider. */
export function defersToProvider(text: string, people: People): boolean {
  const opening = openingOf(text);
  const isProvider = (words: string): boolean => {
    const [name] = words.replace(/^to /, "").split(END_OF_NAME);
    return WRITER.test(name) || (people.isProviders(name) && !PLACE.test(name));
  };
  const lender = opening.includes("'s ") && BORROWED_LOGIN.exec(opening)?.[1];
  if (OFFER.test(opening) || (lender && isProvider(lender))) return true;
  const request = opening.search(REQUEST) >= 0 &&
    opening.matchAll(REQUEST).find(([, asked]) => isProvider(asked));
  if (request) {
    const hasOtherWay = clausesOf(opening).some((clause) =>
      clause.startsWith("or ") && isInstruction(clause)
    );
    return !hasOtherWay && !isEnoughAlone(opening.slice(0, request.index));
  }
  const doer = THIRD_PERSON.exec(opening)?.[1];
  if (doer && !isInstruction(opening) && isProvider(doer)) return true;
  return /^[Aa]sk\s/.test(text) && asksStranger(withPlainSpaces(text), people);
}

/** "Ask Dev" is no method either, unless the register shows that Dev is the client's. */
function asksStranger(text: string, people: People): boolean {
  const name = /^\w+ (\p{Lu}\p{Ll}+(?: \p{Lu}\p{Ll}+)?)\.?$/u.exec(text)?.[1];
  return name !== undefined && !people.isKnown(name);
}

/** Whether what comes before a request does the job, as in "Switch it off, then tell Quill". */
function isEnoughAlone(before: string): boolean {
  const steps = before.replace(
    /\b(?:open|go|to (?:stop|export|switch|turn)(?: it)?(?: off)?)\b/g,
    "",
  );
  const acts = ACTION.test(steps) || MENU_PATH.test(steps) || /\boff\b/.test(steps);
  return acts && statesSteps(before);
}

/** True for a few words that tell nobody what to do, such as "He knows." or a phone number. */
export function isMereRemark(text: string): boolean {
  const opening = openingOf(text);
  return /^[ -~]{0,30}$/.test(opening) && !ACTION.test(opening) && !MENU_PATH.test(opening);
}
