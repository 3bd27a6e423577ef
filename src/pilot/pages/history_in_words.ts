/** Puts what was recorded into words: decisions, history lines and the receipt. */
import { fingerprintOf } from "../../lib/chain.ts";
import { dayInWords } from "../../lib/dates.ts";
import { judgementInWords } from "../../lib/mail_reading.ts";
import { linesOf } from "../../lib/text.ts";
import type { Decision, Entry, Standing } from "../model/events.ts";
import { termsOf } from "../readers/terms.ts";
import { verdictLine } from "./results_in_words.ts";
import { clausesOf } from "./terms_in_words.ts";

export function decisionInWords({ by, on, email }: Decision): string {
  const relayed = email ? `, by email, relayed by ${email.relayed_by}` : "";
  return `${by} on ${dayInWords(on)} at ${on.slice(11, 16)}${zoneOf(on)}${relayed}`;
}

/** The zone of the computer that recorded a time. The Python kit may have recorded none. */
function zoneOf(time: string): string {
  const offset = /(Z|[+-]\d\d:\d\d)$/.exec(time)?.[0];
  if (!offset) return "";
  return ["Z", "+00:00"].includes(offset) ? " UTC" : ` UTC${offset}`;
}

export function consentInWords({ consent, counting }: Standing): string {
  if (consent?.given) {
    const scope = counting?.terms.caseStudyScope;
    return `Consent given by ${decisionInWords(consent.decision)}, for this alone: ${scope}`;
  }
  const withdrawn = consent?.withdrawn ? `Withdrawn by ${decisionInWords(consent.decision)}. ` : "";
  return `${withdrawn}No consent is on record, so nothing about this pilot may be published.`;
}

export function entryInWords(entry: Entry): string {
  switch (entry.event) {
    case "adopted":
      return entry.label +
        (entry.signature ? `, signed by ${decisionInWords(entry.signature)}` : "");
    case "sheet":
      return `sheet made, code ${entry.code}`;
    case "signoff": {
      const ended = entry.ends_consent ? "; case-study consent has ended" : "";
      const effect = entry.void_because
        ? `does not count, because ${entry.void_because}${ended}`
        : `case study: ${entry.case_study ? "consent given" : "no consent"}`;
      return `signed by ${decisionInWords(entry)}; ${effect}`;
    }
    case "withdrawal":
      return `case-study consent withdrawn by ${decisionInWords(entry)}`;
    case "score": {
      const day = dayInWords(entry.measured_on);
      return `results of ${day} under version ${entry.terms_version}, ${verdictLine(entry)}`;
    }
  }
}

/** The receipt avoids the words that make a decision, so that a reply that quotes it decides nothing. */
export function receiptText(entry: Entry & Decision, standing: Standing): string {
  const signature = entry.event === "signoff" ? entry : undefined;
  const what = signature ? "a sign-off of the pilot terms" : "a withdrawal of case-study consent";
  const why = signature?.void_because;
  const clauses = signature ? [...clausesOf(termsOf(signature))] : [];
  const agreed = clauses.filter(([, text]) => text).map(([label, text]) => `${label}: ${text}`);
  return linesOf([
    `Receipt for ${entry.by}, ${entry.client}`,
    "",
    `Recorded: ${what}.`,
    `Decided by ${decisionInWords(entry)}.`,
    ...why ? [`This amendment does not count, because ${why}.`] : [],
    `About a case study: ${consentInWords(standing)}`,
    ...signature?.email ? judgementInWords(signature.email) : [],
    `Fingerprint: ${fingerprintOf(entry)}`,
    "",
    "If this was not your word, or is not what you meant, please say so at once.",
    "Keep this receipt. Its fingerprint shows whether the record is ever rewritten.",
    ...signature ? ["", "The terms, as recorded:", "", ...agreed] : [],
  ]);
}
