/** Chooses the command that the arguments ask for. */
import { type Command, runTool } from "../../lib/cli.ts";
import { causeOf, EXIT } from "../../lib/errors.ts";
import { VERSION } from "../../lib/release.ts";
import { say, tell } from "../../lib/terminal.ts";
import { serveSession } from "../io/server.ts";
import { watchWindow } from "../io/window.ts";
import { own } from "../model/lookups.ts";
import { EXIT_ERROR, HELP } from "../usage.ts";
import {
  answerCommand,
  runCommand,
  startCommand,
  updateStepCommand,
  waitCommand,
} from "./hand_over.ts";
import {
  cancelCommand,
  listCommand,
  openCommand,
  pruneCommand,
  statusCommand,
} from "./look_after.ts";
import { teeCommand } from "./tee.ts";
import { doctorCommand, initCommand, schemaCommand, validateCommand } from "./write_task.ts";

const WAITING_FLAGS = "--timeout SECONDS --out FILE --register REGISTER --today DATE --json";

/** Commands that print JSON anyway accept `--json`, as everywhere in the kit. */
function commandsOf(toolUrl: string): Record<string, Command> {
  return {
    run: {
      args: "TASK",
      flags: `--var NAME=VALUE... --port N ${WAITING_FLAGS}`,
      run: (call) => runCommand(call, toolUrl),
    },
    start: {
      args: "TASK",
      flags: "--var NAME=VALUE... --port N --json",
      run: (call) => startCommand(call, toolUrl),
    },
    wait: {
      args: "ID",
      flags: WAITING_FLAGS,
      run: (call) => waitCommand(call, toolUrl),
    },
    answer: {
      args: "ID QUESTION WORDS...",
      flags: "",
      run: (call) => answerCommand(call, toolUrl),
    },
    "update-step": {
      args: "ID STEP",
      flags: "--json OBJ",
      run: (call) => updateStepCommand(call, toolUrl),
    },
    tee: {
      args: "ID STEP INPUT",
      flags: "--file PATH --done",
      run: (call) => teeCommand(call, toolUrl),
    },
    status: { args: "ID", flags: "--json", run: statusCommand },
    list: { args: "", flags: "--json", run: listCommand },
    open: { args: "ID", flags: "", run: (call) => openCommand(call, toolUrl) },
    cancel: {
      args: "ID",
      flags: "--reason TEXT --json",
      run: (call) => cancelCommand(call, toolUrl),
    },
    prune: { args: "", flags: "--days N --dry-run --json", run: pruneCommand },
    init: { args: "FOLDER", flags: "--json", run: initCommand },
    check: { args: "TASK", flags: "--var NAME=VALUE... --json", run: validateCommand },
    validate: { args: "TASK", flags: "--var NAME=VALUE... --json", run: validateCommand },
    schema: { args: "", flags: "--json", run: schemaCommand },
    doctor: { args: "[TASK]", flags: "--var NAME=VALUE... --json", run: doctorCommand },
  };
}

/** From its first word on, an answer is text, even where it mentions `--force` or `-h`. */
function joinAnswer(argv: string[]): string[] {
  const [command, id, questionId, ...words] = argv;
  if (command !== "answer" || !words.length) return argv;
  const startsWithFlag = /^--?[a-z][\w-]*$/i.test(words[0]);
  if (startsWithFlag) return argv;
  const answer = words[0] === "--" ? words.slice(1) : words;
  // The leading space stops the answer from being read as a flag. The server trims it.
  return [command, id, questionId, ` ${answer.join(" ")}`];
}

/** Runs `--serve` or `--window`. A failure is printed for the process that started this one. */
async function runInBackground(
  toolUrl: string,
  job: string,
  id: string,
  option?: string,
): Promise<number> {
  try {
    if (job === "--serve") await serveSession(id, option ? Number(option) : undefined);
    else await watchWindow(toolUrl, id, option ?? "keep");
    return EXIT.fine;
  } catch (error) {
    tell(causeOf(error));
    return EXIT_ERROR;
  }
}

/** `toolUrl` is the address of the tool's own file, which it runs again for servers and windows. */
export async function runHandback(toolUrl: string, argv: string[]): Promise<number> {
  const [first, id, option] = argv;
  if (first === "--serve" || first === "--window") {
    return await runInBackground(toolUrl, first, id, option);
  }
  // As in 0.1.10, the version is a bare number, and help that nobody asked for goes to stderr.
  if (first === "--version" || first === "-v") {
    say(VERSION);
    return EXIT.fine;
  }
  const helpLines = HELP.trim().split("\n");
  if (first === undefined) {
    tell(helpLines);
    return EXIT.fine;
  }
  const commands = commandsOf(toolUrl);
  const isKnown = own(commands, first) || /^(--help|-h|help)$/.test(first);
  if (!isKnown) tell([...helpLines, ""]);
  // The other tools exit with 2 for wrong usage, but callers of 0.1.10 expect 1.
  const tool = { name: "handback.ts", help: HELP, commands, usageExitCode: EXIT_ERROR };
  return await runTool(tool, joinAnswer(argv));
}
