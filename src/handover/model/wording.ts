/** Looks at the form of the words in a register: their letters, and where each word ends. */
import { foldName } from "../../lib/names.ts";

/** A text's folded words. Spaces, punctuation, arrows and other common symbols part them. */
export function foldedWords(text: string): string[] {
  return text.split(/[\s!-/:-@[-`{-~\u00a1-\u00bf\u2010-\u2bff\u3001-\u303f]+/)
    .filter(Boolean).map(foldName);
}

/**
 * Writes "x" for each letter or digit that is not ASCII, so that a plain pattern can judge the form
 * of the text. One that knows every alphabet takes longer to make than a small register takes to read.
 */
export function withPlainLetters(text: string): string {
  return text.replace(/[^ -~]+/g, (marks) => marks.replace(/[\p{L}\p{M}\p{N}]/gu, "x"));
}
