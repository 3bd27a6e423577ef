/** Reads and checks the time zone and the working hours of the terms. */
import { asDay, type Day } from "../../lib/dates.ts";
import type { Fields } from "../../lib/fields.ts";
import { freeKeys, isObject } from "../../lib/json.ts";
import { foldKey } from "../../lib/names.ts";
import { Unreadable, wrongType } from "../../lib/values.ts";
import {
  type HourSpan,
  MINUTES_A_DAY,
  type Timekeeping,
  WEEKDAYS,
  type WorkingHours,
} from "../model/hours.ts";
import { asTimeZone } from "../model/time_zones.ts";

/** Their faults have the code of a recipe's, since they decide what a recipe counts. */
export function readTimekeeping(terms: Fields): Timekeeping {
  terms.refuseMisspellingsOf([
    ["timezone", /^(tz|zone|time_zone)$/],
    ["working_hours", /^(business|opening|office|work)_hours$/],
  ], "P09");
  const timezone = terms.read("timezone", asTimeZone, "P09");
  const workingHours = terms.read("working_hours", asWorkingHours, "P09");
  if (workingHours && !timezone) {
    const message = 'is missing, and working_hours needs it: give one like "America/Chicago"';
    terms.fault("timezone", message, "P09");
  }
  // A faulty zone or faulty hours get a stand-in. Otherwise each recipe would also report them as missing.
  const isGiven = (key: string): boolean => terms.raw(key) !== undefined;
  const neverOpen = { week: WEEKDAYS.map(() => []), closed: [] };
  return {
    timezone: isGiven("timezone") ? timezone ?? "UTC" : undefined,
    workingHours: isGiven("working_hours") ? workingHours ?? neverOpen : undefined,
  };
}

/** An end that is earlier than the start is on the next day. */
export function asHourSpan(value: unknown): HourSpan | Unreadable {
  const pattern = /^(\d\d?):([0-5]\d) ?(?:[-\u2013\u2014]|to) ?(\d\d?):([0-5]\d)$/;
  const parts = typeof value === "string" ? pattern.exec(value.trim()) : null;
  if (parts) {
    const from = Number(parts[1]) * 60 + Number(parts[2]);
    const to = Number(parts[3]) * 60 + Number(parts[4]);
    const exists = from < MINUTES_A_DAY && to <= MINUTES_A_DAY && from !== to;
    if (exists) return { from, to: to > from ? to : to + MINUTES_A_DAY };
  }
  return new Unreadable('must be two different times of day, like "08:00-18:00"');
}

function asWorkingHours(value: unknown): WorkingHours | Unreadable {
  if (!isObject(value)) return wrongType(value, 'an object, like {"mon-fri": "08:00-17:00"}');
  const spansByDay = new Map<number, HourSpan[]>();
  const closed = new Set<Day>();
  for (const [key, given] of Object.entries(value)) {
    if (freeKeys().test(foldKey(key))) continue;
    const items = [given ?? []].flat();
    const fault = foldKey(key) === "closed"
      ? addClosedDays(closed, items)
      : addWeekdays(spansByDay, key, items);
    if (fault) return new Unreadable(`has "${key}", which ${fault.why}`);
  }
  const week = WEEKDAYS.map((_, weekday) => spansByDay.get(weekday) ?? []);
  if (week.flat().length === 0) return new Unreadable("must give the hours of at least one day");
  const crowded = WEEKDAYS.find((_, weekday) => overlapsOn(week, weekday));
  if (crowded) return new Unreadable(`has hours on ${crowded} that overlap the next working hours`);
  return { week, closed: [...closed].sort() };
}

function addClosedDays(closed: Set<Day>, items: unknown[]): Unreadable | undefined {
  for (const item of items) {
    const day = asDay(item);
    if (day instanceof Unreadable) return new Unreadable(`lists a day that ${day.why}`);
    closed.add(day);
  }
}

function addWeekdays(
  spansByDay: Map<number, HourSpan[]>,
  key: string,
  items: unknown[],
): Unreadable | undefined {
  const weekdays = weekdaysIn(key);
  if (!weekdays) return new Unreadable('is not "closed", nor days like "mon-fri" or "sat"');
  const spans: HourSpan[] = [];
  for (const item of items) {
    if (typeof item === "string" && foldKey(item) === "closed") continue;
    const span = asHourSpan(item);
    if (span instanceof Unreadable) return span;
    // Otherwise "9:00-5:00" would quietly be a shift of twenty hours.
    const isLongNight = span.to > MINUTES_A_DAY && span.to - span.from > 12 * 60;
    if (isLongNight && /\D[1-9]:\d\d\s*$/.test(`${item}`)) {
      return new Unreadable('must use the 24-hour clock, like "09:00-17:00" or "09:00-02:00"');
    }
    spans.push(span);
  }
  spans.sort((a, b) => a.from - b.from);
  for (const weekday of weekdays) {
    if (spansByDay.has(weekday)) return new Unreadable(`names ${WEEKDAYS[weekday]} a second time`);
    spansByDay.set(weekday, spans);
  }
}

/** Reads "sat", "mon-fri", "sun-thu" or "mon, wed". Monday is 0. */
function weekdaysIn(key: string): number[] | undefined {
  const numberOf = (word: string): number =>
    word.length < 3 ? -1 : WEEKDAYS.findIndex((name) => name.toLowerCase().startsWith(word));
  const weekdays: number[] = [];
  for (const range of key.toLowerCase().split(",")) {
    const ends = range.split(/[-_\u2013\u2014]| to /).map((word) => numberOf(word.trim()));
    if (ends.length > 2 || ends.includes(-1)) return undefined;
    const [first, last = first] = ends;
    const length = (last - first + 7) % 7 + 1;
    weekdays.push(...Array.from({ length }, (_, later) => (first + later) % 7));
  }
  return weekdays;
}

function overlapsOn(week: HourSpan[][], weekday: number): boolean {
  const spans = week[weekday];
  const nextMorning = MINUTES_A_DAY + (week[(weekday + 1) % 7][0]?.from ?? Infinity);
  return spans.some(({ to }, at) => to > (spans[at + 1]?.from ?? nextMorning));
}
