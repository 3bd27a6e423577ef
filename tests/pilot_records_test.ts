import assert from "node:assert/strict";
import { copyOf } from "./support/folder.ts";
import {
  AFTER,
  approve,
  ENDINGS,
  pilot,
  score,
  sheet,
  sign,
  signedExample,
} from "./support/pilot.ts";
import { withWrongTypes } from "./support/random.ts";

const history = (folder, ...flags) => pilot(folder, "history", "out", ...flags);
const pythonKit = () => copyOf("tests/cases/python-kit/pilot");

async function keepLines(folder, keep) {
  const lines = (await folder.read("out/history.jsonl")).trimEnd().split("\n");
  await folder.write("out/history.jsonl", keep(lines).join("\n") + "\n");
}

Deno.test("history lists each event with the full terms kept, and checks a receipt", async () => {
  await using folder = await signedExample();
  const { fingerprint } = (await score(folder, ...AFTER, "--json")).json();
  const run = await history(folder);
  assert.match(run.stdout, /^1\. .*sheet made.*\n2\. .*signed by Marta Okonkwo.*\n3\. .*PASS/);
  assert.equal(run.lastLine, `history OK: 3 entries, fingerprint ${fingerprint}`);
  assert.equal(
    (await history(folder, "--receipt", fingerprint.toUpperCase(), "--json")).json().receipt_entry,
    3,
  );
  assert.equal((await history(folder, "--receipt", "0".repeat(16))).code, 4);
  assert.equal((await pilot(folder, "history", "nowhere")).code, 4);
  for (const line of (await folder.read("out/history.jsonl")).trimEnd().split("\n")) {
    assert.deepEqual(JSON.parse(line).terms, await folder.readJson("pilot.json"));
  }
});

const TAMPERING = {
  "another signer": (f) => f.edit("out/signoff.json", (record) => record.signed_by = "Sam Tide"),
  "consent switched on": (f) => f.edit("out/signoff.json", (record) => record.case_study = true),
  "an earlier signing day": (f) =>
    f.edit("out/signoff.json", (record) => record.signed_at = "2020-01-01T09:00"),
  "an edited pending.json": (f) =>
    f.edit("out/pending.json", (record) => record.state = "0".repeat(64)),
  "a sign-off dressed as the Python kit's": async (f) => {
    const { state, signed_by, signed_at } = await f.readJson("out/signoff.json");
    await f.write("out/signoff.json", { state, signed_by, signed_at, case_study: true });
  },
  "an edited history": (f) => f.replace("out/history.jsonl", '"target":4', '"target":5'),
  "a line taken out": (f) => keepLines(f, (lines) => lines.slice(1)),
  "the final FAIL cut off": (f) => keepLines(f, (lines) => lines.slice(0, -1)),
  "no history": (f) => f.remove("out/history.jsonl"),
};
for (const [what, tamper] of Object.entries(TAMPERING)) {
  Deno.test(`a folder with ${what} is refused, and left as it is`, async () => {
    await using folder = await signedExample();
    await folder.edit("results.json", ENDINGS.FAIL[1]);
    await score(folder, ...AFTER);
    await tamper(folder);
    const before = await folder.snapshot();
    const runs = [await score(folder, ...AFTER), await sheet(folder), await history(folder)];
    assert.deepEqual(runs.map(({ code, stdout }) => [code, stdout]), Array(3).fill([4, ""]));
    assert.deepEqual(await folder.snapshot(), before);
  });
}

Deno.test("our own folder, stripped down to the Python kit's keys, is not adopted", async () => {
  await using folder = await copyOf("example/pilot");
  await sign(folder, "no");
  const { state, signed_by, signed_at } = await folder.readJson("out/signoff.json");
  await folder.remove("out/history.jsonl");
  await folder.write("out/pending.json", { state });
  await folder.write("out/signoff.json", { state, signed_by, signed_at, case_study: true });
  const run = await score(folder, ...AFTER);
  assert.deepEqual([run.code, run.stdout], [4, ""]);
  assert.match(run.stderr, /history\.jsonl is missing/);
});

Deno.test("a folder of another client or another tool is refused", async () => {
  await using folder = await signedExample();
  await folder.edit("pilot.json", (terms) => terms.client = "Another Shop");
  await folder.copyIn("tests/cases/python-kit/handover/out", "theirs");
  for (const [out, whose] of [["out", /another client/], ["theirs", /another tool/]]) {
    const run = await pilot(folder, "sheet", "pilot.json", out);
    assert.equal(run.code, 2);
    assert.match(run.stderr, whose);
  }
});

Deno.test("the Python kit's folder scores, is adopted, and keeps that kit's keys", async () => {
  await using folder = await pythonKit();
  const theirs = await folder.readJson("out/signoff.json");
  for (const _ of [1, 2]) {
    const run = await score(folder, ...AFTER);
    assert.deepEqual([run.code, run.lastLine], [0, "verdict: PASS (2 of 3 met, 2 needed)"]);
  }
  assert.match(
    await folder.read("out/pilot-report.md"),
    /recorded by the Python kit[^]*No consent is on record/,
  );
  assert.match((await history(folder)).stdout, /^1\. .*adopted from a folder of the Python kit/);
  const ours = await folder.readJson("out/signoff.json");
  assert.deepEqual({ ...ours, ...theirs }, ours);

  // As if the adoption had been interrupted after the history was written.
  await folder.write("out/signoff.json", theirs);
  assert.equal((await score(folder, ...AFTER)).code, 0);
  assert.deepEqual(await folder.readJson("out/signoff.json"), ours);
});

Deno.test("a Python kit sign-off that does not fit its terms gives no verdict", async () => {
  await using folder = await pythonKit();
  const theirs = await folder.readJson("out/signoff.json");
  const misfits = [
    { ...theirs, signed_by: "Sam" },
    { ...theirs, signed_at: "2026-02-30T10:00" },
    { ...theirs, state: "0".repeat(64) },
    ...[...withWrongTypes(theirs)].filter(({ wrong }) => wrong === 7 || wrong === "words").map((
      { value },
    ) => value),
  ];
  for (const misfit of misfits) {
    await folder.write("out/signoff.json", JSON.stringify(misfit));
    assert.equal((await score(folder, ...AFTER)).code, 4, JSON.stringify(misfit));
  }
  assert.equal(await folder.has("out/history.jsonl"), false);
});

/** Changes the terms, and leaves the records as the Python kit would after signing them. */
async function signedByPythonKit(change, more = {}) {
  const folder = await pythonKit();
  await folder.edit("pilot.json", change);
  const state = new Uint8Array(
    await crypto.subtle.digest("SHA-256", await Deno.readFile(folder.path("pilot.json"))),
  ).toHex();
  await folder.write("out/pending.json", { state });
  await folder.edit("out/signoff.json", (record) => Object.assign(record, { state }, more));
  return folder;
}

Deno.test("consent that was never asked for does not fit", async () => {
  await using folder = await signedByPythonKit((terms) => delete terms.case_study, {
    case_study: true,
  });
  assert.match((await score(folder, ...AFTER)).stderr, /the terms do not ask for one/);
});

Deno.test("31 days still score if the Python kit signed them, and not otherwise", async () => {
  await using folder = await signedByPythonKit((terms) => terms.start = "2026-10-02");
  for (const _ of [1, 2]) assert.equal((await score(folder, ...AFTER)).code, 0);
  assert.match((await pilot(folder, "check", "pilot.json")).stdout, /^P02 /);
  await folder.remove("out");
  assert.match((await score(folder, ...AFTER)).stdout, /^P02 /);
});

Deno.test("terms that only the Python kit would accept give no verdict, even --as-signed", async () => {
  await using folder = await signedByPythonKit((terms) => terms.off_switch = "TBD");
  assert.match((await score(folder, ...AFTER, "--as-signed")).stdout, /^P05 /);
});

Deno.test("the Python kit's sheet can be signed here, and its final report closes the terms", async () => {
  await using unsigned = await pythonKit();
  await unsigned.remove("out/signoff.json");
  assert.equal((await approve(unsigned, ["ines moreau", "yes", "no"])).code, 0);
  assert.equal((await score(unsigned, ...AFTER)).code, 0);

  await using folder = await signedByPythonKit((terms) =>
    Object.assign(terms, { start: "2900-01-01", end: "2900-01-20" })
  );
  await folder.write("out/pilot-report.md", "# FAIL: 1 of 3 measures met, 2 needed\n");
  await sheet(folder);
  await folder.edit("pilot.json", (terms) => terms.pass_rule = 1);
  assert.match((await sign(folder)).lastLine, /does not count, because a final score/);
});

Deno.test("a folder written by release 1 opens, and one from a later release is refused", async () => {
  await using folder = await copyOf("tests/frozen/pilot-1");
  const { entries } = (await history(folder, "--json")).json();
  assert.deepEqual(
    entries.map(({ event }) => event).join(" "),
    "adopted sheet signoff score sheet signoff withdrawal score sheet signoff",
  );
  const run = await score(folder, ...AFTER, "--json");
  assert.deepEqual([run.json().verdict, run.json().case_study], ["FAIL", false]);
  assert.deepEqual(run.json().versions.map(({ counts }) => counts), [false, true, false]);

  await folder.edit("out/signoff.json", (record) => record.version = 3);
  const refused = await score(folder, ...AFTER);
  assert.equal(refused.code, 2);
  assert.match(refused.stderr, /later release/);
});
