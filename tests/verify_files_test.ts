/** verify.html takes exports as they come, reads everything as data, and says plainly what it cannot read. */
import assert from "node:assert/strict";
import { browserTest } from "./support/browser.ts";
import { HOSTILE } from "./support/folder.ts";
import { approve, sheet, signedEnquiries } from "./support/pilot.ts";
import { seeded } from "./support/random.ts";
import {
  agreedPilot,
  answerOn,
  check,
  CHECKER,
  csvOf,
  keep,
  rewriteHistory,
  rowsOf,
  scoredPilot,
  scoreNow,
  WEEKS,
} from "./support/verify.ts";
import { workbookOf } from "./support/workbook.ts";

const REPORT = "out/pilot-report.html";

/** The same rows under other names, in other splits and formats. */
const FORMS = {
  workbook: (rows) => ({ "March.xlsx": workbookOf({ Notes: [["None"]], Repairs: rows }) }),
  json: ([head, ...rows]) => ({
    "all.json": {
      data: rows.map((row) => Object.fromEntries(head.map((key, at) => [key, row[at]]))),
    },
  }),
  "semicolons from Excel": (rows) => ({
    "Export (2).CSV": `\ufeff${rows.map((row) => row.join(";")).join("\r\n")}`,
  }),
  "two parts that overlap": ([head, ...rows]) => ({
    "part 9.csv": csvOf([head, ...rows.slice(0, 70)]),
    "part 10.csv": csvOf([head, ...rows.slice(50)]),
  }),
};

async function writeAll(folder, files) {
  for (const [name, content] of Object.entries(files)) await folder.write(name, content);
  return Object.keys(files);
}

browserTest(
  "her export agrees with four weekly files, in any name, split or format",
  async (page) => {
    await using folder = await scoredPilot();
    for (const [form, make] of Object.entries(FORMS)) {
      const names = await writeAll(folder, make(await rowsOf(folder, WEEKS)));
      assert.match(
        (await check(page, folder, ...names, REPORT)).headline,
        /^The figures agree/,
        form,
      );
    }
  },
);

browserTest("an export that stops short is asked for again, and accuses nobody", async (page) => {
  await using folder = await scoredPilot();
  await folder.write("most.csv", csvOf(await rowsOf(folder, WEEKS.slice(0, 3))));
  const short = await check(page, folder, REPORT, "most.csv");
  assert.match(short.headline, /^Not enough to tell: your files lack days/);
  assert.match(short.text, /has rows for 1 Mar to 2\d Mar 2027/);

  const filled = await check(page, folder, REPORT, "most.csv", WEEKS[3]);
  assert.match(filled.headline, /^Not enough to tell: .* no independent check/);
});

browserTest(
  "she is asked for all the pilot's days, though the provider scored fewer",
  async (page) => {
    await using folder = await agreedPilot();
    await folder.edit("results.json", (results) => results.evidence = WEEKS.slice(0, 3));
    await scoreNow(folder);
    assert.match((await check(page, folder, REPORT)).text, /yourself for 1 Mar to 28 Mar 2027/);
    assert.match(
      (await check(page, folder, REPORT, "mine.csv")).headline,
      /^Something differs/,
    );
  },
);

browserTest("rows that were made up show", async (page) => {
  await using folder = await agreedPilot();
  const invented = "R-1,10/03/2027 09:00,10/03/2027 09:01,gas,yes,no\n";
  await folder.write(WEEKS[1], await folder.read(WEEKS[1]) + invented);
  await scoreNow(folder);
  const { headline, tables } = await check(page, folder, REPORT, "mine.csv");
  assert.match(headline, /^Something differs: your files give other figures/);
  assert.deepEqual(tables.find(([label]) => label === "Week 2"), ["Week 2", "24", "23 (1 fewer)"]);
});

browserTest("exports with the same columns are told apart by their names", async (page) => {
  await using folder = await agreedPilot(({ measures: [time, booked], guardrails }) => {
    time.recipe.files = "north*";
    booked.recipe.files = "south*";
    guardrails.length = 0;
  });
  const [head, ...rows] = await rowsOf(folder, WEEKS);
  const sites = { north: rows.slice(0, 80), south: rows.slice(15) };
  for (const [site, own] of Object.entries(sites)) {
    await folder.write(`${site}.csv`, csvOf([head, ...own]));
    await folder.write(`${site} mine.csv`, csvOf([head, ...own.toReversed()]));
  }
  await folder.edit("results.json", (results) => results.evidence = ["north.csv", "south.csv"]);
  await scoreNow(folder);

  const named = await check(page, folder, REPORT, "north mine.csv", "south mine.csv");
  assert.match(named.headline, /^The figures agree/);
  const unnamed = await check(page, folder, REPORT, "mine.csv");
  assert.match(unnamed.headline, /^Not enough to tell/);
  assert.match(unnamed.text, /give it a name like “north\*”/);
});

const HEAD = "Ticket,Reported,Answered,Visit booked,Complaint\n";

const BAD_FILES = {
  "photo.jpg": [
    Uint8Array.of(255, 216, 255, 0),
    /photo\.jpg is not a file that this page can check/,
  ],
  "shop.html": [
    "<!doctype html><h1>Shop</h1>",
    /shop\.html is not a file that this page can check/,
  ],
  "empty.csv": ["", /empty\.csv, row 1, column "Reported": is missing/],
  "other.csv": ["Name,Cost\nXero,30\n", /no header row has the columns that are needed/],
  "latin.csv": [
    Uint8Array.from(`${HEAD}\xe9`, (one) => one.charCodeAt(0)),
    /not UTF-8 text \(save it as UTF-8/,
  ],
  "receipt.eml": [
    "Subject: Receipt\n\nReceipt for Ana",
    /saved mail.*copy its text.*attached.*save that file/,
  ],
  "old.xls": ["x", /export or save it as \.xlsx or as CSV/],
  "cut.xlsx": [
    workbookOf({ A: [["Ticket"]] }).slice(0, 99),
    /cut\.xlsx cannot be read as a workbook/,
  ],
  "cut.html": [
    '<!doctype html><script id="handover-kit-record">{"page":"rep',
    /inside cut\.html is damaged/,
  ],
  "later.html": [
    '<!doctype html><script id="handover-kit-record">{"version":2}</script>',
    /later release/,
  ],
  "huge.csv": ["", /huge\.csv is larger than the limit of 200 MiB/],
};

browserTest("a bad file gets a plain sentence, and the others are still checked", async (page) => {
  await using folder = await scoredPilot();
  for (const [name, [content, sentence]] of Object.entries(BAD_FILES)) {
    await folder.write(name, content);
    if (name === "huge.csv") await Deno.truncate(folder.path(name), 200 * 2 ** 20 + 1);
    const { headline, text, tables } = await check(page, folder, name, REPORT, "mine.csv");
    assert.match(headline, /^Not enough to tell/, name);
    assert.match(text, sentence);
    assert.deepEqual(tables[0], ["Verdict", "PASS", "PASS"], name);
  }
  assert.deepEqual(page.errors, []);
});

browserTest("an export names the column that it lacks, and the cell that is bad", async (page) => {
  await using folder = await scoredPilot();
  await keep(folder, "mine.csv", "renamed.csv");
  await folder.replace("renamed.csv", "Answered", "Answerd");
  const lacking = await check(page, folder, REPORT, "renamed.csv");
  assert.match(
    lacking.headline,
    /^Not enough to tell: your files do not give “Time to first answer”/,
  );
  assert.match(lacking.text, /column "Answered": is missing \(is it the one headed "Answerd"\?\)/);
  assert.ok(lacking.tables.some(([label]) => label.startsWith("Complaints")));

  await folder.write("mine.csv", `${await folder.read("mine.csv")}R-1,soon,,gas,no,no\n`);
  assert.match((await check(page, folder, REPORT, "mine.csv")).text, /row \d+, column "Reported"/);

  await folder.replace("mine.csv", "R-1,soon", "R-1,03/25/2027 09:00");
  const { text } = await check(page, folder, REPORT, "mine.csv");
  assert.match(text, /the terms expect the day first.*needs the columns/s);
  assert.doesNotMatch(text, /recipe/);
});

const LIVE_MARKUP = `<script>document.title = "ran"</script><img src="pixel.png" onerror="alert(1)">
<link rel="stylesheet" href="style.css"><iframe src="frame.html"></iframe><video src="film.mp4"></video>
<meta http-equiv="refresh" content="0; url=next.html"><style>@import "more.css";</style>
<svg onload="alert(2)"><image href="drawing.png"/></svg><object data="thing.svg"></object>`;

browserTest("nothing that is dropped in runs or loads, and its text stays text", async (page) => {
  await using folder = await scoredPilot((terms) => terms.measures[0].name = HOSTILE);
  assert.match((await check(page, folder, REPORT, "mine.csv")).headline, /^The figures agree/);
  await folder.replace(REPORT, "</main>", `${LIVE_MARKUP}</main>`);
  await page.open(CHECKER);
  const files = [["<img src=x>.html", await folder.read(REPORT)], [
    "a.csv",
    await folder.read("mine.csv"),
  ]];

  await page.evaluate((files) => {
    const dataTransfer = new DataTransfer();
    for (const [name, text] of files) dataTransfer.items.add(new File([text], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
  }, files);

  const { headline, text } = await answerOn(page);
  assert.match(headline, /^Something differs: <img src=x>\.html/);
  assert.ok(text.includes('<img src=x onerror="alert(1)">'));
  assert.equal(await page.evaluate('document.querySelectorAll("img,iframe,svg,link,a").length'), 0);
  assert.deepEqual(page.requests.filter((url) => !url.endsWith("/verify.html")), []);
  // Chromium holds a handler against the policy as it parses it, though it could never be called.
  assert.deepEqual(page.errors.filter((error) => !/event handler violates/.test(error)), []);
  assert.equal(await page.evaluate("document.title"), "Check your provider's papers");
});

browserTest(
  "a report agrees after a mail has changed its line ends, or a browser has saved it",
  async (page) => {
    await using folder = await scoredPilot();
    await folder.write(
      "mailed.html",
      `\ufeff${(await folder.read(REPORT)).replaceAll("\n", "\r\n")}`,
    );
    await page.open(folder.path(REPORT));
    const saved = await page.evaluate(() => {
      for (const link of document.links) link.setAttribute("href", link.href);
      document.querySelector("meta").outerHTML =
        '<meta http-equiv="Content-Type" content="text/html; charset=UTF-8">';
      return `<!DOCTYPE html>\n<!-- saved from url=(0004)here -->\n${document.documentElement.outerHTML}`;
    });
    await folder.write("saved.htm", saved);
    for (const name of ["mailed.html", "saved.htm"]) {
      assert.match(
        (await check(page, folder, name, "mine.csv")).headline,
        /^The figures agree/,
        name,
      );
    }
  },
);

function randomTerms({ pick, chance, int }, terms) {
  terms.timezone = pick(["Europe/Dublin", "America/Chicago", "Asia/Kolkata"]);
  terms.working_hours = { "mon-fri": "08:30-17:00" };
  const figure = (name) => {
    const statistic = pick("count percent sum mean median p90 p95 min max".split(" "));
    const recipe = { id: "ID", date: "At", statistic };
    if (statistic === "percent" || chance(0.3)) recipe.where = { Kind: pick(["a", { not: "b" }]) };
    if (chance(0.3)) recipe.when = pick(["open", "closed"]);
    if (chance(0.2)) recipe.last_days = int(7, 20);
    if (!["count", "percent"].includes(statistic)) {
      recipe.value = pick(["Cost", {
        [pick(["minutes_between", "working_minutes_between"])]: ["At", "Done"],
      }]);
      recipe.blank = pick(["skip", "zero"]);
    }
    return { name, unit: "units", source: "The export", recipe };
  };
  terms.measures = [1, 2, 3, 4, 5]
    .map((n) => ({
      ...figure(`Measure ${n}`),
      direction: "down",
      baseline: 1e9,
      target: int(20, 400),
    }));
  terms.guardrails = [1, 2, 3].map((n) => ({ ...figure(`Limit ${n}`), at_least: int(0, 20) }));
  terms.pass_rule = int(1, 4);
}

function randomRows({ pick, chance, int }) {
  const stamp = (minutes) => new Date(Date.UTC(2027, 0, 9, 0, minutes)).toISOString();
  return Array.from({ length: int(60, 250) }, (_, id) => {
    const at = int(0, 32 * 1440);
    const done = chance(0.1) ? "" : stamp(at + int(1, 900));
    return [`E${id}`, stamp(at), done, pick(["a", "b", "c"]), `${int(1, 50_000) / 100}`];
  });
}

browserTest("on random pilots, the page and score give the same figures", async (page) => {
  const head = ["ID", "At", "Done", "Kind", "Cost"];
  for (let seed = 1; seed <= 12; seed++) {
    const random = seeded(seed);
    await using folder = await signedEnquiries((terms) => randomTerms(random, terms));
    const rows = randomRows(random);
    const evidence = await writeAll(folder, {
      "one.csv": csvOf([head, ...rows.slice(0, 40)]),
      "two.csv": csvOf([head, ...rows.slice(30)]),
    });
    const measured_on = random.pick(["2027-02-07", "2027-02-07", "2027-01-27"]);
    const stopped = random.chance(0.25) ? { on: "2027-01-25", reason: "Moving" } : undefined;
    await folder.write("results.json", { measured_on, evidence, stopped });
    const scored = await scoreNow(folder);
    const form = random.pick([FORMS.workbook, FORMS.json, FORMS["two parts that overlap"]]);
    const hers = await writeAll(folder, form([head, ...random.shuffled(rows)]));

    const { headline, text, tables } = await check(page, folder, REPORT, ...hers);

    const isInterim = !scored.final;
    assert.match(
      headline,
      isInterim ? /only an interim one/ : /^The figures agree/,
      `seed ${seed}: ${text}`,
    );
    assert.equal(tables[0][2], scored.verdict, `seed ${seed}`);
    for (const { name, value } of [...scored.measures, ...scored.guardrails]) {
      const shown = tables.find(([label]) => label === `${name} (units)`)[2];
      const figure = parseFloat(shown.replace(/,(?=\d)/g, ""));
      const isSame = value === null ? Number.isNaN(figure) : Math.abs(figure - value) < 0.0051;
      assert.ok(isSame, `seed ${seed}, ${name}: ${shown}, not ${value}`);
    }
  }
});

browserTest("a pilot's receipt counts, even if its terms speak of a handover", async (page) => {
  await using folder = await agreedPilot((terms) => {
    terms.workflow = "Writing the handover plan for each new tenant";
  });
  const { code } = (await sheet(folder, "--json")).json();
  await folder.write("reply.txt", `I agree to code ${code}\n`);
  assert.equal((await approve(folder, ["Priya Raman", "yes"], "--email", "reply.txt")).code, 0);
  await keep(folder, "out/receipt.txt", "receipt.txt");
  await rewriteHistory(folder, (entries) => entries.pop());
  await scoreNow(folder);
  const { headline } = await check(
    page,
    folder,
    REPORT,
    "mine.csv",
    "mail/terms.html",
    "receipt.txt",
  );
  assert.match(headline, /^Something differs: the record in .* does not hold receipt/);
});
