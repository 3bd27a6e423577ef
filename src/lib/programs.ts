/** Finds other programs. */
import { delimiter, resolve } from "node:path";
import { IS_WINDOWS } from "./files.ts";

/**
 * Looks for a program as a shell would, in the folders of `searchPath`. A name with a slash is a
 * path from the folder `from`. A file that may not be executed is passed over.
 */
export function findProgram(name: string, searchPath = "", from = "."): string | undefined {
  const folders = /[\\/]/.test(name) ? [""] : searchPath.split(delimiter).filter(Boolean);
  const endings = IS_WINDOWS && !/\.(exe|com|cmd|bat)$/i.test(name)
    ? [".exe", ".com", ".cmd", ".bat"]
    : [""];
  return folders.flatMap((folder) => endings.map((end) => resolve(from, folder, name + end)))
    .find(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    const { isFile, mode } = Deno.statSync(path);
    return isFile && (IS_WINDOWS || ((mode ?? 0) & 0o111) !== 0);
  } catch {
    return false;
  }
}
