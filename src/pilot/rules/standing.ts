/** Decides which signed terms count, and who may sign a change. */
import { stale, type Stamp } from "../../lib/chain.ts";
import { type Day, dayInWords } from "../../lib/dates.ts";
import { EXIT, Refusal } from "../../lib/errors.ts";
import { canonicalJson, sha256 } from "../../lib/hashes.ts";
import type { Sender } from "../../lib/mail.ts";
import type { Entry, Signature, Standing, Version } from "../model/events.ts";
import type { Terms, TermsCopy } from "../model/terms.ts";
import { asFirstShown, copyIn } from "../readers/recorded_terms.ts";
import { termsOf } from "../readers/terms.ts";

/** Goes through the history from its start. */
export function standingOf(entries: Entry[]): Standing {
  const standing: Standing = { versions: [], scores: [], hasFinalScore: false, lastDay: "" };
  for (const entry of entries) {
    const day = entry.at.slice(0, 10);
    if (day > standing.lastDay) standing.lastDay = day;
    switch (entry.event) {
      case "adopted": {
        const pending = entry.found["pending.json"];
        if (pending) standing.sheet = { state: pending.state, entry };
        if (entry.signature) applySignature(standing, asShown(entry.signature, entry), entry);
        standing.hasFinalScore = entry.had_final_report;
        break;
      }
      case "sheet":
        standing.sheet = { state: entry.state, content: entry.content, code: entry.code, entry };
        standing.offered = asShown(entry, entry);
        break;
      case "signoff":
        applySignature(standing, asShown(entry, entry), entry);
        break;
      case "withdrawal":
        standing.consent = { given: false, withdrawn: true, decision: entry };
        standing.decided = entry;
        break;
      case "score":
        standing.scores.push(entry);
        standing.hasFinalScore ||= entry.final;
    }
  }
  return standing;
}

/** Whether the sheet of this line was made before the terms had all their keys. */
function isOfFirstFormat(entry: Stamp): boolean {
  return entry.version === 1 || ("event" in entry && entry.event === "adopted");
}

/** The record of some terms, with only the keys that its sheet showed. */
export function asShown<Record extends TermsCopy>(record: Record, entry: Stamp): Record {
  return isOfFirstFormat(entry) ? { ...record, ...asFirstShown(record) } : record;
}

/** The signed copy of a file's terms, if there is one. It lacks the keys that its sheet did not show. */
export function copyAsSigned({ versions }: Standing, copy: TermsCopy): TermsCopy | undefined {
  const version = versions.findLast(({ signature }) => signature.content === copy.content);
  return version && { ...copyIn(version.signature), state: copy.state };
}

/** The terms of a file as the latest sheet showed them, which is what a signature is for. */
export function copyAsOffered({ offered }: Standing, copy: TermsCopy): TermsCopy {
  return offered ? { ...copyIn(offered), state: copy.state } : asFirstShown(copy);
}

/** Signing the same terms again makes no new version: it only answers about consent afresh. */
function applySignature(standing: Standing, signature: Signature, entry: Entry): void {
  const { versions, counting } = standing;
  const counts = signature.void_because === undefined;
  standing.decided = entry;
  if (counts) {
    standing.consent = { given: signature.case_study, withdrawn: false, decision: signature };
  } else if (signature.ends_consent) {
    standing.consent = { given: false, withdrawn: true, decision: signature };
  }
  const previous = counts ? counting : versions.at(-1);
  if (signature.content === previous?.signature.content) return;
  const terms = termsOf(signature);
  const byPythonKit = entry.event === "adopted";
  const version = { number: versions.length + 1, terms, signature, seq: entry.seq, byPythonKit };
  versions.push(version);
  if (counts) standing.counting = version;
}

/**
 * Why these terms would not count if they were signed on `day`. Pass the real day, never --today.
 * The latest day in the history is checked too, so that setting the clock back does not help.
 */
export function whyVoid(standing: Standing, { content }: TermsCopy, day: Day): string | undefined {
  const { counting, hasFinalScore, lastDay } = standing;
  if (!counting || counting.signature.content === content) return undefined;
  if (hasFinalScore) return "a final score had already been given";
  const { end } = counting.terms;
  const isLate = day >= end || lastDay >= end;
  return isLate ? `it was not signed before the end date, ${dayInWords(end)}` : undefined;
}

/** Whether a terms file holds the version that counts, or a void one that was signed since. */
export function isSignedVersion({ versions, counting }: Standing, { content }: TermsCopy): boolean {
  const current = versions.slice((counting?.number ?? 1) - 1);
  return current.some(({ signature }) => signature.content === content);
}

/** The owner in the signed terms. An amendment cannot name its own signer or mail address. */
export function signerOf({ counting }: Standing, terms: Terms): Sender {
  return (counting?.terms ?? terms).owner;
}

/** Each decision and each folder has its own code, so that an old mail cannot be used a second time. */
export async function sheetCode(
  { content, baselines }: TermsCopy,
  { decided }: Standing,
  salt: string = "",
): Promise<string> {
  const signed = content + (baselines ? canonicalJson(baselines) : "");
  const hash = (await sha256(signed + (decided?.hash ?? "") + salt)).toUpperCase();
  return `${hash.slice(0, 4)}-${hash.slice(4, 8)}`;
}

export function requireSigned({ counting }: Standing, out: string): Version {
  if (counting) return counting;
  throw stale(
    `there is no sign-off in ${out}`,
    "the owner must sign the terms first. To write the sheet for signing",
    ["sheet"],
  );
}

/** Refuses unless the latest sheet shows these terms and can still be signed. Gives its code. */
export function requireFreshSheet(
  { sheet, decided }: Standing,
  copy: TermsCopy,
  byEmail: boolean,
): string {
  const needsSheet = (why: string): Refusal =>
    stale(why, "write a new sheet for the owner", ["sheet"]);
  if (!sheet) throw needsSheet("there is no sheet to sign");
  if (sheet.content !== copy.content && sheet.state !== copy.state) {
    throw needsSheet("the terms changed after the sheet was made");
  }
  if (byEmail && !sheet.code) {
    throw needsSheet(
      "the sheet was made by the Python kit, so it has no code that a mail could agree to",
    );
  }
  if (byEmail && decided && decided.seq > sheet.entry.seq) {
    throw needsSheet("this sheet's code has been used, and a mail counts only once");
  }
  return sheet.code ?? "none";
}

export function requireEmailAllowed(signer: Sender): void {
  if (signer.email) return;
  throw new Refusal(
    "the terms have no client_owner_email, so a mail cannot be taken as the owner's",
    {
      hint: `${signer.name} runs this command in person, without --email`,
      exitCode: EXIT.gate,
    },
  );
}
