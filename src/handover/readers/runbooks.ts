/** Reads the runbooks that a register names, and tells which cannot be used. */
import { basename, join, resolve, sep } from "node:path";
import { INVISIBLE, isBlank, withPlainLines } from "../../lib/blanks.ts";
import { readBytes, statOf } from "../../lib/files.ts";
import { decodeText, isDocumentFile } from "../../lib/text.ts";
import type { Runbook } from "../model/register.ts";
import type { People } from "./people.ts";
import { defersToProvider, givesNoAnswer, isMereRemark } from "./statements.ts";

const RUNBOOK_LIMIT_MIB = 32;

/** Headings and comments alone count as empty, so an unfilled copy closes no gap. */
export const BLANK_RUNBOOK = `# Name of the job

## What it is for

<!-- What it does for the business, and what happens when it does not run. -->

## Where it runs

<!-- The service, the account and the job's name there. Say where keys are kept, never what they are. -->

## How to stop it

<!-- The exact clicks, for someone who has never seen it, and how they can tell that it has stopped. -->

## How to recover it

<!-- How to start it again, and what to do about the work that it missed. -->

## Who is in charge at the client

<!-- A name, and how to reach them. -->
`;

/** What a reader does not see, or sees only as a heading. */
const RUNBOOK_FRAME = new RegExp(
  [
    /^---\n[^]{0,2000}?\n---$/, // Front matter.
    /<!(?:--|[\u2013\u2014])[^]*?(?:(?:--|[\u2013\u2014])>|(?![^]))/, // An editor may join the dashes.
    /^#{1,6}(?:[ a-z].*)?$/,
    /^.*\n[=-]{3,}$/,
    /^\*\*[^*\n]{1,40}\*\*$/,
    /<(?:h[1-6]|title)\b[^<]{0,500}<\/(?:h[1-6]|title)>/,
    /<(?:!doctype|\/?[a-z][a-z\d]*)(?: [^<>\n]{0,200})?\/?>/,
  ].map(({ source }) => source).join("|"),
  "gim",
);

/** The text without what editors add when they save it: odd spaces, indents and escapes. */
function plainRunbook(text: string): string {
  const unescaped = text.replace(/\\(?=[-!#*<>[\]_])/g, "")
    .replaceAll("&nbsp;", " ").replaceAll("&lt;", "<").replaceAll("&gt;", ">");
  return withPlainLines(unescaped).replace(INVISIBLE, (mark) => mark === "\n" ? mark : "").replace(
    /^ +|(?<! ) +$/gm,
    "",
  );
}

/** The lines of a runbook that are more than headings, labels, comments and placeholders. */
function* linesSaid(text: string): Generator<string> {
  for (const line of plainRunbook(text).replace(RUNBOOK_FRAME, "").split("\n")) {
    const said = line.replace(/^ *(\d+[.)]|[-+>=`\u2022]+)?([\w *]{1,40}:\**(?!\S))?/, "").trim();
    if (!isBlank(said) && !givesNoAnswer(said)) yield said;
  }
}

/** True for a runbook whose whole text only sends its reader to the provider. */
export function onlyAsksProvider({ text }: Runbook, people: People): boolean {
  let asks = false;
  for (const line of linesSaid(text)) {
    for (const said of line.split(/(?<=[.!?]) +/)) {
      if (defersToProvider(said, people)) asks = true;
      else if (!isMereRemark(said)) return false;
    }
  }
  return asks;
}

/** Reads each runbook once. Links are followed before it is judged to be inside the folder. */
export function runbookReader(folder: string): (written: string) => Runbook {
  const inside = join(Deno.realPathSync(folder), sep);
  const runbooks = new Map<string, Runbook>();
  const read = (written: string): Runbook => {
    const path = resolve(inside, written.trim().replaceAll("\\", "/"));
    const isPath = !/\p{Cc}/u.test(path) && basename(path).length < 200;
    if (!isPath || !statOf(path)?.isFile) return { path: written, fault: "missing", text: "" };
    const bytes = readBytes(path, RUNBOOK_LIMIT_MIB);
    if (!Deno.realPathSync(path).startsWith(inside)) {
      return { path: written, fault: "outside", bytes, text: "" };
    }
    const text = isDocumentFile(path) ? undefined : decodeText(bytes, join(folder, written));
    // TextEdit saves rich text unless it is told not to, and a new name does not change that.
    if (text === undefined || text.startsWith("{\\rtf")) {
      return { path: written, fault: "not_text", bytes, text: "" };
    }
    return { path: written, fault: linesSaid(text).next().done ? "empty" : undefined, bytes, text };
  };
  return (written) => {
    const runbook = runbooks.get(written) ?? read(written);
    runbooks.set(written, runbook);
    return runbook;
  };
}
