/** verify.html on a pilot's papers: what an honest provider sends agrees, and each way to shade it shows. */
import assert from "node:assert/strict";
import { browserTest } from "./support/browser.ts";
import { copyOf, dayFromNow } from "./support/folder.ts";
import {
  AFTER,
  approve,
  OWNER,
  runningPilot,
  score,
  sheet,
  sign,
  signedExample,
  withdraw,
} from "./support/pilot.ts";
import {
  agreedPilot,
  check,
  csvOf,
  keep,
  paste,
  rewriteHistory,
  rowsOf,
  scoredPilot,
  scoreNow,
  WEEKS,
} from "./support/verify.ts";
import { workbookOf } from "./support/workbook.ts";

const REPORT = "out/pilot-report.html";
const TENANT = "Tomás Lindqvist";

/** Asks for a median that the true rows miss. */
const tooHard = (terms) => terms.measures[0].target = 32;

/** Any command that records something makes the pages again from the history. */
const remakePages = (folder) => sheet(folder);

/** What an owner has who wrote down the fingerprint of each signing. */
async function fingerprintsKept(folder) {
  const lines = (await folder.read("out/history.jsonl")).trim().split("\n");
  return lines.map((line) => JSON.parse(line)).filter(({ event }) => event === "signoff")
    .map(({ hash }) => `Fingerprint: ${hash.slice(0, 16)}`).join("\n");
}

async function signedByMail() {
  const folder = await agreedPilot();
  const { code } = (await sheet(folder, "--json")).json();
  await folder.write("reply.txt", `I agree to code ${code}\nCase study: no\n`);
  assert.equal((await approve(folder, ["Priya Raman", "yes"], "--email", "reply.txt")).code, 0);
  await keep(folder, "out/receipt.txt", "mail/receipt.txt");
  return folder;
}

browserTest("an honest report agrees with her own export, and with nothing less", async (page) => {
  await using folder = await signedByMail();
  await scoreNow(folder);

  const bare = await check(page, folder, REPORT, "mine.csv");
  assert.equal(bare.headline, "The figures agree, but the terms themselves were not checked.");
  assert.match(bare.text, /not checked.*The terms\..*no receipt for these decisions/s);

  const full = await check(page, folder, REPORT, "mine.csv", "mail/terms.html", "mail/receipt.txt");
  assert.match(full.headline, /^Everything agrees: your own exports .* PASS\.$/);
  assert.match(full.text, /the ones that you were sent/);
  assert.doesNotMatch(full.text, /The terms\./);
  // She signed in person first, and has given only the receipt for her mail.
  const [, listed] = /no receipt for these decisions:(.*?)The baselines/.exec(full.text);
  assert.equal(listed.match(/A decision/g).length, 1);

  const providers = [REPORT, "out/pilot-terms.html", "out/history.jsonl", "out/receipt.txt"];
  assert.match(
    (await check(page, folder, ...providers)).headline,
    /^Not enough to tell: no export/,
  );
  const copies = await check(page, folder, REPORT, ...WEEKS);
  assert.match(copies.headline, /^Not enough to tell: .* no independent check/);
  assert.match(copies.text, /byte for byte: repairs-week1\.csv/);
  assert.match(
    (await check(page, folder, REPORT, "mine.csv", ...WEEKS)).headline,
    /^The figures agree/,
  );
  assert.deepEqual(page.errors, []);
});

browserTest("rows of her own that the figures pass over keep them from agreeing", async (page) => {
  await using folder = await signedByMail();
  const [header, ...rows] = await rowsOf(folder, ["mine.csv"]);
  const halves = { Flats: [header, ...rows], Houses: [header, rows.at(-9).with(0, "R-1")] };
  await folder.write("exports/repairs-all.xlsx", workbookOf(halves));
  await folder.edit("results.json", (results) => results.evidence = ["exports/repairs-all.xlsx"]);
  const { verdict, cautions } = await scoreNow(folder);
  assert.equal(verdict, "PASS");
  assert.match(cautions.join(), /No row was read from \S+, sheet "Houses"/);
  assert.match(await folder.read("out/pilot-report.md"), /\*\*A workbook has more rows on a sheet/);

  const papers = [REPORT, "mail/terms.html", "mail/receipt.txt"];
  await folder.write("mine.xlsx", workbookOf({ ...halves, Notes: [["Hers"]] }));
  const sheets = await check(page, folder, ...papers, "mine.xlsx");
  assert.match(sheets.headline, /^Not enough to tell: no row was read from .*"Houses"/);

  // A browser gives the later download the name with a number, and that is the one that counts.
  const later = rows.map((row) => row.map((cell) => cell.replace(/^no$/, "yes")));
  await folder.write("mine (1).csv", csvOf([header, ...later]));
  const twice = await check(page, folder, ...papers, "mine.csv", "mine (1).csv");
  assert.match(twice.text, /Your files mine\.csv and mine \(1\)\.csv disagree about \d+ rows/);
  assert.doesNotMatch(twice.headline, /agree[s,]/);
});

browserTest(
  "consent needs her receipt, and is compared with the one that she has",
  async (page) => {
    await using folder = await signedByMail();
    await sheet(folder);
    await sign(folder, "yes");
    await scoreNow(folder);
    const headlineWith = async (...more) =>
      (await check(page, folder, REPORT, "mine.csv", "mail/terms.html", ...more)).headline;
    assert.match(await headlineWith(), /^The figures agree, but your answer about a case study/);
    assert.match(await headlineWith("mail/receipt.txt"), /^Something differs: .* case study/);
    assert.match(await headlineWith("mail/receipt.txt", "out/receipt.txt"), /^Everything agrees/);

    await keep(folder, REPORT, "early.html");
    await withdraw(folder, [TENANT, "yes"]);
    const hers = ["mine.csv", "mail/terms.html", "out/receipt.txt"];
    const { headline } = await check(page, folder, "early.html", "out/history.jsonl", ...hers);
    assert.equal(headline, "Not enough to tell: early.html is out of date.");
  },
);

browserTest(
  "a stop or an interim score is set against the days that it leaves out",
  async (page) => {
    await using folder = await agreedPilot(tooHard);
    const hers = [REPORT, "mine.csv", "mail/terms.html"];
    await folder.edit("results.json", (results) => results.measured_on = "2027-03-14");
    assert.match((await scoreNow(folder)).verdict, /^INTERIM/);
    const interim = await check(page, folder, ...hers);
    assert.match(interim.headline, /^Not enough to tell: the pilot has ended/);
    assert.match(interim.text, /For the whole pilot they give FAIL/);

    await folder.edit(
      "results.json",
      (results) => results.stopped = { on: "2027-03-14", reason: "Asked" },
    );
    assert.equal((await scoreNow(folder)).verdict, "STOPPED");
    const stop = await check(page, folder, ...hers);
    assert.match(stop.headline, /^The figures agree, but nothing of yours shows .* stopped/);
    assert.match(stop.text, /the fee rest on it\. Your files run on to .* they give FAIL/);
  },
);

browserTest("slow tickets that were deleted before scoring show, week by week", async (page) => {
  await using folder = await agreedPilot(tooHard);
  const minutesOf = (time) => time.slice(11, 13) * 60 + Number(time.slice(14));
  const isSlow = ([, from, to]) => !(minutesOf(to) - minutesOf(from) < 30);
  const [head, ...rows] = await rowsOf(folder, WEEKS);
  const dropped = rows.filter((row) => row[1] > "08/03" && row[1] < "22/03").filter(isSlow);
  await folder.write("kept.csv", csvOf([head, ...rows.filter((row) => !dropped.includes(row))]));
  await folder.edit("results.json", (results) => results.evidence = ["kept.csv"]);
  assert.equal((await scoreNow(folder)).verdict, "PASS");

  const { headline, text, tables } = await check(page, folder, REPORT, "mine.csv");

  assert.equal(headline, "Something differs: your files give FAIL, and the report says PASS.");
  assert.match(text, new RegExp(`have ${dropped.length} rows that the report leaves out`));
  const weeks = tables.filter(([label]) => label.startsWith("Week"));
  assert.deepEqual(weeks.map(([, , hers]) => hers.includes("more")), [false, true, true, false]);
  assert.match(tables.find(([label]) => label === "The fee")[2], /differs/);
});

browserTest("rows that were left out show even where no figure changes", async (page) => {
  await using folder = await scoredPilot((terms) => {
    terms.measures = [{ ...terms.measures[1], target: 30, baseline: 1 }];
    terms.measures[0].recipe.statistic = "count";
  });
  await folder.write(
    "mine.csv",
    `${await folder.read("mine.csv")}R-1,10/03/2027 09:00,,gas,no,no\n`,
  );
  const { headline } = await check(page, folder, REPORT, "mine.csv");
  assert.equal(headline, "Something differs: your files have 1 row that the report leaves out.");
});

const EDITS = {
  "the verdict": [
    /<h1>FAIL[^<]*/,
    "<h1>PASS: 2 of 2 measures met",
    /says:"PASS: 2 of 2.*gives:"FAIL/s,
  ],
  "a figure": [/(?<=class="result"><strong>)[\d.]+/, "19", /says:"19 minutes"/],
  "the fee": [
    /(?<=The fee<\/h2>\n<p><strong>)[^<]+/,
    "No refund is due",
    /says:"No refund is due"/,
  ],
  "added words": [
    "</main>",
    "<p>The client has waived the refund.</p></main>",
    /says:"The client has waived/,
  ],
  "a deleted card": [/<div class="card fee">.*?<\/div>/s, "", /gives:"The fee"/],
  "a rule that hides": ["</style>", ".fee{display:none}</style>", /styling/],
  "an attribute that hides": ['class="card fee"', 'class="card fee" hidden', /styling/],
  "words from a style": ["</head>", '<style>h1::before{content:"NO "}</style></head>', /styling/],
  "a script": ["</body>", "<script>document.title = 1</script></body>", /styling/],
  "a shorter bar": [/(?<=class="bar" [^>]*width=")[\d.]+/, "1", /styling/],
  "the record made visible": [
    'id="handover-kit-record"',
    'id="handover-kit-record" style="display:block"',
    /styling/,
  ],
  "a line of the record": ['\\"verdict\\":\\"FAIL', '\\"verdict\\":\\"PASS', /edited, at line 4/],
};

browserTest("any edit to a page is caught and explained", async (page) => {
  await using folder = await scoredPilot(tooHard);
  assert.match(
    (await check(page, folder, REPORT, "mine.csv")).headline,
    /^The figures agree/,
  );
  for (const [what, [from, to, explained]] of Object.entries(EDITS)) {
    await keep(folder, REPORT, "edited.html");
    await folder.replace("edited.html", from, to);
    const { headline, text } = await check(page, folder, "edited.html", "mine.csv");
    assert.match(headline, /^Something differs: .*edited\.html/, what);
    assert.match(text, explained, what);
  }

  await folder.replace("mail/terms.html", "<strong>32<", "<strong>5<");
  const sheetEdited = await check(page, folder, REPORT, "mine.csv", "mail/terms.html");
  assert.match(sheetEdited.headline, /^Something differs: terms\.html does not show/);
});

browserTest("an edit that is blamed on another release still does not agree", async (page) => {
  await using folder = await scoredPilot(tooHard);
  await folder.replace(REPORT, /"release":"[^"]*"/, '"release":"9.0.0"');
  assert.match((await check(page, folder, REPORT, "mine.csv")).headline, /^The figures agree/);
  await folder.replace(REPORT, "<h1>FAIL", "<h1>PASS");
  const { headline, text } = await check(page, folder, REPORT, "mine.csv");
  assert.match(headline, /^Not enough to tell: .* another release/);
  assert.match(text, /says:"PASS.*gives:"FAIL/s);
});

const FORGED_SCORES = {
  "its verdict": (score) => score.verdict = "PASS",
  "a missed measure as met": (score) => score.measures[0].met = true,
  "its fee": (score) => score.fee.refund = 1,
  "how many were needed": (score) => score.needed = 1,
};

browserTest(
  "a score that was rewritten and rehashed must still follow from its figures",
  async (page) => {
    await using folder = await scoredPilot(tooHard);
    const honest = await folder.read("out/history.jsonl");
    for (const [what, forge] of Object.entries(FORGED_SCORES)) {
      await folder.write("out/history.jsonl", honest);
      await rewriteHistory(folder, (entries) => forge(entries.at(-1)));
      await remakePages(folder);
      const { headline } = await check(page, folder, REPORT);
      assert.match(headline, /^Something differs: .* does not follow from its own figures/, what);
    }
  },
);

browserTest(
  "other terms than the sheet that she agreed to are caught, under the same code",
  async (page) => {
    await using folder = await agreedPilot(tooHard);
    await rewriteHistory(folder, (entries) => {
      for (const { terms } of entries) terms.measures[0].target = 45;
    });
    assert.equal((await scoreNow(folder)).verdict, "PASS");

    const { headline, text, tables } = await check(
      page,
      folder,
      REPORT,
      "mine.csv",
      "mail/terms.html",
    );

    assert.match(
      headline,
      /^Something differs: the report was scored by other terms than those in terms/,
    );
    assert.deepEqual(tables[0], ["Time to first answer, target", "32 or less", "45 or less"]);
    assert.match(text, /Only terms\.html has these/);
  },
);

browserTest(
  "an amendment needs its own sheet, and a late one cannot be made to count",
  async (page) => {
    await using folder = await runningPilot();
    await sheet(folder);
    await keep(folder, "out/pilot-terms.html", "first.html");
    await sign(folder);
    await folder.edit("pilot.json", (terms) => terms.pass_rule = 1);
    await sheet(folder);
    await keep(folder, "out/pilot-terms.html", "second.html");
    await sign(folder);
    await folder.edit("results.json", (results) => results.measured_on = dayFromNow(10));
    await score(folder, "--today", dayFromNow(10));

    assert.match(
      (await check(page, folder, REPORT)).headline,
      /^Not enough to tell: the terms were amended/,
    );
    assert.match((await check(page, folder, REPORT, "first.html")).headline, /other terms/);
    const both = await check(page, folder, REPORT, "first.html", "second.html");
    assert.match(both.headline, /^Not enough to tell: every figure is the word of/);
    assert.match(both.text, /typed in.*Time spent on invoices: 3\.5.*the ones that you were sent/s);
    const unvouched = /They are an amendment, and the verdict rests on it/;
    assert.match(both.text, unvouched);
    assert.doesNotMatch((await paste(page, await fingerprintsKept(folder))).text, unvouched);

    await folder.edit("pilot.json", (terms) => terms.fee.amount_usd = 5000);
    await sheet(folder);
    await approve(folder, [OWNER, "yes"]);
    await rewriteHistory(folder, (entries) => delete entries.at(-1).void_because);
    await score(folder, "--today", dayFromNow(10));
    assert.match((await check(page, folder, REPORT)).text, /cannot count, because a final score/);
  },
);

browserTest(
  "a history that was rewritten and rehashed after her receipt is caught",
  async (page) => {
    await using folder = await signedByMail();
    await rewriteHistory(folder, (entries) => entries.at(-1).case_study = true);
    await scoreNow(folder);
    assert.match(
      (await check(page, folder, REPORT, "mine.csv")).text,
      /no receipt.*consent given/s,
    );

    const { headline, text } = await check(page, folder, REPORT, "mine.csv", "mail/receipt.txt");

    assert.match(
      headline,
      /^Something differs: the record in pilot-report\.html does not hold receipt/,
    );
    assert.match(text, /rewritten or cut short/);

    const fingerprint = /Fingerprint: \w+/.exec(await folder.read("out/receipt.txt"))[0];
    await folder.replace("mail/receipt.txt", /Fingerprint: \w+/, fingerprint);
    const reworded = await check(page, folder, REPORT, "mine.csv", "mail/receipt.txt");
    assert.match(reworded.headline, /receipt.* does not say what the record says/);
    assert.match(reworded.text, /It should say:About a case study: Consent given/);
  },
);

browserTest("a report that was cut back shows against a later receipt or report", async (page) => {
  await using folder = await agreedPilot();
  await sign(folder, "yes");
  await scoreNow(folder);
  await keep(folder, REPORT, "early.html");
  assert.equal((await withdraw(folder, [TENANT, "yes"])).code, 0);
  const cut = await check(page, folder, "early.html", "mine.csv", "out/receipt.txt");
  assert.match(cut.headline, /^Something differs: the record in early\.html does not hold receipt/);
  const whole = await check(page, folder, "early.html", REPORT, "mine.csv", "out/receipt.txt");
  assert.match(whole.headline, /^The figures agree/);
  assert.match(whole.text, /early\.html is still part of it/);

  await folder.edit("results.json", (results) => results.evidence = WEEKS.slice(0, 1));
  assert.equal((await scoreNow(folder)).verdict, "INCONCLUSIVE");
  const outdated = await check(page, folder, "early.html", "out/history.jsonl");
  assert.match(
    outdated.headline,
    /^Something differs: early\.html does not give the score that stands/,
  );
});

browserTest(
  "a receipt may be pasted as a mail shows it, or be just its fingerprint",
  async (page) => {
    await using folder = await signedByMail();
    await scoreNow(folder);
    const receipt = await folder.read("mail/receipt.txt");
    const quoted = `Hi Tomás,\n${receipt}\nThanks`.replace(/(.{1,60})(?: |$)/gm, "> $1\r\n")
      .replace(/\S+@\S+/g, "$&<mailto:$&>");

    await check(page, folder, REPORT, "mine.csv");
    const pasted = await paste(page, quoted);
    assert.match(pasted.headline, /^Everything agrees/);
    assert.match(pasted.text, /receipt in pasted text 1 matches the record/);

    const [, digits] = /Fingerprint: (\w+)/.exec(receipt);
    const bare = await paste(page, digits.toUpperCase().replace(/..../g, "$& "));
    assert.match(bare.text, /pasted text 2 is in the record\. No other words/);
    assert.match((await paste(page, "0123456789abcdef")).headline, /does not hold pasted text 3/);
  },
);

browserTest(
  "private notes never travel, and a record that held one cannot be shown whole",
  async (page) => {
    await using fresh = await scoredPilot((terms) => {
      Object.assign(terms, { note: "hush", private_notes: "hush", x_margin: "hush" });
    });
    assert.doesNotMatch(await fresh.read(REPORT) + await fresh.read("mail/terms.html"), /hush/);
    assert.match((await check(page, fresh, REPORT, "mine.csv")).headline, /^The figures agree/);

    await using old = await copyOf("tests/frozen/pilot-1");
    await rewriteHistory(old, (entries) => {
      for (const { terms } of entries) if (terms) terms.measures[0].x_cost = "hush";
    });
    const { verdict } = await scoreNow(old);
    await old.write("mine.csv", csvOf(await rowsOf(old, WEEKS)));
    assert.match(await old.read("out/history.jsonl"), /hush/);
    assert.doesNotMatch(await old.read(REPORT) + await old.read("out/pilot-terms.html"), /hush/);

    await check(page, old, REPORT, "mine.csv");
    const { headline, text, tables } = await paste(page, await fingerprintsKept(old));
    assert.match(headline, /^Not enough to tell: .* cannot be shown to be whole/);
    assert.match(text, /private note/);
    assert.deepEqual(tables[0], ["Verdict", verdict, verdict]);
  },
);

browserTest(
  "a score of the release is checked, and its own report is sent back for a fresh one",
  async (page) => {
    await using folder = await copyOf("tests/frozen/pilot-1");
    await keep(folder, "out/pilot-report.md", "old-report.md");
    await remakePages(folder);
    await folder.write("mine.csv", csvOf(await rowsOf(folder, WEEKS)));
    await check(page, folder, REPORT, "mine.csv");
    assert.match(
      (await paste(page, await fingerprintsKept(folder))).headline,
      /^The figures agree/,
    );

    await keep(folder, REPORT, "old-report.html");
    await folder.replace("old-report.html", /<script.*\n/, "");
    for (const name of ["old-report.html", "old-report.md"]) {
      const alone = await check(page, folder, name, "mine.csv");
      assert.equal(alone.headline, `Not enough to tell: ${name} has no record inside.`);
      assert.match(alone.text, /Ask your provider for a fresh one/);
      assert.match(
        (await check(page, folder, name, REPORT)).text,
        /The fingerprint in old.* is in the record/,
      );
    }
  },
);

Deno.test("score says where the checker is, and the pages say how to use it", async () => {
  await using folder = await signedExample();
  assert.match((await score(folder, ...AFTER)).stdout, /check the report with .+verify\.html$/m);
  for (const name of ["report.html", "report.md", "terms.html", "terms.md"]) {
    assert.match(await folder.read(`out/pilot-${name}`), /verify\.html/);
  }
});
