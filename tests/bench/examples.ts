/** Each command that waits for no person, on a worked example. */
import { copyOf } from "../support/folder.ts";
import { NAMES } from "../support/import.ts";
import { signedExample } from "../support/pilot.ts";
import { restorerOf } from "./measure.ts";

const DAY = "--today 2027-01-04";
const SCORE = "score pilot.json results.json out --today 2027-04-01";
const SOURCES = "card.csv logins.csv zaps.json make.json repo";

/** A command that changes the records then has the plan and the binder to write again too. */
async function withPlanAndBinder(name) {
  const folder = await signedExample(name);
  for (const command of ["plan", "binder"]) {
    await folder.run("handover.ts", ...`${command} handover.json out ${DAY}`.split(" "));
  }
  return folder;
}

const unsigned = (name) => copyOf(`example/${name}`);

/** The example's mail must name the code of the sheet that it answers. */
async function withSheet(name) {
  const folder = await unsigned(name);
  await folder.run("pilot.ts", "sheet", "pilot.json", "out");
  const { code } = await folder.readJson("out/pending.json");
  await folder.replace("reply.txt", /(?<=code )[\w-]+/, code);
  return folder;
}

/** A row is its name, how to open its example, the example, the arguments, and any other options. */
const COMMANDS = {
  "handover.ts": [
    ["init", unsigned, "vets", "init new"],
    ["schema", unsigned, "vets", "schema"],
    ["check", unsigned, "vets", `check handover.json ${DAY}`],
    ["scan", unsigned, "bakery", `scan handover.json ${DAY}`, { exit: 1, maxRatio: 3.5 }],
    ["impact", unsigned, "vets", `impact handover.json ${DAY}`],
    ["sheet", unsigned, "vets", `sheet handover.json out ${DAY}`],
    ["parse", signedExample, "vets", "parse out/pending.json --email reply.txt"],
    ["plan", signedExample, "vets", `plan handover.json out ${DAY}`],
    ["done", withPlanAndBinder, "bakery", `done handover.json out 1-2 ${DAY}`],
    ["done", withPlanAndBinder, "vets", `done handover.json out 7-9 ${DAY}`],
    ["checks", signedExample, "vets", `checks handover.json out ${DAY}`],
    ["binder", signedExample, "vets", `binder handover.json out ${DAY}`],
    ["history", signedExample, "vets", "history out"],
    ["status", signedExample, "vets", `status handover.json ${DAY}`],
  ],
  "pilot.ts": [
    ["init", unsigned, "pilot", "init new"],
    ["schema", unsigned, "pilot", "schema"],
    ["check", unsigned, "heating", "check pilot.json"],
    ["try", unsigned, "heating", "try pilot.json exports/*-before.csv"],
    ["sheet", unsigned, "heating", "sheet pilot.json out"],
    ["parse", withSheet, "pilot-evidence", "parse out/pending.json --email reply.txt"],
    ["score", signedExample, "pilot", SCORE],
    ["score", signedExample, "pilot-evidence", SCORE],
    ["history", signedExample, "pilot", "history out"],
  ],
  "import_register.ts": [
    ["", unsigned, "import", "handover.json systems.csv workflows.json", { more: NAMES }],
    ["--to-csv", unsigned, "vets", "handover.json --to-csv systems.csv"],
    [
      "--review",
      unsigned,
      "sources",
      `handover.json ${SOURCES} --review found.csv --paid-by provider`,
      { exit: 1, more: NAMES },
    ],
  ],
};

export default async function (bench) {
  for (const [tool, rows] of Object.entries(COMMANDS)) {
    for (const [name, open, example, line, { more = [], ...options } = {}] of rows) {
      await using folder = await open(example);
      const work = `\`${`${tool} ${name}`.trim()}\`, example/${example}`;
      await bench.tool(work, folder, tool, [...line.split(" "), ...more], {
        before: await restorerOf(folder),
        maxRatio: 5,
        runs: 21,
        ...options,
      });
    }
  }
}
