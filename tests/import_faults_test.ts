import assert from "node:assert/strict";
import { commandFor, emptyFolder, shellQuote } from "./support/folder.ts";
import {
  CLINIC,
  folderWith,
  NAMES,
  runImport,
  runInProcess,
  SETTINGS,
  TOOL,
} from "./support/import.ts";
import { seeded, withWrongTypes } from "./support/random.ts";

const isWindows = Deno.build.os === "windows";
const EMPTY = { ...SETTINGS, systems: [] };
const WORKFLOWS = [{
  name: "Reminders",
  nodes: [{ type: "n8n-nodes-base.cron", credentials: { api: { id: "1", name: "Twilio" } } }],
}];

/** Either the import works and a second one changes nothing, or it is refused and writes nothing. */
async function assertSafe(folder, name, content, register = EMPTY) {
  await folder.write(name, content);
  await folder.write("handover.json", register);
  const before = await folder.read("handover.json");
  const args = [folder.path("handover.json"), folder.path(name), ...NAMES];

  const { code, output } = await runInProcess(...args);

  assert.doesNotMatch(output, /report it as a bug|\[object |undefined/, JSON.stringify(content));
  if (code !== 0) assert.equal(await folder.read("handover.json"), before);
  else assert.match((await runInProcess(...args)).output, /import OK: 0 added, 0 changed/);
  return { code, output };
}

/** Under the cap Deno throws its caches away, so it gets caches of its own, filled beforehand. */
async function importWithFileCap(folder, first) {
  await using cache = await emptyFolder();
  const options = { env: { DENO_DIR: cache.root } };
  await runImport(folder, "in.csv", "--dry-run", options);
  const command = commandFor(TOOL, ["handover.json", "in.csv"]).map(shellQuote).join(" ");
  return await folder.exec(["sh", "-c", `${first}; ulimit -f 4; exec ${command}`], options);
}

Deno.test("a mangled sheet or export is imported or refused, and never half of each", async () => {
  await using folder = await emptyFolder();
  await folder.write("in.csv", CLINIC);
  await runImport(folder, "in.csv");
  await folder.run(TOOL, "handover.json", "--to-csv", "out.csv");
  const top = (text) => text.split("\n").slice(0, 5).join("\n");
  const samples = [
    ["in.csv", top(CLINIC)],
    ["in.csv", top(await folder.read("out.csv"))],
    [
      "in.csv",
      'name,url,username,password,note\nA,https://a.example/x,u@b.example,zq7zq7,"n\nn"\n',
    ],
    ["in.json", JSON.stringify(WORKFLOWS)],
  ];
  const random = seeded(8);
  for (const [name, text] of samples) {
    const codes = new Set();
    for (let round = 0; round < 150; round++) {
      codes.add((await assertSafe(folder, name, random.mangled(text))).code);
    }
    assert.deepEqual([...codes].sort(), [0, 2]);
  }
});

Deno.test("a wrong type anywhere in a workflow export is survived", async () => {
  await using folder = await emptyFolder();
  for (const { value } of withWrongTypes(WORKFLOWS)) {
    assert.notEqual((await assertSafe(folder, "in.json", JSON.stringify(value))).code, 1);
  }
});

Deno.test("a wrong type in the register is a finding with its path, and stops the import", async () => {
  await using folder = await emptyFolder();
  const system = {
    name: "A",
    kind: "account",
    account_owner: "client",
    admin_access: ["client"],
    sign_in: { email: "client" },
    billing: { monthly_usd: 5, currency: "USD" },
    export: { how: "Download", tested: "2026-01-05" },
    needs: ["A"],
  };
  const register = { ...SETTINGS, max_export_age_days: 90, systems: [system] };
  const sheet = "Name,Admins,Login,Monthly,Export,Needs\nA,Kestrel,Kestrel,£3,Zip,A\n";
  for (const { path, wrong, value } of withWrongTypes(register)) {
    const { code, output } = await assertSafe(folder, "in.csv", sheet, JSON.stringify(value));
    // Null is a blank, and text may stand for a number or for a list of one.
    const mayPass = wrong === null ||
      (wrong === "words" && /(_days|_usd|access|needs)$/.test(path));
    if (path === "") assert.notEqual(code, 0);
    else if (!mayPass) {
      assert.ok(code === 1 && output.includes(`C02 ${path}`), `${path}: ${output}`);
    }
  }
});

Deno.test("one bad file among several, or the wrong file first, changes nothing", async () => {
  await using folder = await folderWith({
    "handover.json": EMPTY,
    "in.csv": CLINIC,
    "flow.json": WORKFLOWS[0],
    "big-id.json": '{"client": "A", "x_id": 12345678901234567891}',
  });
  await folder.write("latin.csv", Uint8Array.from([0x4e, 0xe9, 0x0a]));
  const before = await folder.snapshot();
  for (
    const [args, message] of [
      [["handover.json", "in.csv", "latin.csv"], /latin.csv is not UTF-8.*\n.*save it as UTF-8/],
      [["handover.json", "in.csv", "gone.csv"], /cannot read gone.csv/],
      [["handover.json", "book.xls"], /save it as .xlsx or as CSV/],
      [["handover.json"], /FILE is missing/],
      [["handover.json", "in.csv", "--to-csv", "out.csv"], /cannot be used with/],
      [["handover.json", "in.csv", "--date-order", "ymd"], /use dmy/],
      [["in.csv", "flow.json"], /in.csv is not a register/],
      [["flow.json", "in.csv"], /flow.json is not a register/],
      [["big-id.json", "in.csv"], /"x_id" is too long to keep exactly/],
    ]
  ) {
    const run = await folder.run(TOOL, ...args);
    assert.equal(run.code, 2);
    assert.match(run.stderr, message);
  }
  assert.deepEqual(await folder.snapshot(), before);
});

Deno.test("each limit is refused by name, within a small heap", async () => {
  const rows = (count) => Array.from({ length: count }, (_, at) => `S${at},bill\n`).join("");
  await using folder = await folderWith({
    "many.csv": "Name,Kind\n" + rows(100_001),
    "deep.json": "[".repeat(100_000),
    "huge.csv": "",
    "huge.json": "",
  });
  await Deno.truncate(folder.path("huge.csv"), 201 * 2 ** 20);
  await Deno.truncate(folder.path("huge.json"), 33 * 2 ** 20);
  const limits = {
    "many.csv": "100,000 systems",
    "deep.json": "64 levels",
    "huge.csv": "200 MiB",
    "huge.json": "32 MiB",
  };
  for (const [file, limit] of Object.entries(limits)) {
    const run = await runImport(folder, file, {
      permissions: ["-RW", "--v8-flags=--max-old-space-size=128"],
    });
    assert.equal(run.code, 2);
    assert.match(run.stderr, new RegExp(`${file}.*limit of ${limit}`));
  }
});

Deno.test(
  "a full disk leaves the register and its backup as they were",
  { ignore: isWindows },
  async () => {
    await using folder = await folderWith({
      "handover.json": EMPTY,
      "handover.json.bak": "older\n",
      "in.csv": CLINIC,
    });
    const before = await folder.snapshot();

    // A cap on the size of a file fails the write part of the way through, as a full disk does.
    const run = await importWithFileCap(folder, 'trap "" XFSZ');

    assert.equal(run.code, 2);
    assert.match(run.stderr, /cannot write handover.json: /);
    assert.deepEqual(await folder.snapshot(), before);
  },
);

Deno.test("a folder that may not be written to is refused", { ignore: isWindows }, async () => {
  await using folder = await folderWith({ "handover.json": EMPTY, "in.csv": CLINIC });
  const before = await folder.snapshot();
  await Deno.chmod(folder.root, 0o555);
  // Root may write anywhere, so for root it is Deno that forbids it.
  const run = await runImport(folder, "in.csv", { permissions: [Deno.uid() === 0 ? "-R" : "-RW"] });
  await Deno.chmod(folder.root, 0o755);

  assert.equal(run.code, 2);
  assert.match(run.stderr, /cannot write|Requires write access/);
  assert.deepEqual(await folder.snapshot(), before);
});

Deno.test("imports that run at once all reach the register", async () => {
  const rows = (letter) => Array.from({ length: 500 }, (_, at) => `${letter}${at},data\n`).join("");
  const files = Object.fromEntries(
    [..."abcd"].map((one) => [`${one}.csv`, "Name,Kind\n" + rows(one)]),
  );
  await using folder = await folderWith(files);

  await Promise.all(Object.keys(files).map((file) => runImport(folder, file)));

  assert.equal((await folder.readJson("handover.json")).systems.length, 2000);
});

Deno.test("a closed pipe does not stop the import", { ignore: isWindows }, async () => {
  await using folder = await folderWith({ "handover.json": EMPTY, "in.csv": CLINIC });
  const command = commandFor(TOOL, ["handover.json", "in.csv"]).map(shellQuote).join(" ");

  const run = await folder.exec(["sh", "-c", `(${command} 2>&1; echo $? >code) | true`]);

  assert.equal(run.stderr + await folder.read("code"), "0\n");
  assert.equal((await folder.readJson("handover.json")).systems.length, 35);
});

Deno.test(
  "a private, linked register stays private and linked",
  { ignore: isWindows },
  async () => {
    await using folder = await folderWith({ "real/register.json": EMPTY, "in.csv": CLINIC });
    await Deno.chmod(folder.path("real/register.json"), 0o600);
    await Deno.symlink("real/register.json", folder.path("handover.json"));

    await runImport(folder, "in.csv");

    assert.equal((await folder.readJson("real/register.json")).systems.length, 35);
    for (const name of ["handover.json", "handover.json.bak"]) {
      assert.equal((await Deno.stat(folder.path(name))).mode & 0o777, 0o600);
    }
  },
);

Deno.test("a kill in the middle of a write loses nothing", { ignore: isWindows }, async () => {
  await using folder = await folderWith({ "handover.json": EMPTY, "in.csv": CLINIC });
  const before = await folder.read("handover.json");

  // The system kills a process that writes past the cap.
  const run = await importWithFileCap(folder, "ulimit -c 0");

  assert.ok(run.code > 128, `it ended with ${run.code}`);
  assert.equal(await folder.read("handover.json"), before);
  assert.match((await runImport(folder, "in.csv")).lastLine, /^import OK: 35 added/);
});
