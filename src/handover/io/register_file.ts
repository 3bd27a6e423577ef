/** Reads a register from disk, and takes its fingerprints. */
import { dirname, join } from "node:path";
import type { Day } from "../../lib/dates.ts";
import { noRemarks, type Remarks } from "../../lib/fields.ts";
import { readBytes, statOf } from "../../lib/files.ts";
import { canonicalJson, sha256 } from "../../lib/hashes.ts";
import { JSON_LIMIT_MIB, parseJson } from "../../lib/json.ts";
import { tellWarnings } from "../../lib/terminal.ts";
import { decodeText, MIB } from "../../lib/text.ts";
import type { Fingerprints } from "../model/history.ts";
import type { Register } from "../model/register.ts";
import { noteSecrets, readRegister } from "../readers/register.ts";
import { runbookReader } from "../readers/runbooks.ts";
import { withoutEnded } from "../rules/endings.ts";
import { RegisterEditor } from "../rules/register_editor.ts";

export interface RegisterFile {
  path: string;
  bytes: Uint8Array<ArrayBuffer>;
  value: unknown;
  today: Day;
  /** Every system that the file lists, ended or not. */
  listed: Register;
  /** The systems that are in use. `openRecords` narrows what counts as ended to the owner's word. */
  register: Register;
  remarks: Remarks;
}

/** A folder stands for the `handover.json` in it. */
export function readRegisterFile(named: string, today: Day): RegisterFile {
  const path = statOf(named)?.isDirectory ? join(named, "handover.json") : named;
  const file = registerFileOf(path, readBytes(path, JSON_LIMIT_MIB), today);
  tellWarnings(file.remarks);
  return file;
}

/** Reads these bytes as if they were the file at `path`. */
export function registerFileOf(
  path: string,
  bytes: Uint8Array<ArrayBuffer>,
  today: Day,
): RegisterFile {
  const value = parseJson(decodeText(bytes, path), path);
  const remarks = noRemarks(path);
  const listed = readRegister(value, { today, remarks, runbookAt: runbookReader(dirname(path)) });
  noteSecrets(value, listed, remarks);
  const register = withoutEnded(listed, () => true);
  return { path, bytes, value, today, listed, register, remarks };
}

/** An editor of the file's text, with any byte-order mark still on it. */
export function editorOf({ bytes, listed }: RegisterFile): RegisterEditor {
  return new RegisterEditor(new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes), listed);
}

/** Up to this size the parts are joined, which is quicker than loading `node:crypto`. */
const MAX_JOINED_MIB = 16;

/** A runbook counts once for every job that shares it, so the whole may be far larger than the files. */
async function sha256OfParts(parts: Uint8Array[]): Promise<string> {
  const size = parts.reduce((sum, { length }) => sum + length, 0);
  if (size > MAX_JOINED_MIB * MIB) {
    const hash = (await import("node:crypto")).createHash("sha256");
    for (const part of parts) hash.update(part);
    return hash.digest("hex");
  }
  const whole = new Uint8Array(size);
  let filled = 0;
  for (const part of parts) {
    whole.set(part, filled);
    filled += part.length;
  }
  return await sha256(whole);
}

/** A command asks for these several times, and they depend only on what was read. */
const fingerprintsTaken = new WeakMap<Register, Fingerprints>();

export async function fingerprintsOf(file: RegisterFile): Promise<Fingerprints> {
  const fingerprints = fingerprintsTaken.get(file.listed) ?? await takeFingerprints(file);
  fingerprintsTaken.set(file.listed, fingerprints);
  return fingerprints;
}

async function takeFingerprints({ bytes, value, listed }: RegisterFile): Promise<Fingerprints> {
  const runbooks = listed.systems.flatMap(({ runbook }) => runbook?.bytes ? [runbook] : []);
  // As in the Python kit: the register, then each runbook's path and bytes, each ended by a zero byte.
  const encoder = new TextEncoder();
  const zero = new Uint8Array(1);
  const parts = runbooks.flatMap(({ path, bytes }) =>
    bytes ? [encoder.encode(path), zero, bytes, zero] : []
  );
  const texts = [...new Set(runbooks)]
    .map(({ path, text, fault }) => [path, fault ?? text.replace(/\r\n?/g, "\n").trimEnd()]);
  const [state, content] = await Promise.all([
    sha256OfParts([bytes, ...parts]),
    sha256(canonicalJson([value, texts])),
  ]);
  return { state, content };
}
