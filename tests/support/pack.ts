/** Kits and packs for the tests of the builder, the extractor and installing. */
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { emptyFolder, ROOT } from "./folder.ts";

export const TOOLS = [
  "extract_from_pack.ts",
  "handover.ts",
  "import_register.ts",
  "pilot.ts",
  "handback.ts",
  "rehearse.ts",
  "build_pack.ts",
];
export const TOP_FILES = [
  ...TOOLS,
  "verify.html",
  ..."README.md AGENTS.md CLAUDE.md deno.json rehearsal.json .gitattributes .gitignore".split(" "),
];
export const FOLDERS = ["templates", "example", "agents", "docs", "tests"];

/** An environment in which `deno` is the Deno that runs these tests. */
export const WITH_DENO = { PATH: dirname(Deno.execPath()) + delimiter + Deno.env.get("PATH") };

export const block = (path, text) => `#### file: ${path}\n~~~~text\n${text}~~~~\n\n`;

export function sumsOf(files) {
  const line = ([path, text]) => `${createHash("sha256").update(text).digest("hex")}  ${path}\n`;
  return Object.entries(files).map(line).join("");
}

/** A pack made without the builder, so that the two cannot share a mistake. */
export function packOf(files, { sums = true } = {}) {
  const all = Object.entries(sums ? { SHA256SUMS: sumsOf(files), ...files } : files);
  return "# A manual\n\n" + all.map(([path, text]) => block(path, text)).join("");
}

/** The tree under the Python kits' pattern. */
export function treeByPattern(pack) {
  const blocks = pack.matchAll(/^#### file: (\S+)\n~~~~[a-z]*\n(.*?)\n~~~~$/gms);
  return Object.fromEntries([...blocks].map(([, path, body]) => [path, body + "\n"]));
}

/** The least that the builder takes for a kit, with `files` on top. */
export async function smallKit(files = {}) {
  const folder = await emptyFolder();
  const paths = [...TOP_FILES, "docs/manual.md", ...FOLDERS.map((name) => `${name}/a.md`)];
  const all = { ...Object.fromEntries(paths.map((path) => [path, `// ${path}\n`])), ...files };
  for (const [path, text] of Object.entries(all)) await folder.write(path, text);
  return folder;
}

/** A scratch folder with this kit copied to `source/`, and the pack of that copy as `pack.md`. */
export async function builtKit() {
  const folder = await emptyFolder();
  const sums = existsSync(join(ROOT, "SHA256SUMS")) ? ["SHA256SUMS"] : [];
  for (const path of [...TOP_FILES, ...FOLDERS, ...sums]) {
    await folder.copyIn(path, `source/${path}`);
  }
  const built = await folder.run("build_pack.ts", { cwd: "source" });
  assert.equal(built.code, 0, built.stdout + built.stderr);
  await Deno.copyFile(folder.path("source/pack.md"), folder.path("pack.md"));
  return folder;
}

/** Where a program is missing the test is skipped, and its name says so. */
export function testWithProgram(program, name, fn) {
  const folders = Deno.env.get("PATH").split(delimiter);
  const found = folders.some((folder) =>
    ["", ".exe"].some((ending) => existsSync(join(folder, program + ending)))
  );
  Deno.test({ name: found ? name : `${name} (SKIPPED: needs ${program})`, ignore: !found, fn });
}

export const build = (folder, ...args) => folder.run("build_pack.ts", ...args);

/** The text of a module of `src/` with these lines. */
export const moduleOf = (...lines) => ["/** A module. */", ...lines, ""].join("\n");
