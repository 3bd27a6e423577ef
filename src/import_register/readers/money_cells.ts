/** Reads an amount of money, with its currency and period, as an amount a month. */
import type { JsonObject } from "../../lib/json.ts";
import { readNumber } from "../../lib/numbers.ts";
import { Unreadable } from "../../lib/values.ts";
import { SAYS_NO, SAYS_UNUSED } from "../model/answers.ts";
import { UNKNOWN } from "../model/sources.ts";
import { type Cell, saysNothing } from "./sheet_layout.ts";

/** Signs and words for a currency, in lower case. */
const CURRENCY_MARKS: Record<string, string[]> = {
  USD: ["$", "us$", "dollars"],
  GBP: ["£", "pounds"],
  EUR: ["€", "euro", "euros"],
  JPY: ["¥", "jp¥", "円"],
  CNY: ["cn¥", "元"],
  INR: ["₹"],
  KRW: ["₩"],
  ILS: ["₪"],
  TRY: ["₺"],
  RUB: ["₽"],
  UAH: ["₴"],
  NGN: ["₦"],
  PHP: ["₱"],
  VND: ["₫"],
  THB: ["฿"],
  CRC: ["₡"],
  PYG: ["₲"],
  GHS: ["₵"],
  KZT: ["₸"],
  AZN: ["₼"],
  GEL: ["₾"],
  MNT: ["₮"],
  LAK: ["₭"],
  BDT: ["৳"],
  AMD: ["֏"],
  AUD: ["a$", "au$"],
  CAD: ["c$", "ca$"],
  NZD: ["nz$"],
  SGD: ["s$", "sg$"],
  HKD: ["hk$"],
  BRL: ["r$"],
  MXN: ["mx$"],
  TWD: ["nt$"],
  PLN: ["zł"],
  CZK: ["kč"],
  HUF: ["ft"],
  RON: ["lei"],
  CHF: ["fr"],
  ZAR: ["r"],
  MYR: ["rm"],
  IDR: ["rp"],
  KES: ["ksh"],
};

const CURRENCY_CODES = new Map(
  Object.entries(CURRENCY_MARKS).flatMap(([code, marks]) =>
    marks.map((mark) => [mark, code] as const)
  ),
);

/** Other codes are read too, but only in capitals: "12 eur" is money, and "12 per" is not. */
const USUAL_CURRENCIES = new Set([...Object.keys(CURRENCY_MARKS), "SEK", "NOK", "DKK", "AED"]);

const PERIODS: [words: RegExp, months: number][] = [
  [/\b(?:month(?:ly)?|mo|mth|pm|pcm|m)\b/i, 1],
  [/\b(?:quarter(?:ly)?|qtr)\b/i, 3],
  [/\b(?:year(?:ly)?|yr|y|annual(?:ly)?|annum|pa)\b/i, 12],
  [/\b(?:week(?:ly)?|wk)\b/i, 12 / 52],
];

const BY_USAGE =
  /^(?:(?:by |per )?us(?:ag)?e(?:[ -]based)?|metered|variable|varies|payg|pay[ -]as[ -]you[ -]go)$/i;
const PERIOD_AFTER =
  /^(.*?\d.*?) ?(?:\b(?:p\/|(?:per|an?|every) )|\/ ?|\b(?=p[acm]+$|\w+ly$))([a-z]+)\.?$/i;
/** What people put around an amount without changing it: "about £12 + VAT". */
const AROUND_AMOUNT =
  /^(?:~|about |approx\.? ?|ca?\. ?)|\(?(?:\+|plus|(?:inc|ex)c?l?\.?) ?(?:vat|tax|gst)\)?|(?<=\d)[.,]-/gi;

/** Gives the keys of `billing` for an amount a month. US dollars have a key of their own. */
export function readMoney(cell: Cell): JsonObject | Unreadable | undefined {
  const { text, heading, beside } = cell;
  if (SAYS_UNUSED.test(text) || SAYS_NO.test(text)) return undefined;
  if (saysNothing(text)) return { monthly: UNKNOWN };
  if (BY_USAGE.test(text)) return { monthly: "usage" };
  // A spreadsheet's accounting format shows nought as "$ -".
  if (/^(?:free(?: plan| tier)?|included|\p{Sc} *-|- *\p{Sc})$/iu.test(text)) {
    return { monthly_usd: 0 };
  }

  const bare = text.length > 80 ? "" : text.normalize("NFKC").replace(AROUND_AMOUNT, "").trim();
  const [, figure = bare, per] = PERIOD_AFTER.exec(bare) ?? [];
  const price = readPrice(figure, cell.sheet.csv.decimalMark);
  if (price instanceof Unreadable) return price;
  // "Monthly: 18" beside "Billed: annually" is still 18 a month, so the heading comes first.
  const months = monthsIn(per ?? (monthsIn(heading) ? heading : beside("period") || "month"));
  if (months === undefined) return new Unreadable("is not by the week, month, quarter or year");

  const monthly = months === 1 ? price.amount : Math.round(price.amount / months * 100) / 100;
  const currency = currencyOf(price.marks, cell);
  if (currency === "USD" || (monthly === 0 && !currency)) return { monthly_usd: monthly };
  if (currency) return { monthly, currency };
  cell.warn('the currency is not clear; write the amount like "12 EUR", or add a Currency column');
  return { monthly };
}

/** One figure, with the currency marks on either side of it, as in "CAD $120" or "14 €". */
function readPrice(
  text: string,
  decimalMark: "." | ",",
): { amount: number; marks: string[] } | Unreadable {
  const [, before, figure, after] = /^(\D*?)((?:(?<!\p{L})[.,])?\d(?:.*\d)?)(\D*)$/u.exec(text) ??
    [];
  const marks = `${before} ${after}`.replaceAll(".", " ").split(" ").filter(Boolean);
  const codes = new Set(marks.filter((mark) => !isLooseMark(mark)).map(currencyCode));
  if (figure === undefined || codes.has(undefined) || codes.size > 1) {
    return new Unreadable(
      'is not one amount of money; write it like "12.50 EUR" or "120 EUR/year"',
    );
  }
  // Whether "1.200" can be read at all depends on whether it is money, and whether it is euros.
  const sign = marks.length === 0 ? "" : codes.has("EUR") ? "€" : "$";
  const amount = readNumber(sign + figure, decimalMark);
  return amount instanceof Unreadable ? amount : { amount, marks };
}

export function monthsIn(period: string): number | undefined {
  return PERIODS.find(([words]) => words.test(period.replaceAll("_", " ")))?.[1];
}

/** A mark that several currencies share. */
function isLooseMark(mark: string): boolean {
  return /^(?:[$¥¤]|dollars|kr|rs)$/i.test(mark);
}

export function currencyCode(mark: string): string | undefined {
  const capitals = mark.toUpperCase();
  const isCode = /^[A-Z]{3}$/.test(mark) || USUAL_CURRENCIES.has(capitals);
  return CURRENCY_CODES.get(mark.toLowerCase()) ?? (isCode ? capitals : undefined);
}

/** A loose mark gives way to a Currency column, or to a heading such as "Monthly (CAD)". */
function currencyOf(marks: string[], { heading, beside }: Cell): string | undefined {
  const declared = [beside("currency").toUpperCase(), ...currenciesIn(heading)];
  return [...marks, ...declared]
    .sort((a, b) => Number(isLooseMark(a)) - Number(isLooseMark(b)))
    .filter(Boolean).map(currencyCode)[0];
}

export function currenciesIn(heading: string): string[] {
  const words = heading.match(/[a-z]{0,2}\$|\p{Sc}|[a-z]+/giu) ?? [];
  return words.filter((word) => /\p{Sc}/u.test(word) || USUAL_CURRENCIES.has(word.toUpperCase()));
}
