/** `init`, `schema` and `check`, which help to draft the terms and record nothing. */
import { type Call, finish } from "../../lib/cli.ts";
import { EXIT, Refusal } from "../../lib/errors.ts";
import { type Finding, findingLine } from "../../lib/fields.ts";
import { printSchema, writeBlanks } from "../../lib/init.ts";
import { indentedJson, type JsonObject } from "../../lib/json.ts";
import { nextAfterErrors, nextCommand } from "../../lib/next.ts";
import { schemaDocument } from "../../lib/schema.ts";
import { say } from "../../lib/terminal.ts";
import { withBaselines } from "../io/baselines.ts";
import { readTermsFile } from "../io/inputs.ts";
import { SCHEMAS, TEMPLATES } from "../model/schema.ts";
import { baselineInWords } from "../pages/terms_in_words.ts";
import { nextIsTerms } from "./next.ts";

export function init(call: Call): number {
  return writeBlanks(call, {
    fresh: Object.entries(TEMPLATES).map(([name, blank]) => [name, indentedJson(blank)]),
    next: (path) => ({
      text: `fill in ${path}, then check it`,
      command: nextCommand(call, "check"),
    }),
  });
}

export function schema(call: Call): number {
  const [kind = "terms"] = call.args;
  if (!Object.hasOwn(SCHEMAS, kind)) {
    throw new Refusal(`there is no schema "${kind}"`, {
      hint: "run schema terms, or schema results",
    });
  }
  return printSchema(call, schemaDocument(`Pilot ${kind}`, SCHEMAS[kind]));
}

export async function check(call: Call): Promise<number> {
  const { terms, copy, remarks } = await withBaselines(await readTermsFile(call.args[0]));
  const lines = terms.measures.filter(({ measured }) => measured && remarks.findings.length === 0)
    .map((measure) => `baseline of ${measure.name}: ${baselineInWords(measure, terms)}`);
  if (!call.has("json")) say(lines);
  const next = remarks.findings.length > 0 ? nextAfterErrors(call) : nextIsTerms(call, terms);
  const more = { baselines: copy.baselines, warnings: remarks.warnings, next };
  return reportFindings(call, "terms", remarks.findings, more);
}

export function reportFindings(
  call: Call,
  what: string,
  errors: Finding[],
  more: JsonObject = {},
): number {
  const ok = errors.length === 0;
  const summary = `${what} ${ok ? "OK" : "NOT OK"}: ${errors.length} error(s)`;
  finish(call, { ok, errors, next: nextAfterErrors(call), ...more }, [
    ...errors.map(findingLine),
    summary,
  ], ok ? "good" : "bad");
  return ok ? EXIT.fine : EXIT.findings;
}
