import assert from "node:assert/strict";
import { openWorkbook, rowsOfSheet } from "../pilot.ts";
import { seeded } from "./support/random.ts";
import { dateCell, workbookOf, workbookParts, zipOf } from "./support/workbook.ts";

const SHEET = "xl/worksheets/sheet1.xml";

async function cellsOf(bytes) {
  const [sheet] = await openWorkbook(bytes, "f.xlsx");
  return (await rowsOfSheet(sheet)).map(({ cells }) => cells);
}

/** A workbook whose one sheet has this XML for its rows. */
function withRows(xml) {
  const sheet = `<worksheet><sheetData>${xml}</sheetData></worksheet>`;
  return zipOf({ ...workbookParts({ One: [] }), [SHEET]: sheet });
}

Deno.test("a cell reads as its format says, without being rounded", async (t) => {
  for (
    const [cell, text] of [
      [' <a & "b"> ', '<a & "b">'],
      [0.1 + 0.2, "0.3"],
      [true, "TRUE"],
      [4200000000000001, "4.200000000000001E+15"],
      [{ value: 0.52, format: 9 }, "52%"],
      [{ value: 0.07, format: "0.0%" }, "7%"],
      [{ value: 52, format: '0"%"' }, "52"],
      [{ value: 12.345, format: "#,##0.00" }, "12.345"],
      [{ value: 42, format: "00000" }, "00042"],
      [{ value: 3, format: '0 "days";[Red]-0' }, "3"],
      [{ value: -25, format: '"$"#,##0.00_);\\("$"#,##0.00\\)' }, "$-25"],
      [{ value: 9.5, format: "#,##0.00\\ [$€-407]" }, "€9.5"],
      [dateCell("2027-01-12", { format: 14 }), "2027-01-12"],
      [dateCell("2027-01-12", { format: "[$-409]mmmm\\ yyyy;@" }), "2027-01-12"],
      [dateCell("2027-01-12 17:42", { format: 14 }), "2027-01-12 17:42:00"],
      [dateCell("2027-01-12 00:00", { format: 22 }), "2027-01-12 00:00:00"],
      [dateCell("2027-01-12 23:59:59", { format: "m/d/yy h:mm AM/PM" }), "2027-01-12 23:59:59"],
      [{ value: 72 / 1440, format: 20 }, "01:12"],
      [{ value: 72 / 1440, format: 21 }, "01:12:00"],
      [{ value: 1.5, format: 46 }, "36:00:00"],
      [{ value: 330 / 86400, format: "mm:ss" }, "05:30"],
      [{ value: 90 / 1440, format: "[m]" }, "90"],
      [{ value: 7, formula: "3+4" }, "7"],
      [{ value: "yes", formula: 'IF(1,"yes","no")' }, "yes"],
      [{ formula: "3+4" }, "#NOT CALCULATED"],
    ]
  ) {
    await t.step(JSON.stringify(cell), async () => {
      assert.deepEqual(await cellsOf(workbookOf({ One: [[cell]] })), [[text]]);
    });
  }
});

Deno.test("a workbook reads the same however it was stored", async (t) => {
  const long = "é😀".repeat(40_000);
  for (const option of ["inline", "from1904", "stored", "long"]) {
    await t.step(option, async () => {
      const options = { [option]: true };
      const rows = [["Name", null, "Day"], [], [long, "", dateCell("2027-03-01 09:05", options)]];
      const [sheet] = await openWorkbook(workbookOf({ One: rows }, options), "f.xlsx");
      assert.deepEqual(await rowsOfSheet(sheet), [
        { number: 1, cells: ["Name", "", "Day"], width: 3 },
        { number: 3, cells: [long, "", "2027-03-01 09:05:00"], width: 3 },
      ]);
    });
  }
});

Deno.test("the XML of other writers reads too", async (t) => {
  const inline = (xml) => `<row><c t="inlineStr"><is>${xml}</is></c></row>`;
  for (
    const [form, xml, cells] of [
      ["prefixes", '<x:row><x:c r="B1"><x:v>1</x:v></x:c></x:row>', ["", "1"]],
      ["no places", "<row><c><v>1</v></c><c/><c><v>3</v></c></row>", ["1", "", "3"]],
      ["indents", "<row>\n <c r = 'A1' >\n  <v>1</v>\n </c>\n</row>", ["1"]],
      ["runs", inline("<r><rPr><b/></rPr><t>a </t></r><r><t>b</t></r><rPh><t>c</t></rPh>"), [
        "a b",
      ]],
      ["escapes", inline("<t>a_x000A_&#233;&#x1F600;<!-- <c> --><![CDATA[<&>]]></t>"), [
        "a\né😀<&>",
      ]],
      ["a date as text", '<row><c t="d"><v>2027-01-12T10:00:00</v></c></row>', [
        "2027-01-12T10:00:00",
      ]],
      ["an error", '<row><c t="e"><f>1/0</f><v>#DIV/0!</v></c></row>', ["#DIV/0!"]],
    ]
  ) await t.step(form, async () => assert.deepEqual(await cellsOf(withRows(xml)), [cells]));
});

Deno.test("a hidden sheet is marked", async () => {
  const bytes = workbookOf({ Old: [["a"]], "R&D": [["b"]] }, { hidden: ["Old"] });
  const sheets = await openWorkbook(bytes, "f.xlsx");
  assert.deepEqual(sheets.map(({ name, isHidden }) => [name, isHidden]), [["Old", true], [
    "R&D",
    false,
  ]]);
});

/** A small workbook whose directory gives this size for its sheet. */
function statingSize(size) {
  const bytes = workbookOf({ One: [["a"]] });
  const entry = bytes.length - 22 - SHEET.length - 46;
  new DataView(bytes.buffer).setUint32(entry + 24, size, true);
  return bytes;
}

Deno.test("a damaged or oversized workbook is refused, with the file and the place", async (t) => {
  const whole = workbookOf({ One: [[1234]] }, { stored: true });
  const digit = String.fromCharCode(...whole).indexOf("1234");
  for (
    const [form, bytes, message] of [
      ["an empty file", new Uint8Array(), /is cut short/],
      ["half a file", whole.slice(0, 900), /is cut short/],
      ["another archive", zipOf({ "a.txt": "a" }), /_rels\/\.rels is missing/],
      ["a changed digit", whole.with(digit, 0x39), /sheet1\.xml is damaged/],
      ["broken XML", withRows("<row><c><v>1</v></row>"), /sheet1\.xml is damaged/],
      [
        "a lost string",
        withRows('<row r="4"><c r="B4" t="s"><v>9</v></c></row>'),
        /row 4, column 2/,
      ],
      ["past the limit", statingSize(501 * 2 ** 20), /more than the limit of 500 MiB/],
      ["larger than it states", statingSize(10), /sheet1\.xml is damaged/],
    ]
  ) {
    await t.step(form, async () => {
      const error = await cellsOf(bytes).then(() => assert.fail("it was read"), (error) => error);
      assert.match(error.message, /^f\.xlsx /);
      assert.match(error.message, message);
      assert.ok(error.hint);
    });
  }
});

const FUZZED = {
  One: [["Name", "Day", "Share"], ["Ada", dateCell("2027-01-12 10:00"), { value: 0.5, format: 9 }]],
};

/** The cells of every sheet, or undefined for a refusal. Any other error fails the test. */
async function readOrRefused(bytes) {
  try {
    const sheets = await Promise.all((await openWorkbook(bytes, "f.xlsx")).map(rowsOfSheet));
    return sheets.flat().map(({ cells }) => cells);
  } catch (error) {
    if (!error.hint || !error.message.startsWith("f.xlsx ")) throw error;
  }
}

Deno.test("a workbook with damaged bytes is refused or reads as before, and never differently", async () => {
  const { int, chance } = seeded(11);
  const expected = await cellsOf(workbookOf(FUZZED));
  let refused = 0;
  for (let round = 0; round < 600; round++) {
    const bytes = workbookOf(FUZZED, { stored: chance(0.3), long: chance(0.3) });
    for (let edits = int(1, 3); edits > 0; edits--) bytes[int(0, bytes.length - 1)] = int(0, 255);
    const cells = await readOrRefused(chance(0.1) ? bytes.slice(0, int(0, bytes.length)) : bytes);
    if (cells) assert.deepEqual(cells, expected, `round ${round}`);
    else refused++;
  }
  assert.ok(refused > 300 && refused < 600, `${refused} refused`);
});

Deno.test("a workbook with mangled XML gives rows of text or a refusal, and nothing else", async () => {
  const { pick, mangled, chance } = seeded(12);
  const seen = new Set();
  for (let round = 0; round < 600; round++) {
    const parts = workbookParts(FUZZED, { inline: chance(0.5) });
    const name = chance(0.5) ? SHEET : pick(Object.keys(parts));
    const cells = await readOrRefused(zipOf({ ...parts, [name]: mangled(parts[name]) }));
    seen.add(cells === undefined);
    for (const cell of cells?.flat() ?? []) assert.equal(typeof cell, "string");
  }
  assert.equal(seen.size, 2);
});
