/**
 * A dry run of inheriting a project. One command tells a successor whether the notes are true, the
 * checks pass, the archive is whole and paused work is still paused.
 *
 *     deno run -RWE --allow-run rehearse.ts init my-project
 *     deno run -RWE --allow-run rehearse.ts run my-project/rehearsal.json
 *
 * It tests the tree and not the person: a pass is never an acceptance, which only `accept` records.
 * Steps are cut off from the network and from the caller's keys to prevent accidents. They are
 * still the project's own programs, run with your rights, so read the plan first with `check`.
 *
 * @module
 */
import { runTool, type Tool } from "../lib/cli.ts";
import { acceptCommand } from "./commands/accept.ts";
import { initCommand } from "./commands/init.ts";
import { manifestCommand } from "./commands/manifest.ts";
import { checkCommand, schemaCommand, taskCommand } from "./commands/plan.ts";
import { runCommand } from "./commands/run.ts";
import { statusCommand } from "./commands/status.ts";
import { privateDetailIn } from "./model/private_details.ts";
import { readManifest } from "./readers/manifest.ts";
import { readPlan } from "./readers/plan.ts";
import { HELP } from "./usage.ts";

const RECEIPT_FLAGS = "--receipt PATH --with-receipt FILE... --json";

const TOOL: Tool = {
  name: "rehearse.ts",
  help: HELP,
  commands: {
    init: { args: "FOLDER", flags: "--json", run: initCommand },
    schema: { args: "", flags: "--json", run: schemaCommand },
    check: { args: "[FILE]", flags: "--json", run: checkCommand },
    run: {
      args: "[FILE]",
      flags: "--only ID... --fresh --receipt PATH --no-receipt --json",
      run: runCommand,
    },
    manifest: { args: "FOLDER", flags: "--out FILE --json", run: manifestCommand },
    task: { args: "[FILE]", flags: "--out FILE --json", run: taskCommand },
    accept: { args: "[FILE]", flags: RECEIPT_FLAGS, run: acceptCommand },
    status: { args: "[FILE]", flags: RECEIPT_FLAGS, run: statusCommand },
  },
};

/** @internal */
export { privateDetailIn, readManifest, readPlan };

if (import.meta.main) Deno.exit(await runTool(TOOL, Deno.args));
