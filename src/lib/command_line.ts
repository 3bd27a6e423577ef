/** Writes a command line that a person can paste into a shell. */
import { IS_WINDOWS } from "./files.ts";

/** A command as it can be pasted into a POSIX shell or, on Windows, into PowerShell or cmd. */
export function commandLine(words: string[]): string {
  return words.map(IS_WINDOWS ? windowsWord : posixWord).join(" ");
}

function posixWord(word: string): string {
  return /^[\w./:,-][\w./:=,@-]*$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/**
 * Double quotes mean the same to cmd and PowerShell, unless the word holds a character that one of
 * them expands. No form of such a word suits both, so it gets PowerShell's single quotes.
 */
function windowsWord(word: string): string {
  if (/^[\w./:\\-]+$/.test(word) && !/^-.*[.:]/.test(word)) return word;
  if (/[$`"%\u201c-\u201e]/.test(word)) return `'${word.replace(/['\u2018-\u201b]/g, "$&$&")}'`;
  return `"${word.replace(/\\+$/, "$&$&")}"`;
}
