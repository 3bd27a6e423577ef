/** Reads files within a limit, writes them whole or not at all, and locks folders. */
import { basename, dirname, join, resolve } from "node:path";
import { asRefusal, causeOf, Refusal, tooLarge } from "./errors.ts";
import { tell } from "./terminal.ts";
import { MIB } from "./text.ts";

export const IS_WINDOWS = Deno.build.os === "windows";

/** What is at a path, following links, or undefined when nothing is. */
export function statOf(path: string): Deno.FileInfo | undefined {
  try {
    return Deno.statSync(path);
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return undefined;
    if (error instanceof Deno.errors.NotADirectory) return undefined;
    throw cannotRead(path, error);
  }
}

export function cannotRead(path: string, error: unknown): Refusal {
  if (error instanceof Deno.errors.NotCapable) return asRefusal(error);
  return new Refusal(`cannot read ${path}: ${causeOf(error)}`, {
    hint: path.includes("*")
      ? "name each file or folder, because your shell has not filled in the *"
      : "check the path, and that you may read the file",
  });
}

export function readBytes(path: string, limitMiB: number): Uint8Array<ArrayBuffer> {
  const info = statOf(path);
  if (!info?.isFile) throw cannotRead(path, info ? "it is not a file" : "there is no such file");
  if (info.size > limitMiB * MIB) throw tooLarge(path, limitMiB);
  try {
    return Deno.readFileSync(path);
  } catch (error) {
    throw cannotRead(path, error);
  }
}

export type FileToWrite = readonly [path: string, content: string | Uint8Array, mode?: number];

/**
 * Writes every file in full under a temporary name, and only then renames them, in the order given.
 * A full disk therefore changes nothing, and a kill leaves each file either old or new.
 */
export function writeFiles(files: Iterable<FileToWrite>, mode?: number): string[] {
  const staged: { path: string; temporary: string }[] = [];
  let current = "";
  try {
    for (const [path, content, ownMode] of files) {
      current = path;
      if (statOf(path)?.isDirectory) throw new Error("a folder has that name");
      const temporary = `${path}.${Deno.pid}.tmp`;
      const options = { write: true, create: true, truncate: true, mode: ownMode ?? mode };
      using file = Deno.openSync(temporary, options);
      staged.push({ path, temporary });
      if (typeof content === "string") writeText(file, content);
      else writeBytes(file, content);
      // A document can be made again from the records, so only the other files wait for the disk.
      if (!/\.(?:html|md|txt)$/.test(path)) file.syncDataSync();
    }
    for (const { path, temporary } of staged) {
      current = path;
      renamePatiently(temporary, path);
    }
  } catch (error) {
    for (const { temporary } of staged) if (statOf(temporary)) Deno.removeSync(temporary);
    throw cannotWrite(current, error);
  }
  const paths = staged.map(({ path }) => path);
  for (const [folder, written] of Map.groupBy(paths, dirname)) removeLeftovers(folder, written);
  return paths;
}

/**
 * Windows may refuse to replace a file that is open. A virus scanner, a sync program or another
 * command lets go of it in a moment, so there the rename is tried for two seconds.
 */
function renamePatiently(from: string, to: string): void {
  for (let triesLeft = IS_WINDOWS ? 40 : 0;; triesLeft--) {
    try {
      return Deno.renameSync(from, to);
    } catch (error) {
      if (triesLeft === 0) throw error;
      // This sleeps, which a timer cannot do in the middle of a synchronous write.
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50);
    }
  }
}

/** The names in a folder. There are none if it is not there. */
export function namesInFolder(folder: string): string[] {
  if (!statOf(folder)?.isDirectory) return [];
  try {
    return Array.from(Deno.readDirSync(folder), ({ name }) => name);
  } catch (error) {
    throw cannotRead(folder, error);
  }
}

/** True for a name that `writeFiles` gives a file until it is complete. */
export function isTemporary(name: string): boolean {
  return /\.(?:jsonl?|html|md|txt|csv|ics|eml|bak)\.\d+\.tmp$/.test(name);
}

/** The folders that this process has locked, as full paths. */
const lockedFolders = new Set<string>();

/** No write takes this long, so a temporary file of this age has no writer. */
const ABANDONED_AFTER_MS = 60_000;

/**
 * Removes the temporary files of commands that were killed. In a folder that is not locked another
 * command may be writing, so there only the old leftovers of the files just written go.
 */
function removeLeftovers(folder: string, written: string[]): void {
  const isAbandoned = (name: string): boolean => {
    if (lockedFolders.has(absolutePath(folder))) return true;
    if (!written.some((path) => name.startsWith(`${basename(path)}.`))) return false;
    return Date.now() - Number(statOf(join(folder, name))?.mtime) > ABANDONED_AFTER_MS;
  };
  try {
    for (const name of namesInFolder(folder).filter(isTemporary).filter(isAbandoned)) {
      Deno.removeSync(join(folder, name));
    }
  } catch {
    // The files are written, and a leftover does no harm, so the command has still succeeded.
  }
}

export function writeBytes(file: Deno.FsFile, bytes: Uint8Array): void {
  for (let sent = 0; sent < bytes.length;) sent += file.writeSync(bytes.subarray(sent));
}

/** Piece by piece, so that a large file is never in memory twice. */
function writeText(file: Deno.FsFile, text: string): void {
  const buffer = new Uint8Array(Math.min(text.length * 3, 256 * 1024));
  for (let done = 0; done < text.length;) {
    const piece = text.slice(done, done + buffer.length + 1);
    const { read, written } = new TextEncoder().encodeInto(piece, buffer);
    writeBytes(file, buffer.subarray(0, written));
    done += read;
  }
}

export function cannotWrite(path: string, error: unknown): Refusal {
  if (error instanceof Deno.errors.NotCapable) return asRefusal(error);
  return new Refusal(`cannot write ${path}: ${causeOf(error)}`, {
    hint: "close the file if another program has it open; check that the folder exists, " +
      "has free space and may be written to; then try again",
  });
}

export function makeFolder(folder: string, mode?: number): void {
  try {
    Deno.mkdirSync(folder, { recursive: true, mode });
  } catch (error) {
    throw cannotWrite(folder, statOf(folder) ? "it is a file, not a folder" : error);
  }
}

/**
 * Waits until no other command works in the folder. The system drops the lock when a process dies,
 * so none is ever stale. Windows cannot lock a folder itself, so there a file in it stands in.
 */
export function lockFolder(folder: string): Disposable {
  const handle = IS_WINDOWS
    ? Deno.openSync(join(folder, ".lock"), { write: true, create: true })
    : Deno.openSync(folder);
  if (!handle.tryLockSync(true)) {
    tell(`waiting for another command to finish in ${folder}`);
    handle.lockSync(true);
  }
  lockedFolders.add(absolutePath(folder));
  return {
    [Symbol.dispose](): void {
      lockedFolders.delete(absolutePath(folder));
      handle.close();
    },
  };
}

/** Left to find the working folder itself, `resolve` loads `node:process`, which slows a short command. */
export function absolutePath(path: string): string {
  return resolve(Deno.cwd(), path);
}

/** Locks the folder if it exists. A command that only reads must not create it. */
export function lockIfThere(out: string): Disposable | undefined {
  return statOf(out)?.isDirectory ? lockFolder(out) : undefined;
}

/** Like `statOf`, but a link counts as itself, even when it leads nowhere. */
export function linkOrStatOf(path: string): Deno.FileInfo | undefined {
  try {
    return Deno.lstatSync(path);
  } catch {
    return statOf(path);
  }
}
