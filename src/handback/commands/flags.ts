/** Reads the values of flags. */
import { dirname } from "node:path";
import type { Call } from "../../lib/cli.ts";
import { Refusal } from "../../lib/errors.ts";
import { cannotWrite, statOf } from "../../lib/files.ts";
import { requireReplaceable } from "../../lib/out_file.ts";
import { quote } from "../model/task.ts";

export function readVariables(call: Call, sessionId: string): Record<string, string> {
  const pairs = call.values("var").map((pair) => {
    const equalsAt = pair.indexOf("=");
    if (equalsAt > 0) return [pair.slice(0, equalsAt), pair.slice(equalsAt + 1)];
    throw new Refusal(`--var needs NAME=VALUE, not ${quote(pair)}`, {
      hint: "for example --var version=4.2",
    });
  });
  return { ...Object.fromEntries(pairs), session: sessionId, sessionId };
}

export function readSeconds(call: Call): number {
  const seconds = call.value("timeout");
  if (seconds === undefined) return Infinity;
  if (/^(\d+\.?\d*|\.\d+)$/.test(seconds)) return Number(seconds);
  throw new Refusal(`--timeout needs a number of seconds, not ${quote(seconds)}`, {
    hint: "for example --timeout 300",
  });
}

export function readDays(call: Call): number {
  const days = call.value("days") ?? "30";
  if (/^\d+$/.test(days)) return Number(days);
  throw new Refusal(`--days needs a whole number, not ${quote(days)}`, {
    hint: "for example --days 7",
  });
}

/** Port 0 means any, as it does to the system. */
export function readPort(call: Call): number | undefined {
  const port = call.value("port") ?? (Deno.env.get("HANDBACK_PORT") || "0");
  if (/^\d+$/.test(port) && Number(port) <= 65535) return Number(port) || undefined;
  throw new Refusal(`${quote(port)} is not a port`, {
    hint: "give --port or HANDBACK_PORT a number up to 65535",
  });
}

/** The file for the result. It is checked before the wait, so that nobody works for a refusal. */
export function readResultFile(call: Call): string | undefined {
  const out = call.value("out");
  if (out === undefined && call.has("register")) {
    throw new Refusal("--register needs --out, because handover.ts reads the result from a file", {
      hint: "add --out result.json",
    });
  }
  if (call.has("today") && !call.has("register")) {
    throw new Refusal("--today is only passed on to handover.ts, so it needs --register", {
      hint: "leave out --today",
    });
  }
  if (out === undefined) return undefined;
  requireReplaceable(out, "a result that handback.ts wrote", /^\{\s*"(sessionId|type)":/);
  if (!statOf(dirname(out))?.isDirectory) throw cannotWrite(out, "its folder does not exist");
  return out;
}
