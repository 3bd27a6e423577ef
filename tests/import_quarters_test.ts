/** A second review asks about what has changed, and about nothing that a person has answered. */
import assert from "node:assert/strict";
import { folderWith, runImport, SETTINGS } from "./support/import.ts";
import { decide, monthly, n8nNode, review, reviewOf, statement, vault } from "./support/review.ts";

const PAID = ["--paid-by", "provider"];
const SHOPIFY = "https://accounts.shopify.com";
const N8N = { name: "n8n", kind: "account" };

const withRegister = (files, systems = []) =>
  folderWith({ ...files, "handover.json": { ...SETTINGS, systems } });

Deno.test("ignoring another client's login does not hide the client's own", async (t) => {
  const theirs = ["accounts.shopify.com", SHOPIFY, "jo@okafor.example"];
  const cases = {
    "at the client's domain": ["Shopify", SHOPIFY, "jo@brightwater.example"],
    "in the client's folder": ["Shopify", SHOPIFY, "jo@kestrel.example", "Clients/Brightwater"],
    "under another title": ["Shopify admin", SHOPIFY, "jo", "Clients/Brightwater"],
  };
  for (const [what, ours] of Object.entries(cases)) {
    await t.step(what, async () => {
      await using folder = await withRegister({ "in.csv": vault([theirs]) });
      await review(folder, "in.csv");
      await decide(folder, { Shopify: "ignore" });
      await folder.write("in.csv", vault([theirs, ours]));

      const { names, rows } = await review(folder, "in.csv");

      assert.deepEqual(names, ["Shopify"]);
      assert.match(
        rows.Shopify.Evidence,
        /ignores "Shopify", but this one seems to be the client's/,
      );
      await decide(folder, {}, "ignore");
      assert.deepEqual((await review(folder, "in.csv")).rows, {});
    });
  }
});

Deno.test("an ignored workflow that is switched on, and a listed one that is archived, are rows", async () => {
  const flows = (isSwapped) => [
    { name: "Texts", active: !isSwapped, isArchived: isSwapped, nodes: [] },
    { name: "Texts copy", active: isSwapped, nodes: [] },
  ];
  await using folder = await withRegister({ "in.json": flows(false) }, [N8N]);
  await review(folder, "in.json");
  await decide(folder, { "Texts": "add", "Texts copy": "ignore" });
  assert.deepEqual((await review(folder, "in.json")).rows, {});
  await folder.write("in.json", flows(true));

  const { rows } = await review(folder, "in.json");

  assert.match(rows.Texts.Evidence, /lists it as live. in.json: it is archived/);
  assert.match(rows["Texts copy"].Evidence, /it was not active then.* the same as Texts\./);
  const { named } = await decide(folder, { "Texts": "update", "Texts copy": "ignore" });
  assert.equal(named("Texts").ended, "2027-01-04");
  assert.deepEqual((await review(folder, "in.json")).rows, {});
});

Deno.test("a listed Zap that is off is a row, which keep silences", async () => {
  const zaps = ["Leads", "Unlisted"].map((title) => ({ title, status: "off", nodes: {} }));
  const systems = [{ name: "Leads", kind: "automation" }];
  await using folder = await withRegister({ "in.json": { zaps } }, systems);
  assert.deepEqual(Object.keys((await review(folder, "in.json")).rows), ["Leads"]);
  assert.equal((await decide(folder, {}, "keep")).named("Leads").ended, undefined);
  assert.deepEqual((await review(folder, "in.json")).rows, {});
});

Deno.test("a steady price far from the register's is a row, unless the cost is shared or varies", async () => {
  const billing = { payer: "provider", monthly_usd: 100 };
  const systems = ["Xero", "Canva", "Figma", "Twilio"]
    .map((name) => ({ name, kind: "account", billing, shared: name === "Figma" }));
  const card = statement([
    ...monthly("XERO", 150, 150),
    ...monthly("CANVA", 104, 104),
    ...monthly("FIGMA", 300, 300),
    ...monthly("TWILIO", 130, 170, 200),
  ]);
  await using folder = await withRegister({ "card.csv": card }, systems);

  const { contradicted } = await review(folder, "card.csv", ...PAID);

  assert.deepEqual(contradicted.map(({ system, field }) => [system, field]), [
    ["Xero", "billing.monthly"],
  ]);
  assert.equal((await decide(folder, {}, "update")).named("Xero").billing.monthly_usd, 150);
  assert.deepEqual((await review(folder, "card.csv", ...PAID)).rows, {});
});

Deno.test("a cell that a person changed does not come back as a contradiction", async () => {
  await using folder = await withRegister({
    "crontab": "SENDGRID_API_KEY=x\n@daily mail\n@daily curl\n",
    "card.csv": statement([...monthly("XERO", 30, 30), ...monthly("CANVA", 30, 30)]),
  });
  const files = ["crontab", "card.csv", ...PAID];
  await review(folder, ...files);

  const { named } = await decide(folder, {
    curl: { Decision: "add", System: "Site cron", Needs: "" },
    Xero: { Decision: "add", Monthly: "10 USD" },
    Canva: { "Decision": "add", "Paid by": "client" },
  }, "add");

  assert.deepEqual(named("Site cron").kept_despite, ["it needs SendGrid"]);
  assert.equal(named("mail").kept_despite, undefined);
  assert.deepEqual((await review(folder, ...files)).rows, {});
});

Deno.test("an old review that is imported again sets no later evidence aside", async () => {
  await using folder = await withRegister({ "card.csv": statement(monthly("XERO", 30, 30)) });
  await review(folder, "card.csv", ...PAID);
  await decide(folder, {}, "add");
  await folder.edit("handover.json", ({ systems }) => systems[0].billing.payer = "client");
  await decide(folder, {}, "add");
  assert.equal((await folder.readJson("handover.json")).systems[0].kept_despite, undefined);
});

Deno.test("two workflows of one name, and two connections with any ids, stay apart", async () => {
  const zap = (title, id) => ({
    title,
    nodes: { 1: { selected_api: "StripeAPI", authentication_id: id } },
  });
  await using folder = await withRegister({
    "n8n.json": ["Ours", "Theirs"]
      .map((name, at) => ({ id: at + 1, name: "Leads", nodes: [n8nNode("twilio", name)] })),
    "zaps.json": { zaps: [zap("A", "made-up-a"), zap("B", "made-up-b")] },
  }, [N8N]);
  const files = ["n8n.json", "zaps.json"];

  const { rows, warnings } = await review(folder, ...files);

  assert.equal(rows["Leads (id 1)"].Needs, "n8n; Ours");
  assert.notEqual(rows.A.Needs, rows.B.Needs);
  assert.doesNotMatch(await folder.read("found.csv"), /made-up/);
  assert.deepEqual(warnings, []);
  const edits = { "Leads (id 1)": { Decision: "add", System: "Leads" } };
  await decide(folder, { ...edits, "Leads (id 2)": "ignore", "Theirs": "ignore" }, "add");
  assert.deepEqual((await review(folder, ...files)).rows, {});
  assert.match((await runImport(folder, ...files)).lastLine, /0 added, 0 changed/);
});

Deno.test("a listed job that the files still show is not suggested for a new one", async () => {
  const flows = ["Missed call text", "CallRail to Sheets"].map((name) => ({ name, nodes: [] }));
  const listed = { name: "CallRail to Sheets", kind: "automation", needs: ["n8n"] };
  const { rows } = await reviewOf({ "in.json": flows }, [N8N, listed]);
  assert.doesNotMatch(rows["Missed call text"].Evidence, /same as/);
});
