/** Checks a pilot's papers: the pages, the record, the terms that were scored, and the figures. */
import type { Stamp } from "../../lib/chain.ts";
import { dayInWords } from "../../lib/dates.ts";
import { type Block, paragraph } from "../../lib/document.ts";
import { canonicalJson } from "../../lib/hashes.ts";
import { renderHtml } from "../../lib/html.ts";
import type { Decision, Entry, Score, Standing, Version } from "../../pilot/model/events.ts";
import type { TermsCopy } from "../../pilot/model/terms.ts";
import {
  consentInWords,
  decisionInWords,
  entryInWords,
  receiptText,
} from "../../pilot/pages/history_in_words.ts";
import { scoreInWords } from "../../pilot/pages/results_in_words.ts";
import { changesTable } from "../../pilot/pages/terms_in_words.ts";
import { pageWithRecord } from "../../pilot/pages/with_record.ts";
import { termsOf } from "../../pilot/readers/terms.ts";
import { asShown, standingOf, whyVoid } from "../../pilot/rules/standing.ts";
import { differs, doubt, lacks, matches, type Note, onRecord, shortList } from "../model/notes.ts";
import type { Export, Holder, KitPage, OnProgress, Slip } from "../model/papers.ts";
import { parsePage, takeEnclosure, undoSaving } from "../readers/html_page.ts";
import { compareFigures } from "./figures.ts";
import { compareWithRemade, editedPage } from "./page_match.ts";
import {
  CHANGED_MIND,
  compareRecords,
  compareSlips,
  entriesInWords,
  fullestRecord,
  longestOf,
  outOfDate,
  type Receipts,
  withoutReceipt,
  type Wording,
} from "./record.ts";

const PILOT_WORDING: Wording = {
  isDecision: (entry) => ["signoff", "withdrawal"].includes((entry as Entry).event),
  entry: (entries) => entryInWords(entries.at(-1) as Entry),
  receipt: (entries) => receiptText(entries.at(-1) as Entry & Decision, standingAfter(entries)),
};

/** A sheet shows only that she was offered easier terms. Her receipt shows that she took them. */
const UNVOUCHED = "nothing of yours shows that you signed the amendment";
const IF_AMENDED = "They are an amendment, and the verdict rests on it. If you agreed to it, add " +
  "your receipt or paste its fingerprint.";

type PilotPage = KitPage & Holder;

function standingAfter(entries: Stamp[]): Standing {
  return standingOf(entries as Entry[]);
}

export async function checkPilot(
  holders: Holder[],
  slips: Slip[],
  exports: Export[],
  onProgress: OnProgress,
): Promise<Note[]> {
  const pages = holders.filter((holder) => holder.kind === "page");
  const reports = pages.filter(({ enclosure }) => enclosure.page === "report");
  const sheets = pages.filter(({ enclosure }) => enclosure.page === "terms");
  const report = longestOf(reports);
  const base = fullestRecord(holders, report);
  const { entries } = base.chain;
  const standing = standingAfter(entries);
  const score = standing.scores.findLast(({ final }) => final) ?? standing.scores.at(-1);
  const notes = [
    ...pages.flatMap(compareWithRecord),
    ...misjudgedAmendments(entries as Entry[]),
    onRecord({ kind: "steps", items: entriesInWords(base.chain, PILOT_WORDING) }),
  ];
  const records = compareRecords(base, holders, PILOT_WORDING);
  const noReport = lacks("there is no report to check", "Add the pilot's report.");
  // Receipts are not compared yet, because a sheet's record ends before the signing that they name.
  if (!score) return [...notes, ...records, noReport];

  const receipts = compareSlips(base, slips, PILOT_WORDING);
  const before = standingAfter(entries.slice(0, score.seq - 1));
  const version = before.versions[score.terms_version - 1];
  notes.push(
    ...reports.flatMap((one) => outdatedReport(one, score, one === report)),
    ...compareTerms(version, standing, sheets, receipts),
    ...records,
    ...receipts.notes,
  );
  if (before.counting?.number !== version.number) {
    notes.push(differs("the report was scored by terms that did not count"));
  }
  // A new sheet changes nothing that a report shows.
  const later = entries.slice(report?.chain.entries.length)
    .filter((entry) => (entry as Entry).event !== "sheet");
  if (report && later.length > 0) {
    notes.push(outOfDate(report.name, base.chain, PILOT_WORDING, later));
  }
  notes.push(
    ...compareConsent(standing, entries, receipts),
    ...withoutReceipt(base.chain, PILOT_WORDING, receipts.unvouched),
  );
  if (!report) notes.push(noReport);
  return [...notes, ...await compareFigures({ score, before, version }, exports, onProgress)];
}

function scoreShownBy({ enclosure }: KitPage): number | undefined {
  return enclosure.page === "report" ? Number(enclosure.score) : undefined;
}

function compareWithRecord(page: PilotPage): Note[] {
  const report = pageWithRecord(page.chain.entries, scoreShownBy(page));
  if (!report) return [editedPage(page, [paragraph("Its record has no entry for such a page.")])];
  const remade = undoSaving(parsePage(renderHtml(report)));
  takeEnclosure(remade);
  const notes = compareWithRemade(page, page.parsed, remade);
  return notes.length > 0 ? notes : [matches(`${page.name} shows exactly what its record says.`)];
}

/** An earlier interim report is no fault, unless it is the newest that the owner has. */
function outdatedReport(report: PilotPage, latest: Score, isNewest: boolean): Note[] {
  const shown = standingAfter(report.chain.entries).scores
    .find(({ seq }) => seq === scoreShownBy(report));
  if (!shown || !(shown.final || isNewest) || scoreInWords(shown) === scoreInWords(latest)) {
    return [];
  }
  return [differs(`${report.name} does not give the score that stands`, {
    kind: "facts",
    rows: [["It gives", scoreInWords(shown)], ["The record gives", scoreInWords(latest)]],
  })];
}

/** Whether an amendment counts follows from its day, whatever its entry claims. */
function misjudgedAmendments(entries: Entry[]): Note[] {
  return entries.flatMap((entry, at) => {
    if (entry.event !== "signoff") return [];
    const why = whyVoid(standingOf(entries.slice(0, at)), entry, entry.on.slice(0, 10));
    if (!why === !entry.void_because) return [];
    const truth = why ? `cannot count, because ${why}` : "came in time, and must count";
    return differs(
      "the record goes by the wrong terms",
      `The amendment of ${dayInWords(entry.on)} ${truth}. The record treats it the other way.`,
    );
  });
}

/** The terms themselves are compared. Their hashes and the sheet's code are the provider's word. */
function isSameTerms(one: TermsCopy, other: TermsCopy): boolean {
  return canonicalJson([one.terms, one.baselines]) ===
    canonicalJson([other.terms, other.baselines]);
}

function isSignedIn(entries: Stamp[], terms: TermsCopy): boolean {
  return (entries as Entry[]).some((entry) =>
    entry.event === "signoff" && isSameTerms(asShown(entry, entry), terms)
  );
}

/** A sheet cannot vouch for consent, since she answers that in her reply. */
function compareConsent(standing: Standing, entries: Stamp[], { vouched }: Receipts): Note[] {
  const { consent } = standing;
  const newest = Math.max(0, ...vouched.map(({ seq }) => seq));
  const hers = standingAfter(entries.slice(0, newest)).consent;
  if (!consent || vouched.some(({ seq }) => seq === (consent.decision as Partial<Stamp>).seq)) {
    return [];
  }
  const said = `The record says: ${consentInWords(standing)}`;
  if (hers && hers.given !== consent.given) {
    const clash = "the record's answer about a case study is not that of your receipt";
    return [differs(clash, said, CHANGED_MIND)];
  }
  const gist = "your answer about a case study was not checked";
  return consent.given || consent.withdrawn
    ? [doubt(gist, `${said} If you were sent a receipt for that, add it.`)]
    : [];
}

function compareTerms(
  scored: Version,
  { versions: signedVersions }: Standing,
  sheets: PilotPage[],
  receipts: Receipts,
): Note[] {
  const { signature, terms, seq, number } = scored;
  const offers = sheets.flatMap(({ name, chain }) => {
    const { offered, versions } = standingAfter(chain.entries);
    if (!offered) return [];
    // The provider's folder makes the sheet again once it is signed, and that copy proves nothing.
    const isSigned = versions.some((version) => isSameTerms(version.signature, offered));
    return { name, offered, isSigned, isScored: isSameTerms(offered, signature) };
  });
  const isHers = ({ signature }: Version): boolean =>
    offers.some(({ offered, isSigned }) => !isSigned && isSameTerms(offered, signature)) ||
    isSignedIn(receipts.matched, signature);
  const changes = (offered: TermsCopy): Block =>
    changesTable(termsOf(offered), terms, ["Your sheet", "Scored by"]);
  const signer = decisionInWords(signature);
  const signed = `The record says that the terms that were scored were signed by ${signer}.`;

  const isUnvouchedAmendment = number > 1 && !isSignedIn(receipts.vouched, signature);

  const others = offers.filter(({ isScored }) => !isScored);
  if (isHers(scored)) {
    const unseen = signedVersions.filter((one) => !isHers(one)).map(({ signature }) =>
      decisionInWords(signature)
    );
    const gist = "other terms in your name were not checked";
    const wanted = "Add your sheet or receipt for the terms signed by:";
    const unsigned = others.filter(({ offered, isSigned }) => offered.seq > seq && !isSigned);
    const advice =
      "If you never agreed to it, or did so too late, remove it. If you agreed in time, ask why.";
    return [
      matches("The terms that were scored are the ones that you were sent."),
      ...unseen.length > 0 ? [doubt(gist, wanted, shortList(unseen))] : [],
      ...isUnvouchedAmendment ? [doubt(UNVOUCHED, `${signed} ${IF_AMENDED}`)] : [],
      ...unsigned.map(({ name, offered }) =>
        lacks(`${name} is a later sheet, which the report does not go by`, changes(offered), advice)
      ),
    ];
  }
  if (others.length > 0) {
    return others.map(({ name, offered }) =>
      differs(
        `the report was scored by other terms than those in ${name}`,
        changes(offered),
        `${signed} If you did agree to those, add that sheet too.`,
      )
    );
  }
  const copy = offers.length > 0 ? " The sheet that you added was made after the signing." : "";
  const advice =
    `${signed}${copy} Add the terms sheet that you were asked to sign, from your own mailbox.`;
  return [
    isUnvouchedAmendment
      ? lacks("the terms were amended, and nothing of yours shows that", advice)
      : doubt("the terms themselves were not checked", `The terms. ${advice}`),
  ];
}
