import assert from "node:assert/strict";
import { CTRL_C, CTRL_D } from "./support/folder.ts";
import {
  accept,
  ACCEPTANCE,
  commit,
  fromOtherHost,
  FULL_YES,
  gitProject,
  HOST_CHECK,
  NOTES,
  pathWith,
  project,
  RECEIPT,
  rehearse,
  rehearseCommand,
  resealed,
  statusOf,
  testWith,
} from "./support/rehearse.ts";

async function rehearsed(made) {
  const folder = await made;
  assert.equal((await rehearse(folder, "run")).code, 0);
  return folder;
}

async function assertRefused(folder, run, code, cause) {
  assert.equal(run.code, code, run.stdout);
  assert.match(run.stdout + run.stderr, cause);
  assert.equal(await folder.has(ACCEPTANCE), false);
}

testWith("git", "a person accepts, and it holds for that revision only", async () => {
  await using folder = await rehearsed(gitProject());
  const before = await statusOf(folder);
  assert.deepEqual([before.ok, before.automated.state, before.acceptance.state], [
    false,
    "pass",
    "missing",
  ]);

  const run = await accept(folder);
  assert.equal(run.code, 0);
  assert.match(run.stdout, /wrote reports.handoff.acceptance.json\nnext: .*\nACCEPTED/);
  const record = await folder.readJson(ACCEPTANCE);
  const receipt = await folder.readJson(RECEIPT);
  assert.deepEqual([record.role, record.git, record.receipts], ["Maintainer", receipt.git, [
    receipt.checksum,
  ]]);
  assert.equal(receipt.human_acceptance, false);
  const shown = run.stdout.slice(0, run.stdout.indexOf("Record this as your acceptance?"));
  for (const line of record.statement) assert.ok(shown.includes(line), line);
  assert.match(record.statement.join("\n"), /\d{4}-\d\d-\d\d.*- Restore the archive.*- Backups/s);
  assert.equal((await statusOf(folder)).ok, true);

  await commit(folder);
  await rehearse(folder, "run");
  const after = await rehearse(folder, "status");
  assert.match(
    after.stdout,
    /^Automated run: PASSED.*\nHost checks: NONE.*\nHuman acceptance: STALE/m,
  );
});

Deno.test("an agent, a pipe or an unreadable environment cannot accept", async () => {
  await using folder = await rehearsed(project());
  const piped = await folder.exec(rehearseCommand("accept"), { stdin: FULL_YES.join("\n") + "\n" });
  await assertRefused(folder, piped, 3, /not a terminal/);
  const agent = await accept(folder, FULL_YES, [], { env: { CLAUDECODE: "1" } });
  await assertRefused(folder, agent, 3, /CLAUDECODE is set/);
  const permissions = ["-RW", "--allow-run"];
  const blind = await folder.atTerminal("rehearse.ts", ["accept"], FULL_YES, { permissions });
  await assertRefused(folder, blind, 3, /environment cannot be read/);
});

Deno.test("only a role and a full yes are recorded", async () => {
  await using folder = await rehearsed(project());
  const cases = [
    [""],
    ["yes", "yes", "yes", "yes"],
    ["ig@orchard.example", "yes", "yes", "yes"],
    ["Maintainer", "no", "yes", "yes"],
    ["Maintainer", "yes", "yes, mostly", "yes"],
    ["Maintainer", "yes", "yes", ""],
    ["Maintainer", "yes", "yes", CTRL_C],
    ["Maintainer", "yes", "yes", CTRL_D],
  ];
  for (const answers of cases) {
    await assertRefused(folder, await accept(folder, answers), 5, /nothing was recorded/);
  }
});

Deno.test("a missing, failed, partial or edited receipt is refused", async () => {
  await using folder = await project([NOTES, { ...NOTES, id: "stop", files: { present: "STOP" } }]);
  const refused = async (cause) => await assertRefused(folder, await accept(folder), 4, cause);
  await refused(/there is no receipt/);
  await rehearse(folder, "run", "--only", "notes");
  await refused(/is not complete/);
  await rehearse(folder, "run");
  await refused(/failed at stop/);

  const failed = await folder.readJson(RECEIPT);
  const steps = failed.steps.map((step) => ({ ...step, status: "pass" }));
  await folder.write(RECEIPT, { ...failed, ok: true, steps });
  await refused(/was edited/);
  await folder.write(RECEIPT, resealed({ ...failed, ok: true }));
  await refused(/does not agree/);
  await folder.write(RECEIPT, resealed({ ...failed, ok: true, steps: steps.slice(0, 1) }));
  await refused(/does not agree/);
});

testWith(
  "git",
  "a receipt is stale after a change to the plan, the revision or the tree",
  async () => {
    await using folder = await rehearsed(gitProject());
    const refused = async (cause) => await assertRefused(folder, await accept(folder), 4, cause);
    await folder.write("NOTES.md", "Draft one.\n");
    await refused(/uncommitted changes are not the same/);
    await rehearse(folder, "run");
    await folder.write("NOTES.md", "Draft two.\n");
    await refused(/uncommitted changes are not the same/);
    await commit(folder);
    await refused(/it is for revision \w{12}, and this is revision/);
    await rehearse(folder, "run");
    await folder.edit("rehearsal.json", (plan) => plan.human = []);
    await refused(/another version of the plan/);

    const env = { PATH: await pathWith(folder, "script") };
    await rehearse(folder, "run", { env });
    await assertRefused(
      folder,
      await accept(folder, FULL_YES, [], { env }),
      4,
      /git is not installed/,
    );
  },
);

testWith("git", "an acceptance of a dirty tree says so", async () => {
  await using folder = await gitProject();
  await folder.write("NOTES.md", "A draft.\n");
  await rehearse(folder, "run");
  assert.match((await accept(folder)).stdout, /^Covers: .* with uncommitted changes to 1 path$/m);
});

testWith("git", "what changes during the questions is not accepted", async () => {
  await using folder = await rehearsed(gitProject());
  const lastYesAfter = (change) => [...FULL_YES.slice(0, -1), () => change().then(() => "yes")];
  const rerun = await accept(folder, lastYesAfter(() => rehearse(folder, "run")));
  await assertRefused(folder, rerun, 4, /replaced while you were answering/);
  const edited = await accept(folder, lastYesAfter(() => folder.remove("NOTES.md")));
  await assertRefused(folder, edited, 4, /stale/);
});

testWith("git", "an owed host check blocks until that host's receipt is brought", async () => {
  await using folder = await rehearsed(gitProject([NOTES, HOST_CHECK]));
  await assertRefused(
    folder,
    await accept(folder),
    4,
    /these steps have yet to pass on another operating system: task/,
  );
  assert.equal((await statusOf(folder)).host_checks[0].state, "owed");

  const own = await folder.readJson(RECEIPT);
  const good = fromOtherHost(own);
  const bring = async (receipt) => {
    await folder.write("other.json", receipt);
    return await accept(folder, FULL_YES, ["--with-receipt", "other.json"]);
  };
  const cases = [
    [own, /yet to pass on another operating system/],
    [fromOtherHost(own, "not_run"), /yet to pass on another operating system/],
    [fromOtherHost(own, "fail"), /failed at task/],
    [{ ...good, checksum: own.checksum }, /was edited/],
    [resealed({ ...good, os: own.os }), /does not agree/],
    [resealed({ ...good, plan_sha256: "0" }), /another version of the plan/],
    [resealed({ ...good, git: { ...good.git, revision: "0" } }), /it is for revision 0/],
    [resealed({ ...good, changes_sha256: "0" }), /uncommitted changes/],
  ];
  for (const [receipt, cause] of cases) await assertRefused(folder, await bring(receipt), 4, cause);

  // As it arrives from Windows, by way of an editor.
  const resaved = "\ufeff" + JSON.stringify(good, null, 4).replaceAll("\n", "\r\n");
  assert.equal((await bring(resaved)).code, 0);
  await folder.remove("other.json");
  const status = await statusOf(folder);
  assert.deepEqual([status.ok, status.host_checks[0].state], [true, "passed"]);
});

Deno.test("an edited or copied record is no acceptance", async () => {
  await using folder = await rehearsed(project());
  await accept(folder);
  await folder.edit(ACCEPTANCE, (record) => record.role = "Owner");
  assert.equal((await statusOf(folder)).acceptance.state, "altered");
  const receipt = await folder.readJson(RECEIPT);
  await folder.write(ACCEPTANCE, resealed({ ...receipt, human_acceptance: true }));
  assert.equal((await statusOf(folder)).acceptance.state, "altered");
});
