/** Every command says what comes next. Here each printed command is pasted into a real shell. */
import assert from "node:assert/strict";
import { newDesk, Session, until } from "./support/handback.ts";
import { dayFromNow, emptyFolder, ROOT } from "./support/folder.ts";
import { account, registerOf, theirs, TODAY } from "./support/handover.ts";

/** A folder whose name would run a command, or fall apart, if it were quoted wrongly. */
const HOME = "Ana's $(touch hacked) & co; `x`";

const ADDRESS = "owner@client.example";
const RELAYER = ["Sam Lee", "yes"];

const saveMail = (folder, text) =>
  folder.write(`${HOME}/reply.eml`, `From: ${ADDRESS}\nSubject: Re: yours\n\n${text}\n`);

const onPosix = { ignore: Deno.build.os === "windows" };

function nextOf({ stdout, stderr }) {
  const lines = (stdout + stderr).match(/^next: .*/gm) ?? [];
  assert.equal(lines.length, 1, stdout + stderr);
  const [, text, command] = /^next: (.*?)(?:: (deno run .*))?$/.exec(lines[0]);
  return { text, command };
}

/** Pastes the command that `run` printed. Both streams go to one terminal, as they do for a person. */
async function paste(folder, run, name, keys = [], env = {}) {
  const { command } = nextOf(run);
  assert.match(command, new RegExp(`\\.ts ${name} `));
  const pasted = await folder.execAtTerminal(["sh", "-c", command], keys, { env });
  assert.ok(pasted.code <= 1, pasted.stdout);
  assert.match(pasted.stdout.trimEnd().split("\n").at(-2), /^next: /, "the summary is last");
  assert.equal(await folder.has("hacked"), false);
  return pasted;
}

/** Stands for the person in the browser, who finishes every step once the checklist has opened. */
async function finishChecklist(folder, desk) {
  const { id } = await until(async () =>
    (await desk.handback("list", "--json")).json().sessions.find(({ url }) => url)
  );
  const session = new Session(desk, id, (await desk.handback("open", id)).stdout.trim());
  for (const step of (await folder.readJson(`${HOME}/out/handover-task.json`)).steps) {
    await session.post(step.id, { status: "done", inputs: { done: true } });
  }
  await session.finish();
}

Deno.test("a whole handover takes only the commands that it prints", onPosix, async () => {
  await using folder = await emptyFolder();
  await using desk = await newDesk();
  const started = await folder.run("handover.ts", "init", HOME);
  const blank = await paste(folder, started, "scan");
  assert.match(nextOf(blank).text, /^correct the errors/);
  await folder.write(
    `${HOME}/handover.json`,
    registerOf([theirs("Domain"), account("Mail")], { client_owner_email: ADDRESS }),
  );

  let run = await folder.run("handover.ts", "check", HOME, "--today", TODAY);
  run = await paste(folder, run, "scan");
  run = await paste(folder, run, "sheet");
  assert.match(nextOf(run).text, /^send .*decisions.html to Ana Ruiz, save the reply as /);
  assert.ok(nextOf(run).command.endsWith(`--today ${TODAY}`));
  await saveMail(folder, "all: recommended");
  run = await paste(folder, run, "reply", RELAYER);
  run = await paste(folder, run, "plan");
  [run] = await Promise.all([
    paste(folder, run, "run", [], desk.env({ PATH: Deno.env.get("PATH") })),
    finishChecklist(folder, desk),
  ]);
  assert.equal(run.lastLine, "checklist incomplete; its result is saved");
  assert.ok(nextOf(run).command.endsWith(`--today ${TODAY}`));
  run = await paste(folder, run, "done");
  assert.match(run.lastLine, /plan READY/);
  run = await paste(folder, run, "binder");
  run = await paste(folder, run, "checks");
  const cards = [...run.stdout.matchAll(/^item (\d+),/gm)].map(([, n]) => `${n}: confirmed`);
  await saveMail(folder, cards.join("\n"));
  run = await paste(folder, run, "reply", RELAYER);
  assert.match(nextOf(run).text, /nothing else is left. Come back on \d{4}-\d\d-\d\d/);
  assert.doesNotMatch(nextOf(run).command, /--today/);
  await paste(folder, run, "scan");
});

Deno.test("a whole pilot takes only the commands that it prints", onPosix, async () => {
  await using folder = await emptyFolder();
  let run = await folder.run("pilot.ts", "init", HOME);
  await folder.copyIn("example/pilot", HOME);
  await folder.edit(`${HOME}/pilot.json`, (terms) => {
    Object.assign(terms, {
      client_owner_email: ADDRESS,
      start: dayFromNow(-27),
      end: dayFromNow(0),
    });
  });
  const measuredOn = (day) => folder.edit(`${HOME}/results.json`, (all) => all.measured_on = day);
  run = await paste(folder, run, "check");
  run = await paste(folder, run, "sheet");
  const code = /code (\S+)$/.exec(run.lastLine)[1];
  await saveMail(folder, `I agree to code ${code}.`);
  const signed = await paste(folder, run, "approve", RELAYER);

  await measuredOn(dayFromNow(-20));
  run = await paste(folder, signed, "score");
  assert.match(run.lastLine, /INTERIM/);
  assert.match(nextOf(run).text, /The pilot ends on \d{4}/);
  await measuredOn(dayFromNow(0));
  run = await paste(folder, run, "score");
  assert.match(run.lastLine, /PASS/);
  const started = await folder.exec(["sh", "-c", nextOf(run).command]);
  assert.match(nextOf(started).text, /^list the systems in .*--review/);
  const register = await folder.readJson(`${HOME}/handover/handover.json`);
  const terms = await folder.readJson(`${HOME}/pilot.json`);
  assert.deepEqual([register.client, register.client_owner_email], [terms.client, ADDRESS]);
});

Deno.test(
  "a refusal names a whole command, and --json has a key instead of the line",
  onPosix,
  async () => {
    await using folder = await emptyFolder();
    await folder.write(`${HOME}/r.json`, registerOf([theirs("Domain")]));
    const refused = await folder.run(
      "handover.ts",
      "plan",
      `${HOME}/r.json`,
      "o",
      "--today",
      TODAY,
    );
    const made = await paste(folder, {
      ...refused,
      stderr: refused.stderr.replace("  next", "next"),
    }, "sheet");
    const json = await folder.run(
      "handover.ts",
      "sheet",
      `${HOME}/r.json`,
      "o",
      "--today",
      TODAY,
      "--json",
    );
    assert.deepEqual(json.json().next, nextOf(made));
    assert.doesNotMatch(json.stderr, /^next:/m);
  },
);

Deno.test("a tool in the current folder is named by its own short path", async () => {
  await using folder = await emptyFolder();
  await Deno.copyFile(`${ROOT}/pilot.ts`, folder.path("my-pilot.ts"));
  const run = await folder.exec([Deno.execPath(), "run", "-RWE", "my-pilot.ts", "init", "."]);
  assert.equal(nextOf(run).command, "deno run -RWE my-pilot.ts check pilot.json");
});

Deno.test("the help of every tool ends in an example", async (t) => {
  await using folder = await emptyFolder();
  for (
    const tool of ["handover", "pilot", "import_register", "handback", "rehearse", "build_pack"]
  ) {
    await t.step(tool, async () => {
      assert.match(
        (await folder.run(`${tool}.ts`, "--help")).stdout,
        /\nExample:\n( {2}deno run .*\n)+$/,
      );
    });
  }
});

Deno.test("the refusals of handback.ts and rehearse.ts end in whole commands", async (t) => {
  await using desk = await newDesk();
  const session = await desk.start({ title: "A task", steps: [{ id: "a", title: "Do it" }] });
  await session.finish();
  await desk.write("bad.json", { title: "No steps" });
  const refusals = [
    ["handback.ts", "status hb_missing", "list"],
    ["handback.ts", "wait nonsense --out r.json --register . --today 2027-01-04", "list"],
    ["handback.ts", `open ${session.id}`, `wait ${session.id}`],
    ["rehearse.ts", "run", "init FOLDER"],
    ["rehearse.ts", "run bad.json", "check bad.json"],
  ];
  for (const [tool, line, expected] of refusals) {
    await t.step(`${tool} ${line.replace(session.id, "ID")}`, async () => {
      const { stderr } = await desk.run(tool, ...line.split(" "), { env: desk.env() });
      assert.match(stderr, new RegExp(`^ {2}next: .*: deno run .*${tool}['"]? ${expected}$`, "m"));
    });
  }
});
