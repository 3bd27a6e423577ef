/** What the owner must be told beside the verdict: missing weeks, lost guardrails and moved money. */
import assert from "node:assert/strict";
import { browserTest } from "./support/browser.ts";
import { copyOf, dayFromNow } from "./support/folder.ts";
import { compute, runningPilot, score, sign } from "./support/pilot.ts";

const END = "2027-01-31";
const HALF_WAY = "2027-01-17";
const STOP = { on: "2027-01-24", reason: "The provider pulled out." };

async function signedHeating(change = () => {}) {
  const folder = await copyOf("example/heating");
  await folder.edit("pilot.json", change);
  await sign(folder);
  return folder;
}

/** Makes the guardrail a count of failed runs, which is past a limit of 1 by half way. */
function countingFailures({ guardrails: [failed] }, recipe = {}) {
  Object.assign(failed, { unit: "runs", at_most: 1 });
  Object.assign(failed.recipe, { statistic: "count" }, recipe);
}

async function scoreOn(folder, day, more = {}, ...flags) {
  const results = { measured_on: day, evidence: ["exports/*-week*"], ...more };
  await folder.write("results.json", JSON.stringify(results));
  return await score(folder, "--today", day, ...flags);
}

async function verdictBox(folder) {
  return /<header.*?<\/header>/s.exec(await folder.read("out/pilot-report.html"))[0];
}

Deno.test("a week with no rows is named beside the verdict, which it does not change", async () => {
  await using folder = await signedHeating();
  assert.deepEqual((await scoreOn(folder, END, {}, "--json")).json().alerts, []);
  await folder.remove("exports/runs-week3.json");
  const run = await scoreOn(folder, END);
  const said = /“Failed runs” has no rows from 18 Jan to 24 Jan 2027/;
  assert.equal(run.code, 0);
  assert.match(run.stdout, said);
  assert.match(await verdictBox(folder), said);
  assert.match(await verdictBox(folder), /class="[^"]*warn.*PASS/s);
  assert.match(await folder.read("out/pilot-report.md"), /held, on the days that have rows/);

  await folder.remove("exports/calls-week3.csv");
  assert.match((await scoreOn(folder, END)).stdout, /important: “Failed runs”.*calls answered”/);
});

Deno.test("every missing week is named, and a rate says how many of its days are empty", async () => {
  await using folder = await signedHeating((terms) => countingFailures(terms, { per: "week" }));
  await folder.remove("exports/runs-week1.json");
  await folder.remove("exports/runs-week3.json");
  const run = await scoreOn(folder, END);
  assert.match(await verdictBox(folder), /from 4 Jan to 10 Jan 2027 or from 18 Jan to 24 Jan 2027/);
  assert.match(run.stdout, /Failed runs \(runs\).*a rate over 28 days, of which 14 have no rows/);
  assert.match(run.stderr, /rate over 28 days, of which 14 have no rows, so it may be too low/);
});

Deno.test("an interim report says when the pilot can no longer pass, and only then", async (t) => {
  const cases = {
    "a count past its limit": [(terms) => countingFailures(terms), true],
    "a rate that is too high even over all the days": [(terms) => {
      countingFailures(terms, { per: "day" });
      terms.guardrails[0].at_most = 0.01;
    }, true],
    "a rate that could still come down": [
      (terms) => countingFailures(terms, { per: "week" }),
      false,
    ],
    "a count of the last days": [(terms) => countingFailures(terms, { last_days: 14 }), false],
    "a share": [({ guardrails }) => guardrails[0].at_most = 0.1, false],
  };
  for (const [name, [change, isLost]] of Object.entries(cases)) {
    await t.step(name, async () => {
      await using folder = await signedHeating(change);
      const { stdout, lastLine } = await scoreOn(folder, HALF_WAY);
      assert.match(lastLine, /INTERIM, not yet passing/);
      assert.equal(/can no longer pass/.test(stdout), isLost);
      assert.equal(/INTERIM: it can no longer pass/.test(await verdictBox(folder)), isLost);
    });
  }
});

Deno.test("a stop keeps its refund, and says what a lost guardrail would have given", async () => {
  await using folder = await signedHeating(countingFailures);
  assert.match(
    await folder.read("out/pilot-terms.md"),
    /Northlight Automation .* can record a stop without your signature.* replace those for a fail/,
  );
  await scoreOn(folder, HALF_WAY);
  const { fee } = (await scoreOn(folder, STOP.on, { stopped: STOP }, "--json")).json();
  assert.equal(fee.refund, 1200);
  const said =
    /“Failed runs” was already past its limit for good\. A fail would have given back \$2,400/;
  assert.match(await verdictBox(folder), said);

  // Leaving out the exports does not hide what the interim score showed.
  await scoreOn(folder, STOP.on, { stopped: STOP, evidence: [] });
  assert.match(await verdictBox(folder), /In the results of 17 Jan 2027/);
  assert.match(await verdictBox(folder), said);
});

Deno.test("a late stop names the figure that fails the whole window", async () => {
  await using folder = await signedHeating(({ guardrails }) => guardrails[0].at_most = 2);
  await scoreOn(folder, END, { stopped: STOP });
  const [opening] = (await folder.read("out/pilot-report.md")).split("Read th");
  assert.match(opening, /give FAIL: “Failed runs” is 2\.94 against a limit of 2/);
  assert.match(opening, /\$2,400 goes back.*the same as after a fail/s);
});

Deno.test("null says that an export cannot be had, but cannot set aside one that is listed", async () => {
  await using folder = await signedHeating();
  const evidence = ["exports/calls-week*", "exports/runs-week*"];
  const results = { "Time to first reply": null, "Requests booked": null };
  const refused = await scoreOn(folder, END, { evidence });
  assert.match(refused.stdout, /S05 .*first reply.* and "Requests booked".*give null/);
  const { verdict, fee, measures } = (await scoreOn(folder, END, { evidence, results }, "--json"))
    .json();
  assert.deepEqual([verdict, fee.refund], ["INCONCLUSIVE", 1200]);
  assert.equal(measures[0].why, "no figure could be had");
  assert.match((await scoreOn(folder, END, { results })).stdout, /S05 .*can read exports\/tickets/);
});

Deno.test("half way, half of min_rows is enough, and fewer is too early to tell", async () => {
  const needing = (rows) =>
    signedHeating((terms) => {
      terms.baseline_evidence = [];
      terms.measures[0].recipe.min_rows = rows;
    });
  await using healthy = await needing(150);
  const run = await scoreOn(healthy, HALF_WAY);
  assert.match(run.lastLine, /INTERIM, on track/);
  assert.match(run.stdout, /It has \d+ of the 150 rows that the whole pilot needs/);
  assert.match(
    await healthy.read("out/pilot-terms.md"),
    /unless the pilot has at least 150 rows\. That number includes rows where “Tags” has the tag “spam”/,
  );

  await using thin = await needing(900);
  assert.match((await scoreOn(thin, HALF_WAY)).stdout, /needs 450 by now, and 900 by the end/);
  assert.match(await verdictBox(thin), /INTERIM: too early to tell/);

  const recipe = { date: "Day", statistic: "count", min_rows: 2 };
  const atTheEnd = await compute(recipe, { "a.csv": "Day,Who\n2027-01-20,Ana\n" });
  assert.equal(atTheEnd.why, "it has 1 row and needs 2");
});

Deno.test("the caution about an amendment gives the refund under both versions", async () => {
  await using folder = await runningPilot({ start: -10, end: 10 });
  const refunding = (fail) =>
    folder.edit("pilot.json", (terms) => terms.fee.refund_percent = { fail });
  await refunding(100);
  await sign(folder);
  await refunding(50);
  await sign(folder);
  await folder.edit("results.json", (results) => {
    results.measured_on = dayFromNow(10);
    results.results["Time spent on invoices"] = 9;
  });
  const { cautions } = (await score(folder, "--today", dayFromNow(10), "--json")).json();
  assert.match(cautions.join(), /first version gives back \$900 .*amended one gives back \$450 /);
  assert.match(await folder.read("out/pilot-report.md"), /signed by.* at \d\d:\d\d UTC/i);
});

browserTest(
  "on a phone, figures have their units, and the fee is seen below any alert",
  async (page) => {
    await using folder = await signedHeating(countingFailures);
    await page.viewport(390, 720);
    await page.open(folder.path("out/pilot-terms.html"));
    assert.equal(await page.text(".lines .figure"), "45 working minutes or less");

    await folder.remove("exports/tickets-week2.csv");
    for (const [day, more] of [[STOP.on, {}], [STOP.on, { stopped: STOP }]]) {
      await scoreOn(folder, day, more);
      await page.open(folder.path("out/pilot-report.html"));
      assert.match(await page.text(".lines .figure"), /^\d+ runs$/);
      const bottom = await page.evaluate(() =>
        document.querySelector(".fee strong").getBoundingClientRect().bottom
      );
      assert.ok(bottom <= 720, `${bottom}`);
    }
  },
);

Deno.test("a stop that is recorded days after its date gets a caution", async (t) => {
  for (const [daysAgo, isSaid] of [[1, false], [6, true]]) {
    await t.step(`${daysAgo} days ago`, async () => {
      await using folder = await runningPilot();
      await sign(folder);
      const stopped = { on: dayFromNow(-daysAgo), reason: "The office is moving." };
      await folder.edit("results.json", (results) => results.stopped = stopped);
      const { cautions } = (await score(folder, "--json")).json();
      assert.equal(/but was first recorded on/.test(cautions.join()), isSaid);
    });
  }
});
