/** The `init` command: drafts a plan from what a project holds. */
import { basename, join, resolve } from "node:path";
import { isBlank } from "../../lib/blanks.ts";
import type { Call } from "../../lib/cli.ts";
import { IS_WINDOWS, namesInFolder, statOf } from "../../lib/files.ts";
import { writeBlanks } from "../../lib/init.ts";
import { indentedJson, type JsonObject } from "../../lib/json.ts";
import { nextCommand } from "../../lib/next.ts";
import { readText } from "../io/contents.ts";
import { FORMAT_VERSION, type Item, PLAN_FILE } from "../model/plan.ts";

const USUAL_SKILLS: Item[] = [
  { id: "live-or-dormant", label: "Tell the live parts from the dormant ones" },
  { id: "ship-and-revert", label: "Ship a harmless change, then revert it" },
  { id: "trace-sources", label: "Follow one result and one data set back to their sources" },
  { id: "restore", label: "Restore from the archive somewhere safe" },
  { id: "incidents", label: "Handle each known incident" },
];

const USUAL_ACCESS = ["Source hosting", "Hosting and deployment", "Domain and DNS", "Backups"];

const NOTES_FILES = ["HANDOFF.md", "HANDOVER.md", "MAINTAINERS.md", "README.md"];

/** The first row whose file holds the pattern gives the project's own test command. */
const TEST_COMMANDS: [file: string, holds: RegExp, command: string][] = [
  ["deno.json", /"test"\s*:\s*("|\{\s*"(command|description|dependencies)")/, "deno task test"],
  ["deno.jsonc", /"test"\s*:\s*("|\{\s*"(command|description|dependencies)")/, "deno task test"],
  ["package.json", /"test"\s*:\s*"(?!echo \\"Error: no test)/, "npm test"],
  ["Makefile", /^test\s*:(?!=)/m, "make test"],
  ["Cargo.toml", /^/, "cargo test --offline"],
  ["go.mod", /^/, "go test ./..."],
  ["pytest.ini", /^/, "pytest"],
  ["pyproject.toml", /pytest/, "pytest"],
  ["setup.cfg", /pytest/, "pytest"],
  ["requirements.txt", /^pytest\b/m, "pytest"],
  ["deno.json", /^/, "deno test"],
];

function fileHolds(path: string, pattern: RegExp): boolean {
  return statOf(path)?.isFile === true && pattern.test(Deno.readTextFileSync(path));
}

/** A Python project often has no other sign of its tests than their file names. */
function pythonTestCommand(folder: string): string | undefined {
  for (const place of [".", "tests", "test"]) {
    const tests = namesInFolder(join(folder, place))
      .filter((name) => /^test_.*\.py$|_test\.py$/.test(name));
    if (tests.length === 0) continue;
    // unittest passes over other names, and over tests that are plain functions.
    const needsPytest = tests.some((name) =>
      !name.startsWith("test") || !fileHolds(join(folder, place, name), /\bTestCase\b/)
    );
    const python = IS_WINDOWS ? "python" : "python3";
    return needsPytest ? "pytest" : `${python} -m unittest discover -s ${place}`;
  }
}

function draftPlan(folder: string): JsonObject {
  const known = TEST_COMMANDS.find(([name, pattern]) => fileHolds(join(folder, name), pattern));
  const command = known?.[2] ?? pythonTestCommand(folder);
  // A project with neither notes nor tests gets a step that fails until somebody writes the notes.
  const notes = NOTES_FILES.find((name) => statOf(join(folder, name))?.isFile) ??
    (command ? undefined : NOTES_FILES[0]);
  const title = basename(resolve(folder));
  return {
    version: FORMAT_VERSION,
    title: isBlank(title) ? "This project" : title,
    // Python would write __pycache__, and a step that changes the tree fails.
    env: command?.startsWith("py") ? { PYTHONDONTWRITEBYTECODE: "1" } : undefined,
    steps: [
      notes && { id: "notes", label: "The handoff notes are there", files: { present: [notes] } },
      command && { id: "tests", label: "The project's own tests pass", run: command.split(" ") },
    ].filter(Boolean),
    human: USUAL_SKILLS,
    access: USUAL_ACCESS,
  };
}

/** The project's .gitignore with a line for the receipts added, or nothing if it has one. */
function ignoringReceipts(folder: string): [path: string, text: string][] {
  const path = join(folder, ".gitignore");
  const text = statOf(path) ? readText(path, path) : "";
  if (/^\/?reports(\/handoff)?\/?\s*$/m.test(text)) return [];
  // If the project has reports of its own, git must not start to ignore those.
  const line = statOf(join(folder, "reports")) ? "/reports/handoff/" : "/reports/";
  const end = text.includes("\r\n") ? "\r\n" : "\n";
  return [[".gitignore", text + (text === "" || text.endsWith("\n") ? "" : end) + line + end]];
}

export function initCommand(call: Call): number {
  const [folder] = call.args;
  return writeBlanks(call, {
    fresh: [[PLAN_FILE, indentedJson(draftPlan(folder))]],
    also: ignoringReceipts(folder),
    next: (path) => ({
      text: "add a step for each thing that the notes claim, then check the plan",
      command: nextCommand(call, "check", path),
    }),
  });
}
