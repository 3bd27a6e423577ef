/** Time zones, working hours and durations. */
import assert from "node:assert/strict";
import { offsetsFromTemporal, readWholeTime, TimeReader, TimeZone } from "../pilot.ts";
import { copyOf } from "./support/folder.ts";
import { compute, pilot } from "./support/pilot.ts";
import { seeded } from "./support/random.ts";

const table = (...rows) => ({ "a.csv": ["From,To", ...rows].join("\n") });
const COUNT = { date: "From", statistic: "count", min_rows: 0 };
const total = (value) => ({ date: "From", value, blank: "refuse", statistic: "sum" });
const SPAN = total({ minutes_between: ["From", "To"] });
const WORKING = total({ working_minutes_between: ["From", "To"] });

const DAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];

/** Both changes of the clocks in each zone. Lord Howe moves by half an hour, Santiago at midnight. */
const CHANGES = {
  "America/Chicago": ["2027-03-14", "2027-11-07"],
  "Europe/London": ["2027-03-28", "2027-10-31"],
  "Australia/Lord_Howe": ["2027-04-04", "2027-10-03"],
  "America/Santiago": ["2026-04-05", "2026-09-06"],
  "Asia/Kathmandu": ["2027-03-14", "2027-11-07"],
};

/** Up to two spans a day, which often cover the small hours, and often pass midnight. */
function randomWeek({ int, chance }) {
  return DAYS.map(() => {
    const edges = [int(90, 150), int(151, 700), int(701, 1300), int(1301, 1530)];
    return [edges.slice(0, 2), edges.slice(2)].filter(() => chance(0.75));
  });
}

function asTerms(week, closed) {
  const clock = (minutes) => new Date(minutes * 60_000).toISOString().slice(11, 16);
  const spans = week.map((day) => day.map((span) => span.map(clock).join("-")));
  return { ...Object.fromEntries(DAYS.map((name, at) => [name, spans[at]])), closed };
}

/** Asks Temporal what the clocks show in each minute. */
function minutesFrom(first, length, week, closed) {
  const startsOpen = (day, minute) =>
    !closed.includes(`${day}`) &&
    week[day.dayOfWeek - 1].some(([from, to]) => minute >= from && minute < to);
  return Array.from({ length }, (_, minutes) => {
    const time = first.add({ minutes });
    const day = time.toPlainDate();
    const minute = time.hour * 60 + time.minute;
    const isOpen = startsOpen(day, minute) || startsOpen(day.subtract({ days: 1 }), minute + 1440);
    return { time, isOpen };
  });
}

/** In UTC, with an offset, or as the clocks showed it where that names only one moment. */
function written(time, { pick }) {
  const plain = time.toPlainDateTime();
  const isPlainSure = ["earlier", "later"].every((disambiguation) =>
    plain.toZonedDateTime(time.timeZoneId, { disambiguation }).equals(time)
  );
  const forms = [`${time.toInstant()}`, time.toString({ timeZoneName: "never" })];
  return pick(isPlainSure ? [...forms, `${plain}`, `${plain}`] : forms);
}

Deno.test("working minutes equal a count made minute by minute", async (t) => {
  const random = seeded(14);
  for (const [timezone, days] of Object.entries(CHANGES)) {
    for (const day of days) {
      await t.step(`${timezone} around ${day}`, async () => {
        const start = Temporal.PlainDate.from(day).subtract({ days: 2 });
        const week = randomWeek(random);
        const closed = [`${start.add({ days: random.pick([0, 3]) })}`];
        const minutes = minutesFrom(start.toZonedDateTime(timezone), 5 * 1440, week, closed);
        const end = `${start.add({ days: 9 })}`;
        const terms = { start: `${start}`, end, timezone, working_hours: asTerms(week, closed) };
        const valueOf = async (recipe, row) =>
          (await compute(recipe, table(row), { terms, measuredOn: end })).value;
        // Half of the ends fall within hours of the change.
        const moment = () => random.chance(0.5) ? random.int(2760, 3120) : random.int(0, 7199);
        for (let round = 0; round < 40; round++) {
          const [from, to] = [moment(), moment()].sort((a, b) => a - b);
          const row = [from, to].map((at) => written(minutes[at].time, random)).join();
          const open = minutes.slice(from, to).filter(({ isOpen }) => isOpen).length;
          assert.equal(await valueOf(WORKING, row), open, row);
          assert.equal(await valueOf(SPAN, row), to - from, row);
          assert.equal(await valueOf({ ...COUNT, when: "open" }, row), +minutes[from].isOpen, row);
        }
      });
    }
  }
});

const CHICAGO = {
  timezone: "America/Chicago",
  working_hours: { "mon-fri": "08:00-17:00", sat: "09:00-12:00", closed: ["2027-01-18"] },
};

Deno.test("days, hours and the window are judged in the terms' zone", async (t) => {
  const autumn = { ...CHICAGO, start: "2027-11-01", end: "2027-11-14" };
  for (
    const [what, recipe, row, value, terms = CHICAGO] of [
      ["the evening before the start", COUNT, "2027-01-11T05:59Z,", 0],
      ["the last evening", COUNT, "2027-02-08T05:59Z,", 1],
      ["the same with no zone", COUNT, "2027-02-08T05:59Z,", 0, {}],
      ["Friday night", { ...COUNT, weekdays: true }, "2027-01-16T03:00Z,", 1],
      ["hours", { ...COUNT, hours: "08:00-09:00" }, "2027-01-12T15:30+01:00,", 1],
      ["an export in UTC", { ...COUNT, export_timezone: "UTC" }, "2027-01-11 05:59,", 0],
      ["a date alone", { ...COUNT, export_timezone: "UTC" }, "2027-01-11,", 1],
      ["seconds since 1970", { ...COUNT, hours: "08:00-08:01" }, "1799762400,", 1],
      ["milliseconds since 1970", SPAN, "1799762400000,1799762490000", 1.5],
      ["a holiday", { ...COUNT, when: "closed" }, "2027-01-18 10:00,", 1],
      ["closing time", { ...COUNT, when: "closed" }, "2027-01-19 17:00,", 1],
      ["one end with an offset", SPAN, "2027-01-12 10:00,2027-01-12T16:05Z", 5],
      ["a long weekend", WORKING, "2027-01-15 16:50,2027-01-19 08:05", 195],
      ["a year", WORKING, "2027-01-11 00:00,2028-01-10 00:00", (52 * 48 - 9) * 60],
      ["the hour that comes twice", SPAN, "2027-11-07 01:50,2027-11-07 01:10", 20, autumn],
    ]
  ) {
    await t.step(what, async () => {
      const reading = await compute(recipe, table(row), { terms, measuredOn: "2027-12-01" });
      assert.equal(reading.value, value, reading.faults);
    });
  }
});

Deno.test("a reply before its request is a fault, even while the clock is stopped", async () => {
  const files = table("2027-01-17 10:00,2027-01-17 09:00");
  assert.match((await compute(WORKING, files, { terms: CHICAGO })).faults[0], /is earlier than/);
});

Deno.test("a duration is read in its form, or refused", async (t) => {
  for (
    const [as, cell, minutes] of [
      ["h:mm:ss", "26:05:30", 1565.5],
      ["h:mm:ss", "1:05", undefined],
      ["h:mm", "1:05", 65],
      ["h:mm", "1:75", undefined],
      ["m:ss", "75:30", 75.5],
      ["m:ss", "1:05:30", 65.5],
      ["m:ss", "25:30:00", undefined],
      ["seconds", "90", 1.5],
      ["seconds", "-90", undefined],
      ["hours", "0.1", 6],
      ["words", "1h 5m", 65],
      ["words", "1h5m30s", 65.5],
      ["words", "2 Days, 1.5 hrs and 5 min.", 2975],
      ["words", "2m 3d", undefined],
      ["words", "1h 5", undefined],
      ["words", "under 1m", undefined],
    ]
  ) {
    await t.step(`${cell} as ${as}`, async () => {
      const reading = await compute(total({ duration: "To", as }), table(`2027-01-12,"${cell}"`));
      assert.equal(reading.value, minutes);
      if (!minutes) assert.match(reading.faults[0], /row 2, column "To": is not a length of time/);
    });
  }
});

Deno.test("remembering days never changes how a time reads", () => {
  const { pick, chance, mangled } = seeded(7);
  const days = "2027-01-12|1/2/2027|2027.01.02|13.01.27|Jan 5, 2027|5 Jan 2027 at|2027-02-30";
  const times = "9:05|09:05|12:05:59.5|24:00|23:59:58Z|12:05 AM|09:05pm|09:05+01:00|10:00:60 UTC";
  const readers = Object.fromEntries(["dmy", "mdy", "ymd"].map((of) => [of, new TimeReader(of)]));
  let readable = 0;
  for (let round = 0; round < 20_000; round++) {
    const whole = pick(days.split("|")) + pick([" ", "T", ", ", ""]) + pick(times.split("|"));
    const text = (chance(0.3) ? mangled(whole) : whole).trim();
    const order = pick(Object.keys(readers));
    const expected = readWholeTime(text, order);
    const read = readers[order].read(text);
    assert.deepEqual(read.why ? "unreadable" : read, expected.why ? "unreadable" : expected, text);
    if (!expected.why) readable++;
  }
  assert.ok(readable > 4000);
});

Deno.test("the command and the checker find the same offsets in every zone", () => {
  const { int } = seeded(7);
  for (const name of Intl.supportedValuesOf("timeZone")) {
    const inChecker = new TimeZone(name);
    const inCommand = offsetsFromTemporal(name);
    for (let turn = 0; turn < 8; turn++) {
      const instant = Date.UTC(2024, 0, int(0, 2000), int(0, 23));
      assert.equal(inCommand(instant), inChecker.offsetAt(instant), `${name} at ${instant}`);
    }
  }
});

Deno.test("terms may name a zone that only Intl still knows", async () => {
  await using folder = await copyOf("example/heating");
  await folder.edit("pilot.json", (terms) => terms.timezone = "Canada/East-Saskatchewan");
  assert.equal((await pilot(folder, "check", "pilot.json")).code, 0);
});
