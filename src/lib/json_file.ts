/** Reads a JSON file that a user wrote. It stands apart because `json.ts` also runs in a browser. */
import { readBytes } from "./files.ts";
import { JSON_LIMIT_MIB, parseJson } from "./json.ts";
import { decodeText } from "./text.ts";

export function readJsonFile(path: string, limitMiB: number = JSON_LIMIT_MIB): unknown {
  return parseJson(decodeText(readBytes(path, limitMiB), path), path);
}
