/** The command `checks`, which asks the owner to try each system alone. */
import { type Call, finish } from "../../lib/cli.ts";
import { EXIT } from "../../lib/errors.ts";
import { lockFolder, makeFolder } from "../../lib/files.ts";
import { renderHtml } from "../../lib/html.ts";
import { nextCommand } from "../../lib/next.ts";
import type { OutFile } from "../../lib/out_folder.ts";
import { renderText } from "../../lib/plain_text.ts";
import { tell } from "../../lib/terminal.ts";
import { fewInWords } from "../../lib/words.ts";
import { renewedPlan } from "../io/documents.ts";
import { extended, save, withLapses } from "../io/folder.ts";
import { openRecords } from "../io/opening.ts";
import type { RegisterFile } from "../io/register_file.ts";
import { asksToLeaveOff } from "../model/checks.ts";
import { checksReport } from "../pages/checks.ts";
import { checksToAsk, nextChecks } from "../rules/checks.ts";
import { scanRegister } from "../rules/gaps.ts";
import { isAccepted, rowsOf } from "../rules/memory.ts";
import { proofOf } from "../rules/proof.ts";
import { confirmedInWords } from "../rules/proof_words.ts";
import { hasBinder, nextFor, nextIsTrying } from "./next.ts";
import { warnOfMissingAddresses } from "./warnings.ts";

export async function checksCommand(call: Call, file: RegisterFile): Promise<number> {
  const [, out] = call.args;
  makeFolder(out);
  using _lock = lockFolder(out);
  // As a sheet does with an acceptance, this asks again about what has run out under --today.
  const before = await withLapses(await openRecords(out, file), file, file.today);
  const { register, today } = file;
  const scan = scanRegister(register, today, before.standing.sheet?.exit);
  const rows = rowsOf(scan, before.standing);
  const asked = checksToAsk(scan, rows, before.standing);
  const records = await extended(before, file, nextChecks(asked, scan, before.standing));
  const proof = proofOf(scan, rows, records.standing);

  function* documents(): Generator<OutFile> {
    const report = checksReport(asked, proof, scan, records.standing);
    yield ["checks.txt", renderText(report)];
    yield ["checks.html", renderHtml(report)];
    yield* renewedPlan(records, file);
  }
  const wrote = save(records, documents());

  if (asked.length > 0) warnOfMissingAddresses(call, file);
  const needsBinder = asked.some((one) =>
    one.card.tried.includes("runbook") || asksToLeaveOff(one)
  );
  if (needsBinder && !hasBinder(call)) {
    tell(
      `warning: the cards refer to a binder; write it, to send with them: ${
        nextCommand(call, "binder")
      }`,
    );
  }
  const waiting = [...new Set(rows.filter((row) => !isAccepted(row)).map(({ gap }) => gap.system))];
  const json = {
    ok: true,
    asked: asked.map(({ card: { n, system } }) => ({ n, system })),
    with_gaps: waiting,
    confirmed: proof.confirmed,
    wrote,
    next: asked.length > 0
      ? nextIsTrying(call, register)
      : await nextFor(call, file, records.standing),
  };
  finish(call, json, [
    ...asked.map(({ card, failure }) =>
      `item ${card.n}, ${card.system}${failure ? " (failed before)" : ""}`
    ),
    ...waiting.length > 0
      ? [`these systems get no check until their gaps are closed: ${fewInWords(waiting, 10)}`]
      : [],
    confirmedInWords(proof.confirmed, register),
    `checks written for ${register.owner.name}: ${asked.length} to try`,
  ]);
  return EXIT.fine;
}
