/** build_pack.ts, on small kits in scratch folders. */
import assert from "node:assert/strict";
import { emptyFolder } from "./support/folder.ts";
import { build, smallKit, sumsOf, testWithProgram, treeByPattern } from "./support/pack.ts";

const check = (folder, cwd) => build(folder, "--check", { permissions: ["-R"], cwd });
const packed = async (folder, path = "pack.md") => treeByPattern(await folder.read(path));

async function unpackedSmallKit() {
  const folder = await smallKit();
  await build(folder);
  assert.equal((await folder.run("extract_from_pack.ts", "pack.md", "kit")).code, 0);
  return folder;
}

Deno.test("a pack is the manual, the checksums, the extractor, then the rest in order", async () => {
  await using folder = await smallKit({ "tests/B.ts": "b\n", "tests/z/a.ts": "z\n" });
  const source = await folder.snapshot();

  const run = await build(folder);

  assert.deepEqual([run.code, run.stdout], [0, "wrote pack.md\npack OK: 24 files\n"]);
  assert.ok((await folder.read("pack.md")).startsWith("// docs/manual.md\n\n#### file: SHA256"));
  const { SHA256SUMS, ...files } = await packed(folder);
  assert.deepEqual(files, source);
  assert.equal(SHA256SUMS, sumsOf(files));
  assert.equal(Object.keys(files)[0], "extract_from_pack.ts");
  assert.deepEqual(Object.keys(files).slice(-3), ["tests/B.ts", "tests/a.md", "tests/z/a.ts"]);
});

testWithProgram("sha256sum", "sha256sum agrees with an unpacked kit", async () => {
  await using folder = await unpackedSmallKit();
  const run = await folder.exec(["sha256sum", "-c", "SHA256SUMS"], { cwd: "kit" });
  assert.equal(run.code, 0);
  assert.equal(run.stdout.match(/: OK$/gm).length, 21);
});

Deno.test("awkward text comes out of the pack as it went in", async () => {
  const files = {
    "tests/marked.csv": "\ufeffname,café\n",
    "tests/blank.txt": "\n",
    "tests/near.md": "#### file: x\n~~~\n ~~~~\n$& %s\n\n\n",
  };
  await using folder = await smallKit(files);
  await build(folder);
  assert.equal((await folder.run("extract_from_pack.ts", "pack.md", "kit")).code, 0);
  for (const [path, text] of Object.entries(files)) {
    assert.deepEqual(
      await Deno.readFile(folder.path(`kit/${path}`)),
      new TextEncoder().encode(text),
    );
  }
});

Deno.test("every file that the format cannot carry is named, and nothing is written", async () => {
  const cases = [
    ["tests/empty", "", "is empty"],
    ["tests/zero", "a\0b\n", "is binary"],
    ["tests/latin", new Uint8Array([0xe9, 10]), "is binary, or is not UTF-8"],
    ["tests/cr", "a\r\n", "has CR"],
    ["tests/open", "a", "has no final newline"],
    ["tests/fence", "a\n~~~~~js\n", "has a line that opens with four tildes"],
    ["tests/heading", "a\n#### file: b\n", "ends with a line that reads as a heading"],
    ["tests/a b", "a\n", "has a space"],
    ["docs/manual.md", "#### file: b\nmore\n", "has a line that reads as a heading"],
  ];
  await using folder = await smallKit(Object.fromEntries(cases));
  const run = await build(folder);
  assert.equal(run.code, 1);
  for (const [path, , detail] of cases) {
    assert.ok(run.stdout.includes(`K01 ${path} ${detail}`), path);
  }
  assert.equal(run.lastLine, "pack NOT OK: 9 finding(s)");
  assert.equal(await folder.has("pack.md"), false);
});

const onLinux = { ignore: Deno.build.os !== "linux" };

Deno.test("paths that differ only in case, and links, are refused", onLinux, async () => {
  await using folder = await smallKit({
    "docs/A.md": "a\n",
    "tests/X/a": "a\n",
    "tests/x/b": "b\n",
  });
  const run = await build(folder);
  assert.equal(run.code, 1);
  assert.match(run.stdout, /^K01 docs\/a\.md differs only in letter case from docs\/A\.md/m);
  assert.match(run.stdout, /^K01 tests\/x\/b differs only in letter case from tests\/X/m);

  await Deno.symlink(folder.path("README.md"), folder.path("docs/link.md"));
  assert.match((await build(folder)).stderr, /docs\/link\.md is a symbolic link/);
  assert.equal(await folder.has("pack.md"), false);
});

Deno.test("pictures, CI, receipts, litter and other files at the top stay out", async () => {
  const strays = "docs/images/a.png .ci/run .git/HEAD acme/handover.json notes.md own.ts " +
    "example/project/reports/receipt.json example/.DS_Store example/a.json.bak tests/.env";
  await using folder = await smallKit({ "example/project/.gitignore": "/reports/\n" });
  await build(folder);
  const clean = await folder.read("pack.md");
  for (const path of strays.split(" ")) await folder.write(path, "private");

  assert.equal((await build(folder)).stdout, "pack OK: 23 files\n");
  assert.equal(await folder.read("pack.md"), clean);
  assert.equal((await packed(folder))["example/project/.gitignore"], "/reports/\n");
});

Deno.test("--check sees a file changed, added or removed, and an edited pack", async () => {
  await using folder = await smallKit();
  await build(folder);
  await folder.replace("pack.md", "// docs/manual.md", "// edited");
  assert.match((await check(folder)).stdout, /^K04 pack\.md is stale/);

  await folder.write("README.md", "new\n");
  await folder.write("docs/b.md", "new\n");
  await folder.remove("tests/a.md");
  const run = await check(folder);
  assert.equal(run.code, 1);
  assert.match(run.stdout, /^changed README\.md\nadded docs\/b\.md\nremoved tests\/a\.md\nK04/);
});

Deno.test("in an unpacked kit, --check goes by the checksums", async () => {
  await using folder = await unpackedSmallKit();
  assert.equal((await check(folder, "kit")).code, 0);

  await folder.write("kit/docs/a.md", "edited\n");
  const stale = await check(folder, "kit");
  assert.equal(stale.code, 1);
  assert.match(stale.stdout, /^changed docs\/a\.md\nK04 SHA256SUMS is stale\.\npack NOT OK: 1/);

  assert.deepEqual((await build(folder, "--json", { cwd: "kit" })).json().wrote, [
    "pack.md",
    "SHA256SUMS",
  ]);
  assert.equal((await check(folder, "kit")).code, 0);
});

Deno.test("an unpacked kit ships none of its user's files, unless asked to", async () => {
  await using folder = await unpackedSmallKit();
  await folder.write("kit/example/acme/handover.json", "private\n");
  await folder.write("kit/acme/handover.json", "private\n");

  const run = await build(folder, { cwd: "kit" });
  assert.match(run.stderr, /^left out example\/acme\/handover\.json: .*--with-new/);
  assert.equal(await folder.read("kit/pack.md"), await folder.read("pack.md"));

  const asked = await build(folder, "--with-new", { cwd: "kit" });
  assert.match(asked.stdout, /^added example\/acme\/handover\.json\nwrote pack\.md/);
  assert.equal((await check(folder, "kit")).stderr, "");
});

Deno.test("a folder that is not a kit, or a kit past the limit, is exit 2", async () => {
  await using empty = await emptyFolder();
  const run = await build(empty);
  assert.equal(run.code, 2);
  assert.match(run.stderr, /not a whole kit: it lacks .*handover\.ts/);

  const half = "x".repeat(17 * 1024 * 1024) + "\n";
  await using large = await smallKit({ "docs/b.md": half, "docs/c.md": half });
  const refused = await build(large);
  assert.deepEqual([refused.code, await large.has("pack.md")], [2, false]);
  assert.match(refused.stderr, /limit of 32 MiB/);
});
