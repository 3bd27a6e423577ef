/** The owner's word by mail: `parse`, and what the gate asks of the person who relays it. */
import { dirname } from "node:path";
import { stale } from "../../lib/chain.ts";
import { type Call, finish } from "../../lib/cli.ts";
import { EXIT, Refusal } from "../../lib/errors.ts";
import type { Finding } from "../../lib/fields.ts";
import { statOf } from "../../lib/files.ts";
import { notConfirmed } from "../../lib/gate.ts";
import type { JsonObject } from "../../lib/json.ts";
import { type Sender, splitMail, whyNotFrom } from "../../lib/mail.ts";
import {
  emptyReading,
  markedLines,
  needsJudgement,
  type RelayedMail,
  unreadLines,
} from "../../lib/mail_reading.ts";
import { nextCommand } from "../../lib/next.ts";
import {
  askIfTypedIntoQuote,
  askWhatToLeave,
  type MailFile,
  mailInWords,
  nextAfterRefusedMail,
  openMail,
  vouchForMail,
} from "../../lib/relay.ts";
import { tell } from "../../lib/terminal.ts";
import { oneLine } from "../../lib/text.ts";
import { excerpt, listInWords, phrase } from "../../lib/words.ts";
import { openHistory } from "../io/out_folder.ts";
import type { Terms } from "../model/terms.ts";
import { type Meaning, readAgreement } from "../readers/replies.ts";
import { termsOf } from "../readers/terms.ts";
import { requireFreshSheet, signerOf, standingOf } from "../rules/standing.ts";
import { reportFindings } from "./drafting.ts";

/** What the gate has settled. */
export interface OwnersWord {
  shown: string[];
  email?: RelayedMail;
  /** What a mail says about a case study, if it says anything. */
  caseStudy?: boolean;
}

interface MailProblems {
  problems: string[];
}

/** The sheet that a mail answers. */
interface Offered {
  signer: Sender;
  code: string;
  sheet: string[];
  terms: Terms;
  isVoid: boolean;
}

const NO_AGREEMENT =
  "outside what it quotes, the mail does not say that the owner agrees to the sheet's code";

/** What the relayer may leave undecided, and the words for each meaning. */
const MATTERS = { terms: "the terms", study: "the case study" } as const;
const MEANING_WORDS: Record<Meaning, string> = {
  agrees: "agreement to the terms",
  consents: "yes to a case study",
  declines: "no to a case study",
};

export function mailFindings(call: Call, problems: string[]): Finding[] {
  const path = call.value("email") ?? "";
  return problems.slice(0, 20).map((message) => ({ code: "R04", path, message }));
}

/** `judging` is the command by which a person can record the mail all the same. */
export function refuseMail(
  call: Call,
  problems: string[],
  code: string,
  more: JsonObject = {},
  judging?: string,
): number {
  const send_back = "Thank you. I have recorded nothing yet, because I want to be sure that the " +
    "terms are right for you. If you would like anything changed, tell me and I will send new ones. " +
    `If you are happy with them, could you reply with the sentence "I agree to code ${code}"?`;
  const findings = mailFindings(call, problems);
  const next = nextAfterRefusedMail(send_back, judging);
  return reportFindings(call, "reply", findings, { send_back, ...more, next });
}

/** Checks a mail against the latest sheet, with no gate, and records nothing. */
export async function parse(call: Call): Promise<number> {
  const [named] = call.args;
  const mailPath = call.value("email");
  if (mailPath === undefined) {
    throw new Refusal("the owner's mail is missing", { hint: "add --email FILE" });
  }
  const out = statOf(named)?.isDirectory ? named : dirname(named);
  const standing = standingOf((await openHistory(out)).entries);
  const { offered } = standing;
  if (!offered) {
    throw stale(`there is no sheet with a code in ${out}`, "write one first", ["sheet"]);
  }
  const code = requireFreshSheet(standing, offered, true);
  const terms = termsOf(offered);
  const agreement = readAgreement(openMail(mailPath), signerOf(standing, terms), code);
  const { meanings, lines } = agreement;

  const problems = [...agreement.problems];
  if (problems.length === 0 && !meanings.has("agrees")) problems.push(NO_AGREEMENT);
  const unread = unreadLines(lines);
  if (problems.length > 0) return refuseMail(call, problems, code, unread.json);
  const command = nextCommand(call, "approve", "--email", mailPath);
  const hedges = markedLines(lines).map((line) =>
    `${excerpt(line)} may limit the agreement. A person can judge that by running approve --email`
  );
  if (hedges.length > 0) return refuseMail(call, hedges, code, unread.json, command);
  const case_study = meanings.has("consents") && terms.caseStudyScope !== "";
  const next = { text: "to record the sign-off, a person runs", command };
  finish(call, { ok: true, errors: [], code, case_study, ...unread.json, next }, [
    ...unread.text,
    `reply OK: it agrees to code ${code}, ${case_study ? "with" : "without"} a case study`,
  ], "good");
  return EXIT.fine;
}

export async function relayAgreement(
  mail: MailFile,
  offered: Offered,
): Promise<OwnersWord | MailProblems> {
  const { signer, code, sheet } = offered;
  const { meanings, problems, lines, quotedMeanings } = readAgreement(mail, signer, code);
  if (problems.length > 0) return { problems };
  if (![...meanings, ...quotedMeanings].includes("agrees")) return { problems: [NO_AGREEMENT] };

  const shown = [...sheet, "", mailTitle(signer), ...mailInWords(mail, lines)];
  tell(shown);
  const inQuote = quotedMeanings.map((meaning) => MEANING_WORDS[meaning]);
  const takesQuote = inQuote.length > 0 && await askIfTypedIntoQuote(signer, listInWords(inQuote));
  const said = new Set([...meanings, ...takesQuote ? quotedMeanings : []]);
  if (!said.has("agrees")) throw notConfirmed(NO_AGREEMENT);
  const left = !needsJudgement(lines)
    ? []
    : await askWhatToLeave('"terms" or "case study"', mattersIn);
  if (left.includes(MATTERS.terms)) throw notConfirmed("you left the terms undecided");

  // Doubt about the case study counts as a no.
  const declines = said.has("declines") || left.includes(MATTERS.study);
  const caseStudy = declines ? false : said.has("consents") || undefined;
  const reading = `Read as: ${agreementInWords(offered, caseStudy)}`;
  tell([reading, ""]);
  const email: RelayedMail = {
    ...await vouchForMail(mail, signer, "record that these terms are signed"),
    not_read: lines.others,
    left_undecided: left.length > 0 ? left : undefined,
    from_quote: takesQuote ? inQuote : undefined,
  };
  return { shown: [...shown, reading], email, caseStudy };
}

function mattersIn(typed: string): string[] | undefined {
  if (/\b(terms|all)\b/i.test(typed)) return [MATTERS.terms];
  return /\b(case.study|consent)\b/i.test(typed) ? [MATTERS.study] : undefined;
}

function agreementInWords({ terms, isVoid }: Offered, caseStudy?: boolean): string {
  if (isVoid && caseStudy === false) return "agreement, and the end of any case-study consent.";
  if (isVoid) return "agreement. It leaves case-study consent as it was.";
  const consents = caseStudy === true && terms.caseStudyScope !== "";
  return `agreement, ${consents ? "with" : "without"} consent to a case study.`;
}

/** Any mail from the owner will do, since doubt must never keep a consent alive. */
export async function relayWithdrawal(
  mail: MailFile,
  owner: Sender,
  about: string[],
): Promise<OwnersWord | MailProblems> {
  const stranger = whyNotFrom(mail, owner);
  if (stranger) {
    return { problems: [`${stranger}. If the owner wrote it, paste its text without the headers`] };
  }
  if (mail.text.trim() === "") return { problems: ["the mail is empty"] };
  const split = splitMail(mail.lines);
  const lines = { ...emptyReading(split), others: split.own };
  const shown = [...about, "", mailTitle(owner), ...mailInWords(mail, lines)];
  tell(shown);
  const relayed = await vouchForMail(mail, owner, "record it as a withdrawal of the consent");
  return { shown, email: { ...relayed, not_read: split.own } };
}

function mailTitle({ name, email }: Sender): string {
  return oneLine(phrase([`THE MAIL, SAID TO BE FROM ${name}`, email && `<${email}>`]));
}
