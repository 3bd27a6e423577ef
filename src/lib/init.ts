/** Two commands that the tools share: `init`, which never overwrites a file, and `schema`. */
import { dirname, join } from "node:path";
import { type Call, finish } from "./cli.ts";
import { EXIT, Refusal } from "./errors.ts";
import { linkOrStatOf, lockFolder, makeFolder, writeFiles } from "./files.ts";
import type { JsonObject } from "./json.ts";
import { kitCommand, type Next, tellNext } from "./next.ts";
import { sayJson } from "./terminal.ts";
import { counted } from "./words.ts";

/** What `init` writes, by path from the folder that the user named. */
interface Blanks {
  /** If any of these exists already, nothing is written. */
  fresh: [name: string, text: string][];
  /** Written along with them, whether or not they exist. */
  also?: [name: string, text: string][];
  /** What comes next, given the path of the first fresh file. */
  next(path: string): Next;
}

export function writeBlanks(call: Call, { fresh, also = [], next }: Blanks): number {
  const [folder] = call.args;
  const inFolder = ([name, text]: [string, string]) => [join(folder, name), text] as const;
  const freshFiles = fresh.map(inFolder);
  makeFolder(folder);
  using _lock = lockFolder(folder);
  const taken = freshFiles.find(([path]) => linkOrStatOf(path));
  if (taken) {
    throw new Refusal(`${taken[0]} already exists`, {
      hint: "edit it, or name another folder; init never overwrites",
    });
  }
  for (const [path] of freshFiles) makeFolder(dirname(path));
  const wrote = writeFiles([...freshFiles, ...also.map(inFolder)]);
  finish(call, { ok: true, wrote, next: next(wrote[0]) }, [
    `init OK: ${counted(wrote.length, "file")} written`,
  ]);
  return EXIT.fine;
}

/** Stdout holds only the schema, so the next line goes to stderr even with --json. */
export function printSchema(call: Call, schema: JsonObject): number {
  sayJson(schema);
  tellNext({
    text: "to start a file that follows this schema, run",
    command: kitCommand(call, call.tool.name, "init", "FOLDER"),
  });
  return EXIT.fine;
}
