/** Reads a figure that a person typed, and holds any mark beside it against the figure's unit. */
import type { JsonObject } from "../../lib/json.ts";
import { foldKey } from "../../lib/names.ts";
import { asNumber, CURRENCY_SIGNS } from "../../lib/numbers.ts";
import { type Reader, Unreadable } from "../../lib/values.ts";
import { quoted } from "../model/terms.ts";

/** A unit such as "minutes" or "working hours a week", in which no figure is money or a share. */
const UNIT_OF_TIME = /^(\w+ )?(sec(ond)?|min(ute)?|h(ou)?r|day|week|month)s?\b[^%]*$/i;

const UNIT_OF_SHARE = /%|\bper ?cent/i;

export function asFigureIn(unit: string): Reader<number> {
  return (value) => {
    const why = misfitMark(value, unit);
    return why ? new Unreadable(why) : asNumber(value);
  };
}

/** "3 HRS" is not 3 minutes. A mark passes if the unit has it too, or if it could be the unit's sign. */
export function misfitMark(value: unknown, unit: string): string | undefined {
  if (typeof value !== "string" || asNumber(value) instanceof Unreadable) return undefined;
  const mark = /[A-Z]{3}|[\p{Sc}%]/u.exec(value)?.[0];
  if (!mark || fitsUnit(mark, unit)) return undefined;
  return `is written in ${mark}, but its unit is ${quoted(unit)}; give the number in that unit`;
}

function fitsUnit(mark: string, unit: string): boolean {
  const words = unit.toUpperCase().split(/[^A-Z]+/);
  if (mark.length === 3 ? words.includes(mark) : unit.includes(mark)) return true;
  if (UNIT_OF_SHARE.test(unit)) return mark === "%";
  if (UNIT_OF_TIME.test(unit) || otherCurrencyMarks(unit).includes(mark)) return false;
  return mark.length < 3 || Intl.supportedValuesOf("currency").includes(mark);
}

/** For a unit in dollars, pounds or euros, the signs and codes of the other two. */
export function otherCurrencyMarks(unit: string): string[] {
  const isOwn = ([code, sign]: string[]): boolean =>
    unit.includes(sign) || new RegExp(`\\b${code}\\b`, "i").test(unit);
  const currencies = Object.entries(CURRENCY_SIGNS);
  return currencies.some(isOwn) ? currencies.filter((currency) => !isOwn(currency)).flat() : [];
}

/**
 * By the name of each measure, the decimals that its baseline is written with. They are taken from
 * the text of the terms, since JSON reads 24.0 as 24.
 */
export function baselineDecimalsIn(text: string): Map<string, number> {
  const decimals = new Map<string, number>();
  function note(
    this: JsonObject,
    key: string,
    value: unknown,
    context?: { source?: string },
  ): unknown {
    if (foldKey(key) !== "baseline") return value;
    const name = Object.entries(this).find(([other]) => foldKey(other) === "name")?.[1];
    const figure = asNumber(value);
    if (typeof name === "string" && typeof figure === "number") {
      decimals.set(name.trim(), decimalsOf(figure, context?.source ?? ""));
    }
    return value;
  }
  JSON.parse(text, note);
  return decimals;
}

function decimalsOf(figure: number, written: string): number {
  const [digits, exponent] = figure.toExponential().split("e");
  const needed = (digits.split(".")[1] ?? "").length - Number(exponent);
  const [plain, fraction = ""] = /\d+\.(\d+)/.exec(written) ?? [];
  const given = Number(plain) === Math.abs(figure) ? fraction.length : 0;
  return Math.min(Math.max(needed, given, 0), 12);
}
