import assert from "node:assert/strict";
import { assertCells, csv, folderWith, imported, runImport, SETTINGS } from "./support/import.ts";

const owner = (system) => system.account_owner;
const all = (cells, party) => cells.map((cell) => [cell, party ?? cell]);

Deno.test("a short name, a mail domain or a belonging means the side that it fits", async () => {
  const run = await assertCells("Owner", owner, [
    ...all([
      "Client",
      "BRIGHTWATER",
      "Brightwater Physio Ltd.",
      "siobhan",
      "Ms O\u2019Neill",
      "Siobhán\u2019s phone",
      "Brightwater company card",
      "tom@brightwater.example",
      "Tom <tom@mail.brightwater-physio.co.uk>",
    ], "client"),
    ...all([
      "Kestrel",
      "the agency",
      "Kestrel's card",
      "Ana (Kestrel)",
      "Ana at Kestrel",
      "brightwater@kestrel.example",
      "x@brightwater.kestrel.example",
    ], "provider"),
  ]);
  assert.match(run.stdout, /^read as the client: "BRIGHTWATER", .*"@brightwater.example"/m);
});

Deno.test("nobody who only resembles the client is read as the client", async () => {
  await assertCells(
    "Owner",
    owner,
    all([
      "Bright",
      "Physio",
      "Brightwater Dental",
      "not Brightwater",
      "ex-Brightwater",
      "Siobhán Murphy",
      "Siobhán's nephew",
      "Siobhán's old phone",
      "Brightwater's last agency",
      "Brightwater (via Kestrel)",
      "Brightwater / Kestrel",
      "Brightwater & Sons",
      "Brightwater Co-op",
      "siobhan@gmail.com",
      "brightwater@gmail.com",
      "a@notbrightwater.example",
      "a@brightwater.example.other.example",
      "a@brightwater.onmicrosoft.com",
    ]),
  );
});

Deno.test("a doubt, or a name that fits both sides, is unknown and reported", async () => {
  const cells = ["Brightwater?", "us", "my card", "yes", "kestrel@brightwater.example"];
  const run = await assertCells("Owner", owner, all(cells, "unknown"));
  assert.equal(run.stderr.match(/row \d, column "Owner": .*left unknown/g).length, cells.length);

  const names = ["--client", "Orange Dental", "--provider", "Sam Ortiz", "--owner", "Sam Lee"];
  await assertCells("Owner", owner, [
    ["Sam", "unknown"],
    ["Sam's phone", "unknown"],
    ["Sam Lee", "client"],
    ["Ortiz", "provider"],
    ["a@orange.fr", "a@orange.fr"],
    ["a@orangedental.example", "client"],
  ], ...names);

  const namesakes = ["--client", "Acme", "--provider", "Harper Lee Digital", "--owner", "Ann Lee"];
  await assertCells("Owner", owner, [["Lee", "unknown"], ["Ann", "client"]], ...namesakes);
});

Deno.test("the client is an admin only when a whole item of the list says so", async () => {
  await assertCells("Admins", (system) => system.admin_access, [
    ["Kestrel and Siobhán", ["provider", "client"]],
    ["Kestrel / Brightwater; Tom", ["provider", "client", "Tom"]],
    ["both", ["client", "provider"]],
    ["Brightwater (read only), Kestrel", ["Brightwater (read only)", "provider"]],
    ["Ana (for Tom, Brightwater, others)", ["Ana (for Tom, Brightwater, others)"]],
    ["Brightwater & Sons", ["Brightwater & Sons"]],
    ["Kestrel, Brightwater?", ["provider"]],
    ["n/a", undefined],
    ["?", ["unknown"]],
  ]);
  const names = ["--client", "Reed, Marsh & Vale", "--provider", "Kestrel", "--owner", "Jo Vale"];
  await assertCells("Admins", (system) => system.admin_access, [
    ["Kestrel, Reed, Marsh & Vale", ["provider", "client"]],
  ], ...names);
});

Deno.test("one of the provider's people does not pass for the client's contact", async () => {
  const { systems } = await imported(csv([
    ["Name", "Login email", "Contact"],
    ["A", "dev.rao@kestrel.example", "Dev"],
    ["B", "office@kestrel.example", "Kestrel support desk"],
    ["C", "", "Office"],
    ["D", "", "Priya"],
  ]));
  assert.deepEqual(systems.map((one) => one.client_contact), [
    "provider",
    "provider",
    "Office",
    "Priya",
  ]);
});

Deno.test("an optional party tells 'not used' from 'nobody knows'", async () => {
  await assertCells("2FA", (system) => system.sign_in?.second_factor, [
    ["", undefined],
    ["n/a", undefined],
    ["none", "none"],
    ["No", "none"],
    ["?", "unknown"],
    ["nobody", "unknown"],
    ["Yes", "unknown"],
    ["SMS", "unknown"],
    ["Tom's phone", "Tom's phone"],
    ["Yes - Siobhán's phone", "client"],
    ["Yes (SMS to Kestrel)", "provider"],
    ["Yes, authenticator app", "unknown"],
    ["Yes - none", "unknown"],
  ]);
  await assertCells("Paid by", (system) => system.billing?.payer, [
    ["-", undefined],
    ["TBC", "unknown"],
    ["Kestrel", "provider"],
  ]);
});

Deno.test("the register's provider_email gives the provider a domain and a person", async () => {
  await using folder = await folderWith({
    "handover.json": { ...SETTINGS, provider_email: "dev@ka-labs.example" },
    "in.csv": "Name,Kind,Contact\nA,job,Dev\nB,job,ana@ka-labs.example\n",
  });
  assert.equal((await runImport(folder, "in.csv")).warnings, "");
  const { systems } = await folder.readJson("handover.json");
  assert.deepEqual(systems.map((one) => one.client_contact), ["provider", "provider"]);
});

Deno.test("two people with one first name each stay on their own side", async () => {
  const { systems, stderr } = await imported(csv([
    ["Name", "Kind", "Admins", "Login email", "Contact"],
    ["A", "account", "Tom Okafor", "tom@kestrel.example", "Tom Reece"],
    ["B", "account", "Tom Reece", "tom@brightwater.example", "Tom Reece (Brightwater Physio)"],
    ["C", "account", "Tom Okafor; Tom Reece", "", "Tom Okafor"],
    ["D", "account", "", "", "Tom at Brightwater"],
  ]));
  assert.deepEqual(
    systems.map((one) => [one.admin_access, one.sign_in?.email, one.client_contact]),
    [
      [["provider"], "provider", "Tom Reece"],
      [["Tom Reece"], "client", "Tom Reece (Brightwater Physio)"],
      [["provider", "Tom Reece"], undefined, "provider"],
      [undefined, undefined, "Tom at Brightwater"],
    ],
  );
  assert.doesNotMatch(stderr, /warning/);
});

Deno.test("a client's person whose name fits the provider's address is marked as the client's", async () => {
  const rows = [
    ["Name", "Kind", "Admins", "Login email", "Contact"],
    ["A", "account", "Tom Reece", "tom@brightwater.example", ""],
    ["B", "automation", "", "", "Tom Reece"],
  ];
  const { systems } = await imported(csv(rows), "--provider-email", "tom@kestrel.example");
  assert.equal(systems[1].client_contact, "Tom Reece (Brightwater Physio)");
});

Deno.test("the register remembers the provider's people, so that asking one closes no gap", async () => {
  await using folder = await folderWith({
    "in.csv": csv([
      ["Name", "Kind", "Admins", "Login email", "Off switch"],
      ["A", "account", "Brightwater; Priya Nair (Kestrel)", "ravi@kestrel.example", ""],
      ["B", "automation", "", "", "Ask Priya to pause it"],
      ["C", "automation", "", "", "Ravi turns it off"],
    ]),
  });
  await runImport(folder, "in.csv");
  assert.deepEqual((await folder.readJson("handover.json")).provider_people, [
    "Priya Nair",
    "Ravi",
  ]);
  const { stdout } = await folder.run("handover.ts", "scan", "handover.json");
  assert.equal(stdout.match(/other than to ask someone else/g).length, 2);
  assert.match((await runImport(folder, "in.csv")).lastLine, /0 added, 0 changed/);
  await folder.run("import_register.ts", "handover.json", "--to-csv", "again.csv");
  await folder.run("import_register.ts", "again.json", "again.csv");
  assert.deepEqual(await folder.readJson("again.json"), await folder.readJson("handover.json"));
});

Deno.test("a remark about the provider does not make a contact or an off switch the provider's", async () => {
  const { systems, stderr } = await imported(csv([
    ["Name", "Kind", "Login email", "Contact", "Off switch"],
    ["A", "account", "priya@kestrel.example", "", ""],
    ["B", "account", "n8n@kestrel.example", "", ""],
    ["C", "automation", "", "Joy Lim (trained by Priya)", "Ask Joy, she has the n8n login"],
    ["D", "automation", "", "Front desk (Priya set it up)", "Contact form > Kestrel webhook > off"],
  ]));
  const contacts = systems.slice(2).map((one) => one.client_contact);
  assert.deepEqual(contacts, ["Joy Lim (trained by Priya)", "Front desk (Priya set it up)"]);
  assert.doesNotMatch(stderr, /warning/);
});

Deno.test("a first name that leaves the side in doubt gets a warning with the remedy", async () => {
  const { systems, stderr } = await imported(csv([
    ["Name", "Kind", "Login email", "Contact"],
    ["A", "account", "tom@kestrel.example", "Tom Hale"],
    ["B", "account", "ana@kestrel.example", "Tom"],
    ["C", "account", "ana@brightwater.example", "Tom Reece (Brightwater)"],
    ["D", "account", "", "Tom or Ana"],
  ]));
  const contacts = systems.map((one) => one.client_contact);
  assert.deepEqual(contacts, ["Tom Hale", "provider", "Tom Reece (Brightwater)", "provider"]);
  assert.match(
    stderr,
    /row 2.*"Tom Hale \(Kestrel Automations\)" or "Tom Hale \(Brightwater Physio\)"/,
  );
  assert.match(stderr, /row 3.*both sides have a "Tom"/);
  assert.match(stderr, /row 4.*read as the client's.*write "provider"/);
});

Deno.test("an address at the owner's domain is the client's, unless anyone can have one", async () => {
  await assertCells(
    "Owner",
    owner,
    [["tom@bwp.example", "client"]],
    "--owner-email",
    "s@bwp.example",
  );
  await assertCells("Owner", owner, all(["tom@gmail.com"]), "--owner-email", "s@gmail.com");
});

Deno.test("'us' with more words is as unknown as a bare 'us'", async () => {
  const cells = [
    "us (rebilled)",
    "Us - rebilled",
    "US, rebilled",
    "WE PAY",
    "paid by us",
    "me (Jo)",
  ];
  const run = await assertCells("Paid by", (system) => system.billing.payer, [
    ...all(cells, "unknown"),
    ...all(["US Bank", "We Are Pixel", "Acme (US)", "Usha", "me@else.example"]),
    ["us (Kestrel)", "provider"],
  ]);
  assert.equal(run.stderr.match(/could be the client or the provider/g).length, cells.length);
});
