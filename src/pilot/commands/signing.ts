/** `approve` and `withdraw`, which ask for the owner's word and record it. */
import { join } from "node:path";
import { fingerprintOf, type History, HISTORY_FILE } from "../../lib/chain.ts";
import { type Call, finish } from "../../lib/cli.ts";
import { asOf, now, todayOf } from "../../lib/clock.ts";
import { EXIT } from "../../lib/errors.ts";
import { lockIfThere, statOf } from "../../lib/files.ts";
import { askLine, isYes, requireOwnerName, requirePerson, requireYes } from "../../lib/gate.ts";
import { extendHistory } from "../../lib/history.ts";
import type { JsonObject } from "../../lib/json.ts";
import type { Sender } from "../../lib/mail.ts";
import { renderLines } from "../../lib/plain_text.ts";
import { keepMail, type MailFile, openMail } from "../../lib/relay.ts";
import { tell } from "../../lib/terminal.ts";
import { oneLine } from "../../lib/text.ts";
import { readTermsFile } from "../io/inputs.ts";
import { openHistory, save } from "../io/out_folder.ts";
import type { Decision, PilotEvent } from "../model/events.ts";
import type { Terms } from "../model/terms.ts";
import { consentInWords, entryInWords } from "../pages/history_in_words.ts";
import { sheetOf } from "../pages/sheet.ts";
import { termsOf } from "../readers/terms.ts";
import {
  copyAsOffered,
  requireEmailAllowed,
  requireFreshSheet,
  requireSigned,
  signerOf,
  standingOf,
  whyVoid,
} from "../rules/standing.ts";
import { reportFindings } from "./drafting.ts";
import {
  mailFindings,
  type OwnersWord,
  refuseMail,
  relayAgreement,
  relayWithdrawal,
} from "./mails.ts";
import { nextInPilot } from "./next.ts";

export async function approve(call: Call): Promise<number> {
  const [path, out] = call.args;
  const file = await readTermsFile(path);
  const { remarks } = file;
  if (remarks.findings.length > 0) return reportFindings(call, "terms", remarks.findings);
  requirePerson();
  using _lock = lockIfThere(out);
  const before = await openHistory(out, file);
  const standing = standingOf(before.entries);
  const signer = signerOf(standing, file.terms);
  const mailPath = call.value("email");
  if (mailPath !== undefined) requireEmailAllowed(signer);
  const code = requireFreshSheet(standing, file.copy, mailPath !== undefined);
  const copy = copyAsOffered(standing, file.copy);
  const terms = termsOf(copy);
  const voidBecause = whyVoid(standing, copy, now().slice(0, 10));
  const sheet = renderLines(
    sheetOf(copy, standing, { code, asOf: asOf(todayOf(call)), voidBecause }),
  );

  const mail = mailPath === undefined ? undefined : openMail(mailPath);
  const word = mail
    ? await relayAgreement(mail, { signer, code, sheet, terms, isVoid: voidBecause !== undefined })
    : await inPerson(signer, sheet, "Sign these terms?");
  if ("problems" in word) return refuseMail(call, word.problems, code);
  const decision: Decision = { by: signer.name, on: now(), shown: word.shown, email: word.email };

  // The day may have changed while the person was reading, so the amendment is judged again.
  const why = whyVoid(standing, copy, decision.on.slice(0, 10));
  // Consent belongs to the terms that count. A void amendment cannot give it, but a no still ends it.
  const isAsked = !why && terms.caseStudyScope !== "";
  const case_study = isAsked && (mail ? word.caseStudy === true : await askConsent(terms));
  const endsConsent = why !== undefined && word.caseStudy === false && standing.consent?.given;
  const history = await extendHistory(before, terms.client, {
    event: "signoff",
    ...copy,
    ...decision,
    case_study,
    void_because: why,
    ends_consent: endsConsent ? true : undefined,
  });
  const effect = why
    ? `This amendment does not count, because ${why}.`
    : "These terms are now locked.";
  return finishDecision(call, { out, history, decision, mail }, effect, { counts: !why });
}

/** It needs only OUT, so that nothing in a draft of the terms can keep the owner from withdrawing. */
export async function withdraw(call: Call): Promise<number> {
  const out = call.args[call.args.length - 1];
  requirePerson();
  using _lock = lockIfThere(out);
  // The Python kit kept no copy of the terms, so its folder can be opened only with them.
  const needsTerms = call.args.length === 2 && !statOf(join(out, HISTORY_FILE));
  const before = await openHistory(out, needsTerms ? await readTermsFile(call.args[0]) : undefined);
  const standing = standingOf(before.entries);
  const { terms } = requireSigned(standing, out);
  if (!standing.consent?.given) {
    const summary = "no consent is on record, so there is none to withdraw";
    finish(call, { ok: true, case_study: false, wrote: [], next: nextInPilot(call, standing) }, [
      summary,
    ]);
    return EXIT.fine;
  }
  const about = [
    `Case study of the pilot for ${terms.client}`,
    consentInWords(standing),
    "Withdrawing takes back that consent alone. The signed terms and any verdict stand.",
  ].map(oneLine);
  const mailPath = call.value("email");
  const mail = mailPath === undefined ? undefined : openMail(mailPath);
  const word = mail
    ? await relayWithdrawal(mail, terms.owner, about)
    : await inPerson(terms.owner, about, "Withdraw the consent?");
  if ("problems" in word) return reportFindings(call, "reply", mailFindings(call, word.problems));

  const decision: Decision = {
    by: terms.owner.name,
    on: now(),
    shown: word.shown,
    email: word.email,
  };
  const history = await extendHistory(before, terms.client, { event: "withdrawal", ...decision });
  const effect = standing.scores.length > 0
    ? "The report now says that consent is withdrawn. Copies that you have already sent do not."
    : "Any report from before is out of date: run score again.";
  return finishDecision(call, { out, history, decision, mail }, effect);
}

async function inPerson(owner: Sender, shown: string[], question: string): Promise<OwnersWord> {
  tell([...shown, ""]);
  await requireOwnerName(owner.name);
  await requireYes(question);
  return { shown };
}

/** Anything but a yes is a no, and stopping here leaves the sign-off standing. */
async function askConsent({ provider, caseStudyScope }: Terms): Promise<boolean> {
  const wish = `${provider} would like to publish a case study: ${caseStudyScope}`;
  tell(["", `A separate question. ${wish}`]);
  return isYes(await askLine("Do you consent? The sign-off stands either way. (yes/no)") ?? "");
}

interface Decided {
  out: string;
  history: History<PilotEvent>;
  decision: Decision;
  mail?: MailFile;
}

function finishDecision(
  call: Call,
  decided: Decided,
  effect: string,
  more: JsonObject = {},
): number {
  const { out, history, mail, decision: { by, email } } = decided;
  const wrote = [...keepMail(out, mail, email), ...save(out, history, [])];
  const entry = history.entries[history.entries.length - 1];
  const standing = standingOf(history.entries);
  const case_study = standing.consent?.given;
  const next = nextInPilot(call, standing);
  const fingerprint = fingerprintOf(entry);
  const keep = email ? `Send receipt.txt to ${by}, to keep.` : `${by}: keep the fingerprint below.`;
  const summary = `${entryInWords(entry)}; fingerprint ${fingerprint}`;
  finish(call, { ok: true, ...more, case_study, fingerprint, wrote, next }, [
    effect,
    keep,
    summary,
  ]);
  return EXIT.fine;
}
