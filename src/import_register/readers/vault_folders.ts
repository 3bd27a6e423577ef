/** Chooses the folders of a vault that are read, since an agency's vault serves other clients too. */
import { Refusal } from "../../lib/errors.ts";
import { foldName } from "../../lib/names.ts";
import { counted, fewInWords } from "../../lib/words.ts";
import type { Report } from "../model/report.ts";
import { quoted } from "../model/secrets.ts";
import type { SourceFile } from "../model/sources.ts";
import { shortNames } from "./parties.ts";
import { wordsOfName } from "./people.ts";

/** A folder and those above it, the outermost first. */
export type FolderPath = string[];

export function folderPath(written: string): FolderPath {
  return written.split(/[/\\]/).map((part) => part.trim()).filter(Boolean);
}

export function isBin(path: FolderPath): boolean {
  return path.some((part) =>
    /^(?:recycle bin|trash|deleted(?: items)?|papierkorb|corbeille)$/i.test(part)
  );
}

const pathKey = (path: FolderPath): string => `/${path.map(foldName).join("/")}/`;

/**
 * True when `name`, such as "Maple Dental" or "Clients/Maple Dental", is the folder or one above
 * it.
 */
function isWithin(path: FolderPath, name: string): boolean {
  return pathKey(path).includes(pathKey(folderPath(name)));
}

/** "Maple", "Maple Dental Ltd" and "Client - Maple Dental" are all named after Maple Dental. */
function isNamedAfter(folder: string, client: string): boolean {
  const words = wordsOfName(folder).join("");
  const short = shortNames(client);
  return short.includes(words) || (short.length > 1 && words.includes(short[short.length - 1])) ||
    wordsOfName(folder).includes(wordsOfName(client).join(""));
}

export interface FolderChoice {
  /** Whether a login in this folder is read. */
  reads(path: FolderPath): boolean;
  /** Undefined when no folder is named after the client. */
  isClients?(path: FolderPath): boolean;
  /** The part of the path that is taken for another client's name, if any is. */
  otherClient(path: FolderPath): string | undefined;
}

/**
 * Without --folder, the folders that stand beside the client's own are taken for other clients'. So
 * are those inside a folder such as "Former clients".
 */
export function chooseFolders(paths: FolderPath[], picked: string[], client: string): FolderChoice {
  const depthOfClient = (path: FolderPath): number =>
    path.findIndex((folder) => isNamedAfter(folder, client));
  const parents = new Set(
    paths.filter((path) => depthOfClient(path) >= 0)
      .map((path) => pathKey(path.slice(0, depthOfClient(path)))),
  );
  const isClients = (path: FolderPath): boolean => depthOfClient(path) >= 0;
  const holdsClients = (path: FolderPath): boolean =>
    parents.has(pathKey(path)) || /\b(?:clients|customers)\b/i.test(path.at(-1) ?? "");
  const otherClient = (path: FolderPath): string | undefined => {
    if (parents.size === 0 || isClients(path)) return undefined;
    return path.findLast((_, depth) => holdsClients(path.slice(0, depth)));
  };
  return {
    reads: (path) =>
      picked.length > 0 ? picked.some((name) => isWithin(path, name)) : !otherClient(path),
    otherClient,
    isClients: parents.size > 0 ? isClients : undefined,
  };
}

/** The logins to read. The report names each folder that is left out, but none of its logins. */
export function inChosenFolders<Login extends { folders: FolderPath[] }>(
  logins: Login[],
  choice: FolderChoice,
  { file, options }: SourceFile,
  report: Report,
): Login[] {
  const paths = logins.flatMap(({ folders }) => folders);
  const names = [...new Set(paths.map((path) => path.join("/")))].filter(Boolean);
  const missing = options.folders.filter((name) => !paths.some((path) => isWithin(path, name)));
  const all = fewInWords(names.map(quoted), 20) || "none";
  for (const name of missing) {
    const what = `${file} has no folder ${quoted(name)}`;
    if (missing.length < options.folders.length) report.warnings.push(what);
    else throw new Refusal(what, { hint: `give --folder one of its folders: ${all}` });
  }
  if (!choice.isClients && options.folders.length === 0 && names.length > 1) {
    report.notes.push(
      `${file}: all ${names.length} folders are read; to read only some, add --folder NAME`,
    );
  }
  const { read = [], left = [] } = Object.groupBy(
    logins,
    ({ folders }) => folders.some(choice.reads) ? "read" : "left",
  );
  const why = options.folders.length > 0
    ? "it is not in a folder that --folder names"
    : "it is outside the client's folder; --folder NAME picks the folders to read";
  for (const [name, inside] of Map.groupBy(left, ({ folders }) => folders[0].join("/"))) {
    const folder = name ? `the folder ${quoted(name)}` : "outside any folder";
    report.skipped.push({ place: `${file}, ${folder} (${counted(inside.length, "login")})`, why });
  }
  for (const other of left.flatMap(({ folders }) => choice.otherClient(folders[0]) ?? [])) {
    report.leftOut.otherClients.add(other);
  }
  return read;
}
