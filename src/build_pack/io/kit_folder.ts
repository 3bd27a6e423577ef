/** Reads the kit's files and sources from its folder. */
import { EXIT, Refusal } from "../../lib/errors.ts";
import { readBytes, statOf } from "../../lib/files.ts";
import { decodeText } from "../../lib/text.ts";
import {
  type Files,
  FOLDERS,
  MANUAL,
  NEVER_PACKED,
  PACK_LIMIT_MIB,
  SUMS,
  TOP_FILES,
} from "../model/kit.ts";

/** Sorted by code unit, so that neither the disk nor the locale decides the order. */
function listFolder(folder: string): string[] {
  return [...Deno.readDirSync(folder)]
    .sort((a, b) => a.name < b.name ? -1 : 1)
    .flatMap(({ name, isDirectory }) => {
      const path = `${folder}/${name}`;
      if (NEVER_PACKED.some((pattern) => pattern.test(path))) return [];
      return isDirectory ? listFolder(path) : [path];
    });
}

/** Keeps a byte-order mark, since a file must come out of the pack exactly as it went in. */
function readExactly(path: string): string {
  if (Deno.lstatSync(path).isSymlink) {
    throw new Refusal(`${path} is a symbolic link, which a pack cannot carry`, {
      hint: "put the file itself there, or remove the link",
      exitCode: EXIT.findings,
    });
  }
  const bytes = readBytes(path, PACK_LIMIT_MIB);
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    return "\0"; // Reported as binary, along with every other unfit file.
  }
}

/** `listed` holds the paths that an unpacked kit came with. Whatever else it holds is its user's. */
export function readKit(listed?: Map<string, string>): { files: Files; leftOut: string[] } {
  const missing = [...TOP_FILES, ...FOLDERS, MANUAL].filter((path) => !statOf(path));
  if (missing.length > 0) {
    throw new Refusal(`this folder is not a whole kit: it lacks ${missing.join(", ")}`, {
      hint: "run it in the kit's own folder, or restore what is missing",
    });
  }
  const isKits = (path: string) => path === MANUAL || (listed?.has(path) ?? true);
  const found = FOLDERS.flatMap(listFolder);
  const paths = [...TOP_FILES, ...found.filter(isKits)];
  return {
    files: new Map(paths.map((path) => [path, readExactly(path)])),
    leftOut: found.filter((path) => !isKits(path)),
  };
}

export function readKitText(path: string): string {
  return decodeText(readBytes(path, PACK_LIMIT_MIB), path);
}

/** Every file under `src/`. An unpacked kit has no sources: a `src/` there is its user's. */
export function readSources(): Files {
  const paths = statOf("src") && !statOf(SUMS) ? listFolder("src") : [];
  return new Map(paths.map((path) => [path, readKitText(path)]));
}
