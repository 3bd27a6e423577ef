/** Writes the register as a spreadsheet, for --to-csv. */
import { type Call, finish } from "../../lib/cli.ts";
import { EXIT, Refusal } from "../../lib/errors.ts";
import { cannotRead, statOf } from "../../lib/files.ts";
import { carried, kitCommand, nextAfterDryRun } from "../../lib/next.ts";
import { secretPaths } from "../../lib/secrets.ts";
import { loadRegister, saveFiles, withEarlierCopy } from "../io/files.ts";
import { SIDE_COLUMNS } from "../model/columns.ts";
import { systemsOf } from "../model/register.ts";
import { MAX_SYSTEMS, type Options, tooManySystems } from "../model/sources.ts";
import { registerAsCsv } from "../pages/register.ts";
import { Faults } from "../readers/register.ts";
import { requireNames } from "../rules/settings.ts";

export function exportCsv(path: string, file: string, call: Call, options: Options): number {
  if (!statOf(path)) throw cannotRead(path, "there is no such file");
  const { register } = loadRegister(path);
  const systems = systemsOf(register);
  if (systems.length === 0) {
    throw new Refusal(`${path} has no systems`, { hint: "start from templates/systems.csv" });
  }
  if (systems.length > MAX_SYSTEMS) throw tooManySystems(path);
  const message = "holds what looks like a secret, which would be copied: remove it";
  const secrets = secretPaths(register).map((path) => ({ code: "C05", path, message }));
  if (secrets.length > 0) throw new Faults(secrets);
  const text = registerAsCsv(register, requireNames(register, path), options);
  const files = withEarlierCopy(file, text, SIDE_COLUMNS.settings, "--to-csv");

  const isDryRun = call.has("dry-run");
  const wrote = isDryRun ? [] : saveFiles(files, file);
  const summary = `${isDryRun ? "dry run" : "export"} OK: ${systems.length} system(s)`;
  const command = kitCommand(
    call,
    call.tool.name,
    path,
    file,
    "--overwrite",
    ...carried(call, "today"),
  );
  const next = isDryRun
    ? nextAfterDryRun(call)
    : { text: `edit ${file}, then bring your changes back`, command };
  finish(call, { ok: true, dry_run: isDryRun, systems: systems.length, wrote, next }, [summary]);
  return EXIT.fine;
}
