/** The page of checks, its numbers, and how long a confirmation lasts. */
import assert from "node:assert/strict";
import { browserTest } from "./support/browser.ts";
import { dayFromNow, HOSTILE } from "./support/folder.ts";
import {
  account,
  bill,
  checks,
  clientWith,
  decide,
  decided,
  editSystem,
  handover,
  job,
  plan,
  pythonKitFolder,
  REGISTER,
  replyAtTerminal,
  scan,
  scanned,
  sheet,
  theirs,
} from "./support/handover.ts";
import { choose, sentBy } from "./support/sheet.ts";

const confirmedIn = async (folder, ...flags) => (await scanned(folder, ...flags)).confirmed;
const binder = (folder, ...flags) => handover(folder, "binder", REGISTER, "out", ...flags);

Deno.test("a register that never had a gap or a sheet can be checked and confirmed", async () => {
  await using folder = await clientWith([
    job("Texts", { needs: ["Shop"] }),
    bill("Domain"),
    account("Shop", { x_site: "shop.example", needs: ["Domain"] }),
  ]);
  const before = await scan(folder, "--out", "out", "--confirmed");
  assert.equal(before.code, 1);
  assert.match(
    before.stdout,
    /0 of 3 systems\. The rest is the word of Quill Works\.\nhandover READY/,
  );

  const run = await handover(folder, "checks", REGISTER, "out", "--json");
  assert.deepEqual(run.json().asked, [
    { n: 1, system: "Domain" },
    { n: 2, system: "Shop" },
    { n: 3, system: "Texts" },
  ]);
  assert.match(await folder.read("out/checks.html"), /href="https:\/\/shop\.example\/"/);
  assert.match(
    await folder.read("out/checks.txt"),
    /see yourself as owner[^]*Settings, then Export[^]*shop\.example[^]*Settings, then Off/,
  );

  await decide(folder, "1-2: confirmed");
  assert.match(await folder.read("out/receipt.txt"), /Item 2 for Shop: you tried[^]*waiting: 3/);
  assert.equal((await scan(folder, "--out", "out")).code, 0);
  const partly = await scan(folder, "--out", "out", "--confirmed");
  assert.equal(partly.code, 1);
  assert.match(partly.lastLine, /^handover READY: .*--confirmed is not met$/);
  assert.deepEqual(await checks(folder), { Texts: 3 });
  await decide(folder, "3: confirmed");
  assert.equal((await scan(folder, "--out", "out", "--confirmed")).code, 0);
  assert.deepEqual(await checks(folder), {});
  assert.equal((await handover(folder, "history", "out")).code, 0);
  assert.equal((await scan(folder, "--confirmed")).code, 2);
  assert.equal((await scan(folder, "--json")).json().confirmed, undefined);
});

Deno.test("wherever READY is shown, so is the count of confirmed systems", async () => {
  await using folder = await clientWith([account("Shop"), account("Mail")]);
  await sheet(folder);
  await plan(folder);
  await checks(folder);
  await decide(folder, "1: confirmed");
  const said = /Ana Ruiz has confirmed 1 of 2 systems\. The rest is the word of Quill Works/;
  for (const page of ["handover-plan.md", "handover-plan.html"]) {
    assert.match(await folder.read(`out/${page}`), said);
  }
  const status = (...flags) => handover(folder, "status", REGISTER, ...flags);
  for (
    const run of [
      await scan(folder, "--out", "out"),
      await plan(folder),
      await status("--html", "all.html"),
    ]
  ) {
    assert.equal(run.code, 0);
    assert.match(run.stdout, said);
    assert.doesNotMatch(run.stdout, /NOT READY/);
  }
  assert.match(await folder.read("all.html"), said);
  const [client] = (await status("--json")).json().clients;
  for (const json of [await scanned(folder), (await plan(folder, "--json")).json(), client]) {
    assert.deepEqual([json.ready, json.confirmed], [true, { systems: 1, of: 2 }]);
  }
  assert.deepEqual(client.waiting_for, [{ who: "Ana Ruiz", to: "try 1 system" }]);
});

Deno.test("an open gap holds a card back, and what was accepted is not tried", async () => {
  const nothing = { export: { not_applicable: "only a key" } };
  await using folder = await decided([
    theirs("Open"),
    theirs("Shop"),
    account("Till", { export: {} }),
    account("Models", { account_owner: "provider", shared: true, ...nothing }),
  ], "2-4: accept");
  assert.deepEqual(await checks(folder), { Shop: 5, Till: 6 });
  const [shop, till] = (await folder.read("out/checks.txt")).split(/^(?:Shop|Till) \(/m).slice(1);
  assert.match(shop, /yourself as an admin[^]*Export your data/);
  assert.match(till, /yourself as owner/);
  assert.doesNotMatch(till, /Export your data/);
  assert.deepEqual(await confirmedIn(folder), { systems: 0, of: 3 });

  await decide(folder, "5: confirmed");
  await binder(folder);
  const entry = (await folder.read("out/binder.html")).split(/id="system-\d+"/)[2];
  assert.match(entry, /Owner<\/dt><dd>Quill Works <small>stated by Quill Works/);
  assert.match(entry, /then Export <small>confirmed by Ana Ruiz on \d+ \w+ \d{4}</);
  assert.match(entry, /20 Oct 2026 <small>stated by Quill Works/);
});

Deno.test("on a shared system the owner tries only the copy of their own data", async () => {
  await using folder = await decided([theirs("Flows", { shared: true })], "1: accept");
  await checks(folder);
  assert.doesNotMatch(await folder.read("out/checks.txt"), /Sign in|Export your/);
  await decide(folder, "2: confirmed");
  await binder(folder);
  assert.match(
    await folder.read("out/binder.html"),
    /then Export <small>stated by[^]*is complete <small>confirmed by Ana Ruiz/,
  );
});

browserTest(
  "the page's mail sends what was tried, and nothing is chosen beforehand",
  async (page) => {
    await using folder = await clientWith(
      ["A", "B", "C", "D", "E"].map((name) => job(`Job ${name}`)),
    );
    await checks(folder);
    await decide(folder, "5: failed");
    await editSystem(folder, "Job B", { client_contact: "Mo" });
    await checks(folder);
    await page.viewport(390, 844);
    await page.open(folder.path("out/checks.html"));
    assert.equal(
      await page.evaluate(() => document.querySelectorAll(":checked, #take-all").length),
      0,
    );
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
    await choose(page, "Job A", "It all worked");
    await choose(page, "Job B", "Something did not work");
    await choose(page, "Job C", "It all worked");
    await choose(page, "Job D", "Not tried yet");
    await choose(page, "Job E", "Stop using it");
    await page.reload();
    assert.deepEqual(await sentBy(page, folder), {
      1: "confirmed",
      3: "confirmed",
      5: "retire",
      6: "failed",
    });
  },
);

Deno.test("cards and items share one sequence, and neither kind closes the other", async () => {
  await using folder = await clientWith([theirs("Shop"), account("Mail")]);
  await sheet(folder);
  assert.deepEqual(await checks(folder), { Mail: 2 });
  await folder.edit(REGISTER, ({ systems }) => systems.push(theirs("Till"), account("Maps")));
  assert.deepEqual((await sheet(folder)).asked, [1, 3]);
  assert.deepEqual(await checks(folder), { Mail: 2, Maps: 4 });
  const reply = "1: transfer 2: confirmed 3: accept 4: failed";
  const parsed = await handover(folder, "parse", "out/pending.json", reply, "--json");
  assert.deepEqual(parsed.json().given, {
    1: "transfer",
    2: "confirmed",
    3: "accept",
    4: "failed",
  });
  await decide(folder, reply);
  const { steps, accepted, failed, confirmed } = (await plan(folder, "--json")).json();
  assert.deepEqual([steps, accepted, failed, confirmed.systems], [1, 1, 1, 1]);
});

Deno.test("a folder of the Python kit takes cards after its own numbers", async () => {
  await using folder = await pythonKitFolder();
  await folder.edit(REGISTER, ({ systems }) => systems.push(account("Till")));
  const { Till } = await checks(folder);
  assert.ok(Till > 9);
  await decide(folder, `${Till}: confirmed`);
  assert.equal((await confirmedIn(folder)).systems, 1);
});

Deno.test("a card can be answered after other edits, and the sheet cannot", async () => {
  await using folder = await decided(
    [theirs("Shop"), theirs("Till"), account("Mail")],
    "1: transfer",
  );
  await plan(folder);
  await checks(folder);
  await folder.edit(REGISTER, ({ systems }) => systems.shift());
  const before = await folder.snapshot();
  assert.equal((await replyAtTerminal(folder, ["2: accept 3: confirmed"], [])).code, 4);
  assert.deepEqual(await folder.snapshot(), before);
  await decide(folder, "3: confirmed");
  assert.equal((await confirmedIn(folder)).systems, 1);
  assert.equal((await plan(folder)).code, 4);
});

const STORE = account("Shop", { sign_in: { email: "client" }, billing: { monthly_usd: 9 } });

/** Each is a change of one fact of a confirmed system. */
const FACTS = {
  "the account's owner": [STORE, { account_owner: "Bo Lee" }],
  "the admins": [STORE, { admin_access: ["client", "provider"] }],
  "the mailbox": [STORE, { sign_in: { email: "provider" } }],
  "the second factor": [STORE, { sign_in: { email: "client", second_factor: "client" } }],
  "the payer": [STORE, { billing: { monthly_usd: 9, payer: "provider", transfer: "Card in May" } }],
  "the export method": [STORE, { export: { how: "Reports, then CSV", tested: "2026-10-20" } }],
  "the name": [STORE, { name: "Store" }],
  "the off switch": [job("Shop"), { off_switch: "Flows, then Pause" }],
  "the contact": [job("Shop"), { client_contact: "Mo" }],
  "whom it runs as": [job("Shop"), { runs_as: "client" }],
};

Deno.test("a changed fact closes the card at once, and ends its confirmation", async (t) => {
  for (const [fact, [system, changes]] of Object.entries(FACTS)) {
    await t.step(fact, async () => {
      await using folder = await clientWith([system]);
      await checks(folder);
      await decide(folder, "1: confirmed");
      await editSystem(folder, "Shop", changes);
      assert.equal((await confirmedIn(folder)).systems, 0);
      const late = await replyAtTerminal(folder, ["1: confirmed"], []);
      assert.equal(late.code, 1);
      assert.match(late.stdout, /R01 item 1 has closed/);
    });
  }
});

Deno.test("other edits leave a confirmation standing", async () => {
  await using folder = await clientWith([
    account("Shop", { admin_access: ["client", "provider"] }),
  ]);
  await checks(folder);
  await decide(folder, "1: confirmed");
  await editSystem(folder, "Shop", {
    name: "SHOP",
    admin_access: ["Quill Works", "Ana Ruiz"],
    export: { how: "settings,  then export", tested: "2026-11-01" },
    notes: "Ask for Dee",
    renews: "2027-05-01",
  });
  await sheet(folder);
  assert.deepEqual(await confirmedIn(folder), { systems: 1, of: 1 });
});

Deno.test("a confirmation never revives once a writing command has seen the change", async (t) => {
  const writers = { sheet, checks, binder, reply: (folder) => decide(folder, "2: confirmed") };
  for (const [name, write] of Object.entries(writers)) {
    await t.step(name, async () => {
      await using folder = await clientWith([job("Texts"), job("Mails")]);
      await checks(folder);
      await decide(folder, "1-2: confirmed");
      const register = await folder.read(REGISTER);
      await editSystem(folder, "Texts", { off_switch: "Flows, then Pause" });
      await write(folder);
      await folder.write(REGISTER, register);
      assert.deepEqual(await confirmedIn(folder), { systems: 1, of: 2 });
      assert.match(
        (await replyAtTerminal(folder, ["1: confirmed"], [])).stdout,
        /R01.*off switch changed/,
      );
      assert.ok((await checks(folder)).Texts > 2);
    });
  }
});

Deno.test("a confirmation lasts review_after_days, and raising that does not lengthen it", async () => {
  await using folder = await clientWith([job("Texts")], { review_after_days: 30 });
  await checks(folder);
  await decide(folder, "1: confirmed");
  const on = (days) => ["--today", dayFromNow(days)];
  const setDays = (days) => folder.edit(REGISTER, (register) => register.review_after_days = days);
  await setDays(900);
  await sheet(folder);
  assert.equal((await confirmedIn(folder, ...on(30))).systems, 1);
  assert.equal((await confirmedIn(folder, ...on(31))).systems, 0);
  await setDays(5);
  assert.equal((await confirmedIn(folder, ...on(6))).systems, 0);

  // A look ahead ends nothing, until the owner is asked again.
  await binder(folder, ...on(40));
  assert.equal((await confirmedIn(folder, ...on(0))).systems, 1);
  assert.deepEqual(await checks(folder, ...on(40)), { Texts: 2 });
  assert.equal((await confirmedIn(folder, ...on(0))).systems, 0);
});

Deno.test("a new client owner starts with no confirmation, and answers no old card", async () => {
  await using folder = await clientWith([job("Texts"), job("Mails")]);
  await checks(folder);
  await decide(folder, "1: confirmed");
  const setOwner = (name) => folder.edit(REGISTER, (register) => register.client_owner = name);
  await setOwner("Bo Lee");
  assert.equal((await confirmedIn(folder)).systems, 0);
  assert.match((await replyAtTerminal(folder, ["2: confirmed"], [])).stdout, /R01.*owner changed/);
  assert.deepEqual(await checks(folder), { Texts: 3, Mails: 4 });
  const { owner, former_owners } = await folder.readJson("out/pending.json");
  assert.deepEqual([owner.name, former_owners], ["Bo Lee", ["Ana Ruiz"]]);
  await setOwner("Ana Ruiz");
  assert.equal((await confirmedIn(folder)).systems, 0);
});

Deno.test("a confirmation cannot be typed into a record, and the cards need their history", async () => {
  await using folder = await clientWith([job("Texts")]);
  await checks(folder);
  await folder.edit("out/pending.json", (pending) => pending.checks[0].answer = "confirmed");
  assert.equal((await scan(folder, "--out", "out")).code, 4);
  await folder.remove("out/pending.json");
  await folder.remove("out/history.jsonl");
  assert.equal((await handover(folder, "checks", REGISTER, "out")).code, 4);
});

Deno.test("users' text stays text on the cards, and private notes stay out", async () => {
  await using folder = await clientWith([
    job(`A ${HOSTILE}`, { off_switch: `Flows, then ${HOSTILE}`, x_site: "javascript:alert(1)" }),
    account("Shop", { private_notes: "we bill double" }),
  ]);
  await checks(folder);
  await decide(folder, `1: failed - ${HOSTILE.split("\r")[0]}`);
  await checks(folder);
  assert.doesNotMatch(await folder.read("out/checks.html"), /<img|href="javascript|\u202e/);
  assert.doesNotMatch(await folder.read("out/checks.txt"), /^# h|^END/m);
  assert.doesNotMatch(Object.values(await folder.snapshot("out")).join(), /bill double/);
});
