/** Writes modules as one file that a person can read from the top. */
import { isMain, type Module } from "../readers/modules.ts";

const LINE_WIDTH = 100;

/** `modules` are in their final order, and the last is `main.ts`, whose comment opens the file. */
export function renderJoinedTool(tool: string, modules: Module[]): string {
  const main = modules[modules.length - 1];
  const opening = [
    `// Joined from src/${tool}/ and src/lib/ by \`deno task build\`. Edit those, and not this file.`,
    "/**",
    ...main.about.map((line) => ` * ${line}`.trimEnd()),
    " */",
    ...new Set(modules.flatMap(({ references }) => references)),
    ...runtimeImports(modules),
  ];
  const sections = modules.map((module) => {
    const about = module === main ? [] : module.about.map((line) => `// ${line}`.trimEnd());
    return [banner(titleOf(module)), ...about, "", module.body].join("\n");
  });
  return [opening.join("\n"), contents(modules), ...sections].join("\n\n") + "\n";
}

function titleOf({ path }: Module): string {
  return path.replace(/^src\/(?!lib\/)[^/]+\/|^src\//, "");
}

function banner(title: string): string {
  return `// ── ${title} `.padEnd(LINE_WIDTH, "─");
}

/** Each module with the first sentence of its comment. */
function contents(modules: Module[]): string {
  const width = Math.max(...modules.map((module) => titleOf(module).length));
  const lines = modules.map((module) => {
    const [job] = isMain(module.path)
      ? ["Starts the tool"]
      : module.about.join(" ").split(/[.:](?: |$)/);
    return `//   ${titleOf(module).padEnd(width)}  ${job}`;
  });
  return ["// Contents", "//", ...lines].join("\n");
}

/**
 * What the modules take from the runtime, with each name once. Values come by `await import`,
 * because Deno 2.9 loads a file twice if it has an `import` statement, which slows every start.
 */
function runtimeImports(modules: Module[]): string[] {
  const imports = modules.flatMap((module) => module.imports)
    .filter(({ from }) => from.startsWith("node:"));
  return [...Map.groupBy(imports, ({ from }) => from)].flatMap(([from, uses]) => {
    const names = [...new Set(uses.flatMap(({ names }) => names))].sort();
    const { types, values } = Object.groupBy(
      names,
      (name) => name.startsWith("type ") ? "types" : "values",
    );
    return [
      types && `import type { ${types.join(", ").replaceAll("type ", "")} } from "${from}";`,
      values && `const { ${values.join(", ")} } = await import("${from}");`,
    ].filter((line) => line !== undefined);
  }).sort();
}
