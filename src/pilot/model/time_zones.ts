/**
 * Converts between instants and what a zone's clocks show, through `Intl`, which every browser has.
 * Both are in milliseconds since 1970. What a clock shows is counted as if the zone were UTC.
 */
import { DAY_MS } from "../../lib/dates.ts";
import { asText, Unreadable } from "../../lib/values.ts";

/** No zone changes its clocks twice in so short a time, so the two ends tell what lies between. */
const ZONE_STRETCH_MS = 6 * 24 * 60 * 60 * 1000;

/** A zone's offsets from UTC over one stretch. If they are the same, `changeAt` is its end. */
interface ZoneStretch {
  before: number;
  changeAt: number;
  after: number;
}

/** Gives one zone's offset from UTC at an instant. */
export type ZoneOffsets = (instant: number) => number;

/** Throws a `RangeError` if there is no such zone. */
function offsetsFromIntl(timeZone: string): ZoneOffsets {
  const format = new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" });
  return (instant) => {
    // The text ends like "GMT-06:00", or in "GMT" alone.
    const parts = /GMT([-+\u2212])(\d\d):(\d\d)(?::(\d\d))?/.exec(format.format(instant));
    if (!parts) return 0;
    const [, sign, hours, minutes, seconds = 0] = parts;
    const size = (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds)) * 1000;
    return sign === "+" ? size : -size;
  };
}

export class TimeZone {
  /** `Intl` is slow to start, so a tool may lend a quicker source, which need not know every zone. */
  static quickSource?: (name: string) => ZoneOffsets | undefined;

  private readonly askOffset: ZoneOffsets;
  /** Asking takes as long as reading ten rows, so each stretch is asked about once. */
  private readonly stretches = new Map<number, ZoneStretch>();

  /** Throws a `RangeError` if there is no such zone. */
  constructor(name: string) {
    this.askOffset = TimeZone.quickSource?.(name) ?? offsetsFromIntl(name);
  }

  offsetAt(instant: number): number {
    const { before, changeAt, after } = this.stretchAt(instant);
    return instant < changeAt ? before : after;
  }

  /** A later instant, up to which the offset is sure to stay as it is at this one. */
  steadyUntil(instant: number): number {
    const { changeAt } = this.stretchAt(instant);
    const end = (Math.floor(instant / ZONE_STRETCH_MS) + 1) * ZONE_STRETCH_MS;
    return instant < changeAt ? changeAt : end;
  }

  /**
   * When the clocks show this time. When they go back they show an hour twice, and `which` chooses.
   * A time that they skip is read as if they had not yet gone forward.
   */
  instantOf(shown: number, which: "first" | "second" = "first"): number {
    const early = this.offsetAt(shown - DAY_MS);
    const late = this.offsetAt(shown + DAY_MS);
    if (early === late) return shown - early;
    const fitting = [early, late].filter((offset) => this.offsetAt(shown - offset) === offset);
    return shown - (fitting.at(which === "first" ? 0 : -1) ?? early);
  }

  private stretchAt(instant: number): ZoneStretch {
    const number = Math.floor(instant / ZONE_STRETCH_MS);
    const known = this.stretches.get(number);
    if (known) return known;
    const stretch = this.survey(number * ZONE_STRETCH_MS, (number + 1) * ZONE_STRETCH_MS);
    this.stretches.set(number, stretch);
    return stretch;
  }

  /** Finds the change of the clocks, if there is one, by halving. */
  private survey(start: number, end: number): ZoneStretch {
    const before = this.askOffset(start);
    const after = this.askOffset(end);
    let unchanged = start;
    let changeAt = end;
    while (before !== after && changeAt - unchanged > 1) {
      const middle = Math.floor((unchanged + changeAt) / 2);
      if (this.askOffset(middle) === before) unchanged = middle;
      else changeAt = middle;
    }
    return { before, changeAt, after };
  }
}

/** Short names are refused though `Intl` knows some: to it, "BST" is the time in Bangladesh. */
export function asTimeZone(value: unknown): string | Unreadable {
  const name = asText(value);
  if (name instanceof Unreadable) return name;
  const unknown = new Unreadable(
    'is not the name of a time zone; write it like "America/Chicago", "Europe/London" or "UTC"',
  );
  if (!/^(UTC|[a-z]+\/.+)$/i.test(name)) return unknown;
  try {
    new TimeZone(name);
    return name;
  } catch {
    return unknown;
  }
}
