/** Guards the file that `--out` names, so that a slip of the hand cannot replace another one. */
import { Refusal } from "./errors.ts";
import { readBytes, statOf } from "./files.ts";
import { JSON_LIMIT_MIB } from "./json.ts";

/** Only an empty file may be replaced, or one that starts as the command's own output does. */
export function requireReplaceable(path: string, what: string, opening: RegExp): void {
  if (!statOf(path)) return;
  const text = new TextDecoder().decode(readBytes(path, JSON_LIMIT_MIB));
  if (text.trim() === "" || opening.test(text)) return;
  throw new Refusal(`${path} already exists, and is not ${what}`, {
    hint: "give --out another name, or delete that file first",
  });
}
