/** What leaves the register or the plan without the owner's word is said wherever READY is. */
import assert from "node:assert/strict";
import { done, finished } from "./support/done.ts";
import {
  account,
  checks,
  clientWith,
  decide,
  decided,
  editSystem,
  handover,
  plan,
  REGISTER,
  scan,
  scanned,
  sheet,
  theirs,
} from "./support/handover.ts";

const SAID = /Domain was taken off the register or renamed without the word of Ana Ruiz/;

const removeFirst = (folder) => folder.edit(REGISTER, ({ systems }) => systems.shift());
const allConfirmed = (folder) => scan(folder, "--out", "out", "--confirmed");
const codesIn = async (folder) => (await scanned(folder)).gaps.map(({ code }) => code);

/** The owner accepted item 1, for Domain, and confirmed Shop. Then Domain was deleted. */
async function withoutDomain() {
  const folder = await decided([theirs("Domain"), account("Shop")], "1: accept");
  await decide(folder, `${(await checks(folder)).Shop}: confirmed`);
  await removeFirst(folder);
  await sheet(folder);
  return folder;
}

Deno.test("a system that was taken off is named wherever READY or the count is", async () => {
  await using folder = await withoutDomain();
  const commands = [
    ["scan", REGISTER, "--out", "out"],
    ["plan", REGISTER, "out"],
    ["checks", REGISTER, "out"],
    ["status", REGISTER, "--html", "status.html"],
  ];
  for (const args of commands) {
    const run = await handover(folder, ...args);
    assert.equal(run.code, 0);
    assert.match(run.stdout, SAID, args[0]);
    const json = (await handover(folder, ...args, "--json")).json();
    assert.deepEqual((json.clients?.[0] ?? json).confirmed.taken_off, [
      { system: "Domain", agreed: false },
    ]);
  }
  await handover(folder, "binder", REGISTER, "out");
  const pages = ["handover-plan", "binder", "decisions", "checks", "../status"];
  for (const page of pages) assert.match(await folder.read(`out/${page}.html`), SAID, page);
  assert.equal((await scanned(folder)).ready, true);
});

Deno.test("scan --confirmed waits until the owner agrees that it stays off", async () => {
  await using folder = await withoutDomain();
  assert.equal((await allConfirmed(folder)).code, 1);
  const { Domain } = await checks(folder);
  const gate = await decide(folder, `${Domain}: Leave it off the register`);
  assert.match(gate.stdout, /CONFIRMED: Leave it off the register/);
  assert.match(await folder.read("out/receipt.txt"), /agreed that it stays\s+off/);
  const run = await allConfirmed(folder);
  assert.equal(run.code, 0);
  assert.match(run.stdout, /Domain was taken off .*, and Ana Ruiz has since agreed/);
  assert.equal((await checks(folder, "--today", "2035-01-01")).Domain, undefined);
});

Deno.test("an owner who still relies on it makes it a gap, which its return can close", async () => {
  await using folder = await withoutDomain();
  await decide(folder, `${(await checks(folder)).Domain}: I still rely on it`);
  const [gap] = (await scanned(folder)).gaps;
  assert.match(`${gap.code} ${gap.detail}`, /^H11 .*Ana Ruiz still relies on it/);
  await folder.edit(REGISTER, ({ systems }) => systems.push(account("Domain")));
  await decide(folder, `${(await checks(folder)).Domain}: confirmed`);
  assert.deepEqual((await scanned(folder)).confirmed, { systems: 2, of: 2 });
  assert.equal((await allConfirmed(folder)).code, 0);
});

Deno.test("a system that the owner cancelled may be deleted without remark", async () => {
  const billing = { payer: "provider", monthly_usd: 9 };
  await using folder = await decided(
    [account("Domain", { billing }), account("Shop")],
    "1: cancel",
  );
  await removeFirst(folder);
  assert.deepEqual((await scanned(folder)).confirmed, { systems: 0, of: 1 });
});

Deno.test("to rename a failed system after the owner's cancel does not end it", async () => {
  await using folder = await clientWith([account("Twilio"), account("Shop")]);
  await checks(folder);
  await decide(folder, "1: failed");
  await decide(folder, "1: cancel");
  await editSystem(folder, "Twilio", { name: "Texting" });
  assert.deepEqual(await codesIn(folder), ["H11"]);
  await decide(folder, `${(await checks(folder)).Twilio}: cancel`);
  assert.deepEqual(await codesIn(folder), []);
});

async function inParting() {
  const folder = await clientWith([account("Shop", { admin_access: ["client", "provider"] })]);
  await sheet(folder, "--exit", "2027-03-01");
  await decide(folder, "1: revoke");
  return folder;
}

Deno.test("calling a parting off names the approved work that it dropped", async () => {
  await using folder = await inParting();
  const dropped = /called off, which dropped work[^]*still an admin of Shop \(item 1\)/;
  const calledOff = await handover(folder, "sheet", REGISTER, "out", "--exit", "none");
  assert.match(calledOff.stdout, dropped);
  await sheet(folder);
  assert.match((await plan(folder)).stdout, dropped);
  assert.match(await folder.read("out/handover-plan.html"), dropped);
  assert.deepEqual((await plan(folder, "--json")).json().dropped, [1]);
  await editSystem(folder, "Shop", { admin_access: ["client"] });
  await sheet(folder);
  assert.doesNotMatch((await plan(folder)).stdout, dropped);
});

Deno.test("scan --confirmed fails, and warns, only while a parting has steps left", async () => {
  await using folder = await inParting();
  assert.match(
    (await done(folder, "1")).stderr,
    /warning: you recorded item 1, but these earlier steps .* not recorded as done: rotate-keys/,
  );
  await decide(folder, `${(await checks(folder)).Shop}: confirmed`);
  const early = await allConfirmed(folder);
  assert.equal(early.code, 1);
  assert.match(early.stderr, /parting has steps left/);
  assert.equal((await scan(folder, "--out", "out")).code, 0);

  assert.equal((await finished(folder, "rotate-keys", "confirm-deletion")).warnings, undefined);
  const last = await allConfirmed(folder);
  assert.equal(last.code, 0);
  assert.doesNotMatch(last.stderr, /warning/);

  await handover(folder, "binder", REGISTER, "out");
  const binder = await folder.read("out/binder.html");
  assert.match(binder, /The day of parting is 1 Mar\w* 2027/);
  assert.doesNotMatch(binder, /rely on the logins/);
});
