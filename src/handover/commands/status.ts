/** The command `status`. */
import { basename, dirname, join } from "node:path";
import { type Call, finish } from "../../lib/cli.ts";
import { todayOf } from "../../lib/clock.ts";
import type { Day } from "../../lib/dates.ts";
import { asRefusal, EXIT, Refusal } from "../../lib/errors.ts";
import { findingLine, forgiveMisspellings } from "../../lib/fields.ts";
import { absolutePath, statOf, writeFiles } from "../../lib/files.ts";
import { renderHtml } from "../../lib/html.ts";
import { carried, kitCommand, type Next } from "../../lib/next.ts";
import { type OutFile, readRecord } from "../../lib/out_folder.ts";
import { tell } from "../../lib/terminal.ts";
import { isFresh } from "../io/folder.ts";
import { openRecords } from "../io/opening.ts";
import { fingerprintsOf, readRegisterFile, type RegisterFile } from "../io/register_file.ts";
import { isSameName } from "../model/register.ts";
import { calendarText } from "../pages/calendar.ts";
import { statusLine, statusReport } from "../pages/status.ts";
import { scanRegister } from "../rules/gaps.ts";
import { isPartingUnfinished } from "../rules/plan.ts";
import { isAllConfirmed } from "../rules/proof.ts";
import { type Client, statusOf } from "../rules/status.ts";

/** True for a pilot's terms, and for a folder that holds such terms and no register. */
function isPilot(named: string): boolean {
  if (!statOf(named)?.isDirectory) return basename(named) === "pilot.json";
  return !statOf(join(named, "handover.json")) && statOf(join(named, "pilot.json")) !== undefined;
}

/** The folders beside the register, and its own, that hold this client's records and are not `out`. */
function otherOutFolders({ path, register }: RegisterFile): string[] {
  const home = dirname(path);
  const out = Deno.realPathSync(statOf(join(home, "out")) ? join(home, "out") : path);
  const beside = [...Deno.readDirSync(home)].filter(({ isFile }) => !isFile).map(({ name }) =>
    join(home, name)
  ).sort();
  return [home, ...beside].filter((folder) => {
    try {
      const pending = readRecord(join(folder, "pending.json"));
      // A folder of the Python kit names no client.
      return pending?.items !== undefined && Deno.realPathSync(folder) !== out &&
        isSameName(String(pending.client ?? register.client), register.client);
    } catch {
      return false; // What cannot be read as a record is somebody's other file.
    }
  });
}

/** The same for every way of naming one register. Its folder counts too, since `out` is there. */
function placeOfClient(named: string): string {
  try {
    const path = statOf(named)?.isDirectory ? join(named, "handover.json") : named;
    const register = statOf(path) ? Deno.realPathSync(path) : basename(path);
    return `${Deno.realPathSync(dirname(path))}\0${register}`;
  } catch {
    return absolutePath(named); // Reading the client meets the same fault, and reports it.
  }
}

function commandOn(call: Call, ...args: string[]): string {
  return kitCommand(call, call.tool.name, ...args, ...carried(call, "today"));
}

/** The first client that needs something, or else the first day on which one will. */
function nextAmong(call: Call, statuses: Client["status"][]): Next {
  const broken = statuses.find((status) => "error" in status && !isPilot(status.register));
  if (broken) {
    const text = `see what is wrong with ${broken.register}`;
    return { text, command: commandOn(call, "check", broken.register) };
  }
  const readable = statuses.filter((status) => "ready" in status);
  const open = readable.find(({ ready, confirmed }) => !ready || !isAllConfirmed(confirmed));
  if (open) {
    const { register, client } = open;
    const out = join(statOf(register)?.isDirectory ? register : dirname(register), "out");
    const command = commandOn(call, "scan", register, "--out", out);
    return { text: `see what is open for ${client}`, command };
  }
  const [day] = readable.flatMap(({ next }) => next?.day ?? []).sort();
  return {
    text: `no work is open. Come back ${day ? `on ${day}` : "when a system changes"}`,
    command: kitCommand(call, call.tool.name, "status", ...call.args),
  };
}

/** Whatever is wrong with one client becomes that client's line. */
async function readClient(
  call: Call,
  register: string,
  today: Day,
  warnings: string[],
): Promise<Client> {
  try {
    if (isPilot(register)) throw new Error("it is a pilot, not a handover: use pilot.ts for it");
    const file = readRegisterFile(register, today);
    const hasMisspellings = forgiveMisspellings(file.remarks).length > 0;
    const [first, ...others] = file.remarks.findings;
    if (first) {
      throw new Error(
        findingLine(first) +
          (others[0] ? ` (and ${others.length} more, which the check command lists)` : ""),
      );
    }
    for (const folder of otherOutFolders(file)) {
      warnings.push(
        `${folder} holds records of ${file.register.client}, and status reads only a folder ` +
          `that is called "out"; rename it, or run: ${
            commandOn(call, "scan", file.path, "--out", folder)
          }`,
      );
    }
    const { standing } = await openRecords(join(dirname(file.path), "out"), file);
    const scan = scanRegister(file.register, today, standing.sheet?.exit);
    const isOutdated = !isFresh(standing, await fingerprintsOf(file));

    const { status, ...more } = statusOf(scan, standing, {
      isOutdated,
      isPartingUnfinished: isPartingUnfinished(scan, standing, !isOutdated),
      hasMisspellings,
    });
    return { status: { register, ...status }, ...more };
  } catch (error) {
    return { status: { register, error: asRefusal(error).message }, dues: [], proof: "" };
  }
}

export async function statusCommand(call: Call): Promise<number> {
  const today = todayOf(call);
  const page = call.value("html");
  const calendar = call.value("ics");
  // "--html clients/*/handover.json" must not turn the first register into a page.
  const misplaced = [page, calendar].find((path) => /\.(jsonl?|md)$/i.test(path ?? ""));
  if (misplaced || (page && page === calendar)) {
    throw new Refusal(`${misplaced ?? page} cannot be the name of the page or the calendar`, {
      hint: "give each a new file of its own, like --html status.html --ics status.ics",
    });
  }
  const clients: Client[] = [];
  const warnings: string[] = [];
  for (const [register] of Map.groupBy(call.args, placeOfClient).values()) {
    clients.push(await readClient(call, register, today, warnings));
  }
  tell(warnings.map((warning) => `warning: ${warning}`));
  const statuses = clients.map(({ status }) => status);
  const broken = statuses.filter((status) => "error" in status).length;
  const ready = statuses.filter((status) => "ready" in status && status.ready).length;
  const files: OutFile[] = page ? [[page, renderHtml(statusReport(clients, today))]] : [];
  // A calendar must hold at least one event.
  if (calendar && broken < clients.length) files.push([calendar, await calendarText(clients)]);
  const json = {
    ok: broken === 0,
    clients: statuses,
    warnings: warnings.length > 0 ? warnings : undefined,
    wrote: writeFiles(files),
    next: nextAmong(call, statuses),
  };
  finish(call, json, [
    ...clients.map(statusLine),
    `status: ${ready} of ${clients.length} client(s) ready, ${broken} unreadable`,
  ]);
  return broken === 0 ? EXIT.fine : EXIT.findings;
}
