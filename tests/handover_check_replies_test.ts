/** How an owner's answers to cards are read. Doubt must never become a confirmation. */
import assert from "node:assert/strict";
import {
  account,
  checks,
  clientWith,
  decide,
  editSystem,
  handover,
  job,
  REGISTER,
  replyAtTerminal,
  scanned,
  sheet,
  theirs,
} from "./support/handover.ts";

const VOUCH = ["Sam Reed", "yes"];

/** Item 1 is on the sheet, and 2, 3 and 4 are cards. */
async function withBoth() {
  const folder = await clientWith([
    theirs("Shop"),
    account("Twilio"),
    account("Mail"),
    job("Failed payment email"),
  ]);
  await sheet(folder);
  await checks(folder);
  return folder;
}

const parse = async (folder, ...args) =>
  (await handover(folder, "parse", "out/pending.json", ...args, "--json")).json();

async function relay(folder, mail, keys, ...flags) {
  await folder.write("mail.txt", mail);
  return await replyAtTerminal(folder, ["--email", "mail.txt", ...flags], keys);
}

const sentOn = (date, text) => `From: ana@linden.example\nDate: ${date}\n\n${text}`;
const failuresIn = async (folder) =>
  (await scanned(folder)).gaps.filter(({ code }) => code === "H11");

/** A reply, and then its answers and words, or the code that refuses it. */
const REPLIES = [
  ["2: confirmed 3: failed", { 2: "confirmed", 3: "failed" }],
  ["3: failed 2: confirmed", { 2: "confirmed", 3: "failed" }],
  ["3 failed, 2 confirmed and 4 confirmed", { 2: "confirmed", 3: "failed", 4: "confirmed" }],
  ["3: failed. Twilio: confirmed", { 2: "confirmed", 3: "failed" }],
  ["2-4: Confirmed - it all worked", { 2: "confirmed", 3: "confirmed", 4: "confirmed" }],
  ["2: _failed_ 3: ___", { 2: "failed" }],
  ["Failed payment email: confirmed", { 4: "confirmed" }],
  ["2: failed - the code goes to Sam's phone", { 2: "failed" }, "the code goes to Sam's phone"],
  ['2: failed \u2014 "Login failed" -> maybe?', { 2: "failed" }, '"Login failed" -> maybe?'],
  ["2: failed - 3: confirmed", { 2: "failed" }, "3: confirmed"],
  ["2: failed, no code came. 3: confirmed", { 2: "failed" }, "no code came. 3: confirmed"],
  ["2 failed, 2 test codes never came", { 2: "failed" }, "2 test codes never came"],
  ["3: confirmed 2: failed (no code)", { 2: "failed", 3: "confirmed" }, "(no code)"],
  ["Twilio: failed because it is locked", { 2: "failed" }, "because it is locked"],
  ["Twilio (account, item 2): confirmed", { 2: "confirmed" }],
  ["Twilio (account, item 3): confirmed", "R04"],
  ["1: leave as is", { 1: "accept" }],
  ["all: recommended", { 1: "transfer" }],
  ["1-4: recommended", { 1: "transfer" }],
  ["2: recommended", "R02"],
  ["2-4: recommended", "R02"],
  ["Twilio: recommended", "R02"],
  ["all: confirmed", "R02"],
  ["all confirmed", "R04"],
  ["1: confirmed", "R02"],
  ["Shop: confirmed", "R02"],
  ["2: accept", "R02"],
  ["2: cancel", "R02"],
  ["2: yes", "R02"],
  ["2: confirmed?", "R04"],
  ["2: confirmed I think", "R04"],
  ["2: confirmed - but the code went to Sam", "R04"],
  ["2: not confirmed", "R04"],
  ["3: failed 2: confirmed if that counts", "R04"],
  ["4 Failed payment email: confirmed", "R04"],
  ["2: confirmed 2: failed", "R03"],
  ["5: confirmed", "R01"],
];

Deno.test("replies to cards are read as they are meant, typed or mailed", async (t) => {
  await using folder = await withBoth();
  for (const [reply, expected, words] of REPLIES) {
    await t.step(reply, async () => {
      await folder.write("mail.txt", `Hi Sam,\n\n${reply}\n\nAna`);
      const typed = await parse(folder, reply);
      const mailed = await parse(folder, "--email", "mail.txt");
      if (typeof expected === "string") {
        assert.ok(typed.errors.some(({ code }) => code === expected), JSON.stringify(typed));
        return assert.equal(mailed.ok, false);
      }
      for (const json of [typed, mailed]) {
        assert.deepEqual([json.given, json.words[2]], [expected, words]);
      }
    });
  }
});

Deno.test("prose about failures is no answer, and neither is a quoted page", async () => {
  await using folder = await withBoth();
  await decide(folder, "2: confirmed 3: failed - no code");
  await checks(folder);
  await folder.write("mail.txt", "1: accept\n12 failed payments came in.");
  assert.deepEqual((await parse(folder, "--email", "mail.txt")).not_read, [
    "12 failed payments came in.",
  ]);
  for (const name of ["checks.txt", "receipt.txt"]) {
    const quoted = (await folder.read(`out/${name}`)).replace(/^/gm, "> ");
    await folder.write("mail.txt", `1: accept\n\n${quoted}`);
    const { given, in_quote } = await parse(folder, "--email", "mail.txt");
    assert.deepEqual([given, in_quote], [{ 1: "accept" }, []]);
  }
});

Deno.test("H11 quotes the words after failed, or else the mail's other lines", async () => {
  await using folder = await withBoth();
  await relay(folder, "2: failed - it is locked\n3: failed\n\nThe code goes to Sam.", [
    "no",
    ...VOUCH,
  ]);
  await relay(
    folder,
    "The job would not stop.",
    ["no", ...VOUCH],
    "--read-as",
    "4: failed - user error",
  );
  assert.deepEqual((await failuresIn(folder)).map(({ detail }) => /"(.*)"/.exec(detail)[1]), [
    "it is locked",
    "The code goes to Sam.",
    "The job would not stop.",
  ]);
});

Deno.test("leaving a card undecided takes a confirmation back, and never a failure", async () => {
  await using folder = await withBoth();
  await decide(folder, "2: failed 3: confirmed");
  const run = await relay(folder, "2: confirmed\n4: confirmed\nNot sure about 2 or 3.", [
    "2 3",
    ...VOUCH,
  ]);
  assert.equal(run.code, 0, run.stdout);
  assert.deepEqual((await failuresIn(folder)).map(({ n }) => n), [2]);
  assert.deepEqual(await checks(folder), { Twilio: 2, Mail: 3 });
  assert.match((await decide(folder, "2: hold")).stdout, /the failure stands/);
  assert.equal((await failuresIn(folder)).length, 1);
});

Deno.test("words after failed are put to the relayer if the mail has another answer", async () => {
  await using folder = await withBoth();
  const mail = "2: confirmed\n3: failed - the code goes to Sam, same for the texts";
  const run = await relay(folder, mail, ["Twilio", ...VOUCH]);
  assert.match(run.stdout, /change any answer/);
  assert.equal((await scanned(folder)).confirmed.systems, 0);
  assert.equal((await failuresIn(folder)).length, 1);
});

Deno.test("a line that opens with an item, and is no answer, is never let through unseen", async (t) => {
  await using folder = await withBoth();
  for (
    const [line, isMarked] of [
      ["Twilio failed", true],
      ["Twilio - had a problem", true],
      ["3: could not get in", true],
      ["Mail: ana@linden.example", false],
      ["Mail | Facebook | Book now", false],
      ["4-star rated", false],
      ["9: my lucky number", false],
    ]
  ) {
    await t.step(line, async () => {
      await folder.write("mail.txt", `2-4: confirmed\n${line}`);
      assert.equal((await parse(folder, "--email", "mail.txt")).ok, !isMarked);
    });
  }
  const run = await relay(folder, "2-4: confirmed\nTwilio failed", ["Twilio", ...VOUCH]);
  assert.match(run.stdout, /LOOK AT THESE FIRST.*\s+\| Twilio failed/);
});

Deno.test("a confirmation from a clock that ran ahead does not block a later failure", async () => {
  await using folder = await withBoth();
  await relay(folder, sentOn("5 Jan 2099 10:00", "2: confirmed"), VOUCH);
  const inAnHour = new Date(Date.now() + 3_600_000).toUTCString();
  assert.equal((await relay(folder, sentOn(inAnHour, "2: failed"), VOUCH)).code, 0);
  assert.equal((await failuresIn(folder)).length, 1);
});

Deno.test("an older mail never clears a newer failure", async () => {
  await using folder = await withBoth();
  await relay(folder, sentOn("5 Jan 2026 10:00", "2: failed"), VOUCH);
  for (const word of ["confirmed", "cancel"]) {
    assert.equal((await relay(folder, sentOn("4 Jan 2026 10:00", `2: ${word}`), VOUCH)).code, 4);
  }
  await relay(folder, sentOn("6 Jan 2026 10:00", "2: confirmed"), VOUCH);
  assert.deepEqual(await failuresIn(folder), []);
});

Deno.test("a name confirms only a card that the owner must have seen", async () => {
  await using folder = await withBoth();
  await editSystem(folder, "Twilio", { admin_access: ["client", "Bo"] });
  await folder.edit(REGISTER, ({ systems }) => systems.push(account("Maps")));
  await sheet(folder);
  assert.deepEqual(await checks(folder), {
    Twilio: 5,
    Mail: 3,
    "Failed payment email": 4,
    Maps: 6,
  });
  const names = "Twilio: confirmed\nMail: confirmed\nMaps: confirmed";
  // A reply to the sheet is no sign that the newer cards were seen.
  await decide(folder, "1: transfer");
  assert.deepEqual((await parse(folder, names)).given, { 3: "confirmed" });
  await decide(folder, "3: failed 4: confirmed");
  assert.deepEqual((await parse(folder, names)).given, { 6: "confirmed" });
  assert.deepEqual((await parse(folder, "Failed payment email: failed")).given, { 4: "failed" });
  assert.equal((await parse(folder, "2-3: failed")).errors[0].code, "R01");
});

Deno.test("a reply to cards is no sign that a newer sheet was seen", async () => {
  await using folder = await withBoth();
  await folder.edit(REGISTER, ({ systems }) => systems.push(theirs("Maps")));
  await sheet(folder);
  await decide(folder, "2: confirmed");
  assert.deepEqual((await parse(folder, "all: recommended")).given, { 1: "transfer" });
});

Deno.test("an agent cannot answer a check", async () => {
  await using folder = await withBoth();
  const run = await replyAtTerminal(folder, ["2: confirmed"], [], { env: { CLAUDECODE: "1" } });
  assert.equal(run.code, 3);
});

Deno.test("a card that a reply does not mention is unanswered, and is not called held", async () => {
  await using folder = await withBoth();
  const parsed = await handover(folder, "parse", "out", "2: confirmed 3: hold");
  assert.match(parsed.stdout, /^Checks not answered yet: 4\nreply OK; held: 1, 3$/m);
  const { stdout, lastLine } = await decide(folder, "1: transfer 2: confirmed");
  assert.match(stdout, /^Checks not answered yet: 3, 4\nHeld: none$/m);
  assert.match(lastLine, /; 0 held;/);
});

Deno.test("the sheet's own last line, copied into a reply, needs nobody's judgement", async (t) => {
  await using folder = await withBoth();
  const [footer] = /This is sheet \w+\./.exec(await folder.read("out/decisions.txt"));
  const mails = [
    [`1: transfer\n\n${footer}\n`, []],
    [`1: transfer ${footer}`, []],
    [`1: transfer\n${footer} Ring me first.`, [`${footer} Ring me first.`]],
  ];
  for (const [mail, notRead] of mails) {
    await t.step(JSON.stringify(mail.replace(footer, "FOOTER")), async () => {
      await folder.write("mail.txt", mail);
      const { given, not_read } = await parse(folder, "--email", "mail.txt");
      assert.deepEqual([given, not_read], [{ 1: "transfer" }, notRead]);
    });
  }
  assert.deepEqual((await parse(folder, `1: transfer\n${footer}`)).given, { 1: "transfer" });
  const run = await relay(folder, mails[0][0], VOUCH);
  assert.equal(run.code, 0, run.stdout);
  assert.doesNotMatch(run.stdout, /not read/i);
});
