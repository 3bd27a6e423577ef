/** Files as editors save them and as people paste them: the same result, or the cause by its name. */
import assert from "node:assert/strict";
import { historyIn, PLAN } from "./support/done.ts";
import {
  account,
  bill,
  clientWith,
  gapsOf,
  handover,
  job,
  plan,
  REGISTER,
  RUNBOOK,
  scan,
  sheet,
  theirs,
} from "./support/handover.ts";
import { imported } from "./support/import.ts";

const SPACES = { "a no-break space": "\u00a0", "a narrow one": "\u202f", "two spaces": "  " };
const richText = (text) => `{\\rtf1\\ansi\n\\f0\\fs24 ${text}}`;

Deno.test("words that say nothing close no gap, whatever space parts them", async (t) => {
  for (const [name, space] of Object.entries({ ...SPACES, "a line break": "\n" })) {
    await t.step(name, async () => {
      const spaced = (text) => text.replaceAll(" ", space);
      const billing = { payer: "provider", monthly_usd: 5, transfer: spaced("coming soon") };
      const systems = [
        account("Export", { export: { not_applicable: spaced("none yet") } }),
        job("Switch", { off_switch: spaced("coming soon") }),
        job("Stranger", { off_switch: spaced("Ask Dev") }),
        job("Contact", { client_contact: spaced("Kim has left") }),
        bill("Plan", { billing }),
        job("Sound", { off_switch: spaced("Settings, then Off") }),
      ];
      assert.deepEqual(
        await gapsOf(systems),
        { Export: "H03", Switch: "H04", Stranger: "H04", Contact: "H06", Plan: "H05" },
      );
    });
  }
});

const filledWith = (words) => (text) => text.replace(/<!--.*-->/g, words);

const RUNBOOK_FORMS = {
  "no-break spaces": (text) => text.replaceAll(" ", "\u00a0"),
  "indented with tabs": (text) => text.replace(/^/gm, "\t"),
  "no space after the hashes": (text) => text.replaceAll("# ", "#"),
  "an invisible first character": (text) => `\u200b${text}`,
  "escaped marks": (text) => text.replace(/[<!>#]/g, "\\$&"),
  "joined dashes": (text) => text.replaceAll("--", "\u2014"),
  "headings in HTML": (text) => text.replace(/^#+ (.*)/gm, "<h2>$1</h2>"),
  "bullets": filledWith("\u2022 TBD"),
  "empty paragraphs": filledWith("<br>\n\n&nbsp;"),
};

Deno.test("however a runbook is saved, it counts only once it is filled in", async (t) => {
  await using folder = await clientWith([job("Texts")]);
  await folder.copyIn("templates/runbook.md", "blank.md");
  const blank = await folder.read("blank.md");
  for (const [name, saved] of Object.entries(RUNBOOK_FORMS)) {
    await t.step(name, async () => {
      await folder.write("runbooks/job.md", saved(blank));
      assert.match((await scan(folder)).stdout, /^H04 Texts .* is empty/);
      await folder.write("runbooks/job.md", saved(blank + RUNBOOK));
      assert.equal((await scan(folder)).code, 0);
    });
  }
});

Deno.test("a runbook in rich text is a gap, under any name", async () => {
  await using folder = await clientWith([job("A"), job("B", { runbook: "job.rtf" })]);
  await folder.write("runbooks/job.md", richText(""));
  await folder.write("job.rtf", richText(""));
  assert.equal((await scan(folder)).stdout.match(/^H04 .* is not a text file/gm).length, 2);
});

Deno.test("a tick counts however it is typed or saved", async (t) => {
  for (const box of ["[\u2713]", "[\u2714\ufe0f]", "\\[x\\]", "\u00a0 [x]\u00a0"]) {
    await t.step(box, async () => {
      await using folder = await clientWith([account("Mail")]);
      await sheet(folder, "--exit", "2027-02-11");
      await plan(folder);
      await folder.replace(PLAN, /\[ \](?=.*<!-- rotate-keys)/, box);
      await plan(folder);
      const { source, steps } = (await historyIn(folder)).at(-1);
      assert.deepEqual([source, steps.length], ["ticks", 1]);
    });
  }
});

Deno.test("a plan that was saved as UTF-16 is refused, and keeps its ticks", async () => {
  await using folder = await clientWith([account("Mail")]);
  await sheet(folder, "--exit", "2027-02-11");
  await plan(folder);
  const ticked = "\ufeff" + (await folder.read(PLAN)).replace("[ ]", "[x]");
  const bytes = new Uint8Array(Uint16Array.from(ticked, (mark) => mark.charCodeAt(0)).buffer);
  await folder.write(PLAN, bytes);
  const { code, stderr } = await plan(folder);
  assert.equal(code, 2);
  assert.match(stderr, /handover-plan.md is not UTF-8 text/);
  assert.deepEqual(await Deno.readFile(folder.path(PLAN)), bytes);
});

const JSON_FORMS = [
  [/line 1: .* code fence/, (text) => "```json\n" + text + "```\n"],
  [/line 2: .* no-break space/, (text) => text.replaceAll("  ", "\u00a0\u00a0")],
  [/no-break space/, (text) => `${text}\u00a0`],
  [/line 1: .* rich text/, richText],
];

Deno.test("JSON that was pasted or saved in another form is refused with the cause", async (t) => {
  await using folder = await clientWith([account("Mail")]);
  const register = await folder.read(REGISTER);
  for (const [cause, saved] of JSON_FORMS) {
    await t.step(cause.source, async () => {
      await folder.write(REGISTER, saved(register));
      const { code, stderr } = await scan(folder);
      assert.equal(code, 2);
      assert.match(stderr, cause);
    });
  }
});

const REPLY_FILES = [
  ["--email", "reply.rtf", richText("1: transfer"), /formatted document.*\.txt file/s],
  ["--email", "reply.pdf", Uint8Array.of(0x25, 0xff), /formatted document.*\.eml file/s],
  ["--reply-file", "reply.rtf", richText("1: transfer"), /formatted document.*plain text/s],
  ["--reply-file", "reply.eml", "MIME-Version: 1.0\n\n1: transfer", /saved mail.*--email/s],
];

Deno.test("a reply in a file of the wrong kind is refused with what to do instead", async (t) => {
  await using folder = await clientWith([theirs("Shop")]);
  await sheet(folder);
  for (const [flag, name, content, words] of REPLY_FILES) {
    await t.step(`${flag} ${name}`, async () => {
      await folder.write(name, content);
      const { code, stderr } = await handover(folder, "parse", "out", flag, name);
      assert.equal(code, 2);
      assert.match(stderr, words);
    });
  }
});

Deno.test("a spreadsheet's cells mean the same, whatever space parts their words", async (t) => {
  const row =
    `Shop,no idea,"Brightwater, Ledger & Co",Siobhán's phone,12 GBP per month,coming soon`;
  for (const [name, space] of Object.entries({ ...SPACES, "a plain space": " " })) {
    await t.step(name, async () => {
      const { systems: [shop] } = await imported(
        `System,Account owner,Admins,2FA on,Monthly,Export how\n${row.replaceAll(" ", space)}\n`,
      );
      assert.deepEqual(
        [shop.account_owner, shop.admin_access, shop.sign_in.second_factor],
        ["unknown", ["client", "Ledger & Co"], "client"],
      );
      assert.deepEqual([shop.billing.monthly, shop.export.how], [12, "unknown"]);
    });
  }
});

Deno.test("a spreadsheet's date that has lost its format is named as that", async () => {
  const { systems, stderr } = await imported("System,Renews\nShop,46510\n");
  assert.equal(systems[0].renews, undefined);
  assert.match(stderr, /column "Renews": is a spreadsheet's number for a date/);
});
