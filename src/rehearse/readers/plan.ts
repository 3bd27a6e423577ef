/** Reads a plan, and notes every fault in it. */
import { isBlank } from "../../lib/blanks.ts";
import { Refusal } from "../../lib/errors.ts";
import { Fields, type Remarks } from "../../lib/fields.ts";
import { keysIn, type Schema } from "../../lib/schema.ts";
import { oneLine } from "../../lib/text.ts";
import { asText } from "../../lib/values.ts";
import {
  type Check,
  DEFAULT_TIMEOUT_S,
  type FilesCheck,
  FORMAT_VERSION,
  type Item,
  KIND_KEYS,
  KINDS,
  OFFLINE_VARIABLES,
  type Plan,
  type RunCheck,
  STEP_LIMIT,
  tooNew,
} from "../model/plan.ts";
import { FILES_SCHEMA, ITEM_SCHEMA, PLAN_SCHEMA, STEP_SCHEMA } from "../model/plan_schema.ts";
import { privateDetailIn } from "../model/private_details.ts";
import {
  asArgument,
  asCategory,
  asHost,
  asId,
  asObject,
  asPassedName,
  asPath,
  asSought,
  asTimeout,
  asVariableName,
  asWholeNumber,
  readEach,
  readExact,
  readItems,
} from "./plan_values.ts";

/** Always returns a plan. It is fit to use only if no finding was added to `remarks`. */
export function readPlan(value: unknown, names: string[], remarks: Remarks): Plan {
  const fields = strictFields(value, PLAN_SCHEMA, "", remarks);
  const version = fields.read("version", asWholeNumber) ?? FORMAT_VERSION;
  if (version > FORMAT_VERSION) throw tooNew(remarks.file);
  const written = fields.list("steps");
  if (written.length > STEP_LIMIT) {
    throw new Refusal(`${remarks.file} has more than the limit of ${STEP_LIMIT} steps`, {
      hint: "combine steps, for example by having one step run a script",
    });
  }
  if (written.length === 0) fields.fault("steps", "is missing or empty: give at least one step");

  const stepIds = new Set<string>();
  const humanIds = new Set<string>();
  return {
    title: fields.required("title", asText, "the project's name") ?? "",
    steps: written.map((item, at) => {
      const step = strictFields(item, STEP_SCHEMA, `steps[${at}]`, remarks);
      const os = step.read("os", asHost);
      return { ...readItem(step, stepIds, names), os, ...readCheck(step, remarks) };
    }),
    env: readEnv(fields),
    passEnv: readEach(fields, "pass_env", asPassedName),
    human: fields.list("human").map((item, at) =>
      readItem(strictFields(item, ITEM_SCHEMA, `human[${at}]`, remarks), humanIds, names)
    ),
    access: readEach(fields, "access", asCategory).map((category, at) => {
      requireShareable(fields, `access[${at}]`, category, names);
      return category;
    }),
  };
}

/**
 * Every key of a plan bears on the verdict: `"expect_ouput"` would drop a check and let the step
 * pass. So an unknown key is a finding. A plain value at the top, such as "owner", cannot be a check,
 * and stays a warning.
 */
function strictFields(value: unknown, schema: Schema, path: string, remarks: Remarks): Fields {
  const fields = Fields.open(value, keysIn(schema), path, "BAD_PLAN", remarks);
  fields.refuseMisspellingsOf([...keysIn(schema), ...keysIn(STEP_SCHEMA)], "UNKNOWN_KEY");
  fields.refuseUnknownKeys((value) => path !== "" || typeof value === "object", "UNKNOWN_KEY");
  return fields;
}

function readItem(fields: Fields, seenIds: Set<string>, names: string[]): Item {
  const id = readExact(fields, "id", asId) ?? "";
  if (id === "") fields.fault("id", 'is missing: give a short word, like "notes"');
  if (seenIds.has(id.toLowerCase())) fields.fault("id", "is used twice", "DUPLICATE_ID");
  seenIds.add(id.toLowerCase());
  const label = fields.required("label", asText, "a sentence that says what it shows") ?? "";
  requireShareable(fields, "id", id, names);
  requireShareable(fields, "label", label, names);
  return { id, label: oneLine(label) };
}

function requireShareable(fields: Fields, key: string, text: string, names: string[]): void {
  const detail = privateDetailIn(text, names);
  if (!detail) return;
  const message =
    `seems to hold ${detail}, and this text goes into records that may be published; ` +
    "say it in general words";
  fields.fault(key, message, "PRIVATE_DETAIL");
}

function readCheck(step: Fields, remarks: Remarks): Check {
  const kinds = KINDS.filter((kind) => step.exact(kind) !== undefined);
  if (kinds.length !== 1) {
    const found = kinds.length === 0 ? "checks nothing" : `has ${kinds.join(" and ")}`;
    step.fault("", `${found}: give exactly one of run, verify and files`, "BAD_STEP");
    return { kind: "files", present: [], absent: [], contains: [] };
  }
  for (const other of KINDS.filter((kind) => kind !== kinds[0])) {
    for (const key of KIND_KEYS[other].filter((key) => step.exact(key) !== undefined)) {
      step.fault(key, `has no effect here: it goes only with "${other}"`, "BAD_STEP");
    }
  }
  if (kinds[0] === "run") return readRunCheck(step, remarks);
  if (kinds[0] === "files") return readFilesCheck(step, remarks);
  const manifest = readExact(step, "verify", asPath) ?? "";
  return { kind: "verify", manifest, base: readExact(step, "in", asPath) };
}

function readRunCheck(step: Fields, remarks: Remarks): RunCheck {
  if (!Array.isArray(step.exact("run"))) {
    step.fault("run", 'must be a list of arguments, like ["npm", "test"]: there is no shell');
  }
  const [program = "", ...args] = readEach(step, "run", asArgument);
  if (isBlank(program)) step.fault("run", "names no program");
  const syntax = findShellSyntax(program, args);
  if (syntax) {
    remarks.warnings.push(
      `${step.pathOf("run")} holds ${JSON.stringify(syntax)}, but there is no shell, so ` +
        `${program} gets it as plain text; use separate steps, or ["sh", "-c", "..."]`,
    );
  }
  return {
    kind: "run",
    command: [program.trim(), ...args],
    expectExit: readExact(step, "expect_exit", asWholeNumber) ?? 0,
    expectOutput: readEach(step, "expect_output", asSought),
    timeoutS: step.read("timeout_s", asTimeout) ?? DEFAULT_TIMEOUT_S,
  };
}

/** An argument that a shell would act on: an operator, a redirection, a variable or a command. */
const SHELL_SYNTAX = /^(&&?|\|\|?|;|<|[\d&]?>>?(&\d|[\w./-]*)|\$\w+|\$\{\w+\}|\$\(.+\))$/;

/** Without a shell, `["echo", "x", "&&", "false"]` would pass, because `echo` only prints the rest. */
function findShellSyntax(program: string, args: string[]): string | undefined {
  // These programs join their arguments into one line, and read it as a shell does.
  if (/(^|[\\/])(cmd|powershell|pwsh)(\.exe)?$/i.test(program)) return;
  const endsFindAction = (word: string): boolean =>
    word === ";" && args.some((other) => other.startsWith("-exec"));
  return args.find((word, at) =>
    SHELL_SYNTAX.test(word.trim()) && args[at - 1] !== "-c" && !endsFindAction(word)
  );
}

function readFilesCheck(step: Fields, remarks: Remarks): FilesCheck {
  const faultsBefore = remarks.findings.length;
  const files = strictFields(step.exact("files"), FILES_SCHEMA, step.pathOf("files"), remarks);
  const present = readEach(files, "present", asPath);
  const absent = readEach(files, "absent", asPath);
  const contains = Object.entries(readExact(files, "contains", asObject) ?? {})
    .map(([written, sought]) => {
      const key = `contains[${JSON.stringify(written)}]`;
      const texts = readItems(files, key, sought, asSought);
      if (texts.length === 0) files.fault(key, "gives no text to look for", "BAD_STEP");
      return { path: files.readValue(key, written, asPath) ?? "", texts };
    });
  const isEmpty = present.length + absent.length + contains.length === 0;
  if (isEmpty && remarks.findings.length === faultsBefore) {
    files.fault("", "checks nothing: give present, absent or contains", "BAD_STEP");
  }
  return { kind: "files", present, absent, contains };
}

function readEnv(fields: Fields): Record<string, string> {
  const entries = Object.entries(readExact(fields, "env", asObject) ?? {}).map(([name, held]) => {
    const key = `env.${name}`;
    const plain = typeof held === "number" || typeof held === "boolean" ? String(held) : held;
    const value = fields.readValue(key, plain, asArgument) ?? "";
    const fixed = OFFLINE_VARIABLES[name.trim().toUpperCase()] ?? value;
    if (value !== fixed) fields.fault(key, `is always ${fixed} in a rehearsal`);
    return [fields.readValue(key, name, asVariableName) ?? "", value];
  });
  return Object.fromEntries(entries);
}
