/** Keeps sessions and their locks in the home folder. */
import { basename, dirname, join, resolve } from "node:path";
import { causeOf, Refusal } from "../../lib/errors.ts";
import {
  cannotWrite,
  IS_WINDOWS,
  makeFolder,
  namesInFolder,
  statOf,
  writeFiles,
} from "../../lib/files.ts";
import { indentedJson, isObject } from "../../lib/json.ts";
import { readJsonFile } from "../../lib/json_file.ts";
import { tell } from "../../lib/terminal.ts";
import { type Session, SESSION_VERSION } from "../model/session.ts";
import { quote } from "../model/task.ts";
import { findDamage } from "../readers/stored_session.ts";

export const SESSION_ID = /^hb_[\w-]{1,64}$/;
export const PRIVATE_FILE = 0o600;
const PRIVATE_FOLDER = 0o700;

export function userFolder(): string {
  const folder = Deno.env.get(IS_WINDOWS ? "USERPROFILE" : "HOME");
  if (folder) return folder;
  throw new Refusal("cannot tell where your home folder is", { hint: "set HOME" });
}

export function homeFolder(): string {
  return resolve(Deno.env.get("HANDBACK_HOME") || join(userFolder(), ".handback"));
}

export function makePrivateFolder(folder: string): void {
  makeFolder(folder, PRIVATE_FOLDER);
}

/** Every path that contains a session id is made here, so that no id can lead out of the folder. */
export function fileFor(
  id: string,
  folder: "sessions" | "locks" | "unsaved",
  ending: string,
): string {
  if (SESSION_ID.test(id)) return join(homeFolder(), folder, id + ending);
  throw new Refusal(`${quote(id)} is not a session id`, {
    hint: "an id starts with hb_. To see them all, run",
    run: ["list"],
  });
}

export function sessionFile(id: string): string {
  return fileFor(id, "sessions", ".json");
}

export function savePrivately(file: string, value: object): void {
  makePrivateFolder(dirname(file));
  writeFiles([[file, indentedJson(value)]], PRIVATE_FILE);
}

export function saveSession(session: Session): void {
  savePrivately(sessionFile(session.id), session);
}

export function readSession(id: string): Session {
  const file = sessionFile(id);
  if (!statOf(file)) {
    throw new Refusal(`there is no session ${id} in ${dirname(file)}`, {
      hint: "check the id, and HANDBACK_HOME if you have set it. To see the sessions, run",
      run: ["list"],
    });
  }
  // The size is not limited, because whatever the server has acknowledged must be readable again.
  const value = readJsonFile(file, Infinity);
  if (isObject(value) && typeof value.version === "number" && value.version > SESSION_VERSION) {
    throw new Refusal(`${file} has version ${value.version}, which is newer than this tool`, {
      hint: "use a newer handback.ts",
    });
  }
  const damage = findDamage(value, id);
  if (!damage) return value as Session;
  throw new Refusal(`${file} is damaged: ${damage}`, { hint: "repair or delete that file" });
}

/** Newest first. A file that cannot be read is skipped with a warning. */
export function readSessions(): Session[] {
  const names = namesInFolder(join(homeFolder(), "sessions")).filter((name) =>
    name.endsWith(".json")
  );
  return names.flatMap((name) => {
    try {
      return [readSession(basename(name, ".json"))];
    } catch (error) {
      tell(`warning: skipped ${name}: ${causeOf(error)}`);
      return [];
    }
  }).sort((a, b) => Date.parse(b.createdAt) - Date.parse(a.createdAt));
}

/** Removes sessions, their locks, and any temporary file that a kill left behind. */
export function removeSessions(ids: string[]): void {
  const removed = new Set(ids);
  for (const folder of [join(homeFolder(), "sessions"), join(homeFolder(), "locks")]) {
    for (const name of namesInFolder(folder)) {
      try {
        if (removed.has(name.split(".")[0])) Deno.removeSync(join(folder, name));
      } catch (error) {
        throw cannotWrite(folder, error);
      }
    }
  }
}

/**
 * A session has two locks. Its server holds one for as long as it lives, which makes it the only
 * writer. A command holds the other while it revives the server, so that no other command trusts
 * the old port meanwhile. The system drops a dead process's locks, so none is ever stale.
 */
export function openLock(id: string, holder: "server" | "reviver"): Deno.FsFile {
  const file = fileFor(id, "locks", `.${holder}`);
  makePrivateFolder(dirname(file));
  try {
    return Deno.openSync(file, { read: true, write: true, create: true, mode: PRIVATE_FILE });
  } catch (error) {
    throw cannotWrite(file, error);
  }
}

export function hasServer(id: string): boolean {
  using lock = openLock(id, "server");
  return !lock.tryLockSync(false);
}
