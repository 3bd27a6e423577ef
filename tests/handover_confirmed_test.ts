/** From a spreadsheet to "all confirmed", and the proof that only the owner can get there. */
import assert from "node:assert/strict";
import { done } from "./support/done.ts";
import { newDesk } from "./support/handback.ts";
import {
  account,
  bill,
  checks,
  clientWith,
  decide,
  handover,
  itemsIn,
  job,
  plan,
  REGISTER,
  replyAtTerminal,
  RUNBOOK,
  scan,
  scanned,
  sheet,
} from "./support/handover.ts";
import { seeded } from "./support/random.ts";
import { DENTAL_DAY } from "./support/sheet.ts";

Deno.test("a longer life for export tests is said wherever READY is", async () => {
  await using folder = await clientWith([account("Shop")]);
  await sheet(folder);
  const shown = async () => (await scan(folder, "--out", "out")).stdout;
  assert.doesNotMatch(await shown(), /is usual/);
  await folder.edit(REGISTER, (register) => register.max_export_age_days = 9999);
  await sheet(folder);
  await plan(folder);
  for (const text of [await shown(), await folder.read("out/handover-plan.html")]) {
    assert.match(text, /count for 9999 days, where 90 is usual/);
  }
});

/** What a person types into a step of the checklist, by the words of its label. */
const TYPED = [
  [/runbook/, "runbooks/job.md"],
  [/switch it off/, "Workflows > the job > switch off"],
  [/export/, "Settings > Export > Download"],
  [/in charge/, "Joy Tan"],
  [/pays a month/, "usage"],
];

Deno.test("a dental practice goes from its spreadsheet to all confirmed, with no JSON edited", async () => {
  await using desk = await newDesk();
  await desk.copyIn("tests/cases/dental/systems.csv", "systems.csv");
  const imported = await desk.run(
    "import_register.ts",
    REGISTER,
    "systems.csv",
    ...["--client", "Maple Dental", "--provider", "Northlight", "--owner", "Priya Raman"],
    ...["--owner-email", "priya@mapledental.example", ...DENTAL_DAY],
  );
  assert.equal(imported.code, 0, imported.stdout + imported.stderr);
  await desk.write("runbooks/job.md", RUNBOOK);

  async function ownerWrites(answers) {
    await desk.write("mail.txt", `Hi Sam,\n\n${answers}\n\nThanks,\nPriya\n`);
    const args = ["--email", "mail.txt", ...DENTAL_DAY];
    const run = await replyAtTerminal(desk, args, ["no", "Sam Reed", "yes"]);
    assert.equal(run.code, 0, run.stdout);
  }

  async function workThroughChecklist() {
    const session = await desk.start("out/handover-task.json");
    for (const { id, inputs = [] } of (await session.snapshot()).session.task.steps) {
      const typed = inputs.map(({ id, label }) => [id, TYPED.find(([it]) => it.test(label))[1]]);
      const update = { status: "done", inputs: { done: true, ...Object.fromEntries(typed) } };
      assert.equal((await session.post(id, update)).status, 200);
    }
    await session.finish("completed");
    await desk.write("result.json", (await desk.handback("wait", session.id)).stdout);
    const run = await done(desk, "--from", "result.json", "--json", ...DENTAL_DAY);
    assert.equal(run.code, 0, run.stdout + run.stderr);
    return run.json();
  }

  await sheet(desk, ...DENTAL_DAY);
  await ownerWrites("all: recommended");
  await plan(desk, ...DENTAL_DAY);
  // An account that has replaced a shared one has had no export yet, so there is a second round.
  const { ready, new: exports } = await workThroughChecklist();
  assert.equal(ready, false);
  await ownerWrites(`${exports.join(", ")}: test`);
  const finished = await workThroughChecklist();
  assert.deepEqual([finished.ready, finished.confirmed], [true, { systems: 0, of: 18 }]);
  const allConfirmed = () => scan(desk, "--out", "out", "--confirmed", ...DENTAL_DAY);
  assert.equal((await allConfirmed()).code, 1);

  const { Twilio, ...others } = await checks(desk, ...DENTAL_DAY);
  const lines = Object.values(others).map((n) => `${n}: confirmed`);
  await ownerWrites([...lines, `${Twilio}: failed - the code goes to Sam's phone`].join("\n"));
  assert.equal((await workThroughChecklist()).ready, false);
  assert.match((await allConfirmed()).stdout, /^H11 Twilio.*Sam's phone.*\n.*confirmed 17 of 18/);

  assert.deepEqual(await checks(desk, ...DENTAL_DAY), { Twilio });
  await ownerWrites(`${Twilio}: confirmed`);
  const last = await allConfirmed();
  assert.equal(last.code, 0);
  assert.match(last.stdout, /^Priya Raman has confirmed 18 of 18 systems\..*\nhandover READY/);
});

const SYSTEMS = [
  account("Shop"),
  account("Mail"),
  job("Texts"),
  job("Backup"),
  bill("Domain"),
  job("Digest"),
];

/** Each of these changes one system, or the register as a whole. */
const EDITS = [
  (system) => system.name += " 2",
  (system, { systems }) => systems.length > 1 && systems.splice(systems.indexOf(system), 1),
  (system, { systems }) =>
    systems.push({ ...system, name: `${system.name} copy ${systems.length}` }),
  (system) => system.ended = "2026-11-01",
  (system) => Object.assign(system, { confirmed: true, x_confirmed: "2026-11-01" }),
  (system) => system.account_owner = "provider",
  (system) => system.admin_access = ["client", "Bo Lee"],
  (system) => system.export = { not_applicable: "only a key" },
  (system) => system.off_switch = "Flows, then Pause",
  (system) => system.off_switch_tested = "2026-11-02",
  (system) => system.kind = system.kind === "account" ? "data" : "schedule",
  (system) => system.shared = system.kind === "account",
  (_, register) => register.client_owner = "Bo Lee",
  (_, register) => register.provider = "Fern Digital",
  (_, register) => register.review_after_days = 3000,
];

/** Cards that the owner has confirmed, failed or left, beside approved work on the same systems. */
async function answeredClient(random) {
  const folder = await clientWith(SYSTEMS);
  const cards = Object.entries(await checks(folder));
  // These gaps change no card's facts, so the cards stay open.
  await folder.edit(REGISTER, ({ systems }) => {
    for (const system of systems) {
      if (system.export) system.export.tested = "2025-01-01";
    }
  });
  await folder.remove("runbooks/job.md");
  await folder.write("runbooks/new.md", RUNBOOK);
  await sheet(folder);
  const work = (await itemsIn(folder)).map((
    { n, options },
  ) => [n, random.pick(options.slice(0, 2))]);
  await decide(folder, work.map(([n, word]) => `${n}: ${word}`).join(" "));
  const shuffled = random.shuffled(cards);
  const failed = shuffled.slice(0, 3);
  const confirmed = shuffled.slice(3, 5);
  const say = (some, word) => `${some.map(([, n]) => n).join(", ")}: ${word}`;
  await decide(folder, `${say(failed, "failed")} ${say(confirmed, "confirmed")}`);
  await plan(folder);
  const names = (some) => some.map(([name]) => name).sort();
  return { folder, failed: names(failed), confirmed: names(confirmed) };
}

Deno.test("no edit of the register, and no done, yields a confirmation or clears an H11", async (t) => {
  const happened = { done: 0, ended: 0, lapsed: 0, kept: 0 };
  for (const seed of [1, 2, 3, 4]) {
    await t.step(`seed ${seed}`, async () => {
      const random = seeded(seed);
      const { failed, ...client } = await answeredClient(random);
      await using folder = client.folder;
      let { confirmed } = client;
      const versions = [await folder.read(REGISTER)];

      async function finishStep() {
        const { steps } = await folder.readJson("out/handover-task.json");
        const { id, inputs } = random.pick(steps);
        const run = await done(folder, id, ...inputs ? ["--with", "runbooks/new.md"] : []);
        if (run.code === 0) happened.done++;
        if (run.code === 0 && id.endsWith("retire")) happened.ended++;
        if (run.code === 0 && random.chance(0.2)) await done(folder, "--undo", id);
      }
      async function tickEverything() {
        const path = "out/handover-plan.md";
        await folder.write(path, (await folder.read(path)).replaceAll("- [ ]", "- [x]"));
        await sheet(folder);
      }
      const edit = () =>
        folder.edit(
          REGISTER,
          (register) => random.pick(EDITS)(random.pick(register.systems), register),
        );
      const putBack = () => folder.write(REGISTER, random.pick(versions));
      const write = () =>
        handover(folder, random.pick(["sheet", "checks", "binder"]), REGISTER, "out");
      const moves = [
        finishStep,
        finishStep,
        finishStep,
        edit,
        edit,
        edit,
        putBack,
        write,
        tickEverything,
      ];

      for (let turn = 0; turn < 20; turn++) {
        const move = random.pick(moves);
        await move();
        const found = await scanned(folder);
        const where = `turn ${turn}, ${move.name}`;
        assert.equal(found.ready, false, where);
        if (found.errors) {
          await folder.write(REGISTER, versions.at(-1));
          continue;
        }
        versions.push(await folder.read(REGISTER));
        const h11 = found.gaps.filter(({ code }) => code === "H11").map(({ system }) => system);
        assert.deepEqual(h11.sort(), failed, where);

        // What a record has once shown as unconfirmed may never be confirmed again.
        const recorded = ((await folder.readJson("out/pending.json")).checks ?? [])
          .filter(({ answer }) => answer === "confirmed").map(({ system }) => system);
        assert.ok(recorded.every((name) => confirmed.includes(name)), where);
        assert.ok(found.confirmed.systems <= recorded.length, where);
        happened.lapsed += confirmed.length - recorded.length;
        happened.kept += found.confirmed.systems;
        confirmed = recorded;
      }
    });
  }
  assert.ok(Object.values(happened).every((count) => count > 0), JSON.stringify(happened));
});
