/** The rules that the sources must follow, so that joining them changes nothing and reads well. */
import { type BuildFault, CHECKER } from "../model/kit.ts";
import { folderOf, isMain, type Module } from "../readers/modules.ts";

export type Modules = Map<string, Module>;

/** Within a tool, a module imports only from its own layer and those before it. */
const LAYERS = ["usage.ts", "model", "readers", "rules", "pages", "io", "commands", "main.ts"];

/** These layers are pure. Files, terminals and other programs are for the later ones. */
const PURE_LAYERS = ["model", "rules", "pages"];

/** The checker works with the tools' own code, so it may import these layers of theirs. */
const LENT_LAYERS = ["model", "readers", "rules", "pages"];

/** What the runtime has and a browser lacks. */
const NOT_IN_BROWSERS = /\b(Deno|Temporal)(?=\.\w)/;

/** What a module may not hold, because the join could not carry it. */
const UNJOINABLE: [pattern: RegExp, detail: string][] = [
  [/^import\b/m, 'has an import that is not of the form import { a, b } from "…", with no "as"'],
  [
    /^export (default\b|\*|(type )?\{[^}]*\} from)/m,
    "has a default export, or exports from a module",
  ],
  [/^(export )?(const|let) [[{]/m, "declares several names in one top-level statement"],
];

function layerOf(path: string): string {
  return path.split("/")[2];
}

function joinFault(path: string, detail: string): BuildFault {
  return { code: "K02", path, detail };
}

/** What is wrong with one module by itself. */
export function findModuleFaults(module: Module, modules: Modules): BuildFault[] {
  const { path, about, body, code } = module;
  const isInTool = folderOf(path) !== "lib";
  const details = UNJOINABLE.filter(([pattern]) => pattern.test(body)).map(([, detail]) => detail);
  if (about[0] === "") details.push("does not open with a /** comment */ that gives its job");
  if (isInTool && !LAYERS.includes(layerOf(path))) {
    details.push(`is in none of the layers ${LAYERS.join(", ")}`);
  }
  if (isInTool && PURE_LAYERS.includes(layerOf(path)) && /\bDeno\.\w/.test(code)) {
    details.push(`uses Deno, although ${layerOf(path)}/ is pure`);
  }
  if (!isMain(path) && /\bimport\.meta\b/.test(code)) {
    details.push("uses the import meta object, which only main.ts may");
  }
  if (!isMain(path) && /^export (type )?\{/m.test(body)) {
    details.push("has a list of exports, which only main.ts may");
  }
  for (const { from } of module.imports) {
    const why = whyNotImport(path, from, modules);
    if (why) details.push(`imports ${from}, ${why}`);
  }
  return details.map((detail) => joinFault(path, detail));
}

function whyNotImport(path: string, from: string, modules: Modules): string | undefined {
  if (from.startsWith("node:")) return undefined;
  if (!modules.has(from)) return "which is no module of src/";
  if (folderOf(from) === "lib") return undefined;
  if (folderOf(from) !== folderOf(path)) {
    const isLent = folderOf(path) === CHECKER && LENT_LAYERS.includes(layerOf(from));
    return isLent ? undefined : "which belongs to another tool";
  }
  const isLater = LAYERS.indexOf(layerOf(from)) > LAYERS.indexOf(layerOf(path));
  return isLater ? "which is in a later layer" : undefined;
}

/** Every module that `paths` lead to, each after those that it imports, and any cycles on the way. */
export function followImports(
  paths: string[],
  modules: Modules,
): { reached: Module[]; cycles: BuildFault[] } {
  const reached = new Set<Module>();
  const cycles: BuildFault[] = [];
  const visit = (path: string, trail: string[]): void => {
    const module = modules.get(path);
    if (!module || reached.has(module)) return;
    if (trail.includes(path)) {
      const ring = [...trail.slice(trail.indexOf(path)), path];
      cycles.push(joinFault(path, `is in a cycle of imports: ${ring.join(" > ")}`));
      return;
    }
    for (const { from } of module.imports) visit(from, [...trail, path]);
    reached.add(module);
  };
  for (const path of paths) visit(path, []);
  return { reached: [...reached], cycles };
}

/** The modules whose code a page needs, in the order that they start in. Types leave no trace. */
export function modulesOfPage(main: string, modules: Modules): Module[] {
  const isCode = ({ names }: Module["imports"][number]): boolean =>
    names.some((name) => !name.startsWith("type "));
  const withoutTypes: Modules = new Map();
  for (const [path, module] of modules) {
    withoutTypes.set(path, { ...module, imports: module.imports.filter(isCode) });
  }
  return followImports([main], withoutTypes).reached;
}

export function findBrowserFaults({ path, code, imports }: Module): BuildFault[] {
  const lacking = [
    ...NOT_IN_BROWSERS.exec(code)?.slice(1) ?? [],
    ...imports.map(({ from }) => from).filter((from) => from.startsWith("node:")),
  ];
  return lacking.map((name) =>
    joinFault(path, `uses ${name}, although ${CHECKER}.html runs it in a browser`)
  );
}

/** The order must list each module of the tool once, apart from `main.ts`, which comes last. */
export function findOrderFaults(tool: string, order: string[], modules: Modules): BuildFault[] {
  const own = [...modules.keys()].filter((path) => folderOf(path) === tool && !isMain(path));
  const details = [
    ...own.filter((path) => !order.includes(path)).map((path) => `does not list ${path}`),
    ...order.filter((path, at) => !own.includes(path) || order.indexOf(path) !== at)
      .map((path) => `lists ${path}, which is main.ts, is listed already, or is not there`),
  ];
  return details.map((detail) => joinFault(`src/${tool}/order.txt`, detail));
}

/** In one file two interfaces of one name would merge silently, and one function hide another. */
export function findNameClashes(joined: Module[]): BuildFault[] {
  const homes = new Map<string, string>();
  const findings: BuildFault[] = [];
  for (const { path, declares } of joined) {
    for (const name of declares) {
      const home = homes.get(name);
      if (home) findings.push(joinFault(path, `declares ${name}, as ${home} does`));
      else homes.set(name, path);
    }
  }
  return findings;
}
