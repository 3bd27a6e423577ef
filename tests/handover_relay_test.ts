/** What the gate shows and asks of the person who relays a mail. */
import assert from "node:assert/strict";
import {
  answersIn,
  clientWith,
  decide,
  handover,
  plan,
  REGISTER,
  replyAtTerminal,
  sheet,
  theirs,
} from "./support/handover.ts";
import { seeded } from "./support/random.ts";

const VOUCH = ["Sam Reed", "yes"];

async function withSheet() {
  const folder = await clientWith([theirs("Shop"), theirs("Mail"), theirs("Domain")]);
  await sheet(folder);
  return folder;
}

async function relay(folder, mail, keys, ...flags) {
  const name = mail.startsWith("MIME") ? "mail.eml" : "mail.txt";
  await folder.write(name, mail);
  return await replyAtTerminal(folder, ["--email", name, ...flags], keys);
}

const saved = (date, id, text) =>
  `MIME-Version: 1.0\r\nFrom: ana@linden.example\r\nDate: ${date}\r\nMessage-ID: <${id}@linden.example>\r\n\r\n${text}\r\n`;

const lastEntry = async (folder) =>
  JSON.parse((await folder.read("out/history.jsonl")).trim().split("\n").at(-1));

Deno.test("a hedge comes first at the gate, and the relayer leaves its item undecided", async () => {
  await using folder = await withSheet();
  const mail = "Hi Sam,\n\n1: transfer\n3: transfer\n\nThanks,\nAna\n\nNot 3 yet.";
  const run = await relay(folder, mail, ["yes", "9", "3", ...VOUCH]);
  assert.match(run.stdout, /FIRST.*\n {2}\| Not 3 yet\.\n[^]*Hi Sam,[^]*change any answer/);
  assert.equal(run.stdout.match(/That was not understood/g).length, 2);
  assert.deepEqual(await answersIn(folder), { 1: "transfer", 2: "hold", 3: "hold" });
  const { not_read, left_undecided } = (await lastEntry(folder)).email;
  assert.deepEqual([not_read.at(-1), left_undecided], ["Not 3 yet.", ["item 3"]]);
  assert.match(
    await folder.read("out/receipt.txt"),
    /Not 3 yet\."[^]*Sam Reed left item 3 undecided[^]*please say so now/,
  );
});

Deno.test("a doubt about an earlier answer takes that answer back", async () => {
  await using folder = await withSheet();
  await decide(folder, "3: transfer");
  await relay(folder, "1: accept\nAnd leave the domain for now.", ["3", ...VOUCH]);
  assert.deepEqual(await answersIn(folder), { 1: "accept", 2: "hold", 3: "hold" });
});

Deno.test("an answer typed into the quote is recorded only if the relayer says so", async () => {
  const mail =
    "1: transfer\n\nOn 2 Dec 2026, Sam wrote:\n> Send this back.\n> 1: accept 2: accept 3: ___";
  for (const [said, second] of [["yes", "accept"], ["no", "hold"]]) {
    await using folder = await withSheet();
    const run = await relay(folder, mail, ["", said, ...VOUCH]);
    assert.match(
      run.stdout,
      /Sam wrote: {2}\[and 2 lines below\][^]*holds these answers: 2: accept\n/,
    );
    assert.deepEqual(await answersIn(folder), { 1: "transfer", 2: second, 3: "hold" });
    const receipt = await folder.read("out/receipt.txt");
    assert.equal(/typed this into the quoted mail: item 2/.test(receipt), said === "yes");
  }
});

Deno.test("other words typed into the quoted sheet, or below it, are put to the relayer", async () => {
  await using folder = await withSheet();
  const typed = [
    "Shop: not this one, ask Dieter",
    "(only if it is free)",
    "PS wait with the domain",
  ];
  const text = (await folder.read("out/decisions.txt"))
    .replace("Shop: ___", `${typed[0]}\n${typed[1]}`);
  const mail = `all: recommended\n\n-----Original Message-----\n${text}\n${typed[2]}`;
  const run = await relay(folder, mail, ["Shop and Domain", ...VOUCH]);
  const shown = /judge them too:\n(.*?)\n\n/s.exec(run.stdout)[1].split("\n");
  assert.deepEqual(shown.sort(), typed.map((line) => `  | ${line}`).sort());
  assert.deepEqual(await answersIn(folder), { 1: "hold", 2: "transfer", 3: "hold" });
});

Deno.test("all reaches no further than the sheet that the mail quotes", async () => {
  await using folder = await withSheet();
  const first = (await folder.read("out/decisions.txt")).replace(/^/gm, "> ");
  await decide(folder, "1: accept");
  await folder.edit(REGISTER, ({ systems }) => systems.push(theirs("Newsletter")));
  await sheet(folder);
  const run = await relay(folder, `all: recommended\n\n${first}`, VOUCH);
  assert.match(run.stdout, /Left out, item 4/);
  assert.deepEqual(await answersIn(folder), {
    1: "accept",
    2: "transfer",
    3: "transfer",
    4: "hold",
  });
});

Deno.test("a mail counts once, and a new one with the same words gets through", async () => {
  await using folder = await withSheet();
  const first = saved("Tue, 1 Dec 2026 09:00:00 +0000", "a", "1: accept");
  assert.equal((await relay(folder, first, VOUCH)).code, 0);
  assert.equal((await relay(folder, first.replaceAll("\r\n", "\n"), VOUCH)).code, 4);
  const second = saved("Wed, 2 Dec 2026 09:00:00 +0000", "b", "1: accept");
  assert.equal((await relay(folder, second, VOUCH)).code, 0);

  assert.equal((await relay(folder, "2: accept\n", VOUCH)).code, 0);
  assert.equal((await relay(folder, "2: accept\r\n\r\n", ["no"])).code, 4);
  assert.equal((await relay(folder, "2: accept\r\n\r\n", ["yes", ...VOUCH])).code, 0);
});

Deno.test("an older mail never overrides a newer answer", async () => {
  await using folder = await withSheet();
  await relay(folder, saved("5 Jan 2099 09:00 +0000", "new", "1: accept"), VOUCH);
  const older = await relay(folder, saved("5 Jan 2099 09:30 +0100", "old", "1-2: transfer"), VOUCH);
  assert.match(older.stdout, /Left out, item 1: you have sent a newer answer/);
  await decide(folder, "3: accept");
  const pasted = "From: Ana Ruiz\nSent: Tuesday, March 4, 2025 9:14 AM\n\n3: transfer";
  assert.equal((await relay(folder, pasted, VOUCH)).code, 4);
  assert.deepEqual(await answersIn(folder), { 1: "accept", 2: "transfer", 3: "accept" });
});

Deno.test("a saved mail is kept whole, and must be from the owner's address", async () => {
  await using folder = await withSheet();
  const mail = saved("1 Dec 2026 09:00 +0000", "a", "1: accept");
  for (const from of ["Ana Ruiz <joe@other.example>", '"ana@linden.example" <joe@other.example>']) {
    const run = await relay(folder, mail.replace("ana@linden.example", from), VOUCH);
    assert.match(run.stdout, /^R04 the mail is from .*joe@other\.example/m);
  }
  await relay(folder, mail, VOUCH);
  assert.equal(await folder.read(`out/${(await lastEntry(folder)).email.file}`), mail);
});

Deno.test("an automatic reply is never the owner's word", async () => {
  await using folder = await withSheet();
  const mail = saved("1 Dec 2026 09:00 +0000", "a", "1: accept");
  const marked = (value) => mail.replace("From:", `Auto-Submitted: ${value}\r\nFrom:`);
  assert.match((await relay(folder, marked("auto-replied"), VOUCH)).stdout, /^R04 .*automatic/m);
  assert.equal((await relay(folder, marked("no"), VOUCH)).code, 0);
});

Deno.test("parse leads to the gate when a hedge is all that stands in a mail's way", async () => {
  await using folder = await withSheet();
  await folder.write("mail.txt", "1: accept\n\nDo not copy this mail unless authorised.");
  const run = await handover(folder, "parse", "out", "--email", "mail.txt", "--json");
  assert.deepEqual([run.code, run.json().errors[0].code], [1, "R04"]);
  assert.match(run.json().next.command, / reply .*--email mail\.txt/);
});

Deno.test("a mail in prose is recorded as the relayer understood it, and every document says so", async () => {
  await using folder = await withSheet();
  const mail = "Hola Sam,\n\nAdelante con tus recomendaciones.\n\nAna";
  assert.match((await relay(folder, mail, [])).stdout, /^R04 .*--read-as/m);
  const run = await relay(folder, mail, ["no", ...VOUCH], "--read-as", "all: recommended");
  assert.match(run.stdout, /You state that it means: all: recommended[^]*Item 3, Domain/);
  const { text, read_as } = (await lastEntry(folder)).email;
  assert.deepEqual([text, read_as], [mail, "all: recommended"]);

  await sheet(folder);
  await plan(folder);
  await handover(folder, "binder", REGISTER, "out");
  await folder.write("out/history.txt", (await handover(folder, "history", "out")).stdout);
  for (const [name, document] of Object.entries(await folder.snapshot("out"))) {
    if (!name.includes(".json")) assert.match(document, /as understood by Sam Reed/, name);
  }
});

const PIECES = [
  "Hi Sam,",
  "Only if the price is what you wrote on 3 Dec 2026:",
  "On 3 Dec I am away",
  "On Tue, 3 Nov 2026 at 09:14, Sam <sam@quill.example> wrote:",
  "ons 2 dec. 2026 kl 15:13 skrev Sam <\nsam@quill.example>:",
  "Sam wrote:",
  "-----Original Message-----",
  "From: Sam\nSent: Tuesday\nSubject: Decisions",
  "From: the shop",
  "________________________________",
  "> a quoted line",
  ">",
  ">> 2: accept",
  "Sent from my phone",
  "3 Grant Street",
  "2: ___",
  "-- ",
  "Thanks!",
  "",
  "",
];

Deno.test("every line of any mail is an answer, is shown at the gate, or is counted under a quote", async () => {
  await using folder = await withSheet();
  const random = seeded(3);
  for (let round = 0; round < 40; round++) {
    const pieces = Array.from({ length: random.int(2, 12) }, () => random.pick(PIECES));
    const numbered = pieces.map((piece, at) => random.chance(0.3) ? `own words no${at}` : piece);
    const mail = ["1: accept", ...numbered].join("\n");
    const { stdout, code } = await relay(folder, mail, []);
    assert.equal(code, 5, stdout);

    // Walk down the mail. Each line must start something that was shown, or lie within its count.
    const shown = stdout.match(/(?<=^ {2}\| ).*/gm);
    const lines = mail.split("\n").map((line) => line.trim()).filter(Boolean);
    for (let at = 0; at < lines.length;) {
      const fits = (text, size) => text === lines.slice(at, at + size).join(" ");
      const found = shown.flatMap((line, index) => {
        const [, text, below = 0] = /^(.*?)(?: {2}\[and (\d+) lines? below\])?$/.exec(line);
        const size = [1, 2, 3].find((size) => fits(text, size));
        return size ? [{ index, size: size + Number(below) }] : [];
      })[0];
      assert.ok(found, `"${lines[at]}" vanished from:\n${mail}`);
      shown.splice(found.index, 1);
      at += found.size;
    }
  }
});
