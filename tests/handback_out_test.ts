/** `--out` saves a result without a shell's help, and never at the cost of another file. */
import assert from "node:assert/strict";
import { newDesk, step, taskOf } from "./support/handback.ts";

Deno.test("--out saves what wait would print, and only once there is a result", async () => {
  await using desk = await newDesk();
  const session = await desk.start(taskOf(step("a")));
  const wait = (...flags) => desk.handback("wait", session.id, "--out", "r.json", ...flags);

  const early = await wait("--timeout", "0");
  assert.deepEqual([early.code, early.json()], [124, { type: "timeout" }]);
  assert.match(early.stderr, /^next: .* --timeout 0 --out r.json$/m);
  await session.api("POST", "steps/a/questions", { text: "Now?" });
  const asked = await wait();
  assert.equal(asked.json().type, "question");
  assert.match(asked.stderr, /when you wait again, add --out r.json/);
  assert.equal(await desk.has("r.json"), false);

  await session.finish("incomplete", "Zo\u00eb has the key");
  assert.equal((await wait()).stdout, "wrote r.json\nchecklist incomplete; its result is saved\n");
  assert.equal((await wait()).code, 0, "an earlier result may be replaced");
  assert.equal(await desk.read("r.json"), (await desk.handback("wait", session.id)).stdout);
  if (Deno.build.os !== "windows") assert.equal(Deno.statSync(desk.path("r.json")).mode & 0o77, 0);
});

const REFUSED = [
  ["--out task.json", /task.json already exists, and is not a result/],
  ["--out gone/r.json", /its folder does not exist/],
  ["--register handover.json", /--register needs --out/],
  ["--out r.json --today 2027-01-04", /needs --register/],
];

Deno.test("a result that could not be saved is refused before the person starts", async (t) => {
  await using desk = await newDesk();
  await desk.write("task.json", taskOf(step("a")));
  const before = await desk.snapshot();
  for (const [flags, words] of REFUSED) {
    await t.step(flags, async () => {
      const run = await desk.handback("run", "task.json", "--timeout", "0", ...flags.split(" "));
      assert.equal(run.code, 1);
      assert.match(run.stderr, words);
      assert.deepEqual(await desk.snapshot(), before);
    });
  }
});
