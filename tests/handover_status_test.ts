import assert from "node:assert/strict";
import { emptyFolder } from "./support/folder.ts";
import {
  account,
  decided,
  editSystem,
  handover,
  job,
  registerOf,
  theirs,
} from "./support/handover.ts";

const status = (folder, ...args) => handover(folder, "status", ...args);

/** The events of a calendar, read as RFC 5545 says, after checking its lines. */
function eventsOf(text) {
  assert.match(text, /^BEGIN:VCALENDAR\r\nVERSION:2\.0\r\nPRODID:[^]*END:VCALENDAR\r\n$/);
  for (const line of text.split("\r\n")) {
    assert.ok(new TextEncoder().encode(line).length <= 75, line);
    assert.doesNotMatch(line, /[\p{Cc}\ufffd]/u);
  }
  return [...text.replaceAll("\r\n ", "").matchAll(/^BEGIN:VEVENT\r\n(.*?)\r\nEND:VEVENT\r$/gms)]
    .map(([, body]) =>
      Object.fromEntries(body.split("\r\n").map((line) => line.split(/:(.*)/s, 2)))
    );
}

Deno.test("status counts each client's gaps, and says who is waited for and what is next", async () => {
  await using folder = await decided([
    theirs("Shop", { renews: "2026-12-01" }),
    theirs("Mail"),
    theirs("Maps"),
  ], "1: transfer 2: accept");
  await folder.write("new/handover.json", registerOf([theirs("Till")], { client: "New Shop" }));
  await folder.write("fine/handover.json", registerOf([account("Till")], { client: "Fine Shop" }));
  await folder.write("broken/handover.json", "{");
  await folder.write("faulty/handover.json", registerOf([]));

  const run = await status(folder, "broken", "handover.json", "new", "faulty", "fine", "missing");
  assert.equal(run.code, 1);
  const lines = run.stdout.trim().split("\n");
  assert.match(lines[0], /^broken: CANNOT BE READ: .*not valid JSON/);
  assert.equal(
    lines[1],
    "Linden Florists: NOT READY, 1 open, 1 accepted, 1 held; waiting for Ana Ruiz to decide 1 item, and Quill Works to do 1 step; next: 2026-12-01, Shop renews",
  );
  assert.match(
    lines[2],
    /^New Shop: NOT READY, 1 open, 0 accepted, 0 held; waiting for Quill Works to send a new sheet/,
  );
  assert.match(lines[3], /^faulty: CANNOT BE READ: C01/);
  assert.match(lines[4], /^Fine Shop: READY, .* waiting for nobody/);
  assert.equal(lines[6], "status: 1 of 6 client(s) ready, 3 unreadable");
  assert.equal((await status(folder, "handover.json", "new")).code, 0);

  await folder.replace("out/history.jsonl", '"accept"', '"transfer"');
  assert.match(
    (await status(folder, ".", "--json")).json().clients[0].error,
    /damaged or was edited/,
  );
});

Deno.test("the calendar has renewals, tests and reviews, with UIDs that outlive their dates", async () => {
  await using folder = await decided(
    [theirs("Shop", { renews: "2026-12-31" }), job("Texts", { off_switch_tested: "2026-11-01" })],
    "1: accept",
    { max_drill_age_days: 30 },
  );
  const calendar = async (...flags) => {
    await status(folder, ".", "handover.json", "--ics", "all.ics", ...flags);
    return eventsOf(await folder.read("all.ics"));
  };
  const events = await calendar();
  const days = Object.fromEntries(
    events.map((
      event,
    ) => [event.SUMMARY.replace("Linden Florists: ", ""), event["DTSTART;VALUE=DATE"]]),
  );
  const decidedOn = Temporal.PlainDate.from(
    (await folder.readJson("out/decisions.json")).decided_at.slice(0, 10),
  );
  assert.deepEqual(days, {
    "try the off switch of Texts": "20261201",
    "Shop renews": "20261231",
    "test the export of Shop": "20270118",
    "the quarterly review": "20270202",
    "review the acceptance of item 1\\, Shop": decidedOn.add({ days: 365 }).toString().replaceAll(
      "-",
      "",
    ),
  });
  assert.equal(events[1]["DTEND;VALUE=DATE"], "20270101");
  for (const { DTSTAMP } of events) assert.match(DTSTAMP, /^\d{8}T\d{6}Z$/);

  const uids = (some) => some.map(({ UID }) => UID).sort();
  assert.equal(new Set(uids(events)).size, events.length);
  await editSystem(folder, "Shop", { renews: "2027-12-31", name: "SHOP" });
  assert.deepEqual(uids(await calendar("--today", "2026-11-20")), uids(events));
});

Deno.test("the calendar folds between characters and escapes its text", async () => {
  const name = `a,b;c\\d ${"é😀漢".repeat(40)}`;
  await using folder = await emptyFolder();
  await folder.write("handover.json", registerOf([job(name, { renews: "2026-11-01" })]));
  await status(folder, ".", "--ics", "all.ics");
  const [{ SUMMARY }] = eventsOf(await folder.read("all.ics"));
  assert.equal(SUMMARY, `Linden Florists: a\\,b\\;c\\\\d ${"é😀漢".repeat(40)} renews`);
});

Deno.test("a forgotten file name cannot overwrite a register", async () => {
  await using folder = await emptyFolder();
  for (const name of ["a", "b"]) {
    await folder.write(`${name}/handover.json`, registerOf([account("Till")]));
  }
  const before = await folder.snapshot();
  assert.equal((await status(folder, "--html", "a/handover.json", "b/handover.json")).code, 2);
  assert.deepEqual(await folder.snapshot(), before);
});

Deno.test("status warns of records outside out, and knows a pilot when it sees one", async () => {
  await using folder = await decided([theirs("Shop")], "1: accept");
  await folder.write("other/pending.json", "not a record");
  assert.equal((await status(folder, ".")).warnings, "");
  await Deno.rename(folder.path("out"), folder.path("records"));
  const run = await status(folder, ".", "--json");
  assert.match(
    run.stderr,
    /^warning: records holds records of Linden Florists.*--out records --today \S+\n$/,
  );
  assert.equal(run.json().warnings.length, 1);

  await folder.copyIn("tests/cases/python-kit/pilot", "trial");
  for (const named of ["trial", "trial/pilot.json"]) {
    assert.match((await status(folder, named)).stdout, /it is a pilot, not a handover/);
  }
});

Deno.test("status counts a client once, however often and in whatever way it is named", async () => {
  await using folder = await emptyFolder();
  await folder.write("a/handover.json", registerOf([account("Till")]));
  await folder.write("a/other.json", registerOf([account("Till")], { client: "Other Shop" }));
  const spellings = ["a", "./a/", "a/handover.json", folder.path("a"), "a/../a"];
  const run = await status(folder, ...spellings, "a/other.json", "gone", "./gone", "--json");
  assert.deepEqual(run.json().clients.map(({ register }) => register), [
    "a",
    "a/other.json",
    "gone",
  ]);
});
