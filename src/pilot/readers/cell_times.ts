/** Reads the date in a cell. This is most of the work of reading a large export. */
import { type DateOrder, DAY_MS, readMoment, unformattedDateFault } from "../../lib/dates.ts";
import { Unreadable } from "../../lib/values.ts";
import type { CellTime } from "../model/finds.ts";
import { dayNumberOf, MINUTE_MS } from "../model/period.ts";
import { TextNumbers } from "../model/text_numbers.ts";

/** A time on the 24-hour clock, with or without seconds and a fraction of one. */
const CLOCK_TIME = /[ T](?:[01]\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d+)?)?(?![\d:.,]|\s*[ap])/iy;

/**
 * A faster way to the same result as `readWholeTime`. Many rows share a day, so the start of
 * each day is read once, in whatever form it is written, and a cell's time of day is added to that.
 */
export class TimeReader {
  /** Numbers the texts of cells without their times of day. */
  private readonly days = new TextNumbers();
  private readonly midnights: (CellTime | Unreadable)[] = [];
  /** The next cell is most often of the same day as the last. */
  private lastDay = "";
  private lastNumber = 0;

  constructor(readonly order: DateOrder) {}

  read(text: string): CellTime | Unreadable {
    const start = text.indexOf(":") - 2;
    CLOCK_TIME.lastIndex = start - 1;
    if (start < 1 || !CLOCK_TIME.test(text)) return readWholeTime(text, this.order);
    const end = CLOCK_TIME.lastIndex;
    const midnight = this.midnightOf(text.slice(0, start), text.slice(end));
    if (midnight instanceof Unreadable) return midnight;
    const minutes = twoDigitsAt(text, start) * 60 + twoDigitsAt(text, start + 3);
    const seconds = end > start + 5 ? twoDigitsAt(text, start + 6) : 0;
    const fraction = end > start + 8 ? Number(text.slice(start + 8, end)) : 0;
    const shown = midnight.shown + (minutes * 60 + seconds + fraction) * 1000;
    return { shown, hasTime: true, offset: midnight.offset };
  }

  /** `before` and `after` are the texts on either side of the time of day. */
  private midnightOf(before: string, after: string): CellTime | Unreadable {
    const day = before + after;
    if (day !== this.lastDay) this.lastNumber = this.days.numberOf(day);
    this.lastDay = day;
    this.midnights[this.lastNumber] ??= readWholeTime(`${before}00:00${after}`, this.order);
    return this.midnights[this.lastNumber];
  }
}

function twoDigitsAt(text: string, at: number): number {
  const zero = 0x30;
  return (text.charCodeAt(at) - zero) * 10 + text.charCodeAt(at + 1) - zero;
}

/** Ten digits are seconds since 1970, and thirteen are milliseconds. */
export function readWholeTime(text: string, order: DateOrder): CellTime | Unreadable {
  if (/^(\d{10}(\.\d+)?|\d{13})$/.test(text)) {
    const shown = /^\d{13}/.test(text) ? Number(text) : Number(text) * 1000;
    return { shown, hasTime: true, offset: 0 };
  }
  const moment = readMoment(text, order);
  if (moment instanceof Unreadable) return unformattedDateFault(text) ?? moment;
  const { day, secondOfDay, offsetMinutes } = moment;
  return {
    shown: dayNumberOf(day) * DAY_MS + (secondOfDay ?? 0) * 1000,
    hasTime: secondOfDay !== undefined,
    offset: offsetMinutes === undefined ? undefined : offsetMinutes * MINUTE_MS,
  };
}
