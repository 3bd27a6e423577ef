/** Opens the file of a typed reply, and names the files that people give in its place. */
import { Refusal } from "../../lib/errors.ts";
import { readBytes } from "../../lib/files.ts";
import { REPLY_LIMIT_MIB } from "../../lib/relay.ts";
import { isMailSource } from "../../lib/saved_mail.ts";
import { decodeText, isDocumentFile } from "../../lib/text.ts";

export function readReplyFile(path: string): string {
  if (isDocumentFile(path)) {
    throw new Refusal(`${path} is a formatted document, which is not read`, {
      hint: "save the answers as plain text, in a .txt file",
    });
  }
  const bytes = readBytes(path, REPLY_LIMIT_MIB);
  if (isMailSource(bytes, path)) {
    throw new Refusal(`${path} is a saved mail, and --reply-file takes only the answers`, {
      hint: "give it with --email instead",
    });
  }
  return decodeText(bytes, path);
}
