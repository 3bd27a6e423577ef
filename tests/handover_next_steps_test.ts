/** After work is recorded, the last lines say what is left, and lead to a step that can be taken. */
import assert from "node:assert/strict";
import { assertRefused, done, finished, PLAN, workThrough } from "./support/done.ts";
import {
  account,
  checks,
  clientWith,
  decide,
  decided,
  editSystem,
  job,
  plan,
  REGISTER,
  sheet,
  stepsIn,
  theirs,
  TODAY,
} from "./support/handover.ts";
import { ROOT } from "./support/folder.ts";

const FROM = ["--from", "result.json"];
const CHECKLIST = /handback\.ts['"]? run /;

const nextOfPlan = async (folder) => (await plan(folder, "--json")).json().next;

Deno.test("a repair leads to new checks, and those to the owner's reply", async () => {
  await using folder = await decided([account("Mail"), account("Maps"), theirs("Shop")], "1: hold");
  const { Mail, Maps } = await checks(folder);
  await decide(folder, `${Mail}: failed ${Maps}: failed`);
  assert.match((await finished(folder, `mend-${Mail}`)).next.command, CHECKLIST);
  assert.match((await finished(folder, `mend-${Maps}`)).next.command, / checks /);
  await checks(folder);
  assert.match((await nextOfPlan(folder)).text, /^send .*checks\.html/);
  await decide(folder, `${Mail}: failed - still no code`);
  assert.match((await nextOfPlan(folder)).command, CHECKLIST);
});

Deno.test("a repaired system with another gap leads to that gap, since it gets no card", async () => {
  await using folder = await clientWith([account("Mail")]);
  await sheet(folder);
  await checks(folder);
  await decide(folder, "1: failed");
  await editSystem(folder, "Mail", { account_owner: "provider" });
  assert.match((await finished(folder, "mend-1")).next.text, /^send .*decisions\.html/);
});

/** Every step is finished in result.json, but the words for item 2 are refused. */
async function withRefusedResult() {
  const systems = [theirs("Shop"), job("Texts", { off_switch: "" })];
  const folder = await decided(systems, "all: recommended");
  await plan(folder);
  await workThrough(folder);
  await folder.replace("result.json", "Workflows > its name > switch off", "TBD");
  await assertRefused(folder, FROM, /^D02 item 2/m);
  return folder;
}

const correctWords = (folder) => finished(folder, "2", "--with", "Rules > turn off");

Deno.test("corrected words lead back to the result in which finished steps wait", async () => {
  await using folder = await withRefusedResult();
  const { next } = await correctWords(folder);
  assert.equal(next.text, "record the 2 finished steps still waiting in result.json");
  assert.match(next.command, / done handover\.json out --from result\.json /);
  assert.deepEqual(await nextOfPlan(folder), next);
  const rest = await finished(folder, ...FROM);
  assert.equal(rest.ready, true);
  assert.match(rest.next.command, / binder /);
});

Deno.test("a result that would not help is not offered again", async (t) => {
  const changes = {
    "a step of it was taken back": async (folder) => {
      await finished(folder, ...FROM);
      await finished(folder, "--undo", "1");
    },
    "an answer has changed since": async (folder) => {
      await decide(folder, "1: hold");
      await decide(folder, "1: transfer");
    },
    "it is not a result": (folder) => folder.write("result.json", "{"),
  };
  for (const [name, change] of Object.entries(changes)) {
    await t.step(name, async () => {
      await using folder = await withRefusedResult();
      await correctWords(folder);
      await change(folder);
      assert.match((await nextOfPlan(folder)).command, CHECKLIST);
    });
  }
});

Deno.test("in a parting, the lines above each verdict say why scan and plan differ", async () => {
  const billing = { payer: "provider", monthly: 9, transfer: "Move it to the client's card" };
  await using folder = await clientWith([account("Shop", { billing })]);
  await sheet(folder, "--exit", "2027-03-01");
  const lastLines = async (...args) => {
    const command = [Deno.execPath(), "run", "-RWE", `${ROOT}/handover.ts`, ...args];
    const { stdout } = await folder.execAtTerminal([...command, "--today", TODAY], []);
    return stdout.trimEnd().split(/\r?\n/).slice(-3).join("\n");
  };
  assert.match(
    await lastLines("scan", REGISTER, "--out", "out"),
    /parting has steps left.* only that no gap is open.*\nnext: .*\n.*handover READY/,
  );
  assert.match(
    await lastLines("plan", REGISTER, "out"),
    /NOT READY until the parting's own steps are done.*\n.*plan NOT READY: 0 step/,
  );
  assert.match(
    (await done(folder, "rotate-keys", "confirm-deletion")).stdout,
    /^The parting has steps left: payment-shop\. They keep the plan from READY/m,
  );
});

Deno.test("no step asks for a runbook before the step that writes it", async () => {
  const systems = [job("Texts", { runbook: "", off_switch: "", client_contact: "" })];
  await using folder = await decided(systems, "all: recommended");
  await plan(folder);
  const steps = await stepsIn(folder);
  const earlier = steps.slice(0, steps.findIndex(({ title }) => /write its runbook/.test(title)));
  assert.ok(earlier.some(({ title }) => /in charge/.test(title)));
  assert.doesNotMatch(JSON.stringify(earlier), /runbook/);
  assert.match(await folder.read(PLAN), /Done when.*That person .* agreed to look after it/);
});
