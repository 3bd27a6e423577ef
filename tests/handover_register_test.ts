import assert from "node:assert/strict";
import { emptyFolder, ROOT } from "./support/folder.ts";
import {
  account,
  bill,
  clientWith,
  gapsOf,
  handover,
  job,
  REGISTER,
  registerOf,
  scan,
} from "./support/handover.ts";

async function findingsOf(systems, top = {}) {
  await using folder = await clientWith(systems, top);
  const run = await handover(folder, "check", REGISTER, "--json");
  assert.equal(run.code, run.json().ok ? 0 : 1);
  return run.json().errors.map(({ code, path }) => `${code} ${path}`);
}

Deno.test("a sound register is OK, by its file or by its folder", async () => {
  await using folder = await clientWith([account("Shop"), job("Texts"), bill("Line")]);
  for (const named of [REGISTER, "."]) {
    const run = await handover(folder, "check", named);
    assert.deepEqual([run.code, run.stdout, run.warnings], [
      0,
      "register OK: 0 error(s), 3 system(s)\n",
      "",
    ]);
  }
});

Deno.test("C01: the client, provider, owner and systems must be there, and be told apart", async () => {
  assert.deepEqual(await findingsOf([], { client: "TBD", provider: " ", client_owner: "\u200b" }), [
    "C01 client",
    "C01 provider",
    "C01 client_owner",
    "C01 systems",
  ]);
  for (const provider of ["linden florists", "Ana Ruiz", "Client"]) {
    assert.deepEqual(await findingsOf([account("Shop")], { provider }), ["C01 provider"]);
  }
});

Deno.test("C02 to C04 are all reported at once, each with its path", async () => {
  const findings = await findingsOf([
    account("Shop"),
    account(" SHOP "),
    account("?"),
    account("Odd", { kind: "acount" }),
    account("Typed", { export: "yes", admin_access: [3] }),
    account("Dated", { export: { how: "x y", tested: "03/04/2026" }, renews: "2026-02-30" }),
    account("Early", { export: { how: "x y", tested: "2026-11-04" } }),
    job("Drilled", { off_switch_tested: "2027-01-01", needs: ["Shopp"] }),
    bill("Free", { billing: {} }),
    bill("Negative", { billing: { monthly_usd: -1 } }),
    bill("Wordy", { billing: { monthly: "lots", currency: "GBP" } }),
    bill("Twice", { billing: { monthly: 1, monthly_usd: 2 } }),
    bill("Pounds", { billing: { monthly_usd: "£12" } }),
    bill("Yen", { billing: { monthly_usd: "¥2000" } }),
    bill("Dollars", { billing: { monthly: "$20", currency: "GBP" } }),
  ], { max_export_age_days: -1 });
  assert.deepEqual(findings, [
    "C02 max_export_age_days",
    "C02 systems[1].name",
    "C02 systems[2].name",
    "C02 systems[3].kind",
    "C02 systems[4].export",
    "C02 systems[4].admin_access[0]",
    "C03 systems[5].export.tested",
    "C03 systems[5].renews",
    "C03 systems[6].export.tested",
    "C03 systems[7].off_switch_tested",
    "C04 systems[8].billing.monthly_usd",
    "C04 systems[9].billing.monthly_usd",
    "C04 systems[10].billing.monthly",
    "C04 systems[11].billing.monthly",
    "C04 systems[12].billing.monthly_usd",
    "C04 systems[13].billing.monthly_usd",
    "C04 systems[14].billing.monthly",
    "C02 systems[7].needs[0]",
  ]);
});

// Made of parts, so that no scanner takes this file for a leak.
const SECRETS = {
  "a key named like a password": [{ x_adminPassword: "plum jam seven" }, "plum jam"],
  "a nested key": [{ x_login: { "API key": ["marmalade77"] } }, "marmalade77"],
  "a setting in a note": [{ notes: "login ana, password: marmalade77 for now" }, "marmalade77"],
  "a password that starts like a variable": [{ notes: "Password: $ummer2026!" }, "ummer"],
  "a private key": [{ notes: "-----BEGIN RSA " + "PRIVATE KEY-----\nMIIEow" }, "MIIEow"],
  "a GitHub token": [{ notes: "ghp" + "_" + "a1B2".repeat(9) }, "a1B2"],
  "a Stripe key": [{ needs: ["sk" + "_live_" + "a1B2".repeat(6)] }, "a1B2"],
  "an AWS key as a key": [{ ["AKIA" + "Q7".repeat(8)]: "" }, "Q7Q7"],
  "a password in an address": [{ notes: "postgres://ana:marmalade77@db.example/x" }, "marmalade77"],
};

for (const [what, [changes, secret]] of Object.entries(SECRETS)) {
  Deno.test(`C05 says where, never what: ${what}`, async () => {
    await using folder = await clientWith([account("Shop", changes)]);
    const run = await scan(folder);
    assert.equal(run.code, 1);
    assert.match(run.stdout, /^C05 systems\[0\]/m);
    assert.ok(!(run.stdout + run.stderr).includes(secret));
  });
}

Deno.test("C05 finds a secret in a runbook, and lets talk of secrets pass", async () => {
  await using folder = await clientWith([
    job("Texts", { notes: "Token: ask Lee", x_password: "in 1Password" }),
  ]);
  const talk = [
    "Password: in the shared vault",
    "API key: Bitwarden",
    "token = $SMS_TOKEN",
    "password: ********",
    "Reset the password: open Settings.",
    "secret: <your secret>",
    "It costs 3 tokens: cheap enough",
    'If you see "Invalid token: expired", sign in again.',
    "Token: OAuth2 via Google",
    "To reset the password: Settings",
    "Recovery codes: safe",
    "api_key: process.env.KEY",
    "token = os.environ['X']",
    "postgres://user:PASSWORD@host/db",
  ].join("\n");
  await folder.write("runbooks/job.md", talk);
  assert.equal((await scan(folder)).code, 0);
  await folder.write("runbooks/job.md", `${talk}\n**Password:** marmalade\n`);
  const run = await scan(folder);
  assert.match(run.stdout, /^C05 runbooks\/job\.md, line 15: /);
  assert.doesNotMatch(run.stdout, /marmalade/);
});

Deno.test("what has one meaning is forgiven", async () => {
  const days = [
    "2026-10-5",
    "2026/10/05",
    "5 Oct 2026",
    "October 5, 2026",
    "25/10/2026",
    "25.10.2026",
    "2026-10-05 2:05 PM",
  ];
  const systems = [
    ...days.map((tested) => account(`Tested ${tested}`, { export: { how: "Export", tested } })),
    {
      " Name ": "Shop",
      KIND: " Account ",
      "Account owner": " LINDEN  florists",
      "admin-access": "ana ruíz",
      export: { How: "Export", Tested: days[0] },
    },
    bill("Line", { billing: { monthly_usd: "$1,200" }, needs: "shop" }),
    bill("Rent", { billing: { monthly: "usage" } }),
    job("Texts", { runbook: ".\\runbooks\\job.md" }),
  ];
  assert.deepEqual(await gapsOf(systems, { max_export_age_days: "38" }), {});
});

Deno.test("an unknown or misplaced key is a warning that says what was meant", async () => {
  await using folder = await clientWith([
    account("Shop", { renewz: "", x_mine: 1, note: "", runs_as: "provider" }),
  ], { $schema: "x" });
  const { code, stderr, warnings } = await scan(folder);
  assert.equal(code, 0);
  assert.match(stderr, /systems\[0\]\.renewz .* did you mean "renews"/);
  assert.match(stderr, /systems\[0\]\.runs_as does not apply to the kind account/);
  assert.equal(warnings.trim().split("\n").length, 2);
  assert.equal((await scan(folder, "--json")).json().warnings.length, 2);
});

Deno.test("a misspelt key that would hide the provider is an error", async () => {
  const findings = await findingsOf([
    job("A", { run_as: "provider", built_by: "provider", x_payer: "provider" }),
    account("B", { biling: { payer: "Quill Works" }, sign_in: { phone: "provider" } }),
    bill("C", { payer: "provider", billing: { monthly_usd: 1, paid_by: "provider" } }),
  ]);
  assert.deepEqual(
    findings,
    ["[0].run_as", "[1].biling", "[1].sign_in.phone", "[2].payer", "[2].billing.paid_by"].map((
      path,
    ) => `C02 systems${path}`),
  );
});

Deno.test("a name that holds the provider's is a third party, with a warning", async () => {
  await using folder = await clientWith([job("Texts", { runs_as: "Sam at Quill" })]);
  assert.match((await scan(folder)).stderr, /"Sam at Quill" is read as a third party/);
});

Deno.test("a file that cannot be read at all is exit 2, with its name and the cause", async () => {
  const text = JSON.stringify(registerOf([account("Shop")]), null, 2);
  const files = [
    [
      text.replace('"kind"', '"account_owner": "provider", "kind"'),
      /line \d+: the key "account_owner" is given twice/,
    ],
    [text.replace('"kind"', '"Account Owner": "provider", "kind"'), /account_owner is given twice/],
    [text.replace('"Shop",', '"Shop",,'), /line 8: not valid JSON/],
    [new Uint8Array([0x7b, 0xe9, 0x7d]), /save it as UTF-8/],
    ["", /empty/],
    ["[".repeat(65), /64 levels/],
    [registerOf(Array(100_001).fill(0)), /100,000 systems/],
    [" ".repeat(32 * 1024 * 1024 + 1), /32 MiB/],
  ];
  await using folder = await emptyFolder();
  for (const [content, cause] of files) {
    await folder.write(REGISTER, content);
    const run = await handover(folder, "sheet", REGISTER, "out");
    assert.deepEqual([run.code, run.stdout, await folder.has("out")], [2, "", false]);
    assert.match(run.stderr, /handover\.json/);
    assert.match(run.stderr, cause);
  }
});

Deno.test("every command checks the register first, and writes nothing", async () => {
  await using folder = await clientWith([account("Shop", { kind: "thing" })]);
  for (
    const [command, ...rest] of [["scan"], ["impact"], ["sheet", "out"], ["reply", "out", ""], [
      "plan",
      "out",
    ], ["binder", "out"]]
  ) {
    const run = await handover(folder, command, REGISTER, ...rest);
    assert.deepEqual([run.code, run.lastLine], [1, "register NOT OK: 1 error(s), 1 system(s)"]);
  }
  assert.equal(await folder.has("out"), false);
});

Deno.test("init writes the templates, which do not pass, and never overwrites", async () => {
  await using folder = await emptyFolder();
  assert.equal((await folder.run("handover.ts", "init", "new")).code, 0);
  assert.deepEqual(await folder.snapshot("new"), {
    "handover.json": await Deno.readTextFile(`${ROOT}/templates/handover.json`),
    "runbooks/job.md": await Deno.readTextFile(`${ROOT}/templates/runbook.md`),
  });
  const run = await handover(folder, "scan", "new");
  assert.deepEqual([run.code, run.warnings], [1, ""]);
  await folder.write("new/handover.json", "mine");
  assert.equal((await folder.run("handover.ts", "init", "new")).code, 2);
  assert.equal(await folder.read("new/handover.json"), "mine");
});

Deno.test("the schema describes every key that the examples use", async () => {
  await using folder = await emptyFolder();
  const schema = (await folder.run("handover.ts", "schema")).json();
  const walk = (value, { properties, items }) => {
    if (Array.isArray(value)) return value.forEach((item) => walk(item, items));
    for (const key of typeof value === "object" ? Object.keys(value) : []) {
      if (key === "note") continue;
      assert.ok(properties[key]?.description, key);
      walk(value[key], properties[key]);
    }
  };
  for (const path of ["example/vets", "example/bakery", "templates"]) {
    walk(JSON.parse(await Deno.readTextFile(`${ROOT}/${path}/handover.json`)), schema);
  }
});

Deno.test("wrong usage is exit 2, and the example in --help works", async () => {
  await using folder = await clientWith([account("Shop")]);
  const wrong = [
    [],
    ["scna"],
    ["scan"],
    ["scan", REGISTER, "more"],
    ["scan", REGISTER, "--fast"],
    ["scan", REGISTER, "--today", "soon"],
    ["scan", "nowhere.json"],
    ["parse", "out/pending.json"],
    ["sheet", REGISTER, "out", "--exit", "03/04/2027"],
  ];
  for (const args of wrong) {
    const run = await folder.run("handover.ts", ...args);
    assert.deepEqual([run.code, run.stdout], [2, ""], args.join(" "));
    assert.match(run.stderr, /next: /);
  }
  const help = await folder.run("handover.ts", "--help");
  assert.equal((await folder.run(...help.lastLine.trim().split(" ").slice(3))).code, 0);
  assert.match(
    (await folder.run("handover.ts", "--version")).stdout,
    /^handover\.ts \d+\.\d+\.\d+\n$/,
  );
});
