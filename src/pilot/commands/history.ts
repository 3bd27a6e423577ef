/** `history`, which lists and checks the record. */
import { fingerprintOf, stale } from "../../lib/chain.ts";
import type { Call } from "../../lib/cli.ts";
import { lockIfThere } from "../../lib/files.ts";
import { showHistory } from "../../lib/history.ts";
import { openHistory } from "../io/out_folder.ts";
import { entryInWords } from "../pages/history_in_words.ts";
import { standingOf } from "../rules/standing.ts";
import { nextInPilot } from "./next.ts";

export async function historyCommand(call: Call): Promise<number> {
  const [out] = call.args;
  using _lock = lockIfThere(out);
  const history = await openHistory(out);
  if (history.entries.length === 0) {
    throw stale(
      `there is no history in ${out}`,
      "write the first sheet, which starts the history",
      ["sheet"],
    );
  }
  const entries = history.entries.map((entry) => {
    const { seq, at, event } = entry;
    return { seq, at, event, summary: entryInWords(entry), fingerprint: fingerprintOf(entry) };
  });
  const lines = entries.map(({ seq, at, summary, fingerprint }) =>
    `${seq}. ${at.slice(0, 16).replace("T", " ")} [${fingerprint}] ${summary}`
  );
  return showHistory(call, history, {
    lines,
    entries,
    next: nextInPilot(call, standingOf(history.entries)),
  });
}
