/** Evidence as its makers export it: workbooks, JSON, other encodings, and files found by pattern. */
import assert from "node:assert/strict";
import { copyOf } from "./support/folder.ts";
import { compute, pilot, readCase } from "./support/pilot.ts";
import { seeded } from "./support/random.ts";
import { dateCell, savedWorkbook, workbookOf } from "./support/workbook.ts";

const DAY = "2027-01-12";
const SUM = { date: "Day", value: "N", blank: "skip", statistic: "sum" };

Deno.test("workbooks that real programs saved give the same figures as their CSV", async (t) => {
  const jobs = { id: "Job", date: "Opened", date_order: "dmy" };
  const sum = (value) => ({ ...jobs, value, blank: "skip", statistic: "sum" });
  const count = (more) => ({ ...jobs, statistic: "count", ...more });
  const csv = { "jobs.csv": readCase("tests/cases/workbooks/jobs.csv") };
  for (
    const [recipe, value] of [
      [sum({ minutes_between: ["Opened", "Closed"] }), 8221],
      [sum("Share"), 714],
      [sum("Price"), 15909],
      [sum("Twice"), 18],
      [sum({ duration: "On site", as: "h:mm:ss" }), 13515],
      [sum({ duration: "Travel", as: "h:mm" }), 1230],
      [sum({ duration: "On hold", as: "m:ss" }), 146.1],
      [count({ date: "Due" }), 11],
      [count({ hours: "08:00-18:00" }), 5],
      [count({ where: { Paid: true } }), 4],
      [count({ where: { Tags: { has: "R&D", contains: "café" } } }), 6],
    ]
  ) {
    await t.step(JSON.stringify(recipe), async () => {
      assert.equal((await compute(recipe, csv)).value, value);
      for (const writer of ["xlsxwriter", "libreoffice"]) {
        const book = { "jobs.xlsx": savedWorkbook(`jobs-${writer}`) };
        assert.equal((await compute(recipe, book)).value, value, writer);
        // The ids are the same too, so that no row counts twice.
        assert.equal((await compute(recipe, { ...csv, ...book })).value, value, writer);
      }
    });
  }
});

Deno.test("each recipe reads the first sheet with its columns, and a fault names the sheet", async () => {
  const day = dateCell(DAY, { format: 14 });
  const files = {
    "a.xlsx": workbookOf({
      Summary: [["Day", "Total"], [day, 9]],
      Rows: [["Title"], ["Day", "N", "Sum"], [day, 2, { formula: "B3" }, "A note in the margin"]],
      Again: [["Day", "N"], [day, 5]],
    }),
  };
  assert.equal((await compute(SUM, files)).value, 2);
  assert.equal((await compute({ ...SUM, value: "Total" }, files)).value, 9);
  const { faults } = await compute({ ...SUM, value: "Sum" }, files);
  assert.match(faults[0], /^a\.xlsx, sheet "Rows", row 3, column "Sum": has a formula that was/);
  assert.match((await compute({ ...SUM, value: "Other" }, files)).faults[0], /"Other": is missing/);
});

Deno.test("another sheet is named as not read only if its rows might count", async (t) => {
  const header = ["Id", "Day", "N"];
  for (
    const [name, rows, isNamed] of [
      ["the same columns", [header, ["b", DAY, 5]], true],
      ["a slip in a heading", [["Id", "Day", "N?"], ["b", DAY, 5]], true],
      ["hidden", [header, ["b", DAY, 5]], true],
      ["before the pilot", [header, ["b", "2026-11-02", 5]], false],
      ["rows that are counted already", [header, ["a", DAY, 5]], false],
      ["no rows", [header], false],
      ["another kind of table", [["Day", "Total"], [DAY, 5]], false],
    ]
  ) {
    await t.step(name, async () => {
      const north = { North: [header, ["a", DAY, 5]] };
      const sheets = name === "hidden"
        ? { hidden: rows.with(1, ["b", DAY, 7]), ...north }
        : { ...north, [name]: rows };
      const book = workbookOf(sheets, { hidden: ["hidden"] });
      const { value, working } = await compute({ ...SUM, id: "Id" }, { "a.xlsx": book });
      assert.deepEqual([value, working.unreadSheets?.length], [5, isNamed ? 1 : undefined]);
    });
  }
});

Deno.test("a time as JavaScript prints it is read with its offset", async () => {
  const time = "Tue Jan 12 2027 14:05:00 GMT+1300 (New Zealand Daylight Time)";
  const recipe = { ...SUM, value: { minutes_between: ["Day", "End"] } };
  const { value } = await compute(recipe, { "a.csv": `Day,End\n${time},2027-01-12T01:35:00Z` });
  assert.equal(value, 30);
});

Deno.test("rows that give way are noted, unless they are the same or the dates show why", async (t) => {
  const csv = (...rows) => ["Id,Day,N", ...rows].join("\n");
  const first = csv(`1,${DAY},5`);
  for (
    const [name, files, clashes] of [
      ["the same row again", { "a.csv": first, "b.csv": csv(`1,${DAY},5.0`) }],
      ["a newer export", { "a.csv": first, "b.csv": csv(`1,${DAY},6`, "2,2027-01-13,1") }],
      ["the same days", { "a.csv": first, "b.csv": csv(`1,${DAY},6`) }, ["a.csv", "b.csv"]],
      ["one file", { "a.csv": csv(`1,${DAY},5`, `1,${DAY},6`) }, ["a.csv", "a.csv"]],
    ]
  ) {
    await t.step(name, async () => {
      const { working } = await compute({ ...SUM, id: "Id" }, files);
      assert.deepEqual(working.clashes, clashes && [{ file: clashes[0], by: clashes[1], rows: 1 }]);
    });
  }
});

Deno.test("an amount in another currency than the unit's is a fault", async (t) => {
  for (
    const [unit, cell, isFault] of [
      ["GBP", "€5", true],
      ["£ a job", "5 EUR", true],
      ["usd", "£5", true],
      ["GBP", "£5", false],
      ["CAD", "$5", false],
      ["per week", "$5", false],
    ]
  ) {
    await t.step(`${cell} in ${unit}`, async () => {
      const { value, faults } = await compute(SUM, { "a.csv": `Day,N\n${DAY},${cell}` }, { unit });
      if (isFault) assert.match(faults[0], /is written in .*one currency/);
      else assert.equal(value, 5);
    });
  }
});

const RUNS = [
  { id: 1, at: { started: DAY }, cost: 1.5, tags: [{ name: "a" }, { name: "b" }], note: '"}]\\' },
  { id: 2, at: { started: DAY }, cost: null, tags: [] },
  { id: 3, "at.started": DAY, Cost: "2", tags: [{ name: "b" }] },
];
const COST = { ...SUM, id: "id", date: "at.started", value: "cost" };

Deno.test("JSON gives the same figure in each of its forms", async (t) => {
  const lines = RUNS.map((run) => JSON.stringify(run)).join("\r\n\r\n");
  const long = RUNS.map((run) => ({ ...run, pad: '\\"é'.repeat(20_000) }));
  for (
    const [form, name, text] of [
      ["a list", "a.json", JSON.stringify(RUNS, null, 2)],
      ["an object", "a.JSON", JSON.stringify({ errors: [], meta: { pages: [{}] }, data: RUNS })],
      ["records longer than a piece", "a.json", JSON.stringify(long)],
      ["lines", "a.jsonl", `\ufeff${lines}`],
      ["lines named .json", "a.json", lines],
    ]
  ) {
    await t.step(form, async () => {
      assert.equal((await compute(COST, { [name]: text })).value, 3.5);
      const tagged = { ...COST, where: { "tags.name": { has: "a" } } };
      assert.equal((await compute(tagged, { [name]: text })).value, 1.5);
    });
  }
});

Deno.test("long ids in JSON are not rounded, and an empty list has no rows", async () => {
  const rows = [1, 2].map((last) => `{"id": 9007199254740992${last}, "Day": "${DAY}", "N": 1}`);
  assert.equal((await compute({ ...SUM, id: "id" }, { "a.json": `[${rows}]` })).value, 2);
  assert.equal((await compute({ ...SUM, min_rows: 0 }, { "a.json": '{"data": []}' })).value, 0);
});

Deno.test("JSON that is not one list of whole records is refused", async (t) => {
  const row = `{"Day": "${DAY}", "N": 1}`;
  for (
    const [name, text, message] of [
      ["a.json", `{"a": [${row}], "b": [${row}]}`, /exactly one such list/],
      ["a.json", `[${row}, 5]`, /not a list of objects/],
      ["a.json", row, /not a list of objects/],
      ["a.json", "", /the file is empty/],
      ["a.json", `[${row}, {"Day": "20`, /breaks off after record 1/],
      ["a.json", `[${row} ${row}]`, /around its records, not valid JSON/],
      ["a.json", `[${row}, {"N": 1, "N": 2}]`, /in record 2, the key "N" is given twice/],
      ["a.jsonl", `${row}\nDay,N\n`, /one of its lines is not an object/],
    ]
  ) await t.step(text || "nothing", () => assert.rejects(compute(SUM, { [name]: text }), message));

  const misnamed = await compute({ ...SUM, where: { Status: "error" } }, { "a.json": `[${row}]` });
  assert.match(misnamed.faults[0], /column "Status": is missing/);
});

Deno.test("mangled JSON is refused, unless the runtime reads it too", async () => {
  const { mangled } = seeded(6);
  const seen = new Set();
  for (let round = 0; round < 800; round++) {
    const text = mangled(JSON.stringify({ data: RUNS, next: null }));
    const reading = await compute(COST, { "a.json": text }).catch((error) => {
      if (!error.hint) throw error;
    });
    seen.add(reading === undefined);
    if (reading) JSON.parse(text.trim());
  }
  assert.equal(seen.size, 2);
});

Deno.test("a file is read in the encoding that the recipe names, and in no other", async () => {
  const text = `Day\tN\tTown\n${DAY}\t5\tSüd\n`;
  const codes = [...text].map((letter) => letter.charCodeAt(0));
  const recipe = { ...SUM, where: { Town: "Süd" } };
  const encoded = {
    "windows-1252": Uint8Array.from(codes),
    "UTF-16LE": Uint16Array.of(0xfeff, ...codes),
  };
  for (const [encoding, bytes] of Object.entries(encoded)) {
    assert.equal((await compute({ ...recipe, encoding }, { "a.csv": bytes })).value, 5);
    await assert.rejects(compute(recipe, { "a.csv": bytes }), /a\.csv is not UTF-8/);
  }
});

Deno.test("patterns list files in natural order, and one that finds nothing is S05", async () => {
  await using folder = await copyOf("tests/cases/enquiries");
  const text = await folder.read("enquiries-week1.csv");
  for (const name of ["w10.csv", "w2.csv", "W1.CSV", "~$w2.csv", ".w3.csv", "old/w4.csv"]) {
    await folder.write(`in/${name}`, text);
  }
  const tried = (...patterns) => pilot(folder, "try", "pilot.json", ...patterns, "--json");
  const { evidence } = (await tried("in/*w*.csv", "in/*/*", "i*/w2*")).json();
  const expected = ["in/W1.CSV", "in/w2.csv", "in/w10.csv", "in/old/w4.csv"];
  assert.deepEqual(evidence.map(({ file }) => file), expected);
  const [{ code, message }] = (await tried("in/w*", "in/*.xlsx")).json().errors;
  assert.deepEqual([code, message], ["S05", 'no file matches "in/*.xlsx"']);
});

Deno.test("a spreadsheet that cannot be read is refused, with the way to export it", async (t) => {
  await using folder = await copyOf("tests/cases/enquiries");
  for (const name of ["a.xls", "a.numbers", "a.xlsx"]) {
    await t.step(name, async () => {
      await folder.write(name, Uint8Array.of(0xd0, 0xcf, 0x11, 0xe0));
      const { code, stderr } = await pilot(folder, "try", "pilot.json", name);
      assert.equal(code, 2);
      assert.match(stderr, new RegExp(`${name} .*\\n.*export.* \\.xlsx`));
    });
  }
});
