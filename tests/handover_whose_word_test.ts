/** The provider's word must not pass for the client's, and the owner's own words must be understood. */
import assert from "node:assert/strict";
import { assertRefused, done, finished, systemIn } from "./support/done.ts";
import {
  account,
  checks,
  clientWith,
  decide,
  decided,
  editSystem,
  handover,
  job,
  plan,
  REGISTER,
  RUNBOOK,
  scan,
  scanned,
  sheet,
  stepsIn,
  theirs,
} from "./support/handover.ts";

const TOM = { provider_email: "tom@quill.example" };

Deno.test("done puts none of the provider's people in charge, unless the owner names them", async () => {
  await using folder = await decided([job("Texts", { client_contact: "" })], "1: name", TOM);
  for (const name of ["Tom", "Tom Breen", "sue@quill.example"]) {
    await assertRefused(folder, ["1", "--with", name], /D02.*people of Quill Works/);
  }
  await decide(folder, "1: name Tom Okafor");
  await finished(folder, "1");
  assert.equal((await systemIn(folder, "Texts")).client_contact, "Tom Okafor (Linden Florists)");
});

const RUNBOOKS = [
  ["Ask Tom.", true],
  ["# Texts\n\n## How to stop it\n\n- Ring Tom. He knows.\n- 0161 496 0000\n", true],
  ["If it breaks, raise a ticket with Quill Works.", true],
  ["Open Settings and switch it off. Then tell Tom.", false],
  ["Ask Tom first.\n\nOpen Make, and switch the scenario off.", false],
  ["Ask Lee.", false],
];

Deno.test("a runbook that only sends its reader to the provider is a gap", async (t) => {
  await using folder = await clientWith([job("Texts")], TOM);
  for (const [text, isGap] of RUNBOOKS) {
    await t.step(text, async () => {
      await folder.write("runbooks/job.md", text);
      assert.equal(/^H04 .*only a request/m.test((await scan(folder)).stdout), isGap);
    });
  }
});

Deno.test("a confirmation lapses with the runbook's path, and the new card says why", async () => {
  await using folder = await clientWith([job("Texts")]);
  assert.match((await handover(folder, "checks", REGISTER, "out")).stderr, /refer to a binder/);
  await decide(folder, "1: confirmed");
  await handover(folder, "binder", REGISTER, "out");
  assert.doesNotMatch(await folder.read("out/binder.html"), /None is recorded/);

  await folder.write("runbooks/other.md", RUNBOOK);
  await editSystem(folder, "Texts", { runbook: "runbooks/other.md" });
  assert.match((await handover(folder, "status", REGISTER)).stdout, /to send new checks/);
  assert.deepEqual(await checks(folder), { Texts: 2 });
  assert.match(await folder.read("out/checks.html"), /asked again because it has another runbook/);
});

Deno.test("a finished replace asks again about the job that needs it, and no other", async () => {
  const twilio = theirs("Twilio", { shared: true, billing: { payer: "provider" } });
  await using folder = await decided(
    [twilio, job("Texts", { needs: ["Twilio"] }), job("Digest")],
    "1: replace",
  );
  const { Texts, Digest } = await checks(folder);
  await decide(folder, `${Texts}, ${Digest}: confirmed`);
  const { warnings } = await finished(folder, "1", "--with", "14");
  assert.match(warnings[0], /item 1, but these earlier .*open-1, move-1 and prove-1/);
  assert.equal((await systemIn(folder, "Twilio")).billing.monthly, 14);
  assert.deepEqual(Object.keys(await checks(folder)), ["Texts"]);
});

Deno.test("a failed card asks for what failed again, whatever its system has become", async () => {
  await using folder = await clientWith([account("Domain")]);
  await sheet(folder);
  await checks(folder);
  await decide(folder, "1: failed - no login code");
  assert.match((await plan(folder)).lastLine, /NOT READY: .*1 failed check/);
  await editSystem(folder, "Domain", { kind: "bill", billing: { monthly_usd: 2 } });
  await checks(folder);
  assert.match(await folder.read("out/checks.html"), /no login code.*Try that again too/);
});

Deno.test("done warns when the data is deleted before the client has an export", async () => {
  await using folder = await clientWith([account("Shop", { export: {} })]);
  await sheet(folder, "--exit", "2027-03-01");
  const { warnings } = await finished(folder, "rotate-keys", "wait-data", "confirm-deletion");
  assert.deepEqual(warnings, [
    "you recorded that the data is deleted, but Linden Florists has no export of Shop (item 1)",
  ]);
});

Deno.test("a checklist with one wrong word is refused with the way on", async () => {
  await using folder = await decided(
    [job("Texts", { runbook: undefined, client_contact: "" })],
    "1: write 2: name Joy Tan",
  );
  await plan(folder);
  const steps = (await stepsIn(folder)).map(({ id, inputs }) => ({
    id,
    status: "done",
    inputs: inputs ? { with: "job.md" } : {},
  }));
  await folder.write("result.json", { steps });
  const from = ["--from", "result.json"];
  await assertRefused(folder, from, /next: record item 1 .* done \S+ out 1 --with WORDS/);
  await assertRefused(folder, [...from, "--with", "runbooks/job.md"], /that step alone first/, 2);
  await finished(folder, "1", "--with", "runbooks/job.md");
  assert.equal((await done(folder, ...from)).code, 0);
  assert.equal((await scanned(folder)).ready, true);
});

/** Each reply, with the answer and the words that it gives for card 1. One with neither is refused. */
const REPLIES = [
  ["1: It all worked", "confirmed"],
  ["1: worked", "confirmed"],
  ["Shop - it worked", "confirmed"],
  ["1: Something did not work", "failed"],
  ["1: didn't work", "failed"],
  ["1: didn\u2019t work - the export failed twice", "failed", "the export failed twice"],
  ["1: failed, it didn't work at all", "failed", "it didn't work at all"],
  ["1: Not tried yet", "hold"],
  ["1 worked"],
  ["1. worked"],
  ["1: worked?"],
  ["1: worked, I think"],
  ["1: it all worked except the export"],
  ["1: mostly worked"],
  ["1: not all worked"],
  ["all: worked"],
];

Deno.test("the words of the checks' buttons are answers, and doubt is none", async (t) => {
  await using folder = await clientWith([account("Shop")]);
  await checks(folder);
  for (const [reply, answer, words] of REPLIES) {
    await t.step(reply, async () => {
      const json = (await handover(folder, "parse", "out", reply, "--json")).json();
      assert.deepEqual([json.ok, json.given?.[1], json.words?.[1]], [!!answer, answer, words]);
    });
  }
});

Deno.test("a sheet says when owners are not recorded, and a renumbered item has not closed", async () => {
  await using folder = await clientWith([account("Stripe", { account_owner: undefined })]);
  const first = await handover(folder, "sheet", REGISTER, "out");
  assert.match(first.stderr, /no owner is recorded for Stripe.*"Account owner"/);
  assert.match(await folder.read("out/decisions.html"), /For 1 system no owner is recorded yet/);

  await editSystem(folder, "Stripe", { account_owner: "someone at mail.example", export: {} });
  const second = await handover(folder, "sheet", REGISTER, "out");
  assert.doesNotMatch(second.stderr, /no owner is recorded/);
  assert.match(second.lastLine, /0 closed, 1 renumbered$/);
  assert.match(await folder.read("out/decisions.html"), /Someone at mail.example owns it/);
});
