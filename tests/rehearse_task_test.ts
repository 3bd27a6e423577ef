import assert from "node:assert/strict";
import { emptyFolder, HOSTILE } from "./support/folder.ts";
import { ACCEPTANCE, NOTES, project, rehearse } from "./support/rehearse.ts";

const BRACES = "Fill {{name}}, {{{session}}} and \\{{sessionId}}";

Deno.test("the task validates and runs in handback.ts, with its text intact", async () => {
  await using folder = await project([NOTES], {
    title: BRACES,
    human: [{ id: "access", label: BRACES }, { id: "hostile", label: HOSTILE }],
    access: ["Backups", "Backups"],
  });
  await folder.write("task.json", (await rehearse(folder, "task")).stdout);
  const env = { HANDBACK_OPEN: "0", HANDBACK_HOME: folder.path("home") };
  const handback = (...args) => folder.run("handback.ts", ...args, { env });
  assert.match((await handback("validate", "task.json", "--var", "name=x")).stdout, /\(4 steps\)/);

  const { sessionId, url, token } = (await handback("start", "task.json")).json();
  const api = async (route, body) => {
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
    const request = body ? { method: "POST", body: JSON.stringify(body) } : {};
    const reply = await fetch(new URL(`/api/${route}`, url), { headers, ...request });
    return { ok: reply.ok, ...await reply.json() };
  };
  try {
    const { task } = (await api("status")).session;
    assert.deepEqual([task.title, task.steps[0].title], [`Take over: ${BRACES}`, BRACES]);
    assert.ok(task.steps[1].title.startsWith(HOSTILE.slice(0, HOSTILE.indexOf("\x1b"))));
    for (const { id, confirms } of task.steps) {
      const route = `steps/${encodeURIComponent(id)}`;
      assert.equal((await api(route, { status: "done" })).ok, false);
      const inputs = Object.fromEntries(confirms.map(({ id }) => [id, true]));
      assert.equal((await api(route, { status: "done", inputs })).ok, true);
    }
    await api("finish", { outcome: "completed" });
    assert.equal((await handback("wait", sessionId)).json().outcome, "completed");
  } finally {
    await handback("cancel", sessionId);
  }
  assert.equal(await folder.has(ACCEPTANCE), false);
});

Deno.test("a plan that asks nothing of the successor gives no task", async () => {
  await using folder = await project([NOTES], { human: [], access: [] });
  const run = await rehearse(folder, "task");
  assert.deepEqual([run.code, run.stdout], [2, ""]);
});

Deno.test("task --out saves the task, and replaces only an earlier one", async () => {
  await using folder = await emptyFolder();
  await folder.run("rehearse.ts", "init", ".");
  const task = (...flags) => folder.run("rehearse.ts", "task", ...flags);
  assert.equal((await task("--out", "reports/task.json")).code, 0);
  assert.equal((await task("--out", "reports/task.json")).code, 0);
  assert.equal(await folder.read("reports/task.json"), (await task()).stdout);

  const before = await folder.snapshot();
  assert.match((await task("--out", "rehearsal.json")).stderr, /already exists, and is not a task/);
  assert.deepEqual(await folder.snapshot(), before);
});
