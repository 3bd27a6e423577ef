/** Checks everything that the owner has given. */
import { fingerprintOf, HISTORY_FILE } from "../../lib/chain.ts";
import { aside } from "../../lib/document.ts";
import { causeOf } from "../../lib/errors.ts";
import { lacks, type Note, unchecked } from "../model/notes.ts";
import { type Holder, type OnProgress, type Paper, papersOf, type Slip } from "../model/papers.ts";
import { RECEIPT_START } from "../readers/papers.ts";
import { checkHandover } from "./handover.ts";
import { checkPilot } from "./pilot.ts";

export async function checkPapers(papers: Paper[], onProgress: OnProgress): Promise<Note[]> {
  const holders = papers.filter((paper): paper is Holder => "chain" in paper);
  const ofPilot = holders.filter(({ chain }) => chain.entries[0].tool === "pilot");
  const ofHandover = holders.filter((holder) => !ofPilot.includes(holder));
  const pages = papersOf(papers, "page").filter(({ chain }) => !chain);
  const exports = [...new Map(papersOf(papers, "export").map((one) => [one.sha256, one])).values()];
  const hasPilot = ofPilot.length > 0;
  const hasHandover = ofHandover.length + pages.length > 0;
  const copied = papersOf(papers, "slip").filter((slip) => isCopied(slip, papers));
  const slips = Map.groupBy(
    papersOf(papers, "slip").filter((slip) => !copied.includes(slip)),
    (slip) =>
      slip.tool ?? (hasHandover && (!hasPilot || isIn(slip, ofHandover)) ? "handover" : "pilot"),
  );

  const unread = papersOf(papers, "unread");
  const notes = unread.map(({ note }) => note);
  for (const { name } of copied) {
    const why = "is printed on your provider's own page, so it is no receipt.";
    notes.push(unchecked(`The fingerprint in ${name} ${why} Add the receipt's whole text.`));
  }
  for (const [tool, ofTool] of slips) {
    if (tool === "pilot" ? hasPilot : hasHandover) continue;
    notes.push(
      ...ofTool.map(({ name }) => unchecked(`${name} is for a ${tool}, so it was not used.`)),
    );
  }
  if (!hasPilot && (!hasHandover || exports.length > 0)) {
    const advice = "Add a pilot's report, or a plan or binder together with its history.jsonl.";
    notes.push(
      lacks(`there is no ${hasHandover ? "report" : "record"} to check your files against`, advice),
    );
  }
  const hasUnreadHistory = unread.some(({ name }) => name.endsWith(".jsonl"));
  if (hasHandover && ofHandover.length === 0 && !hasUnreadHistory) {
    const advice = "It is a separate file, which your provider sends beside a plan or binder.";
    notes.push(lacks(`${HISTORY_FILE} is missing`, advice));
  }
  try {
    if (hasPilot) {
      notes.push(...await checkPilot(ofPilot, slips.get("pilot") ?? [], exports, onProgress));
    }
    if (hasHandover) notes.push(...checkHandover(ofHandover, pages, slips.get("handover") ?? []));
  } catch (error) {
    const advice = "It is not a record that this release of the kit writes. Ask your provider why.";
    notes.push(lacks("the record makes no sense", advice, aside(causeOf(error))));
  }
  return notes;
}

/** Whether it is only a fingerprint, which anyone could have copied from the foot of a page. */
function isCopied({ text, fingerprints, isReceipt }: Slip, papers: Paper[]): boolean {
  const feet = papersOf(papers, "page").map(({ parsed }) =>
    parsed.querySelector("footer")?.textContent
  );
  return isReceipt && !RECEIPT_START.test(text) &&
    fingerprints.some((one) => feet.join().includes(one));
}

function isIn({ fingerprints }: Slip, holders: Holder[]): boolean {
  return holders.some(({ chain }) =>
    chain.entries.some((entry) => fingerprints.includes(fingerprintOf(entry)))
  );
}
