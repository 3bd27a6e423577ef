/** A checklist that a person finishes in handback.ts is enough, and lands only where it still fits. */
import assert from "node:assert/strict";
import {
  assertRefused,
  done,
  finished,
  historyIn,
  isTicked,
  systemIn,
  workThrough,
} from "./support/done.ts";
import { dayFromNow } from "./support/folder.ts";
import {
  account,
  clientWith,
  decide,
  decided,
  editSystem,
  handover,
  itemsIn,
  job,
  plan,
  REGISTER,
  scan,
  sheet,
  stepsIn,
  theirs,
} from "./support/handover.ts";
import { DENTAL_DAY, dentalSheet } from "./support/sheet.ts";

const FROM = ["--from", "result.json"];

async function planned(systems, line) {
  const folder = await decided(systems, line);
  await plan(folder);
  return folder;
}

Deno.test("the task says who does each step, addresses them, and asks for the words that are needed", async () => {
  await using folder = await planned([
    theirs("Shop", { export: undefined }),
    account("Mail", { export: { how: "Settings > Export" } }),
    job("Texts", { runbook: "", off_switch: "", client_contact: "" }),
    theirs("Models", { shared: true }),
  ], "all: recommended");
  const steps = await stepsIn(folder);
  const stepOf = (id) => steps.find((step) => step.id === id);
  assert.equal(stepOf("item-1-transfer").title, "Shop: move ownership to Linden Florists");
  assert.match(stepOf("item-1-transfer").body, /^For Quill Works to do\./);
  assert.match(stepOf("open-7").body, /^For Linden Florists to do\./);
  assert.doesNotMatch(JSON.stringify(steps), /\byour?\b/i);
  assert.deepEqual(
    steps.filter(({ inputs }) => inputs?.[0].required).map(({ id }) => id).sort(),
    ["item-2-test", "item-4-write", "item-5-write", "item-6-name"],
  );
});

Deno.test("only the steps that are done count, and the next task holds the rest", async () => {
  await using folder = await planned([..."ABCD"].map((name) => theirs(name)), "1-4: transfer");
  const statuses = {
    "item-1-transfer": "done",
    "item-2-transfer": "skipped",
    "item-3-transfer": "blocked",
    "prove-1": "done",
  };
  await workThrough(folder, ({ id }) => statuses[id]);
  assert.deepEqual((await finished(folder, ...FROM)).done.map(({ id }) => id), [
    "item-1-transfer",
    "prove-1",
  ]);
  assert.ok(!(await stepsIn(folder)).some(({ title }) => title.startsWith("A:")));

  const entries = (await historyIn(folder)).length;
  assert.deepEqual((await finished(folder, ...FROM)).done, []);
  assert.equal((await historyIn(folder)).length, entries, "the same result again records nothing");
  await workThrough(folder);
  assert.equal((await finished(folder, ...FROM)).ready, true);
});

Deno.test("a result from an older task never lands on a step whose facts have changed", async (t) => {
  const changes = {
    "another party": [
      (folder) => editSystem(folder, "Shop", { account_owner: "Kim" }),
      /^D03 item 1: Shop: .*facts changed/m,
    ],
    "a withdrawn answer": [
      (folder) => decide(folder, "1: hold"),
      /^D03 item 1: Shop: Ana Ruiz has not approved/m,
    ],
    "another answer": [(folder) => decide(folder, "2: retire"), /^D03 item 2: /m],
    "another person": [(folder) => decide(folder, "2: name Bo Lind"), /^D03 item 2: /m],
    "a new OUT folder": [async (folder) => {
      await folder.remove("out");
      await editSystem(folder, "Shop", { name: "Domain" });
      await sheet(folder);
      await decide(folder, "1: transfer 2: name Joy Tan 3: transfer");
    }, /^D03 result.json: .*checklist that was not made in out.*item 2/m],
  };
  for (const [name, [change, words]] of Object.entries(changes)) {
    await t.step(name, async () => {
      const systems = [theirs("Shop"), job("Texts", { client_contact: "" }), theirs("Mail")];
      await using folder = await planned(systems, "1: transfer 2: name Joy Tan 3: transfer");
      await workThrough(folder);
      await change(folder);
      await assertRefused(folder, FROM, words);
    });
  }
});

Deno.test("an older result still lands on the steps that have not changed", async () => {
  await using folder = await planned(
    [theirs("Shop"), theirs("Mail"), theirs("Maps")],
    "1-2: transfer",
  );
  await workThrough(folder);
  await decide(folder, "2: accept 3: transfer");
  await assertRefused(folder, FROM, /^D03 item 2/m);
  await finished(folder, "1", "prove-1", ...FROM);
  assert.equal((await systemIn(folder, "Shop")).account_owner, "client");
  assert.equal((await systemIn(folder, "Mail")).account_owner, "provider");
  assert.ok(await isTicked(folder, "prove-1"));
});

Deno.test("an older result does not say that the keys of a newly listed system were rotated", async () => {
  await using folder = await clientWith([account("Mail")]);
  await sheet(folder, "--exit", "2027-02-11");
  await plan(folder);
  await workThrough(folder);
  await folder.edit(REGISTER, ({ systems }) => systems.push(account("Maps")));
  await assertRefused(folder, FROM, /^D03 rotate-keys-2027-02-11: .*\nD03 confirm-deletion/m);
  await sheet(folder);
  await workThrough(folder);
  assert.equal((await finished(folder, ...FROM)).ready, true);
});

Deno.test("an export is dated by the day on which the checklist had it done", async () => {
  await using folder = await planned(
    [account("Mail", { export: { how: "Settings > Export" } })],
    "1: test",
  );
  await workThrough(folder);
  await folder.edit(
    "result.json",
    ({ steps }) => steps[0].completedAt = `${dayFromNow(-9)}T12:00:00`,
  );
  assert.equal((await folder.run("handover.ts", "done", REGISTER, "out", ...FROM)).code, 0);
  assert.equal((await systemIn(folder, "Mail")).export.tested, dayFromNow(-9));
});

Deno.test("a file that is no finished result is exit 2", async (t) => {
  await using folder = await planned([theirs("Shop")], "1: transfer");
  const files = {
    "a question": [{ type: "question", stepId: "item-1-transfer" }, /is a question/],
    "a timeout": [{ type: "timeout" }, /is a timeout/],
    "the task": [await folder.read("out/handover-task.json"), /not the result/],
    "an unknown status": [
      { steps: [{ id: "item-1-transfer", status: "ok" }] },
      /the status of the step/,
    ],
    "a list": [[], /not the result/],
    "nothing": ["", /the file is empty/],
  };
  for (const [name, [content, words]] of Object.entries(files)) {
    await t.step(name, async () => {
      await folder.write("result.json", content);
      await assertRefused(folder, FROM, words, 2);
    });
  }
});

Deno.test("a dental practice parts from its agency, and no JSON is edited", async () => {
  await using folder = await dentalSheet();
  await folder.remove("out");
  await sheet(folder, "--exit", "2027-03-31", ...DENTAL_DAY);
  const items = await itemsIn(folder);
  const numberOf = (system, code) =>
    items.find((item) => item.system === system && item.code === code).n;
  const endings = `${numberOf("Twilio", "H05")}: cancel ${
    numberOf("Recall script", "H08")
  }: retire`;
  await decide(folder, `all: recommended ${endings}`, ...DENTAL_DAY);
  await plan(folder, ...DENTAL_DAY);
  await handover(folder, "binder", REGISTER, "out", ...DENTAL_DAY);
  await workThrough(folder);
  const first = await finished(folder, ...FROM, ...DENTAL_DAY);
  assert.deepEqual([first.ready, first.passed_over], [false, []]);

  // The accounts that replace the shared ones have had no export, and the agency is still an admin.
  assert.deepEqual([...new Set((await itemsIn(folder)).map(({ code }) => code))].sort(), [
    "H03",
    "H10",
  ]);
  await decide(folder, "all: recommended", ...DENTAL_DAY);
  await workThrough(folder);
  assert.equal((await finished(folder, ...FROM, ...DENTAL_DAY)).ready, true);
  assert.equal((await scan(folder, "--out", "out", ...DENTAL_DAY)).code, 0);
  assert.match(
    (await handover(folder, "status", REGISTER, ...DENTAL_DAY)).stdout,
    /^Maple Dental: READY/,
  );
  assert.doesNotMatch(
    JSON.stringify(await folder.snapshot("out")),
    /we bill|Birch Law|73\.5\b|17\.8\b|agency plan/,
  );
});

Deno.test("the steps of a result that are recorded already are counted in one line", async () => {
  await using folder = await planned(
    [theirs("Shop"), theirs("Mail"), theirs("Maps")],
    "1-3: transfer",
  );
  await workThrough(folder);
  await finished(folder, "1-2", ...FROM);
  const run = await done(folder, ...FROM);
  assert.deepEqual(run.stdout.match(/^.*already.*/gm), [
    "skipped: 2 steps already recorded as done",
  ]);
  assert.match(run.stdout, /^done: item 3, /m);
  const { passed_over } = await finished(folder, ...FROM);
  assert.equal(passed_over.filter(({ step }) => step.startsWith("item")).length, 3);
});
