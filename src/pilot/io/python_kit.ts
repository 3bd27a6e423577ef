/** Takes in an OUT folder that the Python kit made. */
import { join } from "node:path";
import { altered, type History, stale } from "../../lib/chain.ts";
import { asDay } from "../../lib/dates.ts";
import type { Refusal } from "../../lib/errors.ts";
import { statOf } from "../../lib/files.ts";
import { extendHistory } from "../../lib/history.ts";
import type { JsonObject } from "../../lib/json.ts";
import { foldName } from "../../lib/names.ts";
import { historyIsMissing, textIfThere } from "../../lib/out_folder.ts";
import { Unreadable } from "../../lib/values.ts";
import type { PilotEvent, Signature } from "../model/events.ts";
import type { TermsFile } from "../model/terms.ts";

const PYTHON_KIT_LABEL = "adopted from a folder of the Python kit, Pilot Scorecard 1.0";

/** Gives the empty `history` its first entry, made from the records that were `found` in the folder. */
export async function adoptPythonKitFolder(
  out: string,
  history: History<PilotEvent>,
  found: Record<string, JsonObject | undefined>,
  file: TermsFile,
): Promise<History<PilotEvent>> {
  // The Python kit writes no pages. With one here, this is our own folder and its history is lost.
  const pages = [join(out, "pilot-terms.html"), join(out, "pilot-report.html")];
  const page = pages.find((path) => statOf(path));
  if (page) throw historyIsMissing(history, page);
  const signoff = found["signoff.json"];
  const report = textIfThere(join(out, "pilot-report.md"));
  return await extendHistory(history, file.terms.client, {
    event: "adopted",
    label: PYTHON_KIT_LABEL,
    found,
    signature: signoff && pythonKitSignature(signoff, file, join(out, "signoff.json")),
    had_final_report: signoff !== undefined && report !== undefined && !report.includes("INTERIM"),
  });
}

function pythonKitSignature(
  record: JsonObject,
  { terms, copy }: TermsFile,
  path: string,
): Signature {
  const { state, signed_by: by, signed_at: on, case_study } = record;
  if (state !== copy.state) {
    throw stale(
      "the terms changed after sign-off, and the Python kit kept no copy of them",
      "restore the signed file and run score or sheet, which keeps a copy; then amend it",
    );
  }
  const misfit = (what: string): Refusal => altered(`${path} does not fit the terms: ${what}`);
  if (typeof by !== "string" || foldName(by) !== foldName(terms.owner.name)) {
    throw misfit(`it is not signed by ${terms.owner.name}`);
  }
  const isTime = typeof on === "string" && /^\d{4}-\d\d-\d\dT\d\d:\d\d/.test(on);
  if (!isTime || asDay(on.slice(0, 16)) instanceof Unreadable) {
    throw misfit("signed_at is not a time");
  }
  if (typeof case_study !== "boolean") throw misfit("case_study is neither true nor false");
  if (case_study && !terms.caseStudyScope) {
    throw misfit("it records consent to a case study, but the terms do not ask for one");
  }
  return { ...copy, by, on, case_study };
}
