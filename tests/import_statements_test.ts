/** Card and bank statements, as banks write them. */
import assert from "node:assert/strict";
import { csv, folderWith, refused, SETTINGS } from "./support/import.ts";
import { monthly, review, reviewOf, statement } from "./support/review.ts";

const PAID = ["--paid-by", "provider"];
const REVIEW = ["--review", "found.csv", ...PAID];

/** Month, day, payee and what was spent. */
const ROWS = ["09", "10", "11"].flatMap((month, at) => [
  [month, "03", "ZAPIER.COM/CHARGE ZAPIER.COM CA", 73.5],
  [month, "08", `PINGLY.IO 99029${at}`, 1019],
  [month, "14", "SQ *CORNER BEAN CAFE", 4 + 5 * at],
  [month, "24", "Payment Thank You - Web", -500],
]).concat([["11", "25", "ZAPIER.COM/CHARGE REFUND", -20]]);

const us = (month, day) => `${month}/${day}/2026`;
const uk = (month, day) => `${day}/${month}/2026`;
const only = (amount) => amount > 0 ? amount.toFixed(2) : "";
const layout = (headings, row, separator) =>
  csv([...headings ? [headings.split(",")] : [], ...ROWS.map((one) => row(...one))], separator);

const LAYOUTS = {
  "Chase": layout(
    "Transaction Date,Post Date,Description,Category,Type,Amount,Memo",
    (m, d, payee, spent) => [us(m, d), us(m, d), payee, "", "", (-spent).toFixed(2), ""],
  ),
  "Monzo": layout(
    "id,created,amount,currency,description",
    (m, d, payee, spent) => ["tx_1", `2026-${m}-${d}T09:30:00Z`, `${-spent}`, "USD", payee],
  ),
  "Amex": layout("Date,Description,Amount", (m, d, payee, spent) => [us(m, d), payee, `${spent}`]),
  "Capital One": layout(
    "Transaction Date,Posted Date,Card No.,Description,Category,Debit,Credit",
    (m, d, payee, spent) => [`2026-${m}-${d}`, "", "1234", payee, "", only(spent), only(-spent)],
  ),
  "no headings": layout(
    "",
    (m, d, payee, spent) => [us(m, d), (-spent).toFixed(2), "*", "", payee],
  ),
  "no headings, with a balance": layout(
    "",
    (m, d, payee, spent) => [uk(m, d), payee, only(spent), only(-spent), "2,000.00"],
  ),
  "a pending row": layout(
    "Date,Description,Amount",
    (m, d, payee, spent) => [uk(m, d), payee, `${spent}`],
  )
    .replace("\n", "\nPending,PINGLY.IO,1019\n"),
  "decimal commas, below a title": "Konto;DE02 1234\n\n" + layout(
    "Buchungstag,Beschreibung,Betrag (USD)",
    (
      m,
      d,
      payee,
      spent,
    ) => [`${d}.${m}.2026`, payee, (-spent).toLocaleString("de", { minimumFractionDigits: 2 })],
    ";",
  ),
  "a word for the direction": layout(
    "Date,Payee,Amount,Transaction Type",
    (
      m,
      d,
      payee,
      spent,
    ) => [uk(m, d), payee, `$${Math.abs(spent)}`, spent > 0 ? "Debit" : "Credit"],
  ),
  "CR after a credit": layout(
    "Date,Details,Amount",
    (m, d, payee, spent) => [uk(m, d), payee, spent > 0 ? `${spent}` : `${-spent} CR`],
  ),
};

Deno.test("every layout gives the same subscriptions", async (t) => {
  for (const [bank, text] of Object.entries(LAYOUTS)) {
    await t.step(bank, async () => {
      const found = await reviewOf({ "card.csv": text }, [], ...PAID, "--currency", "usd");
      assert.deepEqual(
        Object.values(found.rows).map((row) => [row.System, row.Monthly, row["Paid by"]]),
        [
          ["PINGLY.IO", "1019 USD", "provider"],
          ["Zapier", "73.5 USD", "provider"],
        ],
      );
      assert.match(found.rows.Zapier.Evidence, /3 monthly charges, .* on 3 Nov 2026/);
      assert.match(
        found.notes.join(),
        /9 charges.* 4 refunds or repayments.*1 payee with no steady/,
      );
      assert.deepEqual(found.warnings, []);
    });
  }
});

Deno.test("a vendor is known however a statement spells it, and a shop is not taken for one", async () => {
  const spellings = {
    "OPENAI *CHATGPT SUBSCR": "OpenAI",
    "GOOGLE *GSUITE_name": "Google Workspace",
    "GOOGLE *ADS1234567890": "Google Ads",
    "DNH*GODADDY.COM": "GoDaddy",
    "AWS EMEA": "AWS",
    "PAYPAL *CANVA 4029357733": "Canva",
    "CHECKCARD 0912 MSFT * E0100ABCDE": "Microsoft 365",
    "CARD PAYMENT TO WWW.MAKE.COM ON 03-09-2026": "Make",
    "SLACK T0123ABCD": "Slack",
    "TWILIO SENDGRID": "SendGrid",
    "123 REG LTD": "123 Reg",
    "NAME-CHEAP.COM* X1Y2Z3": "Namecheap",
  };
  const shops = [
    "MAKE IT YOURS CRAFTS",
    "SLACK TIDE BREWING",
    "PAYPAL *JO SMITH",
    "SQ *BOX OFFICE",
  ];
  const rows = [...Object.keys(spellings), ...shops].flatMap((payee) => monthly(payee, 12));
  const { names } = await reviewOf({ "card.csv": statement(rows) }, [], ...PAID);
  assert.deepEqual(names.toSorted(), Object.values(spellings).toSorted());
});

Deno.test("an unknown payee is listed only when it recurs at a steady amount", async () => {
  const { rows } = await reviewOf(
    {
      "card.csv": statement([
        ...monthly("FIXED", 19, 19),
        ...monthly("RAISED", 10, 10, 10, 15),
        ...monthly("IN EUROS", 20, 21, 19),
        ["2025-03-14", "YEARLY", 120],
        ["2026-03-16", "YEARLY", 126],
        ...monthly("MIXED", 8, 8, 8),
        ["2026-07-20", "MIXED", 140],
        ...monthly("PETROL", 31, 62, 45, 80),
        ...monthly("TWICE", 20, 21),
        ...[1, 2, 3, 4].map((week) => [`2026-07-${7 * week}`, "COFFEE", 4.5]),
        ...monthly("AMEX EPAYMENT ACH PMT", 500, 500, 500),
        ...monthly("TRANSFER TO SAVINGS", 500, 500, 500),
        ["2026-07-01", "NAMECHEAP", 15],
        ...monthly("OPENAI", 30, 60, 90),
      ]),
    },
    [],
    ...PAID,
  );
  const found = Object.values(rows).map((row) => [row.System, row.Monthly, row.Renews].join());
  assert.deepEqual(found, [
    "FIXED,19 USD,",
    "IN EUROS,20 USD,",
    "MIXED,8 USD,",
    "Namecheap,,",
    "OpenAI,60 USD,",
    "RAISED,15 USD,",
    "YEARLY,10.5 USD,2027-03-16",
  ]);
});

Deno.test("a file for each month is read as one statement, and overlaps count once", async () => {
  const charges = monthly("PINGLY.IO", 19, 19, 19);
  const files = {
    "a.csv": statement(charges.slice(0, 1)),
    "b.csv": statement(charges.slice(0, 2)),
  };
  const { rows } = await reviewOf({ ...files, "c.csv": statement(charges.slice(2)) }, [], ...PAID);
  assert.match(rows["PINGLY.IO"].Evidence, /^a.csv, b.csv and c.csv: .* 3 monthly charges/);
});

Deno.test("takings do not turn a bank account's signs round", async () => {
  const takings = [1, 2, 3, 4, 5, 6].map((day) => `2026-07-0${day},STRIPE PAYMENTS UK,250,900\n`);
  const spent = ["07", "08", "09"].map((month) => `2026-${month}-15,XERO,-33,900\n`);
  const text = "Date,Description,Amount (GBP),Balance\n" + [...takings, ...spent].join("");
  const { rows } = await reviewOf({ "bank.csv": text }, [], "--paid-by", "Brightwater");
  assert.deepEqual(Object.values(rows).map((row) => [row.System, row["Paid by"], row.Monthly]), [
    ["Xero", "client", "33 GBP"],
  ]);
});

Deno.test("a sign or a date order with two readings is asked about, and a flag settles it", async () => {
  const signs = "Date,Description,Amount\n2026-07-15,ONE,9\n2026-08-15,ONE,9\n" +
    "2026-07-16,TWO,-9\n2026-08-16,TWO,-9\n";
  assert.match(await refused(signs, ...REVIEW), /negative amounts or the positive.*\n.*--spending/);
  for (const [sign, name] of [["positive", "ONE"], ["negative", "TWO"]]) {
    const { names, warnings } = await reviewOf(
      { "in.csv": signs },
      [],
      ...PAID,
      "--spending",
      sign,
    );
    assert.deepEqual(names, [name]);
    assert.match(warnings[0], /names no currency/);
  }

  const dates = "Date,Description,Amount\n03/04/2026,ONE,9\n03/05/2026,ONE,9\n";
  assert.match(await refused(dates, ...REVIEW), /row 2: this date can be read.*\n.*--date-order/);
  for (const [order, expected] of [["dmy", ["ONE"]], ["mdy", []]]) {
    const { names } = await reviewOf({ "in.csv": dates }, [], ...PAID, "--date-order", order);
    assert.deepEqual(names, expected);
  }
});

Deno.test("a statement needs --review and --paid-by, and a list with dates is no statement", async () => {
  assert.match(await refused(LAYOUTS.Amex), /is a card or bank statement.*--review and --paid-by/);
  assert.match(await refused(LAYOUTS.Amex, "--review", "found.csv"), /--paid-by/);
  assert.match(await refused(LAYOUTS.Amex, ...PAID), /only --review reads/);
  assert.match(await refused(LAYOUTS.Amex, "--review", "found.csv", "--paid-by", "us"), /could be/);
  const list = "System,Description,Amount,Date\nRota,Who works when,$9,2026-07-15\n";
  assert.deepEqual((await reviewOf({ "list.csv": list }, [], ...PAID)).names, ["Rota"]);
});

Deno.test("a row that cannot be read is reported, and a file of them is refused", async () => {
  const { warnings } = await reviewOf(
    { "in.csv": LAYOUTS.Chase + "soon,,XERO,,,-9,\n" },
    [],
    ...PAID,
  );
  assert.deepEqual(warnings, [
    "in.csv, row 15: the date, the payee or the amount cannot be read, and it is skipped",
  ]);
  assert.match(
    await refused("Date,Description,Amount\nSep 3,XERO,9\n", ...REVIEW),
    /row 2: the date/,
  );
});

Deno.test("a statement that shows nothing does not pass quietly for a clean one", async () => {
  const headings = "Date,Description,Amount\n";
  assert.match(await refused(headings + "2026-07-15,,9\n", ...REVIEW), /row 2: .* the payee/);
  const { warnings } = await reviewOf({ "in.csv": headings }, [], ...PAID);
  assert.deepEqual(warnings, ["in.csv has no charges"]);
});

Deno.test("--encoding names the encoding, and nothing is detected", async () => {
  const text = statement(monthly("CAF\u00c9 ROTA", 9, 9));
  await using folder = await folderWith({ "handover.json": SETTINGS });
  await folder.write("in.csv", Uint8Array.from(text, (letter) => letter.charCodeAt(0)));
  const run = (...args) =>
    folder.run("import_register.ts", "handover.json", "in.csv", ...REVIEW, ...args);

  assert.match((await run()).stderr, /is not UTF-8 text\n.*--encoding windows-1252/);
  assert.match((await run("--encoding", "nonsense")).stderr, /not the name of an encoding/);
  const { names } = await review(folder, "in.csv", ...PAID, "--encoding", "windows-1252");
  assert.deepEqual(names, ["CAF\u00c9 ROTA"]);
});
