/**
 * Tells local time, and counts working time. A "local" time is what the clocks of the terms' zone
 * show, counted in milliseconds as if that zone were UTC.
 */
import { DAY_MS } from "../../lib/dates.ts";
import type { CellTime } from "../model/finds.ts";
import type { HourSpan, Timekeeping, WorkingHours } from "../model/hours.ts";
import { type DayNumber, dayNumberOf, MINUTE_MS, weekdayOf } from "../model/period.ts";
import { TimeZone } from "../model/time_zones.ts";

/** Places the times of one recipe's exports. Without a zone, it takes them as they are written. */
export class Timekeeper {
  private readonly zone?: TimeZone;
  /** The zone of times that have no offset. */
  private readonly exportZone?: TimeZone;
  private readonly calendar?: WorkingCalendar;

  constructor({ timezone, workingHours }: Timekeeping, exportTimezone?: string) {
    this.zone = timezone ? new TimeZone(timezone) : undefined;
    this.exportZone = exportTimezone ? new TimeZone(exportTimezone) : this.zone;
    this.calendar = workingHours && new WorkingCalendar(workingHours);
  }

  get hasZone(): boolean {
    return this.zone !== undefined;
  }

  /** A date with no time of day stays the day that it names. */
  localTime(time: CellTime): number {
    const isLocal = time.offset === undefined && this.exportZone === this.zone;
    if (!this.zone || !time.hasTime || isLocal) return time.shown;
    const instant = this.instantOf(time, "first");
    return instant + this.zone.offsetAt(instant);
  }

  isOpenAt(local: number): boolean {
    return this.calendar?.isOpenAt(local) ?? false;
  }

  /** In whole milliseconds, and negative if `to` is earlier than `from`. */
  timeBetween(from: CellTime, to: CellTime, onlyWorking: boolean): number {
    const start = this.instantOf(from, "first");
    const firstEnd = this.instantOf(to, "first");
    // When the clocks go back, 01:10 may well come after 01:50.
    const end = firstEnd < start ? this.instantOf(to, "second") : firstEnd;
    return Math.round(onlyWorking && end >= start ? this.workingTime(start, end) : end - start);
  }

  private instantOf({ shown, offset }: CellTime, which: "first" | "second"): number {
    if (offset !== undefined) return shown - offset;
    return this.exportZone?.instantOf(shown, which) ?? shown;
  }

  /** Between two changes of the clocks local time runs evenly, so each such stretch is added up. */
  private workingTime(start: number, end: number): number {
    const { zone, calendar } = this;
    if (!zone || !calendar) return 0;
    let total = 0;
    for (let from = start; from < end;) {
      const to = Math.min(end, zone.steadyUntil(from));
      const offset = zone.offsetAt(from);
      total += calendar.openTimeUntil(to + offset) - calendar.openTimeUntil(from + offset);
      from = to;
    }
    return total;
  }
}

/** The working hours, laid over the days. */
class WorkingCalendar {
  private readonly closed: Set<DayNumber>;
  /** The minutes of the spans that start on each day of the week. */
  private readonly lengths: number[];
  private readonly minutesBeforeDays = new Map<DayNumber, number>();

  constructor(private readonly hours: WorkingHours) {
    this.closed = new Set(hours.closed.map(dayNumberOf));
    this.lengths = hours.week.map((spans) =>
      spans.reduce((sum, { from, to }) => sum + to - from, 0)
    );
  }

  isOpenAt(local: number): boolean {
    const today = Math.floor(local / DAY_MS);
    return [today - 1, today].some((day) => {
      const minute = (local - day * DAY_MS) / MINUTE_MS;
      return this.spansOn(day).some(({ from, to }) => minute >= from && minute < to);
    });
  }

  /** The working time from a fixed day in the past. Only the difference of two has a meaning. */
  openTimeUntil(local: number): number {
    const today = Math.floor(local / DAY_MS);
    // Yesterday's hours may run past midnight, but those of earlier days are over.
    let total = this.minutesBefore(today - 1) * MINUTE_MS;
    for (let day = today - 1; day <= today; day++) {
      const sinceMidnight = local - day * DAY_MS;
      for (const { from, to } of this.spansOn(day)) {
        total += Math.max(0, Math.min(sinceMidnight, to * MINUTE_MS) - from * MINUTE_MS);
      }
    }
    return total;
  }

  private spansOn(day: DayNumber): HourSpan[] {
    return this.closed.has(day) ? [] : this.hours.week[weekdayOf(day)];
  }

  /** The length of all the spans that start before this day. */
  private minutesBefore(day: DayNumber): number {
    const known = this.minutesBeforeDays.get(day);
    if (known !== undefined) return known;
    const sum = (minutes: number[]): number => minutes.reduce((a, b) => a + b, 0);
    const weekday = weekdayOf(day);
    const weeks = Math.floor((day - weekday) / 7);
    const holidays = [...this.closed].filter((closed) => closed < day);
    const minutes = weeks * sum(this.lengths) + sum(this.lengths.slice(0, weekday)) -
      sum(holidays.map((closed) => this.lengths[weekdayOf(closed)]));
    this.minutesBeforeDays.set(day, minutes);
    return minutes;
  }
}
