/** One row for each command of each tool. A command that has no row here fails the test. */
import assert from "node:assert/strict";
import { dayFromNow } from "./support/folder.ts";
import { input, newDesk, PERMISSIONS, Session, step, taskOf } from "./support/handback.ts";
import { account, OWNER, registerOf, theirs, TODAY } from "./support/handover.ts";

/** A command that ends its job, and after which there is nothing to do. */
const NOTHING = null;

const PILOT_OWNER = "Marta Okonkwo";

/**
 * A row is a command line, then how the next command starts, then any options. `keys` are typed at the
 * gate, `before` prepares the row, and `isData` says that stdout is JSON. The rows run in order.
 */
const TOOLS = {
  "handover.ts": {
    everyLine: ["--today", TODAY],
    prepare: (desk) => desk.write("handover.json", registerOf([theirs("Shop"), account("Mail")])),
    rows: [
      ["init new", "handover.ts scan"],
      ["schema", "handover.ts init FOLDER", { isData: true }],
      ["check .", "handover.ts scan"],
      ["impact .", "handover.ts scan"],
      ["scan .", "handover.ts sheet", { code: 1 }],
      ["sheet . out", "handover.ts reply"],
      ["parse out 1:transfer", "handover.ts reply"],
      ["reply . out 1:transfer", "handover.ts plan", { keys: [OWNER, "yes"] }],
      ["plan . out", "handback.ts run out/handover-task.json --out result.json --register ."],
      ["done . out 1", "handover.ts binder"],
      ["binder . out", "handover.ts checks"],
      ["checks . out", "handover.ts reply"],
      ["history out", "handover.ts scan"],
      ["status .", "handover.ts scan"],
    ],
  },
  "pilot.ts": {
    async prepare(desk) {
      await desk.copyIn("example/pilot");
      await desk.edit("pilot.json", (terms) => {
        Object.assign(terms, { start: dayFromNow(-27), end: dayFromNow(1) });
        terms.client_owner_email = "marta@client.example";
      });
      await desk.edit("results.json", (results) => results.measured_on = dayFromNow(0));
      await desk.copyIn("example/heating", "heating");
    },
    rows: [
      ["init new", "pilot.ts check"],
      ["schema", "pilot.ts init FOLDER", { isData: true }],
      ["try heating/pilot.json heating/exports/*-before.*", "pilot.ts check"],
      ["check pilot.json", "pilot.ts sheet"],
      ["sheet pilot.json out", "pilot.ts approve"],
      ["parse out --email mail.txt", "pilot.ts approve", { before: agreeByMail }],
      ["approve pilot.json out", "pilot.ts score", { keys: [PILOT_OWNER, "yes", "yes"] }],
      ["score pilot.json results.json out", "pilot.ts score"],
      ["withdraw out", "pilot.ts score", { keys: [PILOT_OWNER, "yes"] }],
      ["history out", "pilot.ts score"],
    ],
  },
  "import_register.ts": {
    hasNoCommands: true,
    prepare: (desk) => desk.copyIn("example/import/systems.csv", "systems.csv"),
    rows: [
      ["r.json --client Ash --provider Elm --owner Ana", "import_register.ts r.json"],
      ["r.json systems.csv --review found.csv", "import_register.ts r.json found.csv", { code: 1 }],
      ["r.json systems.csv --dry-run", "import_register.ts r.json systems.csv"],
      ["r.json systems.csv", "handover.ts"],
      ["r.json --to-csv all.csv", "import_register.ts r.json all.csv"],
    ],
  },
  "handback.ts": {
    prepare: (desk) =>
      desk.write("task.json", taskOf(step("a", { inputs: [input("log", "text")] }))),
    rows: [
      ["init new", "handback.ts check"],
      ["schema", "handback.ts init FOLDER", { isData: true }],
      ["doctor", "handback.ts init FOLDER"],
      ["list", "handback.ts init FOLDER"],
      ["check task.json", "handback.ts run task.json"],
      ["validate task.json", "handback.ts run task.json"],
      ["run missing.json", "handback.ts run missing.json", { code: 1 }],
      ["run task.json --timeout 0 --out r.json", "handback.ts wait hb_", {
        code: 124,
        isData: true,
      }],
      ["start task.json", "handback.ts wait ID", { isData: true }],
      ["list", "handback.ts open ID"],
      ["open ID", "handback.ts wait ID"],
      ["status ID", "handback.ts wait ID", { isData: true }],
      ["wait ID", "handback.ts answer ID QUESTION WORDS", { before: askAgent, isData: true }],
      ["answer ID QUESTION Yes", "handback.ts wait ID"],
      ['update-step ID a --json {"body":"Now."}', "handback.ts wait ID"],
      ["tee ID a log", "handback.ts open ID", { stdin: "[1]", isData: true }],
      ["cancel ID", NOTHING, { isData: true }],
      ["wait ID", NOTHING, { isData: true }],
      [
        "wait ID --out result.json --register r.json",
        "handover.ts done r.json OUT --from result.json",
      ],
      ["prune --days 0 --dry-run", "handback.ts prune --days 0"],
      ["prune --days 0", NOTHING],
    ],
  },
  "rehearse.ts": {
    async prepare(desk) {
      await desk.write("p/data/notes.md", "Notes\n");
      await desk.write("p/rehearsal.json", {
        title: "Shop",
        steps: [{
          id: "notes",
          label: "The notes are there",
          files: { present: ["data/notes.md"] },
        }],
        human: [{ id: "stop", label: "Stop the job" }],
      });
    },
    rows: [
      ["init new", "rehearse.ts check"],
      ["schema", "rehearse.ts init FOLDER", { isData: true }],
      ["manifest p/data", "rehearse.ts manifest p/data --out p/data/SHA256SUMS"],
      ["manifest p/data --out p/data/SHA256SUMS", "rehearse.ts check"],
      ["check p", "rehearse.ts run p"],
      ["run p", "rehearse.ts status"],
      ["task p", "rehearse.ts task p --out p/reports/handoff/task.json", { isData: true }],
      ["task p --out p/reports/handoff/task.json", "handback.ts run p/reports/handoff/task.json"],
      ["status p", "rehearse.ts accept"],
      ["accept p", "rehearse.ts status", { keys: ["Maintainer", "yes", "yes"] }],
      ["status p", "rehearse.ts run"],
    ],
  },
};

async function agreeByMail(desk, { last }) {
  await desk.write("mail.txt", `I agree to code ${/code (\S+)$/.exec(last.lastLine)[1]}.\n`);
}

async function askAgent(desk, known) {
  const session = new Session(
    desk,
    known.ID,
    (await desk.handback("open", known.ID)).stdout.trim(),
  );
  await session.api("POST", "steps/a/questions", { text: "Now?" });
  known.QUESTION = (await session.stored()).steps.a.questions[0].id;
}

async function commandsOf(desk, tool) {
  const { stderr } = await desk.run(tool, "no-such-command");
  return /start with one of (.*) \(/.exec(stderr)[1].split(", ");
}

for (const [tool, { rows, prepare, everyLine = [], hasNoCommands }] of Object.entries(TOOLS)) {
  const ignore = Deno.build.os === "windows";
  Deno.test(`every command of ${tool} says what comes next`, { ignore }, async (t) => {
    await using desk = await newDesk();
    await prepare(desk);
    if (!hasNoCommands) {
      const covered = new Set(rows.map(([line]) => line.split(" ")[0]));
      assert.deepEqual(covered, new Set(await commandsOf(desk, tool)));
    }
    // Only handback.ts must be kept from the real browser. The gate needs `script`.
    const path = tool === "handback.ts" ? {} : { PATH: Deno.env.get("PATH") };
    const known = {};
    const filledIn = (text) => text.replace(/\b(ID|QUESTION)\b/g, (name) => known[name]);
    const permissions = tool === "handback.ts" ? PERMISSIONS : undefined;
    for (const [line, expected, { keys, before, stdin, isData, code = 0 } = {}] of rows) {
      await t.step(line, async () => {
        await before?.(desk, known);
        const takesDay = !/^(init|schema)/.test(line);
        const args = [...filledIn(line).split(" "), ...takesDay ? everyLine : []];
        const options = { env: desk.env(path), permissions, stdin };
        const run = await (keys
          ? desk.atTerminal(tool, args, keys, options)
          : desk.run(tool, ...args, options));
        known.last = run;
        assert.equal(run.code, code, run.stdout + run.stderr);
        if (isData) {
          run.json();
        }
        if (line.startsWith("start")) {
          known.ID = run.json().sessionId;
        }

        // A terminal has one stream for both.
        if (!keys) {
          assert.doesNotMatch(run.stdout, /^next:/m);
        }
        const said = (keys ? run.stdout : run.stderr).match(/^next: .*/gm) ?? [];
        assert.equal(said.length, expected === NOTHING ? 0 : 1, run.stdout + run.stderr);
        if (expected === NOTHING) {
          return;
        }
        assert.match(said[0], /^next: .+: deno run -RW/);
        assert.ok(said[0].includes(`/${filledIn(expected)}`), said[0]);
        assert.doesNotMatch(said[0], /&&| > /, "Windows PowerShell 5 cannot run that");
      });
    }
  });
}
