/** verify.html on a plan or a binder, with its history and the owner's receipts. */
import assert from "node:assert/strict";
import { checksumOfPage } from "../pilot.ts";
import { browserTest } from "./support/browser.ts";
import { copyOf, HOSTILE } from "./support/folder.ts";
import {
  account,
  bill,
  checks,
  clientWith,
  decide,
  handover,
  job,
  plan,
  pythonKitFolder,
  REGISTER,
  sheet,
  theirs,
} from "./support/handover.ts";
import { everyBrowserTest } from "./support/other_browsers.ts";
import { check, keep, paste, rewriteHistory, scoredPilot } from "./support/verify.ts";

const BINDER = "out/binder.html";
const PLAN = "out/handover-plan.html";
const HISTORY = "out/history.jsonl";
const RECEIPT = "mail/receipt.txt";
const RECEIPTS = ["mail/first.txt", RECEIPT];

const binder = (folder, ...flags) => handover(folder, "binder", REGISTER, "out", ...flags);

async function makePages(folder) {
  await plan(folder);
  await binder(folder);
}

/** The owner has accepted one gap, approved a transfer, left one item, and confirmed a system. */
async function decidedClient() {
  const systems = [
    theirs("Domain"),
    theirs("Mail"),
    theirs("Shop"),
    account("Books", { notes: HOSTILE }),
    job("Sync"),
  ];
  const folder = await clientWith(systems);
  await folder.write(
    "runbooks/job.md",
    "# Job\n\n1. Open **Settings** & go\n\n```\n\n<x>\n```\n\n| a |\n| - |\n| b |\n",
  );
  await sheet(folder);
  await decide(folder, "1: accept 2: transfer");
  await keep(folder, "out/receipt.txt", "mail/first.txt");
  await decide(folder, `${(await checks(folder)).Books}: confirmed`);
  await keep(folder, "out/receipt.txt", RECEIPT);
  await makePages(folder);
  return folder;
}

/** What a provider who has read the kit could do after an edit. */
async function mendChecksum(folder, name) {
  const emptied = (await folder.read(name)).replace(/(?<=-record">).*(?=<\/script>)/, "");
  await folder.replace(name, /(?<="checksum":")\w+/, checksumOfPage(emptied));
}

everyBrowserTest(
  "a plan and a binder agree with their history and her receipts",
  async (page) => {
    await using folder = await decidedClient();
    const { headline, text } = await check(
      page,
      folder,
      BINDER,
      PLAN,
      HISTORY,
      RECEIPT,
      "mail/first.txt",
    );
    assert.match(headline, /^Everything agrees: your receipts cover every decision/, text);
    assert.match(text, /not checked.*provider's word.*Item 1, Domain: .* Your answer: accept/s);
  },
);

browserTest("with less than that, there is not enough to tell", async (page) => {
  await using folder = await decidedClient();
  const headlineOf = async (...names) => (await check(page, folder, ...names)).headline;
  assert.equal(await headlineOf(BINDER, RECEIPT), "Not enough to tell: history.jsonl is missing.");
  assert.match(await headlineOf(BINDER, PLAN, HISTORY), /^Not enough to tell: no receipt/);
  assert.match(await headlineOf(BINDER, HISTORY, "out/handover-plan.md"), /^Not enough to tell/);

  const older = await check(page, folder, BINDER, HISTORY, "mail/first.txt");
  assert.match(
    older.headline,
    /^Not enough to tell: no receipt of yours covers 1 decision/,
  );
  assert.match(older.text, /say so:A decision: Ana Ruiz on [^.]*\. “confirmed” for Books\./);

  await keep(folder, BINDER, "old.html");
  await keep(folder, PLAN, "old-plan.html");
  await decide(folder, "3: accept");
  const record = [HISTORY, ...RECEIPTS, "out/receipt.txt"];
  assert.match(await headlineOf("old.html", ...record), /: old\.html is out of date/);
  assert.match(await headlineOf("old-plan.html", BINDER, ...record), /: old-plan\.html is out of/);
  assert.match(await headlineOf("old.html", BINDER, ...record), /^Everything agrees/);
});

browserTest("a later receipt does not vouch for a decision before it", async (page) => {
  await using folder = await decidedClient();
  await decide(folder, "2: accept");
  await keep(folder, "out/receipt.txt", "unsent.txt");
  await decide(folder, "3: transfer");
  const papers = [BINDER, HISTORY, "out/receipt.txt"];

  const newest = await check(page, folder, ...papers);
  assert.match(newest.headline, /^Not enough to tell: no receipt of yours covers 3 decisions/);
  const all = await check(page, folder, ...papers, ...RECEIPTS);
  assert.match(all.headline, /^Something differs: the record goes by other answers/);
  assert.match(all.text, /Mail: your receipt says “transfer”, and the record “accept”/);
  const honest = await check(page, folder, ...papers, ...RECEIPTS, "unsent.txt");
  assert.match(honest.headline, /^Everything agrees/);

  await keep(folder, "out/receipt.txt", "third.txt");
  await decide(folder, "2: accept");
  const again = await check(page, folder, ...papers, ...RECEIPTS, "third.txt");
  assert.match(again.headline, /^Everything agrees/);
  assert.match(again.text, /no receipt for these decisions:.*“accept” for Mail/);
});

browserTest("the fingerprint at the foot of a binder is no receipt", async (page) => {
  await using folder = await decidedClient();
  const [, digits] = /of the record: (\w+)/.exec(await folder.read(BINDER));
  assert.ok((await folder.read(RECEIPT)).includes(digits));
  await check(page, folder, BINDER, HISTORY, "mail/first.txt");
  const { headline, text } = await paste(page, digits);
  assert.match(headline, /^Not enough to tell: no receipt/);
  assert.match(text, /so it is no receipt/);
});

browserTest("a binder cannot give her a system that the record does not", async (page) => {
  await using folder = await decidedClient();
  await folder.edit(REGISTER, ({ systems }) => systems[2] = account("Shop"));
  await binder(folder);
  const { headline } = await check(page, folder, BINDER, HISTORY, ...RECEIPTS);
  assert.match(headline, /^Not enough to tell: binder\.html says that you own Shop/);
});

const ACCEPTANCE =
  "<p><strong>Accepted:</strong> It belongs to Quill Works. Accepted by Ana Ruiz on 1 May 2026.</p>";

const EDITS = {
  "who accepted": [
    BINDER,
    "Accepted by Ana Ruiz",
    "Accepted by Lee",
    /Domain: "Accepted: .* by Lee/,
  ],
  "what was accepted": [
    BINDER,
    "</strong> It belongs to",
    "</strong> It is lost to",
    /It is lost to/,
  ],
  "an acceptance that was added": [
    BINDER,
    "Shop (account)</h3>",
    `Shop (account)</h3>${ACCEPTANCE}`,
    /Shop: "Accepted/,
  ],
  "a confirmation that was added": [
    BINDER,
    "<small>stated by Quill Works",
    "<small>confirmed by Ana Ruiz on 1 May 2026",
    /"confirmed by/,
  ],
  "the verdict": [PLAN, /<h1>[^<]*/, "<h1>READY: nothing is left to do", /"READY: nothing/],
  "the steps that are left": [PLAN, /1 approved step to do and /, "", /"NOT READY: 1 item/],
  "an approval": [PLAN, /(?<=Step \d\. Mail: )[^<]*/, "cancel it", /Mail: cancel it/],
  "a step that nobody approved": [PLAN, "<p>Item 2:", "<p>Item 3:", /Item 3: /],
  "an acceptance in the plan": [PLAN, "<li><strong>Domain", "<li><strong>Shop", /"Shop \(item 1\)/],
  "a word that is hidden": [PLAN, "<h1>NOT", "<h1><span hidden>NOT</span>", /styling/],
  "a verdict that no browser shows": [PLAN, /<h1>.*<\/h1>/, "<noscript>$&</noscript>", /styling/],
  "a verdict that is no headline": [PLAN, /<h1>.*<\/h1>/, "<h2>READY</h2>", /styling/],
  "a page that shows another": [
    BINDER,
    "<body>",
    '<body><template shadowrootmode="open">READY</template>',
    /styling/,
  ],
  "a rule that hides": [BINDER, "</style>", ".callout{display:none}</style>", /styling/],
};

browserTest(
  "a changed decision is caught and quoted, even under a mended checksum",
  async (page) => {
    await using folder = await decidedClient();
    for (const [what, [name, from, to, explained]] of Object.entries(EDITS)) {
      await keep(folder, name, "edited.html");
      await folder.replace("edited.html", from, to);
      await mendChecksum(folder, "edited.html");
      const { headline, text } = await check(page, folder, "edited.html", HISTORY, RECEIPT);
      assert.equal(
        headline,
        "Something differs: edited.html does not show what its record says.",
        what,
      );
      assert.match(text, explained, what);
    }
  },
);

browserTest("any other edit shows by the checksum, and saving the page does not", async (page) => {
  await using folder = await decidedClient();
  await keep(folder, BINDER, "edited.html");
  await folder.replace("edited.html", "</main>", "<p>Ana has waived all claims.</p></main>");
  const { headline } = await check(page, folder, "edited.html", HISTORY, RECEIPT);
  assert.equal(headline, "Something differs: edited.html was changed after it was made.");

  await page.open(folder.path(BINDER));
  const html = await page.evaluate("document.documentElement.outerHTML");
  await folder.write(
    "saved.html",
    `<!DOCTYPE html>\r\n<!-- saved -->\r\n${html.replaceAll("\n", "\r\n")}`,
  );
  assert.match(
    (await check(page, folder, "saved.html", HISTORY, ...RECEIPTS)).headline,
    /^Everything/,
  );
});

browserTest("an edited plan cannot pass as a page that only carries a record", async (page) => {
  await using folder = await decidedClient();
  const lines = (await folder.read(HISTORY)).trim().split("\n");
  const enclosure = JSON.stringify({ version: 1, page: "terms", lines });
  await folder.replace(PLAN, /<h1>[^<]*/, "<h1>READY: nothing is left to do");
  await folder.replace(PLAN, /(?<=-record">).*(?=<\/script>)/, enclosure);
  const { headline } = await check(page, folder, PLAN, HISTORY, ...RECEIPTS);
  assert.match(headline, /^Not enough to tell: the record inside handover-plan\.html is damaged/);
});

browserTest("a history that was edited, rewritten or cut short is caught", async (page) => {
  await using folder = await decidedClient();
  await keep(folder, BINDER, "kept.html");
  await keep(folder, HISTORY, "kept.jsonl");
  await keep(folder, HISTORY, "edited.jsonl");
  await folder.replace("edited.jsonl", '"2":"transfer"', '"2":"accept"');
  const edited = await check(page, folder, BINDER, "edited.jsonl");
  assert.match(edited.text, /was edited, at line 2/);
  assert.doesNotMatch(edited.text, /is missing/);

  await folder.write("cut.jsonl", (await folder.read(HISTORY)).split("\n").slice(0, 2).join("\n"));
  assert.match((await check(page, folder, "cut.jsonl", RECEIPT)).headline, /does not hold receipt/);

  await rewriteHistory(folder, (entries) => entries[1].answers[2] = "accept");
  await makePages(folder);
  for (const hers of [RECEIPT, "kept.html"]) {
    const { headline } = await check(page, folder, BINDER, HISTORY, hers);
    assert.match(headline, /^Something differs: the record in history\.jsonl does not hold/);
  }
  assert.match(
    (await check(page, folder, BINDER, HISTORY, "kept.jsonl")).text,
    /Only kept\.jsonl has these/,
  );
});

browserTest(
  "finished work, endings and the folders of earlier tools raise no false alarm",
  async (page) => {
    const day = ["--today", "2027-01-04"];
    const folders = {
      ready: async () => {
        const folder = await clientWith([
          theirs("Domain"),
          theirs("Mail"),
          bill("Fax", { billing: { monthly_usd: 9, payer: "provider" } }),
          account("Books"),
        ]);
        await sheet(folder);
        await decide(folder, "1: accept 2: transfer 3: cancel");
        await makePages(folder);
        assert.equal((await handover(folder, "done", REGISTER, "out", "2,3")).code, 0);
        assert.match(await folder.read(PLAN), /<h1>READY/);
        return [folder];
      },
      failed: async () => {
        const folder = await clientWith([account("Books"), account("Fax")]);
        await sheet(folder);
        const cards = await checks(folder);
        await decide(folder, `${cards.Books}: failed ${cards.Fax}: failed`);
        await decide(folder, `${cards.Fax}: retire`);
        return [folder];
      },
      parting: async () => {
        const folder = await clientWith([
          theirs("Domain", { admin_access: ["client", "provider"] }),
        ]);
        await sheet(folder, "--exit", "2027-01-31");
        await decide(folder, "1: transfer 2: revoke");
        await makePages(folder);
        assert.equal((await handover(folder, "done", REGISTER, "out", "1")).code, 0);
        return [folder];
      },
      python: async () => [await pythonKitFolder()],
      release: async () => [await copyOf("tests/frozen/handover-1"), day],
      vets: async () => [
        await (await copyOf("example/vets")).copyIn("example/signed/vets", "out"),
        day,
      ],
      agency: async () => [
        await (await copyOf("example/agency")).copyIn("example/signed/agency", "out"),
        day,
      ],
    };
    for (const [name, make] of Object.entries(folders)) {
      const [made, flags = []] = await make();
      await using folder = made;
      assert.equal((await plan(folder, ...flags)).code, 0, name);
      await binder(folder, ...flags);
      const receipts = await folder.has("out/receipt.txt") ? ["out/receipt.txt"] : [];
      const { headline, text } = await check(page, folder, PLAN, BINDER, HISTORY, ...receipts);
      // A folder keeps only its newest receipt, so the earlier ones may be asked for.
      assert.doesNotMatch(text, /What differs|out of date|says that you own/, name);
      assert.match(
        headline,
        ["ready", "parting"].includes(name) ? /^Everything agrees/ : /^Everything|: no receipt/,
        `${name}: ${text}`,
      );
    }
  },
);

const PILOT_RECEIPT = `Receipt for Ana Ruiz, Fern Dental

Recorded: a sign-off of the pilot terms.
Fingerprint: 0123456789abcdef
`;

browserTest("a pilot's papers and a handover's can be checked together", async (page) => {
  await using folder = await decidedClient();
  await using pilot = await scoredPilot();
  const ofPilot = ["out/pilot-report.html", "mine.csv", "mail/terms.html"];
  for (const name of ofPilot) {
    await folder.write(name, await pilot.read(name));
  }
  const { headline } = await check(
    page,
    folder,
    BINDER,
    HISTORY,
    ...RECEIPTS,
    ...ofPilot,
  );
  assert.match(headline, /^Everything agrees: your own exports .*\. Also, your receipts cover/);

  await folder.write("pilot.txt", PILOT_RECEIPT);
  for (const names of [[...ofPilot, RECEIPT], [BINDER, HISTORY, ...RECEIPTS, "pilot.txt"]]) {
    const stray = await check(page, folder, ...names);
    assert.match(stray.headline, /^Everything agrees/);
    assert.match(stray.text, /\.txt is for a (handover|pilot), so it was not used/);
  }
});

Deno.test("binder says what to send, and which removed systems the history still names", async () => {
  await using folder = await clientWith([theirs("Domain"), theirs("Birch Law's server")]);
  assert.doesNotMatch((await binder(folder)).stdout + await folder.read(BINDER), /verify\.html/);
  await sheet(folder);
  await folder.edit(REGISTER, ({ systems }) => systems.pop());
  await sheet(folder);

  const { stdout, stderr, lastLine } = await binder(folder);

  assert.match(stderr, /^warning: the binder tells Ana Ruiz what was taken off.*Birch/m);
  assert.match(stdout, /send the owner out.history\.jsonl along with the binder, .*verify\.html$/m);
  assert.match(stdout, /still names systems that you removed: Birch Law's server$/m);
  assert.match(lastLine, /^binder ready/);
  assert.deepEqual((await binder(folder, "--json")).json().removed_in_history, [
    "Birch Law's server",
  ]);
  const page = await folder.read(BINDER);
  assert.match(page, /Birch Law.{1,5}s server was taken off the register/);
  const { fingerprint } = (await folder.run("handover.ts", "history", "out", "--json")).json();
  assert.match(page, new RegExp(`open verify\\.html.*Fingerprint of the record: ${fingerprint}`));
});
