/** H11, the gap of a check that failed. Only the owner's later word closes it. */
import assert from "node:assert/strict";
import { done } from "./support/done.ts";
import {
  account,
  checks,
  clientWith,
  decide,
  editSystem,
  handover,
  job,
  plan,
  REGISTER,
  replyAtTerminal,
  scan,
  scanned,
  sheet,
  stepsIn,
} from "./support/handover.ts";

/** Card 1, for Twilio, has failed, under a plan that was READY. */
async function withFailure() {
  const folder = await clientWith([account("Twilio"), job("Texts")]);
  await sheet(folder);
  await plan(folder);
  await checks(folder);
  await decide(folder, "1: failed - the code goes to Sam's phone");
  return folder;
}

const codesIn = async (folder) => (await scanned(folder)).gaps.map(({ code }) => code);

/** Whether scan, plan and status say READY. */
async function readiness(folder) {
  await sheet(folder);
  return [
    (await scanned(folder)).ready,
    (await plan(folder, "--json")).json().ready,
    (await handover(folder, "status", REGISTER, "--json")).json().clients[0].ready,
  ];
}

Deno.test("a failed check is H11 everywhere, until the owner confirms", async () => {
  await using folder = await withFailure();
  const words = /the code goes to Sam.{1,5}s phone/;
  assert.match(await folder.read("out/handover-plan.md"), /NOT READY: 1 failed check/);
  const [step] = await stepsIn(folder);
  assert.equal(step.title, "Twilio: put right what did not work");
  assert.match(step.body, words);
  const run = await scan(folder, "--out", "out");
  assert.equal(run.code, 1);
  assert.match(
    run.stdout,
    /^H11 Twilio \(account\): it did not work when Ana Ruiz tried it.*phone/m,
  );
  assert.match(run.lastLine, /NOT READY: 1 gap/);

  await folder.replace("out/handover-plan.md", "- [ ]", "- [x]");
  assert.deepEqual(await readiness(folder), [false, false, false]);
  assert.deepEqual(await checks(folder), { Twilio: 1, Texts: 2 });
  await handover(folder, "binder", REGISTER, "out");
  for (const name of ["decisions.txt", "checks.txt", "receipt.txt", "binder.html"]) {
    assert.match(await folder.read(`out/${name}`), words, name);
  }
  assert.match((await handover(folder, "history", "out")).stdout, words);

  await decide(folder, "1: confirmed");
  assert.deepEqual(await readiness(folder), [true, true, true]);
  await decide(folder, "1: failed");
  assert.deepEqual((await scanned(folder)).confirmed, { systems: 0, of: 2 });
});

const EDITS = {
  "a new export method": ({ systems }) => systems[0].export.how = "Reports, then CSV",
  "a new name": ({ systems }) => systems[0].name = "Twilio SMS",
  "its removal": ({ systems }) => systems.shift(),
  "an end that the owner did not ask for": ({ systems }) => systems[0].ended = "2026-11-01",
  "a new client owner": (register) => register.client_owner = "Bo Lee",
};

Deno.test("H11 outlives every edit, and there is always a way to close it", async (t) => {
  for (const [name, edit] of Object.entries(EDITS)) {
    await t.step(name, async () => {
      await using folder = await withFailure();
      await folder.edit(REGISTER, edit);
      assert.deepEqual(await codesIn(folder), ["H11"]);
      assert.deepEqual(await readiness(folder), [false, false, false]);
      const { Twilio } = await checks(folder);
      if (Twilio !== 1) {
        assert.match((await replyAtTerminal(folder, ["1: confirmed"], [])).stdout, /R01/);
      }
      await decide(folder, `${Twilio}: confirmed`);
      assert.deepEqual(await readiness(folder), [true, true, true]);
    });
  }
});

Deno.test("a failed card whose facts have changed can be ended, and cannot be confirmed", async () => {
  await using folder = await withFailure();
  await editSystem(folder, "Twilio", { export: {} });
  assert.deepEqual(await checks(folder), { Texts: 2 });
  for (const reply of ["1: confirmed", "Twilio: confirmed"]) {
    assert.match((await replyAtTerminal(folder, [reply], [])).stdout, /R01 item 1 has closed/);
  }
  await decide(folder, "1: cancel");
  assert.deepEqual(await codesIn(folder), ["H03"]);
});

Deno.test("cancelling a system that has left the register closes its H11", async () => {
  await using folder = await withFailure();
  await folder.edit(REGISTER, ({ systems }) => systems.shift());
  const { Twilio } = await checks(folder);
  assert.match(
    await folder.read("out/checks.txt"),
    /no longer listed[^]*Stop using it \(write "cancel"/,
  );
  await decide(folder, `${Twilio}: cancel`);
  assert.deepEqual(await readiness(folder), [true, true, true]);
  assert.deepEqual(await checks(folder), { Texts: 2 });
});

Deno.test("cancel closes H11, and READY waits until the system has ended", async () => {
  await using folder = await withFailure();
  await decide(folder, "1: cancel");
  const { gaps, to_end } = await scanned(folder);
  assert.deepEqual([gaps, to_end], [[], ["Twilio"]]);
  assert.deepEqual(await readiness(folder), [false, false, false]);
  assert.ok((await stepsIn(folder)).some(({ id }) => id === "item-1-cancel"));
  assert.deepEqual(await checks(folder), { Texts: 2 });

  await decide(folder, "1: hold");
  assert.deepEqual(await codesIn(folder), ["H11"]);
  await decide(folder, "1: cancel");
  await folder.edit(REGISTER, (register) => register.client_owner = "Bo Lee");
  assert.deepEqual(await codesIn(folder), ["H11"]);
  await editSystem(folder, "Twilio", { billing: { payer: "provider", monthly_usd: 9 } });
  await decide(folder, `${(await sheet(folder)).asked[0]}: cancel`);
  assert.deepEqual(await codesIn(folder), ["H05"]);
});

Deno.test("an ending on the sheet closes H11 too, unless it is older or is withdrawn", async () => {
  await using folder = await withFailure();
  await editSystem(folder, "Twilio", { billing: { payer: "provider", monthly_usd: 9 } });
  assert.deepEqual((await sheet(folder)).asked, [3]);
  await folder.write("mail.txt", "From: ana@linden.example\nDate: 4 Jan 2020 10:00\n\n3: cancel");
  assert.equal(
    (await replyAtTerminal(folder, ["--email", "mail.txt"], ["Sam Reed", "yes"])).code,
    0,
  );
  assert.deepEqual(await codesIn(folder), ["H05", "H11"]);
  await decide(folder, "3: cancel");
  assert.deepEqual(await codesIn(folder), ["H05"]);
  assert.equal((await stepsIn(folder)).filter(({ id }) => id.endsWith("cancel")).length, 1);
  await decide(folder, "3: transfer");
  assert.deepEqual(await codesIn(folder), ["H05", "H11"]);

  // To mend the other gap is not to end the system.
  await decide(folder, "3: cancel");
  await editSystem(folder, "Twilio", { billing: undefined });
  assert.deepEqual(await readiness(folder), [false, false, false]);
});

Deno.test("done ends a failed system that the owner has cancelled, and can take that back", async () => {
  await using folder = await withFailure();
  assert.equal((await done(folder, "1")).code, 1);
  assert.equal((await done(folder, "mend-1")).code, 0);
  assert.deepEqual(await codesIn(folder), ["H11"]);
  await decide(folder, "1: failed - still no code");
  assert.equal((await stepsIn(folder))[0].id, "mend-1");
  await decide(folder, "1: cancel");
  assert.equal((await done(folder, "1")).code, 0);
  assert.deepEqual(await readiness(folder), [true, true, true]);
  assert.deepEqual((await scanned(folder)).confirmed, { systems: 0, of: 1 });
  assert.equal((await done(folder, "--undo", "1")).code, 0);
  assert.deepEqual(await readiness(folder), [false, false, false]);
});

Deno.test("a retire that came before the failure does not close it, even once it is done", async () => {
  await using folder = await clientWith([job("Texts"), account("Shop")]);
  await checks(folder);
  await folder.remove("runbooks/job.md");
  await sheet(folder);
  await decide(folder, "3: retire");
  await decide(folder, "1: failed");
  assert.equal((await done(folder, "3")).code, 0);
  assert.deepEqual(await codesIn(folder), ["H11"]);
  await decide(folder, `${(await checks(folder)).Texts}: retire`);
  assert.deepEqual(await readiness(folder), [true, true, true]);
});

Deno.test("done ends the confirmation of what it changes, and undo does not bring it back", async () => {
  await using folder = await clientWith([
    account("Shop", { admin_access: ["client", "provider"] }),
  ]);
  await checks(folder);
  await decide(folder, "1: confirmed");
  await sheet(folder, "--exit", "2027-03-01");
  await decide(folder, "2: revoke");
  assert.deepEqual((await done(folder, "2", "--json")).json().confirmed, { systems: 0, of: 1 });
  assert.deepEqual((await done(folder, "--undo", "2", "--json")).json().confirmed, {
    systems: 0,
    of: 1,
  });
});
