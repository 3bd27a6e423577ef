/** An old spreadsheet undoes no finished work, and the advice after an import is safe to follow. */
import assert from "node:assert/strict";
import { folderWith, runImport, SETTINGS } from "./support/import.ts";

const HEADINGS =
  "Name,Kind,Owner,Shared,Paid by,Monthly,Renews,Rebilled,Transfer plan,Last export," +
  "Private notes\n";
const OWN = {
  name: "Host",
  kind: "account",
  account_owner: "client",
  billing: { payer: "client" },
};
const SHARED = {
  name: "Host",
  kind: "account",
  shared: true,
  billing: { monthly: 87.31, currency: "GBP" },
};

async function importInto(systems, sheet, ...args) {
  await using folder = await folderWith({
    "handover.json": { ...SETTINGS, systems },
    "in.csv": sheet,
  });
  const run = await runImport(folder, "in.csv", ...args);
  assert.equal(run.code, 0, run.stderr);
  return { ...run, systems: (await folder.readJson("handover.json")).systems };
}

Deno.test("an old row fills in nothing that finished work removed", async (t) => {
  const rows = {
    "a replaced account": "Kestrel,yes,Kestrel,£87,2027-05-01,yes,Soon,2026-12-01,margin",
    "a shared account with no owner": ",yes,,£87,,,,,margin",
    "a replaced account that the row does not call shared":
      "Kestrel,,Kestrel,£87,2027-05-01,yes,Soon,2026-12-01,margin",
    "a moved payment": "client,,Kestrel,£87,,yes,Soon,,",
    "a moved payment whose payer is not clear": "client,,us (rebilled),£87,,yes,,,",
    "a moved payment with no payer": "client,,,,,yes,Soon,,",
  };
  for (const [name, row] of Object.entries(rows)) {
    await t.step(name, async () => {
      const run = await importInto([OWN], `${HEADINGS}Host,account,${row}\nNew,job\n`);
      assert.deepEqual(run.systems, [OWN, { name: "New", kind: "automation" }]);
      assert.match(
        run.stdout,
        /^(?:skipped .* shared account|kept Host: billing.\w+ stays blank)/m,
      );
    });
  }
});

Deno.test("a row that agrees with the register still fills its blanks", async () => {
  const run = await importInto([OWN], `${HEADINGS}Host,account,client,,client,£9,,,,,ours\n`);
  assert.deepEqual([run.systems[0].billing.monthly, run.systems[0].private_notes], [9, "ours"]);
});

Deno.test("--overwrite shares no system that stays the client's, and warns when it takes one", async () => {
  const stays = await importInto([OWN], "Name,Shared,Monthly\nHost,yes,£87\n", "--overwrite");
  assert.deepEqual(stays.systems, [OWN]);

  const taken = await importInto([OWN], "Name,Owner,Shared\nHost,Kestrel,yes\n", "--overwrite");
  assert.equal(taken.systems[0].shared, true);
  assert.match(taken.stderr, /replaced the client with someone else in Host.*handover.json.bak/);
});

Deno.test("an old row does not bring back the need of a system that has ended", async () => {
  const systems = [{ ...OWN, ended: "2026-12-01" }, { name: "Job", kind: "automation", needs: [] }];
  const run = await importInto(systems, "Name,Kind,Needs\nJob,job,Host\n");
  assert.deepEqual(run.systems, systems);
  assert.match(run.stdout, /^skipped in.csv, row 2: its need of "Host"/m);

  const added = await importInto(systems, "Name,Kind,Needs\nNew,job,Host\n");
  assert.match(added.stderr, /"Host", which has ended, so handover.ts will refuse/);
});

Deno.test("clearing Shared never shows the shared cost in silence", async () => {
  const sheet = "Name,Shared\nHost,no\n";
  const removed = await importInto([SHARED], sheet, "--overwrite");
  assert.deepEqual(removed.systems[0].billing, {});
  assert.match(removed.stderr, /cost of 87.31 GBP a month is removed/);

  const bill = await importInto([{ ...SHARED, kind: "bill" }], sheet, "--overwrite");
  assert.deepEqual(bill.systems[0].billing, { monthly: "usage" });

  const stated = await importInto([SHARED], "Name,Shared,Cost\nHost,no,£87.31\n", "--overwrite");
  assert.match(stated.stderr, /the client will see its cost of 87.31 GBP/);

  const own = await importInto([SHARED], "Name,Shared,Cost\nHost,no,£9\n", "--overwrite");
  assert.equal(own.systems[0].billing.monthly, 9);
  assert.doesNotMatch(own.stderr, /87.31/);
});

Deno.test("--overwrite is offered only where it can undo no finished work", async () => {
  const moved = await importInto([OWN], "Name,Owner\nHost,Kestrel\n");
  assert.match(moved.stderr, /^note: a kept value may be finished work.*--to-csv current.csv$/m);

  await using folder = await folderWith({
    "handover.json": {
      ...SETTINGS,
      systems: [{ name: "Job", kind: "automation", off_switch: "A" }],
    },
    "in.csv": "Name,Off switch\nJob,Unplug it\n",
  });
  assert.match((await runImport(folder, "in.csv")).stderr, /^note: to replace .* --overwrite$/m);
  await folder.write("handover.json.undo.bak", "{}");
  assert.match((await runImport(folder, "in.csv")).stderr, /^note: .*--to-csv current.csv$/m);
});

Deno.test("a register that would be refused is to be corrected, and not scanned", async (t) => {
  const sheets = {
    "an unknown need": "Name,Kind,Needs\nJob,job,Nowhere\n",
    "a bill with no amount": "Name,Kind\nFee,bill\n",
    "a shared job": "Name,Kind,Shared\nJob,job,yes\n",
    "a test in the future": "Name,Kind,Last export\nBase,data,2030-01-01\n",
  };
  for (const [name, sheet] of Object.entries(sheets)) {
    await t.step(name, async () => {
      const run = await importInto([], sheet);
      assert.match(run.stderr, /^next: handover.ts will refuse .* in.csv --overwrite$/m);
    });
  }
  const old = await importInto([OWN], "Name,Kind,Owner\nHost,account,Kestrel\nFee,bill,\n");
  assert.match(old.stderr, /^next: handover.ts will refuse .* --to-csv current.csv$/m);
});
