/** Lets Ctrl-C stop a run, and leave nothing behind. */
import { EXIT, Refusal } from "../../lib/errors.ts";
import { IS_WINDOWS } from "../../lib/files.ts";

/** Aborted by Ctrl-C, so that a step can be ended and the scratch folder removed. */
export const interruption = new AbortController();

export function catchInterruptions(): Disposable {
  const signals: Deno.Signal[] = IS_WINDOWS
    ? ["SIGINT", "SIGBREAK"]
    : ["SIGINT", "SIGTERM", "SIGHUP"];
  const interrupt = (): void => interruption.abort();
  for (const signal of signals) Deno.addSignalListener(signal, interrupt);
  return {
    [Symbol.dispose]: () => {
      for (const signal of signals) Deno.removeSignalListener(signal, interrupt);
    },
  };
}

let pausedAtMs = 0;

/** Signals arrive only between tasks, so long work pauses here a few times a second. */
export async function stopIfInterrupted(): Promise<void> {
  if (performance.now() - pausedAtMs > 200) {
    await new Promise((resume) => setTimeout(resume));
    pausedAtMs = performance.now();
  }
  interruption.signal.throwIfAborted();
}

export function explainInterruption(error: unknown): never {
  if (!interruption.signal.aborted) throw error;
  throw new Refusal("the rehearsal was stopped, so it has no result and no receipt was written", {
    hint: "run it again when you are ready",
    exitCode: EXIT.findings,
  });
}
