/** The `manifest` command: prints the checksums of a folder. */
import { join } from "node:path";
import type { Call } from "../../lib/cli.ts";
import { EXIT, Refusal } from "../../lib/errors.ts";
import { cannotRead, IS_WINDOWS, statOf, writeFiles } from "../../lib/files.ts";
import { type Next, nextCommand, sameCommand, tellNext } from "../../lib/next.ts";
import { emit, say, sayJson, tell } from "../../lib/terminal.ts";
import { counted } from "../../lib/words.ts";
import { filesBelow, hashFile, linksOutOf } from "../io/contents.ts";
import { PLAN_FILE } from "../model/plan.ts";
import { shortList } from "../model/records.ts";
import { isEmptyFile, manifestLine, type Member } from "../readers/manifest.ts";

export async function manifestCommand(call: Call): Promise<number> {
  const [folder] = call.args;
  if (!statOf(folder)?.isDirectory) {
    throw new Refusal(`${folder} is not a folder`, {
      hint: "name the folder that holds the files",
    });
  }
  const out = call.value("out");
  const earlierOutput = out && statOf(out) && Deno.realPathSync(out);
  const members: Member[] = [];
  const warnOfOther = (name: string): void =>
    tell(`warning: ${name} is left out: it is neither a file nor a link to one`);
  for (const name of filesBelow(folder, warnOfOther)) {
    const path = join(folder, name);
    if (name === "SHA256SUMS" || await isOwnOutput(path)) continue;
    if (earlierOutput && Deno.realPathSync(path) === earlierOutput) continue;
    if (linksOutOf(folder, path)) {
      tell(
        `warning: ${name} is a link to a file outside ${folder}, ` +
          "which a verify step will refuse; put the file itself there",
      );
    }
    const sha256 = await hashFile(path).catch((error) => Promise.reject(cannotRead(path, error)));
    members.push({ name, sha256 });
  }
  requireData(folder, members);
  // A file or a pipe gets each name exactly. On a terminal, `say` removes control characters.
  const text = members.map((member) => manifestLine(member) + "\n").join("");
  const wrote = out === undefined ? undefined : writeFiles([[out, text]]);
  const next = nextAfterManifest(call, out);
  if (call.has("json")) sayJson({ ok: true, members, wrote, next });
  else if (wrote) {
    tellNext(next);
    say(`wrote ${out}, with the checksums of ${counted(members.length, "file")}`);
  } else {
    if (Deno.stdout.isTerminal()) say(members.map(manifestLine));
    else emit(Deno.stdout, text);
    tellNext(next);
  }
  return EXIT.fine;
}

function nextAfterManifest(call: Call, out: string | undefined): Next {
  if (out === undefined) {
    return {
      text: 'a "verify" step reads these checksums from a file. If you have not saved them, run',
      command: sameCommand(call, "--out", join(call.args[0], "SHA256SUMS")),
    };
  }
  return {
    text: `add a "verify" step that names ${out} to the plan, then check the plan`,
    command: nextCommand(call, "check", ...statOf(PLAN_FILE) ? [] : ["FILE"]),
  };
}

/** A failed export often leaves empty files, and a backup of them would match its manifest. */
function requireData(folder: string, members: Member[]): void {
  const empty = members.filter(isEmptyFile).map(({ name }) => name);
  if (empty.length === members.length) {
    throw new Refusal(`${folder} holds ${empty.length === 0 ? "no file" : "only empty files"}`, {
      hint: "check the path, and whatever wrote the files: a manifest of no data proves nothing",
    });
  }
  if (empty.length > 0) {
    tell(`warning: check that these are meant to be empty: ${shortList(empty)}`);
  }
}

/** In `manifest FOLDER > FOLDER/sums` the shell has made that file already, still empty. */
async function isOwnOutput(path: string): Promise<boolean> {
  const { size, dev, ino } = Deno.statSync(path);
  if (size > 0 || IS_WINDOWS) return false;
  const output = (await import("node:fs")).fstatSync(1);
  return output.isFile() && output.dev === dev && output.ino === ino;
}
