import assert from "node:assert/strict";
import { copyOf, emptyFolder } from "./support/folder.ts";
import {
  ACCEPTANCE,
  git,
  gitProject,
  NOTES,
  project,
  RECEIPT,
  rehearse,
  script,
  testWith,
} from "./support/rehearse.ts";

const TOUCH = script("touch", 'Deno.writeTextFileSync("ran", "x")');

testWith("git", "a receipt holds no output, absolute path or name", async () => {
  const loud = 'console.log("marmalade", Deno.cwd()); console.error("marmalade"); Deno.exit(1)';
  await using folder = await gitProject([
    script("loud", loud),
    { id: "gone", label: "Gone", run: ["/opt/marmalade/tool"] },
    NOTES,
  ], { title: "Tools of Imogen", env: { WORD: "marmalade" } });
  await git(folder, "checkout", "-q", "-b", "imogen/fix-export");
  await folder.write("marmalade.txt", "untracked");

  assert.match((await rehearse(folder, "run")).stdout, /marmalade/);
  const text = await folder.read(RECEIPT);
  assert.doesNotMatch(text, /marmalade|imogen|achterberg|@|"\/|handover-kit-/i);
  const receipt = JSON.parse(text);
  assert.deepEqual([receipt.human_acceptance, receipt.git.branch], [false, "(withheld)"]);
  assert.match(receipt.generated_at, /^\d{4}-\d\d-\d\dT[\d:.]+Z$/);
  assert.equal(
    Object.keys(receipt.steps[0]).join(" "),
    "id label status exit_status duration_ms output_line_count output_sha256",
  );
});

testWith("git", "check refuses a label that names one of the project's authors", async () => {
  await using folder = await gitProject([{ ...NOTES, label: "Imogen Achterberg left notes" }]);
  const check = await rehearse(folder, "check");
  assert.equal(check.code, 1);
  assert.match(check.stdout, /^PRIVATE_DETAIL steps\[0\].label: .*a person's name/);
});

testWith("git", "--no-receipt writes nothing at all", async () => {
  await using folder = await gitProject([NOTES, script("fails", "Deno.exit(1)")]);
  await using temporary = await emptyFolder();
  await Deno.utime(folder.path("NOTES.md"), 1e9, 1e9); // Tempts git to refresh its index.
  const before = await folder.snapshot();
  for (const extra of [[], ["--fresh"]]) {
    const options = { env: { TMPDIR: temporary.root } };
    const run = await rehearse(folder, "run", "--no-receipt", "--json", ...extra, options);
    assert.deepEqual([run.code, run.json().wrote], [1, []]);
  }
  assert.deepEqual(await folder.snapshot(), before);
  assert.equal(await folder.has("reports"), false);
  assert.deepEqual([...Deno.readDirSync(temporary.root)], []);
});

testWith("a POSIX shell", "a faulty receipt path is refused before anything runs", async () => {
  await using folder = await project([TOUCH]);
  await using elsewhere = await emptyFolder();
  await folder.write("reports/sales.json", { total: 4 });
  await Deno.symlink(elsewhere.root, folder.path("reports/out"));
  await Deno.symlink(elsewhere.path("r.json"), folder.path("reports/link.json"));
  const before = await folder.snapshot();
  const cases = [
    ["r.json", /is not below reports/],
    ["reports", /is not below reports/],
    ["reports-old/r.json", /is not below reports/],
    ["reports/../r.json", /is not below reports/],
    [elsewhere.path("reports/r.json"), /is not below reports/],
    ["reports/out/r.json", /symbolic link/],
    ["reports/link.json", /symbolic link/],
    ["reports/sales.json", /is not a receipt/],
    ["reports/sales.json/r.json", /is a file, not a folder/],
    [ACCEPTANCE, /where the acceptance is kept/],
  ];
  for (const [path, cause] of cases) {
    const run = await rehearse(folder, "run", "--receipt", path);
    assert.equal(run.code, 2, path);
    assert.match(run.stderr, cause);
  }
  await folder.remove("reports");
  await Deno.symlink(elsewhere.root, folder.path("reports"));
  assert.equal((await rehearse(folder, "run")).code, 2);
  delete before["reports/sales.json"];
  assert.deepEqual([await folder.snapshot(), await elsewhere.snapshot()], [before, {}]);
});

testWith("git", "a receipt that git would see is refused, with the line to add", async () => {
  await using folder = await gitProject([TOUCH]);
  await folder.write(".gitignore", "ran\n");
  const run = await rehearse(folder, "run");
  assert.deepEqual([run.code, await folder.has("ran")], [2, false]);
  await folder.write(".gitignore", `ran\n${/add the line (\S+) to/.exec(run.stderr)[1]}\n`);
  assert.equal((await rehearse(folder, "run")).code, 0);
});

Deno.test("--receipt is found from the plan's folder or from here", async () => {
  await using folder = await project();
  await folder.write("sub/keep", "x");
  for (const path of ["reports/a.json", "../reports/a.json", folder.path("reports/a.json")]) {
    const run = await rehearse(folder, "run", "..", "--receipt", path, { cwd: "sub" });
    assert.match(run.stdout, /^wrote \.\..reports.a\.json$/m);
  }
  assert.deepEqual(
    Object.keys(await folder.snapshot("reports")).filter((name) => name !== ".lock"),
    ["a.json"],
  );
});

Deno.test("the frozen receipt and acceptance still open, and later ones are refused", async () => {
  await using folder = await copyOf("tests/frozen/rehearse-v1");
  await folder.write(RECEIPT, await folder.read("receipt.json"));
  await folder.write(ACCEPTANCE, await folder.read("acceptance.json"));
  // The sample holds only the records, and `status` looks for the file that its plan names.
  await folder.write("NOTES.md", "Reminders are paused.\n");
  const status = (await rehearse(folder, "status", "--json")).json();
  assert.deepEqual([status.ok, status.automated.state], [true, "pass"]);
  assert.match(status.acceptance.why, /in the role "Maintainer"/);

  for (const record of [ACCEPTANCE, RECEIPT]) {
    await folder.edit(record, (value) => value.version = 2);
    const later = await rehearse(folder, "status");
    assert.equal(later.code, 2);
    assert.match(later.stderr, new RegExp(`${record.split("/").at(-1)} .* later release`));
  }
});

Deno.test("a failure under --no-receipt says that the earlier receipt stands", async () => {
  await using folder = await project([NOTES]);
  assert.equal((await rehearse(folder, "run")).code, 0);
  await folder.remove("NOTES.md");
  assert.match(
    (await rehearse(folder, "run", "--no-receipt")).stderr,
    /receipt of an earlier run still counts/,
  );
});
