/** Where steps run: a scratch folder and a bare environment. */
import { join } from "node:path";
import { causeOf } from "../../lib/errors.ts";
import { IS_WINDOWS } from "../../lib/files.ts";
import { tell } from "../../lib/terminal.ts";
import { OFFLINE_VARIABLES, type Plan, withScratch } from "../model/plan.ts";
import type { Repository } from "../model/project.ts";

export interface Stage {
  folder: string;
  scratch: string;
  env: Record<string, string>;
  /** The program and arguments that go in front of each command, to cut it off from the network. */
  launcher: string[];
  repository?: Repository;
}

export function temporaryFolder(): { path: string } & Disposable {
  const path = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "rehearse-" }));
  const unlock = (folder: string): void => {
    Deno.chmodSync(folder, 0o700);
    for (const { name, isDirectory } of Deno.readDirSync(folder)) {
      if (isDirectory) unlock(join(folder, name));
    }
  };
  const remove = (): void => {
    try {
      if (!IS_WINDOWS) unlock(path); // A restored archive often has read-only folders.
      Deno.removeSync(path, { recursive: true });
    } catch (error) {
      tell(`warning: ${path} could not be removed: ${causeOf(error)}`);
    }
  };
  return { path, [Symbol.dispose]: remove };
}

/** What programs need in order to start. Nothing else of the caller's shell reaches a step. */
const BASIC_VARIABLES = `PATH HOME TMPDIR TMP TEMP TZ LANG LANGUAGE LC_ALL LC_COLLATE LC_CTYPE
  LC_MESSAGES LC_MONETARY LC_NUMERIC LC_TIME`.split(/\s+/);

const WINDOWS_VARIABLES = `PATHEXT SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC USERPROFILE HOMEDRIVE
  HOMEPATH APPDATA LOCALAPPDATA PROGRAMDATA PROGRAMFILES PROGRAMFILES(X86) PSMODULEPATH
  PROCESSOR_ARCHITECTURE`.split(/\s+/);

/** Windows ignores the case of a name, so names are put in capitals there and none is set twice. */
export function stepEnvironment(plan: Plan, scratch: string): Record<string, string> {
  const names = [...BASIC_VARIABLES, ...IS_WINDOWS ? WINDOWS_VARIABLES : [], ...plan.passEnv];
  const entries = [
    ...names.filter((name) => Deno.env.has(name)).map((name) => [name, Deno.env.get(name) ?? ""]),
    ...Object.entries(plan.env).map(([name, value]) => [name, withScratch(value, scratch)]),
    ...Object.entries(OFFLINE_VARIABLES),
  ];
  return Object.fromEntries(
    entries.map(([name, value]) => [IS_WINDOWS ? name.toUpperCase() : name, value]),
  );
}
