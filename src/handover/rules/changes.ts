/** Says why the owner is asked about a gap again. */
import { fewInWords } from "../../lib/words.ts";
import { type Added, isRisk, type Offer } from "../model/gaps.ts";
import type { Scan } from "./gaps.ts";
import type { Row } from "./memory.ts";

/** In whole sentences. It is empty for a gap that is asked for the first time. */
export function whyAskedAgain(
  { gap, lapsed, added }: { gap: Offer } & Pick<Row, "lapsed" | "added">,
  { exit, register }: Scan,
): string {
  if (lapsed && exit && isRisk(gap)) {
    return `You accepted this before. It is asked again because the work with ${register.provider} ends.`;
  }
  if (lapsed) return "You accepted this before, and it is due for review.";
  return added ? `It is asked again because its risk has grown: ${addedInWords(added)}.` : "";
}

function addedInWords({ names, total }: Added): string {
  return `${fewInWords(names, names.length, total)} would now stop with it too`;
}

/** The fact that gave a gap its new number, in a sentence. It is empty when it replaces no item. */
export function changedFact({ gap, replaces, added }: Row): string {
  if (!replaces) return "";
  if (added) return `${addedInWords(added)}.`;
  // An item keeps only its detail, which is its fault followed by what else would stop.
  const { detail } = replaces;
  const before = detail.endsWith(" would stop with it") ? detail.split("; ")[0] : detail;
  return `The last sheet said that ${before}. Now ${gap.fault}.`;
}
