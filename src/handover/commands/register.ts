/** The commands `init`, `schema` and `check`. */
import { type Call, type Command, finish } from "../../lib/cli.ts";
import { todayOf } from "../../lib/clock.ts";
import { EXIT } from "../../lib/errors.ts";
import { findingLine, forgiveMisspellings } from "../../lib/fields.ts";
import { printSchema, writeBlanks } from "../../lib/init.ts";
import { indentedJson } from "../../lib/json.ts";
import { nextAfterErrors, nextCommand } from "../../lib/next.ts";
import { schemaDocument } from "../../lib/schema.ts";
import { tell } from "../../lib/terminal.ts";
import { readRegisterFile, type RegisterFile } from "../io/register_file.ts";
import { BLANK_REGISTER, REGISTER_SCHEMA } from "../model/schema.ts";
import { BLANK_RUNBOOK } from "../readers/runbooks.ts";

export function initCommand(call: Call): number {
  return writeBlanks(call, {
    fresh: [["handover.json", indentedJson(BLANK_REGISTER)], ["runbooks/job.md", BLANK_RUNBOOK]],
    next: (path) => ({
      text: `fill in ${path}, then list the gaps`,
      command: nextCommand(call, "scan"),
    }),
  });
}

export function schemaCommand(call: Call): number {
  return printSchema(call, schemaDocument("Handover register", REGISTER_SCHEMA));
}

export function checkCommand(
  call: Call,
  { listed, remarks: { findings: errors, warnings } }: RegisterFile,
): number {
  const ok = errors.length === 0;
  const systems = listed.systems.length;
  const verdict = ok ? "OK" : "NOT OK";
  const summary = `register ${verdict}: ${errors.length} error(s), ${systems} system(s)`;
  const next = ok
    ? { text: "list the gaps", command: nextCommand(call, "scan") }
    : nextAfterErrors(call);
  const json = { ok, ready: ok ? undefined : false, systems, errors, warnings, next };
  finish(call, json, [...errors.map(findingLine), summary], ok ? "good" : "bad");
  return ok ? EXIT.fine : EXIT.findings;
}

/** For the binder, which gives no verdict, and must be had in an emergency whatever keys are misspelt. */
export function withReadableRegister(run: RegisterCommand): Command["run"] {
  return (call) => {
    const file = readRegisterFile(call.args[0], todayOf(call));
    const forgiven = forgiveMisspellings(file.remarks);
    tell(forgiven.map(({ path, message }) => `warning: ${path} ${message}`));
    return runIfSound(run, call, file);
  };
}

/** A command that goes on only with a sound register. */
export function withRegister(run: RegisterCommand): Command["run"] {
  return (call) => runIfSound(run, call, readRegisterFile(call.args[0], todayOf(call)));
}

type RegisterCommand = (call: Call, file: RegisterFile) => number | Promise<number>;

function runIfSound(
  run: RegisterCommand,
  call: Call,
  file: RegisterFile,
): number | Promise<number> {
  return file.remarks.findings.length > 0 ? checkCommand(call, file) : run(call, file);
}
