/** Reads dates and times as people and spreadsheets write them, and counts days. */
import { Unreadable, wrongType } from "./values.ts";

/** A calendar day as `YYYY-MM-DD`, so that days compare and sort as text. */
export type Day = string;

export type DateOrder = "dmy" | "mdy" | "ymd";

/** A day, with the time of day and the offset from UTC where the text gave them. */
interface Moment {
  day: Day;
  secondOfDay?: number;
  offsetMinutes?: number;
}

const MONTHS =
  "January February March April May June July August September October November December"
    .split(" ");

const TIME_OF_DAY =
  /[T\s,](?:at )?(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s*(?:([ap])\.?m\.?)?\s*(Z|UTC|GMT)?(?:([+-])(\d\d?):?(\d\d)?)?$/i;

/** Reads a date as people and spreadsheets write it. `order` settles one such as 03/04/2026. */
export function readMoment(written: string, order?: DateOrder): Moment | Unreadable {
  // JavaScript, and so many an automation's log, names the zone in brackets after the offset.
  const text = written.trim().replace(/(GMT[+-]\d{4}) \([^()]*\)$/, "$1");
  const time = text.length > 60 || !text.includes(":") ? null : TIME_OF_DAY.exec(text);
  const day = readDay(time ? text.slice(0, time.index) : text, order);
  if (day instanceof Unreadable) return day;
  if (!time) return { day };

  const [, hours, minutes, seconds = "0", half, utc, sign, offsetHours, offsetRest = "0"] = time;
  const hour = half ? Number(hours) % 12 + (/p/i.test(half) ? 12 : 0) : Number(hours);
  const second = Number(seconds.replace(",", "."));
  if (Number(hours) > (half ? 12 : 23) || Number(minutes) > 59 || second >= 61) {
    return new Unreadable("has a time of day that does not exist");
  }
  const offset = Number(offsetHours) * 60 + Number(offsetRest);
  const offsetMinutes = sign ? (sign === "-" ? -offset : offset) : utc ? 0 : undefined;
  return { day, secondOfDay: hour * 3600 + Number(minutes) * 60 + second, offsetMinutes };
}

/** A large file names the same few days again and again. */
const daysRead: Record<DateOrder, Map<string, Day | Unreadable>> = {
  dmy: new Map(),
  mdy: new Map(),
  ymd: new Map(),
};

function readDay(text: string, order: DateOrder = "ymd"): Day | Unreadable {
  const known = daysRead[order].get(text);
  if (known !== undefined) return known;
  const parts = text.length > 60 ? undefined : splitDay(text, order);
  const day = Array.isArray(parts)
    ? realDay(...parts)
    : parts ?? new Unreadable("is not a date; write it like 2026-08-25");
  daysRead[order].set(text, day);
  return day;
}

type DayParts = [year: number, month: number, day: number];

function splitDay(written: string, order: DateOrder): DayParts | Unreadable | undefined {
  // Shortcut: most dates are written as the kit writes them, and need none of the patterns below.
  const usual = /^(\d{4})-(\d\d)-(\d\d)$/.exec(written);
  if (usual) return [Number(usual[1]), Number(usual[2]), Number(usual[3])];
  const text = written.toLowerCase()
    .replace(/^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\b/, "")
    .replace(/(\d)(st|nd|rd|th)\b( of\b)?/, "$1")
    .replace(/^(\d{4})(\d\d)(\d\d)$/, "$1-$2-$3");
  const words = text.split(/[\s,./\u2010-\u2015-]+/).filter(Boolean);
  if (words.length !== 3) return undefined;
  const named = words.findIndex((word) => /^[a-z]{3,}$/.test(word));
  const month = MONTHS.findIndex((name) => name.toLowerCase().startsWith(words[named])) + 1;
  if (!words.every((word, at) => at === named ? month > 0 : /^(\d\d?|\d{4})$/.test(word))) return;

  const [first, second, third] = words.map((word, at) => at === named ? month : Number(word));
  const year = words[2].length === 2 ? 2000 + third : third;
  if (words[0].length === 4 && named !== 0) return [first, second, third];
  if (named === 2 || words[2].length === 1) return undefined;
  if (named === 1 || (named < 0 && order === "dmy")) return [year, second, first];
  if (named === 0 || order === "mdy") return [year, first, second];
  if (words[2].length === 4 && (first > 12 || first === second)) return [year, second, first];
  if (words[2].length === 4 && second > 12) return [year, first, second];
  return new Unreadable(
    "can be read in two ways, with the day or the month first; write it like 2026-08-25",
  );
}

function realDay(year: number, month: number, day: number): Day | Unreadable {
  const date = new Date(Date.UTC(year, month - 1, day));
  // `Date` rolls 30 February over into March, so a day that does not exist comes back changed.
  const exists = date.getUTCMonth() === month - 1 && date.getUTCDate() === day;
  if (exists && year >= 1900 && year < 3000) return date.toISOString().slice(0, 10);
  return new Unreadable("is not a day in the calendar; write it like 2026-08-25");
}

export function asDay(value: unknown): Day | Unreadable {
  if (typeof value !== "string") return wrongType(value, 'a date in quotes, like "2026-08-25"');
  const moment = readMoment(value);
  return moment instanceof Unreadable ? moment : moment.day;
}

export const DAY_MS = 24 * 60 * 60 * 1000;

export function daysBetween(from: Day, to: Day): number {
  return (Date.parse(to) - Date.parse(from)) / DAY_MS;
}

export function addDays(day: Day, days: number): Day {
  return new Date(Date.parse(day) + days * DAY_MS).toISOString().slice(0, 10);
}

/** "5 Aug 2026", which nobody can read as the eighth of May. A time after the day is ignored. */
export function dayInWords(day: Day): string {
  const month = MONTHS[Number(day.slice(5, 7)) - 1].slice(0, 3);
  return `${Number(day.slice(8, 10))} ${month} ${day.slice(0, 4)}`;
}

/** A spreadsheet's date that has lost its format shows as a count of days, such as 46063. */
export function unformattedDateFault(text: string): Unreadable | undefined {
  return /^[3-6]\d{4}([.,]\d+)?$/.test(text)
    ? new Unreadable("is a spreadsheet's number for a date; format the column as dates")
    : undefined;
}
