/** The command `scan`, which lists the gaps and says whether the register is READY. */
import { join } from "node:path";
import { HISTORY_FILE } from "../../lib/chain.ts";
import type { Call } from "../../lib/cli.ts";
import { EXIT, Refusal } from "../../lib/errors.ts";
import { statOf } from "../../lib/files.ts";
import type { JsonObject } from "../../lib/json.ts";
import { type Next, nextCommand, outFolderOf, tellNext } from "../../lib/next.ts";
import { say, sayJson, tell } from "../../lib/terminal.ts";
import { isFresh } from "../io/folder.ts";
import { openRecords } from "../io/opening.ts";
import { fingerprintsOf, type RegisterFile } from "../io/register_file.ts";
import { isRisk } from "../model/gaps.ts";
import { deciderInWords, type Standing } from "../model/history.ts";
import { stoppedBy } from "../rules/dependencies.ts";
import { type Scan, scanRegister } from "../rules/gaps.ts";
import { isAccepted, type Row, rowsOf } from "../rules/memory.ts";
import { calledOffInWords } from "../rules/parting.ts";
import { isPartingUnfinished } from "../rules/plan.ts";
import { type FailedCheck, isAllConfirmed, proofOf } from "../rules/proof.ts";
import { confirmedInWords, failedInWords, leftOfChecks } from "../rules/proof_words.ts";
import { isRegisterReady } from "../rules/ready.ts";
import { standingOf } from "../rules/standing.ts";
import { nextInFolder } from "./next.ts";

/** In a long chain every system stops most others, so the full lists grow with the square. */
const MAX_STOPS_IN_JSON = 5_000_000;

function gapsAsJson(
  { register, dependencies }: Scan,
  rows: Row[],
  withRecords: boolean,
): JsonObject[] {
  const names = rows.reduce(
    (sum, { gap }) => sum + (isRisk(gap) ? dependencies.stopCounts[gap.position] : 0),
    0,
  );
  if (names > MAX_STOPS_IN_JSON) {
    throw new Refusal(
      "the JSON would list over 5,000,000 names of systems that would stop, which is the limit",
      {
        hint: "scan without --json, or have them counted instead of listed",
        run: ["impact", "--json"],
      },
    );
  }
  return rows.map((row) => {
    const { code, system, kind, detail, position } = row.gap;
    const stops = isRisk(row.gap) ? stoppedBy(dependencies, position) : undefined;

    return {
      code,
      system,
      kind,
      detail,
      stops: stops?.sort((a, b) => a - b).map((at) => register.systems[at].name),
      n: row.n,
      accepted: withRecords ? isAccepted(row) : undefined,
    };
  });
}

function failureAsJson(failed: FailedCheck): JsonObject {
  const { code, system, kind, n } = failed.item;
  return { code, system, kind, detail: failedInWords(failed), n, accepted: false };
}

/** Without --out, a scan knows nothing of what the owner has decided in the usual folder. */
function nextAfterScan(call: Call, scan: Scan, standing: Standing, isCurrent: boolean): Next {
  const out = outFolderOf(call);
  if (call.has("out") || !statOf(join(out, HISTORY_FILE))) {
    return nextInFolder(call, scan, standing, isCurrent);
  }
  const text = `scan again, taking into account what ${scan.register.owner.name} has decided`;
  return { text, command: nextCommand(call, "scan", "--out", out) };
}

/** A scan can be READY while the plan is not, so this goes just above the verdict. */
function partingWarning(isCurrent: boolean): string {
  const why = isCurrent
    ? "the parting has steps left, which the plan command lists"
    : "the register has changed since the parting's last sheet, so steps may be left";
  return `warning: ${why}. READY here means only that no gap is open, not that the parting is finished`;
}

export async function scanCommand(call: Call, file: RegisterFile): Promise<number> {
  const out = call.value("out");
  if (call.has("confirmed") && out === undefined) {
    throw new Refusal("--confirmed needs the folder that holds the owner's answers", {
      hint: "name it with --out",
      run: ["scan", "--out", outFolderOf(call), "--confirmed"],
    });
  }
  const standing = out === undefined ? standingOf([]) : (await openRecords(out, file)).standing;
  if (out && !standing.latest) {
    tell(`warning: there is no sheet in ${out}, so no gap counts as accepted`);
  }
  const scan = scanRegister(file.register, file.today, standing.sheet?.exit);
  const rows = rowsOf(scan, standing);
  const accepted = rows.filter(isAccepted).length;
  const systems = file.register.systems.length;
  const proof = proofOf(scan, rows, standing);
  const { failures, toEnd, confirmed } = proof;
  const ready = isRegisterReady(rows, proof);

  const isCurrent = standing.sheet !== undefined && isFresh(standing, await fingerprintsOf(file));
  const isPartingLeft = ready && isPartingUnfinished(scan, standing, isCurrent);
  const caveats = isPartingLeft ? [partingWarning(isCurrent)] : [];
  const next = nextAfterScan(call, scan, standing, isCurrent);
  const fallsShort = call.has("confirmed") && (!isAllConfirmed(confirmed) || isPartingLeft);
  if (call.has("json")) {
    const { warnings } = file.remarks;
    tell(caveats);
    sayJson({
      ready,
      systems,
      gaps: [...gapsAsJson(scan, rows, out !== undefined), ...failures.map(failureAsJson)],
      to_end: toEnd.length > 0 ? toEnd.map(({ item }) => item.system) : undefined,
      confirmed: out === undefined ? undefined : confirmed,
      parting_unfinished: isPartingLeft || undefined,
      warnings: warnings.length > 0 ? warnings : undefined,
      next,
    });
  } else {
    say(rows.map(({ gap: { code, system, kind, detail }, decision }) => {
      const mark = decision?.answer === "accept"
        ? ` (accepted by ${deciderInWords(decision.decider)})`
        : "";
      return `${code} ${system} (${kind}): ${detail}${mark}.`;
    }));
    say(leftOfChecks(proof));
    say([calledOffInWords(scan, standing)].filter(Boolean));
    if (out && (ready || standing.checks.page || call.has("confirmed"))) {
      say(confirmedInWords(confirmed, file.register));
    }
    const allowed = out ? `, ${accepted} accepted` : "";
    const counts = `${rows.length + failures.length} gap(s) across ${systems} system(s)${allowed}`;
    tell(caveats);
    tellNext(next);
    if (!ready) say(`handover NOT READY: ${counts}`, "bad");
    else if (fallsShort) say(`handover READY: ${counts}; but --confirmed is not met`, "warn");
    else say(`handover READY: ${counts}`, "good");
  }
  return ready && !fallsShort ? EXIT.fine : EXIT.findings;
}
