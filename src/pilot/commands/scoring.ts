/** `score`, which gives the verdict and writes the report. */
import { dirname } from "node:path";
import { fingerprintOf, stale } from "../../lib/chain.ts";
import { checkerPlace } from "../../lib/checker_place.ts";
import { type Call, finish } from "../../lib/cli.ts";
import { asOf, now, todayOf } from "../../lib/clock.ts";
import { EXIT, Refusal } from "../../lib/errors.ts";
import { noRemarks } from "../../lib/fields.ts";
import { lockIfThere } from "../../lib/files.ts";
import { extendHistory } from "../../lib/history.ts";
import type { JsonObject } from "../../lib/json.ts";
import { readJsonFile } from "../../lib/json_file.ts";
import { tell, tellWarnings } from "../../lib/terminal.ts";
import { evidenceFinding, expandPatterns, readEvidence } from "../io/exports.ts";
import { readTermsFile } from "../io/inputs.ts";
import { openHistory, save } from "../io/out_folder.ts";
import type { Standing } from "../model/events.ts";
import type { Listing } from "../model/finds.ts";
import { type Reading, readingsOf } from "../model/results.ts";
import { figuresOf, goalOf, PYTHON_KIT_MAX_DAYS, type Terms } from "../model/terms.ts";
import { cautionsInWords } from "../pages/cautions.ts";
import { settlementInWords } from "../pages/fee_in_words.ts";
import { leftoverWarnings } from "../pages/leftovers.ts";
import { provisoInWords, resultInWords, statusOf, verdictLine } from "../pages/results_in_words.ts";
import { targetInWords } from "../pages/terms_in_words.ts";
import { alertsOf } from "../pages/verdict_in_words.ts";
import { copyIn } from "../readers/recorded_terms.ts";
import { readResults } from "../readers/results.ts";
import { findingsForScore } from "../readers/terms.ts";
import { cautionsOf } from "../rules/cautions.ts";
import { lossOf } from "../rules/lost.ts";
import { assess, type WorkOut } from "../rules/scoring.ts";
import { copyAsSigned, isSignedVersion, requireSigned, standingOf } from "../rules/standing.ts";
import { reportFindings } from "./drafting.ts";
import { nextInPilot } from "./next.ts";

export async function score(call: Call): Promise<number> {
  const [path, resultsPath, out] = call.args;
  const today = todayOf(call);
  const asSigned = call.has("as-signed");
  const file = await readTermsFile(path, PYTHON_KIT_MAX_DAYS);
  using _lock = lockIfThere(out);
  const before = await openHistory(out, file);
  const standing = standingOf(before.entries);
  const signed = asSigned ? standing.counting?.signature : copyAsSigned(standing, file.copy);
  const faults = findingsForScore(signed ?? file.copy, path, standing);
  if (faults.length > 0) return reportFindings(call, "terms", faults);
  const version = requireSigned(standing, out);
  const { terms } = version;
  const isSigned = isSignedVersion(standing, file.copy);
  if (!isSigned && !asSigned) {
    throw stale(
      "the terms changed after sign-off",
      "restore the signed terms, or have the owner sign a new sheet. To score by the signed terms",
      ["score", "--as-signed"],
    );
  }

  const remarks = noRemarks(resultsPath);
  const folder = dirname(resultsPath);
  const written = readJsonFile(resultsPath);
  const expand = (patterns: string[]): Listing => expandPatterns(folder, patterns);
  const results = readResults(written, remarks, terms, standing.versions, today, expand);
  tellWarnings(remarks);
  if (remarks.findings.length > 0) return reportFindings(call, "results", remarks.findings);
  const days = { today, recordedOn: now().slice(0, 10) };
  const workOut = workOutFrom(folder, results.evidence, terms);
  const assessment = await assess(standing, version, results, days, workOut);
  if (Array.isArray(assessment)) return reportFindings(call, "results", assessment);

  const history = await extendHistory(before, terms.client, {
    event: "score",
    ...assessment,
    judged_on: today,
    as_of: asOf(today),
    notes: results.notes,
    unsigned_change: !isSigned,
    terms_version: version.number,
    ...copyIn(version.signature),
  });
  const wrote = save(out, history, []);
  const leftovers = leftoverWarnings(history.entries);
  tell(leftovers.map((warning) => `warning: ${warning}`));
  const warnings = [...file.remarks.warnings, ...remarks.warnings, ...leftovers];
  return finishScore(call, standingOf(history.entries), { warnings, wrote });
}

/**
 * Runs the recipes over the evidence files that the results list. Another version of the terms may be
 * unable to read them, in another encoding for one, and that must not hold up the version that counts.
 */
function workOutFrom(folder: string, paths: string[], counting: Terms): WorkOut {
  return async (terms, lastDay) => {
    try {
      return await readEvidence(terms, folder, paths, { until: lastDay });
    } catch (error) {
      if (terms === counting || !(error instanceof Refusal)) throw error;
      return { counts: new Map(), files: [], findings: [evidenceFinding(error.message)] };
    }
  };
}

function finishScore(call: Call, standing: Standing, more: JsonObject): number {
  const score = standing.scores[standing.scores.length - 1];
  const { verdict, final, met, needed, terms_version } = score;
  const { terms } = standing.versions[terms_version - 1];
  const cautions = cautionsInWords(cautionsOf(score, standing));
  tell(cautions.map((caution) => `warning: ${caution}`));
  const loss = lossOf(score, terms, standing);
  const alerts = alertsOf(score, terms, loss);
  const lines = figuresOf(terms).map((measure, at) => {
    const reading = readingsOf(score)[at];
    const status = statusOf(measure, reading, score).toLowerCase();
    const result = reading.why ?? resultInWords(measure, reading);
    const against = `${goalOf(measure).toLowerCase()} ${targetInWords(measure)}`;
    const line = `${status}: ${measure.name} (${measure.unit}): ${result}; ${against}`;
    const proviso = provisoInWords(measure, reading);
    return proviso ? `${line}. ${proviso}` : line;
  });
  const asJson = (readings: Reading[], key: string): JsonObject[] =>
    readings.map(({ name, value, met, why, pace, working }) => ({
      name,
      value,
      [key]: met,
      why,
      pace,
      rows: working?.rows,
    }));
  const json = {
    verdict,
    final,
    met,
    needed,
    measures: asJson(score.measures, "met"),
    guardrails: asJson(score.guardrails, "held"),
    fee: score.fee,
    case_study: standing.consent?.given,
    evidence: score.evidence,
    versions: score.versions
      .map((verdict, at) => ({ version: at + 1, verdict, counts: at + 1 === terms_version })),
    alerts,
    cautions,
    fingerprint: fingerprintOf(score),
    ...more,
    next: nextInPilot(call, standing),
  };
  const isPassing = verdict === "PASS" || verdict === "INTERIM, on track";
  const tone = verdict === "FAIL" ? "bad" : isPassing && alerts.length === 0 ? "good" : "warn";
  finish(call, json, [
    ...lines,
    `the owner can check the report with ${checkerPlace()}`,
    ...alerts.map((alert) => `important: ${alert}`),
    `fee: ${settlementInWords(score, terms).join(". ")}`,
    verdictLine(score),
  ], tone);
  return isPassing ? EXIT.fine : EXIT.findings;
}
