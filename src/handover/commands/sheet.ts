/** The command `sheet`, which writes the questions for the owner. */
import { join } from "node:path";
import { HISTORY_FILE } from "../../lib/chain.ts";
import { type Call, finish } from "../../lib/cli.ts";
import { dayFlag } from "../../lib/clock.ts";
import { EXIT } from "../../lib/errors.ts";
import { lockFolder, makeFolder } from "../../lib/files.ts";
import { kitCommand } from "../../lib/next.ts";
import { tell } from "../../lib/terminal.ts";
import { fewInWords } from "../../lib/words.ts";
import { renewedPlan } from "../io/documents.ts";
import { save } from "../io/folder.ts";
import { openRecords } from "../io/opening.ts";
import type { RegisterFile } from "../io/register_file.ts";
import { withSheet } from "../io/sheet.ts";
import { itemOf, type SheetEvent, type Standing } from "../model/history.ts";
import { askedRows, withNoRecordedOwner } from "../rules/asking.ts";
import { calledOffInWords } from "../rules/parting.ts";
import { closedInWords } from "../rules/questions.ts";
import { itemsWithSharedCosts } from "../rules/standing.ts";
import { nextFor, nextIsReply } from "./next.ts";
import { warnOfMissingAddresses, warnOfTakenOff } from "./warnings.ts";

export async function sheetCommand(call: Call, file: RegisterFile): Promise<number> {
  const [, out] = call.args;
  const isCalledOff = call.value("exit")?.toLowerCase() === "none";
  const named = isCalledOff ? undefined : dayFlag(call, "exit");
  makeFolder(out);
  using _lock = lockFolder(out);
  const before = await openRecords(out, file);
  // A forgotten flag must not drop the provider's access from a parting that is under way.
  const exit = isCalledOff ? undefined : named ?? before.standing.sheet?.exit;
  if (exit && exit < file.today) tell(`warning: the day of parting, ${exit}, has passed`);
  const { records, event, rows, scan } = await withSheet(before, file, { exit });
  const { standing } = records;
  const wrote = save(records, renewedPlan(records, file));

  const asked = askedRows(rows).map(({ n }) => n);
  warnOfSharedCosts(standing, event, out);
  warnOfTakenOff("sheet", file.register, before.standing);
  warnOfUnrecordedOwners(call, file, withNoRecordedOwner(rows));
  if (asked.length > 0) warnOfMissingAddresses(call, file);

  const fresh = rows.filter(({ n }) => !before.standing.items.has(n));
  const closed = Object.keys(event.closed).map(Number);
  const renumbered = fresh.flatMap(({ n, replaces }) =>
    replaces ? [{ from: replaces.n, to: n }] : []
  );
  const gone = closed.length - new Set(renumbered.map(({ from }) => from)).size;
  const calledOff = isCalledOff ? calledOffInWords(scan, standing) : "";
  const wasClosed = closedInWords(standing);
  const lines = [
    ...closed.map((n) => `closed: item ${n}, ${wasClosed[n]}`),
    ...before.standing.sheet
      ? fresh.map(({ n, gap }) => `new: item ${n}, ${gap.system}: ${gap.detail}`)
      : [],
    ...event.lapsed.map((n) => `due for review: item ${n}, ${itemOf(standing, n).system}`),
    ...exit
      ? [`parting on ${exit}${named ? "" : ", as on the last sheet (--exit none calls it off)"}`]
      : [],
    ...calledOff ? [calledOff] : [],
    `sheet ready for ${file.register.owner.name}: ${asked.length} to decide, ` +
    `${rows.filter(({ decision }) => decision).length} carried over, ${gone} closed` +
    (renumbered.length > 0 ? `, ${renumbered.length} renumbered` : ""),
  ];
  const json = {
    asked,
    new: fresh.map(({ n }) => n),
    closed,
    renumbered: renumbered.length > 0 ? renumbered : undefined,
    due_for_review: event.lapsed,
  };
  const next = asked.length > 0
    ? nextIsReply(call, file.register, "decisions.html")
    : await nextFor(call, file, standing);
  finish(call, { ok: true, gaps: rows.length, ...json, exit: exit ?? null, wrote, next }, lines);
  return EXIT.fine;
}

/** Said once, on the sheet that first has the system as shared. */
function warnOfSharedCosts(standing: Standing, { closed }: SheetEvent, out: string): void {
  for (const { n, system } of itemsWithSharedCosts(standing)) {
    if (!closed[n]) continue;
    tell(
      `warning: an earlier sheet asked who pays for ${system}, so ${join(out, HISTORY_FILE)} may ` +
        "hold its cost; if no sheet has been sent, start again in an empty OUT folder",
    );
  }
}

/** An import leaves owners blank, and a sheet that is sent like that alarms the owner for nothing. */
function warnOfUnrecordedOwners(call: Call, { path }: RegisterFile, systems: string[]): void {
  if (systems.length === 0) return;
  tell(
    `warning: no owner is recorded for ${fewInWords(systems, 5)}, so the ` +
      `sheet shows ${systems.length > 1 ? "them" : "it"} as at risk. Before you send it, fill in ` +
      `account_owner in ${path}, or the column "Account owner" of the spreadsheet that you then ` +
      `import again with: ${kitCommand(call, "import_register.ts", path, "SPREADSHEET")}`,
  );
}
