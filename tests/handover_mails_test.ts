/**
 * Mails as owners and their mail programs write them. The readings are model-labelled.
 */
import assert from "node:assert/strict";
import { copyOf } from "./support/folder.ts";
import {
  account,
  answersIn,
  clientWith,
  handover,
  REGISTER,
  replyAtTerminal,
  sheet,
  theirs,
} from "./support/handover.ts";

const SHEET =
  "Handover decisions\n\nChoose one word for each item.\n- Item 2. It is theirs.\n\n1: ___ 2: ___";
const QUOTED = SHEET.replace(/^/gm, "> ");
const LINE = "1: transfer 2: accept 3: grant";
const LINES = "1: transfer\n2: accept\n3: grant";
const GMAIL = `\n\nOn Tue, 3 Nov 2026 at 09:14, Sam Lee <sam@quill.test> wrote:\n\n${QUOTED}`;
const OUTLOOK =
  `\n\nFrom: Sam Lee <sam@quill.test>\nSent: 03 November 2026 09:14\nTo: Ana Ruiz <ana@linden.test>\nSubject: Handover decisions\n\n${SHEET}`;

const CLEAR = [
  `Sam\n\nI have read it all and I'm happy to proceed.\n${LINES}\nLet me know what you need from us. Copying in Dave.\nAna\nBook a call with me: https://link.test/a`,
  `Thanks for your time and patience.\n${LINES}`,
  `${LINES}\n\nI will send the logins on Monday. Good luck with it!`,
  `Hi Sam,\n\n${LINES}\n\nThanks,\nAna${GMAIL}`,
  `${LINE}\n\nGet Outlook for iOS<https://link.test/o>\n________________________________${OUTLOOK}`,
  `${LINE}\n\nSent from my iPhone\n\n> On 3 Nov 2026, at 09:14, Sam Lee <sam@quill.test> wrote:\n>\n${QUOTED}`,
  `${LINE}Sent from my Galaxy\n-------- Original message --------From: Sam Lee <sam@quill.test> Date: 03/11/2026  09:14  (GMT+00:00) To: ana@linden.test Subject: Handover ${
    SHEET.replaceAll("\n", "")
  }`,
  `${LINE}\n\nSent from my Galaxy\n\n-------- Original message --------\nFrom: Sam Lee <sam@quill.test>\nDate: 03/11/2026 09:14 (GMT+00:00)\nTo: ana@linden.test\nSubject: x\n\n${SHEET}`,
  `${LINE}\n\nYahoo Mail: Search, Organize, Conquer\n\n  On Tue, Nov 3, 2026 at 9:14 AM, Sam Lee<sam@quill.test> wrote:   ${SHEET}`,
  `${LINE}\n\nSent from Yahoo Mail for iPhone\n\n\nOn Tuesday, November 3, 2026, 9:14 AM, Sam Lee <sam@quill.test> wrote:\n\n${SHEET}`,
  `${LINE}\n\nSent with [Proton Mail](https://link.test/p) secure email.\n\nOn Tuesday, November 3rd, 2026 at 9:14 AM, Sam Lee <sam@quill.test> wrote:\n\n${QUOTED}`,
  `On 03/11/2026 09:14, Sam Lee wrote:\n${QUOTED}\n\n${LINES}\n\n-- \nAna Ruiz\nLinden Florists`,
  `Hi Sam,\n\nThanks for putting this together. I went through it last night.\n\n${LINES}\n\nAna${GMAIL}`,
  `Hi Sam,\n\nSorry I haven't replied sooner.\n\n${LINES}\n\nAna`,
  `Hi Sam, how are you?\n\n${LINES}\n\nAna`,
  `Hi Sam\n\nDid you have a good weekend?\n\n${LINES}\n\nAna`,
  `Hi Sam,\n\nAs discussed, here are my answers:\n\n${LINES}\n\nKind regards,\nAna Ruiz\nOwner | Linden Florists\n12 High Street\nT: 01632 960123\nwww.linden.test${OUTLOOK}`,
  `Hi Sam,\n\nPlease see my answers below.\n\n${LINES}\n\nPlease go ahead.\n\nAna`,
  `Hi Sam,\n\n${LINES}\n\nLet me know if you need anything else.\n\nAna`,
  `Hi Sam,\n\n${LINES}\n\nAny questions, just ask.\n\nAna`,
  `Hi Sam,\n\n${LINES}\n\nCan you confirm you got this?\n\nAna`,
  `Hi Sam,\n\n${LINES}\n\nI'll send the rest next week.\n\nAna`,
  `Hi Sam,\n\nHere are the first three:\n\n${LINES}\n\nAna`,
  `Hi Sam,\n\n${LINES}\n\nThe rest can wait.\n\nAna`,
  `Hi Sam,\n\n${LINES}\n\nBest,\nAna\n\nMy working hours may not be your working hours. Please don't feel obliged to reply outside of yours.`,
  `${LINES}\n\nAna\n\nI work Mon-Thu. If it is urgent, please call the shop on 01632 960123.`,
  `${LINES}\n\nAna Ruiz (she/her)\nLinden Florists\nOpen Mon-Sat 9-5, not Sundays\nWhy not follow us on Instagram?`,
  `${LINES}\n\nAna Ruiz | Owner\nLinden Florists\nNo. 4 Market Square\nLeeds`,
  `${LINES}\n\nAna Ruiz, Owner\nLinden Florists\nFirst Floor, 4 Market Square`,
  `${LINES}\nana`,
  `${LINES}\nthanks sam`,
  `${LINES}\nwww.linden.test`,
  `${LINES}\n\nThanks\nAna\n\nThis email and any attachments are confidential. If you are not the intended recipient, please delete it.\n\nWe will never change our bank details by email. If in doubt, call us before you transfer money.`,
  `${LINES}\n\nRegards\nAna\n\nWARNING: Please be aware of cyber crime. We do not accept responsibility if money is sent to the wrong account.`,
  `CAUTION: This email originated from outside of the organization. Do not click links or open attachments unless you recognize the sender and know the content is safe.\n\n${LINES}\n\nAna`,
  `You don't often get email from ana@linden.test. Learn why this is important\n\n${LINES}\n\nAna`,
  `Ana Ruiz <ana@linden.test>\n10:42 AM (2 hours ago)\nto me\n\n${LINES}\n\nAna`,
  `Ana Ruiz\nTue, Nov 3, 10:42 AM\nto me\n\n${LINES}`,
  `From: Ana Ruiz <ana@linden.test>\nSent: Tuesday\nTo: Sam\nSubject: RE: Handover\n\n${LINES}\n\nAna${OUTLOOK}`,
  `From: Ruiz, Ana\nSent: Tuesday\nTo: Sam\nSubject: RE: Handover\n\n${LINES}\n\nAna${OUTLOOK}`,
  `  1.  Transfer\n  2.  Accept\n  3.  Grant\n\nAna${OUTLOOK}`,
  `Item 1: transfer\nItem 2: accept\nItem 3: grant`,
  `No. 1 transfer\nNo. 2 accept\nNo. 3 grant`,
  `Q1 transfer\nQ2 accept\nQ3 grant`,
  `1 (Domain): transfer\n2 (Mail): accept\n3 (Shop): grant`,
  `1: transfer (make it yours)\n2: accept\n3: grant`,
  `1 -> transfer\n2 -> accept\n3 -> grant`,
  `1 → transfer\n2 → accept\n3 → grant`,
  `${LINE} 👍`,
  `${LINE} :)`,
  `Hi Sam, ${LINE}. Thanks, Ana`,
  `Hi Sam ${LINE} thanks Ana`,
  `OK ${LINE}`,
  `${LINE} Ana`,
  `${LINE} - Ana`,
  `${LINE} Sent from my iPhone`,
  `1: 'transfer' 2: 'accept' 3: 'grant'`,
  `1: _transfer_ 2: __accept__ 3: ___grant 4: ___ 5: ___\n6: ___`,
  `1: transfer 2: accept 3: grant 4: ___ 5:\n___ 6: ___`,
  `${LINES}\n\n[image: logo.png]\n[cid:image001.png@01DB2E.5A]\nAna`,
  `${LINES}\n\nSent from my iPhone, please excuse typos but not the brevity`,
  `${LINES}\n\nThanks for the transfer guide, it was useful.\n\nAna`,
  `${LINES}\n\nHappy Christmas to you and the team!\n\nLove,\nAna x`,
  `${LINES}\n\nOn Tue, Nov 3, 2026 at 9:14 AM Sam Lee from Quill Works <\nsam@quill.test> wrote:\n\n${QUOTED}`,
  `${LINES}\n\n---- On Tue, 03 Nov 2026 09:14:00 +0000 Sam Lee <sam@quill.test> wrote ---\n\n${SHEET}`,
  `${LINES}\n\nSam Lee <sam@quill.test> schrieb am Di., 3. Nov. 2026, 09:14:\n${QUOTED}`,
  `Morning Sam,\n\nGreat chat yesterday, I think this is really clear.\n\n${LINES}\n\nAna`,
  `Hi Sam,\n\nI have decided on the following 3 items:\n\n${LINES}\n\nAna`,
  `Hi Sam,\n\nAnswers for items 1 to 3:\n\n${LINES}\n\nAna`,
  `${LINES}\n\nThanks,\nAna\nUnit 4, Grant Park\n1 Test Valley Business Park`,
  `${LINES}\n\nThanks,\nAna\nSuite 2, Grant House\nTel 0113 496 0000`,
  `Sam,\n\nSorry for the slow reply, the kids have been ill.\n\n${LINES}\n\nAnnie`,
  `Hi Sam,\n\nHope you're well. I've had a look through the sheet with Tom.\n\nHere's what I'd like:\n${LINES}\n\nThat's all for now. See you on Thursday!`,
];

const DOUBTFUL = [
  `${LINES}\n\nObviously this is assuming no cost.`,
  `${LINES}\n\nThat's on the basis that there is zero cost to us.`,
  `${LINES}\n\nI'd like to run these past my accountant.\n\nAna`,
  `${LINES}\n\nLet me sleep on it.\n\nAna`,
  `${LINES}\n\nPlease hold everything. I will ring you tomorrow.\n\nAna`,
  `${LINES}\n\nOnly cancel Mailchimp if Tom has saved the list first.`,
  `${LINES}\n\nThanks,\nAna\n\nOnly if you can do it for free.`,
  `${LINES}\n\nThanks,\nAna\n\nI am not happy with the domain one, please leave it as it is.`,
  `${LINES}\n\nThanks,\nAna\n\nCancel that, I need to talk to Joe first.`,
  `${LINES}\n\nThanks\n\nThe first one depends on the price.\n\nAna`,
  `1: transfer\nThanks\n2 is a no from me`,
  `${LINES}\n\nSent from my iPhone\n\nCorrection: number 2 should be transfer`,
  `${LINES}\n\nAna\n\nPS that's only if it's free${GMAIL}`,
  `Here's what Joe wants, I have yet to look:\n\n${LINES}`,
  `My nephew's picks are below. What do you reckon\n\n${LINES}`,
  `Is this the right format\n\n${LINES}`,
  `For instance I could write\n\n${LINES}`,
  `Last time I answered:\n\n${LINES}\n\nI'll look at the new sheet at the weekend.`,
  `${LINES}\n\nAll of this is up to Joe really, he has the final word.`,
  `${LINES}\n\nHang on with the second one.`,
  `${LINES}\n\nPause the domain one please.`,
  `${LINES}\n\nScrap that.`,
  `${LINES}\n\nTBC`,
  `${LINES}\n\nSubject to board approval.`,
  `${LINES}\n\nAwaiting sign-off from my partner.`,
  `${LINES}\n\nThese are my initial thoughts.`,
  `${LINES}\n\nPreliminary answers, final ones to follow.`,
  `${LINES}\n\nShould it cost more than £50, keep things as they are.`,
  `${LINES}\n\nMax budget £200.`,
  `${LINES}\n\nGet me a quote ahead of any work.`,
  `${LINES}\n\nI'm still on the fence about 2.`,
  `${LINES}\n\nI'm 50/50 on the mail.`,
  `${LINES}\n\nThe last one is a placeholder.`,
  `1: transfer\n(I think)`,
  `1: transfer\nIf you can do it for free`,
  `1: transfer\nBest not`,
  `1: transfer\n\nThanks, Ana\nif you think it's safe`,
  `1: accept\nNOT`,
  `${LINES} 🤔`,
  `${LINES}\n🤔`,
  `${LINES}\n\n❓`,
  `Hi Sam, Joe here, Ana is away so I filled it in for her.\n\n${LINES}\n\nJoe`,
  `${LINES}\n\nJoe Bloggs\npp Ana Ruiz`,
  `Joe Bloggs <joe@other.test>\n10:42 AM (2 hours ago)\nto me\n\n${LINES}`,
  `FYI\n\n---------- Forwarded message ---------\nFrom: Joe <joe@x.test>\nDate: Tue\n\n${LINES}`,
  `Will look tonight.\n\nOn Tue, Nov 3, 2026 at 9:14 AM, Sam Lee<sam@quill.test> wrote:   Hi Ana, I would go with\n${LINES}`,
  `Got it, thanks.\n\n  On Tue, 3 Nov 2026 at 9:14, Sam Lee<sam@quill.test> wrote:   Hi Ana, my picks would be:\n${LINES}\nSam`,
  `Got it, thanks.\n\nSam Lee\nNovember 3, 2026 at 9:14 AM\nHi Ana, my picks:\n${LINES}`,
  `Got it.\n\n---- Sam Lee wrote ----\n\n${LINES}`,
  `Got it.\n\nOn 3 Nov 2026 09:14, sam@quill.test wrote:\n${LINES}`,
  `Got it.\n\n2026年11月3日(火) 9:14 Sam Lee <sam@quill.test>:\n${LINES}`,
  `Got it.\n\nOn Nov 3, 2026, at 9:14 AM, Sam Lee <sam@quill.test> wrote:\n\n\ufeff\n${LINES}`,
  `${LINES}\n\nOn Tue, 3 Nov 2026 at 09:14, Sam Lee <sam@quill.test> wrote:\n> Item 2. It belongs to Quill\nWhat does this mean\n> more`,
  `${LINES}\n\nSee my comments in red below.\n\nAna${
    OUTLOOK.replace("Item 2.", "ONLY IF FREE Item 2.")
  }`,
  `1: transfer 2: accept\n\nLet me know if you need anything from me but don't start yet`,
  `1: transfer\n\nLet me know if there is a charge because then I would want to keep it as is`,
  `1: transfer\n\nIf there is any cost then do not do it`,
  `1: transfer\n\nIf there's any downtime I don't want it.`,
  `1: transfer\n\nIf you need any money for this the answer is no.`,
  `1: transfer\n\nSorry for the delay but only do this if it's free while I wait`,
  `1: transfer\n\nHow is this going to affect my email and should we even do it?`,
  `1: transfer\nThe last email was sent in error, ignore the answer above.`,
  `1: transfer\n\nThis email was sent by mistake, please ignore.`,
  `1: transfer\n\nThanks\nAna\n\nSorry, sent by mistake. Ignore that, I'm not sure.`,
  `1: transfer\n\nDate: only after the sale goes through`,
  `1: transfer\n\nSolo si es gratis`,
  `1: transfer\n\nAlleen als het gratis is`,
  `~~1: transfer~~\n2: accept`,
  `1 - 2 accept`,
  `1. 2: accept`,
  `1/2 accept`,
  `1: transfer / accept`,
  `1: transfer...`,
  `1: transfer\n\nAna\n\nChanged it: go with accept for the domain`,
  `Got it.\n\n-------- Original message --------From: Sam <sam@quill.test> Date: 03/11/2026 Subject: Handover\n${LINES}`,
  `Sorry for the delay, keep the domain with you.\n${LINES}`,
  `${LINES}\nHappy to accept the rest`,
  `${LINES}\nThanks, scrap that`,
  `${LINES}\n\nPlease go ahead next month.`,
  `1 (Mail): transfer`,
  `${LINES}\n\nPlease keep this message confidential.\nI agree if the fee is waived.`,
  `${LINES}\nAna\nUrgent: do not start until I call`,
  `${LINES}\nAna\nNeeds board approval first.`,
  `${LINES}\nAna\nNot approved.`,
  `${LINES}\nCancelled`,
  `Hi Ana,\nPlease reply with the following:\n${LINES}\nThanks,\nSam`,
  `${LINES}\nThanks,\nDave Brown\nOffice Manager`,
  `${LINES}\nIt has to be registered in my name`,
  `${LINES}\nExternal consultant must approve this`,
  `${LINES}\nOnly once you have our bank details`,
  `${LINES}\nThanks for this and keep the domain as it is`,
  `${LINES}\nAna\n\nNot urgent, wait until March`,
  `Hi Sam, this is Joe.\n${LINES}`,
  `${LINES}\nI'll send my decisions tomorrow.`,
  `${LINES}\n${"QUJD".repeat(400_000)}`,
];

const SMALL_TALK =
  `Here are my decisions.|Answers below|Thanks for the summary, very helpful.|I've gone through the list.
Good to speak earlier.|Apologies for the delay in getting back to you.|Please proceed as follows:|Let's do the following:
Here goes:|As promised, my answers:|That should be everything.|Much appreciated.|Call me if you have any questions.
Let me know if you have questions.|Please let me know once this is done.|Happy to discuss.|Keep me posted.|Got your email.
Regarding the handover:|Still thinking about the others.|I hope this email finds you well.|Voici mes réponses :`
    .split(/[|\n]/);

const HEDGES =
  `I have questions.|Let's discuss these.|I'd like a call.|These are for the team to look over.
Please proceed next week.|Keep it as is.|Happy to discuss the price.|Let's see.|Still thinking.`
    .split(/[|\n]/);

async function withSheet() {
  const systems = [theirs("Domain"), theirs("Mail"), account("Shop", { admin_access: [] })];
  const folder = await clientWith(systems, { client_owner_email: "ana@linden.test" });
  await sheet(folder);
  return folder;
}

async function parse(folder, mail) {
  await folder.write("mail.txt", mail);
  return (await handover(folder, "parse", "out/pending.json", "--email", "mail.txt", "--json"))
    .json();
}

const GIVEN = { 1: "transfer", 2: "accept", 3: "grant" };

Deno.test("every clear mail can be recorded, and all but one pass parse", async () => {
  await using folder = await withSheet();
  const refused = [];
  for (const mail of [...CLEAR, `${SMALL_TALK.join("\n")}\n${LINES}`]) {
    const { ok, given } = await parse(folder, mail);
    if (ok) assert.deepEqual(given, GIVEN, mail);
    else refused.push(mail);
  }
  assert.deepEqual(refused, CLEAR.filter((mail) => mail.startsWith("CAUTION")));
  await folder.write("mail.txt", refused[0]);
  await replyAtTerminal(folder, ["--email", "mail.txt"], ["no", "Sam Lee", "yes"]);
  assert.deepEqual(await answersIn(folder), GIVEN);
});

/** The lines that a mail shares with the clear ones, and so cannot be what makes it doubtful. */
const HARMLESS = /^(Thanks,?|Ana|Hi Sam,|Sent from my iPhone)$/;

Deno.test("a doubtful mail is refused, or its doubt is put to the relayer", async () => {
  await using folder = await withSheet();
  for (const mail of [...DOUBTFUL, ...HEDGES.map((hedge) => `${LINES}\n${hedge}`)]) {
    const { errors, not_read } = await parse(folder, mail);
    const isRefused = errors.some(({ code }) => code === "R04");
    assert.ok(isRefused || not_read.some((line) => !HARMLESS.test(line)), mail.slice(0, 300));
  }
});

Deno.test("a mail in someone else's name, or with answers only in its quote, is refused", async () => {
  await using folder = await withSheet();
  const mails = DOUBTFUL.filter((mail) => /^(Joe Bloggs <|FYI|Will look|Got it\.)/.test(mail));
  assert.equal(mails.length, 8);
  for (const mail of mails) assert.equal((await parse(folder, mail)).errors[0]?.code, "R04", mail);
});

Deno.test("the sample mails to the bakery's sheet read as their table says", async (test) => {
  await using folder = await copyOf("example/bakery");
  await sheet(folder, "--today", "2026-12-01");
  await folder.copyIn("tests/cases/mails", "mails");
  const only = { 1: "transfer" };
  const readings = {
    "danish-sign-off.txt": { given: only, not_read: ["Med venlig hilsen", "Noor Haddad"] },
    "device-footer.txt": { given: only },
    "plain.eml": { given: only, not_read: [] },
    "swedish-quote-header.txt": { given: only, not_read: [] },
    "typed-into-the-quote.txt": { given: only, in_quote: ["1: ___ 2: grant 3: ___"] },
    "headings-and-a-question.txt": {
      given: { 1: "transfer", 2: "grant" },
      shown: /second factor\?/,
    },
    "afterthought.txt": { ok: false, shown: /^Not 3 yet\.$/ },
    "condition-like-a-quote-header.txt": { ok: false, shown: /^we must keep control of the shop$/ },
  };
  for (const [name, { shown, ...expected }] of Object.entries(readings)) {
    await test.step(name, async () => {
      const run = await handover(folder, "parse", "out", "--email", `mails/${name}`, "--json");
      for (const key in expected) assert.deepEqual(run.json()[key], expected[key], key);
      if (shown) assert.ok(run.json().not_read.some((line) => shown.test(line)));
    });
  }
});

Deno.test("a mail signed by a former owner is not the new owner's", async () => {
  await using folder = await withSheet();
  await folder.edit(REGISTER, (register) => register.client_owner = "Bo Chen");
  await sheet(folder);
  assert.match(
    (await parse(folder, "1: accept\n\nThanks,\nAna")).errors[0].message,
    /signed by Ana Ruiz/,
  );
  assert.equal((await parse(folder, "1: accept\n\nThanks,\nBo")).ok, true);
});
