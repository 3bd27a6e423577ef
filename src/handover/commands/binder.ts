/** The command `binder`, which writes the one page that the client keeps. */
import { join } from "node:path";
import { checkerPlace } from "../../lib/checker_place.ts";
import { type Call, finish } from "../../lib/cli.ts";
import { EXIT } from "../../lib/errors.ts";
import { lockFolder, makeFolder, statOf, writeFiles } from "../../lib/files.ts";
import { listInWords } from "../../lib/words.ts";
import { binderFile, renewedPlan } from "../io/documents.ts";
import { type Records, save } from "../io/folder.ts";
import { openRecords } from "../io/opening.ts";
import type { RegisterFile } from "../io/register_file.ts";
import { removedSystems } from "../rules/endings.ts";
import { itemsWithSharedCosts } from "../rules/standing.ts";
import { nextFor } from "./next.ts";
import { warnOfTakenOff } from "./warnings.ts";

export async function binderCommand(call: Call, file: RegisterFile): Promise<number> {
  const [, out] = call.args;
  makeFolder(out);
  using _lock = lockFolder(out);
  const records = await openRecords(out, file);
  const { history, standing } = records;
  // A binder needs no history, and adopts no folder. But the entry that it names must be on record.
  const hasHistory = statOf(history.path) !== undefined;
  const shown = hasHistory ? records : { ...records, standing: { ...standing, latest: undefined } };
  const [name, text] = binderFile(shown, file);
  const isBehind = records.found["pending.json"]?.entry !== standing.latest?.hash;
  const wrote = standing.checks.page || (hasHistory && isBehind)
    ? save(records, [
      [name, text],
      ...renewedPlan(records, file).filter(([other]) => other !== name),
    ])
    : writeFiles([[join(out, name), text]]);
  warnOfTakenOff("binder", file.register, standing);
  const { client, systems } = file.register;
  const removed = hasHistory ? removedSystems(file.register, standing) : [];
  const next = await nextFor(call, file, records.standing);
  finish(call, { ok: true, systems: systems.length, removed_in_history: removed, wrote, next }, [
    ...hasHistory ? sendingInWords(records, removed) : [],
    `binder ready for ${client} to keep: ${systems.length} system(s)`,
  ]);
  return EXIT.fine;
}

/** The history is for the owner alone, and the provider should know what else it tells. */
function sendingInWords({ history, standing }: Records, removed: string[]): string[] {
  const costs = [...new Set(itemsWithSharedCosts(standing).map(({ system }) => system))];
  return [
    `send the owner ${history.path} along with the binder, ` +
    `so that they can check the binder with ${checkerPlace()}`,
    ...removed.length > 0
      ? [
        `before you send the history, note that it still names systems that you removed: ${
          listInWords(removed)
        }`,
      ]
      : [],
    ...costs.length > 0
      ? [
        `before you send the history, note that it may show what you pay for these shared systems: ${
          listInWords(costs)
        }`,
      ]
      : [],
  ];
}
