import assert from "node:assert/strict";
import {
  commit,
  git,
  gitProject,
  NOTES,
  pathWith,
  project,
  RECEIPT,
  rehearse,
  script,
  testWith,
} from "./support/rehearse.ts";

const write = (id, path, text = "edited") =>
  script(id, `Deno.writeTextFileSync(${JSON.stringify(path)}, ${JSON.stringify(text)})`);
const causes = ({ failures }) => failures.map(({ id, causes }) => `${id}: ${causes}`);

testWith("git", "a dirty tree is reported, is no failure, and is never cleaned", async () => {
  await using folder = await gitProject([NOTES, write("cache", "cache/x")]);
  await folder.write("NOTES.md", "A draft.\n");
  await folder.write("cache/x", "old");
  await folder.write("new/idea.txt", "An idea.\n");
  const run = await rehearse(folder, "run");
  assert.equal(run.code, 0);
  assert.match(run.stderr, /not committed, and left as it is: NOTES.md, new\/idea.txt/);
  assert.deepEqual((await folder.readJson(RECEIPT)).git, {
    branch: "main",
    revision: await git(folder, "rev-parse", "HEAD"),
    changed_path_count: 2,
  });
  assert.equal(await folder.read("NOTES.md"), "A draft.\n");
});

testWith("git", "a step that edits a file fails, even one that was dirty already", async () => {
  await using folder = await gitProject([
    write("dirty", "NOTES.md", "draft two"),
    write("untracked", "idea.txt"),
    write("clean", "code.txt"),
    write("undo", "code.txt", "code"),
    write("hidden", "local.txt"),
    write("new", "d\u00e9j\u00e0 vu.txt"),
    script("delete", 'Deno.removeSync("code.txt")'),
    { id: "branch", label: "Branch", run: ["git", "checkout", "-q", "-b", "other"] },
    NOTES,
  ]);
  await folder.write("code.txt", "code");
  await folder.write("local.txt", "local");
  await commit(folder);
  await git(folder, "update-index", "--assume-unchanged", "local.txt");
  await folder.write("NOTES.md", "draft one");
  await folder.write("idea.txt", "an idea");

  const run = await rehearse(folder, "run", "--json");
  assert.equal(run.code, 1);
  assert.deepEqual(
    causes(run.json()).map((line) =>
      line.replace("the project's files changed while it ran: ", "")
    ),
    [
      "dirty: NOTES.md",
      "untracked: idea.txt",
      "clean: code.txt",
      "undo: code.txt",
      "hidden: local.txt",
      "new: d\u00e9j\u00e0 vu.txt",
      "delete: code.txt",
      "branch: HEAD",
    ],
  );
  assert.equal(await folder.read("NOTES.md"), "draft two");
});

testWith("git", "an edit inside a nested repository is seen", async () => {
  await using folder = await gitProject([write("nested", "vendor/lib.txt")]);
  await folder.write("vendor/lib.txt", "lib");
  await git(folder, "-C", "vendor", "init", "-q");
  const run = await rehearse(folder, "run", "--json");
  assert.deepEqual(causes(run.json()), [
    "nested: the project's files changed while it ran: vendor/",
  ]);
});

testWith("git", "--fresh catches a file that exists only in the working tree", async () => {
  await using folder = await gitProject();
  await folder.write("app/.gitignore", "/reports/\nlocal.cfg\n");
  await folder.write("app/rehearsal.json", {
    title: "App",
    steps: [{ ...NOTES, files: { present: ["../NOTES.md", "local.cfg", "seed.csv"] } }],
  });
  await commit(folder);
  await folder.write("app/local.cfg", "ignored");
  await folder.write("app/seed.csv", "untracked");
  assert.equal((await rehearse(folder, "run", "app")).code, 0);

  const fresh = await rehearse(folder, "run", "app", "--fresh", "--json");
  assert.deepEqual(causes(fresh.json()), ["notes: local.cfg is missing,seed.csv is missing"]);
  assert.match(fresh.json().failures[0].repeat, /--only notes --fresh$/);
  assert.match(fresh.stderr, /not committed, so not in the clone: app\/seed.csv/);

  await git(folder, "add", "-f", "app/local.cfg");
  await git(folder, "checkout", "-q", "--detach");
  await commit(folder);
  assert.equal((await rehearse(folder, "run", "app", "--fresh")).code, 0);
  const { git: facts, fresh: isFresh } = await folder.readJson(`app/${RECEIPT}`);
  assert.deepEqual([facts.revision, isFresh], [await git(folder, "rev-parse", "HEAD"), true]);
});

testWith("git", "--fresh refuses a plan that is not the committed one", async () => {
  await using folder = await gitProject([NOTES, script("broken", "Deno.exit(1)")]);
  await folder.edit("rehearsal.json", (plan) => plan.steps.pop());
  const run = await rehearse(folder, "run", "--fresh");
  assert.equal(run.code, 2);
  assert.match(run.stderr, /is new or has uncommitted changes/);
  assert.equal(await folder.has("reports"), false);
});

Deno.test("outside git the facts are null, and --fresh says why it cannot work", async () => {
  await using folder = await project();
  const run = await rehearse(folder, "run", "--json");
  assert.deepEqual(run.json().git, { branch: null, revision: null, changed_path_count: null });
  assert.match(run.stderr, /not in a git repository, so no revision is known/);
  const fresh = await rehearse(folder, "run", "--fresh");
  assert.equal(fresh.code, 2);
  assert.match(fresh.stderr, /--fresh needs git/);
});

testWith("git", "git does not vouch for a folder when it is missing or ignores it", async () => {
  await using folder = await gitProject();
  await folder.write("cache/app/NOTES.md", "Notes.\n");
  await folder.write("cache/app/rehearsal.json", await folder.read("rehearsal.json"));
  const ignored = await rehearse(folder, "run", "cache/app", "--json");
  assert.equal(ignored.json().git.revision, null);
  assert.match(ignored.stderr, /repository around this folder ignores it/);

  const missing = await rehearse(folder, "run", "--json", {
    env: { PATH: await pathWith(folder) },
  });
  assert.equal(missing.json().git.revision, null);
  assert.match(missing.stderr, /git is not installed, or not on PATH/);
});

testWith("git", "a repository with no commit, or a hook's GIT_DIR, misleads nothing", async () => {
  await using other = await gitProject();
  await using folder = await project();
  await git(folder, "init", "-q", "-b", "main");
  const run = await rehearse(folder, "run", "--json", { env: { GIT_DIR: other.path(".git") } });
  assert.deepEqual(run.json().git, { branch: "main", revision: null, changed_path_count: 3 });
});

testWith("a POSIX shell", "a git that fails is never taken for a clean tree", async () => {
  await using folder = await project();
  await folder.write(".git/HEAD", "ref: refs/heads/main\n");
  const env = { PATH: await pathWith(folder) };
  await folder.write("bin/git", '#!/bin/sh\necho "no developer tools were found" >&2; exit 1\n');
  await Deno.chmod(folder.path("bin/git"), 0o755);
  const run = await rehearse(folder, "run", "--no-receipt", { env });
  assert.equal(run.code, 2);
  assert.match(run.stderr, /git \w+ failed .*no developer tools/);
});
