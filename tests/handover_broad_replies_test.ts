/** Replies that answer many items at once: ranges, a system's name, and "all". */
import assert from "node:assert/strict";
import {
  account,
  answersIn,
  bill,
  checks,
  clientWith,
  decide,
  handover,
  itemsIn,
  job,
  OWNER,
  plan,
  REGISTER,
  replyAtTerminal,
  sheet,
  theirs,
} from "./support/handover.ts";
import { seeded } from "./support/random.ts";

/** Items 1 and 2 are Twilio's H01 and H05, 3 and 4 are 1Password's H01 and H02, and 5 is an H06. */
async function withSheet() {
  const folder = await clientWith([
    bill("Twilio", { account_owner: "provider", billing: { monthly_usd: 9, payer: "provider" } }),
    theirs("1Password", { admin_access: [] }),
    job("Texts", { client_contact: "" }),
  ]);
  await sheet(folder);
  return folder;
}

const parse = async (folder, line) =>
  (await handover(folder, "parse", "out/pending.json", line, "--json")).json();

const RECOMMENDED = { 1: "transfer", 2: "transfer", 3: "transfer", 4: "grant", 5: "name" };

const READINGS = {
  "all: recommended": RECOMMENDED,
  "All recommended.": RECOMMENDED,
  "1-5: Recommended": RECOMMENDED,
  "4: recommended": { 4: "grant" },
  "all: recommended 3: accept": { ...RECOMMENDED, 3: "accept" },
  "3: accept, 1-5: recommended": { ...RECOMMENDED, 3: "accept" },
  "1password: accept\nall: recommended": { ...RECOMMENDED, 3: "accept", 4: "accept" },
  "TWILIO - transfer, 1Password: grant": { 1: "transfer", 2: "transfer", 4: "grant" },
  "Twilio: cancel, all: recommended": { 2: "cancel", 3: "transfer", 4: "grant", 5: "name" },
  "1-2: recommended 2: cancel": { 2: "cancel" },
  "Twilio: ___\n1Password: __accept_": { 3: "accept", 4: "accept" },
  "1: transfer - put it in your name 3: transfer – Make it yours": { 1: "transfer", 3: "transfer" },
  "3: transfer (recommended)": { 3: "transfer" },
  "Texts: recommended - Put it right": { 5: "name" },
  "Twilio: Stop using it\n1Password: leave it as it is": { 2: "cancel", 3: "accept", 4: "accept" },
  "Twilio and Texts: make it yours, 3: decide later": {
    1: "transfer",
    2: "transfer",
    3: "hold",
    5: "name",
  },
  "３：accept\nEverything else: recommended": { ...RECOMMENDED, 3: "accept" },
  "1-5: recommended\n1Password: leave it as it is": { ...RECOMMENDED, 3: "accept", 4: "accept" },
  "Twilio: cancel\n1-5: recommended": { 2: "cancel", 3: "transfer", 4: "grant", 5: "name" },
  "1Password: recommended 3: accept": { 3: "accept", 4: "grant" },
  "Texts: recommended 5: name": { 5: "name" },
  "Texts: retire 5: name": "R03",
  "3-4: recommended\n1Password: accept": "R03",
  "4-5: recommended\n1Password: accept": "R03",
  "1Password: stop using it": "R02",
  "Twilio and Shop: transfer": "R01",
  "Twillio: transfer": "R01",
  "Twilio: grant": "R02",
  "all: accept": "R02",
  "Twilio: transfer, Twilio: cancel": "R03",
  "all: recommended unless it costs": "R04",
  "Twilio: transfer later": "R04",
  "3: transfer - live with the risk": "R04",
  "5: name someone later": "R04",
  "5: name Joy if she agrees": "R04",
  "5: name TBD": "R04",
  "1: recommended 2: cancel": "R05",
};

Deno.test("a more specific answer overrides a broader one", async (test) => {
  await using folder = await withSheet();
  for (const [line, expected] of Object.entries(READINGS)) {
    await test.step(JSON.stringify(line), async () => {
      const { given, errors } = await parse(folder, line);
      assert.deepEqual(given ?? errors[0].code, expected);
    });
  }
});

Deno.test("a failure by name is never lost under a range of confirmations", async (test) => {
  for (const isUnseen of [false, true]) {
    await test.step(
      isUnseen ? "of a card that only the latest page has" : "of any card",
      async () => {
        await using folder = await clientWith([account("Shop"), account("Mail")]);
        if (isUnseen) await checks(folder);
        await folder.edit(REGISTER, ({ systems }) => systems.push(account("Twilio")));
        const { Twilio } = await checks(folder);
        const { given, words } = await parse(folder, "1-3: confirmed\nTwilio: failed - no code");
        assert.deepEqual([given[Twilio], words[Twilio]], ["failed", "no code"]);
        assert.deepEqual(Object.values(given).sort(), ["confirmed", "confirmed", "failed"]);
        const alone = await parse(folder, `${Twilio}: confirmed\nTwilio: failed`);
        assert.equal(alone.errors[0].code, "R03");
        for (const [first, second] of [["confirmed", "failed"], ["failed", "confirmed"]]) {
          const both = await parse(folder, `1-3: confirmed\nTwilio: ${first}\nTwilio: ${second}`);
          assert.equal(both.errors[0].code, "R03");
        }
      },
    );
  }
});

Deno.test("no answer by name is dropped in silence, whatever numbers stand beside it", async () => {
  await using folder = await withSheet();
  const { int, pick } = seeded(31);
  for (let turn = 0; turn < 25; turn++) {
    const first = int(1, 5);
    const range = `${first}-${int(first, 5)}: ${pick(["recommended", "hold"])}`;
    const [name, numbers] = pick([["1Password: accept", [3, 4]], ["Texts: retire", [5]]]);
    const { given, errors } = await parse(folder, `${range}\n${name}`);
    const isKept = numbers.some((n) => given?.[n] === name.split(": ")[1]);
    assert.ok(isKept || errors[0].code === "R03", `${range} ${name}`);
  }
});

Deno.test("a refusal names the cause, and gives a sentence that is fit to send", async () => {
  await using folder = await withSheet();
  assert.match((await parse(folder, "Twillio: transfer")).send_back, /Did you mean Twilio\?/);
  assert.equal(
    (await parse(folder, "1: transfer 2: cancel")).errors[0].message,
    "You cancelled Twilio in item 2, and item 1 asks for work on it (transfer). Choose one.",
  );
});

Deno.test("the person whom the owner names is in the receipt and the plan", async () => {
  await using folder = await withSheet();
  for (const name of ["Joy Tan", "Zoë van der Berg", "Dr. O’Neill"]) {
    assert.deepEqual((await parse(folder, `5: name ${name}, 4: grant`)).people, { 5: name });
  }
  const underRange = await parse(folder, "1-5: recommended\nTexts: name Joy Tan");
  assert.deepEqual(underRange.people, { 5: "Joy Tan" });
  await decide(folder, "5: name Joy Tan");
  await plan(folder);
  assert.match(await folder.read("out/receipt.txt"), /You named Joy Tan\./);
  assert.match(await folder.read("out/handover-plan.md"), /Texts: put Joy Tan in charge/);
});

Deno.test("all and names keep earlier answers, and pass over what the owner may not have seen", async () => {
  await using folder = await withSheet();
  await decide(folder, "3: accept");
  await sheet(folder);
  await folder.edit(REGISTER, ({ systems }) => systems.push(theirs("Domain")));
  await sheet(folder);
  const late = await parse(folder, "all: recommended, Domain: transfer");
  assert.deepEqual([late.given[3], late.given[6], late.left_out[0].items], [undefined, undefined, [
    6,
  ]]);

  const run = await decide(folder, "all: recommended");
  for (const text of [run.stdout, await folder.read("out/receipt.txt")]) {
    assert.match(text, /Item 4(,| for) 1Password[^]*Left out, item 6: the sheet that/);
  }
  assert.deepEqual(await answersIn(folder), { ...RECOMMENDED, 3: "accept", 6: "hold" });
});

Deno.test("a name that cannot change an earlier answer says which answer still stands", async () => {
  await using folder = await withSheet();
  await decide(folder, "Twilio: cancel");
  await decide(folder, "Twilio: recommended, Texts: recommended");
  const receipt = (await folder.read("out/receipt.txt")).replace(/\s+/g, " ");
  assert.match(receipt, /item 2: your earlier answer for Twilio, "cancel", still stands/);
  assert.match(receipt, /Items still waiting: 3 and 4\./);
});

Deno.test("a range passes over closed numbers, but a closed number alone is refused", async () => {
  await using folder = await withSheet();
  await folder.edit(REGISTER, ({ systems }) => systems[1] = account("1Password"));
  await sheet(folder);
  assert.deepEqual(Object.keys((await parse(folder, "1-5: hold")).given), ["1", "2", "5"]);
  assert.match((await parse(folder, "3-4: recommended")).errors[0].message, /item 3 has closed/);
});

Deno.test("in any order of edits, sheets and late replies, an answer lands only where the gate spells it out", async () => {
  const random = seeded(12);
  let landed = 0;
  let spared = 0;
  for (let round = 0; round < 4; round++) {
    await using folder = await clientWith([theirs("Shop"), theirs("Mail", { admin_access: [] })]);
    await sheet(folder);
    let sheets = [await itemsIn(folder)];
    for (let step = 0; step < 7; step++) {
      if (random.chance(0.55)) {
        await folder.edit(REGISTER, ({ systems }) => {
          if (random.chance(0.5)) systems.push(theirs(`Tool ${round}${step}`));
          else {random.pick(systems).account_owner = random.pick([
              "provider",
              "Kit Vale",
              "Rowan Ltd",
            ]);}
        });
        await sheet(folder);
        sheets.push(await itemsIn(folder));
        continue;
      }
      // The owner answers any of the sheets that were sent since the last reply.
      const seen = random.pick(sheets);
      const { n, system } = random.pick(seen);
      const line = random.pick(["all: recommended", `${system}: accept`, `${n}: accept`]);
      const before = await itemsIn(folder);
      const run = await replyAtTerminal(folder, [line], [OWNER, "yes"]);
      const after = await itemsIn(folder);
      for (const [at, item] of after.entries()) {
        const wasSeen = seen.some(({ n }) => n === item.n);
        if (!wasSeen) spared++;
        if (item.answer === before[at].answer) continue;
        landed++;
        assert.ok(wasSeen, `${line} landed on the unseen item ${item.n}`);
        const words =
          `Item ${item.n}, ${item.system}: ${item.detail}.\n    ${item.answer.toUpperCase()}`;
        assert.ok(run.stdout.includes(words), run.stdout);
      }
      if (run.code !== 0) continue;
      await sheet(folder);
      sheets = [await itemsIn(folder)];
    }
  }
  assert.ok(landed > 10 && spared > 2, `${landed} answers landed, and ${spared} items were spared`);
});
