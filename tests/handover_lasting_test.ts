/** Decisions that last, a parting that asks again, and the plan's counts and deadlines. */
import assert from "node:assert/strict";
import { copyOf } from "./support/folder.ts";
import {
  account,
  answersIn,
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

const addJob = (folder, name, needs) =>
  folder.edit(REGISTER, ({ systems }) => systems.push(job(name, { needs })));

Deno.test("a new job leaves approved work alone, and reopens an acceptance by name", async () => {
  await using folder = await decided(
    [theirs("Shop"), theirs("Mail"), job("Texts", { needs: ["Mail"] })],
    "1: transfer 2: accept",
  );
  await addJob(folder, "Alerts", ["Shop", "Texts"]);
  assert.deepEqual((await sheet(folder)).asked, [3]);
  assert.deepEqual(await answersIn(folder), { 1: "transfer", 3: "hold" });
  await sheet(folder);
  await plan(folder);
  assert.match(await folder.read("out/handover-plan.md"), /Mail.*has grown: Alerts would now stop/);
  await addJob(folder, "Digest", ["Mail"]);
  assert.deepEqual((await sheet(folder)).asked, [4]);
  assert.match(await folder.read("out/handover-plan.md"), /grown: Alerts and Digest would now/);
});

const signIn = (email, second_factor) => ({ sign_in: { email, second_factor } });
const BOTH = account("It", signIn("provider", "provider"));

/** A system, the answer to its one gap, an edit, and whether the item outlives that edit. */
const HALVES = {
  "the mailbox has moved": [BOTH, "transfer", signIn("client", "provider"), true],
  "the second factor has moved": [BOTH, "transfer", signIn("provider", "client"), true],
  "the export has a method": [
    account("It", { export: {} }),
    "test",
    { export: { how: "Save" } },
    true,
  ],
  "the runbook has a path": [job("It", { runbook: "" }), "write", { runbook: "soon.md" }, true],
  "a stranger has the rest": [BOTH, "transfer", signIn("client", "Uncle Bo"), false],
  "the gap has grown": [account("It", signIn("provider", "client")), "transfer", BOTH, false],
  "nothing was approved": [BOTH, "hold", signIn("client", "provider"), false],
};

Deno.test("approved work keeps its number and its answer while it is half done", async (t) => {
  for (const [what, [system, answer, edit, lasts]] of Object.entries(HALVES)) {
    await t.step(what, async () => {
      await using folder = await decided([system], `1: ${answer}`);
      await editSystem(folder, "It", edit);
      await sheet(folder);
      assert.deepEqual(await answersIn(folder), lasts ? { 1: answer } : { 2: "hold" });
      assert.match((await plan(folder)).lastLine, /^plan NOT READY/);
    });
  }
});

Deno.test("a parting asks once more about each acceptance that leaves a system at risk", async () => {
  await using folder = await decided([theirs("Shop", { export: {} })], "1-2: accept");
  assert.deepEqual((await sheet(folder, "--exit", "2027-02-11")).asked, [1]);
  assert.deepEqual((await sheet(folder)).asked, [1]);
  assert.equal((await scan(folder, "--out", "out")).code, 1);
  await plan(folder);
  assert.match(
    await folder.read("out/handover-plan.md"),
    /again because the work with Quill Works/,
  );
  await decide(folder, "1: accept");
  assert.deepEqual((await sheet(folder, "--exit", "2027-03-01")).asked, []);
  assert.deepEqual((await sheet(folder, "--exit", "none")).asked, []);
  assert.deepEqual((await sheet(folder, "--exit", "2027-09-01")).asked, [1]);
});

Deno.test("nobody is left waiting on the other items of a cancelled system", async () => {
  await using folder = await decided([theirs("Shop", { billing: { monthly: 5 } })], "2: cancel");
  assert.equal((await plan(folder)).lastLine, "plan NOT READY: 1 step(s), 0 accepted, 0 held");
  const [client] = (await handover(folder, "status", ".", "--json")).json().clients;
  assert.deepEqual(client.waiting_for, [{ who: "Quill Works", to: "do 1 step" }]);
});

Deno.test("the command and the page say how the approved steps relate to the numbers", async () => {
  await using folder = await decided(
    [theirs("Shop", { admin_access: [] }), job("Texts", { runbook: "", off_switch: "" })],
    "1: transfer 2: grant 3-4: write",
  );
  const run = await plan(folder);
  const text = await folder.read("out/handover-plan.md");
  assert.match(run.lastLine, /: 4 step\(s\)/);
  for (const said of [run.stdout, text]) {
    assert.match(said, /numbered 1 to 7: 4 approved, and 3 that the plan adds/);
  }
  assert.deepEqual([text.match(/Step \d+\./g).length, text.match(/\(added\)/g).length], [7, 3]);
  await decide(folder, "3-4: retire");
  assert.match((await plan(folder)).stdout, /1 to 7. The 4 approved ones take up 3 of those/);
});

Deno.test("an urgent transfer goes first and waits only for its own preparation", async () => {
  await using folder = await decided([
    job("Texts", { runbook: "", needs: ["Domain"] }),
    theirs("Shop", { renews: "2027-09-01" }),
    theirs("Domain", { admin_access: [], renews: "2026-11-10" }),
  ], "1: write 2-3: transfer 4: grant");
  await plan(folder);
  const steps = (await stepsIn(folder)).slice(0, 5);
  assert.deepEqual(steps.slice(0, 2).map(({ id, requires }) => [id, requires]), [
    ["item-4-grant", undefined],
    ["item-3-transfer", ["item-4-grant"]],
  ]);
  assert.deepEqual(steps.map(({ id, body }) => `${id} ${/before (.*) renews/.exec(body)[1]}`), [
    "item-4-grant 10 Nov 2026, when Domain",
    "item-3-transfer 10 Nov 2026, when Domain",
    "item-1-write 1 Sep 2027, when Shop",
    "checkpoint-writing-2 1 Sep 2027, when Shop",
    "item-2-transfer 1 Sep 2027, when Shop",
  ]);
  const impact = await handover(folder, "impact", REGISTER);
  assert.match(impact.stdout, /^Texts, by 2026-11-10[^]*^2026-11-10 is the day on which Domain/m);
});

Deno.test("in a parting, a renewal that comes before its phase is due is still named", async () => {
  await using folder = await clientWith([theirs("Domain", { renews: "2027-03-01" })]);
  await sheet(folder, "--exit", "2027-11-01");
  await decide(folder, "1: transfer");
  await plan(folder);
  assert.match((await stepsIn(folder))[0].body, /before 1 Mar 2027, when Domain renews/);
});

Deno.test("a folder that was decided under other rules keeps every number and decision", async () => {
  await using folder = await copyOf("tests/frozen/handover-1-lenient");
  const [answers, items] = [await answersIn(folder), await itemsIn(folder)];
  const run = await plan(folder);
  assert.equal(run.lastLine, "plan NOT READY: 5 step(s), 2 accepted, 0 held");
  assert.match(run.stdout, /^H04 Texts.*no off switch.*not on the sheet/);
  assert.deepEqual([await answersIn(folder), await itemsIn(folder)], [answers, items]);
  assert.equal((await handover(folder, "parse", "out/pending.json", "5: accept")).code, 1);

  // Item 4 asked the owner to pay for a free plan, and item 8 is the off switch.
  const { asked, closed } = await sheet(folder);
  assert.deepEqual([asked, closed], [[8], [4]]);
  delete answers[4];
  assert.deepEqual(await answersIn(folder), { ...answers, 8: "hold" });
});
