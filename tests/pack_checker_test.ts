/** build_pack.ts makes verify.html from modules, on small sources in scratch folders. */
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { moduleOf, smallKit, treeByPattern } from "./support/pack.ts";
import { CHECKER } from "./support/verify.ts";

const toolOf = (tool, ...lines) => ({
  [`src/${tool}/main.ts`]: moduleOf(),
  [`src/${tool}/order.txt`]: "rules/a.ts\n",
  [`src/${tool}/rules/a.ts`]: moduleOf(...lines),
});

const SOURCES = {
  ...toolOf(
    "pilot",
    'const NAME: string = "pilot";',
    "export function ofPilot(): string {\n  return NAME;\n}",
    'export const UNUSED = "never needed";',
  ),
  ...toolOf("handover", 'const NAME = "handover";', "export const ofHandover = () => ({ NAME });"),
  "src/verify/shell.html": "<!-- policy -->\n<!-- script -->\n",
};

const mainOf = (...lines) => ({ "src/verify/main.ts": moduleOf(...lines) });

/** Builds the page, and runs its script, which is to call `answer`. */
async function built(files) {
  await using folder = await smallKit({ ...SOURCES, ...files });
  const run = await folder.run("build_pack.ts");
  assert.equal(run.code, 0, run.stdout + run.stderr);
  const page = await folder.read("verify.html");
  assert.equal(treeByPattern(await folder.read("pack.md"))["verify.html"], page);
  const [, script] = /<script type="module">(.*?)<\/script/s.exec(page);
  const answer = await new Promise((resolve) =>
    new Function("answer", `"use strict";${script}`)(resolve)
  );
  return { page, script, answer };
}

Deno.test("the page holds what it needs of both tools, though their names clash", async () => {
  const { page, script, answer } = await built(mainOf(
    'import { ofHandover } from "../handover/rules/a.ts";',
    'import { ofPilot } from "../pilot/rules/a.ts";',
    'const NAME = "</script><!--$&";',
    "answer([ofPilot(), ofHandover(), NAME]);",
  ));
  assert.deepEqual(answer, ["pilot", { NAME: "handover" }, "</script><!--$&"]);
  assert.doesNotMatch(page, /never needed|<!--/);
  const hash = createHash("sha256").update(script).digest("base64");
  assert.ok(page.includes(`default-src 'none'; script-src 'sha256-${hash}';`));
});

/** Each is the body of a function, in which the names `size` and `total` are variables and also keys. */
const AWKWARD_CODE = {
  "shorthand and keys":
    "const total = 2; return { size, total, [size]: 1, deep: { size: total } };",
  "patterns with defaults":
    "const f = ({ size: a, total = size, ...rest }, [b = parseInt('7')] = []) => [a, total, rest, b]; return f({ size: 1, c: 2 });",
  "methods and accessors":
    "const o = { size() { return size; }, get total() { return 1; }, *all() { yield size; } }; return [o.size(), o?.total, ...o.all()];",
  "classes":
    "class A { static size = size; total = { size }; #own = 1; size(total) { return total * size + this.#own; } } return [A.size, new A().total, new A().size(2)];",
  "cases and conditions":
    "switch (size) { case 1: return 0; default: { const total = size ? { size } : { total: 0 }; return total; } }",
  "patterns and division":
    "const total = 8 / size / 2; return [total, /[/}'`]size/.test('/size'), (size) / 2, typeof /a/];",
  "templates": "const total = 1; return `size ${{ size }.size} ${`${total}}`} \\${size} $ total`;",
  "signs":
    "let total = 1; return [size - -total, size + +total, total++ + size, size ? .5 : 1e-3];",
  "loops and labels":
    "let total = 0; outer: for (const a of [1, 2]) { for (;;) { total += a; continue outer; } } { while (total++ < 9); } return total;",
  "declarations in a row":
    "const a = 1; let b = () => { const c = 2; return c; }; const { total } = { total: a }; a.let; const f = async (x) => x; for (let i = 0; i < 1; i++) b = b(); const o = { const: 1 }; return [b, total, o.const, typeof f];",
  "a variable that hides another":
    "try { throw 1; } catch (size) { return [size, ((size) => size)(2), encodeURIComponent(' ')]; }",
};

Deno.test("shortening the names changes nothing that the code does", async (t) => {
  const bodies = Object.values(AWKWARD_CODE);
  const functions = bodies.map((body) => `() => {\n${body}\n}`).join(",\n");
  const { answer } = await built(mainOf("const size = 4;", `answer([${functions}]);`));
  for (const [at, name] of Object.keys(AWKWARD_CODE).entries()) {
    await t.step(name, () => assert.deepEqual(answer[at](), new Function("size", bodies[at])(4)));
  }
});

Deno.test("a private member is shortened only where nothing else could reach it", async () => {
  const { script, answer } = await built(mainOf(
    "class Base {\n  private lengthy = 1;\n  first() { return this.lengthy; }\n}",
    "class Sum extends Base {\n  private copied = 2;\n  constructor(private readonly given: number) { super(); }",
    "  private *spelling() { yield this.given; }",
    "  all(other: Sum) { return [this.first(), ...this.spelling(), other.copied]; }\n}",
    "answer(new Sum(3).all(new Sum(0)));",
  ));
  assert.deepEqual(answer, [1, 3, 2]);
  assert.doesNotMatch(script, /lengthy|given|spelling/);
});

Deno.test("functions that become arrows do what they did, from wherever they are called", async () => {
  const { answer, script } = await built(mainOf(
    "const early = [object(1), pair(), nothing(), own.call(7), ...each(), twice()];",
    "function object(a, { b } = { b: 2 }) { return { a, b }; }",
    "function pair() { return object(0), `${1}`; }",
    "function nothing() { return; }",
    "function own() { return this; }",
    "function* each() { yield 3; }",
    "function twice() { return inner(); function inner() { return 4; } }",
    "async function later(a) { return await a; }",
    "later(early).then(answer);",
  ));
  assert.deepEqual(answer, [{ a: 1, b: 2 }, "1", undefined, 7, 3, 4]);
  assert.match(script, /=async a=>await a/);
});

const REACHES_PLUMBING = mainOf('import { a } from "../lib/a.ts";', "a();");
const plumbing = (...lines) => ({ ...REACHES_PLUMBING, "src/lib/a.ts": moduleOf(...lines) });

const REFUSED = {
  Deno: [plumbing("export const a = () => Deno.cwd();"), /a\.ts uses Deno, although verify\.html/],
  Temporal: [plumbing("export const a = () => Temporal.Now;"), /a\.ts uses Temporal/],
  "node:": [
    plumbing('import { join } from "node:path";', "export const a = join;"),
    /uses node:path/,
  ],
  "another tool's files": [
    { ...mainOf('import { a } from "../pilot/io/a.ts";'), "src/pilot/io/a.ts": moduleOf() },
    /main\.ts imports .*io\/a\.ts, which belongs to another tool/,
  ],
};

Deno.test("the page may reach nothing that a browser lacks", async (t) => {
  for (const [name, [files, finding]] of Object.entries(REFUSED)) {
    await t.step(name, async () => {
      await using folder = await smallKit({ ...SOURCES, ...files });
      const before = await folder.snapshot();
      const run = await folder.run("build_pack.ts");
      assert.equal(run.code, 1);
      assert.match(run.stdout, new RegExp(`^K02 .*${finding.source}`, "m"));
      assert.deepEqual(await folder.snapshot(), before);
    });
  }
});

Deno.test("--check names a page that differs from its sources", async () => {
  await using folder = await smallKit({ ...SOURCES, ...mainOf("answer(1);") });
  await folder.run("build_pack.ts");
  await folder.replace("src/verify/main.ts", "(1)", "(2)");
  const run = await folder.run("build_pack.ts", "--check", { permissions: ["-R"] });
  assert.match(run.stdout, /^K03 verify\.html differs from its sources/m);
});

Deno.test("the kit's own verify.html is under 200 kB", async () => {
  assert.ok((await Deno.stat(CHECKER)).size < 200_000);
});
