/** A backup that is empty, or is damaged after the run, is never passed in silence. */
import assert from "node:assert/strict";
import {
  accept,
  ACCEPTANCE,
  commit,
  gitProject,
  NOTES,
  project,
  RECEIPT,
  rehearse,
  script,
  sha256,
  statusOf,
  testWith,
} from "./support/rehearse.ts";

const restoreBy = (...run) => ({ id: "restore", label: "It restores", run });
const RESTORE = restoreBy("cp", "cache/orders", "{scratch}");
const WHOLE = { id: "whole", label: "It is whole", verify: "SUMS", in: "{scratch}" };

/** git ignores cache/, which holds the backup. */
async function withBackup(made) {
  const folder = await made;
  await folder.write("cache/orders", "one");
  await folder.write("SUMS", `${sha256("one")}  orders\n`);
  return folder;
}

testWith("git", "an ignored backup that is emptied after the run cannot be accepted", async () => {
  await using folder = await withBackup(gitProject([RESTORE, WHOLE]));
  await rehearse(folder, "run");
  assert.doesNotMatch(await folder.read(RECEIPT), /cache|orders/);
  await folder.write("cache/orders", "");
  const refused = await accept(folder);
  assert.deepEqual([refused.code, await folder.has(ACCEPTANCE)], [4, false]);
  assert.match(refused.stdout, /cache.orders has changed since the run \(step restore\)/);

  await folder.write("cache/orders", "one");
  assert.equal((await accept(folder)).code, 0);
  assert.match((await rehearse(folder, "status")).stdout, /^Overall: SETTLED/m);
  await folder.remove("cache/orders");
  const { stdout, stderr } = await rehearse(folder, "status");
  assert.match(stdout, /^Overall: NOT SETTLED.*\nAutomated run: STALE.*cache.orders is missing/m);
  assert.match(stderr, /^next: .*: deno run .*rehearse.ts'? run rehearsal.json$/m);
});

testWith("git", "a backup is watched however a step names it", async (t) => {
  const copy = (from) => restoreBy("sh", "-c", `cp ${from} {scratch}`);
  const cases = [
    ["in a line for a shell", [copy("'cache/orders'"), WHOLE]],
    ["after an equals sign", [restoreBy("dd", "if=cache/orders", "of={scratch}/orders"), WHOLE]],
    ["in a variable", [copy('"$BACKUP"'), WHOLE], { env: { BACKUP: "cache/orders" } }],
    ["as its folder", [restoreBy("cp", "-R", "cache/.", "{scratch}"), WHOLE]],
    ["as a member of a manifest", [{ ...WHOLE, in: "cache" }]],
    ["outside git", [RESTORE, WHOLE], {}, project],
  ];
  for (const [name, steps, rest, make = gitProject] of cases) {
    await t.step(name, async () => {
      await using folder = await withBackup(make(steps, rest));
      await rehearse(folder, "run");
      assert.equal((await statusOf(folder)).automated.state, "pass");
      await folder.write("cache/orders", "two");
      assert.equal((await statusOf(folder)).automated.state, "stale");
    });
  }
});

testWith("git", "a backup outside the project is watched after a fresh run too", async () => {
  await using disk = await withBackup(project());
  const restore = restoreBy("cp", disk.path("cache/orders"), "{scratch}");
  await using folder = await withBackup(gitProject([restore, WHOLE]));
  await commit(folder);
  await rehearse(folder, "run", "--fresh");
  assert.equal((await statusOf(folder)).automated.state, "pass");
  await disk.write("cache/orders", "");
  assert.equal((await statusOf(folder)).automated.state, "stale");
});

testWith("git", "what a step writes, or does not name, may change afterwards", async () => {
  const logs = restoreBy("sh", "-c", "sleep 0.1; ls . / src reports > cache/log");
  await using folder = await withBackup(gitProject([logs]));
  await folder.write("src/main.py", "");
  await folder.write(".gitignore", "/reports/\n/cache/\n*.pyc\n");
  await commit(folder);
  await rehearse(folder, "run");
  for (const path of ["cache/log", "cache/orders", "src/main.pyc"]) await folder.write(path, "new");
  assert.equal((await statusOf(folder)).automated.state, "pass");
});

Deno.test("a restore that no step checks gets a warning", async (t) => {
  const { in: _, ...astray } = WHOLE;
  const cases = [
    ["in is forgotten", [RESTORE, astray], /step whole verifies the files beside its manifest/],
    ["nothing follows", [RESTORE, NOTES], /nothing checks what step restore puts in/],
    ["it is verified", [RESTORE, WHOLE]],
    ["other files are meant", [RESTORE, WHOLE, { ...WHOLE, id: "code", in: "src" }]],
    ["the manifest is restored too", [RESTORE, { ...astray, verify: "{scratch}/SUMS" }]],
    ["the step checks it itself", [{ ...RESTORE, expect_output: ["all match"] }]],
    ["nothing is restored", [astray]],
  ];
  for (const [name, steps, warning = /^$/] of cases) {
    await t.step(name, async () => {
      await using folder = await project(steps);
      const { code, warnings } = await rehearse(folder, "check");
      assert.equal(code, 0);
      assert.match(warnings, warning);
    });
  }
  await using folder = await project([RESTORE, astray]);
  assert.match((await rehearse(folder, "run")).stderr, /add "in": "\{scratch\}"/);
});

Deno.test("empty files are pointed out, and prove nothing by themselves", async () => {
  await using folder = await project([{ ...WHOLE, in: "export" }]);
  await folder.write("export/orders", "");
  const refused = await rehearse(folder, "manifest", "export", "--out", "SUMS");
  assert.deepEqual([refused.code, await folder.has("SUMS")], [2, false]);
  assert.match(refused.stderr, /export holds only empty files/);
  await folder.write("SUMS", `${sha256("")}  orders\n`);
  assert.match((await rehearse(folder, "run")).stdout, /every file that SUMS lists is empty/);

  await folder.write("export/prices", "one");
  const made = await rehearse(folder, "manifest", "export", "--out", "SUMS");
  assert.match(made.stderr, /meant to be empty: orders$/m);
  assert.equal((await rehearse(folder, "run")).code, 0);
});

testWith("git", "a failure says what a clone lacks, and where a cache belongs", async () => {
  const caches = script("tests", 'Deno.writeTextFileSync("main.pyc", "x")');
  await using folder = await withBackup(gitProject([caches, RESTORE, WHOLE]));
  await commit(folder);
  const { stdout } = await rehearse(folder, "run", "--fresh");
  assert.match(stdout, /changed while it ran: main.pyc\n +hint: list caches .* in .gitignore/);
  assert.match(stdout, /hint: --fresh runs in a clone, .* so it lacks cache.orders;/);
});
