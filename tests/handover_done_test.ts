/** `done` changes the register to say what approved work achieved, and nothing else. */
import assert from "node:assert/strict";
import { assertRefused, done, finished, historyIn, PLAN, systemIn } from "./support/done.ts";
import {
  account,
  answersIn,
  bill,
  clientWith,
  decide,
  decided,
  editSystem,
  handover,
  itemsIn,
  job,
  plan,
  pythonKitFolder,
  REGISTER,
  RUNBOOK,
  scan,
  sheet,
  stepsIn,
  theirs,
  TODAY,
} from "./support/handover.ts";

const HOW = "Reports > Download";
const OFF = "Scenarios > Reminders > switch off";

/** A system with one gap, the answer, the words, and the keys that `done` must write. */
const STEPS = {
  "ownership": [theirs("S"), "transfer", "", { account_owner: "client" }],
  "a bill's name": [
    bill("S", { account_owner: "provider", billing: { payer: "client", monthly_usd: 5 } }),
    "transfer",
    "",
    { account_owner: "client" },
  ],
  "an admin login": [account("S", { admin_access: ["Kim"] }), "grant", "", {
    admin_access: ["Kim", "client"],
  }],
  "an admin login beside a lone name": [account("S", { admin_access: "Kim" }), "grant", "", {
    admin_access: ["Kim", "client"],
  }],
  "an admin login where none was known": [account("S", { admin_access: "unknown" }), "grant", "", {
    admin_access: ["client"],
  }],
  "a first export": [account("S", { export: undefined }), "test", HOW, {
    export: { how: HOW, tested: TODAY },
  }],
  "an export in place of a placeholder": [account("S", { export: "TBD" }), "test", HOW, {
    export: { how: HOW, tested: TODAY },
  }],
  "an old export": [account("S", { export: { how: HOW, tested: "2020-01-01" } }), "test", "", {
    export: { how: HOW, tested: TODAY },
  }],
  "a runbook": [job("S", { runbook: "" }), "write", "runbooks/job.md", {
    runbook: "runbooks/job.md",
  }],
  "an off switch": [job("S", { off_switch: "TBD" }), "write", OFF, { off_switch: OFF }],
  "a contact": [job("S", { client_contact: "provider" }), "name", "Joy Tan", {
    client_contact: "Joy Tan",
  }],
  "a contact whom the owner named": [job("S", { client_contact: "" }), "name Joy Tan", "", {
    client_contact: "Joy Tan",
  }],
  "a rebilled payment": [
    account("S", { billing: { payer: "provider", monthly_usd: 9, rebilled: true } }),
    "transfer",
    "",
    { billing: { payer: "client", monthly_usd: 9 } },
  ],
  "a login": [
    account("S", { sign_in: { email: "provider", second_factor: "none" } }),
    "transfer",
    "",
    { sign_in: { email: "client", second_factor: "none" } },
  ],
  "a login that nobody knew": [account("S", { sign_in: "unknown" }), "transfer", "", {
    sign_in: { email: "client" },
  }],
  "a job's keys": [job("S", { runs_as: "Kim" }), "transfer", "", { runs_as: "client" }],
  "a job's keys, given as its owner": [job("S", { account_owner: "provider" }), "transfer", "", {
    account_owner: "client",
  }],
  "a retired job": [job("S", { off_switch: "" }), "retire", "", { ended: TODAY }],
  "a cancelled bill": [
    bill("S", { billing: { payer: "provider", monthly_usd: 5 } }),
    "cancel",
    "",
    { ended: TODAY },
  ],
};

Deno.test("each kind of step closes its gap, and --undo restores every byte", async (t) => {
  for (const [name, [system, answer, words, changes]] of Object.entries(STEPS)) {
    await t.step(name, async () => {
      await using folder = await decided([system], `1: ${answer}`);
      const before = await folder.read(REGISTER);
      assert.equal((await finished(folder, "1", ...words ? ["--with", words] : [])).ready, true);
      assert.deepEqual(await systemIn(folder, "S"), { ...system, ...changes });
      assert.equal(await folder.read(`${REGISTER}.bak`), before);

      assert.equal((await finished(folder, "--undo", "1")).ready, false);
      assert.equal(await folder.read(REGISTER), before);
      assert.deepEqual(await answersIn(folder), { 1: answer.split(" ")[0] });
    });
  }
});

Deno.test("an off switch that was tried gains the day", async () => {
  await using folder = await decided([job("S")], "1: test", { max_drill_age_days: 30 });
  assert.equal((await finished(folder, "1")).ready, true);
  assert.equal((await systemIn(folder, "S")).off_switch_tested, TODAY);
});

Deno.test("done brings the sheet, the plan, the task and the binder up to date", async () => {
  await using folder = await decided(
    [theirs("Shop"), theirs("Mail"), theirs("Maps")],
    "1-2: transfer",
  );
  await handover(folder, "binder", REGISTER, "out");
  const run = await done(folder, "1");
  assert.match(
    run.stdout,
    /^done: item 1, Shop: .*\n.*\n {2}Shop, account_owner: "provider" becomes "client"/,
  );
  assert.equal(
    run.lastLine,
    "1 step done, 0 taken back; plan NOT READY: 1 step(s), 0 accepted, 1 held",
  );
  for (const name of ["decisions.html", "handover-plan.html", "binder.html"]) {
    assert.ok(run.stdout.includes(name), name);
  }
  assert.deepEqual((await itemsIn(folder)).map(({ n }) => n), [2, 3]);
  assert.ok(!(await stepsIn(folder)).some(({ id }) => id === "item-1-transfer"));
  assert.match(
    await folder.read(PLAN),
    /Item 1 has closed.* Done, as stated by Quill Works on 3 Nov 2026/,
  );
  assert.match(
    (await handover(folder, "history", "out")).stdout,
    /stated by the provider.*\n +done: item 1, Shop: transfer/,
  );
  await decide(folder, "3: accept");
  assert.equal((await plan(folder)).lastLine, "plan NOT READY: 1 step(s), 1 accepted, 0 held");
});

Deno.test("only approved items are taken, and one that is not refuses them all", async (t) => {
  const systems = ["A", "B", "C", "D"].map((name) => theirs(name));
  await using folder = await decided(systems, "1-2: transfer 3: accept");
  const cases = {
    "3": /^D01 item 3: C: Ana Ruiz accepted this/m,
    "1,4": /^D01 item 4: D: Ana Ruiz has not approved/m,
    "1-3": /^D01 item 3/m,
    "9": /^D01 item 9: no sheet has/m,
    "1-999999999": /^D01 item 5: no sheet has.*\ndone refused: 3 error/m,
    "rotate-keys": /^D01 rotate-keys/m,
  };
  for (const [names, words] of Object.entries(cases)) {
    await t.step(names, () => assertRefused(folder, [names], words));
  }
  for (const args of [[], ["2-1"], ["1", "--with", "words"], ["--undo", "--from", "x"]]) {
    await t.step(`usage: ${args}`, () => assertRefused(folder, args, /next:/, 2));
  }
  await t.step("an approval ends when its facts change, or its owner", async () => {
    await editSystem(folder, "A", { account_owner: "Kim" });
    await assertRefused(folder, ["1"], /^D01 item 1: A: .*its facts changed/m);
    await folder.edit(REGISTER, (register) => register.client_owner = "Bo Lind");
    await assertRefused(folder, ["2"], /^D01 item 2: B: Bo Lind has not approved/m);
  });
});

Deno.test("with no sheet, done is exit 4", async () => {
  await using folder = await clientWith([theirs("Shop")]);
  await assertRefused(folder, ["1"], /there is no sheet in out/, 4);
});

Deno.test("ranges are read as people type them, and pass over what has closed", async () => {
  await using folder = await decided([..."ABCDEF"].map((name) => theirs(name)), "1-6: transfer");
  const itemsOf = async (...args) =>
    (await finished(folder, ...args)).done.flatMap(({ items }) => items).sort();
  for (const args of [["1-3,5"], ["1", "-", "3,", "5"], ["1\u20133 and #5"], ["items 1 to 3; 5"]]) {
    assert.deepEqual(await itemsOf(...args, "--dry-run"), [1, 2, 3, 5]);
  }
  await finished(folder, "2");
  await editSystem(folder, "C", { account_owner: "Kim" });
  assert.deepEqual(await itemsOf("1-4"), [1, 4]);
  const entries = (await historyIn(folder)).length;
  assert.deepEqual((await finished(folder, "2")).passed_over, [{
    step: "item 2",
    why: "it is already done",
  }]);
  assert.equal((await historyIn(folder)).length, entries);
});

Deno.test("a range that holds unapproved work is refused, with the command that leaves it out", async () => {
  const systems = [..."ABCD"].map((name) => theirs(name));
  await using folder = await decided(systems, "1: transfer 2: accept 3: hold 4: transfer");
  await assertRefused(folder, ["1-4"], /^next: to record only the approved .* out 1,4 --today/m);
});

Deno.test("--dry-run shows the change and writes nothing", async () => {
  await using folder = await decided([theirs("Shop")], "1: transfer");
  const before = await folder.snapshot();
  const run = await done(folder, "1", "--dry-run");
  assert.match(run.stdout, /Shop, account_owner: "provider" becomes "client"/);
  assert.match(run.lastLine, /^dry run, nothing written/);
  assert.deepEqual(await folder.snapshot(), before);
});

Deno.test("a step that needs words is refused without them, or with words that say nothing", async (t) => {
  await using folder = await decided([
    account("Files", { export: undefined }),
    job("Texts", { runbook: "", off_switch: "", client_contact: "" }),
    job("Mails", { client_contact: "" }),
  ], "1: test 2-3: write 4: name 5: name Joy Tan");
  const cases = [
    [["1"], /^D02 item 1: Files: needs your words: add --with/m],
    [["2"], /^D02 item 2: .*runbook's path/m],
    [["3"], /^D02 item 3: .*switch it off/m],
    [["4"], /^D02 item 4: .*in charge/m],
    [["1", "--with", "Not yet agreed"], /^D02 item 1: .*would stay open/m],
    [["2", "--with", "runbooks/none.md"], /^D02 item 2: .*none.md, is missing/m],
    [["3", "--with", "TBD"], /^D02 item 3: .*would stay open/m],
    [["3", "--with", "Ask Quill Works"], /^D02 item 3: .*would stay open/m],
    [["3", "--with", "Sign in with password: hunter2x9"], /^D02 item 3: (?!.*hunter).*secret/m],
    [["4", "--with", "Quill Works"], /^D02 item 4: .*only Quill Works is in charge/m],
    [["5", "--with", "Lee"], /^D02 item 5: .*Ana Ruiz put Joy Tan in charge/m],
    [["1,3", "--with", `1,3=${OFF}`], /each need words of their own\n.*--with "1=…" --with "3=…"/],
    [["1,3", "--with", `3=${OFF}`, "--with", "1="], /^D02 item 1: Files: needs your words/m],
    [["1,3", "--with", OFF], /item 1 and item 3 each need words of their own/],
  ];
  for (const [args, words] of cases) {
    await t.step(args.join(" "), () => assertRefused(folder, args, words));
  }
  await t.step("the words go to the one step that needs them", async () => {
    await finished(folder, "3,5", "--with", OFF);
    assert.equal((await systemIn(folder, "Texts")).off_switch, OFF);
    assert.equal((await systemIn(folder, "Mails")).client_contact, "Joy Tan");
  });
});

Deno.test("the owner may name a namesake of the provider's Sam, but not the provider", async () => {
  await using folder = await decided(
    [job("Texts", { client_contact: "Sam" }), job("Mails", { client_contact: "" })],
    "1: name Sam 2: name Quill",
    { provider_email: "sam@quillworks.example" },
  );
  assert.match(
    (await scan(folder)).warnings,
    /"Sam" is read as .* write "Sam \(Linden Florists\)"/,
  );
  await assertRefused(folder, ["2"], /^D02 item 2: .*only Quill Works is in charge/m);
  await finished(folder, "1");
  assert.equal((await systemIn(folder, "Texts")).client_contact, "Sam (Linden Florists)");
});

Deno.test("a runbook that is written where the register expects it needs no sheet first", async () => {
  await using folder = await decided([job("Texts", { runbook: "texts.md" })], "1: write");
  await folder.write("texts.md", RUNBOOK);
  assert.equal((await finished(folder, "1")).ready, true);
  assert.equal((await plan(folder)).code, 0);
});

Deno.test("a change of owner does not move a payment that the owner has left undecided", async () => {
  await using folder = await decided(
    [theirs("Shop", { billing: { monthly_usd: 5 } })],
    "1: transfer",
  );
  await finished(folder, "1");
  assert.match((await scan(folder, "--out", "out")).stdout, /^H05 Shop .*Quill Works pays/m);
  assert.deepEqual(await answersIn(folder), { 2: "hold" });
});

Deno.test("the register keeps its layout, its keys' order and spelling, and what is unknown or private", async () => {
  const lines = [
    '\ufeff{ "client": "Linden Florists", "provider": "Quill Works", "client_owner": "Ana Ruiz",',
    '\t"Systems": [',
    '\t\t{ "name": "Caf\\u00e9 [1]", "kind": "account", "x_id": 12345678901234567890, "x_by": {"b": 1.50, "2": 0},',
    '\t\t  "Account Owner" : "Quill Works", "colour": "a \\"}, blue", "private_notes": "We bill double",',
    '\t\t  "ADMIN-ACCESS": ["Kim", "provider"], "export": { "Not Applicable": "It keeps no data" } }',
    "\t] }",
  ];
  await using folder = await clientWith([]);
  await folder.write(REGISTER, lines.join("\r\n"));
  await sheet(folder);
  await folder.atTerminal("handover.ts", ["reply", REGISTER, "out", "1: transfer 2: grant"], [
    "Ana Ruiz",
    "yes",
  ]);
  await finished(folder, "1-2");
  const expected = lines.join("\r\n").replace(' : "Quill Works"', ' : "client"').replace(
    '"provider"]',
    '"provider", "client"]',
  );
  assert.deepEqual(await Deno.readFile(folder.path(REGISTER)), new TextEncoder().encode(expected));
  assert.doesNotMatch(JSON.stringify(await folder.snapshot("out")), /We bill double/);
});

Deno.test({
  name: "a private register stays private, and a linked one stays linked",
  ignore: Deno.build.os === "windows",
  async fn() {
    await using folder = await decided([theirs("Shop")], "1: transfer");
    await Deno.rename(folder.path(REGISTER), folder.path("real.json"));
    await Deno.symlink("real.json", folder.path(REGISTER));
    await Deno.chmod(folder.path("real.json"), 0o600);
    await finished(folder, "1");
    assert.ok((await Deno.lstat(folder.path(REGISTER))).isSymlink);
    assert.equal((await systemIn(folder, "Shop")).account_owner, "client");
    for (const name of ["real.json", `${REGISTER}.bak`, `${REGISTER}.undo.bak`]) {
      assert.equal((await Deno.stat(folder.path(name))).mode & 0o777, 0o600, name);
    }
  },
});

Deno.test("done is not behind the gate, and records no decision", async () => {
  await using folder = await decided([theirs("Shop"), theirs("Mail")], "1: transfer");
  const run = await folder.run("handover.ts", "done", REGISTER, "out", "1", "--today", TODAY, {
    env: { CLAUDECODE: "1" },
  });
  assert.equal(run.code, 0, run.stderr);
  assert.deepEqual((await historyIn(folder)).map(({ event }) => event), [
    "sheet",
    "decision",
    "done",
    "sheet",
  ]);
  assert.deepEqual(await answersIn(folder), { 2: "hold" });
});

Deno.test("a folder of the Python kit takes done as its first command", async () => {
  await using folder = await pythonKitFolder();
  await finished(folder, "2-3");
  assert.equal((await plan(folder)).lastLine, "plan NOT READY: 6 step(s), 1 accepted, 0 held");
});

Deno.test("finished work moves neither a parting's dates nor the quarterly review", async () => {
  await using folder = await clientWith([theirs("Shop"), theirs("Mail")]);
  await sheet(folder, "--exit", "2027-06-01");
  await decide(folder, "1-2: transfer");
  await plan(folder);
  const due = async () => /^## Transfer, by .*/m.exec(await folder.read(PLAN))[0];
  const before = await due();
  await finished(folder, "1", "--today", "2026-12-20");
  assert.equal(await due(), before);
  const status = await handover(folder, "status", REGISTER, "--today", "2027-01-25");
  assert.match(status.stdout, /next: 2027-02-02, the quarterly review/);
});

Deno.test("words that are for no item, or could be for either, are refused and not dropped", async () => {
  await using folder = await decided(
    [job("A", { off_switch: "" }), job("B", { off_switch: "" })],
    "all: recommended",
  );
  await assertRefused(
    folder,
    ["1", "--with", `2=${OFF}`],
    /gives words for 2, but this command has no use/,
    2,
  );
  await assertRefused(folder, ["1", "--with", `1=${OFF}`, "--with", "1=Unplug it"], /only once/, 2);
  await assertRefused(folder, ["1-2", "--with", OFF, "--with", "Unplug it"], /which item/, 2);
  await finished(folder, "1-2", "--with", OFF, "--with", "1=Set mode=off in Settings");
  assert.equal((await systemIn(folder, "A")).off_switch, "Set mode=off in Settings");
  assert.equal((await systemIn(folder, "B")).off_switch, OFF);
});
