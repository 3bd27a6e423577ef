/** Gives the offsets of time zones through `Temporal`, which Deno has and browsers may lack. */
import type { ZoneOffsets } from "../model/time_zones.ts";

/** It knows every zone of the IANA database. `Intl` also knows a few names that have been withdrawn. */
export function offsetsFromTemporal(name: string): ZoneOffsets | undefined {
  const offsets: ZoneOffsets = (instant) =>
    Temporal.Instant.fromEpochMilliseconds(instant).toZonedDateTimeISO(name).offsetNanoseconds /
    1e6;
  try {
    offsets(0);
    return offsets;
  } catch {
    return undefined;
  }
}
