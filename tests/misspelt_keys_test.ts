/** The one rule for a near miss of a key that bears on a verdict, or such a key in the wrong place. */
import assert from "node:assert/strict";
import { copyOf } from "./support/folder.ts";
import { account, clientWith, decided, handover, job, REGISTER, scan } from "./support/handover.ts";
import { pilot } from "./support/pilot.ts";

/** What a job is given, and the advice that it earns. With none, it is only a warning. */
const SYSTEM_KEYS = [
  [{ run_as: "Marlin" }, /did you mean "runs_as"/],
  [{ runsAs: "Marlin" }, /did you mean "runs_as"/],
  [{ runs_as_user: "Marlin" }, /did you mean "runs_as"/],
  [{ owner: "Marlin" }, /did you mean "account_owner"/],
  [{ biling: { payer: "Marlin" } }, /did you mean "billing"/],
  [{ billing: { payor: "Marlin" } }, /did you mean "payer"/],
  [{ billing: { rebiled: true } }, /did you mean "rebilled"/],
  [{ sahred: true }, /did you mean "shared"/],
  [{ second_factor: "Marlin" }, /"second_factor" belongs inside "sign_in"/],
  [{ "2FA": "Marlin" }, /"second_factor" belongs inside "sign_in"/],
  [{ "billing.payer": "Marlin" }, /"payer" belongs inside "billing"/],
  [{ billing: { runs_as: "Marlin" } }, /"runs_as" belongs in another part/],
  [{ max_drill_age_days: 30 }, /belongs in another part/],
  [{ provider_people: ["Sam"] }, /belongs in another part/],
  ...[
    "url",
    "built_by",
    "billing_url",
    "sign_in_url",
    "off_switch_notes",
    "client_contact_phone",
    "export_format",
    "shared_with",
    "renewz",
    "run_time",
    "host",
  ].map((key) => [{ [key]: "Marlin" }]),
];

Deno.test("in a system, a near miss is an error and any other key a warning", async (t) => {
  await using folder = await clientWith(SYSTEM_KEYS.map(([keys], at) => job(`S${at}`, keys)));
  const { errors, warnings } = (await handover(folder, "check", REGISTER, "--json")).json();
  for (const [at, [keys, advice]] of SYSTEM_KEYS.entries()) {
    await t.step(JSON.stringify(keys), () => {
      const found = errors.filter(({ path }) => path.startsWith(`systems[${at}].`));
      const warned = warnings.filter((warning) => warning.startsWith(`systems[${at}].`));
      assert.deepEqual([found.length, warned.length], advice ? [1, 0] : [0, 1]);
      if (advice) assert.match(found[0].message, advice);
    });
  }
});

Deno.test("at the top of a register too", async () => {
  const top = { max_drill_days: 30, reviewAfterDays: 9, runs_as: "provider", email: "", city: "" };
  await using folder = await clientWith([account("Shop")], top);
  const run = await scan(folder, "--json");
  assert.deepEqual([run.code, run.json().errors.map(({ path }) => path)], [1, [
    "max_drill_days",
    "reviewAfterDays",
    "runs_as",
  ]]);
});

Deno.test("a stored folder still opens, and is not READY until the key is mended", async () => {
  await using folder = await decided([account("Shop", { export: {} })], "1: accept");
  await folder.edit(REGISTER, (register) => register.max_drill_days = 30);
  assert.equal((await handover(folder, "history", "out")).code, 0);
  const binder = await handover(folder, "binder", REGISTER, "out");
  assert.equal(binder.code, 0);
  assert.match(binder.stderr, /^warning: max_drill_days/);
  const status = await handover(folder, "status", ".");
  assert.equal(status.code, 0);
  assert.match(status.stdout, /NOT READY, 0 open, 1 accepted.*correct the misspelt keys/);
  assert.equal((await scan(folder, "--out", "out")).code, 1);
});

const TERMS_KEYS = [
  ["P09 measures[0].recipe.min_row", ({ measures }) => measures[0].recipe.min_row = 60],
  ["P09 measures[0].min_rows", ({ measures }) => measures[0].min_rows = 60],
  ["P03 measures[0].guardrails", ({ measures }) => measures[0].guardrails = []],
  ["P04 passrule", (terms) => terms.passrule = "all"],
];

Deno.test("a pilot's terms follow the same rule before they are signed", async (t) => {
  for (const [finding, change] of TERMS_KEYS) {
    await t.step(finding, async () => {
      await using folder = await copyOf("example/pilot-evidence");
      await folder.edit("pilot.json", change);
      const run = await pilot(folder, "sheet", "pilot.json", "out");
      assert.deepEqual([run.code, run.stdout.split(":")[0]], [1, finding]);
    });
  }
});

Deno.test("in terms that were signed, a misspelt key is a caution", async () => {
  await using folder = await copyOf("tests/frozen/pilot-1-misspelt");
  const args = ["pilot.json", "results.json", "out", "--today", "2027-04-01", "--json"];
  const { verdict, cautions } = (await pilot(folder, "score", ...args)).json();
  assert.equal(verdict, "PASS");
  assert.match(cautions.join("\n"), /recipe\.min_row.* is ignored/);
});
