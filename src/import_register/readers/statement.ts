/** Reads the charges of a card or bank statement. No message quotes one of its cells. */
import type { Csv } from "../../lib/csv.ts";
import { Refusal } from "../../lib/errors.ts";
import { readNumber } from "../../lib/numbers.ts";
import { counted, fewInWords } from "../../lib/words.ts";
import type { Report } from "../model/report.ts";
import type { Source, SourceFile } from "../model/sources.ts";
import type { Charge } from "../model/statements.ts";
import { ASK_DATE_ORDER, bothDays } from "./date_cells.ts";
import { currenciesIn, currencyCode } from "./money_cells.ts";
import { TOTAL } from "./other_rows.ts";
import { payeeReader } from "./payees.ts";
import { type StatementLayout, statementLayout } from "./statement_layout.ts";
import { type Movement, settleSpending } from "./statement_signs.ts";

interface Movements {
  movements: Movement[];
  pending: number;
  unreadable: number[];
  /** The first row with a date that fits only one order. */
  fitsOnly: { dmy?: number; mdy?: number };
}

export function openStatement(given: SourceFile, known?: Csv): Source | undefined {
  const { file, options } = given;
  const layout = statementLayout(given, known);
  if (!layout) return undefined;
  if (!options.isReview || options.paidBy === undefined) {
    throw new Refusal(`${file} is a card or bank statement, which needs --review and --paid-by`, {
      hint: "add --review found.csv, and --paid-by provider or --paid-by client to say who pays it",
    });
  }
  const charges = (isOnlyStatement: boolean, report: Report): Charge[] => {
    const read = readMovements(layout);
    warnOfUnreadable(read, file, report);
    const order = settleStatementOrder(read, given);
    const sign = settleSpending(read.movements, layout, given, isOnlyStatement);
    const spent = read.movements.filter(({ amount, way, payee }) =>
      (sign === "negative" ? amount < 0 : amount > 0) && way !== "in" && !payee.isRepayment
    );
    const others = read.movements.length - spent.length;
    if (spent.length === 0) report.warnings.push(`${file} has no charges`);
    report.notes.push(
      `${file}: ${counted(spent.length, "charge")}, with spending read as ${sign}; skipped ` +
        `${counted(others, "refund or repayment", "refunds or repayments")} and ` +
        counted(read.pending, "pending row"),
    );
    return spent.map(({ days, payee, amount, currency }) => ({
      file,
      day: days[order] ?? days.dmy ?? days.mdy ?? "",
      payee,
      amount: Math.abs(amount),
      currency: currency ?? layout.currency ?? options.currency,
    }));
  };
  return { file, format: "a statement", entries: () => [], charges };
}

function readMovements(layout: StatementLayout): Movements {
  const read: Movements = { movements: [], pending: 0, unreadable: [], fitsOnly: {} };
  const payeeOf = payeeReader();
  // A long statement has the same few dates again and again, so each is read once.
  const datesRead = new Map<string, Movement["days"] | undefined>();
  const daysOf = (text: string, row: number): Movement["days"] | undefined => {
    if (datesRead.has(text)) return datesRead.get(text);
    const { dmy, mdy } = bothDays(text);
    if (Boolean(dmy) !== Boolean(mdy)) read.fitsOnly[dmy ? "dmy" : "mdy"] ??= row;
    datesRead.set(text, dmy ?? mdy ? { dmy, mdy } : undefined);
    return datesRead.get(text);
  };
  for (const { number: row, cells } of layout.rows()) {
    const days = layout.dates.map((at) => daysOf(cells[at] ?? "", row)).find(Boolean);
    const money = readMovedMoney(cells, layout);
    if (days && money && cells[layout.payee]) {
      const { amount, currency, way } = money;
      const payee = payeeOf(cells[layout.payee]);
      read.movements.push({ row, days, payee, amount, currency, way });
    } else if (layout.dates.some((at) => /^pending/i.test(cells[at]))) read.pending++;
    else if (days || !cells.some((cell) => TOTAL.test(cell))) read.unreadable.push(row);
  }
  return read;
}

const WAY_OF_WORD = new Map<string, Movement["way"]>([
  ...["debit", "dr", "d", "af", "sale", "purchase"].map((word) => [word, "out"] as const),
  ...["credit", "cr", "c", "bij", "return", "refund"].map((word) => [word, "in"] as const),
]);

type MovedMoney = Pick<Movement, "amount" | "currency" | "way">;

/** "-12.50", "£12.50", "12,50-" or "12.50 CR". */
function readStatementAmount(text: string, decimalMark: "." | ","): MovedMoney | undefined {
  // Shortcut: nearly every amount is a bare figure.
  if (/^-?\d+\.\d\d$/.test(text)) return { amount: Number(text) };
  const [, figure, suffix = ""] =
    /^(.*?) ?([CD]R|-)?$/is.exec(text.slice(0, 60).normalize("NFKC")) ?? [];
  const amount = readNumber(suffix === "-" ? `-${figure}` : figure, decimalMark);
  if (typeof amount !== "number") return undefined;
  const [currency] = currenciesIn(figure).map(currencyCode);
  return { amount, currency, way: WAY_OF_WORD.get(suffix.toLowerCase()) };
}

/** Under two columns, a debit counts as positive and a credit as negative, whatever their signs. */
function readMovedMoney(cells: string[], layout: StatementLayout): MovedMoney | undefined {
  const cell = (at?: number): string => at === undefined ? "" : cells[at] ?? "";
  const isSplit = layout.debit !== undefined;
  const isCredit = isSplit && !/[1-9]/.test(cell(layout.debit));
  const text = cell(isCredit ? layout.credit : layout.debit ?? layout.amount);
  if (isCredit && text === "") return { amount: 0 };
  const money = readStatementAmount(text, layout.decimalMark);
  if (!money) return undefined;
  if (cell(layout.currencies)) money.currency = currencyCode(cell(layout.currencies));
  if (isSplit) money.amount = Math.abs(money.amount) * (isCredit ? -1 : 1);
  else money.way ??= WAY_OF_WORD.get(cell(layout.direction).toLowerCase());
  return money;
}

function warnOfUnreadable(
  { unreadable, movements }: Movements,
  file: string,
  report: Report,
): void {
  if (unreadable.length === 0) return;
  const rows = fewInWords(unreadable, 5);
  const what = `${file}, row ${rows}: the date, the payee or the amount cannot be read`;
  if (unreadable.length <= movements.length) report.warnings.push(`${what}, and it is skipped`);
  else throw new Refusal(what, { hint: "export the statement again as CSV, and do not edit it" });
}

/** A date that fits one order settles its file, so --date-order can be meant for another file. */
function settleStatementOrder(read: Movements, { file, options }: SourceFile): "dmy" | "mdy" {
  const { dmy, mdy } = read.fitsOnly;
  if (Boolean(dmy) !== Boolean(mdy)) return dmy ? "dmy" : "mdy";
  const open = read.movements.find(({ days }) => days.dmy && days.mdy && days.dmy !== days.mdy);
  if (options.dateOrder || !open) return options.dateOrder ?? "dmy";
  const both = dmy ? `, and rows ${dmy} and ${mdy} have one of each kind` : "";
  throw new Refusal(
    `${file}, row ${open.row}: this date can be read with the day or the month first${both}`,
    { hint: ASK_DATE_ORDER },
  );
}
