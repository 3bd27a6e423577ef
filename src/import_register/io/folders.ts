/** Walks a folder for the files that hold scheduled jobs. It opens no other file. */
import { join } from "node:path";
import { Refusal } from "../../lib/errors.ts";
import { absolutePath, cannotRead, readBytes } from "../../lib/files.ts";
import { decodeText } from "../../lib/text.ts";
import type { Source } from "../model/sources.ts";
import {
  type JobFile,
  type JobReader,
  jobReaderFor,
  openScheduledJobs,
} from "../readers/scheduled_jobs.ts";

const FOLDER_LIMITS = { entries: 100_000, depth: 12, fileMiB: 1 };

/** These hold other people's code, or copies of the repository's own. */
const PASSED_OVER_FOLDERS = /^(?:node_modules|\.git|\.venv|\.env)$/;

function listFolder(folder: string): Deno.DirEntry[] {
  try {
    return [...Deno.readDirSync(folder)];
  } catch (error) {
    throw cannotRead(folder, error);
  }
}

export function readJobFile(file: string, read: JobReader): JobFile {
  return { file, text: decodeText(readBytes(file, FOLDER_LIMITS.fileMiB), file), read };
}

/** No link is followed. Whatever one leads to inside the folder is reached by its own name. */
export function openFolder(root: string): Source {
  const files: JobFile[] = [];
  const unread: string[] = [];
  const waiting = [{ folder: root, depth: 0 }];
  let seen = 0;
  for (const { folder, depth } of waiting) {
    const listed = listFolder(folder).filter(({ name }) => !PASSED_OVER_FOLDERS.test(name));
    seen += listed.length;
    if (seen > FOLDER_LIMITS.entries) {
      throw new Refusal(`${root} holds more than the limit of 100,000 files and folders`, {
        hint: "name the repositories in it one by one",
      });
    }
    listed.sort((a, b) => a.name < b.name ? -1 : 1);
    for (const { name, isDirectory, isSymlink } of listed) {
      const file = join(folder, name);
      const read = isDirectory ? undefined : jobReaderFor(absolutePath(file));
      if (isSymlink) {
        if (read || !/.\./.test(name)) unread.push(`${file} is a link, and is not followed`);
      } else if (isDirectory && depth === FOLDER_LIMITS.depth) {
        unread.push(`${file} is deeper than the limit of ${depth} folders, and is not read`);
      } else if (isDirectory) {
        waiting.push({ folder: file, depth: depth + 1 });
      } else if (read) {
        files.push(readJobFile(file, read));
      }
    }
  }
  return openScheduledJobs(root, files, unread);
}
