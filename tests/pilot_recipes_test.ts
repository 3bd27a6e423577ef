import assert from "node:assert/strict";
import { copyOf } from "./support/folder.ts";
import {
  AFTER,
  compute,
  pilot,
  readCase,
  score,
  signedEnquiries,
  signedExample,
} from "./support/pilot.ts";
import { seeded } from "./support/random.ts";

const NAMES = [1, 2, 3, 4].map((week) => `enquiries-week${week}.csv`);
const EXPORTS = Object.fromEntries(
  NAMES.map((name) => [name, readCase(`tests/cases/enquiries/${name}`)]),
);
const TERMS = JSON.parse(readCase("tests/cases/enquiries/pilot.json"));
const [REPLY, BOOKINGS] = TERMS.measures.map(({ recipe }) => recipe);

const FIGURES = [
  [REPLY, 24.5],
  [{ ...REPLY, blank: "worst" }, 99],
  [{ ...REPLY, last_days: 7, min_rows: 1 }, 19],
  [{ ...REPLY, statistic: "p90" }, 321],
  [{ ...REPLY, weekdays: true, hours: "08:00-18:00" }, 79],
  [BOOKINGS, 4.5],
  [{ ...BOOKINGS, statistic: "percent", per: null }, 1800 / 95],
  [TERMS.guardrails[0].recipe, 1],
];

const DATE = /(\d\d)\/(\d\d)\/(\d{4}) (\d\d):(\d\d)/g;
const MONTH = { "01": "January", "02": "February" };
const FORMS = {
  "nothing changed": (text) => text,
  "CRLF": (text) => text.replaceAll("\n", "\r\n"),
  "semicolons": (text) => text.replaceAll(",", ";"),
  "tabs": (text) => text.replaceAll(",", "\t"),
  "title and empty rows": (text) => `Enquiries,,\nReceived\n\n${text.replaceAll("\n", "\n,,,,\n")}`,
  "capitals and spaces": (text) => text.toUpperCase().replaceAll(",", " , "),
  "columns in reverse": (text) => text.replace(/.+/g, (line) => line.split(",").reverse().join()),
  "ISO dates": (text) => text.replace(DATE, "$3-$2-$1T$4:$5:00"),
  "dotted dates": (text) => text.replace(DATE, "$1.$2.$3 $4:$5"),
  "dates in words": (text) =>
    text.replace(
      DATE,
      (_, d, m, y, h, min) =>
        `"${MONTH[m]} ${+d}, ${y} ${h % 12 || 12}:${min} ${h < 12 ? "AM" : "PM"}"`,
    ),
};

for (const [form, rewrite] of Object.entries(FORMS)) {
  Deno.test(`the enquiries give every known figure with ${form}`, async () => {
    const files = Object.fromEntries(NAMES.map((name) => [name, rewrite(EXPORTS[name])]));
    assert.deepEqual(
      await Promise.all(FIGURES.map(async ([recipe]) => (await compute(recipe, files)).value)),
      FIGURES.map(([, value]) => value),
    );
  });
}

Deno.test("the enquiries fail on their guardrail, and the report accounts for every row", async () => {
  await using folder = await signedEnquiries();
  for (const name of NAMES) await folder.write(name, "\ufeff" + FORMS.CRLF(EXPORTS[name]));
  const run = await score(folder, "--today", "2027-02-10", "--json");
  const { verdict, met, measures, guardrails: [{ value, held }], evidence } = run.json();
  assert.deepEqual([run.code, verdict, met, value, held], [1, "FAIL", 2, 1, false]);
  assert.deepEqual(measures.map(({ value }) => value), [24.5, 4.5]);

  const report = await folder.read("out/pilot-report.md");
  assert.match(report, /^# FAIL: 1 guardrail breached/);
  assert.match(report, /103 rows read: 8 repeated, 0 outside the window, 13 blank, 82 used/);
  assert.match(report, /to the fee of £600\*\*\n\nOn a fail, 300 pounds/);
  assert.match(report, /did not match said “no” \(94\)/);
  for (const [at, name] of NAMES.entries()) {
    const hash = new Uint8Array(
      await crypto.subtle.digest("SHA-256", await Deno.readFile(folder.path(name))),
    ).toHex();
    assert.deepEqual(evidence[at], { file: name, sha256: hash });
    assert.ok(report.includes(hash));
  }
});

Deno.test("the sheet says every part of a recipe in plain words", async () => {
  const more = {
    files: "enq*",
    last_days: 14,
    weekdays: true,
    hours: "08:00-18:00",
    where: { Booked: ["yes", ""] },
  };
  await using folder = await signedEnquiries((terms) =>
    Object.assign(terms.measures[0].recipe, more)
  );
  const row = (await folder.read("out/pilot-terms.md")).split("\n").findLast((line) =>
    line.includes("First reply time")
  );
  for (
    const words of [
      "(median) of the minutes from “Received” to “First reply” where “Booked” is “yes” or empty",
      "the last 14 days, Monday to Friday, from 08:00 until just before 18:00",
      "A row with a blank is left out",
      "unless the pilot has at least 40 rows at those times",
      "files named “enq\\*”",
      "“Received” (day first)",
      "same “ID” count once",
    ]
  ) assert.ok(row.includes(words), words);
});

Deno.test("try gives a baseline from all rows, before the terms have one, and writes nothing", async () => {
  await using folder = await copyOf("example/pilot-evidence");
  const { measures } = await folder.readJson("pilot.json");
  await folder.edit(
    "pilot.json",
    (terms) => terms.measures.forEach((measure) => delete measure.baseline),
  );
  const before = await folder.snapshot();
  const tried = (await pilot(folder, "try", "pilot.json", "exports/before.csv", "--json")).json();
  assert.deepEqual(
    tried.measures.map(({ value }) => +value.toFixed(2)),
    measures.map(({ baseline }) => baseline),
  );
  assert.deepEqual(await folder.snapshot(), before);

  await using enquiries = await copyOf("tests/cases/enquiries");
  const run = await pilot(enquiries, "try", "pilot.json", ...NAMES);
  assert.match(run.stdout, /: 24\.5\n[^]*Bookings \(per week\): 4\.5\n/);
  assert.doesNotMatch(run.stdout, /PASS|FAIL/);
  await enquiries.replace("pilot.json", '"median",', '"mode",');
  assert.match((await pilot(enquiries, "try", "pilot.json", ...NAMES)).stdout, /^P09 /);
});

Deno.test("a typed result, missing evidence or a broken cell is S05, and no verdict is written", async () => {
  const results = (change) => (folder) => folder.edit("results.json", change);
  const cells = (from, to) => (folder) => folder.replace("exports/repairs-week2.csv", from, to);
  for (
    const [change, message] of [
      [results((r) => r.results = { "Time to first answer": 1 }), /must not be typed/],
      [results((r) => r.results = { "Complaints about an answer": null }), /must not be typed/],
      [results((r) => r.evidence = []), /lists no CSV file/],
      [
        cells("Complaint", "Complaints"),
        /week2\.csv, row 1, column "Complaint": is missing.*"Complaints"/,
      ],
      [cells("08/03/2027", "soon"), /week2\.csv, row 4, column "Reported": is not a date/],
    ]
  ) {
    await using folder = await signedExample("pilot-evidence");
    await change(folder);
    const before = await folder.snapshot();
    const run = await score(folder, ...AFTER);
    assert.equal(run.code, 1);
    assert.match(run.stdout, /^S05 /);
    assert.match(run.stdout, message);
    assert.doesNotMatch(run.stdout, /verdict/);
    assert.deepEqual(await folder.snapshot(), before);
  }
});

Deno.test("leaving out the week that holds a breach is said at the top of the report", async () => {
  await using folder = await signedExample("pilot-evidence");
  await folder.edit("results.json", ({ evidence }) => evidence.splice(1, 1));
  assert.match((await score(folder, ...AFTER)).stderr, /no rows from 8 Mar to 1\d Mar 2027/);
  assert.match(await folder.read("out/pilot-report.md"), /^> “.*” have no rows from 8 Mar/m);
});

Deno.test("exports listed newest first are said at the top of the report", async () => {
  await using folder = await signedExample("pilot-evidence");
  assert.doesNotMatch((await score(folder, ...AFTER)).stderr, /older export|does not count/);
  await folder.edit("results.json", ({ evidence }) => evidence.reverse());
  await score(folder, ...AFTER);
  assert.match(
    await folder.read("out/pilot-report.md"),
    /^> \S+week4\.csv is listed before an older/m,
  );
});

Deno.test("a guardrail that holds only because the export spells yes another way says so", async () => {
  for (const spelling of ["Y", "TRUE", "Yes - by phone", "**yes**"]) {
    await using folder = await signedEnquiries();
    for (const name of NAMES) {
      await folder.write(name, EXPORTS[name].replace(/,yes$/gm, `,${spelling}`));
    }
    const { guardrails: [{ held }], cautions } = (await score(folder, ...AFTER, "--json")).json();
    assert.equal(held, true);
    assert.ok(cautions.join().includes(`does not count the rows that say “${spelling}” (1)`));
  }
});

const SUM = { date: "Day", value: "N", blank: "refuse", statistic: "sum" };
const SPAN = { ...SUM, value: { minutes_between: ["Day", "N"] } };
const one = (...rows) => ({ "a.csv": ["Day,N,Id", ...rows, ""].join("\n") });

Deno.test("whatever cannot be read names its file, row and column", async () => {
  for (
    const [recipe, files, message] of [
      [SUM, one("2027-01-12,n/a"), 'row 2, column "N": is not a number'],
      [SUM, one("2027-01-12,1", "", "2027-01-12,"), 'row 4, column "N": is blank'],
      [SUM, one("2027-01-12,1e300"), 'row 2, column "N": is too large'],
      [SUM, one(",1"), 'row 2, column "Day": is blank'],
      [SUM, one("Total,1"), 'row 2, column "Day": is not a date'],
      [SUM, one("46399.5,1"), `row 2, column "Day": is a spreadsheet's number for a date`],
      [SUM, one("01/02/2027,1"), 'row 2, column "Day": can be read in two ways'],
      [SUM, one("2027-01-12,1,200,x"), "row 2, column 4: the row has 4 cells"],
      [
        SUM,
        one('2027-01-12,"1,5"', '2027-01-12,"1,250"'),
        'row 3, column "N": reads as if its decimal mark is a dot, and row 2',
      ],
      [SUM, { "a.csv": "Day;N\n2027-01-12;1.250\n" }, 'row 2, column "N": can be read in two ways'],
      [SUM, { "a.csv": "Day,N,n\n" }, "row 1, column 3: has the same heading"],
      [SUM, { "a.csv": "" }, 'row 1, column "Day": is missing'],
      [{ ...SUM, id: "Id" }, one("2027-01-12,1,4.2E+15"), 'row 2, column "Id": was rounded'],
      [{ ...SUM, id: "Id" }, one("2027-01-12,1,"), 'row 2, column "Id": is blank'],
      [
        { ...SUM, hours: "08:00-18:00" },
        one("2027-01-12,1"),
        'row 2, column "Day": has a date but no time',
      ],
      [SPAN, one("2027-01-12 10:00,2027-01-12 09:59"), 'row 2, column "N": is earlier than "Day"'],
      [SPAN, one("2027-01-12 10:00,2027-01-12"), 'row 2, column "N": has a date but no time'],
      [SPAN, one("2027-01-12 10:00,2027-01-12T11:00Z"), 'row 2, column "N": cannot be compared'],
    ]
  ) {
    const { faults } = await compute(recipe, files);
    assert.ok(
      faults?.length === 1 && faults[0].startsWith(`a.csv, ${message}`),
      `${message}: ${faults}`,
    );
  }
  assert.equal((await compute(SUM, one(...Array(500).fill("x,1")))).faults.length, 21);
});

Deno.test("a file that is there twice never counts twice", async () => {
  const { "a.csv": text } = one("2027-01-12,5,7");
  assert.match(
    (await compute(SUM, { "a.csv": text, "copy.csv": text })).faults[0],
    /same as copy\.csv/,
  );
  assert.equal((await compute({ ...SUM, id: "Id" }, { "a.csv": text, "copy.csv": text })).value, 5);
});

Deno.test("the edges of a recipe fall where the sheet says", async () => {
  const [open, closed] = [one("2027-01-12,,7")["a.csv"], one("2027-01-12,4,7")["a.csv"]];
  const count = { date: "Day", statistic: "count" };
  for (
    const [recipe, files, value] of [
      [SUM, one("2027-01-10 23:59,1", "2027-01-11,2", "2027-02-07 23:59,4", "2027-02-08,x"), 6],
      [
        { ...SUM, hours: "08:00-18:00" },
        one("2027-01-12 07:59,1", "2027-01-12 08:00,2", "2027-01-12 18:00,4"),
        2,
      ],
      [
        { ...SUM, hours: "22:00-06:00" },
        one("2027-01-12 23:00,1", "2027-01-12 05:59,2", "2027-01-12 06:00,4"),
        3,
      ],
      [{ ...SUM, id: "Id" }, { "a.csv": open, "b.csv": closed }, 4],
      [{ ...SUM, id: "Id" }, one("2027-01-12,,7", "2027-01-12,4,7", "2027-01-12,2,07"), 6],
      [
        { ...SUM, id: "Id" },
        one("2027-01-12,1,90071992547409921", "2027-01-12,2,90071992547409922"),
        3,
      ],
      [{ ...SUM, files: "in/*" }, { "./in/b1.csv": closed }, 4],
      [{ ...SUM, files: "B*.CSV" }, { "a.csv": "other", "in/b1.csv": closed }, 4],
      [
        SUM,
        { "a.csv": "Day;N\n12.01.2027;1.200,5\n12.01.2027;0,25\n".replaceAll("12.", "13.") },
        1200.75,
      ],
      [SPAN, one("2027-01-12T10:00+01:00,2027-01-12T09:30:30Z"), 30.5],
      [{ ...count, where: { N: 1.5 } }, { "a.csv": "Day;N\n2027-01-12;1,50\n2027-01-12;15\n" }, 1],
      [
        { ...count, where: { N: "Süd" } },
        one(...["SU\u0308D", "Süd\u200b", "Ｓüd\0", "Sud"].map((text) => `2027-01-12,${text}`)),
        3,
      ],
      [{ ...count, min_rows: 0 }, one(), 0],
      [count, one(), null],
      [{ ...SUM, blank: "skip" }, one("2027-01-12,"), null],
    ]
  ) assert.equal((await compute(recipe, files)).value, value, JSON.stringify([recipe, files]));
});

Deno.test("a median that falls on a worst blank is missed, not undecided", async () => {
  const reading = await compute(
    { ...SUM, statistic: "median", blank: "worst" },
    one("2027-01-12,1", "2027-01-12,"),
  );
  assert.deepEqual([reading.value, reading.met], [null, false]);
});

Deno.test("mangled exports give faults, or a figure with every row accounted for", async () => {
  const random = seeded(4);
  const seen = new Set();
  for (let round = 0; round < 1500; round++) {
    const [recipe] = random.pick(FIGURES);
    const { faults, working } = await compute(recipe, {
      "a.csv": random.mangled(EXPORTS[NAMES[0]]),
    });
    seen.add(Boolean(faults));
    for (const fault of faults ?? []) {
      assert.match(fault, /^a\.csv(, row \d+, column | may have more faults)/);
    }
    for (const { read, repeated, outside, unmatched, blank, used } of working?.rows ?? []) {
      assert.equal(read, repeated + outside + unmatched + blank + used);
    }
  }
  assert.equal(seen.size, 2);
});

Deno.test("long work shows its progress on a terminal, and only there", async () => {
  await using folder = await copyOf("tests/cases/enquiries");
  const rows = Array.from({ length: 50_000 }, (_, id) => `N${id},12/01/2027 10:00,,no,no\n`);
  await folder.write("big.csv", EXPORTS[NAMES[0]] + rows.join(""));
  const args = ["try", "pilot.json", "big.csv"];
  assert.match(
    (await folder.atTerminal("pilot.ts", args, [])).stdout,
    /reading big\.csv: row 50,000/,
  );
  assert.equal((await pilot(folder, ...args)).warnings, "");
});
