/** The mails and their readings are model-labelled. */
import assert from "node:assert/strict";
import { readAgreement, readPastedMail } from "../pilot.ts";
import { copyOf } from "./support/folder.ts";
import {
  AFTER,
  approve,
  OWNER,
  pilot,
  runningPilot,
  score,
  sheet,
  sign,
  withdraw,
} from "./support/pilot.ts";
import { seeded } from "./support/random.ts";

const SENDER = { name: "Tomás Lindqvist", email: "tomas@harbourlane.example" };
const CODE = "3F9A-07C2";
const YES = `I agree to code ${CODE}`;

const read = (text, code = CODE) => readAgreement(readPastedMail(text), SENDER, code);

function reading(text, code = CODE) {
  const { meanings, problems } = read(text, code);
  if (problems.length > 0 || !meanings.has("agrees")) return "refused";
  return meanings.has("consents") ? "with consent" : "signed";
}

/** Refused, or with a line for the relayer that is more than a name or thanks. */
function isStopped(text, code = CODE) {
  const others = read(text, code).lines.others.filter((line) => !/^(Thanks,|Tomás)$/.test(line));
  return reading(text, code) === "refused" || others.length > 0;
}

const MAILS = {
  "signed": [
    YES,
    `"${YES}."`,
    `**${YES}** 👍`,
    "i agree to code 3f9a07c2",
    `Agreed: ${CODE}`,
    `${CODE} approved`,
    `Yes, we accept the pilot terms with code 3F9A – 07C2. Thanks, Tomás`,
    `Hi Priya, ${YES}!`,
    `Hi Priya,\r\n\r\nLooks good to me. ${YES}. See you on Monday.\r\n\r\nBest,\r\nTomás`,
    `Thank you\n${YES}\nLet me know if you need anything else.\n\nSent from my iPhone`,
    `${YES}\n\nRegards,\nTomás Lindqvist\nHarbour Lane Signs and Lettings, 020 7946 0958\n\nThis email is confidential. If received in error, do not copy it without our consent.`,
    `From: Tomás <tomas@harbourlane.example>\nSubject: Re: terms 1111-2222\n\n${YES}`,
    `${YES}\nCase study: no`,
    `${YES}\nI do not consent to the case study.`,
    `${YES}\n\nOn 1 Feb 2027, Priya <priya@wren.example> wrote:\n> Case study: yes`,
    `${YES}\n-----Original Message-----\nCase study: yes`,
    `I agree to code\n${CODE}`,
    `I agree.\nSheet code: ${CODE}`,
    `I agree to code #${CODE}`,
    `I agree to code [${CODE}] x`,
    `Priya - ${YES}`,
    `Hi Emily, ${YES}`,
    `Hello, ${YES}\nCan't wait to get started!`,
    `Sure, ${YES} and look forward to starting.`,
    `Morning Priya, I've read the sheet and agree to code ${CODE}`,
    `${YES}\nNo to the case study, sorry.`,
    `${YES}\n\nI'll send the logins tomorrow. See you in two weeks.`,
    `${YES}\n\n--\nTomás Lindqvist | Director\nReservations: 020 7946 0958\nNo fees for tenants!`,
  ],
  "with consent": [
    `${YES}\nCase study: yes`,
    `Case study - YES\n\n${YES}`,
    `1. ${YES}\n2. Case study: Y`,
    `${YES}\nI also consent to the case study.\n\nTomás`,
  ],
  "doubtful": [
    "",
    "Yes, all fine by me!",
    "I agree",
    CODE,
    `Got it, code ${CODE}`,
    "I agree to code 3F9A-07C3",
    `I agree to code ${CODE}0`,
    "I agree to code #",
    `${YES}\nI agree to code 1111-2222`,
    `${YES}?`,
    `${YES} if the fee is halved`,
    `${YES}, except for the second target`,
    `${YES}. But let me sleep on it.`,
    `${YES}. The fee is 600.`,
    `${YES}\nMake the target 30.`,
    `${YES}\nprovided that we start in May`,
    `${YES}\n\nThanks,\nTomás\n\nPS Actually, hold off until Friday`,
    `${YES}\n\nThanks,\nTomás\n\nI reject these terms.`,
    `I do not agree to code ${CODE}`,
    `I don’t agree to code ${CODE}`,
    `I disagree with code ${CODE}`,
    `Hi, can't accept code ${CODE}`,
    `Hi should ${YES}`,
    `Not happy with code ${CODE}`,
    `No. ${YES}`,
    `Please confirm code ${CODE}`,
    `I will agree to code ${CODE}`,
    `I am unable to\naccept code ${CODE}`,
    `It is untrue that\n${YES}`,
    `You asked me to type this:\n\n${YES}`,
    `> ${YES}`,
    `Thanks, will read it.\n\nOn 1 Feb 2027, Priya <priya@wren.example> wrote:\n${YES}`,
    `From: Priya <priya@wren.example>\nTo: Tomás\n\n${YES}`,
    "Case study: yes",
    `${YES}. Case study: yes`,
    `${YES}\nCase study: yes/no`,
    `${YES}\nCase study: yes\nAnonymous please.`,
    `${YES}\nCase study: yes\nKeep our name out of it.`,
    `${YES}\n\nStart date will be 1 April.`,
    `${YES}\n\nLet's do two weeks.`,
    `${YES}\n\nWith reservations.`,
    `${YES}\n\nThanks for halving the fee.`,
    `${YES}\nCase study: yes\nThanks for keeping it anonymous.`,
    `${YES}\n\nJK`,
    `${YES}\n\nOn the understanding that Sam is involved.`,
    `${YES}\n\nThis is non-binding.`,
    `${YES}\n👎`,
    `${YES}\n\n> Fee £1,200\nToo much.`,
    `${YES}\n\nTomás\n\nThe fee must be 600 though.`,
    `Here is what I'll send on Friday:\n\n${YES}`,
    `Is this what I type\n${YES}`,
    `Maybe, ${YES}`,
    `Hypothetically, ${YES}`,
    `Hi Tomás,\n\n${YES}\n\nPriya`,
    `Tomás, approve code ${CODE}`,
    `I do not agree to code\n${CODE}`,
    `> I agree to code\n${CODE}`,
    `${YES}\nCase study: yes, without our name`,
    `${YES}\nCase study: yes\nCase study: no`,
  ],
};
for (const expected of ["signed", "with consent"]) {
  Deno.test(`mails that read as: ${expected}`, () => {
    assert.deepEqual(MAILS[expected].filter((mail) => reading(mail) !== expected), []);
  });
}

Deno.test("a doubtful mail is refused, or its doubt is put to the relayer", () => {
  assert.deepEqual(MAILS.doubtful.filter((mail) => !isStopped(mail)), []);
});

Deno.test("no mangling makes a mail sign without its code, and no hedge gets through", () => {
  const random = seeded(6);
  const hedges = [
    "if it is free",
    "but not yet",
    "unless Sam objects",
    "once I have checked",
    "maybe",
    "I think",
  ];
  for (let round = 0; round < 3000; round++) {
    const text = random.mangled(random.pick(Object.values(MAILS).flat()));
    if (reading(text) !== "refused") assert.match(text.replace(/[^0-9a-z]/gi, ""), /3F9A07C2/i);
    const joint = random.pick([" ", ", ", ". ", "\n", "\n\n", " - ", " ("]);
    const hedged = random.shuffled([YES, random.pick(hedges)]).join(joint);
    assert.ok(isStopped(hedged), hedged);
  }
});

Deno.test("a relayed mail signs, every document says so, and the receipt is in the chain", async () => {
  await using folder = await copyOf("example/pilot-evidence");
  await folder.replace("reply.txt", /\w{4}-\w{4}/, (await sheet(folder, "--json")).json().code);
  const before = await folder.snapshot();
  assert.equal(
    (await pilot(folder, "approve", "pilot.json", "out", "--email", "reply.txt")).code,
    3,
  );
  for (const answers of [["no", ""], ["no", "Priya Raman", "no"], ["terms"]]) {
    assert.equal((await approve(folder, answers, "--email", "reply.txt")).code, 5);
  }
  assert.deepEqual(await folder.snapshot(), before);

  const run = await approve(folder, ["no", "Priya Raman", "yes"], "--email", "reply.txt");
  assert.match(
    run.stdout,
    /\| Case study: yes[^]*for you to judge:\n {2}\| Hello Priya,[^]*with consent[^]*wrote out.receipt/,
  );
  const { signed_by, case_study } = await folder.readJson("out/signoff.json");
  assert.deepEqual([signed_by, case_study], [SENDER.name, true]);
  assert.ok(
    (await folder.read("out/history.jsonl")).includes(
      JSON.stringify(await folder.read("reply.txt")),
    ),
  );
  await score(folder, ...AFTER);
  for (const name of ["receipt.txt", "pilot-report.md", "pilot-report.html"]) {
    assert.match(await folder.read(`out/${name}`), /by email, relayed by Priya Raman/);
  }
  const [, fingerprint] = /Fingerprint: (\w+)/.exec(await folder.read("out/receipt.txt"));
  assert.match(
    (await pilot(folder, "history", "out", "--receipt", fingerprint)).stdout,
    /is entry 2/,
  );
});

Deno.test("a hedged mail is quoted back with a sentence to send, and nothing we wrote agrees when quoted", async () => {
  await using folder = await copyOf("example/pilot-evidence");
  const { code } = (await sheet(folder, "--json")).json();
  await folder.write("hedged.txt", `I agree to code ${code} if it is free`);
  const refused = await approve(folder, ["Priya Raman", "yes"], "--email", "hedged.txt");
  assert.equal(refused.code, 1);
  assert.match(refused.stdout, /^R04 hedged\.txt: "I agree to code \S+ if it is free"/m);
  assert.equal(await folder.has("out/signoff.json"), false);
  const [, sendBack] = /send back: (.*)/.exec(refused.stdout);
  assert.equal(reading(/".*"/.exec(sendBack)[0], code), "signed");

  await folder.replace("reply.txt", /\w{4}-\w{4}/, code);
  const { stdout: screen } = await approve(
    folder,
    ["no", "Priya Raman", "yes"],
    "--email",
    "reply.txt",
  );
  const ours = [
    sendBack,
    screen.split("THE MAIL")[0],
    await folder.read("out/pilot-terms.md"),
    await folder.read("out/receipt.txt"),
  ];
  for (const text of ours) {
    assert.equal(reading(text, code), "refused");
    for (const width of [30, 45, 60, 72, 78]) {
      const wrapped = text.replace(new RegExp(`(.{1,${width}})(?: |$)`, "gm"), "$1\n");
      assert.ok(isStopped(wrapped, code));
    }
    for (const line of text.split("\n")) {
      assert.notEqual(reading(`I agree to code ${code}\n\n${line}`, code), "with consent", line);
      assert.equal(reading(line, code), "refused", line);
    }
  }
});

Deno.test("email is refused unless the terms give the owner's address", async () => {
  await using folder = await copyOf("example/pilot");
  await folder.write("mail.txt", `I agree to code ${(await sheet(folder, "--json")).json().code}`);
  assert.equal((await approve(folder, ["Sam", "yes"], "--email", "mail.txt")).code, 3);
});

Deno.test("a mail counts once: it can neither sign other terms nor bring back withdrawn consent", async () => {
  await using folder = await runningPilot();
  const relay = (command, file) => command(folder, ["Sam Tide", "yes"], "--email", file);
  const { code } = (await sheet(folder, "--json")).json();
  assert.equal((await sheet(folder, "--json")).json().code, code);
  await folder.write("yes.txt", `I agree to code ${code}\nCase study: yes`);
  await folder.write("no.txt", "Maybe we had better not, if that is all right?\n\nMarta");
  assert.equal((await relay(approve, "yes.txt")).code, 0);
  assert.equal((await relay(withdraw, "no.txt")).code, 0);
  assert.match(await folder.read("out/receipt.txt"), /a withdrawal[^]*relayed by Sam Tide/);

  assert.equal((await relay(approve, "yes.txt")).code, 4);
  await sheet(folder);
  assert.equal((await relay(approve, "yes.txt")).code, 1);
  await folder.edit("pilot.json", (terms) => terms.pass_rule = 1);
  await sheet(folder);
  assert.match((await relay(approve, "yes.txt")).stdout, /not this sheet's/);
  assert.equal((await folder.readJson("out/signoff.json")).case_study, false);
});

Deno.test("a late amendment cannot give consent, but a no with it ends consent", async () => {
  await using folder = await runningPilot({ end: 0 });
  await sign(folder, "yes");
  for (const [rule, said, stands] of [[1, "", true], [3, "no", false], [1, "yes", false]]) {
    await folder.edit("pilot.json", (terms) => terms.pass_rule = rule);
    const { code } = (await sheet(folder, "--json")).json();
    await folder.write("mail.txt", `I agree to code ${code}\n${said && `Case study: ${said}`}`);
    await approve(folder, ["Sam Tide", "yes"], "--email", "mail.txt");
    assert.equal((await folder.readJson("out/signoff.json")).case_study, stands);
    const receipt = await folder.read("out/receipt.txt");
    assert.match(receipt, stands ? /does not count[^]*Consent given/ : /No consent is on record/);
  }
});

Deno.test("the same terms in a new folder have a new code, so an old mail signs nothing there", async () => {
  await using folder = await runningPilot();
  await folder.write("yes.txt", `I agree to code ${(await sheet(folder, "--json")).json().code}`);
  await folder.remove("out");
  await sheet(folder);
  const run = await approve(folder, ["Sam Tide", "yes"], "--email", "yes.txt");
  assert.match(run.stdout, /^R04 .*not this sheet's/m);
});

Deno.test("a withdrawal needs only OUT, and the receipt follows it", async () => {
  for (const args of [["out"], ["pilot.json", "out"]]) {
    await using folder = await runningPilot();
    const { code } = (await sheet(folder, "--json")).json();
    await folder.write("yes.txt", `I agree to code ${code}\nCase study: yes`);
    await approve(folder, ["Sam Tide", "yes"], "--email", "yes.txt");
    await folder.write("pilot.json", '{ "client": "A new name", ');
    assert.equal(
      (await folder.atTerminal("pilot.ts", ["withdraw", ...args], [OWNER, "yes"])).code,
      0,
    );
    assert.match(await folder.read("out/receipt.txt"), /a withdrawal[^]*Withdrawn by Marta/);
  }
});

Deno.test("parse checks a mail with no gate, and the relayer judges what it cannot", async () => {
  await using folder = await runningPilot();
  const { code } = (await sheet(folder, "--json")).json();
  const parse = async (mail) => {
    await folder.write("mail.txt", mail);
    return (await pilot(folder, "parse", "out/pending.json", "--email", "mail.txt", "--json"))
      .json();
  };
  const before = await folder.snapshot("out");
  const clear = await parse(`Hej!\nI agree to code ${code}\nCase study: yes`);
  assert.deepEqual([clear.ok, clear.case_study, clear.not_read], [true, true, ["Hej!"]]);
  const hedged = await parse(`I agree to code ${code}\nCase study: yes\nOnly if it is anonymous.`);
  assert.match(hedged.errors[0].message, /A person can judge that/);
  assert.match(hedged.next.command, / approve .*--email mail\.txt/);
  assert.deepEqual(await folder.snapshot("out"), before);

  await approve(folder, ["case study", "Sam Tide", "yes"], "--email", "mail.txt");
  assert.equal((await folder.readJson("out/signoff.json")).case_study, false);
  assert.match(await folder.read("out/receipt.txt"), /Sam Tide left the case study undecided/);
});

Deno.test("an agreement inside the quote signs only if the relayer says that the owner typed it", async () => {
  await using folder = await runningPilot();
  const { code } = (await sheet(folder, "--json")).json();
  await folder.write("mail.txt", `> Here are the terms.\n> I agree to code ${code}`);
  assert.equal((await approve(folder, ["no"], "--email", "mail.txt")).code, 5);
  assert.equal((await approve(folder, ["yes", "Sam Tide", "yes"], "--email", "mail.txt")).code, 0);
});
