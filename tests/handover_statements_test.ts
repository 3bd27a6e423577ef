/** Words that must not close a gap, beside ordinary ones that must. */
import assert from "node:assert/strict";
import { account, bill, clientWith, gapsOf, job, scan } from "./support/handover.ts";

const REQUESTS = [
  "Ask Quill",
  "Please email Quill Works support",
  "Raise a ticket with Quill Works",
  "Open a support ticket with Sam",
  "Email help@quillworks.example",
  "Text Sam and he will turn it off",
  "Get Quill to pause it",
  "Message Robin on Slack",
  "Contact the agency",
  "To stop it, call Quill Works on 555 0100",
  "Open the portal, raise a ticket with Quill",
  "No button; ask Quill\u2019s team",
  "Quill Works does it for us",
  "Sam can switch it off",
  "Only Quill Works can",
  "On request from Quill Works",
  "Ask Dev",
  "On request",
  "We switch it off on request",
  "We'll stop it",
  "Let us know and we'll stop it",
  "Give us a ring",
  "Just email me",
  "Log in to n8n with Sam\u2019s password and toggle it",
];

/** For each field: its gap, a system with the text in it, texts that are blank, and texts that count. */
const FIELDS = {
  "an off switch": ["H04", (name, text) => job(name, { off_switch: text }), [
    "No off-switch",
    "No off switch, it runs for ever",
    "There isn\u2019t one yet",
    "We don't have one",
    "Off switch not documented",
    "Can't be turned off",
    "Currently none",
    "Still to be built",
    "Will document later",
    "Need to figure this out",
    "Needs writing",
    "Not sure, turn off the Zap",
    "Somewhere in Zapier?",
    "(not set up)",
    "same as above",
    "TODO see " + "-".repeat(300_000) + "\nx",
    ...REQUESTS,
  ], [
    "Notifications > Rules > turn off",
    "No Show reminders > switch off",
    "No-code dashboard, then Off",
    "No login needed: press the red Stop button",
    "Pending orders, then Pause",
    "Set Active to No",
    "In Make pause the scenario so that it does not run",
    "Turn off the Zap, do not delete it",
    'In Rules the "Not paid" rule has a switch',
    "Switch off the rule Needs review",
    "crontab -e",
    "Switch it off in Settings, then tell Quill Works",
    "Settings, then Off. Email Sam afterwards",
    "Ask Quill, or open Settings > Off",
    "Open the Quill dashboard and switch it off",
    "Email reminders in the Quill portal have a switch",
    "Ask Lee",
    "Ask Ana",
    "Ask Lee to switch off the Quill job",
    "Call Twilio support",
    "We turn it off under Settings",
    "Switch it off in Settings, then let us know",
    "Sign in with Lee's login and pause it",
    "Open the Contact us form and untick Active",
    "Contact us form > Active > off",
    "Ouvrir Scénarios et désactiver",
  ]],
  "an export": ["H03", (name, how) => account(name, { export: { how, tested: "2026-10-20" } }), [
    "No export",
    "Export is not possible on this plan",
    "Export unavailable",
    "Zapier: no export",
    "Doesn't have one",
    "To be investigated",
    ...REQUESTS,
  ], [
    "Notes > Export",
    "Notion export",
    "Takeout (not the admin export)",
    "No API; use Reports > Download",
    "n8n export:workflow --all",
    "Request an archive under Privacy",
    "Raise a ticket with Stripe",
    "Email support@supplier.example for a copy",
  ]],
  "a reason": ["H03", (name, text) => account(name, { export: { not_applicable: text } }), [
    "Not yet checked",
    "To be confirmed with Sam",
  ], ["No data is kept", "Nothing to export: it is only a key", "It holds none"]],
  "a plan": ["H05", (name, transfer) => {
    return bill(name, { billing: { payer: "provider", monthly: 5, transfer } });
  }, [
    "Not yet agreed",
    "Not agreed",
    "No plans to move it",
    "Nothing agreed so far",
    "Transfer not planned",
    "To be discussed at the next review",
    "Under discussion",
    "Awaiting Ana's decision",
    "We'll sort it out later",
    "Haven't decided",
  ], [
    "Moves to the shop's card in November",
    "To be moved to our card on 1 May",
    "No later than 1 March",
    "Client takes over on 1 May, no fee",
    "Agreed: not before May",
  ]],
  "a contact": ["H06", (name, text) => job(name, { client_contact: text }), [
    "vacant",
    "Office manager (vacant)",
    "Unassigned",
    "Nobody at the moment",
    "No-one so far",
    "Not assigned",
    "To be appointed",
    "Someone at reception",
    "Kim has left",
    "Quill support",
    "Tom at Quill",
    "Tom (agency)",
    "help@quillworks.example",
    "Sam",
    "robin",
    "Sam Okafor",
    "Robin Hale",
    "Account manager (Sam)",
    "Sam (looks after Linden)",
    "Mr Sam Okafor",
    "Nora, backup: Quill",
    "us",
    "Us (for now)",
    "new hire (starts Feb)",
  ], [
    "Noor Haddad",
    "Nora",
    "Will Noone",
    "Una Knott",
    "Front desk",
    "Kim (not Fridays)",
    "Sam Okafor (Linden)",
    "Sam Hill, sam@lindenflorists.example",
    "Robin and Lee",
    "Sam (Linden Florists)",
    "Robin at Linden, trained by Quill",
    "Ana",
    "You Chen",
  ]],
};

const TEAM = account("Team", { admin_access: ["client", "Robin (Quill Works)"] });

for (const [field, [code, systemWith, blanks, answers]] of Object.entries(FIELDS)) {
  Deno.test(`${field} is judged by its form`, async (t) => {
    const texts = [...blanks, ...answers];
    const systems = texts.map((text, at) => systemWith(`S${at}`, text));
    const gaps = await gapsOf([...systems, TEAM], { provider_email: "sam@quillworks.example" });
    for (const [at, text] of texts.entries()) {
      await t.step(`${at < blanks.length ? "blank" : "counts"}: ${text.slice(0, 60)}`, () => {
        assert.equal(gaps[`S${at}`], at < blanks.length ? code : undefined);
      });
    }
  });
}

Deno.test("a contact who may be the owner of the provider's mailbox closes no gap", async (t) => {
  for (
    const [mailbox, contact, isTheirs] of [
      ["dan", "Dan Okafor", true],
      ["dokafor", "Dan Okafor", true],
      ["dan.okafor", "Dan Okafor", true],
      ["dan.reed", "Dan Okafor", false],
      ["dan", "Dan Okafor (Linden)", false],
      ["sales", "Sales Manager", false],
    ]
  ) {
    await t.step(`${contact}, beside ${mailbox}@`, async () => {
      const ask = { off_switch: `Only ${contact.split(" (")[0]} can` };
      const gaps = await gapsOf([job("A", { client_contact: contact }), job("B", ask)], {
        provider_email: `${mailbox}@quillworks.example`,
      });
      assert.deepEqual([gaps.A, gaps.B], isTheirs ? ["H06", "H04"] : [undefined, undefined]);
    });
  }
});

Deno.test("a first name that both sides have is the provider's, unless more is said", async (t) => {
  const cases = [
    ["Call Chris", "H04"],
    ["Ask Priya for the Linden switch", "H04"],
    ["Ask Chris Dunne to pause it", "H04"],
    ["WhatsApp Priya and she'll pause it", "H04"],
    ["Ask Chris Palmer to pause it"],
    ["Call Chris at Linden"],
    ["No need to call Quill: toggle it off in Zapier"],
  ];
  const gaps = await gapsOf([
    ...cases.map(([off_switch], at) => job(`S${at}`, { off_switch })),
    job("Theirs", { client_contact: "Chris Dunne (account manager)" }),
    job("Ours", { client_contact: "Chris Palmer" }),
  ], { provider_email: "chris@quillworks.example", provider_people: ["Chris Dunne", "Priya"] });
  assert.deepEqual([gaps.Theirs, gaps.Ours], ["H06", undefined]);
  for (const [at, [text, code]] of cases.entries()) {
    await t.step(text, () => assert.equal(gaps[`S${at}`], code));
  }
});

Deno.test("the form that the warning advises works for any name of a client", async () => {
  const client = "The Bank of Leeds";
  const systems = [job("A", { client_contact: `Sam Hill (${client})` })];
  assert.deepEqual(await gapsOf(systems, { client, provider_people: ["Sam"] }), {});
});

Deno.test("a scan says why words that were typed do not count", async () => {
  await using folder = await clientWith([
    job("A", { off_switch: "We have none" }),
    job("B", { off_switch: "Ask Quill" }),
  ]);
  const { stdout, stderr } = await scan(folder);
  assert.match(stderr, /systems\[0\]\.off_switch reads as a "no" or a to-do/);
  assert.match(stdout, /^H04 B .*no off switch is recorded, other than to ask someone else/m);
});

const RUNBOOK_LINES = [
  ["export API_KEY=$api_key", 0],
  ["TOKEN=$token", 0],
  ["PASSWORD=$(pass show shop)", 0],
  ['export SECRET="${shop_secret}"', 0],
  ["client = Client(api_key=config.api_key)", 0],
  ["api_key: your-api-key-here", 0],
  ["token: paste_token_here", 0],
  ["password=changeme", 0],
  ["password: wish-you-were-here", 1],
  ["password: $unshine", 1],
  ["api_key: your-key-8f3a9c21d4", 1],
  ["export API_KEY=f9d2c47ab1e0", 1],
];

Deno.test("a variable or a prompt in a runbook is no secret", async (t) => {
  await using folder = await clientWith([job("Texts")]);
  await folder.write("runbooks/job.md", RUNBOOK_LINES.map(([line]) => line).join("\n"));
  const { stdout } = await scan(folder);
  for (const [at, [line, isSecret]] of RUNBOOK_LINES.entries()) {
    await t.step(line, () => assert.equal(stdout.includes(`line ${at + 1}:`), Boolean(isSecret)));
  }
});
