/** build_pack.ts joins modules into tools, on small sources in scratch folders. */
import assert from "node:assert/strict";
import { emptyFolder } from "./support/folder.ts";
import { build, moduleOf, smallKit, treeByPattern } from "./support/pack.ts";

const check = (folder) => build(folder, "--check", { permissions: ["-R"] });

const SOURCES = {
  "src/lib/shout.ts": [
    "/** Makes text loud. Nothing else does. */",
    'import { basename } from "node:path";',
    "export function shout(path: string): string {",
    '  return basename(path).toUpperCase() + "$&";',
    "}\n",
  ].join("\n"),
  "src/lib/unused.ts": moduleOf("export const UNUSED = 1;"),
  "src/pilot/order.txt": "rules/verdict.ts\nmodel/terms.ts\n",
  "src/pilot/model/terms.ts": moduleOf("export interface Terms {", "  name: string;", "}"),
  "src/pilot/rules/verdict.ts": moduleOf(
    'import { join } from "node:path";',
    'import { shout } from "../../lib/shout.ts";',
    'import type {\n  Terms,\n} from "../model/terms.ts";',
    "/** The comment travels too. */",
    'export const verdict = ({ name }: Terms): string => shout(join("a", name));',
  ),
  "src/pilot/main.ts": [
    "/**\n * Judges.\n *\n *     pilot.ts\n */",
    'import { verdict } from "./rules/verdict.ts";',
    "export const answer = 42;",
    'if (import.meta.main) console.log(verdict({ name: "pass" }));\n',
  ].join("\n"),
};

Deno.test("a joined tool runs alone, reads in the listed order, and exports only what main.ts does", async () => {
  await using folder = await smallKit(SOURCES);
  assert.deepEqual((await build(folder, "--json")).json().wrote, ["pilot.ts", "pack.md"]);
  const joined = await folder.read("pilot.ts");

  assert.match(
    joined,
    /^\/\/ Joined from src\/pilot\/ .*\n\/\*\*\n \* Judges\.\n \*\n \* {5}pilot/,
  );
  assert.deepEqual(
    [...joined.matchAll(/^\/\/ ── (\S+)/gm)].map(([, title]) => title),
    ["rules/verdict.ts", "model/terms.ts", "lib/shout.ts", "main.ts"],
  );
  assert.match(joined, /^\/\/ +lib\/shout\.ts +Makes text loud$/m);
  assert.match(joined, /The comment travels too/);
  assert.deepEqual(joined.match(/^(import|export|const \{) .*/gm), [
    'const { basename, join } = await import("node:path");',
    "export const answer = 42;",
  ]);

  await using alone = await emptyFolder();
  await alone.write("pilot.ts", joined);
  const run = await alone.exec([Deno.execPath(), "run", "--no-remote", "--no-config", "pilot.ts"]);
  assert.equal(run.stdout, "PASS$&\n");

  const packed = treeByPattern(await folder.read("pack.md"));
  assert.equal(packed["pilot.ts"], joined);
  assert.deepEqual(Object.keys(packed).filter((path) => path.startsWith("src/")), []);
});

Deno.test("--check names a tool that differs from its sources, and writes nothing", async (t) => {
  for (const edited of ["pilot.ts", "src/lib/shout.ts"]) {
    await t.step(`after an edit to ${edited}`, async () => {
      await using folder = await smallKit(SOURCES);
      await build(folder);
      assert.equal((await check(folder)).code, 0);
      await folder.replace(edited, "toUpperCase", "toLowerCase");
      const before = await folder.snapshot();

      const run = await check(folder);

      assert.equal(run.code, 1);
      assert.match(run.stdout, /^K03 pilot\.ts differs from its sources/m);
      assert.match(run.stderr, /deno task build/);
      assert.deepEqual(await folder.snapshot(), before);
    });
  }
});

const TERMS = "src/pilot/model/terms.ts";
const VERDICT = "src/pilot/rules/verdict.ts";

const BROKEN = {
  "a cycle": [
    {
      "src/lib/a.ts": moduleOf('import { b } from "./b.ts";'),
      "src/lib/b.ts": moduleOf('import { a } from "./a.ts";'),
    },
    /cycle of imports: src\/lib\/a\.ts > src\/lib\/b\.ts > src\/lib\/a\.ts/,
  ],
  "plumbing that imports a tool": [
    { "src/lib/a.ts": moduleOf('import type { Terms } from "../pilot/model/terms.ts";') },
    /src\/lib\/a\.ts imports .*terms\.ts, which belongs to another tool/,
  ],
  "a tool that imports another": [
    { "src/handover/main.ts": moduleOf('import { verdict } from "../pilot/rules/verdict.ts";') },
    /src\/handover\/main\.ts imports .*, which belongs to another tool/,
  ],
  "an import from a later layer": [
    { [TERMS]: moduleOf('import { verdict } from "../rules/verdict.ts";') },
    /terms\.ts imports .*verdict\.ts, which is in a later layer/,
  ],
  "a package": [
    { [TERMS]: moduleOf('import { a } from "npm:left-pad";') },
    /npm:left-pad, which is no module of src/,
  ],
  "a renamed import": [
    { [TERMS]: moduleOf('import { shout as yell } from "../../lib/shout.ts";') },
    /terms\.ts has an import that is not of the form/,
  ],
  "a default export": [{ [TERMS]: moduleOf("export default 1;") }, /has a default export/],
  "an interface declared twice": [
    { [VERDICT]: moduleOf("interface Terms {}") },
    /terms\.ts declares Terms, as .*verdict\.ts does/,
  ],
  "a name that the plumbing has": [
    { [TERMS]: moduleOf("async function shout() {}") },
    /shout\.ts declares shout, as .*terms\.ts does/,
  ],
  "names that the join cannot see": [
    { [TERMS]: moduleOf("const [a, b] = [1, 2];") },
    /declares several names/,
  ],
  "import.meta outside main.ts": [
    { [TERMS]: moduleOf("const here = import.meta.url;") },
    /terms\.ts uses the import meta object/,
  ],
  "a rule that reads a file": [
    { [VERDICT]: moduleOf('const text = Deno.readTextFileSync("a");') },
    /verdict\.ts uses Deno, although rules\/ is pure/,
  ],
  "a module with no first comment": [{ [TERMS]: "const a = 1;\n" }, /does not open with/],
  "a module in no layer": [{ "src/pilot/misc/a.ts": moduleOf() }, /a\.ts is in none of the layers/],
  "a module that is not listed": [
    { "src/pilot/rules/more.ts": moduleOf() },
    /order\.txt does not list src\/pilot\/rules\/more\.ts/,
  ],
  "a listed module that is not there": [
    { "src/pilot/order.txt": SOURCES["src/pilot/order.txt"] + "rules/gone.ts\n" },
    /order\.txt lists src\/pilot\/rules\/gone\.ts/,
  ],
};

Deno.test("sources that break a rule stop the build, and nothing is written", async (t) => {
  for (const [name, [files, finding]] of Object.entries(BROKEN)) {
    await t.step(name, async () => {
      await using folder = await smallKit({ ...SOURCES, ...files });
      const before = await folder.snapshot();
      const run = await build(folder);
      assert.equal(run.code, 1);
      assert.match(run.stdout, new RegExp(`^K02 .*${finding.source}`, "m"));
      assert.deepEqual(await folder.snapshot(), before);
    });
  }
});

Deno.test("an unpacked kit leaves a src/ of its user's alone", async () => {
  await using folder = await smallKit(SOURCES);
  await build(folder);
  await folder.run("extract_from_pack.ts", "pack.md", "kit");
  await folder.write("kit/src/pilot/main.ts", "their own\n");

  assert.equal((await build(folder, { cwd: "kit" })).code, 0);
  assert.equal(await folder.read("kit/pack.md"), await folder.read("pack.md"));
});
