/** The build: joins the tools, then packs the kit, or says what is stale. */
import type { Call } from "../../lib/cli.ts";
import { EXIT, Refusal } from "../../lib/errors.ts";
import { statOf, writeFiles } from "../../lib/files.ts";
import { say, sayJson, tell } from "../../lib/terminal.ts";
import { MIB } from "../../lib/text.ts";
import { readKit, readKitText, readSources } from "../io/kit_folder.ts";
import { type BuildFault, type Files, FOLDERS, PACK, PACK_LIMIT_MIB, SUMS } from "../model/kit.ts";
import { describeChanges, readSums, renderPack, renderSums } from "../pages/pack.ts";
import { findUnfitFiles } from "../rules/fitness.ts";
import { joinTools } from "./join.ts";

interface Outcome {
  findings: BuildFault[];
  changes: string[];
  wrote: string[];
  files: number;
}

/** `built` holds pack.md and SHA256SUMS as they are now. A checkout has one, an unpacked kit the other. */
async function build(files: Files, built: Files, checkOnly: boolean): Promise<Outcome> {
  const outcome = { findings: [], changes: [], wrote: [], files: files.size + 1 };
  const joined = await joinTools(readSources());
  const fresh = new Map([...files, ...joined.tools]);
  const faults = [...joined.faults, ...findUnfitFiles(fresh)];
  if (faults.length > 0) return { ...outcome, findings: faults };

  const tools = [...joined.tools].filter(([path, text]) => files.get(path) !== text);
  const sums = await renderSums(fresh);
  const pack = renderPack(fresh, sums);
  if (new Blob([pack]).size > PACK_LIMIT_MIB * MIB) {
    throw new Refusal(`${PACK} would be larger than the limit of ${PACK_LIMIT_MIB} MiB`, {
      hint: `move large files out of ${FOLDERS.join(", ")}`,
    });
  }
  const before = built.get(SUMS) ?? built.get(PACK);
  const changes = before === undefined ? [] : describeChanges(readSums(before), readSums(sums));
  const outputs = [[PACK, pack], ...built.has(SUMS) ? [[SUMS, sums]] : []] as [string, string][];
  const outdated = outputs.filter(([path, text]) => built.get(path) !== text);
  if (!checkOnly) return { ...outcome, changes, wrote: writeFiles([...tools, ...outdated]) };

  const stale = tools.map(([path]): BuildFault => ({
    code: "K03",
    path,
    detail: "differs from its sources",
  }));
  // An unpacked kit need not hold the pack that it came from: its checksums stand in.
  for (const [path] of outdated.filter(([path]) => built.has(path) || built.size === 0)) {
    stale.push({ code: "K04", path, detail: built.has(path) ? "is stale" : "is missing" });
  }
  return { ...outcome, changes, findings: stale };
}

export async function buildCommand(call: Call): Promise<number> {
  const built = new Map([PACK, SUMS].filter(statOf).map((path) => [path, readKitText(path)]));
  const listed = built.has(SUMS) && !call.has("with-new") ? readSums(built.get(SUMS)!) : undefined;
  const { files, leftOut } = readKit(listed);
  tell(leftOut.map((path) => `left out ${path}: not in ${SUMS} (--with-new would pack it)`));

  const outcome = await build(files, built, call.has("check"));
  const { findings, changes, wrote } = outcome;
  const ok = findings.length === 0;
  if (call.has("json")) sayJson({ ok, ...outcome, left_out: leftOut });
  else {
    say(changes);
    say(findings.map(({ code, path, detail }) => `${code} ${path} ${detail}.`));
    say(wrote.map((path) => `wrote ${path}`));
    if (ok) say(`pack OK: ${outcome.files} files`, "good");
    else say(`pack NOT OK: ${findings.length} finding(s)`, "bad");
  }
  if (findings.some(({ code }) => code === "K03" || code === "K04")) {
    tell("  next: deno task build");
  }
  if (wrote.includes("build_pack.ts")) {
    tell("  next: the builder itself has changed, so build once more");
  }
  return ok ? EXIT.fine : EXIT.findings;
}
