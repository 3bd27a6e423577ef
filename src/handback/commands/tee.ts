/** The `tee` command, which saves piped text as a draft. */
import { dirname, resolve } from "node:path";
import type { Call } from "../../lib/cli.ts";
import { asRefusal, causeOf, EXIT, Refusal } from "../../lib/errors.ts";
import { cannotWrite, readBytes, writeBytes } from "../../lib/files.ts";
import type { JsonObject } from "../../lib/json.ts";
import { kitCommand, tellNext } from "../../lib/next.ts";
import { emit, tell } from "../../lib/terminal.ts";
import { decodeText, MIB } from "../../lib/text.ts";
import { callServer } from "../io/client.ts";
import {
  fileFor,
  makePrivateFolder,
  PRIVATE_FILE,
  readSession,
  SESSION_ID,
} from "../io/sessions.ts";
import { MAX_BODY_BYTES, stepRoute } from "../model/api.ts";
import { own } from "../model/lookups.ts";
import { randomText, type Session, type StepState } from "../model/session.ts";
import { quote } from "../model/task.ts";
import { whyDoneRefuses } from "../rules/entries.ts";

/**
 * Whatever goes wrong, stdin is read to its end and kept: the command that fed it may not be one
 * that can be run twice. So it goes to a spare file first, removed only once the text is saved.
 */
export async function teeCommand(call: Call, toolUrl: string): Promise<number> {
  const [id, stepId, inputId] = call.args;
  const file = call.value("file");
  const owner = SESSION_ID.test(id) ? id : "hb_unknown";
  const spare = fileFor(owner, "unsaved", `.${randomText(7)}.txt`);
  const stdin = Deno.stdin.readable.getReader();
  const first = await stdin.read();
  // Opening the file empties it, and the step may refer to it. So refusals are looked for first.
  const session = sessionIfReadable(id);
  const state = session && own(session.steps, stepId);
  if (first.done) reportEmptyPipe(state, inputId);
  const refusal = session && whyClosed(session, stepId);
  const files = file && !refusal ? [file, spare] : [spare];
  const { keptIn, fault } = await copyChunks(chunksFrom(first, stdin), files);
  // The path goes in the query, because a server of an earlier release refuses unknown keys in a body.
  const query = file ? `?file=${encodeURIComponent(resolve(file))}` : "";
  const save = (update: JsonObject): Promise<unknown> =>
    callServer(toolUrl, id, "POST", stepRoute(stepId) + query, update);
  try {
    if (refusal) throw new Error(refusal);
    if (fault) throw fault;
    await save({ inputs: { [inputId]: file ?? readPiped(spare) }, piped: true });
  } catch (error) {
    const kept = keptIn ? `is kept in ${keptIn}` : "went only to stdout";
    throw new Refusal(asRefusal(error).message, { hint: `the output that you piped in ${kept}` });
  }
  if (!file) Deno.removeSync(spare);
  if (call.has("done")) {
    await save({ status: "done" }).catch((error) => {
      throw new Refusal(asRefusal(error).message, {
        hint: "the text is saved as a draft, and the step is still open",
      });
    });
  }
  tellNext({
    text: "go back to the checklist in your browser. If you have closed it, run",
    command: kitCommand(call, "handback.ts", "open", id),
  });
  return EXIT.fine;
}

function sessionIfReadable(id: string): Session | undefined {
  try {
    return readSession(id);
  } catch {
    return undefined; // Saving meets the same fault, and reports it once stdin has been read.
  }
}

function whyClosed({ id, status, outcome, steps }: Session, stepId: string): string | undefined {
  if (status === "finished") return `session ${id} has finished (${outcome})`;
  return own(steps, stepId)?.status === "done" ? whyDoneRefuses(stepId) : undefined;
}

/** A command that fails often prints only to stderr. Its empty output must not replace anything. */
function reportEmptyPipe(state: StepState | undefined, inputId: string): void {
  const hint = 'if the command printed an error, run it again with 2>&1 before the "|"';
  if (state && own(state.inputs, inputId)) {
    throw new Refusal(`nothing was piped, so input ${quote(inputId)} keeps what it held`, { hint });
  }
  tell(`warning: nothing was piped; ${hint}`);
}

async function* chunksFrom(
  first: ReadableStreamReadResult<Uint8Array>,
  rest: ReadableStreamDefaultReader<Uint8Array>,
): AsyncGenerator<Uint8Array> {
  for (let read = first; !read.done; read = await rest.read()) yield read.value;
}

function readPiped(spare: string): string {
  try {
    return decodeText(readBytes(spare, MAX_BODY_BYTES / MIB), "the piped text");
  } catch (error) {
    throw new Error(`${causeOf(error)}; large or binary output needs --file`);
  }
}

/** Echoes the chunks, and writes them to the first file that can be opened. The last is the spare. */
async function copyChunks(
  chunks: AsyncIterable<Uint8Array>,
  files: string[],
): Promise<{ keptIn?: string; fault?: Refusal }> {
  let copy: { path: string; handle: Deno.FsFile } | undefined;
  let fault: Refusal | undefined;
  for (const path of files) {
    try {
      if (path === files.at(-1)) makePrivateFolder(dirname(path));
      const options = { write: true, create: true, truncate: true, mode: PRIVATE_FILE };
      copy = { path, handle: Deno.openSync(path, options) };
      break;
    } catch (error) {
      fault ??= cannotWrite(path, error);
    }
  }
  using _handle = copy?.handle;
  for await (const chunk of chunks) {
    try {
      if (copy) writeBytes(copy.handle, chunk);
    } catch (error) {
      fault = cannotWrite(copy!.path, error);
      copy = undefined;
    }
    try {
      emit(Deno.stdout, chunk);
    } catch {
      // The echo could not be written. The copy matters more, so reading goes on.
    }
  }
  return { keptIn: copy?.path, fault };
}
