/** Piping a command's output into an input. */
import assert from "node:assert/strict";
import { shellQuote } from "./support/folder.ts";
import { input, newDesk, step, taskOf } from "./support/handback.ts";

const TASK = taskOf(step("a", { inputs: [input("log", "textarea", { required: true })] }));

Deno.test("tee echoes and saves a draft whole, and only --done completes the step", async () => {
  await using desk = await newDesk();
  const session = await desk.start(TASK);
  // Long enough that characters straddle the chunks in which a pipe delivers it.
  const stdin = ` ${"é✓😀".repeat(40_000)}\n\n`;
  assert.equal((await desk.handback("tee", session.id, "a", "log", { stdin })).stdout, stdin);
  const draft = await session.state("a");
  assert.deepEqual([draft.status, draft.inputs.log], ["pending", stdin]);
  assert.deepEqual(await desk.snapshot("home/unsaved"), {});

  await desk.handback("tee", session.id, "a", "log", "--file", "./out.log", "--done", {
    stdin: "again",
  });
  const done = await session.state("a");
  assert.deepEqual([done.status, done.inputs.log, await desk.read("out.log")], [
    "done",
    "./out.log",
    "again",
  ]);
});

Deno.test("tee adds to what the person typed", async () => {
  await using desk = await newDesk();
  const session = await desk.start(TASK);
  await session.post("a", { inputs: { log: "My note" }, base: { log: "" } });
  await desk.handback("tee", session.id, "a", "log", { stdin: "output\n" });
  assert.equal((await session.state("a")).inputs.log, "My note\noutput\n");
});

Deno.test("a second tee replaces the first, and nothing that was typed", async (t) => {
  const cases = [
    ["typed after", "one\n", "one\nMy note", "My note\ntwo\n"],
    ["typed before", "one\n", "Not one\none\n", "Not one\ntwo\n"],
    ["typed around", "one\n", "Before\none\nAfter", "Before\nAfter\ntwo\n"],
    ["with Windows line ends", "o\r\nne\r\n", "o\nne\nMy note", "My note\ntwo\n"],
    ["in a one-line box", "one\n", "one is mine", " is mine\ntwo\n"],
    ["typed inside", "o\nne\n", "o\nMy note\nne\n", "o\nMy note\nne\ntwo\n"],
  ];
  await using desk = await newDesk();
  const session = await desk.start(taskOf(...cases.map(([id]) => ({ ...TASK.steps[0], id }))));
  for (const [id, first, log, expected] of cases) {
    await t.step(id, async () => {
      await desk.handback("tee", session.id, id, "log", { stdin: first });
      await session.post(id, { inputs: { log }, revisions: { log: { server: 1, tab: 1 } } });
      await desk.handback("tee", session.id, id, "log", { stdin: "two\n" });
      assert.equal((await session.state(id)).inputs.log, expected);
    });
  }
});

Deno.test("a done step refuses a tee, keeps its file, and gives the file's full path", async () => {
  await using desk = await newDesk();
  const session = await desk.start(TASK);
  const tee = (stdin, ...flags) =>
    desk.handback("tee", session.id, "a", "log", ...flags, { stdin });
  await tee("first", "--file", "out.log", "--done");
  for (const flags of [[], ["--file", "out.log"]]) {
    const run = await tee("second", ...flags);
    assert.deepEqual([run.code, run.stdout], [1, "second"]);
    assert.match(run.stderr, /step "a" is done/);
    assert.equal(await Deno.readTextFile(run.stderr.match(/is kept in (.*\.txt)/)[1]), "second");
  }
  assert.equal((await session.post("a", { inputs: { log: "out.log" }, piped: true })).status, 409);
  const [{ inputs, files }] = (await session.finish()).steps;
  assert.deepEqual([inputs, files], [{ log: "out.log" }, { log: desk.path("out.log") }]);
  assert.equal(await desk.read("out.log"), "first");
});

Deno.test("what cannot be saved is kept in a file that the error names", async () => {
  await using desk = await newDesk();
  const session = await desk.start(TASK);
  const words = new TextEncoder().encode("once only");
  const cases = [
    [[session.id, "a", "lgo"], words, /no input "lgo"/],
    [["../typo", "a", "log"], words, /not a session id/],
    [[session.id, "a", "log", "--file", "no/such/folder"], words, /cannot write/],
    [[session.id, "a", "log"], new Uint8Array([0x63, 0xe9]), /not UTF-8/],
    [[session.id, "a", "log"], new Uint8Array(8 * 2 ** 20 + 1).fill(120), /limit of 8 MiB/],
  ];
  for (const [args, stdin, cause] of cases) {
    const run = await desk.handback("tee", ...args, { stdin });
    assert.equal(run.code, 1);
    assert.match(run.stderr, cause);
    const kept = await Deno.readFile(run.stderr.match(/is kept in (.*\.txt)/)[1]);
    assert.equal(kept.toBase64(), stdin.toBase64());
  }
  assert.deepEqual((await session.state("a")).inputs, {});
});

Deno.test("a closed pipe stops the echo and not the saving", async () => {
  await using desk = await newDesk();
  const session = await desk.start(TASK);
  const stdin = "line\n".repeat(100_000);
  const piped = (
    ...args
  ) => ["/bin/sh", "-c", `${desk.command(...args).map(shellQuote).join(" ")} | :`];
  const run = await desk.exec(piped("tee", session.id, "a", "log"), { stdin, env: desk.env() });
  assert.equal(run.warnings, "");
  assert.equal((await session.state("a")).inputs.log, stdin);
  assert.equal((await desk.exec(piped("status", session.id), { env: desk.env() })).warnings, "");
});

Deno.test("an empty pipe replaces nothing, and says so", async (t) => {
  for (const flags of [[], ["--file", "out.log"]]) {
    await t.step(["tee", ...flags].join(" "), async () => {
      await using desk = await newDesk();
      const session = await desk.start(TASK);
      const tee = (stdin, ...more) =>
        desk.handback("tee", session.id, "a", "log", ...flags, ...more, { stdin });
      const first = await tee("");
      assert.equal(first.code, 0);
      assert.match(first.stderr, /warning: nothing was piped.*2>&1/);

      await tee("third");
      const again = await tee("", "--done");
      assert.equal(again.code, 1);
      assert.match(again.stderr, /nothing was piped, so input "log" keeps what it held/);
      const { status, inputs } = await session.state("a");
      const kept = flags.length ? await desk.read(inputs.log) : inputs.log;
      assert.deepEqual([status, kept], ["pending", "third"]);
    });
  }
});
