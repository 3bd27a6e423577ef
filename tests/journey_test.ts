/** One engagement from the pack alone, with only the commands in AGENTS.md and their JSON. */
import assert from "node:assert/strict";
import { dayFromNow } from "./support/folder.ts";
import { newDesk, Session } from "./support/handback.ts";
import { builtKit, WITH_DENO } from "./support/pack.ts";
import { commandsIn } from "./support/shown.ts";

const OWNER = "Maren Holt";
const RELAYED = ["no", "Sam Reed", "yes"];
const FILLED_IN = {
  CLIENT: "Fernhill Bakery",
  PROVIDER: "Tidewater Digital",
  OWNER,
  ADDRESS: "maren@fernhill.example",
};

const SYSTEMS =
  `System;Type;Whose account;Admins;Export how;Last export;Depends on;Off switch;Contact
Web shop;SaaS;Tidewater;Tidewater;Orders > Export;${dayFromNow(-3)};;;
Maps listing;SaaS;?;Fernhill;n/a: it is public;;;;
Order texts;Zap;;;;;Web shop;Turn the Zap off;Ola
`;

const mail = (body) =>
  `Hi Sam,\n\n${body}\n\nThanks,\nMaren\n\nOn Monday, Sam <sam@tidewater.example> wrote:\n> 1: ___\n`;

Deno.test("one engagement, end to end", async (t) => {
  await using download = await builtKit();
  await using desk = await newDesk();
  const unpacked = await desk.run("extract_from_pack.ts", download.path("pack.md"), "kit");
  assert.equal(unpacked.code, 0);

  const shown = commandsIn("AGENTS.md").map(({ command }) => command);
  const unused = new Set(shown);
  const options = { env: desk.env(WITH_DENO) };
  /** Runs the one command of AGENTS.md that holds `words`. One marked for a person needs `keys`. */
  async function run(words, { more = "", keys, id } = {}) {
    const [command, ...others] = shown.filter((line) => line.includes(words));
    assert.deepEqual([others, command.endsWith("# a person")], [[], keys !== undefined], words);
    unused.delete(command);
    const line = command.replace(/ +#.*/, "").replace(/\w+\.ts/, "kit/$&").replace(
      " ID ",
      ` ${id} `,
    )
      .replace(/CLIENT|PROVIDER|OWNER|ADDRESS/g, (name) => FILLED_IN[name]);
    const sh = ["sh", "-c", `${line} ${more}`];
    if (!keys) return (await desk.exec(sh, options)).json();
    assert.equal((await desk.exec(sh, options)).code, 3, "an agent is turned away");
    const typed = await desk.execAtTerminal(sh, keys, options);
    assert.equal(typed.code, 0, typed.stdout);
  }
  const ownerAnswers = async (body, more) => {
    await desk.write("mail.txt", mail(body));
    assert.equal((await run("handover.ts parse")).ok, true);
    await run("handover.ts reply", { keys: RELAYED, more });
  };
  const editSystem = (name, changes) =>
    desk.edit(
      "handover.json",
      ({ systems }) => Object.assign(systems.find((of) => of.name === name), changes),
    );

  await t.step("a spreadsheet becomes a register", async () => {
    await desk.write("systems.csv", SYSTEMS);
    assert.equal((await run("import_register.ts")).systems, 3);

    const { ready, gaps } = await run("scan handover.json --json");
    assert.deepEqual([ready, gaps.map(({ code }) => code)], [false, ["H01", "H02", "H01", "H04"]]);
    assert.deepEqual((await run("impact")).at_risk.map(({ system }) => system), [
      "Web shop",
      "Maps listing",
      "Order texts",
    ]);
  });

  await t.step("a pilot is signed by email, and scored", async () => {
    const terms = await desk.readJson("kit/example/pilot/pilot.json");
    const names = { client: FILLED_IN.CLIENT, provider: FILLED_IN.PROVIDER, client_owner: OWNER };
    await desk.write("pilot.json", {
      ...terms,
      ...names,
      client_owner_email: "maren@fernhill.example",
      start: dayFromNow(1),
      end: dayFromNow(28),
    });
    assert.equal((await run("pilot.ts check")).ok, true);
    await desk.write(
      "agreement.txt",
      mail(`I agree to code ${(await run("pilot.ts sheet")).code}.`),
    );
    await run("pilot.ts approve", { keys: RELAYED });
    await desk.write("results.json", {
      ...await desk.readJson("kit/example/pilot/results.json"),
      measured_on: dayFromNow(28),
    });
    const { verdict, case_study } = await run("pilot.ts score", {
      more: `--today ${dayFromNow(29)}`,
    });
    assert.deepEqual([verdict, case_study], ["PASS", false]);
    assert.equal((await run("pilot.ts history")).ok, true);
  });

  await t.step("the first quarter", async () => {
    assert.deepEqual((await run("handover.ts sheet")).asked, [1, 2, 3, 4]);
    await ownerAnswers("2: grant\n3: accept\n4: write");
    const { ready, steps, accepted, held } = await run("handover.ts plan");
    assert.deepEqual([ready, steps, accepted, held], [false, 2, 1, 1]);
  });

  const later = `--today ${dayFromNow(91)}`;
  await t.step("the second quarter asks only what is new or held", async () => {
    await desk.write("texts.md", "# Order texts\n\nTo stop it, turn the Zap off.\n");
    await editSystem("Order texts", { runbook: "texts.md" });
    await editSystem("Web shop", { admin_access: ["client", "provider"] });
    const { asked, closed } = await run("handover.ts sheet", { more: later });
    assert.deepEqual([asked, closed], [[1, 5], [2, 4]]);
    await ownerAnswers("1: transfer and 5: test", later);
    const [client] = (await run("handover.ts status", { more: later })).clients;
    assert.deepEqual(client.waiting_for, [{ who: "Tidewater Digital", to: "do 2 steps" }]);
  });

  await t.step("the parting is worked in handback", async () => {
    assert.deepEqual(
      (await run("handover.ts sheet", { more: `${later} --exit ${dayFromNow(120)}` })).asked,
      [6, 3],
    );
    await ownerAnswers("6: revoke 3: accept", later);
    assert.equal((await run("handover.ts plan", { more: later })).steps, 3);
    assert.equal((await run("handback.ts check")).ok, true);
    const { sessionId: id, url } = await run("handback.ts start");
    const page = new Session(desk, id, url);
    for (const step of (await page.snapshot()).session.task.steps) {
      assert.equal(
        (await page.post(step.id, { status: "done", inputs: { done: true } })).status,
        200,
      );
    }
    await page.finish("completed");
    const result = await run("handback.ts wait", { id });
    assert.deepEqual([result.outcome, result.wrote], ["completed", ["result.json"]]);
    assert.equal(
      (await run("--out out", { more: later })).ready,
      false,
      "a checklist closes no gap",
    );
  });

  await t.step("done records the checklist, and the client is ready", async () => {
    assert.deepEqual((await run("handover.ts done", { more: later })).new, []);
    assert.equal((await run("handover.ts plan", { more: later })).ready, true);
    assert.equal((await run("--out out", { more: later })).ready, true);
    const { asked } = await run("handover.ts checks", { more: later });
    assert.ok(asked.some(({ system }) => system === "Web shop"));
    assert.equal((await run("binder", { more: later })).systems, 3);
  });

  await t.step("a successor rehearses the take-over, and accepts", async () => {
    await desk.write("project/binder.html", await desk.read("out/binder.html"));
    await desk.write("project/rehearsal.json", {
      title: "Order texts",
      steps: [{
        id: "binder",
        label: "The binder says how to stop the job",
        files: { contains: { "binder.html": ["turn the Zap off"] } },
      }],
      human: [{ id: "stop", label: "Stop and restart the job" }],
    });
    assert.equal((await run("rehearse.ts check")).ok, true);
    assert.equal((await run("rehearse.ts run")).verdict, "pass");
    assert.equal((await run("rehearse.ts status")).acceptance.state, "missing");
    await run("rehearse.ts accept", { keys: ["Maintainer", "yes", "yes"] });
    assert.equal((await run("rehearse.ts status")).ok, true);
  });

  assert.deepEqual([...unused], [], "every command in AGENTS.md was needed");
});
